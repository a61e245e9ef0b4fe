"""A chain, judged one step at a time, so that one slip is reported once."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from typing import cast

from symprob import budget
from symprob.budget import Share, Undecided
from symprob.inference.decide import decide
from symprob.inference.decision import Decision, Proof
from symprob.inference.engine import Engine, Unsupported
from symprob.inference.evaluate import Evaluator, Symbols
from symprob.inference.propositions import (
    CrossProduct,
    Evaluation,
    Proportion,
    SameChoice,
    Step,
    running_in,
    values_chosen,
)
from symprob.inference.tables import Underdetermined
from symprob.inference.unroll import symbol_values
from symprob.maths.numbers import Scalar, UndefinedValue
from symprob.model.rewrite import may_be_undefined
from symprob.model.terms import (
    TRUE,
    Aggregate,
    Const,
    Let,
    Term,
    free_symbols,
    has_op,
    is_argmax,
    is_op,
    joined,
    walk,
    with_values,
)
from symprob.teaching.check.intended_range import IntendedRange
from symprob.teaching.check.known_values import Numbers, has_names
from symprob.teaching.check.limit_theorems import LimitTheorem, approximations, shows_a_limit
from symprob.teaching.check.pointwise import proved_pointwise
from symprob.teaching.check.rounding.candidates import Candidates, StatedNumbers
from symprob.teaching.check.rounding.enclosures import Enclosure
from symprob.teaching.check.rounding.normal_table import looked_up, needs_a_table
from symprob.teaching.check.rounding.search import LineReading, ReadingSearch, Rounding
from symprob.teaching.check.rounding.tolerance import (
    Drift,
    Literal,
    Rule,
    coarsest,
    decimals_in,
    has_strayed,
    is_stated_decimal,
    lone_literal,
    numbered,
)
from symprob.teaching.check.tail_inequalities import tail_inequality

_UNCLEAR = (
    "`∝` runs over what is left of the bar in the first line, and it is not clear whether the other mentions of that "
    "run too; write `P(X = x | …)`, with `x` wherever the value runs"
)


_NO_EXACT_VALUE = "it is not the normal or the Poisson approximation, and no exact value was found to compare it with"


class NoExactValue(Undecided):
    """The left side of what looks like an approximation could not be worked out."""


class UnclearProportion(Undecided):
    """The text does not say what a `∝` runs over."""


@dataclass(frozen=True)
class Objection:
    """A wrong step would hold if the literal could stand for this value, which the rule forbids."""

    literal: Literal
    value: Enclosure
    rule: Rule


@dataclass(frozen=True)
class Judged:
    """One step with its verdict, and what its feedback needs to know of how the verdict was reached."""

    step: Step
    decision: Decision[Evaluation]
    rounding: Rounding | None = None  # how its numbers were read, if it does not hold as written
    objections: Sequence[Objection] = ()
    is_near: bool = False  # it is wrong by no more than rounding could account for
    drift: Drift | None = None  # if its rounding is what took the chain's result too far
    across: Step | None = None  # the ends of the chain, if this step lets them differ by dividing by 0
    approximation: LimitTheorem | None = None  # that it is; if it is wrong, that it would be with `≈`
    is_looked_up: bool = False  # it holds with the entries of a normal table for its left side
    is_off_support: bool = False  # it fails as written, and `step` is what is left of it on the support
    is_about: bool = False  # its link was written `≈`

    @property
    def is_rounded_too_early(self) -> bool:
        """Whether it is wrong only by drift, or only because a stated decimal may stand for nothing else."""
        return self.drift is not None or {each.rule for each in self.objections} == {Rule.STATED_DECIMAL}


def judge_chain(numbers: Numbers, lines: Sequence[Term], links: Sequence[str], within: Term = TRUE) -> list[Judged]:
    """The decision on each step, where `links[i]` joins `lines[i]` to the next line.

    A step that fails as written may still hold with its numbers read as roundings. Two faults show only in the whole
    chain, and each is laid on one step: a division by 0 that lets the ends differ, and a result that has drifted.
    """
    engine, lines = numbers.engine, numbered([_in_order_of(lines[0], line) for line in lines], numbers.engine.model)
    facts, support = StatedNumbers(numbers, lines), IntendedRange(engine, lines[0])
    judged: list[Judged] = []
    searches: list[ReadingSearch] = []
    for at, (link, (left, right)) in enumerate(zip(links, pairwise(lines), strict=True), 1):
        written = step_between(engine, left, link, right, lines[0], within)
        equals = _equal_lines(judged, left)
        if link == "≈" and _is_of_a_long_sum(numbers, written, equals):
            step, decision, outside = written, _decided_soon(numbers, written), None
        else:
            step, decision, outside = _on_the_support(engine, support, written)
        candidates = Candidates(numbers, facts, step, lines[:at], is_about=link == "≈", is_last=at == len(links))
        search = ReadingSearch(candidates, decision, searches[-1] if searches else None)
        found, search = _with_limits(search, equals)
        found = replace(found, is_about=link == "≈")
        if outside and found.decision.holds:
            found = _provided(found, outside)
        if found.decision.failure and isinstance(step, Proportion) and step.is_unclear(engine.model, lines[0]):
            found = Judged(step, _undecided(UnclearProportion(_UNCLEAR)))
        judged.append(found)
        searches.append(search)
    if all(each.decision.holds for each in judged):
        judged = _across_divisions(engine, support, judged, within)
    return _with_drift(numbers, judged, searches)


def _in_order_of(first: Term, line: Term) -> Term:
    """`argmax_{y, x}` picks what `argmax_{x, y}` does."""
    if is_argmax(first) and is_argmax(line):
        places = [symbol.variable for symbol in first.symbols]
        if {symbol.variable for symbol in line.symbols} == set(places) and len(set(places)) == len(places):
            return replace(line, symbols=tuple(sorted(line.symbols, key=lambda each: places.index(each.variable))))
    return line


def step_between(engine: Engine, left: Term, link: str, right: Term, first: Term, within: Term) -> Step:
    """The step from one line to the next, in a chain that starts with `first`."""
    if link != "∝":
        are_numbers = not engine.has_tables and not any(
            is_argmax(each) or is_op(each, "values") for each in (left, right)
        )
        return (SameChoice if is_argmax(first) and not are_numbers else Step)(
            left, "=" if link == "≈" else link, right, within=within
        )
    step = Proportion(left, link, right, running_in(engine.model, first, right), within=within)
    return step if engine.has_tables or not step.running else CrossProduct.of(engine.model, step)


def _on_the_support(
    engine: Engine, support: IntendedRange, step: Step
) -> tuple[Step, Decision[Evaluation], Decision[Evaluation] | None]:
    """The step to judge and the decision on it; and, if that is only its part on the support, the one on the whole."""
    whole = _as_written(engine, step)
    if whole.holds or engine.has_tables or isinstance(whole.obstacle, UnclearProportion):
        return step, whole, None
    if not engine.has_distributions and not step.symbols():
        return step, whole, None
    inner = support.restricted(step)
    decision = decide(engine, inner) if inner else whole
    if inner is None or isinstance(decision.obstacle, UndefinedValue):
        return step, whole, None
    if decision.verdict == "undecided" and whole.failure and _is_inside(engine, inner, whole):
        return step, whole, None
    return inner, decision, whole


def _is_inside(engine: Engine, step: Step, decision: Decision[Evaluation]) -> bool:
    """Whether the place where it was found to fail is in the step's range."""
    with suppress(UndefinedValue, Undecided, Underdetermined):
        at = decision.failure.at if decision.failure else {}
        is_placed = type(step) is Step and at.keys() >= set(free_symbols(step.within))
        return is_placed and bool(decision.evaluator(engine).value(step.within, at))
    return False


def _provided(judged: Judged, outside: Decision[Evaluation]) -> Judged:
    """The step holds on the support. One with rounded numbers fails everywhere as written, so it quotes no failure."""
    is_exact = judged.decision.verdict == "proved"
    evidence = outside if is_exact else judged.decision
    decision = replace(evidence, verdict="provided", proof=judged.decision.proof, obstacle=None)
    return replace(judged, decision=decision, is_off_support=True)


def _equal_lines(judged: Sequence[Judged], last: Term) -> list[Term]:
    """The line, and before it those that it was shown to equal, the latest first."""
    equal = takewhile(lambda each: each.decision.holds and each.step.link == "=", reversed(judged))
    return [last, *(each.step.left for each in takewhile(lambda each: not each.approximation, equal))]


def _is_of_a_long_sum(numbers: Numbers, step: Step, lines: Sequence[Term]) -> bool:
    """Whether it looks like the approximation of a number that may take long to find, or be out of reach."""
    if numbers.engine.has_tables or type(step) is not Step or step.symbols() or not shows_a_limit(*step.sides):
        return False
    return any(each.value is not None for each in approximations(numbers, lines, step.right))


def _decided_soon(numbers: Numbers, step: Step) -> Decision[Evaluation]:
    try:
        with numbers.guessing() as spare, budget.allow(Share.VERDICT):
            decision = decide(spare.engine, step)
    except Undecided:
        decision = Decision("undecided")
    return _undecided(NoExactValue(_NO_EXACT_VALUE)) if decision.verdict == "undecided" else decision


def _with_limits(search: ReadingSearch, lines: Sequence[Term]) -> tuple[Judged, ReadingSearch]:
    """The verdict on a step that may be an approximation of one of these lines, which equal its left side.

    One that shows itself, as Φ does, outranks a rounding, and by `=` is wrong. A bare number is first a rounding.
    """
    candidates, step = search.candidates, search.candidates.step
    if search.as_written.holds or type(step) is not Step or step.link != "=":
        return _judge(search)
    is_shown = shows_a_limit(step.left, step.right)
    plainly = None if is_shown else _judge(search)
    if plainly and (plainly[0].decision.holds or not (candidates.is_about and _has_digits_to_tell(step.right))):
        return plainly
    if not candidates.is_about and not has_op(step.right, "Φ", "e"):
        return _judge(search)
    for each in approximations(candidates.numbers, lines, step.right):
        found, following = judge_alone(each.numbers, step.between(each.line, step.right), candidates)
        if not found.decision.holds:
            continue
        if candidates.is_about:
            decision, exactly = replace(found.decision, verdict="approximated"), search.as_written
            is_a_number = exactly.is_by_the_tables and not step.symbols()
            each = replace(each, exact=exactly.finding.left if exactly.finding and is_a_number else None)
            return replace(found, step=step, decision=decision, approximation=each), following
        if search.as_written.verdict == "wrong":
            return Judged(step, search.as_written, approximation=each), following
    if isinstance(search.as_written.obstacle, NoExactValue):
        return Judged(step, search.as_written), search
    return plainly or _judge(search)


def _has_digits_to_tell(line: Term) -> bool:
    """Whether its decimals are too long to fit a guess by chance."""
    return all(each.significant_digits >= 3 or each.places >= 4 for each in decimals_in(line))


def judge_alone(numbers: Numbers, step: Step, like: Candidates | None = None) -> tuple[Judged, ReadingSearch]:
    """Whether a step that nobody wrote holds, as it is or as rounded. It may take the place of one, `like` it."""
    candidates = like or Candidates(numbers, StatedNumbers(numbers, step.sides), step, [step.left], False, True)
    candidates = replace(candidates, numbers=numbers, step=step)
    search = ReadingSearch(candidates, decide(numbers.engine, step, Share.ONE_READING), None)
    if search.as_written.verdict == "wrong":
        with suppress(Undecided):
            if rounding := search.find():
                return Judged(step, replace(rounding.decision, verdict="rounded"), rounding), search
            return _from_a_table(search) or (Judged(step, search.as_written), search)
    return Judged(step, search.as_written), search


def _from_a_table(search: ReadingSearch) -> tuple[Judged, ReadingSearch] | None:
    """The step with a table's entries on its left, as in `Φ(1/13.1) = 0.5319`, where z is rounded but not written."""
    candidates, step = search.candidates, search.candidates.step
    if type(step) is not Step or step.link != "=" or has_names(step.right):
        return None
    if not any(each.value for each in decimals_in(step.right)):
        return None
    could_be = not candidates.numbers.engine.has_tables or has_op(step.left, "Φ", "Φ⁻¹")
    exact = candidates.numbers.fixed(step.left) if could_be else None
    for value in looked_up(exact) if exact is not None and needs_a_table(exact) else ():
        entered = step.between(Const(value), step.right)
        decision = decide(candidates.numbers.engine, entered, Share.ONE_READING)
        following = ReadingSearch(replace(candidates, step=entered), decision, None)
        after = LineReading({}, step.right) if decision.holds else None
        if after is None and (found := following.find()):
            after, decision = found.after, found.decision
        if after:
            if decision.proof and has_names(step.left):  # the facts gave the value that was looked up
                decision = replace(decision, proof=replace(decision.proof, rests_on="numbers"))
            rounding = Rounding(LineReading({}, step.left), after, decision)
            return Judged(step, replace(decision, verdict="rounded"), rounding, is_looked_up=True), following
    return None


def _from_the_estimate(search: ReadingSearch) -> tuple[Judged, ReadingSearch] | None:
    """The step with the maximiser on its left, as in `mle(p | K = 2) = 0.286`. A listed value is never rounded."""
    candidates, step, failure = search.candidates, search.candidates.step, search.as_written.failure
    numbers, first = candidates.numbers, candidates.lines[0]
    if not (is_argmax(first) and all(map(numbers.engine.model.is_endless, first.symbols))) or has_names(step.right):
        return None
    if not (failure and isinstance(failure.left, list) and len(failure.left) == 1 and any(decimals_in(step.right))):
        return None
    best, written = list(map(Const, failure.left[0])), values_chosen(step.right)
    exact = step.between(step.left, joined("values", best, TRUE))
    if len(best) != len(written) or (decision := decide(numbers.engine, exact, Share.ONE_READING)).verdict != "proved":
        return None
    parts = [judge_alone(numbers, Step(a, "=", b), candidates) for a, b in zip(best, written, strict=True)]
    if not all(found.decision.holds for found, _ in parts):
        return None
    meanings = {key: it for found, _ in parts if found.rounding for key, it in found.rounding.after.meanings.items()}
    rounding = Rounding(LineReading({}, step.left), LineReading(meanings, exact.right), decision)
    return Judged(step, replace(decision, verdict="rounded"), rounding), search if parts[1:] else parts[0][1]


def _as_written(engine: Engine, step: Step) -> Decision[Evaluation]:
    if isinstance(step, Proportion) and not step.running:
        reason = "`∝` runs over what is left of the bar in the first line, and the right side does not mention that"
        return _undecided(UnclearProportion(reason))
    if inequality := tail_inequality(engine, step):
        return Decision("proved", Proof("numbers", is_general=False, theorem=inequality))
    return (None if engine.has_tables else proved_pointwise(engine, step)) or decide(engine, step)


def _undecided(why: Undecided) -> Decision[Evaluation]:
    return Decision("undecided", obstacle=why)


def _judge(search: ReadingSearch) -> tuple[Judged, ReadingSearch]:
    """The verdict on the step as written, or else as rounded; and the search that the next step builds on."""
    step, decision = search.candidates.step, search.as_written
    if decision.holds or (isinstance(step, Proportion) and not step.running):
        return Judged(step, decision), search
    try:
        rounding = search.find() or _from_the_first_line(search)
        if rounding is None and (from_a_value := _from_a_table(search) or _from_the_estimate(search)):
            return from_a_value
    except Undecided as why:
        reason = f"it does not hold as written, and not every way to read its numbers as roundings was ruled out: {why}"
        return Judged(step, _undecided(Undecided(reason)) if decision.verdict == "wrong" else decision), search
    if rounding is not None:
        exact = rounding.decision
        decision = replace(exact, verdict="rounded") if exact.verdict == "proved" else exact
        return Judged(step, decision, rounding), search
    if decision.verdict != "wrong":
        return Judged(step, decision), search
    lenient, rounding = _with_rules_waived(search)
    objections = _objections(search.candidates, rounding)
    return Judged(step, decision, objections=objections, is_near=search.is_near()), lenient


def _from_the_first_line(search: ReadingSearch) -> Rounding | None:
    """The first step read backwards, as in `0.333 ≈ 1/3`: a first line has no line before it to stand for.

    It may stand for the second only after `≈`. Where the second is its result, it is exact but for the facts' numbers.
    """
    forwards, step = search.candidates, search.candidates.step
    if search.previous or type(step) is not Step or step.link != "=":
        return None
    is_worked_out = not has_names(step.right) and bool(lone_literal(step.right) or any(decimals_in(step.right)))
    backwards = replace(
        forwards,
        step=step.between(step.right, step.left),
        lines=[step.right],
        is_last=False,
        from_parts=forwards.is_about,
        from_any_value=not is_worked_out,
    )
    found = ReadingSearch(backwards, search.as_written, None).find()
    return found and Rounding(found.after, LineReading({}, step.right), found.decision)


def _with_rules_waived(search: ReadingSearch) -> tuple[ReadingSearch, Rounding | None]:
    """A reading of a wrong step that only the rules of rounding forbid, if any; and the search to build on."""
    candidates = search.candidates

    def waiving(*rules: Rule) -> ReadingSearch:
        return ReadingSearch(replace(candidates, waived=frozenset(rules)), search.as_written, search.previous)

    if any(is_stated_decimal(literal, candidates.position) for literal in candidates.literals):
        with suppress(Undecided):
            if found := (lenient := waiving(Rule.STATED_DECIMAL)).find():
                return lenient, found
    return search, waiving(*(rule for rule in Rule if rule is not Rule.NEAREST_OR_TRUNCATED)).find_by_alignment()


def _objections(candidates: Candidates, rounding: Rounding | None) -> list[Objection]:
    meanings = rounding.new_meanings.items() if rounding else ()
    found = ((literal, value, candidates.rule_against(literal, value.low)) for literal, value in meanings)
    return [Objection(literal, value, rule) for literal, value, rule in found if rule]


def _with_drift(numbers: Numbers, judged: list[Judged], searches: Sequence[ReadingSearch]) -> list[Judged]:
    """If the last line is a number too far from the exact one, the step that rounded most coarsely is wrong."""
    result, start = judged[-1].step.right, len(judged)
    if any(each.decision.verdict == "wrong" for each in judged) or any(isinstance(p, Let) for p in walk(result)):
        return judged
    while start and judged[start - 1].decision.holds and judged[start - 1].step.link == "=":
        start -= 1  # before an inequality, the lines need not be equal to the last
        if judged[start].approximation:
            break
    roundings = {at: found.new_meanings for at in range(start, len(judged)) if (found := judged[at].rounding)}
    if not roundings or (value := numbers.plain(result)) is None:
        return judged
    approximated = {each.spelling for each in numbers.engine.model.rounded_results if each.is_approximated}
    if any(literal.spelling in approximated for meanings in roundings.values() for literal in meanings):
        return judged  # an earlier chain's approximation may be what takes it far
    exact = value_aimed_at(numbers, judged[start])
    if exact is None or not has_strayed(numbers, result, exact, searches[-1].candidates.is_about):
        return judged
    at = coarsest(roundings)
    wrong = replace(searches[at].as_written, verdict="wrong", obstacle=None)
    drifted = replace(judged[at], decision=wrong, drift=Drift(value, exact, bool(judged[start].approximation)))
    return [*judged[:at], drifted, *judged[at + 1 :]]


def value_aimed_at(numbers: Numbers, first: Judged) -> Scalar | None:
    """What the steps from this one would come to with no rounding. After an approximation, that is its value."""
    if first.approximation:
        return first.approximation.value
    return numbers.fixed(first.rounding.before.line if first.rounding else first.step.left)


def _across_divisions(engine: Engine, support: IntendedRange, judged: list[Judged], within: Term) -> list[Judged]:
    """Marks as wrong a step whose right side is undefined in a distribution where the chain's ends differ.

    Each step is proved only where its own sides are defined, so `a = b` and `b = c` leave `a = c` open where `b` is
    not.
    """
    for start, end, link in _exact_runs(judged):
        if not any(may_be_undefined(each.step.right) for each in judged[start:end]):
            continue
        ends = step_between(engine, judged[start].step.left, link, judged[end].step.right, judged[0].step.left, within)
        if isinstance(ends, Proportion) and (not ends.running or ends.is_unclear(engine.model, judged[0].step.left)):
            continue
        ends, decision, outside = _on_the_support(engine, support, ends)
        decision = _provided(Judged(ends, decision), outside).decision if outside and decision.holds else decision
        if decision.failure is None:
            continue
        evaluator = decision.evaluator(engine)
        for at in range(start, end):
            if _is_undefined(judged[at].step.right, evaluator, decision.failure.at):
                judged[at] = replace(judged[at], decision=decision, across=ends, is_off_support=bool(outside))
                break
    return judged


def _is_undefined(line: Term, evaluator: Evaluator, at: Symbols) -> bool:
    others = [symbol for symbol in free_symbols(line) if symbol not in at]
    try:
        for values in () if any(map(evaluator.model.is_endless, others)) else symbol_values(evaluator.model, others):
            if is_argmax(line):
                evaluator.maximisers(cast(Aggregate, with_values(line, values | at)))
            else:
                evaluator.value(line, values | at)
    except UndefinedValue:
        return True
    except (Underdetermined, Unsupported):
        pass
    return False


def _exact_runs(judged: Sequence[Judged]) -> list[tuple[int, int, str]]:
    """The longest runs of two or more proved steps of one kind whose links all point one way.

    Each is the places of its first and last step, and the link that joins its ends: `a = b < c <= d` gives `<`.
    """
    runs: list[tuple[int, int, str]] = []
    for at, each in enumerate(judged):
        link = each.step.link
        if each.decision.verdict != "proved" or link == "!=":
            continue
        goes_on = runs and runs[-1][1] == at - 1 and type(judged[at - 1].step) is type(each.step)
        if goes_on and len({runs[-1][2][0], link[0]} - {"="}) < 2:
            runs[-1] = runs[-1][0], at, min(runs[-1][2], link, key=lambda each: (each == "=", len(each)))
        else:
            runs.append((at, at, link))
    return [run for run in runs if run[0] < run[1]]
