"""DuckDB, held to one local file. Columns are c0, c1, … by position, so no name or value ever becomes SQL."""

import glob
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb

from symprob import budget
from symprob.errors import FileError
from symprob.io.data.table import CellCounts, ColumnGroup, DataTable, Record, is_blank

_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
}
_BUFFER = 2_000_000  # bytes read at a time; the default holds much of a large file in memory

_MOST_COLUMNS = 200
_PANDAS_INDEX = "__index_level_"


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


@contextmanager
def _connected(path: Path) -> Iterator[tuple[duckdb.DuckDBPyConnection, str]]:
    """A connection, and SQL for the file's name. An absolute path is never a URL, and an escaped one no pattern."""
    name = str(path.resolve())
    pattern = _literal(glob.escape(name))
    try:
        with duckdb.connect(config=_SETTINGS) as connection:
            connection.execute("SET enable_progress_bar = false")
            found = connection.execute(f"FROM glob({pattern})").fetchall() if name.isprintable() else []
            if [Path(file) for (file,) in found] != [Path(name)]:
                raise FileError(f"cannot read {path} under that name", hint="give it a name of letters and digits")
            yield connection, pattern
    except (RuntimeError, duckdb.InterruptException) as error:
        if "interrupt" not in str(error).lower():
            raise
        budget.check_timeout()  # DuckDB reports every signal alike
        raise KeyboardInterrupt from None


def _tallies(connection: duckdb.DuckDBPyConnection, rows: str, groups: Sequence[ColumnGroup]) -> list[CellCounts]:
    """Every group in one pass. No cell of `rows` is NULL, so NULL marks a column that is not in the group."""
    sets = {tuple(sorted(group)): Counter[tuple[str, ...]]() for group in groups}
    used = sorted({index for group in groups for index in group})
    grouping = ", ".join(f"({_names(group)})" for group in sets)
    connection.execute(f"SELECT count(*), {_names(used)} FROM ({rows}) GROUP BY GROUPING SETS ({grouping})")
    while batch := connection.fetchmany(2048):
        budget.check_timeout()
        for count, *cells in batch:
            present = {index: cell for index, cell in zip(used, cells, strict=True) if cell is not None}
            sets[tuple(present)][tuple(present.values())] = count
    return [_rearranged(sets[tuple(sorted(group))], group) for group in groups]


def _names(indices: Sequence[int]) -> str:
    return ", ".join(f"c{index}" for index in indices)


def _rearranged(tally: CellCounts, group: ColumnGroup) -> CellCounts:
    order = [sorted(group).index(index) for index in group]
    return Counter({tuple(key[place] for place in order): count for key, count in tally.items()})


def csv_tallies(
    path: Path, separator: str, skip: int, width: int, groups: Sequence[ColumnGroup]
) -> list[CellCounts] | None:
    """`DataTable.tally` of a CSV file after `skip` lines, or None if the file is at all irregular."""
    columns = ", ".join(f"c{index}: 'VARCHAR'" for index in range(width))
    dialect = f"delim = {_literal(separator)}, quote = '\"', escape = '\"', comment = '', strict_mode = true"
    layout = f"auto_detect = false, header = false, skip = {skip}, columns = {{{columns}}}"
    storage = f"compression = 'none', hive_partitioning = false, buffer_size = {_BUFFER}, max_line_size = {_BUFFER}"
    cells = ", ".join(f"coalesce(c{index}, '') AS c{index}" for index in range(width))
    try:
        with _connected(path) as (connection, name):
            return _tallies(connection, f"SELECT {cells} FROM read_csv({name}, {dialect}, {layout}, {storage})", groups)
    except (duckdb.Error, FileError):
        return None


class Parquet(DataTable):
    """A Parquet file, with every cell as text."""

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self._path = path
        with self._opened() as (connection, file):
            described = connection.execute(f"DESCRIBE FROM {file}").fetchall()
        kept = [(place, row) for place, row in enumerate(described, 1) if not row[0].startswith(_PANDAS_INDEX)]
        self.name_columns((row[0] for _, row in kept), self.name)
        self._cells = ", ".join(f"{_text(f'#{place}', row[1])} AS c{index}" for index, (place, row) in enumerate(kept))

    @contextmanager
    def _opened(self) -> Iterator[tuple[duckdb.DuckDBPyConnection, str]]:
        try:
            with _connected(self._path) as (connection, name):
                yield connection, f"read_parquet({name}, hive_partitioning = false)"
        except duckdb.Error as error:
            message = f"cannot read {self.name} as Parquet: {str(error).splitlines()[0]}"
            raise FileError(message, hint="save it again, or as CSV") from None

    def rows(self) -> Iterator[Record]:
        with self._opened() as (connection, file):
            connection.execute(f"SELECT {self._cells} FROM {file}")
            every = (cells for batch in iter(lambda: connection.fetchmany(2048), []) for cells in batch)
            yield from ((number, cells) for number, cells in enumerate(every, 1) if not is_blank(cells))

    def size(self) -> int:
        with self._opened() as (connection, file):
            return int(connection.execute(f"SELECT count(*) FROM {file}").fetchall()[0][0])

    def tally(self, groups: Sequence[ColumnGroup]) -> list[CellCounts]:
        if len(self.columns) > _MOST_COLUMNS:
            return super().tally(groups)
        with self._opened() as (connection, file):
            found = _tallies(connection, f"SELECT {self._cells} FROM {file}", groups)
        may_have_blank_rows = all(any(map(is_blank, tally)) for tally in found)
        return super().tally(groups) if may_have_blank_rows else found


def _text(column: str, kind: str) -> str:
    """A column of whole numbers with a gap in it is often stored as floats, with NaN for the gap. -0.0 is 0."""
    text = f"CAST({column} AS VARCHAR)"
    if kind in ("FLOAT", "DOUBLE"):
        text = rf"regexp_replace({text}, '^-(0)\.0$|\.0$|^-?nan$', '\1')"
    return f"coalesce({text}, '')"
