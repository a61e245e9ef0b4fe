"""The algebraic forms that the rules match: sums of products, polynomials in one symbol, and powers by their base."""

import math
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TypeAlias

import sympy
from sympy import Add, Expr, Mul, S, Symbol, floor

from symprob import budget
from symprob.budget import Price
from symprob.maths.numbers import allow_factorial, allow_power, from_sympy

Powers: TypeAlias = dict[Expr, Expr]  # the exponent of each base, with e as the base of `exp`

INFINITE = frozenset([S.Infinity, S.NegativeInfinity])
_MOST_TERMS = 20_000
_LARGE = 10_000  # a value below this makes no power or factorial that is slow to work out
_HIGHEST_DEGREE = 2_000


class NoRule(Exception):
    """No rule applies. It says what stood in the way, and is no evidence of anything."""


def is_natural(exponent: Expr) -> bool:
    return bool(exponent.is_Integer and exponent.p > 0)


@lru_cache(maxsize=8192)
def symbols_of(expression: Expr) -> frozenset[Symbol]:
    """Its free symbols, for which SymPy walks the whole expression each time."""
    return frozenset(expression.free_symbols)


@lru_cache(maxsize=8192)
def has_floor(expression: Expr) -> bool:
    return bool(expression.has(floor))


@lru_cache(maxsize=8192)
def is_broken(expression: Expr) -> bool:
    """Whether a substitution has left it without a real value."""
    return bool(expression.has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit))


def with_symbols_set(expression: Expr, values: Mapping[Symbol, Expr]) -> Expr:
    """The expression with these values for its free symbols. Dummy variables have names of their own."""
    budget.spend(Price.SUBSTITUTION)
    if any(isinstance(value, sympy.Integer) and abs(value.p) > _LARGE for value in values.values()):
        _allow_sizes(expression, values)
    return expression.xreplace(values)


def _allow_sizes(expression: Expr, values: Mapping[Symbol, Expr]) -> None:
    """SymPy works a power or a factorial out at once, however long it is. Inner ones are checked first."""
    for part in sympy.postorder_traversal(expression):
        if isinstance(part, sympy.Pow | sympy.factorial | sympy.gamma):
            *base, last = (argument.xreplace(values) for argument in part.args)
            if last.is_Integer and base and base[0].is_Rational:
                allow_power(from_sympy(base[0]), last.p)
            elif last.is_Integer and not base and last.p > 0:
                allow_factorial(last.p)


def nth_root(number: Expr, degree: Expr | int) -> Expr:
    """The root of a number that is not negative. Raises `LimitError` if that is too long."""
    if (exponent := S.One / degree).is_Rational:
        allow_power(from_sympy(number), from_sympy(exponent))
    return number**exponent


def fresh(name: str, *expressions: Expr) -> Symbol:
    """A symbol that none of the expressions holds, and that no text can name.

    A variable's symbol is `x#0`. A rule puts its purpose in the name, as in `u#change`, to keep clear of those.
    """
    taken = set().union(*(each.atoms(Symbol) for each in expressions))
    return next(symbol for count in range(len(taken) + 1) if (symbol := Symbol(f"{name}#{count}")) not in taken)


def _products(first: Iterable[Expr], second: list[Expr]) -> list[Expr]:
    pairs = [(a, b) for a in first for b in second]
    if len(pairs) > _MOST_TERMS:
        raise NoRule("a product has too many terms")
    budget.spend(Price.PRODUCT_OF_TERMS * len(pairs))
    return list(Add.make_args(Add(*[a * b for a, b in pairs])))


def multiplied_out(expression: Expr, highest: int = _HIGHEST_DEGREE) -> Expr:
    """The expression as a sum of products. Divisors, exponents, arguments and powers past `highest` stay whole."""
    if expression.is_Add:
        return Add(*[multiplied_out(term, highest) for term in expression.args])
    if expression.is_Pow and is_natural(expression.exp) and expression.base.is_Add and expression.exp <= highest:
        factors = [expression.base] * int(expression.exp)
    elif expression.is_Mul and any(each.as_base_exp()[0].is_Add for each in expression.args):
        factors = list(expression.args)
    else:
        return expression
    terms = [S.One]
    for factor in factors:
        terms = _products(terms, list(Add.make_args(multiplied_out(factor, highest))))
    return Add(*terms)


def convolved(first: list[Expr], second: list[Expr]) -> list[Expr]:
    """The coefficients of a product of two polynomials."""
    if len(first) + len(second) > _HIGHEST_DEGREE:
        raise NoRule("a polynomial's degree is too high")
    rows: list[list[Expr]] = [[] for _ in range(len(first) + len(second) - 1)]
    for i, a in enumerate(first):
        for j, b in enumerate(second if a != 0 else ()):
            if b != 0:
                rows[i + j].append(a * b)
    budget.spend(Price.PRODUCT_OF_TERMS * sum(map(len, rows)))
    return [Add(*row) for row in rows]


def coefficients(expression: Expr, x: Symbol) -> list[Expr] | None:
    """The coefficients of a polynomial in x, lowest first; None for anything else. The last is not plainly 0."""
    found = _coefficients(expression, x)
    while found and len(found) > 1 and (found[-1] == 0 or (found[-1].is_Add and multiplied_out(found[-1]) == 0)):
        found.pop()
    return found


def _coefficients(expression: Expr, x: Symbol) -> list[Expr] | None:
    number, rest = expression.as_coeff_Mul()
    if rest == x or (rest.is_Pow and rest.base == x and is_natural(rest.exp) and rest.exp <= _HIGHEST_DEGREE):
        return [*[S.Zero] * int(rest.as_base_exp()[1]), number]
    if x not in symbols_of(expression):
        return [expression]
    is_power = expression.is_Pow and is_natural(expression.exp)
    if not (is_power or expression.is_Add or expression.is_Mul):
        return None
    parts = []
    for part in expression.args[:1] if is_power else expression.args:
        if (found := _coefficients(part, x)) is None:
            return None
        parts.append(found)
    if expression.is_Add:
        return [
            Add(*[part[at] for part in parts if at < len(part) and part[at] is not S.Zero])
            for at in range(max(map(len, parts)))
        ]
    if is_power and (n := int(expression.exp)) > _HIGHEST_DEGREE:
        raise NoRule("a polynomial's degree is too high")
    if is_power and len(parts[0]) == 2:
        budget.spend(Price.PRODUCT_OF_TERMS * n)
        return [math.comb(n, k) * parts[0][0] ** (n - k) * parts[0][1] ** k for k in range(n + 1)]
    product = [S.One]
    for part in parts * n if is_power else parts:
        product = convolved(product, part)
    return product


def polynomial(of: Iterable[Expr], x: Expr) -> Expr:
    """The polynomial with these coefficients, lowest first."""
    return Add(*[coefficient * x**power for power, coefficient in enumerate(of)])


def linear(expression: Expr, x: Symbol) -> tuple[Expr, Expr] | None:
    """The slope and the intercept, if it is of the first degree in x."""
    if any(part.is_Pow and part.has_free(x) for part in Mul.make_args(expression)):
        return None
    found = coefficients(expression, x)
    return (found[1], found[0]) if found and len(found) == 2 else None


def powers_of(product: Expr) -> Powers:
    """The factors of a product, with the exponents of each base added."""
    found: Powers = {}
    for factor in Mul.make_args(product):
        base, exponent = (factor, S.One) if factor.is_Rational else factor.as_base_exp()
        found[base] = found.get(base, S.Zero) + exponent
    return found


def product_of(powers: Mapping[Expr, Expr]) -> Expr:
    return Mul(*[base**exponent for base, exponent in powers.items()])


def by_kernel(expression: Expr, x: Symbol) -> dict[Expr, Expr]:
    """The expression as a sum of kernels, each times a polynomial in x.

    A kernel is a product of all that depends on x in any other way. No base with x in its exponent may be 0.
    """
    rows: dict[Expr, list[Expr]] = {}
    for factor, rest in _split_terms(expression, x):
        kernel: Powers = {}
        for base, exponent in powers_of(rest).items():
            if exponent.has_free(x) and not base.has_free(x):
                constant, exponent = multiplied_out(exponent).as_independent(x, as_Add=True)
                factor *= base**constant
            if not (base**exponent).has_free(x) or (is_natural(exponent) and coefficients(base, x) is not None):
                factor *= base**exponent
            else:
                kernel[base] = exponent
        others = []
        for part in Mul.make_args(factor):  # x² beside x^a belongs to the kernel
            base, exponent = part.as_base_exp()
            if base in kernel and base.has_free(x) and not kernel[base].is_Integer:
                kernel[base] += exponent
            else:
                others.append(part)
        rows.setdefault(product_of(kernel), []).append(Mul(*others))
    return {kernel: total for kernel, factors in rows.items() if (total := Add(*factors)) != 0}


def _split_terms(expression: Expr, x: Symbol) -> list[tuple[Expr, Expr]]:
    """Terms that add up to the expression, each as a polynomial in x and a product of other things."""
    if not expression.has_free(x) or expression.is_polynomial(x):
        return [(expression, S.One)]
    if expression.is_Add:
        return _gathered(pair for part in expression.args for pair in _split_terms(part, x))
    if expression.is_Mul:
        factors = [_split_terms(part, x) for part in expression.args]
    elif expression.is_Pow and is_natural(expression.exp) and (expression.base.is_Add or expression.base.is_Mul):
        if expression.exp > _HIGHEST_DEGREE:
            raise NoRule("a power is too high to multiply out")
        factors = [_split_terms(expression.base, x)] * int(expression.exp)
    else:
        return [(S.One, expression)]
    terms = [(S.One, S.One)]
    for factor in factors:
        if len(terms) * len(factor) > _MOST_TERMS:
            raise NoRule("a product has too many terms")
        budget.spend(2 * Price.PRODUCT_OF_TERMS * len(terms) * len(factor))
        terms = _gathered((a * c, b * d) for a, b in terms for c, d in factor)
    return terms


def _gathered(terms: Iterable[tuple[Expr, Expr]]) -> list[tuple[Expr, Expr]]:
    rows: dict[Expr, list[Expr]] = {}
    for factor, rest in terms:
        number, rest = rest.as_coeff_Mul()
        rows.setdefault(rest, []).append(number * factor)
    return [(Add(*factors), rest) for rest, factors in rows.items()]


def derivative(expression: Expr, x: Symbol) -> Expr:
    budget.spend(Price.DERIVATIVE)
    if (found := expression.diff(x)).has(sympy.Derivative, sympy.Subs, sympy.meijerg):
        raise NoRule(f"the derivative of {brief_text(expression)} has no closed form")
    return found


def brief_text(expression: Expr) -> str:
    """A short text of it, for the message of a `NoRule`."""
    text = str(expression.xreplace({each: Symbol(each.name.partition("#")[0]) for each in expression.atoms(Symbol)}))
    text = text.replace("**", "^")
    return f"`{text}`" if len(text) < 70 else f"`{text[:66]}…`"
