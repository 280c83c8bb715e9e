"""Invariants of all commands: inputs are never overwritten, output is atomic, heavy imports are lazy."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from hondarki import HondarkiError
from hondarki.cli import app

MODEL_OPTION = "--model model"
ARGUMENTS_BY_COMMAND = {
    "lexicon": "words.txt --rules rules.yaml --lemmas lemmas.txt",
    "normalize": "western.txt --lm text.arpa --rules rules.yaml --lemmas lemmas.txt",
    "learn": "pairs.tsv --lemmas lemmas.txt",
    "lm": "text.txt --test western.txt --words words.txt",
    "annotate": "text.txt --lemmas lemmas.txt",
    "units": "text.txt --min-frequency 1 --lemmas lemmas.txt",
    "train-annotator": "mine.conllu --lemmas lemmas.txt",
    "score": "test.tsv system.txt",
    "features": "recordings",
    "train": "few.tsv --lexicon words.dic --stage mono",
    "adapt": f"few.tsv {MODEL_OPTION} --lexicon words.dic",
    "transcribe": f"recordings {MODEL_OPTION} --words words.txt --lexicon words.dic",
    "align": f"recordings {MODEL_OPTION} --lexicon words.dic",
    "profile": f"recordings {MODEL_OPTION}",
    "run": "recipe.yaml",
}
COMMANDS_WITHOUT_OUT_OPTION = {"explain", "check", "review", "demo"}
"""`demo` delegates to `run`; the files that `review` writes have separate tests."""
TEXT_COMMANDS = ("lexicon", "normalize", "learn", "lm", "annotate", "units", "train-annotator", "score")
RECIPE_YAML = "stages: [{name: decode, kind: recognise, corpus: test.tsv, model: model, words: words.txt}]\n"


@pytest.fixture(autouse=True)
def working_directory(sample_directory, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(sample_directory, tmp_path / "user"))
    Path("recordings").mkdir()
    for file_name in ("tape.wav", "tape.txt"):
        shutil.move(file_name, "recordings")
    for file_name, text in {
        "rules.yaml": "format: 1\nname: Mine\n",
        "lemmas.txt": "hartz\n",
        "recipe.yaml": RECIPE_YAML,
    }.items():
        Path(file_name).write_text(text)


def snapshot_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_argument_table_covers_all_commands():
    assert set(get_command(app).commands) == {*ARGUMENTS_BY_COMMAND, *COMMANDS_WITHOUT_OUT_OPTION}


@pytest.mark.parametrize("command_name", ARGUMENTS_BY_COMMAND)
def test_output_never_overwrites_input(command_name):
    initial_files = snapshot_files()
    arguments = ARGUMENTS_BY_COMMAND[command_name].split()
    input_paths = [Path(argument) for argument in arguments if Path(argument).exists()]
    child_paths = [path for directory in input_paths for path in directory.glob("*")]
    for output_path in (path for path in input_paths + child_paths if path.is_file() or path.name == "model"):
        cli_result = CliRunner().invoke(app, [command_name, *arguments, "-o", str(output_path)])
        # Adding new files to an input directory is allowed.
        assert isinstance(cli_result.exception, HondarkiError) or (
            output_path.is_dir() and not cli_result.exit_code
        ), output_path
        assert snapshot_files().items() >= initial_files.items(), output_path
        if not cli_result.exit_code:
            for path in snapshot_files().keys() - initial_files.keys():
                path.unlink()


@pytest.mark.skipif(os.name != "posix", reason="needs RLIMIT_FSIZE")
@pytest.mark.parametrize("command_name", ARGUMENTS_BY_COMMAND)
def test_full_disk_leaves_no_partial_output_and_rerun_succeeds(command_name):
    import resource

    arguments = [command_name, *ARGUMENTS_BY_COMMAND[command_name].split(), "-o", "result"]
    original_limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    assert CliRunner().invoke(app, [*arguments[:-1], "expected"]).exit_code == 0
    initial_files = snapshot_files()
    resource.setrlimit(resource.RLIMIT_FSIZE, (4, original_limits[1]))
    try:
        failed_result = CliRunner().invoke(app, arguments)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, original_limits)
    assert isinstance(failed_result.exception, OSError | HondarkiError)
    new_paths = snapshot_files().keys() - initial_files.keys()
    assert not [path for path in new_paths if not any(part.startswith(".") for part in path.parts)]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    if Path("expected").is_file():
        assert Path("result").read_bytes() == Path("expected").read_bytes()


def test_unwritable_output_path_is_reported_without_traceback(run_cli):
    process = run_cli(
        "transcribe", *ARGUMENTS_BY_COMMAND["transcribe"].split(), "-o", "words.txt/transcript.txt"
    )
    assert (process.returncode, "Building" in process.stderr) == (2, False)
    assert "'words.txt' is a file, not a directory" in process.stderr


def get_imported_packages(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "hondarki", *arguments]
    process = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    return set(re.findall(r"\| +(\w+)", process.stderr))


def test_help_imports_no_heavy_packages():
    forbidden_packages = {"numpy", "pydantic", "regex", "yaml", "rich", "hondarki_asr"}
    assert not get_imported_packages("--help") & forbidden_packages


@pytest.mark.parametrize("command_name", [*TEXT_COMMANDS, "explain"])
def test_text_command_imports_no_audio_or_neural_packages(command_name):
    arguments = (
        [*ARGUMENTS_BY_COMMAND[command_name].split(), "-o", "result"]
        if command_name in ARGUMENTS_BY_COMMAND
        else ["mendia"]
    )
    forbidden_packages = {"av", "soxr", "onnxruntime", "torch", "numba", "matplotlib"}
    assert not get_imported_packages(command_name, *arguments) & forbidden_packages
