"""Row parser for word lists and lemma lists. Without a header, the layout is inferred from the content."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile

from hondarki_common.column_names import MAX_TITLE_LINES, is_column_name, normalize_column_name
from hondarki_common.errors import HondarkiError, logger, warn_with_names
from hondarki_common.files import StrPath
from hondarki_common.tables import has_header, parse_table
from hondarki_lexicon.text.speech import mask_non_speech

_MAX_SAMPLED_LINES = 200
_MAX_TITLE_LENGTH = 200
_FIRST_CELL_PATTERN = re.compile(r"[^\t,;]*")
_WORD_WITH_COUNT_PATTERN = re.compile(r"(\S+?)[ \t,;]+[0-9]+\s*|\s*[0-9]+[ \t,;]+(\S+)\s*")
_HEADER_DELIMITER_PATTERN = re.compile(r"[\t,;]")
_PROSE_PATTERN = re.compile(r"[^\W\d][,:.]? [^\W\d]++ [^\W\d]")
"""Matches three consecutive words."""

_NumberedLines = list[tuple[int, str]]


def parse_list_rows(
    text: str, path: StrPath, columns: Sequence[str], word_classes: Collection[str]
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's line number and one cell per column. The last column holds one of `word_classes`."""
    lines = [
        (line_number, line) for line_number, line in enumerate(text.split("\n"), 1) if line.strip(' \t,;"')
    ]
    is_table = any(has_header(text, [columns[0], column]) for column in columns[1:]) or _starts_with_header(
        lines, path, columns[0], word_classes
    )
    if not is_table and len(body_lines := _strip_title(lines, path)) < len(lines):
        lines = body_lines
        is_table = _starts_with_header(lines, path, columns[0], word_classes)
    if is_table:
        for line_number, row in parse_table(text, path, columns[:1], columns[1:]):
            yield line_number, [row.get(column, "") for column in columns]
        return
    column_count = len(columns)
    empty_cells = [""] * column_count
    if _is_running_text(lines):
        for line_number, line in lines:
            if spoken_text := mask_non_speech(line).strip():
                yield line_number, [spoken_text, *empty_cells[1:]]
        return
    lines = _strip_counts(lines)
    delimiter = _detect_delimiter(lines, column_count, word_classes)
    for line_number, line in lines:
        cells = [line] if line.isalpha() else _split_cells(line, delimiter)
        if extra_cell := next(filter(None, cells[column_count:]), ""):
            remedy = f"A line has: {', '.join(columns)}. For other columns, name them all in a header."
            raise HondarkiError(f"'{extra_cell[:60]}' is in an extra column. {remedy}", path, line_number)
        if any(cells):
            yield line_number, (cells + empty_cells)[:column_count]


def _starts_with_header(
    lines: _NumberedLines, path: StrPath, key_column: str, word_classes: Collection[str]
) -> bool:
    """Return whether the first line names `key_column`. A name such as hitza is also a valid entry."""
    if not lines or not has_header(first_line := lines[0][1], [key_column]):
        return False
    names = list(filter(None, map(normalize_column_name, _HEADER_DELIMITER_PATTERN.split(first_line))))
    if key_column in names:
        return True
    is_entry = any(name.isdecimal() or name in word_classes or name[:3] == names[0][:3] for name in names[1:])
    if len(lines) == 1 or is_entry or ", " in first_line:
        return False
    if len(names) == 1 or not all(map(is_column_name, names)):
        logger.warning(
            "%s, line %d: '%s' is parsed as a header. If it is an entry, add the header '%s' above it.",
            path,
            lines[0][0],
            first_line.strip(),
            key_column,
        )
    return True


def _is_running_text(lines: _NumberedLines) -> bool:
    last_cells = [line.rpartition("\t")[2] for _, line in lines[:_MAX_SAMPLED_LINES]]
    return 3 * sum(bool(_PROSE_PATTERN.search(cell)) for cell in last_cells) > len(last_cells)


def _is_phrase(line: str) -> bool:
    first_cell = _FIRST_CELL_PATTERN.match(line)
    return bool(
        first_cell and len(first_cell[0].split()) > 1 and not _WORD_WITH_COUNT_PATTERN.fullmatch(line)
    )


def _strip_title(lines: _NumberedLines, path: StrPath) -> _NumberedLines:
    """Remove leading phrases above single-word lines, unless they are prose or a name in a list of names."""
    title_lines = [
        line.strip(' \t,;"')
        for _, line in takewhile(lambda numbered_line: _is_phrase(numbered_line[1]), lines)
    ]
    body_lines = lines[len(title_lines) :]
    if not 0 < len(title_lines) <= min(MAX_TITLE_LINES, len(body_lines)) or any(
        _is_phrase(line) for _, line in body_lines
    ):
        return lines
    is_name_list = 2 * sum(line.lstrip(' "')[:1].isupper() for _, line in body_lines) > len(body_lines)
    is_prose = any(len(line) > _MAX_TITLE_LENGTH or line.endswith((".", "!", "?")) for line in title_lines)
    if is_prose or title_lines[0][:1].islower() or (is_name_list and title_lines[0].istitle()):
        return lines
    warn_with_names(f"{path}: parsed as a title, not as words", title_lines)
    return body_lines


def _strip_counts(lines: _NumberedLines) -> _NumberedLines:
    """Remove the count before or after each word if `lines` is a frequency list."""
    matches = list(takewhile(bool, (_WORD_WITH_COUNT_PATTERN.fullmatch(line) for _, line in lines)))
    if not 1 < len(matches) == len(lines) or not any(
        match and match[0].strip("0123456789 \t,;") for match in matches
    ):
        return lines
    return [
        (line_number, match[1] or match[2])
        for (line_number, _), match in zip(lines, matches, strict=True)
        if match
    ]


def _detect_delimiter(lines: _NumberedLines, column_count: int, word_classes: Collection[str]) -> str:
    """Return a comma or semicolon if it separates the columns on most sampled lines, else a tab."""

    def is_entry_row(cells: list[str]) -> bool:
        """Return whether `cells` holds one word with a class or a plausible lemma, not several words."""
        if len(cells) < 2 or any(cells[column_count:]) or len("".join(cells).split()) > 1:
            return False
        if len(cells) >= column_count and cells[column_count - 1]:
            return normalize_column_name(cells[column_count - 1]) in word_classes
        return cells[0].lower().startswith(cells[1].lower()[:3]) and len(cells[1]) <= len(cells[0]) + 2

    for delimiter in ",;":
        entry_row_mask = [
            is_entry_row(_split_cells(line, delimiter))
            for _, line in lines[:_MAX_SAMPLED_LINES]
            if "\t" not in line
        ]
        if 2 * sum(entry_row_mask) > min(len(lines), _MAX_SAMPLED_LINES):
            return delimiter
    return "\t"


def _split_cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
