"""The independence that a wrong step takes for granted, and what it may have been confused with."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

from symprob.inference.engine import Engine
from symprob.inference.propositions import Step
from symprob.model.claims import Claim, Disjoint, Independence, Relation
from symprob.model.facts import FactBase
from symprob.model.terms import (
    LOGIC,
    ONE,
    TRUE,
    ZERO,
    Op,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    all_of,
    conjuncts,
    mentioned,
    op,
)
from symprob.model.variables import Kind
from symprob.resolve.lookup import bare_variable
from symprob.teaching.laws import chance

_MOST_VARIABLES = 5
_MOST_FACTS = 20


def likely_assumptions(names: Sequence[str]) -> Iterator[Claim]:
    """Independences between these variables that a writer may have assumed, the simplest first."""
    variables = [RandomVar(name) for name in names] if len(names) <= _MOST_VARIABLES else []
    for size in range(3):
        for a, b in combinations(variables, 2):
            for given in combinations([each for each in variables if each not in (a, b)], size):
                yield Independence(((a,), (b,)), given, TRUE)
        if size == 0 and len(variables) > 2:
            yield Independence(tuple(zip(variables, strict=True)), (), TRUE)


def about_variables(claim: Claim | None) -> Claim | None:
    """The claim with `X` for each `X = x`, since independence at each value is independence of variables."""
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
    """The facts to suggest for an assumption: itself, unless its sides share a variable.

    `A ⊥ A or B` only says the step again. It holds where one side is certain, so that is suggested instead.
    """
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
    """Finds a true fact that an assumption was mistaken for. `is_true` says whether the facts entail a step."""

    def __init__(self, engine: Engine, step: Step, is_true: Callable[[Step], bool]) -> None:
        self._engine, self._step, self._is_true = engine, step, is_true

    def behind(self, claim: Claim | None) -> str | None:
        """The name of the mistake, if the facts give something like the claim: say, pairwise for mutual."""
        if not self._engine.facts:
            return None
        if isinstance(claim, Disjoint):
            first, last = claim.events[0], claim.events[-1]
            return "independent-as-disjoint" if self._factorizes(first, last, ()) else None
        return self._behind_independence(claim) if isinstance(claim, Independence) else None

    def _behind_independence(self, claim: Independence) -> str | None:
        names = mentioned(*claim.members)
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
