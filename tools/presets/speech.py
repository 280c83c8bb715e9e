"""The presets' training speech: each source yields (speaker, phone labels, 16 kHz samples)."""

import gzip
import re
from collections.abc import Iterator
from itertools import count, cycle
from pathlib import Path

import diphones
import numpy as np
from labels import predict_phone_labels

from hondarki_asr.audio import Samples, augment, read_audio, tts
from hondarki_asr.corpus import read_corpus, read_utterance_samples
from hondarki_asr.segmentation.vad import VAD_SAMPLE_RATE, trim_silence
from hondarki_common.files import read_lines
from hondarki_lexicon.phonology.g2p import get_pronunciations
from hondarki_lexicon.text.tokenizer import tokenize_words

Clip = tuple[str, list[str], Samples]
ASTERISK_DIRECTORY = Path("/usr/share/asterisk")

# Augmentation so that the CTC head is trained on every dialect phone. These are not the dialect rules.
_RESPELLINGS = {
    r"ia(?=[kn]?$|r)": ["idxe", "idxa", "ixe", "ixa", "ie"],
    r"(?<=..)ea(?=[kn]?$|r)": ["ia", "ie"],
    r"(?<=..)[ou]a(?=[kn]?$|r)": ["ua", "ue"],
    r"(?<=[iu].)a(?=k?$)": ["e"],
    r"(?<=i)t(?=[aeou])": ["tt", "tx", "t", "t"],
    r"(?<=i[ln])d": ["dd"],
    r"^j": ["dx", "j"],
}


def load_music(use_held_out: bool = False) -> list[Samples]:
    """Load Asterisk's music on hold. The last two tracks are held out for the benchmark."""
    paths = sorted((ASTERISK_DIRECTORY / "moh").glob("*.g722"))
    return [read_audio(path, VAD_SAMPLE_RATE) for path in (paths[3:] if use_held_out else paths[:3])]


def iter_common_voice_clips(data_directory: Path, language: str) -> Iterator[Clip]:
    for utterance in read_corpus(data_directory / "speech" / "other-languages" / language / "corpus.tsv"):
        if labels := predict_phone_labels(utterance.text, language):
            yield (
                utterance.speaker,
                labels,
                trim_silence(read_utterance_samples(utterance, VAD_SAMPLE_RATE)).samples,
            )


def iter_asterisk_clips(language: str, rng: np.random.Generator) -> Iterator[Clip]:
    with gzip.open(
        f"/usr/share/doc/asterisk-core-sounds-{language}/core-sounds-{language}.txt.gz"
    ) as transcript_file:
        prompts = re.findall(
            r"^([\w/-]+): ([^\W\d][^\d\[(<*#\n]*)$", transcript_file.read().decode(), re.MULTILINE
        )
    for index in rng.permutation(len(prompts)):
        prompt_name, text = prompts[index]
        path = ASTERISK_DIRECTORY / "sounds" / language / f"{prompt_name}.g722"
        labels = predict_phone_labels(text.lower(), "es-419" if language == "es" else language)
        if labels and path.is_file() and not prompt_name.startswith(("letters", "phonetic")):
            samples = read_audio(path, VAD_SAMPLE_RATE)
            if 6 < len(labels) * VAD_SAMPLE_RATE / len(samples) < 20 and len(samples) < 12 * VAD_SAMPLE_RATE:
                yield f"asterisk-{language}", labels, samples


def sample_basque_sentences(
    data_directory: Path, rng: np.random.Generator
) -> Iterator[list[tuple[str, ...]]]:
    """Yield sentences as phones per word. 35% use dialect phones, and 10% are truncated to 1 or 2 words."""
    lines = read_lines(data_directory / "text" / "standard-sentences.txt")
    for index in rng.permutation(len(lines)):
        spellings, is_western = tokenize_words(lines[index][1]), rng.random() < 0.35
        if not spellings or not all(re.fullmatch("[a-zñ]+", spelling) for spelling in spellings):
            continue
        pronunciations = []
        for spelling in spellings[: rng.integers(1, 3)] if rng.random() < 0.1 else spellings:
            for pattern, replacements in _RESPELLINGS.items() if is_western else ():
                spelling = re.sub(pattern, str(rng.choice(replacements)), spelling)
            variants = get_pronunciations(spelling, is_western)
            weights = np.array([variant.probability for variant in variants])
            pronunciations += [variants[rng.choice(len(variants), p=weights / weights.sum())].phones]
            pronunciations += [()] * (rng.random() < 0.04)
        yield pronunciations


def _flatten_phones(sentence: list[tuple[str, ...]]) -> list[str]:
    return [phone for word in sentence for phone in word]


def _pad_with_silence(samples: Samples, rng: np.random.Generator) -> Samples:
    return np.pad(samples, rng.integers(0, VAD_SAMPLE_RATE // 3, 2))


def iter_espeak_clips(data_directory: Path, rng: np.random.Generator) -> Iterator[Clip]:
    tts.reset_synthesizer()
    voices = cycle(tts.generate_voices("train", 300))
    for seed, voice, sentence in zip(count(), voices, sample_basque_sentences(data_directory, rng)):
        samples = tts.synthesize_speech(sentence, voice, VAD_SAMPLE_RATE, seed)
        yield f"espeak-{voice.variant}", _flatten_phones(sentence), _pad_with_silence(samples, rng)


def iter_festival_clips(data_directory: Path, rng: np.random.Generator) -> Iterator[Clip]:
    sentences = sample_basque_sentences(data_directory, rng)
    for voice in cycle(diphones.VOICES):
        batch = [next(sentences) for _ in range(36 if voice.startswith("czech") else 24)]
        batch = [sentence for sentence in batch if diphones.can_synthesize(voice, sentence)]
        for sentence, samples in zip(
            batch, diphones.synthesize_sentences(voice, batch, VAD_SAMPLE_RATE, rng), strict=True
        ):
            if samples is not None:
                yield voice, _flatten_phones(sentence), _pad_with_silence(samples, rng)


def iter_non_speech_clips(rng: np.random.Generator) -> Iterator[Clip]:
    """Yield clips of music and amplitude-modulated noise, with empty labels."""
    music_tracks = load_music()
    while True:
        sample_count = int(rng.integers(VAD_SAMPLE_RATE, 5 * VAD_SAMPLE_RATE))
        track = music_tracks[rng.integers(len(music_tracks))]
        start_index = rng.integers(len(track) - sample_count)
        yield "music", [], track[start_index : start_index + sample_count]
        envelope = np.interp(
            np.arange(sample_count), np.linspace(0, sample_count, 12), rng.random(12) ** rng.integers(6)
        )
        yield (
            "noise",
            [],
            (augment.generate_noise(sample_count, rng, rng.uniform(0, 2)) * envelope / 10).astype(np.float32),
        )
