"""Benchmark the accuracy and speed of annotation.

Usage: python benchmarks/annotation.py DATA [tags western entities units lm speed]

Only aggregate metrics are printed, so that the dev sentences stay held out.
"""

import gc
import math
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
from scipy.stats import kendalltau

import hondarki
from hondarki.annotation.io.conllu import read_conllu, read_entity_jsonl
from hondarki.annotation.mwe.matcher import MEASURE_NAMES, MultiwordUnit
from hondarki.annotation.tagging.analyses import is_punctuation
from hondarki.annotation.types import Sentence, Word, filter_features
from hondarki_common.files import get_bundled_path
from hondarki_common.tables import read_table
from hondarki_lexicon.analyzer import Analyzer
from hondarki_lexicon.dialect.word_alignment import (
    MIN_SPELLING_SIMILARITY,
    align_words,
    compute_spelling_similarity,
)
from hondarki_lexicon.ngram.builder import build_segmentation_table, compute_perplexity, estimate_pruned_model
from hondarki_lexicon.ngram.counts import count_ngrams
from hondarki_lexicon.text.sentences import read_sentences

UD_CASE_BY_LABEL = {"ALA": "All", "ABU": "Lat", "PRO": "Ess", "SOZ": "Com"}
WARM_CALL_SCRIPT = """
import hondarki, pathlib, time
hondarki.annotate(pathlib.Path("first.txt"))
start_time = time.process_time()
str(hondarki.annotate(pathlib.Path("in.txt")))
print(time.process_time() - start_time)
"""
IDIOMATICITY_BY_CLASS = {"free": 0, "col": 1, "id": 2}


def format_accuracy(matches: Sequence[bool]) -> str:
    return f"{100 * sum(matches) / len(matches):.2f}%"


def format_sentences(sentences: Sequence[Sentence]) -> str:
    return "\n".join(" ".join(word.form for word in sentence.words) for sentence in sentences)


def evaluate_tagger(text_directory: Path) -> None:
    references = read_conllu(text_directory / "treebank-dev.conllu")
    training_forms = {
        word.form.lower()
        for sentence in read_conllu(text_directory / "treebank-train.conllu")
        for word in sentence.words
    }
    analyze_word = Analyzer().analyze_word

    def print_accuracy(label: str, word_pairs: list[tuple[Word, Word]]) -> None:
        tag_accuracies = [
            format_accuracy(
                [
                    (reference.upos, filter_features(reference.feats, detail_level))
                    == (hypothesis.upos, filter_features(hypothesis.feats, detail_level))
                    for reference, hypothesis in word_pairs
                ]
            )
            for detail_level in (1, 2, 3, 4)
        ]
        lemma_accuracy = format_accuracy(
            [reference.lemma == hypothesis.lemma for reference, hypothesis in word_pairs]
        )
        print(
            f"{label}, {len(word_pairs)} tokens: part of speech {tag_accuracies[0]}, "
            f"lemma {lemma_accuracy}; levels 2-4",
            *tag_accuracies[1:],
        )

    def predict_word_pairs(text: str, *skipped_steps: str) -> list[tuple[Word, Word]]:
        hypotheses = hondarki.annotate(text, True, skip=skipped_steps)
        return [
            pair
            for reference, hypothesis in zip(references, hypotheses, strict=True)
            for pair in zip(reference.words, hypothesis.words, strict=True)
        ]

    print_accuracy("treebank-dev", word_pairs := predict_word_pairs(format_sentences(references)))
    print_accuracy(
        "  not in train",
        oov_pairs := [pair for pair in word_pairs if pair[0].form.lower() not in training_forms],
    )
    print_accuracy(
        "  nor in the lemma list",
        [pair for pair in oov_pairs if not analyze_word(pair[0].form, False, False)],
    )
    print_accuracy("  in lower case", predict_word_pairs(format_sentences(references).lower()))
    for step in ("pruning", "constraints", "statistics"):
        print_accuracy(
            f"  without {step}", predict_word_pairs(format_sentences(references), step, "entities")
        )


def evaluate_western_lemmas(text_directory: Path, split: str = "dev") -> None:
    rows = [
        row
        for _, row in read_table(text_directory / "western-standard.tsv", ["split", "western", "standard"])
    ]

    def annotate_words(line: str, *skipped_steps: str) -> list[Word]:
        sentences = hondarki.annotate(line, skip=("entities", *skipped_steps))
        return [word for sentence in sentences for word in sentence.words if not is_punctuation(word.form)]

    for label, skipped_steps in (("Western twins", ()), ("  without the dialect step", ("dialect",))):
        word_pairs = []
        for row in (row for row in rows if row["split"] == split):
            parallel_sentences = (
                annotate_words(row["western"], *skipped_steps),
                annotate_words(row["standard"], *skipped_steps),
            )
            western_words, standard_words = map(iter, parallel_sentences)
            # The alignment uses only surface forms.
            for western_form, standard_form in align_words(
                *([word.form.lower() for word in sentence] for sentence in parallel_sentences)
            ):
                word_pairs.append((
                    next(word for word in western_words if word.form.lower() == western_form),
                    next(word for word in standard_words if word.form.lower() == standard_form),
                ))  # fmt: skip
        differing_pairs = [
            (western, standard)
            for western, standard in word_pairs
            if western.form.lower() != standard.form.lower()
        ]
        similar_pairs = [
            (western, standard)
            for western, standard in word_pairs
            if compute_spelling_similarity(western.form.lower(), standard.form.lower())
            >= MIN_SPELLING_SIMILARITY
        ]
        subset_summaries = (
            f"{format_accuracy([western.lemma == standard.lemma for western, standard in subset])} "
            f"of {len(subset)} {subset_label}"
            for subset_label, subset in (
                ("aligned words", word_pairs),
                ("spelled alike", similar_pairs),
                ("that differ", differing_pairs),
            )
        )
        print(f"{label}: same lemma for", ", ".join(subset_summaries))


def evaluate_entities(text_directory: Path) -> None:
    dev_sentences = read_entity_jsonl(text_directory / "entities-dev.jsonl")
    unpunctuated_sentences = [
        Sentence([word for word in sentence.words if not is_punctuation(word.form)])
        for sentence in dev_sentences
    ]
    unpunctuated_sentences = [sentence for sentence in unpunctuated_sentences if sentence.words]
    for label, references, text, skipped_steps in (
        ("entities-dev", dev_sentences, format_sentences(dev_sentences), ()),
        ("  in lower case", dev_sentences, format_sentences(dev_sentences).lower(), ()),
        (
            "  and without punctuation",
            unpunctuated_sentences,
            format_sentences(unpunctuated_sentences).lower(),
            (),
        ),
        ("  cased, by rules alone", dev_sentences, format_sentences(dev_sentences), ("statistics",)),
    ):
        expected_entities, predicted_entities = (
            {(*entity, index) for index, sentence in enumerate(sentences) for entity in sentence.entities}
            for sentences in (references, hondarki.annotate(text, True, skip=skipped_steps))
        )

        def format_f1(
            entity_type: str = "",
            expected_entities: set = expected_entities,
            predicted_entities: set = predicted_entities,
        ) -> str:
            expected, predicted = (
                {entity for entity in entities if entity[0].startswith(entity_type)}
                for entities in (expected_entities, predicted_entities)
            )
            return f"{200 * len(expected & predicted) / (len(expected) + len(predicted)):.2f}"

        correct_count = len(expected_entities & predicted_entities)
        precision = 100 * correct_count / len(predicted_entities)
        recall = 100 * correct_count / len(expected_entities)
        type_scores = ", ".join(
            f"{entity_type} {format_f1(entity_type)}" for entity_type in ("PER", "LOC", "ORG", "MISC")
        )
        print(
            f"{label}: F1 {format_f1()} "
            f"(P {precision:.1f}, R {recall:.1f} of {len(expected_entities)}); {type_scores}"
        )


@cache
def rank_units(text_directory: Path) -> list[MultiwordUnit]:
    corpus_paths = text_directory / "standard-sentences.txt", text_directory / "treebank-train.conllu"
    return hondarki.units(*corpus_paths, area="standard", min_frequency=1)


def compute_average_precision(scores: np.ndarray, is_relevant: np.ndarray) -> float:
    """Return the average precision. Items with equal `scores` get the precision at the last tied rank."""
    return float(np.mean([is_relevant[scores >= score].mean() for score in scores[is_relevant]]))


def evaluate_units(text_directory: Path) -> None:
    rows = read_table(text_directory / "noun-verb-classes.tsv", ["noun_lemma", "case", "verb", "class"])
    reference_ratings = {
        (
            row["noun_lemma"],
            UD_CASE_BY_LABEL.get(row["case"], row["case"].title()),
            row["verb"],
        ): IDIOMATICITY_BY_CLASS[row["class"]]
        for _, row in rows
    }
    for min_frequency in (1, 5):
        rated_units = [
            unit
            for unit in rank_units(text_directory)
            if unit[1:4] in reference_ratings and unit.frequency >= min_frequency
        ]
        ratings = np.array([reference_ratings[unit[1:4]] for unit in rated_units])
        print(
            f"{len(rated_units)} of {len(rows)} pairs seen {min_frequency}+ times; "
            f"by chance AP {np.mean(ratings > 0):.3f}"
        )
        for measure_name in MEASURE_NAMES:
            scores = np.array([getattr(unit, measure_name) for unit in rated_units])
            kendall_tau = kendalltau(scores, ratings).statistic
            average_precision = compute_average_precision(scores, ratings > 0)
            print(
                f"  {measure_name:10} tau-b {kendall_tau:6.3f}  AP id+col {average_precision:.3f}  "
                f"AP id {compute_average_precision(scores, ratings > 1):.3f}"
            )
    is_true_positive = [
        reference_ratings[unit[1:4]] > 0
        for unit in rank_units(text_directory)
        if unit.safe and unit[1:4] in reference_ratings
    ]
    print(
        f"Safe units: {sum(unit.safe for unit in rank_units(text_directory))}; "
        f"of {len(is_true_positive)} classed, {sum(is_true_positive)} are id or col"
    )


def evaluate_language_models(text_directory: Path) -> None:
    """Compare stem + ending models, trained on 90% of the text, with and without merged multiword units."""
    sentences = read_sentences(text_directory / "standard-sentences.txt")
    tokens_by_word = build_segmentation_table(chain.from_iterable(sentences))
    verbs_by_form: dict[str, set[str]] = {}
    for _, row in read_table(get_bundled_path("annotation", "units.tsv"), ["form", "verb"]):
        verbs_by_form.setdefault(row["form"], set()).add(row["verb"])
    analyze_word = cache(Analyzer().analyze_word)

    def segment_sentence(sentence: list[str], use_merged_units: bool) -> list[str]:
        tokens: list[str] = []
        for previous_word, word in zip(["", *sentence], sentence, strict=False):
            if (
                use_merged_units
                and previous_word in verbs_by_form
                and any(
                    analysis.lemma in verbs_by_form[previous_word] for analysis in analyze_word(word, False)
                )
            ):
                tokens[-len(tokens_by_word[previous_word]) :] = [
                    f"{previous_word}_{tokens_by_word[word][0]}",
                    *tokens_by_word[word][1:],
                ]
            else:
                tokens += tokens_by_word[word]
        return tokens

    for order in (3, 4):
        for label, use_merged_units in (("apart", False), ("joined", True)):
            segmented_sentences = [segment_sentence(sentence, use_merged_units) for sentence in sentences]
            counts = count_ngrams(
                [[tokens for index, tokens in enumerate(segmented_sentences) if index % 10]],
                order,
                chain.from_iterable(segmented_sentences),
            )
            evaluation = compute_perplexity(
                estimate_pruned_model(counts, np.ones((1, order)), None).build_automaton(),
                segmented_sentences[::10],
            )
            total_cost = math.log(evaluation.perplexity) * (evaluation.words + evaluation.sentences)
            word_perplexity = math.exp(total_cost / sum(len(sentence) + 1 for sentence in sentences[::10]))
            print(f"Order {order}, units {label}: perplexity {word_perplexity:.1f} a word")


def measure_speed(text_directory: Path) -> None:
    """Time the command on one core, including start-up. Word counts exclude punctuation."""
    dev_sentences = read_conllu(text_directory / "treebank-dev.conllu") + read_entity_jsonl(
        text_directory / "entities-dev.jsonl"
    )
    standard_sentences = (text_directory / "standard-sentences.txt").read_text("utf-8").split("\n")
    rows = read_table(text_directory / "western-standard.tsv", ["western"])
    with tempfile.TemporaryDirectory() as directory:
        for label, text in (
            ("one sentence", standard_sentences[0]),
            ("western sentences", "\n".join(row["western"] for _, row in rows)),
            ("both dev sets", format_sentences(dev_sentences)),
            ("standard sentences", "\n".join(standard_sentences[::2])),
        ):
            Path(directory, "in.txt").write_text(text, "utf-8")
            command = [sys.executable, "-m", "hondarki", "annotate", f"{directory}/in.txt", "--jobs", "1"]
            start_time = time.perf_counter()
            start_cpu_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
            wall_seconds = time.perf_counter() - start_time
            cpu_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start_cpu_seconds
            word_count = sum(not is_punctuation(word) for word in text.split())
            print(
                f"{label}: {word_count} words, {wall_seconds:.1f} s ({cpu_seconds:.1f} s of CPU), "
                f"{word_count / cpu_seconds:,.0f} words a CPU second"
            )
        western_splits = [[row["western"] for _, row in rows[offset::2]] for offset in (0, 1)]
        Path(directory, "first.txt").write_text("\n".join(western_splits[0]), "utf-8")
        for label, text in (
            ("both dev sets", format_sentences(dev_sentences)),
            ("western sentences", "\n".join(western_splits[1])),
        ):
            Path(directory, "in.txt").write_text(text, "utf-8")
            cpu_seconds = float(
                subprocess.check_output([sys.executable, "-c", WARM_CALL_SCRIPT], cwd=directory)
            )
            word_count = sum(not is_punctuation(word) for word in text.split())
            print(
                f"{label}, by the API after other text: {word_count} words, "
                f"{word_count / cpu_seconds:,.0f} a CPU second"
            )
    bundled_paths = [
        path
        for name in ("annotation", "names")
        for path in get_bundled_path(name).rglob("*")
        if path.is_file()
    ]
    print(f"Bundled models and lists: {sum(path.stat().st_size for path in bundled_paths) / 1e6:.1f} MB")


BENCHMARKS: dict[str, Callable[[Path], None]] = {
    "tags": evaluate_tagger,
    "western": evaluate_western_lemmas,
    "entities": evaluate_entities,
    "units": evaluate_units,
    "lm": evaluate_language_models,
    "speed": measure_speed,
}


def main(data_directory: str, *benchmark_names: str) -> None:
    gc.set_threshold(200_000)
    for name, run_benchmark in BENCHMARKS.items():
        if not benchmark_names or name in benchmark_names:
            run_benchmark(Path(data_directory, "text"))


if __name__ == "__main__":
    main(*sys.argv[1:])
