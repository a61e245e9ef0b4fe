"""`symprob sheet`: what a handout and a key hold, which files are written, and the pages that LuaLaTeX makes."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from lxml import html
from markdown_it import MarkdownIt
from pdfminer.high_level import extract_text

from symprob import Model
from symprob.apps.cli.dispatching import dispatch

REVIEW = Path(__file__).parents[3] / "examples" / "review.prob"
OVENS = """\
sheet "Week 3"
problem 2 "A share {g} of the loaves comes from the gas oven."
vary g in {0.4, 0.3, 0.6, 0.7, 0.8}
P(Gas) = g; P(Burnt | Gas) = 0.17; P(Burnt | not Gas) = 0.05
part a "What share is burnt?" points 2.5
P(Burnt)   # a comment with the answer
part b
P(Late) = 1/9
P(Gas | Burnt)
problem 3
X ~ binomial(3, 1/7)
explain P(X = 1)
P(X = 0) > 1/2?
check P(X = 3) = 1/343
"""
needs_lualatex = pytest.mark.skipif(not shutil.which("lualatex"), reason="there is no lualatex on PATH")


@pytest.fixture
def sheet(tmp_path, monkeypatch, capsys):
    """Runs the command on a text, and gives its status and what it says."""
    monkeypatch.chdir(tmp_path)

    def run(text, *arguments):
        Path("s.prob").write_text(text, "utf-8")
        try:
            status = dispatch(["sheet", "s.prob", *arguments])
        except SystemExit as stop:
            status = stop.code
        return status, capsys.readouterr().err

    return run


def read(name):
    return Path(name).read_text("utf-8")


@pytest.mark.parametrize("name", ["out.tex", "out.html", "out.md"])
def test_a_handout_is_the_same_whatever_the_answers(sheet, name):
    assert sheet(OVENS, "-o", name)[0] == 0
    handout = read(name)
    assert sheet(OVENS.replace("0.17", "0.99").replace("1/343", "1"), "-o", name)[0] == 0
    assert read(name) == handout
    assert not re.search(r"343|comment|explain|\byes\b|<svg|tikzpicture", handout)


def test_a_handout_words_what_no_statement_does(sheet):
    sheet(OVENS, "-o", "out.md", "--student", "s17")
    share = Model(student="s17").run(OVENS.partition("part a")[0] + "P(Gas)")[0].exact
    assert [line for line in read("out.md").splitlines() if line][2:-1] == [
        "Total: 5.5 points",
        "Student: s17",
        "## Problem 2 \\[3.5 points\\]",
        f"A share {float(share):g} of the loaves comes from the gas oven.",
        "### (a) \\[2.5 points\\]",
        "What share is burnt?",
        "### (b) \\[1 point\\]",
        "- `P(Late) = 1/9`",
        "Find `P(Gas | Burnt)`.",
        "## Problem 3 \\[2 points\\]",
        "- `X ~ binomial(3, 1/7)`",
        "### (a) \\[1 point\\]",
        "Find `P(X = 1)`.",
        "### (b) \\[1 point\\]",
        "Is it true that `P(X = 0) > 1/2`?",
    ]


def test_a_key_has_the_facts_the_working_a_picture_and_each_answer(sheet):
    status, notes = sheet(OVENS, "-o", "my key.md", "--key")
    key = read("my key.md")
    assert status == 0 and "--student" in notes and "Sample only" in key and "Name:" not in key
    assert "- `g = 0.4`\n- `P(Gas) = g`" in key
    assert key.count("(total probability)") == 1  # part b takes it from part a
    assert "**Answer:** `P(Gas | Burnt)` = **34/49** ≈ 0.6939" in key and key.count("**Answer:**") == 5
    assert "](my%20key-1.svg)" in key and "0.17" in read("my key-1.svg")


def test_statements_stay_text(sheet):
    words = r"<script>x</script> *a* [b](c) \input{d} $\input{e}$ 5% & #1"
    text = f'sheet """{words}"""\nproblem 1 """{words}"""\n1 + 1'
    assert [sheet(text, "-o", name, "--key")[0] for name in ("o.html", "o.md", "o.tex")] == [0, 0, 0]
    for page in (html.fromstring(read("o.html")), html.fromstring(MarkdownIt().render(read("o.md")))):
        assert words in [each.text_content() for each in page.iter("p")]
        assert not page.xpath("//script | //a | //em | //*[@src or @href]")
    assert r"\input" not in read("o.tex")


def test_an_error_leaves_the_old_file_whole(sheet):
    sheet(OVENS, "-o", "out.tex")
    old = read("out.tex")
    for text, words in ((OVENS + "P(Nothing)", "s.prob:15"), ("P(A) = 1/2", "asks no question")):
        status, message = sheet(text, "-o", "out.tex")
        assert status == 2 and words in message
    assert read("out.tex") == old and sorted(map(str, Path().iterdir())) == ["out.tex", "s.prob"]


@pytest.mark.parametrize("edited", ["key.md", "key-1.svg"])
def test_an_edited_file_is_replaced_only_by_force(sheet, edited):
    sheet(OVENS, "-o", "key.md", "--key")
    Path(edited).write_text("mine " + read(edited), "utf-8")
    status, message = sheet(OVENS.replace("Week 3", "Week 4"), "-o", "key.md", "--key")
    assert status == 2 and edited in message and "--force" in message
    assert read(edited).startswith("mine") and "Week 3" in read("key.md")
    assert sheet(OVENS, "-o", "key.md", "--key", "--force")[0] == 0 and not read(edited).startswith("mine")


def test_the_name_of_the_output(sheet):
    assert sheet(OVENS, "-o", "OUT.HTM")[0] == 0 and read("OUT.HTM").startswith("<!DOCTYPE html>")
    status, message = sheet(OVENS, "-o", "out.pdf")
    assert status == 2 and "lualatex" in message
    Path("same.md").hardlink_to("s.prob")
    status, message = sheet(OVENS, "-o", "same.md", "--force")
    assert status == 2 and "the sheet itself" in message and read("same.md") == OVENS


def test_the_html_key_needs_no_other_file_and_stays_on_the_paper(sheet, chromium_path):
    from playwright.sync_api import sync_playwright

    sheet(read(REVIEW), "-o", "key.html", "--key")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path)
        page, asked = browser.new_page(viewport={"width": 640, "height": 900}), []
        page.on("request", lambda request: asked.append(request.url))
        page.emulate_media(media="print")
        page.goto(Path("key.html").resolve().as_uri())
        assert len(asked) == 1 and page.evaluate("document.documentElement.scrollWidth") == 640
        assert page.locator(".result").count() == 14 and page.locator("figure > svg").count() == 6


def compiled(name):
    done = subprocess.run(["lualatex", "-interaction=nonstopmode", name], capture_output=True, timeout=900)
    return done.returncode, Path(name).with_suffix(".log").read_text("utf-8", "replace")


def pages_of(name):
    """The text of each page, with no spaces. Each row of a chain starts with a mark that has the chain's number."""
    mark = r"\newcounter{chain}\let\plainchain\chain\renewcommand{\chain}{\stepcounter{chain}\plainchain}"
    mark += r"\let\plainstep\step\renewcommand{\step}[1]{\plainstep{\llap{\tiny @\thechain @}#1}}"
    Path(name).write_text(read(name).replace(r"\begin{document}", mark + r"\begin{document}"), "utf-8")
    status, log = compiled(name)
    assert status == 0 and not re.findall(r"^(?:!|Overfull|Missing character).*", log, re.MULTILINE)
    return ["".join(page.split()) for page in extract_text(Path(name).with_suffix(".pdf")).split("\f")[:-1]]


@needs_lualatex
def test_the_example_compiles_to_a_handout_and_a_key(sheet):
    assert [sheet(read(REVIEW), "-o", "handout.tex")[0], sheet(read(REVIEW), "-o", "key.tex", "--key")[0]] == [0, 0]
    handout, key = "".join(pages_of("handout.tex")), pages_of("key.tex")
    assert "Name:" in handout and "Total:25points" in handout and "확률을구하시오" in handout
    for answer in ("0.096", "0.7292", "0.6651", "0.1808", "4520", "0.1563", "0.1056", "0.1429", "0.9709", "yes"):
        assert answer in "".join(key) and answer not in handout
    chains = [number for page in key for number in set(re.findall(r"@(\d+)@", page))]
    assert len(key) > 3 and len(chains) == len(set(chains)) == read("key.tex").count("\\chain{")
    for number in range(1, 9):  # a problem's heading is on a page with some of its solution
        (page,) = (each for each in key if f"Problem{number}[" in each)
        assert len(page.partition(f"Problem{number}[")[2]) > 100


@needs_lualatex
def test_a_chain_taller_than_a_page_loses_no_line_and_a_lost_letter_is_an_error(sheet):
    sheet('problem 1 "A letter of Linear A: \U00010600"\n1 + 1', "-o", "odd.tex")
    steps = "".join(rf"\step{{=}}{{\frac{{1}}{{2}} + \text{{row{at}.}}}}{{}}" for at in range(80))
    Path("odd.tex").write_text(
        read("odd.tex").replace(r"\end{document}", rf"\chain{{x}}{{{steps}}}\end{{document}}"), "utf-8"
    )
    status, log = compiled("odd.tex")
    assert "Overfull" not in log and re.findall(r"row(\d+)\.", extract_text("odd.pdf")) == list(map(str, range(80)))
    assert status != 0 and "Missing character" in log


def test_a_partition_is_one_stage_of_a_tree(sheet):
    facts = "partition A, B, C; P(A) = 0.5; P(B) = 0.3; P(F | A) = 0.02; P(F | B) = 0.03; P(F | C) = 0.04"
    sheet(f"{facts}\nP(A | F)", "-o", "key.html", "--key")
    labels = {each.text for each in html.fromstring(read("key.html")).iter("text")}
    assert {"A / B / C", "C", "0.2", "0.04", "0.008", "not F", "0.192"} <= labels


def test_a_long_fraction_is_left_to_its_decimal(sheet):
    sheet("X ~ binomial(20, 0.123)\nP(X = 2)\nP(X)", "-o", "key.md", "--key")
    answers = read("key.md").split("**Answer:** ")
    assert answers[1].startswith("`P(X = 2)` ≈ 0.2707\n") and "\n| 2 | ≈ 0.2707 |\n" in answers[2]


def test_a_typed_table_is_printed_as_a_table(sheet):
    sheet('data """\nSky, Play\nsun, yes\n"rain, light", no\n"""\nP(Play = yes)', "-o", "out.md")
    assert "| Sky | Play |\n| --- | --- |\n| sun | yes |\n| rain, light | no |\n" in read("out.md")


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("for i in 1..2: X[i] ~ bernoulli(1 / i); P(X[i] = 1)", ["for i in 1..2: X[i] ~ bernoulli(1 / i)"]),
        ("vary n in {3, 4}; vary p in {0.1, 0.2}\nX ~ poisson(np)\nP(X = 1)", ["n = 3", "p = 0.1", "X ~ poisson(np)"]),
        (
            "vary n in {2, 3}\nX[1..5] ~ bernoulli(1/2)\nlet Y = X_n\nP(Y = 1)",
            ["n = 2", "X[1..5] ~ bernoulli(1/2)", "let Y = X_n"],
        ),
        ("vary n in {3, 4}\nP(Rain) = 1/2\nP(Rain)", ["P(Rain) = 1/2"]),
    ],
)
def test_a_handout_has_every_fact_and_number_that_its_questions_need(sheet, text, facts):
    assert sheet(text, "-o", "out.md")[0] == 0
    assert re.findall(r"(?m)^- `(.*)`$", read("out.md")) == facts
