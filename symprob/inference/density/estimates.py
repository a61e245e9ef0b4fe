"""What an `argmax` picks among infinitely many values: an estimate of parameters, or the mode of variables."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import TypeAlias

from sympy import Abs, Add, Expr, Gt, Max, Min, Mul, Piecewise, S, Symbol

from symprob.inference.density.closed_forms import ClosedForms, finished
from symprob.inference.density.measures import NoDensity
from symprob.inference.density.quantities import Quantities
from symprob.inference.density.term_values import symbol_for
from symprob.inference.engine import Plateau, Unsupported
from symprob.maths.calculus.branches import as_one_formula
from symprob.maths.calculus.cells import Segment, from_left_to_right, is_below
from symprob.maths.calculus.forms import INFINITE, NoRule, brief_text, fresh, is_broken
from symprob.maths.calculus.iterated import Patch
from symprob.maths.calculus.maxima import Place, Scoring, Supremum, suprema, values_in
from symprob.maths.calculus.regions import Axes, Region, cases
from symprob.maths.calculus.short_forms import is_zero_on, short_form
from symprob.maths.calculus.signs import NIL, NONNEGATIVE, NONPOSITIVE, POSITIVE, Signs
from symprob.maths.numbers import UndefinedValue, from_sympy
from symprob.model.functions import UNDEFINED
from symprob.model.terms import (
    Aggregate,
    Const,
    Expanded,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    conjuncts,
    measures_in,
    minimised,
    op,
    with_children,
)
from symprob.model.whole_terms import is_whole_by_form
from symprob.results import Part

Winners: TypeAlias = list[tuple[Expr, ...]]
Maximisers: TypeAlias = Winners | Plateau | UndefinedValue


def maximisers_of(forms: ClosedForms, term: Aggregate) -> Winners | None:
    """As formulas in any other parameters; None if those decide how many there are. Raises `Plateau` for a range."""
    found = outcomes(forms, term)
    faults = [each for _, each in found if isinstance(each, Exception)]
    if any(isinstance(each, Plateau) for each in faults) and len(found) > 1:
        raise Unsupported("at some values of the other parameters, it is greatest on a whole interval")
    if len(faults) == len(found):
        raise faults[0]
    counts = {len(each) for _, each in found if isinstance(each, list)}
    if len(counts) > 1:
        return None

    def formula(row: int, column: int) -> Expr:
        patches = [Patch(region, each[row][column] if isinstance(each, list) else S.NaN) for region, each in found]
        return finished(_in_few_branches(patches))

    rows, columns = range(counts.pop()), range(len(term.symbols))
    return forms.kept(("maximisers", term), lambda: [tuple(formula(row, each) for each in columns) for row in rows])


def _in_few_branches(patches: Sequence[Patch]) -> Expr:
    """The cases as one formula, and if it fails only by reaching 0, with just that as its condition."""
    if not (found := as_one_formula(patches)).is_Piecewise:
        return found
    defined = [each for each in patches if each.formula is not S.NaN]
    guess = found.args[0].expr if len(found.args) == 1 else _statistic(defined)
    if guess is None or len(defined) == len(patches):
        return found if guess is None else guess
    is_positive = all(region.surely(formula, POSITIVE) for region, formula in defined)
    if is_positive and all(region.reduced(guess) == 0 for region, formula in patches if formula is S.NaN):
        factors = Mul.make_args(guess.as_content_primitive()[1])
        size = Mul(*(each for each in factors if not all(region.surely(each, POSITIVE) for region, _ in patches)))
        size = size.base if size.is_Pow and size.exp == S.Half else size
        return Piecewise((guess, Gt(size, 0, evaluate=False)), evaluate=False)
    return found


def _statistic(patches: Sequence[Patch]) -> Expr | None:
    """The mean, the greatest or the least of the data, if that is what all the cases give. No one case shows it."""
    data = sorted({x for each in patches for test, _ in each.region.brackets for x in test.free_symbols}, key=str)
    if all(is_zero_on(region, formula - Add(*data) / len(data)) for region, formula in patches):
        return short_form(Add(*data) / len(data), Region(Axes()))
    named = list(dict.fromkeys(each.formula for each in patches if each.formula.free_symbols))
    for extreme, signs in ((Max, NONNEGATIVE), (Min, NONPOSITIVE)):
        if named[1:] and all(_is_extreme(each, named, signs) for each in patches):
            is_a_size = extreme is Max and len(named) == 2 and Add(*named).expand() == 0
            return Abs(named[0]) if is_a_size else extreme(*named, evaluate=False)
    return None


def _is_extreme(patch: Patch, formulas: Sequence[Expr], signs: Signs) -> bool:
    region, own = patch
    is_one = any(is_zero_on(region, own - each) for each in formulas)
    return is_one and all(region.surely(own - each, signs) for each in formulas)


def outcomes(forms: ClosedForms, term: Aggregate) -> list[tuple[Region, Maximisers]]:
    """What it picks, case by case over the other parameters. There is no case for where the evidence cannot occur."""
    return forms.kept(("outcomes", term), lambda: _Search(forms, term).outcomes())


def varied_by(forms: ClosedForms, term: Aggregate) -> list[Symbol]:
    """The parameters that it varies, with those that equations make follow them, as a density's constant does."""
    found = [Symbol(each.variable) for each in term.symbols if each.is_a_parameter]
    known = set(map(Symbol, forms.known))
    equations = [
        [each.free_symbols - known for each, signs in region.brackets if signs == NIL]
        for region in forms.allowed.regions
    ]
    while equations:
        tied = [[each - set(found) for each in its if each & set(found)] for its in equations]
        following = set.intersection(*({x for each in its if len(each) == 1 for x in each} for its in tied))
        if not following and all(map(any, tied)):
            names = " and ".join(sorted(f"`{x}`" for x in next(filter(None, tied[0]))))
            raise Unsupported(f"an equation ties it to {names}, so list those that are to vary too")
        if not following:
            break
        found += sorted(following, key=str)
    return found


def held_fixed(forms: ClosedForms, varied: Sequence[Symbol]) -> Region:
    """What the facts say of the other parameters, whatever these are."""
    first, *others = forms.allowed.regions
    own = (each for each in first.brackets if not each.expression.has_free(*varied) or not varied)
    return Region(first.axes, (each for each in own if all(each in region.brackets for region in others)))


class _Search:
    def __init__(self, forms: ClosedForms, term: Aggregate) -> None:
        model, self._is_an_estimate = forms.model, term.symbols[0].is_a_parameter
        self._forms, self._term, self._at = forms, term, Quantities(forms.law)
        self._axes, self._values = forms.allowed.regions[0].axes, dict[Term, Expr]()
        if self._is_an_estimate:
            self._body, self._shown = _by_likelihoods(term.body), [Symbol(each.variable) for each in term.symbols]
            # Those that only follow are eliminated first, so that a whole interval is one of those asked for.
            self._symbols = sorted(varied_by(forms, term), key=lambda each: each in self._shown)
            return
        self._body = term.body
        for symbol in term.symbols:
            is_whole = model.is_endless(symbol) and is_whole_by_form(model, RandomVar(symbol.variable))
            if not model.is_endless(symbol) or not (is_whole or _weighs(term.body, symbol)):
                raise NoRule("among infinitely many values, it finds only the peak of a density or a likelihood")
            x = self._values[symbol] = fresh(symbol_for(model, symbol).name, *self._axes.inner)
            self._axes = self._axes.adding(x, is_whole, not is_whole)
        self._symbols = self._shown = list(self._values.values())

    def outcomes(self) -> list[tuple[Region, Maximisers]]:
        if not self._forms.allowed.is_exact:
            raise NoRule("the facts bound the parameters in a way that no rule can solve")
        outer = held_fixed(self._forms, self._symbols).on(self._axes)
        scoring = Scoring(is_closed=not self._is_an_estimate, zero_loses=_is_a_weight(self._body))
        found = [each for each in suprema(self._patches(), self._symbols, outer, scoring) if not each[0].is_empty()]
        if any(map(_is_a_weight, measures_in(self._body))):
            found = [each for each in found if each[1]] or found
        return [case for region, its in found for case in cases(region, partial(self._outcome, its))]

    def _patches(self) -> list[Patch]:
        """The score wherever it has a value."""

        def score(region: Region) -> Expr | UndefinedValue:
            try:
                return self._at.on(region).on(region, self._values).number(self._body)
            except UndefinedValue as fault:
                return fault

        found = [case for region in self._forms.allowed.regions for case in cases(region.on(self._axes), score)]
        faults = [each for region, each in found if isinstance(each, UndefinedValue) and not region.is_empty()]
        if any(isinstance(each, NoDensity) for each in faults):
            raise NoRule("it has no density, and its values are not whole numbers")
        patches = [Patch(region, each) for region, each in found if not isinstance(each, UndefinedValue)]
        if faults and not patches and not self._is_an_estimate:
            raise faults[0]
        return patches

    def _outcome(self, found: Supremum | None, region: Region) -> Maximisers:
        if found is None:
            reason = "the evidence is impossible" if _is_a_weight(self._body) else "it is undefined"
            return UndefinedValue(f"{reason} at every value that the facts allow")
        if not found.places:
            return UndefinedValue(self._why_not_attained(found.approached, region))
        wide = [x for place in found.places for x in self._shown if place[x].low != place[x].high]
        if any(x not in region.axes.whole for x in wide):
            if self._shown[1:]:
                raise NoRule(f"the maximiser is not unique: {brief_text(wide[0])} may vary over a whole interval")
            return Plateau(_joined([place[wide[0]] for place in found.places], region))
        rows: Winners = []
        for place in found.places:
            for row in product(*(values_in(place[x], region) for x in self._shown)):
                rows += [] if any(are_the_same(row, other, region) for other in rows) else [row]
        return from_left_to_right(rows, lambda row: row[0], region)

    def _why_not_attained(self, place: Place, region: Region) -> str:
        end, trend = ("least", "falling") if minimised(self._term) else ("greatest", "rising")
        points = [(x, place[x].low) for x in self._shown if place[x].low == place[x].high]
        limits = [
            f"{brief_text(x)} tends to {brief_text(short_form(at, region))}" for x, at in points if not is_broken(at)
        ]
        subject = "the likelihood" if self._is_an_estimate and _is_a_weight(self._body) else "it"
        how = f": it keeps {trend} as {' and '.join(limits)}" if limits else ""
        return f"{subject} has no {end} value{how}"


def _is_a_weight(score: Term) -> bool:
    """Whether it is a product of probabilities and densities, so that where it is 0 something is impossible."""
    match score:
        case Expanded() if isinstance(score.written, Moment) and score.written.kind == "likelihood":
            return True
        case Op("*", factors):
            return all(map(_is_a_weight, factors))
        case Op("if", (_, inner, Const(value))):
            return value is UNDEFINED and _is_a_weight(inner)
    return isinstance(score, Prob) or (isinstance(score, Moment) and score.kind in ("density", "likelihood"))


def _weighs(score: Term, symbol: ValueSymbol) -> bool:
    """Whether the score holds a density at the symbol or a condition on it, which keep it among its values."""
    equation = op("=", RandomVar(symbol.variable), symbol)
    measures = measures_in(score)
    densities = (each for each in measures if isinstance(each, Moment) and each.kind in ("density", "likelihood"))
    return any(equation in each.operands for each in densities) or any(
        equation in conjuncts(each.given) for each in measures
    )


def _by_likelihoods(term: Term) -> Term:
    """The score with a likelihood for each probability and density, so that continuous data count by their density."""
    if isinstance(term, Prob):
        return Moment("likelihood", conjuncts(term.event), term.given)
    if isinstance(term, Moment):
        return Moment("likelihood", term.operands, term.given) if term.kind == "density" else term
    return with_children(term, _by_likelihoods)


def are_the_same(one: Sequence[Expr], other: Sequence[Expr], region: Region) -> bool:
    gaps = (a - b for a, b in zip(one, other, strict=True))
    return all(is_zero_on(region, gap) or region.has(gap, NIL) for gap in gaps)


def _joined(segments: Sequence[Segment], region: Region) -> tuple[Part, ...]:
    """Points and open intervals that do not overlap, as the parts of a range."""
    parts: list[tuple[Expr, Expr, bool, bool]] = []
    points_first = sorted(segments, key=lambda each: each.low == each.high)
    for low, high in from_left_to_right(points_first[::-1], lambda each: each.low, region):
        is_a_point = low == high
        if parts and not is_below(parts[-1][1], low, region) and (is_a_point or parts[-1][3]):
            parts[-1] = parts[-1][0], high, parts[-1][2], is_a_point
        else:
            parts.append((low, high, is_a_point, is_a_point))
    ends = ([None if end in INFINITE else from_sympy(short_form(end, region)) for end in each[:2]] for each in parts)
    return tuple(Part(low, high, *each[2:]) for (low, high), each in zip(ends, parts, strict=True))
