"""A run's report: a self-contained HTML file."""

import json
from importlib import resources
from importlib.metadata import version
from pathlib import Path

import jinja2

from hondarki.api.scoring import score
from hondarki.experiments.plots import plot_area_error_rates, plot_error_rates
from hondarki.experiments.recipes import Recipe
from hondarki.experiments.results import Results
from hondarki.experiments.run_directory import REPORT_FILENAME, RESULTS_FILENAME, RunDirectory
from hondarki.experiments.runner import StageRecord
from hondarki.experiments.stages.base import read_unreadable_ids
from hondarki.experiments.stages.systems import REFERENCE_FILENAME, TRANSCRIPT_FILENAME
from hondarki_asr.scoring import compare_scores, format_transcript_lines
from hondarki_asr.scoring.metrics import MORPHEME_CATEGORIES
from hondarki_asr.scoring.references import read_references
from hondarki_common.errors import HondarkiError
from hondarki_common.files import read_text

MAX_PLOTTED_AREAS = 16
"""With more areas, the report shows a table instead of a plot."""


def render_report(results: Results) -> str:
    template_source = resources.files("hondarki.experiments").joinpath("report.html").read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    systems = results.systems
    systems_with_areas = {
        name: system_score for name, system_score in systems.items() if system_score.by_area
    }
    areas = {area for system_score in systems_with_areas.values() for area in system_score.by_area}
    return environment.from_string(template_source).render(
        results=results,
        recipe=results.recipe,
        systems=systems,
        version=version("hondarki"),
        morpheme_categories=MORPHEME_CATEGORIES
        if any(system_score.parts["stems"].length for system_score in systems.values())
        else (),
        error_rate_plot=systems and plot_error_rates(systems, results.recipe.published),
        area_plot=0 < len(areas) <= MAX_PLOTTED_AREAS and plot_area_error_rates(systems_with_areas),
        areas=sorted(areas),
        speakers=sorted(
            {speaker for system_score in systems.values() for speaker in system_score.by_speaker}
        ),
    )


def collect_results(recipe: Recipe, run_directory: RunDirectory, stage_records: list[StageRecord]) -> Results:
    """Score the systems and write the result files. `reference.txt` holds the most common reference set."""
    references = {
        name: _read_reference_texts(run_directory.stages_directory / name) for name in recipe.system_names
    }
    for first_system, second_system in [*recipe.compare, *filter(None, [recipe.gap])]:
        if references[first_system] != references[second_system]:
            raise HondarkiError(
                f"'{first_system}' and '{second_system}' cannot be compared. Both must have the same corpus; "
                "correct the recipe's 'compare' or 'gap'."
            )
    systems = {
        name: score(
            run_directory.stages_directory / name / REFERENCE_FILENAME,
            run_directory.stages_directory / name / TRANSCRIPT_FILENAME,
        )
        for name in references
    }
    comparisons = {pair: compare_scores(systems[pair[0]], systems[pair[1]]) for pair in recipe.compare}
    unreadable_ids = dict.fromkeys(
        utterance_id
        for step in recipe.steps
        for utterance_id in read_unreadable_ids(run_directory.stages_directory / step.name)
    )
    results = Results(recipe, run_directory.path, systems, comparisons, stage_records, list(unreadable_ids))

    contents_by_filename = {
        f"{name}.txt": read_text(run_directory.stages_directory / name / TRANSCRIPT_FILENAME)
        for name in systems
    }
    if references:
        most_common_references = max(references.values(), key=list(references.values()).count)
        contents_by_filename["reference.txt"] = format_transcript_lines(most_common_references)
        contents_by_filename |= {
            f"{name}.reference.txt": format_transcript_lines(system_references)
            for name, system_references in references.items()
            if system_references != most_common_references
        }
    contents_by_filename[REPORT_FILENAME] = render_report(results)
    contents_by_filename[RESULTS_FILENAME] = (
        json.dumps(results.as_dict(), ensure_ascii=False, indent=2, default=str) + "\n"
    )
    run_directory.write_results(contents_by_filename)
    return results


def _read_reference_texts(system_directory: Path) -> dict[str, str]:
    utterances = read_references(system_directory / REFERENCE_FILENAME).utterances
    return {utterance.id: utterance.text for utterance in utterances}
