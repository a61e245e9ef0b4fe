"""An index cannot hide a parameter of the model: `argmax_{p in {0.2, 0.7}} P(X = 7)` sets that `p`."""

from collections.abc import Mapping
from itertools import product

from symprob import limits
from symprob.errors import ModelError, NamingError
from symprob.model.names import canonical
from symprob.model.stated import FactBase
from symprob.model.terms import (
    ZERO,
    Aggregate,
    Const,
    Param,
    Term,
    Value,
    ValueSymbol,
    WorkedOut,
    all_of,
    free_symbols,
    is_random,
    op,
    with_values,
)
from symprob.resolving.scope import Binding, Scope
from symprob.source import Span
from symprob.syntax import tree


def is_a_parameter(model: FactBase, name: str) -> bool:
    return isinstance(model.names.quantities.get(canonical(name)), Param)


def parameters_set(model: FactBase, bound: Mapping[str, Binding]) -> dict[str, Value]:
    """The numbers that these indices give to parameters."""
    return {
        canonical(name): to.value for name, to in bound.items() if isinstance(to, Const) and is_a_parameter(model, name)
    }


def require_only_questions(model: FactBase, loop: tree.Loop) -> None:
    """A question can suppose a value for a parameter, but facts would have to hold for all of them at once."""
    if is_a_parameter(model, loop.index.text) and not _only_asks(loop):
        message = f"`{loop.index.text}` is a parameter, so a loop that states facts cannot run over it"
        raise NamingError(message, loop.index.span, "give the index another name")


def _only_asks(statement: tree.Statement) -> bool:
    if isinstance(statement, tree.Loop):
        return all(map(_only_asks, statement.body))
    return isinstance(statement, tree.Question | tree.Check)


def _may_depend_on(scope: Scope, term: Term, name: str) -> bool:
    """A parameter that the facts fix may have gone into a draw as a plain number."""
    model = scope.model
    if not is_a_parameter(model, name) or not (subjects := model.subjects(term)):
        return False
    own = model.topics.about([name])
    is_tied = name in subjects or any(topic in own for topic in model.topics.about(subjects))
    return is_tied or (bool(own) and scope.facts.fixed(Param(name)) is not None)


def with_parameters_set(scope: Scope, term: Term, span: Span, more: Mapping[str, Value] | None = None) -> Term:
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


def over_parameters(scope: Scope, series: Aggregate, span: Span) -> Aggregate:
    """The same for a series over symbols, whose body is worked out for each of their values."""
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
        number = with_parameters_set(
            scope, with_values(series.body, at), span, {canonical(each.written): at[each] for each in setting}
        )
        cases.append(op("if", all_of(op("=", each, Const(value)) for each, value in at.items()), number, ZERO))
    return Aggregate(series.operator, series.symbols, WorkedOut("+", tuple(cases), series.body))
