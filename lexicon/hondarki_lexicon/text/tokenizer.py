"""The tokenizer shared by scoring, training transcripts and language models."""

import re
import unicodedata
from typing import NamedTuple

import regex

_ALPHANUMERIC_PATTERN = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}\u00ad\u200c\u200d]*+"
_TOKEN_PATTERN = regex.compile(
    rf"""
    (?:%[ \u00a0\u202f]?)?                                             # %20
    (?: [0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}(?![0-9])                       # 2024-03-08
      | [0-9]++(?:[.,:/][0-9]++){{0,99}}+                                   # 1.500  3,5  10:30  2024/03/08
    )
    (?: [.'’-]?(?=\p{{Ll}}){_ALPHANUMERIC_PATTERN} | {_ALPHANUMERIC_PATTERN}  # 1936ko  3.a  1936-ko
      | \.(?=[ \u00a0]\p{{Ll}})                                         # an ordinal: 3. maila
      | %(?![0-9])
    )?
    | (?:[IVX]{{1,7}}|[ivx]{{1,7}})\.(?:(?=[ \u00a0]\p{{Ll}})|[ae]\p{{Ll}}*+)  # XVI. mendea  II.a
    | {_ALPHANUMERIC_PATTERN}(?:['’‘ʼ´]{_ALPHANUMERIC_PATTERN}){{0,99}}+
    """,
    regex.VERBOSE,
)
# Fast path: most lines have only letters and simple punctuation, and do not need _TOKEN_PATTERN.
_SIMPLE_LINE_PATTERN = re.compile(r'[A-Za-zÑñ ,;:!?"«»()-]*+[.…]*')
_SIMPLE_WORD_PATTERN = re.compile("[a-zñ]+")
_NORMALIZATION_TABLE = str.maketrans("’‘ʼ´", "''''", "\u00ad \u00a0\u202f")


class Token(NamedTuple):
    word: str
    """Lowercase and NFC-normalized, with straight apostrophes."""
    text: str
    """The surface form: the input sliced by `start:end`."""
    start: int
    end: int


def tokenize_text(text: str) -> list[Token]:
    """Return tokens with character offsets. Hyphens split words; numbers keep punctuation (%3,5; 3.)."""
    return [
        Token(_normalize_token(match[0]), match[0], *match.span()) for match in _TOKEN_PATTERN.finditer(text)
    ]


def tokenize_words(text: str) -> list[str]:
    """Return the lowercase words of `text`, without punctuation."""
    if _SIMPLE_LINE_PATTERN.fullmatch(text):
        return _SIMPLE_WORD_PATTERN.findall(text.lower())
    return [
        token.lower() if token.isascii() and token.isalpha() else _normalize_token(token)
        for token in _TOKEN_PATTERN.findall(text)
    ]


def _normalize_token(token: str) -> str:
    return unicodedata.normalize("NFC", token.lower().translate(_NORMALIZATION_TABLE))
