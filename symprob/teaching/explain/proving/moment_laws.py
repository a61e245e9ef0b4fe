"""The rules of means, variances and covariances, as moves of a proof."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, product

from symprob.model.claims import Disjoint, Independence
from symprob.model.rewrite import by_definition
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Aggregate,
    ConditionalMoment,
    Const,
    Indexed,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    all_of,
    is_op,
    joined,
    members_in,
    mentioned,
    minus,
    op,
    walk,
    with_children,
)
from symprob.model.variables import Kind
from symprob.results import Prose
from symprob.teaching import laws
from symprob.teaching.explain.moves import NO_REASON, Move, Reason, in_turn, operands_of
from symprob.teaching.explain.numerals import TooLong, squared, times
from symprob.teaching.explain.on_moments.linear_parts import (
    Multiple,
    expanded_term,
    linearly,
    multiples,
    sum_of_multiples,
    varies,
)
from symprob.teaching.explain.proving.grounds import Grounds, symbol_for_values, taking_its
from symprob.teaching.explain.proving.member_laws import index_for, listed_member
from symprob.teaching.explain.proving.proof_lines import is_never_negative

_DISCRETE = Prose("This is written for discrete variables. With densities, integrals take the place of the sums.")
_SCALED = Reason("Var(a X + b) = a^2 Var(X)")
_SHORTCUT = Reason("the shortcut formula")
_MOST_SUMMED = 3  # variables


def _mean(term: Term, given: Term) -> Moment:
    return Moment("E", (term,), given)


def _parts(term: Term) -> list[Multiple]:
    return multiples(term, lambda each: each)


def definition(grounds: Grounds, term: Term) -> Iterator[Move]:
    if isinstance(term, Moment) and term.kind in ("Var", "Cov"):
        deviations = [minus(each, _mean(each, term.given)) for each in term.operands]
        inside = squared(deviations[0]) if term.kind == "Var" else times(*deviations)
        yield Move("definition", _mean(inside, term.given), Reason("variance" if term.kind == "Var" else "covariance"))
    elif isinstance(term, Moment) and term.kind == "SD":
        yield Move("definition", by_definition(term), Reason("standard deviation"))


def of_an_event(grounds: Grounds, term: Term) -> Iterator[Move]:
    """The mean of an indicator, or of a power or a product of indicators."""
    if isinstance(term, Moment) and term.kind == "E":
        factors = operands_of("*", term.operands[0])
        events = [it.operands[0] if is_op(it, "^") and it.operands[1] == Const(2) else it for it in factors]
        if all(varies(each) and _is_an_event(grounds, each) for each in events):
            yield Move("expectation", laws.chance(events, [term.given]), Reason("an event counts as 1 or 0"))


def _is_an_event(grounds: Grounds, term: Term) -> bool:
    return not isinstance(term, ConditionalMoment) and grounds.model.kind(term) is Kind.EVENT


def mean_as_a_sum(grounds: Grounds, term: Term) -> Iterator[Move]:
    """E[g(X, Y)] as the sum of g(x, y) P(x, y)."""
    if not isinstance(term, Moment) or term.kind != "E" or members_in(term):
        return
    model, symbols = grounds.model, dict[str, ValueSymbol]()

    def value_of(name: str) -> ValueSymbol:
        return symbols.setdefault(name, symbol_for_values(model, name))

    def at_values(part: Term) -> Term:
        if isinstance(part, RandomVar):
            return value_of(part.name)
        if isinstance(part, ConditionalMoment):
            seen = (taking_its(value_of(name)) for name in mentioned(*part.on))
            return replace(part.measure, given=all_of([part.measure.given, *seen]))
        return part if isinstance(part, Prob | Moment) else with_children(part, at_values)

    body = at_values(term.operands[0])
    conditions = (it for each in walk(term) if isinstance(each, ConditionalMoment) for it in each.on)
    if not 0 < len(symbols) <= _MOST_SUMMED or not all(isinstance(each, RandomVar) for each in conditions):
        return
    are_numbers = not any(_is_an_event(grounds, RandomVar(name)) for name in symbols)
    if are_numbers and not model.rests_on_infinite(*symbols) and symbols.keys().isdisjoint(mentioned(term.given)):
        weight = Prob(all_of(map(taking_its, symbols.values())), term.given)
        reason = Reason("expectation", (_DISCRETE,) if model.unlisted(term) else ())
        yield Move("definition", Aggregate("sum", tuple(symbols.values()), times(body, weight)), reason)


def linearity(grounds: Grounds, term: Term) -> Iterator[Move]:
    if not isinstance(term, Moment) or term.kind != "E":
        return

    def mean(part: Term) -> Term:
        if is_op(part, "+", "count"):
            return joined("+", (linearly(each, mean) for each in part.operands), ZERO)
        if (
            isinstance(part, Indexed)
            and part.operator in ("+", "count")
            and not (varies(part.high) or grounds.hypothesis)
        ):
            index = index_for(grounds, term)
            return Indexed("+", index, part.low, part.high, linearly(listed_member(part, index), mean))
        return _mean(part, term.given)

    if (result := linearly(term.operands[0], mean)) != term:
        yield Move("linearity", result)
    elif any(is_op(each, "+") and varies(each) for each in walk(term.operands[0], stop=(Prob, Moment))):
        with suppress(TooLong):
            if is_op(whole := expanded_term(term.operands[0]), "+"):
                first = Move("algebra", _mean(whole, term.given), Reason("multiply out"))
                yield in_turn(first, Move("linearity", linearly(whole, mean)))


def from_means(grounds: Grounds, term: Term) -> Iterator[Move]:
    """Var(X) = E[X²] - E[X]², the same for a covariance, and the same given a variable."""
    match term:
        case Moment("Var" | "Cov"):
            yield Move("variance", by_definition(term), _SHORTCUT)
        case Moment("E", (ConditionalMoment(Moment("Var" | "Cov") as inner, on),), given):
            whole = by_definition(inner, lambda part, its: ConditionalMoment(_mean(part, its), on))
            yield Move("variance", _mean(whole, given), _SHORTCUT)


def to_a_spread(grounds: Grounds, term: Term) -> Iterator[Move]:
    """E[X²] = Var(X) + E[X]², and the same for a product."""
    match term:
        case Moment("E", (Op("^", (base, Const(2))),), given):
            yield Move("variance", op("+", Moment("Var", (base,), given), squared(_mean(base, given))), _SHORTCUT)
        case Moment("E", (Op("*", (a, b)),), given) if varies(a) and varies(b):
            yield Move(
                "variance", op("+", Moment("Cov", (a, b), given), times(_mean(a, given), _mean(b, given))), _SHORTCUT
            )


def independence(grounds: Grounds, term: Term) -> Iterator[Move]:
    """The mean of a product is the product of the means; and a condition that has no bearing drops out."""
    if not isinstance(term, Moment):
        return
    factors = operands_of("*", term.operands[0])
    if term.kind == "E" and len(factors) > 1 and all(map(varies, factors)):
        result = times(*(_mean(each, term.given) for each in factors))
        if reason := _why(grounds, term, result, Independence(tuple((each,) for each in factors), (), term.given)):
            yield Move("independence", result, reason)
    if term.kind == "E" and isinstance(whole := term.operands[0], Indexed) and whole.operator == "*":
        index = index_for(grounds, term)
        result = Indexed("*", index, whole.low, whole.high, _mean(listed_member(whole, index), term.given))
        if reason := grounds.members_independent(term, result):
            yield Move("independence", result, reason)
    if term.given != TRUE:
        result = replace(term, given=TRUE)
        if reason := _why(grounds, term, result, Independence((term.operands, (term.given,)), (), TRUE)):
            yield Move("independence", result, reason)


def _why(grounds: Grounds, term: Term, result: Term, claim: Independence) -> Reason | None:
    if any(isinstance(each, ConditionalMoment) for each in walk(term)):
        return None
    return grounds.members_independent(term, result) if members_in(term) else grounds.why_independent(claim)


def uncorrelated(grounds: Grounds, term: Term) -> Iterator[Move]:
    if isinstance(term, Moment) and term.kind == "Cov":
        claim = Independence(tuple((each,) for each in term.operands), (), term.given)
        if reason := _why(grounds, term, ZERO, claim):
            yield Move("independence", ZERO, reason)


def tower_rule(grounds: Grounds, term: Term) -> Iterator[Move]:
    """E[E[X | Y]] = E[X], also with factors that Y fixes; and the same over the cases of an event."""
    if not isinstance(term, Moment) or term.kind != "E" or term.given != TRUE:
        return
    factors = operands_of("*", term.operands[0])
    for at, factor in enumerate(factors):
        if isinstance(factor, ConditionalMoment) and factor.measure.given == TRUE:
            others, inner = (*factors[:at], *factors[at + 1 :]), factor.measure
            if isinstance(inner, Prob) and not others:
                yield Move("tower-rule", inner)
            elif isinstance(inner, Moment) and inner.kind == "E" and all(each in factor.on for each in others):
                yield Move("tower-rule", _mean(times(*factors[:at], *inner.operands, *factors[at + 1 :]), TRUE))


def total_expectation(grounds: Grounds, term: Term) -> Iterator[Move]:
    if isinstance(term, Moment) and term.kind == "E":

        def part(case: Term) -> Term:
            return times(replace(term, given=all_of([case, term.given])), Prob(case, term.given))

        for cases in grounds.setting.cases:
            reason = grounds.why_disjoint(cases.assumes) if isinstance(cases.assumes, Disjoint) else NO_REASON
            known = mentioned(term if cases.symbol else term.given)
            if reason and set(mentioned(*cases.events)).isdisjoint(known):
                yield Move("total-expectation", cases.total(part), reason)


def _covariance(a: Multiple, b: Multiple, given: Term, factor: Term = ONE) -> Multiple:
    kind, pair = ("Var", (a.subject,)) if a.subject == b.subject else ("Cov", (a.subject, b.subject))
    size = squared(a.size) if a.size == b.size else times(a.size, b.size)
    return Multiple(Moment(kind, pair, given), times(factor, size), a.is_negative != b.is_negative)


def symmetry(grounds: Grounds, term: Term) -> Iterator[Move]:
    if isinstance(term, Moment) and term.kind == "Cov":
        yield Move("symmetry", replace(term, operands=term.operands[::-1]))


def of_a_multiple(grounds: Grounds, term: Term) -> Iterator[Move]:
    """SD(a X + b) = |a| SD(X), by way of the variance."""
    if isinstance(term, Moment) and term.kind == "SD" and len(parts := _parts(term.operands[0])) == 1:
        (subject, size, _), root = parts[0], op("sqrt", replace(term, kind="Var"))
        if subject != term.operands[0]:
            scaled = op("sqrt", times(squared(size), Moment("Var", (subject,), term.given)))
            length = size if is_never_negative(size) or grounds.holds(size, ">=", ZERO) else op("abs", size)
            yield in_turn(
                Move("definition", root, Reason("standard deviation")),
                Move("variance", scaled, _SCALED),
                Move("algebra", times(length, replace(term, operands=(subject,)))),
            )


def bilinearity(grounds: Grounds, term: Term) -> Iterator[Move]:
    if isinstance(term, Moment) and term.kind == "Cov":
        result = sum_of_multiples(_covariance(a, b, term.given) for a, b in product(*map(_parts, term.operands)))
        if result != term:
            yield Move("bilinearity", result)


def of_a_sum(grounds: Grounds, term: Term) -> Iterator[Move]:
    """The variance of a linear combination, or of a list of independent terms."""
    match term:
        case Moment("Var", (Op("/", (inner, divisor)),), given) if not varies(divisor):
            yield Move("variance", op("/", Moment("Var", (inner,), given), squared(divisor)), _SCALED)
        case Moment("Var", (Indexed("+" | "count") as whole,), given) if not (varies(whole.high) or grounds.hypothesis):
            index = index_for(grounds, term)
            result = Indexed("+", index, whole.low, whole.high, Moment("Var", (listed_member(whole, index),), given))
            if grounds.members_independent(term, result):
                yield Move("independence", result, Reason("the variances add"))
        case Moment("Var", (inner,), given) if (parts := _parts(inner)) != [Multiple(inner)]:
            pairs = (_covariance(a, b, given, Const(2)) for a, b in combinations(parts, 2))
            result_of_all = sum_of_multiples([*(_covariance(each, each, given) for each in parts), *pairs])
            yield Move("variance", result_of_all, Reason("the rule for a sum") if parts[1:] else _SCALED)
