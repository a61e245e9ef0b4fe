"""The last step of every reader: tables become a network."""

from collections.abc import Iterable, Sequence

import numpy as np

from symprob import budget
from symprob.errors import FileError
from symprob.formats.drafts import DraftTable, DraftVariable
from symprob.formats.network import NetworkFile, NetworkNode
from symprob.formats.rows import Normalised, normalise
from symprob.phrases import counted, shown


def assemble(
    variables: Sequence[DraftVariable],
    tables: Iterable[DraftTable | Normalised],
    notes: Sequence[str] = (),
    rows_are_weights: bool = False,
) -> NetworkFile:
    """The tables are those of the families from `check_structure`."""
    built: dict[str, Normalised] = {}
    for table in tables:
        budget.check_timeout()
        result = table if isinstance(table, Normalised) else normalise(table, rows_are_weights)
        first = built.setdefault(name := result.node.name, result)
        if first is not result and not _same(first.node, result.node):
            declared = next(variable.name for variable in reversed(variables) if variable.name.text == name)
            span = (declared if isinstance(table, Normalised) else table.family.heading.child).span
            raise FileError(f"{shown(name)} has two tables that differ", span, "remove one of them")
    results = [built[name] for name in dict.fromkeys(variable.name.text for variable in variables)]
    return NetworkFile(tuple(result.node for result in results), (*notes, *_rescaling_notes(results, rows_are_weights)))


def _same(one: NetworkNode, other: NetworkNode) -> bool:
    return one.parents == other.parents and np.array_equal(one.weights.ravel(), other.weights.ravel())


def _rescaling_notes(results: Sequence[Normalised], rows_are_weights: bool) -> list[str]:
    names = [node.name for node, rescaled_rows in results if rescaled_rows]
    if not names:
        return []
    count = sum(result.rescaled_rows for result in results)
    owners = shown(names[0]) + (f" and {counted(len(names) - 1, 'other variable')}" if names[1:] else "")
    outcome = "was divided by its sum" if count == 1 else "were divided by their sums"
    fault = "did not sum to 1" if rows_are_weights else "summed to nearly 1"
    return [f"{counted(count, 'row')} of {owners} {fault} and {outcome}"]
