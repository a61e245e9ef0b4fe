"""Practising a sheet: in the page, and the marks behind it."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from apps.web.browsing import HOSTILE, enter
from apps.web.serving import NETWORK
from symprob.apps.web.jobs import messages
from symprob.apps.web.requests import Job
from symprob.limits import Limits

REVIEW = (Path(__file__).parents[3] / "examples" / "review.prob").read_text()
WET = 'problem 1 "How likely is soaked grass?"\nload "wet.bif"\nP(Wet = soaked)'


def reply(kind, text, **fields):
    (message,) = messages(Job(kind, text, **fields), Limits())
    return message


@pytest.fixture
def site(window):
    """The page as `symprob site` would give it two sheets."""
    sheets = [
        {"name": "review.prob", "text": REVIEW, "files": {}},
        {"name": "wet.prob", "text": WET, "files": {"wet.bif": "sheets/wet"}},
    ]
    script = f"export const SHEETS = {json.dumps(sheets)};"
    window.context.route("**/sheets.js", lambda route: route.fulfill(content_type="text/javascript", body=script))
    window.context.route("**/sheets/wet", lambda route: route.fulfill(body=NETWORK))
    return window


def check(page, label, work):
    area = page.get_by_label(f"Your work on {label}")
    area.fill(work)
    area.press("Control+Enter")
    return page.locator(".box").filter(has=area).locator(".verdict:not(.stale):has(strong)")


def test_a_student_gets_verdicts_and_hints_and_no_answer(site):
    page = site.tab()
    page.get_by_role("button", name="Pick a problem").click()
    dialog = page.locator("#practice")
    expect(dialog).to_contain_text("This is for practice")
    verdict = check(page, "part a", "P(L) = P(L|O) + P(L|O')\n = 0.2 + 0.04")
    expect(verdict.locator(".sp-mark")).to_have_text(["✗", "✓"])
    dialog.get_by_role("button", name="Hint", exact=True).first.click()
    expect(dialog.locator(".steps li")).to_have_text(["The idea: total probability."])
    assert not re.search(r"0\.096|125|0\.729|35/48", dialog.inner_html())
    expect(check(page, "part a", "P(Late) = 0.35 × 0.2 + 0.65 × 0.04 = 0.096")).to_contain_text("answer is right")
    expect(check(page, "part b", f"{HOSTILE} 0.729 or 0.5")).to_contain_text("could not be judged")
    assert dialog.locator("script, img").count() == 0
    page.get_by_label("Your work on part a").press("1")
    expect(dialog.locator(".verdict.stale")).to_have_count(2)
    page.get_by_label("Sheet", exact=True).select_option("wet.prob")
    expect(check(page, "the problem", "26%")).to_contain_text("answer is right")


def test_work_is_kept_for_each_problem_in_every_tab(site):
    first = site.tab(f"{site.url}#practice")
    text = first.input_value("#text")
    first.get_by_label("Your work on part a").fill("on the ferry")
    second = site.tab(f"{site.url}#practice")
    second.get_by_label("Your work on part a").fill("on the ferry, and more")
    expect(first.get_by_label("Your work on part a")).to_have_value("on the ferry, and more")
    first.get_by_label("Problem to practise").select_option(index=1)
    expect(first.locator("#practice")).to_contain_text("A fair die")
    first.get_by_label("Your work on part a").fill("on the die")
    first.reload()
    expect(first.get_by_label("Your work on part a")).to_have_value("on the die")
    expect(second.get_by_label("Your work on part a")).to_have_value("on the ferry, and more")
    assert first.input_value("#text") == text
    first.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    first.get_by_label("Your work on part b").fill("with no room")
    expect(first.locator("#practice").get_by_role("alert")).to_contain_text("will be lost")
    with first.expect_download() as download:
        first.get_by_role("button", name="Download my work").click()
    assert re.findall("(?m)^[^#\n].*", download.value.path().read_text()) == [
        "on the ferry, and more",
        "on the die",
        "with no room",
    ]


def test_the_editors_sheet_opens_with_work_in_the_first_format(visit):
    page = visit()
    key = 'symprob.practice.1.["","Week 1","2","a",0]'
    page.evaluate("""(key) => localStorage.setItem(key, '{"text":"1 - 1/3 = 2/3"}')""", key)
    enter(page, 'sheet "Week 1"\nproblem 2\nP(A) = 1/3\npart a\nP(not A)')
    page.click("#show-practice")
    expect(page.locator("#practice")).to_contain_text("Find")
    page.get_by_role("button", name="Check my work").click()
    expect(page.locator(".verdict.correct")).to_contain_text("2/3")


@pytest.mark.parametrize(
    ("problem", "work", "statuses", "marks"),
    [
        (1, ["9.6%", "P(Old | Late) = 0.07/0.096 = 0.729"], "correct correct", "✓≈"),
        (1, ["P(Late) = 0.2 + 0.04 = 0.24", "P(Old | Late) = 0.07/0.24"], "wrong carried", "✗✓?"),
        (1, ["P(Late) = P(Late | Old) + P(Late | not Old)", ""], "review missing", "✗"),
        (1, ["Suppose P(Old) = 1. Then it is 0.2", "P(Zork) = 1"], "review review", "??"),
        (1, ["", "By Bayes,\n\n$$P(O \\mid L) = \\frac{0.07}{0.096} \\approx 0.73$$"], "missing correct", "✓≈"),
        (3, ["P(A or B) = 1 - P(not A, not B) = 1 - P(not A) P(not B)"], "correct", "✓✓"),
        (5, ["c/6 = 1 so c = 6", "P(X > 3/4) = int_{3/4}^1 6x(1-x) dx = 5/32"], "correct correct", "✓✓✓✓"),
        (8, ["yes", "0.5"], "correct wrong", ""),
    ],
)
def test_the_marks(problem, work, statuses, marks):
    text = reply("problems", REVIEW)["problems"][problem - 1]["text"]
    assert sum("turn" in piece for piece in reply("problem", text)["pieces"]) == len(work)
    verdicts = reply("marks", text, work=tuple(work))["verdicts"]
    assert " ".join(each["status"] for each in verdicts) == statuses
    assert "".join(re.findall('class="sp-mark"[^>]*>(.)', "".join(each["html"] for each in verdicts))) == marks


@pytest.mark.parametrize(
    ("problem", "work", "status", "words"),
    [
        (1, ["", "P(New|Late)=0.729"], "review", "is said of new"),
        (1, ["", "The new boat: 72.9%"], "review", "is said of new"),
        (1, ["", "72.9% it is the new boat"], "review", "is said of new"),
        (1, ["", "The old boat: 72.9%"], "correct", "is right"),
        (1, ["", "P(not New|Late)=0.729"], "correct", "is right"),
        (1, ["", "72.9% of the late crossings"], "correct", "is right"),
        (1, ["", "72.9"], "correct", "read as 72.9%"),
        (1, ["", "0.6"], "review", "not the answer as it was read"),
        (1, ["", "0.7"], "review", "Close: give more digits"),
        (1, ["", "P(Old|Late)=0.07/0.09=0.729"], "review", "The number is right, but a step is wrong"),
        (1, ["", "P(Old|Late)=0.07/0.096=0.6"], "wrong", "is wrong"),
        (1, ["0.24", "0.07/0.24"], "carried", "given your earlier answer"),
        (2, ["(5/6)^6", ""], "wrong", "is wrong"),
        (2, ["6*1/6=1", ""], "wrong", "is wrong"),
        (2, ["2/3", ""], "review", "not the answer as it was read"),
        (2, ["1 - 5/6^6", ""], "review", "not the answer as it was read"),
        (2, ["P(at least one six) = 1-(5/6)^6", ""], "correct", "^Your answer is right"),
        (5, ["", r"\int_{3/4}^1 6x(1-x)dx = 5/32"], "correct", "^✓"),
        (5, ["∫_0^1 c x(1-x) dx = c/6 = 1", ""], "review", "^✓"),
        (5, ["∫_0^1 c x(1-x) dx = c/6 = 1 so c = 6", ""], "correct", "^✓"),
        (7, ["", "6/7"], "wrong", "is wrong"),
    ],
)
def test_a_verdict_says_what_is_true_of_the_last_answer(problem, work, status, words):
    text = reply("problems", REVIEW)["problems"][problem - 1]["text"]
    verdict = [each for each in reply("marks", text, work=tuple(work))["verdicts"] if each["status"] != "missing"][-1]
    said = re.sub("<[^>]*>", "", verdict["html"]).strip()
    assert verdict["status"] == status and re.search(words, said) and "one chain" not in said


def test_a_table_says_how_it_is_typed():
    sheet = "X ~ binomial(1, 1/4)\nP(X)"
    assert "P(X = 0) = …" in re.sub("<[^>]*>", "", reply("problem", sheet)["pieces"][-2]["html"])
    assert reply("marks", sheet, work=("P(X = 0) = 3/4\nP(X = 1) = 1/4",))["verdicts"][0]["status"] == "correct"


def test_a_problem_keeps_the_sheets_numbers_and_drops_its_checks():
    sheet = 'vary g in {3, 4}\nP(B) = 1/2\nproblem 1\n1/g\nproblem 2 "One in {g}."\nP(A) = 1/g; check 1 = 1\nP(not A)'
    text = reply("problems", sheet)["problems"][1]["text"]
    assert "One in 3." in reply("problem", text)["pieces"][0]["html"]
    assert reply("marks", text, work=("2/3",))["verdicts"][0]["status"] == "correct"


def test_a_sheet_reads_only_dropped_files(tmp_path):
    (tmp_path / "own.prob").write_text("P(A) = 1/2")
    error = reply("problem", f'load "{(tmp_path / "own.prob").as_posix()}"\nP(A)')
    assert "line 1" in error["html"] and "not among the dropped files" in error["html"]


@pytest.mark.parametrize("body", ["P(B[i]) = 1/3; check P(B[i]) = 1/3", "check 1 = 1; P(B[i]) = 1/3"])
def test_a_loop_keeps_its_facts_when_its_check_is_left_out(body):
    (problem,) = reply("problems", f"event B1, B2\nfor i in 1..2: {body}\nP(B1)")["problems"]
    assert [each["status"] for each in reply("marks", problem["text"], work=("1/3",))["verdicts"]] == ["correct"]
