"""Tying triphone states with decision trees, whose questions come from clustering the phones."""

import heapq
from itertools import count
from typing import NamedTuple

import numpy as np

from hondarki_asr.fst.topology import SILENCE_INDEX, WORD_BEGIN_FLAG, WORD_END_FLAG
from hondarki_asr.gmm.mixtures import compute_variance_floor, unpack_moments

MIN_LEAF_FRAMES = 100
_PHONE_AXIS, _POSITION_AXIS, _LEFT_CONTEXT_AXIS, _RIGHT_CONTEXT_AXIS, _STATE_AXIS = range(5)


class ContextStatistics(NamedTuple):
    """The moments of each state in each context that was heard. A key is a flat index into the table."""

    keys: np.ndarray
    moments: np.ndarray

    def add_statistics(self, other: ContextStatistics) -> ContextStatistics:
        keys = np.union1d(self.keys, other.keys)
        moments = np.zeros((len(keys), self.moments.shape[1]))
        for part in (self, other):
            moments[np.searchsorted(keys, part.keys)] += part.moments
        return ContextStatistics(keys, moments)


def sum_rows_by_group(group_indices: np.ndarray, rows: np.ndarray, group_count: int) -> np.ndarray:
    """The rows of each group, added up."""
    order = np.argsort(group_indices, kind="stable")
    starts = np.flatnonzero(np.diff(group_indices[order], prepend=-1))
    sums = np.zeros((group_count, rows.shape[1]))
    sums[group_indices[order[starts]]] = np.add.reduceat(rows[order], starts)
    return sums


def _compute_log_likelihood(moments: np.ndarray, min_variance: np.ndarray) -> np.ndarray:
    """The log likelihood of one Gaussian, less what does not depend on how frames are shared out."""
    counts, _, variances = unpack_moments(moments)
    return -0.5 * counts[..., 0] * np.log(np.maximum(variances, min_variance)).sum(axis=-1)


def _cluster_phones(moments: np.ndarray, min_variance: np.ndarray) -> list[np.ndarray]:
    """Each phone, and each set formed while merging the two likest sets until one is left."""
    sets = list(np.eye(len(moments), dtype=bool))
    members, moments = list(sets), moments.copy()
    own = _compute_log_likelihood(moments, min_variance)
    losses = np.stack(
        [
            own + own[index] - _compute_log_likelihood(moments + moments[index], min_variance)
            for index in range(len(own))
        ]
    )
    np.fill_diagonal(losses, np.inf)
    for _ in range(len(own) - 2):
        kept, gone = divmod(int(losses.argmin()), len(own))
        members[kept] = members[kept] | members[gone]
        sets.append(members[kept])
        moments[kept] += moments[gone]
        own[kept] = _compute_log_likelihood(moments[kept], min_variance)
        losses[gone] = losses[:, gone] = np.inf
        merged = own + own[kept] - _compute_log_likelihood(moments + moments[kept], min_variance)
        losses[kept] = losses[:, kept] = np.where(losses[kept] < np.inf, merged, np.inf)
    return sets


def tie_states(
    context_statistics: ContextStatistics, table_shape: tuple[int, ...], max_leaf_count: int
) -> np.ndarray:
    """The table from context to tied state: the best split anywhere is made until there are `leaves`."""
    values = np.unravel_index(context_statistics.keys, table_shape)
    phones, states = table_shape[_PHONE_AXIS], table_shape[_STATE_AXIS]
    floor = compute_variance_floor(context_statistics.moments)
    roots = values[_PHONE_AXIS] * states + values[_STATE_AXIS]
    by_state = sum_rows_by_group(roots, context_statistics.moments, phones * states).reshape(
        phones, states, -1
    )
    sets = np.unique(
        [one for state in range(states) for one in _cluster_phones(by_state[:, state], floor)], axis=0
    )
    positions = np.array(
        [np.arange(table_shape[_POSITION_AXIS]) & flag > 0 for flag in (WORD_BEGIN_FLAG, WORD_END_FLAG)]
    )
    questions = [
        (axis, answer)
        for axis, answers in (
            (_POSITION_AXIS, positions),
            (_LEFT_CONTEXT_AXIS, sets),
            (_RIGHT_CONTEXT_AXIS, sets),
        )
        for answer in answers
    ]
    answers = np.stack([answer[values[axis]] for axis, answer in questions], axis=1)

    table = np.broadcast_to(
        np.arange(phones * states, dtype=np.int16).reshape(phones, 1, 1, 1, states), table_shape
    ).copy()
    splits: list[tuple[float, int, int, np.ndarray]] = []

    def consider(leaf: int, rows: np.ndarray) -> None:
        moments = context_statistics.moments[rows]
        total = moments.sum(axis=0)
        frames = moments[:, 0] @ answers[rows]
        allowed = np.flatnonzero(np.minimum(frames, total[0] - frames) >= MIN_LEAF_FRAMES)
        if len(allowed):
            yes = answers[rows][:, allowed].T @ moments
            gains = (
                _compute_log_likelihood(yes, floor)
                + _compute_log_likelihood(total - yes, floor)
                - _compute_log_likelihood(total, floor)
            )
            heapq.heappush(splits, (-gains.max(), leaf, allowed[gains.argmax()], rows))

    for root in range(phones * states):
        if root // states != SILENCE_INDEX:
            consider(root, np.flatnonzero(roots == root))
    for new_leaf in count(phones * states):
        if new_leaf >= max_leaf_count or not splits:
            break
        _, leaf, question, rows = heapq.heappop(splits)
        axis, answer = questions[question]
        own = table[values[_PHONE_AXIS][rows[0]], ..., values[_STATE_AXIS][rows[0]]]
        own[
            (own == leaf)
            & answer.reshape(
                [
                    -1 if other == axis else 1
                    for other in (_POSITION_AXIS, _LEFT_CONTEXT_AXIS, _RIGHT_CONTEXT_AXIS)
                ]
            )
        ] = new_leaf
        consider(leaf, rows[~answers[rows, question]])
        consider(new_leaf, rows[answers[rows, question]])
    return table
