"""Steps between probabilities that hold outcome by outcome, whatever the distribution.

`P(S > 26) = P((S - 24)/2 > 1)` needs no value of either side, which for a long sum may be out of reach.
"""

from dataclasses import replace

from symprob.budget import Share
from symprob.inference.decide import decide
from symprob.inference.decision import Decision, Proof
from symprob.inference.engine import Engine
from symprob.inference.propositions import Evaluation, Step
from symprob.model.rewrite import is_partial
from symprob.model.terms import (
    LOGIC,
    ONE,
    TRUE,
    ZERO,
    Const,
    Op,
    Param,
    Prob,
    RandomVar,
    SetBuilder,
    Term,
    is_op,
    is_random,
    mentioned,
    op,
    walk,
    with_children,
)
from symprob.model.variables import Kind

_MANY = 6  # variables behind the events; with fewer, their probabilities are as quick


class _NotLinear(Exception):
    pass


def proved_pointwise(engine: Engine, step: Step) -> Decision[Evaluation] | None:
    """The proof of an equation between sums of probabilities, from the same one between their events' indicators."""
    if type(step) is not Step or step.link != "=" or len(engine.model.bases(mentioned(*step.sides))) < _MANY:
        return None
    try:
        indicators = step.between(*(_with_indicators(engine, side) for side in step.sides))
    except _NotLinear:
        return None
    found = decide(engine, indicators, Share.SIDE_QUESTION)
    return replace(found, proof=Proof("numbers", is_general=False), finding=None) if found.holds else None


def _with_indicators(engine: Engine, line: Term) -> Term:
    match line:
        case Const():
            return line
        case Op("+" | "neg"):
            return with_children(line, lambda part: _with_indicators(engine, part))
        case Prob(event, given) if given == TRUE:
            return op("if", _for_any_outcome(engine, event), ONE, ZERO)
    raise _NotLinear


def _for_any_outcome(engine: Engine, term: Term) -> Term:
    """Each variable as a parameter that may be any number. Only operations that always have a value are taken."""
    if not is_random(term):
        return term
    match term:
        case RandomVar(name) if engine.model.kind(term) is Kind.NUMBER and _is_always_a_number(engine, name):
            return Param(f"value of {name}")
        case Op("/", (top, bottom)) if not is_random(bottom):
            return op("/", _for_any_outcome(engine, top), bottom)
        case Op(operator) if operator in LOGIC or operator in ("+", "*", "neg", "abs"):
            return with_children(term, lambda part: _for_any_outcome(engine, part))
    raise _NotLinear


def _is_always_a_number(engine: Engine, name: str) -> bool:
    """A `let` may have no value on some outcomes, as 1/X has, or be infinite, as a first time may be."""
    definitions = filter(None, (engine.model.variables[each].definition for each in engine.model.under([name])))
    parts = (part for part in walk(*definitions) if not is_op(part, "/") or is_random(part.operands[1]))
    return not any(isinstance(part, SetBuilder) or (is_partial(part) and is_random(part)) for part in parts)
