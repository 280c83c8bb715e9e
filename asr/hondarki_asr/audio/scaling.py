"""Conversion of native samples to float32, and measurement of float samples over full scale."""

import numpy as np
from numpy.typing import NDArray

from hondarki_asr.audio.blocks import Samples

_MAX_VALID_MAGNITUDE = 2.0**32
"""Some programs write floats in the range of 16, 24 or 32-bit integers."""
_OUTLIER_FRACTION, _MAX_CREST_FACTOR = 0.01, 16


def convert_to_float(native_samples: NDArray[np.generic]) -> Samples:
    """Map integer full scale to [-1, 1]. Floats keep their scale, and invalid ones become zero."""
    if native_samples.dtype.kind == "f":
        with np.errstate(all="ignore"):
            samples = native_samples.astype(np.float32, order="C")
            if not _compute_max_magnitude(samples) <= _MAX_VALID_MAGNITUDE:  # also true for NaN
                samples[~(np.abs(samples) <= _MAX_VALID_MAGNITUDE)] = 0
        return samples
    samples = native_samples.astype(np.float32, order="C")
    if native_samples.dtype.kind == "u":
        samples -= 128
    samples *= 2.0 ** (1 - 8 * native_samples.itemsize)
    return samples


def measure_full_scale(samples: Samples) -> float:
    """Return the divisor, at least 1, that brings `samples` into [-1, 1].

    Isolated outliers are excluded, or a few damaged samples would attenuate a recording to silence.
    """
    if (peak := _compute_max_magnitude(samples)) <= _MAX_CREST_FACTOR:
        return max(peak, 1.0)
    robust_peak = float(np.quantile(np.abs(samples).max(axis=0), 1 - _OUTLIER_FRACTION, method="lower"))
    return peak if peak <= _MAX_CREST_FACTOR * robust_peak else max(robust_peak, 1.0)


def _compute_max_magnitude(samples: Samples) -> float:
    return max(float(samples.max(initial=0)), -float(samples.min(initial=0)))
