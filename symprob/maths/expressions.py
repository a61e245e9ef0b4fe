"""SymPy expressions: their text, tidy form, sign and equality. Importing this module imports SymPy and FLINT."""

import keyword
import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, count

import sympy
from sympy import Expr, S
from sympy.printing.str import StrPrinter

from symprob import budget, limits
from symprob.budget import Price
from symprob.errors import LimitError
from symprob.maths import balls
from symprob.maths.bignum import digits
from symprob.maths.identities import is_zero, over_primes
from symprob.maths.sympy_guard import is_expandable, python_name, spend_on, with_sympy_lock

_MOST_OPERATIONS_TO_TIDY = 200
_HIGHEST_POWER_TO_OPEN = 2
_MOST_LOGS_TO_TIDY = 200
_SURE_BITS = 80
_SURE_DIGITS = 20
_ITERATED = (sympy.Integral, sympy.Sum)
_INFINITIES = (S.Infinity, S.NegativeInfinity)


class _PythonPrinter(StrPrinter):  # type: ignore[misc]
    def _print_Rational(self, number: sympy.Rational) -> str:
        return digits(number.p) if number.q == 1 else f"{digits(number.p)}/{digits(number.q)}"

    _print_Integer = _print_Rational

    def _print_EulerGamma(self, _: sympy.Expr) -> str:
        return "(-polygamma(0, 1))"  # its own name would read as a parameter

    def _print_Exp1(self, _: Expr) -> str:
        return "exp(1)"  # a bare E would read as a parameter

    def _print_Symbol(self, symbol: sympy.Symbol) -> str:
        return python_name(symbol)


@with_sympy_lock  # to order the terms of a sum, SymPy works out their values
def python_text(expression: Expr) -> str:
    """The expression in Python's syntax, with numbers of any length."""
    if not expression.has(*_ITERATED):
        return str(_PythonPrinter().doprint(expression))
    return str(_PythonPrinter({"order": "none"}).doprint(with_named_dummies(expression)))


def with_named_dummies(expression: Expr, taken: frozenset[str] | None = None) -> Expr:
    """The expression with a plain name for the variable of each integral and sum, which nothing round it has."""
    if not expression.has(*_ITERATED):
        return expression
    taken = frozenset(symbol.name for symbol in expression.free_symbols) if taken is None else taken
    if isinstance(expression, _ITERATED):
        names = {}
        for variable in expression.variables:
            letters = "kjimn" if isinstance(expression, sympy.Sum) else "xtuvs"
            offered = chain([variable.name], letters, (f"{letters[0]}{number}" for number in count(1)))
            name = next(n for n in offered if n not in taken and n.isidentifier() and n[0] != "_" and _is_plain(n))
            names[variable], taken = sympy.Symbol(name), taken | {name}
        *inner, (outer, *ends) = expression.limits
        body = with_named_dummies(expression.function.xreplace(names), taken)
        return expression.func(body, *(each.xreplace(names) for each in inner), (names[outer], *ends))
    operands = [with_named_dummies(each, taken) for each in expression.args]
    if isinstance(expression, sympy.Piecewise):
        return sympy.Piecewise(*operands, evaluate=False)
    return expression.func(*operands)


def _is_plain(name: str) -> bool:
    return not keyword.iskeyword(name) and name not in ("E", "e", "d", "pi", "oo")


@with_sympy_lock
def tidy(expression: Expr) -> Expr:
    """An equal expression that is no longer, and is a plain fraction if the roots and logs cancel."""
    if isinstance(expression, sympy.Piecewise):
        cases = ((min(formula, tidy(formula), key=_length), where) for formula, where in expression.args)
        return sympy.Piecewise(*cases, evaluate=False)
    if expression.is_Atom or sympy.count_ops(expression) > _MOST_OPERATIONS_TO_TIDY:
        return expression
    spend_on(expression, Price.REWRITTEN_NODE)
    if any(map(_is_transcendental, sympy.preorder_traversal(expression))):
        return _tidy_transcendental(expression)
    opened = expression if expression.free_symbols else over_primes(expression)
    if not is_expandable(opened) or len(opened.atoms(sympy.log)) > _MOST_LOGS_TO_TIDY:
        return expression
    if expression.free_symbols:
        return min(sympy.factor(expression), sympy.cancel(expression), key=sympy.count_ops)
    expression, opened = (each.replace(lambda node: node.is_Mul, _with_roots_joined) for each in (expression, opened))
    opened = sympy.expand(sympy.radsimp(opened))
    if opened.has(sympy.log) and (cancelled := sympy.cancel(opened)).is_Rational:  # `log(1000) / log(10)`
        return cancelled
    return opened if opened.is_Rational else min(opened, expression, key=sympy.count_ops)


def _with_roots_joined(product: Expr) -> Expr:
    """`√(√2 - 1) √(√2 + 1)` is 1."""
    roots = [each for each in product.args if each.is_Pow and each.exp is S.Half and each.base.is_Add]
    square = sympy.expand(sympy.Mul(*(each.base for each in roots))) if len(roots) > 1 else S.NaN
    if not square.is_Rational or not all(next(balls.narrowing(each.base)) > 0 for each in roots):
        return product
    return sympy.Mul(sympy.sqrt(square), *(each for each in product.args if each not in roots))


def _is_transcendental(node: Expr) -> bool:
    """Whether it is beyond fractions, roots and logs."""
    if node.is_Pow:
        return not node.exp.is_Rational
    is_special = node.is_Function and not isinstance(node, sympy.log)
    return is_special or isinstance(node, _ITERATED) or node is S.Exp1 or node in _INFINITIES


def _tidy_transcendental(expression: Expr) -> Expr:
    """The shortest of a few forms, in which each function and each high power stays whole."""
    if expression.has(*_INFINITIES) and not expression.has(*_ITERATED):
        return expression
    is_plain_constant = not expression.free_symbols and not expression.has(*_ITERATED)
    if is_plain_constant and (simple := simple_fraction(expression)) is not None:
        return simple
    hidden: dict[Expr, Expr] = {}

    def masked(node: Expr) -> Expr:
        if node.is_Add or node.is_Mul:
            return node.func(*map(masked, node.args))
        if node.is_Pow and node.exp.is_Integer and (not node.base.is_Add or abs(node.exp) <= _HIGHEST_POWER_TO_OPEN):
            return masked(node.base) ** node.exp
        is_a_root = node.is_Pow and node.base.is_Rational and node.exp.is_Rational
        if node.is_Rational or node.is_Symbol or is_a_root:
            return node
        return hidden.setdefault(node, sympy.Symbol(f"#{len(hidden)}"))

    plain = masked(expression)
    if not is_expandable(plain):
        return expression
    opened, shown = sympy.expand(plain), {name: node for node, name in hidden.items()}
    gathered = sympy.collect(opened, list(shown), sympy.factor)
    forms = [form.xreplace(shown) for form in (gathered, opened, sympy.factor(plain))]
    return min((expression, *map(_with_powers_joined, forms)), key=_length)


def _with_powers_joined(expression: Expr) -> Expr:
    """`exp(a + b)` for `exp(a) exp(b)`, and `pⁿ⁺¹` for `p pⁿ`."""
    if expression.is_Add:
        return sympy.Add(*map(_with_powers_joined, expression.args))
    if not expression.is_Mul:
        return expression
    exponents: dict[Expr, Expr] = {}
    for factor in expression.args:
        base, exponent = (factor, S.One) if factor.is_Rational else factor.as_base_exp()
        exponents[base] = exponents.get(base, S.Zero) + exponent
    if len(exponents) == len(expression.args):
        return expression
    return sympy.Mul(*(base**exponent for base, exponent in exponents.items()))


def _length(expression: Expr) -> int:
    """About the symbols that it takes to write. A minus sign is free, so that `1 - exp(-x)` loses to nothing."""
    if expression.is_Rational:
        return 1 if expression.is_Integer else 2
    parts = [each for each in expression.args if not (expression.is_Mul and each is S.NegativeOne)]
    return sum(map(_length, parts)) + (not expression.is_Mul)


def simple_fraction(constant: Expr) -> Expr | None:
    """The short fraction that the constant equals, if digits suggest one and algebra proves it."""
    ends = balls.ball_ends(next(balls.narrowing(constant)))
    if ends is None:
        return None
    guess = ends[0].limit_denominator(10**6)
    fraction = sympy.Rational(guess.numerator, guess.denominator)
    return fraction if ends[0] <= guess <= ends[1] and is_zero(constant - fraction) else None


@with_sympy_lock
def proved_sign(number: Expr) -> int:
    """The sign of a constant, proved: by a ball that excludes 0, or by algebra where it is 0."""
    if number.is_Rational or number in _INFINITIES:
        return int(sympy.sign(number))
    for tries, ball in enumerate(balls.narrowing(number)):
        if ball > 0 or ball < 0:
            return 1 if ball > 0 else -1
        if ball.is_zero() or (not tries and is_zero(number)):
            return 0
    raise LimitError("two irrational numbers are too close to tell apart", hint="write them in the same form")


@with_sympy_lock
def as_integer(number: Expr) -> Expr:
    """The integer that a constant such as `log(8) / log(2)` is, or else the constant."""
    if not next(balls.narrowing(number)).contains_integer():
        return number
    nearest = near_integer(number)
    return nearest if proved_sign(number - nearest) == 0 else number


@with_sympy_lock
def near_integer(number: Expr) -> Expr:
    """An integer that is less than 1 from the constant."""
    rough, bits = next(balls.narrowing(number)), 0
    if rough.is_finite():
        mantissa, shift = rough.mid().man_exp()
        bits = max(int(mantissa.bit_length() + shift), 0)
        limits.require("max_digits", bits * 3 // 10, "this number")
    for ball in balls.narrowing(number, bits):
        if ball > -1 and ball < 1:
            return S.Zero
        if ball.rad() < 0.25 and (ends := balls.ball_ends(ball)):
            return sympy.Integer(round(ends[0]))
    raise _no_digits()


def proved_bounds(number: Expr, bits: int) -> tuple[Fraction, Fraction]:
    """Fractions at or below and at or above a constant, which agree to `bits` bits where that can be had."""
    if ends := balls.bounds(number, bits):
        return ends
    for ball in balls.narrowing(number):  # it is 0, or too near 0 to write out
        if abs(ball) < 2.0**-_SURE_BITS:
            return Fraction(-1, 2**_SURE_BITS), Fraction(1, 2**_SURE_BITS)
    raise _no_digits()


def _no_digits() -> LimitError:
    return LimitError("the digits of this number could not be proved")


def equal_groups(numbers: Iterable[Expr]) -> Iterator[list[Expr]]:
    """The constants, with the equal ones together, each after the integer that they are, if any.

    Proved bounds tell most of them apart. Only those whose bounds overlap are compared exactly.
    """
    near: list[list[Expr]] = []
    reach: Fraction | float = -math.inf
    for (low, high), number in sorted(((_rough_ends(number), number) for number in numbers), key=lambda pair: pair[0]):
        budget.check_timeout()
        if low > reach:
            yield from near
            near = []
        reach = max(reach, high)
        if group := next((group for group in near if number == group[0] or _are_equal(number, group[0])), None):
            group.append(number)
        else:
            looks_whole = max(-low, high) < 10**_SURE_DIGITS and math.ceil(low) <= high
            near.append([as_integer(number), number] if looks_whole else [number])
    yield from near


def _are_equal(a: Expr, b: Expr) -> bool:
    return a not in _INFINITIES and b not in _INFINITIES and proved_sign(a - b) == 0


def _rough_ends(number: Expr) -> tuple[Fraction | float, Fraction | float]:
    if number in _INFINITIES:
        return float(number), float(number)
    return balls.ball_ends(next(balls.narrowing(number))) or (-math.inf, math.inf)
