"""Bars for a table, a curve for a formula in one parameter, and a probability tree."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from math import prod

from symprob.inference.engine import Engine
from symprob.inference.inquiry import Inquiry
from symprob.inference.tables import Underdetermined
from symprob.maths.numbers import Exact, tidied
from symprob.model.claims import Disjoint, Query, Relation
from symprob.model.functions import UNDEFINED
from symprob.model.terms import TRUE, Prob, RandomVar, Term, Terms, all_of, free_symbols, mentioned, taking, walk
from symprob.model.unparse import text_of
from symprob.model.variables import MESSAGE_MARK, label
from symprob.render.decimals import nearby_fraction
from symprob.render.svg.canvas import BLUE, INK, Canvas, Point, clipped, measure, number_label
from symprob.render.svg.plane import Plane, axis_round
from symprob.results import Table

_MOST_ROWS = 120
_LENGTH = 260
_BAR_ROW = 22
_DIGITS = 20

_TREE_ROW = 30
_FORK = 20
_TREE_TOP = 40
_LONGEST_LABEL = 400  # in pixels

_MOST_STAGES = 3
_MOST_LEAVES = 27


def bars_svg(table: Table, query: Query) -> str | None:
    """Bars for a table of probabilities, the longest filling the width. None unless every row has a number."""
    if not isinstance(query, Prob) or not 2 <= len(table.rows) <= _MOST_ROWS:
        return None
    numbers = [row.exact for row in table.rows if row.exact is not None]
    sizes = [size for number in numbers if (size := nearby_fraction(number, _DIGITS)) is not None]
    if len(sizes) < len(table.rows) or not max(sizes):
        return None
    heading, most = ", ".join(map(clipped, table.variables)), max(sizes)
    names = [", ".join(map(clipped, row.values)) for row in table.rows]
    canvas, left, title = Canvas(), max(map(measure, [heading, *names])) + 8, clipped(table.query, 60)
    canvas.text(left - 8, 8, heading, "end", opacity=0.7)
    canvas.text(left + 6, 8, title, opacity=0.7)
    right = left + 6 + measure(title)
    for at, (name, number, size) in enumerate(zip(names, numbers, sizes, strict=True), 1):
        y, words = 8 + at * _BAR_ROW, number_label(number, with_decimal=True)
        length = max(float(size / most) * _LENGTH, 1) if size else 0  # only 0 has no bar
        canvas.text(left - 8, y, name, "end", tip=", ".join(table.rows[at - 1].values))
        canvas.add("rect", x=left, y=y - 8, width=length, height=16, fill=BLUE)
        canvas.text(left + length + 6, y, words)
        right = max(right, left + length + 6 + measure(words))
    bottom = len(names) * _BAR_ROW + 19
    canvas.line([(left, 19), (left, bottom)], INK, opacity=0.5)
    return canvas.svg(right, bottom, f"Bars for {table.query}")


@dataclass(frozen=True)
class Trace:
    """A curve's unbroken runs. `ends` are those of ranges, each with whether it is included. `is_cut` if it goes on."""

    runs: list[list[Point]]
    ends: list[tuple[Point, bool]]
    is_cut: bool


def curve_svg(trace: Trace, parameter: str, question: str) -> str | None:
    """An answer against its one parameter. None if the curve is flat, or has no points."""
    points = [point for run in trace.runs for point in run]
    if not (across := axis_round([x for x, _ in points])) or not (up := axis_round([y for _, y in points])):
        return None
    plane = Plane(across, up)
    plane.curve(trace.runs, trace.ends)
    return plane.against(question, parameter, trace.is_cut)


@dataclass(frozen=True)
class Branch:
    """A branch of a tree. `chance` is given the branches before it, and `joint` is of the whole path."""

    name: str
    chance: Exact
    joint: Exact
    onward: tuple["Branch", ...]
    is_given: bool  # the leaf counts towards the answer: the condition holds, or else there is none and it is asked
    is_asked: bool  # the condition and the event both hold


def stages_of(engine: Engine, query: Prob) -> list[str]:
    """The two or three variables or partitions behind the question, causes first. Empty if it is no such problem."""
    model, causes, partitions = engine.model, _causes(engine), _partitions(engine)
    stage_of = {name: stage for stage, names in partitions.items() for name in names}

    def stages(names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(stage_of.get(name, name) for name in names))

    def before(stage: str) -> list[str]:
        return stages(model.bases([cause for name in partitions.get(stage, [stage]) for cause in causes.get(name, [])]))

    found = stages(model.bases(mentioned(query)))
    for stage in found:
        found += [cause for cause in before(stage) if cause not in found]
        if len(found) > _MOST_STAGES:
            return []
    names = [name for stage in found for name in partitions.get(stage, [stage])]
    if len(found) < 2 or model.unlisted(*map(RandomVar, names)) or any(MESSAGE_MARK in name for name in names):
        return []
    if (
        any(map(model.has_infinitely_many, names))
        or prod(len(partitions.get(each) or model.values(each)) for each in found) > _MOST_LEAVES
    ):
        return []
    left, order = [stage for stage in stages(model.variables) if stage in found], []
    while left:
        ready = (stage for stage in left if not {*before(stage)} & {*left} - {stage})
        order.append(next(ready, left[0]))
        left.remove(order[-1])
    return order


def _partitions(engine: Engine) -> dict[str, list[str]]:
    """The events of each stated partition that has only plain ones, under a heading that lists them."""
    claims = (fact.content for fact in engine.facts if isinstance(fact.content, Disjoint) and fact.content.exhaustive)
    found = (mentioned(*each.events) for each in claims if all(isinstance(it, RandomVar) for it in each.events))
    return {" / ".join(names): list(names) for names in found}


def _causes(engine: Engine) -> dict[str, list[str]]:
    """Each variable's parents; or outside the graph, the B of each stated P(it | B)."""
    causes = {name: list(its) for name, its in engine.model.parents.items()}
    formulas = (fact.content.formula for fact in engine.facts if isinstance(fact.content, Relation))
    for part in (part for part in walk(*formulas) if isinstance(part, Prob)):
        for name in mentioned(part.event):
            if name not in engine.parents:
                causes.setdefault(name, []).extend(mentioned(part.given))
    return causes


class TreeBuilder:
    """Builds the branches of a tree, but for those that cannot happen.

    Each number is the engine's answer to a question of its own.
    Raises `Underdetermined` if the facts leave a branch open. Unless `may_solve`, only the tables are asked.
    """

    def __init__(self, engine: Engine, query: Prob, stages: list[str], may_solve: bool) -> None:
        self._inquiry, self._query, self._stages = Inquiry(engine), query, stages
        self._may_solve = may_solve

    def branches(self, before: Terms = ()) -> tuple[Branch, ...]:
        """The subtrees that follow these outcomes of the first stages."""
        if len(before) == len(self._stages):
            return ()
        grown = (self._branch(name, before, event) for name, event in self._outcomes(self._stages[len(before)]))
        return tuple(filter(None, grown))

    def _outcomes(self, stage: str) -> Iterator[tuple[str, Term]]:
        if events := _partitions(self._inquiry.engine).get(stage):
            yield from ((name, RandomVar(name)) for name in events)
            return
        for value in (each for each in self._inquiry.engine.model.values(stage) if each is not UNDEFINED):
            name = (stage if value else f"not {stage}") if isinstance(value, bool) else label(value)
            yield name, taking((RandomVar(stage),), (value,))

    def _branch(self, name: str, before: Terms, event: Term) -> Branch | None:
        path = all_of([*before, event])
        if (joint := self._probability(path, TRUE)) == 0:
            return None
        chance = self._probability(event, all_of(before))
        is_given = len(before) + 1 == len(self._stages) and self._holds(self._query.given, path)
        is_asked = is_given and self._holds(self._query.event, path)
        is_given = is_asked or (is_given and self._query.given != TRUE)
        return Branch(name, chance, joint, self.branches((*before, event)), is_given, is_asked)

    def _holds(self, event: Term, path: Term) -> bool:
        """Whether the path makes the event certain. Never if it has a free symbol, as a table's event does."""
        return not free_symbols(event) and self._probability(event, path) == 1

    def _probability(self, event: Term, given: Term) -> Exact:
        found = (self._inquiry if self._may_solve else self._inquiry.evaluator).value(Prob(event, given), {})
        if isinstance(found, tuple):
            raise Underdetermined(self._stages[0])
        return tidied(found)


def tree_svg(roots: Sequence[Branch], stages: Sequence[str], query: Prob, in_decimals: bool = False) -> str | None:
    """Stages from left to right, with each path's probability at its end. None if a formula is too long to fit."""
    levels = list(_levels(roots))
    labels = [number_label(branch.chance) for level in levels for branch in level]
    if max(map(measure, labels + [number_label(leaf.joint) for leaf in levels[-1]])) > _LONGEST_LABEL:
        return None
    return _Tree(levels, stages, in_decimals).svg(query)


def _levels(branches: Sequence[Branch]) -> Iterator[Sequence[Branch]]:
    while branches:
        yield branches
        branches = [each for branch in branches for each in branch.onward]


class _Tree:
    def __init__(self, levels: list[Sequence[Branch]], stages: Sequence[str], in_decimals: bool) -> None:
        self._canvas, self._levels, self._stages = Canvas(), levels, stages
        self._label = partial(number_label, in_decimals=in_decimals)
        self._runs = [max(measure(self._label(each.chance)) for each in level) + 14 for level in levels]
        self._names = [
            max(measure(clipped(name)) for name in [stage, *(each.name for each in level)]) + 14
            for stage, level in zip(stages, levels, strict=True)
        ]
        widths = (_FORK + run + name for run, name in zip(self._runs, self._names, strict=True))
        self._starts = list(accumulate(widths, initial=0.0))
        self._totals = max(measure(self._label(leaf.joint, with_decimal=True)) for leaf in levels[-1]) + 16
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
            self._canvas.text(x + _FORK + self._runs[depth] / 2, y - 9, self._label(branch.chance), "middle")
            self._canvas.text(end + 6, y, clipped(branch.name), tip=branch.name)
            if branch.onward and (after := end + 12 + measure(clipped(branch.name))) < self._starts[depth + 1]:
                self._canvas.line([(after, y), (self._starts[depth + 1], y)], opacity=0.6)
        return middle

    def _leaf(self, leaf: Branch) -> float:
        x, y = self._starts[-1] + 10, _TREE_TOP + self._leaves * _TREE_ROW
        self._leaves += 1
        if leaf.is_given:
            self._box(x, y, self._totals, 22, leaf.is_asked)
        self._canvas.text(x + 8, y, self._label(leaf.joint, with_decimal=True))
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
