"""An index with the name of a number of the model.

It cannot hide a parameter: `argmax_{p in {0.2, 0.7}} P(X = 7)` sets that `p`. Nor can it hide a `let`, which may have
gone into the model.
"""

from collections.abc import Mapping
from itertools import product

from symprob import limits
from symprob.errors import ModelError, NamingError
from symprob.model.facts import FactBase
from symprob.model.names import canonical
from symprob.model.terms import (
    ZERO,
    Aggregate,
    Calculus,
    Const,
    DummyVariable,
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
    minimised,
    op,
    walk,
    with_values,
)
from symprob.resolve.index_uses import Body
from symprob.resolve.scope import Binding, Over, Scope, index_key
from symprob.resolve.sizes import bears_on_members
from symprob.resolve.subscripts import index_name
from symprob.source import Span
from symprob.syntax import ast


def is_a_parameter(model: FactBase, name: str) -> bool:
    return isinstance(model.names.quantities.get(canonical(name)), Param)


def is_an_open_parameter(scope: Scope, index: ast.Name) -> bool:
    """Whether the index has the name of a parameter whose value neither the facts nor an outer index fix."""
    key = index_key(index_name(scope, index).text)
    return is_a_parameter(scope.model, key) and key not in scope.bound and scope.facts.fixed(Param(key)) is None


def parameters_set(model: FactBase, bound: Mapping[str, Binding]) -> dict[str, Value]:
    """The numbers that these indices give to parameters."""
    meanings = {name: to.at if isinstance(to, Over) else to for name, to in bound.items()}
    return {
        canonical(name): to.value
        for name, to in meanings.items()
        if isinstance(to, Const) and is_a_parameter(model, name)
    }


def may_depend_on(scope: Scope, term: Term, name: str) -> bool:
    """Whether the term may depend on the parameter `name`.

    One that the facts fix may have gone into any draw or `let` as a plain number, and left no trace in it.
    """
    model = scope.model
    if not is_a_parameter(model, name):
        return False
    if model.families and bears_on_members(model, term, name):
        return True
    subjects = model.subjects(term)
    if not subjects and not any(isinstance(part, Let) for part in walk(term)):
        return False
    own = model.topics.about([name])
    is_tied = name in subjects or any(topic in own for topic in model.topics.about(subjects))
    return is_tied or (bool(own) and scope.facts.fixed(Param(name)) is not None)


def with_parameters_set(scope: Scope, term: Term, span: Span, more: Mapping[str, Value] | None = None) -> Term:
    """One term of a written-out sum or product, as a number if its indices set parameters that bear on it."""
    settings = {**parameters_set(scope.model, scope.bound), **(more or {})}
    if not (settings := {name: value for name, value in settings.items() if may_depend_on(scope, term, name)}):
        return term
    if (
        scope.model.families
        and not is_random(term)
        and any(bears_on_members(scope.model, term, name) for name in settings)
    ):
        scope.notes.append(f"the index `{next(iter(settings))}` sets the parameter of that name")
        for name, setting in settings.items():  # its members have no draws until the statement is resolved
            term = Calculus("setting", DummyVariable(name), (Const(setting),), term)
        return term
    value = None if free_symbols(term) or is_random(term) else scope.facts.value_where(term, settings, span)
    if value is None:
        message = f"this index sets the parameter `{next(iter(settings))}`, and each term must then be one number"
        raise ModelError(message, span, "state the other numbers; for an index of its own, use another name")
    scope.notes.append(f"the index `{next(iter(settings))}` sets the parameter of that name")
    return Const(value)


def over_parameters(scope: Scope, series: Aggregate, span: Span) -> Aggregate:
    """The series with its body worked out for each value, if its symbols set parameters that bear on it."""
    setting = [
        each
        for each in series.symbols
        if not each.copy > 0 and may_depend_on(scope, series.body, canonical(each.written))
    ]
    if not setting:
        return series
    domains = [each.among or scope.facts.attained(each.variable) for each in series.symbols]
    score, cases = minimised(series) or series.body, list[Term]()
    for values in product(*domains):
        limits.require("max_rows", len(cases) + 1, f"this `{series.operator}`", span)
        at: dict[ValueSymbol, Value] = dict(zip(series.symbols, values, strict=True))
        number = with_parameters_set(
            scope, with_values(score, at), span, {canonical(each.written): at[each] for each in setting}
        )
        cases.append(op("if", all_of(op("=", each, Const(value)) for each, value in at.items()), number, ZERO))
    body = WorkedOut("+", tuple(cases), score)
    return Aggregate(series.operator, series.symbols, op("neg", body) if minimised(series) else body)


def refuse_hidden_names(scope: Scope, dummy: ast.Name, body: Term) -> None:
    """A dummy variable cannot set a parameter or a `let` of its name that has gone into the model."""
    key = index_key(dummy.text)
    is_a_let = isinstance(scope.names.quantities.get(key), Let) and has_probability(body)
    if is_a_let or may_depend_on(scope, body, key):
        message = f"`{dummy.text}` is a number of the model, and here it may be meant to vary or to stay fixed"
        raise NamingError(message, dummy.span, "write out the formula in it, or give the dummy variable another name")


def refuse_hidden_let(scope: Scope, key: str, name: ast.Name, body: Body) -> None:
    """The `let` may have gone into any other known name, so only arithmetic that has none is safe from it."""
    if not isinstance(scope.names.quantities.get(key), Let):
        return
    nodes = [node for part in body for node in ast.walk(part)]
    others = (node.text for node in nodes if isinstance(node, ast.Name) and index_key(node.text) != key)
    if any(isinstance(node, ast.Call) for node in nodes) or any(map(scope.names.spelled, others)):
        hint = f"give the index another name; an index can set `{name.text}` only if that is a parameter"
        raise NamingError(f"`{name.text}` is a `let`, so it cannot be an index", name.span, hint)
