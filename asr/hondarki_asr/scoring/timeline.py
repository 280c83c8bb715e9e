"""The reference segments of one channel, and sclite's rule for the segment of a timed word."""

import math
from array import array
from bisect import bisect
from itertools import accumulate
from typing import NamedTuple

from hondarki_asr.corpus import Utterance
from hondarki_asr.scoring.types import StmSegment


class AssignedWord(NamedTuple):
    text: str
    segment_index: int
    """For a word in a gap, the next segment's index, which after the last segment is the segment count."""
    is_in_gap: bool = False


class Timeline:
    """The segments of one channel, sorted by start time."""

    def __init__(self, segments: list[Utterance]) -> None:
        self.segments, self.is_stm = segments, isinstance(segments[0], StmSegment)
        self.start_times = [segment.start or 0.0 for segment in segments]
        self.end_times = [segment.end or math.inf for segment in segments]
        # sclite reads segment times as float32, which decides a midpoint that equals an end time.
        self._latest_end_times = list(accumulate(array("f", self.end_times), max))

    def assign_word(self, text: str, time: float) -> AssignedWord:
        """Assign a word to the first segment that ends after `time`, as sclite does."""
        index = bisect(self._latest_end_times, time)
        return AssignedWord(text, index, index == len(self.segments) or time < self.start_times[index])
