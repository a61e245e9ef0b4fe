"""A problem as it is being simplified, and the way back to the unknowns that were taken out of it."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from symprob.maths import algebraic
from symprob.maths.algebraic import RationalPoint, Real, RealPoint
from symprob.maths.bignum import Rational
from symprob.maths.conditions import All, Condition, Link, Point, Sign, Some, every, has_sign, signs, some, unknowns_of
from symprob.maths.graphs import Groups
from symprob.maths.lp import linear
from symprob.maths.polynomial import ONE, ZERO, Polynomial, Ratio, degree_in, with_ratio_for

NearNumber: TypeAlias = tuple[Rational | float, int]  # a number, or with -1 or 1 just below or above it
WHOLE_LINE: tuple[NearNumber, NearNumber] = (-math.inf, 0), (math.inf, 0)

SIGNS: dict[Link, frozenset[int]] = {
    "=": frozenset({0}),
    "!=": frozenset({-1, 1}),
    ">": frozenset({1}),
    ">=": frozenset({0, 1}),
}


@dataclass(frozen=True)
class Solved:
    """The unknown was this ratio. After a change of coordinates, the ratio holds the new unknown of that number."""

    unknown: int
    ratio: Ratio

    def value(self, values: dict[int, Real]) -> Real:
        return algebraic.ratio_at(*self.ratio, _filled(values, self.ratio))


@dataclass(frozen=True)
class Bounded:
    """The unknown was free between these bounds."""

    unknown: int
    lows: tuple[Polynomial, ...]
    highs: tuple[Polynomial, ...]

    def value(self, values: dict[int, Real]) -> Real:
        _filled(values, self.lows + self.highs)
        low = max((algebraic.value_at(each, values) for each in self.lows), key=algebraic.ascending, default=None)
        high = min((algebraic.value_at(each, values) for each in self.highs), key=algebraic.ascending, default=None)
        return low if low is not None and low == high else algebraic.between(low, high)


def _filled(values: dict[int, Real], polynomials: Iterable[Polynomial]) -> dict[int, Real]:
    """An unknown that has dropped out of every condition may be anything."""
    values.update({u: Rational(0) for polynomial in polynomials for u in polynomial.unknowns if u not in values})
    return values


@dataclass(frozen=True)
class RatioProblem:
    """A ratio under a condition, with the `steps` that have taken unknowns out.

    `condition` implies that the denominator of `ratio` is not 0.
    """

    condition: Condition
    ratio: Ratio = (ZERO, ONE)
    steps: tuple[Solved | Bounded, ...] = ()

    @property
    def parts(self) -> tuple[Condition, ...]:
        return condition_parts(self.condition)

    @property
    def signs(self) -> list[Sign]:
        """The parts that are not choices."""
        return [each for each in self.parts if isinstance(each, Sign)]

    @property
    def choices(self) -> list[Some]:
        return [each for each in self.parts if isinstance(each, Some)]

    @property
    def choice(self) -> Some | None:
        """The first part that is a choice."""
        return next(iter(self.choices), None)

    @property
    def polynomials(self) -> list[Polynomial]:
        """Those of the ratio, and then those of the condition."""
        return [*self.ratio, *(each.polynomial for each in signs(self.condition))]

    @property
    def asked(self) -> set[int]:
        return self.ratio[0].unknowns | self.ratio[1].unknowns

    @property
    def unknowns(self) -> set[int]:
        return self.asked | unknowns_of(self.condition)

    @property
    def is_flat(self) -> bool:
        return is_linear(self.condition) and max(each.degree for each in self.ratio) <= 1

    def given(self, *conditions: Condition) -> "RatioProblem":
        return replace(self, condition=every((self.condition, *conditions)))

    def choosing(self, choice: Condition, option: Condition) -> "RatioProblem":
        return replace(self, condition=every(option if each == choice else each for each in self.parts))

    def solving(self, unknown: int, value: Ratio) -> "RatioProblem":
        """Put in a ratio whose denominator the condition holds above 0."""
        degree = max(degree_in(each, unknown) for each in self.ratio)
        top, bottom = (with_ratio_for(each, unknown, value, degree) for each in self.ratio)

        def changed(part: Sign) -> Condition:
            part.polynomial.spend_on_terms()
            is_in = any(each == unknown for monomial in part.polynomial.terms for each, _ in monomial)
            return has_sign(with_ratio_for(part.polynomial, unknown, value), part.link) if is_in else part

        condition = mapped(self.condition, changed)
        return RatioProblem(condition, (top, bottom), (*self.steps, Solved(unknown, value)))

    def restored(self, values: RealPoint) -> dict[int, Real]:
        found = _filled(dict(values), self.polynomials)
        for step in reversed(self.steps):
            found[step.unknown] = step.value(found)
        return found


def condition_parts(condition: Condition) -> tuple[Condition, ...]:
    """The parts of a conjunction, or the condition alone."""
    return condition.parts if isinstance(condition, All) else (condition,)


def mapped(condition: Condition, change: Callable[[Sign], Condition]) -> Condition:
    """The condition with each `Sign` changed."""
    if isinstance(condition, Sign):
        return change(condition)
    return (every if isinstance(condition, All) else some)(mapped(part, change) for part in condition.parts)


def holds_at(condition: Condition, values: RealPoint) -> bool:
    if isinstance(condition, Sign):
        return algebraic.sign_at(condition.polynomial, values) in SIGNS[condition.link]
    return (all if isinstance(condition, All) else any)(holds_at(part, values) for part in condition.parts)


def linear_signs(condition: Condition) -> list[Sign]:
    """The parts of the condition that are linear signs, leaving out any choice."""
    return [each for each in condition_parts(condition) if isinstance(each, Sign) and each.polynomial.degree <= 1]


def is_linear(condition: Condition) -> bool:
    """Whether it is a conjunction of linear signs."""
    return len(linear_signs(condition)) == len(condition_parts(condition))


def from_point(point: Point) -> RationalPoint:
    """A point of fractions, in the solver's own numbers."""
    return {unknown: Rational(value) for unknown, value in point.items()}


def linear_point(rows: Sequence[Sign], plain: bool = False) -> RationalPoint | None:
    """A value for every unknown of some linear signs that meets them, or None. See `linear.satisfy` for `plain`."""
    point = linear.satisfy(rows, plain=plain) if rows else {}
    if point is None:
        return None
    values = from_point(point)
    return values | {u: Rational(0) for each in rows for u in each.polynomial.unknowns if u not in values}


def unlinked_groups(parts: Iterable[Condition]) -> list[list[Condition]]:
    """The parts in groups that share no unknown."""
    listed, joined = [(part, sorted(unknowns_of(part))) for part in parts], Groups[int]()
    for _, unknowns in listed:
        joined.join(unknowns)
    groups: dict[int | None, list[Condition]] = {}
    for part, unknowns in listed:
        groups.setdefault(joined.first(unknowns[0]) if unknowns else None, []).append(part)
    return list(groups.values())
