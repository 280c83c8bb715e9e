"""The `train`, `adapt` and `features` commands."""

from pathlib import Path
from typing import Annotated

import typer

import hondarki
from hondarki.cli.options import AllowCommandsOption, ChannelOption, JobsOption, SchedulerOption, write_output
from hondarki_common.errors import logger

app = typer.Typer()

CorpusArgument = Annotated[
    Path, typer.Argument(help="A corpus table, a Kaldi data directory or a directory of recordings.")
]
ModelDirectoryOption = Annotated[
    Path, typer.Option("--out", "-o", metavar="MODEL", help="The model directory to create.")
]
DictionaryOption = Annotated[
    Path | None,
    typer.Option(metavar="DICT", help="A pronunciation dictionary to use instead of the Basque rules."),
]
TrainingAreaOption = Annotated[
    str | None,
    typer.Option(
        help="The speakers' dialect area: A to H, western or standard.",
        show_default="the corpus's areas, or standard",
    ),
]
SampleRateOption = Annotated[
    int | None,
    typer.Option(help="The sample rate in Hz.", show_default="16000, or 8000 for telephone speech"),
]
_AUTO_SIZE_DEFAULT_HELP = "by the amount of speech"


@app.command("train")
def run_train_command(
    corpus: CorpusArgument,
    out: ModelDirectoryOption,
    lexicon: DictionaryOption = None,
    kind: Annotated[str, typer.Option(help="gmm or neural.")] = "gmm",
    area: TrainingAreaOption = None,
    stage: Annotated[
        str | None, typer.Option(help="The last HMM stage: mono, tri, lda or sat.", show_default="sat")
    ] = None,
    leaves: Annotated[
        int | None, typer.Option(help="Number of tied HMM states.", show_default=_AUTO_SIZE_DEFAULT_HELP)
    ] = None,
    gaussians: Annotated[
        int | None, typer.Option(help="Total number of Gaussians.", show_default=_AUTO_SIZE_DEFAULT_HELP)
    ] = None,
    sample_rate: SampleRateOption = None,
    seed: Annotated[int | None, typer.Option(help="The random seed.", show_default="0")] = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Any other setting.")
    ] = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    allow_commands: AllowCommandsOption = False,
) -> None:
    """Train an acoustic model."""
    named_settings = {
        "stage": stage,
        "leaves": leaves,
        "gaussians": gaussians,
        "sample_rate": sample_rate,
        "seed": seed,
    }
    settings = {name: value for name, value in named_settings.items() if value is not None}
    if overrides:
        from hondarki.api.training import build_training_config
        from hondarki.experiments.recipes import parse_override

        settings |= dict(map(parse_override, overrides))
        # Validate first: a key such as `out` would collide with a parameter of `hondarki.train`.
        build_training_config(kind, settings)
    training_result = hondarki.train(
        corpus, out, lexicon, kind, area, jobs, scheduler, allow_commands, **settings
    )
    logger.info("%s", training_result)
    raise typer.Exit(bool(training_result.unreadable))


@app.command("adapt")
def run_adapt_command(
    corpus: CorpusArgument,
    out: ModelDirectoryOption,
    model: Annotated[str, typer.Option(help="The base model: a directory or a preset name.")] = "accurate",
    method: Annotated[
        str, typer.Option(help="For an HMM model: map, or retrain for plain re-training.")
    ] = "map",
    lexicon: DictionaryOption = None,
    area: TrainingAreaOption = None,
    channel: ChannelOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    allow_commands: AllowCommandsOption = False,
) -> None:
    """Adapt a model to your own recordings."""
    adaptation_result = hondarki.adapt(
        corpus, out, model, method, lexicon, area, jobs, scheduler, allow_commands, channel
    )
    write_output([f"{adaptation_result}\n"], None)
    raise typer.Exit(bool(adaptation_result.unreadable))


@app.command("features")
def run_features_command(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="AUDIO_OR_CORPUS...", help="Recordings, or corpora.")
    ],
    out: Annotated[
        Path,
        typer.Option("--out", "-o", metavar="DIR", help="The output directory for feats.ark and feats.scp."),
    ],
    raw: Annotated[
        bool, typer.Option("--raw", help="Write 13 raw MFCCs instead of 39 normalized features.")
    ] = False,
    sample_rate: SampleRateOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    allow_commands: AllowCommandsOption = False,
) -> None:
    """Write MFCC features as a Kaldi archive."""
    unreadable_ids = hondarki.features(
        *inputs,
        out=out,
        raw=raw,
        sample_rate=sample_rate,
        jobs=jobs,
        scheduler=scheduler,
        allow_commands=allow_commands,
    )
    raise typer.Exit(bool(unreadable_ids))
