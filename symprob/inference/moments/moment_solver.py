"""Answers over all the distributions that have the stated moments."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any

from symprob import budget
from symprob.budget import Share, Undecided
from symprob.errors import InconsistentError, ModelError
from symprob.inference.engine import Failing, Found, SamplingSolver, Unsupported, Witness
from symprob.inference.evaluate import Evaluator
from symprob.inference.hints import Hint, LooseParts, Supposition
from symprob.inference.judge import is_satisfied
from symprob.inference.moments.examples import Realiser, small_distributions
from symprob.inference.moments.moment_evaluator import (
    OPEN_SCORES,
    MomentPoint,
    doubtful_part,
    has_unlisted_values,
    pairs_of_numbers,
    plain_choice,
)
from symprob.inference.moments.moment_facts import MomentFacts, MomentProblem, by_the_algebra
from symprob.inference.moments.outcome_lists import OutcomeList, WeightedOutcome
from symprob.inference.propositions import Asserted, Proposition, Step
from symprob.inference.tables import Underdetermined
from symprob.inference.unroll import symbol_values
from symprob.maths.conditions import Interval
from symprob.maths.numbers import Exact, UndefinedValue, is_rational, number_text, parameters, tidied
from symprob.model.claims import Claim, Fact, Goal, Independence, Relation, terms_of
from symprob.model.distributions import Values
from symprob.model.functions import fold, outcome_of
from symprob.model.known_by_moments import at_the_outcome
from symprob.model.terms import (
    ONE,
    TRUE,
    Aggregate,
    ConditionalMoment,
    Const,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    Terms,
    Value,
    as_number,
    conjuncts,
    free_symbols,
    has_probability,
    members_in,
    mentioned,
    op,
    parameters_in,
    replaced,
    walk,
    with_values,
)
from symprob.model.unparse import text_of
from symprob.results import Part
from symprob.source import NOWHERE

if TYPE_CHECKING:
    from symprob.inference.engine import Engine


_NO_EXAMPLE = (Undecided, Underdetermined, UndefinedValue, ModelError)
_MOST_UNKNOWNS = 30  # in a quantity whose bounds are sought, though they may not be sharp
_MOST_NAMED = 4  # missing moments in a hint


class MomentSolver(SamplingSolver):
    """A problem's claims prove. Their range is sharp only if they are exact, and to refute takes that or an example."""

    def __init__(self, engine: "Engine", givens: MomentFacts, goals: Sequence[Goal]) -> None:
        self._engine, self._givens, self._goals, self._model = engine, givens, goals, givens.model

    def _unknowns_in(self, *terms: Term) -> list[str]:
        return self._givens.algebra.unknowns_in(*terms)

    # Values and ranges.

    def values_of(self, term: Term, as_formula: bool = True) -> Found:
        if has_unlisted_values(self._model, term):
            return self._for_each_value(term)
        problem, (plain,) = self._givens.posed(term)
        inner = problem.engine(plain)
        if has_probability(term) and inner.has_tables:  # or it would be no formula in the parameters that it holds
            plain = op("*", Prob(TRUE, TRUE), plain)
        if not problem.is_exact and (missing := self._unknowns_in(plain)):
            found: Found | None = None
            is_small = inner.has_tables and len(missing) <= _MOST_UNKNOWNS
            with suppress(Undecided), budget.allow(Share.SIDE_QUESTION):  # only the claims could still fix it
                found = inner.solver(plain).values_of(plain, as_formula) if is_small else None
            if found is None:
                raise Unsupported(f"it needs `{missing[0]}`, which the facts do not fix")
        else:
            found = inner.solver(plain).values_of(plain, as_formula)
        assert found is not None
        if not isinstance(found, tuple) and self._unknowns_in(*map(Param, parameters(found))):
            found = tuple(map(Part.of, inner.solver(plain).range_of(plain)))
        if isinstance(found, tuple) and not problem.is_exact:
            raise _not_sharp(term, found)
        self._require_a_value(term)
        return found

    def _require_a_value(self, *terms: Term) -> None:
        """Where the algebra may cancel a part that has no value, an example must show that the terms can have one."""
        doubtful = {term: part for term in terms if (part := doubtful_part(self._givens, term))}
        if not doubtful:
            return
        # An example need only meet the facts, and none could be built to give the mean of a logarithm some value.
        means = [Moment("E", (RandomVar(name),), TRUE) for name in mentioned(*doubtful) if name in self._model.any_size]
        samples = chain(self.samples(), MomentSolver(self._engine, self._givens, means).samples())
        if not any(all(_has_a_value(it, term) for term in doubtful) for it in samples):
            part = next(iter(doubtful.values()))
            raise Unsupported(f"the facts may leave `{text_of(part)}` without a value on outcomes that can occur")

    def is_seen_to_vary(self, term: Term) -> bool:
        """Whether the claims allow it two values, which is far quicker to see than its range."""
        problem, (plain,) = self._givens.posed(term)
        inner = problem.engine(plain)
        if not inner.has_tables or not self._unknowns_in(plain):
            return False
        point = inner.solver(plain).where_defined(Step(plain, "=", plain))
        value = point and point.evaluator().value(plain, {})
        return is_rational(value) and inner.solver(plain).can_fail(Asserted(Relation(op("=", plain, Const(value)))))

    def _for_each_value(self, term: Term) -> Exact:
        """`E[Y | X = x]` as a formula in x."""
        algebra, random = self._givens.algebra, at_the_outcome(term)
        letters: dict[Term, Term] = {
            RandomVar(each.variable): Param(each.variable.lower()) for each in free_symbols(term)
        }
        found = random and by_the_algebra(
            lambda: replaced(algebra.simplified(random), letters, stop=(ConditionalMoment,))
        )
        is_plain = found and all(isinstance(each, Op | Const | Param) for each in walk(found))
        if (
            not (found and is_plain)
            or self._unknowns_in(found)
            or set(parameters_in(*letters.values())) & set(self._model.names.quantities)
        ):
            raise Unsupported("the facts do not give it for each value")
        return tidied(as_number(outcome_of(found, {})))

    def range_of(self, term: Term) -> list[Interval]:
        problem, (plain,) = self._givens.posed(term)
        found = problem.engine(plain).solver(plain).range_of(plain)
        if found and not problem.is_exact:
            raise _not_sharp(term, tuple(map(Part.of, found)))
        return found

    def ends_of(self, term: Term) -> dict[Exact, Witness | None]:
        found: dict[Exact, Witness | None] = {}
        for end in (end for part in self.range_of(term) for end in (part.low, part.high) if end.value is not None):
            assert end.value is not None
            is_other = Asserted(Relation(op("!=", term, Const(end.value))))
            found[end.value] = None if end.point is None else self._example(is_other, with_samples=False)
        return found

    def maximisers(self, term: Aggregate, zero_loses: bool) -> tuple[list[Values], list[Witness]]:
        engine, plain = plain_choice(self._givens, term)
        found, _ = engine.solver(plain).maximisers(plain, zero_loses)
        if not found:
            raise Unsupported(OPEN_SCORES)
        return found, []

    def what_would_settle(self, term: Term) -> list[Hint]:
        if free_symbols(term):
            return []
        algebra, (_, (plain,)) = self._givens.algebra, self._givens.posed(term)
        monomials = [algebra.unknowns[algebra.number_of(Param(name))] for name in self._unknowns_in(plain)]
        if not monomials or not all(each and algebra.events.isdisjoint(dict(each)) for each in monomials):
            return []
        hints: list[Hint] = []
        names = self._model.bases(mentioned(term))
        if len(names) > 1 and any(len(each) > 1 for each in monomials) and self._givens.has_equations:
            claim = Independence(tuple((RandomVar(name),) for name in names), (), TRUE)
            supposed = self._engine.under([*self._engine.facts, Fact(claim, NOWHERE)])
            with suppress(InconsistentError, *_NO_EXAMPLE), budget.allow(Share.ONE_HINT):
                if not supposed.check_consistency() and not isinstance(
                    found := supposed.solver(term).values_of(term), tuple
                ):
                    hints.append(Supposition(claim, found))
        missing = tuple(algebra.moment_named(each) for each in monomials)
        return [*hints, LooseParts(settling=missing)] if len(missing) <= _MOST_NAMED and missing != (term,) else hints

    # Verdicts.

    def _instances(
        self, proposition: Proposition[Any], in_full: bool = False
    ) -> Iterator[tuple[MomentProblem, Proposition[Any]]]:
        """The proposition about unknown numbers, at each value of its symbols at which it may be defined."""
        if (formula := proposition.formula) is None or (
            isinstance(proposition, Step) and type(proposition) is not Step
        ):
            raise Unsupported("moments neither prove nor refute it")
        if has_unlisted_values(self._model, formula):
            if (event := at_the_outcome(formula)) is None:
                raise Unsupported("it runs over values that are not listed")
            formula = op("=", Prob(event, TRUE), ONE)
        listed = [each for each in free_symbols(formula) if not self._engine.model.is_endless(each)]
        if listed and isinstance(proposition, Asserted) and not proposition.is_affirmed:
            raise Unsupported("moments neither prove nor refute it")
        for values in symbol_values(self._model, listed):
            with suppress(UndefinedValue):
                sides = (each for each in proposition.terms if not has_unlisted_values(self._model, each))
                terms = [with_values(each, values) for each in (formula, *sides)]
                problem, (plain, *_) = self._givens.posed(*terms[: None if in_full else 1], in_full=in_full)
                yield (
                    problem,
                    Asserted(Relation(plain), not isinstance(proposition, Asserted) or proposition.is_affirmed),
                )

    def can_be_defined(self, goal: "Term | Proposition[Any]") -> bool:
        if isinstance(goal, Term):
            goal = Step(goal, "=", goal)
        if goal.formula is None:
            return True
        self._require_a_value(*goal.terms)
        try:
            return any(
                isinstance(plain.formula, Const) or problem.may_be_defined(plain)
                for problem, plain in self._instances(goal)
            )
        except Undecided:
            if self.where_defined(goal) is None:
                raise
        return True

    def can_fail(self, proposition: Proposition[Any]) -> bool:
        for problem, plain in self._instances(proposition):
            if isinstance(known := plain.formula, Const):
                assert isinstance(plain, Asserted)
                if bool(known.value) != plain.is_affirmed:
                    return True
            elif problem.may_fail(plain):
                return True
        return False

    def where_it_fails(self, proposition: Proposition[Any]) -> Failing | None:
        with suppress(Undecided), budget.allow(Share.WITHOUT_LOGS):
            if not self.can_fail(proposition):
                return None
        return Failing(self._example(proposition, with_samples=True), is_only_at_zeros=False)

    def _example(self, proposition: Proposition[Any], with_samples: bool) -> Witness:
        """A distribution in which the proposition fails: one with listed outcomes, if such a one is found."""

        def serves(witness: Witness) -> bool:
            with suppress(*_NO_EXAMPLE):
                return not asked.read(witness.evaluator()).holds
            return False

        asked = proposition

        if with_samples and (found := next(filter(serves, self._plain_samples()), None)):
            return found
        if isinstance(proposition, Asserted) and isinstance(claim := proposition.claim, Independence):
            covariance = Moment("Cov", next(pairs_of_numbers(self._model, claim), (ONE, ONE)), claim.condition)
            proposition = replace(proposition, claim=Relation(op("=", covariance, Const(0))))  # which guides the search
        try:
            for problem, plain in self._instances(proposition, in_full=True):
                for tight in (*problem.extremes(plain), TRUE):
                    if (point := self._point(problem, plain, proposition.terms, tight)) is not None:
                        for found in filter(serves, self._realised(problem, point)):
                            return found
        except Undecided:  # a number such as Φ(1) cannot guide the search
            for found in filter(serves, self.samples() if with_samples else ()):
                return found
            raise
        raise Unsupported("the moments that are known do not prove it, and no counterexample was found")

    def _point(
        self, problem: MomentProblem, failing: Proposition[Any] | None, terms: Terms, tight: Term = TRUE
    ) -> Witness | None:
        """Numbers that meet all the problem's claims and `tight`, and at which the proposition fails."""
        sides = [problem.translated(each) for each in terms if not free_symbols(each)]
        names = [name for name in self._names() if name not in self._model.any_size]
        variables = [RandomVar(name) for name in names if name in self._model.variables]
        every = [*(Param(name) for name in names if name not in self._model.variables), *sides]
        said = [Relation(op("=", each, each)) for each in map(Param, parameters_in(*every, *problem.claims))]
        said += [Relation(op(">=", Prob(op("=", each, each), TRUE), Const(0))) for each in variables]
        wanted = failing or Asserted(Relation(Const(False)))
        goals = [*wanted.goals, *said]
        found = (
            self._givens.drawn.engine_with([*problem.claims, *conjuncts(tight)], goals, whole=True)
            .solver(*goals)
            .where_it_fails(wanted)
        )
        return found.witness if found else None

    def _names(self) -> list[str]:
        """The variables that are no `let`s, and the parameters, of the facts and the goals."""
        said = (*(fact.content for fact in self._engine.facts), *self._goals)
        names = dict.fromkeys(name for each in said for name in self._model.subjects(each))
        return [
            name for name in names if name not in self._model.variables or not self._model.variables[name].definition
        ]

    # Examples.

    def samples(self) -> Iterator[Witness]:
        yield from self._plain_samples()
        with suppress(*_NO_EXAMPLE):
            terms = [term for goal in self._goals for term in terms_of(goal) if not isinstance(goal, Independence)]
            problem, _ = self._givens.posed(*(each for each in terms if not free_symbols(each)), in_full=True)
            if (point := self._point(problem, None, tuple(terms))) is not None:
                yield from self._realised(problem, point)

    def _drawn_outcomes(self, point: Witness) -> list[WeightedOutcome]:
        model = self._model
        names = [name for name in self._names() if name in model.variables and name not in model.any_size]
        if model.rests_on_infinite(*names) or self._has_members():
            raise Undecided("the outcomes cannot be listed")
        cells = point.joint(names) if names else {(): 1}
        return [(weight, dict(zip(names, values, strict=True))) for values, weight in cells.items()]

    def _has_members(self) -> bool:
        said = [*(fact.content for fact in self._givens.drawn.others), *self._goals]
        return bool(members_in(*(term for each in said if isinstance(each, Term | Claim) for term in terms_of(each))))

    def _checked(self, outcomes: Sequence[WeightedOutcome], point: Witness) -> Iterator[Witness]:
        """The distribution, if every fact on moments holds in it."""
        names = self._names()
        missing = {name: 0 for name in names if name in self._model.any_size and name not in outcomes[0][1]}
        known = {name: value for name, value in point.known.items() if name in names}
        chosen = {name: value for name, value in point.chosen.items() if name in names}
        witness = OutcomeList(self._model, [(weight, row | missing) for weight, row in outcomes], known, chosen)
        evaluator = witness.evaluator()
        if all(_is_met(evaluator, fact.content) for fact in self._givens.drawn.others):
            yield witness

    def _plain_samples(self) -> Iterator[Witness]:
        """Those of a few arbitrary distributions that happen to meet the facts."""
        if self._givens.has_equations:
            return
        said = [
            *self._goals,
            *(each.content for each in self._engine.facts if not isinstance(each.content, Independence)),
        ]
        wanted = {name for each in said for name in self._model.subjects(each)}  # any other may as well be constant
        names = [name for name in self._names() if name in self._model.any_size and name in wanted]
        listed: list[Witness] = []
        with suppress(*_NO_EXAMPLE), budget.allow(Share.SAMPLES):
            splitter = self._givens.algebra.splitter
            blocks = [
                [names[at] for at in each] for each in splitter.blocks([frozenset([RandomVar(n)]) for n in names])
            ]
            goals = [
                Prob(op("=", RandomVar(name), RandomVar(name)), TRUE) if name in self._model.variables else Param(name)
                for name in self._names()
                if name not in self._model.any_size
            ]
            engine = self._givens.drawn.engine_with((), goals, whole=True)
            found = [
                (outcomes, point)
                for point, _ in zip(engine.samples(*goals), range(2), strict=False)
                for outcomes in small_distributions(
                    self._drawn_outcomes(point), [b for b in blocks if b], not splitter.named
                )
            ]
            listed = [witness for each in found for witness in self._checked(*each)]
        yield from listed

    def _realised(self, problem: MomentProblem, point: Witness) -> Iterator[Witness]:
        """A distribution with the moments of the point, if one is found; and the point itself, if one must exist."""
        evaluator, listed = point.evaluator(), list[Witness]()

        def value_of(term: Term) -> Value:
            """A moment that no condition mentions, such as the mean beside a variance, may as well be 0."""
            plain = problem.translated(term)
            return evaluator.value(fold(plain, dict.fromkeys(set(parameters_in(plain)) - set(point.known), 0)), {})

        with suppress(*_NO_EXAMPLE), budget.allow(Share.PLAINER_EXAMPLE):
            outcomes = self._drawn_outcomes(point)
            realiser = Realiser(self._givens.algebra, value_of, point.known)
            for cluster in problem.clusters:
                outcomes = realiser.extended(outcomes, cluster)
            listed += self._checked(outcomes, point)
        yield from listed
        if problem.is_exact:
            shown = [name for name in point.chosen if not name.startswith("#")]
            yield MomentPoint(self._engine.model, problem, point, shown)


def _has_a_value(witness: Witness, term: Term) -> bool:
    with suppress(*_NO_EXAMPLE):
        return isinstance(witness, OutcomeList) and witness.evaluator().value(term, {}) is not None
    return False


def _is_met(evaluator: Evaluator, fact: object) -> bool:
    if isinstance(fact, Relation) and free_symbols(fact.formula) and (event := at_the_outcome(fact.formula)):
        fact = Relation(op("=", Prob(event, TRUE), ONE))
    return isinstance(fact, Claim) and is_satisfied(evaluator, fact)


def _not_sharp(term: Term, parts: Sequence[Part]) -> Unsupported:
    low, high = parts[0].low, parts[-1].high
    if isinstance(term, Prob):
        low, high = low or None, None if high == 1 else high
    bounds = [f"{word} {number_text(end)}" for word, end in (("at least", low), ("at most", high)) if end is not None]
    if not bounds:
        return Unsupported("the moments that are known do not fix it, and its range under all the facts was not found")
    return Unsupported(
        f"moments show that it is {' and '.join(bounds)}, but not that this is sharp under all the facts"
    )
