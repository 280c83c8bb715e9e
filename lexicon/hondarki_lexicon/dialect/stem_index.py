"""Search for the standard stems that match a prefix of a western word."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cached_property

from hondarki_lexicon.dialect.boundaries import get_stem_tail
from hondarki_lexicon.dialect.generator import DialectGenerator
from hondarki_lexicon.dialect.lexical_variants import (
    StemVariant,
    create_whole_word_stem,
    derive_western_stems,
)
from hondarki_lexicon.morphology.analysis import UNSEEN_FREQUENCY
from hondarki_lexicon.morphology.stems import LOAN_SUBCLASS, Stem
from hondarki_lexicon.phonology.rule_parser import MORPHEME_BOUNDARY, Rewrite

MAX_STEM_CHANGE_COUNT = 4
_MIN_STEM_PROBABILITY = 1e-4
_MIN_REPEATED_RULE_PROBABILITY = 0.7

_RuleMatch = tuple[int, str, float, str]
"""(end index in the western word, standard text of the match, rule probability, rule name)."""


class StemIndex:
    def __init__(self, generator: DialectGenerator, get_frequency: Callable[[str], float]):
        """Create the index for a `generator` with exactly one area. `get_frequency` takes a standard word."""
        self._config = generator.config
        self._morphology = generator.morphology
        self._lexical_variants = generator.lexical_variants
        self._get_frequency = get_frequency
        self._stem_cache: dict[str, list[tuple[float, Stem, StemVariant, str]]] = {}

    def iter_stem_bodies(
        self, word: str, min_rule_probability: float
    ) -> Iterator[tuple[int, str, float, tuple[str, ...]]]:
        """Yield each prefix of `word` that, with some sound changes inverted, is a prefix of a stem."""
        # The more frequent the word is as a standard word, the higher the pruning threshold.
        min_probability = max(_MIN_STEM_PROBABILITY, min(self._get_frequency(word) / 100, 0.02))
        min_rule_probability = max(min_rule_probability, min_probability)
        matches_by_start: dict[int, list[_RuleMatch]] = {}
        for rewrite, inputs_by_output, rule_probability, rule_name in self._inverse_rules:
            for match in (
                rewrite.pattern.finditer(word, overlapped=True)
                if rule_probability >= min_rule_probability
                else ()
            ):
                for standard_text in inputs_by_output[match[0]]:
                    matches_by_start.setdefault(match.start(), []).append(
                        (match.end(), standard_text, rule_probability, rule_name)
                    )
        stem_texts = self._sorted_stem_texts
        stack: list[tuple[int, str, float, tuple[str, ...], int]] = [(0, "", 1.0, (), 0)]
        while stack:
            offset, body, probability, rule_names, change_count = stack.pop()
            stem_index = bisect_left(stem_texts, body)
            if stem_index == len(stem_texts) or not stem_texts[stem_index].startswith(body):
                continue
            if offset:
                yield offset, body, probability, rule_names
            if offset < len(word):
                stack.append((offset + 1, body + word[offset], probability, rule_names, change_count))
            for end_offset, standard_text, rule_probability, rule_name in (
                matches_by_start.get(offset, ()) if change_count < MAX_STEM_CHANGE_COUNT else ()
            ):
                is_repeated = rule_name in rule_names
                if is_repeated and end_offset == offset:
                    continue
                next_probability = probability * (
                    max(rule_probability, _MIN_REPEATED_RULE_PROBABILITY)
                    if is_repeated and rule_probability > 0.05
                    else rule_probability
                )
                if next_probability >= min_probability:
                    next_rule_names = rule_names if is_repeated else (*rule_names, rule_name)
                    stack.append(
                        (
                            end_offset,
                            body + standard_text,
                            next_probability,
                            next_rule_names,
                            change_count + 1,
                        )
                    )

    def find_standard_stems(self, text: str) -> list[tuple[float, Stem, StemVariant, str]]:
        """Return (weight, standard stem, variant, stem tail) for each variant spelled `text`, best first."""
        if text not in self._stem_cache:
            standard_texts = sorted({text, *self.standard_texts_by_variant.get(text, ())})
            stems = [
                stem
                for standard_text in standard_texts
                for stem in self._morphology.get_stems_by_text(standard_text)
            ]
            stems += [
                create_whole_word_stem(standard_text)._replace(
                    frequency=max(self._get_frequency(standard_text), UNSEEN_FREQUENCY)
                )
                for standard_text in standard_texts
                if standard_text in self._lexical_variants.form_correspondences
            ]
            stem_matches = [
                (stem.frequency * variant.probability, stem, variant, get_stem_tail(text, variant.stem_kind))
                for stem in stems
                for variant in self._lexical_variants.get_stem_variants(stem)
                if variant.text == text
            ]
            self._stem_cache[text] = sorted(stem_matches, key=lambda stem_match: -stem_match[0])
        return self._stem_cache[text]

    @cached_property
    def _inverse_rules(self) -> list[tuple[Rewrite, dict[str, list[str]], float, str]]:
        """Return the inverted stem rules. Their contexts are matched against the western word."""
        inverse_rules = []
        for rule in self._config.select_stage_rules("stem", include_reading_only=True):
            probability = rule.get_area_probability(self._config.areas[0])
            for rewrite in rule.rewrites if probability else ():
                inputs_by_output: dict[str, list[str]] = {}
                for target, output in rewrite.replacements.items():
                    if MORPHEME_BOUNDARY not in target + output:
                        inputs_by_output.setdefault(output, []).append(target)
                for outputs in (
                    [output for output in inputs_by_output if output],
                    [output for output in inputs_by_output if not output],
                ):
                    if outputs and (outputs[0] or rewrite.contexts):
                        inverse_rewrite = Rewrite(dict.fromkeys(outputs, "-"), rewrite.contexts)
                        inverse_rules.append((inverse_rewrite, inputs_by_output, probability, rule.name))
        return inverse_rules

    @cached_property
    def standard_texts_by_variant(self) -> dict[str, set[str]]:
        """Map each stem of the western vocabulary to the texts of the standard stems that it replaces."""
        text_pairs = [
            (western_text, verb_key[0])
            for verb_key, western_forms in self._lexical_variants.verb_variants.items()
            for western_text, _ in western_forms
        ]
        for standard_text, entries in self._lexical_variants.form_correspondences.items():
            text_pairs += [
                (entry.western, standard_text)
                for entry in entries
                if " " not in standard_text + entry.western
            ]
        for lemma, entries in self._lexical_variants.lemma_correspondences.items():
            for stem in self._morphology.get_stems_by_lemma(lemma):
                text_pairs += [
                    (western_stem.text, stem.text)
                    for entry in entries
                    for western_stem in derive_western_stems(entry.western, stem)
                ]
        loan_lemmas = self._morphology.get_lemmas_by_class(f"verb/{LOAN_SUBCLASS}")
        for loan_lemma, derivations in zip(
            loan_lemmas, self._lexical_variants.derive_loan_forms(loan_lemmas), strict=True
        ):
            text_pairs += [(derivation.form, loan_lemma) for derivation in derivations]
        standard_texts: dict[str, set[str]] = {}
        for western_text, standard_text in text_pairs:
            standard_texts.setdefault(western_text, set()).add(standard_text)
        return standard_texts

    @cached_property
    def _sorted_stem_texts(self) -> list[str]:
        return sorted([*self._morphology.stem_texts, *self.standard_texts_by_variant])

    @cached_property
    def stem_texts(self) -> frozenset[str]:
        return frozenset(self._sorted_stem_texts)
