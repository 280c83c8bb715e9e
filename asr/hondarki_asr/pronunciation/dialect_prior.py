"""Classifies a speaker as standard unless dialect forms are decoded despite a penalty on them.

Each dialect variant adds confusability with standard words, so standard speech has a lower error rate
without them.
"""

from collections.abc import Iterable, Sequence

import numpy as np

_ACCENT_RULES = {"sibilants-merge", "ez-joins-verb", "unknown-word"}
"""Rules that also apply in standard speech, as the G2P rules do."""
_MIN_DIALECT_WORD_COUNT, _MIN_DIALECT_WORD_FRACTION = 2, 0.15


def compute_dialect_label_mask(label_rules: Iterable[Iterable[str]]) -> np.ndarray:
    """Return, for each label, whether a dialect-only rule produced it."""
    from hondarki_lexicon.phonology.g2p import create_g2p_converter

    standard_rules = _ACCENT_RULES | {rule.name for rule in create_g2p_converter().rules}
    return np.array([not standard_rules.issuperset(rules) for rules in label_rules], bool)


def is_dialect_speaker(
    decoded_labels: Sequence[int], is_dialect: np.ndarray, is_word_start: np.ndarray
) -> bool:
    """Return whether the first pass's `decoded_labels` contain enough dialect words."""
    word_indices = np.cumsum(is_word_start[decoded_labels])
    dialect_word_count = len(set(word_indices[is_dialect[decoded_labels]]))
    word_count = is_word_start[decoded_labels].sum()
    return dialect_word_count >= max(_MIN_DIALECT_WORD_COUNT, _MIN_DIALECT_WORD_FRACTION * word_count)
