"""SymPy expressions as a textbook writes them: `16p/(15p + 1)`, `√105/6`.

`textbook_term` is the one walk over an expression. It decides the order of the terms, the signs, what stands above and
below the bar, and what is a root. An answer is that term as text or LaTeX, and a worked solution puts it in its lines.
This module only reads expressions, so it does not import SymPy.
"""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from symprob.maths.bignum import digits
from symprob.maths.numbers import exact_text
from symprob.maths.sympy_guard import with_sympy_lock
from symprob.model.terms import Const, Op, Param, Term, joined, op
from symprob.render import typesetting

if TYPE_CHECKING:
    from sympy import Expr

_ONE, _HALF, _PI = Const(Fraction(1)), Const(Fraction(1, 2)), op("pi")
# By the name of SymPy's class.
_OPERATORS = {
    "Pi": "pi", "Exp1": "e", "factorial": "!", "binomial": "C", "log": "log", "exp": "exp", "Abs": "abs",
    "Max": "max", "Min": "min", "floor": "floor", "ceiling": "ceiling",
}  # fmt: skip


def formula_text(formula: "Expr") -> str:
    return _Text().write(textbook_term(formula))


def formula_latex(formula: "Expr") -> str:
    return _Latex().write(textbook_term(formula))


def textbook_term(formula: "Expr") -> Term:
    """The expression in the order to write it, with each symbol as a parameter.

    No number in it is negative: a sign is a `neg` round a whole product or quotient. A part that has no notation,
    such as the root of a quintic, stays a `Const` that holds SymPy's expression.
    """
    if formula.is_Add:
        return _sum(formula)
    if formula.is_Rational:
        size = Const(Fraction(abs(formula.p), formula.q))
        return op("neg", size) if formula.p < 0 else size
    if formula.is_Mul or _is_divisor(formula):
        return _quotient(formula)
    if formula.is_Symbol:
        return Param(formula.name)
    if formula.is_Pow:
        base, exponent = map(textbook_term, formula.args)
        return op("sqrt", base) if exponent == _HALF else op("^", base, exponent)
    if operator := _OPERATORS.get(type(formula).__name__):
        return op(operator, *map(textbook_term, formula.args))
    return Const(formula)


@with_sympy_lock  # to order terms, SymPy evaluates them
def _sum(formula: "Expr") -> Term:
    terms = formula.as_ordered_terms()
    if _is_negative(terms[0]) and len(formula.free_symbols) == 1:  # 1 + p - p^2, with its powers still in order
        terms.reverse()
    lead = next((term for term in terms if not _is_negative(term)), terms[0])  # 1 - p, not -p + 1
    terms.remove(lead)
    rest = (op("neg", textbook_term(-term)) if _is_negative(term) else textbook_term(term) for term in terms)
    return op("+", textbook_term(lead), *rest)


def _quotient(formula: "Expr") -> Term:
    number, rest = formula.as_coeff_Mul(rational=True)
    negative, factors = _upright(number.p < 0, rest.as_ordered_factors())
    above = _product(abs(number.p), [factor for factor in factors if not _is_divisor(factor)])
    below = _product(number.q, [factor.base**-factor.exp for factor in factors if _is_divisor(factor)])
    size = above if below == _ONE else op("/", above, below)
    return op("neg", size) if negative else size


def _product(number: int, factors: Sequence["Expr"]) -> Term:
    terms = [Const(Fraction(number)), *map(textbook_term, factors)]
    return joined("*", (term for term in terms if term != _ONE), _ONE)


def _upright(negative: bool, factors: list["Expr"]) -> tuple[bool, list["Expr"]]:
    """SymPy factors `p(1 - p)` as `-p(p - 1)`. Turns such sums round, unless that brings in a minus sign."""
    turned, flips = [], 0
    for factor in factors:
        base, exponent = factor.as_base_exp()
        backwards = base.is_Add and exponent.is_Integer and base.free_symbols and base.as_coeff_Add()[0].is_negative
        turned.append((-base) ** exponent if backwards else factor)
        flips += exponent.p if backwards else 0
    if flips % 2:
        return (False, turned) if negative else (False, factors)
    return negative, turned


def _is_negative(term: "Expr") -> bool:
    return bool(term.as_coeff_Mul()[0].is_negative)


def _is_divisor(factor: "Expr") -> bool:
    return bool(factor.is_Pow and factor.exp.is_Rational and factor.exp.is_negative)


class _Text:
    """Spells what `textbook_term` gives, with no more brackets and product signs than it needs."""

    pi = "π"

    def write(self, term: Term) -> str:
        match term:
            case Const(Fraction() as number) if number.denominator == 1:
                return self.integer(number.numerator)
            case Const(Fraction() as number):
                return self.over(Const(Fraction(number.numerator)), Const(Fraction(number.denominator)))
            case Const(expression):
                return self.verbatim(exact_text(expression))
            case Param(name):
                return self.name(name)
            case Op("+", (first, *rest)):
                return self.factor(first) + "".join(map(self._signed, rest))
            case Op("neg", (inner,)):
                return "-" + self.factor(inner)
            case Op("*", factors):
                signs = ["", *map(self.times, factors, factors[1:])]
                return "".join(sign + self.factor(each) for sign, each in zip(signs, factors, strict=True))
            case Op("/", (above, below)):
                return self.over(above, below)
            case Op("sqrt", (base,)):
                return self.root(base)
            case Op("^", (base, exponent)):
                return self.power(base, exponent)
            case Op("!", (inner,)):
                return self.tight(inner) + "!"
            case Op("pi"):
                return self.pi
            case Op("e"):  # a bare e would read as a parameter
                return self.call("exp", "1")
            case Op(name, arguments):
                return self.call(name, ", ".join(map(self.write, arguments)))
        raise TypeError(term)

    def _signed(self, term: Term) -> str:
        match term:
            case Op("neg", (inner,)):
                return f" - {self.factor(inner)}"
        return f" + {self.factor(term)}"

    def factor(self, term: Term) -> str:
        """In brackets if it is a sum."""
        return self.tight(term) if _is_a(term, "+") else self.write(term)

    def tight(self, term: Term) -> str:
        """In brackets unless it is a name or a whole number."""
        is_bare = isinstance(term, Param) or term == _PI or _is_whole(term)
        return self.write(term) if is_bare else f"({self.write(term)})"

    def over(self, above: Term, below: Term) -> str:
        return f"{self.factor(above)}/{self.tight(below) if _is_a(below, '*', '/', 'neg') else self.factor(below)}"

    def times(self, left: Term, right: Term) -> str:
        return "" if _may_touch(left, right) else "·"

    def integer(self, number: int) -> str:
        return digits(number)

    def name(self, name: str) -> str:
        return name if name.isidentifier() else f'"{name}"'

    def root(self, base: Term) -> str:
        return "√" + self.tight(base)

    def power(self, base: Term, exponent: Term) -> str:
        return f"{self.tight(base)}^{self.tight(exponent)}"

    def call(self, name: str, arguments: str) -> str:
        return f"{name}({arguments})"

    def verbatim(self, text: str) -> str:
        return text


class _Latex(_Text):
    """What is stacked or under a root sign cannot break across lines, so long parts stay in line."""

    pi = r"\pi "

    def over(self, above: Term, below: Term) -> str:
        if _is_short(above) and _is_short(below):
            return rf"\frac{{{self.write(above)}}}{{{self.write(below)}}}"
        return super().over(above, below)

    def times(self, left: Term, right: Term) -> str:
        if not _may_touch(left, right):
            return r" \cdot "
        return r"\allowbreak " if _is_a(left, "+") else ""

    def integer(self, number: int) -> str:
        return typesetting.digits_latex(digits(number))

    def name(self, name: str) -> str:
        if match := re.fullmatch("([A-Za-z])([0-9]*)", name):
            return f"{match[1]}_{{{match[2]}}}" if match[2] else name
        return typesetting.words_latex(super().name(name))

    def root(self, base: Term) -> str:
        return rf"\sqrt{{{self.write(base)}}}" if _is_short(base) else self.power(base, _HALF)

    def power(self, base: Term, exponent: Term) -> str:
        return f"{self.tight(base)}^{{{self.write(exponent)}}}"

    def call(self, name: str, arguments: str) -> str:
        return rf"\operatorname{{{name}}}({arguments})"

    def verbatim(self, text: str) -> str:
        return typesetting.words_latex(text)


def _is_a(term: Term, *operators: str) -> bool:
    return isinstance(term, Op) and term.operator in operators


def _is_whole(term: Term) -> bool:
    return isinstance(term, Const) and isinstance(term.value, Fraction) and term.value.denominator == 1


def _is_short(term: Term) -> bool:
    return len(_Text().factor(term)) <= typesetting.LONGEST_UNBROKEN


def _may_touch(left: Term, right: Term) -> bool:
    """Whether two factors still read as a product with no sign between them."""
    first = right.operands[0] if isinstance(right, Op) and right.operator == "^" else right
    if _is_a(first, "+"):  # `rate(1 - p)` and `P(1 - p)` would look like functions
        is_a_letter = isinstance(left, Param) and re.fullmatch("[a-z]", left.name) is not None
        return is_a_letter or _is_whole(left) or _is_a(left, "+")
    if isinstance(first, Param):  # `2e1`, `2l` and `2O` would look like numbers
        return _is_whole(left) and len(first.name) == 1 and first.name.isalpha() and first.name not in "eElIoO"
    return _is_whole(left) and (_is_a(right, "sqrt") or first == _PI)
