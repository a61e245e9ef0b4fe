"""What can be said about some quantities and claims, over every distribution that the facts allow."""

from collections.abc import Sequence
from contextlib import suppress

from symprob import limits
from symprob.algebra import decide
from symprob.algebra.conditions import ALWAYS, NEVER, Condition, End, Interval, Point, every
from symprob.errors import ModelError
from symprob.exact.arithmetic import NoValue, logarithm, sign
from symprob.exact.numbers import Exact, from_sympy, to_sympy
from symprob.inference.knowledge import Knowledge
from symprob.limits import Undecided
from symprob.model.claims import Claim
from symprob.model.operations import OPERATIONS, outcome_of
from symprob.model.terms import Op, Term, has_probability, parameters_in
from symprob.model.wording import text_of
from symprob.solving.pieces import Piece, Pieces
from symprob.solving.translation import Translation


def pieces_of(knowledge: Knowledge) -> Pieces:
    if "pieces" not in knowledge.derived:
        knowledge.derived["pieces"] = Pieces(knowledge)
    found: Pieces = knowledge.derived["pieces"]
    return found


class Problem:
    """Only the goals, and quantities over no more variables at once than they have, may be asked about."""

    def __init__(self, knowledge: Knowledge, goals: Sequence[Claim | Term], piece: Piece | None = None) -> None:
        self.knowledge = knowledge
        self.piece = piece or pieces_of(knowledge).touched_by(goals)
        self.terms = Translation(knowledge, self.piece, goals)
        self.space = self.terms.space
        self.terms.start_asking(self._may_be_possible)

    def _allowed(self, condition: Condition) -> Condition:
        return every([*self.space.conditions, condition])

    def _may_be_possible(self, condition: Condition) -> bool:
        with suppress(Undecided), limits.solver_budget(1 / 10):
            return self.is_possible(condition)
        return True

    @property
    def unlisted(self) -> list[str]:
        """Variables that may have any number of values. They have a few here, so only examples can be trusted."""
        return [name for name in self.space.variables() if name in self.knowledge.model.resized]

    def _require_polynomial(self) -> None:
        for term in self.terms.opaque:
            raise Undecided(f"`{text_of(term)}` is not a polynomial in the unknowns")

    def require_listed(self) -> None:
        for name in self.unlisted:
            raise Undecided(f"it depends on how many values `{name}` has")

    def is_possible(self, condition: Condition) -> bool:
        """False is proved. So is true, unless the condition holds something that is not a polynomial."""
        allowed = self._allowed(condition)
        return allowed != NEVER and decide.satisfy(allowed, limits.seconds_left()) is not None

    def example(self, condition: Condition = ALWAYS, plain: bool = False) -> Point | None:
        """An allowed distribution in which the condition holds, if there is one."""
        allowed = self._allowed(condition)
        point = None if allowed == NEVER else decide.satisfy(allowed, limits.seconds_left(), plain)
        if point is not None:
            self._require_polynomial()
        return point

    def range_of(self, term: Term) -> list[Interval]:
        """Every value that the quantity can take. It is empty where the quantity is never defined."""
        if isinstance(term, Op) and term.operator == "log" and self.terms.opaque.keys() <= {term}:
            self.terms.opaque.clear()
            return [image for part in self.range_of(term.operands[0]) if (image := _logs(part))]
        encoded = self.terms.quantity(term)
        self.require_listed()
        allowed, value = self._allowed(encoded.defined), encoded.value
        parts = (
            [] if allowed == NEVER else decide.image(allowed, value.numerator, value.denominator, limits.seconds_left())
        )
        if parts and (value.powers or encoded.defined != ALWAYS) and not (len(parts) == 1 and is_a_point(parts[0])):
            self._require_polynomial()
        return parts

    def may_be_defined(self, term: Term) -> bool:
        return self.is_possible(self.terms.quantity(term).defined)

    def formula_for(self, term: Term) -> Exact | None:
        """The quantity in terms of the parameters. A question about parameters alone is answered by the others."""
        encoded = self.terms.quantity(term)
        asked = () if has_probability(term) else parameters_in(term)
        order = [name for name in self.knowledge.model.names.quantities if name in self.space.parameters]
        names = {self.space.parameters[name]: name for name in order if name not in asked}
        hidden = {f"_{unknown}": inner for inner, unknown in self.terms.opaque.items()}
        names |= {unknown: f"_{unknown}" for unknown in self.terms.opaque.values()}
        allowed, value = self._allowed(encoded.defined), encoded.value
        if not names or allowed == NEVER:
            return None
        self.require_listed()
        found = decide.formula(allowed, value.numerator, value.denominator, names, limits.seconds_left())
        if found is None:
            return None
        inner = {
            symbol: self._function_of(hidden[symbol.name]) for symbol in found.free_symbols if symbol.name in hidden
        }
        return None if None in inner.values() else from_sympy(found.subs({s: to_sympy(f) for s, f in inner.items()}))

    def _function_of(self, term: Term) -> Exact | None:
        assert isinstance(term, Op)
        opaque, arguments = dict(self.terms.opaque), []
        for operand in term.operands:
            del self.terms.opaque[term]
            try:
                arguments.append(self._operand(operand))
            finally:
                self.terms.opaque = dict(opaque)
        try:
            return None if None in arguments else OPERATIONS[term.operator](*arguments)
        except (NoValue, ModelError):
            return None

    def _operand(self, term: Term) -> Exact | None:
        value = self.terms.quantity(term).value
        if not value.powers:
            return value.scale
        if not has_probability(term):
            return outcome_of(term, self.knowledge.known)
        found = self.formula_for(term)
        if found is None and len(parts := self.range_of(term)) == 1 and is_a_point(parts[0]):
            return parts[0].low.value
        return found


def is_a_point(part: Interval) -> bool:
    return part.low.value is not None and part.low.value == part.high.value


def _logs(part: Interval) -> Interval | None:
    """The logs of the positive numbers in an interval."""
    low, high = part.low, part.high
    if high.value is not None and sign(high.value) <= 0:
        return None
    low = End(None, None) if low.value is None or sign(low.value) <= 0 else End(logarithm(low.value), low.point)
    return Interval(low, high if high.value is None else End(logarithm(high.value), high.point))
