"""Quantities about first times: where the search starts, the paths that end it at a given time, and the rest."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

from symprob import results
from symprob.maths.numbers import Scalar, add, is_rational, multiply, sum_of, tidied
from symprob.model.terms import (
    LINKS,
    ONE,
    ZERO,
    Const,
    Indexed,
    IndexRange,
    Member,
    Moment,
    Op,
    Param,
    Prob,
    SetBuilder,
    Term,
    Value,
    ValueSymbol,
    all_of,
    conjuncts,
    is_op,
    joined,
    minus,
    op,
    walk,
)
from symprob.model.unparse import text_of
from symprob.teaching.explain.moves import Move, Reason, display, with_a_chain
from symprob.teaching.explain.numerals import times
from symprob.teaching.explain.on_chains.chain_rows import ChainRows, as_members, decided
from symprob.teaching.explain.on_chains.first_step_work import StepEquations, first_step_moves, first_times_in
from symprob.teaching.explain.on_chains.first_times import Search, SearchState, Untracked
from symprob.teaching.explain.on_chains.linear_systems import line_text

_MOST_STARTS, _MOST_PATHS, _MOST_STEPS, _MOST_IN_A_ROW = 6, 6, 20, 8

_Law = dict[SearchState, tuple[Scalar, int]]  # the probability of each state, and the number of paths to it


def waiting_moves(chain: ChainRows, term: Prob | Moment) -> Iterator[Move]:
    context, inside = chain.context, as_members(chain.context, term)
    times, ever = first_times_in(inside), None
    match inside:
        case Prob(Indexed("or", dummy, low, Op("oo") as high, body)) if not times:
            times = [SetBuilder("min", (IndexRange(dummy, low, high),), body)]
            ever = op("<", times[0], high)
    if not times and not any(isinstance(part, Indexed) and part.high == op("oo") for part in walk(inside)):
        return
    early = all_of(each for each in conjuncts(term.given) if not first_times_in(as_members(context, each)))
    with suppress(Untracked):
        search = Search(chain, times)
        histories = list(search.histories(as_members(context, early)))
        if len({(state, time) for _, state, time in histories}) != 1:
            yield from _over_the_start(chain, term, [path for path, _, _ in histories])
            return
        _, start, now = histories[0]
        if start.ended and len(times) == 1 and early == term.given and not ever:
            yield from _at_once(chain, inside, times[0], start, now)
        if ever and early == term.given:
            yield StepEquations(search, start, now).chance(ever, "the event ever happens")
            return
        if early == term.given and len(times) == 1 and not start.ended:
            yield from _geometric(search, term, start, now)
            yield from _by_its_time(search, term, start, now) if isinstance(term, Prob) else ()
        yield from first_step_moves(chain, term, search, start, now)


def _at_once(chain: ChainRows, inside: Term, time: SetBuilder, end: SearchState, now: int) -> Iterator[Move]:
    """For a probability or a mean, where what is given has already ended the wait."""
    match inside:
        case Prob(subject) | Moment("E", (subject,)):
            value = decided(subject, {Member(chain.family, time): end.recent[-1], time: now})
            if is_rational(value):
                yield Move("given", Const(+value), Reason(f"the wait ends at time {now}"))


def _over_the_start(chain: ChainRows, term: Prob | Moment, paths: list[tuple[object, ...]]) -> Iterator[Move]:
    """Conditions on the first member that is not known."""
    columns = (dict.fromkeys(column) for column in zip(*paths, strict=True))
    at, values = next(((at, its) for at, its in enumerate(columns) if len(its) > 1), (0, {}))
    if not 1 < len(values) <= _MOST_STARTS or (isinstance(term, Moment) and term.kind != "E"):
        return
    parts = []
    for case in (chain.is_in(chain.first + at, state) for state in chain.states if state in values):
        given = all_of([term.given, case])
        inner = Prob(term.event, given) if isinstance(term, Prob) else Moment("E", term.operands, given)
        if chain.context.value(Prob(case, term.given)) != 0:
            parts.append(op("*", inner, Prob(case, term.given)))
    yield Move("total-probability" if isinstance(term, Prob) else "tower-rule", joined("+", parts, ZERO))


def _geometric(search: Search, term: Prob | Moment, start: SearchState, now: int) -> Iterator[Move]:
    """Where each step ends the search with the same probability, or leaves it as it was."""
    chain, row = search.chain, search.row(start)
    if start not in row or len(row) == 1 or not all(state.ended for state in row if state != start):
        return
    miss, hit = chain.number(row[start]), chain.number(sum_of(row[state] for state in row if state.ended))
    steps = f"after time {now} " if now else ""
    words = f"Each step {steps}ends the wait with probability {line_text(hit)}, whatever came before"
    shown = results.Prose(f"{words}, so the number of {'further ' if now else ''}steps is geometric.")

    def power(time: Term, less: int) -> Term:
        steps = decided(time, {})
        return op(
            "^", miss, Const(steps - less) if isinstance(steps, int) else minus(time, Const(less)) if less else time
        )

    match as_members(chain.context, term):
        case Moment("E", (SetBuilder(),)):
            mean = op("/", ONE, hit)
            yield with_a_chain(
                "expectation", op("+", Const(now), mean) if now else mean, "the mean of a geometric distribution", shown
            )
        case Moment("Var", (SetBuilder(),)):
            yield with_a_chain(
                "variance", op("/", miss, op("^", hit, Const(2))), "the variance of a geometric distribution", shown
            )
        case Prob(Op("=" | ">" as link, (SetBuilder(), Const(int()) | Param() | ValueSymbol() as time))):
            line = op("*", power(time, now + 1), hit) if link == "=" else power(time, now)
            reason = "misses, and then a hit" if link == "=" else f"every step up to {text_of(time)} misses"
            if decided(op(">", time, Const(now)), {}) is not False:
                yield with_a_chain("product-rule", line, reason, shown)
        case Prob(Op("=", (Op("mod", (SetBuilder(), Const(int(period)))), Const(int(rest))))) if 0 <= rest < period:
            first = now + 1 + (rest - now - 1) % period
            top = times(power(Const(first), now + 1) if first > now + 1 else ONE, hit)
            series = f"The times {first}, {first + period}, … have probabilities that form a geometric series."
            line = op("/", top, minus(ONE, op("^", miss, Const(period))))
            yield with_a_chain("series", line, "its first term, over 1 less its ratio", shown, results.Prose(series))


def _by_its_time(search: Search, term: Prob, start: SearchState, now: int) -> Iterator[Move]:
    """For an event that compares the first time with numbers."""
    context = search.chain.context
    links = [part for part in walk(term.event) if is_op(part, *LINKS, "in")]
    sides = {each: as_members(context, each) for link in links for each in link.operands}
    times = [each for each, inside in sides.items() if isinstance(inside, SetBuilder)]
    bounds = [decided(inside, {}) for each, inside in sides.items() if each not in times]
    match term.event:
        case Op("=", (time, Op("oo"))) if time in times:
            yield Move("complement", minus(ONE, Prob(op("<", time, op("oo")), term.given)))
    if len(times) != 1 or not bounds or not all(isinstance(each, int) for each in bounds):
        return
    (time,), last = times, max(now, *(each for each in bounds if isinstance(each, int)))
    truths = {at: decided(term.event, {time: at}) for at in range(now + 1, min(last, now + 10**4) + 2)}
    if None in truths.values() or last + 1 not in truths:
        return
    runs = [list(run) for truth, run in groupby(truths, truths.__getitem__) if truth]
    parts: list[Term] = []
    for low, *rest in runs:
        high = max([low, *rest])
        beyond = [Prob(op(">", time, Const(at)), term.given) if at > now else ONE for at in (low - 1, high)]
        each = [Prob(op("=", time, Const(at)), term.given) for at in (low, *rest[:2])]
        parts += beyond[:1] if high > last else [minus(*beyond)] if len(each) > 2 else each
    if parts != [term]:
        rule = "complement" if parts and is_op(parts[0], "+") and ONE in parts[0].operands else "event-logic"
        yield Move("addition-rule" if len(parts) > 1 else rule, joined("+", parts, ZERO))
    elif last - now <= _MOST_STEPS:
        yield from _by_paths(search, start, now, last, ends=is_op(term.event, "="))


def _by_paths(search: Search, start: SearchState, now: int, last: int, ends: bool) -> Iterator[Move]:
    """The chance that the search ends at the time `last`, or else that it goes on past it."""
    chain = search.chain
    laws: list[_Law] = [{start: (1, 1)}]
    for _ in range(now, last):
        law: _Law = {}
        for state, (mass, count) in laws[-1].items():
            for value, weight in () if state.ended else chain.row(state.recent).items():
                before = law.get(other := search.after(state, value), (0, 0))
                law[other] = tidied(add(before[0], multiply(mass, weight))), before[1] + count
        laws.append(law)
    wanted = {state for state in laws[-1] if bool(state.ended) == ends}
    what = f"ends at time {last}" if ends else f"goes on past time {last}"
    if not wanted:
        yield Move("counting", ZERO, Reason(f"there is no path on which the wait {what}"))
    elif sum(laws[-1][state][1] for state in wanted) <= _MOST_PATHS:
        paths: list[tuple[tuple[tuple[SearchState, Value], ...], SearchState]] = [((), state) for state in wanted]
        for law in reversed(laws[:-1]):
            steps = [(it, value) for it in law if not it.ended for value in chain.row(it.recent)]
            paths = [
                (((it, value), *path), it) for path, to in paths for it, value in steps if search.after(it, value) == to
            ]
        paths.sort(key=lambda pair: [chain.states.index(value) for _, value in pair[0]])
        words = "; ".join(search.word(tuple(value for _, value in path)) for path, _ in paths)
        shown = results.Prose(f"The wait {what} just when the values from time {now + 1} on are: {words}.")
        counts = (Counter(chain.number(chain.row(it.recent)[value]) for it, value in path) for path, _ in paths)
        products = (times(*(op("^", it, Const(n)) if n > 1 else it for it, n in each.items())) for each in counts)
        yield with_a_chain("product-rule", joined("+", products, ZERO), "one product for each path", shown)
    elif max(map(len, laws)) <= _MOST_IN_A_ROW:
        going = [search.in_order([state for state in law if not state.ended]) for law in laws]
        rows = [
            ", ".join(f"{line_text(chain.number(law[it][0]))} at {search.label(it)}" for it in its)
            for law, its in zip(laws, going, strict=True)
        ]
        opening = f"{search.meaning()}The probability of each state, with the wait still going on, step by step:"
        shown = display(opening, (f"time {now + at}: {row}" for at, row in enumerate(rows[:-1])))
        into = {it: sum_of(weight for other, weight in search.row(it).items() if other in wanted) for it in going[-2]}
        line = chain.weighted((laws[-2][it][0], chain.number(weight)) for it, weight in into.items())
        yield with_a_chain("total-probability", line, f"over the state at time {last - 1}", shown)
