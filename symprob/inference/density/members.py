"""What the draws of a family of unknown size say of its members, and the blocks of indices whose members are alike."""

from collections.abc import Iterable, Sequence
from itertools import count, pairwise
from typing import NamedTuple

from sympy import Expr

from symprob.inference.density.term_values import TermValues
from symprob.inference.density.urn_nodes import has_enough
from symprob.maths.calculus.cells import from_left_to_right
from symprob.maths.calculus.forms import NoRule
from symprob.maths.calculus.signs import NIL, NONNEGATIVE
from symprob.maths.graphs import Groups
from symprob.maths.numbers import from_sympy
from symprob.model.distributions import Listed, NamedDistribution, law_terms, with_terms
from symprob.model.dummies import free_dummies, with_dummies
from symprob.model.facts import FactBase
from symprob.model.family import MemberDraw, Schema
from symprob.model.infinite_distributions import JointNormal
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Const,
    DummyVariable,
    Indexed,
    Member,
    MemberValue,
    Prob,
    Term,
    Terms,
    all_of,
    children,
    is_random,
    members_in,
    minus,
    op,
    walk,
)

ANY_INDEX = DummyVariable("i#")  # of a member that stands for each one of a block


def as_constant(formula: Expr) -> Const:
    return Const(from_sympy(formula))


def lists_in(*terms: Term) -> list[Indexed]:
    """The sums, counts, extremes and the like that run over members."""
    return [part for part in walk(*terms) if isinstance(part, Indexed) and members_in(part)]


class MemberRow(NamedTuple):
    """The distribution of each member from `low` to `high` under a condition, in terms of `ANY_INDEX`."""

    family: str
    low: Term
    high: Term
    condition: Term
    law: NamedDistribution | Listed
    from_urn: bool

    @property
    def terms(self) -> Terms:
        return self.condition, *law_terms(self.law)

    def at(self, index: Term) -> "MemberRow":
        """The row of one member."""
        return self._replace(
            condition=with_dummies(self.condition, {ANY_INDEX: index}),
            law=with_terms(self.law, lambda term: with_dummies(term, {ANY_INDEX: index})),
        )


def row_of(model: FactBase, schema: Schema) -> MemberRow | None:
    """None unless the schema draws members whose parents are plain variables, or members with the same index."""
    draw = schema.content
    if not isinstance(draw, MemberDraw) or not isinstance(draw.target, Member) or isinstance(draw.law, JointNormal):
        return None
    index = draw.target.index
    if schema.ranges and [each.dummy for each in schema.ranges] != [index]:
        return None

    def general(term: Term) -> Term:
        term = without_lets(model, term)
        return with_dummies(term, {index: ANY_INDEX}) if isinstance(index, DummyVariable) else term

    low, high = schema.ranges[0][1:] if schema.ranges else (index, index)
    row = MemberRow(
        draw.target.family, low, high, general(draw.condition), with_terms(draw.law, general), draw.from_urn
    )
    is_plain = not any(isinstance(part, Indexed | MemberValue) for part in walk(*row.terms))
    are_beside = all(each.index == ANY_INDEX and each.family != row.family for each in members_in(*row.terms))
    return row if is_plain and are_beside else None


def is_a_distribution(row: MemberRow) -> Term:
    """The claim that the row's arguments are legal wherever it applies."""
    legal = has_enough(row.law, op("+", minus(row.high, row.low), ONE)) if row.from_urn else row.law.legal()
    return _never(row, all_of([row.condition, op("not", legal)]))


def never_overlap(first: MemberRow, second: MemberRow) -> Term:
    """The claim that two rows of one family never apply to the same member at once."""
    shared = second._replace(low=op("max", first.low, second.low), high=op("min", first.high, second.high))
    return _never(shared, op("and", first.condition, second.condition))


def _never(row: MemberRow, event: Term) -> Term:
    """The claim that the event has probability 0 at each index of the row."""
    claim = op("=", Prob(event, TRUE), ZERO) if is_random(event) else op("not", event)
    if ANY_INDEX in free_dummies(claim):
        return Indexed("and", ANY_INDEX, row.low, row.high, claim)
    return op("or", op("<", row.high, row.low), claim)


class IndexBlock(NamedTuple):
    """The indices from `low` to `high`, but for the holes. The same rows and the same lists cover all of them."""

    low: Expr
    high: Expr
    holes: tuple[Expr, ...]

    @property
    def size(self) -> Expr:
        return self.high - self.low + 1 - len(self.holes)


class Layout:
    """The members that some terms mention, on the region of `at`, which is split by how their indices lie."""

    def __init__(self, rows: Sequence[MemberRow], terms: Terms, at: TermValues) -> None:
        if any(is_random(each.index) for each in members_in(*terms)):
            raise NoRule("no rule picks a member of a family of unknown size by a random index")
        self._rows, self._at, self._groups = rows, at, Groups[str]()
        self._lists = lists_in(*terms)
        self.named_members = [each for each in members_in(*terms) if not free_dummies(each)]
        for row in rows:
            self._groups.join([row.family, *(each.family for each in members_in(*row.terms))])
        for each in members_in(*terms):
            self._groups.join([each.family])
        for whole in self._lists:
            self._groups.join(self._listed(whole) or [""])

    @staticmethod
    def _listed(whole: Indexed) -> list[str]:
        return [each.family for each in members_in(whole.body) if whole.dummy in free_dummies(each)]

    def group_of(self, term: Indexed | Member) -> str:
        """One name for all the families whose members with one index belong together."""
        return self._groups.first(term.family if isinstance(term, Member) else next(iter(self._listed(term)), ""))

    def _rows_in(self, group: str) -> list[MemberRow]:
        return [row for row in self._rows if self._groups.first(row.family) == group]

    def _lists_in(self, group: str) -> list[Indexed]:
        return [each for each in self._lists if self.group_of(each) == group]

    def covers(self, low: Term, high: Term, index: Expr) -> bool:
        region, number = self._at.region, self._at.number
        return region.has(index - number(low), NONNEGATIVE) and region.has(number(high) - index, NONNEGATIVE)

    def rows_at(self, family: str, index: Expr) -> list[MemberRow]:
        return [row for row in self._rows if row.family == family and self.covers(row.low, row.high, index)]

    def is_aligned(self, group: str) -> bool:
        """Whether each list has fixed ends, and takes only the members at its own index."""
        lists = self._lists_in(group)
        inside = (each for whole in lists for each in members_in(whole.body) if free_dummies(each))
        ends = (end for whole in lists for end in (whole.low, whole.high))
        are_fixed = not any(free_dummies(end) or is_random(end) for end in ends)
        return are_fixed and all(isinstance(each.index, DummyVariable) for each in inside)

    def is_symmetric(self, group: str) -> bool:
        """Whether swapping two indices of a block changes neither the terms nor the distribution."""
        bodies = (_uses_an_index(whole.body, whole.dummy) for whole in self._lists_in(group))
        laws = (_uses_an_index(term, ANY_INDEX) for row in self._rows_in(group) for term in row.terms)
        return self.is_aligned(group) and not any(bodies) and not any(laws)

    def named(self, group: str) -> list[Expr]:
        """The different indices of the members that are mentioned by themselves."""
        return self.distinct(self._at.number(each.index) for each in self.named_members if self.group_of(each) == group)

    def distinct(self, indices: Iterable[Expr]) -> list[Expr]:
        """The indices, each once."""
        found: list[Expr] = []
        for index in indices:
            found += [] if self.same(index, found) is not None else [index]
        return found

    def same(self, index: Expr, others: Iterable[Expr]) -> Expr | None:
        """The one of the others that the index is equal to, if any."""
        return next((each for each in others if self._at.region.has(index - each, NIL)), None)

    def parts_of(self, whole: Indexed) -> tuple[list[Expr], list[IndexBlock]]:
        """The indices of an aligned list: those that are named, and the blocks of the others."""
        at, group = self._at, self.group_of(whole)
        named = [each for each in self.named(group) if self.covers(whole.low, whole.high, each)]
        ranges = [(each.low, each.high) for each in self._lists_in(group)]
        ranges += ((row.low, row.high) for row in self._rows_in(group))
        cuts = [cut for low, high in ranges for cut in (at.number(low), at.number(high) + 1)]
        cuts += [] if self.is_symmetric(group) else [cut for each in named for cut in (each, each + 1)]
        inside = self.distinct(
            each for each in dict.fromkeys(cuts) if self.covers(whole.low, op("+", whole.high, ONE), each)
        )
        blocks = []
        for low, after in pairwise(from_left_to_right(inside, lambda cut: cut, at.region)):
            holes = tuple(each for each in named if self.covers(as_constant(low), as_constant(after - 1), each))
            if not at.region.has((block := IndexBlock(low, after - 1, holes)).size, NIL):
                blocks.append(block)
        return named, blocks

    def representative(self, block: IndexBlock) -> Expr:
        """The first index of the block."""
        return next(each for each in count(block.low) if self.same(each, block.holes) is None)


def _uses_an_index(term: Term, index: DummyVariable) -> bool:
    """Whether the index stands anywhere but as the index of a member."""
    return term == index or (
        not isinstance(term, Member) and any(_uses_an_index(each, index) for each in children(term))
    )
