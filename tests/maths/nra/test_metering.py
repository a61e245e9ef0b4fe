"""The work of SymPy and Z3 is counted, the same each time, and stops where the budget does."""

import gc
import sys
import threading
from fractions import Fraction

import pytest
import z3
from sympy.core.cache import clear_cache
from sympy.core.random import rng

from symprob import LimitError, Limits, Model, budget, limits
from symprob.budget import Undecided
from symprob.maths import algebraic, rings
from symprob.maths.conditions import every, has_sign
from symprob.maths.nra import smt
from symprob.maths.nra.sat import pinned
from symprob.maths.polynomial import Polynomial
from symprob.maths.rings import metered

x, y, z = map(Polynomial.unknown, range(3))
PRODUCT = (x * y - z * z + 3) * (x**3 + y * z * 2 - 1) * (x + y + z)
NO_POINT = every([has_sign(1 - x * x - y * y - z * z, ">"), has_sign(x * y * z - 1, ">")])


def counted(work):
    with limits.applied(Limits()), budget.allow(1):
        return work(), budget.spent()


def test_factoring_costs_the_same_whatever_sympy_s_cache_and_generator_hold():
    found = []
    for seed in range(3):
        rng.seed(seed)
        state = rng.getstate()
        found.append(counted(lambda: rings.irreducible_factors(PRODUCT)))
        assert rng.getstate() == state
        clear_cache()
    assert len(found[0][0]) == 3 and found[0] == found[1] == found[2]


def test_the_budget_runs_out_inside_sympy_and_a_debugger_keeps_its_hook():
    def hook(*_):
        return None

    half, before = counted(lambda: rings.irreducible_factors(PRODUCT))[1] / 2 / budget.UNIT, sys.gettrace()
    sys.settrace(hook)
    try:
        with limits.applied(Limits(solver_time=half)), pytest.raises(Undecided), budget.allow(1):
            rings.irreducible_factors(PRODUCT)
        assert sys.gettrace() is hook
    finally:
        sys.settrace(before)


def test_a_finaliser_costs_nothing():
    finalised = []

    class Litter:
        def __del__(self):
            finalised.append(True)

    with limits.applied(Limits()), budget.allow(1), metered():
        before = budget.spent()
        Litter()
        gc.collect()
        assert finalised and budget.spent() == before


def test_z3_costs_the_same_with_no_thread(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    expected = counted(lambda: smt.solve(NO_POINT))
    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert expected[0] is None and counted(lambda: smt.solve(NO_POINT)) == expected


def test_a_run_of_z3_that_outgrows_its_room_stops_without_being_watched(monkeypatch):
    monkeypatch.setattr(z3, "Z3_get_estimated_alloc_size", lambda: 0)  # so it gets less than a context needs
    with pytest.raises(Undecided):
        counted(lambda: smt.solve(NO_POINT, turns=1))


def test_a_blow_up_in_z3_does_not_hide_the_answer():
    """In Z3 5, the first hundred thousand steps on one part of this take minutes."""
    model = Model("event A, B, C, D; A ⊥ B | C; A ⊥ C | D; A ⊥ D | B")
    assert model.ask("A ⊥ B?").verdict == "depends"


def test_a_lack_of_memory_in_z3_is_an_error(monkeypatch):
    def fail(_):
        raise z3.Z3Exception("out of memory")

    monkeypatch.setattr(z3.Solver, "check", fail)
    with pytest.raises(LimitError, match="memory"):
        counted(lambda: smt.solve(NO_POINT))


def test_z3_is_given_a_root_by_short_numbers_however_far_it_has_been_narrowed():
    _, root = algebraic.roots(x * x - 2)
    expected = pinned(root, 0)
    for _ in range(1000):
        root.halve()
    assert pinned(root, 0) == expected and smt.solve(expected[1]) == {0: root}


def test_long_numbers_are_paid_for_before_z3_sees_them(monkeypatch):
    """Z3 can take minutes on numbers of this length, and count few steps. A covering can double them each turn."""
    slope = Fraction(10**10_000 + 7, 3**20_950)
    condition = every(
        [has_sign(x, ">"), has_sign(1 - x * y * 3, ">"), has_sign(x * x + x * y * slope - slope / 3, ">")]
    )
    monkeypatch.setattr(z3.Solver, "check", lambda _: pytest.fail("Z3 was asked"))
    with pytest.raises(Undecided, match="budget"):
        counted(lambda: smt.solve(condition))
