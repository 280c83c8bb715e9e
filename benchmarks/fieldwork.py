"""Benchmark the correction workflow: python benchmarks/fieldwork.py DATA --work DIR [PART...]

`an4` requires Kaldi, which is installed from conda-forge. `profile` uses synthetic speech.
"""

import argparse
import os
import random
import subprocess
import sys
import time
import wave
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from pathlib import Path

import jiwer
import numpy as np
from against_kaldi import KaldiBenchmark, collect_phones, flatten_lexicon, run_hondarki
from kaldi_peer import SCALE_OPTIONS, KaldiRunner

import hondarki
from hondarki.experiments.synthetic import write_dialect_corpora, write_standard_corpus
from hondarki_asr.audio import augment, read_audio, write_wav
from hondarki_asr.corpus import read_corpus, write_corpus
from hondarki_asr.segmentation import vad
from hondarki_lexicon.formats import read_dictionary
from hondarki_lexicon.text.tokenizer import tokenize_words

SAMPLE_RATE, SNR_DB = 16000, 25
PROFILE_WORD_COUNT = 40


def compute_wer(references, hypotheses):
    return 100 * jiwer.wer(
        *([" ".join(tokenize_words(text)) for text in texts] for texts in (references, hypotheses))
    )


def measure_peak_megabytes(*arguments):
    command = [sys.executable, "-m", "hondarki", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, wait_status, resource_usage = os.wait4(process.pid, 0)
    assert wait_status == 0, command
    return resource_usage.ru_maxrss / 1024


def detect_speech_onset(samples):
    """Return the onset in seconds from the VAD alone, which does not affect the aligner's word boundaries."""
    is_speech = np.array([probability >= 0.5 for _, probability in vad._iter_speech_probabilities([samples])])
    return 0.032 * np.convolve(is_speech, np.ones(4), "valid").argmax()


class FieldworkBenchmark:
    def __init__(self, options):
        self.options, self.model = options, options.model
        self.data_directory, self.work_directory = options.data_directory.absolute(), options.work.absolute()
        self.work_directory.mkdir(parents=True, exist_ok=True)
        self.corpus_path = self.data_directory / "speech" / options.corpus / "corpus.tsv"
        self.utterances = read_corpus(self.corpus_path)

    @cached_property
    def concatenated_recording(self):
        """The path of a recording of all utterances, and the (start, end) seconds of each.

        The utterances are normalized to one RMS level, separated by 0.5 to 2 s, and mixed with pink noise.
        """
        rng, blocks, spans, sample_offset = np.random.default_rng(0), [], [], 0
        for utterance in self.utterances:
            samples = read_audio(utterance.audio, SAMPLE_RATE)
            pause_sample_count = rng.integers(SAMPLE_RATE // 2, 2 * SAMPLE_RATE)
            blocks += [np.zeros(pause_sample_count, np.float32), samples * np.float32(0.05 / samples.std())]
            start_offset = sample_offset + pause_sample_count
            sample_offset = start_offset + len(samples)
            spans.append((start_offset / SAMPLE_RATE, sample_offset / SAMPLE_RATE))
        speech = np.concatenate(blocks)
        noise = augment.generate_noise(len(speech), rng)
        recording_path = self.work_directory / "concatenated.wav"
        write_wav(recording_path, speech + noise * (0.05 / noise.std() / 10 ** (SNR_DB / 20)), SAMPLE_RATE)
        return recording_path, spans

    def benchmark_long_form_transcription(self):
        references = [utterance.text for utterance in self.utterances]
        transcripts = hondarki.transcribe(self.corpus_path, model=self.model)
        segmented_wer = compute_wer(references, [transcript.text for transcript in transcripts])
        long_form_transcript = hondarki.transcribe(self.concatenated_recording[0], model=self.model)[0]
        long_form_wer = compute_wer([" ".join(references)], [long_form_transcript.text])
        print(f"WER on the clips {segmented_wer:.1f}, joined {long_form_wer:.1f}")

    def benchmark_memory(self):
        """Measure peak memory on files that repeat `concatenated_recording`, padded with its noise."""
        speech = read_audio(self.concatenated_recording[0], SAMPLE_RATE)
        rng, peak_megabytes = np.random.default_rng(1), {}
        noise = augment.generate_noise(60 * SAMPLE_RATE, rng)
        noise *= 0.05 / noise.std() / 10 ** (SNR_DB / 20)
        run_hondarki("transcribe", self.utterances[0].audio, "--model", self.model)
        for minutes, copy_count in ((10, 1), (180, self.options.copy_count)):
            recording_path = self.work_directory / f"{minutes}.wav"
            with wave.open(str(recording_path), "wb") as stream:
                stream.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
                padding_sample_count = minutes * 60 * SAMPLE_RATE // copy_count - len(speech)
                noise_block_count, remainder_sample_count = divmod(padding_sample_count, len(noise))
                for block in [
                    speech,
                    *[noise] * noise_block_count,
                    noise[:remainder_sample_count],
                ] * copy_count:
                    stream.writeframes((block.clip(-1, 1) * 32767).astype("<i2").tobytes())
            reference = " ".join([utterance.text for utterance in self.utterances] * copy_count)
            recording_path.with_suffix(".txt").write_text(reference, "utf-8")
            for command in ("transcribe", "align"):
                peak_megabytes[command, minutes] = measure_peak_megabytes(
                    command, recording_path, "--model", self.model
                )
            recording_path.unlink()
        for command in ("transcribe", "align"):
            speech_minutes = self.options.copy_count * len(speech) / SAMPLE_RATE / 60
            print(
                f"{command}: {peak_megabytes[command, 10]:.0f} MB for 10 min, "
                f"{peak_megabytes[command, 180]:.0f} MB for 3 h ({speech_minutes:.0f} min of speech)"
            )

    def corrupt_transcript(self, seed):
        """Delete two sentences, and substitute other Basque words for 10% of the remaining words.

        Return the words by sentence index, the deleted indices and the substituted (sentence, word) indices.
        """
        rng = random.Random(seed)
        substitute_words = tokenize_words(
            (self.data_directory / "text/standard-sentences.txt").read_text("utf-8")[:200_000]
        )
        deleted_indices = rng.sample(range(len(self.utterances)), 2)
        sentences = {
            sentence_index: tokenize_words(utterance.text)
            for sentence_index, utterance in enumerate(self.utterances)
            if sentence_index not in deleted_indices
        }
        word_positions = [
            (sentence_index, word_index)
            for sentence_index, words in sentences.items()
            for word_index in range(len(words))
        ]
        substituted_positions = rng.sample(word_positions, round(len(word_positions) / 10))
        for sentence_index, word_index in substituted_positions:
            sentences[sentence_index][word_index] = rng.choice(
                [
                    word
                    for word in rng.sample(substitute_words, 9)
                    if word != sentences[sentence_index][word_index]
                ]
            )
        return sentences, deleted_indices, set(substituted_positions)

    def benchmark_approximate_alignment(self):
        recording_path, spans = self.concatenated_recording
        reference_alignments = hondarki.align(self.corpus_path, model=self.model)
        reference_onsets = {
            "the clips' own alignment": [alignment.words[0].start for alignment in reference_alignments],
            "the voice detector's onsets": [
                detect_speech_onset(read_audio(utterance.audio, SAMPLE_RATE)) for utterance in self.utterances
            ],
        }
        onset_errors = {label: [] for label in reference_onsets}
        flagged_fractions, true_positives, false_positives = [], [], []
        for seed in range(self.options.seeds):
            sentences, deleted_indices, substituted_positions = self.corrupt_transcript(seed)
            # Capitalization marks the first word of each sentence.
            text = " ".join(" ".join(words).capitalize() + "." for words in sentences.values())
            recording_path.with_suffix(".txt").write_text(text, "utf-8")
            (alignment,) = hondarki.align(recording_path, model=self.model)
            unspoken_flags = [flag for flag in alignment.flags if flag.kind == "unspoken"]
            unspoken_words = [
                (flag.start, None) for flag in unspoken_flags for _ in tokenize_words(flag.text)
            ]
            timed_words = sorted(
                [(word.start, word) for word in alignment.words] + unspoken_words,
                key=lambda timed_word: (timed_word[0], bool(timed_word[1])),
            )
            word_positions = (
                (sentence_index, word_index)
                for sentence_index, words in sentences.items()
                for word_index in range(len(words))
            )
            token_counts = [
                len(tokenize_words(word.dialect if word and not word.phones else "x"))
                for _, word in timed_words
            ]
            for (sentence_index, word_index), (_, word) in zip(
                word_positions, np.repeat(np.array(timed_words, object), token_counts, 0), strict=True
            ):
                is_substituted = (sentence_index, word_index) in substituted_positions
                (true_positives if is_substituted else false_positives).append(not (word and word.phones))
                for label, onsets in reference_onsets.items() if word_index == 0 else ():
                    onset_errors[label].append(
                        abs(word.start - spans[sentence_index][0] - onsets[sentence_index])
                        if word
                        else np.inf
                    )
            for sentence_index in deleted_indices:
                reference_words = reference_alignments[sentence_index].words
                start_seconds = spans[sentence_index][0] + reference_words[0].start
                end_seconds = spans[sentence_index][0] + reference_words[-1].end
                flagged_seconds = sum(
                    max(min(end_seconds, flag.end) - max(start_seconds, flag.start), 0)
                    for flag in alignment.flags
                )
                flagged_fractions.append(flagged_seconds / (end_seconds - start_seconds))
        for label, errors in onset_errors.items():
            is_within_tolerance = np.array(errors) <= 0.2
            min_accuracy = is_within_tolerance.reshape(self.options.seeds, -1).mean(axis=1).min()
            print(
                f"Starts within 200 ms of {label}: {is_within_tolerance.mean():.1%} of {len(errors)} "
                f"(worst {min_accuracy:.1%})"
            )
        detected_count = sum(fraction > 0.5 for fraction in flagged_fractions)
        print(
            f"Missing sentences flagged: {detected_count} of {len(flagged_fractions)}, "
            f"each for at least {min(flagged_fractions):.0%}"
        )
        print(
            f"Flagged: {np.mean(true_positives):.0%} of wrong words, "
            f"{np.mean(false_positives):.1%} of right ones"
        )

    def benchmark_an4_alignment(self):
        """Train both systems on AN4's training set, and align all of AN4 from WAV files."""
        kaldi_benchmark = KaldiBenchmark(self.options)
        source_directory, output_directory = self.data_directory / "speech/an4", self.work_directory / "an4"
        output_directory.mkdir(exist_ok=True)
        datasets = {}
        for dataset in ("train", "test"):
            source_utterances = read_corpus(source_directory / f"{dataset}.tsv")
            datasets[dataset] = [
                replace(utterance, audio=output_directory / f"{utterance.id}.wav")
                for utterance in source_utterances
            ]
            for source_utterance, wav_utterance in zip(source_utterances, datasets[dataset], strict=True):
                if not wav_utterance.audio.exists():
                    write_wav(
                        wav_utterance.audio, read_audio(source_utterance.audio, SAMPLE_RATE), SAMPLE_RATE
                    )
        all_utterances = datasets["train"] + datasets["test"]
        lexicon = read_dictionary(source_directory / "an4.dic")
        write_corpus(output_directory / "train.tsv", datasets["train"])
        write_corpus(output_directory / "all.tsv", all_utterances)
        kaldi, train_kaldi = kaldi_benchmark.create_kaldi_trainer(
            "kaldi-an4", datasets["train"], lexicon, SAMPLE_RATE, (500, 4000)
        )
        if not (kaldi.work_directory / "sat/alimdl").exists():
            train_kaldi()
        if not (output_directory / "model").exists():
            hondarki.train(
                output_directory / "train.tsv", output_directory / "model", source_directory / "an4.dic"
            )
        core_count = len(kaldi_benchmark.core_ids)
        kaldi = KaldiRunner(kaldi_benchmark.binary_directory, kaldi.work_directory, core_count)
        kaldi.prepare_phones(collect_phones(lexicon))
        word_to_id = kaldi.prepare_lexicon("lang", flatten_lexicon(lexicon))
        kaldi.prepare_data("all", all_utterances, tokenize_words)
        kaldi.encode_transcripts("all", word_to_id)

        def align_with_kaldi(use_fmllr):
            """Align as steps/align_fmllr.sh does if `use_fmllr`, else as steps/align_si.sh does."""
            kaldi.compute_features("all", SAMPLE_RATE)
            features = kaldi.build_feature_pipeline("all", "sat")
            adapted_features = kaldi.build_feature_pipeline("all", "sat", "all/trans")
            align_command = f"gmm-align-compiled {SCALE_OPTIONS} --beam=10 --retry-beam=40"
            pipeline = (
                "compile-train-graphs sat/tree sat/mdl lang/L.fst ark:all/text.JOB ark:all/fsts.JOB;"
                f"{align_command} sat/alimdl ark:all/fsts.JOB {features} ark:- |"
            )
            pipeline += use_fmllr * (
                "ali-to-post ark:- ark:- | weight-silence-post 0.0 1 sat/alimdl ark:- ark:- |"
                f"gmm-post-to-gpost sat/alimdl {features} ark:- ark:- | gmm-est-fmllr-gpost "
                f"--spk2utt=ark:all/spk2utt.JOB sat/mdl {features} ark,s,cs:- ark:all/trans.JOB;"
                f"{align_command} sat/mdl ark:all/fsts.JOB {adapted_features} ark:- |"
            )
            return kaldi.run_jobs(f"{pipeline} ali-to-phones --ctm-output sat/mdl ark:- -")

        def align_with_hondarki():
            return run_hondarki("align", output_directory / "all.tsv", "--model", output_directory / "model")

        align_with_hondarki()
        kaldi_benchmark.compare_run_times(
            "Aligning AN4, Kaldi in one pass",
            lambda: align_with_kaldi(False),
            align_with_hondarki,
            core_count,
        )
        kaldi_ctm, hondarki_tsv = kaldi_benchmark.compare_run_times(
            "Aligning AN4", lambda: align_with_kaldi(True), align_with_hondarki, core_count
        )
        phone_symbols, kaldi_spans = list(kaldi.phone_to_id), {}
        for key, _, start_seconds, duration_seconds, phone_id in map(str.split, kaldi_ctm.splitlines()):
            if phone_symbols[int(phone_id)].endswith(("_B", "_S")):
                kaldi_spans.setdefault(key, []).append([float(start_seconds), 0])
            if phone_symbols[int(phone_id)].endswith(("_E", "_S")):
                kaldi_spans[key][-1][1] = float(start_seconds) + float(duration_seconds)
        rows = (
            row for line in hondarki_tsv.splitlines()[1:] if (row := line.split("\t"))[-1] != "untranscribed"
        )
        boundary_errors = {"train": [], "test": []}
        test_ids = {utterance.id for utterance in datasets["test"]}
        for (utterance_id, speaker), utterance_rows in groupby(rows, key=lambda row: row[:2]):
            if f"{speaker}-{utterance_id}" not in kaldi_spans:
                print(f"Kaldi cannot align {utterance_id}")
                continue
            actual_spans = np.array([row[2:4] for row in utterance_rows], float)
            expected_spans = np.array(kaldi_spans[f"{speaker}-{utterance_id}"])
            has_same_shape = actual_spans.shape == expected_spans.shape
            boundary_errors["test" if utterance_id in test_ids else "train"] += [
                *(abs(actual_spans - expected_spans) if has_same_shape else expected_spans + np.inf)
            ]
        for label, errors in (
            ("all", boundary_errors["train"] + boundary_errors["test"]),
            ("test speakers", boundary_errors["test"]),
        ):
            is_within_tolerance = np.array(errors) < 0.0305
            print(
                f"Within 30 ms of Kaldi's, {label}: {is_within_tolerance.mean():.1%} of boundaries; "
                f"both ends of {is_within_tolerance.all(axis=1).mean():.1%} of {len(errors)} words"
            )

    def benchmark_area_identification(self):
        """Profile trials of 40 isolated words from one test voice, given only their standard forms."""
        output_directory = self.work_directory / "basque"
        if not (output_directory / "test.tsv").exists():
            write_dialect_corpora(output_directory, adaptation_count=0, dev_count=0)
        if not (output_directory / "model").exists():
            write_standard_corpus(output_directory)
            hondarki.train(output_directory / "train.tsv", output_directory / "model")
        for model, trial_count in ((output_directory / "model", 7), (self.model, 2)):
            trial_utterances, expected_areas = [], {}
            for voice, voice_utterances in groupby(
                read_corpus(output_directory / "test.tsv"), key=lambda utterance: utterance.speaker
            ):
                for index, utterance in zip(
                    range(trial_count * PROFILE_WORD_COUNT), voice_utterances, strict=False
                ):
                    expected_areas[speaker := f"{voice}-{index // PROFILE_WORD_COUNT}"] = utterance.area
                    trial_utterances.append(replace(utterance, speaker=speaker, area="", dialect_text=""))
            write_corpus(output_directory / "trials.tsv", trial_utterances)
            profiles = hondarki.profile(output_directory / "trials.tsv", model=model).speakers
            confusions = [
                f"{expected_areas[profile.speaker]} as {profile.area}"
                for profile in profiles
                if profile.area != expected_areas[profile.speaker]
            ]
            print(
                f"Profile, {Path(model).name}: right in {len(profiles) - len(confusions)} of {len(profiles)}",
                *confusions,
                sep="; ",
            )

    def benchmark_adaptation(self):
        utterances = read_corpus(self.data_directory / "speech/basque-course/corpus.tsv")
        split_index = round(2 * len(utterances) / 3)
        write_corpus(held_out_path := self.work_directory / "held-out.tsv", utterances[split_index:])
        write_corpus(self.work_directory / "transcribed.tsv", utterances[:split_index])
        write_corpus(
            self.work_directory / "untranscribed.tsv",
            [replace(utterance, text="") for utterance in utterances[:split_index]],
        )

        def evaluate_model(model):
            return compute_wer(
                [utterance.text for utterance in utterances[split_index:]],
                [transcript.text for transcript in hondarki.transcribe(held_out_path, model=model)],
            )

        baseline_wer = evaluate_model(self.model)
        for dataset in ("transcribed", "untranscribed"):
            model_directory = self.work_directory / f"{dataset}-{time.time_ns()}"
            start_time = time.perf_counter()
            report = run_hondarki(
                "adapt",
                self.work_directory / f"{dataset}.tsv",
                "--model",
                self.model,
                "--out",
                model_directory,
            ).strip()
            elapsed_seconds = time.perf_counter() - start_time
            print(
                f"{dataset}, {elapsed_seconds:.0f} s: last third's WER {baseline_wer:.1f} -> "
                f"{evaluate_model(model_directory):.1f}\n{report}"
            )


PARTS = {
    "joined": FieldworkBenchmark.benchmark_long_form_transcription,
    "memory": FieldworkBenchmark.benchmark_memory,
    "loose": FieldworkBenchmark.benchmark_approximate_alignment,
    "an4": FieldworkBenchmark.benchmark_an4_alignment,
    "profile": FieldworkBenchmark.benchmark_area_identification,
    "adapt": FieldworkBenchmark.benchmark_adaptation,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, metavar="DATA", help="A data directory (docs/data.md).")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--model", default="fast")
    parser.add_argument("--corpus", default="basque-dev")
    parser.add_argument("--kaldi", type=Path, help="The prefix of an existing Kaldi installation.")
    parser.add_argument("--repeats", type=int, default=3, help="The number of runs per timing.")
    parser.add_argument("--seeds", type=int, default=3, help="The number of corrupted transcripts.")
    parser.add_argument(
        "--times",
        dest="copy_count",
        type=int,
        default=33,
        help="The number of copies of the corpus in the three-hour recording.",
    )
    options = parser.parse_intermixed_args()
    benchmark = FieldworkBenchmark(options)
    for part in options.parts or PARTS:
        PARTS[part](benchmark)


if __name__ == "__main__":
    main()
