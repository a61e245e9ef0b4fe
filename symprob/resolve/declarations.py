"""Statements that bring in names: `event`, `var`, `param`, `let`, edges, and a network from a file."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

from symprob import limits
from symprob.errors import ModelError, NamingError, NotationError
from symprob.maths.numbers import is_rational
from symprob.model.claims import Edges, Fact, Loaded
from symprob.model.distributions import Values
from symprob.model.facts import FactBase, facts_of
from symprob.model.functions import UNDEFINED, fold
from symprob.model.support import EVENT_VALUES, AnySize, Derived, Finite
from symprob.model.terms import Const, Let, RandomVar, Term, ValueSymbol, free_symbols, is_random
from symprob.model.variables import Kind, Origin, Variable, kind_of, label, values_of_states
from symprob.resolve import new_names, sizes
from symprob.resolve.bernoullis import refuse_bernoulli_in_a_definition
from symprob.resolve.conditionals import with_open_moments
from symprob.resolve.lists import names_in, plain_name
from symprob.resolve.lookup import exactly, is_known
from symprob.resolve.real_variables import Bounds, state_bounds, without_bounds
from symprob.resolve.restated_values import (
    refuse_comparison_of_numbers,
    refuse_restated_definition,
    refuse_restated_event,
)
from symprob.resolve.roles import settle_roles
from symprob.resolve.scope import Place, Scope, Want, index_key
from symprob.resolve.shorthand import in_full
from symprob.resolve.values import listed_values, set_items, value_terms
from symprob.source import Span
from symprob.syntax import ast
from symprob.syntax.tokens import is_probability

if TYPE_CHECKING:
    from symprob.io.networks.bayes_net import NetworkFile


def declare(scope: Scope, statement: ast.Declaration) -> None:
    """Add the names of an `event`, `var` or `param` statement."""
    if statement.keyword == "param":
        _declare_parameters(scope, statement)
        return
    statement, bounds = without_bounds(scope, statement) if statement.keyword == "var" else (statement, [])
    values: Values = EVENT_VALUES if statement.keyword == "event" else ()
    _declare_variables(scope, statement, listed_values(scope, statement.values) if statement.values else values, bounds)


def _declare_variables(scope: Scope, statement: ast.Declaration, values: Values, bounds: Bounds) -> None:
    kind, support = (kind_of(values), Finite(values)) if values else (Kind.OPEN, AnySize())
    for name in names_in(scope, statement.names):
        text = _refuse_taken(scope, name, unless_provisional=True) or new_names.admit(scope, name, implied=False)
        scope.model.put_variable(Variable(text, kind, support, Origin.DECLARED, name.span))
        state_bounds(scope, RandomVar(text), bounds, statement)


def _declare_parameters(scope: Scope, statement: ast.Declaration) -> None:
    names = []
    for name in names_in(scope, statement.names):
        _refuse_taken(scope, name, unless_provisional=False)
        names.append(new_names.new_parameter(scope, name, implied=False).name)
    if statement.values:
        sizes.declare_whole(scope, names, statement.values)


def with_mass_functions(scope: Scope, loop: ast.Loop) -> ast.Loop:
    """`f(x) = x/6 for x = 1, 2, 3` as `P(X = x) = …`. Beside `f`, a range such as `0..3` may mean an interval."""
    if "f" not in ast.names_under(loop) or scope.names.spelled("f"):
        return loop
    loops = (node for node in ast.walk(loop) if isinstance(node, ast.Loop))
    indices = [each.index for each in loops if isinstance(each.values, ast.Group) and each.values.bracket == "{"]

    def as_a_mass(node: ast.Node) -> ast.Node:
        match node:
            case ast.Relation(ast.Comparison((ast.Call(ast.Name("f"), group) as head, formula), ("=",)) as equation):
                letters = (each for each in group.items if isinstance(each, ast.Name) and each in indices)
                names = [replace(each, text=each.text.upper()) for each in letters if re.fullmatch("[a-z]", each.text)]
                known = (name.text for name in names if name.text in scope.model.variables)
                if len(names) < len(group.items) or group.given or any(map(scope.model.has_infinitely_many, known)):
                    return node
                cells = (ast.Comparison(it, ("=",), span=it[1].span) for it in zip(names, group.items, strict=True))
                mass = replace(head, name=replace(head.name, text="P"), group=replace(group, items=tuple(cells)))
                return replace(node, expression=replace(equation, operands=(mass, formula)))
        return node

    return ast.rebuilt(loop, as_a_mass)


def declare_by_range(scope: Scope, loop: ast.Loop, written: ast.Expr) -> list[str]:
    """Give the values of `for n = 1..5` to each undeclared N of `P(N = n)`, and return a note on each.

    Where the range as `written` depends on outer indices, it is the whole range only of a name that they pick.
    """
    outer = ast.names_under(written) & scope.bound.keys()
    notes = []
    body = in_full(scope, loop).body
    with scope.binding({index_key(loop.index.text): ValueSymbol(loop.index.text)}):
        names = [name for each in body for name in _compared_with_index(scope, loop.index, each, outer)]
    for name in names if isinstance(loop.values, ast.IntegerRange | ast.Group) else ():
        known = scope.model.variables.get(exactly(scope, name) or "")
        if known.origin is Origin.PROVISIONAL if known else name.text[:1].isupper() and not is_known(scope, name):
            _declare_variables(scope, ast.Declaration("var", (name,), None), _all_values(scope, loop), [])
            lines = sorted({each.span.line for each in (loop, *loop.more_values)})
            where = f"lines {lines[0]} to {lines[-1]} list" if lines[1:] else f"line {lines[0]} lists"
            notes.append(f"`{name.text}` is taken to have only the values that {where}")
        elif known and (fact := ranged_fact(scope.model, known)) and not fact.span.holds(loop.span):
            _require_listed(scope, known, loop)
    return notes


def _all_values(scope: Scope, loop: ast.Loop) -> Values:
    lists = [listed_values(scope, in_full(scope, each)) for each in (loop.values, *loop.more_values)]
    values = tuple(dict.fromkeys(value for each in lists for value in each))
    return tuple(sorted(values)) if lists[1:] and all(map(is_rational, values)) else values


def ranged_fact(model: FactBase, variable: Variable) -> Fact | None:
    """The fact whose range gave the variable its values, if one did."""
    if variable.origin is not Origin.DECLARED or variable.kind is Kind.OPEN:
        return None
    return next((it for it in facts_of(model.topics.about([variable.name])) if it.span.holds(variable.span)), None)


def _require_listed(scope: Scope, variable: Variable, loop: ast.Loop) -> None:
    """A later range with more values shows that the first did not list them all, and would give them no chance."""
    listed = (term.value for term in value_terms(scope, set_items(loop.values)) if isinstance(term, Const))
    for value in (each for each in listed if is_rational(each) and each not in variable.support.positions):
        message = f"line {variable.span.line} gives `{variable.name}` its values, and {label(value)} is not among them"
        raise ModelError(message, loop.values.span, f"first declare them all, with `var {variable.name} in …`")


def _compared_with_index(
    scope: Scope, index: ast.Name, statement: ast.Statement, outer: set[str]
) -> Iterator[ast.Name]:
    """The names that are equated with the index inside `P( )`, and that each `outer` index picks but no inner one."""
    inner = {node.index.text for node in ast.walk(statement) if isinstance(node, ast.Loop)}
    calls = (node for node in ast.walk(statement) if isinstance(node, ast.Call))
    events = (node for call in calls if is_probability(call.name.text) for node in ast.walk(call.group))
    equations = [node.operands for node in events if isinstance(node, ast.Comparison) and node.operators == ("=",)]
    # Beside `P(N = n + 1)` or `P(N = -n)`, the range does not hold all the values.
    shifted = [it for it in equations if index not in it and any(index in ast.walk(side) for side in it)]
    for sides in (each for each in equations if index in each):
        side = sides[sides[0] == index]
        if not any(side in each for each in shifted):
            parts = {part for each in ast.walk(side) if isinstance(each, ast.Name) for part in each.text.split("_")}
            if parts >= outer and parts.isdisjoint({*inner, index.text}) and (name := plain_name(scope, side)):
                yield name


def _refuse_taken(scope: Scope, name: ast.Name, unless_provisional: bool) -> str | None:
    """Refuse a name that is in use. Returns its known spelling if it may still be declared, or None if new."""
    known = exactly(scope, name)
    variable = scope.model.variables.get(known or "")
    if known is None or (unless_provisional and variable and variable.origin is Origin.PROVISIONAL):
        return known
    where = f", since line {variable.span.line}" if variable else ""
    raise ModelError(f"`{name.text}` is already in use{where}", name.span, "declare a name once, before its first use")


class LetOfANumber(ast.Let):
    """One that defines a number, though at some size its text is like that of an event: `prod(X)`, or `sum(X)`."""


def definition_of(scope: Scope, statement: ast.Let) -> Term:
    """The term on the right of a `let`."""
    settle_roles(scope, statement)
    with scope.at(Place.LET):
        if isinstance(statement, LetOfANumber):
            term = scope.as_a_total(scope.number(statement.definition))
        else:
            term = scope.resolve(statement.definition, Want.ANY)
    refuse_bernoulli_in_a_definition(scope, statement.name, statement.definition, is_random(term))
    if symbols := free_symbols(term):
        variable, written = symbols[0].variable, symbols[0].written
        if written not in ("", variable):
            message = f"`{written}` stands for each value of `{variable}`, and a `let` defines one thing"
            raise NamingError(message, statement.definition.span, f"write `{variable}` for the variable")
        raise NotationError(f"`{variable}` needs a value here", statement.definition.span, f"write `{variable} = …`")
    if isinstance(statement.definition, ast.Comparison) and "=" in statement.definition.operators:
        refuse_comparison_of_numbers(scope, statement.definition, term)
    return term


def let(scope: Scope, statement: ast.Let) -> None:
    """Add a `let`: a named quantity if it is a number that is not random, and otherwise a variable."""
    names = names_in(scope, (statement.name,))
    if len(names) != 1:
        raise NotationError("`let` defines one name", statement.name.span, "write `for i in 1..3: let X[i] = …`")
    term = definition_of(scope, statement)
    _refuse_taken(scope, names[0], unless_provisional=False)
    text = new_names.admit(scope, names[0], implied=False)
    if not is_random(term) and scope.kind(term) is Kind.NUMBER:
        value = fold(term, {})
        scope.names.put_quantity(
            Let(text, value if isinstance(value, Const) and value.value is not UNDEFINED else term)
        )
    else:
        if scope.kind(term) is not Kind.LABEL:
            scope.rely_on_numbers(term, statement.definition)
        definition = with_open_moments(scope, term, statement.definition)
        refuse_restated_definition(scope, statement.definition, definition)
        refuse_restated_event(scope, statement.definition)
        kind = scope.kind(definition)
        scope.model.put_variable(Variable(text, kind, Derived(), Origin.LET, names[0].span, definition))


def _node(scope: Scope, name: ast.Name) -> str:
    known = exactly(scope, name)
    if known is None:
        if alike := scope.names.variables_in_any_case(name.text):
            scope.notes.append(f"`{name.text}` is a new variable, not the same as `{alike[0]}`")
        known = new_names.admit(scope, name, implied=False)
        scope.model.put_variable(Variable(known, Kind.OPEN, AnySize(), Origin.PROVISIONAL, name.span))
        scope.model.journal.put(scope.model.undeclared, known, name.span)
    if known not in scope.model.variables:
        raise NamingError(f"`{name.text}` is a number, and an edge joins variables", name.span, "rename one of them")
    return known


def edges(scope: Scope, statement: ast.Edges) -> None:
    """Add the edges. A new name in them is a variable that may have any values."""
    model = scope.model
    pairs: list[tuple[str, str]] = []
    layers = [[_node(scope, name) for name in names_in(scope, layer)] for layer in statement.layers]
    for left, arrow, right in zip(layers, statement.arrows, layers[1:], strict=False):
        limits.require("max_values", len(left) * len(right), "this list of edges", statement.span)
        pairs += product(left, right) if arrow == "->" else product(right, left)
    _refuse_unnamed_parts(model, [name for layer in layers for name in layer], statement.span)
    for parent, child in pairs:
        _refuse_new_parent(model, parent, child, statement.span)
        model.add_edge(parent, child, statement.span)
        model.journal.append_at(model.edge_parents, child, parent)
    model.add_fact(Fact(Edges(tuple(pairs)), statement.span))


def _refuse_unnamed_parts(model: FactBase, names: list[str], span: Span) -> None:
    """A `let` would take its parts into the graph with it, and so make them independent unasked."""
    named = set(names)
    for part in model.off_the_graph(names):
        if part not in named:
            hint = f"draw `{part}` first, or give it an edge, as in `{part} -> …`"
            raise ModelError(f"`{part}` is not in the graph, so a `let` built from it cannot be", span, hint)


def _refuse_new_parent(model: FactBase, parent: str, child: str, span: Span) -> None:
    variable = model.variables[child]
    if variable.origin is Origin.LET and parent not in model.under([child]):
        raise ModelError(f"`{child}` is a `let`, so it depends only on what it is built from", span, "remove this edge")
    is_left_out = any(parent not in (*model.under(draw.parents), *draw.targets) for draw in model.draws.get(child, ()))
    if is_left_out or (variable.origin is Origin.FILE and parent not in model.parents[child]):
        hint = f"give its rows for each value of `{parent}`, as in `{child} | {parent} ~ …`"
        raise ModelError(f"the table of `{child}` above leaves out the parent `{parent}`", span, hint)


def load_network(model: FactBase, network: "NetworkFile", span: Span) -> None:
    """Add a network's nodes as variables, with their edges and tables. No name may be in use."""
    for node in network.nodes:
        if node.name in model.variables or node.name in model.names.quantities:
            raise ModelError(
                f"the file has a variable `{node.name}`, and that name is already in use", span, "load it first"
            )
    for node in network.nodes:
        values = values_of_states(node.states)
        model.put_variable(Variable(node.name, kind_of(values), Finite(values), Origin.FILE, span))
    model.add_network({node.name: node.parents for node in network.nodes})
    model.add_fact(Fact(Loaded(network.nodes), span))
