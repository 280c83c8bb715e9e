"""Assigns the hypothesis words of one recording to the reference's segments."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from hondarki_asr.corpus import Utterance
from hondarki_asr.corpus.diagnostics import CHANNEL_INDEX_BY_NAME
from hondarki_asr.scoring.normalization import tokenize_for_scoring
from hondarki_asr.scoring.text_assignment import assign_by_alignment, assign_by_passage_times
from hondarki_asr.scoring.timeline import AssignedWord, Timeline
from hondarki_asr.scoring.types import Passage, TimedWord, is_ignored_segment, join_passages
from hondarki_common.errors import HondarkiError

MIN_UNTRANSCRIBED_WORDS = 20
"""A gap with this many hypothesis words, about 10 s of speech, is a part that the reference omits."""


class SegmentTexts(NamedTuple):
    texts_by_id: dict[str, str]
    gap_word_count: int = 0
    """The number of scored words that lie outside every segment."""
    unscored_word_count: int = 0
    """The number of words in an untranscribed gap, or on a channel that the reference lacks."""


def assign_to_segments(utterances: list[Utterance], passages: list[Passage], name: str) -> SegmentTexts:
    """Return the text of each utterance of the recording `name`, on the channels that `passages` cover."""
    segments_by_channel: dict[int | None, list[Utterance]] = {}
    for utterance in sorted(utterances, key=lambda utterance: utterance.start or 0):
        channel = CHANNEL_INDEX_BY_NAME.get((utterance.channel_name or "").lower())
        segments_by_channel.setdefault(channel, []).append(utterance)
    hypothesis_channels = {passage.channel for passage in passages}
    # A downmix matches any channel. So does a lone channel, because some tools always write 1.
    if len(segments_by_channel) == 1 and (None in segments_by_channel or len(hypothesis_channels) == 1):
        return _assign_channel(Timeline(*segments_by_channel.values()), passages, name)
    if None in hypothesis_channels and None not in segments_by_channel:
        message = (
            f"'{name}' has references on several channels. Give a CTM file, or a transcript for each id."
        )
        raise HondarkiError(message, passages[0].path)
    texts_by_id: dict[str, str] = {}
    gap_word_count = unscored_word_count = 0
    for channel in hypothesis_channels:
        channel_passages = [passage for passage in passages if passage.channel == channel]
        # The CTM of a downmix has channel 1.
        if segments := segments_by_channel.get(channel) or (channel == 0 and segments_by_channel.get(None)):
            result = _assign_channel(Timeline(segments), channel_passages, name)
        else:
            result = SegmentTexts({}, 0, len(tokenize_for_scoring(join_passages(channel_passages))))
        texts_by_id |= result.texts_by_id
        gap_word_count += result.gap_word_count
        unscored_word_count += result.unscored_word_count
    return SegmentTexts(texts_by_id, gap_word_count, unscored_word_count)


def _assign_channel(timeline: Timeline, passages: list[Passage], name: str) -> SegmentTexts:
    segments, passages = timeline.segments, [passage for passage in passages if passage.text.strip()]
    has_times = all(passage.start is not None and passage.end is not None for passage in passages)
    if len(segments) == 1 and not (has_times and (segments[0].start or segments[0].end)):
        return SegmentTexts({segments[0].id: join_passages(passages)})
    if not has_times:
        words = assign_by_alignment(timeline, tokenize_for_scoring(join_passages(passages)), name)
    elif (timed_words := _collect_timed_words(passages)) is not None:
        words = _assign_by_word_times(timeline, timed_words)
    else:
        words = assign_by_passage_times(timeline, passages, name)
    return _join_assigned_words(timeline, words)


def _join_assigned_words(timeline: Timeline, words: list[AssignedWord]) -> SegmentTexts:
    segments = timeline.segments
    texts_by_gap: list[list[str]] = [[] for _ in range(len(segments) + 1)]
    for text, index, _ in filter(attrgetter("is_in_gap"), words):
        texts_by_gap[index].append(text)
    gap_word_counts = {
        index: len(tokenize_for_scoring(" ".join(texts)))
        for index, texts in enumerate(texts_by_gap)
        if texts and not is_ignored_segment(segments[min(index, len(segments) - 1)])
    }
    untranscribed_counts = {
        index: count
        for index, count in gap_word_counts.items()
        if count >= MIN_UNTRANSCRIBED_WORDS and not timeline.is_stm
    }
    texts_by_segment: list[list[str]] = [[] for _ in segments]
    for text, index, is_in_gap in words:
        if not (is_in_gap and index in untranscribed_counts):
            texts_by_segment[min(index, len(segments) - 1)].append(text)
    unscored_word_count = sum(untranscribed_counts.values())
    return SegmentTexts(
        {segment.id: " ".join(texts) for segment, texts in zip(segments, texts_by_segment, strict=True)},
        sum(gap_word_counts.values()) - unscored_word_count,
        unscored_word_count,
    )


def _collect_timed_words(passages: list[Passage]) -> list[tuple[str, float]] | None:
    """Return each word and its midpoint, in order of start time, or None if a passage lacks word times."""
    timed_words: list[TimedWord | Passage] = []
    for passage in passages:
        if passage.load_words and (words := passage.load_words()):
            # A speaker label is recognized at the start of a line.
            timed_words += [words[0]._replace(text=f"\n{words[0].text}"), *words[1:]]
        elif passage.is_word:
            timed_words.append(passage)
        else:
            return None
    timed_words.sort(key=attrgetter("start"))
    # Rounding removes the error of end = start + duration.
    return [(word.text, round(((word.start or 0) + (word.end or 0)) / 2, 6)) for word in timed_words]


def _assign_by_word_times(timeline: Timeline, timed_words: list[tuple[str, float]]) -> list[AssignedWord]:
    # sclite takes the words in order, so a word never precedes the previous word's segment.
    times = list(accumulate((time for _, time in timed_words), max))
    words = [timeline.assign_word(text, time) for (text, _), time in zip(timed_words, times, strict=True)]
    has_overlap = any(
        end > start for end, start in zip(timeline.end_times, timeline.start_times[1:], strict=False)
    )
    return list(_resolve_overlaps(timeline, words, times)) if has_overlap and not timeline.is_stm else words


def _resolve_overlaps(
    timeline: Timeline, words: list[AssignedWord], times: list[float]
) -> Iterator[AssignedWord]:
    """Move each word that lies in several segments to the earliest-ending one whose text still lacks it."""
    unmatched_counts = [Counter(tokenize_for_scoring(segment.text)) for segment in timeline.segments]
    active_indices: list[int] = []
    started_count = 0
    for word, time in zip(words, times, strict=True):
        active_indices += range(started_count, started_count := bisect(timeline.start_times, time))
        active_indices = [index for index in active_indices if timeline.end_times[index] > time]
        tokens = tokenize_for_scoring(word.text)
        candidates = [index for index in active_indices if tokens and unmatched_counts[index][tokens[0]] > 0]
        if candidates:
            index = min(candidates, key=timeline.end_times.__getitem__)
            unmatched_counts[index].subtract(tokens)
            yield AssignedWord(word.text, index)
        else:
            yield word
