"""Training of a log-linear ranker over candidates that are represented as feature lists."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

_MIN_FEATURE_WEIGHT = 0.02
_MAX_ITERATIONS = 100


def train_ranker(
    examples: Sequence[tuple[list[list[str]], int, float]], l2_penalty: float
) -> dict[str, float]:
    """Return the feature weights. Each example is (candidates, gold candidate index, example weight)."""
    from scipy.optimize import minimize
    from scipy.sparse import csr_array

    if not examples:
        return {}
    candidates = [features for example_candidates, _, _ in examples for features in example_candidates]
    feature_to_index: dict[str, int] = {}
    feature_indices = [
        feature_to_index.setdefault(feature, len(feature_to_index))
        for feature in chain.from_iterable(candidates)
    ]
    feature_matrix = csr_array(
        (np.ones(len(feature_indices)), feature_indices, np.cumsum([0, *map(len, candidates)]))
    )
    candidate_counts = np.array([len(example[0]) for example in examples])
    start_indices = np.cumsum(candidate_counts) - candidate_counts
    gold_indices = start_indices + [example[1] for example in examples]
    example_weights = np.array([example[2] for example in examples])

    def compute_loss_and_gradient(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        scores = feature_matrix @ weights
        log_probabilities = scores - np.repeat(np.logaddexp.reduceat(scores, start_indices), candidate_counts)
        score_gradients = np.exp(log_probabilities) * np.repeat(example_weights, candidate_counts)
        score_gradients[gold_indices] -= example_weights
        loss = l2_penalty / 2 * weights @ weights - example_weights @ log_probabilities[gold_indices]
        return loss, score_gradients @ feature_matrix + l2_penalty * weights

    solution = minimize(
        compute_loss_and_gradient,
        np.zeros(len(feature_to_index)),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": _MAX_ITERATIONS},
    )
    return {
        feature: round(weight, 2)
        for feature, weight in zip(feature_to_index, solution.x.tolist(), strict=True)
        if abs(weight) >= _MIN_FEATURE_WEIGHT
    }
