"""Proved digits of a real constant, from Arb balls that hold it. Importing this module imports FLINT and SymPy.

A ball that excludes 0 proves a sign. Balls that overlap prove nothing: equality needs `expressions`' normal form.
FLINT keeps its precision in the process, so it is set only under `sympy_lock`, and put back. Balls are cached, and each
use is counted as if they were not.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache

import sympy
from flint import acb, arb, ctx
from sympy import Expr, S

from symprob import budget
from symprob.budget import Price
from symprob.maths import quadrature
from symprob.maths.ball_functions import NAN, BallCompiler
from symprob.maths.special import Phi
from symprob.maths.sympy_guard import is_expandable, spend_on, with_sympy_lock

CERTIFIED_BITS = 30  # eight digits, and some to round them by
_FIRST_PRECISION = 128
_EXTRA_BITS = (0, 384, 2_000, 8_000, 66_000)  # for terms that cancel
_MOST_EXTRA_BITS_OF_SPECIAL_FUNCTIONS = 8_000
_QUADRATURE_BITS = (64, 192)
_MOST_BINARY_EXPONENT = 10**7
_CACHED = 4_096


def is_certified(constant: Expr | Fraction | int) -> bool:
    """Whether eight significant digits can be proved with bounded work. A fraction or an infinity needs none."""
    if not isinstance(constant, Expr) or constant in (S.Infinity, S.NegativeInfinity):
        return True
    return any(ball.rel_accuracy_bits() >= CERTIFIED_BITS for ball in narrowing(constant))


def narrowing(constant: Expr, bits: int = 0) -> Iterator[arb]:
    """Balls that hold the constant, at ever higher precision from about `bits` on. Some may not be finite."""
    for level, extra in enumerate(_EXTRA_BITS):
        if extra > _MOST_EXTRA_BITS_OF_SPECIAL_FUNCTIONS and not _is_elementary(constant):
            return
        spend_on(constant, Price.ESTIMATED_NODE)
        precision = (bits // _FIRST_PRECISION + 1) * _FIRST_PRECISION + extra
        ball, steps = _ball(constant, precision, min(level, 1))
        budget.spend(Price.BALL_STEP * steps)
        yield ball
        if level == 1 and (opened := _with_small_tails(constant)) != constant:
            yield _ball(opened, precision, 1)[0]


def ball_ends(ball: arb) -> tuple[Fraction, Fraction] | None:
    """None for a ball that is not finite, or whose ends would have millions of digits."""
    if not ball.is_finite():
        return None
    (middle, shift), (radius, radius_shift) = (map(int, part.man_exp()) for part in (ball.mid(), ball.rad()))
    if max(abs(shift), radius_shift) > _MOST_BINARY_EXPONENT:
        return None
    radius_shift = max(radius_shift, -2 * _MOST_BINARY_EXPONENT)
    centre, error = middle * Fraction(2) ** shift, radius * Fraction(2) ** radius_shift
    return centre - error, centre + error


def bounds(constant: Expr, bits: int) -> tuple[Fraction, Fraction] | None:
    """Fractions round the constant that agree to `bits` bits, or else the closest that were found with one sign."""
    best = None
    for ball in narrowing(constant, bits):
        if ball.rel_accuracy_bits() > (1 if best is None else best.rel_accuracy_bits()):
            best = ball
            if ball.rel_accuracy_bits() >= bits:
                break
            if ball.rel_accuracy_bits() >= CERTIFIED_BITS and constant.has(sympy.Sum) and bits <= _QUADRATURE_BITS[0]:
                break  # a slow series would only run out of steps again
    return None if best is None else ball_ends(best)


def _is_elementary(constant: Expr) -> bool:
    functions = constant.atoms(sympy.Function, sympy.Integral, sympy.Sum)
    return all(isinstance(each, sympy.exp | sympy.log | sympy.Abs) for each in functions)


@lru_cache(_CACHED)
@with_sympy_lock
def _ball(constant: Expr, precision: int, effort: int) -> tuple[arb, int]:
    """The ball, and the steps that its integrals and sums took."""
    steps = 0

    def iterated(part: Expr) -> acb:
        nonlocal steps
        if part.free_symbols:
            return NAN
        ball, taken = _iterated(part, effort)
        steps += taken
        return acb(ball)

    with ctx.workprec(precision):
        return BallCompiler(iterated).constant(constant), steps


@lru_cache(_CACHED)
def _iterated(part: Expr, effort: int) -> tuple[arb, int]:
    """More bits are tried for only where the fewer were reached."""
    if not effort:
        return quadrature.enclosing_ball(part, _QUADRATURE_BITS[0])
    rough, _ = _iterated(part, 0)
    if not rough.is_finite() or 0 < rough.rel_accuracy_bits() < _QUADRATURE_BITS[0] - 12:
        return rough, 0
    fine, steps = quadrature.enclosing_ball(part, _QUADRATURE_BITS[1])
    return fine if fine.is_finite() and fine.rad() < rough.rad() else rough, steps


@lru_cache(_CACHED)
@with_sympy_lock
def _with_small_tails(constant: Expr) -> Expr:
    """The constant with each Φ near 1 as 1 minus a tail, and multiplied out, so that the 1s cancel exactly."""
    if constant.has(sympy.Integral, sympy.Sum) or not constant.has(Phi, sympy.exp):
        return constant
    large = (each for each in constant.atoms(Phi) if _ball(each.args[0], _FIRST_PRECISION, 0)[0] > 0)
    opened = constant.xreplace({each: 1 - Phi(-each.args[0], evaluate=False) for each in large})
    return _multiplied_out(opened)


def _multiplied_out(expression: Expr) -> Expr:
    if expression.is_Add and is_expandable(expression):
        hidden = {each: sympy.Dummy() for each in expression.atoms(Phi)}
        return sympy.expand(expression.xreplace(hidden)).xreplace({name: each for each, name in hidden.items()})
    if expression.is_Mul or expression.is_Pow or isinstance(expression, sympy.log):
        return expression.func(*map(_multiplied_out, expression.args))
    return expression
