"""Syntactic disambiguation of the standard words that are spelled like ez + verb: etzan, ezta, estu."""

from collections.abc import Callable, Sequence
from itertools import takewhile

from hondarki_lexicon.dialect.candidates import NormalizationCandidate
from hondarki_lexicon.morphology.negation import is_negative
from hondarki_lexicon.text.tokenizer import Token

_LOOKAHEAD_WORD_COUNT = 4


def filter_contractions(
    candidates: list[NormalizationCandidate],
    tokens: Sequence[Token],
    separators: Sequence[str],
    index: int,
    get_category: Callable[[str], str],
) -> list[NormalizationCandidate]:
    """Return the `candidates` for token `index` that its clause allows. The identity stays first."""
    contractions = [candidate for candidate in candidates if candidate.standard_text.startswith("ez ")]
    if not contractions:
        return candidates
    lookahead = range(index + 1, min(index + 1 + _LOOKAHEAD_WORD_COUNT, len(tokens)))
    next_words = [
        tokens[next_index].word
        for next_index in takewhile(lambda next_index: separators[next_index] == " ", lookahead)
    ]
    neighbors = next_words[:1] + ([tokens[index - 1].word] if separators[index] == " " else [])
    # A clause has only one finite verb.
    is_contraction_possible = "finite" not in map(get_category, neighbors)
    if is_contraction_possible and is_negative(tokens[index].word):
        if next_words and get_category(next_words[0]) == "verb":
            return [candidates[0]._replace(channel_cost=contractions[0].max_evidence), *contractions]
        # The question tag ends a clause, and "ezta ... ere" means "nor".
        is_contraction_possible = bool(next_words) and {"ere", "be"}.isdisjoint(next_words)
    return [candidate for candidate in candidates if is_contraction_possible or candidate not in contractions]
