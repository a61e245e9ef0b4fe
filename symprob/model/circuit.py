"""Random terms as gates: small functions of variables and of other gates.

A sum, count or extreme of a list becomes a chain of partial results, so no gate ever sees the whole list.
"""

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import TypeAlias

from symprob import limits
from symprob.errors import ModelError
from symprob.exact.arithmetic import is_rational
from symprob.model.operations import ASSOCIATIVE, UNDEFINED, on_outcome, outcome_of
from symprob.model.terms import LOGIC, Const, Op, Ref, Term, Value, is_random, mentioned
from symprob.model.variables import EVENT_VALUES, Kind, Variable

Key: TypeAlias = Hashable  # a variable's name, or the number of a gate that has none


@dataclass(frozen=True, eq=False)
class Gate:
    inputs: tuple[Key, ...]
    function: Callable[..., Value]
    values: tuple[Value, ...]


class Circuit:
    """Valid for as long as no variable's values change."""

    def __init__(self, variables: Mapping[str, Variable]) -> None:
        self._variables = variables
        self._gates: dict[Key, Gate] = {}
        self._shared: dict[tuple[str, tuple[Key | Const, ...]], Key] = {}

    def gate(self, key: Key) -> Gate | None:
        """None for a variable that is not a `let`."""
        if isinstance(key, str) and key not in self._gates and self._variables[key].definition is not None:
            self._define(key)
        return self._gates.get(key)

    def values(self, key: Key) -> tuple[Value, ...]:
        if gate := self.gate(key):
            return gate.values
        variable = self._variables[str(key)]
        if variable.kind is Kind.TEXT:
            raise ModelError(f"`{key}` is free text", hint=f'give one message, as in `{key} = "win a prize"`')
        if variable.kind is Kind.OPEN:
            raise ModelError(f"the values of `{key}` are not listed", hint=f"declare them, as in `var {key} in 1..3`")
        return variable.values

    def key(self, term: Term) -> Key:
        """The variable or gate that has the term's value."""
        wire = self._wire(term)
        return self._add((), lambda: wire.value, (wire.value,)) if isinstance(wire, Const) else wire

    def _define(self, name: str) -> None:
        """Lets may build on each other to any depth, so this keeps its own stack."""
        pending = [name]
        while pending:
            definition = self._variables[pending[-1]].definition
            assert definition is not None
            lets = [n for n in mentioned(definition) if self._variables[n].definition and n not in self._gates]
            if lets:
                pending.extend(lets)
                continue
            key = self.key(definition)
            unnamed = None if isinstance(key, str) else self._gates[key]
            self._gates[pending.pop()] = unnamed or Gate((key,), lambda value: value, self.values(key))

    def _wire(self, term: Term) -> Key | Const:
        if isinstance(term, Ref):
            return term.name
        if not isinstance(term, Op) or not is_random(term):
            return Const(outcome_of(term, {}))
        wires = [self._wire(operand) for operand in term.operands]
        if term.operator not in ASSOCIATIVE or len(wires) < 2:
            return self._applied(term.operator, tuple(wires))
        partial = wires[0]
        for wire in wires[1:]:
            partial = self._applied(term.operator, (partial, wire))
        return partial

    def _applied(self, operator: str, wires: tuple[Key | Const, ...]) -> Key:
        if (operator, wires) not in self._shared:
            inputs = tuple(dict.fromkeys(wire for wire in wires if not isinstance(wire, Const)))
            function = _function(operator, wires, inputs)
            self._shared[operator, wires] = self._add(
                inputs, function, self._outputs(operator, wires, inputs, function)
            )
        return self._shared[operator, wires]

    def _add(self, inputs: tuple[Key, ...], function: Callable[..., Value], values: tuple[Value, ...]) -> Key:
        key = len(self._gates)
        self._gates[key] = Gate(inputs, function, values)
        return key

    def _outputs(
        self, operator: str, wires: tuple[Key | Const, ...], inputs: tuple[Key, ...], function: Callable[..., Value]
    ) -> tuple[Value, ...]:
        domains = [self.values(key) for key in inputs]
        if operator in LOGIC:
            may_fail = Const(UNDEFINED) in wires or any(domain[-1] is UNDEFINED for domain in domains)
            return EVENT_VALUES + (UNDEFINED,) * may_fail
        limits.require("max_cells", math.prod(map(len, domains)), "this expression")
        found: dict[Value, None] = {}
        for inputs_values in product(*domains):
            if (value := function(*inputs_values)) not in found:
                found[value] = None
                limits.require("max_values", len(found), "this expression")
        defined = [value for value in found if value is not UNDEFINED]
        if all(isinstance(value, bool) for value in defined):
            defined = list(EVENT_VALUES)
        elif all(map(is_rational, defined)):
            defined = sorted(int(value) if isinstance(value, bool) else value for value in defined)
        return tuple(defined) + (UNDEFINED,) * (UNDEFINED in found)


def _function(operator: str, wires: tuple[Key | Const, ...], inputs: tuple[Key, ...]) -> Callable[..., Value]:
    if wires == inputs:
        return lambda *values: on_outcome(operator, *values)
    constants = tuple(wire.value for wire in wires if isinstance(wire, Const))
    if operator == "in" and wires[:1] == inputs and len(constants) == len(wires) - 1:
        members = frozenset(constants)
        if all(isinstance(member, str) or is_rational(member) for member in members):
            return lambda value: UNDEFINED if value is UNDEFINED else value in members
    places = [wire if isinstance(wire, Const) else inputs.index(wire) for wire in wires]
    return lambda *values: on_outcome(operator, *(p.value if isinstance(p, Const) else values[p] for p in places))
