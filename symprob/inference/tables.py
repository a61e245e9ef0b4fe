"""What the facts say about each node's table: whole rows from draws and files, single entries from `P( )` facts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import product
from typing import TYPE_CHECKING, Any

from symprob import limits
from symprob.maths.numbers import is_rational
from symprob.model.claims import Claim, Fact, Relation
from symprob.model.distributions import Binomial, Draw, Listed, NoRow, Values, Weight, WeightRow, as_term, total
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
    ValueSymbol,
    conjuncts,
    has_probability,
    mentioned,
    minus,
    op,
    parameters_in,
)
from symprob.records import fields_only, record
from symprob.source import Span

if TYPE_CHECKING:
    from symprob.io.networks.bayes_net import NetworkNode


@fields_only
class Constraint:
    """A claim that the facts at `spans` make, and that no table holds."""

    claim: Claim
    spans: tuple[Span, ...]


def relation(link: str, left: Weight, right: Weight, *spans: Span) -> Constraint:
    """The constraint `left link right`, made by the facts at these spans."""
    return Constraint(Relation(op(link, as_term(left), as_term(right))), spans)


@record
class StatedEntry:
    """A fact that says P(variable = value | these values) = weight."""

    variable: str
    value: Value
    given: dict[str, Value]
    weight: Weight
    condition: Term
    source: Constraint


def as_entry(model: FactBase, constraint: Constraint, known: Mapping[str, Value]) -> StatedEntry | None:
    """The claim as an entry of a table, if it is one. `P(not A | B) = 1/3` gives the entry 2/3 for A."""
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
    match event:
        case Op("=", (RandomVar(name), Const(value))) if value in model.variables[name].support.positions:
            return name, [value]
    names = mentioned(event)
    if len(names) != 1 or has_probability(event) or parameters_in(event):
        return None
    results = {value: outcome_of(event, {names[0]: value}) for value in model.values(names[0])}
    return None if UNDEFINED in results.values() else (names[0], [value for value, holds in results.items() if holds])


def is_said_to_be_uniform(name: str, facts: Iterable[Fact]) -> bool:
    """Whether a fact says `P(x) = P(x')`."""
    sides = [Prob(op("=", RandomVar(name), ValueSymbol(name, copy)), TRUE) for copy in (0, 1)]
    claims = Relation(op("=", *sides)), Relation(op("=", *reversed(sides)))
    return any(fact.content in claims for fact in facts)


@dataclass(eq=False)
class CPT:
    """The conditional probability table of one node, or of several drawn together.

    Rows are keyed by the parents' values. One in `rows` is whole, so an outcome that it lacks has weight 0; one in
    `partial_rows` is not. An urn's row counts its contents. A network file's table is in `loaded`, and has no rows.
    """

    targets: tuple[str, ...]
    parents: tuple[str, ...]
    from_urn: bool = False
    loaded: "NetworkNode | None" = None
    rows: dict[Values, WeightRow] = field(default_factory=dict)
    partial_rows: dict[Values, WeightRow] = field(default_factory=dict)
    spans: dict[Span, None] = field(default_factory=dict)
    parameters: dict[str, None] = field(default_factory=dict)
    is_numeric: bool = True  # every weight given is a fraction

    def is_complete(self, model: FactBase) -> bool:
        return bool(self.loaded) or len(self.rows) == model.cell_count(self.parents)

    def add_draw(self, model: FactBase, draw: Draw, span: Span, known: Mapping[str, Value]) -> Iterator[Constraint]:
        """Adds the draw's rows as it is iterated, and yields the constraints that make them distributions."""
        self.spans[span] = None
        others = [name for name in self.parents if name not in draw.parents]
        places = [(*draw.parents, *others).index(name) for name in self.parents]
        given = draw.rows(model.values)
        limits.require("max_cells", len(given) * model.cell_count(others), "this draw")
        made: dict[int, WeightRow] = {}
        for key, row in given.items():
            if id(row) not in made:
                made[id(row)] = self._stand_in(model) if isinstance(row, NoRow) else _folded(row, known)
                if not isinstance(row, NoRow) and any(isinstance(weight, Term) for weight in row.values()):
                    yield from self._must_be_a_distribution(_one_trial(draw, known) or made[id(row)], (span,), True)
                    yield from (relation(">=", count, ZERO, span) for count in _counts(draw, row))
            for rest in product(*map(model.values, others)):
                self.rows[tuple((key + rest)[at] for at in places)] = made[id(row)]

    def _stand_in(self, model: FactBase) -> WeightRow:
        """A row for parents' values that cannot occur, as was checked when the draw was made. Any row serves."""
        first = tuple(model.values(target)[0] for target in self.targets)
        return {first[:1]: len(first)} if self.from_urn else {first: 1}

    def add_entries(self, model: FactBase, entries: Sequence[StatedEntry]) -> Iterator[Constraint]:
        """Adds the entries as it is iterated, and yields the constraints that make them agree and form distributions.

        A row that lacks one entry gets what the others leave.
        """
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
            used = total(list(row.values()))
            rest = _folded({(): minus(ONE, used)}, {})[()] if isinstance(used, Term) else 1 - Fraction(used)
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


def _one_trial(draw: Draw, known: Mapping[str, Value]) -> WeightRow | None:
    """A binomial's row is a distribution just if that of one trial is, which spares the solver its high powers."""
    law = draw.law
    if not isinstance(law, Binomial) or law.variables or fold(law.trials, known) == ZERO:
        return None
    return _folded({(0,): minus(ONE, law.chance), (1,): law.chance}, known)


def _counts(draw: Draw, row: WeightRow) -> list[Term]:
    """The counts in a row that are terms. Each must be at least 0, since negative ones can give positive shares."""
    is_relative = isinstance(draw.law, Listed) and draw.law.relative
    return [weight.operands[0] for weight in row.values() if is_relative and isinstance(weight, Op)]


def _folded(row: WeightRow, known: Mapping[str, Value]) -> WeightRow:
    def weight(term: Term) -> Weight:
        value = fold(term, known)
        return Fraction(value.value) if isinstance(value, Const) and is_rational(value.value) else value

    return {outcome: weight(each) if isinstance(each, Term) else each for outcome, each in row.items()}


class Underdetermined(Exception):
    """The tables alone do not answer this. `subject` is the variable or parameter that they leave open."""

    def __init__(self, subject: str) -> None:
        super().__init__(f"the table of `{subject}` is not given in full")
        self.subject = subject


@fields_only
class Joint:
    """P(targets = values, given) is `weights[values] / denominator`. Weights of 0 are left out."""

    weights: dict[Values, Any]
    denominator: int
    tables: tuple[CPT, ...]  # those that it rests on
