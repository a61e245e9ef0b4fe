"""A draw joins the model: its targets get values, parents and rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from symprob import limits
from symprob.errors import ModelError, NamingError, NotationError
from symprob.exact.arithmetic import is_rational
from symprob.model.claims import Fact
from symprob.model.draws import Draw, Listed, NamedDistribution, NoRow, Values, law_terms, with_terms
from symprob.model.stated import FactBase
from symprob.model.terms import (
    Const,
    RandomVar,
    Term,
    Value,
    ValueSymbol,
    all_of,
    conjuncts,
    mentioned,
    parameters_in,
    with_children,
)
from symprob.model.variables import EVENT_VALUES, Kind, Origin, Variable, kind_of, label
from symprob.resolving import calls, newcomers
from symprob.resolving.laws import law
from symprob.resolving.lists import names_in
from symprob.resolving.lookup import bare_variable, exactly
from symprob.resolving.roles import settle_roles
from symprob.resolving.rows import join_graph, refuse_other_tables, refuse_overlap, widen
from symprob.resolving.scope import Place, Scope
from symprob.resolving.summaries import summarised
from symprob.resolving.values import as_label
from symprob.source import Span
from symprob.syntax import tree

_SIGNATURES = {
    "uniform": "first..last",
    "bernoulli": "chance",
    "binomial": "trials, chance",
    "hypergeometric": "total, good, drawn",
}


def draw(scope: Scope, statement: tree.Draw) -> list[Draw]:
    settle_roles(scope, statement)
    from_urn = statement.urn == "draws"
    blocks = _blocks(scope, statement, from_urn)
    condition, listed = _condition(scope, statement.given)
    its_law = _law(scope, statement, 1 if from_urn else len(blocks[0]))
    parents = tuple(dict.fromkeys([*listed, *mentioned(*law_terms(its_law))]))
    _require_nodes(scope.model, parents, statement.span)
    _require_numbers_in_lets(scope.model, parents, statement.span)
    condition, its_law, parents = summarised(scope.model, condition, its_law, parents, statement.span)
    # Separate draws share their rows. An urn's rows depend on how many are drawn, so the template has targets too.
    template = Draw(tuple(name.text for name in blocks[0]), condition, its_law, from_urn, parents)
    return [_add(scope, names, _with_labels_kept(scope, names, template), statement.span) for names in blocks]


def _law(scope: Scope, statement: tree.Draw, width: int) -> NamedDistribution | Listed:
    """A loop resolves a law of plain numbers and labels once, for as long as its labels name nothing else."""
    if earlier := scope.laws.get((id(statement), width)):
        _, names, found = earlier
        if all(_is_only_a_label(scope, name) for name in names):
            return found
    found = with_terms(law(scope, statement, width), _as_variables)
    if scope.bound and not earlier and all(isinstance(term, Const) for term in law_terms(found)):
        nodes = list(tree.walk(statement.distribution))
        names = [node.text for node in nodes if isinstance(node, tree.Name)]
        is_plain = not any(isinstance(node, tree.Call | tree.Aggregate) for node in nodes[1:])
        if is_plain and all(_is_only_a_label(scope, name) for name in names):
            scope.laws[id(statement), width] = statement, names, found
    return found


def _is_only_a_label(scope: Scope, name: str) -> bool:
    is_taken = newcomers.is_a_symbol(scope, name) or scope.names.spelled(name) or newcomers.factors_of(scope, name)
    return not (is_taken or "_" in name or scope.names.variables_in_any_case(name))


def _blocks(scope: Scope, statement: tree.Draw, from_urn: bool) -> list[list[tree.Name]]:
    """The targets, grouped by the table that they share."""
    match statement.targets:
        case (tree.Group(_, items, ()),):
            blocks = [names_in(scope, items)]
        case items:
            names = names_in(scope, items)
            blocks = [names] if from_urn else [[name] for name in names]
    if not blocks or not blocks[0]:
        raise ModelError("there is nothing to draw", statement.span, "the range of the family is empty")
    return blocks


def _condition(scope: Scope, given: tree.Exprs) -> tuple[Term, tuple[str, ...]]:
    """The condition and the variables in it. `| X` and `| X = x` hold for each value."""
    with scope.at(Place.INSIDE), scope.known_names_only():
        event = calls.events(scope, given)
    parts = [scope.filled_in(part, given[0], False) for part in conjuncts(event) if not bare_variable(part)]
    if unknown := parameters_in(*parts):
        raise ModelError(f"this needs a number for `{unknown[0]}`", given[0].span, "state it above")
    return _as_variables(all_of(parts)), mentioned(_as_variables(event))


def _as_variables(term: Term) -> Term:
    return RandomVar(term.variable) if isinstance(term, ValueSymbol) else with_children(term, _as_variables)


def _require_nodes(model: FactBase, parents: Sequence[str], span: Span) -> None:
    for name in model.off_the_graph(parents):
        hint = f"draw `{name}` first, or put it in the graph with an edge, as in `{name} -> …`"
        raise ModelError(f"`{name}` is not in the graph, so nothing can be drawn given it", span, hint)


def _require_numbers_in_lets(model: FactBase, parents: Sequence[str], span: Span) -> None:
    """A row goes with each value of the parents, so these values must be known."""
    for name in model.under(parents):
        definition = model.variables[name].definition
        for parameter in parameters_in(definition) if definition else ():
            hint = f"state it above this draw, as in `{parameter} = 2`"
            raise ModelError(f"the values of `{name}` need a number for `{parameter}`", span, hint)


def _with_labels_kept(scope: Scope, names: list[tree.Name], template: Draw) -> Draw:
    """A row of only `true` and `false` makes no event of a variable that also has a value such as `unsure`."""
    known = (scope.model.variables.get(exactly(scope, name) or "") for name in names)
    has_labels = [variable is not None and variable.kind is Kind.LABEL for variable in known]
    if not (any(has_labels) and isinstance(template.law, Listed)):
        return template
    outcomes = tuple(
        (tuple(as_label(key) if has_labels[at] else key for at, key in enumerate(keys)), weight)
        for keys, weight in template.law.outcomes
    )
    if outcomes == template.law.outcomes:
        return template
    return Draw(
        template.targets,
        template.condition,
        Listed(outcomes, template.law.relative),
        template.from_urn,
        template.parents,
    )


def _add(scope: Scope, names: list[tree.Name], template: Draw, span: Span) -> Draw:
    model = scope.model
    rows = template.rows(model.values)
    distinct = list({id(row): row for row in rows.values()}.values())
    if not distinct:
        raise ModelError("no values of the parents meet this condition", span, "check the values that it names")
    if all(isinstance(row, NoRow) for row in distinct):
        raise ModelError(str(distinct[0]), span, _way_forward(template))
    outcomes = [outcome for row in distinct if not isinstance(row, NoRow) for outcome in row]
    columns = ([outcome[0 if template.from_urn else at] for outcome in outcomes] for at in range(len(names)))
    targets = tuple(_variable(scope, name, column) for name, column in zip(names, columns, strict=True))
    if len(set(targets)) < len(targets):
        raise ModelError("a variable is named twice here", span, "name each one once")
    made = replace(template, targets=targets)
    refuse_other_tables(model, made, span)
    refuse_overlap(model, made, rows, span)
    join_graph(model, made, span)
    model.add_fact(Fact(made, span))
    return made


def _way_forward(faulty: Draw) -> str:
    if isinstance(faulty.law, NamedDistribution):
        return f"write `{faulty.law.name}({_SIGNATURES[faulty.law.name]})`"
    if faulty.from_urn:
        return "give the number of items of each kind, enough for all the draws"
    return "correct the weights" + (
        ""
        if isinstance(faulty.law, Listed) and faulty.law.relative
        else ", or write `counts` before ones that need not sum to 1"
    )


def _variable(scope: Scope, name: tree.Name, listed: Iterable[Value]) -> str:
    known, values = exactly(scope, name), tuple(dict.fromkeys(listed))
    before = scope.model.variables.get(known or "")
    if known and (before is None or before.origin in (Origin.LET, Origin.FILE)):
        raise ModelError(f"`{name.text}` is already defined, so it cannot be drawn", name.span, "use another name")
    if before is None or before.origin is Origin.PROVISIONAL or before.kind is Kind.OPEN:
        before = Variable(
            known or newcomers.admit(scope, name, implied=False), kind_of(values), (), Origin.DRAWN, name.span
        )
    fresh = [value for value in values if value not in before.positions]
    if fresh:
        _require_room_for(fresh[0], before, name.span)
        merged = _in_order((*before.values, *fresh))
        limits.require("max_values", len(merged), f"`{before.name}`", name.span)
        widen(scope.model, replace(before, kind=kind_of(merged), values=merged), name.span)
    return before.name


def _require_room_for(value: Value, variable: Variable, span: Span) -> None:
    name, is_drawn = variable.name, variable.origin is Origin.DRAWN
    if is_drawn and variable.kind is Kind.EVENT and variable.values:
        hint = f"if it has other values, first declare `var {name} in {{…}}`"
        raise NamingError(f"the rows above make `{name}` an event, and these are not its values", span, hint)
    if not is_drawn or (variable.kind is Kind.LABEL and variable.values and isinstance(value, bool)):
        has = ", ".join([*map(label, variable.values[:8]), *["…"] * (len(variable.values) > 8)])
        raise NamingError(f"`{label(value)}` is not a value of `{name}`", span, f"its values are {has}")


def _in_order(values: Values) -> Values:
    if kind_of(values) is Kind.EVENT:
        return EVENT_VALUES
    values = tuple(int(value) if isinstance(value, bool) else value for value in values)
    if not all(is_rational(value) or isinstance(value, str) for value in values):
        raise NotationError("a value must be a name or a fraction", hint="take roots and logs in a `let`")
    return tuple(sorted(values)) if all(map(is_rational, values)) else values
