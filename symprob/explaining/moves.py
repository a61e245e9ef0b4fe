"""A route says, for each quantity that a solution needs, the one move that gives it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from symprob import results
from symprob.inference.knowledge import symbol_values
from symprob.laws.rewrites import Rewrite
from symprob.model.stated import FactBase
from symprob.model.terms import (
    ONE,
    Aggregate,
    Const,
    Let,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    joined,
    op,
    walk,
    with_children,
    with_values,
)
from symprob.model.variables import Kind

_QUANTITIES = (Prob, Moment, Param, Let)


@dataclass(frozen=True)
class Reason:
    """`text` stands beside the line. `shown` goes before its chain, once: the outcomes counted, say."""

    text: str = ""
    shown: tuple[results.WorkPart, ...] = ()


NO_REASON = Reason()


@dataclass(frozen=True)
class Move:
    """`result` equals the quantity. A move that takes several lines has the others in `before`."""

    rule: str
    result: Term
    reason: Reason = NO_REASON
    before: tuple["WorkingLine", ...] = ()
    is_derivation: bool = True  # false where the number comes from a computation that is only described

    @staticmethod
    def of(rewrite: Rewrite, reason: Reason = NO_REASON) -> "Move":
        return Move(rewrite.rule, rewrite.result, reason)


@dataclass(frozen=True)
class WorkingLine:
    """What the line above becomes by these moves."""

    result: Term
    moves: tuple[Move, ...] = ()
    uses_earlier: bool = False


Route: TypeAlias = dict[Term, Move]


class TooLong(Exception):
    """This way of working would not fit on a page."""


def quantities(term: Term) -> list[Term]:
    """What a line needs numbers for."""
    return list(dict.fromkeys(part for part in walk(term, stop=_QUANTITIES) if isinstance(part, _QUANTITIES)))


def operands_of(operator: str, term: Term) -> tuple[Term, ...]:
    return term.operands if isinstance(term, Op) and term.operator == operator else (term,)


def substituted(term: Term, numbers: Mapping[Term, Term]) -> Term:
    if isinstance(term, _QUANTITIES):
        return numbers.get(term, term)
    changed = with_children(term, lambda part: substituted(part, numbers))
    if isinstance(changed, Op) and changed.operator == "*":  # a product inside a product needs no brackets
        return Op("*", tuple(factor for part in changed.operands for factor in operands_of("*", part)))
    return changed


def applied(line: Term, moves: Route) -> WorkingLine:
    return WorkingLine(substituted(line, {term: move.result for term, move in moves.items()}), tuple(moves.values()))


def written_out(model: FactBase, term: Term) -> Term:
    """Sums and products over values, one term for each."""
    if isinstance(term, Aggregate) and term.operator != "argmax":
        bodies = (written_out(model, with_values(term.body, values)) for values in symbol_values(model, term.symbols))
        return joined("+" if term.operator == "sum" else "*", bodies, ONE)
    match term:
        case Op("=", (RandomVar(name) as event, Const(value))) if model.variables[
            name
        ].kind is Kind.EVENT and value in (
            0,
            1,
        ):
            return event if value else op("not", event)
    return with_children(term, lambda part: written_out(model, part))
