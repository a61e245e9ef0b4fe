"""A quantity's value with the condition under which it is defined, and what a product does to that condition."""

from collections.abc import Sequence
from dataclasses import dataclass

from symprob.algebra.conditions import ALWAYS, Condition, every, sign
from symprob.algebra.polynomial import Polynomial
from symprob.model.terms import Op, Term
from symprob.solving.quotients import Quotient


@dataclass(frozen=True)
class Encoded:
    """`needs` are the probabilities of its conditions. If one is 0, only a factor of 0 can save it.

    `saved` is a further condition of that kind, for a value that is put together from cases or is a root.
    """

    value: Quotient
    requires: Condition = ALWAYS
    needs: tuple[Polynomial, ...] = ()
    saved: Condition = ALWAYS

    @property
    def has_its_conditions(self) -> Condition:
        return every([self.saved, *(sign(need, ">") for need in self.needs)])

    @property
    def defined(self) -> Condition:
        return every([self.requires, self.has_its_conditions])


def combined(value: Quotient, *parts: Encoded) -> Encoded:
    needs = dict.fromkeys(need for part in parts for need in part.needs)
    return Encoded(value, every(part.requires for part in parts), tuple(needs), every(part.saved for part in parts))


def factors_of(term: Term) -> list[tuple[Term, bool]]:
    """Each factor of a product, and whether it is a divisor."""
    match term:
        case Op("*", parts):
            return [factor for part in parts for factor in factors_of(part)]
        case Op("/", (top, bottom)):
            return [*factors_of(top), (bottom, True)]
    return [(term, False)]


def uncancelled(whole: Encoded, weights: Sequence[Encoded]) -> tuple[Polynomial, ...]:
    """The conditions that still matter. In P(B | A) P(A), P(A) cancels, and what is left is 0 where P(A) is.

    A factor covers a need only if its own needs are covered already or will stay, so that no two cover each other.
    """
    waiting = list(weights)
    needs: dict[Polynomial, None] = {}
    covered: set[Polynomial] = set()
    while waiting:
        part = next((each for each in waiting if covered.issuperset(each.needs)), None) or min(
            waiting, key=_size_of_needs
        )
        waiting = [each for each in waiting if each is not part]
        needs.update(dict.fromkeys(need for need in part.needs if need not in covered))
        covered |= {f for f, power in part.value.powers.items() if power > 0 and whole.value.powers.get(f, 0) >= 0}
    return tuple(needs)


def _size_of_needs(part: Encoded) -> int:
    return -sum(len(need.terms) for need in part.needs)
