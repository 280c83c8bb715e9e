import pytest

import hondarki


@pytest.fixture(name="recording")
def create_recording(write_interview, tmp_path):
    """Return a recording, a rule file, and the word that its transcript spells as in that file."""
    (reference,) = write_interview(audio_path := tmp_path / "tape.wav", 1)
    first_word, other_words = reference.text.split(" ", 1)
    audio_path.with_suffix(".txt").write_text(f"zuzuzu {other_words}")
    rules_path = tmp_path / "rules.yaml"
    rules_path.write_text(
        f"forms:\n  {first_word}: {{zuzuzu: 0.5}}\n"
        'rules: [{name: own-rule, applies_to: stem, change: "{a e i o u} -> {o o o a o}", probability: 0.2}]'
    )
    return audio_path, rules_path, first_word


def test_align_normalizes_with_the_rule_file(recording, demo_model, run_cli):
    audio_path, rules_path, first_word = recording
    process = run_cli("align", audio_path, "--model", demo_model, "--rules", rules_path, "--format", "srt")
    assert first_word in process.stdout
    assert "zuzuzu" not in process.stdout


def test_profile_counts_the_rules_of_the_rule_file(recording, demo_model):
    audio_path, rules_path, _ = recording
    (speaker,) = hondarki.profile(audio_path, model=demo_model, rules=rules_path).speakers
    applied_count, unapplied_count = speaker.rules["own-rule"]
    assert applied_count < unapplied_count


def test_review_regenerates_drafts_when_the_rule_file_changes(recording, demo_model, stub_transcribe):
    audio_path, rules_path, first_word = recording

    def get_first_word(**options):
        with hondarki.review(audio_path, demo_model, **options) as server:
            return server.store.list_segments()[0].words[0].standard

    assert get_first_word() == "zuzuzu"
    assert get_first_word(rules=rules_path) == first_word
    rules_path.write_text("forms: {agur: {adio: 0.5}}")
    assert get_first_word() == "zuzuzu"
    rules_path.unlink()
    assert get_first_word() == "zuzuzu"
