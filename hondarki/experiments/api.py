"""`hondarki.run` and `hondarki.demo`."""

from pathlib import Path
from typing import Any

from hondarki.experiments.recipes import find_recipe, list_bundled_recipes, parse_override, read_recipe
from hondarki.experiments.report import collect_results
from hondarki.experiments.results import Results
from hondarki.experiments.run_directory import STAGES_DIRECTORY_NAME, RunDirectory
from hondarki.experiments.runner import run_stages
from hondarki.experiments.stages.base import StageContext
from hondarki_common.files import StrPath


def run(
    recipe: StrPath,
    /,
    *overrides: str,
    out: StrPath | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    allow_commands: bool = False,
    **settings: Any,
) -> Results:
    """Run a recipe, given as a YAML file or a bundled name, in the directory `out` (default: `runs/NAME`).

    Settings are keywords, or strings as on the command line: "seed=1", "model.settings.leaves=800".
    A stage whose options and inputs are unchanged since the last run in `out` is skipped.
    """
    recipe_path = find_recipe(recipe)
    output_directory = Path("runs", recipe_path.stem) if out is None else Path(out)
    parsed_recipe = read_recipe(
        recipe_path,
        dict(map(parse_override, overrides)) | settings,
        output_directory.absolute() / STAGES_DIRECTORY_NAME,
    )
    with (run_directory := RunDirectory(output_directory, parsed_recipe.system_names)).acquire_lock():
        stage_records = run_stages(
            parsed_recipe,
            run_directory,
            StageContext(run_directory.checkpoint_directory, jobs, scheduler, allow_commands),
        )
        return collect_results(parsed_recipe, run_directory, stage_records)


def demo(out: StrPath | None = None, *, jobs: int | None = None, scheduler: str | None = None) -> Results:
    """Run the stem + ending experiment on the bundled synthetic speech."""
    return run(list_bundled_recipes()["demo"], out=out, jobs=jobs, scheduler=scheduler)
