"""Finds the recording that holds each speaker's speech, among those that an ELAN file links."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hondarki_asr.audio import stream_audio
from hondarki_asr.tiers.elan_media import LinkedRecording
from hondarki_asr.tiers.elan_reader import read_linked_recordings
from hondarki_asr.tiers.types import Interval
from hondarki_common.errors import HondarkiError, logger, warn_with_names
from hondarki_lexicon.text.tokenizer import tokenize_words

_SAMPLE_RATE, _FRAME_SAMPLES = 8000, 400
_FRAMES_PER_SECOND = _SAMPLE_RATE / _FRAME_SAMPLES
_SILENCE_DB = -120.0
_MIN_FRAME_COUNT = 5
_SPEECH_PERCENTILE, _NOISE_PERCENTILE = 90, 5
_MIN_SPEECH_SNR_DB, _MAX_SNR_DB = 10.0, 40.0
_CONTRAST_TOLERANCE_DB, _SNR_TOLERANCE_DB = 3.0, 6.0
_VIDEO_PENALTY_DB = 3.0
"""Keeps codec differences from ranking a video above the audio extracted from it."""
type _Levels = NDArray[np.float64]
type _FrameMask = NDArray[np.bool_]


class SpeakerRecording(NamedTuple):
    path: Path
    offset_seconds: float
    """Converts a time in the default recording to a time in this one."""


def assign_recordings(
    document_path: Path, default_path: Path, intervals_by_speaker: Mapping[str, Sequence[Interval]]
) -> dict[str, SpeakerRecording]:
    """Return the recording of each speaker who is not best recorded in `default_path`.

    The intervals are relative to `default_path`. If the document does not link it, the result is empty.
    """
    recordings = _list_distinct_recordings(document_path, default_path)
    if len(recordings) < 2:
        return {}
    paths = list(recordings)
    offsets = [
        (recording.time_origin_ms - recordings[paths[0]].time_origin_ms) / 1000
        for recording in recordings.values()
    ]
    frame_levels = [_read_frame_levels(path, path.stat().st_mtime_ns) for path in paths]
    speech_levels = np.array(
        [
            _measure_speech_levels(levels, list(intervals_by_speaker.values()), offset_seconds)
            for levels, offset_seconds in zip(frame_levels, offsets, strict=True)
        ]
    )
    noise_levels = np.array([_compute_percentile(levels, _NOISE_PERCENTILE) for levels in frame_levels])
    penalties = np.array([0.0, *(_VIDEO_PENALTY_DB * (not recordings[path].is_audio) for path in paths[1:])])
    assignments = {}
    for speaker_index, speaker in enumerate(intervals_by_speaker):
        overall_levels, solo_levels = speech_levels[:, :, speaker_index].T
        competing_levels = np.fmax.reduce(np.delete(speech_levels[:, 1], speaker_index, axis=1), axis=1)
        snrs = np.minimum(overall_levels - noise_levels, _MAX_SNR_DB)
        # Each criterion is a difference of levels within one recording, so gain does not affect it.
        criteria = (
            (snrs >= _MIN_SPEECH_SNR_DB, 0.0),
            (solo_levels - competing_levels - penalties, _CONTRAST_TOLERANCE_DB),
            (np.array([_has_speaker_name(path, speaker) for path in paths]), 0.0),
            (snrs - penalties, _SNR_TOLERANCE_DB),
        )
        if index := _select_best_index(criteria):
            assignments[speaker] = SpeakerRecording(paths[index], offsets[index])
            logger.info("%s: the speech of %s is read from %s.", document_path, speaker, paths[index].name)
    return assignments


def _list_distinct_recordings(document_path: Path, default_path: Path) -> dict[Path, LinkedRecording]:
    """Return the linked files, `default_path` first, without the copies of one in another format."""
    recordings = read_linked_recordings(document_path)
    resolved_default = default_path.resolve()
    recordings.sort(key=lambda recording: not recording.path or recording.path.resolve() != resolved_default)
    if not recordings or not recordings[0].path or recordings[0].path.resolve() != resolved_default:
        return {}
    distinct_recordings, seen_keys, missing_urls = {}, set[object](), []
    for recording in recordings:
        path = recording.path
        keys = {recording.url, recording.extracted_from_url, path and path.resolve().with_suffix("")}
        if seen_keys.isdisjoint(filter(None, keys)):
            if path:
                distinct_recordings[path] = recording
            elif recording.is_audio:
                missing_urls.append(recording.url)
        seen_keys |= keys
    warn_with_names(f"{document_path}: linked recordings that were not found", missing_urls)
    return distinct_recordings


@lru_cache(maxsize=16)
def _read_frame_levels(path: Path, _mtime_ns: int) -> _Levels:
    """Return the level of each frame in dB, for as much of the file as can be decoded."""
    frame_powers, pending_samples = [np.empty(0)], np.empty(0)
    try:
        for block in stream_audio(path, _SAMPLE_RATE):
            samples = np.concatenate([pending_samples, block])
            samples, pending_samples = np.split(samples, [len(samples) - len(samples) % _FRAME_SAMPLES])
            # The first difference attenuates DC, rumble and hum.
            frame_powers.append(np.square(np.diff(samples.reshape(-1, _FRAME_SAMPLES))).mean(axis=1))
    except HondarkiError as error:
        logger.warning("%s", error)
    return 10 * np.log10(np.concatenate(frame_powers) + 10 ** (_SILENCE_DB / 10))


def _compute_percentile(levels: _Levels, percentile: int) -> float:
    return float(np.percentile(levels, percentile)) if len(levels) >= _MIN_FRAME_COUNT else np.nan


def _measure_speech_levels(
    levels: _Levels, speaker_intervals: Sequence[Sequence[Interval]], offset_seconds: float
) -> list[list[float]]:
    """Return two rows of speech levels: in all of each speaker's frames, and where only that one speaks.

    The last column is for the unannotated frames, which may hold a speaker who has no tier.
    """
    masks: _FrameMask = np.zeros((len(speaker_intervals) + 1, len(levels)), bool)
    for mask, intervals in zip(masks, speaker_intervals, strict=False):
        for start, end, _ in intervals:
            first, last = (
                max(round((time + offset_seconds) * _FRAMES_PER_SECOND), 0) for time in (start, end)
            )
            mask[first:last] = True
    masks[-1] = ~masks.any(axis=0)
    return [
        [_compute_percentile(levels[mask], _SPEECH_PERCENTILE) for mask in row_masks]
        for row_masks in (masks, masks & (masks.sum(axis=0) == 1))
    ]


def _has_speaker_name(path: Path, speaker: str) -> bool:
    speaker_words, filename_words = (
        set(tokenize_words(name.replace("_", " "))) for name in (speaker, path.stem)
    )
    return bool(speaker_words) and speaker_words <= filename_words


def _select_best_index(criteria: Sequence[tuple[NDArray[np.generic], float]]) -> int:
    """Return the first index that is within tolerance of the best for each (scores, tolerance) in turn."""
    indices = np.arange(len(criteria[0][0]))
    for scores, tolerance in criteria:
        candidate_scores = scores[indices].astype(float)
        # A recording with no score (NaN) is undecided by this criterion.
        indices = indices[~(candidate_scores < np.fmax.reduce(candidate_scores) - tolerance)]
    return int(indices[0])
