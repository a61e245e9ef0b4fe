"""Carries out the integrals, series and derivatives in a line, the innermost first and one step to a line."""

from dataclasses import replace

from sympy import Add, Expr, Integral, S, Sum, Symbol

from symprob.maths.calculus.asymptotics import is_continuous_at, limit
from symprob.maths.calculus.cells import Cell, Segment, cut_up, is_below
from symprob.maths.calculus.forms import INFINITE, NoRule, with_symbols_set
from symprob.maths.calculus.signs import NONNEGATIVE, POSITIVE
from symprob.model.terms import ZERO, Calculus, Term, has_op, is_op, minus, op, walk, with_children
from symprob.teaching.explain.integration.formula_reading import FormulaReader, signed_sum
from symprob.teaching.explain.integration.integral_steps import IntegralSteps
from symprob.teaching.explain.integration.series_steps import SeriesSteps
from symprob.teaching.explain.moves import Move, Reason, WorkingLine, has_calculus, operands_of

_MOST_LINES = 14
_IN_CASES = ("if", "abs", "min", "max", "floor", "ceil", "mod", "<", "<=", ">", ">=", "=", "!=", "in")


def has_cases(term: Term) -> bool:
    return has_op(term, *_IN_CASES)


def steps_from(formulas: FormulaReader, line: Term) -> list[WorkingLine]:
    """The lines that follow this one, until no calculus is left, or only what has no closed form.

    Raises `NoRule` if no rule leads there.
    """
    lines: list[WorkingLine] = []
    while has_calculus(line):
        if len(lines) == _MOST_LINES:
            raise NoRule("it takes too many steps")
        formulas = replace(formulas, is_brief=sum(isinstance(each, Calculus) for each in walk(line)) > 1)
        try:
            lines.append(_next_line(formulas, line))
        except NoRule:
            if formulas.of(line).has(Integral, Sum):
                break
            raise
        line = lines[-1].result
    return lines


def _next_line(formulas: FormulaReader, line: Term) -> WorkingLine:
    moves: list[Move] = []

    def stepped(term: Term) -> Term:
        if not has_calculus(term):
            return term
        if is_op(term, "+") and len(done := [each for each in term.operands if not has_calculus(each)]) > 1:
            total = Add(*map(formulas.of, done))
            term = signed_sum([*([formulas.short(total)] if total != 0 else []), *filter(has_calculus, term.operands)])
        if not isinstance(term, Calculus):
            return formulas.gathered(with_children(term, stepped))
        moves.append(move := _step(formulas, term))
        return move.result

    return WorkingLine(stepped(line), tuple(moves))


def _step(formulas: FormulaReader, term: Calculus) -> Move:
    if any(map(has_calculus, term.limits)):
        return _as_one(replace(term, limits=tuple(formulas.short(formulas.of(each)) for each in term.limits)))
    if term.operator == "derivative":
        return Move("differentiation", formulas.short(formulas.of(term)))
    if term.operator == "bracket":
        return _between_limits(formulas, term)
    low, high = map(formulas.of, term.limits)
    if not is_below(low, high, formulas.region, NONNEGATIVE if term.operator == "series" else POSITIVE):
        if term.operator == "series" or low == high:
            return Move("algebra", ZERO, Reason("the range is empty"))
        return Move(
            "integration", op("neg", replace(term, limits=term.limits[::-1])), Reason("the limits change places")
        )
    segment = Segment(low, high)
    if has_calculus(term.body):
        inner = formulas.along(term, segment, lambda each: _next_line(each, term.body))
        if len(inner) > 1:
            return _in_stretches(formulas, term, [(stretch, term.body) for stretch, _ in inner])
        return _as_one(replace(term, body=inner[0][1].result), *inner[0][1].moves)
    parts = formulas.along(term, segment, lambda each: each.of(term.body))
    if len(parts) > 1 or has_cases(term.body):
        inner_formulas = formulas.within(term, segment)
        return _in_stretches(formulas, term, [(each, inner_formulas.term(body)) for each, body in parts if body != 0])
    ((_, body),) = parts
    if body == 0:
        return Move("algebra", ZERO)
    if term.operator == "series":
        return SeriesSteps(formulas, term, body, segment).best()
    whole = Cell(formulas.region, Symbol(term.dummy.name), segment)
    scale, written = formulas.apart(term.body, term.dummy)
    (_, rest), *_ = formulas.along(term, segment, lambda each: each.of(written))
    cells = cut_up(whole, lambda cell: cell.defines(body) and IntegralSteps(formulas, term, rest, cell, scale).best())
    if len(cells) > 1:
        return _in_stretches(formulas, term, [(stretch, term.body) for stretch, _ in cells])
    if not isinstance(move := cells[0][1], Move):
        raise NoRule("the integrand has no value")
    return move


def _as_one(result: Term, *moves: Move) -> Move:
    """One move for a step that these moves make inside the result."""
    named = next((each for each in moves if each.rule != "algebra"), moves[0] if moves else Move("algebra", result))
    return replace(named, result=result)


def _in_stretches(formulas: FormulaReader, term: Calculus, parts: list[tuple[Segment, Term]]) -> Move:
    places = " and ".join(formulas.text(stretch.low) for stretch, _ in parts[1:])
    reason = Reason(places and f"split at {places}")
    return Move("algebra", signed_sum(formulas.over(term, stretch, body) for stretch, body in parts), reason)


def _between_limits(formulas: FormulaReader, term: Calculus) -> Move:
    """The difference of the end values, each term by term. Inside another integral it is simplified at once."""
    value, x = formulas.of(term), Symbol(term.dummy.name)
    low, high = map(formulas.of, term.limits)
    if formulas.dummies or has_calculus(term.body) or has_cases(term.body) or not is_below(low, high, formulas.region):
        return Move("algebra", formulas.short(value))
    found = formulas.along(term, Segment(low, high), lambda inner: [*map(inner.of, operands_of("+", term.body))])
    high_end, low_end = _end_value(formulas, found[-1][1], x, high, -1), _end_value(formulas, found[0][1], x, low, 1)
    result = minus(high_end, low_end)
    if not formulas.has_the_value(result, value):
        return Move("algebra", formulas.short(value))
    return Move("divergence" if value in INFINITE else "algebra", result)


def _end_value(formulas: FormulaReader, terms: list[Expr], x: Symbol, end: Expr, inwards: int) -> Term:
    region = formulas.region
    if end in INFINITE or not all(is_continuous_at(each, x, end, region) for each in terms):
        return formulas.short(limit(Add(*terms), x, end, inwards, region))
    values = (region.settled(with_symbols_set(each, {x: end})) for each in terms)
    return formulas.signed(each for each in values if each is not S.Zero)
