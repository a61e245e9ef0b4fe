"""The three questions that the rest of the program asks. Each is answered with proof, or raises `Undecided`."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, TypeVar

from gmpy2 import mpq

from symprob import budget
from symprob.algebra import formulas, imaging, linear, reals
from symprob.algebra.conditions import ALWAYS, Condition, Interval, Point, every, sign
from symprob.algebra.contexts import sharing_contexts
from symprob.algebra.plain import solve_plainly
from symprob.algebra.polynomial import Polynomial
from symprob.algebra.problems import RatioProblem, holds, is_linear, linear_signs, mapped, unknowns_of
from symprob.algebra.reals import Real, RealPoint
from symprob.algebra.satisfying import solve
from symprob.budget import Undecided

if TYPE_CHECKING:
    from sympy import Expr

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
    defined = every([_normal(condition), sign(denominator, "!=")])
    return _answered(lambda: formulas.proved_formula(RatioProblem(defined, (numerator, denominator)), parameters))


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
    return {unknown: reals.exact(value) for unknown, value in values.items()}


def _image(condition: Condition, numerator: Polynomial, denominator: Polynomial) -> list[Interval]:
    whole = RatioProblem(_normal(condition), (numerator, denominator))
    if denominator and whole.is_flat:
        return linear.image(whole.signs, numerator, denominator)
    whole = whole.given(sign(denominator, "!="))
    unknowns = unknowns_of(condition) | whole.asked
    spans = imaging.image(whole)
    spans = [span.lifted(lambda values: _checked(whole.condition, values, unknowns)) for span in spans]
    for span in spans:
        _check_end(whole, span.low, span.at_low)
        _check_end(whole, span.high, span.at_high)
    return [span.interval() for span in spans]


def _normal(condition: Condition) -> Condition:
    """With no constant signs, and no conjunction directly inside another."""
    return mapped(condition, lambda each: sign(each.polynomial, each.link) if each.polynomial.is_constant else each)


def _checked(condition: Condition, values: RealPoint, unknowns: set[int]) -> RealPoint:
    values = {unknown: values.get(unknown, mpq(0)) for unknown in sorted(unknowns)}
    if not holds(condition, values):
        raise Undecided("the solver's point failed its check")
    return values


def _check_end(problem: RatioProblem, value: Real, values: RealPoint | None) -> None:
    if values is not None and reals.ratio_at(*problem.ratio, values) != value:
        raise Undecided("the solver's bound failed its check")
