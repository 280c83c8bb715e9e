"""Diagonal Gaussian mixtures, one for each tied state, and their re-estimation."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hondarki_asr.gmm.likelihoods import PackedMixtures

VARIANCE_FLOOR_FRACTION = 0.01
"""A fraction of the global variance."""
VARIANCE_PRIOR_FRAMES = 80.0
MIN_GAUSSIAN_FRAMES = 5.0
FRAMES_PER_NEW_GAUSSIAN = 20.0
OCCUPANCY_POWER = 0.3
SPLIT_PERTURBATION_FACTOR = 0.2


def unpack_moments(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the counts, means and variances of the moments along the last axis."""
    counts, dimension_count = moments[..., :1], moments.shape[-1] // 2
    normalized_moments = moments[..., 1:] / np.maximum(counts, 1e-10)
    means = normalized_moments[..., :dimension_count]
    return counts, means, normalized_moments[..., dimension_count:] - means**2


def compute_variance_floor(moments: np.ndarray) -> np.ndarray:
    return VARIANCE_FLOOR_FRACTION * unpack_moments(moments.sum(axis=0, dtype=np.float64))[2] + 1e-6


@dataclass(frozen=True)
class GaussianMixtures:
    offsets: np.ndarray
    """The Gaussians of state s are offsets[s]:offsets[s + 1]."""
    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @classmethod
    def from_moments(cls, moments: np.ndarray) -> GaussianMixtures:
        """Create one Gaussian per row of `moments`. A row without data gets the global Gaussian."""
        pooled_moments = moments.sum(axis=0)
        _, means, variances = unpack_moments(moments + pooled_moments / pooled_moments[0])
        offsets = np.arange(len(moments) + 1, dtype=np.int32)
        return cls(
            offsets, np.ones(len(moments)), means, np.maximum(variances, compute_variance_floor(moments))
        )

    @cached_property
    def state_indices(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    @cached_property
    def packed_parameters(self) -> PackedMixtures:
        variances = self.variances.astype(np.float32)
        terms = np.empty((*variances.shape, 2), np.float32)
        terms[..., 0] = scales = np.sqrt(0.5 / variances)
        terms[..., 1] = -self.means * scales
        constants = np.log(self.weights) - 0.5 * np.log(2 * np.pi * variances).sum(axis=1)
        return PackedMixtures(self.offsets, constants.astype(np.float32), terms)

    def sum_by_state(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.offsets[:-1])

    def reestimate_parameters(self, moments: np.ndarray, use_pruning: bool = True) -> GaussianMixtures:
        """Return the maximum likelihood update. Variances are smoothed toward the state's pooled one."""
        counts, means, variances = unpack_moments(moments)
        state_counts = self.sum_by_state(counts)[self.state_indices]
        pooled_variances = self.sum_by_state(counts * variances)[self.state_indices] / np.maximum(
            state_counts, 1e-10
        )
        variances = (counts * variances + VARIANCE_PRIOR_FRAMES * pooled_variances) / (
            counts + VARIANCE_PRIOR_FRAMES
        )
        has_enough_frames = counts >= MIN_GAUSSIAN_FRAMES
        means = np.where(has_enough_frames, means, self.means)
        variances = np.where(
            has_enough_frames, np.maximum(variances, compute_variance_floor(moments)), self.variances
        )
        is_retained = (
            has_enough_frames[:, 0]
            | (self.sum_by_state(has_enough_frames[:, 0].astype(int)) == 0)[self.state_indices]
            | (not use_pruning)
        )
        weights = (counts[:, 0] + self.weights) * is_retained
        weights /= self.sum_by_state(weights)[self.state_indices]
        offsets = np.concatenate([[0], np.cumsum(is_retained)])[self.offsets].astype(np.int32)
        return GaussianMixtures(offsets, weights[is_retained], means[is_retained], variances[is_retained])

    def apply_map_adaptation(self, moments: np.ndarray, prior_frames: float) -> GaussianMixtures:
        """Return MAP estimates of the means and weights, with `prior_frames` of prior per Gaussian."""
        counts, means, _ = unpack_moments(moments)
        weights = counts[:, 0] + prior_frames * self.weights * np.diff(self.offsets)[self.state_indices]
        means = (counts * means + prior_frames * self.means) / (counts + prior_frames)
        return replace(self, weights=weights / self.sum_by_state(weights)[self.state_indices], means=means)

    def split_gaussians(
        self,
        state_occupancies: np.ndarray,
        target_gaussian_count: int,
        max_gaussians_per_state: int,
        rng: np.random.Generator,
    ) -> GaussianMixtures:
        """Split the Gaussians with the largest weights, toward a total of `target_gaussian_count`.

        The total is allocated to the states in proportion to their occupancy ** OCCUPANCY_POWER.
        """
        gaussian_counts = np.diff(self.offsets)
        ranks = np.arange(1, max_gaussians_per_state + 1)
        priorities = state_occupancies[:, None] ** OCCUPANCY_POWER / ranks
        priorities[ranks * FRAMES_PER_NEW_GAUSSIAN > state_occupancies[:, None]] = 0
        priorities[ranks <= gaussian_counts[:, None]] = np.inf
        priorities[ranks > 2 * gaussian_counts[:, None]] = 0
        selected_indices = np.argsort(-priorities.ravel(), kind="stable")[:target_gaussian_count]
        target_counts = np.bincount(
            selected_indices[priorities.ravel()[selected_indices] > 0] // max_gaussians_per_state,
            minlength=len(gaussian_counts),
        )

        weight_order = np.lexsort((-self.weights, self.state_indices))
        is_split = np.zeros(len(self.weights), bool)
        is_split[weight_order] = (
            np.arange(len(is_split)) - self.offsets[self.state_indices]
            < (target_counts - gaussian_counts)[self.state_indices]
        )
        copy_counts = 1 + is_split
        parent_indices = np.repeat(np.arange(len(is_split)), copy_counts)
        copy_offsets = np.concatenate([[0], np.cumsum(copy_counts)])
        means, first_copy_indices = self.means[parent_indices], copy_offsets[:-1][is_split]
        perturbations = (
            SPLIT_PERTURBATION_FACTOR
            * np.sqrt(self.variances[is_split])
            * rng.standard_normal(means[first_copy_indices].shape)
        )
        means[first_copy_indices] += perturbations
        means[first_copy_indices + 1] -= perturbations
        offsets = copy_offsets[self.offsets].astype(np.int32)
        return GaussianMixtures(
            offsets, (self.weights / copy_counts)[parent_indices], means, self.variances[parent_indices]
        )
