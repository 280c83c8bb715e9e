"""Feature-space maximum likelihood linear regression (fMLLR), for speaker adaptation."""

import numpy as np

from hondarki_asr.gmm.mixtures import GaussianMixtures
from hondarki_asr.gmm.transform_estimation import TransformStatistics, compute_weighted_scatters

FMLLR_PRIOR_FRAMES = 200.0
"""The weight, in frames, of the prior that smooths a speaker's transform toward the identity."""


def _append_bias_column(features: np.ndarray) -> np.ndarray:
    return np.concatenate([features, np.ones((len(features), 1), features.dtype)], axis=1)


def compute_fmllr_statistics(
    mixtures: GaussianMixtures, features: np.ndarray, gaussian_indices: np.ndarray
) -> TransformStatistics:
    precisions, extended_features = 1 / mixtures.variances[gaussian_indices], _append_bias_column(features)
    linear_term = (precisions * mixtures.means[gaussian_indices]).T @ extended_features
    return TransformStatistics(
        len(features), linear_term, compute_weighted_scatters(precisions, extended_features)
    )


def compute_fmllr_prior(mixtures: GaussianMixtures) -> TransformStatistics:
    """Return the expected statistics of frames sampled from the model. Their optimum is the identity."""
    occupancies = FMLLR_PRIOR_FRAMES * mixtures.weights / mixtures.weights.sum()
    precisions, extended_means = (
        occupancies[:, None] / mixtures.variances,
        _append_bias_column(mixtures.means),
    )
    quadratic_term = compute_weighted_scatters(precisions, extended_means)
    diagonal_indices = np.arange(mixtures.means.shape[1])
    quadratic_term[:, diagonal_indices, diagonal_indices] += precisions.T @ mixtures.variances
    return TransformStatistics(
        FMLLR_PRIOR_FRAMES, (precisions * mixtures.means).T @ extended_means, quadratic_term
    )


def apply_fmllr_transform(features: np.ndarray, transform: np.ndarray) -> np.ndarray:
    return features @ transform[:, :-1].T + transform[:, -1]
