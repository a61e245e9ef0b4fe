"""What an answer rests on."""

from collections.abc import Iterable, Sequence

from symprob.inference.knowledge import CompiledModel
from symprob.inference.node_tables import CPT


def independence_used(knowledge: CompiledModel, table_sets: Iterable[Sequence[CPT]]) -> list[str]:
    """Tables assume something unless each is given all those before it."""
    for tables in table_sets:
        nodes = [table for table in tables if table.targets[0] in knowledge.tables]
        pairs = len(nodes) * (len(nodes) - 1) // 2
        links = (len({knowledge.tables.get(parent, parent) for parent in table.parents}) for table in nodes)
        if sum([len(table.parents) for table in nodes]) < pairs or sum(links) < pairs:  # the first is only quicker
            if all(table.targets[0] in knowledge.model.draws and not table.parents for table in nodes):
                return ["this takes separate draws to be independent"]
            return ["this uses the graph: given its parents, each node is independent of all but its descendants"]
    return []
