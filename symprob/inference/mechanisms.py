"""How each node of a network gets its value from its inputs: as a dense factor, or one row at a time.

Values appear here only as their positions.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import compress, product
from operator import getitem
from typing import Any, TypeAlias

import numpy as np

from symprob import budget
from symprob.model.circuit import Gate
from symprob.model.terms import Value
from symprob.tables.cells import require_room
from symprob.tables.factor import Factor, Key

Positions: TypeAlias = tuple[int, ...]
Outcomes: TypeAlias = Sequence[tuple[Positions, Any]]  # those with a weight other than 0


class Mechanism:
    inputs: tuple[Key, ...]
    outputs: tuple[Key, ...]
    shape: tuple[int, ...]  # of the inputs, then the outputs
    denominator = 1
    branching = 1  # the most outcomes in a row
    is_complete = True  # a row that is not given has no outcomes

    def outcomes(self, positions: Positions) -> Outcomes:
        raise NotImplementedError

    @property
    def cells(self) -> int:
        return math.prod(self.shape)

    @property
    def rows(self) -> int:
        return math.prod(self.shape[: len(self.inputs)])

    @cached_property
    def factor(self) -> Factor:
        """It has no axis for a node with one value, since there may be more of those than NumPy allows."""
        varies = [size > 1 for size in self.shape]
        require_room(shape := tuple(compress(self.shape, varies)))
        cells = np.zeros(shape, dtype=object)
        for positions in product(*map(range, self.shape[: len(self.inputs)])):
            budget.check_timeout()
            for outcome, weight in self.outcomes(positions):
                cells[tuple(compress(positions + outcome, varies))] = weight
        return Factor(tuple(compress(self.inputs + self.outputs, varies)), cells, self.denominator)


class Dense(Mechanism):
    def __init__(self, factor: Factor) -> None:
        self.factor = factor
        self.inputs, self.outputs = factor.variables[:-1], factor.variables[-1:]
        self.shape, self.denominator, self.branching = factor.cells.shape, factor.denominator, factor.cells.shape[-1]

    def outcomes(self, positions: Positions) -> Outcomes:
        return [((position,), weight) for position, weight in enumerate(self.factor.cells[positions]) if weight]


class Rows(Mechanism):
    def __init__(
        self,
        inputs: tuple[Key, ...],
        outputs: tuple[Key, ...],
        shape: tuple[int, ...],
        rows: Mapping[Positions, Outcomes],
    ) -> None:
        """Fractions among the weights are brought over one denominator. Rows may be shared, and stay so."""
        self.inputs, self.outputs, self.shape = inputs, outputs, shape
        distinct = {id(row): row for row in rows.values()}
        scale = math.lcm(*{getattr(weight, "denominator", 1) for row in distinct.values() for _, weight in row})
        scaled = {key: [(at, _times(weight, scale)) for at, weight in row if weight] for key, row in distinct.items()}
        self._rows = {positions: scaled[id(row)] for positions, row in rows.items()}
        self.denominator = scale
        self.branching = max(map(len, scaled.values()), default=1)
        self.is_complete = len(rows) == self.rows

    def outcomes(self, positions: Positions) -> Outcomes:
        return self._rows.get(positions, ())

    def given_rows(self) -> Mapping[Positions, Outcomes]:
        return self._rows

    def over(self, denominator: int) -> "Rows":
        """Divides the weights of a table that was just made."""
        self.denominator *= denominator
        return self


def _times(weight: Any, scale: int) -> Any:
    return weight.numerator * (scale // weight.denominator) if hasattr(weight, "denominator") else weight * scale


class Computed(Mechanism):
    def __init__(self, key: Key, gate: Gate) -> None:
        self.inputs, self.outputs, self.gate = gate.inputs, (key,), gate
        self.shape = (*map(len, gate.domains), len(gate.values))

    @cached_property
    def position(self) -> Callable[[Value], int]:
        values = self.gate.values
        if isinstance(values, range):
            return lambda value: (value - values.start) // values.step
        return {value: position for position, value in enumerate(values)}.__getitem__

    def outcomes(self, positions: Positions) -> Outcomes:
        return [((self.position(self.gate.function(*map(getitem, self.gate.domains, positions))),), 1)]


class Lookup(Mechanism):
    """A function given as an array of positions. At -1 it has no outcome, since the evidence rules that out."""

    def __init__(self, inputs: tuple[Key, ...], key: Key, size: int, table: Any) -> None:
        self.inputs, self.outputs, self.shape, self.table = inputs, (key,), (*table.shape, size), table

    def outcomes(self, positions: Positions) -> Outcomes:
        position = self.table.item(positions)
        return [((position,), 1)] if position >= 0 else ()

    @cached_property
    def factor(self) -> Factor:
        varies = [size > 1 for size in self.shape]
        require_room(shape := tuple(compress(self.shape, varies)))
        cells = np.equal.outer(self.table, np.arange(self.shape[-1])).astype(int).astype(object).reshape(shape)
        return Factor(tuple(compress(self.inputs + self.outputs, varies)), cells, 1)
