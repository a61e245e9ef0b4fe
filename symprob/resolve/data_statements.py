"""`data`, `naive_bayes` and `learn`, with the options after `with`: counts become ordinary variables and tables."""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import product
from pathlib import Path
from typing import Any

from symprob import budget, limits
from symprob.errors import Edit, ModelError, NamingError, NotationError, closest
from symprob.io.data import fitting
from symprob.io.data.counts import Counted, DataRows, Learned, Measured, Options, States
from symprob.io.data.table import Frame, Inline, TableSource
from symprob.maths.numbers import is_rational
from symprob.model.claims import Fact
from symprob.model.distributions import Draw, Tabulated, Values, WeightRow, as_term
from symprob.model.facts import FactBase
from symprob.model.functions import fold
from symprob.model.support import Finite, FreeText, Reals
from symprob.model.terms import TRUE, Const, RandomVar, Value, taking
from symprob.model.variables import UNSEEN, Kind, Origin, Variable, kind_of, label, values_of_states
from symprob.resolve.draws import join_graph
from symprob.resolve.lists import names_in
from symprob.resolve.scope import Scope
from symprob.source import Span
from symprob.syntax import ast

_Locate = Callable[[str, Span], Path]


def read_data(scope: Scope, statement: ast.Data, frames: Mapping[str, object], locate: _Locate) -> None:
    """Add the variables and tables that the statement learns. `frames` are tables in memory, by name."""
    model, options, source = scope.model, _options_of(scope, statement.options), _source(statement, frames, locate)
    declared = {
        name: tuple(map(label, each.support.positions)) if _has_its_values(each) else None
        for name, each in model.variables.items()
    }
    if statement.target:
        targets = names_in(scope, (statement.target,))
        if len(targets) != 1:
            raise NotationError(
                "the class is one column", statement.target.span, 'write `naive_bayes Play from "a.csv"`'
            )
        found: Learned | DataRows = fitting.naive_bayes(source, targets[0].text, options, declared)
    elif statement.keyword == "learn":
        found = fitting.learn(source, _nodes_to_learn(model, statement.span), options, declared)
    else:
        found = fitting.data_rows(source, options, declared)
    scope.notes += found.notes
    if isinstance(found, DataRows):
        _add_rows(model, found, statement.span)
    else:
        _add_tables(model, found, statement.span)


def _source(statement: ast.Data, frames: Mapping[str, object], locate: _Locate) -> TableSource:
    if statement.inline:
        return Inline(statement.table, statement.span.line)
    if statement.table in frames:
        return Frame(frames[statement.table], statement.table)
    return locate(statement.table, statement.span)


def _has_its_values(variable: Variable) -> bool:
    return variable.origin is not Origin.PROVISIONAL and bool(variable.support.positions)


def _nodes_to_learn(model: FactBase, span: Span) -> dict[str, list[str]]:
    """A node that was drawn or loaded keeps its table."""
    has_none = (name for name in model.parents if name not in model.draws)
    nodes = {
        name: list(model.parents[name])
        for name in has_none
        if model.variables[name].origin not in (Origin.LET, Origin.FILE)
    }
    if not nodes:
        raise ModelError("there is no node whose table could be learned", span, "first give edges, as in `A -> B`")
    return nodes


def _require_undefined(model: FactBase, name: str, span: Span) -> None:
    before = model.variables.get(name)
    if name in model.names.quantities or name in model.draws or (before and before.origin in (Origin.LET, Origin.FILE)):
        hint = "rename one of them, or pick the columns with `features`"
        raise ModelError(f"the table has a column `{name}`, and that name is already defined", span, hint)


def _variable(model: FactBase, name: str, states: States, span: Span, has_unseen: bool = False) -> dict[str, Value]:
    """Bring the column in as a variable, and return its values by their states."""
    _require_undefined(model, name, span)
    before = model.variables.get(name)
    limits.require("max_values", len(states), f"the column `{name}`", span)
    values = tuple(before.support.positions) if before and _has_its_values(before) else values_of_states(states)
    if has_unseen and kind_of(values) is Kind.EVENT:
        raise ModelError(f"`{name}` is an event, so `beta` cannot leave room for other values", span, "lower `beta`")
    extended = (*values, UNSEEN) if has_unseen else values
    model.put_variable(Variable(name, kind_of(extended), Finite(extended), Origin.FILE, span))
    return dict(zip(states, values, strict=True))


def _add(model: FactBase, targets: Sequence[str], parents: Sequence[str], law: Tabulated, span: Span) -> None:
    _add_draw(model, Draw(tuple(targets), TRUE, law, False, tuple(parents)), span)


def _add_draw(model: FactBase, made: Draw, span: Span) -> None:
    join_graph(model, made, span)
    model.add_fact(Fact(made, span))


def _add_rows(model: FactBase, rows: DataRows, span: Span) -> None:
    values = [_variable(model, name, states, span) for name, states in zip(rows.columns, rows.states, strict=True)]
    total = sum(rows.counts.values())
    shares = {count: Fraction(count, total) for count in set(rows.counts.values())}
    row: WeightRow = {
        tuple(map(dict.__getitem__, values, states)): shares[count] for states, count in rows.counts.items()
    }
    _add(model, rows.columns, (), Tabulated({(): row}, size=total), span)


def _add_tables(model: FactBase, learned: Learned, span: Span) -> None:
    for counted in learned.tables:
        has_unseen = counted.beta > counted.alpha * len(counted.states)
        values = _variable(model, counted.name, counted.states, span, has_unseen)
        law = Tabulated(_rows(model, counted, values), counted, learned.smoothing)
        _add(model, [counted.name], counted.parents, law, span)
    for column in learned.gaussians:
        _add_normals(model, column, span)
    if text := learned.text:
        _variable(model, text.name, ("",), span)
        model.put_variable(Variable(text.name, Kind.TEXT, FreeText(), Origin.FILE, span))
        model.add_edge(text.parent, text.name, span)
        model.journal.put(model.texts, text.name, (text, learned.smoothing))


def _add_normals(model: FactBase, column: Measured, span: Span) -> None:
    """A draw for each class, as `Height | Sex = male ~ normal(…, var = …)` would make it."""
    from symprob.model.infinite_distributions import Normal

    name, parent = column.name, column.parent
    _require_undefined(model, name, span)
    if (before := model.variables.get(name)) and _has_its_values(before):
        hint = "delete its declaration, or take it out of `gaussian`"
        raise ModelError(f"`{name}` already has a list of values, so it cannot be `gaussian`", span, hint)
    model.put_variable(Variable(name, Kind.NUMBER, Reals(), Origin.FILE, span))
    model.journal.put(model.measured, name, column)
    for value in model.values(parent):
        law = Normal(tuple(map(as_term, column.normal(label(value)))), "var")
        _add_draw(model, Draw((name,), taking((RandomVar(parent),), (value,)), law, False, (parent,)), span)


def _rows(model: FactBase, counted: Counted, values: Mapping[str, Value]) -> dict[Values, WeightRow]:
    domains = [model.values(parent) for parent in counted.parents]
    limits.require("max_cells", math.prod(map(len, domains)) * len(values), f"the table of `{counted.name}`")
    rows: dict[Values, WeightRow] = {}
    for key in product(*domains):
        budget.check_timeout()
        if (chances := counted.row(tuple(map(label, key)))) is not None:
            rows[key] = {(values[state],): chance for state, chance in chances.items()}
            rows[key] |= {(UNSEEN,): rest} if (rest := 1 - sum(chances.values())) else {}
    return rows


def _amount(scope: Scope, expr: ast.Expr) -> Fraction:
    """A known fraction of at least 0."""
    with scope.known_names_only():
        number = fold(scope.filled_in(scope.number(expr), expr, keep_parameters=False), {})
    if not isinstance(number, Const) or not is_rational(number.value) or number.value < 0:
        raise ModelError(f"`{expr.span.text}` is not a known fraction of at least 0", expr.span, "write `1` or `1/2`")
    return Fraction(number.value)


def _smoothing(scope: Scope, expr: ast.Expr) -> Fraction | str:
    return "auto" if isinstance(expr, ast.Name) and expr.text.lower() == "auto" else _amount(scope, expr)


def _texts(scope: Scope, expr: ast.Expr) -> tuple[str, ...]:
    """Names, quoted text or numbers as they were written, one or a set of them."""
    items = expr.items if isinstance(expr, ast.Group) and not expr.given else (expr,)
    is_a_number = (isinstance(item, ast.Number | ast.Prefix) for item in items)
    names = (
        [item.span] if number else names_in(scope, (item,)) for item, number in zip(items, is_a_number, strict=True)
    )
    return tuple(name.text for each in names for name in each)


def _text(scope: Scope, expr: ast.Expr) -> str:
    if len(texts := _texts(scope, expr)) != 1:
        raise NotationError("one name belongs here", expr.span, "put a name with a space or a sign in quotes")
    return texts[0]


def _one_of(*words: str) -> Callable[[Scope, ast.Expr], str]:
    def word(scope: Scope, expr: ast.Expr) -> str:
        if (found := _text(scope, expr).lower()) not in words:
            raise NamingError(f"`{found}` is not one of this option's values", expr.span, readings=words)
        return found

    return word


def _true_or_false(scope: Scope, expr: ast.Expr) -> bool:
    return _one_of("true", "false")(scope, expr) == "true"


_READERS: dict[str, Callable[[Scope, ast.Expr], object]] = {
    "smoothing": _smoothing,
    "beta": _amount,
    "prior_smoothing": _amount,
    "features": _texts,
    "text": _text,
    "model": _one_of("multinomial", "bernoulli"),
    "gaussian": _texts,
    "variance": _one_of("population", "sample"),
    "missing": _texts,
    "case": _one_of("keep", "fold"),
    "encoding": _text,
    "header": _true_or_false,
}
_OTHER_NAMES = {"alpha": "smoothing", "α": "smoothing", "β": "beta"}


def _options_of(scope: Scope, items: ast.Exprs) -> Options:
    chosen: dict[str, Any] = {}  # each reader gives the type of its field
    for item in (each for one in items for each in (one.operands if isinstance(one, ast.Conjunction) else (one,))):
        match item:
            case ast.Comparison((ast.Name(written) as name, value), ("=",)):
                option = _OTHER_NAMES.get(written.lower(), written.lower())
            case _:
                raise NotationError("expected an option", item.span, "write `smoothing = 1, features = {A, B}`")
        if option not in _READERS:
            near = closest(option, _READERS)
            hint = f"did you mean `{near[0]}`?" if near else f"the options are {', '.join(_READERS)}"
            edits = [Edit(name.span, each) for each in near[:1]]
            raise NamingError(f"`{written}` is not an option", name.span, hint, hinted=edits)
        if option in chosen:
            raise ModelError(f"`{option}` is given twice", name.span, "give it once")
        chosen[option] = _READERS[option](scope, value)
    return Options(**chosen)
