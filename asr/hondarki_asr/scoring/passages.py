"""Reads a transcript file or directory of any supported format into passages."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from hondarki_asr.corpus import Diagnostics
from hondarki_asr.corpus.directory import iter_visible_files
from hondarki_asr.corpus.manifest import find_header_names, parse_manifest_rows
from hondarki_asr.scoring.json_passages import read_json_passages
from hondarki_asr.scoring.nist import is_ctm, is_trn, parse_ctm, parse_trn
from hondarki_asr.scoring.normalization import tokenize_for_scoring
from hondarki_asr.scoring.tier_passages import read_tier_passages
from hondarki_asr.scoring.transcripts import parse_transcript_lines
from hondarki_asr.scoring.types import NumberedLines, Passage, join_passages, split_numbered_lines
from hondarki_asr.tiers.files import TIER_FILE_SUFFIXES
from hondarki_asr.tiers.subtitles import SUBTITLE_SUFFIXES, read_subtitle_cues
from hondarki_common.documents import DOCUMENT_SUFFIXES
from hondarki_common.errors import HondarkiError, logger, warn_with_names
from hondarki_common.files import read_text
from hondarki_common.tables import has_header
from hondarki_lexicon.text.speech import find_non_speech_spans

_PLAIN_TEXT_SUFFIXES = (".txt", ".lab", *DOCUMENT_SUFFIXES)
_SUFFIXES_BY_PRIORITY = (
    ".json",
    ".ctm",
    ".tsv",
    ".csv",
    *TIER_FILE_SUFFIXES,
    *SUBTITLE_SUFFIXES,
    *_PLAIN_TEXT_SUFFIXES,
)
"""If a recording has several files, the first suffix here is used: it has the most precise times."""
_SENTENCE_START_PATTERN = re.compile(r'\s*(?:[-–—"“«¿¡] ?)?[A-ZÑÁÉÍÓÚ][a-zñáéíóúü]+(?:[,;:.!?…]*(?: |$))')
_ID_CHARACTER_PATTERN = re.compile(r"[0-9_]")


def read_passages(
    path: Path, reference_ids: Collection[str] = (), use_dialect_tiers: bool = False
) -> list[Passage]:
    """Read a file or directory. `reference_ids` resolve lines whose format is ambiguous."""
    if path.is_dir():
        return _read_directory_passages(path, reference_ids, use_dialect_tiers)
    return read_file_passages(path, None, reference_ids, use_dialect_tiers=use_dialect_tiers)


def read_file_passages(
    path: Path,
    text: str | None,
    reference_ids: Collection[str],
    allow_plain_text: bool = False,
    use_dialect_tiers: bool = False,
) -> list[Passage]:
    """Parse one file. `text` is its content, if already read.

    With `allow_plain_text`, a .txt or .lab file or a document needs no ids.
    """
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in SUBTITLE_SUFFIXES:
        return _read_subtitle_passages(path)
    if suffix in TIER_FILE_SUFFIXES:
        return read_tier_passages(path, use_dialect_tiers)
    if suffix == ".json":
        return read_json_passages(path)
    text = read_text(path) if text is None else text
    if re.match(r'\s*\[?\s*\{\s*"', text):
        raise HondarkiError("this is JSON. If it is Hondarki's or Whisper's, name it .json.", path)
    if required_columns := find_header_names(text, ("id", "audio")):
        return _parse_table_passages(text, path, required_columns)
    if has_header(text, ("start", "end", "text")):
        return _parse_table_passages(text, path, ("start", "end", "text"))
    lines = split_numbered_lines(text)
    if suffix == ".ctm" or is_ctm(lines):
        return parse_ctm(lines, path)
    if suffix == ".trn" or is_trn(lines, reference_ids):
        return parse_trn(lines, path, reference_ids)
    if _is_plain_text(
        lines,
        reference_ids,
        suffix in _PLAIN_TEXT_SUFFIXES and (allow_plain_text or path.stem in reference_ids),
    ):
        return [Passage(None, text, path)]
    return parse_transcript_lines(lines, path, reference_ids)


def _read_subtitle_passages(path: Path) -> list[Passage]:
    passages = [Passage(None, cue.text, path, None, cue.start, cue.end) for cue in read_subtitle_cues(path)]
    if untimed_texts := [passage.text for passage in passages if passage.start is None]:
        logger.warning(
            "%s: the cue '%s' has a malformed time, so no times are used.", path, untimed_texts[0][:60]
        )
    return passages if passages and not untimed_texts else [Passage(None, join_passages(passages), path)]


def _is_plain_text(lines: NumberedLines, reference_ids: Collection[str], expect_plain_text: bool) -> bool:
    """Return whether `lines` are plain text without ids.

    Unless `expect_plain_text`, a heuristic decides: sentences start with a capital, and ids have digits.
    """
    first_fields = [(line.partition("\t")[0] if "\t" in line else line.split()[0]) for _, line in lines]
    if not lines or first_fields[0] in reference_ids:
        return expect_plain_text and not (
            lines and all(first_field in reference_ids for first_field in first_fields)
        )
    if expect_plain_text or _starts_with_annotation(lines[0][1]):
        return True
    if any("\t" in line for _, line in lines):
        return False
    return bool(_SENTENCE_START_PATTERN.match(lines[0][1])) and (
        2 * sum(map(bool, map(_ID_CHARACTER_PATTERN.search, first_fields))) < len(lines)
    )


def _starts_with_annotation(line: str) -> bool:
    """Return whether `line` starts with a speaker label, timestamp, note or tag, and so has no id."""
    for start, end, kind in find_non_speech_spans(line := line.strip())[:1]:
        # An id may resemble a label without a colon (spk1), or before a tab, anything.
        is_label = kind == "label" and line[end - 1] in ":-"
        return not start and (
            is_label or kind == "timestamp" or (kind in ("note", "markup") and "\t" not in line)
        )
    return False


def _parse_table_passages(text: str, path: Path, required_columns: tuple[str, ...]) -> list[Passage]:
    rows, diagnostics = parse_manifest_rows(text, path, required_columns), Diagnostics()
    is_unnamed = required_columns[0] == "start"
    # Whisper and whisper.cpp write integer milliseconds.
    is_milliseconds = is_unnamed and all((row["start"] + row["end"]).isdecimal() for _, row in rows)
    passages = []
    for line_number, row in rows:
        start, end = (f"{row[column]}e-3" if is_milliseconds else row[column] for column in ("start", "end"))
        start_seconds, end_seconds = (
            diagnostics.parse_time_range(cell, "", path, line_number)[0] for cell in (start, end)
        )
        if is_unnamed and len(rows) > 1 and not start:
            diagnostics.add_error("this row has no start time. Fill it in.", path, line_number)
        words = row["text"] or row["dialect_text"]
        passages.append(
            Passage(
                None if is_unnamed else row["id"] or row["audio"],
                words,
                path,
                line_number,
                start_seconds,
                end_seconds,
                diagnostics.parse_channel(row["channel"], path, line_number),
                is_word=len(words.split()) <= 1,
                recording=row["audio"] * bool(start) if row["id"] else None,
            )
        )
    diagnostics.report_issues()
    return passages or [Passage(None, "", path)] * is_unnamed


def _read_directory_passages(
    directory: Path, reference_ids: Collection[str], use_dialect_tiers: bool
) -> list[Passage]:
    """Read one file per recording. By default, Whisper writes each recording in five formats."""
    diagnostics = Diagnostics()
    paths_by_name: dict[str, list[Path]] = defaultdict(list)
    skipped_filenames = []
    for path in iter_visible_files(directory, diagnostics):
        if path.suffix.lower() in _SUFFIXES_BY_PRIORITY and path.is_file():
            paths_by_name[path.relative_to(directory).with_suffix("").as_posix()].append(path)
        else:
            skipped_filenames.append(path.name)
    diagnostics.report_issues()
    if not paths_by_name:
        raise HondarkiError(
            f"there are no transcripts here. They end in {', '.join(_SUFFIXES_BY_PRIORITY)}.", directory
        )
    warn_with_names(f"{directory}: files that are not read as transcripts", skipped_filenames)
    passages = []
    for name, paths in paths_by_name.items():
        paths.sort(key=lambda path: _SUFFIXES_BY_PRIORITY.index(path.suffix.lower()))
        preferred_passages, *alternatives = (
            read_file_passages(
                path, None, reference_ids, allow_plain_text=True, use_dialect_tiers=use_dialect_tiers
            )
            for path in paths
        )
        for path, alternative_passages in zip(paths[1:], alternatives, strict=True):
            if _tokenize_passages(alternative_passages) != _tokenize_passages(preferred_passages):
                raise HondarkiError(f"its words are not those of {paths[0].name}. Keep one of them.", path)
        passages += [
            passage._replace(name=name) if passage.name is None else passage for passage in preferred_passages
        ]
    return passages


def _tokenize_passages(passages: list[Passage]) -> list[str]:
    return tokenize_for_scoring(join_passages(passages))
