"""The state of a sweep in arrays, for when it holds many combinations."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symprob.inference.finite.mechanisms import Lookup, Mechanism, Outcomes, Positions
from symprob.maths.factors.factor import Key


class ArrayFrontier:
    """The combinations of values that can occur so far: a column of positions for each node, and one of weights."""

    def __init__(self) -> None:
        self._columns: dict[Key, NDArray[np.int64]] = {}
        self._weights: NDArray[np.object_] = np.ones(1, object)

    def __len__(self) -> int:
        return len(self._weights)

    def look_up(self, gate: Lookup, allowed: Sequence[int] | None) -> None:
        """Adds the gate's output as a column, and drops the combinations in which it is not `allowed`."""
        found = self._columns[gate.outputs[0]] = gate.table[tuple(self._columns[key] for key in gate.inputs)]
        is_possible = found >= 0 if allowed is None else np.isin(found, allowed)
        if not is_possible.all():
            self._take(is_possible)

    def branch(self, mechanism: Mechanism, kept: Sequence[Key], row_at: Callable[[Positions], Outcomes]) -> None:
        """Each combination becomes one for each outcome in its row. `row_at` gives only the outputs that are kept."""
        inputs = [self._columns[key] for key in mechanism.inputs]
        _, firsts, row_of = np.unique(self._codes(inputs), return_index=True, return_inverse=True)
        rows = [
            row_at(at) for at in (zip(*(each[firsts].tolist() for each in inputs), strict=True) if inputs else [()])
        ]
        outcomes = [outcome for row in rows for outcome in row]
        sizes = np.array([len(row) for row in rows])
        copies = sizes[row_of]
        self._take(source := np.repeat(np.arange(len(self)), copies))
        chosen = np.arange(len(source)) + (sizes.cumsum()[row_of] - copies.cumsum())[source]
        for at, key in enumerate(kept):
            self._columns[key] = np.array([positions[at] for positions, _ in outcomes], int)[chosen]
        if not all(type(chance) is int and chance == 1 for _, chance in outcomes):
            self._weights = self._weights * np.fromiter((chance for _, chance in outcomes), object)[chosen]

    def drop(self, keys: Collection[Key]) -> None:
        """Sums out these nodes. Some may have no column, since `branch` was told not to keep them."""
        if not keys:
            return
        self._columns = {key: column for key, column in self._columns.items() if key not in keys}
        codes = self._codes(list(self._columns.values()))
        order = np.argsort(codes, kind="stable")
        starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
        if len(starts) < len(self):
            sums = np.add.reduceat(self._weights[order], starts)
            self._take(order[starts])
            self._weights = sums

    def weights(self, targets: Sequence[Key]) -> dict[Positions, Any]:
        columns = [self._columns[key].tolist() for key in targets]
        return {tuple(positions): weight for weight, *positions in zip(self._weights, *columns, strict=True) if weight}

    def _take(self, chosen: NDArray[np.int64 | np.bool_]) -> None:
        self._columns = {key: column[chosen] for key, column in self._columns.items()}
        self._weights = self._weights[chosen]

    def _codes(self, columns: Sequence[NDArray[np.int64]]) -> NDArray[np.int64]:
        """A natural number for each combination, equal just where these columns are."""
        sizes = [int(column.max()) + 1 for column in columns]
        if math.prod(sizes) >= 2**63:
            return np.unique(np.stack(columns), axis=1, return_inverse=True)[1].ravel()
        codes = np.zeros(len(self), np.int64)
        for size, column in zip(sizes, columns, strict=True):
            codes = codes * size + column
        return codes
