import datetime
import random

import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from hondarki import HondarkiError
from hondarki_common.documents import DOCUMENT_SUFFIXES, formats
from hondarki_common.files import check_writable, decode_text
from hondarki_common.tables import parse_table
from tests.fixtures.documents import DOCUMENT_ENCODERS, encode_docx, encode_sheets, encode_zip

COMPOUND_FILE_HEADER = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504)
TABLE_TEXT = 'Bermeo 1936\nhitza\tlema\nIñaki | {a}\tesan "bai"\n\tbaña\n'


@pytest.mark.parametrize("suffix", DOCUMENT_ENCODERS)
def test_document_gives_paragraphs_and_rows(suffix):
    assert decode_text(DOCUMENT_ENCODERS[suffix](TABLE_TEXT), "file") == TABLE_TEXT


@pytest.mark.parametrize("suffix", [".docx", ".rtf"])
def test_repeated_header_row_is_not_data(suffix):
    text = decode_text(DOCUMENT_ENCODERS[suffix]("hitza\tlema\na\tb\n\nhitza\tlema\nc\td\n"), "file")
    assert [row["word"] for _, row in parse_table(text, "file", ["word"])] == ["a", "c"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"\f0\fs24 I\'f1aki ba\'f1a\par", "Iñaki baña\n"),
        (r"e\-txe{\b a}\line \u-10179?\u-8704? C:\\cell", "etxea\n😀 C:\\cell"),
        (r"{\listtext 1.\tab}bai {\deleted ez }{\revised da}", "bai da"),
        (r'{\field{\*\fldinst{HYPERLINK "x"}}{\fldrslt{\ul Bermeo}}}', "Bermeo"),
        (r"\trowd\intbl A\cell bai\par ez\cell{\trowd\cellx9\row}\pard gero", 'A\t"bai\nez"\ngero'),
    ],
)
def test_rtf_control_words_are_not_text(body, expected):
    assert decode_text(rb"{\rtf1\ansi\ansicpg1252" + f"{body}}}\r\n\0".encode(), "file") == expected


def test_docx_includes_insertions_and_content_controls_but_not_deletions():
    content_control = parse_xml(
        f"<w:sdt {nsdecls('w')}><w:sdtContent><w:p><w:r><w:t>etx</w:t></w:r><w:ins><w:r><w:t>ea</w:t></w:r>"
        "</w:ins><w:del><w:r><w:tab/><w:delText>ie</w:delText></w:r></w:del></w:p></w:sdtContent></w:sdt>"
    )
    raw_bytes = encode_docx("bai", lambda document: document.element.body.insert(0, content_control))
    assert decode_text(raw_bytes, "file") == "etxea\nbai\n"


def test_docx_merged_cell_is_read_once_and_keeps_column_indices():
    raw_bytes = encode_docx(
        "a\t\tb", lambda document: document.tables[0].cell(0, 0).merge(document.tables[0].cell(0, 1))
    )
    assert decode_text(raw_bytes, "file") == "a\t\tb\n"


def test_spreadsheet_values_are_formatted_as_typed():
    values = [1936, 0.1 + 0.2, 18343114001, datetime.time(0, 1, 2, 500_000), datetime.timedelta(hours=25)]
    raw_bytes = encode_sheets({"a": [[], [None, *values, datetime.date(2024, 3, 8), '"Bai"\nez']]})
    assert decode_text(raw_bytes, "file") == (
        '\n1936\t0.3\t18343114001\t00:01:02.500\t25:00:00\t2024-03-08\t"""Bai""\nez"\n'
    )


def test_sheets_with_same_columns_are_joined_and_others_are_reported(caplog):
    header = ["hitza", "lema"]
    sheets = {
        "Oharrak": [["Bermeon bildua"]],
        "A": [header, ["a", "b"]],
        "Hutsa": [],
        "B": [header, ["c", "d"]],
    }
    assert decode_text(encode_sheets(sheets), "file") == "hitza\tlema\na\tb\nc\td\n"
    assert "lack the columns of 'A' (1): Oharrak" in caplog.text
    assert decode_text(encode_sheets({"A": [["etxea"]], "B": [["mendia"]]}), "file") == "etxea\nmendia\n"


@pytest.mark.parametrize(
    ("raw_bytes", "expected_message"),
    [
        (b"%PDF-1.7\n", "a PDF file"),
        (COMPOUND_FILE_HEADER + "WordDocument".encode("utf-16-le"), r"\(\.doc\)"),
        (COMPOUND_FILE_HEADER + "EncryptedPackage".encode("utf-16-le"), "password-protected"),
        (encode_zip({"mimetype": "application/vnd.oasis.opendocument.text"}), r"\(\.odt\)"),
        (encode_zip({"words.txt": "etxea"}), "a ZIP archive"),
        (COMPOUND_FILE_HEADER, "damaged"),
        (rb"{\rtf1 etxea men", "ends before its closing brace"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_document_error_names_cause(raw_bytes, expected_message):
    with pytest.raises(HondarkiError, match=expected_message):
        decode_text(raw_bytes, "file")


def test_size_limits_are_enforced(monkeypatch):
    with pytest.raises(HondarkiError, match="limit is 20,000,000 cells"):
        decode_text(encode_sheets({"a": [["a"], *[[]] * 2_000, {"XFD": "b"}]}), "file")
    monkeypatch.setattr(formats, "MAX_UNCOMPRESSED_BYTES", 1 << 20)
    with pytest.raises(HondarkiError, match="at most 1 MiB when uncompressed"):
        decode_text(encode_zip({"word/document.xml": bytes(2 << 20)}), "file")


@pytest.mark.parametrize("suffix", DOCUMENT_ENCODERS)
def test_truncated_document_is_rejected(suffix):
    raw_bytes = DOCUMENT_ENCODERS[suffix](TABLE_TEXT)
    for length in random.Random(0).sample(range(6, len(raw_bytes)), 20):
        with pytest.raises(HondarkiError, match="damaged"):
            decode_text(raw_bytes[:length], "file")


@pytest.mark.parametrize("suffix", DOCUMENT_SUFFIXES)
def test_plain_text_output_cannot_have_document_suffix(tmp_path, suffix):
    with pytest.raises(HondarkiError, match="the result is plain text"):
        check_writable(tmp_path / f"out{suffix}")
