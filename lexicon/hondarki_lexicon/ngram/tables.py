"""A back-off model as one sorted table per order: the representation for estimation, pruning and storage."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hondarki_lexicon.ngram.model import BOS_TOKEN, NgramModel

MAX_ORDER = 9

IntArray = NDArray[np.integer[Any]]
FloatArray = NDArray[np.floating[Any]]


class NgramTable(NamedTuple):
    """The n-grams of one order, sorted by (prefix row, word ID). The model has all prefixes and suffixes."""

    prefix_rows: IntArray
    """The row, in the next lower order's table, of the n-gram without its last word. 0 for unigrams."""
    suffix_rows: IntArray
    """The row, in the next lower order's table, of the n-gram without its first word. 0 for unigrams."""
    word_ids: IntArray
    costs: FloatArray
    backoff_costs: FloatArray


class ClassBackoff(NamedTuple):
    """A back-off level between bigrams and unigrams: P(token | previous class). ARPA cannot store it."""

    classes: IntArray
    """Each token's class."""
    listed: IntArray
    """The sorted IDs of the tokens with a class-specific cost: the endings and the most frequent words."""
    costs: FloatArray
    """[class, listed token]. ZERO_PROBABILITY_COST where the token cannot follow the class."""
    backoffs: FloatArray
    """For each class, the cost added to the unigram cost of a token that is not in `listed`."""

    def compute_lower_order_costs(
        self, previous_word_ids: IntArray, word_ids: IntArray, unigram_costs: FloatArray
    ) -> FloatArray:
        column_by_token = np.full(len(self.classes), -1)
        column_by_token[self.listed] = np.arange(len(self.listed))
        classes, columns = self.classes[previous_word_ids], column_by_token[word_ids]
        costs = self.backoffs[classes] + unigram_costs[word_ids]
        is_listed = columns >= 0
        costs[is_listed] = self.costs[classes[is_listed], columns[is_listed]]
        return costs


@dataclass(frozen=True, eq=False)
class NgramTables:
    vocabulary: list[str]
    tables: list[NgramTable]
    class_backoff: ClassBackoff | None = None

    def compute_lower_order_costs(self, order: int) -> FloatArray:
        """Return the cost of each n-gram's last word given its back-off history."""
        table, lower_table = self.tables[order - 1], self.tables[order - 2]
        if order == 2 and self.class_backoff:
            return self.class_backoff.compute_lower_order_costs(
                table.prefix_rows, table.word_ids, lower_table.costs
            )
        return lower_table.costs[table.suffix_rows]

    def build_automaton(self) -> NgramModel:
        """Compile the tables into an automaton.

        An n-gram gets a state if it has extensions or a back-off cost; otherwise it uses its suffix's state.
        """
        vocabulary_size, class_backoff = len(self.vocabulary), self.class_backoff
        arc_counts: list[IntArray] = [np.array([vocabulary_size])]
        backoff_states: list[IntArray] = [np.zeros(1, np.int32)]
        backoff_costs: list[FloatArray] = [np.zeros(1, np.float32)]
        state_count = 1
        if class_backoff:
            state_count += len(class_backoff.backoffs)
            arc_counts.append(np.full(state_count - 1, len(class_backoff.listed)))
            backoff_states.append(np.zeros(state_count - 1, np.int32))
            backoff_costs.append(class_backoff.backoffs)
        targets: list[IntArray] = []
        for order, table in enumerate(self.tables, 1):
            if order > 1:
                target_states = targets[-1][table.suffix_rows]
            else:
                target_states = (
                    class_backoff.classes.astype(np.int32) + 1
                    if class_backoff
                    else np.zeros(vocabulary_size, np.int32)
                )
            if order < len(self.tables):
                child_counts = np.bincount(self.tables[order].prefix_rows, minlength=len(target_states))
                state_rows = np.flatnonzero((child_counts > 0) | (table.backoff_costs != 0))
                arc_counts.append(child_counts[state_rows])
                backoff_states.append(target_states[state_rows])
                backoff_costs.append(table.backoff_costs[state_rows])
                target_states[state_rows] = np.arange(state_count, state_count + len(state_rows))
                state_count += len(state_rows)
            targets.append(target_states)
        word_ids = [table.word_ids for table in self.tables]
        costs = [table.costs for table in self.tables]
        if class_backoff:
            word_ids.insert(1, np.tile(class_backoff.listed, len(class_backoff.backoffs)))
            costs.insert(1, class_backoff.costs.ravel())
            targets.insert(1, targets[0][word_ids[1]])
        return NgramModel(
            self.vocabulary,
            int(targets[0][self.vocabulary.index(BOS_TOKEN)]),
            np.concatenate([[0], *arc_counts]).cumsum(dtype=np.int32),
            np.concatenate(word_ids, dtype=np.int32),
            np.concatenate(costs, dtype=np.float32),
            np.concatenate(targets, dtype=np.int32),
            np.concatenate(backoff_states, dtype=np.int32),
            np.concatenate(backoff_costs, dtype=np.float32),
        )


def create_unigram_table(costs: FloatArray, backoff_costs: FloatArray) -> NgramTable:
    zeros = np.zeros(len(costs), np.int32)
    return NgramTable(zeros, zeros, np.arange(len(costs), dtype=np.int32), costs, backoff_costs)


def encode_ngram_keys(prefix_rows: IntArray, word_ids: IntArray) -> IntArray:
    """Pack each (prefix row, word ID) pair into an int64 key that preserves the table's sort order."""
    return prefix_rows.astype(np.int64) << 32 | word_ids


def find_rows(table: NgramTable, prefix_rows: IntArray, word_ids: IntArray) -> IntArray:
    """Return the row of each (prefix row, word ID) pair; -1 if it is absent or its prefix row is -1."""
    if not len(table.word_ids):
        return np.full(len(word_ids), -1)
    table_keys = encode_ngram_keys(table.prefix_rows, table.word_ids)
    query_keys = encode_ngram_keys(prefix_rows, word_ids)
    rows = np.minimum(np.searchsorted(table_keys, query_keys), len(table_keys) - 1)
    return np.where(table_keys[rows] == query_keys, rows, -1)
