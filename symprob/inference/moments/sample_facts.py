"""What is said of each member of a family of unknown size, as facts about a few members that stand for them all."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations, product

from symprob.inference.engine import Unsupported
from symprob.model.claims import Fact, Independence, Relation
from symprob.model.dummies import with_dummies
from symprob.model.facts import FactBase
from symprob.model.family import Schema
from symprob.model.index_forms import index_of
from symprob.model.known_by_moments import stand_in
from symprob.model.terms import (
    Const,
    DummyVariable,
    Indexed,
    IndexRange,
    Moment,
    Op,
    Term,
    Terms,
    free_symbols,
    is_op,
    members_in,
    replaced,
    walk,
    with_children,
)

_STAND_INS = 4  # as many as a fourth moment of a sum needs


class SampleFacts:
    """`asked` are the terms of the questions, whose own members the facts are made for too."""

    def __init__(self, model: FactBase, schemas: Sequence[Schema], asked: Terms) -> None:
        self._families = model.families.by_name
        terms = [*asked, *(term for schema in schemas if not schema.ranges for term in schema.terms)]
        bound = {each.dummy for each in walk(*terms) if isinstance(each, Indexed)}
        self._named: dict[tuple[Term, Term], list[Term]] = {}
        for each in (each for each in members_in(*terms) if each.index not in bound):
            named = self._named.setdefault(self._ends(each.family), [])
            if each.index not in named:
                named.append(each.index)
            if len(named) > 1 and not all(isinstance(index, Const) for index in named):
                raise Unsupported(f"two of these members of `{each.family}` may be the same one")
        self.facts = [Fact(claim, schema.span) for schema in schemas for claim in self._claims(schema)]

    def _ends(self, family: str) -> tuple[Term, Term]:
        return Const(self._families[family].low), self._families[family].high

    def _indices(self, ends: tuple[Term, Term]) -> list[Term]:
        """Those that are named; the first, by which a solution speaks of any member; and the stand-ins."""
        named = self._named.get(ends, [])
        first = [ends[0]] if all(isinstance(each, Const) and each != ends[0] for each in named) else []
        return [*first, *named, *(stand_in(*ends, at) for at in range(_STAND_INS))]

    def _range_of(self, dummy: DummyVariable, *terms: Term) -> tuple[Term, Term] | None:
        """The ends of the families whose members the index picks, if it does nothing else."""
        members = [each for each in members_in(*terms) if each.index == dummy]
        rest = [replaced(term, dict.fromkeys(members, Const(0))) for term in terms]
        ranges = {self._ends(each.family) for each in members}
        return ranges.pop() if len(ranges) == 1 and dummy not in walk(*rest) else None

    def _claims(self, schema: Schema) -> Iterator[Relation | Independence]:
        """One that cannot be made is left as a list, which the algebra does not use, and knows that it does not."""
        claim, turns = schema.content, self._turns(schema)
        if isinstance(claim, Independence) and turns is not None:
            found = [self._spread(claim, turn) for turn in turns]
            if None not in found:
                yield from filter(None, found)
                return
        elif isinstance(claim, Relation) and turns is not None and not free_symbols(claim.formula):
            yield from (Relation(with_dummies(claim.formula, turn)) for turn in turns)
            return
        yield Relation(Indexed("and", DummyVariable("i"), Const(1), Const(1), Op("and", schema.terms)))

    def _turns(self, schema: Schema) -> list[dict[DummyVariable, Term]] | None:
        """The indices to make it for, if it holds for every member, or for each two."""
        dummies = [each.dummy for each in schema.ranges]
        ranges = [self._range_of(dummy, *schema.terms) for dummy in dummies]
        pools = [self._indices(ends) for ends in ranges if ends]
        if ranges == [(each.low, each.high) for each in schema.ranges]:
            return [dict(zip(dummies, each, strict=True)) for each in product(*pools)]
        if len(pools) == 2 and ranges[0] and ranges[0] == ranges[1] and _has_each_pair(schema.ranges, *ranges[0]):
            swapped = (with_dummies(each, dict(zip(dummies, dummies[::-1], strict=True))) for each in schema.terms)
            first, *rest = schema.terms
            is_a_pair = isinstance(claim := schema.content, Independence) and len(claim.members) == 2
            same = (rest[0], first, *rest[1:]) if is_a_pair else schema.terms
            if list(map(_sorted, swapped)) == list(map(_sorted, same)):
                return [dict(zip(dummies, each, strict=True)) for each in permutations(pools[0], 2)]
        return None

    def _spread(self, claim: Independence, turn: dict[DummyVariable, Term]) -> Independence | None:
        groups: list[Terms] = []
        for group in claim.groups:
            terms = [with_dummies(each, turn) for each in group]
            lists = [self._listed(each) for each in terms]
            if None in lists:
                return None
            members = [term for each in lists for term in each or ()]
            is_each = isinstance(terms[0], Indexed) and terms[0].operator == "each"
            groups += [(each,) for each in members] if is_each else [tuple(members)]
        return None if members_in(*claim.given, claim.condition) else replace(claim, groups=tuple(groups))

    def _listed(self, term: Term) -> list[Term] | None:
        if not isinstance(term, Indexed):
            return [term]
        ends = self._range_of(term.dummy, term.body)
        if ends != (term.low, term.high) or term.operator not in ("each", "list"):
            return None
        return [with_dummies(term.body, {term.dummy: index}) for index in self._indices(ends)]


def _has_each_pair(ranges: Sequence[IndexRange], low: Term, high: Term) -> bool:
    """Whether the two indices are all those with i < j, or all those with j < i."""
    (dummy, *outer), (_, *inner) = ranges
    first, last, own = index_of(low), index_of(high), index_of(dummy)
    outer_ends, inner_ends = ([index_of(end) for end in each] for each in (outer, inner))
    if inner_ends == [first, own - 1]:
        return outer_ends in ([first, last], [first + 1, last])
    return inner_ends == [own + 1, last] and outer_ends in ([first, last], [first, last - 1])


def _sorted(term: Term) -> Term:
    """The term with the operands in one order wherever their order makes no difference."""
    term = with_children(term, _sorted)
    if is_op(term, "+", "*") or (isinstance(term, Moment) and term.kind == "Cov"):
        return replace(term, operands=tuple(sorted(term.operands, key=repr)))
    return term
