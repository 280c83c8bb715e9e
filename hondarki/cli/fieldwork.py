"""The commands of the correction loop: `align`, `profile` and `review`."""

import sys
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Annotated

import typer

import hondarki
from hondarki.cli.options import (
    AllowCommandsOption,
    ChannelOption,
    JobsOption,
    OutputOrTiersOption,
    RulesOption,
    SchedulerOption,
    write_output,
)
from hondarki_common.errors import logger

app = typer.Typer()

InputsArgument = Annotated[
    list[Path], typer.Argument(metavar="CORPUS...", help="Corpora, recordings, or ELAN or Praat files.")
]
_MODEL_HELP = "A model directory, or a preset: accurate or fast."
AcousticModelOption = Annotated[str, typer.Option(help=_MODEL_HELP)]
TranscriptOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The recording's transcript, if it is not a sidecar file.")
]
TiersOption = Annotated[
    list[str] | None,
    typer.Option(
        "--tier", help="A tier that holds a transcript. Repeat for each tier.", show_default="by name"
    ),
]
SpeakerAreaOption = Annotated[
    str | None,
    typer.Option(help="The speakers' dialect area: A to H, western or standard.", show_default="western"),
]
DictionaryOption = Annotated[
    Path | None, typer.Option(metavar="DICT", help="A dictionary, instead of the Basque rules.")
]


@app.command("align")
def run_align_command(
    inputs: InputsArgument,
    model: AcousticModelOption = "accurate",
    text: TranscriptOption = None,
    tiers: TiersOption = None,
    area: SpeakerAreaOption = None,
    town: Annotated[str | None, typer.Option(help="The speakers' town, instead of an area.")] = None,
    rules: RulesOption = None,
    lexicon: DictionaryOption = None,
    channel: ChannelOption = None,
    format: Annotated[
        str | None,
        typer.Option(
            help="tsv, json, ctm, srt or vtt; eaf or textgrid, for which -o may be a directory.",
            show_default="by the suffix of -o; textgrid for a directory; else tsv",
        ),
    ] = None,
    out: OutputOrTiersOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    allow_commands: AllowCommandsOption = False,
) -> None:
    """Align words and phones with the audio, and select each word's pronunciation variant."""
    from hondarki_asr.export.output_paths import SUFFIX_BY_TIER_FORMAT, resolve_output_format

    format = resolve_output_format(format, out, "tsv")
    alignments = hondarki.align(
        *inputs,
        model=model,
        text=text,
        tiers=tiers or (),
        lexicon=lexicon,
        area=area,
        town=town,
        channel=channel,
        format=format,
        out=out,
        jobs=jobs,
        scheduler=scheduler,
        allow_commands=allow_commands,
        rules=rules,
    )
    if out is None and format in SUFFIX_BY_TIER_FORMAT:
        hondarki.write_tiers(alignments, None, format)
    elif out is None:
        write_output([hondarki.format_alignments(alignments, format)], None)
    raise typer.Exit(any(alignment.error for alignment in alignments))


@app.command("profile")
def run_profile_command(
    inputs: InputsArgument,
    model: AcousticModelOption = "accurate",
    text: TranscriptOption = None,
    tiers: TiersOption = None,
    rules: RulesOption = None,
    channel: ChannelOption = None,
    out: Annotated[
        Path | None,
        typer.Option(
            "-o", "--out", metavar="DIR", help="Also write tables, a plot and the attested dictionary."
        ),
    ] = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    allow_commands: AllowCommandsOption = False,
) -> None:
    """Count each speaker's dialect rules, and estimate the most probable areas."""
    dialect_profile = hondarki.profile(
        *inputs,
        model=model,
        text=text,
        tiers=tiers or (),
        channel=channel,
        out=out,
        jobs=jobs,
        scheduler=scheduler,
        allow_commands=allow_commands,
        rules=rules,
    )
    print(dialect_profile)
    raise typer.Exit(bool(dialect_profile.unreadable))


@app.command("review")
def run_review_command(
    path: Annotated[
        Path, typer.Argument(help="A recording, a corpus, an ELAN or Praat file, or a corrections file.")
    ],
    model: Annotated[
        str | None, typer.Option(help=_MODEL_HELP, show_default="the previous model, or accurate")
    ] = None,
    text: TranscriptOption = None,
    tiers: TiersOption = None,
    area: SpeakerAreaOption = None,
    rules: RulesOption = None,
    channel: ChannelOption = None,
    corrections: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The file that stores the edits.", show_default="PATH.review"),
    ] = None,
    export: Annotated[
        Path | None,
        typer.Option(metavar="CORPUS", help="Write the corrected segments as a corpus, and exit."),
    ] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, show_default="any free port")] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
    jobs: JobsOption = None,
) -> None:
    """Correct transcripts in a web page served on localhost only."""
    if export:
        segment_count = hondarki.export_corrections(path, export, corrections, text)
        logger.info("Segments written to %s: %d.", export, segment_count)
        return
    with hondarki.review(
        path, model, text, tiers or (), area, channel, corrections, port, jobs, rules
    ) as server:
        print(server.url, flush=True)
        logger.info("Each edit is saved immediately to %s. Press Ctrl-C to stop.", server.store.path)
        if browser and sys.stdout.isatty():
            import webbrowser

            # webbrowser.open blocks until a terminal-based browser exits.
            Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.serve_forever()
    raise typer.Exit(bool(server.unreadable))
