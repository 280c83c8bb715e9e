"""The version option, the public signatures and the installed import names."""

import inspect
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import hondarki


def test_version_lists_stored_formats(run_cli):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    process = run_cli("--version")
    version_line, formats_line = process.stdout.splitlines()
    assert (process.returncode, version_line) == (0, f"hondarki {project['version']}")
    assert formats_line.startswith("Stored formats: model 1, dictionary 1, transcript 1, corrections 1")


@pytest.mark.parametrize("function_name", sorted(set(hondarki.__all__) - {"HondarkiError"}))
def test_signature_can_be_inspected(function_name):
    # inspect evaluates annotations, which fails for an unquoted name imported only under TYPE_CHECKING.
    assert inspect.signature(getattr(hondarki, function_name)).parameters


@pytest.mark.parametrize("module_name", ["asr", "lexicon", "common"])
def test_generic_import_name_is_not_installed(module_name, tmp_path):
    command = [sys.executable, "-I", "-c", f"import {module_name}"]
    assert b"ModuleNotFoundError" in subprocess.run(command, cwd=tmp_path, capture_output=True).stderr
