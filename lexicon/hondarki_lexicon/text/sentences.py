"""Sentence reader for plain text, corpus tables and transcripts prefixed with utterance ids."""

import re
from collections.abc import Iterable

from hondarki_common.errors import HondarkiError
from hondarki_common.files import StrPath, read_text
from hondarki_common.tables import has_header, parse_table
from hondarki_lexicon.text.speech import tokenize_spoken_words

_KEY_COLUMNS = ("audio", "id", "speaker", "start")
"""A header with one of these and a text column identifies a table of transcripts."""
_TEXT_COLUMNS = ("text", "dialect_text")
_UTTERANCE_ID_PATTERN = re.compile(r"\S+\t")


def parse_table_transcripts(text: str, path: StrPath) -> list[str] | None:
    """Return the transcripts of a corpus table or a table of turns, or None for other text."""
    headers = [
        (key_column, text_column)
        for text_column in _TEXT_COLUMNS
        if has_header(text, [text_column])
        for key_column in _KEY_COLUMNS
    ]
    required_columns: tuple[str, ...] = next(
        (columns for columns in headers if has_header(text, columns)), ()
    )
    if not required_columns:
        if not has_header(text, ("id", "audio")):
            return None
        required_columns = ("id", "audio", "text")  # `parse_table` reports the missing column
    return [
        row.get("text") or row.get("dialect_text", "")
        for _, row in parse_table(text, path, required_columns, _TEXT_COLUMNS)
    ]


def read_sentences(path: StrPath) -> list[list[str]]:
    """Return the tokens of each line, skipping lines without words."""
    text = read_text(path)
    if (lines := parse_table_transcripts(text, path)) is None:
        lines = list(filter(str.strip, text.split("\n")))
        if all(map(_UTTERANCE_ID_PATTERN.match, lines)) and any("\t" in line.strip() for line in lines):
            lines = [line.partition("\t")[2] for line in lines]
    return tokenize_sentences(lines, path)


def tokenize_sentences(lines: Iterable[str], path: StrPath) -> list[list[str]]:
    interned_words: dict[str, str] = {}
    tokenized_lines = map(tokenize_spoken_words, lines)
    sentences = [
        list(map(interned_words.setdefault, sentence, sentence)) for sentence in tokenized_lines if sentence
    ]
    if not sentences:
        raise HondarkiError("there are no words here. Give text with one sentence per line.", path)
    return sentences
