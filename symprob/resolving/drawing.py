"""A draw joins the model: its targets get values, parents and rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from symprob import limits
from symprob.errors import ModelError, NamingError, NotationError
from symprob.exact.arithmetic import is_rational
from symprob.model.claims import Fact
from symprob.model.draws import Draw, Family, Listed, NoRow, Values, law_terms, with_terms
from symprob.model.stated import Stated
from symprob.model.terms import (
    Const,
    Each,
    Ref,
    Term,
    Value,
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
from symprob.resolving.scope import Place, Scope
from symprob.resolving.summaries import summarised
from symprob.source import Span
from symprob.syntax import tree

_CELLS_IN_AN_EDGE = 4
_SIGNATURES = {
    "uniform": "first..last",
    "bernoulli": "chance",
    "binomial": "trials, chance",
    "hypergeometric": "total, good, drawn",
}


def draw(scope: Scope, statement: tree.Draw) -> list[Draw]:
    from_urn = statement.urn == "draws"
    blocks = _blocks(scope, statement, from_urn)
    condition, listed = _condition(scope, statement.given)
    its_law = _law(scope, statement, 1 if from_urn else len(blocks[0]))
    parents = tuple(dict.fromkeys([*listed, *mentioned(*law_terms(its_law))]))
    _require_nodes(scope.model, parents, statement.span)
    condition, its_law, parents = summarised(scope.model, condition, its_law, parents, statement.span)
    # Separate draws share their rows. An urn's rows depend on how many are drawn, so the template has targets too.
    template = Draw(tuple(name.text for name in blocks[0]), condition, its_law, from_urn, parents)
    return [_add(scope, names, template, statement.span) for names in blocks]


def _law(scope: Scope, statement: tree.Draw, width: int) -> Family | Listed:
    """A loop resolves a law of plain numbers and labels once, for as long as its labels name nothing else."""
    if earlier := scope.laws.get((id(statement), width)):
        _, names, found = earlier
        if all(_is_only_a_label(scope, name) for name in names):
            return found
    found = with_terms(law(scope, statement, width), _as_variables)
    if scope.bound and not earlier and all(isinstance(term, Const) for term in law_terms(found)):
        nodes = list(tree.walk(statement.distribution))
        names = [node.text for node in nodes if isinstance(node, tree.Name)]
        is_plain = not any(isinstance(node, tree.Call | tree.Over) for node in nodes[1:])
        if is_plain and all(_is_only_a_label(scope, name) for name in names):
            scope.laws[id(statement), width] = statement, names, found
    return found


def _is_only_a_label(scope: Scope, name: str) -> bool:
    is_taken = name in scope.bound or name in scope.symbols or scope.names.spelled(name)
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
    for name in mentioned(event):
        newcomers.settle(scope, name)
    parts = [scope.filled_in(part, given[0], False) for part in conjuncts(event) if not bare_variable(part)]
    if unknown := parameters_in(*parts):
        raise ModelError(f"this needs a number for `{unknown[0]}`", given[0].span, "state it above")
    return _as_variables(all_of(parts)), mentioned(_as_variables(event))


def _as_variables(term: Term) -> Term:
    return Ref(term.variable) if isinstance(term, Each) else with_children(term, _as_variables)


def _require_nodes(model: Stated, parents: Sequence[str], span: Span) -> None:
    for name in model.bases([parent for parent in parents if parent not in model.parents]):
        if name not in model.parents:
            hint = f"draw `{name}` first, or put it in the graph with an edge, as in `{name} -> …`"
            raise ModelError(f"`{name}` is not in the graph, so nothing can be drawn given it", span, hint)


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
    _refuse_other_tables(model, made, span)
    _refuse_overlap(model, made, rows, span)
    join_graph(model, made, span)
    model.add_fact(Fact(made, span))
    return made


def _way_forward(faulty: Draw) -> str:
    if isinstance(faulty.law, Family):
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
    if fresh and (before.origin is not Origin.DRAWN or (before.kind is Kind.EVENT and before.values)):
        has = ", ".join([*map(label, before.values[:8]), *["…"] * (len(before.values) > 8)])
        raise NamingError(f"`{label(fresh[0])}` is not a value of `{before.name}`", name.span, f"its values are {has}")
    if fresh:
        merged = _in_order((*before.values, *fresh))
        limits.require("max_values", len(merged), f"`{before.name}`", name.span)
        scope.model.put_variable(replace(before, kind=kind_of(merged), values=merged))
    return before.name


def _in_order(values: Values) -> Values:
    if kind_of(values) is Kind.EVENT:
        return EVENT_VALUES
    values = tuple(int(value) if isinstance(value, bool) else value for value in values)
    if not all(is_rational(value) or isinstance(value, str) for value in values):
        raise NotationError("a value must be a name or a fraction", hint="take roots and logs in a `let`")
    return tuple(sorted(values)) if all(map(is_rational, values)) else values


def _refuse_other_tables(model: Stated, made: Draw, span: Span) -> None:
    for target in made.targets:
        for earlier in model.draws.get(target, ())[:1]:
            if (earlier.targets, earlier.from_urn) != (made.targets, made.from_urn):
                hint = "every row must draw the same variables in the same way"
                raise ModelError(f"`{target}` is already drawn above", span, hint)


def _refuse_overlap(model: Stated, made: Draw, rows: Iterable[Values], span: Span) -> None:
    if made.targets[0] not in model.rows_given:
        model.journal.put(model.rows_given, made.targets[0], {})
    given = model.rows_given[made.targets[0]]
    for parents, earlier in given.items():
        shared = [parent for parent in parents if parent in made.parents]
        taken = (
            earlier if parents == tuple(shared) else {_part(key, parents, shared): at for key, at in earlier.items()}
        )
        for key in rows:
            if (clash := taken.get(part := _part(key, made.parents, shared))) is not None:
                where = " and ".join(f"{name} = {label(value)}" for name, value in zip(shared, part, strict=True))
                message = f"line {clash.line} already draws `{made.targets[0]}`" + (f" where {where}" if where else "")
                raise ModelError(message, span, "the conditions of two draws must not overlap")
    if made.parents not in given:
        model.journal.put(given, made.parents, {})
    for key in rows:
        model.journal.put(given[made.parents], key, span)


def _part(key: Values, parents: Sequence[str], shared: Sequence[str]) -> Values:
    return tuple(key[parents.index(name)] for name in shared)


def join_graph(model: Stated, made: Draw, span: Span) -> None:
    for target in made.targets:
        by_edges = [parent for parent in model.edge_parents.get(target, ()) if parent not in made.targets]
        covered = model.under(made.parents) if by_edges else {}
        if missing := [parent for parent in by_edges if parent not in covered]:
            hint = f"give a row for each value of it, as in `{target} | {missing[0]} ~ …`"
            raise ModelError(f"this draw leaves out `{missing[0]}`, a parent of `{target}`", span, hint)
        model.add_node(target)
        model.journal.append_at(model.draws, target, made)
        for parent in made.parents:
            model.add_edge(parent, target, span)
    if len(made.targets) > 1 and len(model.draws[made.targets[0]]) == 1:
        limits.require("max_cells", len(made.targets) ** 2 * _CELLS_IN_AN_EDGE, "the graph of this draw", span)
        model.join_all(made.targets, span)
