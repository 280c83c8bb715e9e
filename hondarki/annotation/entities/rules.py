"""Rule-based NER after Eihera (Fernandez Gonzalez 2012): capitalization, case, gazetteers and triggers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from hondarki.annotation.tagging.lexeme import Lexeme
from hondarki.annotation.types import Entity, Word
from hondarki_common.files import get_bundled_path
from hondarki_common.yaml_loader import read_yaml

MAX_NAME_WORDS = 8
_NAME_PARTICLES = frozenset(["de", "del", "la", "van", "von", "da", "di", "el", "bin", "ben", "al"])
_NOMINAL_TAGS = frozenset(["PROPN", "NOUN", "ADJ", "X"])
_LOCATIVE_CASES = frozenset(["Ine", "Loc", "Abl", "All", "Lat"])
_NON_FINAL_CASES = frozenset(["", "Abs", "Gen", "Loc"])
_ENTITY_TYPE_PRIORITY = ("LOC", "PER", "ORG", "MISC")


class EntityPatterns(NamedTuple):
    """Lookup tables keyed by lowercase lemma."""

    name_classes: dict[str, str]
    trigger_types: dict[str, str]
    name_types: dict[str, str]


@cache
def load_entity_patterns() -> EntityPatterns:
    gazetteer_lines = get_bundled_path("names", "gazetteer.tsv").read_text("utf-8").splitlines()
    pattern_config = read_yaml(get_bundled_path("names", "clues.yaml"))
    trigger_types, name_types = (
        {
            lemma: str(entity_type)
            for entity_type, lemmas in pattern_config[key].items()
            for lemma in lemmas.lower().split()
        }
        for key in ("triggers", "names")
    )
    return EntityPatterns(dict([line.split("\t") for line in gazetteer_lines]), trigger_types, name_types)


def iter_rule_entities(
    words: Sequence[Word], lexemes: Sequence[Lexeme], is_sentence_start: Sequence[bool], is_cased: bool
) -> Iterator[Entity]:
    """Yield the leftmost-longest runs of name words. Non-final words are uninflected or genitive."""
    name_word_mask = [
        word.upos == "PROPN"
        or (is_cased and not is_initial and word.form[0].isupper() and word.upos in _NOMINAL_TAGS)
        for word, is_initial in zip(words, is_sentence_start, strict=True)
    ]
    start = 0
    while start < len(words):
        is_initial_candidate = (
            is_cased
            and is_sentence_start[start]
            and words[start].upos in _NOMINAL_TAGS
            and name_word_mask[start + 1 : start + 2] == [True]
        )
        if not name_word_mask[start] and not (
            is_initial_candidate
            and "mixed" in load_entity_patterns().name_classes.get(lexemes[start].lemma, "")
        ):
            start += 1
            continue
        end = start + 1
        while end < min(len(words), start + MAX_NAME_WORDS) and _can_continue_entity(words[end - 1]):
            next_index = end
            while (
                next_index < min(len(words) - 1, end + 2)
                and lexemes[next_index].lowercase_form in _NAME_PARTICLES
            ):
                next_index += 1
            # "Bilboko Udala" is one entity; "Bilboko Jon" is two.
            if not name_word_mask[next_index] or (
                words[end - 1].get_feature("Case") in ("Gen", "Loc") and words[next_index].upos == "PROPN"
            ):
                break
            end = next_index + 1
        yield Entity(_classify_entity(words, start, end), start, end)
        start = end


def _can_continue_entity(word: Word) -> bool:
    return word.get_feature("Case") in _NON_FINAL_CASES or word.form.lower() == word.lemma.lower()


def _classify_entity(words: Sequence[Word], start: int, end: int) -> str:
    name_classes, trigger_types, name_types = load_entity_patterns()
    head_word = words[end - 1]
    if end - start == 1 and head_word.lemma.lower() in name_types:
        return name_types[head_word.lemma.lower()]
    votes: Counter[str] = Counter()
    for index in range(end - 1, start - 1, -1):
        word = words[index]
        if index < end - 1 and word.get_feature("Case") in ("Gen", "Loc"):
            break
        lemma_classes = name_classes.get(word.lemma.lower(), "")
        if word.lemma.isupper() and len(word.lemma) > 2:
            votes.update(ORG=2)
        elif word.upos != "PROPN":
            votes.update(ORG=1)
        elif "person" in lemma_classes or not lemma_classes:
            votes.update(PER=2 if lemma_classes else 1, ORG=1)
        elif "place" in lemma_classes or "country" in lemma_classes:
            votes.update(LOC=3 if "country" in lemma_classes else 2, ORG=1)
    if (case := head_word.get_feature("Case")) == "Erg" or case in _LOCATIVE_CASES:
        votes.update({"PER" if case == "Erg" else "LOC": 2, "ORG": 1})
    context_words = [
        *words[max(start - 1, 0) : start],
        head_word,
        *(words[end : end + 1] if case in ("", "Abs") else ()),
    ]
    for word in context_words:
        if entity_type := trigger_types.get(word.lemma.lower()):
            votes[entity_type] += 2
    return max(_ENTITY_TYPE_PRIORITY, key=votes.__getitem__)
