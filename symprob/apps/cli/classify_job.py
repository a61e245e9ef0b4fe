"""Runs `symprob classify`: learn, check the other files, and then classify them as a stream, to CSV or JSON."""

import argparse
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, starmap
from pathlib import Path
from typing import NamedTuple, TypeVar

from symprob import limits
from symprob.apps.classify.classifier_text import accuracy_text, rounded_to, row_text, tables_text
from symprob.apps.classify.scoring import Classifier, Confusion, Prediction, require_same_places
from symprob.apps.cli.streams import ANSWERED, ERROR, Stream
from symprob.errors import FileError, SymprobError
from symprob.io.data import fitting
from symprob.io.data.counts import options_from
from symprob.io.data.opening import open_table, taken_by
from symprob.io.data.table import DataTable, number_in_cell
from symprob.maths.bignum import Rational, fraction_text
from symprob.phrases import counted, listed
from symprob.render.json_text import JsonWriter
from symprob.render.screen import Screen, visible

_Item = TypeVar("_Item")

_BATCH = 200
_DIGITS = 10  # of a posterior that is no fraction, in CSV and JSON
_LONG = 5_000  # rows that deserve a progress bar


class _Checked(NamedTuple):
    table: DataTable
    size: int


def classify(flags: argparse.Namespace) -> int:
    """Run the command, and return its exit status."""
    output = Stream(sys.stdout, essential=True)
    if not flags.json:
        _ClassifyJob(flags).as_text(output, Stream(sys.stderr))
        return ANSWERED
    json = None
    try:
        job = _ClassifyJob(flags)
        predictions = job.json_predictions()
        json = JsonWriter(output.write, "predictions", classes=job.classifier.classes)
        _add_json(json, job.classifier.classes, predictions)
        json.close(**job.json_summary())
    except SymprobError as error:
        json = json or JsonWriter(output.write, "predictions", classes=[])
        json.close(error={"kind": "error", "code": error.code, "message": error.full_message})
        return ERROR
    return ANSWERED


class _ClassifyJob:
    def __init__(self, flags: argparse.Namespace) -> None:
        self._flags = flags
        self._options = options = options_from(vars(flags))
        with limits.applied(limits.Limits(max_values=flags.max_values, timeout=flags.timeout)):
            self._train = self._open(flags.train)
            learned = fitting.naive_bayes_of(self._train, flags.target, options, {})
        self.classifier = Classifier(learned, options)
        self._notes = list(learned.notes)
        self._predict = self._checked(flags.predict) if flags.predict else None
        self._test = self._checked(flags.test) if flags.test else None
        self._confusion = Confusion(self.classifier)
        self._truth = self._class_column(self._test.table) if self._test else 0

    def _open(self, name: str) -> DataTable:
        """An option about reading is for those of the files that can take it. If none can, it is refused."""
        names = self._flags.train, self._flags.predict, self._flags.test
        is_taken = any(taken_by(Path(other), self._options) == self._options for other in names if other)
        return open_table(Path(name), taken_by(Path(name), self._options) if is_taken else self._options)

    def _checked(self, name: str) -> _Checked:
        """Read through once, so that a fault on the last line does not leave half of the predictions printed."""
        table = self._open(name)
        require_same_places(table, self._train.columns, self.classifier.target.table.name)
        size = self.classifier.count_rows(table)
        if not size:
            raise FileError(f"{name} has a header but no rows", hint="add the rows to classify")
        self._notes += table.notes
        return _Checked(table, size)

    def _class_column(self, table: DataTable) -> int:
        target = self.classifier.target
        index = table.index(target.table.name)
        truths = (target[cells[index]] for _, cells in table.rows())
        if self.classifier.column(table, target.table.name) is None or not any(it.value or it.note for it in truths):
            message = f"no row of {table.name} has a value for `{target.table.name}`"
            raise FileError(message, hint="--test needs the true classes; --predict does not")
        return index

    def _predictions(self, file: _Checked, is_printed: bool = False) -> Iterator[Prediction]:
        rows = self.classifier.evidence(file.table)
        for _, evidence, cells in _with_progress(rows, file.size, is_printed):
            prediction = self.classifier.predict(evidence)
            if file is self._test:
                self._confusion.add(cells[self._truth], prediction)
            yield prediction

    def _run_test(self, test: _Checked) -> None:
        """Its predictions are not printed, so their notes are summed up."""
        noted = [(row, each.notes[0]) for row, each in enumerate(self._predictions(test), 1) if each.notes]
        if noted:
            row, note = noted[0]
            self._notes.append(f"{test.table.name} has notes on {counted(len(noted), 'row')}; on row {row}: {note}")

    def _all_notes(self) -> list[str]:
        confusion, notes = self._confusion, list(self._notes)
        if confusion.unlabelled:
            notes.append(f"the accuracy leaves out {counted(confusion.unlabelled, 'row')} with no class")
        if strangers := confusion.truths[len(confusion.classes) :]:
            notes.append(f"rows of a class that training never saw count as misses: {listed(strangers)}")
        return list(dict.fromkeys(notes))

    def json_predictions(self) -> Iterable[Prediction]:
        """Those of --predict, or else of --test."""
        if self._predict and self._test:
            self._run_test(self._test)
        file = self._predict or self._test
        return self._predictions(file, True) if file else ()

    def json_summary(self) -> dict[str, object]:
        found = _scores(self._confusion) if self._test else {}
        return found | {"smoothing": self.classifier.learned.smoothing, "notes": self._all_notes()}

    def as_text(self, output: Stream, errors: Stream) -> None:
        file, row, report = self._predict or self._test, self._flags.row, output
        if file is None:
            output.write(tables_text(self.classifier, output.screen))
        elif row:
            output.write(row_text(self.classifier, self._row(file, row), output.screen))
        elif self._predict:
            report = errors
            _write_csv(output, self.classifier.classes, self._predictions(file, True))
            if file.size == 1:
                errors.write(row_text(self.classifier, self._row(file, 1), errors.screen))
        if self._test:
            self._run_test(self._test)
            report.write(accuracy_text(self._confusion, report.screen))
        for note in (*self._all_notes(), self.classifier.learned.smoothing):
            errors.note(_spelled(note, errors.screen))

    def _row(self, file: _Checked, number: int) -> Sequence[str]:
        if number > file.size:
            raise FileError(f"{file.table.name} has no row {number}", hint=f"--row is from 1 to {file.size}")
        return next(islice(self.classifier.evidence(file.table), number - 1, None))[1]


def _with_progress(rows: Iterable[_Item], size: int, is_printed: bool) -> Iterator[_Item]:
    """Rows that scroll past on the terminal are their own progress, and would tear the bar."""
    if size < _LONG or not (sys.stderr and sys.stderr.isatty()) or (is_printed and sys.stdout and sys.stdout.isatty()):
        yield from rows
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        yield from progress.track(rows, total=size, description="classifying")


def _batches(items: Iterable[_Item]) -> Iterator[list[_Item]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, _BATCH)), [])


def _as_text(cell: str) -> str:
    """The cell, with `'` in front if a spreadsheet would run it as a formula."""
    is_formula = (
        cell.startswith(("=", "+", "-", "@")) and len(cell) > 1 and (number_in_cell(cell) is None or "/" in cell)
    )
    return f"'{visible(cell)}" if is_formula else visible(cell)


def _write_csv(output: Stream, classes: Sequence[str], predictions: Iterable[Prediction]) -> None:
    """Writes the predictions a batch at a time."""
    output.use_utf8()
    output.write(",".join(["row", "best", *(_csv_cell(f"P({visible(state)})") for state in classes), "notes\n"]))
    blank, alone = [""] * len(classes), {state: _csv_cell(_as_text(state)) for state in classes}

    def line(row: int, prediction: Prediction) -> str:
        best, numbers = prediction.best, ",".join(_posterior(prediction) or blank)
        if len(best) == 1 and not prediction.notes:
            return f"{row},{alone[best[0]]},{numbers},\n"
        return f"{row},{_csv_cell(' | '.join(map(_as_text, best)))},{numbers},{_csv_cell(_notes(prediction))}\n"

    for batch in _batches(starmap(line, enumerate(predictions, 1))):
        output.write("".join(batch))


def _csv_cell(text: str) -> str:
    """A cell of one line, in quotes if need be. `csv.writer` would search each digit of each fraction for a comma."""
    return '"' + text.replace('"', '""') + '"' if '"' in text or "," in text else text


def _posterior(prediction: Prediction) -> list[str]:
    return [
        fraction_text(chance) if isinstance(chance, Rational) else rounded_to(chance, _DIGITS).text
        for chance in prediction.posterior
    ]


def _notes(prediction: Prediction) -> str:
    return visible("; ".join([*prediction.notes, "a tie"] if len(prediction.best) > 1 else prediction.notes))


def _add_json(json: JsonWriter, classes: Sequence[str], predictions: Iterable[Prediction]) -> None:
    for batch in _batches(predictions):
        json.add(_entry(classes, each) for each in batch)


def _entry(classes: Sequence[str], prediction: Prediction) -> dict[str, object]:
    posterior = dict(zip(classes, _posterior(prediction), strict=False))
    return {"best": prediction.best, "posterior": posterior, "notes": prediction.notes}


def _scores(confusion: Confusion) -> dict[str, object]:
    counts = confusion.counts
    return {
        "accuracy": fraction_text(confusion.share(confusion.right)),
        "baseline": {
            "class": confusion.commonest,
            "accuracy": fraction_text(confusion.share(confusion.right_by_commonest)),
        },
        "confusion": {truth: {best: counts[truth, best] for best in confusion.classes} for truth in confusion.truths},
        "undecided": {truth: counts[truth, None] for truth in confusion.truths},
    }


def _spelled(text: str, screen: Screen) -> str:
    """The text with α, β and − in ASCII, if the screen cannot show them."""
    return text if screen.can_show("αβ−") else text.replace("α", "alpha").replace("β", "beta").replace("−", "-")
