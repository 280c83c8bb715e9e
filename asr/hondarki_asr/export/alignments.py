"""Serializes alignments as TSV, JSON or a transcript format."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from hondarki_asr.alignment.results import MISMATCH, Alignment, Sentence
from hondarki_asr.export.transcripts import (
    SUBTITLE_FORMATS,
    format_json_document,
    iter_formatted_transcripts,
    serialize_transcript,
)
from hondarki_asr.recognition.results import Transcript, Word
from hondarki_common.tables import format_table

ALIGNMENT_COLUMNS = (
    "id",
    "speaker",
    "start",
    "end",
    "word",
    "spelling",
    "phones",
    "phone_starts",
    "rules",
    "confidence",
    "flag",
)


def _build_rows(alignment: Alignment) -> list[tuple]:
    rows: list[tuple] = [
        (
            word.start,
            word.end,
            word.standard,
            word.dialect,
            " ".join([phone.name for phone in word.phones]),
            " ".join([str(phone.start) for phone in word.phones]),
            " ".join(word.rules),
            word.confidence,
            "" if word.phones else MISMATCH,
        )
        for word in alignment.words
    ]
    rows += [(*flag[1:], "", "", "", "", "", flag.kind) for flag in alignment.flags if flag.kind != MISMATCH]
    return [(alignment.id, alignment.speaker, *row) for row in sorted(rows, key=lambda row: row[:2])]


def _build_json_record(alignment: Alignment) -> dict[str, Any]:
    sentences = [
        {
            "start": sentence.start,
            "end": sentence.end,
            "standard": sentence.standard,
            "dialect": sentence.dialect,
        }
        for sentence in alignment.sentences
    ]
    return serialize_transcript(alignment) | {
        "sentences": sentences,
        "flags": [flag._asdict() for flag in alignment.flags],
    }


def _iter_punctuated_words(sentence: Sentence) -> Iterator[Word]:
    """Yield the words with the transcript's punctuation, merging words that no space separates."""
    text, search_offset, start_offsets = sentence.standard, 0, []
    for word in sentence.words:
        word_offset = text.index(word.standard, search_offset)
        start_offsets.append(text.rfind(" ", search_offset, word_offset) + 1)
        search_offset = word_offset + len(word.standard)
    group_start_indices = [index for index, offset in enumerate(start_offsets) if offset or not index]
    start_offsets[0] = 0
    for start_index, end_index in pairwise([*group_start_indices, len(start_offsets)]):
        end_offset = start_offsets[end_index] if end_index < len(start_offsets) else None
        punctuated_text = text[start_offsets[start_index] : end_offset].strip()
        yield sentence.words[start_index]._replace(
            standard=punctuated_text, end=sentence.words[end_index - 1].end
        )


def serialize_alignments(alignments: Sequence[Alignment], output_format: str) -> Iterator[str]:
    if output_format == "tsv":
        return format_table(
            ALIGNMENT_COLUMNS, (row for alignment in alignments for row in _build_rows(alignment))
        )
    if output_format in SUBTITLE_FORMATS:
        sentences = [(alignment.id, sentence) for alignment in alignments for sentence in alignment.sentences]
        return iter_formatted_transcripts(
            [
                Transcript(alignment_id, words=[*_iter_punctuated_words(sentence)])
                for alignment_id, sentence in sentences
            ],
            output_format,
        )
    return (
        format_json_document(map(_build_json_record, alignments))
        if output_format == "json"
        else iter_formatted_transcripts(alignments, output_format)
    )
