"""Completes a chain when a statement first uses it, and makes variables of the members that statements name."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, product

from symprob import budget, limits
from symprob.errors import ModelError, NamingError
from symprob.maths.numbers import is_rational
from symprob.model.claims import Edges, Fact, Relation
from symprob.model.distributions import (
    Bernoulli,
    Distribution,
    Draw,
    Listed,
    NamedDistribution,
    NoRow,
    Values,
    WeightRow,
    as_term,
    law_terms,
    total,
    with_terms,
)
from symprob.model.facts import FactBase
from symprob.model.functions import fold
from symprob.model.infinite_distributions import InfiniteDistribution
from symprob.model.names import canonical, member
from symprob.model.support import EVENT_VALUES, Finite, Support
from symprob.model.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Const,
    Member,
    Op,
    RandomVar,
    Term,
    Value,
    all_of,
    conjuncts,
    is_op,
    mentioned,
    op,
    parameters_in,
    replaced,
    walk,
)
from symprob.model.transitions import Lag, MarkovChain, StepDraw, Transition
from symprob.model.variables import Kind, Origin, Variable, kind_of, label
from symprob.source import Span

_NUMBERED = re.compile(r"(.*[^\d_]|.*\d(?=_))_?(0|[1-9]\d{0,29})")
_MOST_STATES = 20_000  # that a rule may reach by itself, as an unbounded walk would go on doing
# A member is drawn like any other variable if that takes few steps of a small chain.
_MOST_STEPS, _MOST_ENTRIES = 24, 200


def place_in_a_chain(model: FactBase, name: str) -> tuple[str, int] | None:
    """The family and the time of a name such as `W3`, if that family is a chain."""
    found = _NUMBERED.fullmatch(canonical(name))
    return (found[1], int(found[2])) if found and found[1] in model.chains else None


def bring_in_member(model: FactBase, name: str, span: Span, must_be_drawn: bool = False) -> None:
    """Make a variable of the name, if it is a member of a chain past its start."""
    if (place := place_in_a_chain(model, name)) is None:
        return
    chain, time = model.chains[place[0]], place[1]
    if chain.is_complete and time < chain.first:
        message = f"`{chain.name}` starts at {chain.first}, so it has no member {time}"
        raise NamingError(message, span, f"the first is `{chain.name}[{chain.first}]`")
    if time < chain.ruled_from or (name := member(chain.name, (time,))) in model.draws:
        return
    chain = completed_chain(model, chain.name, span)
    near = range(max(time - _MOST_STEPS, chain.ruled_from - 1), time)
    is_near = chain.ruled_from - 1 in near or any(member(chain.name, (each,)) in model.draws for each in near)
    if must_be_drawn or not chain.parents or (is_near and sum(map(len, chain.rows.values())) <= _MOST_ENTRIES):
        _unroll(model, chain.name, time, span)
    elif name not in model.variables:
        distant = Member(chain.name, Const(time))
        model.put_variable(replace(model.variables[chain.name], name=name, origin=Origin.LET, definition=distant))
        model.journal.put(model.chains.members, name, place)


def bring_in_first_steps(model: FactBase) -> None:
    """Draw each chain up to one time, far enough to show how its members depend on each other."""
    last = max(chain.ruled_from for chain in model.chains.values()) + 2
    for chain in list(model.chains.values()):
        for time in range(chain.ruled_from, min(last, chain.ruled_from + _MOST_STEPS) + 1) if chain.rules else ():
            bring_in_member(model, member(chain.name, (time,)), chain.rules[0].span, must_be_drawn=True)


def _unroll(model: FactBase, family: str, time: int, span: Span) -> None:
    """Draw the member, after all that it is drawn from."""
    needed: dict[tuple[str, int], list[tuple[str, int]]] = {}
    pending = [(family, time)]
    while pending:
        name, at = place = pending.pop()
        if place not in needed and at >= model.chains[name].ruled_from and member(name, (at,)) not in model.draws:
            limits.require("max_values", len(needed), "this stretch of a chain", span)
            needed[place] = [(lag.name, at - lag.steps) for lag in model.chains[name].parents if lag.steps is not None]
            pending += needed[place]
    for name, at in filter(needed.__contains__, TopologicalSorter(needed).static_order()):
        budget.check_timeout()
        own = member(name, (at,))
        model.put_variable(replace(model.variables[name], name=own, origin=Origin.DRAWN))
        model.journal.put(model.chains.members, own, (name, at))
        model.add_node(own)
        for rule, rows in zip(model.chains[name].rules, model.chains[name].tables, strict=True):
            parents = tuple(
                lag.name if lag.steps is None else member(lag.name, (at - lag.steps,)) for lag in rule.parents
            )
            made = _at_one_time(rule, own, parents, rows)
            model.journal.append_at(model.draws, own, made)
            for parent in parents:
                model.add_edge(parent, own, rule.span)
            model.add_fact(Fact(made, rule.span))


def _at_one_time(rule: Transition, target: str, parents: tuple[str, ...], rows: Mapping[Values, WeightRow]) -> Draw:
    names: dict[Term, Term] = {
        RandomVar(lag.written): RandomVar(it) for lag, it in zip(rule.parents, parents, strict=True)
    }
    law = rule.draw.law
    assert isinstance(law, NamedDistribution | Listed)
    law = with_terms(law, lambda term: replaced(term, names)) if law.variables else law
    parts = (target,), replaced(rule.draw.condition, names), law, False, parents
    return StepDraw(*parts, table=rows) if rows else Draw(*parts)


def completed_chain(model: FactBase, family: str, span: Span) -> MarkovChain:
    """The chain with its states, its rows and its start, and so too those that it is drawn from."""
    if model.chains[family].is_complete:
        return model.chains[family]
    for name in (name for name in model.chains.with_sources([family]) if not model.chains[name].rules):
        raise ModelError(f"a rule of `{family}` uses `{name}`, which has none of its own", span, "give its rows above")
    group = [model.chains[name] for name in model.chains.with_sources([family]) if not model.chains[name].is_complete]
    try:
        lags = {
            each.name: [lag.name for rule in each.rules for lag in rule.parents if lag.steps == 0] for each in group
        }
        TopologicalSorter(lags).prepare()
    except CycleError as cycle:
        message = f"at each time, this closes the cycle {' -> '.join(cycle.args[1])}"
        raise ModelError(message, group[0].rules[0].span, "let one of them depend on the time before") from None
    group = [replace(chain, first=first_time(model, chain)) for chain in group]
    states, tables = _explored(model, group)
    for chain in group:
        law = chain.rules[0].draw.law
        if not states[chain.name] and not isinstance(law, InfiniteDistribution):
            hint = f"draw its start above, as in `{chain.name}[{chain.first}] ~ {{1: 1}}`, or give a row for each state"
            raise ModelError(f"no line names a state of `{chain.name}`", chain.rules[0].span, hint)
        for rule in chain.rules if _may_start_anywhere(model, chain) and chain.first < chain.ruled_from else ():
            if not tables[rule.draw]:
                raise unnamed_state(chain, "this row is for no state that a line names", rule.span)
        support = (
            law.support() if isinstance(law, InfiniteDistribution) else Finite(in_order(chain, states[chain.name]))
        )
        kind = kind_of(support.positions) if isinstance(support, Finite) else Kind.NUMBER
        model.put_variable(Variable(chain.name, kind, support, Origin.DECLARED, chain.rules[0].span))
    for chain in group:
        is_open = any(lag.name == chain.name and lag not in _picked(it) for it in chain.rules for lag in it.parents)
        made = replace(_with_rows(model, chain, tables), may_have_more=is_open and _may_start_anywhere(model, chain))
        model.journal.put(model.chains, chain.name, made)
    _add_starts(model, group)
    return model.chains[family]


def unnamed_state(chain: MarkovChain, message: str, span: Span) -> ModelError:
    hint = f"list the states above the rows, as in `var {chain.name}[{chain.first}] in 1..5`, or draw the start"
    return ModelError(message, span, hint)


def first_time(model: FactBase, chain: MarkovChain) -> int:
    """That of its first member, which a chain holds itself only once it is complete."""
    rules = ((other.ruled_from, rule) for other in model.chains.values() for rule in other.rules)
    reach = (
        at - lag.steps for at, rule in rules for lag in rule.parents if lag.name == chain.name and lag.steps is not None
    )
    return min([chain.ruled_from, *reach])


def named_states(model: FactBase, chain: MarkovChain) -> dict[Value, None]:
    """Those that are listed, that a rule is for or plainly gives, or that a start has been given."""
    rules = (rule for other in model.chains.values() for rule in other.rules)
    picked = (
        value for rule in rules for lag, values in _picked(rule).items() if lag.name == chain.name for value in values
    )
    starts = (
        model.variables.get(member(chain.name, (time,))) for time in range(first_time(model, chain), chain.ruled_from)
    )
    given = (value for each in starts if each for value in each.support.positions)
    drawn = () if chain.listed else (value for rule in chain.rules for value in plain_outcomes(rule.draw.law))
    between = (value for rule in chain.rules for value in _between(rule, chain.name))
    return dict.fromkeys(
        [*chain.listed, *picked, *given, *drawn, *(between if _may_start_anywhere(model, chain) else ())]
    )


def _may_start_anywhere(model: FactBase, chain: MarkovChain) -> bool:
    """Whether no line gives the values of its start."""
    return not chain.listed and member(chain.name, (chain.ruled_from - 1,)) not in model.variables


def _between(rule: Transition, family: str) -> Sequence[int]:
    """The whole numbers that a rule such as `X[t] | 0 < X[t-1] < 9 ~ …` is for."""
    before, low, high = Lag(family, 1).written, None, None
    for part in conjuncts(rule.draw.condition):
        if isinstance(part, Op) and part.operator in ("<", "<=", ">", ">="):
            match part.operands if part.operator.startswith("<") else part.operands[::-1]:
                case Const(int(low_end)), RandomVar(name) if name == before:
                    low = low_end
                case RandomVar(name), Const(int(high_end)) if name == before:
                    high = high_end
    if low is None or high is None:
        return ()
    limits.require("max_values", high - low, "this chain", rule.span)
    return [each for each in range(low, high + 1) if fold(rule.draw.condition, {before: each}) != FALSE]


def plain_outcomes(law: Distribution) -> Values:
    """The values that it gives whatever its parents are, as far as its form shows."""
    if isinstance(law, Listed):
        keys = (key for (key,), weight in law.outcomes if not mentioned(weight) and fold(weight, {}) != ZERO)
        return tuple(key.value for key in keys if isinstance(key, Const))
    return EVENT_VALUES if isinstance(law, Bernoulli) else ()


def _picked(rule: Transition) -> dict[Lag, Values]:
    """The members that the rule's condition holds to a list of values."""
    found: dict[Lag, Values] = {}
    for part in conjuncts(rule.draw.condition):
        match part:
            case Op("=" | "in", (RandomVar(name), *values)) if all(isinstance(each, Const) for each in values):
                lags = (lag for lag in rule.parents if lag.written == name and lag.steps is not None)
                found |= dict.fromkeys(lags, tuple(each.value for each in values if isinstance(each, Const)))
    return found


def in_order(chain: MarkovChain, states: Mapping[Value, None]) -> Values:
    if chain.listed:
        return EVENT_VALUES if kind_of(chain.listed) is Kind.EVENT else chain.listed
    if any(isinstance(each, bool) for each in states) and states.keys() <= {0, 1}:
        return EVENT_VALUES
    values = tuple(int(each) if isinstance(each, bool) else each for each in states)
    return tuple(sorted(values)) if all(map(is_rational, values)) else values


def _explored(
    model: FactBase, group: Sequence[MarkovChain]
) -> tuple[dict[str, dict[Value, None]], dict[Draw, dict[Values, WeightRow]]]:
    """The states of each chain, which are those that are named and all that they lead to, and each rule's rows."""
    states = {chain.name: named_states(model, chain) for chain in group}
    rules = [(chain, rule, _picked(rule)) for chain in group for rule in chain.rules]
    tables: dict[Draw, dict[Values, WeightRow]] = {rule.draw: {} for _, rule, _ in rules}
    fresh: dict[str, Values] = {}

    def add_rows(chain: MarkovChain, rule: Transition, domains: Mapping[str, Values]) -> None:
        _refuse_arithmetic_on_labels(rule, domains)
        for key, row in rule.draw.rows(domains.__getitem__).items():
            if isinstance(row, NoRow):
                where = f"where {_row_name(rule.parents, key)}, " if key else ""
                raise ModelError(f"{where}{row}", rule.span, "each row is a distribution of the next state")
            tables[rule.draw][key] = {outcome: weight for outcome, weight in row.items() if weight != 0}
            for (value,) in (each for each in tables[rule.draw][key] if each[0] not in states[chain.name]):
                states[chain.name][value], fresh[chain.name] = None, (*fresh.get(chain.name, ()), value)
        if len(states[chain.name]) > max(_MOST_STATES, len(rules)):
            hint = "a chain has finitely many states, so give the last ones rows of their own"
            raise ModelError(f"the states of `{chain.name}` go on past {_MOST_STATES:,}", rule.span, hint)

    def domain(lag: Lag, picked: Mapping[Lag, Values]) -> Values:
        return picked.get(lag) or (tuple(states[lag.name]) if lag.name in states else model.values(lag.name))

    for chain, rule, picked in rules:
        if not isinstance(rule.draw.law, InfiniteDistribution):
            add_rows(chain, rule, {lag.written: domain(lag, picked) for lag in rule.parents})
    open_rules = [each for each in rules if len(each[2]) < len(each[1].parents)]
    while fresh:
        name, values = fresh.popitem()
        for chain, rule, picked in open_rules:
            for new in (lag for lag in rule.parents if lag.name == name and lag not in picked):
                add_rows(
                    chain, rule, {lag.written: values if lag == new else domain(lag, picked) for lag in rule.parents}
                )
    return states, tables


def _refuse_arithmetic_on_labels(rule: Transition, domains: Mapping[str, Values]) -> None:
    """A rule for every state may be read before any line shows that some state is a name."""
    labels = {RandomVar(name): it for name, values in domains.items() for it in values if isinstance(it, str)}
    law = rule.draw.law
    if not labels or rule.draw.condition != TRUE or not isinstance(law, Listed | NamedDistribution):
        return
    parts = [part for part in walk(*law_terms(law)) if isinstance(part, Op)]
    computed = {each for part in parts if is_op(part, "+", "neg", "*", "/", "^", "mod") for each in part.operands}
    for state in (
        state for lag, state in labels.items() if lag in computed and not any(is_op(it, "if") for it in parts)
    ):
        hint = "give the states and the numbers different names, and each named state a row of its own"
        raise ModelError(f"this computes with the state before, which may be the name `{state}`", rule.span, hint)


def _row_name(parents: Sequence[Lag], key: Values) -> str:
    return " and ".join(f"{lag.written} = {label(value)}" for lag, value in zip(parents, key, strict=True))


def _with_rows(model: FactBase, chain: MarkovChain, tables: Mapping[Draw, Mapping[Values, WeightRow]]) -> MarkovChain:
    """Raises unless exactly one rule covers each combination of the parents' values."""
    parents = tuple(dict.fromkeys(lag for rule in chain.rules for lag in rule.parents))
    limits.require("max_values", model.cell_count([lag.name for lag in parents]), f"the table of `{chain.name}`")
    rows: dict[Values, WeightRow] = {}
    lines: dict[Values, int] = {}
    for rule in chain.rules:
        others = [lag for lag in parents if lag not in rule.parents]
        places = [(*rule.parents, *others).index(lag) for lag in parents]
        for (key, row), rest in product(
            tables[rule.draw].items(), product(*(model.values(lag.name) for lag in others))
        ):
            if (whole := tuple((key + rest)[at] for at in places)) in rows:
                where = f" where {_row_name(parents, whole)}" if parents else ""
                message = f"line {lines[whole]} already draws `{chain.name}[t]`{where}"
                raise ModelError(message, rule.span, "the conditions of two draws must not overlap")
            rows[whole], lines[whole] = row, rule.span.line
    for key in product(*(model.values(lag.name) for lag in parents)) if parents else ():
        if key not in rows:
            stays = f"; a state that is never left has the row `~ {{{label(key[0])}: 1}}`"
            hint = "give every row before the chain is used" + (stays if parents == (Lag(chain.name, 1),) else "")
            raise ModelError(
                f"`{chain.name}[t]` has no row where {_row_name(parents, key)}", chain.rules[-1].span, hint
            )
    numbers = parameters_in(*(term for rule in chain.rules for term in law_terms(rule.draw.law)))
    for rule in chain.rules if numbers or not rows else ():
        if conditions := dict.fromkeys(_legal(rule, tables[rule.draw])):
            _state_once(model, all_of(conditions), rule.span)
    starts = [member(chain.name, (time,)) for time in range(chain.first, chain.ruled_from + (not rows))]
    subjects = (chain.name, *starts, *(lag.name for lag in parents if lag.steps is None), *numbers)
    own = tuple(tables[rule.draw] for rule in chain.rules)
    return replace(chain, is_complete=True, parents=parents, rows=rows, tables=own, subjects=subjects)


def _legal(rule: Transition, rows: Mapping[Values, WeightRow]) -> Iterator[Term]:
    """What makes each of the rule's rows a distribution, where that is not plain from its numbers."""
    law = rule.draw.law
    if isinstance(law, NamedDistribution) and not law.variables:
        yield from (part for part in conjuncts(law.legal()) if parameters_in(part) and rows)
        return
    for row in rows.values():
        if terms := [weight for weight in row.values() if isinstance(weight, Term)]:
            yield from (op(">=", weight, ZERO) for weight in terms)
            yield op("=", as_term(total(list(row.values()))), ONE)


def _state_once(model: FactBase, condition: Term, span: Span) -> None:
    """The rows of a long chain mostly need the same."""
    if not model.facts or model.facts[-1].content != Relation(condition):
        model.add_fact(Fact(Relation(condition), span))


def _add_starts(model: FactBase, group: Sequence[MarkovChain]) -> None:
    """A start that has no draw may have any distribution, so edges join all such members."""
    free = []
    for chain in group:
        own, span = model.variables[chain.name], chain.rules[0].span
        for time in range(chain.first, chain.ruled_from):
            if (name := member(chain.name, (time,))) in model.variables:
                _require_a_start(model, model.variables[name], own.support, span)
            if name not in model.draws:
                free.append(name)
            model.put_variable(replace(own, name=name, origin=Origin.DECLARED))
            model.journal.put(model.chains.members, name, (chain.name, time))
            model.add_node(name)
    if pairs := tuple(combinations(free, 2)):
        for parent, child in pairs:
            model.add_edge(parent, child, span)
            model.journal.append_at(model.edge_parents, child, parent)
        model.add_fact(Fact(Edges(pairs), span))


def _require_a_start(model: FactBase, variable: Variable, states: Support, span: Span) -> None:
    name, values = variable.name, variable.support.positions
    if variable.definition or variable.origin is Origin.FILE or name in model.infinite:
        raise ModelError(f"`{name}` is already defined, so it cannot start a chain", span, "use another name")
    if stray := [each for each in values if each not in states.positions]:
        raise NamingError(f"`{label(stray[0])}` is not a state of this chain", variable.span, "list it, with its row")
    is_used = (
        model.draws_given(name)
        or name in model.values_taken
        or (name not in model.draws and model.topics.about([name]))
    )
    if is_used and (len(values) < len(states.positions) or name not in model.parents):
        raise ModelError(f"`{name}` is used above the rows of its chain", span, "give all the rows first")
