"""What a proof may rest on: the stated equations, and why events are independent or disjoint."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations

from symprob.inference.engine import Engine
from symprob.maths.numbers import Scalar
from symprob.model.claims import Disjoint, Edges, Independence, Relation, splits
from symprob.model.dummies import free_dummies, with_dummies
from symprob.model.facts import FactBase
from symprob.model.family import Arrow, MemberDraw
from symprob.model.terms import (
    LINKS,
    ONE,
    TRUE,
    ZERO,
    Indexed,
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
    is_op,
    is_random,
    members_in,
    mentioned,
    op,
)
from symprob.model.unparse import text_of
from symprob.model.variables import Kind
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.moves import Reason, unrolled_sums
from symprob.teaching.explain.numerals import spelled_like
from symprob.teaching.explain.proving.proof_lines import LineKeys, is_never_negative
from symprob.teaching.laws import Cases, Setting, cases_for, setting_of

_MOST_FACTS = 24  # of those that are tried as rewrites


def fixed_subject(event: Term, among: Sequence[Term] = ()) -> Term | None:
    """The variable whose value the event fixes, or the term of `among`."""
    match event:
        case Op("not", (inner,)) if inner in among or isinstance(inner, RandomVar):
            return inner
        case _ if event in among or isinstance(event, RandomVar):
            return event
        case Op("=", (inner, value)) if (inner in among or isinstance(inner, RandomVar)) and not is_random(value):
            return inner
    return None


def symbol_for_values(model: FactBase, name: str, copy: int = 0) -> ValueSymbol:
    """The symbol for each value of a variable, in lower case where that can mean nothing else."""
    lower = name.lower()
    is_free = (
        lower.isalnum()
        and lower.isidentifier()
        and not model.names.spelled(lower)
        and model.names.variables_in_any_case(lower) == [name]
    )
    return ValueSymbol(name, copy, lower if is_free and not model.names.values_in_any_case(lower) else "")


def taking_its(symbol: ValueSymbol) -> Term:
    return op("=", RandomVar(symbol.variable), symbol)


def as_the_facts_spell(engine: Engine, number: Scalar) -> Term:
    """The number as a decimal, if the facts are in decimals and a short one is exact."""
    return spelled_like(all_of(it.content.formula for it in engine.facts if isinstance(it.content, Relation)), number)


def has_numbers(engine: Engine) -> bool:
    """Whether the facts say more than what is independent or disjoint."""
    return not all(isinstance(fact.content, Edges | Independence | Disjoint) for fact in engine.facts)


def _links_in(formulas: Iterable[Term]) -> list[Op]:
    links = (each for formula in formulas for each in conjuncts(formula) if is_op(each, *LINKS))
    return list(dict.fromkeys(links))[:_MOST_FACTS]


class Grounds:
    """The facts behind a comparison. `holds` says whether they entail another one."""

    def __init__(self, model: FactBase, engine: Engine, sides: Terms, holds: Callable[[Term, str, Term], bool]) -> None:
        self.context, self.model, self.sides = Context(engine, all_of(sides)), model, sides
        self.keys, self.holds = LineKeys(model), holds
        self.hypothesis: Terms = ()  # in a proof by induction, the sides with one member fewer
        near = (term for schema in model.families.about(model, *sides) for term in schema.terms)
        families = {each.family for each in members_in(*near)}
        self.schemas = [it for it in model.families.schemas if families & {m.family for m in members_in(*it.terms)}]
        self._claims = [fact.content for fact in engine.facts]

    @cached_property
    def comparisons(self) -> list[Op]:
        """Those that the facts state."""
        return _links_in(claim.formula for claim in self._claims if isinstance(claim, Relation))

    def comparisons_on(self, term: Term) -> list[Op]:
        """The same, and those that are stated of each member, at the indices that the term has."""
        indices = dict.fromkeys(each.index for each in members_in(term))
        return self.comparisons + _links_in(
            with_dummies(claim.formula, {it.dummy: index for it in ranges})
            for ranges, claim, *_ in self.schemas
            if isinstance(claim, Relation) and len(ranges) < 2
            for index in indices
        )

    @cached_property
    def setting(self) -> Setting:
        engine = self.context.engine
        found = setting_of(engine, [*self.sides, *self.comparisons])
        stated = (it for claim in self._claims if isinstance(claim, Independence) for it in claim.terms[:-1])
        events = [self._as_an_event(each) for each in stated if isinstance(each, RandomVar)][:_MOST_FACTS]
        cases = dict.fromkeys([*found.cases, *(each for event in events for each in cases_for(engine, event))])
        return replace(found, cases=[each for each in cases if self._is_plain(each)])

    def _as_an_event(self, variable: RandomVar) -> Term:
        is_one = self.model.variables[variable.name].kind is Kind.EVENT
        return variable if is_one else taking_its(symbol_for_values(self.model, variable.name))

    def _is_plain(self, cases: Cases) -> bool:
        is_endless = cases.symbol and self.model.has_infinitely_many(cases.symbol.variable)
        return not is_endless and not free_dummies(cases.events[0]) and not isinstance(cases.events[0], Indexed)

    def is_never_negative(self, term: Term) -> bool:
        """By its form; or for a variable or a formula in parameters, by the facts."""
        if is_never_negative(term) or has_probability(term):
            return is_never_negative(term)
        claim = (Prob(op(">=", term, ZERO), TRUE), "=", ONE) if is_random(term) else (term, ">=", ZERO)
        return not free_symbols(term) and not free_dummies(term) and self.holds(*claim)

    def why_disjoint(self, claim: Disjoint) -> Reason | None:
        if members_in(*claim.events):
            pairs = (self.keys.of(Prob(all_of(pair), TRUE)) for pair in combinations(claim.events, 2))
            return None if claim.exhaustive or any(pairs) else Reason("disjoint events")
        is_so = self.context.reasons.for_claim(claim) is not None
        return Reason("a partition" if claim.exhaustive else "disjoint events") if is_so else None

    def as_stated(self, claim: Independence) -> Reason | None:
        """The statement of which the claim is the very definition."""
        return next(
            (Reason(text_of(it)) for it in self._independences if _implies(self.model, it, claim, is_literal=True)),
            None,
        )

    def why_independent(self, claim: Independence) -> Reason | None:
        """A statement or a path from which the claim follows. None if that is not shown."""
        for statement in self._independences:
            if _implies(self.model, statement, claim, is_literal=False):
                return Reason(text_of(statement))
        seen = [fixed_subject(each) for each in (*conjuncts(claim.condition), *claim.given)]
        if None in seen or members_in(*claim.terms):
            return None
        given, reasons = mentioned(*filter(None, seen)), self.context.reasons
        halves = [(mentioned(*left), mentioned(*right), given) for left, right in splits(claim)]
        are_separated = all(left and right and reasons.are_separated(left, right, given) for left, right, _ in halves)
        return reasons.why(*reversed(halves)) if are_separated else None

    @property
    def _independences(self) -> Iterator[Independence]:
        return (claim for claim in self._claims if isinstance(claim, Independence))

    def for_members(self, term: Term, result: Term, *kinds: type) -> Reason | None:
        """The statements of these kinds about families, if there are any and the facts make the two equal."""
        cited = dict.fromkeys(each.span.text for each in self.schemas if isinstance(each.content, kinds))
        return Reason("; ".join(cited)) if cited and self.holds(term, "=", result) else None

    def members_independent(self, term: Term, result: Term) -> Reason | None:
        return self.for_members(term, result, Independence, Arrow, MemberDraw)


def _implies(model: FactBase, statement: Independence, claim: Independence, is_literal: bool) -> bool:
    """Whether each group of the claim is a function of its own groups of the statement, under the same conditions.

    If `is_literal`, each must give values to one whole group, with no `not`.
    """
    own, conditions = (conjuncts(unrolled_sums(model, each.condition)) for each in (statement, claim))
    given = {fixed_subject(each, statement.given) for each in conditions if each not in own}
    if not set(own) <= set(conditions) or given | set(claim.given) != set(statement.given):
        return False
    place = {term: at for at, group in enumerate(statement.groups) for term in group}

    def subjects(term: Term) -> list[Term | None]:
        if term in place or not is_random(term):
            return [term] * (term in place)
        if is_op(term, "and") or (isinstance(term, Op) and not is_literal):
            return [each for part in term.operands for each in subjects(part)]
        return [None if is_op(term, "not") else fixed_subject(term, statement.members)]

    used: list[int] = []
    for group in claim.groups:
        found = {each for term in group for each in subjects(term)}
        groups = {place[each] for each in found if each in place}
        if not found or not found <= place.keys():
            return False
        if is_literal and found != set(statement.groups[min(groups)]):
            return False
        used += groups
    return len(used) == len(set(used))
