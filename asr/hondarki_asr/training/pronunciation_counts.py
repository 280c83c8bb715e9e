"""Estimation of silence, variant and dialect rule probabilities from aligned speech."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from hondarki_asr.pronunciation.model import ALL_AREAS, PronunciationModel, RuleCount
from hondarki_asr.pronunciation.supervisions import STANDARD_AREA, Supervision
from hondarki_lexicon.entries import Lexicon, Variant

SILENCE_PRIOR_COUNT = 10.0
RULE_PRIOR_COUNT = 2.0
_SILENCE_PROBABILITY_LEVELS = (0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9)
"""Silence probabilities are quantized, since words with equal ones share their final phones in a graph."""
_SCALING_ITERATION_COUNT = 15


class AlignedVariant(NamedTuple):
    supervision: Supervision
    token: str
    variant: Variant
    has_following_silence: bool | None
    """None for an utterance's last token."""


class PronunciationCounts:
    """Silence, variant and rule counts accumulated from aligned tokens."""

    def __init__(self, aligned_variants: Iterable[AlignedVariant], lexicons: dict[str, Lexicon]) -> None:
        self.lexicons = lexicons
        self.silence_counts: Counter[tuple[str, bool]] = Counter()
        self.selection_counts: Counter[tuple[str, str, tuple[str, ...], tuple[str, ...]]] = Counter()
        self.rule_statistics: dict[tuple[str, str, str], list[int]] = defaultdict(lambda: [0, 0])
        for supervision, token, variant, has_following_silence in aligned_variants:
            if has_following_silence is not None and not variant.leaves:
                self.silence_counts[" ".join(variant.phones), has_following_silence] += 1
            candidates = lexicons[supervision.area][token]
            if len(candidates) > 1:
                self.selection_counts[supervision.area, token, variant.phones, variant.rules] += 1
                for rule in {rule for candidate in candidates for rule in candidate.rules}:
                    area, speaker = (
                        supervision.utterance.area or supervision.area,
                        supervision.utterance.speaker,
                    )
                    for rule_counts in (
                        self.rule_statistics["area", area, rule],
                        self.rule_statistics["speaker", speaker, rule],
                    ):
                        rule_counts[0] += rule in variant.rules
                        rule_counts[1] += 1

    def get_rule_counts(self) -> list[RuleCount]:
        return [RuleCount(*key, *counts) for key, counts in sorted(self.rule_statistics.items())]

    def estimate_pronunciation_model(self, base_model: PronunciationModel) -> PronunciationModel:
        """Return an updated `base_model`. Dialect tokens train rule weights, which apply to unseen words."""
        updated_model = replace(
            base_model, variant_counts=base_model.variant_counts | self._compute_variant_counts()
        )
        if rule_weights := self._estimate_rule_weights():
            updated_model.rule_weights = base_model.rule_weights | rule_weights
        if self.silence_counts.total():
            total_silence_count = sum(
                count for (_, has_silence), count in self.silence_counts.items() if has_silence
            )
            global_probability = (total_silence_count + 0.5 * SILENCE_PRIOR_COUNT) / (
                self.silence_counts.total() + SILENCE_PRIOR_COUNT
            )
            updated_model.silence_probability = _quantize_silence_probability(global_probability)
            updated_model.word_silence_probabilities = {}
            for word in dict.fromkeys(word for word, _ in self.silence_counts):
                silence_count = self.silence_counts[word, True]
                non_silence_count = self.silence_counts[word, False]
                smoothed_count = silence_count + global_probability * SILENCE_PRIOR_COUNT
                word_probability = _quantize_silence_probability(
                    smoothed_count / (silence_count + non_silence_count + SILENCE_PRIOR_COUNT)
                )
                if word_probability != updated_model.silence_probability:
                    updated_model.word_silence_probabilities[word] = word_probability
        return updated_model

    def _has_dialect_rules(self, area: str, token: str) -> bool:
        return area != STANDARD_AREA and any(variant.rules for variant in self.lexicons[area][token])

    def _compute_variant_counts(self) -> dict[str, dict[str, int]]:
        variant_counts: dict[str, dict[str, int]] = {}
        for (area, token, phones, _), count in self.selection_counts.items():
            if not self._has_dialect_rules(area, token):
                token_counts = variant_counts.setdefault(token.lower(), {})
                for variant in self.lexicons[area][token]:
                    token_counts.setdefault(" ".join(variant.phones), 0)
                token_counts[" ".join(phones)] += count
        return variant_counts

    def _estimate_rule_weights(self) -> dict[str, dict[str, float]]:
        observations_by_area: dict[str, list[tuple[list[Variant], tuple[str, ...], int]]] = defaultdict(list)
        for (area, token, _, rules), count in self.selection_counts.items():
            if self._has_dialect_rules(area, token):
                area_key = ALL_AREAS if area == "western" else area
                observations_by_area[area_key].append((self.lexicons[area][token], rules, count))
        return {area: _fit_rule_weights(observations) for area, observations in observations_by_area.items()}


def _quantize_silence_probability(probability: float) -> float:
    return min(_SILENCE_PROBABILITY_LEVELS, key=lambda level: abs(level - probability))


def _fit_rule_weights(observations: list[tuple[list[Variant], tuple[str, ...], int]]) -> dict[str, float]:
    """Fit weights by iterative scaling, so that each rule's expected count matches its observed count."""
    applied_counts: Counter[str] = Counter()
    eligible_counts: Counter[str] = Counter()
    for candidates, rules, count in observations:
        applied_counts.update(dict.fromkeys(rules, count))
        eligible_counts.update(
            dict.fromkeys((rule for variant in candidates for rule in variant.rules), count)
        )
    weights = dict.fromkeys(sorted(eligible_counts), 1.0)
    for _ in range(_SCALING_ITERATION_COUNT):
        expected_counts: dict[str, float] = defaultdict(float)
        for candidates, _rules, count in observations:
            variant_scores = [
                variant.probability * math.prod(map(weights.__getitem__, set(variant.rules)))
                for variant in candidates
            ]
            total_score = sum(variant_scores)
            for variant, score in zip(candidates, variant_scores, strict=True):
                for rule in set(variant.rules):
                    expected_counts[rule] += count * score / total_score
        for rule, weight in weights.items():
            # The prior adds RULE_PRIOR_COUNT tokens at even odds, with the rule applied in half of them.
            expected_prior_count = RULE_PRIOR_COUNT * weight / (1 + weight)
            applied_ratio = (applied_counts[rule] + RULE_PRIOR_COUNT / 2) / (
                expected_counts[rule] + expected_prior_count
            )
            unapplied_ratio = (eligible_counts[rule] - applied_counts[rule] + RULE_PRIOR_COUNT / 2) / (
                eligible_counts[rule] - expected_counts[rule] + RULE_PRIOR_COUNT - expected_prior_count
            )
            weights[rule] = weight * (applied_ratio / unapplied_ratio) ** 0.4  # damped: rules overlap
    return {rule: min(round(weight, 4) or 1e-4, 1e9) for rule, weight in weights.items()}
