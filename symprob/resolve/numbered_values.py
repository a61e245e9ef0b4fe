"""`c_j`, where C is a variable and no family: each value of C, as `c` is. `sum_j` and `argmax_j` run over them."""

import re
from dataclasses import replace
from typing import TypeVar

from symprob.errors import NamingError
from symprob.model.variables import Kind
from symprob.resolve import calls
from symprob.resolve.lookup import variable_named
from symprob.resolve.scope import Scope
from symprob.resolve.subscripts import has_members
from symprob.syntax import ast

_N = TypeVar("_N", bound=ast.Node)
_NUMBERED = re.compile(r"([^_]+)_([ijklm])")


def with_plain_values(scope: Scope, statement: _N) -> _N:
    """The statement with `c` for `c_j` and `c'` for `c_k`."""
    if not isinstance(statement, ast.Relation | ast.Check | ast.ForAll):
        return statement
    nodes, values, indices = list(ast.walk(statement)), dict[str, ast.Expr](), dict[str, ast.Expr]()
    names = [node.text for node in nodes if isinstance(node, ast.Name) and not node.quoted]
    for index in dict.fromkeys(found[2] for found in map(_NUMBERED.fullmatch, names) if found):
        if variable := _numbered_by(scope, index, nodes):
            plain: ast.Expr = ast.Name(variable.lower())
            if scope.names.values_in_any_case(variable):
                hint = f"`{variable.lower()}` is a label here; write `{variable} = v`, and `sum_v` for a sum over them"
                raise NamingError(f"`{index}` cannot number the values of `{variable}`", statement.span, hint)
            while plain in indices.values() or plain in nodes:
                plain = ast.Suffix("'", plain)
            indices[index] = plain
            values |= dict.fromkeys([f"{variable}_{index}", f"{variable.lower()}_{index}"], plain)

    def changed(node: ast.Node) -> ast.Node:
        if isinstance(node, ast.Name) and node.text in values and not node.quoted:
            return ast.rebuilt(values[node.text], lambda part: replace(part, span=node.span))
        if isinstance(node, ast.Aggregate) and any(_index_of(each) in indices for each in node.indices):
            for each in (
                each for each in node.indices if _index_of(each) in indices and not isinstance(each, ast.Name)
            ):
                scope.notes.append(f"`{_index_of(each)}` is taken to run over all the values, however many they are")
            own = (changed_index(each) for each in node.indices)
            return replace(node, indices=tuple(own), upper=None)
        if isinstance(node, ast.ForAll):
            ranges = tuple(each for each in node.ranges if each[0].text not in indices)
            return replace(node, ranges=ranges) if ranges else node.claim
        return node

    def changed_index(index: ast.Expr) -> ast.Expr:
        found = indices.get(_index_of(index))
        return ast.rebuilt(found, lambda part: replace(part, span=index.span)) if found else index

    return ast.rebuilt(statement, changed) if indices else statement


def _index_of(index: ast.Expr) -> str:
    name = index.operands[len(index.operands) == 3] if isinstance(index, ast.Comparison) else index
    return name.text if isinstance(name, ast.Name) else ""


def _numbered_by(scope: Scope, index: str, nodes: list[ast.Node]) -> str | None:
    """The one variable whose values the index numbers, if the index has no other job."""
    model, names = scope.model, scope.names
    uses = [node for node in nodes if isinstance(node, ast.Name) and index in node.text.split("_")[1:]]
    letters = {use.text.removesuffix(f"_{index}") for use in uses}
    variables = {variable_named(scope, ast.Name(letter)) for letter in letters}
    if len(variables) != 1 or (variable := variables.pop()) is None or index in scope.bound:
        return None
    is_taken = any(names.spelled(text) for text in (index, variable.lower(), *(use.text for use in uses)))
    is_a_family = has_members(scope, variable) or variable in model.families.by_name
    if is_taken or is_a_family or model.variables[variable].kind in (Kind.EVENT, Kind.TEXT):
        return None
    binders = [
        (each, node.upper)
        for node in nodes
        if isinstance(node, ast.Aggregate)
        for each in node.indices
        if _index_of(each) == index
    ]
    quantified = [name for node in nodes if isinstance(node, ast.ForAll) for name, its in node.ranges if its is None]
    averaged = (
        part
        for node in nodes
        if isinstance(node, ast.Call) and calls.function_name(node) in calls.MOMENTS
        for item in node.group.items
        for part in ast.walk(item)
    )
    is_only_bound = nodes.count(ast.Name(index)) == len(binders) + quantified.count(ast.Name(index))
    is_listed = any(
        isinstance(node, ast.Name) and re.fullmatch(rf"(?i:{re.escape(variable)})_?\d+", node.text) for node in nodes
    )
    if not is_only_bound or is_listed or ast.Name(f"{variable}_{index}") in averaged:
        return None
    if _may_be_a_name(variable, uses, nodes, is_bound=bool(binders or ast.Name(index) in quantified)):
        return None
    if any(_is_over_a_sample(node, index, uses) for node in nodes if isinstance(node, ast.Aggregate)):
        return None
    if all(_is_over_all(scope, variable, *binder, nodes) for binder in binders):
        return variable
    own = variable.lower()
    are_new = not (has_members(scope, own) or names.values_in_any_case(f"{own}1"))
    if are_new and scope.is_a_claim and _is_listed(scope, variable) and uses[0].text.startswith(own):
        hint = f"for all its values, write `sum_{own}` and `{own}`; for other numbers, use another letter"
        raise NamingError(f"`{uses[0].text}` may be a value of `{variable}`, or a new name", uses[0].span, hint)
    return None


def _is_listed(scope: Scope, variable: str) -> bool:
    return scope.model.variables[variable].kind is not Kind.OPEN and not scope.model.has_infinitely_many(variable)


def _may_be_a_name(variable: str, uses: list[ast.Name], nodes: list[ast.Node], is_bound: bool) -> bool:
    """Whether it may be a copy of the variable, as in `X_i = X_j`, or a number or an event that a fact brings in."""
    inside = [it for node in nodes if isinstance(node, ast.Call) and calls.is_of_events(node) for it in ast.walk(node)]
    comparisons = [node for node in inside if isinstance(node, ast.Comparison)]
    others = [it for it in comparisons if (it.operands[0], it.operators) != (ast.Name(variable), ("=",))]
    compared = [use for use in uses if any(use in ast.walk(it) for it in others)]
    capitals = [use for use in uses if use.text.startswith(variable)]
    if any(use in compared or use not in inside for use in capitals):
        return True
    if is_bound or not any(use in inside for use in uses):
        return not is_bound
    is_a_fact = isinstance(nodes[0], ast.Relation) and ast.is_a_claim(nodes[0].expression)
    is_one_name = len(uses) == 1 and (
        uses[0].text.startswith(variable) or any(uses[0] in it.operands for it in comparisons)
    )
    return is_a_fact and (is_one_name or bool(compared) or any(use not in inside for use in uses))


def _is_over_a_sample(series: ast.Aggregate, index: str, uses: list[ast.Name]) -> bool:
    """Whether its `n` or its number may count observations, as in a likelihood, its log, or `sum_{i=1}^n x_i`."""
    limits = ast.names_under(*series.indices, *filter(None, [series.upper]))
    if index not in limits or (limits.isdisjoint("nN") and not isinstance(series.upper, ast.Number)):
        return False
    called = [node for node in ast.walk(series.body) if isinstance(node, ast.Call)]
    logs = (call for call in called if call.name.text in ("log", "ln", "log2", "log10"))
    logged = {id(part) for call in logs for part in ast.walk(call)}
    is_weighted = any(use in ast.walk(call.group) for call in called if id(call) not in logged for use in uses)
    return series.operator == "prod" or (series.operator == "sum" and not is_weighted)


def _is_over_all(scope: Scope, variable: str, index: ast.Expr, upper: ast.Expr | None, nodes: list[ast.Node]) -> bool:
    """Whether the index has no range, or runs from 1 to the number of values, or to a new letter for that."""
    match index, upper:
        case ast.Name(), None:
            return True
        case ast.Comparison((_, ast.Number("1")), ("=",)), ast.Number(count):
            is_free = _is_listed(scope, variable) and not has_members(scope, variable.lower())
            return is_free and scope.is_a_claim and count == str(len(scope.facts.attained(variable)))
        case ast.Comparison((_, first), ("=",)), ast.Name() as last:
            pass
        case ast.Comparison((first, _, ast.Name() as last), ("<=", "<=")), None:
            pass
        case ast.Comparison((_, ast.IntegerRange(first, ast.Name() as last))), None:
            pass
        case ast.Comparison((_, ast.Group("{", (first, *between, ast.Dots(), ast.Name() as last)))), None:
            if any(each != ast.whole(at) for at, each in enumerate(between, 2)):
                return False
        case _:
            return False
    under_a_sum = {
        id(part)
        for node in nodes
        if isinstance(node, ast.Aggregate)
        for it in (*node.indices, node.upper)
        if it
        for part in ast.walk(it)
    }
    is_elsewhere = any(
        isinstance(it, ast.Name) and last.text in it.text.split("_") and id(it) not in under_a_sum for it in nodes
    )
    is_taken = scope.names.spelled(last.text) or last.text in (*scope.bound, *ast.bound_by(*nodes), "oo", "∞")
    return first == ast.Number("1") and not (is_elsewhere or is_taken)
