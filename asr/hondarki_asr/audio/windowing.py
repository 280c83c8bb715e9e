"""Application of a function to overlapping windows of a stream, in constant memory."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

import numpy as np

from hondarki_asr.audio.blocks import Samples, defer_truncation_error


def transform_windows(
    blocks: Iterable[Samples], hop_length: int, overlap_length: int, transform: Callable[[Samples], Samples]
) -> Iterator[Samples]:
    """Yield the crossfaded output of `transform`, which maps [..., samples] to a new array of [samples].

    A window has `hop_length` + `overlap_length` samples. The last also takes the remainder of the stream, so
    none is too short to analyze. The output does not depend on the sizes of `blocks`.
    """
    pending_blocks: list[Samples] = []
    pending_length = 0
    tail: Samples | None = None

    def transform_and_crossfade(window: Samples) -> Samples:
        output = transform(window)
        if tail is not None:
            output[:overlap_length] = tail + _build_fade_in(overlap_length) * (output[:overlap_length] - tail)
        return output

    with defer_truncation_error(blocks) as readable_blocks:
        for block in readable_blocks:
            pending_blocks.append(block)
            if (pending_length := pending_length + block.shape[-1]) >= 2 * hop_length:
                samples = _concatenate_blocks(pending_blocks)
                while samples.shape[-1] >= 2 * hop_length:
                    output = transform_and_crossfade(samples[..., : hop_length + overlap_length])
                    tail, samples = output[hop_length:], samples[..., hop_length:]
                    yield output[:hop_length]
                pending_blocks, pending_length = [samples], samples.shape[-1]
        if pending_length:
            yield transform_and_crossfade(_concatenate_blocks(pending_blocks))


def _concatenate_blocks(blocks: list[Samples]) -> Samples:
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks, axis=-1)


@lru_cache(maxsize=8)
def _build_fade_in(sample_count: int) -> Samples:
    return np.sin(np.linspace(0, np.pi / 2, sample_count, dtype=np.float32)) ** 2


def split_frames(samples: Samples, frame_length: int) -> Samples:
    """Return [..., frames, `frame_length`] without overlap. An incomplete last frame is omitted."""
    frame_count = samples.shape[-1] // frame_length
    return samples[..., : frame_count * frame_length].reshape(*samples.shape[:-1], frame_count, frame_length)
