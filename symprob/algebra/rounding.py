"""Move a point that meets linear signs to one nearby with small denominators."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from gmpy2 import mpq

from symprob import budget
from symprob.algebra.conditions import Sign
from symprob.algebra.coordinates import holds, value_at
from symprob.algebra.polynomial import Monomial, Polynomial
from symprob.budget import Price

_RationalPoint: TypeAlias = dict[int, Any]

_DENOMINATORS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 40, 100, 200, 1000, 10**4, 10**5, 10**6, 10**9)


def rounded(signs: Sequence[Sign], centre: _RationalPoint) -> _RationalPoint:
    """The plainest point found that is strict wherever `centre` is."""
    kept = [
        Sign(each.polynomial, ">" if value_at(each.polynomial, centre) else "=") if each.link == ">=" else each
        for each in sorted(signs, key=lambda each: len(each.polynomial.terms))
    ]
    solved = _solved([each.polynomial for each in kept if each.link == "="], centre)
    bounds = {max(each.polynomial.terms): each for each in kept if len(each.polynomial.unknowns) == 1}
    best = centre
    for denominator in _DENOMINATORS:
        if denominator >= _ugliness(best):
            break
        for values in _roundings(centre, denominator):
            if _repair(values, solved, bounds) and _ugliness(values) < _ugliness(best):
                best = values if all(holds(each, values) for each in kept) else best
    return best


def _repair(values: _RationalPoint, solved: dict[Monomial, Polynomial], bounds: dict[Monomial, Sign]) -> bool:
    """Make the equations hold again. Most roundings soon push an unknown past its bound, so give up there."""
    for own, equation in reversed(solved.items()):
        values[own[0][0]] -= value_at(equation, values)
        if own in bounds and not holds(bounds[own], values):
            return False
    return True


def _ugliness(values: _RationalPoint) -> Any:
    return max((value.denominator for value in values.values()), default=1)


def _roundings(centre: _RationalPoint, denominator: int) -> Iterator[_RationalPoint]:
    """To the nearest, down, and one step up from there."""
    for lift in (mpq(1, 2), 0, 1):
        budget.spend(Price.TERM_SCAN * len(centre))
        yield {unknown: mpq((value * denominator + lift) // 1, denominator) for unknown, value in centre.items()}


def _solved(equations: Sequence[Polynomial], centre: _RationalPoint) -> dict[Monomial, Polynomial]:
    """An echelon form: each equation has coefficient 1 on its own unknown, and lacks those of the earlier ones."""
    solved: dict[Monomial, Polynomial] = {}
    for equation in equations:
        terms = dict(equation.terms)
        for own, earlier in solved.items():
            if factor := terms.get(own):
                earlier.spend_on_terms()
                for monomial, coefficient in earlier.terms.items():
                    terms[monomial] = terms.get(monomial, 0) - factor * coefficient
        terms = {monomial: coefficient for monomial, coefficient in terms.items() if coefficient}
        if terms:
            # The largest value has the most room to absorb the rounding of the others.
            own = max(filter(None, terms), key=lambda each: (abs(centre[each[0][0]]), -abs(terms[each]), each))
            solved[own] = Polynomial(terms) * (1 / terms[own])
    return solved
