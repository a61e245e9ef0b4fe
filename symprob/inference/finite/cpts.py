"""What the facts say about each node's table: whole rows from draws and files, single entries from `P( )` facts."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import product

from symprob import budget, limits
from symprob.io.networks.bayes_net import NetworkNode
from symprob.model.claims import Claim, Independence, Relation
from symprob.model.distributions import Draw, Listed, NoRow, Values, Weight, WeightRow, as_term, total
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED, fold, outcome_of
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Const,
    Op,
    Prob,
    RandomVar,
    Term,
    Value,
    conjuncts,
    has_probability,
    mentioned,
    minus,
    op,
    parameters_in,
)
from symprob.source import Span


@dataclass(frozen=True, eq=False)
class Constraint:
    """A claim that the facts at `spans` make, and that no table holds."""

    claim: Claim
    spans: tuple[Span, ...]


def relation(link: str, left: Weight, right: Weight, *spans: Span) -> Constraint:
    return Constraint(Relation(op(link, as_term(left), as_term(right))), spans)


@dataclass(frozen=True)
class StatedEntry:
    """A fact that says P(variable = value | these values) = weight."""

    variable: str
    value: Value
    given: dict[str, Value]
    weight: Weight
    condition: Term
    source: Constraint


def as_entry(model: FactBase, constraint: Constraint, known: Mapping[str, Value]) -> StatedEntry | None:
    match constraint.claim:
        case Relation(Op("=", (Prob(event, given), number))) if not has_probability(number):
            number = fold(number, known)
        case _:
            return None
    subject, parts = _allowed(model, event), [_allowed(model, part) for part in conjuncts(given)]
    fixed = {part[0]: part[1][0] for part in parts if part and len(part[1]) == 1}
    if subject is None or len(fixed) < len(parts) or subject[0] in fixed or number == Const(UNDEFINED):
        return None
    variable, values = subject
    if len(values) != 1:
        values, number = [each for each in model.values(variable) if each not in values], fold(minus(ONE, number), {})
    weight = Fraction(number.value) if isinstance(number, Const) else number
    return StatedEntry(variable, values[0], fixed, weight, given, constraint) if len(values) == 1 else None


def _allowed(model: FactBase, event: Term) -> tuple[str, list[Value]] | None:
    """The values that an event about one variable allows it."""
    names = mentioned(event)
    if len(names) != 1 or has_probability(event) or parameters_in(event):
        return None
    match event:
        case Op("=", (RandomVar(name), Const(value))) if value in model.variables[name].support.positions:
            return name, [value]
    results = {value: outcome_of(event, {names[0]: value}) for value in model.values(names[0])}
    return None if UNDEFINED in results.values() else (names[0], [value for value, holds in results.items() if holds])


@dataclass(eq=False)
class CPT:
    """The table of one node, or of several drawn together. Rows are keyed by the parents' values."""

    targets: tuple[str, ...]
    parents: tuple[str, ...]
    from_urn: bool = False
    loaded: NetworkNode | None = None
    rows: dict[Values, WeightRow] = field(default_factory=dict)
    partial_rows: dict[Values, WeightRow] = field(default_factory=dict)
    spans: dict[Span, None] = field(default_factory=dict)
    parameters: dict[str, None] = field(default_factory=dict)
    is_numeric: bool = True  # every weight given is a fraction

    def is_complete(self, model: FactBase) -> bool:
        return bool(self.loaded) or len(self.rows) == math.prod(len(model.values(name)) for name in self.parents)

    def add_draw(self, model: FactBase, draw: Draw, span: Span, known: Mapping[str, Value]) -> Iterator[Constraint]:
        self.spans[span] = None
        others = [name for name in self.parents if name not in draw.parents]
        places = [(*draw.parents, *others).index(name) for name in self.parents]
        given = draw.rows(model.values)
        limits.require("max_cells", len(given) * math.prod(len(model.values(name)) for name in others), "this draw")
        made: dict[int, WeightRow] = {}
        for key, row in given.items():
            if id(row) not in made:
                made[id(row)] = self._stand_in(model) if isinstance(row, NoRow) else _folded(row, known)
                if not isinstance(row, NoRow) and any(isinstance(weight, Term) for weight in row.values()):
                    yield from self._must_be_a_distribution(made[id(row)], (span,), is_whole=True)
                    yield from (relation(">=", count, ZERO, span) for count in _counts(draw, row))
            for rest in product(*map(model.values, others)):
                self.rows[tuple((key + rest)[at] for at in places)] = made[id(row)]

    def _stand_in(self, model: FactBase) -> WeightRow:
        """Any row serves where the parents' values cannot occur, which was checked when the draw was made."""
        first = tuple(model.values(target)[0] for target in self.targets)
        return {first[:1]: len(first)} if self.from_urn else {first: 1}

    def add_entries(self, model: FactBase, entries: Sequence[StatedEntry]) -> Iterator[Constraint]:
        stated: dict[Values, dict[Value, StatedEntry]] = {}
        for entry in entries:
            key, spans = tuple(entry.given[name] for name in self.parents), entry.source.spans
            if self.loaded or key in self.rows:
                yield relation("=", self._weight(model, key, entry.value), entry.weight, *self.spans, *spans)
            elif (first := stated.setdefault(key, {}).setdefault(entry.value, entry)) is not entry:
                yield relation("=", first.weight, entry.weight, *first.source.spans, *spans)
        values = model.values(self.targets[0])
        for key, cells in stated.items():
            row: WeightRow = {(value,): entry.weight for value, entry in cells.items()}
            spans = tuple(span for entry in cells.values() for span in entry.source.spans)
            self.spans.update(dict.fromkeys(spans))
            yield from self._must_be_a_distribution(row, spans, is_whole=len(row) == len(values))
            rest = _folded({(): minus(ONE, as_term(total(list(row.values()))))}, {})[()]
            if len(row) == len(values) - 1:
                row[next((value,) for value in values if value not in cells)] = rest
            (self.rows if len(row) == len(values) or rest == 0 else self.partial_rows)[key] = row

    def _weight(self, model: FactBase, key: Values, value: Value) -> Weight:
        if self.loaded is None:
            return self.rows[key].get((value,), 0)
        names = zip((*self.parents, *self.targets), (*key, value), strict=True)
        at = tuple(model.variables[name].support.positions[each] for name, each in names)
        return Fraction(self.loaded.weights[at], self.loaded.denominator)

    def _must_be_a_distribution(self, row: WeightRow, spans: tuple[Span, ...], is_whole: bool) -> Iterator[Constraint]:
        terms = [weight for weight in row.values() if isinstance(weight, Term)]
        self.parameters.update(dict.fromkeys(parameters_in(*terms)))
        self.is_numeric &= not terms
        yield from (relation(">=", w, ZERO, *spans) for w in row.values() if isinstance(w, Term) or w < 0)
        whole = total(list(row.values()))
        if isinstance(whole, Term) or whole > 1 or (is_whole and whole != 1):
            yield relation("=" if is_whole else "<=", whole, ONE, *spans)


def _counts(draw: Draw, row: WeightRow) -> list[Term]:
    """Counts that were all negative would still give shares that are not."""
    is_relative = isinstance(draw.law, Listed) and draw.law.relative
    return [weight.operands[0] for weight in row.values() if is_relative and isinstance(weight, Op)]


def _folded(row: WeightRow, known: Mapping[str, Value]) -> WeightRow:
    def weight(term: Term) -> Weight:
        value = fold(term, known)
        return Fraction(value.value) if isinstance(value, Const) and value.value is not UNDEFINED else value

    return {outcome: weight(each) if isinstance(each, Term) else each for outcome, each in row.items()}


# § Tables for variables outside the graph. By the chain rule, any distribution is a network in any order, if each
# variable has all those before it as parents. A stated independence takes some of these parents away. The order is
# chosen so that the facts fill the tables. A variable gets no table if it would have neither numbers nor fewer
# parents.


@dataclass(frozen=True, eq=False)
class Separable:
    """An independence statement about whole variables."""

    groups: dict[str, int]
    given: frozenset[str]

    @cached_property
    def names(self) -> frozenset[str]:
        return self.given.union(self.groups)

    @cached_property
    def is_of_single_variables(self) -> bool:
        return len(set(self.groups.values())) == len(self.groups)

    def narrowed(self, variable: str, parents: list[str]) -> list[str]:
        """Decomposition and weak union drop the other groups, if the statement covers all the parents."""
        covers = self.given.issubset(parents) and self.names.issuperset(parents)
        own = self.groups[variable]
        return [name for name in parents if self.groups.get(name, own) == own] if covers else parents

    def follows_from(self, parents: dict[str, tuple[str, ...]]) -> bool:
        """A quick sufficient test: the given are ancestral, and no edge runs between two groups."""
        if not all(name in parents and self.given >= set(parents[name]) for name in self.given):
            return False
        return all(
            name in parents and all(each in self.given or self.groups.get(each) == group for each in parents[name])
            for name, group in self.groups.items()
        )


def separable(claim: object) -> Separable | None:
    if not isinstance(claim, Independence) or claim.condition != TRUE:
        return None
    if not all(isinstance(term, RandomVar) for term in claim.terms[:-1]):
        return None
    groups = {term.name: at for at, group in enumerate(claim.groups) for term in group if isinstance(term, RandomVar)}
    return Separable(groups, frozenset(term.name for term in claim.given if isinstance(term, RandomVar)))


def fewest_parents(variable: str, parents: list[str], statements: Sequence[Separable]) -> list[str]:
    """Contraction lets one statement narrow what another has left."""
    while True:
        count = len(parents)
        for statement in statements:
            parents = statement.narrowed(variable, parents) if variable in statement.groups else parents
        if len(parents) == count:
            return parents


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
        self.variables, self.anchors, self.facts = tuple(variables), tuple(anchors), tuple(facts)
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
        return bool(rows) and len(rows) == math.prod(len(self._model.values(name)) for name in parents)
