"""Exact numbers rounded to significant digits. Fractions are rounded in integers, with halves away from zero."""

from dataclasses import replace
from fractions import Fraction

from symprob.maths.bignum import digits
from symprob.maths.numbers import Exact, proved_ends
from symprob.records import record

DEFAULT_DIGITS = 4
_SMALLEST_PLAIN_EXPONENT = -4
_MOST_NINES = 10
_CERTIFIED_DIGITS = 8
_FEWER_DIGITS = (50, 30, 15, 12, 10, _CERTIFIED_DIGITS)
_GUARD_DIGITS = (6, 100, 2_000)


@record
class Rounded:
    """`figures` with a point after the first, times ten to the `exponent`. `exact` is true if nothing was lost."""

    negative: bool
    figures: str
    exponent: int
    exact: bool
    from_one: bool = False  # the number is 1 plus all this

    @property
    def text(self) -> str:
        return self._spelled("{}e{}")

    @property
    def latex(self) -> str:
        return self._spelled(r"{} \times 10^{{{}}}")

    @property
    def looks_like_one(self) -> bool:
        return not self.exact and not self.negative and self.exponent == 0 and self.figures.rstrip("0") == "1"

    def _spelled(self, scientific: str) -> str:
        signs = ("1 + ", "1 - ") if self.from_one else ("", "-")
        # Zeros that only fill the places before the point would pass for known digits.
        if _SMALLEST_PLAIN_EXPONENT <= self.exponent < len(self.figures):
            return signs[self.negative] + self._with_point(self.exponent)
        return signs[self.negative] + scientific.format(self._with_point(0), self.exponent)

    def _with_point(self, exponent: int) -> str:
        figures = "0" * -exponent + self.figures
        point = max(exponent, 0) + 1
        whole, part = figures[:point], figures[point:].rstrip("0") if self.exact else figures[point:]
        return f"{whole}.{part}" if part else whole


def decimal_of(number: Exact, count: int = DEFAULT_DIGITS) -> Rounded | None:
    """The decimal to show, if there is one. Near 1 it takes more digits, so that likely never reads as certain."""
    shown = round_to_digits(number, count)
    if shown is None and count > _CERTIFIED_DIGITS:  # an integral or a series may have fewer proved digits than that
        fewer = (round_to_digits(number, each) for each in _FEWER_DIGITS if each < count)
        shown = next(filter(None, fewer), None)
    if shown is None or not shown.looks_like_one:
        return shown
    for more in range(count + 1, _MOST_NINES + 1):
        shown = round_to_digits(number, more)
        if shown is None or not shown.looks_like_one:
            return shown
    gap = round_to_digits(number - 1, count)
    return replace(gap, from_one=True) if gap else shown


def round_to_digits(number: Exact, count: int) -> Rounded | None:
    """The number to `count` significant digits. None for a formula, or a constant whose digits cannot be proved."""
    if isinstance(number, Fraction):
        return _round_fraction(number, count)
    for guard in _GUARD_DIGITS:
        ends = proved_ends(number, _bits_in(count + guard))
        if ends is None:
            return None
        low, high = (replace(_round_fraction(end, count), exact=False) for end in ends)
        if low == high:
            return low
    return None


def _round_fraction(number: Fraction, count: int) -> Rounded:
    top, bottom = abs(number.numerator), number.denominator
    if not top:
        return Rounded(False, "0", 0, True)
    # The bit lengths give the exponent to within a step or two; aim low and move up.
    exponent = (top.bit_length() - bottom.bit_length() - 1) * 30_102_999_566 // 10**11 - 1
    shift = count - 1 - exponent
    top, bottom = (top * 10**shift, bottom) if shift >= 0 else (top, bottom * 10**-shift)
    while top >= bottom * 10**count:
        bottom, exponent = bottom * 10, exponent + 1
    whole, rest = divmod(top, bottom)
    figures = digits(whole + (2 * rest >= bottom))
    return Rounded(number.numerator < 0, figures[:count], exponent + len(figures) - count, not rest)


def nearby_fraction(number: Exact, count: int) -> Fraction | None:
    """A fraction that is near a real constant, to `count` digits if it can be. None for a formula, or if none is."""
    if isinstance(number, Fraction):
        return number
    ends = proved_ends(number, _bits_in(count))
    return ends and (ends[0] + ends[1]) / 2


def _bits_in(count: int) -> int:
    return count * 10 // 3 + 1
