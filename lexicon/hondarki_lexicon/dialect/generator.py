"""Generation of western spellings from standard stems and endings."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from operator import add, mul
from typing import NamedTuple

from hondarki_lexicon.dialect.boundaries import (
    BoundaryClass,
    build_ending_form,
    get_boundary_class,
    get_right_context,
    get_stem_tail,
    strip_left_context,
)
from hondarki_lexicon.dialect.config import STANDARD_AREA, DialectConfig
from hondarki_lexicon.dialect.lexical_variants import MIN_COMMON_LEMMA_FREQUENCY, LexicalVariants
from hondarki_lexicon.morphology.analysis import Morphology
from hondarki_lexicon.morphology.endings import STEM_KIND_CONSONANT, join_morphemes
from hondarki_lexicon.morphology.stems import LOAN_SUBCLASS, Stem
from hondarki_lexicon.phonology.rules import Derivation

AreaWeights = tuple[float, ...]
"""A probability for each of `DialectConfig.areas`."""


def _get_min_stem_probability(frequency: float) -> float:
    """Return the pruning threshold for stem variants. A rare word's variants mostly add confusability."""
    return 0.03 if frequency >= MIN_COMMON_LEMMA_FREQUENCY else 0.08 if frequency >= 1 else 0.15


class StemBody(NamedTuple):
    """A western stem without its tail, or a whole word if `boundary_class` is None."""

    text: str
    boundary_class: BoundaryClass | None
    area_weights: AreaWeights
    rule_names: tuple[str, ...]


class DialectGenerator:
    """`include_reading_only` adds the rules and words that are used only to analyze western text."""

    def __init__(self, config: DialectConfig, morphology: Morphology, include_reading_only: bool = False):
        self.config = config
        self.morphology = morphology
        self.areas = config.areas
        self.western_area_mask = [area != STANDARD_AREA for area in self.areas]
        self.lexical_variants = LexicalVariants(config, include_reading_only)
        self._stem_rules = config.select_stage_rules("stem", include_reading_only)
        self._ending_rules = config.select_stage_rules("ending", include_reading_only)

    def generate_stem_bodies(self, stems: Sequence[tuple[Stem, bool]]) -> list[list[StemBody]]:
        """Return the western bodies of each (stem, is_whole_word) pair. Other stems precede an ending."""
        self.lexical_variants.derive_loan_forms(
            [stem.text for stem, _ in stems if stem.word_class == f"verb/{LOAN_SUBCLASS}"]
        )
        rule_inputs = []
        for stem_index, (stem, is_whole_word) in enumerate(stems):
            for variant in self.lexical_variants.get_stem_variants(stem):
                if not is_whole_word:
                    stem_tail = get_stem_tail(variant.text, variant.stem_kind)
                    body = variant.text.removesuffix(stem_tail)
                    form = f"{body}+{get_right_context(variant.stem_kind, stem_tail)}"
                    rule_inputs.append((stem_index, variant, stem_tail, body, form))
                elif variant.stem_kind != STEM_KIND_CONSONANT:
                    rule_inputs.append((stem_index, variant, "", variant.text, variant.text))
        thresholds = [
            _get_min_stem_probability(self.lexical_variants.get_effective_frequency(stem))
            for stem, _ in stems
        ]
        derivations_by_input: dict[tuple[str, float], list[Derivation]] = {}
        for threshold in set(thresholds):
            forms = list(
                dict.fromkeys(
                    [rule_input[-1] for rule_input in rule_inputs if thresholds[rule_input[0]] == threshold]
                )
            )
            derivation_lists = self._stem_rules.derive_variants_batch(forms, self.areas, threshold)
            derivations_by_input.update(zip(zip(forms, repeat(threshold)), derivation_lists, strict=True))
        bodies_by_stem: list[dict[tuple[str, BoundaryClass | None], StemBody]] = [{} for _ in stems]
        for stem_index, variant, stem_tail, original_body, form in rule_inputs:
            (stem, is_whole_word), bodies = stems[stem_index], bodies_by_stem[stem_index]
            standard_weight = float(variant[:3] == stem[:3])
            variant_weights = [
                variant.probability if is_western else standard_weight
                for is_western in self.western_area_mask
            ]
            for text, weights, rule_names in derivations_by_input[form, thresholds[stem_index]]:
                # Changes to the stem tail are generated with the ending.
                body = text.partition("+")[0]
                boundary_class = (
                    None
                    if is_whole_word
                    else get_boundary_class(variant.table_name, variant.stem_kind, body, stem_tail)
                )
                if variant.probability != 1 or not standard_weight:
                    weights = tuple(map(mul, weights, variant_weights))
                if existing_body := bodies.get((body, boundary_class)):
                    bodies[body, boundary_class] = StemBody(
                        body,
                        boundary_class,
                        tuple(map(add, existing_body.area_weights, weights)),
                        existing_body.rule_names,
                    )
                else:
                    bodies[body, boundary_class] = StemBody(
                        body,
                        boundary_class,
                        weights,
                        variant.rule_names + (rule_names if body != original_body else ()),
                    )
        return [list(bodies.values()) for bodies in bodies_by_stem]

    def generate_endings(
        self, boundary_class: BoundaryClass, endings: Iterable[str], min_probability: float
    ) -> dict[str, list[Derivation]]:
        """Map each morpheme string in `endings` to the western spellings of the stem tail + ending."""
        forms = {
            morphemes: form for morphemes in endings if (form := build_ending_form(boundary_class, morphemes))
        }
        derivations_by_ending: dict[str, list[Derivation]] = {}
        for morphemes, derivations in zip(
            forms,
            self._ending_rules.derive_variants_batch(list(forms.values()), self.areas, min_probability),
            strict=True,
        ):
            derivations_by_spelling: dict[str, Derivation] = {}
            standard_spelling = strip_left_context(boundary_class, join_morphemes(forms[morphemes]))
            for form, weights, rule_names in derivations:
                spelling = strip_left_context(boundary_class, join_morphemes(form))
                if existing_derivation := derivations_by_spelling.get(spelling):
                    weights = tuple(map(add, existing_derivation.weights, weights))
                    rule_names = existing_derivation.rules
                derivations_by_spelling[spelling] = Derivation(
                    spelling, weights, () if spelling == standard_spelling else rule_names
                )
            derivations_by_ending[morphemes] = list(derivations_by_spelling.values())
        return derivations_by_ending
