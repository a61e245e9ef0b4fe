"""A smaller network with the same answer, made from what the question does not tell apart."""

import math
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from operator import add, neg

from symprob import budget, limits
from symprob.budget import Price
from symprob.errors import LimitError
from symprob.inference.finite.convolution import (
    ConvolvedDraws,
    Effects,
    convolved_draws,
    convolved_hand,
    occupancy_of_a_hand,
    occupancy_of_draws,
)
from symprob.inference.finite.distinct import by_value, is_a_distinct_count, with_chains
from symprob.inference.finite.folds import FEWEST_TERMS, Fold, fold_gates, long_folds
from symprob.inference.finite.frontier import Evidence
from symprob.inference.finite.mechanisms import Deterministic, Mechanism, Rows, Urn
from symprob.maths.factors.factor import Key
from symprob.maths.graphs import parents_first
from symprob.model.circuit import WIDE_GATE, Domain, Gate, as_whole, ascending, combined_domain, is_truth
from symprob.model.terms import LINKS, ZERO, Value

_NEAR = 30  # values from an end of a fold's range
_MOST_PAIRS = 1000  # past this, two sums are compared by their difference
_OPERANDS: dict[tuple[str, Value], bool] = {
    ("and", True): True,
    ("or", False): False,
    ("not", True): False,
    ("not", False): True,
}

FEWEST_ROWS = 2000  # with fewer in all its gates, a question is answered sooner than it is made smaller


def smaller_network(
    mechanisms: Sequence[Mechanism], targets: Collection[Key], evidence: Evidence
) -> tuple[Sequence[Mechanism], Evidence]:
    """The mechanisms and evidence after patterns, convolution and lumping, where those pay, with each urn as a chain.

    Mechanisms go in and come out parents first. Only the targets are sure to keep their keys and positions.
    """
    if any(map(is_a_distinct_count, mechanisms)):
        mechanisms = _needed(with_chains(mechanisms, [*targets, *evidence]), [*targets, *evidence])
    if not _is_worth_it(mechanisms):
        return mechanisms, evidence
    from symprob.inference.finite.patterns import as_patterns  # a small question starts without these
    from symprob.inference.finite.symmetry import compared_draws, is_exchangeable
    from symprob.inference.finite.two_faces import face_by_face

    if compared := compared_draws(mechanisms):
        evidence = _on_operands(mechanisms, evidence)
        mechanisms = _needed(mechanisms, [*targets, *evidence])
    for sources in compared:
        if set(mechanisms).issuperset(sources):
            mechanisms, evidence = as_patterns(sources, mechanisms, targets, evidence) or (mechanisms, evidence)
    smaller, left, goals = _convolved_and_lumped(mechanisms, targets, evidence)
    crowded = {each.outputs for each in smaller if isinstance(each, Urn) and each.is_crowded}
    urns = [each for each in mechanisms if isinstance(each, Urn) and each.outputs in crowded and is_exchangeable(each)]
    for urn in urns:
        if found := face_by_face(urn, mechanisms, targets, evidence):
            return smaller_network(_needed(found[0], [*targets, *found[1]]), targets, found[1])
    try:
        links = [link for each in smaller for link in (each.links() if isinstance(each, Urn) else [each])]
    except LimitError:
        for urn in urns:  # the evidence may leave few of its deals
            if found := as_patterns([urn], mechanisms, targets, evidence, is_the_only_way=True):
                return smaller_network(found[0], targets, found[1])
        raise
    return _needed(links, goals), left


def _on_operands(mechanisms: Sequence[Mechanism], evidence: Evidence) -> Evidence:
    """The evidence, where an `and` that holds, an `or` that fails or a `not` is seen in each of its operands."""
    found = dict(evidence)
    for each in reversed(mechanisms):
        if isinstance(each, Deterministic) and len(positions := found.get(each.outputs[0], ())) == 1:
            gate = each.gate
            wanted = _OPERANDS.get((gate.operator, gate.values[positions[0]]))
            if wanted is not None and gate.wires == gate.inputs and all(map(is_truth, gate.domains)):
                del found[each.outputs[0]]
                for key, domain in zip(gate.inputs, gate.domains, strict=True):
                    found[key] = [at for at in found.get(key, range(len(domain))) if domain[at] == wanted]
    return {key: found[key] for each in mechanisms for key in each.outputs if key in found}


def _convolved_and_lumped(
    mechanisms: Sequence[Mechanism], targets: Collection[Key], evidence: Evidence
) -> tuple[Sequence[Mechanism], Evidence, list[Key]]:
    """Smaller mechanisms, the evidence that they do not hold already, and the nodes that are asked for or observed."""
    from symprob.inference.finite.pairs import pairs_as_counts

    if found := pairs_as_counts(mechanisms, targets, evidence):
        goals, evidence = [*targets, *found[1]], found[1]
        mechanisms = _needed(with_chains(_needed(found[0], goals), goals), goals)
    mechanisms = [part for each in mechanisms for gate in by_value(each) for part in _by_difference(gate)]
    if _is_worth_it(mechanisms):
        mechanisms, evidence = _with_convolutions(mechanisms, targets, evidence)
    goals = [*targets, *evidence]
    mechanisms = _needed(mechanisms, goals)
    if _is_worth_it(mechanisms):
        from symprob.inference.finite.lumping import lumped

        mechanisms, evidence = lumped(mechanisms, targets, evidence)
    return mechanisms, evidence, goals


def _is_worth_it(mechanisms: Sequence[Mechanism]) -> bool:
    kinds = set(map(type, mechanisms))
    if Urn in kinds or Deterministic not in kinds:
        return Urn in kinds
    return sum(each.rows for each in mechanisms if isinstance(each, Deterministic)) >= FEWEST_ROWS


def _by_difference(mechanism: Mechanism) -> Sequence[Mechanism]:
    """Two nodes with many close whole values are compared by their difference, which is one sum."""
    if not isinstance(mechanism, Deterministic) or mechanism.gate.operator not in LINKS or len(mechanism.inputs) != 2:
        return [mechanism]
    gate, key = mechanism.gate, mechanism.outputs[0]
    if mechanism.rows <= (_MOST_PAIRS if all(isinstance(each, range) for each in gate.domains) else WIDE_GATE):
        return [mechanism]
    left, right = map(as_whole, gate.domains)
    spans = max(left) - min(left), max(right) - min(right)
    if spans[0] > 2 * len(left) or spans[1] > 2 * len(right) or sum(spans) >= limits.current().max_values:
        return [mechanism]
    negated = Gate(gate.inputs[1:], neg, ascending([-each for each in right]), (right,), "neg", gate.inputs[1:])
    terms, domains = (gate.inputs[0], ("negated", key)), (left, as_whole(negated.values))
    difference = Gate(terms, add, combined_domain("+", *domains), domains, "+", terms)
    wires = (("difference", key), ZERO)
    test = Gate(
        wires[:1], lambda value: gate.function(value, 0), gate.values, (difference.values,), gate.operator, wires
    )
    return [Deterministic(terms[1], negated), Deterministic(wires[0], difference), Deterministic(key, test)]


def _with_convolutions(
    mechanisms: Sequence[Mechanism], targets: Collection[Key], evidence: Evidence
) -> tuple[Sequence[Mechanism], Evidence]:
    """Replaces the draws that reach the question only as terms of long folds by their convolutions.

    The mechanisms come back in no order, and some may no longer be needed.
    """
    folds = long_folds(mechanisms, {*targets, *evidence})
    if not folds:
        return mechanisms, evidence
    survey = _Survey(mechanisms, folds, targets, evidence)
    found = list(survey.convolutions())
    gone = {key for group in found for draw in group.draws for key in survey.cones[draw]}
    made = [mechanism for group in found for mechanism in group.mechanisms]
    for key, fold in folds.items():
        if results := [(*term, 1) for group in found for term in group.results.get(fold, ())]:
            terms = reversed(fold.terms.items())
            others = [(term, as_whole(survey.domains[term]), n) for term, n in terms if term not in gone]
            made += fold_gates(key, fold, others + results, survey.gates[key].gate.values)
    gone_or_made = gone.union(key for each in made for key in each.outputs)
    kept = [each for each in mechanisms if gone_or_made.isdisjoint(each.outputs)]
    return kept + made, {key: positions for key, positions in evidence.items() if key not in gone}


class _Survey:
    """Finds the draws that can be convolved, and what each adds to the folds.

    A draw's cone is the draw and the gates that depend on nothing else. `cones` has those that only folds read.
    """

    def __init__(
        self, mechanisms: Sequence[Mechanism], folds: Mapping[Key, Fold], targets: Collection[Key], evidence: Evidence
    ) -> None:
        self._mechanisms, self._folds, self._evidence = mechanisms, folds, evidence
        self.gates = {each.outputs[0]: each for each in mechanisms if isinstance(each, Deterministic)}
        self.domains: dict[Key, Domain] = {}
        for each in self.gates.values():
            self.domains.update(zip(each.inputs, each.gate.domains, strict=True))
        self._read_by: dict[Key, list[Fold]] = {}
        self._by_form: dict[Hashable, tuple[tuple[Fold, ...], Effects]] = {}
        self.cones = self._private_cones(self._still_needed([*targets, *evidence]), targets)
        self._order = {fold: at for at, fold in enumerate(folds.values())}

    def _still_needed(self, goals: Sequence[Key]) -> list[Mechanism]:
        """All but the partial results inside the folds."""
        needed, found = set(goals), []
        for each in reversed(self._mechanisms):
            if not needed.isdisjoint(each.outputs):
                fold = self._folds.get(each.outputs[0])
                needed.update(fold.terms if fold else each.inputs)
                found.append(each)
        return found[::-1]

    def _private_cones(self, needed: Sequence[Mechanism], targets: Collection[Key]) -> dict[Key, list[Key]]:
        owners: dict[Key, Key] = {}
        seen = set(targets)
        for each in needed:
            key = each.outputs[0]
            if fold := self._folds.get(key):
                for term in fold.terms:
                    self._read_by.setdefault(term, []).append(fold)
            elif key in self.gates and len({owners.get(one) for one in each.inputs}) == 1 and each.inputs[0] in owners:
                owners[key] = owners[each.inputs[0]]
            else:
                seen.update(each.inputs)
                if isinstance(each, Urn) or (isinstance(each, Rows) and len(each.outputs) == 1):
                    owners.update((draw, draw) for draw in each.outputs)
        cones: dict[Key, list[Key]] = {}
        for key, draw in owners.items():
            cones.setdefault(draw, []).append(key)
        return {
            draw: cone
            for draw, cone in cones.items()
            if seen.isdisjoint(cone) and any(key in self._read_by for key in cone)
        }

    def _effects(self, draw: Key) -> tuple[tuple[Fold, ...], Effects]:
        """The folds that read the draw's cone, and what each of the draw's values adds to them."""
        budget.spend(Price.STEP)
        if (form := self._form(draw)) not in self._by_form:
            self._by_form[form] = self._tabulated(draw)
        return self._by_form[form]

    def _form(self, draw: Key) -> Hashable:
        """All that the draw's effects depend on, so that the members of a family share them."""
        places = {key: at for at, key in enumerate(self.cones[draw])}
        gates = [self.gates[key].gate for key in self.cones[draw][1:]]
        return (
            self.domains[draw],
            *(
                (gate.applies or gate, *(places.get(wire, wire) for wire in gate.wires or gate.inputs))
                for gate in gates
            ),
            *(tuple((fold, fold.terms[key]) for fold in self._read_by.get(key, ())) for key in places),
            *((at, *self._evidence[key]) for key, at in places.items() if key in self._evidence),
        )

    def _tabulated(self, draw: Key) -> tuple[tuple[Fold, ...], Effects]:
        columns = {draw: self.domains[draw]}
        for key in self.cones[draw][1:]:
            gate = self.gates[key].gate
            columns[key] = list(map(gate.function, *(columns[each] for each in gate.inputs)))
        added: dict[Fold, list[int]] = {}
        ruled_out: set[int] = set()
        for key, values in columns.items():
            for fold in self._read_by.get(key, ()):
                amounts = [fold.scaled(value, fold.terms[key]) for value in as_whole(values)]
                added[fold] = list(map(fold.function, added[fold], amounts)) if fold in added else amounts
            if key in self._evidence:
                allowed = set(self._evidence[key])
                positions = range(len(values)) if key == draw else map(self.gates[key].position, values)
                ruled_out.update(at for at, position in enumerate(positions) if position not in allowed)
        folds = tuple(sorted(added, key=self._order.__getitem__))
        rows = zip(*(added[fold] for fold in folds), strict=True)
        return folds, tuple(None if at in ruled_out else amounts for at, amounts in enumerate(rows))

    def convolutions(self) -> Iterator[ConvolvedDraws]:
        groups: dict[tuple[tuple[Fold, ...], tuple[Key, ...]], dict[Mechanism, Effects]] = {}
        for each in self._mechanisms:
            if isinstance(each, Urn):
                yield from filter(None, [self._hand(each)])
            elif each.outputs[0] in self.cones:
                folds, effects = self._effects(each.outputs[0])
                groups.setdefault((folds, each.inputs), {})[each] = effects
        near = self._near_an_end()
        for (folds, _), draws in groups.items():
            if len(draws) >= FEWEST_TERMS or math.prod(map(len, draws.values())) >= WIDE_GATE:
                dealt = occupancy_of_draws(folds, draws)
                yield from filter(None, [dealt or convolved_draws(folds, draws, near.issuperset(folds))])

    def _hand(self, urn: Urn) -> ConvolvedDraws | None:
        """The convolution of the largest set of the urn's members that have the same effects."""
        alike: dict[tuple[tuple[Fold, ...], Effects], list[Key]] = {}
        for member in urn.outputs:
            if member in self.cones:
                alike.setdefault(self._effects(member), []).append(member)
        if not alike:
            return None
        (folds, effects), members = max(alike.items(), key=lambda entry: len(entry[1]))
        dealt = occupancy_of_a_hand(folds, urn, members, effects)
        return dealt or convolved_hand(folds, urn, members, effects, self._evidence)

    def _near_an_end(self) -> set[Fold]:
        """Folds observed to be small or large, as in `N = 2` or `N > 2`. Lumping leaves few of their values."""
        found = set()
        for key, allowed in self._evidence.items():
            gate = self.gates.get(key)
            if gate and key not in self._folds and len(gate.inputs) == 1 and gate.inputs[0] in self._folds:
                allowed = [at for at in range(gate.rows) if gate.outcomes((at,))[0][0][0] in allowed]
                key = gate.inputs[0]
            if key in self._folds:
                size, chosen = self.gates[key].shape[-1], set(allowed)
                if len({at in chosen for at in range(_NEAR, size - _NEAR)}) < 2:
                    found.add(self._folds[key])
        return found


def _needed(mechanisms: Sequence[Mechanism], goals: Sequence[Key]) -> list[Mechanism]:
    """The mechanisms that the goals need, parents first."""
    makers = {key: each for each in mechanisms for key in each.outputs}
    return parents_first([makers[goal] for goal in goals], lambda each: [makers[key] for key in each.inputs])
