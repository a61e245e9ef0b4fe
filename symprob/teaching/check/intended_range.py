"""Where a chain in a letter with infinitely many values is meant to hold, when it names no range.

Nobody who writes `f_Y(y) = 2y` means it for a negative y. The first line says what each letter is a value of.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from symprob.budget import Share, Undecided
from symprob.errors import ModelError
from symprob.inference.decide import decide
from symprob.inference.engine import Engine
from symprob.inference.propositions import SameChoice, Step
from symprob.maths.numbers import UndefinedValue
from symprob.model.distributions import Draw, law_terms
from symprob.model.dummies import free_dummies
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Moment,
    Param,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    all_of,
    any_of,
    conjuncts,
    free_symbols,
    is_op,
    measures_in,
    op,
    parameters_in,
)
from symprob.teaching.check.thresholds import Threshold, is_real_valued, thresholds_in


class IntendedRange:
    """The values of a chain's letters that the variables which they stand for can take."""

    def __init__(self, engine: Engine, first: Term) -> None:
        self._engine, self._model, self._first = engine, engine.model, first
        self._places: dict[Term, Sequence[tuple[Term, Term]]] = {}  # for each condition that a density is positive

    def restricted(self, step: Step) -> Step | None:
        """The step on the support alone. None if it has no letter that its own range leaves free."""
        if self._engine.has_tables or isinstance(step, SameChoice):
            return None
        letters, bounded = self._letters(*step.sides), self._letters(step.within)
        conditions = [each for each in self._conditions(letters) if bounded.isdisjoint(self._letters(each))]
        return replace(step, within=all_of([step.within, *self._widened(conditions)])) if conditions else None

    def _widened(self, conditions: list[Term]) -> list[Term]:
        """Where supports at most touch, as they do for -t and t from 0 up, it is enough to be on one of them."""
        places = [each for condition in conditions for each in self._places.get(condition, ())]
        if len(places) < 2:
            return conditions
        inside = [op(">", Prob(op(link, *each), TRUE), ZERO) for each in places for link in "<>"]
        overlap = Step(ZERO, "=", ONE, within=all_of([*conditions, *inside]))
        if not isinstance(decide(self._engine, overlap, Share.SIDE_QUESTION).obstacle, UndefinedValue):
            return conditions
        others = [each for each in conditions if each not in self._places]
        return [*others, any_of(self._can_take([each], TRUE) for each in places)]

    def _letters(self, *terms: Term) -> set[Term]:
        """The symbols with infinitely many values, and the parameters that are none of a distribution's."""
        laws = (fact.content.law for fact in self._engine.facts if isinstance(fact.content, Draw))
        taken = {*self._engine.known, *parameters_in(*(term for law in laws for term in law_terms(law)))}
        families = self._model.families
        taken.update(families.sizes, *(parameters_in(*each.terms) for each in families.schemas))
        symbols = (each for term in terms for each in free_symbols(term) if self._model.is_endless(each))
        return {*symbols, *(Param(name) for name in parameters_in(*terms) if name not in taken)}

    def _conditions(self, letters: set[Term]) -> list[Term]:
        measures = (each for each in measures_in(self._first) if not free_dummies(each))
        found = [each for measure in measures for each in self._of_a_measure(measure)]
        rest = letters - self._letters(*found)
        symbols = sorted((each for each in rest if isinstance(each, ValueSymbol)), key=lambda each: each.heading)
        found += (
            self._can_take([(RandomVar(each.variable), each)], TRUE)
            for each in symbols
            if each.variable in self._model.variables
        )
        return [each for each in dict.fromkeys(found) if not letters.isdisjoint(self._letters(each))]

    def _of_a_measure(self, measure: Prob | Moment) -> Iterator[Term]:
        events = (measure.event,) if isinstance(measure, Prob) else measure.operands
        asked, given = self._in_letters(*events), self._in_letters(measure.given)
        yield from (self._can_take([(each.subject, each.bound)], TRUE) for each in given)
        places = []
        for each in asked:
            if is_op(each.bound, "+") and all(self._letters(part) == {part} for part in each.bound.operands):
                yield from (self._can_take([(each.subject, part)], TRUE) for part in each.bound.operands)
            else:
                places.append((each.subject, each.bound))
        for together in [places] if len(dict(places)) == len(places) else [[each] for each in places]:
            yield from [self._can_take(together, measure.given)] if together else ()
        ends = [each for each in thresholds_in(self._model, *events) if each.written in conjuncts(events[0])]
        for one, other in combinations(ends, 2):
            if one.subject == other.subject and {one.link[0], other.link[0]} == {"<", ">"}:
                yield op("<=" if one.link[0] == ">" else ">=", one.bound, other.bound)

    def _in_letters(self, *events: Term) -> list[Threshold]:
        return [each for each in thresholds_in(self._model, *events) if self._letters(each.bound)]

    def _can_take(self, places: Sequence[tuple[Term, Term]], given: Term) -> Term:
        """That random terms can have these values together. With no density, that each lies between its extremes."""
        equations = tuple(op("=", *each) for each in places)
        is_real = any(is_real_valued(self._model, subject) for subject, _ in places)
        weight = Moment("density", equations, given) if is_real else Prob(all_of(equations), given)
        try:
            self._engine.solver(weight).values_of(weight, as_formula=False)
        except (ModelError, Undecided, UndefinedValue):
            tails = (Prob(op(link, *each), TRUE) for each in places for link in ("<=", ">="))
            return all_of(op(">", each, ZERO) for each in tails)
        if is_real:
            self._places[op(">", weight, ZERO)] = [each for each in places if is_real_valued(self._model, each[0])]
        return op(">", weight, ZERO)
