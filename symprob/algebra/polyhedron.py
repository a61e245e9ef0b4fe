"""The points that meet linear signs, as a cone of non-negative integer vectors.

The cone is closed: it takes `>` for `>=`, ignores `!=`, and holds the rays too. The true points are dense in it as soon
as there is one, and a sum of vectors is positive wherever one of them is, so points are built by adding vectors.
"""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

import numpy as np
from gmpy2 import gcd

from symprob import budget, limits
from symprob.algebra.basis import Mask, Vector, dot, integer, verify
from symprob.algebra.conditions import Sign
from symprob.algebra.coordinates import Coordinates, holds
from symprob.algebra.polynomial import Polynomial
from symprob.algebra.simplex import UNIT, Simplex
from symprob.budget import Price


class Polyhedron:
    def __init__(self, signs: Sequence[Sign], others: Iterable[Polynomial] = ()) -> None:
        """`others` may bring more unknowns."""
        before = budget.spent()
        budget.spend(Price.LINEAR_PROGRAM + Price.SIGN * len(signs))
        self._signs = tuple(signs)
        self._coordinates = coordinates = Coordinates(signs, others)
        height = len(coordinates.rows)
        self._cells = height * (coordinates.width + 2 * height)
        limits.require("max_cells", self._cells, "this linear program")
        budget.spend(Price.ENTRY * self._cells)
        equations = np.array([each.link == "=" for each in coordinates.rows], bool)
        self.simplex = Simplex(coordinates.matrix(), equations)
        self.whole = self.simplex.columns
        self._signed = self.whole.copy()  # the columns that measure how well an inequality is met
        self._signed[[UNIT, *coordinates.free_columns]] = False
        self._strict = np.zeros_like(self.whole)
        self._strict[coordinates.strict_columns] = True
        self._strict[self.simplex.slacks] = [each.link == ">" for each in coordinates.rows]
        self.holes = [self.forms(each.polynomial)[0] for each in signs if each.link == "!="]
        self.cost = budget.spent() - before  # of building it

    def serves(self, signs: Sequence[Sign], others: Iterable[Polynomial]) -> bool:
        """Whether these would build the same polyhedron, within the limits now in force."""
        is_allowed = self._cells <= limits.current().max_cells
        return is_allowed and tuple(signs) == self._signs and all(map(self._coordinates.covers, others))

    def forms(self, *polynomials: Polynomial) -> list[Vector]:
        """The polynomials over the columns, all times one positive number."""
        return self._coordinates.forms(polynomials, len(self.whole))

    def member(self, face: Mask, nonzero: Sequence[Vector] = ()) -> Vector | None:
        """A true point of the face at which no form in `nonzero` is 0. The simplex must be on the face."""
        if not self.simplex.is_feasible or not face[UNIT] or (self._strict & ~face).any():
            return None
        vector = self.simplex.vertex()
        lacking = self._strict & (vector == 0)
        if lacking.any():
            found, _ = self.simplex.spread(lacking, face)
            if found is None:
                return None
            vector = _blend(vector, found)
        return self._avoiding(vector, [*nonzero, *self.holes], face)

    def centre(self) -> Vector | None:
        """A true point that meets strictly each inequality that any point does, and by a wide margin."""
        if not self.simplex.is_feasible:
            return None
        face, found = self.whole, None
        while found is None:  # each failure proves some columns 0, and lowers the rank of the rest
            if (self._strict & ~face).any():
                return None
            found, face = self.simplex.spread(self._signed & face, face, eager=False)
        return self._avoiding(found if found[UNIT] else _blend(self.simplex.vertex(), found), self.holes, self.whole)

    def nonzero(self, form: Vector, face: Mask) -> Vector | None:
        found = self.simplex.positive(form, face)
        return self.simplex.positive(-form, face) if found is None else found

    def _avoiding(self, vector: Vector, forms: Sequence[Vector], face: Mask) -> Vector | None:
        for done, form in enumerate(forms):
            budget.spend(Price.STEP)
            if dot(form, vector):
                continue
            away = self.nonzero(form, face)
            if away is None:
                return None
            # Each earlier form rules out one weight at most.
            blends = (_blend(vector, away, weight) for weight in count(1))
            vector = next(blend for blend in blends if all(dot(each, blend) for each in forms[:done]))
        return vector

    def values(self, vector: Vector) -> dict[int, Any]:
        values = self._coordinates.values(vector)
        verify(all(holds(each, values) for each in self._signs), "a point breaks its conditions")
        return values


def _blend(point: Vector, other: Vector, weight: int = 1) -> Vector:
    """`weight` parts of a point to one of another, or a step along a ray."""
    mixed: Vector = point * (weight * (other[UNIT] or other.max() or 1)) + other * point[UNIT]
    mixed //= integer(gcd(*mixed))
    return mixed
