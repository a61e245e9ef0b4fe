"""The functions of one real number that are neither algebraic nor logs, with their domains. This imports SymPy."""

from collections.abc import Callable
from typing import NamedTuple

import sympy
from sympy import Expr

from symprob.maths.numbers import (
    Scalar,
    UndefinedValue,
    allow_factorial,
    allow_power,
    from_sympy,
    infinite_sign,
    is_rational,
    parameters,
    sign,
    to_sympy,
)
from symprob.maths.special import FURTHEST, Phi, Phi_inv, bell


class Analytic(NamedTuple):
    """It is defined where each expression that `domain` gives has one of the signs beside it."""

    function: Callable[[Expr], Expr]
    domain: Callable[[Expr], list[tuple[Expr, tuple[int, ...]]]] = lambda x: []
    outside: str = ""  # why it has no value elsewhere


ANALYTIC = {
    "sin": Analytic(sympy.sin),
    "cos": Analytic(sympy.cos),
    "tan": Analytic(sympy.tan, lambda x: [(sympy.cos(x), (-1, 1))], "the tangent of a right angle has no value"),
    "arctan": Analytic(sympy.atan),
    "arcsin": Analytic(sympy.asin, lambda x: [(1 + x, (0, 1)), (1 - x, (0, 1))], "a sine is from -1 to 1"),
    "Γ": Analytic(sympy.gamma, lambda x: [(x, (1,))], "`Γ` needs a number above 0"),
    "Φ": Analytic(Phi),
    "Φ⁻¹": Analytic(Phi_inv, lambda x: [(x, (1,)), (1 - x, (1,))], "`Φ⁻¹` needs a number between 0 and 1"),
    "φ": Analytic(bell),
}


def analytic_value(name: str, number: Scalar) -> Scalar:
    """The exact value of one of them. Raises `UndefinedValue` for a constant outside its domain."""
    analytic, x = ANALYTIC[name], to_sympy(number)
    if infinite_sign(number) and name in ("sin", "cos", "tan"):
        raise UndefinedValue(f"`{name}` has no limit at ∞")
    if not parameters(number) and any(sign(from_sympy(each)) not in signs for each, signs in analytic.domain(x)):
        raise UndefinedValue(analytic.outside)
    if name == "Γ" and is_rational(number):
        allow_factorial(int(number))
    if name == "φ" and is_rational(number) and not -FURTHEST <= number <= FURTHEST:
        allow_power(2, number * number)
    return from_sympy(analytic.function(x))
