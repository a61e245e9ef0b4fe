"""Notebooks, with what their cells printed."""

import json

from made_documents import blocks


def cells(*entries, language="python"):
    return blocks("a.ipynb", json.dumps({"cells": entries, "metadata": {"kernelspec": {"language": language}}}))


def code(*outputs, count=1, source="x"):
    return {"cell_type": "code", "source": [source], "execution_count": count, "outputs": outputs}


def test_output_is_what_was_printed_and_returned_in_order():
    (cell,) = cells(
        code(
            {"output_type": "stream", "name": "stdout", "text": ["0.", "4"]},
            {"output_type": "stream", "name": "stderr", "text": "warning 7"},
            {"output_type": "execute_result", "data": {"text/plain": ["0.5"]}},
        ),
        language="R",
    )
    assert (cell.output, cell.language, cell.is_run) == ("0.4\n0.5", "r", True)


def test_a_cell_that_never_ran_differs_from_one_that_printed_nothing():
    assert [cell.output for cell in cells(code(count=None), code())] == [None, ""]


def test_an_error_is_noted():
    assert cells(code({"output_type": "error", "evalue": "3"}))[0].has_failed


def test_a_plot_is_told_from_a_picture_that_code_only_shows():
    output = {"output_type": "display_data", "data": {"image/png": "aGk=\n", "text/plain": "<Figure 640x480>"}}
    cell, plot, _, photograph = cells(code(output), code(output, source="Image('work.png')"))
    assert (cell.output, plot.is_plot, plot.image, photograph.is_plot) == ("", True, b"hi", False)


def test_an_attachment_is_a_picture():
    cell = {"cell_type": "markdown", "source": "![](attachment:a.png)", "attachments": {"a.png": {"image/png": "aGk="}}}
    assert [(block.text, block.image) for block in cells(cell)] == [("a.png", b"hi")]


def test_a_macro_lasts_into_later_cells():
    texts = [{"cell_type": "markdown", "source": text} for text in (r"$\def\p{P}$", r"$\p(A)$")]
    assert [block.text[1:-1] for block in cells(*texts)] == ["P(A)"]


def test_format_3():
    entries = [
        {"cell_type": "heading", "level": 2, "source": ["Q1"]},
        {
            "cell_type": "code",
            "input": ["1/2"],
            "language": "python",
            "outputs": [{"output_type": "pyout", "text": ["0.5"]}],
        },
    ]
    heading, cell = blocks("a.ipynb", json.dumps({"worksheets": [{"cells": entries}]}))
    assert (heading.text, heading.level, cell.text, cell.output, cell.line) == ("Q1", 2, "1/2", "0.5", 2)
