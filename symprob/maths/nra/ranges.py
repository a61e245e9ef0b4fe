"""The exact set of values of a ratio: split the problem into cases, shrink each, and pick a method for it.

Linear problems, those in one unknown and products of polytopes have methods of their own. The rest go by projection or
by covering.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations, count
from random import Random

from symprob import budget
from symprob.budget import Price, Turn, Undecided
from symprob.maths import algebraic
from symprob.maths.algebraic import RationalPoint, Real, RealPoint, Root, rational
from symprob.maths.conditions import (
    ALWAYS,
    NEVER,
    Condition,
    Sign,
    every,
    has_sign,
    negated_condition,
    signs,
    unknowns_of,
)
from symprob.maths.lp import linear
from symprob.maths.nra import intervals
from symprob.maths.nra.intervals import RealInterval
from symprob.maths.nra.presolve import (
    boxed,
    equations,
    flattened,
    pivot_cases,
    presolved,
    projected,
    simplified,
    straightened,
    with_one_linear_term,
)
from symprob.maths.nra.sat import attaining, busiest, point_between, pruned, solve, spare
from symprob.maths.nra.systems import RatioProblem, holds_at, linear_point, linear_signs, unlinked_groups
from symprob.maths.polynomial import (
    ONE,
    Polynomial,
    at,
    coefficients,
    constant_ratio,
    degree_in,
    degree_of,
    derivative,
    nonlinear_unknowns,
)

_MOST_POLYNOMIALS = 150

_CLIMBS = 3
_MOST_BITS = 64

_MOST_CORNERS = 500
_MOST_SLICES = 20_000

_FEW_UNKNOWNS = 2
_FEW_CHOICES = 3  # with more, the cases so far are checked before they are split again


def image(problem: RatioProblem) -> list[RealInterval]:
    """The values of the ratio, ascending. The points that attain the ends are in the unknowns from before any steps."""
    problem = simplified(problem)
    if problem.condition == NEVER or not problem.ratio[1]:
        return []
    if (value := constant_ratio(*problem.ratio)) is not None:
        problem = replace(problem, ratio=(Polynomial.of(value), ONE))
    related, unrelated = _split(problem)
    if (beside := solve(unrelated)) is None:
        return []
    own = RatioProblem(related, problem.ratio)
    spans = _related_image(own) if value is None else [RealInterval(value, value, {}, {})]
    return [span.lifted(lambda values: problem.restored(_updated(values, beside))) for span in spans]


def _split(problem: RatioProblem) -> tuple[Condition, Condition]:
    asked = problem.asked
    groups = [every(piece) for piece in unlinked_groups(problem.parts)]
    related = [each for each in groups if unknowns_of(each) & asked]
    return every(related), every(each for each in groups if each not in related)


def _joined(cases: list[RatioProblem]) -> list[RealInterval]:
    return intervals.union(span for case in cases for span in image(case))


def _related_image(problem: RatioProblem) -> list[RealInterval]:
    if problem.is_flat:
        return [RealInterval.of(each) for each in linear.image(problem.signs, *problem.ratio)]
    if len(problem.choices) > _FEW_CHOICES:
        with budget.attempt(Turn.PRUNING_ONE):
            if solve(every(problem.signs)) is None:
                return []
    if choice := problem.choice:
        return _joined([problem.choosing(choice, option) for option in choice.parts])
    if len(unknowns := problem.unknowns) == 1:
        return intervals.image(problem.condition, _cancelled(problem).ratio, min(unknowns))
    if (spans := image_by_vertices(problem)) is not None:
        return spans
    if (smaller := _shrunk(problem)) is not None:
        return image(smaller)
    return [] if solve(problem.condition) is None else _pruned_image(problem)


def _pruned_image(problem: RatioProblem) -> list[RealInterval]:
    smaller = _cancelled(pruned(problem))
    if cases := pivot_cases(smaller):
        if len(problem.unknowns) > _FEW_UNKNOWNS + 1:
            with budget.attempt(Turn.COVERING_BEFORE_DIVIDING):  # dividing raises the degree of all that is left
                return image_by_covering(smaller)
        return _joined(cases)
    if len(smaller.parts) < len(problem.parts) or _degree(smaller) < _degree(problem):
        return image(smaller)
    return _curved_image(problem)


def _shrunk(problem: RatioProblem) -> RatioProblem | None:
    """The problem with fewer products or fewer unknowns, if it can have them."""
    straight = flattened(straightened(flattened(problem)))
    smaller = flattened(boxed(straight) if equations(straight) else straight, degree=math.inf)
    if smaller.steps or smaller.condition == NEVER:
        return smaller
    for before in (problem, with_one_linear_term(problem)):
        if len((smaller := projected(before)).steps) > len(before.steps):
            return smaller
    return None


def _degree(problem: RatioProblem) -> int:
    return sum(each.degree for each in problem.ratio)


def _cancelled(problem: RatioProblem) -> RatioProblem:
    if any(each.is_constant for each in problem.ratio):
        return problem
    from symprob.maths import rings

    return replace(problem, ratio=rings.cancelled(*problem.ratio))


def _curved_image(problem: RatioProblem) -> list[RealInterval]:
    if len(problem.unknowns) <= _FEW_UNKNOWNS:
        with budget.attempt(Turn.SMALL_PROJECTION):
            return image_by_projection(problem)
    with budget.attempt(Turn.COVERING):
        return image_by_covering(problem)
    with budget.attempt(Turn.PROJECTION):
        return image_by_projection(problem)
    return image_by_covering(problem)


def image_by_vertices(problem: RatioProblem) -> list[RealInterval] | None:
    """The values of a ratio that is affine in each of several separate polytopes, such as a network's missing rows.

    At any point, numerator and denominator are the same mixture of their values at the vertices. So if the denominator
    is never negative, the ratio is bounded by its values there, and the points where it is defined are connected. None
    if the problem is not of this kind. Its condition has no choices.
    """
    rows = [each for each in problem.signs if each.polynomial.degree == 1 and each.link in (">", ">=")]
    extras = [each for each in problem.signs if each not in rows]
    if any(each.link == "=" for each in extras):
        return None
    blocks = [[Sign(each.polynomial, ">=") for each in block] for block in _blocks(rows)]
    polynomials = [*problem.ratio, *(each.polynomial for each in extras)]
    if (chosen := _to_enumerate(blocks, polynomials)) is None:
        return None
    inner = linear_point([Sign(each.polynomial, ">") for each in rows])
    if inner is None or not problem.asked.union(*(each.unknowns for each in polynomials)) <= inner.keys():
        return None
    corners = [_corners(blocks[place]) for place in chosen]
    if not all(corners) or not holds_at(problem.condition, inner):
        return None
    if at(problem.ratio[1], inner).constant < 0:
        polynomials[:2] = (-each for each in problem.ratio)
    guards = dict.fromkeys(each if at(each, inner).constant > 0 else -each for each in polynomials[1:])
    rest = [row for place, block in enumerate(blocks) if place not in chosen for row in block]
    slices = _slices((polynomials[0], *guards), corners)
    if slices is None or not all(at(each, inner) for each in guards):
        return None
    span = _over_slices(slices, rest, inner)
    return None if span is None else [_with_true_ends(problem, span)]


def _blocks(rows: list[Sign]) -> list[list[Sign]]:
    return [RatioProblem(every(piece)).signs for piece in unlinked_groups(rows)]


def _to_enumerate(blocks: list[list[Sign]], polynomials: list[Polynomial]) -> list[int] | None:
    """Blocks that leave the polynomials linear once they are fixed, or None if a block is multiplied by itself."""
    place_of = {u: place for place, block in enumerate(blocks) for row in block for u in row.polynomial.unknowns}
    if not all(u in place_of for each in polynomials for u in nonlinear_unknowns(each)):
        return None
    monomials = {monomial for each in polynomials for monomial in each.terms if degree_of(monomial) > 1}
    products = [{place_of[unknown] for unknown, _ in monomial} for monomial in monomials]
    if any(len(places) < degree_of(monomial) for places, monomial in zip(products, monomials, strict=True)):
        return None
    chosen = []
    while products := [places for places in products if len(places) > 1]:
        busiest = max(range(len(blocks)), key=lambda b: sum(b in each for each in products) / len(blocks[b]))
        chosen.append(busiest)
        products = [places - {busiest} for places in products]
    return chosen


def _corners(block: list[Sign]) -> list[RationalPoint]:
    """Empty if the polytope is unbounded or has too many."""
    unknowns = sorted(unknowns_of(every(block)))
    if math.comb(len(block), len(unknowns)) > _MOST_CORNERS:
        return []
    for unknown in unknowns:
        [extent] = linear.image(block, Polynomial.unknown(unknown), ONE)
        if extent.low.value is None or extent.high.value is None:
            return []
    found = {}
    for tight in combinations(block, len(unknowns)):
        solved = presolved(RatioProblem(every(Sign(each.polynomial, "=") for each in tight)))
        if solved.condition == ALWAYS and len(solved.steps) == len(unknowns):
            values = {unknown: rational(each) for unknown, each in solved.restored({}).items()}
            if holds_at(every(block), values):
                found[tuple(values[unknown] for unknown in unknowns)] = values
    return list(found.values())


def _slices(
    polynomials: tuple[Polynomial, ...], corners: list[list[RationalPoint]]
) -> dict[tuple[Polynomial, ...], RationalPoint] | None:
    """The polynomials at each choice of corners. Choices that give the same ones count once."""
    slices: dict[tuple[Polynomial, ...], RationalPoint] = {polynomials: {}}
    for options in corners:
        if len(slices) * len(options) > _MOST_SLICES:
            return None
        slices = {
            tuple(at(each, corner) for each in before): values | corner
            for before, values in slices.items()
            for corner in options
        }
    return slices


def _over_slices(
    slices: dict[tuple[Polynomial, ...], RationalPoint], rest: list[Sign], inner: RationalPoint
) -> RealInterval | None:
    """The hull of the ratio on the closed region. None if a guard, the denominator first, goes below 0 there.

    A guard that is never negative and is not always 0 is positive all over the interior.
    """
    blocks = _blocks(rest)

    def around(*polynomials: Polynomial) -> list[Sign]:
        unknowns = set().union(*(each.unknowns for each in polynomials))
        return [row for block in blocks if any(r.polynomial.unknowns & unknowns for r in block) for row in block]

    def can_be_positive(each: Polynomial) -> bool:
        return bool(each.constant > 0) if each.is_constant else bool(linear_point([*around(each), Sign(each, ">")]))

    if any(can_be_positive(-guard) for guard in dict.fromkeys(guard for each in slices for guard in each[1:])):
        return None
    spans, falls, rises = [], False, False
    for (top, bottom, *_), corner in slices.items():
        budget.spend(Price.STEP)
        if bottom:
            found = _flat_spans(around(top, bottom), top, bottom)
            spans += [span.lifted(partial(_updated, inner | corner)) for span in found]
        else:
            falls, rises = falls or can_be_positive(-top), rises or can_be_positive(top)
    whole = intervals.convex_hull(spans)
    return RealInterval(None if falls else whole.low, None if rises else whole.high, whole.at_low, whole.at_high)


def _updated(first: RealPoint, second: RealPoint) -> RealPoint:
    return {**first, **second}


def _flat_spans(rows: list[Sign], top: Polynomial, bottom: Polynomial) -> Iterator[RealInterval]:
    if top.is_constant and bottom.is_constant:
        value = constant_ratio(top, bottom)
        yield RealInterval(value, value, {}, {})
    else:
        yield from map(RealInterval.of, linear.image(rows, top, bottom))


def _with_true_ends(problem: RatioProblem, span: RealInterval) -> RealInterval:
    """Strict inequalities may shut out the vertex that was found, and perhaps every other point as good."""

    def point(value: Real | None, values: RealPoint | None) -> RealPoint | None:
        if value is None:
            return None
        return values if values is not None and holds_at(problem.condition, values) else attaining(problem, value)

    return RealInterval(span.low, span.high, point(span.low, span.at_low), point(span.high, span.at_high))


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
        if not (taken[place] or taken[place + 1]) and _is_clear(problem, point):
            continue
        if (values := attaining(problem, point)) is not None:
            spans.append(RealInterval(point, point, values, values))
    return intervals.union(spans)


def _is_clear(problem: RatioProblem, point: Real) -> bool:
    """Rule out an irrational value by a rational interval around it, which is far cheaper."""
    return isinstance(point, Root) and point_between(problem, RealInterval(point.low, point.high), (True, True)) is None


class _Search:
    """The values that are known to be `taken`, and those known to be `empty`.

    In `empty` and in a gap, a closed end is marked by an empty point.
    """

    def __init__(self, problem: RatioProblem) -> None:
        self.problem = problem
        self.is_connected = _is_connected(problem)
        self.taken: list[RealInterval] = []
        self.empty: list[RealInterval] = []
        self.random = Random(0)

    def gaps(self) -> list[RealInterval]:
        return list(_complement(intervals.union(self.taken + self.empty)))

    def take(self, spans: list[RealInterval]) -> None:
        spans = self.taken + spans
        self.taken = [intervals.convex_hull(spans)] if self.is_connected else intervals.union(spans)

    def probe(self, span: RealInterval) -> None:
        values = point_between(self.problem, span, (span.at_low is not None, span.at_high is not None))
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
                spans = image(cut)
                self.take(spans)
                best = intervals.convex_hull([*spans, best])

    def slice(self, values: RealPoint) -> RatioProblem | None:
        cut = self.problem
        while len(cut.unknowns) > 1 and any(each.degree > 1 for each in cut.polynomials):
            unknown = busiest(cut.polynomials, self.random)
            value = values.get(unknown, 0)
            if isinstance(value, Root) or value.denominator.bit_length() > _MOST_BITS:
                return None
            cut = presolved(cut.solving(unknown, (Polynomial.of(value), ONE)))
        return cut

    def halve(self, gap: RealInterval, turn: int) -> None:
        """Probe the part of a gap that is far from the values taken. A bound is most often a plain number."""
        middle = algebraic.between(gap.low, gap.high)
        if turn % 2 and gap.low is not None and gap.high is not None:
            low, high = algebraic.rational_bounds(gap.low)[1], algebraic.rational_bounds(gap.high)[0]
            middle = algebraic.between((2 * low + high) / 3, (low + 2 * high) / 3)
        if any(gap.low is not None and span.high == gap.low for span in self.taken):
            self.probe(RealInterval(middle, gap.high, {}, gap.at_high))
        else:
            self.probe(RealInterval(gap.low, middle, gap.at_low, {}))

    def fill(self, gap: RealInterval) -> None:
        """Try to prove that every value inside the gap is taken."""
        from symprob.maths.nra import smt

        low = None if gap.low is None else algebraic.rational_bounds(gap.low)[0]
        high = None if gap.high is None else algebraic.rational_bounds(gap.high)[1]
        level = spare(self.problem)
        x, (top, bottom) = Polynomial.unknown(level), self.problem.ratio
        where = every(has_sign((x - end) * side, ">") for end, side in [(low, 1), (high, -1)] if end is not None)
        with budget.attempt(Turn.FILLING_A_GAP):
            if smt.always_solvable(every([self.problem.condition, has_sign(x * bottom - top, "=")]), level, where):
                self.take([RealInterval(low, high)])


def image_by_covering(problem: RatioProblem) -> list[RealInterval]:
    """The values of the ratio, from both sides: slices show which are taken, and the solver that no others are.

    A slice fixes unknowns until the rest is linear or has one unknown, so `image` knows its values exactly. The
    condition has no choices. This ends only when it succeeds or its budget runs out.
    """
    search = _Search(problem)
    if spans := image(_diagonal(problem)):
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
    first, *others = sorted(problem.unknowns)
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
        return linear_point(interior) is not None and solve(every([*interior, negated_condition(others)])) is None
    return False
