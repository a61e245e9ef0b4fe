"""A written integral or series, laid beside the one that defines a probability, a mean or a density."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from symprob.inference.evaluate import Evaluator
from symprob.maths.numbers import Scalar, add, infinite_sign, multiply, subtract
from symprob.model.dummies import with_dummies
from symprob.model.facts import FactBase
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    Calculus,
    Const,
    DummyVariable,
    Moment,
    Prob,
    RandomVar,
    Term,
    all_of,
    is_a_density,
    is_random,
    mentioned,
    op,
    replaced,
    walk,
)
from symprob.teaching.check.thresholds import is_real_valued

_SHARES = (Fraction(1, 3), Fraction(3, 5), Fraction(7, 8))  # of the way from one limit to the other


def outermost(line: Term, *operators: str) -> list[Calculus]:
    """The line's integrals or the like that stand inside no other."""
    parts = walk(line, stop=(Calculus, Prob, Moment))
    return [part for part in parts if isinstance(part, Calculus) and part.operator in operators]


@dataclass(frozen=True)
class Nest:
    """Integrals or series inside one another, the outermost first, with the variable that each runs over."""

    model: FactBase
    levels: Sequence[Calculus]
    variables: Sequence[str]

    @staticmethod
    def of(model: FactBase, outer: Calculus, subject: Term) -> "Nest | None":
        """A dummy is the variable of its name, or else the only one of `subject`. None if some dummy is neither."""
        levels = [outer]
        while len(inner := outermost(levels[-1].body, "integral", "series")) == 1:
            levels += inner
        own = mentioned(subject)
        named = {name.lower(): name for name in (*model.infinite, *model.under(own)) if model.has_infinitely_many(name)}
        only = own[0] if len(levels) == len(own) == 1 else None
        variables = [named.get(level.dummy.name, only) for level in levels]
        found = list(dict.fromkeys(filter(None, variables)))
        return Nest(model, levels, found) if len(found) == len(levels) else None

    @property
    def integrand(self) -> Term:
        """With any factors that stand between its signs."""
        body = self.levels[0].body
        for level in self.levels[1:]:
            body = replaced(body, {level: level.body})
        return body

    def in_dummies(self, random: Term) -> Term | None:
        """A function of the variables as one of the dummies; None if it needs some other variable."""
        pairs = zip(self.variables, self.levels, strict=True)
        changes: dict[Term, Term] = {RandomVar(name): level.dummy for name, level in pairs}
        found = replaced(without_lets(self.model, random, keep=self.variables), changes, stop=(Prob, Moment))
        return None if is_random(found) else found

    @property
    def equations(self) -> list[Term]:
        return [op("=", RandomVar(name), level.dummy) for name, level in zip(self.variables, self.levels, strict=True)]

    def weight(self, measure: Prob | Moment) -> Term:
        """The density or mass of the dummies, under the measure's condition, and jointly with what a density is of."""
        own = measure.operands if is_a_density(measure) else ()
        if own or any(is_real_valued(self.model, RandomVar(name)) for name in self.variables):
            return Moment("density", (*own, *self.equations), measure.given)
        return Prob(all_of(self.equations), measure.given)

    def points(self, evaluator: Evaluator) -> Iterator[dict[DummyVariable, Term]]:
        """A few places between its limits, which must have no symbols in them."""
        for turn in range(len(_SHARES)):
            place: dict[DummyVariable, Term] = {}
            for depth, level in enumerate(self.levels):
                low, high = (evaluator.value(with_dummies(each, place), {}) for each in level.limits)
                share = turn + 1 if level.operator == "series" else _SHARES[(turn + depth) % len(_SHARES)]
                place[level.dummy] = Const(_between(low, high, share, level.operator == "series"))
            yield place


def _between(low: Scalar, high: Scalar, share: Scalar, is_a_step: bool) -> Scalar:
    if infinite_sign(low):
        return share if infinite_sign(high) else subtract(high, share)
    return add(low, share if is_a_step or infinite_sign(high) else multiply(share, subtract(high, low)))
