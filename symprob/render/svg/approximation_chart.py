"""A normal or Poisson approximation, over the exact distribution where that can be had."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import groupby, pairwise

import sympy
from sympy import Symbol

from symprob.budget import Undecided
from symprob.maths.numbers import Exact, Scalar, to_sympy
from symprob.maths.special import bell
from symprob.maths.sympy_guard import with_sympy_lock
from symprob.model.terms import TRUE, Moment
from symprob.render.svg.canvas import BLUE, ORANGE, Look, rough
from symprob.render.svg.density_chart import MARK, OTHER_BAR, DensityChart, Shade, under
from symprob.render.svg.plane import ASKED, GIVEN, Plane
from symprob.render.svg.profiles import Formulas, Masses, Window
from symprob.render.svg.sampling import CurvePiece, Sampled, Undrawable, area_under, float_of, heights, pieces_of
from symprob.render.svg.subjects import Topic, event_text

_FILLED: Look = {"fill": ORANGE, "fill_opacity": 0.35}
_OUTLINED: Look = {"fill": "none", "stroke": ORANGE, "stroke_width": 1.5}  # over bars, whose colour a fill would muddy
_DEVIATIONS = 4
_MOST_DOTS = 300
_TOLERANCE = 0.005


def approximation_svg(formulas: Formulas, topic: Topic, method: str, exact: Exact) -> str:
    """Raises `Undecided` unless what is drawn for the event comes to the answer."""
    chart, is_poisson = DensityChart(formulas, topic), method == "poisson"
    mean = formulas.exact(Moment("E", (topic.term,), topic.given))
    variance = mean if is_poisson else formulas.exact(Moment("Var", (topic.term,), topic.given))
    centre, spread = float_of(mean), math.sqrt(float_of(variance))
    low, high = centre - _DEVIATIONS * spread, centre + _DEVIATIONS * spread
    window = chart.widened(Window(max(low, 0), high + 1) if is_poisson else Window(low, high))
    atoms, pieces = _exact_shape(chart, window)
    shape = _shape(is_poisson, mean, variance)
    if is_poisson:
        plane, shares = _with_poisson(chart, window, shape, atoms)
        words = f"the Poisson with mean {rough(centre)}"
        plane.key(f"{words}, filled in for {topic.event_words}", MARK)
    else:
        plane, shares = _with_normal(chart, window, shape, atoms, pieces, method == "continuity")
        words = f"the normal with mean {rough(centre)} and SD {rough(spread)}"
        plane.key(words, MARK)
        area = f"its area for {topic.event_words}" + (", with the correction" if method == "continuity" else "")
        plane.key(area, _OUTLINED if atoms else _FILLED)
    chart.require_chance(shares, float_of(exact), _TOLERANCE)
    if pieces:
        plane.key("the exact density", {"stroke": BLUE, "stroke_width": 2.5})
    if atoms:
        plane.key("the exact distribution", OTHER_BAR)
        plane.key(f"its bars for {topic.event_words}", ASKED)
    if topic.condition != TRUE:
        plane.key(f"{event_text(topic.condition)} only", GIVEN)
    return plane.svg(chart.heading("Distribution"), chart.name, f"{chart.heading('Distribution')}, and {words}")


def _exact_shape(chart: DensityChart, window: Window) -> tuple[Masses, Sequence[CurvePiece]]:
    """The atoms or the density. Neither if they take too long, or if there are both."""
    try:
        atoms, pieces = chart.profile.atoms(window), chart.profile.curve(window, [])
    except Undecided:
        return [], []
    return ([], []) if atoms and pieces else (atoms, pieces)


@with_sympy_lock
def _shape(is_poisson: bool, mean: Scalar, variance: Scalar) -> Sampled:
    x, centre, spread = Symbol("x"), to_sympy(mean), sympy.sqrt(to_sympy(variance))
    if is_poisson:
        return Sampled.of(centre**x * sympy.exp(-centre) / sympy.gamma(x + 1), x)
    return Sampled.of(bell((x - centre) / spread) / spread, x)


def _with_poisson(
    chart: DensityChart, window: Window, mass: Sampled, atoms: Masses
) -> tuple[Plane, dict[Shade, float]]:
    """The picture without its key, and the approximate probability in each shade."""
    if window.width > _MOST_DOTS:
        raise Undrawable("there are too many values to draw")
    counts = map(Fraction, range(max(math.ceil(window.low), 0), math.floor(window.high) + 1))
    dots = [(count, mass.at(count) or 0.0) for count in counts]
    plane = chart.plane(window, [each for _, each in (*atoms, *dots)])
    chart.draw_bars(plane, atoms, 1)
    for count, each in dots:
        plane.dot((float(count), each), ORANGE, chart.shade(count) is Shade.BOTH, 3.5 if len(dots) < 40 else 2)
    return plane, chart.shares(dots, [])


def _with_normal(
    chart: DensityChart,
    window: Window,
    density: Sampled,
    atoms: Masses,
    exact: Sequence[CurvePiece],
    is_corrected: bool,
) -> tuple[Plane, dict[Shade, float]]:
    """The same for a normal. With the correction, its area goes by the nearest of the exact values."""
    start = atoms[0][0] if atoms else Fraction(0)
    step = min((b - a for (a, _), (b, _) in pairwise(atoms)), default=Fraction(1))

    def nearest(place: Fraction) -> Fraction:
        return start + step * round((place - start) / step) if is_corrected else place

    cuts = chart.cuts(window)
    if is_corrected:
        cuts = [nearest(cut) + side * step / 2 for cut in cuts for side in (-1, 1)]
    pieces = pieces_of(density.at, [cut for cut in cuts if window.low < cut < window.high], *window)
    plane = chart.plane(window, [*(mass / step for _, mass in atoms), *heights([*exact, *pieces], *window)])
    chart.draw_bars(plane, atoms, float(step))
    shares = dict.fromkeys(Shade, 0.0)
    for shade, run in groupby(pieces, lambda each: chart.shade(nearest(each.middle))):
        points = [point for each in run for point in each.points]
        shares[shade] += area_under(points)
        if shade is Shade.BOTH:
            plane.area([under(points)], _OUTLINED if atoms else _FILLED)
        elif shade is Shade.GIVEN_ONLY and not atoms:
            plane.area([under(points)], GIVEN)
    plane.curve([each.points for each in exact])
    plane.curve([each.points for each in pieces], colour=ORANGE)
    return plane, shares
