"""The back-off automaton that decoders query."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

BOS_TOKEN, EOS_TOKEN, UNK_TOKEN = "<s>", "</s>", "<unk>"
ZERO_PROBABILITY_COST = 99 * float(np.log(10))
"""The cost of a zero-probability event: ARPA's log10 value of -99."""


@dataclass(frozen=True, eq=False)
class NgramModel:
    """A back-off automaton. State s has the arcs offsets[s]:offsets[s + 1], sorted by word. Costs are -ln p.

    A word without an arc costs the state's back-off cost plus its cost in the back-off state. Every back-off
    chain ends in state 0, the empty history, whose arc i is word i.
    """

    vocabulary: list[str]
    start_state: int
    offsets: NDArray[np.int32]
    words: NDArray[np.int32]
    costs: NDArray[np.float32]
    targets: NDArray[np.int32]
    backoff_states: NDArray[np.int32]
    backoff_costs: NDArray[np.float32]

    @cached_property
    def word_to_id(self) -> dict[str, int]:
        return dict(zip(self.vocabulary, range(len(self.vocabulary)), strict=True))

    @cached_property
    def _memory_views(self) -> tuple[memoryview[int], ...]:
        # Indexing a memoryview returns Python scalars and is several times faster than indexing an array.
        arrays = self.offsets, self.words, self.costs, self.targets, self.backoff_states, self.backoff_costs
        return tuple(array.data for array in arrays)

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def score_word(self, state: int, word_id: int) -> tuple[float, int]:
        """Return the cost of `word_id` in `state`, and the next state."""
        offsets, words, costs, targets, backoff_states, backoff_costs = self._memory_views
        cost = 0.0
        while state:
            arc_end = offsets[state + 1]
            arc_index = bisect_left(words, word_id, offsets[state], arc_end)
            if arc_index < arc_end and words[arc_index] == word_id:
                return cost + costs[arc_index], targets[arc_index]
            cost += backoff_costs[state]
            state = backoff_states[state]
        return cost + costs[word_id], targets[word_id]

    def compute_sentence_costs(self, tokens: Iterable[str]) -> list[float | None]:
        """Return the cost of each token and of the sentence end; None for an out-of-vocabulary token."""
        word_to_id, state = self.word_to_id, self.start_state
        unknown_id = word_to_id.get(UNK_TOKEN, word_to_id.get(UNK_TOKEN.upper()))
        costs: list[float | None] = []
        for token in (*tokens, EOS_TOKEN):
            if token in word_to_id:
                cost, state = self.score_word(state, word_to_id[token])
                costs.append(cost)
            else:
                state = 0 if unknown_id is None else self.score_word(state, unknown_id)[1]
                costs.append(None)
        return costs
