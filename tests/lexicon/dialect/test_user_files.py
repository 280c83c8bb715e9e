"""User-supplied word lists, lemma lists, rule files and parallel text."""

import logging
import unicodedata

import pytest
import yaml

import hondarki
from hondarki.api import dictionaries
from hondarki_lexicon.text.word_lists import WordListEntry, read_word_list

WORD_LIST_TEXT = "etxea\tetxe\tnoun\niruña\tiruña\tname\nkantatu\tkantatu\tverb\n"
EXPECTED_ENTRIES = [
    WordListEntry("etxea", "etxe", "noun"),
    WordListEntry("iruña", "iruña", "name"),
    WordListEntry("kantatu", "kantatu", "verb"),
]


@pytest.fixture
def write_file(tmp_path):
    def write_content(content, filename="file.txt"):
        (tmp_path / filename).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / filename

    return write_content


def get_spellings(word, *arguments, **options):
    return [variant.spelling or word for variant in hondarki.lexicon([word], *arguments, **options)[word]]


@pytest.mark.parametrize(
    "content",
    [
        WORD_LIST_TEXT.encode("utf-16"),
        WORD_LIST_TEXT.encode("cp1252"),
        "\ufeff\n" + WORD_LIST_TEXT.replace("\n", " \r\n\r\n").strip(),
        unicodedata.normalize("NFD", WORD_LIST_TEXT),
        WORD_LIST_TEXT.replace("\t", ";"),
        "Nire hitzak\n" + WORD_LIST_TEXT.replace("\t", ";") + ";;\n",
        '"' + WORD_LIST_TEXT.replace("\t", '","').replace("\n", '"\n"')[:-1],
        "My words\n\nWord,Lemma,Class\n" + WORD_LIST_TEXT.replace("\t", ",").replace("noun", "NOUN") + ",,\n",
    ],
)
def test_word_list_accepts_encoding_and_delimiter_variants(write_file, content):
    assert read_word_list(write_file(content)) == EXPECTED_ENTRIES


def test_comma_separated_words_are_not_parsed_as_columns(write_file):
    assert [entry.word for entry in read_word_list(write_file("etxea, mendia, laguna\n"))] == [
        "etxea",
        "mendia",
        "laguna",
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Bermeoko hitzak\n\netxea\nBilbo\nura\n", "etxea Bilbo ura"),
        ("Euskal Herria\nBilbo\nBermeo\n", "euskal herria Bilbo Bermeo"),
        ("ez dut\netxea\nura\n", "ez dut etxea ura"),
        ("Etorri da.\nBai.\nEz!\n", "etorri da bai ez"),
        ("etxea 120\n1936 7\n", "etxea 1936"),
        ("    120 etxea\n      7 ura\n", "etxea ura"),
        ("etxea\t120\nura\t7\n", "etxea ura"),
        ("García\tGarcía\tPROPN\n1936ko\t1936\tNUM\n", "García 1936ko"),
    ],
)
def test_word_list_skips_titles_and_counts(write_file, caplog, content, expected):
    assert [entry.word for entry in read_word_list(write_file(content))] == expected.split()
    assert ("parsed as a title, not as words (1): Bermeoko hitzak" in caplog.text) == ("oko" in content)


def test_word_list_accepts_sentences_and_single_words(write_file):
    entries = read_word_list(write_file("Bilbo\n«hitz-joko»\nGaur, EAJk 1936ko etxea.\n"))
    assert [entry.word for entry in entries] == ["Bilbo", "hitz-joko", "gaur", "EAJk", "1936ko", "etxea"]


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ("etxea\netxea\tetxe\tnuon\n", "line 2: unknown class 'nuon'. The nearest is 'noun'"),
        ("etxea\t12\n", "line 1: the lemma '12'"),
        ("etxea\tetxe\tnoun\tmore\n", "line 1: 'more' is in an extra column"),
        ("\n\n", "no words"),
    ],
)
def test_invalid_word_list_raises_error(write_file, content, expected_message):
    with pytest.raises(hondarki.HondarkiError, match=expected_message):
        read_word_list(write_file(content))


def test_explicit_lemma_disambiguates_article(write_file, caplog):
    def get_best_spelling(line):
        return next(iter(hondarki.lexicon(write_file(line), "C").values()))[0].spelling

    assert get_best_spelling("flurka\tflurka\n") == "flurkie"
    assert get_best_spelling("flurka\tflurk\tnoun\n") == "flurke"
    with caplog.at_level(logging.WARNING):
        assert get_best_spelling("etxea\tmendi\n") == "etxie"
    assert "etxea (mendi)" in caplog.text


def test_user_lemmas_apply_to_lexicon_and_normalizer(write_file):
    lemmas_path = write_file("zapeatu\tloan\nflurka\n")
    assert "zapeau" in get_spellings("zapeatu", lemmas=lemmas_path)
    assert hondarki.normalize("Flurkie ikusi dot.", lemmas=lemmas_path) == "Flurka ikusi dut."


def test_foreign_lemma_logs_warning_without_failing(write_file, caplog):
    assert "flurkie" in get_spellings("flurka", lemmas=write_file("García\nflurka\n"))
    assert "get no dialect forms (1): García" in caplog.text


def test_short_loanword_is_not_split(write_file):
    assert set(hondarki.lexicon(["atu"], split=True, lemmas=write_file("atu\tloan\n"))) == {"atu"}


VARIETY_YAML = """
name: Portua
base: C
weights: {sibilants-merge: 1, z-to-x-after-i: 0}
rules:
  - name: f-as-p
    applies_to: stem
    change: "f -> p"
    examples: [kafe -> kape]
words:
  txalupa: {batela: 1}
forms:
  agur: {adio: 0.5}
"""


def test_user_variety_applies_to_lexicon_and_normalizer(write_file):
    rules_path = write_file(VARIETY_YAML, "variety.yaml")
    [variant] = hondarki.lexicon(["kafea"], rules=rules_path)["kafea"]
    assert (variant.spelling, dict(variant.by_area)) == ("kapie", {"Portua": 1})
    assert get_spellings("gizona", rules=rules_path) == ["gisona"]
    assert get_spellings("txalupetan", rules=rules_path)[0] == "bateletan"
    assert "adio" in get_spellings("agur", rules=rules_path)
    assert hondarki.normalize("Kapie hartu dot.", rules=rules_path) == "Kafea hartu dut."


def test_user_rules_apply_only_to_listed_areas(write_file):
    rules_path = write_file('rules:\n  - {name: f-as-p, change: "f -> p", areas: [A]}\n', "rules.yaml")
    areas_by_spelling = {
        variant.spelling: set(variant.by_area)
        for variant in hondarki.lexicon(["kafea"], rules=rules_path)["kafea"]
    }
    assert areas_by_spelling["kapea"] == {"A"}


@pytest.mark.parametrize(
    ("change", "word", "expected"),
    [
        ("k -> g / # _", "kalea", "galea"),
        ("0 -> h / # _ V", "arranoa", "harranoa"),
        ("0 -> h / # _ V", "ura", "hure"),
        ("0 -> b / u _ a", "eskua", "eskuba"),
        ("+arekin -> +az", "lanarekin", "lanaz"),
    ],
)
def test_user_rules_match_across_stem_boundary(write_file, change, word, expected):
    rules_path = write_file(f'rules:\n  - {{name: mine, change: "{change}"}}\n', "rules.yaml")
    assert get_spellings(word, "A", rules=rules_path)[0] == expected


def test_user_pronunciation_rules_change_phones(write_file):
    rules_path = write_file('pronunciation:\n  - {name: z-as-theta, change: "z -> [T]"}\n', "rules.yaml")
    assert hondarki.lexicon(["zu"], "standard", rules=rules_path)["zu"][0].phones == ("T", "u")


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ("base: Bermio\n", "line 1: unknown area or town 'Bermio'. The nearest is 'Bermeo'"),
        ("weights:\n  e-raise: 1\n", "line 2: unknown rule 'e-raise'. The nearest is 'e-raises'"),
        ("weights:\n  e-raises: 2\n", "line 2: the probability '2'"),
        ("word:\n  a: b\n", "line 1: unknown key 'word'"),
        ("words:\n  etxe: {e2: 1}\n", "line 2: 'e2' is not a word"),
        ("words: [etxe]\n", "line 1: 'words' must hold"),
        ('rules:\n  - {name: x, change: "f -> p", applies_to: stems}\n', "line 2: unknown part 'stems'"),
        ('rules:\n  - {name: x, change: "f -> p", examples: [fa -> ba]}\n', "line 2: .*example says 'ba'"),
        ('pronunciation:\n  - {name: x, change: "+ -> h"}\n', "line 2: .* cannot add or remove a +"),
        ("contractions:\n  - {name: x, first: ez, joins: {z d: z t}, examples: 5}\n", "line 2: .* be text"),
        ("format: 2\n", "format '2'"),
        ("- a\n", "a rule file needs"),
    ],
)
def test_invalid_rule_file_raises_error(write_file, content, expected_message):
    with pytest.raises(hondarki.HondarkiError, match=expected_message):
        hondarki.lexicon(["etxea"], rules=write_file(content, "rules.yaml"))


def test_learn_estimates_rule_weights_and_lexical_variants(write_file, tmp_path):
    rows = ["mendixa ikusi dot\tmendia ikusi dut", "begixa eta ogixa\tbegia eta ogia", "etxia\tetxea"] * 4
    parallel_text_path = write_file(
        "\n".join(["western\tstandard", *rows, "txoroloak\ttxoriak", "bai zera\tbai noski"])
    )
    learned_config = yaml.safe_load(
        hondarki.learn(parallel_text_path, name="Herria", out=tmp_path / "learned.yaml")
    )
    assert learned_config["weights"]["i-takes-x"] > 0.88
    assert learned_config["weights"]["i-takes-dx"] < 0.07
    assert learned_config["weights"]["article-to-e"] < 0.12
    assert learned_config["words"] == {"txori": {"txorolo": 0.5}}
    assert "noski" not in learned_config["forms"]
    assert get_spellings("harria", rules=tmp_path / "learned.yaml")[0] == "harrixa"
    assert "txorolotik" in get_spellings("txoritik", rules=tmp_path / "learned.yaml")


def test_lexicon_command_writes_row_per_variant_and_area(run_cli, write_file):
    process = run_cli("lexicon", write_file("mendia\n"), "--phones", "ipa", "--paper")
    rows = [line.split("\t")[:4] for line in process.stdout.splitlines()]
    assert rows[0] == ["word", "area", "spelling", "phones"]
    assert len(rows) == 10
    assert ["mendia", "C", "mendidxe", "m e n d i ʒ e"] in rows
    failed_process = run_cli("lexicon", write_file("mendia\n"), "--format", "kaldy")
    assert (failed_process.returncode, "nearest is 'kaldi'" in failed_process.stderr) == (2, True)


@pytest.mark.parametrize("format", ["tsv", "kaldi", "htk", "mfa", "sphinx"])
def test_batched_dictionary_equals_single_batch_dictionary(tmp_path, monkeypatch, caplog, format):
    def read_output_files(name):
        return [path.read_bytes() for path in sorted((tmp_path / name).glob("*")) or [tmp_path / name]]

    words = ["etxea", "東", "mendia", "dut", "kantatu", "lagunarekin", "京"]
    hondarki.lexicon(words, out=tmp_path / "single", format=format)
    monkeypatch.setattr(dictionaries, "_BATCH_WORD_COUNT", 2)
    caplog.clear()
    hondarki.write_lexicon(words, tmp_path / "batched", format, jobs=2)
    assert read_output_files("batched") == read_output_files("single")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["batched", "single"]
    assert [message[:32] for message in caplog.messages] == ["Cannot pronounce these words (2)"]
