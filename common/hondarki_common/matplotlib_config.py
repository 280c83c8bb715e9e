"""Matplotlib's configuration directory."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from hondarki_common.cache import get_cache_directory, is_writable_directory
from hondarki_common.errors import HondarkiError


def _list_default_directories() -> list[str]:
    if directory := os.environ.get("MPLCONFIGDIR"):
        return [directory]
    if sys.platform == "linux":
        return [
            f"{os.environ.get(variable_name) or default}/matplotlib"
            for variable_name, default in (("XDG_CONFIG_HOME", "~/.config"), ("XDG_CACHE_HOME", "~/.cache"))
        ]
    return ["~/.matplotlib"] if sys.platform == "darwin" else []


def configure_matplotlib_directory() -> None:
    """Use the cache if Matplotlib's directory is read-only, where it warns and rescans fonts on each run."""
    if "matplotlib" in sys.modules:
        return
    with suppress(RuntimeError):  # the user has no home directory
        if all(is_writable_directory(Path(name).expanduser()) for name in _list_default_directories()):
            return
    with suppress(HondarkiError):
        os.environ["MPLCONFIGDIR"] = str(get_cache_directory("matplotlib"))
