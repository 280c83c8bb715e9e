"""Numba compilation with a verified on-disk cache.

Numba's own cache executes damaged machine code, and fails if its directory is read-only or full.
"""

import hashlib
import inspect
import os
import pickle
import stat
import sys
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from hondarki_common.cache import iter_cache_paths, write_cache_file
from hondarki_common.checksums import read_verified_bytes, write_verified_bytes


def _is_trusted_file(path: Path) -> bool:
    """Return whether the user or root controls `path`. A shared cache may hold another user's code."""
    try:
        status = path.stat()
    except OSError:
        return False
    return os.name == "nt" or (status.st_uid in (0, os.geteuid()) and not status.st_mode & stat.S_IWOTH)


class _VerifiedCache(NullCache):
    """Stores one file for each signature and processor: beside the source, or else in Hondarki's cache."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._source_path = Path(inspect.getfile(function))
        self._source = self._source_path.read_bytes()
        self._function_name = function.__name__

    def _get_preferred_path(self, signature: Any, codegen: Any) -> Path:
        # The name omits the version stamp, so that an upgrade overwrites the stale file.
        key = hashlib.sha256(repr((signature, codegen.magic_tuple(), sys.implementation.cache_tag)).encode())
        directory = Path(numba.config.CACHE_DIR or self._source_path.parent / "__pycache__")
        return directory / f"{self._source_path.stem}.{self._function_name}-{key.hexdigest()[:16]}.nbc"

    def _compute_version_stamp(self, signature: Any) -> bytes:
        digest = hashlib.sha256(self._source + f"{numba.__version__} {sys.version}".encode())
        # The module that defines a named tuple may also define overloads that are inlined in the function.
        for argument_type in signature:
            if tuple_class := getattr(argument_type, "instance_class", None):
                digest.update(Path(inspect.getfile(tuple_class)).read_bytes())
        return digest.digest()

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        target_context.refresh()
        preferred_path = self._get_preferred_path(signature, target_context.codegen())
        cache_paths = filter(_is_trusted_file, iter_cache_paths("numba", preferred_path.name))
        version_stamp = self._compute_version_stamp(signature)
        for path in chain([preferred_path], cache_paths):
            if (content := read_verified_bytes(path)) and content.startswith(version_stamp):
                payload = pickle.loads(content.removeprefix(version_stamp))
                return CompileResult._rebuild(target_context, *payload)
        return None

    def save_overload(self, signature: Any, compile_result: Any) -> None:
        if compile_result.library.has_dynamic_globals:  # the code contains addresses of this process
            return
        preferred_path = self._get_preferred_path(signature, compile_result.codegen)
        content = self._compute_version_stamp(signature) + dumps(compile_result._reduce())
        try:
            write_verified_bytes(preferred_path, content)
        except OSError:
            write_cache_file(content, "numba", preferred_path.name)


def cached_njit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator that replaces `numba.njit(cache=True, **options)`."""

    def compile_function(function: Callable[..., Any]) -> Any:
        dispatcher = numba.njit(**options)(function)
        dispatcher._cache = _VerifiedCache(function)
        return dispatcher

    return compile_function
