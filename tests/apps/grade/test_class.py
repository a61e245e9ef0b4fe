"""The command, from files to reports."""

import csv
import json
import os
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from symprob.apps.cli import main
from symprob.apps.grade.grader import Grader

CLASS = Path(__file__).parent / "class"
PROBLEM = CLASS / "problem.prob"
FIELDS = ["query", "status", "first_wrong", "problem", "part", "answer", "points", "max_points"]
RIGHT = "P(T) = 0.067\n"


@pytest.fixture
def grade(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, problem=PROBLEM):
        status = main(["grade", str(problem), *map(str, arguments)])
        return status, *capsys.readouterr()

    return run


def gradebook():
    with open("marks.csv", encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def in_a_process(files, seed):
    command = [sys.executable, "-m", "symprob", "grade", PROBLEM, *files, "--json", "--jobs", "1"]
    done = subprocess.run(command, capture_output=True, check=True, env=os.environ | {"PYTHONHASHSEED": seed})
    return {Path(each["file"]).name: each for each in json.loads(done.stdout)["submissions"]}


def test_the_class_gets_its_statuses_in_any_order_and_with_any_hash_seed():
    files = sorted((CLASS / "submissions").iterdir())
    found = in_a_process(files, "1")
    assert found == in_a_process(files[::-1], "2")
    for name, expected in json.loads((CLASS / "expected.json").read_text()).items():
        assert list(found[name]) == ["file", "questions", "review"]
        for question, allowed, step in zip(found[name]["questions"], *expected.values(), strict=True):
            assert list(question) == FIELDS
            assert question["status"] in allowed
            assert question["first_wrong"] == step


def test_no_entry_of_a_zip_is_dropped(grade):
    with zipfile.ZipFile("own.zip", "w") as own:
        own.writestr("answer.txt", RIGHT)
    entries = {
        "../up.txt": (RIGHT, "outside"),
        "a.pdf": (b"%PDF-1.7", "PDF"),
        "empty/": ("", "empty"),
        "huge.txt": (" " * 6_000_000, "--max-file-bytes"),
        "student01_LATE_12_345_hw_3.txt": (RIGHT, ""),
        "student02_13_346_own.zip": (Path("own.zip").read_bytes(), ""),
        "torn.zip": (b"PK", "damaged"),
        "wide.txt": (RIGHT.encode("utf-16"), "UTF-16"),
    }
    with zipfile.ZipFile("class.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/._a.pdf", b"\0")
        for name, (content, _) in entries.items():
            archive.writestr(name, content)
    assert grade("class.zip", "--gradebook", "marks.csv")[0] == 0
    for row, (_, cause) in zip(rows := gradebook(), entries.values(), strict=True):
        assert row["1. P(T)"] == ("review" if cause else "correct")
        assert cause in row["why"]
    assert [(row["student"], row["user_id"], row["late"]) for row in rows[4:6]] == [
        ("student01", "12", "yes"),
        ("student02", "13", "no"),
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="the faults reach the workers by fork")
def test_a_worker_that_hangs_dies_or_fills_its_memory_costs_one_submission(grade, monkeypatch):
    faults = {"hang": lambda: time.sleep(600), "die": lambda: os._exit(1), "fill": lambda: bytes(10**10)}
    usual = Grader.grade
    monkeypatch.setattr(Grader, "grade", lambda self, name, *rest: faults.get(name, lambda: usual(self, name, *rest))())
    for name in ["hang", "one", "die", "fill", "two"]:
        Path(name).write_text(RIGHT)
    assert grade("one", "die", "fill", "two", "--jobs", 2, "--gradebook", "marks.csv")[0] == 0
    for row, cause in zip(gradebook(), ["", "ended", "too much memory", ""], strict=True):
        assert row["1. P(T)"] == ("review" if cause else "correct")
        assert cause in row["why"]
    assert grade("hang", "--submission-time", 0.1, "--gradebook", "marks.csv")[0] == 0
    assert [(row["1. P(T)"], "--submission-time" in row["why"]) for row in gradebook()] == [("review", True)]


@pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
def test_names_stay_text_and_never_collide(grade):
    for name in ["=1+1.txt", "@a.txt", "a.txt", "A.md", "con.txt", "\x1b[2J.txt"]:
        Path("class").mkdir(exist_ok=True)
        Path("class", name).write_text(RIGHT)
    Path("class/link.txt").symlink_to("a.txt")
    os.mkfifo("class/pipe.txt")
    _, output, _ = grade("class", "--gradebook", "marks.csv", "--feedback", "notes")
    assert "8 submissions, 2 to review" in output
    assert not [cell for row in gradebook() for cell in row.values() if cell.startswith(tuple("=+-@\x1b"))]
    assert len({name.casefold() for name in os.listdir("notes")}) == 8


def test_gradescope_takes_the_files_as_one_students(grade):
    Path("one.txt").write_text(RIGHT + "P(D|not T) = 2/933")
    Path("two.txt").write_text("P(D|T) = P(T|D) = 0.9\nP(D|not T) = 1/2")
    grade("one.txt", "two.txt", "--gradescope", "results.json", "--points", 2)
    results = json.loads(Path("results.json").read_text())
    assert results["score"] == 2
    assert [test["tags"] for test in results["tests"]] == [["correct"], ["wrong"], ["review"], ["missing"]]
    assert {each["output_format"] for each in [results, *results["tests"]]} == {"text"}
    assert "18/67" in results["tests"][1]["output"]


def test_an_interrupted_run_keeps_the_old_gradebook(grade, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("symprob.apps.grade.report.Summary.add", interrupt)
    Path("marks.csv").write_text("old")
    assert grade(CLASS / "submissions", "--gradebook", "marks.csv")[0] == 130
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("marks.csv", "old")]


@pytest.mark.parametrize(
    ("problem", "arguments", "message"),
    [
        ("P(A) = 1/2", ["a.txt"], "asks no question"),
        ("P(A) = 2\nP(A)", ["a.txt"], "error"),
        ("check P(A) = 1", ["a.txt"], "cannot hold a `check`"),
        ("P(A) = 1/2\nP(A)", ["a.tx"], "did you mean `a.txt`"),
        ("P(A) = 1/2\nP(A)", ["a.txt", "--gradebook", "a.txt"], "among the files"),
        ("P(A) = 1/2\nP(A)", ["a.txt", "--gradebook", "no/marks.csv"], "cannot write"),
        ("P(A) = 1/2\nP(A)", ["a.txt", "--feedback", "a.txt/notes"], "among the files"),
    ],
)
def test_bad_input(grade, problem, arguments, message):
    Path("problem.prob").write_text(problem)
    Path("a.txt").write_text(RIGHT)
    status, output, errors = grade(*arguments, problem="problem.prob")
    assert (status, output) == (2, "")
    assert message in errors
    assert "error" in json.loads(grade(*arguments, "--json", problem="problem.prob")[1])
    assert Path("a.txt").read_text() == RIGHT
