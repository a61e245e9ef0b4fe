"""Some chains that run side by side, as one Markov chain whose state is all that their rules look back at."""

import math
from collections.abc import Iterator, Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import product
from typing import NamedTuple

from flint import fmpq

from symprob import budget, limits
from symprob.budget import Price
from symprob.inference.markov.parameter_cases import ParameterCase
from symprob.inference.markov.residuals import ANYWHERE, Extent, rational_constant
from symprob.maths.markov_chains import communicating_classes, rows_of_power
from symprob.maths.numbers import is_rational
from symprob.maths.rational_functions import Element
from symprob.model.distributions import Values
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED, fold
from symprob.model.infinite_distributions import InfiniteDistribution
from symprob.model.names import member
from symprob.model.terms import Const, RandomVar, Term, Value
from symprob.model.transitions import Lag, MarkovChain


class ChainState(NamedTuple):
    """`script` has the values of the next few times that are not drawn, with None where a family's rules apply."""

    memory: Values
    script: tuple[tuple[Value | None, ...], ...] = ()


class ChainMove(NamedTuple):
    shown: Values  # one for each family
    state: ChainState
    weight: Element


def start_variables(model: FactBase, families: Sequence[str]) -> list[str]:
    """The variables whose values settle the distribution of all that these chains do."""
    chains = [model.chains[name] for name in model.chains.with_sources(families)]
    members = (member(each.name, (time,)) for each in chains for time in range(each.first, each.ruled_from))
    return list(dict.fromkeys([*members, *(lag.name for each in chains for lag in each.parents if lag.steps is None)]))


class Process:
    """Time starts at 0, and a family shows `UNDEFINED` before its first member."""

    def __init__(self, model: FactBase, families: Sequence[str], case: ParameterCase) -> None:
        self._model, self.case = model, case
        chains = {name: model.chains[name] for name in model.chains.with_sources(families)}
        # A draw with infinitely many values shows 0, and its family's first member stands in for it.
        self.stand_ins = {name: RandomVar(member(name, (it.first,))) for name, it in chains.items() if not it.rows}
        at_once = {name: [lag.name for lag in chain.parents if lag.steps == 0] for name, chain in chains.items()}
        self.families = list(TopologicalSorter(at_once).static_order())
        self._chains = [chains[name] for name in self.families]
        lags = [lag for chain in self._chains for lag in chain.parents]
        earlier = (Lag(name, back) for name, steps in lags for back in range(1, (steps or 0) + 1))
        self.slots = list(dict.fromkeys([*earlier, *(lag for lag in lags if lag.steps is None)]))
        self._rows: dict[tuple[str, Values], list[tuple[Value, Element]]] = {}
        self._moves: dict[ChainState, list[ChainMove]] = {}
        self._powers: dict[int, dict[ChainState, dict[ChainState, Element]]] = {}
        self._has_its_shape = False

    @property
    def extents(self) -> dict[str, Extent]:
        """The least and the greatest value of each family."""
        return {chain.name: self._extent(chain) for chain in self._chains}

    def _extent(self, chain: MarkovChain) -> Extent:
        if isinstance(law := chain.rules[0].draw.law, InfiniteDistribution):
            low, high = (None if end is None else rational_constant(fold(end, {})) for end in law.ends())
            return -math.inf if low is None else low, math.inf if high is None else high
        numbers = [+each for each in self._model.values(chain.name) if is_rational(each)]
        return (min(numbers), max(numbers)) if len(numbers) == len(self._model.values(chain.name)) else ANYWHERE

    def as_terms(self, shown: Values) -> dict[str, Term]:
        pairs = zip(self.families, shown, strict=True)
        return {name: Const(it) if it is UNDEFINED else self.stand_ins.get(name, Const(it)) for name, it in pairs}

    def start(self, values: Mapping[str, Value]) -> ChainState:
        """The state before time 0, where the `start_variables` have these values."""

        def scripted(chain: MarkovChain, time: int) -> Value | None:
            if time >= chain.ruled_from:
                return None
            return values[member(chain.name, (time,))] if time >= chain.first else UNDEFINED

        times = range(max((chain.ruled_from for chain in self._chains), default=0))
        memory = tuple(values[name] if steps is None else UNDEFINED for name, steps in self.slots)
        return ChainState(memory, tuple(tuple(scripted(chain, time) for chain in self._chains) for time in times))

    def _row(self, chain: MarkovChain, key: Values) -> list[tuple[Value, Element]]:
        if not chain.rows:
            return [(0, fmpq(1))]
        if (chain.name, key) not in self._rows:
            weights = {value: self.case.element(weight) for (value,), weight in chain.rows[key].items()}
            if sum(weights.values()) != 1:  # as with p and q, which make 1 only at their legal values
                last = [value for value, weight in weights.items() if not isinstance(weight, fmpq)][-1]
                weights[last] += 1 - sum(weights.values())
            self._rows[chain.name, key] = [each for each in weights.items() if not self.case.is_surely_zero(each[1])]
        return self._rows[chain.name, key]

    def require_shape(self) -> None:
        """Split the case until every move that is listed has a positive weight."""
        if not self._has_its_shape:
            rows = (self._row(chain, key) for chain in self._chains for key in chain.rows)
            for weight in {weight: None for row in rows for _, weight in row if not isinstance(weight, fmpq)}:
                self.case.is_zero(weight)
            self._has_its_shape = True

    def moves(self, state: ChainState) -> list[ChainMove]:
        if state not in self._moves:
            limits.require("max_values", len(self._moves), "this chain")
            self._moves[state] = list(self._all_moves(state))
        return self._moves[state]

    def _all_moves(self, state: ChainState) -> Iterator[ChainMove]:
        partial = [(dict(zip(self.slots, state.memory, strict=True)), fmpq(1))]
        for at, chain in enumerate(self._chains):
            given, now, longer = state.script[0][at] if state.script else None, Lag(chain.name, 0), []
            for seen, weight in partial:
                row = self._row(chain, tuple(seen[lag] for lag in chain.parents)) if given is None else [(given, 1)]
                budget.spend(Price.ROW * len(row))
                longer += [({**seen, now: value}, weight * chance) for value, chance in row]
            limits.require("max_values", len(partial := longer), "one step of these chains")
        shown = [Lag(name, 0) for name in self.families]
        kept = [Lag(name, steps and steps - 1) for name, steps in self.slots]
        for seen, weight in partial:
            memory = tuple([seen[lag] for lag in kept])
            yield ChainMove(tuple([seen[lag] for lag in shown]), ChainState(memory, state.script[1:]), weight)

    def row(self, state: ChainState) -> dict[ChainState, Element]:
        found: dict[ChainState, Element] = {}
        for _, other, weight in self.moves(state):
            found[other] = found[other] + weight if other in found else weight
        return found

    def _classes(self, roots: Sequence[ChainState]) -> Iterator[list[ChainState]]:
        return communicating_classes(roots, lambda state: [move.state for move in self.moves(state)])

    def law_after(self, state: ChainState, steps: int) -> dict[ChainState, Element]:
        powers = self._powers.setdefault(steps, {})
        if state not in powers:
            rows = {each: self.row(each) for found in self._classes([state]) for each in found}
            powers |= rows_of_power(rows, steps, state)
        return powers[state]

    def closed_classes(self) -> list[dict[ChainState, dict[ChainState, Element]]]:
        """The rows of each class that cannot be left, in the order of the states."""
        self.require_shape()
        domains = [self._model.values(name) for name, _ in self.slots]
        limits.require("max_values", self._model.cell_count([name for name, _ in self.slots]), "this chain")
        place = {ChainState(memory): at for at, memory in enumerate(product(*domains))}
        classes = (sorted(found, key=place.__getitem__) for found in self._classes(list(place)))
        tables = ({state: self.row(state) for state in found} for found in classes)
        closed = (rows for rows in tables if all(other in rows for row in rows.values() for other in row))
        return sorted(closed, key=lambda rows: place[next(iter(rows))])
