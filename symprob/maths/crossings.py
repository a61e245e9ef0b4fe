"""A constant that is known only as the place where a formula passes 0. Importing this module imports SymPy."""

from typing import Any

import sympy
from sympy import Expr, Rational, Symbol
from sympy.core.expr import AtomicExpr

from symprob.maths import balls

_X = Symbol("x")
_LONGEST_SHOWN = 35  # characters, so that a message need not shorten the caption


class Crossing(AtomicExpr):  # type: ignore[misc]
    """The one zero of a formula in x that is continuous between two fractions, and rises from below 0 to above it.

    It is an atom, so that no rewriting reaches into the formula.
    """

    is_number = is_real = is_commutative = True
    symbol = _X

    def __new__(cls, formula: Expr, low: Rational, high: Rational) -> "Crossing":
        made: Crossing = super().__new__(cls)
        made.formula, made.low, made.high = formula.xreplace(dict.fromkeys(formula.free_symbols, _X)), low, high
        return made

    def __getnewargs__(self) -> tuple[Expr, Rational, Rational]:
        return self.formula, self.low, self.high

    _hashable_content = __getnewargs__

    @property
    def residual(self) -> Expr:
        """The formula at this constant, which is 0."""
        return self.formula.xreplace({_X: self})

    @property
    def caption(self) -> Symbol:
        """A name to show in its place, which leaves a long formula out."""
        text = str(self.formula)
        return Symbol(f"Root({text if len(text) <= _LONGEST_SHOWN else '…'}, (x, {self.low}, {self.high}))")

    def _sympystr(self, printer: Any) -> str:
        """SymPy has no name for it, so this is the call by which SymPy finds it."""
        return f"nsolve({printer.doprint(self.formula)}, x, ({self.low}, {self.high}), solver='bisect', prec=25)"

    def _eval_evalf(self, prec: int) -> Any:
        ends = balls.ball_ends(next(balls.narrowing(self)))
        return ends and sympy.Float(Rational(ends[0]), precision=prec)


def with_captions(constant: Expr) -> Expr:
    """The constant as a message shows it."""
    return constant.xreplace({each: each.caption for each in constant.atoms(Crossing)})
