"""Expressions as quotients of polynomials in their other parts, factored exactly. This also proves that one is 0."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import flint
import sympy
from sympy import Add, Expr, Mul, Rational, S

from symprob import budget
from symprob.budget import Price
from symprob.maths.calculus.forms import NoRule, multiplied_out
from symprob.maths.special import Phi
from symprob.maths.sympy_guard import spend_on

_MOST_TERMS = 5_000  # FLINT cannot be interrupted
_MOST_TERMS_TO_FACTOR = 400
_HIGHEST_POWER = 64  # of an exponential or a root, past which it is an unknown of its own
_LARGEST_PRIME = 1_000
_LONGEST_SHIFT = 200  # between two arguments of Γ


class Factored(NamedTuple):
    """A rational number times whole powers of other factors."""

    number: Expr
    factors: tuple[tuple[Expr, int], ...]

    @property
    def product(self) -> Expr:
        return Mul(self.number, *[factor**power for factor, power in self.factors])


def factored(expression: Expr) -> Factored:
    """The expression in irreducible factors. It is equal to the expression wherever that is defined."""
    spend_on(expression, Price.FACTORED_NODE)
    before = budget.spent()
    found, work = _factored(expression)
    budget.spend(work - (budget.spent() - before))  # so that it costs the same if it was cached
    return found


def is_identically_zero(expression: Expr) -> bool:
    """Whether algebra shows that it is 0 wherever it is defined. False means "not shown"."""
    for _ in range(3):  # squares of roots, and products of exponentials, come together between the rounds
        if expression == 0:
            return True
        spend_on(expression, Price.FACTORED_NODE)
        ring = _Ring(expression := with_gammas_aligned(_without_cosines_squared(expression)))
        if (top := ring.expression(ring.quotient(expression)[0])) == expression:
            break
        expression = top
    return bool(expression == 0)


def _without_cosines_squared(expression: Expr) -> Expr:
    squares = (each for each in expression.atoms(sympy.Pow) if isinstance(each.base, sympy.cos) and each.exp == 2)
    return expression.xreplace({each: 1 - sympy.sin(each.base.args[0]) ** 2 for each in squares})


def with_gammas_aligned(expression: Expr) -> Expr:
    """The expression with factorials as Γ, and Γ(a + 2) as (a + 1) a Γ(a) if Γ(a) is in it too."""
    if not expression.has(sympy.gamma, sympy.factorial):
        return expression
    expression = expression.replace(sympy.factorial, lambda n: sympy.gamma(n + 1))
    families: dict[tuple[Expr, Expr], dict[Expr, Expr]] = {}
    free = expression.free_symbols  # inside a sum, the lower argument may be a pole where the higher is none
    for each in (each for each in expression.atoms(sympy.gamma) if each.free_symbols <= free):
        shift, rest = multiplied_out(each.args[0]).as_coeff_Add()
        families.setdefault((rest, shift % 1), {})[each] = shift
    changes = {}
    for (rest, _), shifts in families.items():
        least = min(shifts.values())
        for each, shift in shifts.items():
            if shift - least <= _LONGEST_SHIFT:
                changes[each] = Mul(*[rest + least + k for k in range(shift - least)], sympy.gamma(rest + least))
    return expression.xreplace(changes)


@lru_cache(maxsize=4096)
def _factored(expression: Expr) -> tuple[Factored, int]:
    """The factors, and the work that was counted in finding them."""
    number, powers, before = S.One, dict[Expr, int](), budget.spent()
    for part in Mul.make_args(expression):
        base, power = (part.base, int(part.exp)) if part.is_Pow and part.exp.is_Integer else (part, 1)
        if base.is_Rational:
            number *= part
            continue
        inner = _factored_sum(base) if base.is_Add else Factored(S.One, ((base, 1),))
        number *= inner.number**power
        for factor, times in inner.factors:
            powers[factor] = powers.get(factor, 0) + times * power
    factors = tuple((factor, power) for factor, power in powers.items() if power and number != 0)
    return Factored(number, factors), budget.spent() - before


def _factored_sum(expression: Expr) -> Factored:
    ring = _Ring(expression := with_gammas_aligned(expression))
    top, bottom = ring.quotient(expression)
    if top == 0:
        return Factored(S.Zero, ())
    number, factors = S.One, []
    for part, direction in ((top, 1), (bottom, -1)):
        content, found = part.factor() if len(part) <= _MOST_TERMS_TO_FACTOR else (flint.fmpq(1), [(part, 1)])
        number *= Rational(int(content.p), int(content.q)) ** direction
        for factor, power in found:
            if (written := ring.expression(factor)).is_Rational:
                number *= written ** (direction * int(power))
            else:
                factors.append((written, direction * int(power)))
    return Factored(number, tuple(factors) if number != 0 else ())


def _primes_of(number: Expr) -> list[tuple[Expr, int]]:
    """Its small prime factors and what is left, each with its power."""
    found = sympy.factorrat(number, limit=_LARGEST_PRIME, use_rho=False, use_pm1=False)
    return [(Rational(prime), times) for prime, times in found.items()]


def _as_unknowns(part: Expr) -> Iterator[tuple[Expr, int]]:
    """A power that is no whole one, as whole powers of unknowns: e^(2x + y) is (e^x)² e^y."""
    base, exponent = (part.base, part.exp) if part.is_Pow else part.as_base_exp()
    if not exponent.free_symbols and (base is S.Exp1 or not base.free_symbols):
        yield part, 1
        return
    for prime, times in _primes_of(base) if base.is_Rational and base != 0 else [(base, 1)]:
        for term in Add.make_args(multiplied_out(exponent * times)):
            ratio, rest = term.as_coeff_Mul()
            if rest == 1 and base is not S.Exp1:
                yield prime, ratio.p // ratio.q
                ratio %= 1
            is_apart = abs(ratio.p) > _HIGHEST_POWER or (rest == 1 and base is S.Exp1)
            if ratio:
                yield (prime ** (ratio * rest), 1) if is_apart else (prime ** (rest / ratio.q), ratio.p)


class _Ring:
    """Polynomials over the fractions, with an unknown for each part of an expression that is no polynomial."""

    def __init__(self, expression: Expr) -> None:
        self._unknowns: dict[Expr, int] = {}
        self._shapes: dict[Expr, list[tuple[Expr, int]] | None] = {}
        self._visit(expression)
        self._parts = sorted(self._unknowns, key=sympy.default_sort_key)
        self._context = flint.fmpq_mpoly_ctx.get(("u", max(len(self._parts), 1)), "lex")
        self._generators = dict(zip(self._parts, self._context.gens(), strict=False))

    def _visit(self, part: Expr) -> None:
        if part.is_Rational or part in self._shapes:
            return
        shape = self._shapes[part] = self._shape(part)
        if shape is None:
            self._unknowns[part] = 0
        for inner, _ in shape or ():
            self._visit(inner)

    @staticmethod
    def _shape(part: Expr) -> list[tuple[Expr, int]] | None:
        """The terms of a sum, or the powers whose product it is. None for an unknown."""
        if part.is_Add or part.is_Mul:
            return [(inner, 1) for inner in part.args]
        if part.is_Pow and part.exp.is_Integer:
            size = len(Add.make_args(part.base)) - 1
            is_small = math.comb(abs(int(part.exp)) + size, size) <= _MOST_TERMS_TO_FACTOR
            return [(part.base, int(part.exp))] if is_small else None
        if part.is_Pow or isinstance(part, sympy.exp):
            found = list(_as_unknowns(part))
            return None if any(inner == part for inner, _ in found) else found
        if isinstance(part, sympy.log) and part.args[0].is_Rational:
            plain = Add(*[times * sympy.log(prime) for prime, times in _primes_of(part.args[0])])
            return None if plain == part else [(plain, 1)]
        if isinstance(part, Phi):
            z = multiplied_out(part.args[0])
            plain = 1 - Phi(-z) if z.could_extract_minus_sign() else Phi(z)
            return None if plain == part else [(plain, 1)]
        return None

    def quotient(self, part: Expr) -> tuple[Any, Any]:
        """The numerator and denominator, in lowest terms."""
        one = self._context.constant(1)
        if part.is_Rational:
            return self._context.constant(flint.fmpq(int(part.p), int(part.q))), one
        if (shape := self._shapes[part]) is None:
            return self._generators[part], one
        top, bottom = (one * 0 if part.is_Add else one), one
        for inner, power in shape:
            a, b = self.quotient(inner)
            if max(len(top), len(bottom)) * max(len(a), len(b)) > _MOST_TERMS * 20:
                raise NoRule("an expression is too large to simplify")
            if part.is_Add:
                common = bottom.gcd(b)
                top, bottom = top * (b / common) + a * (bottom / common), bottom * (b / common)
            elif power < 0 and a == 0:
                raise NoRule("a divisor is 0")
            else:
                top, bottom = (
                    (top * a**power, bottom * b**power) if power > 0 else (top * b**-power, bottom * a**-power)
                )
            budget.check_timeout()
        if len(top) > _MOST_TERMS:
            raise NoRule("an expression is too large to simplify")
        common = top.gcd(bottom)
        return top / common, bottom / common

    def expression(self, polynomial: Any) -> Expr:
        return Add(
            *[
                Mul(
                    Rational(int(c.p), int(c.q)),
                    *[part ** int(k) for part, k in zip(self._parts, ks, strict=False) if k],
                )
                for ks, c in polynomial.terms()
            ]
        )
