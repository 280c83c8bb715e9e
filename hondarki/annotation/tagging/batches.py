"""Sentences concatenated into one token sequence, so that each model processes them in one pass."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain

from hondarki.annotation.tagging.lexeme import Lexeme

PADDING_TOKEN = "#"


class Batch:
    def __init__(self, sentences: Iterable[Sequence[Lexeme]]):
        sentences = list(sentences)
        self.lexemes = list(chain.from_iterable(sentences))
        self.sentence_lengths = list(map(len, sentences))
        end_indices = list(accumulate(self.sentence_lengths))
        self.sentence_spans = list(zip([0, *end_indices], end_indices, strict=False))
        self.is_sentence_start = [
            not index
            or (sentence[index - 1].form in '"«“(:-–—' and (index < 2 or sentence[index - 2].form in ":.,"))
            for sentence in sentences
            for index in range(len(sentence))
        ]
        """For each token, whether its position alone requires capitalization."""

    def split_by_sentence[T](self, values: list[T]) -> Iterator[list[T]]:
        return (values[start:end] for start, end in self.sentence_spans)

    def shift_values(self, values: list[str], offset: int) -> list[str]:
        """Return each token's value at relative index `offset` in its sentence, or `PADDING_TOKEN`."""
        shifted_values: list[str] = []
        padding = [PADDING_TOKEN] * abs(offset)
        for sentence_values in self.split_by_sentence(values):
            shifted_values += (
                (sentence_values + padding)[offset:] if offset > 0 else (padding + sentence_values)[:offset]
            )
        return shifted_values


def join_columns(*columns: Iterable[str]) -> list[str]:
    return list(map("\t".join, zip(*columns, strict=True)))
