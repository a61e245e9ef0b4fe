"""Steps through Lark's LALR tables.

Lark's own loop makes a call for each of the dozen levels that a lone operand passes through, which costs more than
answering a small question. Here a level that adds nothing to the tree only changes the state.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from symprob.syntax.expectations import unexpected
from symprob.syntax.grammar import lark
from symprob.syntax.words import Token


class _Reduce(NamedTuple):
    name: str
    size: int
    build: Callable[[list[Any]], Any] | None  # None where the rule's value is its one part


class _Row(dict[str, int | _Reduce]):
    """One state's actions: the state to shift to, or the rule to reduce by. Each is translated on first use."""

    def __init__(self, actions: dict[str, Any], callbacks: dict[Any, Any]) -> None:
        self.actions, self.callbacks = actions, callbacks

    def __missing__(self, symbol: str) -> int | _Reduce:
        _, rule = self.actions[symbol]
        if not isinstance(rule, int):
            parts = rule.expansion
            passes = rule.options.expand1 and len(parts) == 1 and not rule.alias and not parts[0].name.startswith("_")
            rule = _Reduce(str(rule.origin.name), len(parts), None if passes else self.callbacks[rule])
        self[symbol] = rule
        return self[symbol]


@cache
def _tables() -> tuple[dict[int, _Row], int, int]:
    setup: Any = lark().parse_interactive("", "start").parser_state.parse_conf
    rows = {state: _Row(actions, setup.callbacks) for state, actions in setup.states.items()}
    return rows, setup.start_state, setup.end_state


def drive(words: Sequence[Token]) -> Any:
    rows, start, end = _tables()
    states: list[Any] = [start]
    values: list[Any] = []
    for at, word in enumerate([*words, Token("$END", "", words[-1].span)]):
        kind = word.type
        while states[-1] != end or kind != "$END":
            row = rows[states[-1]]
            if kind not in row.actions:
                raise unexpected(list(words), at, row.actions)
            action = row[kind]
            if not isinstance(action, _Reduce):
                states.append(action)
                values.append(word)
                break
            name, size, build = action
            if build is None:
                states[-1] = rows[states[-2]][name]
                continue
            first = len(values) - size
            values[first:] = [build(values[first:])]
            states[first + 1 :] = [rows[states[first]][name]]
    return values[0]
