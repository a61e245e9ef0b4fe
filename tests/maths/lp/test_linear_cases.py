"""Linear programs with known answers: each shape of image, large sizes, and faults that the checks must catch."""

from fractions import Fraction

import numpy as np
import pytest

from symprob import limits
from symprob.errors import LimitError
from symprob.maths.conditions import Sign
from symprob.maths.lp.linear import image, implied_equalities, satisfy
from symprob.maths.lp.simplex import Basis
from symprob.maths.polynomial import Polynomial

x, y, z, w = map(Polynomial.unknown, range(4))
ONE = Polynomial.of(1)


def signs(weak=(), strict=(), zero=(), nonzero=()):
    kinds = {">=": weak, ">": strict, "=": zero, "!=": nonzero}
    return [Sign(Polynomial.of(each), link) for link, kind in kinds.items() for each in kind]


def shown(intervals):
    return " ".join(
        f"{'[('[each.low.point is None]}{each.low.value}, {each.high.value}{'])'[each.high.point is None]}"
        for each in intervals
    )


def joint(events):
    """Every cell's sign, and a function for the probability that some events all happen."""

    def chance(*happen):
        return Polynomial.sum(Polynomial.unknown(c) for c in range(2**events) if all(c >> e & 1 for e in happen))

    return signs(map(Polynomial.unknown, range(2**events)), zero=[chance() - 1]), chance


@pytest.mark.parametrize(
    ("given", "above", "below", "expected"),
    [
        ([], ONE, ONE * 2, "[1/2, 1/2]"),
        ([], x, ONE, "(None, None)"),
        ([], x, ONE * 0, ""),
        ([], ONE, x, "(None, 0) (0, None)"),
        ([], x, y, "(None, None)"),
        ([], x * 3, x, "[3, 3]"),
        (signs([-1]), x, ONE, ""),
        (signs([x], [-x]), x, ONE, ""),
        (signs(zero=[x - y], nonzero=[y - x]), x, ONE, ""),
        (signs([x]), x, x + 1, "[0, 1)"),
        (signs([x]), x, -x - 1, "(-1, 0]"),
        (signs([x + 1, 2 - x]), ONE, x, "(None, -1] [1/2, None)"),
        (signs([x, 1 - x], nonzero=[x, x * 2 - 1]), x, ONE, "(0, 1/2) (1/2, 1]"),
        (signs([x, y - x], nonzero=[x * 3 - y]), x, y, "[0, 1/3) (1/3, 1]"),
        (signs([x, y - x], nonzero=[x * 3 - 1]), x, y, "[0, 1]"),
        (signs(nonzero=[x - y]), x, y, "(None, 1) (1, None)"),
        (signs([x]), x, y, "(None, None)"),
        (signs(strict=[x]), x, y, "(None, 0) (0, None)"),
    ],
)
def test_shapes(given, above, below, expected):
    assert shown(image(given, above, below)) == expected


@pytest.mark.parametrize("slip", [Fraction(1, 100), Fraction(10**300, 10**302 + 7)])
def test_a_chain_of_conditionals_loses_its_slip_at_each_link(slip):
    given, chance = joint(8)
    given += signs(zero=[chance(e) - Fraction(1, 2) for e in range(8)])
    given += signs(strict=map(chance, range(7)), zero=[chance(e, e + 1) - chance(e) * (1 - slip) for e in range(7)])
    assert shown(image(given, chance(0, 7), chance(7))) == f"[{1 - 7 * slip}, 1]"


def test_many_rows_over_few_columns():
    tangents = signs(y - x * (2 * at) + at * at for at in range(-150, 150))
    assert shown(image([*tangents, *signs([100 - y])], x - 1, ONE)) == "[-11, 9]"


def test_many_implied_zeros():
    given, chance = joint(8)
    given += signs([chance(0, 1) - chance(0)])
    zeros = [Polynomial.unknown(cell) for cell in range(1, 256, 4)]
    assert implied_equalities(given) == [*zeros, given[-1].polynomial]


def test_a_plain_point_is_round():
    given, chance = joint(2)
    assert set(satisfy(given, plain=True).values()) == {Fraction(1, 4)}
    point = satisfy([*given, *signs(strict=[chance(0) - Fraction(617, 1000)])], plain=True)
    assert all(value > 0 and value.denominator <= 12 for value in point.values())


@pytest.mark.parametrize("nudged", [True, False])
def test_beales_example_does_not_cycle(nudged, monkeypatch):
    if not nudged:
        monkeypatch.setattr(Basis, "_nudge", lambda basis: None)
    given = signs([x, y, z, w, 1 - z, y * 32 + z * 4 - x - w * 36, y * 24 + z - x - w * 6])
    assert image(given, x * 3 - y * 80 + z * 2 - w * 24, ONE * 4)[0].high.value == Fraction(5, 4)


@pytest.mark.parametrize("ask", [satisfy, implied_equalities, lambda given: image(given, x, y)])
@pytest.mark.parametrize("part", ["duals", "values"])
def test_a_fault_raises(ask, part, monkeypatch):
    monkeypatch.setattr(Basis, part, property(lambda basis: np.zeros(len(basis.columns), object)))
    with pytest.raises(AssertionError, match="linear programming"):
        ask(signs([x, y], zero=[x + y - 1]))


def test_the_clock_stops_it():
    with pytest.raises(LimitError), limits.applied(limits.Limits(timeout=-1)):
        satisfy(signs([x, y], zero=[x + y - 1]))


def test_a_product_is_refused():
    with pytest.raises(AssertionError, match="not linear"):
        satisfy(signs([x * y]))
