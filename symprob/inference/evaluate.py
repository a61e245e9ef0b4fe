"""A quantity's value from the tables.

Raises `UndefinedValue` where it has none, and `Underdetermined` where the tables fall short.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Protocol, TypeAlias

from symprob import budget
from symprob.budget import Price
from symprob.errors import LimitError
from symprob.inference.finite import moments
from symprob.inference.finite.compiled import CompiledModel, symbol_values
from symprob.inference.finite.cpts import CPT
from symprob.inference.finite.network import Joint, Network, Underdetermined
from symprob.maths.numbers import (
    Scalar,
    UndefinedValue,
    add,
    divide,
    from_sympy,
    is_rational,
    multiply,
    parameters,
    ratio,
    sign,
    square_root,
    subtract,
    to_sympy,
)
from symprob.model.distributions import Values
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED, apply, outcome_of
from symprob.model.rewrite import summands, weights_of
from symprob.model.terms import (
    TRUE,
    Aggregate,
    Const,
    Let,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    Terms,
    Value,
    ValueSymbol,
    all_of,
    children,
    conjuncts,
    is_observation,
    is_random,
    mentioned,
    op,
    with_children,
    with_values,
)
from symprob.model.unparse import text_of

_MOST_PRODUCTS = 200

Symbols: TypeAlias = Mapping[ValueSymbol, Value]


# § Means, variances and covariances, each by the way that suits the length of its sum.


@contextmanager
def _if_possible() -> Iterator[None]:
    """A shortcut that meets a gap or a limit on size leaves the plain way open."""
    with suppress(Underdetermined, LimitError):
        yield


class Expectations:
    """Under one condition, which is possible. The terms hold no symbol, parameter or inner probability."""

    def __init__(self, evaluator: "Evaluator", given: Term) -> None:
        self._evaluator, self._model, self._given = evaluator, evaluator.model, given

    def covariance(self, first: Term, second: Term) -> Scalar:
        if first == second:
            return self.variance(first)
        if self._has_many_products(first, second):
            apart = add(self.variance(first), self.variance(second))
            return divide(subtract(self.variance(op("+", first, second)), apart), 2)
        means = multiply(self._mean(first), self._mean(second))
        return subtract(self._mean(op("*", first, second)), means)

    def expectation(self, term: Term) -> Scalar:
        """Term by term, unless each of many terms would repeat the work of the others."""
        parts = summands(self._model, term)
        if network := self._for_a_long_sum(parts):
            with _if_possible():
                has_condition = self._given != TRUE
                if has_condition and moments.is_pooled(network, parts, self._given):
                    return self._mean(term)
                if (has_condition or moments.is_deep(network, parts)) and (found := self._moments(network, parts)):
                    return found.mean
        return apply("+", *(self._mean(part) for part in parts))

    def _for_a_long_sum(self, parts: Sequence[Term]) -> Network | None:
        """The network, if the terms are many and the facts give the tables that they are read from."""
        if len(parts) < moments.FEWEST_TERMS or not isinstance(knowledge := self._evaluator.knowledge, CompiledModel):
            return None
        network = knowledge.network_for(names := mentioned(*parts, self._given))
        return network if all(name in network.tables for name in self._model.bases(names)) else None

    def _moments(self, network: Network, parts: Sequence[Term]) -> moments.Moments | None:
        if found := moments.sum_moments(network, parts, self._given):
            self._evaluator.tables_used.append(found.tables)
        return found

    def _has_many_products(self, first: Term, second: Term) -> bool:
        """Then a covariance comes from the variance of their sum, which has few values."""
        domains = [self._model.circuit.domain(self._model.circuit.key(term)) for term in (first, second)]
        return len(domains[0]) * len(domains[1]) > _MOST_PRODUCTS and not any(UNDEFINED in each for each in domains)

    def variance(self, term: Term) -> Scalar:
        parts = summands(self._model, term)
        if (network := self._for_a_long_sum(parts)) and not moments.is_pooled(network, parts, self._given):
            with _if_possible():
                if found := self._moments(network, parts):
                    return found.mean_square - found.mean**2
        mean = self._mean(term)
        return subtract(self._mean(term, power=2), multiply(mean, mean))

    def _mean(self, term: Term, power: int = 1) -> Scalar:
        weights = self._evaluator.joint((term,), self._given).weights
        if (UNDEFINED,) in weights:
            raise UndefinedValue(f"`{text_of(term)}` is undefined on some outcome that can occur")
        total: Scalar = 0
        for (value,), weight in weights.items():
            total = add(total, multiply(math.prod([self._without_parameters(value)] * power), weight))
        return divide(total, sum(weights.values()))

    def _without_parameters(self, value: Value) -> Value:
        """A `let` may have been made before its parameters were stated."""
        if is_rational(value) or not parameters(value):
            return value
        numbers = {each: to_sympy(self._evaluator.value(Param(each.name), {})) for each in value.free_symbols}
        if not (number := value.subs(numbers)).is_real:  # SymPy's own roots and 1/0 are not ours
            raise Underdetermined(parameters(value)[0])
        return from_sympy(number)


class ImpossibleCondition(UndefinedValue):
    """Undefined, but bounded: a weight of 0 beside it makes the product 0."""


def share(top: Scalar, bottom: Scalar) -> Scalar:
    """Weights are integers, unless a distribution that the solver found is irrational."""
    return ratio(top, bottom) if isinstance(top, int) and isinstance(bottom, int) else divide(top, bottom)


def _none_as_all(term: Op) -> Op:
    """`not any(F[1..500])` is 500 observations, and as such needs no chain of gates to tie them together."""
    inner = term.operands[0] if term.operator == "not" else None
    if isinstance(inner, Op) and inner.operator == "or" and len(inner.operands) >= moments.FEWEST_TERMS:
        return Op("and", tuple(op("not", part) for part in inner.operands))
    return term


class Tables(Protocol):
    """What the facts give, or one distribution that they allow."""

    model: FactBase
    known: dict[str, Value]

    def network_for(self, names: Sequence[str]) -> Network: ...


class Evaluator:
    def __init__(self, knowledge: Tables) -> None:
        self.knowledge, self.model = knowledge, knowledge.model
        self.tables_used: list[Sequence[CPT]] = []
        self._joints: dict[tuple[Terms, Term], Joint] = {}
        self._sums: dict[tuple[Joint, int], dict[Values, int]] = {}
        self._lets: dict[str, Value] = {}

    def value(self, term: Term, symbols: Symbols) -> Value:
        budget.spend(Price.VALUE)
        match term:
            case Prob():
                return self._probability(term, symbols)
            case Const(value) if value is UNDEFINED:
                raise UndefinedValue("it divides by 0, or has no value for another reason")
            case Const(value):
                return value
            case ValueSymbol():
                return symbols[term]
            case Param(name):
                if name not in self.knowledge.known:
                    raise Underdetermined(name)
                return self.knowledge.known[name]
            case Let(name, inner):
                if name not in self._lets:
                    self._lets[name] = self.value(inner, {})
                return self._lets[name]
            case Moment():
                return self._moment(term, symbols)
            case Aggregate(operator, bound, body):
                parts = [(body, {**symbols, **values}) for values in symbol_values(self.model, bound)]
                return (
                    self._product(parts) if operator == "prod" else apply("+", *(self.value(*part) for part in parts))
                )
            case Op("*", factors):
                return self._product([(factor, symbols) for factor in factors])
            case Op("if", (condition, then, otherwise)):
                return self.value(then if self.value(condition, symbols) else otherwise, symbols)
            case Op("+", parts):
                return apply("+", *self._all(parts, symbols))
            case Op("/", (top, bottom)):
                divisor = self._strictly(bottom, symbols)
                return multiply(divide(1, divisor), self.value(top, symbols))
            case Op("neg" | "^" as operator, (first, *rest)):
                return apply(operator, self._bounded(first, symbols), *(self._strictly(each, symbols) for each in rest))
            case Op(operator, operands):
                return apply(operator, *(self._strictly(operand, symbols) for operand in operands))
        raise TypeError(term)

    def _strictly(self, term: Term, symbols: Symbols) -> Value:
        try:
            return self.value(term, symbols)
        except UndefinedValue as fault:
            raise UndefinedValue(fault.reason) from None

    def _bounded(self, term: Term, symbols: Symbols) -> Value:
        try:
            return self.value(term, symbols)
        except ImpossibleCondition:
            raise
        except UndefinedValue as fault:
            raise UndefinedValue(fault.reason) from None

    def _all(self, terms: Terms, symbols: Symbols) -> list[Value]:
        """The values; or the fault, which keeps its kind only if all faults share it."""
        values, faults = [], []
        for term in terms:
            try:
                values.append(self.value(term, symbols))
            except UndefinedValue as fault:
                faults.append(fault)
        if faults:
            raise faults[0] if len(set(map(type, faults))) == 1 else UndefinedValue(faults[0].reason)
        return values

    def _product(self, factors: Sequence[tuple[Term, Symbols]]) -> Scalar:
        """As in textbooks, P(B | A) P(A) is 0 where P(A) is 0."""
        values: dict[int, Scalar] = {}
        impossible: dict[int, ImpossibleCondition] = {}
        for place, (factor, symbols) in enumerate(factors):
            try:
                values[place] = self._bounded(factor, symbols)
            except ImpossibleCondition as fault:
                impossible[place] = fault
        if not impossible:
            return apply("*", 1, *values.values())
        filled = [with_values(factor, dict(symbols)) for factor, symbols in factors]
        for place, reason in impossible.items():
            if not any(at in values and sign(values[at]) == 0 for at in weights_of(self.model, filled, place)):
                raise reason
        return 0

    def random(self, term: Term, symbols: Symbols) -> Term:
        """A random term with numbers in place of its symbols, parameters and inner probabilities."""
        if isinstance(term, RandomVar | Const) or is_observation(term):
            return term
        if isinstance(term, Aggregate) and is_random(term):
            bodies = (
                self.random(term.body, {**symbols, **values}) for values in symbol_values(self.model, term.symbols)
            )
            return Op("+" if term.operator == "sum" else "*", tuple(bodies))
        if isinstance(term, Op):
            return with_children(_none_as_all(term), lambda part: self.random(part, symbols))
        return Const(self._strictly(term, symbols))

    def joint(self, targets: Terms, given: Term) -> Joint:
        if (joint := self._joints.get((targets, given))) is None:
            joint = self.knowledge.network_for(mentioned(*targets, given)).joint(targets, given)
            self._joints[targets, given] = joint
            self.tables_used.append(joint.tables)
        return joint

    def _columns(self, event: Term, symbols: Symbols) -> tuple[Terms, Values, Term]:
        """Variables compared with symbols become columns of one table, which serves every value of the symbols."""
        columns, values, rest = [], [], []
        parts = conjuncts(event)
        if len(parts) > 1 and all(map(is_observation, parts)):
            return (), (), event
        for part in parts:
            match part:
                case Op("=", (RandomVar() as column, ValueSymbol() as symbol)):
                    columns.append(column)
                    values.append(symbols[symbol])
                case _:
                    rest.append(self.random(part, symbols))
        return tuple(columns), tuple(values), all_of(rest)

    def _summed(self, joint: Joint, kept: int) -> dict[Values, int]:
        if (joint, kept) not in self._sums:
            sums = self._sums[joint, kept] = {}
            for values, weight in joint.weights.items():
                sums[values[:kept]] = sums.get(values[:kept], 0) + weight
        return self._sums[joint, kept]

    def _probability(self, term: Prob, symbols: Symbols) -> Scalar:
        known, known_values, evidence = self._columns(term.given, symbols)
        asked, asked_values, event = self._columns(term.event, symbols)
        self.require_defined(known, evidence)
        self.require_defined(asked, evidence)
        if event == TRUE or (not asked and self._is_about_one_variable(event)):
            joint = self.joint(known + asked + tuple(map(RandomVar, mentioned(event))), evidence)
            top = sum(joint.weights.get(known_values + asked_values + cell, 0) for cell in self._cells(event))
            bottom = self._summed(joint, len(known)).get(known_values, 0)
        else:
            below = self.joint(known, evidence)
            bottom = below.weights.get(known_values, 0)
            above = self.joint(known + asked, all_of([event, evidence])) if bottom else below
            top = above.weights.get(known_values + asked_values, 0) * below.denominator
            bottom = bottom * above.denominator
        if not bottom:
            raise self._impossible(term.given, symbols)
        return share(top, bottom)

    def require_defined(self, columns: Terms, given: Term) -> None:
        """A table over `1/X` is as undefined as each of its rows would be, asked alone."""
        circuit = self.model.circuit
        for column in columns:
            may_be_undefined = circuit.domain(circuit.key(column))[-1] is UNDEFINED
            if may_be_undefined and (UNDEFINED,) in self.joint((column,), given).weights:
                raise UndefinedValue(f"`{text_of(column)}` is undefined on some outcome that can occur")

    def _cells(self, event: Term) -> list[Values]:
        """Where an event holds that is `TRUE`, or about one variable."""
        if event == TRUE:
            return [()]
        (name,) = mentioned(event)
        return [(value,) for value in self.model.values(name) if outcome_of(event, {name: value})]

    def _is_about_one_variable(self, event: Term) -> bool:
        names = mentioned(event)
        if len(names) != 1 or self.model.variables[names[0]].definition is not None:
            return False
        if is_observation(event) and UNDEFINED not in (
            part.value for part in children(event) if isinstance(part, Const)
        ):
            return True
        return all(outcome_of(event, {names[0]: value}) is not UNDEFINED for value in self.model.values(names[0]))

    def _impossible(self, given: Term, symbols: Symbols) -> UndefinedValue:
        return ImpossibleCondition(
            f"its condition is impossible: {text_of(Prob(self.random(given, symbols), TRUE))} = 0"
        )

    def _moment(self, term: Moment, symbols: Symbols) -> Scalar:
        operands = [self.random(operand, symbols) for operand in term.operands]
        given = self.random(term.given, symbols)
        if not self.joint((), given).weights:
            raise self._impossible(term.given, symbols)
        expectations = Expectations(self, given)
        if term.kind == "E":
            return expectations.expectation(operands[0])
        covariance = expectations.covariance(operands[0], operands[-1])
        return square_root(covariance) if term.kind == "SD" else covariance
