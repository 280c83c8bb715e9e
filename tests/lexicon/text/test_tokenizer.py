import pytest
from hypothesis import given
from hypothesis import strategies as st

from hondarki_lexicon.phonology.g2p import pronounce_word
from hondarki_lexicon.text.tokenizer import tokenize_text, tokenize_words
from hondarki_lexicon.text.verbalizer import verbalize_cardinal, verbalize_token


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("«Kaixo», In\u0303aki!", "kaixo iñaki"),
        ("d’Artagnan eta 'bai' euskal-herri", "d'artagnan eta bai euskal herri"),
        ("1936ko % 20, 3,5 eta 1.500.", "1936ko %20 3,5 eta 1.500"),
        ("XVI. mendean, 3. maila. 2020. Gero", "xvi. mendean 3. maila 2020 gero"),
        ("15-20 lagun 2024-03-08an 10:30ean", "15 20 lagun 2024-03-08an 10:30ean"),
        ("हिन्दी etxe\u00adan", "हिन्दी etxean"),
    ],
)
def test_tokenize_words_returns_normalized_words(text, expected):
    assert tokenize_words(text) == expected.split()


@given(st.text("aEIXxñ\u0303 .,'’-%:/019\n"))
def test_token_offsets_match_source_text(text):
    tokens = tokenize_text(text)
    assert [token.word for token in tokens] == tokenize_words(text)
    assert all(text[token.start : token.end] == token.text for token in tokens)
    assert sum(character.isalnum() for character in text) == sum(
        character.isalnum() for token in tokens for character in token.text
    )


@pytest.mark.parametrize(
    ("token", "expected"),
    [
        ("0", "zero"),
        ("18", "hemezortzi"),
        ("75", "hirurogeita hamabost"),
        ("101", "ehun eta bat"),
        ("1.500", "mila eta bostehun"),
        ("1936ko", "mila bederatziehun eta hogeita hamaseiko"),
        ("2005ko", "bi mila eta bosteko"),
        ("2000an", "bi milan"),
        ("10ean", "hamarrean"),
        ("11etan", "hamaiketan"),
        ("3.200.000", "hiru milioi eta berrehun mila"),
        ("1.", "lehen"),
        ("25.", "hogeita bosgarren"),
        ("XVI.", "hamaseigarren"),
        ("xix.", "hemeretzigarren"),
        ("II.aren", "bigarrenaren"),
        ("%20", "ehuneko hogei"),
        ("%3,05ek", "ehuneko hiru koma zero bostek"),
        ("2024/03/08an", "bi mila eta hogeita lauko martxoaren zortzian"),
        ("10:30ean", "hamar eta erdian"),
        ("13:00etan", "ordu batean"),
        ("EAJren", "e a jotaren"),
        ("UNESCO", "unesco"),
        ("ETB2", "e te be bi"),
        ("007", "zero zero zazpi"),
    ],
)
def test_token_verbalizes_to_expected_words(token, expected):
    assert verbalize_token(token)[0] == expected


@pytest.mark.parametrize("word", ["etxe", "Ia", "Di", "bi", "xin", "iritzi", "Iñaki", "ximi", "+ren"])
def test_regular_word_has_no_verbalization(word):
    assert verbalize_token(word) == []


def test_cardinal_verbalizations_are_unique():
    numbers = {*range(3000), *range(0, 10**7, 9973), *range(0, 10**9, 10**6 + 1000)}
    assert len(set(map(verbalize_cardinal, numbers))) == len(numbers)


@given(st.text("0123456789.,:/%-aekoETBXI", min_size=1, max_size=30))
def test_tokens_with_digits_are_pronounceable(text):
    for token in tokenize_text(text):
        if any(map(str.isdigit, token.text)):
            verbalizations = verbalize_token(token.text)
            assert verbalizations
            assert all(
                pronounce_word(word) or set(word) == {"h"}
                for verbalization in verbalizations
                for word in verbalization.split()
            )
