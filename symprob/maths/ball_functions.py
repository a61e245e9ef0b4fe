"""SymPy expressions as functions on complex Arb balls, at FLINT's current precision. This imports FLINT and SymPy.

A result always contains the true value. Where that cannot be promised it is `NAN`, which contains everything. With
`analytic` set, a finite result also promises that the function is holomorphic on the ball, which quadrature rests on.
"""

import operator
from collections.abc import Callable, Mapping
from functools import lru_cache, reduce
from typing import TypeAlias

import sympy
from flint import acb, arb, ctx, fmpq, fmpz_poly
from sympy import Expr

BallFunction: TypeAlias = Callable[[Mapping[Expr, acb], bool], acb]  # of its symbols' values, and `analytic`

NAN = acb(arb.nan(), arb.nan())

_LARGE = 50
_MOST_TERMS = 100_000
_MOST_CUTS = 300


def real_part(ball: acb) -> arb:
    """The ball of a number that is meant to be real. It is not finite if the number is surely not."""
    return ball.real if ball.is_finite() and ball.imag.contains(0) else arb.nan()


def _power(analytic: bool, base: acb, exponent: acb) -> acb:
    if exponent.is_exact() and exponent.imag.is_zero() and exponent.real.is_integer():
        return base**exponent
    if not analytic and base.contains(0) and exponent.imag.is_zero() and exponent.real > 0:
        size = arb(0, (base.abs_upper() ** exponent.real).abs_upper())
        return acb(size, size)
    return base.pow(exponent, analytic=analytic)


def _quantile(analytic: bool, p: acb) -> acb:
    if analytic or not p.imag.is_zero():
        return NAN
    root = arb(2).sqrt()
    return acb(root * (2 - 2 * p.real).erfcinv() if p.real > 0.5 else -root * (2 * p.real).erfcinv())


def _exponential_integral(_: bool, z: acb) -> acb:
    return z.ei() if z.real > 0 else -(-z).expint(1) if z.real < 0 else NAN


def _incomplete_beta(analytic: bool, a: acb, b: acb, low: acb, high: acb) -> acb:
    if analytic and not (0 < high.real < 1 and (low.is_zero() or 0 < low.real < 1)):
        return NAN
    return _lower_beta(a, b, high) - (0 if low.is_zero() else _lower_beta(a, b, low))


def _lower_beta(a: acb, b: acb, x: acb) -> acb:
    """With large parameters, by a series of positive terms from the nearer end. Arb's own way is slow there."""
    if not (
        (a + b).real > _LARGE and a.real > 0 < b.real and 0 < x.real < 1 and all(z.imag.is_zero() for z in (a, b, x))
    ):
        return x.beta_lower(a, b)
    if (x * (a + b)).real > a.real:
        return a.gamma() * b.gamma() * (a + b).rgamma() - _lower_beta(b, a, 1 - x)
    return x**a * (1 - x) ** b / a * _series(lambda n: x * (a + b + n) / (a + 1 + n), x)


def _lower_gamma(s: acb, x: acb) -> acb:
    """With a large s, Arb's own series alternates and loses every digit."""
    if not (s.real > _LARGE and x.real > 0 and s.imag.is_zero()):
        return x.gamma_lower(s)
    if x.real > s.real:
        return s.gamma() - _upper_gamma(s, x)
    return x**s * (-x).exp() / s * _series(lambda n: x / (s + 1 + n), acb(0))


def _upper_gamma(s: acb, x: acb) -> acb:
    is_real = x.imag.is_zero() and s.imag.is_zero() and x.real > 0
    return acb(x.real.gamma_upper(s.real)) if is_real else x.gamma_upper(s)


def _series(ratio: Callable[[int], acb], limit: acb) -> acb:
    """1 + r(0) + r(0) r(1) + …, for ratios whose size goes monotonically to that of `limit`."""
    total, term = acb(0), acb(1)
    for n in range(_MOST_TERMS):
        total, term = total + term, term * (factor := ratio(n))
        if n % 32 == 31 and (most := abs(factor).upper().max(abs(limit).upper())) < 1:
            rest = abs(term).upper() / (1 - most)
            if rest < total.rad():
                return total + acb(arb(0, rest.upper()), 0 if term.imag.is_zero() else arb(0, rest.upper()))
    return NAN


def _anywhere(function: Callable[..., acb]) -> Callable[..., acb]:
    """A meromorphic function, whose poles give balls that are not finite by themselves."""
    return lambda _, *operands: function(*operands)


def _cut(function: Callable[..., acb], is_clear: Callable[..., bool]) -> Callable[..., acb]:
    """A function with branch cuts. `is_clear` is true only of balls that miss them."""
    return lambda analytic, *operands: NAN if analytic and not is_clear(*operands) else function(*operands)


def _is_last_positive(*operands: acb) -> bool:
    return bool(operands[-1].real > 0)


def _is_a_sine(z: acb) -> bool:
    return bool(abs(z.real) < 1 or not z.imag.contains(0))


# By the name of SymPy's class. Each takes `analytic`, and then the operands.
_FUNCTIONS: dict[str, Callable[..., acb]] = {
    "Add": lambda _, *operands: reduce(operator.add, operands),
    "Mul": lambda _, *operands: reduce(operator.mul, operands),
    "Pow": _power,
    "Pi": _anywhere(acb.pi),
    "Exp1": _anywhere(lambda: acb(arb.const_e())),
    "EulerGamma": _anywhere(lambda: acb(arb.const_euler())),
    "Catalan": _anywhere(lambda: acb(arb.const_catalan())),
    "ImaginaryUnit": _anywhere(lambda: acb(0, 1)),
    **{
        name: _anywhere(getattr(acb, name))
        for name in ("exp", "sin", "cos", "tan", "cot", "sinh", "cosh", "tanh", "erf", "erfc", "erfi", "gamma")
    },
    "Si": _anywhere(acb.si),
    "log": lambda analytic, z: z.log(analytic=analytic),
    "Phi": _anywhere(lambda z: (-z / arb(2).sqrt()).erfc() / 2),
    "Phi_inv": _quantile,
    "atan": _cut(acb.atan, lambda z: abs(z.imag) < 1 or not z.real.contains(0)),
    "asinh": _cut(acb.asinh, lambda z: abs(z.imag) < 1 or not z.real.contains(0)),
    "asin": _cut(acb.asin, _is_a_sine),
    "acos": _cut(acb.acos, _is_a_sine),
    "atanh": _cut(acb.atanh, _is_a_sine),
    "factorial": _anywhere(lambda n: (n + 1).gamma()),
    "binomial": _anywhere(lambda n, k: (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma()),
    "beta": _anywhere(lambda a, b: a.gamma() * b.gamma() * (a + b).rgamma()),
    "loggamma": _cut(acb.lgamma, _is_last_positive),
    "lowergamma": _cut(_lower_gamma, _is_last_positive),
    "uppergamma": _cut(_upper_gamma, _is_last_positive),
    "betainc": _incomplete_beta,
    "polygamma": _cut(lambda n, z: z.polygamma(n) if n.real >= 0 else NAN, _is_last_positive),
    "harmonic": _anywhere(lambda n, s=1: (n + 1).digamma() + arb.const_euler() if s == 1 else s.zeta() - s.zeta(n + 1)),
    "zeta": _cut(acb.zeta, lambda s, a=None: a is None or a.real > 0),
    "Ei": _exponential_integral,
    "expint": _cut(lambda s, z: z.expint(s), _is_last_positive),
    "besseli": _cut(lambda n, z: z.bessel_i(n), _is_last_positive),
    "besselk": _cut(lambda n, z: z.bessel_k(n), _is_last_positive),
    "LambertW": _cut(
        lambda z, k=0: z.lambertw(-1 if k == -1 else 0) if k in (0, -1) else NAN, lambda z, *_: z.real > 0
    ),
    "Abs": lambda analytic, z: z.real_abs(analytic=analytic) if analytic or z.imag.contains(0) else acb(abs(z)),
    "sign": lambda analytic, z: z.real_sgn(analytic=analytic),
    "floor": lambda analytic, z: z.real_floor(analytic=analytic),
    "ceiling": lambda analytic, z: z.real_ceil(analytic=analytic),
    "Mod": lambda analytic, a, b: a - b * (a / b).real_floor(analytic=analytic),
    "Max": lambda analytic, *operands: reduce(lambda a, b: a.real_max(b, analytic=analytic), operands),
    "Min": lambda analytic, *operands: reduce(lambda a, b: a.real_min(b, analytic=analytic), operands),
}
ELEMENTARY = frozenset({"Add", "Mul", "Pow", "exp", "log", "Abs", "floor", "ceiling", "Mod", "Max", "Min", "sign"})


def applied_to_balls(name: str, operands: list[acb]) -> acb:
    """The function that SymPy calls by this name, on these balls."""
    return _FUNCTIONS[name](False, *operands) if name in _FUNCTIONS else NAN


def _real_root(root: Expr) -> acb:
    roots = fmpz_poly([int(each) for each in reversed(root.poly.all_coeffs())]).complex_roots()
    real = sorted((each.real for each, _ in roots if each.imag.is_zero()), key=arb.mid)
    return acb(real[root.index]) if root.index < len(real) else NAN


@lru_cache(256)
def _bisected(crossing: Expr, precision: int) -> acb:
    """Only a proved sign moves an end. The cuts are off the middle, lest one hit a zero that is a plain fraction."""
    compiler = BallCompiler(lambda _: NAN)
    rising = compiler.function(crossing.formula)
    low, high = compiler.constant(crossing.low), compiler.constant(crossing.high)
    for _ in range(min(precision - 32, _MOST_CUTS)):
        cut = (low + (high - low) * arb.const_log2() * 0.75).mid()
        value = real_part(rising({crossing.symbol: acb(cut)}, False))
        if not (low < cut < high and (value < 0 or value > 0)):
            break
        low, high = (cut, high) if value < 0 else (low, cut)
    return acb(low.union(high))


class BallCompiler:
    """Turns expressions into functions on balls. `iterated` does so for an `Integral` or a `Sum`."""

    def __init__(self, iterated: Callable[[Expr], acb | BallFunction]) -> None:
        self._iterated = iterated
        self._known: dict[Expr, acb | BallFunction] = {}

    def constant(self, expression: Expr) -> arb:
        found = self._compiled(expression)
        return real_part(found) if isinstance(found, acb) else arb.nan()

    def function(self, expression: Expr) -> BallFunction:
        found = self._compiled(expression)
        return (lambda values, analytic: found) if isinstance(found, acb) else found

    def _compiled(self, expression: Expr) -> acb | BallFunction:
        if expression not in self._known:
            self._known[expression] = self._compile(expression)
        return self._known[expression]

    def _compile(self, expression: Expr) -> acb | BallFunction:
        if expression.is_Rational:
            return acb(arb(fmpq(int(expression.p), int(expression.q))))
        if expression.is_Symbol:
            return lambda values, analytic: values.get(expression, NAN)
        if isinstance(expression, sympy.CRootOf):
            return _real_root(expression)
        if type(expression).__name__ == "Crossing":
            return _bisected(expression, ctx.prec)
        if isinstance(expression, sympy.Integral | sympy.Sum):
            return self._iterated(expression)
        if isinstance(expression, sympy.Piecewise):
            cases = self._cases(expression)
            return cases if expression.free_symbols else cases({}, False)
        if (function := _FUNCTIONS.get(type(expression).__name__)) is None:
            return NAN
        operands = [self._compiled(each) for each in expression.args]
        if all(isinstance(each, acb) for each in operands):
            return function(False, *operands) if all(map(acb.is_finite, operands)) else NAN

        def value(values: Mapping[Expr, acb], analytic: bool) -> acb:
            balls = [each if type(each) is acb else each(values, analytic) for each in operands]
            return function(analytic, *balls) if all(map(acb.is_finite, balls)) else NAN

        return value

    def _cases(self, piecewise: Expr) -> BallFunction:
        def value(values: Mapping[Expr, acb], analytic: bool) -> acb:
            possible = []
            for formula, condition in piecewise.args:
                holds = self._holds(condition, values, analytic)
                if holds is None and analytic:
                    break
                if holds is not False:
                    possible.append(self.function(formula)(values, analytic))
                if holds:
                    return reduce(acb.union, possible)
            return NAN

        return value

    def _holds(self, condition: Expr, values: Mapping[Expr, acb], analytic: bool) -> bool | None:
        """Whether it holds on the whole of the balls, or nowhere on them. Real parts are compared."""
        if condition in (sympy.true, sympy.false):
            return bool(condition)
        if isinstance(condition, sympy.And | sympy.Or):
            decisive = isinstance(condition, sympy.Or)
            found = {self._holds(each, values, analytic) for each in condition.args}
            return decisive if decisive in found else None if None in found else not decisive
        if not condition.is_Relational:
            return None
        left, right = (self.function(side)(values, analytic) for side in condition.args)
        gap = (left - right).real
        sign = 1 if gap > 0 else -1 if gap < 0 else 0 if gap.is_zero() and not analytic else None
        return None if sign is None else bool(condition.func(sign, 0))
