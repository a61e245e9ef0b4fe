"""Interval arithmetic with exact ends. None stands for an enclosure that is not known, which rules nothing out."""

from collections.abc import Sequence
from functools import cmp_to_key, reduce
from itertools import product
from typing import NamedTuple

from symprob.maths.numbers import Scalar, UndefinedValue, add, order, sign
from symprob.model.functions import FUNCTIONS, apply

_BY_SIZE = cmp_to_key(order)


class Enclosure(NamedTuple):
    """The numbers from `low` to `high`, both included."""

    low: Scalar
    high: Scalar

    @property
    def is_point(self) -> bool:
        return self.low is self.high or bool(self.low == self.high)

    def __neg__(self) -> "Enclosure":
        return point(-self.low) if self.is_point else Enclosure(-self.high, -self.low)

    def contains(self, number: Scalar) -> bool:
        return order(self.low, number) <= 0 <= order(self.high, number)

    def overlap(self, other: "Enclosure | None") -> "Enclosure | None":
        """The numbers in both, or None if there are none."""
        if other is None:
            return self
        if not may_meet(self, other):
            return None
        if self.is_point or other.is_point:
            return self if self.is_point else other
        return Enclosure(max(self.low, other.low, key=_BY_SIZE), min(self.high, other.high, key=_BY_SIZE))


def point(number: Scalar) -> Enclosure:
    return Enclosure(number, number)


def least_enclosure(numbers: Sequence[Scalar]) -> Enclosure:
    """The least enclosure of the numbers."""
    return Enclosure(min(numbers, key=_BY_SIZE), max(numbers, key=_BY_SIZE))


def may_meet(one: Enclosure | None, other: Enclosure | None) -> bool:
    """False only if both are known and share no number."""
    return one is None or other is None or order(one.low, other.high) <= 0 <= order(one.high, other.low)


def interval_image(operator: str, operands: Sequence[Enclosure | None]) -> Enclosure | None:
    """Exactly the values that the operator takes as each operand runs over its enclosure.

    None if it is undefined for some of them, or has gaps between its values.
    """
    known = [each for each in operands if each is not None]
    if len(known) < len(operands):
        return None
    try:
        if all(each.is_point for each in known):
            return point(apply(operator, *(each.low for each in known)))
        if operator == "neg":
            return -known[0]
        if operator == "+":
            return Enclosure(reduce(add, (each.low for each in known)), reduce(add, (each.high for each in known)))
        is_monotone = operator in FUNCTIONS and FUNCTIONS[operator].is_monotone
        if not is_monotone or (operator == "^" and _has_gaps_as_a_power(*known)):
            return None
        if len(known) > 2:
            halves = known[: len(known) // 2], known[len(known) // 2 :]
            return interval_image(operator, [interval_image(operator, half) for half in halves])
        return least_enclosure([apply(operator, *corner) for corner in product(*map(_turning_points, known))])
    except UndefinedValue:
        return None


def _has_gaps_as_a_power(base: Enclosure, exponent: Enclosure) -> bool:
    return not exponent.is_point and sign(base.low) <= 0


def _turning_points(operand: Enclosure) -> Sequence[Scalar]:
    """Where a monotone operator can be extreme: the ends, and 0 if it lies between them."""
    if operand.is_point:
        return (operand.low,)
    return (*operand, 0) if sign(operand.low) < 0 < sign(operand.high) else operand


def preimage(operator: str, at: int, other: Enclosure | None, result: Enclosure | None) -> Enclosure | None:
    """Where operand number `at` of two must lie, for the operator to give a result in `result` with the other one."""
    if operator == "+":
        return interval_image("+", [result, other and -other])
    if operator == "*":
        return interval_image("/", [result, other])
    if operator == "/":
        return interval_image("*", [result, other]) if at == 0 else interval_image("/", [other, result])
    return None
