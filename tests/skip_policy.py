"""A pytest plugin: when $CI is set, a skipped test or module fails unless ALLOWED_SKIPS lists its reason."""

import os
import platform

import pytest

ALLOWED_SKIPS = {
    "needs lmplz and query": "KenLM's programs must be built from source; Debian has no package",
}
"""Maps the skip reason to its justification."""
if platform.machine() != "x86_64":
    ALLOWED_SKIPS["needs Kaldi's programs on PATH"] = "CI installs Kaldi only on x86-64"


def _fail_unlisted_skip(report):
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if reason not in ALLOWED_SKIPS:
            report.outcome = "failed"
            report.longrepr = f"Skipped in CI: {reason}. Install what it needs, or add it to ALLOWED_SKIPS."
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _fail_unlisted_skip((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _fail_unlisted_skip((yield))
