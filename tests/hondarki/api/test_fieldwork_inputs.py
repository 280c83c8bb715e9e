"""Edge cases in the recordings, corpora and transcripts given to `align`, `profile` and `review`."""

import pytest

import hondarki
from hondarki_asr.audio import read_audio, write_wav
from tests.asr.audio.test_reader import encode_audio
from tests.support import INJECTION_LABELS, TABLE_FILE_VARIANTS


def test_corpus_file_variants_align_identically(demo_model, write_interview, tmp_path):
    (reference,) = write_interview(tmp_path / "zinta ñ.wav", 1)
    corpus_table, alignments = f"id\taudio\ttext\tspeaker\na\tzinta ñ.wav\t{reference.text}\tIñaki\n", []
    for encode_variant in TABLE_FILE_VARIANTS.values():
        (tmp_path / "c.csv").write_bytes(encode_variant(corpus_table))
        alignments += hondarki.align(tmp_path / "c.csv", model=demo_model)
    assert alignments == alignments[:1] * len(TABLE_FILE_VARIANTS)
    assert (alignments[0].speaker, alignments[0].text) == ("Iñaki", reference.text)


@pytest.mark.parametrize(
    ("filename", "codec", "sample_rate"), [("a.m4a", "aac", 44100), ("a.flac", "flac", 96000)]
)
def test_compressed_audio_aligns_like_wav(
    filename, codec, sample_rate, demo_model, write_interview, tmp_path
):
    text = " ".join(segment.text for segment in write_interview(tmp_path / "a.wav", 4))
    (tmp_path / "a.txt").write_text(text)
    encode_audio(tmp_path / filename, codec, sample_rate, [read_audio(tmp_path / "a.wav", sample_rate)])
    wav_alignment, compressed_alignment = hondarki.align(
        tmp_path / "a.wav", tmp_path / filename, model=demo_model
    )
    assert compressed_alignment.text == text
    assert [word.start for word in compressed_alignment.words] == pytest.approx(
        [word.start for word in wav_alignment.words], abs=0.05
    )


def test_align_preserves_numbers_acronyms_and_markup(demo_model, write_interview, tmp_path):
    first_word, _, last_word = write_interview(tmp_path / "a.wav", 1)[0].text.split()
    unspoken_text = f"1936ko XVI. mendea %20 EHUko Echeverría {' '.join(INJECTION_LABELS)} amaiera"
    (tmp_path / "a.txt").write_text(f"{first_word} 100 {last_word}. {unspoken_text}", "utf-8")
    (alignment,) = hondarki.align(tmp_path / "a.wav", model=demo_model)
    assert (alignment.words[1].standard, [phone.name for phone in alignment.words[1].phones][-2:]) == (
        "100",
        ["u", "n"],
    )
    assert [(flag.kind, flag.text) for flag in alignment.flags] == [("unspoken", unspoken_text)]


def test_align_reports_oov_words_and_unknown_phones(demo_model, write_interview, tmp_path, caplog):
    (reference,) = write_interview(tmp_path / "a.wav", 1)
    (tmp_path / "a.txt").write_text(reference.text)
    (lexicon_path := tmp_path / "words.dic").write_text("ehun e u n\n")
    assert (
        hondarki.align(tmp_path / "a.wav", model=demo_model, lexicon=lexicon_path)[0].text == reference.text
    )
    assert "pronounced by rule (2): monasterioa, ahotsa" in caplog.text
    lexicon_path.write_text("ehun e uu n\n")
    with pytest.raises(hondarki.HondarkiError, match=r"line 1.*'uu'.*nearest is 'u'"):
        hondarki.align(tmp_path / "a.wav", model=demo_model, lexicon=lexicon_path)


def test_unreadable_recording_is_reported_without_aborting_batch(
    demo_model, write_interview, stub_transcribe, tmp_path
):
    (audio_directory := tmp_path / "tapes").mkdir()
    (reference,) = write_interview(audio_directory / "good.wav", 1)
    write_wav(
        audio_directory / "short.wav", read_audio(audio_directory / "good.wav", 16000, 0.3, 0.35), 16000
    )
    (audio_directory / "empty.wav").touch()
    for recording_id in ("good", "short", "empty"):
        (audio_directory / f"{recording_id}.txt").write_text(reference.text)
    empty_alignment, valid_alignment, short_alignment = hondarki.align(audio_directory, model=demo_model)
    assert (
        bool(empty_alignment.error),
        valid_alignment.text,
        [flag.kind for flag in short_alignment.flags],
    ) == (
        True,
        reference.text,
        ["unspoken"],
    )
    assert hondarki.profile(audio_directory, model=demo_model).unreadable == ["empty"]
    with hondarki.review(audio_directory, demo_model) as server:
        assert server.unreadable == ["empty"]
        assert [segment.utterance for segment in server.store.list_segments()] == ["good", "short"]


@pytest.mark.parametrize("function_name", ["align", "profile", "review"])
def test_wav_scp_command_is_not_executed(function_name, demo_model, tmp_path):
    (tmp_path / "wav.scp").write_text(f"a touch {tmp_path}/ran |\n")
    (tmp_path / "text").write_text("a bai\n")
    with pytest.raises(
        hondarki.HondarkiError, match="not a command" if function_name == "review" else "--allow-commands"
    ):
        getattr(hondarki, function_name)(tmp_path, model=demo_model)
    assert not (tmp_path / "ran").exists()
