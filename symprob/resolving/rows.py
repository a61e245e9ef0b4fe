"""How the rows of a draw fit with the draws and edges above it."""

from collections.abc import Iterable, Sequence

from symprob import limits
from symprob.errors import ModelError
from symprob.model.draws import Draw, NoRow, Values, WeightRow
from symprob.model.stated import FactBase
from symprob.model.variables import Variable, label
from symprob.source import Span

_CELLS_IN_AN_EDGE = 4


def refuse_other_tables(model: FactBase, made: Draw, span: Span) -> None:
    for target in made.targets:
        for earlier in model.draws.get(target, ())[:1]:
            if (earlier.targets, earlier.from_urn) != (made.targets, made.from_urn):
                hint = "every row must draw the same variables in the same way"
                raise ModelError(f"`{target}` is already drawn above", span, hint)


def refuse_overlap(model: FactBase, made: Draw, rows: Iterable[Values], span: Span) -> None:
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


def widen(model: FactBase, variable: Variable, span: Span) -> None:
    """More values give more rows to the draws that depend on the variable, and these must fit as the first did."""
    earlier = {made: made.rows(model.values) for made in model.draws_given(variable.name)}
    model.put_variable(variable)
    for made, old in earlier.items():
        rows = {key: row for key, row in made.rows(model.values).items() if key not in old}
        if not rows:
            continue
        its_span = model.rows_given[made.targets[0]][made.parents][next(iter(old))]
        if not all(_has_only_known_values(model, made, row) for row in rows.values()):
            message = f"line {its_span.line} draws `{made.targets[0]}` without this new value of `{variable.name}`"
            raise ModelError(message, span, f"give all the rows of `{variable.name}` first")
        refuse_overlap(model, made, rows, its_span)


def _has_only_known_values(model: FactBase, made: Draw, row: WeightRow | NoRow) -> bool:
    known = [model.variables[target].positions for target in made.targets]
    return not isinstance(row, NoRow) and all(
        value in its for outcome in row for value, its in zip(outcome, known, strict=False)
    )


def join_graph(model: FactBase, made: Draw, span: Span) -> None:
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
