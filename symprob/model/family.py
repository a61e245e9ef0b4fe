"""Families of unknown size, such as `X[1..n]`, and the facts about their members.

These facts are kept apart from the others, so that no engine meets them unawares. Once the sizes are known, the
statements are made again for each member, and the model has no such families any more.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from symprob.errors import ModelError
from symprob.model.claims import Claim, Disjoint, Independence, Query, Relation, terms_of
from symprob.model.distributions import Bernoulli, Listed, NamedDistribution, law_terms
from symprob.model.dummies import with_dummies
from symprob.model.names import family_of
from symprob.model.terms import (
    TRUE,
    Const,
    Indexed,
    IndexRange,
    Let,
    Member,
    MemberValue,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    Terms,
    has_probability,
    parameters_in,
    replaced,
    walk,
)
from symprob.model.variables import Variable
from symprob.source import Span

if TYPE_CHECKING:
    from symprob.syntax.ast import Statement


class SizedFamily(NamedTuple):
    """The members from `low` to `high`."""

    name: str
    low: int
    high: Term
    member: Variable | None  # what any one of them is like; None in a family of numbers, such as `p[1..n]`
    declared: Variable | None = None  # the same, before any was drawn
    definition: tuple[IndexRange, Term] | None = None  # of a `let` that is the same formula for each member


class MemberDraw(NamedTuple):
    """A `Draw` whose target or parents are members. From an urn, one draw gives the targets of its whole range."""

    target: Term
    condition: Term
    law: NamedDistribution | Listed
    from_urn: bool
    parents: Terms


class Arrow(NamedTuple):
    """An edge of the graph."""

    parent: Term
    child: Term


class Schema(NamedTuple):
    """A fact for each value of its indices. One with no `content` can be used only once the sizes are known.

    In an independence or a disjointness, a whole list is one `Indexed` item. With the operator `each`, its members are
    groups or events of their own; with `list`, they are all in one group.
    """

    ranges: tuple[IndexRange, ...]
    content: MemberDraw | Arrow | Claim | None
    span: Span
    about: Terms = ()  # what it mentions, if it has no content

    @property
    def terms(self) -> Terms:
        match self.content:
            case MemberDraw(target, condition, law, _, parents):
                return target, condition, *law_terms(law), *parents
            case Arrow(parent, child):
                return child, parent
            case None:
                return self.about
        return terms_of(self.content)

    @property
    def is_from_an_urn(self) -> bool:
        return isinstance(self.content, MemberDraw) and self.content.from_urn

    @property
    def child(self) -> str | None:
        """The family whose members it only draws, or gives parents."""
        first = self.terms[0] if isinstance(self.content, MemberDraw | Arrow) else None
        return first.family if isinstance(first, Member) else None


class Stated(NamedTuple):
    """A statement, with what was in force when it was made."""

    statement: "Statement"
    bound: dict[str, Any]
    conventions: dict[str, str]
    undefined: dict[Any, int]  # its labels, constants and bare families, each with its number of members


class _Component(Protocol):
    names: list[str]


class _Components(Protocol):
    def about(self, names: Iterable[str]) -> Sequence[_Component]: ...


class _OtherFacts(Protocol):
    """What families need of the `FactBase` that holds them."""

    @property
    def variables(self) -> Mapping[str, Variable]: ...
    @property
    def topics(self) -> _Components: ...
    def under(self, names: Sequence[str]) -> Iterable[str]: ...


class Families:
    """A model's families of unknown size. Every table here is changed through the journal."""

    def __init__(self) -> None:
        self.by_name: dict[str, SizedFamily] = {}
        self.schemas: list[Schema] = []
        self.lets: dict[str, Variable | Let] = {}  # built from members; terms hold their definitions instead
        self.sizes: dict[str, int] = {}  # the parameters that they need, each with the least that a fact allows
        self.statements: list[Stated] = []  # to make again at one size

    def __bool__(self) -> bool:
        return bool(self.by_name)

    def as_written(self, query: Query) -> Query:
        """The question with its `let`s by name again."""
        names: dict[Term, Term] = {
            let.definition: RandomVar(name)
            for name, let in self.lets.items()
            if isinstance(let, Variable) and let.definition
        }
        for part in walk(*terms_of(query)) if isinstance(query, Claim) else ():
            for name, _, _, _, _, definition in self.by_name.values() if isinstance(part, Indexed) else ():
                if (
                    definition
                    and isinstance(part, Indexed)
                    and part.body == with_dummies(definition[1], {definition[0].dummy: part.dummy})
                ):
                    names[part.body] = Member(name, part.dummy)
        if isinstance(query, Disjoint):
            return Disjoint(tuple(replaced(event, names) for event in query.events), query.exhaustive)
        if isinstance(query, Independence):
            groups = tuple(tuple(replaced(term, names) for term in group) for group in query.groups)
            return Independence(groups, tuple(replaced(term, names) for term in query.given), query.condition)
        if isinstance(query, Relation):
            return Relation(replaced(query.formula, names))
        return replaced(query, names) if isinstance(query, Term) else query

    def is_about_sizes(self, term: Term) -> bool:
        """Whether it is arithmetic on sizes alone."""
        leaves = [part for part in walk(term) if not isinstance(part, Op | Const)]
        return bool(leaves) and all(isinstance(part, Param) and part.name in self.sizes for part in leaves)

    def require_known_sizes(self, task: str) -> None:
        """Refuse a task that needs all the variables."""
        for family in self.by_name.values():
            hint = f"set `{next(iter(self.sizes))}` to a number first"
            raise ModelError(f"`{family.name}` has an unknown number of members, so it cannot be {task}", hint=hint)

    def names_in(self, *terms: Term) -> Iterator[str]:
        """The variables and parameters, but for sizes; and each family as `X[]`."""
        for part in walk(*terms):
            if isinstance(part, Member | MemberValue) and part.family in self.by_name:
                yield f"{part.family}[]"
            elif isinstance(part, RandomVar | Param) and part.name not in self.sizes:
                yield part.name

    def family_of(self, name: str) -> SizedFamily | None:
        """The family that has this variable as a member. It may have been drawn before the rest."""
        return self.by_name.get(family_of(name)) if family_of(name) != name else None

    def about(self, model: _OtherFacts, *said: Query) -> list[Schema]:
        """The schemas that bear on these questions.

        Draws of members that nothing else depends on are left out, as a network's barren nodes are.
        """
        if not self.schemas:
            return []
        terms = [term for each in said for term in terms_of(each)]
        asked = list(self.names_in(*terms))
        near = [*asked, *parameters_in(*terms)]
        if any(
            name in self.sizes for name in (*near, *(it for topic in model.topics.about(near) for it in topic.names))
        ):
            bounding = (it for it in self.schemas if isinstance(it.content, Relation) or it.is_from_an_urn)
            asked += [name for schema in bounding for name in self.names_in(*schema.terms)]  # they may bound a size
        linked = self._reached(model, asked, upwards_only=False)
        if all(each.child for each in linked):
            return self._reached(model, asked, upwards_only=True)
        return self._as_a_draw(model, linked, terms) or linked

    def _as_a_draw(self, model: _OtherFacts, schemas: list[Schema], terms: list[Term]) -> list[Schema]:
        """Independent events with stated chances are drawn by `bernoulli`, if nothing else is at hand."""
        match sorted(schemas, key=lambda each: len(each.ranges)):
            case [
                Schema((), Independence(((Indexed("each", own, low, high, Member(name, at)),),), (), condition)),
                Schema((over,), Relation(Op("=", (Prob(Member() as event, given), chance))), span),
            ] if at == own and condition == given == TRUE and event == Member(name, over.dummy):
                parts, family = list(walk(*terms, chance)), self.by_name[name]
                is_whole = (low, high) == over[1:] == (Const(family.low), family.high)
                is_alone = not any(map(self.family_of, model.variables)) and not has_probability(chance)
                others = (
                    it for it in parts if isinstance(it, RandomVar | MemberValue) or getattr(it, "family", name) != name
                )
                if is_whole and is_alone and not any(others):
                    return [Schema((over,), MemberDraw(event, TRUE, Bernoulli((chance,)), False, ()), span)]
        return []

    def _reached(self, model: _OtherFacts, names: Iterable[str], upwards_only: bool) -> list[Schema]:
        found: set[int] = set()
        seen, pending = set[str](), list(names)
        while pending:
            real = [name for name in pending if name in model.variables]
            near = [*pending, *model.under(real)]
            near += [name for topic in model.topics.about(near) for name in topic.names if name not in self.sizes]
            seen.update(near, (f"{family.name}[]" for family in map(self.family_of, near) if family))
            pending = [name for name in model.variables if (its := self.family_of(name)) and f"{its.name}[]" in seen]
            for at, schema in enumerate(self.schemas):
                own = set(self.names_in(*schema.terms))
                needs = {f"{schema.child}[]", *own.intersection(parameters_in(*schema.terms))} if upwards_only else own
                if at not in found and needs & seen:
                    found.add(at)
                    pending += own
            pending = [name for name in pending if name not in seen]
        return [self.schemas[at] for at in sorted(found)]

    def subjects(self, model: _OtherFacts, terms: Terms) -> list[Term]:
        """The model's own variables and parameters that bear on the members in these terms."""
        families = [self.by_name[name[:-2]] for name in self.names_in(*terms) if name.endswith("[]")]
        if not families:
            return []
        parts = [part for schema in self.about(model, *terms) for part in walk(*schema.terms)]
        parts += walk(*(family.high for family in families))
        own = [RandomVar(name) for name in model.variables if self.family_of(name) in families]
        return [*own, *(part for part in parts if isinstance(part, RandomVar | Param))]

    def bear_on(self, model: _OtherFacts, *said: Query) -> bool:
        """Whether these questions mention members or run over an index, or some schema bears on them."""
        parts = walk(*(term for each in said for term in terms_of(each)))
        return any(isinstance(part, Member | MemberValue | Indexed) for part in parts) or bool(self.about(model, *said))
