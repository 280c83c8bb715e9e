"""Segmentation of words into stem and ending: for language models, and as in table 6 of the paper."""

from collections.abc import Iterable
from functools import cache

from hondarki_lexicon.entries import ENDING_MARKER
from hondarki_lexicon.morphology.analysis import (
    MAX_WORD_LENGTH,
    Analysis,
    Morphology,
    get_standard_morphology,
    guess_stems,
)
from hondarki_lexicon.morphology.endings import VOWELS, get_surface_endings
from hondarki_lexicon.morphology.stems import LOAN_SUBCLASS, Stem

SPLITTABLE_TABLE_NAMES = ("noun", "name", "participle", "root-te", "root-tze", "finite")
"""The tables whose endings are tokens. Function words are not segmented."""
_OPEN_CATEGORIES = ("noun", "adjective", "name", "verb", "finite")
BASQUE_LETTERS = "abcdefghijklmnopqrstuvwxyzñ"


def is_analyzable_word(word: str) -> bool:
    """Return whether a lowercase word is valid input for the morphology and the dialect rules."""
    return 0 < len(word) <= MAX_WORD_LENGTH and not word.strip(BASQUE_LETTERS)


def analyze_or_guess_word(word: str, morphology: Morphology) -> list[Analysis]:
    return (
        morphology.analyze_word(word) or morphology.guess_analyses(word) if is_analyzable_word(word) else []
    )


def is_splittable_stem(surface_form: str) -> bool:
    """Return whether the stem retains a phone when its final vowel is assigned to the ending."""
    return len(surface_form) > 1 and bool(
        surface_form.rstrip(VOWELS).strip("h") or len(surface_form.replace("h", "")) > 2
    )


def get_token_stems(token: str, morphology: Morphology) -> list[Stem]:
    """Return the stems that a language model token can represent: the most frequent per (table, kind)."""
    if not (is_analyzable_word(token) and is_splittable_stem(token)):
        return []
    stems = morphology.get_stems_by_surface(token) or guess_stems(token)
    best_stem_by_class = {
        (stem.table_name, stem.kind): stem for stem in sorted(stems, key=lambda stem: stem.frequency)
    }
    return [stem for stem in best_stem_by_class.values() if stem.table_name in SPLITTABLE_TABLE_NAMES]


def is_splittable_analysis(analysis: Analysis) -> bool:
    stem, ending, _ = analysis
    # duen and duela are frequent enough to be single tokens, which lengthens the effective n-gram context.
    if not ending or (stem.table_name == "finite" and ending in ("n", "la")):
        return False
    is_open_class = stem.category in _OPEN_CATEGORIES or len(analysis.word) > 8
    return (
        is_open_class and stem.table_name in SPLITTABLE_TABLE_NAMES and is_splittable_stem(stem.surface_form)
    )


def split_word(word: str, morphology: Morphology) -> list[str]:
    for analysis in filter(is_splittable_analysis, analyze_or_guess_word(word, morphology)[:1]):
        stem = analysis.stem
        if stem[1:3] in [token_stem[1:3] for token_stem in get_token_stems(stem.surface_form, morphology)]:
            return [stem.surface_form, ENDING_MARKER + analysis.ending]
    return [word]


def split_words(words: Iterable[str], morphology: Morphology | None = None) -> list[list[str]]:
    """Split lowercase words into language model tokens: etxe +an, nesk +a, txakurr +ek, pentsa +tzen, da."""
    morphology = morphology or get_standard_morphology()
    tokens_by_word: dict[str, list[str]] = {}
    return [
        tokens_by_word.get(word) or tokens_by_word.setdefault(word, split_word(word, morphology))
        for word in words
    ]


def get_valid_endings(token: str, morphology: Morphology | None = None) -> frozenset[str]:
    """Return the ending tokens that may follow `token`. Tokens of the same class share one set object."""
    stems = get_token_stems(token, morphology or get_standard_morphology())
    return _get_ending_tokens(frozenset((stem.table_name, stem.kind) for stem in stems))


@cache
def _get_ending_tokens(stem_classes: frozenset[tuple[str, str]]) -> frozenset[str]:
    return frozenset(
        ENDING_MARKER + ending
        for stem_class in stem_classes
        for ending in get_surface_endings(*stem_class)
        if ending
    )


def get_stem_token_frequencies(morphology: Morphology | None = None) -> dict[str, float]:
    """Map each listed stem's token to its lemma frequency, which is UNSEEN_FREQUENCY for an unseen lemma."""
    frequency_by_token: dict[str, float] = {}
    for stem in (morphology or get_standard_morphology()).iter_stems():
        if stem.table_name in (*SPLITTABLE_TABLE_NAMES, "whole", "adverb") and is_splittable_stem(
            stem.surface_form
        ):
            frequency_by_token[stem.surface_form] = max(
                frequency_by_token.get(stem.surface_form, 0.0), stem.frequency
            )
    return frequency_by_token


def get_paper_split(analysis: Analysis) -> tuple[str, str] | None:
    """Return (stem, ending) for a noun or adjective with the singular article, or for a loan participle."""
    stem, ending, word = analysis.stem, analysis.ending, analysis.word
    if (
        stem.word_class == f"verb/{LOAN_SUBCLASS}"
        and word == stem.lemma
        and word[1:].endswith(("atu", "itu"))
    ):
        return word[:-3], word[-3:]
    if stem.table_name == "noun" and ending == "a":
        split_index = len(stem.text) - (stem.text[-1] in "aeo")
        return word[:split_index], word[split_index:]
    return None


def find_article_analysis(analyses: list[Analysis]) -> Analysis | None:
    """Return the first analysis that the paper would split, unless the best analysis far outweighs it."""
    for analysis in analyses:
        if get_paper_split(analysis) and analysis.weight >= 0.02 * analyses[0].weight:
            return analysis
    return None


def select_citation_analyses(analyses: list[Analysis], use_paper_rules: bool = False) -> list[Analysis]:
    """Return the analyses to list in a dictionary.

    As in the paper, an a-final lemma is cited with its article.
    """
    citation_analysis = find_article_analysis(analyses)
    if citation_analysis and (
        use_paper_rules
        or citation_analysis is analyses[0]
        or not (analyses[0].ending or analyses[0].stem.word_class == "finite")
    ):
        return [citation_analysis]
    return [] if use_paper_rules else analyses


def compute_paper_splits(words: Iterable[str], morphology: Morphology | None = None) -> list[tuple[str, str]]:
    """Return each word's (stem, standard ending) as in table 6: etx ea, nesk a, pents atu.

    A word that the paper does not split gets an empty ending.
    """
    morphology = morphology or get_standard_morphology()
    analyzed_words = [
        (word, find_article_analysis(analyze_or_guess_word(word.lower(), morphology))) for word in words
    ]
    return [(analysis and get_paper_split(analysis)) or (word, "") for word, analysis in analyzed_words]
