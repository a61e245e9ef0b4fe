"""The unknowns of one piece of the facts, and every probability as a polynomial in them.

A missing row of a table is unknown entries, so independence holds by construction. Variables that no independence
gives a table are unknown cells, tied to the network only through the marginals that they share with it.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from itertools import compress, product
from operator import and_, itemgetter, or_
from typing import Any, cast

from symprob import budget, limits
from symprob.budget import Price
from symprob.inference.finite.compiled import CompiledModel
from symprob.inference.finite.mechanisms import first_draws
from symprob.inference.tables import CPT, Constraint
from symprob.maths.conditions import Condition, Sign, every, sign
from symprob.maths.graphs import Groups
from symprob.maths.polynomial import Polynomial
from symprob.model.circuit import spellings
from symprob.model.claims import Claim, Disjoint, Relation, terms_of
from symprob.model.distributions import Values, WeightRow
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED, outcome_of
from symprob.model.rewrite import scopes, without_lets
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Const,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    Terms,
    Value,
    all_of,
    has_probability,
    mentioned,
    op,
    parameters_in,
)

Open = Param | RandomVar | CPT  # a parameter, a variable outside the graph, or a table that is not all numbers

Names = tuple[str, ...]


# § Variables with no table: one unknown for each cell of their joint distribution, so that facts stay linear.


class JointCells:
    """The joint of `variables` and of the nodes `anchors` beside them. A set of cells is an integer's bits."""

    def __init__(
        self,
        model: FactBase,
        anchors: Sequence[str],
        anchor_values: Sequence[Values],
        variables: Sequence[str],
        impossible: Sequence[Term],
        first_unknown: int,
    ) -> None:
        self._model, self.anchors, self.variables = model, tuple(anchors), tuple(variables)
        self._places = {name: at for at, name in enumerate((*anchors, *variables))}
        self.cells = list(
            self._possible(anchor_values, [without_lets(self._model, event, keep=self._places) for event in impossible])
        )
        self.unknowns = range(first_unknown, first_unknown + len(self.cells))
        self._monomials = [((unknown, 1),) for unknown in self.unknowns]
        self.bounds = [Sign(Polynomial.unknown(unknown), ">=") for unknown in self.unknowns]
        self._everything = (1 << len(self.cells)) - 1
        self._splits: dict[Term, dict[Value, int]] = {}
        self._masses: dict[int, Polynomial] = {}

    def _possible(self, anchor_values: Sequence[Values], impossible: list[Term]) -> Iterator[Values]:
        """Cells that a fact rules out are never made, which keeps a partition of twenty events at twenty cells."""
        names, cells = list(self._places), list(anchor_values)
        for name in self.variables:
            values = self._model.values(name)
            subject = f"the joint distribution of {len(names)} variables"
            limits.require("max_values", len(cells) * len(values), subject)
            cells = [(*cell, value) for cell in cells for value in values]
            for event in (each for each in impossible if name in mentioned(each)):
                budget.check_timeout()
                cells = [cell for cell in cells if not _surely(event, dict(zip(names, cell, strict=False)), names)]
        return iter(cells)

    def _split(self, term: Term) -> dict[Value, int]:
        """The cells in which the term takes each value."""
        if term not in self._splits:
            self._splits[term] = self._by_logic(term) or self._by_cell(term)
        return self._splits[term]

    def _by_logic(self, term: Term) -> dict[Value, int] | None:
        if not isinstance(term, Op) or term.operator not in ("and", "or", "not"):
            return None
        parts = [self._split(operand) for operand in term.operands]
        true, false = [part.get(True, 0) for part in parts], [part.get(False, 0) for part in parts]
        if term.operator == "not":
            holds, fails = false[0], true[0]
        else:
            join, dual = (and_, or_) if term.operator == "and" else (or_, and_)
            holds, fails = reduce(join, true), reduce(dual, false)
        return {True: holds, False: fails, UNDEFINED: self._everything & ~(holds | fails)}

    def _by_cell(self, term: Term) -> dict[Value, int]:
        names = mentioned(term)
        places = [self._places[name] for name in names]
        members: dict[Values, list[int]] = {}
        columns = (map(itemgetter(place), self.cells) for place in places)
        for at, values in enumerate(zip(*columns, strict=True) if places else [()] * len(self.cells)):
            members.setdefault(values, []).append(at)
        split: dict[Value, int] = {}
        outcomes = {}
        for values in members:
            budget.check_timeout()
            outcomes[values] = outcome_of(term, dict(zip(names, values, strict=True)))
        merged = spellings(dict.fromkeys(outcomes.values()))
        for values, cells in members.items():
            value = merged.get(outcomes[values], outcomes[values])
            split[value] = split.get(value, 0) | sum([1 << at for at in cells])
        return split

    def joint(self, targets: Sequence[Term], given: Term) -> dict[Values, Polynomial]:
        """P(targets = values, given). The cells may serve a later question, so it costs the same whatever is kept."""
        budget.spend(Price.CELL * len(self.cells) * len(mentioned(*targets, given)))
        with budget.uncounted():
            return self._joint(targets, given)

    def _joint(self, targets: Sequence[Term], given: Term) -> dict[Values, Polynomial]:
        found: dict[Values, int] = {(): self._split(without_lets(self._model, given, keep=self._places)).get(True, 0)}
        for target in targets:
            split = self._split(without_lets(self._model, target, keep=self._places))
            found = {(*key, v): both for key, bits in found.items() for v, its in split.items() if (both := bits & its)}
        return {values: self._mass(bits) for values, bits in found.items() if bits}

    def _mass(self, bits: int) -> Polynomial:
        if bits not in self._masses:
            chosen = compress(self._monomials, map("1".__eq__, reversed(bin(bits))))
            self._masses[bits] = Polynomial(dict.fromkeys(chosen, Polynomial.of(1).constant))
        return self._masses[bits]


def _surely(event: Term, values: dict[str, Value], names: list[str]) -> bool:
    """Whether the event holds whatever the variables not yet given turn out to be."""
    known = dict.fromkeys(names, UNDEFINED) | values
    match event:
        case Op(">", (Op("count", events), Const(int(most)))):  # as with several disjoint events
            return sum(outcome_of(each, known) is True for each in events) > most
    return outcome_of(event, known) is True


# § The facts, cut into pieces that share no unknown. Each piece is solved alone, so fifty cost fifty times one.


@dataclass(frozen=True)
class Subproblem:
    unknowns: tuple[Hashable, ...]
    constraints: tuple[Constraint, ...]  # beside those of the variables outside the graph

    @property
    def names(self) -> list[str]:
        """The variables and parameters whose numbers are not known."""
        named = [each.name for each in self.unknowns if isinstance(each, RandomVar | Param)]
        return named + [name for table in self.tables for name in table.targets]

    @property
    def outside(self) -> list[str]:
        return [each.name for each in self.unknowns if isinstance(each, RandomVar)]

    @property
    def tables(self) -> list[CPT]:
        return [each for each in self.unknowns if isinstance(each, CPT)]


class Subproblems:
    def __init__(self, compiled: CompiledModel) -> None:
        self._compiled = compiled
        model = compiled.model
        tables = dict.fromkeys(compiled.tables.values())
        self._open = {table for table in tables if not (table.is_numeric and table.is_complete(model))}
        self._groups = Groups[Hashable]()
        self._constraints: dict[Hashable, list[Constraint]] = {}
        for table in tables:
            if table in self._open:
                self._groups.join([table, *self._parameters(table.parameters)])
        for constraint in compiled.constraints:
            self._groups.join(unknowns := self.unknowns_of(constraint.claim))
            for first in unknowns[:1]:
                self._constraints.setdefault(first, []).append(constraint)
        for group in compiled.groups.all():
            claims = (constraint.claim for constraint in compiled.facts_about(group))
            self._groups.join([*map(RandomVar, group), *(each for claim in claims for each in self.unknowns_of(claim))])

    def _parameters(self, names: Iterable[str]) -> list[Open]:
        return [Param(name) for name in names if name not in self._compiled.known]

    def unknowns_of(self, goal: Claim | Term) -> list[Open]:
        compiled, model = self._compiled, self._compiled.model
        names = list(dict.fromkeys(name for scope in scopes(model, goal) for name in scope))
        outside, inside = compiled.sides(names)
        nodes = compiled.network.ancestors(inside) if self._open else []
        tables = (table for node in nodes if (table := compiled.tables.get(str(node))) in self._open)
        # Not `names`: the scopes of a mean skip the lets that it is summed over.
        definitions = (model.variables[name].definition for name in model.under(mentioned(*terms_of(goal))))
        parameters = parameters_in(*terms_of(goal), *filter(None, definitions))
        return [*map(RandomVar, outside), *filter(None, dict.fromkeys(tables)), *self._parameters(parameters)]

    def _piece(self, unknowns: Sequence[Hashable]) -> Subproblem:
        return Subproblem(tuple(unknowns), tuple(each for one in unknowns for each in self._constraints.get(one, ())))

    def touched_by(self, goals: Iterable[Claim | Term]) -> Subproblem:
        return self._piece(self._groups.with_all_joined(each for goal in goals for each in self.unknowns_of(goal)))

    def all(self) -> list[Subproblem]:
        return [self._piece(group) for group in self._groups.all()]


# § An urn that lacks a row, as a plain table of all its draws, whose gaps can be filled like any other.


def needs_no_filling(model: FactBase, table: CPT) -> bool:
    return table.is_complete(model) if table.is_numeric else table.from_urn


def written_out(model: FactBase, table: CPT) -> CPT:
    if not table.from_urn:
        return table
    cells = model.cell_count(table.parents + table.targets)
    limits.require("max_values", cells, f"the open table of `{table.targets[0]}`")
    rows = {key: _sequences(contents, len(table.targets)) for key, contents in table.rows.items()}
    return replace(table, from_urn=False, rows=rows)


def _sequences(contents: WeightRow, length: int) -> WeightRow:
    kinds, counts = [kind for (kind,) in contents], cast(list[int], list(contents.values()))
    every = first_draws([((at,), count) for at, count in enumerate(counts)], [0] * length)
    total = math.perm(sum(counts), length)
    return {tuple(kinds[at] for at in drawn): Fraction(ways, total) for drawn, ways, _ in every}


class Space:
    def __init__(self, compiled: CompiledModel, piece: Subproblem, goals: Sequence[Claim | Term]) -> None:
        self.compiled, self.model = compiled, compiled.model
        self.conditions: list[Condition] = []  # these grow as more tables are needed
        self.parameters: dict[str, int] = {}
        self.filled: dict[CPT, CPT] = {}
        self._count = 0
        asked = [scope for goal in goals for scope in scopes(self.model, goal)]
        self.implied = [compiled.implied(*group)[0] for group in self._tied(piece.outside, asked)]
        self.constraints = [*piece.constraints, *(each for implied in self.implied for each in implied.constraints)]
        budget.spend(Price.SPACE + Price.CONSTRAINT * len(self.constraints))
        self.tables = {name: table for implied in self.implied for name, table in implied.tables.items()}
        self._network = compiled.network.extended(self.tables, self._fill)
        # The facts come first, so that their cells are numbered alike whatever is asked.
        self._scopes = [scope for each in self.constraints for scope in scopes(self.model, each.claim)] + asked
        self.blocks: dict[str, JointCells] = {}

    def new_unknown(self) -> int:
        self._count += 1
        return self._count - 1

    def _chance(self) -> int:
        self.conditions.append(sign(Polynomial.unknown(unknown := self.new_unknown()), ">="))
        return unknown

    def parameter(self, name: str) -> Polynomial:
        if name not in self.parameters:
            self.parameters[name] = self.new_unknown()
        return Polynomial.unknown(self.parameters[name])

    def _tied(self, outside: Sequence[str], asked: Sequence[Sequence[str]]) -> list[tuple[list[str], list[str]]]:
        """The groups of variables outside the graph once the question has tied some, each with the nodes beside it."""
        groups = self.compiled.groups
        sides = [
            *(([first], []) for first in dict.fromkeys(map(groups.first, outside))),
            *map(self.compiled.sides, asked),
        ]
        return _merged([(groups.with_all_joined(loose), beside) for loose, beside in sides])

    def loose_groups(self) -> list[tuple[list[str], list[str]]]:
        """The variables that have no table, in groups that need a joint distribution, each with the nodes beside it."""
        return _merged([self.compiled.sides(scope, self.tables.keys()) for scope in self._scopes])

    def make_unknowns(self, weigh: Callable[[Term], Polynomial]) -> None:
        """`weigh` turns an entry of a table that holds parameters into a polynomial."""
        self._weigh, placed = weigh, self.tables.keys()
        for variables, anchors in self.loose_groups():
            margins = self.joint(tuple(map(RandomVar, anchors)), TRUE)
            events = [event for each in self.constraints for event in _ruled_out(each.claim)]
            inside = {*variables, *anchors}
            sides = ((each, self.compiled.sides(mentioned(each), placed)) for each in events)
            own = [each for each, (loose, beside) in sides if inside.issuperset(loose + beside)]
            block = self._cells(tuple(anchors), tuple(margins), tuple(variables), tuple(own))
            sums = block.joint(tuple(map(RandomVar, anchors)), TRUE)
            self.conditions += (sign(sums.get(key, 0) - margin, "=") for key, margin in margins.items())
            self.blocks.update(dict.fromkeys(variables, block))

    def _cells(self, anchors: Names, margins: tuple[Values, ...], variables: Names, impossible: Terms) -> JointCells:
        """A question often needs the very cells that the check of its facts has just split and summed."""
        layout = anchors, margins, variables, impossible, self._count
        latest: tuple[object, JointCells] | None = self.compiled.derived.get("cells")
        with budget.uncounted():
            block = latest[1] if latest and latest[0] == layout else JointCells(self.model, *layout)
        budget.spend(Price.NEW_CELL * len(block.cells))
        self.compiled.derived["cells"] = layout, block
        self._count += len(block.unknowns)
        self.conditions += block.bounds
        return block

    def joint(self, targets: Sequence[Term], given: Term) -> dict[Values, Polynomial]:
        """P(targets = values, given), without the values that cannot occur."""
        loose, _ = self.compiled.sides(mentioned(*targets, given), self.tables.keys())
        if loose:
            return self.blocks[loose[0]].joint(targets, given)
        joint = self._network.joint(targets, given)
        return {key: Polynomial.of(weight) * Fraction(1, joint.denominator) for key, weight in joint.weights.items()}

    def _fill(self, table: CPT) -> CPT:
        if needs_no_filling(self.model, table):
            return table
        if table not in self.filled:
            domains = [self.model.values(name) for name in table.parents + table.targets]
            if not table.is_complete(self.model):
                limits.require("max_values", math.prod(map(len, domains)), f"the open table of `{table.targets[0]}`")
            keys = product(*domains[: len(table.parents)])
            plain = written_out(self.model, table)
            rows = {key: self._row(plain, key, domains[len(table.parents) :]) for key in keys}
            self.filled[table] = replace(plain, rows=rows, partial_rows={}, is_numeric=True)
        return self.filled[table]

    def _row(self, table: CPT, key: Values, domains: Sequence[Values]) -> WeightRow:
        stated = table.rows.get(key) or table.partial_rows.get(key, {})
        row = {outcome: self._weigh(w) if isinstance(w, Term) else w for outcome, w in stated.items()}
        if key not in table.rows:
            *free, last = (outcome for outcome in product(*domains) if outcome not in stated)
            row |= {outcome: Polynomial.unknown(self._chance()) for outcome in free}
            row[last] = rest = 1 - Polynomial.sum(row.values())
            self.conditions.append(sign(rest, ">="))
        return row  # type: ignore[return-value]

    def positive(self) -> Condition:
        """That no combination of values has probability 0."""
        nodes = self._network.ancestors(
            [n for scope in self._scopes for n in self.compiled.sides(scope, self.tables.keys())[1]]
        )
        tables = dict.fromkeys(
            self._network.tables[node] for node in nodes if isinstance(node, str) and node in self._network.tables
        )
        weights = [weight for table in tables for weight in self._weights(self._fill(table))]
        for block in dict.fromkeys(self.blocks.values()):
            is_whole = len(block.cells) == self.model.cell_count(block.anchors + block.variables)
            weights += map(Polynomial.unknown, block.unknowns) if is_whole else [0]
        return every(sign(Polynomial.of(weight), ">") for weight in weights)

    def _weights(self, table: CPT) -> Iterable[Any]:
        if table.loaded:
            return [table.loaded.weights.min()]
        if table.from_urn:
            return [count - len(table.targets) + 1 for row in table.rows.values() for count in row.values()]  # type: ignore[operator]
        size = self.model.cell_count(table.targets)
        return [weight for row in table.rows.values() for weight in (row.values() if len(row) == size else [0])]

    def variables(self) -> list[str]:
        """Those whose distribution is not known."""
        return [*self.blocks, *self.tables, *(name for table in self.filled for name in table.targets)]


def _merged(ties: Sequence[tuple[Sequence[str], Sequence[str]]]) -> list[tuple[list[str], list[str]]]:
    groups = Groups[str]()
    for variables, _ in ties:
        groups.join(variables)
    beside: dict[str, dict[str, None]] = {}
    for variables, anchors in ties:
        for first in variables[:1]:
            beside.setdefault(groups.first(first), {}).update(dict.fromkeys(anchors))
    return [(group, list(beside[groups.first(group[0])])) for group in groups.all()]


def _ruled_out(claim: Claim) -> list[Term]:
    """Events that the claim gives probability 0."""
    found: list[Term]
    match claim:
        case Disjoint():
            found = claim.ruled_out
        case Relation(Op("=", (Prob(event, given), Const() as number))) if number in (ZERO, ONE):
            found = [all_of([event if number == ZERO else op("not", event), given])]
        case _:
            found = []
    return [event for event in found if not has_probability(event) and not parameters_in(event)]
