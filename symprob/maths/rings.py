"""Factors, resultants and isolated roots, from SymPy. Importing this module imports SymPy.

No size foretells the cost of these algorithms, so their work is counted by tracing their calls.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from inspect import CO_GENERATOR
from types import FrameType
from typing import Any

import sympy
from sympy.core.random import rng
from sympy.polys.polyerrors import HeuristicGCDFailed
from sympy.polys.rings import PolyElement, PolyRing
from sympy.polys.rootisolation import dup_isolate_real_roots_sqf

from symprob import budget
from symprob.budget import Price, Undecided
from symprob.maths.bignum import Rational, lcm, machine_words
from symprob.maths.numbers import allow_power, from_sympy
from symprob.maths.polynomial import ONE, Polynomial, Ratio, monic
from symprob.maths.sympy_guard import sympy_lock, with_sympy_lock

IN_A_ROOT = sympy.Symbol("x", complex=True)  # unlike any x of a formula, so that no substitution reaches it

# These modules keep no cache, so the same input makes the same calls.
_COUNTED = frozenset(
    f"sympy.polys.{name}"
    for name in ("densebasic", "densearith", "densetools", "galoistools", "euclidtools", "factortools", "rootisolation")
)
# Functions that loop without calling others, with the arguments whose lengths multiply to give their turns.
_LOOPS = {
    "dup_mul": ("f", "g"),
    "dup_sqr": ("f", "f"),
    "dup_shift": ("f", "f"),
    "dup_mul_ground": ("f",),
    "gf_mul": ("f", "g"),
    "gf_sqr": ("f", "f"),
    "gf_div": ("f", "g"),
    "gf_quo": ("f", "g"),
    "leading_expv": ("self",),
    "heugcd": ("f",),
}

_MOST_UNKNOWNS = 40  # SymPy recurses once or more for each


def _count(frame: FrameType, _event: str, _argument: object) -> None:
    code = frame.f_code
    if code.co_name in _LOOPS:
        budget.spend(_loop_price(frame))
    # Python drops an error raised in a generator that is being closed, and from 3.12 a comprehension is no call.
    elif frame.f_globals.get("__name__") in _COUNTED and not code.co_flags & CO_GENERATOR and code.co_name[0] != "<":
        budget.spend(Price.SYMPY_CALL)


def _loop_price(frame: FrameType) -> int:
    arguments, turns, words = frame.f_locals, 1, 0
    for name in _LOOPS[frame.f_code.co_name]:
        polynomial = arguments.get(name, ())
        turns *= len(polynomial)
        words += machine_words(next(iter(polynomial.values() if isinstance(polynomial, dict) else polynomial), 0))
    return Price.SYMPY_CALL + turns * (Price.SYMPY_TURN + Price.WORD * words)


@contextmanager
def metered() -> Iterator[None]:
    """Count the calls inside. Factoring makes random choices, so SymPy's generator is seeded, and then put back."""
    budget.spend(Price.SYMPY_RING)
    with sympy_lock:
        state, tracer = rng.getstate(), sys.gettrace()
        rng.seed(0)
        sys.settrace(_count)
        try:
            yield
        finally:
            sys.settrace(tracer)
            rng.setstate(state)


def _scale(*polynomials: Polynomial) -> int:
    return lcm(1, *(each.denominator for polynomial in polynomials for each in polynomial.terms.values()))


def _elements(polynomials: Sequence[Polynomial], order: Sequence[int]) -> list[PolyElement]:
    """The polynomials over the integers, all scaled alike."""
    if len(order) > _MOST_UNKNOWNS:
        raise Undecided("the polynomials are too large")
    ring = PolyRing([f"x{place}" for place in range(len(order))], sympy.ZZ)
    scale = _scale(*polynomials)
    return [
        ring({tuple(dict(m).get(u, 0) for u in order): int(c * scale) for m, c in polynomial.terms.items()})
        for polynomial in polynomials
    ]


def _polynomial(element: PolyElement | int, order: Sequence[int]) -> Polynomial:
    if not isinstance(element, PolyElement):
        return Polynomial.of(int(element))
    return Polynomial(
        {
            tuple(sorted((u, int(n)) for u, n in zip(order, powers, strict=True) if n)): Rational(int(coefficient))
            for powers, coefficient in element.terms()
        }
    )


def irreducible_factors(polynomial: Polynomial) -> list[tuple[Polynomial, int]]:
    """The monic irreducible factors, with their powers."""
    if polynomial.degree < 2:
        return [] if polynomial.is_constant else [(monic(polynomial), 1)]
    order = sorted(polynomial.unknowns)
    [element] = _elements([polynomial], order)
    with metered():
        _, found = element.factor_list()
    return [(monic(_polynomial(factor, order)), power) for factor, power in found]


def cancelled(top: Polynomial, bottom: Polynomial) -> Ratio:
    """`top / bottom` in lowest terms."""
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
    """The resultant in `unknown`, up to a constant factor. It is 0 wherever the two have a common root."""
    order = [unknown, *sorted((first.unknowns | second.unknowns) - {unknown})]
    a, b = _elements([first, second], order)
    with metered():
        element = a.resultant(b)
    return _polynomial(element, order[1:])


def isolated(lowest_first: Sequence[int]) -> list[tuple[Rational, Rational]]:
    """A rational interval around each real root of a square-free polynomial, ascending."""
    with metered():
        found = dup_isolate_real_roots_sqf([sympy.ZZ(each) for each in reversed(lowest_first)], sympy.ZZ, fast=True)
    return sorted((_rational(low), _rational(high)) for low, high in found)


def _rational(number: Any) -> Rational:
    return Rational(int(number.numerator), int(number.denominator))


def expression(polynomial: Polynomial, symbols: dict[int, sympy.Expr]) -> sympy.Expr:
    """The polynomial in SymPy, with `symbols` for its unknowns."""
    budget.spend(Price.REWRITTEN_NODE * len(polynomial.terms))
    return sympy.Add(
        *(
            sympy.Mul(sympy.Rational(int(c.numerator), int(c.denominator)), *(symbols[u] ** n for u, n in monomial))
            for monomial, c in polynomial.terms.items()
        )
    )


@with_sympy_lock
def root_expression(lowest_first: Sequence[int], index: int) -> sympy.Expr:
    """A real root of an irreducible polynomial, as a radical if the polynomial is a shifted pure power."""
    budget.spend(Price.ROOT_EXPRESSION * len(lowest_first) ** 2)
    polynomial = sympy.Poly(list(reversed(lowest_first)), IN_A_ROOT, domain=sympy.QQ)
    degree = len(lowest_first) - 1
    centre = sympy.Rational(-lowest_first[-2], degree * lowest_first[-1])
    _, *middle, last = polynomial.shift(centre).monic().all_coeffs()
    if any(middle):
        return sympy.CRootOf(sympy.Poly(polynomial, domain=sympy.ZZ), index)
    allow_power(from_sympy(last), Fraction(1, degree))
    is_above = bool(last < 0) if degree % 2 else index == 1
    return centre + (1 if is_above else -1) * sympy.root(abs(last), degree)
