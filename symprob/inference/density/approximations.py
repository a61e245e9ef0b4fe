"""The normal and Poisson approximations to the probability of an event about one sum."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import sympy
from sympy import Add, Expr, S

from symprob.errors import ModelError
from symprob.inference.density.joint_law import JointLaw
from symprob.inference.density.observing import impossible
from symprob.inference.density.sum_lattices import lattice_of_sum
from symprob.inference.density.term_values import TermValues
from symprob.inference.density.worlds import DrawnNode, World
from symprob.maths.calculus.cells import segments_in
from symprob.maths.calculus.forms import INFINITE
from symprob.maths.calculus.iterated import totalled, value_on
from symprob.maths.calculus.signs import NIL, POSITIVE
from symprob.maths.numbers import UndefinedValue, common_step, from_sympy, is_integer
from symprob.maths.special import Phi
from symprob.model.facts import FactBase
from symprob.model.infinite_distributions import Poisson
from symprob.model.linear_forms import LinearForm
from symprob.model.terms import (
    LINKS,
    TRUE,
    Const,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    all_of,
    conjuncts,
    is_op,
    is_random,
    minus,
    op,
    replaced,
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
        start, step = lattice_of_sum(law, total, TRUE, at, is_widest=False) or (S.Half, S.Zero)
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
        if (lattice := lattice_of_sum(law, total, fixed, at, is_widest=True)) is None:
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
