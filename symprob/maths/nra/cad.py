"""The values of a ratio where no special method applies: by projection, or by covering."""

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, count
from random import Random

from symprob import budget
from symprob.budget import Turn, Undecided
from symprob.maths import algebraic
from symprob.maths.algebraic import Real, RealPoint, Root
from symprob.maths.conditions import Sign, every, negated, sign, signs
from symprob.maths.nra import intervals
from symprob.maths.nra.intervals import RealInterval
from symprob.maths.nra.presolve import presolved
from symprob.maths.nra.sat import attaining, busiest, inside, solve, spare
from symprob.maths.nra.systems import RatioProblem, linear_point, linear_signs, unknowns_of
from symprob.maths.polynomial import ONE, Polynomial, coefficients, degree_in, derivative

_MOST_POLYNOMIALS = 150

_CLIMBS = 3
_MOST_BITS = 64


def _basis(polynomials: Iterable[Polynomial]) -> list[Polynomial]:
    from symprob.maths import rings

    return list(
        dict.fromkeys(factor for each in dict.fromkeys(polynomials) for factor, _ in rings.irreducible_factors(each))
    )


def _project(basis: list[Polynomial], unknown: int) -> list[Polynomial]:
    from symprob.maths import rings

    involved = [each for each in basis if unknown in each.unknowns]
    if len(involved) > _MOST_POLYNOMIALS:
        raise Undecided("the polynomials are too large")
    found = [rings.resultant(a, b, unknown) for a, b in combinations(involved, 2)]
    for each in involved:
        parts = coefficients(each, unknown)
        found += [parts[-1], next(part for part in parts if part)]
        if len(parts) > 2:
            found.append(rings.resultant(each, derivative(each, unknown), unknown))
    return list(dict.fromkeys([*(each for each in basis if each not in involved), *_basis(found)]))


def _cost(basis: list[Polynomial], unknown: int) -> tuple[int, ...]:
    degrees = [degree_in(each, unknown) for each in basis]
    return max(degrees), sum(degrees), unknown


def _critical_values(problem: RatioProblem) -> list[Real]:
    top, bottom = problem.ratio
    level = spare(problem)
    basis = _basis([Polynomial.unknown(level) * bottom - top, *(each.polynomial for each in signs(problem.condition))])
    while unknowns := {unknown for each in basis for unknown in each.unknowns} - {level}:
        basis = _project(basis, min(unknowns, key=lambda unknown: _cost(basis, unknown)))
    return intervals.cuts(basis)


def image_by_projection(problem: RatioProblem) -> list[RealInterval]:
    """The values of the ratio by Lazard's projection, which is complete but quick only for a few unknowns.

    Between two neighbouring roots of the projection, either every value is taken or none is.
    """
    points = _critical_values(problem)
    taken = [attaining(problem, algebraic.between(*gap)) is not None for gap in intervals.gaps(points)]
    spans = [RealInterval(*gap) for gap, is_taken in zip(intervals.gaps(points), taken, strict=True) if is_taken]
    for place, point in enumerate(points):
        if not (taken[place] or taken[place + 1]) and _is_clear(problem, points, place):
            continue
        if (values := attaining(problem, point)) is not None:
            spans.append(RealInterval(point, point, values, values))
    return intervals.union(spans)


def _is_clear(problem: RatioProblem, points: list[Real], place: int) -> bool:
    """Rule out an irrational value by a rational interval around it, which is far cheaper."""
    point = points[place]
    return (
        isinstance(point, algebraic.Root) and inside(problem, RealInterval(point.low, point.high), (True, True)) is None
    )


class _Search:
    """The values that are known to be `taken`, and those known to be `empty`.

    In `empty` and in a gap, a closed end is marked by an empty point.
    """

    def __init__(self, problem: RatioProblem, easy_image: Callable[[RatioProblem], list[RealInterval]]) -> None:
        self.problem, self.easy_image = problem, easy_image
        self.is_connected = _is_connected(problem)
        self.taken: list[RealInterval] = []
        self.empty: list[RealInterval] = []
        self.random = Random(0)

    def gaps(self) -> list[RealInterval]:
        return list(_complement(intervals.union(self.taken + self.empty)))

    def take(self, spans: list[RealInterval]) -> None:
        self.taken = (
            [intervals.convex_hull(self.taken + spans)] if self.is_connected else intervals.union(self.taken + spans)
        )

    def probe(self, span: RealInterval) -> None:
        values = inside(self.problem, span, (span.at_low is not None, span.at_high is not None))
        if values is None:
            self.empty.append(span)
        else:
            self.grow(values)

    def grow(self, values: RealPoint) -> None:
        value = algebraic.ratio_at(*self.problem.ratio, values)
        start = RealInterval(value, value, values, values)
        self.take([start])
        for side in ("at_low", "at_high"):
            best = start
            for _ in range(_CLIMBS * len(values)):
                if (through := getattr(best, side)) is None or (cut := self.slice(through)) is None:
                    break
                spans = self.easy_image(cut)
                self.take(spans)
                best = intervals.convex_hull([*spans, best])

    def slice(self, values: RealPoint) -> RatioProblem | None:
        cut = self.problem
        while len(cut.asked | unknowns_of(cut.condition)) > 1:
            polynomials = [*cut.ratio, *(each.polynomial for each in signs(cut.condition))]
            if all(each.degree <= 1 for each in polynomials):
                break
            unknown = busiest(polynomials, self.random)
            value = values.get(unknown, 0)
            if isinstance(value, Root) or value.denominator.bit_length() > _MOST_BITS:
                return None
            cut = presolved(cut.solving(unknown, (Polynomial.of(value), ONE)))
        return cut

    def halve(self, gap: RealInterval, turn: int) -> None:
        """Probe the part of a gap that is far from the values taken. A bound is most often a plain number."""
        middle = algebraic.between(gap.low, gap.high)
        if turn % 2 and gap.low is not None and gap.high is not None:
            low, high = algebraic.bounds(gap.low)[1], algebraic.bounds(gap.high)[0]
            middle = algebraic.between((2 * low + high) / 3, (low + 2 * high) / 3)
        if any(gap.low is not None and span.high == gap.low for span in self.taken):
            self.probe(RealInterval(middle, gap.high, {}, gap.at_high))
        else:
            self.probe(RealInterval(gap.low, middle, gap.at_low, {}))

    def fill(self, gap: RealInterval) -> None:
        """Try to prove that every value inside the gap is taken."""
        from symprob.maths.nra import smt

        low = None if gap.low is None else algebraic.bounds(gap.low)[0]
        high = None if gap.high is None else algebraic.bounds(gap.high)[1]
        level = spare(self.problem)
        x, (top, bottom) = Polynomial.unknown(level), self.problem.ratio
        where = every(sign((x - end) * side, ">") for end, side in [(low, 1), (high, -1)] if end is not None)
        with budget.attempt(Turn.FILLING_A_GAP):
            if smt.always_solvable(every([self.problem.condition, sign(x * bottom - top, "=")]), level, where):
                self.take([RealInterval(low, high)])


def image_by_covering(
    problem: RatioProblem, easy_image: Callable[[RatioProblem], list[RealInterval]]
) -> list[RealInterval]:
    """The values of the ratio, from both sides: slices show which are taken, and the solver that no others are.

    A slice fixes unknowns until the rest is linear or has one unknown, so `easy_image` knows its values exactly. The
    condition has no choices. This ends only when it succeeds or its budget runs out.
    """
    search = _Search(problem, easy_image)
    if spans := easy_image(_diagonal(problem)):
        search.take(spans)
    for turn in count():
        if not search.gaps():
            break
        for gap in search.gaps():
            search.probe(gap)
        for gap in search.gaps() if turn else ():
            if not gap.is_point:
                search.halve(gap, turn)
        for gap in search.gaps() if turn % 4 == 3 else ():
            if not gap.is_point:
                search.fill(gap)
    return search.taken


def _diagonal(problem: RatioProblem) -> RatioProblem:
    """The slice where all unknowns are equal, which holds the extremes of many symmetric problems."""
    first, *others = sorted(problem.asked | unknowns_of(problem.condition))
    for unknown in others:
        problem = problem.solving(unknown, (Polynomial.unknown(first), ONE))
    return problem


def _complement(spans: list[RealInterval]) -> Iterator[RealInterval]:
    low: Real | None = None
    at_low: RealPoint | None = None
    for span in spans:
        if span.low is not None:
            yield RealInterval(low, span.low, at_low, {} if span.at_low is None else None)
        if span.high is None:
            return
        low, at_low = span.high, {} if span.at_high is None else None
    yield RealInterval(low, None, at_low, None)


def _is_connected(problem: RatioProblem) -> bool:
    """True if the solutions are the interior of a polyhedron, with some of its boundary."""
    rows = [each for each in linear_signs(problem.condition) if each.link in (">", ">=")]
    interior = [Sign(each.polynomial, ">") for each in rows]
    with budget.attempt(Turn.CONNECTEDNESS):
        others = every(each for each in problem.parts if each not in rows)
        return linear_point(interior) is not None and solve(every([*interior, negated(others)])) is None
    return False
