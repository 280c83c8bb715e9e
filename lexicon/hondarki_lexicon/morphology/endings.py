"""Inflectional ending tables, and the allomorph of an ending after each stem kind."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from hondarki_common.files import get_bundled_path
from hondarki_common.yaml_loader import read_yaml

VOWELS = "aeiou"

# Stem kinds. A consonant-final lemma has two stems, because a final r doubles only before a vowel.
STEM_KIND_A_FINAL = "a"
"""An a-final noun. The a merges with an ending's initial vowel, so it is stored as part of the ending."""
STEM_KIND_VOWEL = "vowel"
STEM_KIND_CONSONANT = "consonant"
"""A consonant-final stem before a vowel-initial ending."""
STEM_KIND_CLOSED = "closed"
"""A consonant-final stem before an empty or consonant-initial ending."""
STEM_KIND_VOICING = "voicing"
"""Like STEM_KIND_CLOSED, for final n and l, which voice a following stop."""

_FINAL_LETTER_BY_STEM_KIND = {
    STEM_KIND_A_FINAL: "a",
    STEM_KIND_VOWEL: "o",
    STEM_KIND_CONSONANT: "k",
    STEM_KIND_CLOSED: "k",
    STEM_KIND_VOICING: "n",
}
_OPTIONAL_LETTER_PATTERN = re.compile(r"\((\w)(?:/(\w))?\)")


class Ending(NamedTuple):
    morphemes: str
    """In the notation of endings.yaml, joined by "+"."""
    features: str


@cache
def _load_ending_tables() -> dict[str, list[list[str]]]:
    return read_yaml(get_bundled_path("morphology", "endings.yaml"))["tables"]


@cache
def get_ending_table(table_name: str) -> tuple[Ending, ...]:
    return tuple(dict.fromkeys(_iter_morpheme_sequences(table_name)))


def get_table_names() -> list[str]:
    """Return the names of the tables that attach directly to a stem, excluding continuation tables."""
    continuation_names = {row[2] for rows in _load_ending_tables().values() for row in rows if len(row) > 2}
    return [table_name for table_name in _load_ending_tables() if table_name not in continuation_names]


def _iter_morpheme_sequences(table_name: str) -> Iterator[Ending]:
    for morpheme, features, *continuation_names in _load_ending_tables()[table_name]:
        for continuation in (
            get_ending_table(continuation_names[0]) if continuation_names else [Ending("", "")]
        ):
            feature_by_name = {
                feature.split("=")[0]: feature for feature in f"{features} {continuation.features}".split()
            }
            yield Ending(
                "+".join(filter(None, (morpheme, continuation.morphemes))), " ".join(feature_by_name.values())
            )


@cache
def resolve_allomorphs(morphemes: str, stem_kind: str) -> str | None:
    """Return the allomorphs of `morphemes` after `stem_kind`, each prefixed with "+"; None if incompatible.

    After an a-final noun the result starts with that a, unless the ending's initial vowel replaces it.
    """
    form = _FINAL_LETTER_BY_STEM_KIND[stem_kind]

    def resolve_optional_letter(match: re.Match[str]) -> str:
        previous_letter, letter = form[-1], match[1]
        if match[2]:
            return match[2] if previous_letter in "nl" else letter
        is_required = {
            "e": previous_letter not in VOWELS,
            "r": previous_letter in VOWELS,
            "a": previous_letter != "a",
        }[letter]
        return letter if is_required else ""

    for morpheme in morphemes.split("+"):
        if letters := _OPTIONAL_LETTER_PATTERN.sub(resolve_optional_letter, morpheme):
            # The stem's a is retained only before the article, because dialect rules match on it.
            is_vowel_merged = form == "a" and letters[0] in VOWELS and morpheme != "a"
            form = (" " if is_vowel_merged else form) + "+" + letters
    if stem_kind == STEM_KIND_A_FINAL:
        return form.strip()
    is_vowel_initial = len(form) > 2 and form[2] in VOWELS
    return (
        form[1:]
        if stem_kind == STEM_KIND_VOWEL or is_vowel_initial == (stem_kind == STEM_KIND_CONSONANT)
        else None
    )


def adapt_morphemes_to_table(morphemes: str, table_name: str) -> str:
    """Replace a verbal noun's first morpheme with the -te or -tze of `table_name`; keep others unchanged."""
    if not table_name.startswith("root-"):
        return morphemes
    return "+".join([table_name.removeprefix("root-"), *morphemes.split("+")[1:]])


def join_morphemes(form: str) -> str:
    """Return the surface string of "+"-separated morphemes."""
    return form.replace("a+a", "a").replace("+", "")


@cache
def get_surface_endings(table_name: str, stem_kind: str) -> dict[str, tuple[Ending, ...]]:
    """Return the endings of `table_name`, grouped by their surface form after `stem_kind`."""
    endings_by_surface: dict[str, tuple[Ending, ...]] = {}
    for ending in get_ending_table(table_name):
        if (form := resolve_allomorphs(ending.morphemes, stem_kind)) is not None:
            endings_by_surface[join_morphemes(form)] = (
                *endings_by_surface.get(join_morphemes(form), ()),
                ending,
            )
    return endings_by_surface
