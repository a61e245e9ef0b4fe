"""A law solved for one of its terms."""

from symprob.explaining.moves import operands_of
from symprob.model.terms import ONE, Op, Prob, Term, joined, op, walk


def solved_for(unknown: Term, side: Term, other: Term) -> Term | None:
    """`unknown`, where `side` equals `other` and holds it once."""
    while side != unknown:
        assert isinstance(side, Op)
        at = next(at for at, part in enumerate(side.operands) if unknown in walk(part, stop=(Prob,)))
        rest = side.operands[:at] + side.operands[at + 1 :]
        match side.operator:
            case "+":
                other = op("+", *operands_of("+", other), *map(_negated, rest))
            case "neg":
                other = joined("+", sorted(map(_negated, operands_of("+", other)), key=_is_negated), ONE)
            case "*":
                other = op("/", other, joined("*", rest, ONE))
            case "/":
                other = op("*", other, rest[0]) if at == 0 else op("/", rest[0], other)
            case _:
                return None
        side = side.operands[at]
    return other


def _is_negated(term: Term) -> bool:
    return isinstance(term, Op) and term.operator == "neg"


def _negated(term: Term) -> Term:
    return term.operands[0] if isinstance(term, Op) and _is_negated(term) else op("neg", term)
