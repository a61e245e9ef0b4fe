"""An answer that is a formula in one symbol, such as a CDF, as a curve in pieces."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from sympy import Symbol

from symprob.budget import Undecided
from symprob.maths.numbers import Exact
from symprob.model.terms import (
    LINKS,
    TRUE,
    Moment,
    Param,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    children,
    free_symbols,
    is_op,
    is_random,
    measures_in,
    parameters_in,
    walk,
)
from symprob.model.whole_terms import is_whole_by_form
from symprob.render.svg.canvas import BLUE, INK, ORANGE, Point, rough
from symprob.render.svg.plane import Plane, axis_between, axis_round
from symprob.render.svg.profiles import DistributionProfile, Formulas, Window
from symprob.render.svg.sampling import CurvePiece, Sampled, Undrawable, float_of, heights, jumps, pieces_of
from symprob.render.svg.subjects import topic_of
from symprob.results import Table, ValueAnswer

_COLOURS = (BLUE, ORANGE, "#a855f7", INK)

_REACH = 5.0  # how far an endless range is followed, if nothing gives it a scale
_MOST_MARKED = 40  # jumps that are drawn with their dots
_MOST_DOTS = 300


class _Domain(NamedTuple):
    """The values of a symbol that are drawn. `left_out` are ends of the window that it cannot take."""

    window: Window
    is_whole: bool = False
    goes_on: bool = False
    left_out: tuple[float, ...] = ()


def answer_svg(formulas: Formulas, query: Term, answer: ValueAnswer | Table, name: str) -> str | None:
    """The formula, or those of a short table, against the symbol `name`. A lone density has a picture of its own."""
    if isinstance(answer, ValueAnswer):
        if isinstance(query, Prob | Moment) and (topic := topic_of(formulas.model, query)) and topic.is_the_answer:
            return None
        exacts = {"": answer.exact}
    else:
        cases = (", ".join(map(" = ".join, zip(answer.variables, row.values, strict=True))) for row in answer.rows)
        exacts = {case: row.exact for case, row in zip(cases, answer.rows, strict=True) if row.exact is not None}
        if not len(answer.rows) == len(exacts) <= len(_COLOURS):
            return None
    alike: dict[Exact, list[str]] = {}  # one curve would hide another
    for case, exact in exacts.items():
        alike.setdefault(exact, []).append(case)
    functions = {"; ".join(its): Sampled.of(exact, Symbol(name)) for exact, its in alike.items()}
    corners = [place for each in functions.values() for place in each.corners()]
    symbols = (each for each in free_symbols(query) if name.rstrip("_") in (each.written, each.variable.lower()))
    symbol = next(filter(formulas.model.is_endless, symbols), None)
    domain = _values_of(formulas, query, symbol, corners) if symbol else _allowed(formulas, query, name, corners)
    return _svg(functions, domain, answer.query, name)


def _values_of(formulas: Formulas, query: Term, symbol: ValueSymbol, corners: Sequence[Fraction]) -> _Domain:
    variable = RandomVar(symbol.variable)
    if (profile := _compared_with(formulas, query, symbol)) is None:
        if symbol.variable not in formulas.model.variables:
            raise Undrawable("nothing shows which values matter")
        profile = DistributionProfile(formulas, variable, TRUE)
    is_whole = is_whole_by_form(formulas.model, variable)
    return _Domain(profile.window.reaching(corners, 1).padded(is_whole), is_whole)


def _allowed(formulas: Formulas, query: Term, name: str, corners: Sequence[Fraction]) -> _Domain:
    """The values that the facts allow a parameter. An endless range is followed for a stretch."""
    if len(parts := formulas.allowed(query, name)) != 1:
        raise Undrawable("the values of the parameter are not one range")
    ends = parts[0].low, parts[0].high
    low, high = (None if end.value is None else float_of(end.value) for end in ends)
    with suppress(Undecided):
        if low is high is None and (profile := _compared_with(formulas, query, Param(name))):
            return _Domain(profile.window.reaching(corners, 1).padded(profile.is_whole))
    places = [*map(float, corners), *(end for end in (low, high) if end is not None)] or [0.0]
    first, last = min(places), max(places)
    reach = 2 * max(last - first, abs(first), abs(last)) or _REACH
    window = Window(first - reach if low is None else low, last + reach if high is None else high)
    left_out = tuple(float_of(end.value) for end in ends if end.value is not None and end.point is None)
    return _Domain(window, goes_on=None in (low, high), left_out=left_out)


def _compared_with(formulas: Formulas, query: Term, symbol: Term) -> DistributionProfile | None:
    """The distribution of the random term that the question compares with the symbol."""
    for measure in measures_in(query):
        for part in (each for each in walk(measure) if is_op(each, *LINKS) and symbol in each.operands):
            for term in filter(is_random, children(part)):
                is_fixed = not free_symbols(measure.given) and not parameters_in(measure.given)
                return DistributionProfile(formulas, term, measure.given if is_fixed else TRUE)
    return None


def _svg(functions: Mapping[str, Sampled], domain: _Domain, question: str, symbol: str) -> str | None:
    """A curve for each function, under its name if it has one. None if they are flat, or have no points."""
    window, is_whole = domain.window, domain.is_whole
    if is_whole:
        places = range(math.ceil(window.low), math.floor(window.high) + 1)
        if len(places) > _MOST_DOTS:
            return None
        dots = [
            [(float(k), y) for k in places if (y := each.at(Fraction(k))) is not None] for each in functions.values()
        ]
        curves, values = [], [y for points in dots for _, y in points]
    else:
        dots, curves = [], [pieces_of(each.at, each.cuts(*window), *window) for each in functions.values()]
        values = heights([piece for pieces in curves for piece in pieces], *window)
    if not (across := axis_between(*window, is_whole)) or not (up := axis_round(values)):
        return None
    plane = Plane(across, up)
    for points, colour in zip(dots, _COLOURS, strict=False):
        for point in points:
            plane.dot(point, colour, radius=2.5 if len(points) < 50 else 1)
    for function, pieces, colour in zip(functions.values(), curves, _COLOURS, strict=False):
        steps = jumps(pieces, up.high - up.low)
        plane.breaks(steps, colour)
        ends = _ends(function, pieces, domain, up.high - up.low) if len(steps) <= _MOST_MARKED else []
        plane.curve([each.points for each in pieces], ends, colour)
    for name, colour in zip(filter(None, functions), _COLOURS, strict=False):
        plane.key(name, {"stroke": colour, "stroke_width": 2.5})
    if poles := list(dict.fromkeys(pole for pieces in curves for each in pieces for pole in each.poles)):
        plane.key(f"it has no bound at {' and '.join(map(rough, poles))}")
    if any(sum(each.width for each in pieces) < 0.99 * window.width for pieces in curves):
        plane.key("where there is no curve, it has no finite value")
    return plane.against(question, symbol, domain.goes_on)


def _ends(function: Sampled, pieces: Sequence[CurvePiece], domain: _Domain, height: float) -> list[tuple[Point, bool]]:
    """Where the curve breaks: a dot for the value there, and a ring for each limit that is not the value."""
    limits: dict[Fraction, list[float]] = {}
    for piece in pieces:
        for place, (_, y) in ((piece.low, piece.points[0]), (piece.high, piece.points[-1])):
            is_an_end = domain.window.low < place < domain.window.high or place in domain.left_out
            if is_an_end and float(place) not in piece.poles:
                limits.setdefault(place, []).append(y)
    found = []
    for place, sides in limits.items():
        value = None if place in domain.left_out else function.at(place)
        apart = [y for y in sides if value is None or abs(y - value) > height / 500]
        found += [((float(place), y), False) for y in apart]
        if value is not None and (apart or len(sides) == 1):
            found.append(((float(place), value), True))
    return found
