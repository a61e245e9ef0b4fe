"""Whether a claim holds in one distribution, and the numbers that show it."""

from abc import abstractmethod
from collections import Counter
from dataclasses import dataclass
from itertools import combinations, product

from symprob.inference.evaluate import Evaluator, ImpossibleCondition, share
from symprob.maths.numbers import Scalar, UndefinedValue, order
from symprob.model.claims import Claim, Disjoint, Independence, splits
from symprob.model.distributions import Values
from symprob.model.functions import UNDEFINED
from symprob.model.terms import (
    LINKS,
    TRUE,
    Const,
    Op,
    Prob,
    Term,
    Terms,
    Value,
    all_of,
    any_of,
    conjuncts,
    free_symbols,
    is_op,
    op,
    taking,
    with_values,
)

FEW_TERMS = 8


@dataclass(frozen=True)
class Finding:
    """Whether a claim holds. As it stands, it says that an independence was seen to hold in every cell."""

    holds: bool

    @property
    def quoted(self) -> Terms:
        """The quantities whose values it gives."""
        return ()


@dataclass(frozen=True)
class Compared(Finding):
    """The sides of a claim's comparisons, and their values."""

    sides: Terms
    values: tuple[Value, ...]

    @property
    def quoted(self) -> Terms:
        return self.sides


@dataclass(frozen=True)
class ForEachValue(Finding):
    """A claim with symbols holds for each of their values."""


@dataclass(frozen=True)
class Overlap(Finding):
    """Events that were said to be disjoint, or to cover everything, do not: `term` is `chance`, and not `due`."""

    term: Prob
    chance: Scalar
    due: int

    @property
    def quoted(self) -> Terms:
        return (self.term,)


@dataclass(frozen=True)
class Exclusive(Finding):
    """No two of the events can happen together."""

    is_exhaustive: bool


@dataclass(frozen=True)
class Apart(Finding):
    """No table or definition joins the groups of an independence."""

    is_conditional: bool


@dataclass(frozen=True)
class Unfactorized(Finding):
    """A cell in which the joint probability is not the product of its parts, with the values of both."""

    whole: Term
    parts: Term
    values: tuple[Scalar, Scalar]

    @property
    def quoted(self) -> Terms:
        return self.whole, self.parts


@dataclass(frozen=True)
class ByDensities(Finding):
    """The joint density is the product of its parts almost everywhere, or it is not."""


class JudgesIndependence(Evaluator):
    """An evaluator with a way of its own to judge an independence, since it has no joint tables."""

    @abstractmethod
    def independence(self, claim: Independence) -> Finding: ...


def is_satisfied(evaluator: Evaluator, fact: Claim) -> bool:
    """Whether the distribution meets a fact. Only an independence is met where its condition is impossible."""
    try:
        return judge(evaluator, fact).holds
    except UndefinedValue as fault:
        return isinstance(fact, Independence) and isinstance(fault, ImpossibleCondition)


def judge(evaluator: Evaluator, claim: Claim) -> Finding:
    """Raises `UndefinedValue` if the claim has no truth value here."""
    if isinstance(claim, Independence):
        return _independence(evaluator, claim)
    return _disjoint(evaluator, claim) if isinstance(claim, Disjoint) else _relation(evaluator, claim.formula)


def _relation(evaluator: Evaluator, formula: Term) -> Finding:
    """With free symbols it must hold for each of their values at which it is defined."""
    symbols, fault, held = free_symbols(formula), None, None
    for values in evaluator.values_that_tell(formula):
        try:
            if not evaluator.value(formula, values):
                return _sides(evaluator, with_values(formula, values), False)
            held = values
        except UndefinedValue as undefined:
            fault = undefined
    if held is None:
        raise fault or UndefinedValue("it has no values")
    return ForEachValue(True) if symbols else _sides(evaluator, formula, True)


def sides_of(formula: Term) -> Terms:
    """The sides of the comparisons that a formula joins by `and`."""
    links = (part for part in conjuncts(formula) if is_op(part, *LINKS))
    return tuple(side for link in links for side in link.operands)


def _sides(evaluator: Evaluator, formula: Term, holds: bool) -> Finding:
    sides = sides_of(formula)
    return Compared(holds, sides, tuple(evaluator.value(side, {}) for side in sides))


def _disjoint(evaluator: Evaluator, claim: Disjoint) -> Finding:
    def failure(event: Term, due: int) -> Finding | None:
        chance = evaluator.value(term := Prob(event, TRUE), {})
        return Overlap(False, term, chance, due) if order(chance, due) else None

    overlaps = failure(op(">", Op("count", claim.events), Const(1)), 0)
    failures = (failure(all_of(pair), 0) for pair in combinations(claim.events, 2) if overlaps)
    found = next(filter(None, failures), None) or (failure(any_of(claim.events), 1) if claim.exhaustive else None)
    return found or Exclusive(True, claim.exhaustive)


def _independence(evaluator: Evaluator, claim: Independence) -> Finding:
    if isinstance(evaluator, JudgesIndependence):
        return evaluator.independence(claim)
    if sum(map(len, claim.groups)) > FEW_TERMS and (found := _without_the_joint(evaluator, claim)):
        return found
    for left, right in splits(claim):
        if failure := _failing_cell(evaluator, left, right, claim):
            return failure
    return Finding(True)


def _without_the_joint(evaluator: Evaluator, claim: Independence) -> Finding | None:
    """Many terms are independent if no tables join them, and are not if two of them are not."""
    groups, circuit = [tuple(evaluator.random(t, {}) for t in group) for group in claim.groups], evaluator.model.circuit
    given = tuple(evaluator.random(term, {}) for term in claim.given)
    filled = Independence(tuple(groups), given, evaluator.random(claim.condition, {}))
    if any(circuit.domain(circuit.key(term))[-1] is UNDEFINED for term in filled.terms):
        return None
    if evaluator.are_apart(filled) and evaluator.joint((), filled.condition).weights:
        return Apart(True, bool(given))
    first, second = claim.groups[:2]
    pairs = dict.fromkeys(product((first[-1:], first[:1]), (second[:1], second[-1:])))
    return next(filter(None, (_failing_cell(evaluator, left, right, claim) for left, right in pairs)), None)


def _failing_cell(evaluator: Evaluator, left: Terms, right: Terms, claim: Independence) -> Finding | None:
    """Where P(left, right | given) is not the product; None if it is in every cell."""
    terms = tuple(evaluator.random(term, {}) for term in (*claim.given, *left, *right))
    weights = evaluator.joint(terms, evaluator.random(claim.condition, {})).weights
    if not weights:
        raise ImpossibleCondition.of(claim.condition)
    if any(UNDEFINED in values for values in weights):
        raise UndefinedValue("one of its terms is undefined on some outcome that can occur")
    first, second = len(claim.given), len(claim.given) + len(left)
    margins: dict[Values, tuple[Counter[Values], Counter[Values]]] = {}
    for values, weight in weights.items():
        lefts, rights = margins.setdefault(values[:first], (Counter(), Counter()))
        lefts[values[first:second]] += weight
        rights[values[second:]] += weight
    for known, (lefts, rights) in margins.items():
        total = lefts.total()
        for a, b in product(lefts, rights):
            both = weights.get(known + a + b, 0)
            if order(both * total, lefts[a] * rights[b]):
                given = all_of([taking(claim.given, known), claim.condition])
                x, y = taking(left, a), taking(right, b)
                whole, parts = Prob(all_of([x, y]), given), op("*", Prob(x, given), Prob(y, given))
                return Unfactorized(False, whole, parts, (share(both, total), share(lefts[a] * rights[b], total**2)))
    return None
