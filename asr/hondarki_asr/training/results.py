"""Result types of `hondarki.train` and `hondarki.adapt`."""

from pathlib import Path
from typing import NamedTuple

from hondarki_asr.pronunciation.model import RuleCount
from hondarki_asr.scoring import Score


class TrainingResult(NamedTuple):
    """The model's directory and the training diagnostics."""

    model: Path
    unreadable: list[str]
    """Ids whose recordings could not be read."""
    unaligned: list[str]
    rule_counts: list[RuleCount]

    def __str__(self) -> str:
        return f"The model is in {self.model}."


class AdaptationResult(NamedTuple):
    model: Path
    unreadable: list[str]
    before: Score
    after: Score
    improved: bool
    """If false, the directory keeps its previous model or, if it had none, gets a copy of the original."""
    transcribed: int
    self_labelled: int
    """`transcribed` and `self_labelled` count the training clips with transcripts and with pseudo-labels."""
    self_checked: bool
    """Whether the scores use the original's hypotheses as references, for lack of held-out transcripts."""

    def __str__(self) -> str:
        metric_label = (
            "Disagreement with the original's sure readings, clean and noisy," if self.self_checked else "WER"
        )
        status_text = (
            "The adapted model is in" if self.improved else "It was not kept: a model as good or better is in"
        )
        return (
            f"Learned from {self.transcribed} transcribed and {self.self_labelled} self-labelled clips.\n"
            f"{metric_label} on {self.before.words} words set aside: {self.before.wer:.1f}% before, "
            f"{self.after.wer:.1f}% after.\n{status_text} {self.model}."
        )
