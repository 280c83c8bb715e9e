"""The cache directory, and a private fallback for when it is read-only or full.

Entries are read from both locations, so a cache that was filled before it became read-only is still used.
"""

import atexit
import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from hondarki_common.checksums import read_verified_bytes, write_verified_bytes
from hondarki_common.errors import HondarkiError, logger


def _is_private_directory(directory: Path) -> bool:
    """Return whether no other user can modify or replace `directory`, from which machine code is loaded."""
    status, parent_mode = directory.lstat(), directory.parent.stat().st_mode
    return (
        stat.S_ISDIR(status.st_mode)
        and status.st_uid == os.geteuid()
        and not status.st_mode & 0o077
        and bool(parent_mode & stat.S_ISVTX or not parent_mode & 0o022)
    )


@cache
def _create_process_directory(parent_directory: str) -> Path:
    directory = tempfile.mkdtemp(prefix="hondarki-", dir=parent_directory)
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return Path(directory)


def _get_fallback_root(should_create: bool) -> Path:
    """Return the user's directory under $TMPDIR or, if that is not private, a new one for this process."""
    if hasattr(os, "geteuid"):
        directory = Path(tempfile.gettempdir(), f"hondarki-cache-{os.geteuid()}")
        if should_create:
            with suppress(FileExistsError):
                directory.mkdir(mode=0o700)
        if _is_private_directory(directory):
            return directory
    return _create_process_directory(tempfile.gettempdir())


def _iter_cache_roots(should_create: bool) -> Iterator[Path]:
    if configured_root := os.environ.get("HONDARKI_CACHE"):
        yield Path(configured_root)
    else:
        from platformdirs import user_cache_path

        with suppress(RuntimeError):  # the user has no home directory
            if (default_root := user_cache_path("hondarki")).is_absolute():
                yield default_root
    with suppress(OSError):
        yield _get_fallback_root(should_create)


def iter_cache_paths(*parts: str) -> Iterator[Path]:
    """Yield each path from which the entry `parts` may be read. The paths need not exist."""
    return (root.joinpath(*parts) for root in _iter_cache_roots(should_create=False))


def is_writable_directory(directory: Path) -> bool:
    """Create `directory`, and test it with a write, since `os.access` does not detect a full disk."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=directory, buffering=0) as stream:
            stream.write(b"\0")
    except OSError:
        return False
    return True


def get_cache_directory(*parts: str) -> Path:
    """Create and return a writable subdirectory of the cache."""
    for root in _iter_cache_roots(should_create=True):
        if is_writable_directory(directory := root.joinpath(*parts)):
            return directory
    raise HondarkiError(
        "neither the cache nor the temporary directory is writable. "
        "Set HONDARKI_CACHE to a writable directory."
    )


def write_cache_entry(write_entry: Callable[[Path], None], *parts: str) -> None:
    """Call `write_entry` with each possible path of the entry `parts`, until one call succeeds."""
    reason = "no directory is writable"
    for root in _iter_cache_roots(should_create=True):
        try:
            write_entry(root.joinpath(*parts))
            return
        except OSError as error:
            reason = str(error)
    logger.info("The cache entry %s was not saved (%s).", "/".join(parts), reason)


def read_cache_file(*parts: str) -> bytes | None:
    """Return what `write_cache_file` stored, or None if it is missing or damaged."""
    return next(filter(None, map(read_verified_bytes, iter_cache_paths(*parts))), None)


def write_cache_file(content: bytes, *parts: str) -> None:
    write_cache_entry(lambda path: write_verified_bytes(path, content), *parts)
