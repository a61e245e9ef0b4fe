"""Moves, routes and lines of working. A route gives one move for each quantity that a solution needs."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

from symprob import results
from symprob.inference.unroll import term_by_term
from symprob.maths.numbers import Exact
from symprob.model.facts import FactBase
from symprob.model.terms import (
    ONE,
    Aggregate,
    Calculus,
    Const,
    Let,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    SetBuilder,
    Term,
    children,
    has_probability,
    is_op,
    joined,
    op,
    walk,
    with_children,
    with_other_sign,
)
from symprob.model.variables import Kind
from symprob.model.worked_lines import Worked
from symprob.teaching.explain.long_numbers import with_short_numbers
from symprob.teaching.laws import Rewrite

_MOST_REASONS = 3


@dataclass(frozen=True)
class Reason:
    """`text` stands beside the line. `shown` goes before its chain, once: the outcomes counted, say."""

    text: str = ""
    shown: tuple[results.WorkPart, ...] = ()
    is_a_plan: bool = False  # then `shown` goes before the chains that its move needs, too


NO_REASON = Reason()


def saying(*sentences: str, text: str = "", is_a_plan: bool = False) -> Reason:
    """The reason with these sentences before its chain. One that two moves share is said once."""
    return Reason(text, tuple(map(results.Prose, sentences)), is_a_plan)


@dataclass(frozen=True)
class Move:
    """`result` equals the quantity. A move that takes several lines has the others in `before`."""

    rule: str
    result: Term
    reason: Reason = NO_REASON
    before: tuple["WorkingLine", ...] = ()
    is_derivation: bool = True  # false where the number comes from a computation that is only described
    uses: tuple[Term, ...] = ()  # quantities whose values its lines have put in, and whose chains come first

    @staticmethod
    def of(rewrite: Rewrite, reason: Reason = NO_REASON) -> "Move":
        return Move(rewrite.rule, rewrite.result, reason)

    @property
    def line(self) -> "WorkingLine":
        """The line that it leads to."""
        return WorkingLine(self.result, (self,))


@dataclass(frozen=True)
class WorkingLine:
    """What the line above becomes by these moves."""

    result: Term
    moves: tuple[Move, ...] = ()
    uses_earlier: bool = False
    to_round: Term | None = None  # the result with one constant for each long irrational number from above


Route: TypeAlias = dict[Term, Move]


def in_turn(*moves: Move) -> Move:
    """One move that takes these in turn, each on a line of its own."""
    *first, last = moves
    return replace(last, before=tuple(each.line for each in first))


def with_a_chain(rule: str, line: Term, reason: str = "", *shown: results.WorkPart) -> Move:
    """A move to arithmetic that has a chain of its own."""
    move = Move(rule, line, Reason(reason, shown))
    return in_turn(move, move)


def is_a_quantity(term: Term) -> bool:
    """Whether it gets a move of its own. In a limit or a search, a probability may have no value by itself."""
    is_a_limit = isinstance(term, Calculus) and term.operator == "limit" and has_probability(term)
    return is_a_limit or isinstance(term, Prob | Moment | Param | Let | SetBuilder)


def quantities(term: Term) -> list[Term]:
    """The probabilities, moments, parameters and `let`s in a line, which it needs numbers for."""
    if is_a_quantity(term):
        return [term]
    return list(dict.fromkeys(each for part in children(term) for each in quantities(part)))


def has_calculus(line: Term) -> bool:
    """Whether an integral, a series, a derivative or a bracket of end values is still to be carried out in it."""
    parts = walk(line, stop=(Prob, Moment, Let))
    return any(isinstance(part, Calculus) and part.operator not in ("limit", "setting") for part in parts)


def operands_of(operator: str, term: Term) -> tuple[Term, ...]:
    """The operands if the term applies this operator, and otherwise the term alone."""
    return term.operands if isinstance(term, Op) and term.operator == operator else (term,)


def with_quantities(term: Term, numbers: Mapping[Term, Term]) -> Term:
    """The term with these quantities replaced. Nothing inside a quantity is touched."""
    if is_a_quantity(term):
        return numbers.get(term, term)
    changed = with_children(term, lambda part: with_quantities(part, numbers))
    if is_op(changed, "*"):  # a product inside a product needs no brackets
        return Op("*", tuple(factor for part in changed.operands for factor in operands_of("*", part)))
    return changed


def solved_for(unknown: Term, side: Term, other: Term) -> Term | None:
    """Solves `side = other` for `unknown`, which `side` holds once. None if it stands under more than + - * /."""
    while side != unknown:
        assert isinstance(side, Op)
        at = next(at for at, part in enumerate(side.operands) if unknown in walk(part, stop=(Prob,)))
        rest = side.operands[:at] + side.operands[at + 1 :]
        match side.operator:
            case "+":
                other = op("+", *operands_of("+", other), *map(with_other_sign, rest))
            case "neg":
                other = joined(
                    "+", sorted(map(with_other_sign, operands_of("+", other)), key=lambda each: is_op(each, "neg")), ONE
                )
            case "*":
                other = op("/", other, joined("*", rest, ONE))
            case "/":
                other = op("*", other, rest[0]) if at == 0 else op("/", rest[0], other)
            case _:
                return None
        side = side.operands[at]
    return other


def after_moves(line: Term, moves: Route) -> WorkingLine:
    """The next line, with each quantity that has a move replaced by its result."""
    return WorkingLine(
        with_quantities(line, {term: move.result for term, move in moves.items()}), tuple(moves.values())
    )


def unrolled_sums(model: FactBase, term: Term) -> Term:
    """The term with each sum or product over values written term by term, and `A = true` as `A`."""
    if isinstance(term, Aggregate) and term.operator != "argmax":
        whole = term_by_term(model, term)
        return joined(whole.operator, (unrolled_sums(model, body) for body in whole.operands), ONE)
    match term:
        case Op("=", (RandomVar(name) as event, Const(value))) if value in (0, 1) and _is_an_event(model, name):
            return event if value else op("not", event)
    return with_children(term, lambda part: unrolled_sums(model, part))


def _is_an_event(model: FactBase, name: str) -> bool:
    return model.variables[name].kind is Kind.EVENT


def display(opening: str, lines: Iterable[str]) -> results.Prose:
    """A sentence, and then an indented line for each equation."""
    return results.Prose("\n".join([opening, *(f"  {line}" for line in lines)]))


def chain_of(start: Term, lines: Iterable[WorkingLine], value: Exact | None = None) -> list[results.WorkPart]:
    """The chain, after whatever its moves have to show. A line that changes nothing is left out."""
    shown: list[results.WorkPart] = []
    written = [results.WorkLine(Worked(start), ())]
    for line in lines:
        shown += [part for move in line.moves for part in move.reason.shown]
        expression = Worked(line.result)
        if expression.text != written[-1].expression.text:
            rules = tuple(dict.fromkeys(move.rule for move in line.moves)) or ("algebra",)
            reasons = list(dict.fromkeys(move.reason.text for move in line.moves if move.reason.text))
            short = with_short_numbers(line.to_round or line.result)
            rounded = Worked(short) if short else None
            reason = "; ".join(reasons[:_MOST_REASONS] + ["and so on"] * (len(reasons) > _MOST_REASONS))
            written.append(results.WorkLine(expression, rules, reason, line.uses_earlier, rounded))
    return [*shown, results.Chain(tuple(written), value)]


def line_term(line: results.WorkLine) -> Term:
    """The term that a written line shows, and 0 if it shows anything else."""
    shown = line.expression
    return shown.query if isinstance(shown, Worked) and isinstance(shown.query, Term) else Const(0)


def lines_in(parts: Iterable[results.WorkPart]) -> list[results.WorkLine]:
    return [line for part in parts if isinstance(part, results.Chain) for line in part.lines]


def with_lines(
    parts: Iterable[results.WorkPart], change: Callable[[results.WorkLine], results.WorkLine]
) -> tuple[results.WorkPart, ...]:
    """The parts, with the change made to each line of each chain."""
    return tuple(
        replace(it, lines=tuple(map(change, it.lines))) if isinstance(it, results.Chain) else it for it in parts
    )


def abridged(line: results.WorkLine, shorten: Callable[[Term], Term]) -> results.WorkLine:
    """The line as it is shown with a short name in it. Its own expression stays, for `check`."""
    term = line_term(replace(line, expression=line.abridged or line.expression))
    return line if (short := shorten(term)) == term else replace(line, abridged=Worked(short))
