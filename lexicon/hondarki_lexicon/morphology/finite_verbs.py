"""Standard and western finite verb paradigms, generated from the morphemes in verbs.yaml."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

from hondarki_common.files import get_bundled_path
from hondarki_common.yaml_loader import read_yaml
from hondarki_lexicon.phonology.rules import RuleSet, parse_rules

PERSONS = (("1", "Sing"), ("2", "Sing"), ("3", "Sing"), ("1", "Plur"), ("2", "Plur"), ("3", "Plur"))
_SLOT_PATTERN = re.compile(r"\{([^}]*)\}")
_ALTERNATIVE_WEIGHT_DECAY = 0.6
_MIN_WEIGHT_FRACTION = 0.01

WeightedForms = list[tuple[str, float]]


class FiniteForm(NamedTuple):
    form: str
    linking_form: str
    """The allomorph before -n and -la."""
    lemma: str
    features: str
    western_templates: tuple[str, ...]
    """The templates in verbs.yaml that generate the western equivalents."""
    persons: tuple[tuple[str, int], ...]


def parse_alternatives(texts: list[str]) -> WeightedForms:
    alternatives = []
    for index, text in enumerate(texts):
        text, _, weight_text = text.partition(":")
        alternatives.append((text, float(weight_text) if weight_text else _ALTERNATIVE_WEIGHT_DECAY**index))
    return alternatives


def attach_prefix(prefix: str, form: str) -> str:
    """Attach ba- or bait- to a finite verb form: bada, baita, baikara, bainaiz."""
    if prefix == "bait" and form[0] in "dgnl":
        return "bai" + {"d": "t", "g": "k"}.get(form[0], form[0]) + form[1:]
    return prefix + form


def iter_prefix_splits(word: str) -> Iterator[tuple[str, str]]:
    """Yield each possible split of `word` into (prefix, finite verb form)."""
    if word.startswith("ba") and len(word) > 3:
        yield "ba", word[2:]
        for form in ("d" + word[4:], "g" + word[4:], word[3:], word[4:]) if word[2] == "i" else ():
            if form and attach_prefix("bait", form) == word:
                yield "bait", form


class VerbParadigms:
    def __init__(self) -> None:
        self._document = read_yaml(get_bundled_path("morphology", "verbs.yaml"))
        self._morpheme_cells = {
            name: [parse_alternatives(cell.split("|")) for cell in row.split()]
            for name, row in self._document["morphemes"].items()
        }

    @cached_property
    def standard_forms(self) -> list[FiniteForm]:
        paradigm_cells = []
        for lemma, features, standard_template, *western_templates in self._document["paradigms"]:
            slot_roles = {slot[:3] for slot in _SLOT_PATTERN.findall(standard_template)}
            roles = [role for role in ("abs", "dat", "erg") if role in slot_roles]
            for person_indices in product(range(len(PERSONS)), repeat=len(roles)):
                # At most one argument may be first person, and at most one second person.
                participant_persons = [
                    PERSONS[index][0] for index in person_indices if PERSONS[index][0] != "3"
                ]
                persons = tuple(zip(roles, person_indices, strict=True))
                if len(set(participant_persons)) == len(participant_persons):
                    for segmented_form, _ in self._expand_template(standard_template, dict(persons)):
                        paradigm_cells.append(
                            (segmented_form, lemma, features, tuple(western_templates), persons)
                        )
        rewritten_forms = self._parse_section_rules("standard_joins").rewrite_forms(
            [cell[0] for cell in paradigm_cells]
        )
        forms = [form.replace("+", "") for form in rewritten_forms]
        linking_forms = self._parse_section_rules("standard_links").rewrite_forms(forms)
        return [
            FiniteForm(
                form,
                linking_form.removesuffix("n"),
                lemma,
                _format_features(features, persons),
                western_templates,
                persons,
            )
            for form, linking_form, (_, lemma, features, western_templates, persons) in zip(
                forms, linking_forms, paradigm_cells, strict=True
            )
        ]

    @cached_property
    def western_forms(self) -> dict[tuple[str, str, bool], WeightedForms]:
        """Map (standard text, lemma, is linking form) to its western texts and their probabilities."""
        expansions = [
            (finite_form, segmented_form, weight * expansion_weight)
            for finite_form in self.standard_forms
            for template, weight in parse_alternatives(list(finite_form.western_templates))
            for segmented_form, expansion_weight in self._expand_template(template, dict(finite_form.persons))
        ]
        surface_variants = [
            (finite_form, derivation.form.replace("+", ""), weight * derivation.weights[0])
            for (finite_form, _, weight), derivations in zip(
                expansions,
                self._parse_section_rules("western_joins").derive_variants_batch(
                    [expansion[1] for expansion in expansions]
                ),
                strict=True,
            )
            for derivation in derivations
        ]
        linking_derivations = self._parse_section_rules("western_links").derive_variants_batch(
            [text for _, text, _ in surface_variants]
        )
        weights_by_key: dict[tuple[str, str, bool], dict[str, float]] = {}
        for (finite_form, text, weight), derivations in zip(
            surface_variants, linking_derivations, strict=True
        ):
            weight_by_text = weights_by_key.setdefault((finite_form.form, finite_form.lemma, False), {})
            weight_by_text[text] = weight_by_text.get(text, 0) + weight
            weight_by_text = weights_by_key.setdefault(
                (finite_form.linking_form, finite_form.lemma, True), {}
            )
            for derivation in derivations:
                linking_form = derivation.form.removesuffix("n")
                weight_by_text[linking_form] = (
                    weight_by_text.get(linking_form, 0) + weight * derivation.weights[0]
                )
        return {key: _normalize_weights(weight_by_text) for key, weight_by_text in weights_by_key.items()}

    def _parse_section_rules(self, section: str) -> RuleSet:
        return parse_rules(self._document, section)

    def _expand_template(self, template: str, persons: dict[str, int]) -> WeightedForms:
        forms = [("", 1.0)]
        for alternatives in self._parse_template(template):
            if isinstance(alternatives, str):
                alternatives = self._morpheme_cells[alternatives][persons.get(alternatives[:3], 0)]
            forms = [
                (form if text == "-" else f"{form}+{text}", weight * alternative_weight)
                for form, weight in forms
                for text, alternative_weight in alternatives
                if text != "!"
            ]
        return [(form[1:], weight) for form, weight in forms]

    @staticmethod
    @cache
    def _parse_template(template: str) -> list[str | WeightedForms]:
        """Split `template` into slot names and literals; a literal becomes a single weighted alternative."""
        parts = _SLOT_PATTERN.split(template)
        return [part if index % 2 else [(part, 1.0)] for index, part in enumerate(parts) if part]


@cache
def get_verb_paradigms() -> VerbParadigms:
    return VerbParadigms()


def _format_features(features: str, persons: tuple[tuple[str, int], ...]) -> str:
    agreement_features = [
        f"Number[{role}]={PERSONS[person_index][1]} Person[{role}]={PERSONS[person_index][0]}"
        for role, person_index in persons
    ]
    return " ".join(["VerbForm=Fin", features, *agreement_features])


def _normalize_weights(weights: dict[str, float]) -> WeightedForms:
    total_weight = sum(weights.values())
    return [
        (text, weight / total_weight)
        for text, weight in weights.items()
        if weight >= _MIN_WEIGHT_FRACTION * total_weight
    ]
