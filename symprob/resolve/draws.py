"""Resolves a `~` statement: gives its targets their values, parents and rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from symprob import limits
from symprob.errors import ModelError, NamingError, NotationError
from symprob.maths.numbers import is_rational
from symprob.model.claims import Fact
from symprob.model.distributions import (
    Draw,
    Listed,
    NamedDistribution,
    NoRow,
    StatedPiece,
    Values,
    WeightRow,
    law_terms,
)
from symprob.model.facts import FactBase
from symprob.model.infinite_distributions import InfiniteDistribution
from symprob.model.names import case_folded
from symprob.model.support import EVENT_VALUES, Finite, Infinite, Support
from symprob.model.terms import TRUE, Param, Value
from symprob.model.variables import Kind, Origin, Variable, kind_of, label
from symprob.resolve import deck, infinite_draws, new_names
from symprob.resolve.draw_parents import (
    condition_of,
    make_nodes,
    require_numbers_in_lets,
    summarised,
    without_events_for_both,
)
from symprob.resolve.drawn_laws import law_of, plain_draw
from symprob.resolve.lists import names_in
from symprob.resolve.lookup import exactly
from symprob.resolve.roles import settle_roles
from symprob.resolve.scope import Scope
from symprob.resolve.values import as_label
from symprob.source import Span
from symprob.syntax import ast

_CELLS_IN_AN_EDGE = 4  # how an edge counts against the limit on cells


def _refuse_other_tables(model: FactBase, made: Draw, span: Span) -> None:
    """Raises `ModelError` if a target is already drawn with other variables, or in another way."""
    for target in made.targets:
        for earlier in model.draws.get(target, ())[:1]:
            if (earlier.targets, earlier.from_urn) != (made.targets, made.from_urn):
                hint = "every row must draw the same variables in the same way"
                raise ModelError(f"`{target}` is already drawn above", span, hint)


def _refuse_overlap(model: FactBase, made: Draw, rows: Iterable[Values], span: Span) -> None:
    """Records these rows of the draw as given. Raises `ModelError` if an earlier draw covers one of them."""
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
    return tuple([key[parents.index(name)] for name in shared])


def _widen(model: FactBase, variable: Variable, span: Span) -> None:
    """Replaces a variable by one with more values. The draws below it gain rows, checked as the first were."""
    below = model.draws_given(variable.name)
    unlisted = {made: None for made in below if model.takes_calculus(made)}
    earlier = {made: made.rows(model.values) for made in below if made not in unlisted}
    model.put_variable(variable)
    for made in (made for made in unlisted if not isinstance(made.law, StatedPiece)):
        for target, support in zip(made.targets, infinite_draws.supports_of(model, made), strict=True):
            if not infinite_draws.holds(model.variables[target].support, support):
                raise _drawn_too_early(model, made, variable.name, span)
    for made, old in earlier.items():
        rows = {key: row for key, row in made.rows(model.values).items() if key not in old}
        if not rows:
            continue
        if not all(_has_only_known_values(model, made, row) for row in rows.values()):
            raise _drawn_too_early(model, made, variable.name, span)
        _refuse_overlap(model, made, rows, model.rows_given[made.targets[0]][made.parents][next(iter(old))])


def _drawn_too_early(model: FactBase, made: Draw, parent: str, span: Span) -> ModelError:
    line = infinite_draws.line_of(model, made)
    message = f"line {line} draws `{made.targets[0]}` without this new value of `{parent}`"
    return ModelError(message, span, f"give all the rows of `{parent}` first")


def _has_only_known_values(model: FactBase, made: Draw, row: WeightRow | NoRow) -> bool:
    known = [model.variables[target].support.positions for target in made.targets]
    return not isinstance(row, NoRow) and all(
        value in its for outcome in row for value, its in zip(outcome, known, strict=False)
    )


def join_graph(model: FactBase, made: Draw, span: Span) -> None:
    """Adds the targets and the edges from their parents. The draw must cover each parent that an edge has given."""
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


def draw(scope: Scope, statement: ast.Draw) -> list[Draw]:
    """Adds the statement to the model, and returns a draw for each table: two for `X, Y ~ …`, one for `(X, Y) ~ …`."""
    if deck.is_a_deal(statement):
        return [_deal(scope, statement)]
    written, plain = statement, plain_draw(scope, statement)
    statement = plain.statement
    settle_roles(scope, statement)
    from_urn = statement.urn == "draws"
    blocks = _blocks(scope, statement, from_urn)
    its_law = law_of(scope, written, plain, 1 if from_urn else len(blocks[0]))
    condition, listed = condition_of(scope, without_events_for_both(scope, statement.given, its_law))
    _settle_lookalikes(scope, its_law, listed, blocks, statement.distribution.span)
    parents = tuple(dict.fromkeys([*listed, *its_law.variables]))
    make_nodes(scope.model, parents, statement.span)
    if not infinite_draws.is_beyond_rows(scope.model, its_law, parents):
        require_numbers_in_lets(scope.model, parents, statement.span)
    condition, its_law, parents = summarised(scope.model, condition, its_law, parents, statement.span)
    # Separate draws share their rows. An urn's rows depend on how many are drawn, so the template has targets too.
    template = Draw(tuple([name.text for name in blocks[0]]), condition, its_law, from_urn, parents)
    return [add_draw(scope, names, _with_labels_kept(scope, names, template), statement.span) for names in blocks]


def _deal(scope: Scope, statement: ast.Draw) -> Draw:
    pairs = deck.ranks_and_suits(scope, statement)
    for name in (name for pair in pairs for name in pair):
        deck.refuse_in_use(scope, name)
    cards = [deck.card_name(*pair) for pair in pairs]
    made = add_draw(scope, cards, Draw(tuple(card.text for card in cards), TRUE, deck.DECK, True, ()), statement.span)
    deck.turn_over(scope, made.targets, pairs)
    return made


def _settle_lookalikes(
    scope: Scope, law: NamedDistribution | Listed, given: Sequence[str], blocks: list[list[ast.Name]], span: Span
) -> None:
    """A new `x` may be the 0 or 1 of an event X: if X stands after the bar, or is drawn and `x` is in a formula.

    That is refused. Beside any other X that is not being drawn, a note says that `x` is a parameter. So it does
    in `X ~ uniform(0, x)`, since `f(x)` and `P(X <= x)` are then about that one number.
    """
    model = scope.model
    for name in scope.new_parameters:
        own = (each.text for names in blocks for each in names if case_folded(each.text) == case_folded(name))
        if isinstance(law, InfiniteDistribution) and (target := next(own, None)):
            scope.notes.append(f"`{name}` is a parameter, so it does not stand for each value of `{target}`")
        for alike in scope.names.variables_in_any_case(name):
            is_drawn = all(base in model.draws for base in model.bases([alike]))
            may_be_meant = alike in given or (is_drawn and Param(name) not in law_terms(law))
            if may_be_meant and model.variables[alike].kind is not Kind.LABEL:
                raise new_names.lookalike(name, alike, span)
            if all(target.text != alike for names in blocks for target in names):
                scope.notes.append(f"`{name}` is a new parameter, not the variable `{alike}`")


def _blocks(scope: Scope, statement: ast.Draw, from_urn: bool) -> list[list[ast.Name]]:
    """The targets, grouped by the table that they share."""
    match statement.targets:
        case (ast.Group(_, items, ()),):
            blocks = [names_in(scope, items)]
        case items:
            names = names_in(scope, items)
            blocks = [names] if from_urn else [[name] for name in names]
    if not blocks or not blocks[0]:
        raise ModelError("there is nothing to draw", statement.span, "the range of the family is empty")
    return blocks


def _with_labels_kept(scope: Scope, names: list[ast.Name], template: Draw) -> Draw:
    """The draw with `true` and `false` as labels, for a target that also has a value such as `unsure`."""
    known = [scope.model.variables.get(exactly(scope, name) or "") for name in names]
    has_labels = [variable is not None and variable.kind is Kind.LABEL for variable in known]
    if not (any(has_labels) and isinstance(template.law, Listed)):
        return template
    outcomes = tuple(
        (tuple(as_label(key) if has_labels[at] else key for at, key in enumerate(keys)), weight)
        for keys, weight in template.law.outcomes
    )
    if outcomes == template.law.outcomes:
        return template
    law = Listed(outcomes, template.law.relative)
    return Draw(template.targets, template.condition, law, template.from_urn, template.parents)


def add_draw(scope: Scope, names: list[ast.Name], template: Draw, span: Span) -> Draw:
    """Draws these variables as the template says, and gives them its values."""
    model = scope.model
    assert isinstance(template.law, NamedDistribution | Listed)
    known = [each for name in names if (each := exactly(scope, name)) in model.infinite] if model.infinite else []
    is_listed = not infinite_draws.is_beyond_rows(model, template.law, [*template.parents, *filter(None, known)])
    is_listed = is_listed and not template.has_open_contents
    rows = template.rows(model.values, map(model.variables.__getitem__, template.parents)) if is_listed else {}
    try:
        supports = _supports(template, rows, span) if is_listed else _supports_without_rows(model, template, span)
    except NoRow as fault:
        raise ModelError(str(fault), span, _hint_for(template)) from None
    targets = tuple([_variable(scope, name, support) for name, support in zip(names, supports, strict=True)])
    if len(set(targets)) < len(targets):
        raise ModelError("a variable is named twice here", span, "name each one once")
    made = template.with_targets(targets)
    _refuse_other_tables(model, made, span)
    if is_listed:
        _refuse_overlap(model, made, rows, span)
    if model.infinite:
        infinite_draws.refuse_same_rows(model, made, span)
    join_graph(model, made, span)
    model.add_fact(Fact(made, span))
    return made


def _supports(made: Draw, rows: Mapping[Values, WeightRow | NoRow], span: Span) -> list[Support]:
    """The values that the rows give each target. Raises `NoRow` if none of them is a distribution."""
    distinct = list({id(row): row for row in rows.values()}.values())
    if not distinct:
        raise _never_met(span)
    if all(isinstance(row, NoRow) for row in distinct):
        raise NoRow(str(distinct[0]))
    outcomes = [outcome for row in distinct if not isinstance(row, NoRow) for outcome in row]
    places = (0 if made.from_urn else at for at in range(len(made.targets)))
    return [Finite(tuple(dict.fromkeys([outcome[at] for outcome in outcomes]))) for at in places]


def _supports_without_rows(model: FactBase, made: Draw, span: Span) -> list[Support]:
    if not infinite_draws.may_hold(model, made.condition):
        raise _never_met(span)
    return infinite_draws.supports_of(model, made)


def _never_met(span: Span) -> ModelError:
    return ModelError("no values of the parents meet this condition", span, "check the values that it names")


def _hint_for(faulty: Draw) -> str:
    if isinstance(faulty.law, NamedDistribution):
        return f"write `{faulty.law.signature()}`"
    if faulty.from_urn:
        return "give the number of items of each kind, enough for all the draws"
    if isinstance(faulty.law, Listed) and faulty.law.relative:
        return "correct the weights"
    return "correct the weights, or write `counts` before ones that need not sum to 1"


def _variable(scope: Scope, name: ast.Name, support: Support) -> str:
    """The name of a target, once it is a variable with these values among its own."""
    known, values = exactly(scope, name), support.values if isinstance(support, Finite) else ()
    before = scope.model.variables.get(known or "")
    if known and (before is None or before.origin in (Origin.LET, Origin.FILE)):
        raise ModelError(f"`{name.text}` is already defined, so it cannot be drawn", name.span, "use another name")
    if before is None or before.origin is Origin.PROVISIONAL or before.kind is Kind.OPEN:
        before = Variable(
            known or new_names.admit(scope, name, implied=False), kind_of(values), Finite(()), Origin.DRAWN, name.span
        )
    if isinstance(support, Infinite) or isinstance(before.support, Infinite):
        _make_infinite(scope.model, before, support, name.span)
        return before.name
    fresh = [value for value in values if value not in before.support.positions]
    if fresh:
        _require_room_for(fresh[0], before, name.span)
        merged = _in_order((*before.support.positions, *fresh))
        limits.require("max_values", len(merged), f"`{before.name}`", name.span)
        _widen(scope.model, replace(before, kind=kind_of(merged), support=Finite(merged)), name.span)
    return before.name


def _make_infinite(model: FactBase, before: Variable, more: Support, span: Span) -> None:
    """Gives a variable more values, where it then has infinitely many."""
    name, named = before.name, [*before.support.positions, *more.positions]
    if isinstance(before.support, Finite) and before.origin is not Origin.DRAWN:
        what = "is an event" if before.kind is Kind.EVENT else "has its values listed"
        message = f"`{name}` {what} since line {before.span.line}, and this draw has infinitely many values"
        raise ModelError(message, span, "draw it before any other line names it, or use another name")
    if word := next((each for each in named if isinstance(each, str)), None):
        message = f"`{name}` cannot have both the value `{word}` and infinitely many numbers"
        raise ModelError(message, span, "write a number for that value")
    if before.kind is Kind.EVENT and before.support.positions:
        raise ModelError(
            f"the rows above make `{name}` an event, and these are not its values", span, "give this row first"
        )
    support = infinite_draws.widest(
        before.support, more if isinstance(more, Infinite) else Finite(_in_order(tuple(more.positions)))
    )
    if support == before.support:
        return
    is_known = name in model.variables
    if isinstance(before.support, Finite) and is_known and (below := model.draws_given(name)):
        raise _drawn_too_early(model, below[0], name, span)
    model.put_variable(replace(before, kind=Kind.NUMBER, support=support))
    if is_known:
        infinite_draws.hand_over_facts(model, name)


def _require_room_for(value: Value, variable: Variable, span: Span) -> None:
    name, is_drawn = variable.name, variable.origin is Origin.DRAWN
    named = list(variable.support.positions)
    if is_drawn and variable.kind is Kind.EVENT and named:
        hint = f"if it has other values, first declare `var {name} in {{…}}`"
        raise NamingError(f"the rows above make `{name}` an event, and these are not its values", span, hint)
    if not is_drawn or (variable.kind is Kind.LABEL and named and isinstance(value, bool)):
        has = ", ".join(map(label, named[:8])) + (", …" if len(named) > 8 else "")
        raise NamingError(f"`{label(value)}` is not a value of `{name}`", span, f"its values are {has}")


def _in_order(values: Values) -> Values:
    if kind_of(values) is Kind.EVENT:
        return EVENT_VALUES
    values = tuple([int(value) if isinstance(value, bool) else value for value in values])
    if all(map(is_rational, values)):
        return tuple(sorted(values))
    if not all(isinstance(value, str) or is_rational(value) for value in values):
        raise NotationError("a value must be a name or a fraction", hint="take roots and logs in a `let`")
    return values
