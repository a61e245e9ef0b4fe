"""Conditioning on the value of a continuous expression, by the density of that expression as it is written.

The density is found as a function of a symbol that stands for the value, right for almost every value. The answer at
the value itself is its limit there.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import sympy
from sympy import Expr, S, Symbol

from symprob.inference.density.term_values import TermValues
from symprob.inference.density.worlds import World
from symprob.inference.evaluate import ImpossibleCondition
from symprob.maths.calculus.asymptotics import Beside, is_continuous_at, limit
from symprob.maths.calculus.cells import Cell, cut_up, segments
from symprob.maths.calculus.factoring import factored
from symprob.maths.calculus.forms import NoRule, derivative, linear, with_symbols_set
from symprob.maths.calculus.integrals import extended_sum
from symprob.maths.calculus.iterated import Patch, is_special
from symprob.maths.calculus.powers import opened
from symprob.maths.calculus.regions import Region, cases
from symprob.maths.calculus.short_forms import are_equal
from symprob.maths.calculus.signs import NIL, NONZERO, Bracket
from symprob.maths.numbers import UndefinedValue
from symprob.model.terms import Const, Term, Value, op

_MOST_TIES = 4  # observations that lie just where a density has two pieces


class Observation(NamedTuple):
    """That the expression has the value `point`. With no point, it has the value `symbol`, whatever that is."""

    expression: Term
    symbol: Symbol
    point: Expr | None


def continuous_symbols(world: World, formula: Expr) -> list[Symbol]:
    """The real symbols of the world that the formula depends on, other than through `floor`."""
    smooth = formula.xreplace({each: Symbol(str(each)) for each in formula.atoms(sympy.floor)})
    return [x for x in world.symbols if x in world.at.region.axes.diffuse and smooth.has_free(x)]


def with_formulas(world: World, expression: Term) -> list[tuple[World, Expr]]:
    """The world in parts, on each of which the expression has one formula that varies with all that it holds."""

    def formula(at: TermValues) -> Expr:
        found = at.or_nan(expression)
        for x in continuous_symbols(world, found):
            slope = factored(derivative(found, x)).product.as_independent(*at.region.axes.diffuse, as_Add=False)[0]
            if at.region.has(slope, NIL):
                raise NoRule("an observed expression is constant in one of its cases")
        return found

    return world.cases(formula)


def with_observation(world: World, observation: Observation, place: int) -> list[World]:
    """The world weighed by the density of the observation, or by its mass where the expression has an atom."""
    found: list[World] = []
    for part, formula in with_formulas(world, observation.expression):
        symbols = continuous_symbols(part, formula)
        if formula is S.NaN or (not symbols and observation.point is None):  # no density exists beside an atom
            found.append(replace(part, weight=S.NaN, by_density=part.by_density | {place}))
        elif not symbols:
            atoms = part.where(op("=", Const(formula), Const(observation.point)))
            if atoms and not formula.free_symbols.isdisjoint(part.at.observed):
                raise NoRule("one observed value follows from another, so they have no joint density")
            found += atoms
        else:
            solved = _solved_for_one(part, formula, observation, symbols)
            found += (replace(each, by_density=each.by_density | {place}) for each in solved)
    return found


def _solved_for_one(world: World, formula: Expr, observation: Observation, symbols: Sequence[Symbol]) -> list[World]:
    def difficulty(x: Symbol) -> int:
        line = linear(formula, x)
        return 2 if not line else bool(line[0].free_symbols)

    obstacle = None
    for x in sorted(symbols, key=lambda each: (difficulty(each), -symbols.index(each))):
        try:
            return list(_solved_for(world, formula, observation, x))
        except NoRule as why:
            obstacle = obstacle or why
    assert obstacle
    raise obstacle


def _solved_for(world: World, formula: Expr, observation: Observation, x: Symbol) -> Iterator[World]:
    """A world for each root x of `formula = symbol`, with the Jacobian |dx/d symbol|."""
    c, region = observation.symbol, world.at.region
    own = [each for each in region.brackets if each.expression.has_free(x)]

    def roots(outer: Region) -> list[tuple[Expr, Expr]]:
        found, gap = [], outer.reduced(formula - c)
        if (line := linear(gap, x)) and outer.has(line[0], NONZERO):
            root = factored(-line[1] / line[0]).product
            inside = outer.meets(Bracket(with_symbols_set(each, {x: root}), signs) for each, signs in own)
            return [(root, outer.sign(line[0]) / line[0])] if inside else []
        for segment in segments(x, own, outer):
            for _, zeros in cut_up(Cell(outer, x, segment), lambda cell: cell.zeros(gap) if cell.defines(gap) else []):
                for root in zeros or ():
                    slope = factored(opened(derivative(root, c), outer)).product
                    found.append((root, outer.sign(slope) * slope))
        return found

    for outer, found in cases(region.without(x), roots):
        for root, jacobian in found:
            values = {key: _with(value, x, root) for key, value in world.at.values.items()}
            weight = world.weight if world.weight is S.NaN else with_symbols_set(world.weight, {x: root}) * jacobian
            points = {**world.at.observed, **({} if observation.point is None else {c: observation.point})}
            at = replace(world.at, region=outer, values=values, observed=points)
            yield replace(world, at=at, weight=weight, symbols=tuple(each for each in world.symbols if each != x))


def _with(value: Value, x: Symbol, root: Expr) -> Value:
    return with_symbols_set(value, {x: root}) if isinstance(value, Expr) else value


def ratio_at_observed(
    top: Sequence[Patch], bottom: Sequence[Patch], observations: Sequence[Observation], outer: Region
) -> Expr | None:
    """The limit of top/bottom as each observation's symbol tends to its point. None where the bottom tends to 0."""
    points = {each.symbol: each.point for each in observations if each.point is not None}
    if not points:
        divisor = _sum_beside(bottom, {}, {}, outer)
        if divisor is not S.NaN and outer.has(divisor, NIL):
            return None
        return _quotient(_sum_beside(top, {}, {}, outer), divisor)
    tests = (each.expression for patch in (*top, *bottom) for each in patch.region.brackets)
    tied = {
        c: None for test in dict.fromkeys(tests) if _is_tied(test, points, outer) for c in points if test.has_free(c)
    }
    if len(tied) > _MOST_TIES:
        raise NoRule("too many observations lie where two pieces of a density meet")
    found: list[Expr] = []
    for turn in product((1, -1), repeat=len(tied)):
        sides = dict(zip(tied, turn, strict=True))
        dividend, divisor = (_sum_beside(each, points, sides, outer) for each in (top, bottom))
        found += _limits(dividend, divisor, points, sides, outer)
    if not found:
        return None
    if not all(are_equal(found[0], each, outer) for each in found[1:]):
        raise UndefinedValue("the density jumps at the observed value, and the limits from the two sides differ")
    return found[0]


def _quotient(dividend: Expr, divisor: Expr) -> Expr:
    return S.NaN if is_special(divisor) else dividend if is_special(dividend) else dividend / divisor


def _is_regular(formula: Expr, points: dict[Symbol, Expr], outer: Region) -> bool:
    """Whether it is defined and continuous at the points."""
    for c, point in points.items():
        if not outer.defines(with_symbols_set(formula, points)):
            return False
        others = {each: value for each, value in points.items() if each != c}
        if not is_continuous_at(with_symbols_set(formula, others), c, point, outer):
            return False
    return True


def _is_tied(test: Expr, points: dict[Symbol, Expr], outer: Region) -> bool:
    if test.free_symbols.isdisjoint(points):
        return False
    return not _is_regular(test, points, outer) or outer.has(with_symbols_set(test, points), NIL)


def _sum_beside(patches: Sequence[Patch], points: dict[Symbol, Expr], sides: dict[Symbol, int], outer: Region) -> Expr:
    """The formula for the sum of the patches close to the points, on these sides of those where it matters."""

    def holds(bracket: Bracket) -> bool:
        test, signs = bracket
        if not _is_tied(test, points, outer):
            return outer.meets([Bracket(with_symbols_set(test, points), signs) if points else bracket])
        c, *others = (each for each in points if test.has_free(each))
        if others:
            raise NoRule("the observed values lie where two pieces of their joint density meet")
        return Beside(outer, c, points[c], sides[c]).meets([bracket])

    own = set(outer.brackets)
    inside = (each for each in patches if all(holds(bracket) for bracket in each.region.brackets if bracket not in own))
    return extended_sum([outer.reduced(each.formula) for each in inside])


def _limits(
    dividend: Expr, divisor: Expr, points: dict[Symbol, Expr], sides: dict[Symbol, int], outer: Region
) -> list[Expr]:
    """The quotient's limit from each side that `sides` allows, where the divisor does not tend to 0."""
    if is_special(divisor):
        return [S.NaN]
    if all(is_special(each) or _is_regular(each, points, outer) for each in (dividend, divisor)):
        dividend, divisor = (with_symbols_set(each, points) for each in (dividend, divisor))
        return [] if outer.has(divisor, NIL) else [_quotient(dividend, divisor)]
    if len(points) > 1:
        raise NoRule("the joint density is singular at the observed values")
    ((c, point),) = points.items()
    found = []
    for side in [sides[c]] if c in sides else [1, -1]:
        if outer.has(limit(divisor, c, point, side, outer), NONZERO):
            found.append(dividend if is_special(dividend) else limit(dividend / divisor, c, point, side, outer))
    return found


def impossible(is_observed: bool) -> ImpossibleCondition:
    return ImpossibleCondition(f"its condition {'has density 0' if is_observed else 'has probability 0'}")
