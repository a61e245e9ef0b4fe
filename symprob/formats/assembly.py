"""The last step of every reader: tables become a network."""

from collections.abc import Iterable, Sequence

import numpy as np

from symprob import limits
from symprob.errors import FileError
from symprob.formats.drafts import Table, Variable, counted, shown
from symprob.formats.network import NetworkFile, Node
from symprob.formats.rows import Normalised, normalise


def assemble(variables: Sequence[Variable], tables: Iterable[Table], notes: Sequence[str] = ()) -> NetworkFile:
    """The tables are those of the families from `check_structure`."""
    built: dict[str, Normalised] = {}
    for table in tables:
        limits.check_time()
        child, result = table.family.heading.child, normalise(table)
        first = built.setdefault(child.text, result)
        if first is not result and not _same(first.node, result.node):
            raise FileError(f"{shown(child.text)} has two tables that differ", child.span, "remove one of them")
    results = [built[name] for name in dict.fromkeys(variable.name.text for variable in variables)]
    return NetworkFile(tuple(result.node for result in results), (*notes, *_rescaling_notes(results)))


def _same(one: Node, other: Node) -> bool:
    return one.parents == other.parents and np.array_equal(one.weights.ravel(), other.weights.ravel())


def _rescaling_notes(results: Sequence[Normalised]) -> list[str]:
    names = [node.name for node, rescaled_rows in results if rescaled_rows]
    if not names:
        return []
    count = sum(result.rescaled_rows for result in results)
    owners = shown(names[0]) + (f" and {counted(len(names) - 1, 'other variable')}" if names[1:] else "")
    outcome = "was divided by its sum" if count == 1 else "were divided by their sums"
    return [f"{counted(count, 'row')} of {owners} summed to nearly 1 and {outcome}"]
