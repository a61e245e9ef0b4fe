"""Events and products of random terms, as sets of strips. A strip says one thing of a range of members."""

from collections import Counter
from collections.abc import Iterable
from functools import reduce
from itertools import combinations
from typing import NamedTuple, TypeAlias

from symprob import budget
from symprob.budget import Price
from symprob.inference.any_n.index_cases import IndexCase, NotShown, at_index
from symprob.maths.affine import Affine
from symprob.model.dummies import free_dummies, with_dummies
from symprob.model.events import OPPOSITES
from symprob.model.facts import FactBase
from symprob.model.functions import is_plain
from symprob.model.index_forms import term_of
from symprob.model.rewrite import is_partial
from symprob.model.terms import (
    MIRRORED,
    ONE,
    ZERO,
    Const,
    DummyVariable,
    Indexed,
    Member,
    MemberValue,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    all_of,
    any_of,
    conjuncts,
    is_op,
    is_random,
    op,
    replaced,
    walk,
    with_children,
)
from symprob.model.variables import Kind

PLACE = DummyVariable("@")  # in a strip's `test`, for the index
_MOST_CUBES = 200


class Strip(NamedTuple):
    """`test` for each index from `low` to `high`: an event that is true or false, or a number to a power.

    Its `subject` is the one variable that it is about, or the family as `X[]`; it is empty if there are several.
    """

    subject: str
    low: Affine
    high: Affine
    test: Term
    power: int  # 0 for an event that is false
    is_a_number: bool = False

    @property
    def is_single(self) -> bool:
        return self.low == self.high

    @property
    def value(self) -> Term | None:
        """The one value that it gives its subject, if it does."""
        match self.test:
            case Member() | RandomVar() if not self.is_a_number:
                return Const(bool(self.power))
            case Op("=", (Member() | RandomVar(), Const() | ValueSymbol() | MemberValue() as value)) if self.power:
                return value
        return None

    def between(self, low: Affine, high: Affine) -> "Strip":
        return self._replace(low=low, high=high)

    def term(self) -> Term:
        test = (
            op("^", self.test, Const(self.power))
            if self.power > 1
            else self.test
            if self.power
            else op("not", self.test)
        )
        if self.is_single:
            return at_index(test, PLACE.name, self.low)
        return Indexed("*" if self.is_a_number else "and", PLACE, term_of(self.low, ()), term_of(self.high, ()), test)


Strips: TypeAlias = frozenset[Strip]
_Signed: TypeAlias = Counter[Strips]


class StripReader:
    """Turns terms into strips, in one case."""

    def __init__(self, model: FactBase, case: IndexCase) -> None:
        self._model, self._case = model, case

    def event(self, event: Term) -> _Signed:
        """The event's indicator as a signed sum of products of strips."""
        match event := _with_nots_inside(self._with_bare_events(self._case.canonical(event))):
            case Const(value):
                return Counter([frozenset()] if value else [])
            case Op("and", parts):
                return reduce(self.meet, map(self.event, parts))
            case Op("or") | Indexed("or"):
                return _complement(self.event(op("not", event)))
            case Indexed("and"):
                return self._for_all(event)
        return Counter([frozenset([self._strip(event, None)])])

    def _with_bare_events(self, term: Term) -> Term:
        """The term with `A` for `A = 1`, and `not A` for `A = 0`, so that each has one spelling."""
        match term:
            case Op("=" | "!=" as link, (subject, Const(value)) | (Const(value), subject)):
                if isinstance(subject, Member | RandomVar) and self._model.kind(subject) is Kind.EVENT:
                    equal = subject if value == 1 else op("not", subject) if value == 0 else Const(False)
                    return equal if link == "=" else op("not", equal)
        return with_children(term, self._with_bare_events)

    def _for_all(self, event: Indexed) -> _Signed:
        low, high, dummy = self._case.index(event.low), self._case.index(event.high), event.dummy
        if not self._case.holds(high - low):
            return Counter([frozenset()])
        if low == high:
            return self.event(at_index(event.body, dummy.name, low))
        found: list[_Signed] = []
        for part in conjuncts(event.body):
            options = part.operands if is_op(part, "or") else (part,)
            if fixed := [each for each in options if dummy not in free_dummies(each)]:
                moving = [each for each in options if each not in fixed]
                rest = [Indexed("and", dummy, event.low, event.high, any_of(moving))] if moving else []
                found.append(self.event(any_of([*fixed, *rest])))
            else:
                found.append(Counter([frozenset([self._strip(part, event)])]))
        return reduce(self.meet, found, Counter([frozenset()]))

    def factor(self, term: Term) -> _Signed:
        """The same for one random factor of a product."""
        if self._model.kind(term) is Kind.EVENT:
            return self.event(term)
        over = term if isinstance(term := self._case.canonical(term), Indexed) and term.operator == "*" else None
        if over and self._model.kind(over.body) is Kind.EVENT:
            return self.event(Indexed("and", over.dummy, over.low, over.high, over.body))
        if over and not self._case.holds(self._case.index(over.high) - self._case.index(over.low)):
            return Counter([frozenset()])
        return Counter([frozenset([self._strip(over.body if over else term, over)._replace(is_a_number=True)])])

    def _strip(self, term: Term, over: Indexed | None) -> Strip:
        test, power = (term.operands[0], 0) if is_op(term, "not") else (term, 1)
        low, high = (self._case.index(end) for end in ((over.low, over.high) if over else (ZERO, ZERO)))
        parts = list(walk(test, stop=(Prob, Moment)))
        subjects = {part for part in parts if isinstance(part, RandomVar | Member)}
        only = subjects.pop() if len(subjects) == 1 and not any(isinstance(part, Indexed) for part in parts) else None
        if isinstance(only, RandomVar) and not over:
            return Strip(only.name, low, high, test, power)
        if isinstance(only, Member):
            index, name = self._case.index(only.index), over.dummy.name if over else ""
            own = (part for part in parts if isinstance(part, Member | MemberValue) and part.index == only.index)
            placed = replaced(test, {part: replaced(part, {only.index: PLACE}) for part in own})
            if not over or (index.times(name) == 1 and over.dummy not in free_dummies(placed)):
                return Strip(f"{only.family}[]", index.at({name: low}), index.at({name: high}), placed, power)
        return Strip("", low, high, with_dummies(test, {over.dummy: PLACE}) if over else test, power)

    def meet(self, first: _Signed, second: _Signed) -> _Signed:
        """The product of the two."""
        if len(first) * len(second) > _MOST_CUBES:
            raise NotShown
        both: _Signed = Counter()
        for a, times in first.items():
            for b, others in second.items():
                if times * others and (strips := self.merged([*a, *b])) is not None:
                    both[strips] += times * others
        return both

    def merged(self, strips: Iterable[Strip]) -> Strips | None:
        """The product of the strips, with those joined that say the same of neighbours. None if it is 0."""
        holds, found = self._case.holds, sorted(strips, key=repr)
        budget.spend(Price.CUBE * len(found) ** 2)
        for a, b in combinations(found, 2):
            if a.subject != b.subject or (not a.subject and a.test != b.test):
                continue
            is_alike = a[3:] == b[3:]
            if holds(a.high - b.low) and holds(b.high - a.low):
                if a.test == b.test and a.is_a_number:
                    if (a.low, a.high) != (b.low, b.high):
                        raise NotShown
                    joined = a._replace(power=a.power + b.power)
                elif is_alike:
                    joined = a.between(
                        a.low if holds(b.low - a.low) else b.low, a.high if holds(a.high - b.high) else b.high
                    )
                elif a.test == b.test or _differ(a.value, b.value):
                    return None
                elif a.value and b.value:  # two symbols, which may be equal
                    raise NotShown
                else:
                    continue
            elif is_alike and (a.high + 1 == b.low or b.high + 1 == a.low):
                joined = a.between(a.low, b.high) if a.high + 1 == b.low else a.between(b.low, a.high)
            else:
                continue
            found.remove(a)
            found.remove(b)
            return self.merged([*found, joined])
        return frozenset(found)


def _differ(a: Term | None, b: Term | None) -> bool:
    return isinstance(a, Const) and isinstance(b, Const) and is_plain(a.value) and is_plain(b.value) and a != b


def measure_of(strips: Strips) -> Term:
    """The probability or the mean that the strips stand for."""
    terms = [strip.term() for strip in sorted(strips, key=repr)]
    if any(strip.is_a_number for strip in strips):
        return Moment("E", (op("*", *terms),), Const(True))
    return Prob(all_of(terms), Const(True))


def _complement(event: _Signed) -> _Signed:
    rest: _Signed = Counter([frozenset()])
    rest.subtract(event)
    return rest


def _with_nots_inside(event: Term, is_denied: bool = False) -> Term:
    """The event with `not` only on its simplest parts, each comparison turned one way, and extremes taken apart."""
    turned = {"and": "or", "or": "and"} if is_denied else {"and": "and", "or": "or"}
    match event:
        case Const(value):
            return Const(bool(value) != is_denied)
        case Op("not", (inner,)):
            return _with_nots_inside(inner, not is_denied)
        case Op("and" | "or" as operator, parts):
            return (all_of if turned[operator] == "and" else any_of)(_with_nots_inside(it, is_denied) for it in parts)
        case Indexed("and" | "or" as operator, dummy, low, high, body):
            return Indexed(turned[operator], dummy, low, high, _with_nots_inside(body, is_denied))
        case Op("!=" | ">" | ">=" as link, sides) if _is_total(event) and is_random(sides[0]):
            return _with_nots_inside(Op(OPPOSITES[link], sides), not is_denied)
        case Op(link, (left, right)) if link in MIRRORED and link != "!=" and not is_random(left) and is_random(right):
            return _with_nots_inside(op(MIRRORED[link], right, left), is_denied)
        case Op("<" | "<=" as link, (Indexed("max" | "min" as operator, dummy, low, high, body), bound)):
            if dummy not in free_dummies(bound):
                each = Indexed("and" if operator == "max" else "or", dummy, low, high, op(link, body, bound))
                return _with_nots_inside(each, is_denied)
        case Op(link, (Indexed("count", dummy, low, high, body), bound)):
            if (link, bound) in (("=", ZERO), ("<=", ZERO), ("<", ONE)):
                return _with_nots_inside(Indexed("or", dummy, low, high, body), not is_denied)
    return op("not", event) if is_denied else event


def _is_total(term: Term) -> bool:
    return not any(map(is_partial, walk(term)))
