"""Draws from one urn, or separate draws from one distribution, and the events that depend on their order."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby, pairwise

from symprob import budget
from symprob.budget import Price
from symprob.model.distributions import law_terms
from symprob.model.functions import outcome_of
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    ONE,
    Const,
    Op,
    Prob,
    RandomVar,
    Term,
    Value,
    all_of,
    children,
    conjuncts,
    is_op,
    mentioned,
    minus,
    op,
    replaced,
    walk,
)
from symprob.model.unparse import text_of
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_tables.count_terms import choose_term
from symprob.teaching.explain.givens import assignment
from symprob.teaching.explain.moves import Move, Reason, saying
from symprob.teaching.explain.numerals import is_in_decimals, over, power_term, times

_MOST_IN_ORDER = 8


@dataclass(frozen=True)
class DrawnSample:
    """Draws whose order makes no difference to their distribution. `weights` are an urn's counts, or else chances."""

    names: tuple[str, ...]
    weights: Mapping[Value, Fraction]
    from_urn: bool
    in_decimals: bool = False  # as its chances were written

    @property
    def total(self) -> int:
        return int(sum(self.weights.values()))

    @property
    def is_even(self) -> bool:
        return len(set(self.weights.values())) == 1

    def values_in(self, event: Term) -> frozenset[Value]:
        """The values that fit an event about one draw, which has no `let`s."""
        (name,) = mentioned(event)
        budget.spend(Price.VALUE * len(self.weights))
        return frozenset(value for value in self.weights if outcome_of(event, {name: value}) is True)

    def weight(self, values: Iterable[Value]) -> Fraction:
        return Fraction(sum(self.weights[value] for value in values))

    def outcomes(self) -> tuple[Term, str]:
        """How many equally likely outcomes there are, for an urn or even chances, and the sentence that says so."""
        size = len(self.names)
        if self.from_urn:
            ways = choose_term(self.total, size)
            return ways, f"The {text_of(ways)} ways to choose {size} of the {self.total} are equally likely."
        ways = power_term(Const(len(self.weights)), size)
        return ways, f"The {text_of(ways)} ordered outcomes are equally likely."


def sample_of(context: Context, term: Term, given: Term) -> DrawnSample | None:
    """The draws that the term rests on, if they are a sample once `given` has set their parents."""
    names, known, tables = context.model.bases(mentioned(term)), assignment(context.model, given), context.engine.tables
    if not names or known is None or not all(name in tables for name in names):
        return None
    first, rows = tables[names[0]], []
    from_urn = first.from_urn and len(first.targets) > 1  # one card from each of several decks is a separate draw
    for table in dict.fromkeys(tables[name] for name in names):
        is_alike = table is first if from_urn else len(table.targets) == 1
        if not is_alike or set(table.parents) != known.keys():
            return None
        rows.append(table.rows.get(tuple(known[parent] for parent in table.parents)))
    row = rows[0]
    if not row or any(each != row for each in rows):
        return None
    weights = {value: Fraction(weight) for (value,), weight in row.items() if isinstance(weight, int | Fraction)}
    whole = 1 if from_urn else sum(weights.values())
    positive = {value: weight / whole for value, weight in weights.items() if weight}
    written = Op("+", tuple(it for draw in context.model.draws.get(names[0], ()) for it in law_terms(draw.law)))
    sample = DrawnSample(tuple(names), positive, from_urn, is_in_decimals(written))
    return sample if len(weights) == len(row) else None


def in_increasing_order(context: Context, term: Prob) -> Iterator[Move]:
    """X1 < X2 < X3 for equally likely values: each set of values has one such order."""
    links, sample = conjuncts(term.event), sample_of(context, term.event, term.given)
    if not sample or not sample.is_even or len(links) < 2 or not all(is_op(each, "<", ">") for each in links):
        return
    pairs = [children(each)[:: 1 if is_op(each, "<") else -1] for each in links]
    pairs = pairs if pairs[0][1] == pairs[1][0] else pairs[::-1]
    order = [pairs[0][0], *(later for _, later in pairs)]
    size, kinds = len(order), len(sample.weights)
    if list(pairwise(order)) != pairs or Counter(order) != Counter(map(RandomVar, sample.names)) or size > kinds:
        return
    if not sample.from_urn:
        whole, opening = sample.outcomes()
        why = f"Each set of {size} different values can be put in this order in just one way."
        yield Move("counting", over(choose_term(kinds, size), whole), saying(opening, why))
    elif sample.total == kinds:
        why = f"Whichever {size} values are drawn, their {size}! orders are equally likely, and one of them fits."
        yield Move("counting", over(1, op("!", Const(size))), saying(why))


def by_swapping_draws(context: Context, term: Prob) -> Iterator[Move]:
    """One draw beats another as often as it loses to it."""
    sample, sides = sample_of(context, term.event, term.given), children(without_lets(context.model, term.event))
    if sample and len(sample.names) == 2 and is_op(term.event, "<", ">"):
        first, second = map(RandomVar, sample.names)
        if replaced(sides[0], {first: second, second: first}) == sides[1]:
            tie = Prob(op("=", *term.event.operands), term.given)
            yield Move("complement", over(minus(ONE, tie), 2), Reason("by symmetry, each is as likely to be larger"))


def with_one_draw_fixed(context: Context, term: Prob) -> Iterator[Move]:
    """Where the event only asks which of the equally likely draws equal one of them, that one may have any value."""
    sample = sample_of(context, term.event, term.given)
    if not sample or sample.from_urn or not sample.is_even:
        return
    draws = set(map(RandomVar, sample.names))
    tests = [each for each in walk(term.event) if any(isinstance(it, RandomVar) for it in children(each))]
    if tests and all(is_op(each, "=", "!=") and draws.issuperset(each.operands) for each in tests):
        shared = [each for each in children(tests[0]) if all(each in children(test) for test in tests)]
        if len(shared) == 1:
            fixed = replaced(term.event, {shared[0]: Const(next(iter(sample.weights)))})
            reason = Reason(f"it is the same for each value of {text_of(shared[0])}")
            yield Move("total-probability", Prob(fixed, term.given), reason)


def one_draw_at_a_time(context: Context, term: Prob) -> Iterator[Move]:
    """Events about single draws from an urn, as a product of fractions that shrink. Some may be given."""
    model, parts = context.model, conjuncts(context.unfolded(term.given))
    parents = {name for each in model.bases(mentioned(term.event)) for name in context.engine.tables[each].parents}
    setting = all_of(part for part in parts if parents.issuperset(mentioned(part)))
    seen = _by_draw(context, [part for part in parts if part not in conjuncts(setting)])
    asked = _by_draw(context, conjuncts(context.unfolded(term.event)))
    draws = [*seen, *asked]
    sample = sample_of(context, all_of(draws), setting)
    if not sample or not sample.from_urn or not asked or len(draws) != len(sample.names):
        return
    if any(len(model.bases(mentioned(each))) != 1 for each in draws) or (is_op(asked[0], "or") and not draws[1:]):
        return
    sets = [sample.values_in(context.evaluator.random(without_lets(model, each), {})) for each in draws]
    if any(not (before <= its or before.isdisjoint(its)) for at, its in enumerate(sets) for before in sets[:at]):
        return  # what is left would depend on which item was taken
    left = [int(sample.weight(its)) - sum(before <= its for before in sets[:at]) for at, its in enumerate(sets)]
    shares = [over(max(count, 0), sample.total - at) for at, count in enumerate(left)][len(seen) :]
    if len(asked) == 2:
        first, second = asked
        yield Move("product-rule", op("*", Prob(first, term.given), Prob(second, all_of([term.given, first]))))
    elif len(asked) > _MOST_IN_ORDER:
        runs = [list(run) for _, run in groupby(range(len(seen), len(sets)), sets.__getitem__)]
        if runs[1:] and min(left) > 0:  # one run alone is a hand
            tops = (
                op("perm", Const(left[run[0]]), Const(len(run))) if run[1:] else Const(left[run[0]]) for run in runs
            )
            whole = op("perm", Const(sample.total - len(seen)), Const(len(asked)))
            sentence = f"The {text_of(whole)} ways to make the draws in order are equally likely."
            yield Move(
                "counting", over(times(*tops), whole), saying(f"{sentence} Fill each place in turn from what is left.")
            )
    elif len(asked) > 2:
        yield Move("chain-rule", Op("*", tuple(shares)), Reason("each draw is from what is left"))
    else:
        fit = f"{max(left[-1], 0)} of the {sample.total - len(seen)}{' left' if seen else ''}"
        is_next = set(sample.names) == set(context.engine.tables[sample.names[0]].targets[: len(draws)])
        yield Move("counting", shares[0], Reason("" if is_next else f"by symmetry, {fit}"))


def _by_draw(context: Context, parts: Sequence[Term]) -> list[Term]:
    """The events, with those that are about the same draws joined."""
    joint: dict[tuple[str, ...], list[Term]] = {}
    for part in parts:
        joint.setdefault(tuple(context.model.bases(mentioned(part))), []).append(part)
    return [all_of(each) for each in joint.values()]
