"""A simplex basis, with its inverse held as integers over its determinant (Edmonds' fraction-free pivoting)."""

import copy
from typing import Any, TypeAlias

import numpy as np
from gmpy2 import mpz
from numpy.typing import NDArray

from symprob import budget
from symprob.algebra.polynomial import words_in
from symprob.budget import Price

Vector: TypeAlias = NDArray[Any]  # of integers of any length
Mask: TypeAlias = NDArray[np.bool_]

_VALUE, _NUDGE = -2, -1
_LONG_BITS = 200


def verify(holds: object, failure: str) -> None:
    """Unlike `assert`, this survives `python -O`."""
    if not holds:
        raise AssertionError(f"linear programming: {failure}")


def integer(value: Any) -> Any:
    """A whole number in the type that is faster at its length."""
    return mpz(value) if value.bit_length() > _LONG_BITS else int(value)


def support(vector: Vector) -> NDArray[np.intp]:
    return vector.nonzero()[0]


def dot(form: Vector, vector: Vector) -> Any:
    used = support(vector)
    return form[used] @ vector[used]


class Basis:
    """The table is `scale` times [inverse | values | nudges], with a last row for the objective.

    The nudges are an infinitesimal change to the values. They break the ties of a degenerate vertex, so that nearly
    every pivot makes progress; after one that makes none, the basis `is_stalled`.
    """

    def __init__(self, values: Vector, first_slack: int) -> None:
        height = len(values)
        self.columns = np.arange(height) + first_slack
        self.scale: Any = 1
        self.is_stalled = False
        self._first_slack = first_slack
        self._table = np.zeros((height + 1, height + 2), object)
        np.fill_diagonal(self._table[:-1], self.scale)
        self._table[:-1, _VALUE] = values
        self._nudges = np.array([pow(48271, row + 2, 65537) for row in range(height)], object)

    def copy(self) -> "Basis":
        twin = copy.copy(self)
        twin.columns, twin._table = self.columns.copy(), self._table.copy()
        return twin

    @property
    def inverse(self) -> Vector:
        return self._table[:-1, :_VALUE]

    @property
    def values(self) -> Vector:
        return self._table[:-1, _VALUE]

    @property
    def duals(self) -> Vector:
        return self._table[-1, :_VALUE]

    @property
    def objective(self) -> Any:
        return self._table[-1, _VALUE]

    def spend_on(self, products: int) -> None:
        """Count an array operation on numbers that are about as long as the determinant."""
        budget.spend(Price.ARRAY_OPERATION + products * (Price.ENTRY + Price.WORD * words_in(self.scale)))

    def aim(self, form: Vector) -> None:
        costs = form[self.columns]
        used = support(costs)
        self._table[-1] = costs[used] @ self._table[used]
        self._table[-1, _VALUE] += form[0] * self.scale
        self._nudge()

    def _nudge(self) -> None:
        self._table[:-1, _NUDGE] = self._nudges * self.scale
        self._table[-1, _NUDGE] = 0  # never read
        self.is_stalled = False

    def express(self, column: Vector, cost: Any) -> Vector:
        """How fast each basic column, and last the objective, falls as this column rises."""
        used = support(column)
        direction: Vector = self._table[:, used] @ column[used]
        direction[-1] -= cost * self.scale
        return direction

    def vertex(self, width: int) -> Vector:
        vector = np.zeros(width, object)
        vector[self.columns], vector[0] = self.values, self.scale
        return vector

    def ray(self, entering: int, direction: Vector, width: int) -> Vector:
        vector = np.zeros(width, object)
        vector[self.columns], vector[entering] = -direction[:-1], self.scale
        return vector

    def advance(self, entering: int, direction: Vector, movable: Mask) -> bool:
        """Raise a column until a basic one stops it. False if none does."""
        for pinned in support(~movable[self.columns]).tolist():
            if direction[pinned]:
                self.pivot(pinned, entering, direction)  # it never comes back, so this cannot cycle
                self._nudge()
                return True
        row = self._first_to_vanish(direction[:-1].tolist())
        if row is not None:
            self.is_stalled = not (self._table[row, _VALUE] or self._table[row, _NUDGE])
            self.pivot(row, entering, direction)
        return row is not None

    def _first_to_vanish(self, rates: list[Any]) -> int | None:
        best, (values, nudges) = None, self._table[:-1, _VALUE:].T.tolist()
        for row in (row for row, rate in enumerate(rates) if rate > 0):
            if best is not None:
                lead = (
                    values[best] * rates[row] - values[row] * rates[best]
                    or nudges[best] * rates[row] - nudges[row] * rates[best]
                    or self.columns[best] - self.columns[row]
                )
                if lead < 0:
                    continue
            best = row
        return best

    def pivot(self, row: int, entering: int, direction: Vector) -> None:
        table, pivot = self._table, integer(direction[row])
        # A basic slack's column of the inverse has one entry. Skipping these makes many rows over few columns cheap.
        self.columns[row] = -1
        slacks = self.columns - self._first_slack
        idle = support((slacks >= 0) & (slacks < len(slacks)))
        idle = idle[table[-1, slacks[idle]] == 0]  # unless the slack has a cost
        live = np.ones(table.shape[1], bool)
        live[slacks[idle]] = False
        block = table[:, live]
        self.spend_on(3 * block.size)  # two products and a quotient
        kept = block[row]
        block = (block * pivot - direction[:, None] * kept) // self.scale
        block[row] = kept
        table[:, live] = block if pivot > 0 else -block
        table[idle, slacks[idle]] = self.scale = abs(pivot)
        self.columns[row] = entering
