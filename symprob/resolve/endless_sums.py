"""The limits of a sum that cannot be written out, since one of them is infinite or unknown."""

from symprob.errors import ModelError, NamingError, NotationError
from symprob.model.dummies import free_dummies
from symprob.model.facts import FactBase
from symprob.model.functions import fold
from symprob.model.terms import (
    ONE,
    Const,
    DummyVariable,
    Param,
    Term,
    Terms,
    free_symbols,
    is_op,
    is_random,
    op,
    parameters_in,
    walk,
)
from symprob.resolve.continuity import is_whole
from symprob.resolve.lists import plain_number
from symprob.resolve.scope import Place, Scope
from symprob.resolve.sizes import bring_in_sizes
from symprob.syntax import ast

WHOLE_LINE = (op("neg", op("oo")), op("oo"))


def written_limits(index: ast.Expr, upper: ast.Expr | None) -> tuple[ast.Name, ast.Exprs] | None:
    """The index of `k = 0` under an upper limit, `0 <= k <= n`, `k in 0..n` or `k >= 0`, and the limits written."""
    match index, upper:
        case ast.Comparison((ast.Name() as name, first), ("=",)), ast.Expr() as last:
            return name, (first, last)
        case ast.Comparison((first, ast.Name() as name, last), ("<=", "<=")), None:
            return name, (first, last)
        case ast.Comparison((first, ast.Name() as name, ast.Name("oo" | "∞") as last), ("<=", "<")), None:
            return name, (first, last)
        case ast.Comparison((ast.Name() as name, ast.IntegerRange(first, last)), ("in" | "=",)), None:
            return name, (first, last)
        case ast.Comparison((ast.Name() as name, first), (">=" | ">",)), None:
            return name, (first,)
    return None


def open_limits(scope: Scope, index: ast.Expr, ends: ast.Exprs) -> Terms | None:
    """Both limits as terms. None if they are known numbers, and if they are neither those nor a series' limits."""
    if len(ends) == 2 and all(plain_number(scope, end) is not None for end in ends):
        return None
    for end in ends[1:] if scope.is_a_claim else ():
        bring_in_sizes(scope, end)
    try:
        with scope.at(Place.LAW), scope.known_names_only():
            limits = [fold(scope.number(end), {}) for end in ends]
    except (ModelError, NamingError, NotationError):
        return None
    if any(map(is_random, limits)) or (len(limits) == 2 and not any(_is_open(scope, end) for end in limits)):
        return None
    unknown = (name for name in parameters_in(*limits) if scope.facts.fixed(Param(name)) is None)
    if not all(name in scope.model.whole for name in unknown):
        return None
    for end, limit in zip(ends, limits, strict=True):
        if not _is_open(scope, limit):
            with scope.at(Place.LAW):
                scope.whole_number(end)
    if len(limits) == 2:
        return tuple(limits)
    if not isinstance(index, ast.Comparison) or index.operators != (">",):
        return limits[0], WHOLE_LINE[1]
    below = limits[0] if is_whole(scope.model, limits[0]) else op("floor", limits[0])
    return fold(op("+", below, ONE), {}), WHOLE_LINE[1]


def refuse_missed_values(model: FactBase, index: DummyVariable, body: Term, bounds: ast.Comparison) -> None:
    """`sum_{h > 0} P(H = h)` takes whole numbers only, and so would leave out some values of an H that has halves."""
    for equation in (part for part in walk(body) if is_op(part, "=") and index in part.operands):
        if any(is_random(side) and not free_dummies(side) and not is_whole(model, side) for side in equation.operands):
            raise whole_or_between(index.name, bounds)


def whole_or_between(index: str, bounds: ast.Comparison) -> NotationError:
    """The error for an inequality under a sum, where more than the whole numbers may be meant."""
    first, *last = (each.span.text for each in bounds.operands[::2])
    whole = f"`{index} in {first}..{last[0]}`" if last else f"both limits, as in `{index} in 1..oo`,"
    hint = f"write {whole} for whole numbers, or list the values in braces"
    return NotationError(f"`{index}` may take whole numbers only, or also those between them", bounds.span, hint)


def _is_open(scope: Scope, limit: Term) -> bool:
    if isinstance(limit, Const):
        return False
    if (
        any(map(scope.model.is_endless, free_symbols(limit)))
        or free_dummies(limit)
        or any(is_op(part, "oo") for part in walk(limit))
    ):
        return True
    return bool(parameters_in(limit)) and not free_symbols(limit) and scope.facts.fixed(limit) is None
