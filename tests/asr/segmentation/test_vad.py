import ctypes.util

import numpy as np
import pytest

from hondarki_asr.audio import augment, tts
from hondarki_asr.segmentation.vad import VAD_SAMPLE_RATE, iter_vad_segments
from hondarki_lexicon.phonology.g2p import pronounce_word


@pytest.fixture(scope="module")
def speech_samples():
    if not ctypes.util.find_library("espeak-ng"):
        pytest.skip("needs espeak-ng")
    pronunciations = [pronounce_word(word) for word in ["gaur", "goizean", "mendira", "joan", "gara"]]
    tts.reset_synthesizer()
    return tts.synthesize_speech(pronunciations, tts.Voice("one", "m3"))


@pytest.mark.parametrize(("block_size", "gain"), [(1000, 1), (10**7, 1), (50_000, 0.005)])
def test_segment_boundaries_are_independent_of_block_size_and_gain(speech_samples, block_size, gain):
    samples = 0.003 * augment.generate_noise(30 * VAD_SAMPLE_RATE, np.random.default_rng(0))
    start_times = [0, 7.5, 30 - len(speech_samples) / VAD_SAMPLE_RATE]
    for start_seconds in start_times:
        samples[round(start_seconds * VAD_SAMPLE_RATE) :][: len(speech_samples)] += speech_samples
    samples *= gain
    blocks = (samples[offset : offset + block_size] for offset in range(0, len(samples), block_size))
    segments = list(iter_vad_segments(blocks))
    assert len(segments) == 3
    for segment, start_seconds in zip(segments, start_times, strict=True):
        assert start_seconds - 0.4 <= segment.start_seconds <= start_seconds
        assert -0.01 <= segment.end_seconds - start_seconds - len(speech_samples) / VAD_SAMPLE_RATE <= 0.6
        start_index = round(segment.start_seconds * VAD_SAMPLE_RATE)
        end_index = round(segment.end_seconds * VAD_SAMPLE_RATE)
        assert np.array_equal(segment.samples, samples[start_index:end_index])


def test_click_does_not_hide_quiet_speech(speech_samples):
    samples = 0.003 * np.pad(speech_samples, (VAD_SAMPLE_RATE, 2 * VAD_SAMPLE_RATE))
    (expected,) = iter_vad_segments([samples])
    samples[-100] = 1
    (actual,) = iter_vad_segments([samples])
    assert (actual.start_seconds, actual.end_seconds) == (expected.start_seconds, expected.end_seconds)


@pytest.mark.parametrize("voice_variant", ["m3", "f2", "m2", "Annie"])
def test_continuous_speech_is_split_losslessly_within_max_duration(speech_samples, voice_variant):
    pronunciations = [pronounce_word(word) for word in ["gaur", "goizean", "mendira", "joan", "gara"]]
    samples = np.tile(
        np.append(speech_samples, tts.synthesize_speech(pronunciations, tts.Voice("two", voice_variant))), 18
    )
    segments = list(iter_vad_segments([samples]))
    assert max(len(segment.samples) for segment in segments) <= 25 * VAD_SAMPLE_RATE
    assert np.array_equal(np.concatenate([segment.samples for segment in segments]), samples)


@pytest.mark.parametrize("sample_count", [0, 1, 511, 10 * VAD_SAMPLE_RATE])
def test_silence_and_noise_yield_no_segments(sample_count):
    assert not list(iter_vad_segments([np.zeros(sample_count, np.float32)]))
    assert not list(iter_vad_segments([0.1 * augment.generate_noise(sample_count, np.random.default_rng(0))]))
