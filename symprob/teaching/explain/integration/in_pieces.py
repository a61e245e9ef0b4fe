"""Works a quantity case by case over its symbols and parameters: as one chain, or as one for each range."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeAlias

from sympy import Expr, S

from symprob import results
from symprob.errors import ModelError
from symprob.maths.calculus.branches import conditions_for
from symprob.maths.calculus.forms import INFINITE, NoRule
from symprob.maths.calculus.iterated import is_special
from symprob.maths.calculus.regions import Region, cases
from symprob.maths.numbers import UndefinedValue
from symprob.maths.sympy_guard import sympy_lock
from symprob.model.dummies import free_dummies
from symprob.model.facts import FactBase
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    ONE,
    TRUE,
    Calculus,
    Moment,
    Param,
    Prob,
    RandomVar,
    Term,
    all_of,
    children,
    conjuncts,
    free_symbols,
    is_a_density,
    is_op,
    measures_in,
    mentioned,
    op,
    parameters_in,
    replaced,
    walk,
)
from symprob.model.worked_lines import Worked
from symprob.phrases import with_and
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_formulas.book_forms import ELSEWHERE, TOGETHER
from symprob.teaching.explain.integration.carrying_out import steps_from
from symprob.teaching.explain.integration.formula_reading import FormulaReader
from symprob.teaching.explain.integration.joint_weights import is_continuous_term
from symprob.teaching.explain.moves import Move, Reason, WorkingLine, chain_of, has_calculus
from symprob.teaching.explain.numerals import TooLong, number_term, worked_text

Working: TypeAlias = Callable[[FormulaReader], list[WorkingLine]]

FAULTS = (NoRule, UndefinedValue, TooLong, ModelError)  # each ends one way of working
THE_REGION = "The region"  # starts a sentence that is joined to the one on its range
_MOST_PIECES = 8
_RESERVED = ("d", "e", "f", "l", "o", "pi", "π")


@dataclass(frozen=True)
class WorkedMove(Move):
    """A move whose lines end in the value. `working` gives them on any region, to go on from another chain."""

    working: Working | None = None


def _arguments(model: FactBase, term: Term) -> list[Term]:
    """What the term is a function of: its value symbols, the point of a density, and any new name."""
    points = {children(each)[1] for each in children(term)[:-1]} if is_a_density(term) else set()
    names = (each for each in parameters_in(term) if each not in model.names.quantities or Param(each) in points)
    return [*free_symbols(term), *map(Param, names)]


def _ignores_single_values(model: FactBase, term: Term) -> bool:
    """Whether no single value of an argument needs working, as one may for a discrete variable or an equation."""
    if not isinstance(term, Prob | Moment) or is_a_density(term):
        return True
    has_an_equation = any(is_op(part, "=", "!=", "in") for part in walk(*children(without_lets(model, term))[:-1]))
    names = model.bases(mentioned(term))
    return not has_an_equation and all(is_continuous_term(model, RandomVar(name)) for name in names)


def formulas_for(context: Context, term: Term) -> list[FormulaReader]:
    """One for each region of the values that the facts allow to the parameters, and to the term's symbols."""
    engine, model = context.engine, context.model
    found, is_smooth = [], _ignores_single_values(model, term)
    for region in engine.regions(term):
        symbols = [engine.formula_on(each, region) for each in _arguments(model, term)]
        spread = {each for each in symbols if is_smooth and each.is_Symbol and each not in region.axes.whole}
        region = region.on(replace(region.axes, diffuse=region.axes.diffuse | spread))
        bound = (part.dummy.name for part in walk(term) if isinstance(part, Calculus))
        names = [*model.variables, *model.names.quantities, *parameters_in(term), *map(str, symbols), *bound]
        found.append(FormulaReader(engine, region, frozenset([*names, *_RESERVED])))
    return found


def carried_out(context: Context, line: Term) -> list[WorkingLine]:
    """The lines that carry out all the calculus in a line. Raises `TooLong` if no rule does."""
    for move in worked(context, line, lambda formulas: steps_from(formulas, line) or [WorkingLine(line)]):
        return list(move.before)
    raise TooLong


def worked(context: Context, term: Term, working: Working, uses: Sequence[Term] = ()) -> Iterator[Move]:
    """The move whose lines `working` gives, if it gives any, and they end in the term's value.

    Where they differ from one range to another, each range has a chain of its own, and the term's chain gives the
    whole formula. `uses` are the quantities whose chains come first, to which `working` may add.
    """
    move = None
    with suppress(*FAULTS), sympy_lock:
        move = _move(context, term, working)
    if move:
        yield replace(move, uses=tuple(dict.fromkeys(uses)))


class _Piece(NamedTuple):
    """The value on a region, which is NaN if it has none there, and its lines, if any lead to it."""

    region: Region
    value: Expr
    lines: tuple[WorkingLine, ...] = ()

    @property
    def is_plain(self) -> bool:
        """Whether a sentence will do for it."""
        return is_special(self.value) or (len(self.lines) == 1 and self.value in (0, 1))


def _move(context: Context, term: Term, working: Working) -> Move:
    everywhere = formulas_for(context, term)
    if not everywhere:
        raise TooLong
    reader = everywhere[0]
    varies = _arguments(context.model, term) or getattr(context.values.get(term), "is_Piecewise", False)

    def piece(region: Region) -> _Piece:
        formulas = reader.on(region)
        try:
            value = formulas.of(term)
        except UndefinedValue:
            return _Piece(region, S.NaN)
        if value == 1 and isinstance(term, Prob) and term.given == TRUE and varies:
            return _Piece(region, value, (WorkingLine(ONE),))  # as a CDF is above its range
        with suppress(*FAULTS):
            lines = working(formulas)
            if formulas.has_the_value(lines[-1].result, value):
                return _Piece(region, value, tuple(lines))
        return _Piece(region, value)

    found = [its for each in everywhere for _, its in cases(each.region, piece)]
    found = [each for each in found if not found[1:] or not each.region.is_empty()]
    groups, result = _grouped(reader, found), number_term(context.fixed(term))
    first, *others = groups
    is_worked = has_calculus(term) or any(each.moves or each.uses_earlier for each in first.lines)
    if (
        not others
        and first.lines
        and is_worked
        and all(it.lines == first.lines or _holds_on(reader, first, it) for it in found)
    ):
        return WorkedMove("algebra", result, before=first.lines, working=working)
    if not 1 < len(groups) <= _MOST_PIECES or not all(each.is_plain or each.lines for each in groups):
        raise TooLong
    whole = Move("algebra", result, Reason(TOGETHER, tuple(_piece_by_piece(reader, term, groups))))
    return WorkedMove("algebra", result, whole.reason, (whole.line,), working=working)


def _grouped(reader: FormulaReader, pieces: list[_Piece]) -> dict[_Piece, list[Region]]:
    """The regions for which each piece can stand: those with the same lines, and thinner ones on which they hold."""
    groups: dict[_Piece, list[Region]] = {}

    def stands_for(wide: _Piece, piece: _Piece) -> bool:
        if wide.is_plain and piece.is_plain:
            return bool(wide.value == piece.value)
        if wide.lines and len(wide.region.solved) < len(piece.region.solved):
            is_near = not wide.is_plain and _borders(wide.region, piece.region)
            return is_near and _holds_on(reader, wide, piece) and _has_the_same_parts(reader, wide, piece.region)
        is_worked_alike = bool(wide.lines) and wide.lines == piece.lines
        return is_worked_alike and (wide.value == piece.value or _holds_on(reader, wide, piece))

    for piece in sorted(pieces, key=lambda each: len(each.region.solved)):
        groups.setdefault(next((each for each in groups if stands_for(each, piece)), piece), []).append(piece.region)
    return groups


def _borders(wide: Region, thin: Region) -> bool:
    """Whether the thin region is at the edge of the wide one. Farther off, lines may give its value by chance."""
    real = ((each, signs) for each, signs in wide.brackets if not each.free_symbols <= wide.axes.whole)
    return all(thin.possible(each) <= signs | {0} for each, signs in real)


def _holds_on(reader: FormulaReader, wide: _Piece, piece: _Piece) -> bool:
    lines = [*(each.result for each in wide.lines), reader.on(wide.region).short(wide.value)]
    found = cases(piece.region, lambda part: all(reader.on(part).has_the_value(each, piece.value) for each in lines))
    return all(holds for _, holds in found)


def _has_the_same_parts(reader: FormulaReader, wide: _Piece, thin: Region) -> bool:
    """Whether each quantity in the lines keeps its formula on the thin region. Wrong terms may have the right total."""

    def keeps(quantity: Term, formula: Term) -> bool:
        found = cases(thin, lambda part: reader.on(part).has_the_value(formula, reader.on(part).of(quantity)))
        return all(holds for _, holds in found)

    own = reader.on(wide.region)
    with suppress(*FAULTS):
        parts = (each for each in measures_in(*(it.result for it in wide.lines)) if not free_dummies(each))
        return all(
            keeps(each, own.term(formula))
            for each in parts
            for _, formula in cases(wide.region, partial(_formula_on, reader, each))
        )
    return False


def _formula_on(reader: FormulaReader, term: Term, region: Region) -> Expr:
    return reader.on(region).of(term)


def _piece_by_piece(
    reader: FormulaReader, term: Term, groups: dict[_Piece, list[Region]]
) -> Iterator[results.WorkPart]:
    """A chain for each range, and a sentence for those on which the value is plain."""
    arguments = [reader.symbol(each) for each in _arguments(reader.engine.model, term)]
    subject, ranges = worked_text(term), dict[str, list[str]]()
    # Where the ends of the ranges are not worked, “elsewhere” would be false: a CDF need not be 0 at them.
    has_gaps = bool(arguments) and not is_a_density(term) and _ignores_single_values(reader.engine.model, term)
    is_a_mass = isinstance(term, Prob) and is_op(term.event, "=") and not has_gaps
    latest = None
    for piece, condition in conditions_for(groups, arguments):
        where = Worked(reader.term(condition)).text
        pinned = [each.operands[0] for each in conjuncts(reader.term(condition)) if is_op(each, "=")]
        counts = [str(it) for it in arguments if it in piece.region.axes.whole and reader.term(it) not in pinned]
        if counts and is_a_mass:
            where += f", with {with_and(counts)} {'whole numbers' if counts[1:] else 'a whole number'}"
        if piece == latest:
            yield results.Prose(f"The same holds for {where}.")
        elif not piece.is_plain:
            latest = piece
            last, short = piece.lines[-1].result, reader.on(piece.region).short(piece.value)
            is_done = bool(piece.value.free_symbols) and not has_calculus(last) and not measures_in(last)
            is_done = is_done and len(Worked(last).text) <= len(Worked(short).text)
            *parts, chain = chain_of(term, [*piece.lines, *[WorkingLine(short)] * (not is_done)])
            assert isinstance(chain, results.Chain)
            regions = [each for each in parts if isinstance(each, results.Prose) and each.text.startswith(THE_REGION)]
            lead = f"For {where}, t{regions[0].text[1:]}" if regions else f"For {where}:"
            yield from (each for each in parts if each not in regions)
            yield from (results.Prose(lead), replace(chain, condition=_as_bounds(reader.term(condition))))
        elif piece.value is not S.NaN and (piece.value != 0 or has_gaps):
            outcome = "it diverges" if piece.value in INFINITE else f"{subject} = {piece.value}"
            ranges.setdefault(outcome, []).append(where)
    plain = [f"For {', and for '.join(its)}, {outcome}." for outcome, its in ranges.items()]
    if 0 in (values := [each.value for each in groups if each.is_plain]) and not has_gaps:
        plain.append(f"{ELSEWHERE}{'where it is defined, ' if S.NaN in values else ''}{subject} = 0.")
    if plain:
        yield results.Prose(" ".join(plain))


def _as_bounds(condition: Term) -> str:
    """The range as `check` reads it after `for`, where `μ = λ` would be a loop."""
    equal = [each.operands for each in conjuncts(condition) if is_op(each, "=")]
    bounds: dict[Term, Term] = {op("=", a, b): all_of([op("<=", b, a), op("<=", a, b)]) for a, b in equal}
    return Worked(all_of([replaced(condition, bounds)])).text
