import re

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hondarki_asr.encoders import hub, precision
from hondarki_asr.encoders.padding import PaddingClusters
from hondarki_asr.encoders.whisper import WhisperEncoder, WhisperWeights, compute_log_mel
from hondarki_asr.encoders.whisper_decoder import WhisperDecoder
from hondarki_common.errors import HondarkiError

CHIRP_SAMPLES = (np.sin(np.arange(12_345) ** 1.5 / 200) * 0.3).astype(np.float32)


def compute_reference_log_mel(mel_bin_count):
    from transformers import WhisperFeatureExtractor

    return WhisperFeatureExtractor(mel_bin_count)(
        CHIRP_SAMPLES, sampling_rate=16000, return_tensors="pt"
    ).input_features


@pytest.mark.parametrize("mel_bin_count", [80, 128])
def test_log_mel_matches_transformers(mel_bin_count, random_whisper):
    actual = compute_log_mel(np.pad(CHIRP_SAMPLES, (0, 480_000 - len(CHIRP_SAMPLES))), mel_bin_count)
    torch.testing.assert_close(actual, compute_reference_log_mel(mel_bin_count)[0], atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    ("precision_name", "tolerance"), [("float32", 1e-3), ("bfloat16", 0.02), ("int8", 0.05)]
)
def test_encoder_matches_transformers(random_whisper, precision_name, tolerance):
    model, model_directory = random_whisper
    states, frame_count, _ = WhisperEncoder(WhisperWeights(model_directory), 2, precision_name)(
        CHIRP_SAMPLES, [2], None
    )
    actual = model.model.encoder.layer_norm(states[:, 0])
    expected = model.model.encoder(compute_reference_log_mel(80)).last_hidden_state[0]
    assert frame_count == 39
    # Exclude the last padding position: in transformers, its receptive field extends past the input.
    assert (actual - expected)[:-1].norm() / expected.norm() < tolerance


def test_padding_clusters_approximate_full_padding(random_whisper):
    encoder = WhisperEncoder(WhisperWeights(random_whisper[1]), 2, "float32")
    full_padding_states = encoder(CHIRP_SAMPLES, [2], None).states[:39]
    clustered_states = encoder(
        CHIRP_SAMPLES, [2], encoder.estimate_padding_clusters(CHIRP_SAMPLES[::-1].copy())
    ).states
    assert len(clustered_states) < 100
    assert (clustered_states[:39] - full_padding_states).norm() / full_padding_states.norm() < 0.1


@given(st.integers(0, 1500), st.integers(0, 99))
def test_padding_representatives_cover_all_padding_positions(frame_count, seed):
    rng = np.random.default_rng(seed)
    clusters = PaddingClusters(rng.integers(48, size=1500), rng.random(1500))
    positions, cluster_sizes = clusters.select_representatives(frame_count)
    assert cluster_sizes.sum() == 1500 - frame_count
    assert len(set(positions)) == len(positions)
    assert ((frame_count <= positions) & (positions < 1500)).all()


def test_decoder_scores_match_transformers(random_whisper):
    model, model_directory = random_whisper
    weights = WhisperWeights(model_directory)
    states, _, attention_bias = WhisperEncoder(weights, 2, "float32")(CHIRP_SAMPLES, [2], None)
    decoder = WhisperDecoder(weights, "float32")
    hypotheses = decoder(states[:, 0], attention_bias, 5, 3)
    assert len(hypotheses) == 3
    assert "7" not in decoder.token_texts
    for text, score in hypotheses:
        token_ids = [decoder.token_texts.index(token_text) - 1 for token_text in re.findall(" ?[a-z]", text)]
        token_ids += [19] * (len(token_ids) <= 5)
        input_ids = torch.tensor([[20, 21, 22, 23, *token_ids]])
        logits = model(compute_reference_log_mel(80), decoder_input_ids=input_ids).logits[0, 3:-1]
        logits[:, [18, 20, 21, 22, 23]] = -torch.inf
        assert score == pytest.approx(
            float(logits.log_softmax(-1)[range(len(token_ids)), token_ids].sum()), abs=0.01
        )


def test_precision_override_is_applied_and_validated(monkeypatch):
    monkeypatch.setenv("HONDARKI_PRECISION", "float32")
    assert precision.select_fastest_precision() == "float32"
    monkeypatch.setenv("HONDARKI_PRECISION", "int9")
    with pytest.raises(HondarkiError, match="nearest is 'int8'"):
        precision.select_fastest_precision()


def test_uncached_encoder_offline_error_includes_remedy(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(HondarkiError, match=r"whisper-small' is not cached.*Connect to the internet"):
        hub.resolve_encoder_directory("openai/whisper-small")


def test_non_whisper_directory_is_rejected(tmp_path):
    with pytest.raises(HondarkiError, match=r"needs config\.json"):
        hub.resolve_encoder_directory(str(tmp_path))
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    (tmp_path / "model.safetensors").touch()
    with pytest.raises(HondarkiError, match="'bert' model"):
        hub.resolve_encoder_directory(str(tmp_path))
