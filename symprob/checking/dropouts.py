"""A value loses an `argmax` where its score is undefined, though an equal score that is defined there may pick it."""

from symprob.algebra.polynomial import Polynomial
from symprob.checking.marginals import Marginals
from symprob.model.terms import TRUE, Const, Op, Prob, Term, ValueSymbol, children, walk
from symprob.solving.encoded import factors_of
from symprob.solving.quotients import Quotient


def divisors(term: Term, stop: tuple[type, ...] = ()) -> list[Term]:
    return [part.operands[1] for part in walk(term, stop=stop) if isinstance(part, Op) and part.operator == "/"]


class Dropouts:
    """Only a factor that changes with the `running` symbols can single out a value."""

    def __init__(self, marginals: Marginals, running: set[ValueSymbol]) -> None:
        self._marginals, self._running = marginals, running

    def of(self, score: Term) -> set[Polynomial]:
        """The factors at whose zeros the score is undefined."""
        return self._conditions(score).union(*map(self._gaps, walk(score)))

    def _gaps(self, term: Term) -> set[Polynomial]:
        """Where its own operation has no value. If that is not at a zero, the term stands for wherever it is."""
        match term:
            case Op("/", (_, inner)):
                return self._zeros(inner) | self._conditions(inner)
            case Op("log", (inner,)) if self._marginals.is_a_product(self._marginals.of(inner)):
                return self._zeros(inner) | self._conditions(inner)
            case Op("^", (_, Const(int(power)))) if power >= 0:
                return set()
            case Op("log" | "sqrt" | "^", operands):
                return self._zeros(term).union(*map(self._conditions, operands))
            case Op("abs", (inner,)):
                return self._conditions(inner)
        return set()

    def _zeros(self, term: Term) -> set[Polynomial]:
        above = (factor for factor, power in self._marginals.of(term).powers.items() if power > 0)
        return {factor for factor in above if self._running & self._marginals.symbols_in(Quotient.of(factor))}

    def _conditions(self, term: Term) -> set[Polynomial]:
        """Those that must be possible. That of P(f | v) P(v) need not, since the product is then 0."""
        if isinstance(term, Prob):
            return self._zeros(Prob(term.given, TRUE))
        factors = [factor for factor, is_a_divisor in factors_of(term) if not is_a_divisor]
        if factors == [term]:
            return set().union(*map(self._conditions, children(term)))
        waiting = [(self._conditions(each), self._zeros(each)) for each in factors]
        needed: set[Polynomial] = set()
        while waiting:  # in the order of the chain rule, so that no two factors excuse each other
            (needs, zeros), *rest = sorted(waiting, key=lambda each: self._size(each[0]))
            needed |= needs
            waiting = [({need for need in its if not self._is_excused(need, zeros)}, own) for its, own in rest]
        return needed

    def _size(self, needs: set[Polynomial]) -> int:
        return sum(1 + len(self._marginals.cube_of(need) or ()) for need in needs)

    def _is_excused(self, need: Polynomial, zeros: set[Polynomial]) -> bool:
        """Whether one of these factors is 0 wherever `need` is."""
        cube, others = self._marginals.cube_of(need), filter(None, map(self._marginals.cube_of, zeros))
        return need in zeros or (cube is not None and any(cube <= other for other in others))
