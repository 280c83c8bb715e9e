"""Estimation of an interpolated model from discounted counts.

Sources are combined by weighted count merging: a source's influence on a history is proportional to its count
of that history. With one source this is exactly interpolated modified Kneser-Ney.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hondarki_lexicon.ngram.counts import DiscountedCounts, NgramCounts
from hondarki_lexicon.ngram.model import BOS_TOKEN, ZERO_PROBABILITY_COST
from hondarki_lexicon.ngram.tables import ClassBackoff, FloatArray, IntArray, NgramTable, NgramTables

_ENDING_PRIOR_STRENGTH, _WORD_PRIOR_STRENGTH = 20.0, 1500.0
"""The number of bigram types at which a class's counts outweigh the prior shared by all classes."""


class ClassBackoffConfig(NamedTuple):
    token_classes: IntArray
    """Each token's class."""
    ending_ids: IntArray
    """The sorted IDs of the ending tokens."""
    is_allowed: NDArray[np.bool_]
    """[class, ending]"""
    frequent_word_count: int = 0
    """The number of most frequent non-ending tokens that also get a class-specific probability."""


def merge_discounted_counts(
    counts: NgramCounts, weights: FloatArray, order: int
) -> tuple[DiscountedCounts, FloatArray]:
    """Return the weighted sum of the sources' counts at `order`, and each history's total count.

    `weights` is indexed [source, order - 1].
    """
    weighted_sources = [
        (weight, source[order - 1])
        for weight, source in zip(weights[:, order - 1], counts.discounted_counts, strict=True)
    ]
    ngram_counts, backoff_mass = (
        np.sum([weight * source_counts[field_index] for weight, source_counts in weighted_sources], axis=0)
        for field_index in (0, 1)
    )
    history_counts = (
        np.bincount(counts.tables[order - 1].prefix_rows, ngram_counts, len(backoff_mass)) + backoff_mass
    )
    return DiscountedCounts(ngram_counts, backoff_mass), history_counts


def estimate_model(
    counts: NgramCounts, weights: FloatArray, class_config: ClassBackoffConfig | None = None
) -> NgramTables:
    tables: list[NgramTable] = []
    model = NgramTables(counts.vocabulary, tables)
    for order, table in enumerate(counts.tables, 1):
        (ngram_counts, backoff_mass), history_counts = merge_discounted_counts(counts, weights, order)
        tables.append(table._replace(backoff_costs=np.zeros(len(ngram_counts))))
        lower_probabilities = (
            np.exp(-model.compute_lower_order_costs(order)) if order > 1 else 1 / (len(ngram_counts) - 1)
        )
        backoff_weights = np.divide(
            backoff_mass, history_counts, out=np.ones_like(history_counts), where=history_counts > 0
        )
        probabilities = (
            ngram_counts / np.maximum(history_counts, 1e-300)[table.prefix_rows]
            + backoff_weights[table.prefix_rows] * lower_probabilities
        )
        if order == 1:
            probabilities[counts.vocabulary.index(BOS_TOKEN)] = 0
        tables[-1] = tables[-1]._replace(costs=_convert_to_costs(probabilities))
        if order > 1:
            tables[-2] = tables[-2]._replace(backoff_costs=_convert_to_costs(backoff_weights))
        elif class_config:
            model = NgramTables(
                counts.vocabulary,
                tables,
                _estimate_class_backoff(counts, weights, class_config, probabilities),
            )
    return model


def _convert_to_costs(probabilities: FloatArray) -> FloatArray:
    return np.minimum(-np.log(np.maximum(probabilities, 1e-300)), ZERO_PROBABILITY_COST)


def _estimate_class_backoff(
    counts: NgramCounts,
    weights: FloatArray,
    class_config: ClassBackoffConfig,
    unigram_probabilities: FloatArray,
) -> ClassBackoff:
    """Estimate P(token | previous class) from bigram type counts.

    The total probability of an ending is estimated on running text only.
    """
    bigrams, vocabulary_size = counts.tables[1], len(unigram_probabilities)
    is_ending = np.isin(np.arange(vocabulary_size), class_config.ending_ids)
    type_weights = (
        np.array([source[1].ngram_counts > 0 for source in counts.discounted_counts]) * weights[:, 1:2]
    )
    text_type_weights = type_weights[counts.is_running_text].sum(0)
    word_type_counts = np.bincount(bigrams.word_ids, text_type_weights, vocabulary_size)
    frequent_ids = np.argsort(-word_type_counts * ~is_ending)[: class_config.frequent_word_count]
    listed_ids = np.union1d(class_config.ending_ids, frequent_ids)
    is_listed_ending = is_ending[listed_ids]

    # The last column aggregates all tokens that are not in `listed_ids`.
    column_by_token = np.full(vocabulary_size, len(listed_ids))
    column_by_token[listed_ids] = np.arange(len(listed_ids))
    shape = len(class_config.is_allowed), len(listed_ids) + 1
    cell_indices = (
        class_config.token_classes[bigrams.prefix_rows] * shape[1] + column_by_token[bigrams.word_ids]
    )
    all_source_counts, text_counts = (
        np.bincount(cell_indices, bigram_weights, shape[0] * shape[1]).reshape(shape)
        for bigram_weights in (type_weights.sum(0), text_type_weights)
    )
    prior = np.bincount(column_by_token, unigram_probabilities, shape[1])
    is_ending_column = np.append(is_listed_ending, False)
    ending_fractions = (
        (text_counts[:, is_ending_column].sum(1) + 1)
        / (text_counts.sum(1) + 2)
        * class_config.is_allowed.any(1)
    )
    probabilities = np.zeros(shape)
    probabilities[:, is_ending_column] = ending_fractions[:, None] * _smooth_counts(
        all_source_counts[:, is_ending_column] * class_config.is_allowed,
        prior[is_ending_column] * class_config.is_allowed,
        _ENDING_PRIOR_STRENGTH,
    )
    probabilities[:, ~is_ending_column] = (1 - ending_fractions[:, None]) * _smooth_counts(
        text_counts[:, ~is_ending_column], prior[None, ~is_ending_column], _WORD_PRIOR_STRENGTH
    )
    return ClassBackoff(
        class_config.token_classes,
        listed_ids,
        _convert_to_costs(probabilities[:, :-1]),
        _convert_to_costs(probabilities[:, -1] / prior[-1]),
    )


def _smooth_counts(counts: NDArray[Any], prior: NDArray[Any], prior_strength: float) -> FloatArray:
    smoothed_counts = counts + prior_strength * prior / np.maximum(prior.sum(1, keepdims=True), 1e-300)
    return smoothed_counts / np.maximum(smoothed_counts.sum(1, keepdims=True), 1e-300)
