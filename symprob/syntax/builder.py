"""Builds the tree as Lark reduces the rules: one method for each rule of the grammar."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any, TypeGuard, cast

import lark

from symprob.errors import NotationError
from symprob.source import Span
from symprob.syntax import ast
from symprob.syntax.ast import Expr, Exprs, Group, Name, Number
from symprob.syntax.diagnostics import (
    HALF_OPEN,
    mismatched,
    number_after_number,
    refuse_decimal_comma,
    refuse_list_of_decimal_commas,
    refuse_thousands,
)
from symprob.syntax.quantifiers import ranges_in
from symprob.syntax.tokens import Token, subscripted_name

_Parts = list[Any]  # leaves, nodes, tuples of nodes and None, in the order that the rule gives them


class Leaf(lark.Token):
    """A token as Lark takes it and hands it to the builder, with the canonical text and the place of ours."""

    __slots__ = ("span", "text")
    span: Span
    text: str

    def __new__(cls, word: Token) -> "Leaf":
        leaf = str.__new__(cls, word.text)  # it needs none of Lark's lines and columns
        leaf.type, leaf.text, leaf.span = word.type, word.text, word.span
        return leaf


class Builder:
    """One method for each rule of the grammar, which takes the values of the rule's parts.

    The parser gives each statement its span afterwards.
    """

    def number(self, parts: _Parts) -> Expr:
        return Number(parts[0].text, span=parts[0].span)

    def name(self, parts: _Parts) -> Name:
        return Name(parts[0].text, parts[0].type == "STRING", span=parts[0].span)

    def call(self, parts: _Parts) -> Expr:
        group = parts[1] if isinstance(parts[1], Group) else ast.bracketed(parts[1])  # `k {5 \choose 2}`
        call = ast.Call(self.name(parts), group, span=_span_of(parts))
        return _as_a_set(call) if group.bracket == "{" else call

    def brackets(self, parts: _Parts) -> Expr:
        opened, items, _, given, closed = parts
        if opened.text + closed.text in HALF_OPEN:
            if len(items) != 2 or given:
                raise mismatched(opened.span, opened.text, closed.span, closed.text)
            return ast.HalfOpen(opened.text, items, span=_span_of(parts))
        if len(items) > 3:
            refuse_list_of_decimal_commas(_span_of(parts))
        if opened.text == "{" and not any(isinstance(item, ast.Entry) for item in items):
            refuse_thousands(items)
        return Group(opened.text, items, given or (), span=_span_of(parts))

    def entries(self, parts: _Parts) -> Exprs:
        return tuple(parts[::2])

    items = entries

    def entry(self, parts: _Parts) -> Expr:
        return ast.Entry(parts[0], parts[2], span=_span_of(parts))

    def dots(self, parts: _Parts) -> Expr:
        return ast.Dots(span=parts[0].span)

    def numbers(self, parts: _Parts) -> Expr:
        """Cells that are written alike share one node."""
        (source, start, _), text = parts[0].span, parts[0].text
        refuse_list_of_decimal_commas(parts[0].span)
        cells: dict[str, Expr] = {}
        found = list(re.finditer(r"([\d.]+)(?:/(\d+))?", text))
        for cell in (each for each in found if each[0] not in cells):
            whole, top, bottom = (Span(source, start + cell.start(at), start + cell.end(at)) for at in range(3))
            first = Number(cell[1], span=top)
            cells[cell[0]] = (
                ast.Product((first, Number(cell[2], span=bottom)), ("/",), span=whole) if cell[2] else first
            )
        return Group("[", tuple([cells[each[0]] for each in found]), span=parts[0].span)

    def vulgar(self, parts: _Parts) -> Expr:
        span = parts[0].span
        top, bottom = (Number(part, span=span) for part in unicodedata.normalize("NFKC", parts[0].text).split("⁄"))
        return ast.fraction(top, bottom, span)

    def fraction(self, parts: _Parts) -> Expr:
        return ast.fraction(_argument(parts[1]), _argument(parts[2]), _span_of(parts))

    def binomial(self, parts: _Parts) -> Expr:
        return _call("C", (_argument(parts[1]), _argument(parts[2])), _span_of(parts))

    def stacked(self, parts: _Parts) -> Expr:
        _, top, command, bottom, _ = parts
        if command.type == "OVER":
            return ast.fraction(top, bottom, _span_of(parts))
        return _call("C", (top, bottom), _span_of(parts))

    def accent(self, parts: _Parts) -> Expr:
        command, operand, span = parts[0], _argument(parts[1]), _span_of(parts)
        if command.text == "root" and isinstance(operand, Group):
            base, degree = (ast.lone(each) for each in operand.items)
            base = base if isinstance(base, Name | Number | Group) else ast.bracketed(base)
            return ast.bracketed(ast.power(base, ast.fraction(ast.whole(1, span), degree, span), span))
        if command.type == "SQRT":
            return _call("sqrt", (ast.lone(operand),), span)
        if isinstance(operand, Name) and (
            operand.quoted or len(operand.text.partition("_")[0].rstrip("0123456789")) < 2
        ):
            return ast.Suffix("'", operand, span=span)
        if isinstance(parts[1], Name | ast.Call) and not (
            isinstance(operand, ast.Call) and operand.group.bracket == "["
        ):
            hint = "put braces round what the bar covers: `\\overline{AB}` or `\\bar{A}B`"
            raise NotationError("it is not clear how far this bar reaches", span, hint)
        return ast.Suffix("'", operand if isinstance(operand, Group) else ast.bracketed(operand), span=span)

    def suffix(self, parts: _Parts) -> Expr:
        operand, mark = parts
        operand = ast.bracketed(operand) if isinstance(operand, ast.Power) else operand
        if mark.type != "SUPERSCRIPT":
            return ast.Suffix(mark.text, operand, span=_span_of(parts))
        if mark.text in ("+", "-", "⁺", "₊"):
            return _positive_part(operand, mark)
        exponent: Expr = Number(unicodedata.normalize("NFKC", mark.text.lstrip("⁻")), span=mark.span)
        exponent = ast.Prefix("-", exponent, span=mark.span) if mark.text.startswith("⁻") else exponent
        return ast.power(operand, exponent, _span_of(parts))

    def subscripted(self, parts: _Parts) -> Expr:
        base, index, span = parts[0], _argument(parts[2]), _span_of(parts)
        if isinstance(base, ast.Suffix) and base.operator == "'":
            return ast.Suffix("'", self.subscripted([base.operand, *parts[1:]]), span=span)
        if isinstance(base, Group) and base.bracket == "(" and len(base.items) == 1 and not base.given:
            n, k = base.items[0].span.text, index.span.text
            readings = [f"perm({n}, {k})", f"perm({n} + {k} - 1, {k})"]
            raise NotationError("books disagree on whether this product falls or rises", span, readings=readings)
        if not isinstance(base, Name) or base.quoted:
            raise NotationError("only a name can have a subscript", span, "write `X_1` or `X[i + 1]`")
        if (isinstance(index, Name) and not index.quoted) or (isinstance(index, Number) and index.text.isdecimal()):
            return Name(subscripted_name(base.text, index.text), span=span)
        indices = index.items if isinstance(index, Group) and not index.given else (index,)
        _refuse_indices_side_by_side(base, index, span)
        return ast.Call(base, Group("[", indices, span=parts[2].span), span=span)

    def power(self, parts: _Parts) -> Expr:
        base = ast.bracketed(parts[0]) if isinstance(parts[0], ast.Power) else parts[0]
        exponent, span = parts[2], _span_of(parts)
        if isinstance(base, Name) and isinstance(exponent, Name) and exponent.span.text.startswith("c_"):  # `A^c_1`
            base = Name(subscripted_name(base.text, exponent.text[1:].lstrip("_")), base.quoted, span=span)
            exponent = Name("c", span=exponent.span)
        return ast.power(base, exponent, span)

    def prefix(self, parts: _Parts) -> Expr:
        operator, operand = parts
        if operator.type == "LOG":
            return _call(operator.text.replace("ln", "log"), (operand,), _span_of(parts))
        return ast.Prefix(operator.text, operand, span=_span_of(parts))

    def product(self, parts: _Parts) -> Expr:
        operands: list[Expr] = [parts[0]]
        operators: list[str] = []
        for part in parts[1:]:
            if isinstance(part, Leaf):
                operators.append(part.text)
            elif len(operators) == len(operands):
                operands.append(part)
            else:
                _juxtapose(operands, operators, part)
        return ast.Product(tuple(operands), tuple(operators), span=_span_of(operands)) if operators else operands[0]

    def sum(self, parts: _Parts) -> Expr:
        """A `lim` that is added takes the terms after it, up to any other. If they are constant, that is the same."""
        for at in range(0, len(parts) - 2, 2):
            later = (node for term in islice(parts, at + 2, None, 2) for node in ast.walk(term))
            is_added = at == 0 or parts[at - 1].text == "+"
            if _is_a_limit(limit := parts[at]) and is_added and not any(map(_is_a_limit, later)):
                body = _run(ast.Sum, [limit.body, *parts[at + 1 :]])
                parts = [*parts[:at], replace(limit, body=ast.bracketed(body), span=limit.span.to(body.span))]
                break
        return _run(ast.Sum, parts) if len(parts) > 1 else cast(Expr, parts[0])

    def range(self, parts: _Parts) -> Expr:
        return ast.IntegerRange(parts[0], parts[2], span=_span_of(parts))

    def comparison(self, parts: _Parts) -> Expr:
        return _lifted(_run(ast.Comparison, parts))

    def conjunction(self, parts: _Parts) -> Expr:
        return _run(ast.Conjunction, parts)

    def disjunction(self, parts: _Parts) -> Expr:
        return _run(ast.Disjunction, parts)

    def conditional(self, parts: _Parts) -> Expr:
        return ast.Conditional(parts[1], parts[3], parts[5], span=_span_of(parts))

    def subscript(self, parts: _Parts) -> tuple[Exprs, Expr | None]:
        index, primes, _, upper = parts
        if isinstance(index, Group) and not index.given and not primes:
            return index.items, upper and _argument(upper)
        index = self.name(parts) if isinstance(index, Leaf) else index
        for mark in primes.text if primes else "":
            index = ast.Suffix(mark, index, span=index.span)
        return (index,), upper and _argument(upper)

    def over(self, parts: _Parts) -> Expr:
        operator, (indices, upper), body = parts
        if upper and upper.span.end == body.span.start and not operator.span.text.startswith("\\"):
            _refuse_longer_limit(indices, upper, body)
        return ast.Aggregate(operator.text, indices, upper, body, span=_span_of(parts))

    def integral(self, parts: _Parts) -> Expr:
        _, lower, upper, body, differential = parts
        variable, ends = _limits((lower, upper), Name(differential.text, span=differential.span))
        return ast.Calculus("integral", variable, ends, _enclosed(body), span=_span_of(parts))

    def evaluation(self, parts: _Parts) -> Expr:
        variable, ends = _limits(parts[2:], None)
        if variable is None and len(ends) == 1:
            raise NotationError("expected a name before `=`", ends[0].span, "write `[t^2]_{t=0}`")
        return ast.Calculus("bracket", variable, ends, _enclosed(parts[1]), span=_span_of(parts))

    def derivative(self, parts: _Parts) -> Expr:
        return ast.Calculus("derivative", self.name(parts), (), parts[1], span=_span_of(parts))

    def limit(self, parts: _Parts) -> Expr:
        return ast.Calculus("limit", self.name(parts[2:]), (parts[4],), parts[6], span=_span_of(parts))

    def approximation(self, parts: _Parts) -> ast.Statement:
        expr = self.approximated(parts)
        return ast.Relation(expr, span=expr.span)

    def approximated(self, parts: _Parts) -> Expr:
        keyword, body, _, *words = parts
        words = [word for word in words if word is not None]
        span, method = _span_of([keyword, body, *words]), " ".join(word.text.lower() for word in words) or "normal"
        if method not in ("normal", "continuity", "continuity correction", "poisson"):
            hint = "write `with continuity` or `with poisson`, or nothing for the plain normal"
            raise NotationError("this is no approximation that is known", _span_of(words), hint)
        return ast.Approximation(method.split()[0], body, span=span)

    def given(self, parts: _Parts) -> Exprs:
        items: Exprs = parts[1]
        return items

    def relation(self, parts: _Parts) -> ast.Statement:
        items, span = parts[0], _span_of(parts[0])
        if len(items) == 1:
            return ast.Relation(items[0], span=span)
        return ast.Relation(Group("", items, span=span), span=span)

    def independence(self, parts: _Parts) -> ast.Statement:
        left, _, right, given = parts
        return ast.Independence(left, right, given or (), span=_span_of([*left, *(given or right)]))

    def mutual_independence(self, parts: _Parts) -> ast.Statement:
        keyword, items, given = parts
        return ast.Independence(_members(items), (), given or (), span=_span_of([keyword, *(given or items)]))

    def disjoint(self, parts: _Parts) -> ast.Statement:
        return ast.Disjoint(_members(parts[1]), parts[0].type == "PARTITION", span=_span_of([parts[0], *parts[1]]))

    def question(self, parts: _Parts) -> ast.Statement:
        explain, mark, rest = parts[0], parts[2], parts[3:]
        claim: ast.Statement = parts[1]
        is_a_value = isinstance(claim, ast.Relation) and not ast.is_a_claim(claim.expression)
        if len(listed := _separately(claim)) > 1:
            raise _commas_between(listed)
        if mark and mark.text == "=" and not is_a_value:
            hint = "end it with `?` to ask whether it holds, or ask for the value of one side"
            raise NotationError("a claim has no value to fill in", mark.span, hint)
        suppositions = tuple(each for part in rest if not isinstance(part, Leaf) for each in _separately(part))
        is_asked = explain or mark or any(isinstance(part, Leaf) and part.type == "QUESTION" for part in rest)
        if suppositions and not (is_asked or is_a_value) and _may_be_facts(claim, suppositions):
            raise _fact_or_question(claim, suppositions)
        return ast.Question(claim, suppositions, bool(explain)) if is_asked or is_a_value or suppositions else claim

    def edges(self, parts: _Parts) -> ast.Statement:
        arrows = tuple(arrow.text for arrow in parts[1::2])
        return ast.Edges(tuple(parts[::2]), arrows, span=_span_of([*parts[0], *parts[-1]]))

    def draw(self, parts: _Parts) -> ast.Statement:
        targets, given, _, urn, distribution = parts
        return ast.Draw(
            targets, given or (), urn.text if urn else "", distribution, span=_span_of([*targets, distribution])
        )

    def declaration(self, parts: _Parts) -> ast.Statement:
        keyword, (*names, last) = parts[0].type.lower(), parts[1]
        if keyword != "event" and isinstance(last, ast.Comparison) and last.operators == ("in",):
            return ast.Declaration(keyword, (*names, last.operands[0]), last.operands[1])
        return ast.Declaration(keyword, parts[1], None)

    def let(self, parts: _Parts) -> ast.Statement:
        _, name, link, definition = parts
        if link.text != "=":
            raise NotationError("expected `=`", link.span, "a definition is written `let Big = D >= 3`")
        return ast.Let(name, definition)

    def check(self, parts: _Parts) -> ast.Statement:
        chain = ast.lone(parts[1])
        if not isinstance(chain, ast.Comparison):
            raise NotationError("there is no step to check", chain.span, "write a chain: `check a = b = c`")
        return ast.Check(chain)

    def loop(self, parts: _Parts) -> ast.Statement:
        return ast.Loop(self.name(parts[1:]), parts[3], ())

    def convention(self, parts: _Parts) -> ast.Statement:
        return ast.Convention(parts[1])

    def load(self, parts: _Parts) -> ast.Statement:
        return ast.Load(parts[1].text)

    def for_all(self, parts: _Parts) -> ast.Statement:
        refuse_thousands(parts[1])
        return ast.ForAll(tuple(ranges_in(parts[1])), ast.Relation(Group("", ())))

    def sheet(self, parts: _Parts) -> ast.Statement:
        return ast.TitleLine(parts[1].text)

    def heading(self, parts: _Parts) -> ast.Statement:
        keyword, label, *rest = parts
        if not label.text.strip():
            raise NotationError("a label cannot be empty", label.span, "put something between the quotes")
        statement = next((part.text for part in rest if isinstance(part, Leaf)), "")
        points = next((part for part in rest if isinstance(part, tuple)), ())
        return (ast.ProblemLine if keyword.type == "PROBLEM" else ast.PartLine)(label.text, statement, points)

    def points(self, parts: _Parts) -> tuple[Number, ...]:
        return tuple(Number(part.text, span=part.span) for part in parts[1::2])

    def vary(self, parts: _Parts) -> ast.Statement:
        if not isinstance(name := parts[1], Name):
            raise NotationError("`vary` picks a number for one name", name.span, "write `vary g in {0.3, 0.4}`")
        return ast.Vary(name, parts[3])

    def options(self, parts: _Parts) -> Exprs:
        return self.given(parts) if parts else ()

    def data(self, parts: _Parts) -> ast.Statement:
        keyword, *_, table, options = parts
        target = parts[1] if keyword.type == "NAIVE_BAYES" else None
        return ast.Data(keyword.type.lower(), target, table.text, table.type == "TABLE", options)


def _span_of(parts: _Parts) -> Span:
    source, start, _ = parts[0].span
    return Span(source, start, parts[-1].span.end)


def _run(kind: type[ast.Run], parts: _Parts) -> ast.Run:
    return kind(tuple(parts[::2]), tuple([token.text for token in parts[1::2]]), span=_span_of(parts))


def _call(name: str, arguments: Exprs, span: Span) -> ast.Call:
    return ast.Call(Name(name, span=span), Group("(", arguments, span=span), span=span)


def _is_a_limit(node: ast.Node) -> TypeGuard[ast.Calculus]:
    return isinstance(node, ast.Calculus) and node.operator == "limit"


def _as_a_set(call: ast.Call) -> Expr:
    """The set that a call with braces describes, if it has indices and not a list of members."""
    operator = {"inf": "min", "sup": "max"}.get(call.name.text, call.name.text)
    indices, conditions = call.group.items, call.group.given
    if call.name.quoted or operator not in ("count", "min", "max"):
        return call
    for at, entry in enumerate(indices):
        if isinstance(entry, ast.Entry) and not conditions:
            indices, conditions = (*indices[:at], entry.key), (entry.weight, *indices[at + 1 :])
    is_ranged = all(
        isinstance(each, ast.Comparison) and each.operators == ("in",) and each.operands[0].span.text.islower()
        for each in indices
    )
    return ast.SetBuilder(operator, indices, conditions, span=call.span) if conditions or is_ranged else call


def _positive_part(operand: Expr, mark: Leaf) -> Expr:
    """`(X - d)^+`, which is `max(X - d, 0)`."""
    span, inner = operand.span.to(mark.span), ast.lone(operand)
    if mark.text == "-":
        readings = [f"max(-{operand.span.text}, 0)", f"min({inner.span.text}, 0)"]
        raise NotationError("books disagree on the sign of a negative part", span, readings=readings)
    if isinstance(operand, ast.Call) and operand.group.bracket == "(":
        name, inside = operand.name.span.text, ast.lone(operand.group).span.text
        readings = [f"{name}(max({inside}, 0))", f"max({operand.span.text}, 0)"]
        raise NotationError("it is not clear what this is the positive part of", span, readings=readings)
    return ast.bracketed(_call("max", (inner, Number("0", span=mark.span)), span))


def _argument(expr: Expr) -> Expr:
    """The argument without its braces, which after a LaTeX command are not brackets."""
    is_braced = isinstance(expr, Group) and expr.bracket == "{" and len(expr.items) == 1
    return expr.items[0] if isinstance(expr, Group) and is_braced and ast.lone(expr) is not expr else expr


def _enclosed(part: Expr) -> Expr:
    """A part of an integral or a bracket, without the brackets that `calculus_tokens` put round it."""
    if not isinstance(part, Group):
        return part
    if ast.lone(part) is part:
        raise NotationError("one number belongs here", part.span, "remove the comma or the bar")
    return part.items[0]


def _limits(written: Iterable[Expr], variable: Name | None) -> tuple[Name | None, Exprs]:
    """The variable and the limits, each of which may name it, as `x = 0` does."""
    ends = []
    for end in map(ast.lone, map(_enclosed, written)):
        match end:
            case ast.Comparison((Name() as name, value), ("=",)):
                if variable not in (None, name):
                    message = (
                        f"this limit is for `{name.text}`, and the variable here is `{variable and variable.text}`"
                    )
                    raise NotationError(message, end.span, "the innermost integral ends at the first `dx`")
                variable, end = variable or name, ast.lone(value)
        ends.append(end)
    return variable, tuple(ends)


def _first(expr: Expr) -> Expr:
    while isinstance(expr, ast.Suffix | ast.Power):
        expr = expr.operand if isinstance(expr, ast.Suffix) else expr.base
    return expr


def _last(expr: Expr) -> Expr:
    while isinstance(expr, ast.Prefix):
        expr = expr.operand
    return expr


def _without_not(expr: Expr) -> Expr | None:
    """The expression without the `not` that starts it, if one does."""
    if isinstance(expr, ast.Prefix) and expr.operator == "not":
        return expr.operand
    if isinstance(expr, (ast.Sum, ast.Product)) and (first := _without_not(expr.operands[0])):
        return replace(expr, operands=(first, *expr.operands[1:]))
    return None


def _lifted(comparison: ast.Run) -> Expr:
    """`not X = 1` as `not (X = 1)`. The grammar binds `not` tightly, which puts it on the first operand."""
    first = _without_not(comparison.operands[0])
    if first is None:
        return comparison
    inner = replace(comparison, operands=(first, *comparison.operands[1:]))
    return ast.Prefix("not", _lifted(inner), span=comparison.span)


def _juxtapose(operands: list[Expr], operators: list[str], factor: Expr) -> None:
    """Add a factor that has no operator before it. Refuses a number after a number."""
    left, right = _last(operands[-1]), _first(factor)
    ends = left.exponent if isinstance(left, ast.Power) else left
    written_out = isinstance(right, Number) or (isinstance(right, Group) and _is_numeric_fraction(right))
    if isinstance(ends, Number) and written_out and (isinstance(right, Number) or ends is left):
        raise number_after_number(left.span, factor.span, isinstance(left, ast.Power) or isinstance(factor, ast.Power))
    if isinstance(left, Name) and not left.quoted and isinstance(right, Group):  # `a \frac{1}{2}` reads as `a (1/2)`
        if left is operands[-1] and right is factor:
            operands[-1] = ast.Call(left, right, span=left.span.to(right.span))
            return
        operators.append("*")
    else:
        letter = right.name if isinstance(right, ast.Call) else right
        is_letter = isinstance(letter, Name) and not letter.quoted and len(letter.text) == 1
        operators.append("" if isinstance(left, Number) and is_letter and left.span.end == right.span.start else " ")
    operands.append(factor)


def _is_numeric_fraction(group: Group) -> bool:
    """Whether it is like the fraction in `2\\frac{1}{2}`, which may be a mixed number."""
    inner = group.items[0]
    has_no_bracket = group.span.text[:1] not in "([" and inner.span == group.span
    return has_no_bracket and isinstance(inner, ast.Product) and all(isinstance(p, Number) for p in inner.operands)


def _refuse_longer_limit(indices: Exprs, upper: Expr, body: Expr) -> None:
    """Outside LaTeX, what touches a limit may be more of it, as in `sum_{i=1}^n-1 i` and `sum_{k=0}^2n k`."""
    first = body.operands[0] if isinstance(body, ast.Product) else body
    first = first.name if isinstance(first, ast.Call) and first.name.span.end < first.group.span.start else first
    is_a_size = isinstance(first, Name) and first is not body and first.text not in ast.names_under(*indices)
    if isinstance(first, ast.Prefix) or (is_a_size and isinstance(upper, Number) and len(first.span.text) == 1):
        hint = "put braces round the whole limit, as in `^{n - 1}`, or leave a space after it"
        raise NotationError("it is not clear where this limit ends", upper.span.to(first.span), hint)


def _refuse_indices_side_by_side(family: Name, index: Expr, span: Span) -> None:
    """`X_{2i}` is member 2 i, but `p_{1j}` and `p_{i j}` more likely have two indices."""
    match index:
        case ast.Product((Number("1") | Name() as first, Name() as second), ("" | " ",)):
            readings = [f"{family.text}[{first.text}{between}{second.text}]" for between in (", ", " * ")]
            raise NotationError("this may be two indices, or their product", span, readings=readings)


def _separately(supposition: ast.Statement) -> list[ast.Statement]:
    """The statements that commas separate. After `where`, a comma can only mean one more fact."""
    if (
        isinstance(supposition, ast.Relation)
        and isinstance(listed := supposition.expression, Group)
        and not listed.bracket
    ):
        return [ast.Relation(item, span=item.span) for item in listed.items]
    return [supposition]


def _may_be_facts(claim: ast.Statement, suppositions: tuple[ast.Statement, ...]) -> bool:
    """False for `P(A) > 0 where p = 0.1`: it is no equation, and its `where` explains none of its names."""
    is_an_equation = isinstance(claim, ast.Relation) and any(
        "=" in each.operators for each in ast.joined_by_and(ast.lone(claim.expression)) if isinstance(each, ast.Run)
    )
    sets_numbers = all(
        isinstance(each, ast.Relation) and not any(isinstance(node, ast.Call) for node in ast.walk(each))
        for each in suppositions
    )
    short = (name for name in ast.names_under(claim) if len(name) <= 3)  # `np` may be a product
    names = {*ast.names_under(claim), *(letter for name in short for letter in name)}
    return is_an_equation or not sets_numbers or not names.isdisjoint(ast.names_under(*suppositions))


def _fact_or_question(claim: ast.Statement, suppositions: tuple[ast.Statement, ...]) -> NotationError:
    """Books state facts as `P(A) = 2p, where p = 0.1`, and as a question that would state nothing."""
    span = claim.span.to(suppositions[-1].span)
    readings = ["; ".join(each.span.text for each in (*suppositions, claim)), f"{span.text}?"]
    return NotationError("this may state facts, or ask whether a claim holds", span, readings=readings)


def _commas_between(statements: list[ast.Statement]) -> NotationError:
    span = _span_of(statements)
    refuse_decimal_comma(span)
    if span.text.lower().endswith(("independent", "disjoint")):
        return NotationError("the keyword comes first", span, "write `independent A, B` or `disjoint A, B`")
    if span.text.lower().endswith("partition"):
        return NotationError("the keyword comes first", span, "write `partition A, B`")
    match [each.expression for each in statements if isinstance(each, ast.Relation)]:
        case [*names, ast.Comparison(_, ("in",))] if all(isinstance(each, Name | ast.Call) for each in names):
            return NotationError("a declaration starts with `var`", span, readings=[f"var {span.text}"])
    one_each = "; ".join(statement.span.text.removeprefix("and ") for statement in statements)
    return NotationError("statements are not separated by commas", span, readings=[one_each])


def _members(items: ast.Exprs) -> ast.Exprs:
    """The list after `independent` or `disjoint`. It may stand in brackets, but not end as a list in prose does."""
    if len(items) == 1 and isinstance(items[0], Group) and len(items[0].items) > 1 and not items[0].given:
        items = items[0].items
    *others, last = items
    if others and (rest := re.fullmatch(r"(?is)and\s+(.+)", last.span.text)):
        raise NotationError("commas alone separate this list", last.span, f"write `{rest[1]}` without `and`")
    if not isinstance(last, ast.Conjunction) or any(isinstance(each, ast.Conjunction) for each in others):
        return items
    if re.search(r"(?i)\band\b|&", last.span.text):
        readings = [", ".join(each.span.text for each in last.operands), *([f"({last.span.text})"] if others else [])]
        raise NotationError("this `and` may end the list, or join two events", last.span, readings=readings)
    return items
