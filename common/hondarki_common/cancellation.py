"""Cooperative cancellation of tasks in worker threads, which Ctrl-C cannot interrupt."""

import threading
from concurrent.futures import CancelledError

_thread_local = threading.local()


def set_cancel_event(cancel_event: threading.Event) -> None:
    """Make `raise_if_canceled` raise in the current thread once `cancel_event` is set."""
    _thread_local.cancel_event = cancel_event


def raise_if_canceled() -> None:
    """Raise CancelledError if the thread's cancel event is set. Long tasks call this about once a second."""
    if (cancel_event := getattr(_thread_local, "cancel_event", None)) and cancel_event.is_set():
        raise CancelledError
