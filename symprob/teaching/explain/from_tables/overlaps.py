"""Events that overlap: inclusion and exclusion, and an event given a union, such as P(A | A or B)."""

from collections.abc import Iterator
from itertools import combinations

from symprob import results
from symprob.model.events import inclusion_exclusion, negation
from symprob.model.functions import fold
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Op,
    Prob,
    RandomVar,
    Term,
    all_of,
    children,
    conjuncts,
    has_op,
    is_op,
    joined,
    measures_in,
    mentioned,
    minus,
    op,
    replaced,
    walk,
)
from symprob.model.variables import Kind
from symprob.teaching import laws
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_tables.on_networks import plainest_move
from symprob.teaching.explain.moves import Move, Reason, in_turn
from symprob.teaching.explain.numerals import worked_text

_MOST_EVENTS = 6


def by_an_overlap(context: Context, term: Prob) -> Iterator[Move]:
    """Nothing unless the intersection of the event and its condition has a shorter form."""
    has_a_union = any(is_op(part, "or", "not") for part in walk(term.event, term.given))
    if not has_a_union or set(mentioned(term.event)).isdisjoint(mentioned(term.given)):
        return
    both = all_of([term.event, term.given])
    forms = [term.event, term.given, _as_an_intersection(context, both)]
    meaning = context.givens.meanings.of
    if shorter := next((each for each in forms if each != TRUE and meaning(each) == meaning(both)), None):
        definition = plainest_move(laws.definition, term)
        result = op("/", Prob(shorter, TRUE), Prob(term.given, TRUE))
        yield in_turn(definition, Move("event-logic", result))


def by_inclusion_and_exclusion(context: Context, term: Prob, rule: str, reason: Reason) -> Iterator[Move]:
    """A signed sum over intersections. For a count of events, with the argument for its multiples."""
    if not (expanded := inclusion_exclusion(context.model, term)):
        return
    events = tuple(map(RandomVar, mentioned(expanded)))
    either, both = Op("or", events), all_of(events)
    just_one = Prob(all_of([either, negation(both)]), term.given)
    if len(events) == 2 and set(children(expanded)) == set(
        children(inclusion_exclusion(context.model, just_one) or ONE)
    ):
        words = Reason("exactly one means either, but not both")
        yield (first := Move("addition-rule", minus(Prob(either, term.given), Prob(both, term.given)), words))
        yield in_turn(first, Move("addition-rule", expanded))
        return
    is_a_count = len(events) > 2 and has_op(context.unfolded(term.event), "count")
    shown = _times_counted(expanded) if is_a_count and is_op(expanded, "+") else ()
    yield Move(rule, expanded, Reason(reason.text, tuple(shown)))


def _times_counted(expanded: Term) -> Iterator[results.Prose]:
    """How often the sum counts an outcome that lies in so many events, if it treats the events alike."""
    names, said = mentioned(expanded), []

    def counted(chosen: tuple[str, ...]) -> Term:
        there: dict[Term, Term] = {
            each: ONE if {*mentioned(each)} <= {*chosen} else ZERO for each in measures_in(expanded)
        }
        numbers = (fold(replaced(part, there), {}) for part in children(expanded))
        return joined("+", (_signed(each) for each in numbers if each != ZERO), ZERO)

    for size in range(ONE not in children(expanded), len(names) + 1):
        line, *others = set(map(counted, combinations(names, size)))
        if others:
            return
        sides = dict.fromkeys(map(worked_text, (line, fold(line, {}))))
        said.append(f"  in {size} of the events: {' = '.join(sides)}")
    opening = "The sum below counts each outcome that fits once, and no other. Here is how often it counts one that is"
    yield results.Prose("\n".join([opening, *said]))


def _signed(number: Term) -> Term:
    opposite = fold(op("neg", number), {})
    return op("neg", opposite) if fold(op("<", number, ZERO), {}) == TRUE else number


def _as_an_intersection(context: Context, event: Term) -> Term:
    """The named events and their complements that this one implies."""
    meaning, names = context.givens.meanings.of, mentioned(event)[:_MOST_EVENTS]
    named = [RandomVar(name) for name in names if context.model.variables[name].kind is Kind.EVENT]
    either = (each for one in named for each in (one, negation(one)))
    return all_of(each for each in either if meaning(all_of([*conjuncts(event), each])) == meaning(event))
