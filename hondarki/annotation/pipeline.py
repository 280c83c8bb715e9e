"""The annotation pipeline. Each step can be disabled with `AnnotatorConfig.skip`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import chain, islice
from typing import TYPE_CHECKING

from hondarki.annotation.entities.ner import EntityRecognizer, predict_rule_labels
from hondarki.annotation.io import storage
from hondarki.annotation.mwe.matcher import label_units, read_safe_units
from hondarki.annotation.normalizer import SentenceNormalizer, copy_head_annotations, iter_standard_words
from hondarki.annotation.tagging.analyses import UPOS_BY_CATEGORY, CachedAnalyzer, is_punctuation
from hondarki.annotation.tagging.batches import Batch
from hondarki.annotation.tagging.lexeme import Lexeme, LexemeFactory, has_informative_casing
from hondarki.annotation.tagging.lookups import Lookups
from hondarki.annotation.tagging.tagger import Tagger
from hondarki.annotation.types import (
    FEATURES_BY_DETAIL_LEVEL,
    Sentence,
    Word,
    filter_features,
    format_features,
)
from hondarki_common.errors import HondarkiError, create_unknown_name_error
from hondarki_common.files import StrPath, get_bundled_path
from hondarki_common.gc_control import disable_garbage_collection
from hondarki_common.processes import map_in_processes
from hondarki_lexicon.analyzer import Analyzer
from hondarki_lexicon.dialect.config import STANDARD_AREA, WESTERN_AREA_GROUP, load_dialect_config
from hondarki_lexicon.text.word_lists import load_morphology, read_lemmas

if TYPE_CHECKING:
    from hondarki_lexicon.normalizer import Normalizer

PIPELINE_STEPS = ("dialect", "pruning", "constraints", "statistics", "entities", "units")
MAX_SENTENCE_WORDS = 100_000
_BATCH_SIZE_WORDS = 30_000
_MIN_PARALLEL_BATCH_COUNT = 4


@dataclass(frozen=True)
class AnnotatorConfig:
    model: StrPath | None = None
    detail: int = 4
    skip: tuple[str, ...] = ()
    area: str = WESTERN_AREA_GROUP
    town: str | None = None
    rules: StrPath | None = None
    lemmas: StrPath | None = None
    units: StrPath | None = None


class Annotator:
    def __init__(self, config: AnnotatorConfig, tagger: Tagger | None = None):
        for step in config.skip:
            if step not in PIPELINE_STEPS:
                raise create_unknown_name_error("step", step, PIPELINE_STEPS)
        if config.detail not in FEATURES_BY_DETAIL_LEVEL:
            raise HondarkiError(
                f"the detail is {config.detail}. Choose a level from 1 to {len(FEATURES_BY_DETAIL_LEVEL)}."
            )
        self.config = config
        self._enabled_steps = enabled_steps = set(PIPELINE_STEPS) - set(config.skip)
        if (config.area, config.town, config.rules) != (WESTERN_AREA_GROUP, None, None):
            dialect_config = load_dialect_config(config.area, config.town, config.rules)
            enabled_steps -= {"dialect"} if dialect_config.areas == (STANDARD_AREA,) else set()
        self._morphology = load_morphology(config.lemmas)
        user_lemmas = read_lemmas(config.lemmas) if config.lemmas else []
        self._user_lexicon = {
            lemma.lower(): word_class.partition("/")[0] for lemma, word_class in user_lemmas
        }
        self._tagger = tagger
        if tagger is None and "statistics" in enabled_steps:
            self._tagger = storage.load_component(config.model, "tagger", Tagger.from_dict)
        self._safe_units = {}
        # The bundled unit list derives from the non-commercially licensed tagger, like the models.
        if "units" in enabled_steps and (config.units or "statistics" in enabled_steps):
            self._safe_units = read_safe_units(config.units or get_bundled_path("annotation", "units.tsv"))
        lookups = self._tagger.lookups if self._tagger else Lookups({}, {}, {}, {}, {})
        analyzer = CachedAnalyzer(Analyzer(self._morphology), "pruning" in enabled_steps)
        self._lexeme_factory = LexemeFactory(analyzer, lookups)
        self._sentence_normalizer = SentenceNormalizer(self._load_normalizer, analyzer, lookups.tags)

    @cached_property
    def _entity_recognizer(self) -> EntityRecognizer:
        return storage.load_component(self.config.model, "entities", EntityRecognizer.from_dict)

    def _load_normalizer(self) -> Normalizer:
        from hondarki_lexicon.normalizer import load_normalizer

        return load_normalizer(self.config.area, self.config.town, self.config.rules, self.config.lemmas)

    def annotate_sentences(self, sentences: list[Sentence]) -> list[Sentence]:
        """Annotate `sentences` in place and return them. They must be contiguous text."""
        with disable_garbage_collection():
            spoken_sentences = list(map(_extract_speech, sentences))
            if "dialect" in self._enabled_steps:
                self._sentence_normalizer.normalize_sentences(spoken_sentences)
            standard_sentences = [list(iter_standard_words(sentence)) for sentence in spoken_sentences]
            sentences_by_casing: dict[bool, list[list[tuple[str, Word]]]] = {}
            for form_word_pairs in filter(None, standard_sentences):
                is_cased = has_informative_casing([form for form, _ in form_word_pairs])
                sentences_by_casing.setdefault(is_cased, []).append(form_word_pairs)
            for is_cased, sentence_group in sentences_by_casing.items():
                batch, words = self.tag_sentences(sentence_group, is_cased)
                if "entities" in self._enabled_steps:
                    predict_labels = (
                        self._entity_recognizer.predict_labels if self._tagger else predict_rule_labels
                    )
                    for word, label in zip(words, predict_labels(batch, words, is_cased), strict=True):
                        word.entity = label
                for sentence_words, lexemes in zip(
                    batch.split_by_sentence(words), batch.split_by_sentence(batch.lexemes), strict=True
                ):
                    label_units(
                        sentence_words, [lexeme.lowercase_form for lexeme in lexemes], self._safe_units
                    )
            self._finalize_words(word for sentence in sentences for word in sentence.words)
        return sentences

    def tag_sentences(
        self, sentences: Sequence[Sequence[tuple[str, Word]]], is_cased: bool
    ) -> tuple[Batch, list[Word]]:
        """Set the lemma and tags of each `Word` from the form that is paired with it."""
        batch = Batch(
            self._lexeme_factory([form for form, _ in sentence], is_cased) for sentence in sentences
        )
        words = [word for sentence in sentences for _, word in sentence]
        if self._tagger:
            self._tagger.tag_words(
                batch, words, is_cased, self._user_lexicon if "constraints" in self._enabled_steps else None
            )
        else:
            for word, lexeme in zip(words, batch.lexemes, strict=True):
                word.lemma, word.upos, word.feats = _get_first_analysis(lexeme)
        return batch, words

    def _finalize_words(self, words: Iterable[Word]) -> None:
        for word in words:
            if word.parts:
                copy_head_annotations(word)
                self._finalize_words(word.parts)
            word.feats = filter_features(word.feats, self.config.detail)


def _extract_speech(sentence: Sentence) -> Sentence:
    """Return `sentence` without its non-speech tokens, and tag those as X."""
    non_speech_words = [word for word in sentence.words if not word.is_speech]
    for word in non_speech_words:
        word.lemma, word.upos = word.form, "X"
    return Sentence([word for word in sentence.words if word.is_speech]) if non_speech_words else sentence


def _get_first_analysis(lexeme: Lexeme) -> tuple[str, str, str]:
    if not lexeme.analyses.candidates:
        return lexeme.form, "PUNCT" if is_punctuation(lexeme.form) else "X", ""
    best_analysis = lexeme.analyses.candidates[0]
    return (
        best_analysis.lemma,
        UPOS_BY_CATEGORY.get(best_analysis.category, "X"),
        format_features(best_analysis.features.split()),
    )


@cache
def _get_cached_annotator(config: AnnotatorConfig) -> Annotator:
    return Annotator(config)


def get_annotator(config: AnnotatorConfig) -> Annotator:
    """Return an annotator. It is cached, with its word caches, unless `config` names a user file."""
    if config.model or config.rules or config.lemmas or config.units:
        return Annotator(config)
    return _get_cached_annotator(config)


def _iter_sentence_batches(sentences: Iterable[Sentence]) -> Iterator[list[Sentence]]:
    batch, word_count = [], 0
    for sentence in sentences:
        if len(sentence.words) > MAX_SENTENCE_WORDS:
            limit_message = f"a sentence may have at most {MAX_SENTENCE_WORDS:,} tokens"
            raise HondarkiError(
                f"{limit_message}. Split the sentence that starts '{sentence.text[:40]}' into lines."
            )
        batch.append(sentence)
        if (word_count := word_count + len(sentence.words)) >= _BATCH_SIZE_WORDS:
            yield batch
            batch, word_count = [], 0
    if batch:
        yield batch


def _create_annotation_task(config: AnnotatorConfig) -> Callable[[list[Sentence]], list[Sentence]]:
    return get_annotator(config).annotate_sentences


def iter_annotated_sentences(
    sentences: Iterable[Sentence], config: AnnotatorConfig, job_count: int = 1
) -> Iterator[Sentence]:
    """Yield `sentences` in order, annotated in batches to bound memory use.

    `job_count` does not affect the result.
    """
    batches = _iter_sentence_batches(sentences)
    initial_batches = list(islice(batches, _MIN_PARALLEL_BATCH_COUNT if job_count > 1 else 0))
    if len(initial_batches) < _MIN_PARALLEL_BATCH_COUNT:
        return chain.from_iterable(map(_create_annotation_task(config), chain(initial_batches, batches)))
    return chain.from_iterable(
        map_in_processes(
            partial(_create_annotation_task, config), chain(initial_batches, batches), job_count, "Annotating"
        )
    )
