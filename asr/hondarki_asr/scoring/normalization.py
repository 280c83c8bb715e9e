"""Text normalization for scoring: keeps only spoken words, and matches numerals to their spoken forms."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from rapidfuzz.distance import Levenshtein

from hondarki_common.errors import warn_with_names
from hondarki_lexicon.text.speech import find_non_speech_spans, tokenize_spoken_words
from hondarki_lexicon.text.verbalizer import verbalize_token

_ENDING_MARKER_PATTERN = re.compile(r"(?<=[^\W\d]) \+(?=[a-zñ])")
"""Joins an ending to its stem (etxe +an), and a contraction in stored dialect output (ez +tot)."""
_NUMBER_PATTERN = re.compile(r"[0-9.]")
_MAX_NUMBER_CHARACTERS = 40
_MAX_SPURIOUS_MATCH_WORDS = 2
"""The longest run of words in a spoken number, such as "eta", that may match coincidentally."""


def tokenize_for_scoring(text: str) -> list[str]:
    return tokenize_spoken_words(_ENDING_MARKER_PATTERN.sub("", text) if "+" in text else text)


def warn_non_speech_markers(texts: Iterable[str]) -> None:
    markers = {
        text[start:end].strip()[:60]
        for text in set(texts)
        for start, end, kind in find_non_speech_spans(text)
        if kind != "timestamp"
    }
    warn_with_names("Speaker labels, notes and markup, which are not scored", sorted(markers))


def normalize_numbers(reference: list[str], hypothesis: list[str]) -> list[str]:
    """Return `hypothesis` with each correct number rewritten in the form that `reference` uses."""
    if reference == hypothesis or not _NUMBER_PATTERN.search("".join(reference + hypothesis)):
        return hypothesis
    normalized_hypothesis = list(hypothesis)
    mismatch_ranges = list(_iter_mismatch_ranges(reference, hypothesis))
    for reference_start, reference_end, hypothesis_start, hypothesis_end in reversed(mismatch_ranges):
        reference_words = reference[reference_start:reference_end]
        hypothesis_words = hypothesis[hypothesis_start:hypothesis_end]
        rewritten_words = list(_rewrite_numbers(reference_words, hypothesis_words))
        if rewritten_words != hypothesis_words and (
            Levenshtein.distance(reference_words, rewritten_words)
            < Levenshtein.distance(reference_words, hypothesis_words)
        ):
            normalized_hypothesis[hypothesis_start:hypothesis_end] = rewritten_words
    return normalized_hypothesis


def _iter_mismatch_ranges(reference: list[str], hypothesis: list[str]) -> Iterator[tuple[int, int, int, int]]:
    reference_start = hypothesis_start = 0
    matching_blocks = Levenshtein.editops(reference, hypothesis).as_matching_blocks()
    for reference_end, hypothesis_end, match_length in matching_blocks:
        if match_length > _MAX_SPURIOUS_MATCH_WORDS or not match_length:
            yield reference_start, reference_end, hypothesis_start, hypothesis_end
            reference_start, hypothesis_start = reference_end + match_length, hypothesis_end + match_length


@lru_cache(maxsize=4_096)
def _verbalize_number(word: str) -> list[tuple[str, ...]]:
    is_number = len(word) <= _MAX_NUMBER_CHARACTERS and _NUMBER_PATTERN.search(word)
    return [tuple(spoken_form.split()) for spoken_form in verbalize_token(word)] if is_number else []


def _rewrite_numbers(reference: Sequence[str], hypothesis: Sequence[str]) -> Iterator[str]:
    written_forms = {spoken_form: word for word in reference for spoken_form in _verbalize_number(word)}
    phrase_lengths = sorted({len(spoken_form) for spoken_form in written_forms}, reverse=True)
    reference_words, reference_text = set(reference), f" {' '.join(reference)} "
    index = 0
    while index < len(hypothesis):
        word, consumed_count = hypothesis[index], 1
        replacement: Sequence[str] = [word]
        if phrase := next(
            (
                candidate
                for length in phrase_lengths
                if (candidate := tuple(hypothesis[index : index + length])) in written_forms
            ),
            None,
        ):
            replacement, consumed_count = [written_forms[phrase]], len(phrase)
        elif word not in reference_words:
            for spoken_form in _verbalize_number(word):
                if spoken_form in written_forms or f" {' '.join(spoken_form)} " in reference_text:
                    replacement = (
                        [written_forms[spoken_form]] if spoken_form in written_forms else spoken_form
                    )
                    break
        yield from replacement
        index += consumed_count
