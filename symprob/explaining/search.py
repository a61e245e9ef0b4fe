"""The shortest route through the laws from the given probabilities to the one asked for.

The laws are applied backwards from the question, and forwards from the givens by solving them for one term. Whatever
that reaches is then costed from the givens up, cheapest first.
"""

import heapq
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from itertools import count

from symprob import limits
from symprob.explaining.givens import Givens
from symprob.explaining.moves import Move, Route, written_out
from symprob.laws.rewrites import Rewrite, Setting, rewrites
from symprob.laws.settings import probabilities_in
from symprob.model.claims import Claim
from symprob.model.terms import Op, Prob, Term, op, walk

_MOST_LEVELS = 4
_MOST_EXPANDED = 400
_LINES = {"complement": 1, "independence": 4}  # most moves take a chain of their own
_CHAIN = 10


@dataclass(frozen=True, eq=False)
class _Edge:
    term: Prob
    move: Move
    needs: tuple[Hashable, ...]

    @property
    def cost(self) -> int:
        is_one_term = len(self.needs) == 1
        return (
            _LINES.get(self.move.rule, _CHAIN) if is_one_term or self.move.rule == "independence" else _CHAIN
        ) + len(self.needs)


def solved_for(unknown: Term, side: Term, other: Term) -> Term | None:
    """`unknown`, where `side` equals `other` and holds it once."""
    while side != unknown:
        assert isinstance(side, Op)
        at = next(at for at, part in enumerate(side.operands) if unknown in walk(part, stop=(Prob,)))
        rest = side.operands[:at] + side.operands[at + 1 :]
        match side.operator:
            case "+":
                other = op(
                    "+",
                    *(other.operands if isinstance(other, Op) and other.operator == "+" else [other]),
                    *map(_negated, rest),
                )
            case "neg":
                other = (
                    Op("+", tuple(sorted(map(_negated, other.operands), key=_is_negated)))
                    if isinstance(other, Op) and other.operator == "+"
                    else _negated(other)
                )
            case "*":
                other = op("/", other, rest[0] if len(rest) == 1 else Op("*", rest))
            case "/":
                other = op("*", other, rest[0]) if at == 0 else op("/", rest[0], other)
            case _:
                return None
        side = side.operands[at]
    return other


def _is_negated(term: Term) -> bool:
    return isinstance(term, Op) and term.operator == "neg"


def _negated(term: Term) -> Term:
    return term.operands[0] if isinstance(term, Op) and _is_negated(term) else op("neg", term)


class Search:
    def __init__(self, givens: Givens, setting: Setting, justify: Callable[[Claim], str | None]) -> None:
        """`justify` gives the reason for what a law assumes, or None if nothing stated implies it."""
        self._givens, self._setting, self._justify = givens, setting, justify
        self._key = givens.meanings.of_probability
        self._terms: dict[Hashable, Prob] = {}
        self._known: dict[Hashable, Move] = {}
        self._edges: dict[Hashable, list[_Edge]] = {}  # by each probability that they need
        self._banned: set[_Edge] = set()
        self._fresh: list[Prob] = []

    def _meet(self, term: Prob) -> Hashable:
        if (key := self._key(term)) not in self._terms:
            self._terms[key] = term
            if move := self._givens.look_up(term):
                self._known[key] = move
            else:
                self._fresh.append(term)
        return key

    def _add(self, term: Prob, move: Move) -> None:
        needs = tuple(dict.fromkeys(map(self._meet, probabilities_in(move.result))))
        if self._meet(term) not in needs:
            edge = _Edge(term, move, needs)
            for need in needs:
                self._edges.setdefault(need, []).append(edge)

    def _moves(self, term: Prob) -> Iterator[Move]:
        for rewrite in rewrites(term, self._setting):
            reason = self._justify(rewrite.assumes) if rewrite.assumes else ""
            if reason is not None:
                yield Move.of(Rewrite(rewrite.rule, written_out(self._givens.model, rewrite.result)), reason)

    def _from_the_givens(self) -> None:
        for term, _ in list(self._givens.stated.values())[: _MOST_EXPANDED // 10]:
            for move in self._moves(term):
                parts = [part for part in walk(move.result, stop=(Prob,)) if isinstance(part, Prob)]
                for unknown in (part for part in parts if parts.count(part) == 1):
                    if solution := solved_for(unknown, move.result, term):
                        self._add(unknown, Move(move.rule, solution, move.reason))

    def _cheapest(self, goal: Hashable) -> dict[Hashable, _Edge | None] | None:
        turns, best = count(), {}
        costs: dict[Hashable, int] = {}
        queue: list[tuple[int, int, Hashable, _Edge | None]] = [(0, next(turns), key, None) for key in self._known]
        while queue and goal not in costs:
            cost, _, key, how = heapq.heappop(queue)
            if key in costs:
                continue
            costs[key], best[key] = cost, how
            for edge in self._edges.get(key, ()):
                if edge not in self._banned and all(need in costs for need in edge.needs):
                    total = edge.cost + sum(costs[need] for need in edge.needs)
                    heapq.heappush(queue, (total, next(turns), self._key(edge.term), edge))
        return best if goal in costs else None

    def _route(self, goal: Prob, best: dict[Hashable, _Edge | None]) -> Route:
        route: Route = {}
        pending = [goal]
        while pending:
            if (term := pending.pop()) not in route:
                edge = best[key := self._key(term)]
                route[term] = edge.move if edge else self._known[key]
                pending += probabilities_in(route[term].result)
        return route

    def route_to(self, goal: Prob, is_sound: Callable[[Term, Move], bool]) -> Route | None:
        """`is_sound` rules out a move that would divide by 0."""
        self._meet(goal)
        expanded, level, found = 0, self._fresh, None
        self._fresh = []
        self._from_the_givens()
        forwards, self._fresh = self._fresh, []
        for _ in range(_MOST_LEVELS):
            for term in level[: _MOST_EXPANDED - expanded]:
                limits.check_time()
                for move in self._moves(term):
                    self._add(term, move)
            expanded = min(expanded + len(level), _MOST_EXPANDED)
            had_one, found = found, self._sound_route(goal, is_sound)
            if found and (had_one or expanded > _MOST_EXPANDED // 8):  # one more level may hold a shorter route
                break
            level, self._fresh, forwards = self._nearest_first([*self._fresh, *forwards]), [], []
        return found

    def _nearest_first(self, terms: list[Prob]) -> list[Prob]:
        """Those that some move needs beside probabilities that are known."""

        def missing(term: Prob) -> int:
            edges = self._edges.get(self._key(term), ())
            return min((sum(need not in self._known for need in each.needs) for each in edges), default=_CHAIN)

        return sorted(terms, key=missing)

    def _sound_route(self, goal: Prob, is_sound: Callable[[Term, Move], bool]) -> Route | None:
        while best := self._cheapest(self._key(goal)):
            route = self._route(goal, best)
            edges = ((term, best[self._key(term)]) for term in route if isinstance(term, Prob))
            faulty = [edge for term, edge in edges if edge and not is_sound(term, edge.move)]
            if not faulty:
                return route
            self._banned.update(faulty)
        return None
