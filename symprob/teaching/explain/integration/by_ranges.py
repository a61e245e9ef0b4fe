"""Other ways' moves for a quantity that comes in pieces, followed through on each range in one chain."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from symprob.model.terms import (
    ZERO,
    Calculus,
    Moment,
    Op,
    Prob,
    Term,
    is_a_density,
    is_op,
    measures_in,
    walk,
    with_children,
)
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.integration.carrying_out import steps_from
from symprob.teaching.explain.integration.formula_reading import FormulaReader, without_ones
from symprob.teaching.explain.integration.in_pieces import WorkedMove, Working, worked
from symprob.teaching.explain.moves import Move, WorkingLine, with_quantities

_MOST_TURNS = 5


def range_by_range(context: Context, term: Term, moves_of: Callable[[Term], Iterator[Move]]) -> Iterator[Move]:
    """The term's moves. One whose result has cases, or quantities that do, is worked on each range."""
    for move in moves_of(term):
        parts = walk(move.result, stop=(Prob, Moment, Calculus))
        if _is_finished(move) or not any(is_op(each, "if") or _is_in_pieces(context, each) for each in parts):
            yield move
            continue
        uses: list[Term] = []
        lines, rest = _followed_through(context, move, moves_of, uses)
        yield from worked(context, term, partial(_on_a_range, term, lines, rest), uses)


def _is_finished(move: Move) -> bool:
    return move.rule == "algebra" and bool(move.before)


def _is_in_pieces(context: Context, term: Term) -> bool:
    return isinstance(term, Prob | Moment) and getattr(context.value(term), "is_Piecewise", False)


def _followed_through(
    context: Context, move: Move, moves_of: Callable[[Term], Iterator[Move]], uses: list[Term]
) -> tuple[list[WorkingLine], Working | None]:
    """The move's lines, and those of the quantities in them that come in pieces.

    If they end in one quantity, its working is given too. Any other quantity that is left goes in `uses`.
    """
    lines, tried = [*move.before, move.line], set[Term]()
    uses += move.uses
    for _ in range(_MOST_TURNS):
        needs = [each for each in measures_in(lines[-1].result) if _is_in_pieces(context, each) and each not in tried]
        tried.update(needs)
        firsts: dict[Term, Move | None] = {each: next(moves_of(each), None) for each in needs}
        if isinstance(last := firsts.get(lines[-1].result), WorkedMove):
            uses += last.uses
            return lines, last.working
        if not (inner := {each: its for each, its in firsts.items() if its and not _is_finished(its)}):
            break
        uses += (each for its in inner.values() for each in its.uses)
        moves = tuple(each for its in inner.values() for each in (*(m for it in its.before for m in it.moves), its))
        lines.append(
            WorkingLine(with_quantities(lines[-1].result, {each: inner[each].result for each in inner}), moves)
        )
    uses += measures_in(lines[-1].result)
    return lines, None


def _on_a_range(
    term: Term, lines: list[WorkingLine], rest: Working | None, formulas: FormulaReader
) -> list[WorkingLine]:
    if (not isinstance(term, Moment) or is_a_density(term)) and formulas.of(term) == 0:  # outside its range
        return [WorkingLine(ZERO)]
    lines = [replace(each, result=without_ones(_without_ifs(formulas, each.result))) for each in lines]
    if rest:
        return [*lines, *(replace(each, result=without_ones(each.result)) for each in rest(formulas))]
    numbers: dict[Term, Term] = {each: formulas.short(formulas.of(each)) for each in measures_in(lines[-1].result)}
    filled = WorkingLine(with_quantities(lines[-1].result, numbers), uses_earlier=True)
    return [*lines, filled, *steps_from(formulas, filled.result)]


def _without_ifs(formulas: FormulaReader, line: Term) -> Term:
    """The line with the branch of each `if` that the region takes."""
    if is_op(line, "if"):
        condition, then, otherwise = line.operands
        return _without_ifs(formulas, then if formulas.of(condition) else otherwise)
    return with_children(line, partial(_without_ifs, formulas)) if isinstance(line, Op) else line
