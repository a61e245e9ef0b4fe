"""Proofs that a constant is 0, by a normal form. Importing this module imports SymPy and FLINT.

Each function is rewritten by its identities into as few different ones as may be, and the rest is algebra. A failure
proves nothing.
"""

import math
from collections.abc import Callable
from itertools import product

import sympy
from sympy import Expr, S

from symprob.budget import Price
from symprob.maths import balls
from symprob.maths.bignum import is_long
from symprob.maths.crossings import Crossing
from symprob.maths.special import Phi
from symprob.maths.sympy_guard import is_a_long_log, is_expandable, quick_factors, spend_on, with_known_sign

_MOST_BITS_TO_SEARCH = 1_000  # for large factors; in a longer number that takes seconds
_LARGEST_PRIME = 10_000  # that is tried as a factor
_MOST_SHIFTS = 1_000  # of the operand of a gamma function
_MOST_CROSSINGS = 2  # whose own equations are used
_MOST_TURNS = 64  # of the multiples of arctangents in a sum


def is_zero(number: Expr) -> bool:
    """True only if the constant is proved to be 0."""
    roots = sorted(number.atoms(Crossing), key=sympy.default_sort_key)[:_MOST_CROSSINGS]
    nothings = product(*([times * root.residual for times in (0, 1, -1, 2, -2)] for root in roots))  # a tail, or both
    return any(_is_zero(sympy.Add(number, *each) if each else number) for each in nothings)


def _is_zero(number: Expr) -> bool:
    spend_on(number, Price.REWRITTEN_NODE)
    if number.has(sympy.Integral, sympy.Sum):  # these stay whole, but for the names of their variables
        names: dict[Expr, Expr] = {}
        parts = number.atoms(sympy.Integral, sympy.Sum)
        number = number.xreplace({each: names.setdefault(each.as_dummy(), sympy.Dummy()) for each in parts})
    normal = number.replace(lambda node: type(node).__name__ in _RULES, _rewritten)
    if normal == 0:
        return True
    normal = normal.xreplace({each: sympy.Dummy() for each in normal.atoms(sympy.log) if is_a_long_log(each)})
    top = sympy.together(normal).as_numer_denom()[0] if is_expandable(normal) else normal
    if not is_expandable(top):
        return False
    top = sympy.expand(top)
    if top == 0 or (top.has(sympy.atan) and _angles_cancel(top)):
        return True
    if top.has(sympy.sin, sympy.cos) and sympy.expand(top.rewrite([sympy.sin, sympy.cos], sympy.exp)) == 0:
        return True
    return bool(number.is_algebraic and sympy.minimal_polynomial(number).is_Symbol)


def over_primes(expression: Expr) -> Expr:
    """Write each log of a fraction over logs of its factors, so that equal sums of logs look the same."""
    return expression.replace(sympy.log, _log_over_primes)


def _log_over_primes(argument: Expr) -> Expr:
    if not argument.is_Rational:
        opened = sympy.expand_log(sympy.log(argument))
        return opened.replace(sympy.log, lambda x: _log_over_primes(x) if x.is_Rational else sympy.log(x))
    if argument > 0 and (is_long(argument.p) or is_long(argument.q)):
        above, below = (quick_factors(each, _LARGEST_PRIME) for each in (argument.p, argument.q))
        return _sum_of_logs(above) - _sum_of_logs(below)
    is_short = max(abs(argument.p), argument.q).bit_length() <= _MOST_BITS_TO_SEARCH
    try:
        return _sum_of_logs(sympy.factorrat(argument, limit=_LARGEST_PRIME, use_rho=is_short, use_pm1=is_short))
    except ValueError:  # SymPy's cache objects to a composite factor, which its own search may leave
        return sympy.log(argument)


def _sum_of_logs(factors: dict[int, int]) -> Expr:
    return sympy.Add(*(power * sympy.log(with_known_sign(int(factor))) for factor, power in factors.items()))


def _rewritten(call: Expr) -> Expr:
    return _RULES[type(call).__name__](*(sympy.expand(x) if is_expandable(x) else x for x in call.args))


def _log(argument: Expr) -> Expr:
    """The sum of the logs of the factors' sizes, if the signs of all are proved."""
    if argument.is_Rational:
        return _log_over_primes(argument)
    total = S.Zero
    for factor in sympy.Mul.make_args(sympy.factor(argument) if is_expandable(argument) else argument):
        base, exponent = factor.as_base_exp()
        ball, power = (next(balls.narrowing(each)) for each in (base, exponent))
        if not (power.is_finite() and (ball > 0 or (ball < 0 and exponent.is_Integer))):
            return sympy.log(argument)
        size = base if ball > 0 else -base
        total += exponent * (_log_over_primes(size) if size.is_Rational else sympy.log(size))
    return total if next(balls.narrowing(argument)) > 0 else sympy.log(argument)


def _phi(z: Expr) -> Expr:
    return 1 - Phi(-z) if z.could_extract_minus_sign() else Phi(z)


def _gamma(z: Expr) -> Expr:
    """Γ(z + 1) = z Γ(z) and Γ(z) Γ(1 - z) = π / sin(πz) bring a fraction down to at most 1/2."""
    shift = z.as_coeff_Add()[0]
    whole = shift.p // shift.q
    if z.is_Integer or abs(whole) > _MOST_SHIFTS:
        return sympy.gamma(z)
    part = z - whole
    is_reflected = part.is_Rational and part > S.Half
    lowest = sympy.pi / (sympy.sin(sympy.pi * part) * sympy.gamma(1 - part)) if is_reflected else sympy.gamma(part)
    return sympy.rf(part, whole) * lowest


def _asin(x: Expr) -> Expr:
    return sympy.atan(x / sympy.sqrt(1 - x**2)) if abs(next(balls.narrowing(x))) < 1 else sympy.asin(x)


_RULES: dict[str, Callable[..., Expr]] = {
    "log": _log,
    "Phi": _phi,
    "erf": lambda x: 2 * _phi(sympy.expand(x * sympy.sqrt(2))) - 1,
    "erfc": lambda x: 2 - 2 * _phi(sympy.expand(x * sympy.sqrt(2))),
    "gamma": _gamma,
    "factorial": lambda n: _gamma(n + 1),
    "beta": lambda a, b: _gamma(a) * _gamma(b) / _gamma(a + b),
    "uppergamma": lambda s, x: _gamma(s) - sympy.lowergamma(s, x) if s.is_positive else sympy.uppergamma(s, x),
    "tan": lambda x: sympy.sin(x) / sympy.cos(x),
    "asin": _asin,
    "acos": lambda x: sympy.pi / 2 - _asin(x),
}


def _angles_cancel(total: Expr) -> bool:
    """For a sum of multiples of arctangents and π. Σ n atan(x) is a multiple of π where Π (1 + ix)ⁿ is real."""
    multiples = total.as_coefficients_dict()
    if not all(angle is S.Pi or isinstance(angle, sympy.atan) for angle in multiples):
        return False
    scale = sympy.Rational(math.lcm(*(n.q for n in multiples.values())), math.gcd(*(n.p for n in multiples.values())))
    turns = [(angle.args[0], int(n * scale)) for angle, n in multiples.items() if angle is not S.Pi]
    if sum(abs(n) for _, n in turns) > _MOST_TURNS or not abs(next(balls.narrowing(total * scale))) < 1:
        return False
    real, imaginary = S.One, S.Zero
    for tangent, n in turns:
        x = tangent if n > 0 else -tangent
        for _ in range(abs(n)):
            real, imaginary = sympy.expand(real - imaginary * x), sympy.expand(imaginary + real * x)
    return not imaginary.has(sympy.atan) and is_zero(imaginary)
