"""Exact answers about linear signs: a point that meets them, the values of a ratio, and the equations they imply.

Every point is checked against the signs, and every "there is none" against a dual certificate.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from fractions import Fraction
from itertools import pairwise

from symprob import budget
from symprob.budget import Price
from symprob.maths.algebraic import RationalPoint
from symprob.maths.bignum import Rational, as_fraction
from symprob.maths.conditions import End, Interval, Sign
from symprob.maths.lp.polyhedron import Polyhedron, linear_value, meets
from symprob.maths.lp.simplex import Vector, dot, integer, verify
from symprob.maths.numbers import Exact
from symprob.maths.polynomial import Monomial, Polynomial

_DENOMINATORS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 40, 100, 200, 1000, 10**4, 10**5, 10**6, 10**9)

_ZERO = Fraction(0)
# Facts are checked just before a question about them, which can then start from the vertex that the check found.
# It is kept only as it was built, and is paid for again, so that finding it here changes no point and no count.
_latest: ContextVar[Polyhedron | None] = ContextVar("latest_polyhedron", default=None)


def satisfy(signs: Sequence[Sign], plain: bool = False) -> dict[int, Fraction] | None:
    """A point that meets the signs. A `plain` one meets each `>=` strictly if it can, and has small denominators."""
    region = Polyhedron(signs)
    vector = region.centre() if plain else region.member(region.whole)
    if vector is None:
        return None
    values = region.values(vector)
    _latest.set(None if plain or region.holes else region)  # avoiding a hole moves the basis
    return _point(_rounded(signs, values) if plain else values)


def implied_equalities(signs: Sequence[Sign]) -> list[Polynomial]:
    """The polynomials of the `>=` signs that are 0 at every point."""
    region = Polyhedron(signs)
    centre = region.centre()
    weak = [each.polynomial for each in signs if each.link == ">="]
    if centre is None:
        return weak
    values = region.values(centre)
    return [each for each in weak if not linear_value(each, values)]


def image(signs: Sequence[Sign], numerator: Polynomial, denominator: Polynomial) -> list[Interval]:
    """The values of the ratio wherever the signs hold and it is defined: ascending, and with gaps between them."""
    region = _region(signs, (numerator, denominator))
    if not region.simplex.is_feasible:
        return []
    (below,) = region.forms(denominator)
    if region.simplex.positive(-below, region.whole) is None:
        return _Ratio(region, numerator, denominator).intervals()
    if region.simplex.positive(below, region.whole) is None:
        return _Ratio(region, -numerator, -denominator).intervals()
    halves = ((numerator, denominator), (-numerator, -denominator))
    ratios = (_Ratio(Polyhedron([*signs, Sign(half[1], ">")], half), *half) for half in halves)
    return _merged([each for ratio in ratios for each in ratio.intervals()])


def _region(signs: Sequence[Sign], others: Sequence[Polynomial]) -> Polyhedron:
    latest = _latest.get()
    _latest.set(None)  # work that is cut short leaves a basis in no known state
    if not (latest and latest.serves(signs, others)):
        return Polyhedron(signs, others)
    budget.spend(latest.cost)
    return latest


class _Ratio:
    """A ratio whose denominator is nowhere negative. Its values are an interval, less single values cut by `!=`."""

    def __init__(self, region: Polyhedron, numerator: Polynomial, denominator: Polynomial) -> None:
        self._region, self._polynomials = region, (numerator, denominator)
        self._above, self._below = region.forms(numerator, denominator)

    def intervals(self) -> list[Interval]:
        inside = self._region.member(self._region.whole, [self._below])
        if inside is None:
            return []
        low, high = self._end(inside, -1), self._end(inside, 1)
        cuts = {self._cut(inside, hole) for hole in self._region.holes}
        ends = [low, *(End(cut, None) for cut in sorted(cut for cut in cuts if cut is not None)), high]
        return [Interval(*pair) for pair in pairwise(ends)]

    def _at(self, vector: Vector) -> Rational:
        return Rational(dot(self._above, vector), dot(self._below, vector))

    def _excess(self, value: Rational) -> Vector:
        """A form that has the sign of the ratio less `value`."""
        excess: Vector = self._above * integer(value.denominator) - self._below * integer(value.numerator)
        return excess

    def _end(self, inside: Vector, direction: int) -> End:
        """Dinkelbach's method: ask for a vertex or ray that beats the best value so far, until there is none."""
        region = self._region
        better: Vector | None = inside
        while better is not None:
            if not dot(self._below, better):
                return End(None, None)
            value = self._at(better)
            better, face = region.simplex.maximize(self._excess(value) * direction, region.whole)
        vector = region.member(face, [self._below])
        if vector is None:
            return End(as_fraction(value), None)
        values = region.values(vector)
        above, below = (linear_value(each, values) for each in self._polynomials)
        verify(below and above == value * below, "a point misses the end that it should attain")
        return End(as_fraction(value), _point(values))

    def _cut(self, inside: Vector, hole: Vector) -> Fraction | None:
        """The value between the ends that `hole` removes: one is lost just if the hole is a multiple of its excess."""
        region, here = self._region, dot(hole, inside)
        across = region.simplex.positive(-hole if here > 0 else hole, region.whole)
        if across is None:
            return None
        value = self._at(inside * abs(dot(hole, across)) + across * abs(here))
        excess = self._excess(value)
        there = dot(excess, inside)
        return (
            as_fraction(value) if there and region.nonzero(hole * there - excess * here, region.whole) is None else None
        )


def _merged(intervals: list[Interval]) -> list[Interval]:
    merged: list[Interval] = []
    for each in sorted(intervals, key=lambda each: _place(each.low, -1)):
        if merged and _reaches(merged[-1].high, each.low):
            merged[-1] = Interval(merged[-1].low, max(merged[-1].high, each.high, key=lambda end: _place(end, 1)))
        else:
            merged.append(each)
    return merged


def _place(end: End, side: int) -> tuple[int, Exact | int, int]:
    """Where a low (-1) or high (1) end lies: an open one is just inside its value."""
    return (side, 0, 0) if end.value is None else (0, end.value, -side if end.point is None else 0)


def _reaches(high: End, low: End) -> bool:
    if high.value is not None and high.value == low.value:
        return high.point is not None or low.point is not None
    return _place(high, 1) > _place(low, -1)


def _point(values: Mapping[int, Rational]) -> dict[int, Fraction]:
    return {unknown: as_fraction(value) if value else _ZERO for unknown, value in values.items()}


def _rounded(signs: Sequence[Sign], centre: RationalPoint) -> RationalPoint:
    """A point near `centre` that meets the signs, has small denominators, and is strict wherever `centre` is."""
    kept = [
        Sign(each.polynomial, ">" if linear_value(each.polynomial, centre) else "=") if each.link == ">=" else each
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
                best = values if all(meets(each, values) for each in kept) else best
    return best


def _repair(values: RationalPoint, solved: dict[Monomial, Polynomial], bounds: dict[Monomial, Sign]) -> bool:
    """Make the equations hold again. Most roundings soon push an unknown past its bound, so give up there."""
    for own, equation in reversed(solved.items()):
        values[own[0][0]] -= linear_value(equation, values)
        if own in bounds and not meets(bounds[own], values):
            return False
    return True


def _ugliness(values: RationalPoint) -> int:
    return max((value.denominator for value in values.values()), default=1)


def _roundings(centre: RationalPoint, denominator: int) -> Iterator[RationalPoint]:
    """To the nearest, down, and one step up from there."""
    for lift in (Rational(1, 2), 0, 1):
        budget.spend(Price.TERM_SCAN * len(centre))
        yield {unknown: Rational((value * denominator + lift) // 1, denominator) for unknown, value in centre.items()}


def _solved(equations: Sequence[Polynomial], centre: RationalPoint) -> dict[Monomial, Polynomial]:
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
