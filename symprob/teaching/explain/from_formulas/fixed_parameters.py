"""Parameters that a stated probability or moment fixes: the quantity as a formula in them, and then its equation."""

from collections.abc import Iterator

from symprob import results
from symprob.maths.numbers import parameters
from symprob.model.claims import Fact, Relation
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Const,
    Op,
    Param,
    Term,
    all_of,
    conjuncts,
    free_symbols,
    has_probability,
    is_op,
    joined,
    minus,
    op,
    parameters_in,
    walk,
)
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_formulas.number_line import is_proved_that, shifted, worked_out
from symprob.teaching.explain.from_formulas.standardising import READ_OFF
from symprob.teaching.explain.moves import Move, has_calculus, line_term, quantities, with_quantities
from symprob.teaching.explain.numerals import number_term, worked_text
from symprob.teaching.explain.planner import Planner
from symprob.teaching.explain.writer import SolutionWriter

_INVERSES = {"Φ": "Φ⁻¹", "Φ⁻¹": "Φ", "arctan": "tan", "neg": "neg"}
_PLAIN = ("+", "neg", "*", "/")


def write_parameters(writer: SolutionWriter, asked: Term) -> None:
    """Appends the working for those that there are, so that later chains can use their values."""
    context, engine = writer.context, writer.context.engine
    stated = {fact: formula for fact in engine.facts if (formula := _equation(fact))}
    if not stated or not engine.known:
        return
    others = [fact for fact in engine.facts if fact not in stated]
    before = Context(engine.under(others), TRUE)
    unknowns = [name for name in engine.known if name not in before.engine.known]
    if not unknowns or context.givens.constants.intersection(unknowns):
        return
    parts = quantities(all_of(stated.values()))
    bounds = list(dict.fromkeys(each for part in parts for each in _branch(context, before, part)))
    if bounds:
        writer.add([results.Prose(f"Look for a solution with {worked_text(all_of(bounds))}.")])
        before = Context(engine.under([*others, *(Fact(Relation(each), others[-1].span) for each in bounds)]), TRUE)
    inner, solved = SolutionWriter(Planner(before)), list[tuple[Term, Term]]()
    for equation in stated.values():
        measures = [each for each in quantities(equation) if has_probability(each)]
        formulas = {each: _formula(inner, each) for each in measures}
        left, right = (with_quantities(side, formulas) for side in equation.operands)
        steps = list(_unwound(context, *((left, right) if parameters_in(left) else (right, left))))
        solved.append(steps[-1])
        shown = [worked_text(op("=", *each)) for each in steps if not isinstance(each[0], Param)] or [
            worked_text(op("=", *steps[0]))
        ]
        inner.add([results.Prose(f"Since {worked_text(equation)}, we have {', so '.join(shown)}.")])
    writer.add(inner.parts)
    found = {left: right for left, right in solved if isinstance(left, Param) and not parameters_in(right)}
    if left_over := [name for name in unknowns if Param(name) not in found]:
        writer.add([results.Prose(f"Solve for {' and '.join(left_over)}:")])
    is_derivation = inner.work.is_derivation and len(unknowns) <= len(stated)
    for each in sorted(map(Param, unknowns), key=lambda each: each == asked):
        result = found.get(each) or number_term(context.fixed(each))
        writer.settle(each, Move("algebra", result, is_derivation=is_derivation))
        if each != asked:
            writer.solve(each)


def _formula(writer: SolutionWriter, quantity: Term) -> Term:
    """Writes its chain as far as the form that is best to solve: one with a z-score in it, or else the shortest."""
    writer.solve(quantity)
    chain = writer.parts[-1]
    assert isinstance(chain, results.Chain)
    forms = {
        at: each
        for at, each in enumerate(map(line_term, chain.lines))
        if all(map(writer.context.is_a_symbol, quantities(each))) and not has_calculus(each)
    }

    def cost(at: int) -> tuple[bool, int]:
        parts = list(walk(forms[at]))
        has_one_score = chain.lines[at].rules == (READ_OFF,) and sum(is_op(each, "Φ") for each in parts) == 1
        return not has_one_score, len(parts)

    if (best := min(forms, key=cost, default=None)) is None:
        return number_term(writer.context.fixed(quantity))
    if chain.lines[best + 1 :]:
        writer.parts[-1] = results.Chain(chain.lines[: best + 1], None)
    return forms[best]


def _equation(fact: Fact) -> Op | None:
    formula = fact.content.formula if isinstance(fact.content, Relation) else None
    return formula if is_op(formula, "=") and has_probability(formula) and not free_symbols(formula) else None


def _branch(context: Context, before: Context, quantity: Term) -> list[Term]:
    """If the quantity's formula is in pieces, the comparisons that pick the piece in which the solution lies."""
    value = before.value(quantity) if has_probability(quantity) else None
    pieces = walk(number_term(value)) if value is not None and parameters(value) else ()
    tests = dict.fromkeys(each for piece in pieces if is_op(piece, "if") for each in conjuncts(piece.operands[0]))
    sides = dict.fromkeys(each.operands for each in tests if is_op(each, "<", "<=", ">", ">=", "=", "!="))
    return [op("<", a, b) for pair in sides for a, b in (pair, pair[::-1]) if is_proved_that(context, a, "<", b)]


def _unwound(context: Context, left: Term, right: Term) -> Iterator[tuple[Term, Term]]:
    """The equation, what it becomes on each side of a function that is undone, and its last form."""
    yield left, right
    is_shown = True
    while isinstance(left, Op) and not parameters_in(right) and (step := _undone(left, right)):
        if left.operator == "^" and not is_proved_that(
            context, step[0], "=", step[1]
        ):  # the root may be the negative one
            break
        is_plain = left.operator in _PLAIN
        if not is_plain and not is_shown:
            yield left, right
        left, right = step[0], worked_out(step[1])
        if is_shown := not is_plain:
            yield left, right
    if not is_shown:
        yield left, right


def _undone(left: Op, right: Term) -> tuple[Term, Term] | None:
    """The one operand that holds unknowns, and what it equals."""
    unknown = [each for each in left.operands if parameters_in(each)]
    if len(unknown) != 1:
        return None
    inner, rest = unknown[0], [each for each in left.operands if each is not unknown[0]]
    is_first = inner is left.operands[0]
    match left.operator:
        case "+" if is_op(inner, "neg"):
            return inner.operands[0], minus(joined("+", rest, ZERO), right)
        case "+":
            return inner, shifted(right, op("neg", joined("+", rest, ZERO)))
        case "*":
            return inner, op("/", right, joined("*", rest, ONE))
        case "/":
            return inner, op("*", rest[0], right) if is_first else op("/", rest[0], right)
        case "^" if is_first:
            return inner, op("sqrt", right) if rest == [Const(2)] else op("^", right, op("/", ONE, rest[0]))
        case "^":
            return inner, op("log", right) if rest == [op("e")] else op("/", op("log", right), op("log", rest[0]))
        case "log":
            return inner, op("^", op("e"), right)
        case "sqrt":
            return inner, op("^", right, Const(2))
    return (inner, op(_INVERSES[left.operator], right)) if left.operator in _INVERSES else None
