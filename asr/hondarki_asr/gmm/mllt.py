"""Statistics for the maximum likelihood linear transform (MLLT)."""

import numpy as np

from hondarki_asr.gmm.mixtures import GaussianMixtures
from hondarki_asr.gmm.transform_estimation import TransformStatistics, compute_weighted_scatters


def compute_mllt_statistics(
    mixtures: GaussianMixtures, features: np.ndarray, gaussian_indices: np.ndarray
) -> TransformStatistics:
    quadratic_term = compute_weighted_scatters(
        1 / mixtures.variances[gaussian_indices], features - mixtures.means[gaussian_indices]
    )
    return TransformStatistics(len(features), np.zeros(quadratic_term.shape[:2]), quadratic_term)
