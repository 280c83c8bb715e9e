"""The body text of a DOCX document, with tracked changes accepted."""

import io
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml.ns import qn

from hondarki_common.documents.rows import RowFormatter

_PARAGRAPH, _RUN, _TABLE, _ROW, _CELL, _TEXT_BOX = map(
    qn, ("w:p", "w:r", "w:tbl", "w:tr", "w:tc", "w:txbxContent")
)
_SKIPPED_TAGS = frozenset(
    [
        qn("w:del"),
        qn("w:moveFrom"),
        # A second copy of a text box, for older versions of Word.
        "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
    ]
)


def extract_docx_text(raw_bytes: bytes) -> str:
    body = docx.Document(io.BytesIO(raw_bytes)).element.body
    return "".join(f"{line}\n" for line in _iter_lines(body, RowFormatter()))


def _iter_elements(parent: Any, *tags: str) -> Iterator[Any]:
    """Yield the outermost descendants with one of `tags`.

    python-docx's `paragraphs` and `text` omit tracked insertions, content controls and fields.
    """
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _SKIPPED_TAGS:
            yield from _iter_elements(child, *tags)


def _iter_lines(parent: Any, row_formatter: RowFormatter) -> Iterator[str]:
    for block in _iter_elements(parent, _PARAGRAPH, _TABLE):
        if block.tag == _PARAGRAPH:
            yield "".join(run.text for run in _iter_elements(block, _RUN))
            for text_box in _iter_elements(block, _TEXT_BOX):
                yield from _iter_lines(text_box, row_formatter)
            continue
        for row in _iter_elements(block, _ROW):
            cells = [""] * _limit_span(row.grid_before)
            for cell in _iter_elements(row, _CELL):
                cells.append("\n".join(_iter_lines(cell, row_formatter)))
                cells += [""] * (_limit_span(cell.grid_span) - 1)
            yield row_formatter.format_row(cells)


def _limit_span(column_count: int) -> int:
    """Clamp `column_count` to the 63 columns that a Word table may have."""
    return min(column_count, 63)
