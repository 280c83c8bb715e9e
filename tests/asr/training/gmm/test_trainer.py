"""End-to-end GMM training, adaptation and transcription on synthetic speech."""

import itertools
import json
import shutil
import threading
from collections import deque
from concurrent.futures import CancelledError
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import hondarki
from hondarki import HondarkiError
from hondarki_asr.audio import read_audio, write_wav
from hondarki_asr.corpus import read_corpus, write_corpus
from hondarki_asr.features.mfcc import stream_mfcc
from hondarki_asr.hclg import compiler
from hondarki_asr.models.store import load_model
from hondarki_asr.recognition.batch_decoder import BatchDecoder
from hondarki_asr.training.gmm.stages import GmmTrainer
from hondarki_asr.training.workspace import open_work_directory
from hondarki_common.cache import get_cache_directory
from hondarki_common.executor import create_executor
from hondarki_common.tables import read_table


def read_array_bytes(model_directory):
    with np.load(model_directory / "arrays.npz") as stored_arrays:
        return {name: array.tobytes() for name, array in stored_arrays.items()}


@pytest.fixture
def small_manifest(speech_directory, tmp_path):
    write_corpus(tmp_path / "small.tsv", read_corpus(speech_directory / "train.tsv")[::6])
    return tmp_path / "small.tsv"


def test_western_lexicon_maps_dialect_speech_to_standard_words(hmm_model, measure_error_rate):
    assert measure_error_rate("control", model=hmm_model, area="standard") < 2
    assert measure_error_rate("test", model=hmm_model) < 3.5


def test_dialect_output_has_variant_text_and_valid_word_times(speech_directory, hmm_model):
    references = read_corpus(speech_directory / "test.tsv")
    hypotheses = hondarki.transcribe(
        speech_directory / "test.tsv", model=hmm_model, words=speech_directory / "words.txt", output="dialect"
    )
    pairs = list(zip(hypotheses, references, strict=True))
    accuracy = np.mean([hypothesis.text == reference.dialect_text for hypothesis, reference in pairs])
    assert accuracy > 0.84
    for hypothesis, reference in pairs:
        if hypothesis.words:
            word = hypothesis.words[0]
            duration_seconds = len(read_audio(reference.audio, 8000)) / 8000
            assert 0 <= word.start == word.phones[0].start < word.end <= duration_seconds


def test_unseen_phone_uses_fallback_and_adaptation_estimates_rule_weights(
    speech_directory, hmm_model, measure_error_rate, tmp_path
):
    assert load_model(hmm_model).pronunciation_model.fallback_phones["Z"] in ("jj", "S", "L")
    for method in ("map", "retrain"):
        adaptation_result = hondarki.adapt(
            speech_directory / "adaptation.tsv", tmp_path / method, hmm_model, method
        )
        assert measure_error_rate("test", model=adaptation_result.model) < 2
    rows = read_table(adaptation_result.model / "rules.tsv", ["group", "name"])
    assert {row["name"] for _, row in rows if row["group"] == "area"} == set("ABCDEFGH")
    assert set(load_model(adaptation_result.model).pronunciation_model.rule_weights) == set("ABCDEFGH")


def test_non_speech_yields_no_words_and_unreadable_file_is_skipped(
    speech_directory, hmm_model, run_cli, tmp_path
):
    write_wav(tmp_path / "silence.wav", np.zeros(16000, np.float32), 8000)
    write_wav(tmp_path / "noise.wav", 0.05 * np.random.default_rng(0).standard_normal(16000), 8000)
    write_wav(tmp_path / "blip.wav", np.ones(50, np.float32), 8000)
    (tmp_path / "broken.wav").write_bytes(b"not audio")
    audio_paths = [tmp_path / f"{name}.wav" for name in ("silence", "broken", "noise", "blip")]
    process = run_cli(
        "transcribe", *audio_paths, "--model", hmm_model, "--words", speech_directory / "words.txt"
    )
    assert (process.returncode, process.stdout.split()) == (1, ["silence", "broken", "noise", "blip"])
    assert "could not be read (1): broken" in process.stderr


def test_graph_is_cached_until_word_list_changes(speech_directory, hmm_model, tmp_path, monkeypatch, caplog):
    compile_calls, compile_graph = [], compiler.compile_decoding_graph
    monkeypatch.setattr(
        compiler,
        "compile_decoding_graph",
        lambda *arguments: compile_calls.append(1) or compile_graph(*arguments),
    )
    clip, word_list_path = read_corpus(speech_directory / "control.tsv")[0], tmp_path / "words.txt"
    for word_list, expected_compile_count in (
        (f"{clip.text}\n漢字", 1),
        (f"{clip.text}\n漢字", 1),
        (f"{clip.text}\n漢字\nzuhaitz", 2),
    ):
        word_list_path.write_text(word_list, encoding="utf-8")
        caplog.clear()
        assert hondarki.transcribe(clip.audio, model=hmm_model, words=word_list_path)[0].text == clip.text
        assert len(compile_calls) == expected_compile_count
        assert "漢字" in caplog.text


def test_resumed_training_matches_uninterrupted_model_across_job_counts(
    small_manifest, tmp_path, monkeypatch
):
    baseline_model = hondarki.train(small_manifest, tmp_path / "baseline", stage="tri", jobs=2).model
    with monkeypatch.context() as patch:
        patch.setattr(GmmTrainer, "train_triphones", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            hondarki.train(small_manifest, tmp_path / "resumed", stage="tri", jobs=1)
    assert not (tmp_path / "resumed").exists()
    monkeypatch.delattr(GmmTrainer, "train_monophones")
    resumed_model = hondarki.train(small_manifest, tmp_path / "resumed", stage="tri", jobs=1).model
    assert read_array_bytes(resumed_model) == read_array_bytes(baseline_model)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["baseline", "resumed", "small.tsv"]


def test_invalid_clips_are_reported_and_abort_training_above_limit(small_manifest, run_cli, tmp_path):
    valid_utterances = read_corpus(small_manifest)
    (tmp_path / "broken.wav").write_bytes(b"not audio")
    overlong_utterance = replace(valid_utterances[0], id="wordy", text="etxea " * 300)
    write_corpus(
        small_manifest,
        [
            *valid_utterances,
            overlong_utterance,
            replace(valid_utterances[0], id="broken", audio=tmp_path / "broken.wav"),
        ],
    )
    process = run_cli("train", small_manifest, "--out", tmp_path / "model", "--stage", "mono")
    assert process.returncode == 1
    assert "could not be read (1): broken" in process.stderr
    assert "Too short for their transcripts (1): wordy" in process.stderr
    write_corpus(small_manifest, [*valid_utterances[:3], overlong_utterance])
    with pytest.raises(HondarkiError, match="lose 1 of 4"):
        hondarki.train(small_manifest, tmp_path / "other")


def test_kaldi_archives_support_training_and_decoding(speech_directory, tmp_path):
    for split in ("train", "control"):
        hondarki.features(speech_directory / f"{split}.tsv", out=tmp_path / split)
        utterances = read_corpus(speech_directory / f"{split}.tsv")
        (tmp_path / split / "text").write_text(
            "".join(f"{utterance.id} {utterance.text}\n" for utterance in utterances)
        )
        (tmp_path / split / "utt2spk").write_text(
            "".join(f"{utterance.id} {utterance.speaker}\n" for utterance in utterances)
        )
    model_directory = hondarki.train(tmp_path / "train", tmp_path / "model", stage="mono").model
    options = {"model": model_directory, "words": speech_directory / "words.txt"}
    transcripts = hondarki.transcribe(tmp_path / "control", **options)
    hypotheses = {transcript.id: transcript.text for transcript in transcripts}
    accuracy = np.mean([hypotheses[utterance.id] == utterance.text for utterance in utterances])
    assert accuracy > 0.97
    assert "trained on archives" in hondarki.transcribe(utterances[0].audio, **options)[0].error


def test_training_overwrites_only_model_directories(small_manifest, hmm_model, tmp_path):
    shutil.copytree(hmm_model, tmp_path / "existing")
    (tmp_path / "existing/notes.txt").write_text("keep me")
    for output_path in (tmp_path / "existing", small_manifest, tmp_path):
        with pytest.raises(HondarkiError, match="other than a model"):
            hondarki.train(small_manifest, output_path)
    with pytest.raises(HondarkiError, match="overwrite this input"):
        hondarki.adapt(small_manifest, hmm_model, hmm_model)


@pytest.mark.parametrize("corruption", ["format", "json", "truncated", "columns", "means", "pickle"])
def test_corrupt_model_raises_hondarki_error(hmm_model, tmp_path, corruption):
    model_copy = shutil.copytree(hmm_model, tmp_path / "copy")
    stored_arrays = dict(np.load(model_copy / "arrays.npz"))
    if corruption == "format":
        (model_copy / "model.json").write_text(json.dumps({"format": 99}))
    elif corruption == "json":
        (model_copy / "pronunciation.json").write_text("[1")
    elif corruption == "truncated":
        (model_copy / "arrays.npz").write_bytes((hmm_model / "arrays.npz").read_bytes()[:5000])
    else:
        array_overrides = {
            "columns": {"columns": stored_arrays["columns"] + 5000},
            "means": {"means": stored_arrays["means"][:9]},
            "pickle": {"means": np.array([{}])},
        }
        np.savez(model_copy / "arrays.npz", **stored_arrays | array_overrides[corruption])
    with pytest.raises(HondarkiError, match=r"damaged|Upgrade"):
        load_model(model_copy)


def test_unknown_option_error_suggests_nearest_name(small_manifest, tmp_path):
    with pytest.raises(HondarkiError, match="nearest is 'gaussians'"):
        hondarki.train(small_manifest, tmp_path / "model", gausians=100)


def test_interrupted_transcription_resumes_mid_recording(speech_directory, hmm_model, tmp_path, monkeypatch):
    clips = [
        read_audio(utterance.audio, 8000) for utterance in read_corpus(speech_directory / "control.tsv")[:5]
    ]
    write_wav(tmp_path / "long.wav", np.concatenate(clips * 30), 8000)
    monkeypatch.setattr("hondarki_asr.recognition.recognizer.MAX_BATCH_SECONDS", 10)
    monkeypatch.setattr("hondarki_asr.recognition.checkpoint.CHECKPOINT_DELAY_SECONDS", 0)
    decode_batch, batch_start_times, interrupt_batch_number = BatchDecoder.decode_batch, [], None

    def record_and_decode_batch(self, batch, map_segments):
        batch_start_times.append(batch[0][1].start_seconds)
        if len(batch_start_times) == interrupt_batch_number:
            raise KeyboardInterrupt
        decode_batch(self, batch, map_segments)

    def transcribe_recording():
        batch_start_times.clear()
        return hondarki.transcribe(
            tmp_path / "long.wav", model=hmm_model, words=speech_directory / "words.txt", nbest=2
        )

    monkeypatch.setattr(BatchDecoder, "decode_batch", record_and_decode_batch)
    expected_transcripts = transcribe_recording()
    expected_start_times = list(batch_start_times)
    interrupt_batch_number = 3
    with pytest.raises(KeyboardInterrupt):
        transcribe_recording()
    interrupt_batch_number = None
    assert (transcribe_recording(), batch_start_times) == (expected_transcripts, expected_start_times[2:])
    assert not list(get_cache_directory("unfinished").iterdir())


def test_keyboard_interrupt_cancels_streaming_task():
    started_event = threading.Event()

    def stream_infinite_audio(_):
        started_event.set()
        deque(stream_mfcc(itertools.repeat(np.zeros(8000, np.float32)), 8000), 0)

    with pytest.raises(KeyboardInterrupt), create_executor(1) as executor:
        future = executor.backend.submit(stream_infinite_audio, None)
        started_event.wait()
        raise KeyboardInterrupt
    assert isinstance(future.exception(), CancelledError)


def test_concurrent_training_into_same_directory_is_rejected(small_manifest, tmp_path):
    with open_work_directory(tmp_path / "model", []), pytest.raises(HondarkiError, match="another run"):
        hondarki.train(small_manifest, tmp_path / "model")


def test_transcription_resumes_from_checkpoint_after_write_failure(
    speech_directory, hmm_model, tmp_path, monkeypatch
):
    def transcribe_to_file(output_path):
        return hondarki.transcribe(
            speech_directory / "test.tsv",
            model=hmm_model,
            words=speech_directory / "words.txt",
            out=output_path,
        )

    monkeypatch.setattr("hondarki_asr.recognition.checkpoint.CHECKPOINT_DELAY_SECONDS", 0)
    if not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    with pytest.raises(OSError, match="No space"):
        transcribe_to_file("/dev/full")
    monkeypatch.delattr(BatchDecoder, "decode_batch")
    hypotheses = transcribe_to_file(tmp_path / "hypotheses.txt")
    assert (tmp_path / "hypotheses.txt").read_text("utf-8") == "".join(
        f"{hypothesis.id}\t{hypothesis.text}\n" for hypothesis in hypotheses
    )
