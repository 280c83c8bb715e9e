"""Finds and downloads snapshots in the Hugging Face cache, or in Hondarki's if that is not writable."""

import errno
import os
import re
from collections.abc import Iterator
from pathlib import Path

from huggingface_hub import constants

from hondarki_asr.encoders.pins import COMMIT_PATTERN, ENCODER_FILE_PATTERNS
from hondarki_common.cache import get_cache_directory, is_writable_directory, iter_cache_paths

_UNWRITABLE_ERRNOS = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSPC, errno.EDQUOT)


def _iter_repository_directories(encoder_name: str) -> Iterator[Path]:
    # The cache layout is documented, and reading it directly avoids the slow import of the hub's client.
    for cache_directory in (Path(constants.HF_HUB_CACHE), *iter_cache_paths("hub")):
        yield cache_directory / "--".join(["models", *encoder_name.split("/")])


def list_snapshots(encoder_name: str) -> list[Path]:
    """Return the cached snapshot directories. Each is named after its commit."""
    return [
        snapshot_directory
        for directory in _iter_repository_directories(encoder_name)
        for snapshot_directory in sorted(directory.glob("snapshots/*/"))
        if re.fullmatch(COMMIT_PATTERN, snapshot_directory.name)
    ]


def find_main_snapshot(encoder_name: str) -> Path | None:
    """Return the snapshot that the `main` branch pointed to when it was last downloaded."""
    for snapshot_directory in list_snapshots(encoder_name):
        reference_path = snapshot_directory.parent.parent / "refs" / "main"
        if (
            reference_path.is_file()
            and reference_path.read_text("latin-1").strip() == snapshot_directory.name
        ):
            return snapshot_directory
    return None


def download_snapshot(encoder_name: str, revision: str | None, should_overwrite: bool = False) -> Path:
    """Download the encoder's files at the commit `revision`, or else at `main`."""
    from huggingface_hub import snapshot_download

    def download_into(cache_directory: Path) -> Path:
        return Path(
            snapshot_download(
                encoder_name,
                revision=revision,
                cache_dir=cache_directory,
                allow_patterns=ENCODER_FILE_PATTERNS,
                force_download=should_overwrite,
            )
        )

    if not is_writable_directory(Path(constants.HF_XET_CACHE)):
        os.environ["HF_XET_CACHE"] = str(get_cache_directory("xet"))
    if (hub_cache := Path(constants.HF_HUB_CACHE)).is_absolute() and is_writable_directory(hub_cache):
        try:
            return download_into(hub_cache)
        except OSError as error:
            if error.errno not in _UNWRITABLE_ERRNOS:
                raise
    return download_into(get_cache_directory("hub"))
