"""The table of antiderivatives. Each is valid on one cell, inside which no base or log of the integrand is singular."""

from collections.abc import Sequence
from itertools import combinations

import sympy
from sympy import Add, Expr, Mul, S, Symbol
from sympy.simplify.fu import TR8

from symprob import budget
from symprob.budget import Price
from symprob.maths.calculus.cells import Cell
from symprob.maths.calculus.factoring import factored
from symprob.maths.calculus.forms import (
    Powers,
    by_kernel,
    coefficients,
    convolved,
    derivative,
    is_natural,
    linear,
    multiplied_out,
    polynomial,
    powers_of,
    product_of,
)
from symprob.maths.calculus.powers import opened
from symprob.maths.calculus.signs import NIL, NONZERO, POSITIVE
from symprob.maths.numbers import allow_factorial
from symprob.maths.special import Phi
from symprob.maths.sympy_guard import spend_on

# Functions whose derivatives are simpler, so that integration by parts removes them.
_BY_PARTS = (sympy.log, Phi, sympy.atan, sympy.asin, sympy.lowergamma, sympy.betainc, sympy.Ei)
_WAVES = (sympy.sin, sympy.cos)
_HIGH_POWER = 3
_MOST_PARTS = 60  # turns of integration by parts, one inside the other


def antiderivative(integrand: Expr, cell: Cell, depth: int = 0) -> tuple[Expr, Expr]:
    """F and r with integrand = F' + r. The rest r is what no rule here can do, and is often 0."""
    if depth > _MOST_PARTS:
        return S.Zero, integrand
    if (power := _of_a_high_power(integrand, cell.x)) is not None:
        return power, S.Zero
    found, rest = [], []
    for kernel, factor in by_kernel(_oriented(opened(integrand, cell, cell.x), cell), cell.x).items():
        budget.spend(Price.ANTIDERIVATIVE)
        done, left = _of_term(factor, powers_of(kernel) if kernel != 1 else {}, cell, depth)
        found.append(done)
        rest.append(left)
    return Add(*found), Add(*rest)


def _of_a_high_power(integrand: Expr, x: Symbol) -> Expr | None:
    """∫ F^n F' without multiplying F^n out, as for the greatest of many draws."""
    for base, power in powers_of(integrand).items():
        if base.is_Add and base.has_free(x) and power.is_Integer and power > _HIGH_POWER:
            scale = factored(integrand / base**power / derivative(base, x)).product
            if not scale.has_free(x):
                return scale * base ** (power + 1) / (power + 1)
    return None


def _oriented(integrand: Expr, cell: Cell) -> Expr:
    """Each Φ(-x) as 1 - Φ(x), so that it is seen to be the antiderivative of a bell beside it."""
    lines = ((each, linear(each.args[0], cell.x)) for each in integrand.atoms(Phi))
    falling = (each for each, line in lines if line and cell.surely(-line[0], POSITIVE))
    return integrand.xreplace({each: 1 - Phi(multiplied_out(-each.args[0])) for each in falling})


def _of_term(factor: Expr, powers: Powers, cell: Cell, depth: int) -> tuple[Expr, Expr]:
    whole = factor * product_of(powers)
    functions = {base: power for base, power in powers.items() if isinstance(base, _BY_PARTS)}
    if functions:
        plain = {base: power for base, power in powers.items() if base not in functions}
        return _by_parts(factor * product_of(plain), functions, cell, depth)
    of = coefficients(factor, cell.x)
    assert of is not None
    exponent = coefficients(powers.pop(S.Exp1, S.Zero) + _exponents_taken(powers, cell), cell.x)
    while exponent and len(exponent) > 1 and cell.has(exponent[-1], NIL):
        exponent.pop()
    if exponent is None or len(exponent) > 3:
        return S.Zero, whole
    if any(isinstance(base, _WAVES) for base in powers):
        found = _with_waves(of, exponent, powers, cell)
    elif len(exponent) == 3:
        found = None if powers else _gaussian(of, exponent, cell)
    elif len(exponent) == 2:
        found = _with_an_exponential(of, exponent, powers, cell)
    elif (found := _algebraic(of, powers, cell, depth)) is not None:
        found *= sympy.exp(exponent[0])
    return (S.Zero, whole) if found is None else (found, S.Zero)


def _exponents_taken(powers: Powers, cell: Cell) -> Expr:
    """Takes each c^g(x) out of the powers, and gives the sum of their logs."""
    bases = [base for base in powers if not base.has_free(cell.x) and cell.has(base, POSITIVE)]
    return Add(*[powers.pop(base) * sympy.log(base) for base in bases])


def _by_parts(plain: Expr, functions: Powers, cell: Cell, depth: int) -> tuple[Expr, Expr]:
    """∫ r T = R T - ∫ R T'. Where R holds such a function H too, only ∫ H' H^k can be done."""
    x, product = cell.x, product_of(functions)
    integral, rest = antiderivative(plain, cell, depth + 1)
    terms = by_kernel(integral, x) if integral.has(*_BY_PARTS) else {S.One: integral}
    found, rest, elementary = S.Zero, rest * product, S.Zero
    for kernel, factor in terms.items():
        if not kernel.has(*_BY_PARTS):
            elementary += factor * kernel
        elif list(functions) == [kernel] and not factor.has_free(x):
            power = functions[kernel] + 1
            found += factor * (
                kernel**power / power if cell.has(power, NONZERO) else sympy.log(cell.sign(kernel) * kernel)
            )
        else:
            rest += derivative(factor * kernel, x) * product
    if elementary == 0:
        return found, rest
    if not all(map(is_natural, functions.values())):
        return found, rest + derivative(elementary, x) * product
    inner, left = antiderivative(elementary * derivative(product, x), cell, depth + 1)
    return found + elementary * product - inner, rest - left


def _in_terms_of(of: Sequence[Expr], slope: Expr, intercept: Expr) -> list[Expr]:
    """The coefficients of a polynomial in x, as one in u = slope · x + intercept."""
    if intercept == 0:
        return [each / slope**power for power, each in enumerate(of)]
    found = [of[-1]]
    for each in reversed(of[:-1]):
        found = convolved(found, [-intercept / slope, 1 / slope])
        found[0] += each
        found = list(map(multiplied_out, found))
    return found


def _line(base: Expr, cell: Cell) -> tuple[Expr, Expr] | None:
    line = linear(base, cell.x)
    return line if line and cell.has(line[0], NONZERO) else None


def _with_an_exponential(of: list[Expr], exponent: list[Expr], powers: Powers, cell: Cell) -> Expr | None:
    """A polynomial times e^(bx + c), and perhaps a power of one linear base."""
    x, (shift, rate) = cell.x, exponent
    if not powers:
        found = [S.Zero] * (len(of) + 1)
        for power in reversed(range(len(of))):
            found[power] = multiplied_out((of[power] - (power + 1) * found[power + 1]) / rate)
        return polynomial(found, x) * sympy.exp(rate * x + shift)
    ((u, power), *others) = powers.items()
    if others or power.has_free(x) or not (line := _line(u, cell)):
        return None
    pace, terms = rate / line[0], []
    for extra, weight in enumerate(_in_terms_of(of, *line)):
        if weight != 0:
            if (term := _incomplete_gamma(u, power + extra + 1, pace, cell)) is None:
                return None
            terms.append(weight * term)
    return Add(*terms) * sympy.exp(multiplied_out(shift - pace * line[1])) / line[0]


def _incomplete_gamma(u: Expr, shape: Expr, pace: Expr, cell: Cell) -> Expr | None:
    """∫ u^(shape - 1) e^(pace · u) du."""
    if shape.is_Rational:
        allow_factorial(int(abs(shape)))
    if shape.is_Rational and shape < 0:
        rest = _incomplete_gamma(u, shape + 1, pace, cell)
        return None if rest is None else (u**shape * sympy.exp(pace * u) - pace * rest) / shape
    if shape == 0:
        return sympy.Ei(pace * u)
    if shape.is_Integer:
        terms = ((-1) ** k * sympy.ff(shape - 1, k) * u ** (shape - 1 - k) / pace ** (k + 1) for k in range(shape))
        return Add(*terms) * sympy.exp(pace * u)
    if not (cell.has(-pace, POSITIVE) and cell.has(shape, POSITIVE)):
        return None
    found = sympy.lowergamma(shape, -pace * u).replace(sympy.erf, lambda z: 2 * Phi(sympy.sqrt(2) * z) - 1)
    return found * (-pace) ** -shape


def _gaussian(of: list[Expr], exponent: list[Expr], cell: Cell) -> Expr | None:
    """A polynomial times e^q, for a quadratic q that opens downwards: (S e^q)' and a multiple of e^q."""
    (c, b, a), x = exponent, cell.x
    left, found = [*of, S.Zero], [S.Zero] * len(of)
    for power in reversed(range(len(of) - 1)):
        weight = found[power] = multiplied_out(left[power + 1] / (2 * a))
        left[power] -= b * weight
        left[power - 1] -= power * weight
    elementary = polynomial(found, x) * sympy.exp(polynomial(exponent, x))
    if (weight := multiplied_out(left[0])) == 0:
        return elementary
    if not cell.has(-a, POSITIVE):
        return None
    scale = opened(sympy.sqrt(factored(-2 * a).product), cell)
    z = multiplied_out(scale * (x + factored(b / (2 * a)).product))
    return elementary + weight * sympy.sqrt(2 * S.Pi) / scale * sympy.exp(c - b**2 / (4 * a)) * Phi(z)


def _with_waves(of: list[Expr], exponent: list[Expr], powers: Powers, cell: Cell) -> Expr | None:
    """A polynomial times e^(bx + c), and sines and cosines of linear arguments."""
    x, rate = cell.x, exponent[1] if len(exponent) == 2 else S.Zero
    if len(exponent) > 2 or not all(isinstance(base, _WAVES) and is_natural(k) for base, k in powers.items()):
        return None
    waves = S.One
    for base in (base for base, power in powers.items() for _ in range(power)):
        spend_on(waves, Price.REWRITTEN_NODE)
        waves = multiplied_out(TR8(multiplied_out(waves * base)))
    total = S.Zero
    for wave, weight in by_kernel(waves, x).items():
        if wave == 1:
            total += weight * antiderivative(polynomial(of, x) * sympy.exp(rate * x), cell)[0]
            continue
        if not isinstance(wave, _WAVES) or not (line := _line(angle := wave.args[0], cell)):
            return None
        pace, factor, sign = line[0], polynomial(of, x), 1
        sine, cosine = (S.One, S.Zero) if isinstance(wave, sympy.sin) else (S.Zero, S.One)
        for _ in of:
            size = rate**2 + pace**2
            sine, cosine = (rate * sine + pace * cosine) / size, (rate * cosine - pace * sine) / size
            total += (
                sign * weight * factor * (sine * sympy.sin(angle) + cosine * sympy.cos(angle)) * sympy.exp(rate * x)
            )
            factor, sign = derivative(factor, x), -sign
    return total * sympy.exp(exponent[0])


def _algebraic(of: list[Expr], powers: Powers, cell: Cell, depth: int) -> Expr | None:
    """A polynomial times powers of polynomials."""
    x = cell.x
    if not powers:
        return Add(*[weight * x ** (power + 1) / (power + 1) for power, weight in enumerate(of)])
    bases = [coefficients(base, x) for base in powers]
    if None in bases or any(power.has_free(x) for power in powers.values()):
        return None
    if not all(base and cell.has(base[-1], NONZERO) for base in bases):
        return None
    if len(powers) == 1 and (line := linear(u := next(iter(powers)), x)):
        terms = (
            weight * _of_a_power(u, powers[u] + k, cell)
            for k, weight in enumerate(_in_terms_of(of, *line))
            if weight != 0
        )
        return Add(*terms) / line[0]
    if all(power.is_Integer for power in powers.values()):
        return _rational(of, powers, cell, depth)
    if (found := _with_a_square_root(of, powers, cell)) is not None:
        return found
    return _incomplete_beta(of, powers, cell)


def _of_a_power(u: Expr, power: Expr, cell: Cell) -> Expr:
    return u ** (power + 1) / (power + 1) if cell.has(power + 1, NONZERO) else sympy.log(cell.sign(u) * u)


def _rational(of: list[Expr], powers: Powers, cell: Cell, depth: int) -> Expr | None:
    """By partial fractions, once the divisors are known to have no root in common."""
    x = cell.x
    if any(len(coefficients(base, x) or ()) > 3 for base in powers):
        return None
    if len(powers) == 1:
        return _over_a_quadratic(of, *next(iter(powers.items())), cell)
    if not all(cell.has(sympy.resultant(a, b, x), NONZERO) for a, b in combinations(powers, 2)):
        return None
    found, rest = antiderivative(partial_fractions(of, powers, x), cell, depth + 1)
    return found if rest == 0 else None


def partial_fractions(of: list[Expr], powers: Powers, x: Symbol) -> Expr:
    """A polynomial times negative powers of polynomials with no common root, as a sum with one base in each term."""
    names: dict[Expr, Expr] = {}

    def plain(numbers: Sequence[Expr]) -> sympy.Poly:
        """SymPy's polynomials are slow on roots and exponentials, so each such coefficient becomes a symbol."""
        listed = [
            each if each.is_Rational else names.setdefault(each, Symbol(f"c#coefficient#{len(names)}"))
            for each in numbers
        ]
        return sympy.Poly(listed[::-1], x).to_field()

    bases = {base: plain(coefficients(base, x) or ()) ** int(-power) for base, power in powers.items()}
    top, terms = plain(of), []
    budget.spend(
        Price.PARTIAL_FRACTIONS * (len(of) + sum(each.degree() for each in bases.values())) * (1 + len(names)) ** 2
    )
    for base, divisor in bases.items():
        others = sympy.prod((each for key, each in bases.items() if key != base), start=plain([S.One]))
        terms.append((top * others.invert(divisor)).rem(divisor).as_expr() * base ** powers[base])
    whole = top.quo(sympy.prod(bases.values())).as_expr()
    return Add(whole, *terms).xreplace({symbol: each for each, symbol in names.items()})


def _over_a_quadratic(of: list[Expr], base: Expr, power: Expr, cell: Cell) -> Expr | None:
    """A polynomial over a power of a quadratic, by the reduction formula."""
    x, (c, b, a) = cell.x, coefficients(base, cell.x) or []
    if not (sign := cell.sign(discriminant := multiplied_out(b**2 - 4 * a * c))):
        return None
    slope, radius = 2 * a * x + b, opened(sympy.sqrt(sign * discriminant), cell)
    if sign < 0:
        of_one = [S.Zero, 2 * sympy.atan(multiplied_out(slope / radius)) / radius]
    else:
        logs = [sympy.log(cell.sign(each) * each) for each in (slope - radius, slope + radius)]
        of_one = [S.Zero, (logs[0] - logs[1]) / radius]
    for m in range(1, -power):
        of_one.append(-(slope / base**m + 2 * (2 * m - 1) * a * of_one[m]) / (m * discriminant))
    total, left = S.Zero, [*of, S.Zero]
    for m in range(-power, 0, -1):
        quotient = [S.Zero] * max(len(left), 2)
        for k in reversed(range(2, len(left))):
            weight = quotient[k - 2] = multiplied_out(left[k] / a)
            left[k - 1], left[k - 2] = left[k - 1] - b * weight, left[k - 2] - c * weight
        share = left[1] / (2 * a)
        total += share * _of_a_power(base, S(-m), cell) + (left[0] - share * b) * of_one[m]
        left = quotient
    return total + Add(*[weight * x ** (k + 1) / (k + 1) for k, weight in enumerate(left)])


def _with_a_square_root(of: list[Expr], powers: Powers, cell: Cell) -> Expr | None:
    """P/√q for a quadratic q is (S √q)' and a multiple of 1/√q."""
    x = cell.x
    if not all(power.is_Rational and power.q == 2 and power > -1 for power in powers.values()):
        return None
    quadratic = coefficients(Mul(*powers), x)
    left = coefficients(polynomial(of, x) * Mul(*[base ** (power + S.Half) for base, power in powers.items()]), x)
    if not quadratic or not left or len(quadratic) != 3:
        return None
    (c, b, a), found, root = quadratic, [S.Zero] * len(left), Mul(*map(sympy.sqrt, powers))
    for k in reversed(range(len(left) - 1)):
        weight = found[k] = multiplied_out(left[k + 1] / ((k + 1) * a))
        left[k] -= (k + S.Half) * b * weight
        left[k - 1] -= k * c * weight
    if (weight := multiplied_out(left[0])) == 0:
        return polynomial(found, x) * root
    slope, discriminant = 2 * a * x + b, multiplied_out(b**2 - 4 * a * c)
    if not cell.has(discriminant, NONZERO):
        return None
    if cell.has(a, POSITIVE):
        side = 1 if cell.has(-discriminant, POSITIVE) else cell.sign(slope)
        of_one = side * sympy.log(side * slope + 2 * sympy.sqrt(a) * root) / sympy.sqrt(a)
    else:
        of_one = -sympy.asin(multiplied_out(slope / opened(sympy.sqrt(discriminant), cell))) / sympy.sqrt(-a)
    return polynomial(found, x) * root + weight * of_one


def _incomplete_beta(of: list[Expr], powers: Powers, cell: Cell) -> Expr | None:
    """A polynomial times u^a v^b, for two linear bases that are positive on the cell."""
    lines = [linear(base, cell.x) for base in powers]
    if len(lines) != 2 or not (lines[0] and lines[1]) or (0 in (signs := [cell.sign(base) for base in powers])):
        return None
    scale = Mul(*[S(sign) ** power for sign, power in zip(signs, powers.values(), strict=True)])
    first, second = (
        (sign * base, power, sign * line[0], sign * line[1])
        for sign, (base, power), line in zip(signs, powers.items(), lines, strict=True)
        if line
    )
    for (u, a, slope, intercept), (v, b, pace, shift) in ((first, second), (second, first)):
        ratio, gap = pace / slope, multiplied_out(shift - pace * intercept / slope)  # v = ratio · u + gap
        if not cell.has(gap, POSITIVE):
            continue
        is_between, terms = cell.has(-ratio, POSITIVE), []
        t = multiplied_out(-ratio * u / gap) if is_between else ratio * u / v
        for k, weight in enumerate(_in_terms_of(of, slope, intercept)):
            p, q = a + k + 1, b + 1 if is_between else -a - k - b - 1
            if weight == 0:
                continue
            if not (cell.has(p, POSITIVE) and cell.has(q, POSITIVE)):
                return None
            size = gap ** (p + b) * (-ratio if is_between else ratio) ** -p
            terms.append(weight * size * sympy.betainc(p, q, 0, t))
        return scale * Add(*terms) / slope
    return None
