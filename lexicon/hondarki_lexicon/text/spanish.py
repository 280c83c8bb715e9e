"""Detection of Spanish words and sentences inside Basque text."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

from hondarki_common.files import get_bundled_path
from hondarki_lexicon.text.spans import SwitchCosts, label_spans
from hondarki_lexicon.text.tokenizer import Token

SPANISH_WORDS_PATH = get_bundled_path("spanish", "words.tsv")
_ACCENT_TABLE = str.maketrans("áéíóúü", "aeiouu")
_SWITCH_COSTS = SwitchCosts(sentence=1.5, punctuation=2.0, word=3.5)
_MAX_SCORE, _MAX_NAME_SCORE = 10.0, 1.0
_PROCLITIC_PATTERN = re.compile("el|la|l[oa]s|una?|del?|en|con|por|para|mis?|sus?|que|se|me")
_PROCLITIC_SCORE = 3.0
"""The evidence that the word after a Spanish article, preposition or clitic is also Spanish: el baño."""
_SPANISH_SPELLING_PATTERN = re.compile("[cqváéíóúü]")
_BASQUE_SPELLING_PATTERN = re.compile("k|t[xzst]|dx")
_SPELLING_SCORE = 6.0
_MIN_UNLISTED_WORD_COST = 17.0
"""A word that is not in the list is rarer than every word that is."""


def remove_accents(word: str) -> str:
    return word.translate(_ACCENT_TABLE)


@cache
def _load_sorted_lines() -> list[str]:
    # Bisecting the lines avoids building a dictionary at start-up.
    return SPANISH_WORDS_PATH.read_text("utf-8").splitlines()


def get_spanish_cost(word: str) -> float | None:
    """Return -ln P(`word`) in Spanish, or None if the lowercase `word` is not listed."""
    lines, prefix = _load_sorted_lines(), remove_accents(word) + "\t"
    index = bisect_left(lines, prefix)
    return (
        float(lines[index][len(prefix) :]) if index < len(lines) and lines[index].startswith(prefix) else None
    )


class SpanishDetector:
    def __init__(self, get_basque_cost: Callable[[str], float]):
        """`get_basque_cost` returns -ln P(word) in standard or western Basque."""
        self._get_basque_cost = get_basque_cost
        self._score_word_cached = lru_cache(1 << 18)(self._score_word)

    def find_spanish_tokens(self, tokens: Sequence[Token], separators: Sequence[str]) -> list[bool]:
        """Return whether each token is Spanish. `separators[index]` is the text before token `index`."""
        scores = [
            # The Spanish list has many names, which belong to neither language.
            min(self._score_word_cached(token.word), _MAX_NAME_SCORE)
            if separator == " " and token.text.istitle()
            else self._score_word_cached(token.word)
            for token, separator in zip(tokens, separators, strict=True)
        ]
        for index, token in enumerate(tokens[:-1]):
            if (
                scores[index] > 0
                and _PROCLITIC_PATTERN.fullmatch(token.word)
                and separators[index + 1] == " "
            ):
                scores[index + 1] += _PROCLITIC_SCORE
        return label_spans(scores, separators, _SWITCH_COSTS)

    def _score_word(self, word: str) -> float:
        """Return the log-likelihood ratio of Spanish to Basque."""
        if not word.isalpha():
            return 0.0 if word[-1].isdigit() else -_MAX_NAME_SCORE
        basque_cost = self._get_basque_cost(word)
        if (spanish_cost := get_spanish_cost(word)) is None:
            spanish_cost = max(basque_cost, _MIN_UNLISTED_WORD_COST) + _SPELLING_SCORE * (
                bool(_BASQUE_SPELLING_PATTERN.search(word)) - bool(_SPANISH_SPELLING_PATTERN.search(word))
            )
        return max(-_MAX_SCORE, min(basque_cost - spanish_cost, _MAX_SCORE))
