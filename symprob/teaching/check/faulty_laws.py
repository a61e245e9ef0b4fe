"""Laws as they are often misremembered. Each gives `Rewrite`s whose `rule` is a key of `mistakes.WORDS`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from symprob.model.claims import Disjoint, Independence, Relation
from symprob.model.events import negation
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED, fold
from symprob.model.rewrite import by_definition, without_lets
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Const,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    Terms,
    all_of,
    conjuncts,
    free_symbols,
    has_probability,
    is_op,
    joined,
    mentioned,
    minus,
    nested_operands,
    op,
    taking,
    with_children,
)
from symprob.teaching.laws import Rewrite, Setting, chance, independence, new_cases, selections

_MOST_OUTCOMES = 128
_MOST_LETS_DEEP = 3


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
    """P(A | B) as P(B | A), as P(A, B) or by a faulty Bayes' rule; and P(A, B) as P(A | B)."""
    events, given = conjuncts(term.event), conjuncts(term.given)
    for moved, kept in selections(given, setting):
        likelihood, evidence = chance(moved, events + kept), chance(moved, kept)
        yield Rewrite("transposed-conditional", likelihood)
        yield Rewrite("transposed-conditional", op("/", op("*", likelihood, evidence), chance(events, kept)))
        yield Rewrite("dropped-prior", op("/", likelihood, evidence))
        for cases in (each for each in setting.cases if term.event in each.events):
            total = cases.total(lambda case: chance(moved, (case, *kept)))  # noqa: B023
            yield Rewrite("dropped-prior", op("/", likelihood, total))
        yield Rewrite("joint-as-conditional", chance(events + moved, kept))
    for moved, kept in selections(events, setting):
        if kept:
            yield Rewrite("joint-as-conditional", chance(kept, moved + given))


def _about_cases(term: Prob, setting: Setting) -> Iterator[Rewrite]:
    """P(A) as P(A | B) + P(A | not B), as the mean of those, or with P(A, B) for P(A | B) in total probability."""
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
    """P(A or B) as P(A) + P(B), and P(A, B) as 0."""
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
        if is_op(part, "not") and rest != TRUE:
            removed = negation(part)
            difference = minus(Prob(rest, term.given), Prob(removed, term.given))
            if is_op(rest, "not"):  # to lie inside `not A` is to be disjoint from A
                yield Rewrite("assumed-disjoint", difference, Disjoint((removed, negation(rest)), False))
            else:
                yield Rewrite("assumed-subset", difference, _implies(removed, rest, given))
    match term.event:
        case Op("and" | "or" as operator, (_, _) as parts):
            for inner, outer in (parts, parts[::-1]):
                kept = Prob(inner if operator == "and" else outer, term.given)
                if kept in others:  # a bare number that happens to equal it is more likely misquoted
                    yield Rewrite("assumed-subset", kept, _implies(inner, outer, given))


def _implies(inner: Term, outer: Term, given: Terms) -> Relation:
    return Relation(op("=", chance([inner, negation(outer), *given]), ZERO))


def _about_complements(term: Prob, others: Sequence[Prob]) -> Iterator[Rewrite]:
    """P(A | B) as 1 - P(A | not B); `and` for `or`; and one event in place of its complement."""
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
    if is_op(event, "and", "or"):
        return Op("or" if event.operator == "and" else "and", event.operands)
    return with_children(event, _dual) if is_op(event, "not") else event


def factorizations(model: FactBase, term: Prob | Moment, others: Sequence[Prob]) -> Iterator[Rewrite]:
    """What the term would come to if things in it were independent, each with the independence assumed.

    `others` are the probabilities on the far side of the step.
    """
    for _ in range(_MOST_LETS_DEEP):
        if isinstance(term, Prob):
            yield from _into_factors(term, others)
            yield from _of_a_union(term)
        else:
            yield from _of_a_moment(term)
        yield from _outcome_by_outcome(model, term)
        if (opened := _with_lets_opened(model, term)) == term:
            return
        term = opened


def _with_lets_opened(model: FactBase, term: Prob | Moment) -> Prob | Moment:
    """Each `let` as its definition, one level deep. One that is after the bar stays."""
    if isinstance(term, Prob):
        return replace(term, event=without_lets(model, term.event, once=True))
    return replace(term, operands=tuple(without_lets(model, each, once=True) for each in term.operands))


def _assuming(result: Term, things: Sequence[Term], given: Term) -> Rewrite:
    return Rewrite("assumed-independence", result, Independence(tuple((each,) for each in things), (), given))


def _into_factors(term: Prob, others: Sequence[Prob]) -> Iterator[Rewrite]:
    """P(A, B, C, D, E) = P(A, B) P(C, D) P(E), in the groups that the far side has."""
    events = conjuncts(term.event)
    groups = [each.event for each in others if each.given == term.given and set(conjuncts(each.event)) < set(events)]
    if len(groups) > 2 and sorted(events.index(p) for each in groups for p in conjuncts(each)) == [*range(len(events))]:
        yield _assuming(Op("*", tuple(Prob(group, term.given) for group in groups)), groups, term.given)


def _of_a_union(term: Prob) -> Iterator[Rewrite]:
    """P(A or B) = 1 - P(not A) P(not B); and the complement of a union or an intersection."""
    match term.event:
        case Op("or", parts):
            neither = Op("*", tuple(Prob(negation(part), term.given) for part in parts))
            yield _assuming(minus(ONE, neither), parts, term.given)
        case Op("not", (Op("or" | "and" as operator, parts),)):
            factors = Op("*", tuple(Prob(negation(p) if operator == "or" else p, term.given) for p in parts))
            yield _assuming(factors if operator == "or" else minus(ONE, factors), parts, term.given)


def _of_a_moment(term: Moment) -> Iterator[Rewrite]:
    """Variances add, expectations multiply, a covariance is 0, and a condition makes no difference."""
    kind, operands, given = term.kind, term.operands, term.given
    if kind in ("Var", "SD") and len(parts := _random_parts("+", operands[0])) > 1:
        variance = Op("+", tuple(Moment("Var", (part,), given) for part in parts))
        yield _assuming(variance if kind == "Var" else op("sqrt", variance), [*map(_subject, parts)], given)
    if kind == "E" and len(parts := _random_parts("*", operands[0])) > 1:
        constants = [part for part in nested_operands(operands[0], "*") if part not in parts]
        means = [Moment("E", (part,), given) for part in parts]
        yield _assuming(Op("*", (*constants, *means)), [*map(_subject, parts)], given)
    if kind == "Cov":
        yield _assuming(ZERO, [*map(_subject, operands)], given)
    if given != TRUE and len(operands) == 1:
        yield _assuming(Moment(kind, operands, TRUE), [_subject(operands[0]), given], TRUE)


def _random_parts(operator: str, term: Term) -> Terms:
    """A sign is dropped from a summand, whose variance it does not change."""
    parts = (part for part in nested_operands(term, operator) if mentioned(part))
    return tuple(nested_operands(part, "neg")[0] if operator == "+" else part for part in parts)


def _subject(term: Term) -> Term:
    """X for `2X + 1`. A term in several variables is its own subject."""
    return RandomVar(names[0]) if len(names := mentioned(term)) == 1 else term


def _outcome_by_outcome(model: FactBase, term: Prob | Moment) -> Iterator[Rewrite]:
    """A sum over the outcomes of its variables, with the chance of each as a product. It suits any event."""
    operands = (term.event,) if isinstance(term, Prob) else term.operands
    names = mentioned(*operands)
    is_listed = not any(name in model.any_size or model.has_infinitely_many(name) for name in names)
    if len(names) < 2 or not is_listed or model.cell_count(names) > _MOST_OUTCOMES:
        return
    if any(has_probability(operand) or free_symbols(operand) for operand in operands):
        return
    outcomes = [dict(zip(names, values, strict=True)) for values in product(*map(model.values, names))]

    def mean(random: Term) -> Term:
        weighted = []
        for outcome in outcomes:
            value = fold(random, outcome)
            if value not in (ZERO, Const(UNDEFINED)):
                events = (taking((RandomVar(name),), (its,)) for name, its in outcome.items())
                chances = (chance([event], conjuncts(term.given)) for event in events)
                weighted.append(op("*", ONE if value == TRUE else value, *chances))
        return joined("+", weighted, ZERO)

    if isinstance(term, Prob) or term.kind == "E":
        result = mean(operands[0])
    else:
        result = by_definition(replace(term, kind="Var") if term.kind == "SD" else term, lambda each, _: mean(each))
        result = op("sqrt", result) if term.kind == "SD" else result
    yield _assuming(result, [*map(RandomVar, names)], term.given)
