"""Voice activity detection with Silero VAD: splits a recording of any length into segments at pauses."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from hondarki_asr.audio import Samples, resample_audio
from hondarki_asr.audio.blocks import defer_truncation_error
from hondarki_asr.audio.interference import remove_interference
from hondarki_asr.corpus import Utterance, stream_utterance_samples
from hondarki_common.cancellation import raise_if_canceled
from hondarki_common.files import get_bundled_path

VAD_SAMPLE_RATE = 16000
_FRAME_SAMPLE_COUNT, _CONTEXT_SAMPLE_COUNT = 512, 64
_FRAME_SECONDS = _FRAME_SAMPLE_COUNT / VAD_SAMPLE_RATE
_WINDOW_SAMPLE_COUNT = 256 * _FRAME_SAMPLE_COUNT
"""The number of samples per VAD call, independent of the reader's block size."""

_ONSET_THRESHOLD, _OFFSET_THRESHOLD = 0.4, 0.2
_MAX_CREST_FACTOR = 8
"""The ratio of the peak to the 99th percentile of the magnitudes. A higher peak is a click."""
_PADDING_FRAME_COUNT = 9
"""The padding on each side of speech, because the VAD detects low-energy onsets late."""
_MAX_GAP_FRAME_COUNT = 32
"""A shorter gap between two segments is added to the second: it may be speech that the VAD missed."""
_MIN_SPEECH_FRAME_COUNT = 3
_MAX_SEGMENT_FRAME_COUNT = round(24 / _FRAME_SECONDS)


class VadSegment(NamedTuple):
    start_seconds: float
    """Seconds from the beginning of the stream."""
    samples: Samples

    @property
    def end_seconds(self) -> float:
        return self.start_seconds + len(self.samples) / VAD_SAMPLE_RATE


@cache
def _load_vad_session() -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for a program that imported it before Hondarki

    options = onnxruntime.SessionOptions()
    options.inter_op_num_threads = options.intra_op_num_threads = 1
    model_path = get_bundled_path("voice_detector", "silero_vad_16k_sequence.onnx")
    return onnxruntime.InferenceSession(str(model_path), options, providers=["CPUExecutionProvider"])


def _iter_windows(blocks: Iterable[Samples]) -> Iterator[Samples]:
    buffered_samples = np.zeros(0, np.float32)
    for block in blocks:
        buffered_samples = np.concatenate([buffered_samples, block], dtype=np.float32)
        while len(buffered_samples) >= _WINDOW_SAMPLE_COUNT:
            yield buffered_samples[:_WINDOW_SAMPLE_COUNT]
            buffered_samples = buffered_samples[_WINDOW_SAMPLE_COUNT:]
    if len(buffered_samples):
        yield buffered_samples


def _amplify_window(window: Samples) -> Samples:
    """Normalize the peak, since the VAD misses very quiet speech."""
    magnitudes = np.abs(window)
    peak = min(magnitudes.max(), _MAX_CREST_FACTOR * np.quantile(magnitudes[::3], 0.99))
    return (window * np.float32(np.clip(0.5 / (peak + 1e-9), 1, 100))).clip(-1, 1)


def _iter_speech_probabilities(blocks: Iterable[Samples]) -> Iterator[tuple[Samples, float]]:
    """Yield each 32 ms frame of the stream with its speech probability."""
    hidden_state = cell_state = np.zeros((1, 1, 128), np.float32)
    context_samples = np.zeros(_CONTEXT_SAMPLE_COUNT, np.float32)
    for window in _iter_windows(blocks):
        raise_if_canceled()
        input_samples = np.concatenate(
            [context_samples, np.pad(_amplify_window(window), (0, -len(window) % _FRAME_SAMPLE_COUNT))]
        )
        input_size = _CONTEXT_SAMPLE_COUNT + _FRAME_SAMPLE_COUNT
        frames = np.lib.stride_tricks.sliding_window_view(input_samples, input_size)[
            ::_FRAME_SAMPLE_COUNT
        ].copy()
        probabilities, hidden_state, cell_state = _load_vad_session().run(
            ["speech_probs", "hn", "cn"], {"input": frames, "h": hidden_state, "c": cell_state}
        )
        context_samples = input_samples[-_CONTEXT_SAMPLE_COUNT:]
        for index, probability in enumerate(probabilities.ravel().tolist()):
            yield window[index * _FRAME_SAMPLE_COUNT : (index + 1) * _FRAME_SAMPLE_COUNT], probability


def _compute_endpoint_silence_frames(speech_frame_count: int) -> float:
    """Return the number of silence frames that ends a segment.

    It decreases as the segment grows, so that a hesitation does not split a sentence.
    """
    return float(np.interp(speech_frame_count * _FRAME_SECONDS, [2, 8, 20], [1.0, 0.5, 0.1])) / _FRAME_SECONDS


def iter_vad_segments(blocks: Iterable[Samples]) -> Iterator[VadSegment]:
    """Yield the speech segments of a 16 kHz stream in order. They never overlap or exceed 25 s."""
    buffered_frames: list[Samples] = []
    probabilities: list[float] = []
    flushed_frame_count, is_after_segment = 0, False
    last_speech_index: int | None = None  # An index into `buffered_frames`.

    def flush_frames(frame_count: int) -> Iterator[VadSegment]:
        nonlocal flushed_frame_count, is_after_segment
        speech_frame_count = sum(
            probability >= _ONSET_THRESHOLD for probability in probabilities[:frame_count]
        )
        if is_after_segment := speech_frame_count >= _MIN_SPEECH_FRAME_COUNT:
            yield VadSegment(
                flushed_frame_count * _FRAME_SECONDS, np.concatenate(buffered_frames[:frame_count])
            )
        flushed_frame_count += len(buffered_frames[:frame_count])
        del buffered_frames[:frame_count], probabilities[:frame_count]

    for frame, probability in _iter_speech_probabilities(blocks):
        buffered_frames.append(frame)
        probabilities.append(probability)
        if probability >= (_ONSET_THRESHOLD if last_speech_index is None else _OFFSET_THRESHOLD):
            last_speech_index = len(buffered_frames) - 1
        if last_speech_index is None:
            if not is_after_segment or len(buffered_frames) > _MAX_GAP_FRAME_COUNT:
                yield from flush_frames(max(len(buffered_frames) - _PADDING_FRAME_COUNT, 0))
        elif (silence_frame_count := len(buffered_frames) - 1 - last_speech_index) and (
            silence_frame_count >= _compute_endpoint_silence_frames(last_speech_index)
        ):
            yield from flush_frames(
                last_speech_index + 1 + min(_PADDING_FRAME_COUNT, silence_frame_count // 2)
            )
            last_speech_index = None
        elif len(buffered_frames) >= _MAX_SEGMENT_FRAME_COUNT:
            midpoint_index = len(buffered_frames) // 2
            amplitudes = np.convolve([np.abs(frame).mean() for frame in buffered_frames], np.ones(3), "same")
            split_index = midpoint_index + int(
                np.argmin((amplitudes * probabilities)[midpoint_index:-_PADDING_FRAME_COUNT])
            )
            yield from flush_frames(split_index)
            last_speech_index = max(last_speech_index - split_index, 0)
    if last_speech_index is not None:
        yield from flush_frames(last_speech_index + 1 + _PADDING_FRAME_COUNT)


def iter_speech_segments(utterance: Utterance, sample_rate: int) -> Iterator[tuple[float, Samples]]:
    """Yield each speech segment's start time in the recording and its samples, in bounded memory."""
    with defer_truncation_error(stream_utterance_samples(utterance, VAD_SAMPLE_RATE)) as blocks:
        for segment in iter_vad_segments(remove_interference(blocks, VAD_SAMPLE_RATE)):
            yield (
                (utterance.start or 0.0) + segment.start_seconds,
                resample_audio(segment.samples, VAD_SAMPLE_RATE, sample_rate),
            )


def trim_silence(samples: Samples) -> VadSegment:
    """Remove interference, and leading and trailing silence. Nothing is trimmed if there is no speech."""
    samples = np.concatenate([samples[:0], *remove_interference([samples], VAD_SAMPLE_RATE)])
    segments = list(iter_vad_segments([samples]))
    if not segments:
        return VadSegment(0.0, samples)
    start_sample = round(segments[0].start_seconds * VAD_SAMPLE_RATE)
    end_sample = round(segments[-1].end_seconds * VAD_SAMPLE_RATE)
    return VadSegment(segments[0].start_seconds, samples[start_sample:end_sample])
