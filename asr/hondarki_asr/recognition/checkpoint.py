"""On-disk checkpoints, from which an interrupted transcription resumes."""

import hashlib
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hondarki_asr.corpus import Utterance
from hondarki_asr.recognition.results import Transcript
from hondarki_common.cache import iter_cache_paths, read_cache_file, write_cache_entry
from hondarki_common.checksums import write_verified_bytes
from hondarki_common.errors import logger
from hondarki_common.validation import get_type_adapter

CHECKPOINT_DELAY_SECONDS = 5.0
"""A job writes no checkpoint until it has run for this long."""
CHECKPOINT_RETENTION_DAYS = 30


@dataclass
class CheckpointState:
    """The partial transcripts of an utterance group.

    They include the segment of utterance `utterance_index` that starts at `last_segment_start_seconds`.
    """

    transcripts: list[Transcript]
    utterance_index: int = 0
    last_segment_start_seconds: float = -1.0


def compute_source_fingerprint(utterance: Utterance) -> bytes:
    """Return a fingerprint of the utterance and of its file's size and modification time."""
    path = utterance.audio or utterance.archive_path
    file_status = path.stat() if path and path.is_file() else None
    return repr((utterance, file_status and (file_status.st_size, file_status.st_mtime_ns))).encode()


@dataclass(frozen=True)
class Checkpoint:
    job_id: str
    """Identifies every input that the result depends on, except the recordings."""
    start_time: float

    def _get_entry_parts(self, utterances: Sequence[Utterance]) -> tuple[str, ...]:
        fingerprint = b"".join(map(compute_source_fingerprint, utterances))
        return "unfinished", self.job_id, hashlib.sha256(fingerprint).hexdigest()[:32]

    def _list_job_directories(self) -> list[Path]:
        return [path for path in iter_cache_paths("unfinished", self.job_id) if path.is_dir()]

    def read_state(self, utterances: Sequence[Utterance]) -> CheckpointState | None:
        if self._list_job_directories() and (content := read_cache_file(*self._get_entry_parts(utterances))):
            with suppress(ValueError):
                return get_type_adapter(CheckpointState).validate_json(content)
        return None

    def write_state(self, utterances: Sequence[Utterance], state: CheckpointState) -> None:
        # An unreadable recording or a command's output may differ on the next run.
        is_reproducible = not any(transcript.error for transcript in state.transcripts) and not any(
            utterance.command for utterance in utterances
        )

        def write_entry(path: Path) -> None:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # interviews are private
            write_verified_bytes(path, get_type_adapter(CheckpointState).dump_json(state))

        if is_reproducible and time.time() - self.start_time >= CHECKPOINT_DELAY_SECONDS:
            try:
                write_cache_entry(write_entry, *self._get_entry_parts(utterances))
            except ValueError as error:
                logger.warning("The checkpoint could not be saved (%s).", error)

    def remove_states(self, utterance_groups: Sequence[Sequence[Utterance]]) -> None:
        """Delete the checkpoints of `utterance_groups`, and jobs older than CHECKPOINT_RETENTION_DAYS."""
        for job_directory in self._list_job_directories():
            with suppress(OSError):  # it may be read-only, or contain other recordings' checkpoints
                for group in utterance_groups:
                    (job_directory / self._get_entry_parts(group)[-1]).unlink(missing_ok=True)
                job_directory.rmdir()
        for parent_directory in iter_cache_paths("unfinished"):
            for job_directory in parent_directory.glob("*"):
                with suppress(OSError):
                    if time.time() - job_directory.stat().st_mtime > CHECKPOINT_RETENTION_DAYS * 86400:
                        shutil.rmtree(job_directory)
