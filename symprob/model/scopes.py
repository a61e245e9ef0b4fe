"""Which variables a quantity or a claim needs the joint distribution of."""

from symprob.model.claims import Claim, Disjoint, Independence, terms_of
from symprob.model.stated import FactBase
from symprob.model.terms import Moment, Op, Prob, RandomVar, Term, is_random, mentioned, op, walk

_MOST_SUMMANDS = 10_000  # lets that each use the one before twice would double it each time


def scopes(model: FactBase, goal: Claim | Term) -> list[tuple[str, ...]]:
    if isinstance(goal, Independence | Disjoint):
        return [mentioned(*terms_of(goal))]
    found = []
    for atom in walk(*terms_of(goal)):
        if isinstance(atom, Moment) and atom.kind == "E":
            found += [mentioned(part, atom.given) for part in summands(model, atom.operands[0])]
        elif isinstance(atom, Prob | Moment):
            found.append(mentioned(atom))
    return found


def summands(model: FactBase, term: Term) -> list[Term]:
    """Terms that add up to this one. Expectation is linear, so it needs no joint distribution of them."""
    found: list[Term] = []
    pending = [term]
    while pending and len(found) + len(pending) < _MOST_SUMMANDS:
        match part := pending.pop():
            case Op("+" | "count", parts):
                pending += reversed(parts)
            case RandomVar(name) if _is_a_sum(model, definition := model.variables[name].definition) and definition:
                pending.append(definition)
            case Op("neg", (inner,)) if _is_a_sum(model, inner):
                found += [op("neg", each) for each in summands(model, inner)]
            case Op("/", (inner, divisor)) if _is_a_sum(model, inner) and not is_random(divisor):
                found += [op("/", each, divisor) for each in summands(model, inner)]
            case Op("*", (factor, inner)) if _is_a_sum(model, inner) and not is_random(factor):
                found += [op("*", factor, each) for each in summands(model, inner)]
            case _:
                found.append(part)
    return found + pending


def _is_a_sum(model: FactBase, term: Term | None) -> bool:
    if isinstance(term, RandomVar):
        term = model.variables[term.name].definition
    return isinstance(term, Op) and term.operator in ("+", "count")
