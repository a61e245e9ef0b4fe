"""Finds the shortest route through the laws, from the stated probabilities to the one asked for."""

import heapq
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import count

from symprob import budget
from symprob.budget import Price
from symprob.model.events import de_morgan, negation
from symprob.model.terms import LOGIC, Op, Prob, RandomVar, Term, conjuncts, is_op, mentioned, taking, walk
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.moves import Move, Reason, Route, WorkingLine, operands_of, solved_for, unrolled_sums
from symprob.teaching.explain.reasons import happens_or_not, named
from symprob.teaching.laws import Setting, cases_for, probabilities_in, rewrites, setting_of

_MOST_LEVELS = 4
_MOST_EXPANDED = 400
# What a move costs the reader. Most take a chain of their own.
_CHAIN = 10
_INDEPENDENCE = 4
_COMPLEMENT = 1
_REARRANGED = 1
_RULED_OUT = 2
_CONTRIVED = 20


@dataclass(frozen=True, eq=False)
class _Edge:
    """A move that gives `term` once the probabilities with the keys in `needs` are known."""

    term: Prob
    move: Move
    needs: tuple[Hashable, ...]
    cost: int


def _cost(move: Move, needs: list[Prob]) -> int:
    if move.rule == "complement" and len(needs) == 1:
        return _COMPLEMENT + 1
    lines = _INDEPENDENCE if move.rule == "independence" else _CHAIN
    return lines + len(needs) + (_CONTRIVED if any(map(_is_contrived, needs)) else 0)


def _is_contrived(term: Prob) -> bool:
    """Whether it has a union and names a variable again beside it, as P(A or B, not A) does."""
    parts = conjuncts(term.event) + conjuncts(term.given)
    has_a_union = any(is_op(each, "or") for each in walk(*parts))
    return has_a_union and sum(len(mentioned(part)) for part in parts) > len(mentioned(term))


def is_elaborate(event: Term) -> bool:
    """Whether it counts events, or names one of several more than once."""
    parts = list(walk(event))
    names = [part.name for part in parts if isinstance(part, RandomVar)]
    is_logic = all(part.operator in LOGIC for part in parts if isinstance(part, Op))
    return not is_logic or 1 < len(set(names)) < len(names)


def _with_its_reason(term: Term, move: Move) -> Move:
    """The move, with what its rule's name leaves unsaid: De Morgan's law, or the cases that are added up."""
    events = [each.event for each in probabilities_in(term, move.result)]
    if move.rule == "complement" and len(events) == 2 and all(is_op(each, "and", "or") for each in events):
        return replace(move, reason=Reason("De Morgan's law"))
    if move.reason.text:
        return move
    if move.rule == "addition-rule" and any(len(conjuncts(each)) > 2 for each in events):
        is_of_three = any(len(operands_of("or", each)) > 2 for each in events)
        return replace(move, reason=Reason("inclusion and exclusion" if is_of_three else ""))
    if move.rule == "marginalization":
        whole = min(map(conjuncts, events), key=len)
        cases = list(dict.fromkeys(part for each in events for part in conjuncts(each) if part not in whole))
        if len(cases) == 2 and cases[0] == negation(cases[1]):
            return replace(move, reason=happens_or_not(min(cases, key=lambda each: is_op(each, "not"))))
        if len(mentioned(*cases)) == 1:
            return replace(move, reason=Reason(f"summing over {named(mentioned(*cases))}"))
    return move


def _setting(context: Context, goal: Prob) -> Setting:
    """What the laws may use. The cases to split by include the values of each parent and each stated variable."""
    engine = context.engine
    setting = setting_of(engine, [goal, *context.givens.probabilities])
    cases = [each for each in setting.cases if not is_elaborate(each.events[0])]
    parents = [parent for table in engine.tables.values() for parent in table.parents]
    for name in dict.fromkeys([*parents, *mentioned(goal, *context.givens.probabilities)]):
        cases += cases_for(engine, taking((RandomVar(name),), context.model.values(name)[:1]))[:1]
    return replace(setting, cases=list(dict.fromkeys(cases)))


class LawSearch:
    """Finds the shortest route through the laws from the given probabilities to the one asked for.

    The laws are applied backwards from the question, and forwards from the givens by solving them for one term.
    Whatever that reaches is then costed from the givens up, cheapest first.
    """

    def __init__(self, context: Context, goal: Prob) -> None:
        self._givens, self._reasons, self._goal = context.givens, context.reasons, goal
        self._setting, self._key = _setting(context, goal), context.givens.key
        self._met: set[Hashable] = set()
        self._known: dict[Hashable, Move] = {}
        self._edges: dict[Hashable, list[_Edge]] = {}  # by each probability that they need
        self._banned: set[_Edge] = set()
        self._fresh: list[Prob] = []

    def _meet(self, term: Prob) -> Hashable:
        if (key := self._key(term)) not in self._met:
            self._met.add(key)
            if move := self._givens.look_up(term):
                self._known[key] = move
            else:
                self._fresh.append(term)
        return key

    def _add(self, term: Prob, move: Move, extra: int = 0) -> None:
        parts = probabilities_in(move.result)
        needs = tuple(dict.fromkeys(map(self._meet, parts)))
        if self._meet(term) not in needs:
            edge = _Edge(term, move, needs, _cost(move, parts) + extra)
            for need in needs:
                self._edges.setdefault(need, []).append(edge)

    def _moves(self, term: Prob) -> Iterator[Move]:
        before: tuple[WorkingLine, ...] = ()
        if is_op(term.event, "not") and is_op(union := term.event.operands[0], "or"):  # so that the product rule fits
            spread = Prob(de_morgan(union), term.given)
            step = Move("event-logic", spread, Reason("De Morgan's law")).line
            term, before = spread, (step,) * (term == self._goal)
        for rewrite in rewrites(term, self._setting):
            budget.spend(Price.REWRITE)
            if reason := self._reasons.for_claim(rewrite.assumes):
                yield Move(
                    rewrite.rule,
                    unrolled_sums(self._givens.model, rewrite.result),
                    reason,
                    before * (rewrite.rule != "complement"),
                )

    def _from_the_givens(self) -> None:
        for term in self._givens.probabilities[: _MOST_EXPANDED // 10]:
            for move in self._moves(term):
                parts = [part for part in walk(move.result, stop=(Prob,)) if isinstance(part, Prob)]
                for unknown in (part for part in parts if parts.count(part) == 1):
                    if solution := solved_for(unknown, move.result, term):
                        self._add(unknown, replace(move, result=solution), _REARRANGED)

    def _cheapest(self, goal: Hashable) -> dict[Hashable, _Edge | None] | None:
        turns, best = count(), {}
        costs: dict[Hashable, int] = {}
        queue: list[tuple[int, int, Hashable, _Edge | None]] = [
            (_RULED_OUT if move.rule == "monotone" else 0, next(turns), key, None) for key, move in self._known.items()
        ]
        heapq.heapify(queue)
        while queue and goal not in costs:
            budget.spend(Price.STEP)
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
                route[term] = _with_its_reason(term, edge.move) if edge else self._known[key]
                pending += probabilities_in(route[term].result)
        return route

    def route(self, is_sound: Callable[[Term, Move], bool]) -> Route | None:
        """The cheapest route found, or None. `is_sound` rules out a move that would divide by 0."""
        self._meet(goal := self._goal)
        expanded, level, found = 0, self._fresh, None
        self._fresh = []
        self._from_the_givens()
        forwards, self._fresh = self._fresh, []
        for _ in range(_MOST_LEVELS):
            for term in level[: _MOST_EXPANDED - expanded]:
                for move in self._moves(term):
                    self._add(term, move)
            expanded = min(expanded + len(level), _MOST_EXPANDED)
            had_one, found = found, self._sound_route(goal, is_sound)
            if found and (had_one or expanded > _MOST_EXPANDED // 8):  # one more level may hold a shorter route
                break
            level, self._fresh, forwards = self._nearest_first([*self._fresh, *forwards]), [], []
        return found

    def _nearest_first(self, terms: list[Prob]) -> list[Prob]:
        """The terms, with those first that leave some move the fewest unknown probabilities."""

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
