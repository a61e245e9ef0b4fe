"""A chain, judged one step at a time, so that one slip is reported once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TypeGuard, cast

from symprob import limits
from symprob.answering.choices import maximisers
from symprob.checking.deciding import Ruling, decide
from symprob.checking.decimals import Meanings, decimals_in
from symprob.checking.numbers import Numbers
from symprob.checking.rounding import Rounding, readings
from symprob.checking.steps import Proportion, SameChoice, Step, Symbols, running_in
from symprob.exact.arithmetic import NoValue
from symprob.inference.knowledge import Knowledge, symbol_values
from symprob.inference.network import Unsettled
from symprob.inference.quantities import Evaluator
from symprob.limits import Undecided
from symprob.model.terms import TRUE, Moment, Over, Prob, Term, free_symbols, walk, with_values
from symprob.solving.terms import is_partial

_MOST_READINGS_KEPT = 4
_UNCLEAR = (
    "`∝` runs over what is left of the bar in the first line, and it is not clear whether the other mentions of that "
    "run too; write `P(X = x | …)`, with `x` wherever the value runs"
)


@dataclass(frozen=True)
class Judged:
    step: Step
    ruling: Ruling
    roundings: Sequence[Rounding] = field(default=())
    across: Step | None = None  # the ends of the chain, if this step lets them differ by dividing by 0


def judge_chain(numbers: Numbers, lines: Sequence[Term], links: Sequence[str]) -> list[Judged]:
    judged: list[Judged] = []
    lines = [_in_order_of(lines[0], line) for line in lines]
    for link, (left, right) in zip(links, pairwise(lines), strict=True):
        earlier = [each.after for each in judged[-1].roundings] if judged else []
        step = _step(numbers.knowledge, left, link, right, lines[0])
        found = _judge(numbers, step, earlier, is_first_and_about=link == "≈" and not judged)
        if found.ruling.failure and isinstance(step, Proportion) and step.is_unclear(numbers.knowledge.model, lines[0]):
            found = Judged(step, Ruling("undecided", reason=_UNCLEAR))
        judged.append(found)
    return _across_divisions(numbers.knowledge, judged) if all(each.ruling.holds for each in judged) else judged


def _is_a_choice(line: Term) -> TypeGuard[Over]:
    return isinstance(line, Over) and line.operator == "argmax"


def _in_order_of(first: Term, line: Term) -> Term:
    """`argmax_{y, x}` picks what `argmax_{x, y}` does."""
    if _is_a_choice(first) and _is_a_choice(line):
        places = [symbol.variable for symbol in first.symbols]
        if {symbol.variable for symbol in line.symbols} == set(places) and len(set(places)) == len(places):
            return replace(line, symbols=tuple(sorted(line.symbols, key=lambda each: places.index(each.variable))))
    return line


def _step(knowledge: Knowledge, left: Term, link: str, right: Term, first: Term) -> Step:
    if link == "∝":
        return Proportion(left, link, right, running_in(knowledge.model, first, right))
    return (SameChoice if _is_a_choice(first) else Step)(left, "=" if link == "≈" else link, right)


def _judge(numbers: Numbers, step: Step, earlier: Sequence[Meanings], is_first_and_about: bool) -> Judged:
    if isinstance(step, Proportion) and not step.running:
        reason = "`∝` runs over what is left of the bar in the first line, and the right side does not mention that"
        return Judged(step, Ruling("undecided", reason=reason))
    ruling = decide(numbers.knowledge, step)
    has_decimals = any(decimal for side in step.sides for decimal in decimals_in(side))
    if not (any(earlier) or (has_decimals and not ruling.holds)):
        return Judged(step, ruling)
    evaluator = Evaluator(ruling.distribution or numbers.knowledge)
    candidates = readings(numbers, step, earlier, evaluator, is_first_and_about)
    roundings, exact = _true_readings(numbers.knowledge, candidates)
    if ruling.holds:
        return Judged(step, ruling, roundings)
    if exact is not None and exact.verdict == "proved":
        return Judged(step, replace(exact, verdict="rounded"), roundings)
    return Judged(step, exact or ruling, roundings)


def _true_readings(knowledge: Knowledge, candidates: Iterable[Rounding]) -> tuple[list[Rounding], Ruling | None]:
    """A few that hold, with the ruling on the first. With none, the ruling is None only if each is known to fail."""
    kept: list[Rounding] = []
    first = doubt = None
    try:
        with limits.solver_budget():
            for candidate in (each for each in candidates if each not in kept):
                ruling = decide(knowledge, candidate.step, 1 / 5)
                if ruling.holds:
                    first = first or ruling
                    kept.append(candidate)
                elif ruling.verdict == "undecided":
                    doubt = ruling
                if len(kept) == _MOST_READINGS_KEPT:
                    break
    except Undecided as why:
        doubt = Ruling("undecided", reason=str(why))
    return kept, first or doubt


def _across_divisions(knowledge: Knowledge, judged: list[Judged]) -> list[Judged]:
    """Each step holds where its own sides are defined, which says nothing of the ends where a middle line is not."""
    for start, end, link in _exact_runs(judged):
        if not any(_may_be_undefined(each.step.right) for each in judged[start:end]):
            continue
        ends = _step(knowledge, judged[start].step.left, link, judged[end].step.right, judged[0].step.left)
        if isinstance(ends, Proportion) and (not ends.running or ends.is_unclear(knowledge.model, judged[0].step.left)):
            continue
        ruling = decide(knowledge, ends)
        if ruling.failure is None:
            continue
        evaluator = Evaluator(ruling.distribution or knowledge)
        for at in range(start, end):
            if _is_undefined(judged[at].step.right, evaluator, ruling.failure.at):
                judged[at] = replace(judged[at], ruling=ruling, across=ends)
                break
    return judged


def _may_be_undefined(line: Term) -> bool:
    return any(is_partial(part) or (isinstance(part, Prob | Moment) and part.given != TRUE) for part in walk(line))


def _is_undefined(line: Term, evaluator: Evaluator, at: Symbols) -> bool:
    try:
        for values in symbol_values(evaluator.model, [symbol for symbol in free_symbols(line) if symbol not in at]):
            if _is_a_choice(line):
                maximisers(evaluator, cast(Over, with_values(line, values | at)))
            else:
                evaluator.value(line, values | at)
    except NoValue:
        return True
    except Unsettled:
        pass
    return False


def _exact_runs(judged: Sequence[Judged]) -> list[tuple[int, int, str]]:
    """Runs of proved steps of one kind whose links all point one way, with the link that joins their ends."""
    runs: list[tuple[int, int, str]] = []
    for at, each in enumerate(judged):
        link = each.step.link
        if each.ruling.verdict != "proved" or link == "!=":
            continue
        goes_on = runs and runs[-1][1] == at - 1 and type(judged[at - 1].step) is type(each.step)
        if goes_on and len({runs[-1][2][0], link[0]} - {"="}) < 2:
            runs[-1] = runs[-1][0], at, min(runs[-1][2], link, key=lambda each: (each == "=", len(each)))
        else:
            runs.append((at, at, link))
    return [run for run in runs if run[0] < run[1]]
