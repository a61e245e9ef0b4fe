"""A line of working as it is shown where a number in it is too long to read. The line itself stays exact."""

from collections.abc import Callable, Set
from contextlib import suppress
from fractions import Fraction
from itertools import islice

from symprob.maths.numbers import UndefinedValue, infinite_sign, is_rational, parameters, tidied
from symprob.model.functions import UNDEFINED, fold, is_plain
from symprob.model.terms import Const, Moment, Op, Prob, Term, Value, as_number, parameters_in, walk, with_children
from symprob.render.decimals import DEFAULT_DIGITS, decimal_of, nearby_fraction

_LONGEST_FRACTION = 10**10  # the numerator times the denominator
_LONGEST_WHOLE_NUMBER = 10**18
_LONGEST_DECIMAL = 6  # significant digits
_PLAIN_DENOMINATOR = 100
_MOST_DRIFT = Fraction(1, 2_000)  # of a line's value, by the rounding of its numbers
_MOST_TRIED = 3  # of those that are near enough
_DIGITS_TO_TRY = (DEFAULT_DIGITS, 5, 6, 7, 8, 10, 14, 20)


def _is_irrational(value: Value) -> bool:
    return not is_plain(value) and value is not UNDEFINED and not parameters(value) and not infinite_sign(value)


def is_long_number(term: Term) -> bool:
    """Whether it is a number that a book would round."""
    if not isinstance(term, Const) or not is_rational(term.value):
        return isinstance(term, Const) and _is_irrational(term.value)
    size = abs(Fraction(term.value))
    if size.denominator == 1:
        return size >= _LONGEST_WHOLE_NUMBER
    if term.written:
        return len(term.written.partition("e")[0].strip("-0.%").replace(".", "")) > _LONGEST_DECIMAL
    return size.numerator * size.denominator >= _LONGEST_FRACTION


def with_short_numbers(
    line: Term, is_too_long: Callable[[Term], bool] = is_long_number, digits: int = DEFAULT_DIGITS
) -> Term | None:
    """The line with its long numbers as decimals, long enough to give the first digits of its value.

    None if it has no long number, or is a formula.
    """
    if not any(map(is_too_long, walk(line, stop=(Prob, Moment)))) or parameters_in(line):
        return None
    wanted = _size(line)
    tries = (_rounded(line, count, is_too_long) for count in _DIGITS_TO_TRY if count >= digits)
    near = list(islice((each for each in tries if wanted is None or _is_near(_size(each), wanted)), _MOST_TRIED))
    # Whoever works the line out should get the digits that are printed under it.
    return min(near, key=lambda each: _digits(_size(each), digits) != _digits(wanted, digits), default=None)


def digits_carried(number: Term, later: Set[Term]) -> int | None:
    """How many digits of a long number are among the later ones, if that is more than usual."""
    counts = (count for count in reversed(_DIGITS_TO_TRY[1:]) if is_long_number(number))
    usual = _rounded(number, DEFAULT_DIGITS, is_long_number)
    return next((count for count in counts if _rounded(number, count, is_long_number) in later - {usual, number}), None)


def _digits(size: Fraction | None, count: int) -> tuple[str, int] | None:
    found = size and decimal_of(size, count)
    return (found.figures.rstrip("0"), found.exponent) if found else None


def is_awkward(number: Term) -> bool:
    """Whether it is a fraction whose size is not seen at a glance, and which would be out of place among decimals."""
    match number:
        case Const(Fraction() as value, ""):
            return value.denominator > _PLAIN_DENOMINATOR and not is_long_number(number)
    return False


def _size(line: Term) -> Fraction | None:
    with suppress(UndefinedValue):
        if isinstance(found := fold(line, {}), Const) and (is_rational(found.value) or _is_irrational(found.value)):
            return nearby_fraction(tidied(as_number(found.value)), _DIGITS_TO_TRY[-1])
    return None


def _is_near(found: Fraction | None, wanted: Fraction) -> bool:
    return found is not None and abs(found - wanted) <= abs(wanted) * _MOST_DRIFT


def _rounded(term: Term, count: int, is_too_long: Callable[[Term], bool]) -> Term:
    if isinstance(term, Prob | Moment):
        return term
    is_rounded = isinstance(term, Const) and (is_too_long(term) or is_awkward(term))
    if isinstance(term, Const) and is_rounded and (found := decimal_of(tidied(as_number(term.value)), count)):
        size = int(found.figures) * Fraction(10) ** (found.exponent + 1 - len(found.figures))
        number = Const(size, found.text.removeprefix("1 ").lstrip("+- "))
        signed = Op("neg", (number,)) if found.negative else number
        return Op("+", (Const(1), signed)) if found.from_one else signed
    return with_children(term, lambda part: _rounded(part, count, is_too_long))
