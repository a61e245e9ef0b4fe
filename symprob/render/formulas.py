"""SymPy expressions as a textbook writes them: `16p/(15p + 1)`, `√105/6`. Importing this module imports SymPy."""

import re
from collections.abc import Sequence

import sympy
from sympy import Expr

from symprob.maths.digits import digits
from symprob.maths.expressions import python_text
from symprob.render import typesetting

_FUNCTIONS = {"log": "log", "exp": "exp", "Abs": "abs", "Max": "max", "Min": "min", "binomial": "C"}
_FUNCTIONS |= {"floor": "floor", "ceiling": "ceiling"}


class TextFormula:
    """Decides the order and the brackets, and spells them as text."""

    pi = "π"

    def write(self, formula: Expr) -> str:
        if formula.is_Add:
            return self._sum(formula)
        if formula.is_Mul or (formula.is_Rational and not _is_bare(formula)) or _is_divisor(formula):
            return self._quotient(formula)
        if formula.is_Integer:
            return self.integer(formula.p)
        if formula.is_Symbol:
            return self.name(formula.name)
        if formula.is_Pow:
            return self.root(formula.base) if _is_root(formula) else self.power(formula.base, formula.exp)
        if isinstance(formula, sympy.factorial):
            return self.tight(formula.args[0]) + "!"
        if formula is sympy.E:  # a bare E would read as a parameter
            return self.call("exp", "1")
        if formula is sympy.pi:
            return self.pi
        if name := _FUNCTIONS.get(type(formula).__name__):
            return self.call(name, ", ".join(map(self.write, formula.args)))
        return self.verbatim(python_text(formula))

    def tight(self, formula: Expr) -> str:
        return self.write(formula) if _is_bare(formula) else f"({self.write(formula)})"

    def _sum(self, formula: Expr) -> str:
        terms = formula.as_ordered_terms()
        if _is_negative(terms[0]) and len(formula.free_symbols) == 1:  # 1 + p - p^2, with its powers still in order
            terms.reverse()
        lead = next((term for term in terms if not _is_negative(term)), terms[0])  # 1 - p, not -p + 1
        terms.remove(lead)
        rest = (f" - {self._factor(-term)}" if _is_negative(term) else f" + {self._factor(term)}" for term in terms)
        return self._factor(lead) + "".join(rest)

    def _quotient(self, formula: Expr) -> str:
        number, rest = formula.as_coeff_Mul(rational=True)
        negative, factors = _upright(number.p < 0, [] if rest == 1 else rest.as_ordered_factors())
        above = [sympy.Integer(abs(number.p)), *(factor for factor in factors if not _is_divisor(factor))]
        below = [sympy.Integer(number.q), *(factor.base**-factor.exp for factor in factors if _is_divisor(factor))]
        above, below = [factor for factor in above if factor != 1] or [sympy.S.One], [f for f in below if f != 1]
        return ("-" if negative else "") + (self.over(above, below) if below else self.product(above))

    def _factor(self, formula: Expr) -> str:
        return self.tight(formula) if formula.is_Add else self.write(formula)

    def product(self, factors: Sequence[Expr]) -> str:
        signs = ["", *map(self.times, factors, factors[1:])]
        return "".join(sign + self._factor(factor) for sign, factor in zip(signs, factors, strict=True))

    def over(self, above: Sequence[Expr], below: Sequence[Expr]) -> str:
        alone = len(below) == 1 and not below[0].is_Mul
        return f"{self.product(above)}/" + (self.product(below) if alone else f"({self.product(below)})")

    def times(self, left: Expr, right: Expr) -> str:
        return "" if _may_touch(left, right) else "·"

    def integer(self, number: int) -> str:
        return digits(number)

    def name(self, name: str) -> str:
        return name if name.isidentifier() else f'"{name}"'

    def root(self, base: Expr) -> str:
        return "√" + self.tight(base)

    def power(self, base: Expr, exponent: Expr) -> str:
        return f"{self.tight(base)}^{self.tight(exponent)}"

    def call(self, name: str, arguments: str) -> str:
        return f"{name}({arguments})"

    def verbatim(self, text: str) -> str:
        return text


class LatexFormula(TextFormula):
    """What is stacked or under a root sign cannot break across lines, so long parts stay in line."""

    pi = r"\pi "

    def over(self, above: Sequence[Expr], below: Sequence[Expr]) -> str:
        if not (_is_short(above) and _is_short(below)):
            return super().over(above, below)
        top, bottom = (self.write(side[0]) if len(side) == 1 else self.product(side) for side in (above, below))
        return rf"\frac{{{top}}}{{{bottom}}}"

    def times(self, left: Expr, right: Expr) -> str:
        if not _may_touch(left, right):
            return r" \cdot "
        return r"\allowbreak " if left.is_Add else ""

    def integer(self, number: int) -> str:
        return typesetting.figures(digits(number))

    def name(self, name: str) -> str:
        if match := re.fullmatch("([A-Za-z])([0-9]*)", name):
            return f"{match[1]}_{{{match[2]}}}" if match[2] else name
        return typesetting.words(super().name(name))

    def root(self, base: Expr) -> str:
        return rf"\sqrt{{{self.write(base)}}}" if _is_short([base]) else self.power(base, sympy.S.Half)

    def power(self, base: Expr, exponent: Expr) -> str:
        return f"{self.tight(base)}^{{{self.write(exponent)}}}"

    def call(self, name: str, arguments: str) -> str:
        return rf"\operatorname{{{name}}}({arguments})"

    def verbatim(self, text: str) -> str:
        return typesetting.words(text)


def _upright(negative: bool, factors: list[Expr]) -> tuple[bool, list[Expr]]:
    """SymPy factors `p(1 - p)` as `-p(p - 1)`. Turn such sums round, unless that brings in a minus sign."""
    turned, flips = [], 0
    for factor in factors:
        base, exponent = factor.as_base_exp()
        backwards = base.is_Add and exponent.is_Integer and base.free_symbols and base.as_coeff_Add()[0].is_negative
        turned.append((-base) ** exponent if backwards else factor)
        flips += exponent.p if backwards else 0
    if flips % 2:
        return (False, turned) if negative else (False, factors)
    return negative, turned


def _is_bare(formula: Expr) -> bool:
    return bool(formula.is_Symbol or formula is sympy.pi or (formula.is_Integer and formula.p >= 0))


def _is_negative(term: Expr) -> bool:
    return bool(term.as_coeff_Mul()[0].is_negative)


def _is_divisor(factor: Expr) -> bool:
    return bool(factor.is_Pow and factor.exp.is_Rational and factor.exp.is_negative)


def _is_root(factor: Expr) -> bool:
    return bool(factor.is_Pow and factor.exp is sympy.S.Half)


def _is_short(factors: Sequence[Expr]) -> bool:
    return len(TextFormula().product(factors)) <= typesetting.LONGEST_UNBROKEN


def _may_touch(left: Expr, right: Expr) -> bool:
    """Whether two factors still read as a product with no sign between them."""
    first = right.base if right.is_Pow and not _is_root(right) else right
    if first.is_Add:  # `rate(1 - p)` and `P(1 - p)` would look like functions
        return bool(left.is_Integer or left.is_Add or (left.is_Symbol and re.fullmatch("[a-z]", left.name)))
    if first.is_Symbol:  # `2e1`, `2l` and `2O` would look like numbers
        return bool(left.is_Integer and len(first.name) == 1 and first.name.isalpha() and first.name not in "eElIoO")
    return bool(left.is_Integer and (_is_root(right) or first is sympy.pi))
