"""An allocation failure gives a message that names memory, and is never blamed on a file."""

import errno
import resource
import subprocess
import sys
from pathlib import Path

import pytest

import hondarki
from hondarki_asr.training.workspace import open_work_directory

STORED_DIRECTORY = Path(__file__).parent / "stored" / "format-1"
ALLOCATION_ERRORS = [
    MemoryError(),
    OSError(errno.ENOMEM, "Cannot allocate memory"),
    RuntimeError("unable to mmap 966995080 bytes from file <model.safetensors>: Cannot allocate memory (12)"),
    RuntimeError("DefaultCPUAllocator: can't allocate memory: you tried to allocate 9437184 bytes"),
    RuntimeError("can't start new thread"),
    Exception("[ONNXRuntimeError] : 1 : FAIL : std::bad_alloc"),
    ImportError("libtorch_cpu.so: failed to map segment from shared object"),
]


@pytest.mark.parametrize("error", ALLOCATION_ERRORS, ids=repr)
@pytest.mark.parametrize(
    "function_name",
    [
        "hondarki_asr.gmm.model.load_from_directory",
        "hondarki_asr.gmm.model.GmmModel.iter_segments",
    ],
)
def test_allocation_failure_raises_memory_error(monkeypatch, function_name, error):
    def fail_to_allocate(*_):
        raise error

    monkeypatch.setattr(function_name, fail_to_allocate)
    with pytest.raises(MemoryError, match="not enough memory"):
        hondarki.transcribe(
            STORED_DIRECTORY / "tape.wav",
            model=STORED_DIRECTORY / "hmm",
            lexicon=STORED_DIRECTORY / "dictionary.tsv",
        )


def test_allocation_failure_in_a_reader_keeps_training_checkpoints(tmp_path):
    with pytest.raises(MemoryError), open_work_directory(tmp_path / "model", []) as work_directory:
        work_directory.mkdir()
        try:
            raise OSError(errno.ENOMEM, "Cannot allocate memory")
        except OSError:
            raise hondarki.HondarkiError("this file is damaged") from None
    assert work_directory.is_dir()


def run_with_limit(arguments, limit_mib):
    return subprocess.run(
        [sys.executable, "-m", "hondarki", *arguments.split()],
        cwd=STORED_DIRECTORY,
        capture_output=True,
        text=True,
        timeout=120,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit_mib << 20,) * 2),
    )


# These limits fail at different points: in the dynamic loader, in OpenBLAS's allocator and in its threads.
@pytest.mark.parametrize("limit_mib", [60, 100, 150, 250])
def test_command_under_memory_limit_names_memory(limit_mib):
    process = run_with_limit("transcribe tape.wav --model hmm --lexicon dictionary.tsv", limit_mib)
    assert process.returncode == 2
    assert f"not enough memory: this process is limited to {limit_mib} MiB" in process.stderr
    assert "Traceback" not in process.stderr
    assert "damaged" not in process.stderr


@pytest.mark.parametrize(("arguments", "expected_status"), [("--version", 0), ("--unknown-option", 2)])
def test_sufficient_memory_limit_keeps_exit_status(arguments, expected_status):
    process = run_with_limit(arguments, 4000)
    assert process.returncode == expected_status
    assert "memory" not in process.stderr
