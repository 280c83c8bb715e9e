import numpy as np
import pytest
import soundfile

from hondarki_asr.audio import SUPPORTED_SAMPLE_RATES, read_audio, read_audio_info, write_wav


@pytest.mark.parametrize("seed", range(40))
def test_wav_round_trip_is_exact(tmp_path, seed):
    rng = np.random.default_rng(seed)
    sample_rate = int(rng.integers(SUPPORTED_SAMPLE_RATES.start, SUPPORTED_SAMPLE_RATES.stop))
    samples = rng.uniform(-1.2, 1.2, int(10 ** rng.uniform(0, 5.6))).astype(np.float32)
    expected = np.clip(np.rint(samples * 32768), -32768, 32767) / 32768
    write_wav(path := tmp_path / "a.wav", samples, sample_rate)
    np.testing.assert_array_equal(soundfile.read(path)[0], expected)
    np.testing.assert_array_equal(read_audio(path, sample_rate), expected)
    assert read_audio_info(path) == (sample_rate, 1, len(samples) / sample_rate)
    start, end = sorted(rng.choice(len(samples) + 1, 2, replace=False).tolist())
    np.testing.assert_array_equal(
        read_audio(path, sample_rate, start / sample_rate, end / sample_rate), expected[start:end]
    )
    write_wav(tmp_path / "copy.wav", read_audio(path, sample_rate), sample_rate)
    assert (tmp_path / "copy.wav").read_bytes() == path.read_bytes()
