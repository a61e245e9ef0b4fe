"""A model as a network, if its facts give a whole one."""

import gzip
import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from graphlib import TopologicalSorter
from itertools import product
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from symprob import budget, limits
from symprob.errors import FileError, LimitError, ModelError
from symprob.inference.engine import Engine
from symprob.inference.engines import engine_for
from symprob.inference.tables import CPT
from symprob.io.files import format_of, is_network, naming, require_free, whole_file
from symprob.io.networks import stand_ins, writers
from symprob.io.networks.bayes_net import NetworkFile, NetworkNode
from symprob.io.networks.formats import read_network
from symprob.io.networks.stand_ins import Rules, comment_text, is_text, respelled
from symprob.io.networks.validate import MOST_PARENTS
from symprob.io.networks.writers import Decimals, parents_first, rows_of
from symprob.maths.digits import digits
from symprob.maths.numbers import exact_text, is_rational, ratio
from symprob.model.distributions import Values, WeightRow
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED, outcome_of
from symprob.model.names import canonical
from symprob.model.terms import TRUE, Prob, RandomVar, Term, Value, mentioned, taking
from symprob.model.unparse import name_node, text_of
from symprob.model.variables import Kind, label, values_of_states
from symprob.phrases import listed, shown
from symprob.resolve.lookup import TRUTH
from symprob.runner import Runner
from symprob.workspace import Workspace

# A row up to a constant factor. It is empty where the parents' values cannot occur, and None where it is not given.
Shares: TypeAlias = Mapping[Value, Fraction | int] | None

_LARGEST_SPARE_LET = 100_000  # cells; a sum of many dice is cheap to ask about, and has no table that fits
_FEWER_PARENTS = "build a long `let` in steps, draw fewer variables together, or give edges"

_MOST_PLACES = 40

_WRITERS = {
    "BIF": (writers.bif, stand_ins.BIF),
    "XMLBIF": (writers.xmlbif, stand_ins.XMLBIF),
    "NET": (writers.net, stand_ins.NET),
    "XDSL": (writers.xdsl, stand_ins.XDSL),
}


# § Each variable's parents in a network for the model, and the rows that the facts give outright.


class ExportedFamily(NamedTuple):
    name: str
    parents: tuple[str, ...]
    row: Callable[[Values], Shares]


def drawn_families(engine: Engine) -> Iterator[ExportedFamily]:
    """Those of the graph's nodes that are neither a `let` nor from a file."""
    for table in dict.fromkeys(engine.tables.values()):
        if not table.loaded:
            yield from (_member(table, at) for at in range(len(table.targets)))


def outside_families(engine: Engine, outside: list[str]) -> Iterator[ExportedFamily]:
    """Variables outside the graph get no independence, so each depends on all before it unless a fact says not."""
    for name, table in engine.chain_rule(outside):
        yield _member(table, 0) if isinstance(table, CPT) else ExportedFamily(name, table, lambda _: None)


def let_family(model: FactBase, name: str) -> ExportedFamily:
    definition = model.variables[name].definition
    assert definition is not None
    parents = mentioned(definition)
    return ExportedFamily(name, parents, lambda key: {outcome_of(definition, dict(zip(parents, key, strict=True))): 1})


def _member(table: CPT, at: int) -> ExportedFamily:
    """Variables that are drawn together follow the chain rule."""
    count = len(table.parents)

    @cache
    def split(key: Values) -> dict[Values, dict[Value, Fraction | int]] | None:
        row = _numeric(table.rows.get(key))
        return None if row is None else _by_earlier(row, 0 if table.from_urn else at)

    def row(key: Values) -> Shares:
        if (rows := split(key[:count])) is None:
            return None
        return _left_in_urn(rows[()], key[count:]) if table.from_urn else rows.get(key[count:], {})

    return ExportedFamily(table.targets[at], table.parents + table.targets[:at], row)


def _numeric(row: WeightRow | None) -> dict[Values, Fraction | int] | None:
    numbers = {outcome: weight for outcome, weight in (row or {}).items() if isinstance(weight, int | Fraction)}
    return numbers if row and len(numbers) == len(row) else None


def _by_earlier(row: dict[Values, Fraction | int], at: int) -> dict[Values, dict[Value, Fraction | int]]:
    rows: dict[Values, dict[Value, Fraction | int]] = {}
    for outcome, weight in row.items():
        if weight:
            shares = rows.setdefault(outcome[:at], {})
            shares[outcome[at]] = shares.get(outcome[at], 0) + weight
    return rows


def _left_in_urn(counts: Mapping[Value, Fraction | int], taken: Values) -> Shares:
    left = dict(counts)
    for value in taken:
        left[value] = left.get(value, 0) - 1
    return {} if min(left.values()) < 0 else left


def network_of(workspace: Workspace) -> NetworkFile:
    """The facts must have been checked."""
    return _Conversion(workspace).network()


class _Conversion:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.model = workspace, workspace.model
        self.filled: dict[str, None] = {}  # variables with a row that cannot matter

    def network(self) -> NetworkFile:
        _require_listed_values(self.model)
        engine = engine_for(self.model, self.model.facts, self.model.variables)
        nodes = {name: table.loaded for name, table in engine.tables.items() if table.loaded}
        families = self._families(engine)
        self._require_room(list(families.values()))
        # With parents first, the first gap that is met is one that nothing above explains.
        for name in TopologicalSorter({name: family.parents for name, family in families.items()}).static_order():
            if name in families:
                nodes[name] = self._node(families[name])
        ordered = tuple(nodes[name] for name in self.model.variables if name in nodes)
        return NetworkFile(ordered, tuple(self._notes(nodes)))

    def _families(self, engine: Engine) -> dict[str, ExportedFamily]:
        model = self.model
        lets = [name for name, variable in model.variables.items() if variable.definition is not None]
        outside = [name for name in model.bases(list(model.variables)) if name not in engine.tables]
        found = [*drawn_families(engine), *(outside_families(engine, outside) if outside else ())]
        families = {family.name: family for family in found}
        needed = model.under([parent for family in found for parent in family.parents])
        for family in (let_family(model, name) for name in lets):
            has_parents = all(name in families or name in engine.tables for name in family.parents)
            if family.name in needed or (has_parents and self._is_small_and_defined(family)):
                families[family.name] = family
        return families

    def _cells(self, family: ExportedFamily) -> int:
        return math.prod(len(self.model.values(name)) for name in (*family.parents, family.name))

    def _is_small_and_defined(self, family: ExportedFamily) -> bool:
        is_small = len(family.parents) <= MOST_PARENTS and self._cells(family) <= _LARGEST_SPARE_LET
        return is_small and self.model.values(family.name)[-1] is not UNDEFINED

    def _require_room(self, families: list[ExportedFamily]) -> None:
        total = 0
        for family in families:
            name, span = shown(family.name), self.model.variables[family.name].span
            if len(family.parents) > MOST_PARENTS:
                message = f"{name} would have {len(family.parents):,} parents, and a table can have {MOST_PARENTS}"
                raise LimitError(message, span, _FEWER_PARENTS)
            limits.require("max_cells", self._cells(family), f"the table of {name}", span)
            total += self._cells(family)
            limits.require("max_cells", total, f"holding every table as far as {name}", span)

    def _node(self, family: ExportedFamily) -> NetworkNode:
        values, states = self.model.values(family.name), self._states(family.name)
        domains = [self.model.values(parent) for parent in family.parents]
        known: dict[tuple[int, ...], int] = {}
        choices = [known.setdefault(self._row(family, values, key), len(known)) for key in product(*domains)]
        denominator = math.lcm(*map(sum, known))
        rows = np.array(list(known), dtype=object) * np.array(
            [[denominator // sum(row)] for row in known], dtype=object
        )
        return NetworkNode(
            family.name, states, family.parents, rows[choices].reshape(*map(len, domains), -1), denominator
        )

    def _states(self, name: str) -> tuple[str, ...]:
        values, span = self.model.values(name), self.model.variables[name].span
        if values[-1] is UNDEFINED:
            hint = "a network needs a state for each; rewrite it so that it always has a value"
            raise ModelError(f"{shown(name)} is undefined for some values of its parts", span, hint)
        states = tuple(map(label, values))
        if len(set(states)) < len(states):
            raise ModelError(f"two values of {shown(name)} are written alike", span, "rename one of them")
        return states

    def _row(self, family: ExportedFamily, values: Values, key: Values) -> tuple[int, ...]:
        """Whole weights with no common factor."""
        budget.check_timeout()
        shares = family.row(key)
        if shares is None:
            shares = self._worked_out(family, values, key)
        if not shares:
            self.filled[family.name] = None
            return (1,) + (0,) * (len(values) - 1)
        scale = math.lcm(*(share.denominator for share in shares.values()))
        weights = [int(shares.get(value, 0) * scale) for value in values]
        common = math.gcd(*weights)
        return tuple(weight // common for weight in weights)

    def _worked_out(self, family: ExportedFamily, values: Values, key: Values) -> Shares:
        """A row that no fact gives may still follow from them all."""
        given = taking(tuple(map(RandomVar, family.parents)), key)
        if family.parents and self._fixed(Prob(given, TRUE)) == 0:
            return {}
        return {
            value: self._entry(family, Prob(taking((RandomVar(family.name),), (value,)), given)) for value in values
        }

    def _fixed(self, term: Term) -> Value | None:
        return self.workspace.about(term).fixed_value(term)

    def _entry(self, family: ExportedFamily, term: Prob) -> Value:
        value, span = self._fixed(term), self.model.variables[family.name].span
        if value is None:
            hint = "state it as a number"
            if family.parents and family.name not in self.model.parents:
                hint += (
                    f"; or say what {shown(family.name)} depends on, with edges such as `A -> B` or with `independent`"
                )
            raise ModelError(f"a network needs `{text_of(term)}`, and no single value was found for it", span, hint)
        if not is_rational(value):
            raise ModelError(f"`{text_of(term)}` is not a fraction", span, "state a decimal near it instead")
        return value

    def _notes(self, nodes: dict[str, NetworkNode]) -> list[str]:
        variables = self.model.variables
        events = [name for name in nodes if variables[name].kind is Kind.EVENT]
        changed = [name for name in nodes if name not in events and not self._keeps_values(nodes[name])]
        findings = {
            "events became variables with the states `true` and `false`": events,
            "some values are numbers here and will load as labels, or the reverse": changed,
            "rows for parents' values that cannot occur were given the first state": list(self.filled),
            "a `let` that is no parent is left out if it is large or can be undefined": [
                name for name in variables if name not in nodes
            ],
            "a network has no place for named numbers, so these are left out": list(self.model.names.quantities),
        }
        return [f"{finding}: {listed(names)}" for finding, names in findings.items() if names]

    def _keeps_values(self, node: NetworkNode) -> bool:
        return values_of_states(node.states) == self.model.values(node.name)


def _require_listed_values(model: FactBase) -> None:
    if not model.variables:
        raise ModelError("there are no variables to convert", hint="a network needs facts or draws")
    for name, variable in model.variables.items():
        if variable.kind is Kind.TEXT:
            hint = "a network cannot hold it; leave out `text =`"
            raise ModelError(f"{shown(name)} is free text", variable.span, hint)
        if variable.kind is Kind.OPEN:
            hint = f"declare them, as in `var {name} in 1..3`, and give their probabilities"
            raise ModelError(f"the values of {shown(name)} are not listed", variable.span, hint)


# § A network as `.prob` text: a `var` for each variable, and a draw for each row.


def prob_text(nodes: tuple[NetworkNode, ...]) -> tuple[Iterator[str], list[str]]:
    """The lines, and notes on what they change."""
    rules = Rules(_can_name_a_variable, is_text, canonical, _state_key)
    nodes, _, summary = respelled(nodes, rules)
    notes = [f"a `.prob` file cannot spell some names, or tell them apart, so it has {summary}"] * bool(summary)
    if events := [node.name for node in nodes if _is_an_event(node.states)]:
        notes.append(f"variables whose states are true and false became events: {listed(events)}")
    if indexed := [node.name for node in nodes if canonical(node.name) != node.name]:
        notes.append(f"these names still work, but answers show them with no `_` before the index: {listed(indexed)}")
    return _lines(nodes), notes


def _can_name_a_variable(text: str) -> bool:
    """One called `true` would hide that value from every event."""
    return is_text(text) and text != "" and text.lower() not in TRUTH


def _state_key(state: str) -> str:
    return state.lower() if state.lower() in TRUTH else state


def _is_an_event(states: Sequence[str]) -> bool:
    return all(state.lower() in TRUTH for state in states)


def _lines(nodes: Sequence[NetworkNode]) -> Iterator[str]:
    values = {node.name: _values(node.states) for node in nodes}
    for node in nodes:
        name = _name(node.name)
        yield f"event {name}" if _is_an_event(node.states) else f"var {name} in {{{', '.join(values[node.name])}}}"
    for node in parents_first(nodes):
        yield ""
        # Without its zeros, a row that lists only "true" would be read as an event's.
        keeps_zeros = any(state.lower() in TRUTH for state in node.states)
        conditions = [[f"{_name(parent)} = {value}" for value in values[parent]] for parent in node.parents]
        for condition, row in zip(product(*conditions), rows_of(node), strict=True):
            cells = [cell for cell in zip(values[node.name], row, strict=True) if cell[1] or keeps_zeros]
            weights = ", ".join(f"{value}: {_number(weight, node.denominator)}" for value, weight in cells)
            yield f"{_name(node.name)}{' | ' * bool(condition)}{', '.join(condition)} ~ {{{weights}}}"


def _quoted(text: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def _name(text: str) -> str:
    return _quoted(text) if name_node(text).quoted else text


def _values(states: tuple[str, ...]) -> list[str]:
    """Labels are always quoted, so that none is taken for a variable. Numbers stay numbers, as in a loaded file."""
    if _is_an_event(states):
        return [state.lower() for state in states]
    pairs = zip(states, values_of_states(states), strict=True)
    return [_quoted(state) if isinstance(value, str) else state for state, value in pairs]


def _number(weight: int, denominator: int) -> str:
    share = ratio(weight, denominator)
    scaled, rest = divmod(share.numerator * 10**_MOST_PLACES, share.denominator)
    return (
        exact_text(share)
        if rest or share.denominator == 1
        else "0." + digits(scaled).rjust(_MOST_PLACES, "0").rstrip("0")
    )


# § From one file to another. The output's name decides its format.


def convert(source: Path, target: Path, bounds: limits.Limits, replace: bool = False) -> list[str]:
    """Returns notes on what was changed or left out."""
    _require_target(source, target, replace)
    network = _network(source, bounds)
    with limits.applied(bounds):
        return [*network.notes, *write_network(network, target, replace)]


def write_network(network: NetworkFile, target: Path, replace: bool = False) -> list[str]:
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
    """Notes if the file is past the limit under which it would be read."""
    with whole_file(target, replace=replace) as stream, naming(target):
        encoded = (f"{line}\n".encode() for line in lines)
        if target.suffix.lower() == ".gz":
            with gzip.GzipFile("", "wb", 6, stream.buffer, mtime=0) as packed:
                size = sum(map(packed.write, encoded))
        else:
            size = sum(map(stream.buffer.write, encoded))
    is_large = size > getattr(limits.current(), limit)
    return [f"`{target}` is so large that reading it needs `{limits.flag(limit)} {size}`"] if is_large else []
