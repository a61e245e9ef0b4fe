"""Exact numbers to and from text. Python's conversions are quadratic and stop at 4,300 digits, so GMP helps."""

import math
import numbers
from contextlib import nullcontext
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from symprob import limits
from symprob.exact.digits import _LONG_BITS, digits, integer_of
from symprob.exact.locking import sympy_lock

if TYPE_CHECKING:
    from sympy import Expr


Exact: TypeAlias = Fraction | Expr


class _Reduced(NamedTuple):
    """`Fraction` takes a `Rational` on trust, which spares it a second, slow gcd."""

    numerator: int
    denominator: int


numbers.Rational.register(_Reduced)


def ratio(numerator: int, denominator: int) -> Fraction:
    if min(numerator.bit_length(), denominator.bit_length()) < _LONG_BITS:
        return Fraction(int(numerator), int(denominator))
    import gmpy2

    reduced = gmpy2.mpq(numerator, denominator)
    return in_lowest_terms(int(reduced.numerator), int(reduced.denominator))


def in_lowest_terms(numerator: int, denominator: int) -> Fraction:
    """For numbers that are known to share no factor. The denominator is positive."""
    lowest: Any = _Reduced(numerator, denominator)
    return Fraction(lowest)


def read_decimal(text: str) -> Fraction:
    """The number that `12`, `-.5`, `1e-3` or `35%` stands for."""
    mantissa, _, exponent = text.removesuffix("%").lower().partition("e")
    whole, _, part = mantissa.partition(".")
    shift = integer_of(exponent or "0")
    limits.require("max_digits", len(whole) + len(part) + abs(shift), "this number")
    shift -= len(part) + 2 * text.endswith("%")
    top = integer_of(whole + part)
    return Fraction(top * 10**shift) if shift >= 0 else ratio(top, 10**-shift)


def to_sympy(number: Any) -> "Expr":
    import sympy

    if isinstance(number, int | Fraction):
        return sympy.Rational(int(number.numerator), int(number.denominator))
    return number


def from_sympy(expression: "Expr") -> Exact:
    return ratio(expression.p, expression.q) if expression.is_Rational else expression


def exact_text(number: Exact | int) -> str:
    """The number in Python's syntax, as SymPy reads it."""
    if isinstance(number, int | Fraction):
        top = digits(int(number.numerator))
        return top if number.denominator == 1 else f"{top}/{digits(number.denominator)}"
    from symprob.exact.formulas import python_text

    return python_text(number)


def parameters(number: Exact | int) -> list[str]:
    return [] if isinstance(number, int | Fraction) else sorted(symbol.name for symbol in number.free_symbols)


def to_float(number: Exact) -> float | None:
    """For display only. None for a formula, and for a number too large or too small for a float."""
    if parameters(number):
        return None
    try:
        with nullcontext() if isinstance(number, Fraction) else sympy_lock:
            rounded = float(number)
    except OverflowError:
        return None
    return rounded if math.isfinite(rounded) and (rounded or number == 0) else None
