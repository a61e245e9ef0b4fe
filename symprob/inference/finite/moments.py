"""The mean and variance of a long sum in one pass, without its distribution.

Each term v weighs exp(v t), kept to second order in t. The weights then multiply to those of the whole sum.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, TypeGuard

from symprob.inference.finite.mechanisms import Outcomes, Positions, Rows
from symprob.inference.finite.network import Network
from symprob.inference.tables import CPT
from symprob.maths.numbers import is_rational, ratio
from symprob.model.circuit import Domain, is_whole
from symprob.model.terms import Term, conjuncts, mentioned

FEWEST_TERMS = 16


class _Jet:
    """A weight, and the weighted sums of v and of v² that it carries."""

    __slots__ = ("first", "second", "weight")

    def __init__(self, weight: int | Fraction, first: int | Fraction, second: int | Fraction) -> None:
        self.weight, self.first, self.second = weight, first, second

    def __add__(self, other: "_Jet | int") -> "_Jet":
        if not isinstance(other, _Jet):
            return _Jet(self.weight + other, self.first, self.second)
        return _Jet(self.weight + other.weight, self.first + other.first, self.second + other.second)

    def __mul__(self, other: "_Jet | int") -> "_Jet":
        if not isinstance(other, _Jet):
            return _Jet(self.weight * other, self.first * other, self.second * other)
        second = self.second * other.weight + 2 * self.first * other.first + self.weight * other.second
        return _Jet(self.weight * other.weight, self.first * other.weight + self.weight * other.first, second)

    __radd__, __rmul__ = __add__, __mul__


class Moments(NamedTuple):
    """E[S] and E[S²] of a sum S, with the tables that they rest on."""

    mean: Fraction
    mean_square: Fraction
    tables: tuple[CPT, ...]


def sum_moments(network: Network, terms: Sequence[Term], given: Term) -> Moments | None:
    """The moments of the terms' sum, given an event that is possible. None unless all their values are rational."""
    circuit, weighings = network.model.circuit, []
    for at, key in enumerate(map(circuit.key, terms)):
        values = circuit.domain(key)
        if not _are_rational(values):
            return None
        rows: dict[Positions, Outcomes] = {
            (position,): [((0,), _Jet(1, +value, value * value))] for position, value in enumerate(values)
        }
        weighings.append(Rows((key,), (("weighing", at),), (len(values), 1), rows))
    joint = network.joint((), given, weighings)
    jet = joint.weights[()]
    first, second = (ratio(each.numerator, each.denominator * jet.weight) for each in (jet.first, jet.second))
    return Moments(first, second, joint.tables)


def _are_rational(values: Domain) -> TypeGuard[Sequence[int | Fraction]]:
    return is_whole(values) or all(map(is_rational, values))


def is_deep(network: Network, terms: Sequence[Term]) -> bool:
    """Whether some terms have long histories, so that a question about each would be quadratic in all."""
    samples = (terms[0], terms[len(terms) // 2], terms[-1])
    return any(len(network.ancestors(mentioned(term))) > FEWEST_TERMS for term in samples)


def is_better_convolved(network: Network, terms: Sequence[Term], given: Term) -> bool:
    """Whether the sum's distribution is the shorter way: for a hand, or given another sum or extreme of many draws."""
    model = network.model
    if any(network.tables[name].from_urn for name in model.bases(mentioned(*terms))):
        return True
    ties_many = any(len(model.bases(mentioned(part))) >= FEWEST_TERMS for part in conjuncts(given))
    return ties_many and not is_deep(network, terms)
