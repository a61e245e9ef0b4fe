"""The named distribution that a density or a mass function belongs to.

Since its total is 1, its support and its shape settle that: f'/f for a density, and p(n + 1)/p(n) for a mass function.
"""

from itertools import pairwise

import sympy
from sympy import Expr, S, Symbol

from symprob.maths.calculus.cells import WHOLE_LINE, Segment, from_left_to_right, inside, segments_in
from symprob.maths.calculus.factoring import factored
from symprob.maths.calculus.forms import coefficients, derivative, fresh, with_symbols_set
from symprob.maths.calculus.iterated import Patch, is_special
from symprob.maths.calculus.powers import opened
from symprob.maths.calculus.regions import Region
from symprob.maths.calculus.short_forms import is_zero_on, short_form
from symprob.maths.calculus.signs import POSITIVE
from symprob.maths.numbers import from_sympy
from symprob.model import infinite_distributions as families
from symprob.model.distributions import Binomial, NamedDistribution
from symprob.model.terms import Const

_Found = tuple[type[NamedDistribution], list[Expr], str] | None  # a family, its arguments and their reading


def recognised(patches: list[Patch], x: Symbol, line: Region, outer: Region) -> NamedDistribution | None:
    """The distribution with this density in x, or this mass function if x is whole. `line` adds x to `outer`."""
    is_whole, parts = x in line.axes.whole, [each for each in patches if each.formula != 0]
    pieces = [
        (segment, outer.reduced(formula)) for region, formula in parts for segment in segments_in(region, x, outer)
    ]
    if not pieces or any(is_special(formula) for _, formula in pieces):
        return None
    pieces = from_left_to_right(pieces, lambda piece: piece[0].low, outer)
    support = Segment(pieces[0][0].low, pieces[-1][0].high)
    formula = next((its for (low, high), its in reversed(pieces) if low != high), S.Zero)
    if any(a.high + int(is_whole) != b.low for (a, _), (b, _) in pairwise(pieces)):
        return None
    if not all(is_zero_on(inside(line, x, segment), its - formula) for segment, its in pieces):
        return None
    within = inside(line, x, support)
    if (found := (_of_a_mass if is_whole else _of_a_density)(formula, x, support, within)) is None:
        return None
    family, arguments, reading = found
    return family(tuple(Const(from_sympy(short_form(each, outer))) for each in arguments), reading)


def _polynomial(expression: Expr, x: Symbol, within: Region) -> list[Expr]:
    """Its coefficients, or none if it is no polynomial."""
    return coefficients(factored(short_form(opened(expression, within), within)).product, x) or []


def _of_a_density(formula: Expr, x: Symbol, support: Segment, within: Region) -> _Found:
    slope = derivative(formula, x) / formula
    if is_zero_on(within, slope):
        return families.ContinuousUniform, list(support), ""
    if support == WHOLE_LINE:
        if len(line := _polynomial(slope, x, within)) == 2:
            return families.Normal, [-line[0] / line[1], -1 / line[1]], "var"
        if len(square := _polynomial(1 / formula, x, within)) == 3:
            centre = -square[1] / (2 * square[2])
            return families.Cauchy, [centre, sympy.sqrt(square[0] / square[2] - centre**2)], ""
    if support == (0, 1) and len(line := _polynomial(x * (1 - x) * slope, x, within)) in (1, 2):
        return families.Beta, [line[0] + 1, 1 - sum(line)], ""
    line = _polynomial(x * slope, x, within) if support.high is S.Infinity else []
    if len(line) == 1:
        return families.Pareto, [support.low, -line[0] - 1], ""
    if support != (0, S.Infinity):
        return None
    if len(line) == 2:
        return (
            (families.Exponential, [-line[1]], "rate")
            if line[0] == 0
            else (families.Gamma, [line[0] + 1, -line[1]], "rate")
        )
    in_logs = with_symbols_set(factored(x * slope).product, {sympy.log(x): (u := fresh("u#log", formula))})
    if not in_logs.has_free(x) and len(line := _polynomial(in_logs, u, within)) == 2:
        return families.LogNormal, [-(line[0] + 1) / line[1], -1 / line[1]], "var"
    return None


def _of_a_mass(formula: Expr, n: Symbol, support: Segment, within: Region) -> _Found:
    low, high = support
    if low is S.NegativeInfinity:
        return None
    line = _polynomial(with_symbols_set(formula, {n: n + 1}) / formula * (n + 1 - low), n, within)
    if len(line) == 1 and support == (0, S.Infinity):
        return families.Poisson, line, ""
    if len(line) != 2:
        return None
    successes = short_form(line[0] / line[1] + low, within)
    if (
        low == 0
        and high is not S.Infinity
        and is_zero_on(within, successes + high)
        and within.surely(-line[1], POSITIVE)
    ):
        return Binomial, [high, -line[1] / (1 - line[1])], ""
    if high is not S.Infinity or low not in (0, successes):
        return None
    reading = "failures" if low == 0 else "trials"
    if successes == 1:
        return families.Geometric, [1 - line[1]], reading
    return families.NegativeBinomial, [successes, 1 - line[1]], reading
