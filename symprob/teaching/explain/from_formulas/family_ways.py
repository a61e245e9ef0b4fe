"""Probabilities for any number n of independent members that are alike."""

from collections.abc import Iterator
from dataclasses import replace

from symprob.model.claims import Relation
from symprob.model.distributions import Binomial, NamedDistribution, Uniform, difference
from symprob.model.dummies import free_dummies, with_dummies
from symprob.model.events import negation
from symprob.model.infinite_distributions import (
    Continuous,
    ContinuousUniform,
    InfiniteDistribution,
    NegativeBinomial,
    Normal,
)
from symprob.model.known_by_moments import is_a_sample
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Calculus,
    Const,
    DummyVariable,
    Indexed,
    Member,
    Moment,
    Op,
    Prob,
    Term,
    has_probability,
    is_op,
    is_random,
    members_in,
    mentioned,
    minus,
    op,
    replaced,
)
from symprob.model.variables import Kind
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_formulas.closure_laws import Named, distribution_of
from symprob.teaching.explain.from_formulas.drawn_terms import (
    are_members_alike,
    are_members_independent,
    drawn_distribution,
)
from symprob.teaching.explain.from_formulas.number_line import (
    is_plainly_whole,
    is_proved_that,
    one_interval,
    shifted,
    worked_out,
)
from symprob.teaching.explain.moves import Move, Reason, saying
from symprob.teaching.explain.numerals import over, times, worked_text

_TWO = Const(2)


def _is_over_a_sample(context: Context, whole: Indexed) -> bool:
    """Whether each term is the same function of its own members, and those are independent and alike."""
    members = members_in(whole.body)
    if not members or mentioned(whole) or free_dummies(replaced(whole.body, dict.fromkeys(members, TRUE))):
        return False
    if any(each.index != whole.dummy for each in members) or whole.high == op("oo"):
        return False
    if all(is_a_sample(context.model, each.family) for each in members):
        return True
    return are_members_independent(context, whole) and all(are_members_alike(context, it.family) for it in members)


def _size(whole: Indexed) -> Term:
    return shifted(whole.high, worked_out(minus(ONE, whole.low)))


def _first(whole: Indexed) -> Term:
    return with_dummies(whole.body, {whole.dummy: whole.low})


def law_in_a_family(context: Context, subject: Term, given: Term) -> Named | None:
    """The named distribution of a member, or of a count, a sum or a mean of them."""
    if given != TRUE:
        return None
    if isinstance(subject, Member):
        return (
            Named(law)
            if isinstance(law := drawn_distribution(context, subject), InfiniteDistribution | Binomial)
            else None
        )
    whole, divisor = subject.operands if is_op(subject, "/") else (subject, ONE)
    if not isinstance(whole, Indexed) or is_random(divisor) or not _is_over_a_sample(context, whole):
        return None
    if whole.operator == "mean":
        divisor = times(divisor, _size(whole))
    elif whole.operator not in ("+", "count"):
        return None
    first = _first(whole)
    if divisor == ONE and context.model.kind(first) is Kind.EVENT:
        why = "A count of independent events with the same chance is binomial"
        return Named(Binomial((_size(whole), Prob(first, TRUE))), why, is_linear=True)
    own = drawn_distribution(context, first) if isinstance(first, Member) else None
    if isinstance(own, Normal) and divisor == _size(whole):
        why = "The mean of n independent draws from a normal is normal, with mean μ and standard deviation σ/√n"
        return Named(Normal((own.centre, op("/", own.sd, op("sqrt", divisor))), "sd"), why, is_linear=True)
    if isinstance(own, Normal):
        law = Normal((Moment("E", (subject,), TRUE), Moment("Var", (subject,), TRUE)), "var")
        return Named(law, "A linear combination of independent normals is normal", is_linear=True)
    if isinstance(own, NamedDistribution) and divisor == ONE and (pair := own.general().plus(own.general())):
        size, *rest = own.general().arguments
        return Named(replace(pair, arguments=(times(size, _size(whole)), *rest)), pair.sum_law, is_linear=True)
    return None


def of_every_member(context: Context, term: Term) -> Iterator[Move]:
    """`all` is a power, and `any`, `max` and `min` come back to `all`."""
    if not isinstance(term, Prob) or term.given != TRUE:
        return
    match term.event:
        case Indexed("and") as whole if _is_over_a_sample(context, whole):
            line = op("^", Prob(_first(whole), TRUE), _size(whole))
            yield Move("independence", line, Reason("each has the same probability"))
        case Indexed("or") as whole:
            yield Move("complement", minus(ONE, Prob(replace(whole, operator="and", body=negation(whole.body)), TRUE)))
        case Op("not", (Indexed("or") as whole,)):
            yield Move("event-logic", Prob(replace(whole, operator="and", body=negation(whole.body)), TRUE))
        case Op("not", (Indexed() | Op("=", (Indexed("count_distinct"), _)) as inner,)):
            yield Move("complement", minus(ONE, Prob(inner, TRUE)))
        case Op("=", (Indexed("count_distinct") as whole, size)) if size == _size(whole):
            yield from _all_different(context, whole)
        case Op("<" | "!=", (Indexed("count_distinct") as whole, size)) if size == _size(whole):
            yield Move("complement", minus(ONE, Prob(op("=", whole, size), TRUE)))
    yield from _of_an_extreme(context, term.event)


def _of_an_extreme(context: Context, event: Term) -> Iterator[Move]:
    subject, interval = one_interval(context, event) or (event, None)
    if not interval or not isinstance(subject, Indexed) or subject.operator not in ("max", "min"):
        return
    is_greatest = subject.operator == "max"
    below, above = interval._replace(low=None), interval._replace(high=None)
    near, far = (below, above) if is_greatest else (above, below)
    if not (far.low or far.high):
        every = replace(subject, operator="and", body=near.event(subject.body))
        if _is_over_a_sample(context, every):
            line = op("^", Prob(_first(every), TRUE), _size(every))
            yield Move("independence", line, Reason("each must meet the bound, and all have one distribution"))
        yield Move("event-logic", Prob(every, TRUE), Reason("each must meet the bound"))
        return
    link = ("<" if far.has_low else "<=") if is_greatest else (">" if far.has_high else ">=")
    beyond = Prob(op(link, subject, far.low or far.high or ZERO), TRUE)
    if near.low or near.high:
        reason = Reason("the second event lies within the first")
        yield Move("addition-rule", minus(Prob(near.event(subject), TRUE), beyond), reason)
    else:
        yield Move("complement", minus(ONE, beyond))


def _all_different(context: Context, whole: Indexed) -> Iterator[Move]:
    law = drawn_distribution(context, whole.body) if isinstance(whole.body, Member) else None
    if not isinstance(law, Uniform) or not _is_over_a_sample(context, whole):
        return
    values, n = shifted(law.last, worked_out(minus(ONE, law.first))), _size(whole)
    line: Term = op("/", op("!", values), op("*", op("!", difference(values, n)), op("^", values, n)))
    top, count = worked_text(values), worked_text(op("^", values, n))
    words = f"There are {count} equally likely lists. For no repeat, the first has {top} choices, the next one fewer,"
    line = line if is_proved_that(context, n, "<=", values) else op("if", op("<=", n, values), line, ZERO)
    yield Move("counting", line, saying(f"{words} and so on."))


def by_parity(context: Context, term: Term) -> Iterator[Move]:
    """An even or an odd number of successes, or of the trials that some successes take."""
    match term:
        case Prob(Op("=", (Op("mod", (subject, Const(2))), Const(0 | 1 as rest))), given):
            named = distribution_of(context.model, subject, given) or law_in_a_family(context, subject, given)
        case _:
            return
    law = named and named.law
    if isinstance(law, Binomial):
        gap = op("^", minus(ONE, op("*", _TWO, law.chance)), law.trials)
        words = (
            "Expand ((1 - p) - p)^n by the binomial theorem, where p is the chance of a success and n the number of "
            "trials. Its terms are the masses, with a minus sign on each odd count. So the chance of an even count "
            f"exceeds that of an odd one by {worked_text(gap)}, and the two add up to 1."
        )
        rule = "binomial-theorem"
    elif isinstance(law, NegativeBinomial) and is_plainly_whole(context.model, law.successes):
        is_in_trials = law.reading == "trials"
        one = op("/", op("neg", law.chance) if is_in_trials else law.chance, minus(_TWO, law.chance))
        gap, rule = op("^", one, law.successes), "independence"
        words = (
            f"The chance of an even count exceeds that of an odd one by the mean of (-1)^count. The count is a sum of "
            f"{worked_text(law.successes)} independent geometric waits. For one wait, a geometric series gives the "
            f"mean {'-' if is_in_trials else ''}p/(2 - p), where p is the chance of a success. These multiply, so the "
            f"excess is {worked_text(gap)}, and the two chances add up to 1."
        )
    else:
        return
    line = op("/", minus(ONE, gap) if rest else op("+", ONE, gap), _TWO)
    yield Move(rule, line, saying(words))


def as_stated_of_each(context: Context, term: Term) -> Iterator[Move]:
    """One event of a family, where a fact such as `P(A_i) = p` is about them all."""
    match term:
        case Prob(Member(family) | Op("not", (Member(family),)) as event, given) if given == TRUE:
            stated = [each.content for each in context.model.families.schemas]
        case _:
            return
    for formula in (each.formula for each in stated if isinstance(each, Relation)):
        match formula:
            case Op("=", (Prob(Member(name), condition), number)) if (name, condition) == (family, TRUE):
                line = number if isinstance(event, Member) else minus(ONE, number)
                if not has_probability(number) and not free_dummies(number) and context.value(minus(term, line)) == 0:
                    yield Move("given" if isinstance(event, Member) else "complement", line)


def mean_of_an_extreme(context: Context, term: Term) -> Iterator[Move]:
    """Of the greatest or the least of continuous members, or of a power of it, by its density."""
    match term:
        case Moment("E", (Indexed("max" | "min") as whole,) | (Op("^", (Indexed("max" | "min") as whole, Const())),)):
            law = drawn_distribution(context, whole.body) if isinstance(whole.body, Member) else None
        case _:
            return
    x = DummyVariable(next(each for each in "xtuy" if each not in context.model.names.quantities))
    if term.given != TRUE or not isinstance(law, Continuous) or not _is_over_a_sample(context, whole):
        return
    is_greatest, n, (low, high) = whole.operator == "max", _size(whole), law.ends()
    own, other = (law.cdf(x), law.tail(x))[:: 1 if is_greatest else -1]
    if isinstance(law, ContinuousUniform):
        one = over(difference(x, law.low) if is_greatest else difference(law.high, x), difference(law.high, law.low))
    elif cited := own or other:
        one = cited.term if own else minus(ONE, cited.term)
    else:
        return
    density = times(n, op("^", one, shifted(n, Const(-1))), law.density(x))
    side = f"is {'at most' if is_greatest else 'above'} {x.name}"
    words = (
        f"The {'greatest' if is_greatest else 'least'} {side} just when each member is, which has probability "
        f"{worked_text(op('^', one, n))}. Differentiating gives its density, {worked_text(density)}."
    )
    body = times(replaced(term.operands[0], {whole: x}), density)
    line = Calculus("integral", x, (low or op("neg", op("oo")), high or op("oo")), body)
    yield Move("expectation", line, saying(words))
