"""Options and output shared by several commands."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from hondarki_common.files import check_writable, write_chunks
from hondarki_common.overwrite_guard import protect_inputs


def _guard_output_path(context: typer.Context, output_path: Path | None) -> Path | None:
    check_writable(output_path)
    context.with_resource(protect_inputs(output_path))
    return output_path


_OUTPUT_HELP = "Write to this file instead of standard output."
OutputOption = Annotated[
    Path | None, typer.Option("-o", "--out", help=_OUTPUT_HELP, callback=_guard_output_path)
]
# Tiers may be added to an input ELAN or Praat file, so the command itself guards only the other formats.
OutputOrTiersOption = Annotated[Path | None, typer.Option("-o", "--out", help=_OUTPUT_HELP)]
JobsOption = Annotated[
    int | None, typer.Option(min=1, help="Number of CPU cores to use.", show_default="all")
]
RulesOption = Annotated[Path | None, typer.Option(help="Custom rules, words or variety, as YAML.")]
ChannelOption = Annotated[
    int | None, typer.Option(help="Use only this channel; the first is 1.", show_default="all, mixed")
]
SchedulerOption = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
AllowCommandsOption = Annotated[
    bool, typer.Option("--allow-commands", help="Run the shell commands in a Kaldi directory's scp files.")
]


def write_output(chunks: Iterable[str], output_path: Path | None) -> None:
    """Write `chunks` atomically to `output_path`, or to standard output if it is None."""
    if output_path is None:
        sys.stdout.writelines(chunks)
    else:
        write_chunks(output_path, chunks)
