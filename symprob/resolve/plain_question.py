"""A plain question in which each word is exactly a loaded variable or its value, so that no other rule bears on it."""

from typing import NamedTuple

from symprob.model.facts import FactBase
from symprob.model.terms import TRUE, Const, Op, Prob, RandomVar, joined
from symprob.model.variables import Origin
from symprob.syntax.plain import plain_pairs


class Posterior(NamedTuple):
    term: Prob
    positions: dict[str, int]  # of each variable's value, the one asked about first


def plain_posterior(model: FactBase, text: str) -> Posterior | None:
    """None leaves the text to the parser, with all that it has to say about slips."""
    events, positions = [], {}
    for left, right in () if model.texts else plain_pairs(text):
        name, state = left.strip('"'), right.strip('"')
        variable = model.variables.get(name)
        if variable is None or variable.origin is not Origin.FILE or name in positions:
            return None
        if (at := variable.positions_by_label.get(state)) is None or model.names.spelled(state):
            return None
        value, positions[name] = variable.values[at], at
        if right.isdecimal() and type(value) is not int:
            return None
        events.append(Op("=", (RandomVar(name), Const(value, getattr(value, "text", "")))))
    return Posterior(Prob(events[0], joined("and", events[1:], TRUE)), positions) if events else None
