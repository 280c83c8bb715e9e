from dataclasses import replace

import numpy as np
import pytest

import hondarki
from hondarki_asr.audio import resample_audio, write_wav
from hondarki_asr.corpus import read_corpus, read_utterance_samples, write_corpus
from hondarki_asr.encoders.precision import limit_torch_threads
from hondarki_asr.segmentation.vad import VadSegment


@pytest.fixture(scope="module", autouse=True)
def stub_vad():
    with pytest.MonkeyPatch.context() as patch, limit_torch_threads(1):
        patch.setattr(
            "hondarki_asr.segmentation.vad.iter_vad_segments",
            lambda blocks: [VadSegment(0.0, np.concatenate([*blocks]))],
        )
        yield


@pytest.fixture(scope="module")
def ctc_model(tone_corpus_directory, tmp_path_factory):
    training_options = {
        "width": 32,
        "blocks": 1,
        "copies": 0,
        "learning_rate": 0.02,
        "epochs": 45,
        "encoder": "none",
    }
    output_directory = tmp_path_factory.mktemp("adaptation") / "model"
    return hondarki.train(
        tone_corpus_directory / "corpus.tsv",
        output_directory,
        tone_corpus_directory / "lexiconp.txt",
        "neural",
        jobs=1,
        **training_options,
    ).model


def read_weight_bytes(model_directory):
    return (model_directory / "weights.safetensors").read_bytes()


def test_ctc_model_aligns_approximate_transcript(ctc_model, tone_corpus_directory, tmp_path):
    clips = read_corpus(tone_corpus_directory / "corpus.tsv")[:5]
    waveforms = [read_utterance_samples(clip, 16000) for clip in clips]
    write_wav(tmp_path / "tape.wav", np.concatenate(waveforms), 16000)
    start_times = np.cumsum([0, *map(len, waveforms)]) / 16000
    (tmp_path / "tape.txt").write_text(" ".join(clip.text for clip in clips[:4]))
    (alignment,) = hondarki.align(tmp_path / "tape.wav", model=ctc_model)
    assert [word.start for word in alignment.words[::3]] == pytest.approx(start_times[:4] + 0.05, abs=0.12)
    assert [flag.kind for flag in alignment.flags] == ["untranscribed"]
    assert alignment.flags[0][1:3] == pytest.approx(start_times[4:], abs=0.25)


def test_adaptation_to_higher_pitch_reduces_wer(ctc_model, tone_corpus_directory, tmp_path, monkeypatch):
    monkeypatch.setattr("hondarki_asr.training.ctc.adaptation.LEARNING_RATE", 0.01)
    pitch_shifted_clips = []
    for clip in read_corpus(tone_corpus_directory / "corpus.tsv"):
        write_wav(
            path := tmp_path / f"{clip.id}.wav",
            resample_audio(read_utterance_samples(clip, 16000), 22000, 16000),
            16000,
        )
        pitch_shifted_clips.append(replace(clip, audio=path))
    write_corpus(tmp_path / "train.tsv", pitch_shifted_clips[:36])
    write_corpus(test_manifest := tmp_path / "test.tsv", pitch_shifted_clips[36:])
    adaptation_result = hondarki.adapt(tmp_path / "train.tsv", tmp_path / "out", ctc_model, jobs=1)
    baseline_wer, adapted_wer = (
        hondarki.score(
            test_manifest, hondarki.transcribe(test_manifest, model=model_directory), parts=False
        ).wer
        for model_directory in (ctc_model, adaptation_result.model)
    )
    assert adaptation_result.improved
    assert adapted_wer < baseline_wer
    assert f"{adaptation_result.before.wer:.1f}% before, {adaptation_result.after.wer:.1f}% after" in str(
        adaptation_result
    )

    improved_weights = read_weight_bytes(adaptation_result.model)
    monkeypatch.setattr("hondarki_asr.training.ctc.adaptation.LEARNING_RATE", 3.0)
    monkeypatch.setattr("hondarki_asr.training.ctc.adaptation.EPOCH_COUNT_RANGE", (1, 1))
    assert not hondarki.adapt(tmp_path / "train.tsv", tmp_path / "out", ctc_model, jobs=1).improved
    assert read_weight_bytes(tmp_path / "out") == improved_weights
    assert not hondarki.adapt(tmp_path / "train.tsv", tmp_path / "new", ctc_model, jobs=1).improved
    assert read_weight_bytes(tmp_path / "new") == read_weight_bytes(ctc_model)


def test_untranscribed_audio_uses_confident_pseudo_labels(
    ctc_model, tone_corpus_directory, tmp_path, monkeypatch
):
    monkeypatch.setattr("hondarki_asr.training.ctc.adaptation.EPOCH_COUNT_RANGE", (2, 2))
    clips = read_corpus(tone_corpus_directory / "corpus.tsv")
    write_corpus(tmp_path / "untranscribed.tsv", [replace(clip, text="") for clip in clips[:20]])
    adaptation_result = hondarki.adapt(tmp_path / "untranscribed.tsv", tmp_path / "out", ctc_model, jobs=1)
    assert (adaptation_result.transcribed, adaptation_result.self_checked) == (0, True)
    assert 11 < adaptation_result.self_labelled < 19

    write_corpus(tmp_path / "few.tsv", clips[:2])
    with pytest.raises(hondarki.HondarkiError, match="at least 3 different sentences"):
        hondarki.adapt(tmp_path / "few.tsv", tmp_path / "none", ctc_model, jobs=1)
