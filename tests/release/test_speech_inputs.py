"""Input file handling in `train`, `adapt`, `features` and `transcribe`."""

import gzip
import os
import shutil
import struct
import threading
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import hondarki
from hondarki import HondarkiError
from hondarki_asr.audio import read_audio, write_wav
from hondarki_asr.corpus import read_corpus, write_corpus
from hondarki_asr.corpus.kaldi_io import read_matrix
from hondarki_common.tables import read_table
from tests.asr.audio.test_reader import FORMATS, encode_audio
from tests.support import INJECTION_LABELS, TABLE_FILE_VARIANTS, TEXT_FILE_VARIANTS

pytestmark = pytest.mark.usefixtures("empty_working_directory")


@pytest.fixture(name="utterances")
def read_test_utterances(speech_directory):
    return [
        utterance
        for utterance in read_corpus(speech_directory / "train.tsv")
        if utterance.speaker <= "train03"
    ]


@pytest.fixture
def runner_by_command(speech_directory, hmm_model):
    """Map each command name to a function that takes `corpus_path` and returns (unreadable ids, output)."""

    def run_train(corpus_path, **options):
        training_result = hondarki.train(corpus_path, "trained", stage="mono", gaussians=1, jobs=1, **options)
        return training_result.unreadable, np.load("trained/arrays.npz")["means"].tobytes()

    def run_adapt(corpus_path, **options):
        training_result = hondarki.adapt(corpus_path, "adapted", hmm_model, jobs=1, **options)
        return training_result.unreadable, np.load("adapted/arrays.npz")["means"].tobytes()

    def run_features(corpus_path, **options):
        unreadable_ids = hondarki.features(corpus_path, out="feats", jobs=1, **options)
        return unreadable_ids, Path("feats/feats.ark").read_bytes()

    def run_transcribe(corpus_path, **options):
        transcripts = hondarki.transcribe(
            corpus_path, model=hmm_model, words=speech_directory / "words.txt", jobs=1, **options
        )
        unreadable_ids = [transcript.id for transcript in transcripts if transcript.error]
        return unreadable_ids, {transcript.id: transcript.text for transcript in transcripts}

    return {"train": run_train, "adapt": run_adapt, "features": run_features, "transcribe": run_transcribe}


@pytest.fixture(params=["train", "adapt", "features", "transcribe"])
def run_command(request, runner_by_command):
    return runner_by_command[request.param]


def test_corpus_table_variants_give_same_output(run_command, utterances):
    write_corpus(
        "corpus.tsv", [replace(utterance, id=f"Iñaki-{utterance.id}") for utterance in utterances[:8]]
    )
    expected = run_command("corpus.tsv")
    text = Path("corpus.tsv").read_text("utf-8")
    for variant_name, encode_table in TABLE_FILE_VARIANTS.items():
        Path("saved.csv").write_bytes(encode_table(text))
        assert run_command("saved.csv") == expected, variant_name


def write_kaldi_directory(directory, utterances, get_audio_source=lambda utterance: utterance.audio):
    Path(directory).mkdir()
    for file_name, get_field in (
        ("wav.scp", get_audio_source),
        ("text", lambda utterance: utterance.text),
        ("utt2spk", lambda utterance: utterance.speaker),
    ):
        lines = [f"{utterance.id} {get_field(utterance)}\n" for utterance in utterances]
        Path(directory, file_name).write_text(
            "".join(lines if file_name == "wav.scp" else lines[::-1]), "utf-8"
        )


def test_kaldi_directory_accepts_unsorted_files_and_special_characters(run_command, utterances):
    write_corpus("corpus.tsv", utterances)
    Path("Iñaki's recordings").mkdir()
    copied_utterances = [
        replace(utterance, audio=Path(shutil.copy(utterance.audio, "Iñaki's recordings")).absolute())
        for utterance in utterances
    ]
    write_kaldi_directory("data é", copied_utterances)
    assert run_command("data é") == run_command("corpus.tsv")


def test_wav_scp_command_requires_allow_commands(run_command, utterances):
    write_kaldi_directory("data", utterances, lambda utterance: f"touch executed; cat {utterance.audio} |")
    with pytest.raises(HondarkiError, match="--allow-commands"):
        run_command("data")
    assert not Path("executed").exists()
    write_corpus("corpus.tsv", utterances)
    assert run_command("data", allow_commands=True) == run_command("corpus.tsv")


def test_unreadable_recordings_are_reported_and_skipped(run_command, utterances, caplog):
    flac_bytes = encode_audio(
        Path("complete.flac"), "flac", 8000, [np.tile(read_audio(utterances[0].audio, 8000), 9)]
    ).read_bytes()
    invalid_content_by_id = {
        "empty": b"",
        "truncated": flac_bytes[: len(flac_bytes) // 2],
        "text": b"Kaixo, Ane.\n",
    }
    for utterance_id, content in invalid_content_by_id.items():
        Path(f"{utterance_id}.flac").write_bytes(content)
    invalid_utterances = [
        replace(utterances[-1], id=utterance_id, audio=Path(f"{utterance_id}.flac").absolute())
        for utterance_id in (*invalid_content_by_id, "missing")
    ]
    write_corpus("corpus.tsv", [*utterances, *invalid_utterances])
    assert run_command("corpus.tsv")[0] == [*invalid_content_by_id, "missing"]
    assert "could not be read (4): empty, truncated, text, missing" in caplog.text


@pytest.mark.parametrize("command_name", ["train", "adapt"])
def test_unpaired_audio_and_transcripts_are_logged(runner_by_command, utterances, caplog, command_name):
    Path("recordings").mkdir()
    for utterance in utterances:
        shutil.copy(utterance.audio, f"recordings/{utterance.id}.wav")
        Path(f"recordings/{utterance.id}.txt").write_bytes(
            f"«{utterance.text.title()}!»\r\n".encode("cp1252")
        )
    shutil.copy(utterances[0].audio, "recordings/audio-only.wav")
    Path("recordings/text-only.txt").write_text("etxea")
    assert runner_by_command[command_name]("recordings")[0] == []
    assert "audio-only" in caplog.text
    assert "text-only" in caplog.text


@pytest.mark.parametrize("command_name", ["train", "adapt"])
def test_oov_words_use_g2p_and_are_logged(runner_by_command, utterances, caplog, command_name):
    write_corpus("corpus.tsv", utterances)
    Path("custom.dic").write_text("etxea e tS e a\n")
    assert runner_by_command[command_name]("corpus.tsv", lexicon="custom.dic")[0] == []
    oov_words = {word for utterance in utterances for word in utterance.text.split()} - {"etxea"}
    assert f"pronounced by rule ({len(oov_words)})" in caplog.text


@pytest.mark.parametrize("command_name", ["train", "adapt", "transcribe"])
def test_unknown_area_suggests_nearest_match(runner_by_command, utterances, command_name):
    write_corpus("corpus.tsv", utterances)
    with pytest.raises(HondarkiError, match=r"'westrn'.*nearest is 'western'"):
        runner_by_command[command_name]("corpus.tsv", area="westrn")


@pytest.mark.parametrize("command_name", ["adapt", "transcribe"])
def test_unknown_phone_reports_file_line_and_nearest_match(runner_by_command, utterances, command_name):
    write_corpus("corpus.tsv", utterances)
    Path("custom.dic").write_text("etxea e tS e a\ntxakurra tSS a k u rr a\n")
    with pytest.raises(HondarkiError, match=r"custom.dic, line 2.*'tSS'.*nearest is 'tS'"):
        runner_by_command[command_name]("corpus.tsv", lexicon="custom.dic")


def test_injection_labels_are_treated_as_text(runner_by_command, utterances):
    labeled_utterances = [
        replace(utterance, id=label, speaker=label)
        for utterance, label in zip(utterances, INJECTION_LABELS, strict=False)
    ]
    write_corpus("corpus.tsv", [*labeled_utterances, *utterances])
    assert list(runner_by_command["transcribe"]("corpus.tsv")[1])[:3] == INJECTION_LABELS
    assert (
        runner_by_command["features"]("corpus.tsv")[0]
        == runner_by_command["adapt"]("corpus.tsv", area="western")[0]
        == []
    )
    assert INJECTION_LABELS[1] in {row["name"] for _, row in read_table("adapted/rules.tsv", ["name"])}
    assert "\t=SUM" not in Path("adapted/rules.tsv").read_text("utf-8")
    assert not Path("pwned").exists()


@pytest.fixture
def transcribe_text(speech_directory, hmm_model):
    """Return a function that transcribes recordings and joins their text.

    Its attribute `audio_path` is the default recording, and `expected_word` is that recording's reference.
    """
    utterance = read_corpus(speech_directory / "control.tsv")[1]

    def transcribe_and_join(*audio_paths, **options):
        transcripts = hondarki.transcribe(*audio_paths or [utterance.audio], model=hmm_model, **options)
        return " ".join(transcript.text for transcript in transcripts)

    transcribe_and_join.expected_word = utterance.text
    transcribe_and_join.audio_path = utterance.audio
    return transcribe_and_join


def test_audio_formats_give_same_transcript(transcribe_text, speech_directory):
    audio_paths = [
        encode_audio(
            Path(f"{codec} {sample_rate} {file_name}"),
            codec,
            sample_rate,
            [read_audio(transcribe_text.audio_path, sample_rate)] * channel_count,
        )
        for format_index, (file_name, codec, sample_rate, _) in enumerate(FORMATS)
        for channel_count in [1 + format_index % 2]
    ]
    audio_paths.append(
        encode_audio(
            Path("video.mp4"), "aac", 44100, [read_audio(transcribe_text.audio_path, 44100)], video=True
        )
    )
    wav_bytes = transcribe_text.audio_path.read_bytes()
    for data_size in (0, 0xFFFFFFFF):
        audio_paths.append(Path(f"size {data_size}.wav"))
        audio_paths[-1].write_bytes(wav_bytes[:40] + struct.pack("<I", data_size) + wav_bytes[44:])
    hypothesis = transcribe_text(*audio_paths, words=speech_directory / "words.txt")
    assert hypothesis.split() == [transcribe_text.expected_word] * len(audio_paths)


def test_duplicate_file_names_and_spaces_give_valid_ids(transcribe_text, speech_directory, hmm_model):
    for directory in ("a b", "c"):
        Path(directory).mkdir()
        shutil.copy(transcribe_text.audio_path, f"{directory}/x.wav")
    transcripts = hondarki.transcribe(
        "a b/x.wav", "c/x.wav", model=hmm_model, words=speech_directory / "words.txt"
    )
    assert [(transcript.id, transcript.text) for transcript in transcripts] == [
        ("a b/x", transcribe_text.expected_word),
        ("c/x", transcribe_text.expected_word),
    ]
    hondarki.features("a b/x.wav", "c/x.wav", out="my feats")
    assert [line.split()[0] for line in Path("my feats/feats.scp").read_text().splitlines()] == [
        "a_b/x",
        "c/x",
    ]


@pytest.mark.parametrize("option_name", ["words", "extra_words", "lexicon", "lm"])
def test_text_file_variants_give_same_transcript(transcribe_text, option_name):
    Path("list.txt").write_text(f"baña\n{transcribe_text.expected_word}\nzuhaitza\n", "utf-8")
    Path("other.dic").write_text("etxea e tS e a\n")
    hondarki.write_lexicon("list.txt", "list.dic", format="mfa", area="standard", jobs=1)
    hondarki.lm("list.txt", out="list.arpa")
    text = Path({"lexicon": "list.dic", "lm": "list.arpa"}.get(option_name, "list.txt")).read_text("utf-8")
    extra_options = {"lexicon": "other.dic"} if option_name == "extra_words" else {}
    for variant_name, encode_text in TEXT_FILE_VARIANTS.items():
        Path("saved.txt").write_bytes(encode_text(text))
        assert (
            transcribe_text(**{option_name: "saved.txt"}, **extra_options) == transcribe_text.expected_word
        ), variant_name


def test_gzipped_arpa_with_preamble_empty_order_and_no_unk_loads(transcribe_text):
    unigrams = "".join(
        f"-0.6\t{word}\n" for word in ("<s>", "</s>", "zuhaitza", transcribe_text.expected_word)
    )
    arpa_text = (
        f"Made by hand\n\\data\\\nngram 1=4\nngram 2=0\n\n\\1-grams:\n{unigrams}\n\\2-grams:\n\n\\end\\\n"
    )
    Path("lm.arpa.gz").write_bytes(gzip.compress(arpa_text.encode()))
    assert transcribe_text(lm="lm.arpa.gz") == transcribe_text.expected_word


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_piped_word_list_does_not_reuse_cached_graph(transcribe_text):
    os.mkfifo("pipe")
    for word in ("zuhaitza", transcribe_text.expected_word):
        threading.Thread(target=Path("pipe").write_text, args=[word], daemon=True).start()
        hypothesis = transcribe_text(words="pipe")
    assert hypothesis == transcribe_text.expected_word


def test_narrow_beam_is_widened_and_incomplete_transcript_is_returned(
    transcribe_text, speech_directory, hmm_model, caplog
):
    assert transcribe_text(words=speech_directory / "words.txt", beam=2.0) == transcribe_text.expected_word
    write_wav("short.wav", read_audio(transcribe_text.audio_path, 8000)[1600:4000], 8000)
    Path("long.txt").write_text("barakaldoetxeberrietakoarentzat")
    (transcript,) = hondarki.transcribe(
        "short.wav", model=hmm_model, words="long.txt", beam=0.01, word_penalty=-100
    )
    assert not transcript.complete
    assert "even with the widest beam (1): short" in caplog.text


def test_invalid_phone_in_training_dictionary_is_logged(runner_by_command, utterances, caplog):
    write_corpus("corpus.tsv", utterances)
    Path("custom.dic").write_text("txakurra tSS a k u rr a\n")
    with pytest.raises(HondarkiError, match="Add their words"):
        runner_by_command["train"]("corpus.tsv", lexicon="custom.dic")
    assert "outside Basque SAMPA (1): tSS" in caplog.text


@pytest.mark.parametrize(
    "options", [{"beam": float("nan")}, {"lm_weight": 0}, {"word_penalty": float("inf")}]
)
def test_invalid_numeric_option_is_named_in_error(transcribe_text, options):
    with pytest.raises(HondarkiError, match=f"{next(iter(options))} is"):
        transcribe_text(**options)


@pytest.mark.parametrize("command_name", ["features", "transcribe"])
def test_peak_memory_is_independent_of_duration(
    transcribe_text, speech_directory, hmm_model, monkeypatch, command_name
):
    monkeypatch.setattr("hondarki_asr.recognition.recognizer.MAX_BATCH_SECONDS", 30)
    peak_bytes = []
    for duration_minutes in (1, 2, 10):
        write_wav(
            "long.wav",
            np.resize(read_audio(transcribe_text.audio_path, 8000), duration_minutes * 60 * 8000),
            8000,
        )
        tracemalloc.start()
        if command_name == "features":
            hondarki.features("long.wav", out="feats", jobs=1)
        else:
            transcribe_text("long.wav", words=speech_directory / "words.txt", jobs=1, adapt=False)
        peak_bytes.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peak_bytes[2] < 1.2 * peak_bytes[1] + 500_000


def test_read_matrix_supports_kaldi_range_specifiers(transcribe_text):
    hondarki.features(transcribe_text.audio_path, out="feats")
    location = Path("feats/feats.scp").read_text().split()[1]
    np.testing.assert_array_equal(read_matrix(f"{location}[2:5,0:12]"), read_matrix(location)[2:6, :13])


def test_truncated_recording_gives_partial_transcript_and_error(transcribe_text, speech_directory, hmm_model):
    write_wav("truncated.wav", np.pad(read_audio(transcribe_text.audio_path, 8000), (0, 80_000)), 8000)
    os.truncate("truncated.wav", transcribe_text.audio_path.stat().st_size)
    (transcript,) = hondarki.transcribe(
        "truncated.wav", model=hmm_model, words=speech_directory / "words.txt"
    )
    assert transcript.text == transcribe_text.expected_word
    assert "is truncated" in transcript.error


def test_missing_or_unreadable_recording_preserves_existing_output(
    transcribe_text, speech_directory, hmm_model
):
    Path("transcript.srt").write_text("corrected by hand")
    with pytest.raises(HondarkiError, match=r"typo\.wav: there is no such recording"):
        transcribe_text("typo.wav", out="transcript.srt")
    Path("empty.wav").touch()
    Path("empty.txt").write_text("etxea")
    transcribe_text("empty.wav", out="transcript.srt", words=speech_directory / "words.txt")
    hondarki.align("empty.wav", model=hmm_model, out="transcript.srt")
    assert Path("transcript.srt").read_text() == "corrected by hand"
    hondarki.features(transcribe_text.audio_path, out="feats")
    with pytest.raises(HondarkiError, match="no recording could be read"):
        hondarki.features("empty.wav", out="feats")
    assert len(read_matrix(Path("feats/feats.scp").read_text().split()[1])) > 90


def test_docx_output_suffix_is_rejected(transcribe_text):
    with pytest.raises(HondarkiError, match=r"plain text, not \.docx"):
        transcribe_text(out="interview.docx")
