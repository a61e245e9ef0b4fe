"""Builds expressions as Lark reduces them: one method for each rule of the grammar."""

import unicodedata
from dataclasses import replace
from typing import Any

from symprob.errors import NotationError
from symprob.source import Span
from symprob.syntax import tree
from symprob.syntax.slips import number_after_number, refuse_list_of_decimal_commas, refuse_thousands
from symprob.syntax.tree import Expr, Exprs, Group, Name, Number
from symprob.syntax.words import Token, subscripted_name

Parts = list[Any]


def span_of(parts: Parts) -> Span:
    span: Span = parts[0].span.to(parts[-1].span)
    return span


def _run(kind: type[tree.Run], parts: Parts) -> tree.Run:
    return kind(tuple(parts[::2]), tuple(token.text for token in parts[1::2]), span=span_of(parts))


def _call(name: str, arguments: Exprs, span: Span) -> tree.Call:
    return tree.Call(Name(name, span=span), Group("(", arguments, span=span), span=span)


def _argument(expr: Expr) -> Expr:
    """A command's braces are not brackets."""
    is_braced = isinstance(expr, Group) and expr.bracket == "{" and len(expr.items) == 1
    return expr.items[0] if isinstance(expr, Group) and is_braced and tree.lone(expr) is not expr else expr


def _first(expr: Expr) -> Expr:
    while isinstance(expr, tree.Suffix | tree.Power):
        expr = expr.operand if isinstance(expr, tree.Suffix) else expr.base
    return expr


def _last(expr: Expr) -> Expr:
    while isinstance(expr, tree.Prefix):
        expr = expr.operand
    return expr


def _without_not(expr: Expr) -> Expr | None:
    """The expression without the `not` that starts it, if one does."""
    if isinstance(expr, tree.Prefix) and expr.operator == "not":
        return expr.operand
    if isinstance(expr, tree.Sum | tree.Product) and (first := _without_not(expr.operands[0])):
        return replace(expr, operands=(first, *expr.operands[1:]))
    return None


def _lifted(comparison: tree.Run) -> Expr:
    first = _without_not(comparison.operands[0])
    if first is None:
        return comparison
    inner = replace(comparison, operands=(first, *comparison.operands[1:]))
    return tree.Prefix("not", _lifted(inner), span=comparison.span)


def _juxtapose(operands: list[Expr], operators: list[str], factor: Expr) -> None:
    left, right = _last(operands[-1]), _first(factor)
    ends = left.exponent if isinstance(left, tree.Power) else left
    written_out = isinstance(right, Number) or (isinstance(right, Group) and _is_numeric_fraction(right))
    if isinstance(ends, Number) and written_out and (isinstance(right, Number) or ends is left):
        raise number_after_number(left.span, right.span)
    if isinstance(left, Name) and not left.quoted and isinstance(right, Group):  # `a \frac{1}{2}` reads as `a (1/2)`
        if left is operands[-1] and right is factor:
            operands[-1] = tree.Call(left, right, span=left.span.to(right.span))
            return
        operators.append("*")
    else:
        letter = right.name if isinstance(right, tree.Call) else right
        is_letter = isinstance(letter, Name) and not letter.quoted and len(letter.text) == 1
        operators.append("" if isinstance(left, Number) and is_letter and left.span.end == right.span.start else " ")
    operands.append(factor)


def _is_numeric_fraction(group: Group) -> bool:
    """`2\\frac{1}{2}` may be a mixed number."""
    inner = group.items[0]
    has_no_bracket = group.span.text[:1] not in "([" and inner.span == group.span
    return has_no_bracket and isinstance(inner, tree.Product) and all(isinstance(p, Number) for p in inner.operands)


class ExpressionBuilder:
    def number(self, parts: Parts) -> Expr:
        return Number(parts[0].text, span=parts[0].span)

    def name(self, parts: Parts) -> Name:
        return Name(parts[0].text, parts[0].type == "STRING", span=parts[0].span)

    def call(self, parts: Parts) -> Expr:
        group = parts[1] if isinstance(parts[1], Group) else tree.bracketed(parts[1])  # `k {5 \choose 2}`
        return tree.Call(self.name(parts), group, span=span_of(parts))

    def brackets(self, parts: Parts) -> Expr:
        opened, items, _, given, _ = parts
        if len(items) > 3:
            refuse_list_of_decimal_commas(span_of(parts))
        if opened.text == "{" and not any(isinstance(item, tree.Entry) for item in items):
            refuse_thousands(items)
        return Group(opened.text, items, given or (), span=span_of(parts))

    def entries(self, parts: Parts) -> Exprs:
        return tuple(parts[::2])

    items = entries

    def entry(self, parts: Parts) -> Expr:
        return tree.Entry(parts[0], parts[2], span=span_of(parts))

    def vulgar(self, parts: Parts) -> Expr:
        span = parts[0].span
        top, bottom = (Number(part, span=span) for part in unicodedata.normalize("NFKC", parts[0].text).split("⁄"))
        return tree.fraction(top, bottom, span)

    def fraction(self, parts: Parts) -> Expr:
        return tree.fraction(_argument(parts[1]), _argument(parts[2]), span_of(parts))

    def binomial(self, parts: Parts) -> Expr:
        return _call("C", (_argument(parts[1]), _argument(parts[2])), span_of(parts))

    def stacked(self, parts: Parts) -> Expr:
        _, top, command, bottom, _ = parts
        if command.type == "OVER":
            return tree.fraction(top, bottom, span_of(parts))
        return _call("C", (top, bottom), span_of(parts))

    def accent(self, parts: Parts) -> Expr:
        command, operand, span = parts[0], _argument(parts[1]), span_of(parts)
        if command.type == "SQRT":
            return _call("sqrt", (tree.lone(operand),), span)
        if isinstance(operand, Name) and (
            operand.quoted or len(operand.text.partition("_")[0].rstrip("0123456789")) < 2
        ):
            return tree.Suffix("'", operand, span=span)
        if isinstance(parts[1], Name | tree.Call) and not (
            isinstance(operand, tree.Call) and operand.group.bracket == "["
        ):
            hint = "put braces round what the bar covers: `\\overline{AB}` or `\\bar{A}B`"
            raise NotationError("it is not clear how far this bar reaches", span, hint)
        return tree.Suffix("'", operand if isinstance(operand, Group) else tree.bracketed(operand), span=span)

    def suffix(self, parts: Parts) -> Expr:
        operand, mark = parts
        operand = tree.bracketed(operand) if isinstance(operand, tree.Power) else operand
        if mark.type != "SUPERSCRIPT":
            return tree.Suffix(mark.text, operand, span=span_of(parts))
        exponent: Expr = Number(unicodedata.normalize("NFKC", mark.text.lstrip("⁻")), span=mark.span)
        exponent = tree.Prefix("-", exponent, span=mark.span) if mark.text.startswith("⁻") else exponent
        return tree.power(operand, exponent, span_of(parts))

    def subscripted(self, parts: Parts) -> Expr:
        base, index, span = parts[0], _argument(parts[2]), span_of(parts)
        if isinstance(base, tree.Suffix) and base.operator == "'":
            return tree.Suffix("'", self.subscripted([base.operand, *parts[1:]]), span=span)
        if not isinstance(base, Name) or base.quoted:
            raise NotationError("only a name can have a subscript", span, "write `X_1` or `X[i + 1]`")
        if (isinstance(index, Name) and not index.quoted) or (isinstance(index, Number) and index.text.isdecimal()):
            return Name(subscripted_name(base.text, index.text), span=span)
        indices = index.items if isinstance(index, Group) and not index.given else (index,)
        return tree.Call(base, Group("[", indices, span=parts[2].span), span=span)

    def power(self, parts: Parts) -> Expr:
        base = tree.bracketed(parts[0]) if isinstance(parts[0], tree.Power) else parts[0]
        exponent, span = parts[2], span_of(parts)
        if isinstance(base, Name) and isinstance(exponent, Name) and exponent.span.text.startswith("c_"):  # `A^c_1`
            base = Name(subscripted_name(base.text, exponent.text[1:].lstrip("_")), base.quoted, span=span)
            exponent = Name("c", span=exponent.span)
        return tree.power(base, exponent, span)

    def prefix(self, parts: Parts) -> Expr:
        operator, operand = parts
        if operator.type == "LOG":
            return _call(operator.text.replace("ln", "log"), (operand,), span_of(parts))
        return tree.Prefix(operator.text, operand, span=span_of(parts))

    def product(self, parts: Parts) -> Expr:
        operands: list[Expr] = [parts[0]]
        operators: list[str] = []
        for part in parts[1:]:
            if isinstance(part, Token):
                operators.append(part.text)
            elif len(operators) == len(operands):
                operands.append(part)
            else:
                _juxtapose(operands, operators, part)
        return tree.Product(tuple(operands), tuple(operators), span=span_of(operands)) if operators else operands[0]

    def sum(self, parts: Parts) -> Expr:
        return _run(tree.Sum, parts)

    def range(self, parts: Parts) -> Expr:
        return tree.IntegerRange(parts[0], parts[2], span=span_of(parts))

    def comparison(self, parts: Parts) -> Expr:
        return _lifted(_run(tree.Comparison, parts))

    def conjunction(self, parts: Parts) -> Expr:
        return _run(tree.Conjunction, parts)

    def disjunction(self, parts: Parts) -> Expr:
        return _run(tree.Disjunction, parts)

    def conditional(self, parts: Parts) -> Expr:
        return tree.Conditional(parts[1], parts[3], parts[5], span=span_of(parts))

    def subscript(self, parts: Parts) -> tuple[Exprs, Expr | None]:
        index, primes, _, upper = parts
        if isinstance(index, Group) and not index.given and not primes:
            return index.items, upper and _argument(upper)
        index = self.name(parts) if isinstance(index, Token) else index
        for mark in primes.text if primes else "":
            index = tree.Suffix(mark, index, span=index.span)
        return (index,), upper and _argument(upper)

    def over(self, parts: Parts) -> Expr:
        operator, (indices, upper), body = parts
        return tree.Aggregate(operator.text, indices, upper, body, span=span_of(parts))
