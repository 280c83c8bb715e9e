"""Conversion of a window's decoded path to timed words and spans of untranscribed speech."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise

import numpy as np

from hondarki_asr.alignment.garbage_model import GarbageModel
from hondarki_asr.alignment.tokens import AlignmentToken, match_case
from hondarki_asr.alignment.windows import AlignmentWindow, WindowAlignment
from hondarki_asr.recognition.results import Phone, Word, compute_phone_spans
from hondarki_lexicon.entries import Variant

TimeSpan = tuple[float, float]

_SPIKE_PADDING_SECONDS = 0.04
"""A CTC model emits one spike per phone. A word extends this far beyond its first and last spikes."""
_MIN_PAUSE_SECONDS = 0.25
_SECONDS_PER_LETTER = 0.075
_MIN_SPEECH_SECONDS = 0.2


def _sum_durations(spans: Sequence[TimeSpan]) -> float:
    return sum(end - start for start, end in spans)


def _reverse_spans(spans: Sequence[TimeSpan]) -> list[TimeSpan]:
    return [(-end, -start) for start, end in reversed(spans)]


def _estimate_duration(tokens: Sequence[AlignmentToken]) -> float:
    return _SECONDS_PER_LETTER * sum(len(token.surface_form) for token in tokens)


def _split_leading_spans(
    speech_spans: list[TimeSpan], tokens: Sequence[AlignmentToken]
) -> tuple[list[TimeSpan], list[TimeSpan]]:
    """Return the leading spans that best match the estimated duration of `tokens`, and the remainder."""
    if not tokens or not speech_spans:
        return [], speech_spans
    expected_seconds = _estimate_duration(tokens)
    start, end = speech_spans[0]
    if end - start > 2 * expected_seconds + 0.8:
        return [(start, start + expected_seconds)], [(start + expected_seconds, end), *speech_spans[1:]]
    cumulative_seconds = list(accumulate(end - start for start, end in speech_spans))
    span_count = 1 + min(
        range(len(cumulative_seconds)),
        key=lambda index: abs(math.log(cumulative_seconds[index] / expected_seconds)),
    )
    return speech_spans[:span_count], speech_spans[span_count:]


def _interpolate_word_times(speech_spans: Sequence[TimeSpan], tokens: Sequence[AlignmentToken]) -> list[Word]:
    letter_offsets = np.cumsum([0, *(len(token.surface_form) for token in tokens)])
    boundary_times = (
        np.interp(letter_offsets, letter_offsets[[0, -1]], [speech_spans[0][0], speech_spans[-1][1]])
        .round(3)
        .tolist()
    )
    return [
        Word(token.standard_form, token.surface_form, start, end, (), (), 0.0)
        for token, (start, end) in zip(tokens, pairwise(boundary_times), strict=True)
    ]


def allocate_speech_spans(
    speech_spans: list[TimeSpan], tokens: Sequence[AlignmentToken]
) -> tuple[list[Word], list[TimeSpan]]:
    """Return approximate times for skipped `tokens`, if the speech is long enough, and the unused spans.

    Each token stays adjacent to the aligned words of its sentence: just after them or just before them.
    """
    if not tokens or _sum_durations(speech_spans) < max(
        0.4 * (_estimate_duration(tokens) - 0.8), _SECONDS_PER_LETTER
    ):
        return [], speech_spans
    sentence_start = next(
        (index for index, token in enumerate(tokens) if token.is_sentence_start), len(tokens)
    )
    leading_spans, remaining_spans = _split_leading_spans(speech_spans, tokens[:sentence_start])
    trailing_spans, remaining_spans = map(
        _reverse_spans, _split_leading_spans(_reverse_spans(remaining_spans), tokens[sentence_start:])
    )
    if (sentence_start < len(tokens) and not trailing_spans) or (
        not (trailing_spans and leading_spans) and _sum_durations(remaining_spans) < _MIN_SPEECH_SECONDS
    ):
        return _interpolate_word_times(speech_spans, tokens), []
    allocations = ((leading_spans, tokens[:sentence_start]), (trailing_spans, tokens[sentence_start:]))
    return [
        word
        for spans, allocated_tokens in allocations
        if allocated_tokens
        for word in _interpolate_word_times(spans, allocated_tokens)
    ], remaining_spans


def _group_speech_frames(
    frame_times: np.ndarray, frame_seconds: float, padding_seconds: float, bounds: TimeSpan
) -> list[TimeSpan]:
    frame_runs = (
        np.split(frame_times, np.flatnonzero(np.diff(frame_times) > _MIN_PAUSE_SECONDS) + 1)
        if len(frame_times)
        else []
    )
    frame_runs = [
        frame_run for frame_run in frame_runs if len(frame_run) > 1
    ] or frame_runs  # an isolated spike is a click or a breath
    spans = (
        (
            max(frame_run[0] - padding_seconds, bounds[0]),
            min(frame_run[-1] + frame_seconds + padding_seconds, bounds[1]),
        )
        for frame_run in frame_runs
    )
    return [(round(float(start), 3), round(float(end), 3)) for start, end in spans if end - start > 0.002]


def _shift_outlier_phones(start_times: np.ndarray, end_times: np.ndarray, phone_counts: list[int]) -> None:
    """Shift phones across a long word-internal pause to rejoin their word. Modifies both time arrays.

    Such outliers occur because CTC blanks have no cost.
    """
    gap_seconds = start_times[1:] - end_times[:-1]
    for phone_start, phone_end in pairwise([0, *accumulate(phone_counts)]):
        if (
            phone_end - phone_start > 1
            and gap_seconds[phone_start : phone_end - 1].max() > 2 * _MIN_PAUSE_SECONDS
        ):
            split_index = phone_start + 1 + int(gap_seconds[phone_start : phone_end - 1].argmax())
            shift_seconds = gap_seconds[split_index - 1] - _SPIKE_PADDING_SECONDS
            shifted_phones, shift_seconds = (
                (slice(phone_start, split_index), shift_seconds)
                if split_index - phone_start <= phone_end - split_index
                else (slice(split_index, phone_end), -shift_seconds)
            )
            start_times[shifted_phones] += shift_seconds
            end_times[shifted_phones] += shift_seconds


def _compute_phone_times(
    window: AlignmentWindow, frame_spans: np.ndarray, phone_counts: list[int], garbage_model: GarbageModel
) -> list[list[float]]:
    start_times = window.frame_times[frame_spans[:, 0]]
    end_times = window.frame_times[frame_spans[:, 1] - 1] + garbage_model.acoustic_model.frame_seconds
    if garbage_model.topology.is_ctc:
        _shift_outlier_phones(start_times, end_times, phone_counts)
        midpoints = (end_times[:-1] + start_times[1:]) / 2
        max_padding_seconds = np.full(len(midpoints), np.inf)
        word_boundary_indices = np.cumsum(phone_counts[:-1], dtype=int) - 1
        is_pause = start_times[1:] - end_times[:-1] > _MIN_PAUSE_SECONDS
        gap_padding_seconds = np.where(is_pause, _SPIKE_PADDING_SECONDS, np.inf)
        max_padding_seconds[word_boundary_indices] = gap_padding_seconds[word_boundary_indices]
        speech_start = max(start_times[0] - _SPIKE_PADDING_SECONDS, window.frame_times[0])
        speech_end = min(
            end_times[-1] + _SPIKE_PADDING_SECONDS,
            window.frame_times[-1] + garbage_model.acoustic_model.frame_seconds,
        )
        start_times = np.append(speech_start, np.maximum(midpoints, start_times[1:] - max_padding_seconds))
        end_times = np.append(np.minimum(midpoints, end_times[:-1] + max_padding_seconds), speech_end)
    return np.column_stack([start_times, end_times]).round(3).tolist()


def iter_word_timings(
    garbage_model: GarbageModel, window: AlignmentWindow, window_alignment: WindowAlignment
) -> Iterator[tuple[int, Word] | list[TimeSpan]]:
    """Yield, in time order, (transcript index, word) pairs and lists of untranscribed speech spans."""
    if not window_alignment.outputs:
        return
    frame_spans = np.array(compute_phone_spans(window_alignment.path))
    phone_counts = [
        1 if isinstance(output, int) else len(output.phones) for output in window_alignment.outputs
    ]
    phone_times = _compute_phone_times(window, frame_spans, phone_counts, garbage_model)
    cumulative_margins = [0.0, *window_alignment.frame_margins.cumsum().tolist()]
    token_index = phone_index = 0
    for is_garbage, output_run in groupby(
        window_alignment.outputs, key=lambda output: isinstance(output, int)
    ):
        outputs = list(output_run)
        if is_garbage:
            skip_count = sum(output for output in outputs if isinstance(output, int))
            frame_indices = np.concatenate(
                [np.arange(*span) for span in frame_spans[phone_index : phone_index + len(outputs)]]
            )
            speech_spans = _group_speech_frames(
                window.frame_times[
                    frame_indices[garbage_model.detect_speech_frames(window.segment)[frame_indices]]
                ],
                garbage_model.acoustic_model.frame_seconds,
                _SPIKE_PADDING_SECONDS * garbage_model.topology.is_ctc,
                (phone_times[phone_index][0], phone_times[phone_index + len(outputs) - 1][1]),
            )
            interpolated_words, untranscribed_spans = allocate_speech_spans(
                speech_spans, window.tokens[token_index : token_index + skip_count]
            )
            yield from zip(window.token_indices[token_index:], interpolated_words, strict=False)
            if _sum_durations(untranscribed_spans) >= _MIN_SPEECH_SECONDS:
                yield untranscribed_spans
            token_index += skip_count
            phone_index += len(outputs)
        for variant in (output for output in outputs if isinstance(output, Variant)):
            token, phone_end = window.tokens[token_index], phone_index + len(variant.phones)
            phones = tuple(
                Phone(phone_name, *span)
                for phone_name, span in zip(variant.phones, phone_times[phone_index:phone_end], strict=True)
            )
            margin = (
                cumulative_margins[frame_spans[phone_end - 1, 1]]
                - cumulative_margins[frame_spans[phone_index, 0]]
            ) / math.sqrt(len(phones))
            dialect_form = (
                match_case(variant.spelling, token.surface_form) if variant.spelling else token.standard_form
            )
            confidence = round(0.5 + math.tanh(margin / 2) / 2, 3)
            yield (
                window.token_indices[token_index],
                Word(
                    token.standard_form,
                    dialect_form,
                    phones[0].start,
                    phones[-1].end,
                    phones,
                    variant.rules,
                    confidence,
                ),
            )
            token_index, phone_index = token_index + 1, phone_end
