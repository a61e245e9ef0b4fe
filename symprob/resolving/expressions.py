"""Expressions to terms. `want` says whether `-`, `·` and a bare variable are logic or arithmetic here."""

from symprob.errors import NotationError, SymprobError
from symprob.exact.numbers import read_decimal
from symprob.model.terms import Const, Term, ValueSymbol, all_of, op
from symprob.model.variables import Kind, Origin
from symprob.resolving import calls, counting, signs
from symprob.resolving.comparisons import comparison, labelled
from symprob.resolving.lists import is_member, member_name, plain_name
from symprob.resolving.lookup import (
    bound_term,
    each_value,
    exactly,
    is_known,
    resolve_name,
    variable_named,
    without_primes,
)
from symprob.resolving.messages import require_one_message
from symprob.resolving.neighbours import refuse_factor_in_exponent, refuse_unclear_exponent
from symprob.resolving.products import pieces, product
from symprob.resolving.scope import Place, Scope, Want
from symprob.resolving.series import series
from symprob.syntax import tree
from symprob.syntax.slips import refuse_decimal_comma


class Resolver(Scope):
    def resolve(self, expr: tree.Expr, want: Want) -> Term:
        try:
            if isinstance(expr, tree.Product):
                expr = counting.with_counts_joined(self, expr)
            if want is Want.ANY and self.place is not Place.OUTSIDE and signs.is_arithmetic(self, expr):
                want = Want.NUMBER
            if isinstance(expr, tree.Product):
                parts = (pieces(self, operand, want) for operand in expr.operands)
                return product(self, list(zip(("*", *expr.operators), parts, strict=True)), want)
            if len(split := pieces(self, expr, want)) > 1:
                return product(self, [("*", split)], want)
            return self._whole(split[0], want)
        except SymprobError as error:
            error.span = error.span or expr.span
            raise

    def _whole(self, expr: tree.Expr, want: Want) -> Term:
        match expr:
            case tree.Name():
                return resolve_name(self, expr, want)
            case tree.Comparison():
                return comparison(self, expr)
            case tree.Number(text):
                number = read_decimal(text)
                return Const(number.numerator if number.denominator == 1 else number, text)
            case tree.Call() if is_member(self, expr):
                return resolve_name(self, member_name(self, expr), want)
            case tree.Call():
                term = calls.call(self, expr)
                if self.model.texts:
                    require_one_message(self, term, expr)
                return term
            case tree.Group():
                return self._group(expr, want)
            case tree.Prefix() | tree.Suffix() | tree.Power():
                return self._marked(expr, want)
            case tree.Sum():
                return signs.added(self, expr, want)
            case tree.Conjunction(operands):
                return all_of(map(self.event, operands))
            case tree.Disjunction():
                return signs.disjunction(self, expr)
            case tree.Conditional(condition, then, otherwise):
                test = calls.plain_event(self, condition)
                return op("if", test, labelled(self, then, want), labelled(self, otherwise, want))
            case tree.Aggregate("argmax"):
                raise NotationError("`argmax` gives values, not a number", expr.span, "put it alone on a line")
            case tree.Aggregate():
                return series(self, expr)
        refuse_decimal_comma(expr.span)
        what = (
            "a range belongs after `in`, or in `X[1..3]`"
            if isinstance(expr, tree.IntegerRange)
            else "weights belong after `~`"
        )
        raise NotationError(f"`{expr.span.text}` cannot stand here", expr.span, what)

    def _group(self, group: tree.Group, want: Want) -> Term:
        if group.given:
            raise NotationError("a bar belongs directly inside `P( )` or `E[ ]`", group.span, "write `P(A | B)`")
        if len(group.items) == 1:
            return self.resolve(group.items[0], want)
        refuse_decimal_comma(group.span)
        if want is Want.NUMBER or self.place is Place.OUTSIDE:
            raise NotationError("a list cannot stand where one number belongs", group.span, "remove the comma")
        return calls.events(self, group.items)

    def _marked(self, expr: tree.Prefix | tree.Suffix | tree.Power, want: Want) -> Term:
        match expr:
            case tree.Suffix("'") if second := self._second_name(expr, want):
                return second
            case tree.Prefix("not", operand) | tree.Suffix("'", operand):
                return op("not", calls.plain_event(self, operand))
            case tree.Prefix(sign, operand):
                term = self.as_number(self.resolve(operand, want), operand)
                if want is not Want.NUMBER and self.kind(term) is Kind.EVENT and sign == "-":
                    return op("not", calls.as_plain_event(self, term, operand))
                return op("neg", term) if sign == "-" else term
            case tree.Suffix(_, operand):
                return op("!", self.number(operand))
            case tree.Power(base, tree.Name("c" | "C", False) as exponent) if self.place is not Place.OUTSIDE:
                is_logic = want is Want.EVENT or (not is_known(self, exponent) and self._has_no_values_yet(base))
                term = self.resolve(base, Want.EVENT if is_logic else Want.ANY)
                if self.kind(term) is Kind.EVENT:
                    return op("not", term)
                return op("^", self.as_number(term, base), self.number(exponent))
        assert isinstance(expr, tree.Power)
        return self._power(expr, want)

    def _has_no_values_yet(self, expr: tree.Expr) -> bool:
        name = plain_name(self, expr)
        variable = name and variable_named(self, name)
        if name and variable:
            return self.model.variables[variable].origin is Origin.PROVISIONAL
        return name is not None and not is_known(self, name)

    def _power(self, expr: tree.Power, want: Want) -> Term:
        refuse_unclear_exponent(self, expr)
        refuse_factor_in_exponent(expr, pieces(self, tree.lone(expr.exponent), Want.NUMBER))
        base, exponent = self.number(expr.base), self.number(expr.exponent)
        if want is Want.EVENT and self.kind(base) is self.kind(exponent) is Kind.EVENT:
            both = f"{expr.base.span.text} and {expr.exponent.span.text}"
            raise NotationError("`^` is a power, and does not join events", expr.span, readings=[both])
        return op("^", base, exponent)

    def _second_name(self, expr: tree.Suffix, want: Want) -> Term | None:
        """`y'` is a second name for the values of Y, where `A'` is a complement."""
        inner, copy = without_primes(expr)
        if not isinstance(inner, tree.Name):
            return None
        if isinstance(bound := self.bound.get(inner.text + "'" * copy), Const | ValueSymbol):
            return bound_term(self, bound, want)
        is_taken = exactly(self, inner) or self.names.values_in_any_case(inner.text) or self.place is not Place.INSIDE
        variable = None if is_taken else variable_named(self, inner)
        if variable and self.model.variables[variable].kind is not Kind.EVENT:
            return bound_term(self, each_value(self, variable, inner.text, copy), want)
        return None
