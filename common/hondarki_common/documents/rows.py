"""Formats a document's table rows as the tab-separated lines that `tables.py` parses."""

from collections.abc import Sequence

from hondarki_common.column_names import is_column_name


def is_header_row(cells: Sequence[str]) -> bool:
    """Return whether two of `cells`, or all the non-empty ones, are different column names."""
    names = set(filter(None, map(str.strip, cells)))
    return bool(names) and sum(map(is_column_name, names)) >= min(len(names), 2)


class RowFormatter:
    """Formats the rows of one document. A header row that a later table or page repeats becomes blank."""

    def __init__(self) -> None:
        self._header_line: str | None = None

    def format_row(self, cells: Sequence[str]) -> str:
        line = format_row(cells)
        if line == self._header_line:
            return ""
        if self._header_line is None and "\t" in line and is_header_row(cells):
            self._header_line = line
        return line


def format_row(cells: Sequence[str]) -> str:
    if len(cells) == 1:
        return cells[0].strip()
    return "\t".join(map(_format_cell, cells)).rstrip("\t")


def _format_cell(cell: str) -> str:
    cell = cell.strip().replace("\t", " ")
    if "\n" in cell or "\r" in cell or cell.startswith('"'):
        return '"' + cell.replace('"', '""') + '"'
    return cell
