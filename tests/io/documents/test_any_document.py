"""Which reader a file gets, what is refused, and that no bytes give anything but a document or a refusal."""

import json
import subprocess
import sys
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from made_documents import archive, blocks, pdf_file, pdf_text, shown, word_file
from symprob.errors import FileError
from symprob.io.documents import bounds
from symprob.io.documents.blocks import MATH_CLOSE, MATH_OPEN
from symprob.io.documents.reading import read_document

WORD = word_file("<w:p><w:r><w:t>yes</w:t></w:r></w:p>")
PDF = pdf_file(pdf_text(100, 700, "yes"))
LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'00' * 32}>/U<{'00' * 32}>>>/ID[<00><00>]"


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", WORD, "yes"),
        ("a.docx", PDF, "yes"),
        ("a.TeX", "yes % no", "yes"),
        ("a.txt", r"\begin{document} yes \end{document} no", "yes"),
        ("answer", "- yes", "- yes"),
        ("a.txt", "\ufeffa\r\nb\rc", "a\nb\nc"),
        ("a.txt", b"caf\xe9\nb", "caf\ufffd\nb"),
        ("a.pdf", b"", ""),
        ("work/A.JPG", b"pixels", "picture:A.JPG"),
        ("a.txt", b"\x89PNG\r\n", "picture:a.txt"),
    ],
    ids=range(10),
)
def test_a_file_gets_its_reader(name, content, expected):
    assert shown(name, content) == expected


@pytest.mark.parametrize(("name", "language"), [("a.R", "r"), ("a.py", "python")])
def test_a_script_is_code_that_runs(name, language):
    assert [(block.text, block.language, block.is_run) for block in blocks(name, "# a\n1\n")] == [
        ("# a\n1", language, True)
    ]


REFUSED = [
    ("a.pdf", b"%PDF-1.7", "damaged PDF"),
    ("a.pdf", "text", "damaged PDF"),
    ("a.pdf", pdf_file("", trailer_keys=LOCK), "password"),
    ("a.docx", WORD[:-30], "damaged Word"),
    ("a.docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
    ("a.docx", b"\xd0\xcf\x11\xe0", "old Word"),
    ("a.docx", archive({"word/document.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'}), "entities"),
    ("a.docx", word_file("<w:p>" * 150 + "</w:p>" * 150), "nesting"),
    ("a.txt", r"{\rtf1 a}", "rich text"),
    ("a.pages", archive({"Index": ""}), "Pages"),
    ("a.xlsx", archive({"xl/workbook.xml": ""}), "spreadsheet"),
    ("a.txt", "P(A) = 1".encode("utf-16"), "UTF-16"),
    ("a.txt", "P(A) = 1".encode("utf-16-le"), "UTF-16"),
    ("a.bin", bytes(range(256)), "binary"),
    ("a.ipynb", '{"cells": [', "damaged notebook"),
    ("a.ipynb", "[" * 100_000, "damaged notebook"),
    ("a.html", "<div>" * 5000, "nesting"),
    ("a.md", "> " * 5000, "nesting"),
    ("a.md", "<div>" * 95 + "$" + "\\text{" * 200 + "x" + "}" * 200 + "$", "nesting"),
    ("a.tex", "{" * 5000, "nesting"),
    ("a.tex", "$" + "{" * 5000, "nesting"),
    ("a.tex", r"\def\a{\a}\a", "macro that uses itself"),
    ("a.md", r"$\def\a#1{\a{#1#1}}\a x$", "macro that uses itself"),
    ("a.txt", "a" * (bounds.MOST_CHARACTERS + 1), "characters"),
]


@pytest.mark.parametrize(("name", "content", "cause"), REFUSED, ids=[cause for *_, cause in REFUSED])
def test_a_refusal_gives_the_cause_and_a_way_forward(name, content, cause):
    with pytest.raises(FileError) as refusal:
        blocks(name, content)
    assert cause in refusal.value.full_message
    assert refusal.value.hint


@pytest.mark.parametrize(
    "content",
    [word_file(" " * 100_000), pdf_file(zlib.compress(b" " * 100_000), "/Filter/FlateDecode")],
    ids=["Word", "PDF"],
)
def test_a_file_that_unpacks_to_too_much_is_refused(content, monkeypatch):
    monkeypatch.setattr(bounds, "MOST_BYTES", 50_000)
    with pytest.raises(FileError, match="unpacked"):
        blocks("a", content)


@pytest.mark.parametrize("marks", [pdf_text(100, 700, "abcdef"), "0 0 m 9 9 l S " * 6])
def test_a_crowded_page_is_refused_before_its_end(marks, monkeypatch):
    monkeypatch.setattr(bounds, "MOST_PAGE_MARKS", 3)
    monkeypatch.setattr("symprob.io.documents.pdf_reader._Device.end_page", None)
    with pytest.raises(FileError, match="more than 3 letters and lines"):
        blocks("a", pdf_file(marks))


def test_a_reader_is_imported_only_for_its_format():
    program = (
        "import sys; from symprob.io.documents.reading import read_document; read_document('a.tex', b'x');"
        "print({'lxml', 'markdown_it', 'pdfminer'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"


PIECES = r"""
$ $$ \[ \] \( \) \\ \ { } [ ] ( ) & % # #1 * ** _ ~~ ` ``` `r {r} | -|- - 1. > ::: === --- = 1 a , < <b> </b> <s> <ol>
<li> </ol> <table> <tr> <td> <h1> <pre> <sup> <math> <mfrac> <img> <!-- --> &#0; &#xf0000; ![a](b) ## \begin \end
{document} \begin{align} \end{align} \begin{enumerate} \end{enumerate} \begin{tabular} \begin{problem} \end{problem}
\begin{quote} \begin{solution} \begin{verbatim} \item \section \def \let \a \newcommand \newenvironment \text \textbf
\cancel \boxed \over \frac \iffalse \else \fi \footnote \part \setcounter \setlist label= \alph \color \underbrace \'
\bf \verb \hskip
"""
MARKUP = st.lists(st.sampled_from([*PIECES.split(), " ", "\n", "\n\n", "\0", "\ue000", "\U000f0000"]), max_size=30).map(
    "".join
)
KEYS = [
    "cells",
    "worksheets",
    "cell_type",
    "source",
    "outputs",
    "output_type",
    "data",
    "text/plain",
    "image/png",
    "metadata",
    "attachments",
    "code",
]
JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(KEYS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=12,
)


@st.composite
def damaged(draw):
    data = bytearray(draw(st.sampled_from([WORD, PDF])))
    for _ in range(draw(st.integers(1, 4))):
        data[draw(st.integers(0, len(data) - 1))] = draw(st.integers(0, 255))
    return bytes(data)


@settings(max_examples=5 * settings().max_examples)
@given(
    st.tuples(st.sampled_from(["txt", "md", "tex", "html"]), MARKUP.map(str.encode) | st.binary())
    | st.tuples(st.just("ipynb"), st.lists(JSON, max_size=3).map(lambda cells: json.dumps({"cells": cells}).encode()))
    | st.tuples(st.sampled_from(["docx", "pdf"]), damaged())
)
def test_any_bytes_give_a_document_or_a_refusal(file):
    try:
        document = read_document(f"a.{file[0]}", file[1])
    except FileError as refusal:
        assert refusal.hint
        return
    for block in document.blocks:
        assert all(line.count(MATH_OPEN) == line.count(MATH_CLOSE) for line in block.text.split("\n"))
        assert all(stretch in block.text for stretch in block.stressed)
        assert not any("\ue005" <= character <= "\ue00f" for character in block.text)
