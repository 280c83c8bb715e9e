"""Types and limits shared by the audio format readers."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hondarki_common.errors import HondarkiError
from hondarki_common.files import StrPath

Samples = NDArray[np.float32]
WarningCallback = Callable[[str], None]
"""Receives a message for each recoverable read error."""
FileVersion = tuple[int, int, int, int]

SUPPORTED_SAMPLE_RATES = range(4_000, 384_001)
MAX_CHANNELS = 64
MAX_TIMESTAMP_SECONDS = 1_000 * 3_600
"""The upper bound on a segment's start and end times."""
DURATION_TOLERANCE_SECONDS = 0.2
"""How much shorter than its declared duration an intact file may be, since encoders round."""
_MAX_SILENCE_BLOCK_SAMPLES = 1 << 16


class AudioInfo(NamedTuple):
    sample_rate: int
    channel_count: int
    duration_seconds: float | None
    """The playback time at which the audio ends; None if the header declares no duration."""


class AudioBlock(NamedTuple):
    sample_rate: int
    sample_offset: int
    """The index of the block's first sample in the recording."""
    channel_samples: NDArray[np.generic]
    """[channels, samples], in the file's native sample type."""
    is_lossless: bool = True


class TruncatedAudioError(HondarkiError):
    """The end of a recording is missing. A stream raises it after yielding all readable samples."""

    @classmethod
    def from_durations(
        cls, path: StrPath, actual_seconds: float, declared_seconds: float | None = None
    ) -> TruncatedAudioError:
        duration_description = (
            f"{actual_seconds:.1f} s of {declared_seconds:.1f} s"
            if declared_seconds
            else f"it ends at {actual_seconds:.1f} s"
        )
        remedy = "Copy it again, or export the readable part from an audio editor."
        return cls(f"this recording is truncated or damaged ({duration_description}). {remedy}", path)


@contextmanager
def defer_truncation_error[T](blocks: Iterable[T]) -> Iterator[Iterator[T]]:
    """Yield an iterator over `blocks` that ends normally on truncation, so that no word is lost.

    The TruncatedAudioError is raised when the context exits.
    """
    deferred_errors = []

    def iter_readable_blocks() -> Iterator[T]:
        try:
            yield from blocks
        except TruncatedAudioError as error:
            deferred_errors.append(error)

    yield iter_readable_blocks()
    if deferred_errors:
        # Popped, since the traceback refers to this frame: the cycle would keep every reader alive.
        raise deferred_errors.pop()


def make_contiguous(blocks: Iterable[AudioBlock], start: float, path: StrPath) -> Iterator[AudioBlock]:
    """Yield the audio from `start` seconds, with silence in each gap and overlapping samples removed."""
    position_seconds = start
    for block in blocks:
        sample_rate, channel_samples = block.sample_rate, block.channel_samples
        validate_audio_format(sample_rate, len(channel_samples), path)
        position = round(position_seconds * sample_rate)
        for sample_offset in range(position, block.sample_offset, _MAX_SILENCE_BLOCK_SAMPLES):
            sample_count = min(block.sample_offset - sample_offset, _MAX_SILENCE_BLOCK_SAMPLES)
            # Integer zeros, so that silence starts no measurement of the float scale.
            yield AudioBlock(
                sample_rate, sample_offset, np.zeros((len(channel_samples), sample_count), np.int16)
            )
        if (start_index := max(position - block.sample_offset, 0)) < channel_samples.shape[1]:
            yield block._replace(
                sample_offset=block.sample_offset + start_index,
                channel_samples=channel_samples[:, start_index:],
            )
            position_seconds = (block.sample_offset + channel_samples.shape[1]) / sample_rate


def validate_audio_format(sample_rate: int, channel_count: int, path: StrPath) -> None:
    if sample_rate not in SUPPORTED_SAMPLE_RATES:
        supported_range = f"{SUPPORTED_SAMPLE_RATES.start} to {SUPPORTED_SAMPLE_RATES.stop - 1}"
        raise HondarkiError(
            f"a sample rate of {sample_rate} Hz is outside {supported_range} Hz. Export it again.", path
        )
    if channel_count > MAX_CHANNELS:
        raise HondarkiError(f"it has {channel_count} channels, not 1 to {MAX_CHANNELS}. Export fewer.", path)


def get_file_version(path: StrPath) -> FileVersion:
    """Return a cache key that changes when the file does."""
    file_stat = Path(path).stat()
    return file_stat.st_dev, file_stat.st_ino, file_stat.st_size, file_stat.st_mtime_ns
