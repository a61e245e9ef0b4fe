"""The review's server, as a page and as other programs see it."""

import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from apps.grade.scripted import A, block, hand_in, mark, sheet
from apps.review.reviewing import DECISIONS, REAL, reviewed, ruling
from symprob.apps.cli import main
from symprob.apps.review.typeset import math_tree, statement_pieces

PNG = b"\x89PNG\r\n\x1a\n"
DOUBT = mark("review", "0.1")


def test_only_the_page_with_the_secret_is_answered():
    hand_in("s.md", DOUBT)
    change = json.dumps([{"student": 0, "to": ruling("correct")}])
    with reviewed() as review:
        for path in ("/", "/other/", "/other/questions/0", "/%C3%A9/students/0/files/0"):
            assert review.ask(path)[0] == 403
        assert review.ask("/other/questions/0", change)[0] == 403
        for headers in ({"Host": "example.org"}, {"Origin": "http://example.org"}, {"Sec-Fetch-Site": "cross-site"}):
            assert review.ask("questions/0", change, headers)[0] == 403
        status, headers, _ = review.ask("")
        assert (status, headers["Cache-Control"]) == (200, "no-store")
        assert headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
        for path in ("questions/2", "questions/-1", "students/1/files/0", "students/0/files/1", "pictures/none"):
            assert review.ask(path)[0] == 404
        for body in ("", "{}", "[1]", "[" * 100_000, '[{"student": true}]', '[{"student": 0}, {"student": 0}]'):
            assert review.ask("questions/0", body)[0] == 400
        for faulty in (
            ruling("fine"),
            ruling("wrong", "2"),
            ruling("wrong", "-1"),
            ruling(None, "1"),
            {"status": None},
        ):
            assert review.decide(0, 0, faulty) == 400
    assert not DECISIONS.exists()


def test_equal_answers_are_grouped_only_under_the_same_key_and_status():
    answers = [DOUBT, DOUBT, mark("wrong", "0.1"), mark("wrong", "0.1", is_a_slip=True), mark("review"), mark("review")]
    for at, each in enumerate(answers):
        hand_in(f"s{at}.md", each)
    with reviewed() as review:
        assert [row["group"] for row in review.get("questions/0")["rows"]] == [0, 0, 2, 3, 4, 5]
    sheet(A | {"key": "for {student}"})
    Path("class/s5.md").write_text(" " * 2000)
    with reviewed("--max-file-bytes", "1000") as review:
        view = review.get("questions/0")
        assert [row["group"] for row in view["rows"]] == list(range(6))
        assert [view["versions"][row["version"]]["key"] for row in view["rows"]] == [f"for s{at}" for at in range(6)]


def test_a_document_shows_only_its_own_students_pictures():
    names = ["page 1.png", "figures/plot", "theirs.png", "../b_102_5_theirs.png", "http://127.0.0.1/plot.png"]
    hand_in("a_101_1_hw.md", DOUBT | {"work": [*(block("picture", n) for n in names), block("picture", "", image=PNG)]})
    for name in ("a_101_2_page_1-1.png", "a_101_3_plot.png", "a_101_4_loose.png", "b_102_5_theirs.png"):
        Path("class", name).write_bytes(PNG + name.encode())
    with reviewed() as review:
        addresses = [each["address"] for file in review.get("questions/0/students/0") for each in file["blocks"]]
        assert [address and review.ask(address)[2].removeprefix(PNG) for address in addresses] == [
            *[b"a_101_2_page_1-1.png", b"a_101_3_plot.png", None, None, None, b"", b"a_101_4_loose.png"]
        ]
        assert review.ask("students/0/pictures/0")[0] == 404
        for address in ("students/0/files/0", addresses[0]):
            headers = review.ask(address)[1]
            assert headers["Content-Disposition"].startswith("attachment;")
            assert headers["Content-Security-Policy"].startswith("sandbox;")
        Path("class/a_101_1_hw.md").write_text("changed")
        assert review.ask("students/0/files/0")[0] == 409


def test_two_processes_lose_nothing_of_each_other():
    for at in range(20):
        hand_in(f"s{at}.md", DOUBT, DOUBT)
    with reviewed() as one, reviewed() as two:
        with ThreadPoolExecutor(4) as threads:
            jobs = [threads.submit((one, two)[q].decide, q, at, ruling("wrong")) for at in range(20) for q in (0, 1)]
        assert {job.result() for job in jobs} == {200}
        assert two.decide(0, 0, ruling("correct")) == 409
        assert two.decide(0, 0, ruling("correct"), was=ruling("wrong")) == 200
        assert "40 decisions applied\n\n" in (summary := one.stop())
        assert "        1        0       19        0        0  1(a)" in summary


def test_a_file_that_is_damaged_meanwhile_is_left_alone():
    hand_in("s.md", DOUBT)
    with reviewed() as review:
        DECISIONS.write_text("{")
        assert review.decide(0, 0, ruling("correct")) == 500
        assert DECISIONS.read_text() == "{"
        DECISIONS.unlink()
        assert review.decide(0, 0, ruling("correct")) == 200


@pytest.mark.parametrize("name", [name for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)])
def test_the_reports_hold_the_decisions_however_it_is_stopped(name, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("TMPDIR", str(temporary := tmp_path_factory.mktemp("temporary")))
    Path("hw.prob").write_text("P(A) = 1/3\nP(not A)")
    Path("s.txt").write_text("P(not A) = 0.7")
    with reviewed("--gradebook", "marks.csv", command=REAL, submissions="s.txt") as review:
        assert ",review,0,yes," in Path("marks.csv").read_text()
        assert "0.7" in json.dumps(review.get("questions/0/students/0"))
        assert review.decide(0, 0, ruling("correct")) == 200
        assert review.stop(getattr(signal, name)).startswith("1 submission, 0 to review")
    assert ",correct,1,no," in Path("marks.csv").read_text()
    assert list(temporary.iterdir()) == []


def test_a_port_that_is_taken(capsys):
    Path("hw.prob").write_text("P(A) = 1/3\nP(not A)")
    Path("s.txt").touch()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["grade", "hw.prob", "s.txt", "--review", "--port", str(taken.getsockname()[1])]) == 2
    assert "--port picks another" in capsys.readouterr().err


def text_of(tree):
    return "".join(child if isinstance(child, str) else text_of(child) for child in tree[2])


def test_a_formula_loses_none_of_its_text_and_keeps_no_link_or_colour():
    assert text_of(math_tree(r"&= \frac{1}{2} = 50% \text{<b>}")) == "=12=50%<b>"
    tree = math_tree(r"\href{javascript:alert(1)}{x} \color{white} \hspace{900em} \style{color:red}{y}")
    assert text_of(tree) == "xy" and not any(word in str(tree) for word in ("javascript", "white", "900", "red"))


@pytest.mark.parametrize(
    "formula",
    ["P(no Mould) = 1/2", r"\frac{1}{", r"\def\a{\a\a}\a", r"\newcommand{\a}{\a\a}\a", r"\phantom{1}2", r"\bar{" * 390],
)
def test_a_formula_that_is_shown_as_typed(formula):
    assert math_tree(formula) is None


def test_prices_in_a_statement_are_not_formulas():
    assert [each["text"] for each in statement_pieces(r"Pay $5 or $2 if $\bar A$.")] == [
        "Pay $5 or $2 if ",
        r"\bar A",
        ".",
    ]
