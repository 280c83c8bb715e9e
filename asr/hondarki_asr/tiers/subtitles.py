"""Reader for SubRip and WebVTT files. Text that a cue repeats only for display is returned once."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from hondarki_common.errors import HondarkiError
from hondarki_common.files import read_text
from hondarki_lexicon.text.speech import find_non_speech_spans

SUBTITLE_SUFFIXES = (".srt", ".vtt")
_CUE_TIMING_PATTERN = re.compile(r"\s*([0-9:.,]+)\s*-->\s*([0-9][0-9:.,]*)")
_TIMESTAMP_PATTERN = re.compile(r"(?:([0-9]{1,4}):)?([0-9]{1,3}):([0-9]{1,2})(?:[.,:]([0-9]{1,9}))?")
_MARKUP_PATTERN = re.compile(r"<(?!(?i:unk)>)[^<>]*>|\{\\[^{}]*\}")
_HIGHLIGHT_PATTERN = re.compile(r"<(?:u|b|font\s[^<>]*)>")
_METADATA_BLOCK_PATTERN = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
_MAX_CONTIGUOUS_GAP_SECONDS = 0.1
"""A longer gap between cues clears the screen."""
_MAX_ROLL_GAP_SECONDS = 2.0
"""A line that is repeated after a longer gap is not evidence of rolling captions."""
_MAX_ROLLED_LINES = 4
"""The height of CEA-608's tallest roll-up window."""


class Cue(NamedTuple):
    text: str
    start: float | None
    end: float | None
    """In seconds. Both times are None if either is malformed."""


class _DisplayedCue(NamedTuple):
    lines: list[str]
    start: float | None
    end: float | None
    highlight_offset: int | None
    """The character offset of the underlined or colored word, if there is one."""


def read_subtitle_lines(path: Path) -> list[str]:
    """Return the new text of each cue that has any, without markup."""
    return [cue.text for cue in read_subtitle_cues(path)]


def read_subtitle_cues(path: Path) -> list[Cue]:
    """Return the cues of `read_subtitle_lines` with their times."""
    displayed_cues = _merge_highlighted_cues([cue for cue in _iter_displayed_cues(path) if cue.lines])
    return [
        Cue(_join_lines(lines), cue.start, cue.end)
        for cue, lines in zip(displayed_cues, _iter_new_lines(displayed_cues), strict=True)
        if lines
    ]


def _iter_displayed_cues(path: Path) -> Iterator[_DisplayedCue]:
    lines = read_text(path).split("\n")
    timing_matches = list(map(_CUE_TIMING_PATTERN.match, lines))
    if not any(timing_matches) and any(
        line.strip() and not _METADATA_BLOCK_PATTERN.match(line) for line in lines
    ):
        raise HondarkiError("no line gives a subtitle's times. Use the .txt suffix for plain text.", path)
    blocks: list[tuple[re.Match[str], list[str]]] = []
    is_metadata, is_block_start = True, True
    for line, timing_match, next_timing_match in zip(
        lines, timing_matches, [*timing_matches[1:], None], strict=True
    ):
        is_cue_id = next_timing_match and (is_block_start or line.strip().isdigit())
        is_metadata = not timing_match and (
            is_metadata or (is_block_start and bool(_METADATA_BLOCK_PATTERN.match(line)))
        )
        if timing_match:
            blocks.append((timing_match, []))
        elif not (is_metadata or is_cue_id):
            blocks[-1][1].append(line)
        is_block_start = not line.strip()
    for timing_match, markup_lines in blocks:
        start, end = map(_parse_timestamp, timing_match.groups())
        text_before_highlight, *other_parts = _HIGHLIGHT_PATTERN.split(" ".join(markup_lines), maxsplit=1)
        yield _DisplayedCue(
            list(filter(None, map(_remove_markup, markup_lines))),
            None if end is None else start,
            None if start is None else end,
            len(_remove_markup(text_before_highlight)) if other_parts else None,
        )


def _parse_timestamp(timestamp: str) -> float | None:
    if not (match := _TIMESTAMP_PATTERN.fullmatch(timestamp)):
        return None
    hours, minutes, seconds, fraction = match.groups("0")
    return 3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}")


def _remove_markup(line: str) -> str:
    return " ".join(html.unescape(_MARKUP_PATTERN.sub("", line)).split())


def _join_lines(lines: list[str]) -> str:
    """Unwrap `lines`, but keep the break before a speaker label, which is recognized at a line's start."""
    return lines[0] + "".join(
        ("\n" if any(span.kind == "label" for span in find_non_speech_spans(line)) else " ") + line
        for line in lines[1:]
    )


def _get_gap_seconds(previous_cue: _DisplayedCue, cue: _DisplayedCue) -> float:
    return 0.0 if cue.start is None or previous_cue.end is None else cue.start - previous_cue.end


def _merge_highlighted_cues(cues: list[_DisplayedCue]) -> list[_DisplayedCue]:
    """Merge the copies of a cue that differ in the highlighted word (Whisper's --highlight_words)."""
    merged_cues: list[_DisplayedCue] = []
    for cue in cues:
        if (
            merged_cues
            and (previous_cue := merged_cues[-1]).lines == cue.lines
            and previous_cue.highlight_offset is not None
            # A copy without a highlight fills a pause. One whose highlight moves back is a repetition.
            and (cue.highlight_offset is None or cue.highlight_offset > previous_cue.highlight_offset)
        ):
            merged_cues[-1] = previous_cue._replace(
                end=cue.end, highlight_offset=cue.highlight_offset or previous_cue.highlight_offset
            )
        else:
            merged_cues.append(cue)
    return merged_cues


def _find_scrolled_lines(previous_cue: _DisplayedCue, cue: _DisplayedCue) -> list[str] | None:
    """Return the new text of `cue` if it continues the last lines of `previous_cue`, else None."""
    is_contiguous = _get_gap_seconds(previous_cue, cue) <= _MAX_CONTIGUOUS_GAP_SECONDS
    for count in range(min(len(previous_cue.lines), len(cue.lines), _MAX_ROLLED_LINES), 0, -1):
        *upper_lines, last_line = previous_cue.lines[-count:]
        if cue.lines[: count - 1] != upper_lines:
            continue
        if cue.lines[count - 1] == last_line and count < len(cue.lines):
            return cue.lines[count:]
        # Live captions extend a line word by word.
        if is_contiguous and cue.lines[count - 1].startswith(f"{last_line} "):
            return [cue.lines[count - 1][len(last_line) + 1 :], *cue.lines[count:]]
    return None


def _iter_new_lines(cues: list[_DisplayedCue]) -> Iterator[list[str]]:
    """Yield each cue's lines, except those that rolling captions carry over from the previous cue.

    One repeated line may be a phrase that was said twice. So captions are rolling only if most of the file's
    multiline cues repeat a line, or from the first of two consecutive cues that do.
    """
    cue_pairs = list(pairwise(cues))
    scrolled_lines = [_find_scrolled_lines(*pair) for pair in cue_pairs]
    # If all of a cue's lines are equal, the speech itself is repetitive.
    scroll_mask = [
        lines is not None
        and _get_gap_seconds(previous_cue, cue) <= _MAX_ROLL_GAP_SECONDS
        and not len(set(previous_cue.lines)) == 1 < len(previous_cue.lines)
        for (previous_cue, cue), lines in zip(cue_pairs, scrolled_lines, strict=True)
    ]
    multiline_scroll_mask = [
        is_scroll
        for (previous_cue, cue), lines, is_scroll in zip(cue_pairs, scrolled_lines, scroll_mask, strict=True)
        if len(cue.lines) > 1 and cue.lines != previous_cue.lines and (is_scroll or lines is None)
    ]
    is_rolling_file = 2 * sum(multiline_scroll_mask) > len(multiline_scroll_mask)
    is_rolling = False
    yield from (cue.lines for cue in cues[:1])
    for index, ((previous_cue, cue), lines) in enumerate(zip(cue_pairs, scrolled_lines, strict=True)):
        is_rolling |= is_rolling_file or scroll_mask[index : index + 2] == [True, True]
        is_held = (
            previous_cue.lines[-len(cue.lines) :] == cue.lines
            and _get_gap_seconds(previous_cue, cue) <= _MAX_CONTIGUOUS_GAP_SECONDS
        )
        is_rolling &= lines is not None or is_held
        yield (lines or []) if is_rolling else cue.lines
