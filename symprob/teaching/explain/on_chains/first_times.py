"""The states that a search for a first time passes through: the chain's own, or the progress that has been made."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

from symprob import budget
from symprob.budget import Price
from symprob.maths.numbers import Scalar, add, is_rational, tidied
from symprob.model.distributions import Values
from symprob.model.dummies import with_dummies
from symprob.model.functions import apply
from symprob.model.index_forms import affine
from symprob.model.terms import (
    Const,
    DummyVariable,
    Indexed,
    Member,
    Op,
    SetBuilder,
    Term,
    Value,
    members_in,
    minus,
    walk,
)
from symprob.model.variables import label
from symprob.phrases import with_and, with_or
from symprob.teaching.explain.on_chains.chain_rows import ChainRows, decided

_MOST_STATES, _MOST_WORDS, _MOST_HISTORIES = 2000, 5000, 500


class Untracked(Exception):
    """No small set of states follows this search."""


class SearchState(NamedTuple):
    """`recent` has the last values that still matter, and `ended` the first times that have just come."""

    recent: Values = ()
    totals: Values = ()
    ended: tuple[SetBuilder, ...] = ()


class _Goal(NamedTuple):
    time: SetBuilder
    low: int
    lags: dict[Term, int]  # how far back each member of the condition is

    @property
    def length(self) -> int:
        return max(self.lags.values(), default=-1) + 1


class Search:
    """Runs the chain until one of these first times comes."""

    def __init__(self, chain: ChainRows, times: Sequence[SetBuilder]) -> None:
        self.chain, self._totals = chain, list[Indexed]()
        self._goals = list(map(self._goal, times))
        self._window = max((goal.length for goal in self._goals), default=0)

    def _goal(self, time: SetBuilder) -> _Goal:
        match time:
            case SetBuilder("min", ((dummy, Const(int(low)), Op("oo")),), condition):
                parts = list(walk(condition, stop=(Indexed, Member)))
            case _:
                raise Untracked
        for total in (each for each in parts if isinstance(each, Indexed) and each not in self._totals):
            is_running = (total.low, total.high) == (Const(self.chain.first), dummy)
            if not is_running or [each.index for each in members_in(total.body)] != [total.dummy]:
                raise Untracked
            self._totals.append(total)
        return _Goal(time, low, {each: _lag(each, dummy) for each in parts if isinstance(each, Member)})

    @property
    def is_by_states(self) -> bool:
        """Whether the states are the chain's own."""
        return self.chain.order == 1 and self._window <= 1 and not self._totals

    @cached_property
    def _patterns(self) -> list[Values]:
        if len(self.chain.states) ** self._window > _MOST_WORDS:
            raise Untracked
        words = ((goal, word) for goal in self._goals for word in product(self.chain.states, repeat=goal.length))
        return [word for goal, word in words if self._is_met(goal, word, ())]

    @cached_property
    def _beginnings(self) -> set[Values]:
        return {word[:size] for word in self._patterns for size in range(len(word))}

    def _is_met(self, goal: _Goal, recent: Values, totals: Values) -> bool:
        if len(recent) < goal.length:
            return False
        values = {each: recent[-1 - lag] for each, lag in goal.lags.items()}
        if (truth := decided(goal.time.condition, values | dict(zip(self._totals, totals, strict=True)))) is None:
            raise Untracked
        return bool(truth)

    def _total(self, total: Indexed, before: Value | None, value: Value) -> Value:
        if total.operator == "count_distinct":  # by symmetry, those seen so far may be taken to be the first few
            weights = self.chain.row(()).values() if self.chain.order == self._window == 0 else ()
            is_alike = len(set(weights)) == 1 and isinstance(total.body, Member) and len(self._totals) == 1
            if not is_alike:
                raise Untracked
            return apply("+", before or 0, list(self.chain.row(())).index(value) >= int(before or 0))
        step = decided(total.body, {members_in(total.body)[0]: value})
        if not is_rational(step) or total.operator not in ("+", "count", "max", "min"):
            raise Untracked
        return +step if before is None else apply("+" if total.operator == "count" else total.operator, before, step)

    def at_the_end(self, state: SearchState, part: Indexed) -> Value | None:
        """The value of a running total that is taken up to a first time, which has just come."""
        for total, value in zip(self._totals, state.totals, strict=True):
            is_same = with_dummies(total.body, {total.dummy: part.dummy}) == part.body
            if is_same and (total.operator, total.low) == (part.operator, part.low) and part.high in state.ended:
                return value
        return None

    def _empty(self) -> SearchState:
        if any(each.operator in ("max", "min") for each in self._totals):
            return SearchState()
        return SearchState((), (0,) * len(self._totals))

    def after(self, state: SearchState, value: Value, time: int | None = None) -> SearchState:
        """With no `time`, the searches have all begun."""
        budget.spend(Price.VALUE)
        before = state.totals or (None,) * len(self._totals)
        totals = tuple(self._total(each, it, value) for each, it in zip(self._totals, before, strict=True))
        recent, begun = (*state.recent, value), (goal for goal in self._goals if time is None or time >= goal.low)
        if ended := tuple(goal.time for goal in begun if self._is_met(goal, recent, totals)):
            return SearchState(recent[len(recent) - min(max(self._window, 1), len(recent)) :], totals, ended)
        sizes = range(min(self._window - 1, len(recent)), self.chain.order, -1)
        useful = (size for size in sizes if self._totals or recent[-size:] in self._beginnings)
        return SearchState(recent[max(0, len(recent) - next(useful, self.chain.order)) :], totals)

    def histories(self, given: Term) -> Iterator[tuple[Values, SearchState, int]]:
        """Each way to meet a condition on numbered members, with the state that it leads to and the time then."""
        chain, members = self.chain, {each: decided(each.index, {}) for each in members_in(given)}
        times = {each: time for each, time in members.items() if isinstance(time, int)}
        now = max([chain.first + chain.order - 1, *times.values()])
        is_late = any(goal.low > max(now + 1, chain.first + goal.length - 1) for goal in self._goals)
        is_by_symmetry = any(each.operator == "count_distinct" for each in self._totals)
        if len(times) < len(members) or is_late or (times and is_by_symmetry):
            raise Untracked
        paths = list((chain.order and chain.start()) or product(chain.states, repeat=chain.order))
        for _ in range(chain.first + chain.order, now + 1):
            if len(paths := [(*path, value) for path in paths for value in chain.row(path)]) > _MOST_HISTORIES:
                raise Untracked
        for path in paths:
            if (truth := decided(given, {each: path[time - chain.first] for each, time in times.items()})) is None:
                raise Untracked
            if truth:
                yield path, *self._following(path)

    def _following(self, path: Values) -> tuple[SearchState, int]:
        state, time = self._empty(), self.chain.first - 1
        for value in path:
            if not state.ended:
                state = self.after(state, value, time := time + 1)
        return state, time

    def row(self, state: SearchState) -> dict[SearchState, Scalar]:
        found: dict[SearchState, Scalar] = {}
        for value, weight in () if state.ended else self.chain.row(state.recent).items():
            other = self.after(state, value)
            found[other] = tidied(add(found.get(other, 0), weight))
        return found

    def rows_from(self, start: SearchState) -> dict[SearchState, dict[SearchState, Scalar]]:
        """Of every state that can be reached, the nearest first."""
        rows, pending, seen = {}, [start], {start}
        for state in pending:
            rows[state] = self.row(state)
            pending += (other for other in rows[state] if other not in seen)
            seen.update(rows[state])
            if len(seen) > _MOST_STATES:
                raise Untracked
        return rows

    # Words for the states.

    def word(self, values: Values) -> str:
        letters = [label(+each if isinstance(each, bool) else each) for each in values]
        is_short = all(isinstance(each, bool) or len(label(each)) == 1 for each in self.chain.states)
        return ("" if is_short else " ").join(letters)

    def label(self, state: SearchState) -> str:
        parts = [*map(label, state.totals), *([] if state.ended and not self._window else [self.word(state.recent)])]
        return ", ".join(filter(None, parts)) or "start"

    def in_order(self, states: Sequence[SearchState]) -> list[SearchState]:
        if self.is_by_states:
            return sorted(states, key=lambda state: self.chain.states.index(state.recent[0]))
        return sorted(states, key=lambda state: (state.totals, len(state.recent)))

    def number(self, state: SearchState) -> int | None:
        """Where the state is a place on a line."""
        values = state.recent if self.is_by_states else () if self._window or self.chain.order else state.totals
        return int(values[0]) if len(values) == 1 and is_rational(values[0]) and values[0] % 1 == 0 else None

    def meaning(self) -> str:
        """A sentence that says what the states are, unless they are the chain's own."""
        if self._totals:
            words = {"+": "total", "count": "count", "count_distinct": "number of different values"}
            kept = [f"the {words.get(each.operator, each.operator + 'imum')} so far" for each in self._totals]
            recent = max(self._window - 1, self.chain.order)
            last = [] if not recent else ["the last value" if recent == 1 else f"the last {recent} values"]
            return f"Take as the state {with_and([*kept, *last])}. "
        if self._window <= 1:
            return f"Take as the state the last {self.chain.order} values. " if self.chain.order > 1 else ""
        patterns = with_or(list(map(self.word, self._patterns))) if len(self._patterns) <= 4 else "a pattern"
        floor = ", or else the chain's own state" if self.chain.order else ""
        return (
            f"Track the progress towards {patterns}: the state is how much of it the latest values spell out{floor}. "
        )


def _lag(member: Member, dummy: DummyVariable) -> int:
    lag = affine(minus(dummy, member.index))
    if lag is None or lag.number is None or lag.number < 0:
        raise Untracked
    return lag.number


def leading_to(rows: Mapping[SearchState, Mapping[SearchState, Scalar]], goals: set[SearchState]) -> set[SearchState]:
    """The goals, and the states from which one can be reached."""
    before: dict[SearchState, list[SearchState]] = {state: [] for state in rows}
    for state, row in rows.items():
        for other in row:
            before[other].append(state)
    found, pending = set(goals), list(goals)
    for state in pending:
        pending += (fresh := [other for other in before[state] if other not in found])
        found.update(fresh)
    return found
