"""The `Solver` for finite variables: each question as polynomial conditions on the unknown probabilities."""

from collections.abc import Sequence
from typing import Any

from symprob.budget import Share, Undecided
from symprob.inference.constraints.advice import what_would_settle
from symprob.inference.constraints.any_size import squeezed_range
from symprob.inference.constraints.argmax import Contest
from symprob.inference.constraints.failures import conditions_of
from symprob.inference.constraints.problem import Problem
from symprob.inference.constraints.witness import NetworkWitness
from symprob.inference.engine import Engine, Failing, Found, NeverDefined, Solver, Witness
from symprob.inference.finite.compiled import CompiledModel
from symprob.inference.judge import is_satisfied
from symprob.inference.propositions import Proposition
from symprob.inference.tables import CPT
from symprob.inference.unroll import symbol_values
from symprob.maths.conditions import Interval, Point, every, signs
from symprob.maths.numbers import Exact, tidied
from symprob.model.claims import Goal
from symprob.model.distributions import Values
from symprob.model.rewrite import scopes
from symprob.model.terms import Aggregate, Const, Moment, Param, Prob, Term, free_symbols, replaced, walk
from symprob.results import Part


class ConstraintSolver(Solver):
    """Puts each question to one `Problem`, and turns the points that it finds into witnesses."""

    def __init__(self, engine: Engine, compiled: CompiledModel, goals: Sequence[Goal]) -> None:
        self._engine, self._compiled, self._goals = engine, compiled, goals
        self._problem = Problem(compiled, goals)

    @property
    def unlisted(self) -> list[str]:
        return self._problem.unlisted

    def tables_used(self) -> list[Sequence[CPT]]:
        compiled, found = self._compiled, list[Sequence[CPT]]()
        claims = [*self._goals, *(constraint.claim for constraint in self._problem.space.constraints)]
        for scope in (scope for claim in claims for scope in scopes(compiled.model, claim)):
            nodes = compiled.network.ancestors(compiled.sides(scope)[1])
            found.append(list(dict.fromkeys(filter(None, (compiled.tables.get(str(node)) for node in nodes)))))
        return found

    def values_of(self, term: Term, as_formula: bool = True) -> Found:
        problem = self._problem
        as_formula = as_formula or bool(problem.terms.opaque)  # only a formula can hold π
        if (numbers := self._in_numbers(term)) is not None:
            return tidied(self._engine.evaluator().value(numbers, {}))
        formula = problem.formula_for(term) if as_formula and not problem.unlisted else None
        return tidied(formula) if formula is not None and self.can_be_defined(term) else self._range(term)

    def _in_numbers(self, term: Term) -> Term | None:
        """The term in numbers, if it has a log or the like, which the solver cannot take, and its parts are fixed."""
        self._problem.terms.quantity(term)
        parts = list(walk(term, stop=(Prob, Moment)))
        if self._problem.terms.opaque.keys().isdisjoint(parts):
            return None
        numbers: dict[Term, Term] = {}
        for part in dict.fromkeys(each for each in parts if isinstance(each, Prob | Moment | Param)):
            if free_symbols(part) or (number := self._engine.fixed_value(part, Share.OPERAND)) is None:
                return None
            numbers[part] = Const(number)
        return replaced(term, numbers) if self._problem.may_be_defined(term) else None

    def _range(self, term: Term) -> Found:
        intervals = squeezed_range(self._problem, term) if self.unlisted else self._problem.range_of(term)
        if not intervals or (self._problem.terms.opaque and not self.can_be_defined(term)):
            raise NeverDefined
        first, *rest = parts = tuple(map(_part, intervals))
        return first.low if not rest and first.low is not None and first.low == first.high else parts

    def range_of(self, term: Term) -> list[Interval]:
        return self._problem.range_of(term)

    def ends_of(self, term: Term) -> dict[Exact, Witness | None]:
        ends = (end for part in self.range_of(term) for end in (part.low, part.high))
        points = {end.value: end.point for end in ends if end.value is not None}
        return {value: None if point is None else self._witness(point) for value, point in points.items()}

    def maximisers(self, term: Aggregate, zero_loses: bool) -> tuple[list[Values], list[Witness]]:
        rows = list(symbol_values(self._compiled.model, term.symbols))
        winners, points = Contest(self._problem, term, rows, zero_loses).winners()
        return winners, [self._witness(point) for point in points]

    def what_would_settle(self, term: Term) -> list[str]:
        return what_would_settle(self._engine, self._problem, term)

    def can_be_defined(self, goal: Term | Proposition[Any]) -> bool:
        terms = self._problem.terms
        if isinstance(goal, Term):
            return self._problem.is_really_possible(terms.quantity(goal).defined)
        if not self._problem.is_really_possible(defined := conditions_of(goal, terms).defined):
            return False
        # To the solver a log is just another unknown, so it cannot show that a log of a log has a value.
        opaque = set(terms.opaque.values())
        if any(not opaque.isdisjoint(each.polynomial.unknowns) for each in signs(defined)):
            raise Undecided("no distribution was found in which both sides are defined")
        return True

    def where_defined(self, proposition: Proposition[Any]) -> Witness | None:
        point = self._problem.example(conditions_of(proposition, self._problem.terms).defined)
        return None if point is None else self._witness(point)

    def can_fail(self, proposition: Proposition[Any]) -> bool:
        return self._problem.is_possible(conditions_of(proposition, self._problem.terms).fails)

    def where_it_fails(self, proposition: Proposition[Any]) -> Failing | None:
        problem, point, is_only_at_zeros = self._problem, None, False
        defined, fails = conditions_of(proposition, problem.terms)
        if proposition.may_hold_but_for_zeros:
            if not problem.is_possible(fails):
                return None
            positive = problem.space.positive()
            point = problem.example(every([fails, positive]), plain=True)
            is_only_at_zeros = point is None and problem.is_possible(every([defined, positive]))
        if point is None and (point := problem.example(fails, plain=True)) is None:
            return None
        evaluator = (witness := self._witness(point)).evaluator()
        if not all(is_satisfied(evaluator, each.claim) for each in problem.space.constraints):
            raise Undecided("a counterexample failed its check in fractions")
        return Failing(witness, is_only_at_zeros)

    def can_be_positive(self) -> bool:
        return self._problem.example(self._problem.space.positive()) is not None

    def _witness(self, point: Point) -> Witness:
        problem = self._problem
        return NetworkWitness(self._compiled, [(problem, point)], open_variables=problem.space.variables())


def _part(interval: Interval) -> Part:
    low, high = (None if end.value is None else tidied(end.value) for end in (interval.low, interval.high))
    return Part(low, high, interval.low.point is not None, interval.high.point is not None)
