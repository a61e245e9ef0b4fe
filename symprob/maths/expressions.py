"""SymPy expressions: their text, tidy form, sign and equality. Importing this module imports SymPy."""

from collections.abc import Iterable, Iterator

import sympy
from sympy.printing.str import StrPrinter

from symprob import budget
from symprob.budget import Price
from symprob.errors import LimitError
from symprob.maths.bignum import digits
from symprob.maths.sympy_guard import spend_on, with_sympy_lock

_MOST_OPERATIONS_TO_TIDY = 200
_MOST_BITS_TO_SEARCH = 1_000  # for large factors; in a longer number that takes seconds
_MOST_WORKING_DIGITS = 20_000
_DIGITS = 30
_SURE_DIGITS = 20


class _PythonPrinter(StrPrinter):  # type: ignore[misc]
    def _print_Rational(self, number: sympy.Rational) -> str:
        return digits(number.p) if number.q == 1 else f"{digits(number.p)}/{digits(number.q)}"

    _print_Integer = _print_Rational

    def _print_Exp1(self, _: sympy.Expr) -> str:
        return "exp(1)"  # a bare E would read as a parameter


@with_sympy_lock  # to order the terms of a sum, SymPy works out their values
def python_text(expression: sympy.Expr) -> str:
    """The expression in Python's syntax, with numbers of any length."""
    return str(_PythonPrinter().doprint(expression))


@with_sympy_lock
def tidy(expression: sympy.Expr) -> sympy.Expr:
    """An equal expression that is no longer, and is a plain fraction if the roots and logs cancel."""
    if expression.is_Atom or sympy.count_ops(expression) > _MOST_OPERATIONS_TO_TIDY:
        return expression
    spend_on(expression, Price.REWRITTEN_NODE)
    if expression.free_symbols:
        return min(sympy.factor(expression), sympy.cancel(expression), key=sympy.count_ops)
    opened = sympy.expand(sympy.radsimp(_over_primes(expression)))
    if opened.has(sympy.log) and (cancelled := sympy.cancel(opened)).is_Rational:  # `log(1000) / log(10)`
        return cancelled
    return opened if opened.is_Rational else min(opened, expression, key=sympy.count_ops)


def _over_primes(expression: sympy.Expr) -> sympy.Expr:
    """Write each log of a fraction over logs of its factors, so that equal sums of logs look the same."""

    def split(argument: sympy.Expr) -> sympy.Expr:
        if not argument.is_Rational:
            return sympy.expand_log(sympy.log(argument))
        is_short = max(abs(argument.p), argument.q).bit_length() <= _MOST_BITS_TO_SEARCH
        factors = sympy.factorrat(argument, limit=10**4, use_rho=is_short, use_pm1=is_short)
        return sympy.Add(*(power * sympy.log(factor) for factor, power in factors.items()))

    return expression.replace(sympy.log, split)


@with_sympy_lock
def proved_sign(number: sympy.Expr) -> int:
    """The sign of a constant, proved: by digits whose error is bounded, or by algebra where it is 0."""
    if number.is_Rational:
        return int(sympy.sign(number))
    for working_digits in (100, _MOST_WORKING_DIGITS):
        spend_on(number, Price.ESTIMATED_NODE)
        try:
            estimate = number.evalf(5, maxn=working_digits, strict=True)
        except sympy.PrecisionExhausted:
            estimate = sympy.S.Zero
        if estimate.is_nonzero:
            return 1 if estimate.is_positive else -1
        if _is_zero(number):
            return 0
    raise LimitError("two irrational numbers are too close to tell apart", hint="compare them without roots or logs")


@with_sympy_lock
def as_integer(number: sympy.Expr) -> sympy.Expr:
    """The integer that a constant such as `log(8) / log(2)` is, or else the constant."""
    nearest = near_integer(number)
    return nearest if proved_sign(number - nearest) == 0 else number


@with_sympy_lock
def near_integer(number: sympy.Expr) -> sympy.Expr:
    """An integer that is less than 1 from the constant."""
    estimate = _estimate(number)
    if abs(estimate) >= 10**_SURE_DIGITS:
        estimate = number.evalf(int(estimate).bit_length() // 3 + _DIGITS)
    return sympy.floor(estimate + sympy.S.Half)


def equal_groups(numbers: Iterable[sympy.Expr]) -> Iterator[list[sympy.Expr]]:
    """The constants, with the equal ones together, each after the integer that they are, if any.

    Digits whose error is bounded tell most of them apart. Only those that agree to many places are compared exactly.
    """
    near: list[list[sympy.Expr]] = []
    last = sympy.S.Zero
    for estimate, number in sorted(((_estimate(number), number) for number in numbers), key=lambda pair: pair[0]):
        budget.check_timeout()
        if not _agree(last, estimate):
            yield from near
            near = []
        last = estimate
        if group := next((group for group in near if proved_sign(number - group[0]) == 0), None):
            group.append(number)
        else:
            near.append([as_integer(number), number] if _looks_whole(estimate) else [number])
    yield from near


@with_sympy_lock
def _estimate(number: sympy.Expr) -> sympy.Expr:
    spend_on(number, Price.ESTIMATED_NODE)
    try:
        return number.evalf(_DIGITS, strict=True)
    except sympy.PrecisionExhausted:
        return number.evalf(_DIGITS, maxn=_MOST_WORKING_DIGITS + _DIGITS) if proved_sign(number) else sympy.S.Zero


def _looks_whole(estimate: sympy.Expr) -> bool:
    size = abs(estimate)
    return bool(size < 10**_SURE_DIGITS) and _agree(size, int(size + sympy.S.Half))


def _agree(a: sympy.Expr, b: sympy.Expr) -> bool:
    return bool(abs(a - b) * 10**_SURE_DIGITS <= abs(a))


def _is_zero(number: sympy.Expr) -> bool:
    spend_on(number, Price.REWRITTEN_NODE)
    if sympy.expand(sympy.together(_over_primes(number)).as_numer_denom()[0]) == 0:
        return True
    return bool(number.is_algebraic and sympy.minimal_polynomial(number).is_Symbol)
