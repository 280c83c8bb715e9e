import numpy as np
import pytest

from hondarki import HondarkiError
from hondarki_asr.audio import TruncatedAudioError, read_audio, read_audio_info, resample_audio
from tests.fixtures.media import Track, compute_snr_db, generate_syllables, write_media

SAMPLE_RATE = 48_000
FIRST, SECOND = (generate_syllables(3, SAMPLE_RATE, seed) for seed in (1, 2))


@pytest.mark.parametrize(
    ("file_name", "codec", "default_index"),
    [("a.mp4", "aac", 0), ("a.mp4", "aac", 1), ("a.mkv", "libopus", 0), ("a.mkv", "flac", 1)],
)
def test_default_track_is_read(tmp_path, file_name, codec, default_index):
    signals = [FIRST, SECOND]
    tracks = [
        Track(codec, {0: signal}, is_default=index == default_index) for index, signal in enumerate(signals)
    ]
    path = write_media(tmp_path / file_name, tracks, 3)
    assert read_audio_info(path).channel_count == 1
    assert compute_snr_db(read_audio(path, SAMPLE_RATE, 0, 3), signals[default_index]) > 10
    assert compute_snr_db(read_audio(path, SAMPLE_RATE, 0, 3, channel=1), signals[1 - default_index]) > 10


@pytest.mark.parametrize(
    ("file_name", "codec", "default_flags"),
    [
        ("a.mkv", "flac", (False, False)),
        ("a.mkv", "flac", (True, True)),
        ("a.mov", "pcm_s16le", (True, False)),
        ("a.mxf", "pcm_s24le", (False, False)),
    ],
)
def test_tracks_without_a_selected_default_are_channels(tmp_path, file_name, codec, default_flags):
    tracks = [
        Track(codec, {0: signal}, is_default=is_default)
        for signal, is_default in zip((FIRST, SECOND), default_flags, strict=True)
    ]
    path = write_media(tmp_path / file_name, tracks, 3)
    assert read_audio_info(path) == (SAMPLE_RATE, 2, pytest.approx(3, abs=0.05))
    assert compute_snr_db(read_audio(path, SAMPLE_RATE), (FIRST + SECOND) / 2) > 60
    assert compute_snr_db(read_audio(path, SAMPLE_RATE, 2, 3, channel=1), SECOND[2 * SAMPLE_RATE :]) > 60
    with pytest.raises(HondarkiError, match=r"no channel 3\. Choose from 1 to 2"):
        read_audio(path, SAMPLE_RATE, channel=2)


def test_tracks_may_differ_in_sample_rate_start_and_length(tmp_path):
    late_track = Track("pcm_s16le", {2: resample_audio(SECOND, SAMPLE_RATE, 16_000)}, 16_000)
    path = write_media(tmp_path / "a.mkv", [Track("pcm_s16le", {0: FIRST}), late_track])
    padding = np.zeros(2 * SAMPLE_RATE, np.float32)
    assert compute_snr_db(read_audio(path, SAMPLE_RATE, channel=0), np.append(FIRST, padding)) > 60
    assert compute_snr_db(read_audio(path, SAMPLE_RATE, channel=1), np.append(padding, SECOND)) > 40
    assert compute_snr_db(read_audio(path, SAMPLE_RATE, 4, 5), SECOND[2 * SAMPLE_RATE :] / 2) > 40
    path.write_bytes(path.read_bytes()[:-40_000])
    assert len(read_audio(path, SAMPLE_RATE, 0, 3.5)) == 3.5 * SAMPLE_RATE
    with pytest.raises(TruncatedAudioError):
        read_audio(path, SAMPLE_RATE)
