"""Variables whose density, mass function or CDF is stated in pieces."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller
from typing import NamedTuple

from sympy import Expr, S, Symbol

from symprob.inference.density.term_values import TermValues
from symprob.inference.density.worlds import Fixed, LawNode, World, outcome_with, uncovered
from symprob.maths.calculus.asymptotics import limit
from symprob.maths.calculus.cells import Cell, Segment, cut_up, from_left_to_right, is_below, segments_in
from symprob.maths.calculus.forms import INFINITE, NoRule, derivative, with_symbols_set
from symprob.maths.calculus.iterated import is_special, totalled, value_on
from symprob.maths.calculus.regions import Region, cases
from symprob.maths.calculus.signs import NIL, NONNEGATIVE
from symprob.maths.numbers import UndefinedValue
from symprob.model.distributions import StatedPiece
from symprob.model.functions import UNDEFINED
from symprob.model.terms import LINKS, Const, RandomVar, Term, Terms, is_op, mentioned, op, walk


@dataclass(frozen=True)
class StatedNode(LawNode):
    """Its pieces, each under a condition on the parents."""

    names: tuple[str, ...]
    pieces: tuple[tuple[Term, StatedPiece], ...]
    whole: frozenset[str]  # those of its variables that take only whole numbers

    @property
    def terms(self) -> Terms:
        return tuple(term for condition, piece in self.pieces for term in (condition, piece.formula, piece.range))

    def rewritten(self, change: Callable[[Term], Term]) -> "StatedNode":
        pieces = (
            (change(test), replace(it, formula=change(it.formula), range=change(it.range))) for test, it in self.pieces
        )
        return replace(self, pieces=tuple(pieces))

    def in_force(self, at: TermValues) -> list[StatedPiece]:
        """The pieces for these values of the parents."""
        if not (found := [piece for condition, piece in self.pieces if at.or_nan(condition) == 1]):
            raise uncovered(self.names[0])
        return found

    def spread(self, world: World, fixed: Fixed) -> World:
        """The world with a symbol for each of its variables, and as yet no weight for them."""
        for name in self.names:
            world = world.with_symbol(RandomVar(name), name in self.whole, fixed.get(name))
        return world


class DensityNode(StatedNode):
    """A stated density or mass function."""

    @property
    def has_a_density(self) -> bool:
        return not self.whole

    def formula(self, at: TermValues) -> Expr:
        """As it was stated: 0 outside its pieces, and NaN where a piece has no value."""
        piece = next((each for each in self.in_force(at) if at.or_nan(each.range) == 1), None)
        return S.Zero if piece is None or at.region.has(value := at.or_nan(piece.formula), NIL) else value

    def total(self, at: TermValues) -> Expr:
        """Of the formula, for these values of the parents."""
        parts = self.spread(World(at), {}).weighed(self.formula)
        return value_on(at.region, [each for part in parts for each in totalled(part.patch(), part.symbols)])

    def grown(self, world: World, fixed: Fixed) -> list[World]:
        is_relative = any(piece.is_relative for _, piece in self.pieces)
        scaled = world.weighed(lambda at: 1 / self.total(at)) if is_relative else [world]
        parts = (part for each in scaled for part in self.spread(each, fixed).weighed(self.formula))
        return [part for part in parts if part.weight is not S.NaN or world.weight is S.NaN]


class Rise(NamedTuple):
    """A segment on which a CDF is smooth, with its formula."""

    segment: Segment
    formula: Expr


class CdfShape(NamedTuple):
    """A CDF in the symbol x. A jump may be 0 or negative, and one at an infinite place is probability that is lost."""

    x: Symbol
    rises: list[Rise]
    jumps: list[tuple[Expr, Expr]]  # each with its place first
    levels: dict[Expr, Expr]  # its limit from the right, at each place


class CdfNode(StatedNode):
    """A stated CDF: 0 below its first piece, 1 above its last, and constant between."""

    def shape(self, at: TermValues) -> CdfShape:
        """Raises `UndefinedValue` if a piece has no value on part of its range."""
        outer, (x, line) = at.region, at.new_symbol(self.names[0].lower())
        rises = []
        for piece in self.in_force(at):
            rises += (own := list(self._rises(at, piece, x, line)))
            for point in self._points_named(at, piece):
                if not any(
                    is_below(low, point, outer, NONNEGATIVE) and is_below(point, high, outer, NONNEGATIVE)
                    for (low, high), _ in own
                ):
                    if is_special(at.on(outer, {RandomVar(self.names[0]): point}).or_nan(piece.formula)):
                        raise UndefinedValue("it has no value on part of its range")
                    raise NoRule("a piece of a CDF must be an interval")
        rises = from_left_to_right(rises, lambda rise: rise.segment.low, outer)
        jumps, levels, level, last = [], {}, S.Zero, S.NegativeInfinity
        for (low, high), formula in rises:
            start, end = limit(formula, x, low, 1, outer), limit(formula, x, high, -1, outer)
            if start in INFINITE or end in INFINITE:
                raise UndefinedValue("it is not bounded")
            jumps.append((low, start - level))
            levels[low], levels[high], level, last = start, end, end, high
        return CdfShape(x, rises, [*jumps, (last, 1 - level)], levels | {last: S.One})

    def _points_named(self, at: TermValues, piece: StatedPiece) -> Iterator[Expr]:
        """The numbers that the piece's range names and holds."""
        variable = RandomVar(self.names[0])
        for part in (part for test in walk(piece.range) if is_op(test, *LINKS, "in") for part in test.operands):
            if self.names[0] not in mentioned(part) and not is_special(point := at.or_nan(part)):
                yield from [point] if at.on(at.region, {variable: point}).or_nan(piece.range) == 1 else []

    def _rises(self, at: TermValues, piece: StatedPiece, x: Symbol, line: Region) -> Iterator[Rise]:
        variable, outer = RandomVar(self.names[0]), at.region
        for region, is_inside in cases(line, lambda part: at.on(part, {variable: x}).or_nan(piece.range) == 1):
            for part, formula in at.as_patches(piece.formula, variable, region, x) if is_inside else ():
                for segment in segments_in(part, x, outer):
                    for smooth, is_defined in cut_up(Cell(outer, x, segment), methodcaller("defines", formula)):
                        if not is_defined:
                            raise UndefinedValue("it has no value on part of its range")
                        yield Rise(smooth, outer.reduced(formula))

    def is_a_cdf(self, at: TermValues) -> bool:
        """Whether it rises from 0 to 1, and where it is stated at a jump, has the value that follows the jump."""
        outer, variable = at.region, RandomVar(self.names[0])
        try:
            x, rises, jumps, levels = self.shape(at)
        except UndefinedValue:
            return False
        if not all(outer.has(size, NIL if place in INFINITE else NONNEGATIVE) for place, size in jumps):
            return False
        for segment, formula in rises:
            slope = derivative(formula, x)
            if any(sign < 0 for _, sign in cut_up(Cell(outer, x, segment), methodcaller("sign", slope))):
                return False
        for place, level in ((place, level) for place, level in levels.items() if place not in INFINITE):
            there = at.on(outer, {variable: place})
            stated = (there.or_nan(op("if", each.range, each.formula, Const(UNDEFINED))) for each in self.in_force(at))
            if not all(value is S.NaN or outer.has(value - level, NIL) for value in stated):
                return False
        return True

    def grown(self, world: World, fixed: Fixed) -> list[World]:
        variable, found = RandomVar(self.names[0]), []
        for part, shape in world.cases(self.shape):
            for place, size in (each for each in shape.jumps if each[0] not in INFINITE):
                found += part.split(partial(outcome_with, [variable], (Const(place),), Const(size)))
            line = part.with_symbol(variable, is_whole=False)
            x = line.symbols[-1]
            for segment, formula in shape.rises:
                if (slope := with_symbols_set(derivative(formula, shape.x), {shape.x: x})) != 0:
                    found.append(replace(line.within(x, segment), weight=line.times(slope)))
        return found
