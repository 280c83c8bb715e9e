"""Estimation and evaluation of n-gram language models."""

import gzip
import math
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hondarki.api.texts import read_corpus_transcripts
from hondarki_common.errors import HondarkiError
from hondarki_common.files import StrPath, check_writable, write_atomically
from hondarki_common.gc_control import disable_garbage_collection
from hondarki_common.overwrite_guard import protect_inputs
from hondarki_lexicon.entries import is_ending
from hondarki_lexicon.ngram import NgramModel, load_bundled_language_model, read_arpa
from hondarki_lexicon.ngram.arpa import format_arpa
from hondarki_lexicon.ngram.builder import (
    Perplexity,
    build_segmentation_table,
    compute_perplexity,
    estimate_pruned_model,
    segment_sentences,
)
from hondarki_lexicon.ngram.counts import count_ngrams
from hondarki_lexicon.ngram.tables import MAX_ORDER, NgramTables
from hondarki_lexicon.ngram.tuning import tune_weights
from hondarki_lexicon.text.sentences import read_sentences, tokenize_sentences


class LanguageModel(NamedTuple):
    ngrams: NgramTables
    weights: list[list[float]]
    """For each text, its weight at each order. One row if the texts were pooled."""
    test: Perplexity | None

    @property
    def sizes(self) -> list[int]:
        """Return the n-gram count of each order."""
        return [len(table.word_ids) for table in self.ngrams.tables]

    def __repr__(self) -> str:
        return f"LanguageModel(sizes={self.sizes}, weights={self.weights}, test={self.test!r})"

    def iter_arpa_chunks(self) -> Iterator[str]:
        """Yield the text of the ARPA file in chunks."""
        return format_arpa(self.ngrams)

    def save(self, path: StrPath) -> None:
        """Write the model in ARPA format, gzip-compressed if `path` ends in .gz."""
        with write_atomically(path) as temporary_path, temporary_path.open("wb") as raw_stream:
            # An empty filename and mtime=0 in the gzip header make the output reproducible.
            use_gzip = Path(path).suffix == ".gz"
            with gzip.GzipFile("", "wb", 4, raw_stream, mtime=0) if use_gzip else raw_stream as stream:
                stream.writelines(map(str.encode, self.iter_arpa_chunks()))


@disable_garbage_collection()
def lm(
    *texts: StrPath,
    out: StrPath | None = None,
    order: int = 3,
    split: bool = False,
    weights: Sequence[float] | None = None,
    tune: StrPath | None = None,
    words: StrPath | None = None,
    max_ngrams: int | None = None,
    test: StrPath | None = None,
) -> LanguageModel:
    """Estimate an interpolated modified Kneser-Ney model from corpora or files with one sentence per line.

    `split` models stems and endings. The texts are pooled, unless `weights` gives a weight per text or `tune`
    names held-out text to optimize the weights on. `words` lists extra vocabulary. `max_ngrams` prunes the
    n-grams above order 1 to that count. `test` names a text whose perplexity is reported.
    """
    _validate_lm_options(len(texts), order, weights, tune, max_ngrams)
    check_writable(out)
    if out is not None and Path(out).is_dir():
        raise HondarkiError("this is a directory, and an ARPA model is a file. Name a file.", out)
    with protect_inputs(out):
        sentences_by_path = {
            path: _read_text_sentences(path)
            for path in dict.fromkeys((*texts, tune, test))
            if path is not None
        }
        extra_vocabulary = [] if words is None else _read_extra_vocabulary(words)
    if split:
        segmentation_table = build_segmentation_table(
            chain.from_iterable(chain(extra_vocabulary, *sentences_by_path.values()))
        )
        extra_vocabulary = segment_sentences(extra_vocabulary, segmentation_table)
        sentences_by_path = {
            path: segment_sentences(sentences, segmentation_table)
            for path, sentences in sentences_by_path.items()
        }
    training_sets = [sentences_by_path[path] for path in texts]
    if not weights and tune is None:
        training_sets = [list(chain.from_iterable(training_sets))]
    ngram_counts = count_ngrams(training_sets, order, chain.from_iterable(extra_vocabulary))
    if tune is not None:
        source_weights = tune_weights(ngram_counts, sentences_by_path[tune])
    else:
        source_weights = np.outer(weights or [1.0], np.ones(len(ngram_counts.tables)))
    ngrams = estimate_pruned_model(ngram_counts, source_weights, max_ngrams)
    test_perplexity = (
        None if test is None else compute_perplexity(ngrams.build_automaton(), sentences_by_path[test])
    )
    model = LanguageModel(ngrams, source_weights.tolist(), test_perplexity)
    if out is not None:
        model.save(out)
    return model


def perplexity(text: StrPath, model: StrPath | None = None) -> Perplexity:
    """Return the perplexity of `text` (one sentence per line) under an ARPA `model` or the bundled one."""
    ngram_model: NgramModel = load_bundled_language_model() if model is None else read_arpa(model)
    sentences = _read_text_sentences(text)
    if any(map(is_ending, ngram_model.vocabulary)):
        sentences = segment_sentences(sentences)
    cased_by_lowercase = {word.lower(): word for word in ngram_model.vocabulary if not word.islower()}
    if cased_by_lowercase:
        word_to_id = ngram_model.word_to_id
        sentences = [
            [word if word in word_to_id else cased_by_lowercase.get(word, word) for word in sentence]
            for sentence in sentences
        ]
    return compute_perplexity(ngram_model, sentences)


def _read_text_sentences(path: StrPath) -> list[list[str]]:
    transcripts = read_corpus_transcripts(path)
    return read_sentences(path) if transcripts is None else tokenize_sentences(transcripts, path)


def _read_extra_vocabulary(path: StrPath) -> list[list[str]]:
    from hondarki_lexicon.text.word_lists import read_word_list

    return tokenize_sentences((entry.word for entry in read_word_list(path)), path)


def _validate_lm_options(
    text_count: int,
    order: int,
    weights: Sequence[float] | None,
    tuning_path: StrPath | None,
    max_ngrams: int | None,
) -> None:
    if not text_count:
        raise HondarkiError("a language model needs text. Name at least one file.")
    if not 1 <= order <= MAX_ORDER:
        raise HondarkiError(f"the order is {order}. Choose one from 1 to {MAX_ORDER}.")
    if max_ngrams is not None and max_ngrams < 0:
        raise HondarkiError(f"the number of n-grams to keep is {max_ngrams}. Give 0 or more.")
    if weights and tuning_path is not None:
        raise HondarkiError("weights are either given or tuned. Omit either weights or tune.")
    if weights and (
        len(weights) != text_count
        or not all(math.isfinite(weight) and 1e-9 <= weight <= 1e9 for weight in weights)
    ):
        formatted_weights = ", ".join(f"{weight:g}" for weight in weights)
        raise HondarkiError(
            f"the weights are {formatted_weights}. "
            f"Give one from 1e-9 to 1e9 for each of the {text_count} texts."
        )
