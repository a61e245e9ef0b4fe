"""A network as `.prob` text: a `var` for each variable, and a draw for each row."""

from collections.abc import Iterator, Sequence
from itertools import product

from symprob.io.networks.bayes_net import NetworkNode
from symprob.io.networks.stand_ins import Rules, is_text, respelled
from symprob.io.networks.writers import in_topological_order, weight_rows
from symprob.maths.bignum import digits, ratio
from symprob.maths.numbers import exact_text
from symprob.model.names import canonical
from symprob.model.unparse import name_node
from symprob.model.variables import values_of_states
from symprob.phrases import listed
from symprob.resolve.lookup import TRUTH
from symprob.syntax import ast
from symprob.syntax.printer import to_text

_MOST_PLACES = 40


def prob_text(nodes: tuple[NetworkNode, ...]) -> tuple[Iterator[str], list[str]]:
    """The lines of a `.prob` file for the network, and notes on what they change."""
    rules = Rules(_can_name_a_variable, is_text, canonical, _state_key)
    nodes, _, summary = respelled(nodes, rules)
    notes = [f"a `.prob` file cannot spell some names, or tell them apart, so it has {summary}"] if summary else []
    if events := [node.name for node in nodes if _is_an_event(node.states)]:
        notes.append(f"variables whose states are true and false became events: {listed(events)}")
    if indexed := [node.name for node in nodes if canonical(node.name) != node.name]:
        notes.append(f"these names still work, but answers show them with no `_` before the index: {listed(indexed)}")
    return _lines(nodes), notes


def _can_name_a_variable(text: str) -> bool:
    """Whether the text may be a variable's name. One called `true` would hide that value from every event."""
    return is_text(text) and text != "" and text.lower() not in TRUTH


def _state_key(state: str) -> str:
    return state.lower() if state.lower() in TRUTH else state


def _is_an_event(states: Sequence[str]) -> bool:
    return all(state.lower() in TRUTH for state in states)


def _lines(nodes: Sequence[NetworkNode]) -> Iterator[str]:
    values = {node.name: _values(node.states) for node in nodes}
    names = {node.name: to_text(name_node(node.name)) for node in nodes}
    for node in nodes:
        name = names[node.name]
        yield f"event {name}" if _is_an_event(node.states) else f"var {name} in {{{', '.join(values[node.name])}}}"
    for node in in_topological_order(nodes):
        yield ""
        # Without its zeros, a row that lists only "true" would be read as an event's.
        keeps_zeros = any(state.lower() in TRUTH for state in node.states)
        conditions = [[f"{names[parent]} = {value}" for value in values[parent]] for parent in node.parents]
        for condition, row in zip(product(*conditions), weight_rows(node), strict=True):
            cells = [cell for cell in zip(values[node.name], row, strict=True) if cell[1] or keeps_zeros]
            weights = ", ".join(f"{value}: {_number(weight, node.denominator)}" for value, weight in cells)
            yield f"{names[node.name]}{' | ' if condition else ''}{', '.join(condition)} ~ {{{weights}}}"


def _values(states: tuple[str, ...]) -> list[str]:
    """Labels are always quoted, so that none is taken for a variable. Numbers stay numbers, as in a loaded file."""
    if _is_an_event(states):
        return [state.lower() for state in states]
    pairs = zip(states, values_of_states(states), strict=True)
    return [to_text(ast.Name(state, True)) if isinstance(value, str) else state for state, value in pairs]


def _number(weight: int, denominator: int) -> str:
    """A decimal where a short one is exact, and otherwise a fraction."""
    share = ratio(weight, denominator)
    scaled, rest = divmod(share.numerator * 10**_MOST_PLACES, share.denominator)
    if rest or share.denominator == 1:
        return exact_text(share)
    return "0." + digits(scaled).rjust(_MOST_PLACES, "0").rstrip("0")
