"""Comparisons in which a `·` or a `/` may stand between events rather than between numbers."""

from dataclasses import replace

from symprob.errors import NotationError
from symprob.model.variables import Kind
from symprob.resolving.lookup import variable_named
from symprob.resolving.scope import Scope
from symprob.syntax import tree


def split_at_dot(expr: tree.Comparison) -> tuple[tree.Expr, tree.Expr] | None:
    """`X = 1 · Y = 2` is two events, while `2 < X · Y < 5` is one."""
    for at, middle in enumerate(expr.operands[1:-1], 1):
        if not isinstance(middle, tree.Product) or not _may_be_two(expr, at, middle):
            continue
        if middle.operators == ("·",) and not _is_ordered(expr, at):
            first = replace(expr, operands=(*expr.operands[:at], middle.operands[0]), operators=expr.operators[:at])
            rest = middle.operands[1], *expr.operands[at + 1 :]
            return first, replace(expr, operands=rest, operators=expr.operators[at:])
        if " " in middle.operators or middle.operators == ("·",):
            hint = "separate them with a comma, or write `*` for a product"
            raise NotationError("these comparisons run together", middle.span, hint)
    return None


def _is_ordered(expr: tree.Comparison, at: int) -> bool:
    return {link[0] for link in expr.operators[at - 1 : at + 1]} in ({"<"}, {">"})


def _may_be_two(expr: tree.Comparison, at: int, middle: tree.Product) -> bool:
    """Whether the operand at `at` could end one comparison and start the next."""
    if isinstance(expr.operands[at - 1], tree.Number):
        return False
    ends_with_a_number = isinstance(middle.operands[0], tree.Number) and isinstance(expr.operands[at + 1], tree.Number)
    return ends_with_a_number or not _is_ordered(expr, at)


def refuse_slash_as_bar(scope: Scope, expr: tree.Comparison) -> None:
    """Beside a comparison `/` divides, which `P(X = 1 / Y = 2)` and `P(A / X = 3)` are unlikely to mean."""
    for at, operand in enumerate(expr.operands):
        if not isinstance(operand, tree.Product) or operand.operators != ("/",):
            continue
        top, bottom = (_kind(scope, each) for each in operand.operands)
        joins_two = 0 < at < len(expr.operands) - 1 and _may_be_two(expr, at, operand)
        if bottom and (joins_two or Kind.EVENT in (top, bottom)):
            above, below = (each.span.text for each in operand.operands)
            readings = [f"{above} | {below}", f"({above} / {below})"]
            raise NotationError("this `/` may mean given, or divide", operand.span, readings=readings)


def _kind(scope: Scope, expr: tree.Expr) -> Kind | None:
    is_free = isinstance(expr, tree.Name) and expr.text not in scope.bound and expr.text not in scope.names.quantities
    variable = variable_named(scope, expr) if isinstance(expr, tree.Name) and is_free else None
    return scope.model.variables[variable].kind if variable else None
