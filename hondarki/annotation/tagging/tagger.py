"""The tagger and lemmatizer: inference, serialization and training."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any

from hondarki.annotation.crf import LinearChainCrf, train_crf
from hondarki.annotation.ranker import train_ranker
from hondarki.annotation.tagging.analyses import MAX_CACHE_ENTRIES, CachedAnalyzer, is_punctuation
from hondarki.annotation.tagging.batches import Batch
from hondarki.annotation.tagging.lemmatizer import (
    generate_lemma_candidates,
    get_unambiguous_lemma,
    select_lemma,
)
from hondarki.annotation.tagging.lexeme import Lexeme, LexemeFactory
from hondarki.annotation.tagging.lookups import Lookups
from hondarki.annotation.tagging.morphologizer import (
    build_feature_table,
    build_inflection_columns,
    get_inflection_label,
    resolve_full_features,
)
from hondarki.annotation.tagging.pos import apply_tag_constraints, build_pos_columns
from hondarki.annotation.types import Sentence, Word
from hondarki_common.progress import track_progress

FOLD_COUNT = 8
_LBFGS_HYPERPARAMETERS = {"algorithm": "lbfgs", "c1": 0.05, "c2": 0.6, "max_iterations": 70}
_PASSIVE_AGGRESSIVE_HYPERPARAMETERS = {"algorithm": "pa", "c": 0.02, "max_iterations": 6}
_LEMMA_L2_PENALTY = 1.0


@dataclass
class Tagger:
    lookups: Lookups
    cased: LinearChainCrf
    uncased: LinearChainCrf
    inflections: LinearChainCrf
    lemma_weights: dict[str, float]
    feature_table: dict[str, str]

    def predict_pos_tags(
        self, batch: Batch, is_cased: bool, user_lexicon: Mapping[str, str] | None
    ) -> list[str]:
        """Return a UPOS tag for each token. `user_lexicon=None` disables the constraint rules."""
        crf = self.cased if is_cased else self.uncased
        scores = crf.compute_emission_scores(build_pos_columns(batch), batch.sentence_lengths)
        if user_lexicon is not None:
            apply_tag_constraints(scores, batch.lexemes, crf.labels, user_lexicon)
        return crf.decode_labels(scores, batch.sentence_lengths)

    def tag_words(
        self, batch: Batch, words: Sequence[Word], is_cased: bool, user_lexicon: Mapping[str, str] | None
    ) -> None:
        tags = self.predict_pos_tags(batch, is_cased, user_lexicon)
        scores = self.inflections.compute_emission_scores(
            build_inflection_columns(batch, tags), batch.sentence_lengths
        )
        inflection_labels = self.inflections.decode_labels(scores, batch.sentence_lengths)
        for word, lexeme, upos, inflection in zip(words, batch.lexemes, tags, inflection_labels, strict=True):
            word.upos = upos
            word.lemma, word.feats = self._analysis_resolver(
                lexeme, upos, inflection, bool(user_lexicon) and lexeme.lemma in (user_lexicon or ())
            )

    @cached_property
    def _analysis_resolver(self) -> Any:
        select_lemma_cached = lru_cache(MAX_CACHE_ENTRIES)(partial(select_lemma, weights=self.lemma_weights))

        @lru_cache(MAX_CACHE_ENTRIES)
        def resolve_analysis(
            lexeme: Lexeme, upos: str, inflection: str, is_user_lemma: bool
        ) -> tuple[str, str]:
            lemma = (
                lexeme.analyses.candidates[0].lemma
                if is_user_lemma and lexeme.analyses.candidates
                else select_lemma_cached(lexeme, upos)
            )
            return lemma, resolve_full_features(lexeme, lemma, upos, inflection, self.feature_table)

        return resolve_analysis

    def to_dict(self) -> dict[str, Any]:
        serialized_crfs = {
            name: getattr(self, name).to_dict() for name in ("cased", "uncased", "inflections")
        }
        return {
            "memory": vars(self.lookups),
            "lemmas": self.lemma_weights,
            "features": self.feature_table,
            **serialized_crfs,
        }

    @classmethod
    def from_dict(cls, serialized: Mapping[str, Any]) -> Tagger:
        cased_crf, uncased_crf, inflection_crf = (
            LinearChainCrf.from_dict(serialized[name]) for name in ("cased", "uncased", "inflections")
        )
        return cls(
            Lookups(**serialized["memory"]),
            cased_crf,
            uncased_crf,
            inflection_crf,
            serialized["lemmas"],
            serialized["features"],
        )


def simulate_asr_output(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Return `sentences` with punctuation removed from every second one, to train the uncased models."""
    return [
        Sentence([word for word in sentence.words if not is_punctuation(word.form)] or sentence.words)
        if index % 2
        else sentence
        for index, sentence in enumerate(sentences)
    ]


def train_tagger(sentences: Sequence[Sentence], analyzer: CachedAnalyzer) -> Tagger:
    # Jackknifing: each fold's features use lookups from the other folds, so the models do not overfit them.
    lexeme_factories = [
        LexemeFactory(
            analyzer,
            Lookups.from_sentences(
                (sentence for index, sentence in enumerate(sentences) if index % FOLD_COUNT != fold_index),
                analyzer,
            ),
        )
        for fold_index in track_progress(range(FOLD_COUNT), "Counting words")
    ]

    def build_dataset(training_sentences: Sequence[Sentence], is_cased: bool) -> tuple[Batch, list[Word]]:
        forms_by_sentence = ([word.spelling for word in sentence.words] for sentence in training_sentences)
        batch = Batch(
            lexeme_factories[index % FOLD_COUNT](sentence_forms, is_cased)
            for index, sentence_forms in enumerate(forms_by_sentence)
        )
        return batch, [word for sentence in training_sentences for word in sentence.words]

    datasets = [build_dataset(sentences, True), build_dataset(simulate_asr_output(sentences), False)]
    cased_crf, uncased_crf = (
        train_crf(
            build_pos_columns(batch), batch.sentence_lengths, [word.upos for word in words], **hyperparameters
        )
        for (batch, words), hyperparameters in track_progress(
            list(zip(datasets, (_LBFGS_HYPERPARAMETERS, _PASSIVE_AGGRESSIVE_HYPERPARAMETERS), strict=True)),
            "Training the tagger",
        )
    )
    batch, words = datasets[0]
    inflection_crf = train_crf(
        build_inflection_columns(batch, [word.upos for word in words]),
        batch.sentence_lengths,
        [get_inflection_label(word.feats) for word in words],
        **_PASSIVE_AGGRESSIVE_HYPERPARAMETERS,
    )
    feature_table = build_feature_table(list(zip(batch.lexemes, words, strict=True)))
    return Tagger(
        Lookups.from_sentences(sentences, analyzer),
        cased_crf,
        uncased_crf,
        inflection_crf,
        _train_lemmatizer(datasets),
        feature_table,
    )


def _train_lemmatizer(datasets: Sequence[tuple[Batch, list[Word]]]) -> dict[str, float]:
    example_counts = Counter(
        (lexeme, word.upos, word.lemma)
        for dataset_index, (batch, words) in enumerate(datasets)
        for lexeme, word in zip(batch.lexemes, words, strict=True)
        if not dataset_index or word.upos == "PROPN"
    )
    examples = []
    for (lexeme, upos, lemma), count in example_counts.items():
        features_by_lemma = (
            {} if get_unambiguous_lemma(lexeme, upos) else generate_lemma_candidates(lexeme, upos)
        )
        if len(features_by_lemma) > 1 and lemma in features_by_lemma:
            examples.append(
                (list(features_by_lemma.values()), list(features_by_lemma).index(lemma), float(count))
            )
    return train_ranker(examples, _LEMMA_L2_PENALTY)
