"""Word alignment of a western sentence with its standard version."""

from collections.abc import Iterator, Sequence

from rapidfuzz.distance import Indel, Levenshtein

from hondarki_lexicon.dialect.analyzer import DialectAnalyzer
from hondarki_lexicon.morphology.segmentation import is_analyzable_word

MIN_SPELLING_SIMILARITY = 0.5
"""The minimum spelling similarity at which two aligned words count as variants of the same word."""
_MAX_ALIGNMENT_CELL_COUNT = 10_000


def compute_spelling_similarity(western_word: str, standard_word: str) -> float:
    return Indel.normalized_similarity(western_word, standard_word)


def align_words(western_words: Sequence[str], standard_words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield aligned (western, standard) pairs. Gaps between exact matches are aligned by spelling."""
    western_index = standard_index = 0
    for block in Levenshtein.editops(western_words, standard_words).as_matching_blocks():
        yield from _align_gap(
            western_words[western_index : block.a], standard_words[standard_index : block.b]
        )
        western_index, standard_index = block.a + block.size, block.b + block.size
        yield from ((word, word) for word in western_words[block.a : western_index])


def _align_gap(western_words: Sequence[str], standard_words: Sequence[str]) -> list[tuple[str, str]]:
    if (
        len(western_words) == len(standard_words)
        or len(western_words) * len(standard_words) > _MAX_ALIGNMENT_CELL_COUNT
    ):
        return list(zip(western_words, standard_words, strict=False))
    previous_row: list[tuple[float, list[tuple[str, str]]]] = [(0.0, [])] * (len(standard_words) + 1)
    for western_word in western_words:
        current_row = [previous_row[0]]
        for index, standard_word in enumerate(standard_words):
            substitution_cell = (
                previous_row[index][0] + 0.1 + compute_spelling_similarity(western_word, standard_word),
                [*previous_row[index][1], (western_word, standard_word)],
            )
            current_row.append(
                max(substitution_cell, previous_row[index + 1], current_row[index], key=lambda cell: cell[0])
            )
        previous_row = current_row
    return previous_row[-1][1]


def join_contracted_words(
    western_words: Sequence[str], standard_words: Sequence[str], analyzer: DialectAnalyzer
) -> list[str]:
    """Join the standard words that one western word contracts (ez dut), so that they align with it."""
    text, standard_vocabulary = f" {' '.join(standard_words)} ", set(standard_words)
    for western_word in (
        word for word in western_words if word not in standard_vocabulary and is_analyzable_word(word)
    ):
        for phrase in (derivation.standard for derivation in analyzer.find_derivations(western_word)):
            if " " in phrase and f" {phrase} " in text:
                text = text.replace(f" {phrase} ", f" {phrase.replace(' ', '_')} ", 1)
                break
    return [word.replace("_", " ") for word in text.split()]
