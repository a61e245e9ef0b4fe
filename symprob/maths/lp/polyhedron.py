"""The points that meet linear signs, as a cone of non-negative integer vectors.

The cone is closed: it takes `>` for `>=`, ignores `!=`, and holds the rays too. The true points are dense in it as soon
as there is one, and a sum of vectors is positive wherever one of them is, so points are built by adding vectors.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from symprob import budget, limits
from symprob.budget import Price
from symprob.maths.bignum import Rational, gcd, lcm
from symprob.maths.conditions import Sign
from symprob.maths.lp.simplex import UNIT, Mask, Simplex, Vector, dot, integer, verify
from symprob.maths.polynomial import Monomial, Polynomial

_ZERO = Rational(0)


def linear_value(polynomial: Polynomial, values: Mapping[int, Rational]) -> Rational:
    """The value of a linear polynomial at a rational point."""
    polynomial.spend_on_terms()
    total = _ZERO
    for monomial, coefficient in polynomial.terms.items():
        if value := values[monomial[0][0]] if monomial else 1:
            total += coefficient * value
    return total


def meets(sign: Sign, values: Mapping[int, Rational]) -> bool:
    """Whether a rational point meets a linear sign."""
    value = linear_value(sign.polynomial, values)
    return sign.link in (("=", ">=") if not value else (">", ">=", "!=") if value > 0 else ("!=",))


def _distinct(numbers: Iterable[Rational]) -> dict[int, Rational]:
    """By identity: the thousands of cells in a probability share one coefficient."""
    listed = list(numbers)
    return dict(zip(map(id, listed), listed, strict=True))


class _Bound(NamedTuple):
    """`direction * unknown` is at least `least`. Of two in one direction, the tighter is the greater."""

    direction: int
    least: Rational
    is_strict: bool


def _split(signs: Sequence[Sign]) -> tuple[dict[Monomial, _Bound], list[Sign]]:
    """At most one bound for each unknown, and the signs that must be rows."""
    singles: dict[Monomial, list[tuple[_Bound, Sign]]] = {}
    rows = []
    for sign in signs:
        terms = sign.polynomial.terms
        if sign.link in (">", ">=") and len(terms) - (() in terms) == 1:
            monomial = max(terms)
            slope = terms[monomial]
            bound = _Bound(1 if slope > 0 else -1, -terms.get((), _ZERO) / abs(slope), sign.link == ">")
            singles.setdefault(monomial, []).append((bound, sign))
        elif sign.link != "!=":
            rows.append(sign)
    bounds = {}
    for monomial, found in singles.items():
        bounds[monomial] = best = max(bound for bound, _ in found)
        rows += [sign for bound, sign in found if bound.direction != best.direction]
    return bounds, rows


class _Coordinates:
    """Free rational unknowns as non-negative integer columns.

    An unknown with a bound is its distance from that bound, and any other is the difference of two columns. Column 0
    carries the constants and all their denominators, which keeps the other entries, and so the determinants, small.
    """

    def __init__(self, signs: Sequence[Sign], others: Iterable[Polynomial]) -> None:
        bounds, self.rows = _split(signs)
        polynomials = (*(each.polynomial for each in signs), *others)
        monomials = sorted(set().union(*(each.terms for each in polynomials)) - {()})
        verify(all(len(each) == 1 and each[0][1] == 1 for each in monomials), "a polynomial is not linear")
        self._columns = columns = {monomial: column for column, monomial in enumerate([(), *monomials])}
        self._offsets = {each: bound.direction * bound.least for each, bound in bounds.items() if bound.least}
        self._flipped = [columns[each] for each, bound in bounds.items() if bound.direction < 0]
        self._free = [columns[each] for each in monomials if each not in bounds]
        self.width = len(columns) + len(self._free)
        self._negative_parts = slice(len(columns), self.width)
        self.free_columns = [*self._free, *range(len(columns), self.width)]
        self.strict_columns = [columns[each] for each, bound in bounds.items() if bound.is_strict]
        self._scaled_rows = [self._scaled([each.polynomial], self.width)[0] for each in self.rows]
        self._unit = lcm(*(row[0].denominator for row in self._scaled_rows))

    def covers(self, polynomial: Polynomial) -> bool:
        return polynomial.terms.keys() <= self._columns.keys()

    def matrix(self) -> Vector:
        matrix = np.array(self._scaled_rows, object).reshape(len(self.rows), self.width)
        matrix[:, 0] = [integer((constant * self._unit).numerator) for constant in matrix[:, 0]]
        return matrix

    def forms(self, polynomials: Sequence[Polynomial], width: int) -> list[Vector]:
        forms = self._scaled(polynomials, width)
        constants = [form[0] * self._unit for form in forms]
        scale = lcm(*(constant.denominator for constant in constants))
        for form, constant in zip(forms, constants, strict=True):
            form *= integer(scale)
            form[0] = integer((constant * scale).numerator)
        return forms

    def _scaled(self, polynomials: Sequence[Polynomial], width: int) -> list[Vector]:
        """One positive multiple of them all: coprime integers, but for the constants, which stay rational."""
        budget.spend(Price.ARRAY_OPERATION + Price.TERM * sum(len(each.terms) for each in polynomials))
        slopes = _distinct(slope for each in polynomials for monomial, slope in each.terms.items() if monomial).values()
        scale = Rational(lcm(*[each.denominator for each in slopes]), gcd(*[each.numerator for each in slopes]) or 1)
        return [self._placed(each.terms if scale == 1 else (each * scale).terms, width) for each in polynomials]

    def _placed(self, terms: Mapping[Monomial, Rational], width: int) -> Vector:
        row = np.zeros(width, object)
        whole = {key: integer(each.numerator) for key, each in _distinct(terms.values()).items()}
        entries = np.fromiter(map(whole.__getitem__, map(id, terms.values())), object)
        row[list(map(self._columns.__getitem__, terms))] = entries
        row[0] = sum((terms[each] * at for each, at in self._offsets.items() if each in terms), terms.get((), _ZERO))
        if self._flipped or self._free:
            row[self._flipped] *= -1
            row[self._negative_parts] = -row[self._free]
        return row

    def values(self, vector: Vector) -> dict[int, Rational]:
        signed, unit = vector[: len(self._columns)].copy(), vector[0] * self._unit
        signed[self._flipped] *= -1
        signed[self._free] -= vector[self._negative_parts]
        return {
            monomial[0][0]: Rational(amount, unit) + self._offsets.get(monomial, _ZERO)
            for monomial, amount in zip(self._columns, signed.tolist(), strict=True)
            if monomial
        }


class Polyhedron:
    """The region of some linear signs, with a simplex that stands at one of its vertices."""

    def __init__(self, signs: Sequence[Sign], others: Iterable[Polynomial] = ()) -> None:
        """`others` may bring more unknowns."""
        before = budget.spent()
        budget.spend(Price.LINEAR_PROGRAM + Price.SIGN * len(signs))
        self._signs = tuple(signs)
        self._coordinates = coordinates = _Coordinates(signs, others)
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

    def values(self, vector: Vector) -> dict[int, Rational]:
        values = self._coordinates.values(vector)
        verify(all(meets(each, values) for each in self._signs), "a point breaks its conditions")
        return values


def _blend(point: Vector, other: Vector, weight: int = 1) -> Vector:
    """`weight` parts of a point to one of another, or a step along a ray."""
    mixed: Vector = point * (weight * (other[UNIT] or other.max() or 1)) + other * point[UNIT]
    mixed //= integer(gcd(*mixed))
    return mixed
