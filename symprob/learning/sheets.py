"""The table in an Excel workbook."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from symprob.errors import FileError
from symprob.learning import workbooks
from symprob.learning.headers import HeadedTable, reach
from symprob.learning.merged_cells import MergedCells
from symprob.learning.table import Record
from symprob.learning.workbooks import Worksheet
from symprob.phrases import listed, shown

_RECALCULATE = "open it in a spreadsheet program, recalculate it (in LibreOffice, Ctrl+Shift+F9) and save it"


class Sheet(HeadedTable):
    """The first visible sheet that holds a table. Parsing is slow and a sheet is bounded, so its rows are kept."""

    def __init__(self, path: Path, has_header: bool | None = None) -> None:
        super().__init__(str(path))
        with workbooks.opened(path) as book:
            sheet = self._chosen(book)
        self._check_formulas(sheet)
        merged = MergedCells(sheet.rows, sheet.merges, self.at)
        header = None if has_header is False else merged.join_header()
        if header and len(header.rows) > 1:
            self.note(f"rows {header.rows[0]} to {header.rows[-1]} of {self.name} are read as one header")
        self._records = merged.records()  # the same lists, which `spread_below` fills in
        self.read_header(has_header, header.titles if header else None)
        if merges := merged.spread_below(self.header_line, self.width):
            self.note(f"a merged cell of {self.name}, such as {merges[0].name}, counts for each cell that it covers")

    def _chosen(self, book: workbooks.Workbook) -> Worksheet:
        chosen = Worksheet("", False)
        for sheet in map(book.sheet, book.visible):
            if _holds_a_table(sheet):
                chosen = sheet
                break
            if not chosen.rows and not chosen.formulas:
                chosen = sheet
        if others := [title for title in book.visible if title != chosen.title]:
            self.note(f"only the sheet {shown(chosen.title)} of {self.name} is read, not {listed(others)}")
        return chosen

    def _check_formulas(self, sheet: Worksheet) -> None:
        if uncomputed := sheet.uncomputed():
            formula = uncomputed[0]
            fault = "has no saved result" if formula.result is None else "holds 0 only until it is computed"
            message = f"{self.at(formula.row)}: the formula in {formula.name} was never computed, and {fault}"
            raise FileError(message, hint=_RECALCULATE)
        if sheet.formulas and sheet.awaits_calculation:
            self.note(f"{self.name} asks for its formulas to be computed again; their saved results are used")

    def records(self) -> Iterator[Record]:
        return iter(self._records)

    def size(self) -> int:
        return sum(number > self.header_line for number, _ in self._records)

    def width_of(self, first: Sequence[str]) -> int:
        return max(reach(cells) for _, cells in self._records)

    def fitted(self, number: int, cells: Sequence[str]) -> Sequence[str]:
        return [*cells[: self.width], *[""] * (self.width - len(cells))]


def _holds_a_table(sheet: Worksheet) -> bool:
    """Whether two rows reach past the first column. A formula counts, even with no result."""
    wide = {number for number, cells in sheet.rows.items() if reach(cells) > 1}
    return len(wide | {formula.row for formula in sheet.formulas if formula.column}) > 1
