"""The draws that make a chain: `W[0..] ~ markov(…)`, `C[1..] ~ …`, rules under `for t in 1..:`, and its start."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from symprob import budget
from symprob.errors import ModelError, NamingError, NotationError, UnsupportedError
from symprob.maths.numbers import exact_text, is_rational
from symprob.model.chain_members import (
    bring_in_member,
    completed_chain,
    in_order,
    named_states,
    place_in_a_chain,
    plain_outcomes,
)
from symprob.model.claims import Fact, Relation
from symprob.model.distributions import Draw, Listed, NamedDistribution, Values, as_term, law_terms, with_terms
from symprob.model.dummies import free_dummies, with_dummies
from symprob.model.functions import fold
from symprob.model.infinite_distributions import InfiniteDistribution
from symprob.model.names import member
from symprob.model.support import Finite
from symprob.model.terms import (
    TRUE,
    ZERO,
    Const,
    Member,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    all_of,
    any_of,
    joined,
    mentioned,
    op,
    parameters_in,
    replaced,
    taking,
    walk,
)
from symprob.model.transitions import Lag, MarkovChain, Transition
from symprob.model.variables import Kind, Origin, Variable, kind_of, label
from symprob.resolve import new_names
from symprob.resolve.chain_statements import EveryTime, is_endless_range, law_name, time_in
from symprob.resolve.chain_times import as_indexed, chain_started_by, with_times_read
from symprob.resolve.chain_totals import add_total, total_at
from symprob.resolve.draw_parents import condition_of, make_nodes, without_events_for_both
from symprob.resolve.drawn_laws import law_of, plain_draw
from symprob.resolve.draws import add_draw
from symprob.resolve.law_arguments import argument_term
from symprob.resolve.lists import holds_a_variable, known_whole_number, names_in
from symprob.resolve.roles import settle_roles
from symprob.resolve.scope import RANDOM_SUM_HINT, Place, Scope, index_key
from symprob.resolve.shorthand import in_full
from symprob.resolve.values import as_truth_values, refuse_repeats, set_items, value_terms
from symprob.source import Span
from symprob.syntax import ast

_EXAMPLE = "`W[0..] ~ markov({sun, rain}, [[0.9, 0.1], [0.5, 0.5]])`"


def every_time(scope: Scope, loop: ast.Loop) -> EveryTime:
    """What the index of a loop without end stands for, in its one turn."""
    assert isinstance(loop.values, ast.IntegerRange)
    for other in (each for each in ast.innermost(loop) if not isinstance(each, ast.Draw) and not _as_a_draw(each)):
        hint = "write a chain's rows as draws, as in `for t in 1..: X[t] | X[t-1] = a ~ {a: 0.9, b: 0.1}`"
        hint = RANDOM_SUM_HINT if ast.names_under(other) & {"E", "Var"} else hint
        raise NotationError("a loop without end can only draw or define members", other.span, hint)
    if time_in(scope.bound):
        raise NotationError("only one loop can be without end", loop.values.span, "give this one a last number")
    return EveryTime(index_key(loop.index.text), known_whole_number(scope, loop.values.first))


def _as_a_draw(statement: ast.Statement) -> ast.Draw | None:
    """`S[t] ~ {v: 1}` for `S[t] = v`, with or without `let`."""
    match statement:
        case ast.Let(target, value) | ast.Relation(ast.Comparison((target, value), ("=",))):
            is_indexed = isinstance(target, ast.Call) and target.group.bracket == "["
            if isinstance(target, ast.Name) or (is_indexed and not ast.names_under(target) & {"P", "E"}):
                sure = ast.Entry(value, ast.whole(1, value.span), span=value.span)
                return ast.Draw((target,), (), "", ast.Group("{", (sure,), span=value.span), span=statement.span)
    return None


def with_a_sure_member(scope: Scope, statement: ast.Statement) -> ast.Statement | None:
    """A draw, if the statement defines a member at every time, or gives the start of a chain one value.

    None if it defines a running total, which is then added.
    """
    if (draw := _as_a_draw(statement)) is None:
        return statement
    if time_in(scope.bound):
        draw = ast.rebuilt(draw, partial(_with_a_variable_as_itself, scope))
    if (time := time_in(scope.bound)) and scope.model.chains:
        indexed = ast.rebuilt(draw, lambda node: as_indexed(scope, node, {time.name}))
        value = next(each.key for each in ast.walk(indexed.distribution) if isinstance(each, ast.Entry))
        if add_total(scope, indexed.targets[0], value, time):
            return None
    return draw if time_in(scope.bound) or chain_started_by(scope, draw.targets[0]) else statement


def _with_a_variable_as_itself(scope: Scope, node: ast.Node) -> ast.Node:
    """The `A` of `Z[t] = A` in brackets, since in `{A: 1}` it would be a label even if an event has that name."""
    if isinstance(node, ast.Entry) and holds_a_variable(scope, node.key) and not node.key.span.text.startswith('"'):
        return replace(node, key=ast.bracketed(node.key))
    return node


def state_of_a_chain(scope: Scope, statement: ast.Draw) -> bool:
    """Add the draw and return true, if it is a chain's rule or its stationary start. Refuses what clashes with one."""
    law = statement.distribution
    is_markov = law_name(statement) == "markov"
    if time := time_in(scope.bound):
        if is_markov:
            raise NotationError("`markov` gives a whole chain, so it needs no loop", law.span, f"write {_EXAMPLE}")
        _add_rule(scope, statement, time)
    elif any(map(_first_of, statement.targets)) or is_markov:
        for target in statement.targets:
            _add_family(scope, replace(statement, targets=(target,)), is_markov)
    elif law_name(statement) == "stationary":
        for name in names_in(scope, statement.targets):
            _start_stationary(scope, name, statement)
    else:
        return False
    return True


def _first_of(target: ast.Expr) -> ast.Expr | None:
    """The 1 of `C[1..]`."""
    match target:
        case ast.Call(_, ast.Group("[", (ast.IntegerRange(first) as times,), ())) if is_endless_range(times):
            return first
    return None


def _add_family(scope: Scope, statement: ast.Draw, is_markov: bool) -> None:
    (target,) = statement.targets
    if (start := _first_of(target)) is None or not isinstance(target, ast.Call):
        raise NotationError("this draws a family without end", target.span, f"leave its range open, as in {_EXAMPLE}")
    if (first := known_whole_number(scope, start)) < 0:
        raise NamingError("an index cannot be negative", target.span, "start the range at 0 or later")
    if is_markov:
        _add_matrix(scope, statement, target.name, first)
    else:
        time = EveryTime("any time", first)
        one = replace(target, group=replace(target.group, items=(ast.Name(time.name, span=start.span),)))
        with scope.binding({time.name: time}):
            _add_rule(scope, replace(statement, targets=(one,)), time)
    if is_markov or not scope.model.chains[target.name.text].rules[0].parents:
        chain = completed_chain(scope.model, target.name.text, statement.span)
        if not chain.rows:  # one member, so that its parameters are held to their ranges
            bring_in_member(scope.model, member(chain.name, (first,)), statement.span)


def _chain_named(scope: Scope, name: ast.Name, ruled_from: int | None) -> MarkovChain:
    """The chain, which is added if it is new. With no `ruled_from`, a rule for another family looks at it."""
    model = scope.model
    if (chain := model.chains.get(name.text)) is None:
        if scope.names.spelled(name.text):
            raise ModelError(f"`{name.text}` is already in use, so it cannot name a chain", name.span, "rename one")
        new_names.admit(scope, name, implied=False)
        model.put_variable(Variable(name.text, Kind.NUMBER, Finite(()), Origin.DECLARED, name.span))
        model.journal.put(model.chains, name.text, chain := MarkovChain(name.text, 0, []))
    if ruled_from is None:
        return chain
    if chain.is_complete:
        raise ModelError(f"`{name.text}` is already drawn and used above", name.span, "give all its rows first")
    if chain.rules and chain.ruled_from != ruled_from:
        message = (
            f"line {chain.rules[0].span.line} draws `{name.text}` from time {chain.ruled_from} on, not {ruled_from}"
        )
        raise ModelError(message, name.span, "all the rows of a chain hold for the same times")
    if not chain.rules:
        for other in (
            it for it in model.names.quantities if place_in_a_chain(model, it) == (name.text, ruled_from - 1)
        ):
            hint = f"give the start below the rows, or draw it: `{name.text}[{ruled_from - 1}] ~ {{0: 1}}`"
            raise ModelError(f"`{other}` is a number, so it cannot start a chain", name.span, hint)
        for other in (*model.variables, *model.names.quantities):
            if (place := place_in_a_chain(model, other)) and place[0] == name.text and place[1] >= ruled_from:
                raise ModelError(f"`{other}` is already in use, and this draws it", name.span, "start the chain later")
        model.journal.put(model.chains, name.text, chain := replace(chain, ruled_from=ruled_from))
    return chain


def _add_matrix(scope: Scope, statement: ast.Draw, name: ast.Name, first: int) -> None:
    call = statement.distribution
    assert isinstance(call, ast.Call)
    match call.group.items:
        case (listed, ast.Group("[" | "(", rows, ())) if not (statement.given or statement.urn or call.group.given):
            states = as_truth_values(value_terms(scope, set_items(listed)))
        case _:
            raise NotationError("`markov` takes the states, and then a row for each", call.span, f"write {_EXAMPLE}")
    refuse_repeats(zip(states, strict=True), listed)
    values = tuple(each.value for each in states if isinstance(each, Const))
    if not values or len(values) < len(states):
        raise ModelError("a chain needs a fixed list of states", listed.span, "write `{sun, rain}` or `1..6`")
    for row in rows:
        if len(rows) != len(values) or not isinstance(row, ast.Group) or row.given or len(row.items) != len(values):
            message = f"{len(values)} states need {len(values)} rows of {len(values)} numbers"
            raise ModelError(message, row.span, "put each row in brackets, with commas")
    cells = [row.items for row in rows if isinstance(row, ast.Group)]
    matrix = _weights(scope, cells, call)
    _refuse_columns_that_sum_to_one(matrix, call)
    chain, before = _chain_named(scope, name, first + 1), Lag(name.text, 1)
    for state, row, weights in zip(states, rows, matrix, strict=True):
        law = Listed(tuple(zip(zip(states, strict=True), weights, strict=True)), relative=False)
        made = Draw((name.text,), op("=", RandomVar(before.written), state), law, False, (before.written,))
        scope.model.journal.append(chain.rules, Transition(made, (before,), row.span))
    scope.model.journal.put(scope.model.chains, name.text, replace(chain, listed=values))


def _weights(scope: Scope, cells: Sequence[ast.Exprs], call: ast.Call) -> list[list[Term]]:
    """A term for each cell. A large matrix has few different ones, so each is resolved once."""
    nodes = {id(cell): cell for row in cells for cell in row}  # a long row shares its nodes, and hashing one is slow
    distinct = tuple(dict.fromkeys(nodes.values()))
    group = replace(call.group, items=distinct)
    written = in_full(scope, ast.Draw((), (), "", replace(call, group=group), span=call.span))
    settle_roles(scope, written)
    assert isinstance(written.distribution, ast.Call)
    terms: dict[ast.Expr, Term] = {}
    with scope.at(Place.LAW):
        for key, cell in zip(distinct, written.distribution.group.items, strict=True):
            budget.check_timeout()
            term = argument_term(scope, cell, may_stay_unknown=True)
            if mentioned(term):
                hint = "write its rows as rules, as in `for t in 1..: X[t] | X[t-1] = a ~ {a: Q, b: 1 - Q}`"
                raise ModelError("the matrix of `markov` cannot be random", cell.span, hint)
            terms[key] = term if isinstance(term, Const) else fold(term, {})
    by_identity = {key: terms[cell] for key, cell in nodes.items()}
    return [[by_identity[id(cell)] for cell in row] for row in cells]


def _refuse_columns_that_sum_to_one(matrix: Sequence[Sequence[Term]], call: ast.Call) -> None:
    """Books on linear algebra write the transpose."""
    first = fold(op("+", *matrix[0]), {})
    if not isinstance(first, Const) or first.value == 1 or not is_rational(first.value):
        return
    if all(fold(op("+", *column), {}) == Const(1) for column in zip(*matrix, strict=True)):
        message = f"the first row sums to {exact_text(first.value)}, and it is the columns that sum to 1"
        raise ModelError(message, call.span, "a row is the state that a step is from, so transpose the matrix")


def _steps(scope: Scope, index: ast.Expr, time: EveryTime) -> int:
    """The 1 of `t + 1`."""
    with scope.at(Place.LAW), scope.known_names_only():
        return _shift(scope.filled_in(scope.number(index), index, keep_parameters=False), time, index.span)


def _shift(index: Term, time: EveryTime, span: Span) -> int:
    match fold(with_dummies(index, {time: ZERO}), {}), fold(with_dummies(index, {time: Const(1000)}), {}):
        case Const(int(shift)), Const(later) if later == shift + 1000 and not any(
            isinstance(part, Op) and part.operator not in ("+", "neg") and time in free_dummies(part)
            for part in walk(index)
        ):
            return shift
    raise ModelError("in a rule, an index is the time plus or minus a number", span, "write `X[t]` or `X[t-1]`")


def _add_rule(scope: Scope, written: ast.Draw, time: EveryTime) -> None:
    model, statement = scope.model, ast.rebuilt(written, lambda node: as_indexed(scope, node, {time.name}))
    for node in (each for each in ast.walk(statement) if total_at(scope, each)):
        raise UnsupportedError("a running total has no finite set of states, so no rule can use it", node.span)
    match statement.targets:
        case (ast.Call(name, ast.Group("[", (index,), ())),) if not statement.urn or statement.urn == "counts":
            ahead = _steps(scope, index, time)
        case _:
            raise NotationError("a rule draws one member of one family", written.span, "write `X[t] | X[t-1] = a ~ …`")
    if time.first + ahead < 0:
        raise NamingError("an index cannot be negative", index.span, "start the loop later")
    _chain_named(scope, name, time.first + ahead)
    for call in _members_in((*statement.given, statement.distribution), time):
        _chain_named(scope, call.name, None)
    statement = _with_value_names_read(scope, statement, time)
    law = _law(scope, statement, time)
    bare = {each: _member(scope, each) for each in statement.given if _members_in((each,), time) == [each]}
    used = set(walk(*law_terms(law)))
    timeless = tuple(each for each in statement.given if not _members_in((each,), time))
    tests = [it for it in statement.given if it not in timeless and not (it in bare and bare[it] in used)]
    tests += without_events_for_both(scope, timeless, law)
    condition = all_of(_condition(scope, each, time, name.text, law) for each in tests)
    found = dict.fromkeys(part for part in walk(*bare.values(), condition, *law_terms(law)) if isinstance(part, Member))
    lags = {each: Lag(each.family, ahead - _shift(each.index, time, written.span)) for each in found}
    for lag in lags.values():
        _require_past(scope, lag, name.text, time.first + ahead, written.span)
    names: dict[Term, Term] = {each: RandomVar(lag.written) for each, lag in lags.items()}
    ordinary = mentioned(condition, *law_terms(law))
    condition, law = replaced(condition, names), with_terms(law, lambda term: replaced(term, names)) if found else law
    if any(map(free_dummies, (condition, *law_terms(law)))):
        raise ModelError("the rows of a chain cannot change with the time", written.span, "give the loop a last number")
    parents = (*dict.fromkeys(lags.values()), *(Lag(each, None) for each in ordinary))
    _require_finite(scope, law, parents, model.chains[name.text], written.span)
    make_nodes(model, ordinary, written.span)
    for each in ordinary:
        scope.facts.attained(each)  # so that no later row adds a value
        model.add_node(each)
    made = Draw((name.text,), condition, law, False, tuple(lag.written for lag in parents))
    model.journal.append(model.chains[name.text].rules, Transition(made, parents, written.span))


def _members_in(parts: ast.Exprs, time: EveryTime) -> list[ast.Call]:
    calls = (node for part in parts for node in ast.walk(part) if isinstance(node, ast.Call))
    return [each for each in calls if each.group.bracket == "[" and time.name in ast.names_under(each.group)]


def _member(scope: Scope, call: ast.Expr) -> Member:
    assert isinstance(call, ast.Call)
    with scope.at(Place.LAW), scope.known_names_only():
        return Member(call.name.text, scope.number(call.group.items[0]))


def _with_value_names_read(scope: Scope, statement: ast.Draw, time: EveryTime) -> ast.Draw:
    """In `X[t] | X[t-1] = i ~ {i + 1: p, i - 1: q}`, a new letter that is computed with is each state in turn."""
    formulas = (node for node in ast.walk(statement.distribution) if isinstance(node, ast.Sum | ast.Product))
    computed, names = ast.names_under(*formulas), dict[ast.Node, ast.Expr]()
    given = list(statement.given)
    for at, condition in enumerate(given):
        match condition:
            case ast.Comparison((before, ast.Name(text, False) as letter), ("=",)) if text in computed:
                if (
                    text not in scope.bound
                    and not scope.names.spelled(text)
                    and _members_in((before,), time) == [before]
                    and letter not in names  # a second `= i` is a condition
                ):
                    given[at] = names[letter] = before
    if not names:
        return statement
    return ast.rebuilt(replace(statement, given=tuple(given)), lambda node: names.get(node, node))


def _know_the_states(scope: Scope, calls: Sequence[ast.Call], more: Values = ()) -> None:
    """Give each of these families the states that it has so far, for the usual rules of names to go by."""
    model = scope.model
    for chain in (model.chains[name] for name in {call.name.text: None for call in calls}):
        if not chain.is_complete:
            states = in_order(chain, {**named_states(model, chain), **dict.fromkeys(more)})
            model.put_variable(replace(model.variables[chain.name], kind=kind_of(states), support=Finite(states)))


def _law(scope: Scope, statement: ast.Draw, time: EveryTime) -> NamedDistribution | Listed:
    if calls := _members_in((statement.distribution,), time):
        _know_the_states(scope, calls)
    bare = in_full(scope, replace(statement, targets=(ast.Name("", span=statement.span),), given=()))
    plain = plain_draw(scope, bare)
    settle_roles(scope, plain.statement)
    return law_of(scope, bare, plain, 1)


def _condition(scope: Scope, expr: ast.Expr, time: EveryTime, own: str, law: NamedDistribution | Listed) -> Term:
    """A value that a member is compared with may be a state that no line has named yet."""
    calls = _members_in((expr,), time)
    match ast.lone(expr):
        case ast.Conjunction(operands) | ast.Disjunction(operands) as run:
            parts = [_condition(scope, each, time, own, law) for each in operands]
            return all_of(parts) if isinstance(run, ast.Conjunction) else any_of(parts)
        case ast.Comparison((subject, other), ("=" | "!=" | "in" | "not in" as link,)) if calls == [subject]:
            if not scope.model.chains[calls[0].name.text].is_complete:
                values = as_truth_values(value_terms(scope, set_items(other) if link.endswith("in") else (other,)))
                test = op("in" if values[1:] else "=", _member(scope, subject), *values)
                return test if link in ("=", "in") else op("not", test)
    _know_the_states(scope, calls, plain_outcomes(law) if all(each.name.text == own for each in calls) else ())
    if calls == [expr] and scope.model.variables[calls[0].name.text].kind is not Kind.EVENT:
        return TRUE
    given = (with_times_read(scope, expr),)
    settle_roles(scope, ast.Draw((), given, "", ast.Number("1")))
    condition, parents = condition_of(scope, given)
    if not calls and set(parents) - set(mentioned(condition, *law_terms(law))):
        raise ModelError(f"`{expr.span.text}` has no part in this row", expr.span, "give it a value, or leave it out")
    return condition


def _require_past(scope: Scope, lag: Lag, own: str, ruled_from: int, span: Span) -> None:
    assert lag.steps is not None
    if lag.steps < (lag.name == own):
        raise ModelError("a rule draws a member from those before it", span, "write `X[t] | X[t-1] = a ~ …`")
    source = scope.model.chains[lag.name]
    if ruled_from - lag.steps < (source.first if source.is_complete else 0):
        message = f"in its first turn, this needs `{lag.name}[{ruled_from - lag.steps}]`, and there is no such member"
        raise NamingError(message, span, "start the loop later")


def _require_finite(
    scope: Scope, law: NamedDistribution | Listed, parents: Sequence[Lag], chain: MarkovChain, span: Span
) -> None:
    """Only independent draws from one distribution may have infinitely many values."""
    laws = [law, *(rule.draw.law for rule in chain.rules[:1])]
    is_infinite = any(isinstance(each, InfiniteDistribution) for each in laws) and bool(parents or chain.rules)
    is_unsized = isinstance(law, NamedDistribution) and law.has_an_open_size
    if is_infinite or is_unsized or scope.model.rests_on_infinite(*(lag.name for lag in parents)):
        hint = "for a few steps, give the family a last member"
        raise UnsupportedError("a chain has finitely many states and rows, and this has no such bound", span, hint)


def _start_stationary(scope: Scope, name: ast.Name, statement: ast.Draw) -> None:
    """With the stationary distribution if there is just one. Otherwise, a step must leave the start's as it is."""
    model, span = scope.model, statement.span
    place = place_in_a_chain(model, name.text)
    chain = completed_chain(model, place[0], span) if place else None
    if not (place and chain) or chain.parents != (Lag(chain.name, 1),) or place[1] != chain.first or statement.given:
        hint = "it is for the first member of a chain whose rows depend only on the state before, and are given above"
        raise ModelError(f"`{name.text}` cannot be drawn from `stationary`", name.span, hint)
    start, states = member(chain.name, place[1:]), model.values(chain.name)
    masses = [Moment("stationary", (op("=", RandomVar(chain.name), Const(state)),), TRUE) for state in states]
    weights: list[Term] = []
    for mass in masses:
        number = scope.facts.fixed(mass)
        if (weight := scope.facts.formula(mass) if number is None else Const(number)) is None:
            break
        weights.append(weight)
    else:
        law = Listed(tuple(((Const(state),), it) for state, it in zip(states, weights, strict=True)), relative=False)
        add_draw(scope, [name], Draw((start,), TRUE, law, False, ()), span)
        if parameters_in(*weights):
            model.journal.put(model.chains.stationary_starts, model.facts[-1], None)
            scope.notes.append(f"this takes the parameters to give `{chain.name}` just one stationary distribution")
        return
    chances = {state: Prob(taking((RandomVar(start),), (state,)), TRUE) for state in states}
    inflow: dict[Values, list[Term]] = {(state,): [] for state in states}
    for (state,), row in chain.rows.items():
        for outcome, chance in row.items():
            inflow[outcome].append(op("*", as_term(chance), chances[state]))
    balance = all_of(op("=", chances[state], joined("+", parts, ZERO)) for (state,), parts in inflow.items())
    model.add_fact(Fact(Relation(balance), span))
    scope.notes.append(
        f"`{chain.name}` may have several stationary distributions, and `{label(start)}` has any of them"
    )
