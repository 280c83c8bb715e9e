"""Utterance-level bootstrap confidence intervals and a paired permutation test."""

import numpy as np
from numpy.typing import ArrayLike

REPLICATE_COUNT = 10_000
_REPLICATES_PER_BATCH = 500


def bootstrap_rate_interval(error_counts: ArrayLike, reference_lengths: ArrayLike) -> tuple[float, float]:
    """Return the 95% percentile interval of 100 * errors / length, resampling utterances with replacement."""
    # Utterances with equal counts are interchangeable, so the cost does not grow with the corpus.
    unique_pairs, pair_counts = np.unique(
        np.column_stack([error_counts, reference_lengths]), axis=0, return_counts=True
    )
    rng = np.random.default_rng(0)
    resampled_batches = (
        rng.multinomial(pair_counts.sum(), pair_counts / pair_counts.sum(), _REPLICATES_PER_BATCH)
        for _ in range(REPLICATE_COUNT // _REPLICATES_PER_BATCH)
    )
    replicate_totals = np.concatenate([batch @ unique_pairs for batch in resampled_batches])
    lower_bound, upper_bound = np.percentile(
        100 * replicate_totals[:, 0] / np.maximum(replicate_totals[:, 1], 1), [2.5, 97.5]
    )
    return float(lower_bound), float(upper_bound)


def compute_sign_flip_p_value(differences: ArrayLike) -> float:
    """Return the two-sided p-value of the sum of `differences` under random per-utterance sign flips."""
    difference_array = np.asarray(differences)
    rng = np.random.default_rng(0)
    replicate_totals = np.zeros(REPLICATE_COUNT, np.int64)
    for magnitude, utterance_count in zip(
        *np.unique(np.abs(difference_array), return_counts=True), strict=True
    ):
        replicate_totals += magnitude * (
            2 * rng.binomial(utterance_count, 0.5, REPLICATE_COUNT) - utterance_count
        )
    extreme_count = np.count_nonzero(np.abs(replicate_totals) >= abs(difference_array.sum()))
    return float((1 + extreme_count) / (1 + REPLICATE_COUNT))
