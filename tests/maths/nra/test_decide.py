"""Problems with known answers."""

import math
import signal
import subprocess
import sys
from fractions import Fraction as F

import pytest
import sympy

from symprob import Limits, budget, limits
from symprob.budget import Undecided
from symprob.maths.conditions import ALWAYS, NEVER, every, has_sign, negated_condition, some
from symprob.maths.nra import smt
from symprob.maths.nra.solve import formula, image, satisfy
from symprob.maths.polynomial import Polynomial

a, b, c, d, p, q = map(Polynomial.unknown, range(100, 106))
NAMES = {104: "p", 105: "q"}
ANY_OF_THREE = 1 - (1 - a) * (1 - b) * (1 - c)


def zero(polynomial):
    return has_sign(polynomial, "=")


def box(*unknowns, link=">="):
    return every(has_sign(side, link) for each in unknowns for side in (each, 1 - each))


def P(events):
    """Over the eight cells of A, B and C. A small letter is a complement."""
    cells = (n for n in range(8) if all((n >> "abc".index(each.lower()) & 1) == each.isupper() for each in events))
    return Polynomial.sum(map(Polynomial.unknown, cells))


def independent(x, y, given=""):
    return zero(P(x + y + given) * P(given) - P(x + given) * P(y + given))


CELLS = every([zero(P("") - 1), *(has_sign(Polynomial.unknown(n), ">=") for n in range(8))])
PAIRWISE = every([CELLS, independent("A", "B"), independent("A", "C"), independent("B", "C")])
GIVEN_C = every([CELLS, independent("A", "B", "C"), independent("A", "B", "c")])
MUTUAL = zero(P("ABC") - P("A") * P("B") * P("C"))


def text(interval):
    low, high = interval.low, interval.high
    if low.value is not None and low.value == high.value:
        return str(low.value)
    return f"{'(['[low.point is not None]}{low.value}, {high.value}{')]'[high.point is not None]}"


@pytest.mark.parametrize(
    ("facts", "top", "bottom", "expected"),
    [
        ([NEVER], a, 1, ""),
        ([box(a)], a, 0, ""),
        ([zero(a * a + 1)], b, 1, ""),
        ([ALWAYS], a * b, 1, "(None, None)"),
        ([ALWAYS], 1, a * a + 1, "(0, 1]"),
        ([ALWAYS], a * a + 1, a, "(None, -2] or [2, None)"),
        ([ALWAYS], a * a - 1, a - 1, "(None, 2) or (2, None)"),
        ([ALWAYS], (a * b - 1) ** 2 + a * a, 1, "(0, None)"),
        ([box(a)], a * (1 - a), 1, "[0, 1/4]"),
        ([box(a, link=">")], a * a + (1 - a) ** 2, 1, "[1/2, 1)"),
        ([box(a)], a - a**3, 1, "[0, 2*sqrt(3)/9]"),
        ([box(a), has_sign(a * (1 - a) * 16 - 3, "!=")], a, 1, "[0, 1/4) or (1/4, 3/4) or (3/4, 1]"),
        ([box(a), zero((1 - a) ** 3 * 2 - 1)], a, 1, "1 - 2**(2/3)/2"),
        ([zero(a**5 - a - 1)], a, 1, "CRootOf(x**5 - x - 1, 0)"),
        ([zero(a * a - 2), zero(b * b - 3), zero(c - a * b), has_sign(c, ">")], c * a * b, 1, "6"),
        ([zero(a * b - 1)], a, 1, "(None, 0) or (0, None)"),
        ([zero(a * a + b * b - 1)], a + b, 1, "[-sqrt(2), sqrt(2)]"),
        ([box(a), zero(b * b - a * (1 - a)), has_sign(b, ">=")], b, 1, "[0, 1/2]"),
        ([box(a), some([zero(b - 2), zero(b - a * a)])], b, 1, "[0, 1] or 2"),
        ([box(a, b)], a * b, a * b + (1 - a) * F(1, 2), "[0, 1]"),
        ([box(a, b, link=">")], a * b, a * b + (1 - a) * F(1, 2), "(0, 1)"),
        ([box(a, b)], 1, a * b, "[1, None)"),
        ([box(a, b)], 1, a * b * 2 - 1, "(None, -1] or [1, None)"),
        ([box(a, b, c), zero(a + b + c - 1)], ANY_OF_THREE, 1, "[19/27, 1]"),
        ([box(a, b, c), zero(a * b * c * 8 - 1)], ANY_OF_THREE, 1, "[7/8, 1]"),
        ([box(a, b, c, d), zero(a + b + c + d - 1)], a * a + b * b + c * c + d * d, 1, "[1/4, 1]"),
        ([CELLS], P("AB") - P("A") * P("B"), 1, "[-1/4, 1/4]"),
        ([CELLS, independent("A", "B"), zero(P("AB") * 6 - 1), zero(P("ab") * 3 - 1)], P("A"), 1, "1/3 or 1/2"),
        ([CELLS, independent("A", "B"), zero(P("A") - P("B")), zero(P("ab") * 2 - 1)], P("A"), 1, "1 - sqrt(2)/2"),
        ([PAIRWISE, *(zero(P(each) * 2 - 1) for each in "ABC")], P("ABC"), 1, "[0, 1/4]"),
        ([PAIRWISE, zero(P("A") - P("B")), zero(P("A") - P("C")), zero(P("ABC"))], P("A"), 1, "[0, 1/2]"),
    ],
)
def test_images(facts, top, bottom, expected):
    found = image(every(facts), Polynomial.of(top), Polynomial.of(bottom))
    assert " or ".join(map(text, found)) == expected


@pytest.mark.parametrize(
    "facts",
    [
        [NEVER],
        [has_sign(-a * a - b * b, ">")],
        [box(a, b), zero(a * b - 2)],
        [zero(a * a - 2), zero(a**3 - 3)],
        [CELLS, has_sign(P("AB") * P("B") - P("AB"), ">")],
        [CELLS, independent("A", "B"), negated_condition(independent("a", "b"))],
        [GIVEN_C, independent("A", "C"), some(negated_condition(independent("A", y + z)) for y in "Bb" for z in "Cc")],
        [
            GIVEN_C,
            independent("A", "B"),
            negated_condition(independent("A", "C")),
            negated_condition(independent("B", "C")),
        ],
    ],
)
def test_impossible(facts):
    assert satisfy(every(facts)) is None


@pytest.mark.parametrize(
    "facts",
    [
        [CELLS, negated_condition(independent("A", "B"))],
        [PAIRWISE, negated_condition(MUTUAL)],
        [GIVEN_C, negated_condition(independent("A", "B"))],
    ],
)
def test_a_plain_counterexample_has_small_positive_fractions(facts):
    point = satisfy(every(facts), plain=True)
    assert sorted(point) == list(range(8))
    assert all(value > 0 and value.denominator <= 1000 for value in point.values())


def test_a_point_may_be_irrational():
    point = satisfy(every([zero(a * a + b * b - 1), zero(a * a - b * b), has_sign(a, ">"), has_sign(-b, ">")]))
    assert point == {100: sympy.sqrt(2) / 2, 101: -sympy.sqrt(2) / 2}


@pytest.mark.parametrize(
    ("facts", "top", "bottom", "expected"),
    [
        ([box(p)], p * 16, p * 15 + 1, "16*p/(15*p + 1)"),
        ([box(p)], p * p - 1, p - 1, "p + 1"),
        ([box(p, a)], p * a, a * (p + 1), "p/(p + 1)"),
        ([box(p, a)], p * a, 1, None),
        ([zero(p * 3 - 1), box(q)], p * q, 1, "q/3"),
        ([zero(p * p - 2), has_sign(p, ">")], p * q, 1, "sqrt(2)*q"),
        ([zero(p + q - 1)], q, 1, "1 - p"),
        ([zero(p * p - q)], q, 1, "p**2"),
        ([zero(p * (p - 1))], p * q, 1, None),
        ([zero(a * p - 1)], a, 1, "1/p"),
        ([zero(a * p - q)], a, 1, None),
        ([zero(a * p - q), has_sign(p, "!=")], a, 1, "q/p"),
        ([zero(a * a - q)], a, 1, None),
        ([zero(a * a - q), has_sign(-a, ">=")], a, 1, "-sqrt(q)"),
        ([some([zero(a - p), zero(a + p)])], a, 1, None),
        ([some([zero(a - p), zero(a + p)])], a * a, 1, "p**2"),
        ([CELLS, independent("A", "B"), zero(P("A") - P("B")), zero(P("AB") - q)], P("A"), 1, "sqrt(q)"),
        ([CELLS, independent("A", "B"), zero(P("A") - p), zero(P("B") - q)], 1 - P("ab"), 1, "p + q - p*q"),
        ([box(p)], 1 - (1 - p) ** 200, 1, "1 - (1 - p)**200"),
    ],
)
def test_formulas(facts, top, bottom, expected):
    found = formula(every(facts), Polynomial.of(top), Polynomial.of(bottom), NAMES)
    assert found is None if expected is None else sympy.cancel(found - sympy.sympify(expected)) == 0


def test_no_budget_is_undecided():
    with limits.applied(Limits(solver_time=0)), pytest.raises(Undecided), budget.allow(1):
        satisfy(zero(a * a - 2))


def _too_hard():
    unknowns = [Polynomial.unknown(n) for n in range(12)]
    return every(
        zero(
            Polynomial.sum(x ** (2 + (i + j) % 3) * (i * j + 1) for j, x in enumerate(unknowns))
            - math.prod(unknowns)
            - i
        )
        for i in range(1, 12)
    )


def test_a_hard_problem_is_undecided():
    with limits.applied(Limits(solver_time=0.5)), pytest.raises(Undecided), budget.allow(1):
        satisfy(_too_hard())


def test_ctrl_c_is_heard_while_z3_works(monkeypatch):
    import z3

    def check(_):
        signal.raise_signal(signal.SIGINT)
        return z3.unknown

    monkeypatch.setattr(z3.Solver, "check", check)
    with pytest.raises(KeyboardInterrupt):
        smt.solve(zero(a * a - 2))


def test_what_becomes_linear_imports_no_solver():
    script = """
import sys
from symprob.maths.nra.solve import Polynomial, every, image, satisfy, has_sign
a, b, both = map(Polynomial.unknown, range(3))
facts = every([has_sign(a * 2 - 1, "="), has_sign(both - a * b, "="), has_sign(b, ">="), has_sign(1 - b, ">=")])
assert satisfy(facts, plain=True) and image(facts, both, a + b)
assert not {"z3", "sympy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
