"""Facts and questions, with their names resolved."""

from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, TypeAlias

from symprob.maths.numbers import Scalar
from symprob.model.distributions import Draw
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Aggregate,
    Op,
    Prob,
    RandomVar,
    Term,
    Terms,
    ValueSymbol,
    all_of,
    any_of,
    op,
)
from symprob.records import fields_only, record
from symprob.source import Span

if TYPE_CHECKING:
    from symprob.io.networks.bayes_net import NetworkNode


@record
class Relation:
    """Comparisons of quantities, joined by `and`. A free symbol stands for each of its values."""

    formula: Term


@record
class Independence:
    """The groups are mutually independent, given `condition` and each value of the terms in `given`."""

    groups: tuple[Terms, ...]
    given: Terms
    condition: Term

    @property
    def members(self) -> Terms:
        """The terms of all the groups."""
        return tuple(term for group in self.groups for term in group)

    @property
    def terms(self) -> Terms:
        return *self.members, *self.given, self.condition


def splits(claim: Independence) -> Iterator[tuple[Terms, Terms]]:
    """Each group after the first, as (all the groups before it, the group).

    The groups are mutually independent exactly when the two sides of each such pair are independent.
    """
    before = claim.groups[0]
    for group in claim.groups[1:]:
        yield before, group
        before += group


@record
class Disjoint:
    """No two of the events happen together. If `exhaustive`, one of them must happen."""

    events: Terms
    exhaustive: bool

    @property
    def ruled_out(self) -> list[Term]:
        """The events that this gives probability 0."""
        several = op(">", Op("count", self.events), ONE)
        return [several, op("not", any_of(self.events))] if self.exhaustive else [several]

    @property
    def formula(self) -> Term:
        """The same claim as a comparison."""
        return op("=", Prob(any_of(self.ruled_out), TRUE), ZERO)


@record
class Edges:
    """Arrows of the dependency graph, each as a parent and its child."""

    pairs: tuple[tuple[str, str], ...]
    nodes: tuple[str, ...] = ()  # others that it puts in the graph, whose children are members of unknown number


@fields_only
class Loaded:
    """A network from a file."""

    nodes: tuple["NetworkNode", ...]


Claim: TypeAlias = Relation | Independence | Disjoint


@fields_only
class Fact:
    """Something stated, with its place in the source. Two that say the same are still two facts."""

    content: Claim | Edges | Draw | Loaded
    span: Span


@record
class Best:
    """`map` or `mle`: the values of the targets that best fit the evidence."""

    method: str
    targets: tuple[str, ...]
    evidence: Term

    def as_argmax(self) -> Aggregate:
        """`argmax_x P(X = x | evidence)` for `map`, and `argmax_x P(evidence | X = x)` for `mle`."""
        symbols = tuple(ValueSymbol(target) for target in self.targets)
        chosen = all_of(op("=", RandomVar(symbol.variable), symbol) for symbol in symbols)
        return Aggregate(
            "argmax", symbols, Prob(self.evidence, chosen) if self.method == "mle" else Prob(chosen, self.evidence)
        )


Goal: TypeAlias = Claim | Term
Query: TypeAlias = Goal | Best


def terms_of(goal: Query) -> Terms:
    """The terms that a claim is made of, the `argmax` of a choice, or else the one term itself."""
    match goal:
        case Relation(formula):
            return (formula,)
        case Independence():
            return goal.terms
        case Disjoint(events):
            return events
        case Best():
            return (goal.as_argmax(),)
    return (goal,)


@record
class RoundedResult:
    """A number that a chain arrived at by accepted roundings. A later chain may use it for the same quantity."""

    quantity: Term
    exact: Scalar  # the value that the facts gave the quantity
    spelling: tuple[Fraction, int]  # the size of the number, and the places that it was written with
    is_approximated: bool = False  # then it may be built on, but the quantity itself is still not that number
