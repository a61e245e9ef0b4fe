"""The stated model. It only grows, and any change can be rolled back."""

import math
from collections import ChainMap
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import chain, combinations, pairwise
from operator import itemgetter
from typing import TYPE_CHECKING, cast

from symprob.errors import ModelError, UnsupportedError
from symprob.model import infinite_distributions as infinite_distributions  # which registers them
from symprob.model.chains import Chains
from symprob.model.circuit import Circuit
from symprob.model.claims import Best, Edges, Fact, Loaded, Query, RoundedResult, terms_of
from symprob.model.distributions import Draw, StatedPiece, Tabulated, Values, law_terms
from symprob.model.family import Families
from symprob.model.functions import labels_given_by
from symprob.model.infinity import few_values, takes_calculus
from symprob.model.journal import Journal
from symprob.model.names import Names
from symprob.model.support import EVENT_VALUES, Finite, Infinite
from symprob.model.terms import (
    LOGIC,
    Aggregate,
    Const,
    Indexed,
    Member,
    MemberValue,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    Terms,
    Value,
    ValueSymbol,
    has_entropy,
    has_probability,
    mentioned,
    parameters_in,
    replaced,
    walk,
)
from symprob.model.variables import Kind, Origin, Variable, kind_of
from symprob.source import Span

if TYPE_CHECKING:
    from symprob.io.data.counts import Measured, TextModel


@dataclass(eq=False)
class Component:
    """Facts that are tied together by the names in them."""

    names: list[str] = field(default_factory=list)
    facts: list[tuple[int, Fact]] = field(default_factory=list)  # each with its place among all the facts

    @property
    def latest(self) -> Fact:
        """No other state of any topic has the same one."""
        return self.facts[-1][1]


class Components:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._by_name: dict[str, Component] = {}
        self.of_fact: dict[Fact, str] = {}  # one name in each fact's topic

    def about(self, names: Iterable[str]) -> list[Component]:
        return list(dict.fromkeys(filter(None, map(self._by_name.get, names))))

    def file(self, place: int, fact: Fact, names: list[str]) -> None:
        journal, names = self._journal, names or [""]  # a fact with no names, such as 1 = 2, has to stand somewhere
        *smaller, topic = sorted(self.about(names), key=lambda each: len(each.names) + len(each.facts)) or [Component()]
        for name in chain(*[other.names for other in smaller], names):
            if self._by_name.get(name) is not topic:
                journal.put(self._by_name, name, topic)
                journal.append(topic.names, name)
        for entry in chain(*[other.facts for other in smaller], [(place, fact)]):
            journal.append(topic.facts, entry)
        journal.put(self.of_fact, fact, names[0])


def facts_of(topics: Iterable[Component]) -> list[Fact]:
    """In the order stated. No two have one place, so the facts themselves are never compared."""
    return list(map(itemgetter(1), sorted(chain.from_iterable([topic.facts for topic in topics]))))


class FactBase:
    def __init__(self) -> None:
        self.journal = Journal()
        self.names = Names(self.journal)
        self.variables = self.names.variables
        self.facts: list[Fact] = []
        self.topics = Components(self.journal)
        self.revised: list[str] = []  # variables whose values have changed, once for each change
        self.rewirings = 0  # counts the edges and jumps that changed what earlier facts mean; no roll-back lowers it
        self.any_size: dict[str, None] = {}  # variables whose support is `AnySize`, in an instance too
        self.infinite: dict[str, None] = {}  # variables whose support is `Infinite`
        self.whole: dict[str, Span] = {}  # parameters that are whole numbers, as a calculus fact says of each
        self.open_cdfs: dict[str, None] = {}  # variables whose stated CDF holds a parameter
        self.families = Families()  # those of unknown size
        self.calculus_facts: dict[Fact, None] = {}  # those that only the engine for such variables can use
        self.chains = Chains(self.variables)  # the families without end
        # The moments that have been read as variables, or as parts of one, with the cases that a `let` has for each.
        self.conditionals: dict[Term, Term | None] = {}
        self.entropies: dict[Span, None] = {}  # where one has been written
        self.conventions: dict[str, str] = {}  # the reading of a bare draw, by the name of its distribution
        self.parents: dict[str, dict[str, None]] = {}  # the nodes of the graph
        self.edge_parents: dict[str, list[str]] = {}
        self.texts: dict[str, tuple[TextModel, str]] = {}  # columns of free text, each with its smoothing in words
        self.measured: dict[str, Measured] = {}  # columns of data with a normal for each class
        self.smoothed: list[Fact] = []  # tables from data whose counts are smoothed
        self.draws: dict[str, list[Draw]] = {}
        self.rows_given: dict[str, dict[tuple[str, ...], dict[Values, Span]]] = {}  # by target, then by parents
        self.used_as_numbers: dict[str, Span] = {}  # variables that must not gain a label, with the first such use
        self.lets_waiting_for: dict[str, list[str]] = {}  # by a parameter that they hold, and that has no value yet
        self.numbers_taken: dict[tuple[Term, Span], Value | None] = {}  # quantities that a statement holds as numbers
        self.outdated: dict[Span, tuple[Term, Span]] = {}  # such statements, with the quantity and what has changed it
        self.values_taken: dict[str, tuple[Values, Span]] = {}  # variables whose values a statement has written out
        self.undeclared: dict[str, Span] = {}  # names that a fact brought in by using them, with their places
        self.constants: dict[str, Span] = {}  # those in use that no parameter may be named after
        self.rounded_results: list[RoundedResult] = []
        self._in_arithmetic: dict[str, list[tuple[tuple[str, ...], Span]]] = {}
        self._passed_on_by: dict[str, list[str]] = {}  # the `let`s that have each variable among their `sources`
        self._children: dict[str, list[str]] = {}
        self.circuit = Circuit(self.variables)

    def with_values(self, values: Mapping[str, Values]) -> "FactBase":
        """A view for reading only, in which these variables have other values."""
        if not values:
            return self
        view = copy(self)
        changed = {
            name: replace(self.variables[name], kind=kind_of(its), support=Finite(its)) for name, its in values.items()
        }
        view.variables = cast(dict[str, Variable], ChainMap(changed, self.variables))
        view.circuit = Circuit(view.variables)
        return view

    def with_variables(self, added: dict[str, Variable], parents: Mapping[str, Sequence[str]]) -> "FactBase":
        """A view for reading only, with more variables, which are nodes with these parents."""
        view = copy(self)
        view.variables = cast(dict[str, Variable], ChainMap(added, self.variables))
        view.parents = self.parents | {name: dict.fromkeys(its) for name, its in parents.items()}
        view.infinite = self.infinite | {name: None for name, its in added.items() if isinstance(its.support, Infinite)}
        view.circuit = Circuit(view.variables)
        return view

    def with_sizes(self, sizes: Mapping[str, int]) -> "FactBase":
        """An instance: a view in which these variables of any size have the values 1, 2, … up to the given number."""
        return self.with_values({name: tuple(range(1, size + 1)) for name, size in sizes.items()})

    def is_listed(self, name: str) -> bool:
        """Whether the variable has values here, if only as an instance."""
        return isinstance(self.variables[name].support, Finite)

    def rests_on_infinite(self, *names: str) -> bool:
        """Whether one of these variables has an infinite support, or is a `let` that is built from one."""
        return bool(self.infinite) and any(name in self.infinite for name in self.under(names))

    def has_infinitely_many(self, name: str) -> bool:
        """Whether the variable's values cannot be listed because there is no end to them."""
        return self.rests_on_infinite(name) and few_values(RandomVar(name), self.variables, self.values) is None

    def is_endless(self, symbol: ValueSymbol) -> bool:
        """Whether the symbol stands for infinitely many values, so that an answer is a formula in it."""
        return not symbol.among and (symbol.variable not in self.variables or self.has_infinitely_many(symbol.variable))

    def takes_calculus(self, said: Query | Edges | Draw | Loaded) -> bool:
        """Whether a fact or a question is beyond the engines for finite variables."""
        if isinstance(said, Edges | Loaded | Draw | Best):
            terms = law_terms(said.law) if isinstance(said, Draw) else ()
        else:
            terms = terms_of(said)
        if takes_calculus(*terms) or (isinstance(said, Draw) and (said.has_open_contents or said.has_analytic_chances)):
            return True
        if self.entropies and has_entropy(*terms) and self._has_parameters(said):
            return True
        if not self.infinite:
            return False
        names = [*self.subjects(said), *_ranged_over(walk(*terms))]
        return self.rests_on_infinite(*filter(self.variables.__contains__, names))

    def _has_parameters(self, said: Query | Edges | Draw | Loaded) -> bool:
        """Whether a parameter may bear on it, and no variable of any size does."""
        own = self.subjects(said)
        names = [*own, *(name for topic in self.topics.about(own) for name in topic.names)]
        return any(name not in self.variables for name in names) and self.any_size.keys().isdisjoint(names)

    def unlisted(self, *said: Query) -> list[str]:
        """The variables of any size that these questions or claims are about, or run a symbol over."""
        if not self.any_size:
            return []
        terms = [term for each in said for term in terms_of(each)]
        names = [*mentioned(*terms), *_ranged_over(walk(*terms))]
        return [name for name in self.under(names) if name in self.any_size]

    def roll_back(self, mark: int) -> None:
        self.journal.roll_back(mark)
        self.forget_gates()

    def forget_gates(self) -> None:
        self.circuit = Circuit(self.variables)

    def kind(self, term: Term) -> Kind:
        """Whether the term is an event, a number or a label."""
        if isinstance(term, Op) and term.operator in LOGIC:
            return Kind.EVENT
        if isinstance(term, RandomVar):
            return self.variables[term.name].kind
        if isinstance(term, Const):
            return kind_of([term.value])
        if isinstance(term, Prob):
            return Kind.NUMBER
        match term:
            case ValueSymbol(name, among=values):
                return kind_of(values) if values else self.variables[name].kind
            case Op("if", (_, then, otherwise)):
                kinds = {self.kind(then), self.kind(otherwise)}
                if kinds == {Kind.EVENT, Kind.OPEN}:  # it may yet be an event
                    return Kind.OPEN
                return kinds.pop() if len(kinds) == 1 else Kind.LABEL if Kind.LABEL in kinds else Kind.NUMBER
            case Member(name) | MemberValue(name) if (family := self.families.by_name.get(name)) and family.member:
                return family.member.kind
            case Member(name) if name in self.chains:
                return self.variables[name].kind
            case Indexed("and" | "or"):
                return Kind.EVENT
            case Op(operator) if labels_given_by(operator):
                return Kind.LABEL
        return Kind.NUMBER

    def sources(self, term: Term) -> Iterator[Term]:
        """The terms whose values this one passes on unchanged, through `let`s and the branches of `if`."""
        pending, seen = [term], set()
        while pending:
            match pending.pop():
                case Op("if", (_, then, otherwise)):
                    pending += otherwise, then
                case RandomVar(name) if definition := self.variables[name].definition:
                    if name not in seen:
                        seen.add(name)
                        pending.append(definition)
                case source:
                    yield source

    def provisional(self, name: str) -> list[str]:
        """The undeclared variables that must become events for this one to be one. Empty if it is settled."""
        if self.variables[name].kind is not Kind.OPEN:
            return []
        sources = (self.variables[each.name] for each in self.sources(RandomVar(name)) if isinstance(each, RandomVar))
        origins = {each.name: each.origin for each in sources if each.kind is Kind.OPEN}
        return list(origins) if set(origins.values()) == {Origin.PROVISIONAL} else []

    def put_variable(self, variable: Variable) -> None:
        """Adds or replaces a variable. The `let`s that pass on its values follow it, in kind and in labels."""
        self._put(variable)
        for name in self._passed_on_by.get(variable.name, ()):  # each after those that it is built from
            let = self.variables[name]
            assert let.definition
            self._put(replace(let, kind=self.kind(let.definition)))

    def _follow_sources(self, let: Variable, is_new: bool) -> None:
        """Files the labels that a `let` may give, and a new `let` under each variable that it takes values from."""
        assert let.definition
        values: list[Value] = []
        for source in dict.fromkeys(self.sources(let.definition)):
            if isinstance(source, Const):
                values.append(source.value)
            elif isinstance(source, Op):
                values += labels_given_by(source.operator)
            elif isinstance(source, RandomVar):
                if is_new:
                    self.journal.append_at(self._passed_on_by, source.name, let.name)
                if self.variables[source.name].kind is Kind.LABEL:
                    values += self.variables[source.name].support.positions
        for value in values:
            if isinstance(value, str) and (let.name, value) not in self.names.values_in_any_case(value):
                self.names.put_label(let.name, value)

    def _put(self, variable: Variable) -> None:
        before = self.variables.get(variable.name)
        if variable.kind is Kind.LABEL and (use := self.used_as_numbers.get(variable.name)):
            message = f"line {use.line} takes `{variable.name}` for a number, and this gives it a value that is not one"
            raise ModelError(message, hint="give all its values before it is used")
        self.names.put_variable(variable)
        if variable.definition:
            self._follow_sources(variable, is_new=before is None)
        for names, span in self._in_arithmetic.get(variable.name, ()) if variable.kind is Kind.EVENT else ():
            if all(self.variables[name].kind is Kind.EVENT for name in names):
                message = f"line {span.line} reads `{span.text}` as arithmetic, and between events it would be logic"
                raise ModelError(message, hint=f"declare `event {', '.join(names)}` above that line")
        if variable.kind is Kind.OPEN and variable.definition is None:
            self.journal.put(self.any_size, variable.name, None)
        elif variable.name in self.any_size:
            self.journal.remove(self.any_size, variable.name)
        if isinstance(variable.support, Infinite) or (variable.definition and self._has_no_list(variable.definition)):
            self.journal.put(self.infinite, variable.name, None)
        elif variable.name in self.chains.members and variable.name in self.infinite:  # a distant one is now drawn
            self.journal.remove(self.infinite, variable.name)
        if variable.kind is Kind.OPEN or (before is not None and not before.has_the_values_of(variable)):
            self.journal.append(self.revised, variable.name)
            self.forget_gates()
        for parameter in parameters_in(variable.definition) if variable.definition and before is None else ():
            self.journal.append_at(self.lets_waiting_for, parameter, variable.name)

    def _has_no_list(self, definition: Term) -> bool:
        """Whether a `let`'s values can be found only by the engine for chains, or that for moments."""
        is_conditional = self.conditionals and has_probability(definition)
        return bool(is_conditional) or self.chains.are_run_by(definition)

    def rely_on_arithmetic(self, names: Sequence[str], span: Span) -> None:
        """`A - B` is arithmetic only because these are no events, so they must not all become events later."""
        if all(self.variables[name].kind is Kind.OPEN for name in names):
            for name in (distinct := tuple(dict.fromkeys(names))):
                self.journal.append_at(self._in_arithmetic, name, (distinct, span))

    def with_events(self, names: Collection[str]) -> "FactBase":
        """A view for reading only, in which these variables are events, and no instance of something wider."""
        view = self.with_values(dict.fromkeys(names, EVENT_VALUES))
        view.any_size = {name: None for name in self.any_size if name not in names}
        return view

    def fill_in(self, parameter: str, value: Value) -> None:
        """Put a parameter's value into the `let`s that hold it."""
        for variable in (self.variables[name] for name in self.lets_waiting_for[parameter]):
            assert variable.definition
            self.put_variable(
                replace(variable, definition=replaced(variable.definition, {Param(parameter): Const(value)}))
            )
        self.journal.remove(self.lets_waiting_for, parameter)

    def add_fact(self, fact: Fact) -> None:
        self.topics.file(len(self.facts), fact, self.subjects(fact.content))
        self.journal.append(self.facts, fact)
        if isinstance(draw := fact.content, Draw):
            if isinstance(law := draw.law, Tabulated) and law.smoothing:
                self.journal.append(self.smoothed, fact)
            elif isinstance(law, StatedPiece) and law.kind == "cdf" and parameters_in(*law_terms(law)):
                self.journal.put(self.open_cdfs, draw.targets[0], None)
        if self.chains:
            self.chains.require_members(fact.content)
            if self.chains.are_run_by(fact.content):
                self.journal.put(self.chains.facts, fact, None)
                return
        if self.takes_calculus(fact.content):
            self.journal.put(self.calculus_facts, fact, None)

    def subjects(self, said: Query | Edges | Draw | Loaded) -> list[str]:
        """The variables and parameters that a fact or a question is about, through its `let`s.

        `sum_x 1` is about X only if X may have any number of values.
        """
        names: Sequence[str]
        terms: Terms
        match said:
            case Edges(pairs, others):
                names, terms = [*(name for pair in pairs for name in pair), *others], ()
            case Loaded(nodes):
                return [node.name for node in nodes]
            case Draw():
                names, terms = said.targets + said.parents, (said.condition, *law_terms(said.law))
            case Best(_, targets, evidence):
                names, terms = targets, (evidence,)
            case _:
                names, terms = (), terms_of(said)
        parts = list(walk(*terms, *self.families.subjects(self, terms) if self.families else ()))
        counted = [name for name in _ranged_over(parts) if name in self.any_size] if self.any_size else []
        found = self.under([*names, *[part.name for part in parts if isinstance(part, RandomVar)], *counted])
        if definitions := [each for name in found if (each := self.variables[name].definition)]:
            parts += walk(*definitions)
        if self.chains:
            behind = self.chains.behind(said)
            found |= self.under([name for name in behind if name in self.variables])
            parts += (Param(name) for name in behind if name not in self.variables)
        return [*found, *{part.name: None for part in parts if isinstance(part, Param)}]

    def values(self, name: str) -> Values:
        if not self.infinite or not self.rests_on_infinite(name):
            return self.circuit.values(name)
        if (found := few_values(RandomVar(name), self.variables, self.values)) is None:
            raise ModelError(f"`{name}` has infinitely many values, and this needs them listed")
        return found

    def cell_count(self, names: Sequence[str]) -> int:
        """The size of these variables' joint table."""
        return math.prod(len(self.values(name)) for name in names)

    def under(self, names: Sequence[str]) -> dict[str, None]:
        """The variables with all that their definitions are built from."""
        found, pending = dict.fromkeys(names), list(names)
        while pending:
            if (variable := self.variables[pending.pop()]).definition:
                fresh = [name for name in variable.parts if name not in found]
                found.update(dict.fromkeys(fresh))
                pending.extend(fresh)
        return found

    def bases(self, names: Sequence[str]) -> list[str]:
        return [name for name in self.under(names) if self.variables[name].definition is None]

    def lineage(self, names: Sequence[str]) -> list[str]:
        """The variables that these are built from or drawn given, directly or through others, but for `let`s."""
        found = self.bases(names)
        for name in found:
            found += [each for each in self.bases(list(self.parents.get(name, ()))) if each not in found]
        return found

    def off_the_graph(self, names: Sequence[str]) -> list[str]:
        """Of these and what their `let`s are built from, the variables that are no nodes."""
        outside = [name for name in names if name not in self.parents]
        return [name for name in self.bases(outside) if name not in self.parents] if outside else []

    def draws_given(self, name: str) -> list[Draw]:
        """The draws that have the variable as a parent, or a `let` that is built from it."""
        reached, pending = {name}, [name]
        found: dict[Draw, None] = {}
        while pending:
            parent = pending.pop()
            for child in self._children.get(parent, ()):
                found |= {draw: None for draw in self.draws.get(child, ()) if parent in draw.parents}
                if self.variables[child].definition and child not in reached:
                    reached.add(child)
                    pending.append(child)
        return list(found)

    def add_node(self, name: str) -> None:
        """A `let` joins the graph as a child of what it is built from."""
        pending = [name]
        while pending:
            node = pending.pop()
            if node not in self.parents:
                definition = self.variables[node].definition
                if node in self.chains or (definition and self.chains.are_run_by(definition)):
                    message = (
                        f"`{node}` rests on a whole chain, so it can have no edge, and nothing can be drawn given it"
                    )
                    raise UnsupportedError(message, hint="use members at known times")
                parts = mentioned(definition) if definition else ()
                self.journal.put(self.parents, node, dict.fromkeys(parts))
                for part in parts:
                    self.journal.append_at(self._children, part, node)
                pending.extend(parts)

    def add_network(self, parents: Mapping[str, Sequence[str]]) -> None:
        """New nodes whose edges are known to form no cycle."""
        for node, its in parents.items():
            self.journal.put(self.parents, node, dict.fromkeys(its))
            for parent in its:
                self.journal.append_at(self._children, parent, node)

    def add_edge(self, parent: str, child: str, span: Span) -> None:
        self.add_node(parent)
        self.add_node(child)
        if parent in self.parents[child]:
            return
        if cycle := self._path(child, parent):
            shown = [parent, *cycle] if len(cycle) < 9 else [parent, *cycle[:4], "…", *cycle[-3:]]
            hint = (
                "separate two edges with `;`, since a comma lists nodes"
                if parent == child
                else "remove or turn an edge"
            )
            raise ModelError(f"this closes the cycle {' -> '.join(shown)}", span, hint)
        if self.topics.about([child]):
            self.rewirings += 1
        self.journal.put(self.parents[child], parent, None)
        self.journal.append_at(self._children, parent, child)

    def join_all(self, nodes: Sequence[str], span: Span) -> None:
        """An edge between each two of the nodes, which are in the graph."""
        if self.topics.about(nodes):
            self.rewirings += 1
        if any(self._children.get(node) for node in nodes):
            for first, second in combinations(nodes, 2):
                self.add_edge(*((second, first) if second in self.parents[first] else (first, second)), span)
            return
        before: dict[str, None] = {}
        for previous, node in pairwise(nodes):  # no cycle can close, and the search for later ones needs only a chain
            before[previous] = None
            self.journal.put(self.parents, node, self.parents[node] | before)
            self.journal.append_at(self._children, previous, node)

    def _path(self, start: str, end: str) -> list[str]:
        if start != end and not self.parents[end]:
            return []
        came_from, pending = {start: start}, [start]
        while pending and end not in came_from:
            node = pending.pop()
            fresh = [child for child in self._children.get(node, ()) if child not in came_from]
            came_from.update(dict.fromkeys(fresh, node))
            pending.extend(fresh)
        path = [end] if end in came_from else []
        while path and path[-1] != start:
            path.append(came_from[path[-1]])
        return path[::-1]


def _ranged_over(parts: Iterable[Term]) -> list[str]:
    """The variables over whose values a symbol among these parts runs."""
    symbols = (each for part in parts for each in (part.symbols if isinstance(part, Aggregate) else (part,)))
    return [each.variable for each in symbols if isinstance(each, ValueSymbol) and each.has_a_variable]
