"""A network as the lines of each network format. Its names are already ones that the format can spell."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from html import escape
from itertools import product

from symprob import budget
from symprob.io.networks.bayes_net import NetworkNode
from symprob.maths.bignum import digits, ratio
from symprob.maths.graphs import parents_first
from symprob.maths.numbers import exact_text
from symprob.phrases import counted, shown

_SURE_PLACES = 16

_NAME = "unnamed"
_NODES_ACROSS = 8


class Decimals:
    """Writes rows as decimals, which is all that the formats hold, and notes those that are not exact.

    A row such as 1/3, 2/3 is not rounded entry by entry. Its decimals keep the exact proportions and sum to just under
    1, so a reader that divides each row by its sum, as ours does, gets the fractions back.
    """

    def __init__(self) -> None:
        self._examples: dict[str, Fraction] = {}

    def rows(self, node: NetworkNode) -> Iterator[list[str]]:
        """The last parent runs fastest."""
        known: dict[tuple[int, ...], list[str]] = {}
        for row in weight_rows(node):
            if row not in known:
                known[row] = self._row(node.name, row)
            yield known[row]

    def _row(self, name: str, row: tuple[int, ...]) -> list[str]:
        common = math.gcd(*row)
        weights, total = [weight // common for weight in row], sum(row) // common
        if _ends(total):
            places = total.bit_length()
        else:
            places = _enough_places(total)
            if name not in self._examples:
                shares = (ratio(weight, total) for weight in weights)
                self._examples[name] = next(share for share in shares if not _ends(share.denominator))
        unit = 10**places // total
        return [_decimal(weight * unit, places) for weight in weights]

    def notes(self, names: dict[str, str]) -> list[str]:
        """`names` are the variables' own names, by those that they are written under."""
        if not self._examples:
            return []
        name, example = next(iter(self._examples.items()))
        rest = len(self._examples) - 1
        others = f" and numbers of {counted(rest, 'other variable')}" if rest else ""
        return [
            f"decimals cannot hold {shown(exact_text(example))} of {shown(names[name])}{others}; such rows keep their "
            f"proportions and fall short of 1 by at most 1e-{_SURE_PLACES}, so symprob reads them back exactly"
        ]


def weight_rows(node: NetworkNode) -> Iterator[tuple[int, ...]]:
    """The node's weights, a row for each combination of parents, with the last parent fastest."""
    for row in node.weights.reshape(-1, len(node.states)):
        budget.check_timeout()
        yield tuple(row)


def _ends(denominator: int) -> bool:
    """Whether a fraction with this denominator has a decimal that ends."""
    return pow(10, denominator.bit_length(), denominator) == 0


def _enough_places(total: int) -> int:
    places = max(_SURE_PLACES, len(digits(total)))
    while pow(10, places, total) * 10**_SURE_PLACES > 10**places:
        places += 1
    return places


def _decimal(number: int, places: int) -> str:
    text = digits(number).rjust(places + 1, "0")
    return f"{text[:-places]}.{text[-places:].rstrip('0') or '0'}"


def in_topological_order(nodes: Sequence[NetworkNode]) -> list[NetworkNode]:
    """The nodes with each after its parents, and otherwise as near to the given order as can be."""
    by_name = {node.name: node for node in nodes}
    return [by_name[name] for name in parents_first(list(by_name), lambda name: by_name[name].parents)]


def bif(nodes: Sequence[NetworkNode], decimals: Decimals, comment: str) -> Iterator[str]:
    states = {node.name: node.states for node in nodes}
    yield f"network {_NAME} {{"
    if comment:
        yield f"// {comment}"
    yield "}"
    for node in nodes:
        yield f"variable {node.name} {{"
        yield f"  type discrete [ {len(node.states)} ] {{ {', '.join(node.states)} }};"
        yield "}"
    for node in nodes:
        yield f"probability ( {_family(node, ', ')} ) {{"
        combinations = product(*(states[parent] for parent in node.parents))
        for labels, row in zip(combinations, decimals.rows(node), strict=True):
            opening = f"({', '.join(labels)})" if labels else "table"
            yield f"  {opening} {', '.join(row)};"
        yield "}"


def _family(node: NetworkNode, separator: str) -> str:
    return f"{node.name} | {separator.join(node.parents)}" if node.parents else node.name


def _xml_opening(comment: str) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    if comment:
        yield f"<!-- {comment} -->"


def xmlbif(nodes: Sequence[NetworkNode], decimals: Decimals, comment: str) -> Iterator[str]:
    yield from _xml_opening(comment)
    yield from ['<BIF VERSION="0.3">', "<NETWORK>", f"<NAME>{_NAME}</NAME>"]
    for node in nodes:
        yield from ['<VARIABLE TYPE="nature">', _element("NAME", node.name)]
        yield from (_element("OUTCOME", state) for state in node.states)
        yield "</VARIABLE>"
    for node in nodes:
        yield from ["<DEFINITION>", _element("FOR", node.name)]
        yield from (_element("GIVEN", parent) for parent in node.parents)
        yield "  <TABLE>"
        yield from (f"    {' '.join(row)}" for row in decimals.rows(node))
        yield from ["  </TABLE>", "</DEFINITION>"]
    yield from ["</NETWORK>", "</BIF>"]


def _element(tag: str, text: str) -> str:
    return f"  <{tag}>{escape(text, quote=False)}</{tag}>"


def net(nodes: Sequence[NetworkNode], decimals: Decimals, comment: str) -> Iterator[str]:
    if comment:
        yield f"% {comment}"
    yield from ["net", "{", "}"]
    for node in nodes:
        states = " ".join(f'"{state}"' for state in node.states)
        yield from [f"node {node.name}", "{", f"  states = ({states});", "}"]
    for node in nodes:
        yield f"potential ({_family(node, ' ')})"
        yield "{"
        yield from _nested(node, decimals)
        yield "}"


def _nested(node: NetworkNode, decimals: Decimals) -> Iterator[str]:
    """One pair of brackets for the child, and one for each parent."""
    sizes = node.weights.shape[:-1]
    strides = [math.prod(sizes[axis:]) for axis in range(len(sizes) + 1)]
    for at, row in enumerate(decimals.rows(node)):
        opened, closed = (sum(place % stride == 0 for stride in strides) for place in (at, at + 1))
        start = "  data = " if at == 0 else " " * (9 + len(strides) - opened)
        end = ";" if at + 1 == strides[0] else ""
        yield f"{start}{'(' * opened}{' '.join(row)}{')' * closed}{end}"


def xdsl(nodes: Sequence[NetworkNode], decimals: Decimals, comment: str) -> Iterator[str]:
    yield from _xml_opening(comment)
    yield from [f'<smile version="1.0" id="{_NAME}">', "  <nodes>"]
    for node in in_topological_order(nodes):  # GeNIe needs this order
        yield f'    <cpt id="{node.name}">'
        yield from (f'      <state id="{state}" />' for state in node.states)
        if node.parents:
            yield f"      <parents>{' '.join(node.parents)}</parents>"
        yield f"      <probabilities>{' '.join(map(' '.join, decimals.rows(node)))}</probabilities>"
        yield "    </cpt>"
    yield from ["  </nodes>", "  <extensions>", f'    <genie version="1.0" app="symprob" name="{_NAME}">']
    for at, node in enumerate(nodes):
        yield f'      <node id="{node.name}">{_appearance(node.name, at)}</node>'
    yield from ["    </genie>", "  </extensions>", "</smile>"]


def _appearance(name: str, at: int) -> str:
    """A place on a grid, so that the nodes do not hide each other in an editor."""
    top, left = (20 + 140 * place for place in divmod(at, _NODES_ACROSS))
    style = '<interior color="ffffff" /><outline color="000000" /><font color="000000" name="Arial" size="8" />'
    return f"<name>{name}</name>{style}<position>{left} {top} {left + 100} {top + 50}</position>"
