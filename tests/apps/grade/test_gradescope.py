"""Whatever fails, results.json is written and says so, by the command and by the example's run_autograder."""

import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from symprob.apps.cli import main
from symprob.apps.grade.grader import Grader

RUN_AUTOGRADER = Path(__file__).parents[3] / "examples" / "gradescope" / "run_autograder"
COMMAND = ["grade", "source/problem.prob", "submission", "--gradescope", "results/results.json"]
RESULTS = Path("results/results.json")
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, bash and timeout")


@pytest.fixture(autouse=True)
def autograder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("source", "submission", "results"):
        os.mkdir(folder)
    Path("source/problem.prob").write_text("P(A) = 1/3\nP(not A)\nP(A)")
    Path("submission/hw.txt").write_text("P(not A) = 1 - P(A) = 2/3\nP(A) = 1/7")
    RESULTS.write_text('{"score": 99}')


def results():
    return json.loads(RESULTS.read_text())


def assert_not_graded(cause):
    found = results()
    first, second, third = found.pop("output").split("\n")
    assert first == "NOT GRADED. The score of 0 is not a mark for your work."
    assert cause in second and "tell your instructor" in third
    assert found == {
        "score": 0,
        "output_format": "text",
        "tests": [{"name": "Not graded (to review)", "status": "failed", "tags": ["review"]}],
        "extra_data": {"review": True, "graded": False},
    }


def python(before=""):
    """The command, after these statements."""
    return [sys.executable, "-c", f"import os, sys\n{before}\nfrom symprob.apps.cli import main\nsys.exit(main())"]


def run_autograder(command, **settings):
    """`command` stands in for the installed symprob, if it is not None."""
    if command:
        Path("venv/bin").mkdir(parents=True)
        Path("venv/bin/symprob").write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        Path("venv/bin/symprob").chmod(0o755)
    subprocess.run(["bash", RUN_AUTOGRADER], env=os.environ | {"AUTOGRADER": os.getcwd()} | settings, check=True)
    assert os.listdir("results") == ["results.json"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda: Path("source/problem.prob").write_text("P(A) = 1/3\nP(A | #=> 2/3"), "source/problem.prob:2:"),
        (lambda: Path("source/problem.prob").write_text("P(A) = 1/3"), "asks no question"),
        (lambda: os.remove("source/problem.prob"), "problem.prob"),
        (lambda: os.remove("submission/hw.txt"), "no submissions"),
        (lambda: os.rename("submission", "elsewhere"), "no file or folder `submission`"),
        (lambda: [Path(f"submission/s_{n}_9_a.txt").touch() for n in (1, 2)], "these are a class"),
    ],
)
def test_an_error_is_given_as_the_cause(change, cause):
    change()
    assert main(COMMAND) == 2
    assert_not_graded(cause)
    assert "2/3" not in RESULTS.read_text()


@pytest.mark.parametrize("arguments", [COMMAND[:2] + COMMAND[3:], [*COMMAND, "--points", "many"]])
def test_a_faulty_command_writes_the_file_but_replaces_none(arguments):
    with pytest.raises(SystemExit):
        main(arguments)
    assert results() == {"score": 99}
    RESULTS.unlink()
    with pytest.raises(SystemExit):
        main(arguments)
    assert_not_graded("no submission, or a faulty option")


def test_a_crash_is_called_a_bug(monkeypatch):
    monkeypatch.setattr("symprob.apps.cli.grade_class.Assignment", lambda *_: 1 / 0)
    assert main(COMMAND) == 2
    assert_not_graded("ZeroDivisionError, which is a bug")


def test_a_missing_library_is_named():
    subprocess.run([*python("sys.modules['numpy'] = sys.modules['lark'] = None"), *COMMAND], capture_output=True)
    assert_not_graded("not fully installed")


@linux
def test_a_grader_that_is_killed_has_already_said_so():
    dying = "import symprob.apps.cli.grade_class as it; it._grade_all = lambda *_: os.kill(os.getpid(), 9)"
    assert subprocess.run([*python(dying), *COMMAND]).returncode == -signal.SIGKILL
    assert_not_graded("stopped before it finished")


def test_a_fault_after_the_marks_leaves_them(monkeypatch):
    monkeypatch.setattr("symprob.apps.grade.report.Summary.lines", lambda _: 1 / 0)
    assert main(COMMAND) == 2
    assert results()["score"] == 1


def test_a_failure_is_never_written_over_an_input():
    Path("source/problem.prob").write_text("P(")
    before = Path("submission/hw.txt").read_text()
    assert main([*COMMAND[:-1], "submission/hw.txt"]) == 2
    assert Path("submission/hw.txt").read_text() == before


@linux
def test_a_killed_worker_leaves_no_zero_that_looks_final(monkeypatch):
    usual = Grader.grade
    monkeypatch.setattr(Grader, "grade", lambda *given: os._exit(1) if "final" in given[1] else usual(*given))
    Path("submission/final.txt").write_text("P(A) = 1/3")
    assert main(COMMAND) == 0
    assert [test["name"] for test in results()["tests"]] == ["P(not A)", "P(A) (to review)"]
    assert results()["output"].startswith("This score is not final")
    assert "final.txt was not graded: grading it ended the worker" in results()["output"]


def test_a_worker_that_cannot_start_is_a_review(monkeypatch):
    def refuse(*_):
        raise OSError(11, "Resource temporarily unavailable")

    monkeypatch.setattr("multiprocessing.process.BaseProcess.start", refuse)
    assert main(COMMAND) == 0
    assert [test["tags"] for test in results()["tests"]] == [["review"]] * 2
    assert "no worker could be started" in results()["output"]


@linux
def test_the_autograder_grades_files_whatever_their_names():
    Path("submission/hw_1_2_a.txt").touch()
    Path("submission/hw_3_4_b.txt").touch()
    run_autograder(python())
    assert (results()["score"], [test["tags"] for test in results()["tests"]]) == (1, [["correct"], ["wrong"]])


@linux
@pytest.mark.parametrize(
    ("user", "given"),
    [({"sid": "-12 3", "email": "s@example.org"}, "-12 3"), ({"sid": None, "email": "s@example.org"}, "s@example.org")],
)
def test_the_autograder_says_whose_work_it_is(user, given):
    Path("submission_metadata.json").write_text(json.dumps({"users": [user]}))
    run_autograder(["sh", "-c", 'printf "%s\\n" "$@" > arguments'])
    assert f"--student={given}" in Path("arguments").read_text().splitlines()


@linux
def test_the_autograder_passes_on_a_cause():
    os.remove("submission/hw.txt")
    run_autograder(python())
    assert_not_graded("no submissions")


@linux
@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (None, "not installed"),
        (["sh", "-c", "exit 1"], "exit status 1"),
        (["sh", "-c", "exit 2"], "exit status 2"),
        (["true"], "exit status 0"),
        (["sh", "-c", "kill -9 $$"], "was killed"),
    ],
)
def test_the_autograder_speaks_for_a_symprob_that_cannot(command, cause):
    RESULTS.unlink()
    os.rmdir("results")
    run_autograder(command)
    assert_not_graded(cause)


@linux
def test_the_autograder_stops_before_gradescope_does():
    run_autograder(["sh", "-c", "exec sleep 600"], AUTOGRADER_SECONDS="0.1")
    assert_not_graded("took over 0.1 seconds")
