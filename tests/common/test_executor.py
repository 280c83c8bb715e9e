"""A real Dask scheduler with two worker processes, on loopback."""

import json
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import hondarki

distributed = pytest.importorskip("distributed", reason="needs the `cluster` extra")


@pytest.fixture
def cluster(tmp_path):
    """Yield the scheduler address and the worker processes."""
    scheduler_file = tmp_path / "scheduler.json"

    def start_dask_process(*arguments):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--scheduler-file",
            scheduler_file,
        ]
        return subprocess.Popen([*command, "--dashboard-address", "127.0.0.1:0"], stderr=subprocess.DEVNULL)

    processes = [start_dask_process("scheduler", "--port", "0")] + [
        start_dask_process("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)
    ]
    try:
        with distributed.Client(
            scheduler_file=str(scheduler_file), timeout=120, set_as_default=False
        ) as client:
            client.wait_for_workers(2, timeout=120)
        yield json.loads(scheduler_file.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_cluster_matches_local_result_after_worker_failure(speech_directory, hmm_model, cluster, tmp_path):
    address, workers = cluster
    finished_event = threading.Event()

    def kill_worker_after_triphone_stage():
        while not finished_event.wait(0.05) and not list(tmp_path.glob(".remote.*/*/tri")):
            pass
        time.sleep(0.3)
        if not finished_event.is_set():
            workers[0].kill()

    threading.Thread(target=kill_worker_after_triphone_stage).start()
    try:
        remote_model = hondarki.train(
            speech_directory / "train.tsv", tmp_path / "remote", scheduler=address
        ).model
    finally:
        finished_event.set()
    assert workers[0].poll() is not None
    with (
        np.load(hmm_model / "arrays.npz") as expected_arrays,
        np.load(remote_model / "arrays.npz") as actual_arrays,
    ):
        for name, expected_array in expected_arrays.items():
            np.testing.assert_array_equal(actual_arrays[name], expected_array, name)
    options = {"model": remote_model, "words": speech_directory / "words.txt"}
    assert hondarki.transcribe(
        speech_directory / "test.tsv", scheduler=address, **options
    ) == hondarki.transcribe(speech_directory / "test.tsv", **options)
