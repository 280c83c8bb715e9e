"""Levenshtein alignment of a hypothesis to a reference."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from rapidfuzz.distance import Levenshtein

from hondarki_common.errors import HondarkiError

MAX_CHARACTERS = 500_000
"""About eight hours of speech. Alignment time is quadratic in the length."""
_INITIAL_BAND_WIDTH = 1_000

WordPair = tuple[str, str]
"""A reference word and its hypothesis word. One is empty for an insertion or a deletion."""


class ErrorCounts(NamedTuple):
    length: int = 0
    """The length of the reference."""
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def rate(self) -> float:
        """Return the error rate in percent. With an empty reference, each insertion adds 100, as in jiwer."""
        return 100 * self.errors / max(self.length, 1)

    def as_dict(self, rate_key: str = "wer", length_key: str = "words") -> dict[str, Any]:
        counts = self._asdict()
        return {rate_key: self.rate, length_key: counts.pop("length"), **counts}


def validate_text_length(transcript_id: str, *texts: str) -> None:
    if max(map(len, texts)) > MAX_CHARACTERS:
        raise HondarkiError(
            f"the text of '{transcript_id}' has over {MAX_CHARACTERS:,} characters. Divide it."
        )


def align_words(reference: Sequence[str], hypothesis: Sequence[str]) -> tuple[ErrorCounts, list[WordPair]]:
    """Return the error counts and the word pairs of a minimum edit distance alignment."""
    if reference == hypothesis:
        return ErrorCounts(len(reference)), list(zip(reference, hypothesis, strict=True))
    # Words become integer ids: rapidfuzz compares hashes, and one character hashes to its code point.
    word_to_id: dict[str, int] = {}
    reference_ids, hypothesis_ids = (
        [word_to_id.setdefault(word, len(word_to_id)) for word in words] for words in (reference, hypothesis)
    )
    edits = Levenshtein.editops(reference_ids, hypothesis_ids)
    return _count_edits(len(reference), edits), list(_iter_word_pairs(reference, hypothesis, edits))


def align_word_indices(reference: Sequence[str], hypothesis: Sequence[str]) -> list[int | None]:
    """Return the index of the reference word aligned to each hypothesis word, or None for an insertion."""
    indices: list[int | None] = []
    reference_index = 0
    for reference_word, hypothesis_word in align_words(reference, hypothesis)[1]:
        if hypothesis_word:
            indices.append(reference_index if reference_word else None)
        reference_index += bool(reference_word)
    return indices


def count_character_errors(reference: str, hypothesis: str) -> ErrorCounts:
    # `score_hint` selects banded alignment. The band widens until it contains the optimal path.
    score_hint = _INITIAL_BAND_WIDTH if len(reference) > 10 * _INITIAL_BAND_WIDTH else None
    return _count_edits(
        len(reference),
        () if reference == hypothesis else Levenshtein.editops(reference, hypothesis, score_hint=score_hint),
    )


def _count_edits(reference_length: int, edits: Iterable[Any]) -> ErrorCounts:
    tags = [edit.tag for edit in edits]
    return ErrorCounts(reference_length, tags.count("replace"), tags.count("delete"), tags.count("insert"))


def _iter_word_pairs(reference: Sequence[str], hypothesis: Sequence[str], edits: Any) -> Iterator[WordPair]:
    for _, reference_start, reference_end, hypothesis_start, hypothesis_end in edits.as_opcodes():
        reference_words = reference[reference_start:reference_end]
        hypothesis_words = hypothesis[hypothesis_start:hypothesis_end]
        yield from zip(
            reference_words or [""] * len(hypothesis_words),
            hypothesis_words or [""] * len(reference_words),
            strict=True,
        )
