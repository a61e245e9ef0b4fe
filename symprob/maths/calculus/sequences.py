"""Formulas in a whole number n: their limits, and the values of n at which they have each sign.

Nothing is taken to be monotone. A sum is divided by one of its terms, and the quotient's difference or derivative,
which is simpler, shows the runs on which the quotient rises or falls. Only inside such a run is a sign change halved.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import sympy
from flint import acb, ctx, fmpq, fmpq_poly
from sympy import Add, Expr, Integer, S, Symbol

from symprob import budget
from symprob.budget import Price
from symprob.maths.ball_functions import NAN, BallCompiler, real_part
from symprob.maths.balls import ball_ends
from symprob.maths.calculus.asymptotics import Beside, limit
from symprob.maths.calculus.cells import Segment
from symprob.maths.calculus.factoring import factored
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
    with_symbols_set,
)
from symprob.maths.calculus.integrals import Leeway
from symprob.maths.calculus.iterated import Patch, is_special, value_beside
from symprob.maths.calculus.regions import Axes, Region
from symprob.maths.calculus.series import series
from symprob.maths.calculus.short_forms import are_equal
from symprob.maths.calculus.signs import NEGATIVE, NONZERO, POSITIVE, Bracket, same_sign, unsolved
from symprob.maths.special import Phi
from symprob.maths.sympy_guard import spend_on

_MOST_RESIDUES = 360
_FEW_POINTS = 3  # are tried one by one
_MOST_POINTS = 2_000  # and so are these, where no rule applies
_DEEPEST = 60  # differences of differences
_LARGEST_EXACT = 20_000  # the n up to which a power is worked out in full, where a ball shows no sign
_BITS = 256


def _period(expressions: Iterable[Expr], n: Symbol, outer: Region) -> int:
    """A number of residues of n, on each of which no floor is left and no power alternates."""
    period, alternates = 1, False
    for expression in expressions:
        inside = (
            term for each in expression.atoms(sympy.floor) for term in Add.make_args(multiplied_out(each.args[0]))
        )
        period = math.lcm(period, *(term.as_coeff_Mul()[0].q for term in inside if term.has_free(n)))
        bases = (each.base for each in _powers_in(expression, n) if not _powers_in(each.base, n))  # the innermost
        alternates |= any(_far_sign(base, n, outer) < 0 for base in bases)
    if period > _MOST_RESIDUES:
        raise NoRule(f"it would be split into {period} residues")
    return period * (1 + alternates)


def _powers_in(expression: Expr, n: Symbol) -> list[Expr]:
    powers = (each for each in expression.atoms(sympy.Pow) if each.exp.has_free(n))
    return sorted((each for each in powers if each.free_symbols <= expression.free_symbols), key=sympy.default_sort_key)


def _far_sign(expression: Expr, n: Symbol, outer: Region) -> int:
    return Beside(outer, n, S.Infinity, -1).sign(expression)


def _along(expression: Expr, n: Symbol, period: int, residue: int, outer: Region) -> Expr:
    """The expression at period · n + residue, with no negative number raised to a power in n."""
    whole = Region(outer.axes.adding(n, is_whole=True))

    def unsigned(base: Expr, exponent: Expr) -> Expr:
        if not exponent.has_free(n) or _far_sign(base, n, outer) >= 0:
            return base**exponent
        if not (odd := multiplied_out(exponent - 2 * whole.floor(exponent / 2))).is_Integer:
            raise NoRule("a power's sign alternates")
        return (-1) ** odd * (-base) ** exponent

    expression = _along_floors(expression, n, period, residue, outer)
    return expression if expression.has(sympy.Sum, sympy.Integral) else expression.replace(sympy.Pow, unsigned)


def limit_of_patches(patches: Sequence[Patch], n: Symbol, outer: Region) -> Expr:
    """The limit of a sequence that is given case by case."""
    tests = dict.fromkeys(each.expression for patch in patches for each in patch.region.brackets)
    period = _period(tests, n, outer)
    found: list[Expr] = []
    for residue in range(period):
        along = (Patch(_region_along(region, n, period, residue, outer), formula) for region, formula in patches)
        formula = _along_floors(value_beside(along, n, S.Infinity, -1, outer), n, period, residue, outer)
        steps = _period([formula], n, outer)
        found += (_far_value(_along(formula, n, steps, step, outer), n, outer) for step in range(steps))
    return found[0] if all(are_equal(found[0], each, outer) for each in found[1:]) else S.NaN


def _along_floors(expression: Expr, n: Symbol, period: int, residue: int, outer: Region) -> Expr:
    return Region(outer.axes.adding(n, is_whole=True)).reduced(with_symbols_set(expression, {n: period * n + residue}))


def _region_along(region: Region, n: Symbol, period: int, residue: int, outer: Region) -> Region:
    moved = (Bracket(_along(each, n, period, residue, outer), signs) for each, signs in region.brackets)
    return Region(outer.axes, moved)


def _far_value(formula: Expr, n: Symbol, outer: Region) -> Expr:
    if is_special(formula):
        return formula
    if formula.has(sympy.Sum):
        return _with_whole_series(formula, n, outer)
    zeros = [each for each in _powers_in(formula, n) if not _far_sign(each.base, n, outer)]
    formula = formula.xreplace({each: S.Zero ** _far_sign(each.exp, n, outer) for each in zeros})
    return S.NaN if formula.has(S.ComplexInfinity, S.NaN) else limit(formula, n, S.Infinity, -1, outer)


def _with_whole_series(formula: Expr, n: Symbol, outer: Region) -> Expr:
    """The limit of a formula that is linear in one partial sum, whose terms do not depend on n."""
    partial, *others = formula.atoms(sympy.Sum)
    (k, low, high), u = partial.limits[0], fresh("u#sum", formula)
    line = linear(formula.xreplace({partial: u}), u)
    is_plain = not others and len(partial.limits) == 1 and not partial.function.has_free(n) and not low.has_free(n)
    if line and is_plain and _far_value(high, n, outer) is S.Infinity:
        slope, rest = (_far_value(each, n, outer) for each in line)
        whole = series(partial.function, k, Segment(low, S.Infinity), outer, Leeway(False, False))
        has_a_sign = not is_special(whole) or outer.has(slope, NONZERO)
        if not any(map(is_special, (slope, rest))) and whole is not S.NaN and has_a_sign:
            return outer.sign(slope) * whole if is_special(whole) else slope * whole + rest
    raise NoRule(f"no rule finds the limit of {brief_text(formula)}")


class Progression(NamedTuple):
    """The numbers from `first` to `last`, which may be infinite, in steps."""

    first: Expr
    last: Expr
    step: int


def solutions(brackets: Sequence[Bracket], n: Symbol, within: Segment) -> list[Progression]:
    """The whole numbers of a segment, which has a least one, at which all the brackets hold. They hold only n.

    Each bracket must be defined wherever those before it hold.
    """
    ground, found = Region(Axes()), list[Progression]()
    period = _period((each.expression for each in brackets), n, ground)
    for residue in range(period):
        last = within.high if within.high in INFINITE else (within.high - residue) // period
        parts = [Segment(-((residue - within.low) // period), last)]
        for expression, signs in brackets:
            along = _along(expression, n, period, residue, ground)
            parts = [run for part in parts for run, sign in _Runs(n).of(along, part) if sign in signs]
        found += (Progression(period * low + residue, period * high + residue, period) for low, high in parts)
    return found


_Run = tuple[Segment, int]


class _Runs(NamedTuple):
    """Cuts a segment into runs of one sign. If `is_smooth`, that holds between the whole numbers of a run as well."""

    n: Symbol
    is_smooth: bool = False
    depth: int = 0

    def of(self, expression: Expr, segment: Segment) -> list[_Run]:
        budget.spend(Price.CASE)
        length = segment.high - segment.low + 1
        if length > 0 and not expression.has_free(self.n):
            return [(segment, Region(Axes()).sign(expression))]
        if length > _FEW_POINTS:
            try:
                return self._of_a_product(expression, segment)
            except NoRule:
                if length > _MOST_POINTS or self.depth:
                    raise
        return [
            (Segment(k, k), self._sign_at(expression, k)) for k in map(Integer, range(segment.low, segment.high + 1))
        ]

    def _of_a_product(self, expression: Expr, segment: Segment) -> list[_Run]:
        number, factors = factored(expression)
        runs = [(segment, int(sympy.sign(number)))]
        for factor, power in factors:
            parts = ((run, sign, its) for part, sign in runs for run, its in self._of_a_factor(factor, part))
            runs = [(run, sign * its ** abs(power)) for run, sign, its in parts]
        return runs

    def _of_a_factor(self, factor: Expr, segment: Segment) -> Iterator[_Run]:
        if segment.high - segment.low < _FEW_POINTS or not factor.has_free(self.n):
            yield from self.of(factor, segment)
        elif isinstance(factor, sympy.exp | sympy.gamma | sympy.factorial | Phi):
            yield segment, 1
        elif (inner := same_sign(factor)) is not None:
            yield from self.of(inner, segment)
        elif factor.is_Pow:
            for run, sign in self.of(factor.base, segment):
                if sign <= 0 and run.low != run.high and not factor.exp.is_Integer:
                    raise unsolved(factor)
                is_one_point = run.low == run.high
                yield (
                    run,
                    self._sign_at(factor, run.low) if is_one_point else 1 if sign > 0 else sign ** abs(int(factor.exp)),
                )
        elif factor.is_Add or factor == self.n:
            yield from self._of_a_sum(factor, segment)
        elif factor.is_Mul:
            yield from self.of(factor, segment)
        else:
            raise unsolved(factor)

    def _of_a_sum(self, total: Expr, segment: Segment) -> Iterator[_Run]:
        n, inner = self.n, self._replace(depth=self.depth + 1)
        if self.depth > _DEEPEST or total.has(sympy.Sum, sympy.Integral, sympy.floor, sympy.tan):
            raise unsolved(total)
        if (of := coefficients(total, n)) and all(each.is_Rational for each in of):
            yield from ((run, self._sign_at(total, run.low)) for run in _between_roots(of, segment))
            return
        divisor, kernels = S.One, by_kernel(total, n)
        if not total.is_polynomial(n):
            if not all(_has_a_rational_ratio(kernel, n) for kernel in kernels):
                inner = inner._replace(is_smooth=True)
            if inner.is_smooth and total.has(sympy.gamma, sympy.factorial):
                raise unsolved(total)
            kernel = min(kernels, key=lambda each: (not each.has(sympy.log, Phi), sympy.count_ops(each), str(each)))
            divisor = kernels[kernel] * kernel.as_independent(sympy.log, Phi, as_Add=False)[0]  # a slope has no log
        quotient = Add(*[factor * kernel / divisor for kernel, factor in kernels.items()])
        for part, side in (run for each in inner.unbroken(total, segment) for run in inner.of(divisor, each)):
            if not side or part.high - part.low < _FEW_POINTS:
                yield from self.of(total, part)
            else:
                yield from ((run, side * sign) for run, sign in inner.by_slope(quotient, part))

    def unbroken(self, expression: Expr, segment: Segment) -> list[Segment]:
        """The segment, cut wherever a base or the argument of a log passes 0."""
        parts = [segment]
        for each in sorted(
            expression.atoms(sympy.Pow, sympy.log) if self.is_smooth else (), key=sympy.default_sort_key
        ):
            if not (each.is_Pow and is_natural(each.exp)):
                parts = [run for part in parts for run, _ in self.of(each.args[0], part)]
        return parts

    def by_slope(self, function: Expr, segment: Segment) -> Iterator[_Run]:
        n, (low, high) = self.n, segment
        slope = derivative(function, n) if self.is_smooth else with_symbols_set(function, {n: n + 1}) - function
        slope = multiplied_out(slope) if slope.is_polynomial(n) else slope
        for run, direction in self.of(slope, Segment(low, high - 1)):
            yield from self._monotone(function, run, direction)
        if high not in INFINITE:
            yield Segment(high, high), self._sign_at(function, high)

    def _monotone(self, function: Expr, run: Segment, direction: int) -> Iterator[_Run]:
        """The runs of a function that strictly rises or falls, or with a `direction` of 0 is level."""
        low, high = run
        while low <= high:
            sign, last = self._sign_at(function, low), high
            if direction and not sign:
                last = low
            elif direction == -sign and self._comes_back(function, high, direction):
                last = self._last_with(function, sign, low, high)
            yield Segment(low, last), sign
            if last in INFINITE:
                return
            low = last + 1

    def _comes_back(self, function: Expr, high: Expr, direction: int) -> bool:
        if high not in INFINITE:
            return self._sign_at(function, high) != -direction
        ground = Region(Axes())
        return ground.surely(limit(function, self.n, high, -1, ground), POSITIVE if direction > 0 else NEGATIVE)

    def _last_with(self, function: Expr, sign: int, low: Expr, high: Expr) -> Expr:
        step = 1
        while low + step < high and self._sign_at(function, low + step) == sign:
            low, step = low + step, 2 * step
        high = min(high, low + step)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if self._sign_at(function, middle) == sign else (low, middle)
        return low

    def _sign_at(self, expression: Expr, k: Expr) -> int:
        """By a ball if it can be, since a power may have millions of digits."""
        spend_on(expression, Price.ESTIMATED_NODE)
        with ctx.workprec(_BITS + int(k).bit_length()):
            ball = real_part(BallCompiler(lambda _: NAN).function(expression)({self.n: acb(int(k))}, False))
            if ball > 0 or ball < 0:
                return 1 if ball > 0 else -1
        if abs(k) > _LARGEST_EXACT and not expression.is_rational_function(self.n):
            raise NoRule(f"no rule tells the sign of {brief_text(expression)} at {k}")
        if expression.has(sympy.Sum):
            raise unsolved(expression)
        return Region(Axes()).sign(with_symbols_set(expression, {self.n: k}))


def _between_roots(of: Sequence[Expr], segment: Segment) -> Iterator[Segment]:
    """The segment in parts that are single numbers, or hold no root of the polynomial with these coefficients."""
    budget.spend(Price.ROOT_EXPRESSION * len(of) ** 2)
    roots = fmpq_poly([fmpq(int(each.p), int(each.q)) for each in of]).complex_roots()
    low, high = segment
    for first, last in sorted(filter(None, (ball_ends(root.real) for root, _ in roots if root.imag.contains(0)))):
        if last - first > _MOST_POINTS:
            raise NoRule("a root of a polynomial is too large to find")
        for k in (k for k in map(Integer, range(math.floor(first), math.ceil(last) + 1)) if low <= k <= high):
            yield from [Segment(low, k - 1)] * bool(low < k)
            yield Segment(k, k)
            low = k + 1
    yield from [Segment(low, high)] * bool(low <= high)


def _has_a_rational_ratio(kernel: Expr, n: Symbol) -> bool:
    """Whether its next value over this one is a rational function of n."""
    for factor in sympy.Mul.make_args(kernel):
        base, exponent = factor.as_base_exp()
        is_gamma = isinstance(base, sympy.gamma | sympy.factorial)
        if base.has_free(n) and not (exponent.is_Integer and (is_gamma or base.is_polynomial(n))):
            return False
    return True
