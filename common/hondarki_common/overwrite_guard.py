"""Prevents a job from overwriting its input files.

A job declares its output paths, and readers register each file that they open. This also covers indirect
inputs, such as a corpus's recordings.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from hondarki_common.errors import HondarkiError

_output_file_ids: ContextVar[frozenset[tuple[int, int]]] = ContextVar("output_file_ids", default=frozenset())


def _get_file_id(path: str | os.PathLike[str]) -> tuple[int, int]:
    stat_result = Path(path).stat()
    return stat_result.st_dev, stat_result.st_ino


@contextmanager
def protect_inputs(*outputs: str | os.PathLike[str] | None, is_recursive: bool = False) -> Iterator[None]:
    """Reject reads of `outputs` in this context and, with `is_recursive`, of any file under them."""
    paths = [Path(output) for output in outputs if output is not None]
    if is_recursive:
        paths += [descendant for path in paths for descendant in path.rglob("*")]
    reset_token = _output_file_ids.set(
        _output_file_ids.get() | {_get_file_id(path) for path in paths if path.is_file()}
    )
    try:
        yield
    finally:
        _output_file_ids.reset(reset_token)


def register_input(path: str | os.PathLike[str]) -> None:
    """Raise HondarkiError if the input `path` is also a declared output. `read_text` calls this itself."""
    if output_file_ids := _output_file_ids.get():
        with suppress(OSError, ValueError):  # the reader reports an invalid path
            if _get_file_id(path) in output_file_ids:
                raise HondarkiError("the output would overwrite this input. Choose another name.", path)
