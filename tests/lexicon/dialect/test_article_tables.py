"""The paper's tables 1 and 6, transcribed and checked cell by cell."""

from functools import cache

import pytest

from hondarki_lexicon.builder import build_lexicon
from hondarki_lexicon.morphology import compute_paper_splits

# Maps each word to the phones that precede the suffix in its table cell.
PREFIX_PHONES_BY_WORD = {
    "neska": "n e s k",
    "etxea": "e tS",
    "mendia": "m e n d",
    "astoa": "a s t",
    "eskua": "e s k",
    "laguna": "l a G u n",
    "lana": "l a n",
}
SUFFIXES_BY_AREA = {
    "A": "ea ea ie oa ue e a",
    "B": "ia ia ie oa ue e a",
    "C": "ie ie iZe oa ue e a",
    "D": "ia ia iZe oa ue e a",
    "E": "ie ie iZe ue ue e a",
    "F": "i i iZe u u e a",
    "G": "ia ia iZa ua ua a a",
    "H": "e e i o u e a",
    "standard": "a ea ia oa ua a a",
}
TABLE_CELLS = [
    (area, *word_and_cell)
    for area, row in SUFFIXES_BY_AREA.items()
    for word_and_cell in zip(PREFIX_PHONES_BY_WORD, row.split(), strict=True)
]


@cache
def build_table_lexicon(area, paper=False):
    return build_lexicon(PREFIX_PHONES_BY_WORD, area, paper=paper)


def get_spellings(word, area, **options):
    return [variant.spelling or word for variant in build_lexicon([word], area, **options)[word]]


@pytest.mark.parametrize("paper", [False, True])
@pytest.mark.parametrize(("area", "word", "cell"), TABLE_CELLS)
def test_area_pronunciation_matches_table_1(area, word, cell, paper):
    expected = (*PREFIX_PHONES_BY_WORD[word].split(), *cell)
    assert [(variant.phones, variant.probability) for variant in build_table_lexicon(area, paper)[word]] == [
        (expected, 1)
    ]
    assert [
        variant.phones for variant in build_table_lexicon("western", paper)[word] if area in variant.by_area
    ] == [expected]


@pytest.mark.parametrize(
    ("word", "area", "expected_spelling"),
    [
        ("mendia", "C", "mendidxe"),
        ("gizona", "C", "gizona"),
        ("txakurra", "A", "txakurre"),
        ("ura", "A", "ure"),
        ("sagarra", "A", "sagarra"),
        ("mahaia", "G", "mahaidxa"),
        ("mahaia", "H", "mahai"),
        ("gaua", "B", "gaue"),
        ("alaba", "D", "alabia"),
        ("handia", "A", "handie"),
        ("kiribilua", "F", "kiribilu"),
    ],
)
def test_edge_case_lemmas_have_expected_spelling(word, area, expected_spelling):
    assert get_spellings(word, area, paper=True)[0] == expected_spelling


def test_final_r_is_trill_only_when_doubled():
    lexicon = build_lexicon(["txakurra", "ura"], "A")
    assert lexicon["txakurra"][0].phones[-2:] == ("rr", "e")
    assert lexicon["ura"][0].phones == ("u", "r", "e")


@pytest.mark.parametrize("area", "ABCDEFGH")
def test_loan_participle_variants_exist_in_all_areas(area):
    assert set(get_spellings("kantatu", area, paper=True)) == {"kantatu", "kantau", "kanteu", "kanta"}
    assert {"sentitu", "sentidu", "sentiu"} <= set(get_spellings("sentitu", area))


@pytest.mark.parametrize("word", ["hartu", "etorri", "etxeratu"])
def test_native_participles_have_no_variants(word):
    assert get_spellings(word, "western", paper=True) == [word]


def test_sibilant_merger_and_palatalization_are_optional():
    assert set(get_spellings("gizona", "A", paper=True)) == {"gizona", "gisona"}
    assert set(get_spellings("mutila", "A", paper=True)) == {"mutile", "mutille"}


def test_paper_splits_match_table_6():
    words = ["neska", "etxea", "mendia", "astoa", "eskua", "laguna", "kantatu", "sentitu", "hartu", "dira"]
    expected = "nesk+a etx+ea mendi+a ast+oa esku+a lagun+a kant+atu sent+itu hartu+ dira+"
    assert " ".join(map("+".join, compute_paper_splits(words))) == expected


def test_stem_boundaries_match_table_6():
    lexicon = build_lexicon(["etxea", "mendia", "kantatu", "laguna"], paper=True)
    stem_phones = {
        word: {" ".join(variant.phones[: variant.joint]) for variant in lexicon[word]} for word in lexicon
    }
    assert stem_phones == {
        "etxea": {"e tS"},
        "mendia": {"m e n d i"},
        "kantatu": {"k a n t"},
        "laguna": {"l a G u n"},
    }
