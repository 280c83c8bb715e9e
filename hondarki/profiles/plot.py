"""Heatmaps of each speaker's area probabilities and rule application rates."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hondarki.profiles.statistics import INSUFFICIENT_EVIDENCE_LABEL, SpeakerProfile
from hondarki_common.files import write_atomically

_MAX_PLOTTED_SPEAKERS, _MAX_PLOTTED_RULES = 40, 16


def _draw_heatmap(
    axes: Axes, cells: list[list[tuple[float, str]]], column_labels: list[str], title: str
) -> None:
    fractions = np.array([[fraction for fraction, _ in row] for row in cells]).reshape(
        len(cells), len(column_labels)
    )
    if fractions.size:
        axes.pcolormesh(fractions, cmap="Blues", vmin=0, vmax=1, edgecolors="white")
    for (row, column), fraction in np.ndenumerate(fractions):
        text_color = "white" if fraction > 0.6 else "black"
        axes.text(column + 0.5, row + 0.5, cells[row][column][1], ha="center", va="center", color=text_color)
    axes.set_xticks(
        np.arange(len(column_labels)) + 0.5, column_labels, rotation=45, ha="right", rotation_mode="anchor"
    )
    axes.set_title(title, loc="left")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def save_plot(speaker_profiles: Sequence[SpeakerProfile], output_path: Path) -> None:
    ranked_profiles = sorted(speaker_profiles, key=lambda profile: -profile.discriminative_word_count)
    plotted_speakers = {profile.speaker for profile in ranked_profiles[:_MAX_PLOTTED_SPEAKERS]}
    plotted_profiles = [profile for profile in speaker_profiles if profile.speaker in plotted_speakers]
    areas = sorted({area for profile in plotted_profiles for area in profile.areas})
    applied_counts = Counter[str]()
    for profile in plotted_profiles:
        applied_counts.update({rule: rule_counts[0] for rule, rule_counts in profile.rules.items()})
    rules = [rule for rule, _ in applied_counts.most_common(_MAX_PLOTTED_RULES)]
    area_cells = [
        [
            (
                probability := profile.areas.get(area, np.nan),
                f"{100 * probability:.0f}" * (probability >= 0.005),
            )
            for area in areas
        ]
        for profile in plotted_profiles
    ]
    rule_cells = [
        [
            (
                applied_count / (applied_count + unapplied_count),
                f"{applied_count}/{applied_count + unapplied_count}",
            )
            if applied_count + unapplied_count
            else (np.nan, "")
            for applied_count, unapplied_count in rule_counts
        ]
        for rule_counts in (
            [profile.rules.get(rule, (0, 0)) for rule in rules] for profile in plotted_profiles
        )
    ]
    # Do not parse "$" in a speaker name as math text.
    with (
        matplotlib.rc_context({"text.parse_math": False, "font.size": 9}),
        write_atomically(output_path) as temporary_path,
    ):
        figure = Figure(figsize=(13, 2.2 + 0.32 * len(plotted_profiles)), layout="constrained")
        area_axes, rule_axes = figure.subplots(1, 2, sharey=True, width_ratios=(1, 2.2))
        _draw_heatmap(area_axes, area_cells, areas, "Probability of each area, %")
        _draw_heatmap(rule_axes, rule_cells, rules, "The commonest rules: applied / could have applied")
        for row, profile in enumerate(plotted_profiles):
            if not profile.areas:
                area_axes.text(
                    0.5,
                    row + 0.5,
                    INSUFFICIENT_EVIDENCE_LABEL,
                    ha="center",
                    va="center",
                    transform=area_axes.get_yaxis_transform(),
                )
        area_axes.set_yticks(
            np.arange(len(plotted_profiles)) + 0.5, [profile.speaker[:30] for profile in plotted_profiles]
        )
        area_axes.set_ylim(len(plotted_profiles), 0)
        if len(plotted_profiles) < len(speaker_profiles):
            figure.suptitle(
                f"The {len(plotted_profiles)} of {len(speaker_profiles)} speakers with the most evidence"
            )
        figure.savefig(temporary_path, format="png", dpi=110)
