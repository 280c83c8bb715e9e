"""The polarity of standard words, which normalization and rule estimation must preserve."""

import re

NEGATIVE_PREFIXES = ("ez", "es")
"""The spellings that a western form of a negative word starts with."""
_NEGATIVE_WORD_PATTERN = re.compile(r"\b(?:ez|ezta|ezetz(?:a[nk]?|ik)?|ezin(?:go|ik|ez|da|ean)?)\b")


def is_negative(standard_text: str) -> bool:
    """Return whether the lowercase `standard_text` has a negation: ez, ezta, ezetz or ezin."""
    return bool(_NEGATIVE_WORD_PATTERN.search(standard_text))
