"""First-step analysis: the chance of how a search ends, its mean length, and what it collects on the way."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from symprob import results
from symprob.maths.numbers import Scalar, is_rational, multiply, parameters, sum_of, tidied
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Const,
    Indexed,
    Member,
    Moment,
    Op,
    Param,
    Prob,
    SetBuilder,
    Term,
    Value,
    all_of,
    conjuncts,
    is_op,
    members_in,
    minus,
    op,
    walk,
)
from symprob.model.unparse import text_of
from symprob.phrases import with_and, with_or
from symprob.teaching.explain.moves import Move, Reason, display, operands_of, with_a_chain
from symprob.teaching.explain.on_chains.chain_rows import ChainRows, as_members, decided
from symprob.teaching.explain.on_chains.first_times import Search, SearchState, Untracked, leading_to
from symprob.teaching.explain.on_chains.linear_systems import LinearSystem, RightSide, line_text

MOST_EQUATIONS = 14
_MOST_SUBSTITUTED = 6  # unknowns, for each of which the substitution is shown
_FEWEST_FOR_A_FORMULA = 5  # places between the two ends of a walk
_FIRST_STEP = "first-step-analysis"
_NEVER = op("oo")

_Payoffs = Mapping[SearchState, Scalar]


def first_times_in(*terms: Term) -> list[SetBuilder]:
    return list({part: None for part in walk(*terms, stop=(SetBuilder,)) if isinstance(part, SetBuilder)})


def _plus(offset: int, line: Term) -> Term:
    return op("+", Const(offset), *(line.operands if is_op(line, "+") else (line,))) if offset else line


@dataclass(frozen=True)
class Unknowns:
    """One unknown for each state, with its equation. `start` is the right side for the state at which we begin."""

    system: LinearSystem[SearchState]
    start: RightSide[SearchState]
    setting: results.Prose


class StepEquations:
    """A search that is in the state `start` at the time `now`."""

    def __init__(self, search: Search, start: SearchState, now: int) -> None:
        self.search, self.chain, self.start, self.now = search, search.chain, start, now
        self.rows = search.rows_from(start)
        self.ends = [state for state in self.rows if state.ended]

    @cached_property
    def _is_start_named(self) -> bool:
        """It is not where the search begins at one of its own goals, and has to return."""
        return not self.start.ended and self.search.label(self.start) not in map(self.search.label, self.ends)

    @property
    def _is_in_numbers(self) -> bool:
        """So that every step that is listed can happen."""
        return not any(parameters(weight) for row in self.rows.values() for weight in row.values())

    def _labels(self, states: list[SearchState]) -> list[str]:
        return list(dict.fromkeys(map(self.search.label, self.search.in_order(states))))

    def _unknowns(self, letter: str, words: str, gains: _Payoffs, payoffs: _Payoffs) -> Unknowns:
        """For the mean of the `gains` of the states that are passed through, plus the payoff of the end."""
        live = leading_to(self.rows, {state for state, it in {**gains, **payoffs}.items() if it != 0})
        sides = {}
        for state in (each for each in self.rows if not each.ended and (each in live or each == self.start)):
            row = self.rows[state]
            direct = (multiply(weight, payoffs[other]) for other, weight in row.items() if other in payoffs)
            weights = {other: weight for other, weight in row.items() if other in live and not other.ended}
            weights = {other: weights[other] for other in self.search.in_order(list(weights))}
            sides[state] = RightSide(tidied(sum_of([gains.get(state, 0), *direct])), weights)
        start = sides[self.start] if self._is_start_named else sides.pop(self.start)
        if len(sides) > MOST_EQUATIONS:
            raise Untracked
        system = LinearSystem(self.chain, lambda state: f"{letter}({self.search.label(state)})", sides)
        equations = system.equations(self.search.in_order(list(sides)))
        return Unknowns(system, start, display(f"{words} Condition on the first step:", equations))

    def _solving(self, unknowns: Unknowns) -> list[results.WorkPart]:
        """The equations and their whole solution."""
        system = unknowns.system
        if not system.sides:
            return []
        solution = system.solution(self.search.in_order(list(system.sides)))
        return [unknowns.setting, results.Prose(f"The solution is {solution}.")]

    def _at_the_start(self, unknowns: Unknowns) -> tuple[Term, str, list[results.WorkPart]]:
        """The unknown of the start as arithmetic, a reason for that line, and the work before it."""
        system, name = unknowns.system, unknowns.system.name(self.start)
        if not self._is_start_named:
            return system.with_values(unknowns.start), "one step, and then the above", self._solving(unknowns)
        if len(system.sides) <= _MOST_SUBSTITUTED and system.is_last_solved(self.start):
            steps = system.substitutions(self.start)
            before: list[results.WorkPart] = [display("By substitution,", steps)] if steps else []
            return system.last_step(self.start), f"solving for {name}", [unknowns.setting, *before]
        shown = self._solving(unknowns)
        if len(system.sides) <= _MOST_SUBSTITUTED and system.is_triangular and system.substitutions(self.start)[1:]:
            shown = [unknowns.setting, display("Work back from the end:", system.substitutions(self.start)[:-1])]
        return system.with_values(unknowns.start), f"the equation for {name}", shown

    # How the search ends.

    def _payoffs(self, term: Term) -> dict[SearchState, Scalar]:
        """What an opened term is at each end. It may use the member at a first time, and which of two is first."""
        found = {}
        for end in self.ends:
            values: dict[Term, Value] = {Member(self.chain.family, time): end.recent[-1] for time in end.ended}
            for part in walk(term):
                match part:
                    case Indexed() if (total := self.search.at_the_end(end, part)) is not None:
                        values[part] = total
                    case Op("<", (SetBuilder() as time, Op("oo"))) if time in end.ended:
                        values[part] = True
                    case Op("<" | ">" as link, (SetBuilder() as left, SetBuilder() as right)):
                        sooner, later = (left, right) if link == "<" else (right, left)
                        values[part] = sooner in end.ended and later not in end.ended
            if not is_rational(value := decided(term, values)):
                raise Untracked
            found[end] = +value
        return found

    def _chances(self, event: Term, words: str = "") -> Unknowns:
        payoffs = self._payoffs(as_members(self.chain.context, event))
        live = leading_to(self.rows, {end for end in payoffs if payoffs[end]})
        values = {1: [end for end in payoffs if payoffs[end]], 0: [it for it in self.rows if it not in live]}
        known = ", and ".join(f"{value} at {with_and(self._labels(its))}" for value, its in values.items() if its)
        words = f"Let h(i) be the probability that {words or line_text(event)}, starting from state i. It is {known}."
        return self._unknowns("h", self.search.meaning() + words, {}, payoffs)

    def chance_in_words(self, event: Term, words: str) -> tuple[Scalar, list[results.WorkPart]]:
        """For an event that has no name in the question."""
        if self.start.ended or not self.ends:
            return len(self.start.ended), []
        unknowns = self._chances(event, words)
        return unknowns.system.values[self.start], self._solving(unknowns)

    def chance(self, event: Term, words: str = "") -> Move:
        if self._stuck() and not _fails_without_an_end(as_members(self.chain.context, event)):
            raise Untracked
        payoffs = self._payoffs(as_members(self.chain.context, event))
        if self.start.ended:
            return Move("given", Const(payoffs[self.start]), Reason("the start decides it"))
        if not any(payoffs.values()):
            return Move("counting", ZERO, Reason("no path leads to it"))
        if all(payoffs.values()) and not self._stuck() and self._is_in_numbers:
            sure = "The wait can end from every state that it reaches, so it is sure to end."
            return with_a_chain("axioms", ONE, "it holds however the wait ends", results.Prose(sure))
        if (walk_ := self._walk()) and sorted(payoffs.values()) == [0, 1]:
            return walk_.chance(event, max(payoffs, key=payoffs.__getitem__) == max(self.ends, key=walk_.place))
        line, reason, shown = self._at_the_start(self._chances(event, words))
        return with_a_chain(_FIRST_STEP, line, reason, *shown)

    def mean_at_the_end(self, subject: Term) -> Move:
        self._require_an_end()
        payoffs = self._payoffs(as_members(self.chain.context, subject))
        known = with_and([f"{line_text(self.chain.number(payoffs[it]))} at {self.search.label(it)}" for it in payoffs])
        words = f"Let v(i) be the mean of {text_of(subject)}, going on from state i. It is {known}."
        line, reason, shown = self._at_the_start(self._unknowns("v", self.search.meaning() + words, {}, payoffs))
        return with_a_chain(_FIRST_STEP, line, reason, *shown)

    # How long it takes.

    def _stuck(self) -> list[SearchState]:
        live = leading_to(self.rows, set(self.ends))
        return [state for state in self.rows if state not in live]

    def _require_an_end(self) -> None:
        if self._stuck() or self.start.ended:
            raise Untracked

    def _steps(self) -> Unknowns:
        goal = f"to reach {with_or(self._labels(self.ends))}, where it is 0" if len(self.ends) <= 4 else "until the end"
        words = f"Let m(i) be the mean number of steps from state i {goal}."
        return self._unknowns("m", self.search.meaning() + words, {it: 1 for it in self.rows if not it.ended}, {})

    def mean(self, time: Term) -> Move:
        if self.start.ended:
            raise Untracked
        if stuck := self._stuck():
            if not self._is_in_numbers:
                raise Untracked
            words = f"With positive probability the chain is in {self.search.label(stuck[0])} before the wait ends"
            never = results.Prose(f"{words}, and from there it can never end. Then {text_of(time)} is infinite.")
            return with_a_chain("expectation", _NEVER, "an infinite value has positive probability", never)
        if walk_ := self._walk():
            return walk_.mean(self.now)
        line, reason, shown = self._at_the_start(self._steps())
        return with_a_chain(_FIRST_STEP, _plus(self.now, line), reason + self._already(), *shown)

    def _already(self) -> str:
        return f", from time {self.now}" if self.now else ""

    def mean_square(self, mean: Term) -> Move:
        self._require_an_end()
        steps = self._steps()
        means = {**steps.system.values, self.start: self.chain.context.fixed(steps.system.with_values(steps.start))}
        words = (
            "Let s(i) be the mean square of the number of steps from state i. If N steps follow the first, "
            "the square is 1 + 2N + N^2, and 1 + 2N has mean 2 m(i) - 1."
        )
        squares = self._unknowns("s", words, {state: tidied(2 * mean - 1) for state, mean in means.items()}, {})
        line, reason, shown = self._at_the_start(squares)
        if self.now:
            line = op("+", Const(self.now**2), op("*", Const(2 * self.now), self.chain.number(means[self.start])), line)
        return replace(
            with_a_chain(_FIRST_STEP, line, reason + self._already(), *self._solving(steps), *shown), uses=(mean,)
        )

    def mean_given(self, event: Term) -> Move:
        """The event must fail where the search never ends."""
        if not self._is_start_named:
            raise Untracked
        chances = self._chances(event)
        words = (
            f"Let g(i) be the mean number of steps from state i, counted as 0 unless {line_text(event)}. "
            "The first step then counts with probability h(i)."
        )
        steps = self._unknowns("g", words, chances.system.values, {})
        ratio = op("/", *(self.chain.number(each.system.values[self.start]) for each in (steps, chances)))
        reason = f"{steps.system.name(self.start)} over {chances.system.name(self.start)}{self._already()}"
        return with_a_chain(
            "definition", _plus(self.now, ratio), reason, *self._solving(chances), *self._solving(steps)
        )

    # What it collects.

    def mean_total(self, total: Indexed, with_the_end: bool) -> Move:
        """Of a sum or a count from the chain's first member on."""
        worth, chain = self.chain.values_of(total.body), self.chain
        gains = {state: +value for state, value in (worth or {}).items() if is_rational(value)}
        if len(gains) < len(chain.states) or self.start.ended or self.now != chain.first + chain.order - 1:
            raise Untracked
        what = "count" if total.operator == "count" else "total"
        if self.search.is_by_states:
            each = {state: gains[state.recent[0]] for state in self.rows}
            payoffs = {end: each[end] for end in self.ends if with_the_end}
            each = {state: gain for state, gain in each.items() if not state.ended}
            words = f"Let v(i) be the mean {what} from state i on, with that visit to i included."
        elif chain.order == 0 and with_the_end:
            mean = tidied(sum_of(multiply(weight, gains[value]) for value, weight in chain.row(()).items()))
            each, payoffs = {state: mean for state in self.rows if not state.ended}, {}
            words = f"{self.search.meaning()}Let v(i) be the mean {what} that is still to come in state i. "
            words += f"Each draw adds {line_text(chain.number(mean))} on average."
        else:
            raise Untracked
        live = leading_to(self.rows, {state for state, gain in {**each, **payoffs}.items() if gain != 0})
        settled = {state for state in self.rows if state.ended or state not in live}
        leaving = leading_to(self.rows, settled)
        kept = [state for state in self.search.in_order(list(self.rows)) if state not in leaving]
        if kept and self._is_in_numbers and min(gains.values()) >= 0 and self.search.is_by_states:
            where = with_or(self._labels(kept))
            words = f"The chain can reach {where}, and then it keeps coming back to a state that counts."
            return with_a_chain(
                "expectation", _NEVER, "an infinite value has positive probability", results.Prose(words)
            )
        if kept or self.start not in live:
            raise Untracked
        known = [
            f"{line_text(chain.number(payoffs.get(it, 0)))} at {self.search.label(it)}"
            for it in self.search.in_order([it for it in self.rows if it in settled])
        ]
        words += f" It is {with_and(known)}." if chain.order else ""
        line, reason, shown = self._at_the_start(self._unknowns("v", words, each, payoffs))
        return with_a_chain(_FIRST_STEP, line, reason, *shown)

    def _walk(self) -> "SimpleWalk | None":
        places = {state: place for state in self.rows if (place := self.search.number(state)) is not None}
        if len(places) < max(len(self.rows), _FEWEST_FOR_A_FORMULA + 2) or not self._is_start_named:
            return None
        steps = [{places[it] - places[state]: row[it] for it in row} for state, row in self.rows.items() if row]
        if len(self.ends) != 2 or any(each != steps[0] for each in steps) or steps[0].keys() != {1, -1}:
            return None
        up = steps[0][1]
        return SimpleWalk(self.chain, places, self.start, Fraction(up)) if is_rational(up) else None


class SimpleWalk:
    """The gambler's ruin: steps of 1 up or down between two ends, where the equations are one difference equation."""

    def __init__(self, chain: ChainRows, places: Mapping[SearchState, int], start: SearchState, up: Fraction) -> None:
        self.place, self._at, self._up, self._number = places.__getitem__, places[start], up, chain.number
        self._low, self._high = min(places.values()), max(places.values())
        self._ratio = Const((1 - up) / up)

    def _height(self, place: Term) -> Term:
        return (
            op("+", place, Const(-self._low))
            if self._low < 0
            else minus(place, Const(self._low))
            if self._low
            else place
        )

    def _to_the_top(self, height: Term) -> Term:
        width = Const(self._high - self._low)
        if self._ratio == ONE:
            return op("/", height, width)
        return op("/", *(minus(ONE, op("^", self._ratio, each)) for each in (height, width)))

    def _working(
        self, letter: str, words: str, gain: str, ends: tuple[int, int], forms: tuple[str, Term]
    ) -> list[results.WorkPart]:
        up, down = (line_text(self._number(each)) for each in (self._up, 1 - self._up))
        step = f"{letter}(i) = {gain}{up} {letter}(i + 1) + {down} {letter}(i - 1) for {self._low} < i < {self._high}"
        boundary = f"{letter}({self._low}) = {ends[0]}, {letter}({self._high}) = {ends[1]}"
        free = "A + B i" if self._ratio == ONE else f"A + B {line_text(op('^', self._ratio, Param('i')))}"
        roots = "the double root 1" if self._ratio == ONE else f"the roots 1 and {line_text(self._ratio)}"
        equation = f"The characteristic equation {up} r^2 - r + {down} = 0"
        solving = f"{equation} has {roots}, so {letter}(i) = {free}{forms[0]}. The two ends fix A and B:"
        return [
            display(f"Let {letter}(i) be the {words} from state i. Condition on the first step:", [step, boundary]),
            display(solving, [f"{letter}(i) = {line_text(forms[1])}"]),
        ]

    def chance(self, event: Term, is_at_the_top: bool) -> Move:
        def formula(height: Term) -> Term:
            return self._to_the_top(height) if is_at_the_top else minus(ONE, self._to_the_top(height))

        ends = (0, 1) if is_at_the_top else (1, 0)
        shown = self._working(
            "h", f"probability that {line_text(event)},", "", ends, ("", formula(self._height(Param("i"))))
        )
        return with_a_chain(_FIRST_STEP, formula(Const(self._at - self._low)), f"h({self._at})", *shown)

    def mean(self, now: int) -> Move:
        drift, i = 1 - 2 * self._up, Param("i")

        def formula(height: Term, place: Term) -> Term:
            if not drift:
                return op("*", height, minus(Const(self._high), place))
            top, bottom = operands_of("/", self._to_the_top(height))
            travelled = op("/", op("*", Const(self._high - self._low), top), bottom)
            return op(
                "/", minus(height, travelled) if drift > 0 else minus(travelled, height), self._number(abs(drift))
            )

        particular = (
            f" {'+' if drift > 0 else '-'} {line_text(op('/', i, self._number(abs(drift)))) if drift else 'i^2'}"
        )
        particular += ", where the last term is a particular solution"
        shown = self._working("m", "mean number of steps", "1 + ", (0, 0), (particular, formula(self._height(i), i)))
        line = formula(Const(self._at - self._low), Const(self._at))
        return with_a_chain(_FIRST_STEP, _plus(now, line), f"m({self._at})", *shown)


def _fails_without_an_end(event: Term) -> bool:
    """Whether an opened event is false on a path where no first time in it comes."""
    match event:
        case Op("and", parts):
            return any(map(_fails_without_an_end, parts))
        case Op("or", parts):
            return all(map(_fails_without_an_end, parts))
        case Op("<", (SetBuilder(), SetBuilder() | Op("oo"))) | Op(">", (SetBuilder(), SetBuilder())):
            return True
    return any(isinstance(each.index, SetBuilder) for each in members_in(event))


def first_step_moves(
    chain: ChainRows, term: Prob | Moment, search: Search, start: SearchState, now: int
) -> Iterator[Move]:
    """For a quantity whose condition on numbered members has led the search to `start`."""
    context = chain.context
    ending = all_of(each for each in conjuncts(term.given) if first_times_in(as_members(context, each)))
    subject = term.event if isinstance(term, Prob) else term.operands[0]
    inside = as_members(context, subject)
    if isinstance(term, Prob):
        if ending == TRUE:
            yield StepEquations(search, start, now).chance(subject)
        return
    steps, times = StepEquations(search, start, now), first_times_in(inside, as_members(context, ending))
    if term.kind != "E" or len(times) > 1:
        return
    if ending != TRUE:
        if inside in times and _fails_without_an_end(as_members(context, ending)):
            yield steps.mean_given(ending)
        return
    match inside:
        case SetBuilder():
            yield steps.mean(subject)
        case Op("^", (SetBuilder(), Const(2))) if is_op(subject, "^"):
            yield steps.mean_square(Moment("E", subject.operands[:1], term.given))
        case Indexed("+" | "count", dummy, Const(chain.first), high, body):
            is_plain = [each.index for each in members_in(body)] == [dummy]
            if is_plain and high in ([times[0], minus(times[0], ONE)] if times else [_NEVER]):
                yield steps.mean_total(inside, with_the_end=high in times)
        case _:
            yield steps.mean_at_the_end(subject)
