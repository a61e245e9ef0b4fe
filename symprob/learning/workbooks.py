"""The sheets of an Excel workbook, as cells of text.

openpyxl gives the values. In its streaming mode it keeps quiet about merged cells and about formulas that were never
computed, so those are taken from the sheet's XML.
"""

import datetime
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, iterparse

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter, range_boundaries

from symprob import budget
from symprob.errors import FileError, SymprobError
from symprob.learning.cells import NO_VALUE, SPREADSHEET_ERRORS, number_in
from symprob.learning.merged_cells import CellGrid, Merge


@dataclass(frozen=True)
class CellFormula:
    """`kind` is the cell's type in the file, such as `n` for a number. `result` is None if none is saved."""

    row: int
    column: int  # from 0
    kind: str
    result: str | None

    @property
    def name(self) -> str:
        return f"{get_column_letter(self.column + 1)}{self.row}"


@dataclass
class Worksheet:
    title: str
    awaits_calculation: bool  # the file asks for its formulas to be computed when it is opened
    rows: CellGrid = field(default_factory=dict)
    merges: list[Merge] = field(default_factory=list)
    formulas: list[CellFormula] = field(default_factory=list)

    def uncomputed(self) -> list[CellFormula]:
        """The formulas whose results are absent, or are placeholders.

        A program that cannot compute formulas, such as XlsxWriter, saves 0 and asks for calculation on opening. There
        a 0 is believed only in a column where another formula has another number, which the program was then given.
        """
        supplied = {each.column for each in self.formulas if each.kind == "n" and number_in(each.result or "")}

        def is_placeholder(formula: CellFormula) -> bool:
            return formula.kind == "n" and formula.column not in supplied and number_in(formula.result or "") == 0

        return [
            each for each in self.formulas if each.result is None or (self.awaits_calculation and is_placeholder(each))
        ]


class Workbook:
    def __init__(self, reader: Any) -> None:
        self._reader = reader
        self._parts = {sheet.name: relation.target for sheet, relation in reader.parser.find_sheets()}
        self._awaits_calculation = any(map(_asks_for_calculation, self._elements(reader.parser.workbook_part_name)))
        self.visible: list[str] = [sheet.title for sheet in reader.wb.worksheets if sheet.sheet_state == "visible"]

    def sheet(self, title: str) -> Worksheet:
        sheet, values = Worksheet(title, self._awaits_calculation), self._reader.wb[title]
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
def opened(path: Path) -> Iterator[Workbook]:
    try:
        with warnings.catch_warnings(action="ignore"):
            reader = ExcelReader(path, read_only=True, data_only=True, keep_links=False)
            with closing(reader.archive):
                reader.read()
                yield Workbook(reader)
    except (SymprobError, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        message = f"cannot read {path} as an Excel workbook: {error}"
        raise FileError(message, hint="save it again as .xlsx with no password, or as CSV") from None


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _asks_for_calculation(element: Element) -> bool:
    return element.get("fullCalcOnLoad") in ("1", "true")


def _formulas(number: int, row: Element) -> Iterator[CellFormula]:
    column = 0
    for cell in row:
        column = coordinate_to_tuple(cell.attrib["r"])[1] if "r" in cell.attrib else column + 1
        parts = {_tag(part): part.text or "" for part in cell}
        if "f" in parts:
            kind, result = cell.get("t", "n"), parts.get("v", parts.get("is"))
            is_text = kind in ("str", "inlineStr")  # only text can be empty
            yield CellFormula(number, column - 1, kind, result if is_text else result or None)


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
