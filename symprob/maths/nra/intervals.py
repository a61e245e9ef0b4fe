"""Sets of real numbers, and conditions on one unknown."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from symprob.maths import algebraic
from symprob.maths.algebraic import Real, RealPoint, Root
from symprob.maths.bignum import Rational
from symprob.maths.conditions import Condition, End, Interval, signs
from symprob.maths.nra.systems import from_point, holds_at
from symprob.maths.polynomial import Polynomial, Ratio, derivative, monic


@dataclass(frozen=True)
class RealInterval:
    """An interval. An end is None where there is no bound, and is closed just if a point that attains it is given."""

    low: Real | None
    high: Real | None
    at_low: RealPoint | None = None
    at_high: RealPoint | None = None

    @staticmethod
    def of(interval: Interval) -> "RealInterval":
        ends = interval.low, interval.high
        low, high = (None if end.value is None else Rational(end.value) for end in ends)
        return RealInterval(low, high, *(None if end.point is None else from_point(end.point) for end in ends))

    @property
    def is_point(self) -> bool:
        return self.low is not None and self.low == self.high

    def lifted(self, lift: Callable[[RealPoint], RealPoint]) -> "RealInterval":
        points = (None if at is None else lift(at) for at in (self.at_low, self.at_high))
        return RealInterval(self.low, self.high, *points)

    def interval(self) -> Interval:
        return Interval(_end(self.low, self.at_low), _end(self.high, self.at_high))


def _end(value: Real | None, values: RealPoint | None) -> End:
    point = None if values is None else {unknown: algebraic.exact(each) for unknown, each in values.items()}
    return End(None if value is None else algebraic.exact(value), point)


def _start(span: RealInterval) -> tuple[object, ...]:
    return (0,) if span.low is None else (1, algebraic.ascending(span.low), span.at_low is None)


def _finish(span: RealInterval) -> tuple[object, ...]:
    return (1,) if span.high is None else (0, algebraic.ascending(span.high), span.at_high is not None)


def convex_hull(spans: list[RealInterval]) -> RealInterval:
    """The least interval that holds them all."""
    last = max(spans, key=_finish)
    return replace(min(spans, key=_start), high=last.high, at_high=last.at_high)


def union(spans: Iterable[RealInterval]) -> list[RealInterval]:
    """The same values as intervals that ascend and do not touch."""
    merged: list[RealInterval] = []
    for span in sorted(spans, key=_start):
        merged.append(convex_hull([merged.pop(), span]) if merged and _touch(merged[-1], span) else span)
    return merged


def _touch(first: RealInterval, second: RealInterval) -> bool:
    if first.high is None or second.low is None:
        return True
    order = algebraic.compare(second.low, first.high)
    return order < 0 or (order == 0 and (first.at_high is not None or second.at_low is not None))


def cuts(polynomials: Iterable[Polynomial]) -> list[Real]:
    """The distinct real roots of polynomials in one unknown, ascending."""
    distinct = dict.fromkeys(monic(each) for each in polynomials if each)
    return sorted(dict.fromkeys(root for each in distinct for root in algebraic.roots(each)), key=algebraic.ascending)


def gaps(points: list[Real]) -> Iterator[tuple[Real | None, Real | None]]:
    """The open intervals that the points cut the line into. None is no bound."""
    return pairwise([None, *points, None])


def solve(condition: Condition, unknown: int) -> RealPoint | None:
    """A point that meets a condition on one unknown, or None.

    No sign changes between two roots, so it tries each root and one point of each gap.
    """
    points = cuts(each.polynomial for each in signs(condition))
    inner = sorted((algebraic.between(*gap) for gap in gaps(points)), key=lambda each: each.denominator)
    candidates = [*inner, *sorted(points, key=lambda each: isinstance(each, Root))]
    return next(({unknown: each} for each in candidates if holds_at(condition, {unknown: each})), None)


def image(condition: Condition, ratio: Ratio, unknown: int) -> list[RealInterval]:
    """The values of a ratio in one unknown, which is in lowest terms and not constant.

    It is monotone between the roots of its slope and its poles.
    """
    top, bottom = ratio
    slope = derivative(top, unknown) * bottom - top * derivative(bottom, unknown)
    points = cuts([slope, bottom, *(each.polynomial for each in signs(condition))])
    spans = []
    for values in ({unknown: point} for point in points):
        if holds_at(condition, values):
            value = algebraic.ratio_at(top, bottom, values)
            spans.append(RealInterval(value, value, values, values))
    for gap in gaps(points):
        if holds_at(condition, inside := {unknown: algebraic.between(*gap)}):
            left, right = (_limit(ratio, unknown, end) for end in gap)
            is_rising = algebraic.sign_at(slope, inside) > 0
            spans.append(RealInterval(left, right) if is_rising else RealInterval(right, left))
    return union(spans)


def _limit(ratio: Ratio, unknown: int, end: Real | None) -> Real | None:
    top, bottom = ratio
    if end is not None:
        return algebraic.ratio_at(top, bottom, {unknown: end}) if algebraic.sign_at(bottom, {unknown: end}) else None
    if top.degree > bottom.degree:
        return None
    highest = ((unknown, bottom.degree),)
    return top.terms.get(highest, Rational(0)) / bottom.terms[highest]
