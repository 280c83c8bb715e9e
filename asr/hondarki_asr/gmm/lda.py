"""Linear discriminant analysis of spliced features."""

import numpy as np


def compute_lda_matrix(class_sums: np.ndarray, scatter: np.ndarray, output_dimension: int) -> np.ndarray:
    """Return the LDA projection, of shape [input dimension, `output_dimension`].

    A row of `class_sums` is a class's frame count followed by its feature sums. `scatter` is the sum of
    the outer products of all frames.
    """
    class_counts, feature_sums = class_sums[:, :1], class_sums[:, 1:]
    frame_count = class_counts.sum()
    global_mean = feature_sums.sum(axis=0) / frame_count
    class_mean_scatter = (feature_sums / np.maximum(class_counts, 1)).T @ feature_sums / frame_count
    within_covariance = scatter / frame_count - class_mean_scatter
    within_covariance += (
        1e-6 * np.trace(within_covariance) / len(within_covariance) * np.eye(len(within_covariance))
    )
    whitening_matrix = np.linalg.inv(np.linalg.cholesky(within_covariance))
    between_covariance = class_mean_scatter - np.outer(global_mean, global_mean)
    _, eigenvectors = np.linalg.eigh(whitening_matrix @ between_covariance @ whitening_matrix.T)
    return (whitening_matrix.T @ eigenvectors[:, ::-1][:, :output_dimension]).astype(np.float32)
