"""Language model estimation from sentences, and perplexity evaluation."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from hondarki_lexicon.entries import is_ending
from hondarki_lexicon.ngram.counts import NgramCounts, Sentences
from hondarki_lexicon.ngram.model import UNK_TOKEN, NgramModel
from hondarki_lexicon.ngram.pruning import prune_ngrams
from hondarki_lexicon.ngram.smoothing import ClassBackoffConfig, estimate_model, merge_discounted_counts
from hondarki_lexicon.ngram.tables import FloatArray, NgramTables


class Perplexity(NamedTuple):
    perplexity: float
    """Normalized per word and sentence end, so that word and subword models are comparable."""
    words: int
    unknown_words: int
    """The number of words with an out-of-vocabulary token. They are excluded from the perplexity."""
    sentences: int

    def __str__(self) -> str:
        oov_percent = 100 * self.unknown_words / max(self.words, 1)
        size_text = f"{self.words:,} words in {self.sentences:,} sentences"
        oov_text = f"{self.unknown_words:,} unknown ({oov_percent:.2f}%)"
        return f"perplexity {self.perplexity:.1f} on {size_text}; {oov_text}"


def build_segmentation_table(vocabulary: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """Map each word to its stem and ending tokens."""
    from hondarki_lexicon.morphology import split_words

    unique_words = sorted(set(vocabulary))
    return dict(zip(unique_words, map(tuple, split_words(unique_words)), strict=True))


def segment_sentences(
    sentences: Sentences, segmentation_table: Mapping[str, Sequence[str]] | None = None
) -> list[list[str]]:
    segmentation_table = segmentation_table or build_segmentation_table(chain.from_iterable(sentences))
    return [[token for word in sentence for token in segmentation_table[word]] for sentence in sentences]


def estimate_pruned_model(
    counts: NgramCounts,
    weights: FloatArray,
    max_ngrams: int | None,
    class_config: ClassBackoffConfig | None = None,
) -> NgramTables:
    """Estimate a model, and prune it if it has more than `max_ngrams` n-grams, excluding unigrams."""
    model = estimate_model(counts, weights, class_config)
    if max_ngrams is None:
        return model
    history_counts = [
        merge_discounted_counts(counts, weights, order)[1] for order in range(2, len(counts.tables) + 1)
    ]
    return prune_ngrams(model, history_counts, max_ngrams)


def compute_perplexity(model: NgramModel, sentences: Sentences) -> Perplexity:
    """Return the perplexity of `model` on `sentences`, which must already be split into its tokens."""
    word_costs: list[float] = []
    for sentence in sentences:
        for token, cost in zip([*sentence, ""], model.compute_sentence_costs(sentence), strict=True):
            cost = math.nan if cost is None or token == UNK_TOKEN else cost
            if is_ending(token):
                word_costs[-1] += cost
            else:
                word_costs.append(cost)
    oov_count = int(np.isnan(word_costs).sum())
    return Perplexity(
        math.exp(np.nanmean(word_costs)), len(word_costs) - len(sentences), oov_count, len(sentences)
    )
