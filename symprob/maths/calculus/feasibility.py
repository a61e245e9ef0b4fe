"""What some sign conditions rule out. Each part that is no polynomial stands as an unknown, so only "no" is proved."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, reduce
from operator import mul
from typing import NamedTuple

import sympy
from sympy import Add, Expr

from symprob import budget
from symprob.budget import Price, Share, Undecided
from symprob.maths.calculus.signs import ANY_SIGN, NEGATIVE, NIL, NONNEGATIVE, NONZERO, POSITIVE, Bracket, Signs
from symprob.maths.conditions import ALWAYS, Condition, Interval, every, has_sign, some
from symprob.maths.numbers import common_step, enclosure, to_sympy
from symprob.maths.polynomial import Polynomial
from symprob.maths.special import Phi

_MOST_ROWS = 200


class _Row(NamedTuple):
    """Σ weight · unknown + constant is at least 0, or above it. The unknowns are numbered."""

    weights: dict[int, int]  # with no common factor
    constant: Fraction
    is_strict: bool


class _Form(NamedTuple):
    """A positive multiple of an expression, as Σ weight · unknown + constant."""

    weights: dict[Expr, int]  # with no common factor
    constant: Fraction


def _fraction(number: Expr) -> Fraction:
    return Fraction(int(number.p), int(number.q))


@lru_cache(maxsize=8192)
def _form(expression: Expr) -> _Form:
    constant, rest = expression.as_coeff_Add()
    terms = (term.as_coeff_Mul() for term in Add.make_args(rest) if term != 0)
    weights = {unknown: _fraction(weight) for weight, unknown in terms}
    step = common_step(weights.values()) or 1
    return _Form({unknown: int(weight / step) for unknown, weight in weights.items()}, _fraction(constant) / step)


def _rows(bracket: Bracket, numbers: Mapping[Expr, int], is_whole: Callable[[Expr], bool]) -> Iterator[_Row]:
    weights, constant = _form(bracket.expression)
    for side in (side for side in (1, -1) if -side not in bracket.signs):
        signed = {numbers[key]: side * weight for key, weight in weights.items()}
        row = _Row(signed, constant if side > 0 else -constant, 0 not in bracket.signs)
        yield _for_whole_numbers(row) if weights and all(map(is_whole, weights)) else row


def _for_whole_numbers(row: _Row) -> _Row:
    constant = math.ceil(row.constant) - 1 if row.is_strict else math.floor(row.constant)
    return _Row(row.weights, Fraction(constant), False)


def _always(unknown: Expr) -> list[Bracket]:
    """What is known of a part wherever it is defined."""
    if not unknown.free_symbols:
        low, high = map(to_sympy, enclosure(unknown))
        return [Bracket(unknown - low, POSITIVE), Bracket(high - unknown, POSITIVE)]
    match unknown:
        case sympy.floor():
            return [Bracket(unknown.args[0] - unknown, NONNEGATIVE), Bracket(unknown + 1 - unknown.args[0], POSITIVE)]
        case Phi():
            return [Bracket(unknown, POSITIVE), Bracket(1 - unknown, POSITIVE)]
        case sympy.exp() | sympy.gamma() | sympy.factorial():
            return [Bracket(unknown, POSITIVE)]
        case sympy.sin() | sympy.cos():
            return [Bracket(1 + unknown, NONNEGATIVE), Bracket(1 - unknown, NONNEGATIVE)]
        case sympy.atan() | sympy.asin():
            inside = POSITIVE if isinstance(unknown, sympy.atan) else NONNEGATIVE
            return [Bracket(sympy.pi / 2 + unknown, inside), Bracket(sympy.pi / 2 - unknown, inside)]
    return []


def signs_if_linear(expression: Expr, brackets: Sequence[Bracket], is_whole: Callable[[Expr], bool]) -> Signs:
    """The signs that the brackets leave to the expression when all are read as linear, by Fourier-Motzkin."""
    weights, constant = _form(expression)
    numbers = {key: number for number, key in enumerate(weights)}
    rows = _rows_tied_to(numbers, brackets, is_whole)
    target = 0 if list(weights.values()) == [1] else len(numbers)  # the unknown that stands for the weighted sum
    if target or not weights:
        sums = {numbers[key]: weight for key, weight in weights.items()} | {target: -1}
        rows += [_Row({key: side * each for key, each in sums.items()}, Fraction(0), False) for side in (1, -1)]
    while unknowns := list({key: None for row in rows for key in row.weights if key != target}):
        budget.spend(Price.INEQUALITY * len(rows))
        rows = _tightest(rows)
        rows = _eliminated(rows, min(unknowns, key=lambda key: _pairs(rows, key)))
        if len(rows) > _MOST_ROWS:
            return ANY_SIGN
    is_in_steps = bool(weights) and all(map(is_whole, weights))
    signs = NONZERO if is_in_steps and constant.denominator > 1 else ANY_SIGN
    for row in rows:
        if not (side := row.weights.get(target)):
            if row.constant < 0 or (row.is_strict and not row.constant):
                return frozenset()
            continue
        row = _for_whole_numbers(row) if is_in_steps else row
        if (least := (constant if side > 0 else -constant) - row.constant) >= 0:  # of side · expression
            signs &= frozenset([side] if least or row.is_strict else [side, 0])
    return signs


def _rows_tied_to(
    numbers: dict[Expr, int], brackets: Sequence[Bracket], is_whole: Callable[[Expr], bool]
) -> list[_Row]:
    """The rows that share an unknown with those numbered, or with one another. New unknowns are given numbers."""
    rows: list[_Row] = []
    unknowns, waiting = list(numbers), [(each, _form(each.expression).weights) for each in brackets]
    while unknowns:
        unknown = unknowns.pop()
        near = [each for each, weights in waiting if unknown in weights]
        waiting = [each for each in waiting if unknown not in each[1]]
        for bracket in (*near, *_always(unknown)):
            for key in _form(bracket.expression).weights:
                if key not in numbers:
                    numbers[key] = len(numbers)
                    unknowns.append(key)
            rows += _rows(bracket, numbers, is_whole)
    return rows


def _tightest(rows: Iterable[_Row]) -> list[_Row]:
    """Of the rows with the same weights, the one that implies the others."""
    found: dict[frozenset[tuple[int, int]], _Row] = {}
    for row in rows:
        other = found.setdefault(key := frozenset(row.weights.items()), row)
        if other is not row and (row.constant, not row.is_strict) < (other.constant, not other.is_strict):
            found[key] = row
    return list(found.values())


def _pairs(rows: Sequence[_Row], unknown: int) -> int:
    above = [row.weights[unknown] > 0 for row in rows if unknown in row.weights]
    return sum(above) * (len(above) - sum(above))


def _eliminated(rows: Sequence[_Row], unknown: int) -> list[_Row]:
    kept = [row for row in rows if unknown not in row.weights]
    for low in (row for row in rows if row.weights.get(unknown, 0) > 0):
        for high in (row for row in rows if row.weights.get(unknown, 0) < 0):
            a, b, keys = -high.weights[unknown], low.weights[unknown], low.weights | high.weights
            sums = {key: a * low.weights.get(key, 0) + b * high.weights.get(key, 0) for key in keys}
            common = math.gcd(*sums.values())
            constant = (low.constant * a + high.constant * b) / (common or 1)
            if common or constant <= 0:
                weights = {key: weight // common for key, weight in sums.items() if weight}
                kept.append(_Row(weights, constant, low.is_strict or high.is_strict))
    return kept


def is_curved(expression: Expr) -> bool:
    return any(unknown.free_symbols and not unknown.is_Symbol for unknown in _form(expression).weights)


def are_contradictory(brackets: Sequence[Bracket]) -> bool:
    """Whether the solver for polynomials proves that they cannot all hold. False means "not shown"."""
    from symprob.maths.nra.solve import satisfy

    with suppress(Undecided), budget.allow(Share.EMPTY_REGION):
        encoding = _Encoding()
        conditions = list(map(encoding.condition, brackets))
        return satisfy(every([*conditions, *encoding.known])) is None
    return False


def polynomial_image(expression: Expr, brackets: Sequence[Bracket]) -> list[Interval] | None:
    """The values of a polynomial where the brackets hold. None unless they are all polynomials too."""
    from symprob.maths.nra.solve import image

    encoding = _Encoding()
    conditions, top = list(map(encoding.condition, brackets)), encoding.polynomial(expression)
    return image(every([*conditions, *encoding.known]), top, Polynomial.of(1)) if encoding.is_exact else None


class _Encoding:
    def __init__(self) -> None:
        self._unknowns: dict[Expr, Polynomial] = {}
        self.known: list[Condition] = []

    @property
    def is_exact(self) -> bool:
        """Whether all that is true of each unknown is known."""
        return all(part.is_Symbol or (part.is_Pow and part.exp.is_Rational) for part in self._unknowns)

    def condition(self, bracket: Bracket) -> Condition:
        polynomial, signs = self.polynomial(bracket.expression), bracket.signs
        if signs in (NIL, NONZERO, ANY_SIGN):
            return ALWAYS if signs == ANY_SIGN else has_sign(polynomial, "=" if signs == NIL else "!=")
        return has_sign(polynomial if 1 in signs else -polynomial, ">=" if 0 in signs else ">")

    def polynomial(self, part: Expr) -> Polynomial:
        if part.is_Rational:
            return Polynomial.of(_fraction(part))
        if part.is_Add:
            return Polynomial.sum(map(self.polynomial, part.args))
        if part.is_Mul:
            return reduce(mul, map(self.polynomial, part.args))
        if part.is_Pow and part.exp.is_Integer and part.exp > 0:
            return self.polynomial(part.base) ** int(part.exp)
        if part not in self._unknowns:
            self._unknowns[part] = Polynomial.unknown(len(self._unknowns))
            self.known += self._describing(part, self._unknowns[part])
        return self._unknowns[part]

    def _describing(self, part: Expr, unknown: Polynomial) -> list[Condition]:
        found = list(map(self.condition, _always(part)))
        if part.is_Pow and part.exp.is_Rational:
            power, base = unknown ** int(part.exp.q), self.polynomial(part.base) ** abs(int(part.exp.p))
            found.append(has_sign(power - base if part.exp > 0 else power * base - 1, "="))
            found += [has_sign(unknown, ">=")] if part.exp.q > 1 else []
        elif isinstance(part, sympy.exp | sympy.log) and part.free_symbols:
            log, number = (part.args[0], part) if isinstance(part, sympy.exp) else (part, part.args[0])
            alike = ([Bracket(log, signs), Bracket(number - 1, signs)] for signs in (NEGATIVE, NIL, POSITIVE))
            found.append(some(every(map(self.condition, pair)) for pair in alike))
            found += map(self.condition, [Bracket(number - 1 - log, NONNEGATIVE), Bracket(number, POSITIVE)])
        return found
