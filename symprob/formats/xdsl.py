"""GeNIe's XDSL: nodes with a table, deterministic nodes and noisy-MAX nodes."""

import math
import re

import numpy as np

from symprob.errors import FileError
from symprob.formats.assembly import assemble
from symprob.formats.drafts import (
    DraftFamily,
    DraftName,
    DraftRow,
    DraftTable,
    DraftVariable,
    Heading,
    suggestion,
    unsupported,
)
from symprob.formats.flat import flat_table, with_first_parent_fastest
from symprob.formats.network import NetworkFile
from symprob.formats.noisy_max import noisy_max
from symprob.formats.rows import Normalised
from symprob.formats.structure import check_structure
from symprob.formats.xml_tree import Document, Element
from symprob.phrases import counted, listed, shown

_BY_AGRUM = re.compile("created by (?:py)?agrum", re.IGNORECASE)
_AGRUM_NOTE = "aGrUM wrote this file, so its tables were read in aGrUM's order, with the first parent fastest"


def read_xdsl(document: Document) -> NetworkFile:
    root = document.root
    nodes = root.one("nodes").children
    _require_supported(root, nodes)
    variables = [DraftVariable(_id(node), tuple(map(_id, node.all("state")))) for node in nodes]
    headings = [
        Heading(variable.name, _words(node, "parents")) for variable, node in zip(variables, nodes, strict=True)
    ]
    families = check_structure(root.source, variables, headings)
    by_agrum = any(map(_BY_AGRUM.search, document.comments))
    notes = [_AGRUM_NOTE] if by_agrum and any(len(heading.parents) > 1 for heading in headings) else []
    tables = (_table(family, node, by_agrum) for family, node in zip(families, nodes, strict=True))
    return assemble(variables, tables, notes)


def _require_supported(root: Element, nodes: list[Element]) -> None:
    for node in nodes:
        if node.tag not in ("cpt", "deterministic", "noisymax"):
            raise unsupported(f"{shown(node.attribute('id') or '')} is a {shown(node.tag)} node", node.span)
    for element in [*root.all("dynamic"), *(node for node in nodes if node.attribute("dynamic"))]:
        raise FileError("this network is `dynamic`, which is not read", element.span, "unroll it in GeNIe first")


def _id(element: Element) -> DraftName:
    if (text := element.attribute("id")) is None:
        raise FileError(f"this {element.shown} has no `id`", element.span, 'name it, as in `id="Rain"`')
    return element.name(text)


def _words(node: Element, tag: str) -> tuple[DraftName, ...]:
    element = node.optional(tag)
    return tuple(map(element.name, element.text.split())) if element else ()


def _numbers(element: Element) -> DraftRow:
    return DraftRow(element.text.split(), element.span)


def _table(family: DraftFamily, node: Element, by_agrum: bool) -> DraftTable | Normalised:
    if node.tag == "deterministic":
        return _deterministic(family, node)
    if node.tag == "noisymax":
        strengths = node.optional("strengths")
        return noisy_max(
            family, _numbers(strengths) if strengths else DraftRow((), node.span), _numbers(node.one("parameters"))
        )
    numbers, span, _ = _numbers(node.one("probabilities"))
    table = flat_table(family, numbers, span)
    return with_first_parent_fastest(table) if by_agrum else table


def _deterministic(family: DraftFamily, node: Element) -> DraftTable:
    span, states = node.one("resultingstates").span, family.states
    results = [name.text for name in _words(node, "resultingstates")]
    if len(results) != (wanted := math.prod(family.parent_sizes)):
        message = f"{shown(family.name)} has {counted(len(results), 'resulting state')}, but needs {wanted:,}"
        raise FileError(message, span, "give one for each combination of the parents")
    used = {state: at for at, state in enumerate(dict.fromkeys(results))}
    known = set(states)
    for stray in (state for state in used if state not in known):
        hint = suggestion(stray, states, f"its states are {listed(states)}")
        raise FileError(f"{shown(stray)} is not a state of {shown(family.name)}", span, hint)
    rows = [DraftRow(["1" if state == result else "0" for state in states], span) for result in used]
    return DraftTable(family, rows, np.array([used[result] for result in results], dtype=np.intp))
