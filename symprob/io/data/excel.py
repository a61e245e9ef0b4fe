"""The table in an Excel workbook."""

import datetime
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias
from xml.etree.ElementTree import Element, iterparse

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter, range_boundaries

from symprob import budget, limits
from symprob.errors import FileError, SymprobError
from symprob.io.data.headers import SAMPLE, HeadedTable, first_records, header_among, reach
from symprob.io.data.table import NO_VALUE, SPREADSHEET_ERRORS, Record, clean, number_in_cell
from symprob.phrases import listed, shown

_CellGrid: TypeAlias = dict[int, list[str]]  # the cells of each row that has any, by its number

_RECALCULATE = "open it in a spreadsheet program, recalculate it (in LibreOffice, Ctrl+Shift+F9) and save it"


class _Merge(NamedTuple):
    rows: range
    columns: range  # from 0
    name: str  # such as A2:B4


class _Header(NamedTuple):
    """`titles` counts the rows above it that are not blank."""

    titles: int
    rows: range


class _MergedCells:
    """Changes a grid in place, until each row stands for itself. At first a merge's text is in its top left cell.

    Among the data, a merged cell holds for every cell that it covers. In a header, it may group columns.
    """

    def __init__(self, grid: _CellGrid, merges: Iterable[_Merge], at: Callable[[int], str]) -> None:
        self._grid, self._at = grid, at
        self._width, last = max(map(len, grid.values()), default=0), max(grid, default=0)
        self._texts = {merge: self._cell(merge.rows[0], merge.columns[0]) for merge in merges}
        self._idle: set[int] = set()  # columns that only widen the one before them
        for merge, text in self._texts.items():
            limits.require("max_values", merge.rows[-1] - last, f"the merged cell {merge.name}, below the last row,")
            self._fill(merge.rows, merge.columns, "")  # LibreOffice keeps what a merge hides
            self._fill(merge.rows, merge.columns[:1], text)

    def records(self) -> list[Record]:
        return sorted(self._grid.items())

    def _cell(self, row: int, column: int) -> str:
        cells = self._grid.get(row, ())
        return cells[column] if column < len(cells) else ""

    def _fill(self, rows: range, columns: range, text: str) -> None:
        columns = range(columns.start, min(columns.stop, self._width))
        for row in rows:
            budget.check_timeout()
            if text or row in self._grid:
                cells = self._grid.setdefault(row, [])
                cells += [""] * (columns.stop - len(cells))
                cells[columns.start : columns.stop] = [text] * len(columns)

    def join_header(self) -> _Header | None:
        """Find the header, and leave one name for each column in its last row. None if the grid is empty."""
        sample = first_records(self.records())
        if not sample:
            return None
        titles = header_among(sample)
        top = bottom = sample[titles][0]
        while bottom - top < SAMPLE and self._header_goes_on(bottom):
            bottom += 1
        rows = range(top, bottom + 1)
        names = self._names(rows)
        for row in rows:
            self._grid.pop(row, None)
        self._grid[bottom] = names
        return _Header(titles, rows)

    def _merges_in(self, row: int) -> list[_Merge]:
        return [merge for merge, text in self._texts.items() if row in merge.rows and clean(text)]

    def _header_goes_on(self, row: int) -> bool:
        """Whether a name is merged into the next row, or stands over several names in it."""
        merges = self._merges_in(row)
        tall = [merge for merge in merges if row + 1 in merge.rows]
        groups = [merge for merge in merges if sum(bool(self._cell(row + 1, at)) for at in merge.columns) > 1]
        if not tall and not groups:
            return False
        merged = {column for merge in tall + groups for column in merge.columns}
        if any(self._cell(row, at) and self._cell(row + 1, at) for at in range(self._width) if at not in merged):
            raise self._unclear_header((tall + groups)[0])
        return True

    def _unclear_header(self, merge: _Merge) -> FileError:
        place = f"{self._at(merge.rows[0])}: {shown(self._texts[merge])} is merged over {merge.name}"
        hint = "unmerge it, and give each column one name in one row; if there is no header, set `header` to `false`"
        return FileError(f"{place}, so it is not clear what names each column", hint=hint)

    def _names(self, rows: range) -> list[str]:
        """A column is named by its lowest cell. If that repeats, the groups above it are put in front."""
        for merge in self._merges_in(rows[-1]):
            others = merge.columns[1 : self._width]
            if any(self._cell(row, column) for row in self._grid if row > rows[-1] for column in others):
                raise self._unclear_header(merge)
            self._idle.update(others)
        self._spread([merge for merge in self._texts if merge.rows[-1] in rows])
        paths = [
            list(dict.fromkeys(filter(None, (clean(self._cell(row, column)) for row in rows))))
            for column in range(self._width)
        ]
        lowest = Counter(path[-1] for path in paths if path)
        return [path[-1] if path and lowest[path[-1]] == 1 else " ".join(path) for path in paths]

    def spread_below(self, row: int, width: int) -> list[_Merge]:
        """Give each merge below this row to all of its columns, and return those merges."""
        merges = [merge for merge, text in self._texts.items() if merge.rows[0] > row and clean(text)]
        self._refuse_headings([merge for merge in merges if self._spans(merge, width)], row)
        self._spread(merges)
        return merges

    def _spans(self, merge: _Merge, width: int) -> bool:
        used = [column for column in range(width) if column not in self._idle]
        return len(used) > 1 and used[0] in merge.columns and used[-1] in merge.columns

    def _refuse_headings(self, merges: Sequence[_Merge], header_row: int) -> None:
        """A cell across the whole table is a heading or a footnote, unless its text is a value in other rows."""
        own = {row for merge in merges for row in merge.rows}
        others = (cells for row, cells in self._grid.items() if merges and row > header_row and row not in own)
        values = {cell for cells in others for cell in cells}
        for merge in merges:
            if self._texts[merge] not in values:
                place = f"{self._at(merge.rows[0])}: {shown(self._texts[merge])} is merged across every column"
                hint = "delete the row if it is a heading or a note, and else unmerge it"
                raise FileError(f"{place}, in {merge.name}", hint=hint)

    def _spread(self, merges: Iterable[_Merge]) -> None:
        for merge in merges:
            for column in merge.columns[1 : self._width]:
                if column not in self._idle:
                    self._fill(merge.rows, range(column, column + 1), self._texts[merge])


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
    rows: _CellGrid = field(default_factory=dict)
    merges: list[_Merge] = field(default_factory=list)
    formulas: list[_CellFormula] = field(default_factory=list)

    def uncomputed(self) -> list[_CellFormula]:
        """The formulas whose results are absent, or are placeholders.

        A program that cannot compute formulas, such as XlsxWriter, saves 0 and asks for calculation on opening. There
        a 0 is believed only in a column where another formula has another number, which the program was then given.
        """
        supplied = {each.column for each in self.formulas if each.kind == "n" and number_in_cell(each.result or "")}

        def is_placeholder(formula: _CellFormula) -> bool:
            return formula.kind == "n" and formula.column not in supplied and number_in_cell(formula.result or "") == 0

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
                sheet.merges.append(_Merge(range(top, bottom + 1), range(left - 1, right), element.attrib["ref"]))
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
        merged = _MergedCells(sheet.rows, sheet.merges, self.at)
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
