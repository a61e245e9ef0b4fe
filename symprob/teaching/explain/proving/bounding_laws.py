"""Bounds on one quantity, as moves of a proof. The reason of each is a clause that can follow `Since`."""

from collections.abc import Iterator
from fractions import Fraction

from symprob.maths.numbers import is_rational
from symprob.model.terms import ONE, TRUE, ZERO, Const, Moment, Op, Prob, RandomVar, Term, all_of, any_of, is_random, op
from symprob.teaching.explain.moves import Move, Reason, operands_of
from symprob.teaching.explain.numerals import squared, worked_text
from symprob.teaching.explain.proving.grounds import Grounds
from symprob.teaching.explain.proving.proof_lines import is_never_negative
from symprob.teaching.explain.range_work import quoted_event

AT_MOST, AT_LEAST = "<=", ">="


def _bound(link: str, term: Term, result: Term, why: str = "") -> Move:
    """Its rule is the link from the quantity to the bound."""
    return Move(link, result, Reason(f"{worked_text(op(link, term, result))}{why and f' ({why})'}"))


def non_negativity(grounds: Grounds, term: Term) -> Iterator[Move]:
    if isinstance(term, Prob):
        yield _bound(AT_LEAST, term, ZERO)
    elif (
        isinstance(term, Moment)
        and term.kind == "E"
        and (is_never_negative(term) or grounds.is_never_negative(term.operands[0]))
    ):
        yield _bound(AT_LEAST, term, ZERO, "it is the mean of something that is never negative")


def among_its_values(grounds: Grounds, term: Term) -> Iterator[Move]:
    match term:
        case Moment("E", (inner,), Op(">=" | ">", (subject, least))) if inner == subject and not is_random(least):
            yield _bound(AT_LEAST, term, least)
        case Moment("E", (RandomVar(name),)) if not grounds.model.unlisted(term):
            values = () if grounds.model.has_infinitely_many(name) else grounds.model.values(name)
            if values and len(numbers := [Fraction(it) for it in values if is_rational(it)]) == len(values):
                yield _bound(AT_LEAST, term, Const(min(numbers)), "no value is smaller")
                yield _bound(AT_MOST, term, Const(max(numbers)), "no value is larger")


def spread_at_least_zero(grounds: Grounds, term: Term) -> Iterator[Move]:
    if isinstance(term, Moment) and term.kind == "Var":
        yield _bound(AT_LEAST, term, ZERO)


def at_most_one(grounds: Grounds, term: Term) -> Iterator[Move]:
    if isinstance(term, Prob):
        yield _bound(AT_MOST, term, ONE)


def stated(grounds: Grounds, term: Term) -> Iterator[Move]:
    for link in grounds.comparisons_on(term) if isinstance(term, Prob | Moment) else ():
        if link.operator[0] in "<>":
            small, large = link.operands if link.operator[0] == "<" else link.operands[::-1]
            for own, sign, other in ((small, AT_MOST, large), (large, AT_LEAST, small)):
                if grounds.keys.of(own) == grounds.keys.of(term):
                    yield Move(sign[: len(link.operator)], other, Reason(f"{worked_text(link)} is given"))


def monotonicity(grounds: Grounds, term: Term) -> Iterator[Move]:
    if not isinstance(term, Prob):
        return
    for link, operator, join in ((AT_MOST, "and", all_of), (AT_LEAST, "or", any_of)):
        parts = operands_of(operator, term.event)
        rests = (join(each for each in parts if each != dropped) for dropped in parts)
        for kept in dict.fromkeys([*parts, *rests]) if parts[1:] else ():
            inner, outer = (term.event, kept) if link == AT_MOST else (kept, term.event)
            why = f"{quoted_event(inner)} implies {quoted_event(outer)}"
            yield _bound(link, term, Prob(kept, term.given), why)


def cauchy_schwarz(grounds: Grounds, term: Term) -> Iterator[Move]:
    if isinstance(term, Moment) and term.kind == "Cov":
        size = op("*", *(Moment("SD", (each,), term.given) for each in term.operands))
        yield _bound(AT_MOST, term, size, "the Cauchy–Schwarz inequality")
        yield _bound(AT_LEAST, term, op("neg", size), "the Cauchy–Schwarz inequality")


def markov(grounds: Grounds, term: Term) -> Iterator[Move]:
    match term:
        case Prob(Op(">=" | ">", (subject, size)), given) if given == TRUE and not is_random(size):
            if grounds.is_never_negative(subject) and grounds.holds(size, ">", ZERO):
                why = f"Markov's inequality, as {worked_text(subject)} is never negative"
                yield _bound(AT_MOST, term, op("/", Moment("E", (subject,), TRUE), size), why)


def squaring(grounds: Grounds, term: Term) -> Iterator[Move]:
    """Not a bound, but the step from a distance to its square, to which Markov's inequality applies."""
    match term:
        case Prob(Op(">=" | ">" as link, (Op("abs", (inner,)), size)), given) if grounds.is_never_negative(size):
            yield Move("event-logic", Prob(op(link, squared(inner), squared(size)), given))


def chebyshev(grounds: Grounds, term: Term) -> Iterator[Move]:
    match term:
        case Prob(Op(">=" | ">", (Op("abs", (Op("+", (inner, Op("neg", (centre,)))),)), size)), given):
            mean = Moment("E", (inner,), TRUE)
            if given != TRUE or is_random(centre) or is_random(size) or not grounds.holds(size, ">", ZERO):
                return
            if centre == mean or grounds.holds(mean, "=", centre):
                why = "Chebyshev's inequality"
                why += "" if centre == mean else f", as {worked_text(op('=', mean, centre))}"
                yield _bound(AT_MOST, term, op("/", Moment("Var", (inner,), TRUE), squared(size)), why)
