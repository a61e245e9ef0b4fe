"""Laws as they are often misremembered, and what a teacher would say of each."""

from collections.abc import Iterator, Sequence

from symprob.laws.events import negation
from symprob.laws.rewrites import Rewrite, Setting, chance, independence, new_cases, splits
from symprob.model.claims import Disjoint, Relation
from symprob.model.terms import ONE, TRUE, ZERO, Op, Prob, Term, Terms, all_of, conjuncts, minus, op, with_children

WORDS = {
    "transposed-conditional": "the two sides of a bar swapped: P(A | B) is not P(B | A)",
    "marginal-vs-conditional-independence": "independence given something confused with independence without it",
    "pairwise-vs-mutual": "independence of each pair taken for independence of all of them",
    "independent-as-disjoint": "independent events confused with events that cannot both happen",
    "assumed-independence": "independence that the facts do not give",
    "assumed-disjoint": "an overlap left out, as if the events could not both happen",
    "missing-weights": "cases added up without the chance of each case",
    "not-a-partition": "a sum over cases that overlap, or that leave something out",
    "dropped-prior": "a prior left out",
    "complemented-condition": "the complement taken on the wrong side of the bar: P(A | not B) is not 1 - P(A | B)",
    "de-morgan": "`and` and `or` mixed up; a complement turns each into the other",
    "joint-as-conditional": "a joint probability taken for a conditional one: P(A, B) is not P(A | B)",
    "assumed-subset": "one event taken to lie inside another, as if it could not happen without it",
    "flipped-complement": "an event in place of its complement",
    "wrong-given": "a given number misquoted",
    "early-rounding": "rounding too early: keep more digits until the last line",
    "arithmetic": "a slip in the arithmetic",
}


def misreadings(term: Prob, setting: Setting, others: Sequence[Prob], in_a_sum: bool) -> Iterator[Rewrite]:
    """What the writer may have taken the probability for. `others` are those on the far side of the step."""
    yield from _about_the_bar(term, setting)
    yield from (Rewrite("assumed-independence", each.result, each.assumes) for each in independence(term, setting))
    yield from _about_overlaps(term)
    yield from _about_cases(term, setting)
    if in_a_sum or term.given == TRUE:
        yield Rewrite("missing-weights" if in_a_sum else "dropped-prior", ONE)
    yield from _over_listed_cases(term, others)
    yield from _about_complements(term, others)
    yield from _about_subsets(term, others)


def _about_the_bar(term: Prob, setting: Setting) -> Iterator[Rewrite]:
    events, given = conjuncts(term.event), conjuncts(term.given)
    for moved, kept in splits(given, setting):
        likelihood, evidence = chance(moved, events + kept), chance(moved, kept)
        yield Rewrite("transposed-conditional", likelihood)
        yield Rewrite("transposed-conditional", op("/", op("*", likelihood, evidence), chance(events, kept)))
        yield Rewrite("dropped-prior", op("/", likelihood, evidence))
        for cases in (each for each in setting.cases if term.event in each.events):
            total = cases.total(lambda case: chance(moved, (case, *kept)))  # noqa: B023
            yield Rewrite("dropped-prior", op("/", likelihood, total))
        yield Rewrite("joint-as-conditional", chance(events + moved, kept))
    for moved, kept in splits(events, setting):
        if kept:
            yield Rewrite("joint-as-conditional", chance(kept, moved + given))


def _about_cases(term: Prob, setting: Setting) -> Iterator[Rewrite]:
    events, given = conjuncts(term.event), conjuncts(term.given)
    for cases in new_cases(term, setting):
        unweighted = cases.total(lambda case: chance(events, (case, *given)))
        yield Rewrite("missing-weights", unweighted)
        yield Rewrite("missing-weights", op("/", unweighted, cases.total(lambda _: ONE)))
        joints = cases.total(lambda case: op("*", chance((*events, case), given), chance([case], given)))
        yield Rewrite("joint-as-conditional", joints)


def _over_listed_cases(term: Prob, others: Sequence[Prob]) -> Iterator[Rewrite]:
    """Total probability over whatever the other side brings in beside the same event."""
    events, given = conjuncts(term.event), conjuncts(term.given)
    wholes = (conjuncts(each.event) + conjuncts(each.given) for each in others)
    extras = (all_of(p for p in whole if p not in events + given) for whole in wholes if set(events) <= set(whole))
    if cases := [case for case in dict.fromkeys(extras) if case != TRUE]:
        yield Rewrite("not-a-partition", Op("+", tuple(chance((*events, case), given) for case in cases)))


def _about_overlaps(term: Prob) -> Iterator[Rewrite]:
    match term.event:
        case Op("or", parts):
            yield Rewrite(
                "assumed-disjoint", Op("+", tuple(Prob(p, term.given) for p in parts)), Disjoint(parts, False)
            )
        case Op("and", (_, _) as parts):
            yield Rewrite("assumed-disjoint", ZERO, Disjoint(parts, False))


def _about_subsets(term: Prob, others: Sequence[Prob]) -> Iterator[Rewrite]:
    """Where B implies A, P(A, not B) is P(A) - P(B), P(A or B) is P(A), and P(A, B) is P(B)."""
    events, given = conjuncts(term.event), conjuncts(term.given)
    for at, part in enumerate(events):
        rest = all_of(events[:at] + events[at + 1 :])
        if _is_a_complement(part) and rest != TRUE:
            removed = negation(part)
            difference = minus(Prob(rest, term.given), Prob(removed, term.given))
            if _is_a_complement(rest):  # to lie inside `not A` is to be disjoint from A
                yield Rewrite("assumed-disjoint", difference, Disjoint((removed, negation(rest)), False))
            else:
                yield Rewrite("assumed-subset", difference, _implies(removed, rest, given))
    match term.event:
        case Op("and" | "or" as operator, (_, _) as parts):
            for inner, outer in (parts, parts[::-1]):
                kept = Prob(inner if operator == "and" else outer, term.given)
                if kept in others:  # a bare number that happens to equal it is more likely misquoted
                    yield Rewrite("assumed-subset", kept, _implies(inner, outer, given))


def _is_a_complement(event: Term) -> bool:
    return isinstance(event, Op) and event.operator == "not"


def _implies(inner: Term, outer: Term, given: Terms) -> Relation:
    return Relation(op("=", chance([inner, negation(outer), *given]), ZERO))


def _about_complements(term: Prob, others: Sequence[Prob]) -> Iterator[Rewrite]:
    events, given = conjuncts(term.event), conjuncts(term.given)
    for at, part in enumerate(given):
        flipped = chance(events, (*given[:at], negation(part), *given[at + 1 :]))
        yield Rewrite("complemented-condition", minus(ONE, flipped))
        if (opposite := Prob(negation(term.event), flipped.given)) in others:
            yield Rewrite("complemented-condition", minus(ONE, opposite))
        yield Rewrite("flipped-complement", flipped)
    if (dual := _dual(term.event)) != term.event:
        yield Rewrite("de-morgan", Prob(dual, term.given))
    for at, part in enumerate(events):
        yield Rewrite("flipped-complement", chance((*events[:at], negation(part), *events[at + 1 :]), given))


def _dual(event: Term) -> Term:
    if isinstance(event, Op) and event.operator in ("and", "or"):
        return Op("or" if event.operator == "and" else "and", event.operands)
    return with_children(event, _dual) if isinstance(event, Op) and event.operator == "not" else event
