"""Text that is kept as written and read again later, as a running total is, and a statement about a family.

A line between the two readings must not change what its names mean.
"""

from collections.abc import Container, Iterator, Mapping

from symprob.model.facts import FactBase
from symprob.model.names import family_of
from symprob.resolve.law_arguments import as_named
from symprob.syntax import ast


def open_names(model: FactBase, text: ast.Node, indices: Container[str]) -> dict[ast.Name, int]:
    """Its labels, constants, unknown names and whole families, each with its number of members."""
    nodes = list(ast.walk(text))
    skipped = {id(node.name) for node in nodes if isinstance(node, ast.Call)} | set(map(id, argument_names(text)))
    own = ast.bound_by(*nodes)
    names = (*(node for node in nodes if type(node) is ast.Name and id(node) not in skipped), *_summed_families(nodes))
    free = [name for name in names if not (name.text in own or name.text in indices or model.names.spelled(name.text))]
    return {name: _number_of_members(model, name) for name in free}


def changed_names(model: FactBase, names: Mapping[ast.Name, int]) -> Iterator[ast.Name]:
    """Those of the `open_names` that now mean something else."""
    for name, members in names.items():
        if 0 < members != _number_of_members(model, name) or model.names.spelled(name.text):
            yield name


def argument_names(text: ast.Node) -> list[ast.Name]:
    """The `n` and `p` of `binomial(n = 2, p = 1/2)`."""
    laws = (node.distribution for node in ast.walk(text) if isinstance(node, ast.Draw))
    keywords = (as_named(item) for law in laws if isinstance(law, ast.Call) for item in law.group.items)
    return [named[0] for named in keywords if named]


def _summed_families(nodes: list[ast.Node]) -> Iterator[ast.Name]:
    """The `D` of `sum_i D_i`, whose index has no range but the members."""
    for series in (node for node in nodes if isinstance(node, ast.Aggregate)):
        bare = {index.text for index in series.indices if isinstance(index, ast.Name)}
        for node in ast.walk(series.body):
            match node:
                case ast.Name(text) if "_" in text and text.rpartition("_")[2] in bare:
                    yield ast.Name(text.rpartition("_")[0], span=node.span)
                case ast.Call(name, ast.Group("[", items)) if any(ast.Name(index) in items for index in bare):
                    yield name


def _number_of_members(model: FactBase, name: ast.Name) -> int:
    return sum(family_of(known) == name.text for known in model.names.in_order())
