"""`for t in 1..: let S[t] = sum(X[1..t])`. Such a family may have no finite set of states, so it is a shorthand."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from symprob.errors import ModelError, NamingError
from symprob.model.chains import RunningTotal
from symprob.model.names import family_of
from symprob.resolve.chain_statements import EveryTime
from symprob.resolve.kept_text import changed_names, open_names
from symprob.resolve.lists import from_the_first_member, plain_number
from symprob.resolve.lookup import TRUTH
from symprob.resolve.new_names import letters
from symprob.resolve.scope import Scope
from symprob.syntax import ast


def add_total(scope: Scope, target: ast.Expr, definition: ast.Expr, time: EveryTime) -> bool:
    """Keep the definition and return true, if it runs over a range of members that grows with the time."""
    model, nodes = scope.model, list(ast.walk(definition))
    ends = [each.last for each in nodes if isinstance(each, ast.IntegerRange)]
    ends += (each.upper for each in nodes if isinstance(each, ast.Aggregate) and each.upper)
    is_a_total = time.name in ast.names_under(*ends) or any(total_at(scope, each) for each in nodes)
    match target:
        case ast.Call(name, ast.Group("[", (ast.Name(time.name),), ())) if is_a_total and len(scope.bound) == 1:
            pass
        case _:
            return False
    used = (*model.variables, *model.names.quantities, *model.chains.totals)
    if name.text in map(family_of, used) or name.text in ast.names_under(definition):
        raise ModelError(f"`{name.text}` is already in use, so this defines nothing", name.span, "use another name")
    definition = ast.rebuilt(definition, partial(from_the_first_member, scope))
    undefined = open_names(model, definition, (time.name,))
    _refuse_time_in_a_factor(scope, definition, undefined, time.name)
    model.journal.put(model.chains.totals, name.text, RunningTotal(time.name, time.first, definition, undefined))
    return True


def _refuse_time_in_a_factor(scope: Scope, definition: ast.Expr, undefined: Iterable[ast.Name], time: str) -> None:
    """No index could be put in the place of the `t` of `t(t + 1)` or `pt`."""
    words = (it for it in undefined if not (it.quoted or scope.names.values_in_any_case(it.text) or it.text in TRUTH))
    called = [node.name for node in ast.walk(definition) if isinstance(node, ast.Call) and node.name.text == time]
    for name in (*called, *(word for word in words if time in letters(word.text))):
        raise NamingError(f"`{time}` needs a sign to multiply here", name.span, "write `*` between the factors")


def total_at(scope: Scope, node: ast.Node) -> tuple[RunningTotal, ast.Expr] | None:
    """The family and the index of `S[n + 1]`, `S_n` or `S3`."""
    totals = scope.model.chains.totals
    match node:
        case ast.Call(ast.Name(text), ast.Group("[", (index,), ())) if text in totals:
            return totals[text], index
        case ast.Name(text, False) if (found := re.fullmatch(r"(\D+?)_?(\d+)", text)) and found[1] in totals:
            return totals[found[1]], ast.Number(found[2], span=node.span)
    return None


def total_as_defined(scope: Scope, indices: set[str], node: ast.Node) -> ast.Node:
    """A member of a running total as its definition, at the place of the member. Any other node as it is.

    `indices` are those that the statement binds.
    """
    if (found := total_at(scope, node)) is None:
        return node
    (time, first, definition, undefined), index = found
    if isinstance(index, ast.IntegerRange):
        raise NamingError("this is a list, and one thing belongs here", node.span, "put it inside `max` or `all`")
    if (number := plain_number(scope, index)) is not None and number < first:
        raise NamingError(f"this family starts at {first}", node.span, "start its loop earlier")
    own = ast.bound_by(*ast.walk(definition))
    hidden = (own & ast.names_under(index)) | (ast.names_under(definition) - own - {time}) & set(scope.bound)
    hidden |= ast.names_under(*changed_names(scope.model, undefined)) | (ast.names_under(*undefined) & indices)
    for letter in sorted(hidden):
        raise NamingError(f"`{letter}` means something else in the definition of this", node.span, "rename one")

    def at_the_index(part: ast.Node) -> ast.Node:
        if part == ast.Name(time):
            return ast.bracketed(index) if isinstance(index, ast.Run) else index
        return total_as_defined(scope, indices, replace(part, span=node.span))

    return ast.bracketed(ast.rebuilt(definition, at_the_index))
