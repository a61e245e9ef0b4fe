"""Find a point where a condition holds, or prove that there is none. The cheap methods go first."""

import math

from gmpy2 import mpq

from symprob import budget
from symprob.algebra import line, sampling
from symprob.algebra.conditions import NEVER, Condition, Some, every
from symprob.algebra.presolve import equations, flattened, is_large_and_linear, pivot_cases, presolved
from symprob.algebra.problems import RatioProblem, is_linear, linear_point, linear_signs, pieces, unknowns_of
from symprob.algebra.reals import RealPoint
from symprob.algebra.reshaping import projected, straightened
from symprob.budget import Turn

_MOST_CASES = 256
_DIVES = 3


def solve(condition: Condition) -> RealPoint | None:
    """A value for every unknown in the condition."""
    if is_linear(condition):
        return linear_point(linear_signs(condition))
    return _solve(RatioProblem(condition))


def _solve(problem: RatioProblem) -> RealPoint | None:
    free = dict.fromkeys(sorted(unknowns_of(problem.condition)), mpq(0))
    problem = problem if is_large_and_linear(problem) else presolved(problem)
    if problem.condition == NEVER:
        return None
    values: RealPoint = {}
    for piece in sorted(pieces(problem.parts), key=len):
        if (found := _solve_piece(every(piece))) is None:
            return None
        values |= found
    return free | problem.restored(values)


def _first(cases: list[RatioProblem]) -> RealPoint | None:
    """A case that is too hard must not hide a point in the next."""
    hard = []
    for place, case in enumerate(cases, 1):
        hard.append(case)
        with budget.attempt(Turn.LAST_CASE if place == len(cases) else Turn.CASE):
            if (values := _solve(case)) is not None:
                return values
            hard.pop()
    return next((values for case in hard if (values := _solve(case)) is not None), None)


def _solve_piece(condition: Condition) -> RealPoint | None:
    start = linear_point(linear_signs(condition))
    if start is None or is_linear(condition):
        return start
    problem = RatioProblem(condition)
    if not equations(problem) and (values := sampling.walk(condition, start)) is not None:
        return values
    if len(unknowns := unknowns_of(condition)) == 1:
        return line.solve(condition, min(unknowns))
    choices = [each for each in problem.parts if isinstance(each, Some)]
    if choices and math.prod(len(each.parts) for each in choices) <= max(_MOST_CASES, len(choices[0].parts)):
        choice = min(choices, key=lambda each: len(each.parts))
        return _first([problem.choosing(choice, option) for option in choice.parts])
    return _solve_curved(problem)


def _solve_curved(problem: RatioProblem) -> RealPoint | None:
    problem = straightened(problem)
    if (values := sampling.dive(problem, 0)) is not None:
        return values
    smaller = projected(flattened(problem, degree=math.inf))
    if len(smaller.steps) > len(problem.steps) or smaller.condition == NEVER:
        return _solve(smaller)
    for seed in range(1, _DIVES):
        if (values := sampling.dive(problem, seed)) is not None:
            return values
    return _ask_z3(smaller)


def _ask_z3(problem: RatioProblem) -> RealPoint | None:
    from symprob.algebra import nlsat

    if cases := pivot_cases(problem):
        with budget.attempt(Turn.Z3_BEFORE_DIVIDING):
            values = nlsat.solve(problem.condition, turns=2)
            return None if values is None else problem.restored(values)
        with budget.attempt(Turn.DIVIDED_CASES):
            return _first(cases)
    values = nlsat.solve(problem.condition)
    return None if values is None else problem.restored(values)
