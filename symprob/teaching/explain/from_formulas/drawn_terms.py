"""What the draws say of random terms: their distributions, and which have the same one."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeGuard

from symprob.model.claims import Independence, Relation
from symprob.model.distributions import Listed, NamedDistribution, Uniform, law_terms
from symprob.model.dummies import free_dummies
from symprob.model.facts import FactBase
from symprob.model.family import MemberDraw, Schema
from symprob.model.functions import fold, is_plain
from symprob.model.infinite_distributions import JointNormal
from symprob.model.known_by_moments import is_a_sample
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    FALSE,
    TRUE,
    Const,
    Indexed,
    Member,
    Moment,
    Op,
    RandomVar,
    Term,
    as_number,
    conjuncts,
    is_op,
    is_random,
    members_in,
    mentioned,
    parameters_in,
    replaced,
    walk,
    with_children,
)
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.numerals import is_in_decimals, number_term


def observations(event: Term) -> dict[Term, Term] | None:
    """The value that the event gives each variable in it, if that is all that it does."""
    found: dict[Term, Term] = {}
    for part in conjuncts(event):
        match part:
            case RandomVar():
                found[part] = TRUE
            case Op("not", (RandomVar() as variable,)):
                found[variable] = FALSE
            case Op("=", (RandomVar() as variable, value)) if not is_random(value):
                found[variable] = value
            case _:
                return None
    return found


def pinned_variables(model: FactBase, given: Term) -> dict[Term, Term]:
    """The variables, apart from `let`s, to which the event gives one value."""
    found = (each for part in conjuncts(given) for each in (observations(part) or {}).items())
    return {each: value for each, value in found if not model.variables[mentioned(each)[0]].definition}


def put_in(term: Term, values: Mapping[Term, Term], is_a_number: bool = False) -> Term:
    """The term with these values for its variables. An event that stands for a number becomes 1 or 0."""
    if isinstance(value := values.get(term), Const) and isinstance(value.value, bool) and is_a_number:
        return Const(int(value.value))
    if isinstance(term, Op) and term.operator == "if":
        return Op("if", tuple(put_in(each, values, is_a_number and at > 0) for at, each in enumerate(term.operands)))
    takes_numbers = isinstance(term, Op) and not is_op(term, "and", "or", "not", "count")
    return value or (with_children(term, lambda it: put_in(it, values, takes_numbers)) if is_random(term) else term)


def drawn_distribution(context: Context, subject: Term, given: Term = TRUE) -> NamedDistribution | Listed | None:
    """The distribution that a draw gives a variable or a member, where the event sets the parents that matter."""
    if isinstance(subject, Member) and is_a_sample(context.model, subject.family):
        chain = context.model.chains[subject.family]
        rule, *others = chain.rules
        is_ruled = not others and chain.first == chain.ruled_from and given == TRUE
        return rule.draw.law if is_ruled and isinstance(rule.draw.law, NamedDistribution | Listed) else None
    if isinstance(subject, Member):
        draw = member_draw(context, subject.family)
        return draw.law if draw and given == TRUE else None
    law = law_given_parents(context, subject, given)
    return None if law is None or law.variables else law


def drawn_law(model: FactBase, term: Term, given: Term = TRUE) -> NamedDistribution | None:
    """The named law of the draw that the given values pick. Parents with no given value stay in its arguments."""
    values = pinned_variables(model, given)
    for draw in model.draws.get(term.name, ()) if isinstance(term, RandomVar) else ():
        if isinstance(draw.law, NamedDistribution) and fold(replaced(draw.condition, values), {}) == TRUE:
            arguments = (put_in(each, values, is_a_number=True) for each in draw.law.arguments)
            return replace(draw.law, arguments=tuple(map(_chosen, arguments)))
    return None


def _chosen(argument: Term) -> Term:
    """An argument as it was written, unless it picks a number by an event or is an irrational quantity."""
    if isinstance(argument, Const) and not is_plain(argument.value):
        return number_term(as_number(argument.value))
    return fold(argument, {}) if is_op(argument, "if") else argument


def law_given_parents(context: Context, subject: Term, given: Term) -> NamedDistribution | Listed | None:
    """The distribution of the draw that the event picks, by setting some parents. It may hold the other parents."""
    seen = observations(given)
    if seen is None or not isinstance(subject, RandomVar):
        return None
    for draw in context.model.draws.get(subject.name, ()):
        is_single = draw.from_urn or len(draw.targets) == 1
        if (
            is_single
            and set(mentioned(*seen)) <= set(draw.parents)
            and fold(replaced(draw.condition, seen), {}) == TRUE
        ):
            if isinstance(law := draw.law, NamedDistribution):
                return replace(law, arguments=tuple(_added_up(replaced(term, seen)) for term in law.arguments))
            return law if isinstance(law, Listed) else None
    return None


def _added_up(argument: Term) -> Term:
    """`(7 - 2)/6` as `5/6`."""
    return (
        fold(argument, {})
        if is_op(argument, "+") and not parameters_in(argument) and not is_in_decimals(argument)
        else with_children(argument, _added_up)
    )


def stated_moment(model: FactBase, moment: Moment) -> Term | None:
    """A mean, a variance or a covariance that the draw of a joint normal lists."""
    names = [each.name if isinstance(each, RandomVar) else "" for each in moment.operands]
    for draw in model.draws.get(names[0], ()) if moment.kind in ("E", "Var", "Cov") else ():
        is_its_case = draw.condition == moment.given and not mentioned(*law_terms(draw.law))
        if isinstance(draw.law, JointNormal) and is_its_case and names[-1] in draw.targets:
            means, rows = draw.law.split(len(draw.targets))
            first, last = draw.targets.index(names[0]), draw.targets.index(names[-1])
            return means[first] if moment.kind == "E" else rows[first][last]
    return None


def _schemas(context: Context, family: str) -> list[Schema]:
    return [
        each for each in context.model.families.schemas if any(it.family == family for it in members_in(*each.terms))
    ]


def _is_of_each_member(context: Context, schema: Schema, family: str) -> bool:
    """Whether it says the same of every member of the family, one at a time."""
    whole = context.model.families.by_name[family]
    if [each[1:] for each in schema.ranges] != [(Const(whole.low), whole.high)]:
        return False
    members = members_in(*schema.terms)
    rest = (replaced(term, dict.fromkeys(members, TRUE)) for term in schema.terms)
    return all(each.index == schema.ranges[0].dummy for each in members) and not any(map(free_dummies, rest))


def _makes_independent(context: Context, schema: Schema, family: str) -> bool:
    whole = context.model.families.by_name[family]
    match schema.content:
        case Independence(((Indexed("each", dummy, low, high, body),),), (), condition) if condition == TRUE:
            return (low, high, body) == (Const(whole.low), whole.high, Member(family, dummy))
    return False


def member_draw(context: Context, family: str) -> MemberDraw | None:
    """The one draw, with no parents, of all the members of a family of unknown size."""
    for schema in _schemas(context, family):
        draw = schema.content
        if isinstance(draw, MemberDraw) and schema.child == family and _is_of_each_member(context, schema, family):
            return None if draw.parents or any(map(is_random, law_terms(draw.law))) else draw
    return None


def are_members_alike(context: Context, family: str) -> bool:
    """Whether the facts say the same of each member of a family of unknown size."""
    schemas = _schemas(context, family)
    if member_draw(context, family):
        return True
    return bool(schemas) and all(
        _makes_independent(context, each, family)
        or (isinstance(each.content, Relation) and _is_of_each_member(context, each, family))
        for each in schemas
    )


def are_members_independent(context: Context, *terms: Term) -> bool:
    """Whether the terms hold only members of families, and any members that differ are independent."""
    families = list(dict.fromkeys(each.family for each in members_in(*terms)))
    if mentioned(*terms) or not all(each in context.model.families.by_name for each in families):
        return False
    if all((draw := member_draw(context, each)) and not draw.from_urn for each in families):
        return True
    return not families[1:] and any(
        _makes_independent(context, each, families[0]) for each in _schemas(context, families[0])
    )


def is_even(law: object) -> bool:
    """Whether the distribution makes its values equally likely."""
    if isinstance(law, Listed):
        return len({weight for _, weight in law.outcomes}) == 1 and len(dict(law.outcomes)) == len(law.outcomes)
    return isinstance(law, Uniform)


def _is_a_match(term: Term) -> TypeGuard[Op]:
    return is_op(term, "=", "!=") and any(isinstance(each, RandomVar) for each in term.operands)


class Shapes:
    """Keys for random terms. Two terms with one key have one distribution, given the event.

    Variables that are drawn alike may stand for each other. So may values that are equally likely, in a term that only
    asks which things are equal.
    """

    def __init__(self, context: Context, given: Term) -> None:
        self._context, self._model = context, context.model
        self._fixed = set(self._model.bases(mentioned(given)))
        self._kinds: dict[object, int] = {}
        self._kind_of: dict[str, int] = {}

    def of(self, term: Term) -> Hashable:
        plain = without_lets(self._model, term)
        names = mentioned(plain)
        if not all(name in self._model.draws for name in (*names, *self._fixed)):
            return plain  # the facts may tie such a variable to one draw and not to another
        changes: dict[Term, Term] = {RandomVar(n): RandomVar(f"{self._kind(n)} {at}") for at, n in enumerate(names)}
        values = self._interchangeable(plain, names)
        numbered: dict[Term, Term] = {each: RandomVar(f"value {at}") for at, each in enumerate(values)}

        def changed(part: Term) -> Term:
            if values and _is_a_match(part):
                return with_children(part, lambda side: numbered.get(side) or changed(side))
            return changes[part] if isinstance(part, RandomVar) else with_children(part, changed)

        return changed(plain)

    @cached_property
    def _parents(self) -> set[str]:
        """The variables on which another is drawn or stated to depend. The draws of one urn are no such case."""
        model = self._model
        dealt = {name for name, draws in model.draws.items() if draws and draws[0].from_urn}
        children = (name for name in model.parents if name not in dealt and not model.variables[name].definition)
        urns = (model.draws[name] for name in dealt)
        above = [
            *(it for name in children for it in model.parents[name]),
            *(it for its in urns for draw in its for it in draw.parents),
        ]
        return set(model.bases(above))

    def _kind(self, name: str) -> int:
        if name not in self._kind_of:
            draws = self._model.draws.get(name, [])
            kind: object = name
            if draws and name not in self._fixed and name not in self._parents:
                if draws[0].from_urn:
                    kind = tuple(draws)
                elif all(len(each.targets) == 1 and isinstance(each.law, NamedDistribution | Listed) for each in draws):
                    parents = frozenset(self._model.parents.get(name, ()))
                    kind = (parents, *((each.condition, each.law) for each in draws))
            self._kind_of[name] = self._kinds.setdefault(kind, len(self._kinds))
        return self._kind_of[name]

    def _interchangeable(self, term: Term, names: Sequence[str]) -> list[Term]:
        """The values in the term, if any others would do as well."""
        if self._fixed or len(set(map(self._kind, names))) != 1 or self._model.rests_on_infinite(*names):
            return []
        tests = [each for each in walk(term) if _is_a_match(each)]
        sides = [side for each in tests for side in each.operands]
        if not is_even(drawn_distribution(self._context, RandomVar(names[0]))) or mentioned(
            replaced(term, dict.fromkeys(tests, TRUE))
        ):
            return []
        values = self._model.values(names[0])
        are_plain = all(isinstance(it, RandomVar) or (isinstance(it, Const) and it.value in values) for it in sides)
        return list(dict.fromkeys(each for each in sides if isinstance(each, Const))) if are_plain else []
