"""Named entity recognition with a linear-chain CRF over words, tags, gazetteers and rule-based labels."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import Any, NamedTuple

from hondarki.annotation.crf import FORBIDDEN_SCORE, FeatureColumn, LinearChainCrf, train_crf
from hondarki.annotation.entities.rules import MAX_NAME_WORDS, iter_rule_entities, load_entity_patterns
from hondarki.annotation.tagging.batches import Batch, join_columns
from hondarki.annotation.tagging.lexeme import Lexeme, compute_log_bucket, summarize_tag_counts
from hondarki.annotation.tagging.lookups import build_count_table
from hondarki.annotation.types import (
    OUTSIDE_LABEL,
    Entity,
    Word,
    get_feature_value,
    iter_entity_spans,
    set_entity_labels,
)

FOLD_COUNT = 10
_CRF_HYPERPARAMETERS = {"algorithm": "lbfgs", "c1": 0.05, "c2": 0.5, "max_iterations": 70}
_MAX_MENTION_DISTANCE_WORDS = 400
_ROLE_BY_CASE = {"Ine": "local", "Abl": "local", "All": "local", "Loc": "of", "Erg": "agent", "Dat": "agent"}


class Gazetteer(NamedTuple):
    """The entities annotated in a corpus, with lowercase keys."""

    entity_type_by_name: dict[str, str]
    """Keyed by the entity's words, with the last word lemmatized."""
    labels_by_lemma: dict[str, str]
    """A summary of each lemma's entity label counts."""

    @classmethod
    def from_sentences(cls, sentences: Iterable[Sequence[Word]]) -> Gazetteer:
        sentences = list(sentences)
        type_counts_by_name = build_count_table(
            (_build_gazetteer_key(words[start:end]), entity_type, 1)
            for words in sentences
            for entity_type, start, end in iter_entity_spans([word.entity for word in words])
        )
        lemma_label_counts = Counter(
            (word.lemma.lower(), word.entity) for word in chain.from_iterable(sentences)
        )
        label_counts_by_lemma = build_count_table(
            (lemma, label, count) for (lemma, label), count in lemma_label_counts.items()
        )
        return cls(
            {name: next(iter(type_counts)) for name, type_counts in type_counts_by_name.items()},
            {
                lemma: summarize_tag_counts(label_counts)
                for lemma, label_counts in label_counts_by_lemma.items()
            },
        )

    def match_entities(self, words: Sequence[Word]) -> list[str]:
        labels = [OUTSIDE_LABEL] * len(words)
        start = 0
        while start < len(words):
            end = start + 1
            for candidate_end in range(start + 1, min(len(words), start + MAX_NAME_WORDS) + 1):
                if (
                    self.labels_by_lemma.get(words[candidate_end - 1].lemma.lower(), OUTSIDE_LABEL)
                    == OUTSIDE_LABEL
                ):
                    break
                if entity_type := self.entity_type_by_name.get(
                    _build_gazetteer_key(words[start:candidate_end])
                ):
                    set_entity_labels(labels, Entity(entity_type, start, end := candidate_end))
            if end > start + 1:
                labels[start] += "+"
            start = end
        return labels


def _build_gazetteer_key(words: Sequence[Word]) -> str:
    return " ".join([*(word.spelling for word in words[:-1]), words[-1].lemma]).lower()


def predict_rule_labels(batch: Batch, words: list[Word], is_cased: bool) -> list[str]:
    labels = [OUTSIDE_LABEL] * len(words)
    for start, end in batch.sentence_spans:
        entities = iter_rule_entities(
            words[start:end], batch.lexemes[start:end], batch.is_sentence_start[start:end], is_cased
        )
        for entity_type, entity_start, entity_end in entities:
            set_entity_labels(labels, Entity(entity_type, start + entity_start, start + entity_end))
    return labels


def _build_entity_columns(
    batch: Batch, words: list[Word], is_cased: bool, gazetteers: Sequence[Gazetteer]
) -> dict[str, FeatureColumn]:
    """Return the CRF feature columns. `gazetteers` has one gazetteer per sentence."""
    lexemes, shift_values = batch.lexemes, batch.shift_values
    gazetteer_sentence_pairs = list(zip(gazetteers, batch.split_by_sentence(words), strict=True))
    lemmas = [word.lemma.lower() for word in words]
    gazetteer_labels = [
        gazetteer.labels_by_lemma.get(word.lemma.lower(), "?")
        for gazetteer, sentence in gazetteer_sentence_pairs
        for word in sentence
    ]
    match_labels = [
        label
        for gazetteer, sentence in gazetteer_sentence_pairs
        for label in gazetteer.match_entities(sentence)
    ]
    rule_labels = predict_rule_labels(batch, words, is_cased)
    case_by_feats = {feats: get_feature_value(feats, "Case") for feats in {word.feats for word in words}}
    word_keys = [
        (lexeme, word.lemma, word.upos, case_by_feats[word.feats])
        for lexeme, word in zip(lexemes, words, strict=True)
    ]
    shapes = [
        lexeme.shape + "^" * is_sentence_start
        for lexeme, is_sentence_start in zip(lexemes, batch.is_sentence_start, strict=True)
    ]
    shape_pos_features = join_columns(shapes, (word.upos for word in words))
    shape_pos_case_features = join_columns(shape_pos_features, (key[3] for key in word_keys))
    name_classes, trigger_types, _ = load_entity_patterns()
    list_features = [
        f"{_abbreviate_name_classes(name_classes.get(lemma, ''))} {word.upos == 'PROPN'} "
        f"{trigger_types.get(lemma)} {lexeme.shape[0]}"
        for lemma, word, lexeme in zip(lemmas, words, lexemes, strict=True)
    ]
    list_case_features = join_columns(
        list_features,
        (key[3] * (key[0].lowercase_form != lemma) for key, lemma in zip(word_keys, lemmas, strict=True)),
    )
    return {
        "listed before": FeatureColumn(join_columns(shift_values(list_case_features, -1), list_features)),
        "listed after": FeatureColumn(join_columns(list_case_features, shift_values(list_features, 1))),
        "elsewhere": FeatureColumn(
            _extract_mention_features(lemmas, [key[3] for key in word_keys], rule_labels, list_features), list
        ),
        "word": FeatureColumn(word_keys, _extract_word_features),
        "neighbour": FeatureColumn(word_keys, _extract_neighbor_features, (-2, -1, 1, 2)),
        "marked": FeatureColumn(join_columns(gazetteer_labels, shapes), None, (-1, 0, 1)),
        "marked case": FeatureColumn(join_columns(gazetteer_labels, (key[3] for key in word_keys))),
        "match": FeatureColumn(join_columns(match_labels, shapes)),
        "rule": FeatureColumn(rule_labels, None, (-1, 0, 1)),
        "rule match": FeatureColumn(join_columns(rule_labels, match_labels)),
        "shapes": FeatureColumn(join_columns(shift_values(shapes, -1), shapes, shift_values(shapes, 1))),
        "before": FeatureColumn(join_columns(shift_values(shape_pos_case_features, -1), shape_pos_features)),
        "after": FeatureColumn(join_columns(shape_pos_case_features, shift_values(shape_pos_features, 1))),
        "lemmas": FeatureColumn(join_columns(shift_values(lemmas, -1), lemmas), None, (0, 1)),
        "head": FeatureColumn(
            _find_entity_heads(words, rule_labels, gazetteer_labels), _extract_head_features
        ),
    }


def _extract_mention_features(
    lemmas: Sequence[str], cases: Sequence[str], rule_labels: Sequence[str], list_features: Sequence[str]
) -> list[tuple[str, ...]]:
    """Return, for each word of a rule-based entity, the roles of its lemma in nearby mentions."""
    mentions_by_lemma: dict[str, list[tuple[int, str]]] = {}
    for _, start, end in iter_entity_spans(rule_labels):
        for word_index in range(start, end):
            position_role = (
                f"after {list_features[start]}" if word_index > start else "first" if end - start > 1 else ""
            )
            mentions_by_lemma.setdefault(lemmas[word_index], []).append(
                (word_index, position_role or _ROLE_BY_CASE.get(cases[word_index], "alone"))
            )
    mention_features: list[tuple[str, ...]] = [()] * len(lemmas)
    for mentions in mentions_by_lemma.values():
        for mention_index, (word_index, _) in enumerate(mentions):
            nearby_mentions = (
                mentions[max(mention_index - 4, 0) : mention_index]
                + mentions[mention_index + 1 : mention_index + 5]
            )
            mention_features[word_index] = tuple(
                sorted(
                    {
                        role
                        for other_index, role in nearby_mentions
                        if abs(other_index - word_index) <= _MAX_MENTION_DISTANCE_WORDS
                    }
                )
            )
    return mention_features


def _find_entity_heads(
    words: Sequence[Word], rule_labels: Sequence[str], gazetteer_labels: Sequence[str]
) -> list[tuple[str, ...]]:
    """Return a head key for each word of a rule-based entity. In Basque, the last word has head and case."""
    head_keys: list[tuple[str, ...]] = [()] * len(words)
    for _, start, end in iter_entity_spans(rule_labels):
        head_word, next_lemma = words[end - 1], "".join(word.lemma for word in words[end : end + 1])
        head_key = (
            head_word.lemma.lower(),
            head_word.get_feature("Case"),
            gazetteer_labels[end - 1],
            next_lemma,
            words[start].lemma.lower(),
        )
        head_keys[start:end] = [(*head_key, str(min(end - start, 3)))] * (end - start)
    return head_keys


def _extract_head_features(head: tuple[str, ...]) -> list[str]:
    if not head:
        return ["none"]
    lemma, case, gazetteer_label, next_lemma, first_lemma, entity_length = head
    name_classes, trigger_types, _ = load_entity_patterns()
    return [
        f"l {lemma}",
        f"c {case} {entity_length}",
        f"m {gazetteer_label}",
        f"t {trigger_types.get(lemma)} {entity_length}",
        f"n {next_lemma}",
        f"nt {trigger_types.get(next_lemma)} {case}",
        f"f {_abbreviate_name_classes(name_classes.get(first_lemma, ''))} "
        f"{_abbreviate_name_classes(name_classes.get(lemma, ''))} {entity_length}",
    ]


def _abbreviate_name_classes(name_classes: str) -> str:
    return "".join(
        [name_class[:2] for name_class in ("person", "place", "country") if name_class in name_classes]
    )


def _extract_word_features(key: tuple[Lexeme, str, str, str]) -> list[str]:
    lexeme, lemma, upos, case = key
    name_classes, trigger_types, name_types = load_entity_patterns()
    lowercase_lemma = lemma.lower()
    lemma_classes = name_classes.get(lowercase_lemma) or name_classes.get(lexeme.lemma, "")
    features = [
        "bias",
        f"w {lexeme.lowercase_form}",
        f"l {lowercase_lemma}",
        f"u {upos} {lexeme.shape}",
        f"c {case} {upos}",
        f"k {_abbreviate_name_classes(lemma_classes)} {case} {upos == 'PROPN'}",
        f"t {trigger_types.get(lowercase_lemma)} {lexeme.shape}",
        f"a {lexeme.ambiguity_class} {lexeme.shape}",
        f"o {lexeme.analyses.name_log_odds} {lexeme.shape}",
        f"f {compute_log_bucket(lexeme.analyses.in_vocabulary_weight * 8)} {lexeme.shape}",
        f"b {summarize_tag_counts(lexeme.lemma_tag_counts)} {lexeme.shape}",
        f"n {name_types.get(lowercase_lemma)}",
        f"x {lemma.isupper()} {min(len(lemma), 5)}",
    ]
    if upos == "PROPN" or lexeme.shape != "x" or lexeme.analyses.in_vocabulary_weight < 0.1:
        features += [
            f"p {lowercase_lemma[:3]}",
            f"p {lowercase_lemma[:4]}",
            f"s {lowercase_lemma[-2:]}",
            f"s {lowercase_lemma[-3:]}",
            f"s {lowercase_lemma[-4:]}",
        ]
        features += [
            f"3 {lowercase_lemma[start : start + 3]}" for start in range(1, min(len(lowercase_lemma), 12) - 3)
        ]
        features += [f"e {lexeme.lowercase_form[-2:]}", f"e {lexeme.lowercase_form[-3:]}"]
    return features + [f"g {name_class} {upos == 'PROPN'}" for name_class in lemma_classes.split()]


def _extract_neighbor_features(key: tuple[Lexeme, str, str, str]) -> list[str]:
    lexeme, lemma, upos, case = key
    name_classes, trigger_types, _ = load_entity_patterns()
    lowercase_lemma = lemma.lower()
    abbreviated_classes = (
        _abbreviate_name_classes(name_classes.get(lowercase_lemma, "")) if upos == "PROPN" else ""
    )
    return [
        f"l {lowercase_lemma}",
        f"u {upos} {case}",
        f"t {trigger_types.get(lowercase_lemma)} {abbreviated_classes} {lexeme.shape}",
    ]


@dataclass
class EntityRecognizer:
    gazetteer: Gazetteer
    cased_model: LinearChainCrf
    uncased_model: LinearChainCrf

    def predict_labels(self, batch: Batch, words: list[Word], is_cased: bool) -> list[str]:
        model = self.cased_model if is_cased else self.uncased_model
        emission_scores = model.compute_emission_scores(
            _build_entity_columns(batch, words, is_cased, [self.gazetteer] * len(batch.sentence_lengths)),
            batch.sentence_lengths,
        )
        for label_index, label in enumerate(model.labels):
            if label[0] in "IE":
                emission_scores[[start for start, _ in batch.sentence_spans], label_index] = FORBIDDEN_SCORE
            if label[0] in "BI":
                emission_scores[[end - 1 for _, end in batch.sentence_spans], label_index] = FORBIDDEN_SCORE
        bioes_to_bio = {
            label: {"S": "B", "E": "I"}.get(label[0], label[0]) + label[1:] for label in model.labels
        }
        return [bioes_to_bio[label] for label in model.decode_labels(emission_scores, batch.sentence_lengths)]

    def to_dict(self) -> dict[str, Any]:
        return {
            "gazetteer": self.gazetteer,
            "cased": self.cased_model.to_dict(),
            "uncased": self.uncased_model.to_dict(),
        }

    @classmethod
    def from_dict(cls, serialized: Mapping[str, Any]) -> EntityRecognizer:
        return cls(
            Gazetteer(*serialized["gazetteer"]),
            LinearChainCrf.from_dict(serialized["cased"]),
            LinearChainCrf.from_dict(serialized["uncased"]),
        )


def _convert_bio_to_bioes(labels: Sequence[str]) -> list[str]:
    """Convert BIO labels to BIOES, which distinguishes an entity's last word, the one inflected for case."""
    bioes_labels = [OUTSIDE_LABEL] * len(labels)
    for entity_type, start, end in iter_entity_spans(labels):
        bioes_labels[start:end] = [
            f"{prefix}-{entity_type}"
            for prefix in ("B" + "I" * (end - start - 2) + "E" if end - start > 1 else "S")
        ]
    return bioes_labels


def _is_likely_unannotated(words: Sequence[Word]) -> bool:
    """Detect a sentence skipped by annotators: several capitalized proper nouns, but no entity label."""
    proper_noun_count = sum(word.upos == "PROPN" and word.form[0].isupper() for word in words[1:])
    return proper_noun_count > 1 and all(word.entity == OUTSIDE_LABEL for word in words)


def train_entity_recognizer(
    cased_dataset: tuple[Batch, list[Word]], uncased_dataset: tuple[Batch, list[Word]]
) -> EntityRecognizer:
    """Train on two taggings of the same sentences: in their original case and lowercased."""
    models = []
    annotated_mask = [
        not _is_likely_unannotated(sentence)
        for sentence in cased_dataset[0].split_by_sentence(cased_dataset[1])
    ]
    for (full_batch, all_words), is_cased in ((cased_dataset, True), (uncased_dataset, False)):
        batch = Batch(compress(full_batch.split_by_sentence(full_batch.lexemes), annotated_mask))
        sentences = list(compress(full_batch.split_by_sentence(all_words), annotated_mask))
        words = list(chain.from_iterable(sentences))
        # Entities recur within a document, so each contiguous fold uses a gazetteer of the other folds.
        folds = [index * FOLD_COUNT // len(sentences) for index in range(len(sentences))]
        gazetteers = [
            Gazetteer.from_sentences(
                sentence
                for sentence, sentence_fold in zip(sentences, folds, strict=True)
                if sentence_fold != fold
            )
            for fold in range(FOLD_COUNT)
        ]
        labels = [
            label
            for sentence in sentences
            for label in _convert_bio_to_bioes([word.entity for word in sentence])
        ]
        columns = _build_entity_columns(batch, words, is_cased, [gazetteers[fold] for fold in folds])
        model = train_crf(columns, batch.sentence_lengths, labels, **_CRF_HYPERPARAMETERS)
        for row, previous_label in enumerate(model.labels):
            for column, next_label in enumerate(model.labels):
                if (previous_label[0] in "BI") != (next_label[0] in "IE") or (
                    next_label[0] in "IE" and previous_label[2:] != next_label[2:]
                ):
                    model.transitions[row, column] = FORBIDDEN_SCORE
        models.append(model)
    return EntityRecognizer(
        Gazetteer.from_sentences(cased_dataset[0].split_by_sentence(cased_dataset[1])), *models
    )
