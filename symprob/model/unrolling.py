"""Terms about families of unknown size, written out at a known size."""

from collections.abc import Iterator, Mapping

from symprob import limits
from symprob.errors import UnsupportedError
from symprob.maths.affine import Affine
from symprob.model.claims import Claim, Disjoint, Independence, Relation
from symprob.model.dummies import free_dummies, with_dummies
from symprob.model.facts import FactBase
from symprob.model.functions import FUNCTIONS
from symprob.model.index_forms import affine, index_of, series_as_indexed, term_of
from symprob.model.names import member
from symprob.model.terms import (
    ZERO,
    Aggregate,
    Calculus,
    Const,
    DummyVariable,
    Indexed,
    Let,
    Member,
    MemberAggregate,
    MemberValue,
    Op,
    Param,
    RandomVar,
    SetBuilder,
    Term,
    Terms,
    ValueSymbol,
    all_of,
    children,
    members_in,
    op,
    parameters_in,
    with_children,
)


class NoSuchMember(Exception):
    """At this size the term mentions a member that its family lacks, so it says nothing."""


def as_index(model: FactBase, index: Affine) -> Term:
    """The term for an affine form. A name in it is a dummy, unless it is a parameter of the model."""
    return term_of(index, model.names.quantities)


def suppositions(model: FactBase, *terms: Term) -> list[Term]:
    """What must hold for the members in these terms to exist, such as `3 <= n` for `X[3]`."""
    return [op(">=", as_index(model, each), ZERO) for each in existence(model, *terms)]


def existence(model: FactBase, *terms: Term) -> list[Affine]:
    """`suppositions`, each as a form that is 0 or more. A member under an index counts at the ends of its range."""
    return list(dict.fromkeys(each for term in terms for each in _existence(model, term) if each.multiples))


def _existence(model: FactBase, term: Term) -> Iterator[Affine]:
    if isinstance(term, Member | MemberValue) and (family := model.families.by_name.get(term.family)):
        if (index := affine(term.index)) is not None:
            yield from (index - family.low, index_of(family.high) - index)
    elif isinstance(term, Indexed):
        low, high, name = affine(term.low), affine(term.high), term.dummy.name
        for each in _existence(model, term.body) if low is not None and high is not None else ():
            assert low is not None and high is not None
            # Where the range may be empty, only a bound that holds then as well is sure to be needed.
            is_family_end = each.times(name) < 0 and (least := each.at({name: low - 1})).constant >= 0
            if is_family_end and all(times > 0 for _, times in least.multiples):
                yield each.at({name: high})
    else:
        names = {dummy.name for dummy in free_dummies(term)}
        for each in (each for part in children(term) for each in _existence(model, part)):
            yield from [each] if all(name in names or name in model.whole for name in each.names) else ()


def unrolled(model: FactBase, term: Term, sizes: Mapping[str, int]) -> Term:
    """The term in the members themselves, where its sizes and free indices have these values.

    The model must have been unrolled at those sizes. Raises `NoSuchMember`.
    """
    term = with_dummies(term, {DummyVariable(name): Const(value) for name, value in sizes.items()})
    return _Unrolling(model, sizes).term(term)


def unrolled_claim(model: FactBase, claim: Claim, sizes: Mapping[str, int]) -> Claim:
    """`unrolled`, for a claim."""
    unrolling, numbers = _Unrolling(model, sizes), {DummyVariable(name): Const(at) for name, at in sizes.items()}

    def items(terms: Terms) -> Terms:
        return unrolling.items(tuple(with_dummies(term, numbers) for term in terms))

    if isinstance(claim, Relation):
        return Relation(unrolled(model, claim.formula, sizes))
    if isinstance(claim, Disjoint):
        return Disjoint(items(claim.events), claim.exhaustive)
    groups: list[Terms] = []
    for group in claim.groups:
        are_apart = isinstance(group[0], Indexed) and group[0].operator == "each"
        groups += [(each,) for each in items(group)] if are_apart else [items(group)]
    return Independence(tuple(filter(None, groups)), items(claim.given), unrolled(model, claim.condition, sizes))


def _bound_by(term: Calculus | SetBuilder) -> list[str]:
    return [term.dummy.name] if isinstance(term, Calculus) else [each.dummy.name for each in term.ranges]


class _Unrolling:
    def __init__(self, model: FactBase, sizes: Mapping[str, int]) -> None:
        self._model, self._sizes, self._count = model, sizes, 0

    def _number(self, index: Term) -> int:
        found = affine(index)
        if found is None or (number := found.at(self._sizes).number) is None:
            raise NoSuchMember
        return number

    def _name(self, family: str, index: Term) -> str:
        number = self._number(index)
        if number < 0 or not self._model.names.spelled(name := member(family, (number,))):
            raise NoSuchMember
        return name

    def _bodies(self, term: Indexed) -> dict[int, Term]:
        numbers = range(self._number(term.low), self._number(term.high) + 1)
        self._count += len(numbers)
        limits.require("max_values", self._count, "this list")
        return {at: self.term(with_dummies(term.body, {term.dummy: Const(at)})) for at in numbers}

    def items(self, terms: Terms) -> Terms:
        """The terms, with the members of each whole list among them."""
        found: list[Term] = []
        for term in terms:
            is_a_list = isinstance(term, Indexed) and term.operator in ("each", "list")
            found += self._bodies(term).values() if isinstance(term, Indexed) and is_a_list else [self.term(term)]
        return tuple(found)

    def term(self, term: Term) -> Term:
        match term:
            case Param(name) if name in self._sizes:
                return Const(self._sizes[name])
            case Calculus() | SetBuilder() if not self._sizes.keys().isdisjoint(_bound_by(term)):
                raise UnsupportedError("this sets a size itself, so it cannot be tried at one size")
            case SetBuilder("count", (indices,), condition) if members_in(condition):
                return self.term(Indexed("count", *indices, condition))
            case Calculus() if isinstance(whole := series_as_indexed(term), Indexed) and self._sizes.keys() >= {
                *parameters_in(*term.limits)
            }:
                return self.term(whole)
            case Let(name, inner):
                return Let(name, self.term(inner))
            case Member(family, index):
                return RandomVar(self._name(family, index))
            case MemberValue(family, index, copy, written):
                if (name := self._name(family, index)) not in self._model.variables:
                    return self._model.names.term(name)
                return ValueSymbol(name, copy, member(written or family, (self._number(index),)))
            case Indexed("argmax", dummy):
                return self._best(dummy, self._bodies(term))
            case Indexed(operator):
                if not (bodies := self._bodies(term).values()) and FUNCTIONS[operator].empty is None:
                    raise NoSuchMember
                return all_of(bodies) if operator == "and" else FUNCTIONS[operator].term(*bodies)
            case MemberAggregate(operator, members, body):
                symbols = tuple(each for each in self.items(members) if isinstance(each, ValueSymbol))
                return Aggregate(operator, symbols, self.term(body)) if symbols else self.term(body)
            case Op("order_statistic", parts):
                rank, *listed = self.items(parts)
                if (number := affine(rank)) is not None and number.constant > len(listed):
                    raise NoSuchMember
                return op("order_statistic", rank, *listed)
            case Op("and", parts):
                return all_of(map(self.term, parts))
        return with_children(term, self.term)

    def _best(self, index: DummyVariable, scores: Mapping[int, Term]) -> Term:
        if not scores:
            raise NoSuchMember
        symbol = ValueSymbol(index.name, 0, index.name, among=tuple(scores))
        *others, (_, body) = scores.items()
        for at, score in reversed(others):
            body = op("if", op("=", symbol, Const(at)), score, body)
        return Aggregate("argmax", (symbol,), body)
