"""Pruning of a token's pronunciation variants, because each additional variant increases confusability."""

from collections.abc import Mapping, Sequence
from operator import mul

from hondarki_lexicon.dialect.config import DialectConfig
from hondarki_lexicon.dialect.generator import AreaWeights

_MAX_PRUNED_WEIGHT_FRACTION = 0.02

SelectedVariants = list[tuple[int, float, Mapping[str, float]]]
"""(index, probability, probability by area) of each unpruned variant."""


def prune_variants(
    variant_weights: Sequence[AreaWeights], config: DialectConfig, max_variant_count: int
) -> SelectedVariants:
    """Return at most `max_variant_count` variants, best first. Each area's best variant is selected first."""
    if not any(map(any, variant_weights)):
        return []
    mean_weights = [sum(map(mul, row, config.area_priors)) for row in variant_weights]
    ranked_indices = sorted(range(len(variant_weights)), key=mean_weights.__getitem__, reverse=True)
    area_columns = list(zip(*variant_weights, strict=True))
    area_best_indices = {column.index(max_weight) for column in area_columns if (max_weight := max(column))}
    # A lower limit also raises the threshold: 0.2% of the word's weight for 24 variants, 0.8% for 12.
    min_weight = min(1.2 / max_variant_count**2, _MAX_PRUNED_WEIGHT_FRACTION) * sum(mean_weights)
    selected_indices = [index for index in ranked_indices if index in area_best_indices] + [
        index
        for index in ranked_indices
        if index not in area_best_indices and mean_weights[index] > min_weight
    ]
    selected_indices = selected_indices[:max_variant_count]
    area_totals = [sum([column[index] for index in selected_indices]) for column in area_columns]
    area_priors = [
        prior if total else 0.0 for prior, total in zip(config.area_priors, area_totals, strict=True)
    ]
    scale_factors = [1 / total if total else 0.0 for total in area_totals]
    selected_variants: SelectedVariants = []
    for index in selected_indices:
        probabilities = list(map(mul, variant_weights[index], scale_factors))
        area_probabilities = {
            area: probability
            for area, probability in zip(config.areas, probabilities, strict=True)
            if probability
        }
        selected_variants.append(
            (index, sum(map(mul, probabilities, area_priors)) / sum(area_priors), area_probabilities)
        )
    selected_variants.sort(key=lambda variant: -variant[1])
    return selected_variants
