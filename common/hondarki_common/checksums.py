"""Checksums for the files that a later run reads back: caches, checkpoints and stage outputs.

They detect accidental damage. XXH3 is used because every start verifies a graph of over 100 MB.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from xxhash import xxh3_64

from hondarki_common.errors import logger
from hondarki_common.files import write_atomically
from hondarki_common.memory import raise_if_out_of_memory

_MANIFEST_FILENAME = ".checksums"
_CHECKSUM_BYTE_COUNT = xxh3_64().digest_size
_BLOCK_BYTE_COUNT = 1 << 18


def _compute_checksum(path: Path, trailer_byte_count: int = 0) -> bytes:
    digest, buffer = xxh3_64(), memoryview(bytearray(_BLOCK_BYTE_COUNT))
    remaining_byte_count = max(path.stat().st_size - trailer_byte_count, 0)
    with path.open("rb", buffering=0) as stream:
        while byte_count := stream.readinto(buffer[:remaining_byte_count]):
            digest.update(buffer[:byte_count])
            remaining_byte_count -= byte_count
    return digest.digest()


@contextmanager
def write_with_checksum(path: Path) -> Iterator[Path]:
    """Like `write_atomically`, but append a checksum to the file. `numpy.load` ignores this trailer."""
    with write_atomically(path) as temporary_path:
        yield temporary_path
        checksum = _compute_checksum(temporary_path)
        with temporary_path.open("ab") as stream:
            stream.write(checksum)


def is_intact_file(path: Path) -> bool:
    """Return whether `path` is as `write_with_checksum` wrote it. Log it if it is damaged."""
    try:
        with path.open("rb") as stream:
            stream.seek(max(path.stat().st_size - _CHECKSUM_BYTE_COUNT, 0))
            if stream.read() == _compute_checksum(path, _CHECKSUM_BYTE_COUNT):
                return True
    except OSError as error:
        raise_if_out_of_memory(error)
        return False
    logger.info("%s is damaged, and will be rebuilt.", path)
    return False


def write_verified_bytes(path: Path, content: bytes) -> None:
    with write_with_checksum(path) as temporary_path:
        temporary_path.write_bytes(content)


def read_verified_bytes(path: Path) -> bytes | None:
    """Return the content of a file with a checksum, or None if the file is missing or damaged."""
    try:
        return path.read_bytes()[:-_CHECKSUM_BYTE_COUNT] if is_intact_file(path) else None
    except FileNotFoundError:  # a concurrent process deleted it
        return None


def write_checksum_manifest(directory: Path, paths: Iterable[Path] | None = None) -> None:
    """Record the checksums of `paths`, by default of the files in `directory`, without modifying them."""
    checksums = {
        path.relative_to(directory).as_posix(): _compute_checksum(path).hex()
        for path in sorted(directory.iterdir() if paths is None else paths)
        if path.name != _MANIFEST_FILENAME
    }
    write_verified_bytes(directory / _MANIFEST_FILENAME, json.dumps(checksums).encode())


def is_intact_directory(directory: Path) -> bool:
    """Return whether `directory` has a checksum manifest, and every file in that manifest matches it."""
    if (manifest := read_verified_bytes(directory / _MANIFEST_FILENAME)) is None:
        return False
    for name, checksum in json.loads(manifest).items():
        try:
            if _compute_checksum(directory / name).hex() == checksum:
                continue
        except OSError as error:
            raise_if_out_of_memory(error)
        logger.info("%s is missing or has changed, and will be rebuilt.", directory / name)
        return False
    return True
