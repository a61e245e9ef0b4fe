"""The short routes that a textbook takes to a probability of finite variables, best first."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations

from symprob.inference.tables import Underdetermined
from symprob.maths.numbers import Scalar, parameters, tidied
from symprob.model.events import de_morgan
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    LINKS,
    ONE,
    TRUE,
    ZERO,
    Const,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    all_of,
    conjuncts,
    has_probability,
    is_op,
    joined,
    mentioned,
    minus,
    op,
    parameters_in,
    taking,
)
from symprob.model.unparse import text_of
from symprob.model.variables import Kind, label
from symprob.phrases import with_and
from symprob.render.decimals import decimal_of
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_tables.counting import OutcomeCounter
from symprob.teaching.explain.from_tables.drawn_samples import (
    by_swapping_draws,
    in_increasing_order,
    one_draw_at_a_time,
    with_one_draw_fixed,
)
from symprob.teaching.explain.from_tables.hands import by_hands
from symprob.teaching.explain.from_tables.independent_parts import (
    are_separate,
    as_a_product,
    at_least_one,
    membership_event,
    source_variables,
)
from symprob.teaching.explain.from_tables.reliability import by_its_paths
from symprob.teaching.explain.from_tables.tails import (
    as_matches,
    as_repeats,
    by_each_value,
    by_masses,
    by_one_of_two,
    by_stars_and_bars,
    by_the_cdf,
    possible_values,
    statistic_in,
    values_that_fit,
    with_a_part_known,
)
from symprob.teaching.explain.givens import assignment
from symprob.teaching.explain.moves import Move, Reason, quantities, saying, with_quantities
from symprob.teaching.explain.numerals import number_term, worked_text
from symprob.teaching.explain.reasons import named

_FEW_OUTCOMES = 12
_MOST_CASES = 6
_LEAST_TO_CANCEL = 10  # observations, whose powers are then too small to work out apart
_MOST_OBSERVED = 4  # past this, the steps of a network give way to powers


def with_thresholds(context: Context, term: Term) -> Iterator[Move]:
    """Works out the E[X] or SD(X) inside an event first, and puts its number in."""
    if not isinstance(term, Prob):
        return
    inside = quantities(Op("and", (term.event, term.given)))
    values = {each: context.value(each) for each in inside if has_probability(each) or isinstance(each, Param)}
    numbers = {each: number_term(it) for each, it in values.items() if it is not None and not parameters(it)}
    if not numbers:
        return
    result, needs = Prob(with_quantities(term.event, numbers), with_quantities(term.given, numbers)), tuple(numbers)
    subject, event = statistic_in(context, result.event)
    if (context.has_tables(result) or isinstance(subject, RandomVar)) and event != subject and not quantities(event):
        possible = possible_values(context, subject, TRUE)
        if 0 < len(fits := values_that_fit(context, event, subject, possible)) < len(possible):
            plain = Prob(membership_event(subject, fits, possible), result.given)
            known = with_and([_about(each, context.fixed(each)) for each in needs])
            shown = list(map(label, fits))
            those = with_and(shown) if len(fits) <= _MOST_CASES else f"those with {worked_text(plain.event)}"
            which = (
                f"values of {text_of(subject)} that fit are" if fits[1:] else f"only {text_of(subject)} that fits is"
            )
            sentence = f"With {known}, the {which} {those}."
            yield Move("event-logic", plain, saying(sentence), uses=needs)
    yield Move("event-logic", result, Reason(f"the value{'s' if len(numbers) > 1 else ''} put in"), uses=needs)


def _about(term: Term, value: Scalar) -> str:
    rounded = decimal_of(tidied(value))
    number = rounded.text if rounded else worked_text(number_term(value))
    return f"{text_of(term)} {'≈' if rounded and not rounded.exact else '='} {number}"


def short_routes(context: Context, term: Prob) -> Iterator[Move]:
    """Those that come before the laws of a network, and before any search."""
    yield from with_thresholds(context, term)
    if not _is_plain(context, term):
        return
    ways = [as_matches, by_its_paths, at_least_one, as_a_product, by_masses]
    if context.has_tables(term):
        ways = [
            _without_an_idle_condition,
            as_repeats,
            _in_its_statistic,
            _among_a_few_outcomes,
            *ways,
            by_the_cdf,
            _from_an_urn,
            _by_adding,
        ]
        ways += [_from_a_few_outcomes, in_increasing_order, _by_kinds_or_dice, _listed, by_swapping_draws]
        ways += [with_one_draw_fixed, _one_hand_first, _each_at_least_once, _over_a_common_cause, _within_its_condition]
    for way in ways:
        with suppress(Underdetermined):
            yield from way(context, term)


def longer_routes(context: Context, term: Prob) -> Iterator[Move]:
    """Those for an event that has tables, where no law of a network fits."""
    if not _is_plain(context, term):
        return
    for way in (with_a_part_known, by_one_of_two, by_each_value):
        with suppress(Underdetermined):
            yield from way(context, term)
    with suppress(Underdetermined):
        yield from OutcomeCounter(context, term).by_rows(term)


def _is_plain(context: Context, term: Prob) -> bool:
    """Whether its variables have listed values, and nothing in its events is still to be worked out."""
    inside = quantities(Op("and", (term.event, term.given)))
    is_open = any(has_probability(each) or parameters_in(each) for each in inside)
    return bool(mentioned(term.event)) and not is_open and not context.model.unlisted(term)


def _is_observed(context: Context, term: Prob) -> bool:
    """Whether it only gives values to variables that have tables of their own."""
    values = assignment(context.model, context.unfolded(all_of([term.event, term.given])))
    return values is not None and all(name in context.engine.tables for name in values)


def _without_an_idle_condition(context: Context, term: Prob) -> Iterator[Move]:
    if term.given == TRUE or (_is_observed(context, term) and not OutcomeCounter(context, term).total()):
        return
    if are_separate(context, [term.event, term.given], TRUE):
        sides = [mentioned(term.event), mentioned(term.given)]
        is_short = sum(map(len, sides)) <= _MOST_OBSERVED
        why = " ⊥ ".join(map(named, sides)) if is_short else "the condition is about other variables"
        yield Move("independence", Prob(term.event, TRUE), Reason(why))


def _in_its_statistic(context: Context, term: Prob) -> Iterator[Move]:
    """A comparison solved for the one thing that varies in it: a mean of 2 from three dice is a sum of 6."""
    subject, event = statistic_in(context, term.event)
    if not is_op(event, *LINKS) or event == subject or subject in event.operands:
        return
    if context.model.kind(subject) is not Kind.NUMBER or not (isinstance(subject, RandomVar) or is_op(subject, "+")):
        return
    possible = possible_values(context, subject, TRUE)
    if 0 < len(fits := values_that_fit(context, event, subject, possible)) < len(possible):
        plain = membership_event(subject, fits, possible)
        if not is_op(plain, "in") and all(isinstance(each, int) for each in fits):
            reason = Reason(f"solving for {worked_text(subject) if isinstance(subject, RandomVar) else 'the sum'}")
            opened = Move("given", Prob(event, term.given), Reason("by definition"))
            before = (opened.line,) if event != term.event else ()
            yield Move("event-logic", Prob(plain, term.given), reason, before)


def _from_an_urn(context: Context, term: Prob) -> Iterator[Move]:
    names = context.model.bases(mentioned(term))
    if len(names) > 1 or len(context.engine.tables[names[0]].targets) > 1:
        yield from one_draw_at_a_time(context, term)


def _by_adding(context: Context, term: Prob) -> Iterator[Move]:
    """A union of two or three events, or of disjoint ones, unless its outcomes are so few that a list is plainer."""
    event = term.event if is_op(term.event, "or") else context.unfolded(term.event)
    if not is_op(event, "or") or term.given != TRUE or len(event.operands) > _MOST_CASES:
        return
    names = context.model.bases(mentioned(term))
    is_one_table = len({context.engine.tables[name] for name in names}) == 1
    if len(names) == 1 and context.model.cell_count(names) <= _FEW_OUTCOMES:
        return
    if _is_observed(context, Prob(all_of(event.operands), TRUE)) and not is_one_table:
        return
    parts = [Prob(each, TRUE) for each in event.operands]
    if context.value(Op("+", tuple(parts))) == context.value(term):
        yield Move("addition-rule", Op("+", tuple(parts)), Reason("no two can happen together"))
    elif len(parts) == 2:
        yield Move("addition-rule", _union(event.operands, TRUE))
    elif len(parts) == 3:
        yield from _from_a_few_outcomes(context, term) if len(names) > 1 else ()
        yield Move("addition-rule", _union(event.operands, TRUE), Reason("inclusion and exclusion"))


def _union(events: Sequence[Term], given: Term) -> Term:
    sets = (each for size in range(1, len(events) + 1) for each in combinations(events, size))
    return Op("+", tuple(Prob(all_of(it), given) if len(it) % 2 else op("neg", Prob(all_of(it), given)) for it in sets))


def _each_at_least_once(context: Context, term: Prob) -> Iterator[Move]:
    """Two or three kinds all appear unless one is missing, which is a union."""
    missing: list[Term] = []
    for part in conjuncts(term.event):
        match part:
            case Op(">=", (count, Const(1))) | Op(">", (count, Const(0))) if is_op(
                without_lets(context.model, count), "count"
            ):
                missing.append(op("=", count, ZERO))
            case Op("or", events) if len(events) > 2:
                missing.append(context.unfolded(de_morgan(part)))
            case _:
                return
    if len(missing) in (2, 3):
        yield Move("complement", minus(ONE, _union(missing, term.given)), Reason("inclusion and exclusion"))


def _one_hand_first(context: Context, term: Prob) -> Iterator[Move]:
    """Events about two hands from one deck: the first, and then the second from what is left."""
    parts = conjuncts(term.event)
    hands = [set(context.model.bases(mentioned(each))) for each in parts]
    if len(hands) == 2 and min(map(len, hands)) > 1 and hands[0].isdisjoint(hands[1]) and _is_of_an_urn(context, term):
        second = Prob(parts[1], all_of([term.given, parts[0]]))
        if any(by_masses(context, second)):
            yield Move("product-rule", op("*", Prob(parts[0], term.given), second))


def _among_a_few_outcomes(context: Context, term: Prob) -> Iterator[Move]:
    """So few outcomes that a list beats any rule: a condition on two children, or the larger of two dice."""
    if is_op(term.event, "=") and is_op(without_lets(context.model, term.event.operands[0]), "max", "min"):
        yield from _from_a_few_outcomes(context, term)
    if term.given != TRUE and context.model.cell_count(context.model.bases(mentioned(term))) <= _FEW_OUTCOMES:
        yield from _listed(context, term) if not _is_of_an_urn(context, term) else ()


def _by_kinds_or_dice(context: Context, term: Prob) -> Iterator[Move]:
    """The rolls of three dice are listed with their orders; for more, stars and bars is shorter."""
    if _is_observed(context, term) and not _is_of_an_urn(context, term):
        return  # one outcome, whose probability is a product
    ways = [by_hands, by_stars_and_bars]
    for way in ways if len(context.model.bases(mentioned(term))) <= 3 else reversed(ways):
        yield from way(context, term)


def _from_a_few_outcomes(context: Context, term: Prob) -> Iterator[Move]:
    """A short list, but for three or more draws, whose orders are better counted."""
    if len(context.model.bases(mentioned(term))) <= 2 and not _is_of_an_urn(context, term):
        yield from _listed(context, term)


def _is_of_an_urn(context: Context, term: Prob) -> bool:
    names = context.model.bases(mentioned(term))
    return len(names) > 1 and context.engine.tables[names[0]].from_urn


def _listed(context: Context, term: Prob) -> Iterator[Move]:
    names = context.model.bases(mentioned(term))
    if not _is_observed(context, term) or len({context.engine.tables[name] for name in names}) == 1:
        yield from OutcomeCounter(context, term).listed(term)


def _common_cause(context: Context, event: Term) -> str | None:
    """The one variable above those of the event, if they have no other parent."""
    tables, names = context.engine.tables, context.model.bases(mentioned(event))
    parents = {parent for name in names for parent in tables[name].parents}
    cause = parents.pop() if len(parents) == 1 else None
    is_a_root = cause in tables and cause not in names and source_variables(context, RandomVar(cause or "")) == [cause]
    return cause if cause and is_a_root and len(context.model.values(cause)) <= _MOST_CASES else None


def _over_a_common_cause(context: Context, term: Prob) -> Iterator[Move]:
    """Total probability and Bayes' rule, where one choice, such as of a coin or an urn, sets all the draws."""
    evidence = term.event if term.given == TRUE else term.given
    is_short = _is_observed(context, term) and len(conjuncts(context.unfolded(evidence))) <= _MOST_OBSERVED
    if not (cause := _common_cause(context, evidence)):
        return
    cases = [taking((RandomVar(cause),), (value,)) for value in context.model.values(cause)]
    read = {each: context.givens.look_up(each) for each in (Prob(evidence, case) for case in cases)}
    formulas = tuple(each for each, move in read.items() if move and move.reason.text and is_op(move.result, "*"))
    if is_short and not formulas and not _is_of_an_urn(context, Prob(evidence, TRUE)):
        return
    terms = (op("*", Prob(evidence, it), Prob(it, TRUE)) for it in cases if context.value(Prob(it, TRUE)) != 0)
    if term.given == TRUE:
        yield Move("total-probability", joined("+", terms, ZERO), uses=formulas)
    elif mentioned(term.event) == (cause,) and assignment(context.model, term.event):
        top = op("*", Prob(evidence, term.event), Prob(term.event, TRUE))
        is_long = len(conjuncts(context.unfolded(evidence))) >= _LEAST_TO_CANCEL and _is_observed(context, term)
        yield Move("bayes", op("/", top, joined("+", terms, ZERO) if is_long else Prob(evidence, TRUE)), uses=formulas)


def _within_its_condition(context: Context, term: Prob) -> Iterator[Move]:
    """The definition for the cells of one table, and P(A) / P(B) where A cannot happen without B."""
    if term.given == TRUE or _is_observed(context, term):
        return
    alone = Prob(term.event, TRUE)
    if context.value(Prob(all_of([term.event, term.given]), TRUE)) == context.value(alone) != 0:
        names = worked_text(term.event), worked_text(term.given)
        why = f"{names[0]} implies {names[1]}" if sum(map(len, names)) < 40 else "the event implies its condition"
        uses = (alone,) if _is_of_an_urn(context, alone) else ()
        yield Move("definition", op("/", alone, Prob(term.given, TRUE)), Reason(why), uses=uses)
    elif len({context.engine.tables[name] for name in context.model.bases(mentioned(term))}) == 1:
        yield Move("definition", op("/", Prob(all_of([term.event, term.given]), TRUE), Prob(term.given, TRUE)))
