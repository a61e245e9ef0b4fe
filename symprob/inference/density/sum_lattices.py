"""The spacing of the values of a sum, which the correction for continuity and the Poisson limit need."""

from collections.abc import Hashable, Iterator
from fractions import Fraction
from itertools import combinations_with_replacement

import sympy
from sympy import Expr, S

from symprob import budget
from symprob.inference.density.joint_law import JointLaw, ancestry, worlds_of
from symprob.inference.density.observing import with_formulas
from symprob.inference.density.stated_nodes import StatedNode
from symprob.inference.density.term_values import TermValues
from symprob.inference.lattices import widest_lattice
from symprob.maths.calculus.forms import NoRule
from symprob.maths.calculus.signs import NIL
from symprob.maths.numbers import common_step, from_sympy, is_rational, to_sympy
from symprob.model.distributions import Binomial
from symprob.model.dummies import with_dummies
from symprob.model.linear_forms import LinearForm
from symprob.model.terms import (
    TRUE,
    Const,
    Indexed,
    Member,
    Moment,
    Prob,
    RandomVar,
    Term,
    all_of,
    conjuncts,
    is_op,
    members_in,
    mentioned,
    minus,
    op,
    walk,
)
from symprob.model.unparse import text_of
from symprob.model.whole_terms import is_whole_by_form


def lattice_of_sum(
    law: JointLaw, total: Term, fixed: Term, at: TermValues, is_widest: bool
) -> tuple[Expr, Expr] | None:
    """A value of the sum and a spacing of all those that it has where `fixed` holds, if they have one.

    Only the widest spacing needs the joint distribution of terms that depend on each other.
    """
    form = LinearForm.of(total if law.is_tabled(total) and law.is_tabled(fixed) else _with_equations_used(total, fixed))
    start, steps = at.number(form.constant), list[Fraction]()
    for part, condition in _parts(law, form, fixed, is_widest):
        if (found := _lattice_of_a_part(law, part, all_of(filter(law.is_tabled, conjuncts(condition))), at)) is None:
            return None
        if is_widest and (not law.is_tabled(condition) or _rests_on_a_mass_function(law, part)):
            found = _of_values_that_occur(part.part(part.weights), condition, *found, at)
        start += found[0]
        steps += found[1]
    return start, to_sympy(common_step(steps))


def _rests_on_a_mass_function(law: JointLaw, part: LinearForm) -> bool:
    names = (name for name in ancestry(law.model, mentioned(*part.weights)) if name in law.untabled)
    counts = (name for name in names if is_whole_by_form(law.model, RandomVar(name)))
    return any(isinstance(law.node(name), StatedNode) for name in counts)


def _of_values_that_occur(
    term: Term, condition: Term, start: Expr, steps: list[Fraction], at: TermValues
) -> tuple[Expr, list[Fraction]]:
    """A mass function or a condition may skip values that the form of the term allows, as `N is even` does."""
    if not (step := common_step(steps)):
        return start, steps
    place = (at.number(Moment("E", (term,), condition)) - start) / to_sympy(step)
    is_plain = place.is_number and not place.has(sympy.Sum, sympy.Integral)  # it only says where to look first
    near, step = widest_lattice(
        minus(term, Const(from_sympy(start))),
        step * (int(place) if is_plain else 0),
        step,
        lambda event: not at.region.has(at.number(Prob(event, condition)), NIL),
    )
    return start + to_sympy(near), [step]


def _with_equations_used(total: Term, fixed: Term) -> Term:
    """The sum with one term fewer for each linear equation: `X - Y` is `2X - 60` where `X + Y = 60`."""
    sides = (each.operands for each in conjuncts(fixed) if is_op(each, "="))
    gaps = [minus(*each) for each in sides if not any(isinstance(x, Const) and isinstance(x.value, str) for x in each)]
    while gaps:
        gap = gaps.pop()
        weights = {atom: weight for atom, weight in LinearForm.of(gap).weights.items() if weight}
        if units := [atom for atom, weight in weights.items() if abs(weight) == common_step(weights.values())]:
            shares = (LinearForm.of(each).weights.get(units[0], 0) / weights[units[0]] for each in (total, *gaps))
            total, *gaps = (
                minus(each, op("*", Const(share), gap)) for each, share in zip((total, *gaps), shares, strict=True)
            )
    return total


def _parts(law: JointLaw, form: LinearForm, fixed: Term, is_widest: bool) -> Iterator[tuple[LinearForm, Term]]:
    """The sum's terms in groups, each with the condition that bears on it.

    For the widest spacing the groups are independent, since terms may move together, as heads and tails do.
    """
    atoms, groups = [atom for atom, weight in form.weights.items() if weight], dict[Hashable, list[Term]]()
    conditions = [each for each in conjuncts(fixed) if mentioned(each) and not members_in(each)]
    tied = [*conditions, *(atom for atom in atoms if mentioned(atom) and not members_in(atom))] if is_widest else []
    blocks, bearing = law.blocks(mentioned(*tied)), dict[Hashable, list[Term]]()
    for each in tied:
        blocks.join(mentioned(each))
    for each in conditions:
        bearing.setdefault(blocks.first(mentioned(each)[0]), []).append(each)
    for atom in atoms:
        key: Hashable = atom
        if mentioned(atom) and not members_in(atom):
            key = blocks.first(mentioned(atom)[0]) if is_widest else frozenset(mentioned(atom))
        elif isinstance(atom, Indexed) and atom.operator in ("+", "count"):
            key = atom.low, atom.high, frozenset(each.family for each in members_in(atom))
        groups.setdefault(key, []).append(atom)
    for key, own in groups.items():
        yield LinearForm({atom: form.weights[atom] for atom in own}, Const(0)), all_of(bearing.get(key, ()))


def _lattice_of_a_part(
    law: JointLaw, part: LinearForm, condition: Term, at: TermValues
) -> tuple[Expr, list[Fraction]] | None:
    """One of its values, and steps that lead to all the others."""
    (atom, *others), weights = part.weights, list(part.weights.values())
    draws = law.model.draws.get(atom.name, ()) if isinstance(atom, RandomVar) and not others else ()
    if draws and all(isinstance(each.law, Binomial) for each in draws) and atom not in walk(condition):
        return S.Zero, weights  # its table may be long formulas
    if members_in(atom):
        return _lattice_of_members(part, at)
    if not all(map(law.is_tabled, part.weights)):
        return _lattice_of_formulas(law, part.part(part.weights), condition, at)
    rows = law.table((part.part(part.weights), *conjuncts(condition)))
    values = [value for (value, *truths), chance in rows.items() if all(truths) and chance != 0]
    if not all(map(is_rational, values)):
        return None
    first, *rest = (Fraction(each) for each in values)
    return to_sympy(first), [each - first for each in rest]


def _lattice_of_formulas(
    law: JointLaw, term: Term, condition: Term, at: TermValues
) -> tuple[Expr, list[Fraction]] | None:
    """For a term that is in each world a polynomial in whole numbers."""
    ensemble, values = law.ensemble((term, condition), at), list[Expr]()
    for whole in worlds_of(ensemble, at, ensemble.terms[1:]):
        for world, formula in with_formulas(whole, ensemble.terms[0]):
            region = world.at.region
            if not (formula := region.reduced(formula)).has_free(*world.symbols):
                values.append(formula)
                continue
            polynomial = sympy.Poly(formula)
            counts = [each for each in polynomial.gens if each.has_free(*world.symbols)]
            if not all(map(region.is_whole, counts)):
                return None
            # A polynomial's values at the whole points up to its degree have the spacing of all its values.
            for point in combinations_with_replacement([S.Zero, *counts], polynomial.total_degree()):
                budget.spend(len(counts))
                values.append(polynomial.as_expr({each: point.count(each) for each in counts}))
    gaps = [from_sympy(sympy.expand(each - values[0])) for each in values]
    if not values or not all(map(is_rational, gaps)):
        raise NoRule(f"no rule finds the steps between the values of `{text_of(term)}`")
    return values[0], list(map(Fraction, gaps))


def _lattice_of_members(part: LinearForm, at: TermValues) -> tuple[Expr, list[Fraction]] | None:
    from symprob.inference.density.new_variables import values_of

    size, bodies = S.One, list[Term]()
    for atom, weight in part.weights.items():
        if isinstance(atom, Indexed) and atom.operator in ("+", "count"):
            size = at.number(atom.high) - at.number(atom.low) + 1
            body = with_dummies(atom.body, {atom.dummy: atom.low})
        else:
            body = atom
        bodies.append(op("*", Const(weight), body))
    one = op("+", *bodies)
    listed = (Fraction(each) for each in values_of(one, at.model) or () if is_rational(each))
    if numbers := [each for each in listed if at.number(Prob(op("=", one, Const(each)), TRUE)) != 0]:
        return size * to_sympy(numbers[0]), [each - numbers[0] for each in numbers]
    weights, constant = LinearForm.of(one)
    are_whole = all(isinstance(each, Member) and is_whole_by_form(at.model, each) for each in weights)
    return (size * at.number(constant), list(weights.values())) if are_whole else None
