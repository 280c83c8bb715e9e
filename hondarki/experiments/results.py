"""A run's results: system scores, paired comparisons and stage records."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hondarki.experiments.recipes import Recipe
from hondarki.experiments.run_directory import REPORT_FILENAME
from hondarki.experiments.runner import StageRecord
from hondarki_asr.scoring import Comparison, Score
from hondarki_asr.scoring.summary import format_paired_test, format_text_table
from hondarki_common.format_versions import FORMAT_VERSIONS

FORMAT_VERSION = FORMAT_VERSIONS["results"]


@dataclass(frozen=True)
class Results:
    recipe: Recipe
    folder: Path
    systems: dict[str, Score]
    comparisons: dict[tuple[str, str], Comparison]
    stages: list[StageRecord]
    unread: list[str]
    """The ids of recordings that could not be read. In a test set they count as deletions."""

    @property
    def gap_closed(self) -> dict[str, float]:
        """Map each system compared with the baseline to its percentage of the baseline-to-ceiling gap."""
        if self.recipe.gap is None:
            return {}
        baseline_wer, ceiling_wer = (self.systems[name].wer for name in self.recipe.gap)
        compared_systems = [
            second_system
            for first_system, second_system in self.comparisons
            if first_system == self.recipe.gap[0]
        ]
        return {
            name: 100 * (baseline_wer - self.systems[name].wer) / (baseline_wer - ceiling_wer)
            for name in compared_systems
            if name not in self.recipe.gap and baseline_wer > ceiling_wer
        }

    def as_dict(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "hondarki": version("hondarki"),
            "recipe": self.recipe.name,
            "notes": self.recipe.notes,
            "settings": self.recipe.settings,
            "systems": {name: score.as_dict() for name, score in self.systems.items()},
            "gap_closed": self.gap_closed,
            "comparisons": [
                {"first": first_system, "second": second_system, **comparison.as_dict()}
                for (first_system, second_system), comparison in self.comparisons.items()
            ],
            "unread": self.unread,
            "stages": [record._asdict() for record in self.stages],
        }

    def __str__(self) -> str:
        gap_labels = {name: f"{percentage:.1f}%" for name, percentage in self.gap_closed.items()}
        column_count = 6 if gap_labels else 5
        header = ("System", "WER %", "95% interval", "errors", "words", "gap closed")[:column_count]
        rows = [
            (
                name,
                score.wer,
                "{:.1f} to {:.1f}".format(*score.interval),
                score.substitutions + score.deletions + score.insertions,
                score.words,
                gap_labels.get(name, ""),
            )[: len(header)]
            for name, score in self.systems.items()
        ]
        sections = [
            format_text_table(header, rows) if rows else "",
            "".join(
                f"{second_system} against {first_system}: {format_paired_test(comparison)}\n"
                for (first_system, second_system), comparison in self.comparisons.items()
            ),
            "".join(f"{note}\n" for note in self.recipe.notes),
            f"Report: {self.folder / REPORT_FILENAME}\n",
        ]
        return "\n".join(filter(None, sections))
