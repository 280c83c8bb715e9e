"""MFCCs, equal to Kaldi's without dither, plus frame splicing, deltas and cepstral mean normalization."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np

from hondarki_common.cancellation import raise_if_canceled

FRAME_SHIFT_SECONDS = 0.01
FRAME_LENGTH_SECONDS = 0.025
CEPSTRAL_COEFFICIENT_COUNT = 13
SPLICE_CONTEXT_FRAMES = 4
"""Number of context frames on each side of a spliced feature vector."""

_MEL_BIN_COUNT = 23
_MIN_FREQUENCY_HZ = 20
_PREEMPHASIS = np.float32(0.97)
_CEPSTRAL_LIFTER = 22
_INT16_FULL_SCALE = 32768
_BLOCK_FRAMES = 256


@lru_cache
def _build_mfcc_matrices(sample_rate: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the window, mel filterbank (over squared real and imaginary parts), floors and liftered DCT."""
    frame_length = int(sample_rate * FRAME_LENGTH_SECONDS)
    fft_size = 1 << (frame_length - 1).bit_length()
    window = np.hanning(frame_length) ** 0.85
    frequencies_hz = np.fft.rfftfreq(fft_size, 1 / sample_rate)
    frequencies_mel = np.log1p(frequencies_hz / 700)
    edges_mel = np.linspace(np.log1p(_MIN_FREQUENCY_HZ / 700), frequencies_mel[-1], _MEL_BIN_COUNT + 2)
    filterbank = np.maximum(
        0, 1 - np.abs(frequencies_mel[:, None] - edges_mel[1:-1]) / (edges_mel[1] - edges_mel[0])
    )
    # The expected energy of one bit of dither. It keeps digital silence finite, without randomness.
    preemphasis_gain = np.abs(1 - _PREEMPHASIS * np.exp(-2j * np.pi * frequencies_hz / sample_rate)) ** 2
    energy_floor = (window**2).sum() * preemphasis_gain @ filterbank
    coefficient_indices = np.arange(CEPSTRAL_COEFFICIENT_COUNT)
    dct_basis = np.cos(
        np.pi / _MEL_BIN_COUNT * (np.arange(_MEL_BIN_COUNT)[:, None] + 0.5) * coefficient_indices
    )
    dct_matrix = dct_basis * np.sqrt((1 + (coefficient_indices > 0)) / _MEL_BIN_COUNT)
    dct_matrix *= 1 + _CEPSTRAL_LIFTER / 2 * np.sin(np.pi * coefficient_indices / _CEPSTRAL_LIFTER)
    matrices = (
        window * _INT16_FULL_SCALE * fft_size,
        np.repeat(filterbank, 2, axis=0),
        energy_floor,
        dct_matrix,
    )
    return tuple(matrix.astype(np.float32) for matrix in matrices)  # type: ignore[return-value]


def _extract_frames(samples: np.ndarray, frame_length: int, hop_length: int) -> np.ndarray:
    """Return overlapping frames as a view. sliding_window_view costs as much as a short clip's FFT."""
    contiguous_samples = np.ascontiguousarray(samples, np.float32)
    return np.ndarray(
        (1 + (len(contiguous_samples) - frame_length) // hop_length, frame_length),
        np.float32,
        contiguous_samples,
        strides=(4 * hop_length, 4),
    )


def compute_mfcc(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """Return MFCCs of shape [frames, 13] for `samples` in [-1, 1]."""
    window, filterbank, energy_floor, dct_matrix = _build_mfcc_matrices(sample_rate)
    frame_length, hop_length = len(window), int(sample_rate * FRAME_SHIFT_SECONDS)
    if len(samples) < frame_length:
        return np.zeros((0, CEPSTRAL_COEFFICIENT_COUNT), np.float32)
    preemphasized_samples = samples.copy()
    preemphasized_samples[1:] -= _PREEMPHASIS * samples[:-1]
    frames = _extract_frames(preemphasized_samples, frame_length, hop_length)
    dc_offsets = np.einsum("ij->i", _extract_frames(samples, frame_length, hop_length)) * (
        (1 - _PREEMPHASIS) / frame_length
    )
    mel_energies = np.empty((len(frames), _MEL_BIN_COUNT), np.float32)
    fft_buffer = np.zeros((min(len(frames), _BLOCK_FRAMES), len(filterbank) - 2), np.float32)
    for start_frame in range(0, len(frames), _BLOCK_FRAMES):
        block_slice = slice(start_frame, start_frame + _BLOCK_FRAMES)
        windowed_frames = fft_buffer[: len(frames) - start_frame]
        np.multiply(
            frames[block_slice] - dc_offsets[block_slice, None], window, out=windowed_frames[:, :frame_length]
        )
        # Only a normalized FFT stays in float32, which is much faster. The window compensates for the scale.
        interleaved_spectrum = np.fft.rfft(windowed_frames, norm="forward").view(np.float32)
        np.matmul(
            np.square(interleaved_spectrum, out=interleaved_spectrum),
            filterbank,
            out=mel_energies[block_slice],
        )
    return np.log(mel_energies + energy_floor) @ dct_matrix


def stream_mfcc(blocks: Iterable[np.ndarray], sample_rate: int) -> Iterator[np.ndarray]:
    """Yield the frames that `compute_mfcc` would return for the concatenated `blocks`."""
    remaining_samples = np.zeros(0, np.float32)
    for block in blocks:
        raise_if_canceled()
        samples = np.concatenate([remaining_samples, block]) if len(remaining_samples) else block
        yield (cepstra := compute_mfcc(samples, sample_rate))
        remaining_samples = samples[len(cepstra) * int(sample_rate * FRAME_SHIFT_SECONDS) :]


def build_delta_matrix(feature_dimension: int) -> np.ndarray:
    """Return the matrix that maps spliced frames to static, delta and delta-delta features."""
    delta_filter = np.arange(-2, 3) / 10
    filter_taps = np.stack(
        [
            np.eye(2 * SPLICE_CONTEXT_FRAMES + 1)[SPLICE_CONTEXT_FRAMES],
            np.pad(delta_filter, 2),
            np.convolve(delta_filter, delta_filter),
        ],
        axis=1,
    )
    return np.kron(filter_taps, np.eye(feature_dimension)).astype(np.float32)


def splice_frames(cepstra: np.ndarray) -> np.ndarray:
    """Concatenate each frame with its context frames. The first and last frames are repeated as padding."""
    context_offsets = np.arange(-SPLICE_CONTEXT_FRAMES, SPLICE_CONTEXT_FRAMES + 1)
    context_indices = np.arange(len(cepstra))[:, None] + context_offsets
    return cepstra.take(context_indices, axis=0, mode="clip").reshape(
        len(cepstra), context_indices.shape[1] * cepstra.shape[1]
    )


def subtract_cepstral_mean(speaker_cepstra: list[np.ndarray]) -> list[np.ndarray]:
    """Return `speaker_cepstra` minus the mean over all of the speaker's frames."""
    frames = np.concatenate(speaker_cepstra)
    mean = (frames.sum(axis=0, dtype=np.float64) / max(len(frames), 1)).astype(np.float32)
    return [cepstra - mean for cepstra in speaker_cepstra]
