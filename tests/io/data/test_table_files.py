"""A table as people save it gives the clean file's rows, or an error that names the cause."""

import random
from fractions import Fraction

import duckdb
import openpyxl
import pandas
import polars
import pytest

from symprob import Model
from symprob.errors import SymprobError
from symprob.io.data import delimited
from symprob.io.data.counts import Options
from symprob.io.data.fitting import data_rows
from symprob.io.data.table import Frame

CLEAN = "Café,Size,Kind\nred,1,ripe\nred,2,raw\nblue,,raw\nred,1,ripe\n"
ROWS = {("red", "1", "ripe"): 2, ("red", "2", "raw"): 1, ("blue", "", "raw"): 1}


def read(path, text=None, **options):
    if text is not None:
        path.write_bytes(text.encode() if isinstance(text, str) else text)
    return data_rows(path, Options(**options), {})


@pytest.fixture(params=["by line", "by DuckDB"])
def file(request, tmp_path, monkeypatch):
    if request.param == "by DuckDB":
        monkeypatch.setattr(delimited, "_LARGE", 0)
    return tmp_path / "table.csv"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        *(CLEAN.replace(",", other) for other in (";", "\t", "|", " , ")),
        *(CLEAN.replace("\n", other) for other in ("\r\n", "\r", ",\n", "\n\n", "\n,,\n")),
        *(above + CLEAN for above in ("\ufeff", "Fruit\n", "Fruit,,\n,,\n", "Fruit, May\n\n", "sep=,\n")),
        CLEAN.replace("red", '  "red" '),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.rstrip(),
    ],
)
def test_a_variant_gives_the_same_rows(file, text):
    rows = read(file, text)
    assert (rows.columns, rows.counts) == (("Café", "Size", "Kind"), ROWS)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (CLEAN + "red,1\n", "line 6.*2 cells"),
        (CLEAN + "red,1,raw,more\n", "line 6.*4 cells"),
        (CLEAN + '"red,1,raw\nred,1,raw\n', "line 6.*quote"),
        (CLEAN + '"red,1,raw\nred",1,raw\n', "line 6.*quote"),
        (CLEAN + "Red,1,raw\n", "letter case"),
        (CLEAN + CLEAN, "line 6.*repeats the header"),
        (CLEAN.encode("utf-16"), "encoding"),
        (CLEAN.encode("cp1252"), "encoding"),
        ("a,a\n1,2\n", "two columns"),
        ("a,b;c\n1,2;3\n", "sep="),
        ("a,b\n", "no rows"),
        ("", "empty"),
    ],
)
def test_a_fault_is_named(file, text, said):
    with pytest.raises(SymprobError, match=said):
        read(file, text)


@pytest.mark.parametrize(
    ("one", "other", "said"),
    [
        ("red", "red.", "look alike"),
        ("red", "\uff52ed", "look alike"),
        ("15", "\uff115", "look alike"),
        ("dark red", "dark\xa0 red", "look alike"),
        ("2", "2.0", "one number"),
        ("A", "A+", None),
        ("", ".", None),
    ],
)
def test_near_twins_stay_apart_with_a_note(tmp_path, one, other, said):
    rows = read(tmp_path / "t.csv", f"Value,Kind\n{one},x\n{other},x\n")
    assert len(rows.counts) == 2
    assert [said in note for note in rows.notes] == ([True] if said else [])


@pytest.mark.parametrize("encoding", ["cp949", "utf-16"])
def test_a_named_encoding_reads(file, encoding):
    assert read(file, "날씨,운동\n맑음,예\n".encode(encoding), encoding=encoding).counts == {("맑음", "예"): 1}


def test_a_cell_may_have_several_lines(file):
    rows = read(file, 'Text,Kind\n"Dear Al,\nhello",ham\nbuy,spam\n')
    assert ("Dear Al,\nhello", "ham") in rows.counts and "line 2" in rows.notes[0]


def test_duckdb_never_changes_the_outcome(tmp_path, monkeypatch):
    def outcome(text, large):
        monkeypatch.setattr(delimited, "_LARGE", large)
        try:
            return read(tmp_path / "t.csv", text).counts
        except SymprobError as error:
            return str(error)

    chance = random.Random(5)
    for _ in range(40):
        place = chance.randrange(15, len(CLEAN))
        text = CLEAN[:place] + chance.choice(['"', ",", "\n", "\r", " ", '""', "\\", "#", ",x"]) + CLEAN[place:]
        assert outcome(text, 0) == outcome(text, 10**9), text


def test_parquet_under_a_name_like_a_pattern(tmp_path):
    for name, value in (("t1", "other"), ("plain", "it's")):
        duckdb.execute(f'COPY (SELECT ? AS "a""; b", 2::DOUBLE AS n) TO \'{tmp_path / name}.parquet\'', [value])
    rows = read((tmp_path / "plain.parquet").rename(tmp_path / "t[1].parquet"))
    assert (rows.columns, rows.counts) == (('a"; b', "n"), {("it's", "2"): 1})


def test_a_workbook(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    for row in [["Fruit"], [], *(line.split(",") for line in CLEAN.splitlines())]:
        book.active.append([int(cell) if cell.isdigit() else cell or None for cell in row])
    table = book.active
    book.create_sheet("Cover", 0).append(["Exported in May"])
    book.save(path)
    assert read(path).counts == ROWS
    table["B4"] = "=1+1"
    book.save(path)
    with pytest.raises(SymprobError, match="B4"):
        read(path)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
def test_a_damaged_file(tmp_path, name):
    with pytest.raises(SymprobError, match="cannot read"):
        read(tmp_path / name, CLEAN)


@pytest.mark.parametrize("library", [pandas, polars])
def test_a_frame(tmp_path, library):
    (tmp_path / "t.csv").write_text(CLEAN, encoding="utf-8")
    assert data_rows(Frame(library.read_csv(tmp_path / "t.csv")), Options(), {}).counts == ROWS


@pytest.mark.parametrize("start", ["", "\ufeff", "\n\n", "sep=,\n"])
def test_no_header(file, start):
    rows = read(file, start + CLEAN.partition("\n")[2], header=False)
    assert (rows.columns, rows.counts, rows.notes) == (("Column1", "Column2", "Column3"), ROWS, ())


def test_with_no_header_the_first_row_sets_the_width(file):
    assert read(file, "a,,\na,b,c\n", header=False).counts == {("a", "", ""): 1, ("a", "b", "c"): 1}
    with pytest.raises(SymprobError, match=r"line 2.*3 cells, but line 1 has 2"):
        read(file, "a,b\na,b,c\n", header=False)


@pytest.mark.parametrize(
    ("text", "is_noted"),
    [
        ("ham,see you soon\nspam,win\nham,ok\n", True),
        ("5.1,setosa\n7.0,virginica\n", True),
        ("D1,sun\nD2,rain\n", True),
        ("2024-01-05 10:00,sun\n2024-01-06 11:30,rain\n", True),
        ("Sky,Walk\nsun,yes\nrain,no\n", False),
        ("Age,2024\n30,1\n40,2\n", False),
        ("x1,x2\n0,1\n1,0\n", False),
    ],
)
def test_a_first_row_that_looks_like_data(tmp_path, text, is_noted):
    assert ["`header = false`" in note for note in read(tmp_path / "t", text).notes] == ([True] if is_noted else [])
    assert read(tmp_path / "t", header=True).notes == ()


@pytest.mark.parametrize("text", ["y,y,a\nn,y,a\n", "sun,yes\nrain,no\nsun,yes\n"])
def test_an_error_about_the_header_offers_none(tmp_path, text):
    with pytest.raises(SymprobError, match="set `header` to `false`"):
        read(tmp_path / "t.csv", text)


@pytest.mark.parametrize(
    "cells",
    [
        ['"keep going', "win", "ok"],
        ['"keep going', "win", 'a 5" nail"', '"'],
        ['"one', 'two"', "ok"],
        ["ok", '"last'],
        ['"Hi" she said', '"a" or "b"', '"so"what'],
    ],
)
@pytest.mark.parametrize("step", [1, -1], ids=["last column", "first column"])
@pytest.mark.parametrize("end", ["\n", "\r\n\r\n"])
def test_a_lone_quote_in_tsv_is_text(file, cells, step, end):
    rows = [("Kind", "Text")[::step], *(("ham", cell)[::step] for cell in cells)]
    assert read(file, "".join("\t".join(row) + end for row in rows)).counts == dict.fromkeys(rows[1:], 1)


def test_two_lone_quotes_in_tsv_are_noted(file):
    assert "line 2: a quote that is not closed" in read(file, 'Text\tKind\n"one\tham\ntwo"\tspam\n').notes[0]


@pytest.mark.parametrize("order", [["Kind", "Text"], ["Text", "Kind"]])
def test_tsv_that_a_program_has_quoted(file, order):
    texts = ['say "hi"', '"', "a\tb", "Dear Al,\n\nhello", "a\tb\nc\nd", "plain", "plain too"]
    frame = pandas.DataFrame({"Kind": "ham", "Text": texts})[order]
    assert set(read(file, frame.to_csv(sep="\t", index=False)).counts) == set(frame.itertuples(index=False))


def test_cells_under_unnamed_last_columns_are_left_out(file):
    rows = read(file, "kind,body,,\nham,hi,,\nspam,win, call, now\nham,ok,,\n")
    assert rows.counts == {("ham", "hi"): 1, ("spam", "win"): 1, ("ham", "ok"): 1}
    assert rows.notes == (f"cells after the last named column are left out of 1 row, from {file}, line 3",)


def test_every_row_may_have_cells_under_unnamed_columns(file):
    assert read(file, "Sky,Walk,,\nsun,yes,a,b\nsun,no,c,d\n").counts == {("sun", "yes"): 1, ("sun", "no"): 1}


def test_with_no_header_a_title_is_noted(file):
    assert "looks like a title" in read(file, "Walks,\nsun,yes\nsun,no\n", header=False).notes[0]


def test_a_class_that_is_pushed_under_an_unnamed_column(file):
    with pytest.raises(SymprobError, match=r"line 4.*3 cells"):
        read(file, "body,kind,\nhi,ham,\nok,ham,\nwell, bye,ham\n")


def test_a_spreadsheets_error_is_an_empty_cell(file):
    rows = read(file, CLEAN.replace(",,", ",#N/A,") + "#REF!,#N/A,\n")
    assert rows.counts == ROWS and "`#N/A` in `Size`" in rows.notes[0]


@pytest.mark.parametrize("table", ["| a | b |\n|:--|--:|\n| u | v |\n| - | - |", "a | b\n--- | ---\nu | v\n- | -"])
def test_the_rule_of_a_markdown_table_is_no_row(table):
    (answer,) = Model().run(f'data """\n{table}\n"""\nP(a = u)')
    assert answer.exact == Fraction(1, 2)
    assert any("the rule of a Markdown table" in note for note in answer.notes)


def test_parquet_has_one_zero(tmp_path):
    polars.DataFrame({"X": [-0.0, 0.0, -10.0, 0.5]}).write_parquet(path := tmp_path / "t.parquet")
    assert read(path).counts == {("0",): 2, ("-10",): 1, ("0.5",): 1}
