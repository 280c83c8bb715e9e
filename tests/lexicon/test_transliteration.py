import pytest

import hondarki
from hondarki_lexicon.transliteration import (
    BASQUE,
    SPANISH,
    find_alternative_spellings,
    get_phonetic_spellings,
    load_transliteration_rules,
    transliterate_name,
)

BASQUE_SPANISH_NAME_PAIRS = [
    ("Etxeberria", "Echeverría"),
    ("Gernika", "Guernica"),
    ("Kanpandegi", "Campandegui"),
    ("Eskozia", "Escocia"),
    ("Irigoien", "Irigoyen"),
    ("Agirre", "Aguirre"),
]


@pytest.mark.parametrize("language", [BASQUE, SPANISH])
def test_transliteration_rules_have_valid_examples(language):
    assert all(rule.examples for rule in load_transliteration_rules(language))
    load_transliteration_rules(language).check_examples()


@pytest.mark.parametrize(("basque_name", "spanish_name"), BASQUE_SPANISH_NAME_PAIRS)
def test_alternative_spellings_are_symmetric(basque_name, spanish_name):
    assert spanish_name in [spelling.text for spelling in find_alternative_spellings(basque_name)]
    assert basque_name in [spelling.text for spelling in find_alternative_spellings(spanish_name)]
    assert spanish_name in str(hondarki.explain(basque_name))
    assert basque_name in str(hondarki.explain(spanish_name))


@pytest.mark.parametrize(("basque_name", "spanish_name"), BASQUE_SPANISH_NAME_PAIRS)
@pytest.mark.parametrize("area", ["standard", "western"])
def test_alternative_spellings_have_same_pronunciation(basque_name, spanish_name, area):
    lexicon = hondarki.lexicon([basque_name, spanish_name], area)
    assert lexicon[basque_name][0].phones == lexicon[spanish_name][0].phones
    assert {variant.phones for variant in lexicon[basque_name]} <= {
        variant.phones for variant in lexicon[spanish_name]
    }


def test_regular_words_are_not_transliterated():
    assert [get_phonetic_spellings(word) for word in ("dugue", "etxea", "Gernika", "campus")] == [[]] * 4
    assert find_alternative_spellings("etxea") == []


def test_transliteration_preserves_case_and_roman_numeral():
    assert transliterate_name("Karlos VI.a", SPANISH)[0].text == "Carlos VI"
