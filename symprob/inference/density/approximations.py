"""The normal and Poisson approximations to the probability of an event about one sum."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations_with_replacement

import sympy
from sympy import Add, Expr, S

from symprob import budget
from symprob.errors import ModelError
from symprob.inference.density.joint_law import JointLaw, ancestry, worlds_of
from symprob.inference.density.observing import impossible, with_formulas
from symprob.inference.density.stated_nodes import StatedNode
from symprob.inference.density.term_values import TermValues
from symprob.inference.density.worlds import DrawnNode, World
from symprob.inference.lattices import widest_lattice
from symprob.maths.calculus.cells import segments_in
from symprob.maths.calculus.forms import INFINITE, NoRule
from symprob.maths.calculus.iterated import totalled, value_on
from symprob.maths.calculus.signs import NIL, POSITIVE
from symprob.maths.numbers import UndefinedValue, common_step, from_sympy, is_integer, is_rational, to_sympy
from symprob.maths.special import Phi
from symprob.model.distributions import Binomial
from symprob.model.dummies import with_dummies
from symprob.model.facts import FactBase
from symprob.model.infinite_distributions import Poisson
from symprob.model.linear_forms import LinearForm
from symprob.model.terms import (
    LINKS,
    TRUE,
    Const,
    Indexed,
    Member,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    all_of,
    conjuncts,
    is_op,
    is_random,
    members_in,
    mentioned,
    minus,
    op,
    replaced,
    walk,
    with_children,
)
from symprob.model.unparse import text_of
from symprob.model.variables import Kind
from symprob.model.whole_terms import is_whole_by_form

_SUM = RandomVar("the sum")


def approximate_probability(law: JointLaw, method: str, event: Term, given: Term, at: TermValues) -> Expr:
    """P(event | given) if the one sum that the event is about had the approximating distribution.

    A condition on that sum is approximated too. Any other gives the mean and the variance that are used.
    """
    subject = _Subject(law.model)
    event, on_the_sum, others = subject.rewritten(event), list[Term](), list[Term]()
    for condition in conjuncts(given):
        try:
            on_the_sum.append(subject.rewritten(condition))
        except ModelError:
            others.append(condition)
    given, fixed = all_of(on_the_sum), all_of(others)
    if subject.form is None:
        raise ModelError("there is nothing random here to approximate", hint="leave out `approx`")
    total = subject.form.part(subject.form.weights)
    if method == "poisson" and len(counts := list(_rarer_counts(subject.sides, total, fixed, at))) == 1:
        total, sign, shift = counts[0]
        the_sum = op("*", Const(sign), minus(_SUM, shift))
        event, given = (replaced(each, {_SUM: the_sum}) for each in (event, given))
    chances = [_chance(law, method, total, fixed, each, at) for each in (all_of([event, given]), given)]
    if at.region.has(chances[1], NIL):
        raise impossible(is_observed=False)
    return chances[0] / chances[1]


def approximated_sum(model: FactBase, event: Term) -> LinearForm | None:
    """The one sum that the event is about, if there is one."""
    subject = _Subject(model)
    with suppress(ModelError):
        subject.rewritten(event)
        return subject.form
    return None


class _Subject:
    """Finds the linear form that an event sees, with whole weights that have no common factor."""

    def __init__(self, model: FactBase) -> None:
        self._model = model
        self.form: LinearForm | None = None
        self.sides: dict[Term, None] = {}  # the random sides of the comparisons, as they are written

    def rewritten(self, event: Term) -> Term:
        """The event as one about `_SUM`."""
        if not is_random(event):
            return event
        if is_op(event, "and", "or", "not"):
            return Op(event.operator, tuple(map(self.rewritten, event.operands)))
        if not is_op(event, *LINKS, "in") or any(self._model.kind(each) is Kind.LABEL for each in event.operands):
            raise ModelError(f"`{text_of(event)}` compares no numbers", hint="leave out `approx`")
        self.sides |= dict.fromkeys(filter(is_random, event.operands))
        if event.operator == "in":
            if bounds := self._as_bounds(*event.operands):
                return self.rewritten(bounds)
            return Op("in", tuple(map(self._number, event.operands)))
        return op(event.operator, self._number(minus(*event.operands)), Const(0))

    def _as_bounds(self, subject: Term, *listed: Term) -> Term | None:
        """`X in 3..7` as `3 <= X <= 7` where X is whole, since a normal gives single values no chance."""
        values = {int(each.value) for each in listed if isinstance(each, Const) and is_integer(each.value)}
        if not 1 < len(listed) == len(values) == max(values) - min(values) + 1:
            return None
        bounds = all_of([op(">=", subject, Const(min(values))), op("<=", subject, Const(max(values)))])
        return bounds if is_whole_by_form(self._model, subject) else None

    def _number(self, term: Term) -> Term:
        weights, constant = LinearForm.of(term)
        if not (weights := {atom: weight for atom, weight in weights.items() if weight}):
            return constant
        (first, weight), *others = weights.items()
        if not others and is_op(first, "abs"):
            return op("+", op("*", Const(weight), op("abs", self._number(first.operands[0]))), constant)
        if not others and isinstance(first, Op) and len(random := list(filter(is_random, first.operands))) == 1:
            if first.operator not in ("*", "/") or (first.operator == "/" and random[0] is not first.operands[0]):
                message = f"either `{text_of(first)}` or `{text_of(random[0])}` may be what is approximated"
                raise ModelError(message, hint=f"write the event as bounds on `{text_of(random[0])}`")
            scaled = with_children(first, lambda each: self._number(each) if each is random[0] else each)
            return op("+", op("*", Const(weight), scaled), constant)
        if self.form is None:
            unit = common_step(weights.values()) * (1 if max(weights.values()) > 0 else -1)
            self.form = LinearForm({atom: each / unit for atom, each in weights.items()}, Const(0))
        scale = weight / self.form.weights.get(first, 1)
        if weights != {atom: scale * each for atom, each in self.form.weights.items()}:
            message = "an approximation is of one sum or variable, and this event is about several"
            raise ModelError(message, hint="approximate each part by itself")
        return op("+", op("*", Const(scale), _SUM), constant)


def _rarer_counts(sides: Iterable[Term], total: Term, fixed: Term, at: TermValues) -> Iterator[tuple[Term, int, Term]]:
    """The sides, such as `400 - X`, that are counts with a smaller mean than the sum in them.

    A Poisson that is shifted or reflected is no Poisson, so it matters which is approximated. With each count come
    the sum's sign in it, and its constant.
    """
    region, own = at.region, LinearForm.of(total).weights
    for side in sides:
        if not (unit := common_step(LinearForm.of(side).weights.values())):
            continue
        weights, shift = LinearForm.of(count := op("/", side, Const(unit)))  # `1 - X/400` is a share of `400 - X`
        sign = next((each for each in (1, -1) if weights == {atom: each * its for atom, its in own.items()}), 0)
        if not sign or (number := at.number(shift)) == 0 or not region.is_whole(number):
            continue
        mean = at.number(Moment("E", (total,), fixed))
        is_rarer = mean not in INFINITE and region.has((1 - sign) * mean - number, POSITIVE)
        if is_rarer and region.has(at.number(Prob(op("<", count, Const(0)), fixed)), NIL):
            yield count, sign, shift


def _chance(law: JointLaw, method: str, total: Term, fixed: Term, event: Term, at: TermValues) -> Expr:
    region, mean = at.region, at.number(Moment("E", (total,), fixed))
    spread = mean if method == "poisson" else at.number(Moment("Var", (total,), fixed))
    # One case of the parameters, such as a binomial's p = 0, or one not proved empty, must not refuse the others.
    if spread not in INFINITE and (region.solved or spread.free_symbols) and not region.has(spread, POSITIVE):
        raise UndefinedValue("a constant has no approximation")
    if method == "poisson":
        start, step = _lattice(law, total, TRUE, at, is_widest=False) or (S.Half, S.Zero)
        is_a_count = region.is_whole(start) and step.is_Integer and mean not in INFINITE and region.has(mean, POSITIVE)
        if is_a_count and (start.is_negative or min(LinearForm.of(total).weights.values()) < 0):
            is_a_count = region.has(at.number(Prob(op("<", total, Const(0)), fixed)), NIL)
        if not is_a_count:
            raise ModelError(
                f"`{text_of(total)}` is no count, so it has no Poisson approximation", hint="leave out `with poisson`"
            )
        counts = DrawnNode((_SUM.name,), ((TRUE, Poisson((Const(from_sympy(mean)),))),)).grown(World(at), {})
        worlds = (each for world in counts for each in world.where(event))
        return value_on(region, [each for world in worlds for each in totalled(world.patch(), world.symbols)])
    if (variance := at.number(Moment("Var", (total,), fixed))) in INFINITE or region.has(variance, NIL):
        raise ModelError("the normal approximation needs a variance that is finite and not 0")
    start, step, half = S.Zero, S.One, S.Zero
    if method == "continuity":
        if (lattice := _lattice(law, total, fixed, at, is_widest=True)) is None:
            message = f"`{text_of(total)}` does not move in equal steps, so there is no correction for continuity"
            raise ModelError(message, hint="leave out `with continuity`")
        (start, step), half = lattice, S.Half
    k, line = at.new_symbol("k", is_whole=method == "continuity")
    parts: list[Expr] = []
    for world in World(at.on(line, {_SUM: start + step * k})).where(event):
        for low, high in segments_in(world.at.region, k, region):
            ends = (
                end if end in INFINITE else (start + step * end - mean) / sympy.sqrt(variance)
                for end in (low - half, high + half)
            )
            parts += (side * Phi(end) for side, end in zip((-1, 1), ends, strict=True))
    return Add(*parts)


def _lattice(law: JointLaw, total: Term, fixed: Term, at: TermValues, is_widest: bool) -> tuple[Expr, Expr] | None:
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
