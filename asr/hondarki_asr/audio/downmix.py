"""Mixing of channels to mono without cancellation.

The result is the channels' average, after each is aligned in time and polarity with those before it. A
channel that holds only stationary noise is muted. Only the speech band is analyzed, to exclude hum.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hondarki_asr.audio.blocks import Samples
from hondarki_asr.audio.windowing import split_frames, transform_windows

# Lengths are in samples at the analysis rate.
_MIN_ANALYSIS_RATE = 8000
_WINDOW_LENGTH, _OVERLAP_LENGTH = 16384, 1024
_FRAME_LENGTH = 256
_MAX_LAG = 400
_MIN_FRAME_COUNT = 5
_SPEECH_BAND_HZ = (200, 3000)

_STRONG_CORRELATION = 0.8
_MIN_PEAK_TO_MEDIAN_RATIO = 12
"""The cross-correlation of unrelated signals peaks at about 5 times its median magnitude."""
_MIN_CORRELATION_GAIN = 1.1
"""A new alignment must be this much better than the current one, so that estimation noise changes nothing."""
_MAX_STATIONARY_POWER_RATIO = 2.5
"""The ratio of maximum to background frame power is under 2 in hiss, and over 10 in intelligible speech."""


class _Alignment(NamedTuple):
    lag: float = 0.0
    """The channel's delay, in samples at the analysis rate."""
    polarity: float = 1.0


def downmix_blocks(blocks: Iterable[Samples], sample_rate: int, channel_count: int) -> Iterator[Samples]:
    """Convert blocks of [channels, samples] to mono."""
    if channel_count == 1:
        return (block[0] for block in blocks)
    mixer = _Mixer(sample_rate, channel_count)
    return transform_windows(
        blocks,
        (_WINDOW_LENGTH - _OVERLAP_LENGTH) * mixer.decimation,
        _OVERLAP_LENGTH * mixer.decimation,
        mixer.mix_window,
    )


class _Mixer:
    """Keeps each channel's alignment and mute state through pauses, which give no evidence."""

    def __init__(self, sample_rate: int, channel_count: int) -> None:
        self.decimation = max(sample_rate // _MIN_ANALYSIS_RATE, 1)
        self._analysis_rate = sample_rate / self.decimation
        self._alignments = [_Alignment()] * channel_count
        self._is_audible = np.ones(channel_count, bool)

    def mix_window(self, window: Samples) -> Samples:
        if (window[1:] == window[0]).all():
            return window[0].copy()
        frame_polarities = self._analyze_window(window)
        mix = np.zeros(window.shape[1], np.float32)
        for channel in np.flatnonzero(self._is_audible).tolist():
            lag, polarity = self._alignments[channel]
            samples = _advance_samples(window[channel], round(lag * self.decimation))
            if (polarities := frame_polarities.get(channel)) is not None and np.ptp(polarities):
                frame_centers = (np.arange(len(polarities)) + 1.5) * _FRAME_LENGTH * self.decimation
                mix += samples * np.interp(np.arange(len(mix)), frame_centers, polarities)
            elif polarity < 0:
                mix -= samples
            else:
                mix += samples
        mix *= 1 / len(window)
        return mix

    def _analyze_window(self, window: Samples) -> dict[int, np.ndarray]:
        """Update the state. Return the polarity of each frame, by channel."""
        decimated = split_frames(window, self.decimation) @ np.ones(self.decimation, np.float32)
        emphasized = np.diff(decimated)
        if (padding_length := _MIN_FRAME_COUNT * _FRAME_LENGTH - emphasized.shape[1]) > 0:
            emphasized = np.pad(emphasized, ((0, 0), (0, padding_length)))
        sample_count = emphasized.shape[1]
        fft_size = 1 << sample_count.bit_length()
        spectra = np.fft.rfft(emphasized, fft_size, norm="ortho") * _build_band_mask(
            fft_size, self._analysis_rate
        )
        signals = np.fft.irfft(spectra, norm="ortho")[:, :sample_count]
        frame_powers = np.sort(_compute_frame_products(signals, signals))
        background_powers = frame_powers[:, frame_powers.shape[1] // 10]
        if (is_modulated := frame_powers[:, -1] > _MAX_STATIONARY_POWER_RATIO * background_powers).any():
            self._is_audible = is_modulated
        first_channel, *other_channels = np.flatnonzero(self._is_audible).tolist()
        self._alignments[first_channel] = _Alignment()
        mix, mix_spectrum, frame_polarities = signals[first_channel], spectra[first_channel], {}
        for channel in other_channels:
            spectrum, signal = spectra[channel], signals[channel]
            lag, polarity = _estimate_alignment(mix_spectrum, spectrum, self._alignments[channel])
            if lag := round(lag * self.decimation) / self.decimation:
                spectrum = spectrum * np.exp(2j * np.pi * lag * np.fft.rfftfreq(fft_size).astype(np.float32))
                signal = np.fft.irfft(spectrum, norm="ortho")[:sample_count]
            frame_polarities[channel] = _track_polarity(mix, signal, polarity)
            polarity = float(frame_polarities[channel][-1])
            self._alignments[channel] = _Alignment(lag, polarity)
            mix, mix_spectrum = mix + polarity * signal, mix_spectrum + polarity * spectrum
        return frame_polarities


@lru_cache(maxsize=16)
def _build_band_mask(fft_size: int, sample_rate: float) -> Samples:
    low_hz, high_hz = _SPEECH_BAND_HZ
    frequencies_hz = np.fft.rfftfreq(fft_size, 1 / sample_rate)
    mask = np.interp(frequencies_hz, [low_hz, 1.5 * low_hz, 0.9 * high_hz, high_hz], [0, 1, 1, 0])
    return mask.astype(np.float32)


def _compute_frame_products(left: Samples, right: Samples) -> Samples:
    """Return the inner product over each three consecutive frames."""
    products = np.vecdot(split_frames(left, _FRAME_LENGTH), split_frames(right, _FRAME_LENGTH))
    return products[..., :-2] + products[..., 1:-1] + products[..., 2:]


def _estimate_alignment(mix_spectrum: np.ndarray, spectrum: np.ndarray, current: _Alignment) -> _Alignment:
    """Return the peak of the cross-correlation if it is significant, else `current`."""
    norm = float(np.linalg.norm(mix_spectrum)) * float(np.linalg.norm(spectrum))
    circular_correlation = np.fft.irfft(spectrum * mix_spectrum.conj(), norm="forward") / 2
    correlation = circular_correlation[np.arange(-_MAX_LAG - 1, _MAX_LAG + 2)]
    magnitudes = np.abs(correlation)
    peak_index = 1 + int(magnitudes[1:-1].argmax())
    current_correlation = current.polarity * correlation[round(current.lag) + _MAX_LAG + 1]
    significance_threshold = min(
        _STRONG_CORRELATION * norm, _MIN_PEAK_TO_MEDIAN_RATIO * np.median(magnitudes)
    )
    if magnitudes[peak_index] <= max(significance_threshold, _MIN_CORRELATION_GAIN * current_correlation):
        return current
    before, peak, after = correlation[peak_index - 1 : peak_index + 2].tolist()
    fraction = (before - after) / (2 * (before - 2 * peak + after) or 1.0)
    return _Alignment(peak_index - _MAX_LAG - 1 + min(max(fraction, -0.49), 0.49), float(np.sign(peak)))


def _track_polarity(mix: Samples, signal: Samples, default_polarity: float) -> np.ndarray:
    """Return each frame's polarity: that of the latest frame in which the signals cancel or reinforce."""
    products = _compute_frame_products(mix, signal)
    mean_powers = (_compute_frame_products(mix, mix) + _compute_frame_products(signal, signal)) / 2
    decisive_indices = np.flatnonzero(np.abs(products) > _STRONG_CORRELATION * mean_powers)
    if not len(decisive_indices):
        return np.full(len(products), default_polarity)
    latest_indices = np.searchsorted(decisive_indices, np.arange(len(products)), "right") - 1
    return np.sign(products[decisive_indices[latest_indices.clip(0)]])


def _advance_samples(samples: Samples, lag: int) -> Samples:
    if not lag:
        return samples
    return np.pad(samples, (max(-lag, 0), max(lag, 0)), "edge")[max(lag, 0) :][: len(samples)]
