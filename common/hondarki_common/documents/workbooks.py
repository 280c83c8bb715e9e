"""The cells of an Excel or OpenDocument workbook."""

import datetime
import io
from os import PathLike
from typing import NamedTuple

from python_calamine import CalamineWorkbook, CellError, SheetMetadata, SheetTypeEnum, SheetVisibleEnum

from hondarki_common.column_names import MAX_TITLE_LINES, normalize_column_name
from hondarki_common.documents.rows import format_row, is_header_row
from hondarki_common.errors import HondarkiError, warn_with_names

MAX_SHEET_CELLS = 20_000_000
"""Includes the empty cells between the first and the last non-empty one."""


class _Sheet(NamedTuple):
    name: str
    is_visible: bool
    rows: list[list[str]]
    header_index: int | None

    def get_layout(self) -> list[str] | int:
        """Return the column names, or the column count if there is no header."""
        if self.header_index is None:
            return len(self.rows[-1])
        return list(map(normalize_column_name, self.rows[self.header_index]))


def extract_workbook_text(raw_bytes: bytes, path: str | PathLike[str]) -> str:
    """Return the rows of the main sheet, followed by those of each visible sheet with the same columns."""
    with CalamineWorkbook.from_filelike(io.BytesIO(raw_bytes)) as workbook:
        sheets = [
            sheet for metadata in workbook.sheets_metadata if (sheet := _read_sheet(workbook, metadata, path))
        ]
    if not sheets:
        return ""
    # A sheet of notes may precede the table.
    main_sheet = max(sheets, key=lambda sheet: (sheet.is_visible, sheet.header_index is not None))
    rows, skipped_names = list(main_sheet.rows), []
    for sheet in sheets:
        if sheet is main_sheet:
            continue
        if sheet.is_visible and sheet.get_layout() == main_sheet.get_layout():
            rows += sheet.rows[0 if sheet.header_index is None else sheet.header_index + 1 :]
        else:
            skipped_names.append(sheet.name)
    warn_with_names(
        f"{path}: sheets not read, since they are hidden or lack the columns of '{main_sheet.name}'",
        skipped_names,
    )
    return "".join(format_row(cells) + "\n" for cells in rows)


def _read_sheet(
    workbook: CalamineWorkbook, metadata: SheetMetadata, path: str | PathLike[str]
) -> _Sheet | None:
    if metadata.typ != SheetTypeEnum.WorkSheet:
        return None
    sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)
    if sheet.height * sheet.width > MAX_SHEET_CELLS:
        raise HondarkiError(
            f"the sheet '{sheet.name}' spans {sheet.height:,} rows and {sheet.width:,} columns. The limit "
            f"is {MAX_SHEET_CELLS:,} cells. Delete stray cells, or save it as CSV.",
            path,
        )
    is_visible = metadata.visible == SheetVisibleEnum.Visible
    rows = [list(map(_format_value, values)) for values in sheet.to_python(preserve_errors=True)]
    if not any(map(any, rows)) or sheet.start is None:
        return None
    header_index = next(
        (
            sheet.start[0] + index
            for index, cells in enumerate(rows[: MAX_TITLE_LINES + 1])
            # Below the first row, a single column name is more probably a word in a list.
            if is_header_row(cells) and (index == 0 or sum(map(bool, cells)) > 1)
        ),
        None,
    )
    # Leading empty rows are restored, so that a message's line number is the sheet's row number.
    return _Sheet(sheet.name, is_visible, [[""]] * sheet.start[0] + rows, header_index)


def _format_value(value: object) -> str:
    match value:
        case str():
            return value
        case float():
            return f"{value:.15g}"  # a spreadsheet's precision; 1936.0 becomes 1936
        case bool():
            return str(value).upper()
        case datetime.timedelta():
            minutes, seconds = divmod(value.total_seconds(), 60)
            return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
        case datetime.time():
            return value.isoformat("milliseconds").removesuffix(".000")
        case CellError():
            return value.value
    return str(value)
