"""Compare Hondarki's HMMs with Kaldi's: python benchmarks/against_kaldi.py DATA --work DIR [PART...]

Times are wall-clock times of entire processes, with compiled code and graphs cached. Both systems use the
same cores, environment, audio files and dictionary, and are tuned identically on speakers disjoint from the
test set. Runs alternate between the systems, and the median is reported. Kaldi is installed from conda-forge
with micromamba. The Basque speech is synthetic.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import time
from collections import Counter
from dataclasses import replace
from functools import cached_property, partial
from itertools import product
from pathlib import Path

import jiwer
from kaldi_peer import STAGES, KaldiRunner, install_kaldi

import hondarki
from hondarki.experiments.synthetic import write_dialect_corpora, write_standard_corpus
from hondarki_asr.audio import read_audio, write_wav
from hondarki_asr.corpus import read_corpus, write_corpus
from hondarki_asr.models.store import load_model
from hondarki_lexicon.builder import build_lexicon
from hondarki_lexicon.formats import read_dictionary, write_dictionary
from hondarki_lexicon.text.tokenizer import tokenize_words

AN4_LM_WEIGHTS = (9, 12, 16, 20, 25)
LM_WEIGHTS, BEAMS = (12, 17, 22), (5, 6, 7, 8, 9, 10, 11, 12, 13, 15)
WER_TOLERANCE = 0.3
"""Each decoder uses its narrowest beam whose dev WER is within this of the worse decoder's WER at beam 13."""
VOCABULARY_SIZE = 45_000


def compute_wer(utterances, hypotheses):
    return 100 * jiwer.wer(
        [" ".join(tokenize_words(utterance.text)) for utterance in utterances],
        [hypotheses.get(utterance.id, "").lower() for utterance in utterances],
    )


def index_by_utterance_id(utterances, kaldi_hypotheses):
    return {
        utterance.id: kaldi_hypotheses.get(f"{utterance.speaker}-{utterance.id}", "")
        for utterance in utterances
    }


def run_hondarki(*arguments):
    command = [sys.executable, "-m", "hondarki", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def transcribe_corpus(corpus_path, **options):
    return {transcript.id: transcript.text for transcript in hondarki.transcribe(corpus_path, **options)}


def flatten_lexicon(lexicon):
    return [
        (word.lower(), variant.probability, variant.phones)
        for word, variants in lexicon.items()
        for variant in variants
    ]


def collect_phones(lexicon):
    return {phone for _, _, phones in flatten_lexicon(lexicon) for phone in phones}


class KaldiBenchmark:
    def __init__(self, options):
        self.data_directory = options.data_directory.absolute()
        self.work_directory = options.work.absolute()
        self.repeat_count = options.repeats
        self.core_ids = sorted(os.sched_getaffinity(0))
        self.binary_directory = install_kaldi(options.kaldi or self.work_directory / "kaldi")

    def compare_run_times(self, label, kaldi_callback, hondarki_callback, core_count):
        """Print the median time of each callback, and return the last result of each."""
        os.sched_setaffinity(0, self.core_ids[:core_count])
        durations, last_results = ([], []), [None, None]
        for _, system_index in product(range(self.repeat_count), (0, 1)):
            start_time = time.perf_counter()
            last_results[system_index] = (kaldi_callback, hondarki_callback)[system_index]()
            durations[system_index].append(time.perf_counter() - start_time)
        os.sched_setaffinity(0, self.core_ids)
        kaldi_seconds, hondarki_seconds = map(statistics.median, durations)
        print(
            f"{label}, {core_count} core(s): Kaldi {kaldi_seconds:.2f} s, "
            f"Hondarki {hondarki_seconds:.2f} s, {kaldi_seconds / hondarki_seconds:.1f}x",
            flush=True,
        )
        return last_results

    def create_kaldi_trainer(self, directory_name, utterances, lexicon, sample_rate, model_size, phones=None):
        """Return a `KaldiRunner` and a function that trains all its stages from audio."""
        kaldi = KaldiRunner(self.binary_directory, self.work_directory / directory_name, len(self.core_ids))

        def train_kaldi():
            kaldi.prepare_data("train", utterances, tokenize_words)
            kaldi.compute_features("train", sample_rate)
            kaldi.prepare_phones(phones or collect_phones(lexicon))
            kaldi.encode_transcripts("train", kaldi.prepare_lexicon("lang", flatten_lexicon(lexicon)))
            for stage in STAGES:
                kaldi.train_stage(stage, *model_size)

        return kaldi, train_kaldi

    def benchmark_an4(self):
        source_directory, output_directory = self.data_directory / "speech/an4", self.work_directory / "an4"
        output_directory.mkdir(parents=True, exist_ok=True)
        datasets = {}
        for dataset in ("train", "test"):  # converted to WAV, which Kaldi reads without a pipe
            source_utterances = read_corpus(source_directory / f"{dataset}.tsv")
            datasets[dataset] = [
                replace(utterance, audio=output_directory / f"{utterance.id}.wav")
                for utterance in source_utterances
            ]
            for source_utterance, wav_utterance in zip(source_utterances, datasets[dataset], strict=True):
                write_wav(wav_utterance.audio, read_audio(source_utterance.audio, 16000), 16000)
        held_out_speakers = sorted({utterance.speaker for utterance in datasets["train"]})[::4]
        datasets["dev"] = [
            utterance for utterance in datasets["train"] if utterance.speaker in held_out_speakers
        ]
        datasets["train-subset"] = [
            utterance for utterance in datasets["train"] if utterance.speaker not in held_out_speakers
        ]
        for dataset, utterances in datasets.items():
            write_corpus(output_directory / f"{dataset}.tsv", utterances)
        dictionary_path, lm_path = source_directory / "an4.dic", source_directory / "an4.lm"

        def evaluate_stages(kaldi, training_dataset, dataset, lm_weights):
            """Return the WER at each of `lm_weights`, keyed by (stage, system)."""
            kaldi.prepare_data(dataset, datasets[dataset], tokenize_words)
            kaldi.compute_features(dataset, 16000)
            kaldi.compile_arpa_grammar("lang", lm_path)
            error_rates = {}
            for stage in STAGES:
                kaldi.compile_decoding_graph("lang", stage)
                kaldi.generate_lattices(dataset, "lang", stage)
                model = hondarki.train(
                    output_directory / f"{training_dataset}.tsv",
                    output_directory / stage,
                    dictionary_path,
                    stage=stage,
                ).model
                decoders = {
                    "Kaldi": lambda lm_weight: index_by_utterance_id(
                        datasets[dataset], kaldi.extract_best_paths(dataset, "lang", lm_weight)
                    ),
                    "Hondarki": lambda lm_weight, model=model: transcribe_corpus(
                        output_directory / f"{dataset}.tsv", model=model, lm=lm_path, lm_weight=lm_weight
                    ),
                }
                for system, decoder in decoders.items():
                    error_rates[stage, system] = {
                        lm_weight: compute_wer(datasets[dataset], decoder(lm_weight))
                        for lm_weight in lm_weights
                    }
            return error_rates

        create_trainer = partial(
            self.create_kaldi_trainer,
            lexicon=read_dictionary(dictionary_path),
            sample_rate=16000,
            model_size=(500, 4000),
        )
        kaldi, train_kaldi = create_trainer("kaldi-an4-subset", datasets["train-subset"])
        if not (kaldi.work_directory / "sat/alimdl").exists():
            train_kaldi()
        dev_error_rates = evaluate_stages(kaldi, "train-subset", "dev", AN4_LM_WEIGHTS)
        kaldi, train_kaldi = create_trainer("kaldi-an4", datasets["train"])
        model_directory = output_directory / "model"
        train_hondarki = partial(
            run_hondarki,
            "train",
            output_directory / "train.tsv",
            "--lexicon",
            dictionary_path,
            "--out",
            model_directory,
        )
        self.compare_run_times("Training on AN4", train_kaldi, train_hondarki, len(self.core_ids))
        for (stage, system), wer_by_weight in evaluate_stages(kaldi, "train", "test", AN4_LM_WEIGHTS).items():
            best_weight = min(AN4_LM_WEIGHTS, key=dev_error_rates[stage, system].get)
            wer_range = f"{min(wer_by_weight.values()):.1f} to {max(wer_by_weight.values()):.1f}"
            print(
                f"AN4 {stage}, {system}: WER {wer_by_weight[best_weight]:.1f} at weight {best_weight} "
                f"({wer_range} over all weights)"
            )
        default_wer = compute_wer(
            datasets["test"],
            transcribe_corpus(output_directory / "test.tsv", model=model_directory, lm=lm_path),
        )
        print(f"AN4, Hondarki with every default: WER {default_wer:.1f}", flush=True)

    @cached_property
    def basque_directory(self):
        output_directory = self.work_directory / "basque"
        if not (output_directory / "dev.tsv").exists():
            write_standard_corpus(output_directory)
            write_dialect_corpora(output_directory, adaptation_count=0)
        return output_directory

    def create_basque_trainer(self):
        utterances = read_corpus(self.basque_directory / "train.tsv")
        lexicon = build_lexicon(
            {word: None for utterance in utterances for word in tokenize_words(utterance.text)}, "standard"
        )
        write_dictionary(lexicon, "tsv", self.work_directory / "standard.tsv")
        return self.create_kaldi_trainer("kaldi-basque", utterances, lexicon, 8000, (1200, 10_000))

    def train_basque_model(self, stage, *options):
        """Train Hondarki with the final state and Gaussian counts of Kaldi's model for `stage`."""
        kaldi = KaldiRunner(self.binary_directory, self.work_directory / "kaldi-basque", 1)
        state_count, gaussian_count = kaldi.get_model_size(stage)
        arguments = (
            "--lexicon",
            self.work_directory / "standard.tsv",
            "--leaves",
            state_count,
            "--gaussians",
            gaussian_count,
            *options,
        )
        model_directory = self.work_directory / f"basque-{stage}"
        run_hondarki("train", self.basque_directory / "train.tsv", "--out", model_directory, *arguments)

    def benchmark_training(self):
        kaldi, train_kaldi = self.create_basque_trainer()
        train_hondarki = partial(self.train_basque_model, "sat")
        self.compare_run_times("Training on 2.5 h of Basque", train_kaldi, train_hondarki, len(self.core_ids))
        self.train_basque_model("tri", "--stage", "tri")
        self.prepare_task(kaldi, "words")
        test_utterances = read_corpus(self.basque_directory / "test.tsv")
        kaldi.prepare_data("test", test_utterances, tokenize_words)
        kaldi.compute_features("test", 8000)
        kaldi.compile_decoding_graph("words", "sat")
        kaldi.generate_lattices("test", "words", "sat")
        hypotheses = index_by_utterance_id(test_utterances, kaldi.extract_best_paths("test", "words", 17))
        kaldi_wer = compute_wer(test_utterances, hypotheses)
        options = {"lexicon": self.work_directory / "words.tsv", "words": self.basque_directory / "words.txt"}
        hypotheses = transcribe_corpus(
            self.basque_directory / "test.tsv", model=self.work_directory / "basque-sat", **options
        )
        hondarki_wer = compute_wer(test_utterances, hypotheses)
        print(
            f"  WER on isolated dialect words: Kaldi {kaldi_wer:.1f}, Hondarki {hondarki_wer:.1f}", flush=True
        )

    def prepare_task(self, kaldi, task):
        """Write one dictionary for both systems, without area weights and with untrained phones replaced."""
        if task == "words":
            lexicon = build_lexicon(
                (self.basque_directory / "words.txt").read_text(encoding="utf-8").split(), paper=True
            )
        else:
            lexicon = build_lexicon(
                (self.sentence_directory / "words.txt").read_text(encoding="utf-8").split(), "standard"
            )
        fallback_phones = load_model(self.work_directory / "basque-tri").pronunciation_model.fallback_phones
        lexicon = {
            word: [
                variant._replace(
                    phones=tuple(fallback_phones.get(phone, phone) for phone in variant.phones), by_area={}
                )
                for variant in variants
            ]
            for word, variants in lexicon.items()
        }
        write_dictionary(lexicon, "tsv", self.work_directory / f"{task}.tsv")
        kaldi.prepare_phones(collect_phones(read_dictionary(self.work_directory / "standard.tsv")))
        word_to_id = kaldi.prepare_lexicon(task, flatten_lexicon(lexicon))
        if task == "words":
            kaldi.compile_isolated_word_grammar(task, word_to_id)
        else:
            kaldi.compile_arpa_grammar(task, self.sentence_directory / "lm.arpa")

    @cached_property
    def sentence_directory(self):
        """A trigram LM over the most frequent standard words, and held-out sentences in unseen voices."""
        output_directory = self.work_directory / "sentences"
        if not (output_directory / "test.tsv").exists():
            lines = (
                (self.data_directory / "text/standard-sentences.txt").read_text(encoding="utf-8").splitlines()
            )
            ascii_sentences = sorted(
                {
                    " ".join(words)
                    for words in map(tokenize_words, lines)
                    if "".join(words).isalpha() and "".join(words).isascii()
                }
            )
            random.Random(0).shuffle(ascii_sentences)
            held_out_sentences, training_sentences = ascii_sentences[:4000], ascii_sentences[4000:]
            word_counts = Counter(word for sentence in training_sentences for word in sentence.split())
            vocabulary = dict(word_counts.most_common(VOCABULARY_SIZE))
            training_sentences, held_out_sentences = (
                [sentence for sentence in sentences if vocabulary.keys() >= set(sentence.split())]
                for sentences in (training_sentences, held_out_sentences)
            )
            output_directory.mkdir(exist_ok=True)
            (output_directory / "words.txt").write_text("\n".join(vocabulary), encoding="utf-8")
            (output_directory / "text.txt").write_text("\n".join(training_sentences), encoding="utf-8")
            hondarki.lm(
                output_directory / "text.txt",
                out=output_directory / "lm.arpa",
                words=output_directory / "words.txt",
            )
            write_standard_corpus(
                output_directory, 10, 8, sentences=held_out_sentences[:300], split_name="dev"
            )
            write_standard_corpus(
                output_directory, 100, 16, sentences=held_out_sentences[300:], split_name="test"
            )
        return output_directory

    def benchmark_decoding(self, task, corpus_directory, grammar_arguments):
        """Compare single-pass decoding of stored MFCCs with a triphone model."""
        if not (self.work_directory / "basque-tri").exists():
            self.benchmark_training()
        kaldi = KaldiRunner(self.binary_directory, self.work_directory / "kaldi-basque", 1)
        self.prepare_task(kaldi, task)
        start_time = time.perf_counter()
        kaldi.compile_decoding_graph(task, "tri")
        print(f"{task}: Kaldi's graph took {time.perf_counter() - start_time:.1f} s", flush=True)
        datasets = {dataset: read_corpus(corpus_directory / f"{dataset}.tsv") for dataset in ("dev", "test")}
        for dataset, utterances in datasets.items():
            kaldi.prepare_data(dataset, utterances, tokenize_words)
            kaldi.compute_features(dataset, 8000)
            features = kaldi.build_feature_pipeline(dataset, "tri")
            kaldi.run_jobs(f"copy-feats {features} ark:{dataset}/feats.JOB")
            hondarki.features(
                corpus_directory / f"{dataset}.tsv", out=self.work_directory / dataset, raw=True
            )
            (self.work_directory / dataset / "utt2spk").write_text(
                "".join(f"{utterance.id} {utterance.speaker}\n" for utterance in utterances)
            )

        def decode_with_kaldi(dataset, lm_weight, beam):
            command = f"gmm-decode-faster --acoustic-scale={1 / lm_weight} --beam={beam} --max-active=7000"
            output = kaldi.run_command(f"{command} tri/mdl {task}/tri.fst ark:{dataset}/feats.0 ark,t:-")
            return index_by_utterance_id(datasets[dataset], kaldi.parse_hypotheses(task, output))

        def decode_with_hondarki(dataset, lm_weight, beam):
            output = run_hondarki(
                "transcribe",
                self.work_directory / dataset,
                "--model",
                self.work_directory / "basque-tri",
                "--lexicon",
                self.work_directory / f"{task}.tsv",
                *grammar_arguments,
                "--no-adapt",
                "--jobs",
                1,
                "--lm-weight",
                lm_weight,
                "--beam",
                beam,
            )
            return dict(line.split("\t") for line in output.splitlines())

        start_time = time.perf_counter()
        decode_with_hondarki("dev", 17, 5)
        print(
            f"{task}: Hondarki's first run, with its graph, took {time.perf_counter() - start_time:.1f} s",
            flush=True,
        )
        decoders = (decode_with_kaldi, decode_with_hondarki)
        dev_error_rates = {
            decoder: {
                lm_weight: compute_wer(datasets["dev"], decoder("dev", lm_weight, 13))
                for lm_weight in LM_WEIGHTS
            }
            for decoder in decoders
        }
        target_wer = (
            max(min(wer_by_weight.values()) for wer_by_weight in dev_error_rates.values()) + WER_TOLERANCE
        )
        tuned_settings = {}
        for decoder, wer_by_weight in dev_error_rates.items():
            best_weight = min(wer_by_weight, key=wer_by_weight.get)
            narrowest_beam = next(
                beam
                for beam in BEAMS
                if compute_wer(datasets["dev"], decoder("dev", best_weight, beam)) <= target_wer
            )
            tuned_settings[decoder] = best_weight, narrowest_beam
        system_hypotheses = self.compare_run_times(
            f"Decoding {task}",
            *(partial(decoder, "test", *tuned_settings[decoder]) for decoder in decoders),
            core_count=1,
        )
        for system, decoder, hypotheses in zip(
            ("Kaldi", "Hondarki"), decoders, system_hypotheses, strict=True
        ):
            test_wer = compute_wer(datasets["test"], hypotheses)
            print(f"  {system}: WER {test_wer:.1f} at (weight, beam) {tuned_settings[decoder]}", flush=True)

    def benchmark_isolated_words(self):
        self.benchmark_decoding(
            "words", self.basque_directory, ("--words", self.basque_directory / "words.txt")
        )

    def benchmark_continuous_speech(self):
        self.benchmark_decoding(
            "continuous", self.sentence_directory, ("--lm", self.sentence_directory / "lm.arpa")
        )

    def benchmark_features(self):
        kaldi = KaldiRunner(self.binary_directory, self.work_directory / "kaldi-features", 1)
        corpus_path = self.basque_directory / "train.tsv"
        kaldi.prepare_data("train", read_corpus(corpus_path), tokenize_words)
        extract_with_hondarki = partial(
            run_hondarki, "features", corpus_path, "--raw", "--jobs", 1, "--out", self.work_directory / "mfcc"
        )
        options = "--use-energy=false --sample-frequency=8000"
        for label, dither in (("MFCCs of 2.5 h", 1), ("The same, with Kaldi's dither off", 0)):
            command = f"compute-mfcc-feats {options} --dither={dither} scp:train/wav.0 ark:train/mfcc.0"
            self.compare_run_times(
                label, partial(kaldi.run_command, command), extract_with_hondarki, core_count=1
            )


PARTS = {
    "an4": KaldiBenchmark.benchmark_an4,
    "training": KaldiBenchmark.benchmark_training,
    "words": KaldiBenchmark.benchmark_isolated_words,
    "continuous": KaldiBenchmark.benchmark_continuous_speech,
    "features": KaldiBenchmark.benchmark_features,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, metavar="DATA", help="a data directory (docs/data.md)")
    parser.add_argument("parts", nargs="*", default=tuple(PARTS), help=f"any of {', '.join(PARTS)}")
    parser.add_argument(
        "--work", type=Path, required=True, help="a directory for about 3 GB of files, which later runs reuse"
    )
    parser.add_argument("--kaldi", type=Path, help="the prefix of a conda environment with Kaldi installed")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_intermixed_args()
    benchmark = KaldiBenchmark(options)
    for part in options.parts:
        PARTS[part](benchmark)
