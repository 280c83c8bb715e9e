"""The commands `check`, `score`, `run` and `demo`."""

import json
from pathlib import Path
from typing import Annotated

import typer

import hondarki
from hondarki.cli.options import AllowCommandsOption, JobsOption, OutputOption, SchedulerOption, write_output

app = typer.Typer()

RunDirectoryOption = Annotated[
    Path | None,
    typer.Option("-o", "--out", metavar="DIR", help="The run directory.", show_default="runs/RECIPE"),
]


@app.command("check")
def run_check_command(
    corpus: Annotated[
        Path, typer.Argument(help="A corpus table, Kaldi directory or directory of recordings.")
    ],
    lexicon: Annotated[
        Path | None, typer.Option(help="Also list the words that this dictionary lacks.")
    ] = None,
    allow_commands: AllowCommandsOption = False,
    jobs: JobsOption = None,
) -> None:
    """List every error in a corpus, without modifying it."""
    report = hondarki.check(corpus, lexicon=lexicon, allow_commands=allow_commands, jobs=jobs)
    write_output([str(report)], None)
    raise typer.Exit(1 if report.faults else 0)


@app.command("score")
def run_score_command(
    reference: Annotated[Path, typer.Argument(metavar="REF", help="A transcript file or a corpus.")],
    hypothesis: Annotated[
        Path, typer.Argument(metavar="HYP", help="A transcript file, or a directory of them.")
    ],
    second: Annotated[
        Path | None, typer.Argument(metavar="[HYP2]", help="A second hypothesis, for a paired test.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    dialect: Annotated[
        bool, typer.Option("--dialect", help="Score against the dialect_text column.")
    ] = False,
    out: OutputOption = None,
) -> None:
    """Compute word and character error rates, joining transcripts by id.

    Transcripts may be lines of an id and its words, tables, sclite's trn or CTM, or Whisper's files.
    """
    from hondarki_asr.scoring.summary import format_score_summary

    score = hondarki.score(reference, hypothesis, second, dialect=dialect)
    if as_json:
        write_output([json.dumps(score.as_dict(), ensure_ascii=False, indent=2), "\n"], out)
    else:
        write_output([format_score_summary(score, [str(hypothesis), str(second)])], out)


@app.command("run")
def run_run_command(
    recipe: Annotated[str, typer.Argument(help="A YAML file, or a bundled recipe's name.")],
    settings: Annotated[
        list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Settings, or STAGE.OPTION=VALUE.")
    ] = None,
    out: RunDirectoryOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    allow_commands: AllowCommandsOption = False,
) -> None:
    """Run an experiment's recipe. Stages whose inputs are unchanged are not run again."""
    results = hondarki.run(
        recipe, *settings or [], out=out, jobs=jobs, scheduler=scheduler, allow_commands=allow_commands
    )
    write_output([str(results)], None)
    raise typer.Exit(1 if results.unread else 0)


@app.command("demo")
def run_demo_command(
    out: RunDirectoryOption = None, jobs: JobsOption = None, scheduler: SchedulerOption = None
) -> None:
    """Run the stem + ending experiment on the bundled synthetic speech, offline."""
    write_output([str(hondarki.demo(out, jobs=jobs, scheduler=scheduler))], None)
