"""Numeral entries that match the tokenization of the Montreal Forced Aligner (MFA).

MFA splits a transcript at punctuation before lookup: `XVI.` becomes `xvi`, and `3,5` becomes `3` and `5`.
"""

import re
from collections.abc import Iterator

from hondarki_lexicon.entries import Lexicon, Variant
from hondarki_lexicon.text.verbalizer import verbalize_token

_PUNCTUATION_PATTERN = re.compile("[%.,:]")


def split_numerals_at_punctuation(lexicon: Lexicon) -> Lexicon:
    split_lexicon: Lexicon = {}
    for token, variants in lexicon.items():
        if _PUNCTUATION_PATTERN.search(token) and verbalize_token(token):
            for variant in variants:
                for partial_variant in _split_variant(variant):
                    split_lexicon.setdefault(partial_variant.word, []).append(partial_variant)
        else:
            split_lexicon.setdefault(token, []).extend(variants)
    return split_lexicon


def _split_variant(variant: Variant) -> Iterator[Variant]:
    """Yield entries whose concatenated phones equal those of `variant`: `hiru`, then `koma bost`."""
    from hondarki_lexicon.phonology.g2p import pronounce_word

    *leading_tokens, last_token = filter(None, map(str.strip, _PUNCTUATION_PATTERN.split(variant.word)))
    first_words = [verbalization.split()[0] for verbalization in verbalize_token(variant.word)]
    phones = variant.phones
    for index, token in enumerate(leading_tokens):
        remaining_token_count = len(leading_tokens) - index
        pronunciations = (
            sum(map(pronounce_word, verbalization.split()), ())
            for verbalization in verbalize_token(token) + first_words
        )
        matching_lengths = (
            len(pronunciation)
            for pronunciation in pronunciations
            if phones[:-remaining_token_count][: len(pronunciation)] == pronunciation
        )
        split_index = next(matching_lengths, max(len(phones) // (remaining_token_count + 1), 1))
        yield variant._replace(word=token, phones=phones[:split_index])
        phones = phones[split_index:]
    yield variant._replace(word=last_token, phones=phones)
