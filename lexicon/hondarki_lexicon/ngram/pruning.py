"""Relative-entropy pruning (Stolcke 1998) to a maximum n-gram count."""

from collections.abc import Sequence

import numpy as np

from hondarki_lexicon.ngram.tables import FloatArray, NgramTable, NgramTables

_MIN_PROBABILITY_MASS = 1e-12


def prune_ngrams(model: NgramTables, history_counts: Sequence[FloatArray], max_ngrams: int) -> NgramTables:
    """Keep all unigrams and at most `max_ngrams` higher-order n-grams: those with the highest pruning loss.

    `history_counts[k]` is the count of each row of `model.tables[k]` as a history. These counts replace
    Stolcke's history probabilities, which Kneser-Ney's lower-order distributions do not estimate.
    """
    tables = model.tables
    if sum(len(table.word_ids) for table in tables[1:]) <= max_ngrams:
        return model
    losses = [
        _compute_pruning_losses(model, order, history_counts[order - 2])
        for order in range(2, len(tables) + 1)
    ]
    # An n-gram must be retained if it is the prefix or suffix of a retained n-gram.
    for order in range(len(tables), 2, -1):
        for rows in (tables[order - 1].prefix_rows, tables[order - 1].suffix_rows):
            np.maximum.at(losses[order - 3], rows, losses[order - 2])
    threshold = -np.partition(-np.concatenate(losses), max_ngrams)[max_ngrams]

    pruned_tables = [tables[0]]
    pruned_model = NgramTables(model.vocabulary, pruned_tables, model.class_backoff)
    new_row_indices = np.arange(len(tables[0].word_ids))
    for order, order_losses in enumerate(losses, 2):
        is_retained = order_losses > threshold
        prefix_rows, suffix_rows, word_ids, costs, _ = (column[is_retained] for column in tables[order - 1])
        pruned_tables.append(
            NgramTable(
                new_row_indices[prefix_rows],
                new_row_indices[suffix_rows],
                word_ids,
                costs,
                np.zeros(len(word_ids)),
            )
        )
        backoff_mass, lower_backoff_mass = _compute_backoff_mass(pruned_model, order)
        pruned_tables[-2] = pruned_tables[-2]._replace(
            backoff_costs=np.log(lower_backoff_mass / backoff_mass)
        )
        new_row_indices = np.cumsum(is_retained) - 1
    while not len(pruned_tables[-1].word_ids) and len(pruned_tables) > 2:
        pruned_tables.pop()
    return pruned_model


def _compute_backoff_mass(model: NgramTables, order: int) -> tuple[FloatArray, FloatArray]:
    """Return each history's probability mass of words without an n-gram, at `order` and at `order - 1`."""
    table, history_count = model.tables[order - 1], len(model.tables[order - 2].word_ids)
    backoff_mass, lower_backoff_mass = (
        np.maximum(1 - np.bincount(table.prefix_rows, np.exp(-costs), history_count), _MIN_PROBABILITY_MASS)
        for costs in (table.costs, model.compute_lower_order_costs(order))
    )
    return backoff_mass, lower_backoff_mass


def _compute_pruning_losses(model: NgramTables, order: int, history_counts: FloatArray) -> FloatArray:
    table, lower_costs = model.tables[order - 1], model.compute_lower_order_costs(order)
    backoff_mass, lower_backoff_mass = (
        mass[table.prefix_rows] for mass in _compute_backoff_mass(model, order)
    )
    probabilities = np.exp(-table.costs)
    log_backoff = np.log(backoff_mass / lower_backoff_mass)
    pruned_log_backoff = np.log((backoff_mass + probabilities) / (lower_backoff_mass + np.exp(-lower_costs)))
    return history_counts[table.prefix_rows] * (
        probabilities * (lower_costs - table.costs - pruned_log_backoff)
        + backoff_mass * (log_backoff - pruned_log_backoff)
    )
