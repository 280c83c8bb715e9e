"""The command-line interface. Each command wraps a lazily imported function of `hondarki`."""

import atexit
import gc
import logging
import signal
import sys
from typing import Annotated, NoReturn

import typer

from hondarki.cli import (
    annotation,
    dictionaries,
    experiments,
    fieldwork,
    language_models,
    training,
    transcription,
)
from hondarki.cli.supervisor import run_in_supervised_process
from hondarki_common.errors import HondarkiError, logger
from hondarki_common.format_versions import FORMAT_VERSIONS
from hondarki_common.memory import can_allocate, format_memory_message, is_out_of_memory

_MIN_FREE_MEMORY_BYTES = 128 << 20

app = typer.Typer(
    help="Dictionaries, acoustic models and speech recognition for western (Biscayan) Basque.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command_module in (
    dictionaries,
    language_models,
    training,
    transcription,
    experiments,
    fieldwork,
    annotation,
):
    app.add_typer(command_module.app)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        format_summary = ", ".join(
            f"{format_name} {format_version}" for format_name, format_version in FORMAT_VERSIONS.items()
        )
        print(f"hondarki {version('hondarki')}\nStored formats: {format_summary}")
        raise typer.Exit


@app.callback()
def parse_global_options(
    version: Annotated[
        bool,
        typer.Option(
            "--version",
            callback=_print_version,
            is_eager=True,
            help="Show the version and the stored-format versions.",
        ),
    ] = False,
) -> None:
    pass


def main() -> None:
    # Imports and lexicons allocate many objects and no cycles, so the default GC threshold wastes time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    # SIGTERM (from `kill` or a cluster scheduler) raises KeyboardInterrupt, so cleanup runs as for Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if crash_description := run_in_supervised_process():
            _exit_with_error(f"{format_memory_message()} A library ended the process ({crash_description}).")
        app(prog_name="hondarki")
    except HondarkiError as error:
        _exit_with_error(str(error))
    except SystemExit, KeyboardInterrupt:
        raise
    except BaseException as error:  # a Rust extension's PanicException is not an Exception
        if isinstance(error, MemoryError) or is_out_of_memory(error):
            _exit_with_error(format_memory_message())
        # A native extension that ignores a failed allocation raises an unrelated exception later.
        if not can_allocate(_MIN_FREE_MEMORY_BYTES):
            _exit_with_error(f"{format_memory_message()} ({type(error).__name__}: {error})")
        if not isinstance(error, OSError):
            raise
        path_prefix = f"{error.filename}: " if error.filename else ""
        _exit_with_error(
            f"{path_prefix}{error.strerror or error}. "
            "Check the path, its permissions and the disk's free space."
        )


def _exit_with_error(message: str) -> NoReturn:
    logger.error("Error: %s", message)
    sys.exit(2)
