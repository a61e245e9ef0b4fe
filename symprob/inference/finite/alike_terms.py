"""Terms of a sum that have one distribution, because exchanging draws or their values turns each into the others.

A term is a shape with some points in it: its variables, and the values that they are tested for. Points of one kind can
be exchanged at no change to the model or the condition. So the mean of `(H3 = 3) (H7 = 7)` depends only on the two
shapes, on the kinds of their points, and on which points they share.
"""

from collections import Counter
from collections.abc import Collection, Container, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import NamedTuple, TypeAlias

from symprob import budget
from symprob.budget import Price
from symprob.inference.finite.network import Network
from symprob.inference.tables import CPT, Underdetermined
from symprob.maths.graphs import parents_first
from symprob.model.functions import ASSOCIATIVE, fold, is_plain
from symprob.model.terms import Const, Op, RandomVar, Term, Terms, Value, is_op, mentioned

Coefficient: TypeAlias = int | Fraction
Monomials: TypeAlias = Mapping[Terms, Coefficient]  # each product of terms, with its coefficient

_EQUALITIES = ("=", "!=", "in", "count_distinct")
_IN_ANY_ORDER = (*ASSOCIATIVE, "count_distinct")
_FEW_HOLDERS = 20
_DEEPEST_LET = 8  # a `let` that rests on a longer chain of others, as in a random walk, is not looked into


class _ValuePoint(NamedTuple):
    """A value that draws of one law are only tested for."""

    law: int
    value: Value


_Point: TypeAlias = str | _ValuePoint
_Shaped: TypeAlias = tuple[int, tuple[_Point, ...]]  # the number of a shape, and its points in the order met


class _Product(NamedTuple):
    """A product of terms. Two of one `kind` differ only by an exchange of their `points`."""

    factors: Terms
    weight: Coefficient
    kind: int
    points: tuple[_Point, ...]


class AlikeTerms:
    """Puts one term for all that are alike, among these terms and their products, under a condition.

    Raises `Underdetermined` if they rest on a variable that has no table.
    """

    def __init__(self, network: Network, terms: Collection[Term], given: Term) -> None:
        self._network, self._model, self._given = network, network.model, given
        self._numbers: dict[Hashable, int] = {}
        self._shapes: dict[str, _Shaped] = {}  # of `let`s
        self._lets: dict[str, Term] = {}
        self._folded = {term: fold(term, {}) for term in terms}  # so that `H3 = 3 + 1` tests for a value
        names = parents_first(mentioned(*terms, given), self._inputs)
        self.tables = tuple({network.tables[name]: None for name in names if name in network.tables})
        relied_on = self._relied_on(names)
        self._laws = self._free_draws(name for name in names if name not in relied_on and name not in self._lets)
        self._tested = self._laws_only_tested([*self._folded.values(), given, *self._lets.values()], relied_on)
        # A point that most terms hold stays where it is, or nearly every pair would share one and be visited.
        holders = Counter(point for term in self._folded.values() for point in self._shaped(term)[1])
        self._common = {point for point, count in holders.items() if count > max(_FEW_HOLDERS, len(terms) * 3 // 4)}

    def collected(self, polynomial: Monomials) -> Monomials:
        """A polynomial with the same mean, and with one product of each kind."""
        found: dict[Terms, Coefficient] = {}
        for first, *others in _by_kind(self._products(polynomial)).values():
            found[first.factors] = sum((each.weight for each in others), first.weight)
        return found

    def multiplied(self, left: Monomials, right: Monomials) -> Monomials:
        """The same for the product of two. Only pairs that share a point are visited, and the rest are counted."""
        ours, theirs = self._products(left), self._products(right)
        holders: dict[_Point, list[int]] = {}
        kinds: dict[int, list[int]] = {}
        for at, each in enumerate(theirs):
            kinds.setdefault(each.kind, []).append(at)
            for point in each.points:
                holders.setdefault(point, []).append(at)
        totals = {kind: sum(theirs[at].weight for at in its) for kind, its in kinds.items()}
        found: dict[Terms, Coefficient] = {}
        examples: dict[Hashable, Terms] = {}
        for factors, weight, kind, points in ours:
            place = {point: at for at, point in enumerate(points)}.get
            near = set(chain.from_iterable(holders.get(point, ()) for point in points))
            budget.spend(Price.ROW * (len(near) + len(kinds)))
            shares: dict[tuple[int, tuple[int | None, ...]], Coefficient] = {}
            firsts, apart = {}, dict(totals)
            for at in near:
                _, its_weight, its_kind, its_points = theirs[at]
                if (overlap := (its_kind, tuple(map(place, its_points)))) in shares:
                    shares[overlap] += its_weight
                else:
                    shares[overlap], firsts[overlap] = its_weight, at
            for (its_kind, _), share in shares.items():
                apart[its_kind] -= share
            for its_kind, its in kinds.items():
                if (far := next((at for at in its if at not in near), None)) is not None:
                    shares[its_kind, ()], firsts[its_kind, ()] = apart[its_kind], far
            for overlap, share in shares.items():
                other = theirs[firsts[overlap]].factors
                example = examples.get((kind, overlap)) or (
                    other + factors if other + factors in found else factors + other
                )
                examples[kind, overlap] = example
                found[example] = found.get(example, 0) + weight * share
        return found

    def _number(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))

    def _inputs(self, name: str) -> Sequence[str]:
        if name in self._network.tables:
            return self._network.tables[name].parents
        if (variable := self._model.variables[name]).definition is None:
            raise Underdetermined(name)
        return variable.parts

    def _relied_on(self, names: Sequence[str]) -> Container[str]:
        """The variables that a table or a deep `let` rests on. Other `let`s are filed. `names` come parents first."""
        depths: dict[str, int] = {}
        fixed = [parent for table in self.tables for parent in table.parents]
        for name in names:
            if definition := (variable := self._model.variables[name]).definition:
                depths[name] = 1 + max((depths.get(part, 0) for part in variable.parts), default=0)
                if depths[name] > _DEEPEST_LET:
                    fixed.append(name)
                else:
                    self._lets[name] = fold(definition, {})
        return self._model.under(fixed)

    def _free_draws(self, names: Iterable[str]) -> dict[str, int]:
        """A number for the law of each draw that can be exchanged with others of its law: its urn, or its rows."""
        laws = {}
        for name in names:
            table = self._network.tables[name]
            if table.loaded or not table.is_complete(self._model):
                continue
            if table.from_urn:
                laws[name] = self._number(table)
            elif len(table.targets) == 1:
                rows = tuple((key, tuple(row.items())) for key, row in table.rows.items())
                laws[name] = self._number((table.parents, self._model.values(name), rows))
        return laws

    def _law_of(self, term: Term) -> int | None:
        return self._laws.get(term.name) if isinstance(term, RandomVar) else None

    def _law_tested(self, term: Term) -> int | None:
        """The law, if the term only asks which of some draws of one law, and of some plain values, are equal."""
        if not is_op(term, *_EQUALITIES):
            return None
        laws = {self._law_of(each) for each in term.operands if not (isinstance(each, Const) and is_plain(each.value))}
        return laws.pop() if len(laws) == 1 else None

    def _laws_only_tested(self, terms: Sequence[Term], relied_on: Container[str]) -> dict[int, CPT]:
        """The laws whose values are no more than names in these terms, each with a table of it."""
        tested = {law: self._network.tables[name] for name, law in self._laws.items()}
        for law, table in list(tested.items()):
            if any(name in relied_on for name in table.targets):
                del tested[law]  # another draw from the urn is read in some other way
        pending = list(terms)
        while pending:
            if (read := self._law_of(term := pending.pop())) is not None:
                tested.pop(read, None)
            elif isinstance(term, Op) and self._law_tested(term) is None:
                pending += term.operands
        return {law: table for law, table in tested.items() if all(map(is_plain, self._model.values(table.targets[0])))}

    def _shaped(self, term: Term) -> _Shaped:
        if isinstance(term, RandomVar):
            if term.name not in self._lets:
                return (self._number("draw"), (term.name,)) if term.name in self._laws else (self._number(term), ())
            if term.name not in self._shapes:
                self._shapes[term.name] = self._shaped(self._lets[term.name])
            return self._shapes[term.name]
        if not isinstance(term, Op):
            return self._number(term), ()
        budget.spend(Price.ROW)
        law = self._law_tested(term)
        return self._joined(
            term.operator,
            [
                (self._number("value"), (_ValuePoint(law, each.value),))
                if law is not None and law in self._tested and isinstance(each, Const)
                else self._shaped(each)
                for each in term.operands
            ],
        )

    def _joined(self, operator: str, parts: Sequence[_Shaped]) -> _Shaped:
        places: dict[_Point, int] = {}
        wired = [(shape, *[places.setdefault(point, len(places)) for point in points]) for shape, points in parts]
        return self._number((operator, *wired)), tuple(places)

    @cached_property
    def _roles(self) -> dict[_Point, Counter[Hashable]]:
        """What each point does in the condition. Two draws that do the same in a list, as in a sum, can be swapped."""
        roles: dict[_Point, Counter[Hashable]] = {}
        pending, seen = [self._given], set[Term]()
        while pending:
            if isinstance(term := pending.pop(), RandomVar) and term.name in self._lets:
                pending += () if term in seen else [self._lets[term.name]]
                seen.add(term)
            elif is_op(term, *_IN_ANY_ORDER):
                pending += self._not_in_a_role(term, roles)
            elif isinstance(term, Op):
                pending += term.operands
            elif isinstance(term, RandomVar):
                roles.setdefault(term.name, Counter())[term] += 1
        return roles | {point: Counter([point]) for point in self._shaped(self._given)[1] if not isinstance(point, str)}

    def _not_in_a_role(self, term: Op, roles: dict[_Point, Counter[Hashable]]) -> list[Term]:
        """Gives a role to the draw in each operand that has only one, and returns the other operands."""
        others, this_list = [], object()
        for operand in term.operands:
            shape, points = self._shaped(operand)
            if len(draws := [point for point in points if isinstance(point, str)]) == 1:
                values = tuple(None if isinstance(point, str) else point for point in points)
                roles.setdefault(draws[0], Counter())[this_list, shape, values] += 1
            else:
                others.append(operand)
        return others

    def _kind(self, point: _Point) -> int:
        if point in self._common:
            return self._number(("common", point))
        role = frozenset(self._roles.get(point, {}).items())
        if isinstance(point, str):
            return self._number((self._laws[point], role))
        rows = self._tested[point.law].rows.values()
        return self._number((point.law, role, *(row.get((point.value,), 0) for row in rows)))

    def _products(self, polynomial: Monomials) -> list[_Product]:
        shaped = [self._joined("*", [self._shaped(self._folded[each]) for each in factors]) for factors in polynomial]
        kinds = {point: self._kind(point) for point in {point: None for _, points in shaped for point in points}}
        found = []
        for (factors, weight), (shape, points) in zip(polynomial.items(), shaped, strict=True):
            kind = self._number(("product", shape, *map(kinds.__getitem__, points)))
            found.append(_Product(factors, weight, kind, tuple(each for each in points if each not in self._common)))
        return found


def _by_kind(products: Iterable[_Product]) -> dict[int, list[_Product]]:
    found: dict[int, list[_Product]] = {}
    for each in products:
        found.setdefault(each.kind, []).append(each)
    return found
