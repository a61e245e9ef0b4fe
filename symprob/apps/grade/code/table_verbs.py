"""The functions of R and dplyr in whose arguments a table's columns are variables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from symprob.apps.grade.code.code_tree import CodeNode
from symprob.apps.grade.code.code_values import CodeTable, CodeText, CodeValue, number_in, plain_text
from symprob.apps.grade.code.figures import NotWorkedOut, Storage, whole_figure
from symprob.apps.grade.code.r_tables import entries_of, frame_of, part_of, syntactic, table_in, with_column
from symprob.apps.grade.code.vectors import Dialect

ROW_COUNT = "\0rows"  # the variable that holds what `n()` gives


@dataclass(frozen=True)
class VerbCall:
    """A call's arguments as they are typed, and how to work one out among more variables."""

    dialect: Dialect
    nodes: Sequence[CodeNode]
    value: Callable[[CodeNode, dict[str, CodeValue]], CodeValue]

    def frame(self) -> CodeTable:
        """The first argument, all of whose columns have names that we know."""
        table = table_in(self.value(self.nodes[0], {}))
        if table.kind == "matrix" or "" in table.names:
            raise NotWorkedOut
        return table

    def columns(self, table: CodeTable) -> dict[str, CodeValue]:
        columns = dict(zip(table.names, map(self.dialect.collected, table.columns), strict=True))
        return columns | {ROW_COUNT: whole_figure(table.height, Storage.FIXED)}


def _named(nodes: Sequence[CodeNode]) -> list[tuple[str, CodeNode]]:
    """Each new column's name, which is empty if R makes it up, and its formula. Options start with a dot."""
    if any(node.kind == "keyword" and node.text.startswith(".") for node in nodes):
        raise NotWorkedOut
    return [(x.text, x.parts[0]) if x.kind == "keyword" else (x.text * (x.kind == "name"), x) for x in nodes]


def _tibble(call: VerbCall) -> CodeValue:
    known: dict[str, CodeValue] = {}
    columns: list[tuple[str, tuple[CodeValue, ...]]] = []
    for name, node in _named(call.nodes):
        columns.append((name, entries_of(call.dialect, call.value(node, known))))
        table = frame_of("tibble", columns)  # a single value is repeated before a later column reads it
        known = dict(zip(table.names, map(call.dialect.collected, table.columns), strict=True))
    return frame_of("tibble", columns)


def _tribble(call: VerbCall) -> CodeValue:
    heads = [x.parts[0].text for x in call.nodes if x.kind == "opaque" and [y.kind for y in x.parts] == ["name"]]
    cells = [call.value(node, {}) for node in call.nodes[len(heads) :]]
    if len(cells) % len(heads):
        raise NotWorkedOut
    columns = (call.dialect.combined(cells[at :: len(heads)]) for at in range(len(heads)))
    return frame_of("tibble", [(name, entries_of(call.dialect, x)) for name, x in zip(heads, columns, strict=True)])


def _mutate(call: VerbCall) -> CodeValue:
    table = call.frame()
    for name, node in _named(call.nodes[1:]):
        table = with_column(call.dialect, table, name, call.value(node, call.columns(table)))
    return table


def _transform(call: VerbCall) -> CodeValue:
    """Unlike `mutate`, it reads only the columns that were there before."""
    table = call.frame()
    before = call.columns(table)
    for node in call.nodes[1:]:
        if node.kind != "keyword":
            raise NotWorkedOut
        table = with_column(call.dialect, table, node.text, call.value(node.parts[0], before))
    if table.kind != "frame" or any(syntactic(name) != name for name in table.names):
        raise NotWorkedOut
    return table


def _summarise(call: VerbCall) -> CodeValue:
    table = call.frame()
    known, columns = call.columns(table), []
    for name, node in _named(call.nodes[1:]):
        (known[name],) = entries_of(call.dialect, call.value(node, known))
        columns.append((name, (known[name],)))
    return frame_of(table.kind, columns)


def _kept_rows(call: VerbCall, table: CodeTable, conditions: Sequence[CodeNode]) -> list[int]:
    kept = set(range(table.height))
    for node in conditions:
        tests = call.dialect.numbers(call.dialect.vector(call.value(node, call.columns(table))))
        if len(tests) not in (1, table.height) or any(test.storage != Storage.TRUTH for test in tests):
            raise NotWorkedOut
        kept = {row for row in kept if tests[row % len(tests)].value}
    return sorted(kept)


def _picks(call: VerbCall, table: CodeTable, node: CodeNode) -> list[int]:
    """The columns that a selection names, counted from 1, and negative where it leaves them out."""
    places: dict[str, CodeValue] = {name: whole_figure(at, Storage.FIXED) for at, name in enumerate(table.names, 1)}
    if any(each.kind == "keyword" for each in node.walk()):  # which renames
        raise NotWorkedOut
    items = entries_of(call.dialect, call.value(node, places))
    picks = [number_in(places[plain_text(item)] if isinstance(item, CodeText) else item) for item in items]
    if any(pick.storage == Storage.TRUTH or not 0 < abs(call.dialect.integer(pick)) <= len(places) for pick in picks):
        raise NotWorkedOut
    return list(map(call.dialect.integer, picks))


def _kept_columns(call: VerbCall, table: CodeTable, selections: Sequence[CodeNode]) -> list[int]:
    picks = [pick for node in selections for pick in _picks(call, table, node)]
    if max(picks) < 0:
        return [at for at in range(len(table.columns)) if -1 - at not in picks]
    if min(picks) < 0 or len(set(picks)) < len(picks):
        raise NotWorkedOut
    return [pick - 1 for pick in picks]


def _filter(call: VerbCall) -> CodeValue:
    table = call.frame()
    return part_of(call.dialect, table, _kept_rows(call, table, call.nodes[1:]), None)


def _select(call: VerbCall) -> CodeValue:
    table = call.frame()
    return part_of(call.dialect, table, None, _kept_columns(call, table, call.nodes[1:]))


def _subset(call: VerbCall) -> CodeValue:
    table = call.frame()
    given = {node.text: node.parts[0] for node in call.nodes[1:] if node.kind == "keyword"}
    rest = [node for node in call.nodes[1:] if node.kind != "keyword"]
    given |= dict(zip([name for name in ("subset", "select") if name not in given], rest, strict=False))
    if len(given) < len(call.nodes) - 1 or not given.keys() <= {"subset", "select"}:
        raise NotWorkedOut
    rows = _kept_rows(call, table, [given["subset"]]) if "subset" in given else None
    columns = _kept_columns(call, table, [given["select"]]) if "select" in given else None
    return part_of(call.dialect, table, rows, columns)


def _pull(call: VerbCall) -> CodeValue:
    """A negative place counts from the right, and the last column is meant if none is named."""
    table = call.frame()
    (pick,) = [pick for node in call.nodes[1:] for pick in _picks(call, table, node)] or [-1]
    return call.dialect.collected(table.columns[pick - (pick > 0)])


def _slice(call: VerbCall) -> CodeValue:
    table, (node,) = call.frame(), call.nodes[1:]
    rows = call.value(node, call.columns(table))
    if any(row.storage == Storage.TRUTH for row in call.dialect.numbers(rows)):
        raise NotWorkedOut
    return part_of(call.dialect, table, call.dialect.places(rows, table.height, ()), None)


def _arrange(call: VerbCall) -> CodeValue:
    table, (node,) = call.frame(), call.nodes[1:]
    is_falling = node.kind == "call" and node.parts[0].text == "desc" and len(node.parts) == 2
    sizes = call.dialect.numbers(call.value(node.parts[1] if is_falling else node, call.columns(table)))
    if len(sizes) != table.height:
        raise NotWorkedOut
    return part_of(call.dialect, table, call.dialect.order(sizes, is_falling), None)


def _rename(call: VerbCall) -> CodeValue:
    table = call.frame()
    names = list(table.names)
    for name, node in _named(call.nodes[1:]):
        (pick,) = _picks(call, table, node)
        if pick < 0 or not name or name in names:
            raise NotWorkedOut
        names[pick - 1] = name
    return replace(table, names=tuple(names))


def _with(call: VerbCall) -> CodeValue:
    table, (node,) = call.frame(), call.nodes[1:]
    return call.value(node, call.columns(table))


VERBS: dict[str, Callable[[VerbCall], CodeValue]] = {
    "tibble": _tibble,
    "data_frame": _tibble,
    "tribble": _tribble,
    "mutate": _mutate,
    "transform": _transform,
    "summarise": _summarise,
    "summarize": _summarise,
    "filter": _filter,
    "select": _select,
    "subset": _subset,
    "pull": _pull,
    "slice": _slice,
    "arrange": _arrange,
    "rename": _rename,
    "with": _with,
}
