"""Converts a `.prob` file or a network file to another format, which the output's name decides."""

import gzip
import os
from collections.abc import Iterable
from pathlib import Path

from symprob import limits
from symprob.apps.to_network import network_of
from symprob.errors import FileError
from symprob.io.files import format_of, is_network, naming, require_free, whole_file
from symprob.io.networks import stand_ins, writers
from symprob.io.networks.bayes_net import NetworkFile
from symprob.io.networks.formats import read_network
from symprob.io.networks.stand_ins import comment_text
from symprob.io.networks.writers import Decimals
from symprob.render.prob_file import prob_text
from symprob.runner import Runner

_WRITERS = {
    "BIF": (writers.bif, stand_ins.BIF),
    "XMLBIF": (writers.xmlbif, stand_ins.XMLBIF),
    "NET": (writers.net, stand_ins.NET),
    "XDSL": (writers.xdsl, stand_ins.XDSL),
}


def convert(source: Path, target: Path, bounds: limits.Limits, replace: bool = False) -> list[str]:
    """Writes the source's network to the target, and returns notes on what was changed or left out."""
    _require_target(source, target, replace)
    network = _network(source, bounds)
    with limits.applied(bounds):
        return [*network.notes, *write_network(network, target, replace)]


def write_network(network: NetworkFile, target: Path, replace: bool = False) -> list[str]:
    """Writes the network in the format that the target's name says, and returns notes on what was changed."""
    if (kind := format_of(target)) is None:
        lines, notes = prob_text(network.nodes)
        return notes + _save(lines, target, replace, "max_file_bytes")
    write, rules = _WRITERS[kind]
    nodes, originals, summary = stand_ins.respelled(network.nodes, rules)
    decimals = Decimals()
    comment = comment_text(originals) if originals else ""
    notes = _save(write(nodes, decimals, comment), target, replace, "max_network_bytes")
    if summary:
        notes.append(f"{kind} cannot safely spell some names, so it has {summary}; a comment lets symprob restore them")
    if kind == "XDSL" and any(len(node.parents) > 1 for node in nodes):
        notes.append("pyAgrum misreads the order of XDSL tables with several parents; give it another format")
    return decimals.notes({new.name: old.name for new, old in zip(nodes, network.nodes, strict=True)}) + notes


def _require_target(source: Path, target: Path, replace: bool) -> None:
    if not is_network(target) and target.suffix.lower() != ".prob":
        hint = "end it with .prob, .bif, .xml, .bifxml, .xmlbif, .net or .xdsl; a network's may add .gz"
        raise FileError(f"the name `{target}` does not say which format to write", hint=hint)
    if os.path.exists(source) and os.path.exists(target) and os.path.samefile(source, target):
        raise FileError(f"`{target}` is the file that is being read", hint="choose another name")
    require_free(target, replace)


def _network(source: Path, bounds: limits.Limits) -> NetworkFile:
    if is_network(source):
        with limits.applied(bounds):
            return read_network(source)
    runner = Runner(bounds)
    runner.load(source)
    with limits.applied(bounds):
        network = network_of(runner.workspace)
    return NetworkFile(network.nodes, tuple(dict.fromkeys([*runner.notes, *network.notes])))


def _save(lines: Iterable[str], target: Path, replace: bool, limit: str) -> list[str]:
    """Writes the whole file or none. Returns a note if it is past the limit under which it would be read."""
    with whole_file(target, replace=replace) as stream, naming(target):
        encoded = (f"{line}\n".encode() for line in lines)
        if target.suffix.lower() == ".gz":
            with gzip.GzipFile("", "wb", 6, stream.buffer, mtime=0) as packed:
                size = sum(map(packed.write, encoded))
        else:
            size = sum(map(stream.buffer.write, encoded))
    is_large = size > getattr(limits.current(), limit)
    return [f"`{target}` is so large that reading it needs `{limits.flag(limit)} {size}`"] if is_large else []
