"""N-gram counts from several sources over shared tables, with modified Kneser-Ney discounting."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from hondarki_lexicon.ngram.model import BOS_TOKEN, EOS_TOKEN, UNK_TOKEN
from hondarki_lexicon.ngram.tables import (
    FloatArray,
    IntArray,
    NgramTable,
    create_unigram_table,
    encode_ngram_keys,
)

Sentences = Sequence[Sequence[str]]
WordCounts = Mapping[tuple[str, ...], float]
"""A word list without context: maps each word's tokens to its frequency."""
CountSource = Sentences | WordCounts

_FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)
_CONTINUATION_COUNT_EXPONENT = 0.7
"""Lower orders use continuation counts, which a word list lacks. They are approximately count ** 0.7."""


class DiscountedCounts(NamedTuple):
    """The discounted counts of one source at one order."""

    ngram_counts: FloatArray
    """Each n-gram's count after discounting."""
    backoff_mass: FloatArray
    """For each history, the count mass reserved for the next lower order."""


@dataclass(frozen=True, eq=False)
class NgramCounts:
    vocabulary: list[str]
    tables: list[NgramTable]
    """The union of all sources' n-grams. Costs are not set."""
    discounted_counts: list[list[DiscountedCounts]]
    """[source][order - 1]"""
    is_running_text: list[bool]
    """For each source, whether it is running text."""


def count_ngrams(sources: Sequence[CountSource], order: int, extra_words: Iterable[str] = ()) -> NgramCounts:
    word_types = set(extra_words).union(*map(chain.from_iterable, sources))
    vocabulary = [UNK_TOKEN, BOS_TOKEN, EOS_TOKEN, *sorted(word_types - {UNK_TOKEN, BOS_TOKEN, EOS_TOKEN})]
    token_to_id = dict(zip(vocabulary, range(len(vocabulary)), strict=True))
    encoded_sources = [
        encode_token_sequences(source, token_to_id, not isinstance(source, Mapping)) for source in sources
    ]
    token_ids, history_lengths = (np.concatenate(arrays) for arrays in zip(*encoded_sources, strict=True))
    source_offsets = np.cumsum([0, *(len(encoded_source[0]) for encoded_source in encoded_sources)])

    tables = [create_unigram_table(np.zeros(len(vocabulary)), np.zeros(len(vocabulary)))]
    rows_by_order = [token_ids]
    for history_length in range(1, order):
        token_indices = np.flatnonzero(history_lengths >= history_length)
        if not len(token_indices):
            break
        keys, ngram_rows = np.unique(
            encode_ngram_keys(rows_by_order[-1][token_indices - 1], token_ids[token_indices]),
            return_inverse=True,
        )
        suffix_rows = np.empty(len(keys), np.int32)
        suffix_rows[ngram_rows] = rows_by_order[-1][token_indices]
        zero_costs = np.zeros(len(keys), np.float32)
        tables.append(
            NgramTable(
                (keys >> 32).astype(np.int32), suffix_rows, keys.astype(np.int32), zero_costs, zero_costs
            )
        )
        rows_by_order.append(np.full(len(token_ids), -1, np.int32))
        rows_by_order[-1][token_indices] = ngram_rows

    discounted_counts = []
    for source, start_index, end_index in zip(sources, source_offsets, source_offsets[1:], strict=False):
        source_rows = [rows[start_index:end_index] for rows in rows_by_order]
        if isinstance(source, Mapping):
            discounted_counts.append(
                _compute_word_list_counts(source, tables, source_rows, history_lengths[start_index:end_index])
            )
        else:
            discounted_counts.append(
                _compute_text_counts(tables, source_rows, history_lengths[start_index:end_index])
            )
    return NgramCounts(
        vocabulary, tables, discounted_counts, [not isinstance(source, Mapping) for source in sources]
    )


def encode_token_sequences(
    sequences: Iterable[Sequence[str]], token_to_id: Mapping[str, int], use_sentence_markers: bool = True
) -> tuple[IntArray, IntArray]:
    """Return the concatenated token IDs and each token's index in its sequence. Unknown tokens get ID 0."""
    sequences = list(sequences)
    lengths = np.fromiter(map(len, sequences), np.int64, len(sequences)) + 2 * use_sentence_markers
    end_offsets = np.cumsum(lengths)
    history_lengths = (np.arange(lengths.sum()) - np.repeat(end_offsets - lengths, lengths)).astype(np.int32)
    is_text_token = np.ones(len(history_lengths), bool)
    token_ids = np.empty(len(history_lengths), np.int32)
    if use_sentence_markers:
        is_text_token[end_offsets - lengths] = is_text_token[end_offsets - 1] = False
        token_ids[end_offsets - lengths] = token_to_id[BOS_TOKEN]
        token_ids[end_offsets - 1] = token_to_id[EOS_TOKEN]
    token_ids[is_text_token] = np.fromiter(
        map(token_to_id.get, chain.from_iterable(sequences), repeat(0)), np.int32
    )
    return token_ids, history_lengths


def _compute_text_counts(
    tables: list[NgramTable], rows: list[IntArray], history_lengths: IntArray
) -> list[DiscountedCounts]:
    """Discount raw counts at the highest order and continuation counts at lower orders.

    Sentence-initial n-grams have no left context, so they keep their raw counts.
    """
    discounted_counts: list[DiscountedCounts] = []
    counts = np.zeros(0, np.int64)
    for order in range(len(tables), 0, -1):
        row_count = len(tables[order - 1].word_ids)
        if order == len(tables):
            counts = np.bincount(rows[order - 1][history_lengths >= max(order - 1, 1)], minlength=row_count)
        else:
            counts = np.bincount(tables[order].suffix_rows[counts > 0], minlength=row_count)
            if order > 1:
                counts += np.bincount(rows[order - 1][history_lengths == order - 1], minlength=row_count)
        discounted_counts.insert(0, _apply_discounts(counts, tables, order, _estimate_discounts(counts)))
    return discounted_counts


def _compute_word_list_counts(
    source: WordCounts, tables: list[NgramTable], rows: list[IntArray], history_lengths: IntArray
) -> list[DiscountedCounts]:
    """Count a word list, which gives stem frequencies and stem-ending bigrams but no cross-word n-grams."""
    lengths = np.fromiter(map(len, source), np.int64, len(source))
    weights = np.repeat(
        np.fromiter(source.values(), np.float64, len(source)) ** _CONTINUATION_COUNT_EXPONENT, lengths
    )
    is_last_token = history_lengths == np.repeat(lengths, lengths) - 1
    vocabulary_size = len(tables[0].word_ids)
    unigram_counts = np.bincount(rows[0], np.where(history_lengths == 0, weights, 1), vocabulary_size).astype(
        np.float64
    )
    discounted_counts = [DiscountedCounts(unigram_counts, np.zeros(1))]
    for order in range(2, len(tables) + 1):
        token_mask = (history_lengths > 0) & (order == 2)
        counts = np.bincount(
            rows[order - 1][token_mask], weights[token_mask], len(tables[order - 1].word_ids)
        )
        ngram_counts, backoff_mass = _apply_discounts(counts, tables, order, np.array([0, 0.75, 0.75, 0.75]))
        if order == 2:
            is_unsplit_word = is_last_token & (history_lengths == 0)
            unsplit_counts = np.bincount(rows[0][is_unsplit_word], weights[is_unsplit_word], vocabulary_size)
            backoff_mass += unsplit_counts * (backoff_mass > 0)
        discounted_counts.append(DiscountedCounts(ngram_counts, backoff_mass))
    return discounted_counts


def _estimate_discounts(counts: IntArray) -> FloatArray:
    """Return Chen and Goodman's discounts for counts 0, 1, 2 and 3+, or KenLM's fallback on sparse data."""
    count_of_counts = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if count_of_counts[:3].all():
        count_values = np.arange(1, 4)
        numerators = (
            (count_values + 1)
            * count_of_counts[0]
            / (count_of_counts[0] + 2 * count_of_counts[1])
            * count_of_counts[1:]
        )
        discounts = count_values - numerators / count_of_counts[:3]
        if (discounts > 0).all():
            return np.concatenate([[0], discounts])
    return np.array(_FALLBACK_DISCOUNTS)


def _apply_discounts(
    counts: IntArray | FloatArray, tables: list[NgramTable], order: int, discounts: FloatArray
) -> DiscountedCounts:
    discount_amounts = np.minimum(discounts[np.minimum(np.ceil(counts), 3).astype(np.int8)], counts)
    history_count = len(tables[order - 2].word_ids) if order > 1 else 1
    return DiscountedCounts(
        np.subtract(counts, discount_amounts, dtype=np.float64),
        np.bincount(tables[order - 1].prefix_rows, discount_amounts, history_count).astype(np.float64),
    )
