"""Excel workbooks."""

import datetime
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import openpyxl

from symprob import limits
from symprob.errors import FileError, SymprobError
from symprob.learning.headers import HeadedTable, reach
from symprob.learning.table import Record, is_blank
from symprob.phrases import listed, shown


class Sheet(HeadedTable):
    """The first visible sheet that holds a table. Parsing is slow and a sheet is bounded, so its rows are kept."""

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self._records: list[Record] = []
        try:
            with warnings.catch_warnings(action="ignore"), _book(path, True) as values, _book(path, False) as formulas:
                self._read(values, formulas)
        except (SymprobError, MemoryError):
            raise
        except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
            message = f"cannot read {self.name} as an Excel workbook: {error}"
            raise FileError(message, hint="save it again as .xlsx with no password, or as CSV") from None
        self.read_header()

    def _read(self, values: Any, formulas: Any) -> None:
        titles = [sheet.title for sheet in values.worksheets if sheet.sheet_state == "visible"]
        chosen = ""
        for title in titles:
            records = list(self._filled(values[title], formulas[title]))
            is_table = sum(reach(cells) > 1 for _, cells in records) > 1
            if is_table or not self._records:
                chosen, self._records = title, records
            if is_table:
                break
        if others := [title for title in titles if title != chosen]:
            self.note(f"only the sheet {shown(chosen)} of {self.name} is read, not {listed(others)}")

    def _filled(self, values: Any, formulas: Any) -> Iterator[Record]:
        values.reset_dimensions()  # some programs state too small a size, which would cut rows off
        formulas.reset_dimensions()
        for number, (row, written) in enumerate(zip(values.rows, formulas.rows, strict=True), 1):
            limits.check_time()
            for cell, formula in zip(row, written, strict=True):
                if formula.data_type == "f" and cell.value is None and cell.data_type == "n":
                    message = f"{self.at(number)}: the formula in {formula.coordinate} has no saved result"
                    raise FileError(message, hint="open the workbook in a spreadsheet program and save it")
            if not is_blank(cells := [_text(cell.value) for cell in row]):
                yield number, cells

    def records(self) -> Iterator[Record]:
        return iter(self._records)

    def size(self) -> int:
        return len(self._records) - 1

    def fitted(self, number: int, cells: Sequence[str]) -> Sequence[str]:
        return super().fitted(number, [*cells, *[""] * (self.width - len(cells))])


def _book(path: Path, results: bool) -> closing[Any]:
    return closing(openpyxl.load_workbook(path, read_only=True, data_only=results, keep_links=False))


def _text(value: object) -> str:
    """As Excel shows it with no format."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)
