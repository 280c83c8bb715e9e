"""Word confidence estimation for the best hypothesis."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hondarki_asr.fst.oov import UNKNOWN_RULE
from hondarki_asr.recognition.results import Hypothesis, Word

CONFIDENCE_NBEST_SIZE = 24
"""The size of the n-best list that confidences are estimated from."""
_TEMPERATURE = 1.5

# Logistic regression weights for `compute_confidence_features`, fitted by `benchmarks/presets.py calibrate`.
CONFIDENCE_WEIGHTS = np.array([0.13, 1.01, -0.63, 0.37])


class FrameScoreGaps(NamedTuple):
    """The acoustic mismatch of the best hypothesis, for a model that outputs frame posteriors."""

    start_seconds: float
    frame_seconds: float
    log_posterior_gaps: np.ndarray
    """For each frame, the maximum log posterior minus that of the hypothesized phone or blank."""


def compute_word_posteriors(hypotheses: Sequence[Hypothesis]) -> np.ndarray:
    """Return the n-best posterior of each word of the best hypothesis, counting time-overlapping matches."""
    weights = np.exp([(hypotheses[0].cost - hypothesis.cost) / _TEMPERATURE for hypothesis in hypotheses])

    def contains_word(word: Word, hypothesis: Hypothesis) -> bool:
        return any(
            candidate.standard == word.standard and candidate.start < word.end and word.start < candidate.end
            for candidate in hypothesis.words
        )

    word_matches = [
        [contains_word(word, hypothesis) for hypothesis in hypotheses] for word in hypotheses[0].words
    ]
    return np.reshape(word_matches, (-1, len(weights))) @ weights / weights.sum()


def compute_confidence_features(hypotheses: Sequence[Hypothesis], score_gaps: FrameScoreGaps) -> np.ndarray:
    """Return a row per word: a bias of 1, the posterior's log odds, the score gap per phone, an OOV flag."""
    words = hypotheses[0].words
    boundary_frames = [
        ((word.end + next_word.start) / 2 - score_gaps.start_seconds) / score_gaps.frame_seconds
        for word, next_word in pairwise(words)
    ]
    gap_sums = [
        word_gaps.sum()
        for word_gaps in np.split(score_gaps.log_posterior_gaps, np.round(boundary_frames).astype(int))
    ]
    return np.array(
        [
            [
                1,
                np.log((posterior + 0.01) / (1.01 - posterior)),
                gap_sum / len(word.phones),
                UNKNOWN_RULE in word.rules,
            ]
            for word, posterior, gap_sum in zip(
                words, compute_word_posteriors(hypotheses), gap_sums, strict=False
            )
        ]
    ).reshape(-1, len(CONFIDENCE_WEIGHTS))


def assign_confidences(
    hypotheses: Sequence[Hypothesis], score_gaps: FrameScoreGaps | None = None
) -> list[Word]:
    """Return the best hypothesis's words with confidences: n-best posteriors if `score_gaps` is None."""
    confidences = (
        compute_word_posteriors(hypotheses)
        if score_gaps is None
        else 0.5 + np.tanh(compute_confidence_features(hypotheses, score_gaps) @ CONFIDENCE_WEIGHTS / 2) / 2
    )
    return [
        word._replace(confidence=float(confidence))
        for word, confidence in zip(hypotheses[0].words, confidences, strict=True)
    ]
