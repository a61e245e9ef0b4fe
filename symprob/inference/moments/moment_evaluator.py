"""The values that the stated moments fix, and those at one point that they allow."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import TYPE_CHECKING

from symprob.inference.engine import Unsupported, Witness
from symprob.inference.evaluate import Evaluator, Symbols
from symprob.inference.judge import Apart, Finding, JudgesIndependence, Unfactorized
from symprob.inference.moments.moment_facts import MomentFacts, MomentProblem, by_the_algebra
from symprob.inference.tables import Joint, Underdetermined
from symprob.maths.numbers import Scalar, order
from symprob.model.claims import Claim, Independence, terms_of
from symprob.model.distributions import Values
from symprob.model.facts import FactBase
from symprob.model.known_by_moments import is_drawn
from symprob.model.rewrite import is_partial, without_lets
from symprob.model.terms import (
    TRUE,
    Aggregate,
    Const,
    Moment,
    Prob,
    RandomVar,
    Term,
    Terms,
    Value,
    children,
    free_symbols,
    is_op,
    is_random,
    mentioned,
    op,
    walk,
    with_values,
)
from symprob.model.variables import Kind

if TYPE_CHECKING:
    from symprob.inference.engine import Engine


OPEN_SCORES = "the moments that are known do not fix each score"


class MomentEvaluator(JudgesIndependence):
    """The values that the facts fix; or, with `at`, those at a point of one problem."""

    def __init__(self, model: FactBase, givens: Callable[[], MomentFacts], at: "MomentPoint | None" = None) -> None:
        super().__init__(model, at.known if at else {})
        self._givens, self._at = givens, at

    def value(self, term: Term, symbols: Symbols) -> Value:
        if isinstance(filled := with_values(term, symbols), Const):
            return super().value(filled, {})
        if has_unlisted_values(self._givens().model, filled):
            raise Underdetermined("a distribution")
        if not self._at and doubtful_part(self._givens(), filled):
            raise Underdetermined("a distribution")
        problem = self._at.problem if self._at else by_the_algebra(lambda: self._givens().problem(filled))
        plain = by_the_algebra(lambda: problem.translated(filled))
        if isinstance(plain, Const):
            return super().value(plain, {})
        for name in () if self._at else self._givens().algebra.unknowns_in(plain):
            raise Underdetermined(name)
        return (self._at.point if self._at else problem.engine(plain)).evaluator().value(plain, {})

    def _measure(self, term: Prob | Moment, symbols: Symbols) -> Scalar:
        return self.value(term, symbols)

    def values_that_tell(self, formula: Term) -> Iterator[Symbols]:
        if has_unlisted_values(self._givens().model, formula):
            raise Underdetermined("a distribution")
        if any(map(self.model.is_endless, free_symbols(formula))):
            problem, (plain,) = self._givens().posed(formula)
            if free_symbols(plain) != free_symbols(formula):
                raise Unsupported("it is about each of infinitely many values")
            return (self._at.point if self._at else problem.engine(plain)).evaluator().values_that_tell(plain)
        return super().values_that_tell(formula)

    def maximisers(self, term: Aggregate) -> list[Values]:
        if not any(map(self.model.is_endless, term.symbols)):
            return super().maximisers(term)
        engine, plain = plain_choice(self._givens(), term)
        return engine.evaluator().maximisers(plain)

    def _of_the_draws(self, *terms: Term) -> Evaluator:
        drawn = self._givens().drawn
        if self._at or not all(is_drawn(drawn.model, each) for each in terms):
            raise Underdetermined("a distribution")
        return drawn.engine_with((), terms).evaluator()

    def joint(self, targets: Terms, given: Term) -> Joint:
        return self._of_the_draws(*targets, given).joint(targets, given)

    def most_probable(self, targets: Sequence[str], given: Term) -> list[Values]:
        return self._of_the_draws(*map(RandomVar, targets), given).most_probable(targets, given)

    def are_apart(self, claim: Independence) -> bool:
        splitter, groups = self._givens().algebra.splitter, list(map(frozenset, claim.groups))
        found = splitter.split(groups, frozenset(claim.given)) if claim.given else splitter.blocks(groups)
        return claim.condition == TRUE and len(found or ()) == len(groups)

    def independence(self, claim: Independence) -> Finding:
        if self.are_apart(claim):
            return Apart(True, bool(claim.given))
        for pair in () if claim.given else pairs_of_numbers(self.model, claim):
            whole = Moment("E", (op("*", *pair),), claim.condition)
            parts = op("*", *(Moment("E", (each,), claim.condition) for each in pair))
            with suppress(Underdetermined):
                if order(*(values := (self.value(whole, {}), self.value(parts, {})))):
                    return Unfactorized(False, whole, parts, values)
            with suppress(Underdetermined):
                if order(value := self.value(covariance := Moment("Cov", pair, claim.condition), {}), 0):
                    return Unfactorized(False, covariance, Const(0), (value, 0))
        raise Underdetermined("a joint distribution")


class MomentPoint(Witness):
    """Values for the parameters and the unknown moments of an exact problem, which some distribution therefore has."""

    def __init__(self, model: FactBase, problem: MomentProblem, point: Witness, shown: Sequence[str]) -> None:
        self.model, self.tables, self.open_variables, self.known = model, {}, (), point.known
        self.problem, self.point = problem, point
        self.chosen = {name: value for name, value in point.chosen.items() if name in shown}

    def evaluator(self) -> Evaluator:
        return MomentEvaluator(self.model, lambda: self.problem.givens, self)


def pairs_of_numbers(model: FactBase, claim: Independence) -> Iterator[Terms]:
    """Those that the claim makes uncorrelated. A variable with labels stands for the event of each."""

    def numbers(group: Terms) -> Iterator[Term]:
        for term in group:
            if model.kind(term) is not Kind.LABEL:
                yield term
            elif isinstance(term, RandomVar):
                yield from (op("=", term, Const(value)) for value in model.values(term.name))

    return product(*map(numbers, claim.groups[:2]))


def plain_choice(facts: MomentFacts, term: Aggregate) -> "tuple[Engine, Aggregate]":
    """An `argmax` over parameters, with a formula in them as its score; and an engine for it."""
    if any(each.has_a_variable or each.among for each in term.symbols):
        raise Unsupported(OPEN_SCORES)
    problem, (score,) = facts.posed(term.body)
    if facts.algebra.unknowns_in(score, *problem.claims):
        raise Unsupported(OPEN_SCORES)
    plain = Aggregate(term.operator, term.symbols, score)
    return problem.engine(plain), plain


def doubtful_part(facts: MomentFacts, term: Term) -> Term | None:
    """A part such as `1/X`, where no fact holds one in X. The algebra may cancel it, whether or not it has a value."""

    def resting_on(*terms: Term) -> Iterator[tuple[Term, set[str]]]:
        for part in filter(is_partial, walk(*(without_lets(facts.model, each) for each in terms))):
            deciding = children(part)[-1 if is_op(part, "/", "mod") else 0]
            if is_random(deciding) and (names := set(mentioned(deciding)).intersection(facts.drawn.model.any_size)):
                yield part, names

    stated = [fact.content for fact in facts.drawn.others if isinstance(fact.content, Claim)]
    for part, names in resting_on(term):
        if names.difference(*(its for claim in stated for _, its in resting_on(*terms_of(claim)))):
            return part
    return None


def has_unlisted_values(model: FactBase, term: Term) -> bool:
    return any(each.variable in model.any_size for each in free_symbols(term))
