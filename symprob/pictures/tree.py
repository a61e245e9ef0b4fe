"""A probability tree: stages from left to right, and each path's probability at its end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from symprob.exact.numbers import Exact
from symprob.model.terms import TRUE, Prob
from symprob.model.wording import text_of
from symprob.pictures.canvas import BLUE, INK, Canvas, clipped, measure, number_label

_TREE_ROW = 30
_FORK = 34
_TREE_TOP = 40
_LONGEST_LABEL = 400  # in pixels


@dataclass(frozen=True)
class Branch:
    """`chance` is given the branches before it, and `joint` is of the whole path."""

    name: str
    chance: Exact
    joint: Exact
    onward: tuple["Branch", ...]
    is_given: bool  # the leaf counts towards the answer: the condition holds, or else there is none and it is asked
    is_asked: bool  # the condition and the event both hold


def tree_svg(roots: Sequence[Branch], stages: Sequence[str], query: Prob) -> str | None:
    """None if a formula is too long to stand on a branch."""
    levels = list(_levels(roots))
    labels = [number_label(branch.chance) for level in levels for branch in level]
    if max(map(measure, labels + [number_label(leaf.joint) for leaf in levels[-1]])) > _LONGEST_LABEL:
        return None
    return _Tree(levels, stages).svg(query)


def _levels(branches: Sequence[Branch]) -> Iterator[Sequence[Branch]]:
    while branches:
        yield branches
        branches = [each for branch in branches for each in branch.onward]


class _Tree:
    def __init__(self, levels: list[Sequence[Branch]], stages: Sequence[str]) -> None:
        self._canvas, self._levels, self._stages = Canvas(), levels, stages
        self._runs = [max(measure(number_label(each.chance)) for each in level) + 14 for level in levels]
        self._names = [
            max(measure(clipped(name)) for name in [stage, *(each.name for each in level)]) + 14
            for stage, level in zip(stages, levels, strict=True)
        ]
        widths = (_FORK + run + name for run, name in zip(self._runs, self._names, strict=True))
        self._starts = list(accumulate(widths, initial=0.0))
        self._totals = max(measure(number_label(leaf.joint, with_decimal=True)) for leaf in levels[-1]) + 16
        self._leaves = 0

    def svg(self, query: Prob) -> str:
        for at, stage in enumerate(self._stages):
            self._canvas.text(self._starts[at] + _FORK + self._runs[at] + 6, 8, clipped(stage), opacity=0.7)
        self._canvas.text(self._starts[-1] + 18, 8, "path", opacity=0.7)
        self._canvas.add("circle", cx=0, cy=self._fork(self._levels[0], 0), r=3, fill=INK)
        width, bottom = self._starts[-1] + 10 + max(self._totals, 44), _TREE_TOP + (self._leaves - 0.5) * _TREE_ROW
        for words, is_asked in self._key(query):
            self._box(0, bottom + 14, 18, 12, is_asked)
            self._canvas.text(24, bottom + 14, words)
            width, bottom = max(width, 24 + measure(words)), bottom + 22
        return self._canvas.svg(width, bottom, f"Probability tree for {', '.join(self._stages)}")

    def _fork(self, branches: Sequence[Branch], depth: int) -> float:
        """Draws the branches and all beyond them, and returns the height that they start from."""
        heights = [self._fork(each.onward, depth + 1) if each.onward else self._leaf(each) for each in branches]
        x, middle = self._starts[depth], (heights[0] + heights[-1]) / 2
        for branch, y in zip(branches, heights, strict=True):
            end = x + _FORK + self._runs[depth]
            self._canvas.line([(x, middle), (x + _FORK, y), (end, y)], opacity=0.6)
            self._canvas.text(x + _FORK + self._runs[depth] / 2, y - 9, number_label(branch.chance), "middle")
            self._canvas.text(end + 6, y, clipped(branch.name), tip=branch.name)
            if branch.onward and (after := end + 12 + measure(clipped(branch.name))) < self._starts[depth + 1]:
                self._canvas.line([(after, y), (self._starts[depth + 1], y)], opacity=0.6)
        return middle

    def _leaf(self, leaf: Branch) -> float:
        x, y = self._starts[-1] + 10, _TREE_TOP + self._leaves * _TREE_ROW
        self._leaves += 1
        if leaf.is_given:
            self._box(x, y, self._totals, 22, leaf.is_asked)
        self._canvas.text(x + 8, y, number_label(leaf.joint, with_decimal=True))
        return y

    def _box(self, x: float, y: float, width: float, height: float, is_asked: bool) -> None:
        fill = {"fill": BLUE if is_asked else "none", "fill_opacity": "0.3"}
        self._canvas.add("rect", "", x=x, y=y - height / 2, width=width, height=height, rx=4, stroke=BLUE, **fill)

    def _key(self, query: Prob) -> list[tuple[str, bool]]:
        leaves = self._levels[-1]
        event, given = (clipped(text_of(Prob(term, TRUE))[2:-1], 40) for term in (query.event, query.given))
        used = {leaf.is_asked for leaf in leaves if leaf.is_given}
        both = f"{given}, and also {event}" if query.given != TRUE else event
        key = {True: both, False: f"{given} only" if True in used else given}
        return [(words, is_asked) for is_asked, words in key.items() if is_asked in used]
