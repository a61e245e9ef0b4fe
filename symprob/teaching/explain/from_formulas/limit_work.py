"""The limit of a probability or a moment as n grows: its formula, and then the standard limits in that."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Add, Expr, Mul, S, Symbol

from symprob import results
from symprob.maths.calculus.factoring import factored
from symprob.maths.calculus.forms import coefficients, multiplied_out, powers_of
from symprob.maths.numbers import to_sympy
from symprob.maths.special import Phi
from symprob.model.terms import (
    ONE,
    ZERO,
    Calculus,
    Const,
    DummyVariable,
    Op,
    Param,
    Term,
    has_probability,
    is_op,
    joined,
    op,
)
from symprob.phrases import with_and
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_formulas.number_line import is_proved_that
from symprob.teaching.explain.moves import Move, Reason, in_turn, operands_of, quantities, saying
from symprob.teaching.explain.numerals import TooLong, are_one_number, formula_term, number_term, times, worked_text

_INFINITY = op("oo")


def by_standard_limits(context: Context, term: Term) -> Iterator[Move]:
    match term:
        case Calculus("limit", dummy, (Op("oo"),), body) if has_probability(body):
            if dummy.name not in context.model.names.quantities or (found := context.value(body)) is None:
                return
        case _:
            return
    uses, formula = tuple(each for each in quantities(body) if not context.is_a_symbol(each)), to_sympy(found)
    limits = _StandardLimits(context, dummy)
    try:
        plain = limits.rewritten(for_large_n := _with_one_ratio(_for_large_n(context, formula, dummy), dummy))
    except TooLong:
        return
    shown = Calculus("limit", dummy, (_INFINITY,), plain[0])
    first = [Move("given", shown, Reason("from above"))]
    if limits.regrouping:
        found_above = Calculus("limit", dummy, (_INFINITY,), formula_term(for_large_n, {}))
        why = saying(*limits.regrouping, text=f"collect the powers with exponent {dummy.name}")
        first = [Move("given", found_above, Reason("from above")), Move("algebra", shown, why)]
    if (value := context.value(plain[1])) is not None and are_one_number(value, context.fixed(term)):
        last = Move("limit", plain[1], limits.reason(plain[0]))
        move = in_turn(*first, last) if formula.free_symbols else last
        yield replace(move, uses=uses)


def _for_large_n(context: Context, formula: Expr, dummy: DummyVariable) -> Expr:
    """The piece of the formula that holds from some n on."""
    for piece, condition in formula.args if formula.is_Piecewise else ():
        test = op("if", formula_term(condition, {}), ONE, ZERO)
        if context.value(Calculus("limit", dummy, (_INFINITY,), test)) != 0:
            return piece
    return formula


def _with_one_ratio(formula: Expr, dummy: DummyVariable) -> Expr:
    """The sum with its ratios of polynomials added up."""
    ratios = [each for each in Add.make_args(formula) if each.is_rational_function(Symbol(dummy.name))]
    others = [each for each in Add.make_args(formula) if each not in ratios]
    return Add(factored(Add(*ratios)).product, *others) if others and ratios[1:] else formula


class _StandardLimits:
    """Takes a formula apart into ratios of polynomials and nth powers. `_used` has the limit of each, and why."""

    def __init__(self, context: Context, dummy: DummyVariable) -> None:
        self._context, self._dummy, self._n = context, dummy, Symbol(dummy.name)
        self._used: dict[Term, tuple[Term, str]] = {}
        self.regrouping: list[str] = []  # how each product was brought into that form

    def _limit(self, term: Term) -> Term:
        return number_term(self._context.fixed(Calculus("limit", self._dummy, (_INFINITY,), term)))

    def _noted(self, term: Term, limit: Term, why: str) -> tuple[Term, Term]:
        self._used[term] = limit, why
        return term, limit

    def reason(self, whole: Term) -> Reason:
        """Beside the line if the whole formula has a standard limit, and else a sentence for each kind of part."""
        if list(self._used) == [whole]:
            why = self._used[whole][1].removeprefix(", since ")
            return Reason(why or f"{self._n} grows without bound")
        alike: dict[tuple[Term, str], list[str]] = {}
        for term, its in self._used.items():
            alike.setdefault(its, []).append(worked_text(term))
        lines = [
            f"{'each of ' if len(its) > 1 else ''}{with_and(its)} tends to {worked_text(limit)}{why}"
            for (limit, why), its in alike.items()
        ]
        return Reason(shown=(results.Prose(f"As {self._n} grows, {'; and '.join(lines)}."),) if lines else ())

    def rewritten(self, formula: Expr) -> tuple[Term, Term]:
        """The formula with its parts showing, and the same with their limits put in."""
        n, term = self._n, formula_term(formula, {})
        if not formula.has(n):
            return term, term
        if formula.is_rational_function(n):
            why = (
                ", since only its highest powers count"
                if formula.as_numer_denom()[1].has(n) and formula.count(n) > 1
                else ""
            )
            return self._noted(term, self._limit(term), why)
        if isinstance(formula, Phi):
            inner = formula_term(formula.args[0], {})
            return self._noted(
                term, self._limit(term), f", since {worked_text(inner)} tends to {worked_text(self._limit(inner))}"
            )
        sums = (each for each in Mul.make_args(formula) if each.is_Add and not each.is_rational_function(n))
        if formula.is_Mul and (bracket := next(sums, None)) is not None:
            formula = Add(*(each * (formula / bracket) for each in bracket.args))
        if formula.is_Add:
            parts = [self._signed(each) for each in sorted(Add.make_args(formula), key=lambda each: each.has(n))]
            return op("+", *(each for each, _ in parts)), op("+", *(each for _, each in parts))
        return self._product(formula)

    def _signed(self, formula: Expr) -> tuple[Term, Term]:
        if formula.as_coeff_Mul()[0].is_negative:
            term, limit = self.rewritten(-formula)
            return op("neg", term), op("neg", limit)
        return self.rewritten(formula)

    def _product(self, formula: Expr) -> tuple[Term, Term]:
        n, base, rest, parts = self._n, S.One, S.One, list[tuple[Term, Term]]()
        splits: dict[Expr, tuple[Expr, Expr]] = {}  # of each exponent a n + b, into a n and b
        for factor, exponent in powers_of(formula).items():
            line = coefficients(multiplied_out(exponent), n)
            if line and len(line) <= 2 and factor.is_rational_function(n) and (line[0].is_Integer or not factor.has(n)):
                base, rest = base * factor ** (line[1] if line[1:] else 0), rest * factor ** line[0]
                if line[1:]:
                    splits[factor] = line[1] * n, line[0]
            elif exponent.is_Integer and factor != formula:
                pair = self.rewritten(factor)
                parts.append(
                    pair
                    if exponent == 1
                    else (op("^", pair[0], Const(int(exponent))), op("^", pair[1], Const(int(exponent))))
                )
            else:
                raise TooLong
        base, rest = factored(base).product, factored(rest).product
        if base != 1 and rest.has(n) and not base.has(n) and self._is_small(base):
            whole = times(formula_term(rest, {}), op("^", formula_term(base, {}), Param(n.name)))
            parts.insert(0, self._noted(whole, ZERO, ", since a geometric factor outweighs any power"))
        else:
            parts[:0] = [self.rewritten(rest), *([self._power(base)] if base != 1 else [])]
            if base.has(n):
                self._note_the_regrouping(splits, parts[1][0], parts[0][0] if rest.has(n) and not parts[2:] else None)
        return _as_a_product([each for each, _ in parts]), _as_a_product([each for _, each in parts])

    def _note_the_regrouping(self, splits: dict[Expr, tuple[Expr, Expr]], nth_power: Term, rest: Term | None) -> None:
        def power(base: Expr, exponent: Expr) -> Term:
            return (
                formula_term(base, {}) if exponent == 1 else op("^", *(formula_term(it, {}) for it in (base, exponent)))
            )

        apart = [
            worked_text(op("=", power(base, a + b), op("*", power(base, b), power(base, a))))
            for base, (a, b) in splits.items()
            if b != 0
        ]
        together = joined("*", [power(base, a) for base, (a, _) in splits.items()], ONE)
        words = f"Write {with_and(apart)}."
        if worked_text(together) != worked_text(nth_power):
            others = f", and the other factors make {worked_text(rest)}" if rest else ""
            words += f" Then {worked_text(op('=', together, nth_power))}{others}."
        self.regrouping += [words] * bool(apart)

    def _is_small(self, base: Expr) -> bool:
        return is_proved_that(self._context, op("abs", formula_term(base, {})), "<", ONE)

    def _power(self, base: Expr) -> tuple[Term, Term]:
        n = Param(self._n.name)
        if not base.has(self._n):
            power = op("^", formula_term(base, {}), n)
            if self._is_small(base):
                return self._noted(power, ZERO, ", since its base is between -1 and 1")
            return self._noted(power, self._limit(power), "")
        excess = factored(Mul(self._n, base - 1)).product
        if not excess.is_rational_function(self._n) or not isinstance(self._limit(formula_term(base - 1, {})), Const):
            raise TooLong
        is_less = excess.as_coeff_Mul()[0].is_negative
        share = op("/", formula_term(-excess if is_less else excess, {}), n)
        x = self._limit(formula_term(excess, {}))
        if _INFINITY in operands_of("neg", x):
            raise TooLong
        power = op("^", op("+", ONE, op("neg", share) if is_less else share), n)
        return self._noted(power, op("^", op("e"), x), f", since (1 + x/{n.name})^{n.name} tends to e^x")


def _as_a_product(factors: list[Term]) -> Term:
    """With each factor to the power -1 below the bar."""
    below = [
        each.operands[0]
        for each in factors
        if is_op(each, "^") and each.operands[1] == Const(-1) and each.operands[0] != op("e")
    ]
    above = times(*(each for each in factors if not (is_op(each, "^") and each.operands[0] in below)))
    return op("/", above, joined("*", below, ONE)) if below else above
