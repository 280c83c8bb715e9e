import numpy as np
import pytest

from hondarki_asr.audio import augment

SAMPLE_RATE = 16000


def compute_power(samples):
    return np.mean(np.square(samples, dtype=float))


def generate_tone(frequency_hz):
    return np.sin(2 * np.pi * frequency_hz / SAMPLE_RATE * np.arange(SAMPLE_RATE)).astype(np.float32)


@pytest.mark.parametrize("snr_db", [-5, 10, 30])
def test_add_noise_matches_requested_snr(snr_db):
    noise = augment.add_noise(generate_tone(440), snr_db, np.random.default_rng(0)) - generate_tone(440)
    assert 10 * np.log10(0.5 / compute_power(noise)) == pytest.approx(snr_db, abs=0.01)


@pytest.mark.parametrize(("frequency_hz", "expected_gain"), [(100, 0), (1000, 1), (5000, 0)])
def test_telephone_bandpass_attenuates_out_of_band_tones(frequency_hz, expected_gain):
    filtered_samples = augment.apply_telephone_bandpass(generate_tone(frequency_hz), SAMPLE_RATE)
    assert compute_power(filtered_samples) / 0.5 == pytest.approx(expected_gain, abs=0.01)


def test_change_speed_scales_pitch_and_duration():
    perturbed_samples = augment.change_speed(generate_tone(1000), 1.25, SAMPLE_RATE)
    assert len(perturbed_samples) == 0.8 * SAMPLE_RATE
    assert np.abs(np.fft.rfft(perturbed_samples, SAMPLE_RATE)).argmax() == 1250


def test_reverberation_matches_decay_time():
    impulse = np.eye(1, SAMPLE_RATE, dtype=np.float32)[0]
    impulse_response = augment.add_reverberation(
        impulse, SAMPLE_RATE, np.random.default_rng(0), decay_seconds=0.5
    )
    assert 10 * np.log10(
        compute_power(impulse_response[800:1600]) / compute_power(impulse_response[4800:5600])
    ) == pytest.approx(30, abs=3)


@pytest.mark.parametrize("sample_count", [1, 500, SAMPLE_RATE])
def test_augment_audio_is_deterministic_and_bounded(sample_count):
    for seed in range(8):
        first_output, second_output = (
            augment.augment_audio(
                generate_tone(440)[1 : 1 + sample_count], SAMPLE_RATE, np.random.default_rng(seed)
            )
            for _ in "ab"
        )
        assert np.array_equal(first_output, second_output)
        assert first_output.dtype == np.float32
        assert np.abs(first_output).max(initial=0) <= 1
