"""Pronunciations of western stems and endings, cached so that G2P runs once per morph."""

from collections.abc import Iterable, Sequence
from functools import partial
from operator import add
from typing import NamedTuple

from hondarki_lexicon.dialect.boundaries import BoundaryClass, get_right_context
from hondarki_lexicon.dialect.generator import AreaWeights, DialectGenerator
from hondarki_lexicon.morphology.endings import STEM_KIND_A_FINAL, get_surface_endings
from hondarki_lexicon.morphology.stems import Stem
from hondarki_lexicon.phonology.g2p import G2pConverter

_MIN_ENDING_PROBABILITY = 0.02
_MIN_PRONUNCIATION_PROBABILITY = 0.15


class MorphPronunciation(NamedTuple):
    """A pronunciation of a stem body, of an ending with the stem tail, or of a whole word."""

    spelling: str
    phones: tuple[str, ...]
    area_weights: AreaWeights
    rule_names: tuple[str, ...]
    boundary_class: BoundaryClass | None = None


# Called hundreds of thousands of times, and takes a third of the constructor's time.
_create_morph_pronunciation = partial(tuple.__new__, MorphPronunciation)

EndingKey = tuple[BoundaryClass, str, str, str]
"""(western boundary class, standard stem's table name, standard stem's kind, standard ending)."""


class MorphLexicon:
    def __init__(self, generator: DialectGenerator, allow_bare_a: bool):
        """Create the lexicon. `allow_bare_a` adds nouns in -a without the article, for continuous speech."""
        self.generator = generator
        self.stem_pronunciations: dict[tuple[Stem, bool], list[MorphPronunciation]] = {}
        self.ending_pronunciations: dict[EndingKey, list[MorphPronunciation]] = {}
        self._allow_bare_a = allow_bare_a
        self.pronouncer = generator.config.pronouncer
        if any(generator.western_area_mask):
            # The dialect rule of the same name generates these variants, with their spellings.
            self.pronouncer = G2pConverter(
                self.pronouncer.rules.filter_rules(lambda rule: rule.name != "palatal-n-l")
            )

    def add_stems(self, keys: Iterable[tuple[Stem, bool]]) -> None:
        """Cache the pronunciations of each (stem, is_whole_word) key. Other stems precede an ending."""
        missing_keys = [key for key in dict.fromkeys(keys) if key not in self.stem_pronunciations]
        body_lists = self.generator.generate_stem_bodies(missing_keys)
        spellings = [
            f"{text}+{get_right_context(boundary_class.stem_kind, boundary_class.stem_tail)}"
            if boundary_class
            else text
            for stem_bodies in body_lists
            for text, boundary_class, _, _ in stem_bodies
        ]
        spellings = [spelling if spelling.strip("h+") else "hatxe" for spelling in spellings]
        pronunciation_lists = iter(
            self.pronouncer.generate_pronunciations(spellings, min_probability=_MIN_PRONUNCIATION_PROBABILITY)
        )
        for key, stem_bodies in zip(missing_keys, body_lists, strict=True):
            self.stem_pronunciations[key] = _merge_homophones(
                [
                    _create_morph_pronunciation(
                        (
                            text,
                            phones[:boundary_index],
                            _scale_weights(weights, probability),
                            rule_names + g2p_rule_names,
                            boundary_class,
                        )
                    )
                    for text, boundary_class, weights, rule_names in stem_bodies
                    for phones, probability, g2p_rule_names, boundary_index in next(pronunciation_lists)
                ]
            )

    def add_endings(self, keys: Iterable[EndingKey]) -> None:
        missing_by_class: dict[BoundaryClass, dict[EndingKey, list[str]]] = {}
        for key in dict.fromkeys(keys):
            if key not in self.ending_pronunciations:
                missing_by_class.setdefault(key[0], {})[key] = self._get_morphemes(*key[1:])
        for boundary_class, segmentations_by_key in missing_by_class.items():
            derivations_by_ending = self.generator.generate_endings(
                boundary_class,
                {morphemes for segmentations in segmentations_by_key.values() for morphemes in segmentations},
                _MIN_ENDING_PROBABILITY,
            )
            spellings = sorted(
                {
                    derivation.form
                    for derivations in derivations_by_ending.values()
                    for derivation in derivations
                }
            )
            pronunciations = self.pronouncer.predict_best_pronunciations(
                [f"{boundary_class.left_context}+{spelling}" for spelling in spellings]
            )
            phones_by_spelling = {
                spelling: phones[boundary_index:]
                for spelling, (phones, boundary_index) in zip(spellings, pronunciations, strict=True)
            }
            for key, segmentations in segmentations_by_key.items():
                self.ending_pronunciations[key] = _merge_homophones(
                    [
                        MorphPronunciation(
                            spelling,
                            phones_by_spelling[spelling],
                            _scale_weights(weights, 1 / len(segmentations)),
                            rule_names,
                        )
                        for morphemes in segmentations
                        for spelling, weights, rule_names in derivations_by_ending.get(morphemes, ())
                    ]
                )

    def _get_morphemes(self, table_name: str, stem_kind: str, ending: str) -> list[str]:
        segmentations = list(
            dict.fromkeys(entry.morphemes for entry in get_surface_endings(table_name, stem_kind)[ending])
        )
        return (
            ["a"]
            if stem_kind == STEM_KIND_A_FINAL and ending == "a" and not self._allow_bare_a
            else segmentations
        )


def _scale_weights(weights: AreaWeights, scale_factor: float) -> AreaWeights:
    return weights if scale_factor == 1 else tuple([weight * scale_factor for weight in weights])


def _merge_homophones(pronunciations: Sequence[MorphPronunciation]) -> list[MorphPronunciation]:
    """Sum the weights of pronunciations with equal phones and class, keeping the more probable spelling."""
    if len(pronunciations) == 1:
        return list(pronunciations)
    merged_morphs: dict[tuple[tuple[str, ...], BoundaryClass | None], MorphPronunciation] = {}
    for morph in pronunciations:
        if (
            existing_morph := merged_morphs.setdefault((morph.phones, morph.boundary_class), morph)
        ) is not morph:
            best_morph = (
                morph if sum(morph.area_weights) > sum(existing_morph.area_weights) else existing_morph
            )
            merged_morphs[morph.phones, morph.boundary_class] = best_morph._replace(
                area_weights=tuple(map(add, existing_morph.area_weights, morph.area_weights))
            )
    return list(merged_morphs.values())
