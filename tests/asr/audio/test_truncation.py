import gc
import struct
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
import soundfile

from hondarki_asr.audio import TruncatedAudioError, read_audio, stream_audio
from tests.fixtures.media import Track, generate_syllables, write_media

SAMPLE_RATE = 48_000
SAMPLES = generate_syllables(6, SAMPLE_RATE)


def assert_truncation_follows_readable_samples(path):
    expected = read_audio(path, 16_000)
    assert len(expected) == pytest.approx(6 * 16_000, abs=2_000)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3 + 1])
    blocks = []
    with pytest.raises(TruncatedAudioError, match=f"{path.name}: this recording is truncated"):
        blocks.extend(stream_audio(path, 16_000))
    samples = np.concatenate(blocks)
    assert 3 * 16_000 <= len(samples) < 4.5 * 16_000
    np.testing.assert_allclose(samples[:45_000], expected[:45_000], atol=1e-5)
    assert len(read_audio(path, 16_000, 1.5, 2.5)) == 16_000


@pytest.mark.parametrize(
    ("container", "subtype", "endian"),
    [
        *((name, "PCM_16", "FILE") for name in ("RF64", "W64", "NIST", "AIFF", "CAF", "AU", "FLAC", "WAVEX")),
        ("RF64", "PCM_24", "FILE"),
        ("RF64", "FLOAT", "FILE"),
        ("NIST", "ULAW", "FILE"),
        ("WAV", "PCM_16", "BIG"),
    ],
)
def test_truncated_libsndfile_recording_is_reported(tmp_path, container, subtype, endian):
    soundfile.write(
        path := tmp_path / "audio", np.c_[SAMPLES, SAMPLES], SAMPLE_RATE, subtype, endian, container
    )
    assert_truncation_follows_readable_samples(path)


@pytest.mark.parametrize(
    ("file_name", "codec", "video_seconds", "options"),
    [
        ("a.mka", "flac", 0, {}),
        ("a.mkv", "aac", 6, {}),
        ("a.webm", "libopus", 0, {"live": "1"}),
        ("a.mp4", "aac", 6, {"movflags": "faststart"}),
        ("a.mp4", "aac", 0, {"movflags": "empty_moov", "frag_duration": "500000"}),
        ("a.avi", "pcm_s16le", 6, {}),
        ("a.wma", "wmav2", 0, {}),
        ("a.flv", "aac", 6, {}),
        ("a.mxf", "pcm_s16le", 6, {}),
        ("a.wv", "wavpack", 0, {}),
    ],
)
def test_truncated_container_is_reported(tmp_path, file_name, codec, video_seconds, options):
    assert_truncation_follows_readable_samples(
        write_media(tmp_path / file_name, [Track(codec, {0: SAMPLES})], video_seconds, **options)
    )


def test_size_between_2_and_4_gib_is_not_a_placeholder(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", SAMPLES, SAMPLE_RATE)
    file_bytes = bytearray(path.read_bytes())
    struct.pack_into("<I", file_bytes, 4, 3_000_000_036)
    struct.pack_into("<I", file_bytes, 40, 3_000_000_000)
    path.write_bytes(file_bytes)
    with pytest.raises(TruncatedAudioError, match=r"6\.0 s of 31250\.0 s"):
        read_audio(path, SAMPLE_RATE)


@pytest.mark.parametrize("file_name", ["a.mkv", "a.mp4", "a.avi", "a.flv", "a.ts"])
def test_audio_shorter_than_its_video_is_complete(tmp_path, file_name):
    path = write_media(tmp_path / file_name, [Track("aac", {0: SAMPLES[:SAMPLE_RATE]})], 3)
    assert len(read_audio(path, 16_000)) == pytest.approx(16_000, abs=1_000)


def test_truncation_error_leaves_no_reference_cycle(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.c_[SAMPLES, -SAMPLES], SAMPLE_RATE)
    path.write_bytes(path.read_bytes()[:500_000])
    gc.collect()
    gc.disable()
    try:
        with suppress(TruncatedAudioError):
            read_audio(path, 16_000)
        assert not any(type(instance) is TruncatedAudioError for instance in gc.get_objects())
    finally:
        gc.enable()


def test_retained_error_causes_no_leak_report_at_exit(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", SAMPLES, SAMPLE_RATE)
    path.write_bytes(path.read_bytes()[:400_000])
    script = (
        "import gc, sys; from hondarki_asr.audio import read_audio\n"
        "try: read_audio(sys.argv[1], 16000)\n"
        "except Exception as error: error.cycle = error; print(error)\n"
        "gc.freeze()"
    )
    process = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, check=True)
    assert "truncated" in process.stdout
    assert process.stderr == ""
