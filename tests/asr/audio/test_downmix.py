import tracemalloc

import numpy as np
import pytest
import soundfile

from hondarki_asr.audio import read_audio, stream_audio
from tests.fixtures.media import compute_snr_db, generate_syllables

SAMPLE_RATE = 44_100
SPEECH, OTHER_SPEECH = (generate_syllables(7, SAMPLE_RATE, seed) for seed in (0, 1))
TIMES = np.arange(len(SPEECH)) / SAMPLE_RATE
HISS = np.random.default_rng(5).standard_normal((4, len(SPEECH)))
HUM = 0.4 * np.sin(2 * np.pi * 50 * TIMES)

# The channels, the expected mix, and the minimum SNR in dB.
CASES = {
    "inverted": ([SPEECH, -SPEECH], SPEECH, 35),
    "inverted and attenuated": ([SPEECH, -0.6 * SPEECH], 0.8 * SPEECH, 35),
    "inverted with hiss": ([SPEECH + 0.04 * HISS[0], -SPEECH + 0.04 * HISS[1]], SPEECH, 5),
    "inverted with common hum": ([0.1 * SPEECH + HUM, -0.1 * SPEECH + HUM], 0.1 * SPEECH, 25),
    "delayed": ([SPEECH, np.roll(SPEECH, 14)], SPEECH, 18),
    "inverted and early": ([SPEECH, -np.roll(SPEECH, -900)], SPEECH, 18),
    "partly inverted": ([SPEECH, np.where((TIMES > 1.1) & (TIMES < 4.6), -SPEECH, SPEECH)], SPEECH, 15),
    "silent channel": ([0 * SPEECH, SPEECH], SPEECH / 2, 30),
    "loud hiss channel": ([0.15 * HISS[0], 0.1 * SPEECH], 0.05 * SPEECH, 20),
    "four channels": ([0.1 * HISS[0], SPEECH, -SPEECH, -np.roll(SPEECH, 40)], 0.75 * SPEECH, 18),
    "inverted pair after another speaker": (
        [OTHER_SPEECH, SPEECH, -SPEECH],
        (OTHER_SPEECH + 2 * SPEECH) / 3,
        30,
    ),
    "two speakers": ([SPEECH, OTHER_SPEECH], (SPEECH + OTHER_SPEECH) / 2, 35),
}


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
@pytest.mark.parametrize("case_name", CASES)
def test_downmix_preserves_speech(tmp_path, case_name, subtype):
    channels, expected, min_snr_db = CASES[case_name]
    noisy_channels = np.array(channels) + 1e-4 * HISS[: len(channels)]
    soundfile.write(path := tmp_path / "a.wav", noisy_channels.T, SAMPLE_RATE, subtype)
    for start, end in [(0, 7), (3, 6), (2, 2.5)]:
        expected_segment = expected[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
        assert compute_snr_db(read_audio(path, SAMPLE_RATE, start, end), expected_segment) > min_snr_db


def test_very_short_inverted_segment_does_not_cancel(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.c_[SPEECH, -SPEECH], SAMPLE_RATE)
    assert compute_snr_db(read_audio(path, SAMPLE_RATE, 1, 1.1), SPEECH[44_100:48_510]) > 35


def test_in_phase_stereo_equals_channel_average(tmp_path):
    channels = np.array([SPEECH, 0.5 * SPEECH]) + 0.003 * HISS[:2]
    soundfile.write(path := tmp_path / "a.wav", channels.T, SAMPLE_RATE)
    np.testing.assert_allclose(read_audio(path, SAMPLE_RATE), soundfile.read(path)[0].mean(axis=1), atol=1e-7)


def test_downmix_memory_is_bounded(tmp_path):
    samples = np.tile(generate_syllables(10, 8_000), 60)
    soundfile.write(path := tmp_path / "a.wav", np.c_[samples, -samples], 8_000)
    tracemalloc.start()
    sample_count = sum(map(len, stream_audio(path, 8_000)))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert sample_count == len(samples)
    assert peak_bytes < samples.nbytes / 3
