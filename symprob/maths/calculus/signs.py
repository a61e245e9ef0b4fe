"""Questions about signs, and the rewritings that reduce them to simpler ones.

A rule asks for the sign of whatever it depends on. Where that sign is not the same throughout the set that the rule
is working on, the set raises an exception, is split, and the rule runs again on each part.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from typing import NamedTuple, TypeAlias

import sympy
from sympy import Add, Expr, Mul, S, Symbol

from symprob.maths import numbers
from symprob.maths.calculus.factoring import factored
from symprob.maths.calculus.forms import (
    NoRule,
    brief_text,
    by_kernel,
    coefficients,
    fresh,
    is_broken,
    multiplied_out,
    nth_root,
    powers_of,
    with_symbols_set,
)
from symprob.maths.rings import IN_A_ROOT
from symprob.maths.special import Phi, Phi_inv

Signs: TypeAlias = frozenset[int]

NEGATIVE, NIL, POSITIVE = frozenset([-1]), frozenset([0]), frozenset([1])
NONNEGATIVE, NONPOSITIVE, NONZERO = NIL | POSITIVE, NIL | NEGATIVE, NEGATIVE | POSITIVE
ANY_SIGN = NONZERO | NIL

_MOST_TURNS = 8  # of a sine's period, on either side of 0
_HIGHEST_DEGREE = 30  # whose roots are isolated
_MOST_TERMS = 500  # of a sum that is added up until it passes a level


class Bracket(NamedTuple):
    """The condition that an expression is defined, and has one of these signs."""

    expression: Expr
    signs: Signs


def scaled(signs: Signs, sign: int) -> Signs:
    return frozenset(each * sign for each in signs)


class Signed(ABC):
    """A set of points, which can tell the sign of an expression that is defined throughout it."""

    @abstractmethod
    def possible(self, expression: Expr) -> Signs:
        """The signs that are not ruled out. It never splits the set."""

    @abstractmethod
    def sign(self, expression: Expr) -> int:
        """The sign throughout the set, which is split if there is none."""

    @abstractmethod
    def is_whole(self, expression: Expr) -> bool:
        """Whether it is known to be a whole number throughout."""

    def has(self, expression: Expr, signs: Signs) -> bool:
        """Whether its sign is one of these throughout the set, which is split if it is so only in part."""
        return self.sign(expression) in signs

    def surely(self, expression: Expr, signs: Signs) -> bool:
        return self.possible(expression) <= signs

    def meets(self, brackets: Iterable[Bracket]) -> bool:
        """Whether all the brackets hold throughout the set, which is split where they hold only in part."""
        return all(self.defines(expression) and self.has(expression, signs) for expression, signs in brackets)

    def defines(self, expression: Expr, by_splitting: bool = True) -> bool:
        """Whether the expression has a real value throughout. Without splitting, False means "not shown"."""
        has = self.has if by_splitting else self.surely
        if expression.is_Atom or isinstance(expression, sympy.Sum | sympy.Integral | sympy.CRootOf):
            return not is_broken(expression)
        if not all(self.defines(part, by_splitting) for part in expression.args):
            return False
        if expression.is_Pow:
            base, exponent = expression.args
            if self.surely(base, POSITIVE):
                return True
            if self.is_whole(exponent):
                return self.surely(exponent, NONNEGATIVE) or has(base, NONZERO) or has(exponent, NONNEGATIVE)
            if self.surely(exponent, NONNEGATIVE):
                return has(base, NONNEGATIVE)
            return has(base, POSITIVE) or (has(base, NIL) and has(exponent, NONNEGATIVE))
        inner = expression.args[0]
        match expression:
            case sympy.log() | sympy.gamma():
                return has(inner, POSITIVE)
            case sympy.factorial():
                return has(inner + 1, POSITIVE)
            case sympy.asin():
                return has(1 + inner, NONNEGATIVE) and has(1 - inner, NONNEGATIVE)
            case Phi_inv():
                return has(inner, POSITIVE) and has(1 - inner, POSITIVE)
            case sympy.tan():
                return has(sympy.cos(inner), NONZERO)
        return True


def same_sign(expression: Expr) -> Expr | None:
    """For a monotone function, the argument less the point at which the function is 0."""
    match expression:
        case sympy.log():
            return expression.args[0] - 1
        case sympy.atan() | sympy.asin():
            return expression.args[0]
        case Phi_inv():
            return expression.args[0] - S.Half
        case sympy.tan():
            return sympy.sin(expression.args[0]) * sympy.cos(expression.args[0])
    return None


def simpler(expression: Expr, symbols: Collection[Symbol], within: Signed) -> list[tuple[Expr, int]] | None:
    """Simpler expressions, each with a whole power, whose product has the same sign throughout the set.

    They are simpler in `symbols`, and the set may be split on the way. None if no rule gives any.
    """
    if (found := same_sign(expression)) is not None:
        return [(found, 1)]
    if expression.is_Mul:
        return [(factor, 1) for factor in expression.args]
    if expression.is_Pow:
        base, exponent = expression.args
        if exponent.is_Integer:
            return [(base, int(exponent))]
        if (sign := within.sign(base)) < 0:
            return [(1 - 2 * (exponent - 2 * sympy.floor(exponent / 2)), 1)]
        return [] if sign or within.has(exponent, NIL) else [(S.Zero, 1)]
    if (peeled := _peeled(expression, symbols, within)) is not None:
        return peeled
    if not expression.is_Add:
        return None
    number, factors = factored(expression)
    if len(factors) != 1 or factors[0][1] != 1 or not factors[0][0].is_Add:
        return [(number, 1), *factors]
    if (irreducible := factors[0][0]) != expression and irreducible != expression / number:
        return [(number, 1), (irreducible, 1)]
    if len(symbols) == 1 and (roots := _by_roots(expression, next(iter(symbols)), within)) is not None:
        return roots
    return _without_a_root(expression, symbols, within) or _by_logs(expression, symbols, within)


def _peeled(expression: Expr, symbols: Collection[Symbol], within: Signed) -> list[tuple[Expr, int]] | None:
    """a h(u) + b, for a function h with a known inverse, in terms of u."""
    constant, rest = expression.as_independent(*symbols, as_Add=True)
    terms = [term.as_independent(*symbols, as_Add=False) for term in Add.make_args(rest)]
    inner, *others = dict.fromkeys(inner for _, inner in terms)
    if others or not (inner.is_Pow or inner.is_Function or isinstance(inner, sympy.Sum)):
        return None
    if not (direction := within.sign(slope := Add(*[coefficient for coefficient, _ in terms]))):
        return [(constant, 1)]
    found = _compared(inner, -constant / slope, symbols, within)
    return None if found is None else [(S(direction), 1), *((each, 1) for each in found)]


def _compared(function: Expr, level: Expr, symbols: Collection[Symbol], within: Signed) -> list[Expr] | None:
    """Expressions whose product has the sign of `function - level`."""
    u, above, below = function.args[0], list[Expr](), [S.NegativeOne]
    match function:
        case sympy.exp():
            return [u - sympy.log(level)] if within.has(level, POSITIVE) else above
        case sympy.log():
            return [u - sympy.exp(level)]
        case Phi():
            if within.has(level, NONPOSITIVE):
                return above
            return [u - Phi_inv(level)] if within.has(1 - level, POSITIVE) else below
        case Phi_inv():
            return [u - Phi(level)]
        case sympy.atan() | sympy.asin():
            is_inside = NONNEGATIVE if isinstance(function, sympy.asin) else POSITIVE
            if not within.has(level + S.Pi / 2, is_inside):
                return above
            return [u - function.inverse()(level)] if within.has(S.Pi / 2 - level, is_inside) else below
        case sympy.sin() | sympy.cos() | sympy.tan():
            return _around_the_circle(function, level, within)
        case sympy.floor() if not level.free_symbols:
            if within.has(u - (whole := numbers.floor(level)) - 1, NONNEGATIVE):
                return above
            return [S.Zero] if within.has(level - whole, NIL) and within.has(u - whole, NONNEGATIVE) else below
        case sympy.Sum() if not level.free_symbols:
            return _partial_sum_compared(function, level, within)
        case sympy.Pow():
            return _power_compared(function.base, function.exp, level, symbols, within)
    return None


def _partial_sum_compared(series: sympy.Sum, level: Expr, within: Signed) -> list[Expr] | None:
    """A sum of positive numbers rises with its upper limit, so it passes the level at one place."""
    term, ((index, first, last), *others) = series.function, series.limits
    if others or term.free_symbols - {index} or not first.is_Integer or not within.is_whole(last):
        return None
    later = first + sympy.Dummy(integer=True, nonnegative=True)
    if not term.xreplace({index: later}).is_positive or not within.has(last - first, NONNEGATIVE):
        return None
    total = S.Zero
    for place in range(first, first + _MOST_TERMS):
        total += with_symbols_set(term, {index: S(place)})
        if (sign := within.sign(total - level)) >= 0:
            return [last - place + S.Half * sign]
    return None


def _power_compared(
    base: Expr, exponent: Expr, level: Expr, symbols: Collection[Symbol], within: Signed
) -> list[Expr] | None:
    if exponent.has_free(*symbols):
        if base.has_free(*symbols) or not within.has(base, POSITIVE):
            return None
        if not within.has(level, POSITIVE):
            return []
        return [exponent * sympy.log(base) - sympy.log(level)]
    if exponent.is_Integer:
        if exponent < 0:
            return None  # it is factored over a common denominator
        if not (sign := within.sign(level)):
            return [base**exponent]
        root = nth_root(sign * level, exponent)
        return [base - sign * root] if exponent % 2 else [base - root, base + root] if sign > 0 else []
    if not within.surely(base, NONNEGATIVE) and not within.has(base, NONNEGATIVE):
        return None
    if not (direction := within.sign(exponent)):
        return [1 - level]
    if (sign := within.sign(level)) <= 0:
        return [] if sign else [base]
    return [S(direction), base - nth_root(level, exponent)]


def _around_the_circle(function: Expr, level: Expr, within: Signed) -> list[Expr] | None:
    """A sine, cosine or tangent against a level, where its argument stays within a few turns."""
    u = function.args[0]
    turns = range(_MOST_TURNS + 1)
    first = next((-k for k in turns if within.surely(u + 2 * S.Pi * k, NONNEGATIVE)), None)
    last = next((k for k in turns if within.surely(u - 2 * S.Pi * k, NONPOSITIVE)), None)
    if first is None or last is None:
        return None
    if isinstance(function, sympy.tan):
        return [sympy.cos(u), sympy.sin(u - sympy.atan(level))]
    if within.has(level + 1, NEGATIVE) or within.has(level - 1, POSITIVE):
        return [-level]
    rises = sympy.asin(level) - (S.Pi / 2 if isinstance(function, sympy.cos) else 0)
    falls = rises + S.Pi - 2 * sympy.asin(level)
    crossings = [angle + 2 * S.Pi * k for k in range(first - 1, last + 2) for angle in (rises, falls)]
    return [S.NegativeOne, *(u - angle for angle in crossings)]


def _by_roots(expression: Expr, x: Symbol, within: Signed) -> list[tuple[Expr, int]] | None:
    """A polynomial in x, or in one function of x, as factors of the first degree."""
    if (found := _in_one_kernel(expression, x)) is None:
        return None
    kernel, of = found
    if not within.has(of[-1], NONZERO):
        return [(Add(*[each * kernel**power for power, each in enumerate(of[:-1])]), 1)]
    if len(of) == 2:
        return None if kernel == x else [(of[1], 1), (kernel + of[0] / of[1], 1)]
    if len(of) == 3:
        c, b, a = of
        if (sign := within.sign(discriminant := multiplied_out(b**2 - 4 * a * c))) < 0:
            return [(a, 1)]
        radius = nth_root(discriminant, 2) if sign else S.Zero
        return [(a, 1), *((kernel - multiplied_out((side * radius - b) / (2 * a)), 1) for side in (-1, 1))]
    if len(of) <= _HIGHEST_DEGREE and all(each.is_Rational for each in of):
        polynomial = sympy.Poly(of[::-1], IN_A_ROOT)  # `real_roots` would rename its variable
        count = sum(power * factor.count_roots() for factor, power in polynomial.sqf_list()[1])
        roots = [sympy.rootof(polynomial, index) for index in range(count)]
        return [(of[-1], 1), *((kernel - root, 1) for root in roots)]
    return None


def _in_one_kernel(expression: Expr, x: Symbol) -> tuple[Expr, list[Expr]] | None:
    """The function of x, such as x itself, √x or e^x, in which the expression is a polynomial; and its coefficients."""
    if found := coefficients(expression, x):
        return x, found
    u, exponentials = fresh("u#kernel", expression), [each for each in expression.atoms(sympy.exp) if each.has_free(x)]
    roots = [each.exp for each in expression.atoms(sympy.Pow) if each.base == x and each.exp.is_Rational]
    kernels = {each: u for each in expression.atoms(sympy.log, Phi) if each.has_free(x)}
    if exponentials:
        unit = exponentials[0].args[0].as_coeff_Mul()[1]
        ratios = [each.args[0] / unit for each in exponentials]
        if not all(ratio.is_Rational for ratio in ratios):
            return None
        step = sympy.gcd_list(ratios)
        kernel = sympy.exp(step * unit)
        kernels = {each: u ** (ratio / step) for each, ratio in zip(exponentials, ratios, strict=True)}
    elif len(kernels) == 1:
        kernel = next(iter(kernels))
    elif (degree := math.lcm(*(each.q for each in roots))) > 1:
        kernel = x ** (S.One / degree)
        kernels = {x**each: u ** (each * degree) for each in (*roots, S.One)}
    else:
        return None
    inner = expression.xreplace(kernels)
    return (kernel, found) if not inner.has_free(x) and (found := coefficients(inner, u)) else None


def _without_a_root(expression: Expr, symbols: Collection[Symbol], within: Signed) -> list[tuple[Expr, int]] | None:
    """A + B √C has the sign of A (A² - B² C), unless A and B agree; and likewise for other roots."""
    roots = [each for each in expression.atoms(sympy.Pow) if _is_a_root(each) and each.base.has_free(*symbols)]
    for root in sorted(roots, key=sympy.default_sort_key, reverse=True):
        u = fresh("u#kernel", expression)
        parts = coefficients(expression.xreplace({root: u}), u)
        if parts and len(parts) == 2:
            a, b = parts
            if not (second := within.sign(b)) or not within.has(root.base, POSITIVE):
                return [(a, 1)]
            if not within.has(second * a, NEGATIVE):
                return [(S(second), 1)]
            return [
                (S(second), 1),
                (multiplied_out((second * b) ** root.exp.q * root.base - (-second * a) ** root.exp.q), 1),
            ]
    return None


def _is_a_root(power: Expr) -> bool:
    return bool(power.exp.is_Rational and power.exp.p == 1)


def _by_logs(expression: Expr, symbols: Collection[Symbol], within: Signed) -> list[tuple[Expr, int]] | None:
    """Two products of exponentials compare as their logs do, and a sum of logs as a product does."""
    if len(symbols) != 1:
        return None
    (x,) = symbols
    terms = by_kernel(expression, x)
    if any(factor.has_free(x) for factor in terms.values()):
        return None
    constant = terms.get(S.One, S.Zero)
    if all(isinstance(kernel, sympy.log) and factor.is_Rational for kernel, factor in terms.items() if kernel != 1):
        scale = math.lcm(*(factor.q for kernel, factor in terms.items() if kernel != 1))
        powers = [kernel.args[0] ** (factor * scale) for kernel, factor in terms.items() if kernel != 1]
        return [(Mul(*powers) - sympy.exp(-scale * constant), 1)]
    bases = {base for kernel in terms for base in powers_of(kernel)}
    if len(terms) != 2 or not all(base == x or not base.has_free(x) for base in bases):
        return None
    if not all(within.has(base, POSITIVE) for base in sorted(bases, key=sympy.default_sort_key)):
        return None
    (first, a), (second, b) = terms.items()
    if within.sign(a) * within.sign(b) >= 0:
        return [(a + b, 1)]
    logs = [exponent * sympy.log(base) for base, exponent in powers_of(first / second).items()]
    total = multiplied_out(Add(*logs, sympy.log(-a / b)))
    is_simpler = total.is_polynomial(x) or not with_symbols_set(
        total, {sympy.log(x): fresh("u#kernel", total)}
    ).has_free(x)
    return [(a, 1), (total, 1)] if is_simpler else None


def unsolved(expression: Expr) -> NoRule:
    return NoRule(f"no rule finds where {brief_text(expression)} is 0")
