"""Measure the bundled language model's coverage, size and load time.

Usage: python benchmarks/language_model.py DATA
"""

import sys
import time
from collections import Counter, defaultdict
from functools import cache
from itertools import chain
from pathlib import Path

from hondarki_common.files import get_bundled_path
from hondarki_common.tables import read_table
from hondarki_lexicon.builder import build_lexicon
from hondarki_lexicon.entries import is_ending
from hondarki_lexicon.morphology import split_words
from hondarki_lexicon.ngram import load_bundled_language_model
from hondarki_lexicon.ngram.binary import read_binary_model
from hondarki_lexicon.ngram.builder import compute_perplexity, segment_sentences
from hondarki_lexicon.text.sentences import read_sentences
from hondarki_lexicon.text.tokenizer import tokenize_words


def format_lexicon_size(lexicon):
    """Describe the size of `lexicon` and of the full-word dictionary with the same paths."""
    endings_by_class, variant_counts = defaultdict(set), Counter()
    for token in filter(is_ending, lexicon):
        for variant in lexicon[token]:
            endings_by_class[variant.follows].add(token)
            variant_counts[variant.follows] += 1
    count_word_forms = cache(
        lambda boundary_classes: (
            len(set().union(*(endings_by_class[name] for name in boundary_classes)))
            + ("" in boundary_classes)
        )
    )
    word_count = entry_count = 0
    for variants in lexicon.values():
        boundary_classes = [variant.leaves for variant in variants if not variant.follows]
        word_count += count_word_forms(frozenset(boundary_classes))
        entry_count += sum(variant_counts[name] if name else 1 for name in boundary_classes)
    token_summary = f"{len(lexicon):,} tokens ({sum(map(is_ending, lexicon))} endings)"
    return (
        f"{token_summary} in {sum(map(len, lexicon.values())):,} entries "
        f"make {word_count:,} words in {entry_count:,} entries"
    )


def has_lexicon_path(tokens, lexicon):
    boundary_classes = {""}
    for token in tokens:
        boundary_classes = {
            variant.leaves for variant in lexicon.get(token, ()) if variant.follows in boundary_classes
        }
    return "" in boundary_classes


def main(data_directory):
    start_time = time.process_time()
    model = load_bundled_language_model()
    print(f"loads in {time.process_time() - start_time:.3f} s of CPU")
    model_path = get_bundled_path("lm", "stems-endings.npz")
    ngrams = read_binary_model(model_path)
    print(
        f"{model_path.stat().st_size:,} bytes;",
        ", ".join(f"{len(table.word_ids):,}" for table in ngrams.tables),
        "n-grams",
    )
    for area in ("standard", "western"):
        lexicon = build_lexicon(model.vocabulary[3:], area)
        print(f"{area}: {format_lexicon_size(lexicon)}")

    training_words = set(
        chain.from_iterable(read_sentences(data_directory / "text" / "standard-sentences.txt"))
    )
    for corpus_name in ("basque-dev", "basque-course"):
        sentences = [
            tokenize_words(row["text"])
            for _, row in read_table(data_directory / "speech" / corpus_name / "corpus.tsv", ["text"])
        ]
        oov_count = sum(word not in training_words for sentence in sentences for word in sentence)
        print(f"{corpus_name}: {compute_perplexity(model, segment_sentences(sentences))}")
        unreachable_words = [
            tokens for tokens in split_words(chain(*sentences)) if not has_lexicon_path(tokens, lexicon)
        ]
        print(f"  {len(unreachable_words)} words have no path through the western dictionary")
        print(f"  the {len(training_words):,} whole words of the training sentences lack {oov_count}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
