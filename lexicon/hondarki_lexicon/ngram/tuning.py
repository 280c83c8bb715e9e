"""Optimization of the source weights on held-out text."""

import numpy as np

from hondarki_lexicon.ngram.counts import NgramCounts, Sentences, encode_token_sequences
from hondarki_lexicon.ngram.model import UNK_TOKEN
from hondarki_lexicon.ngram.smoothing import ClassBackoffConfig, estimate_model
from hondarki_lexicon.ngram.tables import FloatArray, IntArray, find_rows

_LOG_WEIGHT_BOUNDS = (-9, 5)


def tune_weights(
    counts: NgramCounts, held_out: Sentences, class_config: ClassBackoffConfig | None = None
) -> FloatArray:
    """Return the weights, [source, order - 1], that maximize the likelihood of `held_out`.

    The first source's weights are fixed at 1.
    """
    from scipy.optimize import minimize

    token_to_id = {token: token_id for token_id, token in enumerate(counts.vocabulary)}
    token_ids, history_lengths = encode_token_sequences(held_out, token_to_id)
    scored_indices = np.flatnonzero((history_lengths > 0) & (token_ids != token_to_id[UNK_TOKEN]))
    count_tables = _build_count_tables(counts, token_ids, history_lengths, scored_indices)

    def convert_to_weights(log_weights: FloatArray) -> FloatArray:
        return np.exp(np.concatenate([np.zeros(len(count_tables)), log_weights])).reshape(
            -1, len(count_tables)
        )

    def compute_cross_entropy(
        log_weights: FloatArray,
        unlisted_mass: FloatArray,
        listed_probabilities: FloatArray,
        unlisted_counts: FloatArray,
    ) -> float:
        probabilities = np.full(len(scored_indices), 1 / (len(token_to_id) - 1))
        for order, (weights, count_table) in enumerate(
            zip(convert_to_weights(log_weights).T, count_tables, strict=True), 1
        ):
            ngram_counts, backoff_mass, history_counts = weights @ count_table
            np.divide(
                ngram_counts + backoff_mass * probabilities,
                history_counts,
                out=probabilities,
                where=history_counts > 0,
            )
            if order == 1:
                probabilities = (
                    probabilities * unlisted_mass * history_counts / (weights @ unlisted_counts)
                    + listed_probabilities
                )
        return float(-np.log(np.maximum(probabilities, 1e-99)).mean())

    log_weights = np.full((len(counts.discounted_counts) - 1) * len(count_tables), -1.0)
    for _ in range(0 if not len(log_weights) else 2 if class_config else 1):
        class_terms = _compute_class_probabilities(
            counts,
            convert_to_weights(log_weights),
            class_config,
            token_ids[scored_indices - 1],
            token_ids[scored_indices],
        )
        log_weights = minimize(
            compute_cross_entropy,
            log_weights,
            class_terms,
            "L-BFGS-B",
            bounds=[_LOG_WEIGHT_BOUNDS] * len(log_weights),
        ).x
    return convert_to_weights(log_weights)


def _build_count_tables(
    counts: NgramCounts, tokens: IntArray, history_lengths: IntArray, scored_indices: IntArray
) -> list[FloatArray]:
    """Return a [3, source, token] array per order: n-gram count, history back-off mass and history count."""
    count_tables = []
    rows, prefix_rows = tokens, np.zeros_like(tokens)
    for order, table in enumerate(counts.tables, 1):
        if order > 1:
            prefix_rows = np.where(history_lengths >= order - 1, np.roll(rows, 1), -1)
            rows = find_rows(table, prefix_rows, tokens)
        columns = []
        for source in counts.discounted_counts:
            ngram_counts, backoff_mass = source[order - 1]
            history_counts = np.bincount(table.prefix_rows, ngram_counts, len(backoff_mass)) + backoff_mass
            lookups = (ngram_counts, rows), (backoff_mass, prefix_rows), (history_counts, prefix_rows)
            columns.append(
                [np.append(values, 0)[row_indices[scored_indices]] for values, row_indices in lookups]
            )
        count_tables.append(np.array(columns).swapaxes(0, 1))
    return count_tables


def _compute_class_probabilities(
    counts: NgramCounts,
    weights: FloatArray,
    class_config: ClassBackoffConfig | None,
    previous_tokens: IntArray,
    tokens: IntArray,
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the class back-off terms, which are held constant for one tuning iteration.

    1. Per token: the total probability of unlisted tokens given the previous class, or 0 if it is listed.
    2. Per token: its probability given the previous class, or 0 if it is unlisted.
    3. Per source: the unigram count of unlisted tokens.
    """
    is_unlisted = np.ones(len(counts.vocabulary), bool)
    class_probabilities = np.ones(len(tokens))
    if class_config and (
        class_backoff := (model := estimate_model(counts, weights, class_config)).class_backoff
    ):
        is_unlisted[class_backoff.listed] = False
        unlisted_mass = np.exp(-model.tables[0].costs[is_unlisted]).sum()
        class_probabilities = np.exp(
            -class_backoff.compute_lower_order_costs(
                previous_tokens, tokens, np.full(len(is_unlisted), -np.log(unlisted_mass))
            )
        )
    unlisted_counts = [
        ngram_counts[is_unlisted].sum() + backoff_mass[0] * is_unlisted.mean()
        for (ngram_counts, backoff_mass), *_ in counts.discounted_counts
    ]
    return (
        class_probabilities * is_unlisted[tokens],
        class_probabilities * ~is_unlisted[tokens],
        np.array(unlisted_counts),
    )
