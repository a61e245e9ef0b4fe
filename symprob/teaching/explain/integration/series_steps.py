"""The next step on one sum: its terms written out, or the series that it is, by name."""

from collections.abc import Iterator
from contextlib import suppress

import sympy
from sympy import Expr, S, Symbol

from symprob.maths.calculus.antiderivatives import partial_fractions
from symprob.maths.calculus.asymptotics import limit
from symprob.maths.calculus.cells import Segment
from symprob.maths.calculus.forms import INFINITE, NoRule, by_kernel, coefficients, multiplied_out, with_symbols_set
from symprob.maths.calculus.series import Summand, differences
from symprob.maths.calculus.short_forms import short_form
from symprob.model.dummies import with_dummies
from symprob.model.terms import ONE, Calculus, Term, is_op, minus, op, walk
from symprob.model.worked_lines import Worked
from symprob.teaching.explain.integration.formula_reading import FormulaReader, look_alike, signed_sum
from symprob.teaching.explain.moves import Move, Reason
from symprob.teaching.explain.numerals import over, times

_FEW_TERMS = 6  # are written out before any rule is tried
_MOST_TERMS = 16  # and these where none fits, and they are no plain numbers
_DERIVATIVES = {1: "differentiated once", 2: "differentiated twice"}


class SeriesSteps:
    """The steps that suit a sum whose term is one formula."""

    def __init__(self, formulas: FormulaReader, term: Calculus, summand: Expr, segment: Segment) -> None:
        self._outer, self._term, self._summand, self._segment = formulas, term, summand, segment
        self._inner, self._k = formulas.within(term, segment), Symbol(term.dummy.name)
        self._value = formulas.of(term)

    def best(self) -> Move:
        for move in self._moves():
            if self._outer.has_the_value(move.result, self._value):
                return move
        raise NoRule("it is no series that has a name")

    def _moves(self) -> Iterator[Move]:
        yield from self._written_out(_FEW_TERMS if self._summand.has(self._k) else 1)
        with suppress(NoRule):
            yield from self._divergent() if self._value in INFINITE else self._by_name()
        if self._value.free_symbols:
            yield from self._written_out(_MOST_TERMS)
        if (count := self._segment.high - self._segment.low + 1).is_Integer:
            yield self._named("algebra", f"adding the {count} terms")

    def _at(self, formula: Expr, k: Expr) -> Expr:
        return short_form(self._outer.region.settled(with_symbols_set(formula, {self._k: k})), self._outer.region)

    def _written_out(self, most: int) -> Iterator[Move]:
        low, high = self._segment
        if (count := multiplied_out(high - low + 1)) in range(1, most + 1):
            outer, dummy = self._outer, self._term.dummy
            scale, body = outer.apart(self._term.body, dummy)
            terms = (outer.of(with_dummies(body, {dummy: outer.term(low + step)})) for step in range(count))
            yield Move("term-by-term", outer.scaled(scale, outer.signed(terms)))

    def _divergent(self) -> Iterator[Move]:
        k, region, result = self._k, self._outer.region, self._outer.term(self._value)
        if self._segment.high is S.Infinity:
            if limit(self._summand, k, S.Infinity, -1, region) != 0:
                yield Move("divergence", result, Reason("the terms do not tend to 0"))
            elif limit(k * self._summand, k, S.Infinity, -1, region) != 0:
                yield Move("divergence", result, Reason("as for the harmonic series"))

    def _sum(self, scale: Expr, body: Term, low: Expr | None = None) -> Term:
        segment = self._segment if low is None else self._segment._replace(low=low)
        return self._outer.scaled(scale, self._outer.over(self._term, segment, body))

    def _power(self, ratio: Expr, exponent: Expr) -> Term:
        return ONE if ratio == 1 else op("^", self._outer.short(ratio), self._inner.term(exponent))

    def _by_name(self) -> Iterator[Move]:
        k, outer = self._k, self._outer
        kernels = by_kernel(self._summand, k)
        if len(kernels) > 1:
            parts = [short_form(factor * kernel, self._inner.region) for kernel, factor in kernels.items()]
            if not all(each.is_rational_function(k) for each in parts):
                apart = (each.as_independent(k, as_Add=False) for each in parts)
                yield Move("linearity", signed_sum(self._sum(scale, self._inner.term(body)) for scale, body in apart))
            elif len(parts) == 2:
                yield self._telescoped(parts)
            return
        ((kernel, factor),) = kernels.items()
        term = Summand.of(factor, kernel, k, outer.region)
        term.ratio = short_form(term.ratio, outer.region)
        of = coefficients(term.factor, k) or []
        if term.gammas and not term.poles:
            yield from self._with_factorials(term, of)
        elif term.ratio == 1 and len(term.poles) > 1:
            split = partial_fractions(of, {k + shift: S(-power) for shift, power in term.poles.items()}, k)
            yield Move("partial-fractions", self._sum(S.One, self._inner.term(split)))
        elif term.poles and self._segment.high is S.Infinity and not term.gammas:
            if term.ratio != 1 and list(term.poles.values()) == [1] and len(of) == 1:
                yield self._named("series", "the Taylor series of the log")
            elif term.ratio == 1 and len(of) == 1:
                yield self._named("series", f"the known sum of 1/{k}^{max(term.poles.values())}")
        elif not term.poles and term.ratio == 1:
            yield self._named("series", "equal terms" if len(of) == 1 else "the sums of powers of whole numbers")
        elif not term.poles:
            yield from self._geometric(term.ratio, of)

    def _named(self, rule: str, reason: str = "") -> Move:
        return Move(rule, self._outer.short(self._value), Reason(reason))

    def _telescoped(self, parts: list[Expr]) -> Move:
        """Where each term is g(k) - g(k + d): the first d values of g, less the d that follow the last."""
        k, (low, high) = self._k, self._segment
        for first, second in (parts, parts[::-1]):
            for gap in range(1, _FEW_TERMS):
                if short_form(with_symbols_set(first, {k: k + gap}) + second, self._inner.region) == 0:
                    ends = [(1, low), *([] if high in INFINITE else [(-1, high + 1)])]
                    terms = [sign * self._at(first, end + step) for sign, end in ends for step in range(gap)]
                    return Move("series", self._outer.signed(terms), Reason("it telescopes"))
        raise NoRule("it does not telescope")

    def _falling_weights(self, of: list[Expr], start: Expr) -> dict[int, Expr]:
        """The polynomial as a sum of w (k - start)(k - start - 1)…, by the number of such factors."""
        weights = (multiplied_out(each / sympy.factorial(j)) for j, each in enumerate(differences(of, start)))
        return {j: weight for j, weight in reversed(list(enumerate(weights))) if weight != 0}

    def _geometric(self, ratio: Expr, of: list[Expr]) -> Iterator[Move]:
        k, (low, high), outer = self._k, self._segment, self._outer
        r, weights = outer.short(ratio), self._falling_weights(of, S.Zero)
        if len(of) > 1 and high is not S.Infinity:
            return
        if len(of) > 1 and low not in (0, 1):
            body = self._inner.short(with_symbols_set(self._summand, {k: k + low}))
            yield Move("algebra", self._sum(S.One, body, S.Zero), Reason("the index starts again from 0"))
            return
        shifts = {j: j or (low if ratio.free_symbols else 0) for j in weights}  # so that no line divides by the ratio
        falling = {j: [self._inner.term(k - i) for i in range(j)] for j in weights}
        bodies = {j: times(*falling[j], self._power(ratio, k - shifts[j])) for j in weights}
        (j, weight), *others = weights.items()
        if others or not look_alike(bodies[j], self._term.body, self._term.dummy):
            yield Move(
                "algebra", signed_sum(self._sum(weights[j] * ratio ** shifts[j], body) for j, body in bodies.items())
            )
        elif j:
            value = over(outer.term(sympy.factorial(j)), op("^", minus(ONE, r), outer.term(S(j + 1))))
            reason = Reason(_DERIVATIVES.get(j, f"differentiated {j} times"))
            yield Move("geometric-series", outer.scaled(weight * ratio**j, value), reason)
        else:
            rest = [] if high is S.Infinity else [minus(ONE, self._power(ratio, multiplied_out(high - low + 1)))]
            top = times(outer.term(self._at(weight * ratio**k, low)), *rest)
            yield Move("geometric-series", over(top, minus(ONE, r)), Reason(f"ratio {Worked(r).text}"))

    def _with_factorials(self, term: Summand, of: list[Expr]) -> Iterator[Move]:
        k, (low, high), outer, ratio = self._k, self._segment, self._outer, term.ratio
        slopes = sorted((each.coeff(k), power) for each, power in term.gammas.items())
        rising = [each - 1 for each, power in term.gammas.items() if power == -1 and not (each - k).has_free(k)]
        if rising and len(of) > 1:
            m, parts = rising[0], []
            others = sympy.Mul(*[sympy.gamma(each) ** power for each, power in term.gammas.items() if each != m + 1])
            for j, weight in self._falling_weights(of, k - m).items():
                first = low if outer.region.surely(self._at(m, low) - j, frozenset([0, 1])) else k - m + j
                body = over(self._power(ratio, m - j), op("!", self._inner.term(m - j)))
                body = times(self._inner.term(others), body)
                parts.append(self._sum(weight * ratio ** (k - m + j), body, first))
            yield Move("algebra", signed_sum(parts), Reason("cancelling with the factorial"))
        elif slopes == [(1, -1)] and high is S.Infinity and (skipped := self._at(rising[0], low)) in range(_FEW_TERMS):
            m = rising[0]
            scale, body = of[0] * ratio ** (k - m), over(self._power(ratio, m), op("!", self._inner.term(m)))
            if ratio != 1 and not look_alike(body, self._term.body, self._term.dummy):
                why = f"cancelling, and taking out what does not depend on {k}" if scale != 1 else ""
                has_factorials = sum(is_op(each, "!", "C") for each in walk(self._term.body)) > 1
                yield Move("algebra", self._sum(scale, body), Reason(why * has_factorials))
            head = (outer.scaled(-(ratio**i) / sympy.factorial(i), ONE) for i in range(skipped))
            yield Move("exponential-series", outer.scaled(scale, signed_sum([outer.term(sympy.exp(ratio)), *head])))
        elif len(of) > 1 or self._value.has(sympy.Sum):
            return
        elif slopes == [(-1, -1), (1, -1)] and not self._value.is_Add:
            yield self._named("binomial-theorem")
        elif slopes == [(2, -1)] and high is S.Infinity:
            yield self._named("exponential-series", "every other term of it")
        elif slopes == [(1, -1), (1, 1)] and high is S.Infinity:
            yield self._named("binomial-series")
