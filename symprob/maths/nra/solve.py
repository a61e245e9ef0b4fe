"""The three questions that the rest of the program asks. Each is answered with proof, or raises `Undecided`."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import TYPE_CHECKING, TypeVar

from symprob import budget
from symprob.budget import Undecided
from symprob.maths import algebraic
from symprob.maths.algebraic import RealPoint
from symprob.maths.bignum import Rational
from symprob.maths.conditions import ALWAYS, NEVER, Condition, Interval, Point, Sign, every, has_sign, some, unknowns_of
from symprob.maths.lp import linear
from symprob.maths.nra import ranges
from symprob.maths.nra.presolve import equations, flattened, is_large_and_linear, pivot_cases, straightened
from symprob.maths.nra.sat import solve, solve_plainly
from symprob.maths.nra.systems import RatioProblem, holds_at, is_linear, linear_point, linear_signs, mapped
from symprob.maths.nra.z3_contexts import sharing_contexts
from symprob.maths.numbers import to_sympy
from symprob.maths.polynomial import ONE, ZERO, Polynomial, Ratio, at, coefficients, degree_in, with_ratio_for

if TYPE_CHECKING:
    from sympy import Expr


_MOST_CASES = 8

T = TypeVar("T")


def satisfy(condition: Condition, plain: bool = False) -> Point | None:
    """A value for each unknown, or None if there is no solution. A `plain` point is meant to be read."""
    return _answered(lambda: _satisfy(condition, plain))


def image(condition: Condition, numerator: Polynomial, denominator: Polynomial) -> list[Interval]:
    """The values of the ratio where the condition holds and the ratio is defined: ascending, and not touching."""
    return _answered(lambda: _image(condition, numerator, denominator))


def formula(
    condition: Condition, numerator: Polynomial, denominator: Polynomial, parameters: Mapping[int, str]
) -> "Expr | None":
    """The ratio in terms of parameters that range over an interval, preferring the earlier ones. None if not found."""
    defined = every([_normal(condition), has_sign(denominator, "!=")])
    return _answered(lambda: _proved_formula(RatioProblem(defined, (numerator, denominator)), parameters))


def _answered(question: Callable[[], T]) -> T:
    with sharing_contexts():
        return budget.in_rounds(question)


def _satisfy(condition: Condition, plain: bool) -> Point | None:
    normal = _normal(condition)
    if not plain and is_linear(normal):  # the simplex checks its own points
        return linear.satisfy(linear_signs(normal)) if normal != ALWAYS else {}
    values = (solve_plainly if plain else solve)(normal)
    if values is None:
        return None
    values = _checked(condition, values, unknowns_of(condition))
    return {unknown: algebraic.exact(value) for unknown, value in values.items()}


def _image(condition: Condition, numerator: Polynomial, denominator: Polynomial) -> list[Interval]:
    whole = RatioProblem(_normal(condition), (numerator, denominator))
    if denominator and whole.is_flat:
        return linear.image(whole.signs, numerator, denominator)
    whole = whole.given(has_sign(denominator, "!="))
    unknowns = unknowns_of(condition) | whole.asked
    spans = ranges.image(whole)
    spans = [span.lifted(lambda values: _checked(whole.condition, values, unknowns)) for span in spans]
    for span in spans:
        for value, values in (span.low, span.at_low), (span.high, span.at_high):
            if values is not None and algebraic.ratio_at(*whole.ratio, values) != value:
                raise Undecided("the solver's bound failed its check")
    return [span.interval() for span in spans]


def _normal(condition: Condition) -> Condition:
    """With no constant signs, and no conjunction directly inside another."""
    return mapped(condition, lambda each: has_sign(each.polynomial, each.link) if each.polynomial.is_constant else each)


def _checked(condition: Condition, values: RealPoint, unknowns: set[int]) -> RealPoint:
    values = {unknown: values.get(unknown, Rational(0)) for unknown in sorted(unknowns)}
    if not holds_at(condition, values):
        raise Undecided("the solver's point failed its check")
    return values


def _proved_formula(problem: RatioProblem, parameters: Mapping[int, str]) -> "Expr | None":
    """The ratio as a formula in the parameters, or None. Elimination proposes one, and it is then proved."""
    kept = list(parameters)
    if is_large_and_linear(problem) and _is_loose(problem, kept):
        return None
    problem = flattened(problem, kept)
    if problem.condition == NEVER:
        return None
    for _, case in zip(range(_MOST_CASES), _cases(problem, kept), strict=False):
        if (ratio := _in_parameters(case.ratio, kept)) is not None:
            if _is_equal(problem, ratio):
                return _written(problem, parameters, ratio, ZERO, ONE)
        elif not equations(case):
            return None
        elif found := _with_root(problem, case, kept):
            return _written(problem, parameters, *found)
    return None


def _is_loose(problem: RatioProblem, kept: Sequence[int]) -> bool:
    """Whether the ratio still varies when the parameters are fixed, at a point well inside the linear parts."""
    point = linear_point(problem.signs, plain=True) or {}
    fixed = problem.given(*(has_sign(Polynomial.unknown(u) - point.get(u, 0), "=") for u in kept))
    return not all(span.is_point for span in ranges.image(fixed))


def _cases(problem: RatioProblem, kept: Sequence[int]) -> Iterator[RatioProblem]:
    """Parts of the problem that have points, with as many equations solved as can be."""
    problem = flattened(problem, kept, math.inf)
    if problem.condition == NEVER:
        return
    if equations(problem):
        problem = flattened(straightened(problem, kept), kept, math.inf)
    choice = problem.choice
    cases = [problem.choosing(choice, each) for each in choice.parts] if choice else pivot_cases(problem, kept)
    for case in cases:
        yield from _cases(case, kept)
    if not cases and solve(problem.condition) is not None:
        yield from _factor_cases(problem, kept)


def _factor_cases(problem: RatioProblem, kept: Sequence[int]) -> Iterator[RatioProblem]:
    for equation in equations(problem):
        from symprob.maths import rings

        factors = rings.irreducible_factors(equation)
        if sum(power for _, power in factors) > 1:
            yield from _cases(problem.choosing(Sign(equation, "="), some(Sign(f, "=") for f, _ in factors)), kept)
            return
    yield problem


def _in_parameters(ratio: Ratio, kept: Sequence[int]) -> Ratio | None:
    """The ratio in lowest terms, if all other unknowns cancel."""
    top, bottom = ratio
    random = Random(0)
    others = {u: Rational(random.getrandbits(30)) for u in sorted((top.unknowns | bottom.unknowns).difference(kept))}
    short_top, short_bottom = at(top, others), at(bottom, others)
    probe = {u: Rational(random.getrandbits(30)) for u in [*others, *kept]}
    if not short_bottom or at(top, probe) * at(short_bottom, probe) != at(bottom, probe) * at(short_top, probe):
        return None
    from symprob.maths import rings

    return rings.cancelled(short_top, short_bottom)


def _never(problem: RatioProblem, condition: Condition) -> bool:
    return condition == NEVER or solve(every([problem.condition, condition])) is None


def _is_equal(problem: RatioProblem, ratio: Ratio) -> bool:
    (top, bottom), (short_top, short_bottom) = problem.ratio, ratio
    difference = top * short_bottom - bottom * short_top
    # With no difference, the denominator in lowest terms divides the problem's, which is not 0.
    return not difference or (
        _never(problem, has_sign(short_bottom, "=")) and _never(problem, has_sign(difference, "!="))
    )


def _with_root(
    problem: RatioProblem, case: RatioProblem, kept: Sequence[int]
) -> tuple[Ratio, Polynomial, Polynomial] | None:
    """`(top, bottom), scale, square` where the ratio is `(top + scale * sqrt(square)) / bottom`."""
    from symprob.maths import rings

    level = 1 + max({*kept, *problem.asked, *case.unknowns})
    relation = Polynomial.unknown(level) * case.ratio[1] - case.ratio[0]
    for equation in equations(case):
        others = equation.unknowns.difference(kept)
        if len(others) == 1 and others <= relation.unknowns:
            relation = rings.resultant(equation, relation, min(others))
    if not relation.unknowns <= {level, *kept}:
        return None
    top, bottom = problem.ratio
    for factor, _ in rings.irreducible_factors(relation):
        c, *higher = coefficients(factor, level)
        if len(higher) == 1 and _is_equal(problem, (-c, higher[0])):
            return (-c, higher[0]), ZERO, ONE
        if degree_in(factor, level) != 2:
            continue
        b, a = higher
        if _never(problem, some([has_sign(a, "="), has_sign(with_ratio_for(factor, level, problem.ratio), "!=")])):
            for side in (1, -1):  # 2at + b is one of the square roots of the discriminant
                if _never(problem, has_sign((a * top * 2 + b * bottom) * bottom * -side, ">")):
                    return (-b, a * 2), Polynomial.of(side), b * b - a * c * 4
    return None


def _written(
    problem: RatioProblem, names: Mapping[int, str], ratio: Ratio, scale: Polynomial, square: Polynomial
) -> "Expr | None":
    import sympy

    from symprob.maths import rings

    symbols = {}
    for unknown in sorted(ratio[0].unknowns | ratio[1].unknowns | square.unknowns):
        alone = replace(problem, ratio=(Polynomial.unknown(unknown), ONE))
        spans = [] if _varies(problem, unknown) else ranges.image(alone)
        if not spans or not all(span.is_point for span in spans):
            symbols[unknown] = sympy.Symbol(names[unknown])
        elif len(spans) == 1 and (value := spans[0].low) is not None:
            symbols[unknown] = to_sympy(algebraic.exact(value))
        else:
            return None
    top, bottom, scale, square = (rings.expression(each, symbols) for each in (*ratio, scale, square))
    found = (top + scale * sympy.sqrt(sympy.factor_terms(square))) / bottom
    return found if found.free_symbols else sympy.expand(sympy.radsimp(found))


def _varies(problem: RatioProblem, unknown: int) -> bool:
    """A quick proof that the unknown ranges over an interval: around some point, no inequality is tight."""
    free = flattened(RatioProblem(problem.condition), [unknown], math.inf)
    if any(step.unknown == unknown for step in free.steps):
        return False
    strict = mapped(free.condition, lambda each: _loose(each, unknown))
    return solve(strict) is not None or any(
        _varies(case, unknown) for case in pivot_cases(free, [unknown])[:2] if case.steps[-1].unknown != unknown
    )


def _loose(part: Sign, unknown: int) -> Condition:
    """Stricter than `part`, and still true when `unknown` moves a little."""
    if unknown not in part.polynomial.unknowns or part.link == "!=":
        return part
    return NEVER if part.link == "=" else Sign(part.polynomial, ">")
