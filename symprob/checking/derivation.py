"""A chain, judged one step at a time, so that one slip is reported once."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise

from symprob import limits
from symprob.checking.deciding import Ruling, decide
from symprob.checking.decimals import decimals_in
from symprob.checking.numbers import Numbers
from symprob.checking.rounding import Meanings, Rounding, readings
from symprob.checking.steps import Proportion, SameChoice, Step, running_in
from symprob.exact.arithmetic import NoValue
from symprob.inference.knowledge import Knowledge, symbol_values
from symprob.inference.network import Unsettled
from symprob.inference.quantities import Evaluator
from symprob.limits import Undecided
from symprob.model.terms import Over, Term, free_symbols


@dataclass(frozen=True)
class Judged:
    step: Step
    ruling: Ruling
    roundings: Sequence[Rounding] = field(default=())
    across: Step | None = None  # the ends of the chain, if this step lets them differ by dividing by 0


def judge_chain(numbers: Numbers, lines: Sequence[Term], links: Sequence[str]) -> list[Judged]:
    judged: list[Judged] = []
    for link, (left, right) in zip(links, pairwise(lines), strict=True):
        earlier = [each.after for each in judged[-1].roundings] if judged else []
        step = _step(numbers.knowledge, left, link, right, lines[0])
        judged.append(_judge(numbers, step, earlier, is_first_and_about=link == "≈" and not judged))
    return _across_divisions(numbers.knowledge, judged) if all(each.ruling.holds for each in judged) else judged


def _step(knowledge: Knowledge, left: Term, link: str, right: Term, first: Term) -> Step:
    if link == "∝":
        return Proportion(left, link, right, running_in(knowledge.model, first, right))
    is_a_choice = isinstance(first, Over) and first.operator == "argmax"
    return (SameChoice if is_a_choice else Step)(left, "=" if link == "≈" else link, right)


def _judge(numbers: Numbers, step: Step, earlier: Sequence[Meanings], is_first_and_about: bool) -> Judged:
    if isinstance(step, Proportion) and not step.running:
        reason = "`∝` runs over what is left of the bar in the first line, and the right side does not mention that"
        return Judged(step, Ruling("undecided", reason=reason))
    ruling = decide(numbers.knowledge, step)
    may_round = any(earlier) or (
        not ruling.holds and any(decimal for side in step.sides for decimal in decimals_in(side))
    )
    if not may_round or ruling.verdict == "undecided":
        return Judged(step, ruling)
    rulings: dict[Step, Ruling] = {}
    evaluator = Evaluator(ruling.distribution or numbers.knowledge)

    def holds(reading: Step) -> bool:
        with suppress(Unsettled):
            try:
                if not reading.read(evaluator).holds:
                    return False
            except NoValue:
                return False
        rulings[reading] = decide(numbers.knowledge, reading, 1 / 5)
        return rulings[reading].holds

    try:
        with limits.solver_budget():
            roundings = readings(numbers, step, earlier, holds, is_first_and_about)
    except Undecided as why:
        return Judged(step, ruling if ruling.holds else Ruling("undecided", reason=str(why)))
    if ruling.holds:
        return Judged(step, ruling, roundings)
    if roundings:
        exact = rulings[roundings[0].step]
        return Judged(step, exact if exact.verdict == "provided" else replace(exact, verdict="rounded"), roundings)
    return Judged(step, next((each for each in rulings.values() if each.verdict == "undecided"), ruling))


def _across_divisions(knowledge: Knowledge, judged: list[Judged]) -> list[Judged]:
    """Each step holds where its own sides are defined, which says nothing of the ends where a middle line is not."""
    for start, end, link in _exact_runs(judged):
        ends = Step(judged[start].step.left, link, judged[end].step.right)
        ruling = decide(knowledge, ends)
        if ruling.failure is None:
            continue
        evaluator = Evaluator(ruling.distribution or knowledge)
        for at in range(start, end):
            try:
                line = judged[at].step.right
                for values in symbol_values(
                    evaluator.model, [s for s in free_symbols(line) if s not in ruling.failure.at]
                ):
                    evaluator.value(line, {**values, **ruling.failure.at})
            except NoValue:
                judged[at] = replace(judged[at], ruling=ruling, across=ends)
                break
            except Unsettled:
                continue
    return judged


def _exact_runs(judged: Sequence[Judged]) -> list[tuple[int, int, str]]:
    """Runs of proved steps whose links all point one way, with the link that joins their ends."""
    runs: list[tuple[int, int, str]] = []
    for at, each in enumerate(judged):
        link = each.step.link
        if type(each.step) is not Step or each.ruling.verdict != "proved" or link == "!=":
            continue
        if runs and runs[-1][1] == at - 1 and len({runs[-1][2][0], link[0]} - {"="}) < 2:
            runs[-1] = runs[-1][0], at, min(runs[-1][2], link, key=lambda each: (each == "=", len(each)))
        else:
            runs.append((at, at, link))
    return [run for run in runs if run[0] < run[1]]
