"""Synthetic corpora for the stem + ending experiment: standard training speech and dialect test words."""

import random
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hondarki.experiments.article_table import AREAS, get_dialect_spelling
from hondarki_asr.audio import augment, tts, write_wav
from hondarki_asr.audio.tts import DatasetSplit, Voice
from hondarki_asr.corpus import Utterance, write_corpus
from hondarki_common.errors import HondarkiError
from hondarki_common.files import get_bundled_path, write_text
from hondarki_common.progress import track_progress
from hondarki_common.tables import read_table
from hondarki_lexicon.phonology.g2p import pronounce_word
from hondarki_lexicon.text.tokenizer import tokenize_words

ARTICLE_WORD_FRACTION = 0.75
"""The fraction of the vocabulary that is nouns and adjectives with the article. The rest is unsegmented."""
MAX_VOCABULARY_SIZE = 4_800
_SPEAKER_COUNT = 2 * len(AREAS)
_PHRASE_LENGTHS = (1, 1, 1, 2, 3, 4, 6)


class VocabularyWord(NamedTuple):
    standard: str
    lemma: str = ""
    """Empty unless the word has the article."""


class RecordingConfig(NamedTuple):
    sample_rate: int = 8_000
    snr_range_db: tuple[float, float] = (10, 25)
    """Each recording's signal-to-noise ratio is sampled from this range."""
    seed: int = 0


def write_standard_corpus(
    output_directory: Path,
    duration_minutes: float = 150,
    voice_count: int = 50,
    recording_config: RecordingConfig = RecordingConfig(),  # noqa: B008
    sentences: Sequence[str] = (),
    split_name: DatasetSplit = "train",
) -> None:
    """Write `{split_name}.tsv` in that split's voices, from `sentences` or else non-test words."""
    rng = random.Random(recording_config.seed)
    texts = cycle(rng.sample(sentences, len(sentences))) if sentences else _iter_random_phrases(rng)
    utterances = []
    for voice in track_progress(
        tts.generate_voices(split_name, voice_count, recording_config.seed), "Synthesizing"
    ):
        synthesizer = _UtteranceSynthesizer(output_directory / split_name, voice, recording_config)
        while synthesizer.total_seconds < duration_minutes * 60 / voice_count:
            utterances.append(synthesizer.synthesize_utterance(next(texts)))
    write_corpus(output_directory / f"{split_name}.tsv", utterances)


def write_dialect_corpora(
    output_directory: Path,
    vocabulary_size: int = 4_700,
    test_count: int = 4_800,
    adaptation_count: int = 4_800,
    dev_count: int = 800,
    recording_config: RecordingConfig = RecordingConfig(),  # noqa: B008
) -> None:
    """Write `words.txt` and four corpora of isolated words, each of the given number of recordings.

    `test.tsv` has two unseen voices for each area, and `control.tsv` their standard forms of the same words.
    `adaptation.tsv` has those voices' dialect forms of words outside the vocabulary.
    `dev.tsv`, for tuning, is like the test with a separate set of voices.
    """
    rng = random.Random(recording_config.seed)
    vocabulary = select_vocabulary(vocabulary_size)
    write_text(output_directory / "words.txt", "".join(f"{word.standard}\n" for word in sorted(vocabulary)))
    test_voices = tts.generate_voices("test", _SPEAKER_COUNT, recording_config.seed)
    adaptation_words = (
        _load_bundled_words("spare") + _load_bundled_words("article") + _load_bundled_words("whole")
    )
    adaptation_words += [word for word in _load_bundled_words("other") if not word.standard.endswith("a")][
        :1_200
    ]
    adaptation_words = sorted(set(adaptation_words) - set(vocabulary))
    test_words = _sample_words(vocabulary, test_count, rng)
    corpora = {
        "test": (test_voices, test_words),
        "control": (test_voices, test_words),
        "adaptation": (test_voices, _sample_words(adaptation_words, adaptation_count, rng)),
        "dev": (
            tts.generate_voices("dev", _SPEAKER_COUNT, recording_config.seed),
            _sample_words(vocabulary, dev_count, rng),
        ),
    }
    for corpus_name, (voices, corpus_words) in corpora.items():
        utterances = []
        for voice_index, voice in enumerate(track_progress(voices, f"Synthesizing {corpus_name}")):
            synthesizer = _UtteranceSynthesizer(
                output_directory / corpus_name,
                voice,
                recording_config,
                "-adaptation" if corpus_name == "adaptation" else "",
            )
            area = AREAS[voice_index % len(AREAS)]
            for word in corpus_words[voice_index :: len(voices)]:
                if corpus_name == "control":
                    utterances.append(synthesizer.synthesize_utterance(word.standard))
                else:
                    spelling = get_dialect_spelling(*word, area)
                    utterance = synthesizer.synthesize_utterance(spelling)
                    utterances.append(
                        replace(utterance, text=word.standard, area=area, dialect_text=spelling)
                    )
        if utterances:
            write_corpus(output_directory / f"{corpus_name}.tsv", utterances)


def select_vocabulary(vocabulary_size: int) -> list[VocabularyWord]:
    """Return the most frequent words of each kind, in the proportion ARTICLE_WORD_FRACTION."""
    if vocabulary_size > MAX_VOCABULARY_SIZE:
        raise HondarkiError(
            f"the synthetic vocabulary has at most {MAX_VOCABULARY_SIZE} words, not {vocabulary_size}. "
            "Ask for fewer."
        )
    article_word_count = round(vocabulary_size * ARTICLE_WORD_FRACTION)
    return (
        _load_bundled_words("article")[:article_word_count]
        + _load_bundled_words("whole")[: vocabulary_size - article_word_count]
    )


@cache
def _load_bundled_words(word_kind: str) -> list[VocabularyWord]:
    rows = read_table(get_bundled_path("demo", "words.tsv"), ("word", "kind", "lemma"))
    return [VocabularyWord(row["word"], row["lemma"]) for _, row in rows if row["kind"] == word_kind]


def _sample_words(
    candidate_words: Sequence[VocabularyWord], word_count: int, rng: random.Random
) -> list[VocabularyWord]:
    """Sample `word_count` words, repeating none until `candidate_words` is exhausted."""
    return list(islice(_cycle_shuffled_words(candidate_words, rng), word_count))


def _cycle_shuffled_words(
    candidate_words: Sequence[VocabularyWord], rng: random.Random
) -> Iterator[VocabularyWord]:
    while True:
        yield from rng.sample(candidate_words, len(candidate_words))


def _iter_random_phrases(rng: random.Random) -> Iterator[str]:
    word_iterator = _cycle_shuffled_words(_load_bundled_words("other"), rng)
    while True:
        yield " ".join(word.standard for word in islice(word_iterator, rng.choice(_PHRASE_LENGTHS)))


class _UtteranceSynthesizer:
    """Synthesizes one speaker. The microphone response is fixed; noise and gain vary per recording."""

    def __init__(
        self, output_directory: Path, voice: Voice, recording_config: RecordingConfig, id_suffix: str = ""
    ):
        self.output_directory = output_directory.absolute() / voice.name
        self.voice = voice
        self.recording_config = recording_config
        self.id_prefix = voice.name + id_suffix
        self.microphone_seed = [recording_config.seed, zlib.crc32(voice.name.encode())]
        self.rng = np.random.default_rng([*self.microphone_seed, zlib.crc32(output_directory.name.encode())])
        self.utterance_count, self.total_seconds = 0, 0.0
        self.output_directory.mkdir(parents=True, exist_ok=True)
        tts.reset_synthesizer()

    def synthesize_utterance(self, text: str) -> Utterance:
        sample_rate, rng = self.recording_config.sample_rate, self.rng
        speech_samples = tts.synthesize_speech(
            [*map(_pronounce_word_cached, tokenize_words(text))],
            self.voice,
            sample_rate,
            int(rng.integers(1 << 31)),
        )
        speech_samples = augment.apply_random_equalization(
            speech_samples, sample_rate, np.random.default_rng(self.microphone_seed), gain_std_db=3
        )
        padded_samples = np.pad(
            speech_samples, tuple(rng.integers(sample_rate // 10, 3 * sample_rate // 10, 2))
        )
        # `snr_range_db` applies to the speech alone, so correct for the padding.
        snr_db = rng.uniform(*self.recording_config.snr_range_db) + 10 * np.log10(
            len(speech_samples) / len(padded_samples)
        )
        noisy_samples = augment.add_noise(
            padded_samples, snr_db, rng, augment.generate_noise(len(padded_samples), rng, rng.uniform(0, 1.5))
        )
        self.utterance_count += 1
        self.total_seconds += len(noisy_samples) / sample_rate
        utterance_id = f"{self.id_prefix}-{self.utterance_count:04}"
        audio_path = self.output_directory / f"{utterance_id}.wav"
        write_wav(
            audio_path,
            noisy_samples * np.float32(rng.uniform(0.2, 0.8) / np.abs(noisy_samples).max()),
            sample_rate,
        )
        return Utterance(utterance_id, audio_path, text, self.voice.name)


_pronounce_word_cached = cache(pronounce_word)
