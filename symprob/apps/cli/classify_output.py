"""What `symprob classify` writes: CSV and JSON for programs, and tables, factors and accuracy for people."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import islice
from typing import TypeVar

from symprob.apps.classify.scoring import Chances, Classifier, Confusion, Prediction, natural_log, score_factors
from symprob.apps.cli.streams import Stream
from symprob.io.data.table import number_in
from symprob.maths.bignum import as_fraction, fraction_text
from symprob.render.decimals import decimal_of
from symprob.render.json_text import JsonWriter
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


def write_csv(output: Stream, classes: Sequence[str], predictions: Iterable[Prediction]) -> None:
    """Writes the predictions a batch at a time."""
    output.use_utf8()
    output.write(_csv_text([["row", "best", *(f"P({visible(state)})" for state in classes), "notes"]]))
    blank, safe = [""] * len(classes), {state: _as_text(state) for state in classes}
    for batch in _batches(enumerate(predictions, 1)):
        rows = (
            [row, " | ".join([safe[state] for state in each.best]), *(_posterior(each) or blank), _notes(each)]
            for row, each in batch
        )
        output.write(_csv_text(rows))


def _csv_text(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _posterior(prediction: Prediction) -> list[str]:
    return list(map(fraction_text, prediction.posterior))


def _notes(prediction: Prediction) -> str:
    return visible("; ".join([*prediction.notes, "a tie"] if len(prediction.best) > 1 else prediction.notes))


def add_json(json: JsonWriter, classes: Sequence[str], predictions: Iterable[Prediction]) -> None:
    for batch in _batches(predictions):
        json.add(_entry(classes, each) for each in batch)


def _entry(classes: Sequence[str], prediction: Prediction) -> dict[str, object]:
    posterior = dict(zip(classes, _posterior(prediction), strict=False))
    return {"best": prediction.best, "posterior": posterior, "notes": prediction.notes}


def scores(confusion: Confusion) -> dict[str, object]:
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
