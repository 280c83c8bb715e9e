"""Derivation of a lemma's stems from its word class and spelling."""

import re
from typing import NamedTuple

from hondarki_lexicon.morphology.endings import (
    STEM_KIND_A_FINAL,
    STEM_KIND_CLOSED,
    STEM_KIND_CONSONANT,
    STEM_KIND_VOICING,
    STEM_KIND_VOWEL,
    VOWELS,
)

CATEGORY_TO_TABLE_NAME = {
    "noun": "noun",
    "adjective": "noun",
    "determiner": "noun",
    "number": "noun",
    "name": "name",
    "verb": "participle",
    "adverb": "adverb",
    "conjunction": "whole",
    "particle": "whole",
    "interjection": "whole",
    "finite": "whole",
    "pronoun": "bare-pronoun",
    "whole": "whole",
}
"""Maps each category to the name of its ending table."""

SOFT_R_SUBCLASS = "soft-r"
"""The final r does not double before a vowel: ur, ura."""
LOAN_SUBCLASS = "loan"
"""A loanword participle: pentsatu, sentitu."""
PLURAL_SUBCLASS = "plural"
"""A name that takes articles: Alpeak."""

WORD_CLASSES = (
    *CATEGORY_TO_TABLE_NAME,
    *(f"{category}/{SOFT_R_SUBCLASS}" for category in ("noun", "adjective", "name", "adverb")),
    f"verb/{LOAN_SUBCLASS}",
    f"name/{PLURAL_SUBCLASS}",
)

_NOMINAL_PARTICIPLE_FREQUENCY_FACTOR = 0.2
_VOICING_TABLES = ("name", "participle", "adverb")
_I_PARTICIPLE_PATTERN = re.compile("(?:[szxl]|rr|[aeiou][rn])i$")
_FINAL_AFFRICATE_PATTERN = re.compile("t([szx])$")


class Stem(NamedTuple):
    text: str
    """Lowercase, including a noun's final a."""
    table_name: str
    kind: str
    lemma: str
    word_class: str
    """A category, optionally followed by "/" and a subclass that the spelling does not determine."""
    frequency: float = 0.0
    features: str = ""

    @property
    def category(self) -> str:
        return self.word_class.partition("/")[0]

    @property
    def surface_form(self) -> str:
        """Return the part of a word that precedes the ending."""
        return self.text[:-1] if self.kind == STEM_KIND_A_FINAL else self.text


def get_stem_allomorphs(text: str, table_name: str, has_soft_r: bool = True) -> list[tuple[str, str, str]]:
    """Return (text, table name, stem kind) for each allomorph of `text` in `table_name`."""
    final_letter = text[-1]
    if final_letter in VOWELS:
        is_a_final = final_letter == "a" and table_name == "noun" and len(text) > 1
        allomorphs = [(text, table_name, STEM_KIND_A_FINAL if is_a_final else STEM_KIND_VOWEL)]
        # gau, gauean: the glide counts as a consonant.
        return (
            [*allomorphs, (text, table_name, STEM_KIND_CONSONANT)]
            if text.endswith("au") and table_name == "noun"
            else allomorphs
        )
    closed_kind = (
        STEM_KIND_VOICING if final_letter in "nl" and table_name in _VOICING_TABLES else STEM_KIND_CLOSED
    )
    prevocalic_text = text + "r" if final_letter == "r" and not has_soft_r else text
    return [(text, table_name, closed_kind), (prevocalic_text, table_name, STEM_KIND_CONSONANT)]


def derive_verb_roots(participle: str) -> tuple[str, str, str]:
    """Return a verb's bare root, its verbal noun stem, and the name of that stem's ending table."""
    root = participle
    if len(participle) > 3 and participle.endswith(("tu", "du")):
        root = participle[:-2]
    elif len(participle) > 3 and _I_PARTICIPLE_PATTERN.search(participle) and participle != "bizi":
        root = participle[:-1].removesuffix("r") if participle.endswith("rri") else participle[:-1]
    elif len(participle) > 2 and participle.endswith("n"):
        return participle, participle[:-1], "root-te"
    if root[-1] in "szx":
        return root, _FINAL_AFFRICATE_PATTERN.sub(r"\1", root), "root-te"
    return root, root, "root-tze"


def derive_stems(lemma: str, word_class: str, frequency: float = 0.0) -> list[Stem]:
    text = lemma.lower()
    category, _, subclass = word_class.partition("/")
    allomorphs = get_stem_allomorphs(text, CATEGORY_TO_TABLE_NAME[category], subclass == SOFT_R_SUBCLASS)
    if category == "verb":
        root, noun_stem, table_name = derive_verb_roots(text)
        allomorphs += [*get_stem_allomorphs(text, "noun"), get_stem_allomorphs(noun_stem, table_name)[0]]
        if root != text:
            allomorphs.append(get_stem_allomorphs(root, "root")[0])
    elif subclass == PLURAL_SUBCLASS:
        allomorphs += get_stem_allomorphs(text, "noun", has_soft_r=False)
    elif category == "name" and len(text) > 4 and text.endswith(("ia", "ea")):
        # Bizkaia, Bizkaiko: the a is an article.
        allomorphs += get_stem_allomorphs(text[:-1], "name")
    # Noun ending counts are estimated on nouns, which take these endings far more often than participles.
    nominal_frequency = frequency * (_NOMINAL_PARTICIPLE_FREQUENCY_FACTOR if category == "verb" else 1)
    return [
        Stem(*allomorph, lemma, word_class, nominal_frequency if allomorph[1] == "noun" else frequency)
        for allomorph in allomorphs
    ]
