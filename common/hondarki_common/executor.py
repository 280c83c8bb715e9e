"""One interface for running tasks in a local thread pool or on a Dask cluster."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from threading import Event
from types import SimpleNamespace
from typing import Any

from threadpoolctl import threadpool_limits

from hondarki_common.cancellation import set_cancel_event
from hondarki_common.errors import HondarkiError
from hondarki_common.memory import translate_memory_errors
from hondarki_common.processes import resolve_process_count

CONNECT_TIMEOUT_SECONDS = 20


@dataclass(frozen=True)
class Executor:
    backend: futures.Executor
    worker_count: int

    def map_items[T](
        self, task: Callable[..., T], items: Iterable[Any], *shared_arguments: Any
    ) -> Iterator[T]:
        """Yield `task(item, *shared_arguments)` for each item, in order. Bounded prefetch limits memory use.

        A cluster may run `task` twice, so it must be a pure function of its arguments and of complete files.
        """
        pending_futures: deque[Future[T]] = deque()
        for item in items:
            pending_futures.append(self.backend.submit(task, item, *shared_arguments))
            if len(pending_futures) > 2 * self.worker_count:
                yield pending_futures.popleft().result()
        while pending_futures:
            yield pending_futures.popleft().result()


@cache
def _limit_blas_threads() -> None:
    threadpool_limits(1, user_api="blas")


def _run_pickled_call(pickled_call: bytes) -> bytes:
    task, arguments = pickle.loads(pickled_call)
    _limit_blas_threads()
    return pickle.dumps(task(*arguments), protocol=4)


class _DaskExecutor(futures.Executor):
    """Runs tasks on Dask workers, with results bit-identical to local execution.

    Calls and results are pickled to bytes, because Dask deserializes arrays read-only and unaligned.
    """

    def __init__(self, client: Any) -> None:
        self.client = client

    def submit[T](self, task: Callable[..., T], /, *arguments: Any, **_: Any) -> Any:
        future = self.client.submit(
            _run_pickled_call, pickle.dumps((task, arguments), protocol=4), pure=False
        )
        return SimpleNamespace(result=lambda: pickle.loads(future.result()))


@contextmanager
def create_executor(job_count: int | None = None, scheduler_address: str | None = None) -> Iterator[Executor]:
    """Yield an executor with one core per task. Locally it uses threads, as the kernels release the GIL."""
    worker_count = resolve_process_count(job_count)
    with translate_memory_errors(), threadpool_limits(1, user_api="blas"):
        if scheduler_address is None:
            cancel_event = Event()
            pool = ThreadPoolExecutor(worker_count, initializer=set_cancel_event, initargs=(cancel_event,))
            try:
                yield Executor(pool, worker_count)
            finally:
                cancel_event.set()
                pool.shutdown(cancel_futures=True)
        else:
            with _connect_to_scheduler(scheduler_address) as client:
                yield Executor(_DaskExecutor(client), job_count or max(sum(client.nthreads().values()), 8))


def _connect_to_scheduler(scheduler_address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise HondarkiError("a scheduler needs Dask. Install Hondarki with its `cluster` extra.") from None
    try:
        return Client(scheduler_address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HondarkiError(
            f"no Dask scheduler responds at '{scheduler_address}' ({error}). Start `dask scheduler`."
        ) from None
