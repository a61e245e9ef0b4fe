"""Budgets are counted in work, and the clock only ever gives an error."""

import ast
import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from fractions import Fraction
from itertools import chain, count, repeat
from pathlib import Path

import pytest

import symprob
from casebook import read_cases
from symprob import LimitError, Limits, Model, budget, limits
from symprob.budget import UNIT, Undecided
from symprob.pictures import pictures_for
from symprob.source import Source

NEVER = 1e12  # seconds; no alarm is set for so long a timeout, so only the patched clock counts
IS_LONG = os.environ.get("HYPOTHESIS_PROFILE") == "long"

# Each has facts, a question, and what its JSON says when the budget is enough.
PROBLEMS = {
    "simplex": ("event A, B, C", "P(A, B, C) >= P(A) + P(B) + P(C) - 2?", '"verdict": "yes"'),
    "z3": ("event X, Y", "Cov(X, Y)^2 <= Var(X) Var(Y)?", '"verdict": "yes"'),
    "sympy": ("X ~ binomial(7, p); P(X <= 2) = 1/3", "P(X = 4) < P(X = 1)?", '"verdict": "no"'),
    "hint": ("P(A) = 1/2; P(B) = 1/3", "P(A, B)", "1/6 if A ⊥ B"),
    "rules": ("event A, B", "check P(A | B) = P(B | A) P(A) / P(B)", '"bayes"'),
    "mistake": ("event A, B", "check P(A, B) = P(A) P(B)", '"assumed-independence"'),
    "solution": ("P(A or B) = 0.85; P(A or not B) = 0.73", "explain P(A)", '"is_derivation": true'),
    "pictures": ("P(A) = p; P(B | A) = 0.8; P(B | not A) = 0.05", "P(A | B)", '"curve", "tree"'),
}


def shown(model, question):
    answer = model.ask(question)
    pictures = pictures_for(model, answer)
    kinds, drawings = [each.kind for each in pictures], [each.svg for each in pictures]
    return json.dumps([answer.to_dict(), kinds, drawings], ensure_ascii=False)


def answered(name, solver_time=5.0):
    facts, question, _ = PROBLEMS[name]
    return shown(Model(facts, limits=Limits(solver_time=solver_time, timeout=NEVER)), question)


def speed_up_the_clock(monkeypatch):
    for name in ("monotonic", "perf_counter", "process_time", "time"):
        real = getattr(time, name)
        monkeypatch.setattr(time, name, lambda clock=real: clock() * 50)


def test_a_budget_covers_its_share_and_no_more():
    with limits.applied(Limits(solver_time=2)):
        with budget.allow(Fraction(1, 4)):
            budget.spend(UNIT // 2)
        with pytest.raises(Undecided, match="--solver-time"), budget.allow(Fraction(1, 4)):
            budget.spend(UNIT // 2 + 1)


def test_work_that_is_refused_costs_only_its_own_budget():
    with limits.applied(Limits(solver_time=1)), budget.allow(1):
        with budget.attempt(Fraction(1, 4)):
            budget.spend(100 * UNIT)
        with budget.uncounted():
            budget.spend(100 * UNIT)
        assert budget.left() == UNIT * 3 // 4


def test_a_budget_that_runs_out_ends_its_own_task_and_not_one_inside_it():
    with limits.applied(Limits()), pytest.raises(Undecided), budget.allow(Fraction(1, 10)):
        with suppress(Undecided), budget.allow(1):
            budget.spend(UNIT)
        pytest.fail("the outer task went on")


def test_a_limit_on_size_leaves_a_task_undecided():
    with limits.applied(Limits()), pytest.raises(Undecided, match="--max-rows"), budget.allow(1):
        limits.require("max_rows", 10**9, "this table")


def test_work_with_no_budget_gets_larger_ones_until_it_is_done():
    def solve():
        budget.spend(1000 * UNIT)
        return "done"

    with limits.applied(Limits()):
        assert budget.in_rounds(solve) == "done"
        with pytest.raises(Undecided), budget.allow(1):
            budget.in_rounds(solve)


def test_nothing_that_answers_reads_a_clock():
    root = Path(symprob.__file__).parent
    applications = ("apps",)  # these show progress, or end workers at the timeout
    readers, timers = set(), set()
    for path in (each for each in root.rglob("*.py") if each.relative_to(root).parts[0] not in applications):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            modules = [each.name for each in node.names] if isinstance(node, ast.Import) else []
            if {"time", "timeit"} & {*modules, getattr(node, "module", None)}:
                readers.add(path.name)
            if isinstance(node, ast.Attribute | ast.alias) and "seconds_left" in ast.unparse(node):
                timers.add(path.name)
    assert (readers, timers) == ({"budget.py"}, {"smt.py"})


@pytest.mark.parametrize("name", PROBLEMS)
def test_budgets_run_out_at_the_same_place_on_a_fast_clock(name, monkeypatch):
    amounts = [5, *(4.0**-power for power in range(1, 8))]
    expected = [answered(name, amount) for amount in amounts]
    assert PROBLEMS[name][2] in expected[0] and PROBLEMS[name][2] not in expected[-1]
    speed_up_the_clock(monkeypatch)
    assert [answered(name, amount) for amount in reversed(amounts)] == expected[::-1]


def test_the_cases_give_the_same_results_on_a_fast_clock(monkeypatch):
    cases = list(read_cases())
    cases = cases if IS_LONG else [case for case in cases if case[0].startswith(("check/", "facts/"))][::12]

    def results():
        patient = Limits(timeout=NEVER)
        streams = (Model(limits=patient).stream(Source(text, "case.prob", folder)) for _, text, folder in cases)
        return [[result.to_dict() for result in stream] for stream in streams]

    expected = results()
    speed_up_the_clock(monkeypatch)
    assert results() == expected


@pytest.mark.parametrize("name", PROBLEMS)
def test_wherever_the_time_runs_out_it_gives_a_limit_error(name, monkeypatch):
    facts, question, _ = PROBLEMS[name]
    expected, errors = answered(name), 0
    for patience in (2**power for power in count()):
        model = Model(facts, limits=Limits(timeout=NEVER))
        readings = chain(repeat(0, patience), count(2 * NEVER, 2 * NEVER))  # it stands still, and then leaps
        with monkeypatch.context() as patch:
            patch.setattr(time, "monotonic", readings.__next__)
            try:
                assert shown(model, question) == expected
                break
            except LimitError as error:
                assert "--timeout" in error.hint
                errors += 1
    assert errors >= 2


def work_of(model, question):
    with limits.applied(model.limits), budget.allow(1000):
        shown(model, question)
        return budget.spent()


def counted():
    return {name: work_of(Model(facts), question) for name, (facts, question, _) in PROBLEMS.items()}


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_question_costs_the_same_whatever_was_asked_before(name):
    facts, question, _ = PROBLEMS[name]
    model = Model(facts)
    model.ask(question)  # sorting the facts is no part of any budget, but is inside this test's
    assert len({work_of(model, question) for _ in range(3)}) == 1


def test_the_work_is_the_same_whatever_the_hash_seed():
    script = "import test_budget; print(test_budget.counted())"
    path = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    for seed in ("1", "2"):
        env = os.environ | {"PYTHONHASHSEED": seed, "PYTHONPATH": path}
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=env)
        assert done.stdout.strip() == str(counted()), done.stderr
