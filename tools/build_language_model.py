"""Build data/lm/stems-endings.npz.

Usage: python tools/build_language_model.py DATA

The order and the source weights are tuned on held-out sentences. The final model is trained on all sentences.
"""

import sys
from bisect import bisect_right
from collections import Counter, defaultdict
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

from hondarki_common.files import read_lines
from hondarki_lexicon.entries import is_ending
from hondarki_lexicon.morphology import get_standard_morphology
from hondarki_lexicon.morphology.segmentation import (
    analyze_or_guess_word,
    get_token_stems,
    get_valid_endings,
    is_analyzable_word,
)
from hondarki_lexicon.ngram import UNK_TOKEN
from hondarki_lexicon.ngram.binary import write_binary_model
from hondarki_lexicon.ngram.builder import (
    build_segmentation_table,
    compute_perplexity,
    estimate_pruned_model,
    segment_sentences,
)
from hondarki_lexicon.ngram.counts import count_ngrams
from hondarki_lexicon.ngram.smoothing import ClassBackoffConfig
from hondarki_lexicon.ngram.tuning import tune_weights
from hondarki_lexicon.phonology.g2p import create_g2p_converter
from hondarki_lexicon.text.sentences import read_sentences

OUTPUT_PATH = Path(__file__).parents[1] / "data" / "lm" / "stems-endings.npz"
CANDIDATE_ORDERS = (3, 4, 5)
MAX_NGRAMS = 1_200_000
"""Limited by load time, not by file size."""
FREQUENCY_BIN_EDGES = (3, 20)
"""An unseen successor is usually an ending after a rare stem, and another word after a frequent stem."""
MIN_CLASS_SIZE = 40
FREQUENT_WORD_COUNT = 300
CASE_SUFFIXES = ("ko", "en", "an", "in", "a", "k", "z", "i")
FORM_COUNT_BY_CATEGORY = {
    "noun": 2,
    "adjective": 2,
    "name": 2,
    "verb": 2,
    "finite": 3,
    "adverb": 1,
    "other": 12,
}
IN_DOMAIN_LINE_COUNT = 6190
"""The first lines are news and conversation, which match speech better than the encyclopedic remainder."""
UNIFORM_BACKOFF_SCALE = 0.01
"""Kneser-Ney distributes the unigram backoff mass uniformly. Lemma lists by category are a better prior."""

MORPHOLOGY = get_standard_morphology()


def is_standard_word(word):
    return is_analyzable_word(word) and bool(MORPHOLOGY.analyze_word(word))


def read_subtitle_counts(path):
    """Return the counts of standard Basque forms. The others are mostly foreign names, typos and dialect."""
    rows = (line.split() for _, line in read_lines(path))
    return {word: int(count) for word, count in rows if is_standard_word(word)}


def generate_frequent_forms():
    """Return the most frequent inflected forms of every stem, grouped by category."""
    forms_by_category = defaultdict(set)
    for stem in MORPHOLOGY.iter_stems():
        probabilities = MORPHOLOGY.get_ending_probabilities(stem.table_name, stem.kind)
        endings = sorted(probabilities, key=lambda ending: -probabilities[ending])
        category = stem.category if stem.category in FORM_COUNT_BY_CATEGORY else "other"
        forms_by_category[category].update(
            stem.surface_form + ending for ending in endings[: FORM_COUNT_BY_CATEGORY[category]]
        )
    return {
        category: sorted(filter(is_analyzable_word, forms))
        for category, forms in sorted(forms_by_category.items())
    }


def classify_final_token(token):
    """Return the class of a token that takes no ending: an ending's case suffix, or a word's category."""
    if is_ending(token):
        return next((suffix for suffix in CASE_SUFFIXES if token.endswith(suffix)), "ending")
    return next((analysis.stem.category for analysis in analyze_or_guess_word(token, MORPHOLOGY)), "")


@cache
def classify_token(token):
    """Return the valid endings of `token` and the class of its most frequent analysis."""
    stem = max(get_token_stems(token, MORPHOLOGY), key=lambda stem: stem.frequency, default=None)
    return (
        get_valid_endings(token),
        (stem.table_name, stem.kind, stem.category) if stem else classify_final_token(token),
    )


def build_class_config(vocabulary, sentences):
    """Group the tokens of `vocabulary` into backoff classes by valid endings, category and frequency bin."""
    token_counts = Counter(chain.from_iterable(sentences))
    class_keys = [
        (*classify_token(token), bisect_right(FREQUENCY_BIN_EDGES, token_counts[token]))
        for token in vocabulary
    ]
    # Small classes are too sparse to estimate, so merge those that have the same valid endings.
    class_sizes = Counter(class_keys)
    class_keys = [key if class_sizes[key] >= MIN_CLASS_SIZE else key[:1] for key in class_keys]
    class_ids = {key: class_id for class_id, key in enumerate(dict.fromkeys(class_keys))}
    ending_ids = [token_id for token_id, token in enumerate(vocabulary) if is_ending(token)]
    is_allowed = np.array(
        [[vocabulary[ending_id] in key[0] for ending_id in ending_ids] for key in class_ids]
    )
    return ClassBackoffConfig(
        np.array([class_ids[key] for key in class_keys]),
        np.array(ending_ids),
        is_allowed,
        FREQUENT_WORD_COUNT,
    )


def mask_singleton_stems(sentences, tokens_by_word, known_stems):
    """Segment `sentences`, mapping singleton stems outside `known_stems` to <unk>. Also return their counts.

    This estimates the frequency and contexts of <unk>. The stems stay in the vocabulary as a separate source.
    """
    stem_counts = Counter(tokens_by_word[word][0] for sentence in sentences for word in sentence)
    singleton_stems = {stem for stem, count in stem_counts.items() if count == 1 and stem not in known_stems}
    masked_tokens_by_word = {
        word: (UNK_TOKEN,) if tokens[0] in singleton_stems else tokens
        for word, tokens in tokens_by_word.items()
    }
    return segment_sentences(sentences, masked_tokens_by_word), {
        (stem,): 1 for stem in sorted(singleton_stems)
    }


def split_held_out(sentences):
    """Return the training indices and the held-out sentences.

    About half of the held-out sentences are in-domain. Near duplicates of training sentences are excluded.
    """
    held_out_indices = {*range(0, IN_DOMAIN_LINE_COUNT, 6), *range(IN_DOMAIN_LINE_COUNT, len(sentences), 50)}
    training_indices = [index for index in range(len(sentences)) if index not in held_out_indices]
    training_trigrams = {
        trigram for index in training_indices for trigram in extract_trigrams(sentences[index])
    }
    return training_indices, [
        sentences[index]
        for index in sorted(held_out_indices)
        if 2 * len(extract_trigrams(sentences[index]) & training_trigrams) < len(sentences[index]) - 1
    ]


def extract_trigrams(sentence):
    return set(zip(sentence, sentence[1:], sentence[2:], strict=False))


def main(data_directory):
    can_pronounce = create_g2p_converter().can_pronounce
    sentences = [
        sentence
        for sentence in read_sentences(data_directory / "text" / "standard-sentences.txt")
        if all(map(can_pronounce, sentence))
    ]
    subtitle_counts = read_subtitle_counts(data_directory / "text" / "word-frequencies.txt")
    forms_by_category = generate_frequent_forms()
    tokens_by_word = build_segmentation_table(chain(*sentences, subtitle_counts, *forms_by_category.values()))
    endings = frozenset().union(*{classify_token(tokens[0])[0] for tokens in tokens_by_word.values()})
    word_list_sources = {
        "subtitle words": {tokens_by_word[word]: count for word, count in subtitle_counts.items()},
        **{
            f"lemmas: {category}": {tokens_by_word[word][:1]: 1 for word in forms}
            for category, forms in forms_by_category.items()
        },
    }
    known_stems = {tokens[0] for source in word_list_sources.values() for tokens in source}

    def count_training_ngrams(sentence_indices, order):
        segmented_sentences, singleton_counts = mask_singleton_stems(
            [sentences[index] for index in sentence_indices], tokens_by_word, known_stems
        )
        in_domain_sentences = segmented_sentences[: np.searchsorted(sentence_indices, IN_DOMAIN_LINE_COUNT)]
        counts = count_ngrams(
            [segmented_sentences, in_domain_sentences, singleton_counts, *word_list_sources.values()],
            order,
            endings,
        )
        for source_counts in counts.discounted_counts:
            source_counts[0].backoff_mass[:] *= UNIFORM_BACKOFF_SCALE
        return counts, build_class_config(counts.vocabulary, segmented_sentences)

    training_indices, held_out = split_held_out(sentences)
    held_out = segment_sentences(held_out, tokens_by_word)
    trials = []
    for order in CANDIDATE_ORDERS:
        counts, class_config = count_training_ngrams(training_indices, order)
        weights = tune_weights(counts, held_out, class_config)
        evaluation = compute_perplexity(
            estimate_pruned_model(counts, weights, MAX_NGRAMS, class_config).build_automaton(), held_out
        )
        print(f"order {order}: {evaluation}", flush=True)
        trials.append((evaluation.perplexity, order, weights))
    # A higher order slows decoding, so select the lowest order within 0.5% of the minimum perplexity.
    min_perplexity = min(trial[0] for trial in trials)
    _, order, weights = next(trial for trial in trials if trial[0] < 1.005 * min_perplexity)
    counts, class_config = count_training_ngrams(training_indices, order)
    for source_name, source_weights, source_counts in zip(
        ["sentences", "everyday ones again", "rare stems", *word_list_sources],
        weights,
        counts.discounted_counts,
        strict=True,
    ):
        formatted_weights = (
            f"{weight:8.3g}"
            for weight, order_counts in zip(source_weights, source_counts, strict=True)
            if order_counts.ngram_counts.any()
        )
        print(
            f"{source_name:18} {np.count_nonzero(source_counts[0].ngram_counts):7,} tokens",
            *formatted_weights,
        )
    baseline_model = estimate_pruned_model(counts, tune_weights(counts, held_out), MAX_NGRAMS)
    print(f"without classes: {compute_perplexity(baseline_model.build_automaton(), held_out)}")

    counts, class_config = count_training_ngrams(range(len(sentences)), order)
    model = estimate_pruned_model(counts, weights, MAX_NGRAMS, class_config)
    write_binary_model(model, OUTPUT_PATH)
    table_sizes = ", ".join(f"{len(table.word_ids):,}" for table in model.tables)
    print(
        f"{table_sizes} n-grams; {len(class_config.is_allowed)} classes; {OUTPUT_PATH.stat().st_size:,} bytes"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
