"""Syntax for members whose index is not known yet. A pick is a name, so that the usual rules for names apply to it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import field, replace
from typing import Any, TypeAlias, TypeVar, cast

from symprob import limits
from symprob.errors import NotationError
from symprob.maths.affine import Affine
from symprob.model.functions import FUNCTIONS
from symprob.model.names import member
from symprob.model.terms import DummyVariable, Indexed, Term, op
from symprob.model.unrolling import as_index
from symprob.model.variables import Kind
from symprob.records import fields_only
from symprob.resolve.calls import plain_event
from symprob.resolve.new_names import letters
from symprob.resolve.scope import Place, Scope, Want
from symprob.source import NOWHERE, Span
from symprob.syntax import ast
from symprob.syntax.printer import to_text

_N = TypeVar("_N", bound=ast.Node)
_RUNS = {"and": (ast.Conjunction, "and"), "or": (ast.Disjunction, "or"), "*": (ast.Product, " ")}


@fields_only
class Pick(ast.Name):
    """`X[i - 1]` or `x_3`. Its `letter` is the family as written, in either case."""

    letter: str = field(kw_only=True)
    index: Affine = field(kw_only=True)


class OpenLoop(ast.Loop):
    """A loop over a range whose ends are not known."""


class SideBySide(ast.Each):
    """A product that is written with dots, and with no `*`."""


Ranged: TypeAlias = ast.Each | ast.Loop  # what gives an index its range


def pick(letter: str, index: Affine, span: Span = NOWHERE) -> Pick:
    is_plain = index.number is not None and index.number >= 0
    text = member(letter, (index.constant,)) if is_plain else f"{letter}[{to_text(expr_of(index))}]"
    return Pick(text, letter=letter, index=index, span=span)


def each(operator: str, index: str, low: Affine, high: Affine, body: ast.Expr, span: Span) -> ast.Each:
    return ast.Each(operator, ast.Name(index, span=span), expr_of(low, span), expr_of(high, span), body, span=span)


def expr_of(index: Affine, span: Span = NOWHERE) -> ast.Expr:
    """How the form is written, with what is added first."""
    parts: list[tuple[int, ast.Expr]] = []
    for name, times in index.multiples:
        named, factor = ast.Name(name, span=span), ast.whole(abs(times), span)
        parts.append((times, named if abs(times) == 1 else ast.Product((factor, named), ("*",), span=span)))
    if index.constant or not parts:
        parts.append((index.constant, ast.whole(abs(index.constant), span)))
    (sign, first), *rest = sorted(parts, key=lambda part: part[0] < 0)
    first = ast.Prefix("-", first, span=span) if sign < 0 else first
    signs = tuple("-" if times < 0 else "+" for times, _ in rest)
    return ast.Sum((first, *(part for _, part in rest)), signs, span=span) if rest else first


def affine_in(expr: ast.Expr, named: Callable[[ast.Name], Affine | None] = lambda name: Affine.of(name.text)) -> Any:
    """The `Affine` that the expression writes, or None. `named` says what each name in it is."""
    match expr := ast.lone(expr):
        case ast.Number(text) if text.isdecimal() and len(text) < 10:
            return Affine.of(int(text))
        case ast.Name(_, False):
            return named(expr)
        case ast.Prefix("-" | "+" as sign, inner):
            return (found := affine_in(inner, named)) and found * (-1 if sign == "-" else 1)
        case ast.Sum(operands, signs) if "∖" not in signs and all(parts := [affine_in(it, named) for it in operands]):
            return sum(
                (part * (-1 if sign == "-" else 1) for sign, part in zip(("+", *signs), parts, strict=True)), Affine()
            )
        case ast.Product((a, b), ("*" | "·" | " " | "",)) if all(parts := [affine_in(a, named), affine_in(b, named)]):
            return None if min(parts).number is None else max(parts) * min(parts).constant
    return None


def ends_of(node: Ranged) -> tuple[Affine, Affine]:
    """The range of an `Each` or an `OpenLoop`."""
    if isinstance(node, ast.Each):
        return affine_in(node.low), affine_in(node.high)
    assert isinstance(node.values, ast.IntegerRange)
    return affine_in(node.values.first), affine_in(node.values.last)


def substituted(node: _N, values: Mapping[str, Affine | int], as_numbers: bool = True) -> _N:
    """The tree with these in place of its free indices; unless `as_numbers`, only in subscripts and their ranges."""
    changed: Any = node
    if isinstance(node, Pick):
        changed = pick(node.letter, node.index.at(values), node.span)
    elif isinstance(node, ast.Name) and as_numbers and not node.quoted and node.text in values:
        changed = expr_of(Affine.of(values[node.text]), node.span)
        changed = changed if isinstance(changed, ast.Name | ast.Number) else ast.bracketed(changed)
    elif isinstance(node, ast.Each | OpenLoop):
        low, high = (expr_of(end.at(values), node.span) for end in ends_of(node))
        inner = {name: value for name, value in values.items() if name != node.index.text}
        changed = ast.with_parts(node, lambda part: substituted(part, inner, as_numbers))
        ends = {"low": low, "high": high} if isinstance(node, ast.Each) else {"values": ast.IntegerRange(low, high)}
        changed = replace(changed, **ends)
    elif isinstance(node, ast.Call) and not isinstance(node.name, Pick) and node.name.text in values and as_numbers:
        changed = replace(node, group=substituted(node.group, values))  # the `n` of `n(n + 1)` is set as a parameter
    else:
        inner = {name: value for name, value in values.items() if name not in ast.bound_by(node)}
        changed = ast.with_parts(node, lambda part: substituted(part, inner, as_numbers))
    result: _N = changed
    return result


def bodies_of(node: ast.Each) -> list[ast.Expr] | None:
    """The body at each index, if it is known how many those are."""
    low, high = ends_of(node)
    if (count := (high - low + 1).number) is None:
        return None
    limits.require("max_values", count, "this list", node.span)
    return [substituted(node.body, {node.index.text: low + at}) for at in range(count)]


def written_out(node: _N) -> _N:
    """The tree with each list and sum whose length is known written term by term."""

    def items(parts: tuple[object, ...]) -> Iterator[object]:
        for part in parts:
            if isinstance(part, ast.Each) and part.operator == "list" and (bodies := bodies_of(part)) is not None:
                yield from bodies
            else:
                yield tuple(items(part)) if type(part) is tuple else part

    if isinstance(node, ast.Name | ast.Number):
        return node
    if isinstance(node, ast.Each) and (bodies := bodies_of(node)) is not None:
        parts = (_with_its_index(node, at, written_out(body)) for at, body in enumerate(bodies))
        return cast(_N, _joined(node.operator, tuple(parts), node.span))
    return cast(_N, ast.with_parts(ast.with_lists(node, lambda _, parts: tuple(items(parts))), written_out))


def _with_its_index(whole: ast.Each, place: int, body: ast.Expr) -> ast.Expr:
    """A term that still holds the index, as `i(i + 1)` and `ip` do, as a sum or a union over that one value."""
    index, span = whole.index, whole.span
    if not any(index.text in (letters(name) or [name]) for name in ast.names_under(body)):
        return body
    at = expr_of(ends_of(whole)[0] + place, span)
    operator = "⋃" if whole.operator in ("and", "or") else "sum"
    return ast.bracketed(
        ast.Aggregate(operator, (ast.Comparison((index, at), ("=",), span=span),), at, body, span=span)
    )


def _joined(operator: str, parts: ast.Exprs, span: Span) -> ast.Expr:
    function, groups = FUNCTIONS[operator], [part.items for part in parts if isinstance(part, ast.Group)]
    if operator == "order_statistic" and groups:  # each part is the rank and a member
        parts = (groups[0][0], *(items[1] for items in groups))
    if not parts and isinstance(function.empty, int):
        is_logic = isinstance(function.empty, bool)
        return ast.Name(str(function.empty).lower(), span=span) if is_logic else ast.whole(function.empty, span)
    if len(parts) == 1 and not operator.startswith("count"):
        return ast.bracketed(parts[0])
    if operator in _RUNS:
        kind, sign = _RUNS[operator]
        closed = tuple(part if isinstance(part, ast.Name | ast.Call) else ast.bracketed(part) for part in parts)
        return ast.bracketed(kind(closed, (sign,) * (len(parts) - 1), span=span))
    return ast.Call(ast.Name(function.written, span=span), ast.Group("(", parts, span=span), span=span)


def mentions(node: ast.Node, ranges: tuple[Ranged, ...] = ()) -> Iterator[tuple[Pick | Ranged, tuple[Ranged, ...]]]:
    """Each pick, `Each` and `OpenLoop`, with those of the last two that it stands under, the outermost first."""
    if isinstance(node, Pick | ast.Each | OpenLoop):
        yield node, ranges
    for part in ast.parts_under(node):
        yield from mentions(part, (*ranges, node) if isinstance(node, ast.Each | OpenLoop) else ranges)


def loose_names(node: ast.Node) -> list[str]:
    """The names in subscripts and in the ends of ranges that no range round them binds."""
    return list(
        dict.fromkeys(
            name
            for part, ranges in mentions(node)
            for index in ([part.index] if isinstance(part, Pick) else ends_of(part))
            for name in index.names
            if all(name != outer.index.text for outer in ranges)
        )
    )


def _joins_events(scope: Scope, product: ast.Each, want: Want) -> bool:
    """In a `let`, `A_1 ⋯ A_n` is an event, as `A_1 A_2` is. A `prod` there is a number."""
    if scope.place is Place.LET and want is Want.ANY and isinstance(product, SideBySide):
        return scope.kind(scope.resolve(product.body, want)) is Kind.EVENT
    return want is Want.EVENT and scope.place is not Place.OUTSIDE


def indexed(scope: Scope, node: ast.Each, want: Want) -> Term:
    """The term for an `Each`. Where an event belongs, a product is that all happen."""
    operator = "and" if node.operator == "*" and _joins_events(scope, node, want) else node.operator
    if operator not in FUNCTIONS:
        raise NotationError(f"`{node.span.text}` cannot stand here", node.span, "put it alone on a line")
    low, high = (as_index(scope.model, end) for end in ends_of(node))
    if operator == "order_statistic" and isinstance(node.body, ast.Group):
        rank, one = map(scope.number, node.body.items)
        return op(operator, rank, Indexed("list", DummyVariable(node.index.text), low, high, one))
    if operator in ("or", "count"):
        body = plain_event(scope, node.body)
    elif FUNCTIONS[operator].takes_labels:
        body = scope.resolve(node.body, Want.NUMBER)
    else:
        body = scope.event(node.body) if operator == "and" else scope.number(node.body)
    return Indexed(operator, DummyVariable(node.index.text), low, high, body)
