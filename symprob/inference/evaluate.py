"""A quantity's value in one distribution: the arithmetic that stands above probabilities and moments."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from symprob import budget
from symprob.budget import Price
from symprob.inference.tables import CPT, Joint, Underdetermined
from symprob.inference.unroll import symbol_values
from symprob.maths.bignum import ratio
from symprob.maths.numbers import Scalar, UndefinedValue, divide, is_rational, multiply, order, sign
from symprob.model.claims import Best, Independence
from symprob.model.distributions import Values
from symprob.model.dummies import with_dummies
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED, apply
from symprob.model.terms import (
    TRUE,
    Aggregate,
    Calculus,
    Const,
    DummyVariable,
    Indexed,
    Let,
    Moment,
    Op,
    Param,
    Prob,
    Term,
    Terms,
    Value,
    ValueSymbol,
    free_symbols,
    with_values,
)
from symprob.model.unparse import text_of
from symprob.model.weights import weights_of

Symbols: TypeAlias = dict[ValueSymbol, Value]


class ImpossibleCondition(UndefinedValue):
    """Undefined, but bounded: a weight of 0 beside it makes the product 0."""

    @classmethod
    def of(cls, given: Term) -> "ImpossibleCondition":
        return cls(f"its condition is impossible: {text_of(Prob(given, TRUE))} = 0")


def share(top: Scalar, bottom: Scalar) -> Scalar:
    """Weights are integers, unless a distribution that the solver found is irrational."""
    return ratio(top, bottom) if isinstance(top, int) and isinstance(bottom, int) else divide(top, bottom)


class Evaluator(ABC):
    """Raises `UndefinedValue` where a quantity has no value, and `Underdetermined` where the facts leave it open.

    An engine supplies the probabilities, moments and joint tables.
    """

    def __init__(self, model: FactBase, known: Mapping[str, Value]) -> None:
        self.model, self.known = model, known
        self.tables_used: list[Sequence[CPT]] = []  # for each joint distribution that was worked out
        self._lets: dict[str, Value] = {}
        self._aggregates: dict[tuple[object, ...], Value] = {}

    @abstractmethod
    def joint(self, targets: Terms, given: Term) -> Joint:
        """The weight of each combination of these random terms' values, together with the event `given`."""

    @abstractmethod
    def most_probable(self, targets: Sequence[str], given: Term) -> list[Values]:
        """The combinations of these variables' values that are likeliest given the event."""

    @abstractmethod
    def _measure(self, term: Prob | Moment, symbols: Symbols) -> Scalar: ...

    def posteriors(self, names: Sequence[str], given: Term) -> dict[str, list[int]]:
        """Weights in proportion to each variable's posterior, for those that can share their work."""
        return {}

    def are_apart(self, claim: Independence) -> bool:
        """Whether nothing in the facts joins the groups but what is given. False means "not shown"."""
        return False

    def random(self, term: Term, symbols: Symbols) -> Term:
        """A random term as `joint` takes it, with these values for its symbols."""
        return with_values(term, symbols)

    def values_that_tell(self, formula: Term) -> Iterator[Symbols]:
        """Values of a claim's symbols such that, if it holds at those where it is defined, it holds at all."""
        return symbol_values(self.model, free_symbols(formula))

    def scores(self, query: Best) -> Aggregate:
        """The `argmax` that a `map` or an `mle` stands for."""
        return query.as_argmax()

    def value(self, term: Term, symbols: Symbols) -> Value:
        """The quantity's value, where its free symbols have these values."""
        budget.spend(Price.VALUE)
        match term:
            case Prob() | Moment():
                return self._measure(term, symbols)
            case Const(value) if value is UNDEFINED:
                raise UndefinedValue("it divides by 0, or has no value for another reason")
            case Const(value):
                return value
            case ValueSymbol():
                return symbols[term]
            case Param(name):
                if name not in self.known:
                    raise Underdetermined(name)
                return self.known[name]
            case Let(name, inner):
                if name not in self._lets:
                    self._lets[name] = self.value(inner, {})
                return self._lets[name]
            case Aggregate(operator, bound, body):
                # Each row of a table would otherwise work out its normalising sum again.
                if (key := (term, *map(symbols.get, free_symbols(term)))) not in self._aggregates:
                    parts = [(body, {**symbols, **values}) for values in symbol_values(self.model, bound)]
                    addends = (self.value(*part) for part in parts)
                    self._aggregates[key] = self._product(parts) if operator == "prod" else apply("+", *addends)
                return self._aggregates[key]
            case Indexed("+", dummy, Const(int(low)), Const(int(high)), body):
                terms = tuple(with_dummies(body, {dummy: Const(at)}) for at in range(low, high + 1))
                return apply("+", 0, *self._all(terms, symbols))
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
                return apply(operator, self.value(first, symbols), *(self._strictly(each, symbols) for each in rest))
            case Op(operator, operands):
                return apply(operator, *(self._strictly(operand, symbols) for operand in operands))
            case Calculus() | DummyVariable():
                raise budget.Undecided("an integral or a series is not worked out in a table of outcomes")
        raise TypeError(term)

    def _strictly(self, term: Term, symbols: Symbols) -> Value:
        """The value of a part that no weight of 0 beside it can excuse."""
        try:
            return self.value(term, symbols)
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
        fractions: Scalar = 1  # multiplied as they come, so that too long a product is refused early
        for place, (factor, symbols) in enumerate(factors):
            try:
                values[place] = self.value(factor, symbols)
            except ImpossibleCondition as fault:
                impossible[place] = fault
            if is_rational(value := values.get(place)):
                fractions = multiply(fractions, value)
        if not impossible:
            return apply("*", fractions, *(value for value in values.values() if not is_rational(value)))
        filled = [with_values(factor, symbols) for factor, symbols in factors]
        for place, reason in impossible.items():
            if not any(at in values and sign(values[at]) == 0 for at in weights_of(self.model, filled, place)):
                raise reason
        return 0

    def maximisers(self, term: Aggregate) -> list[Values]:
        """The values that an `argmax` picks. One whose score is undefined, or the log of 0, loses."""
        if term.symbols[0].is_a_parameter:
            raise Underdetermined(term.symbols[0].variable)
        found: list[Values] = []
        most: Value | None = None
        fault = UndefinedValue("there is nothing to choose from")
        for values in symbol_values(self.model, term.symbols):
            try:
                score = self.value(term.body, values)
            except UndefinedValue as undefined:
                fault = undefined
                continue
            if most is None or (change := order(score, most)) > 0:
                most, found = score, [tuple(values.values())]
            elif change == 0:
                found.append(tuple(values.values()))
        if not found:
            raise fault
        return found
