"""A process pool for pure-Python tasks, which threads would not speed up."""

import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from operator import length_hint
from threading import Thread
from typing import Any

from hondarki_common.errors import HondarkiError
from hondarki_common.progress import track_progress


def count_available_cores() -> int:
    return os.process_cpu_count() or 1


def resolve_process_count(jobs: int | None) -> int:
    if jobs is not None and jobs < 1:
        raise HondarkiError(f"jobs is {jobs}. Give 1 or more.")
    return jobs or count_available_cores()


def map_in_processes[Item, Result](
    task_factory: Callable[[], Callable[[Item], Result]], items: Iterable[Item], jobs: int, description: str
) -> Iterator[Result]:
    """Yield the task's result for each item, in order. Each worker reuses one task, and thus its caches.

    `task_factory` runs in the parent first, so that an error in its files is reported once and immediately.
    """
    task, item_count, item_iterator = _WorkerTask(task_factory), length_hint(items), iter(items)
    # Bounded prefetch limits memory use.
    initial_items = list(islice(item_iterator, 2 * jobs if jobs > 1 else 0))
    if len(initial_items) <= 1 or _is_daemon_process():
        yield from track_progress(
            map(task.process_item, chain(initial_items, item_iterator)), description, item_count
        )
        return
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    def iter_results() -> Iterator[Result]:
        while pending_futures:
            pending_futures.extend(pool.submit(_run_task, item) for item in islice(item_iterator, 1))
            yield pending_futures.popleft().result()

    pool = ProcessPoolExecutor(min(jobs, len(initial_items)), _get_context(), _initialize_worker, (task,))
    try:
        pending_futures = deque(pool.submit(_run_task, item) for item in initial_items)
        yield from track_progress(iter_results(), description, item_count)
    except BrokenProcessPool:
        raise HondarkiError("a process was killed, possibly out of memory. Try --jobs 1.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _is_daemon_process() -> bool:
    """Return whether this is a worker of the caller's own pool, which may not start processes."""
    from multiprocessing import current_process

    return current_process().daemon


def _get_context() -> Any:
    """Return a context whose workers never run the user's script, as `spawn` and `forkserver` do."""
    if sys.platform == "linux":
        from multiprocessing import get_context

        return get_context("fork")  # the workers also inherit the loaded lexicon
    from loky.backend.context import get_context as get_loky_context

    return get_loky_context("loky")


class _WorkerTask:
    """A task that a forked worker inherits, and that any other worker rebuilds from `factory`."""

    def __init__(self, factory: Callable[[], Callable[[Any], Any]]):
        self.factory, self.process_item = factory, factory()

    def __reduce__(self) -> tuple[Any, ...]:
        return _WorkerTask, (self.factory,)


_worker_task: _WorkerTask


def _initialize_worker(task: _WorkerTask) -> None:
    from multiprocessing import parent_process

    def exit_with_parent() -> None:
        if parent := parent_process():
            if parent.sentinel is None:  # loky provides none on POSIX
                while os.getppid() == parent.pid:
                    time.sleep(0.5)
            else:
                parent.join()
            os._exit(1)

    global _worker_task
    _worker_task = task
    # The parent handles SIGINT. A worker interrupted while sending a result would deadlock the parent.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    Thread(target=exit_with_parent, daemon=True).start()


def _run_task(item: Any) -> Any:
    return _worker_task.process_item(item)
