"""Lexical substitution of western stems for standard stems, applied before the sound changes."""

from collections.abc import Sequence
from functools import cached_property
from operator import mul
from typing import NamedTuple

from hondarki_lexicon.dialect.config import STANDARD_AREA, DialectConfig, LexicalCorrespondence
from hondarki_lexicon.morphology.endings import STEM_KIND_A_FINAL, STEM_KIND_CLOSED, STEM_KIND_VOWEL
from hondarki_lexicon.morphology.finite_verbs import (
    WeightedForms,
    attach_prefix,
    get_verb_paradigms,
    iter_prefix_splits,
)
from hondarki_lexicon.morphology.stems import LOAN_SUBCLASS, Stem, derive_stems, get_stem_allomorphs
from hondarki_lexicon.phonology.rules import Derivation

PARADIGM_RULE_NAME = "western-verb"
MIN_COMMON_LEMMA_FREQUENCY = 20
"""The minimum lemma list count of a common lemma: once in 23,000 words."""
_MAX_REPLACEMENT_PROBABILITY = 0.92
_LOAN_CLASS = f"verb/{LOAN_SUBCLASS}"


class StemVariant(NamedTuple):
    text: str
    table_name: str
    stem_kind: str
    lemma: str
    probability: float
    rule_names: tuple[str, ...]


def create_whole_word_stem(word: str, word_class: str = "form") -> Stem:
    """Return an unanalyzed `word` as a stem. Class "form" refers to its entry in the vocabulary's `forms`."""
    return Stem(word, "whole", STEM_KIND_CLOSED, word, word_class)


def derive_western_stems(lemma: str, standard_stem: Stem) -> list[Stem]:
    """Return the stems of the western `lemma` that can replace `standard_stem`."""
    stems = derive_stems(lemma, standard_stem.category)
    if standard_stem.table_name == "root":
        return [stem for stem in stems if stem.table_name == "root"] or stems[:1]
    if standard_stem.table_name.startswith("root-"):
        # amatau has the verbal noun of amatatu.
        stems = derive_stems(lemma[:-1] + "tu", "verb") if lemma.endswith("au") else stems
        return [stem for stem in stems if stem.table_name.startswith("root-")]
    return [
        stem
        for stem in stems
        if stem.table_name == standard_stem.table_name
        and (stem.kind == STEM_KIND_VOWEL or not lemma.endswith("au"))
    ]


class LexicalVariants:
    def __init__(self, config: DialectConfig, include_reading_only: bool):
        self._config = config
        self._western_priors = [
            prior * (area != STANDARD_AREA)
            for area, prior in zip(config.areas, config.area_priors, strict=True)
        ]
        self._loan_rules = config.select_stage_rules("loan", include_reading_only)
        self._loan_form_cache: dict[str, list[Derivation]] = {}
        self.lemma_correspondences: dict[str, list[LexicalCorrespondence]] = {}
        self.form_correspondences: dict[str, list[LexicalCorrespondence]] = {}
        # A later entry for the same pair overrides an earlier entry, so users can reweight bundled words.
        for entry in {entry[:2]: entry for entry in config.correspondences}.values():
            if entry.probability and (include_reading_only or not entry.is_reading_only):
                entries_by_standard_text = (
                    self.lemma_correspondences if entry.is_inflected else self.form_correspondences
                )
                entries_by_standard_text.setdefault(entry.standard, []).append(entry)

    @cached_property
    def verb_variants(self) -> dict[tuple[str, str, bool], WeightedForms]:
        return (
            get_verb_paradigms().western_forms
            if any(self._western_priors) and not self._config.use_paper_rules
            else {}
        )

    def get_effective_frequency(self, stem: Stem) -> float:
        """Return the frequency that sets a stem's variant limit. The corpus lacks conversational verbs."""
        is_conjugated = (
            stem.word_class == "finite" and "Person" in stem.features and "Prefix" not in stem.features
        )
        return (
            max(stem.frequency, MIN_COMMON_LEMMA_FREQUENCY)
            if is_conjugated or stem.text in self.form_correspondences
            else stem.frequency
        )

    def get_replacement_probability(self, word: str) -> float:
        """Return the probability that an entry in the vocabulary's `forms` replaces `word`."""
        return min(
            sum(entry.probability for entry in self._get_single_word_forms(word)),
            _MAX_REPLACEMENT_PROBABILITY,
        )

    def get_stem_variants(self, stem: Stem) -> list[StemVariant]:
        """Return the western variants of `stem`, including the stem itself."""
        if stem.word_class == "form":
            entries = self._get_single_word_forms(stem.text)
            total_probability = sum(entry.probability for entry in entries)
            return [
                StemVariant(
                    entry.western, *stem[1:4], entry.probability / total_probability, (entry.rule_name,)
                )
                for entry in entries
            ]
        variants, identity_probability = [], 1.0
        if stem.word_class == "finite":
            variants = self._get_verb_variants(stem)
        elif stem.lemma in self.lemma_correspondences:
            variants = self._get_lemma_variants(stem)
        if variants:
            # A consonant-final lemma has two stem allomorphs, and each ending selects only one.
            total_probability = sum(
                {variant.text.rstrip("r"): variant.probability for variant in variants}.values()
            )
            scale_factor = min(1.0, _MAX_REPLACEMENT_PROBABILITY / total_probability)
            variants = [
                variant._replace(probability=variant.probability * scale_factor) for variant in variants
            ]
            identity_probability = 1 - total_probability * scale_factor
        if stem.word_class == _LOAN_CLASS and stem.text == stem.lemma and any(self._western_priors):
            return [
                StemVariant(
                    *allomorph,
                    stem.lemma,
                    identity_probability
                    * sum(map(mul, weights, self._western_priors))
                    / sum(self._western_priors),
                    rule_names,
                )
                for form, weights, rule_names in self.derive_loan_forms([stem.text])[0]
                for allomorph in get_stem_allomorphs(form, stem.table_name)
                if allomorph[2] in (STEM_KIND_VOWEL, STEM_KIND_A_FINAL)
            ] + variants
        return [StemVariant(*stem[:4], identity_probability, ()), *variants]

    def derive_loan_forms(self, participles: Sequence[str]) -> list[list[Derivation]]:
        if uncached_participles := [
            participle for participle in participles if participle not in self._loan_form_cache
        ]:
            derivation_lists = self._loan_rules.derive_variants_batch(
                uncached_participles, self._config.areas
            )
            self._loan_form_cache.update(zip(uncached_participles, derivation_lists, strict=True))
        return [self._loan_form_cache[participle] for participle in participles]

    def _get_single_word_forms(self, word: str) -> list[LexicalCorrespondence]:
        return [entry for entry in self.form_correspondences.get(word, ()) if " " not in entry.western]

    def _get_lemma_variants(self, stem: Stem) -> list[StemVariant]:
        if stem[:3] not in [regular_stem[:3] for regular_stem in derive_stems(stem.lemma, stem.word_class)]:
            return []
        return [
            StemVariant(*western_stem[:4], entry.probability, (entry.rule_name,))
            for entry in self.lemma_correspondences[stem.lemma]
            if entry.category in ("", stem.category)
            for western_stem in derive_western_stems(entry.western, stem)
        ]

    def _get_verb_variants(self, stem: Stem) -> list[StemVariant]:
        prefix_splits = [("", stem.text)]
        if "Prefix=" in stem.features:
            prefix_splits = [
                split for split in iter_prefix_splits(stem.text) if stem.features.endswith(split[0])
            ]
        return [
            StemVariant(attach_prefix(prefix, western_form), *stem[1:4], probability, (PARADIGM_RULE_NAME,))
            for prefix, standard_form in prefix_splits
            for western_form, probability in self.verb_variants.get(
                (standard_form, stem.lemma, stem.table_name == "finite"), ()
            )
            if western_form != standard_form
        ]
