"""Parquet files, with every cell as text."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb

from symprob.errors import FileError
from symprob.learning import database
from symprob.learning.table import CellCounts, ColumnGroup, DataTable, Record, is_blank

_MOST_COLUMNS = 200
_PANDAS_INDEX = "__index_level_"


class Parquet(DataTable):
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
            with database.opened(self._path) as (connection, name):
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
            tallies = database.tallies(connection, f"SELECT {self._cells} FROM {file}", groups)
        may_have_blank_rows = all(any(map(is_blank, tally)) for tally in tallies)
        return super().tally(groups) if may_have_blank_rows else tallies


def _text(column: str, kind: str) -> str:
    """A column of whole numbers with a gap in it is often stored as floats, with NaN for the gap."""
    text = f"CAST({column} AS VARCHAR)"
    if kind in ("FLOAT", "DOUBLE"):
        text = rf"regexp_replace({text}, '\.0$|^-?nan$', '')"
    return f"coalesce({text}, '')"
