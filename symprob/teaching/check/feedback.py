"""Judged steps in words. With `hints`, the words quote no value that the writer did not write."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from symprob.inference.propositions import Step
from symprob.maths.numbers import Scalar, absolute, divide, multiply, number_text, sign, subtract, with_decimals
from symprob.model.terms import Term, has_probability
from symprob.model.unparse import text_of
from symprob.model.variables import shortest_places
from symprob.phrases import with_and
from symprob.render.decimals import round_to_digits
from symprob.render.evidence import obstacle_text, scope_of, sides_compared
from symprob.teaching.check.chain import Judged, NoExactValue, Objection, UnclearProportion, value_aimed_at
from symprob.teaching.check.known_values import Numbers, has_names
from symprob.teaching.check.limit_theorems import LimitTheorem
from symprob.teaching.check.mistakes import WORDS, Diagnosis
from symprob.teaching.check.rounding.normal_table import is_quoted_point
from symprob.teaching.check.rounding.tolerance import (
    MOST_DRIFT,
    Literal,
    Rule,
    decimals_in,
    is_a_rounding,
    is_within,
    lone_literal,
    may_stand_for_any_value,
    rounds,
    truncates,
)
from symprob.teaching.laws import NAMES

_RULES = {
    Rule.TRUNCATION_KEEPS_TWO_DIGITS: "a number that is cut off must keep two significant digits",
    Rule.TWO_DIGITS_OR_PLACES: "unless it is the whole last line, keep two significant digits or two decimal places",
    Rule.NOT_ZERO: "only a value under 0.005 may be rounded to 0, and only after `≈`",
    Rule.WHOLE_NUMBER: "a whole number must be the nearest, within 2%, alone on its line, and after `≈` if under 100",
}


def why_true(numbers: Numbers, judged: Judged, rules: Sequence[str] | None, hints: bool) -> Iterator[str]:
    """The rules of a true step, and what its rounded numbers stand for.

    `rules` is None if the search for them ran out of budget.
    """
    scope = scope_of(judged.decision.proof, judged.step, numbers.engine.model)
    if judged.approximation and judged.decision.holds:
        yield f"by {_name_of(judged.approximation)}"
        yield from () if hints else _error_of(judged.approximation)
    elif rules is None:
        yield f"no rule is named, since the search for one was cut short{scope}"
    elif rules:
        yield f"by {with_and([NAMES[rule] for rule in rules])}{scope}"
    yield from rounding_notes(judged, hints)


def _name_of(approximation: LimitTheorem) -> str:
    name = NAMES[approximation.rule]
    return f"{name}, with the correction for continuity" if approximation.method == "continuity" else name


def _error_of(approximation: LimitTheorem) -> Iterator[str]:
    """The size of its error, in digits alone: the exact value of a long sum fills a page."""
    exact, near = approximation.exact, approximation.value
    if near is None:
        yield "the size of its error depends on the values of the letters"
    elif exact is None:
        yield f"it gives {_in_digits(near, 5)}; no exact value was found, so the size of its error is not known"
    else:
        error = subtract(near, exact)
        gap = _in_digits(absolute(error), 2)
        if sign(exact) and is_within(Fraction(99, 100), near, exact):
            gap += f" ({_in_digits(absolute(divide(multiply(100, error), exact)), 2)}%)"
        yield f"it gives {_in_digits(near, 5)} and the exact value is {_in_digits(exact, 5)}: an error of about {gap}"


def _in_digits(value: Scalar, count: int) -> str:
    rounded = round_to_digits(value if not isinstance(value, int) else Fraction(value), count)
    return rounded.text if rounded else number_text(value)


def rounding_notes(judged: Judged, hints: bool = False) -> list[str]:
    """What each rounded number of the step stands for."""
    if judged.rounding is None:
        return []
    meanings = judged.rounding.before.meanings | judged.rounding.after.meanings
    lines = [_stands_for(literal, value.low, hints) for literal, value in meanings.items() if value.is_point]
    if judged.is_looked_up:
        lines.insert(0, "it is read from a normal table, which has z to two places and Φ(z) to four")
    ranged = list(dict.fromkeys(literal.text for literal, value in meanings.items() if not value.is_point))
    if ranged:
        values = "a value that rounds" if len(ranged) == 1 else "values that round"
        lines.append(f"it holds for {values} to {with_and(ranged)}")
    return list(dict.fromkeys(lines))


def _stands_for(literal: Literal, value: Scalar, hints: bool) -> str:
    flags = []
    if is_quoted_point(literal.spelling, value):
        flags.append("tables give it so")
    elif not hints and not rounds(literal, absolute(value)):
        is_cut = truncates(literal, value)
        flags.append("cut off rather than rounded" if is_cut else "it is the result of an earlier chain")
    if literal.significant_digits == 1:
        flags.append("only one significant digit")
    meaning = "is read as rounded" if hints else f"stands for {_quoted(value)}"
    return "; ".join([f"{literal.text} {meaning}", *flags])


def _quoted(value: Scalar) -> str:
    """A decimal where that is exact, since the reader is working in decimals."""
    if isinstance(value, Fraction) and (places := shortest_places(value)):
        whole, part = divmod(int(abs(value) * 10**places), 10**places)
        return f"{'-' if value < 0 else ''}{number_text(whole)}.{part:0{places}}"
    return with_decimals(value)[0]


def are_fixed(numbers: Numbers, judged: Judged) -> bool:
    """Whether the facts fix both sides, so that a failure needs no example of a distribution."""
    sides = (judged.across or judged.step).sides
    return judged.decision.witness is None or all(numbers.fixed(side) is not None for side in sides)


def why_false(numbers: Numbers, judged: Judged, hints: bool) -> Iterator[str]:
    """How the step fails, if it does anywhere, or why it is undecided."""
    decision, step, failure = judged.decision, judged.across or judged.step, judged.decision.failure
    if judged.across:
        fault = "can divide by 0" if numbers.engine.has_tables else "has no value in some places"
        yield f"this line {fault}, and there the two ends of the chain differ"
    if decision.verdict == "provided" and judged.is_off_support:
        elsewhere = "but not for every value" if failure or judged.rounding else "and is undecided elsewhere"
        yield f"it holds on the support, {elsewhere}: say where, with `for …` at the end of the chain"
    elif decision.verdict == "provided":
        yield "it holds provided that no combination of values has probability 0"
    if hints:
        yield from _fault_without_values(judged)
        return
    if decision.obstacle:
        yield obstacle_text(decision)
    if judged.drift:
        result, exact = _quoted(judged.drift.result), _quoted(judged.drift.exact)
        aim = "approximating value" if judged.drift.is_approximated else "exact"
        yield f"so the chain ends at {result}, over {MOST_DRIFT * 100}% from the {aim} {exact}"
    elif failure is not None:
        yield _where(numbers, judged) + sides_compared(step, failure)


def _fault_without_values(judged: Judged) -> Iterator[str]:
    """An obstacle's own words may quote a value, so they are kept only where they are about the text."""
    decision = judged.decision
    if isinstance(decision.obstacle, UnclearProportion | NoExactValue):
        yield decision.reason
    elif decision.verdict == "undecided":
        yield "it was neither proved nor refuted"
    elif decision.obstacle:
        yield "a side has no value: look for an impossible condition, a division by zero or a misused function"
    elif judged.drift:
        yield "so the chain ends too far from the exact value"
    elif decision.verdict == "wrong" and not judged.across:
        yield "this does not follow from the line before"


def _where(numbers: Numbers, judged: Judged) -> str:
    if (witness := judged.decision.witness) and not numbers.engine.has_tables and not witness.tables:
        values = ", ".join(f"{name} = {number_text(value)}" for name, value in witness.chosen.items())
        return f"with {values}, " if values else ""
    if are_fixed(numbers, judged):
        return ""
    if not any(map(has_probability, (judged.across or judged.step).sides)):
        return "for the values below, "
    if judged.decision.verdict == "provided":
        return "in one distribution with such a zero, "
    return "in one distribution that the facts allow, " if numbers.engine.facts else "in one distribution, "


def advice(judged: Judged, diagnosis: Diagnosis, hints: bool = False) -> Iterator[str]:
    """The likeliest mistake, any rule of rounding that stands in the way, and a fact that would mend the step."""
    mistake = next(iter(diagnosis.mistakes), "")
    if judged.approximation and not judged.decision.holds and not judged.drift:
        yield f"this is {_name_of(judged.approximation)}, which is not exact: write `≈`"
        return
    is_about_numbers = mistake in ("", "arithmetic", "wrong-given", "early-rounding") or judged.is_rounded_too_early
    objections = [_objection(judged.step, each, hints) for each in judged.objections] if is_about_numbers else []
    if mistake and not (objections and mistake == "arithmetic"):
        yield f"it looks like {WORDS[mistake]}"
    yield from dict.fromkeys(objections)
    if is_about_numbers and not objections and judged.is_near and _has_a_short_operand(judged.step):
        yield (
            "if a number here is rounded, keep three significant digits: a shorter number may stand only for a part "
            "of the line before, or for a number in the facts"
        )
    if diagnosis.assumption:
        yield f"it would be true with the fact `{text_of(diagnosis.assumption)}`"


def _has_a_short_operand(step: Step) -> bool:
    """Whether a quantity was written out with a decimal that may not stand for just any value."""
    short = (each for each in decimals_in(step.right) if not may_stand_for_any_value(each))
    return has_names(step.left) and lone_literal(step.right) is None and any(short)


def _objection(step: Step, objection: Objection, hints: bool) -> str:
    text, value = objection.literal.text, objection.value
    if objection.rule is Rule.STATED_DECIMAL:
        source = "in the facts" if has_names(step.left) else "in the line before"
        reason = f"it is read as the {text} {source}; for a rounding, write `≈` or one more digit"
    else:
        reason = _RULES[objection.rule]
    meant = _quoted(value.low) if value.is_point and not hints else "another value"
    return f"{text} cannot stand for {meant} here: {reason}"


def drift_notes(numbers: Numbers, lines: Sequence[Term], judged: Sequence[Judged], hints: bool) -> list[str]:
    """A note if the final number is no rounding of the exact value, though each step was accepted."""
    final, is_sound = lone_literal(lines[-1]), all(each.decision.holds and each.step.link == "=" for each in judged)
    if final and is_sound and any(each.rounding for each in judged):
        first = next((each for each in reversed(judged) if each.approximation), judged[0])
        exact = value_aimed_at(numbers, first)
        if exact is not None and not is_a_rounding(numbers, lines[-1], exact, is_after_about=True):
            if hints:
                return ["the result has drifted: keep more digits until the last line"]
            how = "with no rounding" if first.approximation else "exactly"
            return [f"the result has drifted: {how}, it is {with_decimals(exact, final.value)[0]}"]
    return []
