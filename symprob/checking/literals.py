"""The numbers of a derivation as they were written: their places, their digits, and where they stand."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import count

from symprob.model.terms import Const, Let, Moment, Op, Prob, Term, walk, with_children

_NUMBER = re.compile(r"(?=\.?\d)(?P<whole>\d*)(?P<part>\.\d+)?(?:e(?P<exponent>[+-]?\d+))?(?P<percent>%)?", re.I)
_MOST_PLACES = 12

Spelling = tuple[Fraction, int]  # a value and its places; numbers that share one are written alike, as 5% and 0.05 are


@dataclass(frozen=True)
class Literal:
    """A number in digits. It has no sign: the minus before it is an operator."""

    text: str
    value: Fraction
    places: int  # after the point, once an exponent or a `%` is applied; trailing zeros count
    significant_digits: int
    is_whole: bool  # 23 is, and 23.0 and 100% are decimals
    occurrence: int

    def __hash__(self) -> int:
        return self.occurrence

    @property
    def spelling(self) -> Spelling:
        return self.value, self.places

    @cached_property
    def unit(self) -> Fraction:
        """What 1 in the last place is worth."""
        return Fraction(10) ** -self.places


def as_literal(term: Term) -> Literal | None:
    """The term as a literal, if it is one number that someone wrote."""
    if not isinstance(term, Const) or isinstance(term.value, str) or not (found := _NUMBER.fullmatch(term.written)):
        return None
    decimals = (found["part"] or ".")[1:]
    places = len(decimals) - int(found["exponent"] or 0) + (2 if found["percent"] else 0)
    digits = len((found["whole"] + decimals).lstrip("0"))
    is_whole = not decimals and places <= 0
    return Literal(term.written, Fraction(term.value), places, digits, is_whole, term.occurrence)


def numbered(lines: Sequence[Term]) -> list[Term]:
    """The lines, with an occurrence number on each literal that may be a rounding.

    Those in an event, in a moment or in a `let` get none, and are always exact.
    """
    numbers = count(1)

    def number(term: Term) -> Term:
        if isinstance(term, Const):
            return Const(term.value, term.written, next(numbers)) if as_literal(term) else term
        return term if isinstance(term, Prob | Moment) else with_children(term, number)

    return [number(line) for line in lines]


def literals_in(line: Term) -> list[Literal]:
    """The numbered literals of a line, in the order written."""
    found = map(as_literal, walk(line, stop=(Prob, Moment, Let)))
    return [literal for literal in found if literal and literal.occurrence]


def decimals_in(*terms: Term) -> Iterator[Literal]:
    """Every decimal that is written anywhere in the terms, their events and `let`s included."""
    return (literal for literal in map(as_literal, walk(*terms)) if literal and not literal.is_whole)


def lone_literal(line: Term) -> Literal | None:
    """The literal that is the whole of the line, but for its sign."""
    return lone_literal(line.operands[0]) if isinstance(line, Op) and line.operator == "neg" else as_literal(line)


def shortest_places(number: Fraction) -> int:
    """The places of the number's shortest decimal; 0 if it is whole, or has none that a person would write."""
    return next((places for places in range(_MOST_PLACES + 1) if 10**places % number.denominator == 0), 0)
