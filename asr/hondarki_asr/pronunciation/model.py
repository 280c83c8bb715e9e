"""An acoustic model's fallback phones and its learned pronunciation and silence probabilities."""

import difflib
import json
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field

from hondarki_common.files import read_json
from hondarki_common.validation import dump_config, validate_config
from hondarki_lexicon.entries import Lexicon, Variant
from hondarki_lexicon.phonology.phones import NEIGHBORS

PRONUNCIATION_MODEL_FILE = "pronunciation.json"
DICTIONARY_FILE = "dictionary.tsv"
ALL_AREAS = "all"
VARIANT_PRIOR_COUNT = 4.0
"""The weight of the dictionary's probabilities, as a pseudo-count of tokens."""

_SilenceProbability = Annotated[float, Field(ge=0, lt=1)]
_VariantCount = Annotated[int, Field(ge=0, le=10**12)]
_RuleWeight = Annotated[float, Field(ge=1e-9, le=1e9)]


def select_fallback_phones(
    missing_phones: Iterable[str], known_phones: Collection[str], is_basque: bool
) -> dict[str, str]:
    """Map each missing phone to its first known NEIGHBORS entry, else the most similar symbol."""
    fallback_phones = {}
    for phone in sorted(missing_phones):
        known_neighbors = [
            neighbor for neighbor in NEIGHBORS.get(phone, ()) if is_basque and neighbor in known_phones
        ]
        fallback_phones[phone] = (
            known_neighbors or difflib.get_close_matches(phone, sorted(known_phones), n=1, cutoff=0)
        )[0]
    return fallback_phones


class RuleCount(NamedTuple):
    group: str
    """`area` or `speaker`."""
    name: str
    rule: str
    applied: int
    possible: int


@dataclass
class PronunciationModel:
    is_basque: bool = field(default=True, metadata={"alias": "basque"})
    """The phones are Basque SAMPA, so the rules can pronounce a word that the dictionary lacks."""
    fallback_phones: dict[str, str] = field(default_factory=dict, metadata={"alias": "fallbacks"})
    """Maps each phone with too little training data to the phone whose model it uses."""
    silence_probability: _SilenceProbability = field(default=0.5, metadata={"alias": "pause"})
    """The probability of a pause after a word."""
    word_silence_probabilities: dict[str, _SilenceProbability] = field(
        default_factory=dict, metadata={"alias": "word_pauses"}
    )
    """Keyed by phone sequence, so that only the language model chooses between homophones."""
    variant_counts: dict[str, dict[str, _VariantCount]] = field(default_factory=dict)
    """By word and phone sequence, how often each candidate variant was aligned in training."""
    rule_weights: dict[str, dict[str, _RuleWeight]] = field(default_factory=dict)
    """By area and rule, the multiplier of the odds of a variant derived with that rule."""

    def save_to_directory(self, model_directory: Path) -> None:
        (model_directory / PRONUNCIATION_MODEL_FILE).write_text(
            json.dumps(dump_config(self), ensure_ascii=False), encoding="utf-8"
        )

    @classmethod
    def from_directory(cls, model_directory: Path) -> PronunciationModel:
        return validate_config(
            cls,
            read_json(model_directory / PRONUNCIATION_MODEL_FILE),
            model_directory / PRONUNCIATION_MODEL_FILE,
        )

    def get_silence_probability(self, phones: Sequence[str]) -> float:
        return self.word_silence_probabilities.get(" ".join(phones), self.silence_probability)

    def reweight_lexicon(self, lexicon: Lexicon) -> Lexicon:
        """Return `lexicon` with the learned rule weights and variant counts applied."""
        if self.rule_weights:
            lexicon = {
                word: apply_rule_weights(variants, self.rule_weights) for word, variants in lexicon.items()
            }
        return {
            word: _apply_variant_counts(variants, counts)
            if (counts := self.variant_counts.get(word.lower()))
            else variants
            for word, variants in lexicon.items()
        }


def _apply_variant_counts(variants: list[Variant], variant_counts: dict[str, int]) -> list[Variant]:
    """Redistribute probability among the variants that were candidates in training. Others are unchanged."""
    observed_counts = [
        None if variant.follows or variant.leaves else variant_counts.get(" ".join(variant.phones))
        for variant in variants
    ]
    probability_mass = sum(
        variant.probability
        for variant, count in zip(variants, observed_counts, strict=True)
        if count is not None
    )
    total_count = sum(count or 0 for count in observed_counts) + VARIANT_PRIOR_COUNT
    reweighted_variants = []
    for variant, count in zip(variants, observed_counts, strict=True):
        if count is not None and variant.probability:
            scale_factor = (
                count * probability_mass / variant.probability + VARIANT_PRIOR_COUNT
            ) / total_count
            area_probabilities = {
                area: probability * scale_factor for area, probability in variant.by_area.items()
            }
            variant = variant._replace(
                probability=variant.probability * scale_factor, by_area=area_probabilities
            )
        reweighted_variants.append(variant)
    return reweighted_variants


def apply_rule_weights(variants: list[Variant], rule_weights: dict[str, dict[str, float]]) -> list[Variant]:
    """Scale each variant by its rules' weights per area, preserving the total of each boundary class."""
    if len(variants) < 2:
        return variants
    variant_area_probabilities = [
        dict(variant.by_area or {ALL_AREAS: variant.probability}) for variant in variants
    ]
    original_totals: dict[tuple[str, str], float] = defaultdict(float)
    weighted_totals: dict[tuple[str, str], float] = defaultdict(float)
    for variant, area_probabilities in zip(variants, variant_area_probabilities, strict=True):
        for area, area_probability in area_probabilities.items():
            area_rule_weights = rule_weights.get(area) or rule_weights.get(ALL_AREAS, {})
            area_probabilities[area] = area_probability * math.prod(
                area_rule_weights.get(rule, 1.0) for rule in set(variant.rules)
            )
            original_totals[area, variant.follows] += area_probability
            weighted_totals[area, variant.follows] += area_probabilities[area]
    reweighted_variants = []
    for variant, area_probabilities in zip(variants, variant_area_probabilities, strict=True):
        area_probabilities = {
            area: area_probability
            and area_probability
            * original_totals[area, variant.follows]
            / weighted_totals[area, variant.follows]
            for area, area_probability in area_probabilities.items()
        }
        original_mass = sum(variant.by_area.values()) or variant.probability
        probability = original_mass and variant.probability * sum(area_probabilities.values()) / original_mass
        reweighted_variants.append(
            variant._replace(probability=probability, by_area=area_probabilities if variant.by_area else {})
        )
    return reweighted_variants
