"""A chain in the long run: its balance equations, its limits and its mean times of return."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from symprob import results
from symprob.inference.decide import decide
from symprob.inference.propositions import Asserted
from symprob.maths.markov_chains import communicating_classes, cyclic_classes
from symprob.maths.numbers import Scalar, divide, is_rational, multiply, parameters, sum_of, tidied
from symprob.model.chains import is_stationary
from symprob.model.claims import Relation
from symprob.model.index_forms import affine
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Calculus,
    Const,
    DummyVariable,
    Indexed,
    IndexRange,
    Member,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    SetBuilder,
    Term,
    Value,
    ValueSymbol,
    joined,
    members_in,
    minus,
    op,
    replaced,
    taking,
)
from symprob.model.variables import label
from symprob.phrases import with_and, with_or
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.moves import Move, Reason, display, saying, with_a_chain
from symprob.teaching.explain.numerals import over
from symprob.teaching.explain.on_chains.chain_rows import ChainRows, Row, as_members, chain_in, decided
from symprob.teaching.explain.on_chains.first_step_work import MOST_EQUATIONS, StepEquations
from symprob.teaching.explain.on_chains.first_times import Search, Untracked
from symprob.teaching.explain.on_chains.linear_systems import LinearSystem, RightSide, line_text, placeholder

_UNCHANGED = "The stationary distribution π is unchanged by one step, and sums to 1:"

_Class = dict[Value, Row]


def closed_classes(chain: ChainRows) -> list[_Class]:
    """The rows of each set of states that all lead to each other and to no others."""
    matrix = chain.matrix
    classes = (
        {it: matrix[it] for it in matrix if it in found}
        for found in map(set, communicating_classes(matrix, matrix.__getitem__))
    )
    closed = (rows for rows in classes if all(other in rows for row in rows.values() for other in row))
    return sorted(closed, key=lambda rows: chain.states.index(next(iter(rows))))


def long_run_moves(chain: ChainRows, term: Term) -> Iterator[Move]:
    if chain.order != 1 or len(chain.states) > MOST_EQUATIONS:
        return
    match as_members(chain.context, term):
        case Moment(_, (event,), given) if is_stationary(term) and given == TRUE:
            here = replaced(event, {RandomVar(chain.family): Member(chain.family, ZERO)})
            if (values := chain.values_of(here)) and len(classes := closed_classes(chain)) == 1:
                yield _stationary(chain, classes[0], [state for state in values if values[state]])
        case Calculus("limit", dummy, (Op("oo"),), Prob(subject) | Moment("E", (subject,))):
            is_now = [each.index for each in members_in(subject)] in ([dummy], [Param(dummy.name)])
            values = chain.values_of(subject) or {}
            worth = {state: +value for state, value in values.items() if is_rational(value)}
            if is_now and worth and len(worth) == len(values) and _has_one_shape(chain):
                assert isinstance(term, Calculus) and isinstance(term.body, Prob | Moment)
                yield from _limit(chain, worth, term.body.given)
            elif isinstance(subject, Op) and _has_one_shape(chain):
                yield from _of_one_step(chain, subject)
        case Calculus("limit", dummy, (Op("oo"),), Op("/", (Moment("E", (Indexed("+" | "count") as total,)), size))):
            is_plain = size == total.high and size in (dummy, Param(dummy.name)) and isinstance(total.low, Const)
            if is_plain and [it.index for it in members_in(total.body)] == [total.dummy] and _has_one_shape(chain):
                yield from _on_average(chain, total.body)
        case Moment("E", (SetBuilder() as time,), given) if _has_one_shape(chain):
            with suppress(Untracked):
                yield from _return_time(chain, Search(chain, [time]), given)


def first_share(context: Context, term: Term) -> Term | None:
    """For the whole stationary distribution of an irreducible chain, the share whose multiples the others are."""
    match term:
        case Moment("stationary", (Op("=", (RandomVar(), ValueSymbol())),), given) if given == TRUE:
            chain = chain_in(context, term)
            if chain and chain.order == 1 and 1 < len(chain.states) <= MOST_EQUATIONS:
                rows = closed_classes(chain)[0]
                return _share(chain, next(iter(rows))) if len(rows) == len(chain.states) else None
    return None


def _has_one_shape(chain: ChainRows) -> bool:
    """Whether every step that the rows list has a positive probability, whatever the parameters are."""
    formulas = {weight: None for row in chain.rows.values() for weight in row.values() if parameters(weight)}
    claims = (Asserted(Relation(op(">", chain.number(each), ZERO))) for each in formulas)
    return all(decide(chain.context.engine, claim).verdict == "proved" for claim in claims)


def _share(chain: ChainRows, state: Value) -> Term:
    return Moment("stationary", (taking((RandomVar(chain.family),), (state,)),), TRUE)


def _name(state: Value) -> str:
    return f"π({label(state)})"


def _named(states: Iterable[Value]) -> str:
    return with_and(list(map(label, states)))


def _as_a_set(states: Iterable[Value]) -> str:
    return "{" + ", ".join(map(label, states)) + "}"


def _balance(chain: ChainRows, rows: _Class, opening: str) -> tuple[dict[Value, Scalar], list[results.WorkPart]]:
    """Each state's share as a multiple of the first one's, and the equations that give it."""
    first, *others = rows
    columns = {state: {it: row[state] for it, row in rows.items() if state in row} for state in rows}
    sides = {
        it: RightSide(columns[it].get(first, 0), {k: w for k, w in columns[it].items() if k != first}) for it in others
    }
    system = LinearSystem(chain, _name, sides)
    equations = [f"{_name(it)} = {system.right_side(RightSide(0, column))}" for it, column in columns.items()]
    multiples = {it: line_text(chain.weighted([(system.values[it], placeholder(0))]), [_name(first)]) for it in others}
    solved = ", ".join(f"{_name(it)} = {multiple}" for it, multiple in multiples.items())
    shown = display(opening, [*equations, " + ".join(map(_name, rows)) + " = 1"])
    return {first: 1, **system.values}, [shown, results.Prose(f"In terms of {_name(first)}, they give {solved}.")]


def _stationary(chain: ChainRows, rows: _Class, states: list[Value]) -> Move:
    """`rows` is the one closed class."""
    kept = [state for state in states if state in rows]
    transient = [state for state in chain.states if state not in rows]
    opening = f"The chain leaves {_named(transient)} for good, so π is 0 there. " if transient else ""
    if len(rows) == 1 or not kept:
        return with_a_chain(
            "balance-equations", Const(len(kept)), "", results.Prose(opening.strip() or "It has one state.")
        )
    if len(rows) > 2 and all(tidied(sum_of(row.get(it, 0) for row in rows.values())) == 1 for it in rows):
        columns = "Among the rest, each column" if transient else "Each column of the transition matrix"
        words = f"{opening}{columns} sums to 1, so equal shares meet the balance equations."
        only = "There is one closed class, and so no other solution."
        return with_a_chain(
            "balance-equations", over(len(kept), len(rows)), "equal shares", results.Prose(f"{words} {only}")
        )
    ratios, shown = _balance(chain, rows, opening + _UNCHANGED)
    top, bottom = (chain.weighted((ratios[state], ONE) for state in each) for each in (kept, rows))
    return with_a_chain("balance-equations", op("/", top, bottom), "π sums to 1", *shown)


def _shares(chain: ChainRows, rows: _Class, opening: str) -> tuple[dict[Value, Scalar], list[results.WorkPart]]:
    """The stationary distribution of a closed class, and the work behind it."""
    if len(rows) == 1:
        return dict.fromkeys(rows, 1), []
    ratios, shown = _balance(chain, rows, opening)
    shares = {state: tidied(divide(ratio, sum_of(ratios.values()))) for state, ratio in ratios.items()}
    found = ", ".join(f"{_name(state)} = {line_text(chain.number(share))}" for state, share in shares.items())
    return shares, [*shown, results.Prose(f"These sum to 1, so {found}.")]


def _limit(chain: ChainRows, worth: Row, given: Term) -> Iterator[Move]:
    """Of the mean of what each state is worth. The condition must be about fixed times."""
    if not all(isinstance(each.index, Const) for each in members_in(as_members(chain.context, given))):
        return
    classes = closed_classes(chain)
    counted = [rows for rows in classes if any(worth[state] for state in rows)]
    if not counted:
        states = [state for state in worth if worth[state]]
        which = "one of the closed classes" if classes[1:] else "the closed class"
        closed = f"{which} {with_and(list(map(_as_a_set, classes)))}"
        words = f"The chain ends up in {closed}, and so leaves {_named(states)} for good."
        yield from [with_a_chain("limit", ZERO, "transient states", results.Prose(words))] if states else ()
    elif len(classes) == 1:
        shares, shown = _shares(chain, classes[0], _UNCHANGED)
        if words := _why_it_settles(chain, classes[0], worth, shares):
            line = chain.weighted((worth[state], _share(chain, state)) for state in shares)
            if isinstance(line, Moment):
                yield Move("limit", line, saying(words, text="the stationary distribution"))
            line = chain.weighted((worth[state], chain.number(share)) for state, share in shares.items())
            yield with_a_chain("limit", line, "the stationary distribution", results.Prose(words), *shown)
    elif all(cyclic_classes(rows)[0] == 1 for rows in counted):
        with suppress(Untracked):
            yield _over_the_classes(chain, classes, worth, given)


def _on_average(chain: ChainRows, term: Term) -> Iterator[Move]:
    worth = {state: +value for state, value in (chain.values_of(term) or {}).items() if is_rational(value)}
    if len(classes := closed_classes(chain)) == 1 and len(worth) == len(chain.states):
        words = "With one closed class, the long-run share of time in each state is its stationary probability."
        line = chain.weighted((worth[state], _share(chain, state)) for state in classes[0])
        yield Move("ergodic-theorem", line, saying(words))


def _of_one_step(chain: ChainRows, subject: Term) -> Iterator[Move]:
    """The limit of the chance of an event about two members in a row."""
    members, classes = members_in(subject), closed_classes(chain)
    gap = affine(minus(members[1].index, members[0].index)) if len(members) == 2 else None
    if gap is None or gap.number not in (1, -1) or len(classes) != 1 or cyclic_classes(classes[0])[0] != 1:
        return
    (rows,), (earlier, later) = classes, members[:: gap.number]
    steps = [(state, other) for state in rows for other in rows[state]]
    truths = {step: decided(subject, {earlier: step[0], later: step[1]}) for step in steps}
    if all(isinstance(each, bool) for each in truths.values()) and any(truths.values()):
        line = joined(
            "+", (op("*", _share(chain, a), chain.number(rows[a][b])) for a, b in steps if truths[a, b]), ZERO
        )
        shown = results.Prose(_why_it_settles(chain, rows, {}, {}))
        yield Move("limit", line, Reason("a stationary share, times one step", (shown,)))


def _why_it_settles(chain: ChainRows, rows: _Class, worth: Row, ratios: Row) -> str:
    period, phases = cyclic_classes(rows)
    whole = "The chain is irreducible" if len(rows) == len(chain.states) else f"The chain ends up in {_as_a_set(rows)}"
    if period == 1:
        joint = "and aperiodic" if len(rows) == len(chain.states) else "and is aperiodic there"
        return f"{whole} {joint}, so from any start its distribution tends to the stationary one."
    groups = [[state for state in rows if phases[state] == phase] for phase in range(period)]
    means = {
        tidied(divide(sum_of(multiply(ratios[it], worth[it]) for it in its), sum_of(ratios[it] for it in its)))
        for its in groups
    }
    if len(means) > 1:
        return ""
    turns = with_and([_as_a_set(its) for its in groups])
    return (
        f"{whole} with period {period}: it visits {turns} in turn, and within each it tends to the stationary shares. "
        "Those give the same mean in each, so the limit exists and is the stationary mean."
    )


def why_it_swings(context: Context, term: Term) -> Iterator[results.Prose]:
    """For the undefined limit of the chance of some states that all have the same turn in a periodic chain."""
    match term:
        case Calculus("limit", dummy, (Op("oo"),), Prob(event, given)) if given == TRUE:
            chain, event = chain_in(context, term), as_members(context, event)
            is_now = [each.index for each in members_in(event)] in ([dummy], [Param(dummy.name)])
        case _:
            return
    if not (chain and chain.order == 1 and is_now and len(chain.states) <= MOST_EQUATIONS and _has_one_shape(chain)):
        return
    rows, starts, values = closed_classes(chain)[0], chain.start() or {}, chain.values_of(event) or {}
    (period, phases), states = cyclic_classes(rows), [state for state in values if values[state]]
    if len(rows) < len(chain.states) or period == 1:
        return
    if len({phases[it] for it in states}) == len({phases[it] for (it,) in starts if starts[it,] != 0}) == 1:
        turns = with_and([_as_a_set(it for it in rows if phases[it] == at) for at in range(period)])
        yield results.Prose(
            f"The chain is irreducible with period {period}: it visits {turns} in turn. From this start it can be in "
            f"{with_or(list(map(label, states)))} only once in every {period} steps. At those times the "
            "probability tends to a positive number, and at the others it is 0. So it has no limit."
        )


def _over_the_classes(chain: ChainRows, classes: list[_Class], worth: Row, given: Term) -> Move:
    names = with_and([_as_a_set(rows) for rows in classes])
    shown: list[results.WorkPart] = [results.Prose(f"The chain ends up in one of the closed classes {names}.")]
    time, parts = DummyVariable("t"), list[tuple[Scalar, Term]]()
    now = Member(chain.family, time)
    for rows in (each for each in classes if any(worth[state] for state in each)):
        entry = SetBuilder("min", (IndexRange(time, Const(chain.first), op("oo")),), op("in", now, *map(Const, rows)))
        search = Search(chain, [entry])
        starts = {state for _, state, _ in search.histories(as_members(chain.context, given))}
        if len(starts) != 1:
            raise Untracked
        words = f"the chain ever enters {_as_a_set(rows)}"
        chance, entering = StepEquations(search, starts.pop(), 0).chance_in_words(op("<", entry, op("oo")), words)
        opening = f"Within {_as_a_set(rows)} it is aperiodic, and so tends to that class's stationary distribution π:"
        shares, balance = _shares(chain, rows, opening)
        shown += [*entering, *balance]
        parts += ((chance, chain.weighted([(worth[state], chain.number(shares[state]))])) for state in rows)
    return with_a_chain("limit", chain.weighted(parts), "entering a class, times the share there", *shown)


def _return_time(chain: ChainRows, search: Search, given: Term) -> Iterator[Move]:
    starts = {(state, time) for _, state, time in search.histories(given)}
    if len(starts) != 1 or not search.is_by_states or len(closed_classes(chain)[0]) < len(chain.states):
        return
    ((start, now),) = starts
    if not start.ended and [it for it in chain.states if search.after(start, it).ended] == list(start.recent):
        mean = op("/", ONE, _share(chain, start.recent[0]))
        reason = Reason("the chain is irreducible")
        yield Move("mean-return-time", op("+", Const(now), mean) if now else mean, reason)
