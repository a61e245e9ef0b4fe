"""Answers over all the values that the facts allow the parameters of the formula engine."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any

from sympy import Expr, S, Symbol

from symprob.inference.density.allowed import Allowed
from symprob.inference.density.closed_forms import ClosedForms, by_the_rules
from symprob.inference.density.formula_evaluator import FormulaEvaluator
from symprob.inference.density.independent import are_independent
from symprob.inference.density.truths import endless_symbols, instances, points_where
from symprob.inference.engine import Failing, Found, SamplingSolver, Unsupported, Witness
from symprob.inference.evaluate import Evaluator
from symprob.inference.propositions import Asserted, Proposition
from symprob.maths.calculus.images import image_of
from symprob.maths.calculus.regions import Axes, Region
from symprob.maths.calculus.sample_points import points_of
from symprob.maths.calculus.signs import NIL, Bracket
from symprob.maths.conditions import Interval
from symprob.maths.numbers import Exact, UndefinedValue, from_sympy
from symprob.model.claims import Goal, Independence
from symprob.model.distributions import Values
from symprob.model.terms import Aggregate, Param, Term, Value
from symprob.results import Part

if TYPE_CHECKING:
    from symprob.inference.hints import Hint

_SAMPLES = 3  # of each region


class ParameterValues(Witness):
    """The one distribution in which the parameters have these values."""

    def __init__(self, forms: ClosedForms, point: dict[Symbol, Expr]) -> None:
        self.model, self.tables, self.open_variables = forms.model, {}, ()
        self.known: dict[str, Value] = {x.name: from_sympy(value) for x, value in point.items()}
        self.chosen = {name: value for name, value in self.known.items() if name not in forms.known}
        region = Region(Axes(), (Bracket(x - value, NIL) for x, value in point.items()))
        self._forms = ClosedForms(forms.law, Allowed([region]), forms.allowed) if self.chosen else forms

    def evaluator(self) -> Evaluator:
        return FormulaEvaluator(self._forms)


class FormulaSolver(SamplingSolver):
    """Only the parameters are open here, so a distribution that the facts allow is a point of their regions."""

    def __init__(self, forms: ClosedForms, goals: Sequence[Goal]) -> None:
        self._forms, self._parameters = forms, forms.parameters(*goals)

    def what_would_settle(self, term: Term) -> "list[Hint]":
        return []

    def values_of(self, term: Term, as_formula: bool = True) -> Found:
        """A formula; but a range for a parameter that is open, and for what the facts leave a few numbers to."""
        found = self._forms.formula(term)
        is_open = isinstance(term, Param) and (found == Symbol(term.name) or found.is_Piecewise)
        if as_formula and found.free_symbols and (is_open or self._is_one_of_a_few(term)):
            return tuple(map(Part.of, self.range_of(term)))
        return from_sympy(found)

    def _is_one_of_a_few(self, term: Term) -> bool:
        forms = self._forms
        are_points = all(
            not region.reduced(x).free_symbols for region in forms.allowed.regions for x in self._parameters
        )
        return are_points and not endless_symbols(forms.model, term)

    def range_of(self, term: Term) -> list[Interval]:
        forms = self._forms
        if not forms.allowed.is_exact:
            raise Unsupported("the facts bound the parameters in a way that no rule can solve")
        patches = [each for each in forms.patches(term) if each.formula is not S.NaN]
        return forms.kept(("range", term), lambda: image_of(patches))

    def ends_of(self, term: Term) -> dict[Exact, Witness | None]:
        return {
            end.value: None for each in self.range_of(term) for end in (each.low, each.high) if end.value is not None
        }

    def maximisers(self, term: Aggregate, zero_loses: bool) -> tuple[list[Values], list[Witness]]:
        choices: dict[tuple[Values, ...], Witness] = {}
        for witness in self.samples():
            with suppress(UndefinedValue):
                choices.setdefault(tuple(witness.evaluator().maximisers(term)), witness)
        if len(choices) < 2:
            raise Unsupported("it needs numbers for the parameters")
        return [], list(choices.values())[:2]

    def samples(self) -> Iterator[Witness]:
        """A few plain values of the parameters that the facts allow."""

        def work() -> list[dict[Symbol, Expr]]:
            regions = self._forms.allowed.regions if self._forms.allowed.is_exact else []
            return [point for region in regions for point in islice(points_of(region, self._parameters), _SAMPLES)]

        return map(self._witness, self._forms.kept(("samples", *self._parameters), work))

    def _witness(self, point: dict[Symbol, Expr]) -> Witness:
        return ParameterValues(self._forms, {x: point[x] for x in self._parameters})

    def can_be_defined(self, goal: "Term | Proposition[Any]") -> bool:
        formula = goal if isinstance(goal, Term) else goal.formula
        if formula is None:
            return True
        found = (case for _, instance in instances(self._forms.model, formula) for case in self._forms.truths(instance))
        return any(isinstance(truth, bool) and not by_the_rules(region.is_empty) for region, truth in found)

    def can_fail(self, proposition: Proposition[Any]) -> bool:
        return self.where_it_fails(proposition) is not None

    def where_it_fails(self, proposition: Proposition[Any]) -> Failing | None:
        suspects, is_all = self._suspects(proposition)
        for witness in suspects:
            with suppress(UndefinedValue):
                if not proposition.read(witness.evaluator()).holds:
                    return Failing(witness, is_only_at_zeros=False)
            is_all = False
        if not is_all:
            raise Unsupported("no rule proves it for all values of the parameters, and no counterexample was found")
        return None

    def _suspects(self, proposition: Proposition[Any]) -> tuple[Iterator[Witness], bool]:
        """Values at which it may fail, and whether it is proved to hold if there are none."""
        forms, formula = self._forms, proposition.formula
        wanted = isinstance(proposition, Asserted) and not proposition.is_affirmed  # the truth of its formula there
        if formula is None:
            claim = proposition.goals[0]
            if not isinstance(claim, Independence):
                return self.samples(), False
            found = [
                forms.kept(
                    ("cases", claim), lambda: forms.in_each_case(lambda at: are_independent(forms.law, claim, at))
                )
            ]
        else:
            filled = [instance for _, instance in instances(forms.model, formula)]
            if wanted and (len(filled) > 1 or endless_symbols(forms.model, formula)):
                return self.samples(), False
            found = list(map(forms.truths, filled))
        points: list[dict[Symbol, Expr]] = []
        try:
            by_the_rules(
                lambda: points.extend(point for each in found for point in points_where(wanted, each, self._parameters))
            )
            is_all = True
        except Unsupported:
            is_all = False
        if points and not forms.allowed.is_exact:
            return iter(()), False
        return map(self._witness, points), is_all
