"""Ranking of noun + verb pairs by association measures and morphosyntactic flexibility."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

from hondarki.annotation.mwe.candidates import MODIFIER_TYPES, PairOccurrence, iter_pair_occurrences
from hondarki.annotation.mwe.matcher import MultiwordUnit
from hondarki.annotation.types import Sentence

MIN_SAFE_FREQUENCY, MIN_SAFE_T_SCORE, MIN_SAFE_FIXEDNESS = 5, 2.0, 2 / 3
_PRIOR_PSEUDOCOUNT = 3.0
"""Smooths a pair's distributions toward their reference distributions, because most pairs are rare."""
_MIN_PLURAL_TO_ERGATIVE_RATIO = 5
_GRAMMATICAL_NUMBERS = ("Ind", "Sing", "Plur")
_LIGHT_VERBS = ("egin", "eman", "hartu", "jarri", "jo", "eduki", "esan")
_PREDICATE_NOUNS = ("nahi", "gura", "behar", "ahal", "ezin", "uste", "bizi", "merezi", "espero", "balio")

PairKey = tuple[str, str, str]
FloatArray = NDArray[np.float64]


def compute_association_measures(
    pair_counts: FloatArray, noun_counts: FloatArray, verb_counts: FloatArray, total_count: float
) -> dict[str, FloatArray]:
    """Return each measure by name. `noun_counts` and `verb_counts` are marginal counts over all pairs."""
    observed = np.array(
        [
            pair_counts,
            noun_counts - pair_counts,
            verb_counts - pair_counts,
            total_count - noun_counts - verb_counts + pair_counts,
        ]
    )
    expected = (
        np.array(
            [
                noun_marginal * verb_marginal
                for noun_marginal in (noun_counts, total_count - noun_counts)
                for verb_marginal in (verb_counts, total_count - verb_counts)
            ]
        )
        / total_count
    )
    excess_counts, floored_expected = pair_counts - expected[0], np.maximum(expected, 1e-12)
    # Summing the hypergeometric tail relative to its first term avoids underflow.
    relative_term, relative_tail_sum = np.ones_like(pair_counts), np.ones_like(pair_counts)
    for term_index in range(int(np.minimum(noun_counts, verb_counts).max(initial=0))):
        relative_term *= (
            np.maximum(observed[1] - term_index, 0)
            * np.maximum(observed[2] - term_index, 0)
            * (excess_counts > 0)
        )
        relative_term /= (pair_counts + term_index + 1) * (observed[3] + term_index + 1)
        relative_tail_sum += relative_term
        if relative_term.max() < 1e-9:
            break
    log_p_values = stats.hypergeom.logpmf(pair_counts, total_count, noun_counts, verb_counts) + np.log(
        relative_tail_sum
    )
    is_negative_association = excess_counts <= 0
    log_p_values[is_negative_association] = np.log(
        stats.hypergeom.sf(
            pair_counts[is_negative_association] - 1,
            total_count,
            noun_counts[is_negative_association],
            verb_counts[is_negative_association],
        )
    )
    return {
        "t": excess_counts / np.sqrt(pair_counts),
        "z": excess_counts / np.sqrt(expected[0]),
        "mi": np.log2(pair_counts / expected[0]),
        "mi3": np.log2(pair_counts**3 / expected[0]),
        "llr": np.sign(excess_counts) * 2 * special.rel_entr(observed, floored_expected).sum(axis=0),
        "chi2": np.sign(excess_counts) * ((observed - expected) ** 2 / floored_expected).sum(axis=0),
        "fisher": -log_p_values / math.log(10),
    }


def _count_normalized_occurrences(sentences: Iterable[Sentence]) -> dict[PairKey, Counter[PairOccurrence]]:
    occurrences_by_pair: dict[PairKey, Counter[PairOccurrence]] = defaultdict(Counter)
    for sentence in sentences:
        for occurrence in iter_pair_occurrences(sentence.words):
            occurrences_by_pair[occurrence[:3]][occurrence] += 1
    # -ak is ambiguous between absolutive plural and ergative singular, and is often mistagged.
    for noun, _, verb in [
        key
        for key in occurrences_by_pair
        if key[1] == "Erg" and (key[0], "Abs", key[2]) in occurrences_by_pair
    ]:
        absolutive_counts, ergative_counts = (
            occurrences_by_pair[noun, "Abs", verb],
            occurrences_by_pair[noun, "Erg", verb],
        )
        singular_occurrences = [occurrence for occurrence in ergative_counts if occurrence.number == "Sing"]
        plural_count = sum(
            count for occurrence, count in absolutive_counts.items() if occurrence.number == "Plur"
        )
        if plural_count >= _MIN_PLURAL_TO_ERGATIVE_RATIO * sum(
            map(ergative_counts.__getitem__, singular_occurrences)
        ):
            for occurrence in singular_occurrences:
                absolutive_counts[occurrence._replace(case="Abs", number="Plur")] += ergative_counts.pop(
                    occurrence
                )
    return {
        key: occurrence_counts
        for key, occurrence_counts in occurrences_by_pair.items()
        if any(occurrence.is_adjacent and not occurrence.is_verb_first for occurrence in occurrence_counts)
    }


def _count_morphosyntactic_features(occurrence_counts: Mapping[PairOccurrence, int]) -> Counter[str]:
    feature_counts: Counter[str] = Counter()
    for occurrence, count in occurrence_counts.items():
        for feature_name in (
            "all",
            occurrence.number,
            *occurrence.modifiers,
            *["verb first"] * occurrence.is_verb_first,
        ):
            feature_counts[feature_name] += count
    return feature_counts


def _compute_smoothed_probability(
    counts: Counter[str], feature_name: str, total_count: float, prior_probability: float
) -> float:
    return (counts[feature_name] + _PRIOR_PSEUDOCOUNT * prior_probability) / (
        total_count + _PRIOR_PSEUDOCOUNT
    )


def _compute_flexibility(
    pair_counts: Counter[str], noun_counts: Counter[str], case_counts: Counter[str]
) -> tuple[float, float, float]:
    """Return the number, modifier and word-order scores of a pair.

    The number score is the KL divergence from the noun's distribution with any verb. The other two are
    negated conditional PMI against all pairs with the same case.
    """
    total_counts = [
        sum(counts[feature_name] for feature_name in _GRAMMATICAL_NUMBERS)
        for counts in (pair_counts, noun_counts, case_counts)
    ]
    number_divergence = 0.0
    for feature_name in _GRAMMATICAL_NUMBERS:
        reference_probability = _compute_smoothed_probability(
            noun_counts,
            feature_name,
            total_counts[1],
            (case_counts[feature_name] + 1) / (total_counts[2] + len(_GRAMMATICAL_NUMBERS)),
        )
        pair_probability = _compute_smoothed_probability(
            pair_counts, feature_name, total_counts[0], reference_probability
        )
        number_divergence += pair_probability * math.log2(pair_probability / reference_probability)

    def compute_negated_cpmi(feature_name: str) -> float:
        reference_probability = (case_counts[feature_name] + 1) / (case_counts["all"] + 2)
        return -math.log2(
            _compute_smoothed_probability(
                pair_counts, feature_name, pair_counts["all"], reference_probability
            )
            / reference_probability
        )

    modifier_score = sum(map(compute_negated_cpmi, MODIFIER_TYPES)) / len(MODIFIER_TYPES)
    return number_divergence, modifier_score, compute_negated_cpmi("verb first")


def _is_fixed_expression(
    pair_key: PairKey, form: str, occurrence_counts: Mapping[PairOccurrence, int]
) -> bool:
    """Return whether the verb is a light verb that `form` usually precedes without modifiers."""
    noun, case, verb = pair_key
    if not (verb in _LIGHT_VERBS or (verb in ("izan", "ukan") and noun in _PREDICATE_NOUNS)):
        return False
    # The object of a free combination takes an article (ogia egin); a fixed one does not (lan egin).
    if not (case in ("Ine", "Ins", "All", "Ess") or (case == "Abs" and form == noun)):
        return False
    matching_counts = {
        occurrence: count for occurrence, count in occurrence_counts.items() if occurrence.form == form
    }
    canonical_count = sum(
        count
        for occurrence, count in matching_counts.items()
        if not occurrence.modifiers and not occurrence.is_verb_first
    )
    return canonical_count >= max(MIN_SAFE_FREQUENCY, MIN_SAFE_FIXEDNESS * sum(matching_counts.values()))


def rank_pairs(sentences: Iterable[Sentence], min_count: int = 1) -> list[MultiwordUnit]:
    """Return every pair that is adjacent at least `min_count` times, with its measures."""
    occurrences_by_pair = _count_normalized_occurrences(sentences)
    adjacent_counts = {
        key: sum(count for occurrence, count in occurrence_counts.items() if occurrence.is_adjacent)
        for key, occurrence_counts in occurrences_by_pair.items()
    }
    feature_counts = {
        key: _count_morphosyntactic_features(occurrence_counts)
        for key, occurrence_counts in occurrences_by_pair.items()
    }
    marginal_counts: Counter[tuple[str, ...]] = Counter()
    reference_counts: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for key, count in adjacent_counts.items():
        marginal_counts.update({key[:2]: count, key[2:]: count})
        reference_counts[key[:2]].update(feature_counts[key])
        reference_counts[key[1:2]].update(feature_counts[key])
    pair_keys = sorted(key for key in adjacent_counts if adjacent_counts[key] >= min_count)
    if not pair_keys:
        return []
    count_matrix = np.array(
        [(adjacent_counts[key], marginal_counts[key[:2]], marginal_counts[key[2:]]) for key in pair_keys],
        np.float64,
    )
    measures = compute_association_measures(
        count_matrix[:, 0], count_matrix[:, 1], count_matrix[:, 2], sum(adjacent_counts.values())
    )
    flexibility = np.array(
        [
            _compute_flexibility(feature_counts[key], reference_counts[key[:2]], reference_counts[key[1:2]])
            for key in pair_keys
        ]
    )
    rigidity = flexibility[:, 0] + flexibility[:, 1]
    combined_ranks = (stats.rankdata(measures["t"]) + stats.rankdata(rigidity)) / (2 * len(pair_keys))
    measure_rows = (
        np.column_stack([*measures.values(), flexibility, rigidity, combined_ranks]).round(4).tolist()
    )
    units = []
    for key, measure_row, t_score in zip(pair_keys, measure_rows, measures["t"].tolist(), strict=True):
        form_counts: Counter[str] = Counter()
        for occurrence, count in occurrences_by_pair[key].items():
            form_counts[occurrence.form] += count * bool(occurrence.form)
        form = max(sorted(form_counts), key=form_counts.__getitem__) or key[0]
        is_safe = t_score >= MIN_SAFE_T_SCORE and _is_fixed_expression(key, form, occurrences_by_pair[key])
        units.append(MultiwordUnit._make([form, *key, adjacent_counts[key], *measure_row, is_safe]))
    return units
