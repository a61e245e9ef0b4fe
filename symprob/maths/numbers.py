"""Exact arithmetic on fractions and SymPy expressions, and numbers as messages quote them.

SymPy is imported only when a result is not rational. An operation with no value raises `UndefinedValue`, and one whose
result would pass `--max-digits` raises `LimitError`.
"""

import math
import operator
from collections.abc import Callable, Collection, Iterable, Sequence
from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, TypeAlias, TypeGuard, Union

from symprob import budget, limits
from symprob.budget import Price
from symprob.errors import LimitError, ModelError
from symprob.maths import bignum
from symprob.maths.bignum import as_fraction, fraction_text, integer_of
from symprob.maths.bignum import in_lowest_terms as in_lowest_terms
from symprob.maths.bignum import ratio as ratio
from symprob.maths.sympy_guard import quick_factors, sympy_lock, with_known_sign

if TYPE_CHECKING:
    from sympy import Expr


Exact: TypeAlias = Union[Fraction, "Expr"]  # in quotes, since importing SymPy takes longer than most answers
Scalar: TypeAlias = int | Exact

_RATIONAL = (int, Fraction)
_BITS_IN_THREE_DIGITS = 10
_ENCLOSED_DIGITS = 15  # past what a student writes, and short enough to keep the solver quick
_FLOAT_BITS, _FLOAT_DIGITS = 58, 15
_SHORT_OPERAND_BITS, _LONG_OPERAND_BITS = 2_000, 50_000
_LARGEST_PRIME_UNDER_A_ROOT = 2**15  # that SymPy divides by

_LONGEST_NUMBER = 60
_DIGITS = (5, 8, 12, 20)
_PLAIN_DENOMINATOR = 12
_MOST_BITS = 100_000


def read_decimal(text: str) -> Fraction:
    """The number that `12`, `-.5`, `1e-3` or `35%` stands for."""
    mantissa, _, exponent = text.removesuffix("%").lower().partition("e")
    whole, _, part = mantissa.partition(".")
    shift = integer_of(exponent or "0")
    _allow_digits(len(whole) + len(part) + abs(shift))
    shift -= len(part) + 2 * text.endswith("%")
    top = integer_of(whole + part)
    return Fraction(top * 10**shift) if shift >= 0 else ratio(top, 10**-shift)


def to_sympy(number: Scalar) -> "Expr":
    import sympy

    if not isinstance(number, _RATIONAL):
        return number
    parts = int(number.numerator), int(number.denominator)
    for part in filter(bignum.is_long, parts):
        with_known_sign(part)
    return sympy.Rational(*parts)


def from_sympy(expression: "Expr") -> Exact:
    """A `Fraction` if the expression is a rational number, and else the expression."""
    return ratio(expression.p, expression.q) if expression.is_Rational else expression


def exact_text(number: Scalar) -> str:
    """The number in Python's syntax, as SymPy reads it."""
    if isinstance(number, _RATIONAL):
        return fraction_text(number)
    from symprob.maths.expressions import python_text

    return python_text(number)


def parameters(number: Scalar) -> list[str]:
    """The names of the symbols in a formula, sorted. A constant has none."""
    return [] if isinstance(number, _RATIONAL) else sorted(symbol.name for symbol in number.free_symbols)


def to_float(number: Exact) -> float | None:
    """For display only, with no digit that is not proved. None for a formula, and past the range of a float."""
    try:
        rounded = float(number if isinstance(number, _RATIONAL) else _for_a_float(number))
    except OverflowError:
        return None
    return rounded if math.isfinite(rounded) and (rounded or number == 0) else None


def _for_a_float(number: "Expr") -> Fraction | Decimal | float:
    if (ends := proved_ends(number, _FLOAT_BITS)) is None or _bits(ends[0]) > _MOST_BITS:
        return math.nan
    low, high = ends
    if (high - low) * 2**_FLOAT_BITS <= 2 * abs(low):
        closer = ends if float(low) == float(high) else proved_ends(number, 2 * _FLOAT_BITS) or ends
        if float(closer[0]) == float(closer[1]):
            return closer[0]
    agreed = (_rounded_alike(low, high, digits) for digits in range(_FLOAT_DIGITS, 0, -1))
    return next((each for each in agreed if each is not None), math.nan)


def proved_ends(number: "Expr", bits: int) -> tuple[Fraction, Fraction] | None:
    """Fractions of one sign round a constant, which agree to `bits` bits if they can. None if there are none."""
    if parameters(number) or infinite_sign(number):
        return None
    from symprob.maths.balls import bounds

    return bounds(number, bits)


def infinite_sign(number: object) -> int:
    """1 for `oo`, -1 for `-oo`, and 0 for anything else."""
    return {"Infinity": 1, "NegativeInfinity": -1}.get(type(number).__name__, 0)


class UndefinedValue(Exception):
    """An expression is undefined here. This is an answer, not an error."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def is_rational(number: object) -> TypeGuard[int | Fraction]:
    """Whether it is held as an `int` or a `Fraction`. See `plainest` for constants that only equal one."""
    return isinstance(number, _RATIONAL)


def is_integer(number: object) -> TypeGuard[int | Fraction]:
    return is_rational(number) and number.denominator == 1


def _symbolic(function: Callable[..., "Expr"], *numbers: Scalar) -> Scalar:
    operands = list(map(to_sympy, numbers))
    budget.spend(Price.OPERAND * sum(1 + len(operand.args) for operand in operands))
    with sympy_lock:  # to simplify, SymPy may estimate a sign
        try:
            result = function(*operands)
        except OverflowError:  # SymPy takes a float's logarithm to find the powers in a long number
            raise _too_long_for_a_root() from None
    if type(result).__name__ in ("NaN", "ComplexInfinity"):
        raise UndefinedValue("it has no value at infinity")
    if result.is_Mul and (number := result.args[0]).is_Rational:
        _allow_bits((abs(number.p) | number.q).bit_length())
    return from_sympy(result)


def _too_long_for_a_root() -> LimitError:
    return LimitError("this number is too long to take a root of", hint="ask for its power, such as `Var` for `SD`")


def _bits(number: int | Fraction) -> int:
    return (abs(number.numerator) | number.denominator).bit_length()


def _on_long(operation: Callable[..., Fraction], a: int | Fraction, b: int | Fraction) -> int | Fraction:
    """By GMP, since Python multiplies and reduces long numbers slowly. The result is held to `--max-digits`."""
    result = as_fraction(operation(bignum.Rational(a), b))
    _allow_bits(_bits(result))
    return result.numerator if isinstance(a, int) and isinstance(b, int) else result


def _allow_bits(bits: int) -> None:
    _allow_digits(bits * 3 // _BITS_IN_THREE_DIGITS)


def _allow_digits(digits: int) -> None:
    limits.require("max_digits", digits, "this number")


def sign(number: Scalar) -> int:
    """-1, 0 or 1. A formula with parameters is a `ModelError`."""
    if isinstance(number, _RATIONAL):
        return (number > 0) - (number < 0)
    if names := parameters(number):
        raise ModelError(f"this needs a number for `{names[0]}`", hint=f"state it first, as in `{names[0]} = 1/2`")
    from symprob.maths import expressions

    return expressions.proved_sign(number)


def _known_sign(number: Scalar) -> int | None:
    return None if parameters(number) else sign(number)


def add(a: Scalar, b: Scalar) -> Scalar:
    if not (is_rational(a) and is_rational(b)):
        if infinite_sign(a) or infinite_sign(b):
            if infinite_sign(a) == -infinite_sign(b):
                raise UndefinedValue("∞ - ∞ has no value")
            return a if infinite_sign(a) else b
        return _symbolic(operator.add, a, b)
    if (isinstance(a, int) and isinstance(b, int)) or _bits(a) <= _SHORT_OPERAND_BITS:
        return a + b
    is_long = _bits(b) > _SHORT_OPERAND_BITS and max(_bits(a), _bits(b)) > _LONG_OPERAND_BITS
    return _on_long(operator.add, a, b) if is_long else a + b


def sum_of(numbers: Iterable[Scalar]) -> Scalar:
    found: Scalar = 0
    for number in numbers:
        found = add(found, number)
    return found


def subtract(a: Scalar, b: Scalar) -> Scalar:
    return add(a, -b)


def multiply(a: Scalar, b: Scalar) -> Scalar:
    if not (is_rational(a) and is_rational(b)):
        if (infinite_sign(a) or infinite_sign(b)) and not (parameters(a) or parameters(b)):
            if not sign(a) * sign(b):
                raise UndefinedValue("0 × ∞ has no value")
            a, b = (a, sign(b)) if infinite_sign(a) else (sign(a), b)
        return _symbolic(operator.mul, a, b)
    bits = _bits(a) + _bits(b)
    return _on_long(operator.mul, a, b) if bits > _LONG_OPERAND_BITS or bits > limits.current().max_digits else a * b


def divide(a: Scalar, b: Scalar) -> Scalar:
    if _known_sign(b) == 0:
        raise UndefinedValue("it divides by 0")
    if is_rational(a) and is_rational(b):
        return multiply(a, Fraction(b) ** -1)
    if infinite_sign(b):
        if infinite_sign(a):
            raise UndefinedValue("∞ / ∞ has no value")
        return Fraction(0)
    if infinite_sign(a) and not parameters(b):
        return multiply(a, b)
    return multiply(a, Fraction(b) ** -1) if is_rational(b) else _symbolic(operator.truediv, a, b)


def real_power(base: Scalar, exponent: Scalar) -> Scalar:
    """The real power. A negative base needs a whole exponent or an odd root: (-8)^(1/3) is -2."""
    if _known_sign(base) == 0 and _known_sign(exponent) == -1:
        raise UndefinedValue("it divides by 0")
    if infinite_sign(exponent) and not parameters(base):
        return _infinite_power(base, exponent)
    if infinite_sign(base) and _known_sign(exponent) == 0:
        raise UndefinedValue("∞^0 has no value")
    if not is_rational(exponent) and _known_sign(base) == -1:
        exponent = plainest(exponent)
    is_whole = is_integer(exponent)
    if not (parameters(exponent) or infinite_sign(exponent) or infinite_sign(base)):
        allow_power(base, exponent)
    if is_whole and is_rational(base):
        is_long = (_bits(base) - 1) * abs(power := int(exponent)) > _LONG_OPERAND_BITS
        return as_fraction(bignum.Rational(base) ** power) if is_long else Fraction(base) ** power
    if not is_whole and _known_sign(base) == -1:
        if is_rational(exponent) and exponent.denominator % 2:
            return multiply(real_power(-1, exponent.numerator), real_power(-base, exponent))
        raise UndefinedValue("a negative number has no such root")
    return _symbolic(operator.pow, base, exponent)


def _infinite_power(base: Scalar, exponent: Scalar) -> Scalar:
    """The limit as the exponent grows."""
    trend = order(absolute(base), 1) * infinite_sign(exponent)
    if trend < 0:
        return Fraction(0)
    if sign(base) < 0:
        raise UndefinedValue("the powers of a negative number have no limit")
    return abs(exponent) if trend else Fraction(1)


def allow_power(base: Scalar, exponent: Scalar) -> None:
    """Refuse a power that would pass `--max-digits`, and a root whose base cannot be factored quickly."""
    if not is_rational(base):
        _allow_digits(abs(int(_roughly(exponent) * Fraction(math.log10(2)))))
        product = to_sympy(base)
        for number, times in (factor.as_base_exp() for factor in (product.args if product.is_Mul else [product])):
            if number.is_Rational and times.is_Rational and is_rational(exponent):
                allow_power(from_sympy(number), exponent * from_sympy(times))
    elif (size := max(abs(base.numerator), base.denominator)) > 1:
        _allow_digits(abs(int(_roughly(exponent) * Fraction(math.log10(size)))))
        if size.bit_length() >= bignum.LONG_BITS and is_rational(exponent) and exponent.denominator > 1:
            _allow_root(abs(base.numerator), exponent.denominator)
            _allow_root(base.denominator, exponent.denominator)


def _allow_root(number: int, degree: int) -> None:
    """SymPy factors the number whenever it meets the root, unless that is whole."""
    import sympy

    is_quick = not bignum.is_long(number) or (degree < number.bit_length() and sympy.integer_nthroot(number, degree)[1])
    if not is_quick and any(map(bignum.is_long, quick_factors(number, _LARGEST_PRIME_UNDER_A_ROOT))):
        raise _too_long_for_a_root()


def _roughly(number: Scalar) -> int | Fraction:
    if is_rational(number):
        return number
    from symprob.maths.expressions import near_integer

    return int(near_integer(number))


def square_root(number: Scalar) -> Scalar:
    if _known_sign(number) == -1:
        raise UndefinedValue("a negative number has no square root")
    if is_rational(number):
        isqrt = bignum.isqrt if _bits(number) > _LONG_OPERAND_BITS else math.isqrt
        top, below = isqrt(number.numerator), isqrt(number.denominator)
        if (top * top, below * below) == (number.numerator, number.denominator):
            return in_lowest_terms(int(top), int(below))
    return real_power(number, Fraction(1, 2))


def logarithm(number: Scalar) -> Scalar:
    """The natural log."""
    if _known_sign(number) == 0:
        raise UndefinedValue("it takes the log of 0")
    if _known_sign(number) == -1:
        raise UndefinedValue("it takes the log of a negative number")
    import sympy

    return _symbolic(sympy.log, number)


def absolute(number: Scalar) -> Scalar:
    return abs(number) if is_rational(number) or parameters(number) else multiply(sign(number), number)


def _whole(number: Scalar, role: str) -> int:
    sign(number)
    number = plainest(number)
    if not is_rational(number) or number.denominator != 1:
        raise UndefinedValue(f"{role} needs whole numbers, and {exact_text(number)} is not one")
    return int(number)


def factorial(number: Scalar) -> int:
    n = _whole(number, "`!`")
    if n < 0:
        raise UndefinedValue("a negative number has no factorial")
    allow_factorial(n)
    return int(bignum.factorial(n))


def allow_factorial(n: int) -> None:
    _allow_digits(int(math.lgamma(n + 1) / math.log(10)) if n < 10**15 else n)


def choose(total: Scalar, chosen: Scalar) -> int:
    """The binomial coefficient C(total, chosen), which is 0 unless `chosen` is from 0 to `total`."""
    n, k = _whole(total, "C(n, k)"), _whole(chosen, "C(n, k)")
    if n < 0:
        raise UndefinedValue("C(n, k) needs an n of at least 0")
    k = min(k, n - k)
    if k < 1000 and n < 2**64:
        return math.comb(n, k) if k >= 0 else 0
    if k <= 0:
        return int(k == 0)
    _allow_digits(int(k * Fraction(math.log10(n) - math.log10(k))))
    return int(bignum.comb(n, k))


def arrangements(total: Scalar, chosen: Scalar) -> Scalar:
    """The ways to put `chosen` of `total` things in order, which is 0 if there are too few."""
    n, k = _whole(total, "`perm`"), _whole(chosen, "`perm`")
    if min(n, k) < 0:
        raise UndefinedValue("`perm` needs numbers of at least 0")
    return multiply(choose(n, k), factorial(k)) if k <= n else 0


def multinomial(*sizes: Scalar) -> Scalar:
    """The ways to split things into groups of these sizes: (a + b + …)! / (a! b! …)."""
    ways: Scalar = 1
    total = 0
    for size in (_whole(each, "`multinomial`") for each in sizes):
        if size < 0:
            raise UndefinedValue("`multinomial` needs numbers of at least 0")
        total += size
        ways = multiply(ways, choose(total, size))
    return ways


def floor(number: Scalar) -> int:
    """The greatest whole number that is not above this one."""
    if is_rational(number):
        return math.floor(number)
    sign(number)
    if infinite_sign(number):
        raise UndefinedValue("∞ is near no whole number")
    near = int(_roughly(number))
    return near - (order(number, near) < 0)


def ceiling(number: Scalar) -> int:
    """The least whole number that is not below this one."""
    return -floor(-number)


def remainder(a: Scalar, b: Scalar) -> Scalar:
    """a mod b, which has the sign of b."""
    if sign(b) == 0:
        raise UndefinedValue("it divides by 0")
    sign(a)
    return a % b if is_rational(a) and is_rational(b) else subtract(a, multiply(b, floor(divide(a, b))))


def common_step(numbers: Collection[Fraction]) -> Fraction:
    """The spacing of the sums of whole multiples of these."""
    return Fraction(math.gcd(*(each.numerator for each in numbers)), math.lcm(*(each.denominator for each in numbers)))


def order(a: Scalar, b: Scalar) -> int:
    """-1, 0 or 1 as `a` is below, equal to or above `b`."""
    if is_rational(a) and is_rational(b):
        return (a > b) - (a < b)
    return 0 if infinite_sign(a) and a == b else sign(subtract(a, b))


def plainest(number: Scalar) -> Scalar:
    """The fraction that a constant such as `log(8) / log(2)` equals, or else the number as it is."""
    if is_rational(number) or parameters(number) or infinite_sign(number):
        return number
    from symprob.maths.expressions import as_integer

    short = tidied(as_integer(number))
    return short if is_rational(short) else number


def enclosure(number: Scalar) -> tuple[Fraction, Fraction]:
    """Close, short decimals that are proved to be below and above an irrational constant."""
    from symprob.maths.expressions import proved_bounds

    low, high = proved_bounds(to_sympy(number), _FLOAT_BITS)
    size = max(-low, high) or Fraction(1)
    unit = Fraction(10) ** (
        math.floor(math.log10(size.numerator) - math.log10(size.denominator)) - _ENCLOSED_DIGITS + 1
    )
    return (math.ceil(low / unit) - 1) * unit, (math.floor(high / unit) + 1) * unit


def representatives(constants: Sequence[Scalar]) -> dict[Scalar, Scalar]:
    """One spelling for each number: `log(6)` for `log(2) + log(3)`. Those that need no other are left out."""
    if all(map(is_rational, constants)):
        return {}
    from symprob.maths.expressions import equal_groups

    given = {to_sympy(number): number for number in constants}
    chosen: dict[Scalar, Scalar] = {}
    for group in equal_groups(given):
        best = min(group, key=lambda each: (not each.is_Rational, each.count_ops())) if len(group) > 1 else group[0]
        value = given.get(best, int(best) if best.is_Integer else best)
        chosen |= {given[each]: value for each in group if each != best and each in given}
    return chosen


def tidied(number: Scalar) -> Exact:
    """A `Fraction` if it is one, however it was reached, and otherwise a short form."""
    if isinstance(number, _RATIONAL):
        return number if type(number) is Fraction else Fraction(number)
    from symprob.maths.expressions import tidy

    return from_sympy(tidy(number))


def number_text(number: Scalar) -> str:
    """The number for a message, with the middle of a very long numerator or denominator left out."""
    if not is_rational(exact := tidied(number)):
        from symprob.maths.crossings import with_captions

        exact = with_captions(exact)
    if len(text := exact_text(exact)) <= _LONGEST_NUMBER:
        return text
    return "/".join(part if len(part) < 30 else f"{part[:12]}…{part[-12:]}" for part in text.split("/", 1))


def compared(*numbers: Scalar) -> list[str]:
    """Numbers that a message compares, as `number_text`, with decimals if one is shortened or is a bare root."""
    texts = list(map(number_text, numbers))
    return with_decimals(*numbers) if any("…" in text or "Root(" in text for text in texts) else texts


def with_decimals(*numbers: Scalar) -> list[str]:
    """Each number with a decimal beside it, such as `1/13 (about 0.076923)`, in enough digits to tell them apart."""
    exact = [tidied(number) for number in numbers]
    for significant in _DIGITS:
        decimals = [_decimal(number, significant) for number in exact]
        if len(set(decimals)) == len(set(exact)):
            return [_beside(number, decimal) for number, decimal in zip(exact, decimals, strict=True)]
    return [number_text(number) for number in exact]


def _decimal(number: Scalar, digits: int) -> Decimal | None:
    if is_rational(number):
        return _rounded(Fraction(number), digits) if _bits(number) <= _MOST_BITS else None
    ends = proved_ends(number, 3 * digits + 40)
    return _rounded_alike(*ends, digits) if ends and _bits(ends[0]) <= _MOST_BITS else None


def _rounded(number: Fraction, digits: int) -> Decimal:
    context = Context(prec=digits, rounding=ROUND_HALF_UP, Emin=MIN_EMIN, Emax=MAX_EMAX)
    return context.divide(int(number.numerator), int(number.denominator))


def _rounded_alike(low: Fraction, high: Fraction, digits: int) -> Decimal | None:
    rounded = _rounded(low, digits)
    return rounded if rounded == _rounded(high, digits) else None


def _beside(number: Scalar, decimal: Decimal | None) -> str:
    if decimal is None or (is_rational(number) and number.denominator <= _PLAIN_DENOMINATOR):
        return number_text(number)
    is_exact = is_rational(number) and Fraction(decimal) == number
    return f"{number_text(number)} ({'' if is_exact else 'about '}{decimal:g})"
