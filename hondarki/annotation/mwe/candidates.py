"""Extraction of noun + verb candidate pairs from tagged sentences, after Gurrutxaga (2014)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hondarki.annotation.types import Word

MODIFIER_TYPES = ("determiner", "adjective", "genitive", "relative")
_ATTRIBUTIVE_CASES = ("Gen", "Loc")
_MAX_POSTMODIFIER_COUNT = 3


class PairOccurrence(NamedTuple):
    noun: str
    case: str
    verb: str
    form: str
    """The noun's surface form; empty if this occurrence is no evidence of the pair's canonical form."""
    number: str
    """Ind, Sing or Plur; empty for a relative clause."""
    is_verb_first: bool
    is_adjacent: bool
    modifiers: tuple[str, ...]


def iter_pair_occurrences(words: Sequence[Word]) -> Iterator[PairOccurrence]:
    """Yield each noun phrase adjacent to a verb. Any token in between, even punctuation, blocks a pair."""
    for index, noun in enumerate(words):
        if noun.upos != "NOUN":
            continue
        last_index = index
        while (
            last_index < min(index + _MAX_POSTMODIFIER_COUNT, len(words) - 1)
            and _is_uninflected(words[last_index])
            and words[last_index + 1].upos in ("ADJ", "DET", "NUM")
        ):
            last_index += 1
        last_word, previous_word = words[last_index], words[index - 1] if index else Word("")
        case = last_word.get_feature("Case")
        modifiers = tuple(
            {
                *map(_classify_postmodifier, words[index + 1 : last_index + 1]),
                _classify_premodifier(previous_word),
            }
            - {""}
        )
        number = "Ind" if "Definite=Def" not in last_word.feats else last_word.get_feature("Number")
        form = noun.spelling.lower() if last_index == index and case != "Par" else ""
        occurrence = PairOccurrence(
            noun.lemma.lower(),
            "Abs" if case in ("", "Par") else case,
            "",
            form,
            number,
            False,
            last_index == index,
            modifiers,
        )
        if previous_word.upos == "VERB" and _is_participial_relative(previous_word) and case:
            yield occurrence._replace(
                case="Abs", verb=previous_word.lemma, form="", number="", is_adjacent=True
            )
        if case in _ATTRIBUTIVE_CASES:
            continue
        for next_word in words[last_index + 1 : last_index + 2]:
            if next_word.upos == "VERB" and not (_is_uninflected(last_word) and _is_adjectival(next_word)):
                yield occurrence._replace(verb=next_word.lemma)
        if previous_word.upos == "VERB" and case and not _classify_premodifier(previous_word):
            yield occurrence._replace(verb=previous_word.lemma, is_verb_first=True)


def _is_uninflected(word: Word) -> bool:
    return word.spelling.lower() == word.lemma.lower() and "Definite=Def" not in word.feats


def _is_adjectival(verb: Word) -> bool:
    """Return whether `verb` is a participle used as an adjective: herrialde aurreratuak."""
    return "VerbForm=Part" in verb.feats and "Definite=Def" in verb.feats


def _is_participial_relative(verb: Word) -> bool:
    return verb.spelling.endswith(("tako", "dako", "riko", "niko"))


def _classify_postmodifier(word: Word) -> str:
    return "adjective" if word.upos == "ADJ" else "determiner"


def _classify_premodifier(word: Word) -> str:
    if word.upos in ("VERB", "AUX"):
        is_finite = "Person[abs]" in word.feats and word.spelling.endswith("n")
        return "relative" if _is_participial_relative(word) or is_finite else ""
    if word.get_feature("Case") in _ATTRIBUTIVE_CASES or (
        word.upos in ("PRON", "ADJ") and word.spelling.endswith(("re", "ko"))
    ):
        return "genitive"
    return (
        "determiner" if word.upos in ("DET", "NUM") and _is_uninflected(word) and word.lemma != "bat" else ""
    )
