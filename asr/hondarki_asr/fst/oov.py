"""The out-of-vocabulary word model: a phone loop, weighted by a phone bigram estimated from the lexicon."""

import re
from collections import Counter
from itertools import pairwise

from hondarki_lexicon.entries import ENDING_MARKER, Lexicon, Variant
from hondarki_lexicon.ngram import UNK_TOKEN
from hondarki_lexicon.phonology.phones import PHONES

_PHONE_TO_GRAPHEME = dict(zip(PHONES, PHONES, strict=True)) | {
    **{
        "j": "i",
        "w": "u",
        "B": "b",
        "D": "d",
        "G": "g",
        "c": "tt",
        "gj": "dd",
        "T": "z",
        "s`": "z",
        "S": "x",
    },
    **{"Z": "dx", "x": "j", "jj": "j", "ts`": "tz", "tS": "tx", "J": "ñ", "L": "ll"},
}
UNKNOWN_RULE = "unknown-word"
_MIN_BIGRAM_PROBABILITY = 1e-3


def normalize_oov_spelling(spelling: str) -> str:
    """Reduce "rr" to "r" except between vowels, as Basque orthography requires."""
    return re.sub("(?<![aeiou])rr|rr(?![aeiou])", "r", spelling)


def build_oov_lexicon(lexicon: Lexicon) -> Lexicon:
    """Return single-phone variants. The n-gram scores only a word's first phone, as UNK_TOKEN."""
    bigram_counts: Counter[tuple[str, str]] = Counter()
    for variants in lexicon.values():
        if variants and not variants[0].follows and _PHONE_TO_GRAPHEME.keys() >= set(variants[0].phones):
            bigram_counts.update(pairwise(("", *variants[0].phones, "")))
    context_counts: Counter[str] = Counter()
    for (context_phone, _), bigram_count in bigram_counts.items():
        context_counts[context_phone] += bigram_count
    bigram_probabilities = {
        bigram: probability
        for bigram, bigram_count in bigram_counts.items()
        if (probability := bigram_count / context_counts[bigram[0]]) >= _MIN_BIGRAM_PROBABILITY
    }

    oov_lexicon: Lexicon = {}
    for (previous_phone, phone), probability in bigram_probabilities.items():
        if phone:
            word = UNK_TOKEN if not previous_phone else ENDING_MARKER + UNK_TOKEN + phone
            spelling = (
                ENDING_MARKER + _PHONE_TO_GRAPHEME[phone] if previous_phone else _PHONE_TO_GRAPHEME[phone]
            )
            left_boundary_class = UNK_TOKEN + previous_phone if previous_phone else ""
            variant = Variant(
                word, (phone,), probability, spelling, rules=(UNKNOWN_RULE,), follows=left_boundary_class
            )
            oov_lexicon.setdefault(word, []).append(variant._replace(leaves=UNK_TOKEN + phone))
            if previous_phone and (phone, "") in bigram_probabilities:
                oov_lexicon[word].append(
                    variant._replace(probability=probability * bigram_probabilities[phone, ""])
                )
    return oov_lexicon
