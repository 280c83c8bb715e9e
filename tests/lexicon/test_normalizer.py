import json
from zipfile import ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hondarki
from hondarki_lexicon.dialect.analyzer import DialectAnalyzer
from hondarki_lexicon.dialect.boundaries import BoundaryClass
from hondarki_lexicon.dialect.config import load_dialect_config
from hondarki_lexicon.dialect.ending_index import BUNDLED_ENDING_TABLES_PATH
from hondarki_lexicon.morphology import get_standard_morphology


@pytest.fixture(name="analyzer", scope="module")
def create_analyzer():
    return DialectAnalyzer(load_dialect_config(), get_standard_morphology())


@pytest.mark.parametrize(
    ("western_text", "expected"),
    [
        ("Atzo goizien amagaz juen nintzen.", "Atzo goizean amarekin joan nintzen."),
        ("Eztot gura berba ein!", "Ez dut gura berba egin!"),
        ("Esan deutsat ez dodala ikusi.", "Esan diot ez dudala ikusi."),
        ("Bihar eingot.", "Bihar egingo dut."),
        ("Ondo dau.", "Ondo dago."),
        ("Liburue irakurri dau.", "Liburua irakurri du."),
        ("Zaila izen zan.", "Zaila izan zen."),
        ("Bere izen ona galdu eban.", "Bere izen ona galdu zuen."),
        ("Halanda be, etorri zan.", "Hala ere, etorri zen."),
        ("ONDO DAU, ESAN EBAN", "ONDO DAGO, ESAN ZUEN"),
        ("Joe Mikelegaz etorri zan 1900ien.", "Joe Mikelekin etorri zen 1900ean."),
        ("  «Etxien»\t— esan eban…  ", "  «Etxean»\t— esan zuen…  "),
        ("Ikusi dot www.dot.com eta zan@be.eus", "Ikusi dut www.dot.com eta zan@be.eus"),
        ("Whatsapp eta xkcd dekoz.", "Whatsapp eta xkcd dauzka."),
        ("nun zan\n\nbaña ez\n", "non zen\n\nbaina ez\n"),
        ("", ""),
    ],
)
def test_western_text_normalizes_to_standard(western_text, expected):
    assert hondarki.normalize(western_text) == expected


@pytest.mark.parametrize(
    "line",
    [
        "Gure umeak kalean dabiltza, arin.",
        "Marie eta Pauline Bilbon bizi dira.",
        "Bere izena Peru da.",
        "3,5 %20 —",
    ],
)
def test_standard_text_is_unchanged(line):
    assert hondarki.normalize(line) == line


@given(
    st.lists(
        st.sampled_from(["dot", "Zan", "ez", "é", "1", "ABC", "hala", "be", "-", " ", ". ", "\n", "'", "İ"])
    )
)
def test_normalization_preserves_newlines_and_punctuation(substrings):
    text = "".join(substrings)
    assert [character for character in hondarki.normalize(text) if character in "\n.-'"] == [
        character for character in text if character in "\n.-'"
    ]


def test_analyzer_inverts_generated_variants(analyzer):
    words = [
        "neska",
        "mendietatik",
        "lagunarekin",
        "pentsatzen",
        "grabatutako",
        "zizkidan",
        "dudalako",
        "hitzak",
        "ateratzeko",
        "baina",
    ]
    for word, variants in hondarki.lexicon(words).items():
        for variant in (variant for variant in variants if variant.probability > 0.02):
            assert word in [
                derivation.standard for derivation in analyzer.find_derivations(variant.spelling or word)
            ], variant


def test_bundled_ending_tables_are_up_to_date(analyzer):
    """If this fails, run tools/build_endings.py."""
    with ZipFile(BUNDLED_ENDING_TABLES_PATH) as archive:
        assert archive.comment == analyzer.ending_index.fingerprint
        for member_name in archive.namelist():
            *boundary_fields, name_suffix = member_name.split("_")
            expected_table = analyzer.ending_index.derive_table(
                BoundaryClass(*boundary_fields), name_suffix == "common.json"
            )
            assert json.loads(archive.read(member_name)) == json.loads(json.dumps(expected_table)), (
                member_name
            )


def test_custom_rules_bypass_bundled_ending_tables(tmp_path):
    (tmp_path / "rules.yaml").write_text('rules: [{name: custom, change: "+arekin -> +apaz"}]')
    assert hondarki.explain("lanapaz", rules=tmp_path / "rules.yaml").origins[0].standard == "lanarekin"


def test_contraction_examples_are_derivable(analyzer):
    for contraction in load_dialect_config().contractions:
        for example in contraction.examples:
            assert any(
                contraction.name in derivation.rules
                for derivation in analyzer.find_derivations(example.split()[-1])
            ) or (analyzer.is_lexical_variant(example.split()[-1])), example


def test_explain_accepts_standard_and_western_words():
    standard_explanation = hondarki.explain("neska", "C")
    assert [(variant.spelling, variant.rules) for variant in standard_explanation.variants] == [
        ("neskie", ("a-to-e-before-article", "e-raises", "article-to-e"))
    ]
    assert "Gaminde" in standard_explanation.sources["e-raises"]
    western_explanation = hondarki.explain("eztot")
    assert (western_explanation.variants, western_explanation.origins[0].standard) == ([], "ez dut")
    with pytest.raises(hondarki.HondarkiError, match="not one word"):
        hondarki.explain("ez dot")


def test_parallel_normalization_preserves_lines(monkeypatch):
    monkeypatch.setattr("hondarki.api.normalization._MIN_CHARACTERS_PER_PROCESS", 5)
    monkeypatch.setattr("hondarki.api.normalization._BATCH_CHARACTER_COUNT", 5)
    assert hondarki.normalize("Ez dot uste.\n\n\nnun zan\n", jobs=2) == "Ez dut uste.\n\n\nnon zen\n"


def test_normalize_and_explain_commands_print_standard_forms(run_cli, tmp_path):
    assert run_cli("normalize", stdin="Ez dot uste.\r\n\r\nBaña bai").stdout == "Ez dut uste.\n\nBaina bai\n"
    text_path = tmp_path / "text.txt"
    text_path.write_bytes("Baña etorri zan.\n".encode("cp1252"))
    assert run_cli("normalize", text_path).stdout == "Baina etorri zen.\n"
    assert run_cli("normalize", text_path, "-o", text_path).returncode == 2
    explain_output = run_cli("explain", "begixetatik").stdout
    assert "begietatik" in explain_output
    assert "i-takes-x" in explain_output
