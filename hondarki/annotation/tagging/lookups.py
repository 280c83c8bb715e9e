"""Lookup tables of word and lemma counts from a treebank."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rapidfuzz.distance import Prefix

from hondarki.annotation.tagging.analyses import CachedAnalyzer
from hondarki.annotation.types import Sentence

MAX_SUFFIX_CHARACTERS = 6

CountTable = dict[str, dict[str, int]]
"""Maps each key to its value counts, most frequent first."""


def build_count_table(
    entries: Iterable[tuple[str, str, int]], max_value_count: int | None = None
) -> CountTable:
    counts_by_key: dict[str, dict[str, int]] = defaultdict(dict)
    for key, value, count in entries:
        counts_by_key[key][value] = counts_by_key[key].get(value, 0) + count
    return {
        key: value_counts
        if len(value_counts) == 1
        else dict(
            sorted(value_counts.items(), key=lambda value_and_count: -value_and_count[1])[:max_value_count]
        )
        for key, value_counts in counts_by_key.items()
    }


@dataclass
class Lookups:
    tags: CountTable
    """Keyed by lowercase form."""
    lemma_tags: CountTable
    lemmas: CountTable
    """Keyed by lowercase form and tag."""
    renamed: CountTable
    """Treebank lemmas, keyed by the analyzer's best lemma and the tag."""
    edits: CountTable
    """Suffix edits (character count to strip, suffix to append), keyed by suffix and tag."""

    @classmethod
    def from_sentences(cls, sentences: Iterable[Sentence], analyzer: CachedAnalyzer) -> Lookups:
        word_counts = Counter(
            (word.spelling, word.lemma, word.upos) for sentence in sentences for word in sentence.words
        )
        lemmatized_rows = [(*key, count) for key, count in word_counts.items() if key[1]]
        return cls(
            build_count_table((form.lower(), upos, count) for (form, _, upos), count in word_counts.items()),
            build_count_table((lemma.lower(), upos, count) for _, lemma, upos, count in lemmatized_rows),
            build_count_table(
                (f"{form.lower()} {upos}", lemma, count) for form, lemma, upos, count in lemmatized_rows
            ),
            build_count_table(
                (f"{analysis.lemma} {upos}", lemma, 1)
                for form, lemma, upos, _ in lemmatized_rows
                for analysis in analyzer.analyze_form(form, True).in_vocabulary[:1]
            ),
            {
                key: edit_counts
                for key, edit_counts in build_count_table(
                    (edit for row in lemmatized_rows for edit in _iter_suffix_edits(*row[:3])), 3
                ).items()
                if sum(edit_counts.values()) > 1
            },
        )


def _iter_suffix_edits(form: str, lemma: str, upos: str) -> Iterator[tuple[str, str, int]]:
    form, lemma = form.lower(), lemma.lower()
    common_prefix_length = Prefix.similarity(form, lemma)
    if common_prefix_length:
        strip_length = len(form) - common_prefix_length
        for suffix_length in range(max(strip_length, 1), min(MAX_SUFFIX_CHARACTERS, len(form)) + 1):
            yield f"{form[-suffix_length:]} {upos}", f"{strip_length} {lemma[common_prefix_length:]}", 1
