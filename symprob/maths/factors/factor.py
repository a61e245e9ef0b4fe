"""A factor: a number for each combination of its variables' values.

Cells are integers over one denominator, so nothing is reduced until the end. Any ring element may stand in for
an integer, which is how formulas pass through. A factor is never changed once it is made.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeAlias

from symprob import budget
from symprob.budget import Price
from symprob.errors import LimitError
from symprob.maths import bignum
from symprob.maths.arrays import np

if TYPE_CHECKING:
    from numpy.typing import NDArray

Cells: TypeAlias = "NDArray[Any]"

MOST_CELLS = 2**48  # no memory holds this many, whatever the limit says
_MOST_AXES = 64  # NumPy's
_SHORT_PRODUCTS_IN_A_PIECE = 500_000
_SHORT_BITS = 512
_FEW_TERMS = 8
_MACHINE_BITS = 63
_PRODUCTS_WORTH_CONVERTING = 2_000
_MOST_LETTERS = 52  # of `einsum`

Key: TypeAlias = Hashable

_ALL = slice(None)


def as_cells(cells: object) -> Cells:
    """The value as an array. NumPy hands back a bare cell where no axis is left."""
    if isinstance(cells, np.ndarray):
        return cells
    holder = np.empty((), dtype=object)
    holder[()] = cells
    return holder


def _view(cells: Cells, block: Sequence[slice]) -> Cells:
    """The cells in a block, as an array even where there is no axis."""
    index: Any = (*block, ...)
    return np.asarray(cells[index])


def require_room(shape: Sequence[int]) -> None:
    """Refuse a shape that no memory could hold, whatever `--max-cells` says."""
    if len(shape) > _MOST_AXES or math.prod(shape) > MOST_CELLS:
        raise LimitError(f"a table over {len(shape)} variables needs more memory than there is")


def are_integers(cells: Cells) -> bool:
    """Whether every cell is Python's own `int`."""
    return set(map(type, cells.ravel().tolist())) <= {int}


def piece_size(denominator: int) -> int:
    """How many products may pass between looks at the clock. Cells are about as long as their denominator."""
    return _SHORT_PRODUCTS_IN_A_PIECE // (1 + denominator.bit_length() // _SHORT_BITS) ** 2 + 1


def _pieces(shape: Sequence[int], most: int) -> Iterator[tuple[slice, ...]]:
    """Blocks of at most `most` cells that cover the shape, in order. The clock and Ctrl-C get their turn between."""
    cuts: list[list[slice]] = []
    for size in reversed(shape):
        step = min(size, most)
        most //= step
        cuts.append([slice(start, start + step) for start in range(0, size, step)])
    for block in itertools.product(*reversed(cuts)):
        budget.check_timeout()
        yield block


def _matrix_products(left: Cells, right: Cells, denominator: int) -> Cells:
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


@dataclass(slots=True, eq=False)
class Factor:
    """`cells / denominator`, with an axis for each of `variables`."""

    variables: tuple[Key, ...]
    cells: Cells
    denominator: int = 1
    _nonzero: NDArray[np.bool_] | None = None

    @staticmethod
    def one() -> Factor:
        return Factor((), as_cells(1))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.cells.shape

    def nonzero(self) -> NDArray[np.bool_]:
        """Which cells are not 0. A network's table is looked at by many questions, so this is kept."""
        if self._nonzero is None:
            self._nonzero = self.cells.astype(bool, order="C")
        return self._nonzero

    def value(self, positions: Mapping[Key, int]) -> Fraction:
        return bignum.ratio(self.cells[tuple(positions[variable] for variable in self.variables)], self.denominator)

    def condition(self, evidence: Mapping[Key, Sequence[int]]) -> Factor:
        """Keep the cells that agree with the evidence. A variable left with one value drops out."""
        if evidence.keys().isdisjoint(self.variables):
            return self
        cells = self.cells
        kept: list[Key] = []
        for variable in self.variables:
            positions = evidence.get(variable)
            if positions is not None and len(positions) == 1:
                cells = cells[(_ALL,) * len(kept) + (positions[0], ...)]
                continue
            if positions is not None:
                cells = cells.take(list(positions), axis=len(kept))
            kept.append(variable)
        return Factor(tuple(kept), cells, self.denominator)

    def ordered(self, variables: Sequence[Key]) -> Factor:
        axes = [self.variables.index(variable) for variable in variables]
        return Factor(tuple(variables), self.cells.transpose(axes), self.denominator)

    def sum_out(self, variable: Key) -> Factor:
        return self._reduced(np.add, variable)

    def max_out(self, variable: Key) -> Factor:
        return self._reduced(np.maximum, variable)

    def _reduced(self, combine: np.ufunc, variable: Key) -> Factor:
        axis = self.variables.index(variable)
        kept = self.variables[:axis] + self.variables[axis + 1 :]
        if self.cells.size <= piece_size(self.denominator):
            return Factor(kept, as_cells(combine.reduce(self.cells, axis)), self.denominator)
        return _in_pieces(lambda part: as_cells(combine.reduce(part.cells, axis)), [self], kept, combine)

    def __mul__(self, other: Factor) -> Factor:
        small, large = (self, other) if len(self.variables) < len(other.variables) else (other, self)
        denominator = self.denominator * other.denominator
        lined_up = small.variables == large.variables[len(large.variables) - len(small.variables) :]
        if lined_up and large.cells.size <= piece_size(denominator):
            return Factor(large.variables, as_cells(large.cells * small.cells), denominator)
        return self.contract(other, ())

    def contract(self, other: Factor, summed: Collection[Key]) -> Factor:
        """The product with the shared variables `summed` summed out, without building the product."""
        return in_one_call_if_small((self, other), summed, _PRODUCTS_WORTH_CONVERTING) or self._by_matrices(
            other, summed
        )

    def _by_matrices(self, other: Factor, summed: Collection[Key]) -> Factor:
        both: list[Key] = []
        inner: list[Key] = []
        mine: list[Key] = []
        for variable in self.variables:
            (inner if variable in summed else both if variable in other.variables else mine).append(variable)
        theirs = [variable for variable in other.variables if variable not in self.variables]
        kept, denominator = (*both, *mine, *theirs), self.denominator * other.denominator

        def multiply(first: Factor, second: Factor) -> Cells:
            left, left_shape = _stacked(first, both, mine, inner)
            right, right_shape = _stacked(second, both, inner, theirs)
            shape = left_shape[: len(both) + len(mine)] + right_shape[len(both) + len(inner) :]
            return _matrix_products(left, right, denominator).reshape(shape)

        sizes = sizes_of((self, other))
        require_room([sizes[variable] for variable in kept])
        products = math.prod(sizes.values())
        budget.spend(Price.PRODUCT * products)
        if products > piece_size(denominator):
            return _in_pieces(multiply, [self, other], kept, np.add)
        return Factor(kept, multiply(self, other), denominator)

    def part(self, block: Mapping[Key, slice]) -> Factor:
        """A view of the cells within a slice of each variable's values."""
        return Factor(self.variables, _view(self.cells, [block[key] for key in self.variables]), self.denominator)


def in_one_call_if_small(factors: Sequence[Factor], summed: Collection[Key], most: int) -> Factor | None:
    """`in_one_call`, or None if the product has over `most` cells, or long numbers."""
    labels: dict[Key, int] = {}
    cells = 1
    for factor in factors:
        for variable in factor.variables:
            if variable not in labels:
                labels[variable] = len(labels)
                cells *= factor.cells.shape[factor.variables.index(variable)]
        if cells > most or factor.denominator.bit_length() > bignum.LONG_BITS:
            return None
    budget.spend(Price.PRODUCT * cells)
    return in_one_call(factors, labels, summed) if len(labels) <= _MOST_LETTERS else None


def in_one_call(factors: Iterable[Factor], labels: dict[Key, int], summed: Iterable[Key]) -> Factor:
    """The product of a few small factors, summed over `summed`. `labels` numbers their variables, and is used up."""
    operands: list[Any] = []
    denominator = 1
    for factor in factors:
        axes = []
        for variable in factor.variables:
            axes.append(labels[variable])
        operands += factor.cells, axes
        denominator *= factor.denominator
    for variable in summed:
        del labels[variable]
    cells = np.einsum(*operands, [*labels.values()])
    return Factor(tuple(labels), cells if labels else as_cells(cells), denominator)


def _stacked(factor: Factor, stack: list[Key], rows: list[Key], columns: list[Key]) -> tuple[Cells, tuple[int, ...]]:
    """The cells as a stack of matrices, and the sizes of the variables in that order."""
    cells = factor.cells.transpose([factor.variables.index(variable) for variable in stack + rows + columns])
    shape, first, second = cells.shape, len(stack), len(stack) + len(rows)
    return cells.reshape(math.prod(shape[:first]), math.prod(shape[first:second]), math.prod(shape[second:])), shape


def sizes_of(factors: Sequence[Factor]) -> dict[Key, int]:
    """How many values each variable of the factors has."""
    sizes: dict[Key, int] = {}
    for factor in factors:
        sizes.update(zip(factor.variables, factor.cells.shape))  # noqa: B905 - a keyword would double its time
    return sizes


def with_big_integers(factor: Factor) -> Factor:
    """A factor of integers with `bignum.Integer` cells, which multiply faster once they are long."""
    if type(factor.cells.item(0)) is not int or bignum.Integer is int:
        return factor
    return Factor(factor.variables, as_cells(np.frompyfunc(bignum.Integer, 1, 1)(factor.cells)), factor.denominator)


def with_long_cells(factors: Sequence[Factor]) -> list[Factor] | None:
    """The factors `with_big_integers`, or None unless their product is long and they hold only Python's integers."""
    if sum([factor.denominator.bit_length() for factor in factors]) < bignum.LONG_BITS:
        return None
    converted = []
    for factor in factors:
        budget.check_timeout()
        if not are_integers(factor.cells):
            return None
        converted.append(with_big_integers(factor))
    return converted


def _in_pieces(work: Callable[..., Cells], factors: list[Factor], kept: tuple[Key, ...], combine: np.ufunc) -> Factor:
    """Long work, block by block. `combine` joins blocks that differ only in variables that are not kept."""
    sizes, denominator = sizes_of(factors), math.prod(factor.denominator for factor in factors)
    variables = [*kept, *(variable for variable in sizes if variable not in kept)]
    cells = np.empty([sizes[variable] for variable in kept], dtype=object)
    for block in _pieces([sizes[variable] for variable in variables], piece_size(denominator)):
        cuts = dict(zip(variables, block, strict=True))
        found, place = work(*(factor.part(cuts) for factor in factors)), _view(cells, block[: len(kept)])
        if any(cut.start for cut in block[len(kept) :]):
            combine(place, found, out=place)
        else:
            np.copyto(place, found)
    return Factor(kept, cells, denominator)


def multiplied(factors: Sequence[Factor]) -> Factor:
    """The product of the factors, multiplied in halves so that long numbers meet only at the end."""
    if len(factors) < 2:
        return factors[0] if factors else Factor.one()
    middle = len(factors) // 2
    return multiplied(factors[:middle]) * multiplied(factors[middle:])
