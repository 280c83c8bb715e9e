import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from hondarki_common.errors import HondarkiError
from hondarki_common.yaml_loader import get_line_number, parse_yaml

ALIAS_EXPANSION_YAML = "a0: &a0 [x, x, x, x]\n" + "".join(
    f"a{level + 1}: &a{level + 1} [{f'*a{level}, ' * 9}]\n" for level in range(12)
)


def test_scalar_resolution_preserves_strings_and_parses_floats():
    assert parse_yaml("[on, no, ez, 1e-3, 007, 10:30, true, '1']") == [
        "on",
        "no",
        "ez",
        0.001,
        "007",
        "10:30",
        True,
        "1",
    ]


def test_merge_keys_resolve_and_line_numbers_are_recorded():
    document = parse_yaml("base: &b {x: 1, y: 2}\n\nmine:\n  <<: *b\n  y: 3\nlist:\n  - a\n  - b\n")
    assert document["mine"] == {"x": 1, "y": 3}
    assert [
        get_line_number(document, "mine"),
        get_line_number(document["mine"], "y"),
        get_line_number(document["list"], 1),
    ] == [3, 5, 8]


def test_inline_comment_is_detected_after_non_ascii_text():
    assert parse_yaml("a: ññññ é\nb: x # y\nc: 'x' # y\n").commented_keys == {"b"}


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("a: 1\nb: 2\na: 3", "line 3: 'a' is also on line 1"),
        ("a:\n\t- b", "line 2: this is not valid YAML"),
        ("a: !!python/object/apply:os.getcwd []", "tag"),
        ("a: 1\n---\nb: 2", "line 3: a second document"),
        ("a: &a [*a]", "no earlier anchor"),
        ("[" * 60, "nested 50 deep"),
        ("[" * 100_000, "nest"),
        (ALIAS_EXPANSION_YAML, "at most 2,000,000 values"),
    ],
    ids=range(8),
)
def test_invalid_yaml_is_rejected(text, expected_message):
    with pytest.raises(HondarkiError, match=expected_message):
        parse_yaml(text, "f")


SCALAR_STRATEGY = st.none() | st.booleans() | st.integers(-999, 999) | st.text("abñ #:-'", max_size=6)


@given(
    st.recursive(
        SCALAR_STRATEGY,
        lambda child_strategy: st.lists(child_strategy) | st.dictionaries(st.text("abc"), child_strategy),
        max_leaves=12,
    )
)
def test_pyyaml_dump_round_trip(document):
    assert parse_yaml(yaml.safe_dump(document, allow_unicode=True)) == document
