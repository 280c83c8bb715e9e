"""The result types of dialect analysis."""

from collections.abc import Iterable
from typing import NamedTuple

from hondarki_lexicon.morphology.analysis import Analysis

MIN_RELATIVE_WEIGHT = 1e-3
"""A derivation may be pruned if its weight is below this fraction of the best weight."""


class UnderlyingForm(NamedTuple):
    """The input of the rewrite rules."""

    lemma: str
    """The western lemma."""
    stem: str
    ending: str


class WordDerivation(NamedTuple):
    """A derivation of a western word from one or more standard words."""

    analyses: tuple[Analysis, ...]
    """One per standard word: two for a contraction. Empty for a fixed phrase."""
    standard: str
    probability: float
    """P(western word | standard words)."""
    weight: float
    """The expected frequency of the pair, in the units of the lemma list's counts."""
    rules: tuple[str, ...]
    underlying_form: UnderlyingForm | None = None


def merge_derivations(derivations: Iterable[WordDerivation]) -> list[WordDerivation]:
    """Merge derivations with the same standard text, keeping the analyses and rules of the best."""
    merged_derivations: dict[str, WordDerivation] = {}
    for derivation in sorted(derivations, key=lambda derivation: -derivation.weight):
        if (
            best_derivation := merged_derivations.setdefault(derivation.standard, derivation)
        ) is not derivation:
            total_probability = min(best_derivation.probability + derivation.probability, 1.0)
            merged_derivations[derivation.standard] = best_derivation._replace(
                probability=total_probability, weight=best_derivation.weight + derivation.weight
            )
    return sorted(merged_derivations.values(), key=lambda derivation: -derivation.weight)
