"""The HMM front end: computes cepstra from audio at the model's sample rate, or reads Kaldi archives."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Annotated

import numpy as np
from pydantic import Field

from hondarki_asr.audio.blocks import defer_truncation_error
from hondarki_asr.audio.interference import remove_interference
from hondarki_asr.corpus import Utterance, stream_utterance_samples
from hondarki_asr.corpus.kaldi_io import read_matrix
from hondarki_asr.features.bandwidth import (
    NARROWBAND_SAMPLE_RATE,
    WIDEBAND_SAMPLE_RATE,
    estimate_narrowband_fraction,
)
from hondarki_asr.features.mfcc import CEPSTRAL_COEFFICIENT_COUNT, stream_mfcc
from hondarki_common.errors import HondarkiError, logger
from hondarki_common.validation import validate_config

MAX_SEGMENT_FRAMES = 3000
_PAUSE_WINDOW_FRAMES = 24
_MIN_SPEECH_C0_RANGE = 4.0
"""In speech, the range of C0, smoothed over 50 ms, exceeds this value (about 3.6 dB)."""

SampleRate = Annotated[int, Field(ge=NARROWBAND_SAMPLE_RATE, le=48000)]


@dataclass(frozen=True)
class FeatureConfig:
    rate: SampleRate | None
    """None for a model trained on archives, whose feature extraction parameters are unknown."""
    size: int = CEPSTRAL_COEFFICIENT_COUNT

    def iter_feature_blocks(self, utterance: Utterance) -> Iterator[np.ndarray]:
        """Yield the cepstra of `utterance` in blocks."""
        if utterance.features is not None and (self.rate is None or not _has_audio(utterance)):
            matrix = _strip_deltas(read_matrix(utterance.features))
            if matrix.shape[1] != self.size:
                mismatch = f"{matrix.shape[1]} features per frame, but the model has {self.size}"
                raise HondarkiError(
                    f"'{utterance.id}' has {mismatch}. Compute them as in training.", utterance.features
                )
            yield matrix
        elif self.rate is None:
            raise HondarkiError(
                f"this model was trained on archives, not audio. Add '{utterance.id}' to feats.scp."
            )
        else:
            blocks = remove_interference(stream_utterance_samples(utterance, self.rate), self.rate)
            yield from stream_mfcc(blocks, self.rate)

    def iter_speech_segments(self, utterance: Utterance) -> Iterator[tuple[int, np.ndarray]]:
        """Yield (start frame, cepstra) for segments of up to 30 s, split at pauses. Skip stationary noise."""
        with defer_truncation_error(self.iter_feature_blocks(utterance)) as blocks:
            yield from self._split_segments(blocks)

    def _split_segments(self, blocks: Iterator[np.ndarray]) -> Iterator[tuple[int, np.ndarray]]:
        start_frame, buffer = 0, np.zeros((0, self.size), np.float32)
        for block in chain(blocks, [None]):
            if block is not None:
                buffer = np.concatenate([buffer, block])
            while len(buffer) > (0 if block is None else MAX_SEGMENT_FRAMES):
                split_frame = len(buffer) if block is None else _find_min_energy_frame(buffer)
                # Mean normalization would make stationary noise resemble average speech.
                if (
                    self.rate is None
                    or np.ptp(_compute_smoothed_energy(buffer[:split_frame], 5)) > _MIN_SPEECH_C0_RANGE
                ):
                    yield start_frame, buffer[:split_frame]
                start_frame, buffer = start_frame + split_frame, buffer[split_frame:]


def _compute_smoothed_energy(cepstra: np.ndarray, window_frames: int) -> np.ndarray:
    return np.convolve(cepstra[:, 0], np.full(window_frames, 1 / window_frames), "valid")


def _find_min_energy_frame(cepstra: np.ndarray) -> int:
    min_frame = MAX_SEGMENT_FRAMES // 3
    energies = _compute_smoothed_energy(cepstra[min_frame:MAX_SEGMENT_FRAMES], _PAUSE_WINDOW_FRAMES)
    return min_frame + _PAUSE_WINDOW_FRAMES // 2 + int(energies.argmin())


def _has_audio(utterance: Utterance) -> bool:
    return utterance.audio is not None or utterance.command is not None


def _strip_deltas(matrix: np.ndarray) -> np.ndarray:
    """Keep the 13 static coefficients of a 39-column `matrix`. The deltas are recomputed from them."""
    return (
        np.ascontiguousarray(matrix[:, :CEPSTRAL_COEFFICIENT_COUNT])
        if matrix.shape[1] == 3 * CEPSTRAL_COEFFICIENT_COUNT
        else matrix
    )


def select_feature_config(utterances: Sequence[Utterance], sample_rate: int | None = None) -> FeatureConfig:
    """Select audio input if all `utterances` have audio, else archives. `sample_rate` overrides the choice.

    Audio is wideband, unless most of its duration is narrowband.
    """
    if sample_rate is not None:
        return validate_config(FeatureConfig, {"rate": sample_rate})
    if not all(map(_has_audio, utterances)):
        return FeatureConfig(None, next(_iter_archive_dimensions(utterances), CEPSTRAL_COEFFICIENT_COUNT))
    # A model trained on empty frequency bands would fail on any energy in them, even low-level codec noise.
    if estimate_narrowband_fraction(utterances) > 0.5:
        logger.info(
            "Most of this audio has only the telephone band, so features are computed at %d Hz.",
            NARROWBAND_SAMPLE_RATE,
        )
        return FeatureConfig(NARROWBAND_SAMPLE_RATE)
    return FeatureConfig(WIDEBAND_SAMPLE_RATE)


def _iter_archive_dimensions(utterances: Sequence[Utterance]) -> Iterator[int]:
    for rxfilename in filter(None, (utterance.features for utterance in utterances)):
        with suppress(HondarkiError):  # reported later, during feature extraction
            yield _strip_deltas(read_matrix(rxfilename)).shape[1]
