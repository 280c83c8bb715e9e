"""Truncation detection from the byte sizes in a container, for which FFmpeg reports no error."""

import os
import re
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

from hondarki_asr.audio.wav import is_placeholder_size
from hondarki_common.files import StrPath

_MAX_OGG_PAGE_BYTES = 27 + 255 + 255 * 255
_OGG_END_OF_STREAM_FLAG = 4
_HEADER_BYTES = 1 << 16
_MAX_ELEMENT_COUNT = 1 << 20
_MATROSKA_SEGMENT_ID, _MATROSKA_CLUSTER_ID = 0x18538067, 0x1F43B675
_ASF_FILE_PROPERTIES_GUID = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_ASF_BROADCAST_FLAG = 1
_MXF_HEADER_PARTITION_KEY = bytes.fromhex("060e2b34020501010d0102010102")
_UNKNOWN_FRACTION = 1.0


def measure_missing_data(path: StrPath, format_name: str) -> float:
    """Return the fraction of the declared size that is missing, or 1 if an unknown amount is.

    `format_name` is that of FFmpeg's demuxer.
    """
    if not (measure_fraction := _MEASUREMENT_BY_FORMAT.get(format_name)):
        return 0.0
    with Path(path).open("rb") as stream:
        return measure_fraction(stream, os.fstat(stream.fileno()).st_size)


def _unpack_at(stream: BinaryIO, offset: int, layout: str) -> tuple[Any, ...]:
    stream.seek(offset)
    byte_count = struct.calcsize(layout)
    return struct.unpack(layout, stream.read(byte_count).ljust(byte_count, b"\0"))


def _compute_missing_fraction(file_size: int, declared_size: int) -> float:
    return 1 - file_size / declared_size if file_size < declared_size else 0.0


def _measure_ogg(stream: BinaryIO, file_size: int) -> float:
    """Check the last page, which is a 27-byte header, a segment size table and the segments (RFC 3533)."""
    stream.seek(max(file_size - _MAX_OGG_PAGE_BYTES, 0))
    tail_bytes = stream.read()
    if (page_offset := tail_bytes.rfind(b"OggS\0")) < 0:
        return 0.0
    if len(page := tail_bytes[page_offset:]) < 27:
        return _UNKNOWN_FRACTION
    page_size = 27 + page[26] + sum(page[27 : 27 + page[26]])
    # Some recorders never set the end-of-stream flag, and some taggers append bytes to the last page.
    is_truncated = len(page) < page_size or (len(page) > page_size and not page[5] & _OGG_END_OF_STREAM_FLAG)
    return _UNKNOWN_FRACTION if is_truncated else 0.0


def _measure_sphere(stream: BinaryIO, file_size: int) -> float:
    header = stream.read(_HEADER_BYTES).partition(b"end_head")[0]
    fields = {name: int(value) for name, value in re.findall(rb"(\w+) -(?:i|s\d+) (\d{1,18})\s", header)}
    header_size = re.match(rb"NIST_1A\s+(\d{1,9})", header)
    if not header_size or b"embedded" in header:  # Compressed samples have no fixed size.
        return 0.0
    data_size = (
        fields.get(b"sample_count", 0) * fields.get(b"channel_count", 1) * fields.get(b"sample_n_bytes", 1)
    )
    return _compute_missing_fraction(file_size, int(header_size[1]) + data_size)


def _measure_wave64(stream: BinaryIO, file_size: int) -> float:
    """The size of the outer chunk follows its 16-byte GUID, and includes the chunk's header."""
    (size,) = _unpack_at(stream, 16, "<Q")
    return 0.0 if is_placeholder_size(size, 64) else _compute_missing_fraction(file_size, size)


def _measure_riff(stream: BinaryIO, file_size: int) -> float:
    """An AVI file over 1 GB has several RIFF chunks. RIFX is big-endian WAV."""
    offset = 0
    while offset < file_size:
        chunk_id, size_bytes = _unpack_at(stream, offset, "4s4s")
        size = int.from_bytes(size_bytes, "big" if chunk_id == b"RIFX" else "little")
        if chunk_id not in (b"RIFF", b"RIFX") or is_placeholder_size(size, 32):
            break
        offset += 8 + size
    return _compute_missing_fraction(file_size, offset)


def _measure_wav(stream: BinaryIO, file_size: int) -> float:
    """The reader checks little-endian WAV, whose sizes a recorder may have left wrong."""
    return _measure_riff(stream, file_size) if stream.read(4) == b"RIFX" else 0.0


def _measure_caf(stream: BinaryIO, file_size: int) -> float:
    """Chunks follow an 8-byte header. A size of -1 means that the data runs to the end of the file."""
    offset = 8
    while offset + 12 <= file_size:
        chunk_id, size = _unpack_at(stream, offset, ">4sq")
        if size < 0 or not chunk_id.isalnum():
            break
        offset += 12 + size
    return _compute_missing_fraction(file_size, offset)


def _measure_mp4(stream: BinaryIO, file_size: int) -> float:
    """Check whether a fragment's media data is incomplete."""
    offset, is_fragmented = 0, False
    while offset + 8 <= file_size:
        size, box_type, large_size = _unpack_at(stream, offset, ">I4sQ")
        if (size := large_size if size == 1 else size) < 8:
            break
        is_fragmented |= box_type == b"moof"
        if (offset := offset + size) > file_size and is_fragmented and box_type in (b"moof", b"mdat"):
            return _UNKNOWN_FRACTION
    return 0.0


def _measure_matroska(stream: BinaryIO, file_size: int) -> float:
    """A live recording has a segment and clusters of unknown size, so their children are checked."""
    offset = 0
    for _ in range(_MAX_ELEMENT_COUNT):
        (header,) = _unpack_at(stream, offset, "12s")
        # The leading zero bits of an ID or a size give its length (RFC 8794).
        id_length = 9 - header[0].bit_length()
        if offset >= file_size or id_length > 4:
            break
        size_length = 9 - header[id_length].bit_length()
        if size_length > 8 and offset + id_length < file_size:
            break
        element_id, size_mask = int.from_bytes(header[:id_length]), (1 << 7 * size_length) - 1
        size = int.from_bytes(header[id_length : id_length + size_length]) & size_mask
        offset += id_length + size_length
        if size != size_mask or element_id not in (_MATROSKA_SEGMENT_ID, _MATROSKA_CLUSTER_ID):
            offset += size
            if element_id == _MATROSKA_SEGMENT_ID:
                return _compute_missing_fraction(file_size, offset)
    return _UNKNOWN_FRACTION if offset > file_size else 0.0


def _measure_asf(stream: BinaryIO, file_size: int) -> float:
    if (offset := stream.read(_HEADER_BYTES).find(_ASF_FILE_PROPERTIES_GUID)) < 0:
        return 0.0
    size, flags = _unpack_at(stream, offset + 40, "<Q40xI")
    return 0.0 if flags & _ASF_BROADCAST_FLAG else _compute_missing_fraction(file_size, size)


def _measure_flv(stream: BinaryIO, file_size: int) -> float:
    """The onMetaData tag has the size, as an AMF0 number."""
    match = re.search(rb"\0\x08filesize\0(.{8})", stream.read(_HEADER_BYTES), re.DOTALL)
    return _compute_missing_fraction(file_size, struct.unpack(">d", match[1])[0]) if match else 0.0


def _measure_mxf(stream: BinaryIO, file_size: int) -> float:
    """The header partition has the offset of the footer partition, after a key and a BER length."""
    if (offset := stream.read(_HEADER_BYTES).find(_MXF_HEADER_PARTITION_KEY)) < 0:
        return 0.0
    (length_byte,) = _unpack_at(stream, offset + 16, "B")
    (footer_offset,) = _unpack_at(stream, offset + 17 + max(length_byte - 0x80, 0), ">24xQ")
    return _compute_missing_fraction(file_size, offset + footer_offset)


_MEASUREMENT_BY_FORMAT: dict[str, Callable[[BinaryIO, int], float]] = {
    "asf": _measure_asf,
    "avi": _measure_riff,
    "caf": _measure_caf,
    "flv": _measure_flv,
    "matroska": _measure_matroska,
    "mov": _measure_mp4,
    "mxf": _measure_mxf,
    "nistsphere": _measure_sphere,
    "ogg": _measure_ogg,
    "w64": _measure_wave64,
    "wav": _measure_wav,
}


class Mp3TruncationDetector:
    """Compares the sizes of frames with equal first three bytes (bit rate, sample rate and padding)."""

    def __init__(self) -> None:
        self.frame_size_by_header: dict[bytes, int] = {}
        self.is_truncated = False

    def add_frame(self, frame: memoryview) -> None:
        header = bytes(frame[:3])
        self.is_truncated = len(frame) < self.frame_size_by_header.setdefault(header, len(frame))
