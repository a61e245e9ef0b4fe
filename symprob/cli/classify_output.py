"""Predictions for programs: CSV and JSON, written a batch at a time."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from symprob.classifying.judging import Confusion
from symprob.classifying.scoring import Prediction
from symprob.cli.streams import Stream
from symprob.errors import SymprobError
from symprob.exact.numbers import exact_text
from symprob.learning.cells import number_in
from symprob.render.screen import visible

T = TypeVar("T")

_BATCH = 200


def _batches(items: Iterable[T]) -> Iterator[list[T]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, _BATCH)), [])


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    is_formula = cell.startswith(("=", "+", "-", "@")) and len(cell) > 1 and (number_in(cell) is None or "/" in cell)
    return f"'{visible(cell)}" if is_formula else visible(cell)


class CsvOutput:
    def __init__(self, output: Stream) -> None:
        self._output = output
        output.use_utf8()

    def predictions(self, classes: Sequence[str], predictions: Iterable[Prediction]) -> None:
        self._write([["row", "best", *(f"P({visible(state)})" for state in classes), "notes"]])
        blank, safe = [""] * len(classes), {state: _as_text(state) for state in classes}
        for batch in _batches(enumerate(predictions, 1)):
            self._write(
                [row, " | ".join([safe[state] for state in each.best]), *(each.posterior or blank), _notes(each)]
                for row, each in batch
            )

    def _write(self, rows: Iterable[Sequence[object]]) -> None:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(rows)
        self._output.write(text.getvalue())


def _notes(prediction: Prediction) -> str:
    return visible("; ".join([*prediction.notes, "a tie"] if len(prediction.best) > 1 else prediction.notes))


class JsonOutput:
    """In ASCII, which every stream can carry and no terminal obeys."""

    def __init__(self, output: Stream) -> None:
        self._output = output
        self._is_open = False

    def predictions(self, classes: Sequence[str], predictions: Iterable[Prediction]) -> None:
        self._output.write(f'{{"classes": {json.dumps(classes)}, "predictions": [')
        self._is_open = True
        for index, batch in enumerate(_batches(predictions)):
            self._output.write(("," if index else "") + ",".join(f"\n  {_entry(classes, each)}" for each in batch))

    def finish(self, confusion: Confusion | None, smoothing: str, notes: Sequence[str]) -> None:
        self._close((_scores(confusion) if confusion else {}) | {"smoothing": smoothing, "notes": notes})

    def fail(self, error: SymprobError) -> None:
        if not self._is_open:
            self.predictions((), ())
        self._close({"error": {"kind": "error", "code": error.code, "message": error.full_message}})

    def _close(self, fields: dict[str, object]) -> None:
        self._output.write(f"\n], {json.dumps(fields)[1:]}\n")


def _entry(classes: Sequence[str], prediction: Prediction) -> str:
    posterior = dict(zip(classes, map(str, prediction.posterior), strict=False))
    return json.dumps({"best": prediction.best, "posterior": posterior, "notes": prediction.notes})


def _scores(confusion: Confusion) -> dict[str, object]:
    counts = confusion.counts
    return {
        "accuracy": exact_text(confusion.share(confusion.right)),
        "baseline": {
            "class": confusion.commonest,
            "accuracy": exact_text(confusion.share(confusion.right_by_commonest)),
        },
        "confusion": {truth: {best: counts[truth, best] for best in confusion.classes} for truth in confusion.truths},
        "undecided": {truth: counts[truth, None] for truth in confusion.truths},
    }
