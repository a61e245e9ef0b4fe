"""Numbers and formulas as terms, spelled as a solution would write them."""

from collections.abc import Mapping
from fractions import Fraction
from itertools import islice, pairwise
from typing import TYPE_CHECKING

from symprob.maths.numbers import Scalar, exact_text, infinite_sign, is_rational, parameters, subtract, tidied, to_sympy
from symprob.maths.sympy_guard import is_expandable, python_name
from symprob.model.functions import FUNCTIONS, UNDEFINED, fold
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Calculus,
    Const,
    DummyVariable,
    Op,
    Param,
    Term,
    all_of,
    is_op,
    joined,
    op,
    walk,
    with_children,
)
from symprob.model.variables import shortest_places
from symprob.model.worked_lines import Worked, with_ellipses
from symprob.render.textbook import textbook_term

if TYPE_CHECKING:
    from sympy import Expr

_MOST_TERMS = 4
_BITS_TO_TELL_APART = 30
_SPELLINGS = {"ceiling": "ceil", "≤": "<=", "≥": ">=", "≠": "!="}


class TooLong(Exception):
    """This way of working would not fit on a page."""


def over(top: Term | int, bottom: Term | int) -> Term:
    """A fraction left as it is, so that 2/10 still shows what was counted."""
    return op("/", *(part if isinstance(part, Term) else Const(part) for part in (top, bottom)))


def worked_text(term: Term) -> str:
    """The term for a sentence, spelled as a line of working is."""
    return Worked(with_ellipses(term)).in_print


def power_term(base: Term, exponent: int) -> Term:
    return base if exponent == 1 else op("^", base, Const(exponent))


def squared(term: Term) -> Term:
    return term if term == ONE else op("^", term, Const(2))


def are_one_number(a: Scalar, b: Scalar) -> bool:
    return bool(a == b or tidied(subtract(a, b)) == 0)


def are_seen_to_differ(a: Scalar, b: Scalar) -> bool:
    """Whether they are two constants that are proved apart, or two different ratios of polynomials."""
    if a == b or (is_rational(a) and is_rational(b)):
        return bool(a != b)
    if infinite_sign(a) or infinite_sign(b):
        return not (parameters(a) or parameters(b))
    from sympy import Function, Integral, Sum

    from symprob.maths.balls import narrowing

    gap = to_sympy(a) - to_sympy(b)
    if gap.has(Integral, Sum):
        return False
    if gap.free_symbols:
        return bool(not gap.has(Function) and gap.is_rational_function() and is_expandable(gap)) and not are_one_number(
            a, b
        )
    return any(not ball.contains(0) for ball in islice(narrowing(gap, _BITS_TO_TELL_APART), 1))


def fraction_value(term: Term) -> Fraction | None:
    """What the term comes to, if it is arithmetic on fractions."""
    number = fold(term, {})
    return Fraction(number.value) if isinstance(number, Const) and is_rational(number.value) else None


def as_decimal(number: Fraction) -> Const:
    """As a decimal, if a short one is exact."""
    places = shortest_places(number)
    if not places:
        return Const(number)
    figures = exact_text(int(abs(number) * 10**places)).rjust(places + 1, "0")
    return Const(number, f"{'-' if number < 0 else ''}{figures[:-places]}.{figures[-places:]}")


def is_in_decimals(line: Term) -> bool:
    """Whether the line has decimals or percentages, and no fraction."""
    constants = (part for part in walk(line) if isinstance(part, Const))
    broken = [each for each in constants if isinstance(each.value, Fraction) and each.value.denominator > 1]
    return bool(broken) and all("." in each.written or "%" in each.written for each in broken)


def spelled_like(line: Term, number: Scalar) -> Term:
    """The number as the result of `line`: a decimal if the line is in decimals and a short one is exact."""
    exact = tidied(number)
    if not is_in_decimals(line):
        return number_term(exact)
    if isinstance(exact, Fraction):
        return as_decimal(exact)
    return polynomial_in_decimals(exact, {}) or _in_decimals(number_term(exact))


def _in_decimals(term: Term) -> Term:
    """The term with a decimal for each fraction that has a short one: `0.75e^(-0.5)` for `3e^(-1/2) / 4`."""
    match term:
        case Const(Fraction() as number, ""):
            return as_decimal(number)
        case Op("/", (Op("*", (Const(Fraction() as top), *rest)), Const(Fraction() as bottom))):
            if (number_in_front := as_decimal(top / bottom)).written:
                return op("*", number_in_front, *map(_in_decimals, rest))
    return with_children(term, _in_decimals)


def polynomial_in_decimals(formula: "Expr", meanings: Mapping["Expr", Term]) -> Term | None:
    """`0.75p + 0.05` for `(15p + 1)/20`. None unless it is a short polynomial, and each coefficient a short decimal."""
    if not formula.free_symbols or not formula.is_polynomial() or not is_expandable(formula):
        return None
    parts = formula.expand().as_ordered_terms()
    sizes = [part.as_coeff_Mul(rational=True) for part in parts]
    numbers = [as_decimal(Fraction(abs(size.p), size.q)) for size, _ in sizes]
    if len(parts) > _MOST_TERMS or not all(
        each.written or size.q == 1 for each, (size, _) in zip(numbers, sizes, strict=True)
    ):
        return None
    terms = []
    for number, (size, rest) in zip(numbers, sizes, strict=True):
        term = times(number, formula_term(rest, meanings))
        terms.append(op("neg", term) if size < 0 else term)
    return joined("+", sorted(terms, key=lambda each: is_op(each, "neg")), ZERO)


def times(*factors: Term) -> Term:
    """The product, with no factor of 1 and no product inside it."""
    flat = (each for factor in factors for each in (factor.operands if is_op(factor, "*") else (factor,)))
    return joined("*", (each for each in flat if each != ONE), ONE)


def number_term(number: Scalar) -> Term:
    """A fraction as a constant, and any other number as its formula."""
    exact = tidied(number)
    return Const(exact) if isinstance(exact, Fraction) else formula_term(exact, {})


def formula_term(expression: "Expr", meanings: Mapping["Expr", Term]) -> Term:
    """A SymPy expression in the form that an answer has. A symbol with no other meaning is a parameter.

    Raises `TooLong` if the language has no way to write it, as with the root of a quintic.
    """
    from symprob.maths.expressions import with_named_dummies

    named = {python_name(symbol): term for symbol, term in meanings.items()}
    return _for_a_line(textbook_term(with_named_dummies(expression)), named)


def worked_formula(formula: "Expr") -> str:
    return worked_text(formula_term(formula, {}))


def _for_a_line(term: Term, meanings: Mapping[str, Term], is_added: bool = False) -> Term:
    """Puts in the meanings. A sign goes on the first factor, where it needs no brackets, unless it follows a term."""
    match term:
        case Const(Fraction() | True):
            return term
        case Param(name):
            return meanings.get(name, term)
        case Op("neg", (Const(Fraction() as size, written),)) if not is_added:
            return Const(-size, written and f"-{written}")
        case Op("neg", (Op("*" | "/" as operator, (first, *rest)),)) if not is_added:
            return _for_a_line(op(operator, op("neg", first), *rest), meanings)
        case Op("integral" | "series" as operator, (body, Param(name), *ends)):
            dummy, limits = DummyVariable(name), tuple(_for_a_line(each, meanings) for each in ends)
            return Calculus(operator, dummy, limits, _for_a_line(body, {**meanings, name: dummy}))
        case Op("cases", (formula, condition, *rest)):
            if condition == TRUE:
                return _for_a_line(formula, meanings)
            otherwise = _for_a_line(op("cases", *rest), meanings) if rest else Const(UNDEFINED)
            return op("if", _for_a_line(condition, meanings), _for_a_line(formula, meanings), otherwise)
        case Op("chain", parts):
            sides = [_for_a_line(each, meanings) for each in parts[::2]]
            signs = (str(each.value) for each in parts[1::2] if isinstance(each, Const))
            return all_of(
                op(_SPELLINGS.get(sign, sign), *pair) for sign, pair in zip(signs, pairwise(sides), strict=True)
            )
        case Op("B", (a, b)):
            return _for_a_line(over(op("*", op("Γ", a), op("Γ", b)), op("Γ", op("+", a, b))), meanings)
        case Op(name, operands) if function := FUNCTIONS.get(_SPELLINGS.get(name, name)):
            if function.arity in (None, len(operands)):
                lines = (_for_a_line(each, meanings, name == "+" and at > 0) for at, each in enumerate(operands))
                return op(function.name, *lines)
    raise TooLong
