"""Transcribes utterances with any acoustic model: batching by speaker, parallelism and checkpoints."""

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from hondarki_asr.corpus import Utterance
from hondarki_asr.corpus.progress import UtteranceProgress
from hondarki_asr.corpus.speakers import group_by_speaker
from hondarki_asr.models.interface import Segment
from hondarki_asr.recognition.batch_decoder import BatchDecoder, MapFunction
from hondarki_asr.recognition.checkpoint import Checkpoint, CheckpointState
from hondarki_asr.recognition.config import RecognizerConfig
from hondarki_asr.recognition.recordings import assign_recordings
from hondarki_asr.recognition.results import Transcript
from hondarki_asr.recognition.threads import limit_model_threads
from hondarki_common.errors import HondarkiError
from hondarki_common.executor import Executor, create_executor
from hondarki_common.progress import create_progress_bar

MAX_BATCH_SECONDS = 300
"""The maximum duration of speech that is held in memory, and adapted to, at a time."""


class Recognizer:
    """Loads the model and the graph once. Each call has its own checkpoint and progress state."""

    def __init__(self, config: RecognizerConfig) -> None:
        self._decoder = BatchDecoder(config)
        self.model = self._decoder.model
        model_files = sorted(config.model_directory.iterdir())
        job_inputs = [
            config,
            self._decoder.graph.cache_key,
            *((path.name, path.stat().st_mtime_ns) for path in model_files),
        ]
        self._job_id = hashlib.sha256(repr(job_inputs).encode()).hexdigest()[:16]

    def transcribe_utterances(
        self,
        utterances: Sequence[Utterance],
        executor: Executor,
        on_complete: Callable[[dict[str, Transcript]], None] = lambda _: None,
    ) -> dict[str, Transcript]:
        """Return transcripts by id. A new call resumes after an interruption or an `on_complete` error."""
        transcripts_by_id, speaker_groups = {}, group_by_speaker(utterances)
        worker_count = executor.worker_count
        # Each speaker's thread submits segments to a second pool, so a single interview uses every core.
        use_segment_pool = worker_count > 1 and (
            self.model.topology.is_ctc or len(speaker_groups) < worker_count
        )
        with (
            limit_model_threads(self.model, 1, 1),
            create_executor(worker_count) as segment_executor,
            create_progress_bar("Transcribing", len(utterances)) as advance_progress,
        ):
            job = _TranscriptionJob(
                self._decoder,
                Checkpoint(self._job_id, time.time()),
                segment_executor.map_items if use_segment_pool else map,
                UtteranceProgress(advance_progress),
            )
            for transcripts in executor.map_items(job.transcribe_speaker, speaker_groups):
                for transcript in transcripts:
                    transcripts_by_id[transcript.id] = transcript
                    job.progress.update_fraction(transcript.id)
        assign_recordings([transcripts_by_id[utterance.id] for utterance in utterances], utterances)
        on_complete(transcripts_by_id)
        job.checkpoint.remove_states(speaker_groups)
        return transcripts_by_id


@dataclass
class _TranscriptionJob:
    decoder: BatchDecoder
    checkpoint: Checkpoint
    map_segments: MapFunction = map
    progress: UtteranceProgress = field(default_factory=UtteranceProgress)

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_worker_job, (self.decoder.config, self.checkpoint.job_id, self.checkpoint.start_time)

    def transcribe_speaker(self, utterances: Sequence[Utterance]) -> list[Transcript]:
        model, output = self.decoder.model, self.decoder.config.output
        state = self.checkpoint.read_state(utterances) or CheckpointState(
            [
                Transcript(utterance.id, utterance.speaker, output, audio=utterance.audio)
                for utterance in utterances
            ]
        )

        def encode_segment(indexed_segment: tuple[int, Segment]) -> tuple[int, Segment | None]:
            return indexed_segment[0], model.encode_segment(indexed_segment[1])

        batch: list[tuple[Transcript, Segment]] = []
        batch_seconds = 0.0
        for index, segment in self.map_segments(encode_segment, self._iter_segments(utterances, state)):
            if segment is None:
                continue
            batch.append((state.transcripts[index], segment))
            batch_seconds += len(segment.frames) * model.frame_seconds
            if batch_seconds >= MAX_BATCH_SECONDS:
                self.decoder.decode_batch(batch, self.map_segments)
                batch_state = CheckpointState(state.transcripts, index, segment.start_seconds)
                self.checkpoint.write_state(utterances, batch_state)
                batch, batch_seconds = [], 0.0
        if batch:
            self.decoder.decode_batch(batch, self.map_segments)
        self.checkpoint.write_state(utterances, CheckpointState(state.transcripts, len(utterances)))
        return state.transcripts

    def _iter_segments(
        self, utterances: Sequence[Utterance], state: CheckpointState
    ) -> Iterator[tuple[int, Segment]]:
        """Yield (utterance index, segment) for each segment after `state`."""
        for index in range(state.utterance_index, len(utterances)):
            utterance = utterances[index]
            after_seconds = state.last_segment_start_seconds if index == state.utterance_index else -1.0
            try:
                for segment in self.decoder.model.iter_segments(utterance, after_seconds):
                    self.progress.update_position(utterance, segment.start_seconds)
                    yield index, segment
            except HondarkiError as error:
                state.transcripts[index].error = str(error)
            self.progress.update_fraction(utterance.id)


@lru_cache(maxsize=1)
def _load_worker_job(config: RecognizerConfig, job_id: str, start_time: float) -> _TranscriptionJob:
    """Cached, so that a cluster worker loads the model once per job."""
    return _TranscriptionJob(BatchDecoder(config), Checkpoint(job_id, start_time))
