"""Two-state Viterbi labeling, which finds the spans of a token sequence in another language or variety."""

import re
from collections.abc import Sequence
from typing import NamedTuple

SENTENCE_END_PATTERN = re.compile(r"[.!?:…\n\t]")


class SwitchCosts(NamedTuple):
    """The cost in nats of entering or leaving a span, by the kind of boundary."""

    sentence: float
    punctuation: float
    word: float

    def get_cost(self, separator: str) -> float:
        if separator in (" ", "-", ""):
            return self.word
        return self.sentence if SENTENCE_END_PATTERN.search(separator) else self.punctuation


def label_spans(scores: Sequence[float], separators: Sequence[str], costs: SwitchCosts) -> list[bool]:
    """Return the mask that maximizes the sum of the selected `scores` minus the costs of its boundaries.

    `separators[index]` is the text before token `index`.
    """
    outside_score, inside_score, backpointers = 0.0, -costs.sentence, []
    for score, separator in zip(scores, separators, strict=True):
        cost = costs.get_cost(separator)
        backpointers.append((inside_score - cost > outside_score, inside_score >= outside_score - cost))
        outside_score, inside_score = (
            max(outside_score, inside_score - cost),
            max(inside_score, outside_score - cost) + score,
        )
    is_inside, mask = inside_score - costs.sentence > outside_score, []
    for previous_states in reversed(backpointers):
        mask.append(is_inside)
        is_inside = previous_states[is_inside]
    return mask[::-1]
