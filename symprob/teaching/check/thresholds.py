"""The comparisons of something random with a quantity, such as the `X < 13` of `P(X < 13)`."""

from typing import NamedTuple

from symprob.model.facts import FactBase
from symprob.model.support import Reals
from symprob.model.terms import (
    LINKS,
    LOGIC,
    MIRRORED,
    Moment,
    Op,
    Prob,
    Term,
    all_of,
    conjuncts,
    is_a_density,
    is_op,
    is_random,
    mentioned,
    op,
    walk,
    with_children,
)
from symprob.model.variables import Kind
from symprob.resolve.continuity import is_whole


class Threshold(NamedTuple):
    """`subject link bound`, with the random term first whichever way it was `written`."""

    subject: Term
    link: str
    bound: Term
    written: Op

    @property
    def equation(self) -> Term:
        return op("=", self.subject, self.bound)


def as_threshold(model: FactBase, term: Term) -> Threshold | None:
    """The term as a comparison of a random number with a quantity, if it is one."""
    if not is_op(term, *LINKS) or is_random(term.operands[0]) == is_random(term.operands[1]):
        return None
    (subject, bound), link = term.operands, term.operator
    if is_random(bound):
        subject, link, bound = bound, MIRRORED[link], subject
    return Threshold(subject, link, bound, term) if model.kind(subject) is Kind.NUMBER else None


def thresholds_in(model: FactBase, *events: Term) -> list[Threshold]:
    """Those of the events, in the order written."""
    found = (as_threshold(model, part) for part in walk(*events, stop=(Prob, Moment)))
    return list(dict.fromkeys(filter(None, found)))


def is_real_valued(model: FactBase, term: Term) -> bool:
    """Whether a random term, or one that an event compares, rests on a continuous variable and is not always whole."""
    if not model.infinite:
        return False
    if is_op(term, *LOGIC):
        return any(is_real_valued(model, each) for each in term.operands)
    names = (name for name in mentioned(term) if model.has_infinitely_many(name))
    supports = (model.variables[name].support for name in model.bases(list(names)))
    return any(isinstance(each, Reals) for each in supports) and not is_whole(model, term)


def as_probabilities(term: Term) -> Term:
    """The term with each density as the probability of its equations, since the same laws hold for both."""
    if is_a_density(term):
        return Prob(all_of(term.operands), term.given)
    return term if isinstance(term, Prob | Moment) else with_children(term, as_probabilities)


def as_densities(model: FactBase, term: Term) -> Term:
    """The reverse: a density for each probability that something continuous has one value."""
    if not isinstance(term, Prob):
        return with_children(term, lambda part: as_densities(model, part))
    parts = conjuncts(term.event)
    is_a_point = all(is_op(each, "=") for each in parts) and is_real_valued(model, term.event)
    return Moment("density", parts, term.given) if is_a_point else term
