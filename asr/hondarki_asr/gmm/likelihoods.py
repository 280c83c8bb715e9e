"""Numba kernels for Gaussian mixtures: log likelihoods for decoding and statistics for training."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.extending import overload

from hondarki_asr.decoder.decodable import fill_score_window
from hondarki_asr.decoder.jit import cached_njit
from hondarki_asr.gmm.simd import SIMD_WIDTH, broadcast_scalar, compute_maximum, load_vector, store_vector

_LOG_2 = np.log(2)


class PackedMixtures(NamedTuple):
    """Mixtures in the kernels' layout: log density = constant - sum((x * scale + shift) ** 2)."""

    offsets: np.ndarray
    constants: np.ndarray
    terms: np.ndarray
    """[Gaussian, dimension, (scale, shift)]."""


class MixtureScores(NamedTuple):
    """Frame scores that are computed only for the states that the search reaches."""

    shape: tuple[int, int]
    mixtures: PackedMixtures
    features: np.ndarray
    """[dimension, frame], padded with SIMD_WIDTH frames."""


def create_mixture_scores(mixtures: PackedMixtures, features: np.ndarray) -> MixtureScores:
    transposed_features = np.zeros((features.shape[1], len(features) + SIMD_WIDTH), np.float32)
    transposed_features[:, : len(features)] = features.T
    return MixtureScores((len(features), len(mixtures.offsets) - 1), mixtures, transposed_features)


@njit(_nrt=False, forceinline=True)
def _subtract_squared_deviation(
    log_density: Any, feature_vector: Any, terms: np.ndarray, gaussian_index: int, dimension: int
) -> Any:
    scale = broadcast_scalar(terms[gaussian_index, dimension, 0])
    deviation = feature_vector * scale + broadcast_scalar(terms[gaussian_index, dimension, 1])
    return log_density - deviation * deviation


@njit(_nrt=False, forceinline=True)
def _compute_log_density_pair(
    mixtures: PackedMixtures,
    first_gaussian: int,
    second_gaussian: int,
    features: np.ndarray,
    start_frame: int,
) -> tuple[Any, Any]:
    """Return the log densities of two Gaussians for SIMD_WIDTH frames from `start_frame`.

    Even and odd dimensions are summed separately: four independent accumulators saturate the CPU pipeline.
    """
    terms, dimension_count = mixtures.terms, len(features)
    first_even_sum = broadcast_scalar(mixtures.constants[first_gaussian])
    second_even_sum = broadcast_scalar(mixtures.constants[second_gaussian])
    first_odd_sum = second_odd_sum = broadcast_scalar(0)
    for pair_index in range(dimension_count >> 1):
        even_index, odd_index = np.uint64(2 * pair_index), np.uint64(2 * pair_index + 1)
        even_vector = load_vector(features, even_index, start_frame)
        odd_vector = load_vector(features, odd_index, start_frame)
        first_even_sum = _subtract_squared_deviation(
            first_even_sum, even_vector, terms, first_gaussian, even_index
        )
        second_even_sum = _subtract_squared_deviation(
            second_even_sum, even_vector, terms, second_gaussian, even_index
        )
        first_odd_sum = _subtract_squared_deviation(
            first_odd_sum, odd_vector, terms, first_gaussian, odd_index
        )
        second_odd_sum = _subtract_squared_deviation(
            second_odd_sum, odd_vector, terms, second_gaussian, odd_index
        )
    if dimension_count & 1:
        last_index = np.uint64(dimension_count - 1)
        even_vector = load_vector(features, last_index, start_frame)
        first_even_sum = _subtract_squared_deviation(
            first_even_sum, even_vector, terms, first_gaussian, last_index
        )
        second_even_sum = _subtract_squared_deviation(
            second_even_sum, even_vector, terms, second_gaussian, last_index
        )
    return first_even_sum + first_odd_sum, second_even_sum + second_odd_sum


@njit(_nrt=False, forceinline=True)
def _approximate_log_add(left: Any, right: Any) -> Any:
    """Return log(exp(left) + exp(right)) within 0.02.

    The correction to the maximum is a quartic whose value and slope are exact where left == right.
    """
    correction = compute_maximum(
        broadcast_scalar(1)
        - compute_maximum(left - right, right - left) * broadcast_scalar(1 / (8 * _LOG_2)),
        broadcast_scalar(0),
    )
    correction = correction * correction
    return compute_maximum(left, right) + correction * correction * broadcast_scalar(_LOG_2)


@overload(fill_score_window, jit_options={"_nrt": False}, strict=False)
def _fill_window_from_mixtures(scores: Any, column: Any, frame: Any, windows: Any) -> Any:
    def fill_window(scores: MixtureScores, column: int, frame: int, windows: np.ndarray) -> None:
        mixtures = scores.mixtures
        end_index = mixtures.offsets[column + 1]
        log_likelihood = broadcast_scalar(-1e30)
        for gaussian_index in range(mixtures.offsets[column], end_index, 2):
            first_density, second_density = _compute_log_density_pair(
                mixtures,
                np.uint32(gaussian_index),
                np.uint32(min(gaussian_index + 1, end_index - 1)),
                scores.features,
                frame,
            )
            log_likelihood = _approximate_log_add(
                log_likelihood,
                _approximate_log_add(first_density, second_density)
                if gaussian_index + 1 < end_index
                else first_density,
            )
        store_vector(windows, column, 0, log_likelihood)

    return fill_window if getattr(scores, "instance_class", None) is MixtureScores else None


@njit(_nrt=False, forceinline=True)
def _approximate_exp(exponent: Any) -> Any:
    """Return (1 + exponent / 64) ** 64 for exponent <= 0. Tiny values flush to 0: subnormals are slow."""
    power = compute_maximum(broadcast_scalar(1) + exponent * broadcast_scalar(1 / 64), broadcast_scalar(0.5))
    for _ in range(6):
        power = power * power
    return compute_maximum(power - broadcast_scalar(1e-4), broadcast_scalar(0))


@njit(_nrt=False)
def _compute_posteriors(
    mixtures: PackedMixtures, state: int, feature_tile: np.ndarray, posteriors: np.ndarray
) -> None:
    """Fill row i of `posteriors` with the posteriors of the state's Gaussian i for the tile's frames.

    The last row receives the index of each frame's best Gaussian.
    """
    first_gaussian = mixtures.offsets[state]
    gaussian_count = mixtures.offsets[state + 1] - mixtures.offsets[state]
    max_log_density = broadcast_scalar(-1e30)
    for i in range(0, gaussian_count, 2):
        first_density, second_density = _compute_log_density_pair(
            mixtures,
            np.uint32(first_gaussian + i),
            np.uint32(first_gaussian + min(i + 1, gaussian_count - 1)),
            feature_tile,
            0,
        )
        store_vector(posteriors, i, 0, first_density)
        store_vector(posteriors, i + 1, 0, second_density)
        max_log_density = compute_maximum(max_log_density, compute_maximum(first_density, second_density))
    normalizer = best_indices = broadcast_scalar(0)
    for i in range(gaussian_count):
        log_ratio = load_vector(posteriors, i, 0) - max_log_density
        best_indices = compute_maximum(best_indices, broadcast_scalar(i) + log_ratio * broadcast_scalar(1e20))
        store_vector(posteriors, i, 0, _approximate_exp(log_ratio))
        normalizer = normalizer + _approximate_exp(log_ratio)
    for i in range(gaussian_count):
        store_vector(posteriors, i, 0, load_vector(posteriors, i, 0) / normalizer)
    store_vector(posteriors, len(posteriors) - 1, 0, best_indices)


@cached_njit(nogil=True, _nrt=False, error_model="numpy")
def _accumulate_moments(
    mixtures: PackedMixtures,
    features: np.ndarray,
    moment_features: np.ndarray,
    frame_order: np.ndarray,
    state_offsets: np.ndarray,
    scratch_buffers: tuple[np.ndarray, np.ndarray, np.ndarray],
    moments: np.ndarray,
    best_gaussians: np.ndarray,
) -> None:
    """Accumulate `moments` and fill `best_gaussians`, in tiles of SIMD_WIDTH frames.

    `frame_order` must sort the frames by state.
    """
    feature_tile, posteriors, frame_moments = scratch_buffers
    dimension_count = moment_features.shape[1]
    for state in range(len(state_offsets) - 1):
        first_gaussian = mixtures.offsets[state]
        for tile_start in range(state_offsets[state], state_offsets[state + 1], SIMD_WIDTH):
            lane_count = min(SIMD_WIDTH, state_offsets[state + 1] - tile_start)
            for lane in range(lane_count):
                frame = frame_order[np.uint32(tile_start + lane)]
                for dimension in range(features.shape[1]):
                    feature_tile[dimension, lane] = features[frame, dimension]
                for dimension in range(dimension_count):
                    value = moment_features[frame, dimension]
                    frame_moments[lane, np.uint32(1 + dimension)] = value
                    frame_moments[lane, np.uint32(1 + dimension_count + dimension)] = value * value
            _compute_posteriors(mixtures, state, feature_tile, posteriors)
            for lane in range(lane_count):
                best_gaussians[frame_order[tile_start + lane]] = first_gaussian + int(
                    posteriors[len(posteriors) - 1, lane]
                )
            for i in range(mixtures.offsets[state + 1] - first_gaussian if dimension_count else 0):
                for column in range(0, frame_moments.shape[1], SIMD_WIDTH):
                    moment_sums = load_vector(moments, first_gaussian + i, column)
                    for lane in range(lane_count):
                        moment_sums = moment_sums + broadcast_scalar(posteriors[i, lane]) * load_vector(
                            frame_moments, lane, column
                        )
                    store_vector(moments, first_gaussian + i, column, moment_sums)


def _run_expectation_step(
    mixtures: PackedMixtures, features: np.ndarray, states: np.ndarray, moment_features: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    frame_order = np.argsort(states.astype(np.uint16), kind="stable").astype(np.uint32)
    state_offsets = np.concatenate([[0], np.cumsum(np.bincount(states, minlength=len(mixtures.offsets) - 1))])
    moment_count = 1 + 2 * moment_features.shape[1]
    feature_tile = np.zeros((features.shape[1], SIMD_WIDTH), np.float32)
    posteriors = np.empty((np.diff(mixtures.offsets).max() + 2, SIMD_WIDTH), np.float32)
    frame_moments = np.ones((SIMD_WIDTH, moment_count + -moment_count % SIMD_WIDTH), np.float32)
    moments = np.zeros((len(mixtures.constants), frame_moments.shape[1]), np.float32)
    best_gaussians = np.empty(len(features), np.int32)
    _accumulate_moments(
        mixtures,
        features,
        moment_features,
        frame_order,
        state_offsets,
        (feature_tile, posteriors, frame_moments),
        moments,
        best_gaussians,
    )
    return moments[:, :moment_count], best_gaussians


def compute_gaussian_moments(
    mixtures: PackedMixtures, features: np.ndarray, states: np.ndarray, moment_features: np.ndarray
) -> np.ndarray:
    """Return each Gaussian's occupancy and its weighted sums and sums of squares of `moment_features`."""
    return _run_expectation_step(mixtures, features, states, moment_features)[0]


def find_best_gaussians(mixtures: PackedMixtures, features: np.ndarray, states: np.ndarray) -> np.ndarray:
    return _run_expectation_step(mixtures, features, states, np.zeros((len(features), 0), np.float32))[1]
