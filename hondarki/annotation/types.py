"""Annotated words and sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

OUTSIDE_LABEL = "O"
MAX_LABEL_COUNT = 100
"""The maximum size of each label set in a model."""

_SUBCATEGORY_FEATURES = frozenset(["PronType", "NumType", "VerbForm", "Negative", "Polarity", "Degree"])
FEATURES_BY_DETAIL_LEVEL = {
    1: frozenset(),
    2: _SUBCATEGORY_FEATURES,
    3: _SUBCATEGORY_FEATURES | {"Case", "Aspect", "Mood"},
    4: None,
}
"""The feature names retained at each detail level. None retains all features."""


class SourceColumns(NamedTuple):
    """The fields of a CoNLL-U row that are not predicted. An absent value is "_"."""

    id: str
    xpos: str = "_"
    head: str = "_"
    deprel: str = "_"
    deps: str = "_"
    misc: tuple[str, ...] = ()


@dataclass(slots=True)
class SourceLines:
    """The lines of a CoNLL-U sentence that are not words, and the conventions of its file."""

    comments: list[str] = field(default_factory=list)
    rows_by_word_index: dict[int, list[str]] = field(default_factory=dict)
    """Multiword token ranges and empty nodes, by the index of the word that follows them."""
    reserved_keys: frozenset[str] = frozenset()
    """The MISC keys that the file uses with another meaning. They are not predicted."""
    is_ud_v2: bool = False


@dataclass(slots=True)
class Word:
    form: str
    lemma: str = ""
    upos: str = ""
    feats: str = ""
    """As in CoNLL-U: "Case=Ine|Number=Sing"."""
    entity: str = OUTSIDE_LABEL
    """O, or B- or I- and one of PER, LOC, ORG and MISC."""
    unit: str = ""
    """B- or I- and the multiword unit: "B-lan_egin"."""
    standard: str = ""
    """The standard spelling of a western word."""
    parts: tuple[Word, ...] = ()
    """The standard words of a multiword token such as eztot."""
    space_after: bool = True
    source: SourceColumns | None = field(default=None, compare=False)
    """What a CoNLL-U input had for this word, besides the predicted columns."""
    is_speech: bool = field(default=True, compare=False)
    """False for a speaker label, a timestamp, a note or markup, which is not analyzed."""

    def get_feature(self, name: str) -> str:
        return get_feature_value(self.feats, name)

    @property
    def spelling(self) -> str:
        """Return the standard Basque spelling."""
        return self.standard or self.form

    @property
    def tag(self) -> str:
        """Return the UPOS tag joined with the feature values: NOUN.Ine.Sing."""
        return ".".join(
            [self.upos, *(feature.partition("=")[2] for feature in self.feats.split("|") if feature)]
        )


class Entity(NamedTuple):
    kind: str
    start: int
    end: int


@dataclass(slots=True)
class Sentence:
    words: list[Word] = field(default_factory=list)
    id: str = ""
    source: SourceLines | None = field(default=None, compare=False)
    """What a CoNLL-U input had for this sentence, besides its words."""

    @property
    def text(self) -> str:
        return "".join(word.form + " " * word.space_after for word in self.words).rstrip()

    @property
    def entities(self) -> list[Entity]:
        return list(iter_entity_spans([word.entity for word in self.words]))


def get_feature_value(feats: str, feature_name: str) -> str:
    return f"|{feats}".partition(f"|{feature_name}=")[2].partition("|")[0]


def format_features(features: Sequence[str]) -> str:
    """Join `features` in CoNLL-U order. For a repeated feature name, the last value is used."""
    features_by_name = {feature.partition("=")[0].lower(): feature for feature in features if feature}
    return "|".join([features_by_name[name] for name in sorted(features_by_name)])


def filter_features(feats: str, detail_level: int) -> str:
    retained_names = FEATURES_BY_DETAIL_LEVEL[detail_level]
    return (
        feats
        if retained_names is None
        else "|".join(feature for feature in feats.split("|") if feature.split("=")[0] in retained_names)
    )


def iter_entity_spans(labels: Sequence[str]) -> Iterator[Entity]:
    """Yield the entity spans of BIO `labels`. An I- label that continues no entity starts a new one."""
    entity_type, start_index = "", 0
    for index, label in enumerate([*labels, OUTSIDE_LABEL]):
        if label != f"I-{entity_type}":
            if entity_type:
                yield Entity(entity_type, start_index, index)
            entity_type, start_index = label[2:], index


def set_entity_labels(labels: list[str], entity: Entity) -> None:
    entity_type, start, end = entity
    labels[start:end] = [f"B-{entity_type}", *[f"I-{entity_type}"] * (end - start - 1)]
