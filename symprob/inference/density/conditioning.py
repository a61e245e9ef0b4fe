"""The integral of a term over the worlds in which a condition holds, divided by the weight of those worlds."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from operator import methodcaller
from typing import NamedTuple, TypeAlias

from sympy import Add, Expr, S

from symprob.inference.density.joint_law import JointLaw, worlds_of
from symprob.inference.density.observing import Observation, impossible, ratio_at_observed, with_observation
from symprob.inference.density.term_values import TermValues
from symprob.inference.density.worlds import World
from symprob.maths.calculus.forms import INFINITE, NoRule, multiplied_out
from symprob.maths.calculus.iterated import Patch, gathered, is_special, totalled
from symprob.maths.calculus.regions import cases
from symprob.maths.calculus.short_forms import short_form
from symprob.maths.calculus.signs import NONNEGATIVE, NONPOSITIVE, Bracket
from symprob.model.terms import (
    ONE,
    TRUE,
    RandomVar,
    Term,
    Terms,
    all_of,
    children,
    conjuncts,
    is_op,
    is_random,
    mentioned,
    minus,
    replaced,
)
from symprob.model.variables import Kind

_Totals: TypeAlias = dict[frozenset[int], list[Patch]]  # by the observations that a density has weighed


class Integrand(NamedTuple):
    """An operand where some events happen, as a density in any observations and `fixed` variables."""

    operand: Term = ONE
    events: Terms = ()
    observations: tuple[Observation, ...] = ()
    fixed: tuple[tuple[str, Expr], ...] = ()

    @property
    def is_a_probability(self) -> bool:
        return self.operand == ONE and not self.observations and not self.fixed


class Conditioning:
    """Keeps each integral, for any region inside the one that it was worked out on."""

    def __init__(self, law: JointLaw) -> None:
        self._law = law
        self._totals: dict[Hashable, list[tuple[set[Bracket], _Totals]]] = {}

    def is_observation(self, event: Term) -> bool:
        """Whether it is an equation on a number that may be continuous."""
        is_an_equation = is_op(event, "=") and all(self._law.model.kind(each) is Kind.NUMBER for each in event.operands)
        return is_an_equation and self._law.may_be_continuous(event)

    def given(self, integrand: Integrand, condition: Term, at: TermValues) -> Expr:
        """The integral given the condition, which may be infinite or NaN. An atom outweighs a density."""
        below, wide = self._as_an_integrand(condition, at)
        count = len(below.observations)
        own = frozenset(range(count, count + len(integrand.observations)))
        events, observations = below.events + integrand.events, below.observations + integrand.observations
        above = integrand._replace(events=events, observations=observations)
        bottoms = {frozenset[int](): [Patch(at.region, S.One)]} if condition == TRUE else self._total(below, wide)
        for size in sorted(set(map(len, bottoms))):
            found = []
            for key in (key for key in bottoms if len(key) == size):
                some = [observations[place] for place in sorted(key)]
                if ratio_at_observed(bottoms[key], bottoms[key], some, at.region) is not None:
                    found.append(
                        ratio_at_observed(self._total(above, wide).get(key | own, []), bottoms[key], some, at.region)
                    )
            if len(found) > 1:
                raise NoRule("the observed values are atoms of different variables in different cases")
            if found and found[0] is not None:
                return short_form(found[0], at.region)
        raise impossible(is_observed=any(bottoms) if bottoms else count > 0)

    def _as_an_integrand(self, condition: Term, at: TermValues) -> tuple[Integrand, TermValues]:
        """The condition's observations and events, and `at` with an axis for each observation."""
        observations, events, wide = [], [], at
        for part in dict.fromkeys(conjuncts(condition)):
            if not self.is_observation(part):
                events.append(part)
                continue
            term, value = sorted(children(part), key=is_random, reverse=True)
            term, point = (minus(term, value), S.Zero) if is_random(value) else (term, at.number(value))
            if point in INFINITE:
                raise impossible(is_observed=False)
            symbol, region = wide.new_symbol("c")
            near = region.axes.near if point.free_symbols else (*region.axes.near, (symbol, point))
            wide = wide.on(region.on(replace(region.axes, near=near)))
            observations.append(Observation(term, symbol, point))
        return Integrand(ONE, tuple(events), tuple(observations)), wide

    def _total(self, integrand: Integrand, at: TermValues) -> _Totals:
        integrand, brackets = self._in_a_representative(integrand), set(at.region.brackets)
        earlier = self._totals.setdefault((integrand, at.region.axes), [])
        if (found := next((totals for wider, totals in earlier if wider <= brackets), None)) is None:
            with suppress(NoRule):
                if (wider := at.region.in_general()) is not at.region:
                    return self._total(integrand, at.on(wider))
            found = {}
            for _, totals in cases(at.region, lambda part: self._integrated(integrand, at.on(part))):
                found |= {key: [*found.get(key, ()), *patches] for key, patches in totals.items()}
            earlier.append((brackets, found))
        return found

    def _in_a_representative(self, integrand: Integrand) -> Integrand:
        """So that the members of a family share their integrals."""
        operand, events, observations, fixed = integrand
        if observations or fixed or len(names := mentioned(operand, *events)) != 1:
            return integrand
        same: dict[Term, Term] = {RandomVar(names[0]): RandomVar(self._law.representative(names[0]))}
        return Integrand(replaced(operand, same), tuple(replaced(each, same) for each in events))

    def _integrated(self, integrand: Integrand, at: TermValues) -> _Totals:
        """An event that an observed value may settle is read after the observations, and any other before them."""
        operand, events, observations, fixed = integrand
        late = [each for each in events if observations and self._law.may_be_continuous(each)]
        terms = all_of(each for each in events if each not in late), all_of(late), operand
        ensemble = self._law.ensemble((*terms, *(each.expression for each in observations)), at, dict(fixed))
        before, after, operand, *expressions = ensemble.terms
        worlds = worlds_of(ensemble, at, conjuncts(before), dict(fixed))
        for place, (observation, expression) in enumerate(zip(observations, expressions, strict=True)):
            observation = observation._replace(expression=expression)
            worlds = [each for world in worlds for each in with_observation(world, observation, place)]
        totals: _Totals = {}
        for world in worlds:
            for part, value in (
                case for each in world.where(after) for case in each.cases(methodcaller("or_nan", operand))
            ):
                totals.setdefault(part.by_density, []).extend(_integral_of(value, part, integrand.is_a_probability))
        return {key: list(map(_ready_for_values, gathered(patches))) for key, patches in totals.items()}


def _ready_for_values(patch: Patch) -> Patch:
    """A formula in the arguments of draws is shortened now, since logs that are put in later would hide its form."""
    region, formula = patch
    return patch if formula.free_symbols.isdisjoint(region.axes.kept) else Patch(region, short_form(formula, region))


def _integral_of(value: Expr, world: World, converges: bool) -> list[Patch]:
    """The value times the weight, over the world. The order of integration is free once Tonelli or Fubini applies."""
    region = world.at.region

    def total(formula: Expr) -> list[Patch]:
        return totalled(world.patch(formula), world.symbols, converges)

    def by_sign(formula: Expr) -> list[Patch]:
        halves = (half for half, sign in world.cases(lambda at: at.region.sign(formula)) if sign)
        return [each for half in halves for each in totalled(half.patch(half.at.region.reduced(formula)), half.symbols)]

    if value == 0 and world.weight is not S.NaN:
        return []
    is_constant = is_special(value) or world.weight is S.NaN or not value.has_free(*world.symbols)
    if is_constant or region.surely(value, NONNEGATIVE) or region.surely(value, NONPOSITIVE):
        return total(value)
    with suppress(NoRule):
        if not any(is_special(each.formula) for each in total(value**2)):  # since |g| <= 1 + g²
            return total(value)
    try:
        return by_sign(value)
    except NoRule:
        terms = Add.make_args(multiplied_out(value))
        found = [each for term in terms for each in by_sign(term)] if len(terms) > 1 else None
        if found is None or any(is_special(each.formula) for each in found):
            raise
        return found
