"""Merged cells, formulas and error values."""

import re
import zipfile

import openpyxl
import pytest

from symprob.errors import FileError, LimitError
from symprob.io.data.counts import Options
from symprob.io.data.opening import open_table

SHEET, BOOK = "xl/worksheets/sheet1.xml", "xl/workbook.xml"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t.xlsx"


def save(path, rows, merges=""):
    """Rows are written `a,b;c,d`. Merges go into the XML, which keeps what they hide, as LibreOffice does."""
    book = openpyxl.Workbook()
    for row in rows.split(";"):
        book.active.append([cell or None for cell in row.split(",")])
    book.save(path)
    if merges:
        cells = "".join(f'<mergeCell ref="{merge}"/>' for merge in merges.split())
        edit(path, SHEET, "</sheetData>", f"</sheetData><mergeCells>{cells}</mergeCells>")
    return path


def edit(path, part, pattern, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    parts[part], count = re.subn(pattern, new, parts[part])
    assert count
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)


def read(path, **options):
    table = open_table(path, Options(**options))
    return ";".join(",".join(cells) for cells in [table.columns, *(cells for _, cells in table.rows())])


@pytest.mark.parametrize(
    ("rows", "merges", "expected"),
    [
        pytest.param("A,B;x,1;,2;y,3", "A2:A3", "A,B;x,1;x,2;y,3", id="down"),
        pytest.param("A,B;x,1;hidden,2", "A2:A3", "A,B;x,1;x,2", id="over a hidden value"),
        pytest.param("A,B;x,1;,", "A2:A3 B2:B3", "A,B;x,1;x,1", id="a last row with nothing of its own"),
        pytest.param("A,B,C;x,1,;y,,;z,2,3", "B2:C3", "A,B,C;x,1,1;y,1,1;z,2,3", id="a block"),
        pytest.param("A,B;x,y;y,", "A3:B3", "A,B;x,y;y,y", id="a value across the table"),
        pytest.param("A,B;,1;,2", "A2:A3", "A,B;,1;,2", id="empty"),
        pytest.param("Title;A,B;x,1", "A1:B1", "A,B;x,1", id="a title"),
        pytest.param("Title;;A,B,C;x,1,2", "A1:XFD2", "A,B,C;x,1,2", id="a tall title"),
        pytest.param("A,B;,;x,1", "A1:A2 B1:B2", "A,B;x,1", id="a tall header"),
        pytest.param("G,,C;A,B,;x,1,2", "A1:B1 C1:C2", "A,B,C;x,1,2", id="a group"),
        pytest.param("G,,C;A,B,;x,1,2", "A1:B1", "A,B,C;x,1,2", id="a group beside a plain name"),
        pytest.param("A,G;,B,C,D;x,1,2,3", "A1:A2 B1:D1", "A,B,C,D;x,1,2,3", id="a wide group"),
        pytest.param("G,,H,;A,B,A,C;w,x,y,z", "A1:B1 C1:D1", "G A,B,H A,C;w,x,y,z", id="a name in two groups"),
        pytest.param("A,,B;x,,1;y,,2", "A1:B1 A2:B2 A3:B3", "A,B;x,1;y,2", id="a wide first column"),
        pytest.param("A,B,;1,x,;2,y,", "B1:C1 B2:C2", "A,B;1,x;2,y", id="a wide last column"),
    ],
)
def test_merged_cells(path, rows, merges, expected):
    assert read(save(path, rows, merges)) == expected


def test_merged_cells_with_no_header(path):
    assert read(save(path, "x,1;,2;y,,3", "A1:A2"), header=False) == "Column1,Column2,Column3;x,1,;x,2,;y,,3"


@pytest.mark.parametrize(
    ("rows", "merges", "said"),
    [
        ("A,,B;x,y,1;x,z,2", "A1:B1", "row 1: `A` is merged over A1:B1"),
        ("A,,B;x,,1;x,z,2", "A1:B1", "row 1: `A` is merged over A1:B1"),
        ("A,B;,1;x,2", "A1:A2", "row 1: `A` is merged over A1:A2"),
        ("A,B;x,1;Source: ours", "A3:B3", "row 3: `Source: ours` is merged across every column"),
    ],
)
def test_an_unclear_merge_is_refused(path, rows, merges, said):
    with pytest.raises(FileError, match=said):
        read(save(path, rows, merges))


def test_a_merge_to_the_end_of_the_sheet(path):
    with pytest.raises(LimitError, match="A2:XFD1048576"):
        read(save(path, "A,B;x,1", "A2:XFD1048576"))


def with_results(path, results, asks_for_calculation):
    """Each result is the type and the saved value of a formula in column B."""
    save(path, "A,B;" + ";".join("x,=1" for _ in results))
    for row, (kind, value) in enumerate(results, 2):
        saved = "" if value is None else f"<v>{value}</v>"
        edit(path, SHEET, f'<c r="B{row}".*?</c>', f'<c r="B{row}" t="{kind}"><f>1</f>{saved}</c>')
    if not asks_for_calculation:
        edit(path, BOOK, ' fullCalcOnLoad="1"', "")
    return path


@pytest.mark.parametrize(
    ("results", "asks", "expected"),
    [
        ([("n", 0), ("n", 0)], False, "A,B;x,0;x,0"),
        ([("n", 0), ("n", 1)], True, "A,B;x,0;x,1"),
        ([("str", ""), ("str", "a")], False, "A,B;x,;x,a"),
        ([("b", 0), ("b", 1)], True, "A,B;x,FALSE;x,TRUE"),
    ],
)
def test_saved_results_are_read(path, results, asks, expected):
    assert read(with_results(path, results, asks)) == expected


@pytest.mark.parametrize(
    ("results", "asks", "cell"),
    [
        ([("n", 0), ("n", 0)], True, "B2"),
        ([("str", "a"), ("n", 0)], True, "B3"),
        ([("n", 1), ("n", "")], False, "B3"),
        ([("n", None)], False, "B2"),
        ([("str", None)], False, "B2"),
    ],
)
def test_a_formula_that_was_never_computed(path, results, asks, cell):
    with pytest.raises(FileError, match=f"{cell} was never computed"):
        read(with_results(path, results, asks))


def test_a_formula_on_a_sheet_that_is_not_read(path):
    book = openpyxl.load_workbook(save(path, "A,B;x,1"))
    book.create_sheet("Cover", 0).append(["=TODAY()"])
    book.save(path)
    assert read(path) == "A,B;x,1"


def test_any_error_value_is_one_that_counts_as_missing(path):
    assert read(with_results(path, [("e", "#DIV/0!"), ("e", "#BUSY!")], False)) == "A,B;x,#DIV/0!;x,#N/A"


def test_remarks_beside_the_table_are_left_out(path):
    table = open_table(save(path, "A,B;x,1;y,2,,check;x,3;,,,total"), Options())
    assert [cells for _, cells in table.rows()] == [["x", "1"], ["y", "2"], ["x", "3"]]
    assert list(table.notes) == [f"cells after the last named column are left out of 2 rows, from {path}, row 3"]
