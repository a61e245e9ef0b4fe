"""The values of one symbol that some brackets allow, as intervals whose ends hold only the other symbols."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, cmp_to_key
from typing import NamedTuple, TypeVar

from sympy import Expr, Pow, S, Symbol

from symprob import budget
from symprob.budget import Price
from symprob.maths.calculus.factoring import factored, is_identically_zero
from symprob.maths.calculus.forms import INFINITE, linear, multiplied_out, with_symbols_set
from symprob.maths.calculus.regions import Axes, Region
from symprob.maths.calculus.signs import (
    NIL,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    Bracket,
    Signed,
    Signs,
    scaled,
    simpler,
    unsolved,
)

T = TypeVar("T")


class Segment(NamedTuple):
    """An open interval; or, for a whole symbol, the whole numbers from one end to the other."""

    low: Expr
    high: Expr


WHOLE_LINE = Segment(S.NegativeInfinity, S.Infinity)


class _Cut(BaseException):
    def __init__(self, cell: "Cell", at: Expr) -> None:
        self.cell, self.at = cell, at


def is_below(a: Expr, b: Expr, outer: Region, signs: Signs = POSITIVE) -> bool:
    """Whether a < b, or with `NONNEGATIVE` a <= b. Either may be infinite."""
    if a in INFINITE or b in INFINITE:
        return 0 in signs if a == b else a is S.NegativeInfinity or b is S.Infinity
    return outer.has(b - a, signs)


def from_left_to_right(items: Iterable[T], place: Callable[[T], Expr], outer: Region) -> list[T]:
    """Items at different places, in order."""

    def compared(a: T, b: T) -> int:
        return -1 if is_below(place(a), place(b), outer) else 1

    return sorted(items, key=cmp_to_key(compared))


def inside(region: Region, x: Symbol, segment: Segment) -> Region:
    """The part of the region in which x lies in the segment."""
    for gap, end in ((x - segment.low, segment.low), (segment.high - x, segment.high)):
        region = region if end in INFINITE else region.where(gap, NONNEGATIVE if x in region.axes.whole else POSITIVE)
    return region


def linear_root(slope: Expr, intercept: Expr) -> Expr:
    return factored(-intercept / slope).product if slope.free_symbols else multiplied_out(-intercept / slope)


class Cell(Signed):
    """An open interval of x, over a region of the other symbols. A sign that changes inside it cuts it in two."""

    def __init__(self, outer: Region, x: Symbol, segment: Segment) -> None:
        self.outer, self.x, self.segment = outer, x, segment

    @cached_property
    def _inside(self) -> Region:
        low, high = self.segment
        ends = [each for each, end in ((self.x - low, low), (high - self.x, high)) if end not in INFINITE]
        axes = self.outer.axes
        real = Axes(axes.whole - {self.x}, near=tuple(each for each in axes.near if each[0] != self.x))
        return Region(real, [*self.outer.brackets, *(Bracket(each, POSITIVE) for each in ends)])

    def possible(self, expression: Expr) -> Signs:
        return (self._inside if expression.has_free(self.x) else self.outer).possible(expression)

    def is_whole(self, expression: Expr) -> bool:
        return not expression.has_free(self.x) and self.outer.is_whole(expression)

    def has(self, expression: Expr, signs: Signs) -> bool:
        return self.sign(expression) in signs if expression.has_free(self.x) else self.outer.has(expression, signs)

    def sign(self, expression: Expr) -> int:
        if not expression.has_free(self.x):
            return self.outer.sign(expression)
        if len(known := self.possible(expression)) == 1:
            return next(iter(known))
        if line := linear(expression, self.x):
            if not (slope := self.outer.sign(line[0])):
                return self.outer.sign(line[1])
            root = linear_root(*line)
            if is_below(root, self.segment.low, self.outer, NONNEGATIVE):
                return slope
            if is_below(self.segment.high, root, self.outer, NONNEGATIVE):
                return -slope
            raise _Cut(self, root)
        sign = 1
        for factor, power in self._factors(expression):
            if not (sign := sign * self.sign(factor) ** abs(power)):
                break
        return sign

    def _factors(self, expression: Expr) -> list[tuple[Expr, int]]:
        if (found := simpler(expression, [self.x], self)) is not None:
            return found
        if is_identically_zero(expression):
            return [(S.Zero, 1)]
        for sign in (1, -1):
            if self._inside.where(expression, scaled(NONNEGATIVE, -sign)).is_empty():
                return [(S(sign), 1)]
        raise unsolved(expression)

    def zeros(self, expression: Expr) -> list[Expr] | None:
        """The points inside at which the expression is 0. None if it is 0 throughout."""
        if not expression.has_free(self.x):
            return [] if self.outer.has(expression, NONZERO) else None
        if self.surely(expression, NONZERO):
            return []
        if line := linear(expression, self.x):
            if self.outer.has(line[0], NIL):
                return self.zeros(line[1])
            root, (low, high) = linear_root(*line), self.segment
            return [root] if is_below(low, root, self.outer) and is_below(root, high, self.outer) else []
        found: list[Expr] = []
        for factor in (factor for factor, power in self._factors(expression) if power > 0):
            if (more := self.zeros(factor)) is None:
                return None
            found += more
        return list(dict.fromkeys(found))


def cut_up(cell: Cell, rule: Callable[[Cell], T]) -> list[tuple[Segment, T]]:
    """The cell in parts, from left to right, on each of which the rule could answer all its questions."""
    found, pending = [], [cell]
    while pending:
        budget.spend(Price.CASE)
        part = pending.pop()
        try:
            found.append((part.segment, rule(part)))
        except _Cut as cut:
            if cut.cell is not part:
                raise
            halves = Segment(cut.at, part.segment.high), Segment(part.segment.low, cut.at)
            pending += (Cell(part.outer, part.x, half) for half in halves)
    return found


def segments_in(region: Region, x: Symbol, outer: Region, *more: Bracket) -> list[Segment]:
    """The values of x in a region that has x as an axis, throughout a region of the other symbols."""
    if not outer.meets(each for each in region.brackets if not each.expression.has_free(x)):
        return []
    own = [each for each in region.brackets if each.expression.has_free(x)]
    return segments(x, [*own, *more], outer, x in region.axes.whole)


def segments(x: Symbol, brackets: Iterable[Bracket], outer: Region, is_whole: bool = False) -> list[Segment]:
    """Where the brackets on x all hold, from left to right. Single points count only for a whole x."""
    (low, high), hard = WHOLE_LINE, []
    listed = [Bracket(outer.reduced(expression), signs) for expression, signs in brackets]
    for bracket in sorted(listed, key=lambda each: (each.signs != NIL, len(each.expression.free_symbols))):
        expression, signs = bracket
        line = linear(expression, x) if expression.has_free(x) else (S.Zero, expression)
        if not signs:
            return []
        if line is None or (signs == NONZERO and line[0] != 0):
            hard.append(bracket)
            continue
        if not all(map(outer.defines, line)):
            return []
        if not (slope := outer.sign(line[0])):
            if not outer.has(line[1], signs):
                return []
            continue
        root, signs = linear_root(*line), scaled(signs, slope)
        if signs == NIL:
            point = root if root.free_symbols or not is_whole else outer.floor(root)
            return [Segment(point, point)] if is_whole and _holds_at(root, x, listed, outer) else []
        side = 1 if 1 in signs else -1
        if is_whole:
            rounded = outer.ceiling(root) if (side > 0) == (0 in signs) else outer.floor(root)
            root = rounded if 0 in signs else rounded + side
        if side > 0 and is_below(low, root, outer):
            low = root
        elif side < 0 and is_below(root, high, outer):
            high = root
        if not is_below(low, high, outer, NONNEGATIVE if is_whole else POSITIVE):
            return []
    if not hard:
        return [Segment(low, high)]
    for power in (each for expression, _ in hard for each in expression.atoms(Pow) if each.exp.has_free(x)):
        if is_whole and (power.base.has_free(x) or not outer.has(power.base, POSITIVE)):
            raise unsolved(power)  # it may have values only at whole numbers, so the intervals between tell nothing

    around = Cell(outer, x, Segment(low - 1, high + 1) if is_whole else Segment(low, high))
    parts = cut_up(around, lambda cell: cell.meets(hard))
    if is_whole:
        return _joined(_whole_segments(parts, x, listed, outer), gap=1)
    return _joined([segment for segment, is_allowed in parts if is_allowed], gap=0)


def _holds_at(point: Expr, x: Symbol, brackets: Sequence[Bracket], outer: Region) -> bool:
    """Whether the point is a whole number at which the brackets hold."""
    if not (outer.is_whole(point) or outer.has(point - outer.floor(point), NIL)):
        return False
    return outer.meets(Bracket(multiplied_out(with_symbols_set(each, {x: point})), signs) for each, signs in brackets)


def _whole_segments(
    parts: Sequence[tuple[Segment, bool]], x: Symbol, brackets: Sequence[Bracket], outer: Region
) -> list[Segment]:
    found = []
    for place, ((low, high), is_allowed) in enumerate(parts):
        if place and _holds_at(low, x, brackets, outer):
            found.append(Segment(outer.floor(low), outer.floor(low)))
        first = low if low in INFINITE else outer.floor(low) + 1
        last = high if high in INFINITE else outer.ceiling(high) - 1
        if is_allowed and is_below(first, last, outer, NONNEGATIVE):
            found.append(Segment(first, last))
    return found


def _joined(parts: Iterable[Segment], gap: int) -> list[Segment]:
    found: list[Segment] = []
    for part in parts:
        if found and found[-1].high + gap == part.low:
            part = Segment(found.pop().low, part.high)
        found.append(part)
    return found
