"""Where a `prod` ends whose last factors have no use for its index. One rule serves known sizes and unknown ones."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from symprob.errors import NotationError
from symprob.maths.affine import Affine
from symprob.model.names import canonical
from symprob.resolve import calls
from symprob.resolve.endless_sums import written_limits
from symprob.resolve.new_names import letters
from symprob.resolve.picks import affine_in
from symprob.resolve.scope import Scope
from symprob.source import Span
from symprob.syntax import ast
from symprob.syntax.tokens import is_probability


def factors_apart(
    scope: Scope, series: ast.Aggregate, read: Callable[[ast.Aggregate], ast.Expr], others: Iterable[str] = ()
) -> ast.Expr | None:
    """The product, as `read` gives it, times a second one that follows it. None if all the factors are its own.

    Any other last factor with no index has two readings, except in plain arithmetic such as `prod_i (365 - i)/365`.
    `others` are more indices that it binds, like the `j` of `prod_{i<j}`.
    """
    if series.operator != "prod" or not isinstance(body := series.body, ast.Product):
        return None
    indices = set(map(canonical, (*ast.bound_by(series), *others)))
    uses = [not indices.isdisjoint(_free_names(scope, each)) for each in body.operands]
    if any(uses):
        at = len(uses) - uses[::-1].index(True)
    else:  # `prod_i p prod_j q`
        at = next((at for at, each in enumerate(body.operands) if at and _is_a_product(ast.lone(each))), len(uses))
    if at == len(uses):
        return None
    if _is_a_product(ast.lone(body.operands[at])) and body.operators[at - 1] in ast.TIMES:
        own = replace(body, operands=body.operands[:at], operators=body.operators[: at - 1])
        first = read(replace(series, body=own if at > 1 else body.operands[0]))
        return ast.bracketed(replace(body, operands=(first, *body.operands[at:]), operators=body.operators[at - 1 :]))
    last = (node for each in body.operands[at:] for node in ast.walk(each))
    ends_in_a_total = any(_is_a_total(node) or _counts_the_factors(series, node) for node in last)
    if not (ends_in_a_total or any(map(_is_more_than_arithmetic, ast.walk(body)))):
        return None
    before = Span(series.span.source, series.span.start, body.operands[at - 1].span.end)
    readings = [series.span.replacing(part, f"({part.text})") for part in (before, body.span)]
    message = f"`{body.operands[at].span.text}` may count once, or in each factor"
    raise NotationError(message, series.span, readings=readings)


def _is_a_product(node: ast.Node) -> bool:
    return isinstance(node, ast.Aggregate | ast.Each) and node.operator in ("prod", "*")


def _is_a_total(node: ast.Node) -> bool:
    """Whether it is a moment, or a sum over an index."""
    return calls.function_name(node) in calls.MOMENTS if isinstance(node, ast.Call) else isinstance(node, ast.Aggregate)


def _counts_the_factors(series: ast.Aggregate, node: ast.Node) -> bool:
    """Whether it is a power or a factorial with as many factors as the product, like the `365^n` of the birthdays."""
    match node:
        case ast.Power(_, times) | ast.Suffix("!", times):
            _, ends = written_limits(series.indices[0], series.upper) or (None, (ast.whole(1), ast.Name("n")))
            low, high = affine_in(ends[0]), affine_in(ends[-1])
            count: Affine | None = low and high and high - low + 1
            return count is not None and (affine_in(times) == count or bool(ast.names_under(times) & {*count.names}))
    return False


def _is_more_than_arithmetic(node: ast.Node) -> bool:
    if isinstance(node, ast.Call) and is_probability(node.name.text):
        return node.name.text != "p" or node.group.bracket != "["  # `p[i]` is a number
    return isinstance(node, ast.Density) or _is_a_product(node)


def _free_names(scope: Scope, node: ast.Node) -> set[str]:
    """Every index that it may hold and does not bind: also the `i` of `x_i` and `ip`, and the `x` of a bare `X`."""
    if not isinstance(node, ast.Name):
        return {name for part in ast.parts_under(node) for name in _free_names(scope, part)} - ast.bound_by(node)
    text = node.text
    is_known = scope.names.spelled(text) or scope.names.values_in_any_case(text)
    factors = () if is_known or len(text) > 2 else letters(text)
    return {canonical(text), canonical(text.lower()), *re.split(r"[\W_]", text), *factors}
