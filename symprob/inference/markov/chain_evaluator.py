"""The values of quantities about chains, in one distribution."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product

from symprob.inference.cell_by_cell import combinations_of, joint_of_chances
from symprob.inference.engine import Unsupported
from symprob.inference.evaluate import Evaluator, ImpossibleCondition, Symbols
from symprob.inference.markov.reduction import Reduction
from symprob.inference.markov.residuals import NO_VALUE
from symprob.inference.markov.starts import is_open
from symprob.inference.tables import Joint, Underdetermined
from symprob.maths.numbers import Scalar, UndefinedValue, sign
from symprob.model.chains import is_stationary
from symprob.model.claims import Best, Claim, Independence, splits
from symprob.model.distributions import Values
from symprob.model.facts import FactBase
from symprob.model.terms import (
    TRUE,
    ZERO,
    Calculus,
    Const,
    Moment,
    Prob,
    RandomVar,
    SetBuilder,
    Term,
    Terms,
    Value,
    all_of,
    free_symbols,
    mentioned,
    minus,
    op,
    taking,
    with_values,
)


class ChainEvaluator(Evaluator):
    """`evaluator_for` gives the evaluator of a term in which no chain is left."""

    def __init__(self, reduction: Reduction, known: Mapping[str, Value], evaluator_for: Callable[..., Evaluator]):
        super().__init__(reduction.model, known)
        self._reduction, self._evaluator_for = reduction, evaluator_for

    def value(self, term: Term, symbols: Symbols) -> Value:
        if not self.model.chains.are_run_by(term):
            return self._evaluator_for(term).value(term, symbols)
        is_a_formula = any(map(self.model.is_endless, free_symbols(term) - symbols.keys()))
        if is_a_formula or isinstance(term, Calculus | SetBuilder):
            return self._reduced_value(term, symbols)
        return super().value(term, symbols)

    def _reduced_value(self, term: Term, symbols: Symbols) -> Scalar:
        reduced = self._reduction.reduced(with_values(term, symbols))
        if is_open(self.model, names := mentioned(reduced)) and self.model.takes_calculus(reduced):
            raise Underdetermined(names[0])
        return self._evaluator_for(reduced).value(reduced, {})

    def _measure(self, term: Prob | Moment, symbols: Symbols) -> Scalar:
        try:
            return self._reduced_value(term, symbols)
        except UndefinedValue:
            if term.given == TRUE or is_stationary(term) or sign(self.value(Prob(term.given, TRUE), symbols)):
                raise
        raise ImpossibleCondition.of(with_values(term.given, symbols))

    def joint(self, targets: Terms, given: Term) -> Joint:
        if not self.model.chains.are_run_by(whole := op("and", *targets, given)):
            return self._evaluator_for(Prob(whole, TRUE)).joint(targets, given)
        joint = joint_of_chances(self, targets, given)
        if sign(self.value(minus(Prob(given, TRUE), op("+", ZERO, *map(Const, joint.weights.values()))), {})):
            raise UndefinedValue("on some runs a term has no value, since a time in it is infinite")
        return joint

    def most_probable(self, targets: Sequence[str], given: Term) -> list[Values]:
        combinations_of(self.model, tuple(map(RandomVar, targets)))  # which refuses infinitely many
        return self.maximisers(Best("map", tuple(targets), given).as_argmax())

    def values_that_tell(self, formula: Term) -> Iterator[Symbols]:
        if not any(map(self.model.is_endless, free_symbols(formula))):
            return super().values_that_tell(formula)
        reduced = self._reduction.reduced(formula)
        spare = {each: 0 for each in free_symbols(formula) if each not in free_symbols(reduced)}
        if not all(map(self.model.is_endless, spare)):
            raise Unsupported("it runs over listed values and over all whole numbers at once")
        return (spare | values for values in self._evaluator_for(reduced).values_that_tell(reduced))


def as_a_formula(model: FactBase, claim: Claim) -> Term:
    """The claim as comparisons of quantities."""
    if not isinstance(claim, Independence):
        return claim.formula
    equations = []
    for left, right in splits(claim):
        for a, b, known in product(*(list(combinations_of(model, each)) for each in (left, right, claim.given))):
            x, y, z = taking(left, a), taking(right, b), all_of([taking(claim.given, known), claim.condition])
            xy, none, only_x, only_y = (Prob(all_of([*each, z]), TRUE) for each in ((x, y), (), (x,), (y,)))
            equations.append(op("=", op("*", xy, none), op("*", only_x, only_y)))
    return op("if", op(">", Prob(claim.condition, TRUE), ZERO), all_of(equations), NO_VALUE)
