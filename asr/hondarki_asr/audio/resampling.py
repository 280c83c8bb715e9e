"""Sample rate conversion of [samples] or [channels, samples] arrays."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np

from hondarki_asr.audio.blocks import Samples, defer_truncation_error


def resample_audio(samples: Samples, source_rate: int, target_rate: int) -> Samples:
    return (
        samples
        if source_rate == target_rate
        else np.concatenate([*_resample_blocks([samples], source_rate, target_rate)]).clip(-1, 1)
    )


def resample_runs(rate_block_pairs: Iterable[tuple[int, Samples]], target_rate: int) -> Iterator[Samples]:
    """Resample a stream of (sample rate, block) pairs, whose rate can change."""
    with defer_truncation_error(rate_block_pairs) as readable_pairs:
        for source_rate, pairs in groupby(readable_pairs, key=itemgetter(0)):
            blocks = map(itemgetter(1), pairs)
            yield from (
                blocks if source_rate == target_rate else _resample_blocks(blocks, source_rate, target_rate)
            )


def _resample_blocks(blocks: Iterable[Samples], source_rate: int, target_rate: int) -> Iterator[Samples]:
    import soxr

    resampler = None
    try:
        for block in blocks:
            channel_count = len(block) if block.ndim > 1 else 1
            resampler = resampler or soxr.ResampleStream(source_rate, target_rate, channel_count)
            yield resampler.resample_chunk(np.ascontiguousarray(block.T)).T
        if resampler:
            yield resampler.resample_chunk(block.T[:0], last=True).T
    finally:
        # A traceback keeps this frame alive, and nanobind reports a resampler that is alive at exit.
        del resampler
