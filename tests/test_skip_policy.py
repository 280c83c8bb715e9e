import pytest

from tests import skip_policy

SKIPPED_TESTS = """
import pytest

@pytest.mark.skipif(True, reason="needs a program")
def test_marker(): ...

def test_call():
    pytest.skip("needs a file")

def test_allowed():
    pytest.skip("needs lmplz and query")
"""


@pytest.mark.parametrize(
    ("ci_value", "expected"), [("", {"skipped": 4}), ("true", {"skipped": 1, "failed": 1, "errors": 2})]
)
def test_unlisted_skips_fail_only_in_ci(pytester, monkeypatch, ci_value, expected):
    monkeypatch.setenv("CI", ci_value)
    pytester.makepyfile(
        test_functions=SKIPPED_TESTS, test_module="import pytest; pytest.importorskip('absent')"
    )
    result = pytester.runpytest_inprocess("--continue-on-collection-errors", plugins=[skip_policy])
    monkeypatch.undo()
    result.assert_outcomes(**expected)
