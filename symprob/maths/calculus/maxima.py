"""Where a function in pieces is greatest, found one symbol at a time from the sign of its slope.

Each piece is cut into runs on which it is monotone. Only the top of a run can be a maximum, and its height there is
a limit, so a supremum at an end that the piece lacks is seen too.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice, pairwise, permutations
from typing import NamedTuple

from sympy import Add, Expr, Mul, Pow, S, Symbol

from symprob.maths.calculus.asymptotics import limit
from symprob.maths.calculus.cells import WHOLE_LINE, Cell, Segment, cut_up, from_left_to_right, is_below, segments
from symprob.maths.calculus.forms import (
    INFINITE,
    NoRule,
    brief_text,
    derivative,
    is_broken,
    powers_of,
    product_of,
    with_symbols_set,
)
from symprob.maths.calculus.iterated import Patch
from symprob.maths.calculus.powers import opened
from symprob.maths.calculus.regions import Region, cases
from symprob.maths.calculus.short_forms import is_zero_on, short_form
from symprob.maths.calculus.signs import NEGATIVE, NIL, NONNEGATIVE, NONZERO, POSITIVE, Bracket

_MOST_ORDERS = 6
_MOST_TIES = 100
_HIGHEST_POWER = 100_000  # to which a height is worked out

# A value for each symbol, as a segment with equal ends. Any other segment stands for all the values in it.
Place = Mapping[Symbol, Segment]


class Supremum(NamedTuple):
    """The places at which it is attained; or else none, and one that it is approached at."""

    places: list[Place]
    approached: Place


class Scoring(NamedTuple):
    """How the patches are to be taken."""

    is_closed: bool = False  # each includes its finite ends, as a density does
    zero_loses: bool = False  # one counts for nothing where its formula vanishes, as a likelihood does


class _Piece(NamedTuple):
    """A patch, and the place in the symbols already eliminated at which the function has or tends to that formula."""

    region: Region
    formula: Expr
    place: Place
    is_attained: bool


class _Peak(NamedTuple):
    """The top of a run of x, which lies on this `side` of it. A foot is the other end, and so no maximum."""

    piece: _Piece
    x: Symbol
    top: Segment
    side: int
    is_attained: bool
    is_a_foot: bool = False

    def height(self, outer: Region) -> Expr:
        formula = outer.reduced(self.piece.formula)
        if any(each.exp.is_Rational and abs(each.exp) > _HIGHEST_POWER for each in formula.atoms(Pow)):
            raise NoRule("a power is too high to compare its peaks")
        end = next((each for each in self.top if each not in INFINITE), self.top.high)
        if not formula.has_free(self.x):
            return formula
        if self.x in outer.axes.whole and end not in INFINITE:
            return outer.settled(with_symbols_set(formula, {self.x: end}))
        if self.top.low != self.top.high:
            raise NoRule("it is level, and its formula does not show that")
        if is_broken(found := limit(formula, self.x, end, self.side, outer)):
            raise NoRule("no rule finds its limit at an end")
        return found

    @property
    def place(self) -> Place:
        values = {self.x: self.top.low} if self.top.low == self.top.high else {}
        before = {x: Segment(*(with_symbols_set(end, values) for end in its)) for x, its in self.piece.place.items()}
        return {**before, self.x: self.top}


def suprema(
    patches: Sequence[Patch], symbols: Sequence[Symbol], outer: Region, scoring: Scoring
) -> list[tuple[Region, Supremum | None]]:
    """The supremum over the symbols, case by case over a region of the others. None where no patch has a point."""
    pieces = [_Piece(region, _compact(formula, region), {}, True) for region, formula in patches]
    pieces = [each for each in pieces if each.formula != 0 or not scoring.zero_loses]
    ordered = sorted(symbols, key=lambda each: each in outer.axes.whole)
    obstacle = None
    for *first, last in islice(permutations(ordered), _MOST_ORDERS):
        try:
            left = pieces
            for x in first:
                left = [each for piece in left for each in _without(piece, x, scoring)]
            return cases(outer, partial(_supremum, left, last, scoring))
        except NoRule as why:
            obstacle = obstacle or why
    assert obstacle
    raise obstacle


def _compact(formula: Expr, region: Region) -> Expr:
    """With one power of each base, so that a product over many observations stays short."""
    formula = region.reduced(formula)
    return opened(product_of(powers_of(formula)), region) if formula.is_Mul else formula


def _without(piece: _Piece, x: Symbol, scoring: Scoring) -> Iterator[_Piece]:
    def tops(outer: Region) -> list[_Piece]:
        peaks = (each for each in _peaks(piece, x, scoring, outer) if not each.is_a_foot)
        return [_Piece(outer, _compact(each.height(outer), outer), each.place, each.is_attained) for each in peaks]

    return (each for _, found in cases(piece.region.without(x), tops) for each in found)


def _supremum(pieces: Sequence[_Piece], x: Symbol, scoring: Scoring, outer: Region) -> Supremum | None:
    present = (each for each in pieces if outer.meets(each.region.without(x).brackets))
    ends = [peak for piece in present for peak in _peaks(piece, x, scoring, outer)]
    feet = [each for each in ends if each.is_a_foot]
    peaks = [each for each in ends if not each.is_a_foot and not any(_goes_on_up(each, its, outer) for its in feet)]
    if not peaks:
        return None
    highest = peaks[:1]
    best = peaks[0].height(outer) if peaks[1:] or scoring.is_closed else outer.reduced(peaks[0].piece.formula)
    for peak in peaks[1:]:
        height = peak.height(outer)
        if INFINITE.isdisjoint([height, best]) and is_zero_on(outer, height - best):
            highest.append(peak)
        elif is_below(best, height, outer):
            highest, best = [peak], height
        elif not is_below(height, best, outer):
            highest.append(peak)
    is_a_density = scoring.is_closed or scoring.zero_loses  # whose pole is no peak, while a mean may well be infinite
    attained = (each for each in highest if each.is_attained)
    places = [it.place for it in attained if best not in INFINITE or (it.piece.formula == best and not is_a_density)]
    if any(is_broken(end) for place in places for its in place.values() for end in its):
        raise NoRule("its formula is singular where it is greatest")
    return Supremum(places, highest[0].place)


def _goes_on_up(peak: _Peak, foot: _Peak, outer: Region) -> bool:
    """Whether another piece rises from where this one ends. That spares a comparison of heights, which may be hard."""
    (low, high), start = peak.top, foot.top.low
    if low != high or low in INFINITE or not is_zero_on(outer, low - start):
        return False
    with suppress(NoRule):
        heights = peak.height(outer), foot.height(outer)
        return INFINITE.isdisjoint(heights) and is_zero_on(outer, heights[0] - heights[1])
    return False


def _peaks(piece: _Piece, x: Symbol, scoring: Scoring, outer: Region) -> list[_Peak]:
    own = [Bracket(outer.reduced(each), signs) for each, signs in piece.region.brackets if each.has_free(x)]
    if (formula := outer.reduced(piece.formula)) == 0 and scoring.zero_loses:
        return []
    if x not in outer.axes.whole:
        found = _real_ends(formula, x, own, outer, scoring.is_closed)
        return [_Peak(piece, x, end, side, is_in and piece.is_attained, is_low) for end, side, is_in, is_low in found]
    tops = (top for each in segments(x, own, outer, True) for top in _whole_tops(formula, x, each, outer))
    if piece.place:  # which may hold x, and so needs each of its values
        tops = (Segment(each, each) for top in tops for each in values_in(top, outer))
    return [
        _Peak(
            piece, x, top, 1 if top.high is S.NegativeInfinity else -1, piece.is_attained and not _is_at_infinity(top)
        )
        for top in tops
    ]


def values_in(segment: Segment, outer: Region) -> list[Expr]:
    """Its one value, or the whole numbers from one end to the other."""
    low, high = (short_form(outer.reduced(end), outer) for end in segment)
    count = S.Zero if low == high else outer.reduced(high - low)
    if not count.is_Integer or count > _MOST_TIES:
        raise NoRule(f"it has a peak at every whole number from {brief_text(low)} to {brief_text(high)}")
    return [low + step for step in range(count + 1)]


def _is_at_infinity(top: Segment) -> bool:
    return top.low == top.high and top.low in INFINITE


def _real_ends(
    formula: Expr, x: Symbol, brackets: Sequence[Bracket], outer: Region, is_closed: bool
) -> Iterator[tuple[Segment, int, bool, bool]]:
    """Each top or foot, the side from which it is reached, whether the brackets hold there, and if it is a foot."""
    runs = cut_up(Cell(outer, x, WHOLE_LINE), lambda cell: _trend(formula, cell) if cell.meets(brackets) else None)
    yield from ((segment, 1, True, False) for segment, trend in runs if trend == 0)
    points = [S.NegativeInfinity, *(segment.high for segment, _ in runs)]
    for point, (before, after) in zip(points, pairwise([None, *(trend for _, trend in runs), None]), strict=True):
        sides = [side for side, trend in ((-1, before), (1, after)) if trend == -side]
        if point in INFINITE:
            is_in = False
        elif is_closed and (before, after) != (None, None):
            is_in = True
        else:
            is_in = outer.meets(Bracket(with_symbols_set(each, {x: point}), signs) for each, signs in brackets)
        if not is_in or is_closed:  # the limits from its two sides may differ
            yield from ((Segment(point, point), side, is_in, False) for side in sides)
        if is_in and before != -1 and after != 1 and not (is_closed and sides):
            yield Segment(point, point), 1 if before is None else -1, True, False
        if point not in INFINITE:
            feet = (side for side, trend in ((-1, before), (1, after)) if trend == side)
            yield from ((Segment(point, point), side, False, True) for side in feet)


def _trend(formula: Expr, cell: Cell) -> int:
    """The sign of the slope. That of a product follows from its log, whose derivative has no high powers."""
    x = cell.x
    if not formula.has_free(x):
        return 0
    if not formula.is_Add:
        with suppress(NoRule):
            factors = Mul.make_args(formula)
            sign = Mul(*map(cell.sign, factors))
            rates = (_log_derivative(each, x) for each in factors if each.has_free(x))
            return int(sign and sign * cell.sign(Add(*rates)))
    return cell.sign(derivative(formula, x))


def _log_derivative(factor: Expr, x: Symbol) -> Expr:
    base, exponent = factor.as_base_exp()
    if base is S.Exp1:
        return derivative(exponent, x)
    return derivative(factor, x) / factor if exponent.has_free(x) else exponent * derivative(base, x) / base


def _whole_tops(formula: Expr, n: Symbol, segment: Segment, outer: Region) -> Iterator[Segment]:
    """The same among the whole numbers of a segment, by the sign of f(n + 1) - f(n)."""
    low, high = segment
    if not formula.has_free(n) or (INFINITE.isdisjoint(segment) and outer.has(high - low, NIL)):
        yield segment if not formula.has_free(n) else Segment(low, low)
        return
    inside = [Bracket(gap, NONNEGATIVE) for gap, end in ((n - low, low), (high - 1 - n, high)) if end not in INFINITE]
    within, following = Region(outer.axes, (*outer.brackets, *inside)), with_symbols_set(formula, {n: n + 1})
    if len(signs := within.possible(formula)) == 1 and signs <= NONZERO:
        rise = min(signs) * short_form(following / formula - 1, within)
    else:
        rise = short_form(following - formula, within)
    unordered = (
        (Segment(first, last + 1), min(signs))
        for signs in (POSITIVE, NIL, NEGATIVE)
        for first, last in segments(n, [*inside, Bracket(rise, signs)], outer, is_whole=True)
    )
    runs = from_left_to_right(unordered, lambda run: run[0].low, outer)
    joints = zip([low, *(its.high for its, _ in runs)], [*(its.low for its, _ in runs), high], strict=True)
    if any(is_below(end, start, outer) for end, start in joints):
        raise NoRule("no rule tells where it rises and falls")
    trends = [1, *(trend for _, trend in runs), -1]
    for at, (its, trend) in enumerate(runs, 1):
        if trend == 0 and trends[at - 1] >= 0 >= trends[at + 1]:
            yield its
        elif trend < 0 and at == 1:
            yield Segment(its.low, its.low)
        elif trend > 0 > trends[at + 1]:
            yield Segment(its.high, its.high)
