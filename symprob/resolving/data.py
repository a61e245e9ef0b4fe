"""`data`, `naive_bayes` and `learn`: counts become ordinary variables and tables."""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import product
from pathlib import Path

from symprob import budget, limits
from symprob.errors import ModelError, NotationError
from symprob.learning import fitting
from symprob.learning.counts import Counted, DataRows, Learned, States
from symprob.learning.origins import Frame, Inline, TableSource
from symprob.model.claims import Fact
from symprob.model.draws import Draw, Tabulated, Values, WeightRow
from symprob.model.stated import FactBase
from symprob.model.terms import TRUE, Value
from symprob.model.variables import UNSEEN, Kind, Origin, Variable, kind_of, label, values_of_states
from symprob.resolving.data_options import options_of
from symprob.resolving.lists import names_in
from symprob.resolving.rows import join_graph
from symprob.resolving.scope import Scope
from symprob.source import Span
from symprob.syntax import tree

Locate = Callable[[str, Span], Path]


def read_data(scope: Scope, statement: tree.Data, frames: Mapping[str, object], locate: Locate) -> None:
    model, options, source = scope.model, options_of(scope, statement.options), _source(statement, frames, locate)
    declared = {
        name: tuple(map(label, each.values)) if _has_its_values(each) else None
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


def _source(statement: tree.Data, frames: Mapping[str, object], locate: Locate) -> TableSource:
    if statement.inline:
        return Inline(statement.table, statement.span.line)
    if statement.table in frames:
        return Frame(frames[statement.table], statement.table)
    return locate(statement.table, statement.span)


def _has_its_values(variable: Variable) -> bool:
    return variable.origin is not Origin.PROVISIONAL and bool(variable.values)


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


def _variable(model: FactBase, name: str, states: States, span: Span, has_unseen: bool = False) -> dict[str, Value]:
    """Bring the column in as a variable, and return its values by their states."""
    before = model.variables.get(name)
    if name in model.names.quantities or name in model.draws or (before and before.origin in (Origin.LET, Origin.FILE)):
        hint = "rename one of them, or pick the columns with `features`"
        raise ModelError(f"the table has a column `{name}`, and that name is already defined", span, hint)
    limits.require("max_values", len(states), f"the column `{name}`", span)
    values = before.values if before and _has_its_values(before) else values_of_states(states)
    if has_unseen and kind_of(values) is Kind.EVENT:
        raise ModelError(f"`{name}` is an event, so `beta` cannot leave room for other values", span, "lower `beta`")
    extended = (*values, UNSEEN) if has_unseen else values
    model.put_variable(Variable(name, kind_of(extended), extended, Origin.FILE, span))
    return dict(zip(states, values, strict=True))


def _add(model: FactBase, targets: Sequence[str], parents: Sequence[str], law: Tabulated, span: Span) -> None:
    made = Draw(tuple(targets), TRUE, law, False, tuple(parents))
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
    if text := learned.text:
        _variable(model, text.name, ("",), span)
        model.put_variable(Variable(text.name, Kind.TEXT, (), Origin.FILE, span))
        model.add_edge(text.parent, text.name, span)
        model.journal.put(model.texts, text.name, (text, learned.smoothing))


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
