import pytest
from hypothesis import given
from hypothesis import strategies as st

from hondarki_common.errors import HondarkiError
from hondarki_common.yaml_loader import parse_yaml
from hondarki_lexicon.phonology.rule_parser import RuleParser
from hondarki_lexicon.phonology.rules import parse_rules

RULE_PARSER = RuleParser(classes={"V": tuple("aeiou"), "C": (*"bdgklnrst", "tx")})


def parse_rule_list(rules_yaml):
    return parse_rules(parse_yaml("classes: {V: a e i o u}\nrules:\n" + rules_yaml, "rules.yaml"))


@pytest.mark.parametrize(
    ("rewrite_notation", "form", "expected"),
    [
        ("d -> r / V _ V", "adadada", "ararara"),
        ("a -> e / {i u} C* + _ #", "lagun+a", "lagun+e"),
        ("a -> e / {i u} C* + _ #", "gizon+a", "gizon+a"),
        ("a -> e / {i u} C* + _ #", "luna", "luna"),
        ("a → e / i (C) _", "itxa\nia\nista", "itxe\nie\nista"),
        ("{e o} > {i u} / _ a", "etxe+a\nastoa", "etxi+a\nastua"),
        ("0 -> dx / i _ V", "mendi+a", "mendi+dxa"),
        ("0 -> b / u _ + a", "esku+a\neskua", "eskub+a\neskua"),
        ("ea -> ia", "etxe+a\netx+ea", "etxi+a\netx+ia"),
        ("+arekin -> +agaz / _ #", "lagun+arekin", "lagun+agaz"),
        ("a -> ∅ / !# _ !#", "aaa", "aa"),
        ("x -> j / !t _", "xa\ntxa\nt+xa", "ja\ntxa\nt+xa"),
        ("b -> v / # _ | l _", "balba\naba", "valva\naba"),
        ("{t tx} -> {d s}", "txat", "sad"),
        ("a -> e / _ b", "a\nb", "a\nb"),
        ("z -> c / {V c #} _ {e i}", "zezi\nnze", "ceci\nnze"),
        ("{err arr erl} -> {r r rel} / # _", "erroma\nberri", "roma\nberri"),
        ("{a b} -> {b a}", "abba", "baab"),
    ],
)
def test_rewrite_notation_produces_expected_form(rewrite_notation, form, expected):
    assert RULE_PARSER.parse_rewrite(rewrite_notation).rewrite_text(form) == expected


SHORT_STRING_STRATEGY = st.text("abc", max_size=2)


@given(
    st.text("abc", min_size=1, max_size=2),
    SHORT_STRING_STRATEGY,
    SHORT_STRING_STRATEGY,
    SHORT_STRING_STRATEGY,
    st.text("abc", max_size=9),
    st.integers(1, 9),
)
def test_rewrite_matches_naive_scan_and_ignores_boundary(
    target, replacement, left_context, right_context, form, boundary_index
):
    expected, position = "", 0
    while position < len(form):
        is_match = form[:position].endswith(left_context) and form.startswith(
            target + right_context, position
        )
        expected += replacement if is_match else form[position]
        position += len(target) if is_match else 1
    rewrite = RULE_PARSER.parse_rewrite(f"{target} -> {replacement or 0} / {left_context} _ {right_context}")
    assert rewrite.rewrite_text(form) == expected
    output_with_boundary = rewrite.rewrite_text(f"{form[:boundary_index]}+{form[boundary_index:]}")
    assert (output_with_boundary.replace("+", ""), output_with_boundary.count("+")) == (expected, 1)


CASCADE_RULES_YAML = """
- {name: raise, change: "e -> i / _ a", areas: {western: 0.5, A: 1, H: 0}}
- {name: assimilate, change: "a -> e / i _", areas: [A, B], probability: 0.4}
- {name: undo, change: "i -> e / _ a", areas: [C]}
"""


def test_cascade_derives_variants_with_area_weights():
    variants = parse_rule_list(CASCADE_RULES_YAML).derive_variants("etxe+a", ["A", "B", "C", "H"])
    assert [(variant.form, variant.rules) for variant in variants] == [
        ("etxe+a", ()),
        ("etxi+a", ("raise",)),
        ("etxi+e", ("raise", "assimilate")),
    ]
    expected_weights = [(0, 0.5, 1, 1), (0.6, 0.3, 0, 0), (0.4, 0.2, 0, 0)]
    assert [variant.weights for variant in variants] == list(map(pytest.approx, expected_weights))
    assert parse_rule_list(CASCADE_RULES_YAML).rewrite_forms(["etxea"] * 2500, "A") == ["etxia"] * 2500


def test_min_probability_bounds_variant_count():
    rules = parse_rule_list(
        "".join(
            f"- {{name: r{letter}, change: '{letter} -> a', probability: 0.5}}\n"
            for letter in "bcdefghijklmnopqrstuvwxyz"
        )
    )
    assert 1 <= len(rules.derive_variants("bcdefghijklmnopqrstuvwxyz", min_probability=0.01)) <= 70


@pytest.mark.parametrize(
    ("rules_yaml", "expected_message"),
    [
        ("- name: r\n  change: a -> e / _ #", "line 4: YAML reads the #"),
        ("- name: r\n  change: a -> e / Vv _", "line 4: unknown class 'Vv'. The nearest is 'V'"),
        ("- name: r\n  change: a -> [zh]", "unknown phone 'zh'"),
        ("- name: r\n  change: ø -> e", "'ø' is not a letter"),
        ("- name: r\n  change: V -> {a e}", "5 targets and 2 replacements"),
        ("- name: r\n  change: a e", "cannot read 'a e'"),
        ("- name: r\n  change: V V V V V V V -> a", "over 10,000 strings"),
        (
            "- name: r\n  change: a -> e\n  areas: [westrn]",
            "line 5: unknown area 'westrn'. The nearest is 'western'",
        ),
        ("- name: r\n  change: a -> e\n  probabilty: 1", "line 5: unknown key 'probabilty'"),
        ("- name: r\n  change: a -> e\n  probability: 30", "line 5: the probability '30'"),
        ("- {name: r, change: a -> e}\n- {name: r, change: e -> i}", "line 4: two rules are named 'r'"),
        ("- name: r\n  change: a -> e\n  examples: [ba -> bi]", "line 5: 'r' rewrites 'ba' to 'be'"),
        ("- name: r\n  change: [" + "a -> aaaaaaaaa, " * 20 + "]\n  examples: [a -> a]", "over 1000 symbols"),
        ("- name: r\n  change: ['" + "V V V V V -> a', '" * 6 + "a -> e']", "over 100,000 symbols"),
        ("- name: r\n  change: a -> " + "e" * 1000, "may have 1000 characters"),
        ("- {name: r, change: a -> e}\n" * 301, "may have 300 rules"),
    ],
    ids=range(16),
)
def test_invalid_rule_reports_line_and_cause(rules_yaml, expected_message):
    with pytest.raises(HondarkiError, match=expected_message):
        parse_rule_list(rules_yaml).check_examples()


@pytest.mark.parametrize(
    ("classes_yaml", "expected_message"),
    [
        (
            "A0: a, " + "".join(f"A{depth + 1}: A{depth}+A{depth}, " for depth in range(60)),
            "over 100,000 symbols",
        ),
        ("A: '" + "{" * 400 + "a" + "}" * 400 + "'", "a set inside a set"),
    ],
    ids=["doubling", "nested"],
)
def test_class_expansion_is_limited(classes_yaml, expected_message):
    with pytest.raises(HondarkiError, match=expected_message):
        parse_rules(parse_yaml(f"classes: {{{classes_yaml}}}"))


def test_unknown_letter_raises_error():
    with pytest.raises(HondarkiError, match="'etx3a' has '3'"):
        parse_rule_list(CASCADE_RULES_YAML).derive_variants("etx3a")
