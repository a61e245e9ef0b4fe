"""Random terms as gates: small functions of variables and of other gates.

A sum, count or extreme of a list becomes a chain of partial results, so no gate ever sees the whole list.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from symprob import limits
from symprob.errors import ModelError
from symprob.exact.arithmetic import is_rational
from symprob.model.domains import Domain, combined, image, is_truth, is_whole, with_equals_merged
from symprob.model.operations import ASSOCIATIVE, ON_WHOLE_NUMBERS, UNDEFINED, on_outcome, outcome_of
from symprob.model.terms import LINKS, LOGIC, ZERO, Const, Op, RandomVar, Term, Value, is_random
from symprob.model.variables import EVENT_VALUES, Kind, Variable, not_listed

GateKey: TypeAlias = Hashable  # a variable's name, or the number of a gate that has none
Wires: TypeAlias = tuple[GateKey | Const, ...]

WIDE_GATE = 150_000  # pairs of values, from which even two draws are better convolved
_MOST_PAIRS = 1000  # past this, two sums are compared by their difference, which is one sum


@dataclass(frozen=True, eq=False)
class Gate:
    inputs: tuple[GateKey, ...]
    function: Callable[..., Value]
    values: Domain
    domains: tuple[Domain, ...] = ()  # of the inputs
    operator: str = ""  # given only where all the wires carry whole numbers or truth values
    wires: Wires = ()


class Circuit:
    """Valid for as long as no variable's values change."""

    def __init__(self, variables: Mapping[str, Variable]) -> None:
        self._variables = variables
        self._gates: dict[GateKey, Gate] = {}
        self._shared: dict[tuple[str, Wires], GateKey] = {}
        self._listed: dict[GateKey, tuple[Value, ...]] = {}
        self.attained: dict[tuple[str, int], tuple[Value, ...]] = {}  # of `let`s, by the number of facts

    def gate(self, key: GateKey) -> Gate | None:
        """None for a variable that is not a `let`."""
        if isinstance(key, str) and key not in self._gates and self._variables[key].definition is not None:
            self._define(key)
        return self._gates.get(key)

    def values(self, key: GateKey) -> tuple[Value, ...]:
        if gate := self.gate(key):
            if key not in self._listed:
                self._listed[key] = tuple(gate.values)
            return self._listed[key]
        variable = self._variables[str(key)]
        if variable.kind is Kind.TEXT:
            raise ModelError(f"`{key}` is free text", hint=f'give one message, as in `{key} = "win a prize"`')
        if variable.kind is Kind.OPEN:
            raise not_listed(variable.name)
        return variable.values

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
        wires = [self._wire(operand) for operand in term.operands]
        if term.operator in LINKS and self._are_long_sums(wires):
            wires = [self._applied("+", (wires[0], self._applied("neg", (wires[1],)))), ZERO]
        if term.operator not in ASSOCIATIVE or len(wires) < 2:
            return self._applied(term.operator, tuple(wires))
        partial = wires[0]
        for wire in wires[1:]:
            partial = self._applied(term.operator, (partial, wire))
        return partial

    def _are_long_sums(self, wires: Sequence[GateKey | Const]) -> bool:
        """Or wide draws, whose whole numbers are as close together."""
        domains = [self.domain(wire) for wire in wires if not isinstance(wire, Const)]
        least = _MOST_PAIRS if all(isinstance(each, range) for each in domains) else WIDE_GATE
        if len(domains) != 2 or len(domains[0]) * len(domains[1]) <= least or not all(map(is_whole, domains)):
            return False
        spans = [max(each) - min(each) for each in domains]
        is_close = all(span <= 2 * len(each) for span, each in zip(spans, domains, strict=True))
        return is_close and sum(spans) < limits.current().max_values

    def _applied(self, operator: str, wires: Wires) -> GateKey:
        if (operator, wires) not in self._shared:
            self._shared[operator, wires] = self._add(self._made(operator, wires))
        return self._shared[operator, wires]

    def _add(self, gate: Gate) -> GateKey:
        key = len(self._gates)
        self._gates[key] = gate
        return key

    def _made(self, operator: str, wires: Wires) -> Gate:
        domains = {wire: self.domain(wire) for wire in wires if not isinstance(wire, Const)}
        inputs = tuple(domains)
        carried = [(wire.value,) if isinstance(wire, Const) else domains[wire] for wire in wires]
        are_whole = all(map(is_whole, carried))
        is_quick = are_whole and len(wires) == 2 and operator in ON_WHOLE_NUMBERS
        function = _on_whole_numbers(operator, wires, inputs) if is_quick else _function(operator, wires, inputs)
        values: Domain
        if operator in LOGIC:
            values = EVENT_VALUES + (UNDEFINED,) * any(domain[-1] is UNDEFINED for domain in carried)
        elif is_quick and wires[0] != wires[1] and (operator in ("+", "count") or not any(map(is_truth, carried))):
            values = combined("+" if operator == "count" else operator, *carried)
        else:
            function, values = with_equals_merged(function, image(function, list(domains.values())))
        return Gate(inputs, function, values, tuple(domains.values()), operator if are_whole else "", wires)


def _on_whole_numbers(operator: str, wires: Wires, inputs: tuple[GateKey, ...]) -> Callable[..., Value]:
    function, (left, right) = ON_WHOLE_NUMBERS[operator], wires
    if len(inputs) == 2:
        return function
    if isinstance(right, Const):
        return lambda value: function(value, right.value)
    if isinstance(left, Const):
        return lambda value: function(left.value, value)
    return lambda value: function(value, value)


def _function(operator: str, wires: Wires, inputs: tuple[GateKey, ...]) -> Callable[..., Value]:
    if wires == inputs:
        return lambda *values: on_outcome(operator, *values)
    constants = tuple(wire.value for wire in wires if isinstance(wire, Const))
    if operator == "in" and wires[:1] == inputs and len(constants) == len(wires) - 1:
        members = frozenset(constants)
        if all(isinstance(member, str) or is_rational(member) for member in members):
            return lambda value: UNDEFINED if value is UNDEFINED else value in members
    places = [wire if isinstance(wire, Const) else inputs.index(wire) for wire in wires]
    return lambda *values: on_outcome(operator, *(p.value if isinstance(p, Const) else values[p] for p in places))
