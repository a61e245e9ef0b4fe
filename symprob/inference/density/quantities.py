"""The one way in to the measures: any quantity, case by case over a region of the parameters."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from sympy import Expr

from symprob.inference.density.approximations import approximate_probability
from symprob.inference.density.formula_entropy import entropy_on
from symprob.inference.density.indices import limit_value, set_value, value_with_setting
from symprob.inference.density.joint_law import JointLaw
from symprob.inference.density.likelihoods import Likelihoods
from symprob.inference.density.measures import Measures
from symprob.inference.density.quantiles import quantile
from symprob.inference.density.term_values import TermValues
from symprob.maths.calculus.forms import nth_root
from symprob.maths.calculus.regions import Region
from symprob.maths.calculus.short_forms import short_form
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    APPROXIMATIONS,
    MOMENT_KINDS,
    TRUE,
    Calculus,
    Moment,
    Prob,
    SetBuilder,
    children,
    members_in,
)

if TYPE_CHECKING:
    from symprob.inference.density.family_measures import FamilyMeasures
    from symprob.inference.density.new_variables import NewVariables


class Quantities:
    """Keeps the integrals that the parts of one question share. An index that is a parameter stays in `allowed`."""

    def __init__(self, law: JointLaw, allowed: Sequence[Region] = ()) -> None:
        self._allowed, self._extended = allowed, dict[object, Quantities]()
        self._law, self._measures = law, Measures(law)
        self._likelihoods = Likelihoods(law, self._measures)
        self._finite = law.finite.evaluator()

    def on(self, region: Region) -> TermValues:
        return TermValues(self._law.model, region, self._measure)

    @cached_property
    def _of_families(self) -> "FamilyMeasures":
        from symprob.inference.density.family_measures import FamilyMeasures

        return FamilyMeasures(self._law, self._with_variables)

    def _with_variables(self, new: "NewVariables", region: Region) -> TermValues:
        if (key := tuple(new.nodes)) not in self._extended:
            self._extended[key] = Quantities(self._law.extended(new.variables, new.nodes))
        return self._extended[key].on(region)

    def _measure(self, term: Prob | Moment | Calculus | SetBuilder, at: TermValues) -> Expr:
        if isinstance(term, Calculus) and term.operator == "setting":
            return value_with_setting(term, self._allowed, at)
        if isinstance(term, Calculus):
            return limit_value(self._law, term, self._allowed, at)
        if isinstance(term, SetBuilder):
            return set_value(self._law, term, self._allowed, at)
        *operands, given = (at.filled(without_lets(at.model, part)) for part in children(term))
        first, measures = next(iter(operands), TRUE), self._measures
        at = self.on(at.region)
        plain = Prob(first, given) if isinstance(term, Prob) else Moment(term.kind, tuple(operands), given)
        if members_in(plain) and not (isinstance(term, Moment) and term.kind in APPROXIMATIONS):
            return self._of_families.value(plain, at)
        if (isinstance(term, Prob) or term.kind in MOMENT_KINDS) and (
            found := self._law.from_its_table(plain, self._finite)
        ) is not None:
            return found
        match "P" if isinstance(term, Prob) else term.kind:
            case "P":
                return measures.probability(first, given, at)
            case "E":
                return measures.expectation(first, given, at)
            case "Var" | "Cov" | "SD" as kind:
                found = measures.covariance(first, operands[-1], given, at)
                found = short_form(found, at.region)
                return short_form(nth_root(found, 2), at.region) if kind == "SD" else found
            case "density":
                return measures.density(tuple(operands), given, at)
            case "entropy":
                return entropy_on(self._law, tuple(operands), given, at)
            case "likelihood":
                return self._likelihoods.of(tuple(operands), given, at)
            case "quantile":
                return quantile(self._law, first, at.number(operands[1]), given, at)
            case method:
                return approximate_probability(self._law, method, first, given, at)
