"""Definite integrals in one symbol: by an antiderivative, a change of variable, or a known value."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import sympy
from sympy import Add, Expr, S, Symbol

from symprob.maths.calculus.antiderivatives import antiderivative
from symprob.maths.calculus.asymptotics import divergence, limit
from symprob.maths.calculus.cells import WHOLE_LINE, Cell, Segment, cut_up
from symprob.maths.calculus.factoring import factored, is_identically_zero
from symprob.maths.calculus.forms import (
    INFINITE,
    NoRule,
    brief_text,
    by_kernel,
    coefficients,
    derivative,
    fresh,
    is_natural,
    linear,
    multiplied_out,
    powers_of,
    with_symbols_set,
)
from symprob.maths.calculus.powers import opened
from symprob.maths.calculus.regions import Region
from symprob.maths.calculus.signs import NONZERO, POSITIVE
from symprob.maths.special import Phi

_MOST_CHANGES = 2  # of variable, one inside the other


class Leeway(NamedTuple):
    """What an integral or a series may do where it has no closed form."""

    may_stay: bool = False  # as an `Integral` or a `Sum`, if it converges
    converges: bool = False  # which is known already, as for a probability


def integral(integrand: Expr, x: Symbol, segment: Segment, outer: Region, leeway: Leeway) -> Expr:
    """The improper integral over the interval: a value, an infinity, or NaN where two infinite parts oppose."""
    if not any(end in INFINITE for end in segment) and (of := coefficients(integrand, x)) is not None:
        low, high = segment
        return Add(*[each * (high**power - low**power) / power for power, each in enumerate(of, 1)])
    parts = cut_up(Cell(outer, x, segment), partial(_on_a_cell, integrand, leeway))
    return extended_sum([value for _, value in parts])


def with_a_dummy(kind: type, body: Expr, x: Symbol, segment: Segment) -> Expr:
    """An `Integral` or a `Sum` over a symbol of its own, which no later substitution can reach."""
    dummy = fresh(x.name.partition("#")[0] + "#dummy", body)
    return kind(with_symbols_set(body, {x: dummy}), (dummy, *segment))


def extended_sum(values: list[Expr]) -> Expr:
    """The sum of finite formulas and infinities. Opposite infinities, and a NaN, give NaN."""
    special = [each for each in values if each in INFINITE or each is S.NaN]
    return Add(*(special or values))


def _on_a_cell(integrand: Expr, leeway: Leeway, cell: Cell) -> Expr:
    if not cell.defines(integrand):
        return S.NaN
    with suppress(NoRule):
        if (found := _closed_form(integrand, 0, cell)) is not None:
            return found
    x, obstacle = cell.x, NoRule(f"no rule integrates {brief_text(integrand)}")
    try:
        plain, ends = opened(integrand, cell, x), () if leeway.converges else zip(cell.segment, (1, -1), strict=True)
        signs = [divergence(plain, x, end, side, cell.outer) for end, side in ends]
    except NoRule:
        raise obstacle from None
    if any(signs):
        return Add(*[sign * S.Infinity for sign in signs if sign])
    if not leeway.may_stay or any(each.has_free(x) for each in integrand.atoms(sympy.floor)):  # a sum in disguise
        raise obstacle
    return with_a_dummy(sympy.Integral, integrand, x, cell.segment)


def _closed_form(integrand: Expr, changes: int, cell: Cell) -> Expr | None:
    """None where no rule gives one. `changes` counts the changes of variable that led here."""
    x, (low, high) = cell.x, cell.segment
    if not cell.defines(integrand):
        return None
    found, rest = antiderivative(integrand, cell)
    known = [_known_value(factor, kernel, cell) for kernel, factor in by_kernel(opened(rest, cell, x), x).items()]
    if None in known:
        return _by_parts_of(cell, partial(_by_a_change, integrand, changes)) if changes < _MOST_CHANGES else None
    if not cell.defines(found):
        return None
    return extended_sum([limit(found, x, high, -1, cell.outer), -limit(found, x, low, 1, cell.outer), *known])


def _by_parts_of(cell: Cell, rule: Callable[[Cell], Expr | None]) -> Expr | None:
    """The sum of what a rule gives on the parts that it cuts a cell into. If it fails, the cell stays whole."""
    values = [value for _, value in cut_up(Cell(cell.outer, cell.x, cell.segment), rule)]
    return None if None in values else extended_sum(values)


def _by_a_change(integrand: Expr, changes: int, cell: Cell) -> Expr | None:
    """The integral in a new variable u = h(x), for an h that is monotone on the cell."""
    x, outer = cell.x, cell.outer
    integrand = opened(integrand, cell, x)
    u = fresh("u#change", integrand, x, *cell.segment, *(each for each, _ in outer.brackets))
    for inner, inverse in _changes(integrand, u, cell):
        with suppress(NoRule):
            direction = cell.sign(derivative(inner, x))
            ends = [limit(inner, x, end, side, outer) for end, side in zip(cell.segment, (1, -1), strict=True)]
            changed = direction * with_symbols_set(integrand, {x: inverse}) * derivative(inverse, u)
            image = Cell(outer, u, Segment(*ends[::direction]))
            if (found := _by_parts_of(image, partial(_closed_form, changed, changes + 1))) is not None:
                return found
    return None


def _changes(integrand: Expr, u: Symbol, cell: Cell) -> Iterator[tuple[Expr, Expr]]:
    """New variables that may suit the table, each with x in terms of it."""
    x = cell.x

    def parts(kind: type) -> list[Expr]:
        return sorted((each for each in integrand.atoms(kind) if each.has_free(x)), key=sympy.default_sort_key)

    for log in parts(sympy.log):
        if (line := linear(log.args[0], x)) and cell.has(line[0], NONZERO):
            yield log, (sympy.exp(u) - line[1]) / line[0]
    roots: dict[Expr, int] = {}
    for power in (each for each in parts(sympy.Pow) if each.exp.is_Rational and each.exp.q > 1):
        roots[power.base] = math.lcm(roots.get(power.base, 1), power.exp.q)
    for base, degree in roots.items():
        if (line := linear(base, x)) and cell.has(line[0], NONZERO):
            yield base ** (S.One / degree), (u**degree - line[1]) / line[0]
    lines = [line for each in parts(sympy.exp) if (line := linear(each.args[0], x))]
    if lines and all((line[0] / lines[0][0]).is_Rational for line in lines) and cell.has(lines[0][0], NONZERO):
        rate = lines[0][0] * sympy.gcd_list([line[0] / lines[0][0] for line in lines])
        yield sympy.exp(rate * x), sympy.log(u) / rate
    holders = [
        *(each.args[0] for each in parts(sympy.Function)),
        *(e.base for e in parts(sympy.Pow) if not is_natural(e.exp)),
    ]
    inner = {each for holder in holders for each in holder.atoms(sympy.Pow) if each.has_free(x)}
    for power in sorted(inner, key=sympy.default_sort_key):
        if not power.exp.has_free(x) and (line := linear(power.base, x)) and cell.has(line[0] * power.exp, NONZERO):
            side = cell.sign(power.base)
            yield (side * power.base) ** power.exp, (side * u ** (1 / power.exp) - line[1]) / line[0]


def _known_value(factor: Expr, kernel: Expr, cell: Cell) -> Expr | None:
    """The integral of a bell times one Φ or two, over the whole line or from the bell's centre, where it is known."""
    x, powers = cell.x, powers_of(kernel)
    exponent = coefficients(powers.pop(S.Exp1, S.Zero), x)
    if factor.has_free(x) or not exponent or len(exponent) != 3 or not cell.has(-exponent[2], POSITIVE):
        return None
    if not all(isinstance(base, Phi) and power in (1, 2) for base, power in powers.items()):
        return None
    c, b, a = exponent
    centre, sd = factored(-b / (2 * a)).product, opened(1 / sympy.sqrt(factored(-2 * a).product), cell)
    lines = [linear(base.args[0], x) for base, power in powers.items() for _ in range(power)]
    if None in lines:
        return None
    slopes = [line[0] * sd for line in lines if line]  # in terms of a standard normal
    offsets = [multiplied_out(line[1] + line[0] * centre) for line in lines if line]
    total = factor * sd * sympy.sqrt(2 * S.Pi) * sympy.exp(c - b**2 / (4 * a))
    sizes = [sympy.sqrt(1 + slope**2) for slope in slopes]
    if cell.segment == WHOLE_LINE and len(lines) == 1:
        return total * Phi(offsets[0] / sizes[0])
    if not all(map(is_identically_zero, offsets)):
        return None
    if cell.segment == WHOLE_LINE and len(lines) == 2:
        return total * (S.One / 4 + sympy.asin(slopes[0] * slopes[1] / (sizes[0] * sizes[1])) / (2 * S.Pi))
    for side, (near, far) in ((1, cell.segment), (-1, cell.segment[::-1])):
        if len(lines) == 1 and far in INFINITE and near not in INFINITE and is_identically_zero(near - centre):
            return total * (S.One / 4 + side * sympy.atan(slopes[0]) / (2 * S.Pi))
    return None
