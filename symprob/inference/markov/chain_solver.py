"""Answers about chains over all the starts and parameters that the facts allow."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from symprob.inference.engine import Failing, Found, Solver, StartMatters, Unsupported, Witness
from symprob.inference.evaluate import Evaluator
from symprob.inference.markov.chain_evaluator import ChainEvaluator, as_a_formula
from symprob.inference.markov.reduction import Reduction
from symprob.inference.markov.residuals import NEVER_AGAIN, NO_VALUE
from symprob.inference.markov.starts import is_open
from symprob.inference.markov.underlying import Underlying
from symprob.inference.propositions import Asserted, Proposition, Step
from symprob.inference.tables import Underdetermined
from symprob.maths.numbers import Exact, UndefinedValue
from symprob.model.claims import Relation
from symprob.model.distributions import Values
from symprob.model.functions import apply
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Aggregate,
    Calculus,
    DummyVariable,
    Moment,
    Op,
    Prob,
    RandomVar,
    SetBuilder,
    Term,
    all_of,
    any_of,
    has_probability,
    is_op,
    mentioned,
    op,
    parameters_in,
    replaced,
    taking,
    walk,
    with_children,
)
from symprob.model.unparse import text_of
from symprob.results import Part

if TYPE_CHECKING:
    from symprob.inference.hints import Hint
    from symprob.maths.conditions import Interval


class ChainWitness(Witness):
    """Numbers for the parameters, and for a start that is not given."""

    def __init__(self, inner: Witness, underlying: Underlying, terms: Sequence[Term]) -> None:
        model = self.model = inner.model
        self.tables, self.known = inner.tables, inner.known
        self.open_variables = [name for name in inner.open_variables if name not in model.chains]
        self.chosen, self._evaluator, self._underlying = dict(inner.chosen), inner.evaluator(), underlying
        for name in (each for each in mentioned(*terms) if each in model.chains.members and each not in model.draws):
            for values, chance in inner.joint([name]).items():
                self.chosen[text_of(Prob(taking((RandomVar(name),), values), TRUE))] = chance
        self._reduction = Reduction(self._evaluator, self._is_possible)
        self._does_calculus = any(map(model.takes_calculus, terms))

    def _is_possible(self, condition: Term) -> bool:
        with suppress(Underdetermined, UndefinedValue):
            if self.tables or not has_probability(condition):
                return bool(self._evaluator.value(condition, {}))
        return self._underlying.is_possible(condition)

    def evaluator(self) -> Evaluator:
        return ChainEvaluator(self._reduction, self.known, self._evaluator_for)

    def _evaluator_for(self, term: Term) -> Evaluator:
        if not self._does_calculus and any(
            isinstance(part, Calculus | SetBuilder | DummyVariable) for part in walk(term)
        ):
            raise Unsupported("it takes calculus")
        return self._evaluator


class ChainSolver(Solver):
    """Puts each goal, once it is rewritten, to the solver that suits it."""

    def __init__(self, reduction: Reduction, underlying: Underlying, remarks: dict[Term, StartMatters]) -> None:
        self._reduction, self._underlying, self._remarks = reduction, underlying, remarks

    def _reduced(self, term: Term) -> Term:
        """A mean has a value only if it has one from every start that the facts allow."""
        reduced = self._reduction.reduced(term)
        guards = (part.operands for part in walk(_without_open_cases(reduced, [])) if is_op(part, "if"))
        for test, then, _ in guards:
            if then == NO_VALUE and is_op(test, ">") and has_probability(test) and self._underlying.is_possible(test):
                raise UndefinedValue("from some starts it has no value, as a time in it may be infinite")
        return reduced

    def _about(self, term: Term) -> tuple[Solver, Term]:
        reduced = self._reduced(term)
        return self._underlying.engine(reduced).solver(reduced), reduced

    def values_of(self, term: Term, as_formula: bool = True) -> Found:
        reduced = self._reduced(term)
        if is_open(self._reduction.model, mentioned(reduced)):
            usual = _without_open_cases(reduced, left_out := list[Term]())
            if as_formula and not has_probability(usual) and parameters_in(usual):
                self._remarks[term], reduced = StartMatters(any_of(left_out)), usual
            elif isinstance(term, Moment) and term.kind == "E" and NEVER_AGAIN in walk(reduced):
                return self._up_to_infinity(reduced)
        engine = self._underlying.engine(reduced)
        if has_probability(term) and parameters_in(reduced):  # parameters alone would be asked for their range
            reduced = op("*", reduced, Prob(TRUE, TRUE))
        return engine.solver(reduced).values_of(reduced, as_formula)

    def _up_to_infinity(self, mean: Term) -> Found:
        """The range of a mean that some starts make infinite."""
        if any(is_op(each, "*") and NEVER_AGAIN in each.operands for each in walk(mean)):
            raise Unsupported("for some starts, it is minus infinity")
        finite, infinity = replaced(mean, {NEVER_AGAIN: NO_VALUE}), apply("oo")
        apart = op("!=", *(replaced(mean, {NEVER_AGAIN: each}) for each in (ZERO, ONE)))
        solver = self._underlying.engine(finite).solver(finite)
        if not self._underlying.is_possible(apart):
            return solver.values_of(finite)
        if not solver.can_be_defined(finite):
            return infinity
        return *map(Part.of, solver.range_of(finite)), Part(infinity, infinity, True, True)

    def range_of(self, term: Term) -> "list[Interval]":
        solver, reduced = self._about(term)
        return solver.range_of(reduced)

    def ends_of(self, term: Term) -> dict[Exact, Witness | None]:
        solver, reduced = self._about(term)
        return {end: each and self._witness(each, reduced) for end, each in solver.ends_of(reduced).items()}

    def maximisers(self, term: Aggregate, zero_loses: bool) -> tuple[list[Values], list[Witness]]:
        solver, reduced = self._about(term)
        assert isinstance(reduced, Aggregate)
        winners, witnesses = solver.maximisers(reduced, zero_loses)
        return winners, [self._witness(each, reduced) for each in witnesses]

    def what_would_settle(self, term: Term) -> "list[Hint]":
        from symprob.inference.hints import MissingStart

        model = self._reduction.model
        names = mentioned(self._reduction.reduced(term))
        return [MissingStart(name) for name in names if name in model.chains.members and name not in model.draws]

    def _restated(self, proposition: Proposition[Any]) -> tuple[Solver, Proposition[Any]]:
        reduced = self._reduced
        if isinstance(proposition, Asserted):
            claim = Relation(reduced(as_a_formula(self._reduction.model, proposition.claim)))
            found: Proposition[Any] = replace(proposition, claim=claim)
        elif isinstance(proposition, Step) and proposition.link != "∝":
            found = proposition.between(*map(reduced, proposition.sides))
        else:
            raise Unsupported("a proportion cannot be judged along a chain")
        return self._underlying.engine(*found.terms).solver(*found.goals), found

    def _witness(self, inner: Witness, *terms: Term) -> Witness:
        return ChainWitness(inner, self._underlying, terms)

    def can_be_defined(self, goal: "Term | Proposition[Any]") -> bool:
        solver, reduced = self._about(goal) if isinstance(goal, Term) else self._restated(goal)
        return solver.can_be_defined(reduced)

    def where_defined(self, proposition: Proposition[Any]) -> Witness | None:
        solver, reduced = self._restated(proposition)
        return (found := solver.where_defined(reduced)) and self._witness(found, *reduced.terms)

    def can_fail(self, proposition: Proposition[Any]) -> bool:
        solver, reduced = self._restated(proposition)
        return solver.can_fail(reduced)

    def where_it_fails(self, proposition: Proposition[Any]) -> Failing | None:
        solver, reduced = self._restated(proposition)
        found = solver.where_it_fails(reduced)
        return found and Failing(self._witness(found.witness, *reduced.terms), is_only_at_zeros=False)


def _without_open_cases(term: Term, left_out: list[Term], within: Term = TRUE) -> Term:
    """With no value at the special values of the parameters where it depends on the start. Those go to `left_out`."""
    match term:
        case Op("if", (Op("=" | "and") as test, special, usual)) if not has_probability(test):
            there = all_of([within, test])
            if has_probability(special := _without_open_cases(special, left_out, there)):
                left_out.append(there)
                special = NO_VALUE
            return op("if", test, special, _without_open_cases(usual, left_out, within))
        case Op():
            return with_children(term, lambda part: _without_open_cases(part, left_out, within))
    return term
