"""Factors, resultants and isolated roots, from SymPy. Importing this module imports SymPy."""

from collections.abc import Sequence
from typing import Any

import sympy
from gmpy2 import lcm, mpq
from sympy.polys.polyerrors import HeuristicGCDFailed
from sympy.polys.rings import PolyRing
from sympy.polys.rootisolation import dup_isolate_real_roots_sqf

from symprob import budget
from symprob.algebra.metering import metered
from symprob.algebra.operations import ONE, Ratio, monic
from symprob.algebra.polynomial import Polynomial
from symprob.budget import Price, Undecided
from symprob.exact.locking import with_sympy_lock

_MOST_UNKNOWNS = 40  # SymPy recurses once or more for each


def _scale(*polynomials: Polynomial) -> Any:
    return lcm(1, *(each.denominator for polynomial in polynomials for each in polynomial.terms.values()))


def _elements(polynomials: Sequence[Polynomial], order: Sequence[int]) -> list[Any]:
    """The polynomials over the integers, all scaled alike."""
    if len(order) > _MOST_UNKNOWNS:
        raise Undecided("the polynomials are too large")
    ring = PolyRing([f"x{place}" for place in range(len(order))], sympy.ZZ)
    scale = _scale(*polynomials)
    return [
        ring({tuple(dict(m).get(u, 0) for u in order): int(c * scale) for m, c in polynomial.terms.items()})
        for polynomial in polynomials
    ]


def _polynomial(element: Any, order: Sequence[int]) -> Polynomial:
    if not hasattr(element, "terms"):
        return Polynomial.of(int(element))
    return Polynomial(
        {
            tuple(sorted((u, int(n)) for u, n in zip(order, powers, strict=True) if n)): mpq(int(coefficient))
            for powers, coefficient in element.terms()
        }
    )


def factors(polynomial: Polynomial) -> list[tuple[Polynomial, int]]:
    """The monic irreducible factors, with their powers."""
    if polynomial.degree < 2:
        return [] if polynomial.is_constant else [(monic(polynomial), 1)]
    order = sorted(polynomial.unknowns)
    [element] = _elements([polynomial], order)
    with metered():
        _, found = element.factor_list()
    return [(monic(_polynomial(factor, order)), power) for factor, power in found]


def cancelled(top: Polynomial, bottom: Polynomial) -> Ratio:
    if not top or top.is_constant or bottom.is_constant:
        return top, bottom if top else ONE
    order = sorted(top.unknowns | bottom.unknowns)
    first, second = _elements([top, bottom], order)
    with metered():
        try:
            _, first, second = first.cofactors(second)
        except HeuristicGCDFailed:
            _, first, second = first.ring.dmp_inner_gcd(first, second)
    return _polynomial(first, order), _polynomial(second, order)


def resultant(first: Polynomial, second: Polynomial, unknown: int) -> Polynomial:
    """Up to a constant factor."""
    order = [unknown, *sorted((first.unknowns | second.unknowns) - {unknown})]
    a, b = _elements([first, second], order)
    with metered():
        element = a.resultant(b)
    return _polynomial(element, order[1:])


def isolated(lowest_first: Sequence[int]) -> list[tuple[Any, Any]]:
    """A rational interval around each real root of a square-free polynomial, ascending."""
    with metered():
        found = dup_isolate_real_roots_sqf([sympy.ZZ(each) for each in reversed(lowest_first)], sympy.ZZ, fast=True)
    return sorted((_rational(low), _rational(high)) for low, high in found)


def _rational(number: Any) -> Any:
    return mpq(int(number.numerator), int(number.denominator))


def expression(polynomial: Polynomial, symbols: dict[int, Any]) -> Any:
    budget.spend(Price.REWRITTEN_NODE * len(polynomial.terms))
    return sympy.Add(
        *(
            sympy.Mul(sympy.Rational(int(c.numerator), int(c.denominator)), *(symbols[u] ** n for u, n in monomial))
            for monomial, c in polynomial.terms.items()
        )
    )


@with_sympy_lock
def root_expression(lowest_first: Sequence[int], index: int) -> Any:
    """A real root of an irreducible polynomial, as a radical if the polynomial is a shifted pure power."""
    budget.spend(Price.ROOT_EXPRESSION * len(lowest_first) ** 2)
    polynomial = sympy.Poly(list(reversed(lowest_first)), sympy.Symbol("x"), domain=sympy.QQ)
    degree = len(lowest_first) - 1
    centre = sympy.Rational(-lowest_first[-2], degree * lowest_first[-1])
    _, *middle, last = polynomial.shift(centre).monic().all_coeffs()
    if any(middle):
        return sympy.CRootOf(sympy.Poly(polynomial, domain=sympy.ZZ), index)
    is_above = bool(last < 0) if degree % 2 else index == 1
    return centre + (1 if is_above else -1) * sympy.root(abs(last), degree)
