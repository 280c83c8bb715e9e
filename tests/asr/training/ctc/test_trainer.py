import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import hondarki
from hondarki_asr.audio import write_wav
from hondarki_asr.corpus import read_corpus, read_utterance_samples
from hondarki_asr.encoders.precision import limit_torch_threads
from hondarki_asr.models.store import load_model
from hondarki_asr.segmentation.vad import VadSegment
from hondarki_asr.training.ctc import loop
from tests.fixtures.damage import damage_file


@pytest.fixture(autouse=True)
def stub_vad(monkeypatch):
    monkeypatch.setattr(
        "hondarki_asr.segmentation.vad.iter_vad_segments",
        lambda blocks: [VadSegment(0.0, np.concatenate([*blocks]))],
    )
    with limit_torch_threads(1):
        yield


def train_ctc_model(corpus_directory, output_directory, manifest_name="corpus.tsv", **training_options):
    training_options = {
        "width": 32,
        "blocks": 1,
        "copies": 0,
        "learning_rate": 0.02,
        "jobs": 1,
    } | training_options
    return hondarki.train(
        corpus_directory / manifest_name,
        output_directory,
        corpus_directory / "lexiconp.txt",
        "neural",
        **training_options,
    )


def test_training_without_encoder_learns_words_and_variant_counts(tone_corpus_directory, tmp_path):
    train_ctc_model(tone_corpus_directory, tmp_path / "model", encoder="none", epochs=45)
    corpus = tone_corpus_directory / "corpus.tsv"
    hypotheses = hondarki.transcribe(corpus, model=tmp_path / "model")
    assert hondarki.score(corpus, hypotheses, parts=False).wer < 2
    variant_counts = load_model(tmp_path / "model").pronunciation_model.variant_counts["cd"]
    assert variant_counts["C B"] > 10 * variant_counts["C D"]


def test_fine_tuning_updates_and_stores_only_upper_layer(tone_corpus_directory, random_whisper, tmp_path):
    whisper, encoder_directory = random_whisper
    train_ctc_model(
        tone_corpus_directory, tmp_path / "model", encoder=encoder_directory, fine_tune=1, epochs=2
    )
    stored_weights = load_file(tmp_path / "model" / "weights.safetensors")
    assert {
        tensor_name.split(".")[1] for tensor_name in stored_weights if tensor_name.startswith("upper")
    } == {"0"}
    weight_delta = stored_weights["upper.0.widen.weight"] - whisper.model.encoder.layers[1].fc1.weight
    assert 2e-4 < weight_delta.abs().max() < 2e-3
    log_posteriors = load_model(tmp_path / "model").compute_log_posteriors(
        read_utterance_samples(read_corpus(tone_corpus_directory / "corpus.tsv")[0], 16000)
    )
    torch.testing.assert_close(torch.tensor(log_posteriors).exp().sum(-1), torch.ones(len(log_posteriors)))


def test_model_refuses_a_changed_local_encoder(tone_corpus_directory, random_whisper, tmp_path):
    encoder_directory = shutil.copytree(random_whisper[1], tmp_path / "encoder")
    train_ctc_model(tone_corpus_directory, tmp_path / "model", encoder=encoder_directory, epochs=1)
    for filename in ("model.safetensors", "tokenizer.json", "config.json"):
        load_model(tmp_path / "model")
        damage_file(encoder_directory / filename, "flipped")
        with pytest.raises(
            hondarki.HondarkiError, match=rf"{filename} has SHA-256 \w{{64}}, expected \w{{64}}"
        ):
            load_model(tmp_path / "model")
        shutil.copy(random_whisper[1] / filename, encoder_directory)


def test_training_resumed_from_damaged_files_gives_same_model(tone_corpus_directory, tmp_path, monkeypatch):
    def train_weights():
        train_ctc_model(tone_corpus_directory, tmp_path / "model", encoder="none", epochs=3)
        return (tmp_path / "model" / "weights.safetensors").read_bytes()

    def save_and_interrupt(*arguments, save_checkpoint=loop._save_checkpoint):
        save_checkpoint(*arguments)
        if arguments[-1] == 2:
            raise KeyboardInterrupt

    expected_weights = train_weights()
    for pattern in ("*.npy", "checkpoint", "variants-*"):
        with monkeypatch.context() as scoped_monkeypatch, pytest.raises(KeyboardInterrupt):
            scoped_monkeypatch.setattr(loop, "_save_checkpoint", save_and_interrupt)
            train_weights()
        damage_file(min(tmp_path.glob(f".model.*/*/{pattern}")), "flipped")
        assert train_weights() == expected_weights, pattern


def test_invalid_clips_are_reported_and_skipped(tone_corpus_directory, tmp_path):
    corpus_directory = shutil.copytree(tone_corpus_directory, tmp_path / "corpus")
    (corpus_directory / "0.wav").write_text("not audio")
    write_wav(corpus_directory / "1.wav", np.zeros(400), 16000)
    write_wav(corpus_directory / "2.wav", np.zeros(31 * 16000), 16000)
    training_result = train_ctc_model(
        corpus_directory, tmp_path / "model", encoder="none", epochs=1, copies=1
    )
    assert (training_result.unreadable, training_result.unaligned) == (["u0"], ["u1", "u2"])
    assert json.loads((tmp_path / "model" / "model.json").read_bytes())["provenance"]["utterances"] == 45

    (tmp_path / "model" / "weights.safetensors").write_bytes(b"cut off")
    with pytest.raises(hondarki.HondarkiError, match="damaged"):
        load_model(tmp_path / "model")


@pytest.mark.parametrize(
    ("training_options", "message"),
    [
        ({"epocs": 3}, "nearest is 'epochs'"),
        ({"epochs": 0}, "epochs is 0"),
        ({"encoder": "none", "fine_tune": 1}, "no encoder to fine-tune"),
    ],
)
def test_invalid_training_option_is_rejected(tone_corpus_directory, tmp_path, training_options, message):
    with pytest.raises(hondarki.HondarkiError, match=message):
        train_ctc_model(tone_corpus_directory, tmp_path / "model", **training_options)
