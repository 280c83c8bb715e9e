"""Decoding of Praat's backslash trigraphs and of HTML character references, preserving offsets."""

import html
import re
import unicodedata

PADDING_CHARACTER = "\u00ad"
"""A soft hyphen, which the tokenizer accepts inside a word and removes from it."""

_COMBINING_MARKS = {"'": "\u0301", "`": "\u0300", "^": "\u0302", '"': "\u0308", "~": "\u0303"}
_ACCENTED_LETTERS = {"'": "aeiouy", "`": "aeiou", "^": "aeiou", '"': "aeiouy", "~": "ano"}
# The Latin-1 letters and the punctuation in "Special symbols" of Praat's manual.
PRAAT_TRIGRAPHS = {
    f"\\{letter}{accent}": unicodedata.normalize("NFC", letter + _COMBINING_MARKS[accent])
    for accent, letters in _ACCENTED_LETTERS.items()
    for letter in letters + letters.upper()
} | {
    "\\" + name: character
    for name, character in {
        **{"c,": "ç", "C,": "Ç", "ss": "ß", "ae": "æ", "Ae": "Æ", "o/": "ø", "O/": "Ø", "ao": "å", "Ao": "Å"},
        **{"?d": "¿", "!d": "¡", '"l': "“", '"r': "”", "'a": "'", "<<": "«", ">>": "»"},
        **{"--": "–", "eu": "€", "dg": "°", "% ": "%", "_ ": "_", "# ": "#", "^ ": "^"},
    }.items()
}
_ESCAPE_PATTERN = re.compile("|".join(map(re.escape, PRAAT_TRIGRAPHS)) + r"|&#?[0-9A-Za-z]{1,10};")


def decode_escapes(text: str) -> str:
    """Return `text` with each escape replaced by its character, padded to the escape's length."""
    return _ESCAPE_PATTERN.sub(_decode_escape, text)


def decode_word(text: str) -> str:
    """Return `text` with each escaped letter decoded, and without padding."""
    return text if text.isalpha() else decode_escapes(text).replace(PADDING_CHARACTER, "")


def _decode_escape(match: re.Match[str]) -> str:
    decoded_text = PRAAT_TRIGRAPHS.get(match[0]) or html.unescape(match[0])
    return decoded_text.ljust(len(match[0]), PADDING_CHARACTER if decoded_text.isalpha() else " ")
