"""R's data frames, tibbles and matrices: how they are made, indexed and changed."""

import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from symprob.apps.grade.code.code_values import (
    MOST_ITEMS,
    CodeItems,
    CodeTable,
    CodeText,
    CodeValue,
    OwnFunction,
    TableKind,
    is_entry,
    plain_text,
    string,
    without_levels,
)
from symprob.apps.grade.code.figures import CodeNumber, NotWorkedOut, Storage, stored_as, truth_value, whole_figure
from symprob.apps.grade.code.invocation import Builtin, Invocation
from symprob.apps.grade.code.vectors import Dialect

NAMING = frozenset(["data.frame", "cbind", "rbind"])  # these name a column or a row after a bare variable
BARE = "\0"  # starts the name of an argument that is such a variable
_OPERATORS = {"+": "+", "-": "-", "*": "*", "/": "/", "^": "**", "==": "==", "<": "<", ">": ">"}


def table_in(value: CodeValue) -> CodeTable:
    if not isinstance(value, CodeTable):
        raise NotWorkedOut
    return value


def _keys(names: Sequence[str]) -> tuple[CodeValue, ...]:
    return tuple(map(string, names))


def _names(dialect: Dialect, value: CodeValue) -> tuple[str, ...]:
    return tuple(map(plain_text, dialect.items(dialect.vector(value))))


def _own_names(value: CodeValue) -> tuple[str, ...]:
    return tuple(map(plain_text, value.keys)) if isinstance(value, CodeItems) else ()


def entries_of(dialect: Dialect, value: CodeValue) -> tuple[CodeValue, ...]:
    """The entries of a vector that is to be a column."""
    if value is None or isinstance(value, CodeTable):
        raise NotWorkedOut
    return (value,) if is_entry(value) else dialect.items(dialect.vector(value))


def _stretched(entries: tuple[CodeValue, ...], length: int, may_repeat: bool) -> tuple[CodeValue, ...]:
    """One entry fills any length. Base R also repeats a longer vector that fits a whole number of times."""
    if len(entries) == length:
        return entries
    if not entries or length % len(entries) or length > 4 * MOST_ITEMS or (len(entries) > 1 and not may_repeat):
        raise NotWorkedOut
    return entries * (length // len(entries))


def with_column(dialect: Dialect, table: CodeTable, name: str, value: CodeValue) -> CodeTable:
    """The data frame with this column in the place of the one of that name, or else at its end."""
    if table.kind == "matrix" or not name:
        raise NotWorkedOut
    dialect.spend(len(table.cells) // 10)
    column = _stretched(entries_of(dialect, value), table.height, may_repeat=False)
    at = table.names.index(name) if name in table.names else len(table.names)
    columns = (*table.columns[:at], column, *table.columns[at + 1 :])
    return replace(table, columns=columns, names=(*table.names[:at], name, *table.names[at + 1 :]))


def frame_of(kind: TableKind, columns: Sequence[tuple[str, tuple[CodeValue, ...]]]) -> CodeTable:
    """A column with an empty name has one that R makes up."""
    names = tuple(name for name, _ in columns)
    if len(set(filter(None, names))) < sum(map(bool, names)):
        raise NotWorkedOut
    height = max(len(column) for _, column in columns)
    return CodeTable(kind, tuple(_stretched(column, height, kind == "frame") for _, column in columns), names)


def part_of(dialect: Dialect, table: CodeTable, rows: Sequence[int] | None, columns: Sequence[int] | None) -> CodeTable:
    """These rows and columns, counted from 0. None stands for all."""
    rows = range(table.height) if rows is None else rows
    columns = range(len(table.columns)) if columns is None else columns
    dialect.spend(len(rows) * len(columns) // 10)
    if table.kind != "matrix" and len(set(columns)) < len(columns):  # R makes up new names
        raise NotWorkedOut
    return CodeTable(
        table.kind,
        tuple(tuple(table.columns[column][row] for row in rows) for column in columns),
        tuple(table.names[column] for column in columns if table.names),
        tuple(table.row_names[row] for row in rows if table.row_names),
    )


def column_of(dialect: Dialect, table: CodeTable, name: str) -> CodeValue:
    """`table$name`, where a data frame also takes the start of only one name."""
    found = [name] if name in table.names else [each for each in table.names if each.startswith(name)]
    if table.kind == "matrix" or (found != [name] and (table.kind == "tibble" or "" in table.names)):
        raise NotWorkedOut
    (full,) = found
    return dialect.collected(table.columns[table.names.index(full)])


def _places(dialect: Dialect, table: CodeTable, indices: Sequence[CodeValue]) -> tuple[list[int], list[int]]:
    """The rows and the columns that `[rows, columns]`, or a data frame's `[columns]`, picks."""
    rows, columns = indices if len(indices) != 1 else (None, *indices)
    if isinstance(columns, CodeTable) or (len(indices) == 1 and table.kind == "matrix"):
        raise NotWorkedOut
    height, width = table.height, len(table.columns)
    return (
        list(range(height)) if rows is None else dialect.places(rows, height, _keys(table.row_names)),
        list(range(width)) if columns is None else dialect.places(columns, width, _keys(table.names)),
    )


def table_subset(dialect: Dialect, table: CodeTable, indices: Sequence[CodeValue], is_element: bool) -> CodeValue:
    """`table[…]` or `table[[…]]`. An index of None is left empty."""
    if len(indices) == 1 and table.kind == "matrix":
        (index,) = indices
        if index is None or (isinstance(index, CodeTable) and not _are_truths(index.cells)):  # pairs of row and column
            raise NotWorkedOut
        return dialect.indexed(dialect.flat(table), index, is_element)
    part = part_of(dialect, table, *_places(dialect, table, indices))
    if is_element:
        if any(index is None or isinstance(index, CodeItems) for index in indices):
            raise NotWorkedOut
        (column,) = part.columns
        return dialect.collected(column)
    if table.kind == "matrix" and 1 in (part.height, len(part.columns)):
        names = () if len(part.cells) == 1 else part.names if part.height == 1 else part.row_names
        return dialect.collected(part.cells, _keys(names))
    if table.kind == "frame" and len(indices) == 2 and len(part.columns) == 1:
        return dialect.collected(part.cells)
    return part


def _are_truths(cells: Sequence[CodeValue]) -> bool:
    return all(isinstance(cell, CodeNumber) and cell.storage == Storage.TRUTH for cell in cells)


def with_cells(dialect: Dialect, table: CodeTable, indices: Sequence[CodeValue], value: CodeValue) -> CodeTable:
    """What the table is after `table[…] <- value`."""
    *rows, column = indices
    if table.kind != "matrix" and rows in ([], [None]) and is_entry(column) and not isinstance(column, CodeNumber):
        return with_column(dialect, table, plain_text(column), value)
    picked_rows, picked_columns = _places(dialect, table, indices)
    without_levels([*entries_of(dialect, value), *(table.columns[at][0] for at in picked_columns)])
    dialect.spend(len(table.cells) // 10)
    entries = _stretched(entries_of(dialect, value), len(picked_rows) * len(picked_columns), may_repeat=False)
    columns = [list(each) for each in table.columns]
    for (at, row), entry in zip(itertools.product(picked_columns, picked_rows), entries, strict=True):
        columns[at][row] = entry
    if table.kind == "matrix":
        return table.refilled(_uniform(dialect, [cell for each in columns for cell in each]))
    return replace(table, columns=tuple(_uniform(dialect, each) for each in columns))


def _uniform(dialect: Dialect, cells: Sequence[CodeValue]) -> tuple[CodeValue, ...]:
    return entries_of(dialect, dialect.combined(cells))


def renamed(dialect: Dialect, owner: CodeValue, function: str, value: CodeValue) -> CodeValue:
    """What `owner` is after `names(owner) <- value`, or the same with `colnames` or `rownames`."""
    names = _names(dialect, value)
    if len(set(names) - {""}) < max(len(names), 1):
        raise NotWorkedOut
    if not isinstance(owner, CodeTable):
        entries = entries_of(dialect, owner)
        if function != "names" or len(names) != len(entries):
            raise NotWorkedOut
        return dialect.collected(entries, _keys(names))
    if function == "colnames" or (function == "names" and owner.kind != "matrix"):
        return replace(owner, names=names)
    if function in ("rownames", "row.names") and owner.kind != "tibble":
        return replace(owner, row_names=names)
    raise NotWorkedOut


def syntactic(name: str) -> str:
    """The name as `data.frame` spells it."""
    name = name if re.match(r"$|[^\W\d_]|\.(?!\d)", name) else "X" + name
    return re.sub(r"[^\w.]", ".", name)


def _columns(call: Invocation, arguments: Sequence[tuple[str, CodeValue]]) -> list[tuple[str, tuple[CodeValue, ...]]]:
    """Each vector as a column, and the columns of each table that is given without a name."""
    found: list[tuple[str, tuple[CodeValue, ...]]] = []
    for name, value in arguments:
        if isinstance(value, CodeTable) and value.names and name[:1] in ("", BARE):
            found += zip(value.names, value.columns, strict=True)
        else:
            found.append((name.removeprefix(BARE), entries_of(call.dialect, value)))
    return found


def _first_row_names(values: Sequence[CodeValue], height: int) -> tuple[str, ...]:
    offered = (value.row_names if isinstance(value, CodeTable) else _own_names(value) for value in values)
    return next((names for names in offered if len(names) == height), ())


def _with_levels(call: Invocation, frame: CodeTable) -> CodeTable:
    """Whether strings become factors depends on the version of R, unless the call says that they do not."""
    if not call.is_set(dict(call.arguments).get("stringsAsFactors", truth_value(True))):
        return frame
    marked = (
        tuple(replace(x, is_level=True) if isinstance(x, CodeText) else x for x in each) for each in frame.columns
    )
    return replace(frame, columns=tuple(marked))


def _data_frame(call: Invocation) -> CodeValue:
    options = {name: x for name, x in call.arguments if name in ("stringsAsFactors", "check.names", "row.names")}
    arguments = [(name, value) for name, value in call.arguments if name not in options]
    if any(name in ("check.rows", "fix.empty.names") for name, _ in arguments):
        raise NotWorkedOut
    columns = _columns(call, arguments)
    if "check.names" not in options or call.is_set(options["check.names"]):
        columns = [(syntactic(name), column) for name, column in columns]
    frame = _with_levels(call, frame_of("frame", columns))
    if "row.names" not in options:
        return replace(frame, row_names=_first_row_names([value for _, value in arguments], frame.height))
    if len(row_names := _names(call.dialect, options["row.names"])) == 1 and row_names[0] in frame.names:
        raise NotWorkedOut  # that column becomes the names
    return replace(frame, row_names=row_names)


def _bind(call: Invocation, is_by_row: bool) -> CodeValue:
    """`cbind` or `rbind`, of vectors and matrices, or `cbind` of data frames too."""
    values = [value for _, value in call.arguments]
    if any(name in ("deparse.level", "stringsAsFactors") for name, _ in call.arguments):
        raise NotWorkedOut
    if any(isinstance(value, CodeTable) and value.kind != "matrix" for value in values):
        if is_by_row:
            raise NotWorkedOut
        frame = _with_levels(call, frame_of("frame", _columns(call, call.arguments)))
        return replace(frame, row_names=_first_row_names(values, frame.height))
    values = [_transposed(x) if is_by_row and isinstance(x, CodeTable) else x for x in values]
    columns: list[tuple[str, tuple[CodeValue, ...]]] = []
    for (name, _), value in zip(call.arguments, values, strict=True):
        if isinstance(value, CodeTable):
            columns += zip(value.names or [""] * len(value.columns), value.columns, strict=True)
        else:
            columns.append((name.removeprefix(BARE), entries_of(call.dialect, value)))
    table = frame_of("frame", columns)
    if any(isinstance(value, CodeTable) and value.height != table.height for value in values):
        raise NotWorkedOut
    matrices = [value for value in values if isinstance(value, CodeTable)]
    row_names = _first_row_names([*matrices, *values], table.height)
    table = CodeTable("matrix", table.columns, table.names if any(table.names) else (), row_names)
    table = table.refilled(_uniform(call.dialect, without_levels(table.cells)))
    return _transposed(table) if is_by_row else table


def _transposed(table: CodeTable) -> CodeTable:
    return CodeTable("matrix", tuple(zip(*table.columns, strict=True)), table.row_names, table.names)


def _as_matrix(dialect: Dialect, value: CodeValue) -> CodeTable:
    if isinstance(value, CodeTable):
        return replace(value, kind="matrix").refilled(_uniform(dialect, value.cells))
    return CodeTable("matrix", (entries_of(dialect, value),), (), _own_names(value))


def _as_frame(call: Invocation, kind: TableKind) -> CodeValue:
    table = table_in(*call.bound("x"))
    names = table.names or tuple(f"V{at + 1}" for at in range(len(table.columns)))
    frame = frame_of(kind, list(zip(names, table.columns, strict=True)))
    return replace(_with_levels(call, frame), row_names=table.row_names) if kind == "frame" else frame


def _matrix(call: Invocation) -> CodeValue:
    data, rows, columns, is_by_row, labels = call.bound("data nrow ncol byrow dimnames")
    dialect = call.dialect
    entries = entries_of(dialect, dialect.vector(data))
    width = 1 if columns is None else dialect.integer(columns)
    height = len(entries) // width if rows is None else dialect.integer(rows)
    width = len(entries) // height if columns is None else width
    if min(height, width) < 1:
        raise NotWorkedOut
    cells = _stretched(entries, height * width, may_repeat=True)
    dialect.spend(len(cells) // 10)
    by_row = call.is_set(is_by_row)
    filled = tuple(cells[at::width] if by_row else cells[at * height : (at + 1) * height] for at in range(width))
    row_names, names = (None, None) if labels is None else dialect.items(labels)
    return CodeTable("matrix", filled, _names(dialect, names), _names(dialect, row_names))


def _expand_grid(call: Invocation) -> CodeValue:
    """Every combination, with the first column changing fastest."""
    arguments = [(name, value) for name, value in call.arguments if name not in ("stringsAsFactors", "KEEP.OUT.ATTRS")]
    pools = [entries_of(call.dialect, value) for _, value in arguments]
    if not 0 < (height := math.prod(map(len, pools))) <= MOST_ITEMS:
        raise NotWorkedOut
    call.dialect.spend(height * len(pools) // 10)
    columns = list(zip(*itertools.product(*reversed(pools)), strict=True))[::-1]
    names = [name or f"Var{at}" for at, (name, _) in enumerate(arguments, 1)]
    return _with_levels(call, frame_of("frame", list(zip(names, columns, strict=True))))


def _outer(call: Invocation) -> CodeValue:
    left, right, function = call.bound("X Y FUN")
    dialect = call.dialect
    rows, columns = entries_of(dialect, left), entries_of(dialect, right)
    if len(rows) * len(columns) > MOST_ITEMS:
        raise NotWorkedOut
    x, y = dialect.collected(rows * len(columns)), dialect.collected([each for each in columns for _ in rows])
    if isinstance(function, OwnFunction):
        found = call.call(function, [("", x), ("", y)])
    else:
        found = dialect.binary("*" if function is None else _OPERATORS[plain_text(function)], x, y)
    if len(cells := entries_of(dialect, found)) != len(rows) * len(columns):
        raise NotWorkedOut
    return CodeTable("matrix", (rows,) * len(columns), _own_names(right), _own_names(left)).refilled(cells)


def _sum_of(dialect: Dialect, cells: Sequence[CodeValue]) -> CodeValue:
    """As a float, which R's sums over a table are."""
    total = dialect.total("+", dialect.numbers(dialect.collected(cells)))
    return stored_as(total, Storage.FLOAT)


def _margin(call: Invocation, is_by_row: bool) -> CodeValue:
    value, _ = call.bound("x na.rm")
    table = _transposed(table_in(value)) if is_by_row else table_in(value)
    return call.dialect.collected([_sum_of(call.dialect, column) for column in table.columns], _keys(table.names))


def _shares(call: Invocation) -> CodeValue:
    value, margin = call.bound("x margin")
    dialect = call.dialect
    if margin is None:
        return dialect.binary("/", value, _sum_of(dialect, dialect.items(dialect.flat(value))))
    if table_in(value).kind != "matrix" or dialect.integer(margin) not in (1, 2):
        raise NotWorkedOut
    table = table_in(value)
    if dialect.integer(margin) == 1:
        totals = [_sum_of(dialect, row) for row in _transposed(table).columns]
    else:
        totals = [total for column in table.columns for total in [_sum_of(dialect, column)] * table.height]
    return dialect.binary("/", table, dialect.collected(totals))


def _matrix_product(call: Invocation) -> CodeValue:
    """A vector is a row on the left and a column on the right."""
    left, right = call.bound("x y")
    dialect = call.dialect
    rows = _as_matrix(dialect, left)
    rows = _transposed(rows) if isinstance(left, CodeTable) else rows
    columns = _as_matrix(dialect, right)
    if rows.height != columns.height or any(isinstance(x, CodeTable) and x.kind != "matrix" for x in (left, right)):
        raise NotWorkedOut

    def product(row: Sequence[CodeValue], column: Sequence[CodeValue]) -> CodeValue:
        return _sum_of(dialect, dialect.items(dialect.binary("*", dialect.collected(row), dialect.collected(column))))

    cells = tuple(tuple(product(row, column) for row in rows.columns) for column in columns.columns)
    return CodeTable("matrix", cells, columns.names, rows.names)


def _end(call: Invocation, is_head: bool) -> CodeValue:
    value, size = call.bound("x n")
    count = 6 if size is None else call.dialect.integer(size)
    places = range(value.height if isinstance(value, CodeTable) else len(entries_of(call.dialect, value)))
    kept = places[:count] if is_head else places[-count:] if count else places[:0]
    if isinstance(value, CodeTable):
        return part_of(call.dialect, value, kept, None)
    entries, names = entries_of(call.dialect, value), _own_names(value)
    return call.dialect.collected([entries[at] for at in kept], _keys([names[at] for at in kept if names]))


TABLE_FUNCTIONS: dict[str, Builtin] = {
    "data.frame": _data_frame,
    "as.data.frame": partial(_as_frame, kind="frame"),
    "as_tibble": partial(_as_frame, kind="tibble"),
    "matrix": _matrix,
    "as.matrix": lambda call: _as_matrix(call.dialect, *call.bound("x")),
    "t": lambda call: _transposed(_as_matrix(call.dialect, *call.bound("x"))),
    "cbind": partial(_bind, is_by_row=False),
    "rbind": partial(_bind, is_by_row=True),
    "expand.grid": _expand_grid,
    "outer": _outer,
    "%*%": _matrix_product,
    "nrow": lambda call: whole_figure(table_in(*call.bound("x")).height, Storage.FIXED),
    "ncol": lambda call: whole_figure(len(table_in(*call.bound("x")).columns), Storage.FIXED),
    "rowSums": partial(_margin, is_by_row=True),
    "colSums": partial(_margin, is_by_row=False),
    "prop.table": _shares,
    "proportions": _shares,
    "head": partial(_end, is_head=True),
    "tail": partial(_end, is_head=False),
}
