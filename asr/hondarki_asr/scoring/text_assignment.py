"""Assigns words that have no times of their own to segments, by aligning them with the reference's text."""

import math
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from hondarki_asr.scoring.edit_distance import align_word_indices, validate_text_length
from hondarki_asr.scoring.normalization import normalize_numbers, tokenize_for_scoring
from hondarki_asr.scoring.timeline import AssignedWord, Timeline
from hondarki_asr.scoring.types import Passage, is_ignored_segment

_MAX_PASSAGE_PADDING_SECONDS = 0.5
_MAX_BRIDGED_INSERTIONS = 1
"""A match outside its segment, more insertions than this from the segment's other words, is coincidental."""


class _Anchor(NamedTuple):
    """A hypothesis word that is aligned with a reference word."""

    word_index: int
    segment_index: int
    reference_word: str


def _align_with_reference(timeline: Timeline, words: list[str], name: str) -> tuple[list[str], list[_Anchor]]:
    """Return `words` with the reference's number forms, and their anchors."""
    reference_words, segment_indices = [], []
    for index, segment in enumerate(timeline.segments):
        segment_words = [] if is_ignored_segment(segment) else tokenize_for_scoring(segment.text)
        reference_words += segment_words
        segment_indices += [index] * len(segment_words)
    validate_text_length(name, " ".join(words), " ".join(reference_words))
    words = normalize_numbers(reference_words, words)
    return words, [
        _Anchor(word_index, segment_indices[index], reference_words[index])
        for word_index, index in enumerate(align_word_indices(reference_words, words))
        if index is not None
    ]


def assign_by_alignment(timeline: Timeline, words: list[str], name: str) -> list[AssignedWord]:
    """Assign words that have no times. An inserted word takes the segment of the preceding word."""
    words, anchors = _align_with_reference(timeline, words, name)
    indices = _list_segment_indices(anchors, len(words))
    scored_indices = (
        index for index, segment in enumerate(timeline.segments) if not is_ignored_segment(segment)
    )
    return list(map(AssignedWord, words, _fill_forward(indices, next(scored_indices, 0))))


def _list_segment_indices(anchors: list[_Anchor], word_count: int) -> list[int | None]:
    return list(map({anchor.word_index: anchor.segment_index for anchor in anchors}.get, range(word_count)))


def _fill_forward(indices: Sequence[int | None], default: int) -> list[int]:
    """Replace each None by the previous index, or at the start by the first index or `default`."""
    previous_index = next((index for index in indices if index is not None), default)
    return [previous_index := previous_index if index is None else index for index in indices]


def assign_by_passage_times(timeline: Timeline, passages: list[Passage], name: str) -> list[AssignedWord]:
    """Assign the words of cues or sentences, whose own times are only estimated from their offsets.

    A word takes the segment of the reference word that it aligns with, if its passage overlaps that segment.
    """
    source_words, sources = [], []
    for passage_index, passage in enumerate(passages):
        start, end = passage.start or 0.0, passage.end or 0.0
        passage_words = tokenize_for_scoring(passage.text)
        offsets = [0, *accumulate(len(word) + 1 for word in passage_words)]
        source_words += passage_words
        sources += [
            (passage_index, start + (end - start) * (offset + next_offset) / (2 * offsets[-1]))
            for offset, next_offset in pairwise(offsets)
        ]
    words, anchors = _align_with_reference(timeline, source_words, name)
    if words != source_words:
        sources = [sources[index] for index in _fill_forward(align_word_indices(source_words, words), 0)]
    times = [time for _, time in sources]
    anchors = [
        anchor
        for _, group in groupby(anchors, key=lambda anchor: anchor.segment_index)
        for anchor in _compact_anchors(timeline, list(group), words, times)
    ]
    aligned_indices = _list_segment_indices(anchors, len(words))
    assigned_words: list[AssignedWord] = []
    for passage_index, group in groupby(range(len(words)), key=lambda index: sources[index][0]):
        aligned_words = [(words[index], times[index], aligned_indices[index]) for index in group]
        assigned_words += _assign_passage_words(timeline, passages[passage_index], aligned_words)
    return assigned_words


def _compact_anchors(
    timeline: Timeline, anchors: list[_Anchor], words: list[str], times: list[float]
) -> list[_Anchor]:
    """Move one segment's anchors toward their best run of adjacent words.

    An insertion costs the same anywhere, so the alignment may stretch a segment over the speech around it.
    """
    if anchors[-1].word_index - anchors[0].word_index < len(anchors):
        return anchors
    start, end = timeline.start_times[anchors[0].segment_index], timeline.end_times[anchors[0].segment_index]
    runs = [
        list(run)
        for _, run in groupby(range(len(anchors)), key=lambda index: anchors[index].word_index - index)
    ]

    def score_run(run: list[int]) -> tuple[int, bool]:
        match_count = sum(words[anchors[index].word_index] == anchors[index].reference_word for index in run)
        return match_count, start <= times[anchors[run[0]].word_index] < end

    best_run = max(runs, key=score_run)
    for step, indices in ((-1, range(best_run[0] - 1, -1, -1)), (1, range(best_run[-1] + 1, len(anchors)))):
        for index in indices:
            word_index, _, reference_word = anchors[index]
            candidates = range(anchors[index - step].word_index + step, word_index + step, step)
            word_index = next(
                (other for other in candidates if words[other] == reference_word), candidates[0]
            )
            if (
                abs(word_index - candidates[0]) > _MAX_BRIDGED_INSERTIONS
                and not start <= times[word_index] < end
            ):
                word_index = candidates[0]
            anchors[index] = anchors[index]._replace(word_index=word_index)
    return anchors


def _assign_passage_words(
    timeline: Timeline, passage: Passage, words: list[tuple[str, float, int | None]]
) -> Iterator[AssignedWord]:
    """`words` has each word's text, estimated time and aligned segment index."""
    start, end = passage.start or 0.0, passage.end or 0.0
    anchors = [
        (word_index, index)
        for word_index, (_, _, index) in enumerate(words)
        if index is not None and timeline.start_times[index] <= end and start < timeline.end_times[index]
    ]
    if len(anchors) == len(words):
        yield from (AssignedWord(word[0], anchor[1]) for word, anchor in zip(words, anchors, strict=True))
        return
    for word_index, (text, time, _) in enumerate(words):
        anchor_count = bisect(anchors, (word_index, math.inf))
        previous_anchor = anchors[anchor_count - 1] if anchor_count else None
        next_anchor = anchors[anchor_count] if anchor_count < len(anchors) else None
        if previous_anchor and (
            previous_anchor[0] == word_index or (next_anchor and next_anchor[1] == previous_anchor[1])
        ):
            yield AssignedWord(text, previous_anchor[1])
            continue
        # An insertion at the edge of a segment is outside it, if the passage extends that far.
        if next_anchor:
            next_start = timeline.start_times[next_anchor[1]]
            if start > next_start - _MAX_PASSAGE_PADDING_SECONDS:
                yield AssignedWord(text, next_anchor[1])
                continue
            time = min(time, next_start - 0.01)
        if previous_anchor:
            previous_end = timeline.end_times[previous_anchor[1]]
            if end < previous_end + _MAX_PASSAGE_PADDING_SECONDS:
                yield AssignedWord(text, previous_anchor[1])
                continue
            time = max(time, previous_end + 0.01)
        yield timeline.assign_word(text, time)
