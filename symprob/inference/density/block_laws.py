"""The joint distribution of what a question sees of a block of members, given all that they depend on.

| Statistic | Distribution |
|---|---|
| `any`, `all` | by inclusion and exclusion, from the chance that every member meets some of the events |
| `count`, or the sum of a term with few values | multinomial; from an urn, hypergeometric |
| `sum` | a closure law; of uniforms, by inclusion and exclusion |
| `max`, `min`, an order statistic | from the chance that every member lies between two numbers |
| `count_distinct` | the occupancy distribution |
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from sympy import S

from symprob.inference.density.block_sums import BlockSums
from symprob.inference.density.member_means import BlockMeans
from symprob.inference.density.members import ANY_INDEX, IndexBlock, Layout, MemberRow, as_constant
from symprob.inference.density.new_variables import NewVariables, is_impossible, values_of
from symprob.inference.density.term_values import TermValues
from symprob.inference.density.urn_nodes import FormulaNode, urn_size
from symprob.maths.calculus.cells import from_left_to_right
from symprob.maths.calculus.forms import NoRule
from symprob.maths.numbers import is_rational
from symprob.model.distributions import Bernoulli, Binomial, Hypergeometric, Listed, Uniform
from symprob.model.dummies import free_dummies
from symprob.model.functions import UNDEFINED
from symprob.model.support import EVENT, Integers, Reals
from symprob.model.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Calculus,
    Const,
    DummyVariable,
    Member,
    Op,
    RandomVar,
    Term,
    Value,
    all_of,
    as_number,
    mentioned,
    minus,
    op,
    replaced,
)
from symprob.model.whole_terms import is_whole_by_form

PRODUCT_MEAN = "product mean"  # a product that stands as a factor in a mean, where its own mean will do
ALL_DIFFERENT = "all_different"

_WITHIN = {("max", True): "<", ("max", False): "<=", ("min", True): ">", ("min", False): ">="}  # by strictness
_MOST_EVENTS = 6
_MOST_KINDS = 60  # of equally likely values, for the number that occur


class Statistic(NamedTuple):
    """An operator over the body at each index of a block."""

    operator: str
    body: Term
    rank: Term | None = None  # of an order statistic, whose operator is `list`; or it tells equal products apart


class BlockLaws:
    """Makes the variables for the blocks of one group of families. `drawn` has the members that are named."""

    def __init__(self, layout: Layout, new: NewVariables, drawn: Mapping[str, list[Term]], at: TermValues) -> None:
        self._layout, self._new, self._drawn, self._at = layout, new, drawn, at
        self._gone: dict[Term, Term] = {}  # from an urn in earlier blocks: the number with each pattern of events

    def terms_for(self, blocks: Mapping[IndexBlock, Mapping[Statistic, RandomVar]]) -> dict[Term, Term]:
        """A term in the new variables for each placeholder."""
        found: dict[Term, Term] = {}
        every = [each for wanted in blocks.values() for each in wanted]
        for block, wanted in blocks.items():
            means, statistics = BlockMeans(self._layout, block, self._at), list(wanted)
            if len(blocks) > 1 and self._urn(means, statistics):
                terms: Sequence[Term] = self._counts(means, statistics, every)
            else:
                terms = self._of_a_block(means, statistics)
            found |= dict(zip(wanted.values(), terms, strict=True))
        return found

    def _of_a_block(self, means: BlockMeans, statistics: list[Statistic]) -> Sequence[Term]:
        operators, bodies = {each.operator for each in statistics}, {each.body for each in statistics}
        if matches := self._matches(means, statistics):
            return matches
        is_from_an_urn = self._urn(means, statistics) is not None
        if operators <= {"and", "or"}:
            return self._any_and_all(means, statistics)
        if operators == {PRODUCT_MEAN} and not is_from_an_urn:
            value = means.product(means.mean_of_factors([each.body for each in statistics]))
            return [self._fixed(value), *[ONE] * (len(statistics) - 1)]
        if operators <= {"max", "min", "list"} and len(bodies) == 1:
            return self._extremes(means, statistics)
        is_of_repeats = len(statistics) == 1 and operators <= {"count_distinct", ALL_DIFFERENT}
        if is_of_repeats and (found := self._distinct(means, *statistics)):
            return [found]
        if operators == {"+"} and not is_from_an_urn:
            sums, summed = BlockSums(means, self._new, self._at), tuple(each.body for each in statistics)
            return sums.by_closure(summed) or sums.of_uniforms(summed) or self._counts(means, statistics, statistics)
        return self._counts(means, statistics, statistics)

    def _matches(self, means: BlockMeans, statistics: Sequence[Statistic]) -> list[Term] | None:
        """The draws from an urn of numbers that equal their own index. Any j do so with one chance, as hats do."""
        member, *others = means.needed(*(each.body for each in statistics))
        (row, *more), size = means.rows(member), means.size
        if others or more or not row.from_urn or not isinstance(row.law, Uniform) or self._drawn.get(row.family):
            return None
        sides = [(member, ANY_INDEX), (ANY_INDEX, member)]
        are_matches: dict[Term, bool] = {Op(link, each): link == "=" for link in ("=", "!=") for each in sides}
        if not all(operator in ("and", "or", "count", "+") and body in are_matches for operator, body, _ in statistics):
            return None
        if not self._at.holds(all_of(row.law.covers(each) for each in means.ends)):
            return None

        def mass(k: Term) -> Term:
            j = DummyVariable("j#")
            sign, chance = op("^", Const(-1), minus(j, k)), op("/", op("C", size, j), op("perm", urn_size(row.law), j))
            return Calculus("series", j, (k, size), op("*", sign, op("C", j, k), chance))

        if all((operator, are_matches[body]) in (("or", True), ("and", False)) for operator, body, _ in statistics):
            (some,) = self._new.events({(False,): (none := means.settled(mass(ZERO))), (True,): minus(ONE, none)})
            return [some if each.operator == "or" else op("not", some) for each in statistics]
        k = self._new.new("k", Integers())
        self._new.nodes.append(FormulaNode((k.name,), op("if", op(">=", k, ZERO), mass(k), ZERO), is_whole=True))
        return [
            _from_counts(operator, [(1, k if are_matches[body] else minus(size, k))], size)
            for operator, body, _ in statistics
        ]

    def _fixed(self, value: Term) -> Term:
        """The value; or, if it takes calculus on variables, a variable that has it."""
        if not mentioned(value):
            return value
        self._new.draw([x := self._new.new("x", Reals())], (TRUE, Listed((((value,), ONE),), relative=False)))
        return x

    def _urn(self, means: BlockMeans, statistics: Sequence[Statistic]) -> MemberRow | None:
        members = means.needed(*(each.body for each in statistics))
        rows = [row for member in members for row in means.rows(member)]
        if not any(row.from_urn for row in rows):
            return None
        if (
            len(rows) > 1
            or rows[0].condition != TRUE
            or not self._layout.is_symmetric(self._layout.group_of(members[0]))
        ):
            raise NoRule("no rule gives the distribution of this list of draws from an urn")
        return rows[0]

    def _left_in(self, urn: MemberRow, means: BlockMeans, event: Term) -> Term:
        """How many of the items that meet the event the named members have left."""
        member = Member(urn.family, ANY_INDEX)
        named = (replaced(event, {member: each}) for each in self._drawn.get(urn.family, ()))
        held = means.mean(op("and", event, op("=", member, member)))
        return means.settled(minus(held, op("count", FALSE, *named)))

    def _chance_that_all(self, means: BlockMeans, statistics: Sequence[Statistic], event: Term) -> Term:
        if (urn := self._urn(means, statistics)) is None:
            return means.product(means.mean(event))
        ways = (op("C", self._left_in(urn, means, each), means.size) for each in (event, TRUE))
        return means.settled(op("/", *ways))

    def _any_and_all(self, means: BlockMeans, statistics: Sequence[Statistic]) -> list[Term]:
        events = [body if operator == "and" else op("not", body) for operator, body, _ in statistics]
        patterns = _patterns(len(events))
        at_least = {
            pattern: self._chance_that_all(
                means, statistics, all_of(e for e, holds in zip(events, pattern, strict=True) if holds)
            )
            for pattern in patterns
        }

        def exactly(pattern: tuple[bool, ...]) -> Term:
            wider = (each for each in patterns if all(a or not b for a, b in zip(each, pattern, strict=True)))
            return means.settled(
                op("+", *(op("*", Const((-1) ** (sum(each) - sum(pattern))), at_least[each]) for each in wider))
            )

        targets = self._new.events({pattern: exactly(pattern) for pattern in patterns})
        return [x if each.operator == "and" else op("not", x) for x, each in zip(targets, statistics, strict=True)]

    def _events_of(self, statistic: Statistic) -> dict[Term, Value]:
        """Events whose counts settle the statistic, each with the value of the body there."""
        if statistic.operator in ("and", "or", "count"):
            return {statistic.body: 1}
        values = values_of(statistic.body, self._at.model)
        most = _MOST_EVENTS if statistic.operator not in ("+", "*") else 3 if _are_evenly_spaced(values or ()) else 2
        if statistic.operator in (PRODUCT_MEAN, "list") or not values or len(values) > most or UNDEFINED in values:
            what = {"+": "sum", "*": "product", PRODUCT_MEAN: "product"}.get(
                statistic.operator, f"`{statistic.operator}`"
            )
            raise NoRule(f"no rule gives the distribution of this {what} for any number of members")
        return {op("=", statistic.body, Const(value)): value for value in values}

    def _counts(self, means: BlockMeans, statistics: Sequence[Statistic], every: Sequence[Statistic]) -> list[Term]:
        """The members are counted by their pattern of events, one pattern after another."""
        events = list(dict.fromkeys(event for each in every for event in self._events_of(each)))
        urn = self._urn(means, every)
        weights = dict(self._cells(means, events, urn))
        if any(ANY_INDEX in free_dummies(weight) for weight in weights.values()):
            raise NoRule("no rule gives the distribution of a count whose chances differ from member to member")
        counts: dict[tuple[bool, ...], Term] = {}
        for place, (pattern, weight) in enumerate(weights.items()):
            counts[pattern] = trials = minus(means.size, op("+", ZERO, *counts.values()))
            if rest := list(weights.values())[place + 1 :]:
                total = means.settled(op("+", weight, *rest))
                chance = means.settled(op("if", op("=", total, ZERO), ZERO, op("/", weight, total)))
                law = Hypergeometric((total, weight, trials)) if urn else Binomial((means.settled(trials), chance))
                counts[pattern] = x = self._new.new("k", Integers())
                self._new.draw([x], (TRUE, law))
        for pattern, count in counts.items():
            cell = _cell(events, pattern)
            self._gone[cell] = op("+", self._gone.get(cell, ZERO), count)
        totals = {
            e: op("+", ZERO, *(count for each, count in counts.items() if each[at])) for at, e in enumerate(events)
        }
        return [
            _from_counts(each.operator, [(v, totals[e]) for e, v in self._events_of(each).items()], means.size)
            for each in statistics
        ]

    def _cells(
        self, means: BlockMeans, events: Sequence[Term], urn: MemberRow | None
    ) -> Iterator[tuple[tuple[bool, ...], Term]]:
        """The patterns that may occur, each with its chance, or with the number of such items that are left."""
        pending: list[tuple[bool, ...]] = [(False,), (True,)]
        found = 0
        while pending:
            cell = _cell(events, pattern := pending.pop())
            if is_impossible(cell, self._at.model) or (weight := means.mean(cell)) == ZERO:
                continue
            if len(pattern) < len(events):
                pending += [(*pattern, False), (*pattern, True)]
                continue
            if (found := found + 1) > _MOST_EVENTS + 1:
                raise NoRule("too many counts of one family are asked about together")
            yield pattern, minus(self._left_in(urn, means, cell), self._gone.get(cell, ZERO)) if urn else weight

    def _extremes(self, means: BlockMeans, statistics: Sequence[Statistic]) -> list[Term]:
        body = statistics[0].body
        if isinstance(body, Member) and means.density(body, ZERO):
            return self._order_statistics(means, body, statistics)
        if any(each.rank for each in statistics):
            raise NoRule("no rule gives an order statistic of any number of members that have no density")
        if not is_whole_by_form(self._at.model, body):
            return self._counts(means, statistics, statistics)
        ends = {each.operator: self._new.new("x", Integers()) for each in statistics}

        def corner(are_strict: Sequence[bool]) -> Term:
            links = (_WITHIN[each] for each in zip(ends, are_strict, strict=True))
            inside = all_of(op(link, body, x) for link, x in zip(links, ends.values(), strict=True))
            return op("*", Const((-1) ** sum(are_strict)), self._chance_that_all(means, statistics, inside))

        is_ordered = op("<=", ends["min"], ends["max"]) if len(ends) > 1 else TRUE
        weight = op("if", is_ordered, op("+", *map(corner, _patterns(len(ends)))), ZERO)
        self._new.nodes.append(FormulaNode(mentioned(*ends.values()), weight, is_whole=True))
        return list(ends.values())

    def _order_statistics(self, means: BlockMeans, member: Member, statistics: Sequence[Statistic]) -> list[Term]:
        """One member lies at each of these ranks, and the others in the gaps between them."""
        at, size = self._at, means.size
        wanted = [at.number(each.rank or (size if each.operator == "max" else ONE)) for each in statistics]
        ranks = from_left_to_right(self._layout.distinct(wanted), lambda rank: rank, at.region)
        xs = {rank: self._new.new("x", Reals()) for rank in ranks}
        factors: list[Term] = [op("!", size), *(means.density(member, x) or ZERO for x in xs.values())]
        for below, above in pairwise([S.Zero, *ranks, at.number(size) + 1]):
            bounds = (op(link, member, xs[end]) for link, end in ((">", below), ("<", above)) if end in xs)
            if (gap := as_constant(above - below - 1)) != ZERO:
                factors.append(op("/", op("^", means.mean(all_of(bounds)), gap), op("!", gap)))
        weight = op("if", all_of(op("<", *pair) for pair in pairwise(xs.values())), op("*", *factors), ZERO)
        if ANY_INDEX in free_dummies(weight):
            raise NoRule("no rule gives the density of an extreme of members that are not alike")
        self._new.nodes.append(FormulaNode(mentioned(*xs.values()), weight, is_whole=False))
        return [xs[self._layout.same(rank, ranks)] for rank in wanted]

    def _distinct(self, means: BlockMeans, statistic: Statistic) -> Term | None:
        """For members that are continuous, or equally likely to have each value."""
        (operator, body, _), size = statistic, means.size
        if not isinstance(body, Member) or len(means.needed(body)) > 1:
            return None
        row, *others = means.rows(body)
        kinds = None if others or row.condition != TRUE else _equally_likely(row)
        has_no_repeats = row.from_urn and kinds is not None and self._at.holds(op("=", kinds, urn_size(row.law)))
        if has_no_repeats or means.density(body, ZERO):
            return TRUE if operator == ALL_DIFFERENT else size
        if kinds is None or row.from_urn or any(ANY_INDEX in free_dummies(term) for term in row.terms):
            return None
        x, kinds = self._new.new("k", EVENT if operator == ALL_DIFFERENT else Integers()), means.settled(kinds)
        if operator == ALL_DIFFERENT:
            self._new.draw([x], (TRUE, Bernoulli((op("/", op("perm", kinds, size), op("^", kinds, size)),))))
        elif isinstance(kinds, Const) and kinds.value in range(1, _MOST_KINDS + 1):
            outcomes = (((Const(k),), _occupied(k, int(kinds.value), size)) for k in range(1, int(kinds.value) + 1))
            self._new.draw([x], (TRUE, Listed(tuple(outcomes), relative=False)))
        else:
            self._new.nodes.append(FormulaNode((x.name,), _occupancy_mass(x, kinds, size), is_whole=True))
        return x


def _patterns(events: int) -> list[tuple[bool, ...]]:
    if events > _MOST_EVENTS:
        raise NoRule("too many lists of one family are asked about together")
    return list(product((True, False), repeat=events))


def _are_evenly_spaced(values: Sequence[Value]) -> bool:
    """The sum of members with three such values has one series for its mass. With others it has very many."""
    return all(map(is_rational, values)) and len({as_number(b) - as_number(a) for a, b in pairwise(values)}) == 1


def _cell(events: Sequence[Term], pattern: Sequence[bool]) -> Term:
    return all_of(event if holds else op("not", event) for event, holds in zip(events, pattern, strict=False))


def _from_counts(operator: str, counts: Sequence[tuple[Value, Term]], size: Term) -> Term:
    """A statistic, from how often its body has each value, in ascending order."""
    match operator:
        case "and":
            return op("=", counts[0][1], size)
        case "or":
            return op(">", counts[0][1], ZERO)
        case "count" | "+":
            return op("+", *(op("*", Const(value), count) for value, count in counts))
        case "*":
            return op("*", *(op("^", Const(value), count) for value, count in counts))
        case "count_distinct":
            return op("count", *(op(">", count, ZERO) for _, count in counts))
        case "all_different":
            return all_of(op("<=", count, ONE) for _, count in counts)
    (first, _), *others = sorted(counts, key=lambda each: each[0], reverse=operator == "min")
    found: Term = Const(first)
    for value, count in others:
        found = op("if", op(">", count, ZERO), Const(value), found)
    return found


def _equally_likely(row: MemberRow) -> Term | None:
    """The number of values, if all are different and equally likely."""
    if isinstance(row.law, Uniform):
        return urn_size(row.law)
    outcomes = row.law.outcomes if isinstance(row.law, Listed) else ()
    values, weights = {value for (value,), _ in outcomes}, {weight for _, weight in outcomes}
    are_plain = all(isinstance(value, Const) and isinstance(value.value, int | str) for value in values)
    return Const(len(values)) if are_plain and len(values) == len(outcomes) and len(weights) == 1 else None


def _occupied(k: int, kinds: int, draws: Term) -> Term:
    """The chance that the draws show exactly k of the kinds."""
    shares = (
        ((-1) ** (k - j) * math.comb(kinds, k) * math.comb(k, j), op("/", Const(j), Const(kinds)))
        for j in range(1, k + 1)
    )
    return op("+", *(op("*", Const(ways), op("^", share, draws)) for ways, share in shares))


def _occupancy_mass(k: Term, kinds: Term, draws: Term) -> Term:
    """The same as one formula."""
    j = DummyVariable("j#")
    onto = Calculus("series", j, (ONE, k), op("*", op("^", Const(-1), minus(k, j)), op("C", k, j), op("^", j, draws)))
    ways = op("*", op("C", kinds, k), onto)
    is_possible = op("and", op(">=", k, ONE), op("<=", k, draws), op("<=", k, kinds))
    return op("if", is_possible, op("/", ways, op("^", kinds, draws)), ZERO)
