"""Draft segments for review: force-aligned where there is a transcript, otherwise recognized."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from hondarki.corrections.segments import LOW_CONFIDENCE_THRESHOLD, DraftSegment, DraftWord
from hondarki_asr.alignment.results import (
    MAX_SENTENCE_SECONDS,
    MISMATCH,
    UNTRANSCRIBED,
    Alignment,
    split_into_sentences,
)
from hondarki_asr.audio import read_audio_info
from hondarki_asr.corpus import Utterance
from hondarki_asr.recognition.results import Transcript, Word, join_dialect_forms

_SEGMENT_PADDING_SECONDS = 0.2
_MAX_ALTERNATIVE_COUNT = 5
_MIN_UNTRANSCRIBED_SEGMENT_SECONDS = 1.0
"""Untranscribed speech between sentences is recognized as a separate segment if it is at least this long."""


def _to_draft_word(word: Word) -> DraftWord:
    return DraftWord(word.standard, word.dialect, word.start, word.end, round(word.confidence or 0.0, 3))


def _build_draft_segments(utterance: Utterance, word_groups: list[list[DraftWord]]) -> list[DraftSegment]:
    """Return one segment per word group. A short clip is not split, so that deleted words remain audible."""
    start_seconds = utterance.start or 0.0
    end_seconds = utterance.end or (utterance.audio and read_audio_info(utterance.audio).duration_seconds)
    if end_seconds and end_seconds - start_seconds <= MAX_SENTENCE_SECONDS:
        words = [word for word_group in word_groups for word in word_group]
        return [
            DraftSegment(
                utterance,
                start_seconds,
                end_seconds,
                words or [DraftWord("", "", start_seconds, end_seconds, 0.0)],
            )
        ]
    midpoints = (
        (left_group[-1].end + right_group[0].start) / 2 for left_group, right_group in pairwise(word_groups)
    )
    boundaries = [start_seconds, *midpoints, end_seconds or float("inf")]
    return [
        DraftSegment(
            utterance,
            round(max(word_group[0].start - _SEGMENT_PADDING_SECONDS, min_start), 3),
            round(min(word_group[-1].end + _SEGMENT_PADDING_SECONDS, max_end), 3),
            word_group,
        )
        for word_group, (min_start, max_end) in zip(word_groups, pairwise(boundaries), strict=False)
    ]


def _group_aligned_words(alignment: Alignment) -> list[list[DraftWord]]:
    """Group words by sentence. Unaligned text and untranscribed speech get entries too, for manual review."""
    word_groups = [[*map(_to_draft_word, sentence.words)] for sentence in alignment.sentences]
    group_starts = [word_group[0].start for word_group in word_groups]
    standalone_groups = []
    for flag_kind, start, end, text in (flag for flag in alignment.flags if flag.kind != MISMATCH):
        flagged_word = DraftWord(text, text, start, end, 0.0)
        group_index = max(bisect_right(group_starts, start) - 1, 0)
        is_inside_group = (
            word_groups and word_groups[group_index][0].start <= start < word_groups[group_index][-1].end
        )
        if not word_groups or (
            flag_kind == UNTRANSCRIBED
            and not is_inside_group
            and end - start >= _MIN_UNTRANSCRIBED_SEGMENT_SECONDS
        ):
            standalone_groups.append([flagged_word])
            continue
        if (
            group_index + 1 < len(word_groups)
            and group_starts[group_index + 1] - end < start - word_groups[group_index][-1].end
        ):
            group_index += 1
        word_groups[group_index] = sorted(
            [*word_groups[group_index], flagged_word], key=lambda word: (word.start, word.end)
        )
    return sorted(word_groups + standalone_groups, key=lambda word_group: word_group[0].start)


def _add_nbest_alternatives(draft_segments: Sequence[DraftSegment], transcript: Transcript) -> None:
    """Add to each draft word, as alternatives, the words that overlap it in each n-best hypothesis."""
    word_positions = [
        (segment.words, index) for segment in draft_segments for index in range(len(segment.words))
    ]
    word_starts = [segment_words[index].start for segment_words, index in word_positions]
    hypotheses = (
        hypothesis for nbest_list in transcript.alternatives for hypothesis in nbest_list if hypothesis.words
    )
    for hypothesis in hypotheses:
        start_index = bisect_right(word_starts, hypothesis.words[0].start) - 1
        end_index = bisect_left(word_starts, hypothesis.words[-1].end)
        for segment_words, index in word_positions[max(start_index, 0) : end_index]:
            draft_word = segment_words[index]
            overlapping_words = [
                word
                for word in hypothesis.words
                if min(word.end, draft_word.end) - max(word.start, draft_word.start)
                > min(word.end - word.start, draft_word.end - draft_word.start) / 2
            ]
            alternative = (
                " ".join(word.standard for word in overlapping_words),
                join_dialect_forms(overlapping_words),
            )
            existing_spellings = [
                (draft_word.standard.lower(), draft_word.dialect.lower()),
                *draft_word.alternatives,
            ]
            if (
                overlapping_words
                and alternative not in existing_spellings
                and len(draft_word.alternatives) < _MAX_ALTERNATIVE_COUNT
            ):
                segment_words[index] = draft_word._replace(
                    alternatives=[*draft_word.alternatives, alternative]
                )


def _build_drafts_from_transcript(utterance: Utterance, transcript: Transcript) -> list[DraftSegment]:
    draft_segments = _build_draft_segments(
        utterance,
        [[*map(_to_draft_word, sentence.words)] for sentence in split_into_sentences(transcript.words)],
    )
    _add_nbest_alternatives(draft_segments, transcript)
    return draft_segments


def generate_drafts(
    utterances: Sequence[Utterance],
    alignments: Sequence[Alignment],
    recognize_utterances: Callable[[list[Utterance]], list[Transcript]],
) -> Iterator[tuple[Utterance, list[DraftSegment]]]:
    """Yield each readable utterance with its draft segments. `alignments` covers the transcribed ones."""
    alignments_by_id = {alignment.id: alignment for alignment in alignments}
    aligned_segments_by_id = {
        utterance.id: _build_draft_segments(utterance, _group_aligned_words(alignments_by_id[utterance.id]))
        for utterance in utterances
        if utterance.id in alignments_by_id and not alignments_by_id[utterance.id].error
    }
    pending_utterances = [utterance for utterance in utterances if utterance.id not in alignments_by_id] + [
        replace(
            segment.utterance,
            id=f"{utterance_id}\t{segment_index}",
            text="",
            dialect_text="",
            start=segment.start,
            end=segment.end,
        )
        for utterance_id, draft_segments in aligned_segments_by_id.items()
        for segment_index, segment in enumerate(draft_segments)
        if min(word.confidence for word in segment.words) < LOW_CONFIDENCE_THRESHOLD
    ]
    transcripts = recognize_utterances(pending_utterances) if pending_utterances else []
    recognition_results = {
        utterance.id: (utterance, transcript)
        for utterance, transcript in zip(pending_utterances, transcripts, strict=True)
    }
    for utterance in utterances:
        if utterance.id in recognition_results and not recognition_results[utterance.id][1].error:
            yield utterance, _build_drafts_from_transcript(*recognition_results[utterance.id])
        elif utterance.id in aligned_segments_by_id:
            draft_segments = []
            for segment_index, segment in enumerate(aligned_segments_by_id[utterance.id]):
                recognition_result = recognition_results.get(f"{utterance.id}\t{segment_index}")
                if recognition_result and not any(word.standard for word in segment.words):
                    draft_segments += [
                        recognized_segment._replace(utterance=utterance)
                        for recognized_segment in _build_drafts_from_transcript(*recognition_result)
                    ]
                    continue
                if recognition_result:
                    _add_nbest_alternatives([segment], recognition_result[1])
                draft_segments.append(segment)
            yield utterance, draft_segments
