"""WAV and RF64 reading, and WAV writing, tolerant of incorrect sizes in the header."""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from hondarki_asr.audio.blocks import AudioBlock, Samples
from hondarki_common.files import StrPath

READ_BLOCK_SAMPLES = 1 << 17
_PLACEHOLDER_MARGIN_BYTES = 1 << 20
_EXTENSIBLE_FORMAT_TAG = 0xFFFE
_SAMPLE_TYPE_BY_FORMAT: dict[tuple[int, int], np.dtype] = {(1, 16): np.dtype("<i2"), (3, 32): np.dtype("<f4")}
"""By format tag and bits per sample."""
_MAX_CHUNK_COUNT = 64
_MAX_METADATA_BYTES = 1 << 20


class WavHeader(NamedTuple):
    sample_type: np.dtype | None
    """None for a format that FFmpeg decodes."""
    channel_count: int
    sample_rate: int
    byte_rate: int
    data_offset: int
    data_size: int
    declared_data_size: int
    has_consistent_sizes: bool
    """Whether the RIFF and data chunk sizes agree. If so, a shorter file was truncated after writing."""
    is_truncated: bool


def is_placeholder_size(size: int, bit_count: int) -> bool:
    """Return whether `size` is what a program that writes to a pipe puts in a field of `bit_count` bits."""
    limits = 1 << bit_count - 1, 1 << bit_count  # signed and unsigned
    return any(abs(size - limit) <= _PLACEHOLDER_MARGIN_BYTES for limit in limits)


def read_wav_header(stream: BinaryIO) -> WavHeader | None:
    """Parse the header and find the actual data size, which a recorder that loses power leaves wrong."""
    riff_id, riff_size, wave_id = struct.unpack("<4sI4s", stream.read(12).ljust(12, b"\0"))
    if riff_id not in (b"RIFF", b"RF64", b"BW64") or wave_id != b"WAVE":
        return None
    file_size = os.fstat(stream.fileno()).st_size
    format_chunk, large_data_size = b"", None
    for _ in range(_MAX_CHUNK_COUNT):
        chunk_id, declared_size = _read_chunk_header(stream)
        chunk_offset = stream.tell()
        if chunk_id == b"fmt ":
            format_chunk = stream.read(26)
        elif chunk_id == b"ds64" and riff_id != b"RIFF":  # Its sizes replace the 32-bit ones (EBU Tech 3306).
            riff_size, large_data_size = struct.unpack("<QQ", stream.read(16).ljust(16, b"\0"))
        elif chunk_id == b"data" and len(format_chunk) >= 16:
            declared_size = declared_size if large_data_size is None else large_data_size
            data_size = file_size - chunk_offset
            if declared_size < data_size and _is_metadata_start(
                stream, chunk_offset + declared_size + declared_size % 2, file_size
            ):
                data_size = declared_size
            format_tag, channel_count, sample_rate, byte_rate, _, bits_per_sample = struct.unpack_from(
                "<HHIIHH", format_chunk
            )
            if format_tag == _EXTENSIBLE_FORMAT_TAG:  # The subformat GUID begins with the actual tag.
                format_tag = int.from_bytes(format_chunk[24:], "little")
            is_placeholder = is_placeholder_size(declared_size, 32 if large_data_size is None else 64)
            has_consistent_sizes = 0 <= riff_size + 8 - chunk_offset - declared_size < _MAX_METADATA_BYTES
            return WavHeader(
                _SAMPLE_TYPE_BY_FORMAT.get((format_tag, bits_per_sample)) if channel_count else None,
                channel_count,
                sample_rate,
                byte_rate or 1,
                chunk_offset,
                data_size,
                declared_size,
                has_consistent_sizes,
                data_size < declared_size and not is_placeholder,
            )
        stream.seek(chunk_offset + declared_size + declared_size % 2)
    return None


def _read_chunk_header(stream: BinaryIO) -> tuple[bytes, int]:
    return struct.unpack("<4sI", stream.read(8).ljust(8, b"\0"))


def _is_metadata_start(stream: BinaryIO, offset: int, file_size: int) -> bool:
    stream.seek(offset)
    chunk_id, chunk_size = _read_chunk_header(stream)
    is_chunk = all(32 <= byte < 127 for byte in chunk_id) and offset + 8 + chunk_size <= file_size
    return offset + 8 > file_size or is_chunk or chunk_id[:3] in (b"ID3", b"TAG")


def iter_wav_blocks(
    stream: BinaryIO, wav_header: WavHeader, start: float, end: float | None
) -> Iterator[AudioBlock]:
    """Yield blocks without FFmpeg, whose start-up costs more than a short clip's feature extraction.

    Most corpora are 16-bit PCM.
    """
    assert wav_header.sample_type is not None
    bytes_per_frame = wav_header.sample_type.itemsize * wav_header.channel_count
    start_sample = round(start * wav_header.sample_rate)
    end_sample = wav_header.data_size // bytes_per_frame
    end_sample = end_sample if end is None else min(end_sample, round(end * wav_header.sample_rate))
    stream.seek(wav_header.data_offset + min(start_sample, end_sample) * bytes_per_frame)
    for sample_offset in range(start_sample, end_sample, READ_BLOCK_SAMPLES):
        pcm_bytes = stream.read(min(READ_BLOCK_SAMPLES, end_sample - sample_offset) * bytes_per_frame)
        yield AudioBlock(
            wav_header.sample_rate,
            sample_offset,
            np.frombuffer(pcm_bytes, wav_header.sample_type).reshape(-1, wav_header.channel_count).T,
        )


def write_wav(path: StrPath | BinaryIO, samples: Samples, sample_rate: int) -> None:
    """Write mono 16-bit WAV."""
    import wave

    with wave.open(os.fspath(path) if isinstance(path, os.PathLike) else path, "wb") as wav_writer:
        wav_writer.setparams((1, 2, sample_rate, len(samples), "NONE", ""))
        wav_writer.writeframes(np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16).tobytes())
