"""Equations solved as by hand: one unknown at a time, each put into the equations that are left."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import sympy

from symprob import results
from symprob.budget import Price
from symprob.exact.locking import spend_on
from symprob.exact.numbers import parameters, to_sympy
from symprob.explaining.context import Context
from symprob.explaining.moves import TooLong, quantities
from symprob.explaining.numerals import are_equal, formula_term
from symprob.model.terms import Const, Op, Param, Term
from symprob.model.wording import Unparsed

Formula: TypeAlias = Any  # a SymPy expression

_MOST_OPERATIONS = 80
_HIGHEST_POWER = 12


class QuantitySymbols:
    """A SymPy symbol for each quantity."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._by_key: dict[Hashable, Formula] = {}
        self.meanings: dict[Formula, Term] = {}

    def formula(self, term: Term) -> Formula:
        match term:
            case _ if not quantities(term):
                return to_sympy(self._context.fixed(term))
            case Op("+", parts):
                return sympy.Add(*map(self.formula, parts))
            case Op("*", parts):
                return sympy.Mul(*map(self.formula, parts))
            case Op("neg", (inner,)):
                return -self.formula(inner)
            case Op("/", (top, bottom)):
                return self.formula(top) / self.formula(bottom)
            case Op("^", (base, Const(power))) if power in range(_HIGHEST_POWER + 1):
                return self.formula(base) ** int(power)
            case Op():
                raise TooLong
        key = self._context.givens.key(term)
        symbol = self._by_key.setdefault(key, sympy.Symbol(f"u{len(self._by_key):03}"))
        self.meanings.setdefault(symbol, term)
        return symbol

    def term(self, formula: Formula) -> Term:
        return formula_term(formula, self.meanings)

    def text(self, formula: Formula) -> str:
        return Unparsed(self.term(formula), is_worked=True).text.replace(" * ", " × ")


@dataclass(eq=False)
class Equation:
    """`shown` says where it comes from, and `uses` which solutions have been put into it."""

    left: Formula
    right: Formula
    shown: tuple[results.WorkPart, ...]
    uses: list["Solution"] = field(default_factory=list)

    @property
    def polynomial(self) -> Formula:
        """What it says is 0."""
        difference = self.left - self.right
        spend_on(difference, Price.REWRITTEN_NODE)
        return sympy.expand(sympy.cancel(difference).as_numer_denom()[0])

    def put_in(self, solution: "Solution") -> None:
        if self.left.has(solution.unknown) or self.right.has(solution.unknown):
            sides = (side.subs(solution.unknown, solution.formula) for side in (self.left, self.right))
            self.left, self.right = map(simplified, sides)
            self.uses.append(solution)


@dataclass(frozen=True, eq=False)
class Solution:
    unknown: Formula
    formula: Formula
    equation: Equation
    remark: str = ""


def simplified(formula: Formula) -> Formula:
    spend_on(formula, Price.REWRITTEN_NODE)
    if sympy.count_ops(formula) > _MOST_OPERATIONS or formula.has(sympy.zoo, sympy.nan):
        raise TooLong
    return sympy.expand(formula) if formula.is_polynomial() else sympy.cancel(formula)


class System:
    def __init__(self, context: Context, symbols: QuantitySymbols, equations: list[Equation]) -> None:
        self._context, self._symbols, self._pending = context, symbols, equations
        self._found: list[Solution] = []  # kept, so that a second goal goes on from the first

    def solve_for(self, goal: Equation, value: Formula) -> None:
        """Put solutions into the goal until it has no unknown left but the parameters of its value."""
        kept = {Param(name) for name in parameters(value)}
        unknowns = {symbol for symbol, term in self._symbols.meanings.items() if term not in kept}
        for earlier in self._found:
            goal.put_in(earlier)
        while wanted := goal.left.free_symbols & unknowns:
            solution = next(self._solutions(unknowns, wanted), None)
            if solution is None:
                raise TooLong
            self._pending.remove(solution.equation)
            self._found.append(solution)
            self._put_in_the_rest(solution)
            goal.put_in(solution)

    def _put_in_the_rest(self, solution: Solution) -> None:
        """An equation that grows too long is dropped."""
        for equation in list(self._pending):
            try:
                equation.put_in(solution)
            except TooLong:
                self._pending.remove(equation)

    def _solutions(self, unknowns: set[Formula], wanted: set[Formula]) -> Iterator[Solution]:
        """The easiest first, and with what is wanted kept for last."""
        options = []
        for equation in self._pending:
            polynomial = equation.polynomial
            present = sorted(polynomial.free_symbols & unknowns, key=str, reverse=True)
            for unknown in present:
                coefficients = sympy.Poly(polynomial, unknown).all_coeffs()
                is_easy = len(coefficients) == 2 and not coefficients[0].free_symbols
                options.append(((not is_easy, len(present), unknown in wanted), equation, unknown, coefficients))
        for (_, count, _), equation, unknown, coefficients in sorted(options, key=lambda option: option[0]):
            if len(coefficients) == 2 and self._is_never_zero(coefficients[0]):
                yield Solution(unknown, simplified(-coefficients[1] / coefficients[0]), equation)
            elif count == 1:
                yield from self._root(equation, unknown, coefficients)

    def _is_never_zero(self, formula: Formula) -> bool:
        return not formula.free_symbols or bool(self._context.value(self._symbols.term(formula)))

    def _root(self, equation: Equation, unknown: Formula, coefficients: list[Formula]) -> Iterator[Solution]:
        """The engine knows which root the other facts allow."""
        value = self._context.value(self._symbols.meanings[unknown])
        if value is None or parameters(value) or any(each.free_symbols for each in coefficients):
            return
        root, remark = to_sympy(value), "no other solution fits the facts"
        if len(coefficients) == 3:
            other = sympy.expand(-coefficients[1] / coefficients[0] - root)
            is_double = are_equal(other, root)
            remark = "" if is_double else f"its other solution, {self._symbols.text(other)}, does not fit the facts"
        yield Solution(unknown, root, equation, remark)
