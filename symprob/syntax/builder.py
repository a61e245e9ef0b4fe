"""Builds the tree as Lark reduces the rules: one method for each rule of the grammar."""

import unicodedata
from dataclasses import replace
from typing import Any

from symprob.errors import NotationError
from symprob.source import Span
from symprob.syntax import tree
from symprob.syntax.lexer import Token
from symprob.syntax.slips import number_after_number, refuse_decimal_comma
from symprob.syntax.tree import Expr, Exprs, Group, Name, Number
from symprob.syntax.words import subscripted_name

Parts = list[Any]


def _span(parts: Parts) -> Span:
    span: Span = parts[0].span.to(parts[-1].span)
    return span


def _run(kind: type[tree.Run], parts: Parts) -> tree.Run:
    return kind(tuple(parts[::2]), tuple(token.text for token in parts[1::2]), span=_span(parts))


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
        raise number_after_number(ends.span, right.span)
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
        return tree.Call(self.name(parts), parts[1], span=_span(parts))

    def brackets(self, parts: Parts) -> Expr:
        opened, items, _, given, _ = parts
        return Group(opened.text, items, given or (), span=_span(parts))

    def entries(self, parts: Parts) -> Exprs:
        return tuple(parts[::2])

    items = entries

    def entry(self, parts: Parts) -> Expr:
        return tree.Entry(parts[0], parts[2], span=_span(parts))

    def vulgar(self, parts: Parts) -> Expr:
        span = parts[0].span
        top, bottom = (Number(part, span=span) for part in unicodedata.normalize("NFKC", parts[0].text).split("⁄"))
        return tree.fraction(top, bottom, span)

    def fraction(self, parts: Parts) -> Expr:
        return tree.fraction(_argument(parts[1]), _argument(parts[2]), _span(parts))

    def binomial(self, parts: Parts) -> Expr:
        return _call("C", (_argument(parts[1]), _argument(parts[2])), _span(parts))

    def stacked(self, parts: Parts) -> Expr:
        _, top, command, bottom, _ = parts
        if command.type == "OVER":
            return tree.fraction(top, bottom, _span(parts))
        return _call("C", (top, bottom), _span(parts))

    def accent(self, parts: Parts) -> Expr:
        command, operand, span = parts[0], _argument(parts[1]), _span(parts)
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
            return tree.Suffix(mark.text, operand, span=_span(parts))
        exponent: Expr = Number(unicodedata.normalize("NFKC", mark.text.lstrip("⁻")), span=mark.span)
        exponent = tree.Prefix("-", exponent, span=mark.span) if mark.text.startswith("⁻") else exponent
        return tree.power(operand, exponent, _span(parts))

    def subscripted(self, parts: Parts) -> Expr:
        base, index, span = parts[0], _argument(parts[2]), _span(parts)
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
        return tree.power(base, parts[2], _span(parts))

    def prefix(self, parts: Parts) -> Expr:
        operator, operand = parts
        if operator.type == "LOG":
            return _call("log", (operand,), _span(parts))
        return tree.Prefix(operator.text, operand, span=_span(parts))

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
        return tree.Product(tuple(operands), tuple(operators), span=_span(operands)) if operators else operands[0]

    def sum(self, parts: Parts) -> Expr:
        return _run(tree.Sum, parts)

    def range(self, parts: Parts) -> Expr:
        return tree.Range(parts[0], parts[2], span=_span(parts))

    def comparison(self, parts: Parts) -> Expr:
        return _lifted(_run(tree.Comparison, parts))

    def conjunction(self, parts: Parts) -> Expr:
        return _run(tree.Conjunction, parts)

    def disjunction(self, parts: Parts) -> Expr:
        return _run(tree.Disjunction, parts)

    def conditional(self, parts: Parts) -> Expr:
        return tree.Conditional(parts[1], parts[3], parts[5], span=_span(parts))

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
        return tree.Over(operator.text, indices, upper, body, span=_span(parts))


def _is_a_claim(expr: Expr) -> bool:
    expr = tree.lone(expr)
    return (
        all(map(_is_a_claim, expr.operands))
        if isinstance(expr, tree.Conjunction)
        else isinstance(expr, tree.Comparison)
    )


class Builder(ExpressionBuilder):
    """The parser gives each statement its span."""

    def given(self, parts: Parts) -> Any:
        return parts[1]

    def relation(self, parts: Parts) -> tree.Statement:
        items, span = parts[0], _span(parts[0])
        if len(items) == 1:
            return tree.Relation(items[0], span=span)
        return tree.Relation(Group("", items, span=span), span=span)

    def independence(self, parts: Parts) -> tree.Statement:
        left, _, right, given = parts
        return tree.Independence(left, right, given or (), span=_span([*left, *(given or right)]))

    def mutual_independence(self, parts: Parts) -> tree.Statement:
        keyword, items, given = parts
        return tree.Independence(items, (), given or (), span=_span([keyword, *(given or items)]))

    def disjoint(self, parts: Parts) -> tree.Statement:
        return tree.Disjoint(parts[1], parts[0].type == "PARTITION", span=_span([parts[0], *parts[1]]))

    def question(self, parts: Parts) -> tree.Statement:
        explain, claim, mark, *rest = parts
        if isinstance(claim, tree.Relation) and isinstance(listed := claim.expression, Group) and not listed.bracket:
            refuse_decimal_comma(listed.span)
            one_each = "; ".join(item.span.text for item in listed.items)
            raise NotationError("statements are not separated by commas", listed.span, readings=[one_each])
        suppositions = tuple(each for part in rest if not isinstance(part, Token) for each in _separately(part))
        if explain or mark or suppositions or (isinstance(claim, tree.Relation) and not _is_a_claim(claim.expression)):
            return tree.Question(claim, suppositions, bool(explain))
        return claim  # type: ignore[no-any-return]

    def edges(self, parts: Parts) -> tree.Statement:
        arrows = tuple(arrow.text for arrow in parts[1::2])
        return tree.Edges(tuple(parts[::2]), arrows, span=_span([*parts[0], *parts[-1]]))

    def draw(self, parts: Parts) -> tree.Statement:
        targets, given, _, urn, distribution = parts
        return tree.Draw(
            targets, given or (), urn.text if urn else "", distribution, span=_span([*targets, distribution])
        )

    def declaration(self, parts: Parts) -> tree.Statement:
        keyword, (*names, last) = parts[0].type.lower(), parts[1]
        if keyword == "var" and isinstance(last, tree.Comparison) and last.operators == ("in",):
            return tree.Declaration(keyword, (*names, last.operands[0]), last.operands[1])
        return tree.Declaration(keyword, parts[1], None)

    def let(self, parts: Parts) -> tree.Statement:
        _, name, link, definition = parts
        if link.text != "=":
            raise NotationError("expected `=`", link.span, "a definition is written `let Big = D >= 3`")
        return tree.Let(name, definition)

    def check(self, parts: Parts) -> tree.Statement:
        chain = tree.lone(parts[1])
        if not isinstance(chain, tree.Comparison):
            raise NotationError("there is no step to check", chain.span, "write a chain: `check a = b = c`")
        return tree.Check(chain)

    def loop(self, parts: Parts) -> tree.Statement:
        return tree.Loop(self.name(parts[1:]), parts[3], ())

    def load(self, parts: Parts) -> tree.Statement:
        return tree.Load(parts[1].text)

    def options(self, parts: Parts) -> Any:
        return parts[1] if parts else ()

    def data(self, parts: Parts) -> tree.Statement:
        keyword, *_, table, options = parts
        target = parts[1] if keyword.type == "NAIVE_BAYES" else None
        return tree.Data(keyword.type.lower(), target, table.text, table.type == "TABLE", options)


def _separately(supposition: tree.Statement) -> list[tree.Statement]:
    """After `where`, a comma can only mean one more fact."""
    if (
        isinstance(supposition, tree.Relation)
        and isinstance(listed := supposition.expression, Group)
        and not listed.bracket
    ):
        return [tree.Relation(item, span=item.span) for item in listed.items]
    return [supposition]
