"""The unknowns of one subproblem of the facts, and every probability as a polynomial in them.

A missing row of a table is unknown entries, so independence holds by construction. Variables that no independence
gives a table are unknown cells, tied to the network only through the marginals that they share with it. Where
the cells would be many, `flows` gives the same probabilities with fewer unknowns.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from itertools import compress, product
from operator import and_, itemgetter, or_
from typing import Any, NamedTuple

from symprob import budget, limits
from symprob.budget import Price
from symprob.inference.constraints.diagrams import Branching, Diagrams
from symprob.inference.constraints.exchangeable import exchangeable_classes
from symprob.inference.constraints.flows import JointFlows, TooWide, tracked_by
from symprob.inference.constraints.subproblems import Subproblem
from symprob.inference.finite.compiled import CompiledModel
from symprob.inference.finite.mechanisms import first_draws
from symprob.inference.tables import CPT
from symprob.maths.conditions import Condition, Sign, every, has_sign
from symprob.maths.graphs import Groups
from symprob.maths.polynomial import Polynomial
from symprob.model.circuit import spellings
from symprob.model.claims import Claim, Disjoint, Goal, Relation
from symprob.model.distributions import Values, WeightRow, urn_counts
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED, outcome_of
from symprob.model.rewrite import scopes, without_lets
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Const,
    Op,
    Prob,
    RandomVar,
    Term,
    Terms,
    Value,
    all_of,
    any_of,
    has_probability,
    is_op,
    mentioned,
    op,
    parameters_in,
)

FEW_CELLS = 1024  # past this, a flow is tried; a counterexample with no more is written out whole
_CELLS_TO_A_NODE = 16  # a node of a flow is a row of a linear program, which costs more than a column
_MOST_NODES = 2000


class _Layout(NamedTuple):
    """Which cells to make, and the number of the first one's unknown."""

    anchors: tuple[str, ...]  # nodes of the graph
    anchor_values: tuple[Values, ...]  # their combinations that can occur
    variables: tuple[str, ...]  # outside the graph
    impossible: Terms  # events that the facts give probability 0
    first_unknown: int


class JointCells:
    """The joint of `variables` and of the nodes `anchors` beside them, with one unknown for each cell.

    That keeps the facts about them linear. A set of cells is an integer's bits.
    """

    def __init__(self, model: FactBase, layout: _Layout) -> None:
        self._model, self.layout, self.anchors, self.variables = model, layout, layout.anchors, layout.variables
        self._places = {name: at for at, name in enumerate(self.anchors + self.variables)}
        self.cells = _possible(model, layout)
        self.unknowns = range(layout.first_unknown, layout.first_unknown + len(self.cells))
        self._monomials = [((unknown, 1),) for unknown in self.unknowns]
        self.conditions = [Sign(Polynomial.unknown(unknown), ">=") for unknown in self.unknowns]
        self._everything = (1 << len(self.cells)) - 1
        self._splits: dict[Term, dict[Value, int]] = {}
        self._masses: dict[int, Polynomial] = {}

    def _split(self, term: Term) -> dict[Value, int]:
        """The cells in which the term takes each value."""
        if term not in self._splits:
            self._splits[term] = self._by_logic(term) or self._by_cell(term)
        return self._splits[term]

    def _by_logic(self, term: Term) -> dict[Value, int] | None:
        """The split of an `and`, `or` or `not`, from its operands' splits. None for any other term."""
        if not is_op(term, "and", "or", "not"):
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
        """P(targets = values, given). Its price ignores the caches, so that no earlier question changes a budget."""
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
        """The sum of these cells' unknowns."""
        if bits not in self._masses:
            chosen = compress(self._monomials, map("1".__eq__, reversed(bin(bits))))
            self._masses[bits] = Polynomial(dict.fromkeys(chosen, Polynomial.of(1).constant))
        return self._masses[bits]


def _ruled_out_by(model: FactBase, layout: _Layout) -> tuple[Branching, list[Sequence[Values]]]:
    """The diagram of the impossible events, and the choices at each of its levels."""
    diagrams = Diagrams(model, layout.anchors, layout.anchor_values, layout.variables)
    return diagrams.of(any_of(layout.impossible)), diagrams.choices


def _possible(model: FactBase, layout: _Layout) -> list[Values]:
    """Cells that a fact rules out are never made, which keeps a partition of twenty events at twenty cells."""
    subject = f"the joint distribution of {len(layout.anchors + layout.variables)} variables"
    limits.require("max_values", _cell_count(model, layout), subject)
    diagram, levels = _ruled_out_by(model, layout)
    cells: list[tuple[Values, Branching]] = [((), diagram)]
    for level, choices in enumerate(levels):
        budget.check_timeout()
        longer = ((cell + own, rest.after(level, at)) for cell, rest in cells for at, own in enumerate(choices))
        cells = [each for each in longer if each[1].value is not True]
    return [cell for cell, _ in cells]


def _cell_count(model: FactBase, layout: _Layout) -> int:
    diagram, levels = _ruled_out_by(model, layout)
    ways = Counter({diagram: 1})
    for level, choices in enumerate(levels):
        before, ways = ways, Counter()
        for (rest, count), at in product(before.items(), range(len(choices))):
            ways[rest.after(level, at)] += count
    return sum(count for leaf, count in ways.items() if leaf.value is not True)


class _LatestCells:
    """The cells made last, since a question often needs those that the check of its facts has just split and summed."""

    def __init__(self, compiled: CompiledModel) -> None:
        self._model = compiled.model
        self._latest: JointCells | None = None

    def laid_out(self, layout: _Layout) -> JointCells:
        if self._latest is None or self._latest.layout != layout:
            self._latest = JointCells(self._model, layout)
        return self._latest


class Space:
    """A subproblem's unknowns, numbered from 0, and the conditions that make them a distribution.

    `make_unknowns` must be called before `joint` or `positive`. A table's unknowns are made when it is first needed.
    """

    def __init__(self, compiled: CompiledModel, subproblem: Subproblem, goals: Sequence[Goal]) -> None:
        self.compiled, self.model = compiled, compiled.model
        self.conditions: list[Condition] = []  # these grow as more tables are needed
        self.parameters: dict[str, int] = {}
        self.filled: dict[CPT, CPT] = {}
        self._count = 0
        asked = [scope for goal in goals for scope in scopes(self.model, goal)]
        groups = [compiled.implied(*group)[0] for group in self._tied(subproblem.outside, asked)]
        self.constraints = [*subproblem.constraints, *(each for implied in groups for each in implied.constraints)]
        budget.spend(Price.SPACE + Price.CONSTRAINT * len(self.constraints))
        self.tables = {name: table for implied in groups for name, table in implied.tables.items()}
        self._network = compiled.network.extended(self.tables, self._fill)
        # The facts come first, so that their cells are numbered alike whatever is asked.
        self._scopes = [scope for each in self.constraints for scope in scopes(self.model, each.claim)] + asked
        self._goals = goals
        self.blocks: dict[str, JointCells | JointFlows] = {}

    def new_unknown(self) -> int:
        self._count += 1
        return self._count - 1

    def _chance(self) -> int:
        """A new unknown that is never negative."""
        self.conditions.append(has_sign(Polynomial.unknown(unknown := self.new_unknown()), ">="))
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
        """Makes the cells of each loose group. `weigh` turns a table's entry with parameters into a polynomial."""
        self._weigh, placed = weigh, self.tables.keys()
        for variables, anchors in self.loose_groups():
            margins = self.joint(tuple(map(RandomVar, anchors)), TRUE)
            events = [event for each in self.constraints for event in _ruled_out(each.claim)]
            inside = {*variables, *anchors}
            sides = ((each, self.compiled.sides(mentioned(each), placed)) for each in events)
            own = [each for each, (loose, beside) in sides if inside.issuperset(loose + beside)]
            layout = _Layout(tuple(anchors), tuple(margins), tuple(variables), tuple(own), self._count)
            block = self._block(layout)
            sums = block.joint(tuple(map(RandomVar, anchors)), TRUE)
            self.conditions += (has_sign(sums.get(key, 0) - margin, "=") for key, margin in margins.items())
            self.blocks.update(dict.fromkeys(variables, block))

    def _block(self, layout: _Layout) -> JointCells | JointFlows:
        with budget.uncounted():
            block = self._flows(layout) or self.compiled.derived(_LatestCells).laid_out(layout)
        budget.spend(Price.NEW_CELL * len(block.unknowns))
        self._count += len(block.unknowns)
        self.conditions += block.conditions
        return block

    def _flows(self, layout: _Layout) -> JointFlows | None:
        """The joint as a flow, if its cells are many and that is much smaller."""
        model, facts = self.model, [each.claim for each in self.constraints]
        if len(layout.anchor_values) * model.cell_count(layout.variables) <= FEW_CELLS:
            return None
        if (cells := _cell_count(model, layout)) <= FEW_CELLS:
            return None
        own = set(layout.variables)
        needed = (terms for each in (*facts, *self._goals) for terms in tracked_by(model, each))
        tracked = [terms for terms in needed if not own.isdisjoint(model.bases(mentioned(*terms)))]
        classes = exchangeable_classes(model, layout.variables, facts, self._goals)
        most_nodes = min(cells // _CELLS_TO_A_NODE, _MOST_NODES)
        with suppress(TooWide):
            return JointFlows(model, layout.anchors, layout.anchor_values, classes, tracked, self._count, most_nodes)
        return None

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
            if not table.is_complete(self.model):
                require_fillable(self.model, table)
            self.filled[table] = with_gaps_filled(self.model, table, self._row)
        return self.filled[table]

    def _row(self, stated: WeightRow, unstated: list[Values]) -> WeightRow:
        """Each unstated entry is a new unknown, but for the last, which is what the others leave."""
        row = {outcome: self._weigh(w) if isinstance(w, Term) else w for outcome, w in stated.items()}
        if unstated:
            *free, last = unstated
            row |= {outcome: Polynomial.unknown(self._chance()) for outcome in free}
            row[last] = rest = 1 - Polynomial.sum(row.values())
            self.conditions.append(has_sign(rest, ">="))
        return row  # type: ignore[return-value]

    def positive(self) -> Condition:
        """The condition that no combination of values has probability 0."""
        nodes = self._network.ancestors(
            [n for scope in self._scopes for n in self.compiled.sides(scope, self.tables.keys())[1]]
        )
        tables = dict.fromkeys(
            self._network.tables[node] for node in nodes if isinstance(node, str) and node in self._network.tables
        )
        weights = [weight for table in tables for weight in self._weights(self._fill(table))]
        for block in dict.fromkeys(self.blocks.values()):
            if isinstance(block, JointFlows):
                is_whole = len(block.anchor_values) == self.model.cell_count(block.anchors)
            else:
                is_whole = len(block.cells) == self.model.cell_count(block.anchors + block.variables)
            weights += map(Polynomial.unknown, block.unknowns) if is_whole else [0]
        return every(has_sign(Polynomial.of(weight), ">") for weight in weights)

    def _weights(self, table: CPT) -> Iterable[Any]:
        """Numbers or polynomials that are all positive just when the table gives no outcome probability 0."""
        if table.loaded:
            return [table.loaded.weights.min()]
        if table.from_urn:
            return [count - len(table.targets) + 1 for row in table.rows.values() for count in urn_counts(row).values()]
        size = self.model.cell_count(table.targets)
        return [weight for row in table.rows.values() for weight in (row.values() if len(row) == size else [0])]

    def variables(self) -> list[str]:
        """The variables whose distribution is not known."""
        return [*self.blocks, *self.tables, *(name for table in self.filled for name in table.targets)]


def needs_no_filling(model: FactBase, table: CPT) -> bool:
    """Whether the table is whole and in numbers, or is an urn with a parameter in it, which cannot be filled."""
    return table.is_complete(model) if table.is_numeric else table.from_urn


def require_fillable(model: FactBase, table: CPT) -> None:
    """Raises `LimitError` if the table has too many entries to write them all out."""
    cells = model.cell_count(table.parents + table.targets)
    limits.require("max_values", cells, f"the open table of `{table.targets[0]}`")


def with_gaps_filled(model: FactBase, table: CPT, fill_row: Callable[[WeightRow, list[Values]], WeightRow]) -> CPT:
    """The table with every row made by `fill_row`, from its stated entries and the outcomes that have none.

    An urn becomes a plain table of all its sequences of draws, so that its gaps can be filled like any other.
    """
    if table.from_urn:
        require_fillable(model, table)
        drawn = {key: _sequences(contents, len(table.targets)) for key, contents in table.rows.items()}
        table = replace(table, from_urn=False, rows=drawn)
    rows = {}
    for key in product(*map(model.values, table.parents)):
        stated = table.rows.get(key) or table.partial_rows.get(key, {})
        outcomes = () if key in table.rows else product(*map(model.values, table.targets))
        rows[key] = fill_row(stated, [outcome for outcome in outcomes if outcome not in stated])
    return replace(table, rows=rows, partial_rows={}, is_numeric=True)


def _sequences(contents: WeightRow, length: int) -> WeightRow:
    """The probability of each sequence of so many draws from an urn with these contents."""
    kinds, counts = [kind for (kind,) in contents], list(urn_counts(contents).values())
    sequences = first_draws([((at,), count) for at, count in enumerate(counts)], [0] * length)
    total = math.perm(sum(counts), length)
    return {tuple(kinds[at] for at in drawn): Fraction(ways, total) for drawn, ways, _ in sequences}


def _merged(ties: Sequence[tuple[Sequence[str], Sequence[str]]]) -> list[tuple[list[str], list[str]]]:
    """Groups of variables, each with the nodes beside it, merged wherever they share a variable."""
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
