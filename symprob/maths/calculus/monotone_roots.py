"""The zero of a monotone formula in one symbol, where no rule gives it a closed form."""

from contextlib import suppress
from fractions import Fraction

import sympy
from sympy import Expr, Rational, S, Symbol

from symprob.maths.calculus.asymptotics import limit
from symprob.maths.calculus.cells import Cell, Segment, cut_up, segments
from symprob.maths.calculus.forms import INFINITE, NoRule, derivative, linear, symbols_of, with_symbols_set
from symprob.maths.calculus.regions import Axes, Region
from symprob.maths.calculus.signs import unsolved
from symprob.maths.crossings import Crossing
from symprob.maths.identities import is_zero
from symprob.maths.numbers import proved_ends
from symprob.maths.special import Phi

_CONTINUOUS = (sympy.exp, sympy.log, sympy.sin, sympy.cos, sympy.atan, sympy.lowergamma, sympy.betainc, Phi)
_MOST_STEPS = 64  # towards an end, each of which halves the distance to it or doubles the last
_LARGEST_DENOMINATOR = 10**4  # of a zero that is recognised as a fraction


def as_a_line(expression: Expr, region: Region) -> Expr:
    """`x - root`, its negative or a constant, which has the sign of the expression throughout the region.

    Raises `NoRule` unless the expression has one symbol, and is proved monotone between the region's bounds on it.
    """
    if not (symbols := symbols_of(expression)):
        return expression
    (x, *others), ground = symbols, Region(Axes())
    if others or not _is_continuous(expression):
        raise unsolved(expression)
    bounds = [each for each in region.brackets if symbols_of(each.expression) == {x} and linear(each.expression, x)]
    if len(found := segments(x, bounds, ground)) != 1:
        raise unsolved(expression)
    cell, slope = Cell(ground, x, found[0]), derivative(expression, x)
    directions = {sign for _, sign in cut_up(cell, lambda part: part.defines(slope) and part.sign(slope))}
    if directions not in ({1}, {-1}) or cut_up(cell, lambda part: part.defines(expression)) != [(cell.segment, True)]:
        raise unsolved(expression)
    direction = directions.pop()
    return direction * _rising_line(direction * expression, x, cell.segment, ground)


def _is_continuous(expression: Expr) -> bool:
    """Whether its form makes it so wherever it is defined."""
    if expression.is_Symbol or not expression.free_symbols:
        return True
    if expression.is_Pow and expression.exp.free_symbols and not expression.base.is_positive:
        return False
    is_plain = isinstance(expression, (sympy.Add, sympy.Mul, sympy.Pow, *_CONTINUOUS))
    return is_plain and all(map(_is_continuous, expression.args))


def _rising_line(rising: Expr, x: Symbol, segment: Segment, ground: Region) -> Expr:
    """Walks from a point inside towards the end at which the sign may change."""

    def sign_at(point: Expr) -> int:
        return ground.sign(with_symbols_set(rising, {x: point}))

    near = _between(*segment)
    if not (side := sign_at(near)):
        return x - near
    end = segment.low if side > 0 else segment.high
    with suppress(NoRule):  # a point with the other sign needs no limit
        if (last := ground.possible(limit(rising, x, end, side, ground))) <= {side, 0} and len(last) == 1:
            return S(side) if side in last or end in INFINITE else x - end
    for _ in range(_MOST_STEPS):
        far = _between(*(end, near)[::side])
        if not (sign := sign_at(far)):
            return x - far
        if sign != side:
            return x - _plainest(Crossing(rising, *sorted((near, far))))
        near = far
    raise unsolved(rising)


def _between(low: Expr, high: Expr) -> Rational:
    """A fraction strictly between two constants, which may be infinite."""
    if low in INFINITE and high in INFINITE:
        return S.Zero
    if low in INFINITE:
        return -_between(-high, -low)
    above = _ends(low)[1]
    if high in INFINITE:
        return Rational(above + max(above, -above, Fraction(1)))
    if above >= (below := _ends(high)[0]):
        raise NoRule("two of its bounds are too close to tell apart")
    return Rational((above + below) / 2)


def _ends(constant: Expr) -> tuple[Fraction, Fraction]:
    if constant.is_Rational:
        return Fraction(constant.p, constant.q), Fraction(constant.p, constant.q)
    if (ends := proved_ends(constant, 64)) is None:
        raise NoRule("the digits of this number could not be proved")
    return ends


def _plainest(root: Crossing) -> Expr:
    low, high = _ends(root)
    guess = low.limit_denominator(_LARGEST_DENOMINATOR)
    is_exact = low <= guess <= high and root.low < guess < root.high
    return Rational(guess) if is_exact and is_zero(root.formula.xreplace({root.symbol: Rational(guess)})) else root
