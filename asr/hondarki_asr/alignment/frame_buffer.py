"""A recording's speech frames, concatenated in a buffer that spills to disk when large."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np

from hondarki_asr.models.interface import Segment

_MAX_IN_MEMORY_BYTES = 1 << 22


class FrameBuffer:
    def __init__(self, segments: Iterable[Segment], frame_seconds: float, backing_file: IO[bytes]) -> None:
        self.frame_seconds, self._backing_file, self._frame_dimension = frame_seconds, backing_file, 0
        start_times, offsets = [], [0]
        for start_seconds, frames in segments:
            backing_file.write(frames.astype(np.float32).tobytes())
            self._frame_dimension = frames.shape[1]
            start_times.append(start_seconds)
            offsets.append(offsets[-1] + len(frames))
        self._segment_start_times, self.segment_offsets = np.array(start_times), np.array(offsets)
        self.frame_count = offsets[-1]

    def read_frames(self, start_frame: int, end_frame: int) -> np.ndarray:
        self._backing_file.seek(4 * self._frame_dimension * start_frame)
        frame_bytes = self._backing_file.read(4 * self._frame_dimension * (end_frame - start_frame))
        return np.frombuffer(frame_bytes, np.float32).reshape(end_frame - start_frame, self._frame_dimension)

    def get_frame_times(self, frame_indices: np.ndarray) -> np.ndarray:
        """Return each frame's start time in the recording, in seconds."""
        segment_indices = np.searchsorted(self.segment_offsets, frame_indices, "right") - 1
        return (
            self._segment_start_times[segment_indices]
            + (frame_indices - self.segment_offsets[segment_indices]) * self.frame_seconds
        )


@contextmanager
def open_frame_buffer(segments: Iterable[Segment], frame_seconds: float) -> Iterator[FrameBuffer]:
    with SpooledTemporaryFile(_MAX_IN_MEMORY_BYTES) as backing_file:
        yield FrameBuffer(segments, frame_seconds, backing_file)
