"""Recognizes allocation failures, which each native library reports with a different exception."""

import errno
import math
import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_MAX_PLAUSIBLE_ALLOCATION_BYTES = 4 << 30
"""No valid file needs a single allocation this large, so a larger request comes from a damaged header."""
_ALLOCATION_FAILURE_PATTERN = (
    r"(?i)can(?:not|'t) allocate memory|failed to allocate|out of memory|not enough memory|bad.alloc"
    r"|failed to map segment|cannot map zero-fill pages|paging file is too small"  # shared libraries
    r"|can't start new thread|pthread_create failed"
)


def get_memory_limit() -> int | None:
    """Return the lower of the limits that `ulimit -v` and `ulimit -d` set, in bytes."""
    try:
        import resource
    except ModuleNotFoundError:  # Windows
        return None
    limits = {resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)}
    return min(limits - {resource.RLIM_INFINITY}, default=None)


def can_allocate(byte_count: int) -> bool:
    try:
        mmap.mmap(-1, byte_count, access=mmap.ACCESS_COPY).close()  # no page is touched
    except OSError, MemoryError:
        return False
    return True


def _is_allocation_failure(error: Any) -> bool:
    if isinstance(error, MemoryError):
        if hasattr(error, "shape") and hasattr(error, "dtype"):  # NumPy
            return math.prod(error.shape) * error.dtype.itemsize <= _MAX_PLAUSIBLE_ALLOCATION_BYTES
        if type(error).__module__ == "av.error":  # FFmpeg also returns ENOMEM for an absurd size in a header
            return not can_allocate(_MAX_PLAUSIBLE_ALLOCATION_BYTES)
        return True
    if isinstance(error, OSError) and error.errno:
        return error.errno == errno.ENOMEM
    # These messages may quote the user's text or file names.
    if isinstance(error, ValueError | LookupError) or type(error).__module__.startswith("hondarki"):
        return False
    return bool(re.search(_ALLOCATION_FAILURE_PATTERN, str(error)))


def is_out_of_memory(error: BaseException | None) -> bool:
    """Return whether `error`, or an exception that led to it, is an allocation failure."""
    visited_ids = set()
    while error is not None and id(error) not in visited_ids:
        if _is_allocation_failure(error):
            return True
        visited_ids.add(id(error))
        error = error.__cause__ or error.__context__
    return False


def format_memory_message() -> str:
    if (limit := get_memory_limit()) is None:
        return (
            "there is not enough memory. Close other programs, or try --jobs 1 or a smaller model or input."
        )
    return (
        f"there is not enough memory: this process is limited to {limit >> 20} MiB. "
        "Raise the limit (`ulimit -v`, `ulimit -d`), or try --jobs 1 or a smaller model or input."
    )


def raise_if_out_of_memory(error: BaseException | None) -> None:
    if is_out_of_memory(error):
        raise MemoryError(format_memory_message()) from error


@contextmanager
def translate_memory_errors() -> Iterator[None]:
    """Raise any allocation failure in this context as a MemoryError with a remedy."""
    try:
        yield
    except Exception as error:
        raise_if_out_of_memory(error)
        raise
