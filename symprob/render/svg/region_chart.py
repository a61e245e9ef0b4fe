"""The support of two continuous variables, with an event about them shaded."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from sympy import Symbol

from symprob.maths.numbers import Exact
from symprob.model.facts import FactBase
from symprob.model.rewrite import without_lets
from symprob.model.support import Reals
from symprob.model.terms import (
    TRUE,
    Moment,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    all_of,
    free_symbols,
    is_op,
    mentioned,
    op,
)
from symprob.model.unparse import text_of
from symprob.render.svg.canvas import INK, Look, Point, clipped
from symprob.render.svg.outlines import Contour, area_and_centre, outline
from symprob.render.svg.plane import ASKED, GIVEN, Axis, Plane, axis_between
from symprob.render.svg.profiles import DistributionProfile, Formulas, symbol_of
from symprob.render.svg.sampling import Sampled, Undrawable, float_of
from symprob.render.svg.subjects import divided, event_text, given_text, indicator, is_about

_SUPPORT: Look = {"fill": INK, "fill_opacity": 0.08}
_EDGE: Look = {"stroke": INK, "stroke_width": 1.5, "stroke_linecap": "round"}
_LEVEL: Look = {"stroke": INK, "stroke_opacity": 0.45}

_SIDE = 260
_CELLS = 36, 35  # they differ, so that a diagonal does not run through the corners
_SHARES = (0.25, 0.5, 0.75)  # of the probability, where the density is above each level line


class Pair(NamedTuple):
    """Two variables given an event about others, and an event about them within a condition."""

    variables: tuple[Term, Term]
    given: Term
    event: Term | None = None
    condition: Term = TRUE


def pair_of(model: FactBase, query: Prob | Moment) -> Pair | None:
    """None unless the question is the joint density of two continuous variables, or an event about them."""
    if isinstance(query, Moment):
        sides = [each.operands for each in query.operands if is_op(each, "=")]
        if (
            query.kind != "density"
            or free_symbols(query.given)
            or len(sides) != 2
            or not all(isinstance(x, ValueSymbol) for _, x in sides)
        ):
            return None
        return Pair((sides[0][0], sides[1][0]), query.given)
    if free_symbols(query):
        return None
    names = model.bases(mentioned(query.event))
    names = model.bases(mentioned(query)) if len(names) == 1 else names
    if len(names) != 2 or not all(isinstance(model.variables[name].support, Reals) for name in names):
        return None
    first, second = (RandomVar(name) for name in model.variables if name in names)
    own, rest = divided(query.given, lambda part: is_about(without_lets(model, part), first, second))
    return Pair((first, second), rest, query.event, own)


def region_svg(formulas: Formulas, pair: Pair, exact: Exact) -> str:
    """Raises `Undecided` unless the shaded part holds about as much probability as the answer says."""
    model, values = formulas.model, [symbol_of(each, at) for at, each in enumerate(pair.variables)]
    equations = tuple(op("=", *each) for each in zip(pair.variables, values, strict=True))
    density = formulas.function(Moment("density", equations, pair.given), *values)
    symbols = {term: Symbol(value.written) for term, value in zip(pair.variables, values, strict=True)}
    events = (all_of([pair.condition, each]) for each in (pair.event or TRUE, op("not", pair.event or TRUE)))
    asked, given = (indicator(without_lets(model, each), symbols, formulas.exact) for each in events)
    axes, grid = [], []
    for (term, x), cells in zip(symbols.items(), _CELLS, strict=True):
        window = DistributionProfile(formulas, term, pair.given).window.reaching(asked.corners(x), 0.3).padded()
        if (axis := axis_between(*window)) is None:
            raise Undrawable("floats cannot tell its values apart")
        axes.append(axis)
        grid.append(_lines(axis, cells, [float(each) for its in (density, asked) for each in its.corners(x)]))
    plane, has_density = Plane(axes[0], axes[1], _SIDE, _SIDE), cache(density.is_nonzero_case)
    height = cache(lambda x, y: density.at(x, y) or 0.0)

    def where(event: Sampled) -> Contour:
        return outline(lambda x, y: has_density(x, y) and event.is_nonzero_case(x, y), *grid)

    def weights(found: Contour) -> list[tuple[float, float]]:
        return [(height(*centre), area) for area, centre in map(area_and_centre, found.cells)]

    def chance(found: Contour) -> float:
        return sum(value * area for value, area in weights(found))

    support = outline(has_density, *grid)
    if not 0.8 < (total := chance(support)) < 1.1:
        raise Undrawable("the grid misses part of the distribution")
    plane.area(support.polygons, _SUPPORT)
    plane.key("where the density is not 0", _SUPPORT | {"stroke": INK, "stroke_opacity": 0.6})
    if pair.event is not None:
        shaded, answer, words = where(asked), float_of(exact), event_text(pair.event)
        others = where(given) if pair.condition != TRUE else None
        whole = chance(shaded) + chance(others) if others else 1
        if not shaded.whole or abs(chance(shaded) - answer * whole) > 0.15 * answer * whole + abs(1 - total):
            raise Undrawable("the event is too thin or too far out for the grid")
        plane.area(shaded.polygons, ASKED)
        plane.key(f"{event_text(pair.condition)}, and also {words}" if others else words, ASKED)
        if others:
            plane.area(others.polygons, GIVEN)
            plane.key(f"{event_text(pair.condition)} only", GIVEN)
    if not density.is_flat:
        for level in _levels(weights(support)):
            plane.strokes(_level_line(height, level, grid), _LEVEL)
        plane.key("lines of equal density", _LEVEL)
    plane.strokes(support.edges, _EDGE)
    across, up = (clipped(text_of(each)) for each in pair.variables)
    heading = f"{up} against {across}" + given_text(pair.given)
    return plane.svg(heading, across, f"The support of {across} and {up}")


def _lines(axis: Axis, cells: int, corners: Sequence[float]) -> list[float]:
    """Even lines of a grid, and one on each side of a straight edge, which keeps its corners sharp."""
    width = axis.high - axis.low
    beside = (each + side * width / 10**5 for each in corners for side in (-1, 1))
    even = (axis.low + width * at / cells for at in range(cells + 1))
    return sorted({*even, *(each for each in beside if axis.low < each < axis.high)})


def _levels(weights: Sequence[tuple[float, float]]) -> list[float]:
    """From the densities and areas of cells, heights above which the density holds each of `_SHARES`."""
    found, held = [], 0.0
    for value, area in sorted(weights, reverse=True):
        found += [value * (1 + 1e-9) for share in _SHARES if held < share <= held + value * area]
        held += value * area
    return list(dict.fromkeys(found))


def _level_line(height: Callable[[float, float], float], level: float, grid: list[list[float]]) -> list[list[Point]]:
    """The edges along which the density has this level, and does not just jump past it."""
    found = outline(lambda x, y: height(x, y) > level, *grid)
    return [edge for edge in found.edges if all(abs(height(*end) - level) < level / 20 for end in edge)]
