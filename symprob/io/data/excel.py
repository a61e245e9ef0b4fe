"""The table in an Excel workbook."""

import datetime
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, iterparse

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter, range_boundaries

from symprob import budget
from symprob.errors import FileError, SymprobError
from symprob.io.data.headers import HeadedTable, reach
from symprob.io.data.merged_cells import CellGrid, Merge, MergedCells
from symprob.io.data.table import NO_VALUE, SPREADSHEET_ERRORS, Record, number_in
from symprob.phrases import listed, shown

_RECALCULATE = "open it in a spreadsheet program, recalculate it (in LibreOffice, Ctrl+Shift+F9) and save it"


@dataclass(frozen=True)
class _CellFormula:
    """`kind` is the cell's type in the file, such as `n` for a number. `result` is None if none is saved."""

    row: int
    column: int  # from 0
    kind: str
    result: str | None

    @property
    def name(self) -> str:
        return f"{get_column_letter(self.column + 1)}{self.row}"


@dataclass
class _Worksheet:
    title: str
    awaits_calculation: bool  # the file asks for its formulas to be computed when it is opened
    rows: CellGrid = field(default_factory=dict)
    merges: list[Merge] = field(default_factory=list)
    formulas: list[_CellFormula] = field(default_factory=list)

    def uncomputed(self) -> list[_CellFormula]:
        """The formulas whose results are absent, or are placeholders.

        A program that cannot compute formulas, such as XlsxWriter, saves 0 and asks for calculation on opening. There
        a 0 is believed only in a column where another formula has another number, which the program was then given.
        """
        supplied = {each.column for each in self.formulas if each.kind == "n" and number_in(each.result or "")}

        def is_placeholder(formula: _CellFormula) -> bool:
            return formula.kind == "n" and formula.column not in supplied and number_in(formula.result or "") == 0

        return [
            each for each in self.formulas if each.result is None or (self.awaits_calculation and is_placeholder(each))
        ]


class _Workbook:
    """The sheets of a workbook, as cells of text.

    openpyxl gives the values. In its streaming mode it keeps quiet about merged cells and about formulas that were
    never computed, so those are taken from the sheet's XML.
    """

    def __init__(self, reader: Any) -> None:
        self._reader = reader
        self._parts = {sheet.name: relation.target for sheet, relation in reader.parser.find_sheets()}
        self._awaits_calculation = any(map(_asks_for_calculation, self._elements(reader.parser.workbook_part_name)))
        self.visible: list[str] = [sheet.title for sheet in reader.wb.worksheets if sheet.sheet_state == "visible"]

    def sheet(self, title: str) -> _Worksheet:
        sheet, values = _Worksheet(title, self._awaits_calculation), self._reader.wb[title]
        values.reset_dimensions()  # some programs state too small a size, which would cut rows off
        for number, row in enumerate(values.rows, 1):
            budget.check_timeout()
            if any(cells := list(map(_text, row))):
                sheet.rows[number] = cells
        number = 0
        for element in self._elements(self._parts[title]):
            if _tag(element) == "row":
                number = int(element.get("r", str(number + 1)).partition(".")[0])
                sheet.formulas += _formulas(number, element)
                element.clear()
            elif _tag(element) == "mergeCell":
                left, top, right, bottom = range_boundaries(element.attrib["ref"])
                sheet.merges.append(Merge(range(top, bottom + 1), range(left - 1, right), element.attrib["ref"]))
            elif _asks_for_calculation(element):
                sheet.awaits_calculation = True
        return sheet

    def _elements(self, part: str) -> Iterator[Element]:
        with self._reader.archive.open(part) as stream:
            for _, element in iterparse(stream):
                budget.check_timeout()
                yield element


@contextmanager
def _opened(path: Path) -> Iterator[_Workbook]:
    try:
        with warnings.catch_warnings(action="ignore"):
            reader = ExcelReader(path, read_only=True, data_only=True, keep_links=False)
            with closing(reader.archive):
                reader.read()
                yield _Workbook(reader)
    except (SymprobError, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        message = f"cannot read {path} as an Excel workbook: {error}"
        raise FileError(message, hint="save it again as .xlsx with no password, or as CSV") from None


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _asks_for_calculation(element: Element) -> bool:
    return element.get("fullCalcOnLoad") in ("1", "true")


def _formulas(number: int, row: Element) -> Iterator[_CellFormula]:
    column = 0
    for cell in row:
        column = coordinate_to_tuple(cell.attrib["r"])[1] if "r" in cell.attrib else column + 1
        parts = {_tag(part): part.text or "" for part in cell}
        if "f" in parts:
            kind, result = cell.get("t", "n"), parts.get("v", parts.get("is"))
            is_text = kind in ("str", "inlineStr")  # only text can be empty
            yield _CellFormula(number, column - 1, kind, result if is_text else result or None)


def _text(cell: Any) -> str:
    """As Excel shows it with no format."""
    value = cell.value
    if cell.data_type == "e" and value not in SPREADSHEET_ERRORS:
        return NO_VALUE
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)


class Sheet(HeadedTable):
    """The first visible sheet that holds a table. Parsing is slow and a sheet is bounded, so its rows are kept."""

    def __init__(self, path: Path, has_header: bool | None = None) -> None:
        super().__init__(str(path))
        with _opened(path) as book:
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

    def _chosen(self, book: _Workbook) -> _Worksheet:
        chosen = _Worksheet("", False)
        for sheet in map(book.sheet, book.visible):
            if _holds_a_table(sheet):
                chosen = sheet
                break
            if not chosen.rows and not chosen.formulas:
                chosen = sheet
        if others := [title for title in book.visible if title != chosen.title]:
            self.note(f"only the sheet {shown(chosen.title)} of {self.name} is read, not {listed(others)}")
        return chosen

    def _check_formulas(self, sheet: _Worksheet) -> None:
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


def _holds_a_table(sheet: _Worksheet) -> bool:
    """Whether two rows reach past the first column. A formula counts, even with no result."""
    wide = {number for number, cells in sheet.rows.items() if reach(cells) > 1}
    return len(wide | {formula.row for formula in sheet.formulas if formula.column}) > 1
