import os
from fractions import Fraction
from pathlib import Path

import pytest

import symprob
from symprob.apps.repl.conversation import Conversation, save
from symprob.apps.repl.overview import overview_text
from symprob.source import Source


def told(*entries):
    conversation, results = Conversation(), []
    for text in entries:
        conversation.enter(Source(text), results.append)
    return conversation, results


def essence(results):
    return [{**each.to_dict(), "line": 0, "notes": 0, "steps": 0} for each in results if each.kind != "error"]


@pytest.mark.parametrize("fault", ["P(B) = 2", "P(B", "A -> A", 'load "absent.prob"'])
def test_a_failed_entry_leaves_nothing(fault):
    conversation, _ = told("P(A) = 1/2", f"P(C) = 1/3\n{fault}")
    assert list(conversation.model.workspace.model.variables) == ["A"]
    assert len(conversation.entries) == 1


def test_an_interrupted_entry_leaves_nothing():
    conversation, _ = told("P(A) = 1/2")

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        conversation.enter(Source("P(B) = 1/3; P(B)"), interrupt)
    conversation.enter(Source("P(B) = 1/4"), print)
    assert conversation.model.ask("P(B)").exact == Fraction(1, 4)


def test_undo_takes_back_a_fact_and_the_questions_since():
    conversation, _ = told("P(A) = 1/2", "P(B | A) = 1/3", "P(A, B)")
    assert conversation.undo().facts == "P(B | A) = 1/3"
    conversation.enter(Source("P(B | A) = 1/5"), print)
    assert conversation.model.ask("P(A, B)").exact == Fraction(1, 10)
    assert [entry.text for entry in conversation.entries] == ["P(A) = 1/2", "P(B | A) = 1/5"]
    assert [bool(conversation.undo()) for _ in range(3)] == [True, True, False]


@pytest.mark.parametrize("name", ["out.prob", "sub/out.prob"])
def test_the_saved_file_runs_to_the_same_answers(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    os.mkdir("sub")
    Path("die.prob").write_text("D ~ uniform(1..6)")
    Path("t.csv").write_text("K,L\na,b\nc,d\n")
    conversation, results = told(
        'load "die.prob"  # "die.prob"',
        'data "t.csv"',
        "P(A) = 1/2; P(Unknown); P(A)",
        "P(A) = 1/3",
        "P(Unknown)",
        "check P(A)\n = 1/2",
        "# a comment",
        "-P(A) where P(D = 1) = 1/6",
        "check P(A) = 1/2",
        "+1 + 1; P(K)",
        "for i in 1..2: P(D = i)",
    )
    save(conversation, Path(name), replace=False)
    again = list(symprob.Model().stream_file(Path(name)))
    assert [each for each in again if each.kind == "error"] == []
    assert essence(again) == essence(results)


def test_saving_never_replaces_a_file_that_was_loaded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("outer.prob").write_text('load "inner.prob"')
    Path("inner.prob").write_text("P(A) = 1/2")
    conversation, _ = told('load "outer.prob"')
    for name in ("outer.prob", "inner.prob"):
        with pytest.raises(symprob.FileError, match="is loaded"):
            save(conversation, tmp_path / name, replace=True)
    assert Path("inner.prob").read_text() == "P(A) = 1/2"


def test_the_summary():
    conversation, _ = told("D ~ uniform(1..20); let S = D + 1; A -> B", "for i in 1..2: P(X[i]) = p")
    assert overview_text(conversation.model.workspace.model).split("\n") == [
        "name  values                      parents",
        "D     1, 2, 3, …, 20 (20 in all)",
        "S     = D + 1",
        "A     any number of values",
        "B     any number of values        A",
        "X1    an event",
        "p     a parameter",
        "X2    an event",
        "",
        "D ~ uniform(1..20)",
        "A -> B",
        "for i in 1..2: P(X[i]) = p",
    ]
