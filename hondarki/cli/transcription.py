"""The `transcribe` command."""

from pathlib import Path
from typing import Annotated

import typer

import hondarki
from hondarki.cli.options import (
    AllowCommandsOption,
    ChannelOption,
    JobsOption,
    OutputOrTiersOption,
    SchedulerOption,
    write_output,
)
from hondarki_common.errors import HondarkiError

app = typer.Typer()

_MODEL_DEFAULT_HELP = "set by the model"


@app.command("transcribe")
def run_transcribe_command(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="AUDIO_OR_CORPUS...", help="Recordings, or corpora.")
    ],
    model: Annotated[
        str, typer.Option(help="A model directory, or a preset: accurate or fast.")
    ] = "accurate",
    area: Annotated[
        str | None,
        typer.Option(help="The speakers' dialect area: A to H, western or standard.", show_default="western"),
    ] = None,
    town: Annotated[str | None, typer.Option(help="The speakers' town, instead of an area.")] = None,
    rules: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A custom variety, as YAML rules.")
    ] = None,
    output: Annotated[str, typer.Option(help="The spelling: standard or dialect.")] = "standard",
    format: Annotated[
        str | None,
        typer.Option(
            help="text, json, ctm, srt, vtt, eaf or textgrid.", show_default="by the suffix of -o, or text"
        ),
    ] = None,
    out: OutputOrTiersOption = None,
    channel: ChannelOption = None,
    extra_words: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Names and terms to add to the vocabulary, one per line."),
    ] = None,
    words: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A word list, of which each recording holds one word.")
    ] = None,
    lm: Annotated[Path | None, typer.Option(metavar="ARPA", help="A custom language model.")] = None,
    lexicon: Annotated[
        Path | None,
        typer.Option(metavar="DICT", help="A pronunciation dictionary to use instead of the Basque rules."),
    ] = None,
    nbest: Annotated[int, typer.Option(help="In JSON, list this many hypotheses per segment.")] = 0,
    capitalize: Annotated[
        bool,
        typer.Option("--capitalize", help="Capitalize proper names. Uses the non-commercial entity model."),
    ] = False,
    adapt: Annotated[
        bool, typer.Option(help="Decode again, adapted to each speaker's voice and area.")
    ] = True,
    joint_context: Annotated[
        bool, typer.Option(help="Use triphone context across the stem-ending boundary.")
    ] = True,
    lm_weight: Annotated[
        float | None,
        typer.Option(
            help="The language model weight, relative to the acoustic score.",
            show_default=_MODEL_DEFAULT_HELP,
        ),
    ] = None,
    word_penalty: Annotated[
        float | None, typer.Option(help="The word insertion penalty.", show_default=_MODEL_DEFAULT_HELP)
    ] = None,
    beam: Annotated[
        float | None,
        typer.Option(
            help="The beam width; wider is slower and more accurate.", show_default=_MODEL_DEFAULT_HELP
        ),
    ] = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    allow_commands: AllowCommandsOption = False,
) -> None:
    """Transcribe recordings."""
    from hondarki_asr.export.output_paths import SUFFIX_BY_TIER_FORMAT, resolve_output_format

    format = resolve_output_format(format, out, "text")
    if nbest and format != "json":
        raise HondarkiError("only JSON can hold the hypotheses that --nbest asks for. Add --format json.")
    transcripts = hondarki.transcribe(
        *inputs,
        model=model,
        words=words,
        lm=lm,
        lexicon=lexicon,
        area=area,
        town=town,
        rules=rules,
        extra_words=extra_words,
        output=output,
        format=format,
        out=out,
        channel=channel,
        nbest=nbest,
        capitalize=capitalize,
        adapt=adapt,
        joint_context=joint_context,
        lm_weight=lm_weight,
        word_penalty=word_penalty,
        beam=beam,
        jobs=jobs,
        scheduler=scheduler,
        allow_commands=allow_commands,
    )
    if out is None and format in SUFFIX_BY_TIER_FORMAT:
        hondarki.write_tiers(transcripts, None, format)
    elif out is None:
        write_output([hondarki.format_transcripts(transcripts, format)], None)
    raise typer.Exit(any(transcript.error for transcript in transcripts))
