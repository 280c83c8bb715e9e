"""Basque speech synthesis with Festival's diphone voices, which concatenate recorded human speech.

Czech, Italian and Finnish together cover Basque's five vowels and most of its consonants. None contrasts
apical and laminal s, so these voices merge s and z, as western speakers do.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from hondarki_asr.audio import Samples, read_audio

_BASE_PHONE_MAP = {phone: phone for phone in "aeioupbtdkgfmnlrsj"} | {
    "B": "b",
    "D": "d",
    "G": "g",
    "s`": "s",
    "jj": "j",
}
_CZECH_PHONE_MAP = _BASE_PHONE_MAP | {
    "w": "u",
    "rr": "r",
    "S": "s~",
    "Z": "z~",
    "x": "ch",
    "ts": "c",
    "ts`": "c",
    "tS": "c~",
}
_CZECH_PHONE_MAP |= {"c": "t~", "gj": "d~", "J": "n~", "L": "l j", "B": "v"}
_ITALIAN_PHONE_MAP = _BASE_PHONE_MAP | {
    "w": "u",
    "j": "i",
    "rr": "r r",
    "S": "S",
    "Z": "Z",
    "ts": "ts",
    "ts`": "ts",
    "tS": "tS",
}
_ITALIAN_PHONE_MAP |= {"J": "J", "L": "L"}
_FINNISH_PHONE_MAP = _BASE_PHONE_MAP | {"w": "u", "j": "i", "rr": "r", "ts": "t s", "ts`": "t s", "B": "v"}

VOICES = {
    "czech_dita": (_CZECH_PHONE_MAP, 200),
    "czech_krb": (_CZECH_PHONE_MAP, 240),
    "czech_machac": (_CZECH_PHONE_MAP, 110),
    "czech_ph": (_CZECH_PHONE_MAP, 100),
    "lp_diphone": (_ITALIAN_PHONE_MAP, 200),
    "pc_diphone": (_ITALIAN_PHONE_MAP, 105),
    "suo_fi_lj_diphone": (_FINNISH_PHONE_MAP, 185),
    "hy_fi_mv_diphone": (_FINNISH_PHONE_MAP, 95),
}
"""For each voice, the map from Basque phones to its phone set, and its base pitch in hertz."""

_PHONE_DURATIONS_MS = {
    **dict.fromkeys(["a", "e", "o", "p", "t", "k"], 80),
    **dict.fromkeys(["s", "s`", "S", "Z", "x", "f", "rr", "J", "L", "c"], 95),
    **dict.fromkeys(["ts", "ts`", "tS"], 120),
    **dict.fromkeys(["B", "D", "G", "j", "w"], 50),
    "r": 35,
}


def can_synthesize(voice: str, words: list[tuple[str, ...]]) -> bool:
    return all(phone in VOICES[voice][0] for word in words for phone in word)


def _format_segments(voice: str, words: list[tuple[str, ...]], rng: np.random.Generator) -> str:
    """Return Festival segments with durations, pitch declination and one pitch accent per word."""
    phone_map, base_pitch_hz = VOICES[voice]
    base_pitch_hz, duration_scale = base_pitch_hz * rng.uniform(0.85, 1.2), rng.uniform(0.85, 1.3)
    segments = [f"(# 0.1 (0 {base_pitch_hz:.0f}))"]
    previous_phone = "#"
    for word_index, word in enumerate(words):
        if not word:
            previous_phone = "#"
            segments.append(f"(# {rng.uniform(0.1, 0.4):.3f})")
        vowel_indices = [index for index, phone in enumerate(word) if phone in "aeiou"]
        stress_index = (
            vowel_indices[rng.integers(2) if len(vowel_indices) < 3 else 1]
            if len(vowel_indices) > 1
            else None
        )
        for phone_index, phone in enumerate(word):
            duration_seconds = (
                _PHONE_DURATIONS_MS.get(phone, 68) / 1000 * duration_scale * rng.lognormal(0, 0.13)
            )
            duration_seconds *= 1.5 if word_index == len(words) - 1 and phone_index >= len(word) - 2 else 1
            pitch_hz = (
                base_pitch_hz
                * (1.1 - 0.25 * word_index / len(words))
                * rng.normal(1.15 if phone_index == stress_index else 1, 0.03)
            )
            pitch_target = (
                f"({duration_seconds / 2:.3f} {pitch_hz:.0f})" if phone_index in vowel_indices else ""
            )
            voice_phones = phone_map[phone].split()
            diphone = {previous_phone, voice_phones[0]}
            if phone_map is _CZECH_PHONE_MAP and "i" in diphone and diphone <= set("aeiou"):
                segments.append("(j 0.025)")  # Czech has no diphone for i adjacent to another vowel.
            previous_phone = voice_phones[-1]
            segments += [
                f"({voice_phone} {duration_seconds / len(voice_phones):.3f} {pitch_target})"
                for voice_phone in voice_phones
            ]
    return " ".join([*segments, f"(# 0.1 (0.1 {base_pitch_hz * 0.8:.0f}))"])


def synthesize_sentences(
    voice: str, sentences: list[list[tuple[str, ...]]], sample_rate: int, rng: np.random.Generator
) -> list[Samples | None]:
    """Return each sentence's samples, or None if `voice` lacks one of its diphones."""
    with tempfile.TemporaryDirectory() as directory:
        script_lines = [f"(voice_{voice})"]
        for index, words in enumerate(sentences):
            utterance = f"(utt.synth (Utterance Segments ({_format_segments(voice, words, rng)})))"
            script_lines.append(f'(format stderr "@@")(utt.save.wave {utterance} "{index}.wav" \'riff)')
        process = subprocess.run(
            ["festival", "--pipe"],
            input="\n".join(script_lines).encode(),
            capture_output=True,
            cwd=directory,
            check=True,
        )
        sentence_logs = process.stderr.split(b"@@")[1:]
        return [
            None
            if b"default diphone" in sentence_log
            else read_audio(Path(directory, f"{index}.wav"), sample_rate)
            for index, sentence_log in enumerate(sentence_logs)
        ]
