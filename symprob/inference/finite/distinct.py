"""Counts of distinct values, whose gates read a whole list, taken apart into small mechanisms.

A uniform draw that nothing else reads is new with chance 1 - k/m, where the others show k of its m values. So birthdays
and coupons become a chain over the count alone. Any other list is asked, value by value, whether some member has that
value. Those are folds, which occupancy can deal.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial

from symprob import budget, limits
from symprob.budget import Price
from symprob.inference.finite.folds import FEWEST_TERMS, Fold, fold_gates
from symprob.inference.finite.mechanisms import Deterministic, Mechanism, Outcomes, Positions, Rows
from symprob.maths.factors.factor import Key
from symprob.model.circuit import DistinctCount, Domain, Gate, WholeDomain, ascending
from symprob.model.terms import Value

_CELLS_IN_A_GATE = 200  # how a gate counts against the limit on cells
_NO_OR_YES = range(2)


def is_a_distinct_count(mechanism: Mechanism) -> bool:
    return isinstance(mechanism, Deterministic) and isinstance(mechanism.gate, DistinctCount)


def with_chains(mechanisms: Sequence[Mechanism], goals: Collection[Key]) -> list[Mechanism]:
    """The mechanisms with a chain for the uniform draws that only a count reads: in no order, and some needless."""
    counts = [each for each in mechanisms if isinstance(each, Deterministic) and is_a_distinct_count(each)]
    made = [each for each in mechanisms if not is_a_distinct_count(each)]
    readers = Counter([*goals, *(key for each in mechanisms for key in each.inputs)])
    uniform = {each.outputs[0] for each in made if _is_uniform(each)}
    by_members = {frozenset(each.inputs): each for each in counts}
    for count in sorted(counts, key=lambda each: -len(each.inputs)):  # a longer list may go on from a shorter one
        domains = dict(zip(count.inputs, count.gate.domains, strict=True))
        size = len(set().union(*domains.values()))
        free = {key for key, its in domains.items() if key in uniform and readers[key] == 1 and len(its) == size}
        if len(free) == len(domains):
            free.remove(count.inputs[0])
        if not free:
            made.append(count)
            continue
        rest = {key: its for key, its in domains.items() if key not in free}
        if start := by_members.get(frozenset(rest)):
            readers.subtract(rest.keys())
        else:
            start = Deterministic(("distinct", count.outputs[0], 0), DistinctCount.of(rest))
            made.append(start)
        made += _draw_by_draw(start, len(free), size, count)
    return made


def _is_uniform(mechanism: Mechanism) -> bool:
    """Whether it is a draw with no parents whose values are all equally likely."""
    if not isinstance(mechanism, Rows) or len(mechanism.shape) != 1:
        return False
    row, (size,) = mechanism.outcomes(()), mechanism.shape
    return len(row) == size and all(type(weight) is int and weight * size == mechanism.denominator for _, weight in row)


def _draw_by_draw(start: Deterministic, draws: int, size: int, count: Deterministic) -> Iterator[Rows]:
    """The count after each of so many more draws from `size` values. A count of k is at position k - 1."""
    before, most = start.outputs[0], start.shape[-1]
    limits.require("max_cells", draws * count.shape[-1], "this count of distinct values")
    for turn in range(1, draws + 1):
        budget.spend(Price.STEP)
        key = count.outputs[0] if turn == draws else ("distinct", count.outputs[0], turn)
        rows: dict[Positions, Outcomes] = {(at,): [((at,), at + 1), ((at + 1,), size - at - 1)] for at in range(most)}
        after = count.shape[-1] if turn == draws else min(most + 1, size)
        yield Rows((before,), (key,), (most, after), rows).over(size)
        before, most = key, after


def by_value(count: Mechanism) -> Iterator[Mechanism]:
    """A long count of distinct values as a sum over the values, of whether some member has that value."""
    if not isinstance(count, Deterministic) or not is_a_distinct_count(count) or len(count.inputs) < FEWEST_TERMS:
        yield count
        return
    gate, key = count.gate, count.outputs[0]
    limits.require("max_cells", sum(map(len, gate.domains)) * _CELLS_IN_A_GATE, "this count of distinct values")
    yield from tallied(key, dict(zip(gate.inputs, gate.domains, strict=True)), "max", int, gate.values)


def tallied(
    key: Key, members: Mapping[Key, Domain], operator: str, worth: Callable[[int], int], values: Domain
) -> Iterator[Deterministic]:
    """A sum over the members' values, of what each is worth. That depends on a fold of whether each member has it."""
    holders: dict[Value, dict[Key, Domain]] = {}
    for member, domain in members.items():
        for value in domain:
            holders.setdefault(value, {})[member] = domain
    terms: list[tuple[Key, WholeDomain, int]] = []
    for at, (value, its) in enumerate(holders.items()):
        budget.spend(Price.STEP)
        tests = [
            Deterministic(("has", key, at, member), Gate((member,), partial(_has, value), _NO_OR_YES, (domain,)))
            for member, domain in its.items()
        ]
        yield from tests
        shown, tallies = ("shown", key, at), range(len(tests) + 1) if operator == "+" else _NO_OR_YES
        yield from fold_gates(shown, Fold(operator), [(each.outputs[0], _NO_OR_YES, 1) for each in tests], tallies)
        terms.append((("worth", key, at), amounts := ascending(set(map(worth, tallies))), 1))
        yield Deterministic(terms[-1][0], Gate((shown,), worth, amounts, (tallies,)))
    yield from fold_gates(key, Fold("+"), terms, values)


def _has(wanted: Value, value: Value) -> int:
    return int(value == wanted)
