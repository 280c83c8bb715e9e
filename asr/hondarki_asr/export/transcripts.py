"""Serializes transcripts as text, JSON, CTM or subtitles."""

import html
import json
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from hondarki_asr.recognition.results import Transcript, Word
from hondarki_asr.scoring import format_transcript_lines
from hondarki_common.errors import HondarkiError, create_unknown_name_error
from hondarki_common.format_versions import FORMAT_VERSIONS

JSON_VERSION = FORMAT_VERSIONS["transcript"]
_MAX_LINE_CHARACTERS = 42
_MAX_CUE_SECONDS, _MAX_CUE_PAUSE_SECONDS, _CUE_END_PADDING_SECONDS = 7.0, 0.7, 0.4


def _format_text(transcripts: Sequence[Transcript]) -> Iterator[str]:
    return (format_transcript_lines({transcript.id: transcript.text}) for transcript in transcripts)


def _serialize_word(word: Word) -> dict[str, Any]:
    confidence = None if word.confidence is None else round(word.confidence, 3)
    return word._asdict() | {"phones": [phone._asdict() for phone in word.phones], "confidence": confidence}


def serialize_transcript(transcript: Transcript) -> dict[str, Any]:
    return {
        "id": transcript.id,
        "speaker": transcript.speaker,
        "recording": transcript.recording or transcript.id,
        "channel": transcript.channel,
        "text": transcript.text,
        "words": [_serialize_word(word) for word in transcript.words],
        "alternatives": [
            [
                {"text": transcript.join_spellings(hypothesis.words), "cost": round(hypothesis.cost, 3)}
                for hypothesis in hypotheses
            ]
            for hypotheses in transcript.alternatives
        ],
        "areas": {area: round(probability, 4) for area, probability in transcript.areas.items()},
        "error": transcript.error,
    }


def format_json_document(records: Iterable[dict[str, Any]]) -> Iterator[str]:
    """Yield the chunks of one JSON document, with one line per record."""
    yield f'{{"format": {JSON_VERSION}, "transcripts": ['
    for index, record in enumerate(records):
        yield ("\n" if index == 0 else ",\n") + json.dumps(record, ensure_ascii=False)
    yield "\n]}\n"


def _iter_ctm_rows(transcript: Transcript) -> Iterator[tuple[str, str, float, str]]:
    """Yield the recording, channel, start time and remaining fields of each CTM line."""
    recording = re.sub(r"\s", "_", transcript.recording or transcript.id)
    for word in transcript.written_words:
        # An aligned word may have several standard words (eztot, ez dut). They share its duration equally.
        spellings = transcript.get_spelling(word).split()
        duration = (word.end - word.start) / max(len(spellings), 1)
        confidence = "" if word.confidence is None else f" {word.confidence:.3f}"
        for index, spelling in enumerate(spellings):
            start = word.start + index * duration
            yield recording, transcript.channel or "1", start, f"{duration:.2f} {spelling}{confidence}"


def _format_ctm(transcripts: Sequence[Transcript]) -> Iterator[str]:
    """Yield NIST CTM lines, sorted by recording, channel and start time, as sclite requires."""
    rows = (row for transcript in transcripts for row in _iter_ctm_rows(transcript))
    for recording, channel, start, remaining_fields in sorted(rows, key=lambda row: row[:3]):
        yield f"{recording} {channel} {start:.2f} {remaining_fields}\n"


def _wrap_subtitle_lines(transcript: Transcript, words: Sequence[Word]) -> list[str]:
    return textwrap.wrap(
        transcript.join_spellings(words), _MAX_LINE_CHARACTERS, break_long_words=False, break_on_hyphens=False
    )


def _iter_subtitle_cues(transcripts: Sequence[Transcript]) -> Iterator[tuple[float, float, str]]:
    """Yield the start, end and text of subtitle cues, which have at most two lines and break at pauses."""
    cues: list[tuple[Transcript, list[Word]]] = []
    for transcript in sorted(
        (transcript for transcript in transcripts if transcript.words),
        key=lambda transcript: transcript.words[0].start,
    ):
        cue_words: list[Word] = []
        for word in transcript.written_words:
            if (
                not cue_words
                or word.start - cue_words[-1].end > _MAX_CUE_PAUSE_SECONDS
                or word.end - cue_words[0].start > _MAX_CUE_SECONDS
                or len(_wrap_subtitle_lines(transcript, [*cue_words, word])) > 2
            ):
                cues.append((transcript, cue_words := []))
            cue_words.append(word)
    cues.sort(key=lambda cue: cue[1][0].start)
    next_start_times = [*(cue_words[0].start for _, cue_words in cues[1:]), float("inf")]
    for (transcript, cue_words), next_start_seconds in zip(cues, next_start_times, strict=False):
        end_seconds = max(
            cue_words[-1].end, min(cue_words[-1].end + _CUE_END_PADDING_SECONDS, next_start_seconds)
        )
        yield cue_words[0].start, end_seconds, "\n".join(_wrap_subtitle_lines(transcript, cue_words))


def _format_timestamp(seconds: float, decimal_separator: str) -> str:
    total_seconds, milliseconds = divmod(round(seconds * 1000), 1000)
    hours, minutes = total_seconds // 3600, total_seconds // 60 % 60
    return f"{hours:02}:{minutes:02}:{total_seconds % 60:02}{decimal_separator}{milliseconds:03}"


def _format_srt(transcripts: Sequence[Transcript]) -> Iterator[str]:
    for cue_number, (start_seconds, end_seconds, text) in enumerate(_iter_subtitle_cues(transcripts), 1):
        # SubRip has no escape syntax, and players interpret tags in angle brackets and braces.
        sanitized_text = text.translate(str.maketrans("<>{}", "‹›()"))
        time_range = f"{_format_timestamp(start_seconds, ',')} --> {_format_timestamp(end_seconds, ',')}"
        yield f"{cue_number}\n{time_range}\n{sanitized_text}\n\n"


def _format_vtt(transcripts: Sequence[Transcript]) -> Iterator[str]:
    yield "WEBVTT\n\n"
    for start_seconds, end_seconds, text in _iter_subtitle_cues(transcripts):
        time_range = f"{_format_timestamp(start_seconds, '.')} --> {_format_timestamp(end_seconds, '.')}"
        yield f"{time_range}\n{html.escape(text, quote=False)}\n\n"


TRANSCRIPT_FORMATTERS: dict[str, Callable[[Sequence[Transcript]], Iterator[str]]] = {
    "text": _format_text,
    "json": lambda transcripts: format_json_document(map(serialize_transcript, transcripts)),
    "ctm": _format_ctm,
    "srt": _format_srt,
    "vtt": _format_vtt,
}
FORMATS_WITH_CONFIDENCE = ("json", "ctm")
SUBTITLE_FORMATS = ("srt", "vtt")


def validate_transcript_format(output_format: str, recording_count: int) -> None:
    if output_format not in TRANSCRIPT_FORMATTERS:
        raise create_unknown_name_error("format", output_format, TRANSCRIPT_FORMATTERS)
    if output_format in SUBTITLE_FORMATS and recording_count > 1:
        raise HondarkiError(
            f"subtitles are for one recording, and {recording_count} were given. Run once for each."
        )


def iter_formatted_transcripts(transcripts: Sequence[Transcript], output_format: str) -> Iterator[str]:
    validate_transcript_format(output_format, 1)
    return TRANSCRIPT_FORMATTERS[output_format](transcripts)
