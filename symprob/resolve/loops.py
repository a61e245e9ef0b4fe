"""The turns of a loop, and of a `for all`."""

from contextlib import suppress
from dataclasses import replace

from symprob.errors import ModelError, NamingError, NotationError
from symprob.model.facts import FactBase
from symprob.model.terms import Alias, Const, RandomVar, Term, is_random
from symprob.model.variables import Kind
from symprob.resolve.chain_statements import is_endless_range
from symprob.resolve.index_ranges import (
    at_once,
    bindings,
    bindings_in_turn,
    index_symbol,
    listed_turns,
    lone_variable,
    refuse_wider_sides,
    turns_over,
)
from symprob.resolve.index_uses import (
    comparisons_in,
    conjoined,
    is_the_index,
    is_used,
    is_weighted,
    member_numbers,
    picks_members,
    the_only,
    values_compared_with,
    variables_compared_with,
)
from symprob.resolve.lists import known_whole_number
from symprob.resolve.lookup import variable_named
from symprob.resolve.new_names import letters, new_variable
from symprob.resolve.parameter_indices import is_a_parameter, is_an_open_parameter, refuse_hidden_let
from symprob.resolve.scope import Binding, Place, Scope, Want, index_key
from symprob.resolve.subscripts import index_name, indices_in
from symprob.syntax import ast
from symprob.syntax.quantifiers import interval_or_pair
from symprob.syntax.tokens import is_probability


def loop_turns(scope: Scope, loop: ast.Loop) -> tuple[str, list[Binding]]:
    """The name of the loop's index, and what it stands for in each turn."""
    name = index_name(scope, loop.index)
    if is_endless_range(loop.values):
        from symprob.resolve.chain_rules import every_time

        return index_key(name.text), [every_time(scope, loop)]
    key, values = index_key(name.text), bindings(scope, loop.values)
    refuse_hidden_let(scope, key, name, loop.body)
    _refuse_whole_interval(scope, loop.values)
    if loop.lists_values or key in scope.model.variables:
        _refuse_idle_range(scope, key, name, loop)
    if variable := lone_variable(scope, loop.values):
        symbol = index_symbol(scope, variable, name, Alias(0, names_its_variable=True))
        return key, bindings_in_turn(scope, key, symbol, values, loop.body)
    return key, listed_turns(scope, name, 0, values, loop.body)


def _refuse_idle_range(scope: Scope, key: str, name: ast.Name, loop: ast.Loop) -> None:
    """`E[Y] for X = 2` is meant as a condition, and as a range it would change nothing."""
    if is_a_parameter(scope.model, key) or is_used(scope, key, loop.body):
        return
    if any(key in (*letters(text), *indices_in(text)) for text in ast.names_under(*loop.body)):
        return
    variable = variable_named(scope, name)
    for node in (node for each in loop.body for node in ast.walk(each)):
        events = node.given if isinstance(node, ast.Group | ast.Draw | ast.Independence) else ()
        events += node.group.items if isinstance(node, ast.Call) and is_probability(node.name.text) else ()
        if variable and any(is_the_index(scope, variable, each) for each in conjoined(events)):
            return
    hint = f"a condition goes after the bar, as in `E[Y | {variable or 'X'} = 2]`"
    raise NamingError(f"`{key}` has no part in this statement, so its range changes nothing", name.span, hint)


def _refuse_whole_interval(scope: Scope, values: ast.Expr) -> None:
    """The `[1, 5]` of a loop may be two numbers, or the whole numbers from one to the other."""
    if isinstance(values, ast.Group) and values.bracket != "{" and len(values.items) == 2:
        try:
            first, last = (known_whole_number(scope, each) for each in values.items)
        except (ModelError, NamingError, NotationError):
            return
        if last > first + 1:
            raise interval_or_pair(values)


def require_only_questions(model: FactBase, loop: ast.Loop) -> None:
    """Refuse a loop over a parameter that states facts, which would have to hold for all values at once."""
    if is_a_parameter(model, loop.index.text) and not only_asks(loop):
        message = f"`{loop.index.text}` is a parameter, so a loop that states facts cannot run over it"
        raise NamingError(message, loop.index.span, "give the index another name")


def only_asks(statement: ast.Statement) -> bool:
    """Whether it is a question or a `check`, or a loop of nothing else."""
    return all(isinstance(each, ast.Question | ast.Check) for each in ast.innermost(statement))


def quantifier_turns(
    scope: Scope, index: ast.Name, values: ast.Expr | None, body: ast.Relation
) -> tuple[str, list[Binding]]:
    """The name of an index of `for all`, and what it stands for: a symbol for its variable, or each value in turn."""
    name = index_name(scope, index)
    key, whole = index_key(name.text), ast.Aggregate("sum", (index,), None, body.expression, span=body.span)
    if scope.names.spelled(key) and key not in scope.model.variables:
        hint = "rename the index"
        if values is not None and is_an_open_parameter(scope, index):
            hint = f"to set it to each value in turn, write `for {key} in {values.span.text}:`; otherwise {hint}"
        raise NamingError(f"`{key}` is a number, so `for all` cannot run over it", index.span, hint)
    if values is None and key in scope.model.variables and scope.model.variables[key].kind is Kind.EVENT:
        hint = f"for any event, ask it of new names without `for all`; for both values, write `for all {key} in {key}:`"
        raise NamingError(f"`{key}` may be any event, or each value of the event `{key}`", index.span, hint)
    if values is not None and not lone_variable(scope, values):
        return loop_turns(scope, ast.Loop(index, values, (body,)))
    variable = (values and lone_variable(scope, values)) or variable_named(scope, name)
    variable = variable or the_only(_alike(scope, variables_compared_with(scope, key, (body,))))
    picks = picks_members(scope, key, body.expression)
    if variable is None and picks:
        return key, [Const(number) for number in member_numbers(scope, name, body.expression)]
    if variable is None and _names_a_new_variable(scope, key, body):
        variable = new_variable(scope, ast.Name(key.upper(), span=index.span)).name
    if variable is None and (listed := values_compared_with(scope, key, whole)):
        return key, list(listed)
    if variable is None:
        hint = f"name it after a variable, or give its values, as in `for all {key} in 1..5:`"
        raise NamingError(f"it is not clear what `{key}` ranges over", index.span, hint)
    if values is None:
        refuse_wider_sides(scope, key, variable, _unweighted_sides(scope, key, variable, body), index.span)
    symbol = index_symbol(scope, variable, name, Alias(0, names_its_variable=values is not None))
    kind = scope.model.variables[variable].kind
    if (
        picks
        or kind is Kind.EVENT
        or (symbol.alias and kind is not Kind.OPEN and not scope.model.has_infinitely_many(variable))
    ):
        return key, bindings_in_turn(scope, key, symbol, turns_over(scope, variable), (body,))
    if symbol.copy < 0:  # past any copy that primes give
        symbol = replace(
            symbol,
            copy=sum(node.operator == "'" for node in ast.walk(body) if isinstance(node, ast.Suffix))
            + len(scope.bound)
            + 1,
        )
    return key, [at_once(scope, key, symbol, body.expression)]


def _unweighted_sides(scope: Scope, key: str, variable: str, claim: ast.Relation) -> list[Term]:
    """The random terms that the index is compared with, unless the claim is `0 = 0` at any value that X lacks."""
    whole, sides = ast.lone(claim.expression), []
    if isinstance(whole, ast.Comparison) and all(is_weighted(scope, key, variable, each) for each in whole.operands):
        return []
    for each in comparisons_in(scope, key, (claim,)):
        others = [side for side in each.operands if not is_the_index(scope, key, side)]
        for side in others if len(others) < len(each.operands) else ():
            # A side that needs a later index, or a new name, cannot be read yet.
            with scope.at(Place.INSIDE), scope.known_names_only(), suppress(ModelError, NamingError, NotationError):
                sides.append(scope.resolve(side, Want.ANY))
    return list(filter(is_random, sides))


def _alike(scope: Scope, variables: set[str | None]) -> set[str | None]:
    """One of the variables, if they all have the same listed values; otherwise all."""
    names = sorted(filter(None, variables))
    are_listed = len(names) == len(variables) and not any(map(scope.model.unlisted, map(RandomVar, names)))
    are_listed = are_listed and not any(map(scope.model.has_infinitely_many, names))
    are_alike = are_listed and len({frozenset(scope.facts.attained(name)) for name in names}) == 1
    return {names[0]} if are_alike else variables


def _names_a_new_variable(scope: Scope, key: str, body: ast.Relation) -> bool:
    """Whether the `x` of `P(x)` or `P(X = x)` is named after a variable that is not known yet."""
    calls = (node for node in ast.walk(body) if isinstance(node, ast.Call) and is_probability(node.name.text))
    events = [event for call in calls for event in conjoined(call.group.items + call.group.given)]
    own = {ast.Name(key), ast.Name(key.upper())}
    is_named = any(
        each == ast.Name(key) or (isinstance(each, ast.Comparison) and set(each.operands) == own) for each in events
    )
    return is_named and key.islower() and not scope.names.spelled(key.upper())
