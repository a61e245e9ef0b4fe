"""A quick choice of the column to enter a basis, from the leading bits of each number.

The choice is only a guess until the column's own gain is confirmed exactly. Finding none proves nothing.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symprob.algebra.basis import Basis, Mask, Vector, dot, support

_ENTRY_BITS = 24
_FEW_CELLS = 400  # up to here, exact prices for all the columns cost no more than a guess


def _leading(row: Vector) -> tuple[NDArray[np.int64], int]:
    """The row in machine integers of at most 2^_ENTRY_BITS, and its true length in bits. Column 0 never enters."""
    entries = row.copy()
    entries[0] = 0
    bits = max(entries.max(), -entries.min()).bit_length()
    if bits > _ENTRY_BITS:
        return (entries >> (bits - _ENTRY_BITS)).astype(np.int64), bits
    return entries.astype(np.int64) << (_ENTRY_BITS - bits), bits


class Pricing:
    def __init__(self, matrix: Vector) -> None:
        self._matrix = matrix
        self._is_used = matrix.size > _FEW_CELLS and matrix.shape[1] > 3 * matrix.shape[0]
        self._rows = [_leading(row) for row in matrix] if self._is_used else []
        # Each of the products in a score is at most 2^62 over their number, so the sum fits a machine integer.
        self._weight_bits = 62 - _ENTRY_BITS - (len(matrix) + 1).bit_length()

    def guesser(self, form: Vector, candidates: Mask) -> Callable[[Basis], int | None]:
        """A function that gives a candidate which raises `form` from a basis, or None if it sees none."""
        columns = support(candidates)
        if not self._is_used or not len(columns):
            return lambda _: None
        rows, lengths = zip(*self._rows, _leading(form), strict=True)
        rough = np.ascontiguousarray(np.array(rows).T[columns])

        def guess(basis: Basis) -> int | None:
            weights = [weight << bits for weight, bits in zip((*-basis.duals, basis.scale), lengths, strict=True)]
            column = int(columns[(rough @ self._shortened(weights)).argmax()])
            return column if form[column] * basis.scale > dot(basis.duals, self._matrix[:, column]) else None

        return guess

    def _shortened(self, weights: list[Any]) -> NDArray[np.int64]:
        excess = max(0, max(weight.bit_length() for weight in weights) - self._weight_bits)
        return np.array([int(weight >> excess) for weight in weights], np.int64)
