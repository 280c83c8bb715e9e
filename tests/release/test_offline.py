"""Commands open no connection, look up no host name and write no device id. strace sees native code too."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from tests.support import require_encoder

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")

NETWORK_ACCESS = re.compile(
    r".*(?:\b(?:connect|sendto|sendmm?sg)\(.*AF_INET|/etc/(?:resolv\.conf|hosts)\b).*"
)
# A worker imports only the module of its task, and never the command line.
WORKER_SCRIPT = (
    "import numpy, hondarki_asr.segmentation.vad as vad; vad.trim_silence(numpy.zeros(16000, 'f'))"
)


def trace_python(arguments, working_directory, tmp_path):
    """Return the network system calls of a Python process and its children, and the files left in $HOME."""
    home_directory, trace_path = tmp_path / "home", tmp_path / "trace.txt"
    home_directory.mkdir()
    # A minimal environment: onnxruntime also disables its telemetry when it sees a variable such as $CI.
    environment = {name: os.environ[name] for name in ("PATH", "HONDARKI_CACHE")}
    environment |= {"HOME": str(home_directory), "HF_HUB_CACHE": HF_HUB_CACHE}
    network_calls = "connect,sendto,sendmsg,sendmmsg"
    # The injected error keeps a failing run off the network.
    tracer = ["strace", "-f", "--seccomp-bpf", "-o", trace_path, "-e", f"trace={network_calls},openat"]
    tracer += ["-e", f"inject={network_calls}:error=ENETUNREACH"]
    process = subprocess.run(
        [*tracer, sys.executable, *arguments], cwd=working_directory, env=environment, capture_output=True
    )
    assert process.returncode == 0, process.stderr
    home_files = [path for path in home_directory.rglob("*") if path.is_file()]
    return NETWORK_ACCESS.findall(trace_path.read_text()), home_files


@pytest.mark.parametrize(
    "command",
    [
        "transcribe interview.m4a --model fast --lm text.arpa",
        "transcribe tape.wav --model model --words words.txt",
        "align tape.wav tape.txt --model model",
        "normalize western.txt",
        "annotate text.txt",
    ],
)
def test_command_uses_no_network(command, sample_directory, tmp_path):
    if "fast" in command:
        require_encoder("openai/whisper-small")
    assert trace_python(["-m", "hondarki", *command.split()], sample_directory, tmp_path) == ([], [])


def test_worker_uses_no_network(tmp_path):
    assert trace_python(["-c", WORKER_SCRIPT], tmp_path, tmp_path) == ([], [])


def test_tracer_detects_a_connection(tmp_path):
    script = "import socket; socket.socket().connect_ex(('127.0.0.1', 0))"
    network_calls, _ = trace_python(["-c", script], tmp_path, tmp_path)
    assert len(network_calls) == 1
    assert "INJECTED" in network_calls[0]
