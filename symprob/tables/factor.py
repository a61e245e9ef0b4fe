"""A factor: a number for each combination of its variables' values.

Cells are integers over one denominator, so nothing is reduced until the end. Any ring element may stand in for
an integer, which is how formulas pass through.
"""

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from symprob import limits
from symprob.exact.numbers import ratio

Cells: TypeAlias = NDArray[Any]
Key: TypeAlias = Hashable

_PRODUCTS_BETWEEN_CLOCK_CHECKS = 1_000_000


def _array(cells: Any) -> Cells:
    """NumPy hands back a bare cell where no axis is left."""
    if isinstance(cells, np.ndarray):
        return cells
    holder = np.empty((), dtype=object)
    holder[()] = cells
    return holder


@dataclass(frozen=True, slots=True, eq=False)
class Factor:
    variables: tuple[Key, ...]
    cells: Cells
    denominator: int = 1

    @staticmethod
    def one() -> "Factor":
        return Factor((), _array(1))

    def value(self, positions: Mapping[Key, int]) -> Fraction:
        return ratio(self.cells[tuple(positions[variable] for variable in self.variables)], self.denominator)

    def condition(self, evidence: Mapping[Key, Sequence[int]]) -> "Factor":
        """Keep the cells that agree with the evidence. A variable left with one value drops out."""
        cells = self.cells
        kept: list[Key] = []
        for variable in self.variables:
            positions = evidence.get(variable)
            if positions is not None and len(positions) == 1:
                cells = _array(cells[(slice(None),) * len(kept) + (positions[0],)])
                continue
            if positions is not None:
                cells = cells.take(list(positions), axis=len(kept))
            kept.append(variable)
        return self if cells is self.cells else Factor(tuple(kept), cells, self.denominator)

    def sum_out(self, variable: Key) -> "Factor":
        axis = self.variables.index(variable)
        return self._without(axis, np.add.reduce(self.cells, axis))

    def max_out(self, variable: Key) -> "Factor":
        axis = self.variables.index(variable)
        return self._without(axis, np.maximum.reduce(self.cells, axis))

    def _without(self, axis: int, cells: Any) -> "Factor":
        return Factor(self.variables[:axis] + self.variables[axis + 1 :], _array(cells), self.denominator)

    def __mul__(self, other: "Factor") -> "Factor":
        small, large = (self, other) if len(self.variables) < len(other.variables) else (other, self)
        if small.variables == large.variables[len(large.variables) - len(small.variables) :]:  # the axes line up
            return Factor(large.variables, _array(large.cells * small.cells), self.denominator * other.denominator)
        return self.contract(other, ())

    def contract(self, other: "Factor", summed: Collection[Key]) -> "Factor":
        """The product with the shared variables `summed` summed out, without building the product."""
        both: list[Key] = []
        inner: list[Key] = []
        mine: list[Key] = []
        for variable in self.variables:
            (inner if variable in summed else both if variable in other.variables else mine).append(variable)
        theirs = [variable for variable in other.variables if variable not in self.variables]
        left, left_shape = self._stacked(both, mine, inner)
        right, right_shape = other._stacked(both, inner, theirs)
        shape = left_shape[: len(both) + len(mine)] + right_shape[len(both) + len(inner) :]
        cells = _matrix_products(left, right).reshape(shape)
        return Factor((*both, *mine, *theirs), cells, self.denominator * other.denominator)

    def _stacked(self, stack: list[Key], rows: list[Key], columns: list[Key]) -> tuple[Cells, tuple[int, ...]]:
        cells = self.cells.transpose([self.variables.index(variable) for variable in stack + rows + columns])
        shape, first, second = cells.shape, len(stack), len(stack) + len(rows)
        return cells.reshape(math.prod(shape[:first]), math.prod(shape[first:second]), math.prod(shape[second:])), shape

    def ordered(self, variables: Sequence[Key]) -> "Factor":
        axes = [self.variables.index(variable) for variable in variables]
        return Factor(tuple(variables), self.cells.transpose(axes), self.denominator)


def _matrix_products(left: Cells, right: Cells) -> Cells:
    """`left @ right`, in pieces when it is long, so that the clock and Ctrl-C get their turn."""
    stack, rows, inner = left.shape
    columns = right.shape[2]
    if stack * rows * inner * columns <= _PRODUCTS_BETWEEN_CLOCK_CHECKS or stack * rows * columns == 1:
        limits.check_time()
        products: Cells = left @ right
        return products
    axis = max(range(3), key=(stack, rows, columns).__getitem__)
    lefts = [left] * 2 if axis == 2 else np.array_split(left, 2, axis)
    rights = [right] * 2 if axis == 1 else np.array_split(right, 2, axis)
    return np.concatenate([_matrix_products(*halves) for halves in zip(lefts, rights, strict=True)], axis)


def product(factors: Sequence[Factor]) -> Factor:
    """Multiplied in halves, so that long numbers meet only at the end."""
    if len(factors) < 2:
        return factors[0] if factors else Factor.one()
    middle = len(factors) // 2
    return product(factors[:middle]) * product(factors[middle:])
