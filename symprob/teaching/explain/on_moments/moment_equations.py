"""A moment from stated moments of other terms, such as a covariance from the variance of a sum."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from math import lcm

from symprob import results
from symprob.model.rewrite import without_lets
from symprob.model.terms import TRUE, Const, Moment, Op, Term, minus, op
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.moves import Move, Reason, WorkingLine, after_moves, chain_of, quantities
from symprob.teaching.explain.numerals import TooLong, over, squared, times, worked_text
from symprob.teaching.explain.on_moments.linear_parts import Multiple, monomials_of, sum_of_multiples
from symprob.teaching.explain.on_moments.moment_moves import MomentTerms, by_moment_rules

_Row = dict[Term, Fraction]  # multiples of terms that add up to 0

_MOST_STEPS = 3


def from_stated_moments(context: Context, term: Term) -> Iterator[Move]:
    if context.engine.has_distributions or not isinstance(term, Moment) or term.given != TRUE:
        return
    moments = MomentTerms(context, TRUE)
    with suppress(TooLong):
        sides = (each for each, _ in context.givens.stated.values() if isinstance(each, Moment) and each.given == TRUE)
        expansions = {side: lines for side in sides if (lines := _expansion(context, side))}
        if move := _solved(moments, moments.of(term.kind, *term.operands), expansions):
            yield move
        match term:
            case Moment("E", (Op("*", (a, b)),)) if _solved(moments, moments.of("Cov", a, b), expansions):
                yield Move("covariance", op("+", moments.of("Cov", a, b), times(moments.mean(a), moments.mean(b))))
            case Moment("E", (Op("^", (a, Const(2))),)) if _solved(moments, moments.of("Var", a), expansions):
                yield Move("variance", op("+", moments.of("Var", a), squared(moments.mean(a))))


def _is_basic(term: Term) -> bool:
    operands = term.operands if isinstance(term, Moment) else ()
    return all(monomials_of(each) == {each: 1} for each in operands)


def _expansion(context: Context, side: Moment) -> list[WorkingLine]:
    """The lines that take a moment apart by the rules."""
    lines = [WorkingLine(without_lets(context.model, side))]
    for _ in range(_MOST_STEPS):
        line = lines[-1].result
        ways = {each: by_moment_rules(context, each) for each in quantities(line) if not _is_basic(each)}
        found = {each: next((move for move in its if move.result != each), None) for each, its in ways.items()}
        if moves := {each: move for each, move in found.items() if move}:
            lines += [*(moves[line].before if line in moves else ()), after_moves(line, moves)]
    return lines if lines[1:] else []


def _is_known(moments: MomentTerms, term: Term) -> bool:
    """Whether the facts give the moment with no equation to solve."""
    if not isinstance(term, Moment) or moments.is_stated(term.kind, *term.operands):
        return True
    first, second, has = term.operands[0], term.operands[-1], moments.is_stated
    match term:
        case Moment("Var" | "Cov"):
            has_means = has("E", first) and has("E", second)
            is_by_definition = has_means and has("E", squared(first) if first == second else times(first, second))
            return is_by_definition or (first == second and has("SD", first))
    return False


def _solved(moments: MomentTerms, term: Term, expansions: dict[Moment, list[WorkingLine]]) -> Move | None:
    """Eliminates the other unknown moments, and gives the term by the stated ones."""
    rows = [monomials_of(minus(side, lines[-1].result)) for side, lines in expansions.items()]
    unknowns = [each for row in rows for each in row if not all(_is_known(moments, it) for it in quantities(each))]
    if term not in unknowns:
        return None
    for unknown in dict.fromkeys(each for each in unknowns if each != term):
        if pivot := next((row for row in rows if unknown in row), None):
            rows = [_without(unknown, row, pivot) for row in rows if row is not pivot]
    if not (row := next((each for each in rows if term in each), None)):
        return None
    shares = {each: -size / row[term] for each, size in row.items() if each != term}
    bottom = lcm(*(each.denominator for each in shares.values()))
    ordered = sorted(shares.items(), key=lambda each: each[1] < 0)
    top = sum_of_multiples(Multiple(each, Const(abs(share) * bottom), share < 0) for each, share in ordered)
    shown: list[results.WorkPart] = [
        it for side, lines in expansions.items() if side in row for it in chain_of(side, lines)
    ]
    words = "these" if shown[1:] else "this"
    return Move(
        "variance",
        over(top, bottom) if bottom > 1 else top,
        Reason(f"solving {words} for {worked_text(term)}", tuple(shown)),
    )


def _without(unknown: Term, row: _Row, pivot: _Row) -> _Row:
    share = row.get(unknown, 0) / pivot[unknown]
    return {each: size for each in row | pivot if (size := row.get(each, 0) - share * pivot.get(each, 0))}
