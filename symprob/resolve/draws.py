"""Resolves a `~` statement: reads its distribution, and gives its targets their values, parents and rows."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from symprob import limits
from symprob.errors import ModelError, NamingError, NotationError, closest
from symprob.maths.numbers import is_rational
from symprob.model.claims import Claim, Edges, Fact, Independence
from symprob.model.distributions import (
    DISTRIBUTIONS,
    Draw,
    Listed,
    NamedDistribution,
    NoRow,
    Uniform,
    Values,
    WeightRow,
    distribution_called,
    law_terms,
    with_terms,
)
from symprob.model.facts import FactBase, facts_of
from symprob.model.functions import ASSOCIATIVE
from symprob.model.rewrite import scopes
from symprob.model.support import EVENT_VALUES, Derived, Finite
from symprob.model.terms import (
    ONE,
    TRUE,
    Const,
    Op,
    Param,
    RandomVar,
    Term,
    Value,
    ValueSymbol,
    all_of,
    conjuncts,
    free_symbols,
    is_op,
    is_random,
    mentioned,
    parameters_in,
    with_children,
)
from symprob.model.unparse import text_of
from symprob.model.variables import Kind, Origin, Variable, kind_of, label
from symprob.phrases import with_and
from symprob.resolve import calls, deck, new_names
from symprob.resolve.calls import require_arguments
from symprob.resolve.lists import names_in, numbers_in
from symprob.resolve.lookup import bare_variable, exactly
from symprob.resolve.new_names import is_a_symbol
from symprob.resolve.roles import settle_roles
from symprob.resolve.scope import Place, Scope
from symprob.resolve.subscripts import spelled_out
from symprob.resolve.values import (
    as_label,
    as_truth_values,
    refuse_lone_family,
    refuse_padded_repeats,
    refuse_repeats,
    set_items,
    value_terms,
)
from symprob.source import Span
from symprob.syntax import ast
from symprob.syntax.diagnostics import refuse_decimal_comma, refuse_thousands

# Names that books use for distributions with infinitely many values, which get a message of their own.
_ENDLESS = ("geometric", "geom", "poisson", "pois", "normal", "gaussian", "exponential", "beta", "gamma")

_CELLS_IN_AN_EDGE = 4  # how an edge counts against the limit on cells

# Past so many combinations of its variables' values, a sum, count or extreme becomes a parent of its own.
_MOST_ROWS = 512
# Two conditions are known not to overlap only if they are about the same parents, so these are left alone for longer.
_MOST_ROWS_IN_A_CONDITION = 2**14
_FEWEST_PARENTS = 3


def _distribution(scope: Scope, statement: ast.Draw, width: int) -> NamedDistribution | Listed:
    """The right side of `~`. `width` is the number of variables that one outcome covers."""
    expr = statement.distribution
    with scope.at(Place.LAW):
        if isinstance(expr, ast.Group) and any(isinstance(item, ast.Entry) for item in expr.items):
            return _weighted(scope, expr, width, statement.urn)
        if statement.urn:
            return _equally_likely(scope, set_items(expr), width)
        if isinstance(expr, ast.Call) and not expr.group.given:
            return _named(scope, expr, width)
    hint = "write weights, `{heads: 1/2, tails: 1/2}`, or one of " + ", ".join(f"`{name}(…)`" for name in DISTRIBUTIONS)
    raise NotationError("expected a distribution", expr.span, hint)


def _argument(scope: Scope, expr: ast.Expr, may_stay_unknown: bool) -> Term:
    if (named := _as_named(expr)) and not _is_random_or_bound(scope, named[0].text):
        raise NotationError("a weight has no name", expr.span, readings=[named[1].span.text])
    term = scope.filled_in(scope.number(expr), expr, may_stay_unknown)
    if not may_stay_unknown and (unknown := parameters_in(term)):
        raise ModelError(
            f"this needs a number for `{unknown[0]}`", expr.span, f"state it above, as in `{unknown[0]} = 5`"
        )
    return term


def _as_named(item: ast.Expr) -> tuple[ast.Name, ast.Expr] | None:
    """The two sides of `p = 1/2`."""
    match item:
        case ast.Comparison((ast.Name() as name, value), ("=",)):
            return name, value
    return None


def _by_position(scope: Scope, statement: ast.Draw) -> ast.Expr:
    """The right side of `~`, with `binomial(p = 1/2, n = 4)` as `binomial(4, 1/2)`."""
    call = statement.distribution
    family = distribution_called(call.name.text) if isinstance(call, ast.Call) else None
    if not isinstance(call, ast.Call) or not family or family is Uniform:
        return call
    if not _has_names(scope, statement, call, family):
        return call
    require_arguments(call, len(call.group.items), len(family.parameters), f"write `{family.signature()}`")
    placed: dict[int, ast.Expr] = {}
    for at, item in enumerate(call.group.items):
        place: int | None = at
        if named := _as_named(item):
            name, place = named[0], family.place_of(named[0].text)
            if place is not None:
                item = named[1]
            elif _is_random_or_bound(scope, name.text):
                place = at
            else:
                symbols = ((*parameter.symbols, own)[0] for own, parameter in family.parameters.items())
                hint = f"it has {with_and([f'`{symbol}`' for symbol in symbols])}"
                raise NamingError(f"`{family.name}` has no argument `{name.text}`", name.span, hint)
        assert place is not None
        if placed.setdefault(place, item) is not item:
            message = f"the argument `{list(family.parameters)[place]}` is given twice"
            raise NotationError(message, call.group.span, f"write `{family.signature()}`")
    return replace(call, group=replace(call.group, items=tuple(placed[at] for at in sorted(placed))))


def _has_names(scope: Scope, statement: ast.Draw, call: ast.Call, family: type[NamedDistribution]) -> bool:
    """Whether some argument is named. In `bernoulli(X = 1)`, a variable or an index is compared with a value.

    No size is such a comparison. Beside a variable or an index `p`, the chance in `bernoulli(p = 1/2)` may be either.
    """
    if not any(map(_as_named, call.group.items)):
        return False
    given = {node.text for item in statement.given for node in ast.walk(item) if isinstance(node, ast.Name)}
    given |= {name.lower() for name in given}
    parameters = list(family.parameters.values())
    unclear = None
    for at, item in enumerate(call.group.items):
        if not (named := _as_named(item)):
            continue
        name, value = named
        in_value = {node.text.lower() for node in ast.walk(value) if isinstance(node, ast.Name)}
        if not (name.text in given or _is_random_or_bound(scope, name.text)):
            return True
        if (place := family.place_of(name.text)) is None or at >= len(parameters):
            continue
        if name.text.lower() in in_value or not parameters[at].may_be_unknown:  # `p = 1 - p`
            return True
        if place == at:
            message = f"`{name.text}` may name this argument, or be compared with a value"
            unclear = NotationError(message, item.span, readings=[value.span.text, f"({item.span.text})"])
    if unclear:
        raise unclear
    return False


def _is_random_or_bound(scope: Scope, name: str) -> bool:
    return is_a_symbol(scope, name) or any(known in scope.model.variables for known in scope.names.spelled(name))


def _named(scope: Scope, call: ast.Call, width: int) -> NamedDistribution | Listed:
    family, items = distribution_called(call.name.text), call.group.items
    if family is None:
        raise _unknown_distribution(call.name)
    if family is Uniform:  # the one that takes a set or a range, and not arguments
        members = items if call.group.bracket == "{" else _uniform_members(call)
        if len(members) > 1 or not isinstance(members[0], ast.IntegerRange) or width > 1:
            return _equally_likely(scope, members, width)
        items = members[0].first, members[0].last
    if width > 1:
        hint = "for separate draws, leave out the brackets"
        raise ModelError(f"`{family.name}` gives one value, not {width}", call.span, hint)
    require_arguments(call, len(items), len(family.parameters))
    pairs = zip(items, family.parameters.values(), strict=True)
    arguments = tuple(_argument(scope, item, parameter.may_be_unknown) for item, parameter in pairs)
    for item in (item for item, term in zip(items, arguments, strict=True) if is_op(term, "pi", "e")):
        hint = f"for an unknown number, declare `param {item.span.text}` above"
        raise NamingError(f"`{item.span.text}` is the constant here, which is no chance or count", item.span, hint)
    return family(arguments)


def _unknown_distribution(name: ast.Name) -> NamingError:
    if name.text.lower() in _ENDLESS:
        hint = "only finitely many are supported; you can still work out its formula, or `check` your arithmetic"
        return NamingError(f"`{name.text}` has infinitely many values", name.span, hint)
    near = closest(name.text.lower(), DISTRIBUTIONS)
    hint = f"did you mean `{near[0]}`?" if near else f"there are {', '.join(DISTRIBUTIONS)}, and lists of weights"
    return NamingError(f"`{name.text}` is not a known distribution", name.span, hint)


def _uniform_members(call: ast.Call) -> ast.Exprs:
    items = call.group.items
    if len(items) == 1:
        return set_items(items[0])
    if len(items) > 2 or isinstance(items[0], ast.IntegerRange):
        refuse_thousands(items)
    if len(items) == 2 and any(map(_may_be_an_end, items)):
        hint = "only finitely many values are supported: a die is `uniform(1..6)`, and a coin `uniform({heads, tails})`"
        raise NotationError("books write this for every real number between two ends", call.span, hint)
    return items


def _may_be_an_end(item: ast.Expr) -> bool:
    """Whether it may end an interval, as in `uniform(0, 60)` or `uniform(a, b)`, but not `uniform(heads, tails)`."""
    if isinstance(item, ast.Name):
        return not item.quoted and len(item.text) == 1 and item.text.islower()
    return not isinstance(item, ast.Group) or isinstance(ast.lone(item), ast.Product)


def _outcomes(scope: Scope, keys: ast.Exprs, width: int) -> list[tuple[Term, ...]]:
    if width == 1:
        if isinstance(keys[0], ast.Group) and len(keys[0].items) > 1:
            hint = "for a joint table, put the variables in brackets: `(X, Y) ~ …`"
            raise ModelError("each variable is drawn by itself here, so it takes one value", keys[0].span, hint)
        return list(zip(as_truth_values(value_terms(scope, keys)), strict=True))
    cells = []
    for key in keys:
        if not isinstance(key, ast.Group) or len(key.items) != width or key.given:
            hint = "one for each variable left of `~`"
            raise ModelError(f"each cell needs {width} values in brackets", key.span, hint)
        cells.append(key.items)
    columns = [as_truth_values(value_terms(scope, column)) for column in zip(*cells, strict=True)]
    if any(len(column) != len(keys) for column in columns):
        raise NotationError("a cell cannot hold a range", keys[0].span.to(keys[-1].span), "list each cell")
    return list(zip(*columns, strict=True))


def _equally_likely(scope: Scope, members: ast.Exprs, width: int) -> Listed:
    """Each member counts, so a value that two of them have is twice as likely."""
    outcomes = _outcomes(scope, members, width)
    refuse_lone_family(scope, members)
    refuse_padded_repeats(outcomes, members[0].span.to(members[-1].span))
    return Listed(tuple((outcome, ONE) for outcome in outcomes), relative=True)


def _weighted(scope: Scope, group: ast.Group, width: int, urn: str) -> Listed:
    entries = [item for item in group.items if isinstance(item, ast.Entry)]
    if len(entries) < len(group.items) or group.given:
        bare = next((item for item in group.items if not isinstance(item, ast.Entry)), group)
        refuse_decimal_comma(group.span)
        raise NotationError("this value has no weight", bare.span, "write `value: weight`")
    outcomes = _outcomes(scope, tuple(entry.key for entry in entries), width)
    sizes = [len(numbers_in(scope, each.key)) if isinstance(each.key, ast.IntegerRange) else 1 for each in entries]
    if len(outcomes) != sum(sizes):
        raise NotationError("a weight goes with one value, or with each of a range", group.span, "list the values")
    refuse_repeats(outcomes, group)
    weights = [_argument(scope, entry.weight, may_stay_unknown=urn != "draws") for entry in entries]
    if not urn and max(sizes) > 1 and parameters_in(*weights):  # plain weights can sum to 1 in only one of the two ways
        message = "a weight may go with each value of its range, or with all of them together"
        raise NotationError(message, group.span, "list each value of the range")
    repeated = (weight for weight, size in zip(weights, sizes, strict=True) for _ in range(size))
    return Listed(tuple(zip(outcomes, repeated, strict=True)), relative=bool(urn))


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
        _refuse_overlap(model, made, rows, its_span)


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


def _summarised(
    model: FactBase, condition: Term, law: NamedDistribution | Listed, parents: tuple[str, ...], span: Span
) -> tuple[Term, NamedDistribution | Listed, tuple[str, ...]]:
    """The condition, distribution and parents, with each long sum, count or extreme made one parent, as by a `let`.

    `B[t] ~ bernoulli((1 + count(B[1..t-1]))/(t + 1))` then has t rows, and not one for each of 2^(t-1) histories.
    """
    if len(parents) < _FEWEST_PARENTS:
        return condition, law, parents
    summaries = _Summaries(model, span)
    condition = all_of(summaries.within(part, _MOST_ROWS_IN_A_CONDITION) for part in conjuncts(condition))
    law = with_terms(law, lambda term: summaries.within(term, _MOST_ROWS))
    listed = (name for name in parents if name not in summaries.covered)
    return condition, law, tuple(dict.fromkeys([*listed, *mentioned(condition, *law_terms(law))]))


class _Summaries:
    def __init__(self, model: FactBase, span: Span) -> None:
        self._model, self._span = model, span
        self.covered: set[str] = set()

    def within(self, term: Term, most: int) -> Term:
        if not is_op(term, *ASSOCIATIVE, "count_distinct") or not self._is_long(term, most):
            return with_children(term, lambda part: self.within(part, most))
        self.covered.update(mentioned(term))
        name = text_of(term)
        if name not in self._model.variables:
            kind = Kind.EVENT if term.operator in ("and", "or") else Kind.NUMBER
            self._model.put_variable(Variable(name, kind, Derived(), Origin.LET, self._span, term))
        return RandomVar(name) if self._model.variables[name].definition == term else term

    def _is_long(self, term: Op, most: int) -> bool:
        if sum(map(is_random, term.operands)) < _FEWEST_PARENTS or parameters_in(term):
            return False
        return math.prod(len(self._model.values(name)) for name in mentioned(term)) > most


def draw(scope: Scope, statement: ast.Draw) -> list[Draw]:
    """Adds the statement to the model, and returns a draw for each table: two for `X, Y ~ …`, one for `(X, Y) ~ …`."""
    if deck.is_a_deal(statement):
        return [_deal(scope, statement)]
    written = statement
    if (distribution := _by_position(scope, statement)) is not statement.distribution:
        statement = replace(statement, distribution=distribution)
    settle_roles(scope, statement)
    from_urn = statement.urn == "draws"
    blocks = _blocks(scope, statement, from_urn)
    condition, listed = _condition(scope, statement.given)
    its_law = _shared_distribution(scope, written, statement, 1 if from_urn else len(blocks[0]))
    _settle_lookalikes(scope, its_law, listed, blocks, statement.distribution.span)
    parents = tuple(dict.fromkeys([*listed, *its_law.variables]))
    _make_nodes(scope.model, parents, statement.span)
    _require_numbers_in_lets(scope.model, parents, statement.span)
    condition, its_law, parents = _summarised(scope.model, condition, its_law, parents, statement.span)
    # Separate draws share their rows. An urn's rows depend on how many are drawn, so the template has targets too.
    template = Draw(tuple([name.text for name in blocks[0]]), condition, its_law, from_urn, parents)
    return [_add(scope, names, _with_labels_kept(scope, names, template), statement.span) for names in blocks]


def _deal(scope: Scope, statement: ast.Draw) -> Draw:
    pairs = deck.ranks_and_suits(scope, statement)
    for name in (name for pair in pairs for name in pair):
        deck.refuse_in_use(scope, name)
    cards = [deck.card_name(*pair) for pair in pairs]
    made = _add(scope, cards, Draw(tuple(card.text for card in cards), TRUE, deck.DECK, True, ()), statement.span)
    deck.turn_over(scope, made.targets, pairs)
    return made


def _settle_lookalikes(
    scope: Scope, law: NamedDistribution | Listed, given: Sequence[str], blocks: list[list[ast.Name]], span: Span
) -> None:
    """A new `x` may be the 0 or 1 of an event X: if X stands after the bar, or is drawn and `x` is in a formula.

    That is refused. Beside any other X that is not being drawn, a note says that `x` is a parameter.
    """
    model = scope.model
    for name in scope.new_parameters:
        for alike in scope.names.variables_in_any_case(name):
            is_drawn = all(base in model.draws for base in model.bases([alike]))
            may_be_meant = alike in given or (is_drawn and Param(name) not in law_terms(law))
            if may_be_meant and model.variables[alike].kind is not Kind.LABEL:
                raise new_names.lookalike(name, alike, span)
            if all(target.text != alike for names in blocks for target in names):
                scope.notes.append(f"`{name}` is a new parameter, not the variable `{alike}`")


def _shared_distribution(
    scope: Scope, written: ast.Draw, statement: ast.Draw, width: int
) -> NamedDistribution | Listed:
    """The distribution. In a loop, one of plain numbers and labels that reads no index is resolved once."""
    if earlier := scope.laws.get((id(written), width)):
        _, names, found = earlier
        if all(_names_nothing(scope, name) for name in names):
            return found
    reads = scope.bound.reads
    found = with_terms(_distribution(scope, statement, width), _as_variables)
    is_plain = scope.bound.reads == reads and all(isinstance(term, Const) for term in law_terms(found))
    if scope.bound and not earlier and is_plain:
        nodes = list(ast.walk(statement.distribution))
        names = [node for node in nodes if isinstance(node, ast.Name)]
        has_calls = any(isinstance(node, ast.Call | ast.Aggregate) for node in nodes[1:])
        if not has_calls and all(_names_nothing(scope, name) for name in names):
            scope.laws[id(written), width] = written, names, found
    return found


def _names_nothing(scope: Scope, name: ast.Name) -> bool:
    """Whether the model has no such name, which a later turn of the loop may give it."""
    text = spelled_out(scope, name).text
    return not (scope.names.spelled(text) or scope.names.variables_in_any_case(text))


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


def _condition(scope: Scope, given: ast.Exprs) -> tuple[Term, tuple[str, ...]]:
    """The condition and the variables in it. `| X` and `| X = x` hold for each value."""
    with scope.at(Place.INSIDE), scope.known_names_only():
        event = calls.events(scope, given)
    if given:
        _refuse_loose_symbols(event, given)
    parts = [scope.filled_in(part, given[0], False) for part in conjuncts(event) if not bare_variable(part)]
    if unknown := parameters_in(*parts):
        raise ModelError(f"this needs a number for `{unknown[0]}`", given[0].span, "state it above")
    return _as_variables(all_of(parts)), mentioned(_as_variables(event))


def _refuse_loose_symbols(condition: Term, given: ast.Exprs) -> None:
    """`x` is X itself only beside `X = x`, or where it is compared with nothing random. In `Y = x` it is any value."""
    parts = conjuncts(condition)
    for part in parts:
        for symbol in free_symbols(part):
            is_tied = Op("=", (RandomVar(symbol.variable), symbol)) in parts
            if not is_tied and (symbol.copy or is_random(part)):
                written, whole = text_of(symbol), text_of(RandomVar(symbol.variable))
                message = f"`{written}` may be the variable `{whole}`, or each of its values"
                hint = f"write `{whole}` for the variable; for each value, use the `v` of `for v in {whole}:`"
                raise NamingError(message, given[0].span.to(given[-1].span), hint)


def _as_variables(term: Term) -> Term:
    return RandomVar(term.variable) if isinstance(term, ValueSymbol) else with_children(term, _as_variables)


def _make_nodes(model: FactBase, parents: Sequence[str], span: Span) -> None:
    """A parent that only facts describe joins the graph, below any nodes that those facts tie it to."""
    if not (outside := model.off_the_graph(parents)):
        return
    pairs = [(node, name) for name in outside for node in _nodes_tied_to(model, name, outside, span)]
    for parent, child in pairs:
        model.add_edge(parent, child, span)
        model.journal.append_at(model.edge_parents, child, parent)
    if pairs:
        model.add_fact(Fact(Edges(tuple(pairs)), span))


def _nodes_tied_to(model: FactBase, name: str, joining: Sequence[str], span: Span) -> list[str]:
    """The nodes that share a probability with the variable in some fact. Refuses it unless all that do are nodes."""
    message = f"`{name}` is not in the graph, so nothing can be drawn given it"
    ties: dict[str, None] = {}
    for fact in facts_of(model.topics.about([name])):
        claim = fact.content
        for together in map(model.bases, scopes(model, claim) if isinstance(claim, Claim) else ()):
            if name not in together or _is_as_the_graph_says(claim, together, joining):
                continue
            if other := next((each for each in model.off_the_graph(together) if each != name), None):
                hint = f"line {fact.span.line} ties it to `{other}`; give their edges, as in `{name} -> {other}`"
                raise ModelError(message, span, hint)
            ties |= dict.fromkeys(together)
    if name not in ties:
        hint = f"draw `{name}` first, state its probability, or put it in the graph with an edge, as in `{name} -> …`"
        raise ModelError(message, span, hint)
    return [each for each in ties if each != name]


def _is_as_the_graph_says(claim: object, names: Sequence[str], roots: Sequence[str]) -> bool:
    """Whether it only says that some of the new nodes are independent."""
    is_plain = isinstance(claim, Independence) and not claim.given and claim.condition == TRUE
    return is_plain and set(names) <= set(roots)


def _require_numbers_in_lets(model: FactBase, parents: Sequence[str], span: Span) -> None:
    """Refuses a parent that is a `let` with an unknown parameter, since each of its values needs a row."""
    for name in model.under(parents):
        definition = model.variables[name].definition
        for parameter in parameters_in(definition) if definition else ():
            hint = f"state it above this draw, as in `{parameter} = 2`"
            raise ModelError(f"the values of `{name}` need a number for `{parameter}`", span, hint)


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


def _add(scope: Scope, names: list[ast.Name], template: Draw, span: Span) -> Draw:
    model = scope.model
    rows = template.rows(model.values)
    distinct = list({id(row): row for row in rows.values()}.values())
    if not distinct:
        raise ModelError("no values of the parents meet this condition", span, "check the values that it names")
    if all(isinstance(row, NoRow) for row in distinct):
        raise ModelError(str(distinct[0]), span, _hint_for(template))
    outcomes = [outcome for row in distinct if not isinstance(row, NoRow) for outcome in row]
    columns = ([outcome[0 if template.from_urn else at] for outcome in outcomes] for at in range(len(names)))
    targets = tuple([_variable(scope, name, column) for name, column in zip(names, columns, strict=True)])
    if len(set(targets)) < len(targets):
        raise ModelError("a variable is named twice here", span, "name each one once")
    made = template.with_targets(targets)
    _refuse_other_tables(model, made, span)
    _refuse_overlap(model, made, rows, span)
    join_graph(model, made, span)
    model.add_fact(Fact(made, span))
    return made


def _hint_for(faulty: Draw) -> str:
    if isinstance(faulty.law, NamedDistribution):
        return f"write `{faulty.law.signature()}`"
    if faulty.from_urn:
        return "give the number of items of each kind, enough for all the draws"
    if isinstance(faulty.law, Listed) and faulty.law.relative:
        return "correct the weights"
    return "correct the weights, or write `counts` before ones that need not sum to 1"


def _variable(scope: Scope, name: ast.Name, listed: Iterable[Value]) -> str:
    """The name of a target, once it is a variable with these values among its own."""
    known, values = exactly(scope, name), tuple(dict.fromkeys(listed))
    before = scope.model.variables.get(known or "")
    if known and (before is None or before.origin in (Origin.LET, Origin.FILE)):
        raise ModelError(f"`{name.text}` is already defined, so it cannot be drawn", name.span, "use another name")
    if before is None or before.origin is Origin.PROVISIONAL or before.kind is Kind.OPEN:
        before = Variable(
            known or new_names.admit(scope, name, implied=False), kind_of(values), Finite(()), Origin.DRAWN, name.span
        )
    fresh = [value for value in values if value not in before.support.positions]
    if fresh:
        _require_room_for(fresh[0], before, name.span)
        merged = _in_order((*before.support.positions, *fresh))
        limits.require("max_values", len(merged), f"`{before.name}`", name.span)
        _widen(scope.model, replace(before, kind=kind_of(merged), support=Finite(merged)), name.span)
    return before.name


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
    if not all(isinstance(value, str) or is_rational(value) for value in values):
        raise NotationError("a value must be a name or a fraction", hint="take roots and logs in a `let`")
    return tuple(sorted(values)) if all(map(is_rational, values)) else values
