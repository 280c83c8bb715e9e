import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hondarki_common.errors import HondarkiError
from hondarki_common.tables import format_table, parse_table, read_table, write_table

EXPECTED_ROWS = [{"id": "u1", "text": "Iñaki, etorri"}, {"id": "u2", "text": 'esan "bai" du'}]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('id\ttext\nu1\tIñaki, etorri\nu2\tesan "bai" du\n', "utf-8"),
        ('id\ttext\r\nu1\t"Iñaki, etorri"\r\nu2\t"esan ""bai"" du"', "utf-16"),
        ('ID,Text\nu1,"Iñaki, etorri"\n,\nu2,"esan ""bai"" du"\n', "utf-8-sig"),
        ('My corpus;;\n\n"Text";"Id";\nIñaki, etorri;u1;\n"esan ""bai"" du";u2;\n', "cp1252"),
        ('sep=;\nid ; note ; text\nu1 ; x ; In\u0303aki, etorri\nu2 ; ; esan "bai" du\n', "utf-8"),
    ],
)
def test_read_table_handles_encodings_and_delimiters(tmp_path, text, encoding):
    (tmp_path / "t").write_bytes(text.encode(encoding))
    assert [row for _, row in read_table(tmp_path / "t", ["id", "text"], ["area"])] == EXPECTED_ROWS


def test_parse_table_accepts_large_cell():
    [(_, row)] = parse_table(f'id,text\nu1,"{"bai, " * 50_000}ez"', "t", ["id", "text"])
    assert len(row["text"]) == 250_002


def test_unbalanced_quote_in_tsv_does_not_merge_rows():
    rows = list(
        parse_table('id\ttext\nu1\t"Bai, esan\nu2\tzuen"\nu3\t"two\nlines"\nu4\n', "t", ["id", "text"])
    )
    assert [(line_number, row["text"]) for line_number, row in rows] == [
        (2, '"Bai, esan'),
        (3, 'zuen"'),
        (4, "two\nlines"),
        (6, ""),
    ]


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("title\nid\ttxt\n", "line 2: the header lacks the column 'text'"),
        ("id,text,Text\n", "two columns are named 'text'"),
        ("id,text\nu1,bai, ez\n", "line 2: 'ez' is beyond"),
        ("id,text,\nu1,bai, ez\n", "line 2: 'ez' is beyond"),
        ('id,text\nu1,a\nu2,"open\nu3,b\n', "line 3: this row cannot be read"),
    ],
)
def test_parse_errors_report_line_number(text, expected_message):
    with pytest.raises(HondarkiError, match=expected_message):
        list(parse_table(text, "t", ["id", "text"]))


def test_write_table_escapes_formulas(tmp_path):
    write_table(tmp_path / "t", ["a"], [["=SUM(A1)"], ["+ren"], ["@x"], ["-2+3"], [-2.5], ["a\t=1"]])
    with (tmp_path / "t").open(newline="") as stream:
        cells = [cell for row in csv.reader(stream, delimiter="\t") for cell in row]
    assert cells == ["a", "'=SUM(A1)", "'+ren", "'@x", "'-2+3", "-2.5", "a\t=1"]


CELL_STRATEGY = st.text("añ1=+-'\" ,;\t\n", min_size=1).filter(
    lambda cell: cell == cell.strip() and not {"\t", "\n"} <= set(cell)
)


@given(st.lists(st.tuples(CELL_STRATEGY, CELL_STRATEGY), max_size=4))
def test_table_round_trip(rows):
    parsed_rows = parse_table("".join(format_table(["a", "b"], rows)), "t", ["a", "b"])
    assert [(row["a"], row["b"]) for _, row in parsed_rows] == rows


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("Mendebaldekoa;Batua", ["western", "standard"]),
        ("DIALECTO,Estándar", ["western", "standard"]),
        ("Bizkaiera (Bermeo)\tEuskara batua:", ["western", "standard"]),
        ("Fitxategia;Transkripzioa", ["audio", "text"]),
        ("archivo;transcripcion", ["audio", "text"]),
        ("Hasiera (s);Fin", ["start", "end"]),
        ("Hablante;Herria", ["speaker", "town"]),
    ],
)
def test_basque_and_spanish_column_names_are_accepted(header, columns):
    delimiter = next(delimiter for delimiter in "\t;," if delimiter in header)
    rows = parse_table(f"{header}\na{delimiter}b\n", "t", columns)
    assert list(rows) == [(2, dict(zip(columns, "ab", strict=True)))]


def test_english_column_name_has_precedence():
    assert list(parse_table("testua\ttext (en)\ttext\na\tb\tc\n", "t", ["text"])) == [(2, {"text": "c"})]


def test_cell_with_tab_and_newline_stays_in_one_row():
    text = "".join(format_table(["a", "b"], [["A:\tbai\nB:\tez", "x"]]))
    assert list(parse_table(text, "t", ["a", "b"])) == [(2, {"a": "A: bai\nB: ez", "b": "x"})]
