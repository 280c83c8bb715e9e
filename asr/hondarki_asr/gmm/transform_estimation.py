"""Row-by-row estimation of linear feature transforms, shared by MLLT and fMLLR."""

from typing import NamedTuple

import numpy as np

from hondarki_asr.decoder.jit import cached_njit

ROW_UPDATE_ITERATION_COUNT = 20
_BLOCK_FRAMES = 256


class TransformStatistics(NamedTuple):
    """Sufficient statistics for a transform W.

    The objective is frame_count * log|W| + the sum over rows w of (w.linear_term - w.quadratic_term.w / 2).
    """

    frame_count: float
    linear_term: np.ndarray
    quadratic_term: np.ndarray

    def add_statistics(self, other: TransformStatistics) -> TransformStatistics:
        return TransformStatistics(
            self.frame_count + other.frame_count,
            self.linear_term + other.linear_term,
            self.quadratic_term + other.quadratic_term,
        )


@cached_njit(nogil=True, _nrt=False)
def _fill_packed_outer_products(vectors: np.ndarray, products: np.ndarray) -> None:
    for frame in range(len(vectors)):
        vector, row_offset = vectors[frame], 0
        for row in range(len(vector)):
            output_row, value = products[frame, row_offset:], vector[row]
            for column in range(row + 1):
                output_row[column] = value * vector[column]
            row_offset += row + 1


def compute_weighted_scatters(weights: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Return, for each column of `weights`, the weighted sum of the outer products of `vectors`."""
    row_indices, column_indices = np.tril_indices(vectors.shape[1])
    products = np.empty((_BLOCK_FRAMES, len(row_indices)), np.float32)
    weights, vectors = weights.astype(np.float32), np.ascontiguousarray(vectors, np.float32)
    packed_sums = np.zeros((weights.shape[1], len(row_indices)))
    for block_start in range(0, len(vectors), _BLOCK_FRAMES):
        block = vectors[block_start : block_start + _BLOCK_FRAMES]
        _fill_packed_outer_products(block, products)
        packed_sums += weights[block_start : block_start + _BLOCK_FRAMES].T @ products[: len(block)]
    scatters = np.empty((len(packed_sums), vectors.shape[1], vectors.shape[1]))
    scatters[:, row_indices, column_indices] = scatters[:, column_indices, row_indices] = packed_sums
    return scatters


@cached_njit(nogil=True, _nrt=False, fastmath=True, error_model="numpy")
def _update_transform_rows(
    frame_count: float,
    least_squares_rows: np.ndarray,
    quadratic_inverses: np.ndarray,
    transform: np.ndarray,
    cofactors: np.ndarray,
    direction_buffer: np.ndarray,
) -> None:
    """Update `transform` row by row (Gales, 1998).

    `cofactors` is maintained as the transposed inverse of the square part of `transform`.
    """
    row_count, column_count = transform.shape
    for _ in range(ROW_UPDATE_ITERATION_COUNT):
        for row in range(row_count):
            row_cofactors = cofactors[row]
            quadratic_coefficient = linear_coefficient = 0.0
            for i in range(column_count):
                value = 0.0
                for j in range(row_count):
                    value += quadratic_inverses[row, i, j] * row_cofactors[j]
                direction_buffer[i] = value
            for j in range(row_count):
                quadratic_coefficient += row_cofactors[j] * direction_buffer[j]
                linear_coefficient += row_cofactors[j] * least_squares_rows[row, j]
            discriminant_root = np.sqrt(
                linear_coefficient * linear_coefficient + 4 * quadratic_coefficient * frame_count
            )
            signed_root = discriminant_root if linear_coefficient >= 0 else -discriminant_root
            step_size = (signed_root - linear_coefficient) / (2 * quadratic_coefficient)
            for i in range(column_count):
                transform[row, i] = step_size * direction_buffer[i] + least_squares_rows[row, i]
            for j in range(row_count):
                row_cofactors[j] /= step_size * quadratic_coefficient + linear_coefficient
            for other_row in range(row_count):
                if other_row != row:
                    dot_product = 0.0
                    for j in range(row_count):
                        dot_product += cofactors[other_row, j] * transform[row, j]
                    for j in range(row_count):
                        cofactors[other_row, j] -= dot_product * row_cofactors[j]


def estimate_transform(statistics: TransformStatistics) -> np.ndarray:
    """Return the [output, input] transform. Its last column is a bias if `statistics` includes one."""
    row_count, column_count = statistics.linear_term.shape
    quadratic_inverses = np.linalg.inv(statistics.quadratic_term + 1e-6 * np.eye(column_count))
    least_squares_rows = (quadratic_inverses @ statistics.linear_term[..., None])[..., 0]
    transform = np.eye(row_count, column_count)
    _update_transform_rows(
        float(statistics.frame_count),
        least_squares_rows,
        quadratic_inverses,
        transform,
        np.eye(row_count),
        np.empty(column_count),
    )
    return transform.astype(np.float32)
