"""What an estimator is given, in scikit-learn's forms: `X` as values or counts, `y` as classes, and their errors."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from decimal import Decimal
from functools import cache
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy
from numpy.typing import NDArray

from symprob.errors import ModelError
from symprob.io.data.bag_of_words import CountMatrix
from symprob.io.data.counts import Options
from symprob.io.data.frames import Held, cell_text, frame_rows, is_frame
from symprob.io.data.opening import open_table, taken_by
from symprob.io.data.table import DataTable, clean, number_in_cell
from symprob.phrases import counted, shown

_MESSAGE = "text"
_SHAPE_HINT = "Reshape your data, or give a frame, a file's path, or a list of rows or of messages"

_HINT = "give one class for each row"


class InputError(ModelError, ValueError):
    """An `X` or a `y` that cannot be used. scikit-learn expects a ValueError."""


def not_fitted() -> InputError:
    """Where scikit-learn is in use, this is also its own NotFittedError."""
    exceptions = sys.modules.get("sklearn.exceptions")
    kind = _input_error_and(exceptions.NotFittedError) if exceptions else InputError
    return kind("this NaiveBayes is not fitted yet", hint="call `fit` first")


@cache
def _input_error_and(base: type[Exception]) -> type[InputError]:
    return type(base.__name__, (InputError, base), {})


class Samples:
    """`head` is a table with the columns of `X`. It has the rows too, unless they stay in an array for speed."""

    def __init__(self, X: Any, options: Options) -> None:
        self.text: str | None = None  # the name given to a list of messages
        self.is_file = isinstance(X, str | PathLike)
        self.has_names = self.is_file or is_frame(X)
        self._X, self._options = X, options
        self._array: Any = None
        if self.is_file:
            self.head = open_table(Path(X), taken_by(Path(X), options))
        elif is_frame(X):
            self.head = Held("X", X.columns, ())
            self._array = X
        else:
            self._take_unnamed(X)

    def _take_unnamed(self, X: Any) -> None:
        if hasattr(X, "__array__") and not hasattr(X, "__len__"):
            X = numpy.asarray(X)
        elif numpy.ma.is_masked(X) and X.ndim:  # `asarray` would uncover the masked cells
            X = list(X)
        if getattr(X, "ndim", None) == 2:
            if not X.shape[1]:
                message = f"`X` has 0 feature(s) (shape={X.shape}) while a minimum of 1 is required."
                raise InputError(message, hint="give it a column")
            self.head, self._array = Held("X", _numbered(X.shape[1]), ()), X
            return
        if isinstance(X, Mapping | Set) or not hasattr(X, "__len__") or getattr(X, "ndim", 1) != 1 or _is_sparse(X):
            raise InputError("`X` is not a table", hint=_SHAPE_HINT)
        rows = list(X)
        if any(isinstance(row, str) for row in rows) and all(
            isinstance(row, str) or not cell_text(row) for row in rows
        ):
            self.text = self._options.text or _MESSAGE
            self.head = Held("X", [self.text], ([message] for message in rows))
        elif rows and all(isinstance(row, Mapping) for row in rows):
            names = list(dict.fromkeys(name for row in rows for name in row))
            self.head, self.has_names = Held("X", names, ([row.get(name) for name in names] for row in rows)), True
        elif all(isinstance(row, Iterable) and not isinstance(row, str | Mapping | Set) for row in rows):
            self.head = Held("X", _numbered(len(rows[0]) if rows else 0), rows)
        else:
            raise InputError("`X` is not a table", hint=_SHAPE_HINT)

    def rename(self, names: Sequence[str]) -> None:
        self.head = Held("X", names, (cells for _, cells in self.head.rows()))

    def column(self, name: str) -> list[object]:
        """A column's cells, as the caller's own objects where there are any."""
        index = self.head.index(name)
        if is_frame(self._X):
            return list(self._X[list(self._X.columns)[index]])
        if isinstance(self._X, Sequence) and self._X and isinstance(self._X[0], Mapping):
            key = list(dict.fromkeys(key for row in self._X for key in row))[index]
            return [row.get(key) for row in self._X]
        return [clean(cells[index]) for _, cells in self.table().rows()]

    def table(self) -> DataTable:
        if self._array is None:
            return self.head
        if _is_sparse(self._array):
            hint = 'set `model` to "multinomial" or "bernoulli" if it holds counts, and else make it dense'
            raise InputError("`X` is a sparse matrix, which is read only as counts", hint=hint)
        rows = frame_rows(self._array) if is_frame(self._array) else numpy.asarray(self._array)
        return Held("X", self.head.columns, rows)

    def counts(self, names: Sequence[str]) -> CountMatrix:
        """These columns, each as a word that occurs so many times in each row."""
        words = {self.head.index(name): name for name in names}
        rows = []
        for number, entries in enumerate(self._entries(), 1):
            rows.append(Counter[str]())
            for index, cell in entries:
                if index in words and (count := self._count(cell, number, words[index])):
                    rows[-1][words[index]] += count
        return CountMatrix(list(words.values()), rows)

    def _entries(self) -> Iterator[Iterable[tuple[int, object]]]:
        """For each row, the cells that may not be 0, with their places."""
        if _is_sparse(self._array):
            matrix = self._array.tocsr()
            for start, end in zip(matrix.indptr, matrix.indptr[1:], strict=False):
                yield zip(matrix.indices[start:end].tolist(), matrix.data[start:end].tolist(), strict=True)
        elif self._array is not None and (array := numpy.asarray(self._array)).dtype.kind in "biuf":
            for row in array:
                places = numpy.flatnonzero(row)
                yield zip(places.tolist(), row[places].tolist(), strict=True)
        else:
            yield from (enumerate(cells) for _, cells in self.table().rows())

    def _count(self, cell: object, row: int, name: str) -> int:
        if isinstance(cell, int) and cell >= 0:
            return int(cell)
        text = clean(cell_text(cell))
        number = {"true": 1, "false": 0}.get(text.lower(), number_in_cell(text))
        place = f"row {row} of `X` has {shown(text) if text else 'NaN or nothing'} for {shown(name)}"
        if number is None:
            hint = "with `model`, each column is a count; leave `model` out if the columns hold categories"
            raise InputError(f"{place}, which is not a count", hint=hint)
        if number < 0:
            raise InputError(
                f"Negative values in data are not counts: {place}", hint="leave `model` out for categories"
            )
        if self._options.model == "bernoulli":
            return int(number > 0)
        if number.denominator != 1:
            hint = "give whole counts; with weights such as tf-idf, the posterior is no fraction"
            raise InputError(f"{place}, which is not a whole number", hint=hint)
        return int(number)


def _is_sparse(X: object) -> bool:
    return hasattr(X, "tocsr")


def _numbered(width: int) -> list[str]:
    return [f"x{index}" for index in range(width)]


def labels_in(y: Any) -> list[object]:
    """A table with one column stands for that column, as in scikit-learn."""
    if hasattr(y, "__array__") and not isinstance(y, Iterable):
        y = numpy.asarray(y)
    if not isinstance(y, Iterable) or isinstance(y, Mapping | Set) or getattr(y, "ndim", 1) == 0:
        message = "`y` is not a list of classes: y should be a 1d array"
        raise InputError(message, hint=f"{_HINT}, or their column's name")
    given = frame_rows(y) if is_frame(y) else y
    rows = [row if isinstance(row, list | tuple) or getattr(row, "ndim", 0) > 0 else [row] for row in given]
    if any(len(cells) != 1 for cells in rows):
        raise InputError("`y` does not have exactly one column", hint=_HINT)
    return [cells[0] for cells in rows]


def require_classes(labels: Sequence[object]) -> None:
    """Floats with a fraction are a target for regression. A whole one is a class, and NaN is no class."""
    for label in labels:
        if isinstance(label, float | numpy.floating) and cell_text(label) and not label.is_integer():
            message = f"Unknown label type: `y` holds {shown(cell_text(label))}, so it is continuous, and not classes"
            raise InputError(message, hint="put its values into ranges, or give them as text")
    if labels and not any(map(cell_text, labels)):
        raise InputError("no row has a class in `y`", hint=_HINT)


def require_as_many(rows: int, labels: int) -> None:
    """Refuse an `X` with no rows, or a `y` of another length."""
    if rows != labels or not rows:
        raise InputError(f"`X` has {counted(rows, 'row')} and `y` has {counted(labels, 'value')}", hint=_HINT)


def sort_key(label: object) -> tuple[bool, Any]:
    """The order of `numpy.unique`, which scikit-learn's metrics assume: 2 before 10, but "10" before "2"."""
    return (False, label) if isinstance(label, Real | Decimal) else (True, str(label))


def as_array(labels: Sequence[object]) -> NDArray[Any]:
    """NumPy would turn a mixture into text."""
    is_mixed = len(set(map(type, labels))) > 1 and not all(isinstance(label, Real) for label in labels)
    return numpy.array(labels, object if is_mixed else None)
