"""The commands `annotate`, `train-annotator` and `units`."""

import gc
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import hondarki
from hondarki.cli.dictionaries import AreaOption, LemmasOption, TownOption
from hondarki.cli.options import JobsOption, OutputOption, RulesOption, write_output
from hondarki_common.errors import HondarkiError
from hondarki_common.files import check_writable, decode_text
from hondarki_common.gc_control import disable_garbage_collection
from hondarki_common.overwrite_guard import protect_inputs

app = typer.Typer()

AnnotatorModelOption = Annotated[
    Path | None,
    typer.Option(help="A model directory from train-annotator.", show_default="the non-commercial model"),
]


@app.command("annotate")
def run_annotate_command(
    file: Annotated[
        Path | None,
        typer.Argument(
            help="Text, a transcript, CoNLL-U, or an ELAN or Praat file.", show_default="standard input"
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option("-o", "--out", help="Output file: ELAN tiers if it ends in .eaf, or else CoNLL-U."),
    ] = None,
    tokenized: Annotated[
        bool, typer.Option("--tokenized", help="One sentence per line, with spaces between tokens.")
    ] = False,
    detail: Annotated[
        int, typer.Option(help="1 category, 2 with subcategory, 3 with case or verb type, 4 all features.")
    ] = 4,
    skip: Annotated[
        list[str] | None,
        typer.Option(
            metavar="STEP", help="Disable dialect, pruning, constraints, statistics, entities or units."
        ),
    ] = None,
    tier: Annotated[
        list[str] | None, typer.Option(help="A tier to read.", show_default="tiers named as transcripts")
    ] = None,
    model: AnnotatorModelOption = None,
    area: AreaOption = "western",
    town: TownOption = None,
    rules: RulesOption = None,
    lemmas: LemmasOption = None,
    units: Annotated[Path | None, typer.Option(help="A custom table of the units to label.")] = None,
    jobs: JobsOption = None,
) -> None:
    """Annotate text with lemmas, tags, named entities and multiword units."""
    from hondarki.api.annotation import iter_conllu_chunks

    options: dict[str, Any] = {"model": model, "detail": detail, "skip": skip or (), "tiers": tier or ()}
    options |= {"area": area, "town": town, "rules": rules, "lemmas": lemmas, "units": units, "jobs": jobs}
    if out and out.suffix.lower() == ".eaf":
        hondarki.annotate_elan(file or "standard input", out, tokenized, **options)
        return
    if out and out.suffix.lower() == ".textgrid":
        raise HondarkiError("a TextGrid cannot hold tokens without times. Write .eaf or .conllu.", out)
    check_writable(out)
    source = file if file and str(file) != "-" else decode_text(sys.stdin.buffer.read(), "standard input")
    with protect_inputs(out), disable_garbage_collection():
        write_output(iter_conllu_chunks(source, tokenized, **options), out)
        gc.freeze()  # avoids a full GC traversal of the loaded models just before exit


@app.command("train-annotator")
def run_train_annotator_command(
    corpora: Annotated[list[Path], typer.Argument(help="CoNLL-U files, or entities as JSON Lines.")],
    out: Annotated[Path, typer.Option("-o", "--out", help="The output model directory.")],
    lemmas: LemmasOption = None,
) -> None:
    """Train a tagger and an entity recognizer for annotate."""
    hondarki.train_annotator(*corpora, out=out, lemmas=lemmas)


@app.command("units")
def run_units_command(
    corpora: Annotated[list[Path], typer.Argument(help="Texts, in any format that annotate reads.")],
    out: OutputOption = None,
    by: Annotated[str, typer.Option(help="The column to rank by.")] = "combined",
    min_frequency: Annotated[int, typer.Option(min=1, help="Exclude pairs with a lower frequency.")] = 3,
    model: AnnotatorModelOption = None,
    area: AreaOption = "western",
    lemmas: LemmasOption = None,
    jobs: JobsOption = None,
) -> None:
    """Rank a corpus's noun + verb pairs by association and flexibility."""
    from hondarki.annotation.mwe.matcher import MultiwordUnit
    from hondarki_common.tables import format_table

    multiword_units = hondarki.units(
        *corpora, by=by, min_frequency=min_frequency, jobs=jobs, model=model, area=area, lemmas=lemmas
    )
    write_output(
        format_table(
            MultiwordUnit._fields, [(*unit[:-1], "yes" if unit.safe else "no") for unit in multiword_units]
        ),
        out,
    )
