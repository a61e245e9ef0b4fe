"""Numbers and formulas as terms, spelled as a solution would write them."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from symprob.maths.numbers import Scalar, exact_text, subtract, tidied
from symprob.model.terms import (
    Const,
    Op,
    Param,
    Term,
    op,
    walk,
)

_MOST_PLACES = 12
_OPERATORS = {"Mul": "*", "Pow": "^", "log": "log", "Abs": "abs"}


# § Numbers and formulas as terms, spelled as a solution would write them.


def over(top: Term | int, bottom: Term | int) -> Term:
    """A fraction left as it is, so that 2/10 still shows what was counted."""
    return op("/", *(part if isinstance(part, Term) else Const(part) for part in (top, bottom)))


def are_equal(a: Scalar, b: Scalar) -> bool:
    return bool(a == b or tidied(subtract(a, b)) == 0)


def as_decimal(number: Fraction) -> Const:
    """As a decimal, if a short one is exact."""
    places = next((count for count in range(_MOST_PLACES + 1) if 10**count % number.denominator == 0), 0)
    if not places or number < 0:
        return Const(number)
    digits = exact_text(int(number * 10**places)).rjust(places + 1, "0")
    return Const(number, f"{digits[:-places]}.{digits[-places:]}")


def is_in_decimals(line: Term) -> bool:
    """Whether the line has decimals or percentages, and no fraction."""
    numbers = [part for part in walk(line) if isinstance(part, Const) and isinstance(part.value, Fraction)]
    broken = [each for each in numbers if each.value.denominator > 1]
    return bool(broken) and all("." in each.written or "%" in each.written for each in broken)


def spelled_like(line: Term, number: Scalar) -> Term:
    """The result of a line of decimals is a decimal."""
    exact = tidied(number)
    return as_decimal(exact) if isinstance(exact, Fraction) and is_in_decimals(line) else number_term(exact)


def number_term(number: Scalar) -> Term:
    exact = tidied(number)
    return Const(exact) if isinstance(exact, Fraction) else formula_term(exact, {})


def formula_term(expression: Any, meanings: Mapping[Any, Term]) -> Term:
    """A SymPy expression. A symbol with no other meaning is a parameter."""
    if expression.is_Rational:
        return Const(Fraction(expression.p, expression.q))
    if expression.is_Symbol:
        return meanings.get(expression, Param(expression.name))
    if expression.is_Add:
        terms = sorted(expression.as_ordered_terms(), key=lambda term: bool(term.could_extract_minus_sign()))
        return Op("+", tuple(_signed_term(term, meanings) for term in terms))
    return _product_term(expression, meanings)


def _signed_term(term: Any, meanings: Mapping[Any, Term]) -> Term:
    if term.could_extract_minus_sign():
        return op("neg", formula_term(-term, meanings))
    return formula_term(term, meanings)


class TooLong(Exception):
    """This way of working would not fit on a page."""


def _product_term(expression: Any, meanings: Mapping[Any, Term]) -> Term:
    top, bottom = expression.as_numer_denom() if expression.is_Mul or expression.is_Pow else (expression, 1)
    if bottom != 1:
        return op("/", formula_term(top, meanings), formula_term(bottom, meanings))
    if expression.is_Pow and expression.exp * 2 == 1:
        return op("sqrt", formula_term(expression.base, meanings))
    if expression.is_Mul and expression.args[0] == -1:
        return op("neg", formula_term(-expression, meanings))
    operator = _OPERATORS.get(type(expression).__name__)
    if operator is None:
        raise TooLong  # the root of a cubic has no notation of its own
    parts = expression.as_ordered_factors() if expression.is_Mul else expression.args
    if expression.is_Mul and parts[0] == -1:  # SymPy lists -4 as two factors
        parts = [-parts[1], *parts[2:]]
    return Op(operator, tuple(formula_term(part, meanings) for part in parts))
