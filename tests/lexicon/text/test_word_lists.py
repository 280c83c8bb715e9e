import pytest

from hondarki_lexicon.text.sentences import read_sentences
from hondarki_lexicon.text.word_lists import WordListEntry, read_lemmas, read_word_list
from tests.fixtures.documents import DOCUMENT_ENCODERS


@pytest.fixture
def write_input(tmp_path):
    def write_file(text, suffix=".txt"):
        path = tmp_path / f"input{suffix}"
        path.write_bytes(DOCUMENT_ENCODERS.get(suffix, str.encode)(text))
        return path

    return write_file


@pytest.mark.parametrize("suffix", [".txt", *DOCUMENT_ENCODERS])
@pytest.mark.parametrize("header", ["", "Hitza\tLema\tKategoria\n", "Zerrenda\npalabra\tlema\tCategoría\n"])
def test_word_list_is_read_from_any_format_and_header_language(write_input, suffix, header):
    text = header + "hitza\thitz\tizena\nIñaki\tIñaki\tNombre propio\nzapeatu\tzapeatu\tpréstamo\n"
    assert read_word_list(write_input(text, suffix)) == [
        WordListEntry("hitza", "hitz", "noun"),
        WordListEntry("Iñaki", "Iñaki", "name"),
        WordListEntry("zapeatu", "zapeatu", "verb/loan"),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("hitza\n", "hitza"),
        ("etxea\nhitza\n", "etxea hitza"),
        ("hitza\t12\netxea\t3\n", "hitza etxea"),
        ("hitza\thitz\netxea\tetxe\n", "hitza etxea"),
        ("Hitza, esan zuen.\nBai.\n", "hitza esan zuen bai"),
        ("Ane\tkaixo zer moduz\nJon\tondo\n", "kaixo zer moduz ondo"),
        (
            "12:30\nA: bai [barreak] <unk> hori da eta\n[isilunea]\nB: ez da hori\n",
            "bai hori da eta ez da hori",
        ),
        ("etxea\n10:30\n[oharra]\nmendi-mendian\n", "etxea 10:30 mendi-mendian"),
        ("Hizlaria;Testua\nAne;Bai (barreak)\n", "bai"),
    ],
)
def test_word_list_has_only_spoken_words(write_input, caplog, text, expected):
    assert [entry.word for entry in read_word_list(write_input(text))] == expected.split()
    assert not caplog.text


@pytest.mark.parametrize("text", ["hitza\netxea\n", "Nire zerrenda\nHitza;Itzulpena\netxea;casa\n"])
def test_ambiguous_header_is_reported(write_input, caplog, text):
    assert read_word_list(write_input(text)) == [WordListEntry("etxea")]
    assert "is parsed as a header" in caplog.text


@pytest.mark.parametrize("header", ["", "Lema;Mota\n"])
def test_lemma_list_accepts_basque_and_spanish_classes(write_input, header):
    lemmas = read_lemmas(write_input(header + "gorri;adjetivo\nkantatu;aditza\n"))
    assert lemmas == [("gorri", "adjective"), ("kantatu", "verb")]


@pytest.mark.parametrize("header", ["audio_file\ttranscription", "Audioa\tTestua", "id\tbizkaiera"])
def test_sentences_are_read_from_text_column(write_input, header):
    assert read_sentences(write_input(f"{header}\na.mp3\tEgia esan\nb.mp3\t\n")) == [["egia", "esan"]]
