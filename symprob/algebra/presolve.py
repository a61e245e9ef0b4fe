"""Take unknowns out of a problem by solving its equations. The values of its ratio stay the same."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from symprob import budget
from symprob.algebra import linear
from symprob.algebra.conditions import NEVER, Sign, sign, signs
from symprob.algebra.operations import ONE, coefficients, degree_in, nonlinear_unknowns
from symprob.algebra.polynomial import Polynomial
from symprob.algebra.problems import RatioProblem, linear_point, linear_signs
from symprob.algebra.tidying import tidied
from symprob.budget import Price

_MOST_NEW_TERMS = 3_000
_MANY_PARTS = 60


def presolved(problem: RatioProblem, kept: Sequence[int] = (), degree: float = 1) -> RatioProblem:
    """Solve each equation of at most `degree` that has an unknown with a constant coefficient.

    An unknown in `kept` is written only in terms of those before it there.
    """
    while True:
        before = problem
        problem = replace(problem, condition=tidied(problem.condition))
        while step := next((each for each in pivots(problem, kept, degree) if each[1].is_constant), None):
            unknown, slope, rest = step
            problem = problem.solving(unknown, (rest * (-1 / slope.constant), ONE))
        if problem.condition in (before.condition, NEVER):
            return problem


def is_large_and_linear(problem: RatioProblem) -> bool:
    """Then the simplex method is quicker on its own."""
    polynomials = [*problem.ratio, *(each.polynomial for each in signs(problem.condition))]
    return len(problem.parts) > _MANY_PARTS and all(each.degree <= 1 for each in polynomials)


def flattened(problem: RatioProblem, kept: Sequence[int] = (), degree: float = 1) -> RatioProblem:
    """`presolved`, with the equations that the linear inequalities imply solved too."""
    while True:
        problem = presolved(problem, kept, degree)
        rows = linear_signs(problem.condition)
        if linear_point(rows) is None:
            return replace(problem, condition=NEVER)
        implied = [each for each in (linear.implied_equalities(rows) if rows else ()) if each]
        if not implied:
            return problem
        problem = problem.given(*(sign(each, "=") for each in implied))


def equations(problem: RatioProblem) -> list[Polynomial]:
    found = [each.polynomial for each in problem.signs if each.link == "="]
    return sorted(found, key=lambda each: (each.degree, len(each.terms)))


def pivots(problem: RatioProblem, kept: Sequence[int], degree: float) -> Iterator[tuple[int, Polynomial, Polynomial]]:
    """Each unknown, slope and rest such that `slope * unknown + rest = 0` is an equation, the cheapest first."""
    found = [each for each in equations(problem) if each.degree <= degree]
    if not found:
        return
    polynomials = [*problem.ratio, *(each.polynomial for each in signs(problem.condition))]
    budget.spend(Price.TERM_SCAN * sum(len(each.terms) for each in polynomials))
    uses = Counter(unknown for each in polynomials for unknown in nonlinear_unknowns(each))
    for equation in found:
        unknowns = equation.unknowns
        for unknown in sorted(unknowns.difference(kept), key=lambda u: (uses[u], -u)) or [
            max(unknowns, key=kept.index)
        ]:
            rest, *slopes = coefficients(equation, unknown)
            if len(slopes) == 1 and (equation.degree == 1 or _is_affordable(equation, unknown, polynomials)):
                yield unknown, slopes[0], rest


def _is_affordable(equation: Polynomial, unknown: int, polynomials: list[Polynomial]) -> bool:
    budget.spend(Price.TERM * sum(len(each.terms) for each in polynomials))
    size = len(equation.terms) - 1
    growth = (len(each.terms) * (size ** degree_in(each, unknown) - 1) for each in polynomials if each != equation)
    return bool(sum(growth) <= _MOST_NEW_TERMS)


def pivot_cases(problem: RatioProblem, kept: Sequence[int] = ()) -> list[RatioProblem]:
    """Solve an equation by dividing, if one allows it: the divisor is positive, negative or, in the last case, 0."""
    found = [each for each in pivots(problem, kept, float("inf")) if not each[1].is_constant]
    if not found:
        return []
    unknown, slope, rest = min(found, key=lambda each: (each[1].degree, len(each[1].terms)))
    cases = [problem.given(Sign(slope * s, ">")).solving(unknown, (rest * -s, slope * s)) for s in (1, -1)]
    equation = Sign(slope * Polynomial.unknown(unknown) + rest, "=")
    return [*cases, problem.choosing(equation, Sign(slope, "=")).given(sign(rest, "="))]
