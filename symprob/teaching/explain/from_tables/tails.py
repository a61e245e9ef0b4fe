"""Moves for an event about one statistic, such as a count or a maximum: its masses, a tail, or its CDF."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from itertools import combinations, groupby, pairwise
from math import comb

from symprob import budget, results
from symprob.budget import Price
from symprob.maths.numbers import Scalar, is_rational
from symprob.model.distributions import Binomial, Hypergeometric, NamedDistribution, difference
from symprob.model.events import de_morgan, negation
from symprob.model.functions import apply, fold, outcome_of
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    LINKS,
    ONE,
    TRUE,
    ZERO,
    Const,
    Let,
    Op,
    Prob,
    RandomVar,
    Term,
    Terms,
    Value,
    all_of,
    as_number,
    children,
    conjuncts,
    is_op,
    is_random,
    joined,
    mentioned,
    minus,
    nested_operands,
    op,
    replaced,
    taking,
)
from symprob.model.unparse import text_of
from symprob.model.variables import Kind, label
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_tables.count_terms import alternating, free_index, sum_over, ways_to_choose
from symprob.teaching.explain.from_tables.drawn_samples import sample_of
from symprob.teaching.explain.from_tables.hands import by_hands, kind_in_words, so_many_values
from symprob.teaching.explain.from_tables.independent_parts import (
    added,
    are_separate,
    membership_event,
    so_many_of,
    without_truths,
)
from symprob.teaching.explain.givens import assignment, law_given, tidy_mass
from symprob.teaching.explain.long_numbers import is_awkward
from symprob.teaching.explain.moves import Move, Reason, quantities, saying
from symprob.teaching.explain.numerals import as_decimal, number_term, over, spelled_like, times, worked_text

_MOST_WRITTEN = 5  # terms of a sum, past which it has a sum sign
_MOST_ADDED = 12  # terms, where there is no formula to put under one


@dataclass(frozen=True)
class MassesOfAStatistic:
    """A formula for the probability of each value of a statistic, and the argument for it."""

    values: Sequence[int]
    at: Callable[[Term], Move]
    is_for_any_k: bool = False  # whether `at` can stand under a sum sign


def statistic_in(context: Context, term: Term) -> tuple[Term, Term]:
    """The innermost random term that this one is a function of, and this one written in that."""
    if isinstance(term, RandomVar) and (definition := context.model.variables[term.name].definition):
        inner, written = statistic_in(context, definition)
        is_a_face = is_op(definition, "rank_of", "suit_of")
        return (term, term) if inner == written or is_a_face else (inner, written)
    if isinstance(term, Op):
        found = {part: statistic_in(context, part) for part in term.operands if is_random(part)}
        if len(subjects := {subject for subject, _ in found.values()}) == 1:
            return subjects.pop(), Op(term.operator, tuple(found.get(part, (part, part))[1] for part in term.operands))
    return term, term


def _definition(context: Context, subject: Term) -> Term:
    while isinstance(subject, RandomVar) and (inner := context.model.variables[subject.name].definition):
        subject = inner
    if is_op(subject, "+") and all(is_op(each, *LINKS) for each in subject.operands):
        return Op("count", subject.operands)  # a sum of indicators
    return subject


def values_that_fit(context: Context, event: Term, subject: Term, values: Sequence[Value]) -> list[Value]:
    test = context.evaluator.random(replaced(event, {subject: RandomVar("")}), {})
    budget.spend(Price.VALUE * len(values))
    return [value for value in values if outcome_of(test, {"": value}) is True]


def _runs(values: Sequence[Value], chosen: Sequence[Value]) -> list[list[Value]]:
    """The chosen values, in stretches with no other value between."""
    return [list(run) for is_chosen, run in groupby(values, set(chosen).__contains__) if is_chosen]


# Statistics with a formula for their masses.


def by_masses(context: Context, term: Prob) -> Iterator[Move]:
    """The formula for one value, and for several the sum over them or over the others, whichever is shorter."""
    subject, event = statistic_in(context, term.event)
    inner = _definition(context, subject)
    if masses := masses_in(context, subject, term):
        yield from _from_masses(context, subject, masses, values_that_fit(context, event, subject, masses.values), term)
    elif is_op(inner, "count") and are_separate(context, inner.operands, term.given):
        counts = values_that_fit(context, event, subject, range(len(inner.operands) + 1))
        yield from so_many_of(context, inner.operands, counts, term.given)


def masses_in(context: Context, subject: Term, term: Prob) -> MassesOfAStatistic | None:
    inner = _definition(context, subject)
    if is_op(inner, "count") and are_separate(context, inner.operands, term.given):
        return _of_trials(context, subject, inner.operands, term.given)
    return _masses_of(context, subject, inner, term.given) if context.has_tables(term) else None


def _added(subject: Term, values: Sequence[Value], fits: Sequence[Value], given: Term) -> Iterator[Move]:
    is_most = 2 * len(fits) > len(values)
    parts = [Prob(op("=", subject, Const(value)), given) for value in values if (value in fits) != is_most]
    if 0 < len(parts) <= _MOST_ADDED:
        yield added(parts, is_most)


def _settled(subject: Term, values: Sequence[Value], is_certain: bool, given: Term) -> Move:
    is_a_run = len(values) > _MOST_WRITTEN and set(values) == set(range(int(values[0]), int(values[-1]) + 1))
    those = f"{label(values[0])} to {label(values[-1])}" if is_a_run else ", ".join(map(label, values))
    sentence = f"{_given(given)}{text_of(subject)} can only be {'one of ' if values[1:] else ''}{those}."
    return Move("given", ONE if is_certain else ZERO, saying(sentence))


def _from_masses(
    context: Context, subject: Term, masses: MassesOfAStatistic, fits: list[Value], term: Prob
) -> Iterator[Move]:
    values, given = masses.values, term.given
    others = sorted(set(values).difference(fits))
    if not fits or not others:
        yield _settled(subject, values, bool(fits), term.given)
    elif len(fits) == 1:
        yield masses.at(Const(fits[0]))
    elif min(len(fits), len(others)) <= _MOST_WRITTEN or not masses.is_for_any_k:
        yield from _added(subject, values, fits, given)
    elif len(others) < len(fits) and len(_runs(values, others)) == 1:
        yield Move("complement", minus(ONE, Prob(membership_event(subject, others, values), given)))
    elif len(runs := _runs(values, fits)) == 2:
        parts = (Prob(membership_event(subject, run, values), given) for run in runs)
        yield Move("addition-rule", op("+", *parts), Reason("disjoint cases"))
    elif len(steps := {int(b) - int(a) for a, b in pairwise(fits)}) == 1:
        step, k = steps.pop(), free_index(context, "kj")
        first, offset = divmod(int(fits[0]), step)
        move = masses.at(joined("+", [times(Const(step), k), *([Const(offset)] if offset else [])], ZERO))
        yield replace(move, rule="addition-rule", result=sum_over(k, first, first + len(fits) - 1, move.result))


def _masses_of(context: Context, subject: Term, inner: Term, given: Term) -> MassesOfAStatistic | None:
    match inner:
        case RandomVar(name) if (law := _law(context, name, given)) and law.cites_formula:
            return _of_a_law(context, law, Reason(f"the {law.name} formula"))
        case Op("count", events):
            return _of_an_urn(context, subject, events, given)
        case Op("count_distinct", members):
            return _of_distinct_values(context, members, given)
        case Op("+", members) if all(isinstance(each, RandomVar) for each in members):
            return _of_a_sum(context, subject, members, given)
    return None


def _law(context: Context, name: str, given: Term) -> NamedDistribution | None:
    known = assignment(context.model, given)
    return None if known is None else law_given(context.model, name, known)


def _of_a_law(
    context: Context, law: NamedDistribution, why: Reason, rule: str = "given", needs: Terms = ()
) -> MassesOfAStatistic:
    low, high = (int(context.fixed(end or ZERO)) for end in law.ends())
    return MassesOfAStatistic(range(low, high + 1), lambda k: Move(rule, tidy_mass(law.mass(k)), why, uses=needs), True)


def _of_trials(context: Context, subject: Term, trials: Terms, given: Term) -> MassesOfAStatistic | None:
    """The number of independent events that happen, if they have one probability."""
    first, *others = (Prob(each, given) for each in trials)
    if (value := context.value(first)) is None or any(context.value(each) != value for each in others):
        return None
    read = context.givens.look_up(first)
    chance = spelled_like(read.result, value) if read and not quantities(read.result) else _as_worked_out(value)
    law = Binomial((Const(len(trials)), chance))
    sample = sample_of(context, first.event, given)
    is_plain = read or (sample and sample.is_even and len(sample.names) == 1)
    said = f"{text_of(first)} = {text_of(chance)}" if is_plain else text_of(first)
    sentences = _is_binomial(subject, given, law.trials, said), *["First find that probability."] * (not is_plain)
    why = replace(saying(" ".join(sentences), text="the binomial formula"), is_a_plan=not is_plain)
    return _of_a_law(context, law, why, "counting", () if is_plain else (first,))


def _as_worked_out(chance: Scalar) -> Term:
    """A decimal, if one is exact and the fraction is awkward."""
    number = number_term(chance)
    return as_decimal(chance) if isinstance(chance, Fraction) and is_awkward(number) else number


def _is_binomial(subject: Term, given: Term, trials: Term, chance: str) -> str:
    name = worked_text(subject)
    successes = f"the successes in {text_of(trials)} independent trials"
    return f"{_given(given)}{name} counts {successes}, each with probability {chance}, so it is binomial."


def _given(given: Term) -> str:
    return "" if given == TRUE else f"Given {text_of(given)}, "


def _of_a_sum(context: Context, subject: Term, members: Terms, given: Term) -> MassesOfAStatistic | None:
    """A sum of independent variables that are binomial with one chance, or that are each 0 or 1."""
    names = mentioned(*members)
    if len(names) < len(members) or not are_separate(context, members, given):
        return None
    if all(set(context.model.values(name)) == {0, 1} for name in names):
        are_events = context.model.variables[names[0]].kind is Kind.EVENT
        return _of_trials(context, subject, tuple(it if are_events else op("=", it, ONE) for it in members), given)
    laws = [law for name in names if isinstance(law := _law(context, name, given), Binomial)]
    if len(laws) < len(names) or len({law.chance for law in laws}) > 1:
        return None
    whole = reduce(lambda a, b: a.plus(b) or a, laws)
    sentence = _is_binomial(subject, given, whole.trials, text_of(whole.chance))
    return _of_a_law(context, whole, saying(sentence, text="the binomial formula"), "counting")


def _of_an_urn(context: Context, subject: Term, written: Sequence[Term], given: Term) -> MassesOfAStatistic | None:
    """How many draws from an urn are of one kind, or are each the one item that matches its place.

    It may be given how many of that kind another hand has.
    """
    dealt, taken, setting = list[Term](), 0, list[Term]()
    for part in conjuncts(given):
        match part:
            case Op("=", (hand, Const(int(count)))) if is_op(_definition(context, hand), "count"):
                dealt, taken = [*dealt, *children(_definition(context, hand))], taken + count
            case _:
                setting.append(part)
    events = [without_lets(context.model, each) for each in (*written, *dealt)]
    sample = sample_of(context, all_of(events), all_of(setting))
    if not sample or not sample.from_urn or len(sample.names) != len(events):
        return None
    if any(len(mentioned(event)) != 1 for event in events):
        return None
    sets = {sample.values_in(context.evaluator.random(event, {})) for event in events}
    total, size = sample.total - len(dealt), len(written)
    if len(sets) == 1:
        good, left = int(sample.weight(sets.pop())) - taken, " that are left" if dealt else ""
        match written[0]:
            case Op("=", (RandomVar(), Const(str(name)) | Let(name))):
                which = kind_in_words([name])
            case _:
                which = "that count"
        opening = f"The C({total}, {size}) ways to choose {size} of the {total}{left} are equally likely."
        choice = f"{'For' if given == TRUE else f'{_given(given)}for'} {text_of(subject)} = k, "
        choice += f"choose k of the {good} {which}, and {size} - k of the other {total - good}."
        reason = saying(opening, choice)
        return _of_a_law(context, Hypergeometric((Const(total), Const(good), Const(size))), reason, "counting")
    if len(sets) == size == sample.total and all(sample.weight(each) == 1 for each in sets):
        return _of_matches(context, size)
    return None


def _of_matches(context: Context, size: int) -> MassesOfAStatistic:
    def at(k: Term) -> Move:
        count = int(context.fixed(k))
        none = alternating(context, size - count, lambda j: over(1, op("!", j)))
        rule = results.Prose(
            "Among n places, any j given ones all match with probability (n - j)! / n!, and there are C(n, j) such "
            "sets. By inclusion and exclusion, none matches with probability 1/0! - 1/1! + 1/2! - … as far as 1/n!."
        )
        some = results.Prose(
            f"For exactly k matches among {size}, choose the k places and let none of the others match. That gives "
            f"the same sum for n = {size} - k, divided by k!."
        )
        reason = Reason("inclusion and exclusion", (rule, some) if count else (rule,))
        return Move("counting", over(none, op("!", k)) if count > 1 else none, reason)

    return MassesOfAStatistic(range(size + 1), at)


def _of_distinct_values(context: Context, members: Terms, given: Term) -> MassesOfAStatistic | None:
    """How many values appear among separate draws that make them equally likely."""
    sample = sample_of(context, Op("and", members), given)
    if not sample or sample.from_urn or not sample.is_even or tuple(map(RandomVar, sample.names)) != members:
        return None
    size, kinds = len(members), len(sample.weights)
    whole, opening = sample.outcomes()

    def at(k: Term) -> Move:
        if (count := int(context.fixed(k))) == size:
            ways = times(*(Const(kinds - at) for at in range(size))) if size <= _MOST_WRITTEN + 1 else None
            why = f"With no repeat, the first has {kinds} choices, the next {kinds - 1}"
            why += f", and so on down to {kinds - size + 1}." if size > 2 else "."
            return Move("counting", over(ways or op("perm", Const(kinds), k), whole), saying(f"{opening} {why}"))
        if count == 1:
            return Move("counting", over(kinds, whole), saying(f"{opening} In {kinds} of them, all are the same."))
        if count == size - 1:
            ways = op("*", op("C", Const(size), Const(2)), op("perm", Const(kinds), k))
            why = f"Choose the 2 of the {size} that agree. That pair and the other {size - 2} take different values."
            return Move("counting", over(ways, whole), saying(f"{opening} {why}"))
        by_patterns = by_hands(context, Prob(op("=", Op("count_distinct", members), k), given))
        return next(by_patterns, None) or so_many_values(context, sample, count, "value")

    return MassesOfAStatistic(range(1, min(size, kinds) + 1), at)


def as_matches(context: Context, term: Prob) -> Iterator[Move]:
    """That some place of a shuffle matches, or that none does, as the number of matches."""
    event = context.unfolded(term.event)
    event = de_morgan(event.operands[0]) if is_op(event, "not") else event
    if is_op(event, "and", "or") and len(event.operands) > 2 and context.has_tables(term):
        places = tuple(map(negation, event.operands)) if event.operator == "and" else event.operands
        masses = _of_an_urn(context, event, places, term.given)
        if masses and not masses.is_for_any_k:
            none = masses.at(ZERO)
            some = replace(none, rule="complement", result=minus(ONE, none.result))
            yield none if event.operator == "and" else some


def as_repeats(context: Context, term: Prob) -> Iterator[Move]:
    """That no two draws agree, that some do, or that one pair does, where they are compared pair by pair."""
    subject, event = statistic_in(context, term.event)
    whole, fits = _definition(context, subject), list[Value]()
    if is_op(whole, "+", "count"):
        pairs = nested_operands(whole, "+", "count")
    else:
        whole = context.unfolded(term.event)
        whole = de_morgan(whole.operands[0]) if is_op(whole, "not") else whole
        pairs = nested_operands(de_morgan(whole) if is_op(whole, "and") else whole, "or")
        fits = [0] if is_op(whole, "and") else [*range(1, len(pairs) + 1)]
    members = tuple(map(RandomVar, mentioned(whole)))
    compared = {frozenset(each.operands) for each in pairs if is_op(each, "=")}
    if not 1 < len(pairs) == comb(len(members), 2) or compared != set(map(frozenset, combinations(members, 2))):
        return
    if not (masses := _of_distinct_values(context, members, term.given)) or len(members) not in masses.values:
        return
    fits, size = fits or values_that_fit(context, event, subject, range(len(pairs) + 1)), len(members)
    if fits == [1]:
        words = f"Just one pair agrees when one value appears twice and the other {size - 2} are all different."
        move = masses.at(Const(size - 1))
    elif fits == [0] or fits == [*range(1, len(pairs) + 1)]:
        words, move = f"No pair agrees just when the {size} values are all different.", masses.at(Const(size))
        move = move if fits == [0] else replace(move, rule="complement", result=minus(ONE, move.result))
    else:
        return
    yield replace(move, reason=replace(move.reason, shown=(results.Prose(words), *move.reason.shown)))


# The largest and the smallest.


def by_the_cdf(context: Context, term: Prob) -> Iterator[Move]:
    """The largest is at most x just when each is, and the smallest is at least x just when each is."""
    subject, event = statistic_in(context, term.event)
    inner = _definition(context, subject)
    if not is_op(inner, "max", "min") or not context.has_tables(term):
        return
    members = inner.operands
    sample = sample_of(context, inner, term.given)
    are_drawn = sample and all(len(context.model.bases(mentioned(each))) == 1 for each in members)
    if not are_drawn and not are_separate(context, members, term.given):
        return
    values = possible_values(context, subject, term.given)[:: 1 if inner.operator == "max" else -1]
    runs, link = (
        _runs(values, values_that_fit(context, event, subject, values)),
        "<=" if inner.operator == "max" else ">=",
    )
    if len(runs) != 1 or len(run := runs[0]) == len(values) or not all(map(is_rational, values)):
        return

    def up_to(value: Value) -> Prob:
        return Prob(op(link, subject, Const(value)), term.given)

    if run[0] == values[0]:
        each = all_of(op(link, member, Const(run[-1])) for member in members)
        which = "largest is at most" if link == "<=" else "smallest is at least"
        yield Move("event-logic", Prob(each, term.given), Reason(f"the {which} {label(run[-1])} just when each is"))
    elif run[-1] == values[-1]:
        yield Move("complement", minus(ONE, up_to(values[values.index(run[0]) - 1])))
    else:
        below = up_to(values[values.index(run[0]) - 1])
        yield Move("addition-rule", minus(up_to(run[-1]), below), Reason("the second event lies within the first"))


def possible_values(context: Context, subject: Term, given: Term) -> list[Value]:
    """Those that it can take, in order if they are fractions. Without tables, all those of a plain variable."""
    if isinstance(subject, RandomVar) and not context.has_tables(subject):
        return list(context.model.values(subject.name))
    joint = context.evaluator.joint((context.evaluator.random(subject, {}),), context.evaluator.random(given, {}))
    values = [value for (value,) in joint.weights]
    return sorted(values, key=as_number) if all(map(is_rational, values)) else values


# Sums.


def by_stars_and_bars(context: Context, term: Prob) -> Iterator[Move]:
    """The sum of dice that are alike, at one value or in a range."""
    subject, event = statistic_in(context, term.event)
    dice, sample = _definition(context, subject), sample_of(context, subject, term.given)
    if not sample or sample.from_urn or not sample.is_even or dice != Op("+", tuple(map(RandomVar, sample.names))):
        return
    faces, size = len(sample.weights), len(sample.names)
    least = min((each for each in sample.weights if type(each) is int), default=0)
    if set(sample.weights) != set(range(least, least + faces)):
        return
    values, given = range(size * least, size * (least + faces - 1) + 1), term.given
    runs = _runs(values, fits := values_that_fit(context, event, subject, values))
    if len(runs) != 1 or len(fits) == len(values):
        yield from _added(subject, values, fits, given)
        return
    low, high = int(fits[0]), int(fits[-1])
    if low < high and values[0] < low and (high < values[-1] or 2 * len(fits) > len(values)):
        below, whole = (Prob(op("<=", subject, Const(each)), given) for each in (low - 1, high))
        yield Move("addition-rule", minus(whole, below)) if high < values[-1] else Move("complement", minus(ONE, below))
        return
    is_from_the_top = values[-1] - low < high - values[0]
    spare, bars = values[-1] - low if is_from_the_top else high - values[0], size - (low == high)
    whole_count, opening = sample.outcomes()

    def ways(j: Term) -> Term:
        stars = difference(Const(spare + bars), times(Const(faces), j))
        return times(ways_to_choose(Const(size), j), op("C", stars, Const(bars)))

    shift = (
        f"Replace each value x by {least + faces - 1} - x" if is_from_the_top else f"Subtract {least} from each value"
    )
    up_to = "" if low == high else "at most "
    goal = f"m = {size} numbers from 0 to {faces - 1} must add up to {up_to}t = {spare}."
    less = " - 1" if low == high else ""
    sentences = [
        f"{opening} {shift}. Then {goal}" if least or is_from_the_top else f"{opening} The {goal}",
        f"By stars and bars, m numbers with no upper limit add up to {up_to}t in C(t + m{less}, m{less}) ways.",
    ]
    if spare >= faces:
        sentences.append(
            f"Remove the ways with a number over {faces - 1} by inclusion and exclusion: choose j numbers to be too "
            f"large, and give each of them {faces} first. That leaves t - {faces}j, so j is at most t/{faces}."
        )
    yield Move("counting", over(alternating(context, spare // faces, ways), whole_count), saying(*sentences))


def with_a_part_known(context: Context, term: Prob) -> Iterator[Move]:
    """P(X = 6, X + Y = 9) = P(X = 6) P(Y = 3), where Y is independent of X. A count may stand for X."""
    parts = conjuncts(term.event)
    for seen in parts:
        rest = all_of(each for each in parts if each != seen)
        left = _given_that(without_lets(context.model, rest), without_lets(context.model, seen), context)
        if left and mentioned(left) and are_separate(context, [seen, left], term.given):
            product = op("*", Prob(seen, term.given), Prob(left, term.given))
            yield Move("independence", product, Reason(f"putting {worked_text(seen)} into the rest of the event"))


def _given_that(event: Term, seen: Term, context: Context) -> Term | None:
    """The event with what is seen put in, and the numbers of a sum or a count moved to the other side."""
    values = assignment(context.model, seen) or {}
    match fold(event, values), seen:
        case (
            Op(link, (Op("+" | "count" as total, parts), Const() as bound)),
            Op("=", (Op(own, known), Const() as value)),
        ) if link in LINKS and own == total and Counter(known) < Counter(parts):
            rest = tuple((Counter(parts) - Counter(known)).elements())
        case Op(link, (Op("+" | "count" as total, parts), Const() as bound)), _ if link in LINKS and values:
            value = Const(apply("+", 0, *(each.value for each in parts if isinstance(each, Const))))
            rest = tuple(each for each in parts if not isinstance(each, Const))
        case left, _:
            return without_truths(left) if not values.keys().isdisjoint(mentioned(event)) else None
    return op(link, rest[0] if total == "+" and len(rest) == 1 else Op(total, rest), difference(bound, value))


def by_one_of_two(context: Context, term: Prob) -> Iterator[Move]:
    """An event about two independent terms, by the values of one. For their sum, this is a convolution."""
    subject, event = statistic_in(context, term.event)
    split = _definition(context, subject)
    if is_op(split, "+") and len(split.operands) > 2:
        split = op("+", Op("+", split.operands[:-1]), split.operands[-1])
    found = {part: statistic_in(context, part) for part in children(split) if is_random(part)}
    two = list(dict.fromkeys(each for each, _ in found.values()))
    if len(two) != 2 or not are_separate(context, two, term.given):
        return
    event = replaced(event, {subject: replaced(split, {part: written for part, (_, written) in found.items()})})
    values = {each: possible_values(context, each, term.given) for each in two}
    first, second = sorted(two, key=lambda each: len(values[each]))
    cases: list[Term] = []
    for value in values[first]:
        if fits := values_that_fit(context, replaced(event, {first: Const(value)}), second, values[second]):
            events = taking((first,), (value,)), membership_event(second, fits, values[second])
            cases.append(times(*(Prob(each, term.given) for each in events if each != TRUE)))
    if 0 < len(cases) <= _MOST_ADDED:
        reason = Reason(
            f"by the values of {text_of(first)}, with independence" if cases[1:] else "the only values that fit"
        )
        yield Move("total-probability" if cases[1:] else "independence", joined("+", cases, ZERO), reason)


def by_each_value(context: Context, term: Prob) -> Iterator[Move]:
    """An event about a sum or the like, as a few of its values."""
    subject, event = statistic_in(context, term.event)
    if event == subject or not all(map(is_rational, values := possible_values(context, subject, term.given))):
        return
    fits = values_that_fit(context, event, subject, values)
    if values and len(fits) in (0, len(values)):
        yield _settled(subject, values, bool(fits), term.given)
    elif min(len(fits), len(values) - len(fits)) <= _MOST_WRITTEN and len(context.model.bases(mentioned(subject))) > 1:
        yield from _added(subject, values, fits, term.given)
