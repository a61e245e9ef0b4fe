"""A route says, for each quantity that a solution needs, the one move that gives it."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

from symprob import results
from symprob.exact.arithmetic import Number, tidied
from symprob.inference.knowledge import symbol_values
from symprob.laws.rewrites import Rewrite
from symprob.model.stated import Stated
from symprob.model.terms import (
    ONE,
    Const,
    Moment,
    Named,
    Op,
    Over,
    Param,
    Prob,
    Ref,
    Term,
    joined,
    op,
    walk,
    with_children,
    with_values,
)
from symprob.model.variables import Kind


@dataclass(frozen=True)
class Move:
    """`result` equals the quantity. `shown` goes before the line that uses it: the outcomes counted, say."""

    rule: str
    result: Term
    reason: str = ""
    shown: tuple[results.WorkPart, ...] = ()
    is_derivation: bool = True  # false where the number comes from a computation that is only described

    @staticmethod
    def of(rewrite: Rewrite, reason: str = "") -> "Move":
        return Move(rewrite.rule, rewrite.result, reason)


Route: TypeAlias = dict[Term, Move]


class TooLong(Exception):
    """This way of working would not fit on a page."""


def quantities(term: Term) -> list[Term]:
    """What a line needs numbers for."""
    kinds = (Prob, Moment, Param, Named)
    return list(dict.fromkeys(part for part in walk(term, stop=kinds) if isinstance(part, kinds)))


def substituted(term: Term, numbers: dict[Term, Term]) -> Term:
    if isinstance(term, Prob | Moment | Param | Named):
        return numbers.get(term, term)
    changed = with_children(term, lambda part: substituted(part, numbers))
    if isinstance(changed, Op) and changed.operator == "*":  # a product inside a product needs no brackets
        factors = (
            part.operands if isinstance(part, Op) and part.operator == "*" else (part,) for part in changed.operands
        )
        return Op("*", tuple(factor for each in factors for factor in each))
    return changed


def written_out(model: Stated, term: Term) -> Term:
    """Sums and products over values, one term for each."""
    if isinstance(term, Over) and term.operator != "argmax":
        bodies = (written_out(model, with_values(term.body, values)) for values in symbol_values(model, term.symbols))
        return joined("+" if term.operator == "sum" else "*", bodies, ONE)
    match term:
        case Op("=", (Ref(name) as event, Const(value))) if model.variables[name].kind is Kind.EVENT:
            return event if value else op("not", event)
    return with_children(term, lambda part: written_out(model, part))


def over(top: Term | int, bottom: Term | int) -> Term:
    """A fraction left as it is, so that 2/10 still shows what was counted."""
    return op("/", *(part if isinstance(part, Term) else Const(part) for part in (top, bottom)))


def number_term(number: Number) -> Term:
    exact = tidied(number)
    return Const(exact) if isinstance(exact, Fraction) else _from_sympy(exact)


def _from_sympy(expression: Any) -> Term:
    if expression.is_Rational:
        return Const(Fraction(expression.p, expression.q))
    if expression.is_Symbol:
        return Param(expression.name)
    if expression.is_Add:
        first, *rest = sorted(expression.as_ordered_terms(), key=lambda term: bool(term.could_extract_minus_sign()))
        signed = (
            op("neg", _from_sympy(-term)) if term.could_extract_minus_sign() else _from_sympy(term) for term in rest
        )
        return op("+", _from_sympy(first), *signed)
    top, bottom = expression.as_numer_denom() if expression.is_Mul or expression.is_Pow else (expression, 1)
    if bottom != 1:
        return op("/", _from_sympy(top), _from_sympy(bottom))
    if expression.is_Pow and expression.exp * 2 == 1:
        return op("sqrt", _from_sympy(expression.base))
    operator = {"Mul": "*", "Pow": "^", "log": "log", "Abs": "abs"}.get(type(expression).__name__)
    if operator is None:
        raise TooLong  # the root of a cubic has no notation of its own
    return Op(
        operator, tuple(map(_from_sympy, expression.as_ordered_factors() if expression.is_Mul else expression.args))
    )
