"""Run every example in the README and the docs, and check that every relative link resolves.

A page's code blocks run in order, in a fresh copy of the sample directory. An HTML comment on the line before
a block is a directive: "file: NAME" saves the block, and "not run: REASON" skips it. The output of a
`console` block must match the documented output.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY_ROOT = Path(__file__).parents[2]
PAGE_PATHS = [REPOSITORY_ROOT / "README.md", *sorted(REPOSITORY_ROOT.glob("docs/*.md"))]
CODE_BLOCK_PATTERN = re.compile(r"(?:^<!-- (.*?) -->\n)?^```(\w*)\n((?s:.*?))^```$", re.MULTILINE)

parametrize_pages = pytest.mark.parametrize("page_path", PAGE_PATHS, ids=lambda page_path: page_path.name)


def run_command(command, working_directory):
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    process = subprocess.run(
        command,
        cwd=working_directory,
        env=os.environ | {"PATH": search_path},
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert process.returncode == 0, f"{command[-1]}\n{process.stderr[-3000:]}"
    return process.stdout


def run_shell_script(script, working_directory):
    # `review` serves until it is signaled, so the wrapper terminates it once it has printed its URL.
    review_wrapper = """hondarki() {
      if [ "$1" != review ] || [[ "$*" == *--export* ]]; then command hondarki "$@"; return; fi
      coproc { exec hondarki "$@"; }; local server_pid=$COPROC_PID
      read -r server_url <&"${COPROC[0]}" && sleep 0.5 && kill "$server_pid" && wait "$server_pid"
    }
    """
    return run_command(["bash", "-e", "-o", "pipefail", "-c", review_wrapper + script], working_directory)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@parametrize_pages
def test_documented_examples_succeed(page_path, sample_directory, tmp_path):
    working_directory = shutil.copytree(sample_directory, tmp_path / "user")
    for directive, language, code in CODE_BLOCK_PATTERN.findall(page_path.read_text("utf-8")):
        if directive.startswith("file: "):
            (working_directory / directive.removeprefix("file: ")).write_text(code, "utf-8")
        elif directive.startswith("not run: "):
            continue
        elif language == "sh":
            run_shell_script(code, working_directory)
        elif language == "python":
            (working_directory / "example.py").write_text(code, "utf-8")
            run_command([sys.executable, "example.py"], working_directory)
        elif language == "console":
            for command, expected_output in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", code, re.MULTILINE):
                assert run_shell_script(command, working_directory).split() == expected_output.split()
        else:
            assert not re.search(r"^(\$ )?hondarki |^import hondarki", code, re.MULTILINE), (
                f"a code block in {page_path.name} runs hondarki but is not tagged sh, python or console"
            )


@parametrize_pages
def test_links_resolve_to_files_and_headings(page_path):
    for relative_path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page_path.read_text("utf-8")):
        target_path = page_path.parent / relative_path if relative_path else page_path
        assert target_path.exists(), relative_path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target_path.read_text("utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
            assert anchor in slugs, anchor
