"""A quantity's value from the tables. Raises `NoValue` where it is undefined, `Unsettled` where they fall short."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Protocol, TypeAlias

from symprob import limits
from symprob.errors import LimitError
from symprob.exact.arithmetic import NoValue, Number, add, divide, is_rational, multiply, sign, square_root, subtract
from symprob.exact.numbers import from_sympy, parameters, ratio, to_sympy
from symprob.inference import moments
from symprob.inference.knowledge import Knowledge, symbol_values
from symprob.inference.network import Joint, Network, Unsettled
from symprob.inference.node_tables import NodeTable
from symprob.model.draws import Values
from symprob.model.operations import UNDEFINED, apply, outcome_of
from symprob.model.scopes import summands
from symprob.model.stated import Stated
from symprob.model.terms import (
    TRUE,
    Const,
    Each,
    Moment,
    Named,
    Op,
    Over,
    Param,
    Prob,
    Ref,
    Term,
    Terms,
    Value,
    all_of,
    children,
    conjuncts,
    has_probability,
    is_observation,
    is_random,
    mentioned,
    op,
    with_children,
)
from symprob.model.wording import text_of

Symbols: TypeAlias = Mapping[Each, Value]

_MOST_PRODUCTS = 200


class ImpossibleCondition(NoValue):
    """Undefined, but bounded: a factor of 0 beside it makes the product 0."""


def share(top: Number, bottom: Number) -> Number:
    """Weights are integers, unless a distribution that the solver found is irrational."""
    return ratio(top, bottom) if isinstance(top, int) and isinstance(bottom, int) else divide(top, bottom)


@contextmanager
def _if_possible() -> Iterator[None]:
    """A shortcut that meets a gap or a limit on size leaves the plain way open."""
    with suppress(Unsettled, LimitError):
        yield
    limits.check_time()


def _none_as_all(term: Op) -> Op:
    """`not any(F[1..500])` is 500 observations, and as such needs no chain of gates to tie them together."""
    inner = term.operands[0] if term.operator == "not" else None
    if isinstance(inner, Op) and inner.operator == "or" and len(inner.operands) >= moments.FEWEST_TERMS:
        return Op("and", tuple(op("not", part) for part in inner.operands))
    return term


class Tables(Protocol):
    """What the facts give, or one distribution that they allow."""

    model: Stated
    known: dict[str, Value]

    def network_for(self, names: Sequence[str]) -> Network: ...


class Evaluator:
    def __init__(self, knowledge: Tables) -> None:
        self.knowledge, self.model = knowledge, knowledge.model
        self.tables_used: list[Sequence[NodeTable]] = []
        self._joints: dict[tuple[Terms, Term], Joint] = {}
        self._sums: dict[tuple[Joint, int], dict[Values, int]] = {}
        self._lets: dict[str, Value] = {}

    def value(self, term: Term, symbols: Symbols) -> Value:
        match term:
            case Prob():
                return self._probability(term, symbols)
            case Const(value) if value is UNDEFINED:
                raise NoValue("it divides by 0, or has no value for another reason")
            case Const(value):
                return value
            case Each():
                return symbols[term]
            case Param(name):
                if name not in self.knowledge.known:
                    raise Unsettled(name)
                return self.knowledge.known[name]
            case Named(name, inner):
                if name not in self._lets:
                    self._lets[name] = self.value(inner, {})
                return self._lets[name]
            case Moment():
                return self._moment(term, symbols)
            case Over(operator, bound, body):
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
        except NoValue as fault:
            raise NoValue(fault.reason) from None

    def _bounded(self, term: Term, symbols: Symbols) -> Value:
        try:
            return self.value(term, symbols)
        except ImpossibleCondition:
            raise
        except NoValue as fault:
            raise NoValue(fault.reason) from None

    def _all(self, terms: Terms, symbols: Symbols) -> list[Value]:
        """The values; or the fault, which keeps its kind only if all faults share it."""
        values, faults = [], []
        for term in terms:
            try:
                values.append(self.value(term, symbols))
            except NoValue as fault:
                faults.append(fault)
        if faults:
            raise faults[0] if len(set(map(type, faults))) == 1 else NoValue(faults[0].reason)
        return values

    def _product(self, factors: Sequence[tuple[Term, Symbols]]) -> Number:
        """As in textbooks, P(B | A) P(A) is 0 where P(A) is 0."""
        values, impossible, vanishes = [], None, False
        for factor, symbols in factors:
            try:
                values.append(self._bounded(factor, symbols))
                vanishes = vanishes or (sign(values[-1]) == 0 and has_probability(factor))
            except ImpossibleCondition as fault:
                impossible = fault
        if impossible and not vanishes:
            raise impossible
        return 0 if vanishes else apply("*", *values)

    def random(self, term: Term, symbols: Symbols) -> Term:
        """A random term with numbers in place of its symbols, parameters and inner probabilities."""
        if isinstance(term, Ref | Const) or is_observation(term):
            return term
        if isinstance(term, Over) and is_random(term):
            bodies = (
                self.random(term.body, {**symbols, **values}) for values in symbol_values(self.model, term.symbols)
            )
            return Op("+" if term.operator == "sum" else "*", tuple(bodies))
        if isinstance(term, Op):
            return with_children(_none_as_all(term), lambda part: self.random(part, symbols))
        return Const(self._strictly(term, symbols))

    def joint(self, targets: Terms, given: Term) -> Joint:
        if (joint := self._joints.get((targets, given))) is None:
            limits.check_time()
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
                case Op("=", (Ref() as column, Each() as symbol)):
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

    def _probability(self, term: Prob, symbols: Symbols) -> Number:
        known, known_values, evidence = self._columns(term.given, symbols)
        asked, asked_values, event = self._columns(term.event, symbols)
        if event == TRUE or (not asked and self._is_about_one_variable(event)):
            extra = tuple(map(Ref, mentioned(event)))
            joint = self.joint(known + asked + extra, evidence)
            cells = (
                [()]
                if not extra
                else [(v,) for v in self.model.values(extra[0].name) if outcome_of(event, {extra[0].name: v})]
            )
            top = sum(joint.weights.get(known_values + asked_values + cell, 0) for cell in cells)
            bottom = self._summed(joint, len(known)).get(known_values, 0)
        else:
            below = self.joint(known, evidence)
            bottom = below.weights.get(known_values, 0)
            above = self.joint(known + asked, all_of([event, evidence])) if bottom else below
            top, bottom = (
                above.weights.get(known_values + asked_values, 0) * below.denominator,
                bottom * above.denominator,
            )
        if not bottom:
            raise self._impossible(term.given, symbols)
        return share(top, bottom)

    def _is_about_one_variable(self, event: Term) -> bool:
        names = mentioned(event)
        if len(names) != 1 or self.model.variables[names[0]].definition is not None:
            return False
        if is_observation(event) and UNDEFINED not in (
            part.value for part in children(event) if isinstance(part, Const)
        ):
            return True
        return all(outcome_of(event, {names[0]: value}) is not UNDEFINED for value in self.model.values(names[0]))

    def _impossible(self, given: Term, symbols: Symbols) -> NoValue:
        return ImpossibleCondition(
            f"its condition is impossible: {text_of(Prob(self.random(given, symbols), TRUE))} = 0"
        )

    def _moment(self, term: Moment, symbols: Symbols) -> Number:
        operands = [self.random(operand, symbols) for operand in term.operands]
        given = self.random(term.given, symbols)
        if not self.joint((), given).weights:
            raise self._impossible(term.given, symbols)
        first, second = operands[0], operands[-1]
        if term.kind == "E":
            return self._expectation(first, given)
        if first == second:
            variance = self._variance(first, given)
            return square_root(variance) if term.kind == "SD" else variance
        if self._has_many_products(first, second):
            apart = add(self._variance(first, given), self._variance(second, given))
            return divide(subtract(self._variance(op("+", first, second), given), apart), 2)
        means = multiply(self._mean(first, given), self._mean(second, given))
        return subtract(self._mean(op("*", first, second), given), means)

    def _expectation(self, term: Term, given: Term) -> Number:
        """Term by term, unless each of many terms would repeat the work of the others."""
        parts = summands(self.model, term)
        if network := self._for_a_long_sum(parts, given):
            with _if_possible():
                if given != TRUE and moments.is_pooled(network, parts, given):
                    return self._mean(term, given)
                if (given != TRUE or moments.is_deep(network, parts)) and (
                    found := self._moments(network, parts, given)
                ):
                    return found.mean
        return apply("+", *(self._mean(part, given) for part in parts))

    def _for_a_long_sum(self, parts: Sequence[Term], given: Term) -> Network | None:
        """The network, if the terms are many and the facts give the tables that they are read from."""
        if len(parts) < moments.FEWEST_TERMS or not isinstance(self.knowledge, Knowledge):
            return None
        network = self.knowledge.network_for(names := mentioned(*parts, given))
        return network if all(name in network.tables for name in self.model.bases(names)) else None

    def _moments(self, network: Network, parts: Sequence[Term], given: Term) -> moments.Moments | None:
        if found := moments.moments(network, parts, given):
            self.tables_used.append(found.tables)
        return found

    def _has_many_products(self, first: Term, second: Term) -> bool:
        """Then a covariance comes from the variance of their sum, which has few values."""
        domains = [self.model.circuit.domain(self.model.circuit.key(term)) for term in (first, second)]
        return len(domains[0]) * len(domains[1]) > _MOST_PRODUCTS and not any(UNDEFINED in each for each in domains)

    def _variance(self, term: Term, given: Term) -> Number:
        parts = summands(self.model, term)
        if (network := self._for_a_long_sum(parts, given)) and not moments.is_pooled(network, parts, given):
            with _if_possible():
                if found := self._moments(network, parts, given):
                    return found.mean_square - found.mean**2
        mean = self._mean(term, given)
        return subtract(self._mean(term, given, power=2), multiply(mean, mean))

    def _mean(self, term: Term, given: Term, power: int = 1) -> Number:
        weights = self.joint((term,), given).weights
        if (UNDEFINED,) in weights:
            raise NoValue(f"`{text_of(term)}` is undefined on some outcome that can occur")
        total: Number = 0
        for (value,), weight in weights.items():
            total = add(total, multiply(math.prod([self._without_parameters(value)] * power), weight))
        return divide(total, sum(weights.values()))

    def _without_parameters(self, value: Value) -> Value:
        """A `let` may have been made before its parameters were stated."""
        if is_rational(value) or not parameters(value):
            return value
        return from_sympy(value.subs({each: to_sympy(self.value(Param(each.name), {})) for each in value.free_symbols}))
