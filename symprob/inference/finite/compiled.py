"""The facts sorted into tables for the graph's nodes, groups of variables outside the graph, and constraints."""

from collections import Counter, deque
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import pairwise
from typing import TypeVar, cast

from symprob import budget
from symprob.budget import Price
from symprob.inference.conflicts import Doubt
from symprob.inference.finite.network import Network
from symprob.inference.tables import CPT, Constraint, StatedEntry, as_entry, relation
from symprob.inference.unroll import symbol_values
from symprob.maths.graphs import Groups
from symprob.maths.numbers import is_rational
from symprob.model.claims import Claim, Edges, Fact, Loaded, Relation
from symprob.model.distributions import Draw
from symprob.model.facts import FactBase
from symprob.model.functions import fold
from symprob.model.rewrite import scopes
from symprob.model.separable import Separable, fewest_parents, separable
from symprob.model.terms import (
    TRUE,
    ZERO,
    Const,
    Op,
    Param,
    Prob,
    Term,
    Value,
    conjuncts,
    free_symbols,
    has_probability,
    is_op,
    op,
    with_values,
)

_T = TypeVar("_T")


class Implied:
    """Tables for variables outside the graph, by the chain rule in an order that the facts fill.

    `tables` give `variables` their distribution given the nodes `anchors`; `constraints` are the facts left over.
    """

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


class CompiledModel:
    """Some facts in the form that the evaluator and the solver work from.

    A fact that gives an entry of a node's table goes into `tables`, from which `network` is made. Any other claim is a
    constraint. Variables outside the graph that one probability mentions together are joined in `groups`.
    """

    def __init__(self, model: FactBase, facts: Sequence[Fact]) -> None:
        self.model, self.facts = model, facts
        self.parents: dict[str, dict[str, None]] = {}
        self.tables: dict[str, CPT] = {}
        self.constraints: list[Constraint] = []  # those about no variable outside the graph, or several groups
        self.groups = Groups[str]()
        self._drawn: dict[str, CPT] = {}  # the tables from files and draws, which come first in `tables`
        self._undrawn: dict[str, CPT] = {}
        self._with_entries: set[str] = set()
        self._about: dict[str, list[tuple[Constraint, StatedEntry | None]]] = {}  # by a variable outside the graph
        self._anchors: dict[str, dict[str, None]] = {}
        self._implied: dict[tuple[frozenset[str], frozenset[str]], tuple[Implied, Network]] = {}
        self.is_consistent = False  # as far as is known
        self.doubt: Doubt | None = None
        self._derived: dict[object, object] = {}
        claims = self._claims(facts)
        self.known = _stated_parameters(claims)
        self._add_tables(facts, self._add_nodes(facts))
        self._add_entries(self._file_claims(claims))
        self.network = Network(model, self.tables)

    def extended(self, facts: Sequence[Fact]) -> "CompiledModel | None":
        """`CompiledModel(model, facts)` for facts that start with these, at the cost of the rest alone.

        None unless the rest only add nodes and rows. The variables of these facts must have kept their values.
        """
        added = facts[len(self.facts) :]
        if self._anchors or any(isinstance(fact.content, Loaded) for fact in added):
            return None
        more = CompiledModel(self.model, ())
        more.facts, more.known, more.parents = facts, self.known, self.parents.copy()
        more._drawn, more._undrawn = self._drawn.copy(), self._undrawn.copy()
        more._with_entries = self._with_entries.copy()
        claims, nodes = more._claims(added), more._add_nodes(added)
        drawn = {name for fact in added if isinstance(fact.content, Draw) for name in fact.content.targets}
        if any(name in self.parents for name in nodes) or not self._with_entries.isdisjoint(drawn):
            return None
        more._copy_tables(drawn)
        more._add_tables(added, nodes)
        entries = more._file_claims(claims)
        if more._anchors or any(more.tables[name].partial_rows for name in entries):
            return None
        more._copy_tables(entries)
        more._add_entries(entries)
        if more.constraints:
            return None
        changed = [self.tables[name] for name in (*drawn, *entries) if name in self.tables]
        more.constraints, more.network = self.constraints, self.network.with_tables(more.tables, changed)
        return more

    def _copy_tables(self, names: Collection[str]) -> None:
        """Before rows are added to tables that another model shares."""
        for held in (self._drawn, self._undrawn):
            for table in {held[name] for name in names if name in held}:
                own = {key: copy(value) for key, value in vars(table).items() if isinstance(value, dict)}
                held.update(dict.fromkeys(table.targets, replace(table, **own)))  # type: ignore[arg-type]
        self.tables = self._drawn | self._undrawn

    def _claims(self, facts: Sequence[Fact]) -> list[Constraint]:
        claims = [each for fact in facts if isinstance(fact.content, Claim) for each in self._split(fact.content, fact)]
        budget.spend(Price.FACT * (len(facts) + len(claims)))
        return claims

    def derived(self, kind: Callable[["CompiledModel"], _T]) -> _T:
        """`kind(self)`, made once. This is how the solver keeps its work for as long as these facts are in use."""
        if kind not in self._derived:
            self._derived[kind] = kind(self)
        return cast(_T, self._derived[kind])

    def _split(self, claim: Claim, fact: Fact) -> Iterator[Constraint]:
        """One comparison at a time, for each value of its symbols, with any number on the right."""
        if not isinstance(claim, Relation):
            yield Constraint(claim, (fact.span,))
            return
        for part in _with_common_number(conjuncts(claim.formula)):
            for values in symbol_values(self.model, free_symbols(part)):
                yield Constraint(Relation(with_values(part, values)), (fact.span,))

    def _add_nodes(self, facts: Sequence[Fact]) -> dict[str, dict[str, None]]:
        """Adds the facts' nodes and edges, and returns the nodes that are new or have gained a parent."""
        nodes: dict[str, dict[str, None]] = {}

        def add(name: str, parents: Sequence[str]) -> None:
            pending = deque([name, *parents])
            while pending:
                if (node := pending.popleft()) not in nodes and node not in self.parents:
                    nodes[node] = dict.fromkeys(parts := self.model.variables[node].parts)
                    pending += parts
            if name in nodes:
                nodes[name].update(dict.fromkeys(parents))
            elif not self.parents[name].keys() >= set(parents):
                nodes[name] = self.parents[name] | dict.fromkeys(parents)

        for fact in facts:
            match fact.content:
                case Edges(pairs, others):
                    for name in others:
                        add(name, [])
                    for parent, child in pairs:
                        add(child, [parent])
                case Draw(targets) as draw:
                    for target in targets:
                        add(target, draw.parents)
                case Loaded(loaded):
                    for node in loaded:
                        nodes[node.name] = dict.fromkeys(node.parents)
                        self._drawn[node.name] = CPT((node.name,), node.parents, loaded=node, spans={fact.span: None})
        self.parents |= nodes
        return nodes

    def _add_tables(self, facts: Sequence[Fact], nodes: Iterable[str]) -> None:
        """The rows of the facts' draws, and an empty table for each of the nodes that has none."""
        for fact in facts:
            if isinstance(draw := fact.content, Draw):
                if (targets := draw.targets)[0] not in self._drawn:
                    parents = {each: None for name in targets for each in self.parents[name] if each not in targets}
                    table = CPT(targets, tuple(parents), draw.from_urn)
                    for name in targets:
                        self._drawn[name] = table
                        self._undrawn.pop(name, None)
                self.constraints += self._drawn[targets[0]].add_draw(self.model, draw, fact.span, self.known)
        for name in nodes:
            if name not in self._drawn and self.model.variables[name].definition is None:
                self._undrawn[name] = CPT((name,), tuple(self.parents[name]))
        self.tables = self._drawn | self._undrawn

    def _file_claims(self, claims: list[Constraint]) -> dict[str, list[StatedEntry]]:
        """Files each claim under a variable outside the graph, or in `constraints`, but returns the nodes' entries."""
        entries: dict[str, list[StatedEntry]] = {}
        for claim in claims:
            entry = as_entry(self.model, claim, self.known)
            table = self.tables.get(entry.variable) if entry else None
            if (
                entry
                and table
                and len(table.targets) == 1
                and not table.from_urn
                and entry.given.keys() == set(table.parents)
            ):
                entries.setdefault(entry.variable, []).append(entry)
                continue
            sides = [self.sides(scope) for scope in scopes(self.model, claim.claim)]
            for outside, anchors in sides:
                self.groups.join(outside)
                for name in outside[:1]:
                    self._anchors.setdefault(name, {}).update(dict.fromkeys(anchors))
            if len(sides) == 1 and sides[0][0]:
                self._about.setdefault(sides[0][0][0], []).append((claim, entry))
            else:
                self.constraints.append(claim)
        return entries

    def _add_entries(self, entries: dict[str, list[StatedEntry]]) -> None:
        self._with_entries.update(entries)
        for name, its in entries.items():
            self.constraints += self.tables[name].add_entries(self.model, its)

    def sides(self, names: Sequence[str], placed: Container[str] = ()) -> tuple[list[str], list[str]]:
        """The variables outside the graph that `names` rest on, and the nodes (or lets of nodes) beside them.

        The variables in `placed` count as nodes.
        """
        outside, inside = {}, {}
        pending, seen = list(reversed(names)), set(names)
        is_off = self._off_the_graph(names, placed)
        while pending:
            variable = self.model.variables[name := pending.pop()]
            if name not in is_off:
                inside[name] = True
            elif variable.definition is None:
                outside[name] = True
            else:
                pending += (fresh := [part for part in reversed(variable.parts) if part not in seen])
                seen.update(fresh)
        return list(outside), list(inside)

    def _off_the_graph(self, names: Sequence[str], placed: Container[str]) -> set[str]:
        """Of these and their parts, the variables outside the graph and the lets that rest on any."""
        pending: list[str] = []
        readers: dict[str, list[str]] = {}
        for name in self.model.under([name for name in names if name not in self.parents]):
            variable = self.model.variables[name]
            for part in variable.parts:
                readers.setdefault(part, []).append(name)
            if not (variable.definition or name in self.parents or name in placed):
                pending.append(name)
        found = set()
        while pending:
            found.add(name := pending.pop())
            pending += readers.pop(name, ())
        return found

    def implied(self, outside: Sequence[str], beside: Sequence[str] = ()) -> tuple[Implied, Network]:
        """Tables for these variables and all that facts tie to them, and the network with those tables added."""
        variables = self.groups.with_all_joined(outside)
        anchors = dict.fromkeys([*(anchor for name in variables for anchor in self._anchors.get(name, ())), *beside])
        key = frozenset(variables), frozenset(anchors)
        if key not in self._implied:
            about = [each for name in variables for each in self._about.get(name, ())]
            entries = [entry for _, entry in about if entry]
            implied = Implied(self.model, variables, list(anchors), [claim for claim, _ in about], entries)
            self._implied[key] = implied, self.network.extended(implied.tables)
        return self._implied[key]

    def facts_about(self, outside: Iterable[str]) -> list[Constraint]:
        """The claims that are filed under these variables outside the graph. Each is under just one variable."""
        return [constraint for name in outside for constraint, _ in self._about.get(name, ())]

    def network_for(self, names: Sequence[str]) -> Network:
        """The network, with the tables that the facts imply for any of these variables that are outside the graph."""
        if all(map(self.parents.__contains__, names)):
            return self.network
        outside, beside = self.sides(names)
        return self.implied(outside, beside)[1] if outside else self.network

    def all_constraints(self) -> Iterator[Constraint]:
        """Every claim that must be checked, since no table makes it true."""
        yield from self.constraints
        for group in self.groups.all():
            yield from self.implied(group)[0].constraints


def _with_common_number(parts: Sequence[Term]) -> Iterator[Term]:
    """`P(A) = P(B) = 1/4` says that each is 1/4."""
    pairs = [part.operands for part in parts if is_op(part, "=")]
    is_a_chain = len(pairs) == len(parts) and all(a[1] == b[0] for a, b in pairwise(pairs))
    if is_a_chain and pairs:
        chain = [pairs[0][0], *(right for _, right in pairs)]
        numbers = [side for side in chain if not has_probability(side)]
        common = next((side for side in numbers if isinstance(fold(side, {}), Const)), numbers[-1] if numbers else None)
        if common is not None:
            chain.remove(common)
            number = folded if isinstance(folded := fold(common, {}), Const) else common
            yield from (op("=", side, number) for side in chain)
            return
    yield from parts


def _stated_parameters(claims: Sequence[Constraint]) -> dict[str, Value]:
    """The parameters that facts such as `p = 1/3` and `q = 1 - p` set."""
    definitions = []
    for constraint in claims:
        match constraint.claim:
            case Relation(Op("=", sides)):
                definitions += [(a.name, b) for a, b in (sides, sides[::-1]) if isinstance(a, Param)]
    known: dict[str, Value] = {}
    count = -1
    while count < len(known):
        count = len(known)
        for name, definition in definitions:
            if isinstance(value := fold(definition, known), Const) and is_rational(value.value):
                known.setdefault(name, value.value)
    return known
