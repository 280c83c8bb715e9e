"""The lexicon data structure: weighted pronunciation variants of standard-Basque tokens."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import NamedTuple

ENDING_MARKER = "+"


class Variant(NamedTuple):
    """A pronunciation variant of a token.

    A token is a standard word, a stem, or an ending written with a leading "+".
    Two variants may be adjacent only if the first's `leaves` class equals the second's `follows` class.
    The empty class is a word boundary, where optional silence is allowed.
    """

    word: str
    phones: tuple[str, ...]
    probability: float = 1.0
    """P(variant | token, `follows`), averaged over the lexicon's areas."""
    spelling: str = ""
    """The dialect spelling, including an ending's "+". Empty if it equals the token."""
    by_area: Mapping[str, float] = MappingProxyType({})
    """The probability in each area that has this variant. Empty in a dictionary without areas."""
    rules: tuple[str, ...] = ()
    """The names of the rules that derived the variant, in order of application."""
    joint: int | None = None
    """For a full-word entry with a stem-ending boundary, the number of phones in the stem."""
    follows: str = ""
    leaves: str = ""


Lexicon = dict[str, list[Variant]]
"""Maps each token to its variants, in descending order of probability."""


def is_ending(token: str) -> bool:
    return len(token) > 1 and token.startswith(ENDING_MARKER)


def join_tokens(tokens: Iterable[str]) -> list[str]:
    """Append each ending to the preceding token: `etxe +an da` becomes `etxean da`."""
    words: list[str] = []
    for token in tokens:
        if is_ending(token) and words:
            words[-1] += token[1:]
        else:
            words.append(token)
    return words
