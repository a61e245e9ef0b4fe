"""What an index stands for in each turn.

One that is named after a variable, is compared with one or ranges over one is an `Over`, whether its values are listed
or not, so each use of it in the body means the same either way. It may have a name of its own, an alias: in
`sum_{a, b} P(X = a) P(X = b)`, two symbols range over one variable.
"""

from collections.abc import Iterable, Sequence

from symprob.errors import ModelError, NamingError, NotationError
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED, outcome_of
from symprob.model.names import canonical
from symprob.model.terms import (
    Alias,
    Const,
    RandomVar,
    Term,
    ValueSymbol,
    free_symbols,
    has_probability,
    is_random,
    mentioned,
    parameters_in,
)
from symprob.model.unparse import text_of
from symprob.model.variables import Kind
from symprob.resolve.index_uses import Body, families_with_index, is_used, the_only, variables_compared_with
from symprob.resolve.lists import families_in, numbers_in, plain_name, spread
from symprob.resolve.lookup import exactly, is_truth_value, unknown, value_of, variable_named
from symprob.resolve.parameter_indices import is_a_parameter
from symprob.resolve.scope import Binding, Meaning, Over, Place, Scope, index_key
from symprob.source import Span
from symprob.syntax import ast


def bindings(scope: Scope, values: ast.Expr) -> list[Meaning]:
    """What an index takes in turn: a range, a set of numbers or names, or the values of a variable."""
    if variable := lone_variable(scope, values):
        return turns_over(scope, variable)
    if isinstance(values, ast.Name) and not exactly(scope, values):
        raise unknown(scope, values)
    if not isinstance(values, ast.IntegerRange | ast.Group | ast.Call):
        raise NotationError("expected a range or a set", values.span, "write `1..3` or `{a, b}`")
    found = spread(
        scope, values.items if isinstance(values, ast.Group) else (values,), lambda item: _listed(scope, item)
    )
    return [binding for part in found for binding in part]


def _listed(scope: Scope, item: ast.Expr) -> list[Meaning]:
    if isinstance(item, ast.IntegerRange):
        return [Const(number) for number in numbers_in(scope, item)]
    if name := plain_name(scope, item):
        bound = None if name.quoted else scope.bound.meaning(name.text)
        return [bound if isinstance(bound, Const) else name]
    return [known_number(scope, item)]


def known_number(scope: Scope, item: ast.Expr) -> Const:
    """The item of a list, which must be a number that the facts fix."""
    with scope.at(Place.LAW):
        term = scope.filled_in(scope.number(item), item, keep_parameters=False)
    if is_random(term) or parameters_in(term):
        raise ModelError(f"`{item.span.text}` must be a known number", item.span, "state its value above")
    if (value := outcome_of(term, {})) is UNDEFINED:
        raise ModelError(f"`{item.span.text}` is undefined", item.span, "leave it out of the list")
    return Const(value)


def lone_variable(scope: Scope, expr: ast.Expr) -> str | None:
    """The variable in `x in X` or `x in X[2]`, as opposed to the list of variables in `v in X[1..3]`."""
    name = None if any(families_in(expr)) else plain_name(scope, expr)
    return variable_named(scope, name) if name else None


def turns_over(scope: Scope, variable: str) -> list[Meaning]:
    return [Const(value) for value in scope.facts.attained(variable)]


def at_once(scope: Scope, key: str, symbol: ValueSymbol, body: ast.Expr) -> Binding:
    """What an index stands for that stays a symbol in the term."""
    variable = scope.model.variables.get(symbol.variable)
    if variable is None or (variable.kind is Kind.EVENT and not set(symbol.among) <= {0, 1}):
        return symbol
    return Over(symbol, symbol, variable.kind is Kind.EVENT and is_used(scope, key, (body,)))


def bindings_in_turn(
    scope: Scope, key: str, symbol: ValueSymbol, values: Sequence[Meaning], body: Body, is_unclear: bool = False
) -> list[Binding]:
    """What an index stands for at each of these values of the symbol's variable.

    A bare event also means that it is true, so it is unclear wherever the body could have written the index instead.
    """
    if scope.kind(symbol) in (Kind.EVENT, Kind.OPEN):
        is_unclear = is_unclear or is_used(scope, key, body)
    return [Over(value, symbol, is_unclear) if isinstance(value, Const) else value for value in values]


def listed_turns(scope: Scope, name: ast.Name, primes: int, listed: list[Meaning], body: Body) -> list[Binding]:
    """The turns of an index with a list. It runs over its variable, if it has one that could take what is listed."""
    key = index_key(name.text, primes)
    if is_a_parameter(scope.model, key):  # it takes numbers, even where the list names them
        listed = [known_number(scope, each) if isinstance(each, ast.Name) else each for each in listed]
    listed = [
        Const(each.text.lower() == "true", each.text)
        if isinstance(each, ast.Name) and not each.quoted and is_truth_value(scope, each)
        else each
        for each in listed
    ]
    compared = variables_compared_with(scope, key, body)
    if (variable := variable_named(scope, name) or the_only(compared)) is None:
        return list(listed)
    values = [_as_value_of(scope, variable, each) for each in listed]
    if not any(values) or (scope.model.variables[variable].kind is not Kind.LABEL and not all(values)):
        return list(listed)
    has_another_job = bool(compared - {variable, None}) or any(
        families_with_index(scope, name.text, each) for each in body
    )
    symbol = index_symbol(scope, variable, name, Alias(primes, False))
    turns = bindings_in_turn(
        scope,
        key,
        symbol,
        [value or each for value, each in zip(values, listed, strict=True)],
        body,
        has_another_job or not all(values),
    )
    return [turn if value else each for turn, value, each in zip(turns, values, listed, strict=True)]


def _as_value_of(scope: Scope, variable: str, listed: Meaning) -> Const | None:
    """What is listed, if it is of a kind that the variable takes."""
    kind = scope.model.variables[variable].kind
    if isinstance(listed, ast.Name):
        if kind is Kind.NUMBER and not listed.quoted and exactly(scope, listed) in scope.names.quantities:
            value = scope.facts.fixed(scope.names.quantities[canonical(listed.text)])
            return None if value is None else Const(value)
        return value_of(scope, variable, listed) if kind in (Kind.LABEL, Kind.EVENT) else None
    if not isinstance(listed, Const) or kind is Kind.TEXT:
        return None
    if kind is Kind.NUMBER:
        return None if isinstance(listed.value, str) else listed
    return listed if kind is Kind.OPEN or listed.value in scope.model.values(variable) else None


def index_symbol(scope: Scope, variable: str, name: ast.Name, alias: Alias) -> ValueSymbol:
    """The symbol for an index over a variable. Until its body is read, an alias has a negative copy."""
    if variable_named(scope, name) == variable:
        return ValueSymbol(variable, alias.primes, name.text)
    copies = [bound.copy for bound in scope.bound.values() if isinstance(bound, ValueSymbol)]
    return ValueSymbol(variable, min([0, *copies]) - 1, name.text, alias=alias)


def refuse_wider_sides(scope: Scope, key: str, variable: str, sides: Iterable[Term], span: Span) -> None:
    """The same guard for the terms that the index is compared with, as in `X + Y = x`, `Y_i = x` and `v = x`."""
    for side in dict.fromkeys(sides):
        if _may_be_wider(scope.model, side, variable):
            other = text_of(side)
            message = f"`{key}` may range over the values of `{variable}`, or over those of `{other}`"
            if isinstance(side, RandomVar):
                raise NamingError(message, span, readings=in_each_range(key, span, variable, other))
            hint = f"write `{key} in {variable}` for the index, or name `{other}` with a `let` and range over that"
            raise NamingError(message, span, hint)


def _may_be_wider(model: FactBase, side: Term, variable: str) -> bool:
    """Whether the random term may take a value that the variable lacks."""
    if side in (RandomVar(variable), model.variables[variable].definition):
        return False
    if model.rests_on_infinite(variable, *mentioned(side)):
        return True
    if model.unlisted(side, RandomVar(variable)) or free_symbols(side) or has_probability(side) or parameters_in(side):
        return True
    return not set(model.circuit.values(model.circuit.key(side))) <= {*model.values(variable), UNDEFINED}


def in_each_range(key: str, index: Span, *variables: str) -> list[str]:
    """The index with each range, as it must be written at its place."""
    is_bare = index.source.text.endswith("_", 0, index.start)
    return [f"{{{key} in {each}}}" if is_bare else f"{key} in {each}" for each in variables]
