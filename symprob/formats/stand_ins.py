"""Names that a format cannot spell. They are written as stand-ins, and one comment keeps what each stands for.

Other programs skip the comment and drop it when they save, so it never outlives the names that it explains.
"""

import json
import re
from dataclasses import replace
from typing import TypeAlias

from symprob.errors import FileError
from symprob.formats.network import NetworkFile, NetworkNode
from symprob.source import Source, Span

# By the name that a variable is written under: its own name, and its own states by their stand-ins.
Originals: TypeAlias = dict[str, tuple[str, dict[str, str]]]

_MARK = "symprob names: "
_COMMENT = re.compile(rf"^(?://|%|<!--) {_MARK}(\S++)", re.MULTILINE)
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def comment_text(originals: Originals) -> str:
    """Percent-encoded, so that no name can end the comment or look like a block to a careless reader."""
    from urllib.parse import quote

    return _MARK + quote(json.dumps(originals, separators=(",", ":")), safe=":,[]").replace("-", "%2D")


def renamed(nodes: tuple[NetworkNode, ...], names: Originals) -> tuple[NetworkNode, ...]:
    def name(text: str) -> str:
        return names[text][0] if text in names else text

    def states(node: NetworkNode) -> tuple[str, ...]:
        own = names[node.name][1] if node.name in names else {}
        return tuple(own.get(state, state) for state in node.states)

    return tuple(
        replace(node, name=name(node.name), states=states(node), parents=tuple(map(name, node.parents)))
        for node in nodes
    )


def restored(network: NetworkFile, source: Source) -> NetworkFile:
    if _MARK not in source.text or not (found := _COMMENT.search(source.text)):
        return network
    originals = _originals(found[1])
    nodes = renamed(network.nodes, originals or {})
    lists = [[node.name for node in nodes], *(node.states for node in nodes)]
    if originals is None or not all(lists[0]) or any(len(set(names)) < len(names) for names in lists):
        span = Span(source, found.start(), found.start(1))
        raise FileError("this list of names is damaged, or no longer fits the network", span, "remove its line")
    return replace(network, nodes=nodes)


def _originals(text: str) -> Originals | None:
    from urllib.parse import unquote

    try:
        originals = {key: (name, dict(states)) for key, (name, states) in json.loads(unquote(text)).items()}
        is_text = not any(_NOT_TEXT.search("".join([name, *states.values()])) for name, states in originals.values())
    except (ValueError, TypeError, AttributeError, RecursionError):
        return None
    return originals if is_text else None
