"""Distributions with a few outcomes, made to have given moments. Each is a guess until it is checked."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial, reduce
from itertools import product
from random import Random
from typing import TypeAlias

from symprob.budget import Undecided
from symprob.inference.moments.clusters import Cluster, DrawnCell, Portion
from symprob.inference.moments.expectations import Expectations
from symprob.inference.moments.outcome_lists import OutcomeEvaluator, WeightedOutcome
from symprob.inference.moments.ring import lone_atom
from symprob.inference.moments.tail_bounds import is_in
from symprob.maths.conditions import Sign
from symprob.maths.lp import linear
from symprob.maths.numbers import (
    Scalar,
    add,
    divide,
    enclosure,
    is_integer,
    is_rational,
    multiply,
    order,
    sign,
    subtract,
    sum_of,
    tidied,
)
from symprob.maths.polynomial import Polynomial, as_fraction
from symprob.model.terms import Term, Value, as_number, mentioned

ValueOf: TypeAlias = Callable[[Term], Value]  # at the point that an example is to realise
_Atoms: TypeAlias = list[tuple[Scalar, Scalar]]  # weights, each with its value

_MOST_OUTCOMES = 4096
_TOO_MANY = "an example would have too many outcomes"
_REFINEMENTS = (0, 1, 2, 4, 8, 16, 32)  # halvings of the distance from an open end, and doublings towards infinity
_PLAIN_VALUES = ((0, 1), (1, 2), (0, 1, 2), (-1, 0, 1), (1, 3), (-1, 2), (-2, 0, 3), (1, 2, 5))


def small_distributions(
    drawn: Sequence[WeightedOutcome], blocks: Sequence[Sequence[str]], is_tied: bool
) -> Iterator[list[WeightedOutcome]]:
    """Arbitrary small distributions in which the blocks are independent, and of the draws too unless `is_tied`."""
    random = Random(0)
    for values in _PLAIN_VALUES * 2:
        outcomes = list(drawn)
        for block in blocks:
            rows = [dict(zip(block, each, strict=True)) for each in _rows(random, values, len(block))]
            shared, longer = [random.randint(1, 2) for _ in rows], []
            for weight, row in outcomes:
                counts = [random.randint(1, 3) for _ in rows] if is_tied else shared
                longer += [
                    (multiply(weight, Fraction(n, sum(counts))), row | its) for n, its in zip(counts, rows, strict=True)
                ]
            outcomes = _few(longer)
        yield outcomes


def _rows(random: Random, values: Sequence[int], width: int) -> list[tuple[int, ...]]:
    if width == 1:
        return list(product(values))
    return sorted({tuple(random.choice(values) for _ in range(width)) for _ in range(len(values) + 2)})


def _few(outcomes: list[WeightedOutcome]) -> list[WeightedOutcome]:
    if len(outcomes) > _MOST_OUTCOMES:
        raise Undecided(_TOO_MANY)
    return outcomes


class Realiser:
    """Adds the variables of one cluster after another to a list of outcomes, with the moments that a point gives."""

    def __init__(self, algebra: Expectations, value_of: ValueOf, known: dict[str, Value]) -> None:
        self._algebra, self._value_of, self._known = algebra, value_of, known

    def _number(self, value: Polynomial) -> Scalar:
        return as_number(self._value_of(self._algebra.term(value)))

    def _column(self, term: Term, outcomes: Sequence[WeightedOutcome]) -> Sequence[Value]:
        return OutcomeEvaluator(self._algebra.model, self._known, outcomes).column(term)

    def extended(self, outcomes: Sequence[WeightedOutcome], cluster: Cluster) -> list[WeightedOutcome]:
        found: list[WeightedOutcome] = []
        for cell in cluster.cells:
            inside = self._column(self._algebra.term(cell.indicator), outcomes)
            if rows := [each for each, is_inside in zip(outcomes, inside, strict=True) if is_inside]:
                found += self._in_one_cell(rows, cluster, cell)
        return _few(found)

    def _in_one_cell(self, rows: list[WeightedOutcome], cluster: Cluster, cell: DrawnCell) -> list[WeightedOutcome]:
        """A subject takes its values first. Each other variable is a regression on what came before, plus noise."""
        algebra, terms = self._algebra, self._algebra.terms
        new = [atom for atom in cluster.atoms if algebra.variable_of(Polynomial.unknown(atom)) is not None]
        basis = [Polynomial.unknown(atom) for atom in cluster.atoms if algebra.is_drawn(atom)]
        columns = [list(map(as_number, self._column(algebra.term(each), rows))) for each in basis]
        leads = (*cluster.subjects, *(terms[atom] for atom in new if len(cluster.atoms) == 1))
        lead, last = next((each for each in leads if algebra.read(each).unknowns <= set(new)), None), -1
        if lead is not None:
            portions = (each for each in cluster.portions[lead] if each.cell is cell and self._value_of(each.supposing))
            rows, columns = _with_atoms(rows, columns, [atom for each in portions for atom in self._atoms_of(each)])
            basis.append(algebra.read(lead))
            last = max(basis[-1].unknowns)
        at_lead, others = len(basis) - 1, [atom for atom in new if atom != last]
        basis += map(Polynomial.unknown, others)
        rows, columns = self._regressed(rows, columns, basis, cell, cluster.degree > 1)
        named = dict(zip(others, columns[len(basis) - len(others) :], strict=True))
        if lead is not None:
            slopes = {lone_atom(Polynomial({m: c / c})): as_fraction(c) for m, c in basis[at_lead].terms.items()}
            named[last] = columns[at_lead]
            if -1 in slopes:
                raise Undecided("the subject is not linear")
            for atom in slopes.keys() - {last}:
                named[last] = [
                    subtract(z, multiply(slopes[atom], x)) for z, x in zip(named[last], named[atom], strict=True)
                ]
            named[last] = [divide(each, slopes[last]) for each in named[last]]
        values = {mentioned(terms[atom])[0]: list(map(_plain, column)) for atom, column in named.items()}
        return [
            (weight, row | {name: its[at] for name, its in values.items()}) for at, (weight, row) in enumerate(rows)
        ]

    def _regressed(
        self,
        rows: list[WeightedOutcome],
        columns: list[list[Scalar]],
        basis: Sequence[Polynomial],
        cell: DrawnCell,
        is_spread: bool,
    ) -> tuple[list[WeightedOutcome], list[list[Scalar]]]:
        """Columns for the rest of the basis, by the LDLᵀ factors of its covariance matrix."""
        algebra, count = self._algebra, len(columns)
        if count == len(basis):
            return rows, columns
        if is_spread and len(basis) - count > _MOST_OUTCOMES.bit_length():  # each may double them
            raise Undecided(_TOO_MANY)

        def mean(*factors: Polynomial) -> Scalar:
            total = self._number(algebra.mean(algebra.product([cell.indicator, *factors])))
            return divide(total, self._number(algebra.mean(cell.indicator)))

        means, pivots, lower = list(map(mean, basis)), list[Scalar](), list[list[Scalar]]()
        for i, own in enumerate(basis):
            lower.append([])
            for j in range(i + 1):
                rest = subtract(mean(own, basis[j]), multiply(means[i], means[j])) if is_spread else 0
                for k in range(j):
                    rest = subtract(rest, multiply(multiply(lower[i][k], lower[j][k]), pivots[k]))
                if j < i:
                    lower[i].append(tidied(divide(rest, pivots[j])) if sign(pivots[j]) else 0)
            pivots.append(tidied(rest))

        def explained(i: int, at: int) -> Scalar:
            return reduce(add, (multiply(lower[i][k], noises[k][at]) for k in range(i)), means[i])

        noises: list[list[Scalar]] = []
        for i in range(len(basis)):
            if i < count:
                noises.append([subtract(value, explained(i, at)) for at, value in enumerate(columns[i])])
            else:
                rows, noises = _with_atoms(rows, noises, _noise(pivots[i]))
        return rows, [[add(explained(i, at), noises[i][at]) for at in range(len(rows))] for i in range(len(basis))]

    def _atoms_of(self, portion: Portion) -> _Atoms:
        """A measure on the portion's support that has its moments: on one point, on two, or on some of a grid."""
        mass, *moments = map(self._number, portion.moments)
        if not sign(mass):
            return []
        support = [each.in_numbers(self._number) for each in portion.support]
        moments = [tidied(divide(each, mass)) for each in moments]
        mean = moments[0]
        variance = tidied(subtract(moments[1], multiply(mean, mean))) if moments[1:] else None

        is_inside = partial(is_in, pieces=support)

        if is_inside(mean) and (variance is None or not sign(variance)):
            return [(mass, mean)]
        marks = [end for a, _, b, _ in support for end in (a, b) if end is not None]
        for level in _REFINEMENTS:
            steps = [Fraction(2) ** power for power in range(-level, level + 1)]
            centres = [each if is_rational(each) else enclosure(each)[0] for each in (*marks, mean)]
            near = (centre + side * step for step in steps for centre in centres for side in (-1, 1))
            even = [] if variance is None else [add(mean, _noise(variance)[0][1])]
            grid = list(filter(is_inside, dict.fromkeys([*marks, *even, *near, mean])))
            for x in (x for x in grid if variance is not None and len(moments) == 2 and order(x, mean)):
                if is_inside(y := tidied(add(mean, divide(variance, subtract(mean, x))))):
                    share = tidied(divide(subtract(y, mean), subtract(y, x)))
                    return [(multiply(mass, share), x), (multiply(mass, subtract(1, share)), y)]
            if found := _on_a_grid(list(filter(is_rational, grid)), moments):
                return [(multiply(mass, weight), x) for weight, x in found]
        raise Undecided("no example with these moments was found")


def _on_a_grid(grid: Sequence[Scalar], moments: Sequence[Scalar]) -> _Atoms:
    if not grid or not all(map(is_rational, moments)):
        return []
    weights = list(map(Polynomial.unknown, range(len(grid))))
    rows = (
        Polynomial.sum(w * x**k for w, x in zip(weights, grid, strict=True)) - y for k, y in enumerate([1, *moments])
    )
    point = linear.satisfy([*(Sign(each, ">=") for each in weights), *(Sign(each, "=") for each in rows if each)])
    return [(weight, grid[at]) for at, weight in (point or {}).items() if weight]


def _noise(variance: Scalar) -> _Atoms:
    """Two values with mean 0 and this variance, which need no root that is not a fraction."""
    if sign(variance) <= 0:
        return [(1, 0)]
    step: Scalar = 1
    if is_rational(variance):
        step = Fraction(math.isqrt(variance.numerator), math.isqrt(variance.denominator))
    far = divide(variance, step)
    return [(tidied(divide(far, add(step, far))), -step), (tidied(divide(step, add(step, far))), far)]


def _with_atoms(
    rows: Sequence[WeightedOutcome], columns: Sequence[Sequence[Scalar]], atoms: _Atoms
) -> tuple[list[WeightedOutcome], list[list[Scalar]]]:
    """The outcomes with one more column, which is independent of the others."""
    total = sum_of(weight for weight, _ in atoms)
    longer = _few([(tidied(multiply(weight, divide(its, total))), row) for weight, row in rows for its, _ in atoms])
    repeated = [[value for value in column for _ in atoms] for column in columns]
    return longer, [*repeated, [value for _ in rows for _, value in atoms]]


def _plain(number: Scalar) -> Scalar:
    found = tidied(number)
    return int(found) if is_integer(found) else found
