"""Numbers as a reason or a message quotes them."""

from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

from symprob.exact.arithmetic import Scalar, is_rational, tidied
from symprob.exact.locking import sympy_lock
from symprob.exact.numbers import exact_text, parameters, to_sympy

_LONGEST_NUMBER = 60
_DIGITS = (5, 8, 12, 20)
_PLAIN_DENOMINATOR = 12
_MOST_BITS = 100_000


def shown(number: Scalar) -> str:
    text = exact_text(tidied(number))
    if len(text) <= _LONGEST_NUMBER:
        return text
    return "/".join(part if len(part) < 30 else f"{part[:12]}…{part[-12:]}" for part in text.split("/", 1))


def compared(*numbers: Scalar) -> list[str]:
    """With decimals only where a fraction is too long to show whole."""
    texts = list(map(shown, numbers))
    return with_decimals(*numbers) if any("…" in text for text in texts) else texts


def with_decimals(*numbers: Scalar) -> list[str]:
    """Each with a decimal to compare by eye, which has enough digits to tell them apart."""
    exact = [tidied(number) for number in numbers]
    for digits in _DIGITS:
        decimals = [_decimal(number, digits) for number in exact]
        if len(set(decimals)) == len(set(exact)):
            return [_beside(number, decimal) for number, decimal in zip(exact, decimals, strict=True)]
    return [shown(number) for number in exact]


def _decimal(number: Scalar, digits: int) -> Decimal | None:
    if parameters(number):
        return None
    context = Context(prec=digits, rounding=ROUND_HALF_UP, Emin=MIN_EMIN, Emax=MAX_EMAX)
    if not is_rational(number):
        with sympy_lock:
            return context.create_decimal(str(to_sympy(number).evalf(digits + 15)))
    top, bottom = int(number.numerator), int(number.denominator)
    return context.divide(top, bottom) if max(abs(top), bottom).bit_length() <= _MOST_BITS else None


def _beside(number: Scalar, decimal: Decimal | None) -> str:
    if decimal is None or (is_rational(number) and number.denominator <= _PLAIN_DENOMINATOR):
        return shown(number)
    is_exact = is_rational(number) and Fraction(decimal) == number
    return f"{shown(number)} ({'' if is_exact else 'about '}{decimal:g})"
