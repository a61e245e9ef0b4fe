"""The chance of an event on a few members of a family of unknown size."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

from symprob.model.distributions import Uniform, difference
from symprob.model.functions import fold
from symprob.model.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Const,
    Member,
    Prob,
    Term,
    Terms,
    conjuncts,
    is_op,
    joined,
    members_in,
    minus,
    replaced,
)
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_formulas.drawn_terms import are_members_independent, member_draw
from symprob.teaching.explain.moves import Move, Reason, operands_of
from symprob.teaching.explain.numerals import over, times
from symprob.teaching.explain.on_moments.value_sums import MassFunction, drawn_masses

_MOST_OUTCOMES = 300
_MOST_CELLS = 16
_DEALT = Reason("each draw is from what is left")


def of_a_few_members(context: Context, term: Term) -> Iterator[Move]:
    """The chance of an event on some members of a family of unknown size, from their own distributions."""
    members = members_in(term)
    if (
        not isinstance(term, Prob)
        or term.given != TRUE
        or not members
        or any(type(it.index) is not Const for it in members)
    ):
        return
    yield from _of_named_items(context, term.event)
    laws = [masses for each in members if (masses := drawn_masses(context, each, TRUE))]
    if len(laws) < len(members) or prod(map(len, laws)) > _MOST_OUTCOMES:
        return
    is_dealt = bool(members[1:]) and not are_members_independent(context, term)
    draw = member_draw(context, members[0].family)
    if is_dealt and (not draw or not draw.from_urn or len({each.family for each in members}) > 1):
        return
    cells = {
        key: fold(replaced(term.event, dict(zip(members, sum(key, ()), strict=True))), {}) for key in product(*laws)
    }
    fitting = [key for key, holds in cells.items() if holds == TRUE]
    if not {*cells.values()} <= {TRUE, FALSE}:
        return
    if not fitting:
        yield Move("counting", ZERO, Reason("no outcome fits"))
    elif is_dealt:
        if len(fitting) <= _MOST_CELLS and all(is_op(each, "/") for each in laws[0].values()):
            yield Move("counting", joined("+", (_dealt(laws[0], key) for key in fitting), ZERO), _DEALT)
    elif all(len({*each.values()}) == 1 for each in laws):
        yield Move("counting", over(len(fitting), len(cells)), Reason("equally likely outcomes"))
    elif len(fitting) <= _MOST_CELLS:
        parts = (times(*(law[value] for law, value in zip(laws, key, strict=True))) for key in fitting)
        yield Move("given", joined("+", parts, ZERO))


def _dealt(shares: MassFunction, values: Sequence[Terms]) -> Term:
    """The chance that draws from an urn give these values in order."""
    taken = ((values[:at].count(value), at) for at, value in enumerate(values))
    left = (zip(operands_of("/", shares[value]), its, strict=True) for value, its in zip(values, taken, strict=True))
    return times(*(over(*(difference(count, Const(gone)) for count, gone in each)) for each in left))


def _of_named_items(context: Context, event: Term) -> Iterator[Move]:
    """The chance that draws from an urn of 1..n give these items."""
    pairs = [each.operands for each in conjuncts(event) if is_op(each, "=") and isinstance(each.operands[1], Const)]
    members, items = {each for each, _ in pairs}, {each for _, each in pairs}
    families = {each.family if isinstance(each, Member) else "" for each in members}
    if len(members) == len(items) == len(conjuncts(event)) and len(families) == 1:
        draw = member_draw(context, families.pop())
        if draw and draw.from_urn and isinstance(law := draw.law, Uniform) and law.first == ONE:
            sizes = (minus(law.last, Const(at)) if at else law.last for at in range(len(items)))
            yield Move("counting", times(*(over(ONE, each) for each in sizes)), _DEALT)
