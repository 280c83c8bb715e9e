"""Assignment of the text between a transcript's words to the word before or after it."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hondarki_lexicon.text.speech import find_non_speech_spans, mask_non_speech

_SENTENCE_END_PATTERN = re.compile("[.!?…]")
_WHITESPACE_TABLE = str.maketrans("\n\t", "  ")


class Separator(NamedTuple):
    trailing_text: str
    """The part that belongs to the previous word."""
    leading_text: str
    is_sentence_boundary: bool


def iter_separators(text: str, word_spans: Sequence[tuple[int, int]]) -> Iterator[Separator]:
    """Yield the punctuation, labels, notes and markup before each word, and after the last."""
    offsets = [0, *(offset for span in word_spans for offset in span), len(text)]
    masked_text, single_line = mask_non_speech(text), text.translate(_WHITESPACE_TABLE)
    label_offsets = [span.start for span in find_non_speech_spans(text) if span.kind == "label"] + [len(text)]
    for start, end in zip(offsets[::2], offsets[1::2], strict=True):
        label_offset = label_offsets[bisect_left(label_offsets, start)]
        if start == 0:
            split_offset = 0
        elif end == len(text):
            split_offset = end
        else:
            # A turn's timestamp and label, and an opening quotation mark, belong to the next word.
            split_offset = (
                text.rfind("\n", start, end) + 1
                or min(label_offset, single_line.rfind(" ", start, end) + 1)
                or end
            )
        yield Separator(
            single_line[start:split_offset],
            single_line[split_offset:end],
            start == 0 or label_offset < end or bool(_SENTENCE_END_PATTERN.search(masked_text, start, end)),
        )
