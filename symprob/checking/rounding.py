"""The rules of rounding: when a number that was written may stand for another value.

There is no tolerance, which would let most slips in a last digit through. Each number is read as a value that these
rules allow, and the step must then hold exactly. The rules on one number are here. `restoring` searches for a reading,
`reuse` has the rule on the results of earlier chains, and `drift` has the rule on a final result that has strayed.
"""

from collections.abc import Set
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction

from symprob.checking.enclosures import Enclosure
from symprob.checking.literals import Literal, Spelling
from symprob.exact.arithmetic import Scalar, absolute, multiply, order, subtract

_MOST_FOR_ZERO = Fraction(5, 1000)
_WHOLE_NUMBER_ERROR = Fraction(2, 100)

Meanings = dict[Literal, Enclosure]  # what some of a line's literals stand for: one value, or some value in a range


class Rule(Enum):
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
    if not is_reused and not rounds(literal, size):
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
    """Whether it is written like a number that is at hand, and so is that number."""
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
    return nearest_to(literal).holds(size)


def truncates(literal: Literal, size: Scalar) -> bool:
    return order(size, literal.value) >= 0 > order(size, literal.value + literal.unit)


def is_within(share: Fraction, number: Scalar, exact: Scalar) -> bool:
    """Whether the number is off by at most that share of the exact value."""
    return order(absolute(subtract(number, exact)), multiply(share, absolute(exact))) <= 0
