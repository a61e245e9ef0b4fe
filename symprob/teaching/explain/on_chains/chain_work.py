"""The way for any quantity about one Markov chain, and the working for its states at given times."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from string import ascii_uppercase

from symprob import results
from symprob.maths.numbers import Scalar, add, divide, is_rational, multiply, parameters, subtract, sum_of, tidied
from symprob.model.events import de_morgan
from symprob.model.functions import fold
from symprob.model.index_forms import affine
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Const,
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
    members_in,
    mentioned,
    minus,
    op,
    parameters_in,
    replaced,
    taking,
)
from symprob.model.variables import label
from symprob.phrases import with_and, with_or
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_tables.count_terms import free_index
from symprob.teaching.explain.long_numbers import with_short_numbers
from symprob.teaching.explain.moves import Move, Reason, display, with_a_chain
from symprob.teaching.explain.numerals import are_one_number, number_term
from symprob.teaching.explain.on_chains.chain_rows import ChainRows, Row, as_members, chain_in
from symprob.teaching.explain.on_chains.linear_systems import line_text, placeholder
from symprob.teaching.explain.on_chains.waiting_work import waiting_moves

_FEW_STEPS, _MOST_STEPS = 6, 120  # of row vectors: before a formula is looked for, and where there is none
_MOST_STATES, _MOST_EIGENVALUES = 10, 5
_MARKOV = "Markov-property"


def along_a_chain(context: Context, term: Term) -> Iterator[Move]:
    """A move is dropped unless it has the engine's value, as where a parameter can close a path."""
    if (chain := chain_in(context, term)) is None or (value := context.value(term)) is None:
        return
    for move in _moves(chain, term):
        found = context.value(move.result)
        if found is not None and are_one_number(found, value):
            yield move
        elif found is not None and move.before:
            yield from _beside_an_edge(chain, term, move, number_term(value))


def _beside_an_edge(chain: ChainRows, term: Term, move: Move, answer: Term) -> Iterator[Move]:
    """For an answer that has the move's formula, but for a time before the start or a wait that may never end."""
    if not is_op(answer, "if"):
        return
    context, (test, *branches) = chain.context, answer.operands
    weights = {name for row in chain.rows.values() for weight in row.values() for name in parameters(weight)}
    for usual, edge in (branches, branches[::-1]):
        if is_op(usual, "if") or not are_one_number(context.fixed(usual), context.fixed(move.result)):
            continue
        where = line_text(test if edge == branches[0] else de_morgan(test))
        match as_members(context, term):
            case Moment("E", (SetBuilder(),)) if edge == op("oo"):
                words = f"Where {where}, the wait may never end, and its mean is infinite."
            case Prob(Op("=" | ">", (SetBuilder(), Param() | ValueSymbol()))) if edge in (ZERO, ONE):
                if not set(parameters_in(test)).isdisjoint(weights):
                    return
                words = f"Where {where}, it is too early for the wait to end."
            case _:
                return
        line = op("if", test, *(move.result if each == usual else each for each in branches))
        yield with_a_chain(move.rule, line, move.reason.text, *move.reason.shown, results.Prose(words))


def _moves(chain: ChainRows, term: Term) -> Iterator[Move]:
    if not chain.context.engine.has_tables:
        from symprob.teaching.explain.on_chains.long_run_work import long_run_moves  # it needs FLINT

        yield from long_run_moves(chain, term)
        yield from waiting_moves(chain, term) if isinstance(term, Prob | Moment) else ()
    if chain.order == 1 and isinstance(term, Prob):
        yield from _at_given_times(chain, term)
        yield from _from_the_first_time(chain, term)
    elif chain.order == 1 and isinstance(term, Moment) and term.kind == "E":
        yield from _over_the_states(chain, term)


def _from_the_first_time(chain: ChainRows, term: Prob) -> Iterator[Move]:
    """Given the state at a time n, the rest goes as it would from the start."""
    seen, members = _sightings(chain, term.given), members_in(term)
    if not seen or seen[0].number is not None or len(seen[0].states) != 1 or mentioned(term):
        return
    gaps = {each: affine(minus(each.index, seen[0].time)) for each in members}
    steps = {each: gap.number for each, gap in gaps.items() if gap is not None and gap.number is not None}
    if len(steps) == len(members) and min(steps.values()) >= 0:
        moved = replaced(term, {each: chain.at(chain.first + gap) for each, gap in steps.items()})
        yield Move(_MARKOV, moved, Reason("the rows are the same at every time"))


def _over_the_states(chain: ChainRows, term: Moment) -> Iterator[Move]:
    inside = as_members(chain.context, term.operands[0])
    worth = {state: +it for state, it in (chain.values_of(inside) or {}).items() if is_rational(it)}
    if _MOST_STATES >= len(worth) == len(chain.states) and isinstance(
        time := members_in(inside)[0].index, Const | Param
    ):
        subject = (
            chain.at(time.value) if isinstance(time, Const) and isinstance(time.value, int) else members_in(inside)[0]
        )
        chances = {state: Prob(taking((subject,), (state,)), term.given) for state in worth}
        yield Move(
            "expectation", chain.weighted((worth[it], p) for it, p in chances.items() if chain.context.value(p) != 0)
        )


class _Sighting:
    """The part of an event that is about one time, and the states that it allows."""

    def __init__(self, event: Term, time: Term, states: list[Value]) -> None:
        self.event, self.time, self.states = event, time, states
        self.number = time.value if isinstance(time, Const) and isinstance(time.value, int) else None


def _sightings(chain: ChainRows, event: Term) -> list[_Sighting] | None:
    """In the order of time. None unless each part is about one time, and the times are numbers or there is just one."""
    parts: dict[Term, list[Term]] = {}
    for part in conjuncts(event):
        if len(members := members_in(as_members(chain.context, part))) != 1:
            return None
        parts.setdefault(fold(members[0].index, {}), []).append(part)
    found = []
    for time, its in parts.items():
        if (truths := chain.values_of(as_members(chain.context, all_of(its)))) is None:
            return None
        found.append(_Sighting(all_of(its), time, [state for state in truths if truths[state]]))
    if len(found) > 1 and any(each.number is None for each in found):
        return None
    return sorted(found, key=lambda each: each.number or 0)


def _at_given_times(chain: ChainRows, term: Prob) -> Iterator[Move]:
    asked, seen = _sightings(chain, term.event), _sightings(chain, term.given)
    if not asked or seen is None or (seen and (seen[-1].number is None or len(seen[-1].states) != 1)):
        return
    now = seen[-1].number if seen else chain.first
    assert now is not None
    if asked[0].number is not None and asked[0].number < now + bool(seen):
        return
    if len(seen) > 1:
        yield Move(_MARKOV, Prob(term.event, seen[-1].event), Reason("only the latest state matters"))
    elif len(asked) > 1 and all(len(each.states) == 1 for each in asked[:-1]):
        steps = (Prob(later.event, earlier.event) for earlier, later in pairwise(asked))
        yield Move("chain-rule", op("*", Prob(asked[0].event, term.given), *steps), Reason("with the Markov property"))
    elif len(asked) == 1 and (start := {(seen[0].states[0],): 1} if seen else chain.start()):
        law = {state: start[state,] for state in chain.states if (state,) in start}
        yield from _Passage(chain, term, asked[0], now, law).moves()


class _Passage:
    """From a distribution at the time `now` to the states that are asked about."""

    def __init__(self, chain: ChainRows, term: Prob, asked: _Sighting, now: int, law: Row) -> None:
        self.chain, self.term, self.asked, self.now, self.law = chain, term, asked, now, law
        self.steps = fold(minus(asked.time, Const(now)), {}) if now else asked.time
        self.into = {it: tidied(sum_of(row.get(each, 0) for each in asked.states)) for it, row in chain.matrix.items()}

    def moves(self) -> Iterator[Move]:
        steps = None if self.asked.number is None else self.asked.number - self.now
        is_given = self.term.given != TRUE
        if steps == 0:
            yield Move("given", self.chain.number(self._mass(self.law)))
        elif steps == 1 and len(self.law) == 1:
            (row,) = (self.chain.row((state,)) for state in self.law)
            yield Move("given", self.chain.weighted((row.get(state, 0), ONE) for state in self.asked.states))
        elif steps == 1 + is_given:
            yield from self._over_the_last_state()
        if steps is None or steps > _FEW_STEPS:
            yield from self._by_the_period(steps) if steps else ()
            yield from self._by_a_recurrence()
            yield from self._by_eigenvalues()
        if steps and steps <= _MOST_STEPS:
            yield from self._by_row_vectors(steps)

    def _mass(self, law: Row) -> Scalar:
        return tidied(sum_of(law.get(state, 0) for state in self.asked.states))

    def _laws(self, steps: int) -> list[Row]:
        laws = [self.law]
        for _ in range(steps):
            law: Row = {}
            for state, mass in laws[-1].items():
                for other, weight in self.chain.row((state,)).items():
                    law[other] = tidied(add(law.get(other, 0), multiply(mass, weight)))
            laws.append(law)
        return laws

    def _over_the_last_state(self) -> Iterator[Move]:
        is_given = self.term.given != TRUE
        law = self._laws(is_given)[-1]
        cases = [
            self.chain.is_in(self.now + is_given, it) for it in self.chain.states if it in law and self.into[it] != 0
        ]
        if len(cases) <= _MOST_STATES:
            line = joined(
                "+", (op("*", Prob(case, self.term.given), Prob(self.term.event, case)) for case in cases), ZERO
            )
            yield Move("total-probability", line, Reason("with the Markov property" if is_given else ""))

    def _by_row_vectors(self, steps: int) -> Iterator[Move]:
        laws, number = self._laws(steps - 1), self.chain.number
        states = [state for state in self.chain.states if any(state in law for law in laws)]
        if len(states) > _MOST_STATES:
            return
        rows = [
            f"time {self.now + at}: {_vector([number(law.get(it, 0)) for it in states])}" for at, law in enumerate(laws)
        ]
        opening = (
            f"Each distribution over ({', '.join(map(label, states))}) is the previous one times the transition matrix:"
        )
        shown = display(opening, rows if steps <= 2 * _FEW_STEPS else [*rows[:4], "…", *rows[-2:]])
        line = self.chain.weighted((laws[-1].get(state, 0), number(self.into[state])) for state in states)
        yield with_a_chain("total-probability", line, f"over the state at time {self.now + steps - 1}", shown)

    def _by_the_period(self, steps: int) -> Iterator[Move]:
        from symprob.maths.markov_chains import cyclic_classes
        from symprob.teaching.explain.on_chains.long_run_work import closed_classes

        if len(self.chain.states) > _MOST_STATES or len(closed_classes(self.chain)[0]) < len(self.chain.states):
            return
        period, phases = cyclic_classes(self.chain.matrix)
        possible = [
            it for it in self.chain.states if any(phases[it] == (phases[each] + steps) % period for each in self.law)
        ]
        if not set(possible) & set(self.asked.states):
            groups = (", ".join(label(it) for it in self.chain.states if phases[it] == at) for at in range(period))
            words = f"The chain has period {period}: it visits {with_and([f'{{{it}}}' for it in groups])} in turn."
            where = with_or(list(map(label, possible)))
            yield with_a_chain("periodicity", ZERO, "", results.Prose(f"{words} After {steps} steps it is in {where}."))

    def _opening(self) -> str:
        where = with_or(list(map(label, self.asked.states)))
        since = f" from time {self.now}" if self.now else ""
        return f"Let p(n) be the probability of being in {where} after n steps{since}"

    def _formula(self, modes: Sequence[tuple[Scalar, Scalar, int]], n: Term) -> Term:
        """The sum of each weight times a root to the n, times a power of n."""
        parts: list[Term] = []
        for weight, root, degree in (mode for mode in modes if mode[0] != 0):
            is_taken = bool(parts) and is_rational(weight) and weight < 0
            factors = [self.chain.number(-weight if is_taken else weight), *[n] * min(degree, 1)]
            factors[1:] = [op("^", n, Const(degree))] if degree > 1 else factors[1:]
            factors += [] if root == 1 else [op("^", self.chain.number(root), n)]
            product = joined("*", (each for each in factors if each != ONE), ONE)
            parts.append(op("neg", product) if is_taken else product)
        return joined("+", parts, ZERO)

    def _by_a_recurrence(self) -> Iterator[Move]:
        """Where the next step depends only on whether the chain is now in the states that are asked about."""
        inside, outside = (
            {self.into[it] for it in self.into if (it in self.asked.states) == side} for side in (True, False)
        )
        if len(inside) != 1 or len(outside) != 1:
            return
        (stay,), (enter,), number = inside, outside, self.chain.number
        if (root := tidied(subtract(stay, enter))) in (0, 1):
            return
        level, first, p = tidied(divide(enter, subtract(1, root))), self._mass(self.law), placeholder(0)
        right = self.chain.weighted([(stay, p), (enter, minus(ONE, p))])
        step, x = line_text(right, ["p(n)"]), free_index(self.chain.context, "xy").name
        here = with_or(list(map(label, self.asked.states)))
        others = [label(it) for it in self.into if it not in self.asked.states]
        why = (
            f"The next step ends there with probability {line_text(number(stay))} from {here}, and "
            f"{line_text(number(enter))} from {'every other state alike' if others[1:] else others[0]}. So"
        )
        opening = display(f"{self._opening()}. {why}", [f"p(n + 1) = {step}"])
        rest, fixed = line_text(right, [x]), line_text(number(level))
        shrinking = line_text(op("*", number(root), minus(p, number(level))), ["p(n)"])
        solving = display(
            f"The fixed point solves {x} = {rest}, so {x} = {fixed}. Subtract that equation from the recurrence:",
            [f"{line_text(minus(p, number(level)), ['p(n + 1)'])} = {shrinking}"],
        )
        start = f"So each step multiplies the distance from it by {line_text(number(root))}. At the start,"
        after = f"after n steps the distance is the first one times {line_text(op('^', number(root), Param('n')))}"
        ending = results.Prose(f"{start} p(0) = {line_text(number(first))}, and {after}.")
        power = op("^", number(root), self.steps)
        gap = op("*", minus(number(first), number(level)), power)
        line = minus(number(level), op("*", number(level), power)) if first == 0 else op("+", number(level), gap)
        yield with_a_chain("recurrence", line, "", opening, solving, ending)

    def _by_eigenvalues(self) -> Iterator[Move]:
        if len(self.chain.states) > _MOST_EIGENVALUES or not (roots := _eigenvalues(self.chain.matrix)):
            return
        shapes = [(root, degree) for root, count in roots.items() if root for degree in range(count)]
        times = range(roots.get(Fraction(0), 0), len(self.chain.states))
        firsts = [self._mass(law) for law in self._laws(times[-1])[times[0] :]]
        if not all(map(is_rational, firsts)):
            return
        weights = _solution([[root**n * n**degree for root, degree in shapes] for n in times], firsts)
        letters, n, number = ascii_uppercase[: len(shapes)], Param("n"), self.chain.number
        modes = (self._formula([(1, *shape)], n) for shape in shapes)
        general = op(
            "+",
            *(Param(it) if mode == ONE else op("*", Param(it), mode) for it, mode in zip(letters, modes, strict=True)),
        )
        spectrum = with_and(
            [line_text(number(root)) + (f" ({count} times)" if count > 1 else "") for root, count in roots.items()]
        )
        words = (
            f"{self._opening()}. It comes from the nth power of the transition matrix M, whose entries are "
            f"combinations of the nth powers of its eigenvalues. "
            f"Solving det(M - λI) = 0 gives these as {spectrum}, so"
        )
        form = display(words, [f"p(n) = {line_text(general)}" + (f" for n >= {times[0]}" if times[0] else "")])
        values = ", ".join(f"p({at}) = {line_text(number(it))}" for at, it in zip(times, firsts, strict=True))
        found = ", ".join(f"{letter} = {line_text(number(it))}" for letter, it in zip(letters, weights, strict=True))
        fitting = results.Prose(f"One step at a time, we find {values}. Fitting the formula to these gives {found}.")
        line = self._formula([(weight, *shape) for weight, shape in zip(weights, shapes, strict=True)], n)
        yield with_a_chain("recurrence", replaced(line, {n: self.steps}), "", form, fitting)


def _vector(entries: list[Term]) -> str:
    short = [with_short_numbers(each) for each in entries]
    shown = ", ".join(line_text(it or each) for it, each in zip(short, entries, strict=True))
    return f"about ({shown})" if any(short) else f"({shown})"


def _eigenvalues(matrix: Mapping[Value, Row]) -> dict[Fraction, int] | None:
    """With their multiplicities, the greatest first. None unless all are rational."""
    from flint import fmpq, fmpq_mat

    entries = [row.get(state, 0) for row in matrix.values() for state in matrix]
    numbers = [fmpq(each.numerator, each.denominator) for each in entries if is_rational(each)]
    if len(numbers) < len(entries):
        return None
    roots = sorted(fmpq_mat(len(matrix), len(matrix), numbers).charpoly().roots(), reverse=True)
    found = {Fraction(int(root.p), int(root.q)): count for root, count in roots}
    return found if sum(found.values()) == len(matrix) else None


def _solution(rows: list[list[Fraction]], constants: Sequence[Scalar]) -> list[Fraction]:
    from flint import fmpq, fmpq_mat

    matrix = fmpq_mat([[fmpq(each.numerator, each.denominator) for each in row] for row in rows])
    column = fmpq_mat([[fmpq(each.numerator, each.denominator)] for each in constants])
    return [Fraction(int(each.p), int(each.q)) for each in matrix.solve(column).entries()]
