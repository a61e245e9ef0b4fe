"""Merged cells. Among the data, one holds for every cell that it covers. In a header, it may group columns."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from symprob import budget, limits
from symprob.errors import FileError
from symprob.io.data.headers import SAMPLE, first_records, header_among
from symprob.io.data.table import Record, clean
from symprob.phrases import shown

CellGrid: TypeAlias = dict[int, list[str]]  # the cells of each row that has any, by its number


class Merge(NamedTuple):
    rows: range
    columns: range  # from 0
    name: str  # such as A2:B4


class Header(NamedTuple):
    """`titles` counts the rows above it that are not blank."""

    titles: int
    rows: range


class MergedCells:
    """Changes a grid in place, until each row stands for itself. At first a merge's text is in its top left cell."""

    def __init__(self, grid: CellGrid, merges: Iterable[Merge], at: Callable[[int], str]) -> None:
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

    def join_header(self) -> Header | None:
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
        return Header(titles, rows)

    def _merges_in(self, row: int) -> list[Merge]:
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

    def _unclear_header(self, merge: Merge) -> FileError:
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

    def spread_below(self, row: int, width: int) -> list[Merge]:
        """Give each merge below this row to all of its columns, and return those merges."""
        merges = [merge for merge, text in self._texts.items() if merge.rows[0] > row and clean(text)]
        self._refuse_headings([merge for merge in merges if self._spans(merge, width)], row)
        self._spread(merges)
        return merges

    def _spans(self, merge: Merge, width: int) -> bool:
        used = [column for column in range(width) if column not in self._idle]
        return len(used) > 1 and used[0] in merge.columns and used[-1] in merge.columns

    def _refuse_headings(self, merges: Sequence[Merge], header_row: int) -> None:
        """A cell across the whole table is a heading or a footnote, unless its text is a value in other rows."""
        own = {row for merge in merges for row in merge.rows}
        others = (cells for row, cells in self._grid.items() if merges and row > header_row and row not in own)
        values = {cell for cells in others for cell in cells}
        for merge in merges:
            if self._texts[merge] not in values:
                place = f"{self._at(merge.rows[0])}: {shown(self._texts[merge])} is merged across every column"
                hint = "delete the row if it is a heading or a note, and else unmerge it"
                raise FileError(f"{place}, in {merge.name}", hint=hint)

    def _spread(self, merges: Iterable[Merge]) -> None:
        for merge in merges:
            for column in merge.columns[1 : self._width]:
                if column not in self._idle:
                    self._fill(merge.rows, range(column, column + 1), self._texts[merge])
