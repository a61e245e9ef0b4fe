"""What `symprob classify` writes: CSV and JSON for programs, and tables, factors and accuracy for people."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import islice
from typing import TypeVar

from symprob.apps.classify.scoring import Chances, Classifier, Confusion, Prediction, natural_log, score_factors
from symprob.apps.cli.streams import Stream
from symprob.errors import SymprobError
from symprob.io.data.table import number_in
from symprob.maths.bignum import as_fraction, fraction_text
from symprob.render.decimals import decimal_of
from symprob.render.screen import Screen, in_columns, visible

T = TypeVar("T")

_BATCH = 200

_LONGEST_FRACTION = 100  # bits of a denominator that still fits in a column


def _batches(items: Iterable[T]) -> Iterator[list[T]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, _BATCH)), [])


def _as_text(cell: str) -> str:
    """The cell, with `'` in front if a spreadsheet would run it as a formula."""
    is_formula = cell.startswith(("=", "+", "-", "@")) and len(cell) > 1 and (number_in(cell) is None or "/" in cell)
    return f"'{visible(cell)}" if is_formula else visible(cell)


class CsvOutput:
    """Predictions as CSV, written a batch at a time."""

    def __init__(self, output: Stream) -> None:
        self._output = output
        output.use_utf8()

    def predictions(self, classes: Sequence[str], predictions: Iterable[Prediction]) -> None:
        self._write([["row", "best", *(f"P({visible(state)})" for state in classes), "notes"]])
        blank, safe = [""] * len(classes), {state: _as_text(state) for state in classes}
        for batch in _batches(enumerate(predictions, 1)):
            self._write(
                [row, " | ".join([safe[state] for state in each.best]), *(_posterior(each) or blank), _notes(each)]
                for row, each in batch
            )

    def _write(self, rows: Iterable[Sequence[object]]) -> None:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(rows)
        self._output.write(text.getvalue())


def _posterior(prediction: Prediction) -> list[str]:
    return list(map(fraction_text, prediction.posterior))


def _notes(prediction: Prediction) -> str:
    return visible("; ".join([*prediction.notes, "a tie"] if len(prediction.best) > 1 else prediction.notes))


class JsonOutput:
    """Predictions as one JSON object, in ASCII, which every stream can carry and no terminal obeys."""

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
    posterior = dict(zip(classes, _posterior(prediction), strict=False))
    return json.dumps({"best": prediction.best, "posterior": posterior, "notes": prediction.notes})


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


def spelled(text: str, screen: Screen) -> str:
    """The text with α and β written out, if the screen cannot show them."""
    return text if screen.can_show("αβ") else text.replace("α", "alpha").replace("β", "beta")


def tables(classifier: Classifier, screen: Screen) -> str:
    """The prior and each feature's chances, with a column for each class."""
    target = classifier.target
    rows = [[target.table.name, *classifier.classes], ["prior", *map(_number, (target.rows[0] or {}).values())]]
    for feature in classifier.features:
        for value in feature.table.states:
            rows.append(
                [f"{feature.table.name} = {value}", *(_number(row[value] if row else None) for row in feature.rows)]
            )
    text = classifier.text
    return _grid(rows, screen) + (
        screen.safe(f"{text.name}: {len(text.counted.vocabulary):,} words") + "\n" if text else ""
    )


def one_row(classifier: Classifier, cells: Sequence[str], screen: Screen) -> str:
    """Each factor of one row's score, its posterior, and the MAP and MLE classes."""
    parts, prediction = score_factors(classifier, cells), classifier.predict(cells)
    posterior = list(map(as_fraction, prediction.posterior))
    rows = [
        [classifier.target.table.name, *classifier.classes],
        *([label, *map(_number, chances)] for label, chances in parts.factors),
        ["likelihood", *map(_with_decimal, parts.likelihood)],
        ["prior", *map(_number, parts.prior)],
        ["score", *map(_with_decimal, parts.score)],
        ["ln score", *map(_logarithm, parts.score)],
        ["posterior", *(map(_with_decimal, posterior) if posterior else ["undefined"] * len(parts.prior))],
    ]
    lines = [
        f"MAP, by score: {_winners(prediction.best)}",
        f"MLE, by likelihood alone: {_winners(_likeliest(classifier.classes, parts.likelihood))}",
        *(f"note: {note}" for note in prediction.notes),
    ]
    return _grid(rows, screen) + "\n" + "".join(screen.safe(line) + "\n" for line in lines)


def accuracy(confusion: Confusion, screen: Screen) -> str:
    """The accuracy, that of always guessing the commonest class, and the confusion matrix."""

    def line(label: str, count: int) -> str:
        share = _with_decimal(confusion.share(count))
        return screen.safe(f"{label}: {share} ({count:,} of {confusion.counts.total():,} rows)") + "\n"

    has_undecided = any(best is None for _, best in confusion.counts)
    columns: list[str | None] = [*confusion.classes, *([None] if has_undecided else [])]
    rows = [["true \\ predicted", *(best or "(tie or none)" for best in columns)]]
    rows += [[truth, *(f"{confusion.counts[truth, best]:,}" for best in columns)] for truth in confusion.truths]
    baseline = line(f"baseline, always {confusion.commonest}", confusion.right_by_commonest)
    return f"{line('accuracy', confusion.right)}{baseline}\nconfusion matrix:\n{_grid(rows, screen)}"


def _likeliest(classes: Sequence[str], chances: Chances) -> list[str]:
    top = 0 if None in chances else max(chance or 0 for chance in chances)
    return [state for state, chance in zip(classes, chances, strict=True) if top and chance == top]


def _winners(best: Sequence[str]) -> str:
    if len(best) > 1:
        return f"{', '.join(best)} (a tie)"
    return best[0] if best else "none"


def _number(number: Fraction | None) -> str:
    if number is None:
        return "unknown"
    return fraction_text(number) if number.denominator.bit_length() < _LONGEST_FRACTION else _decimal(number)


def _decimal(number: Fraction) -> str:
    rounded = decimal_of(number)
    return f"{'=' if rounded.exact else '≈'} {rounded.text}" if rounded else ""


def _with_decimal(number: Fraction | None) -> str:
    if number is None or number.denominator == 1 or number.denominator.bit_length() >= _LONGEST_FRACTION:
        return _number(number)
    return f"{_number(number)} {_decimal(number)}"


def _logarithm(number: Fraction | None) -> str:
    """Only for show: the scores themselves are compared exactly."""
    if not number:
        return "unknown" if number is None else "-oo"
    return "0" if number == 1 else f"≈ {natural_log(number):.4f}"


def _grid(rows: Sequence[Sequence[str]], screen: Screen) -> str:
    return "".join(f"{line}\n" for line in in_columns([list(map(screen.safe, row)) for row in rows], gap=3))
