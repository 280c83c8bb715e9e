"""The standard form of each spoken word in a standard or dialect transcript."""

import re
from typing import TYPE_CHECKING

from rapidfuzz.distance import Levenshtein

from hondarki_asr.corpus import Utterance
from hondarki_asr.pronunciation.supervisions import tokenize_transcript
from hondarki_lexicon.text.speech import tokenize_speech

if TYPE_CHECKING:
    from hondarki_lexicon.normalizer import Normalizer

NormalizedSpan = tuple[int, int, str, str]
"""A word's start and end character offsets in the transcript, standard form and surface form."""


def _tokenize_with_offsets(text: str, known_words: set[str]) -> list[tuple[int, int, str]]:
    words = tokenize_transcript(text, known_words)
    if words == text.lower().split() and known_words.issuperset(words):
        spans = [match.span() for match in re.finditer(r"\S+", text)]
    else:
        spans = [(token.start, token.end) for token in tokenize_speech(text)]
    return [(*span, word) for span, word in zip(spans, words, strict=True)]


def normalize_utterance(
    utterance: Utterance, known_words: set[str], normalizer: Normalizer | None
) -> list[NormalizedSpan]:
    text = utterance.dialect_text or utterance.text
    spans = _tokenize_with_offsets(text, known_words)
    standard_words = tokenize_transcript(utterance.text, known_words) if utterance.dialect_text else []
    if len(standard_words) == len(spans):
        return [
            (start, end, word, surface_form)
            for (start, end, surface_form), word in zip(spans, standard_words, strict=True)
        ]
    replacements_by_offset = {}
    if normalizer:
        replacements_by_offset = {
            first_token.start: (last_token.end, replacement)
            for first_token, last_token, replacement in normalizer.find_replacements(text)
        }
    normalized_spans: list[NormalizedSpan] = []
    for start, end, surface_form in spans:
        if normalized_spans and start < normalized_spans[-1][1]:
            normalized_spans[-1] = (*normalized_spans[-1][:3], f"{normalized_spans[-1][3]} {surface_form}")
        else:
            normalized_spans.append(
                (start, *replacements_by_offset.get(start, (end, surface_form)), surface_form)
            )
    return (
        _apply_standard_words(normalized_spans, standard_words)
        if normalized_spans and standard_words
        else normalized_spans
    )


def _apply_standard_words(
    normalized_spans: list[NormalizedSpan], standard_words: list[str]
) -> list[NormalizedSpan]:
    """Replace the normalizer's output with `standard_words`. A span with no word merges with a neighbor."""
    span_indices, predicted_words = zip(
        *((index, word.lower()) for index, span in enumerate(normalized_spans) for word in span[2].split()),
        strict=True,
    )
    words_by_span: list[list[str]] = [[] for _ in normalized_spans]
    for opcode in Levenshtein.opcodes(predicted_words, [word.lower() for word in standard_words]):
        for offset, word in enumerate(standard_words[opcode.dest_start : opcode.dest_end]):
            words_by_span[span_indices[max(min(opcode.src_start + offset, opcode.src_end - 1), 0)]].append(
                word
            )
    merged_spans: list[NormalizedSpan] = []
    for (start, end, _, surface_form), span_words in zip(normalized_spans, words_by_span, strict=True):
        if merged_spans and not (span_words and merged_spans[-1][2]):
            start, _, previous_standard_form, previous_surface_form = merged_spans.pop()
            span_words = [*previous_standard_form.split(), *span_words]
            surface_form = f"{previous_surface_form} {surface_form}"
        merged_spans.append((start, end, " ".join(span_words), surface_form))
    return merged_spans
