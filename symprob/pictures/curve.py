"""A curve for an answer in one parameter."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile

from symprob.pictures.canvas import BLUE, Canvas, Point, clipped, measure

_WIDTH, _HEIGHT = 360, 220
_CURVE_TOP = 26
_DOT = 4
_FINEST = 1e-9  # a range narrower than this, for its size, cannot be labelled in floats


@dataclass(frozen=True)
class Trace:
    """`ends` are the ends of ranges, each with whether it is included. `is_cut` if the values go on further."""

    runs: list[list[Point]]
    ends: list[tuple[Point, bool]]
    is_cut: bool


@dataclass(frozen=True)
class _Axis:
    ticks: list[float]

    def share(self, value: float) -> float:
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])

    @property
    def labels(self) -> list[str]:
        return [f"{tick:.12g}".replace("-", "−") for tick in self.ticks]


def _axis(values: Sequence[float]) -> _Axis | None:
    """Round numbers that take in all the values."""
    low, high = min(values), max(values)
    if high - low <= max(_FINEST * max(abs(low), abs(high)), 1e-200):
        return None
    unit = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(unit * size for size in (1, 2, 5, 10) if (high - low) / (unit * size) <= 6)
    return _Axis([at * step for at in range(math.floor(low / step + 1e-6), math.ceil(high / step - 1e-6) + 1)])


def curve_svg(trace: Trace, parameter: str, question: str) -> str | None:
    points = [point for run in trace.runs for point in run]
    if not points or not (across := _axis([x for x, _ in points])) or not (up := _axis([y for _, y in points])):
        return None
    canvas, left, bottom = Canvas(), max(map(measure, up.labels)) + 8, _CURVE_TOP + _HEIGHT
    width = max(_WIDTH, (max(map(measure, across.labels)) + 10) * len(across.ticks))

    def on_page(point: Point) -> Point:
        return left + across.share(point[0]) * width, bottom - up.share(point[1]) * _HEIGHT

    for tick, words in zip(across.ticks, across.labels, strict=True):
        x = left + across.share(tick) * width
        canvas.line([(x, _CURVE_TOP), (x, bottom)], opacity=0.15 if tick else 0.6)
        canvas.text(x, bottom + 14, words, "middle")
    for tick, words in zip(up.ticks, up.labels, strict=True):
        y = bottom - up.share(tick) * _HEIGHT
        canvas.line([(left, y), (left + width, y)], opacity=0.15 if tick else 0.6)
        canvas.text(left - 8, y, words, "end")
    _draw_trace(canvas, [list(map(on_page, run)) for run in trace.runs], [(on_page(at), its) for at, its in trace.ends])
    heading, caption = clipped(question, 56), clipped(parameter) + " (its values go on past the picture)" * trace.is_cut
    canvas.text(left, 6, heading)
    canvas.text(left + width / 2, bottom + 34, caption, "middle")
    right = left + max(width + measure(across.labels[-1]) / 2, measure(heading))
    return canvas.svg(right, bottom + 42, f"{question} against {parameter}")


def _draw_trace(canvas: Canvas, runs: list[list[Point]], ends: list[tuple[Point, bool]]) -> None:
    """An end that is left out is a ring, and the line stops short of it."""
    rings = [at for at, is_included in ends if not is_included]
    for run in runs:
        for ring in rings:
            run = _short_of(ring, _short_of(ring, run)[::-1])[::-1]
        canvas.line(run, BLUE, stroke_width=2.5, stroke_linejoin="round")
    for (x, y), is_included in ends:
        canvas.add("circle", cx=x, cy=y, r=_DOT, fill=BLUE if is_included else "none", stroke=BLUE, stroke_width=2)


def _short_of(ring: Point, run: list[Point]) -> list[Point]:
    """If the run starts inside the ring, it now starts on its rim."""
    outside = list(dropwhile(lambda point: math.dist(point, ring) <= _DOT, run))
    if not outside or len(outside) == len(run):
        return outside
    (x, y), share = ring, _DOT / math.dist(outside[0], ring)
    return [(x + (outside[0][0] - x) * share, y + (outside[0][1] - y) * share), *outside]
