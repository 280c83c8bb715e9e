"""Progress bars on standard error, shown only if it is a terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from operator import length_hint

_is_bar_active = False


@contextmanager
def create_progress_bar(description: str, total: float | None) -> Iterator[Callable[[float], None] | None]:
    """Yield a callback that advances the bar, or None inside another bar or without a terminal."""
    global _is_bar_active
    if _is_bar_active or not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    _is_bar_active = True
    try:
        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
            yield partial(progress.advance, progress.add_task(escape(description), total=total))
    finally:
        _is_bar_active = False


def track_progress[T](items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items` while showing a progress bar."""
    with create_progress_bar(description, total or length_hint(items) or None) as advance_bar:
        for item in items:
            yield item
            if advance_bar:
                advance_bar(1)
