"""The exception class for invalid user input, and the logger for warnings."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from os import PathLike

from hondarki_common.memory import raise_if_out_of_memory

logger = logging.getLogger("hondarki")


class HondarkiError(Exception):
    """Invalid user input. The message gives the file, line, value and remedy.

    Creating one while handling an allocation failure raises MemoryError instead. Readers convert their
    libraries' exceptions to this class, and would otherwise report, skip or delete a valid file.
    """

    def __init__(self, message: str, path: str | PathLike[str] | None = None, line: int | None = None):
        raise_if_out_of_memory(sys.exception())
        location = "" if path is None else f"{path}: " if line is None else f"{path}, line {line}: "
        super().__init__(location + message)


def create_unknown_name_error(
    kind: str,
    value: str,
    valid_names: Iterable[str],
    path: str | PathLike[str] | None = None,
    line: int | None = None,
) -> HondarkiError:
    """Return the error for a `value` that is not in `valid_names`, suggesting the most similar name."""
    from rapidfuzz.fuzz import ratio

    sorted_names, value = sorted(set(valid_names)), value[:200]
    # Case only breaks ties, as between the phones ts and tS.
    nearest_name = max(
        sorted_names, key=lambda name: (ratio(name.lower(), value.lower()), ratio(name, value)), default=None
    )
    suggestion = "" if nearest_name is None else f" The nearest is '{nearest_name}'."
    choices = f" Choose from: {', '.join(sorted_names)}." if 0 < len(sorted_names) <= 16 else ""
    return HondarkiError(f"unknown {kind} '{value}'.{suggestion}{choices}", path, line)


def warn_with_names(message: str, names: Sequence[str]) -> None:
    """Log `message` with the count and the full list of `names`, so that no item is skipped silently."""
    if names:
        logger.warning("%s (%d): %s", message, len(names), ", ".join(names))


@contextmanager
def capture_warnings() -> Iterator[list[str]]:
    """Yield a list that collects logged warnings, so that a report or a cached rerun can replay them."""
    warnings: list[str] = []

    def collect_warning(log_record: logging.LogRecord) -> bool:
        if log_record.levelno >= logging.WARNING:
            warnings.append(log_record.getMessage())
        return True

    logger.addFilter(collect_warning)
    try:
        yield warnings
    finally:
        logger.removeFilter(collect_warning)
