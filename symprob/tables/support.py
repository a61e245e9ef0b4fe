"""The values that zeros leave possible. A value goes when some factor is 0 wherever it is taken.

A factor's nonzero cells are the bits of one integer, so looking at a value costs a shift and an `and`.
"""

from collections.abc import Sequence

import numpy as np

from symprob import limits
from symprob.tables.factor import Factor, Key, sizes_of

_MOST_BITS_READ = 2**32  # in one look at a factor; one with more is passed over


class _Pattern:
    """The cells of a factor that are not 0, and whose values are all still possible."""

    __slots__ = ("axes", "bits")

    def __init__(self, factor: Factor, bits: int) -> None:
        self.bits = bits
        self.axes: dict[Key, tuple[int, int]] = {}  # the stride, and the cells at the first value
        stride, starts = factor.cells.size, 1
        for variable, size in zip(factor.variables, factor.cells.shape, strict=True):
            stride //= size
            self.axes[variable] = stride, (starts << stride) - starts
            starts = _repeated(starts, stride, size)

    def strike(self, variable: Key, positions: Sequence[int]) -> bool:
        """Whether any cell went."""
        (stride, first), before = self.axes[variable], self.bits
        for position in positions:
            self.bits &= ~(first << position * stride)
        return self.bits != before


def _repeated(bits: int, stride: int, times: int) -> int:
    total = bits
    for turn in range(1, times):
        total |= bits << turn * stride
    return total


def _nonzero(factor: Factor) -> int:
    return int.from_bytes(np.packbits(factor.cells.astype(bool), axis=None, bitorder="little").tobytes(), "little")


def _patterns(factors: Sequence[Factor]) -> list[_Pattern]:
    """A factor with no 0 rules nothing out."""
    patterns = []
    for factor in factors:
        limits.check_time()
        cells = factor.cells
        if cells.size * sum(cells.shape) <= _MOST_BITS_READ and (bits := _nonzero(factor)).bit_count() < cells.size:
            patterns.append(_Pattern(factor, bits))
    return patterns


def possible(factors: Sequence[Factor]) -> dict[Key, list[int]] | None:
    """The positions left to each variable that loses some, or None if the product is seen to be 0 throughout."""
    sizes, narrowed = sizes_of(factors), dict[Key, list[int]]()
    pending = dict.fromkeys(_patterns(factors))
    holders: dict[Key, list[_Pattern]] = {}
    for pattern in pending:
        for variable in pattern.axes:
            holders.setdefault(variable, []).append(pattern)
    while pending:
        limits.check_time()
        pattern, _ = pending.popitem()
        if not (bits := pattern.bits):
            return None
        for variable, (stride, first) in pattern.axes.items():
            left = narrowed.get(variable) or range(sizes[variable])
            if gone := [at for at in left if not bits >> at * stride & first]:
                narrowed[variable] = sorted(set(left).difference(gone))
                pending.update((other, None) for other in holders[variable] if other.strike(variable, gone))
    return narrowed
