"""Comparisons in pairs, read back as counts of values.

"No two are equal" and "all are equal" count the distinct values, and a value that shows k times makes C(k, 2) equal
pairs. A count treats the cards alike, so they can be dealt as a hand. Comparisons would need them in their order.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from operator import eq, ne

from symprob.inference.finite.distinct import tallied
from symprob.inference.finite.folds import FEWEST_TERMS, Fold, fold_gates, long_folds
from symprob.inference.finite.frontier import Evidence
from symprob.inference.finite.mechanisms import Deterministic, Mechanism, Urn
from symprob.maths.factors.factor import Key
from symprob.maths.graphs import Groups
from symprob.model.circuit import DistinctCount, Domain, Gate, WholeDomain, as_whole
from symprob.model.functions import is_plain
from symprob.model.support import EVENT_VALUES

_MOST_VALUES = 20  # a count of equal pairs, or of the distinct faces in a hand, has gates for each value


def pairs_as_counts(
    mechanisms: Sequence[Mechanism], targets: Collection[Key], evidence: Evidence
) -> tuple[list[Mechanism], Evidence] | None:
    """The mechanisms, in no order, and the evidence, with counts in place of pairs. None if nothing changes."""
    pairs = _Pairs(mechanisms)
    if len(pairs.sides) < FEWEST_TERMS - 1:
        return None
    changed = dict(evidence)
    observed = {key: EVENT_VALUES[its[0]] for key, its in evidence.items() if key in pairs.sides and len(its) == 1}
    for tests, count in pairs.together(observed, True):
        changed = {key: its for key, its in changed.items() if key not in tests} | {count: [EVENT_VALUES.index(True)]}
    for key, fold in long_folds(mechanisms, {*targets, *evidence}).items():
        pairs.refold(key, fold)
    if not pairs.made:
        return None
    return [*(each for each in mechanisms if each.outputs[0] not in pairs.made), *pairs.made.values()], changed


class _Pairs:
    """The gates that ask whether two nodes are equal, and those that are `made` in their place."""

    def __init__(self, mechanisms: Sequence[Mechanism]) -> None:
        self._gates = {each.outputs[0]: each.gate for each in mechanisms if isinstance(each, Deterministic)}
        self._dealt = {key for each in mechanisms if isinstance(each, Urn) for key in each.outputs}
        self._domains: dict[Key, Domain] = {}
        self.sides: dict[Key, tuple[frozenset[Key], bool]] = {}  # and whether the gate is true when they are equal
        self.made: dict[Key, Deterministic] = {}
        for key, gate in self._gates.items():
            self._domains.update(zip(gate.inputs, gate.domains, strict=True))
            if gate.applies in ("=", "!=") and set(gate.wires) == set(gate.inputs):
                if gate.operator or all(is_plain(value) for domain in gate.domains for value in domain):
                    self.sides[key] = frozenset(gate.inputs), gate.applies == "="
            elif gate.applies == "not" and (inner := self.sides.get(gate.inputs[0])):
                self.sides[key] = inner[0], not inner[1]
            elif len(gate.inputs) == 1 and gate.inputs[0] in self._dealt:
                self._dealt.add(key)

    def _joined(self, tests: Sequence[Key], with_loops: bool = False) -> Iterator[tuple[dict[Key, Domain], list[Key]]]:
        """Each large set of nodes that these tests join, with its tests. A loop compares a node with itself."""
        tests = [test for test in tests if with_loops or len(self.sides[test][0]) == 2]
        groups = Groups[Key]()
        for test in tests:
            groups.join(sorted(self.sides[test][0], key=str))
        own: dict[Key, list[Key]] = {}
        for test in tests:
            own.setdefault(groups.first(next(iter(self.sides[test][0]))), []).append(test)
        for group in groups.all():
            if len(group) >= FEWEST_TERMS:
                yield {key: self._domains[key] for key in group}, own[groups.first(group[0])]

    def together(self, results: Mapping[Key, bool], result: bool) -> Iterator[tuple[set[Key], Key]]:
        """Sets of tests, each with a new gate that has this `result` just when they all have their own."""
        for are_equal in (True, False):
            tests = [
                key for key, its in results.items() if key in self.sides and (self.sides[key][1] == its) == are_equal
            ]
            for nodes, own in self._joined(tests, with_loops=are_equal):
                is_a_hand = self._dealt.issuperset(nodes) and max(map(len, nodes.values())) <= _MOST_VALUES
                if is_a_hand if are_equal else len({self.sides[key][0] for key in own}) == math.comb(len(nodes), 2):
                    count, key = ("distinct", frozenset(nodes)), ("pairs", len(self.made))
                    self.made[count] = Deterministic(count, gate := DistinctCount.of(nodes))
                    test = partial(eq if result else ne, 1 if are_equal else len(nodes))
                    self.made[key] = Deterministic(key, Gate((count,), test, EVENT_VALUES, (gate.values,)))
                    yield set(own), key

    def refold(self, key: Key, fold: Fold) -> None:
        """Makes the fold again, if counts can stand for some of its terms."""
        terms = {term: (as_whole(self._domains[term]), times) for term, times in fold.terms.items()}
        if fold.operator == "+":
            found = list(self._equal_pairs(fold))
        else:
            result = fold.operator == "min"
            sets = self.together(dict.fromkeys(terms, result), result)
            found = [(own, new, EVENT_VALUES, 1) for own, new in sets]
        for own, new, domain, times in found:
            terms = {term: its for term, its in terms.items() if term not in own} | {new: (domain, times)}
        if found:
            gates = fold_gates(key, fold, [(term, *its) for term, its in terms.items()], self._gates[key].values)
            self.made.update((each.outputs[0], each) for each in gates)

    def _equal_pairs(self, fold: Fold) -> Iterator[tuple[set[Key], Key, WholeDomain, int]]:
        """Sets of a sum's terms that test every pair of some nodes equally often, each with a new term for them."""
        for nodes, own in self._joined([key for key in fold.terms if key in self.sides and self.sides[key][1]]):
            times, pairs = Counter[frozenset[Key]](), math.comb(len(nodes), 2)
            for test in own:
                times[self.sides[test][0]] += fold.terms[test]
            is_small = len(set().union(*nodes.values())) <= _MOST_VALUES
            if is_small and len(times) == pairs and len(set(times.values())) == 1:
                key, values = ("pairs", len(self.made)), range(pairs + 1)
                gates = tallied(key, nodes, "+", lambda shown: math.comb(shown, 2), values)
                self.made.update((each.outputs[0], each) for each in gates)
                yield set(own), key, values, times.popitem()[1]
