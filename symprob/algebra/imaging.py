"""The exact set of values of a ratio: split the problem into cases, shrink each, and pick a method for it."""

import math
from dataclasses import replace

from symprob import budget
from symprob.algebra import covering, line, linear, vertices
from symprob.algebra.conditions import NEVER, Condition, Some, every
from symprob.algebra.line import RealInterval
from symprob.algebra.operations import ONE, constant_ratio
from symprob.algebra.polynomial import Polynomial
from symprob.algebra.presolve import equations, flattened, is_large_and_linear, pivot_cases, presolved
from symprob.algebra.problems import RatioProblem, pieces, unknowns_of
from symprob.algebra.pruning import pruned
from symprob.algebra.reshaping import boxed, lumped, projected, straightened
from symprob.algebra.satisfying import solve
from symprob.budget import Turn

_FEW_UNKNOWNS = 2


def image(problem: RatioProblem) -> list[RealInterval]:
    """The points that attain the ends are in the unknowns from before the problem's steps."""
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
    return [span.lifted(lambda values: problem.restored(values | beside)) for span in spans]


def _split(problem: RatioProblem) -> tuple[Condition, Condition]:
    asked = problem.asked
    groups = [every(piece) for piece in pieces(problem.parts)]
    related = [each for each in groups if unknowns_of(each) & asked]
    return every(related), every(each for each in groups if each not in related)


def _joined(cases: list[RatioProblem]) -> list[RealInterval]:
    return line.union(span for case in cases for span in image(case))


def _related_image(problem: RatioProblem) -> list[RealInterval]:
    if problem.is_flat:
        return [RealInterval.of(each) for each in linear.image(problem.signs, *problem.ratio)]
    if choice := next((each for each in problem.parts if isinstance(each, Some)), None):
        return _joined([problem.choosing(choice, option) for option in choice.parts])
    unknowns = problem.asked | unknowns_of(problem.condition)
    if len(unknowns) == 1:
        return line.image(problem.condition, _cancelled(problem).ratio, min(unknowns))
    if (spans := vertices.image_by_vertices(problem)) is not None:
        return spans
    if (smaller := _shrunk(problem)) is not None:
        return image(smaller)
    return [] if solve(problem.condition) is None else _pruned_image(problem, len(unknowns))


def _pruned_image(problem: RatioProblem, unknowns: int) -> list[RealInterval]:
    smaller = _cancelled(pruned(problem))
    if cases := pivot_cases(smaller):
        if unknowns > _FEW_UNKNOWNS + 1:
            with budget.attempt(Turn.COVERING_BEFORE_DIVIDING):  # dividing raises the degree of all that is left
                return covering.image_by_covering(smaller, image)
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
    for before in (problem, lumped(problem)):
        if len((smaller := projected(before)).steps) > len(before.steps):
            return smaller
    return None


def _degree(problem: RatioProblem) -> int:
    return sum(each.degree for each in problem.ratio)


def _cancelled(problem: RatioProblem) -> RatioProblem:
    if any(each.is_constant for each in problem.ratio):
        return problem
    from symprob.algebra import rings

    return replace(problem, ratio=rings.cancelled(*problem.ratio))


def _curved_image(problem: RatioProblem, unknowns: int) -> list[RealInterval]:
    from symprob.algebra import projection

    if unknowns <= _FEW_UNKNOWNS:
        with budget.attempt(Turn.SMALL_PROJECTION):
            return projection.image_by_projection(problem)
    with budget.attempt(Turn.COVERING):
        return covering.image_by_covering(problem, image)
    with budget.attempt(Turn.PROJECTION):
        return projection.image_by_projection(problem)
    return covering.image_by_covering(problem, image)
