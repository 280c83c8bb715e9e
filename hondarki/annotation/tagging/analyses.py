"""Pruned morphological analyses of a word, and the summary statistics that the models use."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

from hondarki_lexicon.analyzer import GUESSED_TIER, Analyzer, WordAnalysis

MAX_GUESSED_LEMMAS = 4
MAX_CACHE_ENTRIES = 1 << 17
UPOS_BY_CATEGORY = {
    "noun": "NOUN",
    "adjective": "ADJ",
    "name": "PROPN",
    "verb": "VERB",
    "finite": "AUX",
    "adverb": "ADV",
    "determiner": "DET",
    "pronoun": "PRON",
    "number": "NUM",
    "conjunction": "CONJ",
    "particle": "PART",
    "interjection": "INTJ",
}

_MAX_FORM_CHARACTERS = 100
_DERIVATIONAL_SUFFIXES = {
    "adjective": ("garri", "tsu", "kor", "ezin", "gabe", "dun", "tar", "dar", "iko"),
    "noun": ("tasun", "keta", "zio", "mendu", "pen", "tegi", "tzaile", "kuntza", "ismo"),
}
_INFLECTION_FEATURE_PATTERN = re.compile(r"(?:Case|VerbForm|Aspect|Subordinate|Degree|Prefix)=(\w+)")


class WordAnalyses(NamedTuple):
    candidates: tuple[WordAnalysis, ...]
    in_vocabulary: tuple[WordAnalysis, ...]
    """The candidates whose lemmas are in the lexicon."""
    name_log_odds: int
    """Quantized log odds of an in-vocabulary name against any other in-vocabulary analysis."""

    @property
    def in_vocabulary_weight(self) -> float:
        return sum([analysis.weight for analysis in self.in_vocabulary])


@lru_cache(maxsize=4096)
def summarize_inflection(features: str) -> str:
    """Return the case or verb type in an analysis's `features`."""
    return ".".join(_INFLECTION_FEATURE_PATTERN.findall(features))


def is_punctuation(form: str) -> bool:
    return not form.isalpha() and not any(map(str.isalnum, form))


class CachedAnalyzer:
    def __init__(self, analyzer: Analyzer, use_pruning: bool = True):
        self._analyzer = analyzer
        self._use_pruning = use_pruning
        self.analyze_form = lru_cache(MAX_CACHE_ENTRIES)(self._analyze_form)

    def _analyze_form(self, form: str, is_cased: bool) -> WordAnalyses:
        """Return the analyses of `form`. If `is_cased` is false, any word may also be a name."""
        if is_punctuation(form) or len(form) > _MAX_FORM_CHARACTERS or form == "<unk>":
            return WordAnalyses((), (), 0)
        analyze_word = self._analyzer.analyze_word
        if is_cased or not form[0].isalpha():
            analyses = analyze_word(form, use_variants=False)
        else:
            analyses = analyze_word(form.title(), use_variants=False, use_guesses=False)
            if sum([analysis.weight for analysis in analyses]) < 0.01:
                analyses += analyze_word(form, use_variants=False) + analyze_word(
                    form.title(), use_variants=False
                )
        in_vocabulary_analyses = [analysis for analysis in analyses if analysis.tier != GUESSED_TIER]
        guessed_analyses = [analysis for analysis in analyses if analysis.tier == GUESSED_TIER]
        if self._use_pruning:
            guessed_analyses = _prune_guessed_analyses(
                guessed_analyses, in_vocabulary_analyses, form[0].isupper()
            )
        name_weight = sum(
            [analysis.weight for analysis in in_vocabulary_analyses if analysis.category == "name"]
        )
        non_name_weight = sum(
            [analysis.weight for analysis in in_vocabulary_analyses if analysis.category != "name"]
        )
        name_log_odds = (
            -9
            if not name_weight
            else 9
            if not non_name_weight
            else max(-4, min(4, round(math.log(name_weight / non_name_weight) / 2)))
        )
        return WordAnalyses(
            tuple(dict.fromkeys(in_vocabulary_analyses + guessed_analyses)),
            tuple(in_vocabulary_analyses),
            name_log_odds,
        )


def _prune_guessed_analyses(
    guessed_analyses: list[WordAnalysis], in_vocabulary_analyses: list[WordAnalysis], is_capitalized: bool
) -> list[WordAnalysis]:
    """Keep the analyses of the best guessed lemmas, by capitalization, derivational suffix and ending."""
    known_lemmas = {(analysis.lemma, analysis.category) for analysis in in_vocabulary_analyses}
    scored_analyses = []
    for analysis in guessed_analyses:
        if (analysis.lemma, analysis.category) in known_lemmas:
            continue
        weight = analysis.weight * (20 if is_capitalized and analysis.category == "name" else 1)
        for category, suffixes in _DERIVATIONAL_SUFFIXES.items() if analysis.category == "noun" else ():
            if analysis.lemma.endswith(suffixes):
                analysis, weight = analysis._replace(category=category), weight * 5
        scored_analyses.append((-weight, analysis))
    scored_analyses.sort()
    best_lemmas = list(dict.fromkeys((analysis.lemma, analysis.category) for _, analysis in scored_analyses))[
        :MAX_GUESSED_LEMMAS
    ]
    return [analysis for _, analysis in scored_analyses if (analysis.lemma, analysis.category) in best_lemmas]
