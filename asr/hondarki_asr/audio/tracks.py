"""Selection of a container's audio tracks, and their combination into channels."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from hondarki_asr.audio.blocks import AudioBlock, Samples
from hondarki_asr.audio.resampling import resample_runs
from hondarki_asr.audio.scaling import convert_to_float
from hondarki_common.errors import HondarkiError, logger
from hondarki_common.files import StrPath


def select_tracks(container: InputContainer, path: StrPath, channel: int | None) -> list[av.AudioStream]:
    """Return the default track, or else all tracks. The others follow it if `channel` is beyond it."""
    tracks = [track for track in container.streams.audio if track.codec_context is not None]
    if not tracks:
        raise HondarkiError("there is no audio in this file. Give the path of a recording.", path)
    # A transport stream can declare a track that has no packets.
    tracks = [track for track in tracks if track.codec_context.rate] or tracks[:1]
    default_tracks = [track for track in tracks if track.disposition & Disposition.default]
    if len(tracks) == 1 or len(default_tracks) != 1:
        return tracks
    (default_track,) = default_tracks
    # Muxers flag the first track automatically, so that flag does not select among microphones.
    if default_track is tracks[0] and _are_microphone_tracks(tracks):
        return tracks
    if channel is None:
        _log_default_track(os.fspath(path), tracks.index(default_track) + 1, len(tracks))
    elif channel >= default_track.codec_context.channels:
        return [default_track, *(track for track in tracks if track is not default_track)]
    return default_tracks


def _are_microphone_tracks(tracks: Sequence[av.AudioStream]) -> bool:
    """Return whether `tracks` are mono, lossless and in one language, as cameras and recorders write them."""
    return len({track.language for track in tracks}) == 1 and all(
        track.codec_context.channels == 1 and track.codec_context.codec.lossless for track in tracks
    )


@lru_cache(maxsize=1024)  # Logs once for all the segments of a file.
def _log_default_track(path: StrPath, track_number: int, track_count: int) -> None:
    logger.info("%s: reading audio track %d of %d, its default track.", path, track_number, track_count)


def merge_tracks(
    track_blocks: Sequence[Iterable[AudioBlock]],
    channel_counts: Sequence[int],
    sample_rate: int,
    start: float,
) -> Iterator[AudioBlock]:
    """Stack tracks that each begin at `start` seconds as channels. A shorter track is padded with zeros."""
    iterators = [
        _convert_track(blocks, channel_count, sample_rate)
        for blocks, channel_count in zip(track_blocks, channel_counts, strict=True)
    ]
    buffers = [np.zeros((channel_count, 0), np.float32) for channel_count in channel_counts]
    sample_offset = round(start * sample_rate)
    while True:
        buffers = [
            buffer if buffer.size else next(iterator, buffer)
            for buffer, iterator in zip(buffers, iterators, strict=True)
        ]
        if not (sample_count := min((buffer.shape[1] for buffer in buffers if buffer.size), default=0)):
            return
        channel_samples = np.concatenate(
            [
                buffer[:, :sample_count] if buffer.size else np.zeros((len(buffer), sample_count), np.float32)
                for buffer in buffers
            ]
        )
        yield AudioBlock(sample_rate, sample_offset, channel_samples)
        buffers = [buffer[:, sample_count:] for buffer in buffers]
        sample_offset += sample_count


def _convert_track(blocks: Iterable[AudioBlock], channel_count: int, sample_rate: int) -> Iterator[Samples]:
    def convert_block(block: AudioBlock) -> tuple[int, Samples]:
        samples = convert_to_float(block.channel_samples)
        if len(samples) != channel_count:  # The layout changed after the header.
            samples = np.tile(samples.mean(axis=0), (channel_count, 1))
        return block.sample_rate, samples

    return filter(np.size, resample_runs(map(convert_block, blocks), sample_rate))
