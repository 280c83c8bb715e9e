"""Loading of the dialect configuration from the bundled files, a town's weights and a user's rule file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from hondarki_common.errors import HondarkiError, create_unknown_name_error
from hondarki_common.files import StrPath, get_bundled_path
from hondarki_common.yaml_loader import YamlList, YamlMap, get_line_number, read_yaml
from hondarki_lexicon.morphology.segmentation import is_analyzable_word
from hondarki_lexicon.morphology.stems import CATEGORY_TO_TABLE_NAME
from hondarki_lexicon.phonology.g2p import G2pConverter, create_g2p_converter
from hondarki_lexicon.phonology.rules import (
    WESTERN_AREAS,
    Rule,
    RuleSet,
    parse_rules,
    read_probability,
    read_string_values,
)

STANDARD_AREA, WESTERN_AREA_GROUP, OTHER_AREA = "standard", "western", "other"
AREA_NAMES = (WESTERN_AREA_GROUP, STANDARD_AREA, *WESTERN_AREAS, OTHER_AREA)
USER_WORD_RULE_NAME = "own-word"
RULE_STAGES = ("stem", "ending", "loan")
STANDARD_PRIOR = 0.35
"""The prior probability that a western speaker uses the standard variety."""
_OTHER_AREA_PRIOR = 0.4
_DEFAULT_WORD_WEIGHT = 0.5
_AREA_GROUPS = {
    WESTERN_AREA_GROUP: (*WESTERN_AREAS, OTHER_AREA),
    **{area: (area,) for area in (*WESTERN_AREAS, OTHER_AREA)},
}
_RULE_KEYS = ("applies_to", "paper", "reading_only", "written", "before")
_GROUP_KEYS = ("name", "source", "reading_only", "synonyms", "words", "forms")
_FILE_KEYS = (
    "format",
    "name",
    "base",
    "source",
    "letters",
    "classes",
    "rules",
    "weights",
    "contractions",
    "vocabulary",
    "words",
    "forms",
    "pronunciation",
)


class LexicalCorrespondence(NamedTuple):
    standard: str
    western: str
    probability: float
    is_inflected: bool
    category: str
    """Empty for a lemma of any category."""
    rule_name: str
    source: str
    is_reading_only: bool
    is_synonym: bool
    """The western text is another word with the same meaning, not a form of the standard word."""


class Contraction(NamedTuple):
    name: str
    first_word: str
    boundary_rewrites: tuple[tuple[str, str, str, str], ...]
    """Each is (first word's suffix, second word's prefix, surface suffix, surface prefix)."""
    probability: float
    source: str
    is_reading_only: bool
    examples: tuple[str, ...]


@dataclass(frozen=True)
class DialectConfig:
    """The rules of one or more varieties, each rule weighted for each of `areas`."""

    areas: tuple[str, ...]
    area_priors: tuple[float, ...]
    rules: RuleSet
    correspondences: tuple[LexicalCorrespondence, ...]
    contractions: tuple[Contraction, ...]
    pronouncer: G2pConverter
    use_paper_rules: bool = False

    def select_stage_rules(self, stage_name: str, include_reading_only: bool = False) -> RuleSet:
        return self.rules.filter_rules(
            lambda rule: (
                stage_name in get_rule_stages(rule)
                and (include_reading_only or not rule.yaml_entry.get("reading_only"))
            )
        )

    def remove_synonyms(self) -> DialectConfig:
        return replace(
            self, correspondences=tuple(entry for entry in self.correspondences if not entry.is_synonym)
        )

    @property
    def rule_sources(self) -> dict[str, str]:
        return {rule.name: rule.source for rule in (*self.rules, *self.contractions)}


def get_rule_stages(rule: Rule) -> list[str]:
    stages = rule.yaml_entry.get("applies_to") or ["stem", "ending"]
    return stages if isinstance(stages, list) else [stages]


@cache
def load_town_weights() -> dict[str, dict[str, float]]:
    """Return the probability of each attested rule, by town."""
    weights_by_town: dict[str, dict[str, float]] = {}
    for group in read_yaml(get_bundled_path("dialect", "towns.yaml"))["groups"]:
        for town in group["towns"]:
            weights_by_town.setdefault(town, {}).update(group["weights"])
    return weights_by_town


def load_dialect_config(
    area: str = WESTERN_AREA_GROUP,
    town: str | None = None,
    rules_path: StrPath | None = None,
    use_paper_rules: bool = False,
    include_standard: bool = False,
) -> DialectConfig:
    """Load the config of an `area`, a `town`, or the variety in `rules_path`, which extends bundled rules.

    `use_paper_rules` selects only the rules of the stem + ending paper. `include_standard` adds the standard
    area to a single variety; the `western` area group always includes it.
    """
    area = _resolve_name("area", area, AREA_NAMES)
    if town is not None and area != WESTERN_AREA_GROUP:
        raise HondarkiError(f"'{town}' is a town and '{area}' is an area. Give only one of them.")
    variety_name = area if town is None else _resolve_name("town", town, list(load_town_weights()))
    rule_set, correspondences, contractions = _load_bundled_rules()
    if use_paper_rules:
        rule_set = rule_set.filter_rules(lambda rule: bool(rule.yaml_entry.get("paper")))
        correspondences = ()
        contractions = ()
    variety_label, user_weights, user_document = variety_name, {}, None
    if rules_path is not None:
        user_document = _read_rule_file(rules_path)
        rule_set = rule_set.merge_rules(_parse_dialect_rules(user_document, rule_set))
        correspondences = (*correspondences, *_parse_correspondences(user_document))
        contractions = (*contractions, *_parse_contractions(user_document))
        user_weights = _parse_weights(
            user_document, [rule.name for rule in (*_load_bundled_rules()[0], *rule_set, *contractions)]
        )
        if variety_name == WESTERN_AREA_GROUP and (user_document.get("base") or user_document.get("name")):
            valid_names = [*WESTERN_AREAS, OTHER_AREA, *load_town_weights()]
            variety_name = _resolve_name(
                "area or town",
                str(user_document.get("base") or OTHER_AREA),
                valid_names,
                rules_path,
                get_line_number(user_document, "base"),
            )
            variety_label = " ".join(str(user_document.get("name") or variety_name).split())
    if variety_name == STANDARD_AREA:
        spoken_contractions = tuple(
            contraction for contraction in _load_bundled_rules()[2] if not contraction.is_reading_only
        )
        return DialectConfig(
            (STANDARD_AREA,),
            (1.0,),
            rule_set.filter_rules(lambda rule: False),
            (),
            spoken_contractions,
            create_g2p_converter(user_document),
        )
    area_weights = {variety_name: 1.0}
    if variety_name == WESTERN_AREA_GROUP:
        other_area_prior = 0.0 if use_paper_rules else _OTHER_AREA_PRIOR
        area_weights = dict.fromkeys(WESTERN_AREAS, (1 - other_area_prior) / len(WESTERN_AREAS)) | (
            {OTHER_AREA: other_area_prior} if other_area_prior else {}
        )

    def assign_area_probabilities(rule: Rule) -> Rule:
        attested_weights = load_town_weights().get(variety_name, {}) | user_weights
        area_probabilities = {
            area_name: attested_weights.get(
                rule.name, rule.get_area_probability(area_name if area_name in _AREA_GROUPS else OTHER_AREA)
            )
            for area_name in area_weights
        }
        return replace(
            rule,
            areas={
                variety_label if area_name == variety_name else area_name: probability
                for area_name, probability in area_probabilities.items()
            },
        )

    area_priors = {
        variety_label if area_name == variety_name else area_name: weight
        for area_name, weight in area_weights.items()
    }
    if include_standard or variety_name == WESTERN_AREA_GROUP:
        area_priors = {
            area_name: prior * (1 - STANDARD_PRIOR) for area_name, prior in area_priors.items()
        } | {STANDARD_AREA: STANDARD_PRIOR}
    return DialectConfig(
        tuple(area_priors),
        tuple(area_priors.values()),
        replace(rule_set, rules=tuple(map(assign_area_probabilities, rule_set))),
        correspondences,
        tuple(
            contraction._replace(probability=user_weights.get(contraction.name, contraction.probability))
            for contraction in contractions
        ),
        create_g2p_converter(user_document),
        use_paper_rules,
    )


def _resolve_name(
    kind: str,
    value: str,
    valid_names: Sequence[str],
    path: StrPath | None = None,
    line_number: int | None = None,
) -> str:
    for name in valid_names:
        if name.casefold() == value.strip().casefold():
            return name
    raise create_unknown_name_error(kind, value, valid_names, path, line_number)


@cache
def _load_bundled_rules() -> tuple[RuleSet, tuple[LexicalCorrespondence, ...], tuple[Contraction, ...]]:
    rules_document, words_document = (
        read_yaml(get_bundled_path("dialect", filename)) for filename in ("rules.yaml", "words.yaml")
    )
    return (
        _parse_dialect_rules(rules_document, None),
        tuple(_parse_correspondences(words_document)),
        tuple(_parse_contractions(rules_document)),
    )


def _read_rule_file(path: StrPath) -> YamlMap:
    document = read_yaml(path)
    if not isinstance(document, YamlMap):
        raise HondarkiError("a rule file needs 'rules:', 'weights:', 'words:' or 'forms:'. Add one.", path)
    document.check_keys([], _FILE_KEYS)
    if str(document.get("name")).casefold() == STANDARD_AREA:
        raise document.create_error(
            f"a variety cannot be named '{STANDARD_AREA}'. Choose another name.", "name"
        )
    return document


def _parse_dialect_rules(document: YamlMap, base_rules: RuleSet | None) -> RuleSet:
    rule_set = parse_rules(document, areas=_AREA_GROUPS, extra_keys=_RULE_KEYS, base_rules=base_rules)
    for rule in rule_set:
        read_probability(rule.yaml_entry, "written")
        for stage in get_rule_stages(rule):
            if stage not in RULE_STAGES:
                raise create_unknown_name_error(
                    "part",
                    str(stage),
                    RULE_STAGES,
                    document.path,
                    get_line_number(rule.yaml_entry, "applies_to"),
                )
    if base_rules is not None:
        rule_set.check_examples()
    return rule_set


def _get_mapping(container: YamlMap, key: str, example: str) -> YamlMap:
    mapping = container.get(key)
    if mapping is None:
        return YamlMap()
    if not isinstance(mapping, YamlMap):
        raise container.create_error(f"'{key}' must hold lines like '{example}'.", key)
    return mapping


def _get_entries(container: YamlMap, key: str) -> list[YamlMap]:
    entries = container.get(key) or YamlList()
    if not isinstance(entries, YamlList) or not all(isinstance(entry, YamlMap) for entry in entries):
        raise container.create_error(f"'{key}' must be a list whose items start with '- name:'.", key)
    return entries


def _parse_weights(document: YamlMap, rule_names: list[str]) -> dict[str, float]:
    weights = _get_mapping(document, "weights", "palatal-t: 0.9")
    return {
        _resolve_name(
            "rule", str(name), rule_names, weights.path, get_line_number(weights, name)
        ): read_probability(weights, name)
        for name in weights
    }


def _parse_phrase(text: Any, container: YamlMap, key: Any) -> str:
    words = text.lower().split() if isinstance(text, str) else []
    if not words or not all(map(is_analyzable_word, words)):
        raise container.create_error(
            f"'{text}' is not a word in the letters a to z and ñ. Use only those letters, in quotes.", key
        )
    return " ".join(words)


def _parse_correspondences(document: YamlMap) -> Iterator[LexicalCorrespondence]:
    for group in (document, *_get_entries(document, "vocabulary")):
        if group is not document:
            group.check_keys([], _GROUP_KEYS)
        rule_name = (
            USER_WORD_RULE_NAME if group is document else str(group.get("name") or USER_WORD_RULE_NAME)
        )
        source = str(group.get("source") or "unsourced")
        group_fields = rule_name, source, bool(group.get("reading_only")), bool(group.get("synonyms"))
        for section in ("words", "forms"):
            entries = _get_mapping(group, section, "berri: {barri: 0.7}")
            for key, value in entries.items():
                text, _, category = key.partition("/") if isinstance(key, str) else (key, "", "")
                standard_text = _parse_phrase(text, entries, key)
                if category and category not in CATEGORY_TO_TABLE_NAME:
                    raise create_unknown_name_error(
                        "category",
                        category,
                        CATEGORY_TO_TABLE_NAME,
                        entries.path,
                        get_line_number(entries, key),
                    )
                for variant in value if isinstance(value, YamlMap | YamlList) else [value]:
                    western_text = _parse_phrase(variant, entries, key)
                    probability = (
                        read_probability(value, variant)
                        if isinstance(value, YamlMap)
                        else _DEFAULT_WORD_WEIGHT
                    )
                    is_inflected = section == "words" and " " not in standard_text + western_text
                    yield LexicalCorrespondence(
                        standard_text, western_text, probability, is_inflected, category, *group_fields
                    )


def _parse_contractions(document: YamlMap) -> Iterator[Contraction]:
    for entry in _get_entries(document, "contractions"):
        entry.check_keys(
            ["name", "first", "joins"], ["probability", "source", "reading_only", "examples", "note"]
        )
        boundary_rewrites = []
        for underlying_text, surface_text in (
            join_mapping := _get_mapping(entry, "joins", "z d: z t")
        ).items():
            fields = (*str(underlying_text).split(" "), *str(surface_text).split(" "))
            if len(fields) != 4 or not (
                fields[0] and fields[1] and fields[3] and is_analyzable_word("".join(fields))
            ):
                raise join_mapping.create_error(
                    f"cannot read '{underlying_text}: {surface_text}'. Write a join like 'z d: z t'.",
                    underlying_text,
                )
            boundary_rewrites.append((fields[0], fields[1], fields[2], fields[3]))
        yield Contraction(
            str(entry["name"]),
            _parse_phrase(entry["first"], entry, "first"),
            tuple(boundary_rewrites),
            read_probability(entry, "probability"),
            str(entry.get("source") or "unsourced"),
            bool(entry.get("reading_only")),
            tuple(text for text, _, _ in read_string_values(entry, "examples")),
        )
