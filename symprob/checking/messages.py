"""Judged steps in words."""

from collections.abc import Iterator, Sequence

from symprob.checking.counterexamples import side_text
from symprob.checking.decimals import Written, written
from symprob.checking.derivation import Judged
from symprob.checking.diagnosis import Diagnosis
from symprob.checking.faults import WORDS
from symprob.checking.numbers import Numbers
from symprob.checking.proving import Proof
from symprob.checking.steps import Proportion, Reading, SameChoice, Step
from symprob.exact.arithmetic import Number, multiply, order, sign
from symprob.exact.quoting import shown, with_decimals
from symprob.inference.knowledge import Knowledge
from symprob.laws.rewrites import NAMES
from symprob.model.terms import Each, Term, has_probability, mentioned
from symprob.model.variables import label
from symprob.model.wording import text_of
from symprob.phrases import with_and

_BASES = {"nothing": "", "independence": " with the stated independence", "numbers": " with these particular facts"}


def why_true(knowledge: Knowledge, judged: Judged, rules: Sequence[str]) -> Iterator[str]:
    if rules:
        yield f"by {with_and([NAMES[rule] for rule in rules])}{_scope(knowledge, judged.step, judged.ruling.proof)}"
    if judged.ruling.verdict == "rounded":
        meanings = judged.roundings[0].before | judged.roundings[0].after
        yield from dict.fromkeys(_stands_for(decimal, value) for decimal, value in meanings.values())


def _stands_for(decimal: Written, value: Number) -> str:
    flags = [] if decimal.rounds(value) else ["cut off rather than rounded"]
    if decimal.significant_digits <= 1:
        flags.append("only one significant digit")
    return f"{decimal.text} stands for {with_decimals(value)[0]}" + (f" ({with_and(flags)})" if flags else "")


def _scope(knowledge: Knowledge, step: Step, proof: Proof | None) -> str:
    if proof is None or not any(map(has_probability, step.sides)):
        return ""
    is_open = not knowledge.model.resized.isdisjoint(mentioned(*step.sides))
    if is_open:
        return f"; true for any number of values{_BASES[proof.rests_on]}"
    return f"; true{_BASES[proof.rests_on] or ' in every distribution'}"


def are_fixed(numbers: Numbers, judged: Judged) -> bool:
    sides = (judged.across or judged.step).sides
    return judged.ruling.distribution is None or all(numbers.fixed(side) is not None for side in sides)


def why_false(numbers: Numbers, judged: Judged) -> Iterator[str]:
    ruling, step, failure = judged.ruling, judged.across or judged.step, judged.ruling.failure
    if judged.across:
        yield "this line can divide by 0, and there the two ends of the chain differ"
    if ruling.verdict == "provided":
        yield "it holds provided that no combination of values has probability 0"
    if ruling.reason:
        yield ruling.reason
    if failure is not None:
        yield _where(numbers, judged) + _difference(step, failure)


def _where(numbers: Numbers, judged: Judged) -> str:
    if are_fixed(numbers, judged):
        return ""
    if not any(map(has_probability, (judged.across or judged.step).sides)):
        return "for the values below, "
    if judged.ruling.verdict == "provided":
        return "in one distribution with such a zero, "
    return "in one distribution that the facts allow, " if numbers.knowledge.facts else "in one distribution, "


def _difference(step: Step, failure: Reading) -> str:
    running = [written for _, written in step.running] if isinstance(step, Proportion) else []
    values = ", ".join(_setting(symbol, value) for symbol, value in failure.at.items() if symbol not in running)
    at = f"at {values}, " if values else ""
    if isinstance(step, Proportion):
        return f"{at}the sides are not in proportion: they are {_ratios(step, failure)}"
    if isinstance(step, SameChoice):
        return f"{at}the left side picks {side_text(failure.left)} and the right side picks {side_text(failure.right)}"
    left, right = with_decimals(failure.left, failure.right)
    return f"{at}the left side is {left} and the right side is {right}"


def _ratios(step: Proportion, failure: Reading) -> str:
    """At two values where they differ."""
    _, a, b = first = next((run for run in failure.runs if sign(run[2])), failure.runs[0])
    others = [run for run in failure.runs if order(multiply(run[1], b), multiply(a, run[2]))]
    texts = []
    for turn, left, right in [first, *others[:1]]:
        values = ", ".join(f"{name} = {label(value)}" for (name, _), value in zip(step.running, turn, strict=True))
        texts.append(f"{shown(left)} and {shown(right)} at {values}")
    return ", but ".join(texts)


def _setting(symbol: Each, value: object) -> str:
    return f"{text_of(symbol)} = {label(value)}"


def advice(diagnosis: Diagnosis) -> Iterator[str]:
    for name in diagnosis.mistakes[:1]:
        yield f"it looks like {WORDS[name]}"
    if diagnosis.assumption:
        yield f"it would be true with the fact `{text_of(diagnosis.assumption)}`"


def drift(numbers: Numbers, lines: Sequence[Term], judged: Sequence[Judged]) -> list[str]:
    """Roundings that are each fine can add up to a final number that is not."""
    final, is_sound = written(lines[-1]), all(each.ruling.holds and each.step.link == "=" for each in judged)
    if final and is_sound and any(each.ruling.verdict == "rounded" for each in judged):
        exact = numbers.fixed(lines[0])
        if exact is not None and not final.may_stand_for(exact):
            return [f"the result has drifted: exactly, it is {with_decimals(exact, final.value)[0]}"]
    return []
