"""A formula as a textbook would print it, using what is known of the signs in a region."""

from contextlib import suppress

import sympy
from sympy import Add, Expr, Mul, S

from symprob.maths.calculus.factoring import factored, is_identically_zero, with_gammas_aligned
from symprob.maths.calculus.forms import NoRule, is_broken, multiplied_out, powers_of, product_of
from symprob.maths.calculus.iterated import is_special
from symprob.maths.calculus.powers import opened
from symprob.maths.calculus.regions import Region
from symprob.maths.calculus.signs import NEGATIVE, NIL, NONNEGATIVE, NONPOSITIVE
from symprob.maths.special import Phi
from symprob.maths.sympy_guard import is_a_long_log

_FOR_A_PRODUCT = 2  # marks by which a product may be longer than a sum, and still be the one that is shown
_MOST_TERMS = 60  # that a formula is multiplied out to, in search of a shorter one


def is_zero_on(region: Region, expression: Expr) -> bool:
    """Whether algebra shows that it is 0 throughout the region. False means "not shown"."""
    with suppress(NoRule):
        expression = region.reduced(expression)
        return is_identically_zero(expression) or is_identically_zero(opened(expression, region))
    return False


def are_equal(a: Expr, b: Expr, outer: Region) -> bool:
    """Whether two values, which may be infinite or NaN, are the same throughout the region, which may be split."""
    if is_special(a) or is_special(b):
        return bool(a == b)
    return is_zero_on(outer, a - b) or outer.has(a - b, NIL)


def short_form(formula: Expr, region: Region) -> Expr:
    """An equal formula on the region, which is a plain fraction if all else cancels."""
    if formula.is_Atom or is_special(formula):
        return formula
    with suppress(NoRule):
        formula = _inside_out(opened(with_gammas_aligned(formula), region), region)
        plain = _as_a_product(formula, region)
        if not plain.is_Rational and _size_if_spread(plain) <= _MOST_TERMS:
            spread = multiplied_out(plain)
            again = _as_a_product(spread, region)  # in which squares of roots are gone
            options = [
                _collected(spread, region),
                Add(*[_joined(t, region) for t in Add.make_args(spread)]),
                again,
                plain,
            ]
            product = min(again, plain, key=_length)
            plain = min(options, key=lambda each: _length(each) - _FOR_A_PRODUCT * (each == product))
        whole = _joined(formula, region)
        formula = whole if _length(whole) + _FOR_A_PRODUCT < _length(plain) else plain
    formula = formula.replace(sympy.gamma, lambda z: sympy.factorial(z - 1) if region.is_whole(z) else sympy.gamma(z))
    return _with_longer_factorials(formula) if formula.is_Mul and formula.has(sympy.factorial) else formula


def _with_longer_factorials(product: Expr) -> Expr:
    """n (n - 1)! as n!."""
    for base, power in (powers := powers_of(product)).items():
        if isinstance(base, sympy.factorial) and powers.get(following := base.args[0] + 1) == power:
            rest = {each: times for each, times in powers.items() if each not in (base, following)}
            return _with_longer_factorials(product_of(rest) * sympy.factorial(following) ** power)
    return product


def _length(formula: Expr) -> int:
    """About how many marks it takes to write."""
    if formula.is_Rational:
        return len(str(abs(formula.p) % 10**60)) // 3 + (2 if formula.q > 1 else int(formula != -1))
    own = 0 if formula.is_Mul else len(formula.args) - 1 if formula.is_Add else 1
    if formula.is_Pow and formula.exp == -1:
        return _length(formula.base)
    return own + sum(map(_length, formula.args))


def _size_if_spread(formula: Expr) -> int:
    if formula.is_Add:
        return sum(map(_size_if_spread, formula.args))
    size = 1
    for base, exponent in powers_of(formula).items():
        if base.is_Add and exponent.is_Integer and exponent > 0:
            size *= int(sympy.binomial(exponent + _size_if_spread(base) - 1, exponent))
    return size


def _inside_out(formula: Expr, region: Region) -> Expr:
    """The formula with the arguments of its functions shortened."""
    if formula.is_Atom or isinstance(formula, sympy.CRootOf):
        return formula
    if isinstance(formula, sympy.Sum | sympy.Integral):
        axes = region.axes.adding(formula.variables[0], is_whole=isinstance(formula, sympy.Sum))
        scale, body = short_form(formula.function, Region(axes)).as_independent(*formula.variables, as_Add=False)
        return scale * formula.func(body, *formula.limits)
    if isinstance(formula, Phi) and region.surely(formula.args[0], NEGATIVE):
        return 1 - Phi(short_form(-formula.args[0], region))
    if (
        isinstance(formula, sympy.log)
        and formula.args[0].is_Rational
        and not is_a_long_log(formula)
        and (power := sympy.perfect_power(formula.args[0]))
    ):
        return power[1] * sympy.log(power[0])
    if formula.is_Function and not isinstance(formula, sympy.exp | sympy.floor | sympy.polygamma):
        return formula.func(*[short_form(each, region) for each in formula.args])
    return formula.func(*[_inside_out(each, region) for each in formula.args]) if not formula.is_Function else formula


def _as_a_product(formula: Expr, region: Region) -> Expr:
    """In factors, each turned to be positive where that is known: p (1 - p), and not -p (p - 1)."""
    number, factors = factored(formula)
    parts: list[Expr] = []
    for factor, power in factors:
        if factor.is_Add:
            if region.surely(factor, NONPOSITIVE) or (
                not region.surely(factor, NONNEGATIVE) and number < 0 and power % 2
            ):
                factor, number = -factor, number * (-1) ** (power % 2)
            factor = _with_falling_exponentials(factor, power, parts, region)
        parts.append(factor**power)
    return _joined(Mul(number, *parts), region)


def _with_falling_exponentials(total: Expr, power: int, parts: list[Expr], region: Region) -> Expr:
    """e^x - 1 as 1 - e^(-x), with the factor that was taken out added to `parts`."""
    exponents = [powers_of(term).get(S.Exp1, S.Zero) for term in total.args]
    for top in dict.fromkeys(exponents):
        if top != 0 and all(region.surely(top - each, NONNEGATIVE) for each in exponents):
            parts.append(sympy.exp(top * power))
            total = Add(*[term * sympy.exp(-top) for term in total.args])
            break
    return Add(*[_joined(term, region) for term in Add.make_args(total)])


def _collected(total: Expr, region: Region) -> Expr:
    """A sum with one term for each product of functions in it, as in 1 - (1 + λ) e^(-λ)."""
    rows: dict[Expr, list[Expr]] = {}
    for term in Add.make_args(total):
        factors = Mul.make_args(term)
        kernel = Mul(
            *[each for each in factors if each is S.Exp1 or not each.is_rational_function() or each.is_Function]
        )
        rows.setdefault(_joined(kernel, region), []).append(term / kernel)
    return Add(*[_joined(kernel * _as_a_product(Add(*terms), region), region) for kernel, terms in rows.items()])


def _joined(product: Expr, region: Region) -> Expr:
    """A product with one power for each base. Numbers that share an exponent are joined, and so are roots of sums."""
    if product.is_Add:
        return product
    number, product = product.as_coeff_Mul()
    numbers: dict[Expr, Expr] = {}
    parts = []
    for base, exponent in powers_of(product).items():
        if exponent.free_symbols:
            exponent = min(multiplied_out(exponent), _as_a_product(exponent, region), key=_length)
        if base.is_Rational and base > 0 and exponent.free_symbols:
            constant, rest = exponent.as_coeff_Add()
            times, rest = rest.as_content_primitive() if rest.is_Add else rest.as_coeff_Mul()
            if rest.could_extract_minus_sign():
                times, rest = -times, -rest
            rest, times = rest / times.q, times.p
            numbers[rest], number = numbers.get(rest, S.One) * base**times, number * base**constant
        elif base.is_Add and exponent.is_Rational and exponent.q == 2:
            numbers[exponent] = multiplied_out(numbers.get(exponent, S.One) * base)
        else:
            parts.append(base**exponent)
    joined = Mul(number, *parts, *[base**exponent for exponent, base in numbers.items()])
    return number * product if is_broken(joined) else joined
