"""From marks to points and reports, for one file and for several of one student."""

import csv
import json
import sys
from pathlib import Path

import pytest

from apps.grade import scripted
from apps.grade.scripted import A, B, hand_in, mark, sheet
from symprob.apps.cli import main

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the scripted grader reaches the workers by fork")

SLIP = mark("wrong", "0.12", is_a_slip=True, line=4, chain="P(F) = 0.05 + 0.06 = 0.12", names="F is Fault")
SLIP |= {"reason": "step 2 is wrong: it is 0.11", "hint": "step 2 is wrong", "first_wrong": 2, "mistake": "arithmetic"}
RIGHT, WRONG, MISSING, UNREAD = mark("correct", "0.11"), mark("wrong", "0.2"), mark("missing"), mark("review")


@pytest.fixture
def grade(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("symprob.apps.cli.grade_class.Assignment", scripted.Assignment)
    monkeypatch.setattr("symprob.apps.cli.grade_class.Grader", scripted.Grader)
    sheet(A, B)

    def run(*arguments, status=0):
        assert main(["grade", "hw.prob", "class", "--jobs", "1", *arguments]) == status
        return capsys.readouterr()

    return run


def rows(name):
    return list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines()))


def questions(output):
    return [each["questions"] for each in json.loads(output.out)["submissions"]]


@pytest.mark.parametrize(
    ("given", "flags", "points"),
    [
        (RIGHT, [], [1, 3]),
        (mark("carried"), ["--points", "2.5"], [2.5, 3]),
        (WRONG, [], [0, 0]),
        (MISSING, [], [0, 0]),
        (UNREAD, [], [None, None]),
        (SLIP, [], [0.5, 1.5]),
        (SLIP, ["--slip-credit", "0"], [0, 0]),
        (SLIP, ["--slip-credit", "10%", "--points", "1e1"], [1, 0.3]),
        (SLIP, ["--slip-credit", "1/3"], [1 / 3, 1]),
    ],
)
def test_points(grade, given, flags, points):
    hand_in("s.md", given, given)
    assert [each["points"] for each in questions(grade("--json", *flags))[0]] == points


@pytest.mark.parametrize(
    "flags", [["--slip-credit", "2"], ["--slip-credit", "1/0"], ["--points", "0"], ["--student", "1"], ["--port", "1"]]
)
def test_a_faulty_flag_is_named(grade, flags, capsys):
    with pytest.raises(SystemExit):
        grade(*flags)
    assert flags[0] in capsys.readouterr().err.splitlines()[-1]


def test_every_report_of_one_class(grade):
    hand_in("one_LATE_101_1_hw.md", SLIP, mark("carried", "5/12", names="F is Fault"))
    hand_in("two_102_2_hw.md", RIGHT, mark("review", "0.5", reason="it has one digit"))
    summary = grade("--gradebook", "marks.csv", "--canvas", "Week 4.csv", "--feedback", "out").out
    assert "        0        1        0        1        0  1(b) P(Electric | Fault)\n" in summary
    assert summary.endswith("  two_102_2_hw.md\n    1(b): it has one digit\n")
    assert Path("marks.csv").read_text("utf-8-sig").splitlines() == [
        "student,user_id,late,file,1(a) P(Fault),1(b) P(Electric | Fault),correct,review,why,"
        "points 1(a),points 1(b),total,total_so_far,max_points,same_marks_as",
        "one,101,yes,class/one_LATE_101_1_hw.md,wrong,carried,0,no,,0.5,3,3.5,3.5,4,",
        "two,102,no,class/two_102_2_hw.md,correct,review,1,yes,1(b): it has one digit,1,,,1,4,",
    ]
    assert Path("Week 4.csv").read_text("utf-8-sig").splitlines() == [
        "Student,ID,SIS User ID,SIS Login ID,Section,Week 4",
        "Points Possible,,,,,4",
        "one,101,,,,3.5",
        "two,102,,,,",
    ]
    assert Path("out/one_101.feedback.txt").read_text().splitlines() == [
        "one: 3.5 of 4 points",
        "",
        "1(a) How many fail?",
        "   Wrong by one slip: 0.5 of 1 point",
        "   Your answer was read as 0.12 (line 4)",
        "   From: P(F) = 0.05 + 0.06 = 0.12",
        "   How your names were read: F is Fault",
        "   step 2 is wrong: it is 0.11",
        "   The right answer: 11/100",
        "",
        "1(b) And the electric ones?",
        "   Right, given your earlier answer: 3 of 3 points",
        "   Your answer was read as 5/12",
        "   The right answer: 5/11",
    ]
    slip = {"query": "P(Fault)", "status": "wrong", "first_wrong": 2, "problem": "1", "part": "a", "answer": "0.12"}
    assert questions(grade("--json"))[0][0] == slip | {"points": 0.5, "max_points": 1}


def test_a_total_is_exact_and_no_two_columns_share_a_name(grade):
    sheet(*[A] * 3)
    hand_in("s.md", RIGHT)
    grade("--points", "1/3", "--gradebook", "marks.csv", "--feedback", "out")
    (row,) = rows("marks.csv")
    assert [row[name] for name in ("points 1(a) #1", "points 1(a) #3", "total")] == ["0.3333", "0.3333", "1"]
    assert "1/3 of 1/3 points" in Path("out/s.feedback.txt").read_text()


def test_the_summary_of_a_large_class_is_short(grade):
    for number in range(40):
        hand_in(f"{number}.md", UNREAD, UNREAD)
    lines = grade().out.splitlines()
    assert len(lines) < 30 and lines[-1].startswith("  and 30 more")


@pytest.mark.parametrize("is_hinted", [True, False])
def test_hints_give_no_answer_away(grade, is_hinted):
    hand_in("s.md", SLIP, MISSING)
    grade("--feedback", "out", "--gradescope", "results.json", *["--hints"] * is_hinted)
    for text in (Path("out/s.feedback.txt").read_text(), Path("results.json").read_text()):
        assert "step 2 is wrong" in text
        assert [secret in text for secret in ("0.11", "11/100", "5/11")] == [not is_hinted] * 3
    results = json.loads(Path("results.json").read_text())
    assert [(test["name"], test["score"], test["max_score"]) for test in results["tests"]] == [
        ("1(a) How many fail?", 0.5, 1),
        ("1(b) And the electric ones?", 0, 3),
    ]


def test_hints_do_not_say_what_a_right_answer_was_rounded_from(grade):
    rounded = "≈ 0.45 stands for 5/11"
    hand_in("s.md", RIGHT, mark("correct", "0.45", reason=rounded, hint=rounded))
    grade("--feedback", "full")
    grade("--feedback", "hinted", "--hints")
    assert ["5/11" in Path(each, "s.feedback.txt").read_text() for each in ("full", "hinted")] == [True, False]


def test_feedback_gives_its_verdict_once(grade):
    doubted = mark("review", hint="a person will look at this answer\nstep 1 is wrong")
    hand_in("s.md", doubted, mark("missing", hint="no answer was found"))
    grade("--feedback", "out", "--hints")
    assert [line for line in Path("out/s.feedback.txt").read_text().splitlines() if line.startswith(" ")] == [
        "   A person will look at this answer; its score is not final.",
        "   step 1 is wrong",
        "   No answer was found: 0 of 3 points",
    ]


def test_a_doubt_on_one_of_several_files_names_it(grade):
    hand_in("s_101_1_hw.md", RIGHT, MISSING)
    hand_in("s_101_2_scan.md", MISSING, mark("review", reason="it is a picture"))
    assert grade().out.endswith("    1(b): s_101_2_scan.md: it is a picture\n")


def test_a_note_says_what_follows_from_having_no_user_id(grade):
    hand_in("name_101_1_hw.md", RIGHT)
    assert grade("--canvas", "c.csv").err == ""
    hand_in("anon_aB3x9_2_hw.md", RIGHT)
    assert grade().err == ""
    assert "for `anon_aB3x9`; fill in the ID column" in grade("--canvas", "c.csv").err
    sheet(A | {"key": "for {student}"})
    assert "for `anon_aB3x9`, so `vary` picks" in grade().err


def test_the_id_that_picks_a_students_numbers(grade):
    sheet(A | {"key": "for {student}"})
    hand_in("name_101_1_hw.md", WRONG)
    hand_in("plain.md", WRONG)
    grade("--feedback", "out")
    assert Path("out/name_101.feedback.txt").read_text().endswith("for 101\n")
    assert Path("out/plain.feedback.txt").read_text().endswith("for plain\n")
    assert "--student" in grade("--gradescope", "results.json", status=2).err
    assert "NOT GRADED" in Path("results.json").read_text()
    grade("--gradescope", "results.json", "--student", "s7")
    assert "for s7" in Path("results.json").read_text()


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({"hw.Rmd": WRONG, "hw.pdf": mark("review", "1 5")}, "wrong"),
        ({"hw-1.Rmd": WRONG, "hw.PDF": UNREAD}, "wrong"),
        ({"main.tex": WRONG, "week4.pdf": mark("review", "0.2")}, "wrong"),
        ({"hw.Rmd": RIGHT, "hw.pdf": mark("review", "11 100")}, "correct"),
        ({"hw.Rmd": WRONG, "scan.pdf": UNREAD}, "review"),
        ({"hw.Rmd": WRONG, "hw.pdf": RIGHT}, "review"),
        ({"hw.docx": MISSING, "hw.pdf": UNREAD}, "review"),
        ({"hw.Rmd": UNREAD, "hw.html": RIGHT}, "correct"),
        ({"hw.md": MISSING, "page1.jpg": None}, "review"),
        ({"hw.md": WRONG, "page1.jpg": None}, "review"),
        ({"hw.md": RIGHT, "page1.jpg": None}, "correct"),
        ({"a.md": MISSING, "b.md": WRONG}, "wrong"),
        ({"a.md": MISSING, "b.md": MISSING}, "missing"),
        ({"a.md": RIGHT, "b.md": mark("review", "0.11")}, "review"),
        ({"a.md": WRONG, "b.md": SLIP}, "review"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_students_files_have_one_mark(grade, files, status, order):
    sheet(A)
    for at, (name, given) in enumerate(list(files.items())[::order], 1):
        hand_in(f"s_101_{at}_{name}", given)
        if given is None:
            Path(f"class/s_101_{at}_{name}").write_bytes(b"\xff\xd8\xff")
    output = grade("--json", "--gradebook", "marks.csv", "--canvas", "canvas.csv", "--feedback", "out")
    assert [each[0]["status"] for each in questions(output)] == [status] * 2
    assert "graded together for `s`" in output.err
    first, second = rows("marks.csv")
    assert second == first | {"file": second["file"], "same_marks_as": first["file"]}
    assert [row["ID"] for row in rows("canvas.csv")] == ["", "101"]
    assert [path.name for path in Path("out").iterdir()] == ["s_101.feedback.txt"]
