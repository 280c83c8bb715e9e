"""Classes of the morpheme boundary between a stem and its ending.

A stem's final vowel varies with the ending, so a stem is split into a body and a tail, and the tail is
pronounced with the ending. Ending rules see the body only as a short left context: "iv" for lagun, "av" for
gizon. The v is a placeholder for any consonant, because Basque lacks it and no rule rewrites it.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from hondarki_lexicon.morphology.endings import (
    STEM_KIND_A_FINAL,
    STEM_KIND_CLOSED,
    STEM_KIND_CONSONANT,
    STEM_KIND_VOICING,
    STEM_KIND_VOWEL,
    VOWELS,
    adapt_morphemes_to_table,
    resolve_allomorphs,
)
from hondarki_lexicon.morphology.stems import Stem

STEM_TAILS = ("", "a", "e", "i", "o", "u", "ia")
_HIGH_VOWEL_PATTERN = re.compile("[iu][^aeiou]*$|[aeo](?:ñ|ll)$")
"""The i may have coalesced with a palatal consonant: gain -> gañ."""


class BoundaryClass(NamedTuple):
    """A class of stems that take the same endings with the same pronunciations."""

    table_name: str
    stem_kind: str
    """The kind of the western stem."""
    left_context: str
    stem_tail: str

    def format_name(self, standard_stem: Stem) -> str:
        """Return the class name, suffixed with the table and kind of `standard_stem` if they differ."""
        base_name = f"{self.table_name}:{self.left_context.replace('v', 'C')}{self.stem_tail}" + (
            "." if self.stem_kind in (STEM_KIND_CLOSED, STEM_KIND_VOICING) else ""
        )
        return (
            base_name
            if self[:2] == standard_stem[1:3]
            else f"{base_name}<{standard_stem.table_name}:{standard_stem.kind}"
        )


def get_stem_tail(text: str, stem_kind: str) -> str:
    if stem_kind not in (STEM_KIND_A_FINAL, STEM_KIND_VOWEL):
        return ""
    return "ia" if stem_kind == STEM_KIND_A_FINAL and text.endswith("ia") and len(text) > 3 else text[-1]


@lru_cache(maxsize=1 << 12)
def get_boundary_class(table_name: str, stem_kind: str, stem_body: str, stem_tail: str) -> BoundaryClass:
    last_letter = stem_body.rstrip("h")[-1:]
    has_high_vowel = table_name != "name" and bool(_HIGH_VOWEL_PATTERN.search(stem_body))
    if stem_kind == STEM_KIND_VOICING:
        left_context = "uvn" if has_high_vowel else "avn"
    elif stem_kind in (STEM_KIND_CONSONANT, STEM_KIND_CLOSED):
        left_context = "iv" if has_high_vowel and stem_kind == STEM_KIND_CONSONANT else "av"
    elif (
        last_letter
        and last_letter in VOWELS
        and stem_tail[0] in "iu"
        and stem_body[-1] != "h"
        and last_letter != stem_tail[0]
    ):
        left_context = "va"
    elif stem_tail == "a" and last_letter and last_letter in VOWELS:
        left_context = "vu" if has_high_vowel else "vo"
    else:
        left_context = "iv" if has_high_vowel and stem_tail == "a" else "v"
    return BoundaryClass(table_name, stem_kind, left_context, stem_tail)


def strip_left_context(boundary_class: BoundaryClass, form: str) -> str:
    """Return `form` without its left context, even if rules have rewritten the part before the v."""
    return form.partition("v")[2][len(boundary_class.left_context.partition("v")[2]) :]


def build_ending_form(boundary_class: BoundaryClass, morphemes: str) -> str | None:
    """Return the rule input, left context + stem tail + ending, or None if the class rejects `morphemes`."""
    allomorphs = resolve_allomorphs(
        adapt_morphemes_to_table(morphemes, boundary_class.table_name), boundary_class.stem_kind
    )
    # After a noun in -a the resolved ending includes the a.
    stem_tail = (
        boundary_class.stem_tail[:-1]
        if boundary_class.stem_kind == STEM_KIND_A_FINAL
        else boundary_class.stem_tail
    )
    return None if allomorphs is None else boundary_class.left_context + stem_tail + allomorphs


def get_right_context(stem_kind: str, stem_tail: str) -> str:
    """Return the right context of a stem body, for rules that match across the morpheme boundary."""
    return stem_tail or (
        "a" if stem_kind == STEM_KIND_CONSONANT else "" if stem_kind == STEM_KIND_VOICING else "t"
    )


def get_participle_ending(spelling: str) -> str:
    """Return a loan participle's ending, such as atu, au, a or idu. It has at most three phones."""
    return spelling[max(spelling.rfind(vowel) for vowel in "aei") :]
