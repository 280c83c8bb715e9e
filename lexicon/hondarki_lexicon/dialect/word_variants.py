"""Pronunciation variants of whole words: the cross product of stem and ending variants, weighted per area."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from operator import add, mul
from typing import NamedTuple

from hondarki_lexicon.dialect.boundaries import get_participle_ending
from hondarki_lexicon.dialect.g2p import MorphLexicon, MorphPronunciation
from hondarki_lexicon.dialect.generator import AreaWeights
from hondarki_lexicon.dialect.lexical_variants import MIN_COMMON_LEMMA_FREQUENCY, create_whole_word_stem
from hondarki_lexicon.dialect.pruning import prune_variants
from hondarki_lexicon.entries import Variant
from hondarki_lexicon.morphology.analysis import Analysis
from hondarki_lexicon.morphology.segmentation import (
    analyze_or_guess_word,
    get_paper_split,
    is_splittable_stem,
    select_citation_analyses,
)
from hondarki_lexicon.morphology.stems import LOAN_SUBCLASS, Stem

_MIN_ANALYSIS_WEIGHT_RATIO = 0.15
_LEXICALLY_VARIABLE_CLASSES = ("finite", f"verb/{LOAN_SUBCLASS}")
# Called millions of times, and takes a third of the constructor's time.
_create_variant = partial(tuple.__new__, Variant)
_EMPTY_ENDING = MorphPronunciation("", (), (), ())


class _WeightedAnalysis(NamedTuple):
    stem: Stem
    ending: str
    weight: float

    @property
    def stem_key(self) -> tuple[Stem, bool]:
        return self.stem, not self.ending


_VariantTemplate = tuple[int, str, tuple[str, ...], float, Mapping[str, float], tuple[str, ...], int | None]
"""(stem pronunciation index, ending spelling, ending phones, probability, probability by area, rule names,
number of ending phones that belong to the stem: 1 for mendi, 0 for etx, None without an ending)."""


class WordVariantGenerator:
    def __init__(
        self,
        morph_lexicon: MorphLexicon,
        get_limit: Callable[[float], int],
        supplied_analyses: Mapping[str, Sequence[Analysis]],
    ):
        """Create the generator.

        `get_limit` maps a stem's frequency to its variant limit. `supplied_analyses` come from a word list.
        """
        self.morph_lexicon = morph_lexicon
        self._generator = morph_lexicon.generator
        self._get_variant_limit = get_limit
        self._supplied_analyses = supplied_analyses
        self._prune_variants_cached = cache(
            lambda variant_weights, variant_limit: prune_variants(
                variant_weights, morph_lexicon.generator.config, variant_limit
            )
        )
        # Words with the same stem signature and the same ending share their templates.
        self._template_cache: dict[tuple[object, ...], list[_VariantTemplate]] = {}
        self._stem_to_signature_id: dict[tuple[Stem, bool], int] = {}
        self._signature_to_id: dict[tuple[object, ...], int] = {}

    def generate_variants(self, words: Sequence[str]) -> list[list[Variant]]:
        """Return the variants of each of `words`, which must be lowercase and in the Basque alphabet."""
        word_analyses = [self._select_analyses(word) for word in words]
        stem_pronunciations = self.morph_lexicon.stem_pronunciations
        self.morph_lexicon.add_stems(
            analysis.stem_key for analyses, _ in word_analyses for analysis in analyses
        )
        self.morph_lexicon.add_endings(
            (morph.boundary_class, stem.table_name, stem.kind, ending)
            for analyses, _ in word_analyses
            for stem, ending, _ in analyses
            if ending
            for morph in stem_pronunciations[stem, False]
            if morph.boundary_class
        )
        variant_lists = []
        for word, (analyses, is_participle) in zip(words, word_analyses, strict=True):
            stem_morphs = [
                morph for stem, ending, _ in analyses for morph in stem_pronunciations[stem, not ending]
            ]
            variants = []
            for (
                stem_index,
                ending_spelling,
                ending_phones,
                probability,
                area_probabilities,
                rule_names,
                tail_phone_count,
            ) in self._get_variant_templates(analyses):
                spelling, stem_phones, _, _, _ = stem_morphs[stem_index]
                boundary_index = None if tail_phone_count is None else len(stem_phones) + tail_phone_count
                if is_participle:
                    boundary_index = len(stem_phones) - min(len(get_participle_ending(spelling)), 3) or None
                spelling = "" if spelling + ending_spelling == word else spelling + ending_spelling
                phones = stem_phones + ending_phones
                variants.append(
                    _create_variant(
                        (
                            word,
                            phones,
                            probability,
                            spelling,
                            area_probabilities,
                            rule_names,
                            boundary_index,
                            "",
                            "",
                        )
                    )
                )
            variant_lists.append(variants)
        return variant_lists

    def _select_analyses(self, word: str) -> tuple[list[_WeightedAnalysis], bool]:
        """Return the weighted analyses to generate variants from, and whether `word` is a loan participle."""
        generator = self._generator
        analyses = list(
            self._supplied_analyses.get(word) or analyze_or_guess_word(word, generator.morphology)
        )
        analyses = select_citation_analyses(analyses, generator.config.use_paper_rules)
        if (
            len(analyses) > 1
            and analyses[0].stem.category == "adverb"
            and word not in generator.lexical_variants.lemma_correspondences
        ):
            # gainean is listed as an adverb, but has the variants of gain + ean.
            inflected_analyses = [
                analysis
                for analysis in analyses
                if len(analysis.ending) > 1 and analysis.stem.frequency >= MIN_COMMON_LEMMA_FREQUENCY
            ]
            analyses = inflected_analyses[:1] or analyses
        is_participle = len(analyses) == 1 and not analyses[0].ending and bool(get_paper_split(analyses[0]))
        analyses_by_key: dict[tuple[object, ...], tuple[Stem, str, float]] = {}
        for stem, ending, weight in analyses:
            # Guessed analyses are unreliable, so only the first is used.
            if weight < _MIN_ANALYSIS_WEIGHT_RATIO * analyses[0].weight or (
                analyses_by_key and not stem.frequency
            ):
                break
            if not ending or stem.table_name != "noun" or is_splittable_stem(stem.surface_form):
                has_lexical_variants = (
                    stem.word_class in _LEXICALLY_VARIABLE_CLASSES
                    or stem.lemma in generator.lexical_variants.lemma_correspondences
                )
                key = stem.text, ending and stem.table_name, has_lexical_variants and stem.lemma
                existing_analysis = analyses_by_key.get(key, (stem, ending, 0.0))
                analyses_by_key[key] = (
                    existing_analysis[0],
                    existing_analysis[1],
                    existing_analysis[2] + weight,
                )
        merged_analyses = list(analyses_by_key.values()) or [(create_whole_word_stem(word, "whole"), "", 1.0)]
        replacement_probability = (
            generator.lexical_variants.get_replacement_probability(word)
            if word in generator.lexical_variants.form_correspondences
            else 0.0
        )
        scale_factor = (1 - replacement_probability) / sum([analysis[2] for analysis in merged_analyses])
        weighted_analyses = [
            _WeightedAnalysis(stem, ending, round(weight * scale_factor, 1) or 0.05)
            for stem, ending, weight in merged_analyses
        ]
        if replacement_probability:
            weighted_analyses.append(
                _WeightedAnalysis(create_whole_word_stem(word), "", replacement_probability)
            )
        return weighted_analyses, is_participle

    def _get_variant_templates(self, analyses: list[_WeightedAnalysis]) -> list[_VariantTemplate]:
        variant_limit = self._get_variant_limit(
            self._generator.lexical_variants.get_effective_frequency(analyses[0].stem)
        )
        if len(analyses) > 1:
            return self._build_variant_templates(analyses, variant_limit)
        cache_key = self._get_signature_id(analyses[0].stem_key), analyses[0].ending, variant_limit
        if cache_key not in self._template_cache:
            self._template_cache[cache_key] = self._build_variant_templates(analyses, variant_limit)
        return self._template_cache[cache_key]

    def _get_signature_id(self, stem_key: tuple[Stem, bool]) -> int:
        if stem_key not in self._stem_to_signature_id:
            signature = (
                *stem_key[0][1:3],
                *[morph[2:] for morph in self.morph_lexicon.stem_pronunciations[stem_key]],
            )
            self._stem_to_signature_id[stem_key] = self._signature_to_id.setdefault(
                signature, len(self._signature_to_id)
            )
        return self._stem_to_signature_id[stem_key]

    def _build_variant_templates(
        self, analyses: list[_WeightedAnalysis], max_variant_count: int
    ) -> list[_VariantTemplate]:
        weights_by_phones: dict[tuple[str, ...], AreaWeights] = {}
        morph_combinations = []
        stem_candidates = [
            (morph, analysis)
            for analysis in analyses
            for morph in self.morph_lexicon.stem_pronunciations[analysis.stem_key]
        ]
        for stem_index, (stem_morph, (stem, ending, analysis_weight)) in enumerate(stem_candidates):
            stem_weights = (
                stem_morph.area_weights
                if analysis_weight == 1
                else tuple([weight * analysis_weight for weight in stem_morph.area_weights])
            )
            for ending_morph in (
                self.morph_lexicon.ending_pronunciations[
                    stem_morph.boundary_class, stem.table_name, stem.kind, ending
                ]
                if stem_morph.boundary_class
                else [_EMPTY_ENDING]
            ):
                weights = (
                    tuple(map(mul, stem_weights, ending_morph.area_weights))
                    if ending_morph.area_weights
                    else stem_weights
                )
                if (phones := stem_morph.phones + ending_morph.phones) in weights_by_phones:
                    weights_by_phones[phones] = tuple(map(add, weights_by_phones[phones], weights))
                elif any(weights):
                    weights_by_phones[phones] = weights
                    morph_combinations.append((stem_index, stem_morph, ending_morph))
        templates = []
        for variant_index, probability, area_probabilities in self._prune_variants_cached(
            tuple(weights_by_phones.values()), max_variant_count
        ):
            stem_index, stem_morph, ending_morph = morph_combinations[variant_index]
            tail_phone_count = (
                None
                if stem_morph.boundary_class is None
                else int(stem_morph.boundary_class.stem_tail[:1] in ("i", "u"))
            )
            rule_names = (
                tuple(dict.fromkeys(stem_morph.rule_names + ending_morph.rule_names))
                if stem_morph.rule_names
                else ending_morph.rule_names
            )
            templates.append(
                (
                    stem_index,
                    ending_morph.spelling,
                    ending_morph.phones,
                    probability,
                    area_probabilities,
                    rule_names,
                    tail_phone_count,
                )
            )
        return templates
