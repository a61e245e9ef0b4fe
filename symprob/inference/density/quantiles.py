"""Quantiles."""

import math
from bisect import bisect_left
from collections.abc import Callable
from fractions import Fraction
from functools import cmp_to_key

from sympy import Expr, Integer, S

from symprob.inference.density.joint_law import JointLaw, worlds_of
from symprob.inference.density.observing import with_formulas
from symprob.inference.density.term_values import TermValues
from symprob.maths.calculus.cells import is_below, segments_in
from symprob.maths.calculus.forms import INFINITE, NoRule
from symprob.maths.calculus.monotone_roots import as_a_line
from symprob.maths.calculus.regions import cases
from symprob.maths.calculus.signs import NONNEGATIVE, POSITIVE, Bracket
from symprob.maths.numbers import UndefinedValue, from_sympy, order, to_sympy
from symprob.model.functions import UNDEFINED
from symprob.model.infinite_distributions import StudentT
from symprob.model.linear_forms import LinearForm
from symprob.model.terms import TRUE, Const, DummyVariable, Prob, Term, op

_MOST_DOUBLINGS = 200
_TOP_DOUBLINGS = 10  # in search of a greatest value, which there may well not be


def quantile(law: JointLaw, operand: Term, level: Expr, given: Term, at: TermValues) -> Expr:
    """The least q with P(operand <= q) >= level."""
    region = at.region
    if not (region.has(level, POSITIVE) and region.has(1 - level, NONNEGATIVE)):
        raise UndefinedValue("the level of a quantile is above 0, and at most 1")

    if given == TRUE and isinstance(law.named_law_of(operand), StudentT) and level.is_Rational and 2 * level < 1:
        return -quantile(law, operand, 1 - level, given, at)  # so that the two tails are seen to mirror each other

    def is_reached(term: Term, q: Expr) -> bool:
        below = Prob(op("<=", term, Const(from_sympy(q))), given)
        gaps = cases(region, lambda part: at.on(part).or_nan(below) - level)
        if any(gap.free_symbols and not part.is_empty() for part, gap in gaps):
            raise NoRule("a quantile of a discrete variable needs numbers for its parameters")
        return region.has(at.number(below) - level, NONNEGATIVE)

    if law.is_tabled(operand):
        values = [value for (value,) in law.table((operand,)) if value is not UNDEFINED]
        listed = [
            to_sympy(int(each) if isinstance(each, bool) else each) for each in sorted(values, key=cmp_to_key(order))
        ]
        return listed[bisect_left(listed, True, hi=len(listed) - 1, key=lambda q: is_reached(operand, q))]
    weights, constant = form = LinearForm.of(operand)
    step = Fraction(1, math.lcm(*(weight.denominator for weight in weights.values())))
    if is_whole_valued(law, steps := op("/", form.part(weights), Const(step)), at):
        return at.number(constant) + to_sympy(step) * _least_whole(
            lambda q: is_reached(steps, q), _TOP_DOUBLINGS if level == 1 else _MOST_DOUBLINGS
        )
    (q, line), dummy, least = at.new_symbol("q"), DummyVariable("q"), S.Infinity
    for patch in at.as_patches(Prob(op("<=", operand, dummy), given), dummy, line, q):
        if patch.formula is S.NaN:
            at.number(Prob(op("<=", operand, Const(0)), given))  # which says why
        gap = patch.formula - level
        try:
            reached = segments_in(patch.region, q, region, Bracket(gap, NONNEGATIVE))
        except NoRule:
            reached = segments_in(patch.region, q, region, Bracket(as_a_line(gap, patch.region), NONNEGATIVE))
        for low, _ in reached[:1]:
            least = low if is_below(low, least, region) else least
    if least in INFINITE:
        raise UndefinedValue("no number has so much probability at or below it")
    return least


def is_whole_valued(law: JointLaw, term: Term, at: TermValues) -> bool:
    """Whether the form of the term shows that it takes only whole numbers."""
    ensemble = law.ensemble((term,), at)
    parts = (each for world in worlds_of(ensemble, at) for each in with_formulas(world, ensemble.terms[0]))
    return all(world.at.region.is_whole(formula) for world, formula in parts)


def _least_whole(is_reached: Callable[[Expr], bool], doublings: int) -> Expr:
    low, high = -1, 0
    for _ in range(doublings):
        if not is_reached(Integer(high)):
            low, high = high, 2 * high + 1
        elif is_reached(Integer(low)):
            low, high = 2 * low, low
        else:
            return Integer(low + bisect_left(range(low, high), True, key=lambda q: is_reached(Integer(q))))
    raise NoRule("the quantile is too far out to find")
