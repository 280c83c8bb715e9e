"""Grapheme-to-phoneme (G2P) conversion with the rules in data/phonology/."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from hondarki_common.errors import HondarkiError
from hondarki_common.files import get_bundled_path
from hondarki_common.yaml_loader import YamlMap
from hondarki_lexicon.phonology.rule_parser import MORPHEME_BOUNDARY, PHONE_CODES
from hondarki_lexicon.phonology.rules import RuleSet, parse_rules, read_rules

MAX_SPELLING_LENGTH = 200

_PHONE_BY_CODE = {code: phone for phone, code in PHONE_CODES.items()}
_IGNORED_CHARACTERS = "'’-. "
_ASCII_REPLACEMENTS = {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i"}


class Pronunciation(NamedTuple):
    phones: tuple[str, ...]
    probability: float
    rules: tuple[str, ...]
    """The names of the optional rules that were applied."""
    boundary_index: int | None = None
    """The number of phones before the spelling's first "+"."""


class G2pConverter:
    """Rule-based G2P. Spellings are case-insensitive and may mark the stem-ending boundary with "+"."""

    def __init__(self, rules: RuleSet):
        self.rules = rules
        self._alphabet = rules.letters + MORPHEME_BOUNDARY

    def can_pronounce(self, spelling: str) -> bool:
        form = self._normalize_spelling(spelling)
        return (
            len(form) <= MAX_SPELLING_LENGTH
            and not form.strip(self._alphabet)
            and bool(form.strip(MORPHEME_BOUNDARY + "h") or form == "h")
        )

    def predict_best_pronunciations(
        self, spellings: Sequence[str], area: str = "standard"
    ) -> list[tuple[tuple[str, ...], int | None]]:
        """Return (phones, boundary index) of each spelling's most probable pronunciation."""
        forms = self.rules.rewrite_forms(self._prepare_spellings(spellings), area)
        return list(map(_decode_phones, forms, spellings))

    def generate_pronunciations(
        self, spellings: Sequence[str], area: str = "standard", min_probability: float = 0.02
    ) -> list[list[Pronunciation]]:
        """Return each spelling's pronunciations, most probable first, pruned at `min_probability`."""
        pronunciation_lists = []
        derivation_lists = self.rules.derive_variants_batch(
            self._prepare_spellings(spellings), (area,), min_probability, should_record_obligatory_rules=False
        )
        for spelling, derivations in zip(spellings, derivation_lists, strict=True):
            total_weight = sum([derivation.weights[0] for derivation in derivations])
            pronunciations = []
            for form, weights, rule_names in derivations:
                phones, boundary_index = _decode_phones(form, spelling)
                pronunciations.append(
                    Pronunciation(phones, weights[0] / total_weight, rule_names, boundary_index)
                )
            pronunciation_lists.append(pronunciations)
        return pronunciation_lists

    def check_examples(self, rules: RuleSet) -> None:
        """Raise an error unless each example is a pronunciation of its word, in an area that has the rule."""
        for rule in rules:
            area = (
                "standard"
                if rule.get_area_probability("standard")
                else next(iter(rule.areas or ["standard"]))
            )
            for word, expected_text in rule.examples:
                actual_phone_strings = [
                    " ".join(pronunciation.phones)
                    for pronunciation in self.generate_pronunciations([word], area, 1e-4)[0]
                ]
                if " ".join(expected_text.split()) not in actual_phone_strings:
                    actual_text = "], [".join(actual_phone_strings)
                    message = (
                        f"'{word}' is pronounced [{actual_text}], but the example says [{expected_text}]."
                    )
                    raise rule.yaml_entry.create_error(
                        f"{message} Correct the rule or the example.", "examples"
                    )

    def _prepare_spellings(self, spellings: Sequence[str]) -> Sequence[str]:
        forms = (
            list(map(self._normalize_spelling, spellings))
            if "".join(spellings).strip(self._alphabet)
            else spellings
        )
        if forms is not spellings or max(map(len, forms), default=0) > MAX_SPELLING_LENGTH:
            for spelling, form in zip(spellings, forms, strict=True):
                if len(form) > MAX_SPELLING_LENGTH:
                    limit_text = f"{MAX_SPELLING_LENGTH} letters"
                    raise HondarkiError(f"'{spelling[:40]}...' is longer than {limit_text}. Split it.")
                if unknown_letters := form.strip(self._alphabet):
                    raise _create_unmapped_letter_error(spelling, unknown_letters[0])
        return forms

    def _normalize_spelling(self, spelling: str) -> str:
        """Lowercase `spelling` and remove hyphens, apostrophes and diacritics outside the rule alphabet."""
        if not spelling.strip(self._alphabet):
            return spelling
        return "".join(
            letter
            if letter in self._alphabet
            else _ASCII_REPLACEMENTS.get(letter) or unicodedata.normalize("NFD", letter)[0]
            for letter in unicodedata.normalize("NFC", spelling.lower())
            if letter not in _IGNORED_CHARACTERS and not unicodedata.combining(letter)
        )


def _decode_phones(form: str, spelling: str) -> tuple[tuple[str, ...], int | None]:
    boundary_index = form.find(MORPHEME_BOUNDARY)
    try:
        phones = tuple(map(_PHONE_BY_CODE.__getitem__, form.replace(MORPHEME_BOUNDARY, "")))
        return phones, None if boundary_index < 0 else boundary_index
    except KeyError as error:
        raise _create_unmapped_letter_error(spelling, error.args[0]) from None


def _create_unmapped_letter_error(spelling: str, letter: str) -> HondarkiError:
    return HondarkiError(
        f"no rule gives a phone for '{letter}' in '{spelling}'. Respell it phonetically, or add a rule."
    )


def create_g2p_converter(document: YamlMap | None = None, key: str = "pronunciation") -> G2pConverter:
    """Merge the bundled rules with the user's rules in `document[key]`, and check the user's examples.

    A new rule is prepended if it matches letters, and appended if it matches only phones.
    """
    if not document or not document.get(key):
        return _load_bundled_converter()
    base_rules = _load_bundled_converter().rules
    user_rules = parse_rules(document, key, base_rules=base_rules, extra_keys=["before"])
    for rule in user_rules:
        if any(
            target.count(MORPHEME_BOUNDARY) != replacement.count(MORPHEME_BOUNDARY)
            for rewrite in rule.rewrites
            for target, replacement in rewrite.replacements.items()
        ):
            raise rule.yaml_entry.create_error(
                "a pronunciation rule cannot add or remove a +. Keep it on both sides.", "change"
            )
    converter = G2pConverter(
        base_rules.merge_rules(
            user_rules,
            lambda rule: not any(rewrite.has_any_symbol(user_rules.letters) for rewrite in rule.rewrites),
        )
    )
    converter.check_examples(user_rules)
    return converter


@cache
def _load_bundled_converter() -> G2pConverter:
    return G2pConverter(read_rules(get_bundled_path("phonology", "basque.yaml")))


def pronounce_word(spelling: str) -> tuple[str, ...]:
    """Return the most probable standard pronunciation of `spelling`."""
    return _load_bundled_converter().predict_best_pronunciations([spelling])[0][0]


def get_pronunciations(spelling: str, is_western: bool = False) -> list[Pronunciation]:
    return _load_bundled_converter().generate_pronunciations(
        [spelling], "western" if is_western else "standard"
    )[0]


def apply_lenition(phone_sequences: Sequence[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Apply the b, d, g lenition rule to each sequence. A sequence with an unknown phone is unchanged."""
    rule = next(rule for rule in _load_bundled_converter().rules if rule.name == "soft-b-d-g")
    forms = ("".join([PHONE_CODES.get(phone, "?") for phone in phones]) for phones in phone_sequences)
    return [
        phones if "?" in form else tuple(map(_PHONE_BY_CODE.__getitem__, form))
        for phones, form in zip(
            phone_sequences, rule.rewrite_form("\n".join(forms)).split("\n"), strict=False
        )
    ]
