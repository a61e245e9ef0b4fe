"""Naive Bayes in scikit-learn's manner, without depending on it."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy

from symprob.classifying.judging import Confusion
from symprob.classifying.scoring import Classifier, Prediction
from symprob.errors import ModelError
from symprob.exact.numbers import ratio
from symprob.learning import fitting
from symprob.learning.frames import Held, frame_rows, is_frame, text_of
from symprob.learning.opening import has_encoding, open_table
from symprob.learning.settings import options_from
from symprob.learning.table import Table
from symprob.phrases import counted, listed

_PARAMETERS = ("smoothing", "beta", "prior_smoothing", "features", "text", "model", "missing", "case", "encoding")
_MESSAGE = "text"


class NaiveBayes:
    """The parameters are the options of `naive_bayes`. A float such as 0.1 means its decimal, 1/10.

    `X` is a pandas or Polars frame, a file's path, rows as lists or dicts, or a list of messages.
    """

    def __init__(
        self,
        smoothing: Fraction | float | str = 0,
        *,
        beta: Fraction | float | str | None = None,
        prior_smoothing: Fraction | float | str = 0,
        features: Sequence[str] | None = None,
        text: str | None = None,
        model: str = "multinomial",
        missing: str | Sequence[str] = (),
        case: str | None = None,
        encoding: str | None = None,
    ) -> None:
        self.smoothing, self.beta, self.prior_smoothing = smoothing, beta, prior_smoothing
        self.features, self.text, self.model = features, text, model
        self.missing, self.case, self.encoding = missing, case, encoding

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _PARAMETERS}

    def set_params(self, **parameters: object) -> Self:
        for name, value in parameters.items():
            if name not in _PARAMETERS:
                raise ModelError(f"there is no parameter `{name}`", hint=f"there are {', '.join(_PARAMETERS)}")
            setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags  # only scikit-learn calls this

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())

    def fit(self, X: Any, y: Any) -> Self:
        """`y` is the class of each row, or the name of the column of `X` that holds it."""
        table = self._table(X)
        settings = self.get_params() | ({"text": self.text or _MESSAGE} if _is_messages(X) else {})
        options, labels = options_from(settings), [] if isinstance(y, str) else _labels(y)
        self._columns = table.columns
        if not isinstance(y, str):
            table, y = _labelled(table, labels, getattr(y, "name", None))
        learned = fitting.naive_bayes_of(table, y, options, {})
        self._classifier = classifier = Classifier(learned, options)
        given = {classifier.target[text_of(label)].value: label for label in reversed(labels)}
        self.classes_ = numpy.array(
            [given.get(state, state) for state in classifier.classes], None if _alike(labels) else object
        )
        self.smoothing_, self.notes_ = learned.smoothing, list(learned.notes)
        return self

    def predict(self, X: Any) -> Any:
        """The likeliest class of each row. Of tied classes it is the first, and `notes_` says so."""
        places = [self._classifier.classes.index(each.best[0]) for each in self._answers(X)]
        return self.classes_[places]

    def predict_proba(self, X: Any, exact: bool = False) -> Any:
        """A column for each of `classes_`: the floats nearest to the posteriors, or with `exact` the fractions."""
        pairs = [[(int(p.numerator), int(p.denominator)) for p in each.posterior] for each in self._answers(X)]
        rows = [[ratio(top, below) if exact else top / below for top, below in row] for row in pairs]
        return numpy.array(rows, object if exact else float).reshape(-1, len(self.classes_))

    def score(self, X: Any, y: Any) -> float:
        """The accuracy on the rows that have a class. A tie or a row with no answer is a miss."""
        predictions = self._predictions(X)
        if isinstance(y, str):
            table = self._table(X)
            truths = [cells[table.index(y)] for _, cells in table.rows()]
        else:
            truths = list(map(text_of, _labels(y)))
        _require_as_many(len(predictions), len(truths))
        confusion = Confusion(self._classifier)
        for truth, prediction in zip(truths, predictions, strict=True):
            confusion.add(truth, prediction)
        if not confusion.counts:
            raise ModelError("no row has a class to compare with", hint="give the true classes as `y`")
        return float(confusion.share(confusion.right))

    def _predictions(self, X: Any) -> list[Prediction]:
        if not hasattr(self, "_classifier"):
            raise ModelError("this NaiveBayes has learned nothing yet", hint="call `fit` first")
        classifier, table = self._classifier, self._table(X, self._columns)
        predictions, self.notes_ = [], list(classifier.learned.notes)
        for number, cells, _ in classifier.evidence(table):
            predictions.append(each := classifier.predict(cells))
            ties = [f"{listed(each.best)} are tied"] if len(each.best) > 1 else []
            self.notes_ += [f"{table.at(number)}: {note}" for note in each.notes + ties]
        self.notes_ += table.notes
        return predictions

    def _answers(self, X: Any) -> list[Prediction]:
        predictions = self._predictions(X)
        for number, each in enumerate(predictions, 1):
            if not each.best:
                raise ModelError(f"row {number} has no posterior: {each.notes[-1]}", hint="try `smoothing=1`")
        return predictions

    def _table(self, X: Any, columns: Sequence[str] = ()) -> Table:
        if isinstance(X, str | PathLike):
            return open_table(Path(X), self.encoding if has_encoding(Path(X)) else None)
        if is_frame(X):
            return Held("X", X.columns, frame_rows(X))
        if hasattr(X, "toarray"):
            raise ModelError("`X` is a sparse matrix", hint="give the messages themselves, or a frame of values")
        if _is_messages(X):
            return Held("X", [self.text or _MESSAGE], ([message] for message in X))
        if isinstance(X, Mapping) or not hasattr(X, "__len__") or not all(hasattr(row, "__iter__") for row in X):
            raise ModelError("`X` is not a table", hint="give a frame, a file's path, or a list of rows or of messages")
        rows = list(X)
        if rows and all(isinstance(row, Mapping) for row in rows):
            names = list(dict.fromkeys(name for row in rows for name in row))
            return Held("X", names, ([row.get(name) for name in names] for row in rows))
        return Held("X", columns or [f"x{index}" for index in range(len(rows[0]) if rows else 0)], rows)


def _is_messages(X: Any) -> bool:
    if isinstance(X, str | PathLike | Mapping) or is_frame(X) or not hasattr(X, "__len__"):
        return False
    return any(isinstance(item, str) for item in X) and all(isinstance(item, str) or not text_of(item) for item in X)


def _labels(y: Any) -> list[object]:
    """A table with one column stands for that column, as in scikit-learn."""
    if not isinstance(y, Iterable):
        raise ModelError("`y` is not a list of classes", hint="give one class for each row, or their column's name")
    labels = [_cells(row) for row in (frame_rows(y) if is_frame(y) else y)]
    if any(len(cells) != 1 for cells in labels):
        raise ModelError("`y` does not have exactly one column", hint="give one class for each row")
    return [cells[0] for cells in labels]


def _cells(row: Any) -> Any:
    return row if isinstance(row, list | tuple | numpy.ndarray) else [row]


def _alike(labels: Sequence[object]) -> bool:
    """NumPy would turn a mixture into text."""
    return len(set(map(type, labels))) <= 1


def _labelled(table: Table, labels: Sequence[object], name: object) -> tuple[Table, str]:
    rows = [cells for _, cells in table.rows()]
    _require_as_many(len(rows), len(labels))
    target = name if isinstance(name, str) and name else "class"
    while table.find(target) is not None:
        target += "_"
    labelled = Held(
        table.name, [*table.columns, target], ([*row, label] for row, label in zip(rows, labels, strict=True))
    )
    labelled.notes.update(table.notes)
    return labelled, target


def _require_as_many(rows: int, labels: int) -> None:
    if rows != labels or not rows:
        raise ModelError(
            f"`X` has {counted(rows, 'row')} and `y` has {counted(labels, 'value')}", hint="give one class for each row"
        )
