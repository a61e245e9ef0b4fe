"""What is left of a random term once the chains have shown their next values.

A residual counts time from the present: `X[0]` is the value that comes next. Reading it gives a term of the same value
about the later ones. So `min{t >= 0 : X[t] = 6}` becomes 0, or 1 plus itself. Terms are kept in a normal form, in
which most questions have finitely many residuals.

A first time is held as an `Indexed` with the operator `first`, and a count of distinct values as that of a `union`.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import TypeAlias

from symprob import budget
from symprob.budget import Price
from symprob.inference.engine import Unsupported
from symprob.maths.numbers import infinite_sign, is_rational
from symprob.model.dummies import free_dummies
from symprob.model.functions import UNDEFINED, apply, on_outcome
from symprob.model.terms import (
    FALSE,
    LINKS,
    LOGIC,
    ONE,
    TRUE,
    ZERO,
    Const,
    DummyVariable,
    Indexed,
    Member,
    Op,
    RandomVar,
    Term,
    Terms,
    as_number,
    is_op,
    op,
    walk,
)

Extent: TypeAlias = tuple[Fraction | float, Fraction | float]  # the only floats are the two infinities
_Linear: TypeAlias = dict[Term, int | Fraction]  # the constant is the coefficient of `ONE`

NEVER_AGAIN, NO_VALUE = op("oo"), Const(UNDEFINED)
ANYWHERE: Extent = (-math.inf, math.inf)
_NO_MAXIMUM = op("*", Const(-1), NEVER_AGAIN)
EMPTY: dict[str, Term] = {
    "first": NEVER_AGAIN, "+": ZERO, "*": ONE, "and": TRUE, "or": FALSE,
    "min": NEVER_AGAIN, "max": _NO_MAXIMUM, "union": op("union"),
}  # fmt: skip


def rational_constant(term: Term) -> int | Fraction | None:
    return term.value if isinstance(term, Const) and is_rational(term.value) else None


def linear_form(term: Term) -> _Linear:
    if (number := rational_constant(term)) is not None:
        return {ONE: +number} if number else {}
    if is_op(term, "+"):
        return {key: each for part in term.operands for key, each in linear_form(part).items()}
    if is_op(term, "*") and (scale := rational_constant(term.operands[0])) is not None:
        return {term.operands[1]: scale}
    return {term: 1}


def combination(*parts: tuple[int | Fraction, Term]) -> Term:
    """The sum of these multiples, with its constant last."""
    form: _Linear = {}
    for scale, term in parts:
        if term == NO_VALUE:
            return NO_VALUE
        for key, each in linear_form(term).items():
            if key == NEVER_AGAIN and form.get(key, 0) * scale * each < 0:
                return NO_VALUE
            if _is_a_first_time(key) and form.get(key, 0) * scale * each < 0:  # it cancels only where it is finite
                form[op("if", op("<", key, NEVER_AGAIN), ZERO, NO_VALUE)] = 1
            form[key] = form.get(key, 0) + scale * each
    if form.get(NEVER_AGAIN):
        form = {key: (each > 0) - (each < 0) for key, each in form.items() if may_be_infinite(key)}
    constant = form.pop(ONE, 0)
    terms = [key if each == 1 else op("*", Const(each), key) for key, each in form.items() if each]
    if constant or not terms:
        terms.append(Const(constant.numerator if constant.denominator == 1 else constant))
    return terms[0] if len(terms) == 1 else Op("+", tuple(terms))


def plus(term: Term, number: int | Fraction) -> Term:
    return combination((1, term), (number, ONE)) if number else term


def _offset(term: Term) -> int | Fraction:
    return linear_form(term).get(ONE, 0)


def may_be_infinite(term: Term) -> bool:
    return any(part == NEVER_AGAIN or _is_a_first_time(part) for part in walk(term))


def _is_a_first_time(term: Term) -> bool:
    return isinstance(term, Indexed) and term.operator == "first"


def is_open_ended(term: Term) -> bool:
    """Whether it is an operation over a range of times that may have no end."""
    return isinstance(term, Indexed) and may_be_infinite(term.high)


def _times(a: Fraction | float, b: Fraction | float) -> Fraction | float:
    if not (a and b):
        return 0
    if math.inf in (abs(a), abs(b)):  # a huge number cannot be multiplied by a float
        return math.inf if (a > 0) == (b > 0) else -math.inf
    return a * b


class ResidualForms:
    """Builds terms in normal form. It knows the extents of the families' values, and of the times that are in scope."""

    def __init__(self, families: Mapping[str, Extent], times: Mapping[Term, Extent]) -> None:
        self._families, self._times = families, times

    def inside(self, dummy: DummyVariable, low: Term) -> "ResidualForms":
        return ResidualForms(self._families, {**self._times, dummy: (self.extent(low)[0], math.inf)})

    def extent(self, term: Term) -> Extent:
        """Bounds on the term, wherever it has a value."""
        if (number := rational_constant(term)) is not None:
            return number, number
        match term:
            case Member(family):
                return self._families[family]
            case DummyVariable():
                return self._times.get(term, ANYWHERE)
            case Indexed("first", _, low):
                return self.extent(low)[0], math.inf
            case Indexed("+", dummy, low, _, body):
                least, most = self.inside(dummy, low).extent(body)
                return 0 if least >= 0 else -math.inf, 0 if most <= 0 else math.inf
            case Indexed("*", dummy, low, _, body) if self.inside(dummy, low).extent(op("abs", body))[1] <= 1:
                return -1, 1
            case Indexed(operator) | Op(operator) if operator in LOGIC:
                return 0, 1
            case Op("oo"):
                return math.inf, math.inf
            case Op("^", (base, _)) if (rational_constant(base) or 0) > 0:
                return 0, math.inf
            case Op("count_distinct", (Op("union", items),)):
                return sum(isinstance(each, Const) for each in items), math.inf
            case Op("+" | "*" | "min" | "max" | "if" | "abs" as operator, operands):
                return _extent_of(operator, [self.extent(each) for each in operands[operator == "if" :]])
        return ANYWHERE

    def member(self, family: str, index: Term) -> Term:
        least, most = self.extent(index)
        return NO_VALUE if index == NO_VALUE or most < 0 or least == math.inf else Member(family, index)

    def indexed(self, operator: str, dummy: DummyVariable, low: Term, high: Term, body: Term) -> Term:
        if NO_VALUE in (low, high):
            return NO_VALUE
        is_idle = body == (FALSE if operator == "first" else EMPTY[operator])
        if is_idle or low == NEVER_AGAIN or self.applied(">", low, high) == TRUE:
            return EMPTY[operator]
        if operator == "+" and is_op(body, "*"):  # so that a discounted total leaves a multiple of itself
            factors = _flat("*", body.operands)
            if (fixed := list(filter(is_fixed, factors))) and len(fixed) < len(factors):
                rest = _product(each for each in factors if not is_fixed(each))
                return _product([*fixed, Indexed(operator, dummy, low, high, rest)])
        return Indexed(operator, dummy, low, high, body)

    def applied(self, operator: str, *operands: Term) -> Term:
        """A function of terms that are in normal form."""
        if operator in ("and", "or"):
            return _logic(operator, operands)
        if operator == "if":
            test, then, otherwise = operands
            if isinstance(test, Const):
                return test if test == NO_VALUE else then if test.value else otherwise
            return Op(operator, operands)
        if NO_VALUE in operands:
            return NO_VALUE
        match operator, operands:
            case "+" | "count" | "neg", _:
                return combination(*((-1 if operator == "neg" else 1, each) for each in operands))
            case "*", _:
                return _product(operands)
            case "union", _:
                return _union(operands)
            case "count_distinct", _:
                items = _union(operands).operands
                return Const(len(items)) if all(map(_is_known, items)) else op(operator, Op("union", items))
            case _, (_, *_) if all(map(_is_known, operands)):
                return _value(operator, operands)
            case "min" | "max", _:
                return self._extreme(operator, operands)
            case _, (left, right) if operator in LINKS:
                return self._compared(operator, left, right)
            case "in", (subject, *values) if not isinstance(subject, Member):
                return _logic("or", [self.applied("=", subject, each) for each in values])
            case "/", (top, bottom) if divisor := rational_constant(bottom):
                return combination((1 / Fraction(divisor), top))
            case "mod", (number, modulus) if size := rational_constant(modulus):
                return op(operator, plus(number, -(_offset(number) // size) * size), modulus)
            case "abs", (number,) if _times(*self.extent(number)) >= 0 and self.extent(number) != ANYWHERE:
                return combination((1 if self.extent(number)[0] >= 0 else -1, number))
            case "^", (base, exponent) if is_fixed(base) and not is_fixed(exponent):
                if (steps := _offset(exponent)) > 0 and self.extent(rest := plus(exponent, -steps))[0] >= 0:
                    return _product([self.applied("^", base, Const(steps)), op("^", base, rest)])
        return Op(operator, operands)

    def _extreme(self, operator: str, operands: Terms) -> Term:
        """With the constant of one operand taken outside, and without those that cannot matter."""
        side, items = 1 if operator == "max" else -1, list[Term]()
        for each in operands:
            inner = plus(each, -_offset(each))
            items += [plus(part, _offset(each)) for part in inner.operands] if is_op(inner, operator) else [each]
        kept: dict[Term, Extent] = {}
        for item in items:
            least, most = sorted(side * end for end in self.extent(item))
            if not any(other[0] >= most for other in kept.values()):
                kept = {other: its for other, its in kept.items() if its[1] > least} | {item: (least, most)}
        if len(kept) == 1:
            return next(iter(kept))
        items = sorted(kept, key=_is_known)
        return plus(Op(operator, tuple(plus(each, -_offset(items[0])) for each in items)), _offset(items[0]))

    def _compared(self, link: str, left: Term, right: Term) -> Term:
        """With the constant on the right, and without what is on both sides, unless that may be infinite."""
        form = linear_form(right)
        shared = [(-each, key) for key, each in linear_form(left).items() if key == ONE or key in form]
        if shared := [(each, key) for each, key in shared if not may_be_infinite(key)]:
            left, right = combination((1, left), *shared), combination((1, right), *shared)
        if is_op(left, "min", "max") and link not in ("=", "!="):  # so that no value of theirs need be remembered
            word = "and" if (left.operator == "max") == link.startswith("<") else "or"
            return _logic(word, [self.applied(link, each, right) for each in left.operands])
        if left in (NEVER_AGAIN, _NO_MAXIMUM):
            right = plus(right, -_offset(right))
        (a, b), (c, d) = self.extent(left), self.extent(right)
        signs = {-1: a < d, 0: a <= d and c <= b, 1: b > c}
        truths = {apply(link, sign, 0) for sign, is_possible in signs.items() if is_possible}
        return Const(truths.pop()) if len(truths) == 1 else op(link, left, right)

    def rebuilt(self, term: Term, leaf: Callable[[Term], Term | None] = lambda _: None) -> Term:
        """The term in normal form, with what `leaf` gives in place of some parts."""
        if (found := leaf(term)) is not None:
            return found
        match term:
            case Member(family, index):
                return self.member(family, self.rebuilt(index, leaf))
            case Indexed(operator, dummy, low, high, body):
                low, high = self.rebuilt(low, leaf), self.rebuilt(high, leaf)
                return self.indexed(operator, dummy, low, high, self.inside(dummy, low).rebuilt(body, leaf))
            case Op(operator, operands):
                return self.applied(operator, *(self.rebuilt(each, leaf) for each in operands))
        return term

    def after(self, term: Term, values: Mapping[str, Term], now: Mapping[Term, Term] | None = None) -> Term:
        """The residual once each family has shown this value. `now` has the numbers that some indices stand for."""
        budget.spend(Price.VALUE)
        now = now or {}
        match term:
            case DummyVariable():
                return now.get(term) or plus(term, 1)
            case Member(family, index):
                if (index := self.after(index, values, now)) == ZERO:
                    return values[family]
                later = self.member(family, plus(index, -1))
                return self.applied("if", self.applied("=", index, ZERO), values[family], later)
            case Indexed():
                return self._indexed_after(term, values, now)
            case Op(operator, operands):
                return self.applied(operator, *(self.after(each, values, now) for each in operands))
        return term

    def _indexed_after(self, term: Indexed, values: Mapping[str, Term], now: Mapping[Term, Term]) -> Term:
        """The turns that look at the present are written out, and the others move one step closer."""
        operator, dummy = term.operator, term.dummy
        low, high, last = self.after(term.low, values, now), self.after(term.high, values, now), _last_due(term)
        if (least := self.extent(low)[0]) == -math.inf:
            raise Unsupported("a range of times has no known start")
        start = plus(self.applied("max", low, Const(last + 1)), -1)
        others = {index: number for index, number in now.items() if index != dummy}
        body = self.inside(dummy, start).after(term.body, values, others)
        rest = self.indexed(operator, dummy, start, plus(high, -1), body)
        rest = plus(rest, int(operator == "first"))
        for turn in map(Const, range(last, math.ceil(min(least, last + 1)) - 1, -1)):
            is_in = _logic("and", [self.applied("<=", low, turn), self.applied("<=", turn, high)])
            each = self.after(term.body, values, {**now, dummy: turn})
            if operator == "first":
                rest = self.applied("if", _logic("and", [is_in, each]), turn, rest)
            else:
                rest = self.applied(operator, self.applied("if", is_in, each, EMPTY[operator]), rest)
        return rest


def _last_due(term: Indexed) -> int:
    """The last value of the index at which the body looks at the present."""
    return -math.floor(min(_lags(term.body, term.dummy), default=0))


def _lags(term: Term, dummy: DummyVariable) -> Iterator[int | Fraction]:
    for part in walk(term, stop=(Indexed,)):
        if isinstance(part, Member) and dummy in linear_form(part.index):
            yield _offset(part.index)
        elif isinstance(part, Indexed):
            ends = (end for end in (part.low, part.high) if dummy in linear_form(end))
            yield from (_offset(end) - _last_due(part) for end in ends)
            yield from _lags(part.body, dummy) if part.dummy != dummy else ()


def _extent_of(operator: str, extents: list[Extent]) -> Extent:
    lows, highs = zip(*extents, strict=True)
    match operator:
        case "+":
            return -math.inf if -math.inf in lows else sum(lows), math.inf if math.inf in highs else sum(highs)
        case "*":
            found: Extent = (1, 1)
            for extent in extents:
                corners = [_times(a, b) for a in found for b in extent]
                found = min(corners), max(corners)
            return found
        case "abs":
            return 0, max(-lows[0], highs[0])
    return (max if operator == "max" else min)(lows), (min if operator == "min" else max)(highs)


def is_fixed(term: Term) -> bool:
    """Whether no value of a chain bears on it, and no time."""
    return not any(isinstance(part, Member | Indexed | DummyVariable | RandomVar) for part in walk(term))


def _is_known(term: Term) -> bool:
    return isinstance(term, Const) or term in (NEVER_AGAIN, _NO_MAXIMUM)


def _value(operator: str, operands: Terms) -> Term:
    numbers = (
        each.value if isinstance(each, Const) else linear_form(each)[NEVER_AGAIN] * as_number(apply("oo"))
        for each in operands
    )
    value = on_outcome(operator, *numbers)
    return combination((infinite_sign(value), NEVER_AGAIN)) if infinite_sign(value) else Const(value)


def _flat(operator: str, operands: Iterable[Term]) -> list[Term]:
    return [part for each in operands for part in (each.operands if is_op(each, operator) else (each,))]


def _logic(operator: str, operands: Iterable[Term]) -> Term:
    empty = EMPTY[operator]
    parts = tuple(dict.fromkeys(each for each in _flat(operator, operands) if each != empty))
    if (decisive := FALSE if operator == "and" else TRUE) in parts:
        return decisive
    return Op(operator, parts) if len(parts) > 1 else parts[0] if parts else empty


def _union(operands: Iterable[Term]) -> Op:
    items = dict.fromkeys(_flat("union", operands))
    known = sorted((each for each in items if isinstance(each, Const)), key=lambda each: str(each.value))
    return Op("union", (*known, *(each for each in items if not isinstance(each, Const))))


def _product(operands: Iterable[Term]) -> Term:
    factors = _flat("*", _flat("*", operands))
    scale = math.prod(number for each in factors if (number := rational_constant(each)) is not None)
    others = tuple(each for each in factors if rational_constant(each) is None)
    if others and set(others) == {NEVER_AGAIN}:
        others = others[:1]
    return combination((scale, Op("*", others) if len(others) > 1 else others[0] if others else ONE))


def require_bounded_lookahead(term: Term) -> None:
    """Refuse an endless range inside another that starts afresh at each time, as in "infinitely often"."""
    for outer in (part for part in walk(term) if isinstance(part, Indexed)):
        if any(is_open_ended(part) and outer.dummy in free_dummies(part) for part in walk(outer.body)):
            raise Unsupported("at each time, its condition looks ahead without end")
