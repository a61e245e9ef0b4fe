"""An urn that lacks a row, as a plain table of all its draws, whose gaps can be filled like any other."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import cast

from symprob import limits
from symprob.inference.node_tables import CPT
from symprob.inference.urns import first_draws
from symprob.model.draws import WeightRow
from symprob.model.stated import FactBase


def needs_no_filling(model: FactBase, table: CPT) -> bool:
    return table.is_complete(model) if table.is_numeric else table.from_urn


def written_out(model: FactBase, table: CPT) -> CPT:
    if not table.from_urn:
        return table
    cells = model.cell_count(table.parents + table.targets)
    limits.require("max_values", cells, f"the open table of `{table.targets[0]}`")
    rows = {key: _sequences(contents, len(table.targets)) for key, contents in table.rows.items()}
    return replace(table, from_urn=False, rows=rows)


def _sequences(contents: WeightRow, length: int) -> WeightRow:
    kinds, counts = [kind for (kind,) in contents], cast(list[int], list(contents.values()))
    every = first_draws([((at,), count) for at, count in enumerate(counts)], [0] * length)
    total = math.perm(sum(counts), length)
    return {tuple(kinds[at] for at in drawn): Fraction(ways, total) for drawn, ways, _ in every}
