"""The lines that would put a dropped file to use."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from symprob import limits
from symprob.errors import SymprobError
from symprob.formats.files import is_network
from symprob.model.spelling import name_node
from symprob.syntax import tree
from symprob.syntax.printer import to_text
from symprob.web.asking import Job, Message
from symprob.web.cards import notice

_SAMPLE_ROWS = 200
_MOST_COLUMNS = 200
_MOST_FEATURES = 6  # in the sample question
_FEWEST_WORDS = 4  # in a typical cell of free text


def describe(job: Job, its_limits: limits.Limits) -> Iterator[Message]:
    for name in job.files:
        try:
            with limits.applied(its_limits):
                found = _described(name)
        except SymprobError as error:
            found = notice(error.full_message, "error")
        yield found


def _described(name: str) -> Message:
    if is_network(Path(name)) or name.lower().endswith(".prob"):
        return {"kind": "model", "text": to_text(tree.Load(name))}
    from symprob.learning.cells import clean
    from symprob.learning.opening import open_table

    table = open_table(Path(name))
    rows = [[clean(cell) for cell in cells] for _, cells in islice(table.rows(), _SAMPLE_ROWS)]
    named = [(at, column) for at, column in enumerate(table.columns) if column][:_MOST_COLUMNS]
    columns = {column: [row[at] for row in rows] for at, column in named}
    targets = [{"name": target, "text": _classifier(name, target, columns)} for target in columns]
    return {"kind": "table", "text": f"data {_quoted(name)}", "targets": targets}


def _classifier(file: str, target: str, columns: dict[str, list[str]]) -> str:
    """The statement, and a question about the first row for the user to edit."""
    features = {name: cells for name, cells in columns.items() if name != target and cells}
    texts = [name for name, cells in features.items() if _is_text(cells)][:1]
    options = ", ".join([*(f"text = {_name(name)}" for name in texts), "smoothing = 1"])
    first = [
        f"{_name(name)} = {(_quoted if name in texts else _name)(cells[0])}"
        for name, cells in features.items()
        if cells[0]
    ]
    evidence = " | " + ", ".join(first[:_MOST_FEATURES]) if first else ""
    return f"naive_bayes {_name(target)} from {_quoted(file)} with {options}\n\nP({_name(target)}{evidence})"


def _is_text(cells: Sequence[str]) -> bool:
    return sum(len(cell.split()) for cell in cells) >= _FEWEST_WORDS * len(cells) and len(set(cells)) > len(cells) / 2


def _name(text: str) -> str:
    return text if text.isascii() and text.isdecimal() else to_text(name_node(_one_line(text)))


def _quoted(text: str) -> str:
    return to_text(tree.Name(_one_line(text), True))


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())
