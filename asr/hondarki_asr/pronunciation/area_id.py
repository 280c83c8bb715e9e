"""Identifies a speaker's area from the decoded variants, and biases decoding toward that area's forms."""

import numpy as np

MIN_TOKEN_COUNT = 12
UNINFORMATIVE_TOKEN_FRACTION = 0.1
"""The fraction of tokens that are independent of the area: borrowed forms and first-pass errors."""
NO_AREA_PRIOR = 0.2
"""The prior probability that a speaker matches no single area."""


def estimate_area_probabilities(area_odds: np.ndarray) -> np.ndarray | None:
    """Return the area posteriors, given the decoded tokens' `area_odds` of shape [token, area].

    The remaining probability mass is that of no single area.
    """
    if len(area_odds) < MIN_TOKEN_COUNT or area_odds.shape[1] < 2:
        return None
    smoothed_odds = (1 - UNINFORMATIVE_TOKEN_FRACTION) * area_odds + UNINFORMATIVE_TOKEN_FRACTION
    log_likelihoods = np.log(smoothed_odds).sum(axis=0, dtype=np.float64)
    joint_log_probabilities = np.append(
        log_likelihoods + np.log((1 - NO_AREA_PRIOR) / area_odds.shape[1]), np.log(NO_AREA_PRIOR)
    )
    return np.exp(joint_log_probabilities - np.logaddexp.reduce(joint_log_probabilities))[:-1]


def compute_area_costs(area_odds: np.ndarray, area_probabilities: np.ndarray) -> np.ndarray:
    """Return the cost to add to each label for a speaker with these `area_probabilities`."""
    area_weights = ((1 - UNINFORMATIVE_TOKEN_FRACTION) * area_probabilities).astype(np.float32)
    return -np.log(area_odds @ area_weights + (1 - area_weights.sum()))
