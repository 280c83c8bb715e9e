"""The compiled and closed-form parts of HMM training, against SciPy and synthetic ground truth."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from hondarki_asr.decoder.decodable import SCORE_WINDOW_FRAMES, fill_score_window
from hondarki_asr.gmm.fmllr import apply_fmllr_transform, compute_fmllr_prior, compute_fmllr_statistics
from hondarki_asr.gmm.lda import compute_lda_matrix
from hondarki_asr.gmm.likelihoods import compute_gaussian_moments, create_mixture_scores, find_best_gaussians
from hondarki_asr.gmm.mixtures import GaussianMixtures
from hondarki_asr.gmm.mllt import compute_mllt_statistics
from hondarki_asr.gmm.transform_estimation import estimate_transform
from hondarki_asr.training.gmm.tree import ContextStatistics, sum_rows_by_group, tie_states


def generate_mixtures(rng, dimension, gaussian_counts=(1, 2, 5)):
    weights = np.concatenate([rng.dirichlet(np.ones(gaussian_count)) for gaussian_count in gaussian_counts])
    shape = (len(weights), dimension)
    return GaussianMixtures(
        np.cumsum([0, *gaussian_counts], dtype=np.int32),
        weights,
        rng.normal(size=shape),
        0.5 + rng.random(shape),
    )


def compute_log_densities(mixtures, features):
    return np.log(mixtures.weights) + norm.logpdf(
        features[:, None], mixtures.means, np.sqrt(mixtures.variances)
    ).sum(-1)


def sample_features(mixtures, rng, frame_count):
    gaussian_indices = rng.integers(len(mixtures.weights), size=frame_count)
    features = rng.normal(mixtures.means[gaussian_indices], np.sqrt(mixtures.variances[gaussian_indices]))
    return features, gaussian_indices


@njit
def fill_score_window_jit(scores, column, start_frame, windows):
    fill_score_window(scores, column, start_frame, windows)


@given(st.integers(0, 10**6), st.sampled_from([1, 4, 39, 40]))
def test_frame_scores_match_mixture_log_densities(seed, dimension):
    rng = np.random.default_rng(seed)
    mixtures = generate_mixtures(rng, dimension)
    features = rng.normal(size=(20, dimension)).astype(np.float32)
    windows = np.zeros((3, SCORE_WINDOW_FRAMES), np.float32)
    for state in range(3):
        fill_score_window_jit(create_mixture_scores(mixtures.packed_parameters, features), state, 3, windows)
        log_densities = compute_log_densities(mixtures, features[3 : 3 + SCORE_WINDOW_FRAMES])
        expected = logsumexp(log_densities[:, mixtures.state_indices == state], axis=1)
        np.testing.assert_allclose(windows[state], expected, atol=0.06)


@given(st.integers(0, 10**6), st.sampled_from([3, 39, 40]))
def test_moments_are_weighted_by_posteriors(seed, dimension):
    rng = np.random.default_rng(seed)
    mixtures = generate_mixtures(rng, dimension)
    features = rng.normal(size=(70, dimension)).astype(np.float32)
    states = rng.integers(3, size=70).astype(np.int16)
    posteriors = softmax(
        np.where(
            mixtures.state_indices == states[:, None], compute_log_densities(mixtures, features), -np.inf
        ),
        axis=1,
    )
    frame_moments = np.concatenate([np.ones((70, 1)), features, features**2], axis=1)
    moments = compute_gaussian_moments(mixtures.packed_parameters, features, states, features)
    np.testing.assert_allclose(
        mixtures.sum_by_state(moments), sum_rows_by_group(states, frame_moments, 3), atol=1e-3
    )
    assert np.all(np.abs(moments - posteriors.T @ frame_moments) <= 0.01 * np.abs(frame_moments).sum(axis=0))
    assert (
        find_best_gaussians(mixtures.packed_parameters, features, states).tolist()
        == posteriors.argmax(axis=1).tolist()
    )


def test_gaussian_splitting_preserves_moments_and_respects_occupancy():
    rng = np.random.default_rng(0)
    mixtures = generate_mixtures(rng, 4)
    split_mixtures = mixtures.split_gaussians(np.array([30.0, 5000.0, 5000.0]), 11, 6, rng)
    assert np.diff(split_mixtures.offsets).tolist() == [1, 4, 6]
    for get_statistic in (lambda model: model.weights, lambda model: model.weights[:, None] * model.means):
        np.testing.assert_allclose(
            split_mixtures.sum_by_state(get_statistic(split_mixtures)),
            mixtures.sum_by_state(get_statistic(mixtures)),
        )


def test_map_adaptation_interpolates_means_by_occupancy():
    mixtures = GaussianMixtures(np.array([0, 1, 2]), np.ones(2), np.zeros((2, 1)), np.ones((2, 1)))
    adapted_mixtures = mixtures.apply_map_adaptation(
        np.array([[30.0, 120.0, 500.0], [0, 0, 0]]), prior_frames=10
    )
    assert adapted_mixtures.means.tolist() == [[3.0], [0.0]]


def test_fmllr_inverts_affine_distortion_and_prior_yields_identity():
    rng = np.random.default_rng(0)
    mixtures = generate_mixtures(rng, 4, (10, 10))
    clean_features, gaussian_indices = sample_features(mixtures, rng, 20_000)
    distorted_features = clean_features @ (np.eye(4) + 0.2 * rng.normal(size=(4, 4))) + 1.5
    restored_features = apply_fmllr_transform(
        distorted_features,
        estimate_transform(compute_fmllr_statistics(mixtures, distorted_features, gaussian_indices)),
    )
    assert np.abs(restored_features - clean_features).mean() < 0.015
    np.testing.assert_allclose(estimate_transform(compute_fmllr_prior(mixtures)), np.eye(4, 5), atol=1e-3)


def test_mllt_removes_correlation():
    rng = np.random.default_rng(0)
    mixtures = GaussianMixtures(np.array([0, 1]), np.ones(1), np.zeros((1, 3)), np.ones((1, 3)))
    features = rng.normal(size=(5000, 3)) @ rng.normal(size=(3, 3))
    transformed_features = (
        features @ estimate_transform(compute_mllt_statistics(mixtures, features, np.zeros(5000, int))).T
    )
    np.testing.assert_allclose(transformed_features.T @ transformed_features / 5000, np.eye(3), atol=1e-3)


def test_lda_recovers_discriminant_direction():
    rng = np.random.default_rng(0)
    class_labels = rng.integers(2, size=20_000)
    features = rng.normal(size=(20_000, 3)) * [10, 0.5, 1] + class_labels[:, None] * [0, 2, 0]
    class_sums = sum_rows_by_group(class_labels, np.concatenate([np.ones((20_000, 1)), features], axis=1), 2)
    np.testing.assert_allclose(
        np.abs(compute_lda_matrix(class_sums, features.T @ features, 1)[:, 0]), [0, 2, 0], atol=0.03
    )


def test_state_tying_splits_on_relevant_context_and_covers_unseen_contexts():
    # Phones 1 and 2 have similar means, as do 3 and 4. Left context 3 shifts phone 1; 4 never precedes 1.
    shape, phone_means = (5, 4, 5, 5, 1), [-9.0, 0.0, 0.1, 8.0, 8.1]
    seen_contexts = [
        (phone, 0, left_phone, right_phone, 0)
        for phone in range(5)
        for left_phone in range(4)
        for right_phone in range(5)
    ]
    seen_contexts = [context for context in seen_contexts if context[0] != 1 or context[2] != 0]
    means = np.array(
        [
            phone_means[phone] + 3 * (phone == 1 and left_phone == 3)
            for phone, _, left_phone, _, _ in seen_contexts
        ]
    )
    moments = 100 * np.stack([np.ones(len(seen_contexts)), means, means**2 + 1], axis=1)
    tied_states = tie_states(
        ContextStatistics(np.ravel_multi_index(np.transpose(seen_contexts), shape), moments), shape, 6
    )
    assert len(np.unique(tied_states)) == 6
    states_by_left_phone = [np.unique(tied_states[1, :, left_phone]).tolist() for left_phone in range(5)]
    assert states_by_left_phone[1] == states_by_left_phone[2] != states_by_left_phone[3]
    assert states_by_left_phone[4] in (states_by_left_phone[1], states_by_left_phone[3])
    assert tied_states.max() == pytest.approx(5)
