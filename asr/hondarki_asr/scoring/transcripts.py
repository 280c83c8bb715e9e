"""Transcript files with one utterance per line: `id<TAB>words`, or Kaldi's `id words`."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from hondarki_asr.corpus.manifest import KEY_COLUMN_NAMES, MANIFEST_COLUMNS
from hondarki_asr.scoring.types import NumberedLines, Passage
from hondarki_common.errors import HondarkiError
from hondarki_common.tables import format_cell

_CSV_ROW_PATTERN = re.compile(r'("[^"]*"|[^\s,;]+)[,;]')
"""The first cell and delimiter of a line in a file that a spreadsheet saved as CSV."""


def format_transcript_lines(texts_by_id: Mapping[str, str]) -> str:
    return "".join(
        f"{format_cell(utterance_id)}\t{format_cell(text)}\n" for utterance_id, text in texts_by_id.items()
    )


def parse_transcript_lines(lines: NumberedLines, path: Path, reference_ids: Collection[str]) -> list[Passage]:
    is_csv = all("\t" not in line and _CSV_ROW_PATTERN.match(line) for _, line in lines)
    passages = []
    for line_number, line in lines:
        if line.strip() in reference_ids:
            cells = [line]
        elif is_csv and (row_match := _CSV_ROW_PATTERN.match(line)):
            cells = [row_match[1], line[row_match.end() :]]
        else:
            cells = line.rstrip().split("\t") if "\t" in line else line.split(maxsplit=1)
        if len(nonempty_cells := [cell for cell in cells[1:] if cell.strip()]) > 1:
            message = "this line has more than an id and its words. Add a header that names 'id' and 'text'."
            raise HondarkiError(message, path, line_number)
        utterance_id = cells[0] if cells[0] in reference_ids else _unescape_cell(cells[0])
        passages.append(Passage(utterance_id, "".join(nonempty_cells), path, line_number))
    if (
        passages
        and (first_passage := passages[0]).name not in reference_ids
        and str(first_passage.name).lower() in KEY_COLUMN_NAMES
    ):
        if first_passage.text.strip().lower() in MANIFEST_COLUMNS:
            raise HondarkiError(
                "this table has no words. Add a column 'text'.", path, first_passage.line_number
            )
        return passages[len(first_passage.text.split()) == 1 :]  # A header, such as "file, prediction".
    return passages


def _unescape_cell(cell: str) -> str:
    """Undo the quoting and escaping of `format_cell` or of a spreadsheet."""
    if len(cell) > 1 and cell[0] == cell[-1] == '"':
        cell = cell[1:-1].replace('""', '"')
    return cell[1:] if cell[:1] == "'" and format_cell(cell[1:]).lstrip('"')[:1] == "'" else cell
