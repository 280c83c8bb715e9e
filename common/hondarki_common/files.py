"""Text file input, paths of bundled data, and atomic writes."""

import gzip
import json
import os
import shutil
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import resources
from pathlib import Path
from typing import Any

from hondarki_common.documents import (
    DOCUMENT_SIGNATURES,
    DOCUMENT_SUFFIXES,
    UNSUPPORTED_DOCUMENT_SUFFIXES,
    extract_document_text,
)
from hondarki_common.errors import HondarkiError
from hondarki_common.overwrite_guard import register_input
from hondarki_common.text_encoding import decode_plain_text

StrPath = str | os.PathLike[str]

LIBRARY_PACKAGES = ("hondarki_common", "hondarki_lexicon", "hondarki_asr")
MAX_TEXT_BYTES = 1 << 30
_OFFICE_SUFFIXES = {*DOCUMENT_SUFFIXES, *UNSUPPORTED_DOCUMENT_SUFFIXES}


def decode_text(raw_bytes: bytes, source_path: StrPath, use_nfc: bool = True) -> str:
    """Decode `raw_bytes` with "\\n" line endings. Pass `use_nfc=False` for text that is written back."""
    decode = extract_document_text if raw_bytes.startswith(DOCUMENT_SIGNATURES) else decode_plain_text
    text = decode(raw_bytes, source_path)
    return (unicodedata.normalize("NFC", text) if use_nfc else text).replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: StrPath, use_nfc: bool = True) -> str:
    """Return the text of a plain text file, document or workbook, decompressed if `path` ends in .gz."""
    register_input(path)
    open_file = gzip.open if Path(path).suffix == ".gz" else open
    raw_bytes = bytearray()
    try:
        with open_file(path, "rb") as stream:
            while len(raw_bytes) <= MAX_TEXT_BYTES and (block := stream.read(1 << 22)):
                raw_bytes += block
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise HondarkiError(f"cannot read this file ({reason}). Check the path and the file.", path) from None
    if len(raw_bytes) > MAX_TEXT_BYTES:
        raise HondarkiError(f"a text file may hold at most {MAX_TEXT_BYTES >> 20} MiB. Split it.", path)
    return decode_text(bytes(raw_bytes), path, use_nfc)


def read_lines(path: StrPath) -> list[tuple[int, str]]:
    """Return (line number, line) for each non-blank line, numbered from 1."""
    return [
        (line_number, line) for line_number, line in enumerate(read_text(path).split("\n"), 1) if line.strip()
    ]


def read_json(path: StrPath) -> Any:
    """Parse a JSON file written by Hondarki, such as a model's metadata."""
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise HondarkiError(f"this file is damaged ({error}). Copy or create it again.", path) from None


def get_package_directory(package_name: str) -> Path:
    return Path(str(resources.files(package_name)))


def get_bundled_path(*parts: str) -> Path:
    """Return the path of a file or directory under the package's `data/`."""
    return get_package_directory("hondarki.data").joinpath(*parts)


def is_stream(path: StrPath) -> bool:
    """Return whether `path` is a device or a pipe, such as /dev/null or a process substitution, <(...)."""
    path = Path(path)
    return path.parent == Path("/dev") or (path.exists() and not (path.is_file() or path.is_dir()))


def check_writable(path: StrPath | None) -> None:
    """Raise HondarkiError if `path` is not writable, so that a job fails before it starts."""
    if path is None or is_stream(path):
        return
    if (suffix := Path(path).suffix.lower()) in _OFFICE_SUFFIXES:
        raise HondarkiError(f"the result is plain text, not {suffix}. Use the suffix .txt or .tsv.", path)
    target_path = Path(os.path.realpath(path))
    existing_ancestor = next(
        ancestor for ancestor in target_path.parents or [target_path] if ancestor.exists()
    )
    if not existing_ancestor.is_dir():
        raise HondarkiError(
            f"'{existing_ancestor.name}' is a file, not a directory. Choose another path.", path
        )
    modified_paths = [target_path] if target_path.is_dir() else [existing_ancestor, target_path]
    if not all(
        os.access(modified_path, os.W_OK) for modified_path in modified_paths if modified_path.exists()
    ):
        raise HondarkiError("no write permission for this path. Choose another path.", path)


def _make_temporary_path(path: Path, prefix: str) -> Path:
    return path.with_name(f".{prefix}-{os.urandom(4).hex()}-{path.name[-50:]}")


def remove_directory(directory: Path) -> None:
    """Rename `directory`, then delete it, so that a killed process leaves no partial tree at that path."""
    with suppress(FileNotFoundError):
        shutil.rmtree(directory.rename(_make_temporary_path(directory, "old")), ignore_errors=True)


@contextmanager
def write_atomically(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path for a new file or directory, and rename it to `path` on success.

    An existing directory is replaced entirely, so the caller must first verify that Hondarki created it.
    """
    if is_stream(path):
        yield Path(path)
        return
    target_path = Path(os.path.realpath(path))
    target_path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = _make_temporary_path(target_path, "new")
    backup_path = _make_temporary_path(target_path, "old")
    try:
        yield temporary_path
        if target_path.exists() and target_path.is_dir() == temporary_path.is_dir():
            shutil.copymode(target_path, temporary_path)  # preserves restrictive permissions
            if target_path.is_dir():
                target_path.rename(backup_path)
        temporary_path.replace(target_path)
    except OSError as error:
        if error.strerror and (error.filename is None or temporary_path.name in str(error.filename)):
            error.filename = str(path)
        raise
    finally:
        if backup_path.exists() and not target_path.exists():
            backup_path.rename(target_path)
        for stale_path in (temporary_path, backup_path):
            if stale_path.is_dir():
                shutil.rmtree(stale_path, ignore_errors=True)
            else:
                stale_path.unlink(missing_ok=True)


def write_chunks(path: StrPath, chunks: Iterable[str]) -> None:
    if Path(path).is_dir():
        raise HondarkiError("this is a directory, and the result is a file. Give a file path.", path)
    with (
        write_atomically(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="\n") as stream,
    ):
        stream.writelines(chunks)


def write_text(path: StrPath, text: str) -> None:
    write_chunks(path, [text])
