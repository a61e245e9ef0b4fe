"""Hugin's NET language, as Hugin, SamIam, bnlearn, aGrUM and pgmpy write it."""

import re
from itertools import pairwise

from symprob.errors import FileError
from symprob.formats.assembly import assemble
from symprob.formats.drafts import DraftFamily, DraftName, DraftTable, DraftVariable, Heading, unsupported
from symprob.formats.flat import flat_table, with_first_parent_fastest
from symprob.formats.hugin_scanner import HuginScanner, expressions, items, numbers
from symprob.formats.network import NetworkFile
from symprob.formats.structure import check_structure
from symprob.phrases import shown
from symprob.source import Source, Span

_OF_A_NODE = frozenset(["states", "subtype", "state_values"])
_OF_A_POTENTIAL = frozenset(["data", "model_data"])
_OTHER_NODES = {"continuous": "continuous node", "decision": "decision", "utility": "utility", "function": "function"}
_BLOCK_HINT = "a block starts with `net {`, `node NAME {` or `potential (CHILD | PARENTS) {`"
_ROW_COMMENT = re.compile(r"%([^\n]*+)")


def read_hugin(source: Source) -> NetworkFile:
    blocks = _Blocks(source)
    while blocks.scanner.text:
        blocks.read()
    families = check_structure(source, blocks.variables, blocks.headings)
    tables = list(map(_table, families, blocks.data))
    notes = [*_unlabelled_notes(blocks.unlabelled), *_order_notes(tables)]
    return assemble(blocks.variables, tables, notes, rows_are_weights=True)


class _Blocks:
    def __init__(self, source: Source) -> None:
        self.scanner = HuginScanner(source)
        self.variables: list[DraftVariable] = []
        self.headings: list[Heading] = []
        self.data: list[Span] = []
        self.unlabelled: list[DraftVariable] = []

    def read(self) -> None:
        scanner = self.scanner
        keyword, span = scanner.text.lower(), scanner.span
        if keyword in _OTHER_NODES:
            raise unsupported(f"this is a `{_OTHER_NODES[keyword]}`", span)
        if keyword in ("class", "instance", "temporal"):
            hint = "save the model as one plain network, with `net { }` at its top"
            raise FileError(f"`{keyword}` belongs to object-oriented networks, which are not read", span, hint)
        if keyword not in ("net", "node", "potential", "discrete", ";"):
            raise FileError(f"{shown(scanner.text)} starts no block", span, _BLOCK_HINT)
        scanner.advance()
        if keyword == "net":
            scanner.attributes(frozenset())
        elif keyword == "node":
            self._node(scanner.name(_BLOCK_HINT))
        elif keyword == "potential":
            self._potential(_heading(scanner))

    def _node(self, name: DraftName) -> None:
        values = self.scanner.attributes(_OF_A_NODE)
        states = items(values["states"]) if "states" in values else []
        is_unlabelled = bool(states) and not any(state.text for state in states)
        if is_unlabelled:
            texts = _labels(name, len(states), values)
            states = [DraftName(text, state.span) for text, state in zip(texts, states, strict=True)]
        self.variables.append(DraftVariable(name, tuple(states)))
        self.unlabelled += self.variables[-1:] * is_unlabelled

    def _potential(self, heading: Heading) -> None:
        values = self.scanner.attributes(_OF_A_POTENTIAL)
        if "model_data" in values and "".join(numbers(values["model_data"])).strip(","):
            raise expressions(values["model_data"])
        if "data" not in values:
            message = f"the potential of {shown(heading.child.text)} has no `data`"
            raise FileError(message, heading.child.span, "add its numbers, as in `data = (0.3 0.7);`")
        self.headings.append(heading)
        self.data.append(values["data"])


def _heading(scanner: HuginScanner) -> Heading:
    scanner.expect("(", _BLOCK_HINT)
    child, parents = scanner.name(_BLOCK_HINT), []
    if scanner.text != ")":
        scanner.expect("|", "a potential is the table of one node, as in `potential (CHILD | PARENTS)`")
    while scanner.at_a_name:
        parents.append(scanner.name(_BLOCK_HINT))
    scanner.expect(")", _BLOCK_HINT)
    return Heading(child, tuple(parents))


def _labels(name: DraftName, count: int, values: dict[str, Span]) -> list[str]:
    """Names for states that are all empty strings."""
    subtype = "".join(numbers(values["subtype"])).strip('"').lower() if "subtype" in values else ""
    if subtype == "boolean" and count == 2:
        return ["false", "true"]
    if "state_values" not in values:
        return [f"state{at}" for at in range(count)]
    texts = [value.text for value in items(values["state_values"])]
    labels = [f"{low} - {high}" for low, high in pairwise(texts)] if subtype == "interval" else texts
    if len(labels) != count:
        hint = "give one value for each state, or with `subtype = interval` the ends of each"
        raise FileError(f"the `state_values` of {shown(name.text)} do not fit its states", values["state_values"], hint)
    return labels


def _table(family: DraftFamily, data: Span) -> DraftTable:
    return flat_table(family, numbers(data), data)


def _unlabelled_notes(variables: list[DraftVariable]) -> list[str]:
    return [
        f"states with no label were given one, such as {shown(states[0].text)} of {shown(name.text)}"
        for name, states in variables[:1]
    ]


def _order_notes(tables: list[DraftTable]) -> list[str]:
    return [
        f"the comments in the table of {shown(table.family.name)} run the first parent fastest, "
        "but it was read in the format's order, with the last fastest; check which was meant"
        for table in tables
        if _comments_disagree(table)
    ][:1]


def _comments_disagree(table: DraftTable) -> bool:
    """Old aGrUM files label their rows in an order that is not the format's."""
    family, span = table.family, table.rows[0].span
    if len(family.parents) < 2 or len(family.parent_states[0]) < 2:
        return False
    comments = _ROW_COMMENT.finditer(span.source.text, span.start, span.end)
    first, second = (f"{family.parents[0]}={state}" for state in family.parent_states[0][:2])
    labels = [found[1].split() for _, found in zip(range(2), comments, strict=False)]
    is_fastest = len(labels) == 2 and first in labels[0] and second in labels[1]
    return is_fastest and bool((with_first_parent_fastest(table).choices != table.choices).any())
