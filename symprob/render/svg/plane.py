"""Axes, and a canvas that is drawn on in their units."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, groupby, pairwise

from symprob.render.svg.canvas import BLUE, INK, Canvas, Look, Point, clipped, measure, svg_points

ASKED: Look = {"fill": BLUE, "fill_opacity": 0.5}
GIVEN: Look = {"fill": INK, "fill_opacity": 0.3}

_WIDTH, _HEIGHT = 360, 220
_TOP = 26
_DOT = 4
_KEY_ROW = 19
_LONGEST_LINE = 64
_FINEST = 1e-9  # a range narrower than this, for its size, cannot be labelled in floats


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    step: float

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)

    @property
    def ticks(self) -> list[float]:
        first, last = math.ceil(self.low / self.step - 1e-6), math.floor(self.high / self.step + 1e-6)
        return [at * self.step for at in range(first, last + 1)]

    @property
    def labels(self) -> list[str]:
        return [f"{tick:.12g}".replace("-", "−") for tick in self.ticks]


def axis_between(low: float, high: float, is_whole: bool = False) -> Axis | None:
    """An axis with just these ends. None if they are too close to tell apart."""
    if not max(_FINEST * max(abs(low), abs(high)), 1e-200) < high - low < math.inf:
        return None
    unit = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(unit * size for size in (1, 2, 5, 10) if (high - low) / (unit * size) <= 6)
    return Axis(low, high, max(step, 1) if is_whole else step)


def axis_round(values: Sequence[float]) -> Axis | None:
    """An axis between round numbers that take in all the values."""
    if not values or (tight := axis_between(min(values), max(values))) is None:
        return None
    step = tight.step
    return Axis(math.floor(tight.low / step + 1e-6) * step, math.ceil(tight.high / step - 1e-6) * step, step)


class Plane:
    """A grid with a heading above it, and a caption and a key below. What would pass its top or foot is cut off."""

    def __init__(self, across: Axis, up: Axis, height: float = _HEIGHT, width: float = _WIDTH) -> None:
        self.canvas, self.across, self.up = Canvas(), across, up
        self.left, self.top, self.bottom = max(map(measure, up.labels)) + 8, _TOP, _TOP + height
        self.width = max(width, (max(map(measure, across.labels)) + 10) * len(across.ticks))
        self._key: list[tuple[str, Look]] = []
        for tick, words in zip(across.ticks, across.labels, strict=True):
            x, _ = self.on_page((tick, 0))
            self.canvas.line([(x, self.top), (x, self.bottom)], opacity=0.15 if tick else 0.6)
            self.canvas.text(x, self.bottom + 14, words, "middle")
        for tick, words in zip(up.ticks, up.labels, strict=True):
            _, y = self.on_page((0, tick))
            self.canvas.line([(self.left, y), (self.left + self.width, y)], opacity=0.15 if tick else 0.6)
            self.canvas.text(self.left - 8, y, words, "end")

    def on_page(self, point: Point) -> Point:
        height = min(max(self.up.share(point[1]), 0), 1)
        return self.left + self.across.share(point[0]) * self.width, self.bottom - height * (self.bottom - self.top)

    def area(self, polygons: Sequence[Sequence[Point]], look: Look) -> None:
        """Fills them as one shape, so that no seams show."""
        if polygons:
            path = "".join(f"M{svg_points(list(map(self.on_page, each)))}Z" for each in polygons)
            self.canvas.add("path", "", d=path, **look)

    def strokes(self, lines: Sequence[Sequence[Point]], look: Look) -> None:
        if lines:
            path = "".join(f"M{svg_points(list(map(self.on_page, each)))}" for each in lines)
            self.canvas.add("path", "", d=path, fill="none", **look)

    def curve(
        self, runs: Sequence[Sequence[Point]], ends: Sequence[tuple[Point, bool]] = (), colour: str = BLUE
    ) -> None:
        """`ends` come with whether each is included. One that is not is a ring, and the line stops short of it."""
        ends = [(at, its) for at, its in ends if self._shows(at)]
        rings = [self.on_page(at) for at, is_included in ends if not is_included]
        for run in (list(map(self.on_page, part)) for whole in runs for part in self._inside(whole)):
            for ring in rings:
                run = _short_of(ring, _short_of(ring, run)[::-1])[::-1]
            self.canvas.line(run, colour, stroke_width=2.5, stroke_linejoin="round")
        for at, is_included in ends:
            self.dot(at, colour, is_included)

    def breaks(self, jumps: Sequence[Sequence[Point]], colour: str = BLUE) -> None:
        """Dashes from one side of each jump to the other."""
        self.strokes(jumps, {"stroke": colour, "stroke_dasharray": "3 3", "stroke_width": 1.2})

    def dot(self, at: Point, colour: str, is_filled: bool = True, radius: float = _DOT) -> None:
        x, y = self.on_page(at)
        self.canvas.add(
            "circle", cx=x, cy=y, r=radius, fill=colour if is_filled else "none", stroke=colour, stroke_width=2
        )

    def _shows(self, point: Point) -> bool:
        return -1e-5 <= self.up.share(point[1]) <= 1 + 1e-5

    def _inside(self, run: Sequence[Point]) -> Iterator[list[Point]]:
        """The parts of a line that lie on the grid, each as far as the edge."""
        points = list(run[:1])
        for (x, y), (u, v) in pairwise(run):
            edges = (edge for edge in (self.up.low, self.up.high) if min(y, v) < edge < max(y, v))
            if self._shows((x, y)) != self._shows((u, v)):
                points += ((x + (u - x) * (edge - y) / (v - y), edge) for edge in edges)
            points.append((u, v))
        return (list(part) for is_shown, part in groupby(points, self._shows) if is_shown)

    def key(self, words: str, look: Look | None = None) -> None:
        """Adds a line below the picture, with a swatch if it has a look: a box if that has a fill, and else a line."""
        self._key.append((words, look or {}))

    def against(self, question: str, symbol: str, goes_on: bool) -> str:
        """The picture of an answer against a symbol, whose values may go on past it."""
        caption = f"{clipped(symbol)} (its values go on past the picture)" if goes_on else clipped(symbol)
        return self.svg(question, caption, f"{question} against {symbol}")

    def svg(self, heading: str, caption: str, title: str) -> str:
        canvas, heading, y = self.canvas, clipped(heading, 56), self.bottom + 34
        canvas.text(self.left, 6, heading)
        canvas.text(self.left + self.width / 2, y, caption, "middle")
        right = self.left + max(self.width + measure(self.across.labels[-1]) / 2, measure(heading))
        for words, look in self._key:
            x, y, shown = self.left + 24 * bool(look), y + _KEY_ROW, clipped(words, _LONGEST_LINE)
            if look:
                shape = (
                    f"M{self.left:.0f},{y - 6:.0f}h18v12h-18Z" if "fill" in look else f"M{self.left + 2:.0f},{y:.0f}h14"
                )
                canvas.add("path", "", d=shape, **look)
            canvas.text(x, y, shown, "start", words, **({} if look else {"opacity": 0.7}))
            right = max(right, x + measure(shown))
        return canvas.svg(right, y + 8, title)


def _short_of(ring: Point, run: list[Point]) -> list[Point]:
    """If the run starts inside the ring, it now starts on its rim."""
    outside = list(dropwhile(lambda point: math.dist(point, ring) <= _DOT, run))
    if not outside or len(outside) == len(run):
        return outside
    (x, y), share = ring, _DOT / math.dist(outside[0], ring)
    return [(x + (outside[0][0] - x) * share, y + (outside[0][1] - y) * share), *outside]
