"""Prefix sums of one term's distribution, which weigh `3 < X <= 7` or `min(X, 7)` in a few look-ups.

Those are piecewise linear in their subject, X: each is a line on each of a few runs of its values.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import accumulate
from typing import Any, NamedTuple

from symprob.maths.numbers import is_rational
from symprob.model.functions import on_outcome
from symprob.model.terms import LINKS, LOGIC, ONE, Const, Op, Term, as_number, is_op

_Number = int | Fraction

_PIECEWISE_LINEAR = (*LOGIC, "+", "count", "neg", "*", "/", "abs", "min", "max", "if")


def linear_subject(term: Term) -> Term:
    """The smallest part in which a folded term is piecewise linear. That may be the whole of it."""
    if not is_op(term, *_PIECEWISE_LINEAR):
        return term
    varying = [each for each in term.operands if not (isinstance(each, Const) and is_rational(each.value))]
    if term.operator in ("*", "/") and len(varying) > 1:
        return term
    if term.operator == "/" and not (isinstance(divisor := term.operands[1], Const) and divisor.value):
        return term
    subjects = set(map(linear_subject, varying))
    return subjects.pop() if len(subjects) == 1 else term


class _Line(NamedTuple):
    slope: _Number
    offset: _Number

    def at(self, value: _Number) -> _Number:
        return self.slope * value + self.offset

    def times(self, factor: _Number) -> "_Line":
        return _Line(self.slope * factor, self.offset * factor)


class PrefixSums:
    """The weights of a subject's values, which are all rational."""

    def __init__(self, subject: Term, weights: Mapping[_Number, Any]) -> None:
        self._subject, self._weights, self._values = subject, weights, sorted(weights)
        self._before: dict[int, list[Any]] = {}  # by power: the weighted sum of the values before each place

    def total(self, event: Term, term: Term = ONE, power: int = 1) -> Any:
        """The weighted sum of a power of the term, over the values at which the event holds."""
        return sum(
            math.comb(power, k) * line.slope**k * line.offset ** (power - k) * self._between(start, end, k)
            for start, end, line in self._runs(event, term)
            for k in range(power + 1 if line.slope else 1)
        )

    def _between(self, start: int, end: int, power: int) -> Any:
        if power not in self._before:
            self._before[power] = [0, *accumulate(value**power * self._weights[value] for value in self._values)]
        return self._before[power][end] - self._before[power][start]

    def _runs(self, event: Term, term: Term) -> Iterator[tuple[int, int, _Line]]:
        start = 0
        while start < len(self._values):
            ends = [len(self._values)]
            holds = self._line(Op("and", (event,)), start, ends).offset  # the event may be the subject itself
            line = self._line(term, start, ends) if holds else None
            if line:
                yield start, min(ends), line
            start = min(ends)

    def _line(self, term: Term, start: int, ends: list[int]) -> _Line:
        """The term on a run from this place. Each place at which it may change is added to `ends`."""
        if isinstance(term, Const):
            return _Line(0, +as_number(term.value))
        if term == self._subject:
            return _Line(1, 0)
        assert isinstance(term, Op)
        lines, here = [self._line(each, start, ends) for each in term.operands], self._values[start]
        match term.operator:
            case "+" | "count":
                return _Line(*map(sum, zip(*lines, strict=True)))
            case "neg":
                return lines[0].times(-1)
            case "*":
                *constants, line = sorted(lines, key=lambda each: bool(each.slope))
                return line.times(math.prod(each.offset for each in constants))
            case "/":
                return lines[0].times(1 / Fraction(lines[1].offset))
            case "abs" | "min" | "max":
                lines += [lines[0].times(-1)] if term.operator == "abs" else []
                best = (min if term.operator == "min" else max)(lines, key=lambda each: each.at(here))
                ends += self._crossings(best, lines, start)
                return best
            case "if":
                ends += self._crossings(_Line(0, 0), lines[:1], start)
                return lines[1] if lines[0].at(here) else lines[2]
        ends += self._crossings(lines[0] if term.operator in (*LINKS, "in") else _Line(0, 0), lines, start)
        return _Line(0, int(on_outcome(term.operator, *(each.at(here) for each in lines))))

    def _crossings(self, line: _Line, others: Sequence[_Line], start: int) -> Iterator[int]:
        """The next places at which the line's order with another changes."""
        for other in others:
            if slope := line.slope - other.slope:
                gap = other.offset - line.offset
                root = gap * slope if abs(slope) == 1 else Fraction(gap) / slope
                if root >= self._values[start]:
                    yield max(bisect_left(self._values, root), start + 1)
