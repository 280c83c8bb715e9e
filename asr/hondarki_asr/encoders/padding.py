"""Approximates the silence that pads a Whisper input to 30 s with a few representative frames.

Whisper uses the padding frames as registers, and encodes a short clip poorly without them. Most of the 1,500
frames are redundant, however. They are clustered, one representative per cluster is computed, and attention
weights it by the cluster size.
"""

from typing import NamedTuple

import numpy as np

PADDING_CLUSTER_COUNT = 48
_ADJACENT_CLUSTER_SIZES = np.array([1, 1, 2, 4, 8, 16])
"""Sizes of the clusters immediately after the speech, where consecutive frames still differ."""


class PaddingClusters(NamedTuple):
    groups: np.ndarray
    """Each position's cluster id."""
    distances: np.ndarray
    """Each position's mean squared distance to the members of its cluster."""

    @classmethod
    def from_states(cls, states: np.ndarray) -> PaddingClusters:
        """Cluster the positions by the encoder `states` of one short clip, of shape [positions, features]."""
        from scipy.cluster.hierarchy import fcluster, linkage
        from scipy.spatial.distance import squareform

        gram_matrix = (states @ states.T).astype(np.float64)
        squared_distances = np.maximum(
            gram_matrix.diagonal()[:, None] + gram_matrix.diagonal() - 2 * gram_matrix, 0
        )
        linkage_matrix = linkage(squareform(np.sqrt(squared_distances), checks=False), "ward")
        cluster_ids = fcluster(linkage_matrix, PADDING_CLUSTER_COUNT, "maxclust")
        is_same_cluster = cluster_ids[:, None] == cluster_ids
        return cls(
            cluster_ids.astype(np.int16),
            ((squared_distances * is_same_cluster).sum(1) / is_same_cluster.sum(1)).astype(np.float32),
        )

    def select_representatives(self, frame_count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the positions to compute after `frame_count` speech frames, and their cluster sizes."""
        boundaries = np.unique(
            np.minimum(frame_count + np.cumsum([0, *_ADJACENT_CLUSTER_SIZES]), len(self.groups))
        )
        distant_positions = boundaries[-1] + np.argsort(self.distances[boundaries[-1] :], kind="stable")
        _, medoid_indices, cluster_sizes = np.unique(
            self.groups[distant_positions], return_index=True, return_counts=True
        )
        positions = np.append((boundaries[:-1] + boundaries[1:]) // 2, distant_positions[medoid_indices])
        return positions, np.append(np.diff(boundaries), cluster_sizes)
