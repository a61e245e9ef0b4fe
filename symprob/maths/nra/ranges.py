"""The exact set of values of a ratio: split the problem into cases, shrink each, and pick a method for it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations

from symprob import budget
from symprob.budget import Price, Turn
from symprob.maths.algebraic import RationalPoint, Real, RealPoint, rational
from symprob.maths.conditions import ALWAYS, NEVER, Condition, Sign, Some, every
from symprob.maths.lp import linear
from symprob.maths.nra import cad, intervals
from symprob.maths.nra.intervals import RealInterval
from symprob.maths.nra.presolve import (
    boxed,
    equations,
    flattened,
    is_large_and_linear,
    pivot_cases,
    presolved,
    projected,
    straightened,
    with_one_linear_term,
)
from symprob.maths.nra.sat import attaining, pruned, solve
from symprob.maths.nra.systems import RatioProblem, components, holds, linear_point, unknowns_of
from symprob.maths.polynomial import ONE, Polynomial, at, constant_ratio, degree_of, nonlinear_unknowns

_MOST_CORNERS = 500
_MOST_SLICES = 20_000

_FEW_UNKNOWNS = 2


def image(problem: RatioProblem) -> list[RealInterval]:
    """The values of the ratio, ascending. The points that attain the ends are in the unknowns from before any steps."""
    problem = problem if is_large_and_linear(problem) else presolved(problem)
    if problem.condition == NEVER or not problem.ratio[1]:
        return []
    if (value := constant_ratio(*problem.ratio)) is not None:
        problem = replace(problem, ratio=(Polynomial.of(value), ONE))
    related, unrelated = _split(problem)
    if (beside := solve(unrelated)) is None:
        return []
    spans = (
        [RealInterval(value, value, {}, {})]
        if value is not None
        else _related_image(RatioProblem(related, problem.ratio))
    )
    return [span.lifted(lambda values: problem.restored(_updated(values, beside))) for span in spans]


def _split(problem: RatioProblem) -> tuple[Condition, Condition]:
    asked = problem.asked
    groups = [every(piece) for piece in components(problem.parts)]
    related = [each for each in groups if unknowns_of(each) & asked]
    return every(related), every(each for each in groups if each not in related)


def _joined(cases: list[RatioProblem]) -> list[RealInterval]:
    return intervals.union(span for case in cases for span in image(case))


def _related_image(problem: RatioProblem) -> list[RealInterval]:
    if problem.is_flat:
        return [RealInterval.of(each) for each in linear.image(problem.signs, *problem.ratio)]
    if choice := next((each for each in problem.parts if isinstance(each, Some)), None):
        return _joined([problem.choosing(choice, option) for option in choice.parts])
    unknowns = problem.asked | unknowns_of(problem.condition)
    if len(unknowns) == 1:
        return intervals.image(problem.condition, _cancelled(problem).ratio, min(unknowns))
    if (spans := image_by_vertices(problem)) is not None:
        return spans
    if (smaller := _shrunk(problem)) is not None:
        return image(smaller)
    return [] if solve(problem.condition) is None else _pruned_image(problem, len(unknowns))


def _pruned_image(problem: RatioProblem, unknowns: int) -> list[RealInterval]:
    smaller = _cancelled(pruned(problem))
    if cases := pivot_cases(smaller):
        if unknowns > _FEW_UNKNOWNS + 1:
            with budget.attempt(Turn.COVERING_BEFORE_DIVIDING):  # dividing raises the degree of all that is left
                return cad.image_by_covering(smaller, image)
        return _joined(cases)
    if len(smaller.parts) < len(problem.parts) or _degree(smaller) < _degree(problem):
        return image(smaller)
    return _curved_image(problem, unknowns)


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


def _curved_image(problem: RatioProblem, unknowns: int) -> list[RealInterval]:
    if unknowns <= _FEW_UNKNOWNS:
        with budget.attempt(Turn.SMALL_PROJECTION):
            return cad.image_by_projection(problem)
    with budget.attempt(Turn.COVERING):
        return cad.image_by_covering(problem, image)
    with budget.attempt(Turn.PROJECTION):
        return cad.image_by_projection(problem)
    return cad.image_by_covering(problem, image)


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
    blocks = [[Sign(each.polynomial, ">=") for each in RatioProblem(every(piece)).signs] for piece in components(rows)]
    polynomials = [*problem.ratio, *(each.polynomial for each in extras)]
    if (chosen := _to_enumerate(blocks, polynomials)) is None:
        return None
    inner = linear_point([Sign(each.polynomial, ">") for each in rows])
    if inner is None or not problem.asked.union(*(each.unknowns for each in polynomials)) <= inner.keys():
        return None
    corners = [_corners(blocks[place]) for place in chosen]
    if not all(corners) or not holds(problem.condition, inner):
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
            if holds(every(block), values):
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
    blocks = [RatioProblem(every(piece)).signs for piece in components(rest)]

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
        return values if values is not None and holds(problem.condition, values) else attaining(problem, value)

    return RealInterval(span.low, span.high, point(span.low, span.at_low), point(span.high, span.at_high))
