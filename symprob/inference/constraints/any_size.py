"""Answers where the facts hold a variable that may have any number of values."""

from symprob.inference.constraints.problem import Problem, spans
from symprob.inference.finite.compiled import CompiledModel
from symprob.maths.conditions import Interval
from symprob.model.claims import Claim, Fact, Relation, terms_of
from symprob.model.terms import TRUE, Aggregate, Prob, Term, ValueSymbol, mentioned, walk


def squeezed_range(problem: Problem, term: Term) -> list[Interval]:
    """The quantity's range at every size, if an inner and an outer bound on it agree. Otherwise raises `Undecided`.

    One size gives a part of the true range, and the facts that need no size give a range that holds all of it.
    """
    outer = Problem(CompiledModel(problem.compiled.model, without_any_size(problem.compiled)), [term]).range_of(term)
    if spans(outer) != spans(problem.range_at_this_size(term)):
        problem.require_listed()
    return outer


def without_any_size(compiled: CompiledModel) -> list[Fact]:
    """The facts that need no variable of any size. They allow every distribution that all the facts do."""
    return [fact for fact in compiled.facts if _stands_alone(compiled, fact)]


def _stands_alone(compiled: CompiledModel, fact: Fact) -> bool:
    """Whether the fact needs no such variable, and says no more without the graph than with it."""
    if not isinstance(fact.content, Claim):
        return False
    terms, model = terms_of(fact.content), compiled.model
    parts = list(walk(*terms))
    if model.unlisted(*terms) or any(isinstance(p, ValueSymbol | Aggregate) for p in parts):
        return False
    conditionals = (part for part in parts if isinstance(part, Prob) and part.given != TRUE)
    may_be_an_entry = any(name in compiled.parents for each in conditionals for name in mentioned(each.event))
    return not (isinstance(fact.content, Relation) and may_be_an_entry)
