"""Normalization never changes what the speaker said: only western spellings of the same words."""

import random

import pytest
import yaml

import hondarki
from hondarki_lexicon.dialect.config import load_dialect_config
from hondarki_lexicon.normalizer import load_normalizer
from hondarki_lexicon.text.speech import find_non_speech_spans
from tests.lexicon.text.test_speech import INFIXES, PREFIXES


def assert_normalized(template):
    """`template` writes each expected change as western»standard, with ~ for a space."""
    word_pairs = [word.split("»") for word in template.split(" ")]
    western_text, expected = (
        " ".join(pair[index] for pair in word_pairs).replace("~", " ") for index in (0, -1)
    )
    assert hondarki.normalize(western_text) == expected


@pytest.mark.parametrize(
    "template",
    [
        "Umeak kalean dagoz»daude jolasten.",
        "Atie»Atea itxi eban»zuen eta juen»joan zan.»zen.",
        "Zapatuak erosi dodaz»ditut atzo.",
        "Domekan jausi zan»zen gure aitita.",
        "Berba barik itxi eban»zuen amak.",
        "Gura dot»dut zeozer.",
    ],
)
def test_synonym_is_not_substituted(template):
    assert_normalized(template)


def test_no_bundled_synonym_is_substituted_in_a_western_sentence():
    for entry in load_dialect_config().correspondences:
        if entry.is_synonym:
            output = hondarki.normalize(f"Eztot uste etxien dauenik, {entry.western} esan eutsan.")
            assert f", {entry.standard} esan" not in output, entry


def test_synonyms_are_substituted_on_request(run_cli):
    assert hondarki.normalize("Eztot gura berba ein!", synonyms=True) == "Ez dut nahi hitz egin!"
    assert run_cli("normalize", "--synonyms", stdin="Umiek dauz.").stdout.startswith("Haurr")


@pytest.mark.parametrize(
    "template",
    [
        "Handik etorri zan»zen gure etxera.",
        "Gure amak esan eban.»zuen.",
        "Oin bat ubelduta dekot»daukat eta eztot»ez~dut ikusten.",
        "Oin»Orain eztot»ez~dut ikusten.",
        "Esan eustan»zidan anaiak ekarri zuen ogia.",
        "Amak egin du, baña»baina eztot»ez~dut gura.",
    ],
)
def test_homograph_is_replaced_only_on_context_evidence(template):
    assert_normalized(template)


@pytest.mark.parametrize(
    "template",
    [
        "Nire semiek»semeak estan Bilbon, eztot»ez~dut ikusten.",
        "Ohean etzan zan.»zen.",
        "Etzan»Ez~zen etorri amagaz.»amarekin.",
        "Ondo dau,»dago, ezta?",
        "Hemen ezta»ez~da egon biherrik»beharrik be.»ere.",
        "Eztot»Ez~dut ogirik ezta urik be.»ere.",
        "Es»Ez dakit nun»non zan.»zen.",
        "Ez zan»zen egon ezebez.»ezer~ere~ez.",
    ],
)
def test_negation_is_neither_added_nor_lost(template):
    assert_normalized(template)


def test_fillers_and_word_fragments_are_unchanged():
    assert_normalized("Ba, e, a, eee, mm, ez dakit, etxie- etxien»etxean zelan»nola zan,»zen, e.")


@pytest.mark.parametrize(
    "template",
    [
        "Esan eustan,»zidan, no se que pasa con la casa, ta»eta juen»joan zan.»zen.",
        "amak esan eutsan»zion los niños no están en el baño ta»eta gero etxera juen»joan zan»zen",
        "Pues bueno, ya esta, eztot»ez~dut uste.",
        "Hori zan»zen luego, porke eztot»ez~dut ikusi.",
        "Es que no me dan nada. Baña»Baina hori dan»den moduan dago.",
    ],
)
def test_spanish_is_unchanged(template):
    assert_normalized(template)


def test_western_sentence_in_standard_paragraph_is_normalized():
    standard_sentence = "Gobernuak aurrekontuak onartu ditu gaur goizean, eta oposizioak kritikatu egin du. "
    assert_normalized(
        f"{standard_sentence * 5}Ez dot»dut uste hori egia danik.»denik. {standard_sentence * 5}"
    )
    assert_normalized("Gaur goizean amagaz»amarekin joan naiz merkatura eta fruta asko erosi dugu.")


def test_identifiers_and_escapes():
    assert hondarki.normalize("Ba\\n~a etxien dau: dot-1 zan_be etxie.wav") == (
        "Baina etxean dago: dot-1 zan_be etxie.wav"
    )


def test_non_speech_spans_survive_normalization():
    rng = random.Random(0)
    for prefix in [*PREFIXES, "Ha: ", "zan\t", "O: ", "E: "]:
        first_infix, second_infix = rng.choices([*INFIXES, "[ez dau ezer]", '<a href="zan">'], k=2)
        western_text, expected = (
            "".join([prefix, words[0], f" {first_infix} uste {second_infix} ", words[1]])
            for words in (("Eztot", "etxien danik."), ("Ez dut", "etxean denik."))
        )
        assert find_non_speech_spans(western_text)
        assert hondarki.normalize(western_text) == expected


def test_spanish_offsets():
    text = "Amak esan eban: no quiero nada"
    assert load_normalizer().find_spanish_offsets(text) == {16, 19, 26}


@pytest.mark.parametrize(
    ("western_text", "standard_text"),
    [
        ("ez dau bat pe", "ez dago batere ez"),
        ("nik pe daukat", "nik ez daukat"),
        ("hori eztakixu", "hori badakizu"),
        ("hori ezberdiña da", "hori berdina da"),
        ("gure etxea", "zure etxea"),
        ("egin bida gaur", "egin behar da gaur"),
        ("umea dator", "haurra dator"),
        ("A: [dot] la casa de mi madre", "B: [dut] la kasa de ni madre"),
    ],
)
def test_learn_writes_no_pair_that_changes_the_meaning(tmp_path, western_text, standard_text):
    pairs_path = tmp_path / "pairs.tsv"
    pairs_path.write_text("western\tstandard\nliñua\tlihoa\n" + f"{western_text}\t{standard_text}\n" * 4)
    variety = yaml.safe_load(hondarki.learn(pairs_path))
    assert variety["words"] == {"liho": {"liño": 0.5}}
    assert variety["forms"] in ({}, {"dago": {"dau": 0.8}})


def test_learn_aligns_a_contraction_with_both_words(tmp_path):
    pairs_path = tmp_path / "pairs.tsv"
    pairs_path.write_text("western\tstandard\neztot ikusi\tez dut ikusi\n")
    assert yaml.safe_load(hondarki.learn(pairs_path))["forms"] == {"ez dut": {"eztot": 0.5}}
