"""Transliteration of names between Basque and Spanish orthography, using the rules in data/names/."""

import re
from functools import cache
from typing import NamedTuple

from hondarki_common.files import get_bundled_path
from hondarki_common.yaml_loader import read_yaml
from hondarki_lexicon.morphology import get_standard_morphology
from hondarki_lexicon.phonology.rule_parser import LETTERS
from hondarki_lexicon.phonology.rules import RuleSet, parse_rules

BASQUE, SPANISH = "Basque", "Spanish"
MAX_NAME_LENGTH = 60
_MAX_UNATTESTED_SPELLINGS = 3
_MIN_PROBABILITY = 0.0005
_SPANISH_LETTER_PATTERN = re.compile("[cqvyáéíóúü]")
_SPANISH_GRAPHEME_PATTERN = re.compile("gu[eiéí]|[aeou]y[aeiou]")
"""Letter sequences that are pronounced differently in Basque orthography."""
_THETA_PATTERN = re.compile("c[eiéí]")
_ROMAN_NUMERAL_PATTERN = re.compile(r"([IVXLC]+)(?:\.[a-z]*)?")


class Transliteration(NamedTuple):
    text: str
    language: str
    rules: tuple[str, ...]
    probability: float


@cache
def load_transliteration_rules(target_language: str) -> RuleSet:
    return parse_rules(
        read_yaml(get_bundled_path("names", "spellings.yaml")), f"to_{target_language.lower()}"
    )


def _is_transliterable(word: str) -> bool:
    return 1 < len(word) <= MAX_NAME_LENGTH and not word.strip(LETTERS)


def get_phonetic_spellings(token: str) -> list[str]:
    """Return the G2P input spellings of a Spanish-spelled name, Basque first. Empty for other words."""
    word = token.lower()
    spanish_indicator_count = (
        bool(_SPANISH_LETTER_PATTERN.search(word))
        + bool(_SPANISH_GRAPHEME_PATTERN.search(word))
        + token.istitle()
    )
    if spanish_indicator_count < 2 or not _is_transliterable(word):
        return []
    # A Basque word such as Eguerdia can be capitalized and match _SPANISH_GRAPHEME_PATTERN.
    analyses = [] if _SPANISH_LETTER_PATTERN.search(word) else get_standard_morphology().analyze_word(word)
    if analyses and analyses[0].stem.category != "name":
        return []
    # Basque has no letter for the Castilian c.
    return load_transliteration_rules(BASQUE).rewrite_forms([word]) + [word] * bool(
        _THETA_PATTERN.search(word)
    )


def transliterate_name(name: str, language: str) -> list[Transliteration]:
    """Return the spellings of `name` (one or more words) in `language`, most probable first.

    Most of them are unattested.
    """
    candidates = [Transliteration("", language, (), 1.0)]
    for part in re.split("([ -])", name):
        part_spellings: list[tuple[str, float, tuple[str, ...]]]
        if numeral_match := _ROMAN_NUMERAL_PATTERN.fullmatch(part):
            is_ending_dropped = language == SPANISH and part != numeral_match[1]
            part_spellings = [
                (numeral_match[1], 1.0, ("numeral-ending",)) if is_ending_dropped else (part, 1.0, ())
            ]
        elif _is_transliterable(part.lower()):
            restore_case = str.upper if part.isupper() else str.capitalize if part[0].isupper() else str
            variants = load_transliteration_rules(language).derive_variants(
                part.lower(), min_probability=_MIN_PROBABILITY
            )
            part_spellings = [
                (restore_case(variant.form), variant.probability, variant.rules) for variant in variants
            ]
        else:
            part_spellings = [(part, 1.0, ())]
        candidates = [
            Transliteration(
                candidate.text + text,
                language,
                tuple(dict.fromkeys(candidate.rules + rules)),
                candidate.probability * probability,
            )
            for candidate in candidates
            for text, probability, rules in part_spellings
        ]
        candidates = sorted(candidates, key=lambda candidate: -candidate.probability)[
            : int(1 / _MIN_PROBABILITY)
        ]
    return candidates


def find_alternative_spellings(word: str) -> list[Transliteration]:
    """Return a name's other spellings: known lemmas, and the most probable ones in the other language."""
    analyses = get_standard_morphology().analyze_word(word.lower())
    name_lemmas = [analysis.stem.lemma for analysis in analyses if analysis.stem.category == "name"]
    is_spanish_spelled = bool(get_phonetic_spellings(word.capitalize()))
    if not (
        word.istitle()
        or (name_lemmas and analyses[0].stem.category == "name")
        or (is_spanish_spelled and not analyses)
    ):
        return []
    name = word.capitalize() if not name_lemmas or word.capitalize() in name_lemmas else name_lemmas[0]
    spellings_by_text: dict[str, Transliteration] = {}
    for language in (BASQUE, SPANISH) if is_spanish_spelled else (SPANISH, BASQUE):
        candidates = [candidate for candidate in transliterate_name(name, language) if candidate.text != name]
        selected_candidates = [candidate for candidate in candidates if _is_known_lemma(candidate.text)]
        if (language == BASQUE) == is_spanish_spelled and not (is_spanish_spelled and selected_candidates):
            selected_candidates += [
                candidate
                for candidate in candidates[:_MAX_UNATTESTED_SPELLINGS]
                if candidate.probability > 0.1
            ]
        for candidate in selected_candidates:
            spellings_by_text.setdefault(candidate.text, candidate)
    return list(spellings_by_text.values())


def _is_known_lemma(name: str) -> bool:
    return any(stem.lemma == name for stem in get_standard_morphology().get_stems_by_text(name.lower()))
