"""Time every command and its API call on a small input, a typical one, and one ten times larger.

python benchmarks/commands.py DATA --work DIR [JOB...]

A command's time is the wall-clock time of its entire process, with compiled code and graphs cached. An API
call is timed after one warm-up call on the small input in the same process. Each run uses a new output path.
"""

import argparse
import itertools
import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple


class Job(NamedTuple):
    unit: str
    sizes: tuple
    command: str
    call: str
    """In `command` and `call`, {n} is the input size and {out} is a new output path."""


CLIP_COUNTS, DURATIONS_MINUTES = (95, 948, 9480), (0.1, 1, 10)
AN4_LEXICON_ARGUMENT, FAST_MODEL_ARGUMENT = "lexicon='an4.dic'", "model='fast'"
JOBS = {
    "help": Job("", (1,), "--help", "None"),
    "lexicon": Job(
        "words",
        (100, 10_000, 100_000),
        "lexicon words-{n}.txt -o {out}",
        "write_lexicon('words-{n}.txt', '{out}')",
    ),
    "explain": Job("word", (1,), "explain eztakit", "explain('eztakit')"),
    "normalize": Job(
        "words",
        (10, 10_000, 100_000),
        "normalize text-{n}.txt -o {out}",
        "normalize(Path('text-{n}.txt').read_text())",
    ),
    "learn": Job("word pairs", (20, 200, 2000), "learn pairs-{n}.tsv -o {out}", "learn('pairs-{n}.tsv')"),
    "lm": Job(
        "words", (1000, 45_000, 450_000), "lm text-{n}.txt -o {out}", "lm('text-{n}.txt', out='{out}')"
    ),
    "annotate": Job(
        "words", (10, 10_000, 100_000), "annotate text-{n}.txt -o {out}", "annotate(Path('text-{n}.txt'))"
    ),
    "units": Job("words", (1000, 45_000, 450_000), "units text-{n}.txt -o {out}", "units('text-{n}.txt')"),
    "train-annotator": Job(
        "sentences",
        (50, 500, 5000),
        "train-annotator tagged-{n}.conllu -o {out}",
        "train_annotator('tagged-{n}.conllu', out='{out}')",
    ),
    "check": Job("clips", CLIP_COUNTS, "check an4-{n}.tsv", "check('an4-{n}.tsv')"),
    "score": Job(
        "clips",
        CLIP_COUNTS,
        "score an4-{n}.tsv hypothesis-{n}.txt",
        "score('an4-{n}.tsv', 'hypothesis-{n}.txt')",
    ),
    "features": Job(
        "clips", CLIP_COUNTS, "features an4-{n}.tsv -o {out}", "features('an4-{n}.tsv', out='{out}')"
    ),
    "train": Job(
        "clips",
        CLIP_COUNTS,
        "train an4-{n}.tsv --lexicon an4.dic -o {out}",
        f"train('an4-{{n}}.tsv', '{{out}}', {AN4_LEXICON_ARGUMENT})",
    ),
    "train --kind neural": Job(
        "clips",
        (10, 95, 948),
        "train an4-{n}.tsv --lexicon an4.dic --kind neural --set encoder=none --set epochs=8 -o {out}",
        f"train('an4-{{n}}.tsv', '{{out}}', {AN4_LEXICON_ARGUMENT}, kind='neural', encoder='none', epochs=8)",
    ),
    "adapt, HMM": Job(
        "clips", CLIP_COUNTS, "adapt an4-{n}.tsv --model hmm -o {out}", "adapt('an4-{n}.tsv', '{out}', 'hmm')"
    ),
    "adapt, fast": Job(
        "clips",
        (6, 13, 130),
        "adapt eu-{n}.tsv --model fast -o {out}",
        f"adapt('eu-{{n}}.tsv', '{{out}}', {FAST_MODEL_ARGUMENT})",
    ),
    "transcribe, HMM": Job(
        "clips",
        CLIP_COUNTS,
        "transcribe an4-{n}.tsv --model hmm -o {out}",
        "transcribe('an4-{n}.tsv', model='hmm', out='{out}')",
    ),
    "transcribe, fast": Job(
        "min",
        (0.1, 4, 40),
        "transcribe recording-{n}.wav --model fast -o {out}",
        f"transcribe('recording-{{n}}.wav', {FAST_MODEL_ARGUMENT}, out='{{out}}')",
    ),
    "transcribe, accurate": Job(
        "min",
        DURATIONS_MINUTES,
        "transcribe recording-{n}.wav -o {out}",
        "transcribe('recording-{n}.wav', out='{out}')",
    ),
    "align, HMM": Job(
        "clips", CLIP_COUNTS, "align an4-{n}.tsv --model hmm -o {out}", "align('an4-{n}.tsv', model='hmm')"
    ),
    "align, fast": Job(
        "min",
        DURATIONS_MINUTES,
        "align recording-{n}.wav --model fast -o {out}",
        f"align('recording-{{n}}.wav', {FAST_MODEL_ARGUMENT})",
    ),
    "profile, fast": Job(
        "min",
        DURATIONS_MINUTES,
        "profile recording-{n}.wav --model fast -o {out}",
        f"profile('recording-{{n}}.wav', {FAST_MODEL_ARGUMENT}, out='{{out}}')",
    ),
    "review, fast": Job(
        "min",
        DURATIONS_MINUTES,
        "review recording-{n}.wav --model fast --corrections {out}.review",
        f"review('recording-{{n}}.wav', {FAST_MODEL_ARGUMENT}, corrections='{{out}}.review').server_close()",
    ),
    "run": Job(
        "clips", CLIP_COUNTS, "run an4 an4=an4-{n} -o {out}", "run('an4', an4='an4-{n}', out='{out}')"
    ),
    "demo": Job("", (1,), "demo -o {out}", "demo('{out}')"),
}

_API_TIMER_SCRIPT = """
import json, sys, time
from pathlib import Path
import hondarki
for call in sys.argv[1:]:
    start_time = time.perf_counter()
    eval(call if call == "None" else "hondarki." + call)
    print(json.dumps(time.perf_counter() - start_time))
"""


def _write_lines(path, lines):
    Path(path).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def write_text_inputs(data_directory):
    from hondarki_asr.corpus import read_corpus
    from hondarki_common.files import get_bundled_path, read_lines, read_text
    from hondarki_common.tables import read_table

    text_directory = data_directory / "text"
    word_forms = [line.split()[0] for _, line in read_lines(text_directory / "word-frequencies.txt")]
    western_sentences = [
        row["western"] for _, row in read_table(text_directory / "western-standard.tsv", ["western"])
    ]
    sentences = western_sentences + [
        line for _, line in read_lines(text_directory / "standard-sentences.txt")
    ]
    cumulative_word_counts = list(itertools.accumulate(len(sentence.split()) for sentence in sentences))
    for size in (10, 1000, 10_000, 45_000, 100_000, 450_000):
        sentence_count = max(sum(word_count <= size for word_count in cumulative_word_counts), 1)
        _write_lines(f"text-{size}.txt", sentences[:sentence_count])
    for size in JOBS["lexicon"].sizes:
        _write_lines(f"words-{size}.txt", word_forms[:size])
    demo_utterances = [
        utterance
        for dataset in ("adaptation", "test")
        for utterance in read_corpus(get_bundled_path("demo", "corpus", f"{dataset}.tsv"))
    ]
    for size in JOBS["learn"].sizes:
        utterances = itertools.islice(itertools.cycle(demo_utterances), size)
        pair_lines = (f"{utterance.dialect_text}\t{utterance.text}" for utterance in utterances)
        _write_lines(f"pairs-{size}.tsv", ["western\tstandard", *pair_lines])
    tagged_sentences = read_text(text_directory / "treebank-train.conllu").split("\n\n")
    for size in JOBS["train-annotator"].sizes:
        _write_lines(f"tagged-{size}.conllu", (f"{sentence}\n" for sentence in tagged_sentences[:size]))


def write_speech_inputs(data_directory):
    """Write the corpora, the recordings and an HMM model. The larger inputs repeat the source audio."""
    import numpy as np

    import hondarki
    from hondarki_asr.audio import write_wav
    from hondarki_asr.corpus import read_corpus, read_utterance_samples, write_corpus

    an4_directory = data_directory / "speech/an4"
    an4_utterances = read_corpus(an4_directory / "train.tsv")
    repeated_utterances = [
        replace(utterance, id=f"{copy_index}-{utterance.id}", speaker=f"{copy_index}-{utterance.speaker}")
        for copy_index in range(10)
        for utterance in an4_utterances
    ]
    shutil.copyfile(an4_directory / "an4.dic", "an4.dic")
    for size in (10, *CLIP_COUNTS):
        utterances = repeated_utterances[:size]
        write_corpus(f"an4-{size}.tsv", utterances)
        _write_lines(
            f"hypothesis-{size}.txt",
            (f"{utterance.id}\t{utterance.text.replace('E', 'A', 1)}" for utterance in utterances),
        )
        write_corpus(f"an4-{size}/train.tsv", utterances)
        write_corpus(f"an4-{size}/test.tsv", read_corpus(an4_directory / "test.tsv"))
        for file_name in ("an4.dic", "an4.lm"):
            shutil.copyfile(an4_directory / file_name, f"an4-{size}/{file_name}")
    hondarki.train("an4-948.tsv", "hmm", "an4.dic")

    basque_utterances = [
        utterance
        for dataset in ("dev", "course")
        for utterance in read_corpus(data_directory / f"speech/basque-{dataset}/corpus.tsv")
    ]
    for size in JOBS["adapt, fast"].sizes:
        write_corpus(f"eu-{size}.tsv", basque_utterances[:size])
    waveforms = [read_utterance_samples(utterance, 16000) for utterance in basque_utterances]
    for minutes in (0.1, 1, 4, 10, 40):
        end_offsets = np.cumsum([len(waveform) for waveform in waveforms * 8])
        utterance_count = max(int(np.searchsorted(end_offsets, minutes * 60 * 16000)), 1)
        write_wav(f"recording-{minutes}.wav", np.concatenate((waveforms * 8)[:utterance_count]), 16000)
        _write_lines(
            f"recording-{minutes}.txt",
            (utterance.text for utterance in (basque_utterances * 8)[:utterance_count]),
        )


def _format_template(template, size):
    return template.format(n=size, out=f"out/{os.urandom(4).hex()}")


def time_command(job, size):
    """Return the elapsed seconds and peak megabytes. `review` is timed until it prints its URL."""
    arguments = _format_template(job.command, size).split()
    start_time = time.perf_counter()
    with Path("log").open("w") as log_file:
        process = subprocess.Popen(
            [sys.executable, "-m", "hondarki", *arguments], stdout=subprocess.PIPE, stderr=log_file
        )
        if arguments[0] == "review":
            process.stdout.readline()
            startup_seconds = time.perf_counter() - start_time
            time.sleep(0.3)
            process.terminate()
        process.stdout.read()
        _, wait_status, resource_usage = os.wait4(process.pid, 0)
    # `check` is expected to exit with status 1 on the duplicate recordings of the largest corpus.
    if wait_status and (arguments[0], os.waitstatus_to_exitcode(wait_status)) != ("check", 1):
        sys.exit(f"hondarki {' '.join(arguments)} failed:\n{Path('log').read_text()[-2000:]}")
    elapsed_seconds = startup_seconds if arguments[0] == "review" else time.perf_counter() - start_time
    return elapsed_seconds, resource_usage.ru_maxrss / 1024


def time_api_calls(job):
    calls = [_format_template(job.call, size) for size in (job.sizes[0], *job.sizes)]
    Path("api_timer.py").write_text(f"if __name__ == '__main__':\n    exec({_API_TIMER_SCRIPT!r})\n")
    process = subprocess.run(
        [sys.executable, "api_timer.py", *calls], capture_output=True, text=True, check=False
    )
    if process.returncode:
        sys.exit(process.stderr[-2000:])
    return [json.loads(line) for line in process.stdout.splitlines()[1:]]


def _format_durations(durations):
    return " / ".join(
        f"{seconds:.2f}" if seconds < 1 else f"{seconds:.1f}" if seconds < 100 else f"{seconds:.0f}"
        for seconds in durations
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, metavar="DATA", help="A data directory (docs/data.md).")
    parser.add_argument("jobs", nargs="*", help="Run only the jobs whose names have one of these prefixes.")
    parser.add_argument("--work", type=Path, required=True)
    options = parser.parse_intermixed_args()
    data_directory = options.data_directory.absolute()
    options.work.mkdir(parents=True, exist_ok=True)
    os.chdir(options.work)
    if not Path("recording-40.txt").exists():
        # Use a separate process, because a child process inherits its parent's peak memory.
        with ProcessPoolExecutor(1) as executor:
            for write_inputs in (write_text_inputs, write_speech_inputs):
                executor.submit(write_inputs, data_directory).result()
    print("| Command | Sizes | Command line, s | API, s | Peak MB |\n|---|---|---|---|---|")
    for job_name, job in JOBS.items():
        if job_name.startswith(tuple(options.jobs or [""])):
            api_seconds = time_api_calls(job)  # runs first to warm the caches
            command_seconds, peak_megabytes = zip(
                *(time_command(job, size) for size in job.sizes), strict=True
            )
            size_cell = f"{' / '.join(f'{size:,}' for size in job.sizes)} {job.unit}" if job.unit else ""
            command_cell = _format_durations(command_seconds)
            api_cell = "" if job.call == "None" else _format_durations(api_seconds)
            memory_cell = " / ".join(f"{megabytes:.0f}" for megabytes in peak_megabytes)
            print(f"| {job_name} | {size_cell} | {command_cell} | {api_cell} | {memory_cell} |", flush=True)
            shutil.rmtree("out", ignore_errors=True)


if __name__ == "__main__":
    main()
