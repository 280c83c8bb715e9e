import logging
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hondarki
from hondarki_lexicon.builder import build_lexicon
from hondarki_lexicon.dialect.config import load_dialect_config, load_town_weights
from hondarki_lexicon.entries import join_tokens
from hondarki_lexicon.morphology import split_words
from hondarki_lexicon.phonology.g2p import pronounce_word
from hondarki_lexicon.phonology.phones import PHONES

STANDARD_WESTERN_PAIRS = """
batean:batien ateak:atiek begietatik:begixetatik lehergailuarekin:lehergailuagaz gizonekin:gizonakaz
etxerantz:etxerutz zen:zan zela:zala naiz:naz dut:dot duzu:dozu du:dau dago:dau dute:dabe nuen:neuen
zuen:eban zuten:eben daukat:dekot dit:deust diot:deutsat zait:jat zaizkio:jakoz ditut:dodaz dudala:dodala
badut:badot zegoen:egoan pentsatzen:pentsetan botatzeko:botateko grabatutako:grabautako berri:barri
beltz:baltz izan:izen joan:juen egin:ein egiten:eitten ematen:emoten baina:baña presio:presiño ere:be
nola:zelan horrela:holan hitza:berbea nahi:gura larunbatean:zapatuan nirekin:nigaz
zidan:zoztan bitartean:bittartien
"""
SENTENCE = (
    "atzo goizean ez nintzen lagunarekin mendira joan baina bihar alabek txakurra ekarriko dutela pentsatzen "
    "dut eta gauean familia osoa Bilbon edo Eibarren egongo da hitz egiten ura ateratzeko"
)


def build_spellings(word, *arguments, **options):
    return [variant.spelling or word for variant in build_lexicon([word], *arguments, **options)[word]]


def enumerate_paths(lexicon, tokens):
    """Return the (spelling, phones) of each variant sequence for `tokens` whose boundary classes match."""
    paths = [([], (), "")]
    for token in tokens:
        paths = [
            ([*spellings, variant.spelling or token], phones + variant.phones, variant.leaves)
            for spellings, phones, state in paths
            for variant in lexicon[token]
            if variant.follows == state
        ]
    return {(" ".join(join_tokens(spellings)), phones) for spellings, phones, state in paths if not state}


def test_dialect_rules_have_sources_and_valid_examples():
    rules = load_dialect_config().rules
    rules.check_examples()
    assert all(rule.examples and rule.source for rule in rules)


def test_town_weights_reference_existing_rules():
    assert {rule_name for weights in load_town_weights().values() for rule_name in weights} <= {
        rule.name for rule in load_dialect_config().rules
    }


@pytest.mark.parametrize("word_pair", STANDARD_WESTERN_PAIRS.split())
def test_lexicon_contains_western_spelling(word_pair):
    standard_word, western_word = word_pair.split(":")
    assert western_word in build_spellings(standard_word)


@pytest.mark.parametrize(
    ("town", "word", "expected"),
    [
        ("Lekeitio", "neska", {"neskia"}),
        ("lekeitio", "astoa", {"astua"}),
        ("Bermeo", "neska", {"neskie"}),
        ("Bermeo", "mendia", {"mendidxe"}),
        ("Markina", "mendia", {"mendixe", "mendixa"}),
        ("Aramaio", "laguna", {"lagune"}),
        ("Eibar", "laguna", {"laguna"}),
        ("Leioa", "burua", {"buru"}),
    ],
)
def test_town_selects_local_spellings(town, word, expected):
    assert set(build_spellings(word, town=town)) == expected


def test_invalid_town_or_area_raises_error():
    with pytest.raises(hondarki.HondarkiError, match="nearest is 'Lekeitio'"):
        build_lexicon(["etxea"], town="Lekeito")
    with pytest.raises(hondarki.HondarkiError, match="unknown area 'Z'"):
        build_lexicon(["etxea"], "Z")
    with pytest.raises(hondarki.HondarkiError, match="only one"):
        build_lexicon(["etxea"], "A", "Bermeo")


def test_standard_pronunciation_has_minimum_probability():
    for word, variants in build_lexicon(SENTENCE.split()).items():
        standard_variants = [variant for variant in variants if variant.phones == pronounce_word(word)]
        assert len(standard_variants) == 1, word
        assert standard_variants[0].probability > 0.35
        assert standard_variants[0].rules == ()


@given(
    st.lists(
        st.sampled_from([*"aeiouhkrtznlñ", "etxe", "ko", "ren", "ba", "tu", "du"]), min_size=1, max_size=9
    ),
    st.sampled_from(["western", "F", "standard"]),
    st.integers(1, 12),
)
def test_probabilities_sum_to_one_per_area_for_any_max_variants(substrings, area, max_variants):
    for variants in build_lexicon(
        ["t" + "".join(substrings) + "a"], area, max_variants=max_variants
    ).values():
        probability_sums = sum((Counter(variant.by_area) for variant in variants), Counter())
        assert list(probability_sums.values()) == pytest.approx([1] * len(probability_sums))
        assert [variant.probability for variant in variants] == sorted(
            (variant.probability for variant in variants), reverse=True
        )
        assert sum(variant.probability for variant in variants) == pytest.approx(1)
        assert len({variant.phones for variant in variants}) == len(variants) <= max_variants
        assert all(set(variant.phones) <= set(PHONES) for variant in variants)


def test_lexicon_covers_numbers_names_and_compounds(caplog):
    with caplog.at_level(logging.WARNING):
        lexicon = build_lexicon(["20an", "García", "etxe-etxean", "Mendia", "ASTOAREN", "東京"], "C")
    assert lexicon["20an"][0].phones == tuple("oGejZen")
    assert lexicon["García"][0].phones[0] == "g"
    assert lexicon["etxe-etxean"][0].spelling == "etxe-etxien"
    assert "ASTOAN" in [variant.spelling for variant in lexicon["ASTOAREN"]]
    assert build_spellings("Guernica", "C") == ["Guernica", "Gernike"]
    assert lexicon["Mendia"][0].spelling == "Mendidxe"
    assert "Cannot pronounce these words (1): 東京" in caplog.text


def test_capitalized_basque_word_keeps_basque_pronunciation():
    lexicon = build_lexicon(["Eguerdia", "Miguel"], "standard")
    assert ["".join(variants[0].phones) for variants in lexicon.values()] == ["eGuerrDia", "miGel"]


@pytest.fixture(scope="module")
def token_lexicon():
    words = f"{SENTENCE.lower()} etxean laguna gizona neska zen".split()
    return build_lexicon(token for word_tokens in split_words(words) for token in word_tokens)


@pytest.mark.parametrize(
    ("token_sequence", "expected_spelling", "forbidden_spelling"),
    [
        ("etxe +an", "etxien", "etxean etxe"),
        ("lagun +a", "lagune", "lagunie"),
        ("gizon +a", "gizona", "gizone"),
        ("nesk +a", "neskie", "nesk"),
        ("hitz +a", "berbea", "berbaa"),
        ("ez da", "ezta", "ez ta"),
        ("ez dut", "eztot", "edot"),
        ("ez zen", "etzan", "eztzan"),
        ("ez dut", "ez dot", "ez tot"),
    ],
)
def test_token_sequence_joins_to_valid_spellings(
    token_lexicon, token_sequence, expected_spelling, forbidden_spelling
):
    spellings = {spelling for spelling, _ in enumerate_paths(token_lexicon, token_sequence.split())}
    assert expected_spelling in spellings
    assert forbidden_spelling not in spellings


@pytest.mark.parametrize(
    "token_sequence", ["nesk", "+a", "etxe +a +a", "da +a", "etxe +tzen", "txakurr", "ez lagun +ra"]
)
def test_invalid_token_sequence_has_no_path(token_lexicon, token_sequence):
    assert enumerate_paths(token_lexicon, token_sequence.split()) == set()


def test_subword_paths_include_word_pronunciation(token_lexicon):
    words = SENTENCE.lower().split()
    for word, word_tokens in zip(words, split_words(words), strict=True):
        assert (word, pronounce_word(word)) in enumerate_paths(token_lexicon, word_tokens)
    assert ("eztot", ("e", "s`", "t", "o", "t")) in enumerate_paths(token_lexicon, ["ez", "dut"])
    assert all(variant.phones for variants in token_lexicon.values() for variant in variants)


@pytest.mark.parametrize("area", ["F", "H", "western"])
def test_split_lexicon_contains_top_word_variants(area):
    token_sequence_by_word = {
        "mendia": "mendi +a",
        "neska": "nesk +a",
        "gaua": "gau +a",
        "kantatu": "kant +atu",
        "dut": "dut",
    }
    split_lexicon = hondarki.lexicon(token_sequence_by_word, area, split=True)
    assert set(split_lexicon) == {
        token for token_sequence in token_sequence_by_word.values() for token in token_sequence.split()
    }
    assert {variant.phones for variant in split_lexicon["mendi"]} == {tuple("mendi")}
    for word, variants in hondarki.lexicon(token_sequence_by_word, area).items():
        assert {variant.phones for variant in variants[:4]} <= {
            phones for _, phones in enumerate_paths(split_lexicon, token_sequence_by_word[word].split())
        }
