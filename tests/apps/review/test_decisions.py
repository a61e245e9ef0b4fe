"""Decisions last, find their question and their student again, and say when either has changed."""

import json
import shutil
import sys
from fractions import Fraction
from pathlib import Path

import pytest

from apps.grade import scripted
from apps.grade.scripted import A, B, hand_in, mark, sheet
from apps.review.reviewing import DECISIONS
from symprob.apps.cli import main
from symprob.apps.grade.decisions import Ruling
from symprob.apps.review.desk import Reruling

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the scripted grader reaches the workers by fork")

C = A | {"query": "P(Electric)", "part": "c", "statement": "Any bike?", "key": "1/4"}
BARE_A, BARE_B, BARE_C = ({"query": each["query"], "key": each["key"]} for each in (A, B, C))
WORK = mark("wrong", "0.2", query=A["query"], reason="it is not 0.2", first_wrong=1)


@pytest.fixture
def grade(capsys, monkeypatch):
    monkeypatch.setattr("symprob.apps.cli.grade_class.Assignment", scripted.Assignment)
    monkeypatch.setattr("symprob.apps.cli.grade_class.Grader", scripted.Grader)

    def run(*arguments, submissions=("class",), status=0):
        assert main(["grade", "hw.prob", *submissions, "--jobs", "1", *arguments]) == status
        return capsys.readouterr()

    return run


@pytest.fixture
def decide(grade, monkeypatch):
    """Decides the first question of the first student."""

    def run(*fields):
        change = Reruling(0, None, Ruling(*fields))
        monkeypatch.setattr("symprob.apps.review.review_server.serve_review", lambda _, d, __: d.decide(0, [change]))
        return grade("--review")

    return run


def statuses(output):
    return [" ".join(each["status"] for each in file["questions"]) for file in json.loads(output.out)["submissions"]]


def test_a_decision_is_in_every_report(grade, decide):
    hand_in("s_101_1_hw.md", WORK)
    assert "1 decision applied" in decide("correct", Fraction(3, 4), "Say why.\nNext time.").out
    output = grade("--json", "--gradebook", "m.csv", "--canvas", "c.csv", "--feedback", "out", "--gradescope", "r.json")
    first = json.loads(output.out)["submissions"][0]["questions"][0]
    assert (first["status"], first["points"], first["first_wrong"]) == ("correct", 0.75, None)
    assert ",correct,missing,1,no,,0.75,0,0.75," in Path("m.csv").read_text()
    assert "s,101,,,,0.75" in Path("c.csv").read_text()
    results = json.loads(Path("r.json").read_text())
    assert results["score"] == 0.75
    for text in (Path("out/s_101.feedback.txt").read_text(), results["tests"][0]["output"]):
        assert "0.75 of 1 point, marked by a person" in text and "Comment: Say why." in text and "not 0.2" not in text


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([A, B], [C, B, A], "missing missing correct"),
        ([A, B], [B | {"part": "a"}, A | {"part": "b"}], "missing correct"),
        ([A, B], [A | {"problem": "7"}], "correct"),
        ([A, B], [A | {"points": 5, "statement": "How  many\nfail?"}], "correct"),
        ([A, B], [B, A | {"key": "1/9"}], "missing review"),
        ([A, B], [B, A | {"statement": "How many work?"}], "missing review"),
        ([A, B], [B, C | {"part": "a"}], "missing review"),
        ([BARE_A, BARE_B], [BARE_C, BARE_B, BARE_A], "missing missing correct"),
        ([BARE_A, BARE_B], [BARE_C, BARE_B], "review missing"),
        ([BARE_A, BARE_B], [BARE_B, BARE_A | {"key": "1/9"}], "missing review"),
        ([BARE_A, BARE_A], [BARE_B, BARE_A, BARE_A], "missing correct wrong"),
        ([BARE_A | {"problem": "1"}], [BARE_A | {"problem": "2"}], "review"),
    ],
)
def test_a_decision_follows_its_question(grade, decide, before, after, expected):
    hand_in("s.md", WORK)
    sheet(*before)
    decide("correct")
    sheet(*after)
    assert statuses(grade("--json")) == [expected]


def test_a_decision_on_a_question_that_is_gone_marks_no_other_and_is_kept(grade, decide):
    hand_in("s.md", WORK)
    sheet(BARE_A | {"problem": "1"}, BARE_A | {"problem": "2"})
    decide("correct")
    sheet(BARE_A | {"problem": "2"})
    output = grade("--json")
    assert statuses(output) == ["wrong"] and "keeps 1 decision" in output.err
    decide("missing")
    sheet(BARE_A | {"problem": "1"}, BARE_A | {"problem": "2"})
    assert statuses(grade("--json")) == ["correct missing"]


def test_points_that_were_typed_are_outdated_when_the_question_is_worth_another_number(grade, decide):
    hand_in("s.md", WORK)
    decide("wrong", Fraction(1, 2))
    assert statuses(grade("--json", "--points", "4")) == ["review missing"]


def test_changed_work_is_flagged_and_its_old_decision_holds_if_it_comes_back(grade, decide):
    hand_in("s_101_1_hw.md", WORK)
    decide("correct", None, "Good.")
    shutil.move("class", "first")
    hand_in("s_LATE_101_2_hw-1.md", WORK | {"answer": "0.3"})
    assert "the work has changed since a reviewer marked it correct" in grade("--feedback", "out").out
    assert "Good." not in Path("out/s_101.feedback.txt").read_text()
    decide("carried")
    assert statuses(grade("--json")) == ["carried missing"]
    assert statuses(grade("--json", submissions=["first"])) == ["correct missing"]


def test_a_decision_follows_its_student_into_another_download(grade, decide):
    hand_in("s_101_1_hw.md", WORK)
    decide("correct")
    Path("class/s_101_1_hw.md").rename("class/renamed_101_1_hw.md")
    hand_in("a_100_2_hw.md", WORK)
    shutil.make_archive("submissions (1)", "zip", "class")
    assert statuses(grade("--json", submissions=["submissions (1).zip"])) == ["wrong missing", "correct missing"]


def test_a_decision_outlasts_a_name_that_must_grow(grade, decide):
    hand_in("s.md", WORK)
    decide("correct")
    hand_in("s.txt", WORK | {"answer": "0.3"})
    assert statuses(grade("--json")) == ["correct missing", "review missing"]


def test_the_file_is_neither_graded_nor_written_over(grade, decide):
    hand_in("s.md", WORK)
    decide("correct")
    saved = DECISIONS.read_bytes()
    assert statuses(grade("--json", submissions=["."])) == ["wrong missing"]
    assert statuses(grade("--json", submissions=["class", str(DECISIONS)])) == ["correct missing"]
    assert "among the files" in grade("--gradebook", str(DECISIONS), status=2).err
    assert DECISIONS.read_bytes() == saved


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace('"version": 1', '"version": 2'), "format version 2"),
        (lambda text: text[:-20], "is damaged"),
        (lambda text: "", "is damaged"),
        (lambda text: "[" * 100_000, "is damaged"),
        (lambda text: text.replace('"correct"', '"good"'), "damaged at decision 1"),
        (lambda text: text.replace('"points": null', '"points": "1/0"'), "damaged at decision 1"),
        (lambda text: text.replace('"repeat": 0', '"repeat": []'), "damaged at decision 1"),
    ],
)
def test_a_damaged_or_newer_file_is_refused_and_left_alone(grade, decide, damage, message):
    hand_in("s.md", WORK)
    decide("correct")
    DECISIONS.write_text(damaged := damage(DECISIONS.read_text()))
    for flags in ([], ["--review"]):
        assert message in grade("--gradebook", "m.csv", *flags, status=2).err
    assert DECISIONS.read_text() == damaged and not Path("m.csv").exists()
