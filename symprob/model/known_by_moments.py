"""What in a model is known only by its moments: a variable of any size that is used as a number."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import TypeGuard, cast

from symprob.model.claims import Best, Edges, Fact, Loaded, Query, Relation, terms_of
from symprob.model.distributions import Draw
from symprob.model.facts import FactBase
from symprob.model.support import Reals
from symprob.model.terms import (
    APPROXIMATIONS,
    LINKS,
    MOMENT_KINDS,
    Aggregate,
    ConditionalMoment,
    DummyVariable,
    Indexed,
    Member,
    Moment,
    Op,
    Prob,
    RandomVar,
    SetBuilder,
    Term,
    ValueSymbol,
    all_of,
    conjuncts,
    free_symbols,
    has_probability,
    is_op,
    members_in,
    mentioned,
    walk,
    with_children,
)
from symprob.model.unparse import text_of
from symprob.model.variables import Kind, Variable
from symprob.records import slotted_record


def _parts(model: FactBase, terms: Sequence[Term]) -> Iterator[Term]:
    """Every part of the terms, and of the definitions of their `let`s."""
    yield from (parts := list(walk(*terms)))
    names = [each.name for each in parts if isinstance(each, RandomVar) and model.variables[each.name].definition]
    yield from walk(*filter(None, (model.variables[name].definition for name in model.under(names))))


def has_only_moments(model: FactBase, name: str) -> bool:
    """Whether the variable is of any size, or is drawn given one that is, as N is after `N | L ~ poisson(L)`."""
    seen, pending = {name}, [name]
    while pending and model.any_size:
        if (node := pending.pop()) in model.any_size:
            return True
        parents = {each for draw in model.draws.get(node, ()) for each in model.bases(draw.parents)}
        pending += parents - seen
        seen |= parents
    return False


def _holds_a_moment(model: FactBase, term: Term) -> bool:
    """Whether it is a `let` whose definition waits for a moment."""
    definition = isinstance(term, RandomVar) and model.conditionals and model.variables[term.name].definition
    return isinstance(definition, Term) and has_probability(definition)


def is_drawn(model: FactBase, said: Query | Edges | Draw | Loaded) -> bool:
    """Whether a term or a fact is only about parameters and variables that have values."""
    if isinstance(said, Edges | Draw | Loaded | Best):
        return not any(has_only_moments(model, name) for name in model.subjects(said))
    return not any(
        isinstance(each, ConditionalMoment | Member | Indexed)
        or (isinstance(each, RandomVar) and has_only_moments(model, each.name))
        or _holds_a_moment(model, each)
        for each in _parts(model, terms_of(said))
    )


@slotted_record
class StandIn(DummyVariable):
    """The index of a member that stands for any other in a range. Two that differ pick different members."""

    ends: tuple[Term, Term]


def stand_in(low: Term, high: Term, number: int) -> StandIn:
    return StandIn(f"member {number + 1} of {text_of(low)}..{text_of(high)}", (low, high))


def is_a_stand_in(index: Term) -> TypeGuard[StandIn]:
    return isinstance(index, StandIn)


def is_a_sample(model: FactBase, family: str) -> bool:
    """Whether it is a family without end whose members are independent draws from one distribution."""
    chain = model.chains.get(family)
    return chain is not None and chain.is_complete and not chain.parents


def _has_a_long_sum(model: FactBase, terms: Sequence[Term]) -> bool:
    """Whether they want only moments of sums of samples, whose lengths the members do not bear on, beyond any table."""
    parts = list(_parts(model, terms))
    sums, members = [each for each in parts if isinstance(each, Indexed)], members_in(*parts)
    ends = list(_parts(model, [end for each in sums for end in (each.low, each.high)]))
    if not sums or not members or not all(is_a_sample(model, each.family) for each in members):
        return False
    if any(isinstance(each, Member | SetBuilder) or is_op(each, "oo") for each in ends):
        return False
    names = [each.name for each in ends if isinstance(each, RandomVar)]
    if any((isinstance(each, Moment) and each.kind in APPROXIMATIONS) or is_op(each, "Φ") for each in parts):
        return True
    needs_a_distribution = any(isinstance(each, Prob) and not is_drawn(model, each) for each in parts)
    has_tables = all(model.chains[each.family].rows for each in members)
    return not has_tables or (model.rests_on_infinite(*names) and not needs_a_distribution)


def used_as_numbers(model: FactBase, said: Query | Edges | Draw | Loaded) -> Iterator[str]:
    """The variables of any size that it takes a moment of, puts in order, or compares with a number."""
    for part in _parts(model, terms_of(said)) if isinstance(said, Term | Relation) else ():
        if isinstance(part, Moment | ConditionalMoment):
            measure = part.measure if isinstance(part, ConditionalMoment) else part
            names = mentioned(*measure.operands) if isinstance(measure, Moment) else ()
        elif is_op(part, *LINKS, "in") and not all(isinstance(each, RandomVar | ValueSymbol) for each in part.operands):
            names = tuple(each.name for each in walk(part, stop=(Prob, Moment)) if isinstance(each, RandomVar))
        else:
            names = mentioned(part) if is_op(part, "<", "<=", ">", ">=") else ()
        yield from (name for name in model.under(names) if has_only_moments(model, name))


def takes_moments(model: FactBase, facts: Iterable[Fact], said: Sequence[Query]) -> bool:
    """Whether these facts and questions are for the algebra of moments.

    A question that runs over the values of a variable of any size takes it to be discrete, and is not, unless those are
    only what its moments are given. Nor is one whose facts are just a graph, or are about such values.
    """
    terms = [term for each in said for term in terms_of(each)]
    stated = [fact.content for fact in facts]
    claims: list[Term | Relation] = [*terms, *(each for each in stated if isinstance(each, Relation))]
    if model.conditionals:
        parts = _parts(model, [term for each in claims for term in terms_of(each)])
        if any(isinstance(each, ConditionalMoment) or _holds_a_moment(model, each) for each in parts):
            return True
    if model.chains and _has_a_long_sum(model, [term for each in claims for term in terms_of(each)]):
        return True
    if not model.any_size or (
        any(_runs_over_values(model, each) for each in terms) and not at_the_outcome(Op("=", tuple(terms)))
    ):
        return False
    if any(any(used_as_numbers(model, each)) for each in claims[len(terms) :]):
        return True
    is_of_tables = any(isinstance(each, Edges) and not is_drawn(model, each) for each in stated) or any(
        _runs_over_values(model, each.formula) for each in stated if isinstance(each, Relation)
    )
    return not is_of_tables and any(any(used_as_numbers(model, each)) for each in terms)


def _runs_over_values(model: FactBase, term: Term) -> bool:
    symbols = (each for part in walk(term) for each in (part.symbols if isinstance(part, Aggregate) else (part,)))
    return any(isinstance(each, ValueSymbol) and each.variable in model.any_size for each in symbols)


def as_real_numbers(model: FactBase) -> FactBase:
    """A view for reading only, in which each variable of any size may have any real values."""
    view = copy(model)
    changed = {name: replace(model.variables[name], kind=Kind.NUMBER, support=Reals()) for name in model.any_size}
    view.variables = cast(dict[str, Variable], ChainMap(changed, model.variables))
    view.any_size, view.infinite = {}, model.infinite | model.any_size
    return view


def given_variables(measure: Prob | Moment) -> tuple[list[Term], Term]:
    """The variables that stand after the bar with a symbol for their values, and the rest of the condition."""
    on, rest = [], []
    for part in conjuncts(measure.given):
        match part:
            case Op("=", (RandomVar(name) as variable, ValueSymbol(own, 0, _, ()))) if name == own:
                on.append(variable)
            case _:
                rest.append(part)
    return list(on), all_of(rest)


def at_the_outcome(claim: Term) -> Term | None:
    """A term for each value of what is after a bar, as a random one: `E[S | N] = 3N` for `E[S | N = n] = 3n`.

    None unless each moment in it is given all its symbols, or has none.
    """
    variables = {RandomVar(symbol.variable) for symbol in free_symbols(claim)}

    def changed(term: Term) -> Term:
        if isinstance(term, ValueSymbol):
            return RandomVar(term.variable) if not term.copy and not term.among else term
        if not isinstance(term, Prob | Moment) or not free_symbols(term):
            return with_children(term, changed) if isinstance(term, Op) else term
        on, rest = given_variables(term)
        if set(on) != variables or (isinstance(term, Moment) and term.kind not in MOMENT_KINDS):
            return term
        return ConditionalMoment(cast(Prob | Moment, with_children(replace(term, given=rest), changed)), tuple(on))

    found = changed(claim)
    parts = list(walk(found))
    is_given = any(isinstance(each, ConditionalMoment) for each in parts)
    return found if is_given and not any(isinstance(each, ValueSymbol | Aggregate) for each in parts) else None
