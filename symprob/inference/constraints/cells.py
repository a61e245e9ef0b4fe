"""Variables with no table: one unknown for each cell of their joint distribution, so that facts stay linear."""

from collections.abc import Sequence
from functools import reduce
from itertools import compress
from operator import and_, itemgetter, or_
from typing import NamedTuple

from symprob import budget, limits
from symprob.budget import Price
from symprob.inference.finite.compiled import CompiledModel
from symprob.maths.conditions import Sign
from symprob.maths.polynomial import Polynomial
from symprob.model.circuit import spellings
from symprob.model.distributions import Values
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED, outcome_of
from symprob.model.rewrite import without_lets
from symprob.model.terms import Const, Op, Term, Terms, Value, is_op, mentioned


class Layout(NamedTuple):
    """Which cells to make, and the number of the first one's unknown."""

    anchors: tuple[str, ...]  # nodes of the graph
    anchor_values: tuple[Values, ...]  # their combinations that can occur
    variables: tuple[str, ...]  # outside the graph
    impossible: Terms  # events that the facts give probability 0
    first_unknown: int


class JointCells:
    """The joint of `variables` and of the nodes `anchors` beside them. A set of cells is an integer's bits."""

    def __init__(self, model: FactBase, layout: Layout) -> None:
        self._model, self.layout, self.anchors, self.variables = model, layout, layout.anchors, layout.variables
        self._places = {name: at for at, name in enumerate(self.anchors + self.variables)}
        impossible = [without_lets(model, event, keep=self._places) for event in layout.impossible]
        self.cells = self._possible(layout.anchor_values, impossible)
        self.unknowns = range(layout.first_unknown, layout.first_unknown + len(self.cells))
        self._monomials = [((unknown, 1),) for unknown in self.unknowns]
        self.bounds = [Sign(Polynomial.unknown(unknown), ">=") for unknown in self.unknowns]
        self._everything = (1 << len(self.cells)) - 1
        self._splits: dict[Term, dict[Value, int]] = {}
        self._masses: dict[int, Polynomial] = {}

    def _possible(self, anchor_values: Sequence[Values], impossible: list[Term]) -> list[Values]:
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
        return cells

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


def _surely(event: Term, values: dict[str, Value], names: list[str]) -> bool:
    """Whether the event holds whatever the variables not yet given turn out to be."""
    known = dict.fromkeys(names, UNDEFINED) | values
    match event:
        case Op(">", (Op("count", events), Const(int(most)))):  # as with several disjoint events
            return sum(outcome_of(each, known) is True for each in events) > most
    return outcome_of(event, known) is True


class LatestCells:
    """The cells made last, since a question often needs those that the check of its facts has just split and summed."""

    def __init__(self, compiled: CompiledModel) -> None:
        self._model = compiled.model
        self._latest: JointCells | None = None

    def laid_out(self, layout: Layout) -> JointCells:
        if self._latest is None or self._latest.layout != layout:
            self._latest = JointCells(self._model, layout)
        return self._latest
