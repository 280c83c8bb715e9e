"""Conversion of a track's timestamps to playback time, which is zero where the first track starts."""

import os
from functools import lru_cache
from typing import NamedTuple

import av
from av.container import InputContainer
from av.stream import Disposition

from hondarki_asr.audio.blocks import MAX_TIMESTAMP_SECONDS, FileVersion, get_file_version
from hondarki_asr.audio.containers import get_format_name, open_container
from hondarki_common.files import StrPath

_ROUNDING_TOLERANCE_SECONDS = 0.002
"""Matroska and FLV round timestamps to milliseconds."""
_JITTER_TOLERANCE_SECONDS = 0.05
"""A frame whose timestamp is this close to the end of the previous frame is contiguous with it."""
_MAX_OVERLAP_SECONDS = 0.2
"""A timestamp that goes back further is a clock reset, as in concatenated files, and not clock drift."""
_MAX_GAP_SECONDS = 3600
"""A longer gap, or one that passes the end of the track, is also a clock reset or a damaged timestamp."""
_MPEG_STREAM_FORMATS = ("mpeg", "mpegts")
"""Their clock starts at an arbitrary value and can be reset, and their header has no duration."""


class Timeline:
    """Assigns a playback time to each consecutive frame of one track."""

    def __init__(self, origin_seconds: float, max_seconds: float | None = None) -> None:
        self.origin_seconds = origin_seconds
        self.max_seconds = max_seconds or MAX_TIMESTAMP_SECONDS
        self.end_seconds: float | None = None
        """The end of the latest frame."""
        self.has_clock_reset = False
        self.jump_count = 0
        """The number of frames that were not contiguous with the previous one."""

    def add_frame(self, timestamp_seconds: float | None, duration_seconds: float) -> float:
        """Return the frame's start time."""
        start_seconds = self.end_seconds or 0.0
        if timestamp_seconds is not None:
            offset_seconds = timestamp_seconds - self.origin_seconds - start_seconds
            if self.end_seconds is None:
                tolerance, max_gap_seconds = _ROUNDING_TOLERANCE_SECONDS, float(MAX_TIMESTAMP_SECONDS)
            else:
                tolerance = _JITTER_TOLERANCE_SECONDS
                max_gap_seconds = min(max(self.max_seconds - start_seconds, tolerance), _MAX_GAP_SECONDS)
            if not -_MAX_OVERLAP_SECONDS <= offset_seconds <= max_gap_seconds:
                self.origin_seconds += offset_seconds
                self.has_clock_reset = True
            elif abs(offset_seconds) > tolerance:
                start_seconds += offset_seconds
                self.jump_count += 1
        self.end_seconds = start_seconds + duration_seconds
        return start_seconds


class TrackTiming(NamedTuple):
    origin_seconds: float
    """The timestamp of playback time zero."""
    end_seconds: float | None
    """The playback time at which the track ends, if known."""
    is_seekable: bool
    """False if a timestamp does not identify a position."""


def read_track_timing(container: InputContainer, track: av.AudioStream, path: StrPath) -> TrackTiming:
    origin_seconds = _get_origin_seconds(container)
    format_name = get_format_name(container)
    if format_name in _MPEG_STREAM_FORMATS:
        return _scan_track_timing(os.fspath(path), track.index, get_file_version(path))
    if track.duration and track.time_base:
        # FFmpeg gives each ASF track the duration of the file.
        start_timestamp = 0 if format_name == "asf" else track.start_time or 0
        end_seconds = float((start_timestamp + track.duration) * track.time_base) - origin_seconds
    else:  # The duration of Matroska and FLV covers all tracks, and is measured from timestamp zero.
        end_seconds = (container.duration or 0) / av.time_base - origin_seconds
    # ADPCM seeking uses a rounded byte rate, so it drifts.
    is_seekable = bool(track.time_base) and not track.codec_context.name.startswith("adpcm")
    return TrackTiming(origin_seconds, end_seconds if end_seconds > 0 else None, is_seekable)


def _get_origin_seconds(container: InputContainer) -> float:
    origin_seconds = min(
        (
            float(track.start_time * track.time_base)
            for track in (*container.streams.audio, *container.streams.video)
            if track.start_time is not None
            and track.time_base
            and not track.disposition & Disposition.attached_pic
        ),
        default=0.0,
    )
    # In other formats, a negative timestamp marks encoder delay, which is not played.
    return origin_seconds if get_format_name(container) in _MPEG_STREAM_FORMATS else max(origin_seconds, 0.0)


@lru_cache(maxsize=64)
def _scan_track_timing(path: StrPath, track_index: int, _version: FileVersion) -> TrackTiming:
    """Read every timestamp without decoding, since a clock reset invalidates FFmpeg's duration and seeks."""
    with open_container(path) as container:
        origin_seconds = _get_origin_seconds(container)
        timeline, track = Timeline(origin_seconds), container.streams[track_index]
        time_base_seconds = float(track.time_base or 0)
        for packet in container.demux(track):
            timeline.add_frame(
                None if packet.pts is None else packet.pts * time_base_seconds,
                (packet.duration or 0) * time_base_seconds,
            )
    return TrackTiming(origin_seconds, timeline.end_seconds, not timeline.has_clock_reset)
