"""Fuzz tests: given a corrupt file, each reader must return a result or raise HondarkiError."""

import pytest

import hondarki
from hondarki_common.tables import read_table
from hondarki_lexicon.formats import DICTIONARY_FORMATS, read_dictionary
from hondarki_lexicon.formats.serializers import serialize_shard
from hondarki_lexicon.ngram import read_arpa
from tests.support import fuzz_file

WORDS = ["etxea", "sua", "kantatu", "dut", "lagunarekin"]
RULES_YAML = """format: 1
name: Portua
base: Bermeo
letters: ø
classes: {Back: o u}
weights: {palatal-t: 0.5}
rules:
  - name: one
    change: ["{ø e} -> {o i} / !Back (h) V* + _ # | _ a", "0 -> b / u _ a"]
    areas: {western: 0.5, A: 1}
    applies_to: [stem, ending]
    written: "0,5"
    examples: [ua -> uba]
pronunciation:
  - {name: two, change: "[s] -> [s`]", probability: 0.5, before: trill}
words:
  etxe/noun: {itxa: 0.5}
  kantatu: [abestu]
forms: {dut: dot, ez dut: {eztot: 1}}
contractions:
  - {name: three, first: ez, joins: {z d: z t}, examples: [ez da -> ezta]}
"""
ARPA_TEXT = """\\data\\
ngram 1=3
ngram 2=2
ngram 3=1
\\1-grams:
-99 <s> -1
-1 </s>
-1 a -0.5
\\2-grams:
-1 <s> a -1
-1 a a
\\3-grams:
-1 <s> a </s>
\\end\\
"""


def build_lexicons_and_normalize(**path_options):
    hondarki.lexicon(WORDS, split=True, **path_options)
    hondarki.normalize("Eztot suba itxia.", **path_options)
    hondarki.lexicon(WORDS, **path_options)


def export_all_formats(path):
    lexicon = read_dictionary(path)
    return [serialize_shard(lexicon, format) for format in DICTIONARY_FORMATS]


# Maps a file type to (valid text, reader, mutation count, expected rejection count).
FUZZ_CASES = {
    "rules": (RULES_YAML, lambda path: build_lexicons_and_normalize(rules=path), 30, 21),
    "lemmas": (
        "lemma;class\nsu;noun\nkantatu;loan\nIñaki\n",
        lambda path: hondarki.lexicon(WORDS, split=True, lemmas=path),
        12,
        9,
    ),
    "word list": (
        "My words\netxea\tetxe\tnoun\n1936ko\nXVI.ean\n%3,5\n",
        lambda path: hondarki.write_lexicon(path, path.with_name("out"), "mfa", area="C"),
        40,
        6,
    ),
    "pairs": ("western\tstandard\netxie da\tetxea da\nzapo\tapo\n", lambda path: hondarki.learn(path), 10, 7),
    "text": (
        "id\ttext\nu1\t<s> Bai, 3. maila </s>\nu2\tez <unk> bai\n",
        lambda path: list(hondarki.lm(path, tune=path, test=path, max_ngrams=3).iter_arpa_chunks()),
        60,
        15,
    ),
    "arpa": (ARPA_TEXT, lambda path: read_arpa(path).compute_sentence_costs(["a", "a", "b"]), 200, 191),
    "lines": (
        "a(2) [a] 0.5 a\n\\'ñ\\101 s̺ ɾ sp\n<unk> spn\n3,5\t0.5\t0.1\t1.0\t1.0\ta\n",
        export_all_formats,
        200,
        86,
    ),
    "tsv": (
        "word\tarea\tphones\tprobability\tjoint\tfollows\na\tA\ta b\t0.5\t1\t\n'+a\t\t\t1\t\tC\n",
        export_all_formats,
        200,
        105,
    ),
    "csv": ('title\nid;text\n1;"a;b"\n2;c\n', lambda path: read_table(path, ["id"], ["text"]), 200, 113),
}


@pytest.mark.parametrize("file_type", FUZZ_CASES)
def test_fuzzed_file_raises_only_hondarki_error(tmp_path, file_type):
    valid_text, read_file, mutation_count, expected_rejected_count = FUZZ_CASES[file_type]
    path = tmp_path / "file"
    path.write_text(valid_text, encoding="utf-8")
    rejected_count = fuzz_file(path, lambda: read_file(path), mutation_count)
    assert rejected_count == pytest.approx(expected_rejected_count, rel=0.2)
    assert rejected_count < mutation_count
