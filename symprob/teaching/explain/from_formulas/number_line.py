"""An event about one random number, as the intervals in which that number then lies."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cmp_to_key
from itertools import groupby
from typing import NamedTuple

from symprob.maths.numbers import Scalar, is_rational
from symprob.model.facts import FactBase
from symprob.model.functions import apply, fold
from symprob.model.terms import (
    ONE,
    TRUE,
    Const,
    Op,
    RandomVar,
    Term,
    Terms,
    all_of,
    any_of,
    free_symbols,
    is_op,
    is_random,
    nested_operands,
    op,
    replaced,
)
from symprob.model.whole_terms import is_whole_by_form
from symprob.teaching.check.thresholds import Threshold, as_threshold
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.moves import quantities, with_quantities
from symprob.teaching.explain.numerals import as_decimal, number_term, spelled_like

_MOST_BOUNDS = 12


class Bounds(NamedTuple):
    """The ends of an interval, which may be formulas. None is no end."""

    low: Term | None = None
    high: Term | None = None
    has_low: bool = True
    has_high: bool = True

    @property
    def is_a_point(self) -> bool:
        return self.low is not None and self.low == self.high

    def event(self, subject: Term) -> Term:
        """That the subject lies in it."""
        low, high = self.low, self.high
        if low and self.is_a_point:
            return op("=", subject, low)
        if low and not high:
            return op(">=" if self.has_low else ">", subject, low)
        above = op("<=" if self.has_low else "<", low, subject) if low else TRUE
        return all_of([above, op("<=" if self.has_high else "<", subject, high) if high else TRUE])

    def in_whole_numbers(self, context: Context) -> "Bounds | None":
        """From its first whole number to its last. None if a bound is a formula that may not be whole."""
        ends: list[Term | None] = []
        for end, is_in, inwards in ((self.low, self.has_low, 1), (self.high, self.has_high, -1)):
            if end and is_plainly_whole(context.model, end):
                ends.append(end if is_in else shifted(end, Const(inwards)))
            elif end:
                rounded = op("ceil" if (inwards > 0) == is_in else "floor", end)
                if not is_rational(number := context.value(rounded)):
                    return None
                ends.append(Const(int(number) + (0 if is_in else inwards)))
            else:
                ends.append(None)
        return Bounds(ends[0], ends[1])


def is_plainly_whole(model: FactBase, term: Term) -> bool:
    """Whether the form of a term shows it to be whole, where a symbol has the values of its variable."""
    return is_whole_by_form(model, replaced(term, {each: RandomVar(each.variable) for each in free_symbols(term)}))


def worked_out(term: Term) -> Term:
    """The term with its plain arithmetic done, in decimals if it was in decimals."""
    folded = fold(term, {})
    if isinstance(folded, Const) and is_rational(folded.value) and not isinstance(term, Const):
        return spelled_like(term, folded.value)
    return _with_minus_signs(folded)


def _with_minus_signs(term: Term) -> Term:
    """`k - 10` for `k + (-10)`."""
    if not isinstance(term, Op):
        return term
    parts = list(map(_with_minus_signs, term.operands))
    for at, part in enumerate(parts):
        if at and term.operator == "+" and isinstance(part, Const) and is_rational(part.value) and part.value < 0:
            parts[at] = op("neg", Const(-part.value, part.written.removeprefix("-")))
    return term if tuple(parts) == term.operands else Op(term.operator, tuple(parts))


def with_numbers(context: Context, *terms: Term) -> tuple[Terms, Terms]:
    """The terms with the value of each quantity in them, and those quantities."""
    used = [each for term in terms for each in quantities(term) if not context.is_a_symbol(each)]
    numbers = {each: in_decimals(context.fixed(each)) for each in used}
    return tuple(with_quantities(term, numbers) for term in terms), tuple(numbers)


def in_decimals(number: Scalar) -> Term:
    """As a decimal where a short one is exact, as a mean or a z-score is written."""
    return as_decimal(Fraction(number)) if is_rational(number) else number_term(number)


def shifted(term: Term, by: Term) -> Term:
    """`term + by`, where n - 1 plus 1 is n."""
    *rest, last = term.operands if is_op(term, "+") else (term,)
    if not isinstance(number := worked_out(op("+", last, by)), Const):
        rest, number = [*rest, last], worked_out(by)
    if not rest:
        return number
    if isinstance(number, Const) and is_rational(number.value) and number.value <= 0:
        rest += [op("neg", worked_out(op("neg", number)))] * (number.value < 0)
    else:
        rest.append(number)
    return op("+", *rest) if rest[1:] else rest[0]


def is_proved_that(context: Context, left: Term, link: str, right: Term) -> bool:
    """Whether the comparison of quantities is proved, for every value of the parameters that the facts allow."""
    if left == right:
        return link in ("=", "<=", ">=")
    if isinstance(truth := fold(op(link, left, right), {}), Const):
        return truth.value is True
    return context.value(op("if", op(link, left, right), ONE, Const(0))) == 1


def comparisons(event: Term) -> list[Term]:
    """The parts that `and`, `or` and `not` join."""
    return nested_operands(event, "and", "or", "not")


def union_of(subject: Term, intervals: Sequence[Bounds]) -> Term:
    return any_of(each.event(subject) for each in intervals)


class _Unordered(Exception):
    """The facts do not say which of two bounds is the larger."""


def on_the_line(context: Context, event: Term) -> tuple[Term, list[Bounds]] | None:
    """The one random term that the event compares with quantities, and its disjoint intervals, from left to right."""
    found = {each: as_threshold(context.model, each) for each in comparisons(event)}
    thresholds = {each: its for each, its in found.items() if its}
    subjects = {each.subject for each in thresholds.values()}
    if len(thresholds) < len(found) or len(subjects) != 1 or len(found) > _MOST_BOUNDS or not is_random(event):
        return None

    def order(a: Term, b: Term) -> int:
        for link, sign in (("<", -1), (">", 1), ("=", 0)):
            if is_proved_that(context, a, link, b):
                return sign
        raise _Unordered

    key = cmp_to_key(order)
    try:
        ordered = sorted(dict.fromkeys(each.bound for each in thresholds.values()), key=key)
        equals = [list(its) for _, its in groupby(ordered, key)]
    except _Unordered:
        return None
    # Odd places are the bounds, and even ones the gaps round them.
    place_of = {bound: 2 * at + 1 for at, its in enumerate(equals) for bound in its}
    bounds = [None, *(its[0] for its in equals), None]
    intervals = []
    for is_in, run in groupby(range(2 * len(equals) + 1), lambda place: _is_true(event, thresholds, place_of, place)):
        if is_in:
            first, last = (places := list(run))[0], places[-1]
            intervals.append(Bounds(bounds[(first + 1) // 2], bounds[last // 2 + 1], bool(first % 2), bool(last % 2)))
    return subjects.pop(), intervals


def _is_true(event: Term, thresholds: dict[Term, Threshold], place_of: dict[Term, int], place: int) -> bool:
    if threshold := thresholds.get(event):
        return bool(apply(threshold.link, place, place_of[threshold.bound]))
    assert isinstance(event, Op)
    return bool(apply(event.operator, *(_is_true(each, thresholds, place_of, place) for each in event.operands)))


def one_interval(context: Context, event: Term) -> tuple[Term, Bounds] | None:
    """`on_the_line`, if it gives just one."""
    found = on_the_line(context, event)
    return (found[0], found[1][0]) if found and len(found[1]) == 1 else None
