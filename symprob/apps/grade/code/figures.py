"""Exact arithmetic on the numbers in code, each with its formula and with how far the computer's own may be off.

The bound on that error is a float, and it only ever makes a result unknown: where the exact number and the computer's
could compare or round differently, no value is given.
"""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from fractions import Fraction
from functools import lru_cache

from symprob.maths import numbers
from symprob.maths.numbers import Scalar, is_rational

MOST_BITS = 100_000
_MOST_ROOT_BITS = 400  # SymPy looks for factors under a root
_MOST_OPERATIONS = 60  # in an irrational number
_LONGEST_FORMULA = 600
_ROUNDOFF = 2.0**-52
_LIBRARY_ROUNDOFF = 2.0**-43  # of a function that works through logs
_SUM, _PRODUCT, _POWER, _ATOM = range(4)

COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class NotWorkedOut(Exception):
    """This is not plain arithmetic, or the computer might not get our result."""


class Storage(IntEnum):
    """How the language holds a number. The result of arithmetic is held as the later of its operands' ways."""

    TRUTH = 0
    INTEGER = 1
    FIXED = 2  # an integer of R or NumPy, which overflows
    FRACTION = 3
    FLOAT = 4


@dataclass(frozen=True)
class CodeNumber:
    """A number or a truth value. An empty `formula` stands for one that is too long."""

    value: Scalar
    storage: Storage
    formula: str
    level: int = _ATOM  # how tightly its formula binds
    inputs: frozenset[Scalar] = frozenset()
    error: float = 0.0
    is_nearest: bool = True  # the computer holds it, or the float nearest to it
    unrounded: "CodeNumber | None" = None
    places: int | None = None

    @property
    def written(self) -> str:
        """Its formula, or else its exact value."""
        return self.formula or numbers.exact_text(self.value).replace("**", "^")

    @property
    def cost(self) -> int:
        """The steps that arithmetic on it counts for."""
        return 1 + _bits(self.value) // 500 + len(self.inputs) // 100 if is_rational(self.value) else 200


def _bits(value: Scalar) -> int:
    if is_rational(value):
        return max(value.numerator.bit_length(), value.denominator.bit_length())
    return sum(_bits(numbers.from_sympy(atom)) for atom in numbers.to_sympy(value).atoms() if atom.is_Rational)


def float_size(value: Scalar) -> float:
    """Its absolute value as a float, for a bound on an error."""
    size = numbers.to_float(Fraction(value) if is_rational(value) else value)
    if size is None or 0 < abs(size) < 1e-300:
        raise NotWorkedOut
    return abs(size)


def _is_float(value: Scalar) -> bool:
    return is_rational(value) and value.denominator.bit_count() == 1 and value.numerator.bit_length() <= 53


def _made(
    value: Scalar, storage: Storage, formula: str, level: int, sources: Iterable[CodeNumber], error: float = 0.0
) -> CodeNumber:
    """A result, which inherits `error` from its operands before it is itself rounded to a float."""
    sources = list(sources)
    if _bits(value) > MOST_BITS or (storage == Storage.FIXED and _bits(value) > 31):
        raise NotWorkedOut
    if not is_rational(value) and numbers.to_sympy(value).count_ops() > _MOST_OPERATIONS:
        raise NotWorkedOut
    is_nearest = not error
    if storage == Storage.FLOAT and (error or not _is_float(value)):
        size = float_size(value)
        error += size * _ROUNDOFF
        if not error <= 1e-6 * max(size, 1e-3):  # so much has cancelled that the computer shows something else
            raise NotWorkedOut
    if len(formula) > _LONGEST_FORMULA or not all(source.formula for source in sources):
        formula = ""
    inputs = frozenset[Scalar]().union(*(source.inputs for source in sources))
    return CodeNumber(value, storage, formula, level, inputs, error, is_nearest)


def typed_number(text: str, storage: Storage) -> CodeNumber:
    """A literal, such as `.5` or `1e-3`."""
    if len(text) > _LONGEST_FORMULA or len(text.lower().partition("e")[2]) > 4:
        raise NotWorkedOut
    value = numbers.read_decimal(text)
    spelt = text.removesuffix(".").replace(".e", "e").replace(".E", "E")
    made = _made(value, storage, spelt, _SUM if text[0] == "-" else _ATOM, [])
    return replace(made, inputs=frozenset([value]))


def whole_figure(value: int, storage: Storage, sources: Iterable[CodeNumber] = ()) -> CodeNumber:
    """A whole number that is written as itself, such as a length."""
    inputs = frozenset[Scalar]().union(*(source.inputs for source in sources))
    made = _made(value, storage, numbers.exact_text(value), _SUM if value < 0 else _ATOM, [])
    return replace(made, inputs=inputs)


def truth_value(holds: bool, sources: Iterable[CodeNumber] = ()) -> CodeNumber:
    return whole_figure(int(holds), Storage.TRUTH, sources)


def stored_as(number: CodeNumber, storage: Storage) -> CodeNumber:
    if number.storage == storage:
        return number
    if number.error:
        raise NotWorkedOut
    made = _made(number.value, storage, number.formula, number.level, [number])
    return replace(made, unrounded=number.unrounded, places=number.places)


def from_library(number: CodeNumber) -> CodeNumber:
    """The number as a library gives it that works in floats, so that even 1/2 may be a little off."""
    error = number.error + float_size(number.value) * _LIBRARY_ROUNDOFF
    return _made(number.value, Storage.FLOAT, number.formula, number.level, [number], error)


def special(value: Scalar, formula: str, sources: Sequence[CodeNumber], error: float = 0.0) -> CodeNumber:
    """The value of a library's function such as Φ, whose arguments bring this error. It may have no formula."""
    return _made(value, Storage.FLOAT, formula, _ATOM, sources, error + float_size(value) * _LIBRARY_ROUNDOFF)


def exact_integer(number: CodeNumber) -> int:
    """The integer that it is, for the computer too."""
    if not is_rational(number.value) or number.value.denominator != 1 or number.error:
        raise NotWorkedOut
    return int(number.value)


def _inside(number: CodeNumber, level: int) -> str:
    return number.formula if number.level >= level else f"({number.formula})"


def negated(number: CodeNumber) -> CodeNumber:
    formula = number.formula and "-" + _inside(number, _ATOM)
    storage = max(number.storage, Storage.INTEGER)
    return CodeNumber(-number.value, storage, formula, _SUM, number.inputs, number.error, number.is_nearest)


def combined(sign: str, a: CodeNumber, b: CodeNumber) -> CodeNumber:
    """`a` and `b` under an operator, which is spelt as in Python."""
    if sign in COMPARISONS:
        holds = COMPARISONS[sign](ordered(a, b), 0)
        return truth_value(holds, [a, b])
    if sign in ("&", "|") and a.storage == b.storage == Storage.TRUTH:
        return truth_value(bool(a.value and b.value if sign == "&" else a.value or b.value), [a, b])
    if sign == "**":
        return _power(a, b)
    storage = max(a.storage, b.storage, Storage.INTEGER)
    if sign == "/" and storage < Storage.FRACTION:
        storage = Storage.FLOAT
    elif storage == Storage.FLOAT:
        a, b = stored_as(a, storage), stored_as(b, storage)
    is_off = bool(a.error or b.error)
    if sign in ("+", "-"):
        value = (numbers.add if sign == "+" else numbers.subtract)(a.value, b.value)
        return _made(value, storage, f"{a.formula} {sign} {_inside(b, _PRODUCT)}", _SUM, [a, b], a.error + b.error)
    if sign == "*":
        error = a.error * float_size(b.value) + b.error * float_size(a.value) + a.error * b.error if is_off else 0.0
        formula = f"{_inside(a, _PRODUCT)} * {_inside(b, _POWER)}"
        return _made(numbers.multiply(a.value, b.value), storage, formula, _PRODUCT, [a, b], error)
    if sign == "/":
        value = numbers.divide(a.value, b.value)
        if b.error and b.error * 2 > float_size(b.value):
            raise NotWorkedOut
        error = (a.error + b.error * float_size(value)) / (float_size(b.value) - b.error) if is_off else 0.0
        return _made(value, storage, f"{_inside(a, _PRODUCT)} / {_inside(b, _POWER)}", _PRODUCT, [a, b], error)
    if sign in ("//", "%"):
        quotient = combined("/", a, b) if is_off else None
        count = floored(quotient) if quotient else math.floor(numbers.divide(a.value, b.value))
        times = whole_figure(count, Storage.INTEGER if storage == Storage.FRACTION else storage, [a, b])
        return times if sign == "//" else combined("-", a, combined("*", times, b))
    raise NotWorkedOut


def _power(a: CodeNumber, b: CodeNumber) -> CodeNumber:
    exponent = b.value
    if not is_rational(exponent) or _bits(a.value) * abs(Fraction(exponent)) > MOST_BITS:
        raise NotWorkedOut
    storage = max(a.storage, b.storage, Storage.INTEGER)
    if exponent.denominator > 1 or b.error:
        if ordered(a, truth_value(False)) < 0 or exponent.denominator > 400 or _bits(a.value) > _MOST_ROOT_BITS:
            raise NotWorkedOut
        storage = Storage.FLOAT
    elif exponent < 0 and storage == Storage.FIXED:
        raise NotWorkedOut
    elif a.storage < Storage.FRACTION and storage <= Storage.FRACTION:
        storage = Storage.FLOAT if exponent < 0 else Storage.FIXED if storage == Storage.FIXED else Storage.INTEGER
    if not is_rational(a.value) and abs(Fraction(exponent)) > _MOST_OPERATIONS:
        raise NotWorkedOut
    value = numbers.real_power(a.value, exponent)
    error = 0.0
    if storage == Storage.FLOAT:
        a = stored_as(a, storage)
        if a.value == 0:
            error = a.error ** float(exponent) if a.error else 0.0
        elif a.error or b.error or not _is_float(value):
            base = float_size(a.value)
            share = float_size(exponent) * (a.error / base + _ROUNDOFF) + abs(math.log(base)) * b.error
            error = 2 * share * float_size(value)
    return _made(value, storage, f"{_inside(a, _ATOM)}^{_inside(b, _ATOM)}", _POWER, [a, b], error)


def ordered(a: CodeNumber, b: CodeNumber) -> int:
    """-1, 0 or 1 as `a` is below, equal to or above `b`, for the computer too."""
    gap = numbers.subtract(a.value, b.value)
    if a.error or b.error:
        is_same_float = gap == 0 and a.is_nearest and b.is_nearest and a.storage == b.storage
        if not is_same_float and float_size(gap) <= 2 * (a.error + b.error):
            raise NotWorkedOut
    return numbers.sign(gap)


@lru_cache(maxsize=1024)
def enclosing_fractions(value: Scalar) -> tuple[Fraction, Fraction]:
    """The number twice, or close fractions around it if it is irrational."""
    return (Fraction(value), Fraction(value)) if is_rational(value) else numbers.enclosure(value)


def _ends(number: CodeNumber) -> tuple[Fraction, Fraction]:
    """Fractions that both the number and the computer's lie between."""
    low, high = enclosing_fractions(number.value)
    margin = 2 * Fraction(number.error)
    return low - margin, high + margin


def floored(number: CodeNumber) -> int:
    low, high = map(math.floor, _ends(number))
    if low != high:
        raise NotWorkedOut
    return low


@lru_cache(maxsize=1024)
def leading_place(value: Scalar) -> int:
    """The power of ten of its first digit."""
    size = abs(enclosing_fractions(value)[1])
    if not size:
        return 0
    place = (size.numerator.bit_length() - size.denominator.bit_length() - 1) * 30103 // 100000 - 1
    while Fraction(10) ** (place + 1) <= size:
        place += 1
    return place


def roundings(number: CodeNumber, places: int, is_half_even: bool) -> list[CodeNumber]:
    """What it may round to: two numbers at a tie, unless the computer holds it exactly and `is_half_even`."""
    if abs(places) > 300:
        raise NotWorkedOut
    scale = Fraction(10) ** places
    low, high = (end * scale for end in _ends(number))
    first, last = math.ceil(low - Fraction(1, 2)), math.floor(high + Fraction(1, 2))
    if low == high and is_half_even:
        first = last = round(low)
    if last - first > 1 or (last > first and number.error * 1000 * scale > 1):
        return [number]  # more places than a float has
    found = []
    for count in range(first, last + 1):
        digits = numbers.exact_text(abs(count) * 10 ** max(-places, 0)).zfill(places + 1)
        text = "-" * (count < 0) + (f"{digits[:-places]}.{digits[-places:]}" if places > 0 else digits)
        made = _made(count / scale, max(number.storage, Storage.INTEGER), text, _SUM if count < 0 else _ATOM, [])
        found.append(replace(made, inputs=number.inputs | {made.value}, unrounded=number, places=places))
    return found


def function_at(name: str, number: CodeNumber) -> CodeNumber:
    """`abs`, `sqrt`, `exp` or `log` of a number."""
    formula = f"{name}({number.formula})"
    if name == "abs":
        storage = max(number.storage, Storage.INTEGER)
        return _made(numbers.absolute(number.value), storage, formula, _ATOM, [number], number.error)
    number = stored_as(number, Storage.FLOAT)
    size = float_size(number.value)
    if _bits(number.value) > _MOST_ROOT_BITS or (name == "exp" and size > 600):
        raise NotWorkedOut
    if name == "exp":
        from sympy import E

        value = numbers.real_power(E, number.value)
        error = 2 * float_size(value) * (number.error + _ROUNDOFF)
    elif number.error * 2 > size:
        raise NotWorkedOut
    elif name == "sqrt":
        value = numbers.square_root(number.value)
        error = number.error and number.error / math.sqrt(size)
    else:
        value = numbers.logarithm(number.value)
        error = 2 * number.error / size + float_size(value) * _ROUNDOFF
    return _made(value, Storage.FLOAT, formula, _ATOM, [number], error)


def factorial(n: CodeNumber) -> CodeNumber:
    if exact_integer(n) > MOST_BITS // 12:
        raise NotWorkedOut
    return _made(numbers.factorial(n.value), Storage.INTEGER, _inside(n, _ATOM) + "!", _POWER, [n])


def choose(n: CodeNumber, k: CodeNumber) -> CodeNumber:
    if min(exact_integer(k), exact_integer(n) - exact_integer(k)) * exact_integer(n).bit_length() > MOST_BITS:
        raise NotWorkedOut
    return _made(numbers.choose(n.value, k.value), Storage.INTEGER, f"C({n.formula}, {k.formula})", _ATOM, [n, k])


def as_meant(number: CodeNumber) -> CodeNumber:
    """The number that the student meant, free of the computer's error."""
    return CodeNumber(number.value, Storage.FRACTION, number.formula, number.level, number.inputs)


def folded(sign: str, items: Sequence[CodeNumber], spend: Callable[[int], None]) -> CodeNumber:
    """The sum or the product."""
    if not items:
        return whole_figure(int(sign == "*"), Storage.INTEGER)
    total = stored_as(items[0], max(items[0].storage, Storage.INTEGER))
    for item in items[1:]:
        spend(total.cost + item.cost)
        total = combined(sign, total, item)
    return replace(total, is_nearest=False) if total.error and len(items) > 1 else total
