"""The independence that a wrong step takes for granted, and what it may have been confused with."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, product

from symprob.inference.engine import Engine
from symprob.inference.propositions import Step
from symprob.model.claims import Claim, Disjoint, Independence, Relation
from symprob.model.events import negation
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED, fold
from symprob.model.rewrite import by_definition, without_lets
from symprob.model.terms import (
    LOGIC,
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
    ValueSymbol,
    all_of,
    conjuncts,
    free_symbols,
    has_probability,
    joined,
    mentioned,
    minus,
    op,
)
from symprob.model.variables import Kind
from symprob.resolve.lookup import bare_variable
from symprob.teaching.laws import Rewrite, chance

_MOST_VARIABLES = 5
_MOST_FACTS = 20

_MISTAKE = "assumed-independence"
_MOST_OUTCOMES = 128
_MOST_LETS_DEEP = 3


def likely_assumptions(names: Sequence[str]) -> Iterator[Claim]:
    """The simplest first."""
    variables = [RandomVar(name) for name in names] if len(names) <= _MOST_VARIABLES else []
    for size in range(3):
        for a, b in combinations(variables, 2):
            for given in combinations([each for each in variables if each not in (a, b)], size):
                yield Independence(((a,), (b,)), given, TRUE)
        if size == 0 and len(variables) > 2:
            yield Independence(tuple(zip(variables, strict=True)), (), TRUE)


def about_variables(claim: Claim | None) -> Claim | None:
    """Independence at each value of some symbols is independence of their variables."""
    if not isinstance(claim, Independence):
        return claim

    def plain(event: Term) -> list[Term]:
        return [RandomVar(name) if (name := bare_variable(part)) else part for part in conjuncts(event)]

    given = plain(claim.condition)
    each = tuple(part for part in given if isinstance(part, RandomVar))
    groups = tuple(tuple(plain(group[0])) for group in claim.groups)
    if len(groups) > 2:  # `independent` lists one thing for each group
        pairs = zip(groups, claim.groups, strict=True)
        groups = tuple(group if len(group) == 1 else written for group, written in pairs)
    return Independence(groups, each, all_of(part for part in given if part not in each))


def repairs(model: FactBase, claim: Claim) -> list[Claim]:
    """Facts to offer for an assumption. `A ⊥ A or B` only says the step again: one side would have to be certain."""
    if not isinstance(claim, Independence):
        return [claim]
    bases = [set(model.bases(mentioned(*group))) for group in claim.groups]
    if all(a.isdisjoint(b) for a, b in combinations(bases, 2)):
        return [claim]
    sides = (group for group in reversed(claim.groups) if all(_is_an_event(model, term) for term in group))
    return [Relation(op("=", Prob(all_of(side), claim.condition), ONE)) for side in sides]


def _is_an_event(model: FactBase, term: Term) -> bool:
    if isinstance(term, RandomVar):
        return model.variables[term.name].kind is Kind.EVENT
    return not isinstance(term, Op) or term.operator in LOGIC


class Confusions:
    """`is_true` says whether the facts entail a step."""

    def __init__(self, engine: Engine, step: Step, is_true: Callable[[Step], bool]) -> None:
        self._engine, self._step, self._is_true = engine, step, is_true

    def behind(self, claim: Claim | None) -> str | None:
        """The mistake of assuming the claim where the facts give something like it."""
        if not self._engine.facts:
            return None
        if isinstance(claim, Disjoint):
            first, last = claim.events[0], claim.events[-1]
            return "independent-as-disjoint" if self._factorizes(first, last, ()) else None
        return self._behind_independence(claim) if isinstance(claim, Independence) else None

    def _behind_independence(self, claim: Independence) -> str | None:
        names = mentioned(*(term for group in claim.groups for term in group))
        first, last = all_of(claim.groups[0]), all_of(claim.groups[-1])
        given = mentioned(*claim.given, claim.condition)
        if not mentioned(first) or not mentioned(last) or len(names) > _MOST_VARIABLES:
            return None
        are_events = all(_is_an_event(self._engine.model, RandomVar(name)) for name in names)
        are_events &= all(_is_an_event(self._engine.model, side) for side in (first, last))
        if are_events and self._is_true(Step(chance([first, last]), "=", ZERO)):
            return "independent-as-disjoint"
        if len(names) > 2 and all(self._are_independent(a, b, given) for a, b in combinations(names, 2)):
            return "pairwise-vs-mutual"
        conditions = [(), *((name,) for name in self._nearby() if name not in names)][:_MOST_VARIABLES]
        a, b = mentioned(first)[0], mentioned(last)[0]
        if any(set(each) != set(given) and self._are_independent(a, b, each) for each in conditions):
            return "marginal-vs-conditional-independence"
        return None

    def _nearby(self) -> list[str]:
        model, facts = self._engine.model, self._engine.facts[:_MOST_FACTS]
        names = model.subjects(op("=", *self._step.sides))
        names += [name for fact in facts for name in model.subjects(fact.content)]
        return [name for name in dict.fromkeys(names) if name in model.variables]

    def _are_independent(self, a: str, b: str, given: Sequence[str]) -> bool:
        model, variables = self._engine.model, map(RandomVar, (a, b, *given))
        x, y, *z = (each if _is_an_event(model, each) else op("=", each, ValueSymbol(each.name)) for each in variables)
        return a != b and self._factorizes(x, y, z)

    def _factorizes(self, x: Term, y: Term, given: Sequence[Term]) -> bool:
        return self._is_true(Step(chance([x, y], given), "=", op("*", chance([x], given), chance([y], given))))


# § What a probability or a moment would come to if the things in it were independent.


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
        term = opened


def _with_lets_opened(model: FactBase, term: Prob | Moment) -> Prob | Moment:
    """Each `let` as its definition, one level deep. One that is after the bar stays."""
    if isinstance(term, Prob):
        return replace(term, event=without_lets(model, term.event, once=True))
    return replace(term, operands=tuple(without_lets(model, each, once=True) for each in term.operands))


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
    if len(names) < 2 or any(name in model.any_size for name in names) or model.cell_count(names) > _MOST_OUTCOMES:
        return
    if any(has_probability(operand) or free_symbols(operand) for operand in operands):
        return
    outcomes = [dict(zip(names, values, strict=True)) for values in product(*map(model.values, names))]

    def mean(random: Term) -> Term:
        weighted = []
        for outcome in outcomes:
            value = fold(random, outcome)
            if value not in (ZERO, Const(UNDEFINED)):
                chances = (chance([_taking(model, *each)], conjuncts(term.given)) for each in outcome.items())
                weighted.append(op("*", ONE if value == TRUE else value, *chances))
        return joined("+", weighted, ZERO)

    if isinstance(term, Prob) or term.kind == "E":
        result = mean(operands[0])
    else:
        result = by_definition(replace(term, kind="Var") if term.kind == "SD" else term, lambda each, _: mean(each))
        result = op("sqrt", result) if term.kind == "SD" else result
    yield _assuming(result, [*map(RandomVar, names)], term.given)


def _taking(model: FactBase, name: str, value: object) -> Term:
    if model.variables[name].kind is Kind.EVENT:
        return RandomVar(name) if value else op("not", RandomVar(name))
    return op("=", RandomVar(name), Const(value))
