"""Sums over the whole numbers between two ends: term by term, or by the series that a first course knows."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise, product

import sympy
from sympy import Add, Expr, Mul, S, Symbol

from symprob import budget
from symprob.budget import Price
from symprob.maths.calculus.antiderivatives import partial_fractions
from symprob.maths.calculus.asymptotics import divergence, limit
from symprob.maths.calculus.cells import Segment
from symprob.maths.calculus.factoring import factored
from symprob.maths.calculus.forms import (
    INFINITE,
    NoRule,
    brief_text,
    by_kernel,
    coefficients,
    is_broken,
    linear,
    multiplied_out,
    polynomial,
    powers_of,
    with_symbols_set,
)
from symprob.maths.calculus.integrals import Leeway, extended_sum, with_a_dummy
from symprob.maths.calculus.powers import opened
from symprob.maths.calculus.regions import Region
from symprob.maths.calculus.signs import NEGATIVE, NIL, NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE
from symprob.maths.sympy_guard import spend_on

_FEW_TERMS = 3  # no closed form is shorter
_MOST_TERMS = 3_000  # that are written out
_LONGEST_SHIFT = 200  # between the arguments of two Γ that cancel


def series(summand: Expr, n: Symbol, segment: Segment, outer: Region, leeway: Leeway) -> Expr:
    """The sum over a segment that is not empty: a value, an infinity, or NaN where it has no sum.

    The summand must be defined throughout, and no base of a power in n may be 0.
    """
    low, high = segment
    if low in INFINITE:
        last = S.NegativeOne if high in INFINITE else high
        halves = [(with_symbols_set(summand, {n: -n}), -last), *([(summand, S.Zero)] if high in INFINITE else [])]
        return extended_sum([series(each, n, Segment(first, S.Infinity), outer, leeway) for each, first in halves])
    if (count := _count(segment)) is not None and count <= _FEW_TERMS:
        return _term_by_term(summand, n, low, count)
    with suppress(NoRule):
        if high in INFINITE and summand.is_rational_function(n) and len(by_kernel(summand, n)) > 1:
            summand = factored(summand).product  # its partial fractions may each diverge
        has_a_tower = any(each.base.has_free(n) and each.exp.free_symbols for each in summand.atoms(sympy.Pow))
        has_a_log_of_a_power = any(
            each.exp.has_free(n) for log in summand.atoms(sympy.log) for each in log.atoms(sympy.Pow)
        )
        kernels = by_kernel(opened(summand, outer) if has_a_tower or has_a_log_of_a_power else summand, n).items()
        terms = [Summand.of(factor, kernel, n, outer) for kernel, factor in kernels]
        if high in INFINITE and len(terms) == 1 and (sign := terms[0].plain_divergence(outer)):
            return sign * S.Infinity
        return Add(*[_closed_form(term, segment, outer, leeway) for term in terms])
    if count is not None and count <= _MOST_TERMS:
        return _term_by_term(summand, n, low, count)
    obstacle = NoRule(f"no rule sums {brief_text(summand)}")
    try:
        if high in INFINITE and not leeway.converges and (value := _if_it_diverges(summand, n, outer)) is not None:
            return value
    except NoRule:
        raise obstacle from None
    if not leeway.may_stay:
        raise obstacle
    return with_a_dummy(sympy.Sum, summand, n, segment)


def _count(segment: Segment) -> int | None:
    length = multiplied_out(segment.high - segment.low)
    return int(length) + 1 if length.is_Integer else None


def _term_by_term(summand: Expr, n: Symbol, first: Expr, count: int) -> Expr:
    spend_on(summand, Price.EVALUATED_NODE * max(count, 0))
    terms = []
    for step in range(count):
        budget.check_timeout()
        terms.append(summand.xreplace({n: first + step}))
    if is_broken(total := Add(*terms)):
        raise NoRule(f"a term of {brief_text(summand)} has no value")
    return total


def _if_it_diverges(summand: Expr, n: Symbol, outer: Region) -> Expr | None:
    """An infinity, or NaN for terms that alternate and do not shrink. None if the series converges absolutely."""
    powers = sorted((each for each in summand.atoms(sympy.Pow) if each.exp.has_free(n)), key=sympy.default_sort_key)
    alternating = [each for each in powers if not each.base.has_free(n) and outer.has(each.base, NEGATIVE)]
    if not alternating:
        sign = divergence(summand, n, S.Infinity, -1, outer)
        return sign * S.Infinity if sign else None
    halves = []
    for parity in (0, 1):
        changes = {}
        for power in alternating:
            exponent = multiplied_out(with_symbols_set(power.exp, {n: 2 * n + parity}))
            if not (odd := exponent - 2 * outer.floor(exponent / 2)).is_Integer:
                raise NoRule("a power's sign alternates")
            changes[power] = (-1) ** odd * (-power.base) ** power.exp
        halves.append(summand.xreplace(changes))
    signs = [divergence(half, n, S.Infinity, -1, outer) for half in halves]
    if min(signs) >= 0 or max(signs) <= 0:
        return Add(*[sign * S.Infinity for sign in signs]) if any(signs) else None
    if limit(halves[1], n, S.Infinity, -1, outer) == 0:
        raise NoRule("an alternating series does not converge absolutely")
    if multiplied_out(Add(*halves)) != 0:
        raise NoRule("the terms of one sign may outweigh the others")
    return S.NaN


@dataclass
class Summand:
    """factor(n) · ratio^n · Π (n + shift)^-power · Π Γ(argument)^power, where the factor is a polynomial."""

    n: Symbol
    factor: Expr
    ratio: Expr
    poles: dict[Expr, int]
    gammas: dict[Expr, int]

    @classmethod
    def of(cls, factor: Expr, kernel: Expr, n: Symbol, outer: Region) -> "Summand":
        found = cls(n, factor, S.One, {}, {})
        for base, power in powers_of(kernel).items() if kernel != 1 else ():
            if not base.has_free(n) and (line := linear(power, n)):
                found.ratio *= base ** line[0]
                found.factor *= base ** line[1]
            elif isinstance(base, sympy.gamma | sympy.factorial) and power.is_Integer:
                argument = multiplied_out(base.args[0] + int(isinstance(base, sympy.factorial)))
                found.gammas[argument] = found.gammas.get(argument, 0) + int(power)
            elif power.is_Integer:
                number, factors = factored(base)
                found.factor *= number**power
                for each, times in factors:
                    found._take(each, times * int(power), outer)
            else:
                raise NoRule("it is not hypergeometric")
        found._cancel_gammas(outer)
        return found

    def plain_divergence(self, outer: Region) -> int:
        """The sign of the infinite sum of P(n) r^n, if r is at least 1. Otherwise 0."""
        if self.poles or self.gammas or not outer.has(1 - self.ratio, NONPOSITIVE):
            return 0
        return next(filter(None, map(outer.sign, reversed(coefficients(self.factor, self.n) or []))), 0)

    def _take(self, base: Expr, power: int, outer: Region) -> None:
        if not base.has_free(self.n) or (power > 0 and coefficients(base, self.n)):
            self.factor *= base**power
        elif (line := linear(base, self.n)) and outer.has(line[0], NONZERO):
            shift = multiplied_out(line[1] / line[0])
            self.factor *= line[0] ** power
            self.poles[shift] = self.poles.get(shift, 0) - power
        else:
            raise NoRule("it is not hypergeometric")

    def _cancel_gammas(self, outer: Region) -> None:
        """Γ(a + 2)/Γ(a) is a polynomial, and 1/(a Γ(a)) is 1/Γ(a + 1)."""
        gammas, n = self.gammas, self.n
        for top, bottom in product(list(gammas), repeat=2):
            if (gap := top - bottom).is_Integer and abs(gap) <= _LONGEST_SHIFT:
                while gammas[top] > 0 > gammas[bottom]:
                    gammas[top], gammas[bottom] = gammas[top] - 1, gammas[bottom] + 1
                    for step in range(min(gap, 0), max(gap, 0)):
                        self._take(bottom + step, 1 if gap > 0 else -1, outer)
        self.gammas = {argument: power for argument, power in gammas.items() if power}
        for shift in sorted(self.poles, key=lambda each: each.as_coeff_Add()[0]):
            if self.poles[shift] == 1 and self._absorbs(n + shift):
                del self.poles[shift]

    def _absorbs(self, divisor: Expr) -> bool:
        for argument, power in self.gammas.items():
            if (
                not (gap := divisor - argument).is_Integer
                or abs(gap) > _LONGEST_SHIFT
                or (power, gap >= 0) not in ((-1, True), (1, False))
            ):
                continue
            steps, new = (range(gap), divisor + 1) if power < 0 else (range(gap + 1, 0), divisor)
            self.factor *= Mul(*[argument + step for step in steps])
            del self.gammas[argument]
            self.gammas[new] = self.gammas.get(new, 0) + power
            return True
        return False


def _closed_form(term: Summand, segment: Segment, outer: Region, leeway: Leeway) -> Expr:
    """The sum, if it is finite and a rule gives it."""
    of = coefficients(term.factor, term.n)
    assert of is not None
    if term.gammas:
        if term.poles:
            raise NoRule("it is not a known series")
        return _with_gammas(term, segment, outer, leeway.may_stay)
    if term.poles:
        return _with_poles(of, term, segment, outer)
    return _geometric(of, term.ratio, segment, outer)


def _converges(ratio: Expr, outer: Region) -> bool:
    return outer.has(1 - ratio, POSITIVE) and outer.has(1 + ratio, POSITIVE)


def differences(of: list[Expr], at: Expr) -> list[Expr]:
    """The weights w with P(at + m) = Σ w_j C(m, j)."""
    if len(of) > _LONGEST_SHIFT:
        raise NoRule("a polynomial's degree is too high")
    budget.spend(Price.PRODUCT_OF_TERMS * len(of) ** 2)
    row, found = [multiplied_out(polynomial(of, at + step)) for step in range(len(of))], []
    while row:
        found.append(row[0])
        row = [b - a for a, b in pairwise(row)]
    return found


def _falling(top: Expr, count: int) -> Expr:
    return Mul(*[top - step for step in range(count)])


def _geometric(of: list[Expr], ratio: Expr, segment: Segment, outer: Region) -> Expr:
    """Σ P(n) r^n, from Σ C(m, j) r^m = r^j / (1 - r)^(j + 1)."""
    low, high = segment
    if high in INFINITE and not _converges(ratio, outer):
        raise NoRule("it diverges")
    if outer.has(1 - ratio, NIL):
        weights = enumerate(differences(of, low), 1)
        return Add(*[weight * _falling(high - low + 1, j) / sympy.factorial(j) for j, weight in weights])
    rest = factored(1 - ratio).product

    def tail(first: Expr) -> Expr:
        return ratio**first * Add(
            *[weight * ratio**j / rest ** (j + 1) for j, weight in enumerate(differences(of, first))]
        )

    return tail(low) - (S.Zero if high in INFINITE else tail(high + 1))


def _with_poles(of: list[Expr], term: Summand, segment: Segment, outer: Region) -> Expr:
    """A rational function, which may telescope; or one times r^n, by the series of the log."""
    n, (low, high) = term.n, segment
    if not all(outer.has(a - b, NONZERO) for a, b in product(term.poles, repeat=2) if a != b):
        raise NoRule("two poles coincide")
    if not all(outer.has(low + shift, POSITIVE) for shift in term.poles):
        raise NoRule("a pole lies above the first term")
    divisors = {n + shift: S(-power) for shift, power in term.poles.items()}
    whole, simple = S.Zero, dict[tuple[Expr, int], Expr]()
    for kernel, factor in by_kernel(partial_fractions(of, divisors, n), n).items():
        base, power = (n, S.Zero) if kernel == 1 else kernel.as_base_exp()
        for extra, weight in enumerate(coefficients(with_symbols_set(factor, {n: 2 * n - base}), n) or ()):
            if extra + power >= 0:
                whole += weight * base ** (extra + power)
            elif weight != 0:
                simple[base - n, int(-power - extra)] = weight
    total = (
        _geometric(coefficients(whole, n) or [], term.ratio, segment, outer) if multiplied_out(whole) != 0 else S.Zero
    )
    if not outer.has(1 - term.ratio, NIL):
        return total + Add(
            *[weight * _log_series(term.ratio, *pole, segment, outer) for pole, weight in simple.items()]
        )
    if high in INFINITE and outer.has(Add(*[weight for (_, power), weight in simple.items() if power == 1]), NONZERO):
        raise NoRule("it diverges")
    for end, side in ((low, 1), *([] if high in INFINITE else [(high + 1, -1)])):
        total += side * _tails(simple, end)
    if total.has(sympy.EulerGamma) and (total := multiplied_out(total)).has(sympy.EulerGamma):
        raise NoRule("it is a harmonic sum")
    return total


def _tails(simple: dict[tuple[Expr, int], Expr], first: Expr) -> Expr:
    """Σ w / (n + shift)^power from the first n on, less a constant where the power is 1: by ψ and its derivatives."""
    total, starts = S.Zero, dict[tuple[Expr, int], Expr]()
    for (shift, power), weight in sorted(simple.items(), key=lambda pair: pair[0][0].as_coeff_Add()[0]):
        number, rest = shift.as_coeff_Add()
        start = starts.setdefault((rest + number % 1, power), shift)
        if shift - start > _MOST_TERMS:
            raise NoRule("it telescopes too slowly")
        skipped = Add(*[(first + start + step) ** -power for step in range(shift - start)])
        psi = sympy.polygamma(power - 1, first + start, evaluate=bool(first.is_number and abs(first) < _MOST_TERMS))
        total += weight * (-1) ** power * psi / sympy.factorial(power - 1) - weight * skipped
    return total


def _log_series(ratio: Expr, shift: Expr, power: int, segment: Segment, outer: Region) -> Expr:
    """Σ r^n / (n + shift), from Σ r^m / m = -log(1 - r)."""
    first = segment.low + shift
    if power != 1 or segment.high not in INFINITE or not first.is_Integer or first > _MOST_TERMS:
        raise NoRule("it is not a known series")
    if not (outer.has(1 - ratio, POSITIVE) and outer.has(1 + ratio, NONNEGATIVE)):
        raise NoRule("it diverges")
    return -(sympy.log(factored(1 - ratio).product) + Add(*[ratio**m / m for m in range(1, first)])) / ratio**shift


def _with_gammas(term: Summand, segment: Segment, outer: Region, may_stay: bool = False, slack: int = 0) -> Expr:
    """The exponential, binomial, negative binomial and Vandermonde series, less the terms outside the segment.

    The caller does not mind if up to `slack` terms after the segment are taken too.
    """
    n, (low, high) = term.n, segment
    lines = [(linear(argument, n), power) for argument, power in term.gammas.items()]
    if all(line and abs(line[0]) == 2 for line, _ in lines):
        return _every_other_term(term, segment, outer)
    shifts: dict[tuple[int, int], list[Expr]] = {(slope, side): [] for slope in (1, -1) for side in (1, -1)}
    for line, power in lines:
        if not line or line[0] not in (1, -1):
            raise NoRule("it is not a known series")
        shifts[int(line[0]), 1 if power > 0 else -1] += [line[1]] * abs(power)
    if list(map(len, shifts.values())) == [1, 1, 0, 0] and high not in INFINITE and outer.has(term.ratio - 1, NIL):
        return _telescoped(term, shifts[1, 1][0], shifts[1, -1][0], segment, outer)
    for start in (1 - shift for shift in shifts[1, -1] if outer.is_whole(shift)):  # where the factorial is 0!
        moved = {key: [multiplied_out(shift + key[0] * start) for shift in its] for key, its in shifts.items()}
        if found := _factorial_moments(term.ratio, moved, outer):
            last, moment = found
            break
    else:
        raise NoRule("it is not a known series")
    if (last in INFINITE) != (high in INFINITE):
        raise NoRule("it is a partial sum")
    if slack and last not in INFINITE and outer.surely(gap := start + last - high, NONNEGATIVE):
        high = start + last if outer.surely(gap - slack, NONPOSITIVE) else high
    plain = term.factor * term.ratio**n * Mul(*[sympy.gamma(each) ** power for each, power in term.gammas.items()])
    outside = [Segment(start, low - 1), *([] if last in INFINITE else [Segment(high + 1, start + last)])]
    counts = [count for count in map(_count, outside) if count is not None and 0 <= count <= _MOST_TERMS]
    if len(counts) == len(outside) and sum(counts) <= (_count(segment) or sum(counts)):
        rest = Add(*[_term_by_term(plain, n, part.low, count) for part, count in zip(outside, counts, strict=True)])
    elif may_stay and high in INFINITE and low.free_symbols and outer.surely(low - start, NONNEGATIVE):
        rest = with_a_dummy(sympy.Sum, plain, n, outside[0])  # as a CDF has it, so that the two can cancel
    else:
        raise NoRule("it is a partial sum")
    weights = enumerate(differences(coefficients(term.factor, n) or [], start))
    moments = (weight * moment(j) / sympy.factorial(j) for j, weight in weights if weight != 0)
    return term.ratio**start * Add(*moments) - rest


def _telescoped(term: Summand, a: Expr, b: Expr, segment: Segment, outer: Region) -> Expr:
    """Σ P(n) Γ(n + a)/Γ(n + b), since Γ(n + c)/Γ(n + b) is the difference of Γ(n + c)/((c - b + 1) Γ(n + b - 1))."""
    n, total = term.n, S.Zero
    mirrored = coefficients(with_symbols_set(term.factor, {n: -a - n}), n) or []
    for j, weight in enumerate(differences(mirrored, S.Zero)):  # of (n + a) (n + a + 1) … in j factors
        if not outer.has(divisor := a + j - b + 1, NONZERO):
            raise NoRule("it is a harmonic sum")
        for end, side in ((segment.high + 1, 1), (segment.low, -1)):
            primitive = sympy.gamma(end + a + j) * (end + b - 1) / (divisor * sympy.gamma(end + b))
            total += side * (-1) ** j * weight / sympy.factorial(j) * primitive
    return total


def _factorial_moments(
    r: Expr, shifts: dict[tuple[int, int], list[Expr]], outer: Region
) -> tuple[Expr, Callable[[int], Expr]] | None:
    """The last m, and j ↦ Σ m (m - 1) … (m - j + 1) t(m), where t(m) = r^m Π Γ(±m + shift)^±1 has a factor 1/m!."""
    gamma = sympy.gamma
    rising, falling, below = shifts[1, 1], shifts[-1, 1], shifts[-1, -1]
    if len(shifts[1, -1]) == len(below) == 2 and not rising and not falling and outer.has(r - 1, NIL):
        return _vandermonde(below[0] - 1, below[1] - 1, Add(*shifts[1, -1]) - 1, outer)
    if len(shifts[1, -1]) != 1 or not all(outer.has(each, POSITIVE) for each in rising):
        return None
    if not below and not falling and len(rising) < 2:
        if not rising:
            return S.Infinity, lambda j: r**j * sympy.exp(r)
        a, rest = rising[0], factored(1 - r).product
        return (S.Infinity, lambda j: gamma(a + j) * r**j * rest ** (-a - j)) if _converges(r, outer) else None
    if len(below) != 1 or not outer.is_whole(last := below[0] - 1) or not outer.has(last, NONNEGATIVE):
        return None
    if not rising and not falling:
        if outer.has(1 + r, NIL):
            return last, lambda j: r**j if outer.has(last - j, NIL) else S.Zero
        return last, lambda j: r**j * factored(1 + r).product ** (last - j) * _falling(last, j) / gamma(last + 1)
    if len(rising) == len(falling) == 1 and outer.has(r - 1, NIL) and outer.has(b := falling[0] - last, POSITIVE):
        a = rising[0]
        scale = gamma(b) * gamma(a + b + last) / gamma(last + 1)
        return last, lambda j: scale * gamma(a + j) * _falling(last, j) / gamma(a + b + j)
    return None


def _vandermonde(a: Expr, b: Expr, c: Expr, outer: Region) -> tuple[Expr, Callable[[int], Expr]] | None:
    """The same for t(m) = 1 / (m! (a - m)! (b - m)! Γ(c + m)), as in a hypergeometric distribution."""
    gamma = sympy.gamma
    if not all(outer.is_whole(each) and outer.has(each, NONNEGATIVE) for each in (a, b, c - 1)):
        return None

    def moment(j: int) -> Expr:
        if not outer.has(top := a + b + c - j, POSITIVE):
            return S.Zero
        return _falling(a, j) * _falling(b, j) * gamma(top) / Mul(*map(gamma, (a + 1, b + 1, a + c, b + c)))

    return (a if outer.has(b - a, NONNEGATIVE) else b), moment


def _every_other_term(term: Summand, segment: Segment, outer: Region) -> Expr:
    """Σ g(2n) is half of Σ g(m) + Σ (-1)^m g(m)."""
    n, (low, high) = term.n, segment
    if not outer.has(term.ratio, POSITIVE):
        raise NoRule("it is not a known series")
    root, halved = opened(sympy.sqrt(term.ratio), outer), {n: n / 2}
    gammas = {multiplied_out(with_symbols_set(argument, halved)): power for argument, power in term.gammas.items()}
    halves = (Summand(n, with_symbols_set(term.factor, halved) / 2, side * root, {}, gammas) for side in (1, -1))
    return Add(*[_with_gammas(half, Segment(2 * low, 2 * high), outer, slack=1) for half in halves])
