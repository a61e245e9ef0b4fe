"""ARFF: each test changes one thing in a small file."""

import pytest

from symprob.errors import FileError, ModelError
from symprob.io.data.counts import Options
from symprob.io.data.fitting import data_rows

CLEAN = """% Walks
@relation walks
@attribute 'the sky' {sun, 'light rain', '?'}
@attribute km numeric
@attribute remark string
@data
sun,0,ok
'light rain',2.5,'it\\'s 50%, {wet}'
'?',?,?
"""
ROWS = {("sun", "0", "ok"): 1, ("light rain", "2.5", "it's 50%, {wet}"): 1, ("?", "", ""): 1}


@pytest.fixture
def read(tmp_path):
    def changed(old, new, name="t.arff", encoding=None, header=None):
        assert old in CLEAN
        (tmp_path / name).write_bytes(CLEAN.replace(old, new).encode(encoding or "utf-8"))
        return data_rows(tmp_path / name, Options(encoding=encoding, header=header), {})

    return changed


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("% Walks", "\ufeff"),
        ("\n", "\r\n"),
        ("\n", " % it's, a {comment\n\n"),
        ("@attribute ", "  @ATTRIBUTE\t"),
        ("numeric", "REAL"),
        ("numeric", "integer [0, 9]"),
        ("string", 'date "yyyy-MM-dd"'),
        ("' {", "'{"),
        ("'light rain'", '"light rain"'),
        ("sun,0,ok", "sun , 0.0 ,\t'\\u006fk',"),
        ("sun,0,ok", "sun\t-0\tok"),
        ("2.5", "25e-1"),
        ("sun,0,ok", "{2 ok}"),
        ("sun,0,ok", "{2 ok, 0 sun}, {1}"),
        ("sun,0,ok", "sun,0,ok,{1.0}"),
    ],
)
def test_other_spellings_read_the_same(read, old, new):
    rows = read(old, new)
    assert (rows.columns, rows.counts) == (("the sky", "km", "remark"), ROWS)


def test_under_another_name_and_encoding(read):
    assert read("Walks", "Café", "t.txt", "latin-1").counts == ROWS


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("sun,0,ok", "snow,0,ok", "line 7: `snow` is not among"),
        ("sun,0,ok", "sun,far,ok", "line 7: `far` is not a number"),
        ("sun,0,ok", "sun,,ok", "line 7: this row has 2 values"),
        ("sun,0,ok", "sun,0,not ok", "line 7: this row has 4 values"),
        ("sun,0,ok", "sun,0,'ok", "line 7: a quote opens"),
        ("sun,0,ok", "sun,0,ok,{3}", "line 7: .* weight `3`"),
        ("sun,0,ok", "{0 sun}", "line 7: .* leaves out `remark`"),
        ("sun,0,ok", "{3 ok}", "line 7: .* from 0 to 2"),
        ("sun,0,ok", "{2 ok, 2 ok}", "line 7: .* a place of its own"),
        ("sun,0,ok", "{2 ok", "line 7: a brace"),
        ("string", "relational", "line 5: .* `relational`"),
        (" numeric", "", "line 4: .* a name and a type"),
        (" km ", " remark ", "two columns"),
        ("@data\n", "", "line 6: `sun` does not belong"),
        (CLEAN, "", "no `@data`"),
    ],
)
def test_a_fault_is_named(read, old, new, said):
    with pytest.raises(FileError, match=said):
        read(old, new)


def test_it_always_has_a_header(read):
    with pytest.raises(ModelError, match="names its columns"):
        read("", "", header=False)
