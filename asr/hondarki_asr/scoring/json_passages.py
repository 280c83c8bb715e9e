"""Reads the JSON of Hondarki, Whisper, WhisperX and whisper.cpp into passages."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from hondarki_asr.audio.blocks import MAX_TIMESTAMP_SECONDS
from hondarki_asr.corpus.diagnostics import CHANNEL_INDEX_BY_NAME
from hondarki_asr.scoring.normalization import tokenize_for_scoring
from hondarki_asr.scoring.types import Passage, TimedWord
from hondarki_common.errors import HondarkiError
from hondarki_common.files import read_json

_ERROR_HINT = "Give the JSON of Hondarki, Whisper or whisper.cpp, or lines of an id, a tab and the words."
_SPELLING_KEYS = ("standard", "dialect", "word", "text")


def read_json_passages(path: Path) -> list[Passage]:
    match document := read_json(path):
        case {"transcripts": [*entries]}:
            return _parse_entries(entries, path)
        # OpenAI's API lists the timed words once, beside the segments or instead of them.
        case {"text": str(text), "words": [_, *_] as words} if time_range := _get_word_time_range(words):
            return [
                Passage(None, text, path, None, *time_range, load_words=partial(_parse_words, text, words))
            ]
        case {"segments": [*entries]} | {"transcription": [*entries]}:
            passages = _parse_entries(entries, path) or [Passage(None, "", path)]
            return _merge_split_words(passages) if "transcription" in document else passages
        case {"text": str(text)}:
            return [Passage(None, text, path)]
    raise HondarkiError(f"there is no transcript in this JSON. {_ERROR_HINT}", path)


def parse_transcript_record(record: dict[str, Any], path: Path | None = None) -> Passage:
    """Convert an entry of Hondarki's `transcripts`. Only `id` and `text` are required."""
    words, recording = record.get("words"), record.get("recording")
    start, end = _get_word_time_range(words) or (None, None)
    return Passage(
        record["id"],
        record["text"],
        path,
        start=start,
        end=end,
        channel=CHANNEL_INDEX_BY_NAME.get(str(record.get("channel")).lower()),
        load_words=partial(_parse_words, record["text"], words),
        recording=recording if isinstance(recording, str) else "",
    )


def _parse_entries(entries: Sequence[Any], path: Path) -> list[Passage]:
    passages = []
    for entry_number, entry in enumerate(entries, 1):
        match entry:
            case {"id": str(), "text": str()} if not _get_time_range(entry):
                passages.append(parse_transcript_record(entry, path))
            case {"text": str(text)} if time_range := _get_time_range(entry):
                load_words = partial(_parse_words, text, entry.get("words"), time_range[0])
                is_word = len(text.split()) <= 1
                passages.append(Passage(None, text, path, None, *time_range, None, is_word, load_words))
            case _:
                message = f"entry {entry_number} lacks its text, or its id or times. {_ERROR_HINT}"
                raise HondarkiError(message, path)
    return passages


def _get_time_range(entry: Any) -> tuple[float, float] | None:
    match entry:
        case {"start": int() | float() as start, "end": int() | float() as end}:
            units_per_second = 1
        case {"offsets": {"from": int(start), "to": int(end)}}:
            units_per_second = 1000
        case _:
            return None
    is_valid = all(abs(time) < MAX_TIMESTAMP_SECONDS * units_per_second for time in (start, end))
    return (start / units_per_second, end / units_per_second) if is_valid else None


def _get_word_time_range(words: Any) -> tuple[float, float] | None:
    if not (isinstance(words, list) and words):
        return None
    first_range, last_range = _get_time_range(words[0]), _get_time_range(words[-1])
    return first_range and last_range and (first_range[0], last_range[1])


def _parse_words(text: str, words: Any, start: float = 0.0) -> list[TimedWord] | None:
    """Return `words` in the spelling that `text` uses, or None if they differ, as after an edit of `text`."""
    if not (isinstance(words, list) and all(isinstance(word, dict) for word in words)):
        return None
    for key in _SPELLING_KEYS:
        spellings = [word.get(key) for word in words]
        if not all(isinstance(spelling, str) for spelling in spellings):
            continue
        joined_text = " ".join(spellings)
        if joined_text == text or tokenize_for_scoring(joined_text) == tokenize_for_scoring(text):
            timed_words: list[TimedWord] = []
            for spelling, word in zip(spellings, words, strict=True):
                # WhisperX gives no times for a number.
                previous_end = timed_words[-1].end if timed_words else start
                time_range = _get_time_range(word) or (previous_end, previous_end)
                timed_words.append(TimedWord(spelling.strip(), *time_range))
            return timed_words
    return None


def _merge_split_words(passages: list[Passage]) -> list[Passage]:
    """Rejoin the words that whisper.cpp's --max-len splits. It puts a space before each new word."""
    if not any(passage.text.startswith(" ") for passage in passages):
        return passages
    merged_passages = passages[:1]
    for passage in passages[1:]:
        if passage.text[:1].islower() and (previous := merged_passages[-1]).text[-1:].isalpha():
            merged_passages[-1] = previous._replace(
                text=previous.text + passage.text,
                end=passage.end,
                is_word=previous.is_word and passage.is_word,
                load_words=None,
            )
        else:
            merged_passages.append(passage)
    return merged_passages
