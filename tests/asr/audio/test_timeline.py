import numpy as np
import pytest

from hondarki_asr.audio import read_audio, read_audio_info, write_wav
from hondarki_asr.audio.timeline import Timeline
from hondarki_asr.corpus import read_corpus
from tests.fixtures.media import Track, generate_syllables, write_media

SAMPLE_RATE = 48_000
FIRST, SECOND = (generate_syllables(2, SAMPLE_RATE, seed) for seed in (1, 2))
VIDEO_FORMATS = [
    ("a.mp4", "aac", 0),
    ("a.mov", "aac", 0),
    ("a.mkv", "libopus", 0),
    ("a.mkv", "libmp3lame", 0),
    ("a.mkv", "pcm_s16le", 0),
    ("a.flv", "aac", 0),
    ("a.ts", "aac", 600),
    ("a.ts", "mp2", 0),
    ("a.vob", "ac3", 600),
]


def find_start_seconds(path, piece, start=0.0, end=None):
    """Return the playback time of `piece`, by cross-correlation with the segment from `start` to `end`."""
    samples = read_audio(path, SAMPLE_RATE, start, end)
    if end:
        assert len(samples) == round((end - start) * SAMPLE_RATE)
    fft_size = 1 << (len(samples) + len(piece)).bit_length()
    correlation = np.fft.irfft(np.fft.rfft(samples, fft_size) * np.fft.rfft(piece, fft_size).conj())
    assert correlation.max() > 0.2 * piece @ piece
    return start + ((correlation.argmax() + len(piece)) % fft_size - len(piece)) / SAMPLE_RATE


@pytest.mark.parametrize(("file_name", "codec", "origin_seconds"), VIDEO_FORMATS)
def test_late_audio_and_gaps_keep_playback_times(tmp_path, file_name, codec, origin_seconds):
    path = write_media(tmp_path / file_name, [Track(codec, {3: FIRST, 7.5: SECOND})], 10, origin_seconds)
    for start, end in [(0, None), (0.5, 4), (2, 5), (3.8, 8)]:
        assert find_start_seconds(path, FIRST, start, end) == pytest.approx(3, abs=0.01)
    for start, end in [(0, None), (4, 9), (6.5, 9), (8.4, None)]:
        assert find_start_seconds(path, SECOND, start, end) == pytest.approx(7.5, abs=0.01)
    assert read_audio(path, SAMPLE_RATE, 1.5, 2.5).tolist() == [0] * SAMPLE_RATE
    assert len(read_audio(path, SAMPLE_RATE)) / SAMPLE_RATE == pytest.approx(9.5, abs=0.05)
    assert 9.45 < read_audio_info(path).duration_seconds < 10.05


@pytest.mark.parametrize(
    ("file_name", "codec"),
    [("a.mp3", "libmp3lame"), ("a.m4a", "aac"), ("a.opus", "libopus"), ("a.webm", "libopus")],
)
def test_encoder_delay_is_removed(tmp_path, file_name, codec):
    path = write_media(tmp_path / file_name, [Track(codec, {0: FIRST, 2: SECOND})])
    assert find_start_seconds(path, FIRST) == 0
    assert find_start_seconds(path, SECOND, 1.9, 3.9) == pytest.approx(2, abs=0.001)


def test_concatenated_transport_streams_play_consecutively(tmp_path):
    parts = [
        write_media(tmp_path / "part.ts", [Track("mp2", {0: piece})], 2, 10).read_bytes()
        for piece in (FIRST, SECOND)
    ]
    (path := tmp_path / "a.ts").write_bytes(b"".join(parts))
    assert read_audio_info(path).duration_seconds == pytest.approx(4, abs=0.1)
    assert find_start_seconds(path, FIRST, 1.1, 2) == pytest.approx(0, abs=0.02)
    for start in (0, 2.5):
        assert find_start_seconds(path, SECOND, start) == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize(
    ("timestamps", "expected"),
    [
        pytest.param([0, 1.02, 1.97, None, 4], [0, 1, 2, 3, 4], id="jitter"),
        pytest.param([0, 1.03, 2.06, 3.09], [0, 1, 2.06, 3.06], id="slow audio clock"),
        pytest.param([0, 0.97, 1.94, 2.91], [0, 1, 1.94, 2.94], id="fast audio clock"),
        pytest.param([0, 1, 0, 1, 3], [0, 1, 2, 3, 5], id="reset"),
        pytest.param([0, 1e6, 2, 3], [0, 1, 2, 3], id="damaged timestamp"),
    ],
)
def test_timeline_follows_drift_and_ignores_jitter(timestamps, expected):
    timeline = Timeline(0)
    assert [timeline.add_frame(timestamp, 1) for timestamp in timestamps] == pytest.approx(expected)


def test_directory_includes_video_suffixes(tmp_path):
    suffixes = ["dv", "m2t", "m2ts", "mod", "mpg", "MTS", "mxf", "ts", "VOB", "wmv"]
    for suffix in suffixes:
        write_wav(tmp_path / f"{suffix}.{suffix}", FIRST, SAMPLE_RATE)
        (tmp_path / f"{suffix}.txt").write_text("etxea")
    assert {utterance.id for utterance in read_corpus(tmp_path)} == set(suffixes)
