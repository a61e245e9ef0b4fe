"""What a probability or a moment would come to if the things in it were independent."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import cast

from symprob.laws.events import negation
from symprob.laws.rewrites import Rewrite, chance
from symprob.model.claims import Independence
from symprob.model.operations import UNDEFINED, fold
from symprob.model.stated import FactBase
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
    conjuncts,
    free_symbols,
    has_probability,
    joined,
    mentioned,
    minus,
    op,
    with_children,
)
from symprob.model.variables import Kind

_MISTAKE = "assumed-independence"
_MOST_OUTCOMES = 128
_MOST_LETS_DEEP = 3


def factorizations(model: FactBase, term: Prob | Moment, others: Sequence[Prob]) -> Iterator[Rewrite]:
    """Each with the independence that it assumes. `others` are the probabilities on the far side of the step."""
    for _ in range(_MOST_LETS_DEEP):
        if isinstance(term, Prob):
            yield from _into_factors(term, others)
            yield from _of_a_union(term)
        else:
            yield from _of_a_moment(term)
        yield from _outcome_by_outcome(model, term)
        if (opened := _with_lets_opened(model, term)) == term:
            return
        term = cast(Prob | Moment, opened)


def _with_lets_opened(model: FactBase, term: Term) -> Term:
    """Each `let` as its definition, one level deep. One that is after the bar stays."""
    match term:
        case RandomVar(name):
            return model.variables[name].definition or term
        case Prob(event, given):
            return Prob(_with_lets_opened(model, event), given)
        case Moment(kind, operands, given):
            return Moment(kind, tuple(_with_lets_opened(model, operand) for operand in operands), given)
    return with_children(term, lambda part: _with_lets_opened(model, part))


def _assuming(result: Term, things: Sequence[Term], given: Term) -> Rewrite:
    return Rewrite(_MISTAKE, result, Independence(tuple((each,) for each in things), (), given))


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
        constants = [part for part in _operands("*", operands[0]) if part not in parts]
        means = [Moment("E", (part,), given) for part in parts]
        yield _assuming(Op("*", (*constants, *means)), [*map(_subject, parts)], given)
    if kind == "Cov":
        yield _assuming(ZERO, [*map(_subject, operands)], given)
    if given != TRUE and len(operands) == 1:
        yield _assuming(Moment(kind, operands, TRUE), [_subject(operands[0]), given], TRUE)


def _operands(operator: str, term: Term) -> Terms:
    if isinstance(term, Op) and term.operator == operator:
        return tuple(part for operand in term.operands for part in _operands(operator, operand))
    return (term,)


def _random_parts(operator: str, term: Term) -> Terms:
    """A sign is dropped from a summand, whose variance it does not change."""
    parts = (part for part in _operands(operator, term) if mentioned(part))
    return tuple(_operands("neg", part)[0] if operator == "+" else part for part in parts)


def _subject(term: Term) -> Term:
    """X for `2X + 1`. A term in several variables is its own subject."""
    return RandomVar(names[0]) if len(names := mentioned(term)) == 1 else term


def _outcome_by_outcome(model: FactBase, term: Prob | Moment) -> Iterator[Rewrite]:
    """A sum over the outcomes of its variables, with the chance of each as a product. It suits any event."""
    operands = (term.event,) if isinstance(term, Prob) else term.operands
    names = mentioned(*operands)
    if len(names) < 2 or not model.resized.isdisjoint(names) or model.cell_count(names) > _MOST_OUTCOMES:
        return
    if any(has_probability(operand) or free_symbols(operand) for operand in operands):
        return
    outcomes = [dict(zip(names, values, strict=True)) for values in product(*map(model.values, names))]

    def mean(*factors: Term) -> Term:
        weighted = []
        for outcome in outcomes:
            value = fold(joined("*", factors, ONE), outcome)
            if value not in (ZERO, Const(UNDEFINED)):
                chances = (chance([_taking(model, *each)], conjuncts(term.given)) for each in outcome.items())
                weighted.append(op("*", ONE if value == TRUE else value, *chances))
        return joined("+", weighted, ZERO)

    first, last = operands[0], operands[-1]
    result = mean(first)
    if isinstance(term, Moment) and term.kind != "E":
        result = minus(mean(first, last), op("*", result, mean(last)))
        result = op("sqrt", result) if term.kind == "SD" else result
    yield _assuming(result, [*map(RandomVar, names)], term.given)


def _taking(model: FactBase, name: str, value: object) -> Term:
    if model.variables[name].kind is Kind.EVENT:
        return RandomVar(name) if value else op("not", RandomVar(name))
    return op("=", RandomVar(name), Const(value))
