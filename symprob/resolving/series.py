"""`sum`, `prod` and `argmax` with a subscript.

One of probabilities over a variable's values stays a term. One over an index is written out, as names depend on it.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from symprob import budget, limits
from symprob.errors import ModelError, NamingError, NotationError
from symprob.exact.numbers import read_decimal
from symprob.model.draws import whole_numbers
from symprob.model.names import canonical
from symprob.model.operations import UNDEFINED, outcome_of
from symprob.model.terms import (
    ONE,
    ZERO,
    Aggregate,
    Alias,
    Const,
    Term,
    Value,
    ValueSymbol,
    has_probability,
    is_random,
    joined,
    parameters_in,
    walk,
    with_values,
)
from symprob.model.variables import Kind, label
from symprob.resolving.aliases import index_symbol, with_aliases_numbered
from symprob.resolving.lists import families_in, known_whole_number, numbers_in, plain_name, spread
from symprob.resolving.lookup import exactly, unknown, value_of, variable_named, without_primes
from symprob.resolving.parameter_indices import is_a_parameter, over_parameters, with_parameters_set
from symprob.resolving.scope import Binding, Place, Scope
from symprob.syntax import tree

_CELLS_IN_A_TERM = 100  # how a part of a term counts against the limit on cells


def series(scope: Scope, expr: tree.Aggregate) -> Term:
    if expr.upper is not None and len(expr.indices) > 1:
        raise NotationError("an upper bound goes with one index", expr.span, "write one sum inside another")
    indices = spread(scope, expr.indices, lambda index: plain_name(scope, index) or index)
    term = _over(scope, expr, indices)
    if isinstance(term, Aggregate):
        term = over_parameters(scope, term, expr.span)
    return with_aliases_numbered(term)


def _over(scope: Scope, expr: tree.Aggregate, indices: Sequence[tree.Expr]) -> Term:
    if not indices:
        return scope.number(expr.body)
    written, ranges_over = _index(scope, expr, indices[0])
    if isinstance(ranges_over, ValueSymbol):
        with scope.binding({written: ranges_over}):
            body = _over(scope, expr, indices[1:])
        if scope.place is Place.INSIDE and expr.operator != "argmax" and not has_probability(body):
            return _written_out(scope, expr, ranges_over, body)
        if len(indices) > 1 and isinstance(body, Aggregate) and body.operator == expr.operator:
            return Aggregate(expr.operator, (ranges_over, *body.symbols), body.body)
        return Aggregate(expr.operator, (ranges_over,), body)
    terms, outer = [], scope.turns
    scope.turns *= len(ranges_over)
    limits.require("max_values", scope.turns, f"this `{expr.operator}`", expr.span)
    for binding in ranges_over:
        budget.check_timeout()
        with scope.binding({written: binding}):
            term = _over(scope, expr, indices[1:])
            terms.append(with_parameters_set(scope, term, expr.span) if is_a_parameter(scope.model, written) else term)
    scope.turns = outer
    return _joined(expr, terms)


def _written_out(scope: Scope, expr: tree.Aggregate, symbol: ValueSymbol, body: Term) -> Term:
    """Inside an event, a sum with no probability in it is plain arithmetic, as in `P(D > sum_f f / 6)`."""
    values = scope.facts.attained(symbol.variable)
    terms_in_body = sum(1 for _ in walk(body))
    limits.require("max_cells", len(values) * terms_in_body * _CELLS_IN_A_TERM, f"this `{expr.operator}`", expr.span)
    return _joined(expr, [with_values(body, {symbol: value}) for value in values])


def _joined(expr: tree.Aggregate, terms: list[Term]) -> Term:
    return joined("+", terms, ZERO) if expr.operator == "sum" else joined("*", terms, ONE)


def _index(scope: Scope, expr: tree.Aggregate, index: tree.Expr) -> tuple[str, ValueSymbol | list[Binding]]:
    """The index as written, and what it ranges over."""
    name, listed = _bounds(scope, expr, index)
    name, copy = without_primes(name)
    if not isinstance(name, tree.Name):
        raise NotationError("expected an index", index.span, "write `sum_y`, `sum_{y, z}` or `sum_{i=1}^{3}`")
    written = name.text + "'" * copy
    if isinstance(listed, str):
        return written, index_symbol(scope, listed, name, Alias(copy, names_its_variable=True))
    variable = variable_named(scope, name) or _compared_with(scope, name.text, expr.body)
    if listed is not None and expr.operator == "argmax":
        among = tuple(dict.fromkeys(_candidate(scope, variable, binding) for binding in listed))
        if not among:
            raise ModelError("there is nothing to choose from", index.span, "the range is empty")
        symbol = (
            index_symbol(scope, variable, name, Alias(copy, False))
            if variable
            else ValueSymbol(name.text, copy, name.text)
        )
        return written, replace(symbol, among=among)
    if listed is not None:
        return written, for_index(scope, name, listed)
    families = _families(scope, name.text, expr.body) if expr.operator != "argmax" else []
    if variable and not families:
        return written, index_symbol(scope, variable, name, Alias(copy, False))
    if variable and scope.model.variables[variable].kind is Kind.NUMBER:
        return written, _values_of(scope, variable)
    return written, [Const(number) for number in _members(scope, name, families)]


def _bounds(scope: Scope, expr: tree.Aggregate, index: tree.Expr) -> tuple[tree.Expr, list[Binding] | str | None]:
    """The index's name; and its listed values, the variable whose values it takes, or None."""
    match index, expr.upper:
        case tree.Comparison((name, first), ("=",)), tree.Expr() as last:
            pass
        case tree.Comparison((first, name, last), ("<=", "<=")), None:
            pass
        case tree.Comparison((name, values), ("in",)), None if variable := _one_variable(scope, values):
            return name, variable
        case tree.Comparison((name, values), ("in",)) | tree.Comparison(
            (name, tree.IntegerRange() as values), ("=",)
        ), None:
            return name, bindings(scope, values)
        case _, None:
            return index, None
        case _:
            raise NotationError("this upper bound has no lower one", index.span, "write `sum_{i=1}^{3}`")
    return name, [Const(n) for n in whole_numbers(known_whole_number(scope, first), known_whole_number(scope, last))]


def bindings(scope: Scope, values: tree.Expr) -> list[Binding]:
    """What an index takes in turn: a range, a set of numbers or names, or the values of a variable."""
    if variable := _one_variable(scope, values):
        return _values_of(scope, variable)
    if isinstance(values, tree.Name) and not exactly(scope, values):
        raise unknown(scope, values)
    if not isinstance(values, tree.IntegerRange | tree.Group | tree.Call):
        raise NotationError("expected a range or a set", values.span, "write `1..3` or `{a, b}`")
    found = spread(
        scope, values.items if isinstance(values, tree.Group) else (values,), lambda item: _listed(scope, item)
    )
    return [binding for part in found for binding in part]


def for_index(scope: Scope, index: tree.Name, listed: list[Binding]) -> list[Binding]:
    """An index that sets a parameter takes numbers, even where the list names them."""
    if not is_a_parameter(scope.model, index.text):
        return listed
    return [_known_number(scope, each) if isinstance(each, tree.Name) else each for each in listed]


def _one_variable(scope: Scope, expr: tree.Expr) -> str | None:
    """The variable in `x in X` or `x in X[2]`, as opposed to the list of variables in `v in X[1..3]`."""
    name = None if any(families_in(expr)) else plain_name(scope, expr)
    return variable_named(scope, name) if name else None


def _values_of(scope: Scope, variable: str) -> list[Binding]:
    values = scope.facts.attained(variable)
    return [tree.Name(label(value), True) if isinstance(value, str) else Const(value) for value in values]


def _candidate(scope: Scope, variable: str | None, binding: Binding) -> Value:
    """One of the values that an `argmax` lists. A name is read as it would be after `X =`."""
    if not isinstance(binding, tree.Name):
        return binding.value if isinstance(binding, Const) else binding
    if variable and (value := value_of(scope, variable, binding)):
        return value.value
    return _known_number(scope, binding).value if exactly(scope, binding) in scope.names.quantities else binding.text


def _listed(scope: Scope, item: tree.Expr) -> list[Binding]:
    if isinstance(item, tree.IntegerRange):
        return [Const(number) for number in numbers_in(scope, item)]
    if (name := plain_name(scope, item)) and not isinstance(scope.bound.get(name.text), Const):
        return [name]
    return [_known_number(scope, item)]


def _known_number(scope: Scope, item: tree.Expr) -> Const:
    with scope.at(Place.LAW):
        term = scope.filled_in(scope.number(item), item, keep_parameters=False)
    if is_random(term) or parameters_in(term):
        raise ModelError(f"`{item.span.text}` must be a known number", item.span, "state its value above")
    if (value := outcome_of(term, {})) is UNDEFINED:
        raise ModelError(f"`{item.span.text}` is undefined", item.span, "leave it out of the list")
    return Const(value)


def _compared_with(scope: Scope, index: str, body: tree.Expr) -> str | None:
    """The one variable X for which the body says `X = index`."""
    found: set[str | None] = set()
    for node in tree.walk(body):
        match node:
            case tree.Comparison((tree.Name() as left, tree.Name() as right), ("=",)):
                pairs = ((left, right), (right, left))
                found.update(variable_named(scope, subject) for subject, other in pairs if other == tree.Name(index))
    return found.pop() if len(found) == 1 else None


def _families(scope: Scope, index: str, body: tree.Expr) -> list[str | None]:
    """The families that the index picks members of; None where it does so through arithmetic."""
    families: list[str | None] = []
    for node in tree.walk(body):
        match node:
            case tree.Name(text, False) if text.endswith(f"_{index}"):
                families.append(text.removesuffix(f"_{index}"))
            case tree.Call(tree.Name(family), tree.Group("[", items, ())) if _is_a_family(scope, family):
                if items == (tree.Name(index),):
                    families.append(family)
                elif family not in ("P", "Pr", "E") and any(
                    part == tree.Name(index) for item in items for part in tree.walk(item)
                ):
                    families.append(None)
    return families


def _is_a_family(scope: Scope, name: str) -> bool:
    return name not in ("P", "Pr", "E") or bool(scope.names.spelled(f"{name}1"))


def _members(scope: Scope, index: tree.Name, families: list[str | None]) -> list[int]:
    known = [canonical(name) for name in (*scope.model.variables, *scope.names.quantities)]

    def numbers(family: str) -> tuple[int, ...]:
        for flags in (0, re.IGNORECASE):
            matches = (re.fullmatch(re.escape(family) + "([0-9]+)", name, flags) for name in known)
            if found := sorted({int(read_decimal(match[1])) for match in matches if match}):
                return tuple(found)
        return ()

    ranges = {numbers(family) if family else () for family in families}
    if len(ranges) != 1 or ranges == {()}:
        hint = f"declare `var {index.text.capitalize()}` above, or give bounds, as in `sum_{{{index.text}=1}}^{{3}}`"
        raise NamingError(f"it is not clear what `{index.text}` ranges over", index.span, hint)
    return list(ranges.pop())
