"""Ordered rewrite rules, optional and weighted by area, for spellings and for phones."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from operator import add, mul
from typing import Any, NamedTuple

from hondarki_common.errors import HondarkiError, create_unknown_name_error
from hondarki_common.files import StrPath
from hondarki_common.format_versions import FORMAT_VERSIONS
from hondarki_common.yaml_loader import YamlList, YamlMap, read_yaml
from hondarki_lexicon.phonology.rule_parser import (
    LETTERS,
    MORPHEME_BOUNDARY,
    Rewrite,
    RuleParser,
    SymbolClasses,
)

FORMAT_VERSION = FORMAT_VERSIONS["rules"]
MAX_RULES = 300
MAX_FORM_LENGTH = 1000
WESTERN_AREAS = tuple("ABCDEFGH")
AREAS: Mapping[str, Collection[str]] = {
    "standard": ("standard",),
    "western": ("western", *WESTERN_AREAS),
    **{area: (area,) for area in WESTERN_AREAS},
}
"""Each name that a rule's `areas` may use, with the areas that it covers."""

_BATCH_SIZE = 2000
"""A batch of forms is rewritten as one string, so a rule costs one regex search per batch, not per form."""


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    rewrites: tuple[Rewrite, ...]
    """Applied in order, as a unit: either all or none."""
    probability: float
    areas: Mapping[str, float] | None
    """The probability in each area that has the rule. None if it applies in all areas."""
    source: str
    examples: tuple[tuple[str, str], ...]
    yaml_entry: YamlMap
    """The rule's YAML mapping, for `note`, extra keys, and line numbers in errors."""

    def get_area_probability(self, area: str) -> float:
        return self.probability if self.areas is None else self.areas.get(area, 0.0)

    def rewrite_form(self, form: str) -> str:
        """Apply the rule to every match in `form`, ignoring `areas` and `probability`."""
        for rewrite in self.rewrites:
            previous_length = len(form)
            try:
                form = rewrite.rewrite_text(form)
            except TimeoutError:
                raise self.yaml_entry.create_error(
                    f"'{self.name}' is too slow to match. Use fewer * and ( )."
                ) from None
            if len(form) > previous_length and len(form) > MAX_FORM_LENGTH * (form.count("\n") + 1):
                raise self.yaml_entry.create_error(
                    f"'{self.name}' produces a form of over {MAX_FORM_LENGTH} symbols. Fix it."
                )
        return form


class Derivation(NamedTuple):
    form: str
    weights: tuple[float, ...]
    """The probability in each requested area, in the order of the `areas` argument."""
    rules: tuple[str, ...]

    @property
    def probability(self) -> float:
        return sum(self.weights) / len(self.weights)


@dataclass(frozen=True)
class RuleSet:
    """A rule cascade: each rule's input is the previous rule's output."""

    rules: tuple[Rule, ...]
    letters: str = LETTERS
    classes: SymbolClasses | None = None

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def merge_rules(
        self, user_rules: RuleSet, should_append: Callable[[Rule], bool] = lambda _: False
    ) -> RuleSet:
        """Return this rule set merged with `user_rules`.

        A user rule replaces the rule of the same name, or is inserted before the rule that its `before` key
        names. Otherwise it is appended if `should_append` returns True, and prepended if not.
        """
        merged_rules, prepended_count = list(self.rules), 0
        for rule in user_rules:
            rule_names = [merged_rule.name for merged_rule in merged_rules]
            if rule.name in rule_names:
                merged_rules[rule_names.index(rule.name)] = rule
            elif (next_rule_name := rule.yaml_entry.get("before")) is not None:
                if next_rule_name not in rule_names:
                    raise create_unknown_name_error(
                        "rule",
                        str(next_rule_name),
                        rule_names,
                        rule.yaml_entry.path,
                        rule.yaml_entry.line_by_key["before"],
                    )
                merged_rules.insert(rule_names.index(next_rule_name), rule)
            elif should_append(rule):
                merged_rules.append(rule)
            else:
                merged_rules.insert(prepended_count, rule)
                prepended_count += 1
        return RuleSet(tuple(merged_rules), user_rules.letters, user_rules.classes)

    def filter_rules(self, predicate: Callable[[Rule], bool]) -> RuleSet:
        return RuleSet(tuple(filter(predicate, self.rules)), self.letters, self.classes)

    def rewrite_forms(self, forms: Sequence[str], area: str = "standard") -> list[str]:
        """Apply every rule with probability above 0.5 in `area`. Faster than deriving all variants."""
        rules = [rule for rule in self.rules if rule.get_area_probability(area) > 0.5]
        rewritten_forms: list[str] = []
        for start_index in range(0, len(forms), _BATCH_SIZE):
            text = self._join_forms(forms[start_index : start_index + _BATCH_SIZE])
            for rule in rules:
                text = rule.rewrite_form(text)
            rewritten_forms += text.split("\n")
        return rewritten_forms

    def derive_variants(
        self, form: str, areas: Sequence[str] = ("standard",), **options: Any
    ) -> list[Derivation]:
        return self.derive_variants_batch([form], areas, **options)[0]

    def derive_variants_batch(
        self,
        forms: Sequence[str],
        areas: Sequence[str] = ("standard",),
        min_probability: float = 0.005,
        should_record_obligatory_rules: bool = True,
    ) -> list[list[Derivation]]:
        """Return each form's variants for all `areas` in one pass, most probable first.

        Derivations of the same variant sum their weights, and the best one supplies the rule names. A branch
        with weight below `min_probability` in every area is pruned, unless the other branch weighs less.
        """
        weighted_rules = [(rule, tuple(map(rule.get_area_probability, areas))) for rule in self.rules]
        weighted_rules = [
            (rule, probabilities) for rule, probabilities in weighted_rules if any(probabilities)
        ]
        derivation_lists: list[list[Derivation]] = []
        for start_index in range(0, len(forms), _BATCH_SIZE):
            batch = _DerivationBatch(
                self._join_forms(forms[start_index : start_index + _BATCH_SIZE]), len(areas), min_probability
            )
            for rule, probabilities in weighted_rules:
                if should_record_obligatory_rules or min(probabilities) < 1:
                    batch.apply_rule(rule, probabilities)
                else:
                    batch.text = rule.rewrite_form(batch.text)
            derivation_lists += batch.collect_derivations()
        return derivation_lists

    def check_examples(self) -> None:
        """Raise an error unless each rule, applied alone, maps each example's input to its output."""
        for rule in self.rules:
            for form, expected_form in rule.examples:
                if (actual_form := rule.rewrite_form(self._join_forms([form]))) != expected_form:
                    message = (
                        f"'{rule.name}' rewrites '{form}' to '{actual_form}', "
                        f"but its example says '{expected_form}'."
                    )
                    raise rule.yaml_entry.create_error(f"{message} Correct one of them.", "examples")

    def _join_forms(self, forms: Sequence[str]) -> str:
        alphabet = self.letters + MORPHEME_BOUNDARY
        if "".join(forms).strip(alphabet):
            form = next(form for form in forms if form.strip(alphabet))
            unknown_letter = form.strip(alphabet)[0]
            raise HondarkiError(f"'{form[:60]}' has '{unknown_letter}', which is not in the rules' alphabet.")
        return "\n".join(forms)


class _DerivationBatch:
    """The active derivations of a batch of forms, as parallel lists; the forms are the lines of `text`."""

    def __init__(self, text: str, area_count: int, min_probability: float):
        self.text = text
        self.form_count = text.count("\n") + 1
        self.min_probability = min_probability
        self.form_indices = list(range(self.form_count))
        self.weights = [(1.0,) * area_count] * self.form_count
        self.rules: list[tuple[str, ...]] = [()] * self.form_count

    def apply_rule(self, rule: Rule, probabilities: tuple[float, ...]) -> None:
        rewritten_text = rule.rewrite_form(self.text)
        if rewritten_text == self.text:
            return
        forms = self.text.split("\n")
        skip_probabilities = tuple(1 - probability for probability in probabilities)
        branch_cache: dict[tuple[float, ...], tuple[tuple[float, ...] | None, tuple[float, ...] | None]] = {}
        for index, form in enumerate(rewritten_text.split("\n")):
            if form == forms[index]:
                continue
            weights = self.weights[index]
            if weights not in branch_cache:
                changed_weights = tuple(map(mul, weights, probabilities))
                unchanged_weights = tuple(map(mul, weights, skip_probabilities))
                threshold = max(min(self.min_probability, max(changed_weights + unchanged_weights)), 1e-300)
                should_keep_unchanged = max(unchanged_weights) >= threshold and (
                    max(unchanged_weights) >= self.min_probability
                    or max(unchanged_weights) > max(changed_weights)
                )
                branch_cache[weights] = (
                    changed_weights if max(changed_weights) >= threshold else None,
                    unchanged_weights if should_keep_unchanged else None,
                )
            applied_weights, skipped_weights = branch_cache[weights]
            if skipped_weights:
                self.weights[index] = skipped_weights
                if applied_weights:
                    forms.append(form)
                    self.form_indices.append(self.form_indices[index])
                    self.weights.append(applied_weights)
                    self.rules.append((*self.rules[index], rule.name))
            elif applied_weights:
                forms[index], self.weights[index] = form, applied_weights
                self.rules[index] += (rule.name,)
        self.text = "\n".join(forms)

    def collect_derivations(self) -> list[list[Derivation]]:
        derivation_lists: list[list[Derivation]] = [[] for _ in range(self.form_count)]
        derivations = map(Derivation, self.text.split("\n"), self.weights, self.rules)
        for form_index, derivation in zip(self.form_indices, derivations, strict=True):
            derivation_lists[form_index].append(derivation)
        return [
            derivations if len(derivations) == 1 else _merge_derivations(derivations)
            for derivations in derivation_lists
        ]


def _merge_derivations(derivations: list[Derivation]) -> list[Derivation]:
    derivations.sort(key=_get_negative_weight)
    derivation_by_form: dict[str, Derivation] = {}
    for derivation in derivations:
        if (
            existing_derivation := derivation_by_form.setdefault(derivation.form, derivation)
        ) is not derivation:
            derivation_by_form[derivation.form] = existing_derivation._replace(
                weights=tuple(map(add, existing_derivation.weights, derivation.weights))
            )
    return (
        derivations
        if len(derivation_by_form) == len(derivations)
        else sorted(derivation_by_form.values(), key=_get_negative_weight)
    )


def _get_negative_weight(derivation: Derivation) -> float:
    return -sum(derivation.weights)


def read_rules(path: StrPath, **options: Any) -> RuleSet:
    """Read a rule file with the key `rules` and, optionally, `format`, `letters` and `classes`."""
    document = read_yaml(path)
    if not isinstance(document, YamlMap):
        raise HondarkiError("a rule file needs a list under 'rules:'. Add one.", path)
    document.check_keys(["rules"], ["format", "letters", "classes"])
    return parse_rules(document, **options)


def parse_rules(
    document: YamlMap,
    key: str = "rules",
    areas: Mapping[str, Collection[str]] = AREAS,
    extra_keys: Collection[str] = (),
    base_rules: RuleSet | None = None,
) -> RuleSet:
    """Parse the rules in `document[key]`. They may use the letters and classes of `base_rules`."""
    if str(document.get("format", FORMAT_VERSION)) != str(FORMAT_VERSION):
        message = f"format '{document['format']}' is not one that this release reads. Upgrade Hondarki."
        raise document.create_error(message, "format")
    letters = "".join(str(document.get("letters") or "").split())
    if not all(letter.isalpha() and letter == letter.lower() for letter in letters):
        raise document.create_error(
            f"'{letters}' is not all lower-case letters. Remove the others.", "letters"
        )
    base_rules = base_rules or RuleSet(())
    parser = RuleParser("".join(dict.fromkeys(base_rules.letters + letters)), base_rules.classes)
    classes = document.get("classes") or YamlMap()
    if not isinstance(classes, YamlMap):
        raise document.create_error("write each class like 'V: a e i o u'.", "classes")
    for class_name in classes:
        members = " ".join(text for text, _, _ in read_string_values(classes, class_name))
        _parse_with_location(classes, class_name, parser.define_class, str(class_name), members)
    entries = document.get(key) or YamlList()
    if not isinstance(entries, YamlList) or not all(isinstance(entry, YamlMap) for entry in entries):
        raise document.create_error(f"'{key}' must be a list of rules, each starting with '- name:'.", key)
    if len(entries) > MAX_RULES:
        raise document.create_error(
            f"'{key}' may have {MAX_RULES} rules. List single words under 'words'.", key
        )
    rule_by_name: dict[str, Rule] = {}
    for entry in entries:
        rule = _parse_rule(entry, parser, areas, extra_keys)
        if rule_by_name.setdefault(rule.name, rule) is not rule:
            raise entry.create_error(f"two rules are named '{rule.name}'. Rename one.", "name")
    return RuleSet(tuple(rule_by_name.values()), parser.letters, parser.classes)


def _parse_rule(
    entry: YamlMap,
    parser: RuleParser,
    area_groups: Mapping[str, Collection[str]],
    extra_keys: Collection[str],
) -> Rule:
    entry.check_keys(["name", "change"], ["areas", "probability", "source", "note", "examples", *extra_keys])
    name = " ".join(text for text, _, _ in read_string_values(entry, "name"))
    rewrites = []
    for text, container, key in read_string_values(entry, "change"):
        if key in container.commented_keys:
            raise container.create_error(
                f"YAML reads the # after '{text}' as a comment. Quote the change.", key
            )
        rewrites.append(_parse_with_location(container, key, parser.parse_rewrite, text))
    examples = []
    for text, container, key in read_string_values(entry, "examples"):
        form, arrow, expected_form = text.replace("→", "->").partition("->")
        if not arrow:
            raise container.create_error(
                f"cannot read the example '{text}'. Write it like 'etxea -> etxia'.", key
            )
        examples.append((form.strip(), expected_form.strip()))
    probability = read_probability(entry, "probability")
    areas = None
    if (areas_value := entry.get("areas")) is not None:
        if isinstance(areas_value, YamlMap):
            area_probabilities = {str(area): read_probability(areas_value, area) for area in areas_value}
        else:
            area_names = (
                area
                for text, _, _ in read_string_values(entry, "areas")
                for area in text.replace(",", " ").split()
            )
            area_probabilities = dict.fromkeys(area_names, probability)
        areas = dict(_expand_area_probabilities(area_probabilities, area_groups, entry))
    source = str(entry.get("source") or "unsourced")
    return Rule(name, tuple(rewrites), probability, areas, source, tuple(examples), entry)


def _expand_area_probabilities(
    probabilities: Mapping[str, float], area_groups: Mapping[str, Collection[str]], entry: YamlMap
) -> Iterable[tuple[str, float]]:
    for group_name in probabilities:
        if group_name not in area_groups:
            raise create_unknown_name_error(
                "area", group_name, area_groups, entry.path, entry.line_by_key["areas"]
            )
    # The smaller group takes precedence, so {western: 0.2, H: 0.9} is independent of key order.
    for group_name in sorted(probabilities, key=lambda group_name: -len(area_groups[group_name])):
        yield from ((area, probabilities[group_name]) for area in area_groups[group_name])


def read_probability(container: YamlMap, key: Any) -> float:
    value = container.get(key, 1.0)
    if isinstance(value, str):
        with suppress(ValueError):
            value = float(value.replace(",", "."))
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise container.create_error(
            f"the probability '{value or ''}' is not from 0 to 1. Write it like 0.25.", key
        )
    return float(value)


def read_string_values(container: YamlMap, key: Any) -> list[tuple[str, Any, Any]]:
    """Return (string, container, key) for `container[key]`, or for each element if it is a list."""
    value = container.get(key)
    if value is None:
        return []
    located_values: list[tuple[Any, Any, Any]] = (
        [(element, value, index) for index, element in enumerate(value)]
        if isinstance(value, list)
        else [(value, container, key)]
    )
    for text, parent_container, parent_key in located_values:
        if not isinstance(text, str):
            raise parent_container.create_error(f"'{key}' must be text. Enclose it in quotes.", parent_key)
    return located_values


def _parse_with_location(container: Any, key: Any, parse_value: Callable[..., Any], *arguments: str) -> Any:
    try:
        return parse_value(*arguments)
    except HondarkiError as error:
        raise container.create_error(str(error), key) from None
