"""Formulas at points, for drawing only: their values as floats, and the places at which they change their case.

They are walked on balls of many digits, since terms such as those of 1 - Φ(9) cancel. A comparison that is too close to
call counts as a tie. Importing this module imports FLINT and SymPy.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import sympy
from flint import acb, arb, ctx, fmpq
from sympy import Expr, S, Symbol

from symprob import budget
from symprob.budget import Price, Undecided
from symprob.maths.ball_functions import NAN, BallCompiler, BallFunction, real_part
from symprob.maths.balls import ball_ends, narrowing
from symprob.maths.numbers import Scalar, to_sympy
from symprob.maths.sympy_guard import sympy_lock, with_sympy_lock
from symprob.render.svg.canvas import Point

Coordinate: TypeAlias = Fraction | float  # a fraction may stand for an irrational number that it is very near
_Balls: TypeAlias = Mapping[Expr, acb]

_BITS = 320
_PLACE_BITS = 150
_HALVINGS = 200
_STEPS = 160
_MOST_CUTS = 400
_MOST_REFINEMENTS = 14
_LOST_AREA = 1e-4  # between two samples of a density
_LARGEST = 1e100
_BESIDE = Fraction(1, 10**12), Fraction(1, 10**24)  # shares of a piece's width


class Undrawable(Undecided):
    """No picture of this could be relied on."""


def place_of(number: Scalar) -> Fraction:
    """A real constant, to more digits than any comparison here looks at."""
    if (constant := to_sympy(number)).is_Rational:
        return Fraction(int(constant.p), int(constant.q))
    if constant.free_symbols or not (ends := ball_ends(next(narrowing(constant, _PLACE_BITS + 50)))):
        raise Undrawable("a place is no number")
    return (ends[0] + ends[1]) / 2


def float_of(number: Scalar) -> float:
    if abs(place := place_of(number)) > _LARGEST:
        raise Undrawable("a number is too large to draw")
    return float(place)


class Sampled:
    """A formula in cases, as a function of some symbols. Raises `Undrawable` if it holds any others."""

    def __init__(self, cases: Sequence[tuple[Expr, Expr]], symbols: Sequence[Symbol]) -> None:
        parts = [part for case in cases for part in case]
        if not all(part.free_symbols <= set(symbols) for part in parts):
            raise Undrawable("the formula has a parameter")
        self._symbols, self._compiler = symbols, BallCompiler(self._iterated)
        floors = {each for part in parts for each in part.atoms(sympy.floor) if each.free_symbols <= set(symbols)}
        names = {each: Symbol(f"floor#{at}") for at, each in enumerate(sorted(floors, key=str))}
        self._floors = {name: each.args[0] for each, name in names.items()}
        self._tests = sorted({each for part in parts for each in part.atoms(sympy.Rel)}, key=str)
        self._cases = [(formula.xreplace(names), condition.xreplace(names)) for formula, condition in cases]
        self._prices: dict[Expr, int] = {}
        self.is_closed = not any(part.has(sympy.Sum, sympy.Integral) for part in parts)
        self.is_zero = all(formula == 0 for formula, _ in cases)
        self.is_flat = not any(formula.free_symbols for formula, _ in cases)

    @classmethod
    @with_sympy_lock
    def of(cls, formula: Scalar, *symbols: Symbol) -> "Sampled":
        whole = to_sympy(formula)
        cases = [tuple(each) for each in whole.args] if whole.is_Piecewise else [(whole, sympy.true)]
        return cls(cases, symbols)

    @classmethod
    @with_sympy_lock
    def indicator(cls, condition: Expr, *symbols: Symbol) -> "Sampled":
        return cls([(S.One, condition), (S.Zero, sympy.true)], symbols)

    def at(self, *point: Coordinate) -> float | None:
        """None where it has no value that a float can hold."""
        with self._on(point) as balls:
            return _as_float(self._value(balls))

    def is_nonzero_case(self, *point: Coordinate) -> bool:
        """Whether the point lies in a case whose formula is not 0. That formula is not worked out."""
        with self._on(point) as balls:
            return self._formula(balls) not in (S.Zero, S.NaN)

    def slope(self, at: Coordinate, step: Fraction) -> float | None:
        with self._on([Fraction(at) + step], is_exact=True) as after, self._on([at], is_exact=True) as before:
            return _as_float((self._value(after) - self._value(before)) / _ball(step, True).real)

    @contextmanager
    def _on(self, point: Sequence[Coordinate], is_exact: bool = False) -> Iterator[_Balls]:
        with sympy_lock, ctx.workprec(_BITS):
            balls = {symbol: _ball(each, is_exact) for symbol, each in zip(self._symbols, point, strict=True)}
            for name, inside in self._floors.items():
                ball = self._real(inside, balls)
                balls[name] = acb(ball.upper().floor()) if ball.is_finite() else NAN
            yield balls

    def _real(self, expression: Expr, balls: _Balls) -> arb:
        if expression not in self._prices:
            self._prices[expression] = Price.BALL_STEP * len(list(sympy.preorder_traversal(expression)))
        budget.spend(self._prices[expression])
        return real_part(self._compiler.function(expression)(balls, False))

    def _formula(self, balls: _Balls) -> Expr:
        return next((formula for formula, condition in self._cases if self._holds(condition, balls)), S.NaN)

    def _value(self, balls: _Balls) -> arb:
        return self._real(self._formula(balls), balls)

    def _holds(self, condition: Expr, balls: _Balls) -> bool:
        if isinstance(condition, sympy.Rel):
            side = self._side(condition, balls)
            return side in _SIDES[condition.rel_op]
        parts = (self._holds(each, balls) for each in condition.args)
        if isinstance(condition, sympy.And | sympy.Not):
            return all(parts) != isinstance(condition, sympy.Not)
        return any(parts) if isinstance(condition, sympy.Or) else condition is sympy.true

    def _side(self, test: Expr, balls: _Balls) -> int | None:
        if test.rhs.is_infinite:
            return -1 if test.rhs is S.Infinity else 1
        gap = self._real(test.lhs, balls) - self._real(test.rhs, balls)
        return None if not gap.is_finite() else 1 if gap > 0 else -1 if gap < 0 else 0

    def _iterated(self, part: Expr) -> acb | BallFunction:
        def value(balls: _Balls, _analytic: bool) -> acb:
            if isinstance(part, sympy.Sum) and len(part.limits) == 1:
                index, *ends = part.limits[0]
                first, last = (self._real(end, balls) for end in ends)
                if first.is_finite() and last.is_finite():
                    turns = range(int(first.mid().floor().unique_fmpz()), int(last.mid().floor().unique_fmpz()) + 1)
                    return acb(sum((self._real(part.function, {**balls, index: acb(k)}) for k in turns), arb(0)))
            places = {
                symbol: ball_ends(arb(balls[symbol].real.mid())) for symbol in part.free_symbols if symbol in balls
            }
            constant = part.xreplace({symbol: to_sympy(ends[0]) for symbol, ends in places.items() if ends})
            return NAN if constant.free_symbols else acb(next(narrowing(constant)))

        return value if part.free_symbols else value({}, False)

    @with_sympy_lock
    def corners(self, x: Symbol | None = None) -> list[Fraction]:
        """The places on the whole line at which a comparison that is linear in one symbol changes."""
        x = x or self._symbols[0]
        lines = (_line(gap, x) for each in self._tests for gap in _without_abs(each.lhs - each.rhs))
        roots = {-start / slope for slope, start in filter(None, lines)}
        return sorted(each for each in roots if abs(each) < _LARGEST)

    @with_sympy_lock
    def cuts(self, low: float, high: float) -> list[Fraction]:
        """The places in a window at which a formula in one symbol may change its case. One may be missed on a curve."""
        (x,), found = self._symbols, set(self.corners())
        curved = [each for each in self._tests if each.has(x) and not _line(each.lhs - each.rhs, x)]
        curved = [each for each in curved if each.xreplace({f: Symbol("#") for f in each.atoms(sympy.floor)}).has(x)]
        bent = []
        for name, inside in self._floors.items():
            if line := _line(inside, x):
                first, last = sorted(math.floor(line[0] * Fraction(end) + line[1]) for end in (low, high))
                _require_few(last - first)
                found.update((whole - line[1]) / line[0] for whole in range(first, last + 2))
            else:
                bent.append(name)

        def state(at: Fraction) -> list[object]:
            with self._on([at], is_exact=True) as balls:
                return [*(self._side(each, balls) for each in curved), *(str(balls[name]) for name in bent)]

        for start, stop in pairwise(map(Fraction, _spaced(low, high, _STEPS)) if curved or bent else ()):
            while state(start) != state(stop):
                place, start = _change(state, start, stop)
                found.add(place)
                _require_few(len(found))
        return _distinct([each for each in found if low < each < high])


_SIDES = {"==": (0,), "!=": (-1, 1), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}


def _require_few(cuts: int) -> None:
    if cuts > _MOST_CUTS:
        raise Undrawable("the formula has too many pieces")


def _distinct(places: Sequence[Fraction]) -> list[Fraction]:
    """Ascending, and only once where two ways of finding an irrational place have given neighbouring fractions."""
    kept: list[Fraction] = []
    for each in sorted(places):
        kept += [each] if not kept or each - kept[-1] > abs(each) / 2**100 else []
    return kept


def _change(state: Callable[[Fraction], object], start: Fraction, stop: Fraction) -> tuple[Fraction, Fraction]:
    """A place at which the state first differs from that at the start, and one just past it."""
    before = state(start)
    for _ in range(_HALVINGS):
        middle = (start + stop) / 2
        start, stop = (middle, stop) if state(middle) == before else (start, middle)
    plain = stop.limit_denominator(10**9)
    return plain if start <= plain <= stop else stop, stop


def _without_abs(expression: Expr) -> list[Expr]:
    """The two forms of an expression that has one absolute value, and else the expression itself."""
    if len(sizes := expression.atoms(sympy.Abs)) != 1:
        return [expression]
    return [expression.xreplace({size: side * size.args[0] for size in sizes}) for side in (1, -1)]


def _line(expression: Expr, x: Symbol) -> tuple[Fraction, Fraction] | None:
    """The slope and the value at 0 of an expression that is a line in x alone."""
    if expression.free_symbols != {x} or not expression.is_polynomial(x) or expression.has(S.Infinity, -S.Infinity):
        return None
    slope = expression.diff(x)
    return None if slope.has(x) or slope == 0 else (place_of(slope), place_of(expression.xreplace({x: S.Zero})))


def _ball(place: Coordinate, is_exact: bool) -> acb:
    if isinstance(place, float):
        return acb(place)
    ball = arb(fmpq(place.numerator, place.denominator))
    return acb(ball if is_exact or place.denominator == 1 else ball * arb(1, 2.0**-_PLACE_BITS))


def _as_float(ball: arb) -> float | None:
    if not ball.is_finite() or not (ball.rel_accuracy_bits() > 12 or ball.rad() < 1e-18):
        return None
    value = 0.0 if ball.contains(0) else float(ball.mid())
    return value if abs(value) < _LARGEST else None


def _spaced(low: float, high: float, steps: int) -> list[float]:
    return [low + (high - low) * step / steps for step in range(steps + 1)]


class CurvePiece(NamedTuple):
    """A stretch of a curve between two cuts. It starts and ends with its limits there, which are huge at a pole."""

    low: Fraction
    high: Fraction
    points: list[Point]
    poles: list[float]

    @property
    def width(self) -> Fraction:
        return self.high - self.low

    @property
    def middle(self) -> Fraction:
        return self.low + self.width * Fraction(4_999, 10_007)  # so as to miss a round number


PlottedFunction: TypeAlias = Callable[[Coordinate], float | None]


def pieces_of(
    function: PlottedFunction, cuts: Sequence[Fraction], low: float, high: float, cdf: PlottedFunction | None = None
) -> list[CurvePiece]:
    """The curve in a window, without the stretches on which it has no value.

    A density is sampled more closely wherever its `cdf` shows that some of the area was missed.
    """
    if not -_LARGEST < low < high < _LARGEST:
        raise Undrawable("the window is empty, or too large to draw")
    found = []
    for start, stop in pairwise([Fraction(low), *_distinct(cuts), Fraction(high)]):
        width, poles = stop - start, []
        inside = _spaced(float(start), float(stop), max(round(_STEPS * width / (high - low)), 6))[1:-1]
        places: list[Coordinate] = [start + width * _BESIDE[1], *inside, stop - width * _BESIDE[1]]
        values = list(map(function, places))
        if all(value is None for value in values):
            continue
        for end, near in ((0, start + width * _BESIDE[0]), (-1, stop - width * _BESIDE[0])):
            values[end], is_a_pole = _limit(function(near), values[end], values[1 if end == 0 else -2])
            poles += [float((start, stop)[end])] * is_a_pole
        samples = [(place, value) for place, value in zip(places, values, strict=True) if value is not None]
        if len(samples) < len(places):
            raise Undrawable("the formula has no value on part of a piece")
        points = _refined(function, cdf, samples) if cdf else samples
        found.append(CurvePiece(start, stop, [(float(x), y) for x, y in points], poles))
    return found


def _limit(near: float | None, nearer: float | None, inside: float | None) -> tuple[float | None, bool]:
    """Where a curve is heading at the end of a piece, and whether that is infinity."""
    if inside is None:
        return None, False
    if nearer is None:  # too large for a float, or its digits were lost
        is_a_pole = near is None or abs(near) > 1e6 * abs(inside)
        return (math.copysign(_LARGEST, inside), True) if is_a_pole else (near, False)
    return nearer, near is not None and abs(nearer) > 1.2 * abs(near) and abs(nearer) > 1.2 * abs(inside)


def _refined(
    density: PlottedFunction, cdf: PlottedFunction, samples: list[tuple[Coordinate, float]]
) -> list[tuple[Coordinate, float]]:
    pending = [(x, y, cdf(x), _MOST_REFINEMENTS) for x, y in reversed(samples)]
    done = [pending.pop()]
    while pending:
        (x, y, before, _), (u, v, after, depth) = done[-1], pending[-1]
        lost = 0 if before is None or after is None else abs(after - before - (y + v) / 2 * float(u - x))
        if depth and lost > _LOST_AREA and (value := density(middle := float(x + u) / 2)) is not None:
            pending[-1:] = [(u, v, after, depth - 1), (middle, value, cdf(middle), depth - 1)]
        else:
            done.append(pending.pop())
    return [(x, y) for x, y, _, _ in done]


def area_under(points: Sequence[Point]) -> float:
    return sum((y + v) / 2 * (u - x) for (x, y), (u, v) in pairwise(points))


def heights(pieces: Sequence[CurvePiece], low: float, high: float) -> list[float]:
    """The values that an axis should take in, which are all but those beside a pole."""
    poles, margin = [pole for piece in pieces for pole in piece.poles], (high - low) / 50
    return [y for piece in pieces for x, y in piece.points if all(abs(x - pole) > margin for pole in poles)]


def jumps(pieces: Sequence[CurvePiece], height: float) -> list[tuple[Point, Point]]:
    """The two limits at each cut where they are visibly apart, on an axis of this height."""
    sides = ((a.points[-1], b.points[0]) for a, b in pairwise(pieces) if a.high == b.low)
    return [(left, right) for left, right in sides if abs(left[1] - right[1]) > height / 500]
