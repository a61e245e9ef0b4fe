"""pandas and Polars frames, known by their methods so that neither is imported."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from symprob.errors import FileError
from symprob.io.data.table import DataTable, Record

_ABSENT = ("NAType", "NaTType")


def cell_text(value: object) -> str:
    """A cell of a frame as text, which is empty for a gap.

    A column of whole numbers with a gap is often held as floats, so 2.0 is `2` and NaN is a gap.
    """
    if isinstance(value, str):
        return str(value)
    if value is None or type(value).__name__ in _ABSENT:
        return ""
    text = str(value)
    if "float" in type(value).__name__:
        return "" if text == "nan" else "0" if text == "-0.0" else text.removesuffix(".0")
    return text


def is_frame(value: object) -> bool:
    return hasattr(value, "columns") and (hasattr(value, "iter_rows") or hasattr(value, "itertuples"))


def frame_rows(frame: Any) -> Iterator[Sequence[object]]:
    yield from frame.iter_rows() if hasattr(frame, "iter_rows") else frame.itertuples(index=False, name=None)


class Held(DataTable):
    """Rows that are in memory already. A program made them, so one with nothing in it is still a row."""

    def __init__(self, name: str, columns: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
        super().__init__(name)
        self.name_columns(map(str, columns), name)
        self._rows = [tuple(map(cell_text, row)) for row in rows]
        for number, row in self.rows():
            if len(row) != len(self.columns):
                message = f"{self.at(number)}: this has {len(row)} cells, but there are {len(self.columns)} columns"
                raise FileError(message, hint="give every row a cell for each column, None if it is not recorded")

    def rows(self) -> Iterator[Record]:
        return enumerate(self._rows, 1)

    def size(self) -> int:
        return len(self._rows)


def frame_table(frame: Any, name: str) -> DataTable:
    if not is_frame(frame):
        message = f"{name} is a {type(frame).__name__}, not a pandas or Polars DataFrame"
        raise FileError(message, hint="pass a DataFrame; a lazy one needs `.collect()` first")
    return Held(name, frame.columns, frame_rows(frame))
