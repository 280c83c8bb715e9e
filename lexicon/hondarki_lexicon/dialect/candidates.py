"""Normalization candidates for each written word, with their costs, to be ranked by a language model."""

import math
import re
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from hondarki_lexicon.dialect.analyzer import DialectAnalyzer
from hondarki_lexicon.dialect.derivations import MIN_RELATIVE_WEIGHT, WordDerivation
from hondarki_lexicon.dialect.evidence import CORPUS_WORD_COUNT, EvidencePolicy, preserves_polarity
from hondarki_lexicon.entries import is_ending
from hondarki_lexicon.morphology.analysis import MAX_WORD_LENGTH
from hondarki_lexicon.morphology.segmentation import BASQUE_LETTERS, is_analyzable_word, split_word
from hondarki_lexicon.ngram import NgramModel
from hondarki_lexicon.text.verbalizer import verbalize_token

MAX_PHRASE_WORD_COUNT = 5
_OOV_FREQUENCY_SCALE = 30.0
"""Scales a guessed analysis to the lemma list's counts."""
_UNKNOWN_ENDING_COST = 10.0
_MIN_IDENTITY_PROBABILITY = 0.03
_MIN_CAPITALIZED_DERIVATION_WEIGHT = 5.0
_IDENTITY_DISCOUNT_FACTOR = 0.2
_PROPER_NAME_COST_REDUCTION = 2.5
_MIN_STANDARD_WORD_FREQUENCY = 0.3
"""A standard word with at least this expected corpus frequency is not evidence of dialect."""
_MAX_CANDIDATE_COUNT = 6
_CACHE_SIZE = 1 << 18
_FILLER_PATTERN = re.compile(r"\w|([aeiou])\1+h*|[aeiou]*[hm]+|[ae]h[ae]m?|aja|ai|oi|ui|uf+|[bp]u[fa]+|ba+h?")
"""Hesitations, interjections and single letters, which rare rules would turn into words."""
_SYMBOL_ENDING_PATTERN = re.compile(r"(.*(?:[0-9]|[A-ZÑ]{2}))([a-zñ]+)")


class NormalizationCandidate(NamedTuple):
    standard_text: str
    """Empty if the word is unchanged."""
    token_ids: tuple[int, ...]
    """The language model's token ids; -1 for an out-of-vocabulary word."""
    oov_cost: float
    """The cost of the out-of-vocabulary words."""
    channel_cost: float
    """-log P(written form | standard text) for a western speaker."""
    span_length: int = 1
    max_evidence: float = math.inf
    """The limit, in nats, on what this word counts as evidence that its sentence is western."""


INVARIANT_CANDIDATE = NormalizationCandidate("", (-1,), 0.0, 0.0)
"""The only candidate for a token that is not Basque."""


class CandidateGenerator:
    def __init__(self, analyzer: DialectAnalyzer, get_language_model: Callable[[], NgramModel]):
        """`get_language_model` is first called for a candidate, so Spanish detection does not call it."""
        self._analyzer = analyzer
        self._morphology = analyzer.morphology
        self._get_language_model = get_language_model
        self._evidence_policy = EvidencePolicy(analyzer)
        self._phrase_start_words = {
            phrase.split()[0] for phrase in analyzer.phrase_correspondences if " " in phrase
        }
        self.generate_word_candidates = lru_cache(_CACHE_SIZE)(self._generate_word_candidates)
        self.is_likely_western = lru_cache(_CACHE_SIZE)(self._is_likely_western)
        self._score_word_cached = lru_cache(_CACHE_SIZE)(self._score_word)
        self._find_derivations_cached = lru_cache(_CACHE_SIZE)(self._find_derivations)

    @cached_property
    def _use_subwords(self) -> bool:
        return any(map(is_ending, self._get_language_model().vocabulary))

    def _may_be_western(self, word: str) -> bool:
        # Short verb forms, such as dan, coincide with rare standard words.
        min_frequency = _MIN_STANDARD_WORD_FREQUENCY * (10 if len(word) <= 4 else 1)
        return self._analyzer.compute_frequency(word) < min_frequency or self._analyzer.is_lexical_variant(
            word
        )

    def _is_likely_western(self, text: str, word: str, is_sentence_start: bool) -> bool:
        """Return whether `word` justifies a search over its line. Most standard words do not."""
        if not self._may_be_western(word):
            return False
        frequency = self._analyzer.compute_frequency(word)
        derivations = self._find_derivations_cached(
            _get_cache_key(text, word), text.istitle() and not is_sentence_start
        )
        # A capitalized word may be a proper name, so only a frequent derivation is evidence of dialect.
        min_weight = (
            max(frequency, _MIN_CAPITALIZED_DERIVATION_WEIGHT)
            if is_sentence_start and text.istitle()
            else frequency
        )
        return any(
            derivation.standard != word and derivation.weight > min_weight for derivation in derivations
        )

    def _generate_word_candidates(
        self, text: str, word: str, is_sentence_start: bool
    ) -> list[NormalizationCandidate]:
        """Return the identity candidate, followed by the standard words that `word` may derive from."""
        derivations = self._find_derivations_cached(
            _get_cache_key(text, word), text.istitle() and not is_sentence_start
        )
        identity_probability = max(
            [derivation.probability for derivation in derivations if derivation.standard == word], default=1.0
        )
        identity_probability = max(identity_probability, _MIN_IDENTITY_PROBABILITY)
        # The language model's corpus has western sentences, so it overestimates rare western homographs.
        if derivations and derivations[0].weight > 10 * self._analyzer.compute_frequency(word) > 0:
            identity_probability *= _IDENTITY_DISCOUNT_FACTOR
        identity_candidate = self._create_candidate(
            word, identity_probability, is_possible_name=text.istitle()
        )
        alternatives = [derivation for derivation in derivations if derivation.standard != word]
        return [
            identity_candidate._replace(standard_text=""),
            *(
                self._create_alternative(word, derivation, identity_candidate)
                for derivation in alternatives[:_MAX_CANDIDATE_COUNT]
            ),
        ]

    def _create_alternative(
        self, word: str, derivation: WordDerivation, identity_candidate: NormalizationCandidate
    ) -> NormalizationCandidate:
        candidate = self._create_candidate(derivation.standard, derivation.probability)
        prior_advantage = self._compute_isolated_cost(identity_candidate) - self._compute_isolated_cost(
            candidate
        )
        return candidate._replace(
            channel_cost=candidate.channel_cost
            + self._evidence_policy.compute_penalty(word, derivation, prior_advantage),
            max_evidence=self._evidence_policy.get_max_evidence(derivation),
        )

    def _compute_isolated_cost(self, candidate: NormalizationCandidate) -> float:
        """Return the cost of `candidate` without any context."""
        cost, state = candidate.oov_cost + candidate.channel_cost, 0
        for token_id in candidate.token_ids:
            token_cost, state = (
                self._get_language_model().score_word(state, token_id) if token_id >= 0 else (0.0, 0)
            )
            cost += token_cost
        return cost

    def compute_basque_cost(self, word: str) -> float:
        """Return -ln P(`word`) in text that may be standard or western."""
        frequency = self._analyzer.compute_frequency(word)
        if is_analyzable_word(word):
            if self._may_be_western(word):
                derivations = self._find_derivations_cached(word, False)
                frequency = max(frequency, sum(derivation.weight for derivation in derivations))
            frequency = frequency or self._guess_frequency(word)
        return -math.log(max(frequency, 1e-30) / CORPUS_WORD_COUNT)

    def _guess_frequency(self, word: str) -> float:
        return _OOV_FREQUENCY_SCALE * sum(
            analysis.weight for analysis in self._morphology.guess_analyses(word)
        )

    def generate_phrase_candidates(self, words: Sequence[str]) -> list[NormalizationCandidate]:
        """Return a candidate for each fixed phrase that matches a prefix of `words`."""
        return [
            self._create_candidate(entry.standard, entry.probability)._replace(span_length=span_length)
            for span_length in range(2, len(words) + 1)
            for entry in self._analyzer.phrase_correspondences.get(" ".join(words[:span_length]), ())
        ]

    def get_category(self, word: str) -> str:
        """Return the category of the most probable standard or western analysis of `word`."""
        derivations = self._find_derivations_cached(word, False)
        return derivations[0].analyses[-1].stem.category if derivations and derivations[0].analyses else ""

    def is_standard_word(self, word: str) -> bool:
        return self._analyzer.compute_frequency(word) >= _MIN_STANDARD_WORD_FREQUENCY

    def is_phrase_start(self, word: str) -> bool:
        return word in self._phrase_start_words

    def _find_derivations(self, text: str, is_proper_name: bool) -> list[WordDerivation]:
        if len(text) <= MAX_WORD_LENGTH and (symbol_match := _SYMBOL_ENDING_PATTERN.fullmatch(text)):
            return self._find_symbol_derivations(symbol_match[1], symbol_match[2])
        word = text.lower()
        if _FILLER_PATTERN.fullmatch(word):
            return []
        # A short uppercase word is an acronym, and a mixed-case word is a brand name.
        if not is_analyzable_word(word) or (text != word and not (text.isupper() and len(text) > 4)):
            return []
        if is_proper_name and any(
            analysis.stem.category == "name" for analysis in self._morphology.analyze_word(word)
        ):
            return []
        derivations = [
            derivation
            for derivation in self._analyzer.find_derivations(word)
            if preserves_polarity(word, derivation)
        ]
        if len(word) > 5 and all(derivation.weight < 1e-3 for derivation in derivations):
            derivations += [
                derivation
                for derivation in self._analyzer.guess_derivations(word, is_proper_name)
                if _has_western_ending(derivation)
            ][:2]
        derivations = [
            derivation
            for derivation in derivations
            if derivation.standard == word
            or _has_western_ending(derivation)
            or not _is_proper_name(derivation)
        ]
        if is_proper_name:
            # A proper name's stem is invariant, so only its ending may be western.
            derivations = [derivation for derivation in derivations if _has_western_ending(derivation)]
            derivations = [
                derivation
                for derivation in derivations
                if word.startswith(derivation.analyses[0].stem.text[:-1])
            ]
        return [
            derivation
            for derivation in derivations
            if derivation.weight >= MIN_RELATIVE_WEIGHT * derivations[0].weight or derivation.standard == word
        ]

    def _find_symbol_derivations(self, symbol: str, ending: str) -> list[WordDerivation]:
        """Analyze `ending` after the last verbalized word of a number or acronym: 1900ien, CIAgaz."""
        is_number = symbol[-1].isdigit()
        last_word = (verbalize_token(symbol) or [""])[0].rpartition(" ")[2] if is_number else symbol.lower()
        if not is_analyzable_word(word := last_word + ending):
            return []
        derivations = (
            self._analyzer.find_derivations(word)
            if is_number
            else self._analyzer.guess_derivations(word, is_proper_name=True)
        )
        derivations = [
            derivation
            for derivation in derivations
            if len(derivation.analyses) == 1 and derivation.analyses[0].stem.text == last_word
        ]
        if not derivations or not derivations[0].rules or not derivations[0].standard.startswith(last_word):
            return []
        standard_text = symbol.lower() + derivations[0].standard.removeprefix(last_word)
        return [derivations[0]._replace(standard=standard_text, probability=1.0)]

    def _create_candidate(
        self, standard_text: str, probability: float, is_possible_name: bool = False
    ) -> NormalizationCandidate:
        word_scores = [self._score_word_cached(word, is_possible_name) for word in standard_text.split()]
        token_ids = tuple([token_id for word_token_ids, _ in word_scores for token_id in word_token_ids])
        return NormalizationCandidate(
            standard_text,
            token_ids,
            sum([cost for _, cost in word_scores]),
            -math.log(max(probability, 1e-30)),
        )

    def _score_word(self, word: str, is_possible_name: bool) -> tuple[list[int], float]:
        frequency = self._analyzer.compute_frequency(word)
        # The language model's vocabulary has western words, so only the morphology defines what is standard.
        if frequency or is_possible_name:
            tokens = split_word(word, self._morphology) if self._use_subwords else [word]
            token_to_id = self._get_language_model().word_to_id
            if all(token in token_to_id for token in tokens):
                return [token_to_id[token] for token in tokens], 0.0
        if is_analyzable_word(word):
            frequency = frequency or self._guess_frequency(word)
            unigram_cost = -math.log(max(frequency, 1e-30) / CORPUS_WORD_COUNT)
            return [-1], unigram_cost - _PROPER_NAME_COST_REDUCTION * is_possible_name
        ending = word[len(word.rstrip(BASQUE_LETTERS)) :]
        return [-1], 0.0 if ending in self._morphology.surface_endings else _UNKNOWN_ENDING_COST


def _get_cache_key(text: str, word: str) -> str:
    return word if text.islower() or text.istitle() else text


def _is_proper_name(derivation: WordDerivation) -> bool:
    return any(analysis.stem.category == "name" for analysis in derivation.analyses)


def _has_western_ending(derivation: WordDerivation) -> bool:
    """Require two or more letters, because a single letter may be the last of an unknown stem."""
    return len(derivation.analyses) == 1 and bool(derivation.rules) and len(derivation.analyses[0].ending) > 1
