"""Balls that are proved to hold an integral or a sum. This imports FLINT and SymPy.

Arb's Gauss-Legendre quadrature takes the proper part of an integral. An infinite or singular end is moved to infinity,
where `growth` bounds what is left out, as it does for a series. The work is counted in steps, so the ball that comes
out is the same on any machine.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cmp_to_key
from itertools import pairwise

import sympy
from flint import acb, arb, ctx
from sympy import Expr, S

from symprob import budget
from symprob.maths.ball_functions import ELEMENTARY, NAN, BallCompiler, BallFunction, real_part
from symprob.maths.growth import FAR, HalfLine, NoBound, up_to

_MOST_STEPS = 2_000_000  # a step is one operation on balls
_STEPS_OF_A_SPECIAL_FUNCTION = 12
_STEPS_OF_A_BOUND = 200  # for each step of the function that is bounded
_MOST_POINTS = 30_000  # of one quadrature
_SAMPLES_IN_AN_OCTAVE = 4
_FIRST_TERMS = 32
_TERMS_BEFORE_SMOOTHING = 2_048
_ROUGH = (
    sympy.floor,
    sympy.ceiling,
    sympy.Abs,
    sympy.sign,
    sympy.Mod,
    sympy.Max,
    sympy.Min,
    sympy.Piecewise,
    sympy.Sum,
)


class _OutOfSteps(Exception):
    pass


def enclosing_ball(iterated: Expr, bits: int) -> tuple[arb, int]:
    """A ball round a constant `Integral` or `Sum`, which aims at `bits` right bits, and the steps that it took."""
    with ctx.workprec(4 * bits + 64):  # terms cancel near a singular end
        work = _Quadrature(bits)
        try:
            return work.balls.constant(iterated), work.steps
        except _OutOfSteps:
            return arb.nan(), work.steps


def _steps_in(expression: Expr) -> int:
    return sum(
        1 if type(node).__name__ in ELEMENTARY else _STEPS_OF_A_SPECIAL_FUNCTION
        for node in sympy.preorder_traversal(expression)
        if node.args
    )


def _whole(ball: acb) -> int | None:
    return int(ball.real.unique_fmpz()) if ball.is_exact() and ball.imag.is_zero() and ball.real.is_integer() else None


class _Quadrature:
    def __init__(self, bits: int) -> None:
        self._bits, self._tolerance = bits, arb(2) ** -bits
        self.steps = 0
        self.balls = BallCompiler(self._iterated)

    def _count(self, steps: int) -> None:
        self.steps += steps
        budget.check_timeout()
        if self.steps > _MOST_STEPS:
            raise _OutOfSteps

    def _counted(self, expression: Expr) -> BallFunction:
        function, steps = self.balls.function(expression), 1 + _steps_in(expression)

        def value(values: Mapping[Expr, acb], analytic: bool) -> acb:
            self._count(steps)
            return function(values, analytic)

        return value

    def _of_one(self, expression: Expr, x: Expr) -> Callable[[acb, bool], acb]:
        function = self._counted(expression)
        return lambda point, analytic: function({x: point}, analytic)

    def _iterated(self, whole: Expr) -> acb | BallFunction:
        *inner, limits = whole.limits
        if len(limits) != 3:
            return NAN
        body = whole.func(whole.function, *inner) if inner else whole.function
        if whole.free_symbols:
            return self._inner(whole, body, *limits)
        return acb((self._sum if isinstance(whole, sympy.Sum) else self._integral)(body, *limits))

    def _inner(self, whole: Expr, body: Expr, x: Expr, low: Expr, high: Expr) -> BallFunction:
        """An integral or a sum inside another, which depends on that one's variable."""
        function, ends, symbols = self._counted(body), list(map(self.balls.function, (low, high))), whole.free_symbols

        def value(values: Mapping[Expr, acb], analytic: bool) -> acb:
            a, b = (end(values, analytic) for end in ends)
            first, last = _whole(a), _whole(b)
            if isinstance(whole, sympy.Sum) and first is not None and last is not None and first <= last + 1:
                return sum((function({**values, x: acb(k)}, analytic) for k in range(first, last + 1)), acb(0))
            exact = {symbol: _whole(values.get(symbol, NAN)) for symbol in symbols}
            if not analytic and None not in exact.values():
                self._count(_STEPS_OF_A_BOUND)
                return acb(self.balls.constant(whole.subs(exact)))
            if isinstance(whole, sympy.Sum) or not (a.is_finite() and b.is_finite()):
                return NAN

            def along(share: acb, inner_analytic: bool) -> acb:
                return function({**values, x: a + (b - a) * share}, analytic or inner_analytic)

            if all(each.rad() < self._tolerance for each in values.values()) and not analytic:
                return (b - a) * self._proper(along, arb(0), arb(1), arb(0))
            return (b - a) * sum((along(acb(arb(2 * at + 1, 1) / 16), False) for at in range(8)), acb(0)) / 8

        return value

    # Integrals

    def _integral(self, body: Expr, x: Expr, low: Expr, high: Expr) -> arb:
        if low == high:
            return arb(0)
        if (direction := self._order(high, low)) <= 0:
            return -self._integral(body, x, high, low) if direction else arb.nan()
        inside = [point for point in _corners(body, x) if self._order(low, point) < 0 < self._order(high, point)]
        total = arb(0)
        for a, b in pairwise([low, *sorted(inside, key=cmp_to_key(self._order)), high]):
            if a is S.NegativeInfinity or b is S.Infinity:
                middle = a + 1 if a is not S.NegativeInfinity else b - 1 if b is not S.Infinity else S.Zero
            else:
                middle = (a + b) / 2
            total += self._to_an_end(body, x, middle, b) - self._to_an_end(body, x, middle, a)
        return total

    def _order(self, a: Expr, b: Expr) -> int:
        """0 where it is not proved."""
        if a is S.Infinity or b is S.NegativeInfinity:
            return 1
        if b is S.Infinity or a is S.NegativeInfinity:
            return -1
        gap = self.balls.constant(a - b)
        return int(gap > 0) - int(gap < 0)

    def _to_an_end(self, body: Expr, x: Expr, middle: Expr, end: Expr) -> arb:
        if end in (S.Infinity, S.NegativeInfinity):
            path = middle + sympy.sign(end) * (FAR - 1)
        else:
            function, a, b = self._of_one(body, x), self.balls.constant(middle), self.balls.constant(end)
            if function(acb(b + arb(0, self._tolerance**2)), True).is_finite():
                return real_part(self._proper(function, a, b, arb(0)))
            path = end + (middle - end) / FAR
        return self._to_infinity(body.subs(x, path) * path.diff(FAR), 1)

    def _to_infinity(self, body: Expr, start: int) -> arb:
        """The integral in `FAR`. Its proper part is taken over the logarithm, on which powers are smooth."""
        function, log_two = self._of_one(body, FAR), arb.const_log2()

        def by_octaves(octave: acb, analytic: bool) -> acb:
            point = start * (octave * log_two).exp()
            return function(point, analytic) * point * log_two

        size, sampled, octaves = arb(0), 0, 2
        best: tuple[int, arb] | None = None
        while octaves <= 3 * self._bits:
            for at in range(sampled * _SAMPLES_IN_AN_OCTAVE, octaves * _SAMPLES_IN_AN_OCTAVE):
                sample = by_octaves(acb(2 * at + 1) / (2 * _SAMPLES_IN_AN_OCTAVE), False)
                size = size.max(sample.abs_lower()) if sample.is_finite() else size
            self._count(_STEPS_OF_A_BOUND * _steps_in(body))
            with suppress(NoBound):
                tail = HalfLine(start << octaves, self.balls.constant).integral(body)
                if best is None or tail.rad() < best[1].rad():
                    best = octaves, tail
                if tail.rad() <= size * self._tolerance:
                    break
            sampled, octaves = octaves, octaves + max(1, octaves // 2)
        if best is None:
            return arb.nan()
        return real_part(self._proper(by_octaves, arb(0), arb(best[0]), size * self._tolerance)) + best[1]

    def _proper(self, function: Callable[[acb, bool], acb], a: arb, b: arb, error: arb) -> acb:
        stops: list[BaseException] = []

        def guarded(point: acb, analytic: bool) -> acb:
            """No exception can pass through Arb, so one waits here, and Arb is given zeros to finish quickly."""
            try:
                return acb(0) if stops else function(point, analytic)
            except BaseException as stop:
                stops.append(stop)
                return acb(0)

        limits = {"eval_limit": _MOST_POINTS, "depth_limit": _MOST_POINTS}
        try:
            ball = acb.integral(guarded, a, b, rel_tol=self._tolerance, abs_tol=error, use_heap=True, **limits)
        finally:
            budget.check_timeout()  # the alarm may have rung just outside that guard
        if stops:
            raise stops[0]
        return ball

    # Sums

    def _sum(self, term: Expr, k: Expr, low: Expr, high: Expr) -> arb:
        if low is S.NegativeInfinity:
            if high is S.Infinity:
                return self._sum(term, k, low, -S.One) + self._sum(term, k, S.Zero, high)
            return self._sum(term.subs(k, -k), k, -high, S.Infinity)
        first, last = (_whole(acb(self.balls.constant(end))) for end in (low, high))
        if first is None or (last is None and high is not S.Infinity):
            return arb.nan()
        if last is not None and last < first - 1:  # as SymPy reads it
            return -self._sum(term, k, S(last + 1), S(first - 1))
        function, far = self._of_one(term, k), term.xreplace({k: FAR})
        total, best, at, count = arb(0), arb.nan(), first, _FIRST_TERMS
        try:
            while total.is_finite():
                is_last = last is not None and last < first + 2 * count
                stop = last + 1 if is_last and last is not None else first + count
                total += sum((real_part(function(acb(each), False)) for each in range(at, stop)), arb(0))
                if is_last:
                    return total
                at, count = stop, 2 * count
                self._count(_STEPS_OF_A_BOUND * _steps_in(term))
                with suppress(NoBound):
                    if at >= _FIRST_TERMS // 2:
                        tail = HalfLine(at, self.balls.constant, is_whole=True).series(far)
                        best = total + (tail if last is None else up_to(tail))
                if best.rel_accuracy_bits() >= self._bits or best.rad() <= 2 * total.rad():
                    break
                if at >= _TERMS_BEFORE_SMOOTHING and not term.has(*_ROUGH):
                    if last is None and not best.is_finite() and not self._has_a_tail(far, at + _MOST_STEPS):
                        break  # no term from which the rest has a bound is within reach
                    with suppress(NoBound):
                        smooth = total + self._smoothed(far, at, last)
                        if smooth.rel_accuracy_bits() >= min(self._bits, 64) * 3 // 4:
                            return smooth
        except _OutOfSteps:
            if not best.is_finite():
                raise
        return best

    def _has_a_tail(self, term: Expr, first: int) -> bool:
        with suppress(NoBound):
            HalfLine(first, self.balls.constant, is_whole=True).series(term)
            return True
        return False

    def _smoothed(self, term: Expr, first: int, last: int | None) -> arb:
        """The Euler-Maclaurin formula, whose remainder is at most 2ζ(3)/(2π)³ < 1/100 of the integral of |f‴|."""
        error = HalfLine(first, self.balls.constant).absolute_integral(term.diff(FAR, 3)) / 100
        value, slope = (self._of_one(each, FAR) for each in (term, term.diff(FAR)))
        ends = value(acb(first), False) / 2 - slope(acb(first), False) / 12
        if not error.rad() < value(acb(first), False).abs_lower():
            raise NoBound
        if last is None:
            return self._to_infinity(term, first) + real_part(ends) + error
        ends += value(acb(last), False) / 2 + slope(acb(last), False) / 12
        return real_part(self._proper(value, arb(first), arb(last), arb(0)) + ends) + error


def _corners(body: Expr, x: Expr) -> list[Expr]:
    """Where the linear operand of a root, a log or an absolute value is 0."""
    found: dict[Expr, None] = {}
    for node in sympy.preorder_traversal(body):
        if isinstance(node, sympy.Abs | sympy.log | sympy.sign) or (node.is_Pow and not node.exp.is_Integer):
            line = node.args[0].as_poly(x) if node.args[0].free_symbols == {x} else None
            if line is not None and line.degree() == 1:
                found[-line.nth(0) / line.nth(1)] = None
    return list(found)
