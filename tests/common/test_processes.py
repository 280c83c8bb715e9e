"""Worker processes never run the calling script, which need not have a `__main__` guard."""

import subprocess
import sys

import pytest

SCRIPT = """\
import functools, multiprocessing, os, sys, types
from hondarki_common import processes

print("started")
multiprocessing.set_start_method("spawn")
processes.sys = types.SimpleNamespace(platform={platform!r})
create_task = functools.partial(functools.partial, os.readlink)
worker_pids = list(processes.map_in_processes(create_task, ["/proc/self"] * 5, 2, "Testing"))
print(len(worker_pids), str(os.getpid()) in worker_pids)
"""


@pytest.mark.parametrize(
    ("platform", "source"),
    [("linux", "module"), ("linux", "stdin"), ("linux", "command"), ("darwin", "file"), ("darwin", "stdin")],
)
def test_unguarded_script_runs_once(tmp_path, platform, source):
    (tmp_path / "script.py").write_text(script := SCRIPT.format(platform=platform))
    arguments = {"file": ["script.py"], "module": ["-m", "script"], "stdin": ["-"], "command": ["-c", script]}
    process = subprocess.run(
        [sys.executable, *arguments[source]], input=script, cwd=tmp_path, capture_output=True, text=True
    )
    assert (process.stdout, process.stderr) == ("started\n5 False\n", "")


def test_daemon_process_runs_tasks_itself(monkeypatch):
    from multiprocessing import current_process

    from hondarki_common.processes import map_in_processes

    monkeypatch.setitem(current_process()._config, "daemon", True)
    assert list(map_in_processes(lambda: abs, [-1, -2, -3], 2, "Testing")) == [1, 2, 3]
