"""An urn that lacks a row, as a plain table of all its draws, whose gaps can be filled like any other."""

from dataclasses import replace
from fractions import Fraction
from itertools import product

from symprob import limits
from symprob.inference.node_tables import NodeTable
from symprob.model.draws import Row, Values
from symprob.model.stated import Stated


def needs_no_filling(model: Stated, table: NodeTable) -> bool:
    return table.is_complete(model) if table.is_numeric else table.from_urn


def written_out(model: Stated, table: NodeTable) -> NodeTable:
    if not table.from_urn:
        return table
    cells = model.cell_count(table.parents + table.targets)
    limits.require("max_values", cells, f"the open table of `{table.targets[0]}`")
    rows = {key: _sequences(contents, len(table.targets)) for key, contents in table.rows.items()}
    return replace(table, from_urn=False, rows=rows)


def _sequences(contents: Row, length: int) -> Row:
    counts = {kind: Fraction(count) for (kind,), count in contents.items()}  # type: ignore[arg-type]

    def chance(drawn: Values) -> Fraction:
        found, total = Fraction(1), sum(counts.values())
        for turn, kind in enumerate(drawn):
            found *= (counts[kind] - drawn[:turn].count(kind)) / (total - turn)
        return found

    return {drawn: weight for drawn in product(counts, repeat=length) if (weight := chance(drawn))}
