"""The laws of probability for lists of events of unknown length, as moves of a proof."""

from collections.abc import Iterator
from dataclasses import replace

from symprob.model.claims import Disjoint, Independence
from symprob.model.dummies import free_dummies, with_dummies
from symprob.model.events import negation
from symprob.model.functions import fold
from symprob.model.terms import (
    ONE,
    TRUE,
    Const,
    DummyVariable,
    Indexed,
    Member,
    Op,
    Prob,
    Term,
    all_of,
    conjuncts,
    is_op,
    is_random,
    members_in,
    mentioned,
    minus,
    op,
    replaced,
    walk,
    with_children,
)
from symprob.teaching import laws
from symprob.teaching.explain.from_formulas.drawn_terms import member_draw
from symprob.teaching.explain.moves import Move, Reason, in_turn
from symprob.teaching.explain.numerals import number_term, times
from symprob.teaching.explain.proving.grounds import Grounds


def index_for(grounds: Grounds, *inside: Term) -> DummyVariable:
    """The index that the claim's own sums and products have, or else another that is free to use."""
    own = (it.dummy for it in walk(*grounds.sides) if isinstance(it, Indexed) and it.operator in ("+", "*"))
    taken = free_dummies(all_of([*inside, *grounds.sides]))
    names = (DummyVariable(name) for name in "ikmrs" if name not in grounds.model.names.quantities)
    return next(each for each in (*own, *names, DummyVariable("index")) if each not in taken)


def listed_member(whole: Indexed, index: Term) -> Term:
    return with_dummies(whole.body, {whole.dummy: index})


def _list_in(term: Term, operator: str) -> tuple[Indexed, Term] | None:
    """The list and the condition of P(A_1 and … and A_n | B), or of the same with `or`."""
    if isinstance(term, Prob) and isinstance(term.event, Indexed) and term.event.operator == operator:
        return term.event, term.given
    return None


def _earlier(whole: Indexed, index: DummyVariable) -> Indexed:
    """The members before this one."""
    dummy = whole.dummy if whole.dummy != index else DummyVariable("j" if index.name != "j" else "k")
    return Indexed("and", dummy, whole.low, minus(index, ONE), listed_member(whole, dummy))


def with_size(term: Term, size: Term, last: Term) -> Term:
    """The term with `last` for the size. A list of one is its member."""
    if isinstance(term, Indexed) and term.high == size and term.low == last:
        return with_size(listed_member(term, last), size, last)
    return last if term == size else with_children(term, lambda part: with_size(part, size, last))


def by_induction(grounds: Grounds, term: Term) -> Iterator[Move]:
    """The hypothesis; and a sum with its last term set apart, so that the hypothesis applies to the rest."""
    if grounds.hypothesis and term == grounds.hypothesis[0]:
        yield Move("given", grounds.hypothesis[1], Reason("the induction hypothesis"))
    elif grounds.hypothesis and term in grounds.sides:
        for whole in (it for it in walk(term) if isinstance(it, Indexed) and it.operator == "+"):
            apart = op("+", replace(whole, high=minus(whole.high, ONE)), listed_member(whole, whole.high))
            yield Move("algebra", replaced(term, {whole: apart}))


def opposite(grounds: Grounds, term: Term) -> Iterator[Move]:
    """P(any(A)) = 1 - P(all(not A))"""
    for operator, dual in (("or", "and"), ("and", "or")):
        if found := _list_in(term, operator):
            whole, given = found
            denied = replace(whole, operator=dual, body=negation(whole.body))
            yield in_turn(
                Move("complement", minus(ONE, Prob(op("not", whole), given))),
                Move("event-logic", minus(ONE, Prob(denied, given)), Reason("De Morgan's law")),
            )


def as_drawn(grounds: Grounds, term: Term) -> Iterator[Move]:
    """The probability of a test on one member, where one draw gives them all their distribution."""
    if isinstance(term, Prob) and term.given == TRUE and not mentioned(term) and len(members := members_in(term)) == 1:
        one, context = members[0], grounds.context
        is_one = isinstance(one.index, DummyVariable) and not any(isinstance(each, Indexed) for each in walk(term))
        if is_one and member_draw(context, one.family) and not is_op(term.event, "not", "!="):
            first = replaced(term, {one: Member(one.family, Const(grounds.model.families.by_name[one.family].low))})
            if not free_dummies(first) and (value := context.value(first)) is not None:
                yield Move("given", number_term(value))


def of_an_extreme(grounds: Grounds, term: Term) -> Iterator[Move]:
    """The greatest is under a bound exactly when each is, and likewise for the least."""
    match term:
        case Prob(Op(link, (Indexed() as whole, bound)), given) if not is_random(bound):
            if (whole.operator, link[0]) in (("max", "<"), ("min", ">")):
                each = replace(whole, operator="and", body=op(link, whole.body, bound))
                yield Move("event-logic", Prob(each, given))


def chain_rule(grounds: Grounds, term: Term) -> Iterator[Move]:
    if found := _list_in(term, "and"):
        (whole, given), index = found, index_for(grounds, term)
        factor = Prob(listed_member(whole, index), all_of([_earlier(whole, index), given]))
        rest = Indexed("*", index, fold(op("+", whole.low, ONE), {}), whole.high, factor)
        yield Move("chain-rule", times(Prob(listed_member(whole, whole.low), given), rest))
        yield Move("chain-rule", replace(rest, low=whole.low))


def _product(grounds: Grounds, term: Term) -> Indexed | None:
    if not (found := _list_in(term, "and")):
        return None
    (whole, given), index = found, index_for(grounds, term)
    return Indexed("*", index, whole.low, whole.high, Prob(listed_member(whole, index), given))


def stated_product(grounds: Grounds, term: Term) -> Iterator[Move]:
    if (result := _product(grounds, term)) and (reason := grounds.for_members(term, result, Independence)):
        yield Move("independence", result, reason)


def independent_product(grounds: Grounds, term: Term) -> Iterator[Move]:
    if (result := _product(grounds, term)) and (reason := grounds.members_independent(term, result)):
        yield Move("independence", result, reason)


def without_other_members(grounds: Grounds, term: Term) -> Iterator[Move]:
    """A member's probability without the list of others in its condition, or given only the last of them."""
    if isinstance(term, Prob) and members_in(term.event):
        parts = conjuncts(term.given)
        for whole in (each for each in parts if isinstance(each, Indexed) and each.operator == "and"):
            for kept in ([], [listed_member(whole, whole.high)]):
                result = Prob(term.event, all_of([*kept, *(each for each in parts if each != whole)]))
                if reason := grounds.members_independent(term, result):
                    yield Move("independence", result, reason)
                    break


def of_a_few(grounds: Grounds, term: Term) -> Iterator[Move]:
    """Independence of members that are named one by one."""
    if isinstance(term, Prob) and members_in(term) and not any(isinstance(each, Indexed) for each in walk(term)):
        for rewrite in laws.independence(term, grounds.setting):
            if reason := grounds.members_independent(term, rewrite.result):
                yield Move.of(rewrite, reason)


def disjoint_union(grounds: Grounds, term: Term) -> Iterator[Move]:
    """The sum over disjoint events; or over which is the first to happen, as those are always disjoint."""
    if found := _list_in(term, "or"):
        (whole, given), index = found, index_for(grounds, term)
        total = Indexed("+", index, whole.low, whole.high, Prob(listed_member(whole, index), given))
        if grounds.for_members(term, total, Disjoint):
            yield Move("axioms", total, Reason("disjoint events add"))
        first = all_of([_earlier(replace(whole, body=negation(whole.body)), index), listed_member(whole, index)])
        yield Move("axioms", replace(total, body=Prob(first, given)), Reason("split by the first that happens"))


def _partitions(grounds: Grounds, term: Term) -> Iterator[tuple[Prob, Term, Indexed]]:
    """For each partition that the probability does not mention: one of its events, and a sum over them."""
    for schema in grounds.schemas if isinstance(term, Prob) else ():
        match schema.content:
            case Disjoint((Indexed() as whole,), True) if not schema.ranges and isinstance(term, Prob):
                if {it.family for it in members_in(whole)}.isdisjoint(it.family for it in members_in(term)):
                    index = index_for(grounds, term)
                    yield term, listed_member(whole, index), Indexed("+", index, whole.low, whole.high, Const(0))


def of_a_partition(grounds: Grounds, term: Term) -> Iterator[Move]:
    """1 is the sum of the probabilities of its events."""
    for _, case, total in _partitions(grounds, Prob(TRUE, TRUE)) if term == ONE else ():
        union = Prob(replace(total, operator="or", body=case), TRUE)
        yield in_turn(
            Move("axioms", union, Reason("a sure event has probability 1")),
            Move("axioms", replace(total, body=Prob(case, TRUE)), Reason("disjoint events add")),
        )


def marginalization(grounds: Grounds, term: Term) -> Iterator[Move]:
    for chance, case, total in _partitions(grounds, term):
        joint = Prob(all_of([chance.event, case]), chance.given)
        yield Move("marginalization", replace(total, body=joint), Reason("a partition"))


def total_probability(grounds: Grounds, term: Term) -> Iterator[Move]:
    for chance, case, total in _partitions(grounds, term):
        body = times(Prob(chance.event, all_of([case, chance.given])), Prob(case, chance.given))
        yield Move("total-probability", replace(total, body=body), Reason("a partition"))
