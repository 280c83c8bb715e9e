"""Audio augmentation: noise, speed, reverberation and channel effects, deterministic given `rng`."""

from collections.abc import Sequence

import numpy as np

from hondarki_asr.audio import Samples, resample_audio

SPECTRAL_SLOPE_BY_NOISE_COLOR = {"white": 0.0, "pink": 1.0, "brown": 2.0}
"""The exponent of each noise color's 1/f power spectrum."""


def _compute_fft_size(sample_count: int) -> int:
    return 1 << max(sample_count - 1, 1).bit_length()


def _apply_frequency_response(
    samples: Samples, frequencies_hz: Sequence[float], gains: Sequence[float], sample_rate: int
) -> Samples:
    """Apply a zero-phase filter that interpolates `gains` linearly between `frequencies_hz`."""
    fft_size = _compute_fft_size(len(samples) + sample_rate // 20)
    frequency_response = np.interp(np.fft.rfftfreq(fft_size, 1 / sample_rate), frequencies_hz, gains).astype(
        np.float32
    )
    return np.fft.irfft(np.fft.rfft(samples, fft_size) * frequency_response)[: len(samples)].astype(
        np.float32
    )


def _compute_mean_power(samples: Samples) -> float:
    return float(np.mean(np.square(samples, dtype=np.float64))) if len(samples) else 0.0


def _scale_to_power(samples: Samples, target_power: float) -> Samples:
    return samples * np.float32(np.sqrt(target_power / max(_compute_mean_power(samples), 1e-20)))


def generate_noise(sample_count: int, rng: np.random.Generator, spectral_slope: float = 1.0) -> Samples:
    """Return unit-power noise with a 1/f**`spectral_slope` spectrum. See SPECTRAL_SLOPE_BY_NOISE_COLOR."""
    fft_size = _compute_fft_size(sample_count)
    spectrum = np.fft.rfft(rng.standard_normal(fft_size, np.float32))
    # Flatten the spectrum below the speech band, or inaudible low frequencies would dominate the power.
    spectrum *= np.maximum(np.fft.rfftfreq(fft_size), 0.005) ** (-spectral_slope / 2)
    return _scale_to_power(np.fft.irfft(spectrum)[:sample_count].astype(np.float32), 1.0)


def add_noise(
    samples: Samples, snr_db: float, rng: np.random.Generator, background: Samples | None = None
) -> Samples:
    """Mix in a random segment of `background`, or else pink noise, at an SNR of `snr_db`."""
    if background is None:
        background = generate_noise(len(samples), rng)
    else:
        background = background.take(rng.integers(len(background)) + np.arange(len(samples)), mode="wrap")
    return samples + _scale_to_power(background, _compute_mean_power(samples) / 10 ** (snr_db / 10))


def change_speed(samples: Samples, factor: float, sample_rate: int) -> Samples:
    """Resample so that both tempo and pitch are multiplied by `factor`."""
    return resample_audio(samples, round(sample_rate * factor), sample_rate)


def add_reverberation(
    samples: Samples,
    sample_rate: int,
    rng: np.random.Generator,
    decay_seconds: float = 0.4,
    direct_to_reverberant_db: float = 5.0,
) -> Samples:
    """Convolve with a synthetic room impulse response whose RT60 is `decay_seconds`.

    `direct_to_reverberant_db` is the energy ratio of the direct path to the reverberant tail.
    """
    from scipy.signal import fftconvolve

    response_length = round(decay_seconds * sample_rate)
    impulse_response = generate_noise(response_length, rng, 0.5) * 10 ** (
        -3 * np.arange(response_length, dtype=np.float32) / response_length
    )
    impulse_response[: sample_rate // 500] = 0
    impulse_response *= 10 ** (-direct_to_reverberant_db / 20) / np.linalg.norm(impulse_response)
    impulse_response[0] = 1
    reverberant_samples = fftconvolve(samples, impulse_response)[: len(samples)]
    return _scale_to_power(reverberant_samples.astype(np.float32), _compute_mean_power(samples))


def apply_telephone_bandpass(samples: Samples, sample_rate: int) -> Samples:
    """Filter to the 300 to 3,400 Hz passband."""
    return _apply_frequency_response(samples, [200, 300, 3400, 3700], [0, 1, 1, 0], sample_rate)


def apply_random_equalization(
    samples: Samples, sample_rate: int, rng: np.random.Generator, gain_std_db: float = 5.0
) -> Samples:
    """Simulate a microphone with a random, smooth frequency response."""
    frequencies_hz = np.geomspace(100, sample_rate / 2, 8)
    gains = 10 ** (rng.normal(0, gain_std_db, len(frequencies_hz)) / 20)
    return _scale_to_power(
        _apply_frequency_response(samples, frequencies_hz.tolist(), gains.tolist(), sample_rate),
        _compute_mean_power(samples),
    )


def augment_audio(
    samples: Samples, sample_rate: int, rng: np.random.Generator, backgrounds: Sequence[Samples] = ()
) -> Samples:
    """Apply a random combination of augmentations. `backgrounds` are music or babble recordings to mix in."""
    samples = apply_random_equalization(
        change_speed(samples, rng.integers(88, 115) / 100, sample_rate), sample_rate, rng
    )
    if rng.random() < 0.5:
        samples = add_reverberation(samples, sample_rate, rng, rng.uniform(0.15, 0.7), rng.uniform(0, 15))
    if backgrounds and rng.random() < 0.25:
        samples = add_noise(
            samples, rng.uniform(12, 28), rng, backgrounds[int(rng.integers(len(backgrounds)))]
        )
    samples = add_noise(
        samples, rng.uniform(10, 45), rng, generate_noise(len(samples), rng, rng.uniform(0, 2))
    )
    if rng.random() < 0.15:
        samples = apply_telephone_bandpass(samples, sample_rate)
    return samples * np.float32(rng.uniform(0.1, 0.9) / max(np.abs(samples).max(initial=0), 1e-6))
