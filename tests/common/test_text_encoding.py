import pytest
from hypothesis import given
from hypothesis import strategies as st

from hondarki import HondarkiError
from hondarki_common.files import decode_text

TEXT = "Egia esan zaila da.\nIñaki Bermeon bizi da, «baña» ez.\nZer dio García’k?\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "ñ",
        "baña\n",
        "IÑAKI",
        "«¿Por qué…» “JOSÉ” ¡SÍ!",
        "SÃO PAULO, château, Tomáš, Ångström, Straße",
        "5 €, 20 m², 1.º, 3°C, ©2020, l·l, d´Ors",
        "61 km²ko eremua",
        "Iñaki, Âme eta Hrþiland",
        "etxea\n" * 50_000 + "baña",
    ],
    ids=lambda text: text[:12],
)
def test_clean_text_is_decoded(text, encoding):
    assert decode_text(text.encode(encoding), "file") == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@given(st.integers(0, len(TEXT)), st.sampled_from([0, *range(0x80, 0x100)]))
def test_inserted_byte_is_reported_with_its_line(encoding, index, byte):
    raw_bytes = TEXT[:index].encode(encoding) + bytes([byte]) + TEXT[index:].encode()
    with pytest.raises(HondarkiError, match=f"file, line {TEXT[:index].count('\n') + 1}: the byte 0x"):
        decode_text(raw_bytes, "file")


@pytest.mark.parametrize(
    "raw_bytes",
    [
        b"etxea\nI\xc3aki\n",
        b"etxea\nI\xb1aki\n",
        b"etxea\rI\xc3?aki",
        b"etxea\r\nmen\xffdia",
        b"etxea\nmendia\xe2\x80",
        b"etxea\nba\xf1a\nI\xc3\xb1aki\n",
        "etxea\nmendia".encode("utf-16")[:-1],
    ],
)
def test_damaged_character_is_reported_with_its_line(raw_bytes):
    with pytest.raises(HondarkiError, match="file, line 2: the byte 0x"):
        decode_text(raw_bytes, "file")
