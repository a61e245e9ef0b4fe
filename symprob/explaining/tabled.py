"""Moves for a probability whose variables all have whole tables."""

from collections.abc import Iterator
from contextlib import suppress

from symprob import limits
from symprob.explaining.context import Context
from symprob.explaining.counting import OutcomeCounter
from symprob.explaining.moves import Move
from symprob.explaining.networks import Walker, by
from symprob.explaining.readings import assignment
from symprob.inference.judging import taking
from symprob.inference.network import Underdetermined
from symprob.laws import rewrites as laws
from symprob.laws.events import de_morgan
from symprob.model.operations import outcome_of
from symprob.model.terms import ONE, TRUE, Op, Prob, RandomVar, all_of, conjuncts, joined, mentioned, minus, op


def table_moves(context: Context, walker: Walker, term: Prob) -> Iterator[Move]:
    """Best first."""
    yield from _respelled(context, term)
    with suppress(Underdetermined):
        yield from _counted(context, term)
    is_small = len(context.knowledge.network.ancestors(mentioned(term))) <= limits.current().max_work
    if is_small and _tables_named(context, term):
        yield from walker.moves(term)
    yield from _for_a_union(context, term)
    with suppress(Underdetermined):
        yield from over_values(context, term)
    if term.given != TRUE:
        yield by(laws.definition, term)
        return
    with suppress(Underdetermined):
        yield from OutcomeCounter(context, term).by_cells(term)


def _tables_named(context: Context, term: Prob) -> int:
    """How many tables the event gives values for; 0 if it says anything else."""
    event, tables = assignment(context.model, term.event) or {}, context.knowledge.tables
    return len({tables[name] for name in event}) if event.keys() <= tables.keys() else 0


def _respelled(context: Context, term: Prob) -> Iterator[Move]:
    unfolded = Prob(context.unfolded(term.event), context.unfolded(term.given))
    if all(assignment(context.model, side) is not None for side in (unfolded.event, unfolded.given)):
        yield Move("event-logic", unfolded)
    opposite = context.givens.look_up(Prob(de_morgan(term.event), term.given))
    if opposite and opposite.rule == "given":
        yield by(laws.complement, term)


def _counted(context: Context, term: Prob) -> Iterator[Move]:
    if term.given == TRUE and _tables_named(context, term) > 1:
        return  # a product is shorter
    counting = OutcomeCounter(context, term)
    if total := counting.total():
        yield counting.favourable_over_possible(term.event, total) if term.given == TRUE else by(laws.definition, term)


def _for_a_union(context: Context, term: Prob) -> Iterator[Move]:
    event = context.unfolded(term.event)
    if len(conjuncts(none := context.unfolded(de_morgan(event)))) > 1 and assignment(context.model, none):
        yield Move("complement", minus(ONE, Prob(none, term.given)))
    match event:
        case Op("or", (a, b)) if assignment(context.model, all_of([a, b])):
            first, second, both = (Prob(each, term.given) for each in (a, b, all_of([a, b])))
            yield Move("addition-rule", op("+", first, second, op("neg", both)))


def over_values(context: Context, term: Prob) -> Iterator[Move]:
    """An event about one variable is its values that fit, or all but those that do not."""
    names = mentioned(term.event)
    if len(names) != 1 or names[0] in context.model.resized or assignment(context.model, term.event) is not None:
        return
    event, (name,) = context.evaluator.random(term.event, {}), names
    fits = {value: outcome_of(event, {name: value}) is True for value in context.model.values(name)}
    is_most = 2 * sum(fits.values()) > len(fits) + 1
    parts = [Prob(taking((RandomVar(name),), (value,)), term.given) for value in fits if fits[value] != is_most]
    if not 0 < len(parts) <= limits.current().max_work // 2:
        return
    if is_most:
        yield Move("complement", op("+", ONE, *(op("neg", part) for part in parts)))
    else:
        yield Move("addition-rule" if len(parts) > 1 else "event-logic", joined("+", parts, ONE))
