"""The closed inventory of phones, in Aholab's SAMPA."""

from collections.abc import Iterable

from hondarki_common.errors import create_unknown_name_error

# Each phone's broad IPA, as WikiPron writes it, and its fallbacks, nearest first.
_INVENTORY = {
    "a": ("a", "e o"),
    "e": ("e", "i a"),
    "i": ("i", "j e"),
    "o": ("o", "u a"),
    "u": ("u", "w o"),
    "j": ("i̯", "i e"),
    "w": ("u̯", "u o"),
    "p": ("p", "b t k"),
    "b": ("b", "B p d"),
    "t": ("t", "d k p"),
    "d": ("d", "D t b"),
    "k": ("k", "g t p"),
    "g": ("ɡ", "G k d"),
    "B": ("b", "b D p"),
    "D": ("d", "d B t"),
    "G": ("ɡ", "g B k"),
    "c": ("c", "tS t k"),
    "gj": ("ɟ", "jj L d"),
    "f": ("f", "T p s"),
    "T": ("θ", "s` f s"),
    "s": ("s̺", "s` S ts"),
    "s`": ("s̻", "s T S"),
    "S": ("ʃ", "s tS s`"),
    "Z": ("ʒ", "jj S L j i"),
    "x": ("x", "G k g"),
    "jj": ("j", "j L i"),
    "ts": ("t͡s̺", "ts` tS s"),
    "ts`": ("t͡s̻", "ts tS s` s"),
    "tS": ("t͡ʃ", "ts ts` S s"),
    "m": ("m", "n b"),
    "n": ("n", "m l"),
    "J": ("ɲ", "n m"),
    "l": ("l", "r n"),
    "L": ("ʎ", "jj l j"),
    "r": ("ɾ", "rr D l"),
    "rr": ("r", "r l"),
}

PHONES = tuple(_INVENTORY)
VOWELS = ("a", "e", "i", "o", "u")
SAMPA_TO_IPA = {phone: ipa for phone, (ipa, _) in _INVENTORY.items()}
NEIGHBORS = {phone: tuple(fallbacks.split()) for phone, (_, fallbacks) in _INVENTORY.items()}

IPA_TO_SAMPA = {
    **{ipa: phone for phone, ipa in reversed(SAMPA_TO_IPA.items())},
    # Alternative symbols that other Basque dictionaries use for the same phones.
    **{"g": "g", "β": "B", "β̞": "B", "ð": "D", "ð̞": "D", "ɣ": "G", "ɣ̞": "G", "ʝ": "jj", "w": "w"},
    **{"ts̺": "ts", "ts̻": "ts`", "tʃ": "tS", "d͡ʒ": "Z", "dʒ": "Z", "s": "s"},
    **{"t̪": "t", "d̪": "d"},
}
"""The phone for each IPA symbol."""


def to_ipa(phones: Iterable[str]) -> tuple[str, ...]:
    try:
        return tuple(map(SAMPA_TO_IPA.__getitem__, phones))
    except KeyError as error:
        raise create_unknown_name_error("phone", error.args[0], PHONES) from None
