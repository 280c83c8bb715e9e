import os
import random
import struct
import tracemalloc
import wave

import av
import numpy as np
import pytest

from hondarki import HondarkiError
from hondarki_asr.audio import (
    TruncatedAudioError,
    read_audio,
    read_audio_info,
    reader,
    stream_audio,
    write_wav,
)


def generate_chirp(sample_rate, duration_seconds=2.0):
    """Return a linear chirp, which is defined at any `sample_rate` and differs from any shift of itself."""
    times = np.arange(round(sample_rate * duration_seconds)) / sample_rate
    return (0.5 * np.sin(2 * np.pi * (200 * times + 300 * times**2 / duration_seconds))).astype(np.float32)


def encode_audio(
    path, codec, sample_rate, channel_samples, video=False, container_format=None, **container_options
):
    layout = "mono" if len(channel_samples) == 1 else "stereo"
    with av.open(str(path), "w", container_format, container_options) as container:
        if video:
            video_stream = container.add_stream("mpeg4", 5, width=32, height=32)
        # The LAME in PyAV 19.2 overruns its buffer on stereo at a constant bit rate.
        codec_options = {"abr": "1", "b": "128000"} if (codec, layout) == ("libmp3lame", "stereo") else {}
        audio_stream = container.add_stream(codec, sample_rate, codec_options, layout=layout)
        if video:
            container.mux(
                [*video_stream.encode(av.VideoFrame(32, 32, "yuv420p")), *video_stream.encode(None)]
            )
        frame = av.AudioFrame.from_ndarray(np.array(channel_samples), "fltp", layout)
        frame.sample_rate, frame.pts = sample_rate, 0
        container.mux([*audio_stream.encode(frame), *audio_stream.encode(None)])
    return path


def compute_rms_error(actual, expected):
    """Return the RMS error, excluding 400 samples at either end, where codecs and resamplers ring."""
    return np.sqrt(np.mean((actual[: len(expected)] - expected)[400:-400] ** 2))


FORMATS = [
    ("a.wav", "pcm_u8", 8_000, 0.01),
    ("a.wav", "pcm_s16le", 8_000, 0.001),
    ("a.wav", "pcm_s16le", 44_100, 0.001),
    ("a.wav", "pcm_s24le", 96_000, 0.001),
    ("a.wav", "pcm_s32le", 48_000, 0.001),
    ("a.wav", "pcm_f32le", 22_050, 0.001),
    ("a.wav", "pcm_f64le", 16_000, 0.001),
    ("a.wav", "pcm_alaw", 8_000, 0.01),
    ("a.wav", "pcm_mulaw", 8_000, 0.01),
    ("a.wav", "adpcm_ima_wav", 32_000, 0.01),
    ("a.aiff", "pcm_s16be", 44_100, 0.001),
    ("a.flac", "flac", 44_100, 0.001),
    ("a.mp3", "libmp3lame", 44_100, 0.03),
    ("a.ogg", "libopus", 48_000, 0.03),
    ("a.m4a", "aac", 44_100, 0.03),
]


@pytest.mark.parametrize("channel_count", [1, 2])
@pytest.mark.parametrize(("file_name", "codec", "sample_rate", "tolerance"), FORMATS)
def test_formats_decode_full_file_and_segments(
    tmp_path, file_name, codec, sample_rate, tolerance, channel_count
):
    path = encode_audio(
        tmp_path / file_name, codec, sample_rate, [generate_chirp(sample_rate, 4)] * channel_count
    )
    expected = generate_chirp(16_000, 4)
    full_samples = read_audio(path, 16_000)
    assert full_samples.dtype == np.float32
    assert len(full_samples) == pytest.approx(len(expected), abs=1_100)
    assert compute_rms_error(full_samples, expected) < tolerance
    for start, end in [(0.5, 1.0), (2.5, 3.5)]:
        segment_samples = read_audio(path, 16_000, start, end)
        assert len(segment_samples) == (end - start) * 16_000
        assert (
            compute_rms_error(segment_samples, expected[int(start * 16_000) : int(end * 16_000)]) < tolerance
        )
    assert read_audio_info(path) == (sample_rate, channel_count, pytest.approx(4, abs=0.1))


def test_video_audio_stream_is_decoded(tmp_path):
    path = encode_audio(tmp_path / "video.mp4", "aac", 44_100, [generate_chirp(44_100)], video=True)
    assert compute_rms_error(read_audio(path, 8_000), generate_chirp(8_000)) < 0.03


def test_64_bit_integer_wav_is_decoded(tmp_path):
    path = encode_audio(tmp_path / "a.wav", "pcm_s64le", 8_000, [generate_chirp(8_000)])
    assert compute_rms_error(read_audio(path, 8_000), generate_chirp(8_000)) < 1e-6


def test_headerless_a_law_is_decoded(tmp_path):
    path = encode_audio(
        tmp_path / "A10001.EUA", "pcm_alaw", 8_000, [generate_chirp(8_000)], container_format="alaw"
    )
    assert read_audio_info(path).sample_rate == 8_000
    assert compute_rms_error(read_audio(path, 8_000), generate_chirp(8_000)) < 0.01


def test_format_detection_ignores_file_name(tmp_path):
    path = encode_audio(tmp_path / "a.flac", "flac", 8_000, [generate_chirp(8_000)]).rename(
        tmp_path / "pipe:0 Begoña %d.wav"
    )
    assert compute_rms_error(read_audio(path, 8_000), generate_chirp(8_000)) < 0.001


@pytest.mark.parametrize("codec", ["pcm_s16le", "pcm_s24le"])
def test_channel_selection_and_downmix(tmp_path, codec):
    path = encode_audio(tmp_path / "a.wav", codec, 8_000, [0 * generate_chirp(8_000), generate_chirp(8_000)])
    assert not read_audio(path, 8_000, channel=0).any()
    assert compute_rms_error(read_audio(path, 8_000, channel=1), generate_chirp(8_000)) < 0.001
    assert compute_rms_error(read_audio(path, 8_000), generate_chirp(8_000) / 2) < 0.001
    with pytest.raises(HondarkiError, match=r"no channel 3\. Choose from 1 to 2"):
        read_audio(path, 8_000, channel=2)


@pytest.mark.parametrize("codec", ["pcm_s16le", "pcm_s24le"])
@pytest.mark.parametrize("declared_size", [0, 1_200, 1_000_000, 0x7FFFFFFF, 0xFFFFFFFF])
def test_incorrect_wav_data_size_preserves_samples(tmp_path, caplog, codec, declared_size):
    path = encode_audio(tmp_path / "a.wav", codec, 8_000, [generate_chirp(8_000)])
    expected = read_audio(path, 8_000)
    file_bytes = bytearray(path.read_bytes())
    struct.pack_into("<I", file_bytes, file_bytes.index(b"data") + 4, declared_size)
    path.write_bytes(file_bytes)
    assert np.array_equal(read_audio(path, 8_000), expected)
    assert ("may be truncated" in caplog.text) == (declared_size == 1_000_000)


def test_trailing_metadata_chunk_is_ignored(tmp_path):
    write_wav(path := tmp_path / "a.wav", generate_chirp(8_000), 8_000)
    path.write_bytes(path.read_bytes() + b"LIST\x0c\0\0\0INFOINAM\0\0\0\0")
    assert len(read_audio(path, 8_000)) == 16_000


@pytest.mark.parametrize(
    ("file_name", "codec"), [("a.flac", "flac"), ("a.mp3", "libmp3lame"), ("a.m4a", "aac")]
)
def test_truncation_error_includes_file_name(tmp_path, file_name, codec):
    path = encode_audio(tmp_path / file_name, codec, 16_000, [generate_chirp(16_000)])
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(HondarkiError, match=f"{file_name}: .*damaged"):
        read_audio(path, 16_000)


@pytest.mark.parametrize(
    ("file_name", "codec", "container_options"),
    [
        ("a.wav", "pcm_s16le", {}),
        ("a.wav", "pcm_s24le", {}),
        ("a.ogg", "libopus", {}),
        ("a.webm", "libopus", {}),
        ("a.mp3", "libmp3lame", {"write_xing": "0"}),
    ],
)
def test_segment_before_truncation_is_readable(tmp_path, file_name, codec, container_options):
    path = encode_audio(tmp_path / file_name, codec, 16_000, [generate_chirp(16_000, 4)], **container_options)
    original_bytes, first_second_samples = path.read_bytes(), read_audio(path, 16_000, 0, 1)
    if file_name in ("a.ogg", "a.mp3"):
        path.write_bytes(original_bytes + b"TAG".ljust(128, b"\0"))
        assert len(read_audio(path, 16_000)) >= 64_000
    path.write_bytes(original_bytes[: len(original_bytes) * 2 // 3 + 1])
    assert np.array_equal(read_audio(path, 16_000, 0, 1), first_second_samples)
    with pytest.raises(TruncatedAudioError, match=file_name):
        read_audio(path, 16_000)


@pytest.mark.parametrize("file_name", ["a.wav", "a.mp3", "a.flac"])
@pytest.mark.parametrize(
    "contents", [b"", b"kaixo mundua\n" * 50, b"RIFF\x24\0\0\0WAVEfmt \x10\0", b"fLaC", None]
)
def test_non_audio_error_includes_file_name(tmp_path, file_name, contents):
    if contents is not None:
        (tmp_path / file_name).write_bytes(contents)
    with pytest.raises(HondarkiError, match=file_name):
        read_audio(tmp_path / file_name, 8_000)


def test_empty_file_or_segment_raises_error(tmp_path):
    write_wav(tmp_path / "empty.wav", np.zeros(0, np.float32), 8_000)
    with pytest.raises(HondarkiError, match="no audio"):
        read_audio(tmp_path / "empty.wav", 8_000)
    write_wav(tmp_path / "a.wav", generate_chirp(8_000), 8_000)
    with pytest.raises(HondarkiError, match="no audio in this file after 5 s"):
        read_audio(tmp_path / "a.wav", 8_000, 5, 6)


@pytest.mark.parametrize(
    ("file_name", "playlist_text"),
    [
        ("list.wav", "ffconcat version 1.0\nfile a.mp3\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\na.mp3\n#EXT-X-ENDLIST\n"),
    ],
)
def test_playlist_is_rejected(tmp_path, file_name, playlist_text):
    encode_audio(tmp_path / "a.mp3", "libmp3lame", 16_000, [generate_chirp(16_000)])
    (tmp_path / file_name).write_text(playlist_text)
    with pytest.raises(HondarkiError, match="not audio"):
        read_audio(tmp_path / file_name, 8_000)


def test_url_is_not_opened(tmp_path):
    write_wav(tmp_path / "a.wav", generate_chirp(8_000), 8_000)
    with pytest.raises(HondarkiError, match="No such file"):
        read_audio(f"file:{tmp_path}/a.wav", 8_000)


@pytest.mark.parametrize("codec", ["pcm_s16le", "pcm_alaw"])
def test_streaming_memory_is_bounded(tmp_path, codec):
    path = encode_audio(tmp_path / "long.wav", codec, 8_000, [np.tile(generate_chirp(8_000), 300)])
    read_audio(path, 16_000, end=1)
    tracemalloc.start()
    sample_count = sum(map(len, stream_audio(path, 16_000)))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert sample_count == 600 * 16_000
    assert peak_bytes < 4 * sample_count / 5


def test_cp1252_tags_are_accepted(tmp_path):
    path = tmp_path / "tagged.flac"
    with av.open(str(path), "w") as container:
        container.metadata["title"] = "IXaki"
        audio_stream = container.add_stream("flac", 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.full((1, 8000), 8192, np.int16), "s16", "mono")
        frame.sample_rate = 8000
        container.mux([*audio_stream.encode(frame), *audio_stream.encode(None)])
    path.write_bytes(path.read_bytes().replace(b"IXaki", "Iñaki".encode("cp1252")))
    assert read_audio(path, 8000).tolist() == [0.25] * 8000


def test_long_mp3_segments_are_independent_of_read_order(tmp_path):
    path = encode_audio(
        tmp_path / "recording.mp3", "libmp3lame", 8_000, [np.tile(generate_chirp(8_000, 7), 20)]
    )
    full_samples = read_audio(path, 8_000)
    for start in (135, 121, 130, 121):
        segment_samples = read_audio(path, 8_000, start, start + 2)
        assert segment_samples == pytest.approx(full_samples[start * 8_000 :][:16_000], abs=1e-6)


def test_channel_time_and_sample_limits_are_enforced(tmp_path, monkeypatch):
    def write_multichannel_wav(channel_count):
        with wave.open(str(tmp_path / "a.wav"), "wb") as wav_file:
            wav_file.setparams((channel_count, 3, 8_000, 0, "NONE", ""))
            wav_file.writeframes(b"".join(bytes([0, 0, channel]) for channel in range(channel_count)) * 100)
        return tmp_path / "a.wav"

    assert read_audio(write_multichannel_wav(64), 8_000, channel=32).tolist() == [0.25] * 100
    with pytest.raises(HondarkiError, match="65 channels"):
        read_audio(write_multichannel_wav(65), 8_000)
    with pytest.raises(HondarkiError, match="no segment"):
        read_audio(write_multichannel_wav(1), 8_000, 1e308)
    monkeypatch.setattr(reader, "MAX_IN_MEMORY_SAMPLES", 99)
    with pytest.raises(HondarkiError, match="shorter segments"):
        read_audio(write_multichannel_wav(1), 8_000)


# Lower bounds on the rejections among the first 30 seeded mutations.
MIN_REJECTED_COUNT_BY_CODEC = {
    "pcm_s16le": 12,
    "pcm_s24le": 14,
    "pcm_f32le": 16,
    "pcm_alaw": 12,
    "adpcm_ima_wav": 12,
    "flac": 16,
    "libopus": 23,
    "libmp3lame": 10,
    "aac": 16,
}


@pytest.mark.parametrize(("file_name", "codec", "sample_rate", "_"), FORMATS[1::2] + FORMATS[-3::2])
def test_fuzzed_audio_decodes_or_raises_hondarki_error(tmp_path, file_name, codec, sample_rate, _):
    path = encode_audio(tmp_path / file_name, codec, sample_rate, [generate_chirp(sample_rate, 1.5)])
    original_bytes = path.read_bytes()
    rng = random.Random(0)
    rejected_count = 0
    for _ in range(int(os.environ.get("FUZZ", 30))):
        file_size = rng.choice([len(original_bytes), rng.randrange(1, len(original_bytes))])
        file_bytes = bytearray(original_bytes[:file_size])
        for _ in range(rng.choice([1, 2, 8])):
            byte_index = rng.randrange(min(rng.choice([64, 400, file_size]), file_size)) * rng.choice(
                [1, 1, -1]
            )
            file_bytes[byte_index] = rng.choice([0, 255, rng.randrange(256)])
        path.write_bytes(file_bytes)
        try:
            read_audio_info(path)
            assert np.abs(read_audio(path, 8_000, rng.choice([None, 1.1]))).max(initial=0) <= 1
        except HondarkiError:
            rejected_count += 1
    assert rejected_count >= MIN_REJECTED_COUNT_BY_CODEC[codec]
