"""Laws as they are often misremembered, and what a teacher would say of each."""

from collections.abc import Iterator, Sequence

from symprob.laws.events import negation
from symprob.laws.rewrites import Rewrite, Setting, chance, independence, new_cases, splits
from symprob.model.claims import Disjoint
from symprob.model.terms import ONE, TRUE, ZERO, Op, Prob, Term, all_of, conjuncts, minus, op, with_children

WORDS = {
    "transposed-conditional": "the two sides of a bar swapped: P(A | B) is not P(B | A)",
    "marginal-vs-conditional-independence": "independence given something confused with independence without it",
    "pairwise-vs-mutual": "independence of each pair taken for independence of all of them",
    "independent-as-disjoint": "independent events treated as if they could not both happen",
    "assumed-independence": "independence that the facts do not give",
    "assumed-disjoint": "an overlap left out, as if the events could not both happen",
    "missing-weights": "cases added up without the chance of each case",
    "not-a-partition": "a sum over cases that overlap, or that leave something out",
    "dropped-prior": "a prior left out",
    "complemented-condition": "the complement taken on the wrong side of the bar: P(A | not B) is not 1 - P(A | B)",
    "de-morgan": "`and` and `or` mixed up; a complement turns each into the other",
    "joint-as-conditional": "a joint probability taken for a conditional one: P(A, B) is not P(A | B)",
    "flipped-complement": "an event in place of its complement",
    "wrong-given": "a given number misquoted",
    "early-rounding": "rounding too early: keep more digits until the last line",
    "arithmetic": "a slip in the arithmetic",
}


def misreadings(term: Prob, setting: Setting, others: Sequence[Prob], in_a_sum: bool) -> Iterator[Rewrite]:
    """What the writer may have taken the probability for. `others` are those on the far side of the step."""
    events, given = conjuncts(term.event), conjuncts(term.given)
    for moved, kept in splits(given, setting):
        turned = chance(moved, events + kept)
        yield Rewrite("transposed-conditional", turned)
        yield Rewrite("dropped-prior", op("/", turned, chance(moved, kept)))
        yield Rewrite("joint-as-conditional", chance(events + moved, kept))
    for moved, kept in splits(events, setting):
        yield from [Rewrite("joint-as-conditional", chance(kept, moved + given))] * bool(kept)
    yield from (Rewrite("assumed-independence", each.result, each.assumes) for each in independence(term, setting))
    yield from _about_overlaps(term)
    for cases in new_cases(term, setting):
        yield Rewrite("missing-weights", cases.total(lambda case: chance(events, (case, *given))))
    if in_a_sum or term.given == TRUE:
        yield Rewrite("missing-weights" if in_a_sum else "dropped-prior", ONE)
    listed = dict.fromkeys(
        all_of(p for p in conjuncts(each.event) + conjuncts(each.given) if p not in events + given) for each in others
    )
    if cases_listed := [case for case in listed if case != TRUE]:
        yield Rewrite("not-a-partition", Op("+", tuple(chance((*events, case), given) for case in cases_listed)))
    yield from _about_complements(term)


def _about_overlaps(term: Prob) -> Iterator[Rewrite]:
    match term.event:
        case Op("or", parts):
            yield Rewrite(
                "assumed-disjoint", Op("+", tuple(Prob(p, term.given) for p in parts)), Disjoint(parts, False)
            )
        case Op("and", (_, _) as parts):
            yield Rewrite("assumed-disjoint", ZERO, Disjoint(parts, False))


def _about_complements(term: Prob) -> Iterator[Rewrite]:
    events, given = conjuncts(term.event), conjuncts(term.given)
    for at, part in enumerate(given):
        flipped = chance(events, (*given[:at], negation(part), *given[at + 1 :]))
        yield Rewrite("complemented-condition", minus(ONE, flipped))
        yield Rewrite("flipped-complement", flipped)
    if (dual := _dual(term.event)) != term.event:
        yield Rewrite("de-morgan", Prob(dual, term.given))
    for at, part in enumerate(events):
        yield Rewrite("flipped-complement", chance((*events[:at], negation(part), *events[at + 1 :]), given))


def _dual(event: Term) -> Term:
    if isinstance(event, Op) and event.operator in ("and", "or"):
        return Op("or" if event.operator == "and" else "and", event.operands)
    return with_children(event, _dual) if isinstance(event, Op) and event.operator == "not" else event
