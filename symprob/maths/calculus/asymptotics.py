"""Limits and convergence, from the leading term of an expression as its variable runs to an end.

The variable is written in terms of a T that grows without bound. An order is then e^E(T) T^p (log T)^k.
"""

from typing import NamedTuple

import sympy
from sympy import Add, Expr, Mul, S, Symbol

from symprob import budget
from symprob.budget import Price
from symprob.maths.calculus.factoring import factored, is_identically_zero
from symprob.maths.calculus.forms import (
    INFINITE,
    NoRule,
    brief_text,
    derivative,
    is_broken,
    multiplied_out,
    with_symbols_set,
)
from symprob.maths.calculus.regions import Region
from symprob.maths.calculus.signs import ANY_SIGN, NIL, NONZERO, POSITIVE, Signed, Signs
from symprob.maths.special import Phi, bell

_T = Symbol("T#")
_LOG = sympy.log(_T)
_BOUNDED = Symbol("bounded#")  # stands for anything that stays between two constants
_near_one = sympy.Function("near_one")  # of anything: a factor that tends to 1
_TAYLOR_TERMS = 4
_MOST_GROWING_TERMS = 8  # in an exponent


class _Order(NamedTuple):
    exponent: Expr = S.Zero
    power: Expr = S.Zero
    logs: Expr = S.Zero

    def plus(self, other: "_Order", times: Expr = S.One) -> "_Order":
        return _Order(*(multiplied_out(mine + times * its) for mine, its in zip(self, other, strict=True)))

    @property
    def written(self) -> Expr:
        return sympy.exp(self.exponent) * _T**self.power * _LOG**self.logs


_CONSTANT = _Order()


class _Lead(NamedTuple):
    """The expression over its order tends to the coefficient. A coefficient of 0 means that the expression is 0."""

    coefficient: Expr
    order: _Order


def _running(x: Symbol, end: Expr, side: int) -> dict[Symbol, Expr]:
    return {x: (_T if end is S.Infinity else -_T) if end in INFINITE else end + side / _T}


def limit(expression: Expr, x: Symbol, end: Expr, side: int, outer: Region) -> Expr:
    """The limit as x tends to the end, from above if `side` is 1 and from below if it is -1. It may be infinite."""
    regular, singular = [], []
    for term in Add.make_args(expression):
        if not term.has_free(x):
            regular.append(term)
        elif end not in INFINITE and is_continuous_at(term, x, end, outer):
            regular.append(outer.settled(with_symbols_set(term, {x: end})))
        else:
            singular.append(term)
    if not singular:
        return Add(*regular)
    expansion = _Expansion(outer)
    rest = expansion.limit(expansion.unfolded(with_symbols_set(Add(*singular), _running(x, end, side))))
    return rest if rest in INFINITE else Add(*regular, rest)


def is_continuous_at(part: Expr, x: Symbol, point: Expr, outer: Region) -> bool:
    """Whether no base, log or jump inside is singular at the point."""
    if part.is_Atom or not part.has_free(x):
        return True
    if isinstance(part, sympy.floor | sympy.Sum | sympy.Integral):
        return False
    if not all(is_continuous_at(inner, x, point, outer) for inner in part.args):
        return False
    if part.is_Pow and not part.exp.has_free(x) and outer.surely(part.exp, POSITIVE):
        return True
    if part.is_Pow or isinstance(part, sympy.log | sympy.Ei | sympy.gamma):
        return outer.has(multiplied_out(with_symbols_set(part.args[0], {x: point})), NONZERO)
    if isinstance(part, sympy.betainc):
        there = multiplied_out(with_symbols_set(part.args[-1], {x: point}))
        return outer.has(there, NONZERO) and outer.has(there - 1, NONZERO)
    return not is_broken(there := with_symbols_set(part, {x: point})) and not there.has(*INFINITE)


class Beside(Signed):
    """The values of x that are as close as need be to an end, on one side of it."""

    def __init__(self, outer: Region, x: Symbol, end: Expr, side: int) -> None:
        self._outer, self._x, self._end, self._side = outer, x, end, side

    def possible(self, expression: Expr) -> Signs:
        return ANY_SIGN if expression.has_free(self._x) else self._outer.possible(expression)

    def is_whole(self, expression: Expr) -> bool:
        return not expression.has_free(self._x) and self._outer.is_whole(expression)

    def sign(self, expression: Expr) -> int:
        x, end, outer = self._x, self._end, self._outer
        if not expression.has_free(x):
            return outer.sign(expression)
        is_smooth = end not in INFINITE and is_continuous_at(expression, x, end, outer)
        if is_smooth and (sign := outer.sign(with_symbols_set(expression, {x: end}))):
            return sign
        expansion = _Expansion(outer)
        running = with_symbols_set(outer.reduced(expression), _running(x, outer.reduced(end), self._side))
        return expansion.sign(expansion.leading(expansion.unfolded(running)).coefficient)


def divergence(expression: Expr, x: Symbol, end: Expr, side: int, outer: Region) -> int:
    """0 if the integral converges absolutely at this end, and else the sign of its infinite value.

    At an infinite end the same holds for the series, since each order is monotone from some point on.
    """
    expansion = _Expansion(outer)
    lead = expansion.leading(expansion.unfolded(with_symbols_set(expression, _running(x, end, side))))
    harmonic = _Order(power=S.NegativeOne if end in INFINITE else S.One, logs=S.NegativeOne)
    if lead.coefficient == 0 or expansion.trend(lead.order.plus(harmonic, S.NegativeOne)) < 0:
        return 0
    return expansion.sign(lead.coefficient)


class _Expansion:
    def __init__(self, outer: Region) -> None:
        self._outer = outer

    def sign(self, coefficient: Expr) -> int:
        if coefficient.has(_BOUNDED):
            raise NoRule("a limit is hidden by terms that cancel or oscillate")
        return self._outer.sign(coefficient)

    def trend(self, order: _Order) -> int:
        """1 if it grows without bound, -1 if it tends to 0, and 0 if it is constant."""
        if order.exponent != 0 and (sign := self.sign(self.leading(order.exponent).coefficient)):
            return sign
        return self.sign(order.power) or self.sign(order.logs)

    def limit(self, expression: Expr) -> Expr:
        finite, growing = [], []
        for term in Add.make_args(multiplied_out(expression, highest=2)):
            scale, rest = term.as_independent(_T, as_Add=False)
            lead = self.leading(rest)
            trend = self.trend(lead.order) if lead.coefficient != 0 else -1
            if trend == 0:
                finite.append(scale * lead.coefficient)
            elif trend > 0:
                growing.append(term)
        if growing and (lead := self.leading(Add(*growing))).coefficient != 0:
            if (trend := self.trend(lead.order)) > 0:
                return self.sign(lead.coefficient) * S.Infinity
            finite.append(lead.coefficient if trend == 0 else S.Zero)
        if any(each.has(_BOUNDED) for each in finite):
            raise NoRule("a limit is hidden by terms that cancel or oscillate")
        return Add(*finite)

    def unfolded(self, part: Expr) -> Expr:
        """An equal expression in which no function but `exp` has an argument that runs to a singular point."""
        if part.is_Atom or not part.has_free(_T) or part == _LOG:
            return part
        if isinstance(part, sympy.Sum | sympy.Integral):
            raise NoRule(f"no rule finds the limit of `{part.func.__name__}`")
        inner = [self.unfolded(each) for each in part.args]
        if part.is_Pow and inner[1].has_free(_T):
            if self.sign(self.leading(inner[0]).coefficient) <= 0:
                raise NoRule("a power's sign alternates")
            return sympy.exp(inner[1] * self._log(inner[0]))
        if isinstance(part, sympy.log):
            return self._log(inner[0])
        if not part.is_Function or isinstance(part, sympy.exp):
            return part.func(*inner)
        if any(each.has_free(_T) for each in inner[:-1]):
            raise NoRule(f"no rule finds the limit of `{part.func.__name__}`")
        found = self._at_an_end(part.func, inner, self.limit(inner[-1]))
        return part.func(*inner) if found is None else found

    def _log(self, argument: Expr) -> Expr:
        if not argument.has_free(_T):
            return sympy.log(argument)
        coefficient, order = self.leading(argument)
        if self.sign(coefficient) <= 0 or order.logs != 0:
            raise NoRule("no rule finds the limit of a log")
        ratio = multiplied_out(multiplied_out(argument) / (coefficient * order.written))
        ratio = S.One if is_identically_zero(ratio - 1) else ratio
        return sympy.log(coefficient) + order.exponent + order.power * _LOG + sympy.log(ratio)

    def _at_an_end(self, function: type, inner: list[Expr], end: Expr) -> Expr | None:
        """The function's first terms, where its last argument tends to a point at which it is not smooth."""
        u, near = inner[-1], _near_one(Symbol(str(function)), *inner)
        if end in INFINITE:
            side = 1 if end is S.Infinity else -1
            if function is Phi:
                return int(side > 0) - bell(u) / u * near
            if function is sympy.atan:
                return side * S.Pi / 2 - sympy.atan(1 / u)
            if function in (sympy.sin, sympy.cos):
                return None
            if function is sympy.polygamma and (m := inner[0]).is_Integer and m >= 0 and side > 0:
                return -((-1 / u) ** m) * sympy.factorial(m - 1) * near if m else self._log(u) - near / (2 * u)
            if function is sympy.Ei:
                return sympy.exp(u) / u * near
            if function is sympy.lowergamma:
                return sympy.gamma(inner[0]) - u ** (inner[0] - 1) * sympy.exp(-u) * near
            if function in (sympy.gamma, sympy.factorial) and side > 0:
                u += int(function is sympy.factorial)
                return sympy.sqrt(2 * S.Pi) * sympy.exp((u - S.Half) * self._log(u) - u) * near
            raise NoRule(f"no rule finds the limit of `{function.__name__}`")
        if function is sympy.floor:
            whole = self._outer.floor(end)
            return whole - int(self._outer.has(end - whole, NIL) and self.sign(self.leading(u - end).coefficient) < 0)
        if function in (sympy.lowergamma, sympy.betainc) and self._outer.has(end, NIL):
            return u ** inner[0] / inner[0] * near
        if function is sympy.betainc and self._outer.has(end - 1, NIL):
            a, b = inner[:2]
            return sympy.gamma(a) * sympy.gamma(b) / sympy.gamma(a + b) - (1 - u) ** b / b * near
        if function is sympy.Ei and self._outer.has(end, NIL):
            return sympy.EulerGamma + self._log(self.sign(self.leading(u).coefficient) * u) + u * near
        return None

    def leading(self, part: Expr, may_refine: bool = True) -> _Lead:
        """The leading term of an expression that is `unfolded`."""
        budget.spend(Price.LEADING_TERM)
        if not part.has_free(_T):
            return _Lead(part if part.has(_BOUNDED) or self._outer.has(part, NONZERO) else S.Zero, _CONSTANT)
        if part in (_T, _LOG):
            return _Lead(S.One, _Order(power=S.One) if part == _T else _Order(logs=S.One))
        if part.is_Add:
            return self._of_sum(part, may_refine)
        if part.is_Mul:
            leads, order = [self.leading(factor, may_refine) for factor in part.args], _CONSTANT
            for lead in leads:
                order = order.plus(lead.order)
            return _Lead(Mul(*[lead.coefficient for lead in leads]), order)
        if part.is_Pow:
            coefficient, order = self.leading(part.base, may_refine)
            if not (part.exp.is_Integer and part.exp > 0) and not self.sign(coefficient):
                raise NoRule("a divisor is 0 near an end")
            return _Lead(coefficient**part.exp, _CONSTANT.plus(order, part.exp))
        return self._of_exponential(part.args[0]) if isinstance(part, sympy.exp) else self._of_function(part)

    def _of_exponential(self, exponent: Expr) -> _Lead:
        growing, power = S.Zero, S.Zero
        exponent = multiplied_out(exponent)
        if exponent.is_polynomial(_T) and not exponent.has(_BOUNDED):  # so no sign is needed yet
            constant, growing = exponent.as_independent(_T, as_Add=True)
            return _Lead(sympy.exp(constant), _Order(growing))
        for _ in range(_MOST_GROWING_TERMS):
            terms = (term for term in Add.make_args(exponent) if term.has_free(_T))
            rest = Add(*[term for term in terms if self.trend(self.leading(term.as_independent(_T)[1]).order) > 0])
            coefficient, order = self.leading(rest)
            if coefficient == 0 or self.trend(order) <= 0:
                return _Lead(sympy.exp(self.limit(exponent)), _Order(growing, power))
            self.sign(coefficient)
            if (against_log := self.trend(order.plus(_Order(logs=S.NegativeOne)))) < 0:
                break
            growing, power = (
                (growing + coefficient * order.written, power) if against_log else (growing, power + coefficient)
            )
            exponent = multiplied_out(exponent - coefficient * order.written)
        raise NoRule("no rule finds the limit of an exponential")

    def _of_function(self, part: Expr) -> _Lead:
        if part.func == _near_one:
            return _Lead(S.One, _CONSTANT)
        if (end := self.limit(u := part.args[-1])) in INFINITE:
            if isinstance(part, sympy.sin | sympy.cos):
                return _Lead(_BOUNDED, _CONSTANT)
            raise NoRule(f"no rule finds the limit of `{part.func.__name__}`")
        if is_broken(value := part.func(*part.args[:-1], end)) or value.has(*INFINITE):
            raise NoRule(f"no rule finds the limit of `{part.func.__name__}`")
        if self._outer.has(value, NONZERO):
            return _Lead(value, _CONSTANT)
        slope = with_symbols_set(derivative(part.func(*part.args[:-1], _T), _T), {_T: end})
        if is_broken(slope) or not self._outer.has(slope, NONZERO):
            raise NoRule(f"no rule finds the limit of `{part.func.__name__}`")
        coefficient, order = self.leading(u - end)
        return _Lead(slope * coefficient, order)

    def _of_sum(self, total: Expr, may_refine: bool) -> _Lead:
        scales: dict[Expr, Expr] = {}
        for term in Add.make_args(multiplied_out(total)):
            scale, rest = term.as_independent(_T, as_Add=False)
            scales[rest] = scales.get(rest, S.Zero) + scale
        leads = {rest: lead for rest in scales if (lead := self.leading(rest, may_refine)).coefficient != 0}
        while leads:
            top = [next(iter(leads))]
            for rest in list(leads)[1:]:
                trend = self.trend(leads[rest].order.plus(leads[top[0]].order, S.NegativeOne))
                top = [rest] if trend > 0 else [*top, rest] if trend == 0 else top
            coefficient = Add(*(parts := [scales[rest] * leads[rest].coefficient for rest in top]))
            if any(each.has(_BOUNDED) for each in parts):
                return _Lead(_BOUNDED, leads[top[0]].order)
            if self._outer.has(coefficient, NONZERO):
                return _Lead(coefficient, leads[top[0]].order)
            if len(top) > 1:
                return self._after_cancelling(total, may_refine)
            del leads[top[0]]
        return _Lead(S.Zero, _CONSTANT)

    def _after_cancelling(self, total: Expr, may_refine: bool) -> _Lead:
        if is_identically_zero(total):
            return _Lead(S.Zero, _CONSTANT)
        if not may_refine:
            raise NoRule(f"the leading terms of {brief_text(total)} cancel")
        return self.leading(factored(self._by_taylor(total)).product, may_refine=False)

    def _by_taylor(self, part: Expr) -> Expr:
        """An equal expression, in which each smooth function is a few terms of its series and a bounded remainder."""
        if part.is_Atom or not part.has_free(_T) or part == _LOG or part.func == _near_one:
            return part
        if part.is_Add or part.is_Mul or (part.is_Pow and (part.exp.is_Integer or part.base in (_T, _LOG))):
            return part.func(*map(self._by_taylor, part.args))
        if part.is_Pow:
            coefficient, order = self.leading(part.base)
            scale = coefficient**part.exp * _CONSTANT.plus(order, part.exp).written
            u, end, function = part.base / (coefficient * order.written), S.One, _T**part.exp
        else:
            scale, u, function = S.One, part.args[-1], part.func(*part.args[:-1], _T)
            if (end := self.limit(u)) in INFINITE:
                return part
        small, terms = factored(self._by_taylor(u) - end).product, []
        for power in range(_TAYLOR_TERMS):
            terms.append(with_symbols_set(function, {_T: end}) * small**power / sympy.factorial(power))
            function = derivative(function, _T)
        if is_broken(series := Add(*terms)):
            raise NoRule(f"no rule finds the limit of `{part.func.__name__}`")
        return scale * (series + _BOUNDED * _near_one(part) * small**_TAYLOR_TERMS)
