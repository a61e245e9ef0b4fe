"""Whether a claim holds in the numbers that the tables give, and why."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product

from symprob.inference.evaluate import Evaluator, ImpossibleCondition, share
from symprob.inference.finite.compiled import symbol_values
from symprob.inference.finite.network import are_apart
from symprob.maths.numbers import UndefinedValue, compared, order, shown
from symprob.model.claims import Claim, Disjoint, Independence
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
    all_of,
    any_of,
    conjuncts,
    free_symbols,
    mentioned,
    op,
    with_values,
)
from symprob.model.unparse import text_of

FEW_TERMS = 8


@dataclass(frozen=True)
class Finding:
    holds: bool
    reason: str
    quoted: Terms = ()  # the quantities whose values the reason gives


def judge(evaluator: Evaluator, claim: Claim) -> Finding:
    if isinstance(claim, Independence):
        return _independence(evaluator, claim)
    return _disjoint(evaluator, claim) if isinstance(claim, Disjoint) else _relation(evaluator, claim.formula)


def _relation(evaluator: Evaluator, formula: Term) -> Finding:
    """With free symbols it must hold for each of their values at which it is defined."""
    symbols, fault, held = free_symbols(formula), None, None
    for values in symbol_values(evaluator.model, symbols):
        try:
            if not evaluator.value(formula, values):
                return _sides(evaluator, with_values(formula, values), False)
            held = values
        except UndefinedValue as undefined:
            fault = undefined
    if held is None:
        raise fault or UndefinedValue("it has no values")
    return Finding(True, "it holds for each value") if symbols else _sides(evaluator, formula, True)


def _sides(evaluator: Evaluator, formula: Term, holds: bool) -> Finding:
    links = (part for part in conjuncts(formula) if isinstance(part, Op) and part.operator in LINKS)
    sides = tuple(side for link in links for side in link.operands)
    values = dict(zip(map(text_of, sides), compared(*(evaluator.value(side, {}) for side in sides)), strict=True))
    reason = " and ".join(f"{text} = {value}" for text, value in values.items() if text != value)
    return Finding(holds, reason or "by arithmetic", sides)


def _disjoint(evaluator: Evaluator, claim: Disjoint) -> Finding:
    def failure(event: Term, due: int) -> Finding | None:
        chance = evaluator.value(term := Prob(event, TRUE), {})
        return Finding(False, f"{text_of(term)} = {shown(chance)}, not {due}", (term,)) if order(chance, due) else None

    overlaps = failure(op(">", Op("count", claim.events), Const(1)), 0)
    failures = (failure(all_of(pair), 0) for pair in combinations(claim.events, 2) if overlaps)
    found = next(filter(None, failures), None) or (failure(any_of(claim.events), 1) if claim.exhaustive else None)
    return found or Finding(True, "no two of them can happen together" + ", and one of them must" * claim.exhaustive)


def splits(claim: Independence) -> Iterator[tuple[Terms, Terms]]:
    """Groups are mutually independent when each is independent of all those before it."""
    before = claim.groups[0]
    for group in claim.groups[1:]:
        yield before, group
        before += group


def _independence(evaluator: Evaluator, claim: Independence) -> Finding:
    if sum(map(len, claim.groups)) > FEW_TERMS and (found := _without_the_joint(evaluator, claim)):
        return found
    for left, right in splits(claim):
        if failure := _failing_cell(evaluator, left, right, claim):
            return failure
    return Finding(True, "by the numbers: in every cell, the joint probability is the product of its parts")


def _without_the_joint(evaluator: Evaluator, claim: Independence) -> Finding | None:
    """Many terms are independent if no tables join them, and are not if two of them are not."""
    groups, circuit = [tuple(evaluator.random(t, {}) for t in group) for group in claim.groups], evaluator.model.circuit
    given = tuple(evaluator.random(term, {}) for term in claim.given)
    filled = Independence(tuple(groups), given, evaluator.random(claim.condition, {}))
    if any(circuit.domain(circuit.key(term))[-1] is UNDEFINED for term in filled.terms):
        return None
    network = evaluator.knowledge.network_for(mentioned(*filled.terms))
    if are_apart(network, filled) and evaluator.joint((), filled.condition).weights:
        return Finding(True, "by the facts: no table or definition joins them" + " but through the given" * bool(given))
    first, second = claim.groups[:2]
    pairs = dict.fromkeys(product((first[-1:], first[:1]), (second[:1], second[-1:])))
    return next(filter(None, (_failing_cell(evaluator, left, right, claim) for left, right in pairs)), None)


def _failing_cell(evaluator: Evaluator, left: Terms, right: Terms, claim: Independence) -> Finding | None:
    """Where P(left, right | given) is not the product, in words."""
    terms = tuple(evaluator.random(term, {}) for term in (*claim.given, *left, *right))
    weights = evaluator.joint(terms, evaluator.random(claim.condition, {})).weights
    if not weights:
        raise ImpossibleCondition(f"its condition is impossible: {text_of(Prob(claim.condition, TRUE))} = 0")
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
                numbers = compared(share(both, total), share(lefts[a] * rights[b], total * total))
                return Finding(
                    False, f"{text_of(whole)} = {numbers[0]}, but {text_of(parts)} = {numbers[1]}", (whole, parts)
                )
    return None


def taking(terms: Terms, values: Values) -> Term:
    """The event that the terms take these values."""
    return all_of(
        (term if value else op("not", term)) if isinstance(value, bool) else op("=", term, Const(value))
        for term, value in zip(terms, values, strict=True)
    )
