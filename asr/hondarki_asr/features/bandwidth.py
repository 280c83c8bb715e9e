"""Detection of corpora that hold only the telephone band, at any stored sample rate."""

import random
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from hondarki_asr.audio import read_audio_info, stream_native_audio
from hondarki_asr.corpus import Utterance, open_recording_path
from hondarki_common.errors import HondarkiError
from hondarki_common.files import StrPath

NARROWBAND_SAMPLE_RATE, WIDEBAND_SAMPLE_RATE = 8000, 16000
_MAX_UTTERANCE_COUNT, _MAX_ANALYSIS_SECONDS = 48, 5
_MIN_UNANIMOUS_COUNT = 8
"""After this many spectra agree, only an utterance long enough to change the majority is decoded."""
_MIN_HIGH_BAND_POWER_RATIO = 1e-6
"""Fraction of power above 5.5 kHz: about 1e-3 in wideband speech, at most 1e-7 in upsampled telephony."""


def estimate_narrowband_fraction(utterances: Sequence[Utterance]) -> float:
    """Return the fraction of the total duration that is narrowband, from a sample of `utterances`."""
    # Seeded and random, since a fixed stride would select one speaker from interleaved speakers.
    sampled_utterances = random.Random(0).sample(
        sorted(utterances, key=lambda utterance: utterance.id), min(len(utterances), _MAX_UTTERANCE_COUNT)
    )
    narrowband_seconds = total_seconds = 0.0
    spectrum_results: list[bool] = []
    for utterance in sampled_utterances:
        # An error is reported later, during feature extraction.
        with suppress(HondarkiError), open_recording_path(utterance) as path:
            audio_info = read_audio_info(path)
            start_seconds = utterance.start or 0.0
            end_seconds = (
                utterance.end or audio_info.duration_seconds or start_seconds + _MAX_ANALYSIS_SECONDS
            )
            duration_seconds = max(end_seconds - start_seconds, 0.0)
            if audio_info.sample_rate < WIDEBAND_SAMPLE_RATE:
                is_narrowband = True
            elif (
                len(spectrum_results) >= _MIN_UNANIMOUS_COUNT
                and len(set(spectrum_results)) == 1
                and duration_seconds < total_seconds / 2
            ):
                is_narrowband = spectrum_results[0]
            else:
                is_narrowband = _has_narrowband_spectrum(path, utterance.channel, start_seconds, end_seconds)
                spectrum_results.append(is_narrowband)
            total_seconds += duration_seconds
            narrowband_seconds += is_narrowband * duration_seconds
    return narrowband_seconds / (total_seconds or 1)


def _has_narrowband_spectrum(
    path: StrPath, channel: int | None, start_seconds: float, end_seconds: float
) -> bool:
    # The middle is analyzed, since a recording can begin with silence.
    start_seconds += max(end_seconds - start_seconds - _MAX_ANALYSIS_SECONDS, 0) / 2
    end_seconds = min(end_seconds, start_seconds + _MAX_ANALYSIS_SECONDS)
    high_band_power = total_power = 0.0
    for sample_rate, block in stream_native_audio(
        path, channel, start_seconds, end_seconds, on_warning=lambda _: None
    ):
        fft_size = 1 << (len(block) - 1).bit_length()
        power_spectrum = np.abs(np.fft.rfft(block * np.hanning(len(block)), fft_size)) ** 2 / fft_size
        frequencies_hz = np.fft.rfftfreq(fft_size, 1 / sample_rate)
        high_band_power += power_spectrum[
            (frequencies_hz > 5500) & (frequencies_hz < WIDEBAND_SAMPLE_RATE / 2)
        ].sum()
        total_power += power_spectrum[frequencies_hz > 250].sum()
    return bool(high_band_power < _MIN_HIGH_BAND_POWER_RATIO * total_power)
