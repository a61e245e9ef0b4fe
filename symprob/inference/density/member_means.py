"""Means over the members at one index of a block, as terms in whatever else they depend on."""

from collections.abc import Iterator, Sequence
from itertools import count

from symprob.inference.density.members import ANY_INDEX, IndexBlock, Layout, MemberRow, as_constant
from symprob.inference.density.term_values import TermValues
from symprob.inference.density.urn_nodes import urn_size
from symprob.maths.calculus.forms import NoRule
from symprob.maths.numbers import UndefinedValue, infinite_sign, is_rational
from symprob.model.distributions import Bernoulli, Listed
from symprob.model.drawn_sizes import DrawnSizes
from symprob.model.dummies import free_dummies
from symprob.model.infinite_distributions import Continuous
from symprob.model.rewrite import is_partial
from symprob.model.support import Finite
from symprob.model.terms import (
    FALSE,
    TRUE,
    ZERO,
    Calculus,
    Const,
    DummyVariable,
    Indexed,
    Member,
    Op,
    Term,
    is_random,
    members_in,
    mentioned,
    op,
    replaced,
    walk,
)


class BlockMeans:
    """The terms that it takes hold members at `ANY_INDEX`, and plain variables, which are taken as given."""

    def __init__(self, layout: Layout, block: IndexBlock, at: TermValues) -> None:
        self._layout, self._block, self._at = layout, block, at
        self.size, self.ends = as_constant(block.size), (as_constant(block.low), as_constant(block.high))
        self._numbers: dict[Term, Term] = {}
        self._values = (DummyVariable(f"x#{number}") for number in count())

    def rows(self, member: Member) -> list[MemberRow]:
        if not (found := self._layout.rows_at(member.family, self._block.low)):
            raise NoRule(f"nothing gives the distribution of some members of `{member.family}`")
        return found

    def needed(self, *terms: Term) -> list[Member]:
        """The members in the terms and their ancestors, each before its parents."""
        found: list[Member] = []
        for member in self._upwards(members_in(*terms), depth=len(self._at.model.families.by_name)):
            found = [*(each for each in found if each != member), member]
        return found

    def _upwards(self, members: list[Member], depth: int) -> Iterator[Member]:
        if members and not depth:
            raise NoRule("the draws of the families form a cycle")
        for member in members:
            yield member
            yield from self._upwards(members_in(*(term for row in self.rows(member) for term in row.terms)), depth - 1)

    def mean(self, body: Term) -> Term:
        """The mean of the body. From an urn, it is the total over the contents."""
        found = body
        for member in self.needed(body):
            found = self.by_row(member, [self._over(member, row, found) for row in self.rows(member)])
        if may_lack_a_value(body) and mentioned(found):
            raise NoRule("a term of a list may have no value")
        return self.settled(found)

    def mean_of_factors(self, bodies: Sequence[Term]) -> Term:
        """The mean of their product. What it depends on is integrated in turn, which Tonelli or Fubini must allow."""
        body = op("*", *bodies)
        if not self._at.model.variables.keys() >= set(mentioned(body)):
            raise NoRule("each factor of a product holds one and the same member")
        likes = (self._at.model.families.by_name[each.family].member for each in members_in(body))
        is_bounded = not mentioned(body) and all(like and isinstance(like.support, Finite) for like in likes)
        members = self.needed(body)
        sizes = DrawnSizes(self._at.model, ((row.family, row.law) for each in members for row in self.rows(each)))
        if not (is_bounded or sizes.has_all_moments(body) or all(map(sizes.is_never_negative, bodies))):
            above = mentioned(body, *(term for each in members for row in self.rows(each) for term in row.terms))
            size = self.mean(op("abs", body)) if members[1:] else ZERO
            if self._at.model.rests_on_infinite(*above) or (isinstance(size, Const) and infinite_sign(size.value)):
                raise NoRule("a factor of a product has either sign, and no rule shows that the product has a mean")
        return self.mean(body)

    def by_row(self, member: Member, terms: list[Term]) -> Term:
        """The term of the row whose condition holds. Where none does, it is the member, which no rule works out."""
        found: Term = Member(member.family, DummyVariable("i"))
        for row, term in zip(self.rows(member), terms, strict=True):
            found = term if row.condition == TRUE else op("if", row.condition, term, found)
        return found

    def _over(self, member: Member, row: MemberRow, body: Term) -> Term:
        law = row.law
        if isinstance(law, Bernoulli):
            law = Listed((((TRUE,), law.mass(TRUE)), ((FALSE,), law.mass(FALSE))), relative=False)
        if isinstance(law, Listed):
            total = op("+", *(op("*", weight, replaced(body, {member: value})) for (value,), weight in law.outcomes))
            return op("/", total, urn_size(law)) if law.relative and not row.from_urn else total
        x, (low, high) = next(self._values), law.ends()
        ends = low or op("neg", op("oo")), high or op("oo")
        if isinstance(law, Continuous):
            return Calculus("integral", x, ends, op("*", law.density(x), replaced(body, {member: x})))
        return Calculus("series", x, ends, op("*", TRUE if row.from_urn else law.mass(x), replaced(body, {member: x})))

    def settled(self, term: Term) -> Term:
        """The term as a formula, unless it still depends on a variable or on the index."""
        if mentioned(term) or ANY_INDEX in free_dummies(term):
            return term
        if term not in self._numbers:
            try:
                self._numbers[term] = as_constant(self._at.number(term))
            except UndefinedValue:
                raise NoRule("a term of a list has no value on some outcomes, or no mean") from None
        return self._numbers[term]

    def total(self, term: Term) -> Term:
        """The sum of a term over the block."""
        return self._across("+", term) if ANY_INDEX in free_dummies(term) else self.settled(op("*", self.size, term))

    def product(self, term: Term) -> Term:
        return self._across("*", term) if ANY_INDEX in free_dummies(term) else self.settled(op("^", term, self.size))

    def _across(self, operator: str, term: Term) -> Term:
        assert not self._block.holes  # a block is cut at each named member wherever the index matters
        return self.settled(Indexed(operator, ANY_INDEX, *self.ends, term))

    def density(self, member: Member, x: Term) -> Term | None:
        """The member's density at x, if it has one whatever its parents are."""
        laws = [row.law for row in self.rows(member)]
        if not all(isinstance(law, Continuous) for law in laws):
            return None
        terms: list[Term] = [
            op("if", law.covers(x), law.density(x), ZERO) for law in laws if isinstance(law, Continuous)
        ]
        found = self.by_row(member, terms)
        for parent in self.needed(member)[1:]:
            found = self.by_row(parent, [self._over(parent, row, found) for row in self.rows(parent)])
        return found


def may_lack_a_value(term: Term) -> bool:
    """Whether some outcomes, and not others, may leave the term with no value."""
    return any(is_partial(part) and is_random(part) and not _has_a_fixed_divisor(part) for part in walk(term))


def _has_a_fixed_divisor(term: Term) -> bool:
    """Whether it is a quotient by something that is not random, or a power of a positive number."""
    match term:
        case Op("/", (_, divisor)):
            return not is_random(divisor)
        case Op("^", (base, _)):
            return base == op("e") or (isinstance(base, Const) and is_rational(base.value) and base.value > 0)
    return False
