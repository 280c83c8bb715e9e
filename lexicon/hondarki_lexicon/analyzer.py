"""The three-tier morphological analyzer: standard words, then dialect variants, then guessed lemmas."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from hondarki_lexicon.dialect.analyzer import DialectAnalyzer
from hondarki_lexicon.dialect.config import DialectConfig, load_dialect_config
from hondarki_lexicon.dialect.derivations import WordDerivation
from hondarki_lexicon.morphology import Analysis, Morphology, get_standard_morphology
from hondarki_lexicon.morphology.analysis import MAX_WORD_LENGTH
from hondarki_lexicon.morphology.endings import (
    STEM_KIND_CLOSED,
    STEM_KIND_CONSONANT,
    STEM_KIND_VOWEL,
    get_surface_endings,
)
from hondarki_lexicon.morphology.segmentation import is_analyzable_word

STANDARD_TIER, VARIANT_TIER, GUESSED_TIER = "standard", "variant", "guessed"
MAX_APPLIED_RULES = 5
"""A dialect derivation that needs more rules is dropped."""
MAX_GUESSED_LEMMAS = 4
RARE_LEMMA_FREQUENCY = 1.0
"""A lemma with a lower corpus frequency is rare."""

_RARE_FORM_WEIGHT = 0.01
_MIN_RELATIVE_WEIGHT = 1e-5
_SYMBOL_AND_ENDING_PATTERN = re.compile(r"(.*?(?:[0-9%]|[A-ZÑ]{2})[^a-zñ]*?)[-'’]?([a-zñ]*)")


class WordAnalysis(NamedTuple):
    lemma: str
    category: str
    """noun, adjective, name, verb, finite, adverb, determiner, pronoun, number, conjunction, particle..."""
    features: str
    """Such as "Definite=Def Number=Sing Case=Ine"."""
    standard: str
    """The standard Basque form. For a contraction, the other fields describe its first word."""
    stem: str
    ending: str
    tier: str
    rules: tuple[str, ...]
    weight: float
    """Relative to the word's other analyses in the same tier."""


class Analyzer:
    def __init__(self, morphology: Morphology | None = None, dialect_config: DialectConfig | None = None):
        self.morphology = morphology or get_standard_morphology()
        self._dialect_config = dialect_config

    @cached_property
    def dialect_analyzer(self) -> DialectAnalyzer:
        return DialectAnalyzer(
            self._dialect_config or load_dialect_config().remove_synonyms(), self.morphology
        )

    def analyze_word(
        self, word: str, use_variants: bool = True, use_guesses: bool = True
    ) -> list[WordAnalysis]:
        """Return the analyses of a surface form. If a tier has only rare lemmas, also try the next tier."""
        if len(word) > MAX_WORD_LENGTH:
            return (
                [WordAnalysis(word, "noun", "", word, word, "", GUESSED_TIER, (), 1.0)] if use_guesses else []
            )
        if symbol_match := _SYMBOL_AND_ENDING_PATTERN.fullmatch(word):
            analyses = _analyze_symbol(symbol_match[1], symbol_match[2], word)
            return analyses + (self.analyze_word(word.capitalize(), False, False) if word.isalpha() else [])
        prefix, _, last_part = word.rpartition("-")
        if not (prefix and last_part):
            analyses = self._analyze_by_tier(word, use_variants, use_guesses)
            return list({analysis[:7]: analysis for analysis in analyses[::-1]}.values())[::-1]
        # A hyphen separates the parts of a compound, or a foreign name from its ending.
        name_analyses = _analyze_symbol(prefix, last_part, word) if prefix[0].isupper() else []
        return [analysis for analysis in name_analyses if analysis.ending] + [
            analysis._replace(
                lemma=f"{prefix}-{analysis.lemma}",
                standard=f"{prefix}-{analysis.standard}",
                stem=f"{prefix}-{analysis.stem}",
            )
            for analysis in self.analyze_word(last_part, use_variants, use_guesses)
        ]

    def _analyze_by_tier(self, word: str, use_variants: bool, use_guesses: bool) -> list[WordAnalysis]:
        lowercase_word, is_capitalized = word.lower(), word[:1].isupper()
        analyses = self.morphology.analyze_word(lowercase_word)
        analyses = [
            analysis for analysis in analyses if analysis.weight >= _MIN_RELATIVE_WEIGHT * analyses[0].weight
        ]
        if not is_capitalized:
            analyses = [analysis for analysis in analyses if analysis.stem.category != "name"] or analyses
        word_analyses = _expand_analyses(analyses, STANDARD_TIER)
        is_rare = all(analysis.stem.frequency < RARE_LEMMA_FREQUENCY for analysis in analyses)
        if (
            use_variants
            and (is_rare or analyses[0].weight < _RARE_FORM_WEIGHT)
            and is_analyzable_word(lowercase_word)
        ):
            min_weight = analyses[0].weight if analyses else 0.0
            derivations = [
                derivation
                for derivation in _select_shortest_derivations(
                    self.dialect_analyzer.find_derivations(lowercase_word), lowercase_word
                )
                if derivation.weight > min_weight
            ]
            word_analyses += [
                analysis for derivation in derivations for analysis in self._analyze_variant(derivation)
            ]
            is_rare = is_rare and all(
                derivation.weight < RARE_LEMMA_FREQUENCY / 10 for derivation in derivations
            )
        if not use_guesses or not any(map(str.isalpha, word)):
            return word_analyses
        # A rare lemma that covers nearly all of a long word is unlikely to be a spurious match.
        if is_rare and all(
            len(analysis.stem.lemma) <= max(4, len(lowercase_word) - 3) for analysis in analyses
        ):
            word_analyses += self._guess_analyses(word, is_name=False)
        if is_capitalized and (is_rare or len(lowercase_word) > 3):
            name_analyses = self._guess_analyses(word, is_name=True)
            is_known_name = any(analysis.category == "name" for analysis in word_analyses)
            word_analyses += (
                name_analyses
                if is_rare and not is_known_name
                else [
                    analysis
                    for analysis in name_analyses
                    if not analysis.ending or analysis is name_analyses[0]
                ]
            )
        return word_analyses

    def _analyze_variant(self, derivation: WordDerivation) -> list[WordAnalysis]:
        word_analyses = _expand_analyses(
            derivation.analyses[:1] or self.morphology.analyze_word(derivation.standard.split()[0])[:1],
            VARIANT_TIER,
        )
        weight_per_analysis = derivation.weight / max(len(word_analyses), 1)
        return [
            analysis._replace(
                standard=derivation.standard, rules=derivation.rules, weight=weight_per_analysis
            )
            for analysis in word_analyses
        ]

    def _guess_analyses(self, word: str, is_name: bool) -> list[WordAnalysis]:
        analyses = self.morphology.guess_analyses(word.lower(), is_name)
        lemmas = list(dict.fromkeys(analysis.stem.lemma for analysis in analyses))[:MAX_GUESSED_LEMMAS]
        word_analyses = _expand_analyses(
            [analysis for analysis in analyses if analysis.stem.lemma in lemmas], GUESSED_TIER
        )
        return [
            analysis._replace(lemma=word[: len(analysis.lemma)])
            if is_name and word.lower().startswith(analysis.lemma)
            else analysis
            for analysis in word_analyses
        ]


def _expand_analyses(analyses: Iterable[Analysis], tier: str) -> list[WordAnalysis]:
    return [
        WordAnalysis(
            analysis.stem.lemma,
            analysis.stem.category,
            f"{analysis.stem.features} {ending.features}".strip(),
            analysis.word,
            analysis.stem.surface_form,
            analysis.ending,
            tier,
            (),
            analysis.weight / len(analysis.endings),
        )
        for analysis in analyses
        for ending in analysis.endings
    ]


def _select_shortest_derivations(derivations: list[WordDerivation], word: str) -> list[WordDerivation]:
    """Return, per category, the derivations with the fewest rules and any with a higher weight."""
    derivations = [
        derivation
        for derivation in derivations
        if derivation.standard != word and len(derivation.rules) <= MAX_APPLIED_RULES
    ]
    min_rule_counts: dict[str, int] = {}
    selected_derivations = []
    for derivation in derivations:
        category = derivation.analyses[0].stem.category if derivation.analyses else ""
        if (
            len(derivation.rules) <= min_rule_counts.get(category, MAX_APPLIED_RULES)
            and derivation.weight >= 0.01 * derivations[0].weight
        ):
            min_rule_counts[category] = len(derivation.rules)
            selected_derivations.append(derivation)
    return sorted(selected_derivations, key=lambda derivation: (len(derivation.rules), -derivation.weight))


def _analyze_symbol(symbol: str, ending: str, word: str) -> list[WordAnalysis]:
    """Analyze a number, acronym or foreign name, whose ending depends on its pronunciation."""
    category = "name" if symbol[0].isalpha() else "number"
    feature_strings = [
        matching_ending.features
        for table_name in (("name", "noun") if category == "name" else ("noun", "name"))
        for stem_kind in (STEM_KIND_VOWEL, STEM_KIND_CONSONANT, STEM_KIND_CLOSED)
        for matching_ending in get_surface_endings(table_name, stem_kind).get(ending, ())
    ]
    if not feature_strings:
        return [WordAnalysis(word, category, "", word, word, "", GUESSED_TIER, (), 1.0)]
    return [
        WordAnalysis(symbol, category, features, word, symbol, ending, STANDARD_TIER, (), 1.0)
        for features in dict.fromkeys(feature_strings)
    ]
