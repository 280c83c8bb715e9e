"""Forced alignment of recordings and transcripts with any acoustic model."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import pairwise
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np

from hondarki_asr.alignment.frame_buffer import FrameBuffer, open_frame_buffer
from hondarki_asr.alignment.garbage_model import GarbageModel
from hondarki_asr.alignment.results import UNTRANSCRIBED, Alignment, Flag
from hondarki_asr.alignment.sentences import finalize_alignment
from hondarki_asr.alignment.tokens import AlignmentToken
from hondarki_asr.alignment.windows import AlignmentWindow, align_windows
from hondarki_asr.alignment.word_timing import iter_word_timings
from hondarki_asr.audio.blocks import defer_truncation_error
from hondarki_asr.corpus import Utterance
from hondarki_asr.corpus.progress import UtteranceProgress
from hondarki_asr.models.interface import AcousticModel, Segment
from hondarki_asr.models.store import load_model
from hondarki_asr.pronunciation.model import DICTIONARY_FILE
from hondarki_asr.recognition.results import Word
from hondarki_common.errors import HondarkiError
from hondarki_common.files import StrPath
from hondarki_lexicon.entries import Lexicon
from hondarki_lexicon.formats import read_dictionary

MAX_SINGLE_PASS_SECONDS = 40
"""Speech up to this duration is aligned as a single window."""
MAX_WINDOW_SECONDS, MAX_WINDOW_WORDS = 80, 120
"""If the span between two anchors exceeds these, only its two ends are aligned and the middle is flagged."""
BATCH_SECONDS = 120
_CTC_PROGRESS_WEIGHTS, _HMM_PROGRESS_WEIGHTS = (0.9, 0.05, 0.05), (0.2, 0.4, 0.4)
"""Approximate fractions of the run time spent on encoding, anchoring and alignment."""


class AlignmentJob(NamedTuple):
    """Utterances of one speaker."""

    utterances: Sequence[Utterance]
    utterance_tokens: Sequence[Sequence[AlignmentToken]]
    lexicon: Lexicon


def _select_edge_ranges(start: int, end: int, max_length: int) -> list[range]:
    if end - start <= max_length:
        return [range(start, end)]
    return [range(start, start + max_length // 2), range(end - max_length // 2, end)]


def _build_window(
    frame_buffer: FrameBuffer,
    frame_ranges: list[range],
    tokens: Sequence[AlignmentToken],
    token_indices: Sequence[int],
) -> AlignmentWindow:
    frames = np.concatenate(
        [frame_buffer.read_frames(frame_range.start, frame_range.stop) for frame_range in frame_ranges]
    )
    frame_times = frame_buffer.get_frame_times(
        np.concatenate([np.arange(frame_range.start, frame_range.stop) for frame_range in frame_ranges])
    )
    return AlignmentWindow(
        Segment(frame_times[0], frames),
        frame_times,
        token_indices,
        [tokens[index] for index in token_indices],
    )


class ForcedAligner:
    def __init__(self, model_directory: Path, model: AcousticModel | None = None) -> None:
        self.model_directory, self.instance_id = model_directory, uuid4().hex
        self.model = model or load_model(model_directory)
        self.garbage_model = GarbageModel(self.model)
        self.set_progress_callback(None)

    def set_progress_callback(self, advance_progress: Callable[[float], None] | None) -> None:
        """Report progress to `advance_progress`, in units of one utterance."""

        def create_stage_progress(weight: float) -> UtteranceProgress:
            return UtteranceProgress(
                advance_progress and (lambda fraction: advance_progress(weight * fraction))
            )

        stage_weights = _CTC_PROGRESS_WEIGHTS if self.model.topology.is_ctc else _HMM_PROGRESS_WEIGHTS
        self._encoding_progress, self._anchoring_progress, self._alignment_progress = map(
            create_stage_progress, stage_weights
        )

    def mark_finished(self, utterance_id: str) -> None:
        for stage_progress in (self._encoding_progress, self._anchoring_progress, self._alignment_progress):
            stage_progress.update_fraction(utterance_id)

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_worker_aligner, (self.model_directory, self.instance_id)

    def load_dictionary(self, path: StrPath | None) -> Lexicon | None:
        """Read `path`, else the model's dictionary. A Basque model has no default: rules add variants."""
        model_dictionary_path = (
            None if self.model.pronunciation_model.is_basque else self.model_directory / DICTIONARY_FILE
        )
        return (
            read_dictionary(dictionary_path, inventory=self.garbage_model.phone_to_index)
            if (dictionary_path := path or model_dictionary_path)
            else None
        )

    def align_job(self, job: AlignmentJob) -> list[Alignment]:
        alignments = [
            Alignment(utterance.id, utterance.speaker, audio=utterance.audio) for utterance in job.utterances
        ]
        utterance_words: list[dict[int, Word]] = [{} for _ in alignments]
        for batch in self._iter_batches(job, alignments):
            window_alignments = align_windows(
                self.garbage_model, [window for _, window in batch], job.lexicon
            )
            for (utterance_index, window), window_alignment in zip(batch, window_alignments, strict=True):
                alignments[utterance_index].complete &= window_alignment is not None
                for timing in (
                    iter_word_timings(self.garbage_model, window, window_alignment)
                    if window_alignment
                    else ()
                ):
                    if isinstance(timing, list):
                        alignments[utterance_index].flags.append(
                            Flag(UNTRANSCRIBED, timing[0][0], timing[-1][1])
                        )
                    else:
                        utterance_words[utterance_index][timing[0]] = timing[1]
        for alignment, utterance, tokens, words_by_index in zip(
            alignments, job.utterances, job.utterance_tokens, utterance_words, strict=True
        ):
            if words_by_index or not alignment.error:
                finalize_alignment(alignment, tokens, words_by_index, utterance.start or 0.0)
        return alignments

    def _iter_batches(
        self, job: AlignmentJob, alignments: list[Alignment]
    ) -> Iterator[list[tuple[int, AlignmentWindow]]]:
        batch, frame_count = [], 0
        for utterance_index, (utterance, tokens) in enumerate(
            zip(job.utterances, job.utterance_tokens, strict=True)
        ):
            try:
                with (
                    defer_truncation_error(self._encode_utterance(utterance)) as segments,
                    open_frame_buffer(segments, self.model.frame_seconds) as frame_buffer,
                ):
                    report_progress = partial(self._anchoring_progress.update_position, utterance)
                    for window in self._iter_windows(
                        frame_buffer, tokens, job.lexicon, alignments[utterance_index].flags, report_progress
                    ):
                        self._alignment_progress.update_position(utterance, window.segment.start_seconds)
                        batch.append((utterance_index, window))
                        frame_count += len(window.frame_times)
                        if frame_count * frame_buffer.frame_seconds >= BATCH_SECONDS:
                            yield batch
                            batch, frame_count = [], 0
            except HondarkiError as error:
                alignments[utterance_index].error = str(error)
            self.mark_finished(utterance.id)
        if batch:
            yield batch

    def _encode_utterance(self, utterance: Utterance) -> Iterator[Segment]:
        for segment in filter(None, map(self.model.encode_segment, self.model.iter_segments(utterance))):
            self._encoding_progress.update_position(utterance, segment.start_seconds)
            yield segment

    def _iter_windows(
        self,
        frame_buffer: FrameBuffer,
        tokens: Sequence[AlignmentToken],
        lexicon: Lexicon,
        flags: list[Flag],
        report_progress: Callable[[float], None],
    ) -> Iterator[AlignmentWindow]:
        if frame_buffer.frame_count and not tokens:
            time_span = frame_buffer.get_frame_times(np.array([0, frame_buffer.frame_count - 1]))
            flags.append(Flag(UNTRANSCRIBED, *time_span.round(3).tolist()))
        if not (frame_buffer.frame_count and tokens):
            return
        if (
            frame_buffer.frame_count * frame_buffer.frame_seconds <= MAX_SINGLE_PASS_SECONDS
            and len(tokens) <= MAX_WINDOW_WORDS
        ):
            yield _build_window(frame_buffer, [range(frame_buffer.frame_count)], tokens, range(len(tokens)))
            return
        from hondarki_asr.alignment.anchors import decode_first_pass, select_cut_points

        lexicon_keys = [token.lexicon_key for token in tokens]
        first_pass_words = decode_first_pass(
            self.garbage_model, frame_buffer, lexicon_keys, lexicon, report_progress
        )
        for start_point, end_point in pairwise(
            select_cut_points(first_pass_words, lexicon_keys, frame_buffer, MAX_WINDOW_WORDS)
        ):
            frame_ranges = _select_edge_ranges(
                start_point.frame_index,
                end_point.frame_index,
                round(MAX_WINDOW_SECONDS / frame_buffer.frame_seconds),
            )
            token_indices = [
                index
                for token_range in _select_edge_ranges(
                    start_point.word_index, end_point.word_index, MAX_WINDOW_WORDS
                )
                for index in token_range
            ]
            yield _build_window(frame_buffer, frame_ranges, tokens, token_indices)
            skipped_start = bisect_left(first_pass_words, frame_ranges[0].stop, key=attrgetter("end_frame"))
            skipped_end = bisect_left(first_pass_words, frame_ranges[-1].start, key=attrgetter("start_frame"))
            if len(frame_ranges) > 1 and skipped_start < skipped_end:
                boundary_frames = np.clip(
                    [
                        first_pass_words[skipped_start].start_frame,
                        first_pass_words[skipped_end - 1].end_frame,
                    ],
                    frame_ranges[0].stop,
                    frame_ranges[1].start,
                )
                flags.append(
                    Flag(UNTRANSCRIBED, *frame_buffer.get_frame_times(boundary_frames).round(3).tolist())
                )


@lru_cache(maxsize=1)
def _load_worker_aligner(model_directory: Path, instance_id: str) -> ForcedAligner:
    """Load the model once per worker. `instance_id` is a cache key that prevents reuse by a later run."""
    return ForcedAligner(model_directory)
