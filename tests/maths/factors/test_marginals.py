"""All marginals in one call, from Python and from the command line, against one question at a time."""

import json
import random

import pytest

import symprob
from symprob.apps.cli import main, streams

MODELS = [
    ("X, Y, Z ~ draws {a: 2, b: 1, c: 1}", "Y != a"),
    ("A -> B; P(A) = 1/3; P(B | A) = 1/2; P(B | not A) = 1/5; P(C) > 0.5", "B"),
    ("X ~ uniform(1..4); Y ~ binomial(X, 1/3); let S = X + Y", "S > 2, X != 3"),
    ("X ~ uniform(1..4); Y ~ binomial(X, p)", "Y = 1"),
    ("X ~ uniform(1..4); Y ~ uniform(1..1); Z ~ uniform(1..X)", "X > E[Z] or Z = 1"),
]


def one_by_one(model, names, given):
    """A lower-case name stands for each value, even of an event."""
    return {name: model.ask(f"P({name} = {name.lower()} | {given})").rows for name in names}


@pytest.mark.parametrize(("text", "given"), MODELS)
def test_they_are_the_answers_to_single_questions(text, given):
    model = symprob.Model(text)
    found = model.marginals(given=given)
    assert found
    assert {name: table.rows for name, table in found.items()} == one_by_one(model, found, given)


@pytest.mark.parametrize("seed", range(10))
def test_random_networks_in_groups(seed, monkeypatch):
    monkeypatch.setattr("symprob.inference.finite.shared_posteriors._CELLS_FOR_A_TABLE", 0)
    chance, names = random.Random(seed), "ABCDFGHJKL"
    lines = ["A ~ uniform(0..2)", "B ~ uniform(0..1)"]
    for at, name in enumerate(names[2:], 2):
        first, second = chance.sample(names[:at], 2)
        lines.append(f"{name} ~ binomial(2, ({first} + {second}) / {chance.choice([4, 5, 10**30])})")
    model, given = symprob.Model("\n".join(lines)), f"{chance.choice(names)} < 2"
    assert {name: table.rows for name, table in model.marginals(given).items()} == one_by_one(model, names, given)


def test_impossible_evidence_leaves_each_undefined():
    found = symprob.Model("X ~ uniform(1..2); Y ~ uniform(1..X); Z ~ uniform(1..3)").marginals("X = 1, Y = 2")
    assert [answer.kind for answer in found.values()] == ["undefined"] * 3


@pytest.mark.parametrize("given", ["X", "X = 1) + P(X = 2", "X = 1); P(X = 2", "X ="])
def test_evidence_must_be_an_event(given):
    with pytest.raises(symprob.NotationError):
        symprob.Model("X ~ uniform(1..3)").marginals(given)


def test_the_command(capsys):
    assert main(["run", "-e", "X ~ uniform(1..2); Y ~ uniform(1..X)", "--marginals", "--given", "Y = 1", "--json"]) == 0
    first, second = json.loads(capsys.readouterr().out)["results"]
    assert [row["exact"] for row in first["rows"] + second["rows"]] == ["2/3", "1/3", "1", "0"]


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_only_on_a_terminal_and_is_wiped(is_terminal, capsys, monkeypatch):
    monkeypatch.setattr(streams, "_QUIET_SECONDS", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: is_terminal)
    monkeypatch.setattr("symprob.apps.cli.streams._columns", lambda _: 80)
    main(["run", "-e", "X ~ uniform(1..2); Y ~ uniform(1..X)", "--marginals"])
    assert ("100%\r " in capsys.readouterr().err) == is_terminal
