"""Verdicts by symbolic proof, which holds for any number of values."""

from contextlib import suppress

from symprob import budget
from symprob.answering.drafts import Asking
from symprob.budget import Share, Undecided
from symprob.inference.judging import splits
from symprob.model.claims import Claim, Independence, Relation
from symprob.model.terms import LINKS, TRUE, Op, Prob, RandomVar, Term, Terms, ValueSymbol, all_of, conjuncts, op

Comparison = tuple[Term, str, Term]
_OPPOSITES = {"!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def is_proved(asking: Asking, claim: Claim, holds: bool) -> bool:
    """Whether the claim goes this way in every allowed distribution, given that it does in one."""
    prover, comparisons = asking.prover, _that_make(claim) if holds else _that_break(claim)
    with suppress(Undecided), budget.allow(Share.PROOF):
        if prover and comparisons:
            return all(prover(asking.knowledge, *each) for each in comparisons)
    return False


def _that_make(claim: Claim) -> list[Comparison]:
    if isinstance(claim, Independence):
        are_variables = all(isinstance(term, RandomVar) for term in claim.terms[:-1])
        return [_product_rule(claim, *sides) for sides in splits(claim)] if are_variables else []
    parts = conjuncts(claim.formula) if isinstance(claim, Relation) else ()
    found = [each for each in map(_comparison, parts) if each and each[1] != "!="]
    return found if len(found) == len(parts) else []


def _that_break(claim: Claim) -> list[Comparison]:
    if isinstance(claim, Relation) and (found := _comparison(claim.formula)) and found[1] in _OPPOSITES:
        return [(found[0], _OPPOSITES[found[1]], found[2])]
    return []


def _comparison(term: Term) -> Comparison | None:
    match term:
        case Op(link, (left, right)) if link in LINKS:
            return left, link, right
    return None


def _product_rule(claim: Independence, left: Terms, right: Terms) -> Comparison:
    """P(a, b, z) P(z) = P(a, z) P(b, z), which has no divisor."""

    def chance(*terms: Term) -> Term:
        values = (
            op("=", term, ValueSymbol(term.name)) for term in (*terms, *claim.given) if isinstance(term, RandomVar)
        )
        return Prob(all_of([*values, claim.condition]), TRUE)

    joint = chance(*left, *right)
    whole = op("*", joint, chance()) if claim.given or claim.condition != TRUE else joint
    return whole, "=", op("*", chance(*left), chance(*right))
