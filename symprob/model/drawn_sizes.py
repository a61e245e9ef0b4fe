"""What the draws alone show of a term's sign and moments, for Tonelli and Fubini. False means "not shown"."""

from collections.abc import Iterable

from symprob.maths.numbers import is_rational
from symprob.model import infinite_distributions as named
from symprob.model.distributions import Binomial, Distribution, Listed, NamedDistribution, Uniform
from symprob.model.facts import FactBase
from symprob.model.functions import fold
from symprob.model.support import Finite
from symprob.model.terms import Const, Member, Op, RandomVar, Term, is_op, is_random
from symprob.model.variables import Kind

# Each moment of these is bounded by a polynomial in the arguments, unless one of those is a rate.
_POLYNOMIAL = (
    *(Binomial, Uniform, named.Poisson, named.ContinuousUniform, named.Beta),
    *(named.Normal, named.Exponential, named.Gamma, named.ChiSquare),
)
_WITH_ALL_MOMENTS = (*_POLYNOMIAL, named.Geometric, named.NegativeBinomial, named.LogNormal, named.Weibull)


class DrawnSizes:
    """`member_laws` has each law that a member of a family of unknown size may follow, beside the family's name."""

    def __init__(self, model: FactBase, member_laws: Iterable[tuple[str, Distribution]] = ()) -> None:
        self._model, self._member_laws = model, list(member_laws)

    def _laws(self, term: RandomVar | Member) -> list[Distribution]:
        if isinstance(term, Member):
            return [law for family, law in self._member_laws if family == term.family]
        return [draw.law for draw in self._model.draws.get(term.name, ())]

    def is_never_negative(self, term: Term) -> bool:
        match term:
            case _ if self._model.kind(term) is Kind.EVENT or is_exponential(term):
                return True
            case Const(value):
                return is_rational(value) and value >= 0
            case RandomVar() | Member():
                return bool(laws := self._laws(term)) and all(map(self._gives_nothing_negative, laws))
            case Op("^", (_, Const(int(power)))) if power % 2 == 0:
                return True
            case Op("+" | "*" | "/" | "^" | "min" | "max" as operator, operands):
                return all(map(self.is_never_negative, operands[:1] if operator == "^" else operands))
        return is_op(term, "abs", "sqrt")

    def _gives_nothing_negative(self, law: Distribution) -> bool:
        if isinstance(law, Listed):
            return all(self.is_never_negative(key) for keys, _ in law.outcomes for key in keys)
        low = law.ends()[0] if isinstance(law, NamedDistribution) and law.has_formulas_for_its_ends() else None
        return low is not None and self.is_never_negative(low)

    def has_all_moments(self, term: Term) -> bool:
        """By Hölder's inequality, sums and products of terms that have them have them too, independent or not."""
        if not is_random(term) or self._model.kind(term) is Kind.EVENT:
            return True
        match term:
            case RandomVar(name) if isinstance(self._model.variables[name].support, Finite):
                return True
            case RandomVar() | Member():
                return bool(laws := self._laws(term)) and all(map(self._gives_all_moments, laws))
            case Op("+" | "*" | "neg" | "abs" | "min" | "max", operands):
                return all(map(self.has_all_moments, operands))
            case Op("^", (base, Const(int(power)))):
                return power >= 0 and self.has_all_moments(base)
            case Op("/", (top, bottom)):
                return not is_random(bottom) and self.has_all_moments(top)
        return False

    def _gives_all_moments(self, law: Distribution) -> bool:
        if isinstance(law, Listed):
            return all(self.has_all_moments(key) for keys, _ in law.outcomes for key in keys)
        if isinstance(law, _POLYNOMIAL) and law.reading != "rate":
            return all(map(self.has_all_moments, law.arguments))
        return isinstance(law, _WITH_ALL_MOMENTS) and not any(map(is_random, law.arguments))


def is_exponential(term: Term) -> bool:
    """Whether it is like the `e^(t X)` or the `z^X` of a generating function."""
    if not is_op(term, "^") or is_random(base := fold(term.operands[0], {})):
        return False
    return not (isinstance(base, Const) and is_rational(base.value) and base.value < 0)
