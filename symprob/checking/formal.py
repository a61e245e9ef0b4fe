"""Whether two terms are the same by algebra alone, with each probability as a symbol of its own.

They are compared at a random point modulo a prime. This only finds names, and names never decide a verdict.
"""

import math
import random
from collections.abc import Hashable

from symprob import budget
from symprob.budget import Price
from symprob.exact.arithmetic import is_rational
from symprob.inference.knowledge import term_by_term
from symprob.laws.events import Meanings
from symprob.model.stated import FactBase
from symprob.model.terms import Aggregate, Const, Let, Op, Prob, Term

PRIME = 2**61 - 1


class Formal:
    def __init__(self, model: FactBase) -> None:
        self.model, self.meanings = model, Meanings(model)
        self._chance = random.Random(0)
        self._met: dict[int, tuple[Term, int]] = {}  # by identity, since a rewrite leaves most of a term as it was
        self._values: dict[Hashable, int] = {}

    def _symbol(self, key: Hashable) -> int:
        if key not in self._values:
            self._values[key] = self._chance.randrange(2, PRIME)
        return self._values[key]

    def value(self, term: Term) -> int:
        if id(term) not in self._met:
            budget.spend(Price.VALUE)
            self._met[id(term)] = term, self._value(term)
        return self._met[id(term)][1]

    def _value(self, term: Term) -> int:
        match term:
            case Prob():
                both, given = self.meanings.of_probability(term)
                return 1 if both == given else 0 if both is False else self._symbol((both, given))
            case Const(value) if is_rational(value):
                return int(value.numerator * _inverse(value.denominator) % PRIME)
            case Let(_, inner):
                return self.value(inner)
            case Aggregate("sum" | "prod"):
                return self.value(term_by_term(self.model, term))
            case Op("^", (base, Const(int(power)))) if power >= 0:
                return pow(self.value(base), power, PRIME)
            case Op(operator, operands):
                return self._operation(operator, [self.value(operand) for operand in operands])
        return self._symbol(term)

    def _operation(self, operator: str, values: list[int]) -> int:
        match operator:
            case "+":
                return sum(values) % PRIME
            case "*":
                return math.prod(values) % PRIME
            case "neg":
                return -values[0] % PRIME
            case "/":
                return values[0] * _inverse(values[1]) % PRIME
        return self._symbol((operator, *values))


def _inverse(value: int) -> int:
    return pow(value, -1, PRIME) if value % PRIME else 0
