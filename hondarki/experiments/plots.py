"""The report's plots, as SVG images to embed."""

import base64
import io
from collections.abc import Mapping

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hondarki_asr.scoring import Score

_MEASURED_COLOR, _PUBLISHED_COLOR = "#3b75af", "#c4580a"
# Do not parse "$" in an area name as math text. A fixed hash salt makes the SVG output deterministic.
_RC_PARAMS = {"text.parse_math": False, "svg.hashsalt": "hondarki", "font.size": 10}


def plot_error_rates(scores_by_system: Mapping[str, Score], published_wers: Mapping[str, float]) -> str:
    with matplotlib.rc_context(_RC_PARAMS):  # type: ignore[arg-type]
        figure, axes = _create_figure(len(scores_by_system))
        error_rates = np.array([score.wer for score in scores_by_system.values()])
        intervals = np.array([score.interval for score in scores_by_system.values()]).T
        error_bar_lengths = np.abs(intervals - error_rates)
        axes.barh(
            list(scores_by_system),
            error_rates,
            0.6,
            xerr=error_bar_lengths,
            color=_MEASURED_COLOR,
            capsize=3,
            label="This run, with its 95% interval",
        )
        if published_systems := [
            system_name for system_name in scores_by_system if system_name in published_wers
        ]:
            axes.plot(
                [published_wers[system_name] for system_name in published_systems],
                published_systems,
                "D",
                color=_PUBLISHED_COLOR,
                label="Published",
            )
        axes.invert_yaxis()
        axes.set_xlabel("Word error rate, %")
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside upper right", ncols=2, frameon=False)
        return _encode_svg_data_uri(figure)


def plot_area_error_rates(scores_by_system: Mapping[str, Score]) -> str:
    areas = sorted({area for score in scores_by_system.values() for area in score.by_area})
    error_rates = np.array(
        [
            [score.by_area[area].rate if area in score.by_area else np.nan for area in areas]
            for score in scores_by_system.values()
        ]
    )
    with matplotlib.rc_context(_RC_PARAMS):  # type: ignore[arg-type]
        figure, axes = _create_figure(len(scores_by_system))
        max_error_rate = max(np.nanmax(error_rates), 1)
        axes.pcolormesh(error_rates, cmap="Blues", vmin=0, vmax=max_error_rate, edgecolors="white")
        for (row, column), error_rate in np.ndenumerate(error_rates):
            if not np.isnan(error_rate):
                text_color = "white" if error_rate > 0.6 * max_error_rate else "black"
                axes.text(
                    column + 0.5, row + 0.5, f"{error_rate:.1f}", ha="center", va="center", color=text_color
                )
        axes.set_xticks(np.arange(len(areas)) + 0.5, areas, rotation=30 * (max(map(len, areas)) > 6))
        axes.set_yticks(np.arange(len(scores_by_system)) + 0.5, list(scores_by_system))
        axes.invert_yaxis()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        return _encode_svg_data_uri(figure)


def _create_figure(row_count: int) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(8.5, 1 + 0.38 * row_count), layout="constrained")
    return figure, figure.subplots()


def _encode_svg_data_uri(figure: Figure) -> str:
    svg_buffer = io.BytesIO()
    figure.savefig(svg_buffer, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg_buffer.getvalue()).decode()
