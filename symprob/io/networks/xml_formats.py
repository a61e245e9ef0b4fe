"""XMLBIF 0.3, as JavaBayes, Weka, aGrUM and pgmpy write it, and GeNIe's XDSL."""

import math
import re
from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from symprob import budget
from symprob.errors import FileError
from symprob.io.networks.bayes_net import NetworkFile, NetworkNode
from symprob.io.networks.drafts import (
    DraftFamily,
    DraftName,
    DraftRow,
    DraftTable,
    DraftVariable,
    Heading,
    suggestion,
    unsupported,
)
from symprob.io.networks.validate import (
    Normalised,
    assemble,
    check_structure,
    common_multiple,
    flat_table,
    is_near_one,
    require_room_for_weights,
    sum_text,
    whole_rows,
    with_first_parent_fastest,
    wrong_count,
)
from symprob.io.networks.xml_tree import Document, Element
from symprob.maths import bignum
from symprob.phrases import counted, listed, shown

_ORDER = "a `TABLE` lists one whole row after another"
_OLD_TAGS = ("probability", "value")

_BY_AGRUM = re.compile("created by (?:py)?agrum", re.IGNORECASE)
_AGRUM_NOTE = "aGrUM wrote this file, so its tables were read in aGrUM's order, with the first parent fastest"


def read_xmlbif(root: Element) -> NetworkFile:
    """The network under an XMLBIF file's root element."""
    network = root if root.tag == "network" else root.one("NETWORK")
    _require_only(network, ("name", "property", "variable", "definition"))
    variables = [_variable(element) for element in network.all("variable")]
    definitions = network.all("definition")
    families = check_structure(root.source, variables, [_heading(element) for element in definitions])
    return assemble(variables, map(_xmlbif_table, families, definitions), _observation_notes(network))


def _require_only(element: Element, tags: tuple[str, ...]) -> None:
    """An unknown tag may be a misspelt parent or state, so it is not skipped."""
    for child in element.children:
        if child.tag in _OLD_TAGS:
            message = f"{child.shown} marks XMLBIF 0.2, whose tables have another order, and only 0.3 is read"
            raise FileError(message, child.span, "save the network as XMLBIF 0.3 or as BIF")
        if child.tag not in tags:
            known = ", ".join(f"`<{tag.upper()}>`" for tag in tags)
            raise FileError(f"{child.shown} is not read in {element.shown}", child.span, f"it may hold {known}")


def _name(element: Element) -> DraftName:
    return element.name(element.text.strip())


def _variable(element: Element) -> DraftVariable:
    name, inner = _name(element.one("NAME")), element.optional("TYPE")
    for kind in (element.attribute("type"), inner and inner.text):
        if kind and kind.strip().lower() not in ("nature", "chance", "discrete"):
            raise unsupported(f"{shown(name.text)} is a {shown(kind)} variable", element.span)
    _require_only(element, ("name", "type", "outcome", "obs", "property"))
    return DraftVariable(name, tuple(map(_name, element.all("outcome"))))


def _observation_notes(network: Element) -> list[str]:
    """`<OBS>` is evidence that was set when the file was saved. It is no part of the distribution."""
    observed = [
        f"{_name(variable.one('NAME')).text} = {state}"
        for variable in network.all("variable")
        for observation in variable.all("obs")
        if (state := _name(observation).text)
    ]
    if not observed:
        return []
    return [f"the saved observation of {listed(observed)} is not assumed; to use it, put it after a question's `|`"]


def _heading(element: Element) -> Heading:
    _require_only(element, ("for", "given", "table", "property"))
    return Heading(_name(element.one("FOR")), tuple(map(_name, element.all("given"))))


def _xmlbif_table(family: DraftFamily, definition: Element) -> DraftTable:
    table = definition.one("TABLE")
    return flat_table(family, table.text.split(), table.span, _ORDER if family.parents else "")


def read_xdsl(document: Document) -> NetworkFile:
    """The network in an XDSL file, of nodes with a table, deterministic nodes and noisy-MAX nodes."""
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
    tables = (_xdsl_table(family, node, by_agrum) for family, node in zip(families, nodes, strict=True))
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


def _xdsl_table(family: DraftFamily, node: Element, by_agrum: bool) -> DraftTable | Normalised:
    if node.tag == "deterministic":
        return _deterministic(family, node)
    if node.tag == "noisymax":
        strengths = node.optional("strengths")
        return _noisy_max(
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


def _noisy_max(family: DraftFamily, strengths: DraftRow, parameters: DraftRow) -> Normalised:
    """A noisy-MAX node as a whole table.

    Each parent's state, and the leak, draw one of the child's states. The child takes the first of those drawn.
    """
    orders = list(_orders(family, strengths))
    causes, rescaled = _causes(family, orders, parameters)
    cells = math.prod(family.parent_sizes) * len(family.states)
    bottoms = [common_multiple(family, cells, set(map(sum, rows))) for rows in causes]
    require_room_for_weights(family, cells, sum(bottom.bit_length() for bottom in bottoms))
    # P(index ≥ k) multiplies over the causes. The leak is the last of them, and has one row.
    tails = np.ones((1, len(family.states)), dtype=object)
    for rows, bottom in zip(causes, bottoms, strict=True):
        budget.check_timeout()
        own = np.array([_tails(row, bottom) for row in rows], dtype=object)
        tails = (tails[:, None, :] * own).reshape(-1, len(family.states))
    tails[:, :-1] = tails[:, :-1] - tails[:, 1:]
    denominator = math.prod(bottoms)
    gcd = bignum.gcd if bignum.is_long(denominator) else math.gcd
    common = gcd(*tails.flat)
    weights = np.frompyfunc(int, 1, 1)(tails // common).reshape(*family.parent_sizes, -1)
    return Normalised(
        NetworkNode(family.name, family.states, family.parents, weights, int(denominator // common)), rescaled
    )


def _tails(row: list[int], bottom: int) -> list[int]:
    factor = bottom // sum(row)
    return [tail * factor for tail in accumulate(reversed(row))][::-1]


def _orders(family: DraftFamily, strengths: DraftRow) -> Iterator[list[int]]:
    """Each parent's states, from the strongest to the inactive one."""
    hint = "list the index of each state of each parent once, counting from 0"
    if len(strengths.numbers) != (wanted := sum(family.parent_sizes)):
        raise wrong_count(f"the `strengths` of {shown(family.name)}", strengths, wanted, hint)
    ends = accumulate(family.parent_sizes)
    for parent, size, end in zip(family.parents, family.parent_sizes, ends, strict=True):
        texts = strengths.numbers[end - size : end]
        if set(texts) != set(map(str, range(size))):
            message = f"the `strengths` of {shown(family.name)} are not an order of the states of {shown(parent)}"
            raise FileError(message, strengths.span, hint)
        yield list(map(int, texts))


def _causes(family: DraftFamily, orders: list[list[int]], parameters: DraftRow) -> tuple[list[list[list[int]]], int]:
    """For each parent and then the leak, whole weights by the parent's own order; and how many rows missed 1."""
    width = len(family.states)
    if len(parameters.numbers) != (wanted := (sum(map(len, orders)) + 1) * width):
        hint = "give a distribution for each state of each parent, and then one for the leak"
        raise wrong_count(f"the `parameters` of {shown(family.name)}", parameters, wanted, hint)
    rows = (DraftRow(texts, parameters.span) for texts in zip(*[iter(parameters.numbers)] * width, strict=True))
    causes, rescaled = [], 0
    for axis, order in enumerate([*orders, [0]]):
        by_state = {}
        for state in order:
            [by_state[state]], one = whole_rows(family, [next(rows)])
            total, is_inactive = sum(by_state[state]), axis < len(orders) and state == order[-1]
            rescaled += total != one
            if not is_near_one(total, one):
                message = f"{_cause(family, axis, state)} sums to {sum_text(total, one)}"
                raise FileError(message, parameters.span, "a row must sum to 1, give or take 1%")
            if is_inactive and by_state[state][-1] != total:
                message = f"{_cause(family, axis, state)} is not `0 … 0 1`, though that state is the inactive one"
                raise FileError(message, parameters.span, "`parameters` follow the order of `strengths`")
        causes.append([by_state[state] for state in sorted(by_state)])
    return causes, rescaled


def _cause(family: DraftFamily, axis: int, state: int) -> str:
    if axis == len(family.parents):
        return f"the leak of {shown(family.name)}"
    condition = f"{family.parents[axis]} = {family.parent_states[axis][state]}"
    return f"the row of {shown(family.name)} for {shown(condition)}"
