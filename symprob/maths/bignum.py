"""Long integers and fast fractions: GMP's where gmpy2 is installed, and else Python's own, as in a browser.

No other module imports gmpy2. The results are the same either way, but Python multiplies long numbers slowly, and its
gcd, division and conversion to digits are quadratic.

Importing gmpy2 takes longer than a plain question does, so it waits for the first use of one of these names:

    Integer, Rational                     the types: `mpz` and `mpq`, or `int` and `Fraction`
    gcd, lcm, isqrt, factorial, comb      as in `math`, but they return an `Integer`

The type checker takes them for Python's own. A number that goes to a user or to another library passes through `int`
or `as_fraction` first.
"""

import math
import numbers
import sys
from collections.abc import Callable
from decimal import MAX_EMAX, MAX_PREC, Context, Decimal
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, cast

LONG_BITS = 10_000  # about 3,000 digits; below this, GMP saves too little to repay its import
_QUICKER_BITS = 700  # from here on, GMP reduces a fraction sooner, once it is imported
_LONG_DIGITS = 3_000  # Python refuses to convert more than 4,300


class _Library(NamedTuple):
    Integer: type[int]
    Rational: type[Fraction]
    gcd: Callable[..., int]
    lcm: Callable[..., int]
    isqrt: Callable[[int], int]
    factorial: Callable[[int], int]
    comb: Callable[[int, int], int]


_PYTHON = _Library(int, Fraction, math.gcd, math.lcm, math.isqrt, math.factorial, math.comb)


@cache
def _library() -> _Library:
    try:
        import gmpy2
    except ImportError:
        return _PYTHON
    return _Library(gmpy2.mpz, gmpy2.mpq, gmpy2.gcd, gmpy2.lcm, gmpy2.isqrt, gmpy2.fac, gmpy2.comb)


if TYPE_CHECKING:
    Integer = int
    Rational = Fraction
    gcd, lcm, isqrt, factorial, comb = _PYTHON[2:]
else:

    def __getattr__(name: str) -> object:
        if name not in _Library._fields:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = found = getattr(_library(), name)
        return found


def is_long(number: int) -> bool:
    """Whether this module's functions suit the number better than `math`'s: it is long, or is GMP's already."""
    return type(number) is not int or number.bit_length() >= LONG_BITS


class _Reduced(NamedTuple):
    """`Fraction` takes a `numbers.Rational` on trust, which spares it a second, slow gcd."""

    numerator: int
    denominator: int


numbers.Rational.register(_Reduced)


def in_lowest_terms(numerator: int, denominator: int) -> Fraction:
    """The fraction of two numbers that are known to share no factor. The denominator is positive."""
    return Fraction(cast(numbers.Rational, _Reduced(numerator, denominator)))


def as_fraction(number: "int | Rational") -> Fraction:
    """Any of these numbers as a `Fraction` of Python's own integers."""
    return in_lowest_terms(int(number.numerator), int(number.denominator))


def ratio(numerator: int, denominator: int) -> Fraction:
    """`Fraction(numerator, denominator)`, but quick on long numbers, and an `Integer` may be given."""
    bits = numerator.bit_length()
    if bits < _QUICKER_BITS or (min(bits, denominator.bit_length()) < LONG_BITS and "gmpy2" not in sys.modules):
        return Fraction(int(numerator), int(denominator))
    return as_fraction(_library().Rational(numerator, denominator))


def machine_words(number: "int | Rational") -> int:
    """How many machine words a number fills. One that is shorter than a word counts as 0."""
    return (number.numerator.bit_length() + number.denominator.bit_length()) // 64


def digits(number: int) -> str:
    """`str(number)`, at any length."""
    if number.bit_length() < LONG_BITS:
        return str(number)
    if _library() is _PYTHON:
        return str(_as_decimal(number, Context(prec=MAX_PREC, Emax=MAX_EMAX)))
    return str(_library().Integer(number))


def _as_decimal(number: int, exact: Context) -> Decimal:
    """By halves, since `Decimal` multiplies long numbers quickly and converts them slowly."""
    if number.bit_length() < LONG_BITS:
        return Decimal(number)
    half = number.bit_length() // 2
    high, low = _as_decimal(number >> half, exact), _as_decimal(number & ((1 << half) - 1), exact)
    return exact.fma(high, exact.power(2, half), low)


def fraction_text(number: "int | Rational") -> str:
    """`str(number)`, such as `-2/3` or `5`, at any length."""
    if type(number) is not Fraction and not isinstance(number, int):  # GMP's own
        return str(number)
    top = digits(number.numerator)
    return top if number.denominator == 1 else f"{top}/{digits(number.denominator)}"


def integer_of(text: str) -> int:
    """`int(text)` for digits and perhaps a sign, at any length."""
    if len(text) < _LONG_DIGITS:
        return int(text)
    if _library() is not _PYTHON:
        return int(_library().Integer(text))
    half = len(text) // 2
    shift: int = 10**half
    high, low = integer_of(text[:-half]) * shift, integer_of(text[-half:])
    return high - low if text.startswith("-") else high + low
