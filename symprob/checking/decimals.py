"""What a decimal that someone wrote may stand for."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from symprob.exact.arithmetic import Number, absolute, order
from symprob.model.terms import Const, Moment, Named, Prob, Term, walk


@dataclass(frozen=True)
class Written:
    value: Fraction
    text: str
    unit: Fraction  # of its last digit; trailing zeros count

    @property
    def significant_digits(self) -> int:
        return len(self.text.removesuffix("%").partition("e")[0].replace(".", "").lstrip("0"))

    def rounds(self, number: Number) -> bool:
        return (
            order(absolute(number), self.value - self.unit / 2)
            >= 0
            >= order(absolute(number), self.value + self.unit / 2)
        )

    def truncates(self, number: Number) -> bool:
        return order(absolute(number), self.value) >= 0 > order(absolute(number), self.value + self.unit)

    def may_stand_for(self, number: Number) -> bool:
        return self.rounds(number) or self.truncates(number)


Meanings = dict[int, tuple[Written, Number]]  # what some of a line's decimals stand for, by the identity of each
Options = dict[int, list[tuple[Written, Number]]]  # what each of them may stand for


def written(term: Term) -> Written | None:
    """None for integers and fractions, which are exact."""
    if not isinstance(term, Const) or isinstance(term.value, str) or not any(mark in term.written for mark in ".%e"):
        return None
    mantissa, _, exponent = term.written.removesuffix("%").partition("e")
    places = len(mantissa.partition(".")[2]) - int(exponent or 0) + 2 * term.written.endswith("%")
    return Written(Fraction(term.value), term.written, Fraction(10) ** -places)


def decimals_in(line: Term) -> Iterator[tuple[Term, Written]]:
    return ((part, found) for part in walk(line, stop=(Prob, Moment, Named)) if (found := written(part)))


def rounded(number: Fraction, digits: int, significant: bool) -> Fraction:
    """To that many places or significant digits, with halves away from 0."""
    size, scale = abs(number), Fraction(10) ** digits
    while significant and size and size * scale < 10 ** (digits - 1):
        scale *= 10
    while significant and size * scale >= 10**digits:
        scale /= 10
    return math.floor(size * scale + Fraction(1, 2)) / scale * (1 if number >= 0 else -1)
