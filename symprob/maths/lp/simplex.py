"""A revised simplex method in integers, over the cone of the vectors y >= 0 that meet homogeneous rows.

Column 0 is the unit in which the others are measured: it is positive at a point and 0 along a ray. Each row gets a
column of its own (a slack, or for an equation an artificial that must end at 0), and the last column is a spare.
"""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from symprob import budget
from symprob.budget import Price
from symprob.maths.arrays import np
from symprob.maths.bignum import Integer, machine_words

if TYPE_CHECKING:
    from numpy.typing import NDArray

Vector: TypeAlias = "NDArray[Any]"  # of integers of any length
Mask: TypeAlias = "NDArray[np.bool_]"

_VALUE, _NUDGE = -2, -1
_LONG_BITS = 200  # past this, GMP's integers are faster than Python's
_ENTRY_BITS = 24
_FEW_CELLS = 400  # up to here, exact prices for all the columns cost no more than a guess

UNIT, _SPARE = 0, -1


def verify(holds: object, failure: str) -> None:
    """Raise `AssertionError` unless a check holds. Unlike `assert`, this survives `python -O`."""
    if not holds:
        raise AssertionError(f"linear programming: {failure}")


def integer(value: int) -> int:
    """A whole number in the type that is faster at its length."""
    return Integer(value) if value.bit_length() > _LONG_BITS else int(value)


def _support(vector: Vector) -> NDArray[np.intp]:
    return vector.nonzero()[0]


def dot(form: Vector, vector: Vector) -> int:
    """The dot product, which is quick if `vector` is sparse."""
    used = _support(vector)
    return form[used] @ vector[used]  # type: ignore[return-value]  # of two vectors, it is one cell


class Basis:
    """A simplex basis, with its inverse held as integers over its determinant (Edmonds' fraction-free pivoting).

    The table is `scale` times [inverse | values | nudges], with a last row for the objective.

    The nudges are an infinitesimal change to the values. They break the ties of a degenerate vertex, so that nearly
    every pivot makes progress; after one that makes none, the basis `is_stalled`.
    """

    def __init__(self, values: Vector, first_slack: int) -> None:
        height = len(values)
        self.columns = np.arange(height) + first_slack
        self.scale = 1
        self.is_stalled = False
        self.table = np.zeros((height + 1, height + 2), object)
        np.fill_diagonal(self.table[:-1], self.scale)
        self.table[:-1, _VALUE] = values
        self._nudges = np.array([pow(48271, row + 2, 65537) for row in range(height)], object)

    def copy(self) -> Basis:
        twin = copy.copy(self)
        twin.columns, twin.table = self.columns.copy(), self.table.copy()
        return twin

    @property
    def inverse(self) -> Vector:
        return self.table[:-1, :_VALUE]

    @property
    def values(self) -> Vector:
        return self.table[:-1, _VALUE]

    @property
    def duals(self) -> Vector:
        return self.table[-1, :_VALUE]

    @property
    def objective(self) -> int:
        value: int = self.table[-1, _VALUE]
        return value

    def spend_on(self, products: int) -> None:
        """Count an array operation on numbers that are about as long as the determinant."""
        budget.spend(Price.ARRAY_OPERATION + products * (Price.ENTRY + Price.WORD * machine_words(self.scale)))

    def aim(self, form: Vector) -> None:
        costs = form[self.columns]
        used = _support(costs)
        self.table[-1] = costs[used] @ self.table[used]
        self.table[-1, _VALUE] += form[0] * self.scale
        self._nudge()

    def _nudge(self) -> None:
        self.table[:-1, _NUDGE] = self._nudges * self.scale
        self.table[-1, _NUDGE] = 0  # never read
        self.is_stalled = False

    def express(self, column: Vector, cost: int) -> Vector:
        """How fast each basic column, and last the objective, falls as this column rises."""
        used = _support(column)
        direction: Vector = self.table[:, used] @ column[used]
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
        for pinned in _support(~movable[self.columns]).tolist():
            if direction[pinned]:
                self.pivot(pinned, entering, direction)  # it never comes back, so this cannot cycle
                self._nudge()
                return True
        row = self._first_to_vanish(direction[:-1].tolist())
        if row is not None:
            self.is_stalled = not (self.table[row, _VALUE] or self.table[row, _NUDGE])
            self.pivot(row, entering, direction)
        return row is not None

    def _first_to_vanish(self, rates: list[int]) -> int | None:
        best, (values, nudges) = None, self.table[:-1, _VALUE:].T.tolist()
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
        """Only entries that are not 0 are worked on, since the inverse is sparse for a flow or with many slacks."""
        table, scale = self.table, integer(abs(direction[row]))
        rows, columns = _support(direction), _support(table[row])
        met, kept = np.ix_(rows, columns), table[row, columns] * (1 if direction[row] > 0 else -1)
        self.spend_on(3 * len(rows) * len(columns))  # two products and a quotient
        block = (table[met] * scale - direction[rows, None] * kept) // self.scale
        if scale != self.scale:
            table[met] = 0
            others = table.astype(bool)
            self.spend_on(table.size // 4 + 2 * int(others.sum()))
            table[others] = table[others] * scale // self.scale
        table[met], table[row, columns] = block, kept
        self.scale, self.columns[row] = scale, entering


def _leading(row: Vector) -> tuple[NDArray[np.int64], int]:
    """The row in machine integers of at most 2^_ENTRY_BITS, and its true length in bits. Column 0 never enters."""
    entries = row.copy()
    entries[0] = 0
    bits = max(entries.max(), -entries.min()).bit_length()
    if bits > _ENTRY_BITS:
        return (entries >> (bits - _ENTRY_BITS)).astype(np.int64), bits
    return entries.astype(np.int64) << (_ENTRY_BITS - bits), bits


class _Pricing:
    """A quick choice of the column to enter a basis, from the leading bits of each number.

    The choice is only a guess until the column's own gain is confirmed exactly. Finding none proves nothing.
    """

    def __init__(self, matrix: Vector) -> None:
        self._matrix = matrix
        self._is_used = matrix.size > _FEW_CELLS and matrix.shape[1] > 3 * matrix.shape[0]
        self._rows = [_leading(row) for row in matrix] if self._is_used else []
        # Each of the products in a score is at most 2^62 over their number, so the sum fits a machine integer.
        self._weight_bits = 62 - _ENTRY_BITS - (len(matrix) + 1).bit_length()

    def guesser(self, form: Vector, candidates: Mask) -> Callable[[Basis], int | None]:
        """A function that gives a candidate which raises `form` from a basis, or None if it sees none."""
        columns = _support(candidates)
        if not self._is_used or not len(columns):
            return lambda _: None
        rows, lengths = zip(*self._rows, _leading(form), strict=True)
        rough = np.ascontiguousarray(np.array(rows).T[columns])

        def guess(basis: Basis) -> int | None:
            weights = [weight << bits for weight, bits in zip((*-basis.duals, basis.scale), lengths, strict=True)]
            column = int(columns[(rough @ self._shortened(weights)).argmax()])
            return column if form[column] * basis.scale > dot(basis.duals, self._matrix[:, column]) else None

        return guess

    def _shortened(self, weights: list[int]) -> NDArray[np.int64]:
        excess = max(0, max(weight.bit_length() for weight in weights) - self._weight_bits)
        return np.array([int(weight >> excess) for weight in weights], np.int64)


class Simplex:
    """Linear programs over one cone. Each starts from the basis at which the last one stopped."""

    def __init__(self, rows: Vector, equations: Mask) -> None:
        """Each row times y is 0 where `equations` says so, and otherwise at least 0."""
        height, width = rows.shape
        self.slacks = slice(width, width + height)
        self._matrix = np.zeros((height, width + height + 1), object)
        self._matrix[:, :width] = rows
        self._matrix[~equations | (rows[:, UNIT] > 0), :width] *= -1
        np.fill_diagonal(self._matrix[:, self.slacks], 1)
        self.columns: Mask = np.concatenate((np.ones(width, bool), ~equations, [False]))  # all but the artificials
        self._basis = Basis(-self._matrix[:, UNIT], width)
        places = self._matrix.nonzero()
        self._entries = *places, self._matrix[places]  # those that are not 0, but for the spare's, which change
        self._pricing = _Pricing(self._matrix)
        self.is_feasible = self._start()

    def zeros(self) -> Vector:
        return np.zeros(len(self.columns), object)

    def vertex(self) -> Vector:
        return self._checked(self._basis.vertex(len(self.columns)), self.columns)

    def positive(self, form: Vector, face: Mask) -> Vector | None:
        """A vector that is 0 outside `face` and makes `form` positive, if any does. The basis must be on the face."""
        if not (form[face] > 0).any():
            return None
        return self.maximize(form, face, eager=True)[0]

    def maximize(self, form: Vector, face: Mask, eager: bool = False) -> tuple[Vector | None, Mask]:
        """A vertex or ray where `form` is positive: the first met if `eager`, else a good one.

        Or None and the smaller face on which the form is 0, given a proof that it is nowhere positive.
        """
        found = self._climb(form, face, self.columns, 1 if eager else None)
        if found is None:
            return None, self._proved_face(form, face)
        verify(dot(form, self._checked(found, face)) > 0, "a vector does not improve its objective")
        return found, face

    def spread(self, wanted: Mask, face: Mask, eager: bool = True) -> tuple[Vector | None, Mask]:
        """A vector of the face, positive in all the `wanted` columns, or None and a face that lacks one of them.

        The spare column stands for an equal amount of each, so one program serves however many they are.
        """
        saved, form, widened = self._basis.copy(), self.zeros(), face.copy()
        self._matrix[:, _SPARE] = self._matrix[:, wanted].sum(axis=1)
        form[_SPARE], widened[_SPARE] = 1, True
        found = self._climb(form, widened, widened | self.columns, 1 if eager else None)
        if found is None:
            # The proof is of the form less the spare's own term, which is 0 on the whole face.
            reduced = self._reduced(self.zeros())
            verify((reduced[face] <= 0).all() and (reduced[wanted] < 0).any(), "a certificate of zeros fails")
            face = face & (reduced == 0)
        else:
            verify(found[_SPARE] > 0, "a vector does not improve its objective")
            found[wanted] += found[_SPARE]
            found[_SPARE] = 0
            self._checked(found, face)
        self._basis = saved
        return found, face

    def _start(self) -> bool:
        """Find a vertex by driving the artificials to 0. The spare is the artificial of all the broken inequalities."""
        basis, form = self._basis, self.zeros()
        broken = basis.values < 0
        if broken.any():
            self._matrix[broken, _SPARE] = -1
            self._swap(int(np.argmin(basis.values)), len(form) - 1)
        form[~self.columns] = -1
        if self._climb(form, self.columns, np.ones(len(form), bool), 0) is None:
            reduced = self._reduced(self.zeros())
            verify(reduced[UNIT] < 0 and (reduced[self.columns] <= 0).all(), "a certificate of infeasibility fails")
            return False
        for row in _support(basis.columns == len(form) - 1).tolist():
            self._swap(row, self.slacks.start + int(_support(basis.inverse[row])[0]))
        return True

    def _swap(self, row: int, column: int) -> None:
        self._basis.pivot(row, column, self._basis.express(self._matrix[:, column], 0))

    def _climb(self, form: Vector, face: Mask, movable: Mask, enough: int | None) -> Vector | None:
        """Raise `form`, stopping once it is at least 0 or positive if `enough` is 0 or 1. None if it falls short.

        Basic columns that are not `movable` stay at 0.
        """
        basis, candidates = self._basis, face.copy()
        candidates[UNIT] = False
        budget.spend(Price.ARRAY_OPERATION + Price.MACHINE_ENTRY * self._matrix.size)
        basis.aim(form)
        guess = self._pricing.guesser(form, candidates)
        while enough is None or basis.objective < enough:
            budget.spend(Price.MACHINE_ENTRY * self._matrix.size)
            entering = None if basis.is_stalled else guess(basis)
            if entering is None:
                reduced = self._reduced(form)
                gains = _support(candidates & (reduced > 0))
                if not len(gains):
                    break
                # Bland's rule, the first column that gains, cannot cycle.
                entering = gains[0 if basis.is_stalled else np.argmax(reduced[gains])]
            direction = basis.express(self._matrix[:, entering], form[entering])
            if not basis.advance(entering, direction, movable):
                return basis.ray(entering, direction, len(form))
        return basis.vertex(len(form)) if basis.objective >= (1 if enough is None else enough) else None

    def _reduced(self, form: Vector) -> Vector:
        """A positive multiple of `form` less a combination of the rows: on the cone, it has the sign of the form."""
        duals = self._basis.duals
        verify(self._basis.scale > 0, "a basis has lost its sign")
        rows, columns, entries = (each[(duals != 0)[self._entries[0]]] for each in self._entries)
        self._basis.spend_on(len(form) + 2 * len(entries))
        reduced: Vector = form * self._basis.scale
        np.subtract.at(reduced, columns, duals[rows] * entries)
        reduced[_SPARE] -= duals @ self._matrix[:, _SPARE]
        return reduced

    def _proved_face(self, form: Vector, face: Mask) -> Mask:
        reduced = self._reduced(form)
        verify((reduced[face] <= 0).all(), "a certificate of optimality fails")
        smaller: Mask = face & (reduced == 0)
        return smaller

    def _checked(self, vector: Vector, face: Mask) -> Vector:
        used = _support(vector)
        is_inside = face[used].all() and (vector[used] > 0).all()
        verify(is_inside and not np.count_nonzero(self._matrix[:, used] @ vector[used]), "a vector is outside its cone")
        return vector
