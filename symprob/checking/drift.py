"""The rule that roundings which are each allowed may not add up to a result that is far from the exact one."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from symprob.checking.enclosures import around
from symprob.checking.literals import lone_literal
from symprob.checking.numbers import Numbers
from symprob.checking.rounding import LiteralPosition, Meanings, broken_rule, is_within
from symprob.exact.arithmetic import Scalar, absolute, divide, order, sign, subtract
from symprob.model.terms import Term

MOST_DRIFT = Fraction(5, 100)


@dataclass(frozen=True)
class Drift:
    """The value of a chain's last line, and the exact one."""

    result: Scalar
    exact: Scalar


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


def coarsest(roundings: dict[int, Meanings]) -> int:
    """Of the numbers that each step rounded, the first step with the largest relative rounding."""
    errors = [(error, at) for at, meanings in roundings.items() for error in _relative_errors(meanings)]
    largest = around([error for error, _ in errors] or [0]).high
    return next((at for error, at in errors if not order(error, largest)), min(roundings))


def _relative_errors(meanings: Meanings) -> Iterator[Scalar]:
    for literal, meaning in meanings.items():
        yield from (absolute(divide(subtract(literal.value, end), end)) for end in meaning if sign(end))
