"""Expressions to terms, with the sums of numbers and the differences and unions of events.

`want` says whether `-`, `·` and a bare variable are logic or arithmetic here.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from symprob.errors import NamingError, NotationError, SymprobError
from symprob.maths.numbers import read_decimal
from symprob.model.terms import Const, Op, RandomVar, Term, all_of, any_of, conjuncts, op
from symprob.model.variables import Kind, Origin
from symprob.resolve import calls
from symprob.resolve.bernoullis import may_be_a_number
from symprob.resolve.calculus_terms import approximation, calculus
from symprob.resolve.choose import with_counts_joined
from symprob.resolve.comparisons import (
    branch,
    comparison,
    labelled,
    observation,
    refuse_label_after_a_comparison,
    require_one_message,
)
from symprob.resolve.faces import refuse_rank_or_label
from symprob.resolve.families import with_families_in_sets
from symprob.resolve.joining_signs import (
    refuse_caret_before_c,
    refuse_factorial_for_not,
    refuse_not_over_two,
    refuse_wedge_for_least,
)
from symprob.resolve.lists import is_member, member_name, plain_name, with_sets_written_out
from symprob.resolve.lookup import (
    bare_variable,
    each_value,
    exactly,
    index_named_after,
    index_over,
    index_term,
    is_known,
    resolve_name,
    variable_named,
    without_primes,
)
from symprob.resolve.new_names import is_a_symbol
from symprob.resolve.products import (
    may_be_times,
    pieces,
    product,
    refuse_factor_in_exponent,
    refuse_hyphenated,
    refuse_power_of_a_mean,
    refuse_times_before_a_sign,
    refuse_unclear_exponent,
)
from symprob.resolve.sample_notation import A_BAR, refuse_sample_mean
from symprob.resolve.scope import Place, Scope, Want
from symprob.resolve.sums import aggregate_term
from symprob.syntax import ast
from symprob.syntax.diagnostics import refuse_decimal_comma
from symprob.syntax.printer import to_text


class Resolver(Scope):
    """A scope that can build the term for any expression."""

    def resolve(self, expr: ast.Expr, want: Want) -> Term:
        try:
            if isinstance(expr, ast.Number):
                number = read_decimal(expr.text)
                return Const(number.numerator if number.denominator == 1 else number, expr.text)
            if event := observation(self, expr):
                return event
            if isinstance(expr, ast.Product):
                expr = with_counts_joined(self, expr)
            if want is Want.ANY and self.place is not Place.OUTSIDE and _is_arithmetic(self, expr):
                want = Want.NUMBER
            if isinstance(expr, ast.Product):
                parts = (pieces(self, operand, want) for operand in expr.operands)
                return product(self, list(zip(("*", *expr.operators), parts, strict=True)), want)
            if len(split := pieces(self, expr, want)) > 1:
                return product(self, [("*", split)], want)
            return self._whole(split[0], want)
        except SymprobError as error:
            error.span = error.span or expr.span
            raise

    def _whole(self, expr: ast.Expr, want: Want) -> Term:
        match expr:
            case ast.Name():
                return resolve_name(self, expr, want)
            case ast.Comparison():
                return comparison(self, with_sets_written_out(self, with_families_in_sets(self, expr)))
            case ast.Call() if is_member(self, expr):
                return resolve_name(self, member_name(self, expr), want)
            case ast.Call() if calls.is_an_entropy(self, expr):
                from symprob.resolve.entropies import entropy_term

                return entropy_term(self, expr)
            case ast.Call():
                term = calls.call(self, expr)
                if self.model.texts:
                    require_one_message(self, term, expr)
                if self.model.chains and want is Want.EVENT:
                    from symprob.resolve.chain_terms import as_each_state

                    return as_each_state(self, term)
                return term
            case ast.Group():
                return self._group(expr, want)
            case ast.Prefix() | ast.Suffix() | ast.Power():
                return self._marked(expr, want)
            case ast.Sum():
                return _sum(self, expr, want)
            case ast.Conjunction(operands):
                refuse_label_after_a_comparison(self, operands)
                refuse_wedge_for_least(self, expr, want)
                return all_of(map(self.event, operands))
            case ast.Disjunction():
                return _disjunction(self, expr)
            case ast.Conditional(condition, then, otherwise):
                test = calls.plain_event(self, condition)
                for each in (then, otherwise):
                    refuse_rank_or_label(self, ast.lone(each))
                return op("if", test, branch(self, then, want), branch(self, otherwise, want))
            case ast.OverTimes():
                from symprob.resolve.chain_times import over_times

                return over_times(self, expr)
            case ast.Aggregate("argmax"):
                raise NotationError("`argmax` gives values, not a number", expr.span, "put it alone on a line")
            case ast.Aggregate():
                return aggregate_term(self, expr)
            case ast.SetBuilder() | ast.Calculus("limit"):
                from symprob.resolve.set_builder import limit_term, set_builder

                return set_builder(self, expr) if isinstance(expr, ast.SetBuilder) else limit_term(self, expr)
            case ast.Each():
                from symprob.resolve.picks import indexed

                return indexed(self, expr, want)
            case ast.Calculus():
                return calculus(self, expr)
            case ast.Approximation():
                return approximation(self, expr)
        refuse_decimal_comma(expr.span)
        what = (
            "a range belongs after `in`, or in `X[1..3]`"
            if isinstance(expr, ast.IntegerRange)
            else "weights belong after `~`"
        )
        raise NotationError(f"`{expr.span.text}` cannot stand here", expr.span, what)

    def _group(self, group: ast.Group, want: Want) -> Term:
        if group.given:
            raise NotationError("a bar belongs directly inside `P( )` or `E[ ]`", group.span, "write `P(A | B)`")
        if len(group.items) == 1:
            return self.resolve(group.items[0], want)
        refuse_decimal_comma(group.span)
        if want is Want.NUMBER or self.place is Place.OUTSIDE:
            raise NotationError("a list cannot stand where one number belongs", group.span, "remove the comma")
        return calls.events_in(self, group)

    def _marked(self, expr: ast.Prefix | ast.Suffix | ast.Power, want: Want) -> Term:
        match expr:
            case ast.Suffix("'") if second := self._second_name(expr, want):
                return second
            case ast.Prefix("not", operand) | ast.Suffix("'", operand):
                if isinstance(expr, ast.Prefix):
                    refuse_not_over_two(self, expr)
                if want is Want.NUMBER:
                    refuse_sample_mean(self, expr, operand)
                return op("not", calls.plain_event(self, operand))
            case ast.Prefix(sign, operand):
                if self.place is Place.INSIDE and (sign == "+" or want is Want.EVENT):
                    self._refuse_signed_index(expr)
                term = self.as_number(self.resolve(operand, want), operand)
                if want is not Want.NUMBER and self.kind(term) is Kind.EVENT and sign == "-":
                    if _may_be_arithmetic(self, want, [term]):
                        readings = [f"-1 * {operand.span.text}", f"not {operand.span.text}"]
                        raise NotationError("this `-` may be a minus, or not", expr.span, readings=readings)
                    return op("not", calls.as_plain_event(self, term, operand))
                return op("neg", term) if sign == "-" else term
            case ast.Suffix(_, operand):
                refuse_factorial_for_not(self, expr)
                return op("!", self.number(operand))
            case ast.Power(base, ast.Name("c" | "C", False) as exponent) if self.place is not Place.OUTSIDE:
                refuse_caret_before_c(self, expr)
                is_logic = want is Want.EVENT or (
                    not (is_known(self, exponent) or self._is_a_number(exponent)) and self._has_no_values_yet(base)
                )
                term = self.resolve(base, Want.EVENT if is_logic else Want.ANY)
                if self.kind(term) is Kind.EVENT and (is_logic or not self._is_a_power(expr, term, want)):
                    return op("not", term)
                return op("^", self.as_number(term, base), self.number(exponent))
        assert isinstance(expr, ast.Power)
        return self._power(expr, want)

    def _refuse_signed_index(self, expr: ast.Prefix) -> None:
        """`+a` and `-a` say that A is true and false, which clashes with an `a` that is each value of A."""
        name = plain_name(self, ast.lone(expr.operand)) if self.over or self.roles.values else None
        variable = name and variable_named(self, name)
        if not (name and variable) or self.model.variables[variable].kind is not Kind.EVENT:
            return
        if index_over(self, name) or index_named_after(self, variable) or self.roles.is_a_value(name.text):
            message = f"this runs over the values of `{variable}`, and `{expr.span.text}` may be just one of them"
            truth, link = ("true", "=") if expr.operator == "+" else ("false", "!=")
            readings = [f"{variable} = {truth}", f"{variable} {link} {name.text.lower()}"]
            raise NamingError(message, expr.span, readings=readings)

    def _is_a_power(self, expr: ast.Power, base: Term, want: Want) -> bool:
        """Whether the `^c` after an event is a power. It is where `c` is a number, in arithmetic on a drawn 0 or 1."""
        assert isinstance(expr.exponent, ast.Name)
        is_arithmetic = want is Want.NUMBER or self.is_averaging
        if not self._is_a_number(expr.exponent) or (self.place is Place.INSIDE and not is_arithmetic):
            return False
        if is_arithmetic and isinstance(base, RandomVar) and self.model.variables[base.name].origin is Origin.DRAWN:
            return True
        shown, exponent = expr.base.span.text, expr.exponent.text
        message = f"`{exponent}` is a number, so this may be a complement, or a power"
        raise NotationError(message, expr.span, readings=[f"(not {shown})", f"{shown}^(1 * {exponent})"])

    def _is_a_number(self, name: ast.Name) -> bool:
        """Whether the model, an index or the rest of the statement makes a number of the name."""
        if is_a_symbol(self, name.text) or name.text in self.names.quantities:
            return True
        if variable := variable_named(self, name):
            kind = self.model.variables[variable].kind
            return kind is Kind.NUMBER or (kind is Kind.OPEN and variable == name.text)
        return name.text in self.roles.names - self.roles.events and not is_known(self, name)

    def _has_no_values_yet(self, expr: ast.Expr) -> bool:
        name = plain_name(self, expr)
        variable = name and variable_named(self, name)
        if name and variable:
            return bool(self.model.provisional(variable))
        return name is not None and not is_known(self, name)

    def _power(self, expr: ast.Power, want: Want) -> Term:
        refuse_unclear_exponent(self, expr)
        refuse_power_of_a_mean(expr)
        refuse_factor_in_exponent(expr, pieces(self, ast.lone(expr.exponent), Want.NUMBER))
        base, exponent = self.number(expr.base), self.number(expr.exponent)
        if want is Want.EVENT and self.kind(base) is self.kind(exponent) is Kind.EVENT:
            both = f"{expr.base.span.text} and {expr.exponent.span.text}"
            raise NotationError("`^` is a power, and does not join events", expr.span, readings=[both])
        return op("^", base, exponent)

    def _second_name(self, expr: ast.Suffix, want: Want) -> Term | None:
        """`y'` is a second name for the values of Y, where `A'` is a complement."""
        bare, copy = without_primes(expr)
        if (inner := plain_name(self, bare)) is None:
            return None
        if index := index_term(self, inner, want, copy):
            return index
        if isinstance(listed := self.bound.meaning(inner.text, copy), ast.Name):
            return labelled(self, replace(listed, span=expr.span), want)
        is_taken = exactly(self, inner) or self.names.values_in_any_case(inner.text) or self.place is not Place.INSIDE
        variable = None if is_taken else variable_named(self, inner)
        if variable and self.model.variables[variable].kind is not Kind.EVENT:
            if A_BAR.search(expr.span.text):
                hint = f"write `E[{variable}]`, `{variable} != {inner.text}`, or `{inner.text}'` for a second value"
                raise NotationError("this bar may be a mean, or a complement", expr.span, hint)
            value = each_value(self, variable, inner.text, copy)
            return op("=", RandomVar(variable), value) if want is Want.EVENT else value
        if variable and want is Want.NUMBER and inner.text not in self.bound:
            message = f"`{expr.span.text}` may be a complement, or a second name for the values of `{variable}`"
            hint = f"for each value, start the line with `for v in {variable}:`"
            raise NamingError(message, expr.span, hint, [f"(not {variable})"])
        return None


def _is_arithmetic(scope: Scope, expr: ast.Expr) -> bool:
    """Whether the signs and products in it are arithmetic, as they all are unless every operand is an event."""
    if isinstance(expr, (ast.Number, ast.Comparison)):
        return False
    operands = list(_operands(scope, expr))
    if len(operands) == 1 and operands[0] is ast.lone(expr):
        return False
    numbers = [term for operand in operands if scope.kind(term := labelled(scope, operand)) is not Kind.EVENT]
    names = [term.name for term in numbers if isinstance(term, RandomVar)]
    has_plus = any(isinstance(node, ast.Sum) and "+" in node.operators for node in ast.walk(expr))
    has_sign = any(isinstance(node, ast.Sum | ast.Product | ast.Prefix | ast.Power) for node in ast.walk(expr))
    if numbers and len(names) == len(numbers) and has_sign and not has_plus:
        scope.model.rely_on_arithmetic(names, expr.span)
    return bool(numbers)


def _operands(scope: Scope, expr: ast.Expr) -> Iterator[ast.Expr]:
    """What stands between the signs, products, brackets and branches of an expression."""
    match expr:
        case ast.Sum(parts, operators) if "∖" not in operators:
            pass
        case ast.Product():
            joined = with_counts_joined(scope, expr)
            parts = joined.operands if isinstance(joined, ast.Product) else (joined,)
            parts = tuple(part for part in parts if part != ast.Name("x") or not may_be_times(scope))
        case ast.Prefix("-" | "+", inner) | ast.Group(_, (inner,), ()):
            parts = (inner,)
        case ast.Conditional(_, then, otherwise):
            parts = then, otherwise
        case _:
            parts = tuple(pieces(scope, expr, Want.ANY))
            if len(parts) == 1:
                yield expr
                return
    for part in parts:
        yield from _operands(scope, part)


def _sum(scope: Scope, expr: ast.Sum, want: Want) -> Term:
    """A sum of numbers, or `A - B` as a difference of events."""
    is_logic = want is not Want.NUMBER and scope.place is not Place.OUTSIDE
    if is_logic and scope.place is Place.INSIDE:
        refuse_hyphenated(scope, expr)
    refuse_times_before_a_sign(scope, expr)
    if "∖" in expr.operators:
        return _but_not(scope, expr, [scope.event(operand) for operand in expr.operands])
    if is_logic and not any(isinstance(each, ast.Number) for each in expr.operands):
        terms = [scope.resolve(operand, want) for operand in expr.operands]
        if all(scope.kind(term) is Kind.EVENT and not _is_a_whole_variable(scope, term) for term in terms):
            if "+" not in expr.operators and _may_be_arithmetic(scope, want, terms):
                readings = [f"0 + {expr.span.text}", " and not ".join(_texts_of(expr))]
                raise NotationError("this may be arithmetic, or logic", expr.span, readings=readings)
            return _but_not(scope, expr, terms)
    for last in filter(ast.has_bare_mod, () if scope.place is Place.OUTSIDE else expr.operands[1:]):
        assert isinstance(last, ast.Product)
        at = last.operators.index("mod")
        head, modulus = expr.span.to(last.operands[at].span).text, last.operands[at + 1].span.to(last.span).text
        rest_of_sum = expr.span.text[last.span.end - expr.span.start :]
        readings = [f"({head}) mod {modulus}{rest_of_sum}", expr.span.replacing(last.span, f"({last.span.text})")]
        raise NotationError("it is not clear how much this `mod` takes", expr.span, readings=readings)
    first, *rest = map(scope.number, expr.operands)
    signed = (op("neg", term) if sign == "-" else term for sign, term in zip(expr.operators, rest, strict=True))
    return Op("+", (first, *signed))


def _texts_of(run: ast.Run) -> list[str]:
    """Its operands as written. Those that dots stand for all have the place of the first."""
    is_written = len({operand.span for operand in run.operands}) == len(run.operands)
    return [operand.span.text if is_written else to_text(operand) for operand in run.operands]


def _may_be_arithmetic(scope: Scope, want: Want, events: list[Term]) -> bool:
    """Whether a `-` on these events may subtract: as a value in a draw, or in the `let D = X - Y` of two Bernoullis."""
    are_numbers = (may_be_a_number(scope, factor) for each in events for factor in conjuncts(each))
    readings_agree = len(events) == 2 and set(conjuncts(events[0])) <= set(conjuncts(events[1]))  # as in `X - XY`
    return want is Want.ANY and (scope.place is Place.LAW or (all(are_numbers) and not readings_agree))


def _is_a_whole_variable(scope: Scope, term: Term) -> bool:
    """Whether the term is like the D of `P(D + F)`, as opposed to an event."""
    return isinstance(term, Op) and bare_variable(term) is not None and calls.stands_for_each_value(scope, term)


def _but_not(scope: Scope, expr: ast.Sum, terms: list[Term]) -> Term:
    """The first event without the others. Refuses the signs and groupings that have two readings."""
    shown = [text.removeprefix("+") for text in _texts_of(expr)]
    if set(expr.operators) == {"+"}:
        counted = [f"count({', '.join(shown)})"] if scope.place is Place.LET else []
        readings = [" or ".join(shown), " and ".join(shown), *counted]
        raise NotationError("`+` between events has several readings", expr.span, readings=readings)
    if "+" in expr.operators or any("*" in each.operators for each in expr.operands if isinstance(each, ast.Product)):
        hint = "for events, write `or`, `and` and `not`; for a number, write `count(A)` for each event `A`"
        raise NotationError("this may be arithmetic, or logic", expr.span, hint)
    if any(isinstance(operand, ast.Product) and "·" in operand.operators for operand in expr.operands[1:]):
        raise NotationError(
            "it is not clear how much is taken away", expr.span, "write `A - (B and C)` or `(A - B) and C`"
        )
    if isinstance(negated := expr.operands[0], ast.Prefix) and shown[0].lower().startswith("not"):
        readings = [" - ".join([f"({shown[0]})", *shown[1:]]), f"not ({negated.operand.span.to(expr.span).text})"]
        raise NotationError("it is not clear how far this `not` reaches", expr.span, readings=readings)
    first, *rest = (calls.as_plain_event(scope, *each) for each in zip(terms, expr.operands, strict=True))
    return all_of([first, *(op("not", term) for term in rest)])


def _disjunction(scope: Scope, expr: ast.Disjunction) -> Term:
    if "U" in expr.operators and scope.names.spelled("U"):
        shown = _texts_of(expr)
        readings = [" or ".join(shown), " and U and ".join(shown)]
        raise NotationError("`U` is a name here, and may also be a union", expr.span, readings=readings)
    for before, operand in pairwise(expr.operands):
        _refuse_value_after_or(scope, before, operand)
    refuse_label_after_a_comparison(scope, expr.operands, is_a_union=True)
    for operand in expr.operands:
        for part in ast.joined_by_and(operand):
            if isinstance(part, ast.Sum) and "+" not in part.operators:
                raise _minus_beside_or(expr, part)
    return any_of(calls.plain_event(scope, operand) for operand in expr.operands)


def _minus_beside_or(union: ast.Disjunction, difference: ast.Sum) -> NotationError:
    whole, part = union.span, difference.span
    before, after = whole.text[: part.start - whole.start], whole.text[part.end - whole.start :]
    kept, taken = difference.operands[0].span.to(difference.operands[-2].span).text, difference.operands[-1].span.text
    loosely = (f"({before}{kept})" if before else kept) + " - " + (f"({taken}{after})" if after else taken)
    return NotationError("`-` beside `or` has two readings", whole, readings=[f"{before}({part.text}){after}", loosely])


def _refuse_value_after_or(scope: Scope, before: ast.Expr, value: ast.Expr) -> None:
    """`W = sun or rain` means the same either way, but `W != sun or rain` does not."""
    negated = isinstance(before, ast.Prefix) and before.operator == "not"
    comparison = before.operand if isinstance(before, ast.Prefix) and negated else before
    if not isinstance(comparison, ast.Comparison):
        return
    negated |= comparison.operators == ("!=",)
    is_a_label = isinstance(value, ast.Name) and not scope.names.spelled(value.text)
    if isinstance(value, ast.Number) or (negated and is_a_label and scope.names.values_in_any_case(value.span.text)):
        subject, first, second = comparison.operands[0].span.text, comparison.operands[-1].span.text, value.span.text
        readings = [f"{before.span.text} or {subject} = {second}"]
        if comparison.operators[0] in ("=", "!="):
            readings.insert(0, f"{subject} {'not in' if negated else 'in'} {{{first}, {second}}}")
        raise NotationError("`or` joins events, not values", before.span.to(value.span), readings=readings)
