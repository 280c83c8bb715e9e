"""The commands `lexicon`, `explain`, `normalize` and `learn`."""

import gc
import sys
from pathlib import Path
from typing import Annotated

import typer

import hondarki
from hondarki.cli.options import JobsOption, OutputOption, RulesOption, write_output
from hondarki_common.files import decode_text, read_text

app = typer.Typer()

AreaOption = Annotated[str, typer.Option(help="A to H, other, standard, or western for all of them.")]
TownOption = Annotated[str | None, typer.Option(help="A town with attested rules, instead of an area.")]
LemmasOption = Annotated[
    Path | None, typer.Option(help="Custom lemmas, one per line, with a class after a tab.")
]
PaperOption = Annotated[bool, typer.Option("--paper", help="Use only the rules of the stem + ending paper.")]


@app.command("lexicon")
def run_lexicon_command(
    words: Annotated[Path, typer.Argument(help="A word list, a text, a corpus or an ARPA model.")],
    out: OutputOption = None,
    area: AreaOption = "western",
    town: TownOption = None,
    split: Annotated[bool, typer.Option("--split", help="Output stems, endings and their grammar.")] = False,
    phones: Annotated[str, typer.Option(help="sampa or ipa.")] = "sampa",
    format: Annotated[str, typer.Option(help="tsv, kaldi, htk, mfa or sphinx.")] = "tsv",
    rules: RulesOption = None,
    lemmas: LemmasOption = None,
    paper: PaperOption = False,
    max_variants: Annotated[
        int | None, typer.Option(min=1, help="Maximum variants per word.", show_default="24; 12 if rare")
    ] = None,
    names: Annotated[
        bool,
        typer.Option("--names", help="List the names in a document instead, for transcribe --extra-words."),
    ] = False,
    jobs: JobsOption = None,
) -> None:
    """Build a pronunciation dictionary."""
    if names:
        write_output([f"{name}\n" for name in hondarki.names(words)], out)
        return
    gc.disable()  # the build allocates millions of objects without reference cycles, then exits
    hondarki.write_lexicon(
        words,
        out,
        format,
        phones,
        jobs,
        area=area,
        town=town,
        split=split,
        rules=rules,
        lemmas=lemmas,
        paper=paper,
        max_variants=max_variants,
    )


@app.command("explain")
def run_explain_command(
    word: Annotated[str, typer.Argument(help="A standard word or a western form.")],
    area: AreaOption = "western",
    town: TownOption = None,
    rules: RulesOption = None,
    lemmas: LemmasOption = None,
    paper: PaperOption = False,
) -> None:
    """Show a word's variants and the rules that derive them, or a western form's standard origins."""
    write_output([f"{hondarki.explain(word, area, town, rules=rules, lemmas=lemmas, paper=paper)}\n"], None)


@app.command("normalize")
def run_normalize_command(
    file: Annotated[Path | None, typer.Argument(help="Western text.", show_default="standard input")] = None,
    out: OutputOption = None,
    area: AreaOption = "western",
    town: TownOption = None,
    rules: RulesOption = None,
    lemmas: LemmasOption = None,
    lm: Annotated[Path | None, typer.Option(help="A custom ARPA model of standard text.")] = None,
    synonyms: Annotated[
        bool, typer.Option("--synonyms", help="Also replace words with commoner synonyms: ume with haur.")
    ] = False,
    jobs: JobsOption = None,
) -> None:
    """Convert western text to standard Basque, line by line."""
    text = (
        read_text(file)
        if file and str(file) != "-"
        else decode_text(sys.stdin.buffer.read(), "standard input")
    )
    gc.disable()
    standard_text = hondarki.normalize(
        text, area, town, rules=rules, lemmas=lemmas, lm=lm, synonyms=synonyms, jobs=jobs
    )
    write_output([standard_text, "\n" if standard_text and not standard_text.endswith("\n") else ""], out)


@app.command("learn")
def run_learn_command(
    pairs: Annotated[Path, typer.Argument(help="A table of western and standard sentences or words.")],
    out: OutputOption = None,
    name: Annotated[str, typer.Option(help="The variety's name.")] = "learned",
    area: Annotated[str, typer.Option(help="The base area.")] = "western",
    town: TownOption = None,
    lemmas: LemmasOption = None,
) -> None:
    """Learn a variety's weights and words, as a file for --rules."""
    write_output([hondarki.learn(pairs, area, town, name=name, lemmas=lemmas)], out)
