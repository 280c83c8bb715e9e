"""Measure the run time and peak memory of the `lexicon`, `normalize` and `explain` commands.

Usage: python benchmarks/dialect_speed.py DATA [WORDS]

The word list has the WORDS (default 100,000) most frequent subtitle words, padded with inflected nouns.
The western text is the standard sentences with each word replaced by a variant sampled by its probability.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import hondarki
from hondarki_common.files import read_lines
from hondarki_lexicon.morphology import get_standard_morphology
from hondarki_lexicon.morphology.segmentation import is_analyzable_word
from hondarki_lexicon.text.tokenizer import tokenize_words


def measure_command(label: str, *arguments: str | Path, word_count: int = 0) -> None:
    start_time = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "hondarki", *arguments], stdout=subprocess.DEVNULL)
    _, exit_status, resource_usage = os.wait4(process.pid, 0)
    wall_seconds = time.perf_counter() - start_time
    cpu_seconds = resource_usage.ru_utime + resource_usage.ru_stime
    assert exit_status == 0
    throughput = (
        f", {word_count / wall_seconds:,.0f} words/s ({word_count / cpu_seconds:,.0f} a CPU second)"
        if word_count
        else ""
    )
    print(
        f"{label}: {wall_seconds:.2f} s, {cpu_seconds:.2f} s of CPU, "
        f"largest process {resource_usage.ru_maxrss >> 10} MB{throughput}"
    )


def build_word_list(data_directory: Path, word_count: int) -> list[str]:
    subtitle_words = (
        line.split()[0] for _, line in read_lines(data_directory / "text" / "word-frequencies.txt")
    )
    words = dict.fromkeys(islice(filter(is_analyzable_word, subtitle_words), word_count))
    morphology, rng = get_standard_morphology(), random.Random(0)
    noun_stems = (
        [stem for stem in morphology.iter_stems() if stem.table_name == "noun"]
        if len(words) < word_count
        else []
    )
    while len(words) < word_count:
        stem = rng.choice(noun_stems)
        ending_probabilities = morphology.get_ending_probabilities(stem.table_name, stem.kind)
        words.update(
            {
                stem.surface_form + ending: None
                for ending in rng.choices([*ending_probabilities], [*ending_probabilities.values()], k=9)
            }
        )
    return list(words)[:word_count]


def generate_western_sentences(sentences: list[list[str]]) -> list[list[str]]:
    lexicon = hondarki.lexicon(
        {word for sentence in sentences for word in sentence if is_analyzable_word(word)}
    )
    rng = random.Random(0)

    def sample_spelling(word: str, area: str) -> str:
        weights = [variant.by_area.get(area, 0) for variant in lexicon.get(word, [])]
        return (rng.choices(lexicon[word], weights)[0].spelling or word) if any(weights) else word

    areas = cycle([*"ABCDEFGH", "other"])
    return [
        [sample_spelling(word, area) for word in sentence]
        for sentence, area in zip(sentences, areas, strict=False)
    ]


def write_inputs(data_directory: Path, word_count: int, output_directory: Path) -> int:
    """Write the word list and both texts to `output_directory`. Return the number of words per text."""
    sentences, text_word_count = [], 0
    for _, line in cycle(read_lines(data_directory / "text" / "standard-sentences.txt")):
        sentences.append(tokenize_words(line))
        if (text_word_count := text_word_count + len(sentences[-1])) >= word_count:
            break
    (output_directory / "words").write_text("\n".join(build_word_list(data_directory, word_count)), "utf-8")
    for variety, lines in (("standard", sentences), ("western", generate_western_sentences(sentences))):
        (output_directory / variety).write_text("\n".join(map(" ".join, lines)), "utf-8")
    return text_word_count


def main(data_directory: str, word_count: str = "100000") -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory, output_path = Path(temporary_directory), Path(temporary_directory, "out")
        # Use a worker process, because the measured commands inherit this process's peak memory.
        with ProcessPoolExecutor(1) as executor:
            text_word_count = executor.submit(
                write_inputs, Path(data_directory), int(word_count), directory
            ).result()
        measure_command(
            f"lexicon, {word_count} words, TSV", "lexicon", directory / "words", "-o", output_path
        )
        if int(word_count) <= 100_000:
            measure_command(
                f"lexicon, {word_count} words, Kaldi",
                "lexicon",
                directory / "words",
                "--format",
                "kaldi",
                "-o",
                directory / "dict",
            )
        for variety in ("standard", "western"):
            measure_command(
                f"normalize, {variety} text",
                "normalize",
                directory / variety,
                "-o",
                output_path,
                word_count=text_word_count,
            )
    for word in ("etxean", "begixetatik", "eztotsat"):
        measure_command(f"explain {word}", "explain", word)


if __name__ == "__main__":
    main(*sys.argv[1:])
