"""The points of a formula in one parameter, wherever the facts allow the parameter and the question is defined."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import groupby

from symprob.budget import Price
from symprob.inference.engine import Engine
from symprob.maths.conditions import Interval
from symprob.maths.numbers import Exact, to_sympy
from symprob.maths.sympy_guard import spend_on, with_sympy_lock
from symprob.model.terms import Const, Let, Op, Param, Term, minus, op, with_children
from symprob.render.svg.canvas import Point
from symprob.render.svg.charts import Trace

_STEPS = 160
_WINDOW = 10  # how far an endless range is followed, at the least
_DIGITS = 60
_LARGEST = 1e100


def allowed_values(engine: Engine, query: Term, name: str) -> list[Interval]:
    """The values of the parameter `name` that the facts allow and at which the query q is defined.

    They are the range of `name + q - q`.
    """
    inner = _polynomial_core(query)
    term = op("+", Param(name), minus(inner, inner))
    return engine.solver(term).range_of(term)


def _polynomial_core(term: Term) -> Term:
    """The solver has no logs or exponentials. Those on the outside add no limit that the formula does not show."""
    match term:
        case Let(_, inner) | Op("log", (inner,)):
            return _polynomial_core(inner)
    return _without_exponentials(term)


def _without_exponentials(term: Term) -> Term:
    match term:
        case Op("^", (base, Param() as exponent)) if _is_positive(base):
            return exponent
        case Op("+" | "*" | "neg"):
            return with_children(term, _without_exponentials)
    return term


def _is_positive(term: Term) -> bool:
    if isinstance(term, Op) and term.operator == "/":
        return all(map(_is_positive, term.operands))
    return isinstance(term, Const) and isinstance(term.value, int | Fraction) and term.value > 0


@with_sympy_lock
def traced(formula: Exact, parts: Sequence[Interval]) -> Trace:
    """The formula's curve over the parts. A part with no end is followed for a stretch."""
    ends = [end.value for part in parts for end in (part.low, part.high) if end.value is not None]
    first, last = (to_sympy(end) for end in ((ends[0], ends[-1]) if ends else (0, 0)))
    reach = max(last - first, abs(first), abs(last), _WINDOW)
    runs: list[list[Point]] = []
    marked: list[tuple[Point, bool]] = []
    for part in parts:
        low = first - reach if part.low.value is None else to_sympy(part.low.value)
        high = last + reach if part.high.value is None else to_sympy(part.high.value)
        points = [_point(formula, low + (high - low) * step / _STEPS) for step in range(1, _STEPS)]
        for end, at, inward, place in ((part.low, low, high - low, 0), (part.high, high, low - high, _STEPS)):
            is_included = end.value is None or end.point is not None
            point = _point(formula, at) if is_included else _limit(formula, at, inward)
            points.insert(place, point)
            marked += [(point, is_included)] if point and end.value is not None else []
        runs += [list(filter(None, run)) for is_real, run in groupby(points, bool) if is_real]
    return Trace(runs, marked, any(end.value is None for part in parts for end in (part.low, part.high)))


def _point(formula: Exact, at: Exact) -> Point | None:
    """In many digits, since the terms of a polynomial of high degree cancel."""
    expression = to_sympy(formula)
    spend_on(expression, Price.PLOTTED_NODE)
    (symbol,) = expression.free_symbols
    if expression.is_rational_function(symbol) and to_sympy(at).is_Rational:
        value = expression.xreplace({symbol: at}).evalf(_DIGITS)
    else:
        value = expression.evalf(_DIGITS, subs={symbol: at})
    if not (value.is_Number and value.is_finite) or max(abs(value), abs(at)) > _LARGEST:
        return None
    return float(at), float(value)


def _limit(formula: Exact, at: Exact, inward: Exact) -> Point | None:
    """Where the curve is heading at an end that is left out, unless that is infinity."""
    near, nearer = (_point(formula, at + inward / 10**power) for power in (20, 30))
    return nearer if near and nearer and math.isclose(near[1], nearer[1], abs_tol=1e-9) else None
