"""Transcript tier selection in the files of FLEx, SayMore and Toolbox, and labels that are not speech."""

import pympi
import pytest

import hondarki
from hondarki.api.texts import read_corpus_transcripts
from hondarki_asr.corpus import Utterance, read_corpus
from hondarki_asr.corpus.inputs import read_sources
from hondarki_asr.corpus.tier_import import read_tier_utterances
from hondarki_asr.tiers.textgrid import format_textgrid
from hondarki_asr.tiers.types import Interval, Tier
from hondarki_lexicon.text.speech import tokenize_spoken_words
from tests.fixtures.elan_builder import add_aligned_tier, add_reference_tier, create_document, write_document

SENTENCES = ["Zaila da, ezta?", "Bai horixe."]
TOKENIZED_SENTENCES = ["Zaila da , ezta ?", "Bai horixe ."]
TRANSLATIONS = ["It is hard, right?", "Yes indeed."]


def add_flex_tiers(document, prefix, participant=None, has_phrase_text=True, is_chained=True, **options):
    add_aligned_tier(
        document, segment_tier := f"{prefix}phrase-segnum-en", ["1", "2"], participant=participant, **options
    )
    add_reference_tier(document, f"{prefix}phrase-gls-en", segment_tier, TRANSLATIONS)
    add_reference_tier(document, f"{prefix}phrase-lit-es", segment_tier, ["Difícil es", "Sí"])
    add_reference_tier(document, f"{prefix}phrase-note-eu", segment_tier, ["atea ixten da"])
    add_reference_tier(document, f"{prefix}phrase-txt-eu-fonipa", segment_tier, ["saja da esta", "baj"])
    if has_phrase_text:
        add_reference_tier(document, f"{prefix}phrase-txt-eu", segment_tier, SENTENCES)
    word_tier = f"{prefix}word-txt-eu"
    add_reference_tier(document, word_tier, segment_tier, TOKENIZED_SENTENCES, True, is_chained)
    add_reference_tier(document, f"{prefix}word-gls-en", word_tier, ["hard", "is"])
    add_reference_tier(document, f"{prefix}morph-txt-eu", word_tier, ["zail -a", "da"], True)
    add_reference_tier(document, f"{prefix}morph-cf-eu", f"{prefix}morph-txt-eu", ["zail", "-a"])


def read_rows(path, tier_names=()):
    return [
        (utterance.speaker, utterance.start, utterance.end, utterance.text)
        for utterance in read_tier_utterances(path, Utterance("tape", speaker="tape"), tier_names)
    ]


def build_expected_rows(speaker):
    return [(speaker, 0.5, 2.0, SENTENCES[0]), (speaker, 2.5, 4.0, SENTENCES[1])]


@pytest.mark.parametrize(
    ("has_phrase_text", "is_chained"), [(True, True), (False, True), (False, False)], ids=str
)
@pytest.mark.parametrize(
    ("prefix", "participant", "expected_speaker"),
    [("A_", "Ane", "Ane"), ("A_", "***", "A"), ("Ane_Mari_", None, "Ane_Mari"), ("", None, "tape")],
)
def test_flex_transcript_is_phrase_text_or_joined_words(
    prefix, participant, expected_speaker, has_phrase_text, is_chained, tmp_path
):
    add_aligned_tier(document := create_document(), "interlinear-text-title-en", ["A story"], [(0, 4000)])
    add_aligned_tier(document, "interlinear-text-source-eu", ["Bermeoko zinta"], [(0, 4000)])
    add_flex_tiers(document, prefix, participant, has_phrase_text, is_chained)
    assert read_rows(write_document(document, tmp_path / "a.eaf")) == build_expected_rows(expected_speaker)


def test_flex_tier_is_selected_per_speaker(tmp_path):
    add_flex_tiers(document := create_document(), "A_", "Ane")
    add_flex_tiers(document, "B_", "Jon", has_phrase_text=False, times_ms=[(5000, 6000), (7000, 8000)])
    assert read_rows(write_document(document, tmp_path / "a.eaf")) == [
        *build_expected_rows("Ane"),
        ("Jon", 5.0, 6.0, SENTENCES[0]),
        ("Jon", 7.0, 8.0, SENTENCES[1]),
    ]


@pytest.mark.parametrize(
    ("root_name", "text_name", "translation_name", "expected_speaker"),
    [
        (None, "Ane_Transcription-txt-qaa-x-bzk", "Ane_Translation-gls-en", "Ane"),
        (None, "Transcription", "Free Translation", "tape"),
        (None, "Ane", "Ane free translation", "Ane"),
        ("segmentua", "Ane", "Ane English", "Ane"),
    ],
)
def test_translation_and_segment_id_tiers_are_not_transcripts(
    root_name, text_name, translation_name, expected_speaker, tmp_path
):
    document = create_document()
    if root_name:
        add_aligned_tier(document, root_name, ["zinta.001", "zinta.002"])
        add_reference_tier(document, text_name, root_name, SENTENCES)
    else:
        add_aligned_tier(document, text_name, SENTENCES)
    add_aligned_tier(document, translation_name, TRANSLATIONS)
    assert read_rows(write_document(document, tmp_path / "a.eaf")) == build_expected_rows(expected_speaker)


def test_translation_of_untranscribed_saymore_file_is_not_transcript(tmp_path):
    add_aligned_tier(document := create_document(), "Transcription", ["", ""])
    add_reference_tier(document, "Free Translation", "Transcription", TRANSLATIONS)
    assert read_rows(write_document(document, tmp_path / "a.eaf")) == [("tape", None, None, "")]


@pytest.mark.parametrize("is_chained", [True, False])
@pytest.mark.parametrize("tier_name", ["tx@Ane", "words@Ane", "zatiak@Ane"])
def test_untimed_subdivisions_are_joined_in_file_order(tier_name, is_chained, tmp_path):
    add_aligned_tier(document := create_document(), "ref@Ane", ["zinta.001", "zinta.002"])
    add_reference_tier(document, tier_name, "ref@Ane", TOKENIZED_SENTENCES, True, is_chained)
    path = write_document(document, tmp_path / "a.eaf")
    assert read_rows(path) == read_rows(path, [tier_name]) == build_expected_rows("Ane")


@pytest.mark.parametrize("filename", ["tape.eaf", "tape.wav.annotations.eaf"])
@pytest.mark.parametrize("label", ["%ignore%", "%junk%", "[barreak]", "Ane: ((eztula))", "..."])
def test_label_without_spoken_word_is_skipped_by_every_reader_and_written(label, filename, tmp_path, caplog):
    (audio_path := tmp_path / "tape.wav").touch()
    add_aligned_tier(document := create_document(("tape.wav", None)), "Transcription", [label, SENTENCES[1]])
    add_reference_tier(document, "Free Translation", "Transcription", TRANSLATIONS)
    path = write_document(document, tmp_path / filename)
    for utterances in (read_corpus(tmp_path), read_sources([path])[0], read_sources([audio_path])[0]):
        assert utterances == [Utterance("tape", audio_path, SENTENCES[1], "tape", start=2.5, end=4.0)]
    assert f"no spoken word, skipped (1): '{label}' at 0.5 s" in caplog.text
    assert read_corpus_transcripts(path) == SENTENCES[1:]
    assert [sentence.text for sentence in hondarki.annotate(path, skip="dialect")] == SENTENCES[1:]
    hondarki.annotate_elan(path, output_path := tmp_path / "out.eaf", skip="dialect")
    assert pympi.Eaf(output_path).get_annotation_data_for_tier("Transcription")[0] == (500, 2000, label)


@pytest.mark.parametrize(("label", "expected_wer"), [("%ignore%", 0), ("[barreak]", 50)])
def test_words_in_ignored_segment_are_not_scored(label, expected_wer, tmp_path):
    add_aligned_tier(document := create_document(), "Transcription", [label, SENTENCES[1]])
    path = write_document(document, tmp_path / "tape.wav.annotations.eaf")
    (ctm_path := tmp_path / "tape.ctm").write_text(
        "tape 1 1.0 0.5 ez\ntape 1 2.6 0.4 bai\ntape 1 3.0 0.5 horixe\n"
    )
    assert hondarki.score(path, ctm_path).wer == expected_wer


@pytest.mark.parametrize(
    ("tier_name", "labels"),
    [
        ("text", ["Miren: ba\\n~a [barreak]\nJon: bai"]),
        ("words", ["Miren:", "ba\\n~a", "[barreak]", "Jon:", "bai"]),
    ],
)
def test_speaker_labels_stay_at_line_start(tier_name, labels, tmp_path):
    intervals = [Interval(index, index + 1, label) for index, label in enumerate(labels)]
    (path := tmp_path / "a.TextGrid").write_text(format_textgrid([Tier(tier_name, intervals)]), "utf-8")
    assert [tokenize_spoken_words(text) for *_, text in read_rows(path)] == [["baña", "bai"]]
