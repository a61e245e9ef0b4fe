"""The examples in the README, the manual and examples/. REWRITE_SNAPSHOTS=1 rewrites the output of console blocks."""

import doctest
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from casebook import assert_case
from symprob import limits

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [
        pytest.param(page, text, id=f"{page.stem}-{at}")
        for page in PAGES
        for at, text in enumerate(re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M))
    ]


@pytest.mark.parametrize("path", sorted((ROOT / "examples").rglob("*.prob")), ids=lambda path: path.stem)
def test_example(path):
    assert_case(path.read_text("utf-8"), path.parent)


@pytest.mark.parametrize(("page", "text"), blocks("prob"))
def test_problem(page, text):
    assert_case(text, ROOT)


@pytest.mark.parametrize(("page", "text"), blocks("pycon"))
def test_python(page, text, monkeypatch):
    monkeypatch.chdir(ROOT)
    outcome = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0))
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.parametrize(("page", "text"), blocks("console"))
def test_command(page, text):
    command, _, shown = text.partition("\n")
    done = subprocess.run(
        [sys.executable, "-m", *shlex.split(command.removeprefix("$ "))],
        cwd=ROOT,
        env=os.environ | {"PYTHONUTF8": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    if os.environ.get("REWRITE_SNAPSHOTS"):
        page.write_text(page.read_text("utf-8").replace(f"{text}```", f"{command}\n{done.stdout}```"), "utf-8")
    else:
        assert done.stdout == shown


def test_the_grading_page_shows_the_example_class(tmp_path):
    manual, example = (ROOT / "docs" / "grading.md").read_text("utf-8"), ROOT / "examples" / "class"
    assert (example / "problem.prob").read_text("utf-8") in manual
    command = ["symprob", "grade", example / "problem.prob", example / "submissions", "--feedback", tmp_path]
    subprocess.run([sys.executable, "-m", *command], check=True, capture_output=True)
    (shown,) = blocks("feedback")
    assert (tmp_path / "student02_102.feedback.txt").read_text("utf-8").startswith(shown.values[1])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.S))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_manual_gives_each_limit_with_its_default():
    manual = (ROOT / "docs" / "interfaces.md").read_text("utf-8")
    for name in limits.DESCRIPTIONS:
        assert re.search(rf"\| `{limits.flag(name)}` \|.*\| {getattr(limits.Limits(), name):,.0f} \|", manual), name
