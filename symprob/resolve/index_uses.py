"""What the body of a sum, a loop or a `for all` does with its index: compare it, weight it, or pick members by it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from symprob.errors import NamingError
from symprob.maths.numbers import read_decimal
from symprob.model.functions import function_called
from symprob.model.names import canonical
from symprob.model.terms import Const, RandomVar, Term, free_symbols, has_probability, is_op, is_random, parameters_in
from symprob.model.variables import Kind
from symprob.resolve.families import values_of_members
from symprob.resolve.lists import plain_name, plain_number
from symprob.resolve.lookup import variable_named, without_primes
from symprob.resolve.scope import Meaning, Place, Scope, index_key
from symprob.resolve.subscripts import has_members, index_name
from symprob.syntax import ast
from symprob.syntax.tokens import is_probability

Body: TypeAlias = Sequence[ast.Node]  # what an index is in force for


def ranges_over_values(scope: Scope, index: ast.Name, body: ast.Expr) -> bool:
    """Whether the body shows that the index takes the values of something random, or picks members of a family."""
    key = index_key(index.text)
    return bool(variables_compared_with(scope, key, (body,)) or picks_members(scope, key, body))


def variable_of_index(scope: Scope, index: ast.Name, body: ast.Expr) -> str | None:
    return variable_named(scope, index) or the_only(variables_compared_with(scope, index_key(index.text), (body,)))


def picks_members(scope: Scope, key: str, body: ast.Expr) -> bool:
    """Whether the index is the subscript of some family, and not just part of a known name such as `p_x`."""
    uses = subscripted_by(scope, key, body)
    return any(has_members(scope, family) or not scope.names.spelled(f"{family}_{key}") for family, _ in uses)


def values_compared_with(scope: Scope, key: str, expr: ast.Aggregate) -> list[Meaning]:
    """The values of `X + Y` in `sum_k k P(X + Y = k)`, if the index is equated with that formula and no other."""
    sides = [
        ast.lone(each.operands[is_the_index(scope, key, each.operands[0])])
        for each in comparisons_in(scope, key, (expr.body,))
        if each.operators == ("=",) and any(is_the_index(scope, key, side) for side in each.operands)
    ]
    sides = [side for side in sides if any(isinstance(node, ast.Name) for node in ast.walk(side))]
    unbound = ast.bound_by(*(node for node in ast.walk(expr) if isinstance(node, ast.Aggregate)))
    if not sides or subscripted_by(scope, key, expr.body):
        return []
    if any(is_used(scope, name, sides) for name in unbound if name == key or name not in scope.bound):
        return []
    with scope.at(Place.INSIDE), scope.known_names_only():
        if values := values_of_members(scope, sides):
            return [Const(value) for value in values]
        first, *others = (scope.number(side) for side in sides)
    if not is_random(first) or free_symbols(first) or has_probability(first) or parameters_in(first):
        return []
    if scope.model.unlisted(first) or scope.kind(first) is not Kind.NUMBER or isinstance(first, RandomVar):
        return []
    values = scope.facts.attained_by(first, expr.span)
    are_alike = all(_operands(other) == _operands(first) for other in others)
    return [Const(value) for value in values] if are_alike else []


def _operands(term: Term) -> object:
    """The same for `X + Y` and `Y + X`."""
    if is_op(term, "+", "*", "min", "max"):
        return term.operator, frozenset(Counter(map(_operands, term.operands)).items())
    return term


def is_used(scope: Scope, key: str, body: Body, as_a_subscript: bool = True) -> bool:
    """Whether the name stands in the body, by itself or else as in `X_i` and `X[i]`."""
    bare, nodes = key.rstrip("'"), [node for part in body for node in ast.walk(part)]
    members = (node for node in nodes if isinstance(node, ast.Call) and _is_a_member(scope, node))
    subscripts = set() if as_a_subscript else {id(node) for each in members for node in ast.walk(each.group)}
    return any(
        index_key(index_name(scope, node).text) == bare or (as_a_subscript and bare in node.text.split("_")[1:])
        for node in nodes
        if isinstance(node, ast.Name) and id(node) not in subscripts
    )


def _is_a_member(scope: Scope, call: ast.Call) -> bool:
    return call.group.bracket == "[" and not call.group.given and _is_a_family(scope, call.name.text)


def variables_compared_with(scope: Scope, key: str, body: Body) -> set[str | None]:
    """Each X for which the body says `X = index`, and None for any other name or formula in the place of X."""
    found: set[str | None] = set()
    for each in comparisons_in(scope, key, body):
        others = [as_one_name(scope, side) for side in each.operands if not is_the_index(scope, key, side)]
        for other in others if set(each.operators) == {"="} and len(others) < len(each.operands) else ():
            if isinstance(other, ast.Name):
                if not _is_a_label(scope, other):
                    found.add(variable_named(scope, other))
            elif any(isinstance(node, ast.Name) for node in ast.walk(other)):
                found.add(None)
    return found


def as_one_name(scope: Scope, expr: ast.Expr) -> ast.Expr:
    """The name `X2` for `(X2)`, `X_2` and `X[2]`; anything else as it is."""
    match expr := ast.lone(expr):
        case ast.Name(_, False):
            return index_name(scope, expr)
        case ast.Call(_, group) if _is_a_member(scope, expr):
            is_fixed = all(plain_number(scope, item) is not None for item in group.items)
            return (is_fixed and plain_name(scope, expr)) or expr
    return expr


def comparisons_in(scope: Scope, key: str, body: Body) -> Iterator[ast.Comparison]:
    """Those in the body, except under the signs of inner indices and where one of them hides this index."""
    hidden: set[int] = set()
    for node in (node for part in body for node in ast.walk(part) if id(node) not in hidden):
        if isinstance(node, ast.Aggregate | ast.Loop):
            indices = node.indices if isinstance(node, ast.Aggregate) else (node.index,)
            parts = (node,) if any(is_the_index(scope, key, name) for name in ast.indices_of(node)) else indices
            hidden.update(id(each) for part in parts for each in ast.walk(part))
        elif isinstance(node, ast.Comparison):
            yield node


def is_the_index(scope: Scope, key: str, expr: ast.Expr) -> bool:
    name, primes = without_primes(ast.lone(expr))
    return isinstance(name, ast.Name) and not name.quoted and index_key(index_name(scope, name).text, primes) == key


def is_weighted(scope: Scope, key: str, variable: str, body: ast.Expr) -> bool:
    """Whether each term has a factor such as `P(X = x)`, which is 0 for any value that X lacks."""
    match ast.lone(body):
        case ast.Sum(terms):
            return all(is_weighted(scope, key, variable, term) for term in terms)
        case ast.Product(factors, operators):
            signed = zip(("*", *operators), factors, strict=True)
            return any(is_weighted(scope, key, variable, factor) for sign, factor in signed if sign not in ("/", "mod"))
        case ast.Power(base, exponent):
            is_positive = all(
                isinstance(node, ast.Group | ast.Product) or (isinstance(node, ast.Number) and node.text.strip("0."))
                for node in ast.walk(exponent)
            )
            return is_positive and is_weighted(scope, key, variable, base)
        case ast.Aggregate(operator="sum" | "prod", body=inner) | ast.Prefix("-" | "+", inner):
            return is_weighted(scope, key, variable, inner)
        case ast.Call(name, group) if is_probability(name.text) or name.text in ("p", f"{key}P", f"{key}p"):
            events = list(conjoined(group.items))
            is_bare = any(is_the_index(scope, each, event) for event in events for each in (key, variable))
            equations = [event for event in events if isinstance(event, ast.Comparison)]
            return is_bare or variable in variables_compared_with(scope, key, equations)
        case ast.Call(name, group) if name.text in ("sqrt", "abs") or function_called(name.text) is None:
            return is_weighted(scope, key, variable, group)
    return False


def conjoined(events: ast.Exprs) -> Iterator[ast.Expr]:
    for event in map(ast.lone, events):
        yield from conjoined(event.operands) if isinstance(event, ast.Conjunction) else (event,)


def _is_a_label(scope: Scope, name: ast.Name) -> bool:
    """Whether it is the `sun` of `w = sun`, or the `"A"` of `g = "A"`."""
    is_a_value = any(value == name.text for _, value in scope.names.values_in_any_case(name.text))
    return is_a_value and (name.quoted or variable_named(scope, name) is None)


def the_only(variables: set[str | None]) -> str | None:
    return next(iter(variables)) if len(variables) == 1 else None


def families_with_index(scope: Scope, index: str, body: ast.Node) -> list[str | None]:
    """The families that the index picks members of; None where it does so through arithmetic."""
    families: list[str | None] = []
    for node in ast.walk(body):
        match node:
            case ast.Name(text, False) if text.endswith(f"_{index}"):
                families.append(text.removesuffix(f"_{index}"))
            case ast.Call(ast.Name(family), ast.Group("[", items, ())) if _is_a_family(scope, family):
                if items == (ast.Name(index),):
                    families.append(family)
                elif family not in ("P", "Pr", "E") and any(
                    part == ast.Name(index) for item in items for part in ast.walk(item)
                ):
                    families.append(None)
    return families


def _is_a_family(scope: Scope, name: str) -> bool:
    return name not in ("P", "Pr", "E") or bool(scope.names.spelled(f"{name}1"))


def families_picked(scope: Scope, index: str, body: ast.Node) -> set[str]:
    """The families that have the index in a subscript."""
    return {family for family, _ in subscripted_by(scope, index, body)}


def subscripted_by(scope: Scope, index: str, body: ast.Node) -> list[tuple[str, ast.Exprs]]:
    """Each family that has the index in a subscript, with all its subscripts."""
    found: list[tuple[str, ast.Exprs]] = []
    for node in ast.walk(body):
        match node:
            case ast.Name(text, False) if index in (parts := text.split("_"))[1:]:
                at = parts.index(index, 1)
                while at > 1 and (parts[at - 1] in scope.bound or parts[at - 1].isdecimal()):
                    at -= 1
                subscripts = (ast.Number(part) if part.isdecimal() else ast.Name(part) for part in parts[at:])
                found.append(("_".join(parts[:at]), tuple(subscripts)))
            case ast.Call(ast.Name(family), ast.Group("[", items, ())) if _is_a_family(scope, family):
                is_inside = any(part == ast.Name(index) for item in items for part in ast.walk(item))
                if ast.Name(index) in items or (is_inside and family not in ("P", "Pr", "E")):
                    found.append((family, items))
    return found


def member_numbers(scope: Scope, index: ast.Name, body: ast.Node) -> list[int]:
    """The index's numbers among the known members, which must be the same in each family that it picks from."""
    known = [canonical(name) for name in (*scope.model.variables, *scope.names.quantities)]

    def pattern(subscript: ast.Expr) -> str:
        fixed = plain_number(scope, subscript)
        return "([0-9]+)" if subscript == ast.Name(index.text) else "[0-9]+" if fixed is None else str(fixed)

    def numbers(family: str, subscripts: ast.Exprs) -> tuple[int, ...]:
        whole = re.escape(f"{family}_" if family[-1:].isdecimal() else family) + "_".join(map(pattern, subscripts))
        for flags in (0, re.IGNORECASE) if ast.Name(index.text) in subscripts else ():
            matches = (re.fullmatch(whole, name, flags) for name in known)
            if found := sorted({int(read_decimal(match[1])) for match in matches if match}):
                return tuple(found)
        return ()

    uses = subscripted_by(scope, index.text, body)
    endless = {it for chain in scope.model.chains for it in (chain, chain.lower())}  # only some members are known
    ranges = {() if family in endless else numbers(family, subscripts) for family, subscripts in uses}
    if len(ranges) != 1 or ranges == {()}:
        hint = f"declare `var {index.text.capitalize()}` above, or give bounds, as in `sum_{{{index.text}=1}}^{{3}}`"
        raise NamingError(f"it is not clear what `{index.text}` ranges over", index.span, hint)
    return list(ranges.pop())


def values_or_members(index: ast.Name, variable: str) -> NamingError:
    """The error for an index with no range that picks members, and is named after a variable."""
    message = f"`{index.text}` may range over the values of `{variable}`, or over all the members"
    return NamingError(message, index.span, f"write `{index.text} in {variable}` under the sign, or give bounds")
