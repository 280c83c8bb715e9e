"""The HMM or CTC topology that the graph compiler takes from an acoustic model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

SILENCE_INDEX = 0
"""The index of silence in every phone list. It is also the context at either end of a recording."""
SILENCE_NAME = "<sil>"
BLANK_INDEX = 0
"""The column of the blank in a CTC model's scores."""

# A symbol is a phone's index, shifted left by FLAG_BIT_COUNT, combined with these flags.
WORD_BEGIN_FLAG, WORD_END_FLAG, CONTEXT_BOUNDARY_FLAG, PAUSE_FLAG = 1, 2, 4, 8
FLAG_BIT_COUNT = 4
WORD_POSITION_MASK = WORD_BEGIN_FLAG | WORD_END_FLAG
PAUSE_SYMBOL = SILENCE_INDEX << FLAG_BIT_COUNT | PAUSE_FLAG


class Topology(NamedTuple):
    """Each phone is a left-to-right chain of states. A state reads one column of the frame scores."""

    phones: tuple[str, ...]
    columns: np.ndarray
    """[phone, word position, left phone, right phone, state]. An axis that the model ignores has size 1."""
    self_loop_costs: np.ndarray
    """For each column, the cost of its state's self-loop."""
    forward_costs: np.ndarray
    is_ctc: bool = False
    """The last state is a blank, which is optional except between equal phones."""

    def get_state_columns(
        self, symbols: np.ndarray, left_contexts: np.ndarray, right_contexts: np.ndarray
    ) -> np.ndarray:
        """Return the score columns of each symbol's states in its phonetic context."""
        phone_count = len(self.phones)
        column_table = np.broadcast_to(
            self.columns,
            (phone_count, WORD_POSITION_MASK + 1, phone_count, phone_count, self.columns.shape[-1]),
        )
        return column_table[
            symbols >> FLAG_BIT_COUNT, symbols & WORD_POSITION_MASK, left_contexts, right_contexts
        ]


def build_ctc_topology(phones: Sequence[str]) -> Topology:
    """Return the topology of a model whose score columns are the blank followed by `phones`."""
    column_count = len(phones) + 1
    columns = np.stack([np.arange(column_count), np.full(column_count, BLANK_INDEX)], axis=-1).astype(
        np.int16
    )
    zero_costs = np.zeros(column_count, np.float32)
    return Topology(
        (SILENCE_NAME, *phones),
        columns.reshape(column_count, 1, 1, 1, 2),
        zero_costs,
        zero_costs,
        is_ctc=True,
    )
