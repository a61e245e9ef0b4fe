"""Tables for variables outside the graph, by the chain rule in an order that the facts fill."""

from collections import Counter
from collections.abc import Sequence

from symprob import budget
from symprob.inference.tables import CPT, Constraint, StatedEntry, relation
from symprob.model.facts import FactBase
from symprob.model.separable import Separable, fewest_parents, separable
from symprob.model.terms import TRUE, ZERO, Prob


class Implied:
    """`tables` give `variables` their distribution given the nodes `anchors`; `constraints` are the facts left over."""

    def __init__(
        self,
        model: FactBase,
        variables: Sequence[str],
        anchors: Sequence[str],
        facts: Sequence[Constraint],
        entries: Sequence[StatedEntry],
    ) -> None:
        self._model = model
        self.variables, self.anchors = tuple(variables), tuple(anchors)
        statements = {fact: found for fact in facts if (found := separable(fact.claim))}
        self._statements: dict[str, list[Separable]] = {}
        for statement in statements.values():
            for name in statement.groups:
                self._statements.setdefault(name, []).append(statement)
        self._entries: dict[tuple[str, frozenset[str]], list[StatedEntry]] = {}
        for entry in entries:
            self._entries.setdefault((entry.variable, frozenset(entry.given)), []).append(entry)
        self._subjects = {entry.variable for entry in entries}
        parents = self._order(Counter(name for entry in entries for name in entry.given))
        self.tables = {name: CPT((name,), its) for name, its in parents.items()}
        absorbed = {fact for fact, statement in statements.items() if statement.follows_from(parents)}
        self.constraints: list[Constraint] = []
        for name, table in self.tables.items():
            own = self._entries.get((name, frozenset(table.parents)), [])
            absorbed.update(entry.source for entry in own)
            self.constraints += table.add_entries(model, own)
            conditions = {entry.condition: entry.source.spans for entry in own if entry.given}
            self.constraints += (relation(">", Prob(each, TRUE), ZERO, *spans) for each, spans in conditions.items())
        self.constraints += (fact for fact in facts if fact not in absorbed)

    def _order(self, conditions: Counter[str]) -> dict[str, tuple[str, ...]]:
        """Each variable's parents, in the order of the chain rule. Variables at the end that gain nothing are left out.

        A variable gains if the facts fill its table or an independence spares it a parent. `conditions` counts how
        often each is given in an entry, which breaks ties in the order.
        """
        given = Counter(name for each in self._statements.values() for statement in each for name in statement.given)
        waiting = sorted(
            self.variables, key=lambda name: (-given[name], name not in self._statements, -conditions[name])
        )
        placed: dict[str, tuple[str, ...]] = {}
        useful = 0
        while waiting:
            budget.check_timeout()
            before = [*self.anchors, *placed]
            if (shared := self._shared_parents(waiting, before)) is not None:
                filled_first = sorted(waiting, key=lambda name: not self._is_filled(name, shared))
                return placed | dict.fromkeys(filled_first, tuple(shared))
            candidates = (each for each in waiting if each in self._subjects)
            filled = next((each for each in candidates if self._is_filled(each, self._parents(each, before))), None)
            name = filled or waiting[0]
            if not filled and name not in given and name not in self._statements:
                break
            placed[name] = tuple(self._parents(name, before))
            useful = len(placed) if filled or len(placed[name]) < len(before) else useful
            waiting.remove(name)
        return dict(list(placed.items())[:useful])

    def _shared_parents(self, waiting: Sequence[str], before: list[str]) -> list[str] | None:
        """Where one statement makes all that are left independent of each other, they can be placed at once."""
        statements = self._statements.get(waiting[0], ())
        if len(waiting) < 2 or len(statements) != 1 or any(self._statements.get(n) != statements for n in waiting):
            return None
        (only,) = statements
        is_covered = only.given.issubset(before) and only.names.issuperset(before)
        return only.narrowed(waiting[0], before) if only.is_of_single_variables and is_covered else None

    def _parents(self, variable: str, parents: list[str]) -> list[str]:
        return fewest_parents(variable, parents, self._statements.get(variable, ()))

    def _is_filled(self, variable: str, parents: list[str]) -> bool:
        """Whether every row has an entry, and placing the variable now loses no independence."""
        entries = self._entries.get((variable, frozenset(parents)), ())
        rows = {tuple(entry.given[name] for name in parents) for entry in entries}
        if variable not in self._statements and any(name not in parents for name in self._statements):
            return False
        return bool(rows) and len(rows) == self._model.cell_count(parents)
