"""Names that a format cannot spell. They are written as stand-ins, and one comment keeps what each stands for.

Other programs skip the comment and drop it when they save, so it never outlives the names that it explains.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple, TypeAlias

from symprob.errors import FileError
from symprob.io.networks.bayes_net import NetworkFile, NetworkNode
from symprob.phrases import counted, shown
from symprob.source import Source, Span

# By the name that a variable is written under: its own name, and its own states by their stand-ins.
Originals: TypeAlias = dict[str, tuple[str, dict[str, str]]]

_MARK = "symprob names: "
_COMMENT = re.compile(rf"^(?://|%|<!--) {_MARK}(\S++)", re.MULTILINE)
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")

Test: TypeAlias = Callable[[str], bool]

# Other programs take these for keywords wherever they stand.
_BIF_WORDS = frozenset(["network", "variable", "probability", "property", "type", "discrete", "table", "default"])
_NET_NODES = ("discrete", "continuous", "decision", "utility", "function")
_NET_WORDS = frozenset(["net", "node", "potential", "states", "data", "class", "instance", "temporal", *_NET_NODES])
_SHOWN_CHANGES = 3


def comment_text(originals: Originals) -> str:
    """The list of names, percent-encoded so that none can end the comment or look like a block."""
    from urllib.parse import quote

    return _MARK + quote(json.dumps(originals, separators=(",", ":")), safe=":,[]").replace("-", "%2D")


def _renamed(nodes: tuple[NetworkNode, ...], names: Originals) -> tuple[NetworkNode, ...]:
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
    """The network under its own names, if the file has the comment that lists them."""
    if _MARK not in source.text or not (found := _COMMENT.search(source.text)):
        return network
    originals = _originals(found[1])
    nodes = _renamed(network.nodes, originals or {})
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


class Rules(NamedTuple):
    """Which names a format can spell, for a variable and for a state."""

    variable: Test
    state: Test
    key: Callable[[str], str] = str  # two variables with one key are the same variable
    state_key: Callable[[str], str] = str


def _is_identifier(text: str) -> bool:
    return re.fullmatch("[A-Za-z][A-Za-z0-9_]*", text) is not None


def is_text(text: str) -> bool:
    """Whether it stays as it is when a file is read, whatever stands before it."""
    is_composed = unicodedata.is_normalized("NFC", text) and not unicodedata.category(text[:1] or " ").startswith("M")
    return text.isprintable() and is_composed and "\ufffd" not in text


def _is_bif_name(text: str) -> bool:
    """BIF has quotes, but few programs read them."""
    return _is_identifier(text) and text.lower() not in _BIF_WORDS


def _is_bif_state(text: str) -> bool:
    return _is_bif_name(text) or re.fullmatch("0|[1-9][0-9]{0,8}", text) is not None


def _is_xml_text(text: str) -> bool:
    return is_text(text) and text == text.strip() != ""


def _is_net_name(text: str) -> bool:
    return _is_identifier(text) and text.lower() not in _NET_WORDS


def _is_net_state(text: str) -> bool:
    """Programs differ over escapes."""
    return is_text(text) and re.fullmatch(r'[^"\\]+', text) is not None


BIF = Rules(_is_bif_name, _is_bif_state)
XMLBIF = Rules(_is_xml_text, _is_xml_text)
NET = Rules(_is_net_name, _is_net_state)
XDSL = Rules(_is_identifier, _is_identifier)


class Respelled(NamedTuple):
    nodes: tuple[NetworkNode, ...]
    originals: Originals
    summary: str  # of the changes, or empty


def respelled(nodes: tuple[NetworkNode, ...], rules: Rules) -> Respelled:
    """The nodes with a stand-in for each name that the format cannot spell."""
    names = _spelled([node.name for node in nodes], rules.variable, rules.key, "v")
    forward: Originals = {}
    for node, name in zip(nodes, names, strict=True):
        states = _spelled(node.states, rules.state, rules.state_key, "s")
        changed = {old: new for old, new in zip(node.states, states, strict=True) if old != new}
        if changed or name != node.name:
            forward[node.name] = name, changed
    originals = {new: (old, {b: a for a, b in states.items()}) for old, (new, states) in forward.items()}
    return Respelled(_renamed(nodes, forward), originals, _summary(forward))


def _spelled(texts: Sequence[str], is_fine: Test, key: Callable[[str], str], prefix: str) -> list[str]:
    """Names that are fine come first, so that a stand-in never takes one's place."""
    owners = {key(text): text for text in reversed(texts) if is_fine(text)}
    numbers: dict[str, count[int]] = {}
    spelled = []
    for text in texts:
        name = text
        if owners.get(key(text)) != text:
            name = stem = _stem(text, is_fine, prefix)
            while key(name) in owners:
                name = f"{stem}_{next(numbers.setdefault(stem, count(2)))}"
            owners[key(name)] = text
        spelled.append(name)
    return spelled


def _stem(text: str, is_fine: Test, prefix: str) -> str:
    for sign, word in (("<=", "le"), (">=", "ge"), ("<", "lt"), (">", "gt"), ("+", "plus")):
        text = text.replace(sign, f" {word} ")
    letters = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    stem = "_".join(re.findall("[A-Za-z0-9]+", re.sub(r"^-(?=\d)", "minus ", letters)))
    return stem if _is_identifier(stem) and is_fine(stem) else prefix + stem


def _summary(forward: Originals) -> str:
    changes = []
    for old, (new, states) in forward.items():
        if old != new:
            changes.append(f"{shown(old)} as {shown(new)}")
        changes += [f"{shown(state)} of {shown(old)} as {shown(written)}" for state, written in states.items()]
    rest = len(changes) - _SHOWN_CHANGES
    return ", ".join(changes[:_SHOWN_CHANGES]) + (f", and {counted(rest, 'other name')}" if rest > 0 else "")
