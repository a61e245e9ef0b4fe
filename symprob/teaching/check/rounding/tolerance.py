"""The numbers of a derivation as they were written, and the rules on when one may stand for another value.

There is no margin of error, which would let most slips in a last digit through. Each number is read as a value that
these rules allow, and the step must then hold exactly. One more rule bounds how far a chain's result may drift.
"""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from functools import cached_property
from itertools import count

from symprob.maths.numbers import Scalar, absolute, divide, multiply, order, sign, subtract
from symprob.model.facts import FactBase
from symprob.model.terms import Const, Let, Moment, Prob, Term, is_op, measures_in, walk, with_children
from symprob.teaching.check.known_values import Numbers
from symprob.teaching.check.rounding.enclosures import Enclosure, least_enclosure
from symprob.teaching.check.rounding.normal_table import is_quoted_point
from symprob.teaching.check.thresholds import is_real_valued

_NUMBER = re.compile(r"(?=\.?\d)(?P<whole>\d*)(?P<part>\.\d+)?(?:e(?P<exponent>[+-]?\d+))?(?P<percent>%)?", re.I)

Spelling = tuple[Fraction, int]  # a value and its places; numbers that share one are written alike, as 5% and 0.05 are

_MOST_FOR_ZERO = Fraction(5, 1000)
_WHOLE_NUMBER_ERROR = Fraction(2, 100)
MOST_DRIFT = Fraction(5, 100)  # how far roundings that are each allowed may take a result, as a share of the exact one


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


def numbered(lines: Sequence[Term], model: FactBase | None = None) -> list[Term]:
    """The lines, with an occurrence number on each literal that may be a rounding.

    Those in an event, in a moment or in a `let` get none, and are always exact. But a later line may round what
    a continuous variable of `model` is compared with, as in `P(Z < 0.08)`, unless the first line has that very number.
    """
    numbers = count(1)
    asked = {literal.spelling for literal in decimals_in(*measures_in(lines[0]))} if model and model.infinite else set()

    def in_an_event(term: Term) -> Term:
        if literal := as_literal(term):
            return term if literal.is_whole or literal.spelling in asked else number(term)
        return with_children(term, in_an_event)

    def number(term: Term) -> Term:
        if isinstance(term, Const):
            return Const(term.value, term.written, next(numbers)) if as_literal(term) else term
        if isinstance(term, Prob) and model and is_real_valued(model, term.event):
            return Prob(in_an_event(term.event), term.given)
        return term if isinstance(term, Prob | Moment) else with_children(term, number)

    return [number(line) for line in lines]


def literals_in(line: Term) -> list[Literal]:
    """The numbered literals of a line, in the order written."""
    found = map(as_literal, walk(line, stop=(Let,)))
    return [literal for literal in found if literal and literal.occurrence]


def with_literal(line: Term, literal: Literal, value: Scalar) -> Term:
    """The numbered line, with a value in place of that one literal."""
    if isinstance(line, Const):
        return Const(value) if line.occurrence == literal.occurrence else line
    return with_children(line, lambda part: with_literal(part, literal, value))


def decimals_in(*terms: Term) -> Iterator[Literal]:
    """Every decimal that is written anywhere in the terms, their events and `let`s included."""
    return (literal for literal in map(as_literal, walk(*terms)) if literal and not literal.is_whole)


def lone_literal(line: Term) -> Literal | None:
    """The literal that is the whole of the line, but for its sign."""
    return lone_literal(line.operands[0]) if is_op(line, "neg") else as_literal(line)


# What some of a line's literals stand for: one value, or some value in a range.
LiteralMeanings = dict[Literal, Enclosure]


class Rule(Enum):
    """A rule of rounding that a literal can break. `broken_rule` applies them."""

    NEAREST_OR_TRUNCATED = auto()
    TRUNCATION_KEEPS_TWO_DIGITS = auto()
    TWO_DIGITS_OR_PLACES = auto()
    NOT_ZERO = auto()
    WHOLE_NUMBER = auto()
    STATED_DECIMAL = auto()


@dataclass(frozen=True)
class LiteralPosition:
    """Where a literal stands, as far as the rules ask."""

    is_whole_line: bool
    is_in_last_line: bool
    is_after_about: bool  # the link is `≈`
    stated: Set[Spelling] = frozenset()  # the decimals of the facts, or between lines of numbers of the line before


def broken_rule(literal: Literal, size: Scalar, position: LiteralPosition, is_reused: bool = False) -> Rule | None:
    """The first rule against the literal standing for a value of this size, or None if it may.

    One that `is_reused` is the result of an earlier chain, which has shown that it is near enough. So it need not be
    the nearest rounding, and a whole number may be used inside a line.
    """
    if not is_reused and not rounds(literal, size) and not is_quoted_point(literal.spelling, size):
        if not literal.value or not truncates(literal, size):
            return Rule.NEAREST_OR_TRUNCATED
        if not _may_be_truncated(literal):
            return Rule.TRUNCATION_KEEPS_TWO_DIGITS
    if not literal.value and not _may_be_zero(size, position):
        return Rule.NOT_ZERO
    is_an_operand = is_reused and not position.is_whole_line
    if literal.value and literal.is_whole and not (is_an_operand or _may_be_a_whole_number(literal, size, position)):
        return Rule.WHOLE_NUMBER
    if not _has_two_digits_or_places(literal, position):
        return Rule.TWO_DIGITS_OR_PLACES
    return Rule.STATED_DECIMAL if is_stated_decimal(literal, position) else None


def _may_be_truncated(literal: Literal) -> bool:
    return literal.significant_digits >= 2


def _has_two_digits_or_places(literal: Literal, position: LiteralPosition) -> bool:
    is_the_result = position.is_whole_line and position.is_in_last_line
    return literal.significant_digits >= 2 or literal.places >= 2 or is_the_result


def _may_be_zero(size: Scalar, position: LiteralPosition) -> bool:
    return position.is_after_about and order(size, _MOST_FOR_ZERO) < 0


def _may_be_a_whole_number(literal: Literal, size: Scalar, position: LiteralPosition) -> bool:
    is_signalled = position.is_after_about or literal.significant_digits >= 3
    is_near = rounds(literal, size) and is_within(_WHOLE_NUMBER_ERROR, literal.value, size)
    return position.is_whole_line and is_signalled and is_near


def is_stated_decimal(literal: Literal, position: LiteralPosition) -> bool:
    """Whether it is written like a stated decimal, and so means exactly that. After `≈` none does."""
    return not literal.is_whole and not position.is_after_about and literal.spelling in position.stated


def may_stand_for_any_value(literal: Literal) -> bool:
    """Whether it is long enough to stand for whatever rounds to it, and not only for a value that is at hand."""
    return literal.significant_digits >= 3 and not literal.is_whole


def nearest_to(literal: Literal) -> Enclosure:
    """The values that round to it. A half goes either way."""
    return Enclosure(literal.value - literal.unit / 2, literal.value + literal.unit / 2)


def reach_of(literal: Literal) -> Enclosure:
    """A range that holds every value that rounds to it or may be truncated to it."""
    nearest = nearest_to(literal)
    return Enclosure(nearest.low, literal.value + literal.unit) if _may_be_truncated(literal) else nearest


def rounds(literal: Literal, size: Scalar) -> bool:
    """Whether the literal is `size` rounded to its places."""
    return nearest_to(literal).contains(size)


def truncates(literal: Literal, size: Scalar) -> bool:
    """Whether the literal is `size` cut off at its places."""
    return order(size, literal.value) >= 0 > order(size, literal.value + literal.unit)


def is_within(share: Fraction, number: Scalar, exact: Scalar) -> bool:
    """Whether the number is off by at most that share of the exact value."""
    return order(absolute(subtract(number, exact)), multiply(share, absolute(exact))) <= 0


@dataclass(frozen=True)
class Drift:
    """The value of a chain's last line, and the exact one."""

    result: Scalar
    exact: Scalar
    is_approximated: bool = False  # then `exact` is the approximating value


def has_strayed(numbers: Numbers, result: Term, exact: Scalar, is_after_about: bool) -> bool:
    """Whether a line of numbers is no rounding of the exact value, and is too far from it."""
    value = numbers.plain(result)
    if value is None or is_within(MOST_DRIFT, value, exact):
        return False
    return not is_a_rounding(numbers, result, exact, is_after_about)


def is_a_rounding(numbers: Numbers, result: Term, exact: Scalar, is_after_about: bool) -> bool:
    """Whether the line is one number, which a last line could have for the exact value."""
    literal, value = lone_literal(result), numbers.plain(result)
    if literal is None or value is None or sign(value) * sign(exact) < 0:
        return False
    position = LiteralPosition(is_whole_line=True, is_in_last_line=True, is_after_about=is_after_about)
    return not order(value, exact) or broken_rule(literal, absolute(exact), position) is None


def coarsest(roundings: dict[int, LiteralMeanings]) -> int:
    """The place of the first step with the largest relative rounding error, given what each step rounded."""
    errors = [(error, at) for at, meanings in roundings.items() for error in _relative_errors(meanings)]
    largest = least_enclosure([error for error, _ in errors] or [0]).high
    return next((at for error, at in errors if not order(error, largest)), min(roundings))


def _relative_errors(meanings: LiteralMeanings) -> Iterator[Scalar]:
    for literal, meaning in meanings.items():
        yield from (absolute(divide(subtract(literal.value, end), end)) for end in meaning if sign(end))
