"""Which factor of a product is the weight of another's condition.

As in textbooks, `P(B | A) P(A)` is 0 where `P(A)` is 0. `P(B | A) P(C)` stays undefined there, even if `P(C)` is 0.
"""

from collections.abc import Sequence

from symprob.model.stated import Stated
from symprob.model.terms import Const, Moment, Op, Prob, Ref, Term, Value, conjuncts, mentioned, walk


def weights_of(model: Stated, factors: Sequence[Term], place: int) -> list[int]:
    """The places of the factors that weigh the conditions of this one, or in turn theirs, as the chain rule does."""
    reached, pending = {place}, [place]
    while pending:
        conditions = [each.given for each in _quantities(factors[pending.pop()])]
        fresh = [
            at
            for at, factor in enumerate(factors)
            if at not in reached and any(_weighs(model, factor, condition) for condition in conditions)
        ]
        reached.update(fresh)
        pending += fresh
    return sorted(reached - {place})


def _quantities(term: Term) -> list[Prob | Moment]:
    return [part for part in walk(term, stop=(Prob, Moment)) if isinstance(part, Prob | Moment)]


def _weighs(model: Stated, factor: Term, condition: Term) -> bool:
    if isinstance(factor, Prob):
        ours, theirs = _observed(factor.event), _observed(condition)
        if any(theirs.get(name, value) != value for name, value in ours.items()):
            return False
    subjects = (
        part for each in _quantities(factor) for part in ((each.event,) if isinstance(each, Prob) else each.operands)
    )
    return not set(model.bases(mentioned(*subjects))).isdisjoint(model.bases(mentioned(condition)))


def _observed(event: Term) -> dict[str, Value]:
    """The values that the event plainly gives to variables."""
    values: dict[str, Value] = {}
    for part in conjuncts(event):
        match part:
            case Ref(name):
                values[name] = True
            case Op("not", (Ref(name),)):
                values[name] = False
            case Op("=", (Ref(name), Const(value))):
                values[name] = value
    return values
