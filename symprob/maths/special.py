"""The normal CDF Φ and its inverse, as SymPy functions. Importing this module imports SymPy."""

from functools import lru_cache
from typing import Any

import sympy
from sympy import Expr, S

_DIGITS = 30
FURTHEST = 10**30  # past this z, SymPy's estimates of Φ(z) and φ(z) grow slow


def bell(z: Expr) -> Expr:
    """The standard normal density, φ(z)."""
    return sympy.exp(-(z**2) / 2) / sympy.sqrt(2 * sympy.pi)


class Phi(sympy.Function):  # type: ignore[misc]
    """Φ(z) = P(Z <= z) for a standard normal Z. Of a negative constant, it is written 1 - Φ(-z)."""

    nargs = 1

    @classmethod
    def eval(cls, z: Expr) -> Expr | None:
        if z in (S.Zero, S.Infinity, S.NegativeInfinity):
            return S.Half if z is S.Zero else S.One if z is S.Infinity else S.Zero
        if isinstance(z, Phi_inv):
            return z.args[0]
        if z.could_extract_minus_sign() and not z.is_Add:
            return 1 - cls(-z)
        return None

    def fdiff(self, argindex: int = 1) -> Expr:
        return bell(self.args[0])

    def _eval_is_extended_positive(self) -> bool | None:
        return self.args[0].is_real or None

    def _eval_evalf(self, prec: int) -> Any:
        size = abs(self.args[0].evalf(3)) if self.is_number else S.NaN
        if not size.is_Float or size > FURTHEST:
            return None
        return (sympy.erfc(-self.args[0] / sympy.sqrt(2)) / 2).evalf(prec // 3 + 5)


class Phi_inv(sympy.Function):  # type: ignore[misc]
    """The z with Φ(z) = p. Of a fraction under 1/2, it is written -Φ⁻¹(1 - p)."""

    nargs = 1

    @classmethod
    def eval(cls, p: Expr) -> Expr | None:
        if isinstance(p, Phi):
            return p.args[0]
        if isinstance(rest := 1 - p, Phi):
            return -rest.args[0]
        if p in (S.Zero, S.One):
            return S.Infinity if p is S.One else S.NegativeInfinity
        if p.is_Rational and 0 < p <= S.Half:
            return S.Zero if p is S.Half else -cls(1 - p)
        return None

    def fdiff(self, argindex: int = 1) -> Expr:
        return 1 / bell(self)

    def _eval_is_real(self) -> bool | None:
        return self.is_number or None

    def _eval_evalf(self, prec: int) -> Any:
        return _estimated_quantile(self.args[0], _DIGITS * (prec // (3 * _DIGITS) + 2)) if self.is_number else None


@lru_cache(maxsize=256)
def _estimated_quantile(p: Expr, digits: int) -> Expr:
    """SymPy asks for it again and again, to guess at signs as it builds expressions. No answer rests on it."""
    return (sympy.sqrt(2) * sympy.erfinv(2 * p - 1, evaluate=False)).evalf(digits)
