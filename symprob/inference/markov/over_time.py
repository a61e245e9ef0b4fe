"""A mean that depends on a time n: its values, its formula in n, and its limits.

Each step of the chain brings n one closer, so the means at n + 1 are a fixed matrix times those at n.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import groupby

from flint import fmpq

from symprob.inference.engine import Unsupported
from symprob.inference.markov.first_steps import TIME, FirstStep, FirstStepAnalysis, Mean, Unknown
from symprob.inference.markov.parameter_cases import ParameterCase
from symprob.inference.markov.process import ChainState
from symprob.inference.markov.residuals import ResidualForms
from symprob.maths.markov_chains import communicating_classes, cyclic_classes, fixed_point, stationary_law
from symprob.maths.rational_functions import Element, as_plain_number, as_ratio, ratio_of
from symprob.maths.recurrences import Mode, least_recurrence, modes_of, root_factors
from symprob.model.terms import ONE, ZERO, Const, Term, joined, minus, op, walk

_MOST_UNKNOWNS = 150  # behind a formula, whose recurrence may be that long


class NoPlainLimit(Unsupported):
    """The closed classes do not give the limit, though a formula in n may."""


class OverTime:
    """The means of some sums of monomials in `TIME`. Each sum is given as the steps that lead into it."""

    def __init__(self, analysis: FirstStepAnalysis, sums: Sequence[Sequence[FirstStep]]) -> None:
        self._analysis, self._sums = analysis, sums
        self._fixed: dict[Unknown, Mean] = {}  # of the monomials that no longer hold the time
        self._is_timed: dict[int, bool] = {}
        roots = self._timed([(state, number) for steps in sums for _, state, rest, _ in steps for number in rest])
        self._classes = list(communicating_classes(roots, lambda each: self._timed(analysis.following(each))))
        self._at_zero = {unknown: self._first_value(*unknown) for found in self._classes for unknown in found}

    def _timed(self, unknowns: Sequence[Unknown]) -> list[Unknown]:
        for state, number in unknowns:
            if number not in self._is_timed:
                self._is_timed[number] = TIME in walk(self._analysis.monomials[number])
            if not self._is_timed[number] and (state, number) not in self._fixed:
                self._fixed[state, number] = self._analysis.mean([FirstStep(fmpq(1), state, {number: fmpq(1)})])
        return [each for each in unknowns if self._is_timed[each[1]]]

    def _first_value(self, state: ChainState, number: int) -> Mean:
        analysis = self._analysis
        return analysis.mean_from(state, at_time(analysis.algebra, analysis.monomials[number], 0))

    def values(self) -> list[list[Mean]]:
        """Each sum from time 0 on, for long enough that the last two thirds fix its recurrence."""
        if len(self._at_zero) > _MOST_UNKNOWNS:
            raise Unsupported("the chain is too large for a formula in the time; give the time a number")
        total, steps = self._analysis.total, self._analysis.steps
        current, found = self._at_zero, []
        for _ in range(3 * (len(current) + 1)):
            means = {**self._fixed, **current}
            found.append([total(each, means) for each in self._sums])
            current = {unknown: total(steps(unknown), means) for unknown in current}
        return list(map(list, zip(*found, strict=True)))

    def limits(self) -> list[list[Element]]:
        """Each sum's limit along the times that leave each remainder, modulo the periods of the closed classes."""
        analysis = self._analysis
        if any(isinstance(each, Term) for each in self._fixed.values()):
            raise NoPlainLimit("it is infinite or has no value at some times")
        shapes = [analysis.matrix(found) if self._is_a_cycle(found) else ({}, False) for found in self._classes]
        cycles = {next(iter(rows)): cyclic_classes(rows) for rows, is_closed in shapes if is_closed}
        period = math.lcm(*(its for its, _ in cycles.values()))
        phases: list[dict[Unknown, Mean]] = [dict(self._fixed) for _ in range(period)]
        for found, (rows, is_closed) in zip(self._classes, shapes, strict=True):
            if is_closed:
                limits = self._closed_limits(rows, *cycles[found[0]], period)
            else:
                limits = self._passing_limits(found, rows, phases)
            for (unknown, phase), limit in limits.items():
                phases[phase][unknown] = limit
        return [[analysis.total(each, means) for means in phases] for each in self._sums]

    def _is_a_cycle(self, unknowns: Sequence[Unknown]) -> bool:
        return len(unknowns) > 1 or unknowns[0] in self._analysis.following(unknowns[0])

    def _closed_limits(
        self, rows: Mapping[Unknown, Mapping[Unknown, Element]], period: int, place: Mapping[Unknown, int], phases: int
    ) -> Mapping[tuple[Unknown, int], Element]:
        if any(other not in rows for unknown in rows for other in self._analysis.following(unknown)):
            raise NoPlainLimit("it adds something up for ever")
        if any(isinstance(self._at_zero[unknown], Term) for unknown in rows):
            raise NoPlainLimit("it is infinite or has no value at some times")
        means = [fmpq(0)] * period
        for unknown, mass in stationary_law(rows).items():
            means[place[unknown]] += period * mass * self._at_zero[unknown]
        return {(each, phase): means[(place[each] + phase) % period] for each in rows for phase in range(phases)}

    def _passing_limits(
        self,
        unknowns: Sequence[Unknown],
        rows: Mapping[Unknown, Mapping[Unknown, Element]],
        phases: Sequence[Mapping[Unknown, Mean]],
    ) -> Mapping[tuple[Unknown, int], Element]:
        total, steps = self._analysis.total, self._analysis.steps
        places = [(each, phase) for each in unknowns for phase in range(len(phases))]
        constants = {(each, phase): total(steps(each), phases[phase - 1]) for each, phase in places}
        if not rows:
            return constants
        if any(isinstance(self._at_zero[each], Term) for each in self._led_to(unknowns)):
            raise NoPlainLimit("it is infinite or has no value at some times")
        earlier = {
            (each, phase): {(other, (phase - 1) % len(phases)): weight for other, weight in rows[each].items()}
            for each, phase in places
        }
        return fixed_point(earlier, constants)

    def _led_to(self, unknowns: Sequence[Unknown]) -> Iterator[Unknown]:
        classes = communicating_classes(unknowns, lambda each: self._timed(self._analysis.following(each)))
        return (unknown for found in classes for unknown in found)


def at_time(algebra: ResidualForms, term: Term, time: int) -> Term:
    return algebra.rebuilt(term, lambda part: Const(time) if part == TIME else None)


def formula_in_time(time: Term, first: int, means: Sequence[Mean], case: ParameterCase) -> Term:
    """One term for `OverTime.values`, led by some earlier ones. They start at `first`, which stands for all before."""
    if len(set(means)) == 1:
        return mean_term(means[0], case)
    start = max((at + 1 for at, each in enumerate(means) if isinstance(each, Term)), default=0)
    if 3 * (start + min(first, 0)) > len(means) + min(first, 0):
        raise Unsupported("it is infinite or has no value at ever later times")
    start = max(start, -first)
    recurrence = least_recurrence(means[start:])
    delay = next(at for at, each in enumerate(recurrence) if each != 0)
    start += delay
    factors = root_factors(recurrence[delay:])
    if any(len(factor) > 2 or (len(factor) == 2 and not _are_numbers(factor)) for factor, _ in factors):
        raise Unsupported("the eigenvalues that it needs are roots of a polynomial that does not factor")
    modes = modes_of(means[start:], factors)
    for element in (each for mode in modes for each in (*mode.factor, *mode.weights)):
        if case.is_zero(ratio_of(as_ratio(element)[1])):
            raise Unsupported("its eigenvalues coincide for some values of the parameters")
    steps = op("+", time, Const(-first - start)) if first + start else time
    formula = joined("+", (_mode_term(mode, steps, case) for mode in modes if any(mode.weights)), ZERO)
    for mean, run in reversed([(mean, list(run)) for mean, run in groupby(range(start), means.__getitem__)]):
        formula = op("if", op("<=", time, Const(first + run[-1])), mean_term(mean, case), formula)
    return formula


def mean_term(mean: Mean, case: ParameterCase) -> Term:
    return mean if isinstance(mean, Term) else case.term(mean)


def _are_numbers(elements: Sequence[Element]) -> bool:
    return all(isinstance(each, fmpq) for each in elements)


def _mode_term(mode: Mode, steps: Term, case: ParameterCase) -> Term:
    growth = [op("^", steps, Const(mode.degree))] if mode.degree else []
    if len(mode.factor) == 1:
        power = [op("^", case.term(-mode.factor[0]), steps)] if mode.factor[0] != -1 else []
        return joined("*", [case.term(mode.weights[0]), *growth, *power], ONE)
    (product, negated_sum), (constant, slope) = map(as_plain_number, mode.factor), mode.weights
    middle = Fraction(-negated_sum, 2)
    spread = op("sqrt", Const(abs(middle**2 - product)))
    even, odd = case.term(constant + slope * case.element(middle)), op("*", case.term(slope), spread)
    if middle**2 > product:
        roots = op("+", Const(middle), spread), minus(Const(middle), spread)
        parts = [
            op("*", scale, op("^", root, steps))
            for scale, root in zip((op("+", even, odd), minus(even, odd)), roots, strict=True)
        ]
        return joined("*", [*growth, op("+", *parts)], ONE)
    size = op("sqrt", Const(product))
    angle = op("*", minus(op("/", op("pi"), Const(2)), op("arcsin", op("/", Const(middle), size))), steps)
    wave = minus(op("*", even, op("cos", angle)), op("*", odd, op("sin", angle)))
    return op("*", Const(2), *growth, op("^", size, steps), wave)
