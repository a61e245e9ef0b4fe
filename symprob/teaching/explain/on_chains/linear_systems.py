"""Equations x = b + Qx on the states of a chain, solved by substitution and written out."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Generic, NamedTuple, TypeVar

from symprob import budget
from symprob.budget import Price
from symprob.maths.numbers import Scalar, add, divide, multiply, subtract, sum_of, tidied
from symprob.model.terms import ONE, TRUE, Const, Prob, RandomVar, Term, minus, op
from symprob.teaching.explain.numerals import worked_text
from symprob.teaching.explain.on_chains.chain_rows import ChainRows

N = TypeVar("N", bound=Hashable)


class RightSide(NamedTuple, Generic[N]):
    constant: Scalar
    weights: Mapping[N, Scalar]


def line_text(term: Term, names: Iterable[str] = ()) -> str:
    """As a line of working would be. Each `placeholder` stands for one of the `names`, which the language lacks."""
    text = worked_text(term)
    for at, name in enumerate(names):
        text = text.replace(worked_text(placeholder(at)), name)
    return text


def placeholder(at: int) -> Term:
    return Prob(RandomVar(f"Unknown{at}"), TRUE)


class LinearSystem(Generic[N]):
    """The powers of Q must tend to 0, so that no step divides by 0. The first unknown is the last to be solved for."""

    def __init__(self, chain: ChainRows, name: Callable[[N], str], sides: Mapping[N, RightSide[N]]) -> None:
        self._chain, self.name, self.sides = chain, name, sides
        self._collected: dict[N, RightSide[N]] = {}  # each with the later unknowns put in
        self._solved: dict[N, RightSide[N]] = {}  # and then in terms of the earlier ones alone
        for state in reversed(list(sides)):
            self._eliminate(state)
        self.values: dict[N, Scalar] = {}
        for state in sides:
            constant, weights = self._solved[state]
            self.values[state] = tidied(sum_of([constant, *(multiply(weights[it], self.values[it]) for it in weights)]))

    def _eliminate(self, state: N) -> None:
        constant, weights = self.sides[state].constant, dict(self.sides[state].weights)
        for other, solved in self._solved.items():
            if (share := weights.pop(other, None)) is not None:
                budget.spend(Price.ROW * (1 + len(solved.weights)))
                constant = tidied(add(constant, multiply(share, solved.constant)))
                for each, weight in solved.weights.items():
                    weights[each] = tidied(add(weights.get(each, 0), multiply(share, weight)))
        self._collected[state] = RightSide(constant, dict(weights))
        pivot = subtract(1, weights.pop(state, 0))
        shares = {other: tidied(divide(weight, pivot)) for other, weight in weights.items()}
        self._solved[state] = RightSide(tidied(divide(constant, pivot)), shares)

    def right_side(self, side: RightSide[N]) -> str:
        multiples = ((weight, placeholder(at)) for at, weight in enumerate(side.weights.values()))
        return line_text(self._chain.weighted([(side.constant, ONE), *multiples]), map(self.name, side.weights))

    def equations(self, order: Iterable[N]) -> list[str]:
        return [f"{self.name(state)} = {self.right_side(self.sides[state])}" for state in order]

    def substitutions(self, kept: N | None = None) -> list[str]:
        """A line for each unknown whose equation changes. That of `kept` is left unsolved."""
        lines = []
        for state, solved in self._solved.items():
            forms = [self.sides[state], self._collected[state], *(() if state == kept else (solved,))]
            _, *changed = dict.fromkeys(map(self.right_side, forms))
            if changed:
                lines.append(", so ".join(f"{self.name(state)} = {each}" for each in changed))
        return lines

    def solution(self, order: Iterable[N]) -> str:
        return ", ".join(f"{self.name(it)} = {line_text(self._chain.number(self.values[it]))}" for it in order)

    def with_values(self, side: RightSide[N]) -> Term:
        multiples = ((weight, self._chain.number(self.values[other])) for other, weight in side.weights.items())
        return self._chain.weighted([(side.constant, ONE), *multiples])

    @property
    def is_triangular(self) -> bool:
        return not any(each.weights for each in self._solved.values())

    def is_last_solved(self, state: N) -> bool:
        """Whether the substitutions end in an equation that has this unknown on both sides, and no other."""
        return list(self._collected[state].weights) == [state]

    def last_step(self, state: N) -> Term:
        constant, weights = self._collected[state]
        return op("/", self._chain.number(constant), minus(Const(1), self._chain.number(weights[state])))
