"""Extraction of training clips from the reliable parts of alignments and hypotheses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from hondarki_asr.alignment.results import UNTRANSCRIBED, Alignment, split_at_pauses
from hondarki_asr.corpus import Utterance
from hondarki_asr.recognition.results import Transcript, Word

MAX_TRAINING_CLIP_SECONDS = 25
_PADDING_SECONDS = 0.2
_MIN_ALIGNED_FRACTION = 0.6
_MAX_UNTRANSCRIBED_SECONDS = 0.8
_MIN_CLIP_WORDS = 3
"""Applies to a clip that is only part of a sentence."""
_MIN_WORD_CONFIDENCE, _MIN_MEAN_CONFIDENCE = 0.4, 0.8


def _extract_clip(
    utterance: Utterance,
    words: Sequence[Word],
    word_range: range,
    excluded_spans: Sequence[tuple[float, float]],
) -> Utterance:
    """Return `word_range` as an utterance, padded up to the adjacent words and `excluded_spans`."""
    clip_words = words[word_range.start : word_range.stop]
    neighbor_spans = [
        *excluded_spans,
        *(
            (words[index].start, words[index].end)
            for index in (word_range.start - 1, word_range.stop)
            if 0 <= index < len(words)
        ),
    ]
    speech_start, speech_end = clip_words[0].start, clip_words[-1].end
    clip_start = max(
        [
            speech_start - _PADDING_SECONDS,
            utterance.start or 0.0,
            *(end for _, end in neighbor_spans if end <= speech_start),
        ]
    )
    clip_end = min(
        [
            speech_end + _PADDING_SECONDS,
            utterance.end or speech_end + _PADDING_SECONDS,
            *(start for start, _ in neighbor_spans if start >= speech_end),
        ]
    )
    return replace(
        utterance,
        id=f"{utterance.id} at {speech_start:.2f} s",
        text=" ".join(word.standard for word in clip_words),
        dialect_text=" ".join(word.dialect for word in clip_words) if utterance.dialect_text else "",
        start=round(clip_start, 3),
        end=round(clip_end, 3),
    )


def iter_aligned_clips(utterance: Utterance, alignment: Alignment) -> Iterator[Utterance]:
    """Yield a short, mostly aligned utterance unsplit; otherwise yield only its runs of aligned words.

    The unsplit utterance keeps its low-scoring words, which the model most needs to be trained on.
    """
    words, flags = alignment.words, alignment.flags
    timestamps = [timestamp for word in words for timestamp in word[2:4]] + [
        timestamp for flag in flags for timestamp in flag[1:3]
    ]
    untranscribed_seconds = sum(flag.end - flag.start for flag in flags if flag.kind == UNTRANSCRIBED)
    transcript_word_count = len((utterance.dialect_text or utterance.text).split())
    if (
        timestamps
        and max(timestamps) - min(timestamps) <= MAX_TRAINING_CLIP_SECONDS
        and untranscribed_seconds <= _MAX_UNTRANSCRIBED_SECONDS
        and sum(bool(word.phones) for word in words) >= _MIN_ALIGNED_FRACTION * transcript_word_count
    ):
        yield utterance
        return
    sentence_start = 0
    for sentence in alignment.sentences:
        sentence_end = sentence_start + len(sentence.words)
        nearby_flag_spans = [
            flag[1:3] for flag in flags if flag.end >= sentence.start - 1 and flag.start <= sentence.end + 1
        ]
        run_start = sentence_start
        for index in range(sentence_start, sentence_end + 1):
            is_run_break = index == sentence_end or not words[index].phones
            if is_run_break or (
                index > sentence_start
                and any(
                    words[index - 1].end <= flag_start <= words[index].start
                    for flag_start, _ in nearby_flag_spans
                )
            ):
                if index - run_start >= min(_MIN_CLIP_WORDS, len(sentence.words)):
                    yield _extract_clip(utterance, words, range(run_start, index), nearby_flag_spans)
                run_start = index + is_run_break
        sentence_start = sentence_end


def iter_confident_clips(utterance: Utterance, transcript: Transcript) -> Iterator[Utterance]:
    """Yield the pause-delimited segments that reach the per-word and mean confidence thresholds."""
    for word_range in split_at_pauses(transcript.words, max_pause_seconds=0.4):
        confidences = [transcript.words[index].confidence or 0.0 for index in word_range]
        if min(confidences) >= _MIN_WORD_CONFIDENCE and fmean(confidences) >= _MIN_MEAN_CONFIDENCE:
            yield _extract_clip(utterance, transcript.words, word_range, ())
