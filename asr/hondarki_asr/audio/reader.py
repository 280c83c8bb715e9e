"""Conversion of a file's audio blocks to mono samples at the requested sample rate."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO

import numpy as np

from hondarki_asr.audio.blocks import (
    DURATION_TOLERANCE_SECONDS,
    MAX_TIMESTAMP_SECONDS,
    AudioBlock,
    AudioInfo,
    FileVersion,
    Samples,
    TruncatedAudioError,
    WarningCallback,
    get_file_version,
    validate_audio_format,
)
from hondarki_asr.audio.downmix import downmix_blocks
from hondarki_asr.audio.resampling import resample_runs
from hondarki_asr.audio.scaling import convert_to_float, measure_full_scale
from hondarki_asr.audio.wav import WavHeader, iter_wav_blocks, read_wav_header
from hondarki_common.errors import HondarkiError, logger
from hondarki_common.files import StrPath
from hondarki_common.overwrite_guard import register_input

MAX_IN_MEMORY_SAMPLES = 1 << 28
"""A megabyte of FLAC can hold days of silence."""


def read_audio(
    path: StrPath,
    sample_rate: int,
    start: float | None = None,
    end: float | None = None,
    channel: int | None = None,
) -> Samples:
    """Return the audio from `start` to `end` seconds as mono samples in [-1, 1] at `sample_rate` Hz.

    Times are those that a player shows. `channel` is zero-based. If it is None, the channels are mixed.
    """
    blocks, sample_count = [], 0
    for block in stream_audio(path, sample_rate, channel, start, end):
        blocks.append(block)
        if (sample_count := sample_count + len(block)) > MAX_IN_MEMORY_SAMPLES:
            max_duration = f"{MAX_IN_MEMORY_SAMPLES / sample_rate / 3600:.1f} hours"
            raise HondarkiError(
                f"this job holds at most {max_duration} at once. Give shorter segments.", path
            )
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)


def stream_audio(
    path: StrPath,
    sample_rate: int,
    channel: int | None = None,
    start: float | None = None,
    end: float | None = None,
) -> Iterator[Samples]:
    """Yield the samples of `read_audio` in blocks of a few seconds, using constant memory."""
    for block in resample_runs(stream_native_audio(path, channel, start, end), sample_rate):
        yield block.clip(-1, 1, out=block)  # Resampling can overshoot.


def stream_native_audio(
    path: StrPath,
    channel: int | None = None,
    start: float | None = None,
    end: float | None = None,
    on_warning: WarningCallback = logger.warning,
) -> Iterator[tuple[int, Samples]]:
    """Yield (sample rate, mono block) pairs without resampling."""
    start = start or 0.0
    if not (0 <= start < MAX_TIMESTAMP_SECONDS and (end is None or start < end <= MAX_TIMESTAMP_SECONDS)):
        raise HondarkiError(f"there is no segment from {start} s to {end} s. Correct the times.", path)
    has_samples = False
    with _open_audio_file(path) as stream:
        blocks = _trim_blocks(_iter_audio_blocks(stream, path, start, end, channel, on_warning), end)
        for (sample_rate, channel_count), format_block_pairs in groupby(
            _scale_blocks(blocks, path, channel), key=itemgetter(0)
        ):
            has_samples = True
            for samples in downmix_blocks(map(itemgetter(1), format_block_pairs), sample_rate, channel_count):
                yield sample_rate, samples
    if not has_samples:
        message_suffix = f" after {start} s. Correct the times" if start else ". Record or export it again"
        raise HondarkiError(f"there is no audio in this file{message_suffix}.", path)


def read_audio_info(path: StrPath) -> AudioInfo:
    """Return the header's sample rate, channel count and duration, without decoding."""
    with _open_audio_file(path) as stream:
        wav_header = read_wav_header(stream)
        if wav_header and wav_header.sample_type is not None:
            bytes_per_frame = wav_header.sample_type.itemsize * wav_header.channel_count
            audio_info = AudioInfo(
                wav_header.sample_rate,
                wav_header.channel_count,
                wav_header.data_size // bytes_per_frame / (wav_header.sample_rate or 1),
            )
        else:
            from hondarki_asr.audio.ffmpeg import read_header_info

            audio_info = read_header_info(path)
    validate_audio_format(audio_info.sample_rate, audio_info.channel_count, path)
    return audio_info


@contextmanager
def _open_audio_file(path: StrPath) -> Iterator[BinaryIO]:
    register_input(path)
    try:
        file_stat = Path(path).stat()
        if not stat.S_ISREG(file_stat.st_mode):
            raise HondarkiError("this is not a file. Give the path of a recording.", path)
        if not file_stat.st_size:
            raise HondarkiError("this file is empty. Record or copy it again.", path)
        with Path(path).open("rb") as stream:
            yield stream
    except OSError as error:
        raise HondarkiError(f"cannot read this file ({error.strerror}). Check the path.", path) from None
    except UnicodeEncodeError:
        raise HondarkiError("this name cannot be written in your locale. Set LANG=C.UTF-8.", path) from None


def _iter_audio_blocks(
    stream: BinaryIO,
    path: StrPath,
    start: float,
    end: float | None,
    channel: int | None,
    on_warning: WarningCallback,
) -> Iterator[AudioBlock]:
    """Yield native blocks from `start`. Truncation is reported last, so an earlier segment has no error."""
    wav_header = read_wav_header(stream)
    if wav_header and wav_header.sample_type is not None:
        validate_audio_format(wav_header.sample_rate, wav_header.channel_count, path)
        yield from iter_wav_blocks(stream, wav_header, start, end)
    else:
        from hondarki_asr.audio.ffmpeg import iter_decoded_blocks

        yield from iter_decoded_blocks(path, start, channel, on_warning)
    if wav_header and wav_header.is_truncated:
        _report_wav_truncation(wav_header, path, on_warning)


def _report_wav_truncation(wav_header: WavHeader, path: StrPath, on_warning: WarningCallback) -> None:
    actual_seconds = wav_header.data_size / wav_header.byte_rate
    declared_seconds = wav_header.declared_data_size / wav_header.byte_rate
    if wav_header.has_consistent_sizes and actual_seconds < declared_seconds - DURATION_TOLERANCE_SECONDS:
        raise TruncatedAudioError.from_durations(path, actual_seconds, declared_seconds)
    on_warning(
        f"{path}: shorter than its header declares, so it may be truncated. The available samples are read."
    )


def _trim_blocks(blocks: Iterator[AudioBlock], end: float | None) -> Iterator[AudioBlock]:
    for block in blocks:
        end_index = None if end is None else round(end * block.sample_rate) - block.sample_offset
        if end_index is not None and end_index <= block.channel_samples.shape[1]:
            if end_index > 0:
                yield block._replace(channel_samples=block.channel_samples[:, :end_index])
            return
        yield block


def _scale_blocks(
    blocks: Iterator[AudioBlock], path: StrPath, channel: int | None
) -> Iterator[tuple[tuple[int, int], Samples]]:
    """Yield ((sample rate, channel count), samples in [-1, 1]) for `channel`, or else for all channels.

    Floats over full scale are attenuated. A lossless file has one gain. Lossy codecs overshoot routinely and
    are slow to scan, so their gain decreases as peaks arrive.
    """
    full_scale = None
    for block in blocks:
        samples = convert_to_float(_select_channel(block, channel, path))
        if block.channel_samples.dtype.kind == "f":
            if full_scale is None and block.is_lossless:
                full_scale = _scan_full_scale(Path(path), channel, get_file_version(path))
            if (full_scale := max(full_scale or 1.0, measure_full_scale(samples))) > 1:
                samples /= full_scale
            samples.clip(-1, 1, out=samples)
        yield (block.sample_rate, len(samples)), samples


@lru_cache(maxsize=256)
def _scan_full_scale(path: StrPath, channel: int | None, _version: FileVersion) -> float:
    full_scale = 1.0
    # The caller reports an error when it reaches that position.
    with suppress(HondarkiError), _open_audio_file(path) as stream:
        for block in _iter_audio_blocks(stream, path, 0.0, None, channel, lambda _: None):
            samples = convert_to_float(_select_channel(block, channel, path))
            full_scale = max(full_scale, measure_full_scale(samples))
    return full_scale


def _select_channel(block: AudioBlock, channel: int | None, path: StrPath) -> np.ndarray:
    if channel is None:
        return block.channel_samples
    if not 0 <= channel < (channel_count := len(block.channel_samples)):
        raise HondarkiError(
            f"this recording has no channel {channel + 1}. Choose from 1 to {channel_count}.", path
        )
    return block.channel_samples[channel : channel + 1]
