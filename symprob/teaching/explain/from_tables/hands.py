"""Counting arguments for a sample whose order does not matter: so many of each kind, or a pattern of repeats."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import chain, combinations_with_replacement, islice, pairwise
from math import comb
from typing import TypeAlias

from symprob import budget, results
from symprob.budget import Price
from symprob.maths.numbers import is_rational, multinomial
from symprob.model.cards import NAMED_RANKS
from symprob.model.distributions import difference
from symprob.model.functions import UNDEFINED, fold, outcome_of
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Const,
    DummyVariable,
    Op,
    Prob,
    RandomVar,
    Term,
    Value,
    all_of,
    children,
    is_op,
    joined,
    mentioned,
    minus,
    op,
    replaced,
    walk,
    with_children,
)
from symprob.model.variables import label
from symprob.phrases import counted, with_and
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_tables.count_terms import alternating, choose_term, ways_to_choose
from symprob.teaching.explain.from_tables.drawn_samples import DrawnSample, sample_of
from symprob.teaching.explain.moves import Move, saying
from symprob.teaching.explain.numerals import as_decimal, over, power_term, times, worked_text
from symprob.teaching.explain.reasons import named

Hand: TypeAlias = tuple[int, ...]  # the kind of each draw, in order of kind
Pattern: TypeAlias = tuple[int, ...]  # how often each value that appears does so, most first

_MOST_TRIED = 10_000  # hands or patterns
_MOST_STEPS = 400_000  # the same, times the size of the event
_MOST_TERMS = 6
_MOST_NAMED = 4
_LONGEST_NAME = 30  # characters of an event that a sentence spells out
_MOST_HANDS = 15  # that a sentence lists
_ORDER_FREE = frozenset(["+", "*", "and", "or", "count", "max", "min", "count_distinct", "=", "!="])
_CARD_WORDS = frozenset([*NAMED_RANKS, "club", "diamond", "heart", "spade"])
_DRAW = RandomVar("")  # stands for any one draw


def by_hands(context: Context, term: Prob) -> Iterator[Move]:
    """An event that depends only on how many of each kind are drawn, or only on the pattern of repeats."""
    sample = sample_of(context, term.event, term.given)
    if not sample or len(sample.names) < 2:
        return
    event = _with_all_equal(context.evaluator.random(without_lets(context.model, term.event), {}))
    draws = list(map(RandomVar, sample.names))
    if not _is_symmetric(event, [dict(zip(draws, each, strict=True)) for each in _shuffles(draws)]):
        return
    noun = "value"
    for face, word in (("rank_of", "rank"), ("suit_of", "suit")):  # where one face of a card is all that matters
        shown = replaced(event, {op(face, draw): draw for draw in draws})
        if shown != event and not mentioned(replaced(event, {op(face, draw): ONE for draw in draws})):
            weights = defaultdict[Value, Fraction](Fraction)
            for card, weight in sample.weights.items():
                weights[outcome_of(op(face, Const(card)), {})] += weight
            event, noun, sample = shown, word, replace(sample, weights=dict(weights))
    are_alike = sample.is_even and _treats_values_alike(event, list(sample.weights))
    name = "" if term == context.asked else worked_text(context.unfolded(term.event))
    name = f"the event {name}" if 0 < len(name) <= _LONGEST_NAME else "the event"
    patterns = _by_patterns(context, sample, event, noun, name) if are_alike else ()
    for move in chain(patterns, _by_kinds(sample, event, noun, name)):
        first, *rest = move.reason.shown
        if (premise := _premise(sample, term.given)) and isinstance(first, results.Prose):
            first = results.Prose(f"{premise} {first.text[0].lower()}{first.text[1:]}")
        yield replace(move, reason=replace(move.reason, shown=(first, *rest)))


def _premise(sample: DrawnSample, given: Term) -> str:
    """The words that open the argument: its condition, and the independence that fair dice need not mention."""
    condition = "" if given == TRUE else f"Given {worked_text(given)},"
    if sample.from_urn or (sample.is_even and not condition):
        return condition
    names = with_and(list(sample.names)) if len(sample.names) <= _MOST_NAMED else named(sample.names)
    return f"{condition} {names} are independent, and".lstrip()


def _with_all_equal(event: Term) -> Term:
    """The event with `a = b = c` as one distinct value, in which no member has a place of its own."""
    if is_op(event, "and"):
        links = [each for each in event.operands if is_op(each, "=") and all(map(mentioned, each.operands))]
        members = tuple(dict.fromkeys(side for link in links for side in link.operands))
        if links[1:] and all(not set(a.operands).isdisjoint(b.operands) for a, b in pairwise(links)):
            others = (_with_all_equal(each) for each in event.operands if each not in links)
            return all_of([op("=", Op("count_distinct", members), ONE), *others])
    return with_children(event, _with_all_equal)


def _shuffles(items: Sequence[Term]) -> list[list[Term]]:
    """A swap and a rotation, from which every order can be made."""
    return [[*items[1::-1], *items[2:]], [*items[1:], items[0]]]


def _is_symmetric(event: Term, changes: Iterable[Mapping[Term, Term]]) -> bool:
    budget.spend(Price.STEP * _size(event))
    return all(_form(replaced(event, change)) == _form(event) for change in changes)


def _form(term: Term) -> Hashable:
    """A key that ignores the order of operands where that makes no difference."""
    if not isinstance(term, Op):
        return term
    forms = tuple(map(_form, term.operands))
    fixed = 0 if term.operator in _ORDER_FREE else 1 if term.operator == "order_statistic" else len(forms)
    return term.operator, forms[:fixed], frozenset(Counter(forms[fixed:]).items())


def _size(term: Term) -> int:
    return sum(1 for _ in walk(term))


def _treats_values_alike(event: Term, values: list[Value]) -> bool:
    """Whether it only tests the draws for equality, and stays the same when the values change places."""
    for part in walk(event):
        if any(isinstance(each, RandomVar) for each in children(part)):
            is_plain = all(isinstance(each, RandomVar | Const) for each in children(part))
            if not is_plain or not is_op(part, "=", "!=", "count_distinct") or isinstance(children(part)[0], Const):
                return False
            if is_op(part, "count_distinct") and len(mentioned(part)) < len(part.operands):
                return False
    tests = {part for part in walk(event) if is_op(part, "=", "!=") and isinstance(part.operands[0], RandomVar)}
    constants: list[Term] = list(map(Const, values))
    orders = (dict(zip(constants, each, strict=True)) for each in _shuffles(constants))
    return _is_symmetric(event, ({test: replaced(test, order) for test in tests} for order in orders))


def _tallied(sample: DrawnSample, event: Term) -> tuple[Term, dict[str, frozenset[Value]]]:
    """The event with a name for each count over the whole sample, and the values that each of those counts."""
    names: dict[Term, Term] = {}
    counts: dict[str, frozenset[Value]] = {}
    for part in walk(event):
        if is_op(part, "count") and [mentioned(each) for each in part.operands] == [(it,) for it in sample.names]:
            tests = {
                replaced(each, {RandomVar(it): _DRAW}) for each, it in zip(part.operands, sample.names, strict=True)
            }
            if len(tests) == 1 and part not in names:
                names[part] = RandomVar(name := f"#{len(names)}")
                counts[name] = sample.values_in(tests.pop())
    return replaced(event, names), counts


def _fitting(sample: DrawnSample, event: Term, outcomes: Iterable[Sequence[Value]]) -> list[bool] | None:
    """Whether each outcome fits. None if there are too many to try."""
    event, counts = _tallied(sample, event)
    steps, fits = _size(event) + len(sample.names) // 4, list[bool]()
    for outcome in outcomes:
        if len(fits) * steps > _MOST_STEPS:
            return None
        budget.spend(Price.CELL * 5 * steps)
        seen = Counter(outcome)
        tallies = {name: sum(seen[each] for each in values) for name, values in counts.items()}
        fits.append(outcome_of(event, dict(zip(sample.names, outcome, strict=True)) | tallies) is True)
    return fits


def _orders(counts: Sequence[int]) -> Term:
    """How many orders there are of things that are alike in groups of these sizes."""
    if len(counts) < 3:
        return choose_term(sum(counts), counts[0]) if counts[1:] else ONE
    whole, *repeats = (op("!", Const(each)) for each in (sum(counts), *(count for count in counts if count > 1)))
    return over(whole, times(*repeats)) if repeats else whole


def _patterns(size: int, most: int, parts: int) -> Iterator[Pattern]:
    """The ways to write `size` as a sum of at most so many parts, none above `most`."""
    if not size:
        yield ()
    for first in range(min(size, most), 0, -1):
        if first * parts >= size:
            yield from ((first, *rest) for rest in _patterns(size - first, first, parts - 1))


def _by_patterns(context: Context, sample: DrawnSample, event: Term, noun: str, name: str) -> Iterator[Move]:
    size, values = len(sample.names), list(sample.weights)
    each = int(sample.weights[values[0]]) if sample.from_urn else size
    patterns = list(islice(_patterns(size, each, len(values)), _MOST_TRIED + 1))
    hands = ([values[at] for at, count in enumerate(pattern) for _ in range(count)] for pattern in patterns)
    if len(patterns) > _MOST_TRIED or not (holds := _fitting(sample, event, hands)):
        return
    fits = dict(zip(patterns, holds, strict=True))
    is_most, chosen = _shorter_side(fits)
    for side in (is_most, not is_most) if len(chosen) > 2 else ():
        lengths = {len(pattern) for pattern in patterns if fits[pattern] != side}
        if len(lengths) == 1 and all((fits[pattern] != side) == (len(pattern) in lengths) for pattern in patterns):
            yield _or_its_complement(so_many_values(context, sample, lengths.pop(), noun), side)
    if 0 < len(chosen) <= _MOST_TERMS:
        ways, words = zip(*(_with_pattern(sample, pattern, noun) for pattern in chosen), strict=True)
        whole, opening = sample.outcomes()
        lead = f"Count those in which {name} {'fails' if is_most else 'holds'}"
        cases = f": {words[0]}." if len(words) == 1 else f". There are {len(words)} cases: {'; or '.join(words)}."
        yield _or_its_complement(
            Move("counting", over(joined("+", ways, ZERO), whole), saying(opening, f"{lead}{cases}")), is_most
        )


def so_many_values(context: Context, sample: DrawnSample, count: int, noun: str) -> Move:
    """The chance that just so many of the equally likely values appear."""
    size, kinds, copies = len(sample.names), len(sample.weights), int(max(sample.weights.values()))

    def within(values: Term) -> Term:
        if sample.from_urn:
            return op("C", fold(times(Const(copies), values), {}), Const(size))
        return power_term(values, size)

    def missing(j: Term) -> Term:
        return times(ways_to_choose(Const(count), j), within(difference(Const(count), j)))

    fewest = -(-size // copies) if sample.from_urn else 1
    whole, opening = sample.outcomes()
    left = worked_text(within(difference(Const(count), DummyVariable("j"))))
    first = f"Choose the {count} {noun}s that appear. " if count < kinds else ""
    sentence = (
        f"{first}All {count} must appear, so remove the outcomes that miss one, by inclusion and exclusion: "
        f"choose j {noun}s to be missing, which leaves {left} outcomes."
    )
    ways = [ways_to_choose(Const(kinds), Const(count)), alternating(context, count - fewest, missing)]
    return Move("counting", over(times(*ways), whole), saying(opening, sentence))


def _shorter_side(fits: Mapping[tuple[int, ...], bool]) -> tuple[bool, list[tuple[int, ...]]]:
    """Whether fewer cases fail than fit, and the cases of that side."""
    is_most = 2 * sum(fits.values()) > len(fits) and not all(fits.values())
    return is_most, [case for case, holds in fits.items() if holds != is_most]


def _or_its_complement(move: Move, is_complement: bool) -> Move:
    return Move("complement", minus(ONE, move.result), move.reason) if is_complement else move


def _with_pattern(sample: DrawnSample, pattern: Pattern, noun: str) -> tuple[Term, str]:
    """How many outcomes have the pattern, and what is chosen to make one."""
    left, copies = len(sample.weights), int(next(iter(sample.weights.values())))
    if not sample.from_urn and not pattern[1:]:
        return Const(left), f"the draws agree, which gives one outcome for each of the {left} {noun}s"
    factors, steps = list[Term](), list[str]()
    for count, many in Counter(pattern).items():
        which = f"{many} of the {'other ' if steps else ''}{counted(left, noun)}"
        factors.append(choose_term(left, many) if sample.from_urn or many > 1 else Const(left))
        if sample.from_urn:
            factors.append(power_term(choose_term(copies, count), many))
            items = counted(copies, "item" if noun == "value" else "card")
            steps.append(f"{which} and {count} of {f'the {items} of each' if many > 1 else f'its {items}'}")
        else:
            often = {1: "once", 2: "twice"}.get(count, f"{count} times")
            steps.append(f"{which} to appear {often}{' each' if many > 1 else ''}")
        left -= many
    if not sample.from_urn:
        factors.append(_orders(pattern))
        steps.append("their order")
    return times(*factors), f"choose {', then '.join(steps)}"


def _kinds(sample: DrawnSample, event: Term) -> list[list[Value]]:
    """The values, in groups that the event cannot tell apart."""
    tests, pending = dict[Term, None](), [event]
    while pending:
        if len(names := mentioned(part := pending.pop())) > 1:
            pending += children(part)
        elif names:
            tests[replaced(part, {RandomVar(names[0]): _DRAW})] = None
    budget.spend(Price.VALUE * len(tests) * len(sample.weights))
    kinds: dict[tuple[Value, ...], list[Value]] = {}
    for value in sample.weights:
        kinds.setdefault(tuple(outcome_of(test, {_DRAW.name: value}) for test in tests), []).append(value)
    return [] if any(UNDEFINED in key for key in kinds) else sorted(kinds.values(), key=len)


def _by_kinds(sample: DrawnSample, event: Term, noun: str, name: str) -> Iterator[Move]:
    size, kinds = len(sample.names), _kinds(sample, event)
    if len(kinds) < 2 or comb(size + len(kinds) - 1, size) > _MOST_TRIED:
        return
    weights = [sample.weight(kind) for kind in kinds]
    hands = list(combinations_with_replacement(range(len(kinds)), size))
    if sample.from_urn:
        hands = [hand for hand in hands if all(count <= weights[at] for at, count in Counter(hand).items())]
    if not (holds := _fitting(sample, event, ([kinds[at][0] for at in hand] for hand in hands))):
        return
    fits = dict(zip(hands, holds, strict=True))
    is_most, chosen = _shorter_side(fits)
    lead = f"T{name[1:]} {'fails with' if is_most else 'needs'}"
    if not chosen or len(chosen) > _MOST_HANDS:
        return
    if not sample.from_urn and sample.is_even and len(kinds) == len(sample.weights) > 2 and chosen[1:]:
        orders = {hand: int(multinomial(*Counter(hand).values())) for hand in chosen}
        listed = (f"{_hand(kinds, hand)} in {counted(count, 'order')}" for hand, count in orders.items())
        whole, opening = sample.outcomes()
        chance = over(joined("+", map(Const, orders.values()), ZERO), whole)
        yield _or_its_complement(
            Move("counting", chance, saying(opening, f"{lead} one of these: {', '.join(listed)}.")), is_most
        )
        return
    terms = Counter(_with_kinds(sample, weights, hand) for hand in chosen)
    if len(terms) > _MOST_TERMS:
        return
    total = joined("+", (times(Const(count), each) for each, count in terms.items()), ZERO)
    is_mixed = any(len(set(hand)) > 1 for hand in chosen)
    are_numbers = all(len(kind) == 1 and is_rational(kind[0]) and not isinstance(kind[0], bool) for kind in kinds)
    if are_numbers and size <= _MOST_TERMS:
        cases = (
            f"the {noun}s {' or '.join(_hand(kinds, hand) for hand in chosen)}{', in any order' if is_mixed else ''}"
        )
    else:
        cases = "; or ".join(_in_words(sample, kinds, hand, noun) for hand in chosen)
    if sample.from_urn:
        whole, opening = sample.outcomes()
        yield _or_its_complement(Move("counting", over(total, whole), saying(opening, f"{lead} {cases}.")), is_most)
    else:
        sentence = f"{lead} {cases}."
        if is_mixed:
            sentence += " Multiply the number of orders by the probability of any one order."
        move = Move("counting", total, saying(sentence))
        yield _or_its_complement(move if is_mixed else replace(move, rule="independence"), is_most)


def _with_kinds(sample: DrawnSample, weights: Sequence[Fraction], hand: Hand) -> Term:
    """For an urn, how many hands have these kinds; for separate draws, their probability."""
    counts = Counter(hand)
    if sample.from_urn:
        factors = [choose_term(weights[at], count) for at, count in counts.items()]
        return power_term(factors[0], len(factors)) if len(set(factors)) == 1 and factors[3:] else times(*factors)
    chances = (as_decimal(weights[at]) if sample.in_decimals else Const(weights[at]) for at in counts)
    return times(_orders(list(counts.values())), *map(power_term, chances, counts.values()))


def _hand(kinds: Sequence[Sequence[Value]], hand: Hand) -> str:
    return f"({', '.join(label(kinds[at][0]) for at in hand)})"


def _in_words(sample: DrawnSample, kinds: Sequence[Sequence[Value]], hand: Hand, noun: str) -> str:
    """`4 of the 13 hearts and 9 of the other 39` from an urn, and `2 showing red` for separate draws."""
    words = []
    for at, count in Counter(hand).items():
        size, others = sample.weight(kinds[at]), [each for kind in kinds if kind is not kinds[at] for each in kind]
        is_the_rest = at == len(kinds) - 1 and len(kinds[at]) > 1
        if is_the_rest and len(set(hand)) == len(kinds):
            words.append(f"{count} of the other {size}" if sample.from_urn else counted(count, "other"))
            continue
        is_denied = is_the_rest and len(others) < len(kinds[at])
        which = f"that are not {kind_in_words(others, noun)}" if is_denied else kind_in_words(kinds[at], noun)
        if sample.from_urn:
            words.append(f"{count} of the {size} {which}")
        else:
            words.append(f"{count} {which.replace('labelled', 'showing', 1)}")
    return with_and(words)


def kind_in_words(kind: Sequence[Value], noun: str = "value") -> str:
    """Words for the items with these values, to follow their number: `aces`, `labelled red`, `of rank 7`."""
    ranks = {rank: name for name, rank in NAMED_RANKS.items()} if noun == "rank" else {}
    names = [ranks.get(each, label(each)) if isinstance(each, int) else label(each) for each in kind]
    if all(name.removesuffix("s") in _CARD_WORDS for name in names):
        return with_and([f"{name.removesuffix('s')}s" for name in names])
    which = " or ".join(names) if len(names) < 4 else f"in {{{', '.join(names)}}}"
    return f"of {noun} {which}" if noun != "value" else f"labelled {which}"
