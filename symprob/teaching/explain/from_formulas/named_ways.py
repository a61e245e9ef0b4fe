"""Probabilities, densities and quantiles by the formulas of a named distribution."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from symprob import results
from symprob.maths.numbers import is_rational
from symprob.model.distributions import Bernoulli, Listed, NamedDistribution, Uniform
from symprob.model.infinite_distributions import (
    Continuous,
    ContinuousUniform,
    Exponential,
    InfiniteDistribution,
    LogNormal,
    Normal,
    Poisson,
)
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Calculus,
    Const,
    DummyVariable,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    conjuncts,
    is_op,
    joined,
    mentioned,
    minus,
    op,
    parameters_in,
    replaced,
)
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_formulas.closure_laws import distribution_of, law_text, regression
from symprob.teaching.explain.from_formulas.dependence import are_known_independent
from symprob.teaching.explain.from_formulas.drawn_terms import drawn_distribution, stated_moment
from symprob.teaching.explain.from_formulas.family_ways import law_in_a_family
from symprob.teaching.explain.from_formulas.number_line import (
    Bounds,
    is_plainly_whole,
    is_proved_that,
    on_the_line,
    one_interval,
    shifted,
    with_numbers,
    worked_out,
)
from symprob.teaching.explain.from_formulas.standardising import normal_steps
from symprob.teaching.explain.givens import tidy_mass
from symprob.teaching.explain.integration.formula_reading import without_ones
from symprob.teaching.explain.moves import Move, Reason, display, in_turn, operands_of, quantities, saying
from symprob.teaching.explain.numerals import number_term, over, worked_text

_MOST_MASSES = 6  # that are written one by one


class _Law(NamedTuple):
    """A distribution in numbers, the quantities that gave those, and the sentence on any closure law."""

    law: NamedDistribution
    uses: tuple[Term, ...]
    shown: tuple[results.WorkPart, ...]

    def move(self, steps: list[Move]) -> Move:
        first = replace(steps[0], reason=Reason(steps[0].reason.text, (*self.shown, *steps[0].reason.shown)))
        return replace(in_turn(first, *steps[1:]), uses=self.uses)


def _law_of(context: Context, subject: Term, given: Term) -> _Law | None:
    if (named := distribution_of(context.model, subject, given) or law_in_a_family(context, subject, given)) is None:
        return None
    arguments, uses = with_numbers(context, *named.law.arguments)
    law = filled = replace(named.law, arguments=arguments)
    if named.why:
        law = replace(law, arguments=tuple(it if _is_finished(it) else worked_out(it) for it in arguments))
    if isinstance(law, Bernoulli) or (isinstance(law, Normal) and not is_proved_that(context, law.var, ">", ZERO)):
        return None
    if not named.why:
        return _Law(law, uses, ()) if isinstance(law, Normal | LogNormal) else _Law(named.law, (), ())
    why, found = f"{named.why}.", f"{worked_text(subject)} is {law_text(filled, law.arguments)}."
    said = [f"{why} So {found}"] if given == TRUE else [why, f"Given {worked_text(given)}, {found}"]
    return _Law(law, uses, tuple(map(results.Prose, said)))  # apart, so that a law for several cases is stated once


def _is_finished(argument: Term) -> bool:
    """A number over the root of a symbol keeps its spelling, as `3.77 / √n` does."""
    match argument:
        case Op("/", (Const(), Op("sqrt", (size,)))):
            return bool(parameters_in(size))
    return False


def by_a_formula(context: Context, term: Term) -> Iterator[Move]:
    """The probability of an interval or of one value."""
    if not isinstance(term, Prob) or not (found := on_the_line(context, term.event)) or not found[1]:
        return
    (subject, intervals), given = found, term.given
    if not (named := _law_of(context, subject, given)):
        return
    law, steps = named.law, []
    if not intervals[1:] and isinstance(law, Continuous):
        steps = _continuous_steps(context, law, intervals[0], subject, given)
    elif not intervals[1:]:
        steps = discrete_steps(context, law, intervals[0], lambda part: Prob(part.event(subject), given))
        if any(isinstance(end, Const) and not is_plainly_whole(context.model, end) for end in intervals[0][:2]):
            whole = results.Prose(f"{worked_text(subject)} takes only whole numbers as values.")
            named = named._replace(shown=(*named.shown, whole))
    elif isinstance(law, Normal) and is_op(term.event, "or"):
        steps = normal_steps(context, law, intervals, subject, given)
    if steps:
        yield named.move(steps)


def by_counting_values(context: Context, term: Term) -> Iterator[Move]:
    """For a uniform up to an unknown whole number, which may lie above, in or below a range of numbers."""
    if not isinstance(term, Prob) or term.given != TRUE or not (found := one_interval(context, term.event)):
        return
    named, asked = distribution_of(context.model, found[0]), found[1].in_whole_numbers(context)
    if not named or not isinstance(law := named.law, Uniform) or not context.is_a_symbol(law.last) or not asked:
        return
    law = replace(law, arguments=(worked_out(law.first), law.last))
    asked = asked._replace(low=asked.low and worked_out(asked.low), high=asked.high and worked_out(asked.high))
    if asked.is_a_point or not all(isinstance(each, Const) for each in (law.first, *asked[:2]) if each):
        return
    if not (part := _clipped(context, law, asked)) or not (part.low or part.high) or context.value(term) is None:
        return
    said = f"{worked_text(found[0])} takes {' '.join(_counts(context, law, part, worked_text(term.event)))}"
    move = Move("counting", number_term(context.fixed(term)), saying(said))
    yield in_turn(move, Move("algebra", move.result))


def _counts(context: Context, law: Uniform, part: Bounds, event: str) -> Iterator[str]:
    """How many values there are, and how many fit for each range of the last one, from the top down."""
    last, low, high, above = law.last, part.low or law.first, part.high, None
    size, fitting = (shifted(last, minus(ONE, each)) for each in (law.first, low))
    yield f"{worked_text(size)} equally likely values."
    cases = [(high, Const(_count(low, high)))] if high else []
    for least, count in [*cases, (low, fitting), (None, ZERO)]:
        # One short of the range, the count of those that fit comes to 0 by itself.
        is_lowest = not least or is_proved_that(
            context, last, ">=", shifted(least, Const(-1)) if count == fitting else least
        )
        where = [op(">=", last, least)] if least and not is_lowest else []
        where += [op("<", last, above)] if above else []
        share, words = (ONE, "all") if count == size else (ZERO, "none") if count == ZERO else (over(count, size), "")
        lead = f"If {' and '.join(map(worked_text, where))}, then" if where else "The event"
        yield f"{lead} {event} holds for {words or worked_text(count)} of them, which gives {worked_text(share)}."
        if is_lowest:
            return
        above = least


def from_a_list(context: Context, term: Term) -> Iterator[Move]:
    """For a variable that has listed values under this condition, and infinitely many under another."""
    if not isinstance(term, Prob) or len(names := mentioned(term.event)) != 1 or quantities(term.event):
        return
    law = drawn_distribution(context, RandomVar(names[0]), term.given)
    if isinstance(law, Listed) and not law.relative and context.model.has_infinitely_many(names[0]):
        truths = [worked_out(replaced(term.event, {RandomVar(names[0]): keys[0]})) for keys, _ in law.outcomes]
        if set(truths) <= {TRUE, FALSE}:
            weights = (weight for (_, weight), truth in zip(law.outcomes, truths, strict=True) if truth == TRUE)
            yield Move("given", joined("+", weights, ZERO))


def _clipped(context: Context, law: NamedDistribution, interval: Bounds) -> Bounds | None:
    """Without the bounds that every value meets. None if no value lies in it."""
    (least, most), (low, high) = law.ends(), interval[:2]
    link = "<=" if isinstance(law, Continuous) else "<"
    if any(a and b and is_proved_that(context, a, link, b) for a, b in ((high, least), (most, low), (high, low))):
        return None
    low = None if low and least and is_proved_that(context, low, "<=", least) else low
    return interval._replace(
        low=low, high=None if high and most and is_proved_that(context, most, "<=", high) else high
    )


def _in_range(context: Context, law: NamedDistribution, x: Term, formula: Term, outside: tuple[Term, Term]) -> Term:
    """The formula where x is between the ends, and what stands below and above them if x may be there."""
    for end, link, instead in reversed(list(zip(law.ends(), ("<", ">"), outside, strict=True))):
        if end and not is_proved_that(context, end, f"{link}=", x):
            formula = op("if", op(link, x, end), instead, formula)
    return formula


def _is_within(context: Context, law: NamedDistribution, *bounds: Term | None) -> bool:
    return all(_in_range(context, law, each, ONE, (ZERO, ZERO)) == ONE for each in bounds if each)


def _all_or_nothing(context: Context, law: NamedDistribution, asked: Bounds, part: Bounds | None) -> list[Move]:
    if part and (part.low or part.high):
        return []
    least, most = (end and worked_text(end) for end in law.ends())
    extent = f"the values run from {least} to {most}" if least and most else f"the values start at {least}"
    is_between = (
        asked.low and asked.high and is_proved_that(context, asked.high, "<=", asked.low) and not asked.is_a_point
    )
    why = extent if least and not is_between else "every value fits" if part else "no value fits"
    return [Move("cdf", ONE if part else ZERO, Reason(why))]


def _continuous_steps(context: Context, law: Continuous, interval: Bounds, subject: Term, given: Term) -> list[Move]:
    if interval.is_a_point:
        return [Move("cdf", ZERO, Reason("one value of a continuous variable has probability 0"))]
    part = _clipped(context, law, interval)
    if (steps := _all_or_nothing(context, law, interval, part)) or part is None:
        return steps
    low, high = part[:2]
    is_within = _is_within(context, law, low, high)
    if isinstance(law, Normal):
        return normal_steps(context, law, [part], subject, given)
    if isinstance(law, LogNormal) and all(is_proved_that(context, each, ">", ZERO) for each in (low, high) if each):
        logs = part._replace(low=low and op("log", low), high=high and op("log", high))
        step = Move("event-logic", Prob(logs.event(op("log", subject)), given), Reason("its log is normal"))
        return [step, *normal_steps(context, Normal(law.arguments, law.reading), [logs], op("log", subject), given)]
    if not (move := _by_the_cdf(law, low, high)):
        return []
    if is_within:
        return [move]
    if low and high:
        below = (Prob(op("<=", subject, end), given) for end in (high, low))
        return [Move("cdf", minus(*below), Reason("a difference of the CDF"))]
    guarded = _in_range(context, law, low or high or ZERO, move.result, (ONE, ZERO) if low else (ZERO, ONE))
    return [replace(move, result=guarded)]


def _less(a: Term, b: Term) -> Term:
    return a if b == ZERO else minus(a, b)


def _by_the_cdf(law: NamedDistribution, low: Term | None, high: Term | None) -> Move | None:
    """P(low < X <= high)."""
    if isinstance(law, ContinuousUniform):
        length, whole = _less(high or law.high, low or law.low), _less(law.high, law.low)
        return Move(
            "cdf", length if whole == ONE else op("/", length, whole), Reason("uniform: length over the whole length")
        )
    if not isinstance(law, InfiniteDistribution):
        return None
    for formula, (first, second) in ((law.tail, (low, high)), (law.cdf, (high, low))):
        added, taken = first and formula(first), second and formula(second)
        if cited := added or taken:
            whole = added.term if added else ONE
            reason = cited.reason if added else cited.reason.replace("has tail", "has CDF 1 -")
            return Move("cdf", minus(whole, taken.term) if taken else whole, Reason(reason))
    return None


def discrete_steps(
    context: Context, law: NamedDistribution, interval: Bounds, chance: Callable[[Bounds], Term] | None
) -> list[Move]:
    """The masses, the tail's formula, or 1 less the masses below. `chance` names a probability, for the first lines."""
    if (whole := interval.in_whole_numbers(context)) is None:
        return []
    part = _clipped(context, law, whole)
    if (steps := _all_or_nothing(context, law, whole, part)) or part is None:
        return steps
    (least, most), (low, high) = law.ends(), part[:2]
    assert least
    if whole.low and whole.is_a_point:
        return [_masses(law, _in_range(context, law, whole.low, _mass(law, whole.low), (ZERO, ZERO)))]
    if not (is_within := _is_within(context, law, low, high)) and low and high:
        return []
    if move := _by_the_cdf(law, low and shifted(low, Const(-1)), high):
        guarded = _in_range(context, law, low or high or ZERO, move.result, (ONE, ZERO) if low else (ZERO, ONE))
        return [replace(move, result=guarded)]
    last, direct = high or most, _count(low or least, high or most)
    if low and not high and (last is None or 0 < _count(least, low) <= (direct or _MOST_MASSES)):
        if not _is_within(context, law, below := shifted(low, Const(-1))):
            return []
        steps = _sum_of_masses(law, least, below, chance)
        first = [Move("complement", chance(Bounds(below if below == least else None, below)))] if chance else []
        return [replace(each, result=minus(ONE, each.result)) for each in (*first, *steps)]
    if not is_within:
        return []
    if high and not low and most and 0 < _count(high, most) < direct:
        above = shifted(high, ONE)
        first = [Move("complement", chance(Bounds(above, above if above == most else None)))] if chance else []
        return [
            replace(each, result=minus(ONE, each.result))
            for each in (*first, *_sum_of_masses(law, above, most, chance))
        ]
    return _sum_of_masses(law, low or least, last, chance) if last else []


def _count(first: Term, last: Term | None) -> int:
    """How many whole numbers there are from one to the other; 0 if that is no plain number."""
    gap = worked_out(minus(last, first)) if last else None
    return int(gap.value) + 1 if isinstance(gap, Const) else 0


def _mass(law: NamedDistribution, k: Term) -> Term:
    mass = law.written_mass(k)
    return tidy_mass(mass) if is_op(mass, "*") else mass  # above 0! a book keeps λ^0


def _masses(law: NamedDistribution, formula: Term) -> Move:
    return Move("given", formula, Reason(f"the {law.title} formula"))


def _of_a_poisson(law: Poisson, values: list[Term]) -> Term:
    """The sum of these masses, with e^(-λ) in front."""
    (mean,) = law.arguments
    terms = (ONE if k == ZERO else mean if k == ONE else over(op("^", mean, k), op("!", k)) for k in values)
    return op("*", op("^", op("e"), op("neg", mean)), op("+", *terms))


def _sum_of_masses(
    law: NamedDistribution, first: Term, last: Term, chance: Callable[[Bounds], Term] | None
) -> list[Move]:
    if 0 < (count := _count(first, last)) <= _MOST_MASSES:
        values = [shifted(first, Const(at)) for at in range(count)]
        rule = "addition-rule" if values[1:] else "event-logic"
        apart = [Move(rule, joined("+", (chance(Bounds(k, k)) for k in values), ZERO))] if chance else []
        masses = joined("+", (_mass(law, k) for k in values), ZERO)
        return [*apart, _masses(law, _of_a_poisson(law, values) if isinstance(law, Poisson) and values[1:] else masses)]
    taken = parameters_in(first, last, *law.arguments)
    k = DummyVariable(next(name for name in ("k", "j", "i", "k1") if name not in taken))
    return [_masses(law, Calculus("series", k, (first, last), _mass(law, k)))]


def at_a_point(context: Context, term: Term) -> Iterator[Move]:
    """A density, or a quantile."""
    match term:
        case Moment("density", (Op("=", (subject, x)),), given) if named := _law_of(context, subject, given):
            if isinstance(law := named.law, Continuous):
                formula: Term = op("if", law.covers(x), law.density(x), ZERO)
                if all(is_proved_that(context, *_sides(each)) for each in conjuncts(law.covers(x))):
                    formula = law.density(x)
                yield named.move([Move("density", without_ones(formula), Reason(f"the {law.title} formula"))])
        case Moment("quantile", (subject, level), given) if named := _law_of(context, subject, given):
            is_inside = is_proved_that(context, ZERO, "<", level) and is_proved_that(context, level, "<", ONE)
            if is_inside and isinstance(named.law, Continuous) and (found := named.law.quantile(level)):
                reason = Reason("solving that equation", (_at_the_level(context, named.law, level),))
                yield named.move([Move("quantile", found.term, reason)])


def _at_the_level(context: Context, law: Continuous, level: Term) -> results.Prose:
    """The equation that a quantile solves."""
    is_the_median = context.value(level) == Fraction(1, 2)
    taken = {*context.model.variables, *parameters_in(level, *law.arguments)}
    x = Param(next(it for it in ("m" if is_the_median else "x", "q", "t", "x1", "x2") if it not in taken))
    cdf: Term
    then = None
    if isinstance(law, Normal | LogNormal):
        z = _less(x if isinstance(law, Normal) else op("log", x), law.centre)
        z = z if law.sd == ONE else over(z, law.sd)
        cdf, then = op("Φ", z), op("=", z, op("Φ⁻¹", level))
    else:
        move = _by_the_cdf(law, None, x)
        assert move
        cdf = move.result
        if tail := law.tail(x):
            then = op("=", tail.term, worked_out(minus(ONE, level)))
    name = f"The {'median' if is_the_median else 'quantile'} {x.name}"
    equation = f"F({x.name}) = {worked_text(cdf)} = {worked_text(level)}" + (
        f", so {worked_text(then)}" if then else ""
    )
    return display(f"{name} is where the {law.title} CDF reaches {worked_text(level)}:", [equation])


def discrete_quantile(context: Context, term: Term) -> Iterator[Move]:
    """The first whole number at which the CDF reaches the level."""
    match term:
        case Moment("quantile", (subject, level), given) if is_plainly_whole(context.model, subject):
            if is_rational(value := context.value(term)):
                below, at = (Prob(op("<=", subject, Const(value - step)), given) for step in (1, 0))
                said = f"So {worked_text(below)} < {worked_text(level)}, and {worked_text(op('>=', at, level))}."
                reason = saying(said, text="the least value at which the CDF reaches it")
                yield Move("quantile", Const(value), reason, uses=(below, at))


def _sides(comparison: Term) -> tuple[Term, str, Term]:
    assert isinstance(comparison, Op)
    return comparison.operands[0], comparison.operator, comparison.operands[1]


def moment_by_a_closure_law(context: Context, term: Term) -> Iterator[Move]:
    """The mean or variance of a posterior, an extreme or the like, which linearity does not reach."""
    if not isinstance(term, Moment) or term.kind not in ("E", "Var"):
        return
    (subject,), given = term.operands, term.given
    rule = "expectation" if term.kind == "E" else "variance"
    found = distribution_of(context.model, subject, given)
    named = _law_of(context, subject, given) if found and found.why and not found.is_linear else None
    if named and (closed := named.law.mean() if term.kind == "E" else named.law.variance()):
        yield named.move([Move(rule, closed.term, Reason(closed.reason))])
    elif formula := regression(context.model, term):
        yield Move(rule, formula, Reason("jointly normal variables"))


def of_a_joint_normal(context: Context, term: Term) -> Iterator[Move]:
    if isinstance(term, Moment) and (listed := stated_moment(context.model, term)):
        yield Move("given", listed)


def without_memory(context: Context, term: Term) -> Iterator[Move]:
    """Given that a wait has lasted so far, the rest of it is like a new one."""
    if not isinstance(term, Prob | Moment) or not (found := one_interval(context, term.given)):
        return
    subject, past = found
    named = distribution_of(context.model, subject)
    if not named or named.why or not isinstance(law := named.law, InfiniteDistribution) or not law.has_no_memory:
        return
    start, least = past if isinstance(law, Continuous) else past.in_whole_numbers(context), law.ends()[0]
    if not start or start.high or not start.low or not least or not is_proved_that(context, start.low, ">", least):
        return
    waited = shifted(start.low, op("neg", least))
    reason = Reason(f"the {law.title} has no memory")
    match term:
        case Moment("E", (own,)) if own == subject:
            yield Move("expectation", op("+", waited, Moment("E", (subject,), TRUE)), reason)
        case Moment("Var", (own,)) if own == subject:
            yield Move("variance", Moment("Var", (subject,), TRUE), reason)
        case Prob(event) if (asked := one_interval(context, event)) and asked[0] == subject:
            ends = asked[1][:2]
            if all(is_proved_that(context, each, ">=", start.low) for each in ends if each):
                low, high = (each and _after(context, each, waited) for each in ends)
                yield Move("given", Prob(asked[1]._replace(low=low, high=high).event(subject), TRUE), reason)


def _after(context: Context, time: Term, waited: Term) -> Term:
    """`time - waited`, where s + t less s is t."""
    if is_op(time, "+") and waited in (parts := list(time.operands)):
        parts.remove(waited)
        return joined("+", parts, ZERO)
    return shifted(time, op("neg", waited))


def _first_and_last(event: Term) -> tuple[Term, Term] | None:
    """The sides of `X < Y`, or of `X = min(X, Y)`."""
    match event:
        case Op("<" | "<=", (first, last)) | Op(">" | ">=", (last, first)) if first not in operands_of("min", last):
            return first, last
        case Op("=", (first, Op("min", members) as last)) | Op("=", (Op("min", members) as last, first)) if (
            first in members
        ):
            return first, last
    return None


def in_a_race(context: Context, term: Term) -> Iterator[Move]:
    """That one exponential wait ends before some others."""
    if not isinstance(term, Prob) or term.given != TRUE:
        return
    pairs = [_first_and_last(each) for each in conjuncts(without_lets(context.model, term.event))]
    if not pairs or None in pairs or len({each[0] for each in pairs if each}) > 1:
        return
    waits = [each for pair in pairs if pair for side in pair for each in operands_of("min", side)]
    if not isinstance(pairs[0] and pairs[0][0], RandomVar):
        return
    waits = list(dict.fromkeys(waits))
    laws = [distribution_of(context.model, each) for each in waits]
    rates = [each.law.rate for each in laws if each and not each.why and isinstance(each.law, Exponential)]
    if len(rates) == len(waits) and are_known_independent(context.model, waits, TRUE):
        law = "Of independent exponential waits, each ends first with probability its rate over the sum of the rates."
        yield Move("given", op("/", rates[0], op("+", *rates)), saying(law, text="a race of exponentials"))
