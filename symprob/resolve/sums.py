"""`sum`, `prod` and `argmax` with a subscript, and what the index of a loop ranges over.

A sum of probabilities over a variable's values stays one term. One over listed values is written out, since names such
as `X_i` depend on the index.

An index may have a name of its own, an alias: in `sum_{a, b} P(X = a) P(X = b)`, two symbols range over one variable.
It cannot hide a parameter of the model: `argmax_{p in {0.2, 0.7}} P(X = 7)` sets that `p`.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count, product

from symprob import budget, limits
from symprob.errors import ModelError, NamingError, NotationError
from symprob.maths.numbers import read_decimal
from symprob.model.distributions import whole_numbers
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED, outcome_of
from symprob.model.names import canonical
from symprob.model.terms import (
    ONE,
    ZERO,
    Aggregate,
    Alias,
    Const,
    Let,
    Param,
    Term,
    Value,
    ValueSymbol,
    WorkedOut,
    all_of,
    free_symbols,
    has_probability,
    is_random,
    joined,
    op,
    parameters_in,
    walk,
    with_children,
    with_values,
)
from symprob.model.variables import Kind, label
from symprob.resolve.lists import families_in, known_whole_number, numbers_in, plain_name, spread
from symprob.resolve.lookup import exactly, unknown, value_of, variable_named, without_primes
from symprob.resolve.scope import Binding, Place, Scope
from symprob.source import Span
from symprob.syntax import ast

_CELLS_IN_A_TERM = 100  # how a part of a term counts against the limit on cells


def series(scope: Scope, expr: ast.Aggregate) -> Term:
    """The term for a `sum`, `prod` or `argmax` with a subscript."""
    if expr.upper is not None and len(expr.indices) > 1:
        raise NotationError("an upper bound goes with one index", expr.span, "write one sum inside another")
    indices = spread(scope, expr.indices, lambda index: plain_name(scope, index) or index)
    term = _over(scope, expr, indices)
    if isinstance(term, Aggregate):
        term = _over_parameters(scope, term, expr.span)
    return _with_aliases_numbered(term)


def _over(scope: Scope, expr: ast.Aggregate, indices: Sequence[ast.Expr]) -> Term:
    """The body under these indices, the first outermost."""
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
            terms.append(
                _with_parameters_set(scope, term, expr.span) if _is_a_parameter(scope.model, written) else term
            )
    scope.turns = outer
    return _joined(expr, terms)


def _written_out(scope: Scope, expr: ast.Aggregate, symbol: ValueSymbol, body: Term) -> Term:
    """Inside an event, a sum with no probability in it is plain arithmetic, as in `P(D > sum_f f / 6)`."""
    values = scope.facts.attained(symbol.variable)
    terms_in_body = sum(1 for _ in walk(body))
    limits.require("max_cells", len(values) * terms_in_body * _CELLS_IN_A_TERM, f"this `{expr.operator}`", expr.span)
    return _joined(expr, [with_values(body, {symbol: value}) for value in values])


def _joined(expr: ast.Aggregate, terms: list[Term]) -> Term:
    return joined("+", terms, ZERO) if expr.operator == "sum" else joined("*", terms, ONE)


def _index(scope: Scope, expr: ast.Aggregate, index: ast.Expr) -> tuple[str, ValueSymbol | list[Binding]]:
    """The index as written, and what it ranges over."""
    name, listed = _bounds(scope, expr, index)
    name, copy = without_primes(name)
    if not isinstance(name, ast.Name):
        raise NotationError("expected an index", index.span, "write `sum_y`, `sum_{y, z}` or `sum_{i=1}^{3}`")
    written = name.text + "'" * copy
    if isinstance(listed, str):
        return written, _index_symbol(scope, listed, name, Alias(copy, names_its_variable=True))
    variable = variable_named(scope, name) or _compared_with(scope, name.text, expr.body)
    if listed is not None and expr.operator == "argmax":
        among = tuple(dict.fromkeys(_candidate(scope, variable, binding) for binding in listed))
        if not among:
            raise ModelError("there is nothing to choose from", index.span, "the range is empty")
        symbol = (
            _index_symbol(scope, variable, name, Alias(copy, False))
            if variable
            else ValueSymbol(name.text, copy, name.text)
        )
        return written, replace(symbol, among=among)
    if listed is not None:
        return written, for_index(scope, name, listed)
    families = _families(scope, name.text, expr.body) if expr.operator != "argmax" else []
    if variable and not families:
        return written, _index_symbol(scope, variable, name, Alias(copy, False))
    if variable and scope.model.variables[variable].kind is Kind.NUMBER:
        return written, _values_of(scope, variable)
    return written, [Const(number) for number in _members(scope, name, families)]


def _bounds(scope: Scope, expr: ast.Aggregate, index: ast.Expr) -> tuple[ast.Expr, list[Binding] | str | None]:
    """The index's name; and its listed values, the variable whose values it takes, or None."""
    match index, expr.upper:
        case ast.Comparison((name, first), ("=",)), ast.Expr() as last:
            pass
        case ast.Comparison((first, name, last), ("<=", "<=")), None:
            pass
        case ast.Comparison((name, values), ("in",)), None if variable := _one_variable(scope, values):
            return name, variable
        case ast.Comparison((name, values), ("in",)) | ast.Comparison(
            (name, ast.IntegerRange() as values), ("=",)
        ), None:
            return name, bindings(scope, values)
        case _, None:
            return index, None
        case _:
            raise NotationError("this upper bound has no lower one", index.span, "write `sum_{i=1}^{3}`")
    return name, [Const(n) for n in whole_numbers(known_whole_number(scope, first), known_whole_number(scope, last))]


def bindings(scope: Scope, values: ast.Expr) -> list[Binding]:
    """What an index takes in turn: a range, a set of numbers or names, or the values of a variable."""
    if variable := _one_variable(scope, values):
        return _values_of(scope, variable)
    if isinstance(values, ast.Name) and not exactly(scope, values):
        raise unknown(scope, values)
    if not isinstance(values, ast.IntegerRange | ast.Group | ast.Call):
        raise NotationError("expected a range or a set", values.span, "write `1..3` or `{a, b}`")
    found = spread(
        scope, values.items if isinstance(values, ast.Group) else (values,), lambda item: _listed(scope, item)
    )
    return [binding for part in found for binding in part]


def for_index(scope: Scope, index: ast.Name, listed: list[Binding]) -> list[Binding]:
    """The values that the index takes. One that sets a parameter takes numbers, even where the list names them."""
    if not _is_a_parameter(scope.model, index.text):
        return listed
    return [_known_number(scope, each) if isinstance(each, ast.Name) else each for each in listed]


def _one_variable(scope: Scope, expr: ast.Expr) -> str | None:
    """The variable in `x in X` or `x in X[2]`, as opposed to the list of variables in `v in X[1..3]`."""
    name = None if any(families_in(expr)) else plain_name(scope, expr)
    return variable_named(scope, name) if name else None


def _values_of(scope: Scope, variable: str) -> list[Binding]:
    values = scope.facts.attained(variable)
    return [ast.Name(label(value), True) if isinstance(value, str) else Const(value) for value in values]


def _candidate(scope: Scope, variable: str | None, binding: Binding) -> Value:
    """One of the values that an `argmax` lists. A name is read as it would be after `X =`."""
    if not isinstance(binding, ast.Name):
        return binding.value if isinstance(binding, Const) else binding
    if variable and (value := value_of(scope, variable, binding)):
        return value.value
    return _known_number(scope, binding).value if exactly(scope, binding) in scope.names.quantities else binding.text


def _listed(scope: Scope, item: ast.Expr) -> list[Binding]:
    if isinstance(item, ast.IntegerRange):
        return [Const(number) for number in numbers_in(scope, item)]
    if (name := plain_name(scope, item)) and not isinstance(scope.bound.get(name.text), Const):
        return [name]
    return [_known_number(scope, item)]


def _known_number(scope: Scope, item: ast.Expr) -> Const:
    with scope.at(Place.LAW):
        term = scope.filled_in(scope.number(item), item, keep_parameters=False)
    if is_random(term) or parameters_in(term):
        raise ModelError(f"`{item.span.text}` must be a known number", item.span, "state its value above")
    if (value := outcome_of(term, {})) is UNDEFINED:
        raise ModelError(f"`{item.span.text}` is undefined", item.span, "leave it out of the list")
    return Const(value)


def _compared_with(scope: Scope, index: str, body: ast.Expr) -> str | None:
    """The one variable X for which the body says `X = index`."""
    found: set[str | None] = set()
    for node in ast.walk(body):
        match node:
            case ast.Comparison((ast.Name() as left, ast.Name() as right), ("=",)):
                pairs = ((left, right), (right, left))
                found.update(variable_named(scope, subject) for subject, other in pairs if other == ast.Name(index))
    return found.pop() if len(found) == 1 else None


def _families(scope: Scope, index: str, body: ast.Expr) -> list[str | None]:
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


def _members(scope: Scope, index: ast.Name, families: list[str | None]) -> list[int]:
    """The numbers of the known members, which must be the same in each of the families."""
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


def _index_symbol(scope: Scope, variable: str, name: ast.Name, alias: Alias) -> ValueSymbol:
    """The symbol for an index over a variable. Until its body is read, an alias has a negative copy."""
    if variable_named(scope, name) == variable:
        return ValueSymbol(variable, alias.primes, name.text)
    copies = [bound.copy for bound in scope.bound.values() if isinstance(bound, ValueSymbol)]
    return ValueSymbol(variable, min([0, *copies]) - 1, name.text, alias=alias)


def _with_aliases_numbered(term: Term) -> Term:
    """Give each alias the first copy that its body leaves free: `sum_k P(X = k)` is then `sum_x P(x)`."""
    for symbol in term.symbols if isinstance(term, Aggregate) else ():
        if symbol.copy < 0:
            used = (each for part in walk(term) for each in (part.symbols if isinstance(part, Aggregate) else (part,)))
            taken = {each.copy for each in used if isinstance(each, ValueSymbol) and each.variable == symbol.variable}
            term = _renamed(term, symbol, replace(symbol, copy=next(copy for copy in count() if copy not in taken)))
    return with_children(term, _with_aliases_numbered)


def _renamed(term: Term, old: ValueSymbol, new: ValueSymbol) -> Term:
    if isinstance(term, Aggregate):
        term = replace(term, symbols=tuple(new if symbol == old else symbol for symbol in term.symbols))
    return new if term == old else with_children(term, lambda part: _renamed(part, old, new))


def _is_a_parameter(model: FactBase, name: str) -> bool:
    return isinstance(model.names.quantities.get(canonical(name)), Param)


def parameters_set(model: FactBase, bound: Mapping[str, Binding]) -> dict[str, Value]:
    """The numbers that these indices give to parameters."""
    return {
        canonical(name): to.value
        for name, to in bound.items()
        if isinstance(to, Const) and _is_a_parameter(model, name)
    }


def require_only_questions(model: FactBase, loop: ast.Loop) -> None:
    """Refuse a loop over a parameter that states facts, which would have to hold for all values at once."""
    if _is_a_parameter(model, loop.index.text) and not _only_asks(loop):
        message = f"`{loop.index.text}` is a parameter, so a loop that states facts cannot run over it"
        raise NamingError(message, loop.index.span, "give the index another name")


def _only_asks(statement: ast.Statement) -> bool:
    if isinstance(statement, ast.Loop):
        return all(map(_only_asks, statement.body))
    return isinstance(statement, ast.Question | ast.Check)


def _may_depend_on(scope: Scope, term: Term, name: str) -> bool:
    """Whether the term may depend on the parameter `name`.

    One that the facts fix may have gone into any draw or `let` as a plain number, and left no trace in it.
    """
    model = scope.model
    if not _is_a_parameter(model, name):
        return False
    subjects = model.subjects(term)
    if not subjects and not any(isinstance(part, Let) for part in walk(term)):
        return False
    own = model.topics.about([name])
    is_tied = name in subjects or any(topic in own for topic in model.topics.about(subjects))
    return is_tied or (bool(own) and scope.facts.fixed(Param(name)) is not None)


def _with_parameters_set(scope: Scope, term: Term, span: Span, more: Mapping[str, Value] | None = None) -> Term:
    """One term of a written-out sum or product, as a number if its indices set parameters that bear on it."""
    settings = {**parameters_set(scope.model, scope.bound), **(more or {})}
    if not (settings := {name: value for name, value in settings.items() if _may_depend_on(scope, term, name)}):
        return term
    value = None if free_symbols(term) or is_random(term) else scope.facts.value_where(term, settings, span)
    if value is None:
        message = f"this index sets the parameter `{next(iter(settings))}`, and each term must then be one number"
        raise ModelError(message, span, "state the other numbers; for an index of its own, use another name")
    scope.notes.append(f"the index `{next(iter(settings))}` sets the parameter of that name")
    return Const(value)


def _over_parameters(scope: Scope, series: Aggregate, span: Span) -> Aggregate:
    """The series with its body worked out for each value, if its symbols set parameters that bear on it."""
    setting = [
        each
        for each in series.symbols
        if not each.copy > 0 and _may_depend_on(scope, series.body, canonical(each.written))
    ]
    if not setting:
        return series
    domains = [each.among or scope.facts.attained(each.variable) for each in series.symbols]
    cases: list[Term] = []
    for values in product(*domains):
        limits.require("max_rows", len(cases) + 1, f"this `{series.operator}`", span)
        at: dict[ValueSymbol, Value] = dict(zip(series.symbols, values, strict=True))
        number = _with_parameters_set(
            scope, with_values(series.body, at), span, {canonical(each.written): at[each] for each in setting}
        )
        cases.append(op("if", all_of(op("=", each, Const(value)) for each, value in at.items()), number, ZERO))
    return Aggregate(series.operator, series.symbols, WorkedOut("+", tuple(cases), series.body))
