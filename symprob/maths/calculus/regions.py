"""Regions that brackets cut out of the space of some symbols, and the splitting of one until a rule has its answers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, reduce
from typing import TypeVar

import sympy
from sympy import Add, Expr, S, Symbol

from symprob import budget
from symprob.budget import Price
from symprob.errors import LimitError
from symprob.maths import numbers
from symprob.maths.calculus.factoring import is_identically_zero
from symprob.maths.calculus.feasibility import are_contradictory, is_curved, signs_if_linear
from symprob.maths.calculus.forms import (
    INFINITE,
    NoRule,
    brief_text,
    derivative,
    has_floor,
    is_broken,
    is_natural,
    linear,
    multiplied_out,
    symbols_of,
    with_symbols_set,
)
from symprob.maths.calculus.powers import opened
from symprob.maths.calculus.signs import (
    ANY_SIGN,
    NEGATIVE,
    NIL,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    Bracket,
    Signed,
    Signs,
    same_sign,
    scaled,
    simpler,
)
from symprob.maths.numbers import UndefinedValue
from symprob.maths.special import Phi

T = TypeVar("T")


@dataclass(frozen=True)
class Axes:
    """What the symbols of a region are. Any other is a real parameter."""

    whole: frozenset[Symbol] = frozenset()  # take whole numbers only
    diffuse: frozenset[Symbol] = frozenset()  # are integrated, so that a set of no volume in them may be left out
    inner: tuple[Symbol, ...] = ()  # an equation is solved for the last of these that it can be
    kept: frozenset[Symbol] = frozenset()  # and for one of these only if for no other
    near: tuple[tuple[Symbol, Expr], ...] = ()  # lie as close as need be to these constants

    def adding(self, symbol: Symbol, is_whole: bool = False, is_diffuse: bool = False) -> "Axes":
        whole = self.whole | {symbol} if is_whole else self.whole
        diffuse = self.diffuse | {symbol} if is_diffuse else self.diffuse
        return replace(self, whole=whole, diffuse=diffuse, inner=(*self.inner, symbol))

    def making_whole(self, symbol: Symbol) -> "Axes":
        return replace(self, whole=self.whole | {symbol})


class _Fork(BaseException):
    """On its way to the `cases` that made the region, past any handler of `NoRule`."""

    def __init__(self, region: "Region", expression: Expr, parts: Iterable[Signs]) -> None:
        self.region, self.expression, self.parts = region, expression, list(parts)


def cases(region: "Region", rule: Callable[["Region"], T]) -> list[tuple["Region", T]]:
    """The region in disjoint parts, on each of which the rule could answer all its questions, with its results.

    Parts of no volume in the diffuse symbols may be left out, and some parts may be empty.
    """
    found, pending = [], [region]
    while pending:
        budget.spend(Price.CASE)
        part = pending.pop()
        try:
            found.append((part, rule(part)))
        except _Fork as fork:
            if fork.region is not part:
                raise
            parts = (part.where(fork.expression, signs) for signs in reversed(fork.parts))
            pending += (each for each in parts if not each.is_plainly_empty)
        except (NoRule, UndefinedValue) as fault:
            if part.is_empty():
                continue
            if isinstance(fault, UndefinedValue) and part is not region:  # it must not pass for the whole region's
                raise NoRule(f"in one of its cases, {fault.reason}") from None
            raise
    return found


def _sign_of(constant: Expr) -> int:
    try:
        return numbers.sign(constant)
    except LimitError:
        if is_identically_zero(constant):
            return 0
        raise NoRule(f"no rule tells whether {brief_text(constant)} is 0") from None


def _canonical(expression: Expr) -> tuple[int, Expr]:
    """A sign, and a multiple of the expression that is the same for all its rational multiples."""
    constant, rest = expression.as_coeff_Add(rational=True)
    slope, unknown = rest.as_coeff_Mul(rational=True)
    if unknown.is_Symbol:  # a bound on one symbol, as most are
        return (1 if slope.p > 0 else -1), unknown + constant / slope
    if len(symbols_of(expression)) == 1 and (line := linear(expression, x := next(iter(symbols_of(expression))))):
        if sign := _sign_of(line[0]):
            return sign, x + multiplied_out(line[1] / line[0])
        return 1, line[1]
    return _primitive(expression)


@lru_cache(maxsize=8192)
def _primitive(expression: Expr) -> tuple[int, Expr]:
    primitive = expression.primitive()[1] if expression.is_Add else expression
    return (-1, -primitive) if primitive.could_extract_minus_sign() else (1, primitive)


def _product(first: Signs, second: Signs) -> Signs:
    return frozenset(a * b for a in first for b in second)


def _sum(first: Signs, second: Signs) -> Signs:
    return frozenset(each for a in first for b in second for each in (ANY_SIGN if a * b < 0 else [a or b]))


class Region(Signed):
    """The points at which all the brackets hold. It never changes, and may be empty."""

    def __init__(self, axes: Axes, brackets: Iterable[Bracket] = ()) -> None:
        self.axes, self.brackets = axes, tuple(brackets)
        self._possible: dict[Expr, Signs] = {}
        self.solved: dict[Symbol, Expr] = {}  # by its equations
        for expression, signs in self.brackets:
            if signs == NIL and (found := self._solution(self.reduced(expression))):
                self.solved = {symbol: with_symbols_set(value, found) for symbol, value in self.solved.items()} | found
        self._possible.clear()

    def on(self, axes: Axes) -> "Region":
        return Region(axes, self.brackets)

    def where(self, expression: Expr, signs: Signs) -> "Region":
        """The part of the region where the expression is defined and has one of these signs."""
        for side in (1, -1):  # `n < 4` beside `n >= 3` is an equation
            is_strict = signs == {side} and self.is_whole(expression)
            if is_strict and self.surely(side * (expression - side), NONPOSITIVE):
                expression, signs = expression - side, NIL
        sign, expression = _canonical(expression)
        brackets: dict[Expr, Signs] = {}
        for each, its in (*self.brackets, (expression, scaled(signs, sign))):  # an expression may stand twice
            brackets[each] = brackets.get(each, ANY_SIGN) & its
        return Region(self.axes, map(Bracket._make, brackets.items()))

    def without(self, x: Symbol) -> "Region":
        """What the brackets that do not hold x cut out."""
        return Region(self.axes, (each for each in self.brackets if not each.expression.has_free(x)))

    def in_general(self) -> "Region":
        """Without the equations that make a `kept` symbol a log or the like, which is better put in at the end."""
        hard = {x for x, value in self.solved.items() if x in self.axes.kept and value.has(sympy.Function)}
        tied = hard.union(*(self.solved[x].free_symbols for x in hard))
        if not hard or not tied.isdisjoint(self.axes.inner):
            return self
        brackets = [each for each in self.brackets if each.signs != NIL or symbols_of(each.expression).isdisjoint(tied)]
        return Region(self.axes, brackets) if len(brackets) < len(self.brackets) else self

    def _solution(self, expression: Expr) -> dict[Symbol, Expr] | None:
        """The equation solved for a symbol in which it is linear, with a slope that cannot be 0."""
        axes = self.axes

        def rank(symbol: Symbol) -> tuple[int, bool, bool, str]:
            place = axes.inner.index(symbol) if symbol in axes.inner else -1
            return -place, symbol in axes.whole, symbol in axes.kept, symbol.name

        for symbol in sorted(symbols_of(expression), key=rank) if not is_broken(expression) else ():
            if line := linear(expression, symbol):
                others = (each for each in self.brackets if each.signs != NIL and not each.expression.has_free(symbol))
                if (Region(axes, others) if line[0].free_symbols else self).surely(line[0], NONZERO):
                    return {symbol: multiplied_out(-line[1] / line[0])}
        return None

    def reduced(self, expression: Expr) -> Expr:
        """The expression with the region's equations put in, and whole numbers taken out of `floor`."""
        if expression.is_Rational:
            return expression
        if self.solved and not symbols_of(expression).isdisjoint(self.solved):
            expression = with_symbols_set(expression, self.solved)
        return expression.replace(sympy.floor, self.floor) if has_floor(expression) else expression

    def floor(self, expression: Expr) -> Expr:
        if is_broken(expression):
            return S.NaN
        whole, rest = S.Zero, S.Zero
        for term in Add.make_args(multiplied_out(expression)):
            weight, unknown = term.as_coeff_Mul()
            taken = weight.p // weight.q * unknown if self.is_whole(unknown) else S.Zero
            whole, rest = whole + taken, rest + term - taken
        return whole + (sympy.floor(rest, evaluate=False) if rest.free_symbols else numbers.floor(rest))

    def ceiling(self, expression: Expr) -> Expr:
        """In terms of `floor`, for which the region is split by whether the expression is whole."""
        floor = self.floor(expression)
        return floor if self.has(expression - floor, NIL) else floor + 1

    def is_whole(self, expression: Expr) -> bool:
        if expression.is_Atom:
            return bool(expression.is_Integer or expression in self.axes.whole)
        if expression.is_Add or expression.is_Mul:
            return all(map(self.is_whole, expression.args))
        if expression.is_Pow:
            return is_natural(expression.exp) and self.is_whole(expression.base)
        return isinstance(expression, sympy.floor)

    @cached_property
    def _in_force(self) -> list[Bracket]:
        """The brackets with the equations put in. One that is then undefined allows no sign."""
        found = []
        for expression, signs in self.brackets:
            if (reduced := self.reduced(expression)) == expression and (expression.is_Add or expression.is_Symbol):
                found.append(Bracket(expression, signs))
            elif is_broken(reduced) or not (symbols_of(reduced) or Region(Axes()).defines(reduced)):
                found.append(Bracket(S.Zero, frozenset()))
            else:
                sign, reduced = _canonical(reduced)
                found.append(Bracket(reduced, scaled(signs, sign)))
        return found

    @cached_property
    def is_plainly_empty(self) -> bool:
        constants = (each for each in self._in_force if not each.signs or not symbols_of(each.expression))
        if any(not signs or _sign_of(expression) not in signs for expression, signs in constants):
            return True
        return bool(self.solved) and any(not self.possible(each.expression) for each in self._in_force)

    def is_empty(self) -> bool:
        """Whether it is proved to hold no point. This may ask the solver for polynomials."""
        if self.is_plainly_empty or any(not self.possible(each.expression) for each in self._in_force):
            return True
        return any(is_curved(each.expression) for each in self._in_force) and are_contradictory(self._in_force)

    def possible(self, expression: Expr) -> Signs:
        if expression.is_Rational:
            return POSITIVE if expression.p > 0 else NEGATIVE if expression.p else NIL
        if expression in INFINITE:
            return POSITIVE if expression is S.Infinity else NEGATIVE
        if expression not in self._possible:
            budget.spend(Price.SIGN_OF_EXPRESSION)
            self._possible[expression] = self._worked_out(self.reduced(expression))
        return self._possible[expression]

    def _worked_out(self, expression: Expr) -> Signs:
        if is_broken(expression):
            return ANY_SIGN
        if not (symbols := symbols_of(expression)):
            return frozenset([_sign_of(expression)])
        if symbols <= (near := dict(self.axes.near)).keys() and not has_floor(expression):
            there = with_symbols_set(expression, near)
            if Region(Axes()).defines(there) and (sign := _sign_of(there)):
                return frozenset([sign])
        if len(found := self._by_form(expression)) == 1:
            return found
        sign, canonical = _canonical(expression)
        for bracket in self._in_force:
            if bracket.expression == canonical:
                found &= scaled(bracket.signs, sign)
        if not (canonical.is_Add or canonical.is_Symbol or isinstance(canonical, sympy.floor)):
            return found
        known = [each for term in Add.make_args(canonical) for each in self._known_of(term.as_coeff_Mul()[1])]
        return found & scaled(signs_if_linear(canonical, [*self._in_force, *known], self.is_whole), sign)

    def _known_of(self, unknown: Expr) -> list[Bracket]:
        """Bounds on a term of a sum that follow from the signs of its parts."""
        if unknown.is_Atom or not symbols_of(unknown) or isinstance(unknown, sympy.floor):
            return []
        found = [Bracket(unknown, self.possible(unknown))]
        base, exponent = unknown.as_base_exp()
        if exponent != 1 and self.surely(base, NONNEGATIVE):
            found.append(Bracket(unknown - 1, _product(self.possible(base - 1), self.possible(exponent))))
        return found

    def _by_form(self, expression: Expr) -> Signs:
        if expression.is_Mul or expression.is_Add:
            return reduce(_product if expression.is_Mul else _sum, map(self.possible, expression.args))
        if expression.is_Pow:
            base, exponent = self.possible(expression.base), expression.exp
            if exponent.is_Integer:
                return frozenset(each ** abs(int(exponent)) for each in (base if exponent > 0 else base - NIL))
            if -1 in base and self.is_whole(exponent):
                return base | POSITIVE
            return NONNEGATIVE if 0 in base and 1 in self.possible(exponent) else POSITIVE
        if isinstance(expression, sympy.exp | sympy.gamma | sympy.factorial | Phi):
            return POSITIVE
        if isinstance(expression, sympy.Sum) and len(expression.limits) == 1:
            return self._of_a_sum(expression.function, *expression.limits[0])
        if isinstance(expression, sympy.lowergamma | sympy.betainc):
            return NONNEGATIVE
        return ANY_SIGN if (inner := same_sign(expression)) is None else self.possible(inner)

    def _of_a_sum(self, summand: Expr, k: Symbol, low: Expr, high: Expr) -> Signs:
        """The signs of a sum that has terms, where those all have one."""
        if low in INFINITE or not self.surely(high - low if high not in INFINITE else high, NONNEGATIVE):
            return ANY_SIGN
        ends = (Bracket(gap, NONNEGATIVE) for gap in (k - low, high - k) if not gap.has(*INFINITE))
        signs = Region(self.axes.making_whole(k), (*self.without(k).brackets, *ends)).possible(summand)
        return signs if len(signs) == 1 else ANY_SIGN

    def sign(self, expression: Expr) -> int:
        return next(iter(self._settled(expression, (NEGATIVE, NIL, POSITIVE))))

    def has(self, expression: Expr, signs: Signs) -> bool:
        return self._settled(expression, (signs, ANY_SIGN - signs)) == signs

    def _settled(self, expression: Expr, choices: tuple[Signs, ...]) -> Signs:
        """The choice that holds the expression's sign throughout."""
        if (expression := self.reduced(expression)).is_Rational:
            return next(each for each in choices if self.possible(expression) <= each)
        if is_broken(expression):
            raise NoRule("an expression has no value in one of its cases")
        expression = self._with_a_rational_root(expression)
        if (bound := self._as_a_bound(expression)) is not None:
            parts = self._parts(bound, choices)
            if len(parts) != 1:
                raise _Fork(self, bound, parts.values())
            return next(iter(parts))
        if len(parts := self._parts(expression, choices)) > 1 and (is_curved(expression) or not expression.is_Add):
            if expression.is_Add and is_identically_zero(expression):
                return next(each for each in choices if 0 in each)
            plain = opened(expression, self) if expression.has(sympy.exp, sympy.log) else expression
            if (
                factors := simpler(plain, plain.free_symbols, self) if plain.free_symbols else [(plain, 1)]
            ) is not None:
                return self._of_product(factors, choices)
        if len(parts) > 1:
            raise _Fork(self, expression, parts.values())
        if not parts:
            raise _Fork(self, expression, ())
        return next(iter(parts))

    def _as_a_bound(self, expression: Expr) -> Expr | None:
        """For √n x - 2, where x is diffuse: x - 2/√n, which needs no squaring. None unless it is such a line."""
        diffuse = symbols_of(expression) & self.axes.diffuse
        if len(diffuse) != 1 or not any(
            not each.exp.is_Integer and each.free_symbols for each in expression.atoms(sympy.Pow)
        ):
            return None
        if not (line := linear(expression, *diffuse)) or (sign := self.possible(line[0])) not in (POSITIVE, NEGATIVE):
            return None
        return next(iter(sign)) * (next(iter(diffuse)) + multiplied_out(line[1] / line[0]))

    def _with_a_rational_root(self, expression: Expr) -> Expr:
        """For n - √2, where n is whole: n - 3/2, which has the same signs."""
        symbols = symbols_of(expression)
        line = linear(expression, *symbols) if len(symbols) == 1 and symbols <= self.axes.whole else None
        if not line or (root := -line[1] / line[0]).is_Rational or not (slope := _sign_of(line[0])):
            return expression
        if root in INFINITE:
            raise NoRule("a bound is infinite in one of its cases")
        below = numbers.floor(root)
        return slope * (next(iter(symbols)) - below - (S.Half if _sign_of(line[0] * below + line[1]) else 0))

    def _parts(self, expression: Expr, choices: tuple[Signs, ...]) -> dict[Signs, Signs]:
        possible = self.possible(expression)
        if 0 in possible and len(possible) > 1 and self._is_null(expression):
            possible -= NIL
        return {choice: choice & possible for choice in choices if choice & possible}

    def _of_product(self, factors: list[tuple[Expr, int]], choices: tuple[Signs, ...]) -> Signs:
        open_ = [(factor, power) for factor, power in factors if len(self.possible(factor)) != 1]
        last = open_[-1] if open_ and open_[-1][1] % 2 else None
        sign = 1
        for place in sorted(range(len(factors)), key=lambda at: factors[at] in open_):
            factor, power = factors[place]
            if factors[place] is last:  # so it is split no more finely than the choices need
                return scaled(self._settled(factor, tuple(scaled(each, sign) for each in choices)), sign)
            if not (sign := sign * (self.sign(factor) if power % 2 else self.has(factor, NONZERO))):
                break
        return next(each for each in choices if sign in each)

    def _is_null(self, expression: Expr) -> bool:
        """Whether the points where it is 0 have no volume, whatever the symbols that are not diffuse."""
        diffuse = sorted(symbols_of(expression) & self.axes.diffuse, key=str)
        if not diffuse or expression.has(sympy.floor, sympy.Sum, sympy.Integral):
            return False
        if any((line := linear(expression, x)) and self.surely(line[0], NONZERO) for x in diffuse):
            return True
        if expression.is_polynomial(*diffuse):
            weights: dict[Expr, Expr] = {}
            for term in Add.make_args(multiplied_out(expression)):
                weight, monomial = term.as_independent(*diffuse, as_Add=False)
                weights[monomial] = weights.get(monomial, S.Zero) + weight
            return any(self.surely(weight, NONZERO) for weight in weights.values())
        return any(self.surely(derivative(expression, x), NONZERO) for x in diffuse)

    def meets(self, brackets: Iterable[Bracket]) -> bool:
        own = set(self.brackets)
        return super().meets(Bracket(self.reduced(each[0]), each[1]) for each in brackets if each not in own)

    def settled(self, expression: Expr) -> Expr:
        """The expression `reduced`, with 0 or 1 for each power of 0, and a sign for each power of -1 that has one."""
        expression = self.reduced(expression)
        for power in (each for each in expression.atoms(sympy.Pow) if each.base == -1 and self.is_whole(each.exp)):
            if len(odd := self.possible(power.exp - 2 * self.floor(power.exp / 2))) == 1:
                expression = expression.xreplace({power: S.One if odd == NIL else S.NegativeOne})
        zeros = (
            each
            for each in expression.atoms(sympy.Pow)
            if each.base == 0 and each.free_symbols <= symbols_of(expression)
        )
        return expression.xreplace({each: S.Zero ** self.sign(each.exp) for each in sorted(zeros, key=str)})
