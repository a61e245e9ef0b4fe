"""A chain's states and the steps between them: in a row if each leads only to its neighbours, and else on a circle."""

import cmath
import math
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from symprob.maths.markov_chains import communicating_classes
from symprob.model.distributions import Weight, law_terms
from symprob.model.facts import FactBase
from symprob.model.terms import Const, Term, walk
from symprob.model.transitions import Lag, MarkovChain
from symprob.model.unparse import text_of
from symprob.model.variables import label, shortest_places
from symprob.render.svg.canvas import BLUE, INK, Canvas, Look, clipped, measure, number_label, svg_points

_MOST_STATES, _MOST_ARROWS = 12, 40
_LEAST_RADIUS, _ARROW, _LOOP = 17, 8, 40
_BEND = 0.38  # in radians, by which the arrows of a pair leave the straight line
_CLOSED: Look = {"fill": BLUE, "fill_opacity": 0.12, "stroke": BLUE, "stroke_width": 2}
_TRANSIENT: Look = {"fill": INK, "fill_opacity": 0.04, "stroke": INK, "stroke_opacity": 0.6}


class _Arrow(NamedTuple):
    """A cubic curve up to its head, with the middle of its label. Points are complex numbers."""

    curve: tuple[complex, complex, complex, complex]
    tip: complex
    text: str
    place: complex


def transitions_svg(model: FactBase, chain: MarkovChain, title: str) -> str | None:
    """None unless each member depends only on the one before, and the picture would be small enough to read."""
    if chain.parents != (Lag(chain.name, 1),):
        return None
    states = model.values(chain.name)
    if len(states) > _MOST_STATES or sum(map(len, chain.rows.values())) > _MOST_ARROWS:
        return None
    written = (part for rule in chain.rules for part in walk(*law_terms(rule.draw.law)))
    in_decimals = any(isinstance(part, Const) and "." in part.written for part in written)
    steps = {
        (at, states.index(other)): _weight_text(weight, in_decimals)
        for at, state in enumerate(states)
        for (other,), weight in chain.rows[state,].items()
    }
    names = [clipped(label(state), 12) for state in states]
    radius = max(_LEAST_RADIUS, max(map(measure, names)) / 2 + 6)
    centres, outward = _layout(len(states), steps, radius)
    arrows = [
        _loop(centres[a], outward[a], radius, text)
        if a == b
        else _step(centres[a], centres[b], radius, text, (b, a) in steps)
        for (a, b), text in steps.items()
    ]
    return _drawn(names, centres, radius, arrows, _transient(len(states), steps), title)


def _weight_text(weight: Weight, in_decimals: bool) -> str:
    if isinstance(weight, Term):
        return clipped(text_of(weight).replace("+ -", "- ").replace(" * ", " "), 16)
    places = shortest_places(Fraction(weight)) if in_decimals else 0
    return f"{float(weight):.{places}f}" if places else number_label(Fraction(weight))


def _transient(size: int, steps: Mapping[tuple[int, int], str]) -> set[int]:
    classes = communicating_classes(range(size), lambda state: [b for a, b in steps if a == state])
    return {state for found in classes if any(a in found and b not in found for a, b in steps) for state in found}


def _layout(size: int, steps: Mapping[tuple[int, int], str], radius: float) -> tuple[list[complex], list[complex]]:
    """The centre of each state, and the direction in which its loop lies."""
    gap = 2 * radius + max(52, max(map(measure, steps.values())) + 24)
    if all(abs(a - b) <= 1 for a, b in steps):
        return [complex(at * gap, 0) for at in range(size)], [-1, *[-1j] * (size - 2), 1][:size]
    outward = [cmath.rect(1, 2 * math.pi * at / size - math.pi / 2) for at in range(size)]
    crowding = 1 + min(len(steps) / size, 4) / 3
    return [each * crowding * gap / (2 * math.sin(math.pi / size)) for each in outward], outward


def _beside(point: complex, direction: complex, text: str) -> complex:
    """The middle of a label that just clears the point, on that side of it."""
    return point + direction * (3 + abs(direction.real) * measure(text) / 2 + abs(direction.imag) * 7)


def _loop(centre: complex, outward: complex, radius: float, text: str) -> _Arrow:
    leaving, entering = outward * cmath.rect(1, -0.5), outward * cmath.rect(1, 0.5)
    ends = centre + leaving * radius, centre + entering * (radius + _ARROW)
    curve = ends[0], centre + leaving * (radius + _LOOP), centre + entering * (radius + _LOOP), ends[1]
    return _Arrow(curve, centre + entering * radius, text, _beside(_along(curve, 0.5), outward, text))


def _step(start: complex, end: complex, radius: float, text: str, has_a_twin: bool) -> _Arrow:
    """Its label is nearer its start, where crossing arrows seldom have theirs."""
    way, length = (end - start) / abs(end - start), abs(end - start)
    bend = min(_BEND, 45 / length) if has_a_twin else 0
    leaving, entering = way * cmath.rect(1, -bend), -way * cmath.rect(1, bend)
    reach = radius + (length - 2 * radius) / 3
    curve = (
        start + leaving * radius,
        start + leaving * reach,
        end + entering * reach,
        end + entering * (radius + _ARROW),
    )
    place = _beside(_along(curve, 0.52 if length < 200 else 0.25), way * -1j, text)
    return _Arrow(curve, end + entering * radius, text, place)


def _along(curve: tuple[complex, complex, complex, complex], share: float) -> complex:
    return sum((math.comb(3, at) * share**at * (1 - share) ** (3 - at) * it for at, it in enumerate(curve)), 0j)


def _drawn(
    names: list[str], centres: list[complex], radius: float, arrows: list[_Arrow], transient: set[int], title: str
) -> str:
    boxes = [(each, complex(radius, radius)) for each in centres]
    boxes += ((each.place, complex(measure(each.text) / 2, 8)) for each in arrows)
    corners = [middle + side * half for middle, half in boxes for side in (1, -1)]
    origin = complex(min(each.real for each in corners), min(each.imag for each in corners))
    width, height = max((each - origin).real for each in corners), max((each - origin).imag for each in corners)

    def spelled(*points: complex) -> str:
        return svg_points([((each - origin).real, (each - origin).imag) for each in points])

    canvas = Canvas()
    for (start, *rest), tip, text, place in arrows:
        canvas.add(
            "path", d=f"M{spelled(start)}C{spelled(*rest)}", fill="none", stroke=INK, stroke_width=1.2, opacity=0.6
        )
        across = (tip - rest[-1]) * 0.45j
        canvas.add("polygon", points=spelled(tip, rest[-1] + across, rest[-1] - across), fill=INK, opacity=0.6)
        canvas.text((place - origin).real, (place - origin).imag, text, "middle")
    for at, (name, centre) in enumerate(zip(names, (each - origin for each in centres), strict=True)):
        canvas.add("circle", "", cx=centre.real, cy=centre.imag, r=radius, **_TRANSIENT if at in transient else _CLOSED)
        canvas.text(centre.real, centre.imag, name, "middle")
    if not transient:
        return canvas.svg(width, height, title)
    x = 0.0
    for words, look in (("recurrent", _CLOSED), ("transient", _TRANSIENT)):
        canvas.add("circle", "", cx=x + 6, cy=height + 22, r=6, **look)
        canvas.text(x + 18, height + 22, words)
        x += measure(words) + 34
    return canvas.svg(max(width, x), height + 30, title)
