"""FFmpeg-based decoding of every format except 16-bit and float WAV."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import chain, dropwhile, groupby
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from hondarki_asr.audio.blocks import (
    DURATION_TOLERANCE_SECONDS,
    AudioBlock,
    AudioInfo,
    TruncatedAudioError,
    WarningCallback,
    defer_truncation_error,
    make_contiguous,
    validate_audio_format,
)
from hondarki_asr.audio.containers import acquire_cached_container, get_format_name, open_container
from hondarki_asr.audio.timeline import Timeline, read_track_timing
from hondarki_asr.audio.tracks import merge_tracks, select_tracks
from hondarki_asr.audio.truncation import Mp3TruncationDetector, measure_missing_data
from hondarki_common.files import StrPath

_PREROLL_SECONDS = 0.5
"""Decoded before a segment's start, since frames of lossy codecs depend on earlier frames."""
_MIN_BLOCK_SAMPLES = 1 << 14
"""Kept small, since samples decoded past a segment's end are discarded."""
_FORMATS_WITH_TRACK_DURATION = ("aiff", "ape", "au", "flac", "mov", "wv")
"""For most others, FFmpeg estimates the duration from the file size, or reports that of the longest track."""


def read_header_info(path: StrPath) -> AudioInfo:
    with open_container(path) as container:
        tracks = select_tracks(container, path, None)
        return AudioInfo(
            max(track.codec_context.rate for track in tracks),
            sum(track.codec_context.channels for track in tracks),
            max(read_track_timing(container, track, path).end_seconds or 0.0 for track in tracks) or None,
        )


def iter_decoded_blocks(
    path: StrPath, start: float, channel: int | None, on_warning: WarningCallback
) -> Iterator[AudioBlock]:
    """Yield contiguous blocks from playback time `start` to the end of the recording."""
    with open_container(path) as container, ExitStack() as stack:
        tracks = select_tracks(container, path, channel)
        if len(tracks) == 1:
            yield from _iter_track_blocks(container, tracks[0].index, path, start, on_warning)
            return
        sample_rate = max(track.codec_context.rate for track in tracks)
        channel_counts = [track.codec_context.channels for track in tracks]
        validate_audio_format(sample_rate, sum(channel_counts), path)
        track_blocks = []
        for track in tracks:
            # A container for each track bounds memory, however the tracks are interleaved.
            track_container = stack.enter_context(open_container(path))
            blocks = _iter_track_blocks(track_container, track.index, path, start, on_warning)
            track_blocks.append(
                stack.enter_context(defer_truncation_error(stack.enter_context(closing(blocks))))
            )
        yield from merge_tracks(track_blocks, channel_counts, sample_rate, start)


def _iter_track_blocks(
    opened_container: InputContainer,
    track_index: int,
    path: StrPath,
    start: float,
    on_warning: WarningCallback,
) -> Generator[AudioBlock]:
    with acquire_cached_container(opened_container, path, start) as container:
        decoder = _TrackDecoder(container, track_index, path)
        yield from make_contiguous(decoder.iter_blocks(start), start, path)
        if decoder.invalid_packet_count:
            on_warning(
                f"{path}: frames that could not be decoded were skipped ({decoder.invalid_packet_count})."
            )
        decoder.check_completeness(start)


class _TrackDecoder:
    def __init__(self, container: InputContainer, track_index: int, path: StrPath) -> None:
        self._container, self._path = container, path
        self._track = next(track for track in container.streams.audio if track.index == track_index)
        if not self._track.codec_context.is_open:  # A cached container has an open decoder.
            self._track.codec_context.thread_count = 1
        self._time_base_seconds = float(self._track.time_base or 0)
        self._timing = read_track_timing(container, self._track, path)
        self._timeline = Timeline(self._timing.origin_seconds, self._timing.end_seconds)
        self._mp3_detector = Mp3TruncationDetector() if container.format.name == "mp3" else None
        self._has_read_error = False
        self.invalid_packet_count = 0

    def iter_blocks(self, start: float) -> Iterator[AudioBlock]:
        """Yield blocks at their playback times, from `start` seconds or earlier."""
        frame_start_seconds = 0.0

        def get_run_key(frame: av.AudioFrame) -> tuple[int, str, str, int]:
            nonlocal frame_start_seconds
            frame_start_seconds = self._timeline.add_frame(
                None if frame.pts is None else frame.pts * self._time_base_seconds,
                frame.samples / (frame.sample_rate or 1),
            )
            return frame.sample_rate, frame.layout.name, frame.format.name, self._timeline.jump_count

        is_lossless = self._track.codec_context.codec.lossless
        for (sample_rate, *_), frames in groupby(self._decode_packets(start), key=get_run_key):
            sample_offset = round(frame_start_seconds * sample_rate)
            for channel_samples in _concatenate_frames(frames):
                yield AudioBlock(sample_rate, sample_offset, channel_samples, is_lossless)
                sample_offset += channel_samples.shape[1]

    def _decode_packets(self, start: float) -> Iterator[Any]:
        try:
            for packet in self._seek_packets(start):
                if self._mp3_detector and packet.size:
                    self._mp3_detector.add_frame(memoryview(packet))
                try:
                    yield from packet.decode()
                except av.InvalidDataError:
                    self.invalid_packet_count += 1
        except av.FFmpegError as error:
            if self._timeline.end_seconds is None or isinstance(error, MemoryError):
                raise
            self._has_read_error = True

    def _seek_packets(self, start: float) -> Iterator[av.Packet]:
        track_start_seconds = (
            self._track.start_time or 0
        ) * self._time_base_seconds - self._timing.origin_seconds
        if start <= track_start_seconds + 2 * _PREROLL_SECONDS or not self._timing.is_seekable:
            return self._container.demux(self._track)
        target_pts = int((self._timing.origin_seconds + start - _PREROLL_SECONDS) / self._time_base_seconds)
        # In a program stream, the timestamps just after a seek can be those of the next frame.
        margin_seconds = 1.0 if self._container.format.name == "mpeg" else 0.0
        # A seek can overshoot in a file without an audio index. That would be mistaken for a gap.
        while True:
            seek_pts = target_pts - int(min(margin_seconds, start) / self._time_base_seconds)
            with suppress(av.FFmpegError):  # The position is then unchanged, and is checked in the same way.
                self._container.seek(seek_pts, stream=self._track)
            packets = self._container.demux(self._track)
            packet = next(packets, None)
            if packet is None or margin_seconds >= start:
                break
            if (
                packet.pts is not None
                and packet.pts <= target_pts + _PREROLL_SECONDS / 4 / self._time_base_seconds
            ):
                break
            margin_seconds = 4 * margin_seconds + 1
        packets = chain([] if packet is None else [packet], packets)
        return dropwhile(lambda packet: _is_packet_before(packet, target_pts), packets)

    def check_completeness(self, start: float) -> None:
        """Raise TruncatedAudioError if the decoded audio ended early."""
        actual_seconds = self._timeline.end_seconds or 0.0
        format_name = get_format_name(self._container)
        missing_fraction = measure_missing_data(self._path, format_name)
        # Only a Xing or Info header gives an MP3 a start time.
        has_declared_duration = (
            format_name in _FORMATS_WITH_TRACK_DURATION
            or (format_name == "mp3" and self._track.start_time)
            or (format_name == "matroska" and (missing_fraction or len(self._container.streams) == 1))
        )
        if has_declared_duration and (declared_seconds := self._timing.end_seconds):
            if max(actual_seconds + DURATION_TOLERANCE_SECONDS, start) < declared_seconds:
                raise TruncatedAudioError.from_durations(self._path, actual_seconds, declared_seconds)
            if format_name != "mov":  # A fragmented MP4 declares only the fragments that are present.
                return
        if actual_seconds and (
            self._has_read_error
            or (self._mp3_detector and self._mp3_detector.is_truncated)
            or actual_seconds * missing_fraction > DURATION_TOLERANCE_SECONDS * (1 - missing_fraction)
        ):
            raise TruncatedAudioError.from_durations(self._path, actual_seconds)


def _is_packet_before(packet: av.Packet, timestamp: int) -> bool:
    return bool(packet.pts is not None and packet.duration and packet.pts + packet.duration < timestamp)


def _concatenate_frames(frames: Iterator[av.AudioFrame]) -> Iterator[NDArray[np.generic]]:
    """Merge frames into blocks: converting a 20 ms frame to an array costs half as much as decoding it."""
    fifo = av.AudioFifo()
    for frame in chain(frames, [None]):
        if frame:
            frame.pts = None  # AudioFifo rejects non-contiguous timestamps.
            fifo.write(frame)
        if (not frame or fifo.samples >= _MIN_BLOCK_SAMPLES) and (merged_frame := fifo.read()):
            if merged_frame.format.name.startswith("s64"):  # PyAV has no array type for 64-bit integers.
                (merged_frame,) = av.AudioResampler("s32").resample(merged_frame)
            samples = merged_frame.to_ndarray()
            yield samples if merged_frame.format.is_planar else samples.reshape(merged_frame.samples, -1).T
