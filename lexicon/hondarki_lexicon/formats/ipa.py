"""Conversion of a Basque dictionary's IPA to SAMPA."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from hondarki_lexicon.phonology.phones import IPA_TO_SAMPA

_BASQUE_SIBILANTS = {"s̺", "s̻", "t͡s̺", "t͡s̻", "ts̺", "ts̻"}
_AFFRICATE_BY_SIBILANT = {"s": "ts", "s`": "ts`", "S": "tS"}
_MARGINAL_PHONES = {
    **dict.fromkeys(["h", "ɦ"], ""),
    **{"y": "u", "ŋ": "n", "ɱ": "m", "χ": "x", "ʁ": "rr", "ʀ": "rr", "z̺": "s", "z̻": "s`"},
}
"""Northern phonemes and allophones, which do not identify IPA as Basque. [h] is silent in the west."""
_SUBPHONEMIC_MARK_PATTERN = re.compile("[ʰːˈˌ.\u0301\u0303\u031e\u032a]")
"""Aspiration, length, stress, syllable boundaries, nasalization, lowering and dental articulation."""


def is_basque_ipa(symbols: Collection[str]) -> bool:
    return not _BASQUE_SIBILANTS.isdisjoint(symbols) or (
        {*IPA_TO_SAMPA, "h"}.issuperset(symbols) and not "".join(symbols).isascii()
    )


def convert_to_sampa(
    pronunciations: Sequence[tuple[str, ...]], symbols: Collection[str]
) -> list[tuple[str, ...]]:
    """Convert `pronunciations`, which use `symbols`. Applies lenition, which broad IPA does not mark."""
    from hondarki_lexicon.phonology.g2p import apply_lenition

    phone_by_symbol = {symbol: _convert_symbol(symbol) for symbol in symbols}
    phone_sequences = [
        tuple(filter(None, map(phone_by_symbol.__getitem__, pronunciation))) or pronunciation
        for pronunciation in pronunciations
    ]
    # MFA's dictionary has no affricate symbols: it writes a stop and a sibilant.
    if set(phone_by_symbol.values()).isdisjoint(_AFFRICATE_BY_SIBILANT.values()):
        phone_sequences = list(map(_merge_affricates, phone_sequences))
    return apply_lenition(phone_sequences)


def _convert_symbol(symbol: str) -> str:
    """Return the phone for `symbol`, "" if it is silent, or `symbol` itself if it is unknown."""
    base_symbol = _SUBPHONEMIC_MARK_PATTERN.sub("", unicodedata.normalize("NFD", symbol))
    return IPA_TO_SAMPA.get(base_symbol) or _MARGINAL_PHONES.get(base_symbol, base_symbol and symbol)


def _merge_affricates(phones: tuple[str, ...]) -> tuple[str, ...]:
    merged_phones: list[str] = []
    for phone in phones:
        if phone in _AFFRICATE_BY_SIBILANT and merged_phones[-1:] == ["t"]:
            merged_phones[-1] = _AFFRICATE_BY_SIBILANT[phone]
        else:
            merged_phones.append(phone)
    return tuple(merged_phones)
