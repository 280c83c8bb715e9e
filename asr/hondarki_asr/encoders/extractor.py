"""Input features of the CTC network: selected layers of a frozen encoder, or a log-mel spectrogram."""

import hashlib
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from hondarki_asr.audio import Samples
from hondarki_asr.encoders import whisper
from hondarki_asr.encoders.hub import ResolvedEncoder
from hondarki_asr.encoders.padding import PaddingClusters
from hondarki_asr.encoders.precision import get_device, select_fastest_precision
from hondarki_common.checksums import is_intact_file, write_with_checksum
from hondarki_common.errors import HondarkiError

_MEL_BIN_COUNT = 80


class FeatureExtractor:
    """Computes one feature frame per 20 ms. If `source` is None, it stacks two log-mel frames."""

    def __init__(
        self, source: ResolvedEncoder | None, layer_indices: list[int], padding: PaddingClusters | None = None
    ):
        self.source, self.layer_indices, self.padding = source, layer_indices, padding

    @cached_property
    def weights(self) -> whisper.WhisperWeights:
        assert self.source
        weights = whisper.WhisperWeights(self.source.directory)
        layer_count = weights.config["encoder_layers"]
        if not all(0 <= layer_index <= layer_count for layer_index in self.layer_indices):
            raise HondarkiError(
                f"layers {self.layer_indices} were requested, but the encoder has {layer_count}.",
                self.source.directory,
            )
        return weights

    @cached_property
    def encoder(self) -> whisper.WhisperEncoder:
        return whisper.WhisperEncoder(self.weights, max(self.layer_indices), select_fastest_precision()).to(
            get_device()
        )

    def create_trainable_layer(self, layer_offset: int) -> torch.nn.Module:
        """Return a trainable copy of an encoder layer. `layer_offset` 0 follows the last frozen layer."""
        head_count = self.weights.config["encoder_attention_heads"]
        return whisper.TransformerBlock(
            self.weights, f"encoder.layers.{max(self.layer_indices) + layer_offset}", head_count, None
        )

    @property
    def feature_dim(self) -> int:
        return self.weights.config["d_model"] if self.source else 2 * _MEL_BIN_COUNT

    def initialize_padding(self, samples: Samples, cache_directory: Path) -> None:
        """Estimate the padding clusters before training, and cache them with the features that use them."""
        if self.source:
            cache_path = cache_directory / f"padding-{self._compute_cache_key(samples)}.npz"
            if not is_intact_file(cache_path):
                with write_with_checksum(cache_path) as temporary_path:
                    np.savez(
                        temporary_path,
                        **self.encoder.estimate_padding_clusters(_normalize_peak(samples))._asdict(),
                    )
            self.padding = PaddingClusters(**np.load(cache_path))

    def __call__(self, samples: Samples) -> whisper.EncoderOutput:
        if self.source:
            return self.encoder(_normalize_peak(samples), self.layer_indices, self.padding)
        log_mel = whisper.compute_log_mel(_normalize_peak(samples), _MEL_BIN_COUNT).T.to(get_device())
        states = functional.pad(log_mel, (0, 0, 0, len(log_mel) % 2)).reshape(-1, 1, self.feature_dim)
        return whisper.EncoderOutput(states, len(states), torch.zeros(()))

    def _compute_cache_key(self, samples: Samples) -> str:
        return hashlib.sha256(
            f"{self.source and self.source.pin} {self.layer_indices}".encode() + samples.tobytes()
        ).hexdigest()[:32]

    def cache_features(self, samples: Samples, cache_directory: Path) -> Path:
        """Return the feature file of `samples` in `cache_directory`, computing it on a cache miss."""
        cache_path = cache_directory / f"{self._compute_cache_key(samples)}.npy"
        if not is_intact_file(cache_path):
            states, frame_count, _ = self(samples)
            with write_with_checksum(cache_path) as temporary_path:
                np.save(temporary_path, states[:frame_count].to("cpu", torch.float16).numpy())
        return cache_path


def _normalize_peak(samples: Samples) -> Samples:
    return samples * np.float32(0.5 / max(np.abs(samples).max(initial=0), 1e-4))
