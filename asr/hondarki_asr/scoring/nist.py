"""sclite's formats, which Kaldi and PocketSphinx write too: trn, CTM and STM."""

import re
from collections import Counter
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path

from hondarki_asr.corpus import Diagnostics, Utterance
from hondarki_asr.corpus.diagnostics import CHANNEL_INDEX_BY_NAME, parse_time
from hondarki_asr.scoring.types import IGNORE_SEGMENT_MARKER, NumberedLines, Passage, StmSegment
from hondarki_common.errors import HondarkiError

_CTM_LINE_PATTERN = re.compile(r"\s*+(\S++\s++){2}([0-9]*+\.[0-9]++\s++){2}\S++(\s++[-0-9.e]++)?\s*+")
_TRN_ID_PATTERN = re.compile(r"\(([^()]+?)( -?[0-9]+)?\)\s*")
"""PocketSphinx appends its score to the id."""
_VARIANT_SUFFIX_PATTERN = re.compile(r"(?<=\w)\([0-9]+\)")
"""A pronunciation variant number, as in PocketSphinx's word(2)."""
_parse_time_cached = lru_cache(maxsize=4_096)(parse_time)


def is_ctm(lines: NumberedLines) -> bool:
    return bool(lines) and all(_CTM_LINE_PATTERN.fullmatch(line) for _, line in lines)


def parse_ctm(lines: NumberedLines, path: Path) -> list[Passage]:
    passages = []
    for line_number, line in lines:
        try:
            recording, channel, start_field, duration_field, word, *_ = line.split()
            start = _parse_time_cached(start_field)
            end = start + _parse_time_cached(duration_field)
        except ValueError:
            message = f"'{line[:60]}' is not a CTM line. Write: recording channel start duration word."
            raise HondarkiError(message, path, line_number) from None
        text = _strip_variant_suffixes(word, path, line_number)
        if "_" in text and text.replace("_", "").isalpha():  # a phrase, such as ez_dut
            text = text.replace("_", " ")
        passages.append(
            Passage(
                recording,
                text,
                path,
                line_number,
                start,
                end,
                CHANNEL_INDEX_BY_NAME.get(channel.lower()),
                True,
            )
        )
    return passages


def _match_trn_id(line: str) -> re.Match[str] | None:
    return _TRN_ID_PATTERN.fullmatch(line, max(line.rfind("("), len(line) - 4_096, 0))


def is_trn(lines: NumberedLines, reference_ids: Collection[str]) -> bool:
    """Return whether `lines` are in trn format, not `id words` lines that end in parenthesized remarks."""
    if not lines or not (first_match := _match_trn_id(lines[0][1])) or "\t" in lines[0][1].strip():
        return False
    has_id = first_match[1] in reference_ids or (
        re.search("[0-9_-]", first_match[1]) and lines[0][1].split()[0] not in reference_ids
    )
    return bool(has_id) and all(_match_trn_id(line) for _, line in lines)


def parse_trn(lines: NumberedLines, path: Path, reference_ids: Collection[str]) -> list[Passage]:
    passages = []
    for line_number, line in lines:
        if not (id_match := _match_trn_id(line)):
            raise HondarkiError(f"'{line[:60]}' has no id. End it with one in brackets.", path, line_number)
        full_id = id_match[1] + (id_match[2] or "")
        text = _strip_variant_suffixes(line[: id_match.start()], path, line_number)
        passages.append(
            Passage(full_id if full_id in reference_ids else id_match[1], text, path, line_number)
        )
    return passages


def parse_stm(lines: NumberedLines, path: Path) -> list[Utterance]:
    """Return every segment, since an ignored one excludes the hypothesis words at its times."""
    diagnostics = Diagnostics()
    references: list[Utterance] = []
    segment_counts: Counter[str] = Counter()
    for line_number, line in lines:
        if len(fields := line.split()) < 5:
            message = f"'{line[:60]}' is not an STM line. Write: recording channel speaker start end words."
            raise HondarkiError(message, path, line_number)
        recording, channel, speaker, start_field, end_field, *words = fields
        start, end = diagnostics.parse_time_range(start_field, end_field, path, line_number)
        has_labels = bool(words) and words[0].startswith("<") and words[0].lower() != "<unk>"
        text = _strip_variant_suffixes(" ".join(words[has_labels:]), path, line_number)
        is_ignored = IGNORE_SEGMENT_MARKER in text.lower()
        segment_counts[recording] += not is_ignored
        utterance_id = f"{recording}-{segment_counts[recording]:04}" + f" {line_number}" * is_ignored
        references.append(
            StmSegment(
                utterance_id,
                None,
                text,
                speaker,
                start=start,
                end=end,
                channel=CHANNEL_INDEX_BY_NAME.get(channel.lower()),
                recording=recording,
            )
        )
    diagnostics.report_issues()
    return references


def _strip_variant_suffixes(text: str, path: Path, line_number: int) -> str:
    if ("{" in text and "/" in text) or text.upper() == "<ALT_BEGIN>":
        raise HondarkiError(
            "sclite's alternatives, { a / b }, are not scored. Keep one of each.", path, line_number
        )
    return _VARIANT_SUFFIX_PATTERN.sub("", text) if "(" in text else text
