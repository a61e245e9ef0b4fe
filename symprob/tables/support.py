"""The values that zeros leave possible. A value goes when some factor is 0 wherever it is taken.

A factor's nonzero cells are the bits of one integer, so looking at a value costs a shift and an `and`.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from symprob import budget
from symprob.tables.factor import Factor, Key, sizes_of

_FEW_CELLS = 10_000
_MOST_BITS_READ = 2**32  # in one look at a factor; one with more is passed over


class _Pattern:
    """The cells of a factor that are not 0, and whose values are all still possible."""

    __slots__ = ("axes", "bits")

    def __init__(self, factor: Factor, bits: int) -> None:
        self.bits = bits
        layout = _small_layout if factor.cells.size <= _FEW_CELLS else _layout
        self.axes = dict(zip(factor.variables, layout(factor.cells.shape), strict=True))

    def strike(self, variable: Key, positions: Sequence[int]) -> bool:
        """Whether any cell went."""
        (stride, first), before = self.axes[variable], self.bits
        for position in positions:
            self.bits &= ~(first << position * stride)
        return self.bits != before


def _layout(shape: tuple[int, ...]) -> list[tuple[int, int]]:
    """For each axis, its stride and the cells at its first position."""
    axes, stride, starts = list[tuple[int, int]](), math.prod(shape), 1
    for size in shape:
        if axes:
            starts = _repeated(starts, stride, shape[len(axes) - 1])
        stride //= size
        axes.append((stride, (starts << stride) - starts))
    return axes


_small_layout = lru_cache(maxsize=1024)(_layout)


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
        budget.check_timeout()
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
        budget.check_timeout()
        pattern, _ = pending.popitem()
        if not (bits := pattern.bits):
            return None
        for variable, (stride, first) in pattern.axes.items():
            left = narrowed.get(variable) or range(sizes[variable])
            if gone := [at for at in left if not first << at * stride & bits]:
                narrowed[variable] = sorted(set(left).difference(gone))
                for other in holders[variable]:
                    if other is not pattern and other.strike(variable, gone):
                        pending[other] = None
    return narrowed
