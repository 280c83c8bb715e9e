"""Training an annotation model from CoNLL-U files and entity corpora."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hondarki.annotation.entities.ner import train_entity_recognizer
from hondarki.annotation.io.reader import read_annotated_sentences
from hondarki.annotation.pipeline import Annotator, AnnotatorConfig
from hondarki.annotation.tagging.analyses import CachedAnalyzer
from hondarki.annotation.tagging.morphologizer import get_inflection_label
from hondarki.annotation.tagging.tagger import simulate_asr_output, train_tagger
from hondarki.annotation.types import MAX_LABEL_COUNT, OUTSIDE_LABEL, Sentence
from hondarki_common.errors import HondarkiError, logger
from hondarki_common.files import StrPath
from hondarki_lexicon.analyzer import Analyzer
from hondarki_lexicon.text.word_lists import load_morphology


def read_corpora(paths: Sequence[StrPath]) -> tuple[list[Sentence], list[Sentence]]:
    """Return the training sentences for the tagger and those for the entity recognizer."""
    tagged_sentences, entity_sentences = [], []
    label_sets: dict[str, set[str]] = defaultdict(set)
    for path in paths:
        sentences = read_annotated_sentences(path)
        words = [word for sentence in sentences for word in sentence.words]
        fully_tagged_sentences = [
            sentence for sentence in sentences if all(word.upos for word in sentence.words)
        ]
        has_entities = any(word.entity != OUTSIDE_LABEL for word in words)
        if not fully_tagged_sentences and not has_entities:
            raise HondarkiError(
                "there is nothing to learn from this file. Fill the UPOS column, or label entities.", path
            )
        if len(fully_tagged_sentences) < len(sentences) and any(word.upos for word in words):
            logger.warning(
                "%s: %d sentences lack some UPOS and are excluded from tagger training.",
                path,
                len(sentences) - len(fully_tagged_sentences),
            )
        label_sets["UPOS"].update(word.upos for word in words)
        label_sets["entity"].update(word.entity for word in words)
        label_sets["case and verb"].update(map(get_inflection_label, {word.feats for word in words}))
        for label_type, labels in label_sets.items():
            if len(labels) > MAX_LABEL_COUNT:
                message = (
                    f"there are {len(labels)} {label_type} labels, and a model may have {MAX_LABEL_COUNT}"
                )
                raise HondarkiError(f"{message}. Check the columns.", path)
        tagged_sentences += fully_tagged_sentences
        entity_sentences += sentences if has_entities else []
    return tagged_sentences, entity_sentences


def train_components(
    tagged_sentences: Sequence[Sentence],
    entity_sentences: Sequence[Sentence],
    lemmas_path: StrPath | None = None,
) -> dict[str, dict[str, Any]]:
    """Return the serialized tagger and entity recognizer, omitting a component with no training data."""
    components, tagger = {}, None
    if tagged_sentences:
        tagger = train_tagger(tagged_sentences, CachedAnalyzer(Analyzer(load_morphology(lemmas_path))))
        components["tagger"] = tagger.to_dict()
    if entity_sentences:
        annotator = Annotator(AnnotatorConfig(lemmas=lemmas_path, skip=("units",)), tagger)
        cased_dataset, uncased_dataset = (
            annotator.tag_sentences(
                [[(word.spelling, replace(word)) for word in sentence.words] for sentence in sentences],
                is_cased,
            )
            for sentences, is_cased in (
                (entity_sentences, True),
                (simulate_asr_output(entity_sentences), False),
            )
        )
        components["entities"] = train_entity_recognizer(cased_dataset, uncased_dataset).to_dict()
    return components
