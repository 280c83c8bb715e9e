"""Alignment result types and pause-based sentence splitting."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from hondarki_asr.recognition.results import Transcript, Word, join_dialect_forms

UNTRANSCRIBED, UNSPOKEN, MISMATCH = "untranscribed", "unspoken", "mismatch"
MAX_SENTENCE_SECONDS = 15.0


class Flag(NamedTuple):
    """A segment in which the transcript and the recording differ."""

    kind: str
    """`untranscribed`: speech with no text. `unspoken`: text with no speech. `mismatch`: other words."""
    start: float
    end: float
    text: str = ""


class Sentence(NamedTuple):
    """A sentence, or part of a long one, with the transcript's original case and punctuation."""

    standard: str
    dialect: str
    words: list[Word]

    @property
    def start(self) -> float:
        return self.words[0].start

    @property
    def end(self) -> float:
        return self.words[-1].end


@dataclass
class Alignment(Transcript):
    """A mismatched word has approximate times, no phones and confidence 0; an unspoken word only a flag."""

    sentences: list[Sentence] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)
    source: Path | None = None
    """The user's ELAN or Praat file that the transcript came from, if that is not beside the recording."""


def split_at_pauses(words: Sequence[Word], max_pause_seconds: float = 2.0) -> list[range]:
    """Return index ranges of `words`, split at every pause longer than `max_pause_seconds`.

    A range longer than `MAX_SENTENCE_SECONDS` is split recursively at its longest pause, for easy review.
    """
    break_indices = [
        index
        for index in range(1, len(words))
        if words[index].start - words[index - 1].end > max_pause_seconds and words[index].dialect
    ]
    word_ranges = []
    pending_ranges = (
        [range(*bounds) for bounds in pairwise([0, *break_indices, len(words)])][::-1] if words else []
    )
    while pending_ranges:
        word_range = pending_ranges.pop()
        pause_seconds_by_index = {
            index: words[index].start - words[index - 1].end for index in word_range[1:]
        }
        midpoint = (word_range.start + word_range.stop) / 2
        split_index = max(
            pause_seconds_by_index,
            key=lambda index: (round(pause_seconds_by_index[index], 1), -abs(index - midpoint)),
            default=0,
        )
        if split_index and words[word_range[-1]].end - words[word_range[0]].start > MAX_SENTENCE_SECONDS:
            pending_ranges += [range(split_index, word_range.stop), range(word_range.start, split_index)]
        else:
            word_ranges.append(word_range)
    return word_ranges


def split_into_sentences(words: Sequence[Word]) -> list[Sentence]:
    """Split recognized words into sentences at pauses, since they have no punctuation."""
    word_groups = [
        list(words[word_range.start : word_range.stop])
        for word_range in split_at_pauses(words, max_pause_seconds=0.7)
    ]
    return [
        Sentence(
            " ".join(word.standard for word in sentence_words),
            join_dialect_forms(sentence_words),
            sentence_words,
        )
        for sentence_words in word_groups
    ]
