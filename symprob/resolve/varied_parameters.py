"""`mle(p | …)` and `argmax_p …`, where p is a parameter that varies over all that the facts allow.

In such a statement, the `k` of `K = k` is a parameter too: a datum that stays a symbol in the answer.
"""

import re
from collections.abc import Iterator, Sequence

from symprob.errors import NamingError, NotationError, UnsupportedError
from symprob.model.claims import Relation
from symprob.model.functions import UNDEFINED
from symprob.model.names import canonical
from symprob.model.terms import (
    ONE,
    TRUE,
    Aggregate,
    Const,
    Let,
    Moment,
    Param,
    Term,
    ValueSymbol,
    all_of,
    conjuncts,
    free_symbols,
    has_probability,
    is_op,
    is_random,
    op,
    walk,
)
from symprob.model.variables import Kind, label
from symprob.resolve import calls, new_names
from symprob.resolve.constants import CONSTANTS, mark_constants
from symprob.resolve.continuity import is_whole
from symprob.resolve.index_uses import ranges_over_values
from symprob.resolve.lists import families_in, holds_a_variable, names_in, plain_name
from symprob.resolve.lookup import is_known, is_truth_value, variable_named
from symprob.resolve.parameter_indices import is_a_parameter, may_depend_on
from symprob.resolve.scope import Place, Scope, Want
from symprob.resolve.sizes import make_whole, wholeness_of
from symprob.resolve.whole_samples import of_a_sample
from symprob.source import Span
from symprob.syntax import ast
from symprob.syntax.tokens import INFINITY

_COUNTS = ("i", "j", "k", "n")  # as a new index, one of these may be meant to be whole


def bring_in_parameters(scope: Scope, line: ast.Expr) -> None:
    """Add the new names that an estimate varies, and those that stand for its data. It comes before the roles."""
    if not (names := _varied(scope, line := ast.lone(line))) and not _is_over_endless_variables(scope, line):
        return
    for name in (each for each in names if not is_known(scope, each)):
        if name.text in _COUNTS:
            hint = f"declare `param {name.text} in 1..` for whole numbers, or `param {name.text}` for all"
            raise NamingError(f"`{name.text}` may take whole numbers only, or also those between them", name.span, hint)
        new_names.new_parameter(scope, name, implied=False)
    mark_constants(scope, line.indices if isinstance(line, ast.Aggregate) else ())
    bound = ast.bound_by(*ast.walk(line))
    for name in _data(scope, line):
        if not is_known(scope, name) and name.text not in bound:
            new_names.new_parameter(scope, name, implied=False)


def estimate(scope: Scope, line: ast.Expr, is_alone: bool) -> Aggregate | None:
    """The term for an `mle`, `argmax` or `argmin` over parameters. None if it is over the values of variables."""
    if not (names := _varied(scope, line)):
        return None
    if isinstance(line, ast.Call):
        if not line.group.given:
            hint = f"give the data after a bar, as in `mle({names[0].text} | X = 7)`"
            raise NotationError("there is no evidence to fit", line.span, hint)
        with scope.at(Place.INSIDE):
            body: Term = Moment("likelihood", conjuncts(calls.conditions(scope, line.group.given)), TRUE)
    else:
        assert isinstance(line, ast.Aggregate)
        body = scope.number(line.body)
    keys = [canonical(each.text) for each in names]
    _require_a_part(scope, names, body)
    if is_alone and (by_statistics := of_a_sample(scope.model, body, keys)):  # a check would not know the statistics
        body = by_statistics
    for symbol in free_symbols(body):
        if scope.model.families:
            hint = "observe a statistic, as in `sum(X) = s`, or a list of known length, as in `X[1..3] = [a, b, c]`"
            raise UnsupportedError("no rule gives or checks this for a list of unknown length", line.span, hint)
        raise NotationError(f"`{symbol.variable}` needs a value here", line.span, f"write `{symbol.variable} = …`")
    hold_data_whole(scope, body, line.span, keys)
    for key in (each for each in keys if _is_taken_from_1(scope, each)):
        scope.notes.append(f"`{key}` is a whole number from 1; to allow 0, declare `param {key} in 0..` first")
    if isinstance(line, ast.Aggregate):
        ranges = all_of(_range(scope, index, Param(key)) for index, key in zip(line.indices, keys, strict=True))
        body = body if ranges == TRUE else op("if", ranges, body, Const(UNDEFINED))
        body = op("neg", body) if line.operator == "argmin" else body
    return Aggregate("argmax", tuple(ValueSymbol(key, written=key, is_a_parameter=True) for key in keys), body)


def _is_taken_from_1(scope: Scope, name: str) -> bool:
    """Whether its use as a size gave it that bound. A declaration's range would not mention the name."""
    if name not in scope.model.whole or name not in re.findall(r"\w+", scope.model.whole[name].text):
        return False
    claim = wholeness_of(scope.model, name).content
    return isinstance(claim, Relation) and op(">=", Param(name), ONE) in conjuncts(claim.formula)


def _varied(scope: Scope, line: ast.Expr) -> list[ast.Name]:
    """The parameters that the line varies, which may be new. Empty unless it varies only such."""
    if isinstance(line, ast.Call) and line.name.text.lower() in calls.CHOICES and not line.name.quoted:
        return _chosen(scope, line)
    if not isinstance(line, ast.Aggregate) or line.operator not in ("argmax", "argmin") or line.upper:
        return []
    names = [_index(scope, each, len(line.indices) > 1) for each in line.indices]
    found = [name for name in names if name and name.text not in scope.bound and _may_vary(scope, name, line)]
    return found if len(found) == len(names) else []


def _is_over_endless_variables(scope: Scope, line: ast.Expr) -> bool:
    items = line.group.items if isinstance(line, ast.Call) and scope.model.infinite else ()
    variables = [isinstance(each, ast.Name) and variable_named(scope, each) for each in items]
    return bool(variables) and all(each and scope.model.has_infinitely_many(each) for each in variables)


def _chosen(scope: Scope, call: ast.Call) -> list[ast.Name]:
    items = call.group.items
    for item in (each for each in items if isinstance(each, ast.Run | ast.Power)):
        if ast.names_under(item) <= scope.names.quantities.keys() and call.name.text.lower() == "mle":
            hint = f"give it a name, as in `mle(v | …) where v = {item.span.text}`"
            raise NamingError("`mle` takes parameters, and not a formula in them", item.span, hint)
    if not all(any(families_in(each)) or plain_name(scope, each) for each in items):
        return []
    names = names_in(scope, items)
    numbers = [name for name in names if canonical(name.text) in scope.names.quantities and not name.quoted]
    for name in numbers:
        if isinstance(scope.names.quantities[canonical(name.text)], Let):
            hint = f"for an unknown number, write `{name.text} = …` without `let`"
            raise NamingError(f"`{name.text}` is a `let`, and so cannot vary by itself", name.span, hint)
        if call.name.text.lower() == "map":
            hint = f"write `mle`; or draw it from a prior, as in `{name.text} ~ beta(2, 3)`, above its first use"
            raise NamingError(f"`{name.text}` is a parameter, and so has no posterior", name.span, hint)
    if numbers and len(numbers) < len(names):
        raise NotationError("`mle` chooses parameters or variables, not both", call.group.span, "list only one kind")
    return numbers


def _index(scope: Scope, index: ast.Expr, is_one_of_several: bool) -> ast.Name | None:
    """The name of `p`, `p > 0`, `0 <= p <= 1`, `p in [0, 1]` or `n in 1..`. None where its values are listed."""
    match index:
        case ast.Comparison((name, ast.Group("(" | "[", (_, _), ())), ("in",)):
            pass
        case ast.Comparison((name, ast.IntegerRange(_, last)), ("in",)):
            is_open = is_one_of_several or (isinstance(last, ast.Name) and last.text in INFINITY)
            return name if is_open and isinstance(name, ast.Name) and name.text in scope.model.whole else None
        case ast.Comparison((_, name, _) | (name, _) as sides, links) if ast.ORDERS.issuperset(links):
            name = sides[1] if _is_a_bound(scope, sides[0]) and not _is_a_bound(scope, sides[1]) else name
            if isinstance(name, ast.Name) and name.text in (*_COUNTS, "m") and not is_known(scope, name):
                return None
        case _:
            name = index
    return None if any(families_in(name)) else plain_name(scope, name)


def _is_a_bound(scope: Scope, side: ast.Expr) -> bool:
    """Whether it is a formula or a known number, like the first side of `1/2 < p`."""
    name = None if any(families_in(side)) else plain_name(scope, side)
    known = scope.names.quantities.get(canonical(name.text)) if name else None
    return name is None or (known is not None and scope.facts.fixed(known) is not None)


def _may_vary(scope: Scope, name: ast.Name, argmax: ast.Aggregate) -> bool:
    is_a_number = is_a_parameter(scope.model, name.text)
    if is_a_number and canonical(name.text) in scope.new_parameters:
        return True
    is_new = not is_known(scope, name) and not name.text[0].isupper() and not variable_named(scope, name)
    return not name.quoted and (is_a_number or is_new) and not ranges_over_values(scope, name, argmax.body)


def _range(scope: Scope, index: ast.Expr, parameter: Param) -> Term:
    match index:
        case ast.Comparison((_, ast.Group(_, (low, high)) as interval), ("in",)):
            first, last = ast.links_of(interval)
        case ast.Comparison((_, ast.IntegerRange(low, high)), ("in",)):
            first = last = "<="
        case ast.Comparison():
            return scope.resolve(index, Want.ANY)
        case _:
            return TRUE
    return all_of([op(first, scope.number(low), parameter), op(last, parameter, scope.number(high))])


def _require_a_part(scope: Scope, names: Sequence[ast.Name], body: Term) -> None:
    for at, name in enumerate(names):
        if canonical(name.text) in (canonical(each.text) for each in names[:at]):
            raise NamingError(f"`{name.text}` is listed twice", name.span, "name it once")
        has_families = bool(scope.model.families)  # whose draws are not among the facts
        if not has_families and not may_depend_on(scope, body, canonical(name.text)):
            message = f"`{name.text}` has no part in what follows it, so all its values tie"
            raise NamingError(message, name.span, f"use it there or in a draw, as in `X ~ binomial(10, {name.text})`")
        if has_probability(body) and (value := scope.facts.fixed(Param(canonical(name.text)))) is not None:
            message = f"the facts fix `{name.text}` at {label(value)}, so there is nothing to choose"
            scope.notes.append(message)


def _data(scope: Scope, line: ast.Expr) -> Iterator[ast.Name]:
    """The small names that are compared with something random, and are no value, constant or other variable."""
    for comparison in (node for node in ast.walk(line) if isinstance(node, ast.Comparison)):
        subjects = [each for each in comparison.operands if holds_a_variable(scope, each)]
        own = {variable_named(scope, name) for each in subjects for name in _names(scope, each)} - {None}
        if not subjects or any(scope.model.variables[str(each)].kind is Kind.LABEL for each in own):
            continue
        for name in (name for each in comparison.operands if each not in subjects for name in _names(scope, each)):
            is_taken = name.quoted or name.text in (*CONSTANTS, *scope.bound) or is_truth_value(scope, name)
            is_a_letter = name.text[0].islower() and len(name.text.rstrip("0123456789_")) == 1
            if is_a_letter and not is_taken and variable_named(scope, name) in (None, *own):
                yield name


def _names(scope: Scope, side: ast.Expr) -> list[ast.Name]:
    """The names that the whole of one side is: `x`, `x[2]` or `x[1..3]`."""
    if next(families_in(side), None) is side:
        return names_in(scope, (side,))
    is_fixed = not isinstance(side, ast.Call) or all(isinstance(each, ast.Number) for each in side.group.items)
    return [name] if is_fixed and (name := plain_name(scope, side)) else []


def hold_data_whole(scope: Scope, body: Term, span: Span, varied: Sequence[str] = ()) -> None:
    """The new `k` of `K = k` or `K > k` is a whole number if K is one."""
    for sides in (test.operands for test in walk(body) if is_op(test, "=", *ast.ORDERS)):
        for datum, subject in (sides, sides[::-1]):
            is_new = isinstance(datum, Param) and datum.name in scope.new_parameters and datum.name not in varied
            if isinstance(datum, Param) and is_new and is_random(subject) and is_whole(scope.model, subject):
                make_whole(scope, datum.name, span, low=None)
