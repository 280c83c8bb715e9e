"""TSV and CSV tables with a header. Reading accepts spreadsheet exports, and writing escapes formulas."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from hondarki_common.column_names import MAX_TITLE_LINES, find_column_indices, normalize_column_name
from hondarki_common.errors import HondarkiError
from hondarki_common.files import MAX_TEXT_BYTES, StrPath, read_text, write_chunks

Row = tuple[int, dict[str, str]]

_MAX_HEADER_LENGTH = 100_000
_MAX_COLUMN_NAME_LENGTH = 200
_NONBLANK_LINE_PATTERN = re.compile(r"^[^\S\n]*+\S.*", re.MULTILINE)
_DELIMITERS = "\t,;"
# A spreadsheet evaluates a cell that starts with = + - or @, unless it is prefixed with an apostrophe.
_FORMULA_PATTERN = re.compile(r"'*[=+\-@]")
_NUMBER_PATTERN = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")
_QUOTED_CELL_PATTERN = re.compile(r'"((?:[^"]|"")*+)"(?=[\t\n]|\Z)')
_UNQUOTED_CELL_PATTERN = re.compile(r"[^\t\n]*")
# The default limit is smaller than the transcript of a long interview.
csv.field_size_limit(MAX_TEXT_BYTES)


def read_table(
    path: StrPath, required_columns: Sequence[str], optional_columns: Sequence[str] = ()
) -> list[Row]:
    """Return each row's line number and its cells by column name. Unrequested columns are ignored.

    An optional column that the header lacks is absent from the rows. An empty or missing cell is "".
    """
    return list(parse_table(read_text(path), path, required_columns, optional_columns))


def has_header(text: str, required_columns: Sequence[str]) -> bool:
    return not _find_header(text, required_columns)[0]


def parse_table(
    text: str, path: StrPath, required_columns: Sequence[str], optional_columns: Sequence[str] = ()
) -> Iterator[Row]:
    column_indices, rows = parse_cells(text, path, required_columns, optional_columns)
    return (
        (line_number, {name: cells[index] for name, index in column_indices.items()})
        for line_number, cells in rows
    )


def parse_cells(
    text: str, path: StrPath, required_columns: Sequence[str], optional_columns: Sequence[str] = ()
) -> tuple[dict[str, int], Iterator[tuple[int, list[str]]]]:
    """Return column indices and rows as lists, for large tables. Rows end with an extra empty cell."""
    missing_columns, header_line, delimiter, header = _find_header(text, required_columns)
    if missing_columns:
        raise HondarkiError(
            f"the header lacks the column '{missing_columns[0]}'. "
            f"Start the table with a row that names its columns: {', '.join(required_columns)}.",
            path,
            header_line,
        )
    column_indices = {}
    for name in (*required_columns, *optional_columns):
        if len(indices := find_column_indices(header, name)) > 1:
            raise HondarkiError(
                f"two columns are named '{header[indices[0]]}'. Rename one.", path, header_line
            )
        if indices:
            column_indices[name] = indices[0]
    body = "".join(text.split("\n", header_line)[header_line:])
    rows = _iter_tsv_rows(body) if delimiter == "\t" else _iter_csv_rows(body, delimiter, path, header_line)
    column_count = max((index + 1 for index, name in enumerate(header) if name), default=0)

    def iter_normalized_rows() -> Iterator[tuple[int, list[str]]]:
        for line_number, raw_cells in rows:
            cells = list(map(_unescape_cell if "'" in "".join(raw_cells) else str.strip, raw_cells))
            if len(cells) > column_count and (extra_text := "".join(cells[column_count:])):
                raise HondarkiError(
                    f"'{extra_text[:60]}' is beyond the header's {column_count} columns. "
                    f"Put double quotes around a cell that contains {delimiter!r}.",
                    path,
                    header_line + line_number,
                )
            if any(cells):
                cells += [""] * (column_count + 1 - len(cells))
                yield header_line + line_number, cells

    return column_indices, iter_normalized_rows()


def parse_number(cell: str, field_name: str, path: StrPath, line: int) -> float:
    """Parse `cell` as a finite number, with a decimal point or comma, or as a percentage."""
    try:
        value = float(cell.replace(",", ".").removesuffix("%")) / (100 if cell.endswith("%") else 1)
    except ValueError:
        value = float("nan")
    if value - value != 0:
        raise HondarkiError(
            f"the {field_name} '{cell[:60]}' is not a number. Write it like 0.25.", path, line
        )
    return value


def format_cell(value: object) -> str:
    """Format `value` as a TSV cell that round-trips through `read_table`."""
    text = "" if value is None else str(value)
    if text.isalnum():
        return text
    if _FORMULA_PATTERN.match(text) and not _NUMBER_PATTERN.fullmatch(text):
        text = "'" + text
    if "\n" in text:
        text = text.replace("\t", " ")  # `_iter_tsv_rows` would read a cell with both as several rows
    # Commas and semicolons need no quoting in TSV.
    if '"' in text or "\t" in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Return an iterator over the lines of a TSV table."""
    return ("\t".join(map(format_cell, row)) + "\n" for row in chain([header], rows))


def write_table(path: StrPath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    write_chunks(path, format_table(header, rows))


def _unescape_cell(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell[:1] == "'" and _FORMULA_PATTERN.match(cell) else cell


def _find_header(text: str, required_columns: Sequence[str]) -> tuple[list[str], int, str, list[str]]:
    """Return (missing columns, line number, delimiter, names) of the row with the most `required_columns`."""
    best_candidate: tuple[list[str], int, str, list[str]] = (list(required_columns), 1, "\t", [])
    line_number, offset = 1, 0
    for line_match in islice(_NONBLANK_LINE_PATTERN.finditer(text), MAX_TITLE_LINES + 1):
        line_number += text.count("\n", offset, line_match.start())
        line, offset = line_match[0], line_match.start()
        for delimiter in _DELIMITERS if len(line) <= _MAX_HEADER_LENGTH else "":
            header = [normalize_column_name(name[:_MAX_COLUMN_NAME_LENGTH]) for name in line.split(delimiter)]
            missing_columns = [name for name in required_columns if not find_column_indices(header, name)]
            if not missing_columns:
                return missing_columns, line_number, delimiter, header
            if len(missing_columns) < len(best_candidate[0]):
                best_candidate = missing_columns, line_number, delimiter, header
    return best_candidate


def _iter_csv_rows(
    body: str, delimiter: str, path: StrPath, line_offset: int
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(body), delimiter=delimiter, skipinitialspace=True, strict=True)
    line_number = 1
    try:
        for cells in reader:
            yield line_number, cells
            line_number = reader.line_num + 1
    except csv.Error as error:
        message = f"this row cannot be read ({error}). Close its quotes, and double any quote inside a cell."
        raise HondarkiError(message, path, line_offset + line_number) from None


def _iter_tsv_rows(body: str) -> Iterator[tuple[int, list[str]]]:
    """Yield (line number, cells) for each TSV row.

    Spreadsheets quote cells, but Common Voice and hand-written files contain unescaped quotes. A cell
    therefore counts as quoted only if the quote closes at a cell boundary and does not span another row.
    """
    start_offset, line_number = 0, 1
    while start_offset < len(body):
        end_offset = body.find("\n", start_offset)
        end_offset = len(body) if end_offset < 0 else end_offset
        line = body[start_offset:end_offset]
        if '"' not in line:
            yield line_number, line.split("\t")
        else:
            cells, end_offset = [], start_offset - 1
            while end_offset < start_offset or body[end_offset : end_offset + 1] == "\t":
                quoted_match = _QUOTED_CELL_PATTERN.match(body, end_offset + 1)
                if quoted_match and not ("\n" in quoted_match[1] and "\t" in quoted_match[1]):
                    cells.append(quoted_match[1].replace('""', '"'))
                    end_offset = quoted_match.end()
                elif unquoted_match := _UNQUOTED_CELL_PATTERN.match(body, end_offset + 1):
                    cells.append(unquoted_match[0])
                    end_offset = unquoted_match.end()
            yield line_number, cells
            line_number += body.count("\n", start_offset, end_offset)
        start_offset, line_number = end_offset + 1, line_number + 1
