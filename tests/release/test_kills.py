"""A job killed at a random time leaves no corrupt output, and its rerun matches an uninterrupted run.

HONDARKI_KILLS sets the number of SIGKILL trials.
"""

import contextlib
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from hondarki_asr.audio import read_audio, write_wav
from hondarki_asr.corpus import read_corpus, write_corpus

pytestmark = [
    pytest.mark.usefixtures("empty_working_directory"),
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs POSIX processes"),
]

KILL_COUNT = int(os.environ.get("HONDARKI_KILLS", 4))

# The launcher imports once and forks for each run, so that signals arrive during the job, not during imports.
LAUNCHER_SCRIPT = """
import importlib, os, sys
import hondarki.cli
from hondarki_asr.recognition import checkpoint, recognizer
importlib.import_module(sys.argv.pop(1))
checkpoint.CHECKPOINT_DELAY_SECONDS, recognizer.MAX_BATCH_SECONDS = 0, 20
while sys.stdin.readline():
    if not (child_pid := os.fork()):
        print(os.getpid(), flush=True)
        hondarki.cli.main()
    print(os.waitstatus_to_exitcode(os.waitpid(child_pid, 0)[1]), flush=True)
"""


def read_output(path):
    if path.is_dir():
        return {child_path.name: read_output(child_path) for child_path in path.iterdir()}
    if path.suffix == ".npz":
        with np.load(path) as arrays:
            return {array_name: array.tobytes() for array_name, array in arrays.items()}
    return path.read_bytes()


def assert_recovery_after_kills(preload_module, *arguments, output_name):
    output_path = Path("work", output_name)
    rng = random.Random(0)
    command = [
        sys.executable,
        "-c",
        LAUNCHER_SCRIPT,
        preload_module,
        *map(str, arguments),
        "-o",
        str(output_path),
    ]
    pipe_options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | {"HONDARKI_CACHE": "work/cache", "HONDARKI_PRECISION": "float32"}
    with (
        Path("log").open("w") as log_file,
        subprocess.Popen(command, env=environment, stderr=log_file, **pipe_options) as launcher,
    ):

        def run_job(signal_delay_seconds=None, signal_number=signal.SIGKILL):
            print(file=launcher.stdin, flush=True)
            child_pid, start_time = int(launcher.stdout.readline()), time.monotonic()
            if signal_delay_seconds is not None:
                time.sleep(signal_delay_seconds)
                with contextlib.suppress(ProcessLookupError):
                    os.kill(child_pid, signal_number)
            return int(launcher.stdout.readline()), time.monotonic() - start_time

        run_job()  # Warm-up run: it may include JIT compilation.
        shutil.rmtree("work")
        exit_code, duration_seconds = run_job()
        assert exit_code == 0, Path("log").read_text()
        expected_output = read_output(output_path)
        interrupted_count = 0
        catchable_signals = [signal.SIGINT, signal.SIGTERM] * (1 + KILL_COUNT // 20)
        for signal_number in [signal.SIGKILL] * KILL_COUNT + catchable_signals:
            shutil.rmtree("work")
            interrupted_count += run_job(rng.uniform(0.05, 1) * duration_seconds, signal_number)[0] != 0
            assert not output_path.exists() or read_output(output_path) == expected_output
            assert run_job()[0] == 0, Path("log").read_text()
            assert read_output(output_path) == expected_output
            assert not list(Path("work").glob(".*hondarki-work"))
    assert interrupted_count
    resume_count = Path("log").read_text().count("Resuming")
    print(f"{interrupted_count} runs were interrupted, and {resume_count} stages resumed")


@pytest.fixture
def corpus_path(speech_directory):
    write_corpus("corpus.tsv", read_corpus(speech_directory / "adaptation.tsv")[::4])
    return "corpus.tsv"


def test_hmm_training_recovers_after_kill(corpus_path):
    assert_recovery_after_kills(
        "hondarki.api.training", "train", corpus_path, "--gaussians", 200, output_name="model"
    )


def test_neural_training_recovers_after_kill(corpus_path):
    write_corpus(corpus_path, read_corpus(corpus_path)[:24])
    set_options = [
        f"--set={setting}" for setting in ("encoder=none", "width=32", "blocks=1", "copies=0", "epochs=24")
    ]
    assert_recovery_after_kills(
        "torch._dynamo", "train", corpus_path, "--kind=neural", "--jobs=1", *set_options, output_name="model"
    )


def test_transcription_recovers_after_kill(corpus_path, speech_directory, hmm_model):
    waveforms = [
        read_audio(utterance.audio, 8000) for utterance in read_corpus(speech_directory / "control.tsv")[:9]
    ]
    write_wav("recording.wav", np.concatenate(waveforms * 30), 8000)
    arguments = [
        "recording.wav",
        corpus_path,
        "--model",
        hmm_model,
        "--words",
        speech_directory / "words.txt",
    ]
    assert_recovery_after_kills(
        "hondarki.api.transcription", "transcribe", *arguments, output_name="transcripts.json"
    )
