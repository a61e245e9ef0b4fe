"""In a network the graph says which law comes next, so no search is needed."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import networkx as nx

from symprob.exact.arithmetic import Number
from symprob.explaining.givens import Assignment, Givens, assignment
from symprob.explaining.moves import Move
from symprob.explaining.reasons import Reasons
from symprob.graph.separation import dependency_graph, with_ancestors
from symprob.inference.groups import Groups
from symprob.inference.judging import taking
from symprob.laws import rewrites as laws
from symprob.laws.rewrites import Cases, Rewrite, Setting, chance
from symprob.model.terms import Op, Prob, Ref, Term, Terms, conjuncts, mentioned, op

_MOST_CASES = 12


class Walker:
    def __init__(self, givens: Givens, reasons: Reasons, value: Callable[[Term], Number | None]) -> None:
        self._givens, self._knowledge, self._reasons, self._value = givens, givens.knowledge, reasons, value
        self._graph = dependency_graph({node: list(its) for node, its in givens.model.parents.items()})
        self._place = {
            node: at
            for at, node in enumerate(
                nx.lexicographical_topological_sort(
                    self._graph, key=list(self._graph).index if len(self._graph) < 300 else None
                )
            )
        }
        self._split_by: dict[Term, tuple[str, str]] = {}  # the bottom line of Bayes' rule reuses the top line's terms

    def moves(self, term: Prob) -> Iterator[Move]:
        """Best first. Only for events that give variables values."""
        event, given = assignment(self._knowledge, term.event), assignment(self._knowledge, term.given)
        if not event or given is None or not event.keys().isdisjoint(given):
            return
        if term in self._split_by:
            yield from self._by_cases(term, *self._split_by[term])
        yield from self._fewer_conditions(term, event, given)
        if self._shares_a_table(event, given):
            yield _first(laws.definition, term)
        elif seen := [
            part for part in conjuncts(term.given) if not event.keys().isdisjoint(self._above(mentioned(part)))
        ]:
            yield from self._backwards(term, event, tuple(seen))
        elif len(event) > 1:
            yield from self._apart(term, event, given)
        else:
            yield from self._over_a_parent(term, event, given)

    def _above(self, names: Sequence[str]) -> set[str]:
        return {str(node) for node in with_ancestors(self._graph, [name for name in names if name in self._graph])}

    def _shares_a_table(self, event: Assignment, given: Assignment) -> bool:
        tables = (self._knowledge.tables.get(name) for name in event)
        return any(table and not table.from_urn and not given.keys().isdisjoint(table.targets) for table in tables)

    def _fewer_conditions(self, term: Prob, event: Assignment, given: Assignment) -> Iterator[Move]:
        kept = list(given)
        for name in sorted(given, key=lambda each: self._place.get(each, 0)):
            if self._reasons.separated(tuple(event), (name,), tuple(each for each in kept if each != name)) is not None:
                kept.remove(name)
        if dropped := tuple(name for name in given if name not in kept):
            parts = [part for part in conjuncts(term.given) if mentioned(part)[0] in kept]
            reason = self._reasons.separated(tuple(event), dropped, tuple(kept))
            yield Move("independence", chance(conjuncts(term.event), parts), reason or "")

    def _backwards(self, term: Prob, event: Assignment, seen: Terms) -> Iterator[Move]:
        """Evidence below the question: Bayes' rule for one piece, and each cause's product for several."""
        kept = tuple(part for part in conjuncts(term.given) if part not in seen)
        law = laws.bayes if len(seen) == 1 else laws.definition
        if len(event) == 1:
            self._split_by[chance(seen, kept)] = (
                next(iter(event)),
                "total-probability" if law is laws.bayes else "marginalization",
            )
        bottom = chance(seen, kept)
        yield from (Move.of(each) for each in law(term, Setting(groups=[seen])) if _divisor(each) == bottom)

    def _apart(self, term: Prob, event: Assignment, given: Assignment) -> Iterator[Move]:
        parts = {mentioned(part)[0]: part for part in conjuncts(term.event)}
        groups = Groups[str]()
        for name in event:
            linked = (
                each
                for each in event
                if each != name and self._reasons.separated((name,), (each,), tuple(given)) is None
            )
            groups.join([name, *linked])
        apart, conditions = groups.all(), conjuncts(term.given)
        reasons = [
            self._reasons.separated(tuple(g), tuple(n for before in apart[:at] for n in before), tuple(given))
            for at, g in enumerate(apart)
            if at
        ]
        if reasons and None not in reasons:
            yield Move(
                "independence",
                Op("*", tuple(chance([parts[n] for n in group], conditions) for group in apart)),
                reasons[0] or "",
            )
        first, *rest = order = sorted(event, key=lambda name: self._place.get(name, 0))
        if first not in self._above(rest) and not self._is_from_an_urn(first):
            yield from self._over_a_parent(term, event, given)
        ordered = tuple(parts[name] for name in order)
        if all(self._reasons.separated((a,), (b,), (*given, first)) is not None for a, b in pairwise(rest)):
            yield Move(
                "product-rule", op("*", chance(ordered[:1], conditions), chance(ordered[1:], ordered[:1] + conditions))
            )
        yield from map(Move.of, laws.chain_rule(term, Setting(orders=[ordered])))

    def _is_from_an_urn(self, name: str) -> bool:
        return name in self._knowledge.tables and self._knowledge.tables[name].from_urn

    def _over_a_parent(self, term: Prob, event: Assignment, given: Assignment) -> Iterator[Move]:
        tables = filter(None, map(self._knowledge.tables.get, event))
        missing = [
            parent for table in tables for parent in table.parents if parent not in given and parent not in event
        ]
        for parent in sorted(
            dict.fromkeys(missing), key=lambda name: (-missing.count(name), -self._place.get(name, 0))
        )[:1]:
            yield from self._by_cases(term, parent, "total-probability")

    def _by_cases(self, term: Prob, name: str, rule: str) -> Iterator[Move]:
        values = self._givens.model.values(name)
        if len(values) <= _MOST_CASES:
            cases = [taking((Ref(name),), (value,)) for value in values]
            possible = tuple(case for case in cases if self._value(chance([case], conjuncts(term.given))) != 0)
            law = laws.total_probability if rule == "total-probability" else laws.marginalization
            reason = "leaving out the cases that cannot happen" * (len(possible) < len(cases))
            yield from (Move.of(each, reason) for each in list(law(term, Setting([Cases(possible)])))[:1])


def _first(law: Callable[[Prob, Setting], Iterator[Rewrite]], term: Prob) -> Move:
    return Move.of(next(law(term, Setting())))


def _divisor(rewrite: Rewrite) -> Term | None:
    return rewrite.result.operands[1] if isinstance(rewrite.result, Op) else None
