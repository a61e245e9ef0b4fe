"""Names that are new in a `check` which does not hold, and may be why it does not.

A new name is any number. But books write `Var(X) = npq` and `E[(X - μ)^2]` for a `q` and a `μ` that they have
explained in words, so such a step has a second reading, in which it is right.
"""

import re
from collections.abc import Sequence

from symprob.errors import Edit, NamingError
from symprob.model.facts import FactBase
from symprob.model.terms import (
    TRUE,
    ConditionalMoment,
    Moment,
    Param,
    Prob,
    Term,
    has_probability,
    is_op,
    parameters_in,
    walk,
)
from symprob.source import Span

_MOMENT_LETTERS = {"μ": "E[X]", "mu": "E[X]", "σ": "SD(X)", "sigma": "SD(X)"}


def refuse_unstated(model: FactBase, lines: Sequence[Term], check: Span) -> None:
    """Refuse the lines up to a wrong step, if a parameter in that step looks like a name for something not stated.

    That is one which only one line has, outside any probability or moment; or the usual letter for a mean or an SD.
    """
    left, right = lines[-2:]
    is_measured = any(map(has_probability, lines))
    for name in parameters_in(left, right) if is_measured or model.facts else ():
        is_lone = sum(name in parameters_in(line) for line in lines) == 1
        is_an_abbreviation = is_lone and not _is_averaged(name, left, right)
        if _is_new_in(model, name, check) and (is_an_abbreviation or (is_measured and _moment_named(name))):
            span, declared = model.undeclared[name], f"param {name}"
            hint = f"{_way_to_state(name, left, right)}; if the step is meant for every number, declare `{declared}`"
            message = f"`{name}` has no value here, and this step does not hold for every `{name}`"
            raise NamingError(message, span, hint, hinted=[Edit.above(span, declared)])


def _moment_named(name: str) -> str | None:
    """What `μ`, `μ_x` or `σ1` usually stands for."""
    return _MOMENT_LETTERS.get(re.split(r"[_\d]", name)[0])


def _is_averaged(name: str, *lines: Term) -> bool:
    """Whether it is inside a probability or a moment, like the `b` of `E[aX + b]`."""
    return any(
        isinstance(part, Prob | Moment | ConditionalMoment) and name in parameters_in(part) for part in walk(*lines)
    )


def _way_to_state(name: str, left: Term, right: Term) -> str:
    if _may_normalize(Param(name), left, right):
        return "if it is a normalizing constant, leave it out and write `∝` for `=`"
    return f"say above what it stands for, as in `let {name} = {_moment_named(name) or '…'}`"


def _may_normalize(constant: Param, left: Term, right: Term) -> bool:
    """Whether it is the `α` of `P(A | B) = α P(B | A) P(A)`, or the `Z` that divides such a product."""

    def scales(term: Term) -> bool:
        return term == constant or (is_op(term, "*", "/") and any(map(scales, term.operands)))

    return isinstance(left, Prob) and left.given != TRUE and has_probability(right) and scales(right)


def undefined_names(model: FactBase, sides: Sequence[Term], check: Span) -> list[str]:
    """Notes on names that are new in a check with facts above it, and on just one side of its wrong step."""
    left, right = (set(model.subjects(side)) for side in sides)
    new = (name for name in sorted(left ^ right) if model.facts and _is_new_in(model, name, check))
    return [
        f"`{name}` is new here, so it may be anything; if it stands for something, state that above" for name in new
    ]


def names_to_make_whole(model: FactBase, lines: Sequence[Term], check: Span) -> list[str]:
    """A note on the new names that an undecided check counts with, as in `C(n, k)`. They may be any real numbers."""
    counts = (part for part in walk(*lines) if is_op(part, "!", "C"))
    new = [name for name in parameters_in(*counts) if _is_new_in(model, name, check) and name not in model.whole]
    advice = "may be any real number here; declare whole numbers above, as in `param n in 1..; param k in 0..n`"
    return [f"`{new[0]}` {advice}"] if new else []


def _is_new_in(model: FactBase, name: str, check: Span) -> bool:
    return name in model.undeclared and check.holds(model.undeclared[name])
