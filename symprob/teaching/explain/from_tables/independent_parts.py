"""Moves for an event whose parts are independent: a product, its complement, or cases on one of the variables."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice
from math import comb

from symprob import budget
from symprob.budget import Price
from symprob.maths.graphs import Groups
from symprob.maths.numbers import is_rational, order
from symprob.model.events import negation
from symprob.model.functions import apply
from symprob.model.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Const,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    Value,
    all_of,
    conjuncts,
    is_op,
    joined,
    mentioned,
    minus,
    op,
    replaced,
    taking,
    walk,
)
from symprob.model.unparse import text_of
from symprob.phrases import with_and
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.givens import assignment
from symprob.teaching.explain.moves import Move, Reason, operands_of
from symprob.teaching.explain.numerals import power_term

_LARGEST_DEFINITION = 200  # terms, past which it is not written out again
_LEAST_POWER = 3  # two equal factors are written out
_MOST_CASES = 8


def source_variables(context: Context, term: Term, known: Collection[str] = ()) -> list[str]:
    """The variables that the term rests on, with those above them or drawn with them, short of the known ones."""
    model, found = context.model, dict[str, None]()
    pending = model.bases(mentioned(term))
    while pending:
        budget.spend(Price.STEP)
        if (name := pending.pop()) not in found and name not in known:
            found[name] = None
            if table := context.engine.tables.get(name):
                pending += model.bases([each for each in (*table.targets, *table.parents) if each not in found])
    return list(found)


def groups_by_the_tables(context: Context, parts: Sequence[Term], given: Term) -> list[list[Term]]:
    """The parts in groups that are independent given the event. There is one group where that is not shown."""
    model = context.model
    if (known := assignment(model, given)) is None:
        return [list(parts)]
    joining, first_with = Groups[int](), dict[str, int]()
    for at, part in enumerate(parts):
        joining.join([at, *(first_with.setdefault(name, at) for name in source_variables(context, part, known))])
    groups = [[parts[at] for at in places] for places in sorted(map(sorted, joining.all()))]
    if context.has_tables(Op("and", (*parts, given))) and known.keys() >= set(source_variables(context, given)):
        return groups
    names = [tuple(model.bases(mentioned(*group))) for group in groups]
    halves = ((names[at], sum(names[at + 1 :], ()), tuple(known)) for at in range(len(names) - 1))
    return groups if all(context.reasons.are_separated(*each) for each in halves) else [list(parts)]


def are_separate(context: Context, parts: Sequence[Term], given: Term) -> bool:
    """Whether the tables or the facts show the parts to be mutually independent, given the event."""
    return len(groups_by_the_tables(context, parts, given)) == len(parts)


def membership_event(subject: Term, chosen: Sequence[Value], values: Sequence[Value]) -> Term:
    """The plainest event that the subject takes one of the chosen values, of all those that it may."""
    if len(chosen) == len(values):
        return TRUE
    if len(chosen) == 1:
        return taking((subject,), chosen)
    if all(map(is_rational, values)):
        low, high = apply("min", *chosen), apply("max", *chosen)
        below, above = (sum(order(each, end) == side for each in values) for end, side in ((low, -1), (high, 1)))
        if below + len(chosen) + above == len(values):
            bounds = [op("<=", Const(low), subject)] * bool(below) + [op("<=", subject, Const(high))]
            return all_of(bounds) if above else op(">=", subject, Const(low))
    return op("in", subject, *map(Const, chosen))


def _shape(term: Term) -> Term:
    """The term with blanks for its variables."""
    return replaced(term, {RandomVar(name): Param(str(at)) for at, name in enumerate(mentioned(term))})


def _product(context: Context, factors: Sequence[Term]) -> Term:
    """The product, with a power for factors that differ only in their variables and have one value."""
    alike: dict[Hashable, list[Term]] = {}
    for factor in factors:
        alike.setdefault((_shape(factor), context.value(factor)), []).append(factor)
    if all(len(each) < _LEAST_POWER for each in alike.values()):
        return Op("*", tuple(factors))
    return joined("*", (power_term(each[0], len(each)) for each in alike.values()), ONE)


def as_a_product(context: Context, term: Prob) -> Iterator[Move]:
    """P(A, B, C) = P(A) P(B) P(C), or P(A)^3."""
    groups = groups_by_the_tables(context, conjuncts(context.unfolded(term.event)), term.given)
    if len(groups) > 1:
        product = _product(context, [Prob(all_of(group), term.given) for group in groups])
        if any(is_op(each, "^") for each in operands_of("*", product)):
            on = f"given {with_and(list(mentioned(term.given)))}, " if mentioned(term.given) else ""
            alike = "each has" if is_op(product, "^") else "like events have"
            yield Move("independence", product, Reason(f"{on}{alike} the same probability"))
        elif term.given == TRUE and context.has_tables(term):
            yield with_its_definition(context, term, Move("independence", product))


def with_its_definition(context: Context, term: Prob | Moment, move: Move) -> Move:
    """The move, after a line that writes out the `let` which the term is about, if the move takes that apart."""
    subjects = (term.event,) if isinstance(term, Prob) else map(RandomVar, mentioned(*term.operands))
    names = [each.name for each in subjects if isinstance(each, RandomVar) and each.name not in mentioned(move.result)]
    defined = ((RandomVar(name), context.model.variables[name].definition) for name in names)
    lets: dict[Term, Term] = {let: its for let, its in defined if its and not is_op(its, "rank_of", "suit_of")}
    if not lets or sum(1 for _ in walk(*lets.values())) > _LARGEST_DEFINITION:
        return move
    opened = replaced(term, lets)
    reason = Reason(f"the definition of {with_and(list(map(text_of, lets)))}")
    return replace(move, before=(Move("given", opened, reason).line, *move.before))


def at_least_one(context: Context, term: Prob) -> Iterator[Move]:
    """A union is 1 minus the chance of none of its events, and `not all` is 1 minus the chance of all."""
    match context.unfolded(term.event):
        case Op("or", parts):
            groups = [joined("or", each, TRUE) for each in groups_by_the_tables(context, parts, term.given)]
            if len(groups) > 1 and any(len(mentioned(group)) > 1 for group in groups):
                fails = _product(context, [minus(ONE, Prob(group, term.given)) for group in groups])
                yield Move("complement", minus(ONE, fails), Reason("none of these independent events"))
            elif len(groups) > (1 if context.has_tables(term) else 2) or _are_of_one_urn(context, parts):
                none = context.unfolded(all_of(map(negation, parts)))
                yield Move("complement", minus(ONE, Prob(none, term.given)))
        case Op("not", (inner,)) if context.has_tables(term) and len(context.model.bases(mentioned(inner))) > 1:
            yield Move("complement", minus(ONE, Prob(inner, term.given)))


def without_truths(event: Term) -> Term:
    """The event with each `true` and `false` among its parts taken into account."""
    if not is_op(event, "and", "or"):
        return event
    idle, decisive = (TRUE, FALSE) if event.operator == "and" else (FALSE, TRUE)
    parts = [each for each in map(without_truths, event.operands) if each != idle]
    return decisive if decisive in parts else joined(event.operator, parts, idle)


def _are_of_one_urn(context: Context, parts: Sequence[Term]) -> bool:
    """Whether each says the same of a draw of its own from one urn."""
    if len({_shape(part) for part in parts}) > 1:
        return False
    names = [name for part in parts for name in context.model.bases(mentioned(part))]
    table = context.engine.tables.get(names[0]) if names else None
    return bool(table and table.from_urn and len(parts) == len(names) == len(set(names) & set(table.targets)))


def so_many_of(context: Context, events: Sequence[Term], counts: Sequence[Value], given: Term) -> Iterator[Move]:
    """The chance that the number of events that happen is among these, as a sum over which of them do."""
    size = len(events)
    is_most = 2 * sum(comb(size, int(count)) for count in counts) > 2**size
    sets = (it for count in range(size + 1) if (count in counts) != is_most for it in combinations(range(size), count))
    cases = []
    for chosen in islice(sets, _MOST_CASES + 1):
        signed = (event if at in chosen else negation(event) for at, event in enumerate(events))
        cases.append(Prob(context.unfolded(all_of(signed)), given))
    if 0 < len(cases) <= _MOST_CASES:
        yield added(cases, is_most)


def added(cases: Sequence[Term], is_complement: bool) -> Move:
    """The sum of the probabilities of disjoint cases, or 1 minus that."""
    if is_complement:
        return Move("complement", op("+", ONE, *(op("neg", each) for each in cases)))
    return Move("addition-rule" if cases[1:] else "event-logic", joined("+", cases, ZERO))
