"""Benchmark the presets against faster-whisper.

Usage: python benchmarks/presets.py DATA [PART...]

Requires faster-whisper, transformers (to convert its model once), espeak-ng and asterisk-moh-opsound-g722.
The parts are speed, start, dialect, dialect-peer, precision, silence and confidence.
`calibrate` refits CONFIDENCE_WEIGHTS in hondarki_asr/recognition/confidence.py.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import mannwhitneyu

import hondarki
from hondarki_asr.audio import augment, read_audio, read_audio_info, tts, write_wav
from hondarki_asr.corpus import read_corpus
from hondarki_asr.models.store import load_model
from hondarki_asr.recognition import confidence
from hondarki_common.cache import get_cache_directory
from hondarki_common.files import write_atomically, write_text
from hondarki_common.processes import count_available_cores
from hondarki_common.tables import read_table
from hondarki_lexicon.phonology.g2p import get_pronunciations
from hondarki_lexicon.text.tokenizer import tokenize_text, tokenize_words
from hondarki_lexicon.text.verbalizer import verbalize_token

PRESETS = ("accurate", "fast")
SAMPLE_RATE = 16000


def get_corpus_path(data_directory, corpus_name="dev"):
    return data_directory / "speech" / f"basque-{corpus_name}" / "corpus.tsv"


def format_score(score):
    return f"WER {score.wer:.1f} ({score.interval[0]:.1f} to {score.interval[1]:.1f}, {score.words} words)"


@cache
def convert_whisper_model():
    from ctranslate2.converters import TransformersConverter

    model_directory = get_cache_directory("benchmarks") / "faster-whisper-large-v3-turbo"
    if not model_directory.is_dir():
        filenames = ["tokenizer.json", "preprocessor_config.json"]
        with write_atomically(model_directory) as temporary_path:
            converter = TransformersConverter(
                "openai/whisper-large-v3-turbo", copy_files=filenames, load_as_float16=True
            )
            converter.convert(str(temporary_path), quantization="int8")
    return str(model_directory)


def transcribe_with_whisper(utterances):
    """Yield each utterance's ID and faster-whisper hypothesis, without batching."""
    from faster_whisper import WhisperModel

    model = WhisperModel(
        convert_whisper_model(), "cpu", compute_type="int8", cpu_threads=count_available_cores()
    )
    for utterance in utterances:
        segments, _ = model.transcribe(read_audio(utterance.audio, SAMPLE_RATE), language="eu", beam_size=5)
        yield utterance.id, " ".join(segment.text for segment in segments)


def measure_whisper(utterances):
    convert_whisper_model()
    start_time = time.perf_counter()
    return dict(transcribe_with_whisper(utterances)), time.perf_counter() - start_time


def run_transcribe_command(*arguments):
    """Run `hondarki transcribe`. Return the hypotheses by ID, wall time in seconds and peak memory in GB."""
    start_time = time.perf_counter()
    command = [sys.executable, "-m", "hondarki", "transcribe", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        hypotheses = dict(line.rstrip("\n").split("\t") for line in process.stdout)
        _, exit_status, resource_usage = os.wait4(process.pid, 0)
    assert exit_status == 0
    return hypotheses, time.perf_counter() - start_time, resource_usage.ru_maxrss * 1024 / 1e9


def measure_speed(data_directory):
    """Time each preset as a command, including start-up, and faster-whisper from model loading onward."""
    utterances = read_corpus(get_corpus_path(data_directory))
    audio_seconds = sum(read_audio_info(utterance.audio).duration_seconds for utterance in utterances)
    # Use a worker process, because the measured commands inherit this process's peak memory.
    with ProcessPoolExecutor(1) as executor:
        hypotheses, baseline_seconds = executor.submit(measure_whisper, utterances).result()
    print(f"basque-dev, {audio_seconds:.0f} s, {count_available_cores()} cores")
    score_summary = format_score(hondarki.score(get_corpus_path(data_directory), hypotheses))
    print(f"faster-whisper: {score_summary}, {baseline_seconds:.1f} s")
    for preset in PRESETS:
        run_transcribe_command(utterances[0].audio, "--model", preset)
        hypotheses, wall_seconds, peak_memory_gb = run_transcribe_command(
            get_corpus_path(data_directory), "--model", preset
        )
        score_summary = format_score(hondarki.score(get_corpus_path(data_directory), hypotheses))
        print(
            f"{preset}: {score_summary}, {wall_seconds:.1f} s, "
            f"{baseline_seconds / wall_seconds:.1f} times as fast, {peak_memory_gb:.2f} GB"
        )


def measure_startup(data_directory):
    audio_path = min(
        read_corpus(get_corpus_path(data_directory)),
        key=lambda utterance: abs(read_audio_info(utterance.audio).duration_seconds - 5),
    ).audio
    for preset in PRESETS:
        _, wall_seconds, peak_memory_gb = [
            run_transcribe_command(audio_path, "--model", preset) for _ in range(2)
        ][1]
        print(f"{preset}, second call on a 5 s clip: {wall_seconds:.1f} s, {peak_memory_gb:.2f} GB")


def compare_precisions(data_directory):
    """Time inference at each numeric precision on the first five clips, excluding start-up."""
    clips = [
        read_audio(utterance.audio, SAMPLE_RATE)
        for utterance in read_corpus(get_corpus_path(data_directory))[:5]
    ]
    for preset in PRESETS:
        for precision in ("float32", "bfloat16", "int8"):
            with patch.dict(os.environ, HONDARKI_PRECISION=precision):
                model = load_model(preset)
            start_time = time.perf_counter()
            for clip in clips:
                model.compute_log_posteriors(clip)
            inverse_real_time_factor = sum(map(len, clips)) / SAMPLE_RATE / (time.perf_counter() - start_time)
            print(f"{preset}, {precision}: frame scores at {inverse_real_time_factor:.1f} times real time")


def synthesize_western_corpus(data_directory):
    """Synthesize the western dev sentences with held-out espeak-ng voices. Return the cached table's path."""
    table_path = get_cache_directory("benchmarks", "western") / "corpus.tsv"
    if not table_path.exists():
        rows = read_table(
            data_directory / "text" / "western-standard.tsv", ["split", "western", "standard"], []
        )
        voices, noise_rng = tts.generate_voices("test"), np.random.default_rng(0)
        lines = ["id\taudio\ttext\tspeaker"]
        tts.reset_synthesizer()
        for index, row in enumerate(row for _, row in rows if row["split"] == "dev"):
            pronunciations, variant_rng = [], random.Random(index)
            for token in tokenize_text(row["western"]):
                for word in tokenize_words((verbalize_token(token.text) or [token.word])[0]):
                    variants = get_pronunciations(word, is_western=True)
                    pronunciations.append(
                        variant_rng.choices(variants, [variant.probability for variant in variants])[0].phones
                    )
            voice = voices[index % len(voices)]
            samples = np.pad(
                tts.synthesize_speech(pronunciations, voice, SAMPLE_RATE, index), SAMPLE_RATE // 3
            )
            write_wav(
                table_path.with_name(f"{index}.wav"), augment.add_noise(samples, 30, noise_rng), SAMPLE_RATE
            )
            lines.append(f"{index}\t{index}.wav\t{' '.join(tokenize_words(row['standard']))}\t{voice.name}")
        write_text(table_path, "\n".join(lines) + "\n")
    return table_path


def evaluate_dialect_baseline(data_directory):
    """Score faster-whisper on the western corpus, caching each hypothesis in the corpus directory."""
    table_path = synthesize_western_corpus(data_directory)
    cache_path = table_path.with_name("faster-whisper.json")
    hypotheses = json.loads(cache_path.read_bytes()) if cache_path.exists() else {}
    if pending_utterances := [
        utterance for utterance in read_corpus(table_path) if utterance.id not in hypotheses
    ]:
        for utterance_id, hypothesis in transcribe_with_whisper(pending_utterances):
            hypotheses[utterance_id] = hypothesis
            write_text(cache_path, json.dumps(hypotheses))
    print(f"western (synthetic), faster-whisper: {format_score(hondarki.score(table_path, hypotheses))}")


LOG_POSTERIOR_CACHE = {}


def transcribe_with_cache(corpus_path, preset, **options):
    """Transcribe with each segment's log posteriors memoized. Not for timed benchmarks."""
    # Imported lazily, because the measured commands inherit this process's peak memory.
    from hondarki_asr.ctc.model import CtcModel

    def get_cached_log_posteriors(model, samples, compute_log_posteriors=CtcModel.compute_log_posteriors):
        if (cache_key := (preset, samples.tobytes())) not in LOG_POSTERIOR_CACHE:
            LOG_POSTERIOR_CACHE[cache_key] = compute_log_posteriors(model, samples)
        return LOG_POSTERIOR_CACHE[cache_key]

    with patch.object(CtcModel, "compute_log_posteriors", get_cached_log_posteriors):
        return hondarki.transcribe(corpus_path, model=preset, **options)


def evaluate_dialect_lexicon(data_directory):
    table_path = synthesize_western_corpus(data_directory)
    for label, corpus_path in (
        ("western (synthetic)", table_path),
        ("basque-dev", get_corpus_path(data_directory)),
    ):
        for preset in PRESETS:
            standard_score, western_score = (
                hondarki.score(corpus_path, transcribe_with_cache(corpus_path, preset, area=area))
                for area in ("standard", "western")
            )
            print(
                f"{label}, {preset}: standard lexicon {format_score(standard_score)}; "
                f"dialect lexicon {format_score(western_score)}; "
                f"{1 - western_score.wer / standard_score.wer:.0%} of the errors removed"
            )


def evaluate_non_speech(data_directory):
    """Print the words recognized in silence, noise and two music tracks that were held out of training."""
    rng, sample_count = np.random.default_rng(1), 60 * SAMPLE_RATE
    sample_times = np.arange(sample_count) / SAMPLE_RATE
    signals = {"silence": np.zeros(sample_count), "hum": 0.2 * np.sign(np.sin(2 * np.pi * 50 * sample_times))}
    for noise_color, spectral_slope in augment.SPECTRAL_SLOPE_BY_NOISE_COLOR.items():
        signals[noise_color] = 0.1 * augment.generate_noise(sample_count, rng, spectral_slope)
        signals[f"faint-{noise_color}"] = signals[noise_color] / 100
        signals[f"pulsing-{noise_color}"] = signals[noise_color] * np.sin(2 * np.pi * 2 * sample_times) ** 2
    for path in sorted(Path("/usr/share/asterisk/moh").glob("*.g722"))[3:]:
        signals[path.stem] = read_audio(path, SAMPLE_RATE)
    with tempfile.TemporaryDirectory() as directory:
        paths = [Path(directory, f"{name}.wav") for name in signals]
        for path, samples in zip(paths, signals.values(), strict=True):
            write_wav(path, samples, SAMPLE_RATE)
        for preset in PRESETS:
            insertions = {
                transcript.id: transcript.text
                for transcript in hondarki.transcribe(*paths, model=preset)
                if transcript.words
            }
            duration_minutes = sum(map(len, signals.values())) / SAMPLE_RATE / 60
            print(
                f"{preset}, {len(signals)} files, {duration_minutes:.0f} min without speech: "
                f"{insertions or 'no words'}"
            )


def iter_labeled_words(corpus_path, preset):
    """Yield each hypothesis word and whether it matches the reference."""
    references = {utterance.id: tokenize_words(utterance.text) for utterance in read_corpus(corpus_path)}
    for transcript in transcribe_with_cache(corpus_path, preset, confidence=True):
        edits = Levenshtein.editops(transcript.text.lower().split(), references[transcript.id])
        error_indices = {edit.src_pos for edit in edits if edit.tag != "insert"}
        yield from ((word, index not in error_indices) for index, word in enumerate(transcript.words))


def evaluate_confidence(data_directory):
    for corpus_name in ("dev", "course"):
        for preset in PRESETS:
            words, is_correct = zip(
                *iter_labeled_words(get_corpus_path(data_directory, corpus_name), preset), strict=True
            )
            confidences, is_correct = np.array([word.confidence for word in words]), np.array(is_correct)
            roc_auc = (
                mannwhitneyu(confidences[is_correct], confidences[~is_correct]).statistic
                / is_correct.sum()
                / (~is_correct).sum()
            )
            bin_indices = np.minimum(confidences * 5, 4).astype(int)
            calibration_error = np.abs(np.bincount(bin_indices, confidences - is_correct)).sum() / len(
                confidences
            )
            print(
                f"basque-{corpus_name}, {preset}: AUC {roc_auc:.3f}, "
                f"calibration error {calibration_error:.3f}"
            )


def fit_confidence_weights(data_directory):
    def attach_features(hypotheses, score_gaps):
        features = confidence.compute_confidence_features(hypotheses, score_gaps)
        return [
            word._replace(confidence=row) for word, row in zip(hypotheses[0].words, features, strict=True)
        ]

    with patch("hondarki_asr.recognition.batch_decoder.assign_confidences", attach_features):
        labeled_words = [
            pair for preset in PRESETS for pair in iter_labeled_words(get_corpus_path(data_directory), preset)
        ]
    features = np.array([word.confidence for word, _ in labeled_words])
    targets = np.array([2 * is_correct - 1 for _, is_correct in labeled_words])
    solution = minimize(
        lambda weights: weights @ weights / 2 - np.log(expit(targets * (features @ weights))).sum(),
        np.zeros(features.shape[1]),
    )
    print("CONFIDENCE_WEIGHTS =", solution.x.round(2).tolist())


BENCHMARKS = {
    "speed": measure_speed,
    "start": measure_startup,
    "dialect": evaluate_dialect_lexicon,
    "dialect-peer": evaluate_dialect_baseline,
    "precision": compare_precisions,
    "silence": evaluate_non_speech,
    "confidence": evaluate_confidence,
}

if __name__ == "__main__":
    for benchmark_name in sys.argv[2:] or BENCHMARKS:
        (BENCHMARKS | {"calibrate": fit_confidence_weights})[benchmark_name](Path(sys.argv[1]))
