"""Removal of a DC offset, mains hum and rumble. Audio that has none of them is returned unchanged."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from hondarki_asr.audio.blocks import Samples
from hondarki_asr.audio.windowing import split_frames, transform_windows

_HOP_SECONDS, _OVERLAP_SECONDS = 4.0, 0.25
_EDGE_SECONDS = 0.015
_POWER_FRAME_SECONDS, _MEAN_FRAME_SECONDS = 0.1, 0.01
_SPECTRUM_FRAME_SECONDS, _MIN_SPECTRUM_FRAME_SECONDS, _MIN_SPECTRUM_FRAME_COUNT = 0.5, 0.2, 3
_SPEECH_BAND_HZ = (250, 4000)
_MIN_SPEECH_POWER = 1e-8
_SPEECH_POWER_DECAY = 0.7
"""Per window. A pause is compared with the speech before it."""

# Thresholds on power, relative to that of the speech band.
_MIN_DC_POWER = 1.0
_MIN_HUM_POWER, _MIN_INTERMITTENT_HUM_POWER, _MIN_TONE_POWER = 0.03, 1.0, 3e-4
_MIN_RUMBLE_POWER, _MAX_RESIDUAL_RUMBLE_POWER = 2.0, 0.1

_MAINS_HARMONICS_HZ = np.outer([50, 60], [1, 2, 3]).ravel()
_MAINS_TOLERANCE = 0.05
"""Relative. It allows for a tape that was played at the wrong speed."""
_MIN_TONE_PROMINENCE, _MAX_TONE_COUNT = 10, 80
_MAX_PAUSE_WEIGHT = 100
_TONE_HOP_SECONDS, _TONE_POLYNOMIAL_DEGREE = 0.75, 2

_RUMBLE_BAND_HZ, _MAX_CUTOFF_HZ, _TRANSITION_HZ = 75, 250, 40


def remove_interference(blocks: Iterable[Samples], sample_rate: int) -> Iterator[Samples]:
    """Filter a mono stream with no delay and no change of length."""
    return transform_windows(
        blocks,
        round(_HOP_SECONDS * sample_rate),
        round(_OVERLAP_SECONDS * sample_rate),
        _InterferenceFilter(sample_rate).filter_window,
    )


class _Spectrum:
    """Power spectra of a window's frames, scaled so that the bins sum to the mean power."""

    def __init__(self, samples: Samples, sample_rate: int) -> None:
        frame_length = round(_SPECTRUM_FRAME_SECONDS * sample_rate)
        while frame_length * _MIN_SPECTRUM_FRAME_COUNT > len(samples):
            frame_length //= 2
        self.bin_hz = sample_rate / frame_length
        # A periodic Hann window, at an RMS of sqrt(2) for the one-sided spectrum.
        taper = (np.hanning(frame_length + 1)[:-1] * np.sqrt(16 / 3)).astype(np.float32)
        spectra = np.fft.rfft(split_frames(samples, frame_length) * taper, norm="forward")
        powers = np.abs(spectra[:, : self.get_bin(_SPEECH_BAND_HZ[1])]) ** 2
        self.mean, self.minimum = powers.mean(axis=0), powers.min(axis=0)
        self.stationary = np.sort(powers, axis=0)[(len(powers) - 1) // 4]
        """The lower quartile over time, which speech hardly affects."""

    def get_bin(self, frequency_hz: float) -> int:
        return round(frequency_hz / self.bin_hz)


class _InterferenceFilter:
    def __init__(self, sample_rate: int) -> None:
        self._sample_rate = sample_rate
        self._speech_power = 0.0

    def filter_window(self, window: Samples) -> Samples:
        self._speech_power = max(_SPEECH_POWER_DECAY * self._speech_power, _MIN_SPEECH_POWER)
        if len(window) < _POWER_FRAME_SECONDS * self._sample_rate:
            return window.copy()
        offset = window.mean()
        samples = window - offset
        power = float(samples @ samples) / len(samples)
        if self._is_clean(samples, power):
            self._speech_power = max(self._speech_power, power)
        else:
            spectrum = _Spectrum(samples, self._sample_rate)
            speech_spectrum = (spectrum.mean - spectrum.stationary)[spectrum.get_bin(_SPEECH_BAND_HZ[0]) :]
            self._speech_power = max(self._speech_power, float(speech_spectrum.sum()))
            if len(frequencies_hz := _find_hum_frequencies(spectrum, self._speech_power)):
                samples = _subtract_tones(samples, frequencies_hz, self._sample_rate)
                spectrum = _Spectrum(samples, self._sample_rate)
            if cutoff_hz := _find_rumble_cutoff(spectrum, self._speech_power):
                samples = _apply_highpass(samples, cutoff_hz, self._sample_rate)
            if cutoff_hz or len(frequencies_hz):
                return self._fade_edges(samples)
        return self._fade_edges(samples) if offset**2 > _MIN_DC_POWER * self._speech_power else window.copy()

    def _fade_edges(self, samples: Samples) -> Samples:
        """Remove the click that resampling leaves where interference begins and ends with the recording."""
        fade_in = np.linspace(0, 1, round(_EDGE_SECONDS * self._sample_rate)) ** 4
        samples[: len(fade_in)] *= fade_in
        samples[-len(fade_in) :] *= fade_in[::-1]
        return samples

    def _is_clean(self, samples: Samples, power: float) -> bool:
        """Return whether there is a quiet frame and little low-frequency power. This needs no FFT."""
        frames = split_frames(samples, round(_POWER_FRAME_SECONDS * self._sample_rate))
        if np.vecdot(frames, frames).min() > _MIN_HUM_POWER / 4 * power * frames.shape[1]:
            return False
        frame_means = split_frames(samples, round(_MEAN_FRAME_SECONDS * self._sample_rate)).mean(axis=1)
        return bool(np.mean(frame_means**2) <= 0.05 * power)


def _find_hum_frequencies(spectrum: _Spectrum, speech_power: float) -> np.ndarray:
    """Return the frequencies of all stationary tones if one is a low harmonic of the mains, else none."""
    if spectrum.bin_hz > 1 / _MIN_SPECTRUM_FRAME_SECONDS:
        return np.zeros(0)
    powers = spectrum.stationary
    neighborhoods = np.lib.stride_tricks.sliding_window_view(powers, 11)
    # A tone's main lobe extends two bins to each side.
    backgrounds = np.maximum(neighborhoods[:, :3].sum(axis=1), neighborhoods[:, -3:].sum(axis=1)) / 3
    is_peak = (powers[5:-5] > powers[4:-6]) & (powers[5:-5] >= powers[6:-4])
    thresholds = np.maximum(_MIN_TONE_PROMINENCE * backgrounds, _MIN_TONE_POWER * speech_power)
    bins = 5 + np.flatnonzero(is_peak & (powers[5:-5] > thresholds))
    bins = bins[np.argsort(-powers[bins])[:_MAX_TONE_COUNT]]
    # Three-point interpolation of the peak, which is exact for a Hann window.
    before, peak, after = np.sqrt([powers[bins - 1], powers[bins], powers[bins + 1]], dtype=np.float64)
    frequencies_hz = (bins + 2 * (after - before) / (before + 2 * peak + after)) * spectrum.bin_hz
    is_mains = (np.abs(frequencies_hz[:, None] / _MAINS_HARMONICS_HZ - 1) < _MAINS_TOLERANCE).any()
    # A monotone voice also has stationary harmonics, but they are weak, and absent from its pauses.
    is_interference = (
        spectrum.minimum[bins].sum() > _MIN_HUM_POWER * speech_power
        or powers[bins].sum() > _MIN_INTERMITTENT_HUM_POWER * speech_power
    )
    return frequencies_hz if is_mains and is_interference else np.zeros(0)


def _subtract_tones(samples: Samples, frequencies_hz: np.ndarray, sample_rate: int) -> Samples:
    hop_length, overlap_length = round(_TONE_HOP_SECONDS * sample_rate), round(_OVERLAP_SECONDS * sample_rate)
    cycles = np.outer(np.arange(min(2 * hop_length, len(samples))), frequencies_hz / sample_rate)
    phases = (2 * np.pi * (cycles - np.rint(cycles))).astype(np.float32)
    subtract_fit = partial(_subtract_hum_estimate, np.hstack([np.cos(phases), np.sin(phases)]), sample_rate)
    return np.concatenate([*transform_windows([samples], hop_length, overlap_length, subtract_fit)])


def _subtract_hum_estimate(sinusoids: Samples, sample_rate: int, samples: Samples) -> Samples:
    """Fit twice. The second fit is weighted toward the pauses, since speech biases the first."""
    residual = _subtract_sinusoid_fit(sinusoids, samples, np.hanning(len(samples)))
    frame_length = round(_POWER_FRAME_SECONDS / 2 * sample_rate)
    frames = split_frames(residual, frame_length)
    powers = np.vecdot(frames, frames).astype(np.float64)
    frame_weights = 1 / (powers + powers.mean() / _MAX_PAUSE_WEIGHT + 1e-20)
    weights = np.interp(np.arange(len(samples)), (np.arange(len(frames)) + 0.5) * frame_length, frame_weights)
    return _subtract_sinusoid_fit(sinusoids, residual, weights)


def _subtract_sinusoid_fit(sinusoids: Samples, samples: Samples, weights: np.ndarray) -> Samples:
    """Subtract a weighted least-squares fit. Unlike a notch filter, it has no transient at the ends.

    Each amplitude is a polynomial in time, which follows drift. Smooth `weights` keep the tones orthogonal.
    """
    sinusoids = sinusoids[: len(samples)]
    envelopes = np.vander(np.linspace(-1, 1, len(samples)), _TONE_POLYNOMIAL_DEGREE + 1)
    weighted_envelopes = envelopes.T * weights
    projection = 2 * np.linalg.solve(weighted_envelopes @ envelopes, weighted_envelopes)
    coefficients = (projection * samples).astype(np.float32) @ sinusoids
    return samples - np.vecdot(sinusoids @ coefficients.T, envelopes.astype(np.float32))


def _find_rumble_cutoff(spectrum: _Spectrum, speech_power: float) -> float | None:
    """Return the frequency below which noise outweighs the speech, or None if there is no such noise."""
    rumble_bin, max_bin = spectrum.get_bin(_RUMBLE_BAND_HZ), spectrum.get_bin(_MAX_CUTOFF_HZ)
    # Gusts count below the range of the voice's pitch; within that range, only stationary noise does.
    noise_powers = np.concatenate([spectrum.mean[:rumble_bin], spectrum.stationary[rumble_bin:max_bin]])
    powers_above = np.cumsum(noise_powers[::-1])[::-1]
    if not powers_above[0] > _MIN_RUMBLE_POWER * speech_power:
        return None
    noisy_bin_count = int(np.count_nonzero(powers_above > _MAX_RESIDUAL_RUMBLE_POWER * speech_power))
    return max(noisy_bin_count * spectrum.bin_hz, _RUMBLE_BAND_HZ)


def _apply_highpass(samples: Samples, cutoff_hz: float, sample_rate: int) -> Samples:
    margin = round(_POWER_FRAME_SECONDS * sample_rate)
    # Odd reflection continues the waveform and its slope, so the ends add no click.
    padded = np.pad(samples, margin, "reflect", reflect_type="odd")
    fft_size = 1 << len(padded).bit_length()
    transition = ((np.fft.rfftfreq(fft_size, 1 / sample_rate) - cutoff_hz) / _TRANSITION_HZ).clip(0, 1)
    spectrum = np.fft.rfft(padded, fft_size, norm="ortho") * np.sin(np.pi / 2 * transition, dtype="f") ** 2
    return np.fft.irfft(spectrum, norm="ortho")[margin : margin + len(samples)]
