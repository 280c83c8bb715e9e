"""Property tests of the dictionary and ARPA writers against their readers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hondarki
from hondarki_lexicon.entries import Variant
from hondarki_lexicon.formats import DICTIONARY_FORMATS, read_dictionary, write_dictionary
from hondarki_lexicon.ngram.arpa import format_arpa, read_ngrams
from hondarki_lexicon.phonology.g2p import apply_lenition
from hondarki_lexicon.phonology.phones import PHONES

WORDS = st.from_regex(r"['=]?[abñÁ]{1,4}(['-][ab])?", fullmatch=True) | st.sampled_from(["hitza", "1936ko"])
PRONUNCIATIONS = st.lists(st.sampled_from([phone for phone in PHONES if phone not in "BDG"]), max_size=5).map(
    # The sibilant and the affricate identify the IPA as Basque and as having affricate symbols.
    lambda phones: apply_lenition([("s", "tS", *phones)])[0]
)
WEIGHTS_BY_WORD = st.dictionaries(
    WORDS, st.dictionaries(PRONUNCIATIONS, st.integers(1, 99), min_size=1, max_size=3), min_size=1, max_size=4
)


def index_probabilities(lexicon):
    return {(word, variant.phones): variant.probability for word in lexicon for variant in lexicon[word]}


def index_arpa_values(text):
    rows = (line.split("\t") for line in text.splitlines() if "\t" in line)
    return {
        (ngram, index): float(value)
        for log_probability, ngram, *backoff in rows
        for index, value in enumerate([log_probability, *backoff])
    }


@pytest.mark.parametrize("format", DICTIONARY_FORMATS)
@given(WEIGHTS_BY_WORD, st.sampled_from(["sampa", "ipa"]))
def test_dictionary_round_trip(tmp_path_factory, format, weights_by_word, phone_alphabet):
    lexicon = {
        word: [Variant(word, phones, weight / sum(weights.values())) for phones, weight in weights.items()]
        for word, weights in weights_by_word.items()
    }
    path = tmp_path_factory.mktemp("dictionary") / "out"
    write_dictionary(lexicon, format, path, phone_alphabet)
    actual, expected = index_probabilities(read_dictionary(path)), index_probabilities(lexicon)
    assert actual.keys() == expected.keys()
    assert format == "sphinx" or actual == pytest.approx(expected, abs=1e-5)


@given(
    st.lists(st.lists(st.sampled_from(["bai", "ez", "iñaki", "da"]), min_size=1, max_size=6), min_size=1),
    st.integers(1, 4),
)
def test_arpa_round_trip(tmp_path_factory, sentences, order):
    directory = tmp_path_factory.mktemp("arpa")
    (directory / "text.txt").write_text("\n".join(map(" ".join, sentences)), encoding="utf-8")
    hondarki.lm(directory / "text.txt", order=order, out=directory / "model.arpa")
    rewritten_text = "".join(format_arpa(read_ngrams(directory / "model.arpa")))
    expected = index_arpa_values((directory / "model.arpa").read_text("utf-8"))
    assert index_arpa_values(rewritten_text) == pytest.approx(expected, abs=1e-5)
