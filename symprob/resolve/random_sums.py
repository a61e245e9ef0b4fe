"""`sum(X[1..N])` where N is a variable, and the draw `X[1..N] ~ …` of as many members as N may need."""

from dataclasses import replace
from typing import TypeVar

from symprob.errors import ModelError
from symprob.maths.numbers import is_integer
from symprob.model.functions import function_called
from symprob.model.names import member
from symprob.resolve.endless_sums import written_limits
from symprob.resolve.families import bare_families
from symprob.resolve.lists import at_least_zero, at_one_index, families_in, known_whole_number, length_of, over_a_length
from symprob.resolve.scope import RANDOM_SUM_HINT, Scope
from symprob.syntax import ast

_N = TypeVar("_N", bound=ast.Node)


def _length_in(scope: Scope, end: ast.Expr) -> str | None:
    """The variable that the end of a range is."""
    is_a_variable = isinstance(end, ast.Name) and end.text not in scope.bound and end.text in scope.model.variables
    return end.text if isinstance(end, ast.Name) and is_a_variable else None


def without_random_ends(scope: Scope, statement: ast.Draw) -> ast.Draw:
    """The draw with `X[1..]` for each target `X[1..N]`."""

    def endless(node: ast.Node) -> ast.Node:
        if isinstance(node, ast.IntegerRange) and _length_in(scope, node.last):
            return replace(node, last=ast.Name("∞", span=node.span))
        return node

    targets = tuple(ast.rebuilt(each, endless) for each in statement.targets)
    return statement if targets == statement.targets else replace(statement, targets=targets)


def with_random_sums(scope: Scope, root: _N) -> _N:
    """The tree with each sum up to a variable, over members that are listed, as a sum of `if N >= k then … else 0`."""
    indices = ast.bound_by(*ast.walk(root))

    def written_out(node: ast.Node) -> ast.Node:
        if type(node) is ast.Aggregate:
            return _over_an_index(scope, node, indices)
        return _over_a_list(scope, node, indices) if isinstance(node, ast.Call) else node

    return ast.rebuilt(root, written_out)


def _over_an_index(scope: Scope, series: ast.Aggregate, indices: set[str]) -> ast.Expr:
    index, ends = written_limits(series.indices[0], series.upper) or (None, ())
    length = _length_in(scope, ends[1]) if len(ends) == 2 else None
    if series.operator != "sum" or series.indices[1:] or not (index and length) or length in indices:
        return series
    if any(it in scope.model.chains for text in ast.names_under(series.body) for it in (text, text.rpartition("_")[0])):
        return series
    last = ast.whole(_values(scope, ends[1], "")[-1], ends[1].span)
    start = ast.Comparison((index, ends[0]), ("=",), span=index.span)
    return replace(series, indices=(start,), upper=last, body=_if_reached(ends[1], index, series.body))


def _over_a_list(scope: Scope, call: ast.Call, indices: set[str]) -> ast.Expr:
    function = function_called(call.name.text)
    if not function or function.name not in ("+", "count", "mean"):
        return call
    (item, *others), lists = call.group.items, list(families_in(call.group))
    ends = lists[0].group.items[0] if lists else None
    if others or not isinstance(ends, ast.IntegerRange) or _length_in(scope, ends.last) in (None, *indices):
        return call
    if any(each.group.items != (ends,) or each.name.text in scope.model.chains for each in lists):
        return call
    if any(bare_families(scope, item)):  # which would run in step with a list of known length only
        return call
    first, lengths, terms = known_whole_number(scope, ends.first), _values(scope, ends.last, lists[0].name.text), []
    for number in range(first, lengths[-1] + 1):
        body = at_one_index(item, lists, at := ast.whole(number, ends.span))
        counted = replace(call, group=ast.bracketed(body)) if function.name == "count" else body
        terms.append(_if_reached(ends.last, at, counted))
    total = ast.bracketed(ast.Sum((ast.whole(0), *terms), ("+",) * len(terms), span=call.span))
    length = at_least_zero(length_of(ends)) if lengths[0] < first - 1 else length_of(ends)
    return over_a_length(function.name, total, length, call.span)


def _if_reached(length: ast.Expr, index: ast.Expr, body: ast.Expr) -> ast.Expr:
    test = ast.Comparison((length, index), (">=",), span=length.span)
    return ast.bracketed(ast.Conditional(test, body, ast.whole(0, body.span), span=body.span))


def _values(scope: Scope, length: ast.Expr, family: str) -> list[int]:
    """Those of the variable, in order. Refuses one that may pass the family's last member."""
    name, model = _length_in(scope, length) or "", scope.model
    if name in model.any_size or model.has_infinitely_many(name):
        raise ModelError(
            f"`{name}` has no greatest value, and this sum has only some members", length.span, RANDOM_SUM_HINT
        )
    values = scope.facts.attained(name)
    if not all(map(is_integer, values)):
        raise ModelError(f"`{name}` may not be a whole number, so it cannot end a range", length.span)
    most = int(max(values))
    if family and most > 0 and not scope.names.spelled(last := member(family, (most,))):
        raise ModelError(f"`{name}` may be {most}, and there is no `{last}`", length.span, RANDOM_SUM_HINT)
    return sorted(map(int, values))
