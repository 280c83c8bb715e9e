"""Decodes the recordings of a corpus to detect errors that its metadata cannot reveal."""

from typing import NamedTuple

import numpy as np

from hondarki_asr.audio import stream_native_audio
from hondarki_asr.corpus.utterances import Utterance, open_recording_path
from hondarki_common.errors import HondarkiError

FRAME_SECONDS = 0.01
MIN_PHONE_SECONDS = 3 * FRAME_SECONDS
"""Three HMM states of one frame each."""
_SILENCE_AMPLITUDE_THRESHOLD = 1e-3
_END_TOLERANCE_SECONDS = 0.05
"""Maximum overrun of a segment past the end of its recording, to allow for rounded timestamps."""


class UtteranceValidation(NamedTuple):
    errors: list[str]
    duration_seconds: float = 0.0
    sample_rate: int | None = None


def validate_utterance(utterance: Utterance, phone_count: int) -> UtteranceValidation:
    """Read and validate `utterance`, whose transcript has at least `phone_count` phones."""
    errors: list[str] = []
    duration_seconds, sample_rate = 0.0, None
    try:
        if utterance.features:
            from hondarki_asr.corpus.kaldi_io import read_matrix

            duration_seconds = len(read_matrix(utterance.features)) * FRAME_SECONDS
        if utterance.audio or utterance.command:
            duration_seconds, sample_rate = _validate_audio(utterance, errors)
    except HondarkiError as error:
        return UtteranceValidation([*errors, str(error)])
    if duration_seconds < phone_count * MIN_PHONE_SECONDS:
        errors.append(
            f"{duration_seconds:.2f} s is too short for the {phone_count} phones of its transcript. "
            "Check both."
        )
    return UtteranceValidation(errors, duration_seconds, sample_rate)


def _validate_audio(utterance: Utterance, errors: list[str]) -> tuple[float, int]:
    duration_seconds, min_sample, max_sample = 0.0, np.inf, -np.inf
    with open_recording_path(utterance) as path:
        for sample_rate, block in stream_native_audio(
            path, utterance.channel, utterance.start, utterance.end, errors.append
        ):
            duration_seconds += len(block) / sample_rate
            min_sample, max_sample = min(min_sample, float(block.min())), max(max_sample, float(block.max()))
    audio_end_seconds = (utterance.start or 0) + duration_seconds
    if utterance.end is not None and utterance.end > audio_end_seconds + _END_TOLERANCE_SECONDS:
        errors.append(
            f"it ends at {utterance.end} s, but its recording lasts {audio_end_seconds:.2f} s. "
            "Correct the time."
        )
    if max_sample - min_sample < _SILENCE_AMPLITUDE_THRESHOLD:
        errors.append("it is silent, but has a transcript. Record it again, or remove it.")
    return duration_seconds, sample_rate
