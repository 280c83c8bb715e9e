import numpy as np
import pytest
import soundfile

from hondarki_asr.audio import read_audio
from tests.fixtures.media import Track, compute_snr_db, generate_syllables, write_media

SAMPLE_RATE = 48_000
# The level rises, so the first blocks are within full scale at a low gain.
SAMPLES = generate_syllables(6, SAMPLE_RATE) * np.linspace(0.1, 1, 6 * SAMPLE_RATE, dtype=np.float32) ** 2
SAMPLES /= np.abs(SAMPLES).max()


@pytest.mark.parametrize("peak", [0.5, 3, 100, 2**15, 2**31])
@pytest.mark.parametrize(("container", "subtype"), [("WAV", "FLOAT"), ("WAV", "DOUBLE"), ("CAF", "FLOAT")])
def test_float_samples_are_scaled_by_one_gain(tmp_path, container, subtype, peak):
    soundfile.write(path := tmp_path / "audio", peak * SAMPLES, SAMPLE_RATE, subtype, format=container)
    expected = min(peak, 1) * SAMPLES
    np.testing.assert_allclose(read_audio(path, SAMPLE_RATE), expected, atol=1e-6)
    np.testing.assert_allclose(read_audio(path, SAMPLE_RATE, 2, 3), expected[96_000:144_000], atol=1e-6)


def test_damaged_float_samples_do_not_set_the_gain(tmp_path):
    samples = SAMPLES / 2
    samples[1000:1004] = np.nan, np.inf, -1e30, 1e6
    soundfile.write(path := tmp_path / "a.wav", samples, SAMPLE_RATE, "FLOAT")
    samples[1000:1004] = 0, 0, 0, 1
    np.testing.assert_array_equal(read_audio(path, SAMPLE_RATE), samples)


def test_lossy_samples_over_full_scale_are_not_clipped(tmp_path):
    samples = generate_syllables(3, SAMPLE_RATE)
    actual = read_audio(write_media(tmp_path / "a.m4a", [Track("aac", {0: 12 * samples})]), SAMPLE_RATE, 0, 3)
    assert np.count_nonzero(np.abs(actual) >= 1) < 10
    assert compute_snr_db(actual, samples * (actual @ samples) / (samples @ samples)) > 12
