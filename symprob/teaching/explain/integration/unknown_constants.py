"""The constants in a stated density, mass function or CDF, from its total and from the facts about it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from sympy import Expr, S, Symbol

from symprob import results
from symprob.maths.calculus.asymptotics import limit
from symprob.maths.calculus.forms import INFINITE, NoRule
from symprob.maths.calculus.regions import Region, cases
from symprob.maths.numbers import to_sympy
from symprob.maths.sympy_guard import sympy_lock
from symprob.model.claims import Relation
from symprob.model.distributions import Draw, StatedPiece, law_terms
from symprob.model.terms import ONE, TRUE, Moment, Param, Prob, RandomVar, Term, as_number, is_op, parameters_in
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.integration.formula_reading import FormulaReader
from symprob.teaching.explain.integration.in_pieces import FAULTS, formulas_for
from symprob.teaching.explain.integration.iterated_setup import WeightedTotal
from symprob.teaching.explain.integration.joint_weights import dummies_for, factors_for
from symprob.teaching.explain.integration.setting_up import asked_in, weighted_total
from symprob.teaching.explain.integration.through_the_cdf import rises_of
from symprob.teaching.explain.moves import Move, WorkingLine, chain_of, with_a_chain
from symprob.teaching.explain.numerals import TooLong, number_term, worked_text


class _Equations:
    """Equations in the unknown constants, each with the working that leads to it."""

    def __init__(self, context: Context, formulas: FormulaReader, unknowns: Sequence[Symbol]) -> None:
        self._context, self._formulas, self._unknowns = context, formulas, unknowns
        self.parts: list[results.WorkPart] = []
        self.found: list[str] = []

    def _add(self, formula: Expr, value: Expr) -> bool:
        """Keeps the equation if it holds an unknown, and is true of their values."""
        formulas, known = self._formulas, self._context.engine.known
        actual = formula.xreplace({each: to_sympy(as_number(known[each.name])) for each in self._unknowns})
        if is_kept := formula.has_free(*self._unknowns) and formulas.has_the_value(formulas.term(actual), value):
            self.found.append(f"{formulas.text(formulas.of(formulas.short(formula)))} = {formulas.text(value)}")
        return bool(is_kept)

    def _add_a_chain(self, start: Term, lines: list[WorkingLine]) -> None:
        formulas = self._formulas
        total = formulas.short(formula := formulas.of(lines[-1].result))
        if self._add(formula, formulas.of(start)):
            self.parts += chain_of(start, [*lines, WorkingLine(total)])

    def from_a_total(self, draw: Draw) -> None:
        inner, values = dummies_for(self._formulas, map(RandomVar, draw.targets))
        factors = factors_for(self._context.model, draw.targets, values)
        total = WeightedTotal("axioms", list(values.values()), factors, reason="the total probability is 1")
        self._add_a_chain(ONE, total.lines(self._formulas, inner))

    def from_the_ends(self, draws: Sequence[Draw]) -> None:
        """A CDF runs from 0 to 1, and its pieces meet wherever it has no jump."""
        formulas, pieces = self._formulas, [each.law for each in draws if isinstance(each.law, StatedPiece)]
        line, rises = rises_of(formulas, RandomVar(draws[0].targets[0]), pieces)
        x = Symbol(line.dummy.name)
        starts = [limit(formula, x, its.low, 1, formulas.region) for its, formula in rises]
        ends = [limit(formula, x, its.high, -1, formulas.region) for its, formula in rises]
        places = [*(its.low for its, _ in rises), rises[-1][0].high]
        for place, before, after in zip(places, [S.Zero, *ends], [*starts, S.One], strict=True):
            formula, value = (before, after) if not after.free_symbols else (after, before)
            if self._add(*((formula - value, S.Zero) if value.free_symbols else (formula, value))):
                at, height = (worked_text(formulas.term(each)) for each in (place, value))
                words = f"The CDF has no jump at {x} = {at}."
                if place in INFINITE:
                    words = (
                        f"As {x} tends to {at}, a CDF tends to {height}. This one tends to {formulas.text(formula)}."
                    )
                self.parts.append(results.Prose(words))

    def from_a_fact(self, claim: Term) -> None:
        if not is_op(claim, "="):
            return
        for measure, value in (claim.operands, claim.operands[::-1]):
            asked = asked_in(self._context.model, measure)
            if asked and not parameters_in(value) and asked.given == asked.condition == TRUE:
                total, inner, needs = weighted_total(self._formulas, measure, asked)
                if not needs and not isinstance(value, Prob | Moment):
                    lines = total.lines(self._formulas, inner)
                    self._add_a_chain(value, [Move("given", measure).line, *lines])


def from_its_equations(context: Context, term: Term) -> Iterator[Move]:
    """A constant that the total of a stated distribution fixes, alone or with stated probabilities and means."""
    if not isinstance(term, Param) or term.name not in context.givens.constants & context.engine.known.keys():
        return
    shown = None
    with suppress(*FAULTS), sympy_lock:
        shown = _working(context, term)
    if shown:
        result = number_term(as_number(context.engine.known[term.name]))
        yield with_a_chain("algebra", result, "", *shown)


def _working(context: Context, term: Param) -> list[results.WorkPart]:
    said = [fact.content for fact in context.engine.facts]
    stated = [
        each for each in said if isinstance(each, Draw) and isinstance(each.law, StatedPiece) and not each.parents
    ]
    targets = next((each.targets for each in stated if term.name in parameters_in(*law_terms(each.law))), None)
    draws = [each for each in stated if each.targets == targets]
    names = parameters_in(term, *(each for draw in draws for each in law_terms(draw.law)))
    known = context.engine.known
    unknowns = [Symbol(name) for name in names if name in known and name in context.givens.constants]
    point = {each: to_sympy(as_number(known[each.name])) for each in unknowns}
    (formulas, *others) = formulas_for(context, term)
    if others:
        raise TooLong
    axes = replace(formulas.region.axes, diffuse=formulas.region.axes.diffuse | set(unknowns))
    free = Region(axes, (each for each in formulas.region.brackets if not each.expression.has_free(*unknowns)))

    def equations(region: Region) -> _Equations | None:
        if any(formulas.region.possible(each.xreplace(point)).isdisjoint(signs) for each, signs in region.brackets):
            return None  # the constants do not have such values
        found = _Equations(context, formulas.on(region), unknowns)
        if draws and isinstance(draws[0].law, StatedPiece) and draws[0].law.kind == "cdf":
            found.from_the_ends(draws)
        elif draws:
            found.from_a_total(draws[0])
        for each in said:
            if isinstance(each, Relation) and len(found.found) < len(unknowns):
                found.from_a_fact(each.formula)
        return found

    for _, found in cases(free, equations):
        if found and len(found.found) >= len(unknowns):
            letters = " and ".join(map(str, sorted(unknowns, key=str)))
            is_solved = found.found == [f"{letters} = {formulas.text(point[unknowns[0]])}"]
            solving = f"Solve {' and '.join(found.found)} for {letters}:"
            return [*found.parts, results.Prose("So:" if is_solved else solving)]
    raise NoRule("the equations do not fix it")
