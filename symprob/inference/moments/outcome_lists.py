"""A distribution as a list of outcomes, in which any term is worked out by its definition."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import TypeAlias

from symprob import budget
from symprob.budget import Price
from symprob.inference.engine import Unsupported, Witness
from symprob.inference.evaluate import Evaluator, ImpossibleCondition, Symbols
from symprob.inference.tables import CPT, Joint, Underdetermined
from symprob.inference.unroll import term_by_term
from symprob.maths.numbers import Exact, Scalar, UndefinedValue, add, divide, multiply, square_root, subtract, tidied
from symprob.model.distributions import Values
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED, on_outcome
from symprob.model.terms import (
    MOMENT_KINDS,
    Aggregate,
    ConditionalMoment,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    Terms,
    Value,
    as_number,
    is_random,
    with_values,
)

WeightedOutcome: TypeAlias = tuple[Scalar, dict[str, Value]]  # its probability, and each variable's value


class OutcomeList(Witness):
    """In its `model`, a variable of any size has the values that the outcomes give it."""

    def __init__(
        self, model: FactBase, outcomes: Sequence[WeightedOutcome], known: dict[str, Value], chosen: dict[str, Exact]
    ) -> None:
        names = tuple(outcomes[0][1])
        self.open_variables = ()
        values = {name: sorted({row[name] for _, row in outcomes}) for name in names if name in model.any_size}
        self.model = model.with_values({name: tuple(its) for name, its in values.items()})
        self.tables = dict.fromkeys(names, CPT(names, ()))
        self.outcomes, self.known, self.chosen = outcomes, known, chosen

    def evaluator(self) -> Evaluator:
        return OutcomeEvaluator(self.model, self.known, self.outcomes)


class OutcomeEvaluator(Evaluator):
    def __init__(self, model: FactBase, known: Mapping[str, Value], outcomes: Sequence[WeightedOutcome]) -> None:
        super().__init__(model, known)
        self._outcomes = outcomes
        self._columns: dict[Term, Sequence[Value]] = {}

    def column(self, term: Term) -> Sequence[Value]:
        """The term's value on each outcome."""
        if term not in self._columns:
            budget.spend(Price.ROW * len(self._outcomes))
            self._columns[term] = self._column(term)
        return self._columns[term]

    def _column(self, term: Term) -> Sequence[Value]:
        if not is_random(term):
            return [self._strictly(term, {})] * len(self._outcomes)
        match term:
            case RandomVar(name) if definition := self.model.variables[name].definition:
                return self.column(definition)
            case RandomVar(name) if name in self._outcomes[0][1]:
                return [row[name] for _, row in self._outcomes]
            case Aggregate():
                return self.column(term_by_term(self.model, term))
            case Op(operator, operands):
                return [on_outcome(operator, *each) for each in zip(*map(self.column, operands), strict=True)]
            case ConditionalMoment(measure, on):
                keys, places = list(zip(*map(self.column, on), strict=True)), defaultdict[Values, list[int]](list)
                for at, key in enumerate(keys):
                    places[key].append(at)
                values = {key: self._over(measure, its) for key, its in places.items()}
                return [values[key] for key in keys]
        raise Underdetermined("a variable")

    def _over(self, term: Prob | Moment, places: Sequence[int]) -> Scalar:
        """The probability or moment, among these outcomes."""
        given = self.column(term.given)
        if not (kept := [at for at in places if given[at]]):
            raise ImpossibleCondition("its condition is impossible")
        weights = [self._outcomes[at][0] for at in kept]
        operands = (term.event,) if isinstance(term, Prob) else term.operands
        columns = [[self.column(each)[at] for at in kept] for each in operands]
        if any(value is UNDEFINED for column in (*columns, [given[at] for at in places]) for value in column):
            raise UndefinedValue("it has no value on outcomes that can occur")

        def mean(values: Sequence[Value]) -> Scalar:
            parts = (multiply(weight, as_number(value)) for weight, value in zip(weights, values, strict=True))
            return divide(reduce(add, parts), reduce(add, weights))

        if isinstance(term, Prob) or term.kind == "E":
            return tidied(mean(columns[0]))
        if term.kind not in MOMENT_KINDS:
            raise Unsupported("no example is worked out for an approximation or a quantile")
        products = [multiply(as_number(a), as_number(b)) for a, b in zip(columns[0], columns[-1], strict=True)]
        found = tidied(subtract(mean(products), multiply(mean(columns[0]), mean(columns[-1]))))
        return square_root(found) if term.kind == "SD" else found

    def _measure(self, term: Prob | Moment, symbols: Symbols) -> Scalar:
        filled = with_values(term, symbols)
        assert isinstance(filled, Prob | Moment)
        return self._over(filled, range(len(self._outcomes)))

    def joint(self, targets: Terms, given: Term) -> Joint:
        weights: dict[Values, Scalar] = {}
        for (weight, _), holds, *values in zip(self._outcomes, *map(self.column, (given, *targets)), strict=True):
            if holds:
                weights[tuple(values)] = add(weights.get(tuple(values), 0), weight)
        return Joint(weights, 1, ())

    def most_probable(self, targets: Sequence[str], given: Term) -> list[Values]:
        raise Underdetermined("a distribution")
