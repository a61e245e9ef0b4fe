"""The next step on one integral: a known integral, a substitution, parts, or the antiderivative in a bracket."""

from collections.abc import Iterator
from dataclasses import replace

import sympy
from sympy import Add, Expr, Mul, S, Symbol

from symprob.maths.calculus.antiderivatives import antiderivative, partial_fractions
from symprob.maths.calculus.asymptotics import limit
from symprob.maths.calculus.cells import WHOLE_LINE, Cell, Segment
from symprob.maths.calculus.factoring import factored
from symprob.maths.calculus.forms import (
    INFINITE,
    NoRule,
    Powers,
    by_kernel,
    coefficients,
    derivative,
    is_natural,
    linear,
    multiplied_out,
    powers_of,
    product_of,
    with_symbols_set,
)
from symprob.maths.calculus.powers import opened
from symprob.maths.calculus.short_forms import short_form
from symprob.maths.calculus.signs import NEGATIVE, NONZERO, POSITIVE
from symprob.model.terms import Calculus, Const, DummyVariable, Term, minus, op
from symprob.teaching.explain.integration.formula_reading import FormulaReader, look_alike, signed_sum
from symprob.teaching.explain.moves import Move, Reason
from symprob.teaching.explain.numerals import over, times

_HIGHEST_EXPANDED = 3  # power of a sum that is multiplied out
_LEAST_BETA = 5  # the degree from which x^a (1 - x)^b is a beta integral, and no polynomial


class IntegralSteps:
    """The steps that suit an integral whose integrand is one formula on a cell, which they may cut."""

    def __init__(
        self, formulas: FormulaReader, term: Calculus, integrand: Expr, cell: Cell, scale: Expr = S.One
    ) -> None:
        self._outer, self._term, self._cell, self._x = formulas, term, cell, cell.x
        self._inner = formulas.within(term, cell.segment)
        own, self._powers = self._in_factors(integrand)
        self._scale, self._body = scale * own, product_of(self._powers)

    def _in_factors(self, integrand: Expr) -> tuple[Expr, Powers]:
        """The factor without x, and the rest, with one power of e whose exponent has no constant term."""
        scale, powers = S.One, dict[Expr, Expr]()
        for base, power in powers_of(integrand).items():
            if base is S.Exp1 and (of := coefficients(power, self._x)) and len(of) <= 2:
                scale, power = scale * sympy.exp(of[0]), factored(Add(*of[1:])).product * self._x
            if (base**power).has_free(self._x):
                powers[base] = power
            else:
                scale *= base**power
        return scale, powers

    def best(self) -> Move:
        value = self._outer.of(self._term)
        if self._body == 1 and value not in INFINITE:
            low, high = self._term.limits
            width = high if self._cell.segment.low == 0 else minus(high, low)
            return Move("integration", self._outer.scaled(self._scale, width), Reason("a constant"))
        for move in self.shortcuts():
            if self._outer.has_the_value(move.result, value):  # and so no part of it diverges
                return (self._tidied(self._scale, self._body) if move.rule != "algebra" else None) or move
        scale, body = self._as_a_sum()
        if tidied := self._tidied(scale, body):
            return tidied
        parts = self._parts_of(body)
        if len(parts) > 1 and any(next(self._of(each).shortcuts(), None) for each in parts):
            split = self._outer.scaled(scale, signed_sum(map(self._integral, parts)))
            if self._outer.has_the_value(split, value):
                return Move("linearity", split)
        return self._bracket(scale, body)

    def _of(self, integrand: Expr) -> "IntegralSteps":
        return IntegralSteps(self._outer, self._term, integrand, self._cell)

    def _parts_of(self, total: Expr) -> list[Expr]:
        return list(total.as_ordered_terms()) if total.is_Add else [total]

    def _integral(self, integrand: Expr) -> Term:
        """The integral of another integrand, with its constant in front."""
        scale, powers = self._in_factors(integrand)
        return self._outer.scaled(scale, replace(self._term, body=self._inner.term(product_of(powers))))

    def _tidied(self, scale: Expr, body: Expr) -> Move | None:
        written = self._inner.term(body)
        if look_alike(written, self._term.body, self._term.dummy):
            return None
        return Move("algebra", self._outer.scaled(scale, replace(self._term, body=written)))

    def _as_a_sum(self) -> tuple[Expr, Expr]:
        """A constant, and the rest multiplied out, unless it is one power of a line."""
        x, powers = self._x, self._powers
        if len(powers) == 1 and all(linear(base, x) and power != 1 for base, power in powers.items()):
            return self._scale, self._body
        rows = by_kernel(opened(self._body, self._cell, x), x).items()
        terms = [each * kernel for kernel, factor in rows for each in Add.make_args(multiplied_out(factor))]
        if len(terms) == 1 and len(self._in_factors(terms[0])[1]) >= len(powers):
            return self._scale, self._body
        return self._scale, Add(*[scale * product_of(its) for scale, its in map(self._in_factors, terms)])

    def _antiderivative(self, integrand: Expr) -> Expr:
        x = self._x
        scale, powers = self._in_factors(integrand)
        for base, power in powers.items() if len(powers) == 1 else ():
            if (
                (line := linear(base, x))
                and power != 1
                and not power.has_free(x)
                and self._cell.has(power + 1, NONZERO)
            ):
                return scale * base ** (power + 1) / (line[0] * (power + 1))
        found, rest = antiderivative(integrand, self._cell)
        if rest != 0 or not self._cell.defines(found):
            raise NoRule("it has no antiderivative")
        return found if found.is_Add and integrand.is_Add else short_form(found, self._inner.region)

    def _between_limits(self, formula: Expr) -> Term:
        return replace(self._term, operator="bracket", body=self._inner.term(formula))

    def _may_go_inside(self, scale: Expr) -> bool:
        """Whether the constant is plain enough to stand in an antiderivative."""
        return scale.is_rational_function() and not scale.has(sympy.Function) and not self._outer.dummies

    def _bracket(self, scale: Expr, body: Expr) -> Move:
        if not body.is_Add and self._may_go_inside(scale):
            scale, body = S.One, scale * body
        found = Add(*map(self._antiderivative, self._parts_of(body)))
        return Move("antiderivative", self._outer.scaled(scale, self._between_limits(found)))

    def shortcuts(self) -> Iterator[Move]:
        for steps in (self._gamma, self._beta, self._gaussian, self._circle, self._substitutions, self._fractions):
            for move in steps():
                yield replace(move, result=self._outer.gathered(self._outer.scaled(self._scale, move.result)))
        yield from self._by_parts()

    def _gamma_of(self, argument: Expr) -> Term:
        is_whole = self._outer.region.is_whole(argument)
        return op("!", self._outer.term(argument - 1)) if is_whole else op("Γ", self._outer.term(argument))

    def _gamma(self) -> Iterator[Move]:
        x, powers, write = self._x, self._powers, self._outer.term
        if self._cell.segment != (0, S.Infinity) or set(powers) != {x, S.Exp1}:
            return
        if powers[x] == 1 and not self._outer.is_brief:  # which is by parts
            return
        rate, shape = -powers[S.Exp1] / x, powers[x] + 1
        if not (rate + shape).has_free(x) and self._cell.has(rate, POSITIVE) and self._cell.has(shape, POSITIVE):
            top = self._gamma_of(shape)
            yield Move("gamma-integral", top if rate == 1 else over(top, op("^", write(rate), write(shape))))

    def _beta(self) -> Iterator[Move]:
        x, powers = self._x, self._powers
        if self._cell.segment != (0, 1) or set(powers) != {x, 1 - x} or Add(*powers.values()).has_free(x):
            return
        a, b = powers[x] + 1, powers[1 - x] + 1
        is_small = is_natural(a) and is_natural(b) and (a + b - 2 < _LEAST_BETA or b == 2)
        if not is_small and self._cell.has(a, POSITIVE) and self._cell.has(b, POSITIVE):
            yield Move("beta-integral", over(op("*", self._gamma_of(a), self._gamma_of(b)), self._gamma_of(a + b)))

    def _gaussian(self) -> Iterator[Move]:
        """Completes the square; and then it is a Gaussian integral, or is standardised."""
        x, outer, rest = self._x, self._outer, dict(self._powers)
        of = coefficients(exponent := rest.pop(S.Exp1, S.Zero), x)
        if not of or len(of) != 3 or not self._cell.has(of[2], NEGATIVE) or not coefficients(product_of(rest), x):
            return
        centre, variance = (short_form(each / (-2 * of[2]), outer.region) for each in (of[1], S.One))
        left, sd = multiplied_out(of[0] + centre**2 / (2 * variance)), opened(sympy.sqrt(variance), outer.region)
        if left != 0 or exponent.is_Add:
            dummy, is_below_0 = self._term.dummy, centre.could_extract_minus_sign() and not centre.is_Add
            gap = signed_sum([dummy, outer.term(-centre)]) if is_below_0 else minus(dummy, outer.term(centre))
            gap = gap if centre != 0 else dummy
            fall = over(op("neg", op("^", gap, Const(2))), outer.short(2 * variance))
            square = replace(self._term, body=times(self._inner.term(product_of(rest)), op("^", op("e"), fall)))
            yield Move("algebra", outer.scaled(sympy.exp(left), square), Reason("completing the square"))
        elif not rest and self._cell.segment == WHOLE_LINE:
            yield Move("integration", outer.term(sd * sympy.sqrt(2 * S.Pi)), Reason("the Gaussian integral"))
        elif (centre, sd) != (0, 1) and (centre != 0 or rest != {x: 1}):
            yield from self._substituted((x - centre) / sd, "z")

    def _circle(self) -> Iterator[Move]:
        (low, radius), x = self._cell.segment, self._x
        if radius not in INFINITE and low in (0, -radius) and multiplied_out(self._body**2 + x**2 - radius**2) == 0:
            share, words = (4, "a quarter") if low == 0 else (2, "half")
            area = times(op("pi"), self._outer.term(radius**2))
            yield Move("integration", over(area, share), Reason(f"the area of {words} of a disc"))

    def _substitutions(self) -> Iterator[Move]:
        x, powers = self._x, self._powers
        for base, power in powers.items():
            if base is S.Exp1 and not linear(power, x) and power != -(x**2) / 2:
                yield from self._substituted(-power if power.could_extract_minus_sign() else power, "u")
            elif base.is_Add and len(powers) > 1 and not (is_natural(power) and power <= _HIGHEST_EXPANDED):
                is_one_of_two = any(other.is_Add and its.is_negative for other, its in powers.items() if other != base)
                yield from () if is_one_of_two or powers.get(x, S.One).is_negative else self._substituted(base, "u")
            elif isinstance(base, sympy.log) and powers.get(base.args[0]) == -1:
                yield from self._substituted(base, "u")

    def _substituted(self, inner: Expr, wanted: str) -> Iterator[Move]:
        """With u for `inner`, if that is monotone and leaves no x."""
        x, cell, outer = self._x, self._cell, self._outer
        u, slope = Symbol(self._inner.new_name(wanted)), derivative(inner, x)
        if (signs := cell.possible(slope)) not in (POSITIVE, NEGATIVE):
            return
        (side,) = signs
        ends = (limit(inner, x, end, inwards, outer.region) for end, inwards in zip(cell.segment, (1, -1), strict=True))
        segment = Segment(*list(ends)[::side])
        changed = product_of(powers_of(side * self._body / slope)).xreplace({inner: u, -inner: -u})
        size, power = inner.as_coeff_exponent(x)
        if line := linear(inner, x):
            changed = with_symbols_set(changed, {x: (u - line[1]) / line[0]})
        elif power != 0 and not size.has_free(x) and cell.surely(x, POSITIVE):
            changed = with_symbols_set(changed, {x: (u / size) ** (1 / power)})
        if changed.has_free(x):
            return
        like = Calculus("integral", DummyVariable(u.name), (), self._term.body)
        image = outer.within(like, segment)
        changed = changed.replace(sympy.exp, lambda z: sympy.exp(multiplied_out(z)))
        scale, body = product_of(powers_of(opened(changed, image.region))).as_independent(u, as_Add=False)
        result = outer.scaled(scale, outer.over(like, segment, image.term(body)))
        yield Move("substitution", result, Reason(f"{u} = {self._inner.text(inner)}"))

    def _by_parts(self) -> Iterator[Move]:
        x, powers = self._x, self._powers
        logs = {base: power for base, power in powers.items() if isinstance(base, sympy.log) and is_natural(power)}
        plain = {base: power for base, power in powers.items() if is_natural(power) and coefficients(base, x)}
        others = [base for base in powers if base not in plain]
        if logs:
            u = product_of(logs)
        elif not plain or len(others) != 1 or not (others[0] is S.Exp1 or isinstance(others[0], sympy.sin | sympy.cos)):
            return
        elif others[0] is S.Exp1 and not linear(powers[S.Exp1], x):
            u = product_of(plain) / x if set(plain) == {x} else S.One
        else:
            u = product_of(plain)
        if u != 1:
            inside = self._scale if self._may_go_inside(self._scale) else S.One
            v = self._antiderivative(inside * product_of(powers_of(self._body / u)))
            left = short_form(-v * derivative(u, x), self._inner.region)
            result = self._outer.scaled(
                self._scale / inside, signed_sum([self._between_limits(u * v), self._integral(left)])
            )
            first, second = "gh" if x.name in ("u", "v") else "uv"
            parts = f"{first} = {self._inner.text(u)}, {second} = {self._inner.text(v)}"
            yield Move("integration-by-parts", result, Reason(parts))

    def _fractions(self) -> Iterator[Move]:
        x = self._x
        below = {base: power for base, power in self._powers.items() if power.is_Integer and power < 0}
        top = coefficients(Mul(*[base**power for base, power in self._powers.items() if base not in below]), x)
        if top and len(below) > 1 and all(linear(base, x) for base in below):
            body = self._inner.term(partial_fractions(top, below, x))
            yield Move("partial-fractions", replace(self._term, body=body))
