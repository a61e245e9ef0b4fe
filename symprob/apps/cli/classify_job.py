"""Runs `symprob classify`: learn, check the other files, and then classify them as a stream.

It writes CSV and JSON for programs, and tables, factors and accuracy for people.
"""

import argparse
import sys
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import islice, starmap
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from symprob import limits
from symprob.apps.classify.scoring import (
    Chances,
    Classifier,
    Confusion,
    Posterior,
    Prediction,
    natural_log,
    require_same_places,
    score_factors,
)
from symprob.apps.cli.streams import ANSWERED, ERROR, Stream
from symprob.errors import FileError, SymprobError
from symprob.io.data import fitting
from symprob.io.data.counts import options_from
from symprob.io.data.opening import open_table, taken_by
from symprob.io.data.table import DataTable, number_in
from symprob.maths.bignum import Rational, as_fraction, fraction_text
from symprob.phrases import counted, listed
from symprob.render.decimals import DEFAULT_DIGITS, Rounded, decimal_of
from symprob.render.json_text import JsonWriter
from symprob.render.screen import Screen, in_columns, visible

if TYPE_CHECKING:
    from symprob.apps.classify.normals import Recorded
    from symprob.maths.bell_products import BellProduct, ByLog

_Item = TypeVar("_Item")

_BATCH = 200
_LONGEST_FRACTION = 100  # bits of a denominator that still fits in a column
_DIGITS = 10  # of a posterior that is no fraction, in CSV and JSON
_LOG_PLACES = 4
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
            output.write(_tables(self.classifier, output.screen))
        elif row:
            output.write(_one_row(self.classifier, self._row(file, row), output.screen))
        elif self._predict:
            report = errors
            _write_csv(output, self.classifier.classes, self._predictions(file, True))
            if file.size == 1:
                errors.write(_one_row(self.classifier, self._row(file, 1), errors.screen))
        if self._test:
            self._run_test(self._test)
            report.write(_accuracy(self._confusion, report.screen))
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
    is_formula = cell.startswith(("=", "+", "-", "@")) and len(cell) > 1 and (number_in(cell) is None or "/" in cell)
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
        fraction_text(chance) if isinstance(chance, Rational) else _rounded(chance, _DIGITS).text
        for chance in prediction.posterior
    ]


def _rounded(number: "ByLog", count: int) -> Rounded:
    return Rounded(False, *number.figures(count), exact=False)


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


def _tables(classifier: Classifier, screen: Screen) -> str:
    """The prior and each feature's chances or normals, with a column for each class."""
    target = classifier.target
    rows = [[target.table.name, *classifier.classes], ["prior", *map(_number, (target.rows[0] or {}).values())]]
    for feature in classifier.features:
        for value in feature.table.states:
            rows.append(
                [f"{feature.table.name} = {value}", *(_number(row[value] if row else None) for row in feature.rows)]
            )
    for column in classifier.learned.gaussians:
        means, variances = zip(*map(column.normal, classifier.classes), strict=True)
        rows.append([f"{column.name}: mean", *map(_with_decimal, means)])
        rows.append([f"{column.name}: variance", *map(_with_decimal, variances)])
    text = classifier.text
    return _grid(rows, screen) + (
        screen.safe(f"{text.name}: {len(text.counted.vocabulary):,} words") + "\n" if text else ""
    )


def _one_row(classifier: Classifier, cells: Sequence[str], screen: Screen) -> str:
    """Each factor of one row's score, its posterior, and the MAP and MLE classes."""
    parts, prediction = score_factors(classifier, cells), classifier.predict(cells)
    normals, posterior = classifier.normals, prediction.posterior
    numbers = normals.recorded(cells) if normals else ()
    densities, bells = (normals.factors(numbers), normals.bells(numbers)) if normals and numbers else ([], [])
    each_class: Sequence[BellProduct | None] = bells or [None] * len(parts.prior)
    rows = [
        [classifier.target.table.name, *classifier.classes],
        *([label, *map(_number, chances)] for label, chances in parts.factors),
        *([f"{label} (density)", *(_score(Fraction(1), bell) for bell in each)] for label, each in densities),
        ["likelihood", *map(_score, parts.likelihood, each_class)],
        ["prior", *map(_number, parts.prior)],
        ["score", *map(_score, parts.score, each_class)],
        ["ln score", *map(_logarithm, parts.score, each_class)],
        ["posterior", *(map(_chance, posterior) if posterior else ["undefined"] * len(parts.prior))],
    ]
    lines = [
        f"MAP, by score: {_winners(prediction.best)}",
        f"MLE, by likelihood alone: {_winners(_likeliest(classifier, parts.likelihood, numbers))}",
        *(f"note: {note}" for note in prediction.notes),
    ]
    return _grid(rows, screen) + "\n" + "".join(screen.safe(line) + "\n" for line in lines)


def _accuracy(confusion: Confusion, screen: Screen) -> str:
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


def _likeliest(classifier: Classifier, chances: Chances, numbers: "Recorded") -> list[str]:
    top = 0 if None in chances else max(chance or 0 for chance in chances)
    if top and numbers and classifier.normals:
        return classifier.normals.weigh([Rational(chance or 0) for chance in chances], numbers)[0]
    return [state for state, chance in zip(classifier.classes, chances, strict=True) if top and chance == top]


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


def _score(number: Fraction | None, bell: "BellProduct | None") -> str:
    """The number, times the densities if there are any."""
    if not number or bell is None:
        return _with_decimal(number)
    return f"≈ {_rounded(bell.weighted(Rational(number)).value(), DEFAULT_DIGITS).text}"


def _chance(chance: Posterior) -> str:
    """One that would round to 1 is shown by what it lacks, so that likely never reads as certain."""
    if isinstance(chance, Rational):
        return _with_decimal(as_fraction(chance))
    rounded = _rounded(chance, DEFAULT_DIGITS)
    return f"≈ 1 - {_rounded(chance.rest(), DEFAULT_DIGITS).text}" if rounded.looks_like_one else f"≈ {rounded.text}"


def _logarithm(number: Fraction | None, bell: "BellProduct | None") -> str:
    """Only for show: the scores themselves are compared exactly."""
    if not number:
        return "unknown" if number is None else "-oo"
    if bell is not None:
        scaled = bell.weighted(Rational(number)).value().scaled_log(10**_LOG_PLACES)
        return f"≈ {Decimal(f'{scaled}e-{_LOG_PLACES}'):f}"
    return "0" if number == 1 else f"≈ {natural_log(number):.{_LOG_PLACES}f}"


def _grid(rows: Sequence[Sequence[str]], screen: Screen) -> str:
    return "".join(f"{line}\n" for line in in_columns([list(map(screen.safe, row)) for row in rows], gap=3))
