"""Cheap searches for a rational point. Finding none proves nothing."""

from collections import Counter
from random import Random
from typing import Any

from gmpy2 import mpq

from symprob import budget
from symprob.algebra import line, linear, reals
from symprob.algebra.conditions import NEVER, Condition, Some, signs
from symprob.algebra.line import RealInterval
from symprob.algebra.operations import ONE, at, nonlinear_unknowns
from symprob.algebra.polynomial import Polynomial
from symprob.algebra.presolve import equations, presolved
from symprob.algebra.problems import RatioProblem, holds, is_linear, linear_point, linear_signs, unknowns_of
from symprob.algebra.reals import RealPoint
from symprob.budget import Price

_GRIDS = (4, 4, 8, 8, 10, 20, 20, 40, 40, 100, 100, 1000, 1000)
_PLAIN_GRIDS = (8, 10, 16, 20)
_MOST_UNKNOWNS_TO_WALK = 300


def _inside(low: Any, high: Any, random: Random, fineness: int) -> Any:
    """A plain number from one of `fineness` equal parts of an interval."""
    low = low if low is not None else -3 if high is None else high - 4
    step = ((low + 6 if high is None else high) - low) / mpq(fineness)
    start = low + step * random.randrange(fineness)
    return reals.between(start, start + step) if step else start


def _marks(low: Any, high: Any, grid: int) -> range:
    """The multiples of `1 / grid` strictly inside an interval, by their numerators."""
    return range(int(low * grid // 1) + 1, -int(-high * grid // 1))


def walk(condition: Condition, start: RealPoint) -> RealPoint | None:
    """Wander along the axes inside the linear parts, which `start` satisfies, until the other parts hold too."""
    values = {unknown: start.get(unknown, mpq(0)) for unknown in sorted(unknowns_of(condition))}
    if holds(condition, values):
        return values
    if len(values) > _MOST_UNKNOWNS_TO_WALK:
        return None
    rows = [each for each in linear_signs(condition) if each.link != "!="]
    values |= linear_point(rows, plain=True) or {}
    slacks = [at(row.polynomial, values).constant for row in rows]
    slopes = {u: [(i, s) for i, row in enumerate(rows) if (s := row.polynomial.terms.get(((u, 1),)))] for u in values}
    random = Random(0)
    for grid in _GRIDS:
        if holds(condition, values):
            return values
        for unknown, old in values.items():
            budget.spend(Price.SIGN * len(slopes[unknown]))
            low = max((old - slacks[i] / slope for i, slope in slopes[unknown] if slope > 0), default=old - 3)
            high = min((old - slacks[i] / slope for i, slope in slopes[unknown] if slope < 0), default=old + 3)
            # A long step up would leave no room for the unknowns that share a sum with this one.
            high = min(high, 2 * old - low + mpq(1, grid))
            if marks := _marks(low, high, grid):
                values[unknown] = mpq(random.randrange(marks.start, marks.stop), grid)
            for i, slope in slopes[unknown]:
                slacks[i] += slope * (values[unknown] - old)
    return None


def dive(problem: RatioProblem, seed: int, plain: bool = False) -> RealPoint | None:
    """Fix one unknown after another, until what is left is linear or has one unknown."""
    random = Random(seed)
    while (problem := presolved(problem)).condition != NEVER:
        unknowns = unknowns_of(problem.condition)
        if is_linear(problem.condition) or len(unknowns) == 1:
            is_flat = is_linear(problem.condition)
            values = linear_point(problem.signs, plain) if is_flat else line.solve(problem.condition, min(unknowns))
            return None if values is None else problem.restored(values)
        if choice := next((each for each in problem.parts if isinstance(each, Some)), None):
            problem = problem.choosing(choice, random.choice(choice.parts))
            continue
        unknown = busiest(equations(problem) or [each.polynomial for each in signs(problem.condition)], random)
        spans = linear.image(linear_signs(problem.condition), Polynomial.unknown(unknown), ONE)
        if not spans:
            break
        span = RealInterval.of(random.choice(spans))
        value = _inside(span.low, span.high, random, 1 + seed)
        if plain and span.low is not None and span.high is not None:
            # Marks of one grid keep the denominators alike, and low ones leave room for the other unknowns.
            grid = _PLAIN_GRIDS[seed % len(_PLAIN_GRIDS)]
            marks = _marks(span.low, span.high, grid)[:3]
            value = mpq(random.choice(marks), grid) if marks else value
        problem = problem.solving(unknown, (Polynomial.of(value), ONE))
    return None


def busiest(polynomials: list[Polynomial], random: Random) -> int:
    """An unknown that is in many products. Some polynomial has a product."""
    uses = Counter(unknown for each in polynomials for unknown in nonlinear_unknowns(each))
    return max(sorted(uses), key=lambda unknown: uses[unknown] * random.randint(2, 6))
