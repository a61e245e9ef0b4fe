"""`P( )`, `E[ ]` and the functions."""

import re
from functools import partial

from symprob.errors import ModelError, NamingError, NotationError
from symprob.model.functions import FUNCTIONS, Function, function_called
from symprob.model.terms import (
    Const,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    all_of,
    free_symbols,
    is_random,
    op,
    parameters_in,
    walk,
)
from symprob.model.variables import Kind
from symprob.resolve.lists import families_in, spread
from symprob.resolve.lookup import bare_variable, is_known
from symprob.resolve.new_names import is_a_symbol
from symprob.resolve.scope import Place, Scope, Want
from symprob.source import Span
from symprob.syntax import ast
from symprob.syntax.diagnostics import refuse_decimal_comma, refuse_thousands
from symprob.syntax.tokens import is_probability

MOMENTS = {"E": ("E", 1), "var": ("Var", 1), "sd": ("SD", 1), "cov": ("Cov", 2), "corr": ("Corr", 2)}
CHOICES = ("map", "mle")
OVER_EVENTS = frozenset(name for each in FUNCTIONS.values() if each.takes_events for name in each.spellings)
_MOMENT_HINTS = {"E": "write `E[X]`", "Cov": "write `Cov(X, Y)`"}


def function_name(call: ast.Call) -> str:
    return call.name.text if call.name.text == "E" else call.name.text.lower()


def is_function(scope: Scope, call: ast.Call, want: Want) -> bool:
    name, group = call.name.text, call.group
    if call.name.quoted:
        return False
    if name == "C":
        return len(group.items) == 2 and not group.given and (want is not Want.EVENT or scope.place is Place.OUTSIDE)
    if want is Want.EVENT and scope.place is not Place.OUTSIDE and name in ("P", "p", "E"):
        return not is_known(scope, call.name)
    if name == "p" and len(group.items) == 1 and not group.given:
        return not _looks_like_a_number(scope, group.items[0])
    if is_probability(name) or function_name(call) in (*MOMENTS, *CHOICES):
        return True
    function = function_called(name)
    return function is not None and (function.is_reserved or not scope.names.spelled(name))


def glued_factor(scope: Scope, call: ast.Call) -> tuple[ast.Name, ast.Call] | None:
    """The two factors of `kP(X = k)`, `aE[X]` or `nC(4, 2)`."""
    name = call.name
    if len(name.text) != 2 or name.quoted or name.text[1] not in "PEC" or is_known(scope, name):
        return None
    letter = name.text[0]
    if not is_a_symbol(scope, letter) and letter not in scope.names.quantities:
        is_a_member = call.group.bracket == "[" and not re.search("[A-Z]", call.group.span.text)
        if is_a_member or not letter.islower() or letter == "x":  # which may be times
            return None
    source, start, end = name.span
    function = ast.Name(name.text[1], span=Span(source, start + 1, end))
    factor = ast.Name(letter, span=Span(source, start, start + 1))
    return factor, ast.Call(function, call.group, span=function.span.to(call.span))


def _looks_like_a_number(scope: Scope, expr: ast.Expr) -> bool:
    """Tells the product `p(1 - p)` from the probability `p(a)`."""
    match expr:
        case ast.Number():
            return True
        case ast.Name(text):
            bound = scope.bound.get(text)
            return text in scope.names.quantities or text == "p" or isinstance(bound, Const)
        case ast.Sum(operands) | ast.Product(operands) | ast.Group(_, operands, ()):
            return any(_looks_like_a_number(scope, operand) for operand in operands)
        case ast.Prefix("-" | "+", inner) | ast.Power(inner, _):
            return _looks_like_a_number(scope, inner)
        case ast.Call(name, group):
            return group.bracket == "(" and name.text not in OVER_EVENTS and name.text not in scope.model.variables
    return False


def call(scope: Scope, expr: ast.Call) -> Term:
    key, group = function_name(expr), expr.group
    if is_probability(expr.name.text):
        with scope.at(Place.INSIDE):
            return _without_inner_tables(Prob(events(scope, group.items), events(scope, group.given)), expr)
    if key in MOMENTS:
        return _moment(scope, expr, *MOMENTS[key])
    if key in CHOICES:
        raise NotationError(f"`{key}` is a question of its own", expr.span, "put it alone on a line")
    if group.given:
        raise NotationError(f"`{expr.name.text}` takes no bar", group.span, "a bar belongs inside `P( )` or `E[ ]`")
    function = function_called(expr.name.text)
    assert function is not None
    return function.term(*_arguments(scope, expr, function))


def _arguments(scope: Scope, expr: ast.Call, function: Function) -> list[Term]:
    """The arguments of a call, with each family written out. Refuses a number of them that the function cannot take."""
    items = expr.group.items
    arguments = spread(scope, items, partial(plain_event, scope) if function.takes_events else scope.number)
    if function.arity is not None:
        require_arguments(expr, len(arguments), function.arity, function.hint)
        return arguments
    if not function.takes_events:
        _refuse_possible_product(scope, expr)
        _refuse_list_in_a_probability(expr)
        refuse_thousands(items)
    if not arguments and function.empty is None:
        raise ModelError(f"an empty list has no {function.written}", expr.span, "check the ends of its range")
    return arguments


def _refuse_possible_product(scope: Scope, expr: ast.Call) -> None:
    """After `let sd = 2`, `sd (n - 1)` is unlikely to be the deviation of a constant."""
    name, group = expr.name.text, expr.group
    is_one_factor = group.bracket == "(" and len(group.items) == 1 and not group.given and not any(families_in(group))
    if name in scope.names.quantities and is_one_factor:
        readings = [f"{name} * {group.span.text}"]
        raise NotationError(f"`{name}` is a number here, and also a function", expr.span, readings=readings)


def _refuse_list_in_a_probability(expr: ast.Call) -> None:
    """`sum(P(A[1..3]))` may add three probabilities, or be that of all three events."""
    for inner in (node for item in expr.group.items for node in ast.walk(item)):
        if not (isinstance(inner, ast.Call) and is_probability(inner.name.text)):
            continue
        for item in (*inner.group.items, *inner.group.given):
            for family in families_in(item):
                whole, indices = expr.span, family.group.span
                one, joint = whole.replacing(indices, "[i]"), whole.replacing(item.span, f"all({item.span.text})")
                each = f"{expr.name.text}_{{i in {indices.text[1:-1]}}} {one[len(expr.name.text) :]}"
                readings = [each, joint] if function_name(expr) in ("sum", "prod") else [joint]
                hint = "" if len(readings) > 1 else "for one probability each, list them"
                raise NotationError("this may be one probability for each member, or one of all", whole, hint, readings)


def require_arguments(expr: ast.Call, found: int, wanted: int, hint: str = "") -> None:
    """Raises `NotationError` unless the call has as many arguments as are wanted."""
    if found != wanted:
        refuse_decimal_comma(expr.span)
        message = f"`{expr.name.text}` takes {wanted} {'arguments' if wanted > 1 else 'argument'}, not {found}"
        raise NotationError(message, expr.group.span, hint or "check the commas in its brackets")


def _moment(scope: Scope, expr: ast.Call, kind: str, arity: int) -> Term:
    with scope.at(Place.INSIDE, is_averaging=True):
        operands = tuple(spread(scope, expr.group.items, scope.number))
    require_arguments(expr, len(operands), arity, _MOMENT_HINTS.get(kind, ""))
    if not any(map(is_random, operands)):
        _refuse_possible_product(scope, expr)
    for operand in (each for each in operands if not is_random(each)):
        _doubt_new_parameter(scope, operand, expr)
    with scope.at(Place.INSIDE):
        given = events(scope, expr.group.given)
    if kind != "Corr":
        return _without_inner_tables(Moment(kind, operands, given), expr)
    covariance = _without_inner_tables(Moment("Cov", operands, given), expr)
    return op("/", covariance, op("*", *(Moment("SD", (each,), given) for each in operands)))


def _doubt_new_parameter(scope: Scope, operand: Term, expr: ast.Call) -> None:
    """`Var(c) = 0` is worth checking, but whoever states `Var(income) = 4` means a variable."""
    for name in (name for name in parameters_in(operand) if name in scope.new_parameters):
        finding = f"`{name}` is new and starts with no capital, so it is a parameter, and not random"
        if not scope.is_a_claim:
            raise NamingError(finding, expr.span, f"for a variable, first declare `var {name}`, with its values")
        scope.notes.append(f"{finding}; for a variable, declare `var {name}`")


def _without_inner_tables(term: Prob | Moment, expr: ast.Call) -> Term:
    """In `E[E[X | Y]]` the inner part is random, not a table."""
    inside = (term.event, term.given) if isinstance(term, Prob) else (*term.operands, term.given)
    if expr.span.text.count("(") + expr.span.text.count("[") > 1:
        for inner in walk(*inside, stop=(Prob, Moment)):
            if isinstance(inner, Prob | Moment) and any(each.written == each.variable for each in free_symbols(inner)):
                hint = "sum over the values, as in `sum_y E[X | y] P(y)`"
                raise NotationError("a table cannot stand inside `P( )` or `E[ ]`", expr.span, hint)
    return term


def events(scope: Scope, items: ast.Exprs) -> Term:
    """A list of events, all of which happen."""
    for item in items:
        if isinstance(item, ast.Number) and len(items) > 1:
            refuse_decimal_comma(items[0].span.to(items[-1].span))
        if not isinstance(item, ast.Call | ast.Comparison | ast.Conjunction) and any(families_in(item)):
            shown = item.span.text
            raise NotationError(
                "this may mean all of them, or any", item.span, readings=[f"all({shown})", f"any({shown})"]
            )
    return all_of(spread(scope, items, scope.event))


def plain_event(scope: Scope, expr: ast.Expr) -> Term:
    """An event that is not a bare variable standing for each of its values."""
    return as_plain_event(scope, scope.resolve(expr, Want.EVENT), expr)


def as_plain_event(scope: Scope, term: Term, expr: ast.Expr) -> Term:
    if stands_for_each_value(scope, scope.as_event(term, expr)):
        name = bare_variable(term)
        raise NotationError(f"`{name}` is not an event", expr.span, f"say which value: `{name} = …`")
    return term


def stands_for_each_value(scope: Scope, term: Term) -> bool:
    match term:
        case Op("=", (RandomVar(name), ValueSymbol(written=written) as symbol)) if (
            bare_variable(term) == name == written
        ):
            return symbol not in scope.bound.values() and scope.model.variables[name].kind is not Kind.EVENT
    return False
