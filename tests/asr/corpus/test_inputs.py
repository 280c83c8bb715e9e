"""Transcript source selection, especially when a file has both generated tiers and user tiers."""

import unicodedata

import pytest

import hondarki
from hondarki_asr.alignment.results import Alignment, Sentence
from hondarki_asr.corpus.inputs import read_sources
from hondarki_asr.recognition.results import Word
from hondarki_asr.tiers.elan_writer import format_eaf
from hondarki_asr.tiers.textgrid import format_textgrid
from hondarki_asr.tiers.types import Interval, Tier
from tests.support import TEXT_FILE_VARIANTS

FORMATTERS_BY_SUFFIX = {".eaf": format_eaf, ".TextGrid": format_textgrid}
parametrize_suffixes = pytest.mark.parametrize("suffix", FORMATTERS_BY_SUFFIX)


def write_user_tiers(path, base_document_path=None, **labels_by_tier):
    tiers = [Tier(tier_name, [Interval(0.0, 3.0, label)]) for tier_name, label in labels_by_tier.items()]
    path.write_text(FORMATTERS_BY_SUFFIX[path.suffix](tiers, base_document_path=base_document_path), "utf-8")


def add_generated_tiers(path):
    words = [Word("Ez", "Ez", 1.0, 1.5, (), ()), Word("dut", "dot", 1.5, 2.0, (), ())]
    source_path = path if path.exists() else None
    hondarki.write_tiers(
        [Alignment("a", sentences=[Sentence("Ez dut.", "Ez dot.", words)], source=source_path)], path
    )


def replace_text(path, old_text, new_text):
    path.write_text(path.read_text("utf-8").replace(old_text, new_text), "utf-8")


def read_transcript_texts(*paths, **options):
    return [(utterance.text, utterance.dialect_text) for utterance in read_sources(paths, **options)[0]]


@pytest.fixture
def audio_path(tmp_path):
    (path := tmp_path / "a.wav").touch()
    return path


@parametrize_suffixes
@pytest.mark.parametrize("tier_name", ["Miren", "text", "standard", "words"])
def test_user_tier_remains_transcript_after_repeated_exports(suffix, tier_name, audio_path):
    write_user_tiers(path := audio_path.with_suffix(suffix), **{tier_name: "ez dot, ez", "phones": "e s"})
    for _ in range(3):
        assert read_transcript_texts(audio_path) == [("ez dot, ez", "")]
        add_generated_tiers(path)


@parametrize_suffixes
def test_edited_generated_tier_takes_precedence(suffix, audio_path):
    write_user_tiers(path := audio_path.with_suffix(suffix), Miren="ez dot")
    add_generated_tiers(path)
    replace_text(path, "Ez dut.", "Ez dut ikusi.")
    assert read_transcript_texts(audio_path) == [("Ez dut ikusi.", "")]
    add_generated_tiers(path)
    assert read_transcript_texts(audio_path) == [("Ez dut ikusi.", "")]
    replace_text(path, "Ez dut ikusi.", "Ez dut!")
    replace_text(path, "Ez dot.", "Eztot ikusi.")
    assert read_transcript_texts(audio_path) == [("", "Eztot ikusi.")]


@parametrize_suffixes
def test_note_tier_added_to_generated_file_is_ignored(suffix, audio_path):
    add_generated_tiers(path := audio_path.with_suffix(suffix))
    write_user_tiers(path, path, keinuak="atea ixten da")
    assert read_transcript_texts(audio_path) == [("Ez dut.", "Ez dot.")]


@parametrize_suffixes
def test_generated_file_conflicts_with_sidecar_only_after_edit(suffix, audio_path):
    audio_path.with_suffix(".txt").write_text("ez dot")
    audio_path.with_suffix(".srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nez dut\n")
    add_generated_tiers(path := audio_path.with_suffix(suffix))
    assert (
        read_transcript_texts(audio_path)
        == read_transcript_texts(audio_path, audio_path.with_suffix(".txt"))
        == [("ez dot", "")]
    )
    assert read_transcript_texts(audio_path.with_suffix(".srt")) == [("ez dut", "")]
    replace_text(path, "Ez dut.", "Bai.")
    with pytest.raises(hondarki.HondarkiError, match="Name one in place of the recording"):
        read_transcript_texts(audio_path)


@pytest.mark.parametrize("encode_text", TEXT_FILE_VARIANTS.values(), ids=TEXT_FILE_VARIANTS)
def test_sidecar_transcript_accepts_text_file_variants_and_nfd_name(encode_text, tmp_path):
    (audio_path := tmp_path / "Iñaki 1.WAV").touch()
    (tmp_path / unicodedata.normalize("NFD", "Iñaki 1.txt")).write_bytes(encode_text("Baña ez.\nBai\n"))
    assert read_transcript_texts(audio_path) == [("Baña ez. Bai", "")]


def test_same_file_name_in_two_directories_yields_distinct_speakers(tmp_path):
    for directory_name in "ab":
        (tmp_path / directory_name).mkdir()
        (tmp_path / directory_name / "recording.wav").touch()
    utterances = read_sources(sorted(tmp_path.glob("*/recording.wav")), channel=2)[0]
    assert [(utterance.id, utterance.speaker, utterance.channel) for utterance in utterances] == [
        ("a/recording", "a/recording", 1),
        ("b/recording", "b/recording", 1),
    ]


def test_invalid_align_arguments_report_cause(audio_path):
    (transcript_path := audio_path.with_suffix(".txt")).write_text("bai")
    for inputs, options, expected_message in (
        ([audio_path.with_name("b.wav")], {}, "b.wav: there is no such file"),
        ([audio_path.with_name("b.eaf")], {}, "b.eaf: there is no such file"),
        ([transcript_path], {"text": transcript_path}, "applies to a single recording"),
        ([audio_path], {"out": transcript_path}, "would overwrite this input"),
        ([audio_path], {"out": audio_path}, "would overwrite this input"),
        ([audio_path], {"out": audio_path, "format": "eaf"}, "this is a file"),
        ([audio_path], {"out": transcript_path / "a.tsv"}, "is a file, not a directory"),
        ([audio_path], {"format": "Textgird"}, "nearest is 'textgrid'"),
        ([audio_path], {"channel": 0}, "first channel is 1"),
    ):
        with pytest.raises(hondarki.HondarkiError, match=expected_message):
            hondarki.align(*inputs, model="never opened", **options)
