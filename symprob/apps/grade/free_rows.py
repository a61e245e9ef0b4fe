"""Shares the rows that no label accounts for among the problems, in the sheet's order, by their numbers and words."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence, Set
from fractions import Fraction
from itertools import groupby

from symprob.apps.grade.rows import TextRow

_FOR_A_NUMBER, _FOR_A_WORD = 24, 6  # that only one problem has
_FOR_A_ROW = 7  # is taken off, so that a stray word draws no row to a problem


def shared_by_clues(
    rows: Sequence[TextRow], has: Sequence[Set[Hashable]], wanted: Sequence[Set[Hashable]], free: Collection[int]
) -> dict[int, tuple[int, int, int]]:
    """For each problem with `free` rows: where they start, where something else may start, and where they end.

    `has` are each row's clues, and `wanted` each problem's.
    """
    cores = _cores(_scores(has, wanted), free)
    starts, floor = [], 0
    for _, core in cores:
        above = (at for at in range(core.start, floor - 1, -1) if at - 1 not in free or _opening(rows[at]))
        start = next(above, core.start)
        is_in_a_list = any(row.labels for row in rows[start + 1 : core.start])  # that the problem has no part in
        starts.append(core.start if is_in_a_list and not any(rows[at].labels for at in core) else start)
        floor = core.stop
    found = {}
    for (problem, core), start, ceiling in zip(cores, starts, [*starts[1:], len(rows)], strict=False):
        lists = {_opening(row) for row in rows[start : core.stop] if row.labels} - {None}
        end = next((at for at in range(core.stop, ceiling) if at not in free or _opening(rows[at]) in lists), ceiling)
        breaks = (at for at in range(core.stop, end) if _opening(rows[at]) and not rows[at].labels)
        found[problem] = start, next(breaks, end), end
    return found


def divisions(rows: Sequence[TextRow], span: range, count: int) -> list[int]:
    """Where each of so many problems starts in the span, if just so many of its rows open one in the same way."""
    ways: dict[Hashable, list[int]] = {}
    for at in span:
        ways.setdefault(_opening(rows[at]), []).append(at)
    alike = (starts for way, starts in ways.items() if way and len(starts) == count)
    return [span.start] if count == 1 else next(alike, [])


def _scores(has: Sequence[Set[Hashable]], wanted: Sequence[Set[Hashable]]) -> list[list[int]]:
    """How much speaks for each row's being each problem's. A clue of several problems counts for less."""
    owners = Counter(clue for clues in wanted for clue in clues)
    worth = {clue: (_FOR_A_NUMBER if isinstance(clue, Fraction) else _FOR_A_WORD) // n for clue, n in owners.items()}
    return [[sum(worth[clue] for clue in its & clues) - _FOR_A_ROW for clues in wanted] for its in has]


def _cores(scores: Sequence[Sequence[int]], free: Collection[int]) -> list[tuple[int, range]]:
    """At most one run of rows for each problem, in order, with the greatest sum of scores.

    This is Viterbi's algorithm. The state 2k + 1 is inside problem k, and the even states are between problems.
    """
    states = range(2 * len(scores[0]) + 1)
    totals, trail = [0] * len(states), list[list[int]]()
    for at, row in enumerate(scores):
        best, came_from = 0, []
        for state in states:
            best = state if totals[state] > totals[best] else best
            came_from.append(best)
        gains = [(row[state // 2] if at in free else -totals[best] - 1) if state % 2 else 0 for state in states]
        totals = [totals[last] + gain for last, gain in zip(came_from, gains, strict=True)]
        trail.append(came_from)
    path = [max(states, key=totals.__getitem__)]
    for came_from in trail[:0:-1]:
        path.append(came_from[path[-1]])
    runs = ((state, [at for at, _ in run]) for state, run in groupby(enumerate(path[::-1]), lambda each: each[1]))
    return [(state // 2, range(places[0], places[-1] + 1)) for state, places in runs if state % 2]


def _opening(row: TextRow) -> Hashable:
    """How the row may start a problem, if it may: as a number, a first part, a title, a rule or a picture."""
    for label in row.labels[:1]:
        return label.shape if label.stem or label.atoms in (("a",), ("i",)) else None
    return (row.kind, row.level) if row.kind in ("heading", "rule", "picture") else None
