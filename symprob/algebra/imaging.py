"""The exact set of values of a ratio: split the problem into cases, shrink each, and pick a method for it."""

import math
from dataclasses import replace

from symprob.algebra import covering, line, linear, vertices
from symprob.algebra.budget import attempt
from symprob.algebra.conditions import NEVER, Condition, Some, every
from symprob.algebra.line import Span
from symprob.algebra.operations import ONE, constant_ratio
from symprob.algebra.polynomial import Polynomial
from symprob.algebra.presolve import equations, flattened, pivot_cases, presolved
from symprob.algebra.problems import Problem, pieces, unknowns_of
from symprob.algebra.pruning import pruned
from symprob.algebra.reshaping import boxed, projected, straightened
from symprob.algebra.satisfying import solve

_FEW_UNKNOWNS = 2


def image(problem: Problem) -> list[Span]:
    """The points that attain the ends are in the unknowns from before the problem's steps."""
    problem = presolved(problem)
    if problem.condition == NEVER:
        return []
    if (value := constant_ratio(*problem.ratio)) is not None:
        problem = replace(problem, ratio=(Polynomial.of(value), ONE))
    related, unrelated = _split(problem)
    if (beside := solve(unrelated)) is None:
        return []
    spans = [Span(value, value, {}, {})] if value is not None else _related_image(Problem(related, problem.ratio))
    return [span.lifted(lambda values: problem.restored(values | beside)) for span in spans]


def _split(problem: Problem) -> tuple[Condition, Condition]:
    asked = problem.asked
    groups = [every(piece) for piece in pieces(problem.parts)]
    related = [each for each in groups if unknowns_of(each) & asked]
    return every(related), every(each for each in groups if each not in related)


def _joined(cases: list[Problem]) -> list[Span]:
    return line.union(span for case in cases for span in image(case))


def _related_image(problem: Problem) -> list[Span]:
    if problem.is_flat:
        return [Span.of(each) for each in linear.image(problem.signs, *problem.ratio)]
    if choice := next((each for each in problem.parts if isinstance(each, Some)), None):
        return _joined([problem.choosing(choice, option) for option in choice.parts])
    unknowns = problem.asked | unknowns_of(problem.condition)
    if len(unknowns) == 1:
        return line.image(problem.condition, _cancelled(problem).ratio, min(unknowns))
    if (spans := vertices.image(problem)) is not None:
        return spans
    straight = flattened(straightened(flattened(problem)))
    smaller = flattened(boxed(straight) if equations(straight) else straight, degree=math.inf)
    if smaller.steps or smaller.condition == NEVER or (smaller := projected(problem)).steps:
        return image(smaller)
    if solve(problem.condition) is None:
        return []
    smaller = _cancelled(pruned(problem))
    if cases := pivot_cases(smaller):
        return _joined(cases)
    if len(smaller.parts) < len(problem.parts) or _degree(smaller) < _degree(problem):
        return image(smaller)
    return _curved_image(problem)


def _degree(problem: Problem) -> int:
    return sum(each.degree for each in problem.ratio)


def _cancelled(problem: Problem) -> Problem:
    if any(each.is_constant for each in problem.ratio):
        return problem
    from symprob.algebra import rings

    return replace(problem, ratio=rings.cancelled(*problem.ratio))


def _curved_image(problem: Problem) -> list[Span]:
    from symprob.algebra import projection

    if len(problem.asked | unknowns_of(problem.condition)) <= _FEW_UNKNOWNS:
        with attempt(1 / 3):
            return projection.image(problem)
    with attempt(1 / 5):
        return covering.image(problem, image)
    with attempt(1 / 2):
        return projection.image(problem)
    return covering.image(problem, image)
