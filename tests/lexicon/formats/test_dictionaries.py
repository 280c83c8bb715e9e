import re

import pytest

import hondarki
from hondarki_common.errors import HondarkiError
from hondarki_lexicon.entries import Variant
from hondarki_lexicon.formats import DICTIONARY_FORMATS, read_dictionary, write_dictionary
from hondarki_lexicon.formats.serializers import serialize_shard


def serialize_lexicon(lexicon, format="tsv"):
    shard = serialize_shard(lexicon, format)
    return (shard.header + shard.lines).decode()


def make_variant(word, phones, probability=1.0, **fields):
    return Variant(word, tuple(phones.split()), probability, **fields)


FULL_WORD_LEXICON = {
    "zubia": [
        make_variant("zubia", "s` u B i a", 0.75, by_area={"A": 1.0, "B": 0.5}, joint=4),
        make_variant(
            "zubia", "s u B i Z e", 0.25, spelling="zubidxe", by_area={"B": 0.5}, rules=("dx", "a-e"), joint=4
        ),
    ],
    "'añoa": [make_variant("'añoa", "a J o a", by_area={"A": 1.0, "B": 1.0})],
    "=sum(a1)": [make_variant("=sum(a1)", "s u m", by_area={"A": 1.0, "B": 1.0})],
}
SUBWORD_LEXICON = {
    "etxe": [make_variant("etxe", "e tS", 0.5, leaves="e"), make_variant("etxe", "e tS e", 0.5)],
    "lagun": [make_variant("lagun", "l a G u n", leaves="C")],
    "+a": [
        make_variant("+a", "a", follows="C"),
        make_variant("+a", "e a", 0.5, follows="e"),
        make_variant("+a", "i e", 0.5, follows="e"),
    ],
}


def get_variant_probabilities(lexicon):
    return {
        (variant.word, variant.phones, variant.follows, variant.leaves): variant.probability
        for variants in lexicon.values()
        for variant in variants
    }


def parse_dictionary(tmp_path, text, **options):
    (tmp_path / "dict").write_text(text, encoding="utf-8")
    return read_dictionary(tmp_path / "dict", **options)


@pytest.mark.parametrize("phones", ["sampa", "ipa"])
@pytest.mark.parametrize("lexicon", [FULL_WORD_LEXICON, SUBWORD_LEXICON], ids=["full_word", "subword"])
@pytest.mark.parametrize("format", DICTIONARY_FORMATS)
def test_dictionary_round_trip(tmp_path, format, lexicon, phones):
    write_dictionary(lexicon, format, tmp_path / "out", phones)
    parsed_lexicon = read_dictionary(tmp_path / "out")
    if format == "tsv":
        assert get_variant_probabilities(parsed_lexicon) == get_variant_probabilities(lexicon)
        assert lexicon is SUBWORD_LEXICON or parsed_lexicon == lexicon
    elif format == "sphinx":
        assert get_variant_probabilities(parsed_lexicon).keys() == get_variant_probabilities(lexicon).keys()
    else:
        assert get_variant_probabilities(parsed_lexicon) == pytest.approx(
            get_variant_probabilities(lexicon), abs=1e-5
        )


@pytest.mark.parametrize(
    ("format", "expected_text"),
    [
        ("htk", "\\'añoa 1.0 a J o a\n=sum(a1) 1.0 s u m\nzubia 0.75 s` u B i a\nzubia 0.25 s u B i Z e\n"),
        (
            "mfa",
            "zubia\t1.0\ts` u B i a\nzubia\t0.333333\ts u B i Z e\n"
            "'añoa\t1.0\ta J o a\n=sum(a1)\t1.0\ts u m\n",
        ),
        ("sphinx", "zubia s` u B i a\nzubia(2) s u B i Z e\n'añoa a J o a\n=sum(a1) s u m\n"),
    ],
)
def test_serialized_text_matches_format(format, expected_text):
    assert serialize_lexicon(FULL_WORD_LEXICON, format) == expected_text


def test_tsv_has_row_per_area_and_escapes_formulas():
    lines = serialize_lexicon(FULL_WORD_LEXICON).splitlines()
    assert lines[0].split("\t")[:5] == ["word", "area", "spelling", "phones", "probability"]
    assert lines[3] == "zubia\tB\tzubidxe\ts u B i Z e\t0.5\tdx a-e\t4"
    assert not re.search(
        r"(^|\t)[=+@-]", "\n".join([*lines, serialize_lexicon(SUBWORD_LEXICON)]), re.MULTILINE
    )


def test_kaldi_directory_is_complete_with_valid_grammar(tmp_path):
    write_dictionary(SUBWORD_LEXICON, "kaldi", tmp_path / "dict")
    text_by_filename = {path.name: path.read_text(encoding="utf-8") for path in (tmp_path / "dict").iterdir()}
    entries = [line.split() for line in text_by_filename["lexiconp.txt"].splitlines()]
    unweighted_lines = [" ".join([word, *pronunciation]) for word, _, *pronunciation in entries]
    assert unweighted_lines == text_by_filename["lexicon.txt"].splitlines()
    phones = (text_by_filename["silence_phones.txt"] + text_by_filename["nonsilence_phones.txt"]).split()
    assert sorted(phones) == sorted({phone for entry in entries for phone in entry[2:]})
    assert text_by_filename["optional_silence.txt"] == "SIL\n"

    expected_arcs = ["0 1 etxe etxe", "0 0 etxe~2 etxe", "0 2 lagun lagun", "2 0 +a +a", "1 0 +a~2 +a", "0"]
    assert text_by_filename["grammar.fst.txt"].splitlines() == expected_arcs


def test_htk_and_sphinx_grammars_accept_only_valid_joins(tmp_path):
    write_dictionary(SUBWORD_LEXICON, "sphinx", tmp_path / "s")
    write_dictionary(SUBWORD_LEXICON, "htk", tmp_path / "h")
    arcs = re.findall(r"TRANSITION (\d+) (\d+) \S+ (\S+)", (tmp_path / "s.fsg").read_text())
    assert [" ".join(arc) for arc in arcs] == ["0 3 etxe", "0 1 etxe~2", "0 2 lagun", "2 1 +a", "3 1 +a~2"]
    slf_text = (tmp_path / "h.slf").read_text()
    node_labels = dict(re.findall(r"I=(\d+) W=(\S+)", slf_text))
    links = re.findall(r"S=(\d+) E=(\d+)", slf_text)

    def list_paths(node):
        suffixes = [
            suffix for source, target in links if source == node for suffix in list_paths(target)
        ] or [[]]
        return [
            [node_labels[node], *suffix] if node_labels[node] != "!NULL" else suffix for suffix in suffixes
        ]

    assert sorted(list_paths("0")) == [["etxe", "+a~2"], ["etxe~2"], ["lagun", "+a"]]
    assert f"N={len(node_labels)} L={len(links)}" in slf_text


def test_empty_ending_merges_with_stem():
    lexicon = {
        "mendi": [make_variant("mendi", "m e n d i", leaves="i")],
        "+a": [make_variant("+a", "e", 0.6, follows="i"), make_variant("+a", "", 0.4, follows="i")],
    }
    assert serialize_lexicon(lexicon, "sphinx") == "mendi m e n d i\nmendia m e n d i\n+a e\n"


def test_writer_rejects_directory_with_other_files(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    for format in DICTIONARY_FORMATS:
        with pytest.raises(HondarkiError, match=r"this (is a )?directory"):
            write_dictionary(FULL_WORD_LEXICON, format, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


@pytest.mark.parametrize(
    "text",
    [
        "<unk> SPN\nAÑO a J o\nAÑO a n o\n",
        ";;; comment\nAÑO  a J o\nAÑO(2)  a n o # rare\n",
        "SENT-END [] sil\nA\\303\\221O [AÑO] 0.5 a J o sp\nA\\321O 0.5 a n o sp\n",
        "AÑO\t0.99\t0.06\t1.2\t0.98\ta J o\nAÑO\t0.99\t0.1\t1.0\t1.0\ta n o\n",
        "AÑO\ta ɲ o\nAÑO\ta n o\nAÑO\ta n o\n",
        '"AÑO"\t0,5\t"a J o"\n\t\t\n"AÑO"\t0,5\t"a n o"\n',
        "Word;Phones;Probability\nAÑO;a J o;0,5\nAÑO;a n o;50%\n",
    ],
)
def test_reader_accepts_third_party_dictionaries(tmp_path, text):
    assert parse_dictionary(tmp_path, text) == {
        "AÑO": [make_variant("AÑO", "a J o", 0.5), make_variant("AÑO", "a n o", 0.5)]
    }


def test_reader_accepts_pandas_float_columns(tmp_path):
    assert parse_dictionary(tmp_path, "word,phones,joint,format\nura,u r a,2.0,1.0\n")["ura"][0].joint == 2


def test_mfa_numerals_match_mfa_tokenization():
    lexicon = hondarki.lexicon(["XVI. mendea", "%20", "3,5", "1.500", "II.a"], "standard", max_variants=1)
    rows = [line.split("\t") for line in serialize_lexicon(lexicon, "mfa").replace(" ", "").splitlines()]
    assert {word: phones for word, _, phones in rows} == {
        **{"xvi": "amasejGarren", "mendea": "mendea", "20": "eunekooGej", "3": "iru", "5": "komabost"},
        **{"1": "mila", "500": "etabosteun", "II": "biGarren", "a": "a"},
    }


def test_reader_preserves_foreign_ipa(tmp_path):
    assert parse_dictionary(tmp_path, "ship\tʃ ɪ p\n")["ship"][0].phones == ("ʃ", "ɪ", "p")


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("a a\netxe\n", "line 2: 'etxe' has no phones"),
        ("a a\n\nb 1.5 a\n", "line 3: the probability 1.5"),
        ("a a\nb tSS\n", "line 2: unknown phone 'tSS'. The nearest is 'tS'"),
        ("etxe,a tS a\nbi,a a\n", "needs a header"),
        ("word\tphones\tprobability\na\ta\tmaybe\n", "line 2: the probability 'maybe'"),
        ("word\tphones\tformat\na\ta\t2\n", "Upgrade"),
        ("word\tphones\tprobability\na\ta\t\n", "line 2: the probability ''"),
        ("Word\tPronunciation\na\ta\n", "line 1: the header lacks the column 'phones'"),
        ("\n", "empty"),
    ],
)
def test_invalid_dictionary_reports_line_number(tmp_path, text, expected_message):
    with pytest.raises(HondarkiError, match=expected_message):
        parse_dictionary(tmp_path, text, inventory=["a", "tS"])


def test_reader_parses_an4_dictionary(shared_directory):
    lexicon = read_dictionary(shared_directory / "speech" / "an4" / "an4.dic")
    assert [variant.phones for variant in lexicon["AND"]] == [("AE", "N", "D"), ("AH", "N", "D")]
