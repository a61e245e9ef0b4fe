"""Real algebraic numbers: a `Rational`, or a `Root` held between two rationals."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cmp_to_key
from typing import TypeAlias

from symprob import budget
from symprob.budget import Price
from symprob.maths.bignum import Rational, as_fraction, isqrt, lcm, machine_words
from symprob.maths.numbers import Exact
from symprob.maths.polynomial import ONE, Polynomial, at, coefficients, degree_of, monic, reduced_modulo

_X, _Y = 0, 1
_WIDTH = Rational(1, 2**16)


@dataclass(unsafe_hash=True)
class Root:
    """The real root number `index`, from the lowest, of an irreducible polynomial of degree 2 or more."""

    lowest_first: tuple[int, ...]
    index: int
    low: Rational = field(compare=False)
    high: Rational = field(compare=False)
    isolation: tuple[Rational, ...] = field(default=(), compare=False)  # its first bounds, which halving leaves short

    def _is_positive_at(self, x: Rational) -> bool:
        total = Rational(0)
        for coefficient in reversed(self.lowest_first):
            total = total * x + coefficient
        return total > 0

    def halve(self) -> None:
        """Halve the interval from `low` to `high`, keeping the root inside."""
        words = machine_words(self.low) * len(self.lowest_first) + machine_words(
            self.lowest_first[-1]
        )  # of a value there
        budget.spend(len(self.lowest_first) * (Price.TERM_PRODUCT + Price.WORD * words))
        middle = (self.low + self.high) / 2
        if self._is_positive_at(middle) == self._is_positive_at(self.low):
            self.low = middle
        else:
            self.high = middle

    def polynomial(self, unknown: int) -> Polynomial:
        return _in_one_unknown(self.lowest_first, unknown)


def _in_one_unknown(lowest_first: Iterable[int], unknown: int) -> Polynomial:
    return Polynomial({((unknown, n),) if n else (): Rational(c) for n, c in enumerate(lowest_first) if c})


Real: TypeAlias = Rational | Root
RealPoint: TypeAlias = Mapping[int, Real]
RationalPoint: TypeAlias = dict[int, Rational]


def rational_bounds(number: Real) -> tuple[Rational, Rational]:
    """Rationals below and above the number. A rational is its own bounds."""
    return (number.low, number.high) if isinstance(number, Root) else (number, number)


def _halve(numbers: Iterable[Real]) -> None:
    for number in numbers:
        if isinstance(number, Root):
            number.halve()


def compare(a: Real, b: Real) -> int:
    """-1, 0 or 1 as `a` is below, equal to or above `b`. It narrows their bounds until they part."""
    while a != b:
        if rational_bounds(a)[1] < rational_bounds(b)[0]:
            return -1
        if rational_bounds(b)[1] < rational_bounds(a)[0]:
            return 1
        _halve((a, b))
    return 0


ascending = cmp_to_key(compare)


def between(low: Real | None, high: Real | None) -> Rational:
    """A rational with a small denominator strictly between two numbers. None is no bound."""
    if low is not None and high is not None and compare(low, high) >= 0:
        raise ValueError("there is nothing between them")
    a, b = None if low is None else rational_bounds(low)[1], None if high is None else rational_bounds(high)[0]
    if b is not None and b <= 0:
        return -_simplest(-b, None if a is None else -a)
    return _simplest(a, b) if a is not None and a >= 0 else Rational(0)


def _simplest(low: Rational, high: Rational | None) -> Rational:
    """The rational of least denominator between `low`, which is at least 0, and `high`, by continued fractions."""
    wholes: list[int] = []
    while high is not None and low // 1 + 1 >= high:
        budget.spend(Price.STEP)
        wholes.append(whole := low // 1)
        low, high = 1 / (high - whole), None if low == whole else 1 / (low - whole)
    found = Rational(low // 1 + 1)
    for whole in reversed(wholes):
        found = whole + 1 / found
    return found


def roots(polynomial: Polynomial) -> list[Real]:
    """The distinct real roots of a polynomial in one unknown, ascending. A constant has none."""
    if polynomial.is_constant:
        return []
    [unknown] = polynomial.unknowns
    if polynomial.degree <= 2:
        return _simple_roots(polynomial, unknown)
    from symprob.maths import rings

    found = [root for factor, _ in rings.irreducible_factors(polynomial) for root in _simple_roots(factor, unknown)]
    return sorted(found, key=ascending)


def _simple_roots(polynomial: Polynomial, unknown: int) -> list[Real]:
    """The polynomial is irreducible, or of degree 2."""
    parts = [each.constant for each in coefficients(monic(polynomial), unknown)]
    if len(parts) == 2:
        return [-parts[0]]
    scale = lcm(*(each.denominator for each in parts))
    whole = tuple(int(each * scale) for each in parts)
    if len(whole) == 3:
        c, b, a = whole
        if (square := b * b - 4 * a * c) < 0:
            return []
        floor = isqrt(square)
        if floor * floor == square:
            return [Rational(top, 2 * a) for top in sorted({-b - floor, -b + floor})]
        spans = [(Rational(start - b, 2 * a), Rational(start + 1 - b, 2 * a)) for start in (-floor - 1, floor)]
    else:
        from symprob.maths import rings

        spans = rings.isolated(whole)
    found = [Root(whole, index, low, high) for index, (low, high) in enumerate(spans)]
    for root in found:
        while root.high - root.low > _WIDTH * max(Rational(1), abs(root.low)):
            root.halve()
        root.isolation = root.low, root.high
    return [*found]


def _enclosure(polynomial: Polynomial, values: RealPoint) -> tuple[Rational, Rational]:
    low = high = Rational(0)
    for monomial, coefficient in polynomial.terms.items():
        budget.spend(Price.STEP * (1 + degree_of(monomial)))
        ends = [coefficient]
        for unknown, power in monomial:
            for _ in range(power):
                ends = [a * b for a in (min(ends), max(ends)) for b in rational_bounds(values[unknown])]
        low, high = low + min(ends), high + max(ends)
    return low, high


def value_at(polynomial: Polynomial, values: RealPoint) -> Real:
    """The exact value of the polynomial at a point."""
    unknowns = sorted(polynomial.unknowns)
    irrational = {u: each for u in unknowns if isinstance(each := values[u], Root)}
    polynomial = at(polynomial, {u: each for u in unknowns if not isinstance(each := values[u], Root)})
    for unknown in sorted(polynomial.unknowns):
        polynomial = reduced_modulo(polynomial, irrational[unknown].polynomial(unknown), unknown)
    unknowns = sorted(polynomial.unknowns)
    if not unknowns:
        return polynomial.constant
    if polynomial == Polynomial.unknown(unknowns[0]):
        return values[unknowns[0]]
    if len(unknowns) <= 2:
        return _identified(polynomial, {unknown: irrational[unknown] for unknown in unknowns})
    # Two roots at a time, or the degrees of them all would multiply.
    x, y = Polynomial.unknown(_X), Polynomial.unknown(_Y)
    total: Real = Rational(0)
    for part in reversed(coefficients(polynomial, unknowns[0])):
        total = value_at(x * y, {_X: total, _Y: values[unknowns[0]]})
        total = value_at(x + y, {_X: total, _Y: value_at(part, values)})
    return total


def _identified(polynomial: Polynomial, values: Mapping[int, Root]) -> Real:
    """The value is a root of a resultant. Narrow its enclosure until just one root is in it."""
    from symprob.maths import rings

    vanishing = Polynomial.unknown(max(values) + 1) - polynomial
    for unknown, root in values.items():
        vanishing = rings.resultant(root.polynomial(unknown), vanishing, unknown)
    candidates = roots(vanishing)
    while len(candidates) > 1:
        low, high = _enclosure(polynomial, values)
        candidates = [
            each for each in candidates if rational_bounds(each)[0] <= high and low <= rational_bounds(each)[1]
        ]
        _halve([*candidates, *values.values()])
    return candidates[0]


def sign_at(polynomial: Polynomial, values: RealPoint) -> int:
    """The sign of the polynomial at a point. Bounds decide it where they can, which is far cheaper than the value."""
    unknowns = polynomial.unknowns
    rational = {u: each for u in unknowns if not isinstance(each := values[u], Root)}
    if len(rational) < len(unknowns):
        low, high = _enclosure(polynomial, values)
        return 1 if low > 0 else -1 if high < 0 else compare(value_at(polynomial, values), Rational(0))
    value = at(polynomial, rational).constant
    return int(value > 0) - int(value < 0)


def ratio_at(top: Polynomial, bottom: Polynomial, values: RealPoint) -> Real:
    """The exact value of `top / bottom` at a point where `bottom` is not 0."""
    if bottom == ONE:
        return value_at(top, values)
    divisor = value_at(bottom, values)
    inverse = _inverse(divisor) if isinstance(divisor, Root) else 1 / divisor
    return value_at(Polynomial.unknown(_X) * Polynomial.unknown(_Y), {_X: value_at(top, values), _Y: inverse})


def _inverse(root: Root) -> Real:
    compare(root, Rational(0))  # narrows it until it is clear of 0
    mirrored = _in_one_unknown(root.lowest_first[::-1], _X)
    return next(each for each in roots(mirrored) if compare(1 / root.high, each) < 0 < compare(1 / root.low, each))


def rational(number: Real) -> Rational:
    """A number that is known to be rational, such as a bound from a linear program."""
    if isinstance(number, Root):
        raise TypeError("this number is irrational")
    return number


def exact(number: Real) -> Exact:
    """The number as a `Fraction` or a SymPy expression."""
    if not isinstance(number, Root):
        return as_fraction(number)
    from symprob.maths import rings

    return rings.root_expression(number.lowest_first, number.index)
