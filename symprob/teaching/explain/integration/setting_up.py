"""The ways that write a probability, a mean or a density as an integral or a sum."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from symprob.maths.calculus.forms import NoRule
from symprob.model.distributions import StatedPiece, law_terms
from symprob.model.events import de_morgan
from symprob.model.facts import FactBase
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Const,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    all_of,
    children,
    conjuncts,
    free_symbols,
    is_op,
    is_random,
    measures_in,
    members_in,
    mentioned,
    minus,
    op,
    parameters_in,
    replaced,
    with_children,
)
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_formulas.closure_laws import distribution_of
from symprob.teaching.explain.from_formulas.drawn_terms import observations
from symprob.teaching.explain.integration.formula_reading import FormulaReader, signed_sum
from symprob.teaching.explain.integration.in_pieces import worked
from symprob.teaching.explain.integration.iterated_setup import WeightedTotal
from symprob.teaching.explain.integration.joint_weights import (
    GivenValues,
    WeightFactor,
    dummies_for,
    equation,
    factors_for,
    is_continuous_term,
    is_upstream,
    likelihood,
    lower_case_symbol,
    point_for,
    with_parents,
)
from symprob.teaching.explain.moves import Move, Reason, WorkingLine, operands_of
from symprob.teaching.explain.numerals import over

_BY_THEIR_OWN = ("max", "min", "floor", "ceil")  # terms whose means a book finds from their own distributions


class Asked(NamedTuple):
    """A mean of `operand` where `event` holds, as a density or a mass at the `fixed` values, given the rest."""

    operand: Term
    event: Term
    fixed: GivenValues
    seen: GivenValues
    condition: Term

    @property
    def names(self) -> tuple[str, ...]:
        return mentioned(self.operand, self.event, *self.fixed, self.condition)

    def is_a_posterior(self, model: FactBase) -> bool:
        """Whether what is seen is more than the values of parents, which would only pick a distribution."""
        are_plain = all(isinstance(each, RandomVar) for each in self.seen)
        return not are_plain or not is_upstream(model, mentioned(*self.seen), self.names)

    @property
    def given(self) -> Term:
        return all_of(equation(*pair) for pair in self.seen.items())


def asked_in(model: FactBase, term: Term) -> Asked | None:
    """The parts of a probability, a mean or a density, with each `let` written out."""
    if not isinstance(term, Prob | Moment) or members_in(term) or getattr(term, "kind", "E") not in ("E", "density"):
        return None
    *operands, given = (_without_floors(without_lets(model, each)) for each in children(term))
    seen, condition = _split(given)
    sums = [each for each in conjuncts(condition) if _is_an_observed_sum(model, each)]
    seen, condition = seen | dict(map(_sides, sums)), all_of(each for each in conjuncts(condition) if each not in sums)
    if isinstance(term, Prob):
        events = conjuncts(operands[0])
        smooth = [each for each in events if is_continuous_term(model, each)]
        fixed, rest = _split(all_of(each for each in events if each not in smooth))
        found = Asked(ONE, all_of([rest, *smooth]), fixed, seen, condition)
    elif term.kind == "E":
        found = Asked(operands[0], TRUE, {}, seen, condition)
    else:
        found = Asked(ONE, TRUE, dict(map(_sides, operands)), seen, condition)
    return found if seen.keys().isdisjoint(found.fixed) else None


def _is_an_observed_sum(model: FactBase, event: Term) -> bool:
    match event:
        case Op("=", (Op("+"), value)):
            return not is_random(value) and is_continuous_term(model, event)
    return False


def _sides(equality: Term) -> tuple[Term, Term]:
    subject, value = children(equality)
    return subject, value


def _split(event: Term) -> tuple[dict[Term, Term], Term]:
    """The values that the event gives single variables, and the rest of it."""
    values, rest = dict[Term, Term](), []
    for part in conjuncts(event):
        if (found := observations(part)) and values.keys().isdisjoint(found):
            values |= found
        else:
            rest.append(part)
    return values, all_of(rest)


def _without_floors(event: Term) -> Term:
    """`floor(T) = n` as `n <= T < n + 1`. Where n is not whole, the working ends in another value and is dropped."""
    match event:
        case Op("=", (Op("floor", (inner,)), value)) if not is_random(value):
            return all_of([op("<=", value, inner), op("<", inner, op("+", value, ONE))])
        case Op("=", (Op("ceil", (inner,)), value)) if not is_random(value):
            return all_of([op("<", minus(value, ONE), inner), op("<=", inner, value)])
    return with_children(event, _without_floors) if is_op(event, "and") else event


def known_parameters(context: Context, term: Term) -> tuple[Term, ...]:
    """The parameters with a fixed value in the term, and in the draws that it rests on."""
    model = context.model
    draws = (draw for name in with_parents(model, mentioned(term)) for draw in model.draws.get(name, ()))
    names = parameters_in(without_lets(model, term), *(each for draw in draws for each in law_terms(draw.law)))
    return tuple(Param(name) for name in names if name in context.engine.known)


def as_a_total(context: Context, term: Term) -> Iterator[Move]:
    """Over the joint density or mass of the variables that it rests on."""
    if asked := asked_in(context.model, term):
        yield from _worked(context, term, asked, ())


def over_a_drawn_argument(context: Context, term: Term) -> Iterator[Move]:
    """The chance of a count whose argument is drawn is by total probability, even where the mixture has a name."""
    model, asked = context.model, asked_in(context.model, term)
    if isinstance(term, Prob) and asked and len(asked.fixed) == 1 and asked.event == term.given == TRUE:
        parents = [RandomVar(each) for name in asked.names for each in model.parents.get(name, ())]
        if len(parents) == 1 and (is_continuous_term(model, parents[0]) or distribution_of(model, *asked.fixed)):
            yield from _worked(context, term, asked, ())


def over_its_cases(context: Context, term: Term) -> Iterator[Move]:
    """The mean of a term that is one number or another: each times the probability of its case."""
    if not isinstance(term, Moment) or term.kind != "E":
        return
    rest, earlier, parts = without_lets(context.model, term.operands[0], once=True), list[Term](), []
    while is_op(rest, "if") and not is_random(rest.operands[1]):
        condition, value, rest = rest.operands
        parts.append(op("*", value, Prob(all_of([*earlier, condition]), term.given)))
        earlier.append(de_morgan(condition))
    if parts and not is_random(rest):
        yield Move("expectation", signed_sum([*parts, op("*", rest, Prob(all_of(earlier), term.given))]))


def by_normalizing(context: Context, term: Term) -> Iterator[Move]:
    """A density or a mass that is stated up to a factor: its formula over the total of that."""
    if not (asked := asked_in(context.model, term)) or len(asked.fixed) != 1 or asked[:2] != (ONE, TRUE):
        return
    ((variable, point),) = asked.fixed.items()
    draws = context.model.draws.get(variable.name, ()) if isinstance(variable, RandomVar) else ()
    laws = [it.law for it in draws if isinstance(it.law, StatedPiece) and it.law.is_relative and not it.parents]

    def lines(formulas: FormulaReader) -> list[WorkingLine]:
        law = next((each for each in laws if formulas.of(replaced(each.range, {variable: point}))), None)
        if law is None:
            return [WorkingLine(ZERO)]
        inner, values = dummies_for(formulas, [variable])
        pieces = tuple((replaced(each.range, values), replaced(each.formula, values)) for each in laws)
        total = WeightedTotal("given", list(values.values()), [WeightFactor(term, pieces, is_as_written=True)])
        top = replaced(formulas.with_known_values(law.formula), {variable: point})
        _, first, *rest = total.lines(formulas, inner)
        first = replace(first, moves=(Move("axioms", first.result, Reason("the total probability is 1")),))
        return [replace(each, result=over(top, each.result)) for each in (first, *rest)]

    if laws and children(term)[-1] == TRUE:
        yield from worked(context, term, lines)


def over_its_own_density(context: Context, term: Term) -> Iterator[Move]:
    """The mean of a function of one term, or its chance given an observation, once that term's density is found."""
    model, asked = context.model, asked_in(context.model, term)
    if not asked or asked.fixed or not asked.names or not isinstance(term, Prob | Moment):
        return
    own = mentioned(children(term)[0], asked.condition)
    subjects: list[Term]
    if asked.is_a_posterior(model):
        subjects = [RandomVar(own[0])] if len(own) == 1 and own == asked.names else []
    elif isinstance(term, Moment):
        subjects = [each for each in _cores(term.operands[0]) if is_op(without_lets(model, each), *_BY_THEIR_OWN)]
    else:
        return
    for subject in subjects[:1]:
        if is_op(opened := without_lets(model, subject), "max", "min") and not all(map(is_random, opened.operands)):
            return  # a cap makes an atom
        if mentioned(replaced(asked.condition, {subject: ZERO})):
            return  # the condition is about more than the subject
        parts = [RandomVar(each) for each in model.bases(mentioned(subject))]
        if is_op(opened, "max", "min") and not all(is_continuous_term(model, each) for each in parts):
            return  # it has no density
        if not isinstance(subject, RandomVar) or model.has_infinitely_many(subject.name):
            whole = asked._replace(operand=term.operands[0]) if isinstance(term, Moment) else asked
            yield from _worked(context, term, whole, (subject,))


def _cores(operand: Term) -> Iterator[Term]:
    """The one variable, or the one greatest or least of several, of which the operand is a function."""
    random = {each for each in children(operand) if is_random(each)}
    if isinstance(operand, RandomVar) or (is_op(operand, "max", "min") and len(random) > 1):
        yield operand
    elif len(random) == 1:
        yield from _cores(*random)


def _worked(context: Context, term: Term, asked: Asked, subjects: Sequence[Term]) -> Iterator[Move]:
    uses = [*known_parameters(context, term), *measures_in(asked.operand, asked.event)]

    def lines(formulas: FormulaReader) -> list[WorkingLine]:
        total, inner, needs = weighted_total(formulas, term, asked, subjects)
        uses.extend(needs)
        opened = without_lets(context.model, term) if isinstance(term, Prob) else term
        has_constants = any(isinstance(each, Param) and each.name in context.givens.constants for each in uses)
        found = replace(total, has_constants=has_constants).lines(formulas, inner)
        is_plain = len(found) == 1 or opened == term
        return found if is_plain else [Move("event-logic", opened, Reason("the same event")).line, *found]

    yield from (move for move in worked(context, term, lines, uses) if term not in move.uses)


def weighted_total(
    formulas: FormulaReader, term: Term, asked: Asked, subjects: Sequence[Term] = ()
) -> tuple[WeightedTotal, FormulaReader, list[Term]]:
    """The total, the formulas inside it, and the quantities that must be worked out first.

    It runs over the `subjects`, by their own density; or with none, over the variables of the draws.
    """
    model = formulas.engine.model
    divisor: Term = ONE if asked.condition == TRUE else Prob(asked.condition, asked.given)
    if subjects:
        inner, values = dummies_for(formulas, subjects)
        dummies, factors = list(values.values()), [WeightFactor(likelihood(model, values, asked.given))]
        needs: list[Term] = [likelihood(model, {each: point_for(formulas, each) for each in values}, asked.given)]
    else:
        observed, is_a_posterior = mentioned(*asked.seen), asked.is_a_posterior(model)
        names = with_parents(model, [*asked.names, *observed * is_a_posterior], () if is_a_posterior else observed)
        solved = _solved_for(model, {**asked.fixed, **asked.seen})
        free = [each for each in map(RandomVar, names) if each not in solved]
        inner, values = dummies_for(formulas, free)
        dummies = list(values.values())
        values |= _by_residue(asked.event, values)
        values |= {each: replaced(replaced(value, solved), values) for each, value in solved.items()}
        factors = factors_for(model, names, values)
        general = factors_for(model, names, values | {each: lower_case_symbol(each) for each in free})
        needs = [each.symbol for each in general if not each.pieces]
        _require_a_joint(formulas, asked)
        if is_a_posterior and divisor != ONE:
            raise NoRule("it is given both an observation and an event")
        divisor = likelihood(model, asked.seen) if is_a_posterior else divisor
    are_whole = all(inner.of(each) in inner.region.axes.whole for each in dummies)
    operand, event = (_at(each, values) for each in (asked.operand, all_of([asked.event, asked.condition])))
    total = WeightedTotal(_rule(asked, factors, dummies, are_whole, divisor), dummies, factors, operand, event, divisor)
    if isinstance(term, Prob) and not asked.fixed and divisor == ONE and set(dummies) <= set(values.values()):
        total = replace(total, is_out_of_one=len(dummies) > 1 or not free_symbols(term))  # a CDF adds from the left
    return total, inner, [*needs, *([divisor] if divisor != ONE else [])]


def _rule(
    asked: Asked, factors: Sequence[WeightFactor], dummies: Sequence[Term], are_whole: bool, divisor: Term
) -> str:
    is_staged = len(factors) > 1 and any(children(each.symbol)[-1] != TRUE for each in factors)
    if asked.operand != ONE:
        return "expectation"
    if divisor != ONE:
        return "bayes" if is_staged and asked.condition == TRUE else "definition"
    if not all(isinstance(each, RandomVar) for each in asked.fixed):
        return "convolution"
    if not dummies:
        return "chain-rule" if is_staged else "independence" if len(factors) > 1 else "given"
    if asked.fixed and asked.event == TRUE:
        return "total-probability" if is_staged else "marginalization"
    return "summing-the-masses" if are_whole else "integrating-the-density"


def _at(term: Term, values: GivenValues) -> Term:
    return replaced(term, values, stop=(Prob, Moment))


def _require_a_joint(formulas: FormulaReader, asked: Asked) -> None:
    """Stated densities give no joint unless the facts say so. The engine raises `NoRule` where they do not."""
    variables = list(map(RandomVar, asked.names))
    if len(variables) > 1 and asked.operand != ONE:
        formulas.of(Prob(op("or", *(op("=", each, each) for each in variables), TRUE), asked.given))


def _solved_for(model: FactBase, fixed: GivenValues) -> dict[Term, Term]:
    """The values as those of plain variables: `X + Y = s` as `Y = s - X`, which needs no Jacobian."""
    plain: dict[Term, Term] = {each: value for each, value in fixed.items() if isinstance(each, RandomVar)}
    if len(plain) == len(fixed):
        return dict(fixed)
    (subject, value), *others = (pair for pair in fixed.items() if pair[0] not in plain)
    parts = operands_of("+", subject)
    for part in reversed(parts) if not others and len(parts) > 1 else ():
        variable, rest = operands_of("neg", part)[0], signed_sum(each for each in parts if each is not part)
        is_alone = isinstance(variable, RandomVar) and variable.name not in mentioned(rest, *plain)
        if is_alone and is_continuous_term(model, part):
            return {**plain, variable: minus(value, rest) if variable == part else minus(rest, value)}
    raise NoRule("it is no sum")


def _by_residue(event: Term, dummies: GivenValues) -> dict[Term, Term]:
    """Where the event has `X mod 3 = 1`, X is written 3k + 1."""
    found: dict[Term, Term] = {}
    for part in conjuncts(event):
        match part:
            case Op("=", (Op("mod", (variable, Const(int(step)))), Const(int(rest)))) if (
                variable in dummies and step > 0
            ):
                found[variable] = signed_sum(
                    [op("*", Const(step), dummies[variable]), *([Const(rest)] if rest else [])]
                )
    return found
