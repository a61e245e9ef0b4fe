"""Moves for a probability whose variables have tables. The graph says which law comes next, so nothing is searched."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations

import networkx as nx

from symprob import limits
from symprob.inference.tables import Underdetermined
from symprob.maths.graphs import Groups
from symprob.maths.separation import dependency_graph, with_ancestors
from symprob.model.events import de_morgan
from symprob.model.functions import outcome_of
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Op,
    Prob,
    RandomVar,
    Term,
    Terms,
    all_of,
    conjuncts,
    free_symbols,
    joined,
    mentioned,
    minus,
    op,
    taking,
)
from symprob.render.notes import tabulated
from symprob.teaching import laws
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_tables.counting import OutcomeCounter
from symprob.teaching.explain.from_tables.short_routes import longer_routes
from symprob.teaching.explain.givens import Observed, assignment
from symprob.teaching.explain.moves import NO_REASON, Move, Reason
from symprob.teaching.explain.reasons import named
from symprob.teaching.laws import Cases, Rewrite, Setting, chance

Law = Callable[[Prob, Setting], Iterator[Rewrite]]

_MOST_CASES = 12
_FEW_CASES = 3  # which are all shown, also those that add nothing


def plainest_move(law: Law, term: Prob) -> Move:
    """The move that applies the law in its plainest form."""
    return Move.of(next(law(term, Setting())))


class Walker:
    """Chooses a law from where the event and its conditions stand in the graph."""

    def __init__(self, context: Context) -> None:
        self._context, self._tables, self._reasons = context, context.engine.tables, context.reasons
        self._graph = dependency_graph(context.model.parents)
        stated = {node: at for at, node in enumerate(self._graph)}
        order = nx.lexicographical_topological_sort(self._graph, key=stated.get)
        self._place = {node: at for at, node in enumerate(order)}
        self._split_by: dict[Term, tuple[str, Law]] = {}  # the bottom line of Bayes' rule reuses the top line's terms

    def moves(self, term: Prob) -> Iterator[Move]:
        """The moves, best first. There are none unless the event and the condition only give variables values."""
        event, given = (assignment(self._context.model, side) for side in (term.event, term.given))
        if not event or given is None or not event.keys().isdisjoint(given):
            return
        if term in self._split_by:
            yield from self._by_cases(term, *self._split_by[term])
        yield from self._fewer_conditions(term, event, given)
        seen = tuple(part for part in conjuncts(term.given) if not self._above(mentioned(part)).isdisjoint(event))
        if self._shares_a_table(event, given):
            yield plainest_move(laws.definition, term)
        elif seen:
            yield self._backwards(term, event, seen)
        elif len(event) > 1:
            yield from self._independent_parts(term, event, given)
            yield from self._in_order(term, event, given)
        else:
            yield from self._over_a_parent(term, event, given)

    def _above(self, names: Sequence[str]) -> set[str]:
        return set(map(str, with_ancestors(self._graph, [name for name in names if name in self._graph])))

    def _sorted(self, names: Iterable[str]) -> list[str]:
        return sorted(names, key=lambda name: self._place.get(name, 0))

    def _shares_a_table(self, event: Observed, given: Observed) -> bool:
        tables = (self._tables[name] for name in event if name in self._tables)
        return any(not table.from_urn and not given.keys().isdisjoint(table.targets) for table in tables)

    def _fewer_conditions(self, term: Prob, event: Observed, given: Observed) -> Iterator[Move]:
        kept = tuple(given)
        for name in self._sorted(given):
            others = tuple(each for each in kept if each != name)
            if self._reasons.are_separated(tuple(event), (name,), others):
                kept = others
        dropped = tuple(name for name in given if name not in kept)
        if dropped and self._reasons.are_separated(tuple(event), dropped, kept):
            parts = [part for part in conjuncts(term.given) if mentioned(part)[0] in kept]
            reason = self._reasons.why((tuple(event), dropped, kept))
            yield Move("independence", chance(conjuncts(term.event), parts), reason)

    def _backwards(self, term: Prob, event: Observed, seen: Terms) -> Move:
        """Evidence below the question: Bayes' rule, or for a classifier each class's share of their products."""
        events, kept = conjuncts(term.event), tuple(part for part in conjuncts(term.given) if part not in seen)
        is_learned, bottom = all(tabulated(self._context.model, name) for name in event), chance(seen, kept)
        if len(event) == 1:
            self._split_by[bottom] = next(iter(event)), laws.marginalization if is_learned else laws.total_probability
        if is_learned:
            return Move("definition", op("/", chance(events + seen, kept), bottom))
        return Move("bayes", op("/", op("*", chance(seen, events + kept), chance(events, kept)), bottom))

    def _independent_parts(self, term: Prob, event: Observed, given: Observed) -> Iterator[Move]:
        groups, known = Groups[str](), tuple(given)
        for name in event:
            groups.join([name])
        for a, b in combinations(event, 2):
            if not self._reasons.are_separated((a,), (b,), known):
                groups.join([a, b])
        apart = [tuple(group) for group in groups.all()]
        halves = [(apart[at], sum(apart[at + 1 :], ()), known) for at in range(len(apart) - 1)]
        if halves and all(self._reasons.are_separated(*each) for each in halves):
            factors = (chance(_parts(term, group), conjuncts(term.given)) for group in apart)
            yield Move("independence", Op("*", tuple(factors)), self._reasons.why(*halves))

    def _in_order(self, term: Prob, event: Observed, given: Observed) -> Iterator[Move]:
        first, *rest = order = self._sorted(event)
        ordered, conditions = _parts(term, order), conjuncts(term.given)
        is_drawn = first in self._tables and self._tables[first].from_urn
        if first not in self._above(rest) and not is_drawn:
            yield from self._over_a_parent(term, event, given)
        are_apart = all(self._reasons.are_separated((rest[0],), (name,), (*given, first)) for name in rest[1:])
        if are_apart or self._missing_parents(rest, event | given):
            factors = chance(ordered[:1], conditions), chance(ordered[1:], ordered[:1] + conditions)
            yield Move("product-rule", op("*", *factors))
        yield from map(Move.of, laws.chain_rule(term, Setting(orders=[ordered])))

    def _missing_parents(self, names: Iterable[str], known: Observed) -> list[str]:
        tables = (self._tables[name] for name in names if name in self._tables)
        return [parent for table in tables for parent in table.parents if parent not in known]

    def _over_a_parent(self, term: Prob, event: Observed, given: Observed) -> Iterator[Move]:
        """Total probability over a parent with no value yet: the one that most variables share, then the nearest."""
        if missing := self._missing_parents(event, event | given):
            parent = max(missing, key=lambda name: (missing.count(name), self._place.get(name, 0)))
            yield from self._by_cases(term, parent, laws.total_probability)

    def _by_cases(self, term: Prob, name: str, law: Law) -> Iterator[Move]:
        values = self._context.model.values(name)
        if len(values) > _MOST_CASES:
            return
        cases = [taking((RandomVar(name),), (value,)) for value in values]
        possible = tuple(case for case in cases if self._context.value(Prob(case, term.given)) != 0)
        reason = Reason("the other cases cannot happen") if len(possible) < len(cases) else NO_REASON
        if law is laws.total_probability and len(possible) > _FEW_CASES:
            given, look_up = conjuncts(term.given), self._context.givens.look_up
            entries = {case: look_up(chance(conjuncts(term.event), (case, *given))) for case in possible}
            if zeros := [case for case, entry in entries.items() if entry and entry.result == ZERO]:
                possible, reason = tuple(it for it in possible if it not in zeros), Reason("the other cases give 0")
        if possible and law is laws.marginalization:  # the class comes first in each product
            terms = (chance((case, *conjuncts(term.event)), conjuncts(term.given)) for case in possible)
            yield Move(
                "marginalization", joined("+", terms, ZERO), Reason(reason.text or f"summing over {named([name])}")
            )
        elif possible and (rewrite := next(law(term, Setting([Cases(possible)])), None)):
            yield Move.of(rewrite, reason)


def _parts(term: Prob, names: Sequence[str]) -> Terms:
    by_name = {mentioned(part)[0]: part for part in conjuncts(term.event)}
    return tuple(by_name[name] for name in names)


def table_moves(context: Context, walker: Walker, term: Prob) -> Iterator[Move]:
    """The ways to work out a probability whose variables all have whole tables, best first."""
    if free_symbols(term):
        return
    yield from _respelled(context, term)
    with suppress(Underdetermined):
        if term.given != TRUE and OutcomeCounter(context, term).total():
            yield plainest_move(laws.definition, term)
    is_small = len(context.engine.ancestors(mentioned(term))) <= limits.current().max_work
    if is_small and _tables_named(context, term):
        yield from walker.moves(term)
    yield from _for_a_union(context, term)
    with suppress(Underdetermined):
        yield from over_values(context, term)
    if term.given != TRUE:
        yield plainest_move(laws.definition, term)
        return
    yield from longer_routes(context, term)
    with suppress(Underdetermined):
        yield from OutcomeCounter(context, term).by_cells(term)


def _tables_named(context: Context, term: Prob) -> int:
    """How many tables the event gives values for; 0 if it says anything else."""
    event, tables = assignment(context.model, term.event) or {}, context.engine.tables
    return len({tables[name] for name in event}) if event.keys() <= tables.keys() else 0


def _respelled(context: Context, term: Prob) -> Iterator[Move]:
    unfolded = Prob(context.unfolded(term.event), context.unfolded(term.given))
    if all(assignment(context.model, side) is not None for side in (unfolded.event, unfolded.given)):
        lets = [name for name in mentioned(term) if name not in mentioned(unfolded)]
        yield Move("event-logic", unfolded, Reason(f"the definition of {named(lets)}") if lets else NO_REASON)
    opposite = context.givens.look_up(Prob(de_morgan(term.event), term.given))
    if opposite and opposite.rule == "given":
        yield plainest_move(laws.complement, term)


def _for_a_union(context: Context, term: Prob) -> Iterator[Move]:
    event = context.unfolded(term.event)
    if len(conjuncts(none := context.unfolded(de_morgan(event)))) > 1 and assignment(context.model, none):
        yield Move("complement", minus(ONE, Prob(none, term.given)))
    match event:
        case Op("or", (a, b)) if assignment(context.model, all_of([a, b])):
            first, second, both = (Prob(each, term.given) for each in (a, b, all_of([a, b])))
            yield Move("addition-rule", op("+", first, second, op("neg", both)))


def over_values(context: Context, term: Prob) -> Iterator[Move]:
    """An event about one variable as a sum over the values that fit, or as 1 minus those that do not."""
    names = mentioned(term.event)
    if len(names) != 1 or names[0] in context.model.any_size or assignment(context.model, term.event) is not None:
        return
    if free_symbols(term):
        return
    event, (name,) = context.evaluator.random(term.event, {}), names
    fits = {value: outcome_of(event, {name: value}) is True for value in context.model.values(name)}
    is_most = 2 * sum(fits.values()) > len(fits) + 1
    parts = [Prob(taking((RandomVar(name),), (value,)), term.given) for value in fits if fits[value] != is_most]
    if not 0 < len(parts) <= limits.current().max_work // 2:
        return
    if is_most:
        yield Move("complement", op("+", ONE, *(op("neg", part) for part in parts)))
    else:
        yield Move("addition-rule" if len(parts) > 1 else "event-logic", joined("+", parts, ONE))
