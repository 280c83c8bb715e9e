"""Tier and interval types shared by the ELAN and Praat formats."""

from collections.abc import Collection, Sequence
from itertools import count
from typing import Literal, NamedTuple, Protocol

from hondarki_common.errors import HondarkiError

MAX_OVERLAPPING_SPANS = 100
TierRelation = Literal["within", "same", "parts"]


class _TimeSpan(Protocol):
    @property
    def start(self) -> float: ...
    @property
    def end(self) -> float: ...


class Interval(NamedTuple):
    start: float
    end: float
    label: str


class Tier(NamedTuple):
    name: str
    intervals: Sequence[Interval]
    """Sorted by time. Times are in seconds."""
    speaker: str = ""
    parent: str = ""
    """The name of a preceding tier whose intervals contain this tier's. Praat has no tier hierarchy."""
    relation: TierRelation = "within"
    """Relation to the parent interval: independently timed inside it, identically timed, or a subdivision."""


def split_overlaps[T: _TimeSpan](
    spans: Sequence[T], speaker: str, use_speaker_suffix: bool
) -> list[tuple[str, list[T]]]:
    """Partition `spans` into non-overlapping groups, since the intervals of one tier cannot overlap.

    Return (tier name suffix, spans) pairs. The first suffix is `@Miren` if `use_speaker_suffix` is set and
    empty otherwise; the next ones are `@Miren 2`, `@Miren 3` and so on.
    """
    span_groups: list[list[T]] = []
    for span in sorted(spans, key=lambda span: span.start):
        if available_group := next((group for group in span_groups if group[-1].end <= span.start), None):
            available_group.append(span)
        elif len(span_groups) < MAX_OVERLAPPING_SPANS:
            span_groups.append([span])
        else:
            message = f"over {MAX_OVERLAPPING_SPANS} utterances of '{speaker}' overlap at {span.start} s"
            raise HondarkiError(f"{message}. Correct their times.")
    tier_suffixes = [
        f"@{speaker}" * use_speaker_suffix,
        *(f"@{speaker} {group_number}" for group_number in range(2, len(span_groups) + 1)),
    ]
    return list(zip(tier_suffixes, span_groups or [[]], strict=True))


def allocate_tier_names(requested_names: Sequence[str], existing_names: Collection[str]) -> dict[str, str]:
    """Map `requested_names` to names not in `existing_names`. On a collision, all get the same number."""
    for suffix_number in count(1):
        suffix = f"-{suffix_number}" if suffix_number > 1 else ""
        allocated_names = {
            name: name.replace("@", f"{suffix}@", 1) if "@" in name else name + suffix
            for name in requested_names
        }
        if not any(name in existing_names for name in allocated_names.values()):
            break
    return allocated_names
