"""Means, variances and covariances, each by the way that suits the length of its sum."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from symprob.errors import LimitError
from symprob.exact.arithmetic import Scalar, UndefinedValue, add, divide, is_rational, multiply, subtract
from symprob.exact.numbers import from_sympy, parameters, to_sympy
from symprob.inference import moments
from symprob.inference.knowledge import CompiledModel
from symprob.inference.network import Network, Underdetermined
from symprob.model.operations import UNDEFINED, apply
from symprob.model.scopes import summands
from symprob.model.terms import TRUE, Param, Term, Value, mentioned, op
from symprob.model.wording import text_of

if TYPE_CHECKING:
    from symprob.inference.quantities import Evaluator

_MOST_PRODUCTS = 200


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
