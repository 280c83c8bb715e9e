"""The common representation that every transcript format is parsed into."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hondarki_asr.corpus import Utterance

NumberedLines = list[tuple[int, str]]
IGNORE_SEGMENT_MARKER = "ignore_time_segment_in_scoring"


class TimedWord(NamedTuple):
    text: str
    start: float
    end: float


class Passage(NamedTuple):
    name: str | None
    """An utterance id or a recording name. None if the file has neither, and so covers one recording."""
    text: str
    path: Path | None = None
    line_number: int | None = None
    start: float | None = None
    end: float | None = None
    channel: int | None = None
    is_word: bool = False
    """True for one word with its own times."""
    load_words: Callable[[], list[TimedWord] | None] | None = None
    """Returns the words of `text`, or None if they lack times. It is not called if the id matches."""
    recording: str | None = None
    """Not None if `name` is an utterance id, which must be unique. Empty if the recording is not given."""


@dataclass(frozen=True, slots=True)
class StmSegment(Utterance):
    """A segment of an STM file. That format marks untranscribed spans, so all its gaps are scored."""


def is_ignored_segment(utterance: Utterance) -> bool:
    return IGNORE_SEGMENT_MARKER in (utterance.text or utterance.dialect_text).lower()


def join_passages(passages: Iterable[Passage]) -> str:
    """Join the texts. Each passage but a word starts a line, where a speaker label is recognized."""
    return "".join([(" " if passage.is_word else "\n") + passage.text for passage in passages])[1:]


def split_numbered_lines(text: str) -> NumberedLines:
    """Return (line number, line) pairs, skipping empty spreadsheet rows and NIST comments."""
    lines = enumerate(text.split("\n"), 1)
    return [
        (line_number, line)
        for line_number, line in lines
        if line.strip().strip('\t ,;"') and not line.startswith(";;")
    ]
