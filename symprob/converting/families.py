"""Each variable's parents in a network for the model, and the rows that the facts give outright."""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import cache
from typing import NamedTuple, TypeAlias

from symprob.inference.knowledge import CompiledModel
from symprob.inference.node_tables import CPT
from symprob.model.draws import Values, WeightRow
from symprob.model.operations import outcome_of
from symprob.model.stated import FactBase
from symprob.model.terms import Value, mentioned

# A row up to a constant factor. It is empty where the parents' values cannot occur, and None where it is not given.
Shares: TypeAlias = Mapping[Value, Fraction | int] | None


class ExportedFamily(NamedTuple):
    name: str
    parents: tuple[str, ...]
    row: Callable[[Values], Shares]


def drawn_families(knowledge: CompiledModel) -> Iterator[ExportedFamily]:
    """Those of the graph's nodes that are neither a `let` nor from a file."""
    for table in dict.fromkeys(knowledge.tables.values()):
        if not table.loaded:
            yield from (_member(table, at) for at in range(len(table.targets)))


def outside_families(knowledge: CompiledModel, outside: list[str]) -> Iterator[ExportedFamily]:
    """Variables outside the graph get no independence, so each depends on all before it unless a fact says not."""
    implied, _ = knowledge.implied(outside, list(knowledge.tables))
    before = list(implied.anchors)
    for name in dict.fromkeys([*implied.tables, *implied.variables]):
        table = implied.tables.get(name)
        yield _member(table, 0) if table else ExportedFamily(name, tuple(before), lambda _: None)
        before.append(name)


def let_family(model: FactBase, name: str) -> ExportedFamily:
    definition = model.variables[name].definition
    assert definition is not None
    parents = mentioned(definition)
    return ExportedFamily(name, parents, lambda key: {outcome_of(definition, dict(zip(parents, key, strict=True))): 1})


def _member(table: CPT, at: int) -> ExportedFamily:
    """Variables that are drawn together follow the chain rule."""
    count = len(table.parents)

    @cache
    def split(key: Values) -> dict[Values, dict[Value, Fraction | int]] | None:
        row = _numeric(table.rows.get(key))
        return None if row is None else _by_earlier(row, 0 if table.from_urn else at)

    def row(key: Values) -> Shares:
        if (rows := split(key[:count])) is None:
            return None
        return _left_in_urn(rows[()], key[count:]) if table.from_urn else rows.get(key[count:], {})

    return ExportedFamily(table.targets[at], table.parents + table.targets[:at], row)


def _numeric(row: WeightRow | None) -> dict[Values, Fraction | int] | None:
    numbers = {outcome: weight for outcome, weight in (row or {}).items() if isinstance(weight, int | Fraction)}
    return numbers if row and len(numbers) == len(row) else None


def _by_earlier(row: dict[Values, Fraction | int], at: int) -> dict[Values, dict[Value, Fraction | int]]:
    rows: dict[Values, dict[Value, Fraction | int]] = {}
    for outcome, weight in row.items():
        if weight:
            shares = rows.setdefault(outcome[:at], {})
            shares[outcome[at]] = shares.get(outcome[at], 0) + weight
    return rows


def _left_in_urn(counts: Mapping[Value, Fraction | int], taken: Values) -> Shares:
    left = dict(counts)
    for value in taken:
        left[value] = left.get(value, 0) - 1
    return {} if min(left.values()) < 0 else left
