"""The exact set of values of a ratio: split the problem into cases, shrink each, and pick a method for it."""

import math
from dataclasses import replace

from symprob.algebra import line, linear
from symprob.algebra.conditions import NEVER, Condition, Some, every
from symprob.algebra.line import Span
from symprob.algebra.operations import ONE, constant_ratio
from symprob.algebra.polynomial import Polynomial
from symprob.algebra.presolve import flattened, pivot_cases, presolved
from symprob.algebra.problems import Problem, is_linear, pieces, unknowns_of
from symprob.algebra.reshaping import projected, pruned, straightened
from symprob.algebra.satisfying import solve


def is_flat(problem: Problem) -> bool:
    return is_linear(problem.condition) and max(each.degree for each in problem.ratio) <= 1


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
    if is_flat(problem):
        return [Span.of(each) for each in linear.image(problem.signs, *problem.ratio)]
    if choice := next((each for each in problem.parts if isinstance(each, Some)), None):
        return _joined([problem.choosing(choice, option) for option in choice.parts])
    unknowns = problem.asked | unknowns_of(problem.condition)
    if len(unknowns) == 1:
        return line.image(problem.condition, _cancelled(problem).ratio, min(unknowns))
    # FAST
    smaller = flattened(straightened(flattened(problem)), degree=math.inf)
    if smaller.steps or smaller.condition == NEVER or (smaller := projected(smaller)).steps:
        return image(smaller)
    if solve(problem.condition) is None:
        return []
    if cases := pivot_cases(problem):
        return _joined(cases)
    smaller = _cancelled(pruned(problem))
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

    return projection.image(problem)
