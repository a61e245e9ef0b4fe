"""Arrays of exact numbers, and the quickest way to multiply them that is still exact."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from symprob import budget
from symprob.errors import LimitError

Cells: TypeAlias = NDArray[Any]

MOST_CELLS = 2**48  # no memory holds this many, whatever the limit says
_MOST_AXES = 64  # NumPy's
_SHORT_PRODUCTS_IN_A_PIECE = 500_000
_SHORT_BITS = 512
_FEW_TERMS = 8
_MACHINE_BITS = 63
_PRODUCTS_WORTH_CONVERTING = 2_000


def as_cells(cells: Any) -> Cells:
    """NumPy hands back a bare cell where no axis is left."""
    if isinstance(cells, np.ndarray):
        return cells
    holder = np.empty((), dtype=object)
    holder[()] = cells
    return holder


def view(cells: Cells, block: Sequence[slice]) -> Cells:
    """The ellipsis keeps it an array where there is no axis."""
    index: Any = (*block, ...)
    return np.asarray(cells[index])


def require_room(shape: Sequence[int]) -> None:
    if len(shape) > _MOST_AXES or math.prod(shape) > MOST_CELLS:
        raise LimitError(f"a table over {len(shape)} variables needs more memory than there is")


def are_integers(cells: Cells) -> bool:
    return set(map(type, cells.ravel().tolist())) <= {int}


def piece_size(denominator: int) -> int:
    """How many products may pass between looks at the clock. Cells are about as long as their denominator."""
    return _SHORT_PRODUCTS_IN_A_PIECE // (1 + denominator.bit_length() // _SHORT_BITS) ** 2 + 1


def pieces(shape: Sequence[int], most: int) -> Iterator[tuple[slice, ...]]:
    """Blocks of at most `most` cells that cover the shape, in order. The clock and Ctrl-C get their turn between."""
    cuts: list[list[slice]] = []
    for size in reversed(shape):
        step = min(size, most)
        most //= step
        cuts.append([slice(start, start + step) for start in range(0, size, step)])
    for block in itertools.product(*reversed(cuts)):
        budget.check_timeout()
        yield block


def matrix_products(left: Cells, right: Cells, denominator: int) -> Cells:
    """`left @ right`. The denominator only hints at whether machine integers are worth a look; the cells decide."""
    products = left.size * right.shape[2]
    worthwhile = products >= max(_PRODUCTS_WORTH_CONVERTING, 2 * (left.size + right.size))
    if worthwhile and denominator.bit_length() <= _MACHINE_BITS and _fit_machine(left, right):
        return np.asarray(left.astype(np.int64) @ right.astype(np.int64)).astype(object)
    return _object_products(left, right)


def _object_products(left: Cells, right: Cells) -> Cells:
    """On a stack of objects, `@` goes on to the next matrix after an exception, which would mangle Ctrl-C."""
    stack, _, terms = left.shape
    if stack == 1:
        return np.asarray(left @ right)
    if terms > _FEW_TERMS:
        return np.asarray(np.einsum("sij,sjk->sik", left, right))
    total: Cells = left[:, :, :1] * right[:, :1]
    for term in range(1, terms):
        total += left[:, :, term : term + 1] * right[:, term : term + 1]
    return total


def _fit_machine(left: Cells, right: Cells) -> bool:
    """No cell, product or partial sum is greater in magnitude than this bound."""
    if not (are_integers(left) and are_integers(right)):
        return False
    bound: int = left.shape[2] * math.prod(max(side.max(), -side.min(), 1) for side in (left, right))
    return bound.bit_length() <= _MACHINE_BITS
