"""Sparse polynomials with rational coefficients. An unknown is an integer.

A probability over twelve events is a sum of thousands of unknowns, which a library's dense exponent vectors hold badly.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import TypeAlias

from symprob import budget
from symprob.budget import Price, Undecided
from symprob.maths.bignum import Rational, machine_words
from symprob.maths.bignum import as_fraction as as_fraction

Monomial: TypeAlias = tuple[tuple[int, int], ...]  # unknowns with their powers, ascending
_Coefficients: TypeAlias = dict[Monomial, Rational]

_MOST_TERMS = 200_000


def _times(a: Monomial, b: Monomial) -> Monomial:
    if not a or not b:
        return a or b
    powers = dict(a)
    for unknown, power in b:
        powers[unknown] = powers.get(unknown, 0) + power
    return tuple(sorted(powers.items()))


def _bulk(terms: _Coefficients) -> int:
    """What the length of a term adds to the price of a product. The first and the last stand for them all."""
    if not terms:
        return 0
    first, last = next(iter(terms)), next(reversed(terms))
    return Price.TERM_FACTOR * max(len(first), len(last)) + Price.WORD * machine_words(terms[last])


class Polynomial:
    """Immutable. `terms` holds `Rational` coefficients, none of them 0."""

    __slots__ = ("_degree", "_hash", "terms")

    def __init__(self, terms: _Coefficients) -> None:
        self.terms = terms
        self._hash: int | None = None
        self._degree: int | None = None

    @staticmethod
    def of(value: "Polynomial | Rational | int") -> "Polynomial":
        return value if isinstance(value, Polynomial) else Polynomial({(): Rational(value)} if value else {})

    @staticmethod
    def unknown(unknown: int) -> "Polynomial":
        return Polynomial({((unknown, 1),): Rational(1)})

    @staticmethod
    def sum(parts: Iterable["Polynomial | Rational | int"]) -> "Polynomial":
        terms: _Coefficients = {}
        for part in map(Polynomial.of, parts):
            part.spend_on_terms()
            for monomial, coefficient in part.terms.items():
                terms[monomial] = terms[monomial] + coefficient if monomial in terms else coefficient
        return Polynomial({monomial: coefficient for monomial, coefficient in terms.items() if coefficient})

    def spend_on_terms(self) -> None:
        """Count one pass over the terms."""
        budget.spend(Price.POLYNOMIAL + len(self.terms) * Price.TERM)

    def __add__(self, other: "Polynomial | Rational | int") -> "Polynomial":
        terms, added = self.terms.copy(), Polynomial.of(other)
        added.spend_on_terms()
        for monomial, coefficient in added.terms.items():
            terms[monomial] = total = terms.get(monomial, 0) + coefficient
            if not total:
                del terms[monomial]
        return Polynomial(terms)

    __radd__ = __add__

    def __neg__(self) -> "Polynomial":
        return self * -1

    def __sub__(self, other: "Polynomial | Rational | int") -> "Polynomial":
        return self + -other

    def __rsub__(self, other: Rational | int) -> "Polynomial":
        return Polynomial.sum((-self, other))

    def __mul__(self, other: "Polynomial | Rational | int") -> "Polynomial":
        if not isinstance(other, Polynomial):
            self.spend_on_terms()
            scale = Rational(other)
            return Polynomial({monomial: each * scale for monomial, each in self.terms.items()} if scale else {})
        if len(self.terms) * len(other.terms) > 10 * _MOST_TERMS:
            raise Undecided("the polynomials are too large")
        terms: _Coefficients = {}
        price = Price.TERM_PRODUCT + _bulk(self.terms) + _bulk(other.terms)
        budget.spend(Price.POLYNOMIAL + len(self.terms) * len(other.terms) * price)
        for first, a in self.terms.items():
            budget.check_timeout()
            for second, b in other.terms.items():
                monomial = _times(first, second)
                terms[monomial] = terms[monomial] + a * b if monomial in terms else a * b
        if len(terms) > _MOST_TERMS:
            raise Undecided("the polynomials are too large")
        return Polynomial({monomial: coefficient for monomial, coefficient in terms.items() if coefficient})

    __rmul__ = __mul__

    def __pow__(self, exponent: int) -> "Polynomial":
        if exponent < 2:
            return self if exponent else Polynomial.of(1)
        half = self ** (exponent // 2)
        return half * half * self if exponent % 2 else half * half

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Polynomial | int | Fraction | Rational):
            return NotImplemented
        return self.terms == Polynomial.of(other).terms

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(self.constant) if self.is_constant else hash(frozenset(self.terms.items()))
        return self._hash

    def __repr__(self) -> str:
        shown = ("*".join([str(each), *(f"x{u}^{n}" for u, n in monomial)]) for monomial, each in self.terms.items())
        return " + ".join(shown) or "0"

    @property
    def is_constant(self) -> bool:
        return not any(self.terms)

    @property
    def constant(self) -> Rational:
        return self.terms.get((), Rational(0))

    @property
    def degree(self) -> int:
        if self._degree is None:
            degrees = [each[0][1] if len(each) == 1 else sum(power for _, power in each) for each in self.terms]
            self._degree = max(degrees, default=0)
        return self._degree

    @property
    def unknowns(self) -> set[int]:
        return {unknown for monomial in self.terms for unknown, _ in monomial}


Ratio: TypeAlias = tuple[Polynomial, Polynomial]
ZERO, ONE = Polynomial.of(0), Polynomial.of(1)


def degree_of(monomial: Monomial) -> int:
    return sum(power for _, power in monomial)


def degree_in(polynomial: Polynomial, unknown: int) -> int:
    return max((power for monomial in polynomial.terms for each, power in monomial if each == unknown), default=0)


def coefficients(polynomial: Polynomial, unknown: int) -> list[Polynomial]:
    """The coefficients of the powers of `unknown`, lowest first."""
    polynomial.spend_on_terms()
    found: dict[int, _Coefficients] = {0: {}}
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


def at(polynomial: Polynomial, values: Mapping[int, Rational | int]) -> Polynomial:
    """Put in numbers for some of the unknowns."""
    budget.spend(Price.POLYNOMIAL + len(polynomial.terms) * Price.TERM_SCAN)
    terms: _Coefficients = {}
    for monomial, coefficient in polynomial.terms.items():
        rest: Monomial = ()
        for each in monomial:
            if each[0] in values:
                coefficient = coefficient * values[each[0]] ** each[1]
            else:
                rest += (each,)
        terms[rest] = terms[rest] + coefficient if rest in terms else coefficient
    return Polynomial({monomial: coefficient for monomial, coefficient in terms.items() if coefficient})


def with_ratio_for(polynomial: Polynomial, unknown: int, value: Ratio, degree: int = 0) -> Polynomial:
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


def leading(polynomial: Polynomial) -> Rational:
    """The coefficient of the greatest monomial, in the order of tuples."""
    return polynomial.terms[max(polynomial.terms)]


def monic(polynomial: Polynomial) -> Polynomial:
    """The polynomial divided by its `leading` coefficient."""
    scale = leading(polynomial)
    return polynomial if scale == 1 else polynomial * (1 / scale)


def _lexical(monomial: Monomial) -> Monomial:
    return monomial[::-1]


def quotient(dividend: Polynomial, divisor: Polynomial) -> Polynomial | None:
    """`dividend / divisor`, or None unless the division is exact."""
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


def reduced_modulo(dividend: Polynomial, divisor: Polynomial, unknown: int) -> Polynomial:
    """The remainder of division in `unknown`, which is the divisor's only unknown."""
    x, divisor, degree = Polynomial.unknown(unknown), monic(divisor), divisor.degree
    while len(parts := coefficients(dividend, unknown)) > degree:
        dividend -= parts[-1] * x ** (len(parts) - 1 - degree) * divisor
    return dividend


def constant_ratio(top: Polynomial, bottom: Polynomial) -> Rational | None:
    """The number that `top / bottom` is identically, or None."""
    value = leading(top) / leading(bottom) if top else Rational(0)
    return value if top == bottom * value else None


def nonlinear_unknowns(polynomial: Polynomial) -> list[int]:
    """The unknowns of each term of degree 2 or more, with repeats."""
    return [unknown for monomial in polynomial.terms if degree_of(monomial) > 1 for unknown, _ in monomial]
