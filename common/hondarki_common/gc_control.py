"""Garbage collector control for building large data structures."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def disable_garbage_collection() -> Iterator[None]:
    """Disable the cyclic collector, which takes half the run time with millions of small acyclic tuples."""
    is_initially_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if is_initially_enabled:
            gc.enable()
