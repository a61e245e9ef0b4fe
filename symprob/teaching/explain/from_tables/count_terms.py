"""The terms in which counts are written: binomial coefficients, sum signs, and inclusion and exclusion."""

from collections.abc import Callable
from fractions import Fraction

from symprob.model.functions import fold
from symprob.model.terms import (
    ONE,
    ZERO,
    Const,
    DummyVariable,
    Indexed,
    Op,
    Term,
    children,
    has_op,
    is_op,
    joined,
    op,
    with_children,
)
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.moves import Move, Reason, WorkingLine, operands_of
from symprob.teaching.explain.numerals import fraction_value, over, spelled_like, times

_MOST_WRITTEN = 7  # terms of a sum that alternates
_LARGEST_FACTORIAL = 1_000
_LONGEST_COUNT = 10**8


def arithmetic_lines(line: Term) -> list[WorkingLine]:
    """The lines between the numbers and the result: a common total cancelled, powers divided out, counts worked."""
    match line:
        case Op("/", (Op("/", (top, total)), Op("/", (bottom, same)))) if total == same:
            line = over(top, bottom)
            first = [Move("algebra", line, Reason("the common denominator cancels")).line]
            return [*first, WorkingLine(_with_counts_worked(with_children(line, _added_up)))]
        case Op("/", (top, Op("+", cases))) if top in cases and all(ratios := [_ratio(it, top) for it in cases]):
            line = over(1, joined("+", filter(None, ratios), ZERO))
            return [Move("algebra", line, Reason("dividing through by the numerator")).line]
    return [WorkingLine(_with_counts_worked(line))]


def bare_arithmetic(term: Term) -> WorkingLine:
    """The step from arithmetic with no quantity in it to its result: a count's formula, or each operand worked out."""
    sizes = [it.value for it in children(term) if isinstance(it, Const) and type(it.value) is int and it.value >= 0]
    match term, sizes if sum(sizes) <= _LARGEST_FACTORIAL else []:
        case Op("C", (_, _)), [size, count] if count <= size:
            line = over(_factorials(size), _factorials(count, size - count))
        case Op("perm", (_, _)), [size, count] if count <= size:
            line = over(_factorials(size), _factorials(size - count))
        case Op("multinomial", groups), _ if len(groups) == len(sizes):
            line = over(_factorials(sum(sizes)), _factorials(*sizes))
        case _:
            return WorkingLine(with_children(term, _worked_out))
    return Move("algebra", line, Reason("by definition")).line


def _factorials(*sizes: int) -> Term:
    return joined("*", (op("!", Const(each)) for each in sizes), ONE)


def _worked_out(term: Term) -> Term:
    number = None if isinstance(term, Const) else fraction_value(term)
    return fold(term, {}) if number is None else spelled_like(term, number)


def _added_up(term: Term) -> Term:
    return fold(term, {}) if is_op(term, "+") else term


def _ratio(top: Term, bottom: Term) -> Term | None:
    """The quotient of two products of fractions, base over base. None unless they have powers, and the same ones."""
    bases: list[dict[Term, Fraction]] = [{}, {}]
    for product, by_exponent in zip((top, bottom), bases, strict=True):
        for factor in operands_of("*", product):
            base, exponent = factor.operands if is_op(factor, "^") else (factor, ONE)
            if (number := fraction_value(base)) is None:
                return None
            by_exponent[exponent] = by_exponent.get(exponent, 1) * number
    above, below = bases
    if above.keys() != below.keys() or above.keys() == {ONE} or not all(below.values()):
        return None
    shares = {exponent: Const(above[exponent] / below[exponent]) for exponent in above}
    return times(*(it if ONE in (it, exponent) else op("^", it, exponent) for exponent, it in shares.items()))


def _with_counts_worked(line: Term) -> Term:
    """The line with a number for the top and the bottom of each quotient of counts, where those are short."""
    if is_op(line, "/") and has_op(line, "C", "perm"):
        counts = [
            int(each) for each in map(fraction_value, line.operands) if each is not None and each.denominator == 1
        ]
        if len(counts) == 2 and max(counts) < _LONGEST_COUNT:
            return over(*counts)
    return with_children(line, _with_counts_worked) if isinstance(line, Op) else line


def choose_term(size: int | Fraction, count: int) -> Term:
    return op("C", Const(int(size)), Const(count))


def free_index(context: Context, letters: str) -> DummyVariable:
    """An index whose letter the model has no other use for."""
    taken = {name.lower() for name in (*context.model.variables, *context.model.names.quantities)}
    return DummyVariable(next((each for each in letters + "mrtuvw" if each not in taken), letters[0]))


def sum_over(index: DummyVariable, low: int, high: int, body: Term) -> Term:
    return Indexed("+", index, Const(low), Const(high), body)


def alternating(context: Context, last: int, size: Callable[[Term], Term]) -> Term:
    """size(0) - size(1) + size(2) - …, written out if it is short."""
    if last < _MOST_WRITTEN:
        terms = (size(Const(at)) for at in range(last + 1))
        return joined("+", (op("neg", each) if at % 2 else each for at, each in enumerate(terms)), ZERO)
    j = free_index(context, "ji")
    sign, body = op("^", Const(-1), j), size(j)
    is_a_reciprocal = is_op(body, "/") and children(body)[0] == ONE
    return sum_over(j, 0, last, over(sign, children(body)[1]) if is_a_reciprocal else times(sign, body))


def ways_to_choose(size: Term, count: Term) -> Term:
    """C(size, count), or 1 where there is no choice."""
    return ONE if count in (ZERO, size) else op("C", size, count)
