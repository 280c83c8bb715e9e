import gzip
import math
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hondarki_common.errors import HondarkiError
from hondarki_lexicon.ngram import read_arpa

ARPA_TEXT = """\\data\\
ngram 1=4
ngram 2=2

\\1-grams:
-99\t<s>\t-0.5
-0.6\t</s>
-0.4\tbai\t-0.25
-0.7\tiñaki

\\2-grams:
-0.1\t<s> bai
-0.2\tbai iñaki

\\end\\
"""


def compute_log_probabilities(model, sentence):
    return [cost and -cost / math.log(10) for cost in model.compute_sentence_costs(sentence.split())]


@pytest.mark.parametrize(
    ("filename", "content"),
    [
        ("m.arpa", ARPA_TEXT.encode()),
        ("m.arpa.gz", gzip.compress(ARPA_TEXT.encode())),
        ("m.lm", ("Starts at \\data\\\n\\1-grams:\nend mark: \\end\\\n" + ARPA_TEXT).encode()),
        ("m.lm", ARPA_TEXT.replace("\n", " \r\n").replace("\t", "  ").encode("utf-16")),
        (
            "m.lm",
            ARPA_TEXT.replace("2=2", "2 = 2\nngram 3=0")
            .replace("\\end", "\\3-grams:\n\\end")
            .strip()
            .encode("cp1252"),
        ),
    ],
    ids=["plain", "gzip", "preamble", "utf16_crlf", "cp1252_empty_order"],
)
def test_reader_accepts_arpa_file_variants(tmp_path, filename, content):
    (tmp_path / filename).write_bytes(content)
    model = read_arpa(tmp_path / filename)
    assert compute_log_probabilities(model, "bai iñaki bai") == pytest.approx([-0.1, -0.2, -0.4, -0.85])
    assert compute_log_probabilities(model, "iñaki ez") == pytest.approx([-1.2, None, -0.6])


@pytest.mark.parametrize(
    ("old_text", "new_text", "expected_message"),
    [
        ("\\data\\", "", "no ARPA model"),
        ("\\end\\", "", "the file is truncated"),
        ("2=2", "2=3", "declares 3 2-grams, but there are 2"),
        ("bai iñaki", "bai ez", "line 13: .* has 'ez'"),
        ("bai iñaki", "<s> bai", "line 13: '<s> bai' is listed twice"),
        ("-0.4", "-0,4", "line 8: .* no logarithm in field 1"),
        ("-0.4", "0.4", "line 8: .* no logarithm in field 1"),
        ("-0.25", "nan", "line 8: .* no logarithm in field 3"),
        ("-0.1\t<s> bai", "-0.1 bai", "line 12: .* is not a 2-gram"),
        ("</s>", "end", "lack </s>"),
    ],
)
def test_invalid_arpa_reports_line_number(tmp_path, old_text, new_text, expected_message):
    (tmp_path / "m").write_text(ARPA_TEXT.replace(old_text, new_text), encoding="utf-8")
    with pytest.raises(HondarkiError, match=expected_message):
        read_arpa(tmp_path / "m")


VOCABULARY = ["<s>", "</s>", "a", "b"]
ENTRY_STRATEGY = st.tuples(st.integers(-30, -1), st.integers(-9, 3))
HIGHER_ORDER_STRATEGY = st.dictionaries(
    st.lists(st.sampled_from(["<s>", "a", "b"]), min_size=2, max_size=4).map(tuple),
    ENTRY_STRATEGY,
    max_size=12,
)


@given(st.tuples(*[ENTRY_STRATEGY] * 4), HIGHER_ORDER_STRATEGY)
def test_automaton_matches_backoff_formula_for_any_pruning(tmp_path_factory, unigrams, ngram_table):
    ngram_table = {(word,): entry for word, entry in zip(VOCABULARY, unigrams, strict=True)} | ngram_table
    max_order = max(map(len, ngram_table))
    ngrams_by_order = [
        [ngram for ngram in ngram_table if len(ngram) == order] for order in range(1, max_order + 1)
    ]
    arpa_text = "\\data\\\n" + "".join(
        f"ngram {order}={len(ngrams)}\n" for order, ngrams in enumerate(ngrams_by_order, 1)
    )
    for order, ngrams in enumerate(ngrams_by_order, 1):
        arpa_text += f"\\{order}-grams:\n" + "".join(
            f"{ngram_table[ngram][0]} {' '.join(ngram)} {ngram_table[ngram][1]}\n" for ngram in ngrams
        )
    path = tmp_path_factory.mktemp("arpa") / "m"
    path.write_text(arpa_text + "\\end\\\n")
    model = read_arpa(path)

    def compute_reference_score(ngram):
        return (
            ngram_table[ngram][0]
            if ngram in ngram_table
            else ngram_table.get(ngram[:-1], (0, 0))[1] + compute_reference_score(ngram[1:])
        )

    for sentence in product("ab", repeat=4):
        padded_tokens = ("<s>", *sentence, "</s>")
        expected = [
            compute_reference_score(padded_tokens[max(0, end_index - max_order) : end_index])
            for end_index in range(2, 7)
        ]
        assert compute_log_probabilities(model, " ".join(sentence)) == pytest.approx(expected, abs=1e-3)


def test_reader_parses_an4_model(shared_directory):
    model = read_arpa(shared_directory / "speech" / "an4" / "an4.lm")
    assert compute_log_probabilities(model, "A APRIL") == pytest.approx([-2.0253] * 3)
