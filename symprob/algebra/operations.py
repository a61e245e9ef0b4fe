"""Operations on polynomials that need no library."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from gmpy2 import mpq

from symprob import budget
from symprob.algebra.polynomial import Monomial, Polynomial, Rational
from symprob.budget import Price

Ratio: TypeAlias = tuple[Polynomial, Polynomial]
ZERO, ONE = Polynomial.of(0), Polynomial.of(1)


def degree_of(monomial: Monomial) -> int:
    return sum(power for _, power in monomial)


def degree_in(polynomial: Polynomial, unknown: int) -> int:
    return max((power for monomial in polynomial.terms for each, power in monomial if each == unknown), default=0)


def coefficients(polynomial: Polynomial, unknown: int) -> list[Polynomial]:
    """The coefficients of the powers of `unknown`, lowest first."""
    polynomial.spend_on_terms()
    found: dict[int, dict[Monomial, Any]] = {0: {}}
    for monomial, coefficient in polynomial.terms.items():
        for place, (each, power) in enumerate(monomial):
            if each == unknown:
                found.setdefault(power, {})[monomial[:place] + monomial[place + 1 :]] = coefficient
                break
        else:
            found[0][monomial] = coefficient
    return [Polynomial(found.get(power, {})) for power in range(max(found) + 1)]


def derivative(polynomial: Polynomial, unknown: int) -> Polynomial:
    x = Polynomial.unknown(unknown)
    return Polynomial.sum(each * x**n * (n + 1) for n, each in enumerate(coefficients(polynomial, unknown)[1:]))


def at(polynomial: Polynomial, values: Mapping[int, Rational]) -> Polynomial:
    """Put in numbers for some of the unknowns."""
    budget.spend(Price.POLYNOMIAL + len(polynomial.terms) * Price.TERM_SCAN)
    terms: dict[Monomial, Any] = {}
    for monomial, coefficient in polynomial.terms.items():
        rest: Monomial = ()
        for each in monomial:
            if each[0] in values:
                coefficient = coefficient * values[each[0]] ** each[1]
            else:
                rest += (each,)
        terms[rest] = terms[rest] + coefficient if rest in terms else coefficient
    return Polynomial({monomial: coefficient for monomial, coefficient in terms.items() if coefficient})


def replaced(polynomial: Polynomial, unknown: int, value: Ratio, degree: int = 0) -> Polynomial:
    """Put in a ratio, and clear its denominator as for the polynomial's degree in `unknown`, or `degree` if more."""
    parts = coefficients(polynomial, unknown)
    parts += [ZERO] * (degree + 1 - len(parts))
    if len(parts) == 1:
        return polynomial
    top, bottom = value
    total, scale = parts.pop(), ONE
    for part in reversed(parts):
        if bottom != ONE:
            scale *= bottom
            part *= scale
        total = total * top + part
    return total


def leading(polynomial: Polynomial) -> Any:
    return polynomial.terms[max(polynomial.terms)]


def monic(polynomial: Polynomial) -> Polynomial:
    scale = leading(polynomial)
    return polynomial if scale == 1 else polynomial * (1 / scale)


def _lexical(monomial: Monomial) -> Monomial:
    return monomial[::-1]


def quotient(dividend: Polynomial, divisor: Polynomial) -> Polynomial | None:
    """None unless the division is exact."""
    head = max(divisor.terms, key=_lexical)
    terms = {}
    while dividend:
        dividend.spend_on_terms()
        first = max(dividend.terms, key=_lexical)
        powers = dict(first)
        for unknown, power in head:
            powers[unknown] = powers.get(unknown, 0) - power
        if any(power < 0 for power in powers.values()):
            return None
        monomial = tuple(each for each in powers.items() if each[1])
        terms[monomial] = dividend.terms[first] / divisor.terms[head]
        dividend += Polynomial({monomial: -terms[monomial]}) * divisor
    return Polynomial(terms)


def remainder(dividend: Polynomial, divisor: Polynomial, unknown: int) -> Polynomial:
    """The divisor has no other unknown."""
    x, divisor, degree = Polynomial.unknown(unknown), monic(divisor), divisor.degree
    while len(parts := coefficients(dividend, unknown)) > degree:
        dividend -= parts[-1] * x ** (len(parts) - 1 - degree) * divisor
    return dividend


def constant_ratio(top: Polynomial, bottom: Polynomial) -> Any:
    """The number that `top / bottom` is identically, or None."""
    value = leading(top) / leading(bottom) if top else mpq(0)
    return value if top == bottom * value else None


def nonlinear_unknowns(polynomial: Polynomial) -> list[int]:
    """Each unknown as often as it is in a product."""
    return [unknown for monomial in polynomial.terms if degree_of(monomial) > 1 for unknown, _ in monomial]
