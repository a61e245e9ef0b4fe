"""pandas and Polars frames, known by their methods so that neither is imported."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from symprob.errors import FileError
from symprob.io.data.table import DataTable, Record

_ABSENT = ("NAType", "NaTType", "MaskedConstant")
_NARROW_FLOATS = {"float32": r"(?i)float32|float\[pyarrow", "float16": r"(?i)float16|halffloat"}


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
    """Both libraries widen a 32-bit 0.2 to 0.20000000298…, so it is taken back to the decimal that it prints as."""
    rows = frame.iter_rows() if hasattr(frame, "iter_rows") else frame.itertuples(index=False, name=None)
    widths = [_narrow_float(dtype) for dtype in getattr(frame, "dtypes", ())]
    return (list(map(_as_printed, row, widths)) for row in rows) if any(widths) else iter(rows)


def _narrow_float(dtype: object) -> str:
    """NumPy's name for a column's floats, if they have under 64 bits."""
    name = str(getattr(getattr(dtype, "categories", None), "dtype", dtype))
    return next((width for width, pattern in _NARROW_FLOATS.items() if re.search(pattern, name)), "")


def _as_printed(cell: object, width: str) -> object:
    import numpy

    return float(str(numpy.dtype(width).type(cell))) if width and isinstance(cell, float) else cell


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
