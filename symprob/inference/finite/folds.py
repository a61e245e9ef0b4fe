"""Chains of gates, read back as the sums and extremes of whole numbers that they compute.

A count is a sum, `any` a maximum and `all` a minimum. The terms of such a fold may be taken in any order.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

from symprob.inference.finite.mechanisms import Deterministic, Mechanism
from symprob.maths.factors.factor import Key
from symprob.model.circuit import WIDE_GATE, Domain, Gate, WholeDomain, ascending, combined_domain, is_truth
from symprob.model.functions import ON_WHOLE_NUMBERS
from symprob.model.terms import Const

FEWEST_TERMS = 4
_MOST_SHARED = 4  # a partial result in more folds than this is a term of each, or the terms would be quadratic


@dataclass(eq=False)
class Fold:
    """A sum, minimum or maximum of some nodes and constants."""

    operator: str  # + min max
    terms: Counter[Key] = field(default_factory=Counter)  # each with its coefficient, which only a sum heeds
    constants: list[int] = field(default_factory=list)

    @property
    def function(self) -> Callable[[int, int], int]:
        return ON_WHOLE_NUMBERS[self.operator]

    def scaled(self, value: int, times: int) -> int:
        """What a value adds when it occurs so many times. Repeating it changes only a sum."""
        return value * times if self.operator == "+" else int(value)


def _link(mechanism: Mechanism) -> Fold | None:
    """One gate as a fold of its own wires, or None if it is no such gate."""
    if not isinstance(mechanism, Deterministic):
        return None
    gate = mechanism.gate
    keys = [wire for wire in gate.wires if not isinstance(wire, Const)]
    constants = [int(wire.value) for wire in gate.wires if gate.operator and isinstance(wire, Const)]
    match gate.operator:
        case "+" | "count":
            return Fold("+", Counter(keys), constants)
        case "neg" | "*" if len(keys) == 1:
            return Fold("+", Counter({keys[0]: -1 if gate.operator == "neg" else constants[0] if constants else 1}))
        case "min" | "max":
            return Fold(gate.operator, Counter(keys), constants)
        case "and" | "or" if not constants and all(map(is_truth, gate.domains)):
            return Fold("min" if gate.operator == "and" else "max", Counter(keys))
    return None


def long_folds(
    mechanisms: Sequence[Mechanism], goals: Collection[Key], fewest_terms: int = FEWEST_TERMS
) -> dict[Key, Fold]:
    """The folds of many or wide terms, by their results. A partial result that anything else reads is one term."""
    links = {each.outputs[0]: link for each in mechanisms if (link := _link(each))}
    ends = {*goals}
    for each in mechanisms:
        reader = links.get(each.outputs[0])
        ends.update(
            key for key in each.inputs if key in links and (not reader or reader.operator != links[key].operator)
        )
    folds: dict[Key, Fold] = {}
    shares: dict[Key, Counter[Fold]] = {}
    for key, link in reversed(links.items()):
        within = shares.pop(key, Counter())
        if key in ends or len(within) > _MOST_SHARED:
            for fold, times in within.items():
                fold.terms[key] += times
            within = Counter([folds.setdefault(key, Fold(link.operator))])
        for fold, times in within.items():
            fold.constants += [fold.scaled(constant, times) for constant in link.constants]
            for term, coefficient in link.terms.items():
                if term in links:
                    shares.setdefault(term, Counter())[fold] += times * coefficient
                else:
                    fold.terms[term] += times * coefficient
    wide = {each.outputs[0] for each in mechanisms if each.outputs[0] in folds and each.rows >= WIDE_GATE}
    return {key: fold for key, fold in folds.items() if len(fold.terms) >= fewest_terms or key in wide}


def fold_gates(
    key: Key, fold: Fold, terms: Sequence[tuple[Key, WholeDomain, int]], values: Domain
) -> Iterator[Deterministic]:
    """Gates that fold these terms, each with its coefficient, into one of `values`."""
    constant = sum(fold.constants) if fold.operator == "+" else None
    for each in fold.constants if constant is None else ():
        constant = each if constant is None else fold.function(constant, each)
    partial: tuple[Key, WholeDomain] | None = None
    for at, (term, domain, times) in enumerate(terms):
        if times != 1 and fold.operator == "+":
            scaled = ascending({value * times for value in domain})
            yield Deterministic(("scaled", key, at), Gate((term,), times.__mul__, scaled, (domain,)))
            term, domain = ("scaled", key, at), scaled
        if partial:
            inputs, domains = (partial[0], term), (partial[1], domain)
            term, domain = ("partial", key, at), combined_domain(fold.operator, *domains)
            yield Deterministic(term, Gate(inputs, fold.function, domain, domains, fold.operator, inputs))
        partial = term, domain
    assert partial
    possible = values if isinstance(values, range) else set(values)

    def finish(value: int) -> int:
        """Terms that depend on each other seem to reach results that cannot occur. Any value serves for those."""
        result = value if constant is None else fold.function(value, constant)
        return result if result in possible else int(values[0])

    yield Deterministic(key, Gate((partial[0],), finish, values, (partial[1],)))
