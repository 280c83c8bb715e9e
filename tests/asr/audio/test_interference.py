from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy import signal

import hondarki
from hondarki_asr.audio import read_audio, resample_audio
from hondarki_asr.audio.interference import remove_interference
from hondarki_asr.corpus import Utterance
from hondarki_asr.segmentation.vad import iter_speech_segments
from tests.fixtures.media import compute_snr_db, generate_syllables

STORED_DIRECTORY = Path(__file__).parents[2] / "release/stored/format-1"
INTERFERENCE_NAMES = ["dc", "50 Hz", "60 Hz", "buzz", "slow tape", "rumble"]


def generate_interference(name, sample_count, sample_rate):
    """Return a signal with an RMS of 0.15."""
    phases = 2 * np.pi * np.arange(sample_count) / sample_rate
    match name:
        case "dc":
            samples = np.ones(sample_count)
        case "50 Hz" | "60 Hz":
            samples = np.sin(int(name[:2]) * phases + 1)
        case "buzz" | "slow tape":
            mains_hz = 60.02 if name == "buzz" else 48.7
            samples = sum(np.sin(index * mains_hz * phases + index**2) / index for index in range(1, 16))
        case _:
            noise = np.random.default_rng(0).standard_normal(sample_count + sample_rate)
            samples = signal.sosfilt(signal.butter(6, 60, fs=sample_rate, output="sos"), noise)[sample_rate:]
    return (0.15 * samples / np.sqrt(np.mean(samples**2))).astype(np.float32)


def filter_samples(samples, sample_rate, block_size=10**7):
    blocks = (samples[offset : offset + block_size] for offset in range(0, len(samples), block_size))
    return np.concatenate([*remove_interference(blocks, sample_rate)])


@pytest.mark.parametrize(("duration_seconds", "sample_rate"), [(1.2, 16_000), (13, 8_000)])
@pytest.mark.parametrize("name", INTERFERENCE_NAMES)
def test_interference_30_db_above_speech_is_removed(name, duration_seconds, sample_rate):
    speech = 0.05 * generate_syllables(duration_seconds, sample_rate)
    samples = speech + generate_interference(name, len(speech), sample_rate)
    assert compute_snr_db(samples, speech) < -30
    assert compute_snr_db(filter_samples(samples, sample_rate), speech) > 10
    assert np.array_equal(filter_samples(samples, sample_rate, 777), filter_samples(samples, sample_rate))


@pytest.mark.parametrize("sample_count", [1, 1_599, 1_600, 9_000, 200_000])
def test_clean_audio_is_unchanged(sample_count):
    speech = read_audio(STORED_DIRECTORY / "tape.wav", 16_000, 0.2)
    hiss = 0.01 * np.random.default_rng(0).standard_normal(sample_count, np.float32)
    for samples in (np.resize(speech, sample_count), np.resize(speech, sample_count) + hiss, 0 * hiss):
        assert np.array_equal(filter_samples(samples, 16_000), samples)


def test_monotone_voice_at_a_mains_harmonic_is_unchanged():
    speech = generate_syllables(4, 16_000)
    speech += 0.03 * np.sin(2 * np.pi * 100 * np.arange(len(speech)) / 16_000)
    speech[-8_000:] = 0
    samples = speech + 0.01 * np.random.default_rng(0).standard_normal(len(speech), np.float32)
    assert np.array_equal(filter_samples(samples, 16_000), samples)


@pytest.mark.parametrize("name", INTERFERENCE_NAMES)
def test_models_and_vad_give_the_results_of_the_clean_file(tmp_path, name):
    clean_path, path = tmp_path / "clean.wav", tmp_path / "noisy.wav"
    speech = 0.1 * resample_audio(read_audio(STORED_DIRECTORY / "tape.wav", 16_000), 16_000, 48_000)
    soundfile.write(clean_path, speech, 48_000, "PCM_24")
    soundfile.write(path, speech + generate_interference(name, len(speech), 48_000), 48_000, "PCM_24")
    expected, actual = (
        [
            (start, len(samples) / 16_000)
            for start, samples in iter_speech_segments(Utterance("a", audio), 16_000)
        ]
        for audio in (clean_path, path)
    )
    np.testing.assert_allclose(actual, expected, atol=0.1)
    for model_name in ("hmm", "neural"):
        (transcript,) = hondarki.transcribe(
            path, model=STORED_DIRECTORY / model_name, lexicon=STORED_DIRECTORY / "dictionary.tsv", jobs=1
        )
        assert transcript.text == "monasterioa ehun ahotsa"
        assert [word.start for word in transcript.words] == pytest.approx([0.14, 1.49, 2.42], abs=0.1)
