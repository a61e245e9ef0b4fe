"""The values that the facts fix, among those that the formula engine finds."""

from collections.abc import Iterator, Sequence
from functools import partial

from sympy import Expr, Symbol

from symprob.inference.cell_by_cell import joint_of_chances
from symprob.inference.density.closed_forms import ClosedForms, finished
from symprob.inference.density.estimates import maximisers_of
from symprob.inference.density.independent import are_independent, failing_cell, is_by_construction
from symprob.inference.density.term_values import TermValues
from symprob.inference.density.truths import Truths, endless_symbols, instances, points_where
from symprob.inference.evaluate import Symbols
from symprob.inference.judge import Apart, ByDensities, Finding, JudgesIndependence, Unfactorized
from symprob.inference.tables import Joint, Underdetermined
from symprob.maths.calculus.short_forms import short_form
from symprob.maths.numbers import Scalar, UndefinedValue, from_sympy, sign
from symprob.model.claims import Best, Independence
from symprob.model.distributions import Values
from symprob.model.rewrite import by_densities
from symprob.model.terms import TRUE, Aggregate, Const, Moment, Prob, Term, Terms, Value, all_of, with_values
from symprob.model.variables import Kind


class FormulaEvaluator(JudgesIndependence):
    """Raises `Underdetermined` where the answer is a formula, and `Unsupported` where no rule finds it."""

    def __init__(self, forms: ClosedForms) -> None:
        super().__init__(forms.model, forms.known)
        self._forms = forms

    def value(self, term: Term, symbols: Symbols) -> Value:
        if isinstance(filled := with_values(term, symbols), Const):
            return super().value(filled, {})
        found = self._forms.formula(filled)
        for symbol in sorted(found.free_symbols, key=str):
            raise Underdetermined(symbol.name)
        return bool(found) if self.model.kind(filled) is Kind.EVENT else from_sympy(found)

    def _measure(self, term: Prob | Moment, symbols: Symbols) -> Scalar:
        return self.value(term, symbols)

    def joint(self, targets: Terms, given: Term) -> Joint:
        return joint_of_chances(self, targets, given)

    def are_apart(self, claim: Independence) -> bool:
        return self._forms.kept(("apart", claim), lambda: is_by_construction(self._forms.law, claim))

    def values_that_tell(self, formula: Term) -> Iterator[Symbols]:
        """For symbols with infinitely many values: a point where it fails, or else one where it holds."""
        forms = self._forms
        for values, instance in instances(self.model, formula):
            if not (symbols := endless_symbols(self.model, instance)):
                yield values
                continue
            for parameter in (each for each in forms.parameters(instance) if each.name not in self.known):
                raise Underdetermined(parameter.name)
            if point := forms.kept(
                ("point", instance), partial(_telling_point, forms.truths(instance), [*symbols.values()])
            ):
                yield values | {symbol: from_sympy(point[x]) for symbol, x in symbols.items()}

    def independence(self, claim: Independence) -> Finding:
        forms = self._forms
        if self.are_apart(claim):
            return Apart(True, False)
        self.value(Prob(TRUE, claim.condition), {})
        for parameter in (each for each in forms.parameters(claim) if each.name not in self.known):
            raise Underdetermined(parameter.name)

        def judged(at: TermValues) -> Finding:
            if are_independent(forms.law, claim, at):
                return ByDensities(True)
            if (cell := failing_cell(forms.law, claim, at)) is None:
                return ByDensities(False)
            whole, parts = (from_sympy(finished(short_form(at.number(each), at.region))) for each in cell)
            return Unfactorized(False, *cell, (whole, parts))

        (_, found), *_ = forms.kept(claim, lambda: forms.in_each_case(judged))
        if isinstance(found, UndefinedValue):
            raise found
        return found

    def most_probable(self, targets: Sequence[str], given: Term) -> list[Values]:
        return self.maximisers(self.scores(Best("map", tuple(targets), given)))

    def scores(self, query: Best) -> Aggregate:
        return by_densities(self.model, query.as_argmax())

    def maximisers(self, term: Aggregate) -> list[Values]:
        if not any(map(self.model.is_endless, term.symbols)):
            return self._by_an_atom(term) or super().maximisers(term)
        found = maximisers_of(self._forms, term)
        if found is None or any(each.free_symbols for values in found for each in values):
            raise Underdetermined("a parameter")
        return [tuple(map(from_sympy, values)) for values in found]

    def _by_an_atom(self, term: Aggregate) -> list[Values]:
        """The likeliest values, if any gives the evidence a positive probability, which outweighs every density."""
        if not isinstance(term.body, Moment) or term.body.kind != "likelihood":
            return []
        chance = Prob(all_of(term.body.operands), term.body.given)
        best = super().maximisers(Aggregate("argmax", term.symbols, chance))
        return best if sign(self.value(chance, dict(zip(term.symbols, best[0], strict=True)))) else []


def _telling_point(found: Truths, symbols: Sequence[Symbol]) -> dict[Symbol, Expr] | None:
    return next(points_where(False, found, symbols), None) or next(points_where(True, found, symbols), None)
