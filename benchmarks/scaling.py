"""Measure training time and memory on a corpus and on ten copies of it.

python benchmarks/scaling.py CORPUS --work DIR

The larger corpus repeats the recordings with new speaker IDs. Both runs train a model of the same size.
"""

import argparse
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

from hondarki_asr.corpus import read_corpus, write_corpus

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpus", type=Path)
parser.add_argument("--work", type=Path, required=True)
options, train_options = parser.parse_known_args()
utterances, training_seconds = read_corpus(options.corpus), {}
for copy_count in (1, 10):
    repeated_utterances = [
        replace(utterance, id=f"{copy_index}-{utterance.id}", speaker=f"{copy_index}-{utterance.speaker}")
        for copy_index in range(copy_count)
        for utterance in utterances
    ]
    write_corpus(corpus_path := options.work / f"copies-{copy_count}.tsv", repeated_utterances)
    model_size_options = ("--leaves", "500", "--gaussians", "4000")
    start_time = time.perf_counter()
    process = subprocess.Popen(
        [
            sys.executable,
            "-m",
            "hondarki",
            "train",
            corpus_path,
            "--out",
            options.work / "model",
            *model_size_options,
            *train_options,
        ]
    )
    _, wait_status, resource_usage = os.wait4(process.pid, 0)
    if wait_status:
        sys.exit(f"Training on {corpus_path} failed with exit code {os.waitstatus_to_exitcode(wait_status)}.")
    training_seconds[copy_count] = time.perf_counter() - start_time
    print(
        f"{len(repeated_utterances)} utterances: {training_seconds[copy_count]:.1f} s, "
        f"peak memory {resource_usage.ru_maxrss / 1024:.0f} MB"
    )
print(f"Ten times the corpus took {training_seconds[10] / training_seconds[1]:.1f} times as long.")
