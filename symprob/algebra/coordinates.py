"""Free rational unknowns as non-negative integer columns.

An unknown with a bound is its distance from that bound, and any other is the difference of two columns. Column 0
carries the constants and all their denominators: this keeps the other entries, and so the determinants, small.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import gcd, lcm, mpq

from symprob import budget
from symprob.algebra.basis import Vector, integer, verify
from symprob.algebra.conditions import Sign
from symprob.algebra.polynomial import Monomial, Polynomial
from symprob.budget import Price

_ZERO = mpq(0)


def value_at(polynomial: Polynomial, values: Mapping[int, Any]) -> Any:
    polynomial.spend_on_terms()
    total = _ZERO
    for monomial, coefficient in polynomial.terms.items():
        if value := values[monomial[0][0]] if monomial else 1:
            total += coefficient * value
    return total


def holds(sign: Sign, values: Mapping[int, Any]) -> bool:
    value = value_at(sign.polynomial, values)
    return sign.link in (("=", ">=") if not value else (">", ">=", "!=") if value > 0 else ("!=",))


def _distinct(numbers: Iterable[Any]) -> dict[int, Any]:
    """By identity: the thousands of cells in a probability share one coefficient."""
    listed = list(numbers)
    return dict(zip(map(id, listed), listed, strict=True))


class _Bound(NamedTuple):
    """`direction * unknown` is at least `least`. Of two in one direction, the tighter is the greater."""

    direction: int
    least: Any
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


class Coordinates:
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
        scale = mpq(lcm(*[each.denominator for each in slopes]), gcd(*[each.numerator for each in slopes]) or 1)
        return [self._placed(each.terms if scale == 1 else (each * scale).terms, width) for each in polynomials]

    def _placed(self, terms: Mapping[Monomial, Any], width: int) -> Vector:
        row = np.zeros(width, object)
        whole = {key: integer(each.numerator) for key, each in _distinct(terms.values()).items()}
        entries = np.fromiter(map(whole.__getitem__, map(id, terms.values())), object)
        row[list(map(self._columns.__getitem__, terms))] = entries
        row[0] = sum((terms[each] * at for each, at in self._offsets.items() if each in terms), terms.get((), _ZERO))
        if self._flipped or self._free:
            row[self._flipped] *= -1
            row[self._negative_parts] = -row[self._free]
        return row

    def values(self, vector: Vector) -> dict[int, Any]:
        signed, unit = vector[: len(self._columns)].copy(), vector[0] * self._unit
        signed[self._flipped] *= -1
        signed[self._free] -= vector[self._negative_parts]
        return {
            monomial[0][0]: mpq(amount, unit) + self._offsets.get(monomial, _ZERO)
            for monomial, amount in zip(self._columns, signed.tolist(), strict=True)
            if monomial
        }
