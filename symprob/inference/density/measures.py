"""Probabilities, means, covariances and densities, each as one or more conditional integrals."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import sympy
from sympy import Expr, S, Symbol

from symprob.inference.density.conditioning import Conditioning, Integrand
from symprob.inference.density.joint_law import JointLaw
from symprob.inference.density.observing import Observation
from symprob.inference.density.term_values import TermValues
from symprob.maths.calculus.asymptotics import limit
from symprob.maths.calculus.forms import INFINITE, NoRule, with_symbols_set
from symprob.maths.calculus.integrals import extended_sum
from symprob.maths.calculus.iterated import Patch, is_special, totalled, value_beside, value_on
from symprob.maths.calculus.regions import Region, cases
from symprob.maths.calculus.short_forms import is_zero_on, short_form
from symprob.maths.calculus.signs import NEGATIVE, POSITIVE
from symprob.maths.graphs import Groups
from symprob.maths.numbers import UndefinedValue
from symprob.model.infinity import few_values
from symprob.model.linear_forms import LinearForm
from symprob.model.terms import (
    TRUE,
    Const,
    Moment,
    Prob,
    RandomVar,
    Term,
    Terms,
    children,
    conjuncts,
    is_op,
    mentioned,
    op,
)
from symprob.model.whole_terms import is_whole_by_form

_NO_VALUE = "it has no value on outcomes that can occur"
_NO_DENSITY = (
    "there is no density: a single value or a curve has positive probability, or a term has no value; ask for the CDF"
)


class NoDensity(UndefinedValue):
    """A density was asked for where there is an atom."""


class Measures:
    """Each method takes terms without `let`s or inner quantities, and gives one formula on the region of `at`."""

    def __init__(self, law: JointLaw) -> None:
        self._law, self._conditioning = law, Conditioning(law)

    def probability(self, event: Term, given: Term, at: TermValues) -> Expr:
        if (found := self._conditioning.given(Integrand(events=conjuncts(event)), given, at)) is S.NaN:
            raise UndefinedValue(_NO_VALUE)
        is_plain = not found.free_symbols and not found.has(sympy.Integral, sympy.Sum)
        if is_plain and (at.region.surely(found, NEGATIVE) or at.region.surely(found - 1, POSITIVE)):
            raise NoRule("a probability came out below 0 or above 1, so a stated density may be negative somewhere")
        return found

    def expectation(self, operand: Term, given: Term, at: TermValues) -> Expr:
        """By linearity, which needs no joint distribution, unless a term has no mean or two infinite ones oppose."""
        if given == TRUE and (law := self._law.named_law_of(operand)) and (mean := law.mean()):
            return short_form(at.number(mean.term), at.region)
        form = LinearForm.of(operand)
        if given == TRUE and list(form.weights) != [operand]:
            is_a_multiple = len(form.weights) == 1 and all(form.weights.values())
            with suppress(*(() if is_a_multiple else (UndefinedValue, NoRule))):
                parts = [op("*", Const(weight), Moment("E", (atom,), TRUE)) for atom, weight in form.weights.items()]
                return at.number(op("+", form.constant, *parts))
        if (found := self._conditioning.given(Integrand(operand), given, at)) is S.NaN:
            raise UndefinedValue(self._why_no_mean(operand, given, at))
        return found

    def _why_no_mean(self, operand: Term, given: Term, at: TermValues) -> str:
        is_defined = self._conditioning.given(Integrand(events=(op("=", operand, operand),)), given, at) is not S.NaN
        return "its positive and negative parts both have an infinite mean" if is_defined else _NO_VALUE

    def covariance(self, first: Term, second: Term, given: Term, at: TermValues) -> Expr:
        """E[XY] - E[X] E[Y], summed over the blocks of terms that are independent of each other."""
        parts = []
        for a, b in self._independent_parts(first, second, at) if given == TRUE else [(first, second)]:
            if a == b and given == TRUE and (law := self._law.named_law_of(a)) and (variance := law.variance()):
                parts.append(short_form(at.number(variance.term), at.region))
                continue
            means = [at.number(Moment("E", (each,), given)) for each in (a, b)]
            if any(each in INFINITE for each in means):
                raise UndefinedValue("a mean is infinite")
            both = at.number(Moment("E", (op("^", a, Const(2)) if a == b else op("*", a, b),), given))
            parts.append(both if both in INFINITE else both - means[0] * means[1])
        if first != second and len(parts) > 1 and any(each in INFINITE for each in parts):
            raise NoRule("the covariance of one part is infinite")
        return extended_sum(parts)

    def _independent_parts(self, first: Term, second: Term, at: TermValues) -> list[tuple[Term, Term]]:
        """Pairs that add up to the two terms, but for their constants. Each pair is independent of the others."""
        one, other = LinearForm.of(first), LinearForm.of(second)
        if at.number(op("+", one.constant, other.constant)) in INFINITE:
            raise UndefinedValue("a mean is infinite")
        atoms, blocks = list(one.weights | other.weights), Groups[Term | str]()
        variables = self._law.blocks(mentioned(*atoms))
        for atom in atoms:
            blocks.join([atom, *map(variables.first, mentioned(atom))])
        terms = ([each for each in block if isinstance(each, Term)] for block in blocks.all())
        return [(one.part(block), other.part(block)) for block in terms]

    def density(self, equations: Terms, given: Term, at: TermValues) -> Expr:
        """The density of the continuous terms at their values, jointly with the mass of any others."""
        smooth = [each for each in equations if is_op(each, "=") and not self.is_discrete(each.operands[0])]
        integrand = Integrand(events=tuple(each for each in equations if each not in smooth))
        terms, points = [children(each)[0] for each in smooth], [at.number(children(each)[1]) for each in smooth]
        if any(point in INFINITE for point in points):
            return S.Zero
        names = {each.name: None for each in terms if isinstance(each, RandomVar) and self._law.has_a_density(each)}
        if len(names) < len(terms) or (terms and any(map(self._conditioning.is_observation, conjuncts(given)))):
            return self._by_a_change_of_variables(integrand, terms, points, given, at)
        found = self._conditioning.given(integrand._replace(fixed=tuple(zip(names, points, strict=True))), given, at)
        if found is S.NaN:
            raise UndefinedValue(_NO_VALUE)
        return S.Zero if found in INFINITE else found

    def _by_a_change_of_variables(
        self, integrand: Integrand, terms: Sequence[Term], points: Sequence[Expr], given: Term, at: TermValues
    ) -> Expr:
        """The density almost everywhere, and from that, at the points."""
        targets, wide = [], at
        for term in terms:
            symbol, region = wide.new_symbol("v")
            targets.append(Observation(term, symbol, None))
            wide = wide.on(region)
        integrand = integrand._replace(observations=tuple(targets))
        at.number(Prob(TRUE, given))  # so that an impossible condition is met on this region, and not on a wider one
        found = cases(wide.region, lambda part: self._conditioning.given(integrand, given, at.on(part)))
        singular = (Patch(region, S.Infinity) for region, value in found if value is S.NaN)
        if value_on(at.region, [part for each in singular for part in totalled(each, [its.symbol for its in targets])]):
            raise NoDensity(_NO_DENSITY)
        for target, point in zip(targets[::-1], points[::-1], strict=True):
            found = cases(wide.region, partial(_at_a_point, list(map(Patch._make, found)), target.symbol, point))
        return value_on(at.region, map(Patch._make, found))

    def is_discrete(self, term: Term) -> bool:
        model = self._law.model
        has_few = few_values(term, model.variables, model.values) is not None
        return has_few or is_whole_by_form(model, term) or not self._law.may_be_continuous(term)


def _at_a_point(patches: Sequence[Patch], x: Symbol, point: Expr, outer: Region) -> Expr:
    """A density at one point. At a jump any value serves, so it takes a side on which it is finite and not 0."""
    there = outer.reduced(point)
    sides = {side: value_beside(patches, x, there, side, outer) for side in (1, -1)}
    if any(formula.has(sympy.Integral, sympy.Sum) for formula in sides.values()):  # of which no rule finds a limit
        if sides[1] != sides[-1] and not point.free_symbols:
            raise NoRule("the density has no closed form, and two of its pieces meet here")
        return with_symbols_set(sides[1], {x: there}) if sides[1] == sides[-1] else S.Zero
    for side, formula in sides.items():
        value = formula if is_special(formula) else limit(formula, x, there, side, outer)
        if value not in INFINITE and not is_zero_on(outer, value):
            return value
    return S.Zero
