"""Products over the whole numbers between two ends, in powers and Γ."""

import sympy
from sympy import Expr, Mul, S, Symbol

from symprob.maths.calculus.cells import Segment
from symprob.maths.calculus.factoring import factored
from symprob.maths.calculus.forms import INFINITE, NoRule, brief_text, linear, multiplied_out, with_symbols_set
from symprob.maths.calculus.integrals import Leeway
from symprob.maths.calculus.regions import Region
from symprob.maths.calculus.series import series
from symprob.maths.calculus.signs import NEGATIVE, NIL, NONZERO, POSITIVE

_MOST_FACTORS = 400  # that are written out


def product_over(factor: Expr, n: Symbol, segment: Segment, outer: Region) -> Expr:
    """The product over a segment that is not empty, throughout which the factor is finite."""
    low, high = segment
    if low in INFINITE or high in INFINITE:
        raise NoRule("no rule finds a product without end")
    count = multiplied_out(high - low + 1)
    if count.is_Integer and count <= _MOST_FACTORS:
        return Mul(*[with_symbols_set(factor, {n: low + step}) for step in range(count)])
    constant, rest = factored(factor).product.as_independent(n, as_Add=False)
    if outer.has(constant, NIL):
        return S.Zero
    parts = [constant**count]
    for base, exponent in (each.as_base_exp() for each in Mul.make_args(rest) if each != 1):
        if not base.has_free(n) and outer.has(base, NONZERO):
            parts.append(base ** series(exponent, n, segment, outer, Leeway(True, True)))
        elif exponent.is_Integer and (line := linear(base, n)) and outer.has(line[0], NONZERO):
            parts.append(
                (line[0] ** count * _rising(multiplied_out(low + line[1] / line[0]), count, outer)) ** exponent
            )
        else:
            raise NoRule(f"no rule finds the product of {brief_text(factor)}")
    if (found := Mul(*parts)).has(S.NaN, S.ComplexInfinity):
        raise NoRule(f"no rule finds the product of {brief_text(factor)}")
    return found


def _rising(first: Expr, count: Expr, outer: Region) -> Expr:
    """first (first + 1) … in `count` factors."""
    if outer.has(first, POSITIVE):
        return sympy.gamma(first + count) / sympy.gamma(first)
    if outer.has(first + count - 1, NEGATIVE):
        return (-1) ** count * sympy.gamma(1 - first) / sympy.gamma(1 - first - count)
    if not outer.is_whole(first):
        raise NoRule("the factors of a product change sign")
    return S.Zero
