"""The densities, tails and quantiles of the continuous distributions, on the numbers in code."""

import math
from collections.abc import Sequence

from symprob.apps.grade.code import figures
from symprob.apps.grade.code.figures import CodeNumber, NotWorkedOut, Storage, combined, whole_figure
from symprob.apps.grade.code.vectors import Dialect
from symprob.maths.numbers import Scalar, from_sympy, is_rational, subtract, to_sympy

_ZERO, _ONE, _TWO = (whole_figure(each, Storage.INTEGER) for each in range(3))
_MOST_SHAPE = 400
_FURTHEST_Z = 30

# Each law takes a `side`: `=` for the density, `<=` or `>` for a tail, or one of these for a tail's point.
LOWER_POINT, UPPER_POINT = "point <=", "point >"


def _require_positive(*numbers: CodeNumber) -> None:
    if any(figures.ordered(each, _ZERO) <= 0 for each in numbers):
        raise NotWorkedOut


def _below(side: str, tail: CodeNumber) -> CodeNumber:
    """The probability below the point that has this tail."""
    level = tail if side == LOWER_POINT else combined("-", _ONE, tail)
    _require_positive(level, combined("-", _ONE, level))
    return level


def on_side(side: str, below: CodeNumber) -> CodeNumber:
    return figures.from_library(combined("-", _ONE, below) if side == ">" else below)


def _off_the_support(side: str, is_above: bool) -> CodeNumber:
    return figures.stored_as(_ONE if side == ("<=" if is_above else ">") else _ZERO, Storage.FLOAT)


def standardised(x: CodeNumber, start: CodeNumber, scale: CodeNumber) -> CodeNumber:
    shifted = combined("-", x, start) if start.value or start.error else x
    return combined("/", shifted, scale) if scale.value != 1 or scale.error else shifted


def unstandardised(z: CodeNumber, start: CodeNumber, scale: CodeNumber) -> CodeNumber:
    scaled = combined("*", scale, z) if scale.value != 1 or scale.error else z
    return figures.from_library(combined("+", start, scaled) if start.value or start.error else scaled)


def _bell(z: Scalar) -> float:
    """The standard normal density, for a bound on an error."""
    if (size := figures.float_size(z)) > _FURTHEST_Z:
        raise NotWorkedOut
    return math.exp(-size * size / 2) / math.sqrt(2 * math.pi)


def normal(dialect: Dialect, side: str, x: CodeNumber, mean: CodeNumber, sd: CodeNumber) -> CodeNumber:
    from symprob.maths.special import Phi, Phi_inv, bell

    _require_positive(sd)
    if side in (LOWER_POINT, UPPER_POINT):
        level = _below(side, x)
        point = from_sympy(Phi_inv(to_sympy(level.value)))
        z = figures.special(point, f"Φ^{{-1}}({level.formula})", [level], 2 * level.error / _bell(point))
        dialect.spend(z.cost)
        return unstandardised(z, mean, sd)
    z = standardised(x, mean, sd)
    error = 2 * _bell(z.value) * z.error
    if side == "=":
        height = figures.special(bell(to_sympy(z.value)), f"φ({z.formula})", [z], error * _FURTHEST_Z)
        found = standardised(height, _ZERO, sd)
    else:
        below = from_sympy(Phi(to_sympy(z.value)))
        if side == ">":  # the library takes this tail directly, and loses no digits of a small one
            found = figures.special(subtract(1, below), f"(1 - Φ({z.formula}))", [z], error)
        else:
            found = figures.special(below, f"Φ({z.formula})", [z], error)
    dialect.spend(found.cost)
    return found


def exponential(dialect: Dialect, side: str, x: CodeNumber, rate: CodeNumber) -> CodeNumber:
    _require_positive(rate)
    if side in (LOWER_POINT, UPPER_POINT):
        length = figures.negated(figures.function_at("log", combined("-", _ONE, _below(side, x))))
        dialect.spend(length.cost)
        return figures.from_library(combined("/", length, rate))
    if figures.ordered(x, _ZERO) < 0:
        return _off_the_support(side, is_above=False)
    tail = figures.function_at("exp", figures.negated(combined("*", rate, x)))
    dialect.spend(tail.cost)
    if side == "=":
        return figures.from_library(combined("*", rate, tail))
    return figures.from_library(tail if side == ">" else combined("-", _ONE, tail))


def uniform(dialect: Dialect, side: str, x: CodeNumber, low: CodeNumber, high: CodeNumber) -> CodeNumber:
    _require_positive(width := combined("-", high, low))
    if side in (LOWER_POINT, UPPER_POINT):
        return unstandardised(_below(side, x), low, width)
    if (is_above := figures.ordered(x, high) > 0) or figures.ordered(x, low) < 0:
        return _off_the_support(side, is_above)
    stretch = _ONE if side == "=" else combined("-", high, x) if side == ">" else combined("-", x, low)
    return figures.from_library(combined("/", stretch, width))


def _require_a_tail(side: str, shapes: Sequence[CodeNumber]) -> None:
    _require_positive(*shapes)
    if side not in ("<=", ">") or not all(is_rational(each.value) and each.value <= _MOST_SHAPE for each in shapes):
        raise NotWorkedOut


def _drift(*numbers: CodeNumber) -> float:
    """A bound on how far the errors of a point and of shapes move a tail."""
    return _MOST_SHAPE * sum(each.error / figures.float_size(each.value) for each in numbers)


def gamma(dialect: Dialect, side: str, x: CodeNumber, shape: CodeNumber, rate: CodeNumber) -> CodeNumber:
    import sympy

    _require_a_tail(side, [shape])
    _require_positive(rate)
    if figures.ordered(x, _ZERO) <= 0:
        return _off_the_support(side, is_above=False)
    point, a = combined("*", rate, x), to_sympy(shape.value)
    if a.is_Integer and is_rational(point.value):
        counts = sum(to_sympy(point.value) ** k / math.factorial(k) for k in range(int(a)))
        below = 1 - counts * sympy.exp(-to_sympy(point.value))
    else:
        below = sympy.lowergamma(a, to_sympy(point.value), evaluate=False) / sympy.gamma(a)
    found = figures.special(from_sympy(below), "", [point, shape], _drift(point, shape))
    dialect.spend(found.cost + 5 * int(a))
    return on_side(side, found)


def chi_square(dialect: Dialect, side: str, x: CodeNumber, df: CodeNumber) -> CodeNumber:
    return gamma(dialect, side, x, combined("/", df, _TWO), combined("/", _ONE, _TWO))


def beta(dialect: Dialect, side: str, x: CodeNumber, first: CodeNumber, second: CodeNumber) -> CodeNumber:
    import sympy

    _require_a_tail(side, [first, second])
    if (is_above := figures.ordered(x, _ONE) >= 0) or figures.ordered(x, _ZERO) <= 0:
        return _off_the_support(side, is_above)
    point, a, b = (to_sympy(each.value) for each in (x, first, second))
    if a.is_Integer and b.is_Integer and point.is_Rational:
        n = int(a + b) - 1
        dialect.spend(5 * n * x.cost)
        below = sum(math.comb(n, k) * point**k * (1 - point) ** (n - k) for k in range(int(a), n + 1))
    else:
        below = sympy.betainc(a, b, 0, point) * sympy.gamma(a + b) / (sympy.gamma(a) * sympy.gamma(b))
    error = _drift(x, combined("-", _ONE, x), first, second)
    found = figures.special(from_sympy(below), "", [x, first, second], error)
    dialect.spend(found.cost)
    return on_side(side, found)
