"""ELAN and Praat output for recordings with a time origin, and for truncated recordings."""

import pympi
import pytest

import hondarki
from hondarki_asr.corpus import Utterance
from hondarki_asr.corpus.tier_import import read_tier_utterances, read_tiers
from hondarki_asr.recognition.results import Phone, Transcript, Word
from tests.asr.tiers.test_elan_schema import validate_eaf
from tests.fixtures.elan_builder import add_aligned_tier, create_document, write_document


def create_word(text, start, end):
    middle = (start + end) / 2
    return Word(text, text, start, end, (Phone("a", start, middle), Phone("e", middle, end)), (), 0.9)


def test_speech_before_time_origin_is_omitted_and_named(tmp_path, caplog):
    (audio_path := tmp_path / "tape.wav").touch()
    document = create_document(("film.mp4", 100), ("tape.wav", 4000))
    add_aligned_tier(document, "text", ["Ez dut ikusi."], [(0, 1000)])
    write_document(document, audio_path.with_suffix(".eaf"))
    timed_words = [("bai", 1.0, 1.5), ("ez", 3.3, 3.6), ("dut", 3.6, 4.2), ("ikusi", 4.2, 5.0)]
    transcript = Transcript("tape", words=[create_word(*word) for word in timed_words], audio=audio_path)
    hondarki.write_tiers([transcript], path := tmp_path / "out.eaf")
    validate_eaf(path)
    read_annotations = pympi.Eaf(path).get_annotation_data_for_tier
    assert read_annotations("words") == [(0, 200, "dut"), (200, 1000, "ikusi")]
    assert read_annotations("standard") == [(0, 1000, "dut ikusi")]
    assert "1.00 to 1.50 s 'bai' (standard), 3.30 to 3.60 s 'ez' (standard)" in caplog.text
    for recording_path in (audio_path, None):
        (utterance,) = read_tier_utterances(path, Utterance("tape", recording_path))
        assert (utterance.text, utterance.start) == ("Ez dut ikusi.", 4.0)


@pytest.mark.parametrize("suffix", [".eaf", ".TextGrid"])
@pytest.mark.parametrize("command", ["transcribe", "align"])
def test_truncated_recording_is_written_with_its_words(
    command, suffix, demo_model, write_interview, run_cli, tmp_path
):
    sentences = write_interview(audio_path := tmp_path / "tape.wav", 2)
    (text_path := tmp_path / "tape.txt").write_text(" ".join(sentence.text for sentence in sentences))
    audio_path.write_bytes(audio_path.read_bytes()[: 44 + 2 * round(16000 * sentences[0].end)])
    (lexicon_path := tmp_path / "words.txt").write_text(text_path.read_text().replace(" ", "\n"))
    hondarki.lexicon(lexicon_path, out=(dictionary_path := tmp_path / "dictionary.tsv"))
    path = tmp_path / f"out{suffix}"
    process = run_cli(command, audio_path, "--model", demo_model, "--lexicon", dictionary_path, "-o", path)
    assert process.returncode == 1
    assert "truncated" in process.stderr
    word_tier = next(tier for tier in read_tiers(path) if tier.name == "words")
    assert [interval.label for interval in word_tier.intervals] == sentences[0].text.split()
