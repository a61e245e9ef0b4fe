"""A revised simplex method in integers, over the cone of the vectors y >= 0 that meet homogeneous rows.

Column 0 is the unit in which the others are measured: it is positive at a point and 0 along a ray. Each row gets a
column of its own (a slack, or for an equation an artificial that must end at 0), and the last column is a spare.
"""

import numpy as np

from symprob import budget
from symprob.algebra.basis import Basis, Mask, Vector, dot, support, verify
from symprob.algebra.pricing import Pricing
from symprob.budget import Price

UNIT, SPARE = 0, -1


class Simplex:
    """Each program starts from the basis at which the last one stopped."""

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
        self._pricing = Pricing(self._matrix)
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
        self._matrix[:, SPARE] = self._matrix[:, wanted].sum(axis=1)
        form[SPARE], widened[SPARE] = 1, True
        found = self._climb(form, widened, widened | self.columns, 1 if eager else None)
        if found is None:
            # The proof is of the form less the spare's own term, which is 0 on the whole face.
            reduced = self._reduced(self.zeros())
            verify((reduced[face] <= 0).all() and (reduced[wanted] < 0).any(), "a certificate of zeros fails")
            face = face & (reduced == 0)
        else:
            verify(found[SPARE] > 0, "a vector does not improve its objective")
            found[wanted] += found[SPARE]
            found[SPARE] = 0
            self._checked(found, face)
        self._basis = saved
        return found, face

    def _start(self) -> bool:
        """Find a vertex by driving the artificials to 0. The spare is the artificial of all the broken inequalities."""
        basis, form = self._basis, self.zeros()
        broken = basis.values < 0
        if broken.any():
            self._matrix[broken, SPARE] = -1
            self._swap(int(np.argmin(basis.values)), len(form) - 1)
        form[~self.columns] = -1
        if self._climb(form, self.columns, np.ones(len(form), bool), 0) is None:
            reduced = self._reduced(self.zeros())
            verify(reduced[UNIT] < 0 and (reduced[self.columns] <= 0).all(), "a certificate of infeasibility fails")
            return False
        for row in support(basis.columns == len(form) - 1).tolist():
            self._swap(row, self.slacks.start + int(support(basis.inverse[row])[0]))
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
                gains = support(candidates & (reduced > 0))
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
        used = support(duals)
        self._basis.spend_on((1 + len(used)) * len(form))
        verify(self._basis.scale > 0, "a basis has lost its sign")
        reduced: Vector = form * self._basis.scale - duals[used] @ self._matrix[used]
        return reduced

    def _proved_face(self, form: Vector, face: Mask) -> Mask:
        reduced = self._reduced(form)
        verify((reduced[face] <= 0).all(), "a certificate of optimality fails")
        smaller: Mask = face & (reduced == 0)
        return smaller

    def _checked(self, vector: Vector, face: Mask) -> Vector:
        used = support(vector)
        is_inside = face[used].all() and (vector[used] > 0).all()
        verify(is_inside and not np.count_nonzero(self._matrix[:, used] @ vector[used]), "a vector is outside its cone")
        return vector
