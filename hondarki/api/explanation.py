"""Explanation of a word's variant derivations, and of a western form's standard origins."""

import unicodedata
from typing import NamedTuple

from hondarki_common.errors import HondarkiError
from hondarki_common.files import StrPath
from hondarki_common.gc_control import disable_garbage_collection
from hondarki_lexicon.analyzer import STANDARD_TIER, Analyzer, WordAnalysis
from hondarki_lexicon.builder import LexiconBuilder
from hondarki_lexicon.dialect.config import STANDARD_AREA, WESTERN_AREA_GROUP, load_dialect_config
from hondarki_lexicon.dialect.derivations import WordDerivation
from hondarki_lexicon.entries import Variant
from hondarki_lexicon.morphology.segmentation import is_analyzable_word
from hondarki_lexicon.phonology.g2p import MAX_SPELLING_LENGTH
from hondarki_lexicon.text.word_lists import load_morphology, parse_line_words
from hondarki_lexicon.transliteration import Transliteration, find_alternative_spellings

_MAX_DERIVATION_COUNT = 5


class Explanation(NamedTuple):
    word: str
    readings: list[WordAnalysis]
    """The word's in-vocabulary standard analyses, or else guessed analyses."""
    variants: list[Variant]
    """The pronunciation variants, for a standard or out-of-vocabulary word."""
    origins: list[WordDerivation]
    """The derivations of this western form from standard words."""
    sources: dict[str, str]
    """The bibliographic source of each dialect rule in `variants` and `origins`."""
    spellings: list[Transliteration]
    """The alternative Basque or Spanish spellings of a name."""

    def __str__(self) -> str:
        lines = []
        if self.variants:
            lines.append(self.word)
            for analysis in self.readings:
                segmentation = f"{analysis.stem} + {analysis.ending}" if analysis.ending else analysis.stem
                guess_marker = "" if analysis.tier == STANDARD_TIER else " (guessed)"
                lemma_label = f"{analysis.category} {analysis.lemma}{guess_marker}"
                lines.append(f"  {segmentation}: {lemma_label} {analysis.features}".rstrip())
            rows = [
                [
                    variant.spelling or variant.word,
                    f"[{' '.join(variant.phones)}]",
                    f"{variant.probability:.3f}",
                    " ".join(variant.by_area),
                    ", ".join(variant.rules),
                ]
                for variant in self.variants
            ]
            lines += [
                "",
                *_format_columns([["spelling", "phones", "probability", "areas", "rules"], *rows]),
                "",
            ]
        if self.origins:
            total_weight = sum(derivation.weight for derivation in self.origins)
            rows = [
                [
                    derivation.standard,
                    f"{derivation.weight / total_weight:.3f}",
                    _format_segmentation(derivation),
                    ", ".join(derivation.rules),
                ]
                for derivation in self.origins
            ]
            lines += [
                f"{self.word} as a western form",
                "",
                *_format_columns([["standard", "share", "analysis", "rules"], *rows]),
                "",
            ]
        if self.spellings:
            rows = [
                [spelling.text, spelling.language, ", ".join(spelling.rules)] for spelling in self.spellings
            ]
            lines += ["Other spellings of the name", *_format_columns(rows), ""]
        if self.sources:
            lines += [
                "Sources",
                *_format_columns([list(rule_and_source) for rule_and_source in self.sources.items()]),
                "",
            ]
        return "\n".join(lines).rstrip()


@disable_garbage_collection()
def explain(
    word: str,
    area: str = WESTERN_AREA_GROUP,
    town: str | None = None,
    *,
    rules: StrPath | None = None,
    lemmas: StrPath | None = None,
    paper: bool = False,
) -> Explanation:
    """Return a standard word's variants with their rules, or a western form's standard origins."""
    parsed_words = parse_line_words(unicodedata.normalize("NFC", word.strip()))
    if len(parsed_words) != 1 or len(parsed_words[0]) > MAX_SPELLING_LENGTH:
        raise HondarkiError(f"'{word[:60]}' is not one word. Give one word, or use normalize for a text.")
    word, dialect_config = parsed_words[0], load_dialect_config(area, town, rules, paper)
    analyzer = Analyzer(load_morphology(lemmas), dialect_config)
    derivations = []
    if is_analyzable_word(word.lower()) and dialect_config.areas != (STANDARD_AREA,):
        derivations = analyzer.dialect_analyzer.find_derivations(word.lower())
        top_derivations = [
            derivation for derivation in derivations if derivation.weight >= 0.002 * derivations[0].weight
        ]
        derivations = [derivation for derivation in top_derivations if derivation.standard != word.lower()][
            :_MAX_DERIVATION_COUNT
        ]
    analyses = analyzer.analyze_word(word, use_variants=False, use_guesses=False)
    variants = []
    if analyses or not derivations:
        analyses = analyses or analyzer.analyze_word(word, use_variants=False)[:3]
        builder = LexiconBuilder(area, town, rules=rules, paper=paper, morphology=analyzer.morphology)
        variants = builder.build_entries([word])[0].get(word, [])
    if not variants and not derivations:
        raise HondarkiError(f"'{word[:60]}' cannot be pronounced. Spell it in Latin letters.")
    analyses = [analysis for analysis in analyses if analysis.weight >= 0.01 * analyses[0].weight]
    rule_sources = dialect_config.rule_sources
    rule_sequences = [variant.rules for variant in variants] + [
        derivation.rules for derivation in derivations
    ]
    cited_rule_names = [
        rule_name
        for rule_sequence in rule_sequences
        for rule_name in rule_sequence
        if rule_name in rule_sources
    ]
    return Explanation(
        word,
        analyses,
        variants,
        derivations,
        {rule_name: rule_sources[rule_name] for rule_name in cited_rule_names},
        find_alternative_spellings(word),
    )


def _format_segmentation(derivation: WordDerivation) -> str:
    return "; ".join(
        f"{analysis.stem.surface_form} + {analysis.ending}" if analysis.ending else analysis.word
        for analysis in derivation.analyses
    )


def _format_columns(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
