import pytest

from hondarki_lexicon.formats import read_dictionary
from hondarki_lexicon.phonology.phones import PHONES

MFA_PHONES = "a b c d̪ e f i j k l m n o p r s̺ s̻ t̪ u x ɟ ɡ ɲ ɾ ʃ ʎ"


def read_pronunciations(tmp_path, text):
    (tmp_path / "dict").write_text(text, encoding="utf-8")
    lexicon = read_dictionary(tmp_path / "dict", PHONES)
    return {word: " ".join(variants[0].phones) for word, variants in lexicon.items()}


@pytest.mark.parametrize("numeric_columns", ["", "0.99\t", "1\t0.14\t1.27\t0.93\t"])
def test_mfa_dictionary_is_converted(tmp_path, caplog, numeric_columns):
    entries = {
        **{"(laugh)": "spn", "<eps>": "sil", "[bracketed]": "spn", "qq": "spn"},
        **{"etxea": "e t̪ ʃ e a", "hotza": "o t̪ s̻ a", "hotsa": "o t̪ s̺ a", "bide": "b i d̪ e", "x": MFA_PHONES},
    }
    text = "".join(f"{word}\t{numeric_columns}{phones}\n" for word, phones in entries.items())
    assert read_pronunciations(tmp_path, text) == {
        **{"etxea": "e tS e a", "hotza": "o ts` a", "hotsa": "o ts a", "bide": "b i D e"},
        "x": "a b c d e f i jj k l m n o p rr s s` t u x gj g J r S L",
    }
    assert "spn (noise) (1): qq" in caplog.text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("da\td̪ a\n", {"da": "d a"}),
        ("etxe\te t ʃ e\n", {"etxe": "e tS e"}),
        ("hura\th u ɾ a\n", {"hura": "u r a"}),
        ("a\tt s̺ a\nb\tt͡s̺ a\n", {"a": "t s a", "b": "ts a"}),
        ("a\tpʰ y s̺ ã h̃ e\nb\tkʰ a ɦ a i̯ d͡ʒ a\n", {"a": "p u s a e", "b": "k a a j Z a"}),
    ],
)
def test_ipa_variants_are_converted(tmp_path, text, expected):
    assert read_pronunciations(tmp_path, text) == expected


def test_wikipron_dictionary_has_only_known_phones(shared_directory):
    assert read_dictionary(shared_directory / "text" / "wikipron.tsv", PHONES)
