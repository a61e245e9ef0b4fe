"""Proved bounds on a function of `FAR` from some point on, for the tails of integrals and series.

This is interval arithmetic on half-lines: each expression is enclosed as a ball times exp(L), where the *order* L is an
exact sum of terms c uʳ logᵐ u and c log log u. What no rule encloses raises `NoBound`. This imports FLINT and SymPy.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeAlias

import sympy
from flint import acb, arb
from sympy import Expr, S

from symprob.maths.ball_functions import applied_to_balls, real_part

FAR = sympy.Dummy("u", positive=True)

_Scale: TypeAlias = tuple[Expr, Expr]  # (r, m) for uʳ logᵐ u; in an order, (0, 0) stands for log log u
_Order: TypeAlias = Mapping[_Scale, Expr]

_LOG, _LOG_LOG, _LINEAR = (S.Zero, S.One), (S.Zero, S.Zero), (S.One, S.Zero)
_MOST_DERIVATIVES = 4
_MOST_TERMS_WRITTEN_OUT = 50
_SIGMOIDS = ("Phi", "atan", "erf", "erfc", "tanh")
_CONTINUOUS = (*_SIGMOIDS, "exp", "log", "sin", "cos", "tan", "asin", "acos", "sinh", "cosh", "Abs", "lowergamma")


class NoBound(Exception):
    """No bound was found from this point on. One may be found from a later point."""


class Growth(NamedTuple):
    """At each point, the function is some number in `ball` times exp(`order`)."""

    ball: arb
    order: _Order


def up_to(ball: arb) -> arb:
    """The ball, times any number from 0 to 1."""
    return ball.union(arb(0))


def _combined(a: _Order, b: _Order, times: Expr = S.One) -> _Order:
    """a + times × b."""
    sums = {scale: sympy.expand(a.get(scale, S.Zero) + times * b.get(scale, S.Zero)) for scale in {**a, **b}}
    return {scale: coefficient for scale, coefficient in sums.items() if coefficient != 0}


def _monomial(term: Expr) -> tuple[Expr, _Scale] | None:
    """c and (r, m), if the term is c uʳ logᵐ u with rational powers."""
    coefficient, rest = term.as_independent(FAR, as_Add=False)
    powers = {FAR: S.Zero, sympy.log(FAR): S.Zero}
    for factor in sympy.Mul.make_args(rest):
        base, exponent = factor.as_base_exp()
        if base not in powers or not exponent.is_Rational:
            return None
        powers[base] += exponent
    return coefficient, (powers[FAR], powers[sympy.log(FAR)])


class HalfLine:
    """Bounds for `FAR` from `start` on, which is at least 4. With `is_whole`, it takes only whole values."""

    def __init__(self, start: int, constant: Callable[[Expr], arb], is_whole: bool = False) -> None:
        self._start, self._constant, self._is_whole = start, constant, is_whole
        self._point, self._log = arb(start), arb(start).log()
        self._derivatives = 0

    def integral(self, function: Expr) -> arb:
        """The integral over the half-line."""
        tail = self._integrated(self.growth(function))
        return tail.ball * self._at_start(tail.order)

    def absolute_integral(self, function: Expr) -> arb:
        """A ball round 0 that holds the integral of the absolute value."""
        return arb(0, self.integral(sympy.Abs(function, evaluate=False)).abs_upper())

    def series(self, term: Expr) -> arb:
        """The sum over the whole numbers from `start` on. A sum over some of them is `up_to` this."""
        ball, order = self.growth(term)
        tail = self._integrated(Growth(arb(1), order))
        return ball * (tail.ball * self._at_start(tail.order) + up_to(self._at_start(order)))

    def growth(self, function: Expr) -> Growth:
        found = self._growth(function)
        if not found.ball.is_finite():
            raise NoBound
        may_cancel = (function.is_Add or function.is_Function) and not found.order and found.ball.contains(0)
        if may_cancel and function.has(FAR) and self._derivatives < _MOST_DERIVATIVES:
            self._derivatives += 1
            try:
                if self._limit(function) == 0:  # so it is minus the integral of its derivative from here on
                    return self._integrated(self.growth(-function.diff(FAR)))
            except NoBound:
                pass
            finally:
                self._derivatives -= 1
        return found

    # Orders

    def _size(self, scale: _Scale) -> arb:
        return self._point ** self._constant(scale[0]) * self._log ** self._constant(scale[1])

    def _at_start(self, order: _Order) -> arb:
        sizes = (self._constant(c) * (self._log.log() if s == _LOG_LOG else self._size(s)) for s, c in order.items())
        return sum(sizes, arb(0)).exp()

    def _trend(self, order: _Order) -> int:
        """Whether exp(order) tends to 0 (-1), is 1 (0), or tends to infinity (1)."""
        if not order:
            return 0
        leading = self._constant(order[max(order)])
        if leading.contains(0):
            raise NoBound
        return 1 if leading > 0 else -1

    def _falling(self, scale: _Scale) -> arb:
        """The values of a uʳ logᵐ u that tends to 0."""
        if not self._constant(scale[0]) * self._log + self._constant(scale[1]) <= 0:
            raise NoBound
        return up_to(self._size(scale))

    def _decay(self, order: _Order) -> tuple[arb, arb | None]:
        """The least of -u L'(u), which must be positive, and the greatest if there is one."""
        slope: _Order = {}
        for (r, m), c in order.items():
            slope = _combined(slope, {(r, m): r, (r, m - 1): S.One if (r, m) == _LOG_LOG else m}, -c)
        top = max(slope)
        ball = self._constant(slope[top])
        for r, m in sorted(slope.keys() - {top}):
            ball += self._constant(slope[r, m]) * self._falling((r - top[0], m - top[1]))
        if not ball > 0:
            raise NoBound
        if top == (0, 0):
            return ball.lower(), ball.upper()
        if top < (0, 0):
            return arb(0), None
        return (ball / self._falling((-top[0], -top[1])).upper()).lower(), None

    def _integrated(self, growth: Growth) -> Growth:
        """From each point to infinity. A decay of c means that exp(L) falls as the power -c does."""
        if growth.ball.is_zero():
            return Growth(arb(0), {})
        if self._trend(growth.order) >= 0:
            raise NoBound
        least, greatest = self._decay(growth.order)
        if not least > 1:
            raise NoBound
        share = (1 / (least - 1)).union(arb(0) if greatest is None else 1 / (greatest - 1))
        return Growth(growth.ball * share, _combined(growth.order, {_LOG: S.One}))

    def _values(self, growth: Growth) -> arb:
        """All the values of a bounded function."""
        if not growth.order:
            return growth.ball
        if self._trend(growth.order) > 0:
            raise NoBound
        self._decay(growth.order)
        return growth.ball * up_to(self._at_start(growth.order))

    def _nearest(self, growth: Growth) -> arb:
        """Of a function that tends to an infinity, a number between 0 and all its values."""
        if growth.ball.contains(0):
            raise NoBound
        size = 1 / self._values(Growth(1 / growth.ball, _combined({}, growth.order, -S.One))).abs_upper()
        return size.lower() if growth.ball > 0 else -size.lower()

    def _limit(self, function: Expr) -> Expr:
        """The exact limit of a function that is made of continuous ones."""
        if not function.has(FAR):
            return function
        if function.is_Mul or function.is_Pow or function.is_Symbol or isinstance(function, sympy.exp):
            ball, order = self.growth(function)
            if (trend := self._trend(order)) < 0:
                return S.Zero
            if trend > 0 and not ball.contains(0):
                return S.Infinity if ball > 0 else S.NegativeInfinity
        if not (function.is_Add or function.is_Mul or function.is_Pow or type(function).__name__ in _CONTINUOUS):
            raise NoBound
        limits = [self._limit(each) for each in function.args]
        if function.is_Pow and function.exp.has(FAR) and not all(self._constant(each) > 0 for each in limits):
            raise NoBound
        limit = function.func(*limits)
        if limit not in (S.Infinity, S.NegativeInfinity) and not self._constant(limit).is_finite():
            raise NoBound
        return limit

    # Expressions

    def _growth(self, function: Expr) -> Growth:
        if not function.has(FAR):
            return Growth(self._constant(function), {})
        if function == FAR:
            return Growth(arb(1), {_LOG: S.One})
        if function.is_Add:
            return self._sum([self.growth(each) for each in function.args])
        if function.is_Mul:
            return self._product(*map(self.growth, function.args))
        if function.is_Pow:
            return self._power(*function.args)
        if isinstance(function, sympy.Sum):
            return self._inner_sum(function)
        if not function.is_Function or isinstance(function, sympy.Piecewise):
            raise NoBound
        return self._call(type(function).__name__, *function.args)

    def _call(self, name: str, *operands: Expr) -> Growth:
        x, gamma = operands[0], self._gamma
        match name:
            case "exp":
                return self._exponential(x)
            case "log":
                return self._logarithm(self.growth(x))
            case "Abs":
                ball, order = self.growth(x)
                return Growth(abs(ball), order)
            case "floor" | "ceiling":
                return self._sum([self.growth(x), Growth(arb(0, 1), {})])
            case "Mod":
                return self._part_of(self.growth(operands[1]))
            case "Max" | "Min":
                return self._extreme(name, [self.growth(each) for each in operands])
            case "gamma" | "factorial":
                return gamma(x + int(name == "factorial"))
            case "binomial":
                below = self._product(gamma(operands[1] + 1), gamma(x - operands[1] + 1))
                return self._product(gamma(x + 1), self._raised(below, -S.One))
            case "lowergamma" | "uppergamma" if x.has(FAR) and self.growth(x).ball > 0 < self.growth(operands[1]).ball:
                return self._part_of(gamma(x))
            case "betainc" if (x.has(FAR) or operands[1].has(FAR)) and operands[2] == 0:
                if not (
                    self.growth(x).ball > 0 < self.growth(operands[1]).ball and 0 < self._constant(operands[3]) < 1
                ):
                    raise NoBound
                whole = self._product(gamma(x), gamma(operands[1]), self._raised(gamma(x + operands[1]), -S.One))
                return self._part_of(whole)
        *others, last = map(self.growth, operands)
        is_incomplete = name == "lowergamma" or (name == "betainc" and operands[2] == 0)
        if is_incomplete and self._trend(last.order) < 0 and last.ball > 0 < self._constant(x):
            near = up_to(self._values(last))  # it integrates t to the x - 1, times a factor that is near 1
            factor = (-near).exp() if name == "lowergamma" else (1 - near) ** (self._constant(operands[1]) - 1)
            return self._product(self._raised(last, x), Growth(factor / self._constant(x), {}))
        if is_incomplete and name == "betainc" and not last.order and last.ball.contains(1) and last.ball > 0.5:
            mirrored = self._call(name, operands[1], x, S.Zero, 1 - operands[3])
            return self._sum([self.growth(sympy.beta(x, operands[1])), Growth(-mirrored.ball, mirrored.order)])
        if self._trend(last.order) <= 0:
            return Growth(real_part(applied_to_balls(name, [acb(self._values(each)) for each in (*others, last)])), {})
        return self._at_infinity(name, operands, last)

    def _at_infinity(self, name: str, operands: tuple[Expr, ...], last: Growth) -> Growth:
        """A function whose last operand is unbounded."""
        if name in ("sin", "cos", "sign"):
            return Growth(arb(0, 1), {})
        near, x = self._nearest(last), operands[-1]
        if name == "Phi" and near < 0:
            return self._part_of(self._exponential(-(x**2) / 2))
        if name == "Ei" and near < 0:
            return self._part_of(self.growth(sympy.exp(x) / x))
        if name in ("harmonic", "polygamma") and operands[:-1] == (() if name == "harmonic" else (0,)) and near > 1:
            return self._sum([self._logarithm(last), Growth(arb(0, 1), {})])
        if name in _SIGMOIDS or (name in ("lowergamma", "uppergamma") and near > 0 < self._constant(operands[0])):
            end = sympy.gamma(operands[0]) if name == "lowergamma" else S.Zero  # these are all monotone
            if name in _SIGMOIDS:
                end = S.One if name == "Phi" else getattr(sympy, name)(S.Infinity if near > 0 else -S.Infinity)
            here = applied_to_balls(name, [*(acb(self._constant(each)) for each in operands[:-1]), acb(near)])
            return Growth(real_part(here).union(self._constant(end)), {})
        raise NoBound

    def _part_of(self, growth: Growth) -> Growth:
        return Growth(up_to(growth.ball), growth.order)

    def _aligned(self, parts: list[Growth]) -> tuple[list[arb], _Order]:
        """The parts' balls over the greatest of their orders."""
        top = parts[0].order
        for part in parts[1:]:
            top = part.order if self._trend(_combined(part.order, top, -S.One)) > 0 else top
        return [self._values(Growth(ball, _combined(order, top, -S.One))) for ball, order in parts], top

    def _sum(self, parts: list[Growth]) -> Growth:
        balls, order = self._aligned(parts)
        return Growth(sum(balls, arb(0)), order)

    def _extreme(self, name: str, parts: list[Growth]) -> Growth:
        balls, order = self._aligned(parts)
        return Growth(real_part(applied_to_balls(name, list(map(acb, balls)))), order)

    def _product(self, *parts: Growth) -> Growth:
        ball, order = parts[0]
        for part in parts[1:]:
            ball, order = ball * part.ball, _combined(order, part.order)
        return Growth(ball, order)

    def _raised(self, base: Growth, exponent: Expr) -> Growth:
        power = self._constant(exponent)
        if base.ball > 0:  # by its ends, since a wide ball's power would hold 0
            ball = (base.ball.lower() ** power).union(base.ball.upper() ** power)
        else:
            ball = real_part(applied_to_balls("Pow", [acb(base.ball), acb(power)]))
        return Growth(ball, _combined({}, base.order, exponent))

    def _power(self, base: Expr, exponent: Expr) -> Growth:
        if not exponent.has(FAR):
            return self._raised(self.growth(base), exponent)
        ball = self.growth(base).ball
        if ball > 0:
            return self._exponential(exponent * sympy.log(base))
        if ball < 0 and self._is_whole and exponent.xreplace({FAR: sympy.Dummy(integer=True)}).is_integer:
            return self._product(Growth(arb(0, 1), {}), self._power(-base, exponent))
        raise NoBound

    def _logarithm(self, growth: Growth) -> Growth:
        if not growth.ball > 0 or _LOG_LOG in growth.order:
            raise NoBound
        terms = (Growth(self._constant(c), _combined({}, {_LOG: r, _LOG_LOG: m})) for (r, m), c in growth.order.items())
        return self._sum([Growth(growth.ball.log(), {}), *terms])

    def _exponential(self, exponent: Expr) -> Growth:
        parts = map(self._exponential_of_a_term, sympy.Add.make_args(sympy.expand(exponent, power_exp=False)))
        return self._product(*parts)

    def _exponential_of_a_term(self, term: Expr) -> Growth:
        if (monomial := _monomial(term)) and monomial[1] > (0, 0):
            return Growth(arb(1), {monomial[1]: monomial[0]})
        growth = self.growth(term)
        if self._trend(growth.order) <= 0:
            return Growth(self._values(growth).exp(), {})
        if growth.order.keys() <= {_LOG, _LOG_LOG}:
            scale = (growth.order.get(_LOG, S.Zero), growth.order.get(_LOG_LOG, S.Zero))
            most = growth.ball.upper()
        else:  # it outgrows every power, so it had better be negative
            scale = (S(2), S.Zero)
            most = self._nearest(self._product(growth, Growth(arb(1), {_LOG: S(-2)})))
            if not most < 0:
                raise NoBound
        if not (scale[0].is_Rational and scale[1].is_Rational):
            raise NoBound
        mantissa, shift = most.man_exp()
        return Growth(up_to(arb(1)), _combined({}, {scale: int(mantissa) * S(2) ** int(shift)}))

    def _gamma(self, z: Expr) -> Growth:
        """By Stirling's series, log Γ(z) = (z - 1/2) log z - z + log(2π)/2 + θ/(12z) for some θ from 0 to 1."""
        if not z.has(FAR) or self._trend(self.growth(z).order) <= 0:
            return Growth(self._values(self.growth(z)).gamma(), {})
        b, rest = sympy.expand(z).as_independent(FAR, as_Add=True)
        slope, shift, inverse = self._constant(a := rest / FAR), self._constant(b), up_to(1 / self._point)
        stretch = 1 + shift / slope * inverse  # z / (a u)
        if not (slope > 0 and stretch > 0):
            raise NoBound
        # log(z / (a u)) is b / (a u) over some number between 1 and that stretch.
        rest_of_log = shift * (1 + (shift - 0.5) / slope * inverse) / stretch - shift + inverse / (12 * slope * stretch)
        ball = (rest_of_log + (shift - 0.5) * slope.log()).exp() * (2 * arb.pi()).sqrt()
        return Growth(ball, _combined({}, {(S.One, S.One): a, _LINEAR: a * sympy.log(a) - a, _LOG: b - S.Half}))

    def _inner_sum(self, total: Expr) -> Growth:
        """A sum whose limits or terms move with `FAR`."""
        *inner, (index, low, high) = total.limits
        if not inner and low.is_Integer and high.is_Integer and 0 <= high - low < _MOST_TERMS_WRITTEN_OUT:
            return self.growth(sympy.Add(*(total.function.subs(index, at) for at in range(low, high + 1))))
        outside, term = total.function.as_independent(index, as_Add=False)
        if not inner and high is S.Infinity and not term.has(FAR) and (first := self._nearest(self.growth(low))) > 4:
            rest = HalfLine(int(first.floor().unique_fmpz()), self._constant, True).series(term.xreplace({index: FAR}))
            return self._product(self.growth(outside), Growth(up_to(rest), {}))
        if inner or not (self._is_whole and low.is_Integer and low >= 0 and self.growth(high).ball > 0):
            raise NoBound
        last = int(self._nearest(self.growth(high)).floor().unique_fmpz()) if high.has(FAR) else 0
        if last < low - 1:
            raise NoBound
        if not term.has(FAR) and last >= max(low, 3):
            try:
                rest = HalfLine(last + 1, self._constant, True).series(term.xreplace({index: FAR}))
                head = self._constant(sympy.Sum(term, (index, low, last)))
                return self._product(self.growth(outside), Growth(head + up_to(rest), {}))
            except NoBound:
                pass
        most = self.growth(outside * (high + 1) * self._greatest(term, index, low, high))
        return Growth(arb(0, most.ball.abs_upper()), most.order)

    def _greatest(self, term: Expr, index: Expr, low: Expr, high: Expr) -> Expr:
        """A crude bound on the size of the term, for a whole `index` from `low`, which is not negative, to `high`."""

        def most(part: Expr) -> Expr:
            return self._greatest(part, index, low, high)

        def is_whole(part: Expr) -> bool:
            return bool(part.xreplace({each: sympy.Dummy(integer=True) for each in (index, FAR)}).is_integer)

        if not term.has(index):
            return term if self.growth(term).ball > 0 else sympy.Abs(term, evaluate=False)
        if term == index:
            return high
        if term.is_Add or term.is_Mul:
            return term.func(*map(most, term.args))
        if isinstance(term, sympy.binomial) and all(map(is_whole, term.args)) and not term.args[0].has(index):
            return 2 ** term.args[0] if self.growth(term.args[0]).ball > 0 else S.NaN
        base, exponent = term.as_base_exp()
        if not base.has(index, FAR) and not exponent.diff(index).has(index):  # monotone, so greatest at an end
            size = base if self._constant(base) > 0 else -base
            return size ** exponent.xreplace({index: low}) + size ** exponent.xreplace({index: high})
        if term.is_Pow and exponent.is_Rational:
            if exponent > 0:
                return most(base) ** exponent
            if isinstance(base, sympy.factorial | sympy.gamma) and is_whole(base.args[0]):
                return S.One
            if base.xreplace({index: low + sympy.Dummy(nonnegative=True)}).is_positive and base.diff(index).is_positive:
                return base.xreplace({index: low}) ** exponent
        raise NoBound
