"""A value loses an `argmax` where its score is undefined, though an equal score that is defined there may pick it."""

from collections.abc import Sequence

from symprob.algebra.polynomial import Polynomial
from symprob.checking.marginals import Marginals
from symprob.model.terms import TRUE, Each, Op, Prob, Term, children, walk
from symprob.solving.encoded import factors_of
from symprob.solving.quotients import Quotient


def drop_out_together(marginals: Marginals, scores: Sequence[Term], running: set[Each]) -> bool:
    """Whether the two scores are undefined at the same zeros, of those that single out a value."""
    left, right = (_undefined_at(marginals, score) for score in scores)
    return all(running.isdisjoint(marginals.symbols_in(Quotient.of(factor))) for factor in left ^ right)


def divisors(term: Term, stop: tuple[type, ...] = ()) -> list[Term]:
    return [part.operands[1] for part in walk(term, stop=stop) if isinstance(part, Op) and part.operator == "/"]


def _undefined_at(marginals: Marginals, score: Term) -> set[Polynomial]:
    below = (_zeros(marginals, each) | _conditions(marginals, each) for each in divisors(score))
    return _conditions(marginals, score).union(*below)


def _zeros(marginals: Marginals, term: Term) -> set[Polynomial]:
    return {factor for factor, power in marginals.of(term).powers.items() if power > 0}


def _conditions(marginals: Marginals, term: Term) -> set[Polynomial]:
    """The conditions that must be possible. That of P(f | v) P(v) need not, since the product is then 0."""
    if isinstance(term, Prob):
        return _zeros(marginals, Prob(term.given, TRUE))
    factors = [factor for factor, is_a_divisor in factors_of(term) if not is_a_divisor]
    if factors == [term]:
        return set().union(*(_conditions(marginals, part) for part in children(term)))
    waiting = [(_conditions(marginals, each), _zeros(marginals, each)) for each in factors]
    needed: set[Polynomial] = set()
    while waiting:  # in the order of the chain rule, so that no two factors excuse each other
        waiting.sort(key=lambda each: sum(len(marginals.cube_of(need) or ()) for need in each[0]))
        (needs, zeros), *rest = waiting
        needed |= needs
        waiting = [({n for n in its if not any(_is_within(marginals, z, n) for z in zeros)}, own) for its, own in rest]
    return needed


def _is_within(marginals: Marginals, inner: Polynomial, outer: Polynomial) -> bool:
    """Whether `inner` is 0 wherever `outer` is."""
    small, large = marginals.cube_of(inner), marginals.cube_of(outer)
    return inner == outer or (small is not None and large is not None and large <= small)
