"""Random terms as gates: small functions of variables and of other gates.

A sum, count or extreme of a list becomes a chain of partial results, so that no gate sees the whole list. Only a
count of distinct values has no small partial results, and is left for inference to take apart.
"""

import math
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import reduce
from itertools import product
from operator import and_, or_
from typing import Any, TypeAlias, TypeGuard, cast

from symprob import budget, limits
from symprob.errors import ModelError
from symprob.maths.numbers import is_rational, parameters, representatives
from symprob.model.functions import (
    ASSOCIATIVE,
    ON_WHOLE_NUMBERS,
    UNDEFINED,
    count_of_new_ones,
    is_plain,
    on_outcome,
    outcome_of,
)
from symprob.model.support import EVENT_VALUES, Finite, FreeText
from symprob.model.terms import LOGIC, Const, Op, RandomVar, Term, Terms, Value, conjuncts, is_op, is_random, op
from symprob.model.variables import Variable, not_listed
from symprob.records import fields_only

Domain: TypeAlias = Sequence[Value]  # a tuple, or a range, which costs nothing however long it is
WholeDomain: TypeAlias = Sequence[int]
GateKey: TypeAlias = Hashable  # a variable's name, or the number of a gate that has none
Wires: TypeAlias = tuple[GateKey | Const, ...]

_SUBJECT = "this expression"  # what an error calls a gate that passes a limit
WIDE_GATE = 150_000  # pairs of values, from which even two draws are better convolved
_GREATER = {">": 0, ">=": 0, "<": 1, "<=": 1}  # which side of each comparison
_FEWEST_TESTS = 3
_ON_TRUTH_VALUES = {"and": and_, "or": or_}


def is_whole_domain(domain: Domain) -> TypeGuard[WholeDomain]:
    """Whether every value is a whole number. Truth values count as 0 and 1."""
    return isinstance(domain, range) or {int, bool}.issuperset(map(type, domain))


def as_whole(domain: Domain) -> WholeDomain:
    """The values on a wire of a gate that has an `operator`. They were found to be whole when the gate was made."""
    return cast(WholeDomain, domain)


def is_truth(domain: Domain) -> bool:
    return len(domain) <= 2 and all(isinstance(value, bool) for value in domain)


def _is_an_indicator(domain: Domain) -> bool:
    return len(domain) <= 2 and is_whole_domain(domain) and {0, 1}.issuperset(domain)


def ascending(numbers: Collection[int]) -> WholeDomain:
    """Distinct whole numbers in order, as a range if they are evenly spaced."""
    if isinstance(numbers, range):
        return numbers
    listed = sorted(map(int, numbers))
    spaced = range(listed[0], listed[-1] + 1, listed[1] - listed[0] if len(listed) > 1 else 1)
    is_even = spaced[: len(listed) + 1] == spaced and list(spaced) == listed
    return spaced if is_even else tuple(listed)


def combined_domain(operator: str, first: WholeDomain, second: WholeDomain) -> WholeDomain:
    """The values of `+`, `min` or `max` on two domains of whole numbers, found without trying each pair."""
    a, b = ascending(first), ascending(second)
    if operator == "+":
        found = _sums(a, b)
    else:
        low, high = (max(a[0], b[0]), max(a[-1], b[-1])) if operator == "max" else (min(a[0], b[0]), min(a[-1], b[-1]))
        found = ascending({value for value in (*a, *b) if low <= value <= high})
    limits.require("max_values", len(found), _SUBJECT)
    return found


def _sums(a: WholeDomain, b: WholeDomain) -> WholeDomain:
    for fine, coarse in ((a, b), (b, a)):
        if isinstance(fine, range) and isinstance(coarse, range):
            fills_the_gaps = coarse.step % fine.step == 0 and coarse.step <= fine.step * len(fine)
            if fills_the_gaps or len(coarse) == 1:
                return range(a[0] + b[0], a[-1] + b[-1] + 1, fine.step)
    limits.require("max_cells", len(a) * len(b), _SUBJECT)
    shorter, longer = sorted((a, b), key=len)
    found: set[int] = set()
    for value in shorter:
        budget.check_timeout()
        found.update(map(value.__add__, longer))
        limits.require("max_values", len(found), _SUBJECT)
    return ascending(found)


def _image(function: Callable[..., Value], domains: Sequence[Domain]) -> Domain:
    """The values of any function, by trying every combination."""
    limits.require("max_cells", math.prod(map(len, domains)), _SUBJECT)
    found: dict[Value, None] = {}
    for values in product(*domains):
        if (value := function(*values)) not in found:
            found[value] = None
            limits.require("max_values", len(found), _SUBJECT)
    return _in_order(found)


def spellings(values: Collection[Value]) -> dict[Value, Value]:
    """For each value that is equal to another though spelled apart, the one that stands for both."""
    constants = [value for value in values if not (isinstance(value, str) or value is UNDEFINED or parameters(value))]
    return representatives(constants)


def _with_equals_merged(function: Callable[..., Value], values: Domain) -> tuple[Callable[..., Value], Domain]:
    """A function and its values, where `log(6)` and `log(2) + log(3)` are one value and not two."""
    if not (chosen := spellings(values)):
        return function, values

    def merged(*inputs: Value) -> Value:
        value = function(*inputs)
        return chosen.get(value, value)

    return merged, _in_order(dict.fromkeys(chosen.get(value, value) for value in values))


def _in_order(found: Collection[Value]) -> Domain:
    defined = [value for value in found if value is not UNDEFINED]
    if all(isinstance(value, bool) for value in defined):
        defined = list(EVENT_VALUES)
    elif all(map(is_rational, defined)):
        defined = sorted(int(value) if isinstance(value, bool) else value for value in defined)
    return (*defined, UNDEFINED) if UNDEFINED in found else tuple(defined)


@fields_only
class Gate:
    """A function of its inputs' values, with all the values that it can give."""

    inputs: tuple[GateKey, ...]
    function: Callable[..., Value]
    values: Domain
    domains: tuple[Domain, ...] = ()  # of the inputs
    operator: str = ""  # given only where all the wires carry whole numbers or truth values
    wires: Wires = ()
    applies: str = ""  # the operator, whatever the wires carry


class DistinctCount(Gate):
    """How many different values its inputs have. These are all labels or fractions."""

    @classmethod
    def of(cls, domains: Mapping[GateKey, Domain]) -> "DistinctCount":
        most = min(len(domains), len(set().union(*domains.values())))
        values, its = range(1, most + 1), tuple(domains.values())
        return cls(tuple(domains), lambda *shown: len(set(shown)), values, its, applies="count_distinct")


class Circuit:
    """The gates of a model's terms, each made on first use. It is valid while no variable's values change."""

    def __init__(self, variables: Mapping[str, Variable]) -> None:
        self._variables = variables
        self._gates: dict[GateKey, Gate] = {}
        self._shared: dict[Hashable, GateKey] = {}
        self._listed: dict[GateKey, tuple[Value, ...]] = {}
        self.attained: dict[tuple[str, int], tuple[Value, ...]] = {}  # of `let`s, by the number of facts

    def gate(self, key: GateKey) -> Gate | None:
        """The gate with this key; None for a variable that is not a `let`."""
        if isinstance(key, str) and key not in self._gates and self._variables[key].definition is not None:
            self._define(key)
        return self._gates.get(key)

    def values(self, key: GateKey) -> tuple[Value, ...]:
        """The values of a variable or a gate. Raises `ModelError` if they cannot be listed."""
        if gate := self.gate(key):
            if key not in self._listed:
                self._listed[key] = tuple(gate.values)
            return self._listed[key]
        support = self._variables[str(key)].support
        if isinstance(support, Finite):
            return support.values
        if isinstance(support, FreeText):
            raise ModelError(f"`{key}` is free text", hint=f'give one message, as in `{key} = "win a prize"`')
        raise not_listed(str(key))

    def domain(self, key: GateKey) -> Domain:
        """The same as `values`, but a long run of numbers is not written out."""
        return gate.values if (gate := self.gate(key)) else self.values(key)

    def key(self, term: Term) -> GateKey:
        """The variable or gate that has the term's value."""
        wire = self._wire(term)
        return self._add(Gate((), lambda: wire.value, (wire.value,))) if isinstance(wire, Const) else wire

    def _define(self, name: str) -> None:
        """Lets may build on each other to any depth, so this keeps its own stack."""
        pending = [name]
        while pending:
            variable = self._variables[pending[-1]]
            assert variable.definition is not None
            lets = [n for n in variable.parts if self._variables[n].definition and n not in self._gates]
            if lets:
                pending.extend(lets)
                continue
            key = self.key(variable.definition)
            unnamed = None if isinstance(key, str) else self._gates[key]
            domain = self.domain(key)
            self._gates[pending.pop()] = unnamed or Gate((key,), lambda value: value, domain, (domain,))

    def _wire(self, term: Term) -> GateKey | Const:
        if isinstance(term, RandomVar):
            return term.name
        if not isinstance(term, Op) or not is_random(term):
            return Const(outcome_of(term, {}))
        if term.operator == "count_distinct" and len(term.operands) > 1:
            return self._distinct_count(term.operands)
        operands = conjuncts(term) if term.operator == "and" else term.operands
        if extreme := self._against_an_extreme(term.operator, operands):
            return self._wire(extreme)
        operator, wires = term.operator, [self._wire(operand) for operand in operands]
        match operator, wires:
            case "order_statistic", [Const(int(rank)), *members] if 0 < rank < len(wires) and self._are_whole(members):
                return self._order_statistic(rank, members)
        if operator not in ASSOCIATIVE or len(wires) < 2:
            return self._applied(operator, tuple(wires))
        if operator == "*" and all(
            not isinstance(wire, Const) and _is_an_indicator(self.domain(wire)) for wire in wires
        ):
            operator = "min"
        return reduce(lambda partial, wire: self._applied(operator, (partial, wire)), wires)

    def _are_whole(self, wires: Sequence[GateKey | Const]) -> bool:
        """Whether each is a node with whole values, and no event."""
        return not any(
            isinstance(w, Const) or is_truth(its := self.domain(w)) or not is_whole_domain(its) for w in wires
        )

    def _against_an_extreme(self, operator: str, events: Terms) -> Term | None:
        """`all(X < Y)` as `max(X) < Y`, and the like, so that the members of X need not wait for Y."""
        tests = [event for event in events if is_op(event, *_GREATER)] if operator in ("and", "or") else []
        if not _FEWEST_TESTS <= len(tests) == len(events) or len({test.operator for test in tests}) > 1:
            return None
        sides = list(zip(*(test.operands for test in tests), strict=True))
        for side in (0, 1):
            if len(set(sides[1 - side])) == 1 and self._are_whole(
                [*map(self._wire, (*sides[side], sides[1 - side][0]))]
            ):
                is_lesser = side != _GREATER[tests[0].operator]
                operands = [*tests[0].operands]
                operands[side] = Op("max" if is_lesser == (operator == "and") else "min", sides[side])
                return op(tests[0].operator, *operands)
        return None

    def _order_statistic(self, rank: int, members: Sequence[GateKey | Const]) -> GateKey | Const:
        """By a sorting network, which keeps only the members up to that rank from the nearer end."""
        limits.require("max_values", (kept := min(rank, len(members) + 1 - rank)) * len(members), _SUBJECT)
        nearer, further = ("min", "max") if kept == rank else ("max", "min")
        ranked: list[GateKey | Const] = []
        for member in members:
            for at, held in enumerate(ranked):
                ranked[at], member = self._applied(nearer, (held, member)), self._applied(further, (held, member))
            ranked = [*ranked, member][:kept]
        return ranked[-1]

    def _distinct_count(self, members: Terms) -> GateKey | Const:
        domains = {key: self.domain(key) for key in map(self.key, members)}
        if not all(isinstance(each, range) or all(map(is_plain, each)) for each in domains.values()):
            limits.require("max_values", len(members) ** 2, _SUBJECT)
            return self._wire(count_of_new_ones(members))
        if (shared := ("count_distinct", tuple(domains))) not in self._shared:
            self._shared[shared] = self._add(DistinctCount.of(domains))
        return self._shared[shared]

    def _applied(self, operator: str, wires: Wires) -> GateKey:
        # Python takes `True` for 1, but an `if` gives its constants back as they are.
        truths = operator == "if" and tuple(isinstance(each, Const) and isinstance(each.value, bool) for each in wires)
        if (shared := (operator, wires, truths)) not in self._shared:
            self._shared[shared] = self._add(self._made(operator, wires))
        return self._shared[shared]

    def _add(self, gate: Gate) -> GateKey:
        key = len(self._gates)
        self._gates[key] = gate
        return key

    def _made(self, operator: str, wires: Wires) -> Gate:
        domains = {wire: self.domain(wire) for wire in wires if not isinstance(wire, Const)}
        inputs = tuple(domains)
        carried = [(wire.value,) if isinstance(wire, Const) else domains[wire] for wire in wires]
        whole = [each for each in carried if is_whole_domain(each)]
        are_whole = len(whole) == len(wires)
        is_quick = are_whole and len(wires) == 2 and operator in ON_WHOLE_NUMBERS
        quick = _ON_TRUTH_VALUES if operator in _ON_TRUTH_VALUES and all(map(is_truth, carried)) else ON_WHOLE_NUMBERS
        function = _function(operator, wires, inputs, quick.get(operator) if are_whole else None)
        values: Domain
        if operator in LOGIC:
            values = (*EVENT_VALUES, UNDEFINED) if any(domain[-1] is UNDEFINED for domain in carried) else EVENT_VALUES
        elif is_quick and wires[0] != wires[1] and (operator in ("+", "count") or not any(map(is_truth, carried))):
            values = combined_domain("+" if operator == "count" else operator, *whole)
        else:
            are_events = [isinstance(domain[0], bool) for domain in (carried[1:] if operator == "if" else carried)]
            if any(are_events) and not (operator == "if" and all(are_events)):
                function = _with_numbers_for_truth(function)
            function, values = _with_equals_merged(function, _image(function, list(domains.values())))
        return Gate(inputs, function, values, tuple(domains.values()), operator if are_whole else "", wires, operator)


def _with_numbers_for_truth(function: Callable[..., Value]) -> Callable[..., Value]:
    """`max(X, A)` is a number, even on an outcome where it takes the value of the event A."""
    return lambda *inputs: int(value) if isinstance(value := function(*inputs), bool) else value


def _function(
    operator: str, wires: Wires, inputs: tuple[GateKey, ...], unchecked: Callable[[Any, Any], Value] | None
) -> Callable[..., Value]:
    """The operator as a function of the inputs. `unchecked` is the same on two of the values that these wires carry."""
    match wires:
        case (_, _) if unchecked and wires == inputs:
            return unchecked
        case (_, Const(second)) if unchecked and inputs:
            return lambda first: unchecked(first, second)
    constants = tuple(wire.value for wire in wires if isinstance(wire, Const))
    if operator == "in" and wires[:1] == inputs and len(constants) == len(wires) - 1:
        members = frozenset(constants)
        if all(map(is_plain, members)):
            return lambda value: UNDEFINED if value is UNDEFINED else value in members
    places = [wire if isinstance(wire, Const) else inputs.index(wire) for wire in wires]
    return lambda *values: on_outcome(operator, *[p.value if isinstance(p, Const) else values[p] for p in places])
