"""Steps that follow from Markov's or Chebyshev's inequality, for variables with a distribution.

`P(|mean(X) - p| >= 0.1) <= 25/n` needs a variance, and not the tail itself, which has no formula in n.
"""

from contextlib import suppress
from typing import NamedTuple

from symprob.budget import Share
from symprob.errors import ModelError, UnsupportedError
from symprob.inference.decide import decide
from symprob.inference.engine import Engine
from symprob.inference.propositions import Step
from symprob.model.terms import ONE, TRUE, ZERO, Const, Moment, Op, Prob, Term, is_op, is_random, minus, op, walk


class _Tail(NamedTuple):
    """The claim `P(subject >= threshold) <= bound`."""

    subject: Term
    threshold: Term
    bound: Term


def tail_inequality(engine: Engine, step: Step) -> str | None:
    """The key in `laws.NAMES` of the inequality that proves the step, if one does."""
    tail = _tail_of(step) if engine.has_distributions and not engine.has_tables else None
    if tail is None:
        return None
    subject, threshold, bound = tail

    def holds(left: Term, link: str, right: Term) -> bool:
        claim = Step(left, link, right, within=step.within)
        return decide(engine, claim, Share.SIDE_QUESTION).verdict == "proved"

    def is_enough(size: Term, least: Term) -> bool:
        return holds(op("/", Moment("E", (size,), TRUE), least), "<=", bound)

    with suppress(ModelError, UnsupportedError):
        if not holds(threshold, ">", ZERO):
            return None
        if is_op(subject, "abs"):
            squares = (op("^", each, Const(2)) for each in (subject.operands[0], threshold))
            return "chebyshev" if is_enough(*squares) else None
        if is_enough(subject, threshold) and holds(Prob(op("<", subject, ZERO), TRUE), "=", ZERO):
            return "markov"
    return None


def _tail_of(step: Step) -> _Tail | None:
    """A bound on a tail from above, or on its complement from below, as the claim that is enough for it."""
    if type(step) is not Step or step.link not in ("<=", ">="):
        return None
    small, large = step.sides if step.link == "<=" else step.sides[::-1]
    for chance, bound, sign in ((small, large, ">"), (large, minus(ONE, small), "<")):
        match chance:
            case Prob(Op("<" | "<=" | ">" | ">=" as link, (left, right)), given) if given == TRUE:
                subject, threshold = (left, right) if link[0] == sign else (right, left)
                has_a_chance = any(isinstance(part, Prob) for part in walk(bound))
                if is_random(subject) and not is_random(threshold) and not has_a_chance:
                    return _Tail(subject, threshold, bound)
    return None
