"""The density or the mass function behind a probability, a moment or a quantile."""

from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from fractions import Fraction
from itertools import pairwise

from sympy import Symbol

from symprob.maths.numbers import Exact, infinite_sign
from symprob.model.terms import FALSE, TRUE, Const, Moment, Prob, children, conjuncts, is_op, op
from symprob.model.unparse import text_of
from symprob.render.svg.canvas import BLUE, INK, ORANGE, Look, Point, clipped, measure, number_label, rough
from symprob.render.svg.plane import ASKED, GIVEN, Plane, axis_between, axis_round
from symprob.render.svg.profiles import DistributionProfile, Formulas, Masses, Window
from symprob.render.svg.sampling import CurvePiece, Undrawable, area_under, float_of, heights, jumps
from symprob.render.svg.subjects import Topic, event_text, given_text, indicator, with_events_defined

MARK: Look = {"stroke": ORANGE, "stroke_width": 2}
OTHER_BAR: Look = {"fill": INK, "fill_opacity": 0.1, "stroke": INK, "stroke_opacity": 0.35}
_THIN_BAR: Look = {"fill": INK, "fill_opacity": 0.18}
_BAR: Look = {"fill": BLUE, "fill_opacity": 0.85}
_ON_THE_AXIS: Look = {"stroke": BLUE, "stroke_width": 7, "stroke_linecap": "round"}

_RARE = 0.05  # a condition with less than this would be a sliver, so the distribution given it is drawn
_UNSEEN = 0.004  # an event with less than this is marked on the axis
_TOLERANCE = 0.02  # between a probability and its area in floats
_REACH = 1.0  # how many widths a window grows by, to show where an event starts
_REACH_INTO_A_HEAVY_TAIL = 5.0
_MOST_LABELLED = 8  # atoms beside a density
_MOST_APART = 90  # bars that have room for gaps and outlines


class Shade(IntEnum):
    NEITHER = 0
    GIVEN_ONLY = 1
    BOTH = 2  # the event, and the condition if there is one


def density_svg(formulas: Formulas, topic: Topic, query: Prob | Moment, exact: Exact) -> tuple[str, str]:
    """A title, and the picture for a question with this answer. Raises `Undecided` if none can be relied on."""
    is_a_point = any(is_op(each, "=") for each in conjuncts(topic.condition))
    if topic.condition != TRUE and (is_a_point or formulas.number(Prob(topic.condition, topic.given)) < _RARE):
        topic = replace(topic, given=query.given, condition=TRUE)
    if topic.is_the_answer or infinite_sign(exact):
        return DensityChart(formulas, topic).svg()
    if isinstance(query, Prob):
        return DensityChart(formulas, topic).svg(chance=float_of(exact))
    value = number_label(exact, with_decimal=True)
    words, places = f"{text_of(query)} {'' if value.startswith('≈') else '= '}{value}", [float_of(exact)]
    if query.kind == "quantile":
        topic = replace(topic, event=op("<=", topic.term, Const(exact)), event_words="at or below it")
    elif query.kind == "density":
        places = [formulas.number(children(query.operands[0])[1])]
    elif query.kind != "E":
        mean, spread = formulas.number(replace(query, kind="E")), places[0] ** (0.5 if query.kind == "Var" else 1)
        words, places = "one SD each side of the mean", [mean - spread, mean + spread]
    return DensityChart(formulas, topic).svg(words, places)


class DensityChart:
    """Draws the distribution of a topic, in the shades of its event and its condition."""

    def __init__(self, formulas: Formulas, topic: Topic) -> None:
        self.topic, self.profile = topic, DistributionProfile(formulas, topic.term, topic.given)
        events = (topic.event or FALSE, with_events_defined(formulas.model, topic.condition))
        self._event, self._condition = (indicator(each, {topic.term: Symbol("x")}, formulas.exact) for each in events)
        self.name = clipped(text_of(topic.term), 40)

    def svg(self, mark: str = "", places: Sequence[float] = (), chance: float | None = None) -> tuple[str, str]:
        """A title and the picture, with a line at each of the places. `chance` is what the shades must come to."""
        window = self.profile.window
        is_cut_short = (self.profile.between(window.low - window.width, window.high) or 1) < 0.95
        window = self.widened(window, places, _REACH_INTO_A_HEAVY_TAIL if is_cut_short else _REACH)
        cuts = self.cuts(window)
        atoms, pieces = self.profile.atoms(window), self.profile.curve(window, cuts)
        plane = self.plane(window, heights(pieces, *window) if pieces else [mass for _, mass in atoms])
        within, shares = self._within(window, atoms, pieces), self.shares(atoms, pieces)
        if pieces:
            for shade, look in ((Shade.GIVEN_ONLY, GIVEN), (Shade.BOTH, ASKED)):
                plane.area([under(each.points) for each in pieces if self.shade(each.middle) is shade], look)
            plane.breaks(jumps(pieces, plane.up.high))
            plane.curve([each.points for each in pieces])
            self._draw_stems(plane, atoms)
        else:
            self.draw_bars(plane, atoms)
        if seen := [place for place in places if window.low < place < window.high]:
            plane.strokes([[(place, 0), (place, plane.up.high)] for place in seen], MARK)
        if places:
            plane.key(f"{mark}, past the picture" if len(seen) < len(places) else mark, MARK)
        self._draw_key(plane, shares, atoms, pieces, cuts)
        if poles := list(dict.fromkeys(pole for each in pieces for pole in each.poles)):
            plane.key(f"it rises without bound at {' and '.join(map(rough, poles))}")
        if within < 0.99:
            plane.key(f"about {1 - within:.0%} of the probability lies past the picture")
        if chance is not None:
            self.require_chance(shares, chance, _TOLERANCE + 1 - within)
        what = "Distribution" if pieces and atoms else "Density" if pieces else "Mass function"
        return what, plane.svg(self.heading(what), self.name, self.heading(what))

    def heading(self, what: str) -> str:
        return f"{what} of {self.name}" + given_text(self.topic.given)

    def widened(self, window: Window, marks: Sequence[float] = (), reach: float = _REACH) -> Window:
        places: list[Fraction | float] = [*self._event.corners(), *self._condition.corners(), *marks]
        return window.reaching(places, reach).padded(0.8 * self.profile.is_whole)

    def cuts(self, window: Window) -> list[Fraction]:
        return [*self._event.cuts(*window), *self._condition.cuts(*window)]

    def shade(self, place: Fraction) -> Shade:
        if not self._condition.is_nonzero_case(place):
            return Shade.NEITHER
        return Shade.BOTH if self._event.is_nonzero_case(place) else Shade(self.topic.condition != TRUE)

    def shares(self, atoms: Masses, pieces: Sequence[CurvePiece]) -> dict[Shade, float]:
        """The probability in each shade that has any."""
        found: dict[Shade, float] = {}
        for place, mass in [*atoms, *((each.middle, self._area(each)) for each in pieces)]:
            if mass > 0:
                shade = self.shade(place)
                found[shade] = found.get(shade, 0) + mass
        return found

    def _area(self, piece: CurvePiece) -> float:
        """No line follows a pole all the way, so the CDF gives the area beside one."""
        if not piece.poles:
            return area_under(piece.points)
        found = self.profile.between(piece.low + piece.width / 10**30, piece.high - piece.width / 10**30)
        return area_under(piece.points[1:-1]) if found is None else found

    def require_chance(self, shares: dict[Shade, float], chance: float, tolerance: float) -> None:
        both = shares.get(Shade.BOTH, 0)
        whole = 1 if self.topic.condition == TRUE else both + shares.get(Shade.GIVEN_ONLY, 0)
        if abs(both - chance * whole) > tolerance:
            raise Undrawable("the shading would not show what was worked out")

    def _within(self, window: Window, atoms: Masses, pieces: Sequence[CurvePiece]) -> float:
        """The probability in the window. A curve that encloses less than it should has missed something."""
        drawn = sum(mass for _, mass in atoms) + sum(map(self._area, pieces))
        within = self.profile.between(*window) if pieces else drawn
        if within is None and any(each.poles for each in pieces):
            within = 1 if drawn > 0.7 else 0  # the rest is taken to lie beside the pole
        elif within is None or abs(drawn - within) > _TOLERANCE:
            within = drawn if within is None and abs(drawn - 1) < _TOLERANCE else 0
        if within < 0.5:
            raise Undrawable("the samples miss part of the distribution")
        return within

    def plane(self, window: Window, values: Sequence[float]) -> Plane:
        across, up = axis_between(*window, self.profile.is_whole), axis_round([0, *values])
        if across is None or up is None:
            raise Undrawable("it has one value, or none that floats can tell apart")
        return Plane(across, up)

    def _draw_stems(self, plane: Plane, atoms: Masses) -> None:
        """Atoms beside a density. A probability is in other units than a density, so each is written on its stem."""
        if len(atoms) > _MOST_LABELLED:
            raise Undrawable("there are too many atoms to label")
        for place, mass in atoms:
            top = float(place), 0.85 * plane.up.high * mass / max(each for _, each in atoms)
            colour = BLUE if self.topic.event is None or self.shade(place) is Shade.BOTH else INK
            plane.strokes([[(top[0], 0), top]], {"stroke": colour, "stroke_width": 2.5})
            plane.dot(top, colour)
            (x, y), words = plane.on_page(top), f"≈ {rough(mass)}"
            has_room = x + 7 + measure(words) < plane.left + plane.width
            plane.canvas.text(x + (7 if has_room else -7), y - 8, words, "start" if has_room else "end")
        if atoms:
            plane.key("a stem is an atom; its label, not its height, is its probability")

    def draw_bars(self, plane: Plane, atoms: Masses, step: float | None = None) -> None:
        """Bars as high as their masses; or, with a `step`, bars that wide whose areas are their masses."""
        span = plane.across.high - plane.across.low
        gap = min([span / 8, *(float(b - a) for (a, _), (b, _) in pairwise(atoms))])
        are_apart = gap > span / _MOST_APART
        half = max(step or gap * (0.8 if are_apart else 1), span / 720) / 2
        is_bare = self.topic.event is None and self.topic.condition == TRUE
        looks = (_BAR if is_bare else OTHER_BAR if are_apart else _THIN_BAR, GIVEN, ASKED if step else _BAR)
        bars: list[list[list[Point]]] = [[] for _ in Shade]
        for place, mass in atoms:
            sides = max(float(place) - half, plane.across.low), min(float(place) + half, plane.across.high)
            top = [(x, mass / (step or 1)) for x in sides]
            bars[self.shade(place)].append(under(top))
        for polygons, look in zip(bars, looks, strict=True):
            plane.area(polygons, look)

    def _draw_key(
        self,
        plane: Plane,
        shares: dict[Shade, float],
        atoms: Masses,
        pieces: Sequence[CurvePiece],
        cuts: Sequence[Fraction],
    ) -> None:
        """Says what the shades mean. An event with too little probability to be seen is marked on the axis."""
        topic = self.topic
        condition = event_text(topic.condition) if topic.condition != TRUE else ""
        words = f"{condition}, and also {topic.event_words}" if condition else topic.event_words
        if topic.event is not None and shares.get(Shade.BOTH, 0) > _UNSEEN:
            plane.key(words, ASKED if pieces else _BAR)
        elif topic.event is not None:
            stretches = [(each.low, each.high) for each in pieces if self.shade(each.middle) is Shade.BOTH]
            points = [*cuts] if pieces else [place for place, _ in atoms]
            stretches += [(place, place) for place in points if self.shade(place) is Shade.BOTH]
            plane.strokes([[(float(end), 0) for end in each] for each in stretches], _ON_THE_AXIS)
            plane.key(words if stretches else f"the picture shows none of {words}", _ON_THE_AXIS if stretches else None)
        if Shade.GIVEN_ONLY in shares:
            plane.key(condition if topic.event is None else f"{condition} only", GIVEN)


def under(points: Sequence[Point]) -> list[Point]:
    """The polygon between a line and the axis."""
    return [(points[0][0], 0), *points, (points[-1][0], 0)]
