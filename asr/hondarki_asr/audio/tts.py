"""Basque speech synthesis from SAMPA phones, using espeak-ng with randomized voices."""

# ruff: noqa: SIM905
import _ctypes
import ctypes
import ctypes.util
import random
import re
import threading
from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from hondarki_asr.audio import Samples, resample_audio
from hondarki_common.errors import HondarkiError, create_unknown_name_error

DatasetSplit = Literal["train", "dev", "test"]

ESPEAK_PHONES = {
    **{phone: phone for phone in "p b t d k g f m n l a e i o u s S ts tS c x B D j w T Z".split()},
    **{"s`": "z", "ts`": "tz", "gj": "J", "J": "n^", "L": "l^", "r": "*", "rr": "R2", "jj": "J^", "G": "Q"},
}
_VOWELS = frozenset("aeiou")

# espeak-ng's natural-sounding variants (no whispered or robotic ones). Near-duplicates share a split.
VOICE_VARIANTS_BY_SPLIT: dict[DatasetSplit, list[str]] = {
    "train": (
        "Alex Alicia Andy AnxiousAndy Denis Gene Gene2 Henrique Jacky Lee Marco Michael Nguyen Storm adam "
        "anika announcer aunty benjamin boris caleb croak david ed edward edward2 f1 f3 f5 grandma iven "
        "iven2 iven3 iven4 john kaukovalta klatt klatt2 klatt3 klatt4 linda m1 m3 m5 m7 m8 marcelo max "
        "norbert pablo paul quincy rob robert shelby zac "
    ).split(),
    "dev": ("Andrea Hugo f2 m4 michel sandro ").split(),
    "test": (
        "Annie Diogo Mario Mike antonio belinda f4 grandpa gustave m2 m6 miguel pedro steph travis victor "
    ).split(),
}


class Voice(NamedTuple):
    name: str
    variant: str
    words_per_minute: int = 160
    pitch: int = 50
    pitch_range: int = 50
    """From 0 to 100, like `pitch`."""
    vocal_tract_scale: float = 1.0
    """Divides every frequency; a value above 1 simulates a longer vocal tract."""


def generate_voices(split: DatasetSplit, voice_count: int | None = None, seed: int = 0) -> list[Voice]:
    """Return `voice_count` voices, by default one per variant. Splits share no variant, for any `seed`."""
    rng = random.Random(f"{split} {seed}")
    variants = rng.sample(VOICE_VARIANTS_BY_SPLIT[split], len(VOICE_VARIANTS_BY_SPLIT[split]))
    return [
        Voice(
            f"{split}{index + 1:02}",
            variants[index % len(variants)],
            words_per_minute=rng.randint(135, 195),
            pitch=rng.randint(25, 75),
            pitch_range=rng.randint(30, 80),
            vocal_tract_scale=rng.randint(94, 106) / 100,
        )
        for index in range(len(variants) if voice_count is None else voice_count)
    ]


def synthesize_speech(
    words: Sequence[Sequence[str]], voice: Voice, sample_rate: int = 16_000, seed: int = 0
) -> Samples:
    """Synthesize `words`, each a sequence of SAMPA phones. An empty word is a pause, as at a comma.

    `seed` slightly perturbs the speaking rate, pitch and stress, to simulate within-speaker variation.
    The output is noise-free, has a peak amplitude of 0.5 and has no leading or trailing silence.
    """
    rng = random.Random(seed)
    text = " ".join(f"[[{_format_espeak_phonemes(word, rng)}]]" if word else "," for word in words)
    espeak_parameters = {
        _ESPEAK_RATE: round(voice.words_per_minute * voice.vocal_tract_scale * rng.uniform(0.9, 1.1)),
        _ESPEAK_PITCH: min(max(voice.pitch + rng.randint(-8, 8), 0), 99),
        _ESPEAK_RANGE: voice.pitch_range,
    }
    with _ENGINE_LOCK:
        engine = _get_engine()
        pcm_samples = engine.synthesize_text(text, voice.variant, espeak_parameters)
    nonzero_indices = np.flatnonzero(pcm_samples)
    if not len(nonzero_indices):
        return np.zeros(0, np.float32)
    samples = resample_audio(
        pcm_samples[nonzero_indices[0] : nonzero_indices[-1] + 1] / np.float32(32768),
        round(engine.sample_rate / voice.vocal_tract_scale),
        sample_rate,
    )
    return samples * np.float32(0.5 / np.abs(samples).max())


def reset_synthesizer() -> None:
    """Reset the engine's state, which perturbs later waveforms, so that the next batch is reproducible."""
    with _ENGINE_LOCK:
        if _get_engine.cache_info().currsize and hasattr(_ctypes, "dlclose"):
            library = _get_engine().library
            _get_engine.cache_clear()
            library.espeak_Terminate()
            _ctypes.dlclose(library._handle)


def _format_espeak_phonemes(phones: Sequence[str], rng: random.Random) -> str:
    """Return `phones` in espeak-ng notation, stressing the second syllable or, less often, the penult."""
    for phone in phones:
        if phone not in ESPEAK_PHONES:
            raise create_unknown_name_error("phone", phone, ESPEAK_PHONES)
    vowel_indices = [index for index, phone in enumerate(phones) if phone in _VOWELS]
    stress_index = (
        vowel_indices[(1 if rng.random() < 0.7 else -2) if len(vowel_indices) > 2 else 0]
        if vowel_indices
        else None
    )
    # "|" distinguishes t + s from ts. "||" disables espeak-ng's palatalization of n and l after i.
    phoneme_string = "|".join(
        "'" * (index == stress_index) + ESPEAK_PHONES[phone] for index, phone in enumerate(phones)
    )
    return re.sub(r"(?<=[ij])\|(?=[nl]\|'?[aeiouwj])", "||", phoneme_string)


# From espeak-ng's speak_lib.h.
_ESPEAK_RATE, _ESPEAK_VOLUME, _ESPEAK_PITCH, _ESPEAK_RANGE = 1, 2, 3, 4
_ESPEAK_OUTPUT_SYNCHRONOUS, _ESPEAK_INITIALIZE_DONT_EXIT, _ESPEAK_UTF8_PHONEME_FLAGS = 2, 0x8000, 0x101
_SynthesisCallback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)
_ENGINE_LOCK = threading.Lock()
_find_library = cache(ctypes.util.find_library)


class _EspeakEngine:
    """espeak-ng as a shared library, since spawning its process costs more than synthesizing a word."""

    def __init__(self) -> None:
        library_name = _find_library("espeak-ng")
        if library_name is None:
            raise HondarkiError(
                "synthesizing speech needs espeak-ng. Install it, as with `apt install espeak-ng`."
            )
        self.library = ctypes.CDLL(library_name)
        self.sample_rate: int = self.library.espeak_Initialize(
            _ESPEAK_OUTPUT_SYNCHRONOUS, 1000, None, _ESPEAK_INITIALIZE_DONT_EXIT
        )
        if hasattr(self.library, "srand"):
            self.library.srand(1)  # Breath noise comes from the C library's RNG.
        self.variant = ""
        self.pcm_chunks: list[bytes] = []
        self.callback = _SynthesisCallback(self._receive_samples)
        self.library.espeak_SetSynthCallback(self.callback)

    def _receive_samples(self, buffer_address: int | None, sample_count: int, _events: int | None) -> int:
        if buffer_address:
            self.pcm_chunks.append(ctypes.string_at(buffer_address, 2 * sample_count))
        return 0

    def synthesize_text(self, text: str, variant: str, espeak_parameters: dict[int, int]) -> np.ndarray:
        if variant != self.variant:
            if self.library.espeak_SetVoiceByName(f"eu+{variant}".encode()):
                raise HondarkiError("espeak-ng has no Basque voice here. Install its data, espeak-ng-data.")
            self.variant = variant
        for parameter, value in {_ESPEAK_VOLUME: 70, **espeak_parameters}.items():
            self.library.espeak_SetParameter(parameter, value, 0)
        self.pcm_chunks = []
        text_bytes = text.encode()
        buffer_size = ctypes.c_size_t(len(text_bytes) + 1)
        self.library.espeak_Synth(text_bytes, buffer_size, 0, 1, 0, _ESPEAK_UTF8_PHONEME_FLAGS, None, None)
        return np.frombuffer(b"".join(self.pcm_chunks), np.int16)


_get_engine = cache(_EspeakEngine)
