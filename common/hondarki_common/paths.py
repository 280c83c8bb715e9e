"""Resolution of the file paths listed in a corpus."""

import os
import unicodedata
from pathlib import Path

MAX_PATH_CHARACTERS = 4_096


def is_existing_path(path: Path) -> bool:
    """Return whether `path` exists. Unlike `Path.exists`, do not raise for a name that is too long."""
    return os.path.exists(path)  # noqa: PTH110


def find_file(base_directory: Path, name: str) -> Path:
    """Return `base_directory / name`, accepting Windows backslashes and macOS's NFD file names."""
    path = base_directory / name
    if (name.isascii() and "\\" not in name) or len(name) > MAX_PATH_CHARACTERS or is_existing_path(path):
        return path
    resolved_path = base_directory
    for part in Path(name.replace("\\", "/")).parts:
        resolved_path /= (
            part if is_existing_path(resolved_path / part) else unicodedata.normalize("NFD", part)
        )
        if not is_existing_path(resolved_path):
            return path
    return resolved_path
