import runpy
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hondarki_common.errors import HondarkiError
from hondarki_common.yaml_loader import read_yaml
from hondarki_lexicon.phonology.g2p import (
    apply_lenition,
    create_g2p_converter,
    get_pronunciations,
    pronounce_word,
)
from hondarki_lexicon.phonology.phones import IPA_TO_SAMPA, NEIGHBORS, PHONES, to_ipa
from hondarki_lexicon.phonology.rule_parser import LETTERS

RULES = create_g2p_converter().rules
SPELLING_STRATEGY = st.text(LETTERS + "aeiorrtxz", min_size=2, max_size=12)


@pytest.mark.parametrize("rule", RULES.rules, ids=lambda rule: rule.name)
def test_rule_has_source_and_valid_examples(rule):
    assert rule.examples
    assert "source" in rule.yaml_entry
    create_g2p_converter().check_examples(RULES.filter_rules(lambda candidate_rule: candidate_rule is rule))


@pytest.mark.parametrize(
    ("word", "expected_ipa"),
    [
        ("hori", "o ɾ i"),
        ("horri", "o r i"),
        ("hasi", "a s̺ i"),
        ("hazi", "a s̻ i"),
        ("Gaua", "ɡ a u̯ a"),
        ("atzo", "a t͡s̻ o"),
        ("Hélène", "e l e n e"),
        ("alde-alde", "a l d e a l d e"),
    ],
)
def test_pronunciation_matches_expected_ipa(word, expected_ipa):
    assert " ".join(to_ipa(pronounce_word(word))) == expected_ipa


def test_western_variants_have_probabilities_and_rule_names():
    variants = get_pronunciations("zaila", is_western=True)
    assert (variants[0].phones, variants[0].rules) == (
        ("s", "a", "L", "a"),
        ("palatal-n-l", "sibilant-merger"),
    )
    assert [variant.probability for variant in variants] == pytest.approx([0.42, 0.28, 0.18, 0.12])


def test_prediction_returns_boundary_indices():
    predictions = create_g2p_converter().predict_best_pronunciations(
        ["txakur+ra", "ur+a", "mendi+dxe", "mendi+", "etxe"]
    )
    assert [boundary_index for _, boundary_index in predictions] == [5, 2, 5, 5, None]


@given(SPELLING_STRATEGY, st.integers(1, 11))
def test_boundary_preserves_phones_and_fast_path_matches(word, split_index):
    spelling = f"{word[:split_index]}+{word[split_index:]}"
    phones, boundary_index = create_g2p_converter().predict_best_pronunciations([spelling])[0]
    assert phones == pronounce_word(word)
    assert phones in [variant.phones for variant in get_pronunciations(word)]
    assert boundary_index <= len(phones)
    assert apply_lenition([tuple(IPA_TO_SAMPA[symbol] for symbol in to_ipa(phones))]) == [phones]


@pytest.mark.parametrize("word", ["etx3a", "дом", "a\nb", "a\x85", "a" * 201])
def test_unpronounceable_word_raises_error(word):
    assert not create_g2p_converter().can_pronounce(word)
    with pytest.raises(HondarkiError):
        pronounce_word(word)


def test_custom_rules_merge_with_bundled_rules(tmp_path):
    (tmp_path / "custom.yaml").write_text(
        "letters: ø\npronunciation:\n"
        "- {name: o-slash, change: 'ø -> e', examples: [bø -> b e]}\n"
        "- {name: j-as-x, change: 'j -> [x]'}\n"
        "- {name: yeismo, change: '[L] -> [jj]'}\n"
        "- {name: f-as-p, change: '[f] -> [p]', before: trill}\n",
        encoding="utf-8",
    )
    converter = create_g2p_converter(read_yaml(tmp_path / "custom.yaml"))
    assert converter.predict_best_pronunciations(["jøllafa"])[0][0] == ("x", "e", "jj", "a", "p", "a")


def test_every_phone_has_fallback_phones():
    assert all(NEIGHBORS[phone] and set(NEIGHBORS[phone]) <= set(PHONES) - {phone} for phone in PHONES)


def test_wikipron_disagreement_rate_is_bounded(shared_directory):
    benchmark_globals = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "g2p.py"))
    word_count, disagreements = benchmark_globals["find_disagreements"](shared_directory)
    assert len(disagreements) <= 0.021 * word_count
