"""Readers for user-supplied word lists and lemma lists."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from hondarki_common.errors import HondarkiError, warn_with_names
from hondarki_common.files import StrPath, read_text
from hondarki_lexicon.morphology import Analysis, Morphology, get_standard_morphology
from hondarki_lexicon.morphology.segmentation import is_analyzable_word
from hondarki_lexicon.text.row_parser import parse_list_rows
from hondarki_lexicon.text.sentences import parse_table_transcripts
from hondarki_lexicon.text.speech import UNKNOWN_WORD, find_non_speech_spans, tokenize_speech
from hondarki_lexicon.text.tokenizer import Token
from hondarki_lexicon.text.verbalizer import verbalize_token
from hondarki_lexicon.text.word_classes import WORD_CLASS_BY_NAME, parse_word_class

_TIME_OF_DAY_PATTERN = re.compile(r"[0-9]{1,2}:[0-9]{2}")


class WordListEntry(NamedTuple):
    word: str
    lemma: str = ""
    word_class: str = ""


def read_word_list(path: StrPath) -> list[WordListEntry]:
    """Read a word list (word, optional tab-separated lemma and class), running text or a corpus table."""
    text = read_text(path)
    if (transcripts := parse_table_transcripts(text, path)) is not None:
        entries = [WordListEntry(word) for line in transcripts for word in tokenize_running_text(line)]
    else:
        rows = parse_list_rows(text, path, ("word", "lemma", "class"), WORD_CLASS_BY_NAME)
        entries = [
            entry for line_number, cells in rows for entry in _parse_word_list_row(cells, path, line_number)
        ]
    if not entries:
        raise HondarkiError("there are no words in this file. Write one word per line.", path)
    return entries


def _parse_word_list_row(cells: list[str], path: StrPath, line_number: int) -> list[WordListEntry]:
    word, lemma, word_class = cells
    if not (lemma or word_class):
        return list(map(WordListEntry, parse_line_words(word)))
    if not word:
        raise HondarkiError(f"'{lemma or word_class}' has no word before it. Add one.", path, line_number)
    # García and 1936ko are pronounced as written, regardless of their lemmas.
    lemma = (
        _parse_lemma(lemma, path, line_number)
        if lemma and is_analyzable_word(word.lower().replace("-", ""))
        else ""
    )
    return [WordListEntry(word, lemma, parse_word_class(word_class, path, line_number))]


def parse_line_words(line: str) -> list[str]:
    """Return a single word as written, or else the spoken tokens of a sentence."""
    if line.isalpha() or _TIME_OF_DAY_PATTERN.fullmatch(line):
        return [line]
    tokens = _tokenize_known_words(line)
    if not tokens:
        return [line] if line and not find_non_speech_spans(line) else []
    is_sentence = line.endswith((".", "!", "?", "…"))
    if not is_sentence and all(
        line[left_token.end : right_token.start] == "-" for left_token, right_token in pairwise(tokens)
    ):
        return ["-".join(token.text for token in tokens)]
    return list(map(_normalize_token_case, tokens))


def tokenize_running_text(line: str) -> list[str]:
    return list(map(_normalize_token_case, _tokenize_known_words(line)))


def _tokenize_known_words(line: str) -> list[Token]:
    return [token for token in tokenize_speech(line) if token.word != UNKNOWN_WORD]


def _normalize_token_case(token: Token) -> str:
    """Lowercase `token`, unless its case determines its verbalization (acronyms, Roman numerals)."""
    word, text, _, _ = token
    return text if text != word and verbalize_token(text) != verbalize_token(word) else word


def read_lemmas(path: StrPath) -> list[tuple[str, str]]:
    """Read (lemma, class) rows. A missing class defaults to name if capitalized, else to noun."""
    lemmas, foreign_lemmas = [], []
    for line_number, (lemma, class_name) in parse_list_rows(
        read_text(path), path, ("lemma", "class"), WORD_CLASS_BY_NAME
    ):
        word_class = parse_word_class(class_name, path, line_number) or (
            "name" if lemma[:1].isupper() else "noun"
        )
        if lemma.isalpha() and not lemma.isascii() and not is_analyzable_word(lemma.lower()):
            foreign_lemmas.append(lemma)
        else:
            lemmas.append((_parse_lemma(lemma, path, line_number), word_class))
    warn_with_names(f"{path}: lemmas with non-Basque letters, which get no dialect forms", foreign_lemmas)
    return lemmas


def load_morphology(lemmas_path: StrPath | None) -> Morphology:
    return _create_morphology([] if lemmas_path is None else read_lemmas(lemmas_path))


def build_word_list_morphology(
    entries: Sequence[WordListEntry], lemmas_path: StrPath | None = None
) -> tuple[Morphology, dict[str, list[Analysis]]]:
    """Return a morphology with the lemmas of `entries` and `lemmas_path`, and the declared analyses."""
    user_lemmas = [] if lemmas_path is None else read_lemmas(lemmas_path)
    morphology = _create_morphology(user_lemmas)
    if new_lemmas := _find_new_lemmas(entries, morphology):
        morphology = _create_morphology(user_lemmas + new_lemmas)
    return morphology, _find_declared_analyses(entries, morphology)


def _create_morphology(lemmas: list[tuple[str, str]]) -> Morphology:
    return Morphology(lemmas) if lemmas else get_standard_morphology()


def _find_new_lemmas(entries: Sequence[WordListEntry], morphology: Morphology) -> list[tuple[str, str]]:
    new_lemmas = []
    for _, lemma, word_class in dict.fromkeys(entries):
        known_classes = (
            [stem.word_class for stem in morphology.get_stems_by_lemma(lemma.lower())] if lemma else []
        )
        if lemma and not any(known_class.startswith(word_class) for known_class in known_classes):
            new_lemmas.append((lemma, word_class or ("verb" if lemma.endswith(("tu", "du")) else "noun")))
            new_lemmas += [] if word_class else [(lemma, "name" if lemma[0].isupper() else "noun")]
    return list(dict.fromkeys(new_lemmas))


def _find_declared_analyses(
    entries: Sequence[WordListEntry], morphology: Morphology
) -> dict[str, list[Analysis]]:
    """Return each word's analyses that match its declared lemma and class."""
    analyses_by_word: dict[str, list[Analysis]] = {}
    mismatched_words = []
    for word, lemma, word_class in dict.fromkeys(entries):
        if (lemma or word_class) and is_analyzable_word(word := word.lower()):
            analyses = morphology.analyze_word(word) + (
                [] if lemma else morphology.guess_analyses(word, word_class == "name")
            )
            matching_analyses = [
                analysis
                for analysis in analyses
                if analysis.stem.word_class.startswith(word_class)
                and lemma.lower() in ("", analysis.stem.lemma.lower())
            ]
            analyses_by_word.setdefault(word, []).extend(matching_analyses)
            if not matching_analyses and not any(
                analysis.stem.word_class == "finite" for analysis in analyses
            ):
                mismatched_words.append(f"{word} ({lemma or word_class})")
    warn_with_names("Not forms of their declared lemma or class, so analyzed without it", mismatched_words)
    return analyses_by_word


def _parse_lemma(lemma: str, path: StrPath, line_number: int) -> str:
    if not is_analyzable_word(lemma.lower().replace("-", "")):
        raise HondarkiError(
            f"the lemma '{lemma[:60]}' is not a word in the letters a to z and ñ. Correct or remove it.",
            path,
            line_number,
        )
    return lemma.strip("-").rpartition("-")[2]
