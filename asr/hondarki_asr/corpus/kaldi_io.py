"""Reads and writes features in Kaldi's ark and scp files.

The kaldi-io package cannot read compressed features, Kaldi's default, and cannot write a matrix in blocks.
"""

import io
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from hondarki_asr.corpus import run_scp_command
from hondarki_asr.corpus.utterances import ARCHIVE_OFFSET_PATTERN
from hondarki_common.errors import HondarkiError
from hondarki_common.files import write_atomically, write_text

ARK_FILENAME, SCP_FILENAME = "feats.ark", "feats.scp"
MAX_MATRIX_ELEMENTS = 1 << 28
"""Equivalent to 19 hours of 39-dimensional features."""
_UNCOMPRESSED_HEADER = struct.Struct("<bibi")
_COMPRESSED_HEADER = struct.Struct("<ffii")
_QUARTILE_CODES = (0, 64, 192, 255)


def _read_array(stream: BinaryIO, dtype: str, row_count: int, column_count: int) -> np.ndarray:
    if min(row_count, column_count) < 0 or max(row_count, 1) * max(column_count, 1) > MAX_MATRIX_ELEMENTS:
        raise ValueError(
            f"shape {row_count} x {column_count} is negative or exceeds {MAX_MATRIX_ELEMENTS} elements"
        )
    buffer = stream.read(row_count * column_count * np.dtype(dtype).itemsize)
    return np.frombuffer(buffer, dtype).reshape(row_count, column_count)


def _read_binary_matrix(stream: BinaryIO) -> np.ndarray:
    """Parse the formats of Kaldi's kaldi-matrix.cc and compressed-matrix.cc."""
    format_token = stream.read(3)
    if format_token in (b"FM ", b"DM "):
        _, row_count, _, column_count = _UNCOMPRESSED_HEADER.unpack(stream.read(_UNCOMPRESSED_HEADER.size))
        return _read_array(stream, "<f4" if format_token == b"FM " else "<f8", row_count, column_count)
    if format_token != b"CM " and not (format_token in (b"CM2", b"CM3") and stream.read(1)):
        raise ValueError(f"unknown format token {format_token!r}")
    header_bytes = stream.read(_COMPRESSED_HEADER.size)
    min_value, value_range, row_count, column_count = _COMPRESSED_HEADER.unpack(header_bytes)

    def dequantize_codes(codes: np.ndarray) -> np.ndarray:
        return min_value + np.float32(value_range / np.iinfo(codes.dtype).max) * codes

    if format_token != b"CM ":
        return dequantize_codes(
            _read_array(stream, "<u2" if format_token == b"CM2" else "u1", row_count, column_count)
        )
    quartiles = dequantize_codes(_read_array(stream, "<u2", column_count, 4))
    interpolation_weights = np.stack(
        [np.interp(np.arange(256), _QUARTILE_CODES, unit_vector) for unit_vector in np.eye(4)],
        dtype=np.float32,
    )
    return np.take_along_axis(
        quartiles @ interpolation_weights, _read_array(stream, "u1", column_count, row_count), axis=1
    ).T


def _read_text_matrix(stream: BinaryIO) -> np.ndarray:
    rows = []
    while line := stream.readline(1 << 20):
        if fields := line.translate(None, b"[]").split():
            rows.append(np.array(fields, np.float32))
        if b"]" in line:
            return np.stack(rows)
    raise ValueError("the closing ']' is missing")


def _parse_inclusive_range(bounds: str) -> slice:
    first_index, _, last_index = bounds.partition(":")
    return slice(int(first_index or 0), int(last_index) + 1 if last_index else None)


def read_matrix(rxfilename: str) -> np.ndarray:
    """Read an scp entry: FILE:OFFSET[ROWS,COLUMNS], offset and ranges optional, or an allowed command."""
    suffix_match = ARCHIVE_OFFSET_PATTERN.search(rxfilename)
    assert suffix_match  # the pattern also matches the empty string
    filename = rxfilename[: suffix_match.start()]
    offset_text, ranges_text = suffix_match.groups("")
    try:
        with (
            io.BytesIO(run_scp_command(rxfilename))
            if filename.endswith("|")
            else Path(filename).open("rb") as stream,
            np.errstate(all="ignore"),
        ):
            start_offset = stream.seek(int(offset_text[1:] or 0))
            if not (is_binary := stream.read(2) == b"\0B"):
                stream.seek(start_offset)
            full_matrix = _read_binary_matrix(stream) if is_binary else _read_text_matrix(stream)
            matrix = np.array(
                full_matrix[tuple(map(_parse_inclusive_range, ranges_text[1:-1].split(",")))],
                np.float32,
                order="C",
            )
    except (OSError, ValueError, IndexError, OverflowError, struct.error) as error:
        reason, remedy = str(error)[:100], "Check the path, or rewrite it with Kaldi's copy-feats."
        raise HondarkiError(f"there is no readable matrix here ({reason}). {remedy}", rxfilename) from None
    if not np.isfinite(matrix).all():
        raise HondarkiError("these features are not all finite numbers. Compute them again.", rxfilename)
    return matrix


class ArchiveEntry(NamedTuple):
    key: str
    shape: tuple[int, int]
    blocks: Iterable[np.ndarray]


def write_archive(matrices: Iterable[ArchiveEntry], output_directory: Path) -> None:
    archive_path, offset_by_key = (output_directory / ARK_FILENAME).absolute(), {}
    with write_atomically(archive_path) as temporary_path, temporary_path.open("wb") as stream:
        for key, (row_count, column_count), blocks in matrices:
            stream.write(key.encode() + b" ")
            offset_by_key[key] = stream.tell()
            stream.write(b"\0BFM " + _UNCOMPRESSED_HEADER.pack(4, row_count, 4, column_count))
            stream.writelines(np.ascontiguousarray(block, "<f4").data for block in blocks)
        stream.flush()
        # A stale scp file must never point into the new archive.
        (output_directory / SCP_FILENAME).unlink(missing_ok=True)
    write_text(
        output_directory / SCP_FILENAME,
        "".join(f"{key} {archive_path}:{offset_by_key[key]}\n" for key in sorted(offset_by_key)),
    )
